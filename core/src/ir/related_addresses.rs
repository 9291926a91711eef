//! Finds the addresses that the program assigns to, or compares with, the pointers in each global.

use super::{Constant, Expr, ExprKind, GlobalId, Program, Statement, TypeId};

/// Calls `visit` with the global, the type of the pointer in it, and the address, for each such operation in `program`.
pub fn visit_related_addresses(program: &Program, mut visit: impl FnMut(GlobalId, TypeId, Constant)) {
    let mut visit_pair = |place: &Expr, value: &Expr| {
        if let (&ExprKind::Global(id), Some(address)) = (&place.get_base_place().kind, as_address_constant(value)) {
            visit(id, place.ty, address);
        }
    };
    let definitions = program.functions.iter().filter_map(|function| function.get_definition());
    for root in definitions.flat_map(|definition| &definition.statements).filter_map(Statement::get_expr) {
        root.visit_preorder(&mut |expr| match &expr.kind {
            ExprKind::Assign { place, value, .. } => visit_pair(place, value),
            ExprKind::Compare(_, left, right) => {
                for (operand, value) in [(left, right), (right, left)] {
                    if let ExprKind::Load { place, .. } = &operand.kind {
                        visit_pair(place, value);
                    }
                }
            }
            _ => {}
        });
    }
}

/// Returns the address of the function or global that `expr` denotes.
fn as_address_constant(expr: &Expr) -> Option<Constant> {
    match &expr.kind {
        ExprKind::Function(id) => Some(Constant::Function(*id)),
        ExprKind::Convert { operand, .. } => as_address_constant(operand),
        ExprKind::Address(place) | ExprKind::Decay(place) => match place.kind {
            ExprKind::Global(id) => Some(Constant::Address(id, 0)),
            _ => None,
        },
        _ => None,
    }
}
