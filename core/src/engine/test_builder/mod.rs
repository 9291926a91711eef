//! Converts test inputs to test cases with named inputs and expected values.

mod inputs;
mod key_ranges;
mod order;
mod signals;
mod skipped_events;
mod unused_pointees;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use fencepost_report::{Step, Test};
use fencepost_solver::domain::{Concrete, ValueKind};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::limitation::get_advice;
use super::runner::{Replay, Runner};
use super::test_input::TestInput;
use crate::exec::observer::StatementTrace;
use crate::exec::{Ending, ExecutionTrace, Interpreter, Limit, RuntimeErrorKind, State};
use crate::memory_model::{
    Channel, EventField, Location, MemoryModel, NO_RETURN, ObjectId, Origin, ScalarField, ScalarKind, SetupFunction,
    tag,
};
use crate::suite::{Binding, ScalarValue, SetupCall, TypedStep};
use inputs::{ListedInput, compute_test_id, hash_input, list_inputs};
pub use key_ranges::{EventRange, count_names, expand_key, get_first_name};
pub use order::{ORDER, is_same_order};
use order::{format_order, has_order_output};
use signals::KeyUsage;
use skipped_events::{add_repetitions, add_skipped_keys};
pub use unused_pointees::DetectedFault;
use unused_pointees::find_unused_pointees;
pub use values::format_byte_address;
use values::{format_binding, to_datum};

/// The executed statements of a test whose lines are reported.
const MAX_PATH_LENGTH: usize = 2_000;

#[derive(Clone)]
pub struct NamedTestCase {
    pub test: Test,
    pub steps: Vec<TypedStep>,
    /// For a user-supplied test: why its execution is invalid, if it is.
    pub abort_message: Option<String>,
}

pub struct TestCaseBuilder {
    /// The stored locations that every step lists as outputs.
    outputs: BTreeMap<Location, ScalarField>,
    /// The objects that some test writes.
    written_objects: BTreeSet<ObjectId>,
    signals: BTreeMap<Location, SignalEntry>,
    /// The input keys and the output keys of the report, if some of them have ranges.
    key_usage: Option<[KeyUsage; 2]>,
    includes_paths: bool,
}

struct SignalEntry {
    name: String,
    field: ScalarField,
    is_input: bool,
    is_output: bool,
}

#[derive(Clone, Copy)]
enum Direction {
    Input,
    /// A pointer to an object of its own, which a test doesn't list.
    ImplicitInput,
    Output,
}

impl TestCaseBuilder {
    pub fn new(outputs: BTreeMap<Location, ScalarField>, includes_paths: bool) -> Self {
        Self { outputs, written_objects: BTreeSet::new(), signals: BTreeMap::new(), key_usage: None, includes_paths }
    }

    /// Converts all `tests` at once, as they share their outputs and the lengths of their buffers. `cached_replays` may
    /// have the replays of the first tests. `faults` are the mutants that `tests` detect.
    pub fn build_test_cases(
        &mut self,
        runner: &mut Runner,
        tests: &[&TestInput],
        cached_replays: Vec<Option<Box<Replay<StatementTrace>>>>,
        faults: &[DetectedFault],
    ) -> Vec<NamedTestCase> {
        let (mut replays, mut cached_replays) = (Vec::with_capacity(tests.len()), cached_replays.into_iter());
        for test in tests {
            let replay = cached_replays.next().flatten().unwrap_or_else(|| Box::new(runner.trace_test(test)));
            if replay.is_valid {
                self.written_objects.extend(replay.trace.end_states.iter().flat_map(State::iter_written_objects));
                self.outputs.extend(
                    replay.trace.end_states.iter().flat_map(|state| iter_written_fields(&runner.memory_model, state)),
                );
            }
            replays.push(replay);
        }
        // Reading an output may create an input, so all outputs are read before any input is listed.
        let mut test_cases =
            Vec::from_iter(tests.iter().zip(&replays).map(|(test, replay)| self.record_outputs(runner, test, replay)));
        for (index, ((test, replay), test_case)) in tests.iter().zip(&replays).zip(&mut test_cases).enumerate() {
            test_case.test.steps =
                test_case.steps.iter().map(|step| format_outputs(&runner.memory_model, step)).collect();
            let inputs = list_inputs(runner, test, &replay.log.inputs_read, &test_case.steps);
            let faults = faults.iter().filter(|fault| fault.test_index == index);
            let unused_pointees = find_unused_pointees(runner, test, replay, &inputs, &test_case.steps, faults);
            self.add_inputs(&runner.memory_model, inputs, &unused_pointees, test_case);
            add_skipped_keys(&runner.memory_model, &replay.trace.skipped_events, test_case);
            if self.includes_paths {
                for &(step, span) in replay.log.statements.iter().take(MAX_PATH_LENGTH) {
                    let path = &mut test_case.test.steps[step as usize].path;
                    let line = runner.memory_model.program.get_relocatable_line(span);
                    if path.last() != Some(&line) {
                        path.push(line);
                    }
                }
            }
        }
        test_cases
    }

