//! The output formats, the readers of user-supplied tests, and the merging of tests into saved suites.

mod c;
mod csv;
mod describe;
pub(crate) mod html;
mod junit;
mod lcov;
mod markdown;
pub(crate) mod markup;
mod matrix;
mod merge;
mod read;
pub(crate) mod review;
mod sarif;
mod saved_tests;
mod smtlib;
mod stryker;
mod target_results;
pub(crate) mod text;

use std::fmt;

use fencepost_grammar::FileId;
use serde::Serialize;

use crate::ir::{Function, FunctionId, Program};
use crate::report::Report;
use crate::request::{Build, Options};
use crate::suite::Suite;
pub use c::{ExportOptions, SourceStore};
pub(crate) use merge::{FunctionEdit, SuiteEdits};
pub use merge::{Merged, MergedReport, SavedSuite, SuiteFormat, add_missing_tests};
pub use read::clipboard::{PastedColumn, PastedTable, read_pasted_table};
pub use read::{TestsByFunction, read_tests, test_key};
pub use target_results::TargetResults;
pub use text::{Severity, show_message};

/// Every output format.
pub const FORMATS: &[Format] = &[
    Format::new("text", "txt", "tests, gaps and scores, for a terminal", text::render_report),
    Format::new("summary", "txt", "only failing tests and the scores", text::render_summary),
    Format::new("json", "json", "the whole report; --tests reads it back", render_json),
    Format::new("csv", "csv", "the tests, for a spreadsheet; --tests reads it back", csv::render_tables),
    Format::new("c", "c", "the tests, as a C program", c::render_standalone_program),
    Format::new("unity", "c", "the tests, as a C program for Unity", c::render_unity_program),
    Format::new("cmock", "c", "the tests, as a test file of a Ceedling project", c::render_cmock_program),
    Format::new("cbmc", "c", "the obligations, as a program for CBMC to check", c::cbmc::render_program),
    Format::new("smtlib", "smt2", "the queries of the proofs, for an SMT solver to confirm", smtlib::render_script),
    Format::new("html", "html", "one self-contained page for the whole project", html::render_report).with_details(),
    Format::new("markdown", "md", "scores and gaps, for a comment on a pull request", markdown::render_report),
    Format::new("sarif", "sarif", "gaps and findings as SARIF 2.1.0", sarif::render_report),
    Format::new("junit", "xml", "tests and gaps as JUnit XML", junit::render_report),
    Format::new("lcov", "info", "lines, obligations as branches, and MC/DC, for genhtml", lcov::render_tracefile)
        .with_details(),
    Format::new("stryker", "json", "mutants in Stryker's report schema", stryker::render_report),
];

/// An output format of reports.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The value of `--format` that selects this format.
    pub name: &'static str,
    /// The file name extension, without the dot.
    pub extension: &'static str,
    /// A one-line description, for help texts.
    pub about: &'static str,
    /// Whether the format shows data that is recorded only with [`Options::details`].
    pub details: bool,
    write_output: fn(&mut String, &Run) -> fmt::Result,
}

impl Format {
    /// Returns the entry of [`FORMATS`] that is called `name`.
    pub fn named(name: &str) -> Option<Self> {
        FORMATS.iter().copied().find(|format| format.name == name)
    }

    /// Returns the results of `run` in this format.
    pub fn render(self, run: &Run) -> String {
        write_to_string(|out| (self.write_output)(out, run))
    }

    const fn new(
        name: &'static str,
        extension: &'static str,
        about: &'static str,
        write: fn(&mut String, &Run) -> fmt::Result,
    ) -> Self {
        Self { name, extension, about, details: false, write_output: write }
    }

    const fn with_details(self) -> Self {
        Self { details: true, ..self }
    }
}

/// The input of an output format: a request and the results of its analysis.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub build: &'a Build,
    pub options: &'a Options,
    pub program: &'a Program,
    pub report: &'a Report,
    /// The typed tests of each function of `report`, in the same order.
    pub suites: &'a [Suite],
    pub style: Style<'a>,
}

/// The rendering options, which depend on the output's destination and on the caller.
#[derive(Clone, Copy, Debug)]
pub struct Style<'a> {
    /// Whether text output may contain ANSI colour sequences.
    pub colour: bool,
    /// The maximum width of text output, in terminal columns.
    pub width: usize,
    /// The relative path from the output directory to the base directory of source paths. It is empty or ends in `/`.
    pub source_prefix: &'a str,
    /// The executor that renders independent parts of the output.
    pub jobs: &'a dyn Jobs,
    pub export: ExportOptions<'a>,
}

/// An executor that renders independent parts of a long output, possibly in parallel.
pub trait Jobs: fmt::Debug + Sync {
    /// Returns the result of `render_part` for each index in `0..count`, in index order.
    fn pieces(&self, count: usize, render_part: &(dyn Fn(usize) -> String + Sync)) -> Vec<String>;
}

#[derive(Debug)]
struct SequentialExecutor;

impl Jobs for SequentialExecutor {
    fn pieces(&self, count: usize, render_part: &(dyn Fn(usize) -> String + Sync)) -> Vec<String> {
        (0..count).map(render_part).collect()
    }
}

impl Default for Style<'_> {
    fn default() -> Self {
        Self {
            colour: false,
            width: 120,
            source_prefix: "",
            jobs: &SequentialExecutor,
            export: ExportOptions::default(),
        }
    }
}

impl Run<'_> {
    /// Returns the function at `function_index` of the report.
    fn get_function(&self, function_index: usize) -> &Function {
        self.program.function(self.get_function_id(function_index))
    }

    fn get_function_id(&self, function_index: usize) -> FunctionId {
        self.suites[function_index].function
    }

    /// Calls `write_item` for each of `items` on the executor `style.jobs`, and appends the results to `out` in order.
    fn write_items<T: Sync>(
        &self,
        out: &mut String,
        items: &[T],
        write_item: impl Fn(&mut String, &T) -> fmt::Result + Sync,
    ) {
        let parts = self.style.jobs.pieces(items.len(), &|index| write_to_string(|out| write_item(out, &items[index])));
        out.reserve(parts.iter().map(String::len).sum());
        out.extend(parts);
    }

    /// Returns the indices of the report's functions, grouped by source file in order of first appearance.
    fn group_functions_by_file(&self) -> indexmap::IndexMap<FileId, Vec<usize>> {
        let mut files = indexmap::IndexMap::<_, Vec<_>>::new();
        for function_index in 0..self.report.functions.len() {
            files.entry(self.get_function(function_index).span.file).or_default().push(function_index);
        }
        files
    }
}

/// Returns the text of the source file at `path`, without a byte-order mark and with LF line endings. The text is empty
/// if `program` has no such file.
pub fn source_text(program: &Program, path: &str) -> String {
    let sources = &program.sources;
    let bytes = sources.find(path).map_or(&[][..], |file| sources.bytes(file));
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

fn render_json(out: &mut String, run: &Run) -> fmt::Result {
    write_json(out, run.report)
}

/// Returns the text that `write_text` writes.
fn write_to_string(write_text: impl FnOnce(&mut String) -> fmt::Result) -> String {
    let mut out = String::new();
    write_text(&mut out).expect("writing to a string can't fail");
    out
}

/// Replaces `out` with `document` as one line of JSON, which is much faster to serialize than indented JSON.
fn write_json(out: &mut String, document: &impl Serialize) -> fmt::Result {
    *out = serde_json::to_string(document).map_err(|_| fmt::Error)?;
    out.push('\n');
    Ok(())
}
