//! Header lookup and the include stack.
//!
//! The search order is: the includer's directory and the `-iquote` directories (for a quoted name), the include
//! directories, the built-in headers, the `-idirafter` directories, all of these directories case-insensitively, and
//! `Loader::find`. A header that is not found is recorded and skipped. A file that is entirely enclosed in one `#ifndef`
//! is not re-entered while that macro is defined (the multiple-include optimization).

use super::Preprocessor;
use super::built_in_headers::find_built_in_header;
use crate::ast::{BinaryOperator, Symbol};
use crate::lexer::Lexer;
use crate::source::{DiagnosticResult, make_error};
use crate::token::{Kind, Token};
use crate::{FileId, Loader, MissingHeader, Options, Span, limits, literal};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ops::Range;

/// The state of a file on the include stack.
#[derive(Default)]
pub struct IncludeFrame {
    /// The number of conditionals that were open when the file was entered.
    pub outer_conditional_count: usize,
    pub guard: GuardState,
    /// The difference between the presumed line number, which `#line` sets, and the physical line number.
    pub line_offset: u32,
    pub presumed_path: Option<String>,
    /// The index of the include directory at which `#include_next` starts its search.
    next_directory_index: usize,
    pub kind: FrameKind,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum FrameKind {
    #[default]
    File,
    /// The definitions of the predefined macros.
    Predefined,
    /// The directives that `-D`, `-U` or `-include` stand for.
    CommandLine,
    /// The `#include` directives that `-imacros` stands for. Their output is discarded.
    MacrosOnly,
}

/// The state of include guard detection for one file.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum GuardState {
    #[default]
    Expected,
    Open(Symbol),
    Closed(Symbol),
    Absent,
}

impl IncludeFrame {
    pub fn with_kind(kind: FrameKind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// Records a token or directive. Content outside the outermost `#ifndef` disqualifies it as an include guard.
    pub fn record_content(&mut self) {
        if !matches!(self.guard, GuardState::Open(_)) {
            self.guard = GuardState::Absent;
        }
    }
}

pub struct HeaderResolver<'p> {
    /// The `-iquote` directories, the include directories and the `-idirafter` directories.
    directories: Vec<&'p str>,
    /// The range of the include directories in `directories`.
    bracket_range: Range<usize>,
    pub loader: &'p dyn Loader,
    /// The files that have been loaded. A failed read is not recorded: there is one for most pairs of a header and an
    /// include directory, and few are repeated.
    files_by_path: FxHashMap<String, FileId>,
    /// Caches lookups by header name, includer's directory (if searched) and index of the first include directory.
    lookup_cache: FxHashMap<(String, Option<String>, usize), Option<ResolvedHeader>>,
    directory_listings: FxHashMap<String, Vec<String>>,
    guards: FxHashMap<FileId, Symbol>,
    pub pragma_once_files: Vec<FileId>,
    include_count: usize,
    included_size: usize,
}

#[derive(Clone, Copy)]
struct ResolvedHeader {
    file: FileId,
    next_directory_index: usize,
}

impl<'p> HeaderResolver<'p> {
    pub fn new(options: &Options<'p>, loader: &'p dyn Loader) -> Self {
        let directories = [options.quote_directories, options.include_directories, options.after_directories];
        let bracket_start = options.quote_directories.len();
        HeaderResolver {
            directories: directories.into_iter().flatten().map(String::as_str).collect(),
            bracket_range: bracket_start..bracket_start + options.include_directories.len(),
            loader,
            files_by_path: FxHashMap::default(),
            lookup_cache: FxHashMap::default(),
            directory_listings: FxHashMap::default(),
            guards: FxHashMap::default(),
            pragma_once_files: Vec::new(),
            include_count: 0,
            included_size: 0,
        }
    }

    pub fn into_guarded_files(self) -> Vec<FileId> {
        let mut files = Vec::from_iter(self.guards.into_keys().chain(self.pragma_once_files));
        files.sort_unstable();
        files
    }

