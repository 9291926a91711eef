//! SARIF 2.1.0 output: one result for each unresolved or justified goal, failing test, unsupported function and
//! warning. It has every property that GitHub code scanning requires.

mod fingerprint;
mod rule;

use std::collections::BTreeMap;
use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::describe::{describe_verdict, get_test_title};
use super::{Run, source_text, write_json};
use crate::ir::Program;
use crate::report::{FunctionReport, Goal, Location, Status};
use fingerprint::compute_line_hashes;
use rule::Rule;

pub(super) fn render_report(out: &mut String, run: &Run) -> fmt::Result {
    let mut log =
        Log { program: run.program, rules: BTreeMap::new(), results: Vec::new(), line_hashes: FxHashMap::default() };
    // GitHub requires a location in each result, so a warning that has none is a notification.
    let mut notifications = Vec::new();
    for warning in &run.report.warnings {
        match &warning.location {
            Some(location) => drop(log.add_result(Rule::Warning, &warning.text, location)),
            None => notifications.push(json!({"level": "warning", "message": build_message(&warning.text)})),
        }
    }
    for function in &run.report.functions {
        if let Some(reason) = &function.reason {
            let text = format!("`{}` was not analysed: {}", function.name, reason.text);
            log.add_result(Rule::Refusal, &text, reason.location.as_ref().unwrap_or(&function.location));
        }
        for failure in &function.failures {
            let text =
                format!("Test {} fails: {}", get_test_title(&function.tests[failure.test as usize]), failure.text);
            log.add_result(Rule::FailingTest, &text, &function.location);
        }
        for goal in function.goals().filter(|goal| !goal.verdict.status.is_met() && !goal.verdict.status.is_proof()) {
            log.add_goal(function, goal);
        }
    }
    let rules = Vec::from_iter(log.rules.values().map(|rule| rule.build_descriptor()));
    let document = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "fencepost", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notifications}],
            "columnKind": "unicodeCodePoints",
            "results": log.results,
        }],
    });
    write_json(out, &document)
}

struct Log<'a> {
    program: &'a Program,
    /// The rules of `results`, by id.
    rules: BTreeMap<String, Rule<'a>>,
    results: Vec<Value>,
    /// The fingerprint of each line, by file path.
    line_hashes: FxHashMap<&'a str, Vec<String>>,
}

impl<'a> Log<'a> {
    fn add_goal(&mut self, function: &FunctionReport, goal: Goal<'a>) {
        let result = self.add_result(Rule::from_goal(&goal), &describe_verdict(function, &goal), goal.location);
        match goal.verdict.status {
            Status::Found => result["level"] = "error".into(),
            Status::Assumed => result["level"] = "note".into(),
            _ => {}
        }
        result["locations"][0]["logicalLocations"] = json!([{"name": function.name, "kind": "function"}]);
        if let Some(justification) = &goal.verdict.justification {
            result["suppressions"] = json!([{"kind": "external", "justification": justification}]);
        }
        let path = goal.verdict.witness.iter().flat_map(|witness| &witness.steps).flat_map(|step| &step.path);
        let build_location = |line| {
            let artifact_location = build_artifact_location(&function.location);
            json!({"artifactLocation": artifact_location, "region": {"startLine": line}})
        };
        let trace: Vec<_> = path.map(|line| json!({"location": {"physicalLocation": build_location(line)}})).collect();
        if !trace.is_empty() {
            result["codeFlows"] = json!([{"threadFlows": [{"locations": trace}]}]);
        }
    }

    /// Appends a result that has the default level of `rule`, and returns it.
    fn add_result(&mut self, rule: Rule<'a>, text: &str, location: &'a Location) -> &mut Value {
        let rule_id = rule.format_id();
        let region = json!({
            "startLine": location.line, "startColumn": location.column,
            "endLine": location.end_line, "endColumn": location.end_column,
        });
        let physical_location = json!({"artifactLocation": build_artifact_location(location), "region": region});
        // SARIF requires `suppressions` on either all results of a run or none.
        let result = json!({
            "ruleId": rule_id, "level": rule.get_default_level(), "message": build_message(text),
            "locations": [{"physicalLocation": physical_location}], "suppressions": [],
        });
        self.rules.insert(rule_id, rule);
        let compute_hashes = || compute_line_hashes(&source_text(self.program, &location.file));
        let line_hashes = self.line_hashes.entry(&location.file).or_insert_with(compute_hashes);
        let result = self.results.push_mut(result);
        // The program has no text for a location in the configuration file or in a test file.
        if self.program.sources.find(&location.file).is_some()
            && let Some(hash) = line_hashes.get(location.line.saturating_sub(1) as usize)
        {
            result["partialFingerprints"] = json!({"primaryLocationLineHash": hash});
        }
        result
    }
}

fn build_message(text: &str) -> Value {
    // In a SARIF message, `[i](x)` is a link and braces delimit a placeholder. Other brackets and backslashes need no
    // escaping.
    json!({"text": text.replace("](", "] (").replace('{', "{{").replace('}', "}}")})
}

fn build_artifact_location(location: &Location) -> Value {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let scheme = if location.file.starts_with('/') { "file://" } else { "" };
    json!({"uri": format!("{scheme}{}", utf8_percent_encode(&location.file, ESCAPED))})
}
