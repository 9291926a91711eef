//! Finds the arguments whose value is `__LINE__` in a macro invocation of several lines. C leaves that value unspecified: gcc
//! and fencepost use the first line, and clang uses the last.

use rustc_hash::FxHashMap;

use crate::ir::{Expr, ExprKind, FunctionId, Program, Statement};

/// The last line of each such invocation, by the callee, the argument's index and the first line.
pub(super) type LastLines = FxHashMap<(FunctionId, u32, i128), u32>;

/// Returns the entries for the direct calls in `functions`.
pub(super) fn list_last_lines(program: &Program, functions: impl Iterator<Item = FunctionId>) -> LastLines {
    let mut last_lines = LastLines::default();
    let mut visit_call = |expr: &Expr| {
        let ExprKind::Call { callee, arguments, .. } = &expr.kind else { return };
        let ExprKind::Function(callee) = callee.kind else { return };
        for (index, mut argument) in (0..).zip(arguments) {
            while let ExprKind::Convert { operand, .. } = &argument.kind {
                argument = operand;
            }
            let (ExprKind::Int(value), span) = (&argument.kind, argument.span) else { continue };
            let [first_line, last_line] =
                [span.start, span.end].map(|offset| program.sources.line(span.file, offset).0);
            if *value == first_line.into() && last_line > first_line {
                last_lines.insert((callee, index, *value), last_line);
            }
        }
    };
    let definitions = functions.filter_map(|id| program.function(id).get_definition());
    let roots = definitions.flat_map(|definition| &definition.statements).filter_map(Statement::get_expr);
    roots.for_each(|root| root.visit_preorder(&mut visit_call));
    last_lines
}
