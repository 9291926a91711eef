//! The semantics of each C operator on arithmetic values, shared by constant folding and by concrete and symbolic
//! execution.

use crate::ir::{BinaryOp, Comparison, Type, TypeId, Types, UnaryOp};
use fencepost_solver::domain::{Domain, FloatKind, FloatOp, IntKind, Op};

/// The properties of an arithmetic type that determine operator semantics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumericType {
    Bool,
    Int(IntKind),
    Float(FloatKind),
}

impl NumericType {
    #[inline]
    pub fn from_type(types: &Types, ty: TypeId) -> Option<Self> {
        match types[ty] {
            Type::Bool => Some(Self::Bool),
            Type::Float(kind, _) => Some(Self::Float(kind)),
            _ => types.get_int_kind(ty).map(Self::Int),
        }
    }
}

/// A kind of undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum UndefinedBehaviour {
    Overflow,
    DivisionByZero,
    Shift,
    FloatRange,
    NullAccess,
    OutOfBounds,
    UninitialisedRead,
    MissingReturn,
}

impl UndefinedBehaviour {
    pub fn get_description(self) -> &'static str {
        match self {
            Self::Overflow => "signed overflow",
            Self::DivisionByZero => "division by zero",
            Self::Shift => "an undefined shift",
            Self::FloatRange => "a floating value out of the integer's range",
            Self::NullAccess => "a null access",
            Self::OutOfBounds => "an out-of-bounds access",
            Self::UninitialisedRead => "a read of an unset local",
            Self::MissingReturn => "a missing return value",
        }
    }
}

/// A value domain with a handler for undefined behaviour. Results are within their type's range even after undefined
/// behaviour.
pub trait Arithmetic {
    type Domain: Domain;

    fn get_domain(&mut self) -> &mut Self::Domain;
    /// Reports that the current operation has undefined behaviour of `kind` where `condition` holds.
    fn report_undefined(&mut self, kind: UndefinedBehaviour, condition: Int<Self>);
    /// Reports that where `condition` holds, the current operation is undefined in ISO C but defined by gcc or IEEE
    /// 754.
    fn report_extension(&mut self, _condition: Int<Self>) {}
    /// Returns whether signed overflow and shifts are defined as wrapping.
    fn is_wrapping(&self) -> bool;

    #[inline]
    fn apply_unary_operator(&mut self, op: UnaryOp, numeric_type: NumericType, operand: Int<Self>) -> Int<Self> {
        let minus_one = self.get_domain().make_constant(-1);
        match (op, numeric_type) {
            (UnaryOp::Negate, NumericType::Int(_)) => {
                self.apply_binary_operator(BinaryOp::Subtract, numeric_type, Self::Domain::ZERO, operand)
            }
            (UnaryOp::Complement, NumericType::Int(kind)) if !kind.signed => {
                let all_ones = self.get_domain().make_constant(kind.get_max_value());
                self.get_domain().apply_op(Op::Subtract, all_ones, operand)
            }
            _ => self.get_domain().apply_op(Op::Subtract, minus_one, operand),
        }
    }

