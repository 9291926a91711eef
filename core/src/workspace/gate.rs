//! Decides whether a run fails: score thresholds (`--fail-under`), user-supplied tests and the findings of `check`.

use std::str::FromStr;

use super::{Workspace, create_message};
use crate::format::review::is_reviewed;
use crate::report::{FunctionReport, MUTATION, Message, Report, Score, Status, scores};
use crate::request::{Command, Options};

/// The name of the score over all tests, which are met if they are reviewed. Only a gate that names it applies to it.
const REVIEWED: &str = "reviewed";

/// A minimum score. It is parsed from `SCORE=PERCENT`, or from `PERCENT` for every score of the run.
#[derive(Clone, Debug)]
pub struct Gate {
    /// `None` applies the gate to every score that no other gate names.
    score_name: Option<String>,
    min_percentage: f64,
}

impl FromStr for Gate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (score_name, percentage) = match text.split_once('=') {
            Some((name, percentage)) => (Some(name.trim().into()), percentage),
            None => (None, text),
        };
        match percentage.trim().trim_end_matches('%').parse() {
            Ok(min_percentage @ 0.0..=100.0) => Ok(Self { score_name, min_percentage }),
            _ => Err("expected a percentage from 0 to 100, as in mcdc=95"),
        }
    }
}

/// The result of [`Workspace::evaluate_gates`].
#[derive(Clone, Debug)]
pub struct GateResult {
    /// One line for each cause of failure that the report does not show, such as a score below its minimum.
    pub failure_messages: Vec<String>,
    /// Whether the report contains a failing user-supplied test, or a finding of `check` that has no justification.
    pub has_reported_fault: bool,
}

impl GateResult {
    pub fn is_success(&self) -> bool {
        self.failure_messages.is_empty() && !self.has_reported_fault
    }
}

impl Workspace {
    /// Returns an error if one of `gates` names a score that the run does not measure, since that gate would always pass.
    pub fn validate_gates(&self, gates: &[Gate]) -> Result<(), Message> {
        validate_run_gates(gates, &self.options)
    }

    /// Decides whether the run fails. `report` must have one entry for each of [`Self::functions`].
    pub fn evaluate_gates(&self, gates: &[Gate], report: &Report) -> GateResult {
        let reports = &report.functions;
        let has_gate = !gates.is_empty() || self.options.command == Command::Check;
        let mut causes = self.list_unexecuted_tests(reports, has_gate);
        causes.extend_from_slice(&self.exclusion_messages);
        if has_gate {
            let has_functions = !self.selected_functions.is_empty() || !self.user_tests.by_function.is_empty();
            // An empty shard of a non-empty selection is not a failure.
            if !reports.is_empty() || !has_functions {
                causes.extend(describe_empty_run(reports));
            }
        }
        let mut failure_messages = Vec::from_iter(causes.iter().map(|cause| format!("failed: {cause}")));
        if !gates.is_empty() {
            failure_messages.extend(list_failed_gates(gates, &self.list_score_names(), reports));
            failure_messages.extend(check_review_gate(gates, reports, reports.iter().map(count_reviewed_tests).sum()));
        }
        GateResult { failure_messages, has_reported_fault: has_reported_fault(report) }
    }

    /// Returns the names of the scores that the run measures.
    pub(super) fn list_score_names(&self) -> Vec<&str> {
        list_score_names(&self.options)
    }
}

/// Decides whether the run that `report` describes fails, without its sources. The gates apply to the scores that have goals.
pub fn evaluate_report_gates(gates: &[Gate], report: &Report) -> Result<GateResult, Message> {
    let scores = scores(&report.functions);
    let score_names = Vec::from_iter(scores.iter().map(|score| score.name.as_str()));
    validate_score_names(gates, &score_names)?;
    Ok(evaluate_score_gates(gates, &score_names, report))
}

/// Like [`evaluate_report_gates`], but accepts every gate that a run with `options` accepts. `reviewed_test_count` is the sum of
/// [`count_reviewed_tests`], which a deserialised report can't give, because it lacks the verbatim steps of its tests.
pub fn evaluate_run_gates(
    gates: &[Gate],
    report: &Report,
    options: &Options,
    reviewed_test_count: usize,
) -> Result<GateResult, Message> {
    validate_run_gates(gates, options)?;
    let mut result = evaluate_score_gates(gates, &list_score_names(options), report);
    result.failure_messages.extend(check_review_gate(gates, &report.functions, reviewed_test_count));
    Ok(result)
}

/// Returns the number of tests in `report` that are unchanged since their review.
pub fn count_reviewed_tests(report: &FunctionReport) -> usize {
    report.tests.iter().filter(|test| is_reviewed(&report.name, test)).count()
}

