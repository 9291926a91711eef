//! The functions and objects of a translation unit, in one representation.

use fencepost_grammar::{FileId, Span};

use crate::ir::{Body, Program, Scope, TranslationUnit, TypeId};

/// A function or an object at file scope.
#[derive(Clone, Copy)]
pub(super) struct Symbol<'a> {
    pub name: &'a str,
    pub ty: TypeId,
    pub span: Span,
    pub is_static: bool,
    pub is_weak: bool,
    pub is_defined: bool,
    /// The translation unit that defines the symbol, or else first declares it.
    pub unit: FileId,
}

/// Returns the functions and objects that `unit` defines or references.
pub(super) fn iter_symbols<'a>(program: &'a Program, unit: &'a TranslationUnit) -> impl Iterator<Item = Symbol<'a>> {
    let functions = unit.functions.iter().map(|&id| program.function(id)).map(|function| Symbol {
        name: &function.name,
        ty: function.ty,
        span: function.span,
        is_static: function.is_static,
        is_weak: function.is_weak,
        is_defined: !matches!(function.body, Body::Missing) || is_definition_span(program, function.span),
        unit: function.unit,
    });
    let globals = unit.globals.iter().map(|&id| program.global(id)).filter(|global| global.scope == Scope::File);
    functions.chain(globals.map(|global| Symbol {
        name: &global.name,
        ty: global.ty.ty,
        span: global.span,
        is_static: global.is_static,
        is_weak: global.is_weak,
        is_defined: global.initial_values.is_some(),
        unit: global.unit,
    }))
}

/// Returns whether the function at `span` has a body in the source. The span of a definition ends with its closing brace.
pub(super) fn is_definition_span(program: &Program, span: Span) -> bool {
    program.sources.text(span).ends_with(b"}")
}
