//! Parses the text of one CSV cell, as a spreadsheet saves it.

/// The smallest exponent at which spreadsheets display an integer rounded, in scientific notation.
const MIN_ROUNDED_EXPONENT: u32 = 11;

/// Returns `cell` without the leading apostrophe that marks it as text.
pub fn parse_text(cell: &str) -> &str {
    cell.strip_prefix('\'').unwrap_or(cell)
}

pub fn split_requirements(text: &str) -> impl Iterator<Item = &str> {
    text.split([';', ',', '\n']).map(str::trim).filter(|id| !id.is_empty())
}

pub fn parse_step_number(cell: &str) -> Result<usize, String> {
    let number = parse_value(cell)?.parse().ok().filter(|number: &f64| *number >= 1.0 && number.fract() == 0.0);
    number
        .map(|number| number as usize)
        .ok_or(format!("`{cell}` is not a step number; the steps of a test are numbered from 1"))
}

pub fn parse_strict(cell: &str) -> Result<bool, String> {
    match parse_text(cell).to_lowercase().as_str() {
        "yes" | "y" | "x" | "true" | "1" => Ok(true),
        "no" | "n" | "false" | "0" => Ok(false),
        _ => Err(format!("`strict` is `{cell}`, but must be `yes` or `no`")),
    }
}

/// Rejects a `cell` such as `1.000`, which denotes 1000 in the locales whose CSV delimiter is a semicolon.
pub fn check_digit_grouping(cell: &str) -> Result<(), String> {
    let is_group = |(integer_part, fraction): (&str, &str)| {
        matches!(integer_part.parse::<i16>().map(i16::unsigned_abs), Ok(1..1000))
            && fraction.len() == 3
            && fraction.parse::<u16>().is_ok()
    };
    if cell.split_once('.').is_some_and(is_group) {
        return Err(format!(
            "the point in `{cell}` may be a thousands separator or a decimal point; remove it, or append a 0"
        ));
    }
    Ok(())
}

/// Returns the value in `cell` with a spreadsheet's formatting reversed. Fails if that value is ambiguous.
pub fn parse_value(cell: &str) -> Result<String, String> {
    let is_character = cell.len() > 2 && cell.starts_with('\'') && cell.ends_with('\'') && !cell.starts_with("''");
    if is_character {
        return Ok(cell.into());
    }
    if let Some(escaped_text) = cell.strip_prefix('\'') {
        return Ok(escaped_text.into());
    }
    if cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false") {
        return Ok(cell.to_lowercase());
    }
    let number = cell.replace('\u{2212}', "-");
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let magnitude = number.trim_start_matches(['-', '+']);
    if magnitude
        .split_once("E+")
        .is_some_and(|(_, exponent)| exponent.parse().is_ok_and(|power: u32| power >= MIN_ROUNDED_EXPONENT))
    {
        return Err(format!("a spreadsheet has rounded `{cell}`; type all of its digits after an apostrophe"));
    }
    match magnitude.split_once(',') {
        Some((integer_part, fraction))
            if is_digits(integer_part) && is_digits(fraction) && (fraction.len() != 3 || integer_part == "0") =>
        {
            Ok(number.replace(',', "."))
        }
        Some((integer_part, _)) if is_digits(integer_part) => Err(format!(
            "the comma in `{cell}` may be a thousands separator or a decimal separator; write the number without it"
        )),
        _ => Ok(number),
    }
}
