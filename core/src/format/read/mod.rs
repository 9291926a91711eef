//! Parses user-supplied tests. Names and values remain strings, which the engine resolves against the function under
//! test.

pub(super) mod cell;
pub(super) mod clipboard;
pub(super) mod columns;
pub(super) mod json;
pub(super) mod overflow;
pub(super) mod table;

use std::collections::BTreeMap;

use crate::ir::{Body, Function, FunctionId, Program};
use crate::report::{Location, Message, SCHEMA, Test};

/// The tests of each function, keyed by [`test_key`].
pub type TestsByFunction = BTreeMap<String, Vec<Test>>;

/// Parses `text`, the content of the JSON or CSV file at the path `file`, and returns its tests keyed by [`test_key`].
///
/// `functions` are the functions under analysis. A table may omit the function name only if there is exactly one.
pub fn read_tests(
    file: &str,
    text: &str,
    program: &Program,
    functions: &[FunctionId],
) -> Result<BTreeMap<String, Vec<Test>>, Message> {
    let input = TestFile::new(file, text);
    if !input.is_json() {
        return Ok(table::parse_sheet(input, program, functions)?.tests);
    }
    let mut tests = TestsByFunction::new();
    for (key, function_tests) in json::parse_document(input, program)? {
        tests.entry(key).or_default().extend(function_tests);
    }
    Ok(tests)
}

/// Returns the key of `function` in a saved suite: its name, or `FILE:NAME` if `program` defines several functions of
/// that name. `FILE` is the translation unit, since several units may include the same definition. It ends
/// in `#N` for the Nth build of a file after the first.
pub fn test_key(program: &Program, function: &Function) -> String {
    match iter_definitions_named(program, &function.name).nth(1) {
        Some(_) => format!("{}:{}", program.get_unit_name(function.unit), function.name),
        None => function.name.clone(),
    }
}

fn iter_definitions_named<'a>(program: &'a Program, name: &'a str) -> impl Iterator<Item = &'a Function> + Clone {
    program.functions_named(name).filter(|function| !matches!(function.body, Body::Missing))
}

/// Returns the function that a suite's `key` denotes, if `program` defines it. The path in `key` is matched by its
/// suffix, since the suite may have been saved from another directory or from more files.
pub(super) fn find_function<'a>(program: &'a Program, key: &'a str) -> Result<Option<&'a Function>, String> {
    let (path, name) = key.rsplit_once(':').unwrap_or(("", key));
    let numbered_path = path.rsplit_once('#').and_then(|(path, number)| Some((path, number.parse().ok()?)));
    let (path, build_number) = numbered_path.unwrap_or((path, 1));
    let matches_path = |file| {
        let components = program.sources.path(file).rsplit('/').zip(path.rsplit(['/', '\\']));
        components
            .take_while(|(actual, saved)| *actual != ".." && !matches!(*saved, "" | "." | ".."))
            .all(|(actual, saved)| actual == saved)
    };
    let mut candidates: Vec<_> =
        iter_definitions_named(program, name).filter(|function| matches_path(function.unit)).collect();
    if candidates.is_empty() {
        candidates.extend(iter_definitions_named(program, name).filter(|function| matches_path(function.span.file)));
    }
    if build_number > 1 || candidates.len() > 1 {
        candidates.retain(|function| program.get_build_number(function.unit) == build_number);
    }
    match candidates[..] {
        [first, _, ..] => Err(format!(
            "several files define `{name}`; qualify the name with its file, as in `{}`",
            test_key(program, first)
        )),
        _ => Ok(candidates.pop()),
    }
}

/// Returns the [`test_key`] of the function that `key` denotes, or `key` itself if `program` doesn't define it.
fn resolve_key(program: &Program, key: &str) -> Result<String, String> {
    Ok(find_function(program, key)?.map_or_else(|| key.to_owned(), |function| test_key(program, function)))
}

/// The path and the content of a file of tests.
#[derive(Clone, Copy)]
pub(super) struct TestFile<'a> {
    pub file: &'a str,
    /// The file's content, without a byte-order mark.
    pub text: &'a str,
}

impl<'a> TestFile<'a> {
    pub fn new(file: &'a str, text: &'a str) -> Self {
        Self { file, text: text.trim_start_matches('\u{feff}') }
    }

    pub fn is_json(self) -> bool {
        self.file.to_lowercase().ends_with(".json") || self.text.trim_start().starts_with('{')
    }

    /// Returns an error with the message `text` at the 1-based `line` and `column` of this file.
    pub fn build_error(self, line: usize, column: usize, text: String) -> Message {
        let excerpt = self.text.lines().nth(line.saturating_sub(1)).map(String::from);
        let (line, column) = (line.max(1) as u32, column.max(1) as u32);
        let location = Location { file: self.file.into(), line, column, end_line: line, end_column: column };
        Message { text, location: Some(location), excerpt }
    }
}

/// Returns the first of `keywords` whose Damerau-Levenshtein distance from `word` is at most 1. A threshold of 2 would
/// match ordinary words, such as `sprint` and `spec`.
fn find_similar_keyword(word: &str, keywords: &[&'static str]) -> Option<&'static str> {
    keywords.iter().copied().find(|keyword| strsim::damerau_levenshtein(keyword, &word.to_lowercase()) <= 1)
}

fn check_schema(schema: &str) -> Result<(), String> {
    if schema.parse() == Ok(f64::from(SCHEMA)) {
        return Ok(());
    }
    Err(format!("these tests have schema {schema}, but this fencepost reads only schema {SCHEMA}"))
}
