//! Parses cells that were copied from a spreadsheet. Titles and values are read as in a CSV file, but every row keeps
//! its position, even if it is blank.

use serde::Serialize;

use super::cell::{check_digit_grouping, parse_value};
use super::columns::{Column, Content, Namespace, Symbols};
use super::table::{Row, find_header, normalize_line_ends, parse_sheet, read_rows};
use super::{TestFile, TestsByFunction};
use crate::ir::{FunctionId, Program};
use crate::report::Message;

/// The file name in the locations of errors.
const CLIPBOARD_NAME: &str = "the pasted text";

/// The result of [`read_pasted_table`].
#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum PastedTable {
    /// A rectangle of values, in which a blank cell is empty. `columns` is empty if the text has no header row.
    Cells { columns: Vec<PastedColumn>, rows: Vec<Vec<String>> },
    /// A table with columns besides inputs and outputs, such as `step` or `note`, which describes whole tests.
    Tests { tests: TestsByFunction },
}

#[derive(Debug, PartialEq, Serialize)]
pub struct PastedColumn {
    pub name: String,
    /// The field of a [`Step`](crate::report::Step) that holds the column's values: `inputs` or `outputs`.
    pub direction: &'static str,
}

/// Parses `text` for the function `id`. Without a header row, a comma never separates cells, since it may be part of
/// a number.
pub fn read_pasted_table(text: &str, program: &Program, id: FunctionId) -> Result<PastedTable, Message> {
    let text = normalize_line_ends(text);
    let input = TestFile::new(CLIPBOARD_NAME, &text);
    let symbols = Symbols::new(program);
    let is_title = |cell: &String| symbols.classify_cell(cell) != Content::Values;
    let table =
        find_header(input.text, &symbols).filter(|(_, rows)| rows.len() > 1 && rows[0].cells.iter().all(is_title));
    let Some((delimiter, rows)) = table else {
        let has_semicolon = input.text.replace("';'", "").contains(';');
        let delimiter = if has_semicolon && !input.text.contains('\t') { b';' } else { b'\t' };
        return Ok(PastedTable::Cells { columns: Vec::new(), rows: read_cells(input, delimiter, 0)? });
    };
    let header = &rows[0];
    let namespace = Namespace { symbols: &symbols, function: Some(program.function(id)) };
    let columns = namespace.classify_columns(&header.cells, &vec![Content::Values; header.cells.len()]);
    let convert_column = |column| match column {
        Column::Input(name) => Some(PastedColumn { name, direction: "inputs" }),
        Column::Output(name) => Some(PastedColumn { name, direction: "outputs" }),
        _ => None,
    };
    match columns.ok().and_then(|columns| columns.into_iter().map(convert_column).collect::<Option<Vec<_>>>()) {
        Some(columns) => {
            let delimiter = if columns.len() == 1 { b'\t' } else { delimiter };
            Ok(PastedTable::Cells { columns, rows: read_cells(input, delimiter, header.line)? })
        }
        None => Ok(PastedTable::Tests { tests: parse_sheet(input, program, &[id])?.tests }),
    }
}

/// Returns the values in each line of `input` after the first `skipped_line_count`, padded to one length.
fn read_cells(input: TestFile, delimiter: u8, skipped_line_count: usize) -> Result<Vec<Vec<String>>, Message> {
    let rows: Vec<Row> =
        read_rows(input.text, delimiter).into_iter().filter(|row| row.line > skipped_line_count).collect();
    let column_count = rows.iter().map(|row| row.cells.len()).max().unwrap_or(1);
    let mut values = vec![vec![String::new(); column_count]; input.text.lines().count() - skipped_line_count];
    for row in &rows {
        for (value, cell) in values[row.line - skipped_line_count - 1].iter_mut().zip(&row.cells) {
            let grouping = if delimiter == b';' { check_digit_grouping(cell) } else { Ok(()) };
            *value = grouping.and_then(|()| parse_value(cell)).map_err(|text| row.locate_error(input, &text))?;
        }
    }
    Ok(values)
}
