//! Random mutation of tests. Besides changing values, it lengthens strings, event sequences and step sequences, which
//! negating one comparison can't do.

use fencepost_solver::Random;
use fencepost_solver::domain::{Assignment, ValueKind, VariableId};

use super::corpus::Seed;
use crate::engine::test_input::TestInput;
use crate::limits::Limits;
use crate::memory_model::{Input, Length, MemoryModel, Origin, ScalarKind};

/// A random repeat count is a power of two below `1 << MAX_COUNT_BITS`, or a number up to `MAX_SMALL_COUNT`.
const MAX_COUNT_BITS: usize = 12;
const MAX_SMALL_COUNT: usize = 12;
/// A random value has a magnitude below `1 << MAX_VALUE_BITS`.
const MAX_VALUE_BITS: usize = 17;
/// The number of equally likely ways to choose a value. Those that don't apply keep the current value.
const VALUE_STRATEGY_COUNT: usize = 9;
/// The limits on steps are multiplied by this for a seed that has approached a boundary until it neared them.
const EXTENDED_LIMIT_FACTOR: u32 = 8;

/// Returns the test of `seed` with one or two random mutations. `dictionary` has values that the code compares with.
pub fn mutate_test(
    memory_model: &mut MemoryModel,
    limits: &Limits,
    seed: &Seed,
    dictionary: &[i128],
    random: &mut Random,
) -> TestInput {
    let mut mutator = InputMutator { memory_model, limits, random, test: seed.test.clone() };
    for _ in 0..=mutator.random.sample_index(2) {
        let count = mutator.choose_count(&seed.branch_distances);
        if mutator.memory_model.has_persistent_state() && mutator.random.sample_bernoulli(2) {
            mutator.append_steps(count, seed.is_favoured);
        } else if !seed.read_inputs.is_empty() {
            mutator.mutate_input(&seed.read_inputs, dictionary, count.into());
        }
    }
    mutator.test
}

struct InputMutator<'a, 'p> {
    memory_model: &'a mut MemoryModel<'p>,
    limits: &'a Limits,
    random: &'a mut Random,
    test: TestInput,
}

impl InputMutator<'_, '_> {
    /// Returns how many elements or steps to change. A count near one of `branch_distances` may close that distance.
    fn choose_count(&mut self, branch_distances: &[u32]) -> u32 {
        let random = &mut *self.random;
        if !branch_distances.is_empty() && random.sample_bernoulli(2) {
            (branch_distances[random.sample_index(branch_distances.len())] + random.sample_index(4) as u32).max(2) - 1
        } else if random.sample_bernoulli(4) {
            1 << random.sample_index(MAX_COUNT_BITS)
        } else {
            1 + (random.sample_index(MAX_SMALL_COUNT) >> random.sample_index(4)) as u32
        }
    }

    /// Deletes, inserts or overwrites up to `count` elements at one of `read_inputs`. Later reads are more likely.
    fn mutate_input(&mut self, read_inputs: &[VariableId], dictionary: &[i128], count: i64) {
        let mut choose_input = || {
            read_inputs
                [read_inputs.len() - 1 - (self.random.sample_index(read_inputs.len()) >> self.random.sample_index(3))]
        };
        let (id, other_id) = (choose_input(), choose_input());
        let value = self.choose_value(id, other_id, dictionary);
        let is_unchanged = value == self.get_value(id);
        if self.random.sample_bernoulli(5) {
            self.shift_elements(id, -count);
            return;
        }
        let count = if is_unchanged || self.random.sample_bernoulli(4) { count } else { 1 };
        let is_insertion = self.random.sample_bernoulli(2);
        if is_insertion {
            self.shift_elements(id, count);
        }
        // Overwriting with the current value starts to have an effect at the next element.
        for distance in 0..count + i64::from(!is_insertion && is_unchanged) {
            self.set_sibling(id, distance, value);
        }
    }

    /// Returns a value for the input `id`: that of `other_id`, a neighbour, a random number, a `dictionary` entry, a
    /// printable character, or the current value.
    fn choose_value(&mut self, id: VariableId, other_id: VariableId, dictionary: &[i128]) -> i128 {
        let (current_value, other_value) = (self.get_value(id), self.get_value(other_id));
        let random = &mut *self.random;
        let magnitude = 1 << random.sample_index(MAX_VALUE_BITS);
        match (random.sample_index(VALUE_STRATEGY_COUNT), &self.memory_model.inputs[id].domain.kind) {
            (0, _) => other_value,
            (1, _) => current_value + random.sample_range(-2, 2),
            (2, ValueKind::Float(kind)) => kind.encode_ordinal(random.sample_range(-magnitude / 4, magnitude) as f64),
            (2, _) => random.sample_range(-magnitude / 4, magnitude),
            (3 | 4, _) if !dictionary.is_empty() => dictionary[random.sample_index(dictionary.len())],
            (5, ValueKind::Integer) => random.sample_range(' ' as i128, '~' as i128),
            _ => current_value,
        }
    }

