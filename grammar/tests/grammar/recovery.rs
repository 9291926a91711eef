//! Tests of syntax error messages and error recovery.

use crate::*;

/// Parses `text`, which must contain exactly one malformed item, and asserts that the next item is parsed. Returns the
/// malformed item's declared names and whether it is a function definition.
#[track_caller]
fn parse_malformed_item(text: &str) -> (Vec<&'static str>, bool) {
    let parsed = parse_source(format!("typedef int T; {text}\nT after(void) {{ return 1; }}"));
    assert_eq!(parsed.get_last_function().declarator.name.unwrap().text, "after");
    let [malformed] = parsed.iter_malformed_items().collect::<Vec<_>>()[..] else {
        panic!("{:?}", parsed.format_errors())
    };
    (malformed.names.iter().map(|name| name.text).collect(), malformed.is_function)
}

#[test]
fn error_in_function_body_invalidates_only_that_function() {
    assert_eq!(parse_malformed_item("static T *f(int a) { int T; if (a { g(; } }"), (vec!["f"], true));
    assert_eq!(parse_malformed_item("int f(int a { return a; }").0, ["f"]);
}

#[test]
fn malformed_declaration_reports_its_declared_names() {
    assert_eq!(parse_malformed_item("struct S { int ?; } a[2] = {b}, (*c)(int d);"), (vec!["a", "c"], false));
}

#[test]
fn undefined_macro_invalidates_only_the_enclosing_item() {
    assert_eq!(parse_malformed_item("REGISTER(a, 1) REGISTER(b, 2)").0, ["REGISTER"]);
    assert_eq!(parse_malformed_item("FUNC(void, CODE) f(void) { }"), (vec!["f"], true));
    assert_eq!(parse_malformed_item("STATIC T f(void) { }"), (vec!["f"], true));
    assert_eq!(parse_malformed_item("EXPORT T const a;").0, ["a"]);
}

#[test]
fn malformed_typedef_still_declares_a_typedef_name() {
    let parsed = parse_source("typedef struct { int ?; } S; void f() { (S)-1; }");
    let StatementKind::Expression(value) = parsed.get_body_statements()[0].kind else { panic!() };
    assert!(matches!(value.kind, ExpressionKind::Cast(..)));
}

#[test]
fn undeclared_identifier_is_a_typedef_name_in_type_context() {
    assert!(matches!(
        parse_valid_source("gone_t a;").get_last_declaration().specifiers.base,
        BaseType::Named(Name { text: "gone_t", .. })
    ));
    for text in [
        "static gone_t *a;",
        "gone_t (*a)(gone_t, int);",
        "typedef struct { gone_t a, *b; const gone_t c; } S;",
        "void f(gone_t *p, const gone_t q) { gone_t *a = (gone_t *)p; for (gone_t i = (gone_t)0;;); }",
    ] {
        assert_eq!(parse_valid_source(text).unit.items.len(), 1);
    }
}

#[test]
fn undeclared_identifier_is_an_expression_in_other_contexts() {
    assert!(matches!(parse_expression("(GONE) - 1"), ExpressionKind::Binary { .. }));
    assert!(matches!(
        parse_valid_source("void f() { if (GONE) a = 1; }").get_body_statements()[0].kind,
        StatementKind::If { .. }
    ));
    assert_eq!(parse_valid_source("int a[] = { GONE * 2 };").unit.items.len(), 1);
}

#[test]
fn syntax_error_reports_expected_and_actual_tokens() {
    for (body, message) in [
        ("a = 1 }", "2:7: expected `;`, found `}`"),
        ("a = ; }", "2:5: expected an expression, found `;`"),
        ("if (a { } }", "2:7: expected `,` or `)`, found `{`"),
        ("f(a; }", "2:4: expected `,` or `)`, found `;`"),
        ("if a; }", "2:4: expected `(`, found `a`"),
        ("else ; }", "2:1: expected a statement or `}`, found `else`"),
        ("int 1; }", "2:5: expected an identifier or `;`, found `1`"),
        ("int b = 1 int c; }", "2:11: expected `;`, found `int`"),
        ("a = \"x;\n}", "2:5: unterminated string literal"),
        ("a;", "2:2: expected a statement or `}` after `;`, at the end of the file"),
    ] {
        assert_eq!(parse_invalid_source(format!("void f(int a) {{\n{body}")), message);
    }
}

#[test]
fn syntax_error_reports_the_originating_macro() {
    assert_eq!(
        parse_invalid_source("#define N 4;\nvoid f() { int a[N]; }"),
        "2:18: expected `]`, found `;` in the expansion of `N`"
    );
    assert!(
        parse_invalid_source("INLINE void f(void) {}")
            .ends_with("`INLINE` is not declared, so a header or a `-D` that defines it may be missing")
    );
}

#[test]
fn token_deletions_and_swaps_produce_valid_error_spans() {
    let text = "#define F ( a , ... ) a ## __VA_OPT__ ( # a ) \n #define ASSERT( x ) ( x ) \n #if defined ( F ) && 1 \n \
        typedef struct __attribute__ ( ( aligned ( 4 ) ) ) S { int a : 1 ; } T ; \n #else \n #include <a.h> \n #endif \n \
        _Pragma ( \"pack(1)\" ) T * f ( a , b ) T a ; { for ( ; ; ) ASSERT ( 'a' ) ; asm ( \"\" : ) ; [ [ b ] ] ; }";
    let tokens: Vec<_> = text.split(' ').collect();
    for first in 0..tokens.len() {
        for second in first..tokens.len() {
            let mut swapped = tokens.clone();
            swapped.swap(first, second);
            for variant in [swapped, [&tokens[..first], &tokens[second..]].concat(), tokens[first..second].to_vec()] {
                let (mut sources, file) = create_sources(variant.join(" "));
                let arena = Bump::new();
                let result = fencepost_grammar::parse_translation_unit(
                    &arena,
                    &mut sources,
                    file,
                    &Options::default(),
                    &TestProject::default().headers,
                );
                let spans = match result {
                    Err(diagnostic) => vec![diagnostic.span],
                    Ok(unit) => unit
                        .items
                        .iter()
                        .filter_map(|item| {
                            if let Item::Malformed(malformed) = item { Some(malformed.error_span) } else { None }
                        })
                        .collect(),
                };
                assert!(
                    spans
                        .iter()
                        .all(|span| span.start <= span.end && span.end as usize <= sources.bytes(span.file).len())
                );
            }
        }
    }
}
