//! Interval arithmetic: computes the range of an operation's result from the ranges of its operands.

mod float;

pub(crate) use float::estimate_operand_range;

use crate::domain::Op;

/// The distances from an estimated count at which [`find_longest_prefix_near`] probes before it bisects.
const ESTIMATE_OFFSETS: [i128; 5] = [0, 1, -1, 4, -4];

/// An inclusive interval: the minimum and the maximum value.
pub type Range = (i128, i128);

/// Returns a range that contains `op` applied to all values in `a` and `b`. The result is exact if both are singletons.
#[inline]
pub(crate) fn evaluate_ranges(op: Op, a: Range, b: Range) -> Range {
    match op {
        Op::Add => (a.0 + b.0, a.1 + b.1),
        Op::Subtract => (a.0 - b.1, a.1 - b.0),
        Op::And => (a.0 & b.0, a.1 & b.1),
        Op::Not => (1 - a.1, 1 - a.0),
        Op::LessEqual => ((a.1 <= b.0).into(), (a.0 <= b.1).into()),
        Op::Equal => ((a.0 == b.1 && a.1 == b.0).into(), has_overlap(a, b).into()),
        Op::Wrap(kind) => {
            let (low, high) = (kind.wrap_value(a.0), kind.wrap_value(a.1));
            if high - low == a.1 - a.0 { (low, high) } else { (kind.get_min_value(), kind.get_max_value()) }
        }
        _ => evaluate_nonlinear(op, a, b),
    }
}

/// Returns false only if `op` has no result in `result` for any values in `a` and `b`. Is more precise than
/// [`evaluate_ranges`] for a floating-point `op`, whose range spans the gap between its numbers and NaN.
#[inline]
pub(crate) fn may_produce_result(op: Op, a: Range, b: Range, result: Range) -> bool {
    match op {
        Op::Float(float_op, kind) => float::compute_image(float_op, kind, a, b).has_overlap(result),
        _ => has_overlap(evaluate_ranges(op, a, b), result),
    }
}

/// Returns the smallest range that contains `a` and `b`.
#[inline]
pub fn compute_hull(a: Range, b: Range) -> Range {
    (a.0.min(b.0), a.1.max(b.1))
}

#[inline]
pub(crate) fn has_overlap(a: Range, b: Range) -> bool {
    a.0 <= b.1 && b.0 <= a.1
}

#[inline]
pub(crate) fn is_subrange(inner: Range, outer: Range) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}

/// Returns the non-negative `value` with all bits below its highest 1 bit set.
#[inline]
pub(crate) fn fill_low_bits(value: i128) -> i128 {
    if value == 0 { 0 } else { (u128::MAX >> value.leading_zeros()) as i128 }
}

fn evaluate_nonlinear(op: Op, a: Range, b: Range) -> Range {
    if a.0 == a.1 && b.0 == b.1 {
        return make_singleton(op.evaluate_operands(a.0, b.0));
    }
    match op {
        Op::Divide => {
            let subranges = [(b.0, b.1.min(-1)), (b.0.max(0), b.1.min(0)), (b.0.max(1), b.1)];
            subranges
                .into_iter()
                .filter(|subrange| subrange.0 <= subrange.1)
                .map(|subrange| evaluate_corners(op, a, subrange))
                .reduce(compute_hull)
                .unwrap_or(a)
        }
        Op::Remainder
            if b.0 == b.1 && Op::Divide.evaluate_operands(a.0, b.0) == Op::Divide.evaluate_operands(a.1, b.0) =>
        {
            evaluate_corners(op, a, b)
        }
        Op::Remainder => {
            let limit = if has_overlap(b, (0, 0)) { i128::MAX } else { b.0.abs().max(b.1.abs()) - 1 };
            (a.0.clamp(-limit, 0), a.1.clamp(0, limit))
        }
        Op::BitAnd | Op::BitOr | Op::BitXor => {
            let split_by_sign = |range: Range| {
                [(range.0, range.1.min(-1)), (range.0.max(0), range.1)]
                    .into_iter()
                    .filter(|subrange| subrange.0 <= subrange.1)
            };
            split_by_sign(a)
                .flat_map(|a| split_by_sign(b).map(move |b| evaluate_bitwise(op, a, b)))
                .reduce(compute_hull)
                .unwrap_or(a)
        }
        Op::Float(float_op, kind) => float::compute_image(float_op, kind, a, b).to_range(),
        _ => evaluate_corners(op, a, b),
    }
}

fn make_singleton(value: i128) -> Range {
    (value, value)
}

/// Returns the hull of `op` at the ends of `a` and `b`. Requires that `op` is monotonic in each operand while the other
/// is fixed.
fn evaluate_corners(op: Op, a: Range, b: Range) -> Range {
    let evaluate_edge =
        |b| compute_hull(make_singleton(op.evaluate_operands(a.0, b)), make_singleton(op.evaluate_operands(a.1, b)));
    if b.0 == b.1 { evaluate_edge(b.0) } else { compute_hull(evaluate_edge(b.0), evaluate_edge(b.1)) }
}

/// Returns the range of a bitwise `op`. Requires that `a` and `b` each have one sign, so that the values of each share
/// a prefix of bits.
fn evaluate_bitwise(op: Op, a: Range, b: Range) -> Range {
    let (varying_a, varying_b) = (fill_low_bits(a.0 ^ a.1), fill_low_bits(b.0 ^ b.1));
    let (minima, maxima) = ((a.0 & !varying_a, b.0 & !varying_b), (a.0 | varying_a, b.0 | varying_b));
    match op {
        Op::BitAnd => {
            let get_upper_limit = |range: Range| if range.0 >= 0 { range.1 } else { i128::MAX };
            (minima.0 & minima.1, (maxima.0 & maxima.1).min(get_upper_limit(a)).min(get_upper_limit(b)))
        }
        Op::BitOr if a.0 >= 0 && b.0 >= 0 => ((minima.0 | minima.1).max(a.0).max(b.0), maxima.0 | maxima.1),
        Op::BitOr => (minima.0 | minima.1, maxima.0 | maxima.1),
        _ => ((a.0 ^ b.0) & !(varying_a | varying_b), (a.0 ^ b.0) | varying_a | varying_b),
    }
}

/// Returns the largest count in `1..=limit` that bisection finds to satisfy `is_valid`, or 0 if `is_valid(1)` is false.
pub(crate) fn find_longest_prefix(limit: i128, is_valid: impl FnMut(i128) -> bool) -> i128 {
    find_longest_prefix_near(limit, || None, is_valid)
}

/// Is [`find_longest_prefix`], but first tries the counts around the result of `estimate_count`, which may be wrong.
#[inline]
pub(crate) fn find_longest_prefix_near(
    limit: i128,
    estimate_count: impl FnOnce() -> Option<i128>,
    mut is_valid: impl FnMut(i128) -> bool,
) -> i128 {
    if !is_valid(1) {
        return 0;
    }
    let (mut valid_count, mut invalid_count) = (1, limit + 1);
    if let Some(estimate) = estimate_count() {
        for count in ESTIMATE_OFFSETS.map(|offset| estimate.clamp(1, limit) + offset) {
            if valid_count < count && count < invalid_count {
                *(if is_valid(count) { &mut valid_count } else { &mut invalid_count }) = count;
            }
        }
    }
    while invalid_count - valid_count > 1 {
        let middle = valid_count + ((invalid_count - valid_count) >> 1);
        *(if is_valid(middle) { &mut valid_count } else { &mut invalid_count }) = middle;
    }
    valid_count
}
