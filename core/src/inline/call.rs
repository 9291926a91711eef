//! Expands a call of a pure, straight-line function into one expression over the caller's arguments.

use cranelift_entity::EntityRef;
use fencepost_grammar::ast::IntegerRank;

use super::ExprSize;
use crate::ir::{Definition, Expr, ExprKind, Program, StatementKind, Type};
use crate::target::Integer;

/// Limits the size of an expansion, which each assignment in the callee may double.
const MAX_NODE_COUNT: usize = 4096;
/// Limits the depth of an expansion, which each assignment in the callee may increase.
const MAX_DEPTH: usize = 64;

pub enum ExpansionError {
    /// The callee branches, or has a local in memory.
    UnsupportedBody,
    TooLarge,
}

/// Returns the result of `callee` as an expression over `arguments`. The call must be pure.
pub fn expand_call(program: &Program, callee: &Definition, arguments: &[Expr]) -> Result<Expr, ExpansionError> {
    if callee.is_built_in || arguments.len() != callee.parameter_count {
        return Err(ExpansionError::UnsupportedBody);
    }
    let mut values: Vec<_> =
        arguments.iter().map(|argument| Some(make_conversion_explicit(program, argument.clone()))).collect();
    values.resize(callee.locals.len(), None);
    let expand_value = |expr: &Expr, values: &[Option<Expr>]| {
        let (mut value, mut remaining_nodes) = (make_conversion_explicit(program, expr.clone()), MAX_NODE_COUNT);
        substitute_locals(&mut value, values, &mut remaining_nodes)?;
        if ExprSize::from_expr(&value).depth > MAX_DEPTH { Err(ExpansionError::TooLarge) } else { Ok(value) }
    };
    for statement in &callee.statements {
        match (&statement.kind, statement.as_simple_assignment()) {
            (_, Some((Expr { kind: ExprKind::Local(local), .. }, value))) => {
                values[local.index()] = Some(expand_value(value, &values)?);
            }
            (StatementKind::Declare { local, .. }, _) => values[local.index()] = None,
            (StatementKind::Return(Some(value)), _) => return expand_value(value, &values),
            // An assertion or `(void)unused`, which the silent call still evaluates.
            (StatementKind::Eval(expr), _) if !has_assignment(expr) => {}
            _ => break,
        }
    }
    Err(ExpansionError::UnsupportedBody)
}

fn has_assignment(expr: &Expr) -> bool {
    expr.contains_kind(|kind| matches!(kind, ExprKind::Assign { .. }))
}

fn substitute_locals(
    expr: &mut Expr,
    values: &[Option<Expr>],
    remaining_nodes: &mut usize,
) -> Result<(), ExpansionError> {
    if let ExprKind::Load { place, .. } = &expr.kind
        && let ExprKind::Local(local) = place.kind
    {
        let value = values[local.index()].as_ref().ok_or(ExpansionError::UnsupportedBody)?;
        *remaining_nodes =
            remaining_nodes.checked_sub(ExprSize::from_expr(value).node_count).ok_or(ExpansionError::TooLarge)?;
        *expr = value.clone();
        return Ok(());
    }
    let is_callee_specific = matches!(expr.kind, ExprKind::Local(_) | ExprKind::Assign { .. } | ExprKind::Assert(_));
    let mut result = if is_callee_specific { Err(ExpansionError::UnsupportedBody) } else { Ok(()) };
    expr.visit_operands_mut(|operand| {
        if result.is_ok() {
            result = substitute_locals(operand, values, remaining_nodes);
        }
    });
    result
}

/// Passing, assigning or returning a value converts it implicitly. Marks that conversion in `expr` as an explicit cast,
/// unless the value is an `int` with or without the conversion.
fn make_conversion_explicit(program: &Program, mut expr: Expr) -> Expr {
    let (types, int) = (&program.types, program.target.kind(Integer { rank: IntegerRank::Int, signed: true }));
    if let ExprKind::Convert { operand, explicit } = &mut expr.kind {
        let get_promotable_kind = |ty| types.get_int_kind(ty).filter(|kind| kind.bits < int.bits || *kind == int);
        let is_redundant =
            get_promotable_kind(operand.ty).zip(get_promotable_kind(expr.ty)).is_some_and(|(from, to)| {
                match operand.kind {
                    ExprKind::Decision(_) => true,
                    ExprKind::Int(value) => to.wrap_value(value) == value,
                    _ => from == to || from.bits < to.bits && (to.signed || !from.signed),
                }
            });
        let get_pointee =
            |ty| types.get_pointee(ty).map(|pointee| pointee.ty).filter(|&pointee| types[pointee] != Type::Void);
        *explicit |= !is_redundant && get_pointee(expr.ty).is_none_or(|target| get_pointee(operand.ty) != Some(target));
    }
    expr
}
