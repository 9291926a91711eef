//! Tests of specifiers, declarators and attributes.

use crate::*;

fn format_declarator(declarator: &Declarator) -> String {
    let derivations = declarator.derivations.iter().map(|derivation| match derivation {
        Derivation::Pointer(qualifiers) => if qualifiers.is_const { "const pointer" } else { "pointer" }.to_owned(),
        Derivation::Array { .. } => "array".to_owned(),
        Derivation::Function { parameters, is_variadic } => {
            let parameters: Vec<_> =
                parameters.iter().map(|parameter| format_declarator(&parameter.declarator)).collect();
            format!("function({}{})", parameters.join(", "), if *is_variadic { ", ..." } else { "" })
        }
        Derivation::OldStyleFunction(names) => format!("old({})", names.len()),
    });
    let name = declarator.name.map_or("_", |name| name.text).to_owned();
    std::iter::once(name).chain(derivations).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn parse_declarator(text: &str) -> String {
    format_declarator(
        &parse_valid_source(&format!("typedef int T; {text}")).get_last_declaration().declarators[0].declarator,
    )
}

#[track_caller]
fn parse_base_type(text: &str) -> String {
    format!("{:?}", parse_valid_source(&format!("{text} a;")).get_last_declaration().specifiers.base)
}

#[test]
fn derivations_are_ordered_from_the_identifier_outwards() {
    assert_eq!(parse_declarator("int *const *a[3];"), "a array pointer const pointer");
    assert_eq!(parse_declarator("int (*(*a)(void))[3];"), "a pointer function() pointer array");
}

#[test]
fn empty_parameter_list_is_not_a_prototype() {
    assert_eq!(parse_declarator("int f();"), "f old(0)");
    assert_eq!(parse_declarator("int f(void *, ...);"), "f function(_ pointer, ...)");
}

#[test]
fn parenthesized_typedef_name_in_parameter_is_a_type() {
    assert_eq!(parse_declarator("int f(int (T), int (a), T T);"), "f function(_ function(_), a, T)");
    assert_eq!(parse_declarator("int (*f(int (T)))(T);"), "f function(_ function(_)) pointer function(_)");
}

#[test]
fn array_parameter_accepts_static_and_unspecified_length() {
    assert_eq!(parse_declarator("int f(int a[static const 2], int [*]);"), "f function(a array, _ array)");
}

#[test]
fn typedef_may_be_redeclared() {
    assert_eq!(parse_declarator("typedef int T;"), "T");
    assert_eq!(parse_declarator("typedef T (T);"), "T");
}

#[test]
fn type_specifiers_combine_in_any_order() {
    assert_eq!(parse_base_type("long const unsigned static long"), "Integer(LongLong, Some(Unsigned))");
    assert_eq!(parse_base_type("char"), "Integer(Char, None)");
    assert_eq!(parse_base_type("long double"), "Floating(LongDouble)");
    assert_eq!(parse_base_type("_Complex long double"), "Complex(LongDouble)");
}

#[test]
fn conflicting_specifiers_are_an_error() {
    assert_eq!(parse_invalid_source("unsigned float a;"), "1:10: `float` can't be combined with the type before it");
    assert_eq!(parse_invalid_source("static extern int a;"), "1:8: a declaration can have only one storage class");
    assert!(parse_invalid_source("struct S { int a; }\nint b;").ends_with("is a `;` missing before it?"));
}

#[test]
fn missing_type_specifier_defaults_to_int() {
    assert_eq!([parse_base_type("static"), parse_base_type("")], ["Integer(Int, None)"; 2]);
    assert_eq!(format_declarator(&parse_valid_source("main() {}").get_last_function().declarator), "main old(0)");
}

#[test]
fn atomic_is_a_specifier_only_before_a_parenthesis() {
    for text in ["_Atomic int a;", "_Atomic(int) a;"] {
        assert!(parse_valid_source(text).get_last_declaration().specifiers.qualifiers.is_atomic);
    }
    assert!(parse_base_type("_Atomic(int)").starts_with("TypeOf("));
}

#[test]
fn old_style_definition_is_one_item() {
    let parsed = parse_valid_source("typedef int T; int g(a); int f(a, b, c) register a; T *b, c; { return a; }");
    assert_eq!((parsed.unit.items.len(), parsed.get_last_function().old_style.len()), (3, 2));
}

#[test]
fn record_body_is_not_parsed_as_function_body() {
    assert_eq!(parse_declarator("struct __attribute__((packed)) { int b; } a = {0};"), "a");
    assert_eq!(parse_valid_source("struct S { int a; } f(struct T { int b; } c) {}").unit.items.len(), 1);
}

#[test]
fn initializer_accepts_nested_and_range_designators() {
    let parsed = parse_valid_source("int a[] = { [1 ... 2].b = 1, old: 2, {}, };");
    let Some(Initializer::List(list)) = parsed.get_last_declaration().declarators[0].initializer else { panic!() };
    let counts: Vec<_> = list.elements.iter().map(|element| element.designators.len()).collect();
    assert_eq!(counts, [2, 1, 0]);
}

/// Parses the declaration `text`, and returns the attribute counts of the record, its last field, the specifiers and
/// the last declarator.
#[track_caller]
fn count_attributes(text: &str) -> [usize; 4] {
    let declaration =
        parse_valid_source(&format!("#define A __attribute__((unused, __packed__))\n{text}")).get_last_declaration();
    let BaseType::Record(record) = declaration.specifiers.base else { panic!() };
    let Some([.., Member::Fields { fields: [.., field], .. }]) = record.members else { panic!() };
    let declarator = declaration.declarators.last().unwrap().declarator;
    [record.attributes, field.declarator.attributes, declaration.specifiers.attributes, declarator.attributes]
        .map(<[_]>::len)
}

#[test]
fn attribute_attaches_to_the_adjacent_node() {
    assert_eq!(count_attributes("struct A { int a; } A A b;"), [3, 0, 0, 0]);
    assert_eq!(count_attributes("struct { int z, a A; } b;"), [0, 1, 0, 0]);
    assert_eq!(count_attributes("struct { int a : 2 A; } b;"), [0, 1, 0, 0]);
    assert_eq!(count_attributes("A struct { int a; } const A b;"), [0, 0, 2, 0]);
    assert_eq!(count_attributes("typedef struct { int a; } b A;"), [0, 0, 0, 1]);
    assert_eq!(count_attributes("struct { int a; } b A, c;"), [0, 0, 0, 0]);
    assert_eq!(count_attributes("typedef __packed struct { int a; } b;"), [1, 0, 0, 0]);
}

#[test]
fn semantic_attributes_are_preserved() {
    let parsed = parse_valid_source(
        "_Alignas(long) _Noreturn int __attribute__((aligned(2 * 4), mode(__QI__), vector_size(8))) a;",
    );
    let [Attribute::Aligned(Some(of_type)), Attribute::NoReturn, Attribute::Aligned(Some(value)), rest @ ..] =
        parsed.get_last_declaration().specifiers.attributes
    else {
        panic!()
    };
    assert!(matches!(of_type.kind, ExpressionKind::AlignOfType(_)));
    assert_eq!(parsed.get_text(value.span), "2 * 4");
    assert!(matches!(rest, [Attribute::Mode("QI"), Attribute::Unsupported(Name { text: "vector_size", .. })]));
}

#[test]
fn vendor_keywords_are_accepted() {
    assert_eq!(parse_declarator("__asm(\".text\"); extern int a __asm__(\"_a\");"), "a");
    assert_eq!(parse_declarator("extern cregister volatile unsigned far *a;"), "a pointer");
    assert_eq!(
        format_declarator(
            &parse_valid_source("interrupt void __swi(1) f(void) __irq {}").get_last_function().declarator
        ),
        "f function()"
    );
    assert!(
        parse_valid_source("__no_init volatile char a @ 0x40;").get_last_declaration().declarators[0].address.is_some()
    );
}

#[test]
fn contextual_vendor_keywords_are_valid_identifiers() {
    assert_eq!(parse_declarator("long __align;"), "__align");
    assert_eq!(parse_declarator("int far, near = far * 2;"), "far");
}
