//! The facade that front ends use: configuration, user-supplied tests, analysis, justifications and gates.
//!
//! A front end supplies only I/O, threads and cancellation:
//!
//! 1. [`Config::parse`] reads `fencepost.toml`, and [`Config::create_build`] applies it to the translation units.
//! 2. [`compile`](crate::compile) or [`compile_in_parallel`] returns the program of a [`Project`]. The
//!    [`Loader`](crate::Loader) uses [`decode_text`] and [`find_header`].
//! 3. [`Workspace::new`] selects the functions, and [`Workspace::load_tests`] adds user-supplied tests.
//! 4. [`Workspace::analyse_function`] analyses each of [`Workspace::functions`], on any number of threads.
//! 5. [`Workspace::build_report`] assembles the report, and [`Workspace::evaluate_gates`] decides whether the run fails.
//!
//! ```
//! use fencepost_core::request::{Command, Options, Unit};
//! use fencepost_core::workspace::{Config, Project, Workspace};
//!
//! let config = Config::parse("fencepost.toml".into(), "criteria = ['mcdc']".into())?;
//! let build = config.create_build(vec![Unit { path: "fan.c".into(), ..Unit::default() }]);
//! let program = fencepost_core::compile(&build, &mut vec![("fan.c", "int is_hot(int t) { return t > 40; }")])?;
//! let options = Options { command: Command::Mutate, ..config.create_options(&program) };
//! let workspace = Workspace::new(Project { config, build, program, warnings: Vec::new() }, options)?;
//!
//! let analysis = workspace.analyse_function(workspace.functions()[0], &|| false)?;
//! let report = workspace.build_report(vec![analysis.report]);
//! assert!(workspace.evaluate_gates(&["mcdc=100".parse().unwrap()], &report).is_success());
//! # Ok::<(), fencepost_core::report::Message>(())
//! ```

mod baseline;
mod build;
mod c_tests;
mod changes;
mod config;
mod findings;
mod gate;
mod headers;
mod justification;
mod project;
mod rename;
mod review;
mod shard;
mod sources;
mod study;
mod survey;
mod text;
mod user_tests;

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::cache::AnalysisCache;
pub use crate::cache::CacheStore;
use crate::engine::analyse_with_c_tests;
use crate::format::{Run, Style};
use crate::ir::{Body, Function};
use crate::report::{FunctionReport, Message, Report, Test};
use crate::request::{Command, Options};
use crate::{Analysis, FunctionId, Program, Suite, inline, select};
pub use baseline::Baseline;
pub use build::{
    CharSignedness, CompilerSettings, FlagContext, UnitFlags, configure_build, format_paths, remove_equivalent_units,
};
pub use c_tests::CTestFiles;
pub use changes::ChangedTestFile;
pub use config::{Config, SourcePaths};
pub use gate::{Gate, GateResult, count_reviewed_tests, evaluate_report_gates, evaluate_run_gates};
pub use headers::{HeaderLookups, HeaderMatch, find_header};
pub use project::{Project, compile_in_parallel};
pub use review::{Proposal, ProposalKind, ReviewOptions};
pub use shard::Shard;
pub use sources::{
    BuildOverrides, ConfigFile, DATABASE_FILE_NAME, Database, DatabaseEntry, FileSystem, Quoting, create_file_error,
    format_path,
};
pub use study::StudyTask;
pub use survey::{BuildSettings, ProjectSurvey, is_build_script};
pub use text::{Encoding, MAX_SOURCE_SIZE, decode_text, has_byte_order_mark, is_c_file, validate_utf8};
pub use user_tests::TestFile;
use user_tests::UserTests;

/// A callback that returns `true` once an analysis should stop early. Unresolved goals are then reported as `unknown`.
pub type CancellationCheck<'a> = &'a (dyn Fn() -> bool + Sync);

/// Analyses a function through a cache. As a trait object, the cache's code is linked only if [`Workspace::set_cache`] is.
type CachedEngine =
    dyn Fn(&Program, &Options, FunctionId, CancellationCheck) -> Result<Analysis, Message> + Send + Sync;

/// The maximum number of function names that one warning lists.
const MAX_LISTED_NAME_COUNT: usize = 8;

