//! Makes the data that stubs deliver in buffers visible to concolic execution.
//!
//! By default a stub leaves its buffer unchanged, so no comparison of that data depends on an input of the call.

use crate::engine::runner::Runner;
use crate::engine::test_input::TestInput;
use crate::exec::StubBuffer;
use crate::memory_model::{CallKey, Choice, EventField, MemoryModel, ObjectId, Origin};

/// The maximum number of bytes that the stubs of one test are made to write.
const MAX_BYTE_COUNT: usize = 1_024;

/// Returns a variant of `test` with the same path, in which each stub writes to its buffer what that holds anyway.
pub fn fill_stub_buffers(runner: &mut Runner, test: &TestInput, max_statement_count: u64) -> TestInput {
    let buffers = runner.record_stub_buffers(test, max_statement_count);
    let (model, mut variant) = (&mut runner.memory_model, test.clone());
    for buffer in &buffers {
        remove_stores(model, buffer, &mut variant);
    }
    let bytes = buffers.iter().flat_map(|buffer| (0..).zip(&buffer.bytes).map(move |byte| (buffer, byte)));
    for (buffer, (index, &byte)) in bytes.take(MAX_BYTE_COUNT) {
        let path = get_path_object(model, buffer).locate_bit(8 * index);
        let stores = model.register_stub_effect(buffer.callee, EventField::Store(path), usize::MAX);
        let stores = stores.expect("the count is not limited");
        let location = stores.locate_bit(buffer.event_index * model[stores].stride);
        let field = model.find_scalar_field(location).expect("a store has a scalar value");
        let id = model.get_or_create_input(stores, field, buffer.step);
        let value = if i128::from(byte) > model.inputs[id].domain.high { (byte as i8).into() } else { byte.into() };
        variant.assignment.set(id, value);
        variant.assignment.set(model.get_or_create_choice(Choice::IsSet(location), buffer.step), 1);
    }
    variant
}

/// Returns the object whose locations are the access paths of the bytes of `buffer`.
fn get_path_object(model: &mut MemoryModel, buffer: &StubBuffer) -> ObjectId {
    let formal = model.get_or_create_object(Origin::Formal(buffer.callee, buffer.argument_index, buffer.argument_type));
    model.get_or_create_object(Origin::Pointee(formal.locate_bit(0)))
}

/// Removes from `test` the writes to `buffer`. An ancestor of `test` may have had a longer one.
fn remove_stores(model: &mut MemoryModel, buffer: &StubBuffer, test: &mut TestInput) {
    let path_object = get_path_object(model, buffer);
    let call = CallKey { callee: buffer.callee, step: buffer.step, event_index: buffer.event_index };
    let is_buffer_store = |effect| matches!(effect, EventField::Store(path) if path.object == path_object);
    for (stores, _) in model.choices.list_call_effects(call, is_buffer_store) {
        let choice = Choice::IsSet(stores.locate_bit(buffer.event_index * model[stores].stride));
        if let Some(id) = model.choices.find_variable(choice, buffer.step)
            && test.assignment.get(id) == Some(1)
        {
            test.assignment.set(id, 0);
        }
    }
}
