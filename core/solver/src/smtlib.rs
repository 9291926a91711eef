//! Writes queries as SMT-LIB 2 in the logic `QF_BV`, so that another solver can confirm them.
//!
//! Each integer term is a signed bit-vector that is wide enough for its operation to be exact. The widths come from
//! bounds on magnitudes that are computed here from the variables' domains, and not from the ranges that the decision procedures
//! rely on.

use std::fmt::{self, Write};

use crate::domain::Op;
use crate::term::{Cone, Node, Term, TermStore};

/// The width at which operations wrap, as they do in [`Op::evaluate_operands`].
const MAX_WIDTH: u32 = i128::BITS;
/// The width of a signed bit-vector that holds 0 or 1.
const BOOLEAN_WIDTH: u32 = 2;
/// The greatest count of a shift.
const MAX_SHIFT_COUNT: u32 = 63;

/// Writes commands that check each of `goals`, a comment and a formula, under `assumption`, and that expect `unsat`. The
/// commands leave the solver's state unchanged. A goal with floating-point arithmetic is only listed in a comment.
pub fn write_unsat_queries(
    out: &mut String,
    terms: &TermStore,
    assumption: Term,
    goals: &[(String, Term)],
) -> fmt::Result {
    let has_floats = |formula: Term| {
        Cone::new(terms, [assumption, formula]).nodes.iter().any(|node| matches!(node, Node::Apply(Op::Float(..), ..)))
    };
    let (omitted, goals): (Vec<_>, Vec<_>) = goals.iter().partition(|(_, formula)| has_floats(*formula));
    for (comment, _) in omitted {
        writeln!(out, "; {comment}: omitted, as it has floating-point arithmetic")?;
    }
    if goals.is_empty() {
        return Ok(());
    }
    let cone = Cone::new(terms, goals.iter().map(|(_, formula)| *formula).chain([assumption]));
    let mut writer = Writer { cone: &cone, widths: Vec::new(), magnitudes: Vec::new() };
    writeln!(out, "(push 1)")?;
    for index in 0..cone.nodes.len() {
        writer.write_node(out, index)?;
    }
    writeln!(out, "(assert {})", writer.format_boolean(cone.to_local_term(assumption)))?;
    for (comment, formula) in goals {
        let formula = writer.format_boolean(cone.to_local_term(*formula));
        writeln!(out, "; {comment}\n(push 1) (assert {formula}) (set-info :status unsat) (check-sat) (pop 1)")?;
    }
    writeln!(out, "(pop 1)")
}

struct Writer<'c> {
    cone: &'c Cone<'c>,
    /// The width of each node so far, or `None` for a node of the sort `Bool`.
    widths: Vec<Option<u32>>,
    /// An upper bound on the absolute value of each node so far.
    magnitudes: Vec<u128>,
}

