//! Macro definitions. Most macros are never invoked, so `#define` records only the span of the definition, which is
//! lexed lazily at the first invocation.

use super::Preprocessor;
use super::include::FrameKind;
use crate::Span;
use crate::ast::Symbol;
use crate::interner::INITIAL_SYMBOL_CAPACITY;
use crate::lexer::Lexer;
use crate::source::{DiagnosticResult, make_error};
use crate::token::{Kind, LEADING_SPACE, NO_SYMBOL, Token};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

/// The number of entries allocated beyond the requested index when the macro table grows.
const TABLE_GROWTH_STEP: usize = 64;

/// The macro table, indexed by symbol.
pub struct MacroTable<'a>(Vec<Macro<'a>>);

#[derive(Clone, Copy, Default)]
pub struct Macro<'a> {
    pub definition: Definition<'a>,
    /// The undefined macro on which this macro's definition depends, or `NO_SYMBOL`.
    pub taint: Symbol,
    /// Whether this macro's expansion is being rescanned, which disables recursive expansion.
    pub is_active: bool,
    /// The index in `Options::version_macros`, if the macro still has its predefined value.
    pub version_index: Option<u8>,
    /// Whether a definition that `taint` selects among may be more than a hint to the compiler.
    pub has_effective_definition: bool,
}

#[derive(Clone, Copy, Default)]
pub enum Definition<'a> {
    #[default]
    Undefined,
    /// The span of the definition after the macro name, not lexed yet.
    Unparsed(Span),
    Parsed(&'a MacroBody<'a>),
    BuiltIn(BuiltIn),
}

pub struct MacroBody<'a> {
    /// `None` for an object-like macro. The variadic parameter counts as one parameter.
    pub parameter_count: Option<usize>,
    pub is_variadic: bool,
    pub is_assertion: bool,
    pub replacement_list: &'a [Token],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BuiltIn {
    File,
    FileName,
    Line,
    Counter,
    IncludeLevel,
    HasInclude,
    HasIncludeNext,
    HasAttribute,
    HasStandardAttribute,
    HasIntrinsic,
    HasFeature,
}

impl<'a> MacroTable<'a> {
    pub fn new() -> Self {
        MacroTable(Vec::with_capacity(INITIAL_SYMBOL_CAPACITY))
    }

