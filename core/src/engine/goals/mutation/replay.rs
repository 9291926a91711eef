//! Executes mutants on concrete tests.

use fencepost_report::Tier;

use super::{MutantState, MutationAnalysis};
use crate::engine::runner::{FaultEffect, ProbeResult, Runner, get_statement_allowance};
use crate::engine::shrink::{remove_unneeded_choices, trim_repeated_inputs};
use crate::engine::test_input::TestInput;

impl<'p> MutationAnalysis<'p> {
    /// Adds the tests of `suite`, and executes the surviving mutants on each, or all mutants if details are reported.
    pub fn run_suite(&mut self, runner: &mut Runner<'p>, suite: impl Iterator<Item = TestInput>) {
        // These tests run on every mutant that may be proved equivalent later.
        runner.audit.retains_tests = false;
        let lists_every_kill = runner.memory_model.options.details;
        for test in suite {
            self.tests.push(test);
            self.suite_size = self.tests.len();
            self.run_mutants(runner, self.tests.len() - 1, |state| lists_every_kill || state.killing_tests.is_empty());
        }
        // Most mutants that exceed their allowance in one test are killed by another, so long runs come last.
        self.long_run_budget = if self.expectations.is_empty() { runner.limits.long_run_budget } else { u64::MAX };
        for test in 0..self.suite_size {
            self.run_mutants(runner, test, |state| {
                state.killing_tests.is_empty() && state.timeout_tests.contains(&test)
            });
        }
        self.long_run_budget = runner.limits.long_run_budget;
        runner.audit.retains_tests = true;
    }

    /// Keeps `test` if it is the first to kill or trap some mutant.
    pub fn try_add_test(&mut self, runner: &mut Runner<'p>, test: TestInput) {
        runner.audit_test(&test);
        self.add_test_if_detecting(runner, test, MutantState::is_open);
    }

    /// Returns `test` without the choices that it doesn't need to kill the mutant at `index`.
    pub(super) fn simplify_choices(&self, runner: &mut Runner<'p>, test: TestInput, index: usize) -> TestInput {
        remove_unneeded_choices(runner, test, |runner, variant| {
            let original = runner.run_test(variant);
            let allowance = get_statement_allowance(original.trace.statement_count);
            original.is_valid
                && runner
                    .run_fault(variant, &original.trace, &self.mutants[index].fault, allowance)
                    .failing_step
                    .is_some()
        })
    }

    /// Executes the mutants that are proved equivalent on the tests that the audit has retained.
    pub fn audit_proofs(&mut self, runner: &mut Runner<'p>) {
        for test in runner.audit.take_retained_tests() {
            self.add_test_if_detecting(runner, test, MutantState::is_equivalent);
        }
    }

    /// Keeps `test` if it is the first to kill or trap a mutant for which `is_selected` holds.
    pub(super) fn add_test_if_detecting(
        &mut self,
        runner: &mut Runner<'p>,
        mut test: TestInput,
        is_selected: impl Fn(&MutantState) -> bool,
    ) {
        trim_repeated_inputs(runner, &mut test);
        let index = self.tests.len();
        self.tests.push(test);
        match self.run_mutants(runner, index, is_selected) {
            Some(last_step) => self.tests[index].step_count = last_step + 1,
            None => self.tests.truncate(index),
        }
    }

    /// Executes the mutants for which `is_selected` holds on the test at index `test`. Returns the last step in which
    /// one of them is killed or trapped for the first time.
    pub fn run_mutants(
        &mut self,
        runner: &mut Runner<'p>,
        test: usize,
        is_selected: impl Fn(&MutantState) -> bool,
    ) -> Option<u32> {
        let (delays, mut probed): (Vec<usize>, Vec<usize>) =
            self.list_mutants(is_selected).into_iter().partition(|&index| self.is_delay(index));
        if probed.is_empty() && delays.is_empty() {
            return None;
        }
        let (original, probe_results) = runner.run_with_probes(&self.tests[test], &self.create_probes(&mut probed));
        if !original.is_valid {
            return None;
        }
        let results =
            delays.into_iter().map(|index| (index, ProbeResult::Infected)).chain(probed.into_iter().zip(probe_results));
        let allowance = get_statement_allowance(original.trace.statement_count);
        // A mutant that loops for long may exceed its allowance, but only by this much in all tests together.
        let max_excess = runner.limits.max_statement_count / 2;
        let mut last_step = None;
        for (index, probe_result) in results.filter(|&(_, result)| result != ProbeResult::Unreached) {
            let (state, is_infecting) = (&mut self.states[index], probe_result != ProbeResult::Uninfected);
            state.survived_tests.add_test(runner, &self.tests[test], original.trace.statement_count, is_infecting);
            if !is_infecting {
                continue;
            }
            let may_run_long = self.long_run_budget > 0 || state.has_new_witness;
            let max_statement_count =
                allowance + if may_run_long { max_excess.saturating_sub(state.excess_statement_count) } else { 0 };
            let span = self.create_goal_span(runner.memory_model.program, index);
            let initial_cost = runner.pending_cost;
            let effect = span.in_scope(|| {
                runner.run_fault(&self.tests[test], &original.trace, &self.mutants[index].fault, max_statement_count)
            });
            span.record("cost", runner.pending_cost - initial_cost);
            let state = &mut self.states[index];
            if effect.statement_count > allowance && may_run_long {
                state.excess_statement_count += effect.statement_count - allowance;
                self.long_run_budget = self.long_run_budget.saturating_sub(runner.pending_cost - initial_cost);
            } else if effect.statement_count > allowance && test < self.suite_size {
                state.timeout_tests.push(test);
            }
            state.has_new_witness = false;
            state.execution_count += 1;
            if probe_result == ProbeResult::Infected || effect.is_trapped || effect.failing_step.is_some() {
                state.infecting_test.get_or_insert(test);
            }
            last_step = last_step.max(self.record_effect(runner, index, test, &effect));
        }
        last_step
    }

    /// Records the `effect` of the mutant at `index` in the test at index `test`. Returns the step in which that test
    /// is the first to kill or trap the mutant.
    fn record_effect(&mut self, runner: &mut Runner, index: usize, test: usize, effect: &FaultEffect) -> Option<u32> {
        let (state, expectation) = (&mut self.states[index], self.expectations.get_mut(test));
        let killing_step = match expectation {
            Some(expectation) if expectation.is_failing => return None,
            Some(expectation) if !effect.fails_assertion => {
                let mut differences = effect.differences.iter().copied();
                let checked =
                    differences.find(|&difference| expectation.checks_output(&mut runner.memory_model, difference));
                checked.map(|difference| difference.step)
            }
            _ => effect.failing_step,
        };
        let mut detecting_step = None;
        if effect.is_trapped && !state.is_trapped() {
            detecting_step = Some(effect.last_step);
            state.trapping_tests.push(test);
        }
        if let Some(step) = killing_step {
            runner.audit.has_contradiction |= state.is_equivalent();
            detecting_step = detecting_step.max(state.killing_tests.is_empty().then_some(step));
            state.killing_tests.push(test);
            state.tier.get_or_insert(Tier::Reuse);
            self.differing_outputs.extend(effect.differences.iter().map(|difference| difference.location));
        } else if let (Some(difference), Some(_)) = (effect.differences.first(), effect.failing_step) {
            runner.audit.has_contradiction |= state.is_equivalent();
            state.unchecked_output.get_or_insert((test, difference.location));
        }
        detecting_step
    }
}
