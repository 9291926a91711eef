//! The portfolio: schedules the decision procedures in rounds with geometrically increasing cost limits, and accounts
//! for their costs. The crate documentation describes the schedule.

mod linear;
mod merge;
mod round;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::ops::Range;

use crate::bitblast::{BitBlaster, CostLimits};
use crate::domain::Assignment;
use crate::local_search::LocalSearch;
use crate::term::{Cone, Term, TermStore};
use crate::{Budget, IntervalSolver, Random, SolveResult, SolveStatus, saturation};
use round::Round;

/// The budget units that are charged for one unit of [`IntervalSolver::cost`].
const INTERVAL_COST_WEIGHT: u64 = 2;
/// The increase of the interval solver's cost limit for each node of the cone.
const INTERVAL_COST_LIMIT_PER_NODE: u64 = 12;
/// An interval solver that was built for fewer goals than this is never rebuilt.
const MIN_GOAL_COUNT_FOR_REBUILD: usize = 8;
/// An interval solver is rebuilt once the pending goals fall to this fraction of the goals that it was built for.
const REBUILD_FRACTION: Fraction = Fraction { numerator: 2, denominator: 3 };

/// The cost limit for packing one more goal into an assignment, excluding the increase for the size of the cone.
const BASE_PACKING_COST_LIMIT: u64 = 400;
/// The packing cost limit increases by one unit for this many nodes of the cone.
const NODES_PER_PACKING_COST_UNIT: u64 = 16;
/// Packing of a goal stops once its failed attempts have cost this multiple of the packing cost limit.
const MAX_FAILED_PACKING_COST_FACTOR: u64 = 4;

/// Bit-blasting is delayed by one round for this many points of [`PortfolioSolver::interval_score`].
const SCORE_PER_DELAY_ROUND: i64 = 3;
/// The decrease of [`PortfolioSolver::interval_score`] for each goal that bit-blasting resolves.
const BIT_BLASTING_SCORE_PENALTY: i64 = 2;
/// The maximum number of rounds by which bit-blasting is delayed.
const MAX_BIT_BLASTING_DELAY: i64 = 4;
/// The bit-blaster is discarded once it has encoded this multiple of the node count of the current cone.
const MAX_ENCODED_NODE_FACTOR: usize = 3;

/// The capacity of the model cache. The older half is evicted when the cache is full.
const MAX_CACHED_MODEL_COUNT: usize = 256;
const LOCAL_SEARCH_SEED: u64 = 1;

/// A decision procedure of the portfolio.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Procedure {
    /// Constant folding, or equality saturation.
    Rewriting,
    LocalSearch,
    Interval,
    BitBlasting,
}

impl Procedure {
    pub const ALL: [Self; 4] = [Self::Rewriting, Self::LocalSearch, Self::Interval, Self::BitBlasting];
}

/// Runs the decision procedures on goals, and retains their state between queries.
pub struct PortfolioSolver<'c> {
    pub budget: Budget<'c>,
    /// Disables all other procedures. Syntactically false goals are still reported.
    pub only_procedure: Option<Procedure>,
    /// Produces a separate assignment for each goal, as conventional test generators do.
    pub disable_packing: bool,
    /// Passes the goals that the interval solver leaves open to the linear solver.
    pub enables_linear_solver: bool,
    /// Skips equality saturation, which only proves goals unsatisfiable.
    pub(crate) disable_saturation: bool,
    /// Previous satisfying assignments, which are the starting points of local search.
    model_cache: Vec<Assignment>,
    bit_blaster: Option<BitBlaster>,
    /// The number of goals that the interval solver resolved after round 0, minus [`BIT_BLASTING_SCORE_PENALTY`] for
    /// each goal that bit-blasting resolved.
    interval_score: i64,
    /// The total cost of each procedure, indexed by its discriminant.
    procedure_costs: [u64; Procedure::ALL.len()],
    random: Random,
}

/// Receives the results of [`PortfolioSolver::solve_goals`]. Each `goal` is an index into the `goals` of that call.
pub trait QueryHandler {
    /// Returns whether `goal` still requires a result.
    fn is_unresolved(&self, goal: usize) -> bool;
    /// Receives an `assignment` that satisfies all of `goals`, and possibly other goals.
    fn handle_sat(&mut self, assignment: &Assignment, goals: &[usize], procedure: Procedure);
    /// Receives the result that `goal` is unsatisfiable under the assumption.
    fn handle_unsat(&mut self, goal: usize, procedure: Procedure);

