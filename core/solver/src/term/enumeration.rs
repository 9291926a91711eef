//! Enumerates the values that a term may have, from its selections, its range and its stride.

use rustc_hash::FxHashSet;

use super::range::Range;
use super::{Node, Term, TermStore};
use crate::domain::{Domain, Op};

/// The maximum recursion depth of stride analysis.
const MAX_STRIDE_DEPTH: u32 = 12;
/// The maximum base-2 logarithm of a stride that is derived from trailing zero bits.
const MAX_STRIDE_LOG2: u32 = 32;
/// The cost of visiting one node in value enumeration. Each enumerated value costs one unit.
const ENUMERATION_COST_PER_NODE: usize = 2;
/// The cost that value enumeration may incur for each permitted value.
const ENUMERATION_COST_PER_VALUE: usize = 4;
/// The cost limit of value enumeration is computed as if this many additional values were permitted.
const ENUMERATION_VALUE_ALLOWANCE: usize = 2_000;

impl TermStore {
    /// Implements [`Domain::enumerate_values`] for a `term` that is not constant.
    pub(super) fn list_possible_values(
        &self,
        term: Term,
        bounds: Range,
        max_count: usize,
        cost: &mut usize,
    ) -> Option<Vec<i128>> {
        let mut values = FxHashSet::default();
        let mut visited = FxHashSet::default();
        let mut stack = vec![(term, 0)];
        while let Some((term, offset)) = stack.pop() {
            let (low, high) = self.get_range(term);
            let (base, inner_offset) = self.split_offset(term);
            let (from, to) = ((low + offset).max(bounds.0), (high + offset).min(bounds.1));
            match self.get_node(base) {
                _ if from > to => {}
                Node::Select(_, then, otherwise) if high - low > 1 => {
                    stack.extend(
                        [then, otherwise]
                            .map(|arm| (arm, offset + inner_offset))
                            .into_iter()
                            .filter(|&arm| visited.insert(arm)),
                    );
                }
                _ => {
                    let (step, phase) = self.compute_stride(term, MAX_STRIDE_DEPTH);
                    let step = step.max(1);
                    let first = from + (phase + offset - from).rem_euclid(step);
                    let count =
                        usize::try_from((to - first).div_euclid(step) + 1).ok().filter(|&count| count <= max_count)?;
                    *cost += count;
                    values.extend((0..count as i128).map(|n| first + n * step));
                }
            }
            *cost += ENUMERATION_COST_PER_NODE;
            if values.len() > max_count
                || *cost / ENUMERATION_COST_PER_VALUE > max_count.saturating_add(ENUMERATION_VALUE_ALLOWANCE)
            {
                return None;
            }
        }
        let mut values: Vec<i128> = values.into_iter().collect();
        values.sort_unstable();
        Some(values)
    }

    /// Returns `(step, phase)` such that the value of `term` is always `phase + n * step` for an integer `n`. Recurses
    /// at most `depth` levels.
    fn compute_stride(&self, term: Term, depth: u32) -> (i128, i128) {
        if let Some(value) = self.as_constant(term) {
            return (0, value);
        }
        let bit_stride = (1 << self.get_possible_ones(term).trailing_zeros().min(MAX_STRIDE_LOG2), 0);
        if depth == 0 || term.is_negated() {
            return bit_stride;
        }
        let compute_operand_stride = |operand| self.compute_stride(operand, depth - 1);
        match self.get_node(term) {
            Node::Apply(op @ (Op::Add | Op::Subtract), left, right) => {
                let (a, b) = (compute_operand_stride(left), compute_operand_stride(right));
                (compute_gcd(a.0, b.0), op.evaluate_operands(a.1, b.1))
            }
            Node::Apply(Op::Multiply, left, right) => match (compute_operand_stride(left), self.as_constant(right)) {
                ((step, phase), Some(factor)) => {
                    step.checked_mul(factor.abs()).zip(phase.checked_mul(factor)).unwrap_or(bit_stride)
                }
                _ => bit_stride,
            },
            Node::Select(_, then, otherwise) => {
                let (a, b) = (self.compute_stride(then, depth / 2), self.compute_stride(otherwise, depth / 2));
                (compute_gcd(compute_gcd(a.0, b.0), (a.1 - b.1).abs()), a.1)
            }
            _ => bit_stride,
        }
    }
}

fn compute_gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { compute_gcd(b, a % b) }
}
