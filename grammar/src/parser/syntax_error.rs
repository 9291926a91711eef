//! Converts the generated parser's errors to diagnostics.

use super::builder::Builder;
use super::scopes::IdentifierClass;
use crate::token::{Kind, NO_SYMBOL, Token};
use lalrpop_util::ParseError;

/// The maximum number of expected terminals that an error message lists.
const MAX_LISTED_TERMINAL_COUNT: usize = 4;

pub fn report_syntax_error(builder: &Builder, first_token: u32, error: ParseError<u32, Kind, ()>) {
    let (index, expected) = match error {
        ParseError::UnrecognizedToken { token: (index, ..), expected } => (index, expected),
        ParseError::ExtraToken { token: (index, ..) } => (index, Vec::new()),
        ParseError::UnrecognizedEof { location, expected } => {
            // `location` is 0 for an item that consists only of attributes.
            let last_index = location.saturating_sub(1).max(first_token);
            let last_token = builder.interner.quote_token(builder.get_token(last_index));
            let location_suffix =
                if location as usize >= builder.tokens.len() { ", at the end of the file" } else { "" };
            return builder.report_error(
                last_index,
                format!("expected {} after {last_token}{location_suffix}", describe_expected_terminals(&expected)),
            );
        }
        ParseError::InvalidToken { .. } | ParseError::User { .. } => return,
    };
    let token = builder.get_token(index);
    let mut message = match token.kind {
        Kind::Stray => describe_stray_token(builder.interner.get_spelling(token)),
        _ => format!(
            "expected {}, found {}",
            describe_expected_terminals(&expected),
            builder.interner.quote_token(token)
        ),
    };
    if token.origin != NO_SYMBOL {
        message += &format!(" in the expansion of `{}`", builder.interner.get_text(token.origin));
    }
    if let Some(name) = find_preceding_undeclared_identifier(builder, first_token, index) {
        let name = builder.interner.quote_token(name);
        message += &format!("; {name} is not declared, so a header or a `-D` that defines it may be missing");
    }
    builder.report_error(index, message);
}

/// Returns the first of the consecutive identifiers before the token at `index`, if that identifier is undeclared and
/// its context does not require a tag, member, label or declarator name.
fn find_preceding_undeclared_identifier(builder: &Builder, first_token: u32, index: u32) -> Option<Token> {
    let preceding_tokens = &builder.tokens[first_token as usize..index as usize];
    let start = preceding_tokens
        .iter()
        .rposition(|token| token.kind != Kind::Identifier)
        .map_or(0, |other_index| other_index + 1);
    let is_name_context = preceding_tokens[..start].last().is_some_and(|token| {
        token.kind.is_tag_keyword() || matches!(token.kind, Kind::Dot | Kind::Arrow | Kind::BasicType(_) | Kind::Goto)
    });
    let identifier = *preceding_tokens.get(start)?;
    (!is_name_context && builder.scopes.borrow().get_class(identifier.symbol) == IdentifierClass::Undeclared)
        .then_some(identifier)
}

/// Summarizes the `expected` terminals as the construct or the punctuators that were most likely intended.
fn describe_expected_terminals(expected: &[String]) -> String {
    let is_expected = |terminal: &str| expected.iter().any(|quoted| quoted.trim_matches('"') == terminal);
    let terminators: Vec<_> =
        [";", ")", "]", "}", ":"].into_iter().filter(|terminator| is_expected(terminator)).collect();
    let description = match () {
        () if is_expected("return") && is_expected("}") => "a statement or `}`",
        () if is_expected("return") => "a statement",
        () if is_expected("number") => "an expression",
        () if is_expected("_Static_assert") && is_expected("}") => "a member or `}`",
        () if is_expected("_Static_assert") => "a declaration",
        () if is_expected("identifier") && is_expected(";") => "an identifier or `;`",
        () if is_expected("identifier") => "an identifier",
        () if is_expected("basic type") && terminators.is_empty() && !is_expected("{") => "a type",
        () if is_expected("string") && terminators.is_empty() => "a string",
        () if is_expected(";") && is_expected("{") => "`;` or `{`",
        () => "",
    };
    if !description.is_empty() {
        return description.to_owned();
    }
    let terminals = if terminators.is_empty() {
        expected.iter().map(|quoted| quoted.trim_matches('"')).take(MAX_LISTED_TERMINAL_COUNT).collect()
    } else if is_expected(",") && !is_expected(";") && !is_expected("]") {
        [vec![","], terminators].concat()
    } else {
        terminators
    };
    match &terminals[..] {
        [] => "the end of the declaration".to_owned(),
        terminals => format!("`{}`", terminals.join("` or `")),
    }
}

fn describe_stray_token(spelling: &[u8]) -> String {
    let text = String::from_utf8_lossy(spelling);
    match text.chars().find(|character| !character.is_alphanumeric() && *character != '_').unwrap_or('\\') {
        '"' => "unterminated string literal".to_owned(),
        '\'' => "unterminated character constant".to_owned(),
        char::REPLACEMENT_CHARACTER => "this is not UTF-8; specify the file's encoding with `--encoding`".to_owned(),
        character if character.is_ascii_graphic() => format!("`{character}` is not a valid C token"),
        character => {
            format!("the character U+{:04X} is not valid in a C token; replace it with ASCII", u32::from(character))
        }
    }
}
