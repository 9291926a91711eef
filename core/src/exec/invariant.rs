//! Candidate invariants of abstracted loops and of the state between steps, for the Houdini algorithm.
//!
//! A candidate is assumed only where it holds initially. Assuming any set of candidates therefore constrains no input,
//! because the initial state always satisfies them all, and none can help to prove its own base case.

mod relations;

use cranelift_entity::EntityRef;
use indexmap::IndexSet;

use super::{Interpreter, State, Value};
use crate::ir::{Constant, Expr, ExprKind, Statement};
use crate::memory_model::{ANY_STATE, Content, ObjectId, ScalarField, ScalarKind};
use fencepost_solver::domain::{Domain, IntKind, Op, VariableId};

/// A scalar that a loop modifies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot {
    Register(usize, ScalarField),
    Memory(ObjectId, ScalarField),
}

/// The maximum numbers of a loop's variables that get individual candidates, and that get pairwise candidates.
const MAX_SLOT_COUNT: usize = 32;
const MAX_PAIRED_SLOT_COUNT: usize = 5;
/// The maximum numbers of a loop's locals that are ordered without being compared, and of all ordered pairs.
const MAX_ORDERED_SLOT_COUNT: usize = 3;
const MAX_ORDERED_PAIR_COUNT: usize = 6;
/// The maximum number of state variables whose "still has its initial value" predicates are paired.
const MAX_FLAG_COUNT: usize = 24;
/// The maximum increment of a loop variable for which a divisibility candidate is proposed.
const MAX_STRIDE: i128 = 16;

/// A candidate may be assumed if it is never violated while all retained candidates are assumed.
#[derive(Clone, Copy, Debug)]
pub struct CandidateInvariant<I> {
    pub assumption: I,
    pub violation: I,
    /// The candidate is violated at a stub call, which may re-enter the function under test.
    pub reentry_violation: I,
}

/// The values of one expression in the states that an induction compares.
#[derive(Clone)]
struct Samples<I> {
    initial: I,
    /// Before and after an arbitrary iteration or step.
    before: I,
    after: I,
    at_reentry_points: Vec<I>,
}

impl<I: Copy> Samples<I> {
    fn map<R>(&self, mut apply: impl FnMut(I) -> R) -> Samples<R> {
        self.zip(self, |value, _| apply(value))
    }

    fn zip<R>(&self, other: &Self, mut apply: impl FnMut(I, I) -> R) -> Samples<R> {
        let pairs = self.at_reentry_points.iter().zip(&other.at_reentry_points);
        Samples {
            initial: apply(self.initial, other.initial),
            before: apply(self.before, other.before),
            after: apply(self.after, other.after),
            at_reentry_points: pairs.map(|(&left, &right)| apply(left, right)).collect(),
        }
    }
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Adds the candidate with the sampled values `holds`. The state after the iteration or step exists where
    /// `is_reached` holds.
    fn add_candidate(&mut self, is_reached: D::Int, holds: Samples<D::Int>) {
        let is_excluded = self.domain.make_and_not(holds.initial, holds.before);
        if is_excluded == D::ZERO {
            return;
        }
        let applies = self.domain.make_and(is_reached, holds.initial);
        let violation = self.domain.make_and_not(applies, holds.after);
        let mut reentry_violation = D::ZERO;
        for ((_, state), &holds) in self.trace.reentry_points.iter().zip(&holds.at_reentry_points) {
            let is_violated = self.domain.make_and_not(state.guard, holds);
            reentry_violation = self.domain.make_or(reentry_violation, is_violated);
        }
        let assumption = self.domain.make_not(is_excluded);
        self.get_abstraction().candidates.push(CandidateInvariant { assumption, violation, reentry_violation });
    }

    /// Adds `values <= limit` if `is_upper`, else `values >= limit`.
    fn add_bound_candidate(&mut self, is_reached: D::Int, values: &Samples<D::Int>, limit: D::Int, is_upper: bool) {
        let holds = values.map(|value| match is_upper {
            true => self.domain.apply_op(Op::LessEqual, value, limit),
            false => self.domain.apply_op(Op::LessEqual, limit, value),
        });
        self.add_candidate(is_reached, holds);
    }

