//! Finds the pointees that an exported test can omit without changing its result on the source or on a mutant.

use fencepost_solver::domain::{Concrete, VariableId};
use rustc_hash::FxHashSet;

use super::inputs::ListedInput;
use crate::engine::runner::{Replay, Runner, get_statement_allowance};
use crate::engine::test_input::TestInput;
use crate::exec::observer::StatementTrace;
use crate::exec::{Config, Fault, Injection, Interpreter};
use crate::memory_model::{Location, MemoryModel, ObjectId, Origin};
use crate::suite::{ScalarValue, TypedStep};

/// The maximum number of unread pointers of a test that keep their pointees only to detect later changes of the source.
const MAX_SPARE_POINTER_COUNT: usize = 16;

/// A mutant that the report credits to the test at `test_index`.
pub struct DetectedFault<'p> {
    pub test_index: usize,
    pub fault: &'p Fault<'p>,
    /// False for a trapped mutant, which may not terminate.
    pub is_killed: bool,
}

/// Returns the pointees of the `inputs` whose pointers are read neither by `test` nor for the detection of `faults`.
/// `replay` is the execution of `test`, and `steps` has its outputs.
pub fn find_unused_pointees<'a>(
    runner: &mut Runner,
    test: &TestInput,
    replay: &Replay<StatementTrace>,
    inputs: &[ListedInput],
    steps: &[TypedStep],
    faults: impl Iterator<Item = &'a DetectedFault<'a>>,
) -> FxHashSet<ObjectId> {
    let mut unread_pointers = Vec::from_iter(inputs.iter().filter_map(|input| {
        let is_parameter = matches!(runner.memory_model[input.location.object].origin, Origin::Parameter(_));
        match input.value {
            ScalarValue::Pointer(pointee, _) if !input.is_explicit && !is_parameter => Some((input.location, pointee)),
            _ => None,
        }
    }));
    remove_read_pointers(&mut unread_pointers, &runner.memory_model, &replay.log.inputs_read);
    remove_spare_pointers(&mut unread_pointers, &runner.memory_model, steps);
    for fault in faults {
        if !unread_pointers.is_empty() {
            let inputs_read = list_detection_reads(runner, test, replay, fault);
            remove_read_pointers(&mut unread_pointers, &runner.memory_model, &inputs_read);
        }
    }
    unread_pointers.into_iter().map(|(_, pointee)| pointee).collect()
}

fn remove_read_pointers(
    pointers: &mut Vec<(Location, ObjectId)>,
    memory_model: &MemoryModel,
    inputs_read: &[VariableId],
) {
    if !pointers.is_empty() {
        let read_locations =
            FxHashSet::from_iter(inputs_read.iter().filter_map(|&id| memory_model.inputs[id].location));
        pointers.retain(|(location, _)| !read_locations.contains(location));
    }
}

/// Removes the unread `pointers` that the code may compare with null, and those that `steps` expect to be unchanged or
/// null, unless there are too many. If such a pointer started as null, its check couldn't detect a changed assignment.
fn remove_spare_pointers(pointers: &mut Vec<(Location, ObjectId)>, memory_model: &MemoryModel, steps: &[TypedStep]) {
    if pointers.is_empty() {
        return;
    }
    let (mut null_locations, mut expected_pointees) = (FxHashSet::default(), FxHashSet::default());
    for output in steps.iter().flat_map(|step| &step.outputs) {
        match output.value {
            ScalarValue::Number(0) => _ = null_locations.insert(output.object.locate_bit(output.scalar_field.offset)),
            ScalarValue::Pointer(pointee, _) => _ = expected_pointees.insert(pointee),
            ScalarValue::Number(_) => {}
        }
    }
    let unread_pointees = FxHashSet::from_iter(pointers.iter().map(|&(_, pointee)| pointee));
    let is_spare = |(location, pointee): &(Location, ObjectId)| {
        !unread_pointees.contains(&location.object)
            && (memory_model[*pointee].is_nullable
                || null_locations.contains(location)
                || expected_pointees.contains(pointee))
    };
    if FxHashSet::from_iter(pointers.iter().filter(|pointer| is_spare(pointer))).len() <= MAX_SPARE_POINTER_COUNT {
        pointers.retain(|pointer| !is_spare(pointer));
    }
}

/// Returns the inputs that `test` reads with `detected.fault`, and those that the comparison of its outputs with
/// `replay` reads: the initial values of what only one of the two executions overwrites.
fn list_detection_reads(
    runner: &mut Runner,
    test: &TestInput,
    replay: &Replay<StatementTrace>,
    detected: &DetectedFault,
) -> Vec<VariableId> {
    let (mut log, mut domain) = (StatementTrace::default(), Concrete);
    let mut config = Config::new(runner.get_bounds(test.step_count), test.get_input_source());
    if !detected.is_killed {
        config.bounds.max_statement_count = get_statement_allowance(replay.trace.statement_count);
    }
    config.injection = Injection::Fault(detected.fault);
    config.observer = Some(&mut log);
    let mut interpreter = Interpreter::new(&mut runner.memory_model, &mut domain, config);
    interpreter.run_steps(runner.init);
    if interpreter.aborts().any == 0 {
        for (step, (original, faulty)) in (0..).zip(replay.trace.end_states.iter().zip(&interpreter.take_end_states()))
        {
            interpreter.compare_states(step, [original, faulty], None);
        }
    }
    drop(interpreter);
    log.inputs_read
}
