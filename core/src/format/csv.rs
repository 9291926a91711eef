//! CSV output: one table for each function, and one row for each step. [`super::read_tests`] parses this format.

use std::borrow::Cow;
use std::fmt;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::describe::{Purpose, list_purposes, list_signal_names};
use super::read::TestsByFunction;
use super::read::columns::{Column, Content, EXTRA_PREFIX, Namespace, PURPOSE_KEY, Symbols};
use super::read::overflow::{self, MAX_CELL_LENGTH};
use super::saved_tests::{format_extra_value, list_saved_tests};
use super::{Run, test_key};
use crate::report::{FunctionReport, SCHEMA, Step, Test, UNREVIEWED_NOTE};

/// The number of significant digits that spreadsheets preserve.
const MAX_EXACT_DIGIT_COUNT: usize = 15;
/// The limits of Excel and LibreOffice.
const MAX_COLUMN_COUNT: usize = 16_384;
const MAX_ROW_COUNT: usize = 1_048_576;
/// The maximum number of input columns, and of output columns, of one function. Further values are in overflow columns.
const MAX_SIGNAL_COLUMN_COUNT: usize = 2_000;
/// The columns whose text is stored in [`Step::extra`] for every step after the first.
const TEXT_COLUMNS: [Column; 3] = [Column::Name, Column::Requirements, Column::Note];

pub(super) fn render_tables(out: &mut String, run: &Run) -> fmt::Result {
    let (symbols, dialect) = (Symbols::new(run.program), Dialect::default());
    for index in 0..run.report.functions.len() {
        out.push_str(&FunctionRows::new(run, index, &symbols, &TestsByFunction::new()).format_table(dialect));
    }
    add_byte_order_mark(out);
    Ok(())
}

/// Prepends a byte-order mark if `text` is not ASCII. Without one, Excel decodes the file in the system's code page.
pub(super) fn add_byte_order_mark(text: &mut String) {
    if !text.is_ascii() {
        text.insert(0, '\u{feff}');
    }
}

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub line_end: &'static str,
}

impl Default for Dialect {
    fn default() -> Self {
        Self { delimiter: b',', line_end: "\n" }
    }
}

impl Dialect {
    /// Returns `cells` as one record, without a line end.
    pub fn format_record(self, cells: impl IntoIterator<Item = String>) -> String {
        let mut builder = csv::WriterBuilder::new();
        let mut writer = builder.delimiter(self.delimiter).buffer_capacity(256).from_writer(Vec::new());
        writer.write_record(cells).expect("writing to memory can't fail");
        let bytes = writer.into_inner().expect("writing to memory can't fail");
        String::from_utf8_lossy(&bytes[..bytes.len() - 1]).into_owned()
    }
}

/// The tests of one function, with their values formatted for a table.
pub(super) struct FunctionRows<'a> {
    pub key: String,
    pub tests: Vec<Test>,
    pub namespace: Namespace<'a>,
    /// The inputs and the outputs that have a column, in column order.
    input_names: IndexSet<String>,
    output_names: IndexSet<String>,
    /// Whether some value of the tests fits no column.
    has_overflow: bool,
    /// Whether the steps after the first of each test are in overflow columns, because the run has too many rows.
    has_one_row_per_test: bool,
}

/// Returns the number of rows in a table with a header and one row for each step of `function`.
fn count_rows(function: &FunctionReport) -> usize {
    1 + function.tests.iter().map(|test| test.steps.len()).sum::<usize>()
}

/// Returns the first keys that `get_values` returns for the steps of `tests`. Those of `report` come first, in its order.
fn select_column_names(
    report: &FunctionReport,
    tests: &[Test],
    get_values: fn(&Step) -> &IndexMap<String, String>,
) -> IndexSet<String> {
    let keys = tests.iter().flat_map(|test| &test.steps).flat_map(|step| get_values(step).keys());
    let names: IndexSet<_> =
        list_signal_names(report, get_values).into_iter().chain(keys.map(String::as_str)).collect();
    names.into_iter().take(MAX_SIGNAL_COLUMN_COUNT).map(String::from).collect()
}

/// Returns the cell for `name` in `values`, which is empty if the value is missing or is in an overflow column.
fn format_value_cell(values: &IndexMap<String, String>, name: &str) -> String {
    values.get(name).filter(|value| value.len() <= MAX_CELL_LENGTH).map_or_default(|value| format_value(value))
}

/// Returns the entries of `values` that are too long for a cell, or are not in `column_names`.
fn list_overflow_values(
    values: &IndexMap<String, String>,
    column_names: &IndexSet<String>,
) -> IndexMap<String, String> {
    let entries = values.iter().filter(|(name, value)| value.len() > MAX_CELL_LENGTH || !column_names.contains(*name));
    entries.map(|(name, value)| (name.clone(), value.clone())).collect()
}