    /// Returns the path under `directory` that matches `name` case-insensitively, preferring exact matches.
    fn find_path_ignoring_case(&mut self, directory: &str, name: &str) -> Option<String> {
        let mut path = normalize_path(directory).into_owned();
        for component in name.split('/') {
            let mut actual_component = component;
            if !matches!(component, "" | "." | "..") {
                let listing = self.directory_listings.entry(path.clone()).or_insert_with(|| self.loader.list(&path));
                let matches = listing.iter().filter(|entry| entry.eq_ignore_ascii_case(component));
                actual_component = matches.min_by_key(|&entry| (entry != component, entry))?;
            }
            path = normalize_path(&join_path(&path, actual_component)).into_owned();
        }
        Some(path)
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn register_main_file(&mut self, file: FileId) -> DiagnosticResult<()> {
        self.headers.files_by_path.insert(normalize_path(self.sources.path(file)).into_owned(), file);
        self.register_file(file)
    }

    pub(super) fn process_include_directive(&mut self, directive: Span, is_include_next: bool) -> DiagnosticResult<()> {
        let (name, is_quoted) = match self.lexer.lex_header_name()? {
            Some(name) => name,
            None => {
                let line = self.lexer.lex_remaining_line(&mut self.interner)?;
                self.parse_computed_header_name(&line, directive)?
            }
        };
        let span = self.lexer.get_span_from(directive.start as usize);
        self.lexer.skip_line()?;
        self.headers.include_count += 1;
        if self.headers.include_count > limits::MAX_INCLUDE_COUNT {
            return make_error(
                span,
                format!("the unit has more than {} `#include` directives", limits::MAX_INCLUDE_COUNT),
            );
        }
        let Some(ResolvedHeader { file, next_directory_index }) =
            self.find_header(&name, is_quoted, is_include_next)?
        else {
            self.unit.missing_headers.push(MissingHeader { name, span });
            return Ok(());
        };
        let bytes = self.sources.bytes(file);
        // As in gcc, `#pragma once` treats files with identical contents as the same file.
        if self.headers.guards.get(&file).is_some_and(|&guard| self.macros.is_defined(guard))
            || self
                .headers
                .pragma_once_files
                .iter()
                .any(|&once_file| once_file == file || self.sources.bytes(once_file) == bytes)
        {
            return Ok(());
        }
        self.headers.included_size += bytes.len();
        if self.include_stack.len() == limits::MAX_INCLUDE_DEPTH {
            let limit = limits::MAX_INCLUDE_DEPTH;
            return make_error(
                span,
                format!("headers are nested more than {limit} deep; does `{name}` lack an include guard?"),
            );
        } else if self.headers.included_size > limits::MAX_UNIT_SIZE {
            return make_error(
                span,
                format!("the total size of the unit's headers exceeds {} MiB", limits::MAX_UNIT_SIZE >> 20),
            );
        }
        self.enter_file(file, IncludeFrame { next_directory_index, ..IncludeFrame::default() });
        Ok(())
    }

    pub(super) fn has_include(
        &mut self,
        operand: &[Token],
        is_include_next: bool,
        span: Span,
    ) -> DiagnosticResult<bool> {
        let (name, is_quoted) = self.parse_computed_header_name(operand, span)?;
        Ok(self.find_header(&name, is_quoted, is_include_next)?.is_some())
    }

    pub(super) fn enter_file(&mut self, file: FileId, frame: IncludeFrame) {
        let lexer = std::mem::replace(&mut self.lexer, Lexer::new(self.sources.get_shared_bytes(file), file));
        let frame = std::mem::replace(
            &mut self.frame,
            IncludeFrame { outer_conditional_count: self.conditionals.len(), ..frame },
        );
        self.include_stack.push((lexer, frame));
    }

    /// Pops the include stack. Returns `false` if the current file has no includer.
    pub(super) fn exit_file(&mut self) -> DiagnosticResult<bool> {
        if let Some(conditional) = self.conditionals[self.frame.outer_conditional_count..].last() {
            return make_error(conditional.span, "unterminated conditional; add `#endif`");
        }
        if let GuardState::Closed(name) = self.frame.guard {
            self.headers.guards.insert(self.lexer.file, name);
        }
        if self.frame.kind == FrameKind::MacrosOnly {
            self.discard_output();
        }
        let Some(includer) = self.include_stack.pop() else { return Ok(false) };
        (self.lexer, self.frame) = includer;
        Ok(true)
    }

    /// Parses a header name from `operand`, after macro expansion if `operand` starts with an identifier. Returns the
    /// name and whether the quoted form is used.
    pub(super) fn parse_computed_header_name(
        &mut self,
        operand: &[Token],
        span: Span,
    ) -> DiagnosticResult<(String, bool)> {
        let is_macro = operand.first().is_some_and(|token| token.kind == Kind::Identifier);
        let tokens = if is_macro { self.expand_tokens(operand, span)? } else { operand.to_vec() };
        let (name, is_quoted) = match &tokens[..] {
            [Token { kind: Kind::String, symbol, .. }, ..] => {
                (literal::strip_quotes(self.interner.get_bytes(*symbol)).to_vec(), true)
            }
            [open, name @ .., close]
                if open.kind == Kind::Binary(BinaryOperator::Less)
                    && close.kind == Kind::Binary(BinaryOperator::Greater) =>
            {
                (self.join_spellings(name), false)
            }
            // The macro is presumably defined in a missing header, so this header is reported as missing too.
            [Token { kind: Kind::Identifier, .. }, ..] if !self.unit.missing_headers.is_empty() => {
                (self.join_spellings(&tokens), true)
            }
            _ => return make_error(span, "expected a header name, as `\"name.h\"` or `<name.h>`"),
        };
        Ok((String::from_utf8_lossy(&name).into_owned(), is_quoted))
    }

    fn find_header(
        &mut self,
        name: &str,
        is_quoted: bool,
        is_include_next: bool,
    ) -> DiagnosticResult<Option<ResolvedHeader>> {
        // A project header such as `time.h` or `types.h` must not shadow a header that a built-in header includes.
        if self.sources.is_built_in(self.lexer.file) && self.frame.kind == FrameKind::File {
            return self.load_built_in_header(name);
        }
        let includer = self.sources.path(self.lexer.file);
        let includer_directory = (is_quoted && !is_include_next).then(|| get_directory(includer));
        let first_directory = match (is_include_next, is_quoted) {
            (true, _) => self.frame.next_directory_index,
            (false, true) => 0,
            (false, false) => self.headers.bracket_range.start,
        };
        let cache_key = (name.replace('\\', "/"), includer_directory.map(str::to_owned), first_directory);
        if let Some(&header) = self.headers.lookup_cache.get(&cache_key) {
            return Ok(header);
        }
        let header = self.search_directories(&cache_key.0, cache_key.1.as_deref(), first_directory)?;
        let header = header.filter(|header| !is_include_next || header.file != self.lexer.file);
        self.headers.lookup_cache.insert(cache_key, header);
        Ok(header)
    }

    fn search_directories(
        &mut self,
        name: &str,
        includer_directory: Option<&str>,
        first_directory: usize,
    ) -> DiagnosticResult<Option<ResolvedHeader>> {
        let include_directories = self.headers.directories.iter().copied().zip(1..).skip(first_directory);
        let directories =
            Vec::from_iter(includer_directory.map(|directory| (directory, 0)).into_iter().chain(include_directories));
        let has_built_in_header = find_built_in_header(name).is_some();
        for &(directory, next_directory_index) in &directories {
            if has_built_in_header && next_directory_index > self.headers.bracket_range.end {
                break;
            }
            if let Some(file) = self.load_file(&join_path(directory, name))? {
                return Ok(Some(ResolvedHeader { file, next_directory_index }));
            }
        }
        if has_built_in_header {
            return self.load_built_in_header(name);
        }
        for (directory, next_directory_index) in directories {
            if let Some(path) = self.headers.find_path_ignoring_case(directory, name)
                && let Some(file) = self.load_file(&path)?
            {
                return Ok(Some(ResolvedHeader { file, next_directory_index }));
            }
        }
        if let Some(path) = self.headers.loader.find(name, self.sources.path(self.lexer.file))
            && let Some(file) = self.load_file(&path)?
        {
            return Ok(Some(ResolvedHeader { file, next_directory_index: self.headers.directories.len() }));
        }
        self.load_built_in_header(&name.to_ascii_lowercase())
    }

    fn load_file(&mut self, path: &str) -> DiagnosticResult<Option<FileId>> {
        let normalized_path = normalize_path(path);
        if let Some(&file) = self.headers.files_by_path.get(&*normalized_path) {
            return Ok(Some(file));
        }
        // If `path` traverses a symbolic link, `..` can resolve to a different directory than in the normalized path.
        let symlink_contents =
            if normalized_path != path && path.contains("/../") { self.headers.loader.read(path) } else { None };
        let Some(bytes) = symlink_contents.or_else(|| self.headers.loader.read(&normalized_path)) else {
            return Ok(None);
        };
        let file = self.sources.add_file(normalized_path.to_string(), bytes);
        self.headers.files_by_path.insert(normalized_path.into_owned(), file);
        self.register_file(file)?;
        Ok(Some(file))
    }

    fn load_built_in_header(&mut self, name: &str) -> DiagnosticResult<Option<ResolvedHeader>> {
        let Some(text) = find_built_in_header(name) else { return Ok(None) };
        let file = *self.headers.files_by_path.entry(format!("<{name}>")).or_insert_with_key(|path| {
            let file = self.sources.add_built_in_file(path.clone(), text.into());
            self.unit.files.push(file);
            file
        });
        Ok(Some(ResolvedHeader { file, next_directory_index: 0 }))
    }

    /// Checks the file size and file count limits and that `file` is not binary, then adds `file` to the unit's file
    /// list.
    fn register_file(&mut self, file: FileId) -> DiagnosticResult<()> {
        let bytes = self.sources.bytes(file);
        let span = Span { file, start: 0, end: 0 };
        if bytes.len() > limits::MAX_FILE_SIZE {
            return make_error(span, format!("this file is larger than {} MiB", limits::MAX_FILE_SIZE >> 20));
        } else if self.sources.count_files_in_last_unit() > limits::MAX_FILE_COUNT {
            return make_error(span, format!("the unit reads more than {} files", limits::MAX_FILE_COUNT));
        } else if let Some(zero_offset) = memchr::memchr(0, bytes) {
            return make_error(
                Span { file, start: zero_offset as u32, end: zero_offset as u32 },
                "this file contains a zero byte, so it is not C source; \
                 if it is UTF-16, specify that with `--encoding`",
            );
        }
        self.unit.files.push(file);
        Ok(())
    }
}

/// Returns `path` up to and including its last separator.
fn get_directory(path: &str) -> &str {
    path.rfind(['/', '\\']).map_or("", |end| &path[..=end])
}

/// Returns the path that `name` denotes in the directory of the file `includer`.
pub(super) fn resolve_relative_path(includer: &str, name: &str) -> String {
    normalize_path(&join_path(get_directory(includer), name)).into_owned()
}

fn join_path(directory: &str, name: &str) -> String {
    if directory.is_empty() || name.starts_with('/') || name.get(1..3) == Some(":/") {
        name.to_owned()
    } else {
        [directory.trim_end_matches(['/', '\\']), "/", name].concat()
    }
}

/// Normalizes `path` lexically: converts separators to `/`, and removes `.` and `name/..` components.
fn normalize_path(path: &str) -> Cow<'_, str> {
    let mut names = path.strip_prefix('/').unwrap_or(path).as_bytes().split(|&byte| byte == b'/');
    if !path.contains('\\') && names.all(|name| !matches!(name, b"" | b"." | b"..")) {
        return path.into();
    }
    let mut components = Vec::new();
    for component in path.split(['/', '\\']) {
        match component {
            "" | "." => {}
            ".." if components.last().is_some_and(|&last| last != "..") => drop(components.pop()),
            _ => components.push(component),
        }
    }
    let root = "/".repeat(path.bytes().take_while(|byte| matches!(byte, b'/' | b'\\')).count());
    if components.is_empty() && root.is_empty() { ".".into() } else { (root + &components.join("/")).into() }
}