    /// Called before one procedure runs on `goal`. Any result of that run is reported before the matching call of
    /// [`Self::finish_goal`]. Runs never nest, and one goal may have several.
    fn start_goal(&mut self, _goal: usize) {}

    /// Called after `procedure` has run on `goal`. `cost` is the increase of [`Budget::spent`] since
    /// [`Self::start_goal`], which includes the cost of packing other goals into the assignment of `goal`.
    fn finish_goal(&mut self, _goal: usize, _procedure: Procedure, _cost: u64) {}
}

/// A handler that stores the result of each goal, and the procedure that produced the result.
struct ResultCollector(Vec<(SolveResult, Procedure)>);

impl ResultCollector {
    fn new(goal_count: usize) -> Self {
        Self((0..goal_count).map(|_| (SolveResult::Unknown, Procedure::Rewriting)).collect())
    }
}

impl QueryHandler for ResultCollector {
    fn is_unresolved(&self, goal: usize) -> bool {
        matches!(self.0[goal].0, SolveResult::Unknown)
    }

    fn handle_sat(&mut self, assignment: &Assignment, goals: &[usize], procedure: Procedure) {
        for &goal in goals {
            self.0[goal] = (SolveResult::Sat(assignment.clone()), procedure);
        }
    }

    fn handle_unsat(&mut self, goal: usize, procedure: Procedure) {
        self.0[goal] = (SolveResult::Unsat, procedure);
    }
}

/// The formulas of one call of [`PortfolioSolver::solve_goals`].
#[derive(Clone, Copy)]
struct Query<'q> {
    terms: &'q TermStore,
    assumption: Term,
    goals: &'q [Term],
}

/// The limits on [`IntervalSolver::cost`] for one goal.
#[derive(Clone, Copy)]
struct IntervalCostLimits {
    solving: u64,
    packing: u64,
}

/// A goal in the queue of the interval solver.
struct PendingGoal {
    index: usize,
    /// The total cost of the failed attempts to pack this goal into the assignments of other goals.
    failed_packing_cost: u64,
}

struct Fraction {
    numerator: usize,
    denominator: usize,
}

impl<'c> PortfolioSolver<'c> {
    pub fn new(budget: Budget<'c>) -> Self {
        Self {
            budget,
            only_procedure: None,
            disable_packing: false,
            enables_linear_solver: false,
            disable_saturation: false,
            model_cache: Vec::new(),
            bit_blaster: None,
            interval_score: 0,
            procedure_costs: Default::default(),
            random: Random(LOCAL_SEARCH_SEED),
        }
    }

    /// Returns the total cost that `procedure` has charged to the budget. Costs that callers charge are excluded.
    pub fn get_procedure_cost(&self, procedure: Procedure) -> u64 {
        self.procedure_costs[procedure as usize]
    }

    /// Adds `assignment` to the starting points of local search.
    pub fn cache_model(&mut self, assignment: &Assignment) {
        if self.model_cache.len() == MAX_CACHED_MODEL_COUNT {
            self.model_cache.drain(..MAX_CACHED_MODEL_COUNT / 2);
        }
        self.model_cache.push(assignment.clone());
    }

    /// Discards the cached encodings of terms with an index of at least `term_count`. Must be called after each call
    /// of [`Terms::truncate`].
    pub fn truncate_terms(&mut self, term_count: usize) {
        if let Some(bit_blaster) = &mut self.bit_blaster {
            bit_blaster.truncate_terms(term_count);
        }
    }

    /// Returns the result for each of `goals` under `assumption`, and the procedure that produced the result.
    pub fn check_sat_batch(
        &mut self,
        terms: &TermStore,
        assumption: Term,
        goals: &[Term],
        rounds: Range<u32>,
    ) -> Vec<(SolveResult, Procedure)> {
        let mut collector = ResultCollector::new(goals.len());
        self.solve_goals(terms, assumption, goals, rounds, &mut collector);
        collector.0
    }

