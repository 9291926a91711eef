//! Parses one conversion specification of `printf`, and formats a value for it as glibc does.

use crate::target::{Integer, Target};
use fencepost_grammar::ast::IntegerRank;
use fencepost_solver::domain::IntKind;

/// The maximum field width or precision.
const MAX_FIELD_WIDTH: i128 = 10_000;

#[derive(Default)]
pub struct Conversion {
    pub specifier: u8,
    pub precision: Option<usize>,
    width: usize,
    flags: Vec<u8>,
    modifier: Vec<u8>,
}

impl Conversion {
    /// Parses the specification after a `%`, and calls `next_argument` for each `*`. Returns `None` if `format` ends
    /// early or a number exceeds the limit.
    pub fn parse_specification(format: &mut &[u8], mut next_argument: impl FnMut() -> Option<i128>) -> Option<Self> {
        let mut parse_number = |format: &mut &[u8]| match format.split_first() {
            Some((b'*', rest)) => {
                *format = rest;
                next_argument().filter(|number| number.abs() <= MAX_FIELD_WIDTH)
            }
            _ => take_prefix(format, b"0123456789").iter().try_fold(0, |number, digit| {
                Some(number * 10 + i128::from(digit - b'0')).filter(|&total| total <= MAX_FIELD_WIDTH)
            }),
        };
        let mut flags = take_prefix(format, b"-+ #0").to_vec();
        let width = parse_number(format)?;
        flags.extend((width < 0).then_some(b'-'));
        let precision =
            if take_prefix(format, b".").is_empty() { None } else { usize::try_from(parse_number(format)?).ok() };
        let modifier = take_prefix(format, b"hljztL").to_vec();
        let letter = *format.split_off_first()?;
        Some(Self { specifier: letter, precision, width: width.unsigned_abs() as usize, flags, modifier })
    }

    pub fn has_no_modifier(&self) -> bool {
        self.modifier.is_empty()
    }

    /// Returns the type to which an integer conversion converts its argument.
    pub fn get_integer_kind(&self, target: Target) -> IntKind {
        let rank = match &self.modifier[..] {
            b"" => IntegerRank::Int,
            b"hh" => IntegerRank::Char,
            b"h" => IntegerRank::Short,
            b"l" => IntegerRank::Long,
            b"z" | b"t" => target.size_rank(),
            _ => IntegerRank::LongLong,
        };
        target.kind(Integer { rank, signed: matches!(self.specifier, b'd' | b'i') })
    }

    pub fn pad_text(&self, text: &[u8]) -> Vec<u8> {
        let padding = vec![b' '; self.width.saturating_sub(text.len())];
        if self.has_flag(b'-') { [text, &padding].concat() } else { [&padding, text].concat() }
    }

    pub fn format_integer(&self, value: i128) -> Vec<u8> {
        let magnitude = value.unsigned_abs();
        let digits = match self.specifier {
            _ if value == 0 && self.precision == Some(0) => String::new(),
            b'o' => format!("{magnitude:o}"),
            b'x' | b'X' | b'p' => format!("{magnitude:x}"),
            _ => magnitude.to_string(),
        };
        let digits = format!("{digits:0>0$}", self.precision.unwrap_or(0));
        let prefix = match self.specifier {
            b'd' | b'i' => self.get_sign(value < 0),
            b'o' if self.has_flag(b'#') && !digits.starts_with('0') => "0",
            b'x' | b'X' if self.has_flag(b'#') && value != 0 => "0x",
            b'p' => "0x",
            _ => "",
        };
        self.pad_number(prefix, &digits, self.precision.is_none())
    }

    pub fn format_float(&self, value: f64) -> Vec<u8> {
        let (magnitude, precision) = (value.abs(), self.precision.unwrap_or(6));
        let (mut digits, exponent) = match self.specifier.to_ascii_lowercase() {
            _ if !value.is_finite() => {
                return self.pad_number(
                    self.get_sign(value.is_sign_negative()),
                    if value.is_nan() { "nan" } else { "inf" },
                    false,
                );
            }
            b'f' => (format!("{magnitude:.precision$}"), None),
            b'e' => format_scientific(magnitude, precision),
            _ => self.format_general(magnitude, precision.max(1) - 1),
        };
        if self.has_flag(b'#') && !digits.contains('.') {
            digits.push('.');
        }
        digits.extend(exponent.map(|exponent| format!("e{exponent:+03}")));
        self.pad_number(self.get_sign(value.is_sign_negative()), &digits, true)
    }

    /// Returns the digits and exponent for `%g`, with `precision` digits after the first.
    fn format_general(&self, magnitude: f64, precision: usize) -> (String, Option<i32>) {
        let (mut digits, mut exponent) = format_scientific(magnitude, precision);
        if let Some(exponent) = exponent.take_if(|exponent| (-4..=precision as i32).contains(exponent)) {
            digits = format!("{magnitude:.*}", (precision as i32 - exponent) as usize);
        }
        if !self.has_flag(b'#') && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        (digits, exponent)
    }

    fn pad_number(&self, prefix: &str, digits: &str, allows_zero_padding: bool) -> Vec<u8> {
        let pads_with_zeros = allows_zero_padding && self.has_flag(b'0') && !self.has_flag(b'-');
        let text =
            format!("{prefix}{digits:0>0$}", if pads_with_zeros { self.width.saturating_sub(prefix.len()) } else { 0 });
        self.pad_text(if self.specifier.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }.as_bytes())
    }

    fn get_sign(&self, is_negative: bool) -> &'static str {
        match (is_negative, self.has_flag(b'+'), self.has_flag(b' ')) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    fn has_flag(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }
}

/// Removes and returns the longest prefix of `format` that consists of `allowed_bytes`.
fn take_prefix<'f>(format: &mut &'f [u8], allowed_bytes: &[u8]) -> &'f [u8] {
    let (prefix, rest) = format.split_at(format.iter().take_while(|byte| allowed_bytes.contains(byte)).count());
    *format = rest;
    prefix
}

fn format_scientific(magnitude: f64, precision: usize) -> (String, Option<i32>) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().ok())
}
