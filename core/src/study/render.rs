//! Renders a study as text, as JSON, or as one self-contained HTML page.

use std::fmt::{self, Write};

use super::Study;
use super::tables::build_sections;
use crate::format::Style;
use crate::format::html::{write_page_header, write_table_header};
use crate::format::markup::Escaped;
use crate::format::text::layout::{BOLD, Cell, DIM, TerminalWriter, UNSTYLED};

/// CSS that extends the report's style sheet: a study's tables are numeric, and follow one another without headings.
const STUDY_CSS: &str = "\
    figure, table { margin: 1.5rem 0 } \
    figcaption { margin-bottom: 0.5rem; color: var(--dim) } \
    tr > :not(:first-child) { text-align: right; font-variant-numeric: tabular-nums }";

impl Study {
    /// The names of the output formats of a study.
    pub const FORMATS: [&str; 3] = ["text", "json", "html"];

    /// Returns the study in `format`, or `None` if `format` is not in [`Self::FORMATS`].
    pub fn render(&self, format: &str, style: Style) -> Option<String> {
        let mut out = String::new();
        match format {
            "text" => self.write_text(&mut TerminalWriter { out: &mut out, style }).ok()?,
            "json" => out = serde_json::to_string(self).ok()? + "\n",
            "html" => self.write_html(&mut out).ok()?,
            _ => return None,
        }
        Some(out)
    }

    fn write_text(&self, page: &mut TerminalWriter) -> fmt::Result {
        for (index, section) in build_sections(self).into_iter().enumerate() {
            if index > 0 {
                page.end_line();
            }
            page.write_text(section.title, BOLD)?;
            page.end_line();
            page.write_paragraph(1, "", UNSTYLED, &section.description)?;
            for table in &section.tables {
                let build_cells = |(index, row): (usize, &Vec<String>)| {
                    let text_style = if index == 0 { DIM } else { UNSTYLED };
                    let value_cells = row[1..].iter().map(|cell| Cell::align_right(cell, text_style));
                    [Cell::align_left(&row[0], text_style)].into_iter().chain(value_cells).collect()
                };
                page.end_line();
                page.write_table(&Vec::from_iter(table.iter().enumerate().map(build_cells)))?;
            }
        }
        Ok(())
    }

    fn write_html(&self, out: &mut String) -> fmt::Result {
        write_page_header(out, "fencepost study")?;
        writeln!(out, "<style>{STUDY_CSS}</style>")?;
        for section in build_sections(self) {
            writeln!(out, "<h2>{}</h2><p>{}</p>", section.title, Escaped(&section.description))?;
            section.chart.iter().try_for_each(|chart| write!(out, "{chart}"))?;
            for table in &section.tables {
                write_table_header(out, "", &table[0])?;
                for row in &table[1..] {
                    match &row[..] {
                        [name] => write!(out, r#"<tr><td colspan="{}"><b>{}</b>"#, table[0].len(), Escaped(name))?,
                        _ => write!(
                            out,
                            "<tr>{}",
                            String::from_iter(row.iter().map(|cell| format!("<td>{}", Escaped(cell))))
                        )?,
                    }
                }
                writeln!(out, "</table>")?;
            }
        }
        writeln!(
            out,
            "<p><small>fencepost {}, seed {}.</small></p></body></html>",
            env!("CARGO_PKG_VERSION"),
            self.seed
        )
    }
}
