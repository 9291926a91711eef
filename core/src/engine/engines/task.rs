//! What an engine operates on: one goal set, with the accounting of progress that limits its budget.

use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use fencepost_solver::Reserve;
use tracing::field::Empty;

use crate::engine::encoding::{EncodingConfig, SolverPass, SymbolicEncoding};
use crate::engine::goals::{BoundRequest, GoalSet};
use crate::engine::session::Session;
use crate::memory_model::ChoiceLevel;

/// The last level of choices seldom resolves a goal, and so gets this fraction of the stall budget.
const UNRELATED_STALL_DIVISOR: u64 = 2;
/// The same, in addition, for mutants at any level of choices. The search for obligations has tried most choices already.
const MUTANT_CHOICE_STALL_DIVISOR: u64 = 3;
/// The same once all open goals are met, and only better tests are sought.
const MET_STALL_DIVISOR: u64 = 16;
/// While one in `UNMET_SHARE_DIVISOR` goals is unmet, one more test is likely to meet many, as in a parser that has
/// accepted no input yet. The stall budget without choices is then multiplied by `UNMET_STALL_FACTOR`.
const UNMET_SHARE_DIVISOR: usize = 4;
const UNMET_STALL_FACTOR: u64 = 3;
/// The stall budget is multiplied by this once an encoding is exact, since the solver alone can then resolve every goal.
const EXACT_STALL_FACTOR: u64 = 7;

/// The goal set has no open goal left.
pub struct AllResolved;

pub type Flow<T = ()> = ControlFlow<AllResolved, T>;

pub struct Task<'a, 'p> {
    pub session: &'a mut Session<'p>,
    pub goals: &'a mut dyn GoalSet<'p>,
    pub choice_level: ChoiceLevel,
    /// The open goals may depend on tests with more steps than bounded model checking has tried.
    pub needs_steps: bool,
    /// The open goals have been solved in the encoding of single statements.
    pub has_solved_single_statements: bool,
    /// The fuzzer has started from plausible configurations, which is the likeliest way to meet many goals at once.
    pub has_tried_configurations: bool,
    /// The search for tests with choices has taken place.
    pub has_searched_choices: bool,
    /// The encodings to solve again with more expensive rounds, each with the name of its engine.
    pub retries: Vec<(&'static str, EncodingConfig)>,
    /// The budget that is reserved for later goal sets.
    outer_reserve: Reserve,
    /// The number of open goals at the last call of [`Self::update_progress`].
    open_count: usize,
    has_exact_encoding: bool,
}

impl<'a, 'p> Task<'a, 'p> {
    pub fn new(session: &'a mut Session<'p>, goals: &'a mut dyn GoalSet<'p>, choice_level: ChoiceLevel) -> Self {
        let outer_reserve = session.solver.budget.get_reserve();
        let open_count = usize::MAX;
        Self {
            session,
            goals,
            choice_level,
            needs_steps: false,
            has_solved_single_statements: false,
            has_tried_configurations: false,
            has_searched_choices: false,
            retries: Vec::new(),
            outer_reserve,
            open_count,
            has_exact_encoding: false,
        }
    }

    pub fn open_count(&self) -> usize {
        self.open_count
    }

    /// Returns the encoding for `config`, or the cheapest one if the analysis is cancelled.
    pub fn encode_function(&mut self, config: EncodingConfig) -> Rc<SymbolicEncoding> {
        let is_cancelled = self.session.solver.budget.is_cancelled();
        self.session.encode_function(if is_cancelled { EncodingConfig::INITIAL } else { config })
    }