    /// Returns a test case that has the outputs and events of `replay`, but no inputs yet.
    fn record_outputs(
        &mut self,
        runner: &mut Runner,
        test: &TestInput,
        replay: &Replay<StatementTrace>,
    ) -> NamedTestCase {
        let mut steps = vec![TypedStep::default(); test.step_count as usize];
        if replay.is_valid {
            let mut domain = Concrete;
            let mut interpreter = runner.create_interpreter(&mut domain, test);
            for ((index, state), step) in (0..).zip(&replay.trace.end_states).zip(&mut steps) {
                step.outputs = self.read_outputs(&mut interpreter, test, index, state, &mut step.unspecified_locations);
                if replay.trace.has_keyed_calls {
                    step.call_keys = read_call_keys(&mut interpreter, index, state);
                }
                let ending = if index + 1 == test.step_count { replay.trace.ending } else { Ending::Return };
                step.ends_in_loop = ending.is_loop();
                step.ends_in_wait_loop = ending == Ending::WaitLoop;
                let memory_model = interpreter.memory_model();
                step.written_locations =
                    iter_written_fields(memory_model, state).map(|(location, _)| location).collect();
                let objects = state.iter_written_objects().filter(|&object| is_stored_output(memory_model, object));
                step.written_locations
                    .extend(objects.flat_map(|object| state.iter_written_padding(memory_model, object)));
                step.has_narrowed_outputs = !memory_model.options.outputs.is_empty();
            }
        }
        for &(step, event) in &replay.log.events {
            steps[step as usize].events.push(event);
        }
        add_repetitions(&replay.trace.skipped_events, &mut steps);
        NamedTestCase {
            test: Test { given: test.is_user_supplied, strict: !test.is_user_supplied, ..Test::default() },
            steps,
            abort_message: (test.is_user_supplied && !replay.is_valid)
                .then(|| describe_abort(&runner.memory_model, &replay.trace)),
        }
    }

    /// Returns the outputs of `step` that a test can check, with their values in its end `state`. Adds those that
    /// depend on the C library to `unspecified_locations`.
    fn read_outputs(
        &mut self,
        interpreter: &mut Interpreter<Concrete>,
        test: &TestInput,
        step: u32,
        state: &State<i128>,
        unspecified_locations: &mut BTreeSet<Location>,
    ) -> Vec<Binding> {
        let memory_model = interpreter.memory_model();
        let mut fields = Vec::from_iter(self.outputs.iter().map(|(location, field)| (location.object, *field)));
        fields.sort_by_key(|(object, _)| memory_model[*object].origin != Origin::Return);
        for object in memory_model.objects.iter_ids().filter(|&object| memory_model.is_observable(object)) {
            match memory_model[object].origin {
                // The search for choices creates many stubs and devices that no test has. Tests are strict about those too.
                Origin::Events(
                    Channel::Calls(owner) | Channel::Writes(Location { object: owner, .. }),
                    EventField::Count,
                ) if memory_model.depends_on_choice(owner) && !self.written_objects.contains(&object) => {}
                Origin::Events(_, EventField::Count) => fields.push((object, ScalarField::new_unsigned(0, 32))),
                Origin::Events(_, part) if part != EventField::Order => {
                    fields.extend(
                        state.list_written_fields(memory_model, object).into_iter().map(|field| (object, field)),
                    );
                }
                _ => {}
            }
        }
        let mut bindings = Vec::with_capacity(fields.len());
        for (object, field) in fields {
            let location = object.locate_bit(field.offset);
            if !interpreter.memory_model().is_output(location) || interpreter.is_allocated(location, step) == 0 {
                continue;
            }
            let value = interpreter.read_end_state(state, step, object, field);
            let is_unspecified = value.tag == tag::UNSPECIFIED;
            if is_unspecified {
                unspecified_locations.insert(location);
            }
            // If a user's test expects such a value, the expectation is still checked.
            if is_unspecified && test.is_user_supplied
                || interpreter.is_assertable(object, field, value) == 1
                || interpreter.is_allocated_result(object, field, value) == 1
            {
                let memory_model = interpreter.memory_model();
                bindings.push(self.create_binding(
                    memory_model,
                    object,
                    field,
                    to_datum(memory_model, field, value),
                    Direction::Output,
                ));
            }
        }
        bindings
    }

