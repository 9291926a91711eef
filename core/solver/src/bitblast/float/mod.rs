//! Circuits for IEEE 754 operations with rounding to nearest even, for any field widths.
//!
//! Operands and results are ordinals. Each circuit computes exactly [`crate::domain::Op::evaluate_operands`], including
//! its canonical NaN. An operation unpacks its operands, computes an exact result or one with a sticky bit, and rounds.

mod lemmas;
#[cfg(test)]
mod tests;
mod unsigned;

pub use lemmas::OperationWords;

use super::circuit::{Bit, Circuit, Word, get_bit};
use crate::domain::{ExactFunction, FloatKind, FloatOp, Rounding};
use unsigned::Unsigned;

/// [`FloatOp::ToInt`] saturates at 2 to the power of this value.
const SATURATION_EXPONENT: usize = 65;
/// The number of bits below the significand that an addition requires: a guard bit, a round bit and a sticky bit.
const ADDITION_EXTRA_BIT_COUNT: usize = 3;
/// The width of exponent words. Holds the sum or difference of two binary64 exponents, with a bias and a sign.
const EXPONENT_WORD_WIDTH: usize = 14;

/// Encodes operations whose result has the format `kind`, or whose operand has that format for [`FloatOp::ToInt`].
pub struct FloatEncoder<'c> {
    circuit: &'c mut Circuit,
    kind: FloatKind,
}

/// A floating-point value as a sign, a magnitude and a classification.
struct Operand {
    is_negative: Bit,
    /// The ordinal of the absolute value. For a number, this is the exponent field above the fraction field.
    magnitude: Unsigned,
    is_zero: Bit,
    is_infinite: Bit,
    is_nan: Bit,
}

/// A finite non-negative value, before rounding or after unpacking.
struct Unpacked {
    significand: Unsigned,
    /// The exponent of the most significant bit of `significand`, minus that of the smallest normal number.
    exponent: Word,
}

/// The conditions under which a sum, product or quotient has a special magnitude. `is_nan` has the highest priority.
struct SpecialCases {
    is_nan: Bit,
    is_infinite: Bit,
    is_zero: Bit,
}

impl<'c> FloatEncoder<'c> {
    pub fn new(circuit: &'c mut Circuit, kind: FloatKind) -> Self {
        Self { circuit, kind }
    }

    /// Returns whether [`Self::encode_operation`] supports `op`.
    pub fn has_circuit(op: FloatOp) -> bool {
        !matches!(op, FloatOp::Math(function) if matches!(function.as_exact(), None | Some(ExactFunction::Remainder)))
    }

    /// Returns the result of `op` on `left` and `right`. Requires [`Self::has_circuit`].
    pub fn encode_operation(&mut self, op: FloatOp, left: &[Bit], right: &[Bit]) -> Word {
        match op {
            FloatOp::FromInt => self.encode_from_integer(left),
            FloatOp::ToInt => self.encode_to_integer(left),
            FloatOp::Resize => self.encode_resize(left),
            FloatOp::Math(function) => self.encode_function(function.as_exact(), left, right),
            FloatOp::Add | FloatOp::Multiply | FloatOp::Divide => {
                let (a, b) = (self.classify_ordinal(left), self.classify_ordinal(right));
                let magnitude = match op {
                    FloatOp::Add => self.encode_sum(&a, &b),
                    FloatOp::Multiply => self.encode_product(&a, &b),
                    _ => self.encode_quotient(&a, &b),
                };
                let cases = self.encode_special_cases(op, &a, &b);
                let magnitude = self.replace_magnitude(cases.is_zero, 0, &magnitude);
                let magnitude = self.replace_magnitude(cases.is_infinite, self.kind.get_infinity_ordinal(), &magnitude);
                let is_negative = self.encode_sign(op, &a, &b);
                self.pack_ordinal(is_negative, &magnitude, cases.is_nan)
            }
        }
    }

    fn get_fraction_width(&self) -> usize {
        self.kind.get_field_widths().1
    }

    fn get_magnitude_width(&self) -> usize {
        usize::from(self.kind.get_bit_width()) - 1
    }

    /// Returns the exponent of the smallest normal number.
    fn get_min_exponent(&self) -> i128 {
        2 - (1 << (self.kind.get_field_widths().0 - 1))
    }

