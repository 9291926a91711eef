//! Constant folding on the IR, using the same operator semantics as the interpreter.
//!
//! As in gcc, signed arithmetic wraps, and const objects with a known value may be read.

use fencepost_grammar::ast;

use super::{Lowerer, LoweringResult, make_compile_error, make_refusal_error, make_unsupported_error};
use crate::arithmetic::{self, Arithmetic, NumericType, UndefinedBehaviour};
use crate::ir::{Comparison, Connective, Constant, Expr, ExprKind, InitialValue, Scope, Type, TypeId};
use fencepost_solver::domain::{Concrete, IntKind};

/// Describes the array types that `lower/variable_array.rs` doesn't lower.
pub(super) const VARIABLE_LENGTH_TYPE: &str =
    "a variable-length array type other than the first dimension of a variable";

/// The reason why an expression is not a constant.
#[derive(Clone, Copy)]
pub(super) enum NotConstant {
    /// The expression reads a variable, writes or calls.
    RuntimeValue,
    Undefined(UndefinedBehaviour),
    /// The expression uses address arithmetic that only a linker could evaluate.
    Address,
}

type FoldResult<T> = Result<T, NotConstant>;

/// Evaluates operators on concrete values, and records the first undefined behaviour.
#[derive(Default)]
struct ConstantEvaluator {
    domain: Concrete,
    undefined: Option<UndefinedBehaviour>,
}

impl Arithmetic for ConstantEvaluator {
    type Domain = Concrete;

    fn get_domain(&mut self) -> &mut Concrete {
        &mut self.domain
    }

    fn report_undefined(&mut self, kind: UndefinedBehaviour, condition: i128) {
        if condition != 0 {
            self.undefined.get_or_insert(kind);
        }
    }

    fn is_wrapping(&self) -> bool {
        true
    }
}

fn fold_operation(
    result_type: NumericType,
    operation: impl FnOnce(&mut ConstantEvaluator) -> i128,
) -> FoldResult<Constant> {
    let mut evaluator = ConstantEvaluator::default();
    let value = operation(&mut evaluator);
    match evaluator.undefined {
        Some(kind) => Err(NotConstant::Undefined(kind)),
        None if matches!(result_type, NumericType::Float(_)) => Ok(Constant::Float(value)),
        None => Ok(Constant::Int(value)),
    }
}

impl<'a> Lowerer<'a, '_, '_> {
    pub fn evaluate_integer_constant(&mut self, expression: &'a ast::Expression<'a>) -> LoweringResult<i128> {
        let value = self.lower_unevaluated(|lowerer| lowerer.lower_value(expression))?;
        self.require_integer(&value)?;
        self.evaluate_number(&value).or_else(|reason| make_not_constant_error(&value, reason))
    }

    pub fn evaluate_array_length(&mut self, expression: &'a ast::Expression<'a>) -> LoweringResult<u64> {
        let value = self.lower_unevaluated(|lowerer| lowerer.lower_value(expression))?;
        self.require_integer(&value)?;
        match self.evaluate_number(&value) {
            Ok(length) => {
                u64::try_from(length).or_else(|_| make_compile_error(value.span, "this array's length is negative"))
            }
            Err(NotConstant::RuntimeValue) => make_unsupported_error(value.span, VARIABLE_LENGTH_TYPE),
            Err(reason) => make_not_constant_error(&value, reason),
        }
    }

    pub fn evaluate_constant(&self, expr: &Expr) -> FoldResult<Constant> {
        match &expr.kind {
            ExprKind::Int(value) => Ok(Constant::Int(*value)),
            ExprKind::Float(ordinal) => Ok(Constant::Float(*ordinal)),
            ExprKind::Function(id) => Ok(Constant::Function(*id)),
            ExprKind::Address(place) | ExprKind::Decay(place) => self.evaluate_address(place),
            ExprKind::Load { place, volatile: false } => self.evaluate_const_load(place),
            ExprKind::Convert { operand, .. } => self.evaluate_conversion(operand, expr.ty),
            ExprKind::Unary(op, operand) => {
                let (numeric_type, operand) = (self.get_numeric_type(expr.ty)?, self.evaluate_number(operand)?);
                fold_operation(numeric_type, |evaluator| evaluator.apply_unary_operator(*op, numeric_type, operand))
            }
            ExprKind::Binary(op, left, right) => {
                let (numeric_type, left, right) =
                    (self.get_numeric_type(expr.ty)?, self.evaluate_number(left)?, self.evaluate_number(right)?);
                fold_operation(numeric_type, |evaluator| {
                    evaluator.apply_binary_operator(*op, numeric_type, left, right)
                })
            }
            ExprKind::Offset { pointer, index, subtract } => {
                let bytes = self.evaluate_number(index)? * self.get_pointee_size(pointer.ty);
                self.offset_address(self.evaluate_constant(pointer)?, if *subtract { -bytes } else { bytes })
            }
            ExprKind::Distance(left, right) => {
                let (left_offset, right_offset) = self.evaluate_comparable_operands(left, right)?;
                Ok(Constant::Int((left_offset - right_offset) / self.get_pointee_size(left.ty).max(1)))
            }
            ExprKind::Choose(decision, then, otherwise) => {
                self.evaluate_constant(if self.evaluate_predicate(decision)? { then } else { otherwise })
            }
            ExprKind::Call { callee, arguments, .. } => {
                let value = self.fold_bit_count(callee, arguments).or_else(|| self.fold_strlen(callee, arguments));
                value.map(Constant::Int).ok_or(NotConstant::RuntimeValue)
            }
            ExprKind::Decision(predicate) => Ok(Constant::Int(self.evaluate_predicate(predicate)?.into())),
            _ => Err(NotConstant::RuntimeValue),
        }
    }

