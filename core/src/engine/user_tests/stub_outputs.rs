//! Resolves the names of the data that stubs write. If a stub receives pointers to several types in one `void *`
//! parameter, each type has an object of its own, and only a run tells which of them `*read()#0.data` denotes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::StepEntries;
use crate::engine::runner::Runner;
use crate::engine::test_builder::get_first_name;
use crate::engine::test_input::TestInput;
use crate::memory_model::{EventField, ObjectId, Origin, ScalarField};

/// The fields that a name doesn't resolve to by itself, keyed by step and name.
#[derive(Default)]
pub struct StubOutputs(FxHashMap<(u32, String), (ObjectId, ScalarField)>);

impl StubOutputs {
    pub fn find_field(&self, step: u32, name: &str) -> Option<(ObjectId, ScalarField)> {
        if self.0.is_empty() { None } else { self.0.get(&(step, name.to_owned())).copied() }
    }

    /// Runs `input`, and adds each stub output that it reads and leaves unassigned although `steps` list its name. Returns
    /// whether it added any. No name is added twice, so repeated calls end.
    pub fn add_unassigned_fields(&mut self, runner: &mut Runner, input: &TestInput, steps: &[StepEntries]) -> bool {
        let entries = steps.iter().flat_map(|step| &step.inputs);
        let is_stub_argument = |name: &str| name.split_once("()#").is_some_and(|(_, rest)| rest.contains('.'));
        let listed_names = FxHashSet::from_iter(
            entries
                .filter(|entry| is_stub_argument(&entry.name))
                .map(|entry| (entry.step, get_first_name(&entry.name).into_owned())),
        );
        if listed_names.is_empty() {
            return false;
        }
        let initial_count = self.0.len();
        for id in runner.trace_test(input).log.inputs_read {
            let (model, variable) = (&runner.memory_model, &runner.memory_model.inputs[id]);
            if let Some(location) = variable.location
                && matches!(model[location.object].origin, Origin::Events(_, EventField::PointeeOut(..)))
                && model.get_assigned_value(&input.assignment, id).is_none()
                && let key = (variable.step, model.format_location(location))
                && listed_names.contains(&key)
            {
                self.0.entry(key).or_insert((location.object, variable.scalar_field));
            }
        }
        self.0.len() > initial_count
    }
}