impl Writer<'_> {
    fn write_node(&mut self, out: &mut String, index: usize) -> fmt::Result {
        let magnitude = self.bound_magnitude(index);
        let (width, text) = match self.cone.nodes[index] {
            Node::Variable(id) => {
                let variable =
                    self.cone.variables.iter().find(|variable| variable.id == id).expect("it is in the cone");
                let (low, high) = (variable.domain.low, variable.domain.high);
                let width = count_bits(low).max(count_bits(high));
                self.widths.push(Some(width));
                self.magnitudes.push(low.unsigned_abs().max(high.unsigned_abs()));
                let [low, high] = [low, high].map(|bound| format_constant(bound, width));
                writeln!(out, "(declare-const t{index} (_ BitVec {width}))")?;
                return writeln!(out, "(assert (and (bvsle {low} t{index}) (bvsle t{index} {high})))");
            }
            Node::Constant => {
                let value = self.cone.ranges[index].0;
                (Some(count_bits(value)), format_constant(value, count_bits(value)))
            }
            Node::Select(condition, then, otherwise) => {
                let width = self.get_width(then).max(self.get_width(otherwise));
                let [then, otherwise] = [then, otherwise].map(|arm| self.format_integer(arm, width));
                (Some(width), format!("(ite {} {then} {otherwise})", self.format_boolean(condition)))
            }
            Node::Apply(op, left, right) => self.format_operation(op, left, right, magnitude),
        };
        let max_magnitude = width.map_or(1, |width| 1 << (width - 1));
        self.magnitudes.push(magnitude.min(max_magnitude));
        self.widths.push(width);
        let sort = width.map_or("Bool".to_owned(), |width| format!("(_ BitVec {width})"));
        writeln!(out, "(define-fun t{index} () {sort} {text})")
    }

    /// Returns an upper bound on the absolute value of the node at `index`, from those of its operands.
    fn bound_magnitude(&self, index: usize) -> u128 {
        let get_magnitude = |term: Term| if term.is_negated() { 1 } else { self.magnitudes[term.index()] };
        match self.cone.nodes[index] {
            Node::Constant => self.cone.ranges[index].0.unsigned_abs(),
            Node::Select(_, then, otherwise) => get_magnitude(then).max(get_magnitude(otherwise)),
            Node::Apply(Op::Add | Op::Subtract, left, right) => {
                get_magnitude(left).saturating_add(get_magnitude(right))
            }
            Node::Apply(Op::Multiply, left, right) => get_magnitude(left).saturating_mul(get_magnitude(right)),
            Node::Apply(Op::ShiftLeft, left, right) => {
                get_magnitude(left).saturating_mul(1 << get_magnitude(right).min(MAX_SHIFT_COUNT.into()))
            }
            Node::Apply(Op::Divide | Op::Remainder | Op::ShiftRight, left, _) => get_magnitude(left),
            Node::Apply(Op::Wrap(kind), ..) => {
                kind.get_min_value().unsigned_abs().max(kind.get_max_value().unsigned_abs())
            }
            _ => u128::MAX,
        }
    }

    /// Returns the width and the text of `left op right`, whose absolute value is at most `magnitude`.
    fn format_operation(&self, op: Op, left: Term, right: Term, magnitude: u128) -> (Option<u32>, String) {
        let (left_width, right_width) = (self.get_width(left), self.get_width(right));
        let common_width = left_width.max(right_width);
        // Sums, products and left shifts are exact modulo any power of two, so they need only the width of their result.
        let result_width = u128::BITS + 1 - magnitude.leading_zeros();
        let count_width = count_bits(MAX_SHIFT_COUNT.into());
        let (name, width) = match op {
            Op::And => return (None, format!("(and {} {})", self.format_boolean(left), self.format_boolean(right))),
            Op::Not => return (None, self.format_boolean(!left)),
            Op::Wrap(kind) => {
                let (low_bits, width) = (self.format_integer(left, kind.bits.into()), u32::from(kind.bits));
                return if kind.signed {
                    (Some(width), low_bits)
                } else {
                    (Some(width + 1), format!("(concat #b0 {low_bits})"))
                };
            }
            Op::Float(..) => unreachable!("goals with floating-point arithmetic are omitted"),
            Op::LessEqual => ("bvsle", common_width),
            Op::Equal => ("=", common_width),
            Op::Add => ("bvadd", result_width),
            Op::Subtract => ("bvsub", result_width),
            Op::Multiply => ("bvmul", result_width),
            Op::Divide => ("bvsdiv", common_width + 1),
            Op::Remainder => ("bvsrem", common_width + 1),
            Op::BitAnd => ("bvand", common_width),
            Op::BitOr => ("bvor", common_width),
            Op::BitXor => ("bvxor", common_width),
            Op::ShiftLeft => ("bvshl", result_width.max(count_width)),
            Op::ShiftRight => ("bvashr", left_width.max(count_width)),
        };
        let width = width.min(MAX_WIDTH);
        let [left, right] = [left, right].map(|operand| self.format_integer(operand, width));
        let zero = format_constant(0, width);
        let text = match op {
            Op::Divide => format!("(ite (= {right} {zero}) {zero} ({name} {left} {right}))"),
            Op::ShiftLeft | Op::ShiftRight => {
                format!("({name} {left} (bvand {right} {}))", format_constant(MAX_SHIFT_COUNT.into(), width))
            }
            _ => format!("({name} {left} {right})"),
        };
        ((!matches!(op, Op::LessEqual | Op::Equal)).then_some(width), text)
    }

    fn get_width(&self, term: Term) -> u32 {
        self.widths[term.index()].filter(|_| !term.is_negated()).unwrap_or(BOOLEAN_WIDTH)
    }

    fn format_boolean(&self, term: Term) -> String {
        let index = term.index();
        let text = match self.widths[index] {
            Some(width) => format!("(distinct t{index} {})", format_constant(0, width)),
            None => format!("t{index}"),
        };
        if term.is_negated() { format!("(not {text})") } else { text }
    }

    /// Formats `term`, sign-extended or truncated to `width` bits.
    fn format_integer(&self, term: Term, width: u32) -> String {
        let index = term.index();
        match self.widths[index].filter(|_| !term.is_negated()) {
            None => {
                format!(
                    "(ite {} {} {})",
                    self.format_boolean(term),
                    format_constant(1, width),
                    format_constant(0, width)
                )
            }
            Some(own_width) if own_width < width => format!("((_ sign_extend {}) t{index})", width - own_width),
            Some(own_width) if own_width > width => format!("((_ extract {} 0) t{index})", width - 1),
            Some(_) => format!("t{index}"),
        }
    }
}

/// Returns the width of the narrowest signed bit-vector that holds `value`.
fn count_bits(value: i128) -> u32 {
    MAX_WIDTH + 1 - (if value < 0 { !value } else { value }).leading_zeros()
}

fn format_constant(value: i128, width: u32) -> String {
    format!("(_ bv{} {width})", value as u128 & u128::MAX >> (MAX_WIDTH - width))
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::*;
    use crate::domain::Domain;
    use crate::term::generator::TermGenerator;

    /// Each query asks whether a random term differs from its expected value at one assignment.
    #[test]
    fn cvc5_computes_the_values_of_random_terms() {
        let (mut script, mut expected) = ("(set-logic QF_BV)\n".to_owned(), String::new());
        for seed in 0..40 {
            let mut generator = TermGenerator::new(seed);
            (0..25).for_each(|_| generator.generate_term());
            let point = [0, generator.points.len() - 1, seed as usize * 7][seed as usize % 3];
            let (terms, mut assumption, mut goals) = (&mut generator.terms, Term::TRUE, Vec::new());
            for (index, generated) in generator.generated.iter().enumerate() {
                let is_equal = terms.apply_constant(Op::Equal, generated.term, generated.values[point]);
                if index < 3 {
                    assumption = terms.make_and(assumption, is_equal);
                } else {
                    goals.push(("differs".to_owned(), !is_equal));
                }
            }
            goals.push(("is satisfiable".to_owned(), Term::TRUE));
            let mut queries = String::new();
            write_unsat_queries(&mut queries, terms, assumption, &goals).unwrap();
            expected += &("unsat\n".repeat(queries.matches("(check-sat)").count() - 1) + "sat\n");
            script += &queries.replace("(set-info :status unsat)", "");
        }
        let mut command = Command::new("cvc5");
        command.args(["--incremental", "--lang=smt2"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().expect("cvc5 is installed");
        child.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
        assert!(expected.lines().count() > 500);
        assert_eq!(String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap(), expected);
    }
}