    #[inline(always)]
    fn apply_binary_operator(
        &mut self,
        op: BinaryOp,
        numeric_type: NumericType,
        left: Int<Self>,
        right: Int<Self>,
    ) -> Int<Self> {
        let kind = match numeric_type {
            NumericType::Float(kind) => return evaluate_float_binary(self, op, kind, left, right),
            NumericType::Int(kind) => kind,
            NumericType::Bool => IntKind::new_unsigned(1),
        };
        let domain = self.get_domain();
        let exact = match op {
            BinaryOp::And => return domain.apply_op(Op::BitAnd, left, right),
            BinaryOp::Or => return domain.apply_op(Op::BitOr, left, right),
            BinaryOp::Xor => return domain.apply_op(Op::BitXor, left, right),
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => return evaluate_shift(self, op, kind, left, right),
            BinaryOp::Add => domain.apply_op(Op::Add, left, right),
            BinaryOp::Subtract => domain.apply_op(Op::Subtract, left, right),
            BinaryOp::Multiply if domain.get_range(left).1.checked_mul(domain.get_range(right).1).is_none() => {
                let (left, right) = (
                    domain.wrap_value(left, IntKind::new_signed(64)),
                    domain.wrap_value(right, IntKind::new_signed(64)),
                );
                domain.apply_op(Op::Multiply, left, right)
            }
            BinaryOp::Multiply => domain.apply_op(Op::Multiply, left, right),
            BinaryOp::Divide | BinaryOp::Remainder => {
                let is_division_by_zero = domain.apply_constant(Op::Equal, right, 0);
                self.report_undefined(UndefinedBehaviour::DivisionByZero, is_division_by_zero);
                let domain = self.get_domain();
                let exact =
                    domain.apply_op(if op == BinaryOp::Divide { Op::Divide } else { Op::Remainder }, left, right);
                if kind.signed {
                    // `INT_MIN / -1` traps even with `-fwrapv`.
                    let (lowest, minus_one) = (
                        domain.apply_constant(Op::Equal, left, kind.get_min_value()),
                        domain.apply_constant(Op::Equal, right, -1),
                    );
                    let overflows = domain.make_and(lowest, minus_one);
                    self.report_undefined(UndefinedBehaviour::Overflow, overflows);
                }
                return self.get_domain().wrap_value(exact, kind);
            }
        };
        if kind.signed && !self.is_wrapping() {
            let overflows = self.get_domain().make_out_of_range(exact, kind.get_min_value(), kind.get_max_value());
            self.report_undefined(UndefinedBehaviour::Overflow, overflows);
        }
        self.get_domain().wrap_value(exact, kind)
    }

    #[inline]
    fn convert_number(&mut self, from: NumericType, to: NumericType, value: Int<Self>) -> Int<Self> {
        let domain = self.get_domain();
        match (from, to) {
            _ if from == to => value,
            (_, NumericType::Bool) => is_non_zero(domain, from, value),
            (NumericType::Float(_), NumericType::Float(kind)) => {
                domain.apply_constant(Op::Float(FloatOp::Resize, kind), value, 0)
            }
            (_, NumericType::Float(kind)) => domain.apply_constant(Op::Float(FloatOp::FromInt, kind), value, 0),
            (NumericType::Float(from), NumericType::Int(kind)) => {
                let truncated = domain.apply_constant(Op::Float(FloatOp::ToInt, from), value, 0);
                let outside = domain.make_out_of_range(truncated, kind.get_min_value(), kind.get_max_value());
                self.report_undefined(UndefinedBehaviour::FloatRange, outside);
                self.get_domain().wrap_value(truncated, kind)
            }
            (_, NumericType::Int(kind)) => domain.wrap_value(value, kind),
        }
    }
}

pub type Int<A> = <<A as Arithmetic>::Domain as Domain>::Int;

#[inline]
pub fn is_non_zero<D: Domain>(domain: &mut D, numeric_type: NumericType, value: D::Int) -> D::Int {
    match numeric_type {
        NumericType::Float(_) => domain.make_out_of_range(value, -1, 0),
        _ => domain.make_not_equal(value, D::ZERO),
    }
}

#[inline]
pub fn compare_values<D: Domain>(
    domain: &mut D,
    op: Comparison,
    numeric_type: NumericType,
    left: D::Int,
    right: D::Int,
) -> D::Int {
    let NumericType::Float(kind) = numeric_type else { return compare_integers(domain, op, left, right) };
    let is_unordered = is_unordered_pair(domain, kind, left, right);
    let (left, right) = (compute_float_rank(domain, left), compute_float_rank(domain, right));
    let ordered = compare_integers(domain, op, left, right);
    if op == Comparison::NotEqual {
        domain.make_or(ordered, is_unordered)
    } else {
        domain.make_and_not(ordered, is_unordered)
    }
}