/// A compiled [`Project`] with validated options, the functions to analyse and the user-supplied tests.
pub struct Workspace {
    project: Project,
    options: Options,
    /// The functions that `options` selects.
    selected_functions: Vec<FunctionId>,
    /// `selected_functions` and the other functions that have user-supplied tests, restricted to the shard.
    functions: Vec<FunctionId>,
    user_tests: UserTests,
    /// Warnings about the user-supplied tests and the selection of functions.
    warnings: Vec<Message>,
    /// Why each function that [`Self::exclude_renamed_tests`] removed is not analysed.
    exclusion_messages: Vec<String>,
    cached_engine: Option<Box<CachedEngine>>,
}

impl Workspace {
    /// Validates `options` against the program of `project`, and selects the functions to analyse.
    pub fn new(project: Project, mut options: Options) -> Result<Self, Message> {
        options.wrapping |= project.build.units.iter().any(|unit| unit.wrapping);
        let selected_functions = select(&project.program, &options)?;
        let functions = selected_functions.clone();
        Ok(Self {
            project,
            options,
            selected_functions,
            functions,
            user_tests: UserTests::default(),
            warnings: Vec::new(),
            exclusion_messages: Vec::new(),
            cached_engine: None,
        })
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Returns the functions to analyse, in report order.
    pub fn functions(&self) -> &[FunctionId] {
        &self.functions
    }

    /// Makes each analysis reuse its result from `store`, if nothing that it depends on has changed.
    pub fn set_cache(&mut self, store: std::sync::Arc<dyn CacheStore>) {
        let cache = AnalysisCache::new(store);
        self.cached_engine = Some(Box::new(move |program, options, id, is_cancelled| {
            cache.analyse_function(program, options, id, is_cancelled)
        }));
    }

    /// Removes the functions that are not in `shard`. Call this after [`Self::load_tests`], which may add functions.
    pub fn restrict_to_shard(&mut self, shard: Shard) {
        self.functions = shard.select_functions(&self.functions);
    }

    /// Adds a warning that lists the functions which the project's headers define and the default selection omits. Call
    /// this after [`Self::load_tests`] and before [`Self::restrict_to_shard`].
    pub fn warn_about_header_functions(&mut self) {
        if self.options.functions.is_empty() {
            self.warnings.extend(describe_header_functions(&self.project.program, &self.functions));
        }
    }

    /// Analyses the function `id` with its configured options and the tests from [`Self::load_tests`].
    pub fn analyse_function(&self, id: FunctionId, is_cancelled: CancellationCheck) -> Result<Analysis, Message> {
        let base_options = self.get_function_options(id)?;
        let Some(tests) = self.user_tests.get_tests(&self.project.get_test_key(id)) else {
            return self.run_engine(id, &base_options, is_cancelled);
        };
        let options = self.attach_tests(id, &base_options, tests.to_vec());
        let analysis = match self.run_engine(id, &options, is_cancelled) {
            // An analysis that is cancelled early has not discovered the stubs that the tests refer to.
            Err(_) if is_cancelled() => self.run_engine(id, &base_options, is_cancelled)?,
            result => result?,
        };
        let report = &analysis.report;
        let has_generated_tests = report.tests.iter().any(|test| !test.given);
        if !self.user_tests.updates_saved_suite || report.failures.is_empty() || !has_generated_tests {
            return Ok(analysis);
        }
        // A user-supplied test fails, so the code may be faulty. Values recorded from it must not enter the saved suite.
        let command = if options.command == Command::Gen { Command::Cover } else { options.command };
        self.run_engine(id, &Options { command, kill: false, ..options }, is_cancelled)
    }

    /// Analyses the function `id` with its configured options and with `tests` as its only user-supplied tests.
    pub fn analyse_with_tests(
        &self,
        id: FunctionId,
        tests: Vec<Test>,
        is_cancelled: CancellationCheck,
    ) -> Result<Analysis, Message> {
        let options = self.attach_tests(id, &*self.get_function_options(id)?, tests);
        self.run_engine(id, &options, is_cancelled)
    }

    /// Executes `tests` on the function `id` without analysing any goal. The report contains their actual outputs.
    pub fn execute_tests(&self, id: FunctionId, tests: Vec<Test>) -> Result<FunctionReport, Message> {
        let options = Options {
            command: Command::Cover,
            criteria: Vec::new(),
            kill: false,
            details: false,
            ..self.attach_tests(id, &*self.get_function_options(id)?, tests)
        };
        Ok(self.run_engine(id, &options, &|| false)?.report)
    }

    /// Attaches the configured justifications to `functions`, and returns them as a report with all warnings.
    pub fn build_report(&self, mut functions: Vec<FunctionReport>) -> Report {
        let Project { config, program, .. } = &self.project;
        let command = self.options.command;
        let mut warnings = [&self.project.warnings[..], &self.warnings].concat();
        if self.user_tests.updates_saved_suite && (command == Command::Gen || self.options.kill) {
            for FunctionReport { name, .. } in functions.iter().filter(|function| !function.failures.is_empty()) {
                let text = format!("added no tests for `{name}`: correct the code or its failing tests first");
                warnings.push(create_message(text));
            }
        }
        warnings.extend(config.apply_justifications(command, program, &mut functions));
        if command == Command::Check && !self.options.harness {
            findings::combine_checks(self, &mut functions);
        }
        let mut report = Report::new(program, &self.options, functions);
        report.c_tests =
            self.user_tests.c_tests.as_ref().map_or_default(|tests| tests.describe_tests(&report.functions));
        report.warnings.extend(warnings);
        report
    }

    /// Returns the input of the output formats. `suites` has one element for each function of `report`.
    pub fn create_run<'a>(&'a self, report: &'a Report, suites: &'a [Suite], style: Style<'a>) -> Run<'a> {
        let Project { build, program, .. } = &self.project;
        Run { build, options: &self.options, program, report, suites, style }
    }

    /// Returns the source of the first translation unit with [`Self::functions`] in their inlined form, and a note for
    /// each part that could not be inlined.
    pub fn render_inlined_source(&self) -> (Vec<u8>, Vec<String>) {
        let program = &self.project.program;
        program.units.first().map_or_default(|unit| inline::rewrite_source(program, unit.file, &self.functions))
    }

    /// Calls the engine. Every analysis that a workspace starts, except those of a study, goes through this method.
    fn run_engine(
        &self,
        id: FunctionId,
        options: &Options,
        is_cancelled: CancellationCheck,
    ) -> Result<Analysis, Message> {
        let c_tests = self.user_tests.c_tests.as_ref().and_then(|c_tests| c_tests.get_evidence(id));
        let mut analysis = match &self.cached_engine {
            // The key of an entry doesn't cover C tests.
            Some(analyse_function) if c_tests.is_none() => {
                analyse_function(&self.project.program, options, id, is_cancelled)?
            }
            _ => analyse_with_c_tests(&self.project.program, options, id, c_tests, is_cancelled)?,
        };
        self.project.label_build(id, &mut analysis.report);
        Ok(analysis)
    }

    /// Returns the workspace's options with the overrides that the configuration has for the function `id`.
    fn get_function_options(&self, id: FunctionId) -> Result<Cow<'_, Options>, Message> {
        let Project { config, program, .. } = &self.project;
        config.apply_function_overrides(program, self.project.get_function_name(id), &self.options)
    }

