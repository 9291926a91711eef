//! Runs the linear solver in a round of the portfolio. Its results and costs count as those of [`Procedure::Interval`].

use super::{PortfolioSolver, Procedure, Query, QueryHandler};
use crate::SolveResult;
use crate::linear::{LinearSolver, has_wide_relation};
use crate::local_search::LocalSearch;
use crate::term::Cone;

/// The cost limit of the linear solver for one goal in round 0.
pub(super) const INITIAL_LINEAR_COST_LIMIT: u64 = 400_000;

impl PortfolioSolver<'_> {
    /// Runs the linear solver on the `unresolved` goals, if they relate wide terms, and removes those that it resolves.
    /// Skips the goals in `nonlinear_goals`, and adds those for which a greater `max_cost` would not help.
    pub(super) fn run_linear_solver(
        &mut self,
        query: Query,
        unresolved: &mut Vec<usize>,
        nonlinear_goals: &mut Vec<usize>,
        max_cost: u64,
        handler: &mut dyn QueryHandler,
    ) {
        let is_selected = |goal: &usize| handler.is_unresolved(*goal) && !nonlinear_goals.contains(goal);
        let selected = Vec::from_iter(unresolved.iter().copied().filter(is_selected));
        let roots = selected.iter().map(|&goal| query.goals[goal]).chain([query.assumption]);
        let Some(cone) =
            (!selected.is_empty()).then(|| Cone::new(query.terms, roots.clone())).filter(has_wide_relation)
        else {
            return;
        };
        let (mut solver, mut charged_cost) = (LinearSolver::new(&cone, roots), 0);
        for (position, &goal) in selected.iter().enumerate() {
            if !unresolved.contains(&goal) || !handler.is_unresolved(goal) || self.budget.is_exhausted() {
                continue;
            }
            let formulas = [query.assumption, query.goals[goal]];
            let mut solution = None;
            let is_resolved = self.run_procedure(Procedure::Interval, goal, handler, |_| {
                let (mut result, mut minimisation_cost) = (solver.check_sat(&formulas, max_cost), 0);
                match &mut result {
                    Some(SolveResult::Sat(assignment)) => {
                        let cone = Cone::new(query.terms, formulas);
                        let mut local_search = LocalSearch::new(&cone, formulas);
                        *assignment = local_search.minimise_assignment(assignment);
                        minimisation_cost = local_search.cost;
                        solution = Some(assignment.clone());
                    }
                    Some(SolveResult::Unknown) => nonlinear_goals.push(goal),
                    _ => {}
                }
                let cost = solver.get_cost() - std::mem::replace(&mut charged_cost, solver.get_cost());
                (result.unwrap_or(SolveResult::Unknown), cost + minimisation_cost)
            });
            unresolved.retain(|&other| !is_resolved || other != goal);
            if let Some(assignment) = solution.filter(|_| !self.disable_packing) {
                // One counterexample usually refutes many of the candidates of a batch.
                let values = cone.evaluate_assignment(&assignment);
                self.charge_procedure(Procedure::Interval, values.len() as u64);
                let is_satisfied =
                    |&other: &usize| Cone::read_value(&values, cone.to_local_term(query.goals[other])) == 1;
                let others = selected[position + 1..].iter().copied().filter(|&other| handler.is_unresolved(other));
                let satisfied = Vec::from_iter(others.filter(is_satisfied));
                if !satisfied.is_empty() {
                    handler.start_goal(goal);
                    handler.handle_sat(&assignment, &satisfied, Procedure::Interval);
                    handler.finish_goal(goal, Procedure::Interval, 0);
                    unresolved.retain(|other| !satisfied.contains(other));
                }
            }
        }
    }
}
