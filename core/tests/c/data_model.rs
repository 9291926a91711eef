//! Tests that the target and the options of the data model reach the verdicts and the reported assumptions.

use fencepost_core::report::FunctionReport;
use fencepost_core::request::{Build, Options};
use fencepost_core::target::{DataModelOptions, Target};

use crate::support::compile_sources;

fn analyse_build(source: &str, target: Target, data_model: DataModelOptions) -> FunctionReport {
    let program = compile_sources(&[("unit.c", source)], Build { target, data_model, ..Build::default() }).unwrap();
    let options = Options { criteria: vec!["condition".into()], ..Options::default() };
    let function = fencepost_core::select(&program, &options).unwrap()[0];
    fencepost_core::analyse(&program, &options, function, &|| false).unwrap().report
}

/// Returns whether the only condition in `source` can be both true and false. Otherwise one outcome must be proved
/// infeasible.
fn has_both_outcomes(source: &str, target: Target, options: DataModelOptions) -> bool {
    let report = analyse_build(source, target, options);
    let mut statuses: Vec<_> = report
        .obligations
        .iter()
        .map(|obligation| serde_json::to_value(obligation).unwrap()["status"].clone())
        .collect();
    statuses.retain(|status| status != "covered");
    assert!(report.obligations.len() == 2 && (statuses.is_empty() || statuses == ["infeasible"]), "{statuses:?}");
    statuses.is_empty()
}

#[test]
fn verdicts_follow_the_signedness_of_char() {
    let source = "int is_high(char c) { return c > 127; }";
    let with_sign = |is_signed| DataModelOptions { signed_char: Some(is_signed), ..DataModelOptions::default() };
    assert!(has_both_outcomes(source, Target::Aarch64, DataModelOptions::default()));
    assert!(!has_both_outcomes(source, Target::Aarch64, with_sign(true)));
    assert!(has_both_outcomes(source, Target::X86_64, with_sign(false)));
}

#[test]
fn verdicts_follow_the_size_of_enums() {
    let source = "enum mode { OFF, ON };\nint is_wide(enum mode mode) { return mode > 255; }";
    let with_size = |is_short| DataModelOptions { short_enums: Some(is_short), ..DataModelOptions::default() };
    assert!(!has_both_outcomes(source, Target::ArmNoneEabi, DataModelOptions::default()));
    assert!(has_both_outcomes(source, Target::ArmNoneEabi, with_size(false)));
    assert!(has_both_outcomes(source, Target::Arm, DataModelOptions::default()));
    assert!(!has_both_outcomes(source, Target::Arm, with_size(true)));
}

#[test]
fn verdicts_follow_the_layout_of_a_struct_with_a_short_enum() {
    let source = "enum mode { OFF, ON };\nstruct frame { enum mode mode; unsigned char level; };\n\
        int fits(unsigned length) { return sizeof(struct frame) <= length % 5; }";
    assert!(has_both_outcomes(source, Target::ArmNoneEabi, DataModelOptions::default()));
    assert!(!has_both_outcomes(source, Target::Arm, DataModelOptions::default()));
}

#[test]
fn verdicts_follow_the_width_of_fast_integers() {
    let source = "#include <stdint.h>\n\
        int carries(uint_fast8_t a, uint_fast8_t b) { uint_fast8_t sum = a + b; return sum > 255; }";
    assert!(has_both_outcomes(source, Target::ArmNoneEabi, DataModelOptions::default()));
    assert!(has_both_outcomes(source, Target::Riscv32, DataModelOptions::default()));
    assert!(!has_both_outcomes(source, Target::Arm, DataModelOptions::default()));
}

#[test]
fn assumptions_name_the_options_that_differ_from_the_target() {
    let options = DataModelOptions {
        signed_char: Some(false),
        short_enums: Some(false),
        max_member_alignment: Some(2),
        ..DataModelOptions::default()
    };
    let report = analyse_build("int is_high(char c) { return c > 127; }", Target::ArmNoneEabi, options);
    let expected = "The target is arm-none-eabi, with gcc's layout and implementation-defined behaviour under \
        `-fno-short-enums -fpack-struct=2`.";
    assert_eq!(report.assumptions[0], expected);
}

#[test]
fn assumptions_exclude_fused_operations_where_another_processor_has_them() {
    let mentions_contraction = |source, target| {
        let report = analyse_build(source, target, DataModelOptions::default());
        report.assumptions.iter().any(|assumption| assumption.contains("-ffp-contract=off"))
    };
    let floating = "int is_high(float a, float b) { return a * b + 1 > 2; }";
    assert!(mentions_contraction(floating, Target::ArmNoneEabi));
    assert!(!mentions_contraction(floating, Target::Aarch64));
    assert!(!mentions_contraction(floating, Target::Avr));
    assert!(!mentions_contraction("int is_high(short a) { return a * 3 + 1 > 2; }", Target::ArmNoneEabi));
}

#[test]
fn invalid_member_alignment_is_an_error() {
    let data_model = DataModelOptions { max_member_alignment: Some(3), ..DataModelOptions::default() };
    let error = compile_sources(&[("unit.c", "int x;")], Build { data_model, ..Build::default() }).unwrap_err();
    assert_eq!(error.text, "the alignment of -fpack-struct must be 1, 2, 4, 8 or 16, not 3");
}
