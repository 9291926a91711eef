//! Generates random terms for tests. Each term has a table of expected values that is computed without rewriting.

use fastrand::Rng;

use super::{Term, TermStore, range};
use crate::domain::{Assignment, Domain, FloatKind, FloatOp, IntKind, Op, ValueKind, VariableDomain, VariableId};

const RANGES: [(i128, i128); 3] = [(0, 1), (-6, 5), (0, 13)];
const CONSTANTS: [i128; 13] = [0, 1, 2, 2, 3, 4, 6, 7, 8, 12, -1, -2, -3];
const OPS: [Op; 12] = {
    use Op::*;
    [Add, Add, Subtract, Multiply, Multiply, Divide, Remainder, BitAnd, BitOr, BitXor, LessEqual, Equal]
};

pub struct TermGenerator {
    pub terms: TermStore,
    /// All assignments of the three variables.
    pub points: Vec<[i128; 3]>,
    pub generated: Vec<GeneratedTerm>,
    random: Rng,
}

#[derive(Clone)]
pub struct GeneratedTerm {
    pub term: Term,
    /// The expected value for each element of [`TermGenerator::points`].
    pub values: Vec<i128>,
}

impl TermGenerator {
    pub fn new(seed: u64) -> Self {
        let get_variable_range = |make_variable: usize| RANGES[make_variable].0..=RANGES[make_variable].1;
        let points: Vec<_> = get_variable_range(0)
            .flat_map(|a| get_variable_range(1).flat_map(move |b| get_variable_range(2).map(move |c| [a, b, c])))
            .collect();
        let mut terms = TermStore::default();
        let make_variable = |(index, (low, high)): (usize, (i128, i128))| GeneratedTerm {
            term: terms.make_variable(VariableId(index as u32), &VariableDomain::new(low, high, ValueKind::Integer)),
            values: points.iter().map(|point| point[index]).collect(),
        };
        let generated = RANGES.into_iter().enumerate().map(make_variable).collect();
        Self { terms, points, generated, random: Rng::with_seed(seed) }
    }

    pub fn get_assignment(&self, point: usize) -> Assignment {
        (0..).map(VariableId).zip(self.points[point]).collect()
    }

    /// Generates a term whose operands are previously generated terms.
    pub fn generate_term(&mut self) {
        let ([p, q, r], [x, y]) =
            ([(); 3].map(|()| self.pick_term(0, 1)), [(); 2].map(|()| self.pick_term(-9999, 9999)));
        let (op, constant) = (OPS[self.random.usize(..OPS.len())], CONSTANTS[self.random.usize(..CONSTANTS.len())]);
        let shift = if self.random.bool() { Op::ShiftLeft } else { Op::ShiftRight };
        let kind = IntKind { bits: self.random.u8(1..6), signed: self.random.bool() };
        match self.random.u32(..16) {
            0 => self.select_value(&p, &x, &y),
            1 => self.select_value(&p, &q, &r),
            2 => self.apply_op(Op::And, &p, &q),
            3 => self.apply_constant(Op::Not, &p, 0),
            4 => self.apply_constant(Op::Wrap(kind), &x, 0),
            5 => self.apply_constant(shift, &x, constant.abs() % 4),
            6 => {
                let count = self.pick_term(0, 15);
                self.apply_op(shift, &x, &count)
            }
            7 => self.generate_float_term(&x, constant),
            8 if self.random.u8(..4) == 0 => self.generate_lookup(&x, y),
            8..12 => self.apply_constant(op, &x, constant),
            _ => self.apply_op(op, &x, &y),
        };
    }

    /// Generates a chain of selections that compare `index` with most of a range of keys, and with some keys twice.
    fn generate_lookup(&mut self, index: &GeneratedTerm, default: GeneratedTerm) -> GeneratedTerm {
        let (first_key, generated_count) = (self.terms.get_range(index.term).0.max(-20), self.generated.len());
        let mut result = default;
        for _ in 0..self.random.u8(8..60) {
            let (value, key) = (self.pick_term(-9999, 9999), first_key + self.random.i128(0..24));
            let condition = self.apply_constant(Op::Equal, index, key);
            result = self.select_value(&condition, &value, &result);
            self.generated.truncate(generated_count);
        }
        self.generated.push(result.clone());
        result
    }