impl<'a> FunctionRows<'a> {
    /// Collects the tests of the function at `index` of the report, and those of `user_tests` that were not executed.
    pub fn new(run: &Run<'a>, index: usize, symbols: &'a Symbols<'a>, user_tests: &TestsByFunction) -> Self {
        let (report, function) = (&run.report.functions[index], run.program.function(run.get_function_id(index)));
        let key = test_key(run.program, function);
        let mut tests = list_saved_tests(report, user_tests.get(&key));
        let format_value = report.speller();
        for ((test, reported), purposes) in tests.iter_mut().zip(&report.tests).zip(list_purposes(report)) {
            test.extra.entry(PURPOSE_KEY.into()).or_insert_with(|| {
                let text = Vec::from_iter(purposes.iter().map(Purpose::to_string)).join("; ");
                text[..text.floor_char_boundary(MAX_CELL_LENGTH)].into()
            });
            if test.given {
                continue;
            }
            test.note.get_or_insert_with(|| UNREVIEWED_NOTE.into());
            for (step, reported) in test.steps.iter_mut().zip(&reported.steps) {
                let values = step.inputs.values_mut().chain(step.outputs.values_mut());
                for (value, (name, decimal_value)) in values.zip(reported.inputs.iter().chain(&reported.outputs)) {
                    *value = format_value(name, decimal_value).into();
                }
            }
        }
        let functions = &run.report.functions;
        let mut rows = Self {
            key,
            namespace: Namespace { symbols, function: Some(function) },
            input_names: select_column_names(report, &tests, |step| &step.inputs),
            output_names: select_column_names(report, &tests, |step| &step.outputs),
            tests,
            has_overflow: true,
            has_one_row_per_test: count_rows(report) > MAX_ROW_COUNT / functions.len()
                && functions.iter().map(count_rows).sum::<usize>() > MAX_ROW_COUNT,
        };
        rows.has_overflow = rows.count_overflow_columns() > 0;
        rows
    }

    /// Returns whether a table with `column_count` columns has room for those of these tests.
    pub fn fits_table(&self, column_count: usize) -> bool {
        column_count + self.list_columns().len() <= MAX_COLUMN_COUNT
    }

    fn count_overflow_columns(&self) -> usize {
        self.iter_rows().map(|(test, step_index)| self.list_overflow_cells(test, step_index).len()).max().unwrap_or(0)
    }

    fn list_overflow_cells(&self, test: &Test, step_index: usize) -> Vec<String> {
        if !self.has_overflow {
            return Vec::new();
        }
        let step = &test.steps[step_index];
        let mut steps = vec![Step {
            inputs: list_overflow_values(&step.inputs, &self.input_names),
            outputs: list_overflow_values(&step.outputs, &self.output_names),
            ..Step::default()
        }];
        if self.has_one_row_per_test {
            steps.extend(test.steps[1..].iter().map(|step| Step { path: Vec::new(), ..step.clone() }));
        }
        if steps == [Step::default()] { Vec::new() } else { overflow::format_cells(&steps) }
    }

    fn iter_steps(&self) -> impl Iterator<Item = &Step> {
        self.tests.iter().flat_map(|test| &test.steps)
    }

    /// Returns the columns of a new table for the tests.
    pub fn list_columns(&self) -> IndexSet<Column> {
        let sort_names = |order: &IndexSet<String>, names: IndexSet<&str>| {
            Vec::from_iter(order.iter().filter(|name| names.contains(name.as_str())).cloned())
        };
        let inputs = self.iter_steps().flat_map(|step| step.inputs.keys()).map(String::as_str).collect();
        let outputs = self.iter_steps().flat_map(|step| step.outputs.keys()).map(String::as_str).collect();
        let step_titles = self.iter_steps().flat_map(|step| step.extra.keys());
        let step_titles =
            step_titles.filter(|title| TEXT_COLUMNS.iter().all(|column| column.format_title() != **title));
        let titles = self.tests.iter().flat_map(|test| test.extra.keys()).chain(step_titles);

        let mut columns = IndexSet::from([Column::Function, Column::Id, Column::Step]);
        columns.extend(sort_names(&self.input_names, inputs).into_iter().map(Column::Input));
        columns.extend(sort_names(&self.output_names, outputs).into_iter().map(Column::Output));
        columns.extend(TEXT_COLUMNS);
        columns.extend(titles.filter(|title| *title != PURPOSE_KEY).cloned().map(Column::Extra));
        columns.extend([Column::Extra(PURPOSE_KEY.into()), Column::Strict, Column::Schema]);
        columns.extend((1..=self.count_overflow_columns()).map(Column::Overflow));
        columns
    }

