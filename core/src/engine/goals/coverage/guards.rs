//! Guards: conditions that count as decisive because negating them always makes the rest of their decision undefined.

use fencepost_solver::domain::Domain;
use fencepost_solver::term::{Term, TermStore};

use super::Coverage;
use crate::criteria::{CoverageCondition, ObligationKind, Role};
use crate::engine::encoding::SymbolicEncoding;
use crate::engine::obligation::list_opportunities;
use crate::engine::proof::{Query, Scope, split_session};
use crate::engine::session::Session;

/// Whether, at one outcome of a condition, negating the condition makes the operands after it undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protection {
    #[default]
    Unknown,
    Always,
    NotAlways,
}

impl<'p> Coverage<'p> {
    /// Returns the formula under which the evaluation `met` may meet the obligation `kind` as a guard.
    pub(super) fn build_protection_condition(
        &self,
        terms: &mut TermStore,
        kind: ObligationKind,
        met: CoverageCondition<Term>,
    ) -> Term {
        let Some(condition) = kind.get_condition_index() else { return Term::FALSE };
        let [if_false, if_true] =
            self.protections[condition].map(|protection| Term::new(0, protection != Protection::NotAlways));
        let may_protect = terms.select_value(met.condition_value, if_true, if_false);
        terms.make_and(met.is_negation_undefined, may_protect)
    }

    /// Queries the solver for the [`Protection`] of each condition of `goals`, where it is still unknown.
    pub(super) fn classify_guards(&mut self, session: &mut Session<'p>, encoding: &SymbolicEncoding, goals: &[usize]) {
        let mut conditions: Vec<usize> =
            goals.iter().filter_map(|&goal| self.goals[goal].kind.get_condition_index()).collect();
        conditions.sort_unstable();
        conditions.dedup();
        for (condition, value) in conditions.into_iter().flat_map(|condition| [(condition, false), (condition, true)]) {
            if self.protections[condition][usize::from(value)] != Protection::Unknown {
                continue;
            }
            let kind = ObligationKind::Value { condition, value, role: Role::Decisive };
            let terms = &mut session.terms;
            let opportunities = list_opportunities(terms, self.sites, &encoding.trace, kind);
            let evaluations = opportunities.iter().map(|opportunity| opportunity.condition);
            if evaluations.clone().all(|met| met.is_negation_undefined == Term::FALSE) {
                continue;
            }
            let defined = Vec::from_iter(
                evaluations
                    .map(|met| terms.make_conjunction([met.is_reached, met.has_value, !met.is_negation_undefined])),
            );
            let query = Query::new(terms.make_disjunction(defined), Scope::Statement(self.locate_statement(kind)));
            match split_session(session).0.has_test(encoding, &query) {
                Some(true) => self.protections[condition][usize::from(value)] = Protection::NotAlways,
                Some(false) => self.accept_protection(condition, value),
                None => {}
            }
        }
    }

    /// Records that `condition` always protects at the outcome `value`, and credits the tests that have that outcome.
    fn accept_protection(&mut self, condition: usize, value: bool) {
        self.protections[condition][usize::from(value)] = Protection::Always;
        for &index in &self.goals_by_decision[self.sites.conditions[condition].decision] {
            let goal = &mut self.goals[index];
            if goal.kind.get_condition_index() == Some(condition) {
                let tests = goal.undefined_tests.iter().filter(|(_, outcome)| *outcome == value);
                goal.guard_tests.extend(tests.map(|(test, _)| test));
                goal.guard_tests.sort_unstable();
                goal.guard_tests.dedup();
            }
        }
    }
}
