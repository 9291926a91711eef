//! Selects the smallest suite from the tests that the engines have found.

use fencepost_solver::domain::Domain;
use rustc_hash::FxHashMap;

use super::goals::coverage::{Coverage, Retention, find_c_test, is_pair};
use super::goals::mutation::MutationAnalysis;
use super::runner::Runner;
use super::session::Session;
use super::set_cover::{SetCover, solve_set_cover};
use super::test_input::TestInput;
use crate::exec::{Change, Fault};
use crate::ir::{Expr, ExprKind};

/// If covering the obligations cost more than this, the solver also tries to merge tests.
const MERGE_COST_THRESHOLD: u64 = 500_000;
/// Merging may cost this fraction of what covering the obligations did, up to `MAX_MERGE_COST`.
const MERGE_COST_DIVISOR: u64 = 8;
const MAX_MERGE_COST: u64 = 5_000_000;
/// Up to this many witnesses, each is also run on the mutants that earlier ones killed, within this cost.
const MAX_CROSS_CHECKED_TEST_COUNT: usize = 64;
const MAX_CROSS_CHECK_COST: u64 = 10_000_000;
/// The tie-break score looks at up to `MAX_SCORED_GOAL_COUNT` goals that have at most `MAX_RARE_TEST_COUNT` tests.
const MAX_RARE_TEST_COUNT: usize = 3;
const MAX_SCORED_GOAL_COUNT: usize = 8;
/// For that score, a negated condition may execute this multiple of a test's statements, and the base allowance.
const STATEMENT_ALLOWANCE_FACTOR: u64 = 4;
const BASE_STATEMENT_ALLOWANCE: u64 = 1_000;

/// Selects the fewest of the generated tests of `coverage` that meet what its first `user_test_count` tests miss.
/// `coverage_cost` is the cost of finding them.
pub fn select_covering_tests<'p>(
    session: &mut Session<'p>,
    coverage: &mut Coverage<'p>,
    user_test_count: usize,
    coverage_cost: u64,
) -> SetCover {
    let cover = cover_obligations(&mut session.runner, coverage, user_test_count);
    let options = session.runner.memory_model.options;
    let merge_budget = (coverage_cost / MERGE_COST_DIVISOR).min(MAX_MERGE_COST);
    let should_merge = coverage_cost > MERGE_COST_THRESHOLD && !options.plain && !options.observable;
    if should_merge && add_merged_tests(session, coverage, &cover.tests, merge_budget) {
        return cover_obligations(&mut session.runner, coverage, user_test_count);
    }
    cover
}

fn cover_obligations<'p>(runner: &mut Runner<'p>, coverage: &mut Coverage<'p>, user_test_count: usize) -> SetCover {
    if coverage.tests.is_empty() && !coverage.has_c_tests {
        // Even without obligations, one call detects regressions and kills mutants.
        let test = TestInput::default();
        if runner.run_test(&test).is_valid {
            coverage.add_test(runner, test, Retention::Always);
        }
        return SetCover { tests: (0..coverage.tests.len()).collect(), is_optimal: true };
    } else if runner.memory_model.options.plain {
        return SetCover { tests: (user_test_count..coverage.tests.len()).collect(), is_optimal: false };
    }
    let is_user_test = |test: usize| test < user_test_count || find_c_test(test).is_some();
    let mut requirements = Vec::new();
    for goal in &coverage.goals {
        match coverage.find_pair(goal.kind, is_user_test).or_else(|| coverage.find_pair(goal.kind, |_| true)) {
            Some(pair) => requirements.extend(pair),
            None if goal.guard_tests.first().is_some_and(|&test| is_user_test(test)) => {}
            None => {
                let tests = goal.get_covering_tests();
                // A portable test is preferred, and then one that makes no choice.
                let get_rank = |test: &usize| {
                    (!is_user_test(*test))
                        .then(|| [&coverage.extension_tests, &coverage.choice_tests].map(|set| set.contains(test)))
                };
                let best_rank = tests.iter().map(get_rank).min();
                requirements.push(tests.iter().copied().filter(|test| Some(get_rank(test)) == best_rank).collect());
            }
        }
    }
    requirements.retain(|tests| tests.first().is_some_and(|&test| !is_user_test(test)));
    let mut scores = FxHashMap::default();
    let mut get_score =
        |test| *scores.entry(test).or_insert_with(|| count_observable_conditions(runner, coverage, test));
    let mut cover = solve_set_cover(requirements, &|test| coverage.tests[test].step_count.into(), &mut get_score);
    // Only the first pair of each independence obligation was considered.
    cover.is_optimal &= !coverage.goals.iter().any(|goal| is_pair(goal.kind));
    cover
}

