//! The interval solver: forward and backward interval propagation, with conflict-driven clause learning on bounds.
//!
//! Every node has an interval, and the intervals of the variables form the *box*. A node is *justified* if the
//! intervals of its operands imply its own interval. The solver makes only the decisions that justify the goal, so
//! every point of the final box satisfies the goal. The remaining freedom lets one assignment satisfy further goals.

mod branching;
mod conflict_analysis;
mod propagation;
#[cfg(test)]
mod tests;

use crate::domain::Assignment;
use crate::term::range::Range;
use crate::term::{Cone, ConeVariable, Node, Term};
use crate::{Random, SolveStatus};
use conflict_analysis::ClauseDatabase;

/// The number of conflicts before the first restart of a query.
const INITIAL_RESTART_INTERVAL: u32 = 8;
/// The increase of the restart interval after each restart.
const RESTART_INTERVAL_INCREMENT: u32 = 4;
/// A solver with more conflicts than this is not rebuilt on a smaller cone, so that its learnt clauses are retained.
const MAX_CONFLICT_COUNT_FOR_REBUILD: u32 = 32;

/// An incremental solver for the formulas of one cone.
pub struct IntervalSolver<'c> {
    cone: &'c Cone<'c>,
    ranges: Vec<Range>,
    /// For each node: the indices of the trail entries that set its lower and upper bound.
    latest_entries: Vec<[u32; 2]>,
    trail: Vec<TrailEntry>,
    levels: Vec<Level>,
    /// The users of node `n` are `users[user_starts[n]..user_starts[n + 1]]`.
    user_starts: Vec<u32>,
    users: Vec<u32>,
    /// For each node: the length of the longest path to a variable.
    depths: Vec<u32>,
    /// For each node: the number of conflicts at decision levels that started with a decision on the node.
    failure_counts: Vec<u16>,
    clauses: ClauseDatabase,
    /// The length of the trail prefix that has been propagated.
    propagated_count: usize,
    /// The lengths of the justified trail prefixes: index 0 for the pass over logical nodes, index 1 for the pass over
    /// all nodes.
    justified_counts: [usize; 2],
    /// The trail index at which the current call of `propagate_bounds` started.
    propagation_start: usize,
    /// After a failed propagation: bounds whose conjunction is unsatisfiable.
    conflict: Vec<Bound>,
    random: Random,
    restart_count: u32,
    conflict_count: u32,
    /// Whether propagation has refuted the assumption.
    is_contradictory: bool,
    /// The cumulative number of solver operations.
    pub(crate) cost: u64,
    /// The value of `cost` above which the current query returns [`SolveStatus::Unknown`].
    cost_limit: u64,
}

/// The literal `node <= value` if `is_upper`, otherwise `node >= value`.
#[derive(Clone, Copy, Debug)]
struct Bound {
    value: i128,
    node: u32,
    is_upper: bool,
}

/// An asserted bound, with its reason.
#[derive(Clone, Copy, Debug)]
struct TrailEntry {
    value: i128,
    node: u32,
    is_upper: bool,
    /// The number of earlier updates of the same bound since [`IntervalSolver::propagation_start`].
    repeat_count: u8,
    /// The index of the entry that this entry supersedes, or [`NO_ENTRY`].
    previous: u32,
    reason: Reason,
}

#[derive(Clone, Copy, Debug)]
enum Reason {
    Decision,
    Clause(u32),
    /// Propagation through the operation of `node`. `premises` is a mask of the bounds that imply the entry: two bits,
    /// lower and upper, for `node` and then for each operand. If `is_linear`, the derived bound changes by the same
    /// amount as any one premise.
    Node {
        node: u32,
        premises: u8,
        is_linear: bool,
    },
}

/// A decision level: its first trail index, and the state to restore on backtracking.
#[derive(Clone, Copy)]
struct Level {
    start: usize,
    justified_counts: [usize; 2],
}

const NO_ENTRY: u32 = u32::MAX;

