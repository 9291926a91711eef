//! Recognises the expressions whose value is that of a parameter on entry.

use cranelift_entity::EntityRef;

use super::{Definition, Expr, ExprKind, Local, Statement, Types};

impl Definition {
    /// Returns the root expression of each statement.
    pub(crate) fn iter_roots(&self) -> impl Iterator<Item = &Expr> {
        self.statements.iter().filter_map(Statement::get_expr)
    }

    /// Returns the parameter that `expr` reads, if no statement can modify that parameter.
    pub(crate) fn find_unmodified_parameter(&self, types: &Types, expr: &Expr) -> Option<&Local> {
        let ExprKind::Load { place, volatile: false } = &expr.strip_conversions(types).kind else { return None };
        let ExprKind::Local(id) = place.kind else { return None };
        let is_parameter = |place: &Expr| matches!(place.kind, ExprKind::Local(other) if other == id);
        let is_write = |kind: &ExprKind| match kind {
            ExprKind::Assign { place, .. } => is_parameter(place),
            ExprKind::Asm(outputs) => outputs.iter().any(is_parameter),
            _ => false,
        };
        let parameter = self.locals[..self.parameter_count].get(id.index())?;
        (!parameter.in_memory && !self.iter_roots().any(|root| root.contains_kind(is_write))).then_some(parameter)
    }
}

impl Expr {
    /// Returns this expression without the enclosing conversions that preserve every value, and a pointer's element type.
    pub(crate) fn strip_conversions(&self, types: &Types) -> &Self {
        let ExprKind::Convert { operand, .. } = &self.kind else { return self };
        let [from, to] = [operand.ty, self.ty];
        let is_widening = types.get_int_kind(from).zip(types.get_int_kind(to)).is_some_and(|(from, to)| {
            to.get_min_value() <= from.get_min_value() && from.get_max_value() <= to.get_max_value()
        });
        let is_qualifying =
            types.get_pointee(from).zip(types.get_pointee(to)).is_some_and(|(from, to)| from.ty == to.ty);
        if is_widening || is_qualifying { operand.strip_conversions(types) } else { self }
    }
}