    /// Returns the result for `goal` under `assumption`, and the procedure that produced the result.
    pub fn check_sat(
        &mut self,
        terms: &TermStore,
        assumption: Term,
        goal: Term,
        rounds: Range<u32>,
    ) -> (SolveResult, Procedure) {
        self.check_sat_batch(terms, assumption, &[goal], rounds).remove(0)
    }

    /// Runs `rounds` of the schedule on each of `goals` in conjunction with `assumption`, and reports the results to
    /// `handler`. A goal that remains undecided has no result.
    pub fn solve_goals(
        &mut self,
        terms: &TermStore,
        assumption: Term,
        goals: &[Term],
        rounds: Range<u32>,
        handler: &mut dyn QueryHandler,
    ) {
        let query = Query { terms, assumption, goals };
        let mut unresolved: Vec<usize> = (0..goals.len()).filter(|&goal| handler.is_unresolved(goal)).collect();
        unresolved.retain(|&goal| {
            let is_false = goals[goal] == Term::FALSE || assumption == Term::FALSE || goals[goal] == !assumption;
            if is_false {
                self.run_procedure(Procedure::Rewriting, goal, handler, |_| (SolveResult::Unsat, 0));
            }
            !is_false
        });
        let mut nonlinear_goals = Vec::new();
        for round in rounds {
            unresolved.retain(|&goal| handler.is_unresolved(goal));
            if unresolved.is_empty() || self.budget.is_exhausted() {
                return;
            }
            unresolved = self.run_round(query, round, unresolved, &mut nonlinear_goals, handler);
        }
    }

    /// Runs each enabled procedure on the `unresolved` goals in the round at `round_index`. Returns the goals for the
    /// next round.
    fn run_round(
        &mut self,
        query: Query,
        round_index: u32,
        mut unresolved: Vec<usize>,
        nonlinear_goals: &mut Vec<usize>,
        handler: &mut dyn QueryHandler,
    ) -> Vec<usize> {
        let round = Round::new(round_index, self.budget.get_available(), unresolved.len());
        if self.is_enabled(Procedure::Interval) {
            let previous_count = unresolved.len();
            unresolved = self.run_interval_solver(query, &unresolved, round, handler);
            if round.index > 0 {
                self.interval_score += (previous_count - unresolved.len()) as i64;
            }
            if self.enables_linear_solver {
                let max_cost = round.scale_limit(linear::INITIAL_LINEAR_COST_LIMIT);
                self.run_linear_solver(query, &mut unresolved, nonlinear_goals, max_cost, handler);
            }
        }
        // Bit-blasting is expensive, so it is delayed where higher limits for the interval solver are more effective.
        let delay = (self.interval_score / SCORE_PER_DELAY_ROUND).clamp(0, MAX_BIT_BLASTING_DELAY) as u32;
        let bit_blasting_limits =
            round.get_bit_blasting_limits(delay).filter(|_| self.is_enabled(Procedure::BitBlasting));
        unresolved.retain(|&goal| {
            handler.is_unresolved(goal)
                && !self.budget.is_exhausted()
                && !self.run_fallback_procedures(query, goal, round, bit_blasting_limits, handler)
        });
        unresolved
    }

    fn is_enabled(&self, procedure: Procedure) -> bool {
        self.only_procedure.is_none_or(|enabled| enabled == procedure)
    }

    fn charge_procedure(&mut self, procedure: Procedure, cost: u64) {
        self.budget.charge_cost(cost);
        self.procedure_costs[procedure as usize] += cost;
    }

    /// Calls `solve`, which returns its result and its cost. Charges the cost to `procedure`, and reports both to
    /// `handler`. Returns whether `goal` was resolved.
    fn run_procedure(
        &mut self,
        procedure: Procedure,
        goal: usize,
        handler: &mut dyn QueryHandler,
        solve: impl FnOnce(&mut Self) -> (SolveResult, u64),
    ) -> bool {
        handler.start_goal(goal);
        let (result, cost) = solve(self);
        self.charge_procedure(procedure, cost);
        match &result {
            SolveResult::Sat(assignment) => {
                self.budget.record_progress();
                self.cache_model(assignment);
                handler.handle_sat(assignment, &[goal], procedure);
            }
            SolveResult::Unsat => handler.handle_unsat(goal, procedure),
            SolveResult::Unknown => {}
        }
        handler.finish_goal(goal, procedure, cost);
        !matches!(result, SolveResult::Unknown)
    }

