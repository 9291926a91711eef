//! Delay faults: a read of a variable or of its member returns the value that the same read returned in the previous
//! step.

use cranelift_entity::EntityRef;

use super::{Operator, Site};
use crate::exec::Change;
use crate::ir::{Expr, ExprKind};

pub const DELAY: Operator = Operator { name: "delay", generate_changes: list_changes };

fn list_changes(site: &Site) -> Vec<(String, Change)> {
    match &site.expr.kind {
        ExprKind::Load { place, .. } if site.program.types.is_arithmetic(place.ty) && is_variable(site, place) => {
            vec![("delay".into(), Change::Delay)]
        }
        _ => Vec::new(),
    }
}

fn is_variable(site: &Site, place: &Expr) -> bool {
    match &place.kind {
        ExprKind::Local(local) => !site.location.definition.locals[local.index()].name.is_empty(),
        ExprKind::Global(_) => true,
        ExprKind::Field(base, _) => matches!(base.kind, ExprKind::Deref(_)) || is_variable(site, base),
        _ => false,
    }
}
