//! Tests of conditional inclusion, pragmas and missing-header taint.

use crate::*;

fn evaluate_condition(text: &str) -> String {
    preprocess_source(format!("#define ONE 1\n#define HAS_ONE defined(ONE)\n#if {text}\nyes\n#else\nno\n#endif"))
}

#[test]
fn condition_follows_c_precedence() {
    assert_eq!(
        evaluate_condition("1 + 2 * 3 == 7 && 8 - 4 - 2 == 2 && (1 | 2 & 0) && (0 ? 1 : 0 ? 2 : 3) == 3"),
        "yes"
    );
}

#[test]
fn unsigned_operand_makes_the_comparison_unsigned() {
    assert_eq!(evaluate_condition("-1 < 0u"), "no");
    assert_eq!(
        evaluate_condition("(1 ? -1 : 0u) > 0 && -1 >> 1u < 0 && 0xFFFFFFFFFFFFFFFF > 0 && -7 / 2 == -3"),
        "yes"
    );
}

#[test]
fn division_by_zero_is_ignored_in_unevaluated_operand() {
    assert_eq!(evaluate_condition("0 && 1 / 0 || 1 ? 1 : 1 % 0"), "yes");
    assert_eq!(evaluate_condition("1 / 0"), "3:7: this condition divides by zero");
}

#[test]
fn defined_does_not_expand_its_operand() {
    assert_eq!(evaluate_condition("defined ONE && HAS_ONE && !defined(TWO) && TWO == 0 && !int"), "yes");
}

#[test]
fn character_constant_signedness_depends_on_target() {
    assert_eq!(evaluate_condition("'\\xFF' < 0 && 'ab' == 0x6162"), "yes");
    assert_eq!(preprocess_source("#define __CHAR_UNSIGNED__ 1\n#if '\\xFF' == 255\nyes\n#endif"), "yes");
}

#[test]
fn feature_test_operators_are_evaluated() {
    assert_eq!(
        evaluate_condition("defined __has_include && __has_include(<sys/types.h>) && !__has_include(\"no.h\")"),
        "yes"
    );
    assert_eq!(evaluate_condition("__has_attribute(__packed__) && __has_builtin(__builtin_expect)"), "yes");
    assert_eq!(evaluate_condition("__has_attribute(novel) || __has_builtin(novel) || __has_feature(novel)"), "no");
}

#[test]
fn malformed_condition_is_an_error() {
    assert_eq!(evaluate_condition("1 +"), "3:7: expected a value in this condition, found the end of the line");
    assert_eq!(evaluate_condition("1 2"), "3:7: expected an operator in this condition, found `2`");
    assert_eq!(evaluate_condition("F(1)"), "3:5: the macro `F` is not defined");
}

#[test]
fn only_the_first_true_branch_is_processed() {
    assert_eq!(preprocess_source("#if 0\na\n#elifndef X\nb\n#elif 1/0\nc\n#else\nd\n#endif"), "b");
}

#[test]
fn skipped_group_accepts_invalid_tokens() {
    assert_eq!(
        preprocess_source("#if 0\ndon't\n#bad\n#if (\n#else\n#endif\n/*\n#endif */ \"/*\"\n /**/ # endif\na"),
        "a"
    );
}

#[test]
fn unbalanced_conditional_is_an_error() {
    assert_eq!(preprocess_source("\n#if 0"), "2:1: unterminated conditional; add `#endif`");
    assert_eq!(preprocess_source("#endif"), "1:1: this `#endif` has no `#if`");
    assert_eq!(preprocess_source("#if 1\n#else\n#elif 1\n#endif"), "3:1: this `#elif` follows `#else`");
    assert_eq!(
        TestProject::with_headers(&[("a.h", "#endif")]).preprocess_source("#if 1\n#include \"a.h\""),
        "1:1: this `#endif` has no `#if`"
    );
}

#[test]
fn error_directive_is_fatal_unless_a_header_is_missing() {
    assert!(preprocess_source("#error can't  go on").starts_with("1:1: #error can't  go on"));
    assert_eq!(
        parse_valid_source("#include \"gone.h\"\n#error no chip").unit.deferred_errors[0].message,
        "#error no chip"
    );
}

#[test]
fn pop_macro_restores_the_definition() {
    assert_eq!(
        preprocess_source("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA _Pragma(\"pop_macro(\\\"A\\\")\") A"),
        "A 1"
    );
}

#[test]
fn pragma_pack_applies_to_subsequent_records() {
    for (pragmas, pack) in [
        ("#pragma pack(2)", Some(2)),
        ("#pragma pack(2)\n#pragma pack()", None),
        ("#pragma pack(4)\n#pragma pack(push, 1)\n#pragma pack(pop)", Some(4)),
        ("#pragma pack(push, outer, 2)\n#pragma pack(push, 1)\n#pragma pack(pop, outer)", None),
        ("#define DO(x) _Pragma(#x)\n#define ID(x) x\nID(DO(pack(1)))", Some(1)),
    ] {
        let parsed = parse_valid_source(&format!("{pragmas}\nstruct S {{ int a; }}\n#pragma pack(8)\n;"));
        let BaseType::Record(record) = parsed.get_last_declaration().specifiers.base else { panic!() };
        assert_eq!(record.pack, pack, "{pragmas}");
    }
}

fn collect_tainted_regions(text: &str) -> Vec<(&'static str, u32)> {
    let regions = parse_source(text).unit.tainted_regions;
    regions.iter().map(|region| (region.name, region.extent.end - region.extent.start)).collect()
}

#[test]
fn undefined_macro_taints_conditional_only_after_a_missing_header() {
    let group = "#if CHIP > 1\nint a;\n#else\nlong int a;\n#endif\n";
    assert_eq!(collect_tainted_regions(group), []);
    assert_eq!(collect_tainted_regions(&format!("#include <gone.h>\n{group}")), [("CHIP", 4)]);
}

#[test]
fn taint_propagates_through_conditionally_defined_macros() {
    let text =
        "#include <gone.h>\n#define N (1)\n#ifdef BIG\n#undef N\n#define N 9\n#endif\nint a = N;\n#if N\n;\n#endif";
    assert_eq!(collect_tainted_regions(text), [("BIG", 0), ("BIG", 3), ("BIG", 1)]);
}

#[test]
fn taint_excludes_include_guards_and_compiler_macros_but_not_defaults() {
    let headers =
        [("a.h", "#pragma once\n#ifndef A\n#define A\n#endif"), ("b.h", "#ifndef SIZE\n#define SIZE 4\n#endif")];
    let source = "#include <gone.h>\n#include \"a.h\"\n#include \"b.h\"\n#ifdef __cplusplus\n#endif";
    let names: Vec<_> = TestProject::with_headers(&headers)
        .parse_source(source)
        .unit
        .tainted_regions
        .iter()
        .map(|region| region.name)
        .collect();
    assert_eq!(names, ["SIZE"]);
}
