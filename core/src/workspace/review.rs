//! Reviews a saved suite: proposes to carry tests over a rename, to re-record failing tests, and to mark tests as reviewed.

use std::collections::BTreeMap;
use std::fmt::Write;

use indexmap::IndexMap;

use super::Workspace;
use super::changes::index_functions;
use super::rename::{
    Renames, describe_renames, find_renamed_parameters, is_declared, list_identifiers, rename_identifiers,
};
use crate::FunctionId;
use crate::format::review::{add_review, is_reviewed, remove_review};
use crate::format::{FunctionEdit, SavedSuite, SuiteEdits, TestsByFunction, read_tests};
use crate::report::{Message, Test};

/// What a review may change.
#[derive(Clone, Debug, Default)]
pub struct ReviewOptions {
    /// Only the tests with these ids or names are proposed. If empty, all are.
    pub test_titles: Vec<String>,
    /// The new name of each function, parameter or object that the user says was renamed, by its former name.
    pub renames: BTreeMap<String, String>,
    /// Only failing tests are proposed, and their new values are not marked as reviewed.
    pub only_records: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProposalKind {
    /// To carry tests over a rename, with their reviews.
    Rename,
    /// To replace the expected values of a failing test with those that the code computes.
    Update,
    /// To mark a passing test as reviewed.
    Review,
    /// The test can't run, or fails with any expected values. There is nothing to accept.
    Unrepairable,
}

/// One change to a saved suite, which the user accepts or declines.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub kind: ProposalKind,
    /// One or more lines, without a final line end.
    pub description: String,
}

impl Workspace {
    /// Calls `decide` with each proposal for `suite`, and returns the file's content with those applied for which it returns
    /// true, or `None` if there are none. The workspace's command should be `cover`, with no criteria.
    pub fn review_suite(
        &self,
        suite: SavedSuite,
        options: &ReviewOptions,
        decide: &mut dyn FnMut(Proposal) -> bool,
    ) -> Result<Option<String>, Message> {
        let program = &self.project.program;
        let saved_tests = read_tests(suite.file, suite.text, program, &self.selected_functions)?;
        let functions = index_functions(program);
        let mut review = Review { workspace: self, options, functions, saved_tests: &saved_tests, decide };
        let mut edits = SuiteEdits::new();
        for (key, tests) in saved_tests.iter().filter(|(_, tests)| !tests.is_empty()) {
            let edit = review.review_function(key, tests).filter(|edit| edit.key != *key || edit.tests != *tests);
            edits.extend(edit.map(|edit| (key.clone(), edit)));
        }
        if edits.is_empty() {
            return Ok(None);
        }
        suite.apply_edits(program, &self.selected_functions, &edits).map(Some)
    }

    /// Removes each function whose generated tests name a parameter by a former name, so that the other functions are still
    /// analysed. The run then fails. Call this after [`Self::load_tests`].
    pub fn exclude_renamed_tests(&mut self) {
        if self.user_tests.by_function.is_empty() {
            return;
        }
        for id in std::mem::take(&mut self.functions) {
            let key = self.project.get_test_key(id);
            // In a test that the user wrote, an unknown name is more likely a misspelling, which is an error.
            let is_generated = |test: &Test| test.strict && !test.id.is_empty();
            let tests = self.user_tests.by_function.get(&key).filter(|tests| tests.iter().any(is_generated));
            match tests.map(|tests| self.detect_renames(id, tests)).filter(|renames| !renames.is_empty()) {
                Some(renames) => self.exclusion_messages.push(format!(
                    "the saved tests of `{key}` didn't run; if you renamed {}, `fencepost accept` carries them over",
                    describe_renames(&renames)
                )),
                None => self.functions.push(id),
            }
        }
    }

    /// Returns the renamed parameters of the function `id`, if `tests` can run with their new names and not otherwise.
    fn detect_renames(&self, id: FunctionId, tests: &[Test]) -> Renames {
        let renames = find_renamed_parameters(&self.project.program, self.project.program.function(id), tests);
        let can_run_with = |renames: &Renames| {
            let mut tests = tests.to_vec();
            tests.iter_mut().for_each(|test| rename_identifiers(test, renames, &mut BTreeMap::new()));
            self.execute_tests(id, tests).is_ok()
        };
        if !renames.is_empty() && !can_run_with(&Renames::new()) && can_run_with(&renames) {
            renames
        } else {
            Renames::new()
        }
    }
}

