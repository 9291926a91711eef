//! Makes a polling loop run into its timeout, by giving every further poll the result that has kept the loop going.

use fencepost_solver::domain::VariableId;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::corpus::Seed;
use crate::engine::test_input::TestInput;
use crate::memory_model::{MemoryModel, ObjectId, ScalarKind};

/// An input is taken for the result of a poll if this many consecutive events give it one value other than its default.
const MIN_POLL_COUNT: usize = 3;
/// The events that a repeated input covers, which are more than any test has.
const REPEATED_EVENT_COUNT: u64 = 1 << 31;
/// The variants of one campaign.
const MAX_VARIANT_COUNT: usize = 8;

/// The polls that have been repeated, as their objects and results.
#[derive(Default)]
pub struct RepeatedPolls(FxHashSet<Vec<(ObjectId, i128)>>);

impl RepeatedPolls {
    /// Returns the variant of `seed` in which its last polls are repeated for ever, if it has polls that no earlier variant has.
    pub fn repeat_polls(&mut self, memory_model: &mut MemoryModel, seed: &Seed) -> Option<TestInput> {
        if self.0.len() == MAX_VARIANT_COUNT || !seed.approaches_distant_boundary {
            return None;
        }
        let mut reads = IndexMap::<ObjectId, Vec<(VariableId, Option<i128>)>, FxBuildHasher>::default();
        for &id in &seed.read_inputs {
            let input = &memory_model.inputs[id];
            if let Some(location) = input.location.filter(|location| memory_model.is_event(location.object))
                && input.step + 1 == seed.test.step_count
                && input.scalar_field.scalar != ScalarKind::Pointer
                && location.offset.is_multiple_of(memory_model[location.object].get_event_width())
            {
                let value = seed.test.assignment.get(id).filter(|&value| value != input.domain.default_value);
                reads.entry(location.object).or_default().push((id, value));
            }
        }
        let mut polls = Vec::new();
        for (object, mut reads) in reads {
            reads.dedup();
            let is_poll = |group: &&[(VariableId, Option<i128>)]| group.len() >= MIN_POLL_COUNT && group[0].1.is_some();
            if let Some(&[(first, Some(value)), ..]) = reads.chunk_by(|left, right| left.1 == right.1).rfind(is_poll) {
                polls.push((object, first, value));
            }
        }
        if polls.is_empty() || !self.0.insert(polls.iter().map(|&(object, _, value)| (object, value)).collect()) {
            return None;
        }
        let inputs = &memory_model.inputs;
        let is_replaced = |id: VariableId| {
            polls.iter().any(|&(object, first, _)| {
                inputs[id].step == inputs[first].step
                    && inputs[id].location.is_some_and(|location| location.object == object)
                    && inputs[id].location >= inputs[first].location
            })
        };
        let assignment = seed.test.assignment.iter().filter(|&(id, _)| !is_replaced(id)).collect();
        let repeated_inputs = polls
            .iter()
            .map(|&(_, first, value)| (memory_model.get_or_create_repeated_input(first, REPEATED_EVENT_COUNT), value));
        Some(TestInput::new(assignment, seed.test.step_count).with_changes(repeated_inputs))
    }
}
