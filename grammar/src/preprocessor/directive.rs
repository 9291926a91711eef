//! Directive dispatch and conditional inclusion.

use super::Preprocessor;
use super::define::Definition;
use super::include::GuardState;
use crate::ast::{Extent, Symbol};
use crate::source::{DiagnosticResult, make_error};
use crate::token::{Kind, NO_SYMBOL, Token};
use crate::{Diagnostic, Span, literal};

/// The suffixes that identify a macro name as an include guard.
const INCLUDE_GUARD_SUFFIXES: [&str; 4] = ["_", "_H", "_h", "_INCLUDED"];

/// An open conditional: an `#if` whose `#endif` has not been reached.
pub struct Conditional {
    pub span: Span,
    first_token: u32,
    was_taken: bool,
    has_else: bool,
    /// The undefined macro on which this conditional's controlling expressions depend, or `NO_SYMBOL`.
    taint: Symbol,
    /// The taint inherited from the enclosing conditionals, or `NO_SYMBOL`.
    inherited_taint: Symbol,
}

impl Preprocessor<'_, '_> {
    pub(super) fn process_directive(&mut self, hash: Token) -> DiagnosticResult<()> {
        let name = self.lexer.next_token_in_line(&mut self.interner)?;
        let span = hash.span.join(name.span);
        let directive_name = self.interner.get_spelling(name);
        if !matches!(directive_name, b"" | b"if" | b"ifndef" | b"pragma") {
            self.frame.record_content();
        }
        match directive_name {
            b"define" => return self.process_define_directive(),
            b"undef" => {
                let name = self.parse_macro_name()?;
                // The real build may skip this directive, and keep the previous definition.
                self.macros.get_macro_mut(name).has_effective_definition |= self.get_enclosing_taint() != NO_SYMBOL;
                self.set_definition(name, Definition::Undefined);
            }
            b"include" | b"import" => return self.process_include_directive(span, false),
            b"include_next" => return self.process_include_directive(span, true),
            b"embed" => return self.process_embed_directive(span),
            b"if" | b"ifdef" | b"ifndef" => {
                let first_token = self.get_current_extent().start;
                let inherited_taint = self.get_enclosing_taint();
                self.conditionals.push(Conditional {
                    span,
                    first_token,
                    was_taken: false,
                    has_else: false,
                    taint: NO_SYMBOL,
                    inherited_taint,
                });
                if !self.evaluate_branch(directive_name, span)? {
                    self.skip_branches()?;
                }
            }
            b"elif" | b"elifdef" | b"elifndef" | b"else" => {
                self.start_branch(directive_name, span)?;
                self.skip_branches()?;
            }
            b"endif" => self.close_conditional(span)?,
            b"pragma" => {
                let line = self.lexer.lex_remaining_line(&mut self.interner)?;
                self.process_pragma(&line, span)?;
            }
            b"error" => self.process_error_directive(span)?,
            b"line" => self.process_line_directive(None, span)?,
            _ if name.kind == Kind::Number => self.process_line_directive(Some(name), span)?,
            b"" | b"warning" | b"warn" | b"ident" | b"sccs" | b"assert" | b"unassert" => {}
            _ => {
                return make_error(
                    span,
                    format!("{} is not a preprocessor directive", self.interner.quote_token(name)),
                );
            }
        }
        self.lexer.skip_line()
    }

    pub(super) fn process_directive_in_arguments(&mut self, hash: Token) -> DiagnosticResult<()> {
        let depth = self.include_stack.len();
        self.process_directive(hash)?;
        if self.include_stack.len() != depth {
            return make_error(hash.span, "`#include` is not allowed in macro arguments");
        }
        Ok(())
    }

    pub(super) fn get_enclosing_taint(&self) -> Symbol {
        self.conditionals.last().map_or(NO_SYMBOL, |conditional| {
            if conditional.taint == NO_SYMBOL { conditional.inherited_taint } else { conditional.taint }
        })
    }

    /// Clears the taint of the innermost conditional if it is the include guard for `macro_name`, which no other header
    /// defines. An `#ifndef` that defines the tested macro is treated as an include guard if the name has a
    /// conventional guard suffix, or if it begins the file and the replacement list is empty. Otherwise it may define a
    /// configuration default. May consume a token of the current line.
    pub(super) fn clear_include_guard_taint(&mut self, macro_name: Symbol) -> DiagnosticResult<()> {
        if let Some(conditional) = self.conditionals.last_mut().filter(|conditional| conditional.taint == macro_name) {
            let name = self.interner.get_text(macro_name);
            if INCLUDE_GUARD_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
                || self.frame.guard == GuardState::Open(macro_name)
                    && self.lexer.next_token_in_line(&mut self.interner)?.kind == Kind::End
            {
                conditional.taint = NO_SYMBOL;
            }
        }
        Ok(())
    }

    /// Evaluates the condition of the innermost conditional's next branch. Returns whether the branch is taken.
    fn evaluate_branch(&mut self, directive_name: &[u8], span: Span) -> DiagnosticResult<bool> {
        let mut guard = None;
        let (is_taken, taint) = match directive_name {
            b"else" => (true, NO_SYMBOL),
            b"if" | b"elif" => {
                let line = self.lexer.lex_remaining_line(&mut self.interner)?;
                guard = self.match_negated_defined(&line);
                self.evaluate_condition(&line, span)?
            }
            _ => {
                let name = self.parse_macro_name()?;
                let is_negated = directive_name.ends_with(b"ndef");
                guard = guard.or(is_negated.then_some(name));
                (self.macros.is_defined(name) != is_negated, self.get_macro_taint(name))
            }
        };
        match guard {
            Some(name) if self.frame.guard == GuardState::Expected => self.frame.guard = GuardState::Open(name),
            _ => self.frame.record_content(),
        }
        if let Some(conditional) = self.conditionals.last_mut() {
            conditional.was_taken = is_taken;
            if conditional.taint == NO_SYMBOL {
                conditional.taint = taint;
            }
        }
        Ok(is_taken)
    }

