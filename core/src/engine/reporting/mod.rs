//! Builds the report and the typed suite of one function from the results of its analysis.

mod assumption;
mod infeasibility;
mod propagation;
mod results;
mod verdicts;

use std::collections::BTreeMap;

use fencepost_report::{
    Cause, Check, ConditionState, Failure, FunctionReport, Mutant, Obligation, Row, Status, Verdict,
};
use fencepost_solver::SolveResult;
use fencepost_solver::term::Term;

use super::audit::withdraw_proofs;
use super::describe::{SiteDescriptions, describe_check, describe_mutant, get_excerpt};
use super::goals::coverage::CoverageGoal;
use super::proof::PROOF_ROUNDS;
use super::session::Session;
use super::test_builder::{DetectedFault, TestCaseBuilder};
use super::test_input::TestInput;
use super::user_tests;
use crate::criteria::Sites;
use crate::ir::{ExprKind, find_reachable_definitions};
use crate::memory_model::{Location, MemoryModel, ScalarField};
use crate::suite::Suite;
use assumption::{Assumption, list_assumptions};
use infeasibility::explain_infeasible_goals;
pub use results::{AnalysisResults, MutationResults};
use verdicts::{PendingVerdict, judge_check, judge_mutant, judge_obligation};

const EXTENSION_FLAG: &str = "it relies on a signed shift or a floating division by zero that ISO C leaves undefined";

/// The results for one function.
#[derive(Clone, Debug)]
pub struct Analysis {
    pub report: FunctionReport,
    pub suite: Suite,
}

