//! Tests of expression syntax trees.

use crate::*;

/// Parses the expression `text`, and returns its source text with each operator node enclosed in `<` and `>`.
fn format_expression_tree(text: &str) -> String {
    fn format_node(parsed: &ParsedSource, node: &Expression) -> String {
        let operands = match node.kind {
            ExpressionKind::Binary { left, right, .. } => vec![left, right],
            ExpressionKind::Assign { target, value, .. } => vec![target, value],
            ExpressionKind::Logical { operands, .. } | ExpressionKind::Comma(operands) => operands.to_vec(),
            ExpressionKind::Conditional { condition, then, otherwise } => {
                [Some(condition), then, Some(otherwise)].into_iter().flatten().collect()
            }
            ExpressionKind::Unary(_, operand)
            | ExpressionKind::Cast(_, operand)
            | ExpressionKind::SizeOfExpression(operand)
            | ExpressionKind::Parenthesized(operand) => vec![operand],
            _ => return parsed.get_text(node.span),
        };
        let (mut text, mut remaining_span) = (String::new(), node.span);
        for operand in operands {
            text +=
                &(parsed.get_text(Span { end: operand.span.start, ..remaining_span }) + &format_node(parsed, operand));
            remaining_span.start = operand.span.end;
        }
        format!("<{text}{}>", parsed.get_text(remaining_span))
    }
    let parsed = parse_valid_source(&format!("typedef int T; int a, value = 0; int b = {text};"));
    format_node(&parsed, parsed.get_initializer())
}

#[test]
fn binary_operators_follow_c_precedence() {
    assert_eq!(format_expression_tree("a||b&&c|d^e&f==g>=h<<i+j*k"), "<a||<b&&<c|<d^<e&<f==<g>=<h<<<i+<j*k>>>>>>>>>>");
}

#[test]
fn binary_operators_associate_left_and_assignments_right() {
    assert_eq!(format_expression_tree("a-b-c"), "<<a-b>-c>");
    assert_eq!(format_expression_tree("a=b+=c?d:e?:f"), "<a=<b+=<c?d:<e?:f>>>>");
}

#[test]
fn operator_chains_are_flattened_and_parentheses_preserved() {
    assert_eq!(format_expression_tree("a&&b&&(c&&d,e,f)"), "<a&&b&&<(<<c&&d>,e,f>)>>");
}

#[test]
fn postfix_binds_tighter_than_prefix() {
    assert_eq!(format_expression_tree("-*a++"), "<-<*<a++>>>");
}

#[test]
fn parenthesized_name_is_a_cast_only_if_it_is_a_type() {
    assert_eq!(format_expression_tree("(T)-b"), "<(T)<-b>>");
    assert_eq!(format_expression_tree("(a)-b"), "<<(a)>-b>");
    assert_eq!(format_expression_tree("a*(T)*b"), "<a*<(T)<*b>>>");
}

#[test]
fn sizeof_type_is_not_parsed_as_cast() {
    assert_eq!(format_expression_tree("sizeof(T)-1"), "<sizeof(T)-1>");
    assert!(matches!(parse_expression("sizeof(T)-1"), ExpressionKind::Binary { .. }));
    assert!(matches!(parse_expression("sizeof(T){1}"), ExpressionKind::SizeOfExpression(_)));
}

#[test]
fn compound_literal_accepts_postfix_operators() {
    assert!(matches!(parse_expression("(T[]){1, 2}[0]"), ExpressionKind::Index { .. }));
}

#[test]
fn member_name_may_equal_a_typedef_name() {
    assert!(matches!(parse_expression("a.T->T"), ExpressionKind::Member { is_arrow: true, .. }));
}

#[test]
fn built_in_operators_accept_type_operands() {
    assert!(matches!(parse_expression("__builtin_va_arg(list, T *)"), ExpressionKind::VaArg(..)));
    assert!(matches!(parse_expression("__builtin_offsetof(struct S, a[1].T)"), ExpressionKind::OffsetOf(_, [_, _, _])));
    assert!(matches!(parse_expression("__builtin_types_compatible_p(T, T)"), ExpressionKind::TypesCompatible(..)));
    assert!(matches!(
        parse_expression("_Generic(1, T: 2, default: 3)"),
        ExpressionKind::Generic { associations: [_, _], .. }
    ));
}

#[test]
fn offsetof_member_name_may_equal_a_typedef_name() {
    assert!(matches!(parse_expression("__builtin_offsetof(struct S, T)"), ExpressionKind::OffsetOf(_, [_])));
}

#[test]
fn statement_expression_and_label_address_are_parsed() {
    assert!(matches!(parse_expression("__extension__ ({ T a = 1; a; })"), ExpressionKind::Statement(_)));
    assert!(matches!(parse_expression("&&label"), ExpressionKind::LabelAddress(_)));
}