    /// Returns the result of a call of `strlen` on a whole string literal, which gcc and clang accept as a constant.
    fn fold_strlen(&self, callee: &Expr, arguments: &[Expr]) -> Option<i128> {
        let (&ExprKind::Function(id), [argument]) = (&callee.kind, arguments) else { return None };
        let function = self.program.function(id);
        if function.name != "strlen" || !self.program.sources.is_built_in(function.span.file) {
            return None;
        }
        let Ok(Constant::Address(literal, 0)) = self.evaluate_constant(argument) else { return None };
        let literal =
            Some(self.program.global(literal)).filter(|global| global.scope == Scope::Literal && global.ty.is_const)?;
        let is_character =
            |(initial, index): &(&InitialValue, u64)| initial.offset == 8 * index && initial.value != Constant::Int(0);
        let values =
            literal.initial_values.as_ref().filter(|values| values.iter().all(|initial| initial.width == 8))?;
        Some(values.iter().zip(0..).take_while(is_character).count() as i128)
    }

    pub fn evaluate_predicate(&self, predicate: &Expr) -> FoldResult<bool> {
        match &predicate.kind {
            ExprKind::Decision(inner) => self.evaluate_predicate(inner),
            ExprKind::Not(inner) => Ok(!self.evaluate_predicate(inner)?),
            ExprKind::Logic(connective, operands) => {
                let short_circuit_value = *connective == Connective::Or;
                for operand in operands {
                    if self.evaluate_predicate(operand)? == short_circuit_value {
                        return Ok(short_circuit_value);
                    }
                }
                Ok(!short_circuit_value)
            }
            ExprKind::Compare(op, left, right) => self.evaluate_comparison(*op, left, right),
            ExprKind::NonZero(value) => self.evaluate_non_zero(value),
            _ => Err(NotConstant::RuntimeValue),
        }
    }

    pub fn evaluate_non_zero(&self, value: &Expr) -> FoldResult<bool> {
        match self.evaluate_constant(value)? {
            Constant::Int(bits) | Constant::Float(bits) => {
                Ok(arithmetic::is_non_zero(&mut Concrete, self.get_numeric_type(value.ty)?, bits) != 0)
            }
            Constant::Address(..) | Constant::Function(_) => Ok(true),
        }
    }

    fn evaluate_comparison(&self, op: Comparison, left: &Expr, right: &Expr) -> FoldResult<bool> {
        let (left_value, right_value) = self.evaluate_comparable_operands(left, right)?;
        Ok(arithmetic::compare_values(&mut Concrete, op, self.get_numeric_type(left.ty)?, left_value, right_value) != 0)
    }

    /// Returns the values of `left` and `right`, or their offsets if both are addresses in the same object.
    fn evaluate_comparable_operands(&self, left: &Expr, right: &Expr) -> FoldResult<(i128, i128)> {
        match (self.evaluate_constant(left)?, self.evaluate_constant(right)?) {
            (Constant::Int(left), Constant::Int(right)) | (Constant::Float(left), Constant::Float(right)) => {
                Ok((left, right))
            }
            (Constant::Address(left_object, left), Constant::Address(right_object, right))
                if left_object == right_object =>
            {
                Ok((left.into(), right.into()))
            }
            _ => Err(NotConstant::Address),
        }
    }

    fn evaluate_number(&self, expr: &Expr) -> FoldResult<i128> {
        match self.evaluate_constant(expr)? {
            Constant::Int(value) | Constant::Float(value) => Ok(value),
            _ => Err(NotConstant::Address),
        }
    }

    /// Returns the numeric type of `ty`. A pointer is treated as the unsigned integer of the same size.
    fn get_numeric_type(&self, ty: TypeId) -> FoldResult<NumericType> {
        let pointer = self.get_types().is_pointer(ty).then(|| NumericType::Int(self.get_address_kind()));
        pointer.or(NumericType::from_type(self.get_types(), ty)).ok_or(NotConstant::RuntimeValue)
    }

    fn get_address_kind(&self) -> IntKind {
        IntKind::new_unsigned(self.get_types().pointer_size as u8 * 8)
    }

