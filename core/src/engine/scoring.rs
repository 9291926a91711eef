//! Scores existing suites against mutants or obligations, without producing verdicts.

use fencepost_report::{Message, Test};

use super::describe::SiteDescriptions;
use super::goals::coverage::{Coverage, Retention};
use super::goals::mutation::MutationAnalysis;
use super::runner::Runner;
use super::scheduler::Scheduler;
use super::session::Session;
use super::setup::{Sampling, create_message, list_mutants, list_obligations, open_session};
use super::test_input::TestInput;
use super::user_tests::parse_test;
use crate::criteria::Sites;
use crate::ir::{Definition, FunctionId, Program, find_reachable_definitions};
use crate::request::Options;

/// The search for a coverage gap gets this fraction of a function's budget.
const GAP_BUDGET_DIVISOR: u64 = 20;

/// A subset of at most 32 suites, with one bit for each.
pub type SuiteSet = u32;

/// Returns, for each mutant of the function `id`, which of `suites` kill it. A mutant is not executed on the suites in
/// its entry of `skipped_suites`.
pub fn compute_kill_matrix(
    program: &Program,
    options: &Options,
    id: FunctionId,
    suites: &[&[Test]],
    skipped_suites: &[SuiteSet],
) -> Result<Vec<SuiteSet>, Message> {
    let functions = [get_definition(program, id)?];
    let mutants = list_mutants(program, options, &functions, Sampling::BySite);
    let mut session = open_function(program, options, &functions, &|| false);
    let mut analysis = MutationAnalysis::new(&mutants);
    // For each distinct test, the suites that contain it.
    let mut memberships: Vec<SuiteSet> = Vec::new();
    for (suite_index, suite) in suites.iter().enumerate() {
        for test in parse_suite(&mut session.runner, suite)? {
            let index = analysis.tests.iter().position(|existing| *existing == test).unwrap_or_else(|| {
                analysis.tests.push(test);
                memberships.push(0);
                memberships.len() - 1
            });
            memberships[index] |= 1 << suite_index;
        }
    }
    // Each mutant starts with a placeholder killing test, which belongs to its skipped suites.
    for (index, state) in analysis.states.iter_mut().enumerate() {
        state.killing_tests.push(memberships.len());
        memberships.push(skipped_suites.get(index).copied().unwrap_or(0));
    }
    let collect_suites = |tests: &[usize]| tests.iter().fold(0, |union, &test| union | memberships[test]);
    for (test, membership) in memberships[..analysis.tests.len()].iter().enumerate() {
        analysis
            .run_mutants(&mut session.runner, test, |state| membership & !collect_suites(&state.killing_tests) != 0);
    }
    Ok(analysis.states.iter().map(|state| collect_suites(&state.killing_tests[1..])).collect())
}

/// Returns the number of mutants in `kill_matrix` that the suite at `suite_index` kills.
pub fn count_kills(kill_matrix: &[SuiteSet], suite_index: usize) -> u32 {
    kill_matrix.iter().map(|suites| suites >> suite_index & 1).sum()
}

/// Returns, for each of `suites`, the number of obligations of the function `id` that it covers.
pub fn count_covered_obligations(
    program: &Program,
    options: &Options,
    id: FunctionId,
    suites: &[&[Test]],
) -> Result<Vec<u32>, Message> {
    let functions = [get_definition(program, id)?];
    let sites = Sites::new(program, &functions, options.float_tolerance);
    let (obligations, kinds) = list_obligations(options, &sites);
    let mut session = open_function(program, options, &functions, &|| false);
    let score_suite = |suite: &&[Test]| {
        let mut coverage = Coverage::new(&sites, kinds.clone(), &mut session.runner.memory_model);
        for test in parse_suite(&mut session.runner, suite)? {
            coverage.add_test(&mut session.runner, test, Retention::Always);
        }
        Ok(obligations.iter().filter(|obligation| coverage.goals[obligation.goal].is_covered()).count() as u32)
    };
    suites.iter().map(score_suite).collect()
}

/// Returns the text of an obligation of `function` that `suite` misses although some test meets it, if a short search
/// finds one. The cost of the search is recorded in `span`.
pub fn find_coverage_gap<'p>(
    program: &'p Program,
    options: &'p Options,
    function: (FunctionId, &'p Definition),
    suite: &[Test],
    span: &tracing::Span,
    is_cancelled: &'p dyn Fn() -> bool,
) -> Option<String> {
    let functions = [function];
    let sites = Sites::new(program, &functions, options.float_tolerance);
    let mut session = open_function(program, options, &functions, is_cancelled);
    let mut coverage = Coverage::new(&sites, list_obligations(options, &sites).1, &mut session.runner.memory_model);
    for test in parse_suite(&mut session.runner, suite).ok()? {
        session.solver.cache_model(&test.assignment);
        coverage.add_test(&mut session.runner, test, Retention::Always);
    }
    let missed_goals: Vec<_> = (0..coverage.goals.len()).filter(|&goal| !coverage.goals[goal].is_covered()).collect();
    coverage.stop_at_first_test();
    session.solver.budget.set_remaining(session.solver.budget.remaining() / GAP_BUDGET_DIVISOR);
    Scheduler::new().resolve_goals(&mut session, &mut coverage);
    span.record("cost", session.get_total_cost());
    let gap = missed_goals.into_iter().map(|goal| &coverage.goals[goal]).find(|goal| goal.is_covered())?;
    Some(SiteDescriptions::new(&sites).describe_obligation(&sites, "", gap.kind).text)
}

fn get_definition(program: &Program, id: FunctionId) -> Result<(FunctionId, &Definition), Message> {
    Ok((id, program.function(id).get_definition().ok_or_else(|| create_message("it has no body"))?))
}

fn open_function<'p>(
    program: &'p Program,
    options: &'p Options,
    functions: &'p [(FunctionId, &'p Definition); 1],
    is_cancelled: &'p dyn Fn() -> bool,
) -> Session<'p> {
    let [(id, _)] = *functions;
    open_session(program, options, id, functions, &find_reachable_definitions(program, id), is_cancelled)
}

fn parse_suite(runner: &mut Runner, suite: &[Test]) -> Result<Vec<TestInput>, Message> {
    suite.iter().enumerate().map(|(index, test)| Ok(parse_test(runner, index, test)?.0)).collect()
}
