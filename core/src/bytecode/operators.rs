//! The operators of [`crate::arithmetic`] on machine words, specialised for the common types.

use fencepost_solver::domain::{Concrete, FloatKind, IntKind};

use super::instruction::{BinaryFunction, Instruction, Operation};
use crate::arithmetic::{Arithmetic, NumericType, UndefinedBehaviour};
use crate::ir::BinaryOp;

pub const INT32: NumericType = NumericType::Int(IntKind::new_signed(32));
pub const UINT32: NumericType = NumericType::Int(IntKind::new_unsigned(32));
pub const INT64: NumericType = NumericType::Int(IntKind::new_signed(64));
pub const UINT64: NumericType = NumericType::Int(IntKind::new_unsigned(64));

/// How a word represents a value. Only an unsigned 64-bit value may differ from the word's signed value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extension {
    #[default]
    Sign,
    Zero,
}

impl Extension {
    /// Returns the representation of numbers of type `ty`, or of pointers for `None`.
    #[inline(always)]
    pub fn from_type(ty: Option<NumericType>) -> Self {
        if ty == Some(UINT64) { Self::Zero } else { Self::Sign }
    }

    #[inline(always)]
    pub fn extend_word(self, word: i64) -> i128 {
        if self == Self::Zero { (word as u64).into() } else { word.into() }
    }
}

/// Expands to the [`BinaryFunction`] for the operator `$op` on the constant type `$ty`.
macro_rules! specialise {
    ($op:expr, $ty:expr) => {
        specialise!($op, $ty, Add Subtract Multiply Divide Remainder ShiftLeft ShiftRight And Or Xor)
    };
    ($op:expr, $ty:expr, $($name:ident)*) => {
        match $op {
            $(BinaryOp::$name => |left, right| apply_operator(BinaryOp::$name, $ty, left, right),)*
        }
    };
}

/// Returns the fastest instruction for `operation`, which applies `op` to operands of type `ty`.
pub fn select_binary_instruction(op: BinaryOp, ty: NumericType, operation: Operation) -> Instruction {
    let create_call = |function: BinaryFunction| Instruction::SpecialisedBinary { operation, function };
    match (op, ty) {
        (BinaryOp::Add, INT32) => Instruction::AddInt32(operation),
        (BinaryOp::Add, UINT32) => Instruction::AddUint32(operation),
        (BinaryOp::Add, INT64) => Instruction::AddInt64(operation),
        (BinaryOp::Add, UINT64) => Instruction::AddUint64(operation),
        (BinaryOp::Subtract, INT32) => Instruction::SubtractInt32(operation),
        (BinaryOp::Subtract, UINT32) => Instruction::SubtractUint32(operation),
        (BinaryOp::Subtract, UINT64) => Instruction::SubtractUint64(operation),
        (BinaryOp::Multiply, INT32) => Instruction::MultiplyInt32(operation),
        (BinaryOp::Multiply, UINT32) => Instruction::MultiplyUint32(operation),
        (BinaryOp::ShiftLeft, INT32) => Instruction::ShiftLeftInt32(operation),
        (BinaryOp::ShiftLeft, UINT32) => Instruction::ShiftLeftUint32(operation),
        (BinaryOp::ShiftRight, INT32) => Instruction::ShiftRightInt32(operation),
        (BinaryOp::ShiftRight, UINT32) => Instruction::ShiftRightUint32(operation),
        (BinaryOp::And, _) => Instruction::And(operation),
        (BinaryOp::Or, _) => Instruction::Or(operation),
        (BinaryOp::Xor, _) => Instruction::Xor(operation),
        (_, INT32) => create_call(specialise!(op, INT32)),
        (_, UINT32) => create_call(specialise!(op, UINT32)),
        (_, INT64) => create_call(specialise!(op, INT64)),
        (_, UINT64) => create_call(specialise!(op, UINT64)),
        (_, NumericType::Float(FloatKind::Single)) => {
            create_call(specialise!(op, NumericType::Float(FloatKind::Single)))
        }
        (_, NumericType::Float(FloatKind::Double)) => {
            create_call(specialise!(op, NumericType::Float(FloatKind::Double)))
        }
        _ => Instruction::Binary { operation, op, ty },
    }
}

/// Applies `op` to words of type `ty`. A shift count has a type of its own, but is invalid in either extension or neither.
#[inline(always)]
pub fn apply_operator(op: BinaryOp, ty: NumericType, left: i64, right: i64) -> Option<i64> {
    let (mut plain, extension) = (PlainArithmetic::default(), Extension::from_type(Some(ty)));
    let (mut left, mut right) = (extension.extend_word(left), extension.extend_word(right));
    if let NumericType::Int(kind) = ty {
        // This changes no value. It tells the optimiser that the operation needs fewer than 128 bits.
        left = kind.wrap_value(left);
        right = if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) { right } else { kind.wrap_value(right) };
    }
    let result = plain.apply_binary_operator(op, ty, left, right);
    plain.accept_result(result).map(|result| result as i64)
}

/// Concrete arithmetic that only detects the operations which ISO C leaves undefined.
#[derive(Default)]
pub struct PlainArithmetic {
    domain: Concrete,
    is_undefined: bool,
}

impl PlainArithmetic {
    /// Returns the result of `compute`, or `None` if ISO C leaves it undefined.
    #[inline(always)]
    pub fn evaluate_operation(compute: impl FnOnce(&mut Self) -> i128) -> Option<i128> {
        let mut arithmetic = Self::default();
        let result = compute(&mut arithmetic);
        arithmetic.accept_result(result)
    }

    /// Returns `result` if all operations so far were defined.
    #[inline(always)]
    fn accept_result(&self, result: i128) -> Option<i128> {
        (!self.is_undefined).then_some(result)
    }
}

impl Arithmetic for PlainArithmetic {
    type Domain = Concrete;

    #[inline(always)]
    fn get_domain(&mut self) -> &mut Concrete {
        &mut self.domain
    }

    #[inline(always)]
    fn report_undefined(&mut self, _: UndefinedBehaviour, condition: i128) {
        self.is_undefined |= condition != 0;
    }

    #[inline(always)]
    fn report_extension(&mut self, condition: i128) {
        self.is_undefined |= condition != 0;
    }

    #[inline(always)]
    fn is_wrapping(&self) -> bool {
        false
    }
}
