//! Argument substitution for one macro invocation: parameters, `#`, `##` and `__VA_OPT__`.
//!
//! Tokens from the replacement list receive the span of the invocation, and argument tokens keep their spans. An
//! argument token at either end of the expansion, or directly after another argument, also receives the span of the
//! invocation. This maintains an invariant: if a token sequence keeps its spans, the source text from its first to its
//! last token contains exactly that sequence.

use super::define::MacroBody;
use super::expand::Arguments;
use super::{Assertion, Preprocessor};
use crate::ast::Symbol;
use crate::lexer::Lexer;
use crate::source::{DiagnosticResult, make_error};
use crate::token::{IN_ARGUMENT, Kind, LEADING_SPACE, Marker, NO_SYMBOL, Token, UNCERTAINTY_SHIFT, skip_brackets};
use cranelift_entity::EntityRef;

/// The cost of an assertion's markers and records, in tokens, that is charged to the expansion size limits.
const ASSERTION_TOKEN_COST: usize = 16;

struct Invocation<'u> {
    /// The macro name, with the span and origin to assign to tokens from the replacement list.
    name_token: Token,
    is_function_like: bool,
    arguments: &'u Arguments,
    /// The index of the variadic parameter.
    variadic_index: Option<usize>,
    expanded_arguments: Vec<Option<Vec<Token>>>,
    assertion: Option<Symbol>,
}

