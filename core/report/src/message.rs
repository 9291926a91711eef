//! Source locations and diagnostic messages.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A range of characters in a source file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Location {
    pub file: String,
    /// The 1-based number of the first line.
    pub line: u32,
    /// The 1-based column of the first character. Columns count Unicode code points.
    pub column: u32,
    pub end_line: u32,
    /// The column after the last character.
    pub end_column: u32,
}

/// An error, a warning, or the reason why a function is not analysed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Message {
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// The source line that `location` starts in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
}

impl Location {
    /// Returns a sort key that orders locations by file, then by start, then by end.
    pub fn order(&self) -> (&str, [u32; 4]) {
        (&self.file, [self.line, self.column, self.end_line, self.end_column])
    }

    /// Returns the text at this location. `source` is the file's content, as `format::source_text` returns it.
    pub fn text(&self, source: &str) -> String {
        let lines = source.lines().zip(1..=self.end_line).skip(self.line.saturating_sub(1) as usize);
        let characters = lines.flat_map(|(line, line_number)| {
            line.chars().chain(['\n']).zip((1..).map(move |column| (line_number, column)))
        });
        let range = (self.line, self.column)..(self.end_line, self.end_column);
        characters
            .filter(|(_, line_and_column)| range.contains(line_and_column))
            .map(|(character, _)| character)
            .collect()
    }
}

/// Returns the phrase that names `lines` in a sentence, as in "line 3" or "lines 3, 5".
pub fn format_lines(lines: &[u32]) -> String {
    let numbers = Vec::from_iter(lines.iter().map(u32::to_string));
    format!("line{} {}", if lines.len() == 1 { "" } else { "s" }, numbers.join(", "))
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}
