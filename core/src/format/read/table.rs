//! Parses tests from CSV as spreadsheets save it. The parser detects the delimiter, skips title rows and empty rows and
//! columns, and accepts several tables per file. The header is the first row that names a reserved column or a variable
//! of the program.

use indexmap::IndexMap;
use serde_json::Value;

use super::cell::{check_digit_grouping, parse_step_number, parse_strict, parse_text, parse_value, split_requirements};
use super::columns::{Column, Content, Namespace, Symbols};
use super::{TestFile, TestsByFunction, check_schema, find_function, overflow, resolve_key, test_key};
use crate::ir::{FunctionId, Program};
use crate::report::{Message, Step, Test};

/// The tests of a CSV file, and the layout that is needed to insert more tests.
pub struct Sheet {
    pub delimiter: u8,
    pub tables: Vec<Table>,
    pub tests: TestsByFunction,
}

pub struct Table {
    pub header: Row,
    /// Each data row, with its function's index in `functions`.
    pub rows: Vec<(Row, usize)>,
    /// The layout of each function in the table, by test key.
    pub functions: IndexMap<String, FunctionLayout>,
}

#[derive(Default)]
pub struct FunctionLayout {
    /// The column that each header cell denotes for this function.
    pub columns: Vec<Column>,
    /// The indices of the function's rows in [`Table::rows`].
    pub row_indices: Vec<usize>,
}

pub struct Row {
    /// The 1-based number of the row's first line.
    pub line: usize,
    /// The byte offset of the row's line terminator in the file.
    pub end_offset: usize,
    pub cells: Vec<String>,
}

impl Row {
    fn iter_nonempty_cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    pub fn find_function_column(&self) -> Option<usize> {
        self.cells.iter().position(|cell| cell.eq_ignore_ascii_case("function"))
    }

    pub fn locate_error(&self, input: TestFile, text: &str) -> Message {
        input.build_error(self.line, 1, format!("row {}: {text}", self.line))
    }
}

pub fn parse_sheet(input: TestFile, program: &Program, function_ids: &[FunctionId]) -> Result<Sheet, Message> {
    let symbols = Symbols::new(program);
    let Some((delimiter, rows)) = find_header(input.text, &symbols) else {
        let text = "no header row: name each column for an input, or `out:NAME` for an expected value";
        return Err(input.build_error(1, 1, text.into()));
    };
    let default_key =
        if let [function_id] = function_ids { Some(test_key(program, program.function(*function_id))) } else { None };
    let mut tables = split_tables(input, program, &symbols, rows, default_key)?;
    let mut tests = TestsByFunction::new();
    for Table { header, rows, functions } in &mut tables {
        for (key, layout) in functions.iter_mut() {
            let mut contents = vec![Content::Empty; header.cells.len()];
            for (index, content) in contents.iter_mut().enumerate() {
                let cells = layout.row_indices.iter().filter_map(|&row| rows[row].0.cells.get(index));
                if Column::parse_title(&header.cells[index]).is_none() {
                    *content = cells.map(|cell| symbols.classify_cell(cell)).max().unwrap_or(Content::Empty);
                }
            }
            let namespace = Namespace { symbols: &symbols, function: find_function(program, key).ok().flatten() };
            layout.columns = (namespace.classify_columns(&header.cells, &contents))
                .map_err(|text| header.locate_error(input, &text))?;
            for (row, _) in layout.row_indices.iter().map(|&index| &rows[index]) {
                let origin = format!("row {} of {}", row.line, input.file);
                add_row(tests.entry(key.clone()).or_default(), row, &layout.columns, delimiter, origin)
                    .map_err(|text| row.locate_error(input, &text))?;
            }
        }
    }
    Ok(Sheet { delimiter, tables, tests })
}

/// Returns the delimiter for which the header of `text` has the most recognised titles, and the rows starting at that
/// header.
pub fn find_header(text: &str, symbols: &Symbols) -> Option<(u8, Vec<Row>)> {
    let candidates = b"|\t;,".iter().copied().filter_map(|delimiter| {
        let mut rows = read_rows(text, delimiter);
        let count_recognised_titles =
            |row: &Row| row.iter_nonempty_cells().filter(|cell| symbols.is_recognised_title(cell)).count();
        let has_value_below = |index: usize| {
            let mut pairs = rows[index].cells.iter().zip(rows.get(index + 1).into_iter().flat_map(|row| &row.cells));
            pairs.any(|(title, cell)| {
                symbols.is_recognised_title(title) && symbols.classify_cell(cell) == Content::Values
            })
        };
        // A caption such as "Tests, cruise" can contain a column title by coincidence, so one recognised title among
        // others is not sufficient.
        let header_index = rows.iter().enumerate().position(|(index, row)| {
            let recognised_count = count_recognised_titles(row);
            2 * recognised_count > row.iter_nonempty_cells().count() || recognised_count > 1 || has_value_below(index)
        })?;
        Some((count_recognised_titles(&rows[header_index]), delimiter, rows.split_off(header_index)))
    });
    candidates.max_by_key(|(recognised_count, ..)| *recognised_count).map(|(_, delimiter, rows)| (delimiter, rows))
}

