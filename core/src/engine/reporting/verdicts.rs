//! Derives each goal's verdict. A positive status comes from a replay of the final suite, a negative one from a proof.

use fencepost_report::{Status, Verdict, format_lines};

use super::propagation::find_masking_statement;
use super::results::{AnalysisResults, MutationResults};
use crate::engine::goals::checks::{CheckState, Checks};
use crate::engine::goals::coverage::{CoverageGoal, find_c_test, is_pair};
use crate::engine::runner::Runner;
use crate::engine::test_input::TestInput;
use crate::engine::unsat_core::Reason;

/// A verdict whose witness has not been converted to a named test yet.
#[derive(Clone)]
pub struct PendingVerdict<'a> {
    pub verdict: Verdict,
    pub witness: Option<&'a TestInput>,
}

fn create_verdict(status: Status, reason: Reason) -> Verdict {
    Verdict { status, reason: Some(reason.text), lines: reason.lines, ..Verdict::default() }
}

/// `infeasibility_reason` is set if `goal` is proved infeasible.
pub fn judge_obligation<'a>(
    results: &'a AnalysisResults,
    goal: &CoverageGoal,
    infeasibility_reason: Option<Reason>,
) -> PendingVerdict<'a> {
    let coverage = &results.coverage;
    let is_in_suite = |test: usize| results.find_suite_index(test).is_some() || find_c_test(test).is_some();
    let select_suite_tests = |tests: &[usize]| Vec::from_iter(tests.iter().copied().filter(|&test| is_in_suite(test)));
    let mut suite_tests = if is_pair(goal.kind) {
        coverage.find_pair(goal.kind, is_in_suite).map_or_default(|[first, second]| vec![first[0], second[0]])
    } else {
        select_suite_tests(&goal.tests)
    };
    let is_guard = suite_tests.is_empty();
    if is_guard {
        suite_tests = select_suite_tests(&goal.guard_tests);
    }
    suite_tests.dedup();
    let mut witness = None;
    let verdict = if !suite_tests.is_empty() {
        let tests = suite_tests.iter().filter_map(|&test| results.find_suite_index(test)).collect();
        let c_tests = suite_tests.iter().copied().filter_map(find_c_test).collect();
        let reason = is_guard.then(|| "met as a guard".into());
        Verdict { status: Status::Covered, tests, c_tests, reason, guard: is_guard, ..Verdict::default() }
    } else if let Some(&test) = goal.get_covering_tests().iter().find(|&&test| !is_in_suite(test)) {
        witness = Some(&coverage.tests[test]);
        Verdict { status: Status::Uncovered, guard: goal.tests.is_empty(), ..Verdict::default() }
    } else if let Some(reason) = infeasibility_reason {
        create_verdict(Status::Infeasible, reason)
    } else if let Some((Err(limitation), _)) = &goal.conclusion {
        limitation.to_verdict()
    } else {
        coverage.limitation.to_verdict()
    };
    PendingVerdict { verdict: Verdict { tier: goal.tier, ..verdict }, witness }
}

/// Returns the verdict of the mutant at `index`, for a final suite of `suite_size` tests.
pub fn judge_mutant<'a>(
    runner: &mut Runner,
    results: &'a MutationResults,
    suite_size: usize,
    index: usize,
) -> PendingVerdict<'a> {
    let MutationResults { analysis, added_tests } = results;
    let (state, initial_size) = (&analysis.states[index], suite_size - added_tests.len());
    let find_suite_index = |&test: &usize| {
        let suite_index =
            if test < initial_size { test } else { initial_size + added_tests.binary_search(&test).ok()? };
        Some(suite_index as u32)
    };
    let tests: Vec<u32> = state.get_detecting_tests().iter().filter_map(find_suite_index).collect();
    let witness =
        if tests.is_empty() { state.get_detecting_tests().first().map(|&test| &analysis.tests[test]) } else { None };
    let verdict = match (&state.conclusion, state.unchecked_output) {
        _ if !tests.is_empty() && !state.killing_tests.is_empty() => {
            Verdict { status: Status::Killed, tests, ..Verdict::default() }
        }
        (_, Some((test, output))) => {
            let name = runner.memory_model.format_location(output);
            create_verdict(
                Status::Survived,
                Reason::new(format!("it changes `{name}` in test {}, which doesn't check that", test + 1)),
            )
        }
        _ if !tests.is_empty() => {
            let reason = Reason::new("no test was found that kills it, but a sanitizer or a timeout detects it");
            Verdict { tests, ..create_verdict(Status::Trapped, reason) }
        }
        _ if witness.is_some() => {
            create_verdict(Status::Survived, explain_survival(runner, results, initial_size, index))
        }
        (Some((Ok(_), reason)), _) => create_verdict(Status::Equivalent, reason.clone()),
        (Some((Err(limitation), _)), _) => limitation.to_verdict(),
        (None, _) => analysis.limitation.to_verdict(),
    };
    PendingVerdict { verdict: Verdict { tier: state.tier, ..verdict }, witness }
}

/// Returns why the first `test_count` tests don't kill the mutant at `index`.
fn explain_survival(runner: &mut Runner, results: &MutationResults, test_count: usize, index: usize) -> Reason {
    let analysis = &results.analysis;
    let Some(test) = analysis.states[index].infecting_test.filter(|&test| test < test_count) else {
        return Reason::new("no test makes its statement behave differently");
    };
    if analysis.expectations.get(test).is_some_and(|expectation| expectation.is_failing) {
        return Reason::new(format!("test {} reaches it, but fails on the original too", test + 1));
    }
    match find_masking_statement(runner, &analysis.tests[test], &analysis.mutants[index].fault) {
        Some((line, effect)) => {
            Reason { text: format!("in test {}, {effect} at {}", test + 1, format_lines(&[line])), lines: vec![line] }
        }
        None => Reason::new(format!("in test {} it behaves differently, but no output does", test + 1)),
    }
}

pub fn judge_check<'a>(checks: &Checks, state: &'a CheckState) -> PendingVerdict<'a> {
    let verdict = match (&state.witness, &state.conclusion, &state.contracts) {
        (Some(_), ..) => Verdict { status: Status::Found, ..Verdict::default() },
        (_, Some(Ok(_)), _) => Verdict { status: Status::Safe, ..Verdict::default() },
        (_, _, Some((cause, contracts))) => {
            let reason = Reason::new(fencepost_report::Contract::format_reason(contracts));
            Verdict { cause: Some(*cause), ..create_verdict(Status::Assumed, reason) }
        }
        (_, Some(Err(limitation)), _) => limitation.to_verdict(),
        _ => checks.limitation.to_verdict(),
    };
    PendingVerdict { verdict: Verdict { tier: state.tier, ..verdict }, witness: state.witness.as_ref() }
}
