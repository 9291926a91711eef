//! Concolic execution: a run along the path of one test, with symbolic inputs.

use fencepost_solver::domain::Domain;
use fencepost_solver::term::{ConcolicState, Term, TermStore};

use super::runner::Runner;
use super::test_input::TestInput;
use crate::exec::{Bounds, Config, InputSource, Interpreter, RunResult, State};
use crate::memory_model::ChoiceLevel;

/// The cost of each statement that is executed concolically, and of each term that is created.
const STATEMENT_COST: u64 = 30;
const TERM_COST: u64 = 20;

/// Returns a store in which each condition has the value that it has in `test`.
pub fn create_concolic_store(test: &TestInput) -> TermStore {
    let mut terms = TermStore::default();
    terms.concolic_state = Some(ConcolicState::new(test.assignment.clone()));
    terms
}

impl Runner<'_> {
    /// Returns the configuration of a concolic run of `test` that records nothing optional.
    pub fn create_concolic_config<'a>(
        &self,
        test: &TestInput,
        max_statement_count: u64,
        choice_level: ChoiceLevel,
    ) -> Config<'a, Term> {
        let bounds = Bounds { max_statement_count, unwinding_bound: u32::MAX, ..self.get_bounds(test.step_count) };
        Config { choice_level, ..Config::new(bounds, InputSource::Concolic) }
    }

    /// Executes the test of the concolic store `terms`, and then compares the outputs of each step with those in
    /// `other_end_states`. Both add their constraints to `terms`.
    pub fn run_concolically<'a>(
        &'a mut self,
        terms: &'a mut TermStore,
        config: Config<'a, Term>,
        other_end_states: &[State<Term>],
    ) -> RunResult<Term> {
        let initial_term_count = terms.count_terms();
        let mut interpreter = Interpreter::new(&mut self.memory_model, terms, config);
        interpreter.run_steps(self.init);
        for ((step, other), state) in (0..).zip(other_end_states).zip(&interpreter.trace().end_states.clone()) {
            interpreter.compare_states(step, [other, state], None);
        }
        let term_count = interpreter.domain().count_terms() - initial_term_count;
        let result = interpreter.into_result();
        self.pending_cost +=
            STATEMENT_COST * result.trace.statement_count + TERM_COST * term_count as u64 + result.trace.operation_cost;
        result
    }
}
