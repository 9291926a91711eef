//! Spells values as the source would: an input relative to the macro that it is compared with or as a character, and a
//! fixed address by its macro.

use rustc_hash::{FxHashMap, FxHashSet};

use super::dependencies::list_macro_directives;
use super::included_units::IncludedUnits;
use super::scope::NamingScope;
use super::storage::{Shape, Storage};
use crate::ir::{AddressMacro, Program, Type, TypeId};
use crate::report::FunctionReport;
use crate::suite::{Binding, ScalarValue};

/// The maximum nesting depth of the macros in a constant that tests refer to by name.
const MAX_MACRO_DEPTH: usize = 8;

/// The replacement lists of each macro, by name.
type MacroDefinitions<'a> = FxHashMap<&'a [u8], Vec<Vec<&'a [u8]>>>;

/// Returns the macros of `included` that have the same value in a test as in the source: the numbers even before `+ 1`
/// or `- 1`, and the fixed addresses even before `->`.
pub(super) fn list_constant_macros<'a>(
    included: &IncludedUnits<'a>,
    redefined_names: &FxHashSet<&[u8]>,
) -> FxHashSet<&'a str> {
    let (program, mut definitions) = (included.program, MacroDefinitions::default());
    if program.macro_values.is_empty() && program.address_macros.is_empty() {
        return FxHashSet::default();
    }
    let (sources, mut seen_paths) = (&program.sources, FxHashSet::default());
    let files = included.iter_units().flat_map(|unit| &unit.files);
    for &file in files.filter(|&&file| !sources.is_built_in(file) && seen_paths.insert(sources.path(file))) {
        for (name, replacement) in list_macro_directives(sources.bytes(file), b"define") {
            definitions.entry(name).or_default().push(replacement);
        }
    }
    let numbers = program.macro_values.keys().map(String::as_str);
    let addresses = program.address_macros.keys().map(String::as_str).filter(|name| {
        is_primary_expression(&definitions, name.as_bytes(), MAX_MACRO_DEPTH)
            && !depends_on_any(&definitions, name.as_bytes(), redefined_names, MAX_MACRO_DEPTH)
    });
    let mut names = FxHashSet::from_iter(addresses);
    definitions.retain(|name, _| !redefined_names.contains(name));
    names.extend(numbers.filter(|name| is_constant_macro(&definitions, name.as_bytes(), MAX_MACRO_DEPTH)));
    names
}

/// Returns whether every definition of `name` is enclosed in parentheses, or is another such macro.
fn is_primary_expression(definitions: &MacroDefinitions, name: &[u8], max_depth: usize) -> bool {
    let is_primary = |replacement: &Vec<&[u8]>| match replacement[..] {
        [other_name] => max_depth > 0 && is_primary_expression(definitions, other_name, max_depth - 1),
        [ref tokens @ .., b")"] => {
            let mut parenthesis_depth = 0;
            tokens.iter().all(|&token| {
                parenthesis_depth += i32::from(token == b"(") - i32::from(token == b")");
                parenthesis_depth > 0
            })
        }
        _ => false,
    };
    definitions.get(name).is_some_and(|replacements| replacements.iter().all(is_primary))
}

/// Returns whether the expansion of `name` may involve one of `names`.
fn depends_on_any(definitions: &MacroDefinitions, name: &[u8], names: &FxHashSet<&[u8]>, max_depth: usize) -> bool {
    let mut tokens = definitions.get(name).into_iter().flatten().flatten();
    names.contains(name)
        || tokens.any(|token| max_depth == 0 || depends_on_any(definitions, token, names, max_depth - 1))
}

