//! The forward-substitution pass over one function.

use std::rc::Rc;

use fencepost_grammar::Span;

use super::call::{self, ExpansionError};
use super::liveness::unmark_live_assignments;
use super::rewriter::SourceRewriter;
use super::{ExprSize, InlinedForm, MAX_CONDITION_COUNT, make_replacement, make_silent};
use crate::ir::{
    Comparison, Definition, Expr, ExprKind, FunctionId, Label, Loop, MemoryBase, MemoryLocation, ModRefAnalysis,
    Program, Statement, StatementKind, Type, TypeId,
};

/// Limits the nodes added to one inlined form. Only code with thousands of logical operators reaches it.
const MAX_NODE_COUNT: usize = 400_000;
/// Limits the expression depth of an inlined form.
const MAX_DEPTH: usize = 200;

/// An available expression: `place` equals the Boolean `value` until a location in `reads` is written.
struct Fact {
    statement: usize,
    place: MemoryLocation,
    ty: TypeId,
    value: Expr,
    reads: Vec<MemoryLocation>,
}

pub struct Inliner<'p, 's> {
    program: &'p Program,
    definition: &'p Definition,
    mod_ref: ModRefAnalysis<'p>,
    /// Set if the form will be printed as source, which excludes some substitutions.
    rewriter: Option<&'s mut SourceRewriter<'p>>,
    /// The facts that hold at the current program point, in order of creation.
    available_facts: Vec<Rc<Fact>>,
    /// Indexed by statement: whether the statement assigns a local whose value was inlined at some use.
    is_inlined: Vec<bool>,
    substitution_count: usize,
    stopped_at: Option<Span>,
    remaining_nodes: usize,
    context: Context,
}

/// The context of the expression that is being visited.
#[derive(Clone, Copy, Default)]
struct Context {
    /// Inside a decision, the number of conditions that may still be added.
    remaining_conditions: Option<usize>,
    depth: usize,
    /// Whether the expression is in a copy of code that is also evaluated at its original location.
    is_copy: bool,
    /// The span of the source condition that is being replaced.
    condition: Option<Span>,
}

impl<'p, 's> Inliner<'p, 's> {
    pub fn new(
        program: &'p Program,
        function: FunctionId,
        definition: &'p Definition,
        rewriter: Option<&'s mut SourceRewriter<'p>>,
    ) -> Self {
        Self {
            program,
            definition,
            mod_ref: ModRefAnalysis::new(program, function, definition),
            rewriter,
            available_facts: Vec::new(),
            is_inlined: vec![false; definition.statements.len()],
            substitution_count: 0,
            stopped_at: None,
            remaining_nodes: MAX_NODE_COUNT,
            context: Context::default(),
        }
    }

    pub fn build_form(mut self) -> InlinedForm {
        let statements = &self.definition.statements;
        if !statements.iter().any(|statement| self.has_inlining_candidate(statement)) {
            return InlinedForm { definition: None, stopped_at: None };
        }
        let mut form = self.definition.clone();
        let mut is_changed = false;
        let mut facts_after: Vec<Vec<Rc<Fact>>> = Vec::with_capacity(statements.len());
        for (index, statement) in form.statements.iter_mut().enumerate() {
            self.merge_predecessor_facts(index as Label, &facts_after);
            let (facts, substitution_count) = (self.generate_facts(index), self.substitution_count);
            match statement.get_expr_mut() {
                Some(root) => self.inline_expr(root),
                None => self.kill_by_statement(statement),
            }
            is_changed |= self.substitution_count > substitution_count;
            self.available_facts.extend(facts.into_iter().map(Rc::new));
            facts_after.push(std::mem::take(&mut self.available_facts));
        }
        if !is_changed {
            return InlinedForm { definition: None, stopped_at: self.stopped_at };
        }
        unmark_live_assignments(self.definition.cfg(), &form.statements, &mut self.is_inlined);
        for (index, statement) in form.statements.iter_mut().enumerate().filter(|(index, _)| self.is_inlined[*index]) {
            statements[index]
                .get_expr()
                .inspect(|original| statement.kind = StatementKind::Eval(make_silent(original)));
        }
        form.number_expressions();
        InlinedForm { definition: Some(form), stopped_at: self.stopped_at }
    }

