//! User-supplied tests: those of `--tests`, and those of the saved suite that a run updates.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntityRef;

use super::c_tests::CTests;
use super::{Workspace, create_message};
use crate::format::{Merged, Run, SavedSuite, SuiteFormat, TestsByFunction, add_missing_tests, read_tests, test_key};
use crate::ir::Body;
use crate::report::{FunctionReport, Message, Test};
use crate::spelling::format_suggestion;
use crate::{FunctionId, Program};

/// A CSV table or a JSON report that contains tests.
#[derive(Clone, Debug)]
pub struct TestFile {
    pub path: String,
    pub text: String,
    /// Whether the user passed the file as an input (`--tests`). Otherwise the file is only an output of the run, and may
    /// also contain the tests of other sources.
    pub is_explicit: bool,
}

#[derive(Default)]
pub(super) struct UserTests {
    /// Contains only non-empty lists, and only those of functions that the workspace analyses before sharding.
    pub by_function: TestsByFunction,
    /// Whether the run merges its tests into an existing suite.
    pub updates_saved_suite: bool,
    pub has_explicit_file: bool,
    /// Set if the run has C test files.
    pub c_tests: Option<CTests>,
    undefined_functions: Vec<UndefinedFunction>,
}

/// A function that has tests in a file, but no definition in the program.
struct UndefinedFunction {
    message: String,
    is_in_explicit_file: bool,
}

impl UserTests {
    /// Returns the tests with the [`test_key`] `key`, or `None` if the function's suite is not user-supplied. With an explicit file, a
    /// function without tests has an empty suite.
    pub fn get_tests(&self, key: &str) -> Option<&[Test]> {
        match self.by_function.get(key) {
            Some(tests) => Some(tests),
            None => self.has_explicit_file.then_some(&[]),
        }
    }
}

impl Workspace {
    /// Parses `files` in order, and stops at the first error. A test that occurs in several files is added once.
    ///
    /// Unless the options name functions, each function that has tests is added to [`Self::functions`], even if a header
    /// defines it. If the run `updates_saved_suite`, it generates no tests for a function that has a failing test.
    pub fn load_tests(
        &mut self,
        files: impl IntoIterator<Item = Result<TestFile, Message>>,
        updates_saved_suite: bool,
    ) -> Result<(), Message> {
        self.user_tests.updates_saved_suite = updates_saved_suite;
        let mut files = files.into_iter().peekable();
        if files.peek().is_none() {
            return Ok(());
        }
        let definitions = index_definitions(&self.project.program);
        for file in files {
            self.load_test_file(&file?, &definitions)?;
        }
        let undefined_functions = self.user_tests.undefined_functions.iter();
        self.warnings.extend(undefined_functions.map(|function| create_message(function.message.clone())));
        Ok(())
    }

    /// Adds to `saved_suite`, a file in `format`, the tests of `run` that it lacks.
    pub fn merge_suite(&self, saved_suite: SavedSuite, format: SuiteFormat, run: &Run) -> Result<Merged, Message> {
        saved_suite.merge_run(format, run, &self.selected_functions, &self.user_tests.by_function)
    }

    /// Adds the tests of `file`. `definitions` is the result of [`index_definitions`].
    fn load_test_file(&mut self, file: &TestFile, definitions: &BTreeMap<String, FunctionId>) -> Result<(), Message> {
        let TestFile { path, text, is_explicit } = file;
        let program = &self.project.program;
        let has_function_filter = !self.options.functions.is_empty();
        let analysed_functions = BTreeSet::from_iter(self.functions.iter().copied());
        let mut tests_by_function = read_tests(path, text, program, &self.selected_functions)?;
        tests_by_function.retain(|key, tests| match definitions.get(key) {
            _ if tests.is_empty() => false,
            Some(id) if analysed_functions.contains(id) => true,
            _ if has_function_filter => false,
            Some(&id) => {
                self.functions.push(id);
                true
            }
            None => {
                let suggestion = format_suggestion(key, definitions.keys().map(String::as_str)).unwrap_or_default();
                let message =
                    format!("the tests of `{key}` in {path} didn't run: these sources don't define it{suggestion}");
                let function = UndefinedFunction { message, is_in_explicit_file: *is_explicit };
                self.user_tests.undefined_functions.push(function);
                false
            }
        });
        if tests_by_function.is_empty() && *is_explicit {
            self.warnings.push(create_message(format!("{path} has no tests for these functions")));
        }
        let unchecked_count = tests_by_function.values().flatten().filter(|test| !has_expected_value(test)).count();
        if unchecked_count > 0 {
            self.warnings.push(create_message(format!(
                "{path} has tests without an expected value ({unchecked_count}), which count for coverage but check no \
                 output; add `return` or `out:NAME`"
            )));
        }
        self.user_tests.has_explicit_file |= is_explicit;
        add_missing_tests(program, &mut self.user_tests.by_function, tests_by_function);
        Ok(())
    }

    /// Returns a message for each undefined or refused function that has tests. `reports` has one entry for each of
    /// [`Self::functions`]. An undefined function in a file that is only an output is listed only if the run `has_gate`.
    pub(super) fn list_unexecuted_tests(&self, reports: &[FunctionReport], has_gate: bool) -> Vec<String> {
        let undefined_functions = self.user_tests.undefined_functions.iter();
        let listed_functions = undefined_functions.filter(|function| function.is_in_explicit_file || has_gate);
        let mut messages = Vec::from_iter(listed_functions.map(|function| function.message.clone()));
        for (&id, report) in self.functions.iter().zip(reports) {
            let Some(reason) = &report.reason else { continue };
            let key = self.project.get_test_key(id);
            if self.user_tests.by_function.contains_key(&key) {
                let location = reason.location.as_ref().map_or_default(|location| format!(" at {location}"));
                messages
                    .push(format!("the saved tests of `{key}` didn't run: it is refused{location}: {}", reason.text));
            }
        }
        messages
    }
}

/// Returns the id of each function that has a body, by [`test_key`].
fn index_definitions(program: &Program) -> BTreeMap<String, FunctionId> {
    let definitions =
        program.functions.iter().enumerate().filter(|(_, function)| !matches!(function.body, Body::Missing));
    definitions.map(|(index, function)| (test_key(program, function), FunctionId::new(index))).collect()
}

fn has_expected_value(test: &Test) -> bool {
    test.strict || test.steps.iter().any(|step| !step.outputs.is_empty())
}
