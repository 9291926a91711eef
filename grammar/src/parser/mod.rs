//! The parser, which converts preprocessed tokens to file-scope items.
//!
//! `boundary` first splits the tokens into items, so that a syntax error invalidates only one item. For each item,
//! `token_stream` classifies typedef names and supplies tokens to the LR(1) parser generated from `c.lalrpop`. The
//! semantic actions are in `builder` and `declaration`.

mod attribute;
mod boundary;
mod builder;
mod c23;
mod contract;
mod declaration;
mod dialect;
mod scopes;
mod syntax_error;
mod token_stream;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, clippy::pedantic)]
    c,
    "/parser/c.rs"
);

use crate::ast::{Expression, Extent, Item, MalformedItem};
use crate::preprocessor::Preprocessed;
use crate::source::{DiagnosticResult, make_error};
use crate::{TranslationUnitAst, limits};
use builder::Builder;
use bumpalo::Bump;
use scopes::IdentifierClass;
use token_stream::TokenStream;

/// The types that gcc predeclares. A C library defines some of them with `typedef` for older compilers.
const GCC_TYPE_NAMES: [&str; 10] = [
    "__int128_t",
    "__uint128_t",
    "__float128",
    "__fp16",
    "_Float16",
    "_Float32",
    "_Float32x",
    "_Float64",
    "_Float64x",
    "_Float128",
];

pub fn parse_items<'a>(arena: &'a Bump, input: Preprocessed<'a>) -> DiagnosticResult<TranslationUnitAst<'a>> {
    let Preprocessed { mut tokens, interner, pack_changes, mut unit } = input;
    c23::classify_keywords(&mut tokens, &interner);
    let builder = Builder::new(arena, &tokens, &interner, &pack_changes, unit.standard_version);
    for symbol in
        c23::PREDECLARED_TYPE_NAMES.into_iter().chain(GCC_TYPE_NAMES).filter_map(|name| interner.find_symbol(name))
    {
        builder.scopes.borrow_mut().declare_identifier(symbol, IdentifierClass::Type);
    }
    let mut start = 0;
    let mut malformed_count = 0;
    while start < tokens.len() {
        let boundary = boundary::find_item_boundary(&builder, start);
        let extent = Extent { start: start as u32, end: (start + boundary.token_count) as u32 };
        let parsed = run_parser(&builder, TokenStream::from_item(&builder, extent));
        let item = match (builder.finish_item(), parsed) {
            (None, Some(ParseOutput::Item(item))) => Some(item),
            (None, _) => None,
            (Some(error), _) if malformed_count == limits::MAX_MALFORMED_ITEM_COUNT => {
                return make_error(
                    error.span,
                    format!("more than {malformed_count} syntax errors up to here; check that the file is C source"),
                );
            }
            (Some(mut error), _) => {
                malformed_count += 1;
                if unit.missing_headers.is_empty()
                    && let Some(keyword) = builder.find_dialect_keyword(extent)
                {
                    builder.dialect_keyword.update(|first| first.or(Some(keyword)));
                    // The hint about an undefined macro remains, because the word may be one.
                    error.message = format!("`{}` is not supported here: {}", keyword.text, error.message);
                }
                let (names, is_typedef) = boundary::guess_declared_names(&builder, extent, boundary.is_function);
                let class = if is_typedef { IdentifierClass::Type } else { IdentifierClass::Ordinary };
                names.iter().for_each(|name| builder.scopes.borrow_mut().declare_identifier(name.symbol, class));
                Some(Item::Malformed(arena.alloc(MalformedItem {
                    span: builder.get_span(extent.start, extent.end),
                    error_span: error.span,
                    error_message: arena.alloc_str(&error.message),
                    names: arena.alloc_slice_copy(&names),
                    is_function: boundary.is_function,
                })))
            }
        };
        unit.items.extend(item);
        unit.extents.extend(item.map(|_| extent));
        start += boundary.token_count;
    }
    unit.contract_clauses = builder.contract_clauses.take();
    unit.undeclared_type = builder.undeclared_type.get();
    unit.dialect_keyword = builder.dialect_keyword.get();
    unit.vendor_keywords = crate::vendor_keywords::collect_vendor_keywords(&tokens, &interner);
    Ok(unit)
}

pub enum ParseOutput<'a> {
    Empty,
    Item(Item<'a>),
    Alignment(&'a Expression<'a>),
}

/// Runs the generated parser on `token_stream`. On a syntax error, records a diagnostic in `builder` and returns
/// `None`.
fn run_parser<'a>(builder: &Builder<'a, '_>, token_stream: TokenStream<'a, '_, '_>) -> Option<ParseOutput<'a>> {
    let first_token = token_stream.next_index;
    c::StartParser::new()
        .parse(builder, token_stream)
        .map_err(|error| syntax_error::report_syntax_error(builder, first_token, error))
        .ok()
}
