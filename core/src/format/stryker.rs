//! Stryker's mutation testing report schema, version 2.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Value, json};

use super::Run;
use super::describe::get_test_title;
use super::write_json;
use crate::report::{FunctionReport, Mutant, Status};

pub(super) fn render_report(out: &mut String, run: &Run) -> fmt::Result {
    let mut mutants = BTreeMap::<&str, Vec<Value>>::new();
    let format_c_id = |index: u32| format!("c{index}");
    let c_tests = (0..).zip(&run.report.c_tests);
    let mut tests = Vec::from_iter(c_tests.map(|(index, test)| json!({"id": format_c_id(index), "name": test.name})));
    for (function_index, function) in run.report.functions.iter().enumerate() {
        let format_id = |index: usize| format!("{function_index}.{index}");
        for (index, test) in function.tests.iter().enumerate() {
            tests.push(json!({"id": format_id(index), "name": format!("{} {}", function.name, get_test_title(test))}));
        }
        for (index, mutant) in function.mutants.iter().enumerate() {
            let Mutant { location, verdict, .. } = mutant;
            let test_ids = verdict.tests.iter().map(|&test| format_id(test as usize));
            let mut entry = json!({
                "id": format_id(index),
                "mutatorName": mutant.operator,
                "replacement": mutant.replacement,
                "location": {
                    "start": {"line": location.line, "column": location.column},
                    "end": {"line": location.end_line, "column": location.end_column},
                },
                "status": get_mutant_status(function, mutant),
                "killedBy": Vec::from_iter(test_ids.chain(verdict.c_tests.iter().copied().map(format_c_id))),
            });
            if let Some(reason) = verdict.justification.as_ref().or(verdict.reason.as_ref()) {
                entry["statusReason"] = format!("{}: {reason}", verdict.status.name()).into();
            }
            mutants.entry(&location.file).or_default().push(entry);
        }
    }
    let build_file_entry = |(path, mutants)| {
        (path, json!({"language": "c", "source": super::source_text(run.program, path), "mutants": mutants}))
    };
    let document = json!({
        "schemaVersion": "2",
        "thresholds": {"high": 100, "low": 80},
        "framework": {"name": "fencepost", "version": env!("CARGO_PKG_VERSION")},
        "files": BTreeMap::from_iter(mutants.into_iter().map(build_file_entry)),
        "testFiles": {"": {"tests": tests}},
    });
    write_json(out, &document)
}

/// Returns the Stryker status of `mutant`. `Timeout` counts as detected, so it applies to a trapped mutant but not to
/// an unknown one.
fn get_mutant_status(function: &FunctionReport, mutant: &Mutant) -> &'static str {
    match &mutant.verdict {
        verdict if verdict.status == Status::Killed => "Killed",
        verdict if verdict.status == Status::Trapped => "Timeout",
        verdict if function.is_open(verdict) => "Survived",
        _ => "Ignored",
    }
}