    fn encode_magnitude(&self, value: f64) -> Unsigned {
        self.circuit.encode_unsigned(self.kind.encode_ordinal(value), self.get_magnitude_width())
    }

    fn classify_ordinal(&mut self, ordinal: &[Bit]) -> Operand {
        let (is_negative, width) = (ordinal[ordinal.len() - 1], self.get_magnitude_width());
        let mut magnitude: Unsigned = (0..width.max(ordinal.len() - 1))
            .map(|index| self.circuit.encode_xor(get_bit(ordinal, index), is_negative))
            .collect();
        let exceeds_width = self.circuit.encode_disjunction(&magnitude.split_off(width));
        let (fraction, exponent) = magnitude.split_at(self.get_fraction_width());
        let (has_fraction, has_exponent) =
            (self.circuit.encode_disjunction(fraction), self.circuit.encode_disjunction(exponent));
        let has_max_exponent = self.circuit.encode_conjunction(exponent.to_vec());
        let has_nan_fields = self.circuit.encode_and(has_max_exponent, has_fraction);
        let is_nan = self.circuit.encode_or(has_nan_fields, exceeds_width);
        let is_infinite = self.circuit.encode_and(has_max_exponent, !is_nan);
        let is_zero = self.circuit.encode_conjunction(vec![!has_fraction, !has_exponent, !exceeds_width]);
        Operand { is_negative, magnitude, is_zero, is_infinite, is_nan }
    }

    /// Returns the ordinal with the given sign and `magnitude`, or that of the canonical NaN if `is_nan` holds.
    fn pack_ordinal(&mut self, is_negative: Bit, magnitude: &[Bit], is_nan: Bit) -> Word {
        let magnitude = self.replace_magnitude(is_nan, self.kind.get_nan_ordinal(), magnitude);
        let is_negative = self.circuit.encode_and(is_negative, !is_nan);
        self.apply_sign(is_negative, &magnitude)
    }

    fn apply_sign(&mut self, is_negative: Bit, magnitude: &[Bit]) -> Word {
        magnitude.iter().map(|&bit| self.circuit.encode_xor(bit, is_negative)).chain([is_negative]).collect()
    }

    /// Returns the constant `replacement` if `condition` holds, otherwise `magnitude`.
    fn replace_magnitude(&mut self, condition: Bit, replacement: i128, magnitude: &[Bit]) -> Unsigned {
        let replacement = self.circuit.encode_unsigned(replacement, self.get_magnitude_width());
        self.circuit.select_bits(condition, &replacement, magnitude)
    }

    fn offset_exponent(&mut self, exponent: &[Bit], offset: i128) -> Word {
        let offset = self.circuit.encode_constant(offset);
        self.circuit.encode_add(exponent, &offset, Bit::FALSE, EXPONENT_WORD_WIDTH)
    }

    /// Returns the significand, including its implicit bit, and the exponent of a finite `magnitude`.
    fn unpack_magnitude(&mut self, magnitude: &[Bit]) -> Unpacked {
        let (fraction, field) = magnitude.split_at(self.get_fraction_width());
        let is_normal = self.circuit.encode_disjunction(field);
        let exponent = self.circuit.encode_add(field, &[is_normal], Bit::FALSE, field.len());
        Unpacked { significand: [fraction, &[is_normal]].concat(), exponent: self.circuit.to_word(&exponent) }
    }

    /// Unpacks a nonzero `magnitude` so that the most significant bit of the significand is 1, even for a subnormal.
    fn unpack_normalised(&mut self, magnitude: &[Bit]) -> Unpacked {
        let Unpacked { significand, exponent } = self.unpack_magnitude(magnitude);
        let (significand, shift) = self.circuit.remove_leading_zeros(&significand);
        let shift = self.circuit.to_word(&shift);
        let exponent = self.circuit.encode_add(&exponent, &shift, Bit::TRUE, EXPONENT_WORD_WIDTH);
        Unpacked { significand, exponent }
    }

