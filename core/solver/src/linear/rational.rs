//! Exact fractions. An operation returns `None` on overflow, and is cheap for integers, which most values are.

use std::cmp::Ordering;

/// In lowest terms, with a positive denominator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rational {
    numerator: i128,
    denominator: i128,
}

pub fn compute_gcd(left: i128, right: i128) -> i128 {
    if right == 0 { left.abs() } else { compute_gcd(right, left % right) }
}

impl From<i128> for Rational {
    fn from(numerator: i128) -> Self {
        Self { numerator, denominator: 1 }
    }
}

impl Rational {
    /// `denominator` must be positive. The numerator of a result is never `i128::MIN`, so it can be negated.
    #[inline]
    fn reduce_fraction(numerator: i128, denominator: i128) -> Option<Self> {
        numerator.checked_neg()?;
        if denominator == 1 {
            return Some(numerator.into());
        }
        let divisor = compute_gcd(numerator, denominator);
        Some(Self { numerator: numerator / divisor, denominator: denominator / divisor })
    }

    #[inline]
    pub fn checked_add(self, other: Self) -> Option<Self> {
        if self.denominator == other.denominator {
            return Self::reduce_fraction(self.numerator.checked_add(other.numerator)?, self.denominator);
        }
        let left = self.numerator.checked_mul(other.denominator)?;
        let sum = left.checked_add(other.numerator.checked_mul(self.denominator)?)?;
        Self::reduce_fraction(sum, self.denominator.checked_mul(other.denominator)?)
    }

    #[inline]
    pub fn checked_mul(self, other: Self) -> Option<Self> {
        match (self.numerator, self.denominator) {
            (1, 1) => Some(other),
            (-1, 1) => Some(-other),
            _ => Self::reduce_fraction(
                self.numerator.checked_mul(other.numerator)?,
                self.denominator.checked_mul(other.denominator)?,
            ),
        }
    }

    /// `self` must not be zero.
    pub fn to_reciprocal(self) -> Self {
        Self { numerator: self.denominator * self.numerator.signum(), denominator: self.numerator.abs() }
    }

    pub fn is_zero(self) -> bool {
        self.numerator == 0
    }

    pub fn is_positive(self) -> bool {
        self.numerator > 0
    }

    pub fn round_down(self) -> i128 {
        if self.denominator == 1 { self.numerator } else { self.numerator.div_euclid(self.denominator) }
    }

    pub fn compare_integer(self, integer: i128) -> Ordering {
        self.round_down().cmp(&integer).then(self.denominator.cmp(&1))
    }
}

impl std::ops::Neg for Rational {
    type Output = Self;

    fn neg(self) -> Self {
        Self { numerator: -self.numerator, ..self }
    }
}