    fn get_value(&self, id: VariableId) -> i128 {
        self.test.assignment.get(id).unwrap_or(self.memory_model.inputs[id].domain.default_value)
    }

    /// Sets the input `id` to the nearest allowed `value`. A pointer that can't be null is left unchanged.
    fn set_value(&mut self, id: VariableId, value: i128) {
        let memory_model = &*self.memory_model;
        let Input { domain: values, location, scalar_field: field, .. } = &memory_model.inputs[id];
        let pointee = if field.scalar == ScalarKind::Pointer { location.map(Origin::Pointee) } else { None };
        if pointee.is_none_or(|pointee| {
            memory_model.find_object(pointee).is_some_and(|object| memory_model[object].is_nullable)
        }) {
            self.test.assignment.set(id, value.clamp(values.low, values.high));
        }
    }

    /// Sets the same field as `id` in the element or event at `distance` from it, if the object extends that far.
    fn set_sibling(&mut self, id: VariableId, distance: i64, value: i128) {
        let Input { location: Some(location), scalar_field: field, step, .. } = self.memory_model.inputs[id] else {
            return;
        };
        let object = &self.memory_model[location.object];
        let Some(offset) = location.offset.checked_add_signed(distance * object.stride as i64) else { return };
        let is_array = object.accessed_bit_count > object.stride || object.length != Length::Unknown;
        let is_in_bounds =
            self.memory_model.is_event(location.object) || is_array && offset < object.get_capacity_bytes(false) * 8;
        if distance == 0 || is_in_bounds && self.memory_model.inputs.len() < self.limits.max_fuzzed_variable_count {
            let sibling = self.memory_model.get_or_create_input(location.object, field.with_offset(offset), step);
            self.set_value(sibling, value);
        }
    }

    /// Moves the element of `id`, and all after it, by `distance` elements.
    fn shift_elements(&mut self, id: VariableId, distance: i64) {
        let inputs = &self.memory_model.inputs;
        let Input { location: Some(start), step, .. } = inputs[id] else { return };
        let is_moved = |input: &Input| {
            input.step == step && input.location.is_some_and(|location| location.offset >= start.offset)
        };
        let values =
            inputs.get_object_ids(start.object).iter().filter_map(|&id| Some((id, self.test.assignment.get(id)?)));
        let moved_values = Vec::from_iter(values.filter(|&(id, _)| is_moved(&inputs[id])));
        moved_values.iter().for_each(|&(id, _)| self.test.assignment.set(id, inputs[id].domain.default_value));
        moved_values.into_iter().for_each(|(id, value)| self.set_sibling(id, distance, value));
    }

    /// Appends up to `count` steps that repeat the last step, alternate the last two, or extrapolate them linearly.
    fn append_steps(&mut self, count: u32, is_favoured: bool) {
        let (last_step, pattern) = (self.test.step_count - 1, self.random.sample_index(3));
        let inputs = &self.memory_model.inputs;
        if inputs.len() > self.limits.max_fuzzed_variable_count {
            return;
        }
        let last_values: Assignment =
            self.test.assignment.iter().filter(|&(id, _)| inputs[id].step == last_step).collect();
        let inputs_per_step = inputs.count_first_step_inputs();
        let max_step_count =
            self.limits.max_fuzzed_step_count.min(self.limits.max_fuzzed_input_count / inputs_per_step.max(1));
        let is_extended = is_favoured && 2 * self.test.step_count > max_step_count;
        let max_step_count = max_step_count.saturating_mul(if is_extended { EXTENDED_LIMIT_FACTOR } else { 1 });
        let count = count.min(max_step_count.saturating_sub(self.test.step_count));
        for (id, value) in last_values.iter() {
            let Input { location: Some(location), scalar_field: field, .. } = self.memory_model.inputs[id] else {
                continue;
            };
            let previous_id =
                self.memory_model.get_or_create_input(location.object, field, last_step.saturating_sub(1));
            let increment = value - self.get_value(previous_id);
            for distance in 1..=count {
                let factor = [0, -i128::from(distance % 2), distance.into()][pattern];
                let new_id = self.memory_model.get_or_create_input(location.object, field, last_step + distance);
                self.set_value(new_id, value + increment * factor);
            }
        }
        self.test.step_count += count;
    }
}