    /// Returns the magnitude nearest to `value`, or infinity on overflow. The significand of `value` must be zero or
    /// have at most `max_leading_zeros` leading zeros.
    fn round_value(&mut self, value: Unpacked, max_leading_zeros: usize) -> Unsigned {
        let Unpacked { mut significand, exponent } = value;
        let (false_bit, fraction_width) = (Bit::FALSE, self.get_fraction_width());
        let circuit = &mut *self.circuit;
        // A negative exponent is raised to 0 by a right shift, which yields a subnormal.
        let (is_tiny, width) = (exponent[exponent.len() - 1], exponent.len() - 1);
        let negated = circuit.encode_add(&[false_bit], &exponent, is_tiny, exponent.len());
        let right_shift = circuit.mask_bits(is_tiny, &negated);
        let mut exponent = circuit.mask_bits(!is_tiny, &exponent[..width]);
        // Leading zeros are removed only while the exponent stays non-negative.
        for stage in (0..max_leading_zeros.bit_width() as usize).rev().filter(|&stage| stage < width) {
            let has_leading_one = circuit.encode_disjunction(&significand[significand.len() - (1 << stage)..]);
            let can_decrement = circuit.encode_disjunction(&exponent[stage..]);
            let is_shifted = circuit.encode_and(!has_leading_one, can_decrement);
            significand = circuit.shift_left_if(is_shifted, &significand, 1 << stage);
            let high_bits = circuit.encode_add(&exponent[stage..], &[is_shifted], false_bit, width - stage);
            exponent.splice(stage.., high_bits);
        }
        // The significand retains its implicit bit and its fraction, followed by a round bit and a sticky bit.
        let significand = circuit.resize_sticky(&significand, fraction_width + 3);
        let significand = circuit.shift_right_sticky(&significand, &right_shift);
        let (is_inexact, is_half, retained) = (significand[0], significand[1], &significand[2..]);
        let is_odd_or_above = circuit.encode_or(is_inexact, retained[0]);
        let rounds_up = circuit.encode_and(is_half, is_odd_or_above);
        // The implicit bit increments the exponent field, and so does a carry out of the fraction.
        let is_normal = retained[fraction_width];
        let exponent = circuit.mask_bits(is_normal, &exponent);
        let field = circuit.increment_if(is_normal, &exponent);
        let rounded = circuit.increment_if(rounds_up, &[&retained[..fraction_width], &field].concat());
        let infinity = self.kind.get_infinity_ordinal();
        let (limit, rounded) = (circuit.encode_constant(infinity), circuit.to_word(&rounded));
        let overflows = circuit.encode_less_equal(&limit, &rounded);
        let magnitude = Vec::from_iter((0..self.get_magnitude_width()).map(|index| get_bit(&rounded, index)));
        self.replace_magnitude(overflows, infinity, &magnitude)
    }

    /// Returns the special cases of `op`, which is `Add`, `Multiply` or `Divide`.
    fn encode_special_cases(&mut self, op: FloatOp, a: &Operand, b: &Operand) -> SpecialCases {
        let circuit = &mut *self.circuit;
        let (is_invalid, is_infinite, is_zero);
        if op == FloatOp::Add {
            let signs_differ = circuit.encode_xor(a.is_negative, b.is_negative);
            let magnitudes_match = circuit.encode_equal(&a.magnitude, &b.magnitude);
            let cancels = circuit.encode_and(signs_differ, magnitudes_match);
            let are_zero = circuit.encode_and(a.is_zero, b.is_zero);
            is_infinite = circuit.encode_or(a.is_infinite, b.is_infinite);
            is_zero = circuit.encode_or(cancels, are_zero);
            is_invalid = circuit.encode_and(cancels, is_infinite);
        } else {
            let (has_infinite_factor, has_zero_factor) =
                if op == FloatOp::Multiply { (b.is_infinite, b.is_zero) } else { (b.is_zero, b.is_infinite) };
            is_infinite = circuit.encode_or(a.is_infinite, has_infinite_factor);
            is_zero = circuit.encode_or(a.is_zero, has_zero_factor);
            is_invalid = circuit.encode_and(is_infinite, is_zero);
        }
        SpecialCases { is_nan: circuit.encode_disjunction(&[a.is_nan, b.is_nan, is_invalid]), is_infinite, is_zero }
    }