/// Completes `report` from `results`. `outputs` has the locations that the function's text assigns to.
pub fn build_analysis<'p>(
    session: &mut Session<'p>,
    mut results: AnalysisResults<'p>,
    mut report: FunctionReport,
    mut outputs: BTreeMap<Location, ScalarField>,
) -> Analysis {
    let (program, options) = (session.runner.memory_model.program, session.runner.memory_model.options);
    if results.checks.is_some() {
        // `check` reports only witnesses.
        results.suite.clear();
        results.user_tests.clear();
    }
    if session.runner.memory_model.objects.iter().any(|object| object.is_observed) {
        // A replay lacks the optional outputs that were added after it.
        results.coverage.cached_replays.clear();
    }
    let cached_replays = Vec::from_iter(results.suite.iter().map(|test| results.coverage.cached_replays.remove(test)));
    let AnalysisResults { coverage, suite, mutation, checks, .. } = &results;

    let reasons = explain_infeasible_goals(session, coverage);
    let goal_verdicts = Vec::from_iter(
        coverage.goals.iter().zip(reasons).map(|(goal, reason)| judge_obligation(&results, goal, reason)),
    );
    let mut mutant_verdicts = Vec::new();
    if let Some(mutation) = mutation {
        let indexes = 0..mutation.analysis.mutants.len();
        mutant_verdicts.extend(indexes.map(|index| judge_mutant(&mut session.runner, mutation, suite.len(), index)));
    }
    let check_verdicts =
        Vec::from_iter(checks.iter().flat_map(|checks| checks.states.values().map(|state| judge_check(checks, state))));
    let objection = find_objection_to_proofs(session, &results, &report);

    let mut tests = Vec::from_iter(suite.iter().map(|&test| &coverage.tests[test]));
    let witnessed = if checks.is_some() { [&check_verdicts[..], &[]] } else { [&goal_verdicts[..], &mutant_verdicts] };
    for witness in witnessed.into_iter().flatten().filter_map(|pending| pending.witness) {
        if find_test(&tests, witness).is_none() {
            tests.push(witness);
        }
    }
    add_checked_outputs(&mut session.runner.memory_model, &results, &mut outputs);
    let mut builder = TestCaseBuilder::new(outputs, options.details || checks.is_some());
    let mutants = mutation.iter().flat_map(|mutation| mutation.analysis.mutants);
    let faults =
        Vec::from_iter(mutants.zip(&mutant_verdicts).filter_map(|(mutant, PendingVerdict { verdict, .. })| {
            let test_index = *verdict.tests.first()? as usize;
            Some(DetectedFault { test_index, fault: &mutant.fault, is_killed: verdict.status == Status::Killed })
        }));
    let mut test_cases = builder.build_test_cases(&mut session.runner, &tests, cached_replays, &faults);
    let memory_model = &mut session.runner.memory_model;
    for ((test, user_test), test_case) in (0..).zip(&results.user_tests).zip(&mut test_cases) {
        let failures = user_tests::check_test(memory_model, user_test, test_case);
        report.failures.extend(failures.into_iter().map(|text| Failure { test, text }));
    }
    builder.merge_key_runs(&mut test_cases);

    let attach_witness = |PendingVerdict { verdict, witness }| {
        let index = witness.and_then(|witness| find_test(&tests, witness));
        Verdict { witness: index.map(|index| test_cases[index].test.clone()), ..verdict }
    };
    let descriptions = SiteDescriptions::new(coverage.sites);
    for entry in &results.obligations {
        let obligation =
            descriptions.describe_obligation(coverage.sites, entry.criterion, coverage.goals[entry.goal].kind);
        report
            .obligations
            .push(Obligation { verdict: attach_witness(goal_verdicts[entry.goal].clone()), ..obligation });
    }
    for (mutant, pending) in mutation.iter().flat_map(|mutation| mutation.analysis.mutants).zip(mutant_verdicts) {
        report.mutants.push(Mutant { verdict: attach_witness(pending), ..describe_mutant(program, mutant) });
    }
    for (&(span, error), pending) in checks.iter().flat_map(|checks| checks.states.keys()).zip(check_verdicts) {
        let contracts = checks.as_ref().map_or_default(|checks| checks.list_contracts(memory_model, (span, error)));
        report.checks.push(Check {
            verdict: attach_witness(pending),
            contracts,
            ..describe_check(program, span, error)
        });
    }
    report.checks.extend(checks.as_ref().and_then(|checks| checks.describe_unexplored_paths(memory_model)));
    report.decisions = descriptions.decisions;
    report.conditions = descriptions.conditions;
    let mut goal_verdicts = Vec::from_iter(goal_verdicts.into_iter().map(|pending| pending.verdict));
    if let Some((cause, explanation)) = objection {
        withdraw_proofs(report.verdicts_mut().chain(&mut goal_verdicts), cause, explanation);
    }
    if checks.is_some() {
        add_constant_conditions(&mut report, coverage.sites, &goal_verdicts);
    } else if options.details {
        add_rows(&mut report, &results);
    }

    report.optimal = results.is_optimal;
    report.queries = session.query_log.0.take();
    report.signals = builder.into_signals(memory_model);
    let assertions = checks.iter().flat_map(|checks| &checks.preconditions);
    let assertions = assertions.map(|&span| Assumption::LeadingAssertion(get_excerpt(program, span)));
    report.assumptions =
        list_assumptions(memory_model).into_iter().chain(assertions).map(|assumption| assumption.to_string()).collect();
    let mut typed_tests = Vec::new();
    test_cases.truncate(if options.export_witnesses { usize::MAX } else { suite.len() });
    for (index, mut test_case) in test_cases.into_iter().enumerate() {
        if suite.get(index).is_some_and(|test| coverage.extension_tests.contains(test)) {
            test_case.test.flags.push(EXTENSION_FLAG.into());
        }
        report.tests.push(test_case.test);
        typed_tests.push(test_case.steps);
    }
    let suite = Suite {
        function: memory_model.entry,
        init: session.runner.init,
        objects: memory_model.objects.take_objects(),
        tests: typed_tests,
        has_inexact_math: memory_model.observations.has_inexact_math,
    };
    Analysis { report, suite }
}

/// Returns the index of `test` itself, not of an equal test, in `tests`.
fn find_test(tests: &[&TestInput], test: &TestInput) -> Option<usize> {
    tests.iter().position(|other| std::ptr::eq(*other, test))
}