    /// Returns a copy of `options` with `tests` as the user-supplied tests of the function `id`.
    fn attach_tests(&self, id: FunctionId, options: &Options, tests: Vec<Test>) -> Options {
        let name = self.project.get_function_name(id).to_owned();
        Options { tests: Some([(name, tests)].into()), ..options.clone() }
    }
}

/// Returns a warning that lists the functions which the project's headers define and `functions` omits, if any.
fn describe_header_functions(program: &Program, functions: &[FunctionId]) -> Option<Message> {
    // Several translation units may include one definition, so a definition is identified by its file and name.
    let get_identity = |function: &Function| (program.sources.path(function.span.file), function.name.clone());
    let analysed = FxHashSet::from_iter(functions.iter().map(|&id| get_identity(program.function(id))));
    let omitted = program.functions.iter().filter(|function| {
        let is_built_in = program.sources.is_built_in(function.span.file)
            || function.get_definition().is_some_and(|definition| definition.is_built_in);
        !matches!(function.body, Body::Missing) && !is_built_in && !analysed.contains(&get_identity(function))
    });
    let names = BTreeSet::from_iter(omitted.map(|function| format!("`{}`", function.name)));
    if names.is_empty() {
        return None;
    }
    let mut list = Vec::from_iter(names.iter().take(MAX_LISTED_NAME_COUNT).map(String::as_str)).join(", ");
    if names.len() > MAX_LISTED_NAME_COUNT {
        list += &format!(" and {} more", names.len() - MAX_LISTED_NAME_COUNT);
    }
    Some(create_message(format!("functions in headers are not analysed unless --function names them: {list}")))
}

/// Returns a message that has no source location.
fn create_message(text: String) -> Message {
    Message { text, ..Message::default() }
}