    /// Returns whether `statement` has a candidate for inlining. This cheap check skips the pass for most functions.
    fn has_inlining_candidate(&self, statement: &Statement) -> bool {
        let mut has_candidate = statement.as_simple_assignment().is_some_and(|(_, value)| self.may_be_boolean(value));
        statement.get_expr().inspect(|root| {
            root.visit_preorder(&mut |expr| {
                has_candidate |=
                    matches!(expr.kind, ExprKind::Function(id) if self.program.function(id).get_definition().is_some());
            });
        });
        has_candidate
    }

    fn may_be_boolean(&self, value: &Expr) -> bool {
        match &value.kind {
            ExprKind::Convert { operand, .. } => {
                self.is_bool_conversion(value, operand) || self.may_be_boolean(operand)
            }
            ExprKind::Choose(_, then, otherwise) => get_constant(then).zip(get_constant(otherwise)).is_some(),
            ExprKind::Decision(_) | ExprKind::Call { .. } => true,
            ExprKind::Load { .. } => self.program.types[value.ty] == Type::Bool || !self.available_facts.is_empty(),
            _ => false,
        }
    }

    /// Returns whether `conversion` converts a non-constant `operand` to `_Bool`.
    fn is_bool_conversion(&self, conversion: &Expr, operand: &Expr) -> bool {
        self.program.types[conversion.ty] == Type::Bool && get_constant(operand).is_none()
    }

    /// Sets `available_facts` to the intersection of the facts after the predecessors of `label`, minus those that a
    /// loop with its head at `label` may kill.
    fn merge_predecessor_facts(&mut self, label: Label, facts_after: &[Vec<Rc<Fact>>]) {
        let definition = self.definition;
        let cfg = definition.cfg();
        let mut incoming =
            cfg.get_predecessors(label).iter().filter_map(|&predecessor| facts_after.get(predecessor as usize));
        self.available_facts = incoming.next().cloned().unwrap_or_default();
        for other_facts in incoming {
            self.available_facts.retain(|fact| other_facts.iter().any(|other| Rc::ptr_eq(fact, other)));
        }
        if self.available_facts.is_empty() {
            return;
        }
        match cfg.find_loop(label) {
            Some(region) if cfg.has_side_entry(region) => self.available_facts.clear(),
            Some(Loop { head, latch }) => {
                for statement in &definition.statements[head as usize..=latch as usize] {
                    self.kill_by_statement(statement);
                }
            }
            None => {}
        }
    }

