//! Converts an inlined form to a standalone function that matches its printed source: the `Silent` nodes are removed,
//! along with the locals that only they use.

use cranelift_entity::EntityRef;

use crate::ir::{Definition, Expr, ExprKind, StatementKind};

pub(crate) fn make_standalone(mut form: Definition) -> Definition {
    fn strip_silent_nodes(expr: &mut Expr, is_used: &mut [bool]) {
        while let ExprKind::Sequence(first, value) = &expr.kind
            && matches!(first.kind, ExprKind::Silent(_))
        {
            *expr = (**value).clone();
        }
        if let ExprKind::Local(local) = expr.kind {
            is_used[local.index()] = true;
        }
        expr.visit_operands_mut(|operand| strip_silent_nodes(operand, is_used));
    }
    let mut is_used = vec![false; form.locals.len()];
    for (next_label, statement) in (1..).zip(&mut form.statements) {
        match statement.get_expr_mut() {
            Some(Expr { kind: ExprKind::Silent(_), .. }) => statement.kind = StatementKind::Jump(next_label),
            root => root.into_iter().for_each(|root| strip_silent_nodes(root, &mut is_used)),
        }
    }
    // Clear the names of unused locals, so that no mutant can refer to them.
    let locals = form.locals.iter_mut().zip(&is_used).skip(form.parameter_count);
    locals.filter(|(_, is_used)| !**is_used).for_each(|(local, _)| local.name.clear());
    remove_dead_statements(&mut form, &is_used);
    form.number_expressions();
    form
}

/// Removes jumps to the next statement and declarations of unused locals, and updates the labels.
fn remove_dead_statements(form: &mut Definition, is_used: &[bool]) {
    let mut new_labels = vec![0];
    form.statements.retain(|statement| {
        let is_dead = match statement.kind {
            StatementKind::Jump(target) => target as usize == new_labels.len(),
            StatementKind::Declare { local, .. } => !is_used[local.index()],
            _ => false,
        };
        new_labels.push(new_labels[new_labels.len() - 1] + u32::from(!is_dead));
        !is_dead
    });
    let update_label = |label: &mut u32| *label = new_labels[*label as usize];
    for statement in &mut form.statements {
        match &mut statement.kind {
            StatementKind::Branch { otherwise: label, .. } | StatementKind::Jump(label) => update_label(label),
            StatementKind::Switch { cases, default, .. } => {
                cases.iter_mut().map(|case| &mut case.label).chain([default]).for_each(update_label);
            }
            _ => {}
        }
    }
}
