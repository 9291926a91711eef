//! Negation of a condition or of a decision.

use super::{Operator, Site};
use crate::exec::Change;
use crate::ir::ExprKind;

pub const NEGATION: Operator = Operator { name: "negation", generate_changes: list_changes };

fn list_changes(site: &Site) -> Vec<(String, Change)> {
    let is_decision_root = site.parent.is_some_and(|parent| matches!(parent.kind, ExprKind::Decision(_)));
    let is_applicable = match &site.expr.kind {
        ExprKind::Compare(..) | ExprKind::NonZero(_) => true,
        ExprKind::Logic(..) => is_decision_root,
        // For a condition `a`, the negation of `!a` would duplicate the negation of `a`.
        ExprKind::Not(inner) => is_decision_root && matches!(inner.kind, ExprKind::Logic(..)),
        _ => false,
    };
    is_applicable
        .then(|| ("!".into(), site.make_replacement(ExprKind::Not(Box::new(site.expr.clone())))))
        .into_iter()
        .collect()
}
