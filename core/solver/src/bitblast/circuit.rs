//! Gates and word-level arithmetic, with constant folding and structural hashing.

use rustc_hash::FxHashMap;

use crate::SolveStatus;
use crate::sat::{GateKind, Literal, SatSolver};

pub type Bit = Literal;

/// A two's complement integer, least significant bit first. The last bit is the sign, and is implicitly extended.
pub type Word = Vec<Bit>;

#[derive(Default)]
pub struct Circuit {
    solver: SatSolver,
    gates: FxHashMap<(GateKind, [Bit; 3]), Bit>,
}

/// Returns bit `index` of `word`, with sign extension.
pub fn get_bit(word: &[Bit], index: usize) -> Bit {
    word[index.min(word.len() - 1)]
}

impl Circuit {
    /// Checks the circuit under `assumptions`, until [`Circuit::get_cost`] exceeds `cost_limit`.
    pub fn check_sat(&mut self, assumptions: &[Bit], cost_limit: u64) -> SolveStatus {
        self.solver.check_sat(assumptions, cost_limit)
    }

    /// Returns the cumulative cost.
    pub fn get_cost(&self) -> u64 {
        self.solver.get_cost()
    }

    /// See [`SatSolver::defer_gate`].
    pub fn defer_gate(&mut self, output: Bit) {
        self.solver.defer_gate(output);
    }