    /// Returns the facts that the assignment at index `statement` generates: its original value and, if different, its
    /// fully inlined value. Each survives some writes that kill the other.
    fn generate_facts(&mut self, statement: usize) -> Vec<Fact> {
        let Some((place, value)) = self.definition.statements[statement].as_simple_assignment() else {
            return Vec::new();
        };
        let location = self.mod_ref.get_location(place);
        let can_represent_one =
            self.program.types.get_int_kind(place.ty).is_some_and(|kind| !kind.signed || !location.is_one_bit());
        let is_candidate = can_represent_one && location.is_exact && self.may_be_boolean(value);
        if !is_candidate || !self.mod_ref.is_pure(value) || !self.mod_ref.is_pure(place) {
            return Vec::new();
        }
        // A copy of a `bool` is also Boolean. This conversion makes `build_predicate` recognise it.
        let converted =
            make_replacement(value, ExprKind::Convert { operand: Box::new(value.clone()), explicit: false });
        let value = if self.program.types[value.ty] == Type::Bool { &converted } else { value };
        let (substitution_count, stopped_at) = (self.substitution_count, self.stopped_at);
        self.context.remaining_conditions =
            Some(MAX_CONDITION_COUNT.saturating_sub(ExprSize::from_expr(value).condition_count.max(1)));
        let tree = self.build_predicate_from_copy(value.clone());
        self.context.remaining_conditions = None;
        let Some(tree) = tree else {
            self.stopped_at = stopped_at;
            return Vec::new();
        };
        let inlined = (self.substitution_count > substitution_count)
            .then(|| make_replacement(&tree, ExprKind::Decision(Box::new(tree.clone()))));
        let facts = [value.clone()].into_iter().chain(inlined).filter_map(|value| {
            let mut reads = Vec::new();
            self.mod_ref.collect_reads(&value, &mut reads);
            self.mod_ref.collect_reads(place, &mut reads);
            let survives_assignment = !reads.iter().any(|read| read.overlaps(&location));
            reads.push(location.clone());
            survives_assignment.then(|| Fact { statement, place: location.clone(), ty: place.ty, value, reads })
        });
        facts.collect()
    }

    fn kill_facts(&mut self, writes: &[MemoryLocation]) {
        for location in writes {
            self.available_facts.retain(|fact| !fact.reads.iter().any(|read| read.overlaps(location)));
        }
    }

