//! Lemmas about signs, special values and order, which hold for the exact floating-point operations.
//!
//! A lemma requires only comparators. It often suffices for a proof, and a SAT solver would need many conflicts to
//! derive it from the exact circuits.

use super::{FloatEncoder, Operand};
use crate::bitblast::circuit::{Bit, Word};
use crate::domain::{ExactFunction, FloatOp, Rounding};

/// The words of one application of an operation.
pub struct OperationWords {
    pub left: Word,
    pub right: Word,
    pub result: Word,
}

impl FloatEncoder<'_> {
    /// Adds the lemmas that relate the result of `op` to its operands.
    pub fn add_lemmas(&mut self, op: FloatOp, words: &OperationWords) {
        let function = match op {
            FloatOp::Add | FloatOp::Multiply | FloatOp::Divide => return self.add_arithmetic_lemmas(op, words),
            FloatOp::FromInt | FloatOp::ToInt | FloatOp::Resize => return,
            FloatOp::Math(function) => function.as_exact(),
        };
        match function {
            Some(ExactFunction::Remainder) => self.add_remainder_lemmas(words),
            Some(ExactFunction::SquareRoot) => {
                let [a, _, result] = self.classify_words(words);
                let is_below_zero = self.circuit.encode_and(a.is_negative, !a.is_zero);
                let is_nan = self.circuit.encode_or(a.is_nan, is_below_zero);
                self.require_result_class(words, &result, is_nan, a.is_negative);
            }
            Some(ExactFunction::RoundToIntegral(rounding)) => {
                let [a, _, result] = self.classify_words(words);
                self.require_result_class(words, &result, a.is_nan, a.is_negative);
                match rounding {
                    Rounding::Down => self.require_order(&[!a.is_nan], &words.result, &words.left),
                    Rounding::Up => self.require_order(&[!a.is_nan], &words.left, &words.result),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// Returns the conjunction of the lemmas that relate two applications of `op`: congruence, and monotonicity if `op`
    /// is monotonic.
    pub fn encode_pair_lemmas(&mut self, op: FloatOp, first: &OperationWords, second: &OperationWords) -> Bit {
        let swapped =
            OperationWords { left: second.right.clone(), right: second.left.clone(), result: second.result.clone() };
        let is_commutative = matches!(op, FloatOp::Add | FloatOp::Multiply);
        let is_crossed = is_commutative && (first.left == second.right || first.right == second.left);
        let second = if is_crossed { &swapped } else { second };
        let have_equal_operands =
            [(&first.left, &second.left), (&first.right, &second.right)].map(|(a, b)| self.circuit.encode_equal(a, b));
        let have_equal_results = self.circuit.encode_equal(&first.result, &second.result);
        let lemmas = vec![
            self.encode_implication(&have_equal_operands, have_equal_results),
            self.encode_monotonicity(op, first, second),
            self.encode_monotonicity(op, second, first),
        ];
        self.circuit.encode_conjunction(lemmas)
    }

    /// Returns the lemma that the order of the operands of `lower` and `upper` implies the order of their results.
    fn encode_monotonicity(&mut self, op: FloatOp, lower: &OperationWords, upper: &OperationWords) -> Bit {
        let mut premises = Vec::new();
        match op {
            FloatOp::FromInt | FloatOp::ToInt | FloatOp::Resize => {}
            FloatOp::Math(function)
                if !matches!(
                    function.as_exact(),
                    Some(ExactFunction::SquareRoot | ExactFunction::RoundToIntegral(_))
                ) =>
            {
                return Bit::TRUE;
            }
            FloatOp::Add | FloatOp::Math(_) => {
                premises.extend([lower, upper].map(|words| !self.classify_ordinal(&words.result).is_nan));
            }
            FloatOp::Multiply | FloatOp::Divide => {
                let ([a, b, result], [c, d, other_result]) = (self.classify_words(lower), self.classify_words(upper));
                let (b, d) = if op == FloatOp::Divide { (d, b) } else { (b, d) };
                premises
                    .extend([(a, c), (b, d)].map(|(x, y)| self.circuit.compare_unsigned(&x.magnitude, &y.magnitude)));
                premises.extend([!result.is_nan, !other_result.is_nan]);
                let is_ordered = self.circuit.compare_unsigned(&result.magnitude, &other_result.magnitude);
                return self.encode_implication(&premises, is_ordered);
            }
        }
        premises.push(self.circuit.encode_less_equal(&lower.left, &upper.left));
        premises.push(self.circuit.encode_less_equal(&lower.right, &upper.right));
        let is_ordered = self.circuit.encode_less_equal(&lower.result, &upper.result);
        self.encode_implication(&premises, is_ordered)
    }

    fn encode_implication(&mut self, premises: &[Bit], conclusion: Bit) -> Bit {
        !self.circuit.encode_conjunction([premises, &[!conclusion]].concat())
    }

    fn add_arithmetic_lemmas(&mut self, op: FloatOp, words: &OperationWords) {
        let [a, b, result] = self.classify_words(words);
        let (cases, is_negative) = (self.encode_special_cases(op, &a, &b), self.encode_sign(op, &a, &b));
        let (is_number, one) = (!cases.is_nan, self.encode_magnitude(1.0));
        self.require_result_class(words, &result, cases.is_nan, is_negative);
        self.require_bit(&[is_number, cases.is_infinite], result.is_infinite);
        self.require_bit(&[is_number, cases.is_zero], result.is_zero);
        if op == FloatOp::Add {
            // Because of gradual underflow, no sum is rounded to zero.
            self.require_bit(&[result.is_zero], cases.is_zero);
            for (ordinal, operand, other) in [(&words.left, &a, &b), (&words.right, &b, &a)] {
                self.require_order(&[is_number, !other.is_negative], ordinal, &words.result);
                self.require_order(&[is_number, other.is_negative], &words.result, ordinal);
                self.require_equality(&[is_number, other.is_zero, !operand.is_zero], ordinal, &words.result);
            }
            return;
        }
        // Each tuple holds `(x, y, u, v)` such that `x` and `y` have the same order as `u` and `v` before rounding.
        let (a, b, result) = (&a.magnitude, &b.magnitude, &result.magnitude);
        let orders = match op {
            FloatOp::Multiply => [(b, &one, result, a), (a, &one, result, b)],
            _ => [(&one, b, result, a), (a, b, result, &one)],
        };
        for (x, y, u, v) in orders {
            for (x, y, u, v) in [(x, y, u, v), (y, x, v, u)] {
                let (premise, conclusion) = (self.circuit.compare_unsigned(x, y), self.circuit.compare_unsigned(u, v));
                self.require_bit(&[is_number, premise], conclusion);
            }
        }
    }

    fn add_remainder_lemmas(&mut self, words: &OperationWords) {
        let [a, b, result] = self.classify_words(words);
        let is_nan = self.circuit.encode_disjunction(&[a.is_nan, b.is_nan, a.is_infinite, b.is_zero]);
        self.require_result_class(words, &result, is_nan, a.is_negative);
        let [is_dividend_reduced, is_result_reduced] =
            [&a, &result].map(|value| !self.circuit.compare_unsigned(&b.magnitude, &value.magnitude));
        self.require_bit(&[!is_nan], is_result_reduced);
        self.require_equality(&[!is_nan, is_dividend_reduced], &words.left, &words.result);
    }

    fn classify_words(&mut self, words: &OperationWords) -> [Operand; 3] {
        [&words.left, &words.right, &words.result].map(|word| self.classify_ordinal(word))
    }

    /// Requires that `result` is the canonical NaN if `is_nan` holds, and otherwise a number whose sign is
    /// `is_negative`.
    fn require_result_class(&mut self, words: &OperationWords, result: &Operand, is_nan: Bit, is_negative: Bit) {
        let nan = self.circuit.encode_constant(self.kind.get_nan_ordinal());
        self.require_equality(&[is_nan], &words.result, &nan);
        self.require_bit(&[!is_nan], !result.is_nan);
        self.require_bit(&[!is_nan, is_negative], result.is_negative);
        self.require_bit(&[!is_nan, !is_negative], !result.is_negative);
    }

    /// Requires that the conjunction of `premises` implies `conclusion`.
    fn require_bit(&mut self, premises: &[Bit], conclusion: Bit) {
        self.circuit.add_clause(&Vec::from_iter(premises.iter().map(|&premise| !premise).chain([conclusion])));
    }

    fn require_equality(&mut self, premises: &[Bit], a: &[Bit], b: &[Bit]) {
        let is_equal = self.circuit.encode_equal(a, b);
        self.require_bit(premises, is_equal);
    }

    fn require_order(&mut self, premises: &[Bit], lower: &[Bit], upper: &[Bit]) {
        let is_ordered = self.circuit.encode_less_equal(lower, upper);
        self.require_bit(premises, is_ordered);
    }
}
