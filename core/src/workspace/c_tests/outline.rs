//! What linking needs to know about a file: its symbols, its tests and its mocks.

use std::collections::BTreeSet;

use super::loader::{RUNTIME_DIRECTORY, parse_mock_path};
use crate::Program;
use crate::ir::{Body, Function, TranslationUnit, Type};

#[derive(Default)]
pub struct Outline {
    /// The external names that the file defines.
    pub definitions: BTreeSet<String>,
    /// The external names that the file uses and doesn't define.
    pub references: BTreeSet<String>,
    /// The functions that a generated runner calls, in source order.
    pub tests: Vec<TestFunction>,
    /// The identifier and the source path of each mock that the file includes.
    pub mocks: Vec<(String, String)>,
    pub uses_unity: bool,
}

pub struct TestFunction {
    pub name: String,
    pub kind: TestKind,
}

pub enum TestKind {
    Plain,
    /// A function with parameters, with the argument list of each `TEST_CASE`. The list of cases is empty if the test has
    /// another kind of parameter list.
    Parameterized(Vec<String>),
    /// A function of `unity_fixture.h` that runs one test.
    FixtureCase,
    /// A function of `unity_fixture.h` that runs a group of tests.
    FixtureGroup,
}

impl Outline {
    /// Returns the outline of `unit`. `stubs` has the names of the functions whose body `program` omits.
    pub fn new(program: &Program, unit: &TranslationUnit, stubs: &[String]) -> Self {
        let mut outline = Self::default();
        let mut add_symbol = |name: &String, is_defined: bool| {
            if is_defined { &mut outline.definitions } else { &mut outline.references }.insert(name.clone());
        };
        let mut defined_functions = Vec::new();
        for function in unit.functions.iter().map(|&id| program.function(id)).filter(|function| !function.is_static) {
            let has_body = !matches!(function.body, Body::Missing)
                || function.span.file == unit.file && stubs.contains(&function.name);
            add_symbol(&function.name, has_body && function.unit == unit.file);
            defined_functions.extend((has_body && function.unit == unit.file).then_some(function));
        }
        for global in unit.globals.iter().map(|&id| program.global(id)).filter(|global| !global.is_static) {
            add_symbol(&global.name, global.initial_values.is_some() && global.unit == unit.file);
        }
        for path in unit.files.iter().map(|&file| program.sources.path(file)) {
            outline.mocks.extend(parse_mock_path(path).map(|(identifier, source)| (identifier.into(), source)));
            outline.uses_unity |= path.strip_prefix(RUNTIME_DIRECTORY) == Some("/unity.h");
        }
        if outline.uses_unity {
            defined_functions.sort_by_key(|function| (function.span, &function.name));
            defined_functions.dedup_by_key(|function| &function.name);
            outline.tests = defined_functions.iter().filter_map(|function| recognise_test(program, function)).collect();
        }
        outline
    }

    pub fn has_main(&self) -> bool {
        self.definitions.contains("main")
    }
}

/// Applies the naming rule of Unity's runner generator, and the names that `unity_fixture.h` defines.
fn recognise_test(program: &Program, function: &Function) -> Option<TestFunction> {
    let (name, signature) = (&function.name, program.types.get_signature(function.ty)?);
    let has_test_name = name.starts_with("test") || name.starts_with("spec");
    let kind = if name.starts_with("TEST_") && name.ends_with("_run") {
        TestKind::FixtureCase
    } else if name.starts_with("TEST_") && name.ends_with("_GROUP_RUNNER") {
        TestKind::FixtureGroup
    } else if !has_test_name || program.types[signature.result] != Type::Void {
        return None;
    } else if signature.parameters.is_empty() {
        TestKind::Plain
    } else {
        let source = &program.sources.bytes(function.span.file)[..function.span.start as usize];
        TestKind::Parameterized(list_test_cases(&String::from_utf8_lossy(source))?)
    };
    Some(TestFunction { name: name.clone(), kind })
}

/// Returns the argument lists of the `TEST_CASE` lines at the end of `source`, which precedes a function. Returns `None` if
/// there are no parameter lists, and an empty list if some are not `TEST_CASE` lines.
fn list_test_cases(source: &str) -> Option<Vec<String>> {
    let lines = source.lines().rev().map(str::trim).filter(|line| !line.is_empty() && *line != "void");
    let lines = lines.filter(|line| !line.starts_with("//") && !(line.starts_with("/*") && line.ends_with("*/")));
    let lines = Vec::from_iter(lines.take_while(|line| !line.ends_with(['}', ';']) && !line.starts_with('#')));
    if !lines.iter().any(|line| ["TEST_CASE", "TEST_RANGE", "TEST_MATRIX"].iter().any(|name| line.starts_with(name))) {
        return None;
    }
    let parse_case = |line: &&str| {
        Some(line.strip_prefix("TEST_CASE")?.trim_start().strip_prefix('(')?.strip_suffix(')')?.to_owned())
    };
    Some(lines.iter().rev().map(parse_case).collect::<Option<_>>().unwrap_or_default())
}
