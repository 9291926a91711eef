//! Over-approximates loops and persistent state, so that proofs hold for any number of iterations and steps.
//!
//! Each variable that a loop modifies is havocked. One unrecorded iteration then restricts the state to those that an
//! iteration can produce, and a second, recorded iteration over-approximates all remaining ones. State that persists
//! between steps starts with arbitrary values. Both are strengthened by [candidate invariants](super::invariant).

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::call_summary::CallSummaries;
use super::invariant::{CandidateInvariant, Slot};
use super::memory::MemoryCell;
use super::statement::Worklist;
use super::store_chain::{StoreChain, Update, WriteSet};
use super::{Interpreter, Limit, State, Value};
use crate::ir::Label;
use crate::limits::{MAX_FIXPOINT_ROUND, MAX_LOOP_VARIABLE_COUNT};
use crate::memory_model::{EventField, ObjectId, Origin, ScalarField, ScalarKind};
use fencepost_solver::domain::{Domain, IntKind, Op, VariableId};

/// Shared by the runs of the original program and its mutants, which use the same havoc variables until a mutant
/// reaches its fault.
pub struct Abstraction<I> {
    havoc_variables: Vec<VariableId>,
    used_variable_count: usize,
    elements: IndexMap<(ObjectId, [I; 2], u8), VariableId, FxBuildHasher>,
    epoch_count: u32,
    /// The number of loop epochs in speculative evaluations, which only the first run of the original program performs.
    speculative_epoch_count: u32,
    pub candidates: Vec<CandidateInvariant<I>>,
    /// The buffers whose contents are arbitrary from now on. See [`super::summary`].
    pub(super) summarised_buffers: Vec<ObjectId>,
    /// With `Some`, the run uses the havoc model, and executes calls to this depth.
    pub havoc_depth: Option<usize>,
    pub store_chain: StoreChain<I>,
    /// With `Some`, the encoding is modular, and these summaries replace the bodies of their functions.
    pub call_summaries: Option<CallSummaries>,
}

impl<I> Default for Abstraction<I> {
    fn default() -> Self {
        Self {
            havoc_variables: Vec::new(),
            used_variable_count: 0,
            elements: IndexMap::default(),
            epoch_count: 0,
            candidates: Vec::new(),
            summarised_buffers: Vec::new(),
            speculative_epoch_count: 0,
            havoc_depth: None,
            store_chain: StoreChain::default(),
            call_summaries: None,
        }
    }
}

impl<I> Abstraction<I> {
    /// Resets the counters, so that the next run reuses the same havoc variables and epochs.
    pub fn reset_counters(&mut self) {
        self.used_variable_count = 0;
        self.epoch_count = 0;
        self.summarised_buffers.clear();
    }

    pub fn retain_elements(&mut self, is_kept: impl Fn(&I) -> bool) {
        self.elements.retain(|(_, key, _), _| key.iter().all(&is_kept));
    }

    pub fn is_summarised(&self, object: ObjectId) -> bool {
        self.summarised_buffers.contains(&object)
    }

    /// Returns whether a run has accessed `object` at an offset whose values it did not enumerate.
    pub fn has_unknown_offset_access(&self, object: ObjectId) -> bool {
        self.is_summarised(object) || self.elements.keys().any(|key| key.0 == object)
    }

    pub fn has_loops(&self) -> bool {
        self.epoch_count > 0
    }
}