/// A propagation failure. [`IntervalSolver::conflict`] holds the conflicting bounds.
struct Conflict;

type PropagationResult = Result<(), Conflict>;

impl Bound {
    fn from_term(term: Term, is_upper: bool, value: i128) -> Self {
        let node = term.index() as u32;
        if term.is_negated() {
            Self { node, is_upper: !is_upper, value: 1 - value }
        } else {
            Self { node, is_upper, value }
        }
    }

    fn from_formula(term: Term) -> Self {
        Self::from_term(term, false, 1)
    }

    fn to_negation(self) -> Self {
        Self {
            node: self.node,
            is_upper: !self.is_upper,
            value: if self.is_upper { self.value + 1 } else { self.value - 1 },
        }
    }

    #[inline]
    fn is_satisfied_by(self, limit: i128) -> bool {
        if self.is_upper { limit <= self.value } else { limit >= self.value }
    }
}

impl TrailEntry {
    fn to_bound(self) -> Bound {
        Bound { value: self.value, node: self.node, is_upper: self.is_upper }
    }
}

impl<'c> IntervalSolver<'c> {
    /// Creates a solver for `cone`, and propagates `assumption`, which is a term of the store.
    pub fn new(cone: &'c Cone<'c>, assumption: Term) -> Self {
        let node_count = cone.nodes.len();
        let iter_nonconstant_operands =
            |node: &Node| node.get_operands().into_iter().filter(|term| cone.nodes[term.index()] != Node::Constant);
        let (mut user_starts, mut depths) = (vec![0u32; node_count + 1], vec![0u32; node_count]);
        for (index, node) in cone.nodes.iter().enumerate() {
            for operand in iter_nonconstant_operands(node) {
                user_starts[operand.index()] += 1;
                depths[index] = depths[index].max(depths[operand.index()] + 1);
            }
        }
        for index in 0..node_count {
            user_starts[index + 1] += user_starts[index];
        }
        let mut users = vec![0; user_starts[node_count] as usize];
        for (index, node) in cone.nodes.iter().enumerate().rev() {
            for operand in iter_nonconstant_operands(node) {
                user_starts[operand.index()] -= 1;
                users[user_starts[operand.index()] as usize] = index as u32;
            }
        }
        let mut solver = Self {
            cone,
            ranges: cone.ranges.clone(),
            latest_entries: vec![[NO_ENTRY; 2]; node_count],
            trail: Vec::with_capacity(node_count),
            levels: Vec::new(),
            user_starts,
            users,
            depths,
            failure_counts: vec![0; node_count],
            clauses: ClauseDatabase::default(),
            propagated_count: 0,
            justified_counts: [0; 2],
            propagation_start: 0,
            conflict: Vec::new(),
            random: Random::default(),
            restart_count: 0,
            conflict_count: 0,
            is_contradictory: false,
            cost: node_count as u64,
            cost_limit: u64::MAX,
        };
        let bound = Bound::from_formula(cone.to_local_term(assumption));
        solver.is_contradictory =
            solver.assert_bound(bound, Reason::Decision).and_then(|()| solver.propagate_bounds()).is_err();
        // The assumption usually holds at the default values, so it is justified only if a query sets
        // `justify_assumption`.
        solver.justified_counts = [solver.trail.len(); 2];
        solver
    }

    /// Returns the value of `formula` if the current intervals determine it.
    #[inline]
    pub(crate) fn evaluate_formula(&self, formula: Term) -> Option<bool> {
        let (low, high) = self.get_range(self.cone.to_local_term(formula));
        if self.is_contradictory { Some(false) } else { (low == high).then_some(low == 1) }
    }

