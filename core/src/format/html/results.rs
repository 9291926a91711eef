//! The results of the tests in the HTML report: their totals, the table of each function, and the requirements matrix.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use sha2::{Digest, Sha256};

use super::write_table_header;
use crate::format::describe::{format_count, get_test_title};
use crate::format::markup::Escaped;
use crate::format::review::{compute_checksum, is_reviewed};
use crate::format::target_results::list_exported_names;
use crate::report::{CTest, CTestStatus, Report, Test};

pub(super) struct TestResult<'a> {
    function_index: usize,
    test_index: usize,
    test: &'a Test,
    exported_name: String,
    checksum: String,
    is_passing: bool,
    is_reviewed: bool,
}

impl TestResult<'_> {
    fn format_link(&self) -> String {
        format!(
            r##"<a href="#f{}t{}"><code>{}</code></a>"##,
            self.function_index,
            self.test_index,
            Escaped(&self.exported_name)
        )
    }
}

/// Returns the results of the tests of each function of `report`.
pub(super) fn list_results(report: &Report) -> Vec<Vec<TestResult<'_>>> {
    let functions = report.functions.iter().zip(list_exported_names(report)).enumerate();
    Vec::from_iter(functions.map(|(function_index, (function, names))| {
        Vec::from_iter(function.tests.iter().zip(names).enumerate().map(|(test_index, (test, exported_name))| {
            TestResult {
                function_index,
                test_index,
                test,
                exported_name,
                checksum: compute_checksum(&function.name, test),
                is_passing: function.failures.iter().all(|failure| failure.test as usize != test_index),
                is_reviewed: is_reviewed(&function.name, test),
            }
        }))
    }))
}

/// Writes the combined result of `results` and `c_tests`. A C test that is ignored or can't be interpreted doesn't pass.
pub(super) fn write_totals(out: &mut String, results: &[Vec<TestResult>], c_tests: &[CTest]) -> fmt::Result {
    let results = results.iter().flatten();
    let outcomes = results
        .clone()
        .map(|result| result.is_passing)
        .chain(c_tests.iter().map(|test| test.status == CTestStatus::Passed));
    let (test_count, passing_count) = (outcomes.clone().count(), outcomes.filter(|&is_passing| is_passing).count());
    if test_count == 0 {
        return Ok(());
    }
    let (class, verdict) = describe_result(passing_count == test_count);
    let (tests, reviewed_count) =
        (format_count(test_count, "test"), results.filter(|result| result.is_reviewed).count());
    writeln!(
        out,
        r#"<p class="{class}">Result: {verdict}. {passing_count} of {tests} pass, {reviewed_count} reviewed.</p>"#
    )
}

/// Writes a row for each requirement that a test names, with its tests and their combined result.
pub(super) fn write_requirements(out: &mut String, results: &[Vec<TestResult>]) -> fmt::Result {
    let mut results_by_requirement = BTreeMap::<_, Vec<_>>::new();
    for result in results.iter().flatten() {
        for requirement in &result.test.requirements {
            results_by_requirement.entry(requirement).or_default().push(result);
        }
    }
    if results_by_requirement.is_empty() {
        return Ok(());
    }
    writeln!(out, "<h2>Requirements</h2>")?;
    write_table_header(out, "", ["Requirement", "Result", "Passing", "Reviewed", "Tests"])?;
    for (requirement, results) in results_by_requirement {
        let (test_count, passing_count) = (results.len(), results.iter().filter(|result| result.is_passing).count());
        let reviewed_count = results.iter().filter(|result| result.is_reviewed).count();
        let (class, verdict) = describe_result(passing_count == test_count);
        let links = Vec::from_iter(results.iter().map(|result| result.format_link())).join(" ");
        write!(out, r#"<tr><td>{}<td class="{class}">{verdict}"#, Escaped(requirement))?;
        writeln!(out, "<td>{passing_count}/{test_count}<td>{reviewed_count}/{test_count}<td>{links}")?;
    }
    let untraced_count = results.iter().flatten().filter(|result| result.test.requirements.is_empty()).count();
    writeln!(out, "</table><p><small>Tests that name no requirement: {untraced_count}.</small></p>")
}

/// Writes a row for each of `results`, which belong to one function.
pub(super) fn write_result_table(out: &mut String, results: &[TestResult]) -> fmt::Result {
    if results.is_empty() {
        return Ok(());
    }
    write_table_header(out, "", ["Test", "Name in exports", "Result", "Expected values", "Checksum"])?;
    for result in results {
        let (class, verdict) = describe_result(result.is_passing);
        let state = if result.is_reviewed { "reviewed" } else { "not reviewed" };
        write!(
            out,
            "<tr><td>#{} {}<td>{}",
            result.test_index + 1,
            Escaped(get_test_title(result.test)),
            result.format_link()
        )?;
        writeln!(out, r#"<td class="{class}">{verdict}<td>{state}<td><code>{}</code>"#, result.checksum)?;
    }
    writeln!(out, "</table>")
}

/// Returns the SHA-256 of the checksums of all tests, each on a line, in the order of the report.
pub(super) fn compute_suite_checksum(results: &[Vec<TestResult>]) -> String {
    hex::encode(Sha256::digest(String::from_iter(results.iter().flatten().flat_map(|result| [&result.checksum, "\n"]))))
}

/// Returns the CSS class and the label of a result.
fn describe_result(is_passing: bool) -> (&'static str, &'static str) {
    if is_passing { ("met", "pass") } else { ("open", "fail") }
}