    /// Makes the next query start from these values of free words.
    pub fn set_word_phases<'w>(&mut self, values: impl Iterator<Item = (&'w Word, i128)>) {
        let assign_word = |(word, value): (&'w Word, i128)| {
            word.iter().enumerate().map(move |(index, &bit)| bit ^ (value >> index & 1 == 0))
        };
        self.solver.set_phases(values.flat_map(assign_word));
    }

    /// Returns the value of `word` in the last model.
    pub fn read_word(&self, word: &[Bit]) -> i128 {
        (0..128).fold(0, |value, index| value | i128::from(self.read_bit(get_bit(word, index))) << index)
    }

    /// Returns the value of `bit` in the last model.
    pub fn read_bit(&self, bit: Bit) -> bool {
        self.solver.read_literal(bit)
    }

    pub fn create_bit(&mut self) -> Bit {
        self.solver.add_variable()
    }

    /// Requires one of `literals` to hold.
    pub fn add_clause(&mut self, literals: &[Bit]) {
        let is_violated = self.encode_conjunction(literals.iter().map(|&literal| !literal).collect());
        self.solver.add_constraint(!is_violated);
    }

    /// Requires `a` and `b` to have the same value.
    pub fn assert_equal(&mut self, a: &[Bit], b: &[Bit]) {
        let is_equal = self.encode_equal(a, b);
        self.solver.add_constraint(is_equal);
    }

    pub fn encode_constant(&self, value: i128) -> Word {
        let length = 129 - (value ^ value >> 127).leading_zeros() as usize;
        (0..length).map(|index| if value >> index & 1 != 0 { Bit::TRUE } else { Bit::FALSE }).collect()
    }

    fn intern_gate(&mut self, kind: GateKind, inputs: [Bit; 3]) -> Bit {
        *self.gates.entry((kind, inputs)).or_insert_with(|| self.solver.add_gate(kind, inputs))
    }

    pub fn encode_and(&mut self, a: Bit, b: Bit) -> Bit {
        self.encode_ternary_and([a, b, Bit::TRUE])
    }

    fn encode_ternary_and(&mut self, mut inputs: [Bit; 3]) -> Bit {
        inputs.sort_unstable();
        match inputs {
            [a, b, c] if a == Bit::FALSE || a == !b || b == !c => Bit::FALSE,
            [Bit::TRUE, b, c] if b == Bit::TRUE || b == c => c,
            [a, b, c] if a == b || b == c => self.encode_and(a, c),
            _ => self.intern_gate(GateKind::And, inputs),
        }
    }

    pub fn encode_or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.encode_and(!a, !b)
    }

    pub fn encode_xor(&mut self, a: Bit, b: Bit) -> Bit {
        self.encode_ternary_xor([a, b, Bit::FALSE])
    }

    fn encode_ternary_xor(&mut self, inputs: [Bit; 3]) -> Bit {
        let is_negated = inputs.iter().fold(false, |parity, input| parity ^ input.is_negated());
        let mut inputs = inputs.map(|input| input ^ input.is_negated());
        inputs.sort_unstable();
        let output = match inputs {
            [a, b, other] | [other, a, b] if a == b => other,
            _ => self.intern_gate(GateKind::Xor, inputs),
        };
        output ^ is_negated
    }

    pub fn encode_select(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        if condition == Bit::TRUE || then == otherwise {
            then
        } else if condition.is_negated() {
            self.encode_select(!condition, otherwise, then)
        } else if then == Bit::TRUE || then == condition {
            self.encode_or(condition, otherwise)
        } else if then == Bit::FALSE || then == !condition {
            self.encode_and(!condition, otherwise)
        } else if otherwise == Bit::TRUE || otherwise == !condition {
            self.encode_or(!condition, then)
        } else if otherwise == Bit::FALSE || otherwise == condition {
            self.encode_and(condition, then)
        } else if then == !otherwise {
            self.encode_xor(condition, otherwise)
        } else {
            let is_negated = then.is_negated();
            self.intern_gate(GateKind::Select, [condition, then ^ is_negated, otherwise ^ is_negated]) ^ is_negated
        }
    }

    fn encode_majority(&mut self, mut inputs: [Bit; 3]) -> Bit {
        inputs.sort_unstable();
        match inputs {
            [Bit::TRUE, b, c] => self.encode_or(b, c),
            [Bit::FALSE, b, c] => self.encode_and(b, c),
            [a, b, other] | [other, a, b] if a.variable() == b.variable() => {
                if a == b {
                    a
                } else {
                    other
                }
            }
            [a, ..] => {
                self.intern_gate(GateKind::Majority, inputs.map(|input| input ^ a.is_negated())) ^ a.is_negated()
            }
        }
    }

    /// Returns the output of a balanced tree of gates.
    pub fn encode_conjunction(&mut self, mut bits: Vec<Bit>) -> Bit {
        bits.retain(|&bit| bit != Bit::TRUE);
        while bits.len() > 1 {
            bits.resize(bits.len().next_multiple_of(3), Bit::TRUE);
            bits = bits.as_chunks().0.iter().map(|&inputs| self.encode_ternary_and(inputs)).collect();
        }
        bits.pop().unwrap_or(Bit::TRUE)
    }

    /// Returns the low `width` bits of `a + b`, or of `a - b` if `subtract` is true, from a ripple-carry adder.
    pub fn encode_add(&mut self, a: &[Bit], b: &[Bit], subtract: Bit, width: usize) -> Word {
        let (mut carry, mut sum) = (subtract, Vec::with_capacity(width + 1));
        for index in 0..width {
            let (x, y) = (get_bit(a, index), self.encode_xor(get_bit(b, index), subtract));
            sum.push(self.encode_ternary_xor([x, y, carry]));
            if index + 1 < width {
                carry = self.encode_majority([x, y, carry]);
            }
        }
        sum
    }

    /// Returns the low `width` bits of `a * b`, from a shift-and-add multiplier.
    pub fn encode_multiply(&mut self, a: &[Bit], b: &[Bit], width: usize) -> Word {
        let count_nonzero_bits = |word: &[Bit]| word.iter().filter(|&&bit| bit != Bit::FALSE).count();
        let (a, b) = if count_nonzero_bits(a) < count_nonzero_bits(b) { (b, a) } else { (a, b) };
        let mut product = vec![Bit::FALSE];
        for (shift, &factor) in b.iter().enumerate().take(width) {
            if factor != Bit::FALSE {
                let mut partial_product = vec![Bit::FALSE; shift];
                partial_product.extend(a.iter().take(width - shift).map(|&bit| self.encode_and(bit, factor)));
                let is_sign = if shift + 1 == b.len() { Bit::TRUE } else { Bit::FALSE };
                product = self.encode_add(&product, &partial_product, is_sign, width.min(a.len() + shift + 1));
            }
        }
        product
    }

    /// Returns the quotient and the remainder of `dividend` and 2 to the power `shift`, with rounding towards zero.
    pub fn encode_shifting_division(&mut self, dividend: &[Bit], shift: usize) -> (Word, Word) {
        let mut remainder = Vec::from_iter((0..shift).map(|index| get_bit(dividend, index)));
        let is_exact = self.encode_conjunction(remainder.iter().map(|&bit| !bit).collect());
        let rounds_up = self.encode_and(dividend[dividend.len() - 1], !is_exact);
        remainder.push(rounds_up);
        let floor = &dividend[shift.min(dividend.len() - 1)..];
        (self.encode_add(floor, &[rounds_up, Bit::FALSE], Bit::FALSE, floor.len()), remainder)
    }

    pub fn encode_less_equal(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let sign = a.len().max(b.len()) - 1;
        let low = (0..sign).fold(Bit::TRUE, |lower_bits_result, index| {
            self.encode_majority([!get_bit(a, index), get_bit(b, index), lower_bits_result])
        });
        self.encode_majority([get_bit(a, sign), !get_bit(b, sign), low])
    }

    pub fn encode_equal(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let equal_bits =
            (0..a.len().max(b.len())).map(|index| !self.encode_xor(get_bit(a, index), get_bit(b, index))).collect();
        self.encode_conjunction(equal_bits)
    }

    pub fn encode_abs(&mut self, word: &[Bit]) -> Word {
        let mut magnitude = self.encode_add(&[Bit::FALSE], word, word[word.len() - 1], word.len());
        magnitude.push(Bit::FALSE);
        magnitude
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gates_match_truth_tables_for_equal_negated_and_constant_operands() {
        let mut circuit = Circuit::default();
        let inputs = [Bit::TRUE, circuit.create_bit(), circuit.create_bit(), circuit.create_bit()];
        for combination in 0..512 {
            let [a, b, c] = [0, 3, 6].map(|shift| inputs[combination >> shift & 3] ^ (combination >> shift & 4 != 0));
            let gates = [
                circuit.encode_select(a, b, c),
                circuit.encode_majority([a, b, c]),
                circuit.encode_conjunction(vec![a, b, c]),
                circuit.encode_ternary_xor([a, b, c]),
            ];
            for values in 0..8 {
                let assumptions = [1, 2, 3].map(|index| inputs[index] ^ (values << 1 >> index & 1 != 0));
                assert_eq!(circuit.check_sat(&assumptions, u64::MAX), SolveStatus::Sat);
                let is_true = |bit| circuit.read_word(&[bit]) != 0;
                let [a, b, c] = [a, b, c].map(is_true);
                assert_eq!(
                    gates.map(is_true),
                    [if a { b } else { c }, if a { b || c } else { b && c }, a && b && c, a ^ b ^ c]
                );
            }
        }
    }
}
