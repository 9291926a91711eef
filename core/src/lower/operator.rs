//! Lowers operators and decisions. A decision is identified in the syntax tree, so its extent is exactly the source's
//! tree of `&&`, `||` and `!`.

use fencepost_grammar::ast::{BinaryOperator, ExpressionKind as AstExpression, LogicalOperator, UnaryOperator};

use super::convert::{convert_implicitly, wrap_implicit};
use super::expression::{Operand, SourceLocation, ValueCategory, strip_parentheses};
use super::syntax::{ExpressionRef, strip_branch_hint};
use super::{Lowerer, LoweringResult, make_compile_error};
use crate::ir::{AssignForm, BinaryOp, Comparison, Connective, Constant, Expr, ExprKind, QualifiedType, Type, UnaryOp};
use crate::target::Integer;

enum Operation {
    Compare(Comparison),
    Compute(BinaryOp),
}

fn classify_operator(operator: BinaryOperator) -> Operation {
    use Operation::{Compare, Compute};
    match operator {
        BinaryOperator::Multiply => Compute(BinaryOp::Multiply),
        BinaryOperator::Divide => Compute(BinaryOp::Divide),
        BinaryOperator::Remainder => Compute(BinaryOp::Remainder),
        BinaryOperator::Add => Compute(BinaryOp::Add),
        BinaryOperator::Subtract => Compute(BinaryOp::Subtract),
        BinaryOperator::ShiftLeft => Compute(BinaryOp::ShiftLeft),
        BinaryOperator::ShiftRight => Compute(BinaryOp::ShiftRight),
        BinaryOperator::BitAnd => Compute(BinaryOp::And),
        BinaryOperator::BitXor => Compute(BinaryOp::Xor),
        BinaryOperator::BitOr => Compute(BinaryOp::Or),
        BinaryOperator::Less => Compare(Comparison::Less),
        BinaryOperator::Greater => Compare(Comparison::Greater),
        BinaryOperator::LessEqual => Compare(Comparison::LessEqual),
        BinaryOperator::GreaterEqual => Compare(Comparison::GreaterEqual),
        BinaryOperator::Equal => Compare(Comparison::Equal),
        BinaryOperator::NotEqual => Compare(Comparison::NotEqual),
    }
}

impl<'a> Lowerer<'a, '_, '_> {
    pub fn lower_decision(&mut self, expression: ExpressionRef<'a>) -> LoweringResult<Expr> {
        let (expression, location) = strip_parentheses(expression);
        self.lower_decision_at(location, expression)
    }

    #[inline(never)]
    pub fn lower_decision_at(
        &mut self,
        location: SourceLocation,
        expression: ExpressionRef<'a>,
    ) -> LoweringResult<Expr> {
        let predicate = self.lower_predicate_at(location, expression)?;
        Ok(wrap_implicit(predicate, self.basic_types.int, ExprKind::Decision))
    }

    pub fn lower_predicate(&mut self, expression: ExpressionRef<'a>) -> LoweringResult<Expr> {
        let (expression, location) = strip_parentheses(expression);
        self.lower_predicate_at(location, expression)
    }

    fn lower_predicate_at(&mut self, location: SourceLocation, expression: ExpressionRef<'a>) -> LoweringResult<Expr> {
        let kind = match expression.kind {
            AstExpression::Unary(UnaryOperator::Not, operand) => {
                ExprKind::Not(Box::new(self.lower_predicate(operand)?))
            }
            AstExpression::Logical { operator, operands, .. } => {
                let mut predicates = Vec::with_capacity(operands.len());
                for operand in operands {
                    predicates.push(self.lower_predicate(operand)?);
                }
                ExprKind::Logic(
                    if operator == LogicalOperator::And { Connective::And } else { Connective::Or },
                    predicates,
                )
            }
            AstExpression::Binary { operator, left, right, .. }
                if let Operation::Compare(comparison) = classify_operator(operator) =>
            {
                self.lower_comparison(comparison, left, right)?
            }
            _ => return self.lower_condition(location, expression),
        };
        Ok(self.make_expr(location, self.basic_types.int, kind))
    }

