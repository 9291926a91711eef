//! Lowers the clauses that are conditions, and the earlier values that they refer to.

use fencepost_grammar::Span;
use fencepost_grammar::ast::{ClauseKind, ClauseOperand, ContractClause};

use super::locate_synthetic;
use crate::ir::{ClauseMode, ContractIntrinsic, Expr, ExprKind, LocalId, StatementKind};
use crate::lower::convert::wrap_implicit;
use crate::lower::expression::Operand;
use crate::lower::syntax::{ExpressionRef, SyntaxNode, as_direct_call, visit_children};
use crate::lower::{Lowerer, LoweringResult, make_refusal_error, make_unsupported_error};

/// Returns the operands of all `clauses` of `kind`, each with its clause.
pub(super) fn list_operands<'a>(
    clauses: &'a [ContractClause<'a>],
    kind: ClauseKind,
) -> impl Iterator<Item = (&'a ContractClause<'a>, &'a ClauseOperand<'a>)> {
    let selected = clauses.iter().filter(move |clause| clause.kind == kind);
    selected.flat_map(|clause| clause.operands.into_iter().flatten().map(move |operand| (clause, operand)))
}

/// Returns an error for the first of `clauses` that is unsupported or has invalid operands.
pub(super) fn validate_clauses(clauses: &[ContractClause]) -> LoweringResult<()> {
    for clause in clauses {
        let Some(operands) = clause.operands else {
            return make_unsupported_error(clause.span, "a quantifier in a contract");
        };
        let has_condition = operands.iter().any(|operand| operand.condition.is_some());
        let is_valid = match clause.kind {
            ClauseKind::Frees => return make_unsupported_error(clause.span, "`__CPROVER_frees`"),
            ClauseKind::Assigns => true,
            ClauseKind::Decreases => !has_condition && !operands.is_empty(),
            _ => !has_condition && operands.len() == 1,
        };
        if !is_valid {
            return make_refusal_error(clause.span, format!("`{}` has invalid operands", clause.keyword.text));
        }
    }
    Ok(())
}

impl<'a> Lowerer<'a, '_, '_> {
    /// Assumes or asserts each of the `clauses` of `kind`, according to `mode`.
    pub(super) fn emit_clauses(
        &mut self,
        clauses: &'a [ContractClause<'a>],
        kind: ClauseKind,
        mode: ClauseMode,
        span: Span,
    ) -> LoweringResult<()> {
        self.emit_mode(span, mode)?;
        for (clause, operand) in list_operands(clauses, kind) {
            let holds = self.emit_condition(operand.value)?;
            self.emit_verdict(clause.span, holds, mode)?;
        }
        self.emit_mode(span, ClauseMode::None)
    }

    pub(super) fn emit_mode(&mut self, span: Span, mode: ClauseMode) -> LoweringResult<()> {
        let mode = self.make_size(span, mode as u64);
        self.emit_intrinsic(span, ContractIntrinsic::SetMode, vec![mode])
    }

    /// Evaluates `condition` into a temporary. Its side effects are then outside the assertion that tests it.
    pub(super) fn emit_condition(&mut self, condition: ExpressionRef<'a>) -> LoweringResult<LocalId> {
        let decision = self.lower_decision(condition)?;
        self.emit_temporary(decision)
    }

    /// Assumes or asserts that the local `holds` is not zero, according to `mode`.
    pub(super) fn emit_verdict(&mut self, span: Span, holds: LocalId, mode: ClauseMode) -> LoweringResult<()> {
        let predicate = self.test_local(span, holds)?;
        let assertion = match mode.is_assumed() {
            true => self.make_assumption(span, predicate),
            false => self.make_property(span, predicate),
        };
        self.emit_statement(span, StatementKind::Eval(assertion));
        Ok(())
    }

    /// Saves the current value of each operand of the intrinsic `name` in `clauses`.
    pub(super) fn emit_snapshots(&mut self, clauses: &'a [ContractClause<'a>], name: &str) -> LoweringResult<()> {
        let mut operands = Vec::new();
        for operand in clauses.iter().filter_map(|clause| clause.operands).flatten() {
            collect_call_operands(SyntaxNode::Expression(operand.value), name, &mut operands);
        }
        operands.into_iter().try_for_each(|operand| self.emit_snapshot(operand))
    }

    /// Saves the value of `operand`. If that is an invalid lvalue, as in `!p || *p == __CPROVER_old(*p)`, the snapshot stays
    /// uninitialised.
    fn emit_snapshot(&mut self, operand: ExpressionRef<'a>) -> LoweringResult<()> {
        let value = self.lower_value(operand)?;
        let snapshot = self.declare_contract_local("", self.get_storage_type(value.ty), operand.span);
        self.builder.contracts.snapshots.insert(operand.extent, snapshot);
        let mut places = Vec::new();
        if !value.contains_kind(|kind| {
            matches!(
                kind,
                ExprKind::Decision(_) | ExprKind::Call { .. } | ExprKind::Assign { .. } | ExprKind::Block(..)
            )
        }) {
            value.visit_preorder(&mut |expr| match &expr.kind {
                ExprKind::Load { place, .. } if matches!(place.get_base_place().kind, ExprKind::Deref(_)) => {
                    places.push(Expr::clone(place))
                }
                _ => {}
            });
        }
        let (location, end) = (locate_synthetic(operand.span), self.create_target());
        // The inner loads are validated first.
        for place in places.into_iter().rev() {
            let (ty, size) = (place.ty, self.make_size(operand.span, self.get_types().get_size(place.ty)));
            let address = self.take_address(location, Operand::from_place(place, ty.into()));
            let is_valid = self.call_pointer_predicate(location, "__CPROVER_r_ok", vec![address, size])?;
            let decision = wrap_implicit(self.make_non_zero_test(is_valid)?, self.basic_types.int, ExprKind::Decision);
            self.emit_statement(operand.span, StatementKind::Branch { decision, otherwise: end.0 });
        }
        self.emit_local_assignment(snapshot, value)?;
        self.bind_target(end);
        Ok(())
    }
}

/// Adds to `operands` the operand of each call of `name` in `node`.
fn collect_call_operands<'a>(node: SyntaxNode<'a>, name: &str, operands: &mut Vec<ExpressionRef<'a>>) {
    match node {
        SyntaxNode::Expression(expression)
            if let Some((callee, &[operand])) = as_direct_call(expression)
                && callee.text == name =>
        {
            operands.push(operand)
        }
        _ => visit_children(node, &mut |child| collect_call_operands(child, name, operands)),
    }
}
