//! Selects the inputs that a test case lists, and derives the test's id from them.

use cranelift_entity::EntityRef;
use fencepost_solver::Random;
use fencepost_solver::domain::{Concrete, VariableId};
use rustc_hash::FxHashSet;

use super::values::to_datum;
use crate::engine::runner::Runner;
use crate::engine::test_input::TestInput;
use crate::memory_model::{
    Channel, Choice, EventField, Location, MemoryModel, ObjectId, Origin, ScalarField, ScalarKind,
};
use crate::suite::{ScalarValue, TypedStep};

/// From this index on, an event that a test doesn't read is not listed.
const MAX_UNREAD_EVENT_INDEX: u64 = 256;
/// The parameters of the 32-bit FNV-1a hash.
const FNV_OFFSET_BASIS: u32 = 0x811C_9DC5;
const FNV_PRIME: u32 = 0x0100_0193;

pub struct ListedInput {
    pub step: u32,
    pub location: Location,
    pub field: ScalarField,
    pub value: ScalarValue,
    /// The input would have another value if it were not listed.
    pub is_explicit: bool,
}

/// Returns the inputs that `test` reads according to `inputs_read`, and those that would have other values if they were
/// omitted. They are sorted by step, with parameters first. `steps` has the test's outputs.
pub fn list_inputs(
    runner: &mut Runner,
    test: &TestInput,
    inputs_read: &[VariableId],
    steps: &[TypedStep],
) -> Vec<ListedInput> {
    let mut is_read = vec![false; runner.memory_model.inputs.len()];
    inputs_read.iter().for_each(|id| is_read[id.index()] = true);
    let read_locations =
        FxHashSet::from_iter(inputs_read.iter().filter_map(|&id| runner.memory_model.inputs[id].location));
    create_optional_inputs(&mut runner.memory_model, test);
    let ids = runner.memory_model.inputs.list_located_ids();
    let mut domain = Concrete;
    let mut interpreter = runner.create_interpreter(&mut domain, test);
    let mut listed = Vec::new();
    for id in ids {
        let memory_model = interpreter.memory_model();
        let input = &memory_model.inputs[id];
        let (step, field) = (input.step, input.scalar_field);
        let Some(location) = input.location.filter(|_| step < test.step_count) else { continue };
        let (origin, assigned_value) =
            (memory_model[location.object].origin, memory_model.get_assigned_value(&test.assignment, id));
        let number = if origin.is_flag() { 1 } else { assigned_value.unwrap_or(interpreter.get_default_value(id)) };
        let (is_read, is_event) = (is_read.get(id.index()) == Some(&true), memory_model.is_event(location.object));
        let mut is_explicit = number != input.initial_value || origin.is_optional();
        let is_reassigned = step > 0 && !is_event;
        let is_needed = match field.scalar {
            _ if test.is_user_supplied && is_reassigned => assigned_value.is_some(),
            _ if origin.is_optional() => true,
            // A pointer that an earlier step has written is no longer an input.
            ScalarKind::Pointer if is_reassigned && steps[step as usize - 1].written_locations.contains(&location) => {
                false
            }
            ScalarKind::Pointer => {
                let is_plain_input =
                    !memory_model.is_initialised_pointer(location) && (!is_event || is_read || is_explicit);
                is_explicit |= interpreter.has_chosen_target(location, step);
                is_plain_input || is_explicit
            }
            _ if test.is_user_supplied => assigned_value.is_some() || is_read,
            _ => {
                let is_late_event =
                    is_event && location.offset / memory_model[location.object].stride >= MAX_UNREAD_EVENT_INDEX;
                is_read || is_explicit && !is_late_event || is_reassigned || matches!(origin, Origin::Parameter(_))
            }
        };
        let can_read_back = || {
            test.is_user_supplied
                || is_read
                || !lacks_name(interpreter.memory_model(), location.object, &read_locations)
        };
        if is_needed && can_read_back() && interpreter.is_allocated(location, step) == 1 {
            let value = match field.scalar {
                ScalarKind::Pointer if origin.is_flag() => ScalarValue::Number(0),
                ScalarKind::Pointer => {
                    let pointer = interpreter.read_pointer_input(location.object, field, step);
                    to_datum(interpreter.memory_model(), field, pointer)
                }
                _ => ScalarValue::Number(number),
            };
            listed.push(ListedInput { step, location, field, value, is_explicit });
        }
    }
    let is_parameter = |location: Location| matches!(runner.memory_model[location.object].origin, Origin::Parameter(_));
    listed.sort_by_key(|input| (input.step, !is_parameter(input.location), input.location));
    listed
}

/// Returns whether an unread input of `object` may have no name when its suite is read back. A pointer that a stub writes to
/// an argument names its pointee only once it is among `read_locations`, and a function's results only once that is called.
fn lacks_name(memory_model: &MemoryModel, object: ObjectId, read_locations: &FxHashSet<Location>) -> bool {
    let (pointee, is_result) = match memory_model[object].origin {
        Origin::Events(Channel::Calls(callee), _) => (callee, true),
        _ => (object, false),
    };
    let find_pointer = |id| memory_model.find_owner(id).map(|(pointer, _)| pointer);
    std::iter::successors(find_pointer(pointee), |pointer| find_pointer(pointer.object)).any(|pointer| {
        matches!(memory_model[pointer.object].origin, Origin::Events(_, EventField::PointeeOut(..)))
            && (is_result && !read_locations.iter().any(|location| location.object == object)
                || !read_locations.contains(&pointer))
    })
}

/// Creates the variable of each optional input that `test` sets. A flag has none until then.
fn create_optional_inputs(memory_model: &mut MemoryModel, test: &TestInput) {
    for (id, choice, step) in Vec::from_iter(memory_model.choices.iter_variables()) {
        if let (Choice::IsSet(location), Some(1)) = (choice, test.assignment.get(id))
            && let Ok(field) = memory_model.find_scalar_field(location)
        {
            memory_model.get_or_create_input(location.object, field, step);
        }
    }
}

pub fn hash_input(name: &str, value: i128, step: u32) -> u32 {
    let bytes = name.bytes().chain(value.to_le_bytes()).chain(step.to_le_bytes());
    bytes.fold(FNV_OFFSET_BASIS, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(FNV_PRIME))
}

/// Returns an id that is independent of the order of `input_hashes`. Saved suites hold these ids.
pub fn compute_test_id(input_hashes: &[u32], step_count: u32) -> String {
    // The terms of a sum need more mixing than FNV provides.
    let mix_bits = |value: u32| Random(value.into()).generate_bits() as u32;
    format!("{:08x}", input_hashes.iter().copied().map(mix_bits).fold(mix_bits(step_count), u32::wrapping_add))
}
