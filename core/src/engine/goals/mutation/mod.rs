//! Mutants as a goal set: which tests kill each mutant, and which mutants are equivalent.
//!
//! A mutant is executed only on the tests that infect it. The solver first asks whether any input infects it (weak
//! mutation), and only then compares the outputs of whole executions in a miter (strong mutation).

mod concolic;
mod replay;
mod solve;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use fencepost_report::{Goal, Subject, Tier};

use super::{BoundRequest, GoalSet};
use crate::engine::describe::{create_goal_span, describe_mutant};
use crate::engine::encoding::{EncodingConfig, SolverPass, SymbolicEncoding};
use crate::engine::limitation::Limitation;
use crate::engine::proof::Conclusion;
use crate::engine::runner::{Replay, Runner};
use crate::engine::session::Session;
use crate::engine::test_input::TestInput;
use crate::engine::unsat_core::Reason;
use crate::engine::user_tests::Expectation;
use crate::exec::{Change, Probe};
use crate::ir::Program;
use crate::memory_model::{Location, ObjectId};
use crate::mutation::Mutant;
use concolic::SurvivedTests;

/// Each time that a mutant survives this many executions, the interval between its runs on fuzzed tests grows by one.
const BACKOFF_EXECUTION_COUNT: u64 = 32;

pub struct MutationAnalysis<'p> {
    pub mutants: &'p [Mutant<'p>],
    /// One for each of `mutants`.
    pub states: Vec<MutantState>,
    /// The suite, followed by the witnesses for the mutants that survive it.
    pub tests: Vec<TestInput>,
    /// The outputs in which some mutant has differed from the original.
    pub differing_outputs: BTreeSet<Location>,
    /// The outputs that the user's tests check. These tests come first, and any other test checks every output.
    pub expectations: Vec<Expectation<'p>>,
    /// The reason for the mutants that stay open.
    pub limitation: Limitation,
    /// The number of `tests` that belong to the suite.
    suite_size: usize,
    /// The cost that remains for executions of mutants beyond their allowance.
    long_run_budget: u64,
    /// The number of fuzzed tests so far that had no new coverage.
    redundant_test_count: u64,
    /// While goals are reopened: the conclusion that each mutant had, and the optional outputs that tests had.
    withheld_conclusions: Vec<Option<(Conclusion, Reason)>>,
    earlier_outputs: BTreeSet<ObjectId>,
}

#[derive(Default)]
pub struct MutantState {
    pub killing_tests: Vec<usize>,
    /// The tests in which the mutant has undefined behaviour or doesn't terminate.
    pub trapping_tests: Vec<usize>,
    /// The first test in which the mutated statement behaves differently from the original.
    pub infecting_test: Option<usize>,
    /// A user's test, and an output that differs in that test but that it doesn't check.
    pub unchecked_output: Option<(usize, Location)>,
    /// Set if no killing test can be generated, nor a trapping one unless `trapping_tests` has one.
    pub conclusion: Option<(Conclusion, Reason)>,
    pub tier: Option<Tier>,
    /// The miter at the current bounds can't prove the mutant equivalent.
    is_inconclusive: bool,
    /// The abstract encodings in which the miter is satisfiable, and which therefore can't prove the mutant equivalent.
    refuting_configs: Vec<EncodingConfig>,
    /// The statements that the mutant has executed beyond the usual allowance, over all its tests.
    excess_statement_count: u64,
    /// The tests of the suite in which the mutant has exceeded that allowance while long runs were deferred.
    timeout_tests: Vec<usize>,
    /// The next test is a witness from an exact encoding, on which the mutant may run long in any case.
    has_new_witness: bool,
    survived_tests: SurvivedTests,
    /// The number of tests on which the mutant has been executed.
    execution_count: u64,
    /// The mutant's location and text in the report. Computed only if goals are traced.
    description: OnceCell<(fencepost_report::Location, String)>,
}