    fn kill_by_statement(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::Declare { local, .. } => {
                self.kill_facts(&[MemoryLocation::from_local(self.definition, *local)])
            }
            _ => statement.get_expr().into_iter().for_each(|root| self.kill_by_expr(root)),
        }
    }

    fn kill_by_expr(&mut self, expr: &Expr) {
        if !self.available_facts.is_empty() && !self.context.is_copy {
            let mut writes = Vec::new();
            expr.visit_preorder(&mut |inner| self.mod_ref.collect_direct_writes(inner, &mut writes));
            self.kill_facts(&writes);
        }
    }

    /// Inlines into `expr`, visiting its operands in evaluation order.
    fn inline_expr(&mut self, expr: &mut Expr) {
        self.context.depth += 1;
        match &mut expr.kind {
            ExprKind::Assert(_) | ExprKind::Block(..) => self.kill_by_expr(expr),
            ExprKind::Decision(tree) if self.context.remaining_conditions.is_none() => {
                self.context.remaining_conditions =
                    Some(MAX_CONDITION_COUNT.saturating_sub(ExprSize::from_expr(tree).condition_count));
                self.inline_expr(tree);
                self.context.remaining_conditions = None;
            }
            ExprKind::Compare(..) | ExprKind::NonZero(_) => self.inline_condition(expr),
            ExprKind::Logic(..) | ExprKind::Choose(..) | ExprKind::Sequence(..) => {
                expr.visit_operands_mut(|operand| self.inline_expr(operand));
            }
            _ => match self.expand_pure_call(expr) {
                Some(value) => *expr = value,
                None => self.inline_operands(expr),
            },
        }
        self.context.depth -= 1;
    }

    fn inline_operands(&mut self, expr: &mut Expr) {
        // C leaves the evaluation order of operands unspecified, so the writes of all operands kill facts before any
        // operand is inlined.
        let mut active_operand_count = 0;
        expr.visit_operands(|operand| {
            let is_name = matches!(operand.kind, ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Function(_));
            active_operand_count += usize::from(!is_name && get_constant(operand).is_none());
        });
        if active_operand_count > 1 {
            expr.visit_operands(|operand| self.kill_by_expr(operand));
        }
        expr.visit_operands_mut(|operand| self.inline_expr(operand));
        let mut writes = Vec::new();
        self.mod_ref.collect_direct_writes(expr, &mut writes);
        self.kill_facts(&writes);
    }

    fn inline_condition(&mut self, condition: &mut Expr) {
        let (is_source_condition, substitution_count, span) =
            (self.context.condition.is_none(), self.substitution_count, condition.span);
        if is_source_condition && self.rewriter.as_ref().is_some_and(|rewriter| !rewriter.can_replace(condition)) {
            return self.kill_by_expr(condition);
        }
        self.context.condition.get_or_insert(span);
        self.inline_operands(condition);
        let merges_decisions = self.context.is_copy;
        let tree = match &condition.kind {
            ExprKind::NonZero(value) => self.build_predicate(value, merges_decisions),
            ExprKind::Compare(op @ (Comparison::Equal | Comparison::NotEqual), left, right) => {
                let mut sides = [(left, right), (right, left)].into_iter();
                let tested_value = sides.find_map(|(value, other)| {
                    Some((value, get_constant(other).filter(|&constant| constant >> 1 == 0)?))
                });
                tested_value.and_then(|(value, other)| {
                    // `flag == true` is 0 or 1 in any context, which a bare operand would not be.
                    let tree = self
                        .build_predicate(value, merges_decisions)
                        .filter(|tree| !matches!(tree.kind, ExprKind::NonZero(_)))?;
                    Some(if (*op == Comparison::Equal) == (other == 1) { tree } else { negate_predicate(tree) })
                })
            }
            _ => None,
        };
        if let Some(tree) = tree {
            *condition = tree;
            self.substitution_count += 1;
        }
        if is_source_condition {
            self.context.condition = None;
            if let Some(rewriter) =
                self.rewriter.as_mut().filter(|_| self.substitution_count > substitution_count && !self.context.is_copy)
            {
                rewriter.replace_condition(span, condition);
            }
        }
    }

    /// Returns the predicate tree that is equivalent to `value`, if `value` is 0 or 1. A decision nested in an operand
    /// remains a separate decision unless `merges_decisions` is set.
    fn build_predicate(&mut self, value: &Expr, merges_decisions: bool) -> Option<Expr> {
        match &value.kind {
            ExprKind::Decision(tree) if merges_decisions => Some((**tree).clone()),
            ExprKind::Convert { operand, .. } if self.program.types.get_int_kind(value.ty).is_some() => {
                let is_bool_conversion = merges_decisions && self.is_bool_conversion(value, operand);
                self.build_predicate(operand, merges_decisions)
                    .or_else(|| is_bool_conversion.then(|| make_replacement(value, ExprKind::NonZero(operand.clone()))))
            }
            ExprKind::Choose(decision, then, otherwise) => match (get_constant(then)?, get_constant(otherwise)?) {
                (1, 0) => self.build_predicate(decision, merges_decisions),
                (0, 1) => self.build_predicate(decision, merges_decisions).map(negate_predicate),
                _ => None,
            },
            ExprKind::Sequence(call, value) if matches!(call.kind, ExprKind::Silent(_)) => {
                let mut tree = self.build_predicate(value, true)?;
                prepend_evaluation(&mut tree, call);
                Some(tree)
            }
            ExprKind::Load { place, volatile: false } if !self.available_facts.is_empty() => {
                let location = self.mod_ref.get_location(place);
                let fact =
                    self.available_facts.iter().rfind(|fact| fact.place == location && fact.ty == place.ty)?.clone();
                let tree = self
                    .try_admit_copy(&fact.value, value.span)
                    .then(|| self.build_predicate_from_copy(fact.value.clone()))??;
                let assignment = &self.definition.statements[fact.statement];
                let is_removable = self.rewriter.as_ref().is_none_or(|rewriter| rewriter.can_remove(assignment));
                self.is_inlined[fact.statement] |= matches!(location.base, MemoryBase::Register(_)) && is_removable;
                self.substitution_count += 1;
                Some(tree)
            }
            _ => None,
        }
    }

    fn inline_copy(&mut self, copy: &mut Expr) {
        let is_copy = std::mem::replace(&mut self.context.is_copy, true);
        self.inline_expr(copy);
        self.context.is_copy = is_copy;
    }

    fn build_predicate_from_copy(&mut self, mut copy: Expr) -> Option<Expr> {
        let is_copy = std::mem::replace(&mut self.context.is_copy, true);
        self.inline_expr(&mut copy);
        self.context.depth += 1;
        let tree = self.build_predicate(&copy, true);
        (self.context.is_copy, self.context.depth) = (is_copy, self.context.depth - 1);
        tree
    }

    /// Returns the replacement for `call`, if it is a pure call inside a decision and can be expanded.
    fn expand_pure_call(&mut self, call: &Expr) -> Option<Expr> {
        let ExprKind::Call { callee, arguments, .. } = &call.kind else { return None };
        let ExprKind::Function(function) = callee.kind else { return None };
        let body = self.program.function(function).get_definition()?;
        if self.context.remaining_conditions.is_none() || !self.mod_ref.is_pure(call) {
            return None;
        }
        let mut value = match call::expand_call(self.program, body, arguments) {
            Ok(value) => value,
            Err(ExpansionError::UnsupportedBody) => return None,
            Err(ExpansionError::TooLarge) => {
                self.stopped_at.get_or_insert(call.span);
                return None;
            }
        };
        self.rewriter.as_ref().inspect(|rewriter| rewriter.clear_undeclared_names(&mut value));
        if !self.try_admit_copy(&value, call.span) {
            return None;
        }
        self.inline_copy(&mut value);
        self.substitution_count += 1;
        let keeps_call = !self.context.is_copy;
        Some(if keeps_call {
            make_replacement(call, ExprKind::Sequence(Box::new(make_silent(call)), Box::new(value)))
        } else {
            value
        })
    }

    /// Returns whether `copy` may replace the use at `span`, and if so charges its size to the limits.
    fn try_admit_copy(&mut self, copy: &Expr, span: Span) -> bool {
        let span = self.context.condition.unwrap_or(span);
        if self.rewriter.as_ref().is_some_and(|rewriter| !rewriter.is_printable_at(copy, span)) {
            return false;
        }
        let size = ExprSize::from_expr(copy);
        let remaining_conditions = self
            .context
            .remaining_conditions
            .and_then(|remaining_conditions| remaining_conditions.checked_sub(size.condition_count.saturating_sub(1)));
        if remaining_conditions.is_none()
            || size.node_count > self.remaining_nodes
            || self.context.depth + size.depth > MAX_DEPTH
        {
            self.stopped_at.get_or_insert(span);
            return false;
        }
        (self.context.remaining_conditions, self.remaining_nodes) =
            (remaining_conditions, self.remaining_nodes - size.node_count);
        true
    }
}

/// Returns the value of `expr` if it is an integer constant that no conversion can have changed.
fn get_constant(expr: &Expr) -> Option<i128> {
    match &expr.kind {
        ExprKind::Int(value) => Some(*value),
        ExprKind::Convert { operand, .. } => get_constant(operand).filter(|value| (0..=1).contains(value)),
        _ => None,
    }
}

fn negate_predicate(tree: Expr) -> Expr {
    Expr { kind: ExprKind::Not(Box::new(tree.clone())), is_verbatim: false, ..tree }
}

/// Inserts `silent_call` before the first operand that `expr` evaluates, inside the implicit conversions that coverage
/// criteria ignore.
fn prepend_evaluation(expr: &mut Expr, silent_call: &Expr) {
    match &mut expr.kind {
        ExprKind::Logic(_, operands) => prepend_evaluation(&mut operands[0], silent_call),
        ExprKind::Not(first)
        | ExprKind::NonZero(first)
        | ExprKind::Compare(_, first, _)
        | ExprKind::Convert { operand: first, explicit: false } => prepend_evaluation(first, silent_call),
        _ => *expr = make_replacement(expr, ExprKind::Sequence(Box::new(silent_call.clone()), Box::new(expr.clone()))),
    }
}