    /// Runs the interval solver on the `unresolved` goals. Returns the goals that exceeded their cost limit.
    fn run_interval_solver(
        &mut self,
        query: Query,
        unresolved: &[usize],
        round: Round,
        handler: &mut dyn QueryHandler,
    ) -> Vec<usize> {
        let mut pending: VecDeque<PendingGoal> =
            unresolved.iter().map(|&index| PendingGoal { index, failed_packing_cost: 0 }).collect();
        let mut undecided = Vec::new();
        let mut first_cone_size = None;
        while !pending.is_empty() && !self.budget.is_exhausted() {
            let roots = pending.iter().map(|goal| query.goals[goal.index]).chain([query.assumption]);
            let cone = Cone::new(query.terms, roots);
            let mut solver = IntervalSolver::new(&cone, query.assumption);
            let node_count = *first_cone_size.get_or_insert(cone.nodes.len() as u64);
            let limits = IntervalCostLimits {
                solving: round.get_interval_limit(&cone) + INTERVAL_COST_LIMIT_PER_NODE * node_count,
                packing: BASE_PACKING_COST_LIMIT + node_count / NODES_PER_PACKING_COST_UNIT,
            };
            let initial_count = pending.len();
            // The cost of building `solver` is charged to its first goal.
            let mut charged_cost = 0;
            while !should_rebuild_solver(&solver, pending.len(), initial_count)
                && !self.budget.is_exhausted()
                && let Some(PendingGoal { index: goal, .. }) = pending.pop_front()
            {
                handler.start_goal(goal);
                if !self.solve_and_pack_goal(&mut solver, query, goal, &mut pending, limits, handler) {
                    undecided.push(goal);
                }
                let cost = INTERVAL_COST_WEIGHT * (solver.cost - charged_cost);
                charged_cost = solver.cost;
                self.charge_procedure(Procedure::Interval, cost);
                handler.finish_goal(goal, Procedure::Interval, cost);
            }
        }
        undecided
    }

    /// Solves `goal` with `solver`, packs `pending` goals into its assignment, and removes the resolved goals from
    /// `pending`. Returns false if `goal` exceeded its cost limit.
    ///
    /// The first attempt justifies the assumption last, which leaves a larger box for packing. If that justification
    /// fails, the second attempt justifies the assumption together with `goal`.
    fn solve_and_pack_goal(
        &mut self,
        solver: &mut IntervalSolver,
        query: Query,
        goal: usize,
        pending: &mut VecDeque<PendingGoal>,
        limits: IntervalCostLimits,
        handler: &mut dyn QueryHandler,
    ) -> bool {
        for justify_assumption in [false, true] {
            solver.backtrack_to_root();
            match solver.satisfy_goals(&[query.goals[goal]], justify_assumption, limits.solving) {
                SolveStatus::Sat => {}
                SolveStatus::Unsat => {
                    handler.handle_unsat(goal, Procedure::Interval);
                    break;
                }
                SolveStatus::Unknown => return false,
            }
            let mut satisfied = vec![goal];
            if !self.disable_packing {
                satisfied.extend(pack_goals(solver, query.goals, pending, limits.packing));
            }
            if justify_assumption || matches!(solver.satisfy_goals(&[], true, limits.solving), SolveStatus::Sat) {
                let assignment = solver.extract_assignment();
                handler.handle_sat(&assignment, &satisfied, Procedure::Interval);
                self.budget.record_progress();
                self.cache_model(&assignment);
                pending.retain(|goal| handler.is_unresolved(goal.index));
                break;
            }
        }
        true
    }

    /// Returns whether equality saturation proves `goal` unsatisfiable. It uses the assumption only if `cone`, which is that of
    /// both, is small.
    fn run_saturation(
        &mut self,
        query: Query,
        goal: usize,
        cone: &Cone,
        round: Round,
        handler: &mut dyn QueryHandler,
    ) -> bool {
        self.run_procedure(Procedure::Rewriting, goal, handler, |_| {
            let (formula, max_cost) = (query.goals[goal], round.get_saturation_limit());
            if cone.nodes.len() <= saturation::MAX_CONE_SIZE {
                saturation::prove_unsat(cone, &[query.assumption, formula], max_cost)
            } else {
                saturation::prove_unsat(&Cone::new(query.terms, [formula]), &[formula], max_cost)
            }
        })
    }

