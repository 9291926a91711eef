//! Terminal output primitives: colours, aligned tables, wrapped paragraphs and source excerpts.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style as TextStyle};
use unicode_width::UnicodeWidthStr;

use crate::format::Style;
use crate::report::Location;

pub(crate) const UNSTYLED: TextStyle = TextStyle::new();
pub(crate) const BOLD: TextStyle = TextStyle::new().bold();
pub(crate) const DIM: TextStyle = TextStyle::new().dimmed();
pub(super) const SUCCESS: TextStyle = AnsiColor::Green.on_default();
pub(super) const PROVED: TextStyle = AnsiColor::Cyan.on_default();
pub(super) const WARNING: TextStyle = AnsiColor::Yellow.on_default();
pub(super) const FAILURE: TextStyle = AnsiColor::Red.on_default().bold();

/// The number of spaces before each table column.
const COLUMN_GAP: usize = 2;
/// The terminal columns that an excerpt reserves for the line number and margins.
const EXCERPT_GUTTER_WIDTH: usize = 10;
/// The number of source characters that an excerpt may show even in a narrow terminal.
const MIN_EXCERPT_WIDTH: usize = 20;
pub(super) const INDENT: usize = 2;
/// Most of a table is padding, which is appended in slices of this string.
const SPACES: &str = "                                ";

/// Appends terminal text to `out`, with the width and colour setting of `style`.
pub(crate) struct TerminalWriter<'a> {
    pub out: &'a mut String,
    pub style: Style<'a>,
}

#[derive(Clone)]
pub(crate) struct Cell {
    pub text: String,
    text_style: TextStyle,
    is_left_aligned: bool,
}

impl Cell {
    pub fn align_left(text: impl ToString, text_style: TextStyle) -> Self {
        Self { text: text.to_string(), text_style, is_left_aligned: true }
    }

    pub fn align_right(text: impl ToString, text_style: TextStyle) -> Self {
        Self { text: text.to_string(), text_style, is_left_aligned: false }
    }
}

fn is_printable_ascii(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

/// Returns the number of terminal columns of `text`.
fn compute_width(text: &str) -> usize {
    if is_printable_ascii(text) { text.len() } else { text.width() }
}

/// Returns the width of each column of `rows`, including the gap before the column.
pub(super) fn compute_column_widths(rows: &[Vec<Cell>]) -> Vec<usize> {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = (compute_width(&cell.text) + COLUMN_GAP).max(*width);
        }
    }
    widths
}

impl TerminalWriter<'_> {
    /// Writes `text` in `text_style`. Control characters are replaced, so that no input can inject terminal escape
    /// sequences.
    pub fn write_text(&mut self, text: &str, text_style: TextStyle) -> fmt::Result {
        let is_styled = self.style.colour && text_style != UNSTYLED;
        if is_styled {
            write!(self.out, "{text_style}")?;
        }
        if is_printable_ascii(text) {
            self.out.push_str(text);
        } else {
            self.out.extend(text.chars().map(|character| match character {
                '\t' | '\n' | '\r' => ' ',
                _ if character.is_control() => char::REPLACEMENT_CHARACTER,
                _ => character,
            }));
        }
        if is_styled { write!(self.out, "{text_style:#}") } else { Ok(()) }
    }

    pub fn write_spaces(&mut self, space_count: usize) {
        self.out.extend(std::iter::repeat_n(SPACES, space_count / SPACES.len()));
        self.out.push_str(&SPACES[..space_count % SPACES.len()]);
    }

    pub fn end_line(&mut self) {
        self.out.truncate(self.out.trim_end_matches(' ').len());
        self.out.push('\n');
    }

    pub fn write_heading(&mut self, title: &str, subtitle: &str) -> fmt::Result {
        self.end_line();
        self.write_spaces(INDENT);
        self.write_text(title, BOLD)?;
        self.write_spaces(COLUMN_GAP);
        self.write_text(subtitle, DIM)?;
        self.end_line();
        Ok(())
    }

    pub fn write_table(&mut self, rows: &[Vec<Cell>]) -> fmt::Result {
        let widths = compute_column_widths(rows);
        for row in rows {
            for (cell, width) in row.iter().zip(&widths) {
                let padding = width - COLUMN_GAP - compute_width(&cell.text);
                let (left_padding, right_padding) = if cell.is_left_aligned { (0, padding) } else { (padding, 0) };
                self.write_spaces(COLUMN_GAP + left_padding);
                self.write_text(&cell.text, cell.text_style)?;
                self.write_spaces(right_padding);
            }
            self.end_line();
        }
        Ok(())
    }

    /// Writes `label` in `text_style`, followed by `text`, which is wrapped with a hanging indent at its first word.
    pub fn write_paragraph(&mut self, indent: usize, label: &str, text_style: TextStyle, text: &str) -> fmt::Result {
        self.write_spaces(indent);
        self.write_text(label, text_style)?;
        let margin = indent + label.width();
        let mut column = margin;
        for word in text.split_whitespace() {
            let word_width = compute_width(word);
            if column > margin && column + 1 + word_width > self.style.width {
                self.end_line();
                self.write_spaces(margin);
                column = margin;
            }
            self.write_spaces(1);
            self.write_text(word, UNSTYLED)?;
            column += 1 + word_width;
        }
        self.end_line();
        Ok(())
    }

    /// Writes the source `line` and underlines `location`. A line that exceeds the page width is cropped around
    /// `location`.
    pub fn write_excerpt(&mut self, location: &Location, line: &str, text_style: TextStyle) -> fmt::Result {
        let characters: Vec<char> = line.trim_end().chars().collect();
        let start = (location.column.saturating_sub(1) as usize).min(characters.len());
        let end =
            if location.end_line > location.line { usize::MAX } else { location.end_column.saturating_sub(1) as usize };
        let indentation = characters[..start].iter().take_while(|character| character.is_whitespace()).count();
        let max_width = self.style.width.saturating_sub(EXCERPT_GUTTER_WIDTH).max(MIN_EXCERPT_WIDTH);
        let visible_start = if characters.len() - indentation > max_width {
            indentation.max(start.saturating_sub(max_width / 2))
        } else {
            indentation
        };
        let visible_end = characters.len().min(visible_start + max_width);
        let extract_text = |from: usize, to: usize| String::from_iter(&characters[from..to]);

        self.write_text(&format!("{:>6} │ ", location.line), DIM)?;
        self.write_text(&extract_text(visible_start, visible_end), UNSTYLED)?;
        self.end_line();
        self.write_text("       │ ", DIM)?;
        self.write_spaces(extract_text(visible_start, start).width());
        self.write_text(&"^".repeat(extract_text(start, end.clamp(start, visible_end)).width().max(1)), text_style)?;
        self.end_line();
        Ok(())
    }
}
