//! Kills mutants by concolic miters, whose size is that of one test's path, however large the function is.

use std::ops::ControlFlow;

use super::{Continuation, Engine, EngineConstructor, Flow, Task};

pub const ENGINE: EngineConstructor = || Box::new(Propagation);

struct Propagation;

impl Engine for Propagation {
    fn name(&self) -> &'static str {
        "propagation"
    }

    fn follows_choices(&self) -> bool {
        true
    }

    /// Gives each open mutant one attempt in turn, until none has a test left to start from.
    fn resolve_goals(&mut self, task: &mut Task) -> Flow<Continuation> {
        while let Some(indexes) = task.goals.as_mutation_analysis().map(|analysis| analysis.list_propagatable_mutants())
            && !indexes.is_empty()
            && !task.session.solver.budget.is_exhausted()
        {
            for index in indexes {
                if let Some(analysis) = task.goals.as_mutation_analysis()
                    && !task.session.solver.budget.is_exhausted()
                {
                    analysis.solve_concolic_miter(&mut task.session.runner, index, task.choice_level);
                    task.session.charge_replays();
                    task.update_progress()?;
                }
            }
        }
        // The fuzzer follows, and must not be starved by a search that has stalled.
        task.reset_stall_budget();
        ControlFlow::Continue(Continuation::Finished)
    }
}