    fn add_zero_candidate(&mut self, is_reached: D::Int, values: &Samples<D::Int>) {
        let holds = values.map(|value| self.domain.apply_constant(Op::Equal, value, 0));
        self.add_candidate(is_reached, holds);
    }

    /// Proposes that each of `slots` is bounded by its value in `previous` or by its range so far, that it is not
    /// negative, and that it changes by multiples of its last increment. `havoc_values` are the slots' values before
    /// the last iteration, and `statements` are those of the loop.
    pub(super) fn add_loop_candidates(
        &mut self,
        statements: &[Statement],
        slots: &[Slot],
        havoc_values: &[Value<D::Int>],
        [previous, entry]: [&State<D::Int>; 2],
    ) {
        if self.injector.has_fault() || !self.injector.probes.is_empty() || !self.is_alive() {
            return;
        }
        let (end, is_reached) = (self.state.clone(), self.domain.make_and_not(self.state.guard, self.aborts.any));
        let is_modular = self.get_abstraction().call_summaries.is_some();
        let slot_count = if is_modular { slots.len() } else { MAX_SLOT_COUNT };
        let samples = Vec::from_iter(slots.iter().zip(havoc_values).take(slot_count).map(|(&slot, &before)| {
            let (initial, after) = (self.read_slot(previous, slot), self.read_slot(&end, slot));
            (slot, Samples { initial, before, after, at_reentry_points: Vec::new() })
        }));
        if is_modular {
            self.add_relation_candidates(is_reached, statements, &samples);
        }
        let (mut distances, mut registers) = (Vec::new(), Vec::new());
        for &(slot, ref values) in
            samples.iter().filter(|(_, values)| values.initial.tag != D::ONE).take(MAX_SLOT_COUNT)
        {
            let (Slot::Register(_, field) | Slot::Memory(_, field)) = slot;
            let (start, before, after) = (values.initial, values.before.bits, values.after.bits);
            let values = values.map(|value| value.bits);
            for is_upper in [true, false] {
                self.add_bound_candidate(is_reached, &values, start.bits, is_upper);
            }
            if matches!(field.scalar, ScalarKind::Int(IntKind { signed: true, .. })) {
                self.add_bound_candidate(is_reached, &values, D::ZERO, false);
            }
            let entry_value = self.read_slot(entry, slot).bits;
            let (low, high) = fencepost_solver::term::range::compute_hull(
                self.domain.get_range(start.bits),
                self.domain.get_range(entry_value),
            );
            for (limit, is_upper) in [(low, false), (high, true)] {
                let limit = self.domain.make_constant(limit);
                self.add_bound_candidate(is_reached, &values, limit, is_upper);
            }
            if let Some(index) = self.find_slot_local(slot).filter(|_| is_modular || matches!(slot, Slot::Register(..)))
            {
                registers.push((index, values.clone()));
            }
            let distance = values.map(|value| self.domain.apply_op(Op::Subtract, value, start.bits));
            let step = self.domain.apply_op(Op::Subtract, entry_value, start.bits);
            let (min_step, max_step) = self.domain.get_range(step);
            if !matches!(field.scalar, ScalarKind::Float(_))
                && (2..=MAX_STRIDE).contains(&min_step.abs().max(max_step.abs()))
            {
                let remainders = distance.map(|distance| self.domain.apply_op(Op::Remainder, distance, step));
                self.add_zero_candidate(is_reached, &remainders);
            }
            // If the sum of two distances is 0 before an iteration, it is 0 afterwards exactly if the two increments
            // sum to 0.
            let increment = self.domain.apply_op(Op::Subtract, after, before);
            let stride = match field.ty.and_then(|ty| self.program.types.get_pointee(ty)) {
                Some(pointee) => self.program.types.get_size(pointee.ty).max(1),
                None => 1,
            };
            distances.push((Samples { after: increment, ..distance }, i128::from(stride)));
        }
        self.add_order_candidates(is_reached, statements, &registers, previous);
        // Linear relations between two variables, such as a cursor and the number of remaining elements.
        for (index, (first, first_stride)) in distances.iter().enumerate().take(MAX_PAIRED_SLOT_COUNT) {
            for (second, second_stride) in &distances[..index] {
                // A pointer's distance is in bytes, and is compared in elements.
                let [first, second] = [(first, *second_stride), (second, *first_stride)].map(|(distance, factor)| {
                    let factor = if first_stride == second_stride { 1 } else { factor };
                    distance.map(|distance| self.domain.apply_constant(Op::Multiply, distance, factor))
                });
                for op in [Op::Add, Op::Subtract] {
                    let sums = first.zip(&second, |first, second| self.domain.apply_op(op, first, second));
                    self.add_zero_candidate(is_reached, &sums);
                }
            }
        }
    }

