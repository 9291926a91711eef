//! Lowers a loop contract, so that the loop's body runs at most twice.
//!
//! The first iteration is exact. The second starts from any state that satisfies the invariant and differs only in the
//! loop's targets, and stands for all later ones. It runs in a frame, and its back edge is cut off.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use fencepost_grammar::Span;
use fencepost_grammar::ast::{self, ClauseKind, ContractClause, LabelKind, StatementKind as AstStatement};

use super::clauses::{list_operands, validate_clauses};
use super::locate_synthetic;
use super::targets::Target;
use crate::ir::{
    ClauseMode, Comparison, Connective, ContractIntrinsic, Expr, ExprKind, FrameKind, LocalId, StatementKind,
};
use crate::lower::convert::wrap_implicit;
use crate::lower::function::JumpTarget;
use crate::lower::syntax::{SyntaxNode, visit_children};
use crate::lower::{Lowerer, LoweringResult, make_unsupported_error};

/// A loop with a contract, whose statements are being lowered.
pub(in crate::lower) struct ContractLoop<'a> {
    clauses: &'a [ContractClause<'a>],
    span: Span,
    /// The locals from this index on, and the statements from this index on, belong to the loop.
    first_local: usize,
    first_statement: usize,
    targets: Vec<Target>,
    /// Whether each invariant held on entry, with its span.
    initial_invariants: Vec<(LocalId, Span)>,
    /// Not zero in the second iteration.
    is_step: LocalId,
    saved_frame: LocalId,
}

