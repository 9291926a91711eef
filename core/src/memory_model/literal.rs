//! Formats and parses the values of scalar fields as C literals.

use super::{MemoryModel, ScalarField, ScalarKind};
use crate::ir::print;

impl MemoryModel<'_> {
    /// Formats `value` of `field` as reports show it.
    pub fn format_value(field: ScalarField, value: i128) -> String {
        match field.scalar {
            ScalarKind::Float(kind) => {
                print::format_float(kind, value.clamp(-1 - kind.get_nan_ordinal(), kind.get_nan_ordinal()))
            }
            _ => value.to_string(),
        }
    }

    /// Parses the user-supplied `text` as a value of `field`. For a pointer, the result 1 means null.
    pub fn parse_value(&self, field: ScalarField, text: &str) -> Result<i128, String> {
        let text = match self.program.macro_values.get(text.trim()) {
            Some(value) => value.as_deref().ok_or_else(|| format!("the macro `{}` has several values", text.trim()))?,
            None => text.trim(),
        };
        let lowercase = text.to_ascii_lowercase();
        let value = match field.scalar {
            ScalarKind::Pointer => {
                return ["null", "0"]
                    .contains(&lowercase.as_str())
                    .then_some(1)
                    .ok_or("only NULL is a value here".into());
            }
            ScalarKind::Float(kind) => {
                let digits = if lowercase.ends_with("inf") { &lowercase } else { lowercase.trim_end_matches('f') };
                let parsed = match kind {
                    fencepost_solver::domain::FloatKind::Single => digits.parse::<f32>().map(f64::from),
                    fencepost_solver::domain::FloatKind::Double => digits.parse::<f64>(),
                };
                let value = parsed.ok().or_else(|| self.parse_integer(text, &lowercase).map(|integer| integer as f64));
                return value
                    .map(|value| kind.encode_ordinal(value))
                    .ok_or_else(|| format!("`{text}` is not a number"));
            }
            _ => self
                .parse_integer(text, &lowercase)
                .ok_or_else(|| format!("`{text}` is not an integer or the name of one"))?,
        };
        let values = self.get_field_domain(field);
        let is_in_range = (values.low..=values.high).contains(&value);
        is_in_range
            .then_some(value)
            .ok_or_else(|| format!("{text} is outside its range, {} to {}", values.low, values.high))
    }

    pub(super) fn parse_integer(&self, text: &str, lowercase: &str) -> Option<i128> {
        let (is_negative, digits) =
            lowercase.strip_prefix('-').map_or((false, lowercase.trim_start_matches('+')), |rest| (true, rest));
        let digits = digits.trim_end_matches(['u', 'l']);
        let integer_digits = digits
            .split_once('.')
            .filter(|(_, zeros)| zeros.bytes().all(|digit| digit == b'0'))
            .map_or(digits, |(integer_digits, _)| integer_digits);
        let magnitude = match (integer_digits.strip_prefix("0x"), integer_digits.strip_prefix("0b"), text.as_bytes()) {
            (_, _, &[b'\'', character, b'\'']) => Some(character.into()),
            (Some(hexadecimal), ..) => u64::from_str_radix(hexadecimal, 16).ok(),
            (_, Some(binary), _) => u64::from_str_radix(binary, 2).ok(),
            _ => ["false", "true"]
                .iter()
                .position(|word| *word == lowercase)
                .map(|value_index| value_index as u64)
                .or_else(|| integer_digits.parse().ok()),
        };
        let number = magnitude.map(|magnitude| if is_negative { -i128::from(magnitude) } else { magnitude.into() });
        number.or_else(|| {
            let mut enumerators = self.program.types.enums.iter().flat_map(|enumeration| &enumeration.enumerators);
            enumerators.find(|(name, _)| name == text).map(|(_, value)| *value)
        })
    }
}
