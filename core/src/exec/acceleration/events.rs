//! The events of a window: whether they are all alike, and how many more windows get the same inputs.

use std::ops::Range;

use fencepost_solver::domain::Domain;

use crate::exec::memory::{MemoryCell, find_cell_index};
use crate::exec::stub::COUNTER_FIELD;
use crate::exec::{ExecutionTrace, Interpreter, State};
use crate::memory_model::{Channel, Choice, EventField, Location, MemoryModel, ObjectId, Origin};

/// A channel that has had the events with `indices` in the window.
pub struct AdvancedChannel {
    channel: Channel,
    counter: ObjectId,
    indices: Range<u32>,
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns the channels that have had events since `start`, if the events of each have equal outputs and may be skipped.
    /// `objects` are the objects of events that have been written since.
    pub(super) fn list_advanced_channels(
        &mut self,
        start: &State<D::Int>,
        objects: &[ObjectId],
    ) -> Option<Vec<AdvancedChannel>> {
        let mut channels = Vec::new();
        for &counter in objects {
            if let Origin::Events(channel, EventField::Count) = self.memory_model[counter].origin {
                let [first, end] = [start, &self.state].map(|state| {
                    state.get_cells(counter).first().map_or(0, |cell| self.domain.get_range(cell.value.bits).0 as u32)
                });
                channels.extend((first < end).then_some(AdvancedChannel { channel, counter, indices: first..end }));
            }
        }
        let has_equal_outputs = |&id: &ObjectId| match self.memory_model[id].origin {
            Origin::Events(_, EventField::Count | EventField::Order) => true,
            Origin::Events(channel, _) => channels
                .iter()
                .any(|advanced| advanced.channel == channel && self.has_equal_events(id, &advanced.indices)),
            _ => false,
        };
        // The events of the init function are discarded, and those of setup calls have no place in a report.
        let is_in_step = self.call_stack.functions().first() == Some(&self.memory_model.entry);
        // A range for one event gives it another default value.
        let has_event_range = || self.memory_model.iter_ranges().any(|(pattern, _)| pattern.contains('#'));
        let is_skippable = channels.is_empty() || is_in_step && !has_event_range();
        (is_skippable && objects.iter().all(has_equal_outputs)).then_some(channels)
    }

    /// Returns whether the events with `indices`, which are the last ones, have written the same values to `object`.
    fn has_equal_events(&self, object: ObjectId, indices: &Range<u32>) -> bool {
        let (width, cells) = (self.memory_model[object].get_event_width(), self.state.get_cells(object));
        let cells = &cells[find_cell_index(cells, u64::from(indices.start) * width)..];
        let cell_count = cells.len() / indices.len();
        let is_next = |(cell, next): (&MemoryCell<D::Int>, &MemoryCell<D::Int>)| {
            MemoryCell { offset: cell.offset + width, end: cell.end + width, ..*cell } == *next
        };
        cell_count > 0
            && cell_count * indices.len() == cells.len()
            && cells.iter().zip(&cells[cell_count..]).all(is_next)
    }

    /// Returns the number of further windows in which each event of `advanced` has the inputs of its first one in this window.
    /// Returns `None` if its events have pointer inputs, since each of those has a target of its own.
    pub(super) fn count_equal_windows(&mut self, advanced: &AdvancedChannel) -> Option<u32> {
        let (model, step, mut end_index) =
            (&*self.memory_model, self.context.step, u64::from(i32::MAX.cast_unsigned()));
        let is_on_channel =
            |id: ObjectId| matches!(model[id].origin, Origin::Events(channel, _) if channel == advanced.channel);
        let is_arithmetic = |id: ObjectId| model[id].element.is_none_or(|ty| self.program.types.is_arithmetic(ty));
        let mut inputs = model.objects.iter_ids().filter(|&id| is_on_channel(id) && model.has_inputs(id));
        if matches!(advanced.channel, Channel::Allocations(_)) || !inputs.all(is_arithmetic) {
            return None;
        }
        let assignment = self.config.inputs.get_assignment()?;
        for (id, choice, choice_step) in model.choices.iter_variables() {
            if let Choice::IsSet(location) = choice
                && choice_step == step
                && let Some(index) = model[location.object].find_event_index(advanced.channel, location.offset)
                && assignment.get(id) > Some(0)
                && index >= advanced.indices.start.into()
            {
                end_index = end_index.min(index);
            }
        }
        // A value can differ from that of the previous event only where the assignment of one starts or ends.
        for (id, _) in assignment.iter() {
            let Some((first, last)) = model.inputs.find_extent(id).filter(|_| model.inputs[id].step == step) else {
                continue;
            };
            self.trace.operation_cost += 1;
            if !is_on_channel(first.object) {
                continue;
            }
            let (width, default_value) = (model[first.object].get_event_width(), self.get_default_value(id));
            let get_value = |offset| {
                model.find_assigned_value(assignment, first.object.locate_bit(offset), step).unwrap_or(default_value)
            };
            for offset in [first.offset, last.offset + width] {
                if offset / width > advanced.indices.start.into() && get_value(offset) != get_value(offset - width) {
                    end_index = end_index.min(offset / width);
                }
            }
        }
        Some(u32::try_from(end_index).ok()?.checked_sub(advanced.indices.end)? / advanced.indices.len() as u32)
    }

    /// Counts the events of `advanced` in `window_count` more windows. Returns their indices.
    pub(super) fn skip_events(&mut self, advanced: &AdvancedChannel, window_count: u32) -> (Channel, Range<u32>) {
        let indices = advanced.indices.end..advanced.indices.end + window_count * advanced.indices.len() as u32;
        let count = self.domain.make_constant(indices.end.into());
        self.write_field(advanced.counter, COUNTER_FIELD, Self::make_number(count));
        (advanced.channel, indices)
    }
}

impl<I> ExecutionTrace<I> {
    /// Returns whether `location` belongs to an event that the run has skipped in `step`.
    pub fn is_skipped_event(&self, memory_model: &MemoryModel, step: u32, location: Location) -> bool {
        let object = &memory_model[location.object];
        let contains_event = |(channel, indices): &(Channel, Range<u32>)| {
            object.find_event_index(*channel, location.offset).is_some_and(|index| indices.contains(&(index as u32)))
        };
        self.skipped_events.iter().any(|skipped| skipped.step == step && skipped.indices.iter().any(contains_event))
    }
}