impl MutantState {
    pub fn is_open(&self) -> bool {
        self.killing_tests.is_empty() && self.conclusion.is_none()
    }

    pub fn is_trapped(&self) -> bool {
        !self.trapping_tests.is_empty()
    }

    /// Returns `killing_tests`, or `trapping_tests` if there are none.
    pub fn get_detecting_tests(&self) -> &[usize] {
        if self.killing_tests.is_empty() { &self.trapping_tests } else { &self.killing_tests }
    }

    pub fn set_conclusion(&mut self, conclusion: Conclusion, reason: Reason) {
        self.tier = conclusion.as_ref().ok().map(|proof| proof.tier());
        self.conclusion = Some((conclusion, reason));
    }

    fn is_equivalent(&self) -> bool {
        matches!(self.conclusion, Some((Ok(_), _))) && !self.is_trapped()
    }

    fn is_unproved(&self) -> bool {
        matches!(self.conclusion, Some((Err(_), _))) && self.get_detecting_tests().is_empty()
    }

    /// Returns whether solving in `encoding` may add a test or a proof. The havoc model can only prove equivalence.
    fn is_pending(&self, encoding: &SymbolicEncoding) -> bool {
        if encoding.config.is_havoc() {
            self.is_unproved() || self.is_open() && !self.is_trapped()
        } else {
            self.is_open()
        }
    }
}

impl<'p> MutationAnalysis<'p> {
    pub fn new(mutants: &'p [Mutant<'p>]) -> Self {
        Self {
            mutants,
            states: mutants.iter().map(|_| MutantState::default()).collect(),
            tests: Vec::new(),
            differing_outputs: BTreeSet::new(),
            expectations: Vec::new(),
            limitation: Limitation::default(),
            suite_size: 0,
            long_run_budget: 0,
            redundant_test_count: 0,
            withheld_conclusions: Vec::new(),
            earlier_outputs: BTreeSet::new(),
        }
    }

    /// Returns a tracing span for the cost of the mutant at `index`.
    pub fn create_goal_span(&self, program: &Program, index: usize) -> tracing::Span {
        let describe_goal = || {
            let mutant = describe_mutant(program, &self.mutants[index]);
            let goal = Goal { subject: Subject::Mutant(&mutant), location: &mutant.location, verdict: &mutant.verdict };
            (mutant.location.clone(), goal.text().into_owned())
        };
        create_goal_span(|| self.states[index].description.get_or_init(describe_goal).clone())
    }

    /// Returns whether the mutant at `index` reads the value of the previous step. No probe can detect that infection.
    fn is_delay(&self, index: usize) -> bool {
        matches!(self.mutants[index].fault.change, Change::Delay)
    }

    /// Returns the indexes of the mutants whose state satisfies `predicate`.
    fn list_mutants(&self, predicate: impl Fn(&MutantState) -> bool) -> Vec<usize> {
        (0..self.states.len()).filter(|&index| predicate(&self.states[index])).collect()
    }

    /// Sorts the mutant `indexes` by statement, and returns a probe for each.
    fn create_probes(&self, indexes: &mut [usize]) -> Vec<Probe<'p>> {
        let mutants = self.mutants;
        indexes.sort_by_key(|&index| (mutants[index].location.function, mutants[index].location.statement_index));
        let create_probe = |&index: &usize| Probe {
            function: mutants[index].location.function,
            statement: mutants[index].location.statement_index,
            fault: &mutants[index].fault,
        };
        indexes.iter().map(create_probe).collect()
    }
}

