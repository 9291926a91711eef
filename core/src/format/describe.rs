//! Descriptions of goals and tests that several output formats share.

use std::fmt;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use crate::report::{FunctionReport, Goal, Status, Step, Subject, Test};

/// Values by signal name.
type ValuesByName = IndexMap<String, String>;

/// A goal that a test is in the suite for. It has no line number, so that an exported suite stays the same when source
/// lines move.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    /// The test covers the obligation, or is a witness of the check, that has this text.
    Covers(String),
    /// The test kills the mutant that has this text.
    Kills(String),
    /// The test has undefined behaviour, or doesn't terminate, on the mutant that has this text.
    Traps(String),
}

impl Purpose {
    fn from_goal(goal: &Goal) -> Self {
        match goal.subject {
            Subject::Mutant(_) if goal.verdict.status == Status::Trapped => Self::Traps(goal.text().into()),
            Subject::Mutant(_) => Self::Kills(goal.text().into()),
            _ => Self::Covers(collapse_whitespace(&goal.text())),
        }
    }
}

impl fmt::Display for Purpose {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Covers(text) => out.write_str(text),
            Self::Kills(text) => write!(out, "fails if {text}"),
            Self::Traps(text) => write!(out, "undefined or endless if {text}"),
        }
    }
}

/// Returns the distinct purposes of each test of `function`: the goals that no other test satisfies or, if there are
/// none, the goals that list the test first. In either case, obligations take priority over mutants.
pub(super) fn list_purposes(function: &FunctionReport) -> Vec<Vec<Purpose>> {
    let mut goals_by_test = vec![[const { Vec::new() }; 4]; function.tests.len()];
    for goal in function.goals() {
        let priority = match (goal.subject, goal.verdict.tests.len()) {
            (Subject::Obligation(_), 1) => 0,
            (Subject::Mutant(_), 1) => 1,
            (Subject::Obligation(_), _) => 2,
            _ => 3,
        };
        if let Some(&test_index) = goal.verdict.tests.first() {
            goals_by_test[test_index as usize][priority].push(goal);
        }
    }
    let select_purposes = |goals_by_priority: &[Vec<Goal>; 4]| {
        let goals = goals_by_priority.iter().find(|goals| !goals.is_empty()).into_iter().flatten();
        goals.map(Purpose::from_goal).collect::<IndexSet<_>>().into_iter().collect()
    };
    goals_by_test.iter().map(select_purposes).collect()
}

/// Returns one sentence with the status, kind, text, reason and witness of `goal`, which belongs to `function`.
pub(super) fn describe_verdict(function: &FunctionReport, goal: &Goal) -> String {
    let mut sentence = format!("{} ({}): {}", goal.verdict.status.name(), goal.kind(), goal.text());
    if let Some(reason) = &goal.verdict.reason {
        sentence += &format!("; {reason}");
    }
    if let Some(witness) = &goal.verdict.witness {
        sentence += &format!(". Try: {}", describe_inputs(function, witness));
    }
    sentence
}

/// Returns the inputs of `test` on one line. Consecutive steps with equal inputs are listed once, with their count.
pub(super) fn describe_inputs<'a>(function: &'a FunctionReport, test: &'a Test) -> String {
    let format_value = function.speller();
    let describe_steps = |steps: &'a [Step]| {
        let inputs = steps[0].inputs.iter().map(|(name, value)| format!("{name} = {}", format_value(name, value)));
        let inputs = inputs.collect::<Vec<_>>().join(", ");
        let inputs = if inputs.is_empty() { "no inputs".into() } else { inputs };
        if steps.len() > 1 { format!("{inputs} ({} times)", steps.len()) } else { inputs }
    };
    test.steps.chunk_by(|a, b| a.inputs == b.inputs).map(describe_steps).collect::<Vec<_>>().join("; then ")
}

/// Returns the names that `get_values` returns for any step of the tests of `function`. They are in the order of
/// `function.signals`, and names that are not signals come last.
pub(super) fn list_signal_names(function: &FunctionReport, get_values: fn(&Step) -> &ValuesByName) -> Vec<&str> {
    let steps = function.tests.iter().flat_map(|test| &test.steps);
    let mut used_names: IndexSet<&str, FxBuildHasher> =
        steps.flat_map(|step| get_values(step).keys()).map(String::as_str).collect();
    let signal_names = function.signals.iter().map(|signal| signal.name.as_str());
    let mut ordered_names: IndexSet<&str, FxBuildHasher> =
        signal_names.filter(|name| used_names.contains(name)).collect();
    ordered_names.append(&mut used_names);
    ordered_names.into_iter().collect()
}

/// Returns the name of `test`, or its id if it has no name.
pub(super) fn get_test_title(test: &Test) -> &str {
    test.name.as_deref().unwrap_or(&test.id)
}

/// Returns `text` trimmed, with each run of whitespace replaced by one space.
pub(super) fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Returns `count` followed by `noun` in the singular or plural, as in "1 test" and "2 tests".
pub(super) fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