impl<'a> Lowerer<'a, '_, '_> {
    /// Must precede the head of the loop with `body`. Returns `None` if the build applies no contract to that loop.
    #[inline(never)]
    pub fn begin_contract_loop(
        &mut self,
        body: &'a ast::Statement<'a>,
    ) -> LoweringResult<Option<Box<ContractLoop<'a>>>> {
        if !self.build.contracts.applies_loop_contracts {
            return Ok(None);
        }
        let clauses = self.find_preceding_clauses(body.extent.start);
        let Some(&ContractClause { span, .. }) = clauses.first() else { return Ok(None) };
        validate_clauses(clauses)?;
        reject_jumps(SyntaxNode::Statement(body), false)?;
        let (first_local, function) = (self.builder.locals.len(), self.builder.function);
        self.contracts.clause_owners.extend(function);
        self.emit_snapshots(clauses, "__CPROVER_loop_entry")?;
        self.emit_mode(span, ClauseMode::Check)?;
        let initial_invariants = list_operands(clauses, ClauseKind::LoopInvariant)
            .map(|(_, operand)| Ok((self.emit_condition(operand.value)?, operand.value.span)))
            .collect::<LoweringResult<_>>()?;
        self.emit_mode(span, ClauseMode::None)?;
        let (targets, zero) = (self.evaluate_targets(clauses)?, self.make_size(span, 0));
        let (is_step, saved_frame) = (self.emit_temporary(zero)?, self.emit_frame_save(span)?);
        self.builder.contracts.outer_frame.get_or_insert(saved_frame);
        let first_statement = self.builder.list.statements.len();
        Ok(Some(Box::new(ContractLoop {
            clauses,
            span,
            first_local,
            first_statement,
            targets,
            initial_invariants,
            is_step,
            saved_frame,
        })))
    }

    /// Must precede the back edge of `contract_loop`.
    #[inline(never)]
    pub fn emit_inductive_step(&mut self, contract_loop: &mut ContractLoop<'a>) -> LoweringResult<()> {
        let ContractLoop { clauses, span, first_local, is_step, .. } = *contract_loop;
        let is_inferred = clauses.iter().all(|clause| clause.kind != ClauseKind::Assigns);
        if is_inferred {
            let locals = self.list_written_locals(contract_loop.first_statement).into_iter();
            contract_loop.targets.extend(locals.filter(|local| local.index() < first_local).map(Target::Local));
        }
        for &(holds, span) in &contract_loop.initial_invariants {
            self.emit_verdict(span, holds, ClauseMode::Check)?;
        }
        self.emit_clauses(clauses, ClauseKind::LoopInvariant, ClauseMode::Check, span)?;
        let mut measures = Vec::new();
        for (clause, operand) in list_operands(clauses, ClauseKind::Decreases) {
            let value = self.lower_value(operand.value)?;
            self.require_integer(&value)?;
            let value = self.promote_integer(value);
            measures.push((self.add_local("", value.ty.into(), operand.value.span), value, clause.span));
        }
        let is_second_iteration = self.test_local(span, is_step)?;
        self.emit_conditionally(is_second_iteration, |lowerer| {
            lowerer.emit_intrinsic(span, ContractIntrinsic::CheckLoopFrame, Vec::new())?;
            lowerer.emit_decrease_check(&measures)?;
            let zero = lowerer.make_size(span, 0);
            let never_holds = lowerer.emit_temporary(zero)?;
            lowerer.emit_verdict(span, never_holds, ClauseMode::Assume)
        })?;

        let one = self.make_size(span, 1);
        self.emit_local_assignment(is_step, one)?;
        self.emit_havoc(&contract_loop.targets, span)?;
        self.emit_clauses(clauses, ClauseKind::LoopInvariant, ClauseMode::Assume, span)?;
        measures.into_iter().try_for_each(|(local, value, _)| self.emit_local_assignment(local, value))?;
        let kind = if is_inferred { FrameKind::InferredLoop } else { FrameKind::Loop };
        self.emit_frame(kind, &contract_loop.targets, first_local, span)
    }

    /// Asserts that the values of `measures` are lexicographically less than the earlier values in their locals.
    fn emit_decrease_check(&mut self, measures: &[(LocalId, Expr, Span)]) -> LoweringResult<()> {
        let (int, mut is_less) = (self.basic_types.int, None);
        for (local, value, span) in measures.iter().rev() {
            let location = locate_synthetic(*span);
            let earlier = self.load_local(location, *local)?;
            let [decreases, is_equal] = [Comparison::Less, Comparison::Equal].map(|comparison| {
                self.make_expr(
                    location,
                    int,
                    ExprKind::Compare(comparison, value.clone().into(), earlier.clone().into()),
                )
            });
            is_less = Some(match is_less {
                None => decreases,
                Some(rest) => {
                    let tie = self.make_expr(location, int, ExprKind::Logic(Connective::And, vec![is_equal, rest]));
                    self.make_expr(location, int, ExprKind::Logic(Connective::Or, vec![decreases, tie]))
                }
            });
        }
        let Some(is_less) = is_less else { return Ok(()) };
        let span = is_less.span;
        let holds = self.emit_temporary(wrap_implicit(is_less, int, ExprKind::Decision))?;
        self.emit_verdict(span, holds, ClauseMode::Check)
    }

    /// Must follow the exit label of `contract_loop`.
    #[inline(never)]
    pub fn end_contract_loop(&mut self, contract_loop: &ContractLoop) -> LoweringResult<()> {
        self.builder.contracts.outer_frame.take_if(|frame| *frame == contract_loop.saved_frame);
        self.emit_frame_restore(contract_loop.saved_frame, contract_loop.span)
    }

    /// Must precede the return of `value`. Leaves the frames of the enclosing loops, and returns the value to return.
    #[inline(never)]
    pub fn leave_contract_loops(&mut self, span: Span, value: Option<Expr>) -> LoweringResult<Option<Expr>> {
        let Some(outer_frame) = self.builder.contracts.outer_frame else { return Ok(value) };
        let result = value.map(|value| self.emit_temporary(value)).transpose()?;
        self.emit_frame_restore(outer_frame, span)?;
        let value = result.map(|result| self.load_local(locate_synthetic(span), result)).transpose()?;
        value.map(|value| self.convert_for_assignment(value, self.get_result_type())).transpose()
    }

    /// Returns the locals that are assigned, or whose address is taken, on the paths from the statement at `first` to the
    /// end of the current list.
    fn list_written_locals(&self, first: usize) -> BTreeSet<LocalId> {
        let statements = &self.builder.list.statements;
        let (mut reaching_indices, mut locals) = (BTreeSet::from([statements.len()]), BTreeSet::new());
        loop {
            let previous_count = reaching_indices.len();
            for index in (first..statements.len()).rev() {
                let (targets, falls_through) = match &statements[index].kind {
                    StatementKind::Jump(target) => (vec![*target], false),
                    StatementKind::Branch { otherwise, .. } => (vec![*otherwise], true),
                    StatementKind::Switch { cases, default, .. } => {
                        (cases.iter().map(|case| case.label).chain([*default]).collect(), false)
                    }
                    kind => (Vec::new(), !matches!(kind, StatementKind::Return(_))),
                };
                let labels =
                    targets.into_iter().filter_map(|target| self.builder.find_target_index(JumpTarget(target)));
                if labels.chain(falls_through.then_some(index + 1)).any(|next| reaching_indices.contains(&next)) {
                    reaching_indices.insert(index);
                }
            }
            if reaching_indices.len() == previous_count {
                break;
            }
        }
        for root in reaching_indices.into_iter().filter_map(|index| statements.get(index)?.get_expr()) {
            root.visit_preorder(&mut |expr| {
                if let ExprKind::Assign { place, .. } | ExprKind::Address(place) | ExprKind::Decay(place) = &expr.kind
                    && let ExprKind::Local(local) = place.get_base_place().kind
                {
                    locals.insert(local);
                }
            });
        }
        locals
    }
}

/// Returns an error if a jump may enter or leave the loop body `node` other than by `break`, `continue` or `return`.
fn reject_jumps(node: SyntaxNode, mut is_in_switch: bool) -> LoweringResult<()> {
    if let SyntaxNode::Statement(statement) = node {
        let is_entry = |label: &ast::Label| !is_in_switch || matches!(label.kind, LabelKind::Named(_));
        match statement.kind {
            AstStatement::Switch { .. } => is_in_switch = true,
            AstStatement::Labeled { labels, .. } if !labels.iter().any(is_entry) => {}
            AstStatement::Labeled { .. } | AstStatement::Goto(_) => {
                return make_unsupported_error(statement.span, "a `goto` or label in a loop with a contract");
            }
            _ => {}
        }
    }
    let mut result = Ok(());
    visit_children(node, &mut |child| {
        if result.is_ok() {
            result = reject_jumps(child, is_in_switch);
        }
    });
    result
}
