//! Whether a function leaves the validity of a numeric argument to its callers. This ranks findings, and supports no proof.

use cranelift_entity::EntityRef;
use fencepost_grammar::Span;

use super::stored_values::{is_byte, list_conditions};
use crate::ir::{BinaryOp, Definition, Expr, ExprKind, FunctionId, Program, Type};
use crate::report::Location;

/// Returns whether the function `id` has no condition on its parameter at `index` before the operation at `location`. The length of
/// a buffer of bytes belongs to its data, for which no caller is responsible.
pub(super) fn is_unchecked(program: &Program, id: FunctionId, index: usize, location: &Location) -> bool {
    let function = program.function(id);
    let Some(definition) = function.get_definition() else { return false };
    let body = program.locate(function.span);
    let is_in_body = body.file == location.file && (body.line..=body.end_line).contains(&location.line);
    let get_bounds = |location: &Location| ((location.line, location.column), (location.end_line, location.end_column));
    let (operation_start, operation_end) = get_bounds(location);
    // The condition of an assertion is part of the operation.
    let precedes_operation = |span: Span| {
        let (start, end) = get_bounds(&program.locate(span));
        !is_in_body || end <= operation_start || operation_start <= start && end <= operation_end
    };
    let is_length = index.checked_sub(1).is_some_and(|previous| {
        let get_pointee = |index: usize| program.types.get_pointee(definition.locals[index].ty.ty);
        get_pointee(index).is_none()
            && get_pointee(previous)
                .is_some_and(|pointee| is_byte(&program.types, pointee.ty) || program.types[pointee.ty] == Type::Void)
    });
    !is_length
        && !list_conditions(definition)
            .into_iter()
            .any(|condition| is_check(definition, condition, index) && precedes_operation(condition.span))
}

/// Returns whether `condition` tests the parameter at `index`, and has no local of `definition` but parameters. A comparison with
/// another local usually bounds a loop, and rejects no argument.
fn is_check(definition: &Definition, condition: &Expr, index: usize) -> bool {
    is_tested(condition, index)
        && !condition
            .contains_kind(|kind| matches!(kind, ExprKind::Local(id) if id.index() >= definition.parameter_count))
}

/// Returns whether `expr` has the local at `index` other than in a subscript, a divisor or a shift count, which use it unchecked.
fn is_tested(expr: &Expr, index: usize) -> bool {
    use BinaryOp::{Divide, Remainder, ShiftLeft, ShiftRight};
    match &expr.kind {
        ExprKind::Local(id) => id.index() == index,
        ExprKind::Index(..) | ExprKind::Offset { .. } => false,
        ExprKind::Binary(Divide | Remainder | ShiftLeft | ShiftRight, left, _) => is_tested(left, index),
        _ => {
            let mut is_found = false;
            expr.visit_operands(|operand| is_found |= is_tested(operand, index));
            is_found
        }
    }
}