/// The distance between the event counters of two abstract iterations.
const EPOCH_LENGTH: i128 = 1 << 12;
const FIRST_SPECULATIVE_EPOCH: u32 = 1 << 19;
/// In `check`, an element at an unknown offset is related to this many others, and to this many of the first inputs.
const MAX_CONGRUENT_ELEMENT_COUNT: usize = 64;
const CONGRUENT_INPUT_COUNT: u64 = 2;

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Over-approximates all remaining iterations of the loop from `head` to `latch`. `previous` is the state at the
    /// start of the iteration that just ended.
    pub(super) fn abstract_loop(
        &mut self,
        worklist: &mut Worklist<'a, D::Int>,
        head: Label,
        latch: Label,
        previous: State<D::Int>,
    ) {
        // A mutant may share the original's havoc variables only until the two runs diverge.
        if self.injector.has_triggered_fault() || self.injector.is_probing {
            return self.truncate_paths(Limit::Unrolling, D::ONE);
        }
        let (entry, aborts, back_edge_priority) = (self.state.clone(), self.aborts, 2 * latch + 1);
        let checkpoint = self.trace.get_checkpoint();
        let candidate_count = self.get_abstraction().candidates.len();
        let (mut slots, mut writes, mut effects) = (Vec::new(), WriteSet::default(), Vec::new());
        let mut iteration_start = previous.clone();
        let (mut havoc_values, mut buffer_count) = (Vec::new(), 0);
        for round in 0.. {
            let (slot_count, previous_writes) = (slots.len(), writes.clone());
            let previous_effects = std::mem::replace(&mut effects, self.widen_flags());
            let (end_memory, is_alive) = (self.state.memory, self.is_alive());
            if is_alive && end_memory != iteration_start.memory {
                self.get_store_chain().collect_writes(iteration_start.memory, end_memory, &mut writes);
            }
            let is_abstracted =
                round <= MAX_FIXPOINT_ROUND && self.collect_modified_slots(&iteration_start, &mut slots);
            // The reads that precede the first write of a summarised buffer must be repeated.
            let previous_buffer_count =
                std::mem::replace(&mut buffer_count, self.get_abstraction().summarised_buffers.len());
            let has_new_effect = buffer_count != previous_buffer_count
                || effects.iter().any(|effect| !previous_effects.contains(effect));
            if is_abstracted && round > 0 && slots.len() == slot_count && writes == previous_writes && !has_new_effect {
                break;
            }
            self.state = entry.clone();
            self.aborts = aborts;
            self.trace.restore_checkpoint(checkpoint);
            self.get_abstraction().candidates.truncate(candidate_count);
            if !is_abstracted {
                return self.truncate_paths(Limit::Unrolling, D::ONE);
            }
            havoc_values = self.havoc_loop_variables(&slots, &writes, &previous);
            iteration_start = self.state.clone();
            self.execute_fixpoint_iteration(worklist, head, back_edge_priority);
        }
        let statements = &worklist.statements[head as usize..=latch as usize];
        self.add_loop_candidates(statements, &slots, &havoc_values, [&previous, &entry]);
        let mut iteration_pass = worklist.create_nested_worklist();
        self.execute_range(&mut iteration_pass, head, back_edge_priority);
        worklist
            .pending
            .extend(iteration_pass.pending.into_iter().filter(|pending| pending.priority != back_edge_priority));
        if self.injector.has_triggered_fault() {
            self.mark_inconclusive(D::ONE);
        }
    }

    pub(super) fn get_abstraction(&mut self) -> &mut Abstraction<D::Int> {
        self.config.abstraction.as_mut().expect("`config.abstraction` is set in an abstract run")
    }

    /// Executes one unrecorded iteration, and retains only the states that take the back edge.
    fn execute_fixpoint_iteration(&mut self, worklist: &Worklist<'a, D::Int>, head: Label, back_edge_priority: u32) {
        let (mut iteration_pass, returned_count) =
            (worklist.create_nested_worklist(), self.call_stack.frame.returned_states.len());
        let was_fixpoint_iteration = std::mem::replace(&mut self.context.is_fixpoint_iteration, true);
        self.execute_unrecorded(|interpreter| interpreter.execute_range(&mut iteration_pass, head, back_edge_priority));
        self.context.is_fixpoint_iteration = was_fixpoint_iteration;
        self.call_stack.frame.returned_states.truncate(returned_count);
        self.merge_pending_states(&mut iteration_pass, back_edge_priority);
    }

    /// Adds the scalars in which the current state differs from `earlier` to `slots`. Returns false if one of them
    /// can't be abstracted.
    fn collect_modified_slots(&mut self, earlier: &State<D::Int>, slots: &mut Vec<Slot>) -> bool {
        if !self.is_alive() {
            return true;
        }
        let mut changes = Vec::new();
        for (index, (new_value, old_value)) in self.state.registers.iter().zip(earlier.registers.iter()).enumerate() {
            let field =
                ScalarField::from_type(&self.program.types, self.call_stack.frame.definition.locals[index].ty.ty, None);
            if let Some(field) = field
                && new_value != old_value
            {
                changes.push((Slot::Register(index, field), *new_value, *old_value));
            }
        }
        for object in self.state.list_changed_objects(earlier) {
            if matches!(self.memory_model[object].origin, Origin::Events(..)) {
                continue;
            }
            for pair in self.pair_cells(object, earlier).into_iter().filter(|pair| pair.cell.value != pair.other_value)
            {
                let declared_field = self
                    .memory_model
                    .find_scalar_field(object.locate_bit(pair.cell.offset))
                    .ok()
                    .filter(|field| (field.offset, field.get_end_offset()) == (pair.cell.offset, pair.cell.end));
                let Some(field) = declared_field.or(pair.cell.to_scalar_field()) else { return false };
                changes.push((Slot::Memory(object, field), pair.cell.value, pair.other_value));
            }
        }
        for (slot, new_value, old_value) in changes {
            // Havocking preserves a value's tag, except that an uninitialised value may become initialised.
            let is_number =
                |value: Value<D::Int>| self.domain.get_range(value.tag).1 <= crate::memory_model::tag::UNINITIALISED;
            if new_value.tag != old_value.tag
                && !(is_number(new_value) && is_number(old_value) && old_value.tag != D::ZERO)
            {
                return false;
            } else if !slots.contains(&slot) {
                slots.push(slot);
            }
        }
        slots.len() <= MAX_LOOP_VARIABLE_COUNT
    }

    pub(super) fn read_slot(&mut self, state: &State<D::Int>, slot: Slot) -> Value<D::Int> {
        match slot {
            Slot::Register(index, _) => state.registers[index],
            Slot::Memory(object, field) => self.read_end_state(state, self.context.step, object, field),
        }
    }

    /// Assigns an arbitrary value to each of `slots`, and an event count that no earlier event has had to each channel.
    /// Returns the values of `slots`.
    fn havoc_loop_variables(
        &mut self,
        slots: &[Slot],
        writes: &WriteSet,
        previous: &State<D::Int>,
    ) -> Vec<Value<D::Int>> {
        let mut havoc_values = Vec::new();
        for &slot in slots {
            let (Slot::Register(_, field) | Slot::Memory(_, field)) = slot;
            let old_value = self.read_slot(previous, slot);
            let is_number = self.domain.get_range(old_value.tag).1 <= crate::memory_model::tag::UNINITIALISED;
            let is_uninitialised = if is_number && old_value.tag != D::ZERO {
                self.create_havoc_value(ScalarField::new_unsigned(0, 1))
            } else {
                D::ZERO
            };
            let value = Value {
                bits: self.create_havoc_value(field),
                tag: if is_number { is_uninitialised } else { old_value.tag },
            };
            match slot {
                Slot::Register(index, _) => Rc::make_mut(&mut self.state.registers)[index] = value,
                Slot::Memory(object, field) => self.write_field(object, field, value),
            }
            havoc_values.push(value);
        }
        let epoch = if self.speculation.is_some() {
            self.get_abstraction().speculative_epoch_count += 1;
            FIRST_SPECULATIVE_EPOCH + self.get_abstraction().speculative_epoch_count
        } else {
            self.get_abstraction().epoch_count += 1;
            self.get_abstraction().epoch_count
        };
        if writes.has_updates {
            self.update_memory(|parent| Update::Loop { parent, epoch, writes: writes.clone() });
        }
        let count = Self::make_number(self.domain.make_constant(EPOCH_LENGTH * i128::from(epoch)));
        for id in self.memory_model.objects.iter_ids() {
            if matches!(self.memory_model[id].origin, Origin::Events(_, EventField::Count)) {
                self.write_cell(id, MemoryCell { offset: 0, end: 32, is_float: false, value: count });
            }
        }
        havoc_values
    }

    pub(super) fn create_havoc_value(&mut self, field: ScalarField) -> D::Int {
        let field = if field.scalar == ScalarKind::Pointer {
            let kind = if self.is_havoc_model() { self.get_pointer_kind() } else { IntKind::new_signed(64) };
            ScalarField { scalar: ScalarKind::Int(kind), ..field }
        } else {
            field
        };
        // Runs with probes or a fault don't evaluate decisions speculatively, but must number their havoc variables
        // like the original run.
        if self.speculation.is_some() {
            let id = self.memory_model.create_free_variable(field);
            return self.read_variable(id);
        }
        let abstraction = self.config.abstraction.as_mut().expect("`config.abstraction` is set in an abstract run");
        let has_same_field = |&id: &VariableId| self.memory_model.inputs[id].scalar_field == field;
        let id = abstraction
            .havoc_variables
            .get(abstraction.used_variable_count)
            .copied()
            .filter(has_same_field)
            .unwrap_or_else(|| self.memory_model.create_free_variable(field));
        if abstraction.used_variable_count == abstraction.havoc_variables.len() {
            abstraction.havoc_variables.push(id);
        }
        abstraction.used_variable_count += 1;
        self.read_variable(id)
    }

    /// Returns an arbitrary value for `field`. The same `object`, `key` and width always yield the same value, unless
    /// `object` is summarised.
    pub(super) fn get_arbitrary_element(
        &mut self,
        object: ObjectId,
        key: [D::Int; 2],
        field: ScalarField,
    ) -> Value<D::Int> {
        if self.is_summarised(object) {
            return Self::make_number(self.create_havoc_value(field));
        }
        let abstraction = self.config.abstraction.as_mut().expect("`config.abstraction` is set in an abstract run");
        let unsigned_field = ScalarField::new_unsigned(0, field.width);
        let is_signed = matches!(field.scalar, ScalarKind::Int(IntKind { signed: true, .. }) | ScalarKind::Float(_));
        let id = *abstraction
            .elements
            .entry((object, key, field.width))
            .or_insert_with(|| self.memory_model.create_free_variable(unsigned_field));
        let value = self.read_variable(id);
        // The postconditions of a summary are several times as expensive to prove with these constraints.
        if self.config.records_runtime_errors && self.get_abstraction().call_summaries.is_none() {
            self.assume_congruence((object, key, field.width), value);
        }
        let is_signed = is_signed || field.scalar == ScalarKind::Pointer && field.width == 64;
        let kind = IntKind { bits: if field.scalar == ScalarKind::Bool { 1 } else { field.width }, signed: is_signed };
        Self::make_number(self.domain.wrap_value(value, kind))
    }

    /// Ackermann's reduction: discards the paths on which `value`, the element of `object` at `key`, differs from an
    /// element whose key has the same value.
    fn assume_congruence(&mut self, (object, key, width): (ObjectId, [D::Int; 2], u8), value: D::Int) {
        let elements =
            self.get_abstraction().elements.iter().filter(|(other, _)| (other.0, other.2) == (object, width));
        let mut others = Vec::from_iter(elements.take(MAX_CONGRUENT_ELEMENT_COUNT).map(|(other, id)| (other.1, *id)));
        // The first iteration of a loop often reads the first elements, which are inputs, at constant offsets.
        for offset in (0..CONGRUENT_INPUT_COUNT).map(|index| index * u64::from(width)) {
            let id = self.memory_model.find_input(object.locate_bit(offset), self.context.step).filter(|&id| {
                let field = self.memory_model.inputs[id].scalar_field;
                (field.offset, field.width) == (offset, width) && matches!(field.scalar, ScalarKind::Int(_))
            });
            let position = self.domain.make_constant(8 * self.memory_model[object].base + i128::from(offset));
            others.extend(id.map(|id| ([position, D::ZERO], id)));
        }
        for (other_key, id) in others {
            let other_value = self.read_variable(id);
            let other_value = self.domain.wrap_value(other_value, IntKind::new_unsigned(width));
            let mut is_violated = self.domain.make_not_equal(value, other_value);
            for (part, other_part) in key.into_iter().zip(other_key) {
                let is_equal = self.domain.apply_op(Op::Equal, part, other_part);
                is_violated = self.domain.make_and(is_violated, is_equal);
            }
            self.terminate_paths(is_violated);
        }
    }
}