/// Returns the fixed `address` of an object of the type `ty`, relative to the smallest macro that contains it, as in
/// `&GPIOA->ODR`. The copy has no macros, so there that spelling is a comment before `number`.
pub(super) fn spell_address(scope: &NamingScope, address: u64, ty: Option<TypeId>, number: String) -> String {
    let macros = scope.program.address_macros.iter().filter_map(|(name, value)| Some((name, (*value)?)));
    let get_size = |value: &AddressMacro| scope.program.types.get_size(value.pointee).max(1);
    let containing_macros = macros.filter(|(name, value)| {
        address.checked_sub(value.address).is_some_and(|offset| offset < get_size(value))
            && (scope.is_copy || scope.constant_macros.contains(name.as_str()))
    });
    let Some((name, value)) = containing_macros.min_by_key(|(_, value)| (Some(value.pointee) != ty, get_size(value)))
    else {
        return number;
    };
    let shape = if value.is_lvalue { Shape::Single } else { Shape::Pointer };
    let storage = Storage { shape, ..Storage::from_variable(name.clone(), Some(value.pointee)) };
    let spelling = storage.format_address(scope, (address - value.address) * 8, ty);
    if scope.is_copy { format!("/* {spelling} */ {number}") } else { spelling }
}

/// Returns whether `name` has one definition, which names no variable and binds at least as tightly as an addition.
fn is_constant_macro(definitions: &MacroDefinitions, name: &[u8], max_depth: usize) -> bool {
    let Some([replacement]) = definitions.get(name).map(Vec::as_slice) else { return false };
    let mut parenthesis_depth = 0;
    replacement.iter().all(|&token| match token {
        b"(" | b")" => {
            parenthesis_depth += if token == b"(" { 1 } else { -1 };
            true
        }
        b"+" | b"-" | b"*" | b"/" | b"%" | b"~" | b"unsigned" | b"int" | b"long" | [b'0'..=b'9' | b'\'', ..] => true,
        [punctuation] if punctuation.is_ascii_punctuation() => parenthesis_depth > 0,
        _ => max_depth > 0 && is_constant_macro(definitions, token, max_depth - 1),
    })
}

/// The constants that one function compares its inputs with.
pub(super) struct Spellings<'a> {
    /// The name and the value of each macro, by the text of the comparison's other operand.
    macros_by_operand: FxHashMap<&'a str, Vec<(&'a str, i128)>>,
}

impl<'a> Spellings<'a> {
    pub fn new(program: &Program, function: &'a FunctionReport) -> Self {
        let mut macros_by_operand = FxHashMap::<_, Vec<_>>::default();
        for (left, right) in
            function.conditions.iter().filter_map(|condition| condition.left.as_deref().zip(condition.right.as_deref()))
        {
            for (operand, name) in [(left, right), (right, left)] {
                if let Some(value) = program.macro_values.get(name).and_then(|value| value.as_ref()?.parse().ok()) {
                    macros_by_operand.entry(operand).or_default().push((name, value));
                }
            }
        }
        Self { macros_by_operand }
    }

    /// Returns the spelling of the integer input `binding`, or `None` if its number is the best one.
    pub fn spell_input(&self, scope: &NamingScope, binding: &Binding) -> Option<String> {
        let (ScalarValue::Number(value), Type::Int(_, type_name)) =
            (binding.value, &scope.program.types[binding.scalar_field.ty?])
        else {
            return None;
        };
        let macros = self.macros_by_operand.get(binding.name.as_str()).into_iter().flatten();
        let nearest_macro = macros
            .filter(|(name, _)| scope.constant_macros.contains(name))
            .min_by_key(|(_, macro_value)| value.abs_diff(*macro_value));
        // `NAME + 1` has the type of the macro, in which it must neither overflow nor wrap.
        let is_in_range = |macro_value: i128| {
            let is_beyond_type_limit = value > macro_value && value > i16::MAX.into() && value.count_ones() == 1;
            value != -1 && value > i16::MIN.into() && !is_beyond_type_limit
        };
        match nearest_macro.map(|&(name, macro_value)| (name, value - macro_value, is_in_range(macro_value))) {
            Some((name, 0, _)) => Some(name.to_owned()),
            Some((name, -1, true)) => Some(format!("{name} - 1")),
            Some((name, 1, true)) => Some(format!("{name} + 1")),
            _ => {
                let character = char::from(u8::try_from(value).ok()?);
                let is_plain = (character.is_ascii_graphic() || character == ' ') && !"\\'[]".contains(character);
                (*type_name == "char" && is_plain).then(|| format!("'{character}'"))
            }
        }
    }
}
