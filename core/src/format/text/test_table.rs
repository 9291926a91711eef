//! The table of tests in the text report. It has one row per step if that fits the page width. Otherwise it is
//! transposed, and split into as many tables as needed.

use std::borrow::Cow;
use std::fmt;

use super::layout::{Cell, DIM, FAILURE, INDENT, PROVED, TerminalWriter, UNSTYLED, WARNING, compute_column_widths};
use crate::format::describe::list_signal_names;
use crate::report::{FunctionReport, Step};

/// A longer value is truncated, because every line of its table is padded to its width.
const MAX_VALUE_LENGTH: usize = 200;

impl TerminalWriter<'_> {
    pub(super) fn write_test_table(&mut self, function: &FunctionReport) -> fmt::Result {
        if function.tests.is_empty() {
            return Ok(());
        }
        let has_generated_tests = function.tests.iter().any(|test| !test.given);
        self.write_heading(
            "Tests",
            if has_generated_tests {
                "→ marks outputs, recorded from the code and not yet reviewed"
            } else {
                "→ marks outputs"
            },
        )?;
        let rows = build_rows(function);
        if compute_column_widths(&rows).iter().sum::<usize>() <= self.style.width {
            self.write_table(&rows)?;
        } else {
            self.write_transposed_table(&rows)?;
        }
        for (test, test_number) in function.tests.iter().zip(1..) {
            let annotations = test.name.iter().chain(&test.requirements).chain(&test.flags);
            let annotations = annotations.map(String::as_str).collect::<Vec<_>>().join("; ");
            if !annotations.is_empty() {
                self.write_paragraph(
                    INDENT,
                    &format!("#{test_number}"),
                    if test.flags.is_empty() { DIM } else { WARNING },
                    &annotations,
                )?;
            }
        }
        for (index, failure) in function.failures.iter().enumerate() {
            if index == 0 {
                self.write_heading("Failures", "")?;
            }
            self.write_paragraph(INDENT, &format!("#{} fails:", failure.test + 1), FAILURE, &failure.text)?;
        }
        Ok(())
    }

    fn write_transposed_table(&mut self, rows: &[Vec<Cell>]) -> fmt::Result {
        let transpose_column = |column: usize| {
            let name = Cell::align_left(&rows[0][column].text, DIM);
            std::iter::once(name).chain(rows[1..].iter().map(|row| row[column].clone())).collect()
        };
        let mut lines: Vec<Vec<Cell>> = (0..rows[0].len()).map(transpose_column).collect();
        for cell in &mut lines[0][1..] {
            *cell = Cell::align_right(&cell.text, DIM);
        }
        let widths = compute_column_widths(&lines);
        let mut start = 1;
        while start < widths.len() {
            let mut used_width = widths[0];
            let fitting_columns = widths[start..].iter().take_while(|&width| {
                used_width += width;
                used_width <= self.style.width
            });
            let end = start + fitting_columns.count().max(1);
            let nonempty_lines = lines.iter().filter(|line| line[start..end].iter().any(|cell| !cell.text.is_empty()));
            let table: Vec<_> = nonempty_lines.map(|line| [&line[..1], &line[start..end]].concat()).collect();
            if start > 1 {
                self.end_line();
            }
            self.write_table(&table)?;
            start = end;
        }
        Ok(())
    }
}

fn truncate_value(value: &str) -> Cow<'_, str> {
    let length = value.floor_char_boundary(MAX_VALUE_LENGTH);
    if length < value.len() { format!("{}…", &value[..length]).into() } else { value.into() }
}

/// Returns the header row, followed by one row for each run of equal steps in the tests of `function`.
fn build_rows(function: &FunctionReport) -> Vec<Vec<Cell>> {
    let inputs = list_signal_names(function, |step| &step.inputs);
    let outputs = list_signal_names(function, Step::get_computed_outputs);
    let format_value = function.speller();
    let mut header = vec![Cell::align_left("test", DIM)];
    header.extend(inputs.iter().map(|name| Cell::align_right(name, DIM)));
    header.extend(outputs.iter().map(|name| Cell::align_right(format!("→ {name}"), DIM)));
    let mut rows = vec![header];
    for (test, test_number) in function.tests.iter().zip(1..) {
        let mut step_number = 1;
        for equal_steps in
            test.steps.chunk_by(|a, b| a.inputs == b.inputs && a.get_computed_outputs() == b.get_computed_outputs())
        {
            let label = match equal_steps.len() {
                _ if test.steps.len() == 1 => format!("#{test_number}"),
                1 => format!("#{test_number}.{step_number}"),
                length => format!("#{test_number}.{step_number}-{}", step_number + length - 1),
            };
            step_number += equal_steps.len();
            let mut row = vec![Cell::align_left(label, DIM)];
            for (names, values, text_style) in
                [(&inputs, &equal_steps[0].inputs, UNSTYLED), (&outputs, equal_steps[0].get_computed_outputs(), PROVED)]
            {
                let format_cell = |name| values.get(name).map_or("", |value| format_value(name, value));
                row.extend(names.iter().map(|&name| Cell::align_right(truncate_value(format_cell(name)), text_style)));
            }
            rows.push(row);
        }
    }
    rows
}
