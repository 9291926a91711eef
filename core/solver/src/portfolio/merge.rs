//! Greedy merging of assignments. Packing fixes variables goal by goal, and only the interval solver packs, so
//! compatible goals with arithmetic constraints often have separate assignments. Merging solves them jointly.

use super::{INTERVAL_COST_WEIGHT, PortfolioSolver, Procedure};
use crate::domain::Assignment;
use crate::term::{Cone, Term, TermStore};
use crate::{IntervalSolver, SolveStatus};

/// The cost limit for one group, as a multiple of the cost limit for one pair of groups.
const GROUP_COST_LIMIT_FACTOR: u64 = 4;

impl PortfolioSolver<'_> {
    /// Returns assignments that each satisfy `assumption` and all goals of at least two `groups`. A group holds the
    /// goals of one existing assignment. `max_cost` is divided equally among the groups.
    pub fn merge_goal_groups(
        &mut self,
        terms: &TermStore,
        assumption: Term,
        mut groups: Vec<Vec<Term>>,
        max_cost: u64,
    ) -> Vec<Assignment> {
        let cone = Cone::new(terms, groups.iter().flatten().copied().chain([assumption]));
        let mut solver = IntervalSolver::new(&cone, assumption);
        let mut assignments = Vec::new();
        let max_pair_cost = max_cost / (GROUP_COST_LIMIT_FACTOR * groups.len() as u64 + 1);
        groups.sort_by_key(|goals| std::cmp::Reverse(goals.len()));
        while let Some(mut goals) = groups.pop() {
            let mut assignment = None;
            let cost_limit = solver.cost + GROUP_COST_LIMIT_FACTOR * max_pair_cost;
            groups.retain(|other_goals| {
                let combined_goals = [&goals[..], other_goals].concat();
                solver.backtrack_to_root();
                let is_merged = solver.cost < cost_limit
                    && matches!(solver.satisfy_goals(&combined_goals, true, max_pair_cost), SolveStatus::Sat);
                if is_merged {
                    goals = combined_goals;
                    assignment = Some(solver.extract_assignment());
                }
                !is_merged
            });
            assignments.extend(assignment);
        }
        self.charge_procedure(Procedure::Interval, INTERVAL_COST_WEIGHT * solver.cost);
        assignments
    }
}
