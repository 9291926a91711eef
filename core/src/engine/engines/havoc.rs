//! Proofs in the havoc model, where memory is arbitrary and deep calls are skipped. They depend on no simplification of
//! the environment, and their encodings stay small.

use std::ops::ControlFlow;

use super::{Continuation, Engine, EngineConstructor, Flow, Task, induction};
use crate::engine::encoding::{AbstractionLevel, EncodingConfig, SolverPass};
use crate::ir::find_reachable_definitions;

pub const ENGINE: EngineConstructor = || Box::new(Havoc { is_deferred: false });
/// Has the encodings of whole calls, if the function is large. It runs after the fuzzer has removed the feasible goals,
/// on each of which those encodings are expensive.
pub const DEFERRED_ENGINE: EngineConstructor = || Box::new(Havoc { is_deferred: true });
/// Proves mutants equivalent within their statement, in a function that hasn't needed the havoc model.
pub const LOCAL_ENGINE: EngineConstructor = || Box::new(LocalEquivalence);

const LOCAL_CONFIG: EncodingConfig = EncodingConfig::from_level(AbstractionLevel::SingleStatement);
/// The depth to which the most precise encoding executes calls.
const MAX_CALL_DEPTH: usize = 2;
/// The solver rounds for a goal that can have no test, unless the encoding is large.
const FINAL_ROUND_COUNT: u32 = 3;
/// The solver rounds for a goal that the fuzzer has left open.
const DEFERRED_ROUND_COUNT: u32 = 2;

struct Havoc {
    is_deferred: bool,
}

impl Engine for Havoc {
    fn name(&self) -> &'static str {
        "havoc"
    }

    /// Runs only if the inductive encoding, which is more precise, is large or truncated.
    fn resolve_goals(&mut self, task: &mut Task) -> Flow<Continuation> {
        let inductive = induction::encode_function(task);
        let is_large = inductive.as_ref().is_none_or(|encoding| encoding.is_large());
        if !is_large && inductive.is_some_and(|encoding| encoding.trace.truncations.is_empty()) {
            return ControlFlow::Continue(Continuation::Finished);
        }
        for config in list_configs(task) {
            if self.is_deferred != (is_large && !config.is_single_statement())
                || config.is_single_statement() && task.has_solved_single_statements
            {
                continue;
            } else if config.is_single_statement() {
                task.has_solved_single_statements = true;
            } else {
                task.retries.push((self.name(), config));
            }
            task.reset_stall_budget();
            let encoding = task.encode_function(config);
            task.reset_stall_budget();
            let rounds = if self.is_deferred { 0..DEFERRED_ROUND_COUNT } else { induction::select_rounds(&encoding) };
            task.solve_goals_within(config, rounds, task.session.runner.limits.havoc_budget)?;
        }
        ControlFlow::Continue(Continuation::Finished)
    }

    /// Tries to prove the goals that can have no test, but whose proof a simplification prevented.
    fn finish_goal_set(&mut self, task: &mut Task) {
        if self.is_deferred || !task.goals.has_unproved_goals() {
            return;
        }
        for config in list_configs(task) {
            let Task { session, goals, .. } = task;
            if !goals.has_unproved_goals() || session.solver.budget.is_cancelled() {
                return;
            }
            let remaining = session.solver.budget.remaining();
            session.solver.budget.set_remaining(session.runner.limits.havoc_budget);
            session.solver.budget.release_reserve();
            let encoding = session.encode_function(config);
            let rounds = 0..if encoding.is_large() { 1 } else { FINAL_ROUND_COUNT };
            goals.solve_goals(session, &SolverPass { encoding, rounds });
            session.solver.budget.set_remaining(remaining);
        }
    }
}

struct LocalEquivalence;

impl Engine for LocalEquivalence {
    fn name(&self) -> &'static str {
        "havoc"
    }

    fn resolve_goals(&mut self, task: &mut Task) -> Flow<Continuation> {
        if !task.has_solved_single_statements && task.goals.as_mutation_analysis().is_some() {
            task.has_solved_single_statements = true;
            task.solve_goals_within(LOCAL_CONFIG, 0..DEFERRED_ROUND_COUNT, task.session.runner.limits.havoc_budget)?;
        }
        ControlFlow::Continue(Continuation::Finished)
    }
}

/// Returns the havoc encodings of the function, from the coarsest to the most precise.
fn list_configs(task: &Task) -> Vec<EncodingConfig> {
    let memory_model = &task.session.runner.memory_model;
    let mut levels = vec![AbstractionLevel::SingleStatement, AbstractionLevel::Havoc { call_depth: 0 }];
    if find_reachable_definitions(memory_model.program, memory_model.entry).len() > 1 {
        levels.push(AbstractionLevel::Havoc { call_depth: MAX_CALL_DEPTH });
    }
    levels.into_iter().map(EncodingConfig::from_level).collect()
}
