//! Recognizes macro invocations, collects their arguments and rescans their expansions (C11 6.10.3).
//!
//! An expansion is pushed onto the rescan buffer, and its macro remains active until a token after the expansion is
//! read. The name of an active macro receives the `NO_EXPAND` flag, which permanently disables its expansion. As in
//! gcc, this flag replaces per-token hide sets.

use super::Preprocessor;
use super::define::{BuiltIn, Definition, MacroBody};
use crate::ast::Symbol;
use crate::source::{DiagnosticResult, make_error};
use crate::token::{Kind, LEADING_SPACE, NO_EXPAND, NO_SYMBOL, Token, UNCERTAINTY_SHIFT};
use crate::{Span, limits};
use std::ops::Range;

#[derive(Default)]
pub struct ExpansionState {
    /// The rescan buffer: a stack of tokens to read before the next token of the file.
    pending: Vec<Token>,
    /// The stack of active macros, each with the length of `pending` before its expansion was pushed.
    active_macros: Vec<(Symbol, usize)>,
    /// The `LEADING_SPACE` flag of the last expanded macro name, which is transferred to the next token.
    pending_spacing: u8,
    depth: usize,
    invocation_token_count: usize,
    unit_token_count: usize,
    counter: u32,
    /// `Some` while the controlling expression of an `#if` or `#elif` is expanded.
    pub condition: Option<ConditionState>,
}

#[derive(Default)]
pub struct ConditionState {
    pub taint: Symbol,
    /// The last macro for which a token has uncertainty flags, or `NO_SYMBOL`. It becomes the taint if the condition's
    /// value depends on such a token.
    pub uncertain_macro: Symbol,
}

impl ExpansionState {
    pub fn is_finished(&self) -> bool {
        self.pending.is_empty()
    }

    /// Makes `tokens` the next tokens of the input.
    pub fn push_tokens(&mut self, tokens: &[Token]) {
        self.pending.extend(tokens.iter().rev());
    }

    pub fn reset_invocation_token_count(&mut self) {
        self.invocation_token_count = 0;
    }
}

/// The unexpanded arguments of a macro invocation.
#[derive(Default)]
pub struct Arguments {
    pub tokens: Vec<Token>,
    pub ranges: Vec<Range<usize>>,
    /// Whether the variadic arguments are omitted, including the preceding comma.
    pub omits_variadic: bool,
}

impl Arguments {
    pub fn get_argument(&self, index: usize) -> &[Token] {
        &self.tokens[self.ranges[index].clone()]
    }
}