/// Adds to `outputs` the stored locations in which a mutant differed, and those that the user's tests expect values in.
fn add_checked_outputs(
    memory_model: &mut MemoryModel,
    results: &AnalysisResults,
    outputs: &mut BTreeMap<Location, ScalarField>,
) {
    for &location in results.mutation.iter().flat_map(|mutation| &mutation.analysis.differing_outputs) {
        if let Ok(field) = memory_model.find_scalar_field(location)
            && !memory_model.is_event(location.object)
        {
            outputs.insert(location, field);
        }
    }
    outputs.extend(results.user_tests.iter().flat_map(|test| user_tests::list_expected_outputs(memory_model, test)));
}

/// Returns the cause and explanation if no proof about this function can be relied on.
fn find_objection_to_proofs(
    session: &mut Session,
    results: &AnalysisResults,
    report: &FunctionReport,
) -> Option<(Cause, &'static str)> {
    let (audit, goals) = (&session.runner.audit, &results.coverage.goals);
    let mut checks = results.checks.iter().flat_map(|checks| &checks.states);
    if audit.has_contradiction
        || goals.iter().any(|goal| goal.get_proving_encoding().is_some() && goal.is_covered())
        || checks.any(|(key, state)| state.is_safe() && audit.runtime_errors.contains(key))
    {
        return Some((Cause::InternalError, "a run contradicts a proof of this function; please report this defect"));
    } else if report.doubt.is_some() {
        let memory_model = &session.runner.memory_model;
        let reachable = find_reachable_definitions(memory_model.program, memory_model.entry);
        let doubt = reachable.iter().find_map(|(_, definition)| definition.doubt.as_ref())?;
        return Some((doubt.cause, "that holds only for the code as read"));
    } else if audit.has_valid_run || results.checks.is_some() {
        return None;
    }
    // If no execution is defined, every proof is vacuous, and the function would pass every gate untested.
    let encoding =
        goals.iter().find_map(CoverageGoal::get_proving_encoding).cloned().or_else(|| session.find_exact_encoding())?;
    let result = session.solver.check_sat(&session.terms, encoding.proof_assumption, Term::TRUE, PROOF_ROUNDS).0;
    let explanation = "no call of the function returns: each is undefined or fails an assertion";
    (!matches!(result, SolveResult::Sat(_))).then_some((Cause::NoReturn, explanation))
}

/// Adds a `constant-condition` check for each condition. `verdicts` has two for each: for true, and then for false.
fn add_constant_conditions(report: &mut FunctionReport, sites: &Sites, verdicts: &[Verdict]) {
    for ((condition, site), pair) in report.conditions.iter().zip(&sites.conditions).zip(verdicts.chunks(2)) {
        // A condition of only literals and configuration macros, as in `while (1)`, is constant on purpose.
        if !site.expr.contains_kind(|kind| {
            matches!(kind, ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Function(_) | ExprKind::Deref(_))
        }) {
            continue;
        }
        let find_status = |status| pair.iter().position(|verdict| verdict.status == status);
        let (text, verdict) = match (find_status(Status::Infeasible), find_status(Status::Unknown)) {
            (Some(index), _) => {
                (["is never true", "is never false"][index], Verdict { status: Status::Found, ..pair[index].clone() })
            }
            (_, Some(index)) => ("may be constant", pair[index].clone()),
            _ => ("can change", Verdict { status: Status::Safe, ..Verdict::default() }),
        };
        let (location, text) = (condition.location.clone(), format!("`{}` {text}", condition.text));
        report.checks.push(Check { kind: "constant-condition".into(), location, text, verdict, ..Check::default() });
    }
}

/// Adds to each decision of `report` the rows of its truth table that the tests of the suite contain.
fn add_rows(report: &mut FunctionReport, results: &AnalysisResults) {
    for (decision, rows) in report.decisions.iter_mut().zip(&results.coverage.rows) {
        for (row, tests) in rows {
            let states = row.cells.iter().map(|cell| match cell {
                Some(cell) if cell.is_decisive => ConditionState::Decisive(cell.value),
                Some(cell) => ConditionState::Masked(cell.value),
                None => ConditionState::Skipped,
            });
            let values = String::from_iter(states.map(ConditionState::to_letter));
            let tests = tests.iter().filter_map(|&test| results.find_suite_index(test));
            decision.rows.extend(tests.map(|test| Row { test, values: values.clone(), outcome: row.outcome }));
        }
        decision.rows.sort_by_key(|row| row.test);
    }
}
