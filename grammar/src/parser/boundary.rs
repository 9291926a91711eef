//! Error recovery: finds the end of each file-scope item, and the identifiers that a malformed item declares. Both
//! heuristics match brackets and keywords without parsing.

use super::builder::Builder;
use super::scopes::IdentifierClass;
use crate::ast::{Extent, Name, Storage};
use crate::token::{Annotation, Kind, STAR, Token, skip_brackets};

pub struct ItemBoundary {
    /// The number of tokens in the item, at least 1.
    pub token_count: usize,
    pub is_function: bool,
}

/// Finds the end of the item that begins at the token index `start`: a `;` outside braces, or the closing brace of a
/// function body.
pub fn find_item_boundary(builder: &Builder, start: usize) -> ItemBoundary {
    let tokens = &builder.tokens[start..];
    let starts_type = |token: &Token| {
        token.kind.is_specifier_keyword() || builder.scopes.borrow().get_class(token.symbol) == IdentifierClass::Type
    };
    // The end of the sequence of `NAME(...)` invocations at the start of the item.
    let mut invocations_end = 0;
    let mut index = 0;
    let mut has_initializer = false;
    let mut has_parentheses = false;
    while let Some(token) = tokens.get(index) {
        index = match token.kind {
            Kind::Semicolon | Kind::CloseBrace => return ItemBoundary { token_count: index + 1, is_function: false },
            Kind::OpenBrace if !has_initializer => {
                return ItemBoundary { token_count: skip_braces(tokens, index), is_function: has_parentheses };
            }
            Kind::OpenBrace => skip_braces(tokens, index),
            Kind::OpenParenthesis if !has_initializer => {
                let end = skip_parentheses(tokens, index);
                if !has_parentheses && let Some(body) = find_old_style_body(tokens, index, end) {
                    return ItemBoundary { token_count: skip_braces(tokens, body), is_function: true };
                }
                // An invocation of an undefined macro without a `;` must not be merged with the next item.
                if index == invocations_end + 1 && tokens[invocations_end].kind == Kind::Identifier {
                    if tokens.get(end).is_some_and(starts_type) {
                        return ItemBoundary { token_count: end, is_function: false };
                    }
                    invocations_end = end;
                }
                has_parentheses |= !matches!(get_kind(tokens, index.wrapping_sub(1)), Kind::Annotation(_));
                end
            }
            Kind::Annotation(Annotation::Contract(_)) => skip_brackets(tokens, index + 1),
            Kind::Assign => {
                has_initializer = true;
                index + 1
            }
            kind if kind.is_tag_keyword() => skip_tagged_type(tokens, index),
            _ => index + 1,
        };
    }
    ItemBoundary { token_count: tokens.len(), is_function: false }
}

/// Returns the identifiers that the malformed item at `extent` probably declares, and whether the item is a typedef.
pub fn guess_declared_names<'a>(builder: &Builder<'a, '_>, extent: Extent, is_function: bool) -> (Vec<Name<'a>>, bool) {
    let tokens = &builder.tokens[..extent.end as usize];
    let mut names = Vec::new();
    let mut candidate = None;
    let mut is_typedef = false;
    let mut in_initializer = false;
    let mut index = extent.start as usize;
    while let Some(token) = tokens.get(index) {
        let next = get_kind(tokens, index + 1);
        let is_type = || builder.scopes.borrow().get_class(token.symbol) == IdentifierClass::Type;
        match token.kind {
            Kind::Storage(Storage::Typedef) => is_typedef = true,
            Kind::Identifier if in_initializer || is_type() || builder.is_dialect_keyword(index) => {}
            Kind::Identifier if !is_function || candidate.is_none() || next == Kind::OpenParenthesis => {
                candidate = Some(index);
            }
            Kind::Semicolon | Kind::OpenBrace if is_function => break,
            Kind::Assign => in_initializer = true,
            Kind::At if candidate.is_some() && !is_function => in_initializer = true,
            Kind::Comma => {
                names.extend(candidate.take());
                in_initializer = false;
            }
            _ => {}
        }
        index = match token.kind {
            kind if kind.is_tag_keyword() => skip_tagged_type(tokens, index),
            Kind::OpenParenthesis if next == STAR => index + 1,
            Kind::OpenParenthesis => skip_parentheses(tokens, index),
            Kind::OpenBracket | Kind::OpenBrace => skip_brackets(tokens, index),
            _ => index + 1,
        };
    }
    (names.into_iter().chain(candidate).map(|index| builder.get_name(index as u32)).collect(), is_typedef)
}

