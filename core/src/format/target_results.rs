//! Imports the output of a Unity export that ran on the target.

use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::c::choose_test_names;
use super::describe::format_count;
use crate::report::{CTestStatus, Failure, Message, Report};

const IGNORED_CAUSE: &str = "is ignored";

/// The result of each test in one or more logs, by its name in the export.
#[derive(Debug, Default)]
pub struct TargetResults {
    /// The cause of each test's failure, or `None` if it passed wherever it ran.
    failures: FxHashMap<String, Option<String>>,
    /// The path and the checksum of each log.
    sources: Vec<String>,
}

impl TargetResults {
    /// Adds the lines of the form `FILE:LINE:NAME:RESULT` in `text`, the content of the file at `path`.
    pub fn add_log(&mut self, path: &str, text: &str) -> Result<(), Message> {
        let results = Vec::from_iter(text.split(['\r', '\n']).filter_map(parse_line));
        if results.is_empty() {
            let text = format!("{path} has no results of Unity tests, such as `test_a.c:12:test_name:PASS`");
            return Err(Message { text, ..Message::default() });
        }
        for (name, failure) in results {
            let entry = self.failures.entry(name.into()).or_default();
            *entry = entry.take().or(failure);
        }
        self.sources.push(format!("{path} (SHA-256 {})", hex::encode(Sha256::digest(text))));
        Ok(())
    }

    /// Adds a failure to `report` for each test that has not passed on the target, and a note to each function with tests.
    /// A test of a C test file need not have run there.
    pub fn apply_to_report(&self, report: &mut Report) {
        for test in report.c_tests.iter_mut().filter(|test| test.status == CTestStatus::Passed) {
            if let Some(Some(cause)) = self.failures.get(&test.name)
                && cause != IGNORED_CAUSE
            {
                test.status = CTestStatus::Failed;
                test.reason = Some(Message { text: format!("on the target, it {cause}"), ..Message::default() });
                test.redundant = false;
            }
        }
        let exported_names = list_exported_names(report);
        for (function, names) in report.functions.iter_mut().zip(exported_names).filter(|(_, names)| !names.is_empty())
        {
            let mut passed_count = 0;
            for (name, test) in names.iter().zip(0..) {
                let text = match self.failures.get(name) {
                    Some(None) => {
                        passed_count += 1;
                        continue;
                    }
                    Some(Some(cause)) => format!("on the target, `{name}` {cause}"),
                    None => format!("the results from the target don't include `{name}`"),
                };
                function.failures.push(Failure { test, text });
            }
            let (tests, sources) = (format_count(names.len(), "test"), self.sources.join(", "));
            function.notes.push(format!("{passed_count} of {tests} passed on the target, according to {sources}."));
        }
    }
}

/// Returns the name of each test of each function of `report` in a C or Unity export.
pub(super) fn list_exported_names(report: &Report) -> Vec<Vec<String>> {
    let mut used_names = FxHashSet::default();
    report.functions.iter().map(|function| choose_test_names(function, &mut used_names)).collect()
}

/// Returns the name of the test whose result is in `line`, and the cause if it didn't pass.
fn parse_line(line: &str) -> Option<(&str, Option<String>)> {
    let fields = Vec::from_iter(line.split(':').map(str::trim));
    fields.array_windows().enumerate().find_map(|(index, &[line_number, name, result])| {
        line_number.parse::<u32>().ok()?;
        // With UNITY_INCLUDE_EXEC_TIME, the duration follows the result.
        let failure = match result.split(' ').next()? {
            "PASS" => None,
            "FAIL" => Some([&["fails"], &fields[index + 3..]].concat().join(": ")),
            "IGNORE" => Some(IGNORED_CAUSE.into()),
            _ => return None,
        };
        Some((name, failure))
    })
}
