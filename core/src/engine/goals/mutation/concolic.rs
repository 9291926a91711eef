//! Concolic miters. The original and a mutant that survives a test are both executed on that test with symbolic inputs.
//!
//! Terms are hash-consed, so the constraints that the mutant adds to the original's are exactly those that its fault
//! affects: its own condition, the later branches on infected values, and the equalities of infected outputs. Negating one
//! of them infects the state, or propagates the infection, on the same path of the original.

use fencepost_solver::PathSolver;
use fencepost_solver::term::TermStore;

use super::MutationAnalysis;
use crate::engine::concolic::create_concolic_store;
use crate::engine::runner::{Runner, get_statement_allowance};
use crate::engine::test_input::TestInput;
use crate::exec::{Config, Injection};
use crate::memory_model::ChoiceLevel;

/// The tests that are kept for one mutant, of those that infect it and of those that only reach it.
const MAX_INFECTING_TEST_COUNT: usize = 8;
const MAX_REACHING_TEST_COUNT: usize = 6;
/// The constraints that are negated at the start of a mutant's own, and at their end.
const LEADING_CONSTRAINT_COUNT: usize = 3;
const TRAILING_CONSTRAINT_COUNT: usize = 6;
/// One query may cost this fraction of the budget for a path.
const QUERY_DIVISOR: u64 = 60;
/// A test may have this fraction of the statements that the fuzzer executes concolically.
const STATEMENT_DIVISOR: u64 = 4;

/// The tests that one mutant has survived, and from which its concolic miters start.
#[derive(Default)]
pub struct SurvivedTests {
    /// The tests that have had no miter yet, with their statement counts. The infecting ones are last.
    pending: Vec<(TestInput, u64)>,
    /// The statement counts of all tests that have been added: those that only reach the mutant, and those that infect it.
    /// Equal counts suggest equal paths.
    statement_counts: [Vec<u64>; 2],
}

impl SurvivedTests {
    /// Adds `test`, which has `statement_count` statements, if it may have a new path. Unless `is_infecting` is set, it only
    /// reaches the mutant.
    pub fn add_test(&mut self, runner: &Runner, test: &TestInput, statement_count: u64, is_infecting: bool) {
        let counts = &mut self.statement_counts[usize::from(is_infecting)];
        if !test.is_user_supplied
            && counts.len() < if is_infecting { MAX_INFECTING_TEST_COUNT } else { MAX_REACHING_TEST_COUNT }
            && !counts.contains(&statement_count)
            && statement_count < runner.limits.max_concolic_statement_count / STATEMENT_DIVISOR
        {
            counts.push(statement_count);
            self.pending.insert(if is_infecting { self.pending.len() } else { 0 }, (test.clone(), statement_count));
        }
    }
}

impl<'p> MutationAnalysis<'p> {
    /// Returns the indexes of the open mutants that have a test for another concolic miter.
    pub fn list_propagatable_mutants(&self) -> Vec<usize> {
        self.list_mutants(|state| state.is_open() && !state.survived_tests.pending.is_empty())
    }

    /// Seeks a variant of the next test that the mutant at `index` has survived, which kills it.
    pub fn solve_concolic_miter(&mut self, runner: &mut Runner<'p>, index: usize, choice_level: ChoiceLevel) {
        let state = &mut self.states[index];
        let Some((test, statement_count)) = state.survived_tests.pending.pop().filter(|_| state.is_open()) else {
            return;
        };
        let (mut terms, allowance) = (create_concolic_store(&test), get_statement_allowance(statement_count));
        let config = runner.create_concolic_config(&test, allowance, choice_level);
        let original = runner.run_concolically(&mut terms, config, &[]);
        let first_index = count_constraints(&terms);
        let injection = Injection::Fault(&self.mutants[index].fault);
        let config = Config { injection, ..runner.create_concolic_config(&test, allowance, choice_level) };
        runner.run_concolically(&mut terms, config, &original.trace.end_states);

        let mut path = PathSolver::new(terms);
        let (end_index, max_cost) = (path.constraints.len(), runner.limits.concolic_budget / QUERY_DIVISOR);
        let trailing_index = end_index.saturating_sub(TRAILING_CONSTRAINT_COUNT).max(first_index);
        let leading_indexes = (first_index..trailing_index).take(LEADING_CONSTRAINT_COUNT);
        for constraint_index in leading_indexes.chain(trailing_index..end_index).rev() {
            if self.states[index].is_open()
                && let Some(changes) = path.negate_constraint(constraint_index, max_cost)
            {
                self.try_add_variant(runner, test.with_changes(changes), statement_count, index);
            }
        }
        runner.pending_cost += path.cost;
    }

    /// Keeps `test`, a variant of one with `statement_count` statements, if it kills or traps the mutant at `index`.
    /// Otherwise it starts a later miter.
    fn try_add_variant(&mut self, runner: &mut Runner<'p>, test: TestInput, statement_count: u64, index: usize) {
        runner.limit_variants(statement_count, |runner| {
            let original = runner.run_test(&test);
            if !original.is_portable() {
                return;
            }
            let (fault, allowance) = (&self.mutants[index].fault, runner.limits.max_statement_count);
            let effect = runner.run_fault(&test, &original.trace, fault, allowance);
            if effect.failing_step.is_some() || effect.is_trapped && !self.states[index].is_trapped() {
                let test = if original.trace.uses_choices { self.simplify_choices(runner, test, index) } else { test };
                self.try_add_test(runner, test);
            } else {
                self.states[index].survived_tests.add_test(runner, &test, original.trace.statement_count, true);
            }
        });
    }
}

fn count_constraints(terms: &TermStore) -> usize {
    terms.concolic_state.as_ref().map_or(0, |state| state.path_constraints.len())
}
