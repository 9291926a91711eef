//! Measures the coverage of concrete tests.

use fencepost_report::Tier;
use fencepost_solver::domain::Concrete;

use super::guards::Protection;
use super::{Coverage, CoverageGoal, is_pair};
use crate::criteria::{ObligationKind, Role};
use crate::engine::runner::{Replay, Runner};
use crate::engine::shrink::{remove_unneeded_choices, shrink_test, trim_repeated_inputs};
use crate::engine::test_input::TestInput;
use crate::exec::observer::StatementTrace;
use crate::exec::{ExecutionTrace, build_case_condition};

/// The statements of the longest test whose replay is cached.
const MAX_CACHED_STATEMENT_COUNT: usize = 2_000;

/// Which tests [`Coverage::add_test`] keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Retention {
    Always,
    /// Only a test that improves on some goal, and only up to the last step in which it does.
    IfNew,
}

/// How well an evaluation meets an obligation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    None,
    Guard,
    Full,
}

/// The first step in which a test meets the goal at index `goal` with this `strength`.
#[derive(PartialEq, Eq)]
struct Hit {
    goal: usize,
    step: u32,
    strength: Strength,
}

/// An evaluation that meets the goal at index `goal` as a guard, if its condition always protects at this `outcome`.
#[derive(PartialEq, Eq)]
struct PotentialGuard {
    goal: usize,
    step: u32,
    outcome: bool,
}

/// The goals that one test meets.
#[derive(Default, PartialEq, Eq)]
pub struct Measurement {
    hits: Vec<Hit>,
    potential_guards: Vec<PotentialGuard>,
}

impl<'p> Coverage<'p> {
    /// Replays `test`, and adds it to the tests of each goal that it meets.
    pub fn add_test(&mut self, runner: &mut Runner<'p>, mut test: TestInput, retention: Retention) {
        trim_repeated_inputs(runner, &mut test);
        let (index, initial_step_count) = (self.tests.len(), test.step_count);
        let replay = runner.trace_test(&test);
        let measurement =
            if replay.is_valid { self.measure_test(runner, &test, &replay.trace) } else { Measurement::default() };
        if retention == Retention::IfNew {
            let new_hits = measurement.hits.iter().filter(|hit| self.is_improvement(hit));
            let row_steps = self.list_new_rows(&replay.trace).into_values().filter(|_| replay.is_valid);
            let Some(last_step) = new_hits.map(|hit| hit.step).chain(row_steps).max() else { return };
            test.step_count = last_step + 1;
        }
        self.credit_test(index, &measurement, test.step_count);
        if replay.trace.uses_extension {
            self.extension_tests.insert(index);
        }
        if replay.trace.uses_choices {
            self.choice_tests.insert(index);
        }
        if self.records_rows && replay.is_valid {
            self.add_rows(&replay.trace, index, test.step_count);
        }
        if test.step_count == initial_step_count {
            self.cache_replay(index, replay);
        }
        self.tests.push(test);
    }

    /// Adds the test at `index` to the goals that its `measurement` meets in the first `step_count` steps.
    pub(super) fn credit_test(&mut self, index: usize, measurement: &Measurement, step_count: u32) {
        for hit in measurement.hits.iter().filter(|hit| hit.step < step_count) {
            let goal = &mut self.goals[hit.goal];
            let tests = if hit.strength == Strength::Full { &mut goal.tests } else { &mut goal.guard_tests };
            tests.push(index);
            goal.tier.get_or_insert(Tier::Reuse);
        }
        for guard in measurement.potential_guards.iter().filter(|guard| guard.step < step_count) {
            self.goals[guard.goal].undefined_tests.push((index, guard.outcome));
        }
    }

    /// Replaces the test at `index` by `test`, which must have the same [`Measurement`] and the same decision
    /// evaluations in its `replay`.
    pub fn replace_test(&mut self, index: usize, test: TestInput, replay: Replay<StatementTrace>) {
        self.tests[index] = test;
        self.cached_replays.remove(&index);
        self.cache_replay(index, replay);
    }

    fn cache_replay(&mut self, index: usize, mut replay: Replay<StatementTrace>) {
        if replay.is_valid && replay.log.statements.len() <= MAX_CACHED_STATEMENT_COUNT {
            replay.trace.decision_evaluations = Vec::new();
            replay.trace.condition_evaluations = Vec::new();
            self.cached_replays.insert(index, Box::new(replay));
        }
    }

    /// Adds the smallest variant of `test` that improves on the same goals as its `replay` does, if there are any.
    pub(super) fn shrink_and_add_test(&mut self, runner: &mut Runner<'p>, test: TestInput, replay: &Replay) {
        let improvements = self.list_improvements(runner, &test, &replay.trace);
        if improvements.is_empty() {
            return;
        }
        let test = shrink_test(runner, test, |runner, variant| {
            let replay = runner.trace_test(variant);
            replay.is_portable() && {
                let retained = self.list_improvements(runner, variant, &replay.trace);
                improvements.iter().all(|improvement| retained.contains(improvement))
            }
        });
        self.add_test(runner, test, Retention::IfNew);
    }