    /// Proposes an order between each modified local and the locals that `statements` compare it with, such as an index
    /// and a length. `registers` has the samples of the modified locals, and `previous` the values of the others.
    fn add_order_candidates(
        &mut self,
        is_reached: D::Int,
        statements: &[Statement],
        registers: &[(usize, Samples<D::Int>)],
        previous: &State<D::Int>,
    ) {
        let mut pairs = list_compared_locals(statements);
        if self.config.records_runtime_errors {
            // A write cursor follows a read cursor without being compared with it.
            let indices = Vec::from_iter(registers.iter().map(|(index, _)| *index).take(MAX_ORDERED_SLOT_COUNT));
            pairs.extend(
                (0..indices.len()).flat_map(|count| {
                    indices[..count].iter().map(|&other| [other, indices[count]]).collect::<Vec<_>>()
                }),
            );
        }
        let find_samples =
            |local| registers.iter().find(|(index, _)| *index == local).map(|(_, samples)| samples.clone());
        let pairs = pairs.into_iter().filter(|pair| pair.iter().any(|&local| find_samples(local).is_some()));
        for pair in pairs.take(MAX_ORDERED_PAIR_COUNT) {
            // A value from before the abstracted iterations is the same in all of them.
            let [first, second] = pair.map(|local| {
                let bound = previous.registers[local].bits;
                find_samples(local).unwrap_or(Samples {
                    initial: bound,
                    before: bound,
                    after: bound,
                    at_reentry_points: Vec::new(),
                })
            });
            let difference = first.zip(&second, |first, second| self.domain.apply_op(Op::Subtract, first, second));
            for (limit, is_upper) in [(0, true), (-1, true), (0, false), (1, false)] {
                let limit = self.domain.make_constant(limit);
                self.add_bound_candidate(is_reached, &difference, limit, is_upper);
            }
        }
    }

