//! Checks the circuits and the lemmas: exhaustively on the small formats against their reference semantics, and on
//! special and random values of binary32 and binary64 against the processor.

use fastrand::Rng;

use super::{FloatEncoder, OperationWords};
use crate::SolveStatus;
use crate::bitblast::circuit::{Bit, Circuit, Word};
use crate::domain::{FloatKind, FloatOp, Op};
use crate::term::float_generator::{list_binary_ops, list_unary_ops};

/// The width of a word that holds every operand and every result, including those of the integer conversions.
const FULL_WIDTH: usize = 67;

fn get_operand_kind(op: FloatOp, kind: FloatKind) -> FloatKind {
    if op == FloatOp::Resize { kind.get_resize_source() } else { kind }
}

/// Returns all values of a word of `width` bits.
fn list_values(width: usize) -> std::ops::Range<i128> {
    -1 << (width - 1)..1 << (width - 1)
}

fn create_word(circuit: &mut Circuit, width: usize) -> Word {
    (0..width).map(|_| circuit.create_bit()).collect()
}

/// Returns the assumptions that assign `value` to `word`.
fn assign_word(word: &[Bit], value: i128) -> impl Iterator<Item = Bit> {
    word.iter().enumerate().map(move |(index, &bit)| bit ^ (value >> index & 1 == 0))
}

/// Asserts for each pair of `operands` that the circuit of `op` computes the expected result, and that the lemmas
/// permit that result. The operand words have the given `widths`.
fn assert_results(op: FloatOp, kind: FloatKind, widths: [usize; 2], operands: impl Iterator<Item = (i128, i128)>) {
    let mut circuit = Circuit::default();
    let [left, right] = widths.map(|width| create_word(&mut circuit, width));
    let has_circuit = FloatEncoder::has_circuit(op);
    let result = match has_circuit {
        true => FloatEncoder::new(&mut circuit, kind).encode_operation(op, &left, &right),
        false => create_word(&mut circuit, FULL_WIDTH),
    };
    let words = OperationWords { left, right, result };
    FloatEncoder::new(&mut circuit, kind).add_lemmas(op, &words);
    for (a, b) in operands {
        let expected = Op::Float(op, kind).evaluate_operands(a, b);
        let mut assumptions = Vec::from_iter(assign_word(&words.left, a).chain(assign_word(&words.right, b)));
        if !has_circuit {
            assumptions.extend(assign_word(&words.result, expected));
        }
        assert_eq!(circuit.check_sat(&assumptions, u64::MAX), SolveStatus::Sat, "{op:?} {kind:?} of {a:#x} and {b:#x}");
        assert_eq!(circuit.read_word(&words.result), expected, "{op:?} {kind:?} of {a:#x} and {b:#x}");
    }
}

#[test]
fn reference_format_has_the_ieee_values() {
    let kind = FloatKind::Binary8;
    assert_eq!(
        [1, 8, 0x38, 0x39, 0x77].map(|ordinal| kind.decode_ordinal(ordinal)),
        [1. / 512., 1. / 64., 1., 1.125, 240.]
    );
    let values = [1. / 1024., 3. / 1024., 1.0625, 1.1875, 247.9, 248., -0.];
    assert_eq!(values.map(|value| kind.encode_ordinal(value)), [0, 2, 0x38, 0x3A, 0x77, 0x78, -1]);
}

fn assert_all_binary_results(kind: FloatKind, width: usize) {
    for op in list_binary_ops() {
        let operands = list_values(width).flat_map(|a| list_values(width).map(move |b| (a, b)));
        assert_results(op, kind, [width; 2], operands);
    }
}

#[test]
fn binary_operations_match_the_reference_on_all_6_bit_operands() {
    assert_all_binary_results(FloatKind::Binary6, 6);
    // An ordinal may exceed the width of its format.
    assert_all_binary_results(FloatKind::Binary5, 6);
}

#[test]
#[ignore = "takes about 10 s; run it after any change to the circuits"]
fn binary_operations_match_the_reference_on_all_8_bit_operands() {
    assert_all_binary_results(FloatKind::Binary8, 8);
}

#[test]
fn unary_operations_match_the_reference_on_all_operands() {
    for kind in [FloatKind::Binary6, FloatKind::Binary8] {
        for op in list_unary_ops() {
            (1..=10).for_each(|width| assert_results(op, kind, [width, 1], list_values(width).map(|a| (a, 0))));
        }
    }
}

