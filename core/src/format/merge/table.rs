//! Merges tests into a CSV file by inserting text: new rows after a function's last row, new columns at the right of
//! its table, and a new table at the end of the file for a function that has none.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::identity::TestMatcher;
use super::{Merged, apply_insertions, detect_line_end};
use crate::format::Run;
use crate::format::csv::{Dialect, FunctionRows, add_byte_order_mark, format_text};
use crate::format::read::columns::{Column, LONG_STRICT_TITLE, Symbols};
use crate::format::read::table::{self, Row, Sheet, Table};
use crate::format::read::{TestFile, TestsByFunction};
use crate::ir::FunctionId;
use crate::report::Message;

pub fn merge_run(
    input: TestFile,
    has_byte_order_mark: bool,
    run: &Run,
    functions: &[FunctionId],
    user_tests: &TestsByFunction,
) -> Result<Merged, Message> {
    let is_new = input.text.is_empty();
    let sheet = if is_new {
        Sheet { delimiter: Dialect::default().delimiter, tables: Vec::new(), tests: TestsByFunction::new() }
    } else {
        table::parse_sheet(input, run.program, functions)?
    };
    let (symbols, matcher) = (Symbols::new(run.program), TestMatcher::new(run.program));
    let (mut additions, mut unused_test_count) = (Vec::new(), 0);
    for index in 0..run.report.functions.len() {
        let mut rows = FunctionRows::new(run, index, &symbols, user_tests);
        let saved_tests = sheet.tests.get(&rows.key).map_or(&[][..], Vec::as_slice);
        unused_test_count += saved_tests.len() - matcher.remove_saved_tests(saved_tests, &mut rows.tests);
        additions.extend((!rows.tests.is_empty()).then_some(rows));
    }
    if additions.is_empty() && !is_new {
        return Ok(Merged { text: None, unused_test_count });
    }

    let mut text = insert_tests(input.text, &sheet, &additions);
    if !is_new {
        let merged_tests =
            table::parse_sheet(TestFile { text: &text, ..input }, run.program, functions).map(|sheet| sheet.tests);
        let mut expected_tests = sheet.tests;
        for rows in additions {
            expected_tests.entry(rows.key).or_default().extend(rows.tests);
        }
        check_round_trip(&matcher, &expected_tests, merged_tests).map_err(|cause| {
            let text = format!("can't add tests to {} without changing its meaning: {cause}", input.file);
            Message { text, ..Message::default() }
        })?;
    }
    add_byte_order_mark(&mut text);
    if has_byte_order_mark && text.is_ascii() {
        text.insert(0, '\u{feff}');
    }
    Ok(Merged { text: Some(text), unused_test_count })
}

/// Checks that `merged_tests`, which are parsed from the merged text, contain `expected_tests`. For example, an
/// unclosed quote would make the new rows part of one cell.
fn check_round_trip(
    matcher: &TestMatcher,
    expected_tests: &TestsByFunction,
    merged_tests: Result<TestsByFunction, Message>,
) -> Result<(), String> {
    let merged_tests = merged_tests.map_err(|message| message.text)?;
    for (key, tests) in expected_tests {
        let matches = matcher.match_tests(merged_tests.get(key).map_or(&[][..], Vec::as_slice), tests);
        if let Some(index) = matches.iter().position(Option::is_none) {
            let origin = tests[index].origin.clone().unwrap_or_else(|| format!("a new test of `{key}`"));
            return Err(format!("{origin} would be read differently; look for an unclosed quote"));
        }
    }
    Ok(())
}

fn insert_tests(text: &str, sheet: &Sheet, additions: &[FunctionRows]) -> String {
    let dialect = Dialect { delimiter: sheet.delimiter, line_end: detect_line_end(text) };
    let mut last_table_indices = FxHashMap::default();
    for (index, table) in sheet.tables.iter().enumerate() {
        last_table_indices.extend(table.functions.keys().map(|key| (key, index)));
    }
    let (mut additions_by_table, mut new_tables) = (BTreeMap::<_, Vec<_>>::new(), String::new());
    for rows in additions {
        match last_table_indices.get(&rows.key) {
            Some(&index) if rows.fits_table(sheet.tables[index].header.cells.len()) => {
                additions_by_table.entry(index).or_default().push(rows);
            }
            _ => new_tables.push_str(&rows.format_table(dialect)),
        }
    }
    let mut insertions = Vec::new();
    for (index, table) in sheet.tables.iter().enumerate() {
        insertions.extend(extend_table(table, &additions_by_table.remove(&index).unwrap_or_default(), dialect));
    }
    if !text.is_empty() && !text.ends_with(['\r', '\n']) {
        insertions.push((text.len(), dialect.line_end.into()));
    }
    apply_insertions(text, insertions) + &new_tables
}

/// Returns the insertions that add `additions` to `table`. A missing `function` column is added, so that the existing
/// rows keep their function when the file has tests of other functions.
fn extend_table(table: &Table, additions: &[&FunctionRows], dialect: Dialect) -> Vec<(usize, String)> {
    let mut new_titles = IndexMap::new();
    if table.header.find_function_column().is_none() {
        new_titles.insert(Column::Function, Column::Function.format_title());
    }
    for rows in additions {
        let existing_columns = FxHashSet::from_iter(&table.functions[&rows.key].columns);
        for column in rows.list_columns().into_iter().filter(|column| !existing_columns.contains(column)) {
            let title = match column {
                Column::Schema => continue,
                Column::Step if rows.tests.iter().all(|test| test.steps.len() == 1) => continue,
                Column::Strict if rows.namespace.has_variable("strict") => LONG_STRICT_TITLE.into(),
                Column::Strict => column.format_title(),
                _ if rows.iter_cells(&column).all(|cell| cell.is_empty()) => continue,
                _ => rows.format_title(&column),
            };
            new_titles.insert(column, title);
        }
    }

    let cell_counts = table.rows.iter().map(|(row, _)| row.cells.len());
    let column_count = cell_counts.fold(table.header.cells.len(), usize::max);
    let append_cells = |row: &Row, cells: Vec<String>| {
        // The first empty cell is a placeholder for the row's existing text.
        let padding = std::iter::repeat_n(String::new(), 1 + column_count - row.cells.len());
        (row.end_offset, dialect.format_record(padding.chain(cells)))
    };
    let mut insertions = Vec::new();
    if !new_titles.is_empty() {
        insertions.push(append_cells(&table.header, new_titles.values().cloned().collect()));
        for (row, function_index) in &table.rows {
            let key = table.functions.get_index(*function_index).map_or("", |(key, _)| key);
            let format_cell =
                |column: &Column| if *column == Column::Function { format_text(key) } else { String::new() };
            insertions.push(append_cells(row, new_titles.keys().map(format_cell).collect()));
        }
    }
    for rows in additions {
        let layout = &table.functions[&rows.key];
        // If several titles denote the same column, such as `note` and `remarks`, only the first is filled.
        let mut seen_columns = FxHashSet::default();
        let columns =
            layout.columns.iter().map(|column| if seen_columns.insert(column) { column } else { &Column::Untitled });
        let mut columns = Vec::from_iter(columns.cloned());
        columns.resize(column_count, Column::Untitled);
        columns.extend(
            new_titles
                .keys()
                .map(|column| if seen_columns.contains(column) { Column::Untitled } else { column.clone() }),
        );
        let last_row = layout.row_indices.last().map_or(&table.header, |&index| &table.rows[index].0);
        let text = rows.format_rows(&columns, dialect).map(|row| dialect.line_end.to_owned() + &row).collect();
        insertions.push((last_row.end_offset, text));
    }
    insertions
}