    /// Returns whether a result of `op` other than NaN is negative. `op` is `Add`, `Multiply` or `Divide`.
    fn encode_sign(&mut self, op: FloatOp, a: &Operand, b: &Operand) -> Bit {
        if op != FloatOp::Add {
            return self.circuit.encode_xor(a.is_negative, b.is_negative);
        }
        // A negative operand determines the sign unless a positive operand has at least the same magnitude.
        let [is_a_dominant, is_b_dominant] = [(a, b), (b, a)].map(|(operand, other)| {
            let is_smaller = self.circuit.compare_unsigned(&operand.magnitude, &other.magnitude);
            let is_dominated = self.circuit.encode_and(is_smaller, !other.is_negative);
            self.circuit.encode_and(operand.is_negative, !is_dominated)
        });
        self.circuit.encode_or(is_a_dominant, is_b_dominant)
    }

    /// Returns the magnitude of the sum of the finite values `a` and `b`.
    fn encode_sum(&mut self, a: &Operand, b: &Operand) -> Unsigned {
        let is_swapped = self.circuit.compare_unsigned(&a.magnitude, &b.magnitude);
        let [larger, smaller] = [is_swapped, !is_swapped].map(|selects_b| {
            let magnitude = self.circuit.select_bits(selects_b, &b.magnitude, &a.magnitude);
            self.unpack_magnitude(&magnitude)
        });
        let circuit = &mut *self.circuit;
        let (width, exponent_width) = (larger.significand.len() + ADDITION_EXTRA_BIT_COUNT, larger.exponent.len() - 1);
        let distance = circuit.encode_add(&larger.exponent, &smaller.exponent, Bit::TRUE, exponent_width);
        let [augend, addend] = [&larger, &smaller].map(|value| circuit.resize_sticky(&value.significand, width));
        let addend = circuit.shift_right_sticky(&addend, &distance);
        let is_difference = circuit.encode_xor(a.is_negative, b.is_negative);
        let (augend, addend) = (circuit.to_word(&augend), circuit.to_word(&addend));
        let significand = circuit.encode_add(&augend, &addend, is_difference, width + 1);
        let mut exponent = circuit.increment_if(Bit::TRUE, &larger.exponent[..exponent_width]);
        // The exponent of an unpacked value is below its field, so the increment has no carry.
        exponent[exponent_width] = Bit::FALSE;
        self.round_value(Unpacked { significand, exponent }, width)
    }

    /// Returns the magnitude of the product of the finite values `a` and `b`.
    fn encode_product(&mut self, a: &Operand, b: &Operand) -> Unsigned {
        let (a, b) = (self.unpack_magnitude(&a.magnitude), self.unpack_magnitude(&b.magnitude));
        let significand = self.circuit.multiply_unsigned(&a.significand, &b.significand);
        let sum = self.circuit.encode_add(&a.exponent, &b.exponent, Bit::FALSE, EXPONENT_WORD_WIDTH);
        let exponent = self.offset_exponent(&sum, self.get_min_exponent() + 1);
        let max_leading_zeros = significand.len() - 1;
        self.round_value(Unpacked { significand, exponent }, max_leading_zeros)
    }

    /// Returns the magnitude of the quotient of the finite, nonzero values `a` and `b`, by restoring division.
    fn encode_quotient(&mut self, a: &Operand, b: &Operand) -> Unsigned {
        let (a, b) = (self.unpack_normalised(&a.magnitude), self.unpack_normalised(&b.magnitude));
        let (circuit, precision) = (&mut *self.circuit, a.significand.len());
        let mut remainder = a.significand;
        // The quotient is between 1/2 and 2, so it has a round bit even if its first bit is 0.
        let mut significand = Vec::new();
        for _ in 0..precision + 2 {
            let (quotient_bit, reduced) = circuit.subtract_if_possible(&remainder, &b.significand);
            significand.push(quotient_bit);
            remainder = [&[Bit::FALSE], &reduced[..precision]].concat();
        }
        significand.push(circuit.encode_disjunction(&remainder));
        significand.reverse();
        let difference = circuit.encode_add(&a.exponent, &b.exponent, Bit::TRUE, EXPONENT_WORD_WIDTH);
        let exponent = self.offset_exponent(&difference, -self.get_min_exponent());
        self.round_value(Unpacked { significand, exponent }, 1)
    }

