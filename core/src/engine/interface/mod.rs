//! Infers the interface of a function from its code: preconditions, variadic arguments, buffer lengths, persistent globals and outputs.

mod assertions;
mod buffers;
mod contracts;
mod names;
mod writes;

use crate::ir::{Definition, FunctionId, Program, TypeId, find_direct_callees};
pub use assertions::{Assertions, list_leading_assertions};
pub use buffers::{find_integer_input, infer_buffer_lengths, list_guessed_buffers, list_length_candidates};
pub use contracts::{describe_contract, describe_general_contract, find_excluding_precondition};
pub use names::{get_root_identifier, validate_configured_names};
pub use writes::{find_assigned_outputs, find_written_globals};

/// If the first of `functions` is variadic, returns the one scalar type that every `va_arg` in them reads.
pub fn find_variadic_type(program: &Program, functions: &[(FunctionId, &Definition)]) -> Option<TypeId> {
    functions.first().filter(|(id, _)| is_variadic(program, *id))?;
    let mut types = functions.iter().flat_map(|(_, definition)| &definition.variadic_types);
    let first_type = *types.next()?;
    (program.types.is_scalar(first_type) && types.all(|&ty| ty == first_type)).then_some(first_type)
}

/// Returns whether `entry` reads a `va_list` that none of the `reachable` functions starts: none of them is variadic, or
/// direct calls of functions that aren't lead to a `va_arg`.
pub fn reads_foreign_argument_list(
    program: &Program,
    entry: FunctionId,
    reachable: &[(FunctionId, &Definition)],
) -> bool {
    let reads_list = |definition: &Definition| !definition.variadic_types.is_empty();
    if !reachable.iter().any(|(_, definition)| reads_list(definition)) {
        return false;
    }
    let is_fixed_arity = |id| !is_variadic(program, id);
    reachable.iter().all(|&(id, _)| is_fixed_arity(id))
        || find_direct_callees(program, entry, is_fixed_arity).into_iter().any(reads_list)
}

fn is_variadic(program: &Program, id: FunctionId) -> bool {
    program.types.get_signature(program.function(id).ty).is_some_and(|signature| signature.is_variadic)
}
