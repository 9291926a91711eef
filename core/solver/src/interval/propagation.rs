//! Interval constraint propagation: narrows the result of each operation from its operands, and the operands from the
//! result.

use super::{Bound, Conflict, IntervalSolver, NO_ENTRY, PropagationResult, Reason, TrailEntry};
use crate::domain::Op;
use crate::term::range::{self, Range};
use crate::term::{Node, Term};

/// The bits of `premises` in [`Reason::Node`] for the lower bounds of the result and of each operand. The next higher
/// bit denotes the upper bound.
pub(super) const RESULT: u8 = 1;
pub(super) const FIRST_OPERAND: u8 = 1 << 2;
const SECOND_OPERAND: u8 = 1 << 4;
const THIRD_OPERAND: u8 = 1 << 6;

const fn to_upper_mask(lower_mask: u8) -> u8 {
    lower_mask << 1
}

const fn to_range_mask(lower_mask: u8) -> u8 {
    lower_mask | lower_mask << 1
}

/// After this many updates of one bound in one propagation, each further update is checked for a cycle.
const CYCLE_CHECK_THRESHOLD: u8 = 4;
/// After this many updates of one bound in one propagation, small updates are dropped and left to branching.
const SLOW_CONVERGENCE_THRESHOLD: u8 = 2 * CYCLE_CHECK_THRESHOLD;
/// An update is small if it removes less than the width of the interval divided by this value.
const MIN_REDUCTION_DIVISOR: i128 = 8;
/// The cost of backward propagation through a nonlinear operation, excluding shaving.
const NONLINEAR_INVERSION_COST: u64 = 4;
/// The cost of one trial in shaving the operand of a floating-point operation. Other trials cost one unit.
const FLOAT_TRIAL_COST: u64 = 2;

