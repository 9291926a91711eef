//! Syntactic queries on the items of a translation unit, which need no lowering.

use fencepost_grammar::ast::{self, BaseType, Derivation, Item, Storage, Symbol};
use fencepost_grammar::{Diagnostic, Span, TranslationUnitAst};
use rustc_hash::FxHashMap;

pub fn find_first_error(unit: &TranslationUnitAst) -> Option<Diagnostic> {
    let missing_header =
        unit.missing_headers.first().map(|header| (header.span, format!("can't find `{}`", header.name)));
    let find_undeclared_type =
        || unit.undeclared_type.map(|name| (name.span, format!("unknown type name `{}`", name.text)));
    let find_syntax_error = || {
        unit.items
            .iter()
            .find_map(|item| if let Item::Malformed(broken) = item { Some(broken.to_diagnostic()) } else { None })
    };
    missing_header
        .or_else(find_undeclared_type)
        .map(|(span, message)| Diagnostic { span, message })
        .or_else(find_syntax_error)
}

pub fn get_item_span(item: Item) -> Span {
    match item {
        Item::Declaration(declaration) => declaration.span,
        Item::Function(function) => function.span,
        Item::StaticAssert(assertion) => assertion.span,
        Item::Malformed(broken) => broken.span,
    }
}

pub fn defines_tag(specifiers: &ast::Specifiers) -> bool {
    match specifiers.base {
        BaseType::Record(record) => record.members.is_some(),
        BaseType::Enum(enumeration) => enumeration.enumerators.is_some(),
        _ => false,
    }
}

/// Returns whether `item` is syntactically a prototype or an `extern` object without an initialiser.
pub fn is_declaration_only(declaration: &ast::Declaration, item: &ast::InitDeclarator) -> bool {
    let first = item.declarator.derivations.first();
    match declaration.specifiers.storage {
        Some(Storage::Typedef) => false,
        Some(Storage::Extern) => item.initializer.is_none(),
        _ => matches!(first, Some(Derivation::Function { .. } | Derivation::OldStyleFunction(_))),
    }
}

pub fn collect_definitions(unit: &TranslationUnitAst) -> FxHashMap<Symbol, Span> {
    let mut spans = FxHashMap::default();
    for item in &unit.items {
        match *item {
            Item::Function(function) => spans.extend(function.declarator.name.map(|name| (name.symbol, function.span))),
            Item::Malformed(broken) if broken.is_function => {
                spans.extend(broken.names.first().map(|name| (name.symbol, broken.span)));
            }
            Item::Declaration(declaration) if declaration.specifiers.storage != Some(Storage::Typedef) => {
                let defining = declaration.declarators.iter().filter(|item| !is_declaration_only(declaration, item));
                for name in defining.filter_map(|item| item.declarator.name) {
                    spans.entry(name.symbol).or_insert(name.span);
                }
            }
            _ => {}
        }
    }
    spans
}

/// Returns the span of the first unsupported attribute at the file scope of `unit` that has one of `names`.
pub fn find_attribute(unit: &TranslationUnitAst, names: &[&str]) -> Option<Span> {
    let search_list = |attributes: &[ast::Attribute]| {
        attributes.iter().find_map(|attribute| match attribute {
            ast::Attribute::Unsupported(name) if names.contains(&name.text.trim_matches('_')) => Some(name.span),
            _ => None,
        })
    };
    unit.items.iter().find_map(|item| match item {
        Item::Function(function) => {
            search_list(function.specifiers.attributes).or_else(|| search_list(function.declarator.attributes))
        }
        Item::Declaration(declaration) => search_list(declaration.specifiers.attributes)
            .or_else(|| declaration.declarators.iter().find_map(|item| search_list(item.declarator.attributes))),
        _ => None,
    })
}
