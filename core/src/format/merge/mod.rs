//! Updates saved suites. A run only appends tests, and preserves the existing ones verbatim. Only a review edits them.

mod edit;
mod edit_json;
mod edit_table;
mod identity;
mod json;
mod reports;
mod table;

use super::read::columns::{Column, Symbols};
use super::read::{self, TestFile, TestsByFunction};
use super::{Format, Run};
use crate::ir::{FunctionId, Program};
use crate::report::Message;
pub use edit::{FunctionEdit, SuiteEdits};
use identity::TestMatcher;
pub use reports::MergedReport;

/// The formats in which fencepost can both write and read a suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SuiteFormat {
    Csv,
    Json,
}

impl SuiteFormat {
    /// Returns the suite format that corresponds to `format`, or `None` if `format` can't be read back.
    pub fn from_format(format: Format) -> Option<Self> {
        match format.name {
            "csv" => Some(Self::Csv),
            "json" => Some(Self::Json),
            _ => None,
        }
    }
}

/// The file that a run's tests are merged into.
#[derive(Clone, Copy)]
pub struct SavedSuite<'a> {
    /// The file's path, which is used in messages and to detect the format.
    pub file: &'a str,
    /// The file's content, which is empty for a new file.
    pub text: &'a str,
}

/// The result of [`SavedSuite::merge_run`].
pub struct Merged {
    /// The file's new content, or `None` if the file needs no change.
    pub text: Option<String>,
    /// The number of saved tests that belong to the run's functions but were not part of the run.
    pub unused_test_count: usize,
}

impl SavedSuite<'_> {
    /// Returns the format of the suite in the file and whether it has tests, or `None` if the file is not a suite. A
    /// malformed suite is reported as having tests. If `is_csv_expected` is set, the file is checked for a table
    /// whatever its extension.
    pub fn detect_format(self, program: &Program, is_csv_expected: bool) -> Option<(SuiteFormat, bool)> {
        let input = TestFile::new(self.file, self.text);
        if input.is_json() {
            return json::has_tests(input.text).map(|has_tests| (SuiteFormat::Json, has_tests));
        }
        let has_table_extension =
            [".csv", ".tsv"].iter().any(|extension| self.file.to_lowercase().ends_with(extension));
        let may_be_table = is_csv_expected || has_table_extension || input.text.starts_with("function,test,step,");
        let symbols = Symbols::new(program);
        // Unrelated tables often have the columns `id`, `name` and `comment` too.
        let is_test_title = |title: &String| {
            let column = Column::parse_title(title);
            symbols.is_recognised_title(title) && !matches!(column, Some(Column::Id | Column::Name | Column::Note))
        };
        let is_table = may_be_table
            && read::table::find_header(input.text, &symbols)
                .is_some_and(|(_, rows)| rows[0].cells.iter().any(is_test_title));
        is_table.then_some((SuiteFormat::Csv, true))
    }

    /// Returns the file's content with the missing tests of `run` added. `functions` is as for [`super::read_tests`].
    /// `user_tests` supplies the tests of those functions of `run` that could not be analysed.
    pub fn merge_run(
        self,
        format: SuiteFormat,
        run: &Run,
        functions: &[FunctionId],
        user_tests: &TestsByFunction,
    ) -> Result<Merged, Message> {
        let input = TestFile::new(self.file, self.text);
        match format {
            SuiteFormat::Csv => table::merge_run(input, self.text.len() > input.text.len(), run, functions, user_tests),
            SuiteFormat::Json => json::merge_run(input, run, user_tests),
        }
    }

    /// Returns the file's content with `edits` applied, and without a byte-order mark. `functions` is as for
    /// [`super::read_tests`].
    pub(crate) fn apply_edits(
        self,
        program: &Program,
        functions: &[FunctionId],
        edits: &SuiteEdits,
    ) -> Result<String, Message> {
        let input = TestFile::new(self.file, self.text);
        let text = if input.is_json() {
            let entries = read::json::parse_document(input, program)?;
            edit_json::apply_edits(input.text, &entries, edits)
                .map_err(|error| read::json::locate_error(input, &error))?
        } else {
            edit_table::apply_edits(input.text, &read::table::parse_sheet(input, program, functions)?, edits)
        };
        let mut expected_tests = read::read_tests(self.file, self.text, program, functions)?;
        expected_tests.retain(|key, _| !edits.contains_key(key));
        edits
            .values()
            .for_each(|edit| expected_tests.entry(edit.key.clone()).or_default().extend_from_slice(&edit.tests));
        let (matcher, new_tests) = (TestMatcher::new(program), read::read_tests(self.file, &text, program, functions));
        let is_exact = new_tests.is_ok_and(|new_tests| {
            expected_tests.iter().all(|(key, tests)| {
                matcher
                    .match_tests(new_tests.get(key).map_or(&[][..], Vec::as_slice), tests)
                    .iter()
                    .all(Option::is_some)
            })
        });
        if !is_exact {
            let text = format!("can't edit {} without changing other values in it; edit it manually", self.file);
            return Err(Message { text, ..Message::default() });
        }
        Ok(text)
    }
}

/// Adds to `tests` each of `new_tests` that it doesn't already contain. Tests are compared by their steps and
/// annotations, with enumerators resolved in `program`.
pub fn add_missing_tests(program: &Program, tests: &mut TestsByFunction, new_tests: TestsByFunction) {
    let matcher = TestMatcher::new(program);
    for (key, mut new_tests) in new_tests {
        let existing_tests = tests.entry(key).or_default();
        matcher.remove_saved_tests(existing_tests, &mut new_tests);
        existing_tests.append(&mut new_tests);
    }
}

/// Returns `text` with each of `insertions` inserted at its byte offset. Insertions at the same offset keep their
/// order.
fn apply_insertions(text: &str, insertions: Vec<(usize, String)>) -> String {
    edit::replace_slices(
        text,
        insertions.into_iter().map(|(offset, insertion)| (&text[offset..offset], insertion)).collect(),
    )
}

/// Returns the line terminator of the first line of `text`, or LF if it has none.
fn detect_line_end(text: &str) -> &'static str {
    let suffix = text.find(['\r', '\n']).map_or("\n", |offset| &text[offset..]);
    ["\r\n", "\r"].into_iter().find(|line_end| suffix.starts_with(line_end)).unwrap_or("\n")
}
