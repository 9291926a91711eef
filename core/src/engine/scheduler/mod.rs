//! The order in which engines are applied to a goal set.
//!
//! 1. Bounded model checking runs with increasing bounds and the solver's cheap rounds.
//! 2. Before a large first iteration, and after each iteration, each of the [`STAGES`] whose trigger is met runs, at most once.
//! 3. When the bounds reach a limit, the encodings that the engines chose are solved again with expensive rounds.
//! 4. Each engine may then try to prove the goals that can have no test.
//! 5. For the goals that have neither a test nor a proof, steps 1 to 3 are repeated at each level of choices, with the
//!    engines that find tests. In a large function with many unmet goals, this directly follows the fuzzer.
//!
//! Each step ends as soon as no goal is open.

use std::ops::{ControlFlow, Range};

use fencepost_report::Cause;

use super::encoding::EncodingConfig;
use super::engines::bmc::{self, BoundedModelChecker, Iteration};
use super::engines::{
    Continuation, Engine, EngineConstructor, Flow, Task, extension, fuzzer, havoc, induction, product, propagation,
};
use super::goals::GoalSet;
use super::limitation::Limitation;
use super::session::Session;
use super::test_input::TestInput;
use crate::memory_model::ChoiceLevel;

const STAGES: [Stage; 5] = [
    Stage {
        engines: &[havoc::ENGINE, induction::ENGINE],
        trigger: Trigger {
            min_unwinding_bound: 8,
            min_step_count: 2,
            if_only_steps_are_needed: StepPolicy::StartAtOnce,
            is_met_if_complete: false,
            precedes_large_encoding: false,
        },
        repetition: Repetition::Once,
        may_search_choices: false,
    },
    Stage {
        engines: &[havoc::LOCAL_ENGINE, propagation::ENGINE],
        trigger: Trigger { is_met_if_complete: true, precedes_large_encoding: true, ..LATE_TRIGGER },
        repetition: Repetition::Once,
        may_search_choices: false,
    },
    Stage {
        engines: &[fuzzer::CONFIGURED_ENGINE],
        trigger: LATE_TRIGGER,
        repetition: Repetition::Once,
        may_search_choices: false,
    },
    Stage {
        engines: &[product::ENGINE, extension::ENGINE, propagation::ENGINE, fuzzer::ENGINE],
        trigger: LATE_TRIGGER,
        repetition: Repetition::WhileProductive,
        may_search_choices: true,
    },
    Stage {
        engines: &[propagation::ENGINE, havoc::DEFERRED_ENGINE],
        trigger: LATE_TRIGGER,
        repetition: Repetition::Once,
        may_search_choices: false,
    },
];
const LATE_TRIGGER: Trigger = Trigger {
    min_unwinding_bound: 32,
    min_step_count: 8,
    if_only_steps_are_needed: StepPolicy::WaitWhileProductive,
    is_met_if_complete: false,
    precedes_large_encoding: false,
};

/// The solver rounds in which an exact encoding is retried. Bounded model checking has run the earlier ones.
const EXACT_RETRY_ROUNDS: Range<u32> = 3..7;
/// The same for any other encoding, where the most expensive rounds seldom resolve a goal.
const INEXACT_RETRY_ROUNDS: Range<u32> = 1..4;

/// Only the fuzzer makes choices in a function whose initial encoding has more terms.
const MAX_CHOICE_TERM_COUNT: usize = 30_000;

/// An early search with choices leaves this multiple of the havoc budget to the engines after it.
const RESERVED_HAVOC_BUDGET_COUNT: u64 = 3;

/// Engines that start together.
struct Stage {
    engines: &'static [EngineConstructor],
    trigger: Trigger,
    repetition: Repetition,
    /// [`Scheduler::search_choices_early`] follows the stage.
    may_search_choices: bool,
}

/// A stage starts when bounded model checking reaches one of these bounds, becomes expensive or ends.
struct Trigger {
    min_unwinding_bound: u32,
    min_step_count: u32,
    if_only_steps_are_needed: StepPolicy,
    /// The stage also starts if the encoding is complete, but the solver's cheap rounds have left goals open.
    is_met_if_complete: bool,
    /// The stage starts before bounded model checking if the initial encoding is large.
    precedes_large_encoding: bool,
}

/// When a stage starts if no loop needs more unrolling.
enum StepPolicy {
    StartAtOnce,
    /// More steps cost less than the stage does, for as long as they resolve many goals.
    WaitWhileProductive,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Repetition {
    Once,
    /// The stage runs again, with a new stall budget, if it resolved a goal and some engine is resumable.
    WhileProductive,
}

impl Trigger {
    fn is_met(&self, iteration: &Iteration) -> bool {
        let is_due = iteration.is_expensive
            || iteration.config.unwinding_bound >= self.min_unwinding_bound
            || iteration.config.step_count >= self.min_step_count;
        match self.if_only_steps_are_needed {
            _ if iteration.is_complete => self.is_met_if_complete,
            _ if iteration.limitation.is_some() => true,
            _ if iteration.needs_unrolling => is_due,
            StepPolicy::StartAtOnce => true,
            StepPolicy::WaitWhileProductive => is_due && !iteration.is_productive,
        }
    }
}

/// The engines of one function's analysis, by stage.
pub struct Scheduler {
    engines: [Vec<Box<dyn Engine>>; STAGES.len()],
}

impl Scheduler {
    pub fn new() -> Self {
        Self { engines: STAGES.map(|stage| stage.engines.iter().map(|create_engine| create_engine()).collect()) }
    }

