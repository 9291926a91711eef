//! Restricts a run to the functions that differ from an earlier revision (`--changed-since`).

use std::collections::{BTreeMap, BTreeSet};

use super::Workspace;
use crate::cache::CodeDigester;
use crate::format::{read_tests, test_key};
use crate::ir::{Body, FunctionId, Program};
use crate::report::{Message, Test};

/// A file of tests that differs from the earlier revision.
pub struct ChangedTestFile {
    pub path: String,
    /// `None` if the file is new.
    pub old_text: Option<String>,
    pub text: String,
}

impl Workspace {
    /// Keeps the functions that reach other code than in `old_program`, or whose tests differ in `test_files`. Call this after
    /// [`Self::load_tests`]. After an error, which is about one of `test_files`, all functions remain.
    pub fn restrict_to_changes(
        &mut self,
        old_program: &Program,
        test_files: &[ChangedTestFile],
    ) -> Result<(), Message> {
        let program = &self.project.program;
        let mut changed_keys = BTreeSet::new();
        for ChangedTestFile { path, old_text, text } in test_files {
            let read_text = |text: &str| -> Result<BTreeMap<String, Vec<Test>>, Message> {
                let mut tests = read_tests(path, text, program, &self.selected_functions)?;
                tests.values_mut().flatten().for_each(|test| test.origin = None);
                Ok(tests)
            };
            let (old_tests, tests) =
                (old_text.as_deref().map(read_text).transpose()?.unwrap_or_default(), read_text(text)?);
            changed_keys.extend(
                tests.keys().chain(old_tests.keys()).filter(|&key| tests.get(key) != old_tests.get(key)).cloned(),
            );
        }
        let [ids, old_ids] = [program, old_program].map(index_functions);
        let (mut digester, mut old_digester) = (CodeDigester::new(program), CodeDigester::new(old_program));
        let mut is_code_changed = |key: &String| {
            ids.get(key).map(|&id| digester.compute_digest(id))
                != old_ids.get(key).map(|&id| old_digester.compute_digest(id))
        };
        let mut functions = Vec::new();
        for &id in &self.functions {
            let key = self.project.get_test_key(id);
            let init = self.get_function_options(id)?.init.clone();
            if changed_keys.contains(&key) || is_code_changed(&key) || init.is_some_and(|init| is_code_changed(&init)) {
                functions.push(id);
            }
        }
        self.functions = functions;
        Ok(())
    }
}

/// Returns the id of each function of `program` that has a body, by test key.
pub(super) fn index_functions(program: &Program) -> BTreeMap<String, FunctionId> {
    let functions = (0..).map(FunctionId).zip(&program.functions);
    let definitions = functions.filter(|(_, function)| !matches!(function.body, Body::Missing));
    definitions.map(|(id, function)| (test_key(program, function), id)).collect()
}
