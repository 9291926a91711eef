//! Constant replacement: decrements or increments a numeric constant, and negates a Boolean constant.

use super::{Operator, Site, make_node};
use crate::arithmetic::NumericType;
use crate::exec::Change;
use crate::ir::{AssignForm, BinaryOp, ExprKind, Type};

pub const CONSTANT: Operator = Operator { name: "constant", generate_changes: list_changes };

fn list_changes(site: &Site) -> Vec<(String, Change)> {
    let (types, expr) = (&site.program.types, site.expr);
    let one = match (&expr.kind, NumericType::from_type(types, expr.ty)) {
        _ if is_implicit_constant(site) => return Vec::new(),
        (ExprKind::Int(value @ (0 | 1)), Some(_)) if is_boolean(site) => {
            return vec![("!".into(), site.make_replacement(ExprKind::Int(1 - value)))];
        }
        (ExprKind::Int(_), Some(NumericType::Int(_))) => ExprKind::Int(1),
        (ExprKind::Float(_), Some(NumericType::Float(kind))) => ExprKind::Float(kind.encode_ordinal(1.0)),
        _ => return Vec::new(),
    };
    let make_off_by_one = |offset_op| {
        site.make_replacement(ExprKind::Binary(
            offset_op,
            Box::new(expr.clone()),
            Box::new(make_node(expr, one.clone())),
        ))
    };
    vec![("-1".into(), make_off_by_one(BinaryOp::Subtract)), ("+1".into(), make_off_by_one(BinaryOp::Add))]
}

fn is_boolean(site: &Site) -> bool {
    let span = site.expr.span;
    let text = site.program.sources.bytes(span.file).get(span.start as usize..span.end as usize).unwrap_or_default();
    let is_boolean_literal = [&b"true"[..], b"false"].iter().any(|literal| text.eq_ignore_ascii_case(literal));
    is_boolean_literal || site.parent.is_some_and(|parent| site.program.types[parent.ty] == Type::Bool)
}

/// Returns whether the constant at `site` is not a number in the source: the 1 of `++` or `--`, or the 0 of a null
/// pointer.
fn is_implicit_constant(site: &Site) -> bool {
    let mut is_implicit = site.parent.is_some_and(|parent| {
        site.program.types.is_pointer(parent.ty) && matches!(parent.kind, ExprKind::Convert { .. })
    });
    if let (Some(root), ExprKind::Int(1) | ExprKind::Float(_)) =
        (site.location.definition.statements[site.location.statement_index as usize].get_expr(), &site.expr.kind)
    {
        root.visit_preorder(&mut |expr| {
            if let ExprKind::Assign { value, form: AssignForm::Prefix | AssignForm::Postfix, .. } = &expr.kind {
                value.visit_preorder(&mut |inner| is_implicit |= inner.id == site.expr.id);
            }
        });
    }
    is_implicit
}
