//! Parses numeric constants and decodes character constants and string literals. Errors are returned as messages
//! without a location.

use crate::ast::{Encoding, FloatingLiteral, FloatingRank, IntegerLiteral, IntegerRank};

pub enum Number {
    Integer(IntegerLiteral),
    Floating(FloatingLiteral),
}

pub fn parse_number(text: &str) -> Result<Number, String> {
    if text.contains('\'') {
        return parse_number(&text.replace('\'', ""));
    }
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let format_invalid_error = || format!("`{text}` is not a valid number");
    let digit_count = digits.bytes().take_while(|&digit| char::from(digit).is_digit(radix.max(10))).count();
    let (digits, suffix) = digits.split_at(digit_count);
    if suffix.starts_with(['.', 'e', 'E', 'p', 'P']) {
        return parse_floating_constant(text, radix == 16).map(Number::Floating).ok_or_else(format_invalid_error);
    }
    let length_suffix = suffix.strip_prefix(['u', 'U']).or(suffix.strip_suffix(['u', 'U']));
    let rank = match length_suffix.unwrap_or(suffix) {
        "" => IntegerRank::Int,
        "l" | "L" => IntegerRank::Long,
        "ll" | "LL" => IntegerRank::LongLong,
        _ => return Err(format_invalid_error()),
    };
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => format!("`{text}` does not fit in 64 bits"),
        _ => format_invalid_error(),
    })?;
    Ok(Number::Integer(IntegerLiteral { value, is_decimal: radix == 10, is_unsigned: length_suffix.is_some(), rank }))
}

fn parse_floating_constant(text: &str, is_hexadecimal: bool) -> Option<FloatingLiteral> {
    let (text, rank) = match (text.strip_suffix(['f', 'F']), text.strip_suffix(['l', 'L'])) {
        (Some(text), _) => (text, FloatingRank::Float),
        (_, Some(text)) => (text, FloatingRank::LongDouble),
        _ => (text, FloatingRank::Double),
    };
    if !is_hexadecimal {
        return Some(FloatingLiteral { binary64: text.parse().ok()?, binary32: text.parse().ok()?, rank });
    }
    let (digits, exponent) = text[2..].split_once(['p', 'P'])?;
    let (integer_part, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut significand = 0;
    for digit in integer_part.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if significand >> 60 == 0 {
            significand = significand << 4 | digit;
        } else {
            // Digits beyond 60 bits only set the sticky bit, which breaks rounding ties.
            significand |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    let binary64 = round_to_format(significand, exponent, 53, -1074);
    let binary32 = round_to_format(significand, exponent, 24, -149) as f32;
    (integer_part.len() + fraction.len() > 0).then_some(FloatingLiteral { binary64, binary32, rank })
}

/// Rounds `significand * 2^exponent` to nearest, ties to even, in a format with `precision` significand bits whose
/// smallest subnormal is `2^min_exponent`.
fn round_to_format(significand: u64, exponent: i64, precision: i64, min_exponent: i64) -> f64 {
    let width = i64::from(u64::BITS - significand.leading_zeros());
    let dropped_bits = (width - precision).max(min_exponent - exponent).clamp(0, 100);
    let (wide_significand, ulp) = (u128::from(significand), 1u128 << dropped_bits);
    let (quotient, twice_remainder) = (wide_significand / ulp, 2 * (wide_significand % ulp));
    let quotient = quotient + u128::from(twice_remainder > ulp || twice_remainder == ulp && quotient % 2 == 1);
    // Scales by two exact factors, because `2^scale` may be outside the normal range.
    let scale = (exponent + dropped_bits).clamp(-2000, 2000);
    let compute_power_of_two = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    quotient as f64 * compute_power_of_two(scale / 2) * compute_power_of_two(scale - scale / 2)
}

pub fn get_encoding(spelling: &[u8]) -> Encoding {
    match spelling {
        [b'L', ..] => Encoding::Wide,
        [b'U', ..] => Encoding::Utf32,
        [b'u', b'"' | b'\'', ..] => Encoding::Utf16,
        _ => Encoding::Narrow,
    }
}

/// Returns the part of `spelling` between the quotes.
pub fn strip_quotes(spelling: &[u8]) -> &[u8] {
    let quote_index = spelling.iter().position(|byte| matches!(byte, b'"' | b'\'')).unwrap_or_default();
    &spelling[quote_index + 1..spelling.len() - 1]
}

/// Decodes the string literal or character constant `spelling`, and appends its code units in `encoding` to `units`.
pub fn decode_literal(spelling: &[u8], encoding: Encoding, units: &mut Vec<u32>) -> Result<(), String> {
    let mut remaining = strip_quotes(spelling);
    loop {
        let (unescaped, escape) = remaining.split_at(memchr::memchr(b'\\', remaining).unwrap_or(remaining.len()));
        if encoding == Encoding::Narrow {
            units.extend(unescaped.iter().map(|&byte| u32::from(byte)));
        } else {
            let unescaped = std::str::from_utf8(unescaped)
                .map_err(|_| "this wide literal is not UTF-8; specify the file's encoding with `--encoding`")?;
            unescaped.chars().for_each(|character| encode_character(character, encoding, units));
        }
        let [_, escape_character, tail @ ..] = escape else { return Ok(()) };
        remaining = tail;
        let value = match escape_character {
            b'0'..=b'7' => {
                remaining = &escape[1..];
                take_digits(&mut remaining, 8, 3).0
            }
            b'x' => match take_digits(&mut remaining, 16, usize::MAX) {
                (_, 0) => return Err("`\\x` must be followed by hexadecimal digits".to_owned()),
                (value, _) => value,
            },
            b'u' | b'U' => {
                let expected_count = if *escape_character == b'u' { 4 } else { 8 };
                let (value, count) = take_digits(&mut remaining, 16, expected_count);
                let character = if count == expected_count { char::from_u32(value) } else { None };
                encode_character(
                    character.ok_or("this literal contains an invalid universal character name")?,
                    encoding,
                    units,
                );
                continue;
            }
            b'a' => 7,
            b'b' => 8,
            b't' => 9,
            b'n' => 10,
            b'v' => 11,
            b'f' => 12,
            b'r' => 13,
            b'e' | b'E' => 27,
            &other => other.into(),
        };
        // As in gcc, an out-of-range escape sequence is truncated to the width of a code unit.
        units.push(match encoding {
            Encoding::Narrow => value & 0xFF,
            Encoding::Utf16 => value & 0xFFFF,
            Encoding::Wide | Encoding::Utf32 => value,
        });
    }
}

/// Consumes up to `max_count` digits in `radix` from `text`. Returns the wrapped value and the digit count.
fn take_digits(text: &mut &[u8], radix: u32, max_count: usize) -> (u32, usize) {
    let digits = text.iter().take(max_count).map_while(|&digit| char::from(digit).to_digit(radix));
    let (value, count) = digits.fold((0u32, 0), |(value, count), digit| (value.wrapping_mul(radix) | digit, count + 1));
    *text = &text[count..];
    (value, count)
}

fn encode_character(character: char, encoding: Encoding, units: &mut Vec<u32>) {
    match encoding {
        Encoding::Narrow => units.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
        Encoding::Utf16 => units.extend(character.encode_utf16(&mut [0; 2]).iter().map(|&unit| u32::from(unit))),
        Encoding::Wide | Encoding::Utf32 => units.push(character.into()),
    }
}