    /// Returns the magnitude of the square root of the finite, nonzero `magnitude`, computed one bit at a time.
    fn encode_square_root(&mut self, magnitude: &[Bit]) -> Unsigned {
        let Unpacked { significand, exponent } = self.unpack_normalised(magnitude);
        let exponent = self.offset_exponent(&exponent, self.get_min_exponent());
        let (circuit, root_width) = (&mut *self.circuit, significand.len() + 1);
        // The radicand is between 1 and 4, so that the remaining exponent is even.
        let radicand = circuit.shift_left_if(exponent[0], &circuit.to_word(&significand), 1);
        let radicand = circuit.resize_sticky(&radicand, 2 * root_width);
        let (mut root, mut remainder) = (Vec::new(), Vec::new());
        for digits in radicand.rchunks(2) {
            let subtrahend = [&[Bit::TRUE, Bit::FALSE], &root[..]].concat();
            let (root_bit, reduced) = circuit.subtract_if_possible(&[digits, &remainder].concat(), &subtrahend);
            root.insert(0, root_bit);
            // The remainder is at most twice the root.
            remainder = reduced[..=root.len()].to_vec();
        }
        root.insert(0, circuit.encode_disjunction(&remainder));
        let exponent = self.offset_exponent(&exponent[1..], -self.get_min_exponent());
        self.round_value(Unpacked { significand: root, exponent }, 0)
    }

    /// Returns the magnitude of `value` rounded to an integer in the direction `rounding`.
    fn encode_integral(&mut self, value: &Operand, rounding: Rounding) -> Unsigned {
        let (fraction_width, bias) = (self.get_fraction_width(), 1 - self.get_min_exponent());
        let (half, one) = (self.encode_magnitude(0.5), self.encode_magnitude(1.0));
        let (circuit, magnitude) = (&mut *self.circuit, &value.magnitude);
        let false_bit = Bit::FALSE;
        // For a magnitude of at least 1, `mask[index]` holds if bit `index` has a weight below 1.
        let field = circuit.to_word(&magnitude[fraction_width..]);
        let mut mask = Vec::from_iter((0..fraction_width).rev().map(|max_exponent| {
            let limit = circuit.encode_constant(bias + max_exponent as i128);
            circuit.encode_less_equal(&field, &limit)
        }));
        mask.resize(magnitude.len(), false_bit);
        let (mut half_bits, mut sticky_bits, mut unit_bits) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..fraction_width {
            let has_half_weight = circuit.encode_and(mask[index], !mask[index + 1]);
            let next_bit = if index + 1 < fraction_width { magnitude[index + 1] } else { !false_bit };
            half_bits.push(circuit.encode_and(has_half_weight, magnitude[index]));
            sticky_bits.push(circuit.encode_and(mask[index + 1], magnitude[index]));
            unit_bits.push(circuit.encode_and(has_half_weight, next_bit));
        }
        let [has_half, has_sticky, is_odd] =
            [half_bits, sticky_bits, unit_bits].map(|bits| circuit.encode_disjunction(&bits));
        let is_below_one = !circuit.compare_unsigned(&one, magnitude);
        let (if_below_one, otherwise) = match rounding {
            Rounding::TowardZero => (false_bit, false_bit),
            Rounding::NearestAway => (circuit.compare_unsigned(&half, magnitude), has_half),
            Rounding::NearestEven => {
                let is_odd_or_above = circuit.encode_or(is_odd, has_sticky);
                (!circuit.compare_unsigned(magnitude, &half), circuit.encode_and(has_half, is_odd_or_above))
            }
            Rounding::Down | Rounding::Up => {
                let is_away = value.is_negative ^ (rounding == Rounding::Up);
                let is_inexact = circuit.encode_or(has_half, has_sticky);
                (circuit.encode_and(is_away, !value.is_zero), circuit.encode_and(is_away, is_inexact))
            }
        };
        // Rounding up sets the masked bits, so that the increment carries into the bit of weight 1.
        let filled = Vec::from_iter(
            mask.iter().zip(magnitude).map(|(&is_masked, &bit)| circuit.encode_select(is_masked, otherwise, bit)),
        );
        let (rounded, zero_or_one) = (circuit.increment_if(otherwise, &filled), circuit.mask_bits(if_below_one, &one));
        circuit.select_bits(is_below_one, &zero_or_one, &rounded[..magnitude.len()])
    }