    /// Adds `inputs` to `test_case`, with its flags and its id. The pointers to `unused_pointees` are not relevant.
    fn add_inputs(
        &mut self,
        memory_model: &MemoryModel,
        inputs: Vec<ListedInput>,
        unused_pointees: &FxHashSet<ObjectId>,
        test_case: &mut NamedTestCase,
    ) {
        let mut input_hashes = Vec::new();
        // The pointers that an earlier step has listed. They keep that value unless this step lists them too.
        let mut listed_pointers = BTreeSet::new();
        for ListedInput { step, location, field, value, is_explicit } in inputs {
            let is_retained = listed_pointers.contains(&location) && !memory_model.is_event(location.object);
            let is_listed = is_explicit || is_retained || matches!(value, ScalarValue::Number(_));
            let direction = if is_listed { Direction::Input } else { Direction::ImplicitInput };
            let mut binding = self.create_binding(memory_model, location.object, field, value, direction);
            let text = match value {
                ScalarValue::Pointer(pointee, _) if !is_listed => {
                    binding.is_relevant = !unused_pointees.contains(&pointee);
                    None
                }
                ScalarValue::Pointer(object, offset) => {
                    Some(memory_model.format_address(location, field.ty, object, offset as u64))
                }
                ScalarValue::Number(address) if field.scalar == ScalarKind::Pointer => {
                    Some(memory_model.format_fixed_address(field.ty, address))
                }
                ScalarValue::Number(_) => Some(format_binding(memory_model, &binding)),
            };
            match (value, &text) {
                (ScalarValue::Number(number), _) if is_explicit => {
                    if matches!(memory_model.get_field_domain(field).kind, ValueKind::Enumerators(values) if !values.contains(&number))
                    {
                        test_case
                            .test
                            .flags
                            .push(format!("`{}` is {number}, which is none of its enumerators", binding.name));
                    }
                    input_hashes.push(hash_input(&binding.name, number, step));
                }
                (_, Some(text)) if is_explicit => {
                    input_hashes.push(hash_input(&format!("{}={text}", binding.name), 0, step))
                }
                _ => {}
            }
            if let Some(text) = text {
                listed_pointers.extend((field.scalar == ScalarKind::Pointer).then_some(location));
                test_case.test.steps[step as usize].inputs.insert(binding.name.clone(), text);
            }
            test_case.steps[step as usize].inputs.push(binding);
        }
        for step in &mut test_case.steps {
            let is_called = |setup: &&SetupFunction| step.inputs.iter().any(|input| input.object == setup.flag);
            let create_call = |&SetupFunction { function, .. }| SetupCall {
                function,
                shared_parameters: memory_model.list_shared_parameters(function),
            };
            step.setup_calls = memory_model.choices.setup_functions.iter().filter(is_called).map(create_call).collect();
        }
        test_case.test.id = compute_test_id(&input_hashes, test_case.steps.len() as u32);
    }