    /// Returns the cells of `column`, from the first row to the last.
    pub fn iter_cells(&self, column: &Column) -> impl Iterator<Item = String> {
        self.iter_rows().map(move |(test, step_index)| {
            let overflow_cells =
                matches!(column, Column::Overflow(_)).then(|| self.list_overflow_cells(test, step_index));
            self.format_cell(column, test, step_index, &overflow_cells.unwrap_or_default())
        })
    }

    /// Returns each row's test and step index.
    fn iter_rows(&self) -> impl Iterator<Item = (&Test, usize)> {
        let max_row_count = if self.has_one_row_per_test { 1 } else { usize::MAX };
        self.tests.iter().flat_map(move |test| (0..test.steps.len().min(max_row_count)).map(move |index| (test, index)))
    }

    /// Returns the title of `column`. A user-defined column gets a prefix if its title would be parsed as another
    /// column.
    pub fn format_title(&self, column: &Column) -> String {
        let Column::Extra(title) = column else { return column.format_title() };
        let parsed_column = Column::parse_title(title).or_else(|| {
            let content = self.iter_cells(column).map(|cell| self.namespace.symbols.classify_cell(&cell)).max();
            self.namespace.classify_unprefixed_title(title, content.unwrap_or(Content::Empty)).ok()
        });
        let is_unambiguous = parsed_column.as_ref() == Some(column) && !title.is_empty();
        if is_unambiguous { format_text(title) } else { format!("{EXTRA_PREFIX}{title}") }
    }

    /// Returns one record for each step.
    pub fn format_rows(&self, columns: &[Column], dialect: Dialect) -> impl Iterator<Item = String> {
        self.iter_rows().map(move |(test, step_index)| {
            let overflow_cells = self.list_overflow_cells(test, step_index);
            dialect
                .format_record(columns.iter().map(|column| self.format_cell(column, test, step_index, &overflow_cells)))
        })
    }

    /// Returns the header and the rows, or an empty string if there are no tests.
    pub fn format_table(&self, dialect: Dialect) -> String {
        if self.tests.is_empty() {
            return String::new();
        }
        let columns = Vec::from_iter(self.list_columns());
        let header = dialect.format_record(columns.iter().map(|column| self.format_title(column)));
        [header].into_iter().chain(self.format_rows(&columns, dialect)).map(|row| row + dialect.line_end).collect()
    }

    fn format_cell(&self, column: &Column, test: &Test, step_index: usize, overflow_cells: &[String]) -> String {
        let step = &test.steps[step_index];
        let test_text: Option<Cow<str>> = match column {
            Column::Function => return format_text(&self.key),
            Column::Id => return format_text(&test.id),
            Column::Step => return (step_index + 1).to_string(),
            Column::Schema => return SCHEMA.to_string(),
            Column::Untitled => return String::new(),
            Column::Input(name) if self.input_names.contains(name) => return format_value_cell(&step.inputs, name),
            Column::Output(name) if self.output_names.contains(name) => return format_value_cell(&step.outputs, name),
            Column::Input(_) | Column::Output(_) => return String::new(),
            Column::Overflow(number) => return overflow_cells.get(number.wrapping_sub(1)).cloned().unwrap_or_default(),
            Column::Name => test.name.as_deref().map(Cow::from),
            Column::Requirements => Some(test.requirements.join("; ").into()),
            Column::Note => test.note.as_deref().map(Cow::from),
            Column::Strict => return if test.strict && step_index == 0 { "yes".into() } else { String::new() },
            Column::Extra(title) => test.extra.get(title).map(format_extra_value),
        };
        let step_text = step.extra.get(&column.format_title()).map(|value: &Value| format_extra_value(value));
        let texts = test_text.filter(|text| step_index == 0 && !text.is_empty()).into_iter().chain(step_text);
        format_text(&Vec::from_iter(texts).join("; "))
    }
}

/// Prefixes `text` with an apostrophe if a spreadsheet could otherwise evaluate it as a formula, or convert it to a
/// number or date.
pub(super) fn format_text(text: &str) -> String {
    let is_safe = text.chars().next().is_none_or(|first| first.is_alphabetic() || first == '`');
    if is_safe { text.into() } else { format!("'{text}") }
}

/// Returns `value` unchanged if it is a short integer, and as text otherwise. A spreadsheet would round, reformat or
/// localise any other number.
fn format_value(value: &str) -> String {
    let digits = value.strip_prefix('-').unwrap_or(value);
    let is_short = digits.len() <= MAX_EXACT_DIGIT_COUNT && digits.bytes().all(|byte| byte.is_ascii_digit());
    if is_short { value.into() } else { format_text(value) }
}
