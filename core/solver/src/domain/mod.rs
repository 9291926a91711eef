//! Value domains: mathematical integers that are either concrete or symbolic, and the operations on them.
//!
//! A fixed-width integer is represented by its value, so extension is the identity and only [`Op::Wrap`] discards bits.
//! A Boolean is 0 or 1. A floating-point value is represented by its ordinal (see [`FloatKind`]). Operands fit in 66
//! bits, so no operation overflows `i128`.

mod float;
mod variable;

pub(crate) use float::{ExactFunction, Rounding};
pub use float::{FloatKind, FloatOp, MathFunction};
pub use variable::{Assignment, ValueKind, VariableDomain, VariableId};

/// A representation of integers. [`Op::evaluate_operands`] defines the semantics of the operations.
pub trait Domain {
    type Int: Copy + Eq + std::hash::Hash + std::fmt::Debug;
    const ZERO: Self::Int;
    const ONE: Self::Int;
    /// Whether all values are constants, in which case execution never forks.
    const IS_CONCRETE: bool;

    fn make_constant(&mut self, value: i128) -> Self::Int;
    /// Returns an inclusive lower and upper bound of `value`.
    fn get_range(&self, value: Self::Int) -> (i128, i128);
    /// Applies `op` to `left` and `right`. A unary `op` ignores `right`.
    fn apply_op(&mut self, op: Op, left: Self::Int, right: Self::Int) -> Self::Int;
    fn select_value(&mut self, condition: Self::Int, then: Self::Int, otherwise: Self::Int) -> Self::Int;

    /// Returns the variable `id`. A concrete domain returns the default value of `domain`.
    fn make_variable(&mut self, _id: VariableId, domain: &VariableDomain) -> Self::Int {
        self.make_constant(domain.default_value)
    }

    /// Returns, in ascending order, a superset of the values that `value` can have in `low..=high`. Returns `None` if
    /// the count exceeds `max_count` or the enumeration is too expensive. Increases `cost`.
    fn enumerate_values(
        &mut self,
        value: Self::Int,
        (low, high): (i128, i128),
        _max_count: usize,
        _cost: &mut usize,
    ) -> Option<Vec<i128>> {
        Some(self.as_constant(value).into_iter().filter(|value| (low..=high).contains(value)).collect())
    }

    /// Returns a constant if a syntactic check shows that `guard` determines `condition`. Otherwise returns
    /// `condition`.
    fn simplify_under_guard(&self, _guard: Self::Int, condition: Self::Int) -> Self::Int {
        condition
    }

    /// Returns the number of nodes in the term store, or 0 for a concrete domain.
    fn count_terms(&self) -> usize {
        0
    }

    /// Returns the number of path constraints that concolic evaluation has recorded.
    fn count_path_constraints(&self) -> usize {
        0
    }

    /// Returns `value` as a constant, if its range is a singleton.
    #[inline]
    fn as_constant(&self, value: Self::Int) -> Option<i128> {
        let (low, high) = self.get_range(value);
        (low == high).then_some(low)
    }

    #[inline(always)]
    fn apply_constant(&mut self, op: Op, left: Self::Int, right: i128) -> Self::Int {
        let right = self.make_constant(right);
        self.apply_op(op, left, right)
    }

    #[inline]
    fn make_not(&mut self, condition: Self::Int) -> Self::Int {
        self.apply_op(Op::Not, condition, Self::ZERO)
    }

    #[inline]
    fn make_and(&mut self, left: Self::Int, right: Self::Int) -> Self::Int {
        self.apply_op(Op::And, left, right)
    }

    #[inline]
    fn make_or(&mut self, left: Self::Int, right: Self::Int) -> Self::Int {
        let (left, right) = (self.make_not(left), self.make_not(right));
        let neither = self.make_and(left, right);
        self.make_not(neither)
    }

    #[inline]
    fn make_and_not(&mut self, left: Self::Int, right: Self::Int) -> Self::Int {
        let right = self.make_not(right);
        self.make_and(left, right)
    }

    #[inline]
    fn make_not_equal(&mut self, left: Self::Int, right: Self::Int) -> Self::Int {
        let equal = self.apply_op(Op::Equal, left, right);
        self.make_not(equal)
    }

    #[inline]
    fn wrap_value(&mut self, value: Self::Int, kind: IntKind) -> Self::Int {
        self.apply_op(Op::Wrap(kind), value, Self::ZERO)
    }

