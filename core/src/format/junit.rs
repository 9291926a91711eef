//! JUnit XML output. Each function is a test suite. Each test, and each goal that no test satisfies, is a test case.

use std::fmt::{self, Write};

use super::Run;
use super::describe::{describe_verdict, get_test_title};
use super::markup::Escaped;
use crate::report::{CTest, CTestStatus, FunctionReport, Location, Status};

pub(super) fn render_report(out: &mut String, run: &Run) -> fmt::Result {
    let functions = run.report.functions.iter();
    let mut names =
        Vec::from_iter(functions.clone().map(|function| format!("{}:{}", function.location.file, function.name)));
    let mut suites: Vec<_> = functions.map(list_test_cases).collect();
    for tests in run.report.c_tests.chunk_by(|left, right| left.location.file == right.location.file) {
        names.push(tests[0].location.file.clone());
        suites.push(tests.iter().map(convert_c_test).collect());
    }
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="fencepost" {}>"#, format_totals(suites.iter().flatten()))?;
    for (suite, cases) in names.iter().map(Escaped).zip(&suites) {
        let skipped_count = cases.iter().filter(|case| case.has_element("skipped")).count();
        writeln!(out, r#"  <testsuite name="{suite}" {} skipped="{skipped_count}">"#, format_totals(cases.iter()))?;
        for TestCase { name, location, outcome } in cases {
            let (name, file, line) = (Escaped(name), Escaped(&location.file), location.line);
            write!(out, r#"    <testcase classname="{suite}" name="{name}" file="{file}" line="{line}""#)?;
            match outcome {
                None => writeln!(out, "/>")?,
                Some((element, text)) => writeln!(out, r#"><{element} message="{}"/></testcase>"#, Escaped(text))?,
            }
        }
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

struct TestCase<'a> {
    name: String,
    location: &'a Location,
    /// The child element (`failure`, `error` or `skipped`) and its message. `None` if the test case passes.
    outcome: Option<(&'static str, String)>,
}

impl TestCase<'_> {
    fn has_element(&self, element: &str) -> bool {
        self.outcome.as_ref().is_some_and(|outcome| outcome.0 == element)
    }
}

fn list_test_cases(function: &FunctionReport) -> Vec<TestCase<'_>> {
    let location = &function.location;
    let analysis_error = function.reason.iter().map(|reason| TestCase {
        name: "analysis".into(),
        location: reason.location.as_ref().unwrap_or(location),
        outcome: Some(("error", format!("refused: {}", reason.text))),
    });
    let tests = function.tests.iter().zip(0..).map(|(test, index)| {
        let failures = function.failures.iter().filter(|failure| failure.test == index);
        let text = failures.map(|failure| failure.text.as_str()).collect::<Vec<_>>().join("; ");
        TestCase {
            name: get_test_title(test).into(),
            location,
            outcome: (!text.is_empty()).then_some(("failure", text)),
        }
    });
    let unsatisfied_goals = function.goals().filter(|goal| !goal.verdict.status.is_met()).map(|goal| TestCase {
        name: format!("{} {}:{} {}", goal.kind(), goal.location.line, goal.location.column, goal.text()),
        location: goal.location,
        outcome: match &goal.verdict.justification {
            None if goal.verdict.status == Status::Assumed => Some(("skipped", describe_verdict(function, &goal))),
            _ if function.is_open(goal.verdict) => Some(("failure", describe_verdict(function, &goal))),
            Some(justification) => Some(("skipped", format!("justified: {justification}"))),
            None if goal.verdict.status == Status::Safe => None,
            None => Some(("skipped", describe_verdict(function, &goal))),
        },
    });
    analysis_error.chain(tests).chain(unsatisfied_goals).collect()
}

fn convert_c_test(test: &CTest) -> TestCase<'_> {
    let element = if test.status.is_fault() { "failure" } else { "skipped" };
    let text = test.reason.as_ref().map_or(test.status.name(), |reason| &reason.text);
    let outcome = (test.status != CTestStatus::Passed).then(|| (element, text.into()));
    TestCase { name: test.name.clone(), location: &test.location, outcome }
}

fn format_totals<'a>(cases: impl Iterator<Item = &'a TestCase<'a>> + Clone) -> String {
    let count_cases = |element| cases.clone().filter(|case| case.has_element(element)).count();
    format!(
        r#"tests="{}" failures="{}" errors="{}""#,
        cases.clone().count(),
        count_cases("failure"),
        count_cases("error")
    )
}