    pub fn get_macro(&self, name: Symbol) -> Macro<'a> {
        self.0.get(name.index()).copied().unwrap_or_default()
    }

    pub fn get_macro_mut(&mut self, name: Symbol) -> &mut Macro<'a> {
        let index = name.index();
        if index >= self.0.len() {
            self.0.resize(index + TABLE_GROWTH_STEP, Macro::default());
        }
        &mut self.0[index]
    }

    pub fn is_defined(&self, name: Symbol) -> bool {
        !matches!(self.get_macro(name).definition, Definition::Undefined)
    }
}

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn define_built_in_macros(&mut self) {
        for (name, built_in) in [
            ("__FILE__", BuiltIn::File),
            ("__FILE_NAME__", BuiltIn::FileName),
            ("__LINE__", BuiltIn::Line),
            ("__COUNTER__", BuiltIn::Counter),
            ("__INCLUDE_LEVEL__", BuiltIn::IncludeLevel),
            ("__has_include", BuiltIn::HasInclude),
            ("__has_include_next", BuiltIn::HasIncludeNext),
            ("__has_attribute", BuiltIn::HasAttribute),
            ("__has_builtin", BuiltIn::HasIntrinsic),
            ("__has_c_attribute", BuiltIn::HasStandardAttribute),
            ("__has_cpp_attribute", BuiltIn::HasStandardAttribute),
            ("__has_feature", BuiltIn::HasFeature),
            ("__has_extension", BuiltIn::HasFeature),
        ] {
            self.macros.get_macro_mut(self.interner.intern_spelling(name.as_bytes())).definition =
                Definition::BuiltIn(built_in);
        }
    }

    pub(super) fn process_define_directive(&mut self) -> DiagnosticResult<()> {
        let name = self.parse_macro_name()?;
        let start = self.lexer.offset;
        self.clear_include_guard_taint(name)?;
        if self.get_enclosing_taint() != NO_SYMBOL {
            self.record_tainted_definition(name, start);
        }
        self.lexer.skip_line()?;
        self.set_definition(name, Definition::Unparsed(self.lexer.get_span_from(start)));
        Ok(())
    }

    pub(super) fn set_definition(&mut self, name: Symbol, definition: Definition<'a>) {
        let is_predefined = self.frame.kind == FrameKind::Predefined;
        let is_uncertain = is_predefined && self.is_uncertain_macro(name, true);
        let version_index = if is_predefined { self.find_version_macro(name) } else { None };
        let taint = if is_uncertain { name } else { self.get_enclosing_taint() };
        let entry = self.macros.get_macro_mut(name);
        entry.definition = definition;
        entry.taint = taint;
        entry.has_effective_definition |= is_uncertain;
        entry.version_index = version_index;
    }

    pub(super) fn parse_macro_name(&mut self) -> DiagnosticResult<Symbol> {
        match self.lexer.next_token_in_line(&mut self.interner)? {
            Token { kind: Kind::Identifier, symbol, .. } => Ok(symbol),
            token => {
                make_error(token.span, format!("expected a macro name, found {}", self.interner.quote_token(token)))
            }
        }
    }

    pub(super) fn parse_definition(
        &mut self,
        name: Symbol,
        definition_span: Span,
    ) -> DiagnosticResult<&'a MacroBody<'a>> {
        let mut lexer = Lexer::with_offset(
            self.sources.get_shared_bytes(definition_span.file),
            definition_span.file,
            definition_span.start as usize,
        );
        let mut line = lexer.lex_remaining_line(&mut self.interner)?;
        let mut body =
            MacroBody { parameter_count: None, is_variadic: false, is_assertion: false, replacement_list: &[] };
        if line.first().is_some_and(|first| first.kind == Kind::OpenParenthesis && !first.has_flag(LEADING_SPACE)) {
            let Some(close_index) = line.iter().position(|token| token.kind == Kind::CloseParenthesis) else {
                return make_error(line[0].span, "unterminated macro parameter list; add `)`");
            };
            let parameters = self.parse_parameters(&line[..close_index], &mut body)?;
            line.drain(..=close_index);
            for token in line.iter_mut().filter(|token| token.kind == Kind::Identifier) {
                if let Some(&index) = parameters.get(&token.symbol) {
                    token.kind = Kind::Parameter;
                    token.symbol = Symbol(index);
                }
            }
            let name = self.interner.get_bytes(name);
            body.is_assertion = name.windows(6).any(|window| window.eq_ignore_ascii_case(b"assert"))
                || self.assert_macros.iter().any(|assert_macro| assert_macro.as_bytes() == name);
        }
        if let Some(paste_operator) =
            [line.first(), line.last()].into_iter().flatten().find(|token| token.kind == Kind::HashHash)
        {
            return make_error(paste_operator.span, "`##` requires an operand on each side");
        }
        body.replacement_list = self.arena.alloc_slice_copy(&line);
        let body = &*self.arena.alloc(body);
        self.macros.get_macro_mut(name).definition = Definition::Parsed(body);
        Ok(body)
    }

    /// Parses the parameter list `list`, which includes the opening parenthesis, and stores the arity in `body`.
    /// Returns the index of each parameter name.
    fn parse_parameters(&mut self, list: &[Token], body: &mut MacroBody) -> DiagnosticResult<FxHashMap<Symbol, u32>> {
        let mut parameters = FxHashMap::default();
        if list.len() == 1 {
            body.parameter_count = Some(0);
            return Ok(parameters);
        }
        for parameter in list[1..].split(|token| token.kind == Kind::Comma) {
            let (name, is_variadic) = match parameter {
                [Token { kind: Kind::Identifier, symbol, .. }] => (*symbol, false),
                [Token { kind: Kind::Identifier, symbol, .. }, Token { kind: Kind::Ellipsis, .. }] => (*symbol, true),
                [Token { kind: Kind::Ellipsis, .. }] => (self.interner.intern_spelling(b"__VA_ARGS__"), true),
                _ => (NO_SYMBOL, false),
            };
            if name == NO_SYMBOL || body.is_variadic || parameters.insert(name, parameters.len() as u32).is_some() {
                let span = parameter.first().unwrap_or(&list[0]).span;
                return make_error(
                    span,
                    "a macro's parameters must be distinct comma-separated identifiers, with any `...` last",
                );
            }
            body.is_variadic = is_variadic;
        }
        body.parameter_count = Some(parameters.len());
        Ok(parameters)
    }
}