    fn encode_function(&mut self, function: Option<ExactFunction>, left: &[Bit], right: &[Bit]) -> Word {
        let (a, b) = (self.classify_ordinal(left), self.classify_ordinal(right));
        match function {
            Some(ExactFunction::SquareRoot) => {
                let root = self.encode_square_root(&a.magnitude);
                let is_unchanged = self.circuit.encode_or(a.is_zero, a.is_infinite);
                let magnitude = self.circuit.select_bits(is_unchanged, &a.magnitude, &root);
                let is_below_zero = self.circuit.encode_and(a.is_negative, !a.is_zero);
                let is_nan = self.circuit.encode_or(a.is_nan, is_below_zero);
                self.pack_ordinal(a.is_negative, &magnitude, is_nan)
            }
            Some(ExactFunction::RoundToIntegral(rounding)) => {
                let magnitude = self.encode_integral(&a, rounding);
                self.pack_ordinal(a.is_negative, &magnitude, a.is_nan)
            }
            Some(ExactFunction::CopySign) => self.pack_ordinal(b.is_negative, &a.magnitude, a.is_nan),
            Some(function @ (ExactFunction::Minimum | ExactFunction::Maximum)) => {
                let circuit = &mut *self.circuit;
                let (is_at_least, are_zero) =
                    (circuit.encode_less_equal(right, left), circuit.encode_and(a.is_zero, b.is_zero));
                let is_less = circuit.encode_and(!is_at_least, !are_zero);
                let prefers_a = circuit.encode_and(is_less ^ (function == ExactFunction::Maximum), !a.is_nan);
                let selects_a = circuit.encode_or(prefers_a, b.is_nan);
                let is_negative = circuit.encode_select(selects_a, a.is_negative, b.is_negative);
                let magnitude = circuit.select_bits(selects_a, &a.magnitude, &b.magnitude);
                let is_nan = circuit.encode_and(a.is_nan, b.is_nan);
                self.pack_ordinal(is_negative, &magnitude, is_nan)
            }
            Some(ExactFunction::Remainder) | None => unreachable!("`has_circuit` is false for {function:?}"),
        }
    }

    fn encode_from_integer(&mut self, integer: &[Bit]) -> Word {
        let significand = self.circuit.encode_abs(integer);
        let max_leading_zeros = significand.len() - 1;
        let exponent = self.circuit.encode_constant(max_leading_zeros as i128 - self.get_min_exponent());
        let magnitude = self.round_value(Unpacked { significand, exponent }, max_leading_zeros);
        self.apply_sign(integer[integer.len() - 1], &magnitude)
    }

    fn encode_to_integer(&mut self, ordinal: &[Bit]) -> Word {
        let value = self.classify_ordinal(ordinal);
        let Unpacked { significand, exponent } = self.unpack_magnitude(&value.magnitude);
        let max_exponent = self.circuit.encode_constant(SATURATION_EXPONENT as i128 - 1 - self.get_min_exponent());
        let circuit = &mut *self.circuit;
        let mut shift = circuit.encode_add(&max_exponent, &exponent, Bit::TRUE, EXPONENT_WORD_WIDTH);
        let is_too_large = shift.remove(EXPONENT_WORD_WIDTH - 1);
        let saturates = circuit.encode_disjunction(&[is_too_large, value.is_infinite, value.is_nan]);
        // Bit 0 receives the fractional part, and is discarded.
        let aligned = circuit.resize_sticky(&significand, SATURATION_EXPONENT + 1);
        let truncated = circuit.shift_right_sticky(&aligned, &shift);
        let mut magnitude = circuit.mask_bits(!saturates, &truncated[1..]);
        magnitude.extend([saturates, Bit::FALSE]);
        circuit.encode_add(&[Bit::FALSE], &magnitude, value.is_negative, magnitude.len())
    }

    fn encode_resize(&mut self, ordinal: &[Bit]) -> Word {
        let mut source = FloatEncoder::new(self.circuit, self.kind.get_resize_source());
        let value = source.classify_ordinal(ordinal);
        let Unpacked { significand, exponent } = source.unpack_magnitude(&value.magnitude);
        let offset = source.get_min_exponent() - self.get_min_exponent();
        let (exponent, max_leading_zeros) = (self.offset_exponent(&exponent, offset), significand.len() - 1);
        let magnitude = self.round_value(Unpacked { significand, exponent }, max_leading_zeros);
        let magnitude = self.replace_magnitude(value.is_infinite, self.kind.get_infinity_ordinal(), &magnitude);
        let magnitude = self.replace_magnitude(value.is_nan, self.kind.get_nan_ordinal(), &magnitude);
        self.apply_sign(value.is_negative, &magnitude)
    }
}