    fn get_pointee_size(&self, pointer: TypeId) -> i128 {
        self.get_types().get_pointee(pointer).map_or(1, |pointee| self.get_types().get_size(pointee.ty).into())
    }

    fn evaluate_conversion(&self, operand: &Expr, ty: TypeId) -> FoldResult<Constant> {
        let (from, to) = (self.get_numeric_type(operand.ty)?, self.get_numeric_type(ty)?);
        match self.evaluate_constant(operand)? {
            Constant::Int(value) | Constant::Float(value) => {
                fold_operation(to, |evaluator| evaluator.convert_number(from, to, value))
            }
            _ if to == NumericType::Bool => Ok(Constant::Int(1)),
            address if matches!(to, NumericType::Int(kind) if kind.bits == self.get_address_kind().bits) => Ok(address),
            _ => Err(NotConstant::Address),
        }
    }

    fn offset_address(&self, address: Constant, bytes: i128) -> FoldResult<Constant> {
        match address {
            Constant::Int(address) => Ok(Constant::Int(self.get_address_kind().wrap_value(address + bytes))),
            Constant::Address(id, offset) => Ok(Constant::Address(id, offset.wrapping_add(bytes as i64))),
            _ => Err(NotConstant::Address),
        }
    }

    fn evaluate_address(&self, place: &Expr) -> FoldResult<Constant> {
        match (&place.kind, self.get_types().get_size(place.ty)) {
            (ExprKind::Global(id), _) => Ok(Constant::Address(*id, 0)),
            (ExprKind::Deref(pointer), _) => self.evaluate_constant(pointer),
            (ExprKind::Index(array, index), size) => {
                self.offset_address(self.evaluate_address(array)?, self.evaluate_number(index)? * i128::from(size))
            }
            (ExprKind::Field(base, index), _) => {
                let field = self.get_types().as_record(base.ty).map(|record| &record.fields[*index as usize]);
                let field = field.filter(|field| field.width.is_none()).ok_or(NotConstant::RuntimeValue)?;
                self.offset_address(self.evaluate_address(base)?, (field.offset / 8).into())
            }
            _ => Err(NotConstant::RuntimeValue),
        }
    }

    /// Returns the value of `place`, which must be a const scalar.
    fn evaluate_const_load(&self, place: &Expr) -> FoldResult<Constant> {
        if let ExprKind::Local(id) = place.kind {
            return self.builder.constants.get(&id).copied().ok_or(NotConstant::RuntimeValue);
        }
        let (offset, initial) = self
            .find_initial_values(place)
            .filter(|_| self.get_types().is_scalar(place.ty))
            .ok_or(NotConstant::RuntimeValue)?;
        let is_floating = matches!(self.get_types()[place.ty], Type::Float(..));
        match (initial, NumericType::from_type(self.get_types(), place.ty)) {
            ([], _) => Ok(if is_floating { Constant::Float(0) } else { Constant::Int(0) }),
            ([entry], numeric_type)
                if entry.offset == offset && u64::from(entry.width) == self.get_types().get_size(place.ty) * 8 =>
            {
                match (entry.value, numeric_type) {
                    (Constant::Int(value), Some(NumericType::Int(kind))) => Ok(Constant::Int(kind.wrap_value(value))),
                    (value, _) if matches!(value, Constant::Float(_)) == is_floating => Ok(value),
                    _ => Err(NotConstant::RuntimeValue),
                }
            }
            _ => Err(NotConstant::RuntimeValue),
        }
    }

    /// Returns the bit offset of `place` in a const object, and the initial values that overlap `place`.
    pub fn find_initial_values(&self, place: &Expr) -> Option<(u64, &[InitialValue])> {
        let Ok(Constant::Address(id, offset)) = self.evaluate_address(place) else { return None };
        let global = self.program.global(id);
        let is_literal = global.scope == Scope::Literal && self.builder.is_static;
        let initial = global.initial_values.as_deref().filter(|_| global.ty.is_const || is_literal)?;
        let start = u64::try_from(offset).ok()?.checked_mul(8)?;
        let end = start
            .checked_add(self.get_types().get_size(place.ty) * 8)
            .filter(|&end| end <= self.get_types().get_size(global.ty.ty) * 8)?;
        let first = initial.partition_point(|entry| entry.offset + u64::from(entry.width) <= start);
        Some((start, &initial[first..first.max(initial.partition_point(|entry| entry.offset < end))]))
    }
}

pub(super) fn make_not_constant_error<T>(value: &Expr, reason: NotConstant) -> LoweringResult<T> {
    match reason {
        NotConstant::RuntimeValue => make_compile_error(value.span, "this must be a constant"),
        NotConstant::Undefined(kind) => {
            make_refusal_error(value.span, format!("this constant expression causes {}", kind.get_description()))
        }
        NotConstant::Address => make_unsupported_error(value.span, "this address arithmetic in a constant expression"),
    }
}
