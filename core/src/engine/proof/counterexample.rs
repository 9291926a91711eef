//! Finds the simplification that prevents a proof.

use fencepost_report::Cause;
use fencepost_solver::domain::Assignment;
use fencepost_solver::term::{Cone, Term};

use super::Prover;
use super::query::{Query, Scope};
use crate::engine::encoding::SymbolicEncoding;
use crate::engine::limitation::Limitation;
use crate::exec::Influence;

impl<'p> Prover<'_, 'p> {
    /// Returns the simplification nearest to the goal of `query`, among those that `counterexample` relies on if there
    /// is one.
    pub(super) fn find_limitation(
        &mut self,
        encoding: &SymbolicEncoding,
        query: &Query<'p>,
        counterexample: Option<&Assignment>,
    ) -> Limitation {
        let never_returns = Limitation::new(Cause::NoReturn, "no call of the function returns, and a test must");
        if encoding.test_assumption == Term::FALSE && !matches!(query.scope, Scope::Operation(_)) {
            return never_returns;
        }
        let conditions =
            encoding.trace.imprecisions.iter().chain(&query.imprecisions).map(|imprecision| imprecision.condition);
        let cone = Cone::new(self.terms, conditions.chain([query.formula]));
        self.solver.budget.charge_cost(cone.nodes.len() as u64);
        let values = counterexample.map(|assignment| cone.evaluate_assignment(assignment));
        let evaluate_condition =
            |condition| values.as_ref().map(|values| Cone::read_value(values, cone.to_local_term(condition)) == 1);

        let before_goal = Vec::from_iter(self.list_imprecisions(encoding, query)).into_iter().rev();
        let anywhere = encoding.trace.imprecisions.iter().rev();
        // A counterexample that meets the goal fails to be a test because of what follows the goal.
        let mut candidates: Vec<_> = match evaluate_condition(query.formula) {
            Some(true) => {
                anywhere.filter(|imprecision| imprecision.influence != Influence::Outputs).chain(before_goal).collect()
            }
            _ => before_goal.chain(anywhere).collect(),
        };
        let is_in_callee = matches!(query.scope, Scope::Statement(location) if location.function != self.entry);
        candidates.sort_by_key(|imprecision| match (imprecision.cause, imprecision.influence) {
            (Cause::Callback, _) if is_in_callee => 0,
            // These two accompany most calls of a stub, so any other cause is more specific.
            (Cause::StubWrites, Influence::Outputs) | (Cause::StubExit, _) => 2,
            _ => 1,
        });
        let relied_on = candidates.iter().find(|imprecision| evaluate_condition(imprecision.condition) != Some(false));
        relied_on
            .or(candidates.first())
            .map_or(never_returns, |imprecision| Limitation::from_imprecision(self.program, imprecision))
    }
}
