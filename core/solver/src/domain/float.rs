//! IEEE 754 values as ordinals: integers that have the same order as the values, where adjacent values differ by 1.
//!
//! +0 has ordinal 0 and −0 has ordinal −1. NaNs are beyond the infinities at both ends. Comparisons are therefore
//! integer constraints, and only arithmetic requires floating-point operations.

#[cfg(test)]
mod reference;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum FloatKind {
    Single,
    Double,
    /// Formats of 5, 6 and 8 bits, for exhaustive tests.
    #[cfg(test)]
    Binary5,
    #[cfg(test)]
    Binary6,
    #[cfg(test)]
    Binary8,
}

impl FloatKind {
    /// Returns the widths in bits of the exponent field and of the fraction field.
    #[inline]
    pub(crate) fn get_field_widths(self) -> (usize, usize) {
        match self {
            Self::Single => (8, 23),
            Self::Double => (11, 52),
            #[cfg(test)]
            Self::Binary5 => (3, 1),
            #[cfg(test)]
            Self::Binary6 => (3, 2),
            #[cfg(test)]
            Self::Binary8 => (4, 3),
        }
    }

    /// Returns the format of the operand of a [`FloatOp::Resize`] to this format.
    pub(crate) fn get_resize_source(self) -> Self {
        match self {
            Self::Single => Self::Double,
            Self::Double => Self::Single,
            #[cfg(test)]
            Self::Binary5 | Self::Binary6 => Self::Binary8,
            #[cfg(test)]
            Self::Binary8 => Self::Binary6,
        }
    }

    #[inline]
    pub fn get_bit_width(self) -> u8 {
        let (exponent_width, fraction_width) = self.get_field_widths();
        (1 + exponent_width + fraction_width) as u8
    }

    /// Returns the ordinal of +infinity. If x has ordinal `n`, then −x has ordinal `-1 - n`.
    #[inline]
    pub fn get_infinity_ordinal(self) -> i128 {
        let (exponent_width, fraction_width) = self.get_field_widths();
        (((1u64 << exponent_width) - 1) << fraction_width).into()
    }

    /// Returns the ordinal of the canonical NaN, which operations return.
    #[inline]
    pub fn get_nan_ordinal(self) -> i128 {
        self.get_infinity_ordinal() | i128::from(1u64 << (self.get_field_widths().1 - 1))
    }

    /// Returns the ordinal of `value` rounded to this precision.
    #[inline]
    pub fn encode_ordinal(self, value: f64) -> i128 {
        if value.is_nan() {
            return self.get_nan_ordinal();
        }
        let magnitude = match self {
            Self::Single => i128::from((value.abs() as f32).to_bits()),
            Self::Double => i128::from(value.abs().to_bits()),
            #[cfg(test)]
            _ => reference::round_magnitude(self, value.abs()),
        };
        if value.is_sign_negative() { -1 - magnitude } else { magnitude }
    }

    /// Returns the value of `ordinal`. Every ordinal beyond the infinities is a NaN, even if it exceeds the bit width.
    #[inline]
    pub fn decode_ordinal(self, ordinal: i128) -> f64 {
        let magnitude = if ordinal < 0 { -1 - ordinal } else { ordinal };
        let value = match self {
            Self::Single => f64::from(f32::from_bits(magnitude.min(i32::MAX.into()) as u32)),
            Self::Double => f64::from_bits(magnitude.min(i64::MAX.into()) as u64),
            #[cfg(test)]
            _ => reference::decode_magnitude(self, magnitude),
        };
        if ordinal < 0 { -value } else { value }
    }
}

/// A floating-point operation. The accompanying [`FloatKind`] is the precision of the result, or of the operand for
/// `ToInt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FloatOp {
    Add,
    Multiply,
    Divide,
    FromInt,
    /// Rounds towards zero and saturates at ±2⁶⁵. NaNs saturate according to their sign, so that the conversion is
    /// monotonic.
    ToInt,
    /// Converts from the other precision. Preserves the sign of a NaN.
    Resize,
    Math(MathFunction),
}

