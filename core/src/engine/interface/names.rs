//! Validates the input names in a function's configuration, so that a misspelled range or length isn't ignored.

use fencepost_report::Message;

use crate::memory_model::{Input, MemoryModel, ScalarKind, is_subobject_name};
use crate::spelling::format_suggestion;

/// Returns the first identifier of a `name` such as `*p` or `pack->cell[2]`.
pub fn get_root_identifier(name: &str) -> &str {
    name.split(|character: char| !character.is_alphanumeric() && character != '_')
        .find(|word| !word.is_empty())
        .unwrap_or(name)
}

pub fn validate_configured_names(memory_model: &mut MemoryModel) -> Result<(), Message> {
    let function = &memory_model.program.function(memory_model.entry).name;
    validate_inputs(memory_model, function)
        .and_then(|()| validate_ranges(memory_model))
        .map_err(|text| Message { text: format!("in the configuration of `{function}`: {text}"), ..Message::default() })
}

/// Checks that each range and buffer of `function` names an input, and that each length is a number or a parameter.
fn validate_inputs(memory_model: &mut MemoryModel, function: &str) -> Result<(), String> {
    let (options, definition) = (memory_model.options, memory_model.get_entry_definition());
    let buffers = options.buffers.get(function).into_iter().flatten();
    let range_names = options.ranges.get(function).into_iter().flat_map(|ranges| ranges.keys());
    for name in range_names.chain(buffers.clone().map(|(name, _)| name)) {
        let locations = memory_model.inputs.iter().filter_map(|input| input.location);
        let input_names = Vec::from_iter(locations.map(|location| memory_model.format_location(location)));
        let is_stub = memory_model.program.functions.iter().any(|function| function.name == get_root_identifier(name));
        if !input_names.iter().any(|input| is_subobject_name(input, name))
            && !is_stub
            && memory_model.resolve_name(name, true).is_none()
        {
            let suggestion = format_suggestion(name, input_names.iter().map(String::as_str));
            return Err(format!("`{name}` is not an input{}", suggestion.unwrap_or_default()));
        }
    }
    let parameters = &definition.locals[..definition.parameter_count];
    for (name, length) in buffers {
        if length.parse::<u32>().is_err() && parameters.iter().all(|parameter| parameter.name != *length) {
            return Err(format!("the length of `{name}`, `{length}`, is neither a number nor a parameter"));
        }
    }
    Ok(())
}

/// Checks that the bounds of each range are values of its inputs, in ascending order.
fn validate_ranges(memory_model: &MemoryModel) -> Result<(), String> {
    for (name, bounds) in memory_model.iter_ranges() {
        let is_constrained = |input: &&Input| {
            input.scalar_field.scalar != ScalarKind::Pointer
                && input
                    .location
                    .is_some_and(|location| is_subobject_name(&memory_model.format_location(location), name))
        };
        for input in memory_model.inputs.iter().filter(is_constrained) {
            match bounds.each_ref().map(|bound| memory_model.parse_value(input.scalar_field, bound)) {
                [Err(error), _] | [_, Err(error)] => return Err(format!("the range of `{name}`: {error}")),
                [Ok(low), Ok(high)] if low > high => return Err(format!("the range of `{name}` is empty")),
                _ => {}
            }
        }
    }
    Ok(())
}