struct Review<'a> {
    workspace: &'a Workspace,
    options: &'a ReviewOptions,
    /// The functions that have a body, by test key.
    functions: BTreeMap<String, FunctionId>,
    saved_tests: &'a TestsByFunction,
    decide: &'a mut dyn FnMut(Proposal) -> bool,
}

impl Review<'_> {
    /// Returns the state of `tests`, which are saved under `key`, after the accepted proposals.
    fn review_function(&mut self, key: &str, tests: &[Test]) -> Option<FunctionEdit> {
        let (project, saved_name) = (&self.workspace.project, key.rsplit(':').next().unwrap_or(key));
        let selected_names = &self.workspace.options.functions;
        let Some(id) = self.functions.get(key).copied().or_else(|| self.find_renamed_function(saved_name, tests))
        else {
            if selected_names.is_empty() {
                let advice = format!("if it was renamed, pass --rename {saved_name}=NEW_NAME");
                self.propose(ProposalKind::Unrepairable, format!("{key}: these sources don't define it; {advice}"));
            }
            return None;
        };
        let (function, new_key) = (project.program.function(id), project.get_test_key(id));
        if !selected_names.is_empty() && !selected_names.contains(&function.name) {
            return None;
        }
        let mut edit = FunctionEdit { key: new_key, tests: tests.to_vec(), new_names: BTreeMap::new() };
        let identifiers = list_identifiers(tests);
        let mut renames = self.options.renames.clone();
        renames.retain(|name, _| identifiers.contains(name.as_str()) && !is_declared(&project.program, function, name));
        if renames.is_empty() {
            renames = self.workspace.detect_renames(id, tests);
        }
        renames.extend((saved_name != function.name).then(|| (saved_name.into(), function.name.clone())));
        if !renames.is_empty() {
            let description = format!("{key}: rename {} in its tests", describe_renames(&renames));
            if !self.propose(ProposalKind::Rename, description) {
                return None;
            }
            apply_renames(&mut edit, saved_name, &function.name, &renames);
        }
        let titles = &self.options.test_titles;
        for test in &mut edit.tests {
            if titles.is_empty()
                || titles.contains(&test.id)
                || test.name.as_ref().is_some_and(|name| titles.contains(name))
            {
                self.review_test(id, test);
            }
        }
        Some(edit)
    }

    /// Returns the function that the user says replaces `saved_name`, or else the only one without reviewed tests that passes
    /// all of `tests`.
    fn find_renamed_function(&self, saved_name: &str, tests: &[Test]) -> Option<FunctionId> {
        let (program, identifiers) = (&self.workspace.project.program, list_identifiers(tests));
        let is_candidate = |key: &String, id: FunctionId| {
            let function = program.function(id);
            if let Some(new_name) = self.options.renames.get(saved_name) {
                return function.name == *new_name;
            }
            self.workspace.selected_functions.contains(&id)
                && !self.saved_tests.get(key).into_iter().flatten().any(|test| is_reviewed(&function.name, test))
                && identifiers.iter().all(|&name| name == "return" || is_declared(program, function, name))
                && (self.workspace.execute_tests(id, tests.to_vec()))
                    .is_ok_and(|report| report.reason.is_none() && report.failures.is_empty())
        };
        let mut candidates = self.functions.iter().filter(|&(key, &id)| is_candidate(key, id)).map(|(_, &id)| id);
        candidates.next().filter(|_| candidates.next().is_none())
    }

    fn review_test(&mut self, id: FunctionId, test: &mut Test) {
        let function_name = self.workspace.project.get_function_name(id);
        let title = test.name.as_deref().unwrap_or(&test.id);
        let heading = format!("{function_name}: {title} ({})", test.origin.as_deref().unwrap_or_default());
        let new_test = match self.record_test(id, test) {
            Ok(new_test) => new_test,
            Err(cause) => {
                self.propose(ProposalKind::Unrepairable, format!("{heading}: {cause}"));
                return;
            }
        };
        let kind = if new_test == *test { ProposalKind::Review } else { ProposalKind::Update };
        let is_needed = kind == ProposalKind::Update || !self.options.only_records && !is_reviewed(function_name, test);
        if is_needed && self.propose(kind, heading + &describe_values(test, &new_test)) {
            *test = new_test;
            remove_review(test);
            if !self.options.only_records {
                add_review(function_name, test);
            }
        }
    }

    /// Returns `test` with expected values that the function `id` meets, or the reason why there are none.
    fn record_test(&self, id: FunctionId, test: &Test) -> Result<Test, String> {
        let analysis =
            self.workspace.analyse_with_tests(id, vec![test.clone()], &|| false).map_err(|error| error.text)?;
        let report = &analysis.report;
        if let Some(reason) = &report.reason {
            return Err(format!("the function is refused: {}", reason.text));
        }
        let mut new_test = test.clone();
        if report.failures.is_empty() {
            return Ok(new_test);
        }
        let format_value = report.speller();
        let replayed_steps = report.tests[0].steps.iter().zip(&analysis.suite.tests[0]);
        for (step, (replay, typed_step)) in new_test.steps.iter_mut().zip(replayed_steps) {
            // An event that no longer occurs has no value.
            step.outputs.retain(|name, _| !name.contains('#') || replay.actual.contains_key(name));
            let outputs = typed_step.outputs.iter();
            let unspecified = outputs.filter(|output| {
                typed_step.unspecified_locations.contains(&output.object.locate_bit(output.scalar_field.offset))
            });
            let unspecified_names = Vec::from_iter(unspecified.map(|output| &output.name));
            for (name, actual) in &replay.actual {
                let is_changed = match replay.outputs.get(name) {
                    Some(expected) => expected != actual,
                    None => test.strict && !unspecified_names.contains(&name),
                };
                if is_changed {
                    step.outputs.insert(name.clone(), format_value(name, actual).into());
                }
            }
            // A count of 0 still says that the event must not occur, even in a test that isn't strict.
            let counts = replay.outputs.keys().filter(|name| name.ends_with("#count"));
            counts.for_each(|name| _ = step.outputs.entry(name.clone()).or_insert_with(|| "0".into()));
        }
        let report = self.workspace.execute_tests(id, vec![new_test.clone()]).map_err(|error| error.text)?;
        report.failures.into_iter().next().map_or(Ok(new_test), |failure| Err(failure.text))
    }

    fn propose(&mut self, kind: ProposalKind, description: String) -> bool {
        (self.decide)(Proposal { kind, description })
    }
}