/// Returns the ordinals of the zeros, the infinities, NaNs, rounding ties and range limits, and of their neighbours.
fn list_special_ordinals(kind: FloatKind) -> Vec<i128> {
    let fraction_width = kind.get_field_widths().1;
    let values =
        [0.5, 1.0, 1.5, 2.5, 2f64.powi(fraction_width as i32), 2f64.powi(65), f32::MAX.into(), 2f64.powi(-150)];
    let limits = [1, 1 << fraction_width, kind.get_infinity_ordinal()];
    let ordinals = values.map(|value| kind.encode_ordinal(value)).into_iter().chain(limits);
    ordinals.flat_map(|ordinal| ordinal - 1..=ordinal + 1).flat_map(|ordinal| [ordinal, -1 - ordinal]).collect()
}

/// Returns a random ordinal whose exponent is often near that of `base`, of 1 or of the subnormals. Its fraction often
/// ends in a run of equal bits, which causes ties and carries.
fn sample_ordinal(random: &mut Rng, kind: FloatKind, base: i128) -> i128 {
    let (fraction_width, max_magnitude) = (kind.get_field_widths().1, (1 << (kind.get_bit_width() - 1)) - 1);
    let centres = [base.max(-1 - base), kind.encode_ordinal(1.0), 0, random.i128(0..=max_magnitude)];
    let radius = 1 << random.usize(fraction_width - 4..fraction_width + 7);
    let magnitude = (centres[random.usize(..centres.len())] + random.i128(-radius..radius)).abs().min(max_magnitude);
    let mask = (1 << random.usize(..=fraction_width)) - 1;
    let magnitude = [magnitude, magnitude & !mask, magnitude | mask][random.usize(..3)];
    if random.bool() { magnitude } else { -1 - magnitude }
}

#[test]
fn binary_operations_match_the_processor() {
    let mut random = Rng::with_seed(1);
    for (kind, sample_count) in [(FloatKind::Single, 400), (FloatKind::Double, 120)] {
        let special = list_special_ordinals(kind);
        for op in list_binary_ops() {
            let operands = (0..sample_count).map(|_| {
                let mut pick_operand = |base| match random.u8(..3) {
                    0 => special[random.usize(..special.len())],
                    _ => sample_ordinal(&mut random, kind, base),
                };
                let left = pick_operand(0);
                (left, pick_operand(left))
            });
            assert_results(op, kind, [kind.get_bit_width().into(); 2], operands);
        }
    }
}

#[test]
fn unary_operations_match_the_processor() {
    let mut random = Rng::with_seed(2);
    for kind in [FloatKind::Single, FloatKind::Double] {
        for op in list_unary_ops() {
            let operand_kind = get_operand_kind(op, kind);
            let min_normal_single = operand_kind.encode_ordinal(f32::MIN_POSITIVE.into());
            let samples = (0..150).map(|_| match op {
                FloatOp::FromInt => {
                    let integer = (random.i128(..) >> random.u32(74..128) << random.u32(..12)) + random.i128(-1..=1);
                    integer >> random.u32(..2)
                }
                _ => sample_ordinal(&mut random, operand_kind, min_normal_single),
            });
            let operands = samples.chain(list_special_ordinals(operand_kind)).map(|a| (a, 0));
            assert_results(op, kind, [FULL_WIDTH, 1], operands);
        }
    }
}

#[test]
fn pair_lemmas_hold_for_all_operands() {
    let kind = FloatKind::Binary5;
    let binary_cases = list_binary_ops().into_iter().flat_map(|op| [(op, 5, 5, false), (op, 5, 5, true)]);
    let cases = binary_cases.chain(list_unary_ops().into_iter().map(|op| (op, 9, 1, false)));
    for (op, left_width, right_width, is_crossed) in cases.filter(|case| FloatEncoder::has_circuit(case.0)) {
        let mut circuit = Circuit::default();
        let [a, b, c, d] =
            [left_width, right_width, left_width, right_width].map(|width| create_word(&mut circuit, width));
        let c = if is_crossed { b.clone() } else { c };
        let mut encoder = FloatEncoder::new(&mut circuit, kind);
        let [first, second] = [(a, b), (c, d)].map(|(left, right)| OperationWords {
            result: encoder.encode_operation(op, &left, &right),
            left,
            right,
        });
        let lemmas = encoder.encode_pair_lemmas(op, &first, &second);
        assert_eq!(circuit.check_sat(&[!lemmas], u64::MAX), SolveStatus::Unsat, "{op:?}");
    }
}
