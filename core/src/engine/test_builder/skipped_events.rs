//! Lists the events that loop acceleration has skipped, as repetitions of those before them.

use indexmap::IndexMap;

use super::NamedTestCase;
use crate::exec::{Repetition, SkippedEvents};
use crate::memory_model::MemoryModel;
use crate::suite::{Binding, TypedStep};

/// Adds `skipped_events` to the `steps` of their test, which have its other events.
pub fn add_repetitions(skipped_events: &[SkippedEvents], steps: &mut [TypedStep]) {
    for &SkippedEvents { step, repetition, .. } in skipped_events {
        let earlier_count: usize = steps[..step as usize].iter().map(|step| step.events.len()).sum();
        steps[step as usize].repetitions.push(Repetition { end: repetition.end - earlier_count, ..repetition });
    }
}

/// Adds a key with a range for each input and output of `skipped_events` to the report form of `test_case`. The inputs of a
/// user's test are those that it lists.
pub fn add_skipped_keys(memory_model: &MemoryModel, skipped_events: &[SkippedEvents], test_case: &mut NamedTestCase) {
    for skipped in skipped_events {
        let (typed_step, step) =
            (&test_case.steps[skipped.step as usize], &mut test_case.test.steps[skipped.step as usize]);
        for (channel, indices) in &skipped.indices {
            let is_of_previous_event = |binding: &&Binding| {
                let index = memory_model[binding.object].find_event_index(*channel, binding.scalar_field.offset);
                index.is_some_and(|index| index + 1 == u64::from(indices.start))
            };
            let add_keys = |bindings: &[Binding], values: &mut IndexMap<String, String>| {
                for Binding { name, .. } in bindings.iter().filter(is_of_previous_event) {
                    if let Some((prefix, suffix)) = name.rsplit_once(&format!("#{}", indices.start - 1))
                        && let Some(value) = values.get(name).cloned()
                    {
                        values.insert(format!("{prefix}#[{}..{}]{suffix}", indices.start, indices.end - 1), value);
                    }
                }
            };
            add_keys(&typed_step.outputs, &mut step.outputs);
            if !test_case.test.given {
                add_keys(&typed_step.inputs, &mut step.inputs);
            }
        }
    }
}
