//! The inputs and the result of parsing a translation unit.

use crate::ast::{Extent, Item};
use crate::{Diagnostic, FileId, Span};
use std::sync::Arc;

/// A parsed translation unit, with the metadata that the preprocessor recorded.
#[derive(Debug, Default)]
pub struct TranslationUnitAst<'a> {
    pub items: Vec<Item<'a>>,
    /// The token range of each item, parallel to `items`.
    pub extents: Vec<Extent>,
    /// The number of interned symbols, which is the length of a table indexed by symbol.
    pub symbol_count: usize,
    /// The files that were read, in load order, starting with the main file.
    pub files: Vec<FileId>,
    /// The headers that have an include guard or `#pragma once`, sorted by id.
    pub guarded_headers: Vec<FileId>,
    /// The keywords of other compilers that the unit uses, each with the macro definition that makes gcc read it as
    /// fencepost does, or `None` if there is no such definition.
    pub vendor_keywords: std::collections::BTreeMap<String, Option<String>>,
    /// The headers that were not found. Preprocessing continued without them.
    pub missing_headers: Vec<MissingHeader>,
    /// The first undeclared identifier that was classified as a typedef name. A compiler would reject the unit.
    pub undeclared_type: Option<crate::ast::Name<'a>>,
    /// The token ranges whose content may depend on a macro from a missing header, sorted by end.
    pub tainted_regions: Vec<TaintedRegion<'a>>,
    /// The `#error` directives reached after a missing header. If no header is missing, `#error` is fatal.
    pub deferred_errors: Vec<Diagnostic>,
    /// The assertion macro invocations in preorder: sorted by start, an enclosing invocation before the nested ones.
    pub assertions: Vec<AssertionInvocation<'a>>,
    /// The clauses of all contracts, sorted by extent.
    pub contract_clauses: Vec<crate::ast::ContractClause<'a>>,
    pub standard_version: StandardVersion,
    /// The first `true` that an `#if` evaluated to 0, because it is not a macro and `standard_version` precedes C23.
    pub undefined_true: Option<Span>,
    /// The first keyword of a compiler dialect that the parser rejects. If there is one, a syntax or type error in the
    /// unit doesn't imply that its compiler would reject it.
    pub dialect_keyword: Option<crate::ast::Name<'a>>,
}

/// The value of `__STDC_VERSION__`, or 0 if that macro is undefined, as in C89.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StandardVersion(pub u64);

impl StandardVersion {
    const C99: u64 = 199901;
    const C17: u64 = 201710;

    pub fn is_c89(self) -> bool {
        self.0 < Self::C99
    }

    /// Returns whether this is C23, one of its drafts, or a later version.
    pub fn is_c23(self) -> bool {
        self.0 > Self::C17
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MissingHeader {
    pub name: String,
    /// The span of the `#include` directive.
    pub span: Span,
}

/// Tokens that may depend on a macro whose definition is unknown: a conditional group that tests it, or an invocation of
/// a macro that such a group defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaintedRegion<'a> {
    /// The name of the unknown macro.
    pub name: &'a str,
    /// Whether the compiler or its library determines that macro, rather than a missing header.
    pub is_predefined: bool,
    /// The span from `#if` to `#endif`, or the span of the macro invocation.
    pub span: Span,
    /// The emitted tokens, including the tokens of included headers. Empty if every branch was skipped.
    pub extent: Extent,
}

/// One expansion of a function-like macro whose name contains "assert" (case-insensitive) or is listed in
/// [`Options::assert_macros`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AssertionInvocation<'a> {
    pub name: &'a str,
    pub span: Span,
    /// The token range of the complete expansion, excluding the `;` after the invocation.
    pub expansion: Extent,
    /// The token range of the first occurrence of the first argument in `expansion` that doesn't directly follow `sizeof`.
    pub argument: Option<Extent>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'o> {
    /// The `#define` directives for the target's predefined macros.
    pub predefined_macros: &'o str,
    /// Macro definitions in the syntax of `-D`: `NAME`, `NAME=value` or `NAME(x)=value`.
    pub defines: &'o [String],
    pub include_directories: &'o [String],
    /// Macros that are undefined before `defines` apply, as by `-U`.
    pub undefines: &'o [String],
    /// Directories that only `#include "name"` searches, before `include_directories`, as for `-iquote`.
    pub quote_directories: &'o [String],
    /// Directories that are searched after the built-in headers, as for `-idirafter`.
    pub after_directories: &'o [String],
    /// Headers that are read before `forced_includes`, and of which only the macros are kept, as for `-imacros`.
    pub macro_files: &'o [String],
    /// Headers that are included before the main file, as by `-include`.
    pub forced_includes: &'o [String],
    /// Macros that the real compiler may predefine differently, so that testing one creates a [`TaintedRegion`]. `PREFIX*`
    /// matches each undefined macro whose name starts with `PREFIX`.
    pub uncertain_macros: &'o [String],
    /// Lists of further names and `PREFIX*` patterns, which are uncertain while they are undefined.
    pub omitted_macros: &'o [&'o [&'o str]],
    /// At most 14 of the `predefined_macros`. An `#if` that has one value over their ranges is not tainted.
    pub version_macros: &'o [VersionMacro],
    /// Function-like macros to report as assertions, in addition to those whose name contains "assert".
    pub assert_macros: &'o [String],
    /// Files to append to the translation unit. The macros and types of the main file are visible in them.
    pub appended_files: &'o [FileId],
}

/// A predefined macro whose real value is a number in a known range.
#[derive(Clone, Debug)]
pub struct VersionMacro {
    pub name: &'static str,
    /// The inclusive bounds for each family of compilers, or a single pair for all families.
    pub ranges: &'static [(u64, u64)],
}

/// Loads header files. Paths use `/` as the separator.
pub trait Loader {
    /// Returns the contents of the file at `path` in an ASCII-compatible encoding, or `None` if the file does not
    /// exist.
    fn read(&self, path: &str) -> Option<Arc<[u8]>>;

    /// Returns the undecoded contents of the file at `path`, for `#embed`. The default supports no such file.
    fn read_binary(&self, _path: &str) -> Option<Arc<[u8]>> {
        None
    }

    /// Returns the path of the header `name`, for example under `--root`. Called only if the header is not in the
    /// directory of `includer`, not in an include directory and not built in.
    fn find(&self, _name: &str, _includer: &str) -> Option<String> {
        None
    }

    /// Returns the entry names of `directory`, which are used for case-insensitive header lookup.
    fn list(&self, _directory: &str) -> Vec<String> {
        Vec::new()
    }
}

/// An in-memory file system of `(path, contents)` pairs.
impl<Path: AsRef<str>, Text: AsRef<[u8]>> Loader for Vec<(Path, Text)> {
    fn read(&self, path: &str) -> Option<Arc<[u8]>> {
        self.iter().find(|(name, _)| name.as_ref() == path).map(|(_, text)| text.as_ref().into())
    }

    fn read_binary(&self, path: &str) -> Option<Arc<[u8]>> {
        self.read(path)
    }

    fn list(&self, directory: &str) -> Vec<String> {
        let relative_paths = self.iter().filter_map(|(path, _)| match directory {
            "." => Some(path.as_ref()),
            _ => path.as_ref().strip_prefix(directory)?.strip_prefix('/'),
        });
        relative_paths.filter_map(|relative_path| relative_path.split('/').next()).map(str::to_owned).collect()
    }
}