/// Returns the rows of `text` that are neither empty nor a `#` comment.
pub fn read_rows(text: &str, delimiter: u8) -> Vec<Row> {
    let mut builder = csv::ReaderBuilder::new();
    let mut reader = builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    let (mut record, mut rows) = (csv::StringRecord::new(), Vec::new());
    let (mut line, mut start_offset, mut end_offset) = (1, 0, 0);
    // `read_record` can't fail: `text` is valid UTF-8 in memory, and rows may have any length.
    while reader.read_record(&mut record).unwrap_or(false) {
        let row_start = text.len() - text[end_offset..].trim_start_matches(['\r', '\n']).len();
        line += normalize_line_ends(&text[start_offset..row_start]).matches('\n').count();
        start_offset = row_start;
        end_offset = text[..reader.position().byte() as usize].trim_end_matches(['\r', '\n']).len();
        let row = Row { line, end_offset, cells: record.iter().map(|cell| normalize_line_ends(cell.trim())).collect() };
        let filled_count = row.iter_nonempty_cells().count();
        if filled_count > 1 || filled_count == 1 && !row.cells[0].starts_with("# ") {
            rows.push(row);
        }
    }
    rows
}

pub fn normalize_line_ends(text: &str) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() }
}

/// Groups `rows`, which start with a header, by table and function. A row without a function name belongs to the most
/// recently named function, which is initially `current_key`.
fn split_tables(
    input: TestFile,
    program: &Program,
    symbols: &Symbols,
    rows: Vec<Row>,
    mut current_key: Option<String>,
) -> Result<Vec<Table>, Message> {
    let mut tables: Vec<Table> = Vec::new();
    for row in rows {
        // The header of a later table contains the cell `function`. A data row may contain that text too, but it also
        // contains values.
        let is_header = tables.first().is_none_or(|first| first.header.cells == row.cells)
            || row.find_function_column().is_some()
                && row
                    .iter_nonempty_cells()
                    .all(|cell| symbols.is_recognised_title(cell) || symbols.classify_cell(cell) != Content::Values);
        let current_table = if is_header { None } else { tables.last_mut() };
        let Some(table) = current_table else {
            tables.push(Table { header: row, rows: Vec::new(), functions: IndexMap::new() });
            continue;
        };
        let cell = table.header.find_function_column().and_then(|index| row.cells.get(index));
        if let Some(cell) = cell.filter(|cell| !cell.is_empty()) {
            current_key = Some(resolve_key(program, parse_text(cell)).map_err(|text| row.locate_error(input, &text))?);
        }
        let Some(key) = current_key.clone() else {
            return Err(row.locate_error(
                input,
                "the function under test is not specified; name it in a `function` column or with --function",
            ));
        };
        let entry = table.functions.entry(key);
        let function_index = entry.index();
        entry.or_default().row_indices.push(table.rows.len());
        table.rows.push((row, function_index));
    }
    Ok(tables)
}

/// Adds `row` to `tests`, as a new test or as the next step of an existing test.
fn add_row(tests: &mut Vec<Test>, row: &Row, columns: &[Column], delimiter: u8, origin: String) -> Result<(), String> {
    let mut test = Test { origin: Some(origin), given: true, ..Test::default() };
    let mut step = Step::default();
    let (mut step_number, mut overflow_cells) = (1, Vec::new());
    let read_value = |cell: &str| {
        if delimiter == b';' {
            check_digit_grouping(cell)?;
        }
        parse_value(cell)
    };
    for (index, cell) in row.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        let text = parse_text(cell);
        let append_text =
            |prefix: Option<&str>| prefix.map_or_else(|| text.into(), |prefix| format!("{prefix}; {text}"));
        match columns.get(index).unwrap_or(&Column::Untitled) {
            Column::Function => {}
            Column::Id => test.id = text.into(),
            Column::Step => step_number = parse_step_number(cell)?,
            Column::Name => test.name = Some(text.into()),
            Column::Requirements => test.requirements = split_requirements(text).map(String::from).collect(),
            Column::Note => test.note = Some(append_text(test.note.as_deref())),
            Column::Strict => test.strict = parse_strict(cell)?,
            Column::Schema => check_schema(&parse_value(cell)?)?,
            Column::Untitled => return Err(format!("`{cell}` is in column {}, which has no title", index + 1)),
            Column::Input(name) => step.inputs.extend([(name.clone(), read_value(cell)?)]),
            Column::Output(name) => step.outputs.extend([(name.clone(), read_value(cell)?)]),
            Column::Overflow(number) => overflow_cells.push((*number, text)),
            Column::Extra(title) => {
                let text = append_text(test.extra.get(title).and_then(Value::as_str));
                test.extra.insert(title.clone(), text.into());
            }
        }
    }
    if row.cells.len()
        < columns.iter().rposition(|column| matches!(column, Column::Input(_))).map_or(0, |last| last + 1)
    {
        return Err("the row ends before the last input column; the file may be truncated".into());
    }
    let later_steps = overflow::parse_cells(overflow_cells, &mut step)?;
    if step == Step::default() && row.iter_nonempty_cells().count() == 1 && columns.len() > 1 {
        return Err("the row has no values; start it with `# ` if it is a comment".into());
    }
    if step_number == 1 {
        tests.push(Test { steps: [step].into_iter().chain(later_steps).collect(), ..test });
        return Ok(());
    }
    // In a sorted sheet, rows of other tests may lie between the steps of this test.
    let existing_test = tests.iter_mut().rev().find(|existing_test| test.id.is_empty() || existing_test.id == test.id);
    let existing_test = existing_test.filter(|existing_test| existing_test.steps.len() + 1 == step_number);
    let existing_test =
        existing_test.ok_or(format!("step {step_number} does not follow step {} of its test", step_number - 1))?;
    let requirements = (!test.requirements.is_empty()).then(|| test.requirements.join("; "));
    step.extra = test.extra;
    for (column, text) in [(Column::Name, test.name), (Column::Requirements, requirements), (Column::Note, test.note)] {
        step.extra.extend(text.map(|text| (column.format_title(), text.into())));
    }
    existing_test.strict |= test.strict;
    existing_test.steps.push(step);
    existing_test.steps.extend(later_steps);
    Ok(())
}