    /// Returns `NAME` if `line` is `!defined NAME` or `!defined(NAME)`.
    fn match_negated_defined(&self, line: &[Token]) -> Option<Symbol> {
        let ([not, defined, name] | [not, defined, Token { kind: Kind::OpenParenthesis, .. }, name, _]) = line else {
            return None;
        };
        (not.kind == Kind::Not && self.interner.get_bytes(defined.symbol) == b"defined").then_some(name.symbol)
    }

    /// Validates an `#elif` or `#else` directive. Returns whether an earlier branch was taken.
    fn start_branch(&mut self, directive_name: &[u8], span: Span) -> DiagnosticResult<bool> {
        let conditionals = &mut self.conditionals[self.frame.outer_conditional_count..];
        if conditionals.len() == 1 {
            self.frame.guard = GuardState::Absent;
        }
        match conditionals.last_mut() {
            None => make_error(span, format!("this `#{}` has no `#if`", directive_name.escape_ascii())),
            Some(conditional) if conditional.has_else => {
                make_error(span, format!("this `#{}` follows `#else`", directive_name.escape_ascii()))
            }
            Some(conditional) => {
                conditional.has_else = directive_name == b"else";
                Ok(conditional.was_taken)
            }
        }
    }

    /// Skips lines up to the first branch that is taken, or past the matching `#endif`.
    fn skip_branches(&mut self) -> DiagnosticResult<()> {
        let mut depth = 0usize;
        loop {
            let hash = self.lexer.skip_to_directive(&mut self.interner)?;
            if hash.kind == Kind::End {
                return Ok(());
            }
            let name = self.lexer.next_token_in_line(&mut self.interner)?;
            let span = hash.span.join(name.span);
            match self.interner.get_spelling(name) {
                b"if" | b"ifdef" | b"ifndef" => depth += 1,
                b"endif" if depth > 0 => depth -= 1,
                b"endif" => return self.close_conditional(span),
                directive_name @ (b"elif" | b"elifdef" | b"elifndef" | b"else") if depth == 0 => {
                    let was_taken = self.start_branch(directive_name, span)?;
                    if !was_taken && self.evaluate_branch(directive_name, span)? {
                        return Ok(());
                    }
                }
                b"define" | b"undef" if self.get_enclosing_taint() != NO_SYMBOL => {
                    // This directive might be active if the missing header were present.
                    let name = self.lexer.next_token_in_line(&mut self.interner)?;
                    self.record_tainted_definition(name.symbol, self.lexer.offset);
                    self.macros.get_macro_mut(name.symbol).taint = self.get_enclosing_taint();
                }
                b"include" | b"include_next" | b"import" if self.skipped_header_taint == NO_SYMBOL => {
                    self.skipped_header_taint = self.get_enclosing_taint();
                }
                _ => {}
            }
        }
    }

    fn close_conditional(&mut self, span: Span) -> DiagnosticResult<()> {
        let is_open_in_file = self.conditionals.len() > self.frame.outer_conditional_count;
        let Some(conditional) = self.conditionals.pop_if(|_| is_open_in_file) else {
            return make_error(span, "this `#endif` has no `#if`");
        };
        if conditional.taint != NO_SYMBOL {
            let extent = Extent { start: conditional.first_token, ..self.get_current_extent() };
            let region = self.create_tainted_region(conditional.taint, conditional.span.join(span), extent);
            self.unit.tainted_regions.push(region);
        }
        if let GuardState::Open(name) = self.frame.guard
            && self.conditionals.len() == self.frame.outer_conditional_count
        {
            self.frame.guard = GuardState::Closed(name);
        }
        Ok(())
    }

    fn process_error_directive(&mut self, span: Span) -> DiagnosticResult<()> {
        let line = self.lexer.lex_remaining_line(&mut self.interner)?;
        let span = line.last().map_or(span, |last| span.join(last.span));
        let message = format!("#error {}", String::from_utf8_lossy(&self.join_spellings(&line)));
        if self.unit.missing_headers.is_empty() {
            return make_error(span, message + " (check `--target` and the macros given with `-D`)");
        }
        self.unit.deferred_errors.push(Diagnostic { span, message });
        Ok(())
    }

    /// Processes `#line`, which affects only `__LINE__` and `__FILE__`. Spans always refer to the physical file.
    fn process_line_directive(&mut self, line_number: Option<Token>, span: Span) -> DiagnosticResult<()> {
        let line: Vec<Token> =
            line_number.into_iter().chain(self.lexer.lex_remaining_line(&mut self.interner)?).collect();
        let line = self.expand_tokens(&line, span)?;
        let line_number = line.first().filter(|first| first.kind == Kind::Number);
        let Some(line_number) =
            line_number.and_then(|line_number| self.interner.get_text(line_number.symbol).parse::<u32>().ok())
        else {
            return make_error(span, "`#line` requires a line number");
        };
        self.frame.line_offset = line_number.wrapping_sub(self.sources.line(span.file, self.lexer.offset as u32).0 + 1);
        if let Some(&Token { kind: Kind::String, symbol, .. }) = line.get(1) {
            let path = String::from_utf8_lossy(literal::strip_quotes(self.interner.get_bytes(symbol)));
            self.frame.presumed_path = Some(path.replace("\\\\", "\\"));
        }
        Ok(())
    }
}