    /// Resolves the open `goals`. Returns the reason for those that stay open.
    pub fn resolve_goals<'p>(&mut self, session: &mut Session<'p>, goals: &mut dyn GoalSet<'p>) -> Limitation {
        if goals.count_open_goals() == 0 && !goals.has_unproved_goals() {
            return Limitation::default();
        }
        let mut task = Task::new(session, goals, ChoiceLevel::Plain);
        let mut limitation = Limitation::default();
        if !task.session.solver.budget.is_cancelled() {
            limitation = self.run_engines(&mut task).continue_value().unwrap_or_default();
        }
        for engine in self.engines.iter_mut().flatten() {
            task.measure_engine(engine.name(), |task| engine.finish_goal_set(task));
        }
        task.restore_outer_reserve();
        if !task.has_searched_choices && !session.solver.budget.is_cancelled() {
            self.search_with_choices(session, goals, 0, 0);
        }
        if session.solver.budget.is_cancelled() {
            return Limitation::new(Cause::Interrupted, "the run was interrupted");
        }
        limitation
    }

    /// Seeks tests that make choices for the unresolved `goals`. This has a budget of its own, and may then spend
    /// `extra_budget` of the function's. It leaves `reserved_cost` of the session's spare cost to later engines.
    fn search_with_choices<'p>(
        &mut self,
        session: &mut Session<'p>,
        goals: &mut dyn GoalSet<'p>,
        extra_budget: u64,
        reserved_cost: u64,
    ) {
        let open_count = goals.count_open_goals();
        if !goals.reopen_goals(&mut session.runner) {
            return;
        }
        let limits = session.runner.limits;
        let initial = session.encode_function(EncodingConfig::INITIAL);
        let mut is_encodable = initial.term_count < MAX_CHOICE_TERM_COUNT && !session.has_reached_statement_limit;
        // A goal that has no plain test may need a choice which only a longer run registers.
        let mut needs_choices = goals.count_open_goals() > open_count;
        let goal_budget = limits.budget_per_goal.saturating_mul(goals.count_open_goals() as u64);
        let max_cost = session.get_spare_cost().saturating_sub(reserved_cost);
        let choice_budget = max_cost.min(limits.choice_budget + goal_budget.min(limits.choice_budget) + extra_budget);
        let budget = &mut session.solver.budget;
        let (remaining, reserve) = (budget.remaining(), budget.get_reserve());
        budget.set_remaining(choice_budget);
        budget.release_reserve();
        let mut searched_revision = 0;
        for level in [ChoiceLevel::Related, ChoiceLevel::Unrelated] {
            if goals.count_open_goals() == 0 || session.solver.budget.is_exhausted() {
                break;
            }
            if level == ChoiceLevel::Unrelated {
                session.runner.memory_model.register_setup_functions();
            }
            let mut task = Task::new(session, goals, level);
            task.reset_stall_budget();
            is_encodable = task.measure_engine("discovery", |task| discover_choices(task, is_encodable));
            let revision = task.session.runner.memory_model.choices.revision;
            if !is_encodable {
                // Without an encoding, only the fuzzer registers the choices that make an invalid run valid.
                _ = self.run_stages(&mut task);
            } else if std::mem::take(&mut needs_choices) || revision > searched_revision {
                _ = self.run_engines(&mut task);
                searched_revision = task.session.runner.memory_model.choices.revision;
            }
            task.restore_outer_reserve();
        }
        goals.close_goals(&mut session.runner);
        if std::mem::take(&mut session.runner.memory_model.observations.inputs_changed) {
            session.encodings.clear();
        }
        session.charge_replays();
        let budget = &mut session.solver.budget;
        budget.set_remaining(remaining - extra_budget.saturating_sub(budget.remaining()));
        budget.restore_reserve(reserve);
    }

    /// Searches with choices at once if the fuzzer has left many goals of a large function unmet. Those are likely to need
    /// a choice, and are expensive for the havoc engine, which can't prove them.
    fn search_choices_early(&mut self, task: &mut Task) -> Flow {
        let is_large = task.session.encodings.iter().any(|encoding| encoding.is_large());
        if task.choice_level == ChoiceLevel::Plain && is_large && task.has_many_unmet_goals() {
            task.has_searched_choices = true;
            task.restore_outer_reserve();
            let proof_budget = RESERVED_HAVOC_BUDGET_COUNT * task.session.runner.limits.havoc_budget;
            let extra_budget = task.session.solver.budget.get_available().saturating_sub(proof_budget);
            self.search_with_choices(task.session, task.goals, extra_budget, proof_budget);
            task.reset_stall_budget();
        }
        task.update_progress()
    }

    /// Runs every stage, without bounded model checking.
    fn run_stages(&mut self, task: &mut Task) -> Flow {
        task.update_progress()?;
        STAGES.iter().zip(&mut self.engines).try_for_each(|(stage, engines)| run_stage(task, engines, stage.repetition))
    }

    fn run_engines(&mut self, task: &mut Task) -> Flow<Limitation> {
        let mut checker = BoundedModelChecker::new(task.choice_level);
        let mut has_started = [false; STAGES.len()];
        task.update_progress()?;
        let is_large = task.session.has_large_encoding(EncodingConfig::from_choice_level(task.choice_level));
        for (index, stage) in
            STAGES.iter().enumerate().filter(|(_, stage)| is_large && stage.trigger.precedes_large_encoding)
        {
            has_started[index] = true;
            run_stage(task, &mut self.engines[index], stage.repetition)?;
        }
        loop {
            let iteration = task.measure_engine(bmc::NAME, |task| checker.run_iteration(task))?;
            task.needs_steps = iteration.needs_steps;
            for (index, stage) in STAGES.iter().enumerate() {
                if !has_started[index] && stage.trigger.is_met(&iteration) {
                    has_started[index] = true;
                    run_stage(task, &mut self.engines[index], stage.repetition)?;
                    if stage.may_search_choices {
                        self.search_choices_early(task)?;
                    }
                }
            }
            if let Some(limitation) = iteration.limitation {
                if task.choice_level == ChoiceLevel::Plain || iteration.is_complete {
                    checker.schedule_retries(task);
                }
                retry_encodings(task)?;
                return ControlFlow::Continue(limitation);
            }
        }
    }
}

