//! Finds the counters of a loop: the registers that it only moves in one direction by invariant steps, and only compares with
//! invariant values. Nothing else that the loop does can depend on a counter, except on the way out.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use fencepost_solver::domain::Domain;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::arithmetic::NumericType;
use crate::exec::{Change, Interpreter, cost};
use crate::ir::{AssignForm, BinaryOp, Definition, Expr, ExprKind, Label, LocalId, Loop, StatementKind, TypeId};

/// A counter stops this far before a value that it is compared with, so that the iterations at the boundary are executed.
const BOUNDARY_MARGIN: i128 = 2;

pub struct CounterAnalysis {
    pub counters: Vec<Counter>,
    /// The result holds only if the loop writes no memory.
    pub reads_memory: bool,
}

pub struct Counter {
    pub local: LocalId,
    /// Up to this value the counter doesn't wrap, and each of its comparisons keeps its result.
    pub last_value: i128,
}

/// A register that may be a counter.
struct Candidate {
    value: i128,
    /// The bounds on the values around `value` that behave alike.
    low: i128,
    high: i128,
    /// The sum of the steps of all its assignments, which have one sign.
    total_step: i128,
}

/// The value of an expression: that of the register `local` when the expression reads it, plus `offset`.
#[derive(Clone, Copy)]
struct AffineValue {
    local: LocalId,
    offset: i128,
}

struct Analyser<'i, 'a, 'p, D: Domain> {
    interpreter: &'i mut Interpreter<'a, 'p, D>,
    /// The registers that the loop assigns or declares, and those of them that are not known to be no counter.
    assigned_locals: FxHashSet<LocalId>,
    candidates: IndexMap<LocalId, Candidate>,
    /// The current expression may be evaluated more than once in an iteration.
    is_repeated: bool,
    reads_memory: bool,
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns the counters of the loop `region` of the current body, at whose head the state is, that can make
    /// `iteration_count` more iterations before their last value. Returns `None` if there is none.
    pub(super) fn find_counters(&mut self, region: Loop, iteration_count: u64) -> Option<CounterAnalysis> {
        let definition = self.call_stack.frame.definition;
        let labels = definition.cfg().list_continuing_statements(region, &definition.statements)?;
        let mut analyser = Analyser {
            interpreter: self,
            assigned_locals: FxHashSet::default(),
            candidates: IndexMap::new(),
            is_repeated: false,
            reads_memory: false,
        };
        analyser.add_candidates(definition, &labels);
        for &label in &labels {
            let statement = &definition.statements[label as usize];
            analyser.is_repeated = definition.cfg().is_in_inner_loop(region, label);
            match statement.kind {
                StatementKind::Eval(ref expr) => _ = analyser.analyse_expression(expr, None),
                StatementKind::Declare { local, .. } => _ = analyser.candidates.swap_remove(&local),
                _ => statement.get_expr().into_iter().for_each(|expr| analyser.analyse_opaque_use(expr, None)),
            }
        }
        let create_counter = |(&local, candidate): (&LocalId, &Candidate)| {
            let Candidate { value, low, high, total_step } = *candidate;
            let values = [value, value + total_step * i128::from(iteration_count)];
            let is_within_bounds = total_step != 0 && values.iter().all(|value| (low..=high).contains(value));
            is_within_bounds.then_some(Counter { local, last_value: if total_step > 0 { high } else { low } })
        };
        let counters = Vec::from_iter(analyser.candidates.iter().filter_map(create_counter));
        (!counters.is_empty()).then_some(CounterAnalysis { counters, reads_memory: analyser.reads_memory })
    }
}

