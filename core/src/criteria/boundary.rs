//! Boundary value coverage, with and without masking. Each comparison must be evaluated at the boundary points left −
//! right = −1, 0 and +1.

use super::{Condition, Criterion, ObligationKind, Role, Sites};
use crate::arithmetic::{self, NumericType};
use crate::exec::ConditionEvaluation;
use crate::ir::{Comparison, Expr, ExprKind};
use fencepost_solver::domain::{Domain, FloatKind, FloatOp, Op};

pub const BVC: Criterion =
    Criterion { name: "bvc", generate_obligations: |sites| list_point_obligations(sites, Role::Evaluated) };
pub const MBVC: Criterion =
    Criterion { name: "mbvc", generate_obligations: |sites| list_point_obligations(sites, Role::Decisive) };

/// Returns an obligation with `role` for each boundary point of each comparison. Pointer equality has no order, so it
/// has only the points 0 and +1.
fn list_point_obligations(sites: &Sites, role: Role) -> Vec<ObligationKind> {
    let mut obligations = Vec::new();
    for (condition, site) in sites.conditions.iter().enumerate() {
        if let ExprKind::Compare(op, left, _) = &site.expr.kind {
            let is_pointer_equality =
                sites.program.types.is_pointer(left.ty) && matches!(op, Comparison::Equal | Comparison::NotEqual);
            let first_point = if is_pointer_equality { 0 } else { -1 };
            obligations.extend((first_point..=1).map(|point| ObligationKind::Point { condition, point, role }));
        }
    }
    obligations
}

/// Returns the formula under which the operands in `evaluation` are at boundary `point`. For floating-point operands,
/// ±1 denotes an adjacent value, or a value within `sites.float_tolerance`.
pub fn build_point_condition<D: Domain>(
    domain: &mut D,
    sites: &Sites,
    condition: &Condition,
    evaluation: &ConditionEvaluation<D::Int>,
    point: i8,
) -> D::Int {
    let ExprKind::Compare(_, left, right) = &condition.expr.kind else {
        unreachable!("`condition` has boundary points, so it is a comparison")
    };
    let Some(number_type @ NumericType::Float(kind)) = NumericType::from_type(&sites.program.types, left.ty) else {
        let difference = domain.apply_op(Op::Subtract, evaluation.left, evaluation.right);
        return domain.apply_constant(Op::Equal, difference, point.into());
    };
    let ordering = [Comparison::Less, Comparison::Equal, Comparison::Greater][(point + 1) as usize];
    let is_ordered = arithmetic::compare_values(domain, ordering, number_type, evaluation.left, evaluation.right);
    if point == 0 {
        return is_ordered;
    }
    // Moving one operand by one step towards the other operand must reach or pass that operand.
    let moves_left = is_single_precision(sites, left) || !is_single_precision(sites, right) && !is_constant(left);
    let (source, target) =
        if moves_left { (evaluation.left, evaluation.right) } else { (evaluation.right, evaluation.left) };
    let direction = if moves_left { -point } else { point };
    let stepped = match sites.float_tolerance {
        Some(tolerance) => domain.apply_constant(
            Op::Float(FloatOp::Add, kind),
            source,
            kind.encode_ordinal(tolerance * f64::from(direction)),
        ),
        None if kind == FloatKind::Double && is_single_precision(sites, if moves_left { left } else { right }) => {
            let narrowed = domain.apply_constant(Op::Float(FloatOp::Resize, FloatKind::Single), source, 0);
            let adjacent = build_adjacent_float(domain, narrowed, direction);
            domain.apply_constant(Op::Float(FloatOp::Resize, kind), adjacent, 0)
        }
        None => build_adjacent_float(domain, source, direction),
    };
    let comparison = if direction > 0 { Comparison::GreaterEqual } else { Comparison::LessEqual };
    let is_near = arithmetic::compare_values(domain, comparison, number_type, stepped, target);
    domain.make_and(is_ordered, is_near)
}

/// Returns the ordinal of the floating-point value adjacent to `ordinal` in `direction`. +0 and −0 count as one value.
fn build_adjacent_float<D: Domain>(domain: &mut D, ordinal: D::Int, direction: i8) -> D::Int {
    let step = i128::from(direction);
    let skips_zero = domain.apply_constant(Op::Equal, ordinal, if direction > 0 { -1 } else { 0 });
    let [after_one_step, after_two_steps] =
        [step, 2 * step].map(|steps| domain.apply_constant(Op::Add, ordinal, steps));
    domain.select_value(skips_zero, after_two_steps, after_one_step)
}

/// Returns whether `operand` is not constant, and has single precision before the usual arithmetic conversions.
fn is_single_precision(sites: &Sites, operand: &Expr) -> bool {
    match &operand.kind {
        ExprKind::Convert { operand, explicit: false } => is_single_precision(sites, operand),
        _ => {
            NumericType::from_type(&sites.program.types, operand.ty) == Some(NumericType::Float(FloatKind::Single))
                && !is_constant(operand)
        }
    }
}

fn is_constant(operand: &Expr) -> bool {
    !operand
        .contains_kind(|kind| matches!(kind, ExprKind::Load { .. } | ExprKind::Call { .. } | ExprKind::Assign { .. }))
}