    #[inline(never)]
    fn lower_condition(&mut self, location: SourceLocation, expression: ExpressionRef<'a>) -> LoweringResult<Expr> {
        if let Some(hinted) = strip_branch_hint(expression) {
            return self.lower_predicate(hinted);
        }
        let mut operand = self.lower_operand(expression)?;
        if operand.expr.span == location.span {
            operand.expr.is_verbatim = location.verbatim;
        }
        let value = self.load_operand(operand)?;
        self.make_non_zero_test(value)
    }

    pub fn make_non_zero_test(&mut self, value: Expr) -> LoweringResult<Expr> {
        self.require_operand_type(&value, self.get_types().is_scalar(value.ty), "a number or a pointer")?;
        Ok(wrap_implicit(value, self.basic_types.int, ExprKind::NonZero))
    }

    #[inline(never)]
    fn lower_comparison(
        &mut self,
        comparison: Comparison,
        left: ExpressionRef<'a>,
        right: ExpressionRef<'a>,
    ) -> LoweringResult<ExprKind> {
        let (left, right) = (self.lower_value(left)?, self.lower_value(right)?);
        let (left, right) = match (self.get_types().is_pointer(left.ty), self.get_types().is_pointer(right.ty)) {
            (true, true) => (left, right),
            (true, false) => {
                let right = self.convert_for_assignment(right, left.ty)?;
                (left, right)
            }
            (false, true) => (self.convert_for_assignment(left, right.ty)?, right),
            (false, false) => self.apply_arithmetic_conversions(left, right)?,
        };
        Ok(ExprKind::Compare(comparison, Box::new(left), Box::new(right)))
    }

    #[inline(never)]
    pub fn lower_unary(
        &mut self,
        location: SourceLocation,
        operator: UnaryOperator,
        operand: ExpressionRef<'a>,
    ) -> LoweringResult<Expr> {
        let (op, form) = match operator {
            UnaryOperator::PreIncrement => (BinaryOp::Add, AssignForm::Prefix),
            UnaryOperator::PreDecrement => (BinaryOp::Subtract, AssignForm::Prefix),
            UnaryOperator::PostIncrement => (BinaryOp::Add, AssignForm::Postfix),
            UnaryOperator::PostDecrement => (BinaryOp::Subtract, AssignForm::Postfix),
            _ => {
                let value = self.lower_value(operand)?;
                self.require_arithmetic(&value)?;
                let value = self.promote_integer(value);
                let op = match operator {
                    UnaryOperator::Negate => UnaryOp::Negate,
                    UnaryOperator::Complement => self.require_integer(&value).map(|()| UnaryOp::Complement)?,
                    _ => return Ok(value),
                };
                return Ok(self.make_expr(location, value.ty, ExprKind::Unary(op, Box::new(value))));
            }
        };
        let place = self.lower_assignment_target(operand)?;
        let one = self.make_expr(location.to_synthetic(), self.basic_types.int, ExprKind::Int(1));
        self.build_compound_assignment(location, place, op, one, form)
    }

    #[inline(never)]
    pub fn lower_binary(
        &mut self,
        location: SourceLocation,
        expression: ExpressionRef<'a>,
        operator: BinaryOperator,
        left: ExpressionRef<'a>,
        right: ExpressionRef<'a>,
    ) -> LoweringResult<Expr> {
        let Operation::Compute(op) = classify_operator(operator) else {
            return self.lower_decision_at(location, expression);
        };
        let (left, right) = (self.lower_value(left)?, self.lower_value(right)?);
        self.build_binary_operation(location, op, left, right)
    }