impl Invocation<'_> {
    fn relocate_token(&self, token: Token) -> Token {
        let flags = token.flags & !IN_ARGUMENT | self.name_token.flags & IN_ARGUMENT;
        Token { span: self.name_token.span, origin: self.name_token.origin, flags, ..token }
    }

    fn create_token(&self, kind: Kind, symbol: Symbol) -> Token {
        self.relocate_token(Token::new(kind, symbol, self.name_token.span))
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn substitute_arguments(
        &mut self,
        name_token: Token,
        body: &MacroBody,
        arguments: &Arguments,
    ) -> DiagnosticResult<Vec<Token>> {
        let mut assertion = None;
        if body.is_assertion && self.expansion.condition.is_none() {
            self.charge_expansion_size(ASSERTION_TOKEN_COST, name_token)?;
            assertion = Some(Symbol(self.assertions.len() as u32));
            self.assertions.push(Assertion {
                name: name_token.symbol,
                span: name_token.span,
                latest_expansion: None,
                argument_start: 0,
            });
        }
        let mut invocation = Invocation {
            name_token,
            is_function_like: body.parameter_count.is_some(),
            arguments,
            variadic_index: body.is_variadic.then(|| arguments.ranges.len() - 1),
            expanded_arguments: vec![None; arguments.ranges.len()],
            assertion,
        };
        let mut result = Vec::with_capacity(body.replacement_list.len() + arguments.tokens.len());
        self.substitute_tokens(body.replacement_list, &mut invocation, &mut result)?;
        result.retain(|token| token.kind != Kind::Placemarker);
        if let Some(first) = result.iter_mut().find(|token| !token.kind.is_marker()) {
            *first = invocation.relocate_token(*first);
            first.flags &= !LEADING_SPACE;
        }
        if let Some(last) = result.iter_mut().rfind(|token| !token.kind.is_marker()) {
            *last = invocation.relocate_token(*last);
        }
        if let Some(index) = assertion {
            result.insert(0, invocation.create_token(Kind::Marker(Marker::ExpansionStart), index));
            result.push(invocation.create_token(Kind::Marker(Marker::ExpansionEnd), index));
        }
        Ok(result)
    }

    fn substitute_tokens(
        &mut self,
        mut replacement_list: &[Token],
        invocation: &mut Invocation,
        result: &mut Vec<Token>,
    ) -> DiagnosticResult<()> {
        let mut follows_argument = false;
        while let Some(&first) = replacement_list.first() {
            let is_pasted = first.kind == Kind::HashHash;
            if is_pasted {
                let operator_count = replacement_list.iter().take_while(|token| token.kind == Kind::HashHash).count();
                replacement_list = &replacement_list[operator_count..];
            }
            let Some(&operand) = replacement_list.first() else {
                return make_error(first.span, "`##` requires an operand on each side");
            };
            let start = result.len();
            replacement_list = self.substitute_operand(replacement_list, is_pasted, invocation, result)?;
            self.charge_expansion_size(result.len() - start, invocation.name_token)?;
            if let Some(token) = result[start..].iter_mut().find(|token| !token.kind.is_marker()) {
                token.copy_spacing(operand);
                if follows_argument {
                    *token = invocation.relocate_token(*token);
                }
            }
            follows_argument = operand.kind == Kind::Parameter;
            if !is_pasted {
                continue;
            }
            let Some(&left) = result[..start].last() else {
                return make_error(first.span, "`##` requires an operand on each side");
            };
            if left.kind == Kind::Comma && follows_argument && invocation.variadic_index == Some(operand.symbol.index())
            {
                // GNU extension: `, ## __VA_ARGS__` performs no paste, and deletes the comma if the variadic arguments
                // are omitted.
                if invocation.arguments.omits_variadic {
                    result.remove(start - 1);
                }
            } else {
                let right = result.remove(start);
                if let Some(condition) = &self.expansion.condition
                    && (left.flags | right.flags) >> UNCERTAINTY_SHIFT != 0
                {
                    self.record_taint(condition.uncertain_macro, first.span);
                }
                result[start - 1] = self.paste_tokens(left, right, invocation)?;
            }
        }
        Ok(())
    }

    /// Substitutes the first operand of `replacement_list`, and appends at least one token (possibly a placemarker) to
    /// `result`. Returns the remainder of `replacement_list`.
    fn substitute_operand<'b>(
        &mut self,
        replacement_list: &'b [Token],
        is_pasted: bool,
        invocation: &mut Invocation,
        result: &mut Vec<Token>,
    ) -> DiagnosticResult<&'b [Token]> {
        let token = replacement_list[0];
        let mut rest = &replacement_list[1..];
        let start = result.len();
        match token.kind {
            Kind::Hash if invocation.is_function_like => {
                if !rest.first().is_some_and(|&next| next.kind == Kind::Parameter || self.is_va_opt(next, invocation)) {
                    return make_error(token.span, "`#` must be followed by one of the macro's parameters");
                }
                rest = self.substitute_operand(rest, true, invocation, result)?;
                let string = self.stringize_tokens(&result.split_off(start), invocation)?;
                result.push(string);
            }
            Kind::Parameter => {
                let index = token.symbol.index();
                let mark_as_argument = |&token: &Token| Token { flags: token.flags | IN_ARGUMENT, ..token };
                if is_pasted || rest.first().is_some_and(|next| next.kind == Kind::HashHash) {
                    let unexpanded = invocation.arguments.get_argument(index);
                    result.extend(unexpanded.iter().filter(|token| !token.kind.is_marker()).map(mark_as_argument));
                } else {
                    result.extend(self.expand_argument(index, invocation)?.iter().map(mark_as_argument));
                    if let Some(assertion) = invocation.assertion
                        && index == 0
                        && result.len() > start
                    {
                        result.insert(start, invocation.create_token(Kind::Marker(Marker::ArgumentStart), assertion));
                        result.push(invocation.create_token(Kind::Marker(Marker::ArgumentEnd), assertion));
                    }
                }
            }
            _ if self.is_va_opt(token, invocation) => {
                let (group, remainder) = rest.split_at(skip_brackets(rest, 0));
                let [Token { kind: Kind::OpenParenthesis, .. }, inner @ .., Token { kind: Kind::CloseParenthesis, .. }] =
                    group
                else {
                    return make_error(token.span, "`__VA_OPT__` must be followed by tokens in parentheses");
                };
                if let Some(nested) = inner.iter().find(|&&token| self.is_va_opt(token, invocation)) {
                    return make_error(nested.span, "`__VA_OPT__` can't be nested");
                }
                if !self.expand_argument(invocation.arguments.ranges.len() - 1, invocation)?.is_empty() {
                    self.substitute_tokens(inner, invocation, result)?;
                }
                rest = remainder;
            }
            _ => result.push(invocation.relocate_token(token)),
        }
        if result.len() == start {
            result.push(invocation.create_token(Kind::Placemarker, NO_SYMBOL));
        }
        Ok(rest)
    }

    fn is_va_opt(&self, token: Token, invocation: &Invocation) -> bool {
        invocation.variadic_index.is_some()
            && token.kind == Kind::Identifier
            && self.interner.get_bytes(token.symbol) == b"__VA_OPT__"
    }

    fn expand_argument<'u>(&mut self, index: usize, invocation: &'u mut Invocation) -> DiagnosticResult<&'u [Token]> {
        let unexpanded = invocation.arguments.get_argument(index);
        let is_macro = |token: &Token| token.kind == Kind::Identifier && self.macros.is_defined(token.symbol);
        if invocation.expanded_arguments[index].is_none() && unexpanded.iter().any(is_macro) {
            invocation.expanded_arguments[index] = Some(self.expand_tokens(unexpanded, invocation.name_token.span)?);
        }
        Ok(invocation.expanded_arguments[index].as_deref().unwrap_or(unexpanded))
    }

    fn stringize_tokens(&mut self, tokens: &[Token], invocation: &Invocation) -> DiagnosticResult<Token> {
        let mut text = vec![b'"'];
        for &token in tokens.iter().filter(|token| token.kind != Kind::Placemarker && !token.kind.is_marker()) {
            if token.has_flag(LEADING_SPACE) && text.len() > 1 {
                text.push(b' ');
            }
            let spelling = self.interner.get_spelling(token);
            self.charge_expansion_size(spelling.len(), invocation.name_token)?;
            for &byte in spelling {
                if matches!(byte, b'"' | b'\\') && matches!(token.kind, Kind::String | Kind::Character) {
                    text.push(b'\\');
                }
                text.push(byte);
            }
        }
        text.push(b'"');
        Ok(invocation.create_token(Kind::String, self.interner.intern_spelling(&text)))
    }

    fn paste_tokens(&mut self, left: Token, right: Token, invocation: &Invocation) -> DiagnosticResult<Token> {
        let mut pasted = match (left.kind, right.kind) {
            (Kind::Placemarker, _) => right,
            (_, Kind::Placemarker) => left,
            _ => {
                let text = [self.interner.get_spelling(left), self.interner.get_spelling(right)].concat();
                let length = text.len();
                self.charge_expansion_size(length, invocation.name_token)?;
                let mut lexer = Lexer::with_offset(text.into(), left.span.file, 0);
                match lexer.next_token_in_line(&mut self.interner) {
                    Ok(token) if token.kind != Kind::End && lexer.offset == length => invocation.relocate_token(token),
                    _ => {
                        let (left, right) = (self.interner.quote_token(left), self.interner.quote_token(right));
                        return make_error(
                            invocation.name_token.span,
                            format!("pasting {left} and {right} does not produce a single token"),
                        );
                    }
                }
            }
        };
        pasted.copy_spacing(left);
        Ok(pasted)
    }
}