/// Returns how many of the rarely covered conditions of the test at `index` change an output when they are negated.
fn count_observable_conditions<'p>(runner: &mut Runner<'p>, coverage: &Coverage<'p>, index: usize) -> usize {
    let test = &coverage.tests[index];
    let rare_goals =
        coverage.goals.iter().filter(|goal| goal.tests.len() <= MAX_RARE_TEST_COUNT && goal.tests.contains(&index));
    let mut conditions: Vec<usize> =
        rare_goals.filter_map(|goal| goal.kind.get_condition_index()).take(MAX_SCORED_GOAL_COUNT).collect();
    conditions.dedup();
    let original = runner.run_test(test);
    let max_statement_count = STATEMENT_ALLOWANCE_FACTOR * original.trace.statement_count + BASE_STATEMENT_ALLOWANCE;
    let is_observable = |&condition: &usize| {
        let site = coverage.sites.conditions[condition].expr;
        let negation = Expr { kind: ExprKind::Not(Box::new(site.clone())), ..site.clone() };
        let fault = Fault { site, change: Change::Replace(negation) };
        runner.run_fault(test, &original.trace, &fault, max_statement_count).failing_step.is_some()
    };
    conditions.into_iter().filter(is_observable).count()
}

/// Adds tests to `coverage` that can each replace several of `suite`, within `max_cost`. Returns whether it found any.
fn add_merged_tests<'p>(
    session: &mut Session<'p>,
    coverage: &mut Coverage<'p>,
    suite: &[usize],
    max_cost: u64,
) -> bool {
    let Some(encoding) = session.find_exact_encoding() else { return false };
    // For each test of the suite, the formulas of the goals that only this test meets.
    let mut formula_groups = vec![Vec::new(); suite.len()];
    for goal in 0..coverage.goals.len() {
        let mut suite_indexes = coverage.goals[goal].tests.iter().filter_map(|test| suite.binary_search(test).ok());
        if let (Some(only_index), None) = (suite_indexes.next(), suite_indexes.next()) {
            formula_groups[only_index].push(coverage.build_query(&mut session.terms, &encoding, goal, None).formula);
        }
    }
    formula_groups.retain(|formulas| !formulas.is_empty());
    let initial_count = coverage.tests.len();
    let is_portable = session.terms.make_and(encoding.test_assumption, !encoding.aborts.extension);
    for assignment in session.solver.merge_goal_groups(&session.terms, is_portable, formula_groups, max_cost) {
        coverage.add_test(
            &mut session.runner,
            TestInput::new(assignment, encoding.config.step_count),
            Retention::Always,
        );
    }
    coverage.tests.len() > initial_count
}

/// Selects the fewest witnesses of `analysis` that kill, or else trap, the mutants that survive its first `suite_size`
/// tests.
pub fn select_killing_tests<'p>(
    runner: &mut Runner<'p>,
    analysis: &mut MutationAnalysis<'p>,
    suite_size: usize,
) -> Vec<usize> {
    let witnesses = suite_size..analysis.tests.len();
    // So far, each witness has run only on the mutants that were open when it was found.
    if witnesses.len() <= MAX_CROSS_CHECKED_TEST_COUNT {
        let cost_limit = runner.pending_cost + MAX_CROSS_CHECK_COST;
        for test in witnesses {
            if runner.pending_cost >= cost_limit {
                break;
            }
            analysis.run_mutants(runner, test, |state| {
                state.killing_tests.first().is_some_and(|first| (suite_size..test).contains(first))
            });
        }
    }
    let requirements = analysis.states.iter().map(|state| state.get_detecting_tests().to_vec());
    let requirements = requirements.filter(|tests| tests.first().is_some_and(|&test| test >= suite_size));
    solve_set_cover(requirements.collect(), &|test| analysis.tests[test].step_count.into(), &mut |_| 0).tests
}
