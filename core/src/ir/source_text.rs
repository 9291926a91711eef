//! Recovers the text of expressions and `case` labels from the source, on one line and without comments.

use fencepost_grammar::Span;

use super::{Case, Expr, ExprKind, Program};

/// Returns the source text of `expr`, or `None` if no text has exactly its meaning: `expr` is only part of a macro's
/// expansion, was changed by mutation or inlining, or contains a preprocessing directive.
pub fn find_expr_text(program: &Program, expr: &Expr) -> Option<String> {
    if !expr.is_verbatim || !has_original_operands(expr) {
        return None;
    }
    let text = normalise_text(program, expr.span)?;
    // The tokens of `CMP(a, <, b)` all come from arguments, so their span is verbatim, but its text is no expression.
    let is_comma_expression = || expr.contains_kind(|kind| matches!(kind, ExprKind::Sequence(..)));
    (!text.has_top_level_comma || is_comma_expression()).then_some(text.text)
}

/// Returns the source text of the value or range of `case`, or `None` if the label is in a macro body.
pub fn find_case_text(program: &Program, case: &Case) -> Option<String> {
    let label = normalise_text(program, case.span)?.text;
    let value = label.strip_prefix("case").filter(|rest| !rest.starts_with(is_identifier_character))?;
    Some(value.trim_end_matches(':').trim().to_owned())
}

/// Returns whether inlining has left all of `expr` unchanged. An inlined operand has a span outside its parent's, and an
/// inserted cast has the text of its operand.
fn has_original_operands(expr: &Expr) -> bool {
    let is_cast = matches!(expr.kind, ExprKind::Convert { explicit: true, .. });
    let mut is_original = true;
    expr.visit_operands(|operand| {
        let is_inserted_cast = is_cast && operand.is_verbatim && operand.span == expr.span;
        is_original =
            is_original && expr.span.contains(operand.span) && !is_inserted_cast && has_original_operands(operand);
    });
    is_original
}

struct NormalisedText {
    text: String,
    has_top_level_comma: bool,
}

/// Returns the text at `span` without line splices, and with one space for each run of whitespace and comments. Returns
/// `None` if the text is empty or not UTF-8, has unbalanced brackets, or contains a preprocessing directive.
fn normalise_text(program: &Program, span: Span) -> Option<NormalisedText> {
    let source = std::str::from_utf8(program.sources.text(span)).ok()?;
    let spliced_source;
    let mut rest = source;
    if source.contains('\\') {
        spliced_source = source.replace("\\\r\n", "").replace("\\\n", "").replace("\\\r", "");
        rest = &spliced_source;
    }
    let (mut text, mut depth, mut has_top_level_comma) = (String::with_capacity(rest.len()), 0u32, false);
    while let Some(first) = rest.chars().next() {
        let (token, tail) = rest.split_at(measure_token(rest, first)?);
        rest = tail;
        match first {
            _ if first.is_whitespace() || token.starts_with("/*") || token.starts_with("//") => {
                text.extend((!text.ends_with(' ')).then_some(' '));
                continue;
            }
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.checked_sub(1)?,
            ',' => has_top_level_comma |= depth == 0,
            '#' => return None,
            _ => {}
        }
        text.push_str(token);
    }
    (depth == 0 && !text.is_empty()).then_some(NormalisedText { text, has_top_level_comma })
}

/// Returns the length in bytes of the comment, literal, identifier or single character that `text` starts with, or
/// `None` if it is unterminated. `first` is the first character of `text`.
fn measure_token(text: &str, first: char) -> Option<usize> {
    let find_end = |is_end: &dyn Fn(char) -> bool| text.find(is_end).unwrap_or(text.len());
    Some(match first {
        '/' if text.starts_with("/*") => text[2..].find("*/")? + "/**/".len(),
        '/' if text.starts_with("//") => text.find(['\n', '\r'])?,
        '"' | '\'' => {
            let mut is_escaped = false;
            let is_closing_quote = |character| {
                let was_escaped = is_escaped;
                is_escaped = character == '\\' && !was_escaped;
                character == first && !was_escaped
            };
            text[1..].find(is_closing_quote)? + 2
        }
        // In a number, `'` separates digits.
        '0'..='9' => find_end(&|character| !is_identifier_character(character) && !matches!(character, '.' | '\'')),
        _ if is_identifier_character(first) => find_end(&|character| !is_identifier_character(character)),
        _ => first.len_utf8(),
    })
}

fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
