//! Tests of macro expansion.

use crate::*;

#[test]
fn macro_is_not_expanded_recursively() {
    assert_eq!(preprocess_source("#define a b a\n#define b a b\n#define ID(x) x\na ID(ID(a))"), "a b a a b a");
}

#[test]
fn rescanning_collects_arguments_from_subsequent_tokens() {
    assert_eq!(preprocess_source("#define f(a) a*g\n#define g(a) f(a)\nf(2)\n(9)"), "2 * 9 * g");
}

#[test]
fn function_like_macro_without_parentheses_is_not_expanded() {
    assert_eq!(preprocess_source("#define f() 1\nf + f\n#undef f\n()"), "f + f ( )");
}

#[test]
fn space_before_parenthesis_defines_an_object_like_macro() {
    assert_eq!(preprocess_source("#define f (x) x\n#define g\\\n(x) x\nf g(1)"), "( x ) x 1");
}

#[test]
fn arguments_expand_first_unless_stringized_or_pasted() {
    assert_eq!(preprocess_source("#define N 4\n#define F(x) x #x x##_\nF(N)"), "4 \"N\" N_");
}

#[test]
fn stringizing_collapses_whitespace_and_escapes_literals() {
    assert_eq!(preprocess_source("#define S(x) #x\nS( a  +/**/\"\\n\"\n'\"' )"), r#""a + \"\\n\" '\"'""#);
}

#[test]
fn expansion_inherits_leading_space_of_invocation() {
    let text = "#define S(x) #x\n#define X(x) S(x)\n#define E\n#define F(y) [y]\nX(a E+F( b ) F(c))";
    assert_eq!(preprocess_source(text), "\"a +[b] [c]\"");
}

#[test]
fn empty_arguments_paste_as_placemarkers() {
    assert_eq!(preprocess_source("#define T(x,y,z) [x##y##z]\nT(1,,3) T(,,) T(,a b,c)"), "[ 13 ] [ ] [ a bc ]");
}

#[test]
fn pasted_hash_tokens_are_not_a_paste_operator() {
    assert_eq!(preprocess_source("#define H # ## #\n#define F(x) x\nF(a H b)"), "a ## b");
}

#[test]
fn paste_must_produce_a_single_token() {
    assert_eq!(
        preprocess_source("#define P(a,b) a##b\nP(/,/)"),
        "2:1: pasting `/` and `/` does not produce a single token"
    );
}

#[test]
fn comma_paste_deletes_comma_only_if_variadic_arguments_are_omitted() {
    assert_eq!(
        preprocess_source("#define F(a, rest...) [a, ##rest]\nF(1) F(1,) F(1,2,3)"),
        "[ 1 ] [ 1 , ] [ 1 , 2 , 3 ]"
    );
    assert_eq!(preprocess_source("#define F(...) [0, ##__VA_ARGS__]\nF()"), "[ 0 ]");
}

#[test]
fn va_opt_tests_the_expanded_arguments() {
    let text = "#define E\n#define F(a,...) a##__VA_OPT__(x) #__VA_OPT__((a))\nF(p) F(p,E) F(p,1)";
    assert_eq!(preprocess_source(text), r#"p "" p "" px "(p)""#);
}

#[test]
fn conditional_directive_is_accepted_in_macro_arguments() {
    assert_eq!(preprocess_source("#define F(a,b) b a\nF(1,\n#if 0\n2\n#else\n3\n#endif\n)"), "3 1");
}

#[test]
fn wrong_argument_count_is_an_error() {
    assert_eq!(preprocess_source("#define F(a) a\n F(1,2)"), "2:2: the macro `F` takes 1 argument, but is given 2");
    assert_eq!(preprocess_source("#define F(a) a\nF(("), "2:1: unterminated argument list of the macro `F`; add `)`");
}

#[test]
fn malformed_macro_is_reported_at_its_definition() {
    assert!(preprocess_source("#define F(a,a) a\nF(1,2)").starts_with("1:13: a macro's parameters must be distinct"));
    assert!(preprocess_source("#define F(a) #b\nF(1)").starts_with("1:14: `#` must be followed"));
    assert!(preprocess_source("#define F a ##\nF").starts_with("1:13: `##` requires an operand"));
}

#[test]
fn line_macro_expands_to_invocation_line() {
    assert_eq!(
        preprocess_source("#define L __LINE__\n\nL __FILE__\n#line 70 \"x.y\"\nL __FILE__"),
        "3 \"main.c\" 70 \"x.y\""
    );
}

#[test]
fn counter_macro_in_argument_is_expanded_once() {
    assert_eq!(preprocess_source("#define TWICE(x) x x\nTWICE(__COUNTER__) __COUNTER__"), "0 0 1");
}

#[test]
fn command_line_definition_overrides_predefined_macro() {
    let defines = ["A=2", "B", "F(x)=-x"].map(String::from);
    let options = Options { predefined_macros: "#define A 1\n#define C 3", defines: &defines, ..Options::default() };
    assert_eq!(TestProject { options, ..TestProject::default() }.preprocess_source("A B F(C)"), "2 1 - 3");
}

#[test]
fn assertion_markers_do_not_affect_expansion() {
    let text = "#define G(x) [x]\n#define S(x) #x\n#define ASSERT(f, y) f(y) S(f) CAT(f, 1)\n#define CAT(a, b) a##b\n";
    assert_eq!(preprocess_source(format!("{text}ASSERT(G, 2)")), "[ 2 ] \"G\" G1");
}