    /// Solves the open goals in the encoding for `config`, in the rounds that `select_rounds` returns for it.
    pub fn solve_goals(
        &mut self,
        config: EncodingConfig,
        select_rounds: impl Fn(&SymbolicEncoding) -> Range<u32>,
    ) -> Flow<(Rc<SymbolicEncoding>, BoundRequest)> {
        let encoding = self.encode_function(config);
        if encoding.is_exact() && !std::mem::replace(&mut self.has_exact_encoding, true) {
            self.reset_stall_budget();
        }
        _ = self.update_progress();
        let pass = SolverPass { rounds: select_rounds(&encoding), encoding };
        if !pass.encoding.is_exhaustive() && pass.rounds.start == 0 && self.goals.expects_tests() {
            // Such an encoding proves nothing, and other engines need the budget if it yields no test either.
            self.session.solver.budget.limit_stall_cost(self.session.runner.limits.stall_budget);
        }
        let request = self.goals.solve_goals(self.session, &pass);
        self.session.solver.budget.limit_stall_cost(u64::MAX);
        tracing::debug!(?config, rounds = ?pass.rounds, terms = pass.encoding.term_count, open = self.goals.count_open_goals(), "solved");
        self.update_progress()?;
        ControlFlow::Continue((pass.encoding, request))
    }

    /// As [`Self::solve_goals`], with these `rounds` and at most `max_cost`.
    pub fn solve_goals_within(&mut self, config: EncodingConfig, rounds: Range<u32>, max_cost: u64) -> Flow {
        let pass = SolverPass { rounds, encoding: self.encode_function(config) };
        let reserve = self.session.solver.budget.limit_available(max_cost);
        self.goals.solve_goals(self.session, &pass);
        self.session.solver.budget.restore_reserve(reserve);
        self.update_progress()
    }

    /// Counts the open goals, and resets the stall budget if there are fewer than before.
    pub fn update_progress(&mut self) -> Flow {
        let previous_count = std::mem::replace(&mut self.open_count, self.goals.count_open_goals());
        if self.open_count < previous_count {
            self.reset_stall_budget();
        }
        if self.open_count == 0 { ControlFlow::Break(AllResolved) } else { ControlFlow::Continue(()) }
    }

    /// Limits the cost that may be spent before another goal is resolved.
    pub fn reset_stall_budget(&mut self) {
        self.restore_outer_reserve();
        let stall_budget = self.compute_stall_budget();
        self.session.solver.budget.limit_available(stall_budget);
    }

    pub fn has_many_unmet_goals(&self) -> bool {
        let unmet_count = self.goals.count_unmet_goals();
        UNMET_SHARE_DIVISOR * unmet_count >= unmet_count + self.goals.count_resolved_goals()
    }

    fn compute_stall_budget(&mut self) -> u64 {
        let (limits, unmet_count) = (self.session.runner.limits, self.goals.count_unmet_goals());
        let budget = limits.stall_budget.saturating_add(limits.budget_per_goal.saturating_mul(self.open_count as u64));
        let choice_divisor = if self.goals.as_mutation_analysis().is_some() { MUTANT_CHOICE_STALL_DIVISOR } else { 1 };
        let budget = budget.saturating_mul(if self.has_exact_encoding { EXACT_STALL_FACTOR } else { 1 });
        match self.choice_level {
            _ if unmet_count == 0 => budget / MET_STALL_DIVISOR,
            _ if self.has_exact_encoding => budget,
            ChoiceLevel::Plain if self.has_many_unmet_goals() && !self.has_tried_configurations => {
                budget.saturating_mul(UNMET_STALL_FACTOR)
            }
            ChoiceLevel::Plain => budget,
            ChoiceLevel::Related => budget / choice_divisor,
            ChoiceLevel::Unrelated => budget / choice_divisor / UNRELATED_STALL_DIVISOR,
        }
    }

    pub fn restore_outer_reserve(&mut self) {
        self.session.solver.budget.restore_reserve(self.outer_reserve);
    }

    /// Calls `action` in a tracing span for the engine `name`, which records its cost and the goals that it resolved.
    pub fn measure_engine<R>(&mut self, name: &'static str, action: impl FnOnce(&mut Self) -> R) -> R {
        let span = tracing::info_span!("engine", name, cost = Empty, resolved = Empty);
        if span.is_disabled() {
            return action(self);
        }
        let (initial_cost, initial_count) = (self.session.get_total_cost(), self.goals.count_resolved_goals());
        let result = span.in_scope(|| action(self));
        span.record("cost", self.session.get_total_cost() - initial_cost);
        span.record("resolved", self.goals.count_resolved_goals().saturating_sub(initial_count));
        result
    }
}
