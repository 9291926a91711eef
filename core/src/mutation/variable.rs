//! Variable replacement: replaces a read of a variable by a read of another visible variable of the same type.

use cranelift_entity::EntityRef;

use super::{Operator, Site, make_node};
use crate::exec::Change;
use crate::ir::{ExprKind, GlobalId, LocalId, Scope};

pub const VARIABLE: Operator = Operator { name: "variable", generate_changes: list_changes };

/// Returns a change for each visible variable. Headers may declare thousands of objects, so only globals from the file
/// that contains `site` are considered.
fn list_changes(site: &Site) -> Vec<(String, Change)> {
    let ExprKind::Load { place, volatile: false } = &site.expr.kind else { return Vec::new() };
    let program = site.program;
    let locals = &site.location.definition.locals;
    let span = site.expr.span;
    let original_name = match place.kind {
        ExprKind::Local(id) => &locals[id.index()].name,
        ExprKind::Global(id) => &program.global(id).name,
        _ => return Vec::new(),
    };
    if original_name.is_empty() || !program.types.is_scalar(place.ty) {
        return Vec::new();
    }
    let visible_locals = (0..).zip(locals).filter(|(_, local)| {
        local.scope.file == span.file && (local.scope.start..local.scope.end).contains(&span.start)
    });
    let mut replacements: Vec<_> =
        visible_locals.map(|(id, local)| (&local.name, local.ty, ExprKind::Local(LocalId(id)))).collect();
    replacements.reverse();
    let is_visible = |scope| scope == Scope::File || scope == Scope::Function(site.location.function);
    let visible_globals = (0..).zip(&program.globals).filter(|(_, global)| {
        is_visible(global.scope) && global.span.file == span.file && global.span.end <= span.start
    });
    replacements.extend(visible_globals.map(|(id, global)| (&global.name, global.ty, ExprKind::Global(GlobalId(id)))));
    let mut shadowing_names = vec![original_name];
    let mut changes = Vec::new();
    for (name, ty, kind) in replacements {
        if !shadowing_names.contains(&name) && !name.is_empty() && ty.ty == place.ty && !ty.is_volatile {
            changes.push((
                name.clone(),
                site.make_replacement(ExprKind::Load { place: Box::new(make_node(place, kind)), volatile: false }),
            ));
        }
        shadowing_names.push(name);
    }
    changes
}
