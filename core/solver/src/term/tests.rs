//! Checks that rewriting preserves the values of terms, and that interval arithmetic is sound.

use super::float_generator::{list_binary_ops, list_unary_ops};
use super::generator::TermGenerator;
use super::range::{self, Range};
use super::{Cone, Node, TermStore};
use crate::domain::{Domain, FloatKind, FloatOp, IntKind, MathFunction, Op, ValueKind, VariableDomain, VariableId};

#[test]
fn rewriting_preserves_term_values() {
    for seed in 0..2000 {
        let mut generator = TermGenerator::new(seed);
        (0..50).for_each(|_| generator.generate_term());
        (0..6).for_each(|_| drop(generator.generate_goal()));
        let cone = Cone::new(&generator.terms, generator.generated.iter().map(|generated| generated.term));
        for point in 0..generator.points.len() {
            let actual = cone.evaluate_assignment(&generator.get_assignment(point));
            for generated in &generator.generated {
                let value = generated.values[point];
                assert_eq!(Cone::read_value(&actual, cone.to_local_term(generated.term)), value, "seed {seed}");
                assert!(range::is_subrange((value, value), generator.terms.get_range(generated.term)), "seed {seed}");
            }
        }
    }
}

/// Checks the range of `op` for each pair of contiguous windows of `left` and `right`, which must be in ascending
/// order.
fn assert_ranges_contain_results(op: Op, left: &[i128], right: &[i128]) {
    let list_windows = |values: &[i128]| -> Vec<Vec<i128>> {
        (1..=values.len()).flat_map(|length| values.windows(length)).map(<[_]>::to_vec).collect()
    };
    let to_range = |window: &[i128]| -> Range { (window[0], window[window.len() - 1]) };
    let right_windows = list_windows(right);
    for a in list_windows(left) {
        for b in &right_windows {
            let results = a.iter().flat_map(|&a| b.iter().map(move |&b| op.evaluate_operands(a, b)));
            let expected = results.map(|value| (value, value)).reduce(range::compute_hull).unwrap();
            let actual = range::evaluate_ranges(op, to_range(&a), to_range(b));
            let is_exact = a.len() + b.len() > 2 || actual == expected;
            assert!(range::is_subrange(expected, actual) && is_exact, "{op:?} on {a:?} and {b:?} returns {actual:?}");
        }
    }
}

#[test]
fn integer_ranges_contain_all_results() {
    use Op::*;
    let integers = Vec::from_iter(-6..=9);
    for op in [Add, Subtract, Multiply, Divide, Remainder, BitAnd, BitOr, BitXor, LessEqual, Equal] {
        assert_ranges_contain_results(op, &integers, &integers);
    }
    [ShiftLeft, ShiftRight].into_iter().for_each(|op| assert_ranges_contain_results(op, &integers, &[0, 1, 2, 3]));
    [true, false]
        .into_iter()
        .for_each(|signed| assert_ranges_contain_results(Wrap(IntKind { bits: 3, signed }), &integers, &[0]));
    assert_ranges_contain_results(And, &[0, 1], &[0, 1]);
    assert_ranges_contain_results(Not, &[0, 1], &[0]);
}

#[test]
fn float_ranges_contain_infinities_zeros_and_nans() {
    let list_ordinals = |kind: FloatKind| {
        let positive = [
            0,
            1,
            kind.encode_ordinal(0.5),
            kind.encode_ordinal(2.5),
            kind.get_infinity_ordinal() - 1,
            kind.get_infinity_ordinal(),
            kind.get_nan_ordinal(),
        ];
        Vec::from_iter(positive.iter().rev().map(|ordinal| -1 - ordinal).chain(positive))
    };
    for (kind, other) in [(FloatKind::Single, FloatKind::Double), (FloatKind::Double, FloatKind::Single)] {
        let (operands, make_math_op) =
            (list_ordinals(kind), |name| FloatOp::Math(MathFunction::from_name(name).unwrap()));
        for op in [FloatOp::Add, FloatOp::Multiply, FloatOp::Divide, make_math_op("fmin")] {
            assert_ranges_contain_results(Op::Float(op, kind), &operands, &operands);
        }
        for op in
            [FloatOp::ToInt, make_math_op("sqrt"), make_math_op("floor"), make_math_op("round"), make_math_op("sin")]
        {
            assert_ranges_contain_results(Op::Float(op, kind), &operands, &[0]);
        }
        assert_ranges_contain_results(Op::Float(FloatOp::Resize, kind), &list_ordinals(other), &[0]);
        assert_ranges_contain_results(
            Op::Float(FloatOp::FromInt, kind),
            &[-1 << 63, -1, 0, 1, (1 << 24) + 1, 1 << 63],
            &[0],
        );
    }
}

