//! A markup language that renders one text both as the source for the engine and as instrumented C for gcc.
//!
//! `‹source¦instrumented›` selects a text per rendering. `⟦` with a [`SiteKind`] letter, up to its `⟧`, delimits a site,
//! and `#` is the index of the innermost site. Sites are numbered during rendering, so a copy of a text has its own.

use std::collections::HashMap;

use fencepost_core::report::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum SiteKind {
    Decision = b'd',
    Condition = b'c',
    /// A `case` label, or the controlling expression of a `switch`, which represents its default.
    Case = b'l',
    Operation = b'o',
}

/// The site indexes by kind letter, line, column and end column. No site spans several lines.
#[derive(Default)]
pub struct SiteTable(HashMap<(char, u32, u32, u32), usize>);

impl SiteTable {
    pub fn find_site(&self, kind: SiteKind, location: &Location) -> Option<usize> {
        self.0.get(&(char::from(kind as u8), location.line, location.column, location.end_column)).copied()
    }
}

#[derive(Default)]
pub struct Rendering {
    pub source: String,
    pub instrumented: String,
    pub sites: SiteTable,
    pub site_count: usize,
}

pub fn select_text(source: &str, instrumented: &str) -> String {
    format!("‹{source}¦{instrumented}›")
}

pub fn mark_site(kind: SiteKind, text: &str) -> String {
    format!("⟦{}{text}⟧", char::from(kind as u8))
}

/// Returns a site that renders as the two templates, with each `$` replaced by the next of `operands`.
pub fn instrument_site(kind: SiteKind, source: &str, instrumented: &str, operands: &[&str]) -> String {
    let fragments = source.split('$').zip(instrumented.split('$'));
    let text =
        fragments.zip(operands.iter().chain(&[""])).map(|((left, right), operand)| select_text(left, right) + operand);
    mark_site(kind, &text.collect::<String>())
}

pub fn render_markup(markup: &str) -> Rendering {
    let mut rendering = Rendering::default();
    let (mut is_source, mut is_instrumented, mut line, mut column) = (true, true, 1, 1);
    let mut open_sites = Vec::new();
    let mut characters = markup.chars();
    while let Some(character) = characters.next() {
        match character {
            '‹' => (is_source, is_instrumented) = (true, false),
            '¦' => (is_source, is_instrumented) = (false, true),
            '›' => (is_source, is_instrumented) = (true, true),
            '⟦' => {
                open_sites.push((rendering.site_count, characters.next().unwrap(), column));
                rendering.site_count += 1;
            }
            '⟧' => {
                let (index, kind, start_column) = open_sites.pop().unwrap();
                rendering.sites.0.insert((kind, line, start_column, column), index);
            }
            '#' => rendering.instrumented += &open_sites.last().unwrap().0.to_string(),
            _ => {
                if is_instrumented {
                    rendering.instrumented.push(character);
                }
                if is_source {
                    rendering.source.push(character);
                    (line, column) = if character == '\n' { (line + 1, 1) } else { (line, column + 1) };
                }
            }
        }
    }
    rendering
}
