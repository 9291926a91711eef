//! Coverage criteria: each criterion maps the decisions of a function to a list of obligations.
//!
//! An obligation is a data value. [`ObligationKind::build_coverage_condition`] defines when an evaluation of a decision
//! satisfies the obligation. It is generic over the domain, so concrete replay and the solver share one definition.

mod boundary;
mod condition;
mod decision;
mod mcdc;
mod sites;
mod statement;

use crate::exec::{ConditionEvaluation, DecisionEvaluation};
use crate::ir::{Connective, Expr, ExprKind};
use fencepost_solver::domain::Domain;
pub use sites::{Condition, Sites, StatementLocation};

/// A coverage criterion, with the name that selects it in the options.
pub struct Criterion {
    pub name: &'static str,
    pub generate_obligations: fn(&Sites) -> Vec<ObligationKind>,
}

pub const CRITERIA: [Criterion; 8] = [
    boundary::BVC,
    boundary::MBVC,
    statement::STATEMENT,
    decision::DECISION,
    condition::CONDITION,
    mcdc::MASKING,
    mcdc::SHORT_CIRCUIT,
    mcdc::UNIQUE_CAUSE,
];

/// A coverage obligation. `statement`, `decision`, `condition` and `switch` are indices into the corresponding lists of [`Sites`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObligationKind {
    /// `statement` starts to execute.
    Statement { statement: usize },
    /// `decision` evaluates to `value`.
    Outcome { decision: usize, value: bool },
    /// `switch` selects the label with index `case`, or the default label if `case` is `None`.
    Case { switch: usize, case: Option<usize> },
    /// `condition` evaluates to `value` and has `role`.
    Value { condition: usize, value: bool, role: Role },
    /// The comparison `condition` has `role`, and its operands are at the boundary point `left - right == point`.
    Point { condition: usize, point: i8, role: Role },
    /// An independence pair for `condition`: two evaluations with different outcomes, in which every other condition
    /// that both evaluate has the same value.
    Independence { condition: usize },
}

/// The required influence of a condition on the outcome of its decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The condition is not skipped by short-circuit evaluation.
    Evaluated,
    /// Negating the condition changes the outcome of the decision.
    Decisive,
    /// The condition is not masked by any condition that short-circuit evaluation reaches.
    Unmasked,
}

/// The components of the formula under which an evaluation satisfies an obligation.
#[derive(Clone, Copy, Debug)]
pub struct CoverageCondition<I> {
    /// The condition or decision is evaluated.
    pub is_reached: I,
    /// The required value or boundary point is attained.
    pub has_value: I,
    /// The condition has the required [`Role`].
    pub has_role: I,
    /// Negating the condition would execute a memory access or a division that the condition guards.
    pub is_guard: I,
    /// The value of the condition.
    pub condition_value: I,
    /// Negating the condition causes undefined behaviour or an assertion failure in the remainder of its decision.
    pub is_negation_undefined: I,
}

impl<I: Copy> CoverageCondition<I> {
    /// Creates the coverage condition of an obligation that requires no [`Role`].
    pub fn new_without_role<D: Domain<Int = I>>(reached: I, value: I) -> Self {
        Self {
            is_reached: reached,
            has_value: value,
            has_role: D::ONE,
            is_guard: D::ZERO,
            condition_value: D::ZERO,
            is_negation_undefined: D::ZERO,
        }
    }

    /// Returns the conjunction of `reached`, `value` and the role. If `accept_guards` is set, a guard also satisfies
    /// the role.
    pub fn build_formula<D: Domain<Int = I>>(self, domain: &mut D, accept_guards: bool) -> I {
        let role = if accept_guards { domain.make_or(self.has_role, self.is_guard) } else { self.has_role };
        let has_value_and_role = domain.make_and(self.has_value, role);
        domain.make_and(self.is_reached, has_value_and_role)
    }
}

impl ObligationKind {
    pub fn get_condition_index(self) -> Option<usize> {
        match self {
            Self::Value { condition, .. } | Self::Point { condition, .. } | Self::Independence { condition } => {
                Some(condition)
            }
            Self::Statement { .. } | Self::Outcome { .. } | Self::Case { .. } => None,
        }
    }

    pub fn get_decision_index(self, sites: &Sites) -> Option<usize> {
        match self {
            Self::Outcome { decision, .. } => Some(decision),
            _ => self.get_condition_index().map(|condition| sites.conditions[condition].decision),
        }
    }