    /// Narrows the box until all `goals` hold at every point, within `max_cost`. Restores the box unless the result is
    /// `Sat`. If `justify_assumption` is set, the assumption must also hold at every point.
    pub fn satisfy_goals(&mut self, goals: &[Term], justify_assumption: bool, max_cost: u64) -> SolveStatus {
        if self.is_contradictory {
            return SolveStatus::Unsat;
        }
        let base_level = self.levels.len();
        self.cost_limit = self.cost + max_cost;
        self.push_level();
        if justify_assumption {
            self.justified_counts = [0; 2];
        }
        self.restart_count = 0;
        let mut restart_threshold = self.conflict_count + INITIAL_RESTART_INTERVAL;
        let mut propagation = goals.iter().try_for_each(|&goal| {
            self.assert_bound(Bound::from_formula(self.cone.to_local_term(goal)), Reason::Decision)
        });
        let status = loop {
            if propagation.and_then(|()| self.propagate_bounds()).is_err() {
                if self.levels.len() == base_level + 1 {
                    break SolveStatus::Unsat;
                }
                self.conflict_count += 1;
                propagation = self.learn_clause(base_level + 1);
            } else if self.cost > self.cost_limit {
                break SolveStatus::Unknown;
            } else if self.conflict_count >= restart_threshold {
                self.restart_count += 1;
                restart_threshold =
                    self.conflict_count + INITIAL_RESTART_INTERVAL + RESTART_INTERVAL_INCREMENT * self.restart_count;
                self.backtrack_to_level(base_level + 1);
                propagation = Ok(());
            } else if let Some(decision) = self.pick_decision() {
                self.cost += 1;
                self.push_level();
                propagation = self.assert_bound(decision, Reason::Decision);
            } else {
                return SolveStatus::Sat;
            }
        };
        self.backtrack_to_level(base_level);
        status
    }

    /// Returns the point of the box at which each variable has its simplest value.
    pub(crate) fn extract_assignment(&self) -> Assignment {
        let pick_value = |variable: &ConeVariable| {
            let (low, high) = self.ranges[variable.index];
            variable.domain.pick_simplest_value(low, high)
        };
        self.cone.variables.iter().rev().map(|variable| (variable.id, pick_value(variable))).collect()
    }

    pub(crate) fn has_many_conflicts(&self) -> bool {
        self.conflict_count > MAX_CONFLICT_COUNT_FOR_REBUILD
    }

    /// Restores the root box, in which only the assumption is asserted. Learnt clauses are retained.
    pub fn backtrack_to_root(&mut self) {
        self.backtrack_to_level(0);
    }

    #[inline]
    fn get_range(&self, term: Term) -> Range {
        term.orient_range(self.ranges[term.index()])
    }

    #[inline]
    fn is_entailed(&self, bound: Bound) -> bool {
        let (low, high) = self.ranges[bound.node as usize];
        bound.is_satisfied_by(if bound.is_upper { high } else { low })
    }

    fn push_level(&mut self) {
        self.levels.push(Level { start: self.trail.len(), justified_counts: self.justified_counts });
    }

    fn backtrack_to_level(&mut self, level: usize) {
        let Some(&Level { start, justified_counts }) = self.levels.get(level) else { return };
        for index in (start..self.trail.len()).rev() {
            let TrailEntry { node, is_upper, previous, .. } = self.trail[index];
            let value = self.get_bound_value(node, is_upper, previous);
            let range = &mut self.ranges[node as usize];
            *(if is_upper { &mut range.1 } else { &mut range.0 }) = value;
            self.latest_entries[node as usize][usize::from(is_upper)] = previous;
        }
        self.trail.truncate(start);
        self.levels.truncate(level);
        self.propagated_count = start;
        self.justified_counts = justified_counts;
    }

    /// Returns the value of trail entry `entry`, or the initial bound of `node` if `entry` is [`NO_ENTRY`].
    #[inline]
    fn get_bound_value(&self, node: u32, is_upper: bool, entry: u32) -> i128 {
        let get_initial_range = || self.cone.ranges[node as usize];
        self.trail
            .get(entry as usize)
            .map_or_else(|| if is_upper { get_initial_range().1 } else { get_initial_range().0 }, |entry| entry.value)
    }
}