    /// Generates a conjunction of comparisons of terms with values near their feasible values. The conjunction is often
    /// unsatisfiable.
    pub fn generate_goal(&mut self) -> GeneratedTerm {
        let mut conjunction = self.make_constant(1);
        for _ in 0..self.random.u32(1..5) {
            let subject = self.pick_term(-9999, 9999);
            let value = subject.values[self.random.usize(..self.points.len())] + self.random.i128(-1..=2) / 2;
            let op = if self.random.bool() { Op::Equal } else { Op::LessEqual };
            let mut condition = self.apply_constant(op, &subject, value);
            if self.random.u32(..3) == 0 {
                condition = self.apply_constant(Op::Not, &condition, 0);
            }
            conjunction = self.apply_op(Op::And, &conjunction, &condition);
        }
        conjunction
    }

    /// Returns the newer of two random terms with a range within `low..=high`, which biases generation towards deep
    /// terms.
    fn pick_term(&mut self, low: i128, high: i128) -> GeneratedTerm {
        let is_in_range =
            |generated: &&GeneratedTerm| range::is_subrange(self.terms.get_range(generated.term), (low, high));
        let candidates: Vec<_> = self.generated.iter().filter(is_in_range).collect();
        candidates[self.random.usize(..candidates.len()).max(self.random.usize(..candidates.len()))].clone()
    }

    /// Converts `operand` to floating point, optionally combines it with `constant`, and returns a comparison or a
    /// conversion to an integer.
    fn generate_float_term(&mut self, operand: &GeneratedTerm, constant: i128) -> GeneratedTerm {
        let make_single_op = |op| Op::Float(op, FloatKind::Single);
        let op = [FloatOp::Add, FloatOp::Multiply][self.random.usize(..2)];
        let mut value = self.apply_constant(make_single_op(FloatOp::FromInt), operand, 0);
        if self.random.bool() {
            value = self.apply_constant(
                make_single_op(op),
                &value,
                FloatKind::Single.encode_ordinal(constant as f64 / 2.0),
            );
        }
        let limit = FloatKind::Double.encode_ordinal(constant as f64);
        let widened = self.apply_constant(Op::Float(FloatOp::Resize, FloatKind::Double), &value, 0);
        match self.random.u32(..3) {
            0 => self.apply_constant(make_single_op(FloatOp::ToInt), &value, 0),
            1 => self.apply_constant(Op::LessEqual, &widened, limit),
            _ => self.apply_constant(Op::Equal, &widened, limit),
        }
    }

    fn make_constant(&mut self, value: i128) -> GeneratedTerm {
        GeneratedTerm { term: self.terms.make_constant(value), values: vec![value; self.points.len()] }
    }

    fn apply_constant(&mut self, op: Op, left: &GeneratedTerm, value: i128) -> GeneratedTerm {
        let right = self.make_constant(value);
        self.apply_op(op, left, &right)
    }

    fn apply_op(&mut self, op: Op, left: &GeneratedTerm, right: &GeneratedTerm) -> GeneratedTerm {
        let term = self.terms.apply_op(op, left.term, right.term);
        self.record_term(term, |point| op.evaluate_operands(left.values[point], right.values[point]))
    }

    fn select_value(
        &mut self,
        condition: &GeneratedTerm,
        then: &GeneratedTerm,
        otherwise: &GeneratedTerm,
    ) -> GeneratedTerm {
        let term = self.terms.select_value(condition.term, then.term, otherwise.term);
        self.record_term(term, |point| if condition.values[point] == 1 { then } else { otherwise }.values[point])
    }

    fn record_term(&mut self, term: Term, compute_value: impl Fn(usize) -> i128) -> GeneratedTerm {
        let generated = GeneratedTerm { term, values: (0..self.points.len()).map(compute_value).collect() };
        self.generated.push(generated.clone());
        generated
    }
}
