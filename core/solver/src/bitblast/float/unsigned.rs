//! Circuits on unsigned bit vectors, from which the floating-point circuits are built.

use crate::bitblast::circuit::{Bit, Circuit, Word};

/// An unsigned integer, least significant bit first. Unlike a [`Word`], it has no sign bit.
pub type Unsigned = Vec<Bit>;

impl Circuit {
    pub(super) fn to_word(&self, bits: &[Bit]) -> Word {
        [bits, &[Bit::FALSE]].concat()
    }

    /// Returns the low `width` bits of `value`.
    pub(super) fn encode_unsigned(&self, value: i128, width: usize) -> Unsigned {
        (0..width).map(|index| Bit::TRUE ^ (value >> index & 1 == 0)).collect()
    }

    pub(super) fn encode_disjunction(&mut self, bits: &[Bit]) -> Bit {
        !self.encode_conjunction(bits.iter().map(|&bit| !bit).collect())
    }

    /// Returns `then` if `condition` holds, and `otherwise` if not. Both must have the same width.
    pub(super) fn select_bits(&mut self, condition: Bit, then: &[Bit], otherwise: &[Bit]) -> Unsigned {
        assert_eq!(then.len(), otherwise.len());
        then.iter().zip(otherwise).map(|(&a, &b)| self.encode_select(condition, a, b)).collect()
    }

    /// Returns `bits` if `condition` holds, otherwise 0.
    pub(super) fn mask_bits(&mut self, condition: Bit, bits: &[Bit]) -> Unsigned {
        bits.iter().map(|&bit| self.encode_and(condition, bit)).collect()
    }

    /// Returns the condition `a <= b`.
    pub(super) fn compare_unsigned(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        self.encode_less_equal(&self.to_word(a), &self.to_word(b))
    }

    /// Returns `bits + 1` if `condition` holds, otherwise `bits`. The result is one bit wider than `bits`.
    pub(super) fn increment_if(&mut self, condition: Bit, bits: &[Bit]) -> Unsigned {
        self.encode_add(&self.to_word(bits), &self.to_word(&[condition]), Bit::FALSE, bits.len() + 1)
    }

    /// Returns the full product of `a` and `b`.
    pub(super) fn multiply_unsigned(&mut self, a: &[Bit], b: &[Bit]) -> Unsigned {
        let width = a.len() + b.len();
        let mut product = self.encode_multiply(&self.to_word(a), &self.to_word(b), width + 1);
        product.resize(width, Bit::FALSE);
        product
    }

    /// Returns the condition `a >= b`, and a value that is `a - b` under that condition and `a` otherwise.
    pub(super) fn subtract_if_possible(&mut self, a: &[Bit], b: &[Bit]) -> (Bit, Unsigned) {
        let width = a.len().max(b.len());
        let difference = self.encode_add(&self.to_word(a), &self.to_word(b), Bit::TRUE, width + 1);
        (!difference[width], self.select_bits(difference[width], a, &difference[..a.len()]))
    }

    /// Returns `bits` shifted left by `count` within its width if `condition` holds, otherwise `bits`.
    pub(super) fn shift_left_if(&mut self, condition: Bit, bits: &[Bit], count: usize) -> Unsigned {
        let shifted = [&vec![Bit::FALSE; count], &bits[..bits.len() - count]].concat();
        self.select_bits(condition, &shifted, bits)
    }

    /// Returns the nonzero `bits` shifted left until the most significant bit is 1, and the shift count.
    pub(super) fn remove_leading_zeros(&mut self, bits: &[Bit]) -> (Unsigned, Unsigned) {
        let (mut bits, mut count) = (bits.to_vec(), Vec::new());
        for stage in (0..(bits.len() - 1).bit_width()).rev() {
            let is_shifted = !self.encode_disjunction(&bits[bits.len() - (1 << stage)..]);
            bits = self.shift_left_if(is_shifted, &bits, 1 << stage);
            count.insert(0, is_shifted);
        }
        (bits, count)
    }

    /// Returns the `width` most significant bits of `bits`, padded with zeros. Bit 0 of the result is sticky: it is
    /// also set if any discarded bit is set.
    pub(super) fn resize_sticky(&mut self, bits: &[Bit], width: usize) -> Unsigned {
        if bits.len() <= width {
            return [&vec![Bit::FALSE; width - bits.len()], bits].concat();
        }
        let (low_bits, high_bits) = bits.split_at(bits.len() - width + 1);
        [&[self.encode_disjunction(low_bits)], high_bits].concat()
    }

    /// Returns `bits` shifted right by `count`, with a sticky bit 0.
    pub(super) fn shift_right_sticky(&mut self, bits: &[Bit], count: &[Bit]) -> Unsigned {
        // Every bit of `count` above the stages of the barrel shifter discards all of `bits`.
        let stage_count = ((bits.len() - 1).bit_width() as usize).min(count.len());
        let discards_all = self.encode_disjunction(&count[stage_count..]);
        let stages = (0..stage_count).map(|stage| (count[stage], 1 << stage)).chain([(discards_all, bits.len())]);
        let mut bits = bits.to_vec();
        for (is_shifted, distance) in stages {
            if is_shifted != Bit::FALSE {
                let shifted = self.resize_sticky(&[&bits[..], &vec![Bit::FALSE; distance]].concat(), bits.len());
                bits = self.select_bits(is_shifted, &shifted, &bits);
            }
        }
        bits
    }
}