    /// Returns the condition that `value` is not in `low..=high`.
    #[inline]
    fn make_out_of_range(&mut self, value: Self::Int, low: i128, high: i128) -> Self::Int {
        let (minimum, maximum) = self.get_range(value);
        if low <= minimum && maximum <= high {
            return Self::ZERO;
        }
        let below = self.apply_constant(Op::LessEqual, value, low - 1);
        let not_above = self.apply_constant(Op::LessEqual, value, high);
        let inside = self.make_and_not(not_above, below);
        self.make_not(inside)
    }
}

/// A total operation on integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Op {
    Add,
    Subtract,
    /// The product must fit `i128`.
    Multiply,
    /// Rounds towards zero. `x / 0` is 0.
    Divide,
    /// `x % 0` is `x`.
    Remainder,
    /// The count must be 0 to 63.
    ShiftLeft,
    /// Rounds towards negative infinity. The count must be 0 to 63.
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    LessEqual,
    Equal,
    /// Conjunction of Booleans.
    And,
    /// Negation of a Boolean.
    Not,
    /// Converts to the value of the given kind that has the same low bits.
    Wrap(IntKind),
    Float(FloatOp, FloatKind),
}

impl Op {
    pub(crate) fn is_commutative(self) -> bool {
        matches!(self, Op::Add | Op::Multiply | Op::BitAnd | Op::BitOr | Op::BitXor | Op::Equal)
            || matches!(self, Op::Float(FloatOp::Add | FloatOp::Multiply, _))
    }

    #[inline(always)]
    pub fn evaluate_operands(self, left: i128, right: i128) -> i128 {
        match self {
            Op::Add => left.wrapping_add(right),
            Op::Subtract => left.wrapping_sub(right),
            Op::Multiply => left.wrapping_mul(right),
            Op::Divide => divide_truncating(left, right),
            Op::Remainder => left - divide_truncating(left, right) * right,
            Op::ShiftLeft => left << (right & 63),
            Op::ShiftRight => left >> (right & 63),
            Op::BitAnd | Op::And => left & right,
            Op::BitOr => left | right,
            Op::BitXor => left ^ right,
            Op::LessEqual => i128::from(left <= right),
            Op::Equal => i128::from(left == right),
            Op::Not => left ^ 1,
            Op::Wrap(kind) => kind.wrap_value(left),
            Op::Float(op, kind) => op.evaluate_ordinals(kind, left, right),
        }
    }
}

/// Returns `left / right`, or 0 if `right` is 0. Uses 64-bit division where possible, because `i128` division is a slow
/// library call.
#[inline]
fn divide_truncating(left: i128, right: i128) -> i128 {
    let narrow = i64::try_from(left).ok().zip(i64::try_from(right).ok()).and_then(|(l, r)| l.checked_div(r));
    narrow.map_or_else(|| left.checked_div(right).unwrap_or(0), i128::from)
}

/// The width, from 1 to 64 bits, and the signedness of a fixed-width integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct IntKind {
    pub bits: u8,
    pub signed: bool,
}

impl IntKind {
    #[inline]
    pub const fn new_signed(bits: u8) -> Self {
        Self { bits, signed: true }
    }

    #[inline]
    pub const fn new_unsigned(bits: u8) -> Self {
        Self { bits, signed: false }
    }

    #[inline]
    pub fn get_min_value(self) -> i128 {
        if self.signed { i128::from(-1i64 << (self.bits - 1)) } else { 0 }
    }

    #[inline]
    pub fn get_max_value(self) -> i128 {
        i128::from(u64::MAX >> (64 - self.bits) >> u8::from(self.signed))
    }

    #[inline]
    pub fn wrap_value(self, value: i128) -> i128 {
        let unused_bits = 64 - self.bits;
        if self.signed {
            i128::from((value as i64) << unused_bits >> unused_bits)
        } else {
            i128::from((value as u64) << unused_bits >> unused_bits)
        }
    }
}

/// The domain of concrete values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Concrete;

impl Domain for Concrete {
    type Int = i128;
    const ZERO: i128 = 0;
    const ONE: i128 = 1;
    const IS_CONCRETE: bool = true;

    #[inline(always)]
    fn make_constant(&mut self, value: i128) -> i128 {
        value
    }

    #[inline(always)]
    fn get_range(&self, value: i128) -> (i128, i128) {
        (value, value)
    }

    #[inline(always)]
    fn apply_op(&mut self, op: Op, left: i128, right: i128) -> i128 {
        op.evaluate_operands(left, right)
    }

    #[inline(always)]
    fn select_value(&mut self, condition: i128, then: i128, otherwise: i128) -> i128 {
        if condition != 0 { then } else { otherwise }
    }
}
