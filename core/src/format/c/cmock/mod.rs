//! Selects the headers that CMock mocks for an export. A function of any other header gets an ordinary stub.
//!
//! CMock defines every function of a header, and parses C with regular expressions. So a header is mocked only if the
//! included units define none of its functions, and each one that they use has a plain prototype.

mod settings;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dependencies::{is_word, split_items};
use super::included_units::IncludedUnits;
use super::scope::{NamingScope, is_library_name};
use super::symbols::{Symbol, iter_symbols};
use crate::ir::{Function, FunctionId};
pub(super) use settings::MockSettings;

/// Returns the file name of the mock header that defines each mocked function.
pub(super) fn list_mock_headers(
    included: &IncludedUnits,
    scope: &NamingScope,
    settings: &MockSettings,
) -> FxHashMap<FunctionId, String> {
    let (program, sources) = (included.program, &included.program.sources);
    let symbols = Vec::from_iter(included.iter_units().flat_map(|unit| iter_symbols(program, unit)));
    let mut functions_by_header = IndexMap::<_, Vec<_>>::new();
    for id in included.iter_functions() {
        let file = program.function(id).span.file;
        let is_guarded = included.iter_units().any(|unit| unit.guarded_headers.binary_search(&file).is_ok());
        if is_guarded && !sources.is_built_in(file) {
            functions_by_header.entry(sources.path(file)).or_default().push(id);
        }
    }
    let mut mock_headers = FxHashMap::default();
    for (path, ids) in functions_by_header {
        let Some(stem) = path.rsplit('/').next().and_then(|name| name.strip_suffix(".h")) else { continue };
        let items = split_items(sources.bytes(program.function(ids[0]).span.file));
        let declarations = Vec::from_iter(items.iter().filter(|item| !item.is_directive).map(|item| &item.tokens[..]));
        let words = FxHashSet::from_iter(declarations.iter().copied().flatten().map(|&(_, token)| token));
        let is_mockable = |&id: &FunctionId| {
            let function = program.function(id);
            let mut prototypes =
                declarations.iter().filter(|tokens| tokens.iter().any(|(_, token)| *token == function.name.as_bytes()));
            !(function.is_static || function.is_weak || function.no_return || is_library_name(&function.name))
                && scope.format_function_name(id) == function.name
                && prototypes.next().is_some_and(|tokens| is_plain_prototype(tokens, function, settings))
                && prototypes.next().is_none()
        };
        // The mock would define such a function a second time, or under another name than the source calls.
        let has_conflict = |symbol: &Symbol| {
            words.contains(symbol.name.as_bytes())
                && program.types.get_signature(symbol.ty).is_some()
                && (symbol.is_defined || sources.path(symbol.span.file) != path || included.is_reserved(symbol))
        };
        let has_body =
            declarations.iter().any(|tokens| tokens.windows(2).any(|pair| [pair[0].1, pair[1].1] == [b")", b"{"]));
        if !has_body && ids.iter().all(is_mockable) && !symbols.iter().any(has_conflict) {
            let mock_header = format!("{}{stem}{}.h", settings.prefix, settings.suffix);
            mock_headers.extend(ids.into_iter().map(|id| (id, mock_header.clone())));
        }
    }
    mock_headers
}

/// Returns whether `tokens` are `TYPE NAME(PARAMETERS);` for `function`, with no variadic or nested parameters.
fn is_plain_prototype(tokens: &[(usize, &[u8])], function: &Function, settings: &MockSettings) -> bool {
    let tokens = Vec::from_iter(tokens.iter().map(|&(_, token)| token));
    let Some(name_index) = tokens.iter().position(|&token| token == function.name.as_bytes()) else { return false };
    let (specifiers, [_, b"(", parameters @ .., b")", b";"]) = tokens.split_at(name_index) else { return false };
    let is_type_token = |token: &[u8]| token == b"*" || is_word(token);
    !specifiers.is_empty()
        && !parameters.is_empty()
        && specifiers.iter().all(|&token| is_type_token(token) && (token != b"extern" || settings.includes_externs))
        && parameters.iter().all(|&token| is_type_token(token) || matches!(token, b"," | b"[" | b"]"))
}
