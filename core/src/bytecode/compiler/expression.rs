//! Compiles expressions that have a value. A node writes its `target` last, so that may be the register of a local.

use fencepost_solver::domain::IntKind;
use smallvec::SmallVec;

use super::Compiler;
use crate::arithmetic::{Arithmetic, NumericType};
use crate::bytecode::addressing::Direction;
use crate::bytecode::operators::select_binary_instruction;
use crate::bytecode::{Call, Callee, Continuation, Instruction, Operands, Operation, PlainArithmetic, Register, Word};
use crate::ir::{AssignForm, Expr, ExprKind, Type};
use crate::scalar_field::{ScalarField, ScalarKind};

/// The operands of an instruction that is selected only to see whether there is one.
const UNUSED_OPERANDS: Operands = Operands { left: 0, right: 0 };

/// The `value` of a compound assignment: the operations that are applied in turn to the old value of its target, and the right
/// operand of the binary one among them.
struct Update<'e> {
    operations: SmallVec<[&'e Expr; 4]>,
    operand: Option<&'e Expr>,
}

impl Compiler<'_> {
    /// Compiles `expr` for its side effects, as [`crate::exec::Interpreter`] evaluates such an expression.
    pub(super) fn compile_side_effects(&mut self, expr: &Expr) {
        let scope = self.open_scope();
        match &expr.kind {
            ExprKind::Call { callee, arguments, .. } if self.has_independent_operands(expr) => {
                self.compile_call(expr, callee, arguments, None);
            }
            ExprKind::Convert { operand, .. } if self.types[expr.ty] == Type::Void => {
                self.compile_side_effects(operand)
            }
            ExprKind::Load { place, volatile: false } if matches!(place.kind, ExprKind::Local(_)) => {}
            ExprKind::Call { .. } | ExprKind::Load { volatile: true, .. } => {
                self.emit_evaluation(expr, Continuation::Discard);
            }
            ExprKind::Assign { .. } if self.compile_assignment(expr, None).is_some() => {}
            _ => {
                let target = self.allocate_temporary();
                self.compile_value(expr, target);
            }
        }
        self.next_temporary = scope.next_temporary;
    }

    /// Compiles code that sets `target` to the value of `expr`.
    pub(super) fn compile_value(&mut self, expr: &Expr, target: Register) {
        if let Some(value) = self.fold_constant(expr) {
            return self.emit_constant(target, Word::from_number(value as i64));
        }
        match &expr.kind {
            ExprKind::Convert { operand, .. } if self.preserves_value(operand, expr) => {
                self.compile_value(operand, target)
            }
            ExprKind::Choose(decision, then, otherwise) => {
                let (else_label, end) = (self.create_label(), self.create_label());
                self.compile_condition(decision, false, else_label);
                self.compile_value(then, target);
                self.emit_instruction(Instruction::Jump(end));
                self.bind_label(else_label);
                self.compile_value(otherwise, target);
                self.bind_label(end);
            }
            ExprKind::Sequence(first, second) => {
                self.compile_side_effects(first);
                self.compile_value(second, target);
            }
            ExprKind::Decision(_) => self.compile_truth_value(expr, target),
            ExprKind::Assert(condition) if self.get_facts(condition).is_pure() => {
                self.compile_assertion(expr, condition, target);
            }
            _ if self.has_independent_operands(expr) && self.compile_node(expr, target).is_some() => {}
            _ => self.emit_evaluation(expr, Continuation::Assign(target)),
        }
    }

    /// Returns a register with the value of `expr`. A temporary stays in use until the current scope is closed.
    pub(super) fn compile_operand(&mut self, expr: &Expr) -> Register {
        let expr = self.skip_preserving_conversions(expr);
        match &expr.kind {
            _ if let Some(value) = self.fold_constant(expr) => self.load_constant(value as i64),
            ExprKind::Load { place, volatile: false } if let Some(register) = self.find_register(place) => register,
            _ => self.compile_temporary(expr),
        }
    }

    pub(super) fn skip_preserving_conversions<'e>(&self, expr: &'e Expr) -> &'e Expr {
        match &expr.kind {
            ExprKind::Convert { operand, .. } if self.preserves_value(operand, expr) => {
                self.skip_preserving_conversions(operand)
            }
            _ => expr,
        }
    }

    pub(super) fn compile_operands(&mut self, left: &Expr, right: &Expr) -> Operands {
        Operands { left: self.compile_operand(left), right: self.compile_operand(right) }
    }

    fn compile_temporary(&mut self, expr: &Expr) -> Register {
        let target = self.allocate_temporary();
        self.compile_value(expr, target);
        self.pending_operands.push((expr.id, target));
        target
    }

    /// Returns whether the operands of `expr` may be evaluated without a check of their order, and its locals read last.
    pub(super) fn has_independent_operands(&self, expr: &Expr) -> bool {
        !self.get_facts(expr).shares_register && !self.prepared.is_order_checked(expr.id)
    }

    /// As [`Self::compile_value`], for a node that has instructions of its own. Emits nothing if it returns `None`.
    fn compile_node(&mut self, expr: &Expr, target: Register) -> Option<()> {
        let (scope, continuation) = (self.open_scope(), Continuation::Assign(target));
        match &expr.kind {
            ExprKind::Load { place, volatile: false } => {
                let instruction = match self.find_register(place) {
                    Some(source) => Instruction::Move { target, source },
                    None => {
                        let access = self.compile_access(place, self.find_plain_field(place)?);
                        self.select_access(Direction::Load, target, access)
                    }
                };
                self.emit_node(scope, expr, continuation, [instruction]);
            }
            ExprKind::Assign { .. } => self.compile_assignment(expr, Some(target))?,
            ExprKind::Address(_) | ExprKind::Decay(_) => self.compile_address(expr, target)?,
            ExprKind::Call { callee, arguments, .. } => self.compile_call(expr, callee, arguments, Some(target)),
            _ => {
                self.select_operation(expr, target, UNUSED_OPERANDS)?;
                let mut registers = SmallVec::<[Register; 2]>::new();
                expr.visit_operands(|operand| registers.push(self.compile_operand(operand)));
                let operands = Operands { left: registers[0], right: registers[registers.len() - 1] };
                self.emit_node(scope, expr, continuation, self.select_operation(expr, target, operands));
            }
        }
        Some(())
    }

    /// Returns the instruction for the conversion or operator `expr`. A unary one uses only the left of `operands`.
    fn select_operation(&self, expr: &Expr, target: Register, operands: Operands) -> Option<Instruction> {
        let (types, source) = (self.types, operands.left);
        let number_type = NumericType::from_type(types, expr.ty);
        Some(match &expr.kind {
            ExprKind::Convert { operand, .. } if self.preserves_value(operand, expr) => {
                Instruction::Move { target, source }
            }
            ExprKind::Convert { operand, .. } if types.is_pointer(operand.ty) => {
                Instruction::Adopt { target, source, ty: types.get_pointee(expr.ty)?.ty }
            }
            ExprKind::Convert { operand, .. } => match (NumericType::from_type(types, operand.ty)?, number_type?) {
                (NumericType::Int(_), NumericType::Int(kind)) => Instruction::Wrap { target, source, kind },
                (from, to) => Instruction::Convert { target, source, from, to },
            },
            ExprKind::Unary(op, _) => Instruction::Unary { target, source, op: *op, ty: number_type? },
            ExprKind::Binary(op, ..) => match (*op, number_type?) {
                (_, NumericType::Float(_)) if self.program.data_model.may_contract => return None,
                (op, ty) => select_binary_instruction(op, ty, Operation { target, operands }),
            },
            ExprKind::Offset { subtract, .. } => {
                Instruction::Offset { target, operands, stride: self.find_stride(expr, *subtract)? }
            }
            ExprKind::Distance(left, _) => {
                Instruction::Distance { target, operands, kind: types.get_int_kind(expr.ty)?, ty: left.ty }
            }
            _ => return None,
        })
    }

    /// Returns the bytes that the pointer arithmetic `expr` adds for each element, which it subtracts if `is_subtracted`.
    pub(super) fn find_stride(&self, expr: &Expr, is_subtracted: bool) -> Option<i64> {
        let size = i64::try_from(self.types.get_size(self.types.get_pointee(expr.ty)?.ty)).ok()?;
        Some(if is_subtracted { -size } else { size })
    }

    /// Returns the value of `expr` if it is a defined operation on literals.
    pub(super) fn fold_constant(&self, expr: &Expr) -> Option<i128> {
        let get_type = |expr: &Expr| NumericType::from_type(self.types, expr.ty);
        if self.get_facts(expr).mentions_local() {
            return None;
        }
        match &expr.kind {
            ExprKind::Int(value) | ExprKind::Float(value) => Some(*value),
            ExprKind::Convert { operand, .. } if self.types.is_pointer(expr.ty) => {
                self.fold_constant(operand).filter(|&address| address == 0)
            }
            ExprKind::Convert { operand, .. } => {
                let (from, to, value) = (get_type(operand)?, get_type(expr)?, self.fold_constant(operand)?);
                PlainArithmetic::evaluate_operation(|arithmetic| arithmetic.convert_number(from, to, value))
            }
            ExprKind::Unary(op, operand) => {
                let (ty, value) = (get_type(expr)?, self.fold_constant(operand)?);
                PlainArithmetic::evaluate_operation(|arithmetic| arithmetic.apply_unary_operator(*op, ty, value))
            }
            ExprKind::Binary(op, left, right) if let Some(ty @ NumericType::Int(_)) = get_type(expr) => {
                let (right, left) = (self.fold_constant(right)?, self.fold_constant(left)?);
                PlainArithmetic::evaluate_operation(|arithmetic| arithmetic.apply_binary_operator(*op, ty, left, right))
            }
            _ => None,
        }
    }

    /// Returns whether the conversion of `operand` to the type of `result` changes no value, and has no other effect.
    fn preserves_value(&self, operand: &Expr, result: &Expr) -> bool {
        let types = self.types;
        let contains_range = |(from, to): (IntKind, IntKind)| {
            to.get_min_value() <= from.get_min_value() && from.get_max_value() <= to.get_max_value()
        };
        match types.get_pointee(operand.ty) {
            _ if types[result.ty] == Type::Void => true,
            _ if matches!(operand.kind, ExprKind::Decision(_)) && types[result.ty] == Type::Bool => true,
            Some(from) => types.is_pointer(result.ty) && types[from.ty] != Type::Void && types.get_size(from.ty) > 0,
            None => types.get_int_kind(operand.ty).zip(types.get_int_kind(result.ty)).is_some_and(contains_range),
        }
    }

    /// Compiles the call `expr`. Its result goes to `target`, or is discarded.
    fn compile_call(&mut self, expr: &Expr, callee: &Expr, arguments: &[Expr], target: Option<Register>) {
        let (scope, continuation) = (self.open_scope(), target.map_or(Continuation::Discard, Continuation::Assign));
        let (callee, ty) = match callee.kind {
            ExprKind::Function(function) => (Callee::Function(function), self.program.function(function).ty),
            _ => {
                let ty = self.types.get_pointee(callee.ty).map_or(callee.ty, |pointee| pointee.ty);
                (Callee::Pointer(self.compile_temporary(callee), ty), ty)
            }
        };
        let target = target.unwrap_or_else(|| self.allocate_temporary());
        let first_argument = self.next_temporary as Register;
        arguments.iter().for_each(|argument| _ = self.compile_temporary(argument));
        // Without arguments, the callee's registers must still be addressable.
        self.allocate_temporary();
        let has_declared_types = self.types.get_signature(ty).is_some_and(|signature| {
            signature.result == expr.ty && arguments.iter().map(|argument| &argument.ty).eq(&signature.parameters)
        });
        let call = Instruction::Call(Call { target, first_argument, callee, statement_count: self.statement_count });
        self.emit_node(scope, expr, continuation, [if has_declared_types { call } else { Instruction::Evaluate }]);
    }

    /// Compiles the assignment `expr`. Its value goes to `target`, if there is one. Emits nothing if it returns `None`.
    fn compile_assignment(&mut self, expr: &Expr, mut target: Option<Register>) -> Option<()> {
        let ExprKind::Assign { place, value, volatile: false, form } = &expr.kind else { return None };
        let (scope, register) = (self.open_scope(), self.find_register(place));
        let field = match register {
            Some(_) => ScalarField::from_type(self.types, place.ty, None)?,
            None => self.find_plain_field(place)?,
        };
        let update = match form {
            _ if !self.has_independent_operands(expr) => return None,
            AssignForm::Simple | AssignForm::Initialisation => None,
            _ => Some(self.split_update(value)?),
        };
        if let (Some(register), None, None) = (register, &update, target) {
            self.compile_value(value, register);
            return Some(());
        }
        let access = register.is_none().then(|| self.compile_access(place, field));
        let (mut instructions, scratch) = (SmallVec::<[Instruction; 4]>::new(), self.allocate_temporary());
        let continuation = Continuation::Assign(target.unwrap_or(scratch));
        let (old_value, is_postfix) =
            (register.unwrap_or_else(|| self.allocate_temporary()), *form == AssignForm::Postfix);
        let mut source = match update {
            None => self.compile_operand(value),
            Some(Update { operations, operand }) => {
                let (mut left, right) = (old_value, operand.map_or(scratch, |operand| self.compile_operand(operand)));
                instructions.extend(access.map(|access| self.select_access(Direction::Load, old_value, access)));
                // An increment of a register mentions no other local, so its result can be written first.
                let early_target = target.take_if(|_| is_postfix && register.is_some());
                instructions.extend(early_target.map(|target| Instruction::Move { target, source: old_value }));
                for (index, operation) in operations.iter().enumerate() {
                    let target = register.filter(|_| index + 1 == operations.len()).unwrap_or(scratch);
                    instructions.extend(self.select_operation(operation, target, Operands { left, right }));
                    left = target;
                }
                left
            }
        };
        if let (ScalarKind::Int(kind), Some(declared)) = (field.scalar, self.types.get_int_kind(place.ty))
            && kind != declared
        {
            instructions.push(Instruction::Wrap { target: scratch, source, kind });
            source = scratch;
        }
        instructions.extend(access.map(|access| self.select_access(Direction::Store, source, access)));
        instructions
            .extend(register.filter(|&target| target != source).map(|target| Instruction::Move { target, source }));
        let source = if is_postfix { old_value } else { source };
        instructions.extend(target.map(|target| Instruction::Move { target, source }));
        self.emit_node(scope, expr, continuation, instructions);
        Some(())
    }

    /// Returns the parts of the `value` of a compound assignment, if each has an instruction.
    fn split_update<'e>(&self, value: &'e Expr) -> Option<Update<'e>> {
        let (mut update, mut innermost) = (Update { operations: SmallVec::new(), operand: None }, value);
        for (operation, left, right) in value.iter_update_operations() {
            if right.is_some_and(|right| update.operand.replace(right).is_some() || self.get_facts(right).reads_target)
            {
                return None;
            }
            if !matches!(self.select_operation(operation, 0, UNUSED_OPERANDS)?, Instruction::Move { .. }) {
                update.operations.insert(0, operation);
            }
            innermost = left;
        }
        (matches!(innermost.kind, ExprKind::Current) && update.operand.is_some()).then_some(update)
    }
}
