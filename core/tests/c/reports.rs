//! Report fields that the annotations of `verdicts.rs` can't express.

use fencepost_core::report::{Status, Tier};
use fencepost_core::request::{Command, Options};

use crate::support::{analyse_source, parse_test};

#[test]
fn unique_cause_verdict_lists_both_tests_of_the_independence_pair() {
    let tests = ["a=0 b=1", "a=1 b=1", "a=2 b=2"].map(parse_test);
    let options = Options {
        command: Command::Cover,
        criteria: vec!["mcdc-unique".into()],
        tests: Some([("f".into(), tests.into())].into()),
        details: true,
        ..Options::default()
    };
    let report = analyse_source("int f(int a, int b) { return a && b; }", options);
    let verdicts = report.obligations.iter().map(|goal| (goal.verdict.status, &goal.verdict.tests[..]));
    assert_eq!(Vec::from_iter(verdicts), [(Status::Covered, &[0, 1][..]), (Status::Uncovered, &[])]);
    assert_eq!(Vec::from_iter(report.decisions[0].rows.iter().map(|row| row.test)), [0, 1, 2]);
}

#[test]
fn saturation_proves_float_products_of_equal_operands_equal() {
    let source = "float f(int a, int b, float z) { return a >= b ? a * z : b * z; }";
    let report = analyse_source(source, Options { command: Command::Mutate, kill: true, ..Options::default() });
    let verdict = &report.mutants.iter().find(|mutant| mutant.change == ">").unwrap().verdict;
    assert_eq!((verdict.status, verdict.tier), (Status::Equivalent, Some(Tier::Rewriting)));
}

#[test]
fn witness_of_a_deep_buffer_overflow_keeps_default_input_values() {
    let source = "int next(void); int noise;
        int f(void) { char line[700]; int n = 0; while (next() && noise != 77) line[n++] = 1; return n; }";
    let report = analyse_source(source, Options { command: Command::Check, ..Options::default() });
    let verdict = &report.checks.iter().find(|check| check.kind == "out-of-bounds").unwrap().verdict;
    assert_eq!(verdict.status, Status::Found);
    assert_eq!(verdict.witness.as_ref().unwrap().steps[0].inputs["noise"], "0");
}

#[test]
fn refusal_of_a_va_list_parameter_suggests_with_callees() {
    let source = "#include <stdarg.h>\nint f(va_list list) { return va_arg(list, int) > 3; }";
    assert!(analyse_source(source, Options::default()).reason.unwrap().text.contains("--with-callees"));
}