    /// Names `field` of `object`, and registers it as a signal.
    fn create_binding(
        &mut self,
        memory_model: &MemoryModel,
        object: ObjectId,
        field: ScalarField,
        value: ScalarValue,
        direction: Direction,
    ) -> Binding {
        let location = object.locate_bit(field.offset);
        let create_entry =
            || SignalEntry { name: memory_model.format_location(location), field, is_input: false, is_output: false };
        let entry = self.signals.entry(location).or_insert_with(create_entry);
        match direction {
            Direction::Input => entry.is_input = true,
            Direction::ImplicitInput => {}
            Direction::Output => entry.is_output = true,
        }
        let (object, scalar_field) = match memory_model[object].origin {
            Origin::Overlay(base, _) => (base.object, field.with_offset(base.offset)),
            _ => (object, field),
        };
        Binding { name: entry.name.clone(), object, scalar_field, value, is_relevant: true }
    }
}

/// Returns the integer arguments in `state`, the end state of `step`, of the calls whose order C leaves open.
fn read_call_keys(interpreter: &mut Interpreter<Concrete>, step: u32, state: &State<i128>) -> Vec<Binding> {
    let mut keys = Vec::new();
    for object in state.iter_written_objects() {
        let memory_model = interpreter.memory_model();
        let is_key = matches!(memory_model[object].origin, Origin::Events(_, EventField::Argument(_, ty))
            if memory_model[object].is_order_dependent && memory_model.program.types.get_int_kind(ty).is_some());
        for scalar_field in if is_key { state.list_written_fields(memory_model, object) } else { Vec::new() } {
            let value = interpreter.read_end_state(state, step, object, scalar_field);
            let name = interpreter.memory_model().format_location(object.locate_bit(scalar_field.offset));
            let binding =
                Binding { name, object, scalar_field, value: ScalarValue::Number(value.bits), is_relevant: true };
            keys.extend((value.tag == tag::NUMBER).then_some(binding));
        }
    }
    keys
}

/// Returns the form of the typed `step` in the report, without its inputs.
fn format_outputs(memory_model: &MemoryModel, step: &TypedStep) -> Step {
    let format_entry = |binding: &Binding| (binding.name.clone(), format_binding(memory_model, binding));
    let mut outputs: IndexMap<String, String> = step.outputs.iter().map(format_entry).collect();
    if has_order_output(memory_model) && !step.outputs.is_empty() {
        outputs.insert(ORDER.into(), format_order(memory_model, step));
    }
    Step { outputs, ..Step::default() }
}

/// Returns why the execution in `trace` is not a valid test.
fn describe_abort(memory_model: &MemoryModel, trace: &ExecutionTrace<i128>) -> String {
    let describe_at =
        |span, obstacle: &str| format!("it runs into {obstacle} at line {}", memory_model.program.line(span));
    match (trace.limits.first(), trace.runtime_error) {
        (Some(&(span, ref limit)), _) => match limit {
            Limit::Unsupported(construct) => describe_at(span, construct),
            Limit::Simplification(cause) => {
                let behaviour = cause.describe_behaviour().unwrap_or_default();
                format!("its result is not defined at line {}, where {behaviour}", memory_model.program.line(span))
            }
            Limit::EvaluationOrder => describe_at(span, "an order of evaluation that C leaves open"),
            Limit::BufferLength => describe_at(span, "the end of the default buffer length"),
            Limit::Unrolling => describe_at(span, "the unwinding bound"),
            Limit::Resource(limit) => describe_at(span, &limit.format_description()) + get_advice(*limit),
        },
        (None, Some((span, error @ RuntimeErrorKind::NoReturn))) => {
            describe_at(span, error.get_description())
                + &format!("; a last step can expect that with `{NO_RETURN}` as 1")
        }
        (None, Some((span, error))) => describe_at(span, error.get_description()),
        (None, None) => "it breaks a precondition".into(),
    }
}

fn is_stored_output(memory_model: &MemoryModel, object: ObjectId) -> bool {
    memory_model.is_observable(object) && !memory_model.is_event(object)
}

fn iter_written_fields(
    memory_model: &MemoryModel,
    state: &State<i128>,
) -> impl Iterator<Item = (Location, ScalarField)> {
    let objects = state.iter_written_objects().filter(|&object| is_stored_output(memory_model, object));
    objects.flat_map(|object| {
        state
            .list_written_fields(memory_model, object)
            .into_iter()
            .map(move |field| (object.locate_bit(field.offset), field))
    })
}