    /// Runs local search, equality saturation and bit-blasting in turn, until one resolves `goal`. Returns whether one did.
    ///
    /// The cost of extracting the cone is charged to local search, even if that procedure is disabled. The cost
    /// of minimising an assignment is charged to the procedure that found the assignment.
    fn run_fallback_procedures(
        &mut self,
        query: Query,
        goal: usize,
        round: Round,
        bit_blasting_limits: Option<CostLimits>,
        handler: &mut dyn QueryHandler,
    ) -> bool {
        let formulas = [query.assumption, query.goals[goal]];
        let cone = Cone::new(query.terms, formulas);
        let mut local_search = LocalSearch::new(&cone, formulas);
        let is_resolved = self.run_procedure(Procedure::LocalSearch, goal, handler, |portfolio| {
            let max_cost = portfolio.is_enabled(Procedure::LocalSearch).then(|| round.get_local_search_limit(&cone));
            let assignment = max_cost.and_then(|max_cost| {
                local_search.find_assignment(&portfolio.model_cache, &mut portfolio.random, max_cost)
            });
            let result = match assignment {
                Some(assignment) => SolveResult::Sat(local_search.minimise_assignment(&assignment)),
                None => SolveResult::Unknown,
            };
            (result, local_search.cost + cone.nodes.len() as u64)
        });
        let uses_saturation = !self.disable_saturation && self.is_enabled(Procedure::Rewriting);
        if is_resolved || uses_saturation && self.run_saturation(query, goal, &cone, round, handler) {
            return true;
        }
        let Some(limits) = bit_blasting_limits else { return false };
        self.run_procedure(Procedure::BitBlasting, goal, handler, |portfolio| {
            // A SAT model assigns every encoded bit, so the encoding is discarded once most of it is outside `cone`.
            let max_node_count = MAX_ENCODED_NODE_FACTOR * cone.nodes.len();
            let reusable =
                portfolio.bit_blaster.take().filter(|blaster| blaster.count_encoded_nodes() < max_node_count);
            let bit_blaster = portfolio.bit_blaster.insert(reusable.unwrap_or_default());
            let previous_cost = bit_blaster.get_cost() + local_search.cost;
            let mut result = bit_blaster.check_sat(query.terms, &cone, &formulas, local_search.values(), limits);
            if !matches!(result, SolveResult::Unknown) {
                portfolio.interval_score -= BIT_BLASTING_SCORE_PENALTY;
            }
            if let SolveResult::Sat(assignment) = &mut result {
                *assignment = local_search.minimise_assignment(assignment);
            }
            (result, bit_blaster.get_cost() + local_search.cost - previous_cost)
        })
    }
}

/// Returns whether to replace `solver`, which was built for `initial_count` goals, by one for the `pending_count`
/// remaining goals. The nodes of resolved goals slow down propagation, but a new solver has no learnt clauses.
fn should_rebuild_solver(solver: &IntervalSolver, pending_count: usize, initial_count: usize) -> bool {
    REBUILD_FRACTION.denominator * pending_count <= REBUILD_FRACTION.numerator * initial_count
        && initial_count >= MIN_GOAL_COUNT_FOR_REBUILD
        && !solver.has_many_conflicts()
}

/// Greedily narrows the box of `solver` to satisfy `pending` goals, with `max_cost` for each. Returns the indices of
/// the satisfied goals. Skips a goal whose failed attempts have become too expensive.
fn pack_goals(
    solver: &mut IntervalSolver,
    goals: &[Term],
    pending: &mut VecDeque<PendingGoal>,
    max_cost: u64,
) -> Vec<usize> {
    let mut satisfied = Vec::new();
    for goal in pending {
        let formula = goals[goal.index];
        if goal.failed_packing_cost < MAX_FAILED_PACKING_COST_FACTOR * max_cost
            && solver.evaluate_formula(formula) != Some(false)
        {
            let previous_cost = solver.cost;
            match solver.satisfy_goals(&[formula], false, max_cost) {
                SolveStatus::Sat => satisfied.push(goal.index),
                SolveStatus::Unsat | SolveStatus::Unknown => goal.failed_packing_cost += solver.cost - previous_cost,
            }
        }
    }
    satisfied
}