    #[inline(never)]
    fn build_binary_operation(
        &mut self,
        location: SourceLocation,
        op: BinaryOp,
        left: Expr,
        right: Expr,
    ) -> LoweringResult<Expr> {
        let (left, right) = match (op, self.get_types().get_pointee(left.ty), self.get_types().is_pointer(right.ty)) {
            (BinaryOp::Subtract, Some(pointee), true) => {
                self.get_complete_size(pointee.ty, left.span)?;
                let ty = self.basic_types.get_integer_type(Integer::signed(self.program.target.size_rank()));
                return Ok(self.make_expr(location, ty, ExprKind::Distance(Box::new(left), Box::new(right))));
            }
            (BinaryOp::Add | BinaryOp::Subtract, Some(_), _) => {
                return self.build_pointer_offset(location, left, right, op != BinaryOp::Add);
            }
            (BinaryOp::Add, None, true) => return self.build_pointer_offset(location, right, left, false),
            (BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide, ..) => {
                self.apply_arithmetic_conversions(left, right)?
            }
            _ => {
                self.require_integer(&left)?;
                self.require_integer(&right)?;
                match op {
                    BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
                        (self.promote_integer(left), self.promote_integer(right))
                    }
                    _ => self.apply_arithmetic_conversions(left, right)?,
                }
            }
        };
        Ok(self.make_expr(location, left.ty, ExprKind::Binary(op, Box::new(left), Box::new(right))))
    }

    pub fn build_pointer_offset(
        &mut self,
        location: SourceLocation,
        pointer: Expr,
        index: Expr,
        subtract: bool,
    ) -> LoweringResult<Expr> {
        self.require_integer(&index)?;
        if let Some(pointee) = self.get_types().get_pointee(pointer.ty) {
            self.get_complete_size(pointee.ty, pointer.span)?;
        }
        Ok(self.make_expr(
            location,
            pointer.ty,
            ExprKind::Offset { pointer: Box::new(pointer), index: Box::new(index), subtract },
        ))
    }

    pub fn lower_assignment_target(&mut self, target: ExpressionRef<'a>) -> LoweringResult<Operand> {
        let operand = self.lower_operand(target)?;
        match self.get_types()[operand.expr.ty] {
            _ if operand.category != ValueCategory::Place => {
                make_compile_error(target.span, "this is not an lvalue, and can't be assigned")
            }
            Type::Array(..) | Type::Void => {
                make_compile_error(target.span, format!("{} can't be assigned", self.format_type(operand.expr.ty)))
            }
            _ if operand.is_const => make_compile_error(target.span, "this is const, and can't be assigned"),
            _ => self.check_value_type(operand.expr.ty, target.span).map(|()| operand),
        }
    }

    #[inline(never)]
    pub fn lower_assignment(
        &mut self,
        location: SourceLocation,
        operator: Option<BinaryOperator>,
        target: ExpressionRef<'a>,
        value: ExpressionRef<'a>,
    ) -> LoweringResult<Expr> {
        let (place, value) = (self.lower_assignment_target(target)?, self.lower_value(value)?);
        match operator.map(classify_operator) {
            Some(Operation::Compute(op)) => {
                self.build_compound_assignment(location, place, op, value, AssignForm::Compound)
            }
            _ => self.build_assignment(location, place, value, AssignForm::Simple),
        }
    }

    #[inline(never)]
    pub fn build_compound_assignment(
        &mut self,
        location: SourceLocation,
        place: Operand,
        op: BinaryOp,
        operand: Expr,
        form: AssignForm,
    ) -> LoweringResult<Expr> {
        let Expr { id, ty, span, is_verbatim: verbatim, .. } = place.expr;
        let current = Expr { id, ty, span, is_verbatim: verbatim, kind: ExprKind::Current };
        let current = match self.get_bit_field_width(&place.expr) {
            Some(width) => self.promote_with_width(current, Some(width)),
            None if self.get_types().is_pointer(ty) => convert_implicitly(current, self.resolve_type_redirect(ty)),
            None => current,
        };
        let value = self.build_binary_operation(location.to_synthetic(), op, current, operand)?;
        self.build_assignment(location, place, value, form)
    }

    #[inline(never)]
    pub fn build_assignment(
        &mut self,
        location: SourceLocation,
        place: Operand,
        value: Expr,
        form: AssignForm,
    ) -> LoweringResult<Expr> {
        let (ty, volatile) = (place.expr.ty, place.is_volatile);
        let value = Box::new(self.convert_for_assignment(value, ty)?);
        Ok(self.make_expr(location, ty, ExprKind::Assign { place: Box::new(place.expr), value, volatile, form }))
    }

    #[inline(never)]
    pub fn lower_conditional(
        &mut self,
        location: SourceLocation,
        condition: ExpressionRef<'a>,
        then: Option<ExpressionRef<'a>>,
        otherwise: ExpressionRef<'a>,
    ) -> LoweringResult<Expr> {
        let (decision, then) = match then {
            Some(then) => (self.lower_decision(condition)?, self.lower_value(then)?),
            None => self.lower_omitted_operand(condition)?,
        };
        let otherwise = self.lower_value(otherwise)?;
        let (then, otherwise) = self.convert_conditional_arms(location, then, otherwise)?;
        Ok(self.make_expr(location, then.ty, ExprKind::Choose(Box::new(decision), Box::new(then), Box::new(otherwise))))
    }

    /// Returns the condition and the second operand of the `?:` that `a ?: b` abbreviates. `a` is evaluated once.
    #[inline(never)]
    fn lower_omitted_operand(&mut self, condition: ExpressionRef<'a>) -> LoweringResult<(Expr, Expr)> {
        let value = self.lower_value(condition)?;
        let location = SourceLocation { span: value.span, verbatim: value.is_verbatim };
        let in_constant = self.builder.is_static || self.builder.is_unevaluated;
        let (tested, result) = if let (true, Ok(is_true)) = (in_constant, self.evaluate_non_zero(&value)) {
            (self.make_expr(location.to_synthetic(), self.basic_types.int, ExprKind::Int(is_true.into())), value)
        } else {
            let value = self.promote_integer(value);
            let ty = self.get_storage_type(value.ty);
            let local = self.add_local("", ty.into(), location.span);
            let [write_place, read_place] =
                [(); 2].map(|()| Operand::from_place(self.make_expr(location, ty, ExprKind::Local(local)), ty.into()));
            (
                self.build_assignment(location, write_place, value, AssignForm::Initialisation)?,
                self.load_operand(read_place)?,
            )
        };
        Ok((wrap_implicit(self.make_non_zero_test(tested)?, self.basic_types.int, ExprKind::Decision), result))
    }

    #[inline(never)]
    fn convert_conditional_arms(
        &mut self,
        location: SourceLocation,
        then: Expr,
        otherwise: Expr,
    ) -> LoweringResult<(Expr, Expr)> {
        let void = self.basic_types.void;
        let ty = match (&self.get_types()[then.ty], &self.get_types()[otherwise.ty]) {
            (Type::Void, _) | (_, Type::Void) => {
                return Ok((convert_implicitly(then, void), convert_implicitly(otherwise, void)));
            }
            (&Type::Pointer(then_pointee), &Type::Pointer(otherwise_pointee)) => {
                let is_null = |arm: &Expr, to: QualifiedType| {
                    to == void.into() && self.evaluate_constant(arm).ok() == Some(Constant::Int(0))
                };
                let (is_const, is_volatile) = (
                    then_pointee.is_const | otherwise_pointee.is_const,
                    then_pointee.is_volatile | otherwise_pointee.is_volatile,
                );
                match () {
                    () if is_null(&otherwise, otherwise_pointee) => then.ty,
                    () if is_null(&then, then_pointee) => otherwise.ty,
                    () if self.get_types().is_compatible(then_pointee.ty, otherwise_pointee.ty) => {
                        self.make_pointer_type(QualifiedType { is_const, is_volatile, ..then_pointee })
                    }
                    () => self.make_pointer_type(QualifiedType { is_const, is_volatile, ..void.into() }),
                }
            }
            (Type::Pointer(_), _) => then.ty,
            (_, Type::Pointer(_)) => otherwise.ty,
            (Type::Record(then_pointee), Type::Record(otherwise_pointee)) if then_pointee == otherwise_pointee => {
                then.ty
            }
            (Type::Record(_), Type::Record(_)) => {
                return make_compile_error(location.span, "the arms of `?:` have different types");
            }
            _ => return self.apply_arithmetic_conversions(then, otherwise),
        };
        Ok((self.convert_for_assignment(then, ty)?, self.convert_for_assignment(otherwise, ty)?))
    }
}
