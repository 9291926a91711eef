//! Tests of statement syntax trees and of typedef name scopes.

use crate::*;

#[track_caller]
fn parse_last_statement(body: &str) -> StatementKind<'static> {
    parse_valid_source(&format!("typedef int T; void f(int a) {{ {body} }}")).get_body_statements().last().unwrap().kind
}

#[track_caller]
fn ends_with_declaration(body: &str) -> bool {
    matches!(parse_last_statement(body), StatementKind::Declaration(_))
}

#[test]
fn dangling_else_binds_to_the_nearest_if() {
    let StatementKind::If { arms: [arm], otherwise: None } = parse_last_statement("if (a) while (a) if (a) ; else ;")
    else {
        panic!()
    };
    let StatementKind::While { body, .. } = arm.body.kind else { panic!() };
    assert!(matches!(body.kind, StatementKind::If { otherwise: Some(_), .. }));
}

#[test]
fn else_if_adds_an_arm() {
    assert!(matches!(
        parse_last_statement("if (a) ; else if (a) ; else ;"),
        StatementKind::If { arms: [_, _], otherwise: Some(_) }
    ));
    assert!(matches!(
        parse_last_statement("if (a) ; else { if (a) ; }"),
        StatementKind::If { arms: [_], otherwise: Some(_) }
    ));
}

#[test]
fn consecutive_labels_share_a_statement() {
    assert!(matches!(
        parse_last_statement("case 1 ... 3: default: T: goto T;"),
        StatementKind::Labeled { labels: [_, _, _], .. }
    ));
}

#[test]
fn label_may_precede_a_declaration_or_closing_brace() {
    assert!(ends_with_declaration("here: T *b;"));
    assert!(matches!(parse_last_statement("end:"), StatementKind::Labeled { .. }));
}

#[test]
fn typedef_name_is_visible_at_the_next_token() {
    assert!(ends_with_declaration("typedef int U; U * a;"));
}

#[test]
fn variable_shadows_a_typedef_name() {
    for declaration in
        ["int T;", "T T;", "T a, T;", "T *const T;", "int (T);", "enum { T };", "struct S T;", "typeof(a) T;"]
    {
        assert!(!ends_with_declaration(&format!("{declaration} T * a;")), "{declaration}");
    }
}

#[test]
fn shadowing_starts_before_the_initializer() {
    let StatementKind::Declaration(declaration) = parse_last_statement("int T = sizeof(T);") else { panic!() };
    let Some(Initializer::Expression(size)) = declaration.declarators[0].initializer else { panic!() };
    assert!(matches!(size.kind, ExpressionKind::SizeOfExpression(_)));
}

#[test]
fn shadowing_ends_at_scope_exit() {
    for scope in [
        "{ int T; }",
        "for (int T;;) T++;",
        "for (int T;;) if (T) {} else T++;",
        "void g(int T);",
        "a = ({ int T; 1; });",
    ] {
        assert!(ends_with_declaration(&format!("{scope} T * a;")), "{scope}");
    }
}

#[test]
fn members_and_tags_do_not_shadow_typedef_names() {
    assert!(ends_with_declaration("struct T { int T; T : 1; unsigned U; } b; T * a;"));
}

#[test]
fn parameter_shadows_a_typedef_name_only_in_the_function_body() {
    let shadowing_function = "typedef int T; int (*f(int T))(int a) { T * a; }";
    assert!(matches!(
        parse_valid_source(shadowing_function).get_body_statements()[0].kind,
        StatementKind::Expression(_)
    ));
    assert!(matches!(
        parse_valid_source(&format!("{shadowing_function} void g() {{ T * a; }}")).get_body_statements()[0].kind,
        StatementKind::Declaration(_)
    ));
}

#[test]
fn inline_assembly_preserves_operands() {
    let text = r#"__asm__ volatile goto("a" "b" : [o] "=r"(a) : "r"(1), "r"(2) : "memory" : done);"#;
    assert!(matches!(
        parse_last_statement(text),
        StatementKind::Assembly(Assembly { outputs: [_], inputs: [_, _], labels: [_] })
    ));
    for text in [r#"asm("nop");"#, r#"asm("" ::: "cc");"#, "__asm { MOV r0, #1 }"] {
        assert!(matches!(parse_last_statement(text), StatementKind::Assembly(Assembly { outputs: [], .. })), "{text}");
    }
}

#[test]
fn attribute_statement_parses_as_null_statement() {
    assert!(matches!(parse_last_statement("__attribute__((fallthrough)); [[fallthrough]];"), StatementKind::Empty));
}
