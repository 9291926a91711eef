//! Detects that saved tests name a parameter by its former name, and renames identifiers in tests.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use crate::ir::{Function, Program, Scope};
use crate::report::Test;

/// The new name of each renamed identifier, by its former name.
pub type Renames = BTreeMap<String, String>;

/// The identifiers that tests use, but that no program declares.
const RESERVED_PREFIXES: [&str; 4] = ["return", "arg", "va_arg", "asm"];

/// Returns whether a test of `function` can refer to the identifier `name`.
pub fn is_declared(program: &Program, function: &Function, name: &str) -> bool {
    function.parameter_names.iter().any(|parameter| parameter == name)
        || program.globals_named(name).any(|(_, global)| global.scope == Scope::File)
        || program.functions_named(name).next().is_some()
        || program.address_macros.contains_key(name)
}

/// Returns the identifiers in the names of the inputs and outputs of `tests`, in order of first use.
pub fn list_identifiers(tests: &[Test]) -> IndexSet<&str> {
    let steps = tests.iter().flat_map(|test| &test.steps);
    // A name with a cast also has the identifiers of a type.
    let names =
        steps.flat_map(|step| step.inputs.keys().chain(step.outputs.keys())).filter(|name| !name.contains("*)"));
    names
        .flat_map(|name| split_identifiers(name))
        .filter_map(|(part, is_identifier)| is_identifier.then_some(part))
        .collect()
}

/// Returns the undeclared identifiers in `tests` of `function`, each with the parameter that it probably denotes. The result is
/// empty unless there are as many of them as parameters that no test names.
pub fn find_renamed_parameters(program: &Program, function: &Function, tests: &[Test]) -> Renames {
    let identifiers = list_identifiers(tests);
    let is_reserved = |name: &str| {
        RESERVED_PREFIXES
            .iter()
            .any(|prefix| name.strip_prefix(prefix).is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit())))
    };
    let undeclared = identifiers.iter().filter(|name| !is_reserved(name) && !is_declared(program, function, name));
    let undeclared = Vec::from_iter(undeclared.map(|&name| name.to_owned()));
    let parameter_types = program.types.get_signature(function.ty).map_or(&[][..], |signature| &signature.parameters);
    let mut unnamed = Vec::from_iter(function.parameter_names.iter().zip(parameter_types));
    unnamed.retain(|(name, _)| !identifiers.contains(name.as_str()));
    // Tests don't name a pointer whose target is never accessed.
    if unnamed.len() > undeclared.len() {
        unnamed.retain(|&(_, &ty)| !program.types.is_pointer(ty));
    }
    if unnamed.len() != undeclared.len() || unnamed.iter().any(|(name, _)| name.is_empty()) {
        return Renames::new();
    }
    undeclared.into_iter().zip(unnamed.into_iter().map(|(name, _)| name.clone())).collect()
}

/// Applies `renames` to the names and values of `test`, and adds each name that changes to `new_names`.
pub fn rename_identifiers(test: &mut Test, renames: &Renames, new_names: &mut BTreeMap<String, String>) {
    let rename_text = |text: &str| {
        let rename_part =
            |(part, is_identifier)| renames.get(part).filter(|_| is_identifier).map_or(part, String::as_str);
        String::from_iter(split_identifiers(text).map(rename_part))
    };
    for values in test.steps.iter_mut().flat_map(|step| [&mut step.inputs, &mut step.outputs]) {
        let renamed = IndexMap::from_iter(values.iter().map(|(name, value)| (rename_text(name), rename_text(value))));
        new_names.extend(values.keys().map(|name| (name.clone(), rename_text(name))).filter(|(name, new)| name != new));
        *values = renamed;
    }
}

/// Describes `renames`, as in "`a` to `b`, `c` to `d`".
pub fn describe_renames(renames: &Renames) -> String {
    Vec::from_iter(renames.iter().map(|(name, new_name)| format!("`{name}` to `{new_name}`"))).join(", ")
}

/// Splits the lvalue or value `text` into parts, each with whether it is an identifier other than a member, a suffix such as
/// `#count`, or a character constant.
fn split_identifiers(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_word_character = |character: char| character.is_alphanumeric() || matches!(character, '_' | '$');
    let mut offset = 0;
    std::iter::from_fn(move || {
        let (prefix, rest) = text.split_at(offset);
        let first = rest.chars().next()?;
        let length = rest.find(|next| is_word_character(next) != is_word_character(first)).unwrap_or(rest.len());
        offset += length;
        let is_qualified = prefix.ends_with(['.', '>', '#', ':', '\'']);
        Some((&rest[..length], is_word_character(first) && !first.is_ascii_digit() && !is_qualified))
    })
}
