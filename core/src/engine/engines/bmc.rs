//! Bounded model checking with iterative deepening: each iteration doubles the unwinding bound or the step count.

use std::ops::ControlFlow;

use super::{Flow, Task};
use crate::engine::encoding::{EncodingConfig, SymbolicEncoding};
use crate::engine::limitation::Limitation;
use crate::exec::Limit;
use crate::memory_model::ChoiceLevel;

pub const NAME: &str = "bmc";

/// The solver rounds in a complete encoding. Any other encoding gets one, since a deeper one follows.
const COMPLETE_ROUND_COUNT: u32 = 3;
/// An iteration is expensive if it costs more than this for each open goal, and more than `MIN_EXPENSIVE_COST` in all.
const EXPENSIVE_COST_PER_GOAL: u64 = 125_000;
const MIN_EXPENSIVE_COST: u64 = 5_000_000;
/// If both bounds must grow, the unwinding bound grows first, up to this multiple of the step count.
const UNROLL_PER_STEP: u32 = 8;

pub struct BoundedModelChecker {
    config: EncodingConfig,
    /// The deepest bounds whose encoding was small or complete.
    last_small_config: EncodingConfig,
}

/// The result of one iteration, from which the scheduler decides whether to start other engines.
#[derive(Clone, Debug)]
pub struct Iteration {
    pub config: EncodingConfig,
    /// The encoding represents every test, for the original and for the mutants.
    pub is_complete: bool,
    pub needs_unrolling: bool,
    pub needs_steps: bool,
    /// The iteration cost much, or its encoding is large and still truncated.
    pub is_expensive: bool,
    /// The iteration had one step, or resolved at least a quarter of the open goals.
    pub is_productive: bool,
    /// Set in the last iteration: the limit that prevents another.
    pub limitation: Option<Limitation>,
}

impl BoundedModelChecker {
    pub fn new(choice_level: ChoiceLevel) -> Self {
        let config = EncodingConfig::from_choice_level(choice_level);
        Self { config, last_small_config: config }
    }

    /// Solves the open goals at the current bounds, and then increases those bounds if the limits allow it.
    pub fn run_iteration(&mut self, task: &mut Task) -> Flow<Iteration> {
        let config = self.config;
        let limits = task.session.runner.limits;
        let (initial_budget, initial_count) = (task.session.solver.budget.remaining(), task.open_count());
        let select_rounds =
            |encoding: &SymbolicEncoding| 0..if encoding.is_complete() { COMPLETE_ROUND_COUNT } else { 1 };
        let (encoding, request) = task.solve_goals(config, select_rounds)?;
        let cost = initial_budget - task.session.solver.budget.remaining();
        if encoding.term_count < 2 * SymbolicEncoding::LARGE_TERM_COUNT || encoding.is_complete() {
            self.last_small_config = config;
        }

        let reaches_limit =
            |predicate: fn(&Limit) -> bool| encoding.trace.limits.iter().any(|(_, limit)| predicate(limit));
        let needs_unrolling =
            request.needs_unrolling || !encoding.is_fully_unwound && reaches_limit(|limit| *limit == Limit::Unrolling);
        let needs_steps = request.needs_steps || encoding.has_state;
        let has_resources = 2 * encoding.term_count < limits.max_term_count
            && !reaches_limit(Limit::is_resource_limit)
            && !task.session.solver.budget.is_exhausted();
        let can_unroll = needs_unrolling && config.unwinding_bound < limits.max_unwinding_bound;
        let can_add_steps = needs_steps && config.step_count < limits.max_step_count;
        let next_config = increase_bounds(config, can_unroll, can_add_steps).filter(|_| has_resources);
        self.config = next_config.unwrap_or(config);

        let program = task.session.runner.memory_model.program;
        ControlFlow::Continue(Iteration {
            config,
            is_complete: encoding.is_complete() && !needs_unrolling && !needs_steps,
            needs_unrolling,
            needs_steps,
            is_expensive: cost > MIN_EXPENSIVE_COST.max(EXPENSIVE_COST_PER_GOAL * initial_count as u64)
                || encoding.is_large() && !encoding.is_fully_unwound,
            is_productive: config.step_count == 1 || 4 * task.open_count() <= 3 * initial_count,
            limitation: next_config
                .is_none()
                .then(|| Limitation::from_bounds(program, &encoding, needs_unrolling, needs_steps)),
        })
    }

    /// Schedules the deepest small encoding, and the deepest of all, for the solver's expensive rounds.
    pub fn schedule_retries(&self, task: &mut Task) {
        task.retries.push((NAME, self.last_small_config));
        if self.config != self.last_small_config {
            task.retries.push((NAME, self.config));
        }
    }
}

/// Returns `config` with one bound doubled, or `None` if neither can be.
fn increase_bounds(config: EncodingConfig, can_unroll: bool, can_add_steps: bool) -> Option<EncodingConfig> {
    if can_unroll && (!can_add_steps || config.unwinding_bound < UNROLL_PER_STEP * config.step_count) {
        Some(EncodingConfig { unwinding_bound: config.unwinding_bound.saturating_mul(2), ..config })
    } else {
        can_add_steps.then(|| EncodingConfig { step_count: config.step_count.saturating_mul(2), ..config })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_bounds(can_unroll: bool, can_add_steps: bool) -> Vec<(u32, u32)> {
        let configs = std::iter::successors(Some(EncodingConfig::INITIAL), |&config| {
            increase_bounds(config, can_unroll, can_add_steps)
        });
        configs.take(6).map(|config| (config.unwinding_bound, config.step_count)).collect()
    }

    #[test]
    fn only_the_needed_bounds_increase() {
        assert_eq!(list_bounds(false, false), [(2, 1)]);
        assert_eq!(list_bounds(true, false)[5], (64, 1));
        assert_eq!(list_bounds(false, true)[5], (2, 32));
        assert_eq!(list_bounds(true, true), [(2, 1), (4, 1), (8, 1), (8, 2), (16, 2), (16, 4)]);
    }
}
