//! The `#embed` directive (C23 6.10.4), which expands to the bytes of a file as a list of integer constants.

use super::Preprocessor;
use super::include::resolve_relative_path;
use crate::source::{DiagnosticResult, make_error};
use crate::token::{Kind, NO_SYMBOL, Token};
use crate::{Span, limits};

/// The operands of the standard parameters.
#[derive(Default)]
struct Parameters<'t> {
    limit: Option<&'t [Token]>,
    prefix: Option<&'t [Token]>,
    suffix: Option<&'t [Token]>,
    if_empty: Option<&'t [Token]>,
}

impl Preprocessor<'_, '_> {
    pub(super) fn process_embed_directive(&mut self, directive: Span) -> DiagnosticResult<()> {
        let written_name = self.lexer.lex_header_name()?;
        let line = self.lexer.lex_remaining_line(&mut self.interner)?;
        let span = self.lexer.get_span_from(directive.start as usize);
        self.lexer.skip_line()?;
        let line = self.expand_tokens(&line, span)?;
        let (name, parameter_tokens) = match (written_name, &line[..]) {
            (Some((name, true)), tokens) => (name, tokens),
            (None, [Token { kind: Kind::String, .. }, tokens @ ..]) => {
                (self.parse_computed_header_name(&line, span)?.0, tokens)
            }
            _ => return make_error(span, "`#embed` requires a quoted path, relative to this file"),
        };
        let parameters = self.parse_embed_parameters(parameter_tokens, span)?;
        let limit = parameters.limit.map(|operand| self.evaluate_embed_limit(operand, span)).transpose()?;

        let path = resolve_relative_path(self.sources.path(self.lexer.file), &name);
        let Some(bytes) = self.headers.loader.read_binary(&path) else {
            return make_error(span, format!("can't read `{path}` for `#embed`"));
        };
        let byte_count = bytes.len().min(limit.unwrap_or(usize::MAX));
        if 2 * byte_count > limits::MAX_EXPANSION_SIZE {
            let max_count = limits::MAX_EXPANSION_SIZE / 2;
            return make_error(span, format!("`#embed` reads at most {max_count} bytes; add a `limit`"));
        }
        self.sources.add_resource(path, bytes.clone());

        // Like the tokens of a macro's replacement list, these have no spelling of their own at `span`.
        let origin = self.interner.intern_spelling(b"#embed");
        let comma = Token { origin, ..Token::new(Kind::Comma, NO_SYMBOL, span) };
        let mut tokens =
            Vec::from(if byte_count == 0 { parameters.if_empty } else { parameters.prefix }.unwrap_or(&[]));
        for (index, byte) in bytes[..byte_count].iter().enumerate() {
            let symbol = self.interner.intern_spelling(byte.to_string().as_bytes());
            tokens.extend((index > 0).then_some(comma));
            tokens.push(Token { kind: Kind::Number, symbol, ..comma });
        }
        tokens.extend(parameters.suffix.filter(|_| byte_count > 0).unwrap_or(&[]));
        self.charge_expansion_size(tokens.len(), comma)?;
        self.expansion.push_tokens(&tokens);
        Ok(())
    }

    fn parse_embed_parameters<'t>(&self, mut tokens: &'t [Token], span: Span) -> DiagnosticResult<Parameters<'t>> {
        let mut parameters = Parameters::default();
        while let [name, rest @ ..] = tokens {
            let spelling = self.interner.get_spelling(*name);
            let parameter = match spelling.strip_circumfix(b"__", b"__").unwrap_or(spelling) {
                b"limit" => &mut parameters.limit,
                b"prefix" => &mut parameters.prefix,
                b"suffix" => &mut parameters.suffix,
                b"if_empty" => &mut parameters.if_empty,
                _ => {
                    let name = self.interner.quote_token(*name);
                    return make_error(span, format!("{name} is not a standard parameter of `#embed`"));
                }
            };
            let mut depth = 0;
            let last_index = rest.iter().position(|token| {
                depth +=
                    i32::from(token.kind == Kind::OpenParenthesis) - i32::from(token.kind == Kind::CloseParenthesis);
                depth <= 0
            });
            let Some(last_index) = last_index.filter(|&index| index > 0 && parameter.is_none()) else {
                let name = self.interner.quote_token(*name);
                return make_error(span, format!("{name} must occur once, with an operand in parentheses"));
            };
            *parameter = Some(&rest[1..last_index]);
            tokens = &rest[last_index + 1..];
        }
        Ok(parameters)
    }

    fn evaluate_embed_limit(&mut self, operand: &[Token], span: Span) -> DiagnosticResult<usize> {
        let (value, taint) = self.evaluate_constant(operand, span)?;
        self.record_taint(taint, span);
        usize::try_from(value).or_else(|_| make_error(span, format!("the `limit` of `#embed` is {value}")))
    }
}
