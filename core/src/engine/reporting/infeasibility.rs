//! Finds the reason for each infeasible obligation: an operand's range, the lines that rule it out, or what masks it.

use std::rc::Rc;

use fencepost_solver::domain::Domain;
use fencepost_solver::term::range::compute_hull;
use fencepost_solver::term::{Term, TermStore};

use crate::arithmetic::NumericType;
use crate::criteria::{ObligationKind, Role};
use crate::engine::encoding::SymbolicEncoding;
use crate::engine::goals::coverage::{Coverage, CoverageGoal};
use crate::engine::obligation::list_opportunities;
use crate::engine::session::Session;
use crate::engine::unsat_core::{Explainer, Reason, UnsatCoreQuery};
use crate::exec::{ConditionEvaluation, DecisionEvaluation};
use crate::ir::{Expr, ExprKind, print};

/// A reason names the conditions that mask an obligation if there are at most this many.
const MAX_NAMED_CONDITION_COUNT: usize = 4;

/// Returns a reason for each goal of `coverage` that is proved infeasible.
pub fn explain_infeasible_goals(session: &mut Session, coverage: &Coverage) -> Vec<Option<Reason>> {
    let (goals, memory_model) = (&coverage.goals, &session.runner.memory_model);
    let mut reasons = vec![None; goals.len()];
    for first in 0..goals.len() {
        let (Some(encoding), None) = (goals[first].get_proving_encoding(), &reasons[first]) else { continue };
        let shares_encoding =
            |&index: &usize| goals[index].get_proving_encoding().is_some_and(|other| Rc::ptr_eq(other, encoding));
        let indexes: Vec<usize> = (first..goals.len()).filter(shares_encoding).collect();
        let split_goal = |&index: &usize| {
            let obligation = InfeasibleObligation { coverage, goal: &goals[index], encoding };
            obligation.build_query(&mut session.terms, memory_model.options.observable)
        };
        let queries = indexes.iter().map(split_goal).collect();
        let explainer = Explainer::new(memory_model.program, encoding);
        for (index, reason) in indexes.into_iter().zip(explainer.find_reasons(&session.terms, queries)) {
            reasons[index] = Some(reason);
        }
    }
    reasons
}

struct InfeasibleObligation<'a, 'p> {
    coverage: &'a Coverage<'p>,
    goal: &'a CoverageGoal,
    encoding: &'a SymbolicEncoding,
}

impl InfeasibleObligation<'_, '_> {
    fn build_query(&self, terms: &mut TermStore, is_observable: bool) -> UnsatCoreQuery {
        let (trace, kind) = (&self.encoding.trace, self.goal.kind);
        let opportunities = list_opportunities(terms, self.coverage.sites, trace, kind);
        let evaluations = Vec::from_iter(
            opportunities
                .iter()
                .filter_map(|opportunity| Some(&trace.decision_evaluations[opportunity.evaluation_index?])),
        );
        let mut query = UnsatCoreQuery {
            formula: terms.make_disjunction(opportunities.iter().map(|opportunity| opportunity.condition.has_value)),
            constraints: Vec::new(),
            is_satisfiable: self.goal.is_value_reached,
            unconditional_message: "the code never gives its operands such values".into(),
            message_prefix: "ruled out by",
            satisfiable_message: self.describe_masking(is_observable),
            general_message: "no run that gets here meets it",
        };
        match (&opportunities[..], &evaluations[..]) {
            ([], _) => query.unconditional_message = "it is never evaluated".into(),
            ([opportunity], [evaluation]) => {
                let is_reached = opportunity.condition.is_reached;
                if let Some(condition) = self.get_condition()
                    && is_reached != evaluation.guard
                {
                    query.constraints.push((is_reached, condition.span));
                }
                query.constraints.extend(trace.paths.iter_constraints(evaluation.path));
                query.constraints.reverse();
            }
            _ => {
                let alternatives = opportunities.iter().map(|opportunity| {
                    terms.make_and(opportunity.condition.is_reached, opportunity.condition.has_value)
                });
                let (alternatives, location) = (Vec::from_iter(alternatives), self.coverage.locate_statement(kind));
                query.constraints.push((
                    terms.make_disjunction(alternatives),
                    location.definition.statements[location.statement_index as usize].span,
                ));
                query.message_prefix = "ruled out on every way to";
            }
        }
        if query.formula == Term::FALSE
            && let Some(message) = self.describe_ranges(terms, &evaluations)
        {
            query.unconditional_message = message;
        }
        query
    }

