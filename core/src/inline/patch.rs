//! Byte-level edits of a source file, including the removal of C statements and declarators.

use fencepost_grammar::Span;
use rustc_hash::FxHashMap;

/// Source text with pending deletions and insertions.
pub struct SourcePatch<'t> {
    bytes: &'t [u8],
    is_removed: Vec<bool>,
    insertions: FxHashMap<usize, String>,
}

impl<'t> SourcePatch<'t> {
    pub fn new(bytes: &'t [u8]) -> Self {
        Self { bytes, is_removed: vec![false; bytes.len()], insertions: FxHashMap::default() }
    }

    fn remove_range(&mut self, start: usize, end: usize) {
        self.is_removed[start..end].fill(true);
        self.insertions.retain(|offset, _| !(start..end).contains(offset));
    }

    pub fn replace_span(&mut self, span: Span, text: &str) {
        self.remove_range(span.start as usize, span.end as usize);
        self.insertions.insert(span.start as usize, text.into());
    }

    /// Returns the first of `offsets` whose byte is neither removed nor whitespace, and that byte.
    fn find_non_space(&self, mut offsets: impl Iterator<Item = usize>) -> Option<(usize, u8)> {
        let first_offset =
            offsets.find(|&offset| !self.is_removed[offset] && !self.bytes[offset].is_ascii_whitespace());
        first_offset.map(|offset| (offset, self.bytes[offset]))
    }

    /// Removes the expression statement at `span`. Returns `false` if `span` is not a complete statement.
    pub fn remove_statement(&mut self, span: Span) -> bool {
        let Some((end, b';')) = self.find_non_space(span.end as usize..self.bytes.len()) else { return false };
        // A label, a `for` and a `do` require a statement, so an empty one remains.
        let before = self.find_non_space((0..span.start as usize).rev());
        let keeps_semicolon =
            before.is_some_and(|(offset, byte)| b":(".contains(&byte) || self.bytes[..=offset].ends_with(b"do"));
        self.remove_range(span.start as usize, end + usize::from(!keeps_semicolon));
        true
    }

    /// Removes the declarator and initialiser at `span` with one comma, or the entire declaration if it starts a line.
    pub fn remove_declarator(&mut self, span: Span) {
        let (start, mut end) = (span.start as usize, span.end as usize);
        while let Some((offset, b')')) = self.find_non_space(end..self.bytes.len()) {
            end = offset + 1;
        }
        let line_start = self.bytes[..start].iter().rposition(|&byte| byte == b'\n').map_or(0, |offset| offset + 1);
        match (self.find_non_space((0..start).rev()), self.find_non_space(end..self.bytes.len())) {
            (Some((comma, b',')), Some((_, b',' | b';'))) => self.remove_range(comma, end),
            (Some((_, byte)), Some((comma, b','))) if is_identifier_byte(byte) => {
                self.remove_range(
                    start,
                    self.find_non_space(comma + 1..self.bytes.len()).map_or(comma + 1, |(offset, _)| offset),
                );
            }
            (Some((last, byte)), Some((semicolon, b';'))) if is_identifier_byte(byte) => {
                let line_start = self.bytes[..last]
                    .iter()
                    .rposition(|&byte| byte == b'\n')
                    .map_or(0, |offset| offset + 1)
                    .min(line_start);
                let is_type = self.bytes[line_start..last]
                    .iter()
                    .all(|&byte| is_identifier_byte(byte) || byte.is_ascii_whitespace());
                let follows_const = self.bytes[..line_start].trim_ascii_end().ends_with(b"const");
                if is_type && !follows_const {
                    self.remove_range(line_start, semicolon + 1);
                }
            }
            _ => {}
        }
    }

    /// Returns the patched text, without the lines that deletions made blank.
    pub fn into_bytes(self) -> Vec<u8> {
        let (mut text, mut line_start, mut has_deletion) = (Vec::new(), 0, false);
        for (offset, &byte) in self.bytes.iter().enumerate() {
            text.extend(self.insertions.get(&offset).into_iter().flat_map(|insertion| insertion.bytes()));
            has_deletion |= self.is_removed[offset];
            if !self.is_removed[offset] {
                text.push(byte);
            }
            if byte == b'\n' && !self.is_removed[offset] {
                if std::mem::take(&mut has_deletion) && text[line_start..].trim_ascii().is_empty() {
                    text.truncate(line_start);
                }
                line_start = text.len();
            }
        }
        text
    }
}

fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
