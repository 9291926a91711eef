//! The pragmas that affect semantics: `once`, `pack`, `push_macro` and `pop_macro`. All other pragmas are ignored.

use super::Preprocessor;
use super::define::Definition;
use crate::Span;
use crate::ast::Symbol;
use crate::lexer::Lexer;
use crate::literal::{self, Number};
use crate::source::{DiagnosticResult, make_error};
use crate::token::{Kind, NO_SYMBOL, Token};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct PragmaState<'a> {
    pub pack_changes: Vec<(usize, Option<u8>)>,
    /// The `#pragma pack(push)` stack: each entry's label, or `NO_SYMBOL`, and the saved alignment.
    packing_stack: Vec<(Symbol, Option<u8>)>,
    macro_stacks: FxHashMap<Symbol, Vec<Definition<'a>>>,
}

impl Preprocessor<'_, '_> {
    pub(super) fn process_pragma(&mut self, line: &[Token], span: Span) -> DiagnosticResult<()> {
        let Some((&name, operands)) = line.split_first() else { return Ok(()) };
        let pragma_name = self.interner.get_spelling(name);
        if pragma_name != b"once" {
            self.frame.record_content();
        }
        match (pragma_name, operands) {
            (b"once", _) => self.headers.pragma_once_files.push(self.lexer.file),
            (b"pack", _) => self.process_pack_pragma(operands, span)?,
            // Keil's `#pragma push` and `#pragma pop` save and restore the state of all pragmas, including `pack`.
            (b"push", []) => self.push_packing(NO_SYMBOL),
            (b"pop", []) => self.pop_packing(NO_SYMBOL),
            (action @ (b"push_macro" | b"pop_macro"), [_, Token { kind: Kind::String, symbol, .. }, _]) => {
                let name = self.interner.intern_spelling(literal::strip_quotes(self.interner.get_bytes(*symbol)));
                let stack = self.pragmas.macro_stacks.entry(name).or_default();
                if action == b"push_macro" {
                    stack.push(self.macros.get_macro(name).definition);
                } else if let Some(definition) = stack.pop() {
                    self.set_definition(name, definition);
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn process_pragma_operator(&mut self, operator: Token) -> DiagnosticResult<()> {
        let mut text = Vec::new();
        for kind in [Kind::OpenParenthesis, Kind::String, Kind::CloseParenthesis] {
            let mut token = self.read_expanded_token()?;
            while token.kind.is_marker() {
                token = self.read_expanded_token()?;
            }
            if token.kind != kind {
                return make_error(operator.span, "`_Pragma` requires one parenthesized string literal");
            } else if kind == Kind::String {
                let mut bytes = literal::strip_quotes(self.interner.get_bytes(token.symbol)).iter().copied().peekable();
                while let Some(byte) = bytes.next() {
                    text.push(bytes.next_if(|next| byte == b'\\' && matches!(next, b'"' | b'\\')).unwrap_or(byte));
                }
            }
        }
        let line = Lexer::with_offset(text.into(), operator.span.file, 0).lex_remaining_line(&mut self.interner);
        let mut line = line.or_else(|error| make_error(operator.span, error.message))?;
        line.iter_mut().for_each(|token| token.span = operator.span);
        self.process_pragma(&line, operator.span)
    }

    fn process_pack_pragma(&mut self, operands: &[Token], span: Span) -> DiagnosticResult<()> {
        let mut action = &b""[..];
        let mut label = NO_SYMBOL;
        let mut alignment = None;
        for token in self.expand_tokens(operands, span)? {
            match (token.kind, self.interner.get_spelling(token)) {
                (Kind::Identifier, spelling) if action.is_empty() => action = spelling,
                (Kind::Identifier, _) => label = token.symbol,
                (Kind::Number, _) => match literal::parse_number(self.interner.get_text(token.symbol)) {
                    Ok(Number::Integer(integer)) if matches!(integer.value, 0 | 1 | 2 | 4 | 8 | 16) => {
                        alignment = Some(integer.value as u8);
                    }
                    _ => return make_error(token.span, "`#pragma pack` takes 1, 2, 4, 8 or 16"),
                },
                _ => {}
            }
        }
        match action {
            b"push" => self.push_packing(label),
            b"pop" => self.pop_packing(label),
            b"" if alignment.is_none() => self.pragmas.pack_changes.push((self.tokens.len(), None)),
            b"" => {}
            b"show" => {}
            _ => return make_error(span, "`#pragma pack` takes a number, `push` or `pop`"),
        }
        if let Some(alignment) = alignment {
            self.pragmas.pack_changes.push((self.tokens.len(), Some(alignment)));
        }
        Ok(())
    }

    fn push_packing(&mut self, label: Symbol) {
        let current = self.pragmas.pack_changes.last().and_then(|&(_, alignment)| alignment);
        self.pragmas.packing_stack.push((label, current));
    }

    fn pop_packing(&mut self, label: Symbol) {
        let stack = &mut self.pragmas.packing_stack;
        if let Some(index) = stack.iter().rposition(|&(name, _)| label == NO_SYMBOL || name == label) {
            stack.truncate(index + 1);
        }
        if let Some((_, alignment)) = stack.pop() {
            self.pragmas.pack_changes.push((self.tokens.len(), alignment));
        }
    }
}