    fn get_condition(&self) -> Option<&Expr> {
        self.goal.kind.get_condition_index().map(|index| self.coverage.sites.conditions[index].expr)
    }

    fn quote_expr(&self, expr: &Expr) -> String {
        format!(
            "`{}`",
            print::format_as_written(
                self.coverage.sites.program,
                self.coverage.locate_statement(self.goal.kind).definition,
                expr
            )
        )
    }

    /// Returns the ranges of an integer comparison's operands over all `evaluations`, if they exclude the boundary point.
    fn describe_ranges(&self, terms: &TermStore, evaluations: &[&DecisionEvaluation<Term>]) -> Option<String> {
        let (ObligationKind::Point { point, .. }, condition) = (self.goal.kind, self.get_condition()?) else {
            return None;
        };
        let ExprKind::Compare(_, left, right) = &condition.kind else { return None };
        let NumericType::Int(_) = NumericType::from_type(&self.coverage.sites.program.types, left.ty)? else {
            return None;
        };
        let comparisons = evaluations
            .iter()
            .flat_map(|evaluation| &self.encoding.trace.condition_evaluations[evaluation.condition_range.clone()]);
        let comparisons = comparisons.filter(|comparison| comparison.condition == condition.id);
        let get_range = |get_operand: fn(&ConditionEvaluation<Term>) -> Term| {
            comparisons.clone().map(|comparison| terms.get_range(get_operand(comparison))).reduce(compute_hull)
        };
        let (left_range, right_range) =
            (get_range(|comparison| comparison.left)?, get_range(|comparison| comparison.right)?);
        if (left_range.0 - right_range.1..=left_range.1 - right_range.0).contains(&point.into()) {
            return None;
        }
        let describe_operand = |(operand, (low, high)): (&Expr, (i128, i128))| match self.quote_expr(operand) {
            name if low < high => Some(format!("{name} is between {low} and {high}")),
            name if name == format!("`{low}`") => None,
            name => Some(format!("{name} is {low}")),
        };
        let descriptions = [(&**left, left_range), (&**right, right_range)].into_iter().filter_map(describe_operand);
        Some(format!("out of range: {}", Vec::from_iter(descriptions).join(" and ")))
    }

    /// Returns the reason that applies if the condition can have the required value.
    fn describe_masking(&self, is_observable: bool) -> Option<String> {
        let index = match self.goal.kind {
            ObligationKind::Independence { .. } => {
                return Some("no two evaluations with different outcomes differ in it alone".into());
            }
            _ if is_observable => return Some("reachable, but negating it there never changes an output".into()),
            ObligationKind::Point { condition, role, .. } | ObligationKind::Value { condition, role, .. }
                if role != Role::Evaluated =>
            {
                condition
            }
            _ => return None,
        };
        let sites = self.coverage.sites;
        let later_conditions =
            sites.decisions[sites.conditions[index].decision].conditions.iter().filter(|&&other| other > index);
        if !(1..=MAX_NAMED_CONDITION_COUNT).contains(&later_conditions.clone().count()) {
            return Some("reachable, but always masked by the conditions after it".into());
        }
        let names = Vec::from_iter(later_conditions.map(|&other| self.quote_expr(sites.conditions[other].expr)));
        Some(format!("reachable, but always masked by {}", names.join(" or ")))
    }
}
