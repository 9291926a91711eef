//! The preprocessor, which converts a main file and its headers to one token vector.
//!
//! Tokens are read from the rescan buffer, `ExpansionState::pending`, and when that is empty from the top of the
//! include stack. The preprocessor also records what the syntax tree cannot represent: assertion macro invocations,
//! regions tainted by missing headers, and `#pragma pack` changes.

mod built_in_headers;
mod command_line;
mod condition;
mod define;
mod directive;
mod embed;
mod expand;
mod include;
mod inert;
mod interval;
mod pragma;
mod substitute;

use crate::ast::{Extent, Symbol};
use crate::interner::Interner;
use crate::keywords::classify_keyword;
use crate::lexer::Lexer;
use crate::source::{DiagnosticResult, make_error};
use crate::token::{Kind, LEADING_SPACE, Marker, NO_SYMBOL, Token};
use crate::{
    AssertionInvocation, FileId, Loader, Options, Sources, Span, TaintedRegion, TranslationUnitAst, VersionMacro,
    limits,
};
use bumpalo::Bump;
use cranelift_entity::EntityRef;

/// The initial capacity of the output token vector.
const INITIAL_TOKEN_CAPACITY: usize = 1024;

pub struct Preprocessed<'a> {
    pub tokens: Vec<Token>,
    pub interner: Interner<'a>,
    /// Each `#pragma pack` change: the index of the first affected token, and the new maximum alignment.
    pub pack_changes: Vec<(usize, Option<u8>)>,
    /// The translation unit with the preprocessor's metadata and no items yet.
    pub unit: TranslationUnitAst<'a>,
}

pub fn preprocess_file<'a>(
    arena: &'a Bump,
    sources: &mut Sources,
    file: FileId,
    options: &Options,
    loader: &dyn Loader,
) -> DiagnosticResult<Preprocessed<'a>> {
    let mut preprocessor = Preprocessor {
        arena,
        lexer: Lexer::new(sources.get_shared_bytes(file), file),
        frame: include::IncludeFrame::default(),
        include_stack: Vec::new(),
        headers: include::HeaderResolver::new(options, loader),
        uncertain_macros: options.uncertain_macros,
        omitted_macros: options.omitted_macros,
        uncertain_first_bytes: command_line::find_uncertain_first_bytes(options),
        version_macros: options.version_macros,
        skipped_header_taint: NO_SYMBOL,
        undefines: options.undefines,
        assert_macros: options.assert_macros,
        sources,
        interner: Interner::new(arena),
        macros: define::MacroTable::new(),
        expansion: expand::ExpansionState::default(),
        conditionals: Vec::new(),
        pragmas: pragma::PragmaState::default(),
        tokens: Vec::with_capacity(INITIAL_TOKEN_CAPACITY),
        assertions: Vec::new(),
        open_tainted_region: None,
        unit: TranslationUnitAst::default(),
    };
    preprocessor.initialize_input(file, options)?;
    preprocessor.process_tokens()?;
    for &file in options.appended_files {
        preprocessor.enter_file(file, include::IncludeFrame::default());
        preprocessor.process_tokens()?;
    }
    preprocessor.unit.standard_version = preprocessor.get_standard_version();
    let Preprocessor { tokens, interner, pragmas, headers, mut unit, .. } = preprocessor;
    unit.guarded_headers = headers.into_guarded_files();
    unit.symbol_count = interner.get_symbol_count();
    Ok(Preprocessed { tokens, interner, pack_changes: pragmas.pack_changes, unit })
}

struct Preprocessor<'a, 'p> {
    arena: &'a Bump,
    sources: &'p mut Sources,
    interner: Interner<'a>,
    lexer: Lexer,
    frame: include::IncludeFrame,
    include_stack: Vec<(Lexer, include::IncludeFrame)>,
    headers: include::HeaderResolver<'p>,
    macros: define::MacroTable<'a>,
    assert_macros: &'p [String],
    uncertain_macros: &'p [String],
    omitted_macros: &'p [&'p [&'p str]],
    /// Excludes most names without a search of `uncertain_macros` and `omitted_macros`.
    uncertain_first_bytes: [bool; 256],
    version_macros: &'p [VersionMacro],
    /// The taint of the first conditional that skipped an `#include`, whose header may define any macro, or `NO_SYMBOL`.
    skipped_header_taint: Symbol,
    undefines: &'p [String],
    expansion: expand::ExpansionState,
    conditionals: Vec<directive::Conditional>,
    pragmas: pragma::PragmaState<'a>,
    tokens: Vec<Token>,
    /// Indexed by the `symbol` of the marker tokens. An invocation in another macro's argument can have several
    /// expansions.
    assertions: Vec<Assertion>,
    /// The region of an invocation of a tainted macro, which extends to the end of the outermost expansion.
    open_tainted_region: Option<TaintedRegion<'a>>,
    unit: TranslationUnitAst<'a>,
}

struct Assertion {
    name: Symbol,
    span: Span,
    /// The index of the most recent expansion in `TranslationUnitAst::assertions`.
    latest_expansion: Option<usize>,
    argument_start: u32,
}

impl<'a> Preprocessor<'a, '_> {
    fn initialize_input(&mut self, file: FileId, options: &Options) -> DiagnosticResult<()> {
        self.define_built_in_macros();
        self.register_main_file(file)?;
        self.enter_command_line(options);
        // The include stack is last in, first out, so these files are read in reverse order.
        for (name, text) in [("<target>", options.predefined_macros), ("<C>", STANDARD_MACROS)] {
            if !text.is_empty() {
                let file = self.sources.add_built_in_file(name.to_owned(), text.as_bytes().into());
                self.enter_file(file, include::IncludeFrame::with_kind(include::FrameKind::Predefined));
            }
        }
        Ok(())
    }