/// Checks `op` on every pair of a subrange of `left` and a subrange of `right`. If `is_tight`, the computed range must
/// be the hull of the results.
fn assert_all_float_ranges(op: Op, left: Range, right: Range, is_tight: bool) {
    let evaluate_row = |a| Vec::from_iter((right.0..=right.1).map(|b| op.evaluate_operands(a, b)));
    let rows = Vec::from_iter((left.0..=left.1).map(evaluate_row));
    let infinity = FloatKind::Binary5.get_infinity_ordinal();
    // The results are summarised by two hulls: that of the results up to +infinity, and that of the others.
    let summarise =
        |value: i128| [value <= infinity, value > infinity].map(|is_member| is_member.then_some((value, value)));
    let merge_hulls = |a: Option<Range>, b: Option<Range>| a.into_iter().chain(b).reduce(range::compute_hull);
    let merge = |a: [Option<Range>; 2], b: [Option<Range>; 2]| [merge_hulls(a[0], b[0]), merge_hulls(a[1], b[1])];
    for a_low in left.0..=left.1 {
        let mut columns = vec![[None; 2]; rows[0].len()];
        for (a_high, row) in (a_low..).zip(&rows[(a_low - left.0) as usize..]) {
            columns.iter_mut().zip(row).for_each(|(column, &value)| *column = merge(*column, summarise(value)));
            for b_low in right.0..=right.1 {
                let mut hulls = [None; 2];
                for (b_high, &column) in (b_low..).zip(&columns[(b_low - right.0) as usize..]) {
                    hulls = merge(hulls, column);
                    let (a, b) = ((a_low, a_high), (b_low, b_high));
                    let (expected, actual) =
                        (merge_hulls(hulls[0], hulls[1]).unwrap(), range::evaluate_ranges(op, a, b));
                    let is_correct = if is_tight { expected == actual } else { range::is_subrange(expected, actual) };
                    assert!(is_correct, "{op:?} on {a:?} and {b:?} returns {actual:?}, expected {expected:?}");
                    for value in hulls.into_iter().flatten().flat_map(|(low, high)| [low, high]) {
                        assert!(range::may_produce_result(op, a, b, (value, value)), "{op:?} on {a:?} and {b:?}");
                    }
                }
            }
        }
    }
}

#[test]
fn float_ranges_are_correct_for_all_intervals_of_a_small_format() {
    let kind = FloatKind::Binary5;
    let ordinals = (-2 - kind.get_infinity_ordinal(), kind.get_nan_ordinal());
    let has_tight_range =
        |op| !["fmod", "sin"].map(MathFunction::from_name).map(|f| f.map(FloatOp::Math)).contains(&Some(op));
    for op in list_binary_ops() {
        assert_all_float_ranges(Op::Float(op, kind), ordinals, ordinals, has_tight_range(op));
    }
    for op in list_unary_ops() {
        assert_all_float_ranges(Op::Float(op, kind), (-128, 127), (0, 0), has_tight_range(op));
    }
}

#[test]
fn sums_of_converted_integers_preserve_their_values() {
    let kind = FloatKind::Binary6;
    let (conversion, addition) = (Op::Float(FloatOp::FromInt, kind), Op::Float(FloatOp::Add, kind));
    // Every integer up to 8 is exact in this format, and 9 is not.
    for limit in [8, 9] {
        let mut terms = TermStore::default();
        let domain = VariableDomain::new(-limit, limit, ValueKind::Integer);
        let [x, y] = [0, 1].map(|index| {
            let integer = terms.make_variable(VariableId(index), &domain);
            terms.apply_constant(conversion, integer, 0)
        });
        let minus_one = terms.make_constant(-1);
        let mut addends = vec![x, y, terms.apply_op(Op::Subtract, minus_one, y)];
        addends.extend((-32..32).map(|ordinal| terms.make_constant(ordinal)));
        for (index, addend) in addends.into_iter().enumerate() {
            for sum in [(x, addend), (addend, x)].map(|(left, right)| terms.apply_op(addition, left, right)) {
                let is_rewritten = matches!(terms.get_node(sum), Node::Apply(op, ..) if op == conversion);
                assert!(index > 2 || is_rewritten == (limit == 8), "addend {index}, limit {limit}");
                let cone = Cone::new(&terms, [x, addend, sum]);
                for (a, b) in (-limit..=limit).flat_map(|a| (-limit..=limit).map(move |b| (a, b))) {
                    let values =
                        cone.evaluate_assignment(&[(VariableId(0), a), (VariableId(1), b)].into_iter().collect());
                    let [left, right, actual] =
                        [x, addend, sum].map(|term| Cone::read_value(&values, cone.to_local_term(term)));
                    assert_eq!(actual, addition.evaluate_operands(left, right), "addend {index} at {a}, {b}");
                }
            }
        }
    }
}

#[test]
fn a_minimum_is_one_term_for_either_strictness() {
    let mut terms = TermStore::default();
    let [a, b] = [0, 1].map(|id| terms.make_variable(VariableId(id), &VariableDomain::new(-3, 3, ValueKind::Integer)));
    for (left, right) in [(a, b), (b, a)] {
        let right = terms.apply_constant(Op::Add, right, 1);
        let [below, strict, weak, above] = [-2, -1, 0, 1].map(|bound| {
            let difference = terms.apply_op(Op::Subtract, left, right);
            let condition = terms.apply_constant(Op::LessEqual, difference, bound);
            terms.select_value(condition, left, right)
        });
        assert_eq!(strict, weak);
        assert!(below != strict && above != strict);
    }
}