#[inline]
pub fn compare_integers<D: Domain>(domain: &mut D, op: Comparison, left: D::Int, right: D::Int) -> D::Int {
    let condition = match op {
        Comparison::LessEqual | Comparison::Greater => domain.apply_op(Op::LessEqual, left, right),
        Comparison::GreaterEqual | Comparison::Less => domain.apply_op(Op::LessEqual, right, left),
        Comparison::Equal | Comparison::NotEqual => domain.apply_op(Op::Equal, left, right),
    };
    if matches!(op, Comparison::Greater | Comparison::Less | Comparison::NotEqual) {
        domain.make_not(condition)
    } else {
        condition
    }
}

pub fn is_nan<D: Domain>(domain: &mut D, kind: FloatKind, value: D::Int) -> D::Int {
    domain.make_out_of_range(value, -1 - kind.get_infinity_ordinal(), kind.get_infinity_ordinal())
}

pub fn is_unordered_pair<D: Domain>(domain: &mut D, kind: FloatKind, left: D::Int, right: D::Int) -> D::Int {
    let (left, right) = (is_nan(domain, kind, left), is_nan(domain, kind, right));
    domain.make_or(left, right)
}

/// Returns the ordinal `value` with -0.0 and +0.0 merged, so that adjacent distinct values differ by 1.
pub fn compute_float_rank<D: Domain>(domain: &mut D, value: D::Int) -> D::Int {
    let (is_negative, incremented) =
        (domain.apply_constant(Op::LessEqual, value, -1), domain.apply_constant(Op::Add, value, 1));
    domain.select_value(is_negative, incremented, value)
}

#[inline]
fn evaluate_float_binary<A: Arithmetic + ?Sized>(
    arithmetic: &mut A,
    op: BinaryOp,
    kind: FloatKind,
    left: Int<A>,
    right: Int<A>,
) -> Int<A> {
    let (op, right) = match op {
        BinaryOp::Multiply => (FloatOp::Multiply, right),
        BinaryOp::Divide => (FloatOp::Divide, right),
        BinaryOp::Subtract => {
            (FloatOp::Add, arithmetic.apply_unary_operator(UnaryOp::Negate, NumericType::Float(kind), right))
        }
        _ => (FloatOp::Add, right),
    };
    if op == FloatOp::Divide {
        let divisor = is_non_zero(arithmetic.get_domain(), NumericType::Float(kind), right);
        let is_division_by_zero = arithmetic.get_domain().make_not(divisor);
        arithmetic.report_extension(is_division_by_zero);
    }
    arithmetic.get_domain().apply_op(Op::Float(op, kind), left, right)
}

#[inline]
fn evaluate_shift<A: Arithmetic + ?Sized>(
    arithmetic: &mut A,
    op: BinaryOp,
    kind: IntKind,
    left: Int<A>,
    right: Int<A>,
) -> Int<A> {
    let is_invalid_count = arithmetic.get_domain().make_out_of_range(right, 0, i128::from(kind.bits) - 1);
    arithmetic.report_undefined(UndefinedBehaviour::Shift, is_invalid_count);
    let count =
        arithmetic.get_domain().wrap_value(right, IntKind::new_unsigned(kind.bits.next_power_of_two().ilog2() as u8));
    if op == BinaryOp::ShiftRight {
        return arithmetic.get_domain().apply_op(Op::ShiftRight, left, count);
    }
    let exact = arithmetic.get_domain().apply_op(Op::ShiftLeft, left, count);
    if kind.signed && !arithmetic.is_wrapping() {
        let outside = arithmetic.get_domain().make_out_of_range(exact, 0, kind.get_max_value());
        arithmetic.report_extension(outside);
    }
    arithmetic.get_domain().wrap_value(exact, kind)
}