/// Applies `renames` to the tests of `edit`, and keeps the reviews that were valid for the function `saved_name`.
fn apply_renames(edit: &mut FunctionEdit, saved_name: &str, function_name: &str, renames: &Renames) {
    for test in &mut edit.tests {
        let was_reviewed = is_reviewed(saved_name, test);
        rename_identifiers(test, renames, &mut edit.new_names);
        if was_reviewed {
            add_review(function_name, test);
        }
    }
}

/// Returns lines that list the inputs and outputs of `test`, with `-` and `+` before the outputs that differ in `new_test`. Each
/// line starts with a line end.
fn describe_values(test: &Test, new_test: &Test) -> String {
    let mut text = String::new();
    for (index, (step, new_step)) in test.steps.iter().zip(&new_test.steps).enumerate() {
        let select_values = |values: &IndexMap<String, String>, others: &IndexMap<String, String>, is_shared| {
            let selected = values.iter().filter(|&(name, value)| (others.get(name) == Some(value)) == is_shared);
            Vec::from_iter(selected.map(|(name, value)| format!("{name} = {value}")))
        };
        if test.steps.len() > 1 {
            let _ = write!(text, "\n    step {}", index + 1);
        }
        for (label, values) in [
            ("    in  ", select_values(&step.inputs, &step.inputs, true)),
            ("    out ", select_values(&step.outputs, &new_step.outputs, true)),
            ("  - out ", select_values(&step.outputs, &new_step.outputs, false)),
            ("  + out ", select_values(&new_step.outputs, &step.outputs, false)),
        ] {
            if !values.is_empty() {
                let _ = write!(text, "\n{label}{}", values.join(", "));
            }
        }
    }
    text
}
