//! Arithmetic operator replacement.

use super::{Operator, Site};
use crate::exec::Change;
use crate::ir::{AssignForm, BinaryOp, Expr, ExprKind};

pub const ARITHMETIC: Operator = Operator { name: "arithmetic", generate_changes: list_changes };

const ARITHMETIC_OPS: [BinaryOp; 5] =
    [BinaryOp::Add, BinaryOp::Subtract, BinaryOp::Multiply, BinaryOp::Divide, BinaryOp::Remainder];

fn list_changes(site: &Site) -> Vec<(String, Change)> {
    // The addition in `a += b` has no source text of its own, so the site is the entire assignment.
    if !matches!(site.expr.kind, ExprKind::Binary(..) | ExprKind::Assign { form: AssignForm::Compound, .. }) {
        return Vec::new();
    }
    let mut changes = Vec::new();
    for replacement in ARITHMETIC_OPS {
        let mut mutated = site.expr.clone();
        mutated.is_verbatim = false;
        let is_assignment = matches!(mutated.kind, ExprKind::Assign { .. });
        let operation = find_operation(&mut mutated);
        let is_integer = site.program.types.get_int_kind(operation.ty).is_some();
        let ExprKind::Binary(op, left, _) = &mut operation.kind else { break };
        if ARITHMETIC_OPS.contains(op)
            && *op != replacement
            && (is_integer || replacement != BinaryOp::Remainder)
            && is_assignment == is_assignment_target(left)
        {
            *op = replacement;
            changes.push((replacement.as_str().into(), Change::Replace(mutated)));
        }
    }
    changes
}

/// Returns whether `operand`, ignoring conversions, is the previous value of the target of a compound assignment.
fn is_assignment_target(operand: &Expr) -> bool {
    match &operand.kind {
        ExprKind::Convert { operand, .. } => is_assignment_target(operand),
        kind => matches!(kind, ExprKind::Current),
    }
}

/// Returns the first subexpression of `expr` that is neither an assignment nor a conversion.
fn find_operation(expr: &mut Expr) -> &mut Expr {
    match expr.kind {
        ExprKind::Assign { value: ref mut inner, .. } | ExprKind::Convert { operand: ref mut inner, .. } => {
            find_operation(inner)
        }
        _ => expr,
    }
}
