//! Applies [`SuiteEdits`] to a CSV file. Only the rows that change are rewritten, and new columns are added at the right.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{FunctionEdit, SuiteEdits, replace_slices};
use crate::format::csv::{Dialect, format_text, format_value};
use crate::format::read::cell::{parse_step_number, parse_text, parse_value};
use crate::format::read::columns::Column;
use crate::format::read::overflow;
use crate::format::read::table::{Row, Sheet, Table};
use crate::format::review::REVIEW_KEY;
use crate::report::{Step, Test, UNREVIEWED_NOTE};

/// Returns `text`, the content that `sheet` was parsed from, with `edits` applied.
pub fn apply_edits(text: &str, sheet: &Sheet, edits: &SuiteEdits) -> String {
    let records = read_records(text, sheet.delimiter);
    let dialect = Dialect { delimiter: sheet.delimiter, ..Dialect::default() };
    let (mut locator, mut replacements) = (StepLocator::default(), Vec::new());
    for table in &sheet.tables {
        let rows = std::iter::once(&table.header).chain(table.rows.iter().map(|(row, _)| row));
        let saved_records = Vec::from_iter(rows.map(|row| &records[&row.end_offset]));
        let mut grid = Vec::from_iter(saved_records.iter().map(|(_, cells)| cells.clone()));
        edit_table(table, edits, &mut locator, &mut grid);
        let changed_rows = saved_records.into_iter().zip(grid).filter(|((_, saved_cells), cells)| saved_cells != cells);
        replacements.extend(changed_rows.map(|((slice, _), cells)| (*slice, dialect.format_record(cells))));
    }
    replace_slices(text, replacements)
}

/// Returns the text and the untrimmed cells of each record of `text`, by the offset of its end.
fn read_records(text: &str, delimiter: u8) -> FxHashMap<usize, (&str, Vec<String>)> {
    let mut builder = csv::ReaderBuilder::new();
    let mut reader = builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    let (mut record, mut records, mut previous_end) = (csv::StringRecord::new(), FxHashMap::default(), 0);
    while reader.read_record(&mut record).unwrap_or(false) {
        let end = text[..reader.position().byte() as usize].trim_end_matches(['\r', '\n']).len();
        let slice = text[previous_end..end].trim_start_matches(['\r', '\n']);
        records.insert(end, (slice, record.iter().map(String::from).collect()));
        previous_end = end;
    }
    records
}

/// Applies `edits` to `grid`, which has the cells of the header and of each row of `table`.
fn edit_table(table: &Table, edits: &SuiteEdits, locator: &mut StepLocator, grid: &mut [Vec<String>]) {
    let saved_width = grid.iter().map(Vec::len).max().unwrap_or(0);
    let mut new_columns = IndexSet::new();
    for (key, layout) in &table.functions {
        let Some(edit) = edits.get(key) else { continue };
        let mut columns = layout.columns.clone();
        // A column that several functions share keeps its title, and the renamed values move to a new column.
        if table.functions.len() == 1 {
            rename_columns(&mut columns, &mut grid[0], edit);
        }
        let column_set = FxHashSet::from_iter(&columns);
        for &row_index in &layout.row_indices {
            let (test_index, step_index) = locator.locate_row(key, &table.rows[row_index].0, &columns);
            let (test, cells) = (&edit.tests[test_index], &mut grid[row_index + 1]);
            let overflow_cells = format_overflow_cells(&table.rows[row_index].0, &columns, &test.steps[step_index..]);
            let step = if overflow_cells.is_some() { &Step::default() } else { &test.steps[step_index] };
            let review_column = (step_index == 0 && test.extra.contains_key(REVIEW_KEY)).then(|| REVIEW_KEY.into());
            let required_columns = (step.inputs.keys().cloned().map(Column::Input))
                .chain(step.outputs.keys().cloned().map(Column::Output))
                .chain((1..=overflow_cells.as_ref().map_or(0, Vec::len)).map(Column::Overflow))
                .chain(review_column.map(Column::Extra));
            let required_columns = Vec::from_iter(required_columns.filter(|column| !column_set.contains(column)));
            let mut indexed_columns = Vec::from_iter(columns.iter().cloned().enumerate());
            for column in required_columns {
                indexed_columns.push((saved_width + new_columns.insert_full(column.clone()).0, column));
            }
            for (index, column) in indexed_columns {
                let cell = cells.get(index).map_or("", |cell| cell.trim());
                let new_cell = match column {
                    Column::Function => (edit.key != *key && !cell.is_empty()).then(|| format_text(&edit.key)),
                    Column::Overflow(number) => overflow_cells
                        .as_ref()
                        .map(|cells| cells.get(number.wrapping_sub(1)).cloned().unwrap_or_default()),
                    column => edit_cell(cell, &column, test, step_index),
                };
                if let Some(new_cell) = new_cell {
                    cells.resize(cells.len().max(index + 1), String::new());
                    cells[index] = new_cell;
                }
            }
        }
    }
    if !new_columns.is_empty() {
        grid.iter_mut().for_each(|cells| cells.resize(saved_width + new_columns.len(), String::new()));
        grid[0].splice(saved_width.., new_columns.iter().map(Column::format_title));
    }
}