impl IntervalSolver<'_> {
    /// Propagates the pending trail entries to a fixed point. Returns early, without a conflict, once `cost` exceeds
    /// `cost_limit`.
    pub(super) fn propagate_bounds(&mut self) -> PropagationResult {
        self.propagation_start = self.propagated_count;
        while self.cost <= self.cost_limit
            && let Some(&TrailEntry { node, is_upper, reason, .. }) = self.trail.get(self.propagated_count)
        {
            let is_latest = self.latest_entries[node as usize][usize::from(is_upper)] == self.propagated_count as u32;
            self.propagated_count += 1;
            if !is_latest {
                continue;
            }
            self.propagate_clauses(node, is_upper)?;
            if !matches!(reason, Reason::Node { node: source, .. } if source == node) {
                self.revise_node(node)?;
            }
            let (start, end) = (self.user_starts[node as usize], self.user_starts[node as usize + 1]);
            self.cost += u64::from(end - start) + 1;
            for user in start..end {
                self.revise_node(self.users[user as usize])?;
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn assert_bound(&mut self, bound: Bound, reason: Reason) -> PropagationResult {
        if self.is_entailed(bound) { Ok(()) } else { self.push_bound(bound, reason) }
    }

    /// Appends `bound`, which must not be entailed, to the trail. Fails if the interval of its node would become empty.
    fn push_bound(&mut self, bound: Bound, reason: Reason) -> PropagationResult {
        let Bound { value, node, is_upper } = bound;
        let previous = self.latest_entries[node as usize][usize::from(is_upper)];
        let is_repeated = previous != NO_ENTRY && previous as usize >= self.propagation_start;
        let repeat_count = if is_repeated { self.trail[previous as usize].repeat_count.saturating_add(1) } else { 0 };
        let entry = TrailEntry { value, node, is_upper, repeat_count, previous, reason };
        if self.is_entailed(bound.to_negation()) {
            self.explain_empty_interval(entry);
            return Err(Conflict);
        }
        if repeat_count >= CYCLE_CHECK_THRESHOLD && matches!(reason, Reason::Node { .. }) {
            if self.explain_cycle(entry) {
                return Err(Conflict);
            }
            let (low, high) = self.ranges[node as usize];
            let fixes_node = self.is_entailed(Bound { is_upper: !is_upper, ..bound });
            let reduction = if is_upper { high - value } else { value - low };
            if repeat_count >= SLOW_CONVERGENCE_THRESHOLD
                && !fixes_node
                && reduction < (high - low) / MIN_REDUCTION_DIVISOR
            {
                return Ok(());
            }
        }
        let range = &mut self.ranges[node as usize];
        *(if is_upper { &mut range.1 } else { &mut range.0 }) = value;
        self.latest_entries[node as usize][usize::from(is_upper)] = self.trail.len() as u32;
        self.trail.push(entry);
        Ok(())
    }

    /// Intersects the interval of `term` with `low..=high`, as implied by `node`. `premises` holds the masks for the
    /// lower and the upper bound.
    #[inline]
    fn narrow_term(
        &mut self,
        node: u32,
        term: Term,
        (low, high): Range,
        premises: (u8, u8),
        is_linear: bool,
    ) -> PropagationResult {
        let current = self.get_range(term);
        if low > current.0 {
            self.push_bound(
                Bound::from_term(term, false, low),
                Reason::Node { node, premises: premises.0, is_linear },
            )?;
        }
        if high < current.1 {
            self.push_bound(
                Bound::from_term(term, true, high),
                Reason::Node { node, premises: premises.1, is_linear },
            )?;
        }
        Ok(())
    }

    #[inline]
    fn assert_formula(&mut self, node: u32, formula: Term, premises: u8) -> PropagationResult {
        self.assert_bound(Bound::from_formula(formula), Reason::Node { node, premises, is_linear: false })
    }

    /// Returns the interval that the operands of `node` imply for its result.
    #[inline]
    pub(super) fn compute_forward_range(&self, node: usize) -> Range {
        match self.cone.nodes[node] {
            Node::Constant | Node::Variable(_) => self.ranges[node],
            Node::Apply(op, left, right) => range::evaluate_ranges(op, self.get_range(left), self.get_range(right)),
            Node::Select(condition, then, otherwise) => match self.get_range(condition) {
                (1, _) => self.get_range(then),
                (_, 0) => self.get_range(otherwise),
                _ => range::compute_hull(self.get_range(then), self.get_range(otherwise)),
            },
        }
    }

    #[inline]
    fn revise_node(&mut self, node: u32) -> PropagationResult {
        let result = Term::new(node as usize, false);
        match self.cone.nodes[node as usize] {
            Node::Constant | Node::Variable(_) => Ok(()),
            Node::Apply(Op::And, left, right) => self.revise_and(node, result, left, right),
            Node::Apply(Op::LessEqual, left, right) => self.revise_less_equal(node, result, left, right),
            Node::Apply(Op::Equal, left, right) => self.revise_equal(node, result, left, right),
            Node::Apply(op @ (Op::Add | Op::Subtract), left, right) => self.revise_sum(node, op, left, right),
            Node::Apply(op, left, right) => self.revise_nonlinear(node, op, left, right),
            Node::Select(condition, then, otherwise) => self.revise_select(node, condition, then, otherwise),
        }
    }

    /// Returns the value of the Boolean `term`, if it is fixed. Compares only the low byte of each bound, for speed.
    #[inline]
    fn get_boolean_value(&self, term: Term) -> Option<bool> {
        let (low, high) = &self.ranges[term.index()];
        (*low as u8 == *high as u8).then_some((*low as u8 == 1) != term.is_negated())
    }

    #[inline]
    fn revise_and(&mut self, node: u32, result: Term, left: Term, right: Term) -> PropagationResult {
        match (self.get_boolean_value(result), self.get_boolean_value(left), self.get_boolean_value(right)) {
            (Some(false), Some(false), _) | (Some(false), _, Some(false)) => Ok(()),
            (_, Some(false), _) => self.assert_formula(node, !result, to_upper_mask(FIRST_OPERAND)),
            (_, _, Some(false)) => self.assert_formula(node, !result, to_upper_mask(SECOND_OPERAND)),
            (_, Some(true), Some(true)) => self.assert_formula(node, result, FIRST_OPERAND | SECOND_OPERAND),
            (Some(true), ..) => {
                self.assert_formula(node, left, RESULT).and_then(|()| self.assert_formula(node, right, RESULT))
            }
            (Some(false), Some(true), _) => self.assert_formula(node, !right, to_upper_mask(RESULT) | FIRST_OPERAND),
            (Some(false), _, Some(true)) => self.assert_formula(node, !left, to_upper_mask(RESULT) | SECOND_OPERAND),
            _ => Ok(()),
        }
    }

    #[inline]
    fn revise_less_equal(&mut self, node: u32, result: Term, left: Term, right: Term) -> PropagationResult {
        let ((low, high), limit) = (self.get_range(left), self.get_range(right).0);
        match self.get_boolean_value(result) {
            _ if high <= limit => self.assert_formula(node, result, to_upper_mask(FIRST_OPERAND)),
            _ if low > limit => self.assert_formula(node, !result, FIRST_OPERAND),
            Some(true) => self.narrow_term(node, left, (low, limit), (0, RESULT), false),
            Some(false) => self.narrow_term(node, left, (limit + 1, high), (to_upper_mask(RESULT), 0), false),
            None => Ok(()),
        }
    }

    #[inline]
    fn revise_equal(&mut self, node: u32, result: Term, left: Term, right: Term) -> PropagationResult {
        let ((low, high), value) = (self.get_range(left), self.get_range(right).0);
        match self.get_boolean_value(result) {
            _ if high < value => self.assert_formula(node, !result, to_upper_mask(FIRST_OPERAND)),
            _ if low > value => self.assert_formula(node, !result, FIRST_OPERAND),
            _ if low == high => self.assert_formula(node, result, to_range_mask(FIRST_OPERAND)),
            Some(true) => self.narrow_term(node, left, (value, value), (RESULT, RESULT), false),
            Some(false) => {
                let narrowed = (low + i128::from(low == value), high - i128::from(high == value));
                self.narrow_term(
                    node,
                    left,
                    narrowed,
                    (to_upper_mask(RESULT) | FIRST_OPERAND, to_upper_mask(RESULT) | to_upper_mask(FIRST_OPERAND)),
                    false,
                )
            }
            None => Ok(()),
        }
    }

    fn revise_sum(&mut self, node: u32, op: Op, left: Term, right: Term) -> PropagationResult {
        let result = Term::new(node as usize, false);
        let is_addition = op == Op::Add;
        let (a, b) = (self.get_range(left), self.get_range(right));
        let (addend_lower_mask, addend_upper_mask) = if is_addition {
            (SECOND_OPERAND, to_upper_mask(SECOND_OPERAND))
        } else {
            (to_upper_mask(SECOND_OPERAND), SECOND_OPERAND)
        };
        let b = if is_addition { b } else { (-b.1, -b.0) };
        let forward_range = (a.0 + b.0, a.1 + b.1);
        self.narrow_term(
            node,
            result,
            forward_range,
            (FIRST_OPERAND | addend_lower_mask, to_upper_mask(FIRST_OPERAND) | addend_upper_mask),
            true,
        )?;
        let result_range = self.get_range(result);
        if result_range == forward_range {
            return Ok(());
        }
        self.narrow_term(
            node,
            left,
            (result_range.0 - b.1, result_range.1 - b.0),
            (RESULT | addend_upper_mask, to_upper_mask(RESULT) | addend_lower_mask),
            true,
        )?;
        let a = self.get_range(left);
        let (addend_range, premises) = (
            (result_range.0 - a.1, result_range.1 - a.0),
            (RESULT | to_upper_mask(FIRST_OPERAND), to_upper_mask(RESULT) | FIRST_OPERAND),
        );
        if is_addition {
            self.narrow_term(node, right, addend_range, premises, true)
        } else {
            self.narrow_term(node, right, (-addend_range.1, -addend_range.0), (premises.1, premises.0), true)
        }
    }

    fn revise_select(&mut self, node: u32, condition: Term, then: Term, otherwise: Term) -> PropagationResult {
        let result = Term::new(node as usize, false);
        let (arm, arm_mask, condition_mask) = match self.get_boolean_value(condition) {
            Some(true) => (then, SECOND_OPERAND, FIRST_OPERAND),
            Some(false) => (otherwise, THIRD_OPERAND, to_upper_mask(FIRST_OPERAND)),
            None => {
                let (result_range, a, b) = (self.get_range(result), self.get_range(then), self.get_range(otherwise));
                for (arm, arm_mask, implied) in [(a, SECOND_OPERAND, !condition), (b, THIRD_OPERAND, condition)] {
                    if arm.1 < result_range.0 {
                        return self.assert_formula(node, implied, RESULT | to_upper_mask(arm_mask));
                    } else if arm.0 > result_range.1 {
                        return self.assert_formula(node, implied, to_upper_mask(RESULT) | arm_mask);
                    }
                }
                return self.narrow_term(
                    node,
                    result,
                    range::compute_hull(a, b),
                    (SECOND_OPERAND | THIRD_OPERAND, to_upper_mask(SECOND_OPERAND | THIRD_OPERAND)),
                    false,
                );
            }
        };
        self.narrow_term(
            node,
            result,
            self.get_range(arm),
            (condition_mask | arm_mask, condition_mask | to_upper_mask(arm_mask)),
            true,
        )?;
        self.narrow_term(
            node,
            arm,
            self.get_range(result),
            (condition_mask | RESULT, condition_mask | to_upper_mask(RESULT)),
            true,
        )
    }

    fn revise_nonlinear(&mut self, node: u32, op: Op, left: Term, right: Term) -> PropagationResult {
        let result = Term::new(node as usize, false);
        let (a, b) = (self.get_range(left), self.get_range(right));
        let forward_range = range::evaluate_ranges(op, a, b);
        let is_right_constant = self.cone.nodes[right.index()] == Node::Constant;
        let is_linear = matches!(op, Op::Wrap(kind) if kind.wrap_value(a.1) - kind.wrap_value(a.0) == a.1 - a.0);
        let is_monotonic =
            is_linear || is_right_constant && b.0 > 0 && matches!(op, Op::Multiply | Op::Divide | Op::ShiftRight);
        let operand_mask = to_range_mask(FIRST_OPERAND) | to_range_mask(SECOND_OPERAND);
        self.narrow_term(
            node,
            result,
            forward_range,
            if is_monotonic { (FIRST_OPERAND, to_upper_mask(FIRST_OPERAND)) } else { (operand_mask, operand_mask) },
            is_linear,
        )?;
        let result_range = self.get_range(result);
        if result_range == forward_range {
            return Ok(());
        }
        self.cost += NONLINEAR_INVERSION_COST;
        let other_mask = to_range_mask(RESULT) | to_range_mask(SECOND_OPERAND);
        let premises = if is_monotonic {
            (RESULT, to_upper_mask(RESULT))
        } else {
            (other_mask | FIRST_OPERAND, other_mask | to_upper_mask(FIRST_OPERAND))
        };
        let divide_floor = |value: i128| value.div_euclid(b.0);
        let inverse = match op {
            Op::Wrap(kind) => {
                invert_periodic(a, result_range, kind.wrap_value(a.0), kind.wrap_value(a.1), 1 << kind.bits)
            }
            Op::Remainder if is_right_constant && b.0 > 0 && a.0 >= 0 => {
                invert_periodic(a, result_range, a.0 % b.0, a.1 % b.0, b.0)
            }
            Op::Multiply if is_monotonic => (-divide_floor(-result_range.0), divide_floor(result_range.1)),
            Op::ShiftRight if is_monotonic => (result_range.0 << b.0, ((result_range.1 + 1) << b.0) - 1),
            Op::Divide if is_monotonic => (
                result_range.0 * b.0 - if result_range.0 <= 0 { b.0 - 1 } else { 0 },
                result_range.1 * b.0 + if result_range.1 >= 0 { b.0 - 1 } else { 0 },
            ),
            _ => return self.shave_operands(node, op, left, right),
        };
        self.narrow_term(node, left, inverse, premises, is_linear)
    }

    /// Backward propagation for any `op` by shaving: bisection removes the values at each end of an operand interval
    /// that cannot produce the result.
    fn shave_operands(&mut self, node: u32, op: Op, left: Term, right: Term) -> PropagationResult {
        let result_range = self.ranges[node as usize];
        for (operand, other, operand_mask, other_mask) in
            [(left, right, FIRST_OPERAND, SECOND_OPERAND), (right, left, SECOND_OPERAND, FIRST_OPERAND)]
        {
            let (range, other_range) = (self.get_range(operand), self.get_range(other));
            if range.0 == range.1 {
                continue;
            }
            let other_mask = to_range_mask(RESULT) | to_range_mask(other_mask);
            if op == Op::BitXor && result_range.0 == result_range.1 && other_range.0 == other_range.1 {
                return self.narrow_term(
                    node,
                    operand,
                    (result_range.0 ^ other_range.0, result_range.0 ^ other_range.0),
                    (other_mask, other_mask),
                    false,
                );
            }
            let mut trial_count = 0;
            let mut is_infeasible = |subrange: Range| {
                trial_count += 1;
                let (a, b) = if left == right {
                    (subrange, subrange)
                } else if operand_mask == FIRST_OPERAND {
                    (subrange, other_range)
                } else {
                    (other_range, subrange)
                };
                !range::may_produce_result(op, a, b, result_range)
            };
            let width = range.1 - range.0;
            let estimate =
                || range::estimate_operand_range(op, operand_mask == FIRST_OPERAND, other_range, result_range);
            let low_count = range::find_longest_prefix_near(
                width,
                || Some(estimate()?.0 - range.0),
                |count| is_infeasible((range.0, range.0 + count - 1)),
            );
            let high_count = range::find_longest_prefix_near(
                width,
                || Some(range.1 - estimate()?.1),
                |count| is_infeasible((range.1 - count + 1, range.1)),
            );
            self.cost += trial_count * if matches!(op, Op::Float(..)) { FLOAT_TRIAL_COST } else { 1 };
            let narrowed = (range.0 + low_count, range.1 - high_count);
            self.narrow_term(
                node,
                operand,
                narrowed,
                (other_mask | operand_mask, other_mask | to_upper_mask(operand_mask)),
                false,
            )?;
        }
        Ok(())
    }
}

/// Returns `operand` with each end moved inwards to the nearest value whose residue modulo `period` is in `residues`.
/// `low_residue` and `high_residue` are the residues of the current ends.
fn invert_periodic(operand: Range, residues: Range, low_residue: i128, high_residue: i128, period: i128) -> Range {
    let increase =
        if low_residue > residues.1 { residues.0 + period - low_residue } else { (residues.0 - low_residue).max(0) };
    let decrease =
        if high_residue < residues.0 { high_residue + period - residues.1 } else { (high_residue - residues.1).max(0) };
    (operand.0 + increase, operand.1 - decrease)
}