fn evaluate_score_gates(gates: &[Gate], score_names: &[&str], report: &Report) -> GateResult {
    let mut failure_messages = Vec::new();
    if !gates.is_empty() {
        failure_messages.extend(describe_empty_run(&report.functions).map(|cause| format!("failed: {cause}")));
    }
    failure_messages.extend(list_failed_gates(gates, score_names, &report.functions));
    GateResult { failure_messages, has_reported_fault: has_reported_fault(report) }
}

/// Returns the cause if none of `reports` is of an analysed function.
fn describe_empty_run(reports: &[FunctionReport]) -> Option<String> {
    let cause = match reports {
        [] => "the sources define no function; check the paths and the -D flags",
        _ if reports.iter().any(|report| report.reason.is_none()) => return None,
        _ => "every function was refused",
    };
    Some(format!("nothing was analysed: {cause}"))
}

fn list_score_names(options: &Options) -> Vec<&str> {
    let criteria = options.criteria.iter().map(String::as_str);
    criteria.chain((options.command == Command::Mutate).then_some(MUTATION)).collect()
}

fn validate_run_gates(gates: &[Gate], options: &Options) -> Result<(), Message> {
    validate_score_names(gates, &[list_score_names(options), vec![REVIEWED]].concat())
}

fn has_reported_fault(report: &Report) -> bool {
    report.c_tests.iter().any(|test| test.status.is_fault()) || report.functions.iter().any(has_fault)
}

fn validate_score_names(gates: &[Gate], measured_names: &[&str]) -> Result<(), Message> {
    let mut gate_names = gates.iter().filter_map(|gate| gate.score_name.as_deref());
    let Some(name) = gate_names.find(|name| !measured_names.contains(name)) else { return Ok(()) };
    let list = measured_names.join(", ");
    Err(create_message(format!("--fail-under names `{name}`, but this run measures only {list}")))
}

/// Returns a message for each score that is below its minimum. If several gates apply, the last one takes precedence.
fn list_failed_gates(gates: &[Gate], score_names: &[&str], reports: &[FunctionReport]) -> Vec<String> {
    let scores = scores(reports);
    let refused_count = reports.iter().filter(|report| report.reason.is_some()).count();
    let default_gate = gates.iter().rfind(|gate| gate.score_name.is_none());
    let mut messages = Vec::new();
    for &name in score_names {
        let named_gate = gates.iter().rfind(|gate| gate.score_name.as_deref() == Some(name));
        let Some(Gate { min_percentage, .. }) = named_gate.or(default_gate) else { continue };
        let score = scores.iter().find(|score| score.name == name).cloned().unwrap_or_default();
        let (numerator, denominator) = compute_gated_ratio(&score, reports.len() - refused_count, refused_count);
        if 100.0 * (numerator as f64) < min_percentage * denominator as f64 {
            let percentage = Score::percentage(numerator, denominator);
            let note = match refused_count {
                0 => String::new(),
                _ => format!(", counting {refused_count} refused as untested"),
            };
            messages.push(format!("gate failed: {name} is {percentage:.1}%{note}, below {min_percentage}%"));
        }
    }
    messages
}

/// Returns a message if a gate names [`REVIEWED`], and too few of the tests in `reports` are reviewed.
fn check_review_gate(gates: &[Gate], reports: &[FunctionReport], reviewed_count: usize) -> Option<String> {
    let Gate { min_percentage, .. } = gates.iter().rfind(|gate| gate.score_name.as_deref() == Some(REVIEWED))?;
    let test_count: usize = reports.iter().map(|report| report.tests.len()).sum();
    (100.0 * (reviewed_count as f64) < min_percentage * test_count as f64).then(|| {
        format!("gate failed: {reviewed_count} of {test_count} tests are reviewed, below {min_percentage}%; run `fencepost accept`")
    })
}

/// Returns the fraction of the goals that are satisfied, among those that are neither proved nor justified, as a numerator
/// and a denominator. The goals of a refused function cannot be counted, so it is weighted like an average analysed
/// function with no satisfied goal.
fn compute_gated_ratio(score: &Score, analysed_count: usize, refused_count: usize) -> (u64, u64) {
    let (satisfied_count, goal_count) = match score.total - score.proved - score.justified {
        0 => (1, 1),
        goal_count => (score.met, goal_count),
    };
    let function_count = analysed_count + refused_count;
    (u64::from(satisfied_count) * analysed_count as u64, u64::from(goal_count) * function_count as u64)
}

/// Returns whether `function` has a failing user-supplied test, or a finding of `check` that has no justification.
fn has_fault(function: &FunctionReport) -> bool {
    let mut verdicts = function.checks.iter().map(|check| &check.verdict);
    !function.failures.is_empty()
        || verdicts.any(|verdict| verdict.status == Status::Found && function.is_open(verdict))
}