/// Returns the number of further steps in the overflow cells of `row`, or `None` if those cells are empty.
fn count_overflow_steps(row: &Row, columns: &[Column]) -> Option<usize> {
    let cells = Vec::from_iter(columns.iter().zip(&row.cells).filter_map(|(column, cell)| match column {
        Column::Overflow(number) if !cell.is_empty() => Some((*number, parse_text(cell))),
        _ => None,
    }));
    (!cells.is_empty()).then(|| overflow::parse_cells(cells, &mut Step::default()).map_or(0, |steps| steps.len()))
}

/// If `row` has overflow cells, returns their new contents. `steps` starts with the step of `row`.
fn format_overflow_cells(row: &Row, columns: &[Column], steps: &[Step]) -> Option<Vec<String>> {
    let mut steps = steps[..=count_overflow_steps(row, columns)?].to_vec();
    let columns = FxHashSet::from_iter(columns);
    steps[0].inputs.retain(|name, _| !columns.contains(&Column::Input(name.clone())));
    steps[0].outputs.retain(|name, _| !columns.contains(&Column::Output(name.clone())));
    steps[0].extra.clear();
    Some(overflow::format_cells(&steps))
}

fn rename_columns(columns: &mut [Column], titles: &mut [String], edit: &FunctionEdit) {
    for (column, title) in columns.iter_mut().zip(titles) {
        if let Column::Input(name) | Column::Output(name) = column
            && let Some(new_name) = edit.new_names.get(name)
        {
            name.clone_from(new_name);
            *title = column.format_title();
        }
    }
}

/// Returns the new content of `cell`, which is in `column` of the row for the step at `step_index` of `test`, or `None` if the
/// cell doesn't change.
fn edit_cell(cell: &str, column: &Column, test: &Test, step_index: usize) -> Option<String> {
    let step = &test.steps[step_index];
    let value = match column {
        Column::Input(name) => step.inputs.get(name).map(String::as_str),
        Column::Output(name) => step.outputs.get(name).map(String::as_str),
        Column::Extra(title) if title == REVIEW_KEY && step_index == 0 => {
            test.extra.get(REVIEW_KEY).and_then(|checksum| checksum.as_str())
        }
        Column::Note if step_index == 0 && cell == UNREVIEWED_NOTE => test.note.as_ref().map(|_| cell),
        _ => return None,
    };
    let value = value.unwrap_or_default();
    (parse_value(cell).as_deref() != Ok(value)).then(|| format_value(value))
}

/// Assigns rows to tests and steps as the parser does. For each test key, it has the id and the step count of each test so far.
#[derive(Default)]
struct StepLocator(FxHashMap<String, Vec<(String, usize)>>);

impl StepLocator {
    /// Returns the indices of the test and of the step in `row`, which must be the next row of the function `key`.
    fn locate_row(&mut self, key: &str, row: &Row, columns: &[Column]) -> (usize, usize) {
        let find_cell = |expected: Column| {
            let cells = columns.iter().zip(&row.cells);
            cells.rev().find(|(column, cell)| **column == expected && !cell.is_empty()).map(|(_, cell)| cell.as_str())
        };
        let id = find_cell(Column::Id).map_or("", parse_text);
        let tests = self.0.entry(key.into()).or_default();
        if find_cell(Column::Step).is_none_or(|cell| parse_step_number(cell) == Ok(1)) {
            tests.push((id.into(), 0));
        }
        let test_index = tests.iter().rposition(|(test_id, _)| id.is_empty() || test_id == id);
        let test_index = test_index.expect("the parser has found the test of each step");
        let step_index = tests[test_index].1;
        tests[test_index].1 += 1 + count_overflow_steps(row, columns).unwrap_or(0);
        (test_index, step_index)
    }
}