impl<'a, D: Domain> Analyser<'_, 'a, '_, D> {
    /// Finds the registers that the statements of `definition` at `labels` write, and the integers among them.
    fn add_candidates(&mut self, definition: &'a Definition, labels: &[Label]) {
        let replacement = self.interpreter.injector.active_fault.and_then(|fault| match &fault.change {
            Change::Replace(replacement)
                if self.interpreter.call_stack.frame.prepared.find_facts(fault.site).is_some() =>
            {
                Some(replacement)
            }
            _ => None,
        });
        let statements = labels.iter().map(|&label| &definition.statements[label as usize]);
        let mut locals = Vec::from_iter(statements.clone().filter_map(|statement| match statement.kind {
            StatementKind::Declare { local, .. } => Some(local),
            _ => None,
        }));
        for root in statements.filter_map(|statement| statement.get_expr()).chain(replacement) {
            root.visit_preorder(&mut |expr| match &expr.kind {
                ExprKind::Assign { place, .. } if let ExprKind::Local(local) = place.kind => locals.push(local),
                // These may write any local that they mention.
                ExprKind::Block(..) | ExprKind::Asm(_) => expr.visit_preorder(&mut |inner| {
                    locals.extend(if let ExprKind::Local(local) = inner.kind { Some(local) } else { None });
                }),
                _ => {}
            });
        }
        for local in locals {
            let (declaration, value) =
                (&definition.locals[local.index()], self.interpreter.state.registers[local.index()]);
            if self.assigned_locals.insert(local)
                && !declaration.in_memory
                && value.tag == D::ZERO
                && let Some((low, high)) = self.get_integer_range(declaration.ty.ty)
                && let Some(value) = self.interpreter.domain.as_constant(value.bits)
            {
                self.candidates.insert(local, Candidate { value, low, high, total_step: 0 });
            }
        }
    }

    fn get_integer_range(&self, ty: TypeId) -> Option<(i128, i128)> {
        let NumericType::Int(kind) = NumericType::from_type(&self.interpreter.program.types, ty)? else { return None };
        Some((kind.get_min_value(), kind.get_max_value()))
    }