    /// Returns the condition under which `evaluation`, which must be an evaluation of this obligation's decision,
    /// satisfies the obligation. Returns `None` for a `Statement` or a `Case`, or if `condition_evaluations` omits the obligation's
    /// condition. For `Independence`, the result only requires that the condition is evaluated, because a pair has two
    /// evaluations.
    #[inline]
    pub fn build_coverage_condition<D: Domain>(
        self,
        domain: &mut D,
        sites: &Sites,
        evaluation: &DecisionEvaluation<D::Int>,
        condition_evaluations: &[ConditionEvaluation<D::Int>],
    ) -> Option<CoverageCondition<D::Int>> {
        let has_value = |domain: &mut D, formula, value: bool| if value { formula } else { domain.make_not(formula) };
        let (condition, role) = match self {
            Self::Outcome { value, .. } => {
                return Some(CoverageCondition::new_without_role::<D>(
                    evaluation.guard,
                    has_value(domain, evaluation.outcome, value),
                ));
            }
            Self::Statement { .. } | Self::Case { .. } => return None,
            Self::Value { condition, role, .. } | Self::Point { condition, role, .. } => {
                (&sites.conditions[condition], role)
            }
            Self::Independence { condition } => (&sites.conditions[condition], Role::Evaluated),
        };
        let condition_evaluation = condition_evaluations
            .iter()
            .find(|condition_evaluation| condition_evaluation.condition == condition.expr.id)?;
        let value = match self {
            Self::Value { value, .. } => has_value(domain, condition_evaluation.value, value),
            Self::Point { point, .. } => {
                boundary::build_point_condition(domain, sites, condition, condition_evaluation, point)
            }
            _ => D::ONE,
        };
        let undefined = if role == Role::Decisive { condition_evaluation.causes_undefined } else { D::ZERO };
        let (role, guards) = match role {
            Role::Evaluated => (D::ONE, D::ZERO),
            Role::Decisive => (condition_evaluation.is_decisive, condition_evaluation.guards_error),
            Role::Unmasked => {
                let tree = sites.decisions[condition.decision].tree;
                (
                    evaluate_masking(domain, tree, condition.expr, condition_evaluations)
                        .is_unmasked
                        .unwrap_or(D::ZERO),
                    D::ZERO,
                )
            }
        };
        Some(CoverageCondition {
            is_reached: condition_evaluation.is_evaluated,
            has_value: value,
            has_role: role,
            is_guard: guards,
            condition_value: condition_evaluation.value,
            is_negation_undefined: undefined,
        })
    }
}

/// The result of [`evaluate_masking`] for one subtree of a decision.
struct Masking<I> {
    /// The value of the subtree. A condition that is not evaluated counts as false.
    value: I,
    /// Whether each connective above the condition has the same value as its operand that contains the condition.
    /// `None` if the subtree does not contain the condition.
    is_unmasked: Option<I>,
}

/// Evaluates `tree` from `condition_evaluations`, and determines whether `condition` is masked within `tree`.
fn evaluate_masking<D: Domain>(
    domain: &mut D,
    tree: &Expr,
    condition: &Expr,
    condition_evaluations: &[ConditionEvaluation<D::Int>],
) -> Masking<D::Int> {
    match &tree.kind {
        ExprKind::Not(operand) => {
            let masking = evaluate_masking(domain, operand, condition, condition_evaluations);
            Masking { value: domain.make_not(masking.value), ..masking }
        }
        ExprKind::Logic(connective, operands) => {
            let is_and = *connective == Connective::And;
            let mut value = if is_and { D::ONE } else { D::ZERO };
            let mut containing_operand = None;
            for operand in operands {
                let masking = evaluate_masking(domain, operand, condition, condition_evaluations);
                value =
                    if is_and { domain.make_and(value, masking.value) } else { domain.make_or(value, masking.value) };
                if containing_operand.is_none()
                    && let Some(is_unmasked) = masking.is_unmasked
                {
                    containing_operand = Some((masking.value, is_unmasked));
                }
            }
            let is_unmasked = containing_operand.map(|(operand_value, is_unmasked_in_operand)| {
                let is_masked = domain.make_not_equal(operand_value, value);
                domain.make_and_not(is_unmasked_in_operand, is_masked)
            });
            Masking { value, is_unmasked }
        }
        _ => {
            let value = condition_evaluations
                .iter()
                .find(|evaluated| evaluated.condition == tree.id)
                .map_or(D::ZERO, |evaluated| evaluated.value);
            Masking { value, is_unmasked: (tree.id == condition.id).then_some(D::ONE) }
        }
    }
}
