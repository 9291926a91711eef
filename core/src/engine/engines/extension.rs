//! Reaches deep states by extending tests one step at a time. From each distinct state in which a test ends, the solver
//! seeks one more step that meets an open obligation. The earlier steps are concrete, so the cost doesn't grow with depth.

use std::ops::ControlFlow;
use std::rc::Rc;

use fencepost_solver::domain::Domain;
use rustc_hash::FxHashSet;

use super::{Continuation, Engine, EngineConstructor, Flow, Task};
use crate::engine::encoding::SolverPass;
use crate::engine::runner::Runner;
use crate::engine::test_input::TestInput;
use crate::memory_model::Location;

pub const ENGINE: EngineConstructor = || Box::new(StepExtension::default());

#[derive(Default)]
struct StepExtension {
    /// The number of the goal set's tests that have been considered.
    visited_test_count: usize,
    extended_states: FxHashSet<Vec<(Location, i128)>>,
}

impl Engine for StepExtension {
    fn name(&self) -> &'static str {
        "extension"
    }

    fn start_stage(&mut self, _: &mut Task) {
        *self = Self::default();
    }

    fn resolve_goals(&mut self, task: &mut Task) -> Flow<Continuation> {
        if !task.needs_steps || !task.goals.accepts_extensions() {
            return ControlFlow::Continue(Continuation::Finished);
        }
        while let Some(test) = task.goals.list_tests().get(self.visited_test_count).cloned()
            && !task.session.solver.budget.is_exhausted()
        {
            self.visited_test_count += 1;
            if self.visit_end_state(&mut task.session.runner, &test) {
                let term_count = task.session.terms.count_terms();
                if let Some(encoding) = task.session.encode_next_step(&test) {
                    task.goals.solve_goals(task.session, &SolverPass { encoding: Rc::new(encoding), rounds: 0..1 });
                }
                task.session.truncate_terms(term_count);
                task.update_progress()?;
            }
        }
        // The fuzzer follows, and must not be starved by a search that has stalled.
        task.reset_stall_budget();
        ControlFlow::Continue(Continuation::Resumable)
    }
}

impl StepExtension {
    /// Returns whether `test` can be extended, and ends in a state from which no test has been.
    fn visit_end_state(&mut self, runner: &mut Runner, test: &TestInput) -> bool {
        if test.is_user_supplied || test.step_count >= runner.limits.max_fuzzed_step_count {
            return false;
        }
        let replay = runner.run_test(test);
        let end_state = replay.trace.end_states.last().filter(|_| replay.is_portable() && !replay.trace.uses_choices);
        end_state.is_some_and(|state| self.extended_states.insert(state.list_persistent_values(&runner.memory_model)))
    }
}
