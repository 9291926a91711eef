//! Integration tests of the crate's public API. Each test checks one language rule or grammar ambiguity.

mod declarations;
mod directives;
mod expressions;
mod includes;
mod lexing;
mod limits;
mod macros;
mod origins;
mod recovery;
mod statements;

use fencepost_grammar::ast::*;
use fencepost_grammar::{Bump, Diagnostic, FileId, Options, Sources, Span, TranslationUnitAst};

/// The headers and options with which a test's `main.c` is parsed.
#[derive(Default)]
struct TestProject<'p> {
    headers: Vec<(&'p str, &'p str)>,
    options: Options<'p>,
}

struct ParsedSource {
    unit: TranslationUnitAst<'static>,
    sources: Sources,
}

fn create_sources(source: impl AsRef<[u8]>) -> (Sources, FileId) {
    let mut sources = Sources::default();
    let file = sources.add_file("main.c".to_owned(), source.as_ref().into());
    (sources, file)
}

/// Formats `diagnostic` as `line:column: message`.
fn format_diagnostic(sources: &Sources, diagnostic: &Diagnostic) -> String {
    let (line, column) = sources.position(diagnostic.span.file, diagnostic.span.start);
    format!("{line}:{column}: {}", diagnostic.message)
}

impl<'p> TestProject<'p> {
    fn with_headers(headers: &[(&'p str, &'p str)]) -> Self {
        TestProject { headers: headers.to_vec(), options: Options::default() }
    }

    /// Preprocesses `source`. Returns the space-separated tokens, or the formatted diagnostic.
    fn preprocess_source(&self, source: impl AsRef<[u8]>) -> String {
        let (mut sources, file) = create_sources(source);
        match fencepost_grammar::preprocess_translation_unit(&mut sources, file, &self.options, &self.headers) {
            Ok(text) => String::from_utf8_lossy(&text).into_owned(),
            Err(diagnostic) => format_diagnostic(&sources, &diagnostic),
        }
    }

    fn parse_source(&self, source: impl AsRef<[u8]>) -> ParsedSource {
        let (mut sources, file) = create_sources(source);
        let arena = Box::leak(Box::new(Bump::new()));
        let unit =
            fencepost_grammar::parse_translation_unit(arena, &mut sources, file, &self.options, &self.headers).unwrap();
        ParsedSource { unit, sources }
    }
}

fn preprocess_source(source: impl AsRef<[u8]>) -> String {
    TestProject::default().preprocess_source(source)
}

fn parse_source(source: impl AsRef<[u8]>) -> ParsedSource {
    TestProject::default().parse_source(source)
}

/// Parses `source` and asserts that it has no syntax error.
#[track_caller]
fn parse_valid_source(source: &str) -> ParsedSource {
    let parsed = parse_source(source);
    assert_eq!(parsed.format_errors(), [""; 0]);
    parsed
}

/// Parses `source` and returns its only syntax error, formatted.
#[track_caller]
fn parse_invalid_source(source: impl AsRef<[u8]>) -> String {
    let [error] = parse_source(source).format_errors().try_into().unwrap();
    error
}

impl ParsedSource {
    fn get_text(&self, span: Span) -> String {
        String::from_utf8_lossy(self.sources.text(span)).into_owned()
    }

    fn iter_malformed_items(&self) -> impl Iterator<Item = &MalformedItem<'static>> {
        self.unit
            .items
            .iter()
            .filter_map(|item| if let Item::Malformed(malformed) = item { Some(*malformed) } else { None })
    }

    fn format_errors(&self) -> Vec<String> {
        self.iter_malformed_items()
            .map(|malformed| format_diagnostic(&self.sources, &malformed.to_diagnostic()))
            .collect()
    }

    /// Returns the last item, which must be a declaration.
    #[track_caller]
    fn get_last_declaration(&self) -> &'static Declaration<'static> {
        let Some(Item::Declaration(declaration)) = self.unit.items.last() else { panic!("{:?}", self.unit.items) };
        declaration
    }

    /// Returns the last item, which must be a function definition.
    #[track_caller]
    fn get_last_function(&self) -> &'static Function<'static> {
        let Some(Item::Function(function)) = self.unit.items.last() else { panic!("{:?}", self.unit.items) };
        function
    }

    /// Returns the statements in the body of the last item.
    #[track_caller]
    fn get_body_statements(&self) -> &'static [&'static Statement<'static>] {
        let StatementKind::Block(statements) = self.get_last_function().body.kind else {
            panic!("the function body is not a block")
        };
        statements
    }

    /// Returns the initializer expression of the last item's first declarator.
    #[track_caller]
    fn get_initializer(&self) -> &'static Expression<'static> {
        let Some(Initializer::Expression(value)) = self.get_last_declaration().declarators[0].initializer else {
            panic!()
        };
        value
    }
}

/// Parses `text` as an initializer expression, with `T` declared as a typedef name.
#[track_caller]
fn parse_expression(text: &str) -> ExpressionKind<'static> {
    parse_valid_source(&format!("typedef int T; int value = {text};")).get_initializer().kind
}
