//! Generates random floating-point goals for tests, on a format so small that all assignments can be enumerated.

use fastrand::Rng;

use super::{Term, TermStore};
use crate::domain::{Domain, FloatKind, FloatOp, MathFunction, Op, ValueKind, VariableDomain, VariableId};

const KIND: FloatKind = FloatKind::Binary6;
/// All ordinals of [`KIND`].
const ORDINALS: std::ops::RangeInclusive<i128> = -32..=31;

fn parse_function(name: &str) -> FloatOp {
    FloatOp::Math(MathFunction::from_name(name).unwrap())
}

pub fn list_binary_ops() -> Vec<FloatOp> {
    let functions = ["fmin", "fmax", "copysign", "fmod"].map(parse_function);
    [FloatOp::Add, FloatOp::Multiply, FloatOp::Divide].into_iter().chain(functions).collect()
}

pub fn list_unary_ops() -> Vec<FloatOp> {
    let functions = ["sqrt", "floor", "ceil", "trunc", "round", "rint", "sin"].map(parse_function);
    [FloatOp::FromInt, FloatOp::ToInt, FloatOp::Resize].into_iter().chain(functions).collect()
}

/// A term, with its expected value for each assignment of the two variables.
#[derive(Clone)]
struct TabulatedTerm {
    term: Term,
    values: Vec<i128>,
}

pub struct FloatGenerator {
    pub terms: TermStore,
    /// The generated terms whose format is [`KIND`].
    generated: Vec<TabulatedTerm>,
    random: Rng,
}

impl FloatGenerator {
    /// Generates two variables and `term_count` terms, using only operations that have an exact circuit.
    pub fn new(seed: u64, term_count: usize) -> Self {
        let mut terms = TermStore::default();
        let domain = VariableDomain::new(*ORDINALS.start(), *ORDINALS.end(), ValueKind::Float(KIND));
        let variables = [0, 1].map(|index| TabulatedTerm {
            term: terms.make_variable(VariableId(index), &domain),
            values: ORDINALS.flat_map(|a| ORDINALS.map(move |b| if index == 0 { a } else { b })).collect(),
        });
        let mut generator = Self { terms, generated: variables.into(), random: Rng::with_seed(seed) };
        (0..term_count).for_each(|_| generator.generate_term());
        generator
    }

    /// Returns a conjunction of comparisons, and whether it is satisfiable.
    pub fn generate_goal(&mut self) -> (Term, bool) {
        let mut conjunction = self.make_constant(1);
        for _ in 0..self.random.u32(2..5) {
            let condition = self.generate_condition();
            conjunction = self.apply_op(Op::And, &conjunction, &condition);
        }
        (conjunction.term, conjunction.values.contains(&1))
    }

    fn generate_condition(&mut self) -> TabulatedTerm {
        let (left, right, zero) = (self.pick_term(), self.pick_operand(), self.make_constant(0));
        let op = if self.random.u32(..3) == 0 { Op::Equal } else { Op::LessEqual };
        let condition = self.apply_op(op, &left, &right);
        if self.random.bool() { self.apply_op(Op::Not, &condition, &zero) } else { condition }
    }

    fn generate_term(&mut self) {
        let (left, right, zero) = (self.pick_term(), self.pick_operand(), self.make_constant(0));
        let make_op = |op| Op::Float(op, KIND);
        let term = match self.random.usize(..14) {
            index @ 0..8 => {
                let op = [FloatOp::Add, FloatOp::Multiply, FloatOp::Divide][index % 3];
                let (left, right) = if self.random.bool() { (left, right) } else { (right, left) };
                self.apply_op(make_op(op), &left, &right)
            }
            8 => {
                let minus_one = self.make_constant(-1);
                self.apply_op(Op::Subtract, &minus_one, &left)
            }
            9 => {
                let name = ["sqrt", "floor", "ceil", "round", "rint", "trunc"][self.random.usize(..6)];
                self.apply_op(make_op(parse_function(name)), &left, &zero)
            }
            10 => {
                let name = ["fmin", "fmax", "copysign"][self.random.usize(..3)];
                self.apply_op(make_op(parse_function(name)), &left, &right)
            }
            11 => {
                let integer = self.apply_op(make_op(FloatOp::ToInt), &left, &zero);
                self.apply_op(make_op(FloatOp::FromInt), &integer, &zero)
            }
            12 => {
                let wide_kind = KIND.get_resize_source();
                let [a, b] =
                    [left, right].map(|term| self.apply_op(Op::Float(FloatOp::Resize, wide_kind), &term, &zero));
                let product = self.apply_op(Op::Float(FloatOp::Multiply, wide_kind), &a, &b);
                self.apply_op(make_op(FloatOp::Resize), &product, &zero)
            }
            _ => {
                let condition = self.generate_condition();
                let select_value =
                    |(point, &value): (usize, &i128)| if value == 1 { &left } else { &right }.values[point];
                let values = condition.values.iter().enumerate().map(select_value).collect();
                TabulatedTerm { term: self.terms.select_value(condition.term, left.term, right.term), values }
            }
        };
        self.generated.push(term);
    }

    fn pick_term(&mut self) -> TabulatedTerm {
        self.generated[self.random.usize(..self.generated.len())].clone()
    }

    fn pick_operand(&mut self) -> TabulatedTerm {
        let ordinal = self.random.i128(ORDINALS);
        if self.random.bool() { self.pick_term() } else { self.make_constant(ordinal) }
    }

    fn make_constant(&mut self, value: i128) -> TabulatedTerm {
        TabulatedTerm { term: self.terms.make_constant(value), values: vec![value; self.generated[0].values.len()] }
    }

    fn apply_op(&mut self, op: Op, left: &TabulatedTerm, right: &TabulatedTerm) -> TabulatedTerm {
        let values = left.values.iter().zip(&right.values).map(|(&a, &b)| op.evaluate_operands(a, b)).collect();
        TabulatedTerm { term: self.terms.apply_op(op, left.term, right.term), values }
    }
}
