//! Assigns the final expression ids of a function in pre-order, and computes their count and maximum depth.

use super::{Definition, Expr, ExprId, ExprKind, Statement};

impl Definition {
    /// Renumbers all expressions. Before this call, ids only need to order sibling statements or operands as in the
    /// source.
    pub(crate) fn number_expressions(&mut self) {
        self.cfg.take();
        let mut count = 0;
        number_statements(&mut self.statements, &mut count);
        self.preconditions.iter_mut().for_each(|precondition| number_expression(precondition, &mut count));
        self.expr_count = count;
        self.depth = self.statements.iter().filter_map(Statement::get_expr).map(compute_depth).max().unwrap_or(0);
    }
}

fn compute_depth(expr: &Expr) -> u32 {
    let mut max_depth = 0;
    expr.visit_operands(|operand| max_depth = max_depth.max(compute_depth(operand)));
    max_depth + 1
}

fn number_statements(statements: &mut [Statement], count: &mut u32) {
    let mut roots: Vec<&mut Expr> = statements.iter_mut().filter_map(Statement::get_expr_mut).collect();
    roots.sort_by_key(|root| root.id);
    roots.into_iter().for_each(|root| number_expression(root, count));
}

fn number_expression(expr: &mut Expr, count: &mut u32) {
    expr.id = ExprId(*count);
    *count += 1;
    match &mut expr.kind {
        ExprKind::Block(statements, value) => {
            number_statements(statements, count);
            value.iter_mut().for_each(|value| number_expression(value, count));
        }
        // The index precedes the base in the source, as in `1 + p` and `1[a]`.
        ExprKind::Index(base, index) | ExprKind::Offset { pointer: base, index, .. } if index.id < base.id => {
            number_expression(index, count);
            number_expression(base, count);
        }
        _ => expr.visit_operands_mut(|operand| number_expression(operand, count)),
    }
}
