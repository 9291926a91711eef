//! Converts the state at a function's entry in a C test to a test. It omits what a plain test can't set, such as aliases
//! and the results of mocks, so the test may take another path. It is only a seed, and counts for nothing until replayed.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::engine::runner::Runner;
use crate::engine::session::Session;
use crate::engine::test_input::TestInput;
use crate::exec::{EntryState, Snapshot, SnapshotValue};
use crate::ir::{ExprKind, Scope};
use crate::memory_model::{MemoryModel, ObjectId, Origin, ScalarKind};

/// The maximum number of tests that differ from an entry state in one element.
const MAX_VARIANT_COUNT: usize = 256;

/// Removes the entry states from `session`, and returns their variants and then their tests, each from the largest to the
/// smallest. The fuzzer executes the last first, so its corpus gets the smallest test for each feature.
pub fn take_user_seeds(session: &mut Session) -> Vec<TestInput> {
    let states = std::mem::take(&mut session.entry_states).iter();
    let mut tests = Vec::from_iter(states.map(|state| convert_entry_state(&mut session.runner, state)));
    tests.sort_by_cached_key(|test| Reverse(test.assignment.iter().count()));
    let mut seeds = list_variants(&session.runner.memory_model, &tests);
    seeds.reverse();
    seeds.extend(tests);
    seeds
}

/// Returns the tests that replace one token in one of `tests`, which are used from the last to the first. A token is an element
/// of a buffer, whose value is a constant that the function under test compares with.
fn list_variants(memory_model: &MemoryModel, tests: &[TestInput]) -> Vec<TestInput> {
    let mut constants = BTreeSet::new();
    for root in memory_model.get_entry_definition().iter_roots().filter(|_| !tests.is_empty()) {
        root.visit_preorder(&mut |expr| {
            if let ExprKind::Compare(_, _, right) = &expr.kind
                && let ExprKind::Int(value) = right.strip_conversions(&memory_model.program.types).kind
            {
                constants.insert(value);
            }
        });
    }
    let is_token = |&(id, value): &(_, i128)| {
        let input = &memory_model.inputs[id];
        let is_buffer = |object| {
            memory_model[object].stride == u64::from(input.scalar_field.width)
                && memory_model.inputs.get_object_ids(object).len() > 1
        };
        constants.contains(&value)
            && matches!(input.scalar_field.scalar, ScalarKind::Int(_))
            && input.location.is_some_and(|location| is_buffer(location.object))
    };
    let list_tokens =
        || tests.iter().rev().flat_map(|test| test.assignment.iter().filter(is_token).map(move |token| (test, token)));
    let values = BTreeSet::from_iter(list_tokens().map(|(_, (_, value))| value));
    let variants = list_tokens().flat_map(|(test, (id, old_value))| {
        let domain = &memory_model.inputs[id].domain;
        let new_values = values.range(domain.low..=domain.high).filter(move |&&value| value != old_value);
        new_values.map(move |&value| test.with_changes([(id, value)]))
    });
    variants.take(MAX_VARIANT_COUNT).collect()
}

/// Returns the test whose inputs have their values in `state`. Only the objects that some run has used are set.
fn convert_entry_state(runner: &mut Runner, state: &EntryState) -> TestInput {
    let (program, mut test) = (runner.memory_model.program, TestInput::default());
    for (index, snapshot) in (0..).zip(&state.parameters) {
        assign_snapshot(runner, &mut test, Origin::Parameter(index), snapshot);
    }
    for (name, snapshot) in &state.globals {
        for (id, _) in program.globals_named(name).filter(|(_, global)| global.scope == Scope::File) {
            assign_snapshot(runner, &mut test, Origin::Global(id), snapshot);
        }
    }
    test
}

/// Sets the inputs of the object with `origin` in `test` to the values in `snapshot` that their domains contain.
fn assign_snapshot(runner: &mut Runner, test: &mut TestInput, origin: Origin, snapshot: &Snapshot) {
    let model = &runner.memory_model;
    let is_settable = |&object: &ObjectId| model.has_inputs(object) && model[object].element.is_some();
    let Some(object) = model.find_object(origin).filter(is_settable) else { return };
    let end = 8 * model[object].get_capacity_bytes(true);
    for &((offset, width), ref value) in snapshot.iter().take_while(|((offset, _), _)| *offset < end) {
        let (model, location) = (&mut runner.memory_model, object.locate_bit(offset));
        let Ok(field) = model.find_scalar_field(location) else { continue };
        let (pointee, is_pointer) = (Origin::Pointee(location), field.scalar == ScalarKind::Pointer);
        let value = match value {
            _ if (field.offset, field.width) != (offset, width) => continue,
            _ if is_pointer && model.is_initialised_pointer(location) => continue,
            SnapshotValue::Number(number) if !is_pointer => *number,
            SnapshotValue::Null if model.find_object(pointee).is_some_and(|id| model[id].is_nullable) => 1,
            SnapshotValue::Pointer(elements) => {
                assign_snapshot(runner, test, pointee, elements);
                continue;
            }
            _ => continue,
        };
        if model.inputs.len() < runner.limits.max_fuzzed_variable_count || model.find_input(location, 0).is_some() {
            let id = model.get_or_create_input(object, field, 0);
            let domain = &model.inputs[id].domain;
            if (domain.low..=domain.high).contains(&value) {
                test.assignment.set(id, value);
            }
        }
    }
}
