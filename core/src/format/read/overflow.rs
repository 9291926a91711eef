//! The overflow columns, which hold what would exceed a spreadsheet's limits. Their cells in one row are the parts of a
//! JSON array of steps. Its first step has further values for that row, and the others are the next steps of the test.

use crate::report::Step;

/// The maximum length of a cell in bytes. Excel's limit is 32,767 characters, including any prefix.
pub const MAX_CELL_LENGTH: usize = 32_000;
/// Starts each cell, so that a spreadsheet treats it as text.
const CELL_PREFIX: &str = "json:";

pub fn format_cells(steps: &[Step]) -> Vec<String> {
    let text = serde_json::to_string(steps).expect("a step has only string keys");
    let (mut cells, mut rest) = (Vec::new(), text.as_str());
    while !rest.is_empty() {
        let (part, next) = rest.split_at(rest.floor_char_boundary(MAX_CELL_LENGTH));
        // The reader trims each cell. In compact JSON, white space occurs only in strings, where it can be escaped.
        cells.push(match part.char_indices().next_back() {
            Some((offset, last)) if last.is_whitespace() => {
                format!("{CELL_PREFIX}{}\\u{:04x}", &part[..offset], u32::from(last))
            }
            _ => format!("{CELL_PREFIX}{part}"),
        });
        rest = next;
    }
    cells
}

/// Adds the values in `cells`, each with its column's number, to `step`. Returns the steps that follow it.
pub fn parse_cells(mut cells: Vec<(usize, &str)>, step: &mut Step) -> Result<Vec<Step>, String> {
    if cells.is_empty() {
        return Ok(Vec::new());
    }
    cells.sort_unstable();
    let parts: Option<String> = cells.iter().map(|(_, cell)| cell.strip_prefix(CELL_PREFIX)).collect();
    let text = parts.ok_or(format!("an overflow cell doesn't start with `{CELL_PREFIX}`"))?;
    let steps: Vec<Step> = serde_json::from_str(&text)
        .map_err(|error| format!("the overflow cells are not an array of steps: {error}"))?;
    let mut steps = steps.into_iter();
    let first_step = steps.next().unwrap_or_default();
    for (values, further_values) in [(&mut step.inputs, first_step.inputs), (&mut step.outputs, first_step.outputs)] {
        for (name, value) in further_values {
            if values.contains_key(&name) {
                return Err(format!("`{name}` has both a cell of its own and a value in the overflow cells"));
            }
            values.insert(name, value);
        }
    }
    Ok(steps.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_that_are_trimmed_and_reordered_restore_the_steps() {
        let create_step = |value: String| Step { outputs: [("#order".into(), value)].into(), ..Step::default() };
        let steps = [create_step(" ".repeat(2 * MAX_CELL_LENGTH)), create_step("é".repeat(MAX_CELL_LENGTH))];
        let cells = format_cells(&steps);
        assert!(cells.iter().all(|cell| cell.len() <= 32_767));
        let numbered_cells = Vec::from_iter(cells.iter().map(|cell| cell.trim()).enumerate().rev());
        let mut first_step = Step::default();
        assert_eq!(parse_cells(numbered_cells.clone(), &mut first_step).unwrap(), steps[1..]);
        assert_eq!(first_step, steps[0]);
        assert!(parse_cells(numbered_cells[1..].to_vec(), &mut Step::default()).is_err());
    }
}
