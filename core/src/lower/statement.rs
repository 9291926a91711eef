//! Lowers statements to a list with jumps. Expressions are lowered in source order, even if they are emitted in another
//! order.

use fencepost_grammar::Span;
use fencepost_grammar::ast::{self, LabelKind, StatementKind as AstStatement};

use super::contract::ContractLoop;
use super::expression::{SourceLocation, ValueCategory};
use super::function::{JumpTarget, Switch};
use super::{Lowerer, LoweringResult, make_compile_error, make_unsupported_error};
use crate::ir::{Case, Expr, ExprKind, StatementKind};

impl<'a> Lowerer<'a, '_, '_> {
    pub fn lower_statement(&mut self, statement: &'a ast::Statement<'a>) -> LoweringResult<()> {
        if !self.unit.assertions.is_empty() && self.try_lower_assert_statement(statement)? {
            return Ok(());
        }
        let span = statement.span;
        match statement.kind {
            AstStatement::Empty => Ok(()),
            AstStatement::Expression(expression) => self.lower_expression_statement(span, expression),
            AstStatement::Declaration(declaration) => self.lower_block_declaration(declaration),
            AstStatement::StaticAssert(assertion) => self.check_static_assert(assertion),
            AstStatement::Block(statements) => self.with_block_scope(span, |lowerer| {
                statements.iter().try_for_each(|child| lowerer.lower_statement(child))
            }),
            AstStatement::If { arms, otherwise } => self.lower_if_statement(arms, otherwise),
            AstStatement::Switch { value, body } => self.lower_switch(value, body),
            AstStatement::While { condition, body } => self.lower_for_loop(span, Some(condition), None, body),
            AstStatement::For { start, condition, step, body } => self.with_block_scope(span, |lowerer| {
                lowerer.lower_statement(start)?;
                lowerer.lower_for_loop(span, condition, step, body)
            }),
            AstStatement::DoWhile { body, condition } => self.lower_do_loop(body, condition),
            AstStatement::Labeled { labels, statement } => {
                labels.iter().try_for_each(|label| self.lower_label(label))?;
                self.lower_statement(statement)
            }
            AstStatement::Goto(name) => {
                let target = self.get_named_target(name);
                self.emit_jump(span, target);
                Ok(())
            }
            AstStatement::ComputedGoto(_) => make_unsupported_error(span, "a computed `goto`"),
            AstStatement::Break => {
                self.lower_break_or_continue(span, self.builder.break_target, "`break` is outside any loop or `switch`")
            }
            AstStatement::Continue => {
                self.lower_break_or_continue(span, self.builder.continue_target, "`continue` is outside any loop")
            }
            AstStatement::Return(value) => self.lower_return_statement(span, value),
            AstStatement::Assembly(assembly) => self.lower_inline_assembly(span, assembly),
        }
    }

    #[inline(never)]
    fn lower_expression_statement(&mut self, span: Span, expression: &'a ast::Expression<'a>) -> LoweringResult<()> {
        let value = self.lower_value(expression)?;
        self.emit_statement(span, StatementKind::Eval(value));
        Ok(())
    }

    pub fn with_block_scope<T>(&mut self, span: Span, lower_body: impl FnOnce(&mut Self) -> T) -> T {
        let (checkpoint, outer_block) = (self.scopes.enter_block(), std::mem::replace(&mut self.builder.block, span));
        let result = lower_body(self);
        self.builder.block = outer_block;
        self.scopes.restore_checkpoint(checkpoint);
        result
    }

    fn emit_jump(&mut self, span: Span, target: JumpTarget) {
        self.emit_statement(span, StatementKind::Jump(target.0));
    }

    fn lower_break_or_continue(
        &mut self,
        span: Span,
        target: Option<JumpTarget>,
        error_message: &str,
    ) -> LoweringResult<()> {
        let Some(target) = target else { return make_compile_error(span, error_message) };
        self.emit_jump(span, target);
        Ok(())
    }

    #[inline(never)]
    fn emit_branch(&mut self, condition: &'a ast::Expression<'a>, otherwise: JumpTarget) -> LoweringResult<()> {
        let decision = self.lower_decision(condition)?;
        self.emit_statement(condition.span, StatementKind::Branch { decision, otherwise: otherwise.0 });
        Ok(())
    }