    /// Returns `test` without the choices that it doesn't need for the goals on which it improves.
    pub(super) fn simplify_choices(&mut self, runner: &mut Runner<'p>, test: TestInput) -> TestInput {
        let mut list_improvements = |runner: &mut Runner<'p>, test: &TestInput| {
            let replay = runner.trace_test(test);
            if replay.is_valid { self.list_improvements(runner, test, &replay.trace) } else { Vec::new() }
        };
        let improvements = list_improvements(runner, &test);
        remove_unneeded_choices(runner, test, |runner, variant| {
            let retained = list_improvements(runner, variant);
            improvements.iter().all(|improvement| retained.contains(improvement))
        })
    }

    /// Returns whether `hit` is stronger than every test that its goal has.
    fn is_improvement(&self, hit: &Hit) -> bool {
        let goal = &self.goals[hit.goal];
        goal.tests.is_empty() && (hit.strength == Strength::Full || goal.guard_tests.is_empty())
    }

    fn list_improvements(
        &mut self,
        runner: &mut Runner<'p>,
        test: &TestInput,
        trace: &ExecutionTrace<i128>,
    ) -> Vec<(usize, Strength)> {
        let hits = self.measure_goals(runner, test, trace, |goal| goal.tests.is_empty()).hits;
        hits.iter().filter(|hit| self.is_improvement(hit)).map(|hit| (hit.goal, hit.strength)).collect()
    }

    /// Returns the goals that `test` meets in `trace`, other than independence pairs.
    pub fn measure_test(
        &mut self,
        runner: &mut Runner<'p>,
        test: &TestInput,
        trace: &ExecutionTrace<i128>,
    ) -> Measurement {
        self.measure_goals(runner, test, trace, |_| true)
    }

    /// As [`Self::measure_test`], for the goals for which `is_selected` holds.
    fn measure_goals(
        &mut self,
        runner: &mut Runner<'p>,
        test: &TestInput,
        trace: &ExecutionTrace<i128>,
        is_selected: fn(&CoverageGoal) -> bool,
    ) -> Measurement {
        let mut measurement = Measurement::default();
        // A goal that has the highest strength is skipped.
        let get_initial_strength = |goal| if is_selected(goal) { Strength::None } else { Strength::Full };
        let mut best_strengths = Vec::from_iter(self.goals.iter().map(get_initial_strength));
        for (evaluation_index, evaluation) in trace.decision_evaluations.iter().enumerate() {
            let Some(decision) = self.find_decision_index(evaluation) else { continue };
            let conditions = &trace.condition_evaluations[evaluation.condition_range.clone()];
            for &goal in &self.goals_by_decision[decision] {
                let kind = self.goals[goal].kind;
                if best_strengths[goal] == Strength::Full || is_pair(kind) {
                    continue;
                }
                let met = kind.build_coverage_condition(&mut Concrete, self.sites, evaluation, conditions);
                let Some(met) = met.filter(|met| met.has_value == 1) else { continue };
                self.goals[goal].is_value_reached = true;
                let mut strength = match (met.has_role, met.is_guard) {
                    (0, 0) => Strength::None,
                    (0, _) => Strength::Guard,
                    _ => Strength::Full,
                };
                if let ObligationKind::Value { condition, role: Role::Decisive, .. }
                | ObligationKind::Point { condition, role: Role::Decisive, .. } = kind
                {
                    let protection = &mut self.protections[condition][met.condition_value as usize];
                    let potential_guards = &mut measurement.potential_guards;
                    match *protection {
                        _ if met.is_negation_undefined == 0 => *protection = Protection::NotAlways,
                        Protection::Always => strength = strength.max(Strength::Guard),
                        Protection::Unknown
                            if self.negation_selector.is_none()
                                && potential_guards.iter().all(|guard| guard.goal != goal) =>
                        {
                            potential_guards.push(PotentialGuard {
                                goal,
                                step: evaluation.step,
                                outcome: met.condition_value == 1,
                            });
                        }
                        _ => {}
                    }
                }
                if strength <= best_strengths[goal] {
                    continue;
                }
                let step = match self.negation_selector {
                    Some(selector) => self.find_observing_step(runner, test, trace, kind, evaluation_index, selector),
                    None => Some(evaluation.step),
                };
                if let Some(step) = step {
                    best_strengths[goal] = strength;
                    measurement.hits.push(Hit { goal, step, strength });
                }
            }
        }
        for evaluation in &trace.switch_evaluations {
            let Some(goals) = self.goals_by_switch.get(&(evaluation.function, evaluation.expr)) else { continue };
            let cases = self.sites.switches[goals.switch].cases;
            let case = cases.iter().position(|case| build_case_condition(&mut Concrete, case, evaluation.value) == 1);
            if let Some(&goal) = goals.by_case.get(&case).filter(|&&goal| best_strengths[goal] < Strength::Full) {
                best_strengths[goal] = Strength::Full;
                measurement.hits.push(Hit { goal, step: evaluation.step, strength: Strength::Full });
            }
        }
        for execution in &trace.statement_executions {
            let goal = self.goals_by_statement.get(&(execution.function, execution.index));
            if let Some(&goal) = goal.filter(|&&goal| best_strengths[goal] < Strength::Full) {
                best_strengths[goal] = Strength::Full;
                measurement.hits.push(Hit { goal, step: execution.step, strength: Strength::Full });
            }
        }
        measurement
    }
}