    fn process_tokens(&mut self) -> DiagnosticResult<()> {
        let pragma_operator = self.interner.intern_spelling(b"_Pragma");
        loop {
            if self.expansion.is_finished() {
                self.expansion.reset_invocation_token_count();
                if let Some(mut region) = self.open_tainted_region.take() {
                    region.extent.end = self.tokens.len() as u32;
                    self.unit.tainted_regions.push(region);
                }
            }
            let mut token = self.read_unexpanded_token()?;
            if token.kind == Kind::Identifier && self.try_expand_macro(&mut token)? {
                self.frame.record_content();
                continue;
            }
            match token.kind {
                Kind::Directive => self.process_directive(token)?,
                Kind::End if self.exit_file()? => {}
                Kind::End => return Ok(()),
                Kind::Marker(marker) => self.record_marker(marker, token.symbol),
                Kind::Identifier if token.symbol == pragma_operator => self.process_pragma_operator(token)?,
                Kind::Identifier => self.emit_token(Token { kind: classify_keyword(token.symbol), ..token })?,
                _ => self.emit_token(token)?,
            }
        }
    }

    fn emit_token(&mut self, token: Token) -> DiagnosticResult<()> {
        if self.tokens.len() == limits::MAX_UNIT_TOKEN_COUNT {
            return make_error(
                token.span,
                format!("the unit has more than {} tokens; split it", limits::MAX_UNIT_TOKEN_COUNT),
            );
        }
        self.frame.record_content();
        self.tokens.push(token);
        Ok(())
    }

    /// Returns the empty extent at the end of the tokens emitted so far.
    fn get_current_extent(&self) -> Extent {
        Extent { start: self.tokens.len() as u32, end: self.tokens.len() as u32 }
    }

    fn record_marker(&mut self, marker: Marker, assertion_index: Symbol) {
        let current_extent = self.get_current_extent();
        let assertion = &mut self.assertions[assertion_index.index()];
        let invocations = &mut self.unit.assertions;
        match (marker, assertion.latest_expansion) {
            (Marker::ExpansionStart, _) => {
                assertion.latest_expansion = Some(invocations.len());
                let name = self.interner.get_text(assertion.name);
                invocations.push(AssertionInvocation {
                    name,
                    span: assertion.span,
                    expansion: current_extent,
                    argument: None,
                });
            }
            (Marker::ExpansionEnd, Some(latest_expansion)) => {
                invocations[latest_expansion].expansion.end = current_extent.end
            }
            (Marker::ArgumentStart, _) => assertion.argument_start = current_extent.start,
            (Marker::ArgumentEnd, Some(latest_expansion)) => {
                // glibc's `assert` has its argument in a `sizeof` first, which doesn't evaluate it.
                let mut preceding_kinds =
                    self.tokens.iter().take(assertion.argument_start as usize).rev().map(|token| token.kind);
                if preceding_kinds.find(|&kind| kind != Kind::OpenParenthesis) == Some(Kind::SizeOf) {
                    return;
                }
                invocations[latest_expansion]
                    .argument
                    .get_or_insert(Extent { start: assertion.argument_start, end: current_extent.end });
            }
            _ => {}
        }
    }

    /// Records that the tokens at `span` depend on the undefined macro `name`. Does nothing if `name` is `NO_SYMBOL`.
    fn record_taint(&mut self, name: Symbol, span: Span) {
        if name == NO_SYMBOL {
            return;
        }
        if let Some(condition) = &mut self.expansion.condition {
            condition.taint = name;
        } else if self.open_tainted_region.is_none() {
            self.open_tainted_region = Some(self.create_tainted_region(name, span, self.get_current_extent()));
        }
    }

    fn create_tainted_region(&self, name: Symbol, span: Span, extent: Extent) -> TaintedRegion<'a> {
        let is_predefined = self.find_version_macro(name).is_some() || self.is_uncertain_macro(name, false);
        // If `name` is unknown only because of a skipped header, the user must specify the macro that skipped it.
        let name = if is_predefined || !self.unit.missing_headers.is_empty() || self.skipped_header_taint == NO_SYMBOL {
            name
        } else {
            self.skipped_header_taint
        };
        TaintedRegion { name: self.interner.get_text(name), is_predefined, span, extent }
    }

    /// Concatenates the spellings of `tokens`, with one space for each separating white space sequence.
    fn join_spellings(&self, tokens: &[Token]) -> Vec<u8> {
        let mut text = Vec::new();
        for &token in tokens.iter().filter(|token| !token.kind.is_marker()) {
            if token.has_flag(LEADING_SPACE) && !text.is_empty() {
                text.push(b' ');
            }
            text.extend(self.interner.get_spelling(token));
        }
        text
    }
}

/// The predefined macros of the C standard, and gcc's memory orders. The date and time are constant to make reports
/// reproducible.
const STANDARD_MACROS: &str = "#define __STDC__ 1
#define __STDC_VERSION__ 201112L
#define __STDC_HOSTED__ 1
#define __ATOMIC_RELAXED 0
#define __ATOMIC_CONSUME 1
#define __ATOMIC_ACQUIRE 2
#define __ATOMIC_RELEASE 3
#define __ATOMIC_ACQ_REL 4
#define __ATOMIC_SEQ_CST 5
#define __DATE__ \"Jan  1 1970\"
#define __TIME__ \"00:00:00\"
#define __TIMESTAMP__ \"Thu Jan  1 00:00:00 1970\"
";
