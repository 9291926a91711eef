//! The table of the tests of C test files.

use std::fmt::{self, Write};

use super::{InlineMarkup, write_table_header};
use crate::format::markup::Escaped;
use crate::report::{CTest, CTestStatus};

pub(super) fn write_table(out: &mut String, tests: &[CTest]) -> fmt::Result {
    if tests.is_empty() {
        return Ok(());
    }
    write_table_header(out, "functions", ["C test", "Name", "Location", "Result"])?;
    for (test, number) in tests.iter().zip(1..) {
        let class = match test.status {
            CTestStatus::Passed => "",
            status if status.is_fault() => "open",
            _ => "unsure",
        };
        let (name, location) = (Escaped(&test.name), Escaped(&test.location));
        write!(
            out,
            r#"<tr id="c{number}"><td>C{number}<td>{name}<td>{location}<td class="{class}">{}"#,
            test.status.name()
        )?;
        match &test.reason {
            Some(reason) => writeln!(out, ": {}", InlineMarkup(&reason.text))?,
            None => writeln!(out, "{}", if test.redundant { ", and adds nothing" } else { "" })?,
        }
    }
    writeln!(out, "</table>")
}

/// Returns a link to the row of the C test at `index`.
pub(super) fn format_link(index: u32) -> String {
    format!(r##"<a href="#c{0}">C{0}</a>"##, index + 1)
}
