//! Validates the options against a program, and selects the functions to analyse.

use fencepost_report::Message;
use rustc_hash::FxHashSet;

use super::interface::get_root_identifier;
use super::setup::create_message;
use crate::criteria::CRITERIA;
use crate::ir::{Body, Function, FunctionId, Program};
use crate::mutation::OPERATORS;
use crate::request::Options;
use crate::spelling::format_suggestion;

/// An error about an unknown name lists the valid names if there are at most this many.
const MAX_LISTED_NAME_COUNT: usize = 12;

/// Returns the names that [`Options::criteria`] accepts.
pub fn criterion_names() -> Vec<&'static str> {
    CRITERIA.iter().map(|criterion| criterion.name).collect()
}

/// Returns the names that [`Options::operators`] accepts, besides `all`.
pub fn operator_names() -> Vec<&'static str> {
    OPERATORS.iter().map(|operator| operator.name).collect()
}

/// Validates the names in `options`, and returns the functions that `options` selects, in source order.
pub fn select(program: &Program, options: &Options) -> Result<Vec<FunctionId>, Message> {
    validate_options(program, options)?;
    let unit_paths: FxHashSet<_> = program.units.iter().map(|unit| program.sources.path(unit.file)).collect();
    let is_selected = |function: &Function| {
        if !options.functions.is_empty() {
            return options.functions.contains(&function.name);
        }
        let file = function.span.file;
        // An included file that is also a translation unit is analysed once, as that unit.
        let is_included_source = !program.is_header(file) && !unit_paths.contains(program.sources.path(file));
        (file == function.unit || is_included_source)
            && !function.get_definition().is_some_and(|definition| definition.is_built_in)
    };
    let mut selected: Vec<_> = iter_defined_functions(program).filter(|(_, function)| is_selected(function)).collect();
    selected.sort_by_key(|(_, function)| (function.unit, function.span));
    Ok(selected.into_iter().map(|(id, _)| id).collect())
}

fn iter_defined_functions(program: &Program) -> impl Iterator<Item = (FunctionId, &Function)> {
    (0..).map(FunctionId).zip(&program.functions).filter(|(_, function)| !matches!(function.body, Body::Missing))
}

fn validate_options(program: &Program, options: &Options) -> Result<(), Message> {
    validate_names("criterion", &options.criteria, &criterion_names())?;
    validate_names("operator", &options.operators, &[operator_names(), vec!["all"]].concat())?;
    let defined_names = Vec::from_iter(iter_defined_functions(program).map(|(_, function)| function.name.as_str()));
    validate_names("function", options.functions.iter().chain(&options.init), &defined_names)?;
    let declared_names = Vec::from_iter(program.functions.iter().map(|function| function.name.as_str()));
    let configured_names = options.buffers.keys().chain(options.ranges.keys().filter(|name| *name != "*"));
    validate_names("function", configured_names, &declared_names)?;

    let signal_names =
        options.outputs.iter().chain(options.ranges.get("*").into_iter().flat_map(|ranges| ranges.keys()));
    let roots = signal_names.map(|name| get_root_identifier(name).to_owned());
    let roots: Vec<String> = roots.filter(|root| !root.starts_with(char::is_numeric)).collect();
    if roots.is_empty() {
        return Ok(());
    }
    let globals = program.globals.iter().map(|global| &global.name);
    let functions =
        program.functions.iter().flat_map(|function| function.parameter_names.iter().chain([&function.name]));
    validate_names(
        "input or output",
        &roots,
        &Vec::from_iter(globals.chain(functions).map(String::as_str).chain(["return"])),
    )
}

/// Returns an error for the first of `names` that is not in `valid_names`. `noun` says what kind of name they are.
fn validate_names<'a>(
    noun: &str,
    names: impl IntoIterator<Item = &'a String>,
    valid_names: &[&str],
) -> Result<(), Message> {
    let Some(name) = names.into_iter().find(|name| !valid_names.contains(&name.as_str())) else { return Ok(()) };
    let hint = match format_suggestion(name, valid_names.iter().copied()) {
        Some(suggestion) => suggestion,
        None if valid_names.len() <= MAX_LISTED_NAME_COUNT => format!("; there are: {}", valid_names.join(", ")),
        None => String::new(),
    };
    Err(create_message(format!("there is no {noun} `{name}`{hint}")))
}
