//! Tests of line endings, line splices, comments, encodings and literals.

use crate::*;

#[test]
fn line_and_column_are_independent_of_line_ending() {
    for line_ending in ["\n", "\r\n", "\r"] {
        let text = ["\u{FEFF}#define A \\", "  1 // note", "int x = A", "  y;"].join(line_ending);
        assert_eq!(parse_invalid_source(text), "4:3: expected `;`, found `y`");
    }
}

#[test]
fn byte_order_mark_does_not_count_as_a_column() {
    assert_eq!(preprocess_source("\u{FEFF}#bad"), "1:1: `bad` is not a preprocessor directive");
}

#[test]
fn line_splice_is_removed_inside_any_token() {
    assert_eq!(
        preprocess_source("in\\\nt +\\\r\n= 1\\ \n2 \"a\\\nb\" /\\\n* c *\\\n/ .\\\n.."),
        "int += 12 \"ab\" ..."
    );
}

#[test]
fn line_splice_continues_a_line_comment() {
    assert_eq!(preprocess_source("a // b \\\n c\nd"), "a d");
}

#[test]
fn shift_jis_trail_byte_at_end_of_line_comment_is_rejected() {
    assert!(preprocess_source(b"a // \x95\\\nb").starts_with("1:7: this `//` comment ends in a non-ASCII byte"));
}

#[test]
fn comment_accepts_non_utf8_bytes() {
    assert_eq!(preprocess_source(b"a /* \xE9 ' */ b // \xFC\nc\x1A"), "a b c");
}

#[test]
fn block_comment_delimiters_cannot_overlap() {
    assert_eq!(preprocess_source("a /*/ b */ c"), "a c");
    assert_eq!(preprocess_source("a\n /*/"), "2:2: unterminated comment; add `*/`");
}

#[test]
fn digraph_lexes_as_punctuator_and_preserves_spelling() {
    assert_eq!(preprocess_source("%:define S(x) %:x\nS(<:)"), "\"<:\"");
    assert_eq!(
        parse_valid_source("int a<:1:> = <%0%>;").get_last_declaration().declarators[0].declarator.derivations.len(),
        1
    );
}

#[test]
fn preprocessing_number_includes_exponent_sign() {
    assert_eq!(preprocess_source("1e+2 0xE+1 1+2 a+++b"), "1e+2 0xE+1 1 + 2 a ++ + b");
}

#[test]
fn universal_character_name_is_decoded_in_identifier() {
    assert_eq!(preprocess_source("#define café 1\ncaf\\u00E9"), "1");
}

#[test]
fn no_break_space_error_reports_code_point() {
    assert_eq!(
        parse_invalid_source("int x =\u{A0}1;"),
        "1:8: the character U+00A0 is not valid in a C token; replace it with ASCII"
    );
}

#[test]
fn binary_file_is_rejected() {
    assert!(preprocess_source(b"\x7FELF\0").starts_with("1:5: this file contains a zero byte"));
}

#[test]
fn empty_file_parses_to_empty_translation_unit() {
    assert!(parse_valid_source("").unit.items.is_empty());
}

#[test]
fn integer_constant_records_radix_and_suffix() {
    for (text, value, is_decimal, is_unsigned, rank) in [
        ("10", 10, true, false, IntegerRank::Int),
        ("010u", 8, false, true, IntegerRank::Int),
        ("0x1ELU", 30, false, true, IntegerRank::Long),
        ("0b11ull", 3, false, true, IntegerRank::LongLong),
    ] {
        let ExpressionKind::Integer(literal) = parse_expression(text) else { panic!("{text}") };
        assert_eq!(literal, IntegerLiteral { value, is_decimal, is_unsigned, rank });
    }
}

#[test]
fn malformed_number_is_an_error() {
    for text in ["08", "0x", "1lL", "1uu", "1e", "0x1.8", "1.0.0", "0b2", "1f"] {
        assert_eq!(parse_invalid_source(format!("int x = {text};")), format!("1:9: `{text}` is not a valid number"));
    }
    assert_eq!(
        parse_invalid_source("int x = 18446744073709551616;"),
        "1:9: `18446744073709551616` does not fit in 64 bits"
    );
}

#[test]
fn floating_constant_avoids_double_rounding() {
    for (text, binary64, binary32) in [
        ("09.5e1", 95.0, 95.0),
        ("0x1.8p1f", 3.0, 3.0),
        ("0x1.fffffffffffffp1023", f64::MAX, f32::INFINITY),
        ("0x1p-1074", f64::from_bits(1), 0.0),
        ("0x1.8p-149", 1.5 * f64::from(f32::from_bits(1)), f32::from_bits(2)),
        ("0x1.00000100000000000001p0", 1.0 + f64::from(f32::EPSILON) / 2.0, 1.0 + f32::EPSILON),
    ] {
        let ExpressionKind::Floating(literal) = parse_expression(text) else { panic!("{text}") };
        assert_eq!((literal.binary64, literal.binary32), (binary64, binary32), "{text}");
    }
}

#[test]
fn escape_sequences_are_decoded_before_concatenation() {
    for (text, encoding, units) in [
        (r#""\x1" "2\1010\n""#, Encoding::Narrow, &[1, 50, 65, 48, 10][..]),
        (r#"u8"\u00E9""#, Encoding::Narrow, &[0xC3, 0xA9]),
        (r#""é" L"\x100""#, Encoding::Wide, &[0xE9, 0x100]),
        (r#"u"\U0001F600""#, Encoding::Utf16, &[0xD83D, 0xDE00]),
    ] {
        let (ExpressionKind::String(literal) | ExpressionKind::Utf8String(literal)) = parse_expression(text) else {
            panic!("{text}")
        };
        assert_eq!(literal, StringLiteral { encoding, units });
    }
}
