//! The outputs that a user's test checks. The test kills a mutant only if one of those differs.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::comparison::check_test;
use super::parse::{UserTest, list_expected_outputs};
use crate::engine::runner::{OutputDifference, Runner};
use crate::engine::test_builder::{EventRange, NamedTestCase, ORDER, TestCaseBuilder};
use crate::engine::test_input::TestInput;
use crate::ir::Scope;
use crate::memory_model::{EventField, Location, MemoryModel, Origin};

pub struct Expectation<'p> {
    test: Arc<UserTest<'p>>,
    /// The outputs that each step lists, resolved on first use.
    listed_outputs: Vec<Option<ListedOutputs>>,
    /// The test fails on the original, and so kills no mutant.
    pub is_failing: bool,
}

#[derive(Clone, Default)]
struct ListedOutputs {
    locations: FxHashSet<Location>,
    /// The names of events, and those that have no location: a stub that only a mutant calls has none until it runs.
    late_names: FxHashSet<String>,
    /// The names that have a long range of events.
    range_keys: Vec<String>,
}

impl ListedOutputs {
    fn contains_name(&self, name: &str) -> bool {
        let mut ranges = self.range_keys.iter().filter_map(|key| EventRange::parse(key));
        self.late_names.contains(name) || ranges.any(|range| range.contains(name))
    }
}

/// Runs the user's `tests` on the original. `inputs` starts with their inputs.
pub fn list_expectations<'p>(
    runner: &mut Runner,
    tests: &[Arc<UserTest<'p>>],
    inputs: &[TestInput],
) -> Vec<Expectation<'p>> {
    let outputs = tests.iter().flat_map(|test| list_expected_outputs(&mut runner.memory_model, test)).collect();
    let replays = TestCaseBuilder::new(outputs, false).build_test_cases(
        runner,
        &Vec::from_iter(&inputs[..tests.len()]),
        Vec::new(),
        &[],
    );
    let create_expectation = |(test, mut replay): (&Arc<UserTest<'p>>, NamedTestCase)| {
        let is_failing = !check_test(&mut runner.memory_model, test, &mut replay).is_empty();
        Expectation { test: test.clone(), listed_outputs: vec![None; test.steps.len()], is_failing }
    };
    tests.iter().zip(replays).map(create_expectation).collect()
}

impl Expectation<'_> {
    /// Returns whether `difference` makes the test fail.
    pub fn checks_output(&mut self, memory_model: &mut MemoryModel, difference: OutputDifference) -> bool {
        let (test, step_index) = (self.test.test, difference.step as usize);
        let Some(step) = test.steps.get(step_index) else { return false };
        let is_implied = match memory_model[difference.location.object].origin {
            origin if origin.is_optional_output() => false,
            Origin::Ending => true,
            Origin::Events(_, EventField::Count) => test.strict || step.outputs.contains_key(ORDER),
            Origin::Events(_, EventField::Order) => step.outputs.contains_key(ORDER),
            Origin::Global(id) => test.strict && memory_model.program.global(id).scope == Scope::File,
            Origin::Pointee(_) => test.strict,
            _ => false,
        };
        let listed = self.listed_outputs[step_index].get_or_insert_with(|| {
            let mut listed = ListedOutputs::default();
            for entry in &self.test.steps[step_index].outputs {
                let location = self.test.resolve_output(memory_model, entry).map(|(location, _)| location);
                listed.locations.extend(location);
                if EventRange::parse(&entry.name).is_some() {
                    listed.range_keys.push(entry.name.to_string());
                } else if location.is_none() || entry.name.contains('#') {
                    listed.late_names.insert(entry.name.to_string());
                }
            }
            listed
        });
        is_implied
            || listed.locations.contains(&difference.location)
            || listed.contains_name(&memory_model.format_location(difference.location))
    }
}
