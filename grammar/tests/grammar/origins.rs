//! Tests of the spans and origins of expressions that involve macros, and of assertion macro tracking.

use crate::*;

const MACROS: &str = "#define LIMIT BASE\n#define BASE 10\n#define HIGH(x) ((x) > LIMIT)\n#define WRAP(x) (x)\n\
    #define SAME(x) x\n#define COMPARE(a, how, b) (a how b)\n#define TAIL 1 && b\n";

/// Parses the expression `text`, and returns the source text and the origin of its first comparison.
fn locate_first_comparison(text: &str) -> (String, Origin<'static>) {
    let parsed = parse_valid_source(&format!("{MACROS}int value = {text};"));
    let mut node = parsed.get_initializer();
    while let ExpressionKind::Parenthesized(inner) | ExpressionKind::Logical { operands: &[inner, ..], .. } = node.kind
    {
        node = inner;
    }
    (parsed.get_text(node.span), node.origin)
}

#[test]
fn expression_containing_complete_invocations_has_source_origin() {
    for text in ["a > LIMIT", "WRAP(a) > 1", "SAME(a) > SAME(b)"] {
        assert_eq!(locate_first_comparison(text), (text.to_owned(), Origin::Source));
    }
}

#[test]
fn literal_origin_is_the_outermost_macro() {
    let parsed = parse_valid_source(&format!("{MACROS}int value = LIMIT;"));
    assert_eq!(
        (&*parsed.get_text(parsed.get_initializer().span), parsed.get_initializer().origin),
        ("LIMIT", Origin::Macro("LIMIT"))
    );
}

#[test]
fn expression_in_replacement_list_has_invocation_span() {
    assert_eq!(locate_first_comparison("HIGH(a)"), ("HIGH(a)".to_owned(), Origin::PartialExpansion("HIGH")));
    assert_eq!(locate_first_comparison("WRAP(HIGH(a))"), ("HIGH(a)".to_owned(), Origin::PartialExpansion("HIGH")));
}

#[test]
fn expression_in_macro_argument_keeps_its_span() {
    assert_eq!(locate_first_comparison("WRAP(WRAP(a > LIMIT))"), ("a > LIMIT".to_owned(), Origin::Argument));
}

#[test]
fn expression_spanning_several_arguments_is_a_partial_expansion() {
    assert_eq!(
        locate_first_comparison("COMPARE(a, <, b)"),
        ("COMPARE(a, <, b)".to_owned(), Origin::PartialExpansion("COMPARE"))
    );
}

#[test]
fn expression_ending_inside_a_macro_is_a_partial_expansion() {
    assert_eq!(locate_first_comparison("a > TAIL").1, Origin::PartialExpansion("TAIL"));
}

#[test]
fn assertion_in_replacement_list_is_recorded() {
    let parsed = parse_valid_source(
        "#define configAssert(x) if ((x) == 0) for (;;)\n#define CHECK(p) configAssert(p > 1);\n\
         void f(int a) { CHECK(a) }",
    );
    let ([assertion], [statement]) = (&parsed.unit.assertions[..], parsed.get_body_statements()) else { panic!() };
    let StatementKind::If { arms: [arm], .. } = statement.kind else { panic!() };
    let ExpressionKind::Binary { left, .. } = arm.condition.kind else { panic!() };
    let ExpressionKind::Parenthesized(argument) = left.kind else { panic!() };
    assert_eq!((assertion.name, assertion.argument), ("configAssert", Some(argument.extent)));
    assert_eq!(assertion.expansion, Extent { end: statement.extent.end - 1, ..statement.extent });
}

#[test]
fn each_expansion_of_an_assertion_is_recorded() {
    let assert_macros = &["REQUIRE".to_owned()];
    let project = TestProject { options: Options { assert_macros, ..Options::default() }, ..TestProject::default() };
    let parsed = project.parse_source("#define REQUIRE(x)\n#define TWICE(s) s; s;\nvoid f() { TWICE(REQUIRE(1)) }");
    let expansions: Vec<_> =
        parsed.unit.assertions.iter().map(|assertion| (assertion.expansion.start, assertion.argument)).collect();
    assert_eq!(expansions, [(5, None), (6, None)]);
}