    /// Returns the expression that the run evaluates for `expr`.
    fn apply_fault(&self, expr: &'a Expr) -> &'a Expr {
        match self.interpreter.injector.active_fault {
            Some(fault)
                if std::ptr::eq(fault.site, expr)
                    && let Change::Replace(replacement) = &fault.change =>
            {
                replacement
            }
            _ => expr,
        }
    }

    /// Adds the constraints of `expr` to the candidates. Returns its value if that depends on a candidate, which the caller must
    /// then constrain or reject. `target` is the register that an enclosing compound assignment writes.
    fn analyse_expression(&mut self, expr: &'a Expr, target: Option<LocalId>) -> Option<AffineValue> {
        let expr = self.apply_fault(expr);
        self.interpreter.trace.operation_cost += cost::EXPRESSION;
        match &expr.kind {
            ExprKind::Load { place, .. } if let ExprKind::Local(local) = place.kind => self.read_candidate(local),
            ExprKind::Current => self.read_candidate(target?),
            ExprKind::Convert { operand, .. } => {
                let value = self.analyse_expression(operand, target)?;
                self.require_type(value, Some(0), expr.ty)
            }
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), left, right) => {
                let value = self.analyse_expression(left, target);
                self.analyse_opaque_use(right, target);
                let step = value.and_then(|_| self.evaluate_invariant(right));
                self.require_type(value?, step.map(|step| if *op == BinaryOp::Add { step } else { -step }), expr.ty)
            }
            ExprKind::Compare(_, left, right) => {
                let values = [left, right].map(|operand| self.analyse_expression(operand, target));
                for (value, other) in values.into_iter().zip([right, left]) {
                    let boundary = value.and_then(|_| self.evaluate_invariant(other));
                    value.into_iter().for_each(|value| self.add_boundary(value, boundary));
                }
                None
            }
            ExprKind::NonZero(operand) => {
                let value = self.analyse_expression(operand, target)?;
                self.add_boundary(value, Some(0));
                None
            }
            ExprKind::Assign { place, value, form, .. } if let ExprKind::Local(local) = place.kind => {
                let value = self.analyse_expression(value, Some(local));
                self.add_assignment(local, value)?;
                if *form == AssignForm::Postfix { self.read_candidate(local) } else { value }
            }
            ExprKind::Sequence(first, second) => {
                self.analyse_expression(first, target);
                self.analyse_expression(second, target)
            }
            ExprKind::Local(local) => self.reject_candidate(*local),
            kind => {
                let (was_repeated, target) =
                    (self.is_repeated, target.filter(|_| !matches!(kind, ExprKind::Assign { .. })));
                self.is_repeated |= matches!(kind, ExprKind::Block(..));
                expr.visit_operands(|operand| self.analyse_opaque_use(operand, target));
                self.is_repeated = was_repeated;
                None
            }
        }
    }

    /// As [`Self::analyse_expression`], where each value of `expr` may have another effect.
    fn analyse_opaque_use(&mut self, expr: &'a Expr, target: Option<LocalId>) {
        self.analyse_expression(expr, target).and_then(|value| self.reject_candidate(value.local));
    }

    fn read_candidate(&self, local: LocalId) -> Option<AffineValue> {
        self.candidates.contains_key(&local).then_some(AffineValue { local, offset: 0 })
    }

    /// Returns `None`.
    fn reject_candidate(&mut self, local: LocalId) -> Option<AffineValue> {
        self.candidates.swap_remove(&local);
        None
    }

    /// Returns `value` plus `addend`, and requires that the integer type `ty` has that sum.
    fn require_type(&mut self, value: AffineValue, addend: Option<i128>, ty: TypeId) -> Option<AffineValue> {
        let Some((addend, (low, high))) = addend.zip(self.get_integer_range(ty)) else {
            return self.reject_candidate(value.local);
        };
        let (candidate, offset) = (self.candidates.get_mut(&value.local)?, value.offset + addend);
        (candidate.low, candidate.high) = (candidate.low.max(low - offset), candidate.high.min(high - offset));
        Some(AffineValue { offset, ..value })
    }

    /// Requires that `value` stays on its side of `boundary`, which is `None` if it isn't invariant.
    fn add_boundary(&mut self, value: AffineValue, boundary: Option<i128>) {
        match (self.candidates.get_mut(&value.local), boundary.map(|boundary| boundary - value.offset)) {
            (Some(candidate), Some(boundary)) if boundary > candidate.value => {
                candidate.high = candidate.high.min(boundary - BOUNDARY_MARGIN);
            }
            (Some(candidate), Some(boundary)) => candidate.low = candidate.low.max(boundary + BOUNDARY_MARGIN),
            _ => _ = self.reject_candidate(value.local),
        }
    }

    /// Adds the assignment of `value` to `local`. Returns `None` unless that is a step of a candidate.
    fn add_assignment(&mut self, local: LocalId, value: Option<AffineValue>) -> Option<()> {
        if let (Some(value), Some(candidate)) = (value, self.candidates.get_mut(&local))
            && value.local == local
            && value.offset.signum() * candidate.total_step.signum() >= 0
            && !self.is_repeated
        {
            candidate.total_step += value.offset;
            return Some(());
        }
        self.reject_candidate(local);
        self.reject_candidate(value?.local);
        None
    }

    /// Returns the value of `expr`, if it is a number that the loop doesn't change.
    fn evaluate_invariant(&mut self, expr: &'a Expr) -> Option<i128> {
        self.is_invariant(expr).then_some(())?;
        self.interpreter.execute_speculatively(None, |interpreter| {
            let objects = interpreter.state.objects.clone();
            let value = interpreter.evaluate_expression(expr);
            // A read of a fixed address is an event.
            let is_exact =
                interpreter.is_alive() && value.tag == D::ZERO && Rc::ptr_eq(&objects, &interpreter.state.objects);
            interpreter.domain.as_constant(value.bits).filter(|_| is_exact)
        })
    }

    fn is_invariant(&mut self, expr: &'a Expr) -> bool {
        use ExprKind::{Asm, Assert, Assign, Block, Call, Current, Deref, Global, Load, Local, Silent};
        let expr = self.apply_fault(expr);
        let mut is_invariant = match expr.kind {
            Local(local) => {
                self.reads_memory |= self.interpreter.call_stack.frame.definition.locals[local.index()].in_memory;
                !self.assigned_locals.contains(&local)
            }
            Global(_) | Deref(_) => {
                self.reads_memory = true;
                true
            }
            Load { volatile, .. } => !volatile,
            Asm(_) | Assert(_) | Assign { .. } | Block(..) | Call { .. } | Current | Silent(_) => false,
            _ => true,
        };
        expr.visit_operands(|operand| is_invariant = is_invariant && self.is_invariant(operand));
        is_invariant
    }
}