impl<'a> Preprocessor<'a, '_> {
    #[inline]
    pub(super) fn read_unexpanded_token(&mut self) -> DiagnosticResult<Token> {
        let ExpansionState { pending, active_macros, pending_spacing, .. } = &mut self.expansion;
        while let Some((name, _)) = active_macros.pop_if(|(_, base)| *base >= pending.len()) {
            self.macros.get_macro_mut(name).is_active = false;
        }
        let mut token = match pending.pop() {
            Some(token) => token,
            None => self.lexer.next_token(&mut self.interner)?,
        };
        if !token.kind.is_marker() {
            token.flags |= std::mem::take(pending_spacing);
        }
        if !active_macros.is_empty() && token.kind == Kind::Identifier && self.macros.get_macro(token.symbol).is_active
        {
            token.flags |= NO_EXPAND;
        }
        Ok(token)
    }

    pub(super) fn read_expanded_token(&mut self) -> DiagnosticResult<Token> {
        loop {
            let mut token = self.read_unexpanded_token()?;
            if token.kind != Kind::Identifier || !self.try_expand_macro(&mut token)? {
                return Ok(token);
            }
        }
    }

    /// Fully macro-expands `tokens` in isolation from the remaining input. `span` is the location for errors.
    pub(super) fn expand_tokens(&mut self, tokens: &[Token], span: Span) -> DiagnosticResult<Vec<Token>> {
        if self.expansion.depth == limits::MAX_EXPANSION_DEPTH {
            return make_error(
                span,
                format!("macro invocations are nested more than {} deep", limits::MAX_EXPANSION_DEPTH),
            );
        }
        self.expansion.depth += 1;
        self.expansion.pending.push(Token::new(Kind::End, NO_SYMBOL, span));
        self.expansion.pending.extend(tokens.iter().rev());
        let mut expanded = Vec::with_capacity(tokens.len());
        loop {
            match self.read_expanded_token()? {
                Token { kind: Kind::End, .. } => break,
                token => expanded.push(token),
            }
        }
        self.expansion.depth -= 1;
        Ok(expanded)
    }

    /// If `name` begins a macro invocation, consumes the invocation, pushes its expansion and returns `true`. Otherwise
    /// returns `false`, after replacing `name` with its value if it is `defined` or a built-in macro.
    #[inline]
    pub(super) fn try_expand_macro(&mut self, name: &mut Token) -> DiagnosticResult<bool> {
        let entry = self.macros.get_macro(name.symbol);
        let body = match entry.definition {
            _ if self.expansion.condition.is_some() && self.interner.get_bytes(name.symbol) == b"defined" => {
                return self.evaluate_defined_operator(name).map(|()| false);
            }
            Definition::Undefined => return Ok(false),
            _ if name.has_flag(NO_EXPAND) => return Ok(false),
            Definition::BuiltIn(built_in) => return self.expand_built_in(built_in, name).map(|()| false),
            Definition::Unparsed(definition_span) => self.parse_definition(name.symbol, definition_span)?,
            Definition::Parsed(body) => body,
        };
        let is_expanded = self.expand_invocation(*name, body, self.get_invocation_taint(name.symbol))?;
        if let Some(index) = entry.version_index {
            self.record_version_use(*name, index);
        }
        Ok(is_expanded)
    }

    /// Records that the last pending token is the value of `name`, which has `index` in `Options::version_macros`.
    fn record_version_use(&mut self, name: Token, index: u8) {
        match (&mut self.expansion.condition, self.expansion.pending.last_mut()) {
            _ if self.sources.is_built_in(self.lexer.file) => {}
            (Some(condition), Some(value)) => {
                value.flags |= (index + 1) << UNCERTAINTY_SHIFT;
                condition.uncertain_macro = name.symbol;
            }
            _ => self.record_taint(name.symbol, name.span),
        }
    }

    fn expand_invocation(&mut self, name: Token, body: &'a MacroBody<'a>, taint: Symbol) -> DiagnosticResult<bool> {
        let mut invocation = name;
        if invocation.origin == NO_SYMBOL {
            invocation.origin = name.symbol;
        }
        let mut arguments = Arguments::default();
        if let Some(parameter_count) = body.parameter_count {
            if !self.try_consume_open_parenthesis()? {
                return Ok(false);
            }
            let closing_parenthesis =
                self.collect_arguments(name, parameter_count, body.is_variadic, &mut arguments)?;
            invocation.span = name.span.join(closing_parenthesis.span);
            if closing_parenthesis.origin != NO_SYMBOL && closing_parenthesis.span == invocation.span {
                invocation.origin = closing_parenthesis.origin;
            }
        }
        self.record_taint(taint, invocation.span);
        self.charge_expansion_size(1 + arguments.tokens.len(), invocation)?;
        let expansion = self.substitute_arguments(invocation, body, &arguments)?;
        self.macros.get_macro_mut(name.symbol).is_active = true;
        self.expansion.active_macros.push((name.symbol, self.expansion.pending.len()));
        self.expansion.pending.extend(expansion.iter().rev());
        self.expansion.pending_spacing = name.flags & LEADING_SPACE;
        Ok(true)
    }

    /// Adds `token_count` to the expansion sizes, and returns an error at `invocation` if a size limit is exceeded.
    pub(super) fn charge_expansion_size(&mut self, token_count: usize, invocation: Token) -> DiagnosticResult<()> {
        self.expansion.invocation_token_count += token_count;
        self.expansion.unit_token_count += token_count;
        if self.expansion.invocation_token_count > limits::MAX_EXPANSION_SIZE {
            let name = self.interner.get_text(invocation.origin);
            let limit = limits::MAX_EXPANSION_SIZE;
            return make_error(
                invocation.span,
                format!("expanding the macro `{name}` processes more than {limit} tokens"),
            );
        } else if self.expansion.unit_token_count > limits::MAX_UNIT_EXPANSION_SIZE {
            let limit = limits::MAX_UNIT_EXPANSION_SIZE;
            return make_error(
                invocation.span,
                format!("expanding this unit's macros processes more than {limit} tokens"),
            );
        }
        Ok(())
    }

    fn try_consume_open_parenthesis(&mut self) -> DiagnosticResult<bool> {
        let mut markers = Vec::new();
        let mut token = self.read_unexpanded_token()?;
        while token.kind.is_marker() {
            markers.push(token);
            token = self.read_unexpanded_token()?;
        }
        let is_open = token.kind == Kind::OpenParenthesis;
        if !is_open {
            self.expansion.pending.push(token);
            self.expansion.pending.extend(markers.iter().rev());
        }
        Ok(is_open)
    }

    /// Collects the arguments of the macro `name` in `arguments`, and checks them against `parameter_count`. Returns
    /// the closing parenthesis.
    fn collect_arguments(
        &mut self,
        name: Token,
        parameter_count: usize,
        is_variadic: bool,
        arguments: &mut Arguments,
    ) -> DiagnosticResult<Token> {
        let mut depth = 0;
        let mut start = 0;
        let closing_parenthesis = loop {
            let token = self.read_unexpanded_token()?;
            match token.kind {
                Kind::End => {
                    let quoted_name = self.interner.quote_token(name);
                    return make_error(
                        name.span,
                        format!("unterminated argument list of the macro {quoted_name}; add `)`"),
                    );
                }
                Kind::Directive => {
                    self.process_directive_in_arguments(token)?;
                    continue;
                }
                Kind::CloseParenthesis if depth == 0 => break token,
                Kind::Comma if depth == 0 && !(is_variadic && arguments.ranges.len() + 1 == parameter_count) => {
                    arguments.ranges.push(start..arguments.tokens.len());
                    start = arguments.tokens.len();
                    continue;
                }
                Kind::OpenParenthesis => depth += 1,
                Kind::CloseParenthesis => depth -= 1,
                _ => {}
            }
            if arguments.tokens.len() > limits::MAX_EXPANSION_SIZE {
                self.charge_expansion_size(arguments.tokens.len(), Token { origin: name.symbol, ..name })?;
            }
            arguments.tokens.push(token);
        };
        let end = arguments.tokens.len();
        if !arguments.ranges.is_empty() || end > 0 || parameter_count > 0 && !(is_variadic && parameter_count == 1) {
            arguments.ranges.push(start..end);
        }
        if is_variadic && arguments.ranges.len() + 1 == parameter_count {
            arguments.ranges.push(end..end);
            arguments.omits_variadic = true;
        }
        if arguments.ranges.len() != parameter_count {
            let quoted_name = self.interner.quote_token(name);
            let actual_count = arguments.ranges.len();
            let (expected_count, qualifier) =
                if is_variadic { (parameter_count - 1, "at least ") } else { (parameter_count, "") };
            let plural = if expected_count == 1 { "" } else { "s" };
            let message = format!(
                "the macro {quoted_name} takes {qualifier}{expected_count} argument{plural}, \
                 but is given {actual_count}"
            );
            return make_error(name.span.join(closing_parenthesis.span), message);
        }
        Ok(closing_parenthesis)
    }

    fn expand_built_in(&mut self, built_in: BuiltIn, token: &mut Token) -> DiagnosticResult<()> {
        let value = match built_in {
            BuiltIn::File | BuiltIn::FileName => {
                let path = self.frame.presumed_path.as_deref().unwrap_or(self.sources.path(self.lexer.file));
                let is_full_path = built_in == BuiltIn::File;
                let path = if is_full_path { path } else { path.rsplit(['/', '\\']).next().unwrap_or(path) };
                let text = format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\""));
                self.replace_token(token, Kind::String, &text);
                return Ok(());
            }
            BuiltIn::Line => {
                self.sources.line(token.span.file, token.span.start).0.wrapping_add(self.frame.line_offset)
            }
            BuiltIn::Counter => {
                self.expansion.counter += 1;
                self.expansion.counter - 1
            }
            BuiltIn::IncludeLevel => self.include_stack.len() as u32,
            query => self.evaluate_feature_test(query, token)?.into(),
        };
        self.replace_token(token, Kind::Number, &value.to_string());
        Ok(())
    }

    pub(super) fn replace_token(&mut self, token: &mut Token, kind: Kind, text: &str) {
        if token.origin == NO_SYMBOL {
            token.origin = token.symbol;
        }
        token.kind = kind;
        token.symbol = self.interner.intern_spelling(text.as_bytes());
    }

    /// Evaluates `query`, a feature-test operator such as `__has_include(...)`, and extends the span of `name` to cover
    /// the operand.
    fn evaluate_feature_test(&mut self, query: BuiltIn, name: &mut Token) -> DiagnosticResult<bool> {
        if !self.try_consume_open_parenthesis()? {
            return make_error(name.span, format!("expected `(` after {}", self.interner.quote_token(*name)));
        }
        let mut operand = Arguments::default();
        name.span = name.span.join(self.collect_arguments(*name, 1, false, &mut operand)?.span);
        let text = self.join_spellings(&operand.tokens);
        let text = String::from_utf8_lossy(&text);
        let is_supported = match query {
            BuiltIn::HasAttribute => crate::keywords::is_known_attribute(&text),
            BuiltIn::HasIntrinsic => {
                BUILT_IN_FUNCTIONS.split(' ').any(|name| text.strip_prefix("__builtin_") == Some(name))
            }
            BuiltIn::HasFeature | BuiltIn::HasStandardAttribute => false,
            _ => self.has_include(&operand.tokens, query == BuiltIn::HasIncludeNext, name.span)?,
        };
        // The real compiler has more attributes, built-in functions and system headers than fencepost.
        let is_certain = is_supported || query == BuiltIn::HasFeature || text.starts_with('"');
        if !is_certain && !self.sources.is_built_in(self.lexer.file) {
            self.record_taint(name.symbol, name.span);
        } else if query == BuiltIn::HasIntrinsic
            && let Some(major) = self.interner.find_symbol("__GNUC__")
            && self.macros.get_macro(major).version_index.is_some()
        {
            // gcc 9 and earlier lack `__has_builtin`, which portable code then defines as 0.
            self.record_taint(major, name.span);
        }
        Ok(is_supported)
    }
}

/// The gcc built-in functions that portable code tests with `__has_builtin`, without the `__builtin_` prefix.
const BUILT_IN_FUNCTIONS: &str = "add_overflow bswap16 bswap32 bswap64 choose_expr clz clzl clzll constant_p ctz ctzl \
    ctzll expect ffs memcpy memset mul_overflow offsetof parity popcount popcountl popcountll sub_overflow trap \
    types_compatible_p unreachable";