    fn lower_if_statement(
        &mut self,
        arms: &'a [ast::Arm<'a>],
        otherwise: Option<&'a ast::Statement<'a>>,
    ) -> LoweringResult<()> {
        let end = self.create_target();
        for (index, arm) in arms.iter().enumerate() {
            let next = self.create_target();
            self.emit_branch(arm.condition, next)?;
            self.lower_statement(arm.body)?;
            if index + 1 < arms.len() || otherwise.is_some() {
                self.emit_jump(get_last_byte_span(arm.body.span), end);
            }
            self.bind_target(next);
        }
        otherwise.map_or(Ok(()), |otherwise| self.lower_statement(otherwise))?;
        self.bind_target(end);
        Ok(())
    }

    #[inline(never)]
    fn lower_for_loop(
        &mut self,
        span: Span,
        condition: Option<&'a ast::Expression<'a>>,
        step: Option<&'a ast::Expression<'a>>,
        body: &'a ast::Statement<'a>,
    ) -> LoweringResult<()> {
        let contract = self.begin_contract_loop(body)?;
        let (head, exit) = (self.create_bound_target(), self.create_target());
        condition.map_or(Ok(()), |condition| self.emit_branch(condition, exit))?;
        let step = step.map(|step| self.lower_value(step)).transpose()?;
        self.lower_loop_body(body, exit)?;
        if let Some(step) = step {
            self.emit_statement(step.span, StatementKind::Eval(step));
        }
        self.close_loop(condition.map_or(span, |condition| condition.span), [head, exit], contract)
    }

    fn lower_do_loop(
        &mut self,
        body: &'a ast::Statement<'a>,
        condition: &'a ast::Expression<'a>,
    ) -> LoweringResult<()> {
        let contract = self.begin_contract_loop(body)?;
        let (head, exit) = (self.create_bound_target(), self.create_target());
        self.lower_loop_body(body, exit)?;
        self.emit_branch(condition, exit)?;
        self.close_loop(condition.span, [head, exit], contract)
    }

    /// Emits the back edge to `head` at `span`, and binds `exit`.
    fn close_loop(
        &mut self,
        span: Span,
        [head, exit]: [JumpTarget; 2],
        mut contract: Option<Box<ContractLoop<'a>>>,
    ) -> LoweringResult<()> {
        contract.iter_mut().try_for_each(|contract| self.emit_inductive_step(contract))?;
        self.emit_jump(span, head);
        self.bind_target(exit);
        contract.map_or(Ok(()), |contract| self.end_contract_loop(&contract))
    }

    fn lower_loop_body(&mut self, body: &'a ast::Statement<'a>, exit: JumpTarget) -> LoweringResult<()> {
        let next = self.create_target();
        let outer = (self.builder.break_target.replace(exit), self.builder.continue_target.replace(next));
        self.lower_statement(body)?;
        (self.builder.break_target, self.builder.continue_target) = outer;
        self.bind_target(next);
        Ok(())
    }

    #[inline(never)]
    fn lower_switch(
        &mut self,
        expression: &'a ast::Expression<'a>,
        body: &'a ast::Statement<'a>,
    ) -> LoweringResult<()> {
        let value = self.lower_value(expression)?;
        self.require_integer(&value)?;
        let value = self.promote_integer(value);
        let (switch_index, end) = (self.builder.list.statements.len(), self.create_target());
        let inner = Switch { ty: value.ty, cases: Vec::new(), default: None };
        let outer = (self.builder.list.switch.replace(inner), self.builder.break_target.replace(end));
        self.emit_statement(expression.span, StatementKind::Switch { value, cases: Vec::new(), default: end.0 });
        self.lower_statement(body)?;
        self.bind_target(end);
        self.builder.break_target = outer.1;
        let list = &mut self.builder.list;
        if let (Some(completed), StatementKind::Switch { cases, default, .. }) =
            (std::mem::replace(&mut list.switch, outer.0), &mut list.statements[switch_index].kind)
        {
            let mut sorted: Vec<&Case> = completed.cases.iter().collect();
            sorted.sort_by_key(|case| case.low);
            if let Some(pair) = sorted.windows(2).find(|pair| pair[1].low <= pair[0].high) {
                return make_compile_error(pair[1].span, "this `switch` already has a `case` of this value");
            }
            (*cases, *default) = (completed.cases, completed.default.unwrap_or(end).0);
        }
        Ok(())
    }

    #[inline(never)]
    fn lower_label(&mut self, label: &'a ast::Label<'a>) -> LoweringResult<()> {
        let range = match label.kind {
            LabelKind::Named(name) => return self.bind_named_target(name),
            LabelKind::Case(value) => Some(self.evaluate_integer_constant(value).map(|value| (value, value))?),
            LabelKind::CaseRange(low, high) => {
                Some((self.evaluate_integer_constant(low)?, self.evaluate_integer_constant(high)?))
            }
            LabelKind::Default => None,
        };
        let target = self.create_bound_target();
        let kind = self.builder.list.switch.as_ref().and_then(|switch| self.get_types().get_int_kind(switch.ty));
        let Some((switch, kind)) = self.builder.list.switch.as_mut().zip(kind) else {
            return make_compile_error(label.span, "this label is outside any `switch`");
        };
        match range.map(|(low, high)| (kind.wrap_value(low), kind.wrap_value(high))) {
            Some((low, high)) if low <= high => {
                switch.cases.push(Case { low, high, span: label.span, label: target.0 })
            }
            None if switch.default.replace(target).is_some() => {
                return make_compile_error(label.span, "this `switch` already has a `default`");
            }
            _ => {}
        }
        Ok(())
    }

    #[inline(never)]
    fn lower_return_statement(&mut self, span: Span, value: Option<&'a ast::Expression<'a>>) -> LoweringResult<()> {
        let result = self.get_result_type();
        let value = match value.map(|value| self.lower_value(value)).transpose()? {
            Some(value) if result == self.basic_types.void => {
                self.emit_statement(span, StatementKind::Eval(value));
                None
            }
            Some(value) => Some(self.convert_for_assignment(value, result)?),
            None => None,
        };
        let value = self.leave_contract_loops(span, value)?;
        self.emit_statement(span, StatementKind::Return(value));
        Ok(())
    }

    #[inline(never)]
    fn lower_inline_assembly(&mut self, span: Span, assembly: &'a ast::Assembly<'a>) -> LoweringResult<()> {
        if !assembly.labels.is_empty() {
            return make_unsupported_error(span, "`asm goto`");
        }
        let outputs = assembly.outputs.iter().map(|output| Ok(self.lower_assignment_target(output)?.expr));
        let outputs = outputs.collect::<LoweringResult<Vec<Expr>>>()?;
        for input in assembly.inputs {
            // An input that is a place may be passed as a memory operand, which is not a read.
            let operand = self.lower_operand(input)?;
            if operand.category == ValueCategory::Value && self.get_types().is_scalar(operand.expr.ty) {
                // The temporary keeps the value in the state, where a mutant's effect on it is observable.
                let ty = self.get_storage_type(operand.expr.ty);
                let temporary = self.add_local("", ty.into(), span);
                self.initialise_subobject(temporary, &[], operand.expr, SourceLocation { span, verbatim: false })?;
            } else if operand.category == ValueCategory::Value {
                self.emit_statement(span, StatementKind::Eval(operand.expr));
            }
        }
        let asm =
            self.make_expr(SourceLocation { span, verbatim: false }, self.basic_types.void, ExprKind::Asm(outputs));
        self.emit_statement(span, StatementKind::Eval(asm));
        Ok(())
    }

    /// Lowers `({ … })`, whose value is that of its last statement.
    pub fn lower_statement_expression(
        &mut self,
        location: SourceLocation,
        block: &'a ast::Statement<'a>,
    ) -> LoweringResult<Expr> {
        let (AstStatement::Block(children), Some(_)) = (block.kind, self.builder.function) else {
            return make_compile_error(location.span, "a statement expression must be inside a function");
        };
        let lower_children = |lowerer: &mut Self| {
            let Some((&(mut last), leading)) = children.split_last() else { return Ok(None) };
            leading.iter().try_for_each(|statement| lowerer.lower_statement(statement))?;
            if let AstStatement::Labeled { labels, statement } = last.kind {
                labels.iter().try_for_each(|label| lowerer.lower_label(label))?;
                last = statement;
            }
            match last.kind {
                AstStatement::Expression(value) => lowerer.lower_value(value).map(|value| Some(Box::new(value))),
                _ => lowerer.lower_statement(last).map(|()| None),
            }
        };
        let (statements, value) =
            self.with_block_scope(block.span, |lowerer| lowerer.build_nested_list(lower_children))?;
        let ty = value.as_ref().map_or(self.basic_types.void, |value| value.ty);
        Ok(self.make_expr(location, ty, ExprKind::Block(statements, value)))
    }
}

fn get_last_byte_span(span: Span) -> Span {
    Span { start: span.end.saturating_sub(1).max(span.start), ..span }
}
