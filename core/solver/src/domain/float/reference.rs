//! The reference semantics of the small test formats. Rounding bisects the sequence of all values, so it shares no
//! logic with the circuits that the tests check.

use super::FloatKind;

/// Returns the value of the non-negative ordinal `magnitude`.
pub fn decode_magnitude(kind: FloatKind, magnitude: i128) -> f64 {
    match magnitude.cmp(&kind.get_infinity_ordinal()) {
        std::cmp::Ordering::Less => decode_unbounded(kind, magnitude),
        std::cmp::Ordering::Equal => f64::INFINITY,
        std::cmp::Ordering::Greater => f64::NAN,
    }
}

/// Returns the ordinal that is nearest to the non-negative `value`, or the even ordinal if two are equally near.
pub fn round_magnitude(kind: FloatKind, value: f64) -> i128 {
    let rounds_to_at_least = |ordinal: i128| {
        let midpoint = decode_unbounded(kind, ordinal - 1).midpoint(decode_unbounded(kind, ordinal));
        value > midpoint || value == midpoint && ordinal & 1 == 0
    };
    let (mut low, mut high) = (0, kind.get_infinity_ordinal());
    while low < high {
        let middle = (low + high + 1) >> 1;
        if rounds_to_at_least(middle) { low = middle } else { high = middle - 1 }
    }
    low
}

/// Returns the value of `magnitude` as if the exponent had no upper bound.
fn decode_unbounded(kind: FloatKind, magnitude: i128) -> f64 {
    let (exponent_width, fraction_width) = kind.get_field_widths();
    let (exponent, fraction) = (magnitude as u32 >> fraction_width, magnitude as u32 % (1 << fraction_width));
    let multiple = if exponent == 0 { fraction } else { (fraction + (1 << fraction_width)) << (exponent - 1) };
    let bias = (1 << (exponent_width - 1)) - 1;
    f64::from(multiple) / f64::from(1 << (bias - 1 + fraction_width))
}
