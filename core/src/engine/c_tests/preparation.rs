//! Rewrites a compiled test program for `longjmp`, and for the handlers of failing assertions.

use fencepost_grammar::Span;

use crate::engine::setup::find_function;
use crate::ir::{Body, Connective, Expr, ExprId, ExprKind, Program, Statement, Type};

/// The intrinsic that the runtime's `setjmp` macro calls.
const SETJMP_FUNCTION: &str = "__fencepost_setjmp";
/// The runtime's function that calls the handler of `SIGABRT`, if there is one, and returns 0.
const ABORT_FUNCTION: &str = "__fencepost_raise_abort";

/// Moves the locals of each function that calls `setjmp` to memory. Makes each failing assertion call the handler of its
/// macro if that is known, and otherwise raise `SIGABRT`. The existing expressions keep their ids.
pub fn prepare_test_program(program: &mut Program) {
    let is_setjmp = Vec::from_iter(program.functions.iter().map(|function| function.name == SETJMP_FUNCTION));
    let abort_call = create_abort_call(program);
    for function in &mut program.functions {
        let Body::Defined(definition) = &mut function.body else { continue };
        let is_setjmp_use = |kind: &ExprKind| matches!(kind, ExprKind::Function(id) if is_setjmp[id.0 as usize]);
        if definition.statements.iter().filter_map(Statement::get_expr).any(|expr| expr.contains_kind(is_setjmp_use)) {
            definition.locals.iter_mut().for_each(|local| local.in_memory = true);
        }
        let Some(abort_call) = &abort_call else { continue };
        let mut extend_condition = |span, condition: &mut Expr| {
            let make_node = |kind| Expr { span, kind, ..*abort_call };
            let value = make_node(match program.assertion_handlers.get(&span) {
                Some(Some(handler)) => ExprKind::Sequence(handler.clone().into(), make_node(ExprKind::Int(1)).into()),
                _ => abort_call.kind.clone(),
            });
            let mut disjunction =
                make_node(ExprKind::Logic(Connective::Or, vec![make_node(ExprKind::NonZero(value.into()))]));
            assign_new_ids(&mut disjunction, &mut definition.expr_count);
            let original = std::mem::replace(condition, disjunction);
            if let ExprKind::Logic(_, operands) = &mut condition.kind {
                operands.insert(0, original);
            }
        };
        let roots = definition.statements.iter_mut().filter_map(Statement::get_expr_mut);
        roots.for_each(|expr| visit_assertions(expr, &mut extend_condition));
    }
}

/// Returns a call of [`ABORT_FUNCTION`].
fn create_abort_call(program: &mut Program) -> Option<Expr> {
    let function = find_function(program, ABORT_FUNCTION)?;
    let (ty, span) = (program.function(function).ty, program.function(function).span);
    let make_node = |ty, kind| Expr { id: ExprId(0), ty, span, is_verbatim: false, kind };
    let callee = make_node(program.types.intern_type(Type::Pointer(ty.into())), ExprKind::Function(function));
    let call = ExprKind::Call { callee: Box::new(callee), arguments: Vec::new(), result: None };
    Some(make_node(program.types.get_signature(ty)?.result, call))
}

/// Calls `visit` with the span and the condition of each assertion in `expr`.
fn visit_assertions(expr: &mut Expr, visit: &mut dyn FnMut(Span, &mut Expr)) {
    match &mut expr.kind {
        ExprKind::Assert(condition) => visit(expr.span, condition),
        _ => expr.visit_operands_mut(|operand| visit_assertions(operand, visit)),
    }
}

fn assign_new_ids(expr: &mut Expr, expr_count: &mut u32) {
    expr.id = ExprId(*expr_count);
    *expr_count += 1;
    expr.visit_operands_mut(|operand| assign_new_ids(operand, expr_count));
}
