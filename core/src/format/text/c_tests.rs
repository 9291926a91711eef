//! The section of the text report for the tests of C test files.

use std::fmt;

use super::layout::{Cell, DIM, FAILURE, SUCCESS, TerminalWriter, UNSTYLED, WARNING};
use crate::format::describe::format_count;
use crate::report::{CTest, CTestStatus};

impl TerminalWriter<'_> {
    /// Writes one row for each of `tests`, with the label by which the tables of conditions refer to it.
    pub(super) fn write_c_test_table(&mut self, tests: &[CTest]) -> fmt::Result {
        if tests.is_empty() {
            return Ok(());
        }
        let rows = Vec::from_iter(tests.iter().zip(1..).map(|(test, number)| {
            let (status, text_style) = match test.status {
                CTestStatus::Passed if test.redundant => ("adds nothing", DIM),
                CTestStatus::Passed => (test.status.name(), SUCCESS),
                status => (status.name(), if status.is_fault() { FAILURE } else { WARNING }),
            };
            vec![
                Cell::align_right(format!("C{number}"), DIM),
                Cell::align_left(status, text_style),
                Cell::align_left(&test.name, UNSTYLED),
                Cell::align_left(format!("{}:{}", test.location.file, test.location.line), DIM),
            ]
        }));
        self.write_heading("C tests", "a test adds nothing if earlier tests meet all its goals in this report")?;
        self.write_table(&rows)?;
        self.end_line();
        Ok(())
    }

    /// Writes the reason for each of `tests` that has one, and the number of tests with each status.
    pub(super) fn write_c_test_results(&mut self, tests: &[CTest]) -> fmt::Result {
        if tests.is_empty() {
            return Ok(());
        }
        for test in tests {
            let Some(reason) = &test.reason else { continue };
            let (label, text_style) = match test.status {
                CTestStatus::Failed => ("fails:", FAILURE),
                status => ("counts for nothing:", if status.is_fault() { FAILURE } else { WARNING }),
            };
            let mut reason = reason.clone();
            reason.location.get_or_insert_with(|| test.location.clone());
            self.write_message(0, &format!("{} {label}", test.name), text_style, &reason)?;
        }
        let mut items = Vec::new();
        for status in [
            CTestStatus::Passed,
            CTestStatus::Failed,
            CTestStatus::Undefined,
            CTestStatus::Ignored,
            CTestStatus::Unsupported,
        ] {
            let count = tests.iter().filter(|test| test.status == status).count();
            items.extend((count > 0).then(|| format!("{count} {}", status.name())));
        }
        let label = format!("{}:", format_count(tests.len(), "C test"));
        self.write_paragraph(0, &label, UNSTYLED, &items.join(", "))
    }
}
