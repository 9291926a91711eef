//! Resolves the mutants of a stateful function by reachability on the product of the original and each mutant.

use std::ops::ControlFlow;

use super::{Continuation, Engine, EngineConstructor, Flow, Task};
use crate::engine::goals::GoalSet;
use crate::engine::proof::{ProductResult, explore_product};
use crate::engine::unsat_core::Reason;

pub const ENGINE: EngineConstructor = || Box::new(ProductReachability);

struct ProductReachability;

impl Engine for ProductReachability {
    fn name(&self) -> &'static str {
        "product"
    }

    fn resolve_goals(&mut self, task: &mut Task) -> Flow<Continuation> {
        let Task { session, goals, needs_steps: true, .. } = task else {
            return ControlFlow::Continue(Continuation::Finished);
        };
        let Some(analysis) = goals.as_mutation_analysis() else { return ControlFlow::Continue(Continuation::Finished) };
        // Half of the budget is left for the engines that follow.
        let max_cost = session.solver.budget.get_available() / (2 * analysis.count_open_goals() as u64 + 1);
        for (index, mutant) in analysis.mutants.iter().enumerate() {
            // If the first exploration finds a trap, a second one looks for a kill.
            while analysis.states[index].is_open() {
                let is_trapped = analysis.states[index].is_trapped();
                let span = analysis.create_goal_span(session.runner.memory_model.program, index);
                match session
                    .measure_cost(&span, |session| explore_product(session, &mutant.fault, is_trapped, max_cost))
                {
                    ProductResult::Distinguished(test) => analysis.try_add_test(&mut session.runner, test),
                    ProductResult::Indistinguishable(conclusion) => analysis.states[index].set_conclusion(
                        conclusion,
                        Reason::new("no output differs in any pair of states that the two programs can reach"),
                    ),
                    ProductResult::Unknown => {}
                }
                if analysis.states[index].is_trapped() == is_trapped {
                    break;
                }
            }
        }
        ControlFlow::Continue(Continuation::Resumable)
    }
}
