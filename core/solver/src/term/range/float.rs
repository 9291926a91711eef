//! Interval arithmetic for floating-point operations.
//!
//! The zeros and the infinities split an operand's range into pieces on which an operation is monotonic, also after
//! rounding. Its extreme results, and any NaN, therefore occur where each operand is at an end of a piece.

use super::{Range, compute_hull, evaluate_corners, has_overlap, is_subrange};
use crate::domain::{ExactFunction, FloatKind, FloatOp, Op};

/// The ordinals of −0 and +0.
const ZEROS: Range = (-1, 0);
/// The identity of [`compute_hull`], which overlaps no range.
const EMPTY_RANGE: Range = (i128::MAX, i128::MIN);

/// A superset of the results of an operation.
pub(super) struct Image {
    /// Contains all results other than `nan`.
    numbers: Range,
    /// The ordinal of the canonical NaN, if that is a possible result.
    nan: Option<i128>,
}

impl Image {
    pub fn to_range(&self) -> Range {
        self.nan.map_or(self.numbers, |nan| compute_hull(self.numbers, (nan, nan)))
    }

    pub fn has_overlap(&self, range: Range) -> bool {
        has_overlap(self.numbers, range) || self.nan.is_some_and(|nan| has_overlap((nan, nan), range))
    }
}

/// Returns the image of `a` and `b` under `float_op`.
pub(super) fn compute_image(float_op: FloatOp, kind: FloatKind, a: Range, b: Range) -> Image {
    let (op, infinity, nan) = (Op::Float(float_op, kind), kind.get_infinity_ordinal(), kind.get_nan_ordinal());
    let (numbers, finite) = ((-1 - infinity, infinity), (-infinity, infinity - 1));
    let all_breakpoints = [numbers.0, ZEROS.0, ZEROS.1, numbers.1];
    match float_op {
        FloatOp::FromInt | FloatOp::ToInt | FloatOp::Resize => Image { numbers: evaluate_corners(op, a, b), nan: None },
        FloatOp::Add | FloatOp::Multiply | FloatOp::Divide => {
            if !has_overlap(a, numbers) || !has_overlap(b, numbers) {
                return Image { numbers: EMPTY_RANGE, nan: Some(nan) };
            } else if is_subrange(numbers, a) && is_subrange(numbers, b) {
                return Image { numbers, nan: Some(nan) };
            }
            // A NaN operand always yields a NaN, and the zeros matter only for `x / 0` and `0 * infinity`.
            let is_monotonic = match float_op {
                FloatOp::Multiply => is_subrange(compute_hull(a, b), finite),
                FloatOp::Divide => is_subrange(compute_hull(a, b), finite) && !has_overlap(b, ZEROS),
                _ => true,
            };
            let breakpoints: &[i128] = if is_monotonic { &[] } else { &[ZEROS.0, ZEROS.1] };
            let remove_nans = |range: Range| (range.0.max(numbers.0), range.1.min(numbers.1));
            let image = evaluate_grid(op, nan, remove_nans(a), remove_nans(b), breakpoints);
            if is_subrange(compute_hull(a, b), numbers) { image } else { Image { nan: Some(nan), ..image } }
        }
        FloatOp::Math(function) => match function.as_exact() {
            _ if a.0 == a.1 && b.0 == b.1 => evaluate_grid(op, nan, a, b, &[]),
            None => Image { numbers, nan: Some(nan) },
            Some(ExactFunction::Remainder) => {
                // The result has the sign of the dividend. Its magnitude is at most that of the dividend, and less
                // than that of the divisor.
                let limit = (b.1.max(-1 - b.0).min(infinity) - 1).max(0);
                let low = if a.0 < 0 { a.0.max(-1 - limit) } else { ZEROS.1 };
                let high = if a.1 < 0 { ZEROS.0 } else { a.1.min(limit) };
                let is_defined = is_subrange(a, finite) && is_subrange(b, numbers) && !has_overlap(b, ZEROS);
                Image { numbers: (low, high), nan: (!is_defined).then_some(nan) }
            }
            Some(_) => evaluate_grid(op, nan, a, b, &all_breakpoints),
        },
    }
}

/// Returns the hull of the results of `op` where each operand is at an end of its range or at one of `breakpoints`.
#[inline]
fn evaluate_grid(op: Op, nan: i128, a: Range, b: Range, breakpoints: &[i128]) -> Image {
    let iter_points = |(low, high): Range| {
        let inner_points = breakpoints.iter().copied().filter(move |&point| low < point && point < high);
        inner_points.chain([low]).chain((low < high).then_some(high))
    };
    let mut image = Image { numbers: EMPTY_RANGE, nan: None };
    iter_points(a).for_each(|left| {
        iter_points(b).for_each(|right| match op.evaluate_operands(left, right) {
            result if result == nan => image.nan = Some(nan),
            result => image.numbers = compute_hull(image.numbers, (result, result)),
        });
    });
    image
}

/// Estimates the range of the operand of `op` for which some value in `other` yields a value in `result`. `is_left`
/// selects the operand. The estimate may be wrong, so it serves only as the starting point of a search.
pub(crate) fn estimate_operand_range(op: Op, is_left: bool, other: Range, result: Range) -> Option<Range> {
    let Op::Float(float_op, kind) = op else { return None };
    if float_op == FloatOp::ToInt {
        let (low, high) = (result.0 - i128::from(result.0 <= 0), result.1 + i128::from(result.1 >= 0));
        return Some((kind.encode_ordinal(low as f64), kind.encode_ordinal(high as f64)));
    }
    let infinity = kind.get_infinity_ordinal();
    let decode_number = |ordinal: i128| kind.decode_ordinal(ordinal.clamp(-1 - infinity, infinity));
    let mut estimate = EMPTY_RANGE;
    for (end, direction) in [(result.0.min(infinity - 1), -1), (result.1.max(-infinity), 1)] {
        // Exact results up to `value + margin` are rounded to `value`.
        let value = decode_number(end);
        let margin = Some((decode_number(end + direction) - value) / 2.0).filter(|gap| gap.is_finite()).unwrap_or(0.0);
        for other in [other.0, other.1].map(decode_number) {
            let operand = match float_op {
                FloatOp::Add => value - other + margin,
                FloatOp::Multiply => (value + margin) / other,
                FloatOp::Divide if is_left => (value + margin) * other,
                FloatOp::Divide => other / (value + margin),
                FloatOp::FromInt | FloatOp::Resize => value + margin,
                FloatOp::ToInt | FloatOp::Math(_) => return None,
            };
            let ordinal = match float_op {
                _ if operand.is_nan() => continue,
                FloatOp::FromInt => (operand as i128).clamp(i64::MIN.into(), u64::MAX.into()),
                FloatOp::Resize => kind.get_resize_source().encode_ordinal(operand),
                _ => kind.encode_ordinal(operand),
            };
            estimate = compute_hull(estimate, (ordinal, ordinal));
        }
    }
    (estimate != EMPTY_RANGE).then_some(estimate)
}
