//! Relational operator replacement.

use super::{Operator, Site};
use crate::exec::Change;
use crate::ir::{Comparison, ExprKind};

pub const RELATIONAL: Operator = Operator { name: "relational", generate_changes: list_relational_changes };

/// Returns a change for each other comparison operator. For pointers, `==` and `!=` are only replaced by each other.
pub fn list_relational_changes(site: &Site) -> Vec<(String, Change)> {
    let ExprKind::Compare(op, left, right) = &site.expr.kind else { return Vec::new() };
    let is_equality = |op: &Comparison| matches!(op, Comparison::Equal | Comparison::NotEqual);
    let is_pointer_equality = site.program.types.is_pointer(left.ty) && is_equality(op);
    let replacements = Comparison::ALL
        .into_iter()
        .filter(|replacement| replacement != op && (!is_pointer_equality || is_equality(replacement)));
    replacements
        .map(|replacement| {
            (
                replacement.as_str().into(),
                site.make_replacement(ExprKind::Compare(replacement, left.clone(), right.clone())),
            )
        })
        .collect()
}
