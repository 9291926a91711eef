//! Repeated inputs: one variable that supplies the same input of many consecutive events, as the result of every poll.

use fencepost_solver::domain::{Assignment, VariableId};

use super::{Input, InputTable, Location, MemoryModel};

/// The input at `first`, and the same input of each later event through that of `last`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct RepeatedInput {
    first: Location,
    last: Location,
    step: u32,
}

impl InputTable {
    pub fn is_repeated(&self, id: VariableId) -> bool {
        self.repeated_inputs.contains_key(&id)
    }

    /// Returns the variables of the repeated inputs that `assignment` has, with their values.
    pub fn list_repeated_inputs(&self, assignment: &Assignment) -> Vec<(VariableId, i128)> {
        self.repeated_inputs.keys().filter_map(|&id| Some((id, assignment.get(id)?))).collect()
    }

    /// Returns the first and the last location to which the variable `id` gives a value.
    pub fn find_extent(&self, id: VariableId) -> Option<(Location, Location)> {
        let find_repeated = || self.repeated_inputs.get(&id).map(|repeated| (repeated.first, repeated.last));
        self[id].location.map(|location| (location, location)).or_else(find_repeated)
    }

    /// Returns the variable of `repeated`. A new one has the domain of `template`.
    fn get_or_insert_repeated_input(&mut self, repeated: RepeatedInput, template: VariableId) -> VariableId {
        self.repeated_inputs.iter().find(|(_, other)| **other == repeated).map(|(&id, _)| id).unwrap_or_else(|| {
            let id = self.insert(Input { location: None, ..self[template].clone() });
            self.repeated_inputs.insert(id, repeated);
            id
        })
    }
}

impl MemoryModel<'_> {
    /// Returns the variable for the input `template` of an event, and for the same input of the `event_count - 1` events after it.
    pub fn get_or_create_repeated_input(&mut self, template: VariableId, event_count: u64) -> VariableId {
        let Input { location, step, .. } = self.inputs[template];
        let first = location.expect("the input of an event has a location");
        let last = first.object.locate_bit(first.offset + (event_count - 1) * self[first.object].get_event_width());
        self.inputs.get_or_insert_repeated_input(RepeatedInput { first, last, step }, template)
    }

    /// Returns the variable for the part of the repeated input `id` that ends with the input at `last`.
    pub fn shorten_repeated_input(&mut self, id: VariableId, last: Location) -> VariableId {
        self.inputs.get_or_insert_repeated_input(RepeatedInput { last, ..self.inputs.repeated_inputs[&id] }, id)
    }

    /// Returns whether the repeated input `repeated_id` supplies the input `id`.
    pub fn is_supplied_by(&self, repeated_id: VariableId, id: VariableId) -> bool {
        let input = &self.inputs[id];
        input.location.is_some_and(|location| {
            self.contains_input(&self.inputs.repeated_inputs[&repeated_id], location, input.step)
        })
    }

    fn contains_input(&self, repeated: &RepeatedInput, location: Location, step: u32) -> bool {
        repeated.step == step
            && (repeated.first..=repeated.last).contains(&location)
            && (location.offset - repeated.first.offset).is_multiple_of(self[location.object].get_event_width())
    }

    /// Returns the value that `assignment` gives to the variable `id`, or else to the shortest repeated input that contains it.
    #[inline]
    pub fn get_assigned_value(&self, assignment: &Assignment, id: VariableId) -> Option<i128> {
        let value = assignment.get(id);
        if value.is_some() || self.inputs.repeated_inputs.is_empty() {
            return value;
        }
        self.find_repeated_value(assignment, self.inputs[id].location?, self.inputs[id].step)
    }

    /// As [`Self::get_assigned_value`], for the input at `location` in `step`, which may have no variable.
    pub fn find_assigned_value(&self, assignment: &Assignment, location: Location, step: u32) -> Option<i128> {
        let value = self.find_input(location, step).and_then(|id| assignment.get(id));
        value.or_else(|| self.find_repeated_value(assignment, location, step))
    }

    fn find_repeated_value(&self, assignment: &Assignment, location: Location, step: u32) -> Option<i128> {
        // Of repeated inputs with equal lengths, the newest applies.
        let repeated_inputs = self
            .inputs
            .repeated_inputs
            .iter()
            .rev()
            .filter_map(|(&id, repeated)| Some((repeated, assignment.get(id)?)));
        let repeated_inputs = repeated_inputs.filter(|(repeated, _)| self.contains_input(repeated, location, step));
        repeated_inputs.min_by_key(|(repeated, _)| repeated.last.offset - repeated.first.offset).map(|(_, value)| value)
    }
}
