//! Parses the directives on the command line of Keil's `c51`, such as `DEFINE (A = 1, B)`.

/// Returns the directive that starts with the argument `text` as `-name=OPERAND`, or `None` if `text` is a path. A directive
/// may contain spaces: its further arguments move from the end of `pending` to `text`.
pub(super) fn parse_directive(text: &mut String, pending: &mut Vec<String>) -> Option<String> {
    let name = text.split('(').next().unwrap_or_default().trim().to_ascii_lowercase();
    if name.is_empty() || !name.chars().all(|character| character.is_ascii_alphanumeric()) {
        return None;
    }
    let is_continued = |text: &str, next: &str| {
        text.matches('(').count() > text.matches(')').count() || !text.contains('(') && next.starts_with('(')
    };
    while let Some(next) = pending.pop_if(|next| is_continued(text, next)) {
        *text = format!("{text} {next}");
    }
    Some(match text.split_once('(') {
        Some((_, rest)) => format!("-{name}={}", rest.strip_suffix(')').unwrap_or(rest).trim()),
        None => format!("-{name}"),
    })
}

/// Returns each definition in the operand of `DEFINE`, in the syntax of `-D`. Apostrophes may enclose a value.
pub(super) fn split_definitions(operand: &str) -> Vec<String> {
    let (mut depth, mut quote) = (0, None);
    let is_separator = |character: char| {
        match (character, quote) {
            ('"' | '\'', None) => quote = Some(character),
            (_, Some(_)) => quote = quote.filter(|&opening| opening != character),
            ('(', None) => depth += 1,
            (')', None) => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0 && quote.is_none()
    };
    let format_definition =
        |definition: &str| match definition.split_once('=').map(|(name, value)| (name, value.trim())) {
            Some((name, value)) => format!("{}={}", name.trim(), value.strip_circumfix('\'', '\'').unwrap_or(value)),
            None => definition.into(),
        };
    operand
        .split(is_separator)
        .map(str::trim)
        .filter(|definition| !definition.is_empty())
        .map(format_definition)
        .collect()
}