    /// Proposes bounds on the persistent state, from its initial value and from `constants`. Must follow an abstract
    /// step.
    pub fn add_state_candidates(&mut self, constants: &[i128]) {
        if self.is_havoc_model() {
            return;
        }
        let Some(end) = self.trace.end_states.last().cloned() else { return };
        let writes_pointer = |object| {
            matches!(self.memory_model[object].content, Content::State { .. })
                && end
                    .list_written_fields(self.memory_model, object)
                    .iter()
                    .any(|field| field.scalar == ScalarKind::Pointer)
        };
        if self.has_modified_static_pointer(&end) || end.iter_written_objects().any(writes_pointer) {
            self.mark_inconclusive(D::ONE);
        }
        let is_reached = self.domain.make_and_not(end.guard, self.aborts.any);
        let (mut flags, is_reentrant) = (Vec::new(), !self.trace.reentry_points.is_empty());
        for id in self.memory_model.inputs.iter_ids() {
            let Some(values) = self.sample_state_variable(id, &end) else { continue };
            let (field, initial) =
                (self.memory_model.inputs[id].scalar_field, self.memory_model.inputs[id].initial_value);
            let is_written = values.before != values.after;
            let constants = if is_written && matches!(field.scalar, ScalarKind::Int(_)) { constants } else { &[] };
            let limits = constants.iter().flat_map(|constant| [constant - 1, *constant, constant + 1]);
            for limit in limits.filter(|&limit| limit != initial) {
                let term = self.domain.make_constant(limit);
                self.add_bound_candidate(is_reached, &values, term, limit > initial);
            }
            for is_upper in [true, false] {
                self.add_bound_candidate(is_reached, &values, values.initial, is_upper);
            }
            if is_written && !matches!(field.scalar, ScalarKind::Float(_)) && flags.len() < MAX_FLAG_COUNT {
                flags.push(values.map(|value| self.domain.apply_constant(Op::Equal, value, initial)));
            }
        }
        // Pairwise clauses over the predicates "has its initial value", which express that modes exclude or imply one
        // another. They are omitted for re-entrant code: a nested call may modify one variable between the outer call's
        // writes.
        if is_reentrant {
            return;
        }
        for (index, first) in flags.iter().enumerate() {
            for second in &flags[..index] {
                for is_negated in [[false; 2], [true, false], [false, true]] {
                    let holds = first.zip(second, |first, second| {
                        let first = if is_negated[0] { self.domain.make_not(first) } else { first };
                        let second = if is_negated[1] { self.domain.make_not(second) } else { second };
                        self.domain.make_or(first, second)
                    });
                    self.add_candidate(is_reached, holds);
                }
            }
        }
    }

    /// Returns the samples of the variable `id`, or `None` if it is not a state variable with a constant numeric
    /// initial value.
    fn sample_state_variable(&mut self, id: VariableId, end: &State<D::Int>) -> Option<Samples<D::Int>> {
        let input = self.memory_model.inputs[id].clone();
        let location = input.location?;
        if input.step != ANY_STATE || input.scalar_field.scalar == ScalarKind::Pointer {
            return None;
        }
        let is_address = self
            .memory_model
            .find_initialiser(location)
            .is_ok_and(|initial| matches!(initial.value, Constant::Address(..) | Constant::Function(_)));
        if self.memory_model[location.object].content != (Content::State { inputs: false })
            || input.initial_value == i128::MAX
            || is_address
            || self.memory_model.options.init.is_some()
        {
            return None;
        }
        let reentry_points = std::mem::take(&mut self.trace.reentry_points);
        let at_reentry_points = reentry_points
            .iter()
            .map(|(_, state)| self.read_end_state(state, 0, location.object, input.scalar_field).bits)
            .collect();
        self.trace.reentry_points = reentry_points;
        let after = self.read_end_state(end, 0, location.object, input.scalar_field).bits;
        Some(Samples {
            initial: self.domain.make_constant(input.initial_value),
            before: self.read_variable(id),
            after,
            at_reentry_points,
        })
    }
}

/// Returns the pairs of locals that a comparison in `statements` has as its operands, each in ascending order of index.
fn list_compared_locals(statements: &[Statement]) -> IndexSet<[usize; 2]> {
    let mut pairs = IndexSet::new();
    for root in statements.iter().filter_map(Statement::get_expr) {
        root.visit_preorder(&mut |expr| {
            if let ExprKind::Compare(_, left, right) = &expr.kind
                && let (Some(left), Some(right)) = (find_operand_local(left), find_operand_local(right))
            {
                pairs.insert([left.min(right), left.max(right)]);
            }
        });
    }
    pairs
}

/// Returns the index of the local whose value `operand` reads, increments or decrements.
fn find_operand_local(operand: &Expr) -> Option<usize> {
    match &operand.kind {
        ExprKind::Local(local) => Some(local.index()),
        ExprKind::Load { place: inner, .. }
        | ExprKind::Assign { place: inner, .. }
        | ExprKind::Convert { operand: inner, .. } => find_operand_local(inner),
        _ => None,
    }
}
