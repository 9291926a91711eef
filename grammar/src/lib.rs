//! The C lexer, preprocessor and parser, which convert source files to a syntax tree. This crate performs no type
//! checking, has no target description and does no I/O.

pub mod ast;
mod interner;
mod keywords;
mod lexer;
pub mod limits;
mod literal;
mod parser;
mod preprocessor;
mod source;
mod token;
mod unit;
mod vendor_keywords;

pub use bumpalo::Bump;
pub use source::{Diagnostic, FileId, Sources, Span};
pub use unit::{
    AssertionInvocation, Loader, MissingHeader, Options, StandardVersion, TaintedRegion, TranslationUnitAst,
    VersionMacro,
};

/// Preprocesses and parses the translation unit whose main file is `file`, and adds the included headers to `sources`.
///
/// A syntax error invalidates only the enclosing file-scope item ([`ast::MalformedItem`]). Returns `Err` for errors
/// that invalidate the whole translation unit: an invalid directive, `#error`, an unterminated comment, a binary file
/// or an exceeded limit.
pub fn parse_translation_unit<'a>(
    arena: &'a Bump,
    sources: &mut Sources,
    file: FileId,
    options: &Options,
    loader: &dyn Loader,
) -> Result<TranslationUnitAst<'a>, Diagnostic> {
    let preprocessed = preprocessor::preprocess_file(arena, sources, file, options, loader);
    preprocessed.and_then(|preprocessed| parser::parse_items(arena, preprocessed)).map_err(|error| *error)
}

/// Preprocesses `file`, and returns a value that is equal for two sets of `options` only if the parser's input is.
pub fn fingerprint_translation_unit(
    sources: &mut Sources,
    file: FileId,
    options: &Options,
    loader: &dyn Loader,
) -> Result<Vec<u8>, Diagnostic> {
    let arena = Bump::new();
    let preprocessed = preprocessor::preprocess_file(&arena, sources, file, options, loader).map_err(|error| *error)?;
    let (unit, pack_changes) = (&preprocessed.unit, &preprocessed.pack_changes);
    let taints = Vec::from_iter(unit.tainted_regions.iter().map(|region| region.extent));
    let metadata = format!("{:?}", (pack_changes, taints, unit.missing_headers.len(), unit.deferred_errors.len()));
    let spellings = preprocessed.tokens.iter().map(|&token| preprocessed.interner.get_spelling(token));
    Ok(Vec::from_iter(spellings.chain([metadata.as_bytes()])).join(&b' '))
}

/// Preprocesses `file` and returns the spellings of the resulting tokens, separated by single spaces.
pub fn preprocess_translation_unit(
    sources: &mut Sources,
    file: FileId,
    options: &Options,
    loader: &dyn Loader,
) -> Result<Vec<u8>, Diagnostic> {
    let arena = Bump::new();
    let preprocessed = preprocessor::preprocess_file(&arena, sources, file, options, loader).map_err(|error| *error)?;
    let spellings: Vec<_> =
        preprocessed.tokens.iter().map(|&token| preprocessed.interner.get_spelling(token)).collect();
    Ok(spellings.join(&b' '))
}