impl FloatOp {
    #[inline]
    pub(super) fn evaluate_ordinals(self, kind: FloatKind, left: i128, right: i128) -> i128 {
        // Double precision has more than twice the digits of single precision, so double rounding yields the correctly
        // rounded single-precision result.
        let (a, b) = (kind.decode_ordinal(left), kind.decode_ordinal(right));
        match (self, kind) {
            (Self::Add, _) => kind.encode_ordinal(a + b),
            (Self::Multiply, _) => kind.encode_ordinal(a * b),
            (Self::Divide, _) => kind.encode_ordinal(a / b),
            (Self::FromInt, FloatKind::Single) => kind.encode_ordinal(f64::from(left as f32)),
            (Self::FromInt, _) => kind.encode_ordinal(left as f64),
            (Self::ToInt, _) if a.is_nan() => left.signum() << 65,
            (Self::ToInt, _) => (a as i128).clamp(-1 << 65, 1 << 65),
            (Self::Resize, _) if left < 0 => -1 - self.evaluate_ordinals(kind, -1 - left, 0),
            (Self::Resize, _) => kind.encode_ordinal(kind.get_resize_source().decode_ordinal(left)),
            (Self::Math(function), _) => kind.encode_ordinal((MATH_FUNCTIONS[function.0 as usize].2)(a, b)),
        }
    }
}

/// An elementary function, as an index into `MATH_FUNCTIONS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MathFunction(u8);

/// A function whose result IEEE 754 specifies exactly, so that it is identical in every math library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ExactFunction {
    SquareRoot,
    RoundToIntegral(Rounding),
    Remainder,
    Minimum,
    Maximum,
    CopySign,
}

/// A rounding direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Down,
    Up,
    TowardZero,
    NearestAway,
    NearestEven,
}

type MathEntry = (&'static str, Option<ExactFunction>, fn(f64, f64) -> f64);

/// The name, the specification and the implementation of each function.
const MATH_FUNCTIONS: [MathEntry; 27] = [
    ("sqrt", Some(ExactFunction::SquareRoot), |a, _| libm::sqrt(a)),
    ("floor", Some(ExactFunction::RoundToIntegral(Rounding::Down)), |a, _| libm::floor(a)),
    ("ceil", Some(ExactFunction::RoundToIntegral(Rounding::Up)), |a, _| libm::ceil(a)),
    ("trunc", Some(ExactFunction::RoundToIntegral(Rounding::TowardZero)), |a, _| libm::trunc(a)),
    ("round", Some(ExactFunction::RoundToIntegral(Rounding::NearestAway)), |a, _| libm::round(a)),
    ("rint", Some(ExactFunction::RoundToIntegral(Rounding::NearestEven)), |a, _| libm::rint(a)),
    ("nearbyint", Some(ExactFunction::RoundToIntegral(Rounding::NearestEven)), |a, _| libm::rint(a)),
    ("fmod", Some(ExactFunction::Remainder), libm::fmod),
    ("fmin", Some(ExactFunction::Minimum), libm::fmin),
    ("fmax", Some(ExactFunction::Maximum), libm::fmax),
    ("copysign", Some(ExactFunction::CopySign), libm::copysign),
    ("sin", None, |a, _| libm::sin(a)),
    ("cos", None, |a, _| libm::cos(a)),
    ("tan", None, |a, _| libm::tan(a)),
    ("asin", None, |a, _| libm::asin(a)),
    ("acos", None, |a, _| libm::acos(a)),
    ("atan", None, |a, _| libm::atan(a)),
    ("atan2", None, libm::atan2),
    ("sinh", None, |a, _| libm::sinh(a)),
    ("cosh", None, |a, _| libm::cosh(a)),
    ("tanh", None, |a, _| libm::tanh(a)),
    ("exp", None, |a, _| libm::exp(a)),
    ("log", None, |a, _| libm::log(a)),
    ("log2", None, |a, _| libm::log2(a)),
    ("log10", None, |a, _| libm::log10(a)),
    ("pow", None, libm::pow),
    ("hypot", None, libm::hypot),
];

impl MathFunction {
    /// Returns the function called `name`, which may have the single-precision suffix `f`, as in `sqrtf`.
    pub fn from_name(name: &str) -> Option<Self> {
        let entry_index = MATH_FUNCTIONS
            .iter()
            .position(|(base_name, ..)| name == *base_name || name.strip_suffix('f') == Some(base_name));
        entry_index.map(|index| Self(index as u8))
    }

    pub(crate) fn as_exact(self) -> Option<ExactFunction> {
        MATH_FUNCTIONS[self.0 as usize].1
    }

    pub fn is_exact(self) -> bool {
        self.as_exact().is_some()
    }
}