/// Registers the choices that would affect the tests of `task` and, if `is_encodable`, its initial encoding. Returns whether
/// that encoding is small enough to solve. Otherwise its cost is refunded, which leaves the budget to the fuzzer.
fn discover_choices(Task { session, goals, choice_level, .. }: &mut Task, is_encodable: bool) -> bool {
    for test in goals.list_tests().iter().chain([&TestInput::default()]) {
        session.runner.discover_choices(test, *choice_level, u64::MAX);
    }
    if !is_encodable {
        return false;
    }
    let remaining = session.solver.budget.remaining();
    let is_small = session.encode_function(EncodingConfig::from_choice_level(*choice_level)).term_count
        < 2 * MAX_CHOICE_TERM_COUNT;
    if !is_small {
        session.solver.budget.set_remaining(remaining);
    }
    is_small
}

fn run_stage(task: &mut Task, engines: &mut [Box<dyn Engine>], repetition: Repetition) -> Flow {
    let is_plain = task.choice_level == ChoiceLevel::Plain;
    let mut engines = Vec::from_iter(engines.iter_mut().filter(|engine| is_plain || engine.follows_choices()));
    engines.iter_mut().for_each(|engine| engine.start_stage(task));
    task.reset_stall_budget();
    loop {
        let (initial_count, mut is_resumable) = (task.open_count(), false);
        for engine in &mut engines {
            let continuation = task.measure_engine(engine.name(), |task| engine.resolve_goals(task))?;
            is_resumable |= continuation == Continuation::Resumable;
        }
        task.update_progress()?;
        if repetition == Repetition::Once {
            return ControlFlow::Continue(());
        }
        task.reset_stall_budget();
        if !is_resumable || task.open_count() == initial_count {
            return ControlFlow::Continue(());
        }
    }
}

/// Solves the open goals in each encoding of `task.retries`, one round at a time.
fn retry_encodings(task: &mut Task) -> Flow {
    // The budget that was added for a large number of goals is not for the few hard ones among them.
    let limits = task.session.runner.limits;
    let budget = &mut task.session.solver.budget;
    budget.set_remaining(budget.remaining().min(limits.budget));
    task.reset_stall_budget();
    for round in INEXACT_RETRY_ROUNDS.start..EXACT_RETRY_ROUNDS.end + limits.extra_round_count {
        for (name, config) in task.retries.clone() {
            task.measure_engine(name, |task| {
                let is_exact = !config.is_abstract() && task.session.encode_function(config).is_complete();
                // The most expensive rounds are not worth a better test for a goal that is met.
                let rounds = if is_exact && task.goals.count_unmet_goals() > 0 {
                    EXACT_RETRY_ROUNDS
                } else {
                    INEXACT_RETRY_ROUNDS
                };
                let is_due = (rounds.start..rounds.end + limits.extra_round_count).contains(&round);
                if !is_due || task.session.solver.budget.is_exhausted() {
                    ControlFlow::Continue(())
                } else if config.is_havoc() {
                    task.solve_goals_within(config, round..round + 1, limits.havoc_budget)
                } else {
                    task.solve_goals(config, |_| round..round + 1).map_continue(drop)
                }
            })?;
        }
    }
    ControlFlow::Continue(())
}

#[cfg(test)]
mod tests;
