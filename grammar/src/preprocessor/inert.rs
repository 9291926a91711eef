//! Recognises macros that only add a hint, such as `__attribute__((fallthrough))`, for some compiler versions. If each
//! branch of a tainted conditional defines a macro that way or as empty, its invocations are not tainted.

use super::Preprocessor;
use crate::ast::Symbol;
use crate::keywords::classify_keyword;
use crate::lexer::Lexer;
use crate::token::{Kind, NO_SYMBOL};

/// Attributes that affect only diagnostics or optimisation.
const HINT_ATTRIBUTES: &str = "always_inline cold deprecated fallthrough hot maybe_unused nodiscard noinline nonstring \
    unused used warn_unused_result";

impl Preprocessor<'_, '_> {
    /// Must precede each taken or skipped `#define` of `name` in a tainted conditional. The definition starts at the byte
    /// `offset` of the current file.
    pub(super) fn record_tainted_definition(&mut self, name: Symbol, offset: usize) {
        let replaces_definition = self.macros.is_defined(name) && self.macros.get_macro(name).taint == NO_SYMBOL;
        // An empty definition of a keyword, such as `volatile`, removes its meaning.
        if replaces_definition || classify_keyword(name) != Kind::Identifier || !self.is_inert_definition(offset) {
            self.macros.get_macro_mut(name).has_effective_definition = true;
        }
    }

    /// Returns the taint of an invocation of the macro `name`, or `NO_SYMBOL`.
    pub(super) fn get_invocation_taint(&self, name: Symbol) -> Symbol {
        let entry = self.macros.get_macro(name);
        // A header that was not read may have another definition.
        let is_inert = !entry.has_effective_definition
            && self.expansion.condition.is_none()
            && self.unit.missing_headers.is_empty()
            && self.skipped_header_taint == NO_SYMBOL;
        if is_inert { NO_SYMBOL } else { entry.taint }
    }

    /// Returns whether the rest of the line at `offset` is empty, or is one of [`HINT_ATTRIBUTES`].
    fn is_inert_definition(&mut self, offset: usize) -> bool {
        let file = self.lexer.file;
        let mut lexer = Lexer::with_offset(self.sources.get_shared_bytes(file), file, offset);
        let Ok(first_token) = lexer.next_token_in_line(&mut self.interner) else { return false };
        let first_spelling = self.interner.get_spelling(first_token);
        if !matches!(first_spelling, b"__attribute__" | b"[") {
            return first_token.kind == Kind::End;
        }
        let Ok(tokens) = lexer.lex_remaining_line(&mut self.interner) else { return false };
        let spellings = Vec::from_iter(tokens.iter().map(|&token| self.interner.get_spelling(token)));
        match (first_spelling, &spellings[..]) {
            (b"__attribute__", &[b"(", b"(", name, b")", b")"]) | (b"[", &[b"[", name, b"]", b"]"]) => {
                let name = name.strip_circumfix(b"__", b"__").unwrap_or(name);
                HINT_ATTRIBUTES.split_ascii_whitespace().any(|hint| hint.as_bytes() == name)
            }
            _ => false,
        }
    }
}