impl<'p> GoalSet<'p> for MutationAnalysis<'p> {
    fn count_open_goals(&self) -> usize {
        self.states.iter().filter(|state| state.is_open()).count()
    }

    fn count_resolved_goals(&self) -> usize {
        self.states.iter().filter(|state| state.is_equivalent() || !state.get_detecting_tests().is_empty()).count()
    }

    fn count_unmet_goals(&self) -> usize {
        self.states.iter().filter(|state| state.is_open() && !state.is_trapped()).count()
    }

    fn has_unproved_goals(&self) -> bool {
        self.states.iter().any(MutantState::is_unproved)
    }

    fn solve_goals(&mut self, session: &mut Session<'p>, pass: &SolverPass) -> BoundRequest {
        let encoding = &pass.encoding;
        let is_large = encoding.term_count > SymbolicEncoding::HUGE_TERM_COUNT
            || session.has_large_encoding(EncodingConfig::from_choice_level(encoding.config.choice_level));
        if is_large && !encoding.is_fully_unwound && !encoding.config.is_abstract() && self.expectations.is_empty() {
            // Such an encoding yields no proof, and concolic miters find its tests at a fraction of the cost. They start
            // only from generated tests.
            return BoundRequest::default();
        }
        if pass.encoding.is_exhaustive() {
            self.solve_infections(session, pass);
        }
        let mut request = self.solve_miters(session, pass);
        let pending = self.list_mutants(|state| state.is_pending(&pass.encoding));
        request.needs_steps |= pending.into_iter().any(|index| self.is_delay(index));
        request
    }

    fn accept_fuzzed_test(&mut self, runner: &mut Runner<'p>, test: TestInput, replay: &Replay) {
        if replay.is_portable() {
            self.add_test_if_detecting(runner, test, MutantState::is_open);
        }
    }

    /// The more tests a mutant has survived, the fewer of these it runs on.
    fn accept_redundant_test(&mut self, runner: &mut Runner<'p>, test: TestInput, replay: &Replay) {
        self.redundant_test_count += 1;
        let test_count = self.redundant_test_count;
        let is_due =
            |state: &MutantState| test_count.is_multiple_of(1 + state.execution_count / BACKOFF_EXECUTION_COUNT);
        if replay.is_portable() {
            self.add_test_if_detecting(runner, test, |state| state.is_open() && is_due(state));
        }
    }

    fn reopen_goals(&mut self, runner: &mut Runner<'p>) -> bool {
        let is_unresolved = |state: &MutantState| state.is_unproved() || state.is_open() && !state.is_trapped();
        if !self.states.iter().any(is_unresolved) {
            return false;
        }
        for state in &mut self.states {
            self.withheld_conclusions.push(state.conclusion.clone());
            if is_unresolved(state) {
                state.conclusion = None;
            } else if state.is_open() {
                state.conclusion = Some((Err(Limitation::default()), Reason::default()));
            }
        }
        let model = &mut runner.memory_model;
        model.choices.seeks_outputs = true;
        self.earlier_outputs = model.objects.iter_ids().filter(|&id| model[id].is_observed).collect();
        true
    }

    /// Also removes the optional outputs that kill no mutant, and gives the suite the kills that the others add.
    fn close_goals(&mut self, runner: &mut Runner<'p>) {
        for (state, conclusion) in self.states.iter_mut().zip(self.withheld_conclusions.drain(..)) {
            state.conclusion = conclusion;
        }
        let (model, mut has_new_output) = (&mut runner.memory_model, false);
        model.choices.seeks_outputs = false;
        for id in model.objects.iter_ids().filter(|id| !self.earlier_outputs.contains(id)) {
            model[id].is_observed &=
                self.differing_outputs.range(id.locate_bit(0)..=id.locate_bit(u64::MAX)).next().is_some();
            has_new_output |= model[id].is_observed;
        }
        let suite_size = if has_new_output { self.suite_size } else { 0 };
        for test in 0..suite_size {
            self.run_mutants(runner, test, |state| state.killing_tests.iter().min() >= Some(&suite_size));
        }
        self.states.iter_mut().for_each(|state| state.killing_tests.sort_unstable());
    }

    fn list_tests(&self) -> &[TestInput] {
        &self.tests
    }

    fn as_mutation_analysis(&mut self) -> Option<&mut Self> {
        Some(self)
    }
}
