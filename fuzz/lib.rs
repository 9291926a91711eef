//! Helpers that the fuzz targets share. All files are in memory.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use fencepost_core::format::{FORMATS, Severity, Style, show_message};
use fencepost_core::report::Message;
use fencepost_core::request::{Build, Options, Unit};
use fencepost_core::target::Target;
use fencepost_core::workspace::{Config, Project, Workspace};
use fencepost_grammar::{Sources, Span};

/// The maximum number of functions that are analysed for one fuzz input.
const MAX_FUNCTION_COUNT: usize = 3;
/// An analysis is cancelled after it has polled for cancellation this many times.
const MAX_POLL_COUNT: u32 = 30;

/// Paths and file contents.
pub type Files<'a> = Vec<(&'static str, &'a [u8])>;

/// The sources to which fuzzed tests and configurations are applied.
pub static SUBJECT: LazyLock<Files> = LazyLock::new(|| {
    vec![
        ("stubs.c", include_bytes!("../corpus/export/stubs.c")),
        ("devices.c", include_bytes!("../corpus/export/devices.c")),
        ("tlv_buffer_parser.c", include_bytes!("../corpus/beyond/tlv_buffer_parser.c")),
        ("contactor_sequencer.c", include_bytes!("../corpus/plain/contactor_sequencer.c")),
    ]
});

/// Splits `input` at its first two form feeds into the files `main.c`, `a.h` and `b.c`.
pub fn split_files(input: &[u8]) -> Files<'_> {
    ["main.c", "a.h", "b.c"].into_iter().zip(input.splitn(3, |&byte| byte == b'\x0C')).collect()
}

/// Returns a build of the C files among `files`. The length of the first file selects the target.
pub fn create_build(files: &Files) -> Build {
    let sources = files.iter().filter(|(path, _)| path.ends_with(".c"));
    Build {
        units: sources.map(|&(path, _)| Unit { path: path.into(), ..Unit::default() }).collect(),
        target: Target::ALL[files[0].1.len() % Target::ALL.len()],
        ..Build::default()
    }
}

/// Compiles `build` from `files`. With debug assertions, this also runs the IR verifier.
pub fn compile_project(config: Config, build: Build, files: &Files) -> Option<Project> {
    let program = render_error(fencepost_core::compile(&build, &mut files.clone()))?;
    Some(Project { config, build, program, warnings: Vec::new() })
}

/// Panics unless `span` is a valid range of a file in `sources`.
pub fn assert_valid_span(sources: &Sources, span: Span) {
    sources.text(span);
    assert!(sources.position(span.file, span.start) <= sources.position(span.file, span.end));
}

/// Returns the value of `result`. An error is rendered, which must not panic, and then discarded.
pub fn render_error<T>(result: Result<T, Message>) -> Option<T> {
    result.map_err(|message| show_message(&message, Severity::Error, Style::default())).ok()
}

/// Analyses the first [`MAX_FUNCTION_COUNT`] functions that `options` selects, and renders the report in every format.
pub fn analyse_project(project: Project, options: Options) -> Option<()> {
    let workspace = render_error(Workspace::new(project, options))?;
    let mut reports = Vec::new();
    let mut suites = Vec::new();
    for &id in workspace.functions().iter().take(MAX_FUNCTION_COUNT) {
        let poll_count = AtomicU32::new(0);
        let is_cancelled = || poll_count.fetch_add(1, Ordering::Relaxed) > MAX_POLL_COUNT;
        let analysis = render_error(workspace.analyse_function(id, &is_cancelled))?;
        reports.push(analysis.report);
        suites.push(analysis.suite);
    }
    let report = workspace.build_report(reports);
    for format in FORMATS.iter().filter(|format| workspace.options().details || !format.details) {
        format.render(&workspace.create_run(&report, &suites, Style::default()));
    }
    Some(())
}