fn get_kind(tokens: &[Token], index: usize) -> Kind {
    tokens.get(index).map_or(Kind::End, |token| token.kind)
}

/// Returns the index after the brace that matches `tokens[open_index]`. Ignores other brackets, so that an unbalanced
/// parenthesis affects only the enclosing function.
fn skip_braces(tokens: &[Token], open_index: usize) -> usize {
    let mut depth = 0;
    let close_offset = tokens[open_index..].iter().position(|token| {
        depth += i32::from(token.kind == Kind::OpenBrace) - i32::from(token.kind == Kind::CloseBrace);
        depth == 0
    });
    close_offset.map_or(tokens.len(), |close_offset| open_index + close_offset + 1)
}

/// Returns the index after the parenthesis that matches `tokens[open_index]`. If that parenthesis is missing, returns
/// the index of the first token that cannot occur inside parentheses.
fn skip_parentheses(tokens: &[Token], open_index: usize) -> usize {
    let mut index = open_index;
    let mut depth = 0;
    loop {
        match get_kind(tokens, index) {
            Kind::OpenParenthesis => depth += 1,
            Kind::CloseParenthesis if depth == 1 => return index + 1,
            Kind::CloseParenthesis => depth -= 1,
            Kind::OpenBrace if matches!(tokens[index - 1].kind, Kind::OpenParenthesis | Kind::CloseParenthesis) => {
                index = skip_braces(tokens, index) - 1;
            }
            Kind::Semicolon | Kind::OpenBrace | Kind::End => return index,
            kind if kind.is_tag_keyword() => index = skip_tagged_type(tokens, index) - 1,
            _ => {}
        }
        index += 1;
    }
}

/// Returns the index after the struct, union or enum specifier at `keyword_index`, including its attributes, tag and
/// body.
fn skip_tagged_type(tokens: &[Token], keyword_index: usize) -> usize {
    let mut index = keyword_index + 1;
    let mut end = None;
    loop {
        index = match get_kind(tokens, index) {
            Kind::Annotation(Annotation::Attribute | Annotation::AlignAs | Annotation::IgnoredWithArguments) => {
                skip_brackets(tokens, index + 1)
            }
            Kind::OpenBracket if get_kind(tokens, index + 1) == Kind::OpenBracket => skip_brackets(tokens, index),
            // If a brace follows, further identifiers are undefined macros or the underlying type of an enum.
            Kind::Identifier => {
                end.get_or_insert(index + 1);
                index + 1
            }
            Kind::Annotation(_) | Kind::Colon | Kind::BasicType(_) => index + 1,
            Kind::OpenBrace => return skip_braces(tokens, index),
            _ => return end.unwrap_or(keyword_index + 1),
        };
    }
}

/// Returns the index of `{` in an old-style definition, `f(a, b) int a; int b; {`, whose identifier list has the token
/// range `open_index..end`. Each parameter has at most one declaration.
fn find_old_style_body(tokens: &[Token], open_index: usize, end: usize) -> Option<usize> {
    let list = tokens.get(open_index + 1..end - 1)?;
    let is_identifier_list =
        list.iter().zip([Kind::Identifier, Kind::Comma].iter().cycle()).all(|(token, &kind)| token.kind == kind);
    if !is_identifier_list
        || !(get_kind(tokens, end).is_specifier_keyword() || get_kind(tokens, end) == Kind::Identifier)
    {
        return None;
    }
    let parameter_declarations = tokens[end..].iter().zip(end..).take_while(|(token, _)| token.kind != Kind::OpenBrace);
    let semicolons =
        parameter_declarations.filter(|(token, _)| token.kind == Kind::Semicolon).take(list.len().div_ceil(2));
    semicolons.map(|(_, index)| index + 1).find(|&index| get_kind(tokens, index) == Kind::OpenBrace)
}
