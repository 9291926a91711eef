//! Boundary faults: relational operator replacement, and an off-by-one error in the right operand of a comparison.

use fencepost_grammar::ast::IntegerRank;

use super::relational::list_relational_changes;
use super::{Operator, Site, make_node};
use crate::arithmetic::NumericType;
use crate::exec::Change;
use crate::ir::{BinaryOp, Comparison, Expr, ExprKind};
use crate::target::Integer;

pub const BOUNDARY: Operator = Operator { name: "boundary", generate_changes: list_changes };

fn list_changes(site: &Site) -> Vec<(String, Change)> {
    let mut changes = list_relational_changes(site);
    // Pointer equality has fewer operator replacements, and no off-by-one faults.
    if let ExprKind::Compare(op, left, right) = &site.expr.kind
        && changes.len() == Comparison::ALL.len() - 1
    {
        for (name, offset_op) in [("-1", BinaryOp::Subtract), ("+1", BinaryOp::Add)] {
            let mutated_right = Box::new(build_off_by_one(site, right, offset_op));
            changes.push((name.into(), site.make_replacement(ExprKind::Compare(*op, left.clone(), mutated_right))));
        }
    }
    changes
}

/// Returns `(operand) + 1` or `(operand) - 1`, according to `offset_op`. C evaluates this in the promoted type of
/// `operand`, before the conversion to the common type of the comparison.
fn build_off_by_one(site: &Site, operand: &Expr, offset_op: BinaryOp) -> Expr {
    let types = &site.program.types;
    let number_type = NumericType::from_type(types, operand.ty);
    if let ExprKind::Convert { operand: inner, explicit: false } = &operand.kind
        && number_type.is_some()
        && !is_promotion(site, inner, operand)
    {
        return make_node(
            operand,
            ExprKind::Convert { operand: Box::new(build_off_by_one(site, inner, offset_op)), explicit: false },
        );
    }
    let one = match number_type {
        Some(NumericType::Float(kind)) => ExprKind::Float(kind.encode_ordinal(1.0)),
        _ => ExprKind::Int(1),
    };
    // The offset of a pointer is an integer, as the comparison itself is.
    let ty = if number_type.is_some() { operand.ty } else { site.expr.ty };
    let (value, one) = (Box::new(operand.clone()), Box::new(Expr { ty, ..make_node(operand, one) }));
    match number_type {
        Some(_) => make_node(operand, ExprKind::Binary(offset_op, value, one)),
        None => make_node(
            operand,
            ExprKind::Offset { pointer: value, index: one, subtract: offset_op == BinaryOp::Subtract },
        ),
    }
}

/// Returns whether the conversion from `source` to `target` is an integer promotion. A usual arithmetic conversion
/// never starts from a type narrower than `int`, never produces `int` and never narrows. The promotion of a bit-field
/// may narrow.
fn is_promotion(site: &Site, source: &Expr, target: &Expr) -> bool {
    let types = &site.program.types;
    let int_width = site.program.target.kind(Integer::signed(IntegerRank::Int)).bits;
    match (types.get_int_kind(source.ty), types.get_int_kind(target.ty)) {
        (Some(source), Some(target)) => {
            source.bits < int_width || target.bits < source.bits || target.signed && target.bits == int_width
        }
        _ => false,
    }
}
