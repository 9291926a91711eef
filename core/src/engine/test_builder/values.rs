//! The values of a test case's inputs and outputs.

use crate::exec::Value;
use crate::ir::Scope;
use crate::memory_model::{MemoryModel, ObjectId, Origin, ScalarField, ScalarKind, tag};
use crate::suite::{Binding, ScalarValue};

pub fn to_datum(memory_model: &MemoryModel, field: ScalarField, value: Value<i128>) -> ScalarValue {
    let is_object_pointer = field.scalar == ScalarKind::Pointer && value.tag >= tag::FIRST_REGION;
    match memory_model.get_region(value.tag) {
        Some(region) if is_object_pointer => {
            ScalarValue::Pointer(region.object, (value.bits - memory_model[region.object].base) as i64)
        }
        _ => ScalarValue::Number(value.bits),
    }
}

/// Returns the value of `binding` as a C expression.
pub fn format_binding(memory_model: &MemoryModel, binding: &Binding) -> String {
    match (binding.value, binding.scalar_field.scalar) {
        (ScalarValue::Number(0), ScalarKind::Pointer) => "NULL".into(),
        (ScalarValue::Number(address), ScalarKind::Pointer) => format!("{address:#x}"),
        (ScalarValue::Number(value), _) => MemoryModel::format_value(binding.scalar_field, value),
        (ScalarValue::Pointer(object, _), _) if memory_model[object].origin.is_heap_block() => "(allocated)".into(),
        (ScalarValue::Pointer(object, offset), _) => {
            if memory_model.can_be_target(object)
                && offset > 0
                && offset as u64 <= memory_model[object].get_capacity_bytes(true)
            {
                let pointer = binding.object.locate_bit(binding.scalar_field.offset);
                memory_model.format_address(pointer, binding.scalar_field.ty, object, offset as u64)
            } else {
                format_byte_address(memory_model, object, offset)
            }
        }
    }
}

/// Formats the address `offset` bytes from the start of `object`, without naming an element or a member.
pub fn format_byte_address(memory_model: &MemoryModel, object: ObjectId, offset: i64) -> String {
    let base = match memory_model[object].origin {
        Origin::Pointee(pointer) => memory_model.format_location(pointer),
        Origin::Global(id) => {
            let global = memory_model.program.global(id);
            if global.scope == Scope::Literal { global.name.clone() } else { format!("&{}", global.name) }
        }
        _ => memory_model.format_location(object.locate_bit(0)),
    };
    if offset == 0 { base } else { format!("(char *){base} + {offset}") }
}
