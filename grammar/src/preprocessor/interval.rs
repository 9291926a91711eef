//! Interval arithmetic for `#if`, which shows whether a condition has one value for every version of the compiler.

use crate::ast::BinaryOperator;

/// The inclusive bounds of a value, as a mathematical integer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const BOOLEAN: Self = Self { low: 0, high: 1 };
    /// Contains every signed and unsigned value.
    pub const UNKNOWN: Self = Self { low: i64::MIN as i128, high: u64::MAX as i128 };

    pub fn from_value(value: i128) -> Self {
        Self { low: value, high: value }
    }

    /// Returns the interval of a condition that is `outcome`, or that is unknown for `None`.
    pub fn from_outcome(outcome: Option<bool>) -> Self {
        outcome.map_or(Self::BOOLEAN, |outcome| Self::from_value(outcome.into()))
    }

    /// Returns whether the values are nonzero, or `None` if only some are.
    pub fn to_outcome(self) -> Option<bool> {
        let contains_zero = self.low <= 0 && 0 <= self.high;
        (!contains_zero || self.low == self.high).then_some(!contains_zero)
    }

    /// Returns whether the values are the same in signed and in unsigned arithmetic.
    pub fn is_non_negative(self) -> bool {
        0 <= self.low && self.high <= i64::MAX.into()
    }

    /// Returns bounds of `self operator right`.
    pub fn apply_operator(self, operator: BinaryOperator, right: Self) -> Self {
        use BinaryOperator::*;
        if !self.is_non_negative() || !right.is_non_negative() {
            return Self::UNKNOWN;
        }
        let decide = |is_true: bool, is_false: bool| Self::from_outcome((is_true || is_false).then_some(is_true));
        let (is_below, is_above) = (self.high < right.low, self.low > right.high);
        let (is_at_most, is_at_least) = (self.high <= right.low, self.low >= right.high);
        let (low, high) = match operator {
            Less => return decide(is_below, is_at_least),
            Greater => return decide(is_above, is_at_most),
            LessEqual => return decide(is_at_most, is_above),
            GreaterEqual => return decide(is_at_least, is_below),
            Equal => return decide(is_at_most && is_at_least, is_below || is_above),
            NotEqual => return decide(is_below || is_above, is_at_most && is_at_least),
            Add => (self.low + right.low, self.high + right.high),
            Subtract => (self.low - right.high, self.high - right.low),
            Multiply => (self.low * right.low, self.high * right.high),
            Divide if right.low > 0 => (self.low / right.high, self.high / right.low),
            ShiftLeft if right.high < 64 => (self.low << right.low, self.high << right.high),
            ShiftRight if right.high < 64 => (self.low >> right.high, self.high >> right.low),
            BitOr => (self.low.max(right.low), self.high + right.high),
            _ => return Self::UNKNOWN,
        };
        Some(Self { low, high }).filter(|result| result.is_non_negative()).unwrap_or(Self::UNKNOWN)
    }
}
