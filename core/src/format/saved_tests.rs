//! Converts the tests of a report to the form in which CSV and JSON files store them.

use std::borrow::Cow;

use serde_json::Value;

use crate::report::{FunctionReport, Step, Test};

/// Returns the tests of `report`, with the verbatim steps of each user-supplied test. If `report` has no user-supplied
/// test, `user_tests` were not executed, and are appended.
pub(super) fn list_saved_tests(report: &FunctionReport, user_tests: Option<&Vec<Test>>) -> Vec<Test> {
    let mut tests = report.tests.clone();
    for test in tests.iter_mut().filter(|test| !test.verbatim_steps.is_empty()) {
        for (step, verbatim) in test.steps.iter_mut().zip(std::mem::take(&mut test.verbatim_steps)) {
            *step = Step { path: std::mem::take(&mut step.path), actual: Default::default(), ..verbatim };
        }
    }
    if tests.iter().all(|test| !test.given) {
        tests.extend(user_tests.into_iter().flatten().cloned());
    }
    tests
}

/// Formats `value`, which belongs to a user-defined key, as the text of a cell.
pub(super) fn format_extra_value(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
}
