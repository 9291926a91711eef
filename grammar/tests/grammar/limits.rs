//! Tests of resource limits: oversized input is rejected with a location, and long operator chains are accepted.

use crate::*;

#[test]
fn tree_exceeding_depth_limit_is_rejected() {
    for body in [
        format!("{}a{};", "(".repeat(100_000), ")".repeat(100_000)),
        format!("a{};", " + a".repeat(100_000)),
        format!("{}a;", "!".repeat(100_000)),
        format!("{}a;", "a = ".repeat(300)),
        format!("{};", "if (a) ".repeat(300)),
        format!("int {}b;", "*".repeat(300)),
        format!("sizeof(int[a{0}]){0};", " + a".repeat(200)),
    ] {
        assert!(parse_invalid_source(format!("void f(int a) {{ {body} }}")).contains("nested more than 256 deep"));
    }
}

#[test]
fn long_chains_do_not_exceed_depth_limit() {
    for body in [
        format!("{};", "if (a) a++; else ".repeat(5000)),
        format!("a{};", " && a || a".repeat(5000)),
        format!("a{};", ", a".repeat(5000)),
        format!("switch (a) {{ {}; }}", "case 1: ".repeat(5000)),
        format!("a{};", " | a".repeat(250)),
    ] {
        assert_eq!(parse_valid_source(&format!("void f(int a) {{ {body} }}")).get_body_statements().len(), 1);
    }
}

#[test]
fn exponential_expansion_is_rejected_even_if_result_is_empty() {
    let doubling_macros: String = (1..40).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
    let expected_error = "41:1: expanding the macro `M39` processes more than 2000000 tokens";
    assert_eq!(preprocess_source(format!("#define M0\n{doubling_macros}M39")), expected_error);
}

#[test]
fn exponential_token_pasting_is_rejected() {
    let text = format!("#define P(x) x##x\n#define D(x) P(x)\n{}a{}", "D(".repeat(60), ")".repeat(60));
    assert!(preprocess_source(text).contains("processes more than 2000000 tokens"));
}

#[test]
fn maximum_nesting_fits_in_half_the_webassembly_stack() {
    let parse_nested_inputs = || {
        let invocations = format!("#define F(x) x\n{}a{}", "F(".repeat(300), ")".repeat(300));
        assert!(preprocess_source(invocations).ends_with("macro invocations are nested more than 200 deep"));
        assert!(preprocess_source(format!("#if {}", "(".repeat(100_000))).ends_with("nested more than 256 deep"));
        let alignments = format!("{}1{} int a;", "_Alignas(".repeat(50), ")".repeat(50));
        assert!(parse_invalid_source(alignments).ends_with("nested more than 4 deep"));
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(parse_nested_inputs).unwrap().join().unwrap();
}

#[test]
fn recursive_inclusion_is_rejected() {
    assert!(preprocess_source("#include __FILE__").starts_with("1:1: headers are nested more than 200 deep"));
}

#[test]
fn exponential_inclusion_is_rejected() {
    let text = "#if __INCLUDE_LEVEL__ < 50\n#include \"main.c\"\n#include \"main.c\"\n#endif";
    assert!(preprocess_source(text).contains("has more than 200000 `#include` directives"));
}

#[test]
fn oversized_file_is_rejected() {
    assert_eq!(
        preprocess_source(vec![b' '; fencepost_grammar::limits::MAX_FILE_SIZE + 1]),
        "1:1: this file is larger than 32 MiB"
    );
}

#[test]
fn input_exceeding_syntax_error_limit_is_rejected() {
    let (mut sources, file) = create_sources("}\n".repeat(20_000));
    let arena = Bump::new();
    let result = fencepost_grammar::parse_translation_unit(
        &arena,
        &mut sources,
        file,
        &Options::default(),
        &TestProject::default().headers,
    );
    assert!(format_diagnostic(&sources, &result.unwrap_err()).starts_with("10001:1: more than 10000 syntax errors"));
}
