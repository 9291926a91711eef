//! Hints for the Boolean inputs that no comparison of a concolic run has as a symbolic operand.

use fencepost_solver::domain::VariableId;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::corpus::Seed;
use crate::exec::Hint;
use crate::memory_model::{Channel, EventField, MemoryModel, Origin, ScalarKind};

/// The pointer inputs at the end of a path that are tried as null and as not null.
const MAX_TOGGLED_POINTER_COUNT: usize = 12;

/// Returns the hints for `seed`. Their site is the length of its path, which stands for the context in which an input that
/// has been tried may matter again.
pub fn list_hints(memory_model: &MemoryModel, seed: &Seed) -> Vec<Hint> {
    let site = seed.statement_count.max(1).ilog2().into();
    let get_value = |id| seed.test.assignment.get(id).unwrap_or(0);
    let list_read_inputs = |is_selected: fn(&MemoryModel, VariableId) -> bool| {
        let ids = seed.read_inputs.iter().rev().copied().filter(|&id| is_selected(memory_model, id));
        IndexSet::<_, FxBuildHasher>::from_iter(ids).into_iter()
    };
    let pointers = list_read_inputs(is_nullable_pointer).take(MAX_TOGGLED_POINTER_COUNT);
    let mut hints = Vec::from_iter(pointers.map(|id| Hint { site, changes: vec![(id, 1 - get_value(id))] }));
    // The data that a stub delivers in a buffer is an input only once the stub writes it.
    let changes = Vec::from_iter(list_read_inputs(is_write_flag).filter(|&id| get_value(id) == 0).map(|id| (id, 1)));
    hints.extend((!changes.is_empty()).then_some(Hint { site, changes }));
    hints
}

fn is_nullable_pointer(memory_model: &MemoryModel, id: VariableId) -> bool {
    let input = &memory_model.inputs[id];
    let pointee = input.location.filter(|_| input.scalar_field.scalar == ScalarKind::Pointer).map(Origin::Pointee);
    pointee.and_then(|origin| memory_model.find_object(origin)).is_some_and(|pointee| memory_model[pointee].is_nullable)
}

/// Returns whether the input `id` decides whether a stub writes to a buffer of bytes.
pub fn is_write_flag(memory_model: &MemoryModel, id: VariableId) -> bool {
    memory_model.inputs[id].location.is_some_and(|location| match memory_model[location.object].origin {
        Origin::Events(Channel::Calls(callee), EventField::HasWrite(index)) => {
            let types = &memory_model.program.types;
            let parameter =
                memory_model[callee].element.and_then(|ty| types.get_signature(ty)?.parameters.get(index as usize));
            parameter.and_then(|&ty| types.get_pointee(ty)).is_some_and(|pointee| types.get_size(pointee.ty) <= 1)
        }
        _ => false,
    })
}
