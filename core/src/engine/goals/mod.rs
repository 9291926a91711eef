//! The kinds of goals: coverage obligations, mutants and runtime error checks. Each kind turns an encoding into solver
//! queries and replays candidate tests, without knowing which engine supplies them.

pub mod checks;
pub mod coverage;
pub mod mutation;

use super::encoding::SolverPass;
use super::runner::{Replay, Runner};
use super::session::Session;
use super::test_input::TestInput;

/// The goals of one kind in one function.
pub trait GoalSet<'p> {
    /// Returns the number of goals for which a test is still sought.
    fn count_open_goals(&self) -> usize;

    /// Returns the number of open goals that no test meets, not even in a weaker way, as by trapping a mutant.
    fn count_unmet_goals(&self) -> usize {
        self.count_open_goals()
    }

    /// Returns whether most goals are likely to have a test, as obligations do and the checks of correct code don't.
    fn expects_tests(&self) -> bool {
        true
    }

    /// Returns the number of goals that have a test or a proof.
    fn count_resolved_goals(&self) -> usize;

    /// Returns whether some goal can have no test, but has no proof either.
    fn has_unproved_goals(&self) -> bool;

    /// Queries the solver about each goal to which the encoding of `pass` may add a test or a proof.
    fn solve_goals(&mut self, session: &mut Session<'p>, pass: &SolverPass) -> BoundRequest;

    /// Keeps `test` if it meets an open goal. `replay` is its execution on the original function.
    fn accept_fuzzed_test(&mut self, runner: &mut Runner<'p>, test: TestInput, replay: &Replay);

    /// As [`Self::accept_fuzzed_test`], for a test that added nothing to the fuzzer's coverage.
    fn accept_redundant_test(&mut self, runner: &mut Runner<'p>, test: TestInput, replay: &Replay) {
        self.accept_fuzzed_test(runner, test, replay);
    }

    /// Opens the goals that can have no test without choices, and have no proof. Returns whether any goal is open then, in
    /// which case [`Self::close_goals`] must follow.
    fn reopen_goals(&mut self, _runner: &mut Runner<'p>) -> bool {
        false
    }

    /// Restores the conclusions that [`Self::reopen_goals`] has removed.
    fn close_goals(&mut self, _runner: &mut Runner<'p>) {}

    /// Returns whether [`Self::solve_goals`] supports an encoding with a [prefix](super::encoding::SymbolicEncoding::prefix).
    fn accepts_extensions(&self) -> bool {
        false
    }

    /// Returns the tests so far, which seed the fuzzer.
    fn list_tests(&self) -> &[TestInput] {
        &[]
    }

    fn as_mutation_analysis(&mut self) -> Option<&mut mutation::MutationAnalysis<'p>> {
        None
    }
}

/// The bounds that the open goals need increased, even if the original function doesn't.
#[derive(Clone, Copy, Default)]
pub struct BoundRequest {
    pub needs_unrolling: bool,
    pub needs_steps: bool,
}
