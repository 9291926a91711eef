//! The further candidate invariants of a modular encoding. Its loop bodies are small, so it can afford them.

use indexmap::IndexSet;

use super::{Samples, Slot, find_operand_local};
use crate::exec::{Interpreter, Value};
use crate::ir::{Expr, ExprKind, Statement};
use crate::memory_model::{ObjectId, Origin, ScalarKind, tag};
use cranelift_entity::EntityRef;
use fencepost_solver::domain::{Domain, Op};

/// The maximum number of a loop's integers whose pairs get a candidate, and of the constants that one is bounded by.
const MAX_SUMMED_SLOT_COUNT: usize = 8;
const MAX_CONSTANT_COUNT: usize = 4;

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns the index of the scalar local of the current call that `slot` is.
    pub(super) fn find_slot_local(&self, slot: Slot) -> Option<usize> {
        match slot {
            Slot::Register(index, _) => Some(index),
            Slot::Memory(object, field) => match self.memory_model[object].origin {
                Origin::Local(_, local, depth) if depth as usize == self.call_stack.get_depth() => {
                    (u64::from(field.width) == self.memory_model[object].stride).then_some(local.index())
                }
                _ => None,
            },
        }
    }

    /// Proposes further relations for the loop with `statements`, whose variables have the `samples`.
    pub(super) fn add_relation_candidates(
        &mut self,
        is_reached: D::Int,
        statements: &[Statement],
        samples: &[(Slot, Samples<Value<D::Int>>)],
    ) {
        let mut integers = Vec::new();
        for (slot, values) in samples {
            let (Slot::Register(_, field) | Slot::Memory(_, field)) = slot;
            if matches!(field.scalar, ScalarKind::Int(_)) && values.initial.tag == D::ZERO {
                integers.push((self.find_slot_local(*slot), values.map(|value| value.bits)));
            }
        }
        integers.truncate(MAX_SUMMED_SLOT_COUNT);
        for (index, (local, values)) in integers.iter().enumerate() {
            self.add_bound_candidate(is_reached, values, D::ONE, false);
            for constant in local.map_or_default(|local| list_compared_constants(statements, local)) {
                for (limit, is_upper) in [(constant - 1, true), (constant, true), (constant, false)] {
                    let limit = self.domain.make_constant(limit);
                    self.add_bound_candidate(is_reached, values, limit, is_upper);
                }
            }
            // The offset and the length of a slice that only shrinks.
            for (_, other) in &integers[..index] {
                let sums = values.zip(other, |value, other| self.domain.apply_op(Op::Add, value, other));
                self.add_bound_candidate(is_reached, &sums, sums.initial, true);
            }
        }
        let get_array = |(slot, values): &(Slot, Samples<Value<D::Int>>)| match slot {
            Slot::Memory(object, _) if values.initial.tag == D::ONE => Some(*object),
            _ => None,
        };
        let subscripts = list_subscript_locals(statements);
        for array in IndexSet::<_>::from_iter(samples.iter().filter_map(get_array)) {
            for (_, index) in
                integers.iter().filter(|(local, _)| local.is_some_and(|local| subscripts.contains(&local)))
            {
                for margin in [0, 1] {
                    self.add_prefix_candidate(is_reached, samples, array, index, margin);
                }
            }
        }
    }

    /// Proposes that the elements of `array` up to `index - margin` are initialised, as those of a stack are.
    fn add_prefix_candidate(
        &mut self,
        is_reached: D::Int,
        samples: &[(Slot, Samples<Value<D::Int>>)],
        array: ObjectId,
        index: &Samples<D::Int>,
        margin: i128,
    ) {
        let mut holds = index.map(|_| D::ONE);
        for (slot, values) in samples {
            if let Slot::Memory(object, field) = *slot
                && object == array
            {
                let position = i128::from(field.offset / u64::from(field.width));
                let element_holds = values.map(|value| value.tag).zip(index, |tag, index| {
                    let is_uninitialised = self.domain.apply_constant(Op::Equal, tag, tag::UNINITIALISED);
                    let is_above = self.domain.apply_constant(Op::LessEqual, index, position + margin - 1);
                    let is_violated = self.domain.make_and_not(is_uninitialised, is_above);
                    self.domain.make_not(is_violated)
                });
                holds = holds.zip(&element_holds, |left, right| self.domain.make_and(left, right));
            }
        }
        self.add_candidate(is_reached, holds);
    }
}

/// Returns the first constants that `statements` compare the local at index `local` with.
fn list_compared_constants(statements: &[Statement], local: usize) -> IndexSet<i128> {
    let mut constants = IndexSet::new();
    for root in statements.iter().filter_map(Statement::get_expr) {
        root.visit_preorder(&mut |expr| {
            if let ExprKind::Compare(_, left, right) = &expr.kind {
                for (operand, other) in [(left, right), (right, left)] {
                    constants.extend(find_literal(other).filter(|_| find_operand_local(operand) == Some(local)));
                }
            }
        });
    }
    constants.truncate(MAX_CONSTANT_COUNT);
    constants
}

fn find_literal(expr: &Expr) -> Option<i128> {
    match &expr.kind {
        ExprKind::Int(value) => Some(*value),
        ExprKind::Convert { operand, .. } => find_literal(operand),
        _ => None,
    }
}

/// Returns the indices of the locals that `statements` use as the subscript of an array.
fn list_subscript_locals(statements: &[Statement]) -> IndexSet<usize> {
    let mut locals = IndexSet::new();
    for root in statements.iter().filter_map(Statement::get_expr) {
        root.visit_preorder(&mut |expr| {
            if let ExprKind::Index(_, index) = &expr.kind {
                locals.extend(find_operand_local(index));
            }
        });
    }
    locals
}
