//! The source file table, source spans and diagnostics.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

/// Identifies a file in [`Sources`] by the index of its translation unit and its index among that unit's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(align(4))]
pub struct FileId {
    unit_index: u16,
    file_index: u16,
}

/// A half-open byte range in a file. Tokens from a replacement list have the span of the outermost macro invocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Returns the smallest span that covers `self` and `other`, or `self` if they are in different files.
    pub fn join(self, other: Span) -> Span {
        if self.file != other.file {
            return self;
        }
        Span { file: self.file, start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}

/// An error in the input with its source location. Where possible, `message` suggests a fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
}

/// The diagnostic is boxed to reduce the size of the lexer's return values.
pub(crate) type DiagnosticResult<T> = Result<T, Box<Diagnostic>>;

#[cold]
pub(crate) fn make_error<T>(span: Span, message: impl Into<String>) -> DiagnosticResult<T> {
    Err(Box::new(Diagnostic { span, message: message.into() }))
}

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// The contents of all loaded files. File indices are local to a translation unit, so units can be preprocessed in
/// parallel.
#[derive(Debug, Default)]
pub struct Sources {
    first_unit_index: u16,
    units: Vec<Vec<File>>,
    /// The files that `#embed` reads, which are not C source.
    resources: Vec<Resource>,
    /// Maps each path to the first file with that path. Built lazily.
    files_by_path: OnceLock<FxHashMap<String, FileId>>,
}

#[derive(Debug)]
struct Resource {
    unit_index: u16,
    path: String,
    bytes: Arc<[u8]>,
}

#[derive(Debug)]
struct File {
    path: String,
    bytes: Arc<[u8]>,
    is_built_in: bool,
    line_starts: OnceLock<Vec<u32>>,
}

impl Sources {
    /// Creates an empty table for the translation unit `index`, to be appended to the table of the preceding units.
    pub fn with_unit_index(index: usize) -> Self {
        Self { first_unit_index: index as u16, ..Self::default() }
    }

    pub fn append(&mut self, next: Sources) {
        assert_eq!(usize::from(next.first_unit_index), usize::from(self.first_unit_index) + self.units.len());
        self.files_by_path.take();
        self.units.extend(next.units);
        self.resources.extend(next.resources);
    }

    /// Adds a user file to the last translation unit.
    pub fn add_file(&mut self, path: String, bytes: Arc<[u8]>) -> FileId {
        self.push_file(File { path, bytes, is_built_in: false, line_starts: OnceLock::new() })
    }

    /// Adds a built-in file to the last translation unit: a standard header or a list of predefined macros.
    pub fn add_built_in_file(&mut self, path: String, bytes: Arc<[u8]>) -> FileId {
        self.push_file(File { path, bytes, is_built_in: true, line_starts: OnceLock::new() })
    }

    /// Records that the last translation unit embeds the file at `path`.
    pub(crate) fn add_resource(&mut self, path: String, bytes: Arc<[u8]>) {
        let unit_index = self.first_unit_index + self.units.len().saturating_sub(1) as u16;
        if !self.resources.iter().any(|resource| resource.unit_index == unit_index && resource.path == path) {
            self.resources.push(Resource { unit_index, path, bytes });
        }
    }

    /// Returns the path and the contents of each file that the translation unit of `file` reads with `#embed`.
    pub fn iter_resources(&self, file: FileId) -> impl Iterator<Item = (&str, &[u8])> {
        let resources = self.resources.iter().filter(move |resource| resource.unit_index == file.unit_index);
        resources.map(|resource| (resource.path.as_str(), &*resource.bytes))
    }

    fn push_file(&mut self, file: File) -> FileId {
        self.files_by_path.take();
        let last_unit = self.units.len().saturating_sub(1);
        self.units.resize_with(last_unit + 1, Vec::new);
        self.units[last_unit].push(file);
        FileId {
            unit_index: self.first_unit_index + last_unit as u16,
            file_index: (self.units[last_unit].len() - 1) as u16,
        }
    }

    pub(crate) fn count_files_in_last_unit(&self) -> usize {
        self.units.last().map_or(0, Vec::len)
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> {
        let units = self.units.iter().zip(self.first_unit_index..);
        units.flat_map(|(files, unit_index)| {
            (0..files.len() as u16).map(move |file_index| FileId { unit_index, file_index })
        })
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        let files_by_path = self.files_by_path.get_or_init(|| {
            let mut files_by_path = FxHashMap::default();
            for file in self.files() {
                if !files_by_path.contains_key(self.path(file)) {
                    files_by_path.insert(self.path(file).to_owned(), file);
                }
            }
            files_by_path
        });
        files_by_path.get(path).copied()
    }

    fn get_file(&self, FileId { unit_index, file_index }: FileId) -> &File {
        &self.units[usize::from(unit_index - self.first_unit_index)][usize::from(file_index)]
    }

    pub fn path(&self, file: FileId) -> &str {
        &self.get_file(file).path
    }

    pub fn bytes(&self, file: FileId) -> &[u8] {
        &self.get_file(file).bytes
    }

    pub(crate) fn get_shared_bytes(&self, file: FileId) -> Arc<[u8]> {
        self.get_file(file).bytes.clone()
    }

    pub fn is_built_in(&self, file: FileId) -> bool {
        self.get_file(file).is_built_in
    }

    pub fn text(&self, span: Span) -> &[u8] {
        &self.bytes(span.file)[span.start as usize..span.end as usize]
    }

    /// Returns the 1-based line and column of the byte `offset` in `file`. Columns count characters. LF, CRLF and a
    /// lone CR each terminate a line.
    pub fn position(&self, file: FileId, offset: u32) -> (u32, u32) {
        let (line, start) = self.line(file, offset);
        let line_prefix = self.bytes(file).get(start as usize..offset as usize).unwrap_or_default();
        let character_count = if line_prefix.is_ascii() {
            line_prefix.len()
        } else {
            String::from_utf8_lossy(line_prefix).chars().count()
        };
        (line, character_count as u32 + 1)
    }

    /// Returns the 1-based number and the start offset of the line that contains the byte `offset` in `file`.
    pub fn line(&self, file: FileId, offset: u32) -> (u32, u32) {
        let starts = self.get_line_starts(file);
        let line = starts.partition_point(|&start| start <= offset).max(1);
        (line as u32, starts[line - 1])
    }

    /// Returns line `line_number` of `file` without its terminator, or an empty string if `line_number` is out of
    /// range.
    pub fn line_text(&self, file: FileId, line_number: u32) -> Cow<'_, str> {
        let start = self.get_line_starts(file).get(line_number.saturating_sub(1) as usize);
        let remaining = start.map_or(&[][..], |&start| &self.bytes(file)[start as usize..]);
        String::from_utf8_lossy(&remaining[..memchr::memchr2(b'\n', b'\r', remaining).unwrap_or(remaining.len())])
    }

    fn get_line_starts(&self, file: FileId) -> &[u32] {
        let File { bytes, line_starts, .. } = self.get_file(file);
        line_starts.get_or_init(|| find_line_starts(bytes))
    }
}

fn find_line_starts(bytes: &[u8]) -> Vec<u32> {
    let first_start = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let terminators = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&offset| !bytes[offset..].starts_with(b"\r\n"));
    std::iter::once(first_start).chain(terminators.map(|offset| offset + 1)).map(|start| start as u32).collect()
}
