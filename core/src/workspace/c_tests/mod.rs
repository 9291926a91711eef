//! C test files: compiles each test program with the runtime that replaces its framework, and measures its tests.

mod cmock;
mod linking;
mod loader;
mod outline;
mod runner;
mod unity;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fencepost_grammar::Diagnostic;
use indexmap::IndexSet;

use super::{Workspace, create_message};
use crate::engine::c_tests::{Evidence, Measurement, ProgramResult, TestEnvironment, prepare_test_program};
use crate::ir::{Body, TranslationUnit};
use crate::limits::MAX_TEST_PROGRAM_CALL_DEPTH;
use crate::report::{CTest, CTestStatus, FunctionReport, Location, Message};
use crate::request::{Build, Command, Options, Unit};
use crate::{FunctionId, Loader, Program, operator_names};
use linking::{InputFile, LinkPlan, plan_programs};
use loader::{TestLoader, get_directory, get_file_name, is_framework_output};
use outline::Outline;
use runner::{RUNNER_FUNCTION, generate_runner};

/// The sources of the frameworks, which the runtime replaces.
const FRAMEWORK_SOURCES: [&str; 4] = ["unity.c", "unity_fixture.c", "unity_memory.c", "cmock.c"];
/// The mutation operator that is defined in terms of steps, which a C test doesn't have.
const DELAY_OPERATOR: &str = "delay";
/// The number of nested calls that 1 MiB of stack holds in any build, with the deepest expressions that they may have.
const MIN_CALL_COUNT_PER_MIB: usize = 20;

/// The C test files of a run, and the front end's services for them.
pub struct CTestFiles<'a> {
    /// The files with tests, and the support files that they may link.
    pub paths: &'a [String],
    pub loader: &'a (dyn Loader + Sync),
    /// Returns the content of the file that a test opens with this path. The first argument is the path of the test file.
    pub read_file: &'a (dyn Fn(&str, &str) -> Option<Vec<u8>> + Sync),
    /// Calls its argument on at least one thread, and returns when all calls have returned. Each thread needs a stack of
    /// [`Self::STACK_SIZE`].
    pub run_workers: &'a dyn Fn(&(dyn Fn() + Sync)),
}

impl CTestFiles<'_> {
    /// The stack size in bytes that suffices for the deepest calls that a test may make.
    pub const STACK_SIZE: usize = MAX_TEST_PROGRAM_CALL_DEPTH.div_ceil(MIN_CALL_COUNT_PER_MIB) << 20;
}

/// The results of the C tests.
pub(super) struct CTests {
    tests: Vec<CTest>,
    /// Has an entry for each function to analyse.
    evidence: BTreeMap<FunctionId, Evidence>,
}

impl CTests {
    pub fn get_evidence(&self, id: FunctionId) -> Option<(&Evidence, &[CTest])> {
        Some((self.evidence.get(&id)?, &self.tests))
    }

    /// Returns the tests for the report of `functions`.
    pub fn describe_tests(&self, functions: &[FunctionReport]) -> Vec<CTest> {
        let mut tests = self.tests.clone();
        tests.iter_mut().for_each(|test| test.redundant = test.status == CTestStatus::Passed);
        for goal in functions.iter().flat_map(FunctionReport::goals) {
            let needed_count = if goal.kind() == "mcdc-unique" { 2 } else { 1 };
            goal.verdict.c_tests.iter().take(needed_count).for_each(|&test| tests[test as usize].redundant = false);
        }
        tests
    }
}

impl Workspace {
    /// Interprets the tests of `files`, and measures them on [`Self::functions`]. The analysis of each function then counts
    /// their goals as met. Call this after [`Self::load_tests`] and [`Self::restrict_to_shard`].
    ///
    /// Unless the options name functions, those of `files` are removed from [`Self::functions`].
    pub fn run_c_tests(&mut self, files: &CTestFiles) -> Result<(), Message> {
        self.restrict_options_to_c_tests()?;
        let contents = files
            .paths
            .iter()
            .map(|path| files.loader.read(path).ok_or_else(|| create_message(format!("can't read `{path}`"))));
        let contents = contents.collect::<Result<Vec<_>, _>>()?;
        let program = &self.project.program;
        let is_test_file = |file| contents.iter().any(|content| **content == *program.sources.bytes(file));
        if self.options.functions.is_empty() {
            self.functions.retain(|&id| !is_test_file(program.function(id).unit));
        }

        let build = Build {
            units: Vec::new(),
            stubs: Vec::new(),
            preconditions: BTreeMap::new(),
            ..self.project.build.clone()
        };
        let flags = derive_test_flags(&self.project.build.units, files.paths);
        let loader = TestLoader::new(files.loader, &build, &flags);
        let source_units =
            self.project.build.units.iter().zip(&program.units).filter(|(_, unit)| !is_test_file(unit.file));
        let sources = Vec::from_iter(source_units.map(|(flags, unit)| InputFile {
            path: flags.path.clone(),
            unit: Unit { include: [&flags.include[..], &[loader::RUNTIME_DIRECTORY.into()]].concat(), ..flags.clone() },
            outline: Outline::new(program, unit, &self.project.build.stubs),
        }));
        let paths = files.paths.iter().zip(&contents).filter(|(path, content)| {
            !FRAMEWORK_SOURCES.contains(&get_file_name(path)) && !is_framework_output(content)
        });
        let paths = Vec::from_iter(paths.map(|(path, _)| path.as_str()));

        let (mut test_files, mut results) = (Vec::new(), Vec::new());
        for (path, outcome) in paths.iter().zip(map_items(files, &paths, |_, path| read_test_file(&loader, path))) {
            match outcome {
                Ok(file) => test_files.push(file),
                Err(error) => results.push(reject_file(path, error)),
            }
        }
        let mock_paths =
            BTreeSet::from_iter(test_files.iter().flat_map(|file| &file.outline.mocks).map(|(_, path)| path));
        let mocked_names = BTreeMap::from_iter(mock_paths.into_iter().map(|path| {
            let outline = compile_outline(&loader, loader.create_unit(path));
            (path.as_str(), outline.map_or_default(|outline| outline.definitions))
        }));
        let plans = plan_programs(&test_files, &sources, &|path| mocked_names[path].clone());
        if plans.is_empty() && results.is_empty() {
            let text = "the C files of --tests have no `main`, and no function `void test…(void)` that uses unity.h";
            return Err(create_message(text.into()));
        }

        let measurement = Measurement::new(program, &self.options, &self.functions);
        let run_plan = |index: usize, plan: &LinkPlan, may_defer| {
            let test_path = test_files[plan.test_files[0]].path.as_str();
            let (test_program, entry) = match link_program(&loader, plan, &test_files, &sources) {
                Ok(linked) => linked,
                Err(error) => return Some(reject_file(test_path, error)),
            };
            let environment = TestEnvironment { test_path, read_file: &|path| (files.read_file)(test_path, path) };
            let mut result = measurement.run_program(index as u32, &test_program, entry, environment, may_defer)?;
            result.warnings.extend(test_program.warnings.iter().map(|warning| test_program.message(warning)));
            Some(result)
        };
        let short_results = map_items(files, &plans, |index, plan| run_plan(index, plan, plans.len() > 1));
        let long_plans = Vec::from_iter(plans.iter().zip(&short_results).filter(|(_, result)| result.is_none()));
        let long_results = map_items(files, &long_plans, |index, (plan, _)| run_plan(plans.len() + index, plan, false));
        let mut long_results = long_results.into_iter().flatten();
        results.extend(short_results.into_iter().filter_map(|result| result.or_else(|| long_results.next())));
        let mock_errors = loader.take_mock_errors();
        self.warnings.extend(mock_errors);
        self.merge_results(results);
        Ok(())
    }

    /// Returns an error if the options need more than a C test can show, and removes the `delay` operator from `all`.
    fn restrict_options_to_c_tests(&mut self) -> Result<(), Message> {
        let Options { command, inline, observable, with_callees, ref mut operators, .. } = self.options;
        let is_mutating = command == Command::Mutate;
        let flags = [
            ("--inline", inline),
            ("--observable", observable),
            ("--with-callees", with_callees),
            ("--operators delay", is_mutating && operators.iter().any(|name| name == DELAY_OPERATOR)),
        ];
        if let Some((flag, _)) = flags.iter().find(|(_, is_set)| *is_set) {
            return Err(create_message(format!("{flag} can't measure C test files; it needs tests in CSV or JSON")));
        } else if is_mutating && operators.iter().any(|name| name == "all") {
            *operators = operator_names().into_iter().filter(|name| *name != DELAY_OPERATOR).map(Into::into).collect();
            self.warnings.push(create_message("C tests have no steps, so `--operators all` omits `delay`".into()));
        }
        Ok(())
    }

    fn merge_results(&mut self, results: Vec<ProgramResult>) {
        let evidence = self.functions.iter().map(|&id| (id, Evidence::default())).collect();
        let mut c_tests = CTests { tests: Vec::new(), evidence };
        let known_warnings = self.project.list_warnings();
        for result in results {
            for (id, evidence) in result.evidence {
                c_tests.evidence.entry(id).or_default().append(evidence, c_tests.tests.len() as u32);
            }
            c_tests.tests.extend(result.tests);
            for warning in result.warnings {
                if !known_warnings.contains(&warning) && !self.warnings.contains(&warning) {
                    self.warnings.push(warning);
                }
            }
        }
        self.user_tests.has_explicit_file = true;
        self.user_tests.c_tests = Some(c_tests);
    }
}

/// Returns the result of `task` for each of `items` and its index, in order, using the threads of `files`.
fn map_items<I: Sync, T: Send + Sync>(files: &CTestFiles, items: &[I], task: impl Fn(usize, &I) -> T + Sync) -> Vec<T> {
    let (next_index, results) = (AtomicUsize::new(0), Vec::from_iter(items.iter().map(|_| OnceLock::new())));
    (files.run_workers)(&|| {
        let indexes = std::iter::repeat_with(|| next_index.fetch_add(1, Ordering::Relaxed));
        for index in indexes.take_while(|&index| index < items.len()) {
            results[index].get_or_init(|| task(index, &items[index]));
        }
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// Returns the flags of the first of `units`, with the include directories of all, and the directories of all `units` and
/// `test_paths`.
fn derive_test_flags(units: &[Unit], test_paths: &[String]) -> Unit {
    let directories = units.iter().map(|unit| &unit.path).chain(test_paths).map(|path| get_directory(path));
    let include = units.iter().flat_map(|unit| &unit.include).map(String::as_str).chain([loader::RUNTIME_DIRECTORY]);
    let mut flags = units.first().cloned().unwrap_or_default();
    flags.include = IndexSet::<_>::from_iter(include).into_iter().map(Into::into).collect();
    flags.after_include.extend(IndexSet::<_>::from_iter(directories).into_iter().map(Into::into));
    flags
}

/// Returns a unit that includes the file at `path`, followed by `suffix`. An error in an included file is not fatal: it
/// affects only the function that contains it.
fn wrap_file(loader: &TestLoader, path: &str, suffix: &str) -> Unit {
    let wrapper_path = format!("<unit of {}>", path.escape_default().to_string().replace(['/', '\\'], "|"));
    loader.add_file(&wrapper_path, &format!("#include \"{path}\"\n{suffix}"));
    loader.create_unit(&wrapper_path)
}

fn compile_outline(loader: &TestLoader, unit: Unit) -> Result<Outline, Message> {
    let program = loader.compile_units(vec![unit])?;
    Ok(Outline::new(&program, &program.units[0], &[]))
}

fn read_test_file(loader: &TestLoader, path: &str) -> Result<InputFile, Message> {
    let unit = wrap_file(loader, path, "");
    Ok(InputFile { path: path.into(), outline: compile_outline(loader, unit.clone())?, unit })
}

/// Compiles the program of `plan`. Returns it with its entry function.
fn link_program(
    loader: &TestLoader,
    plan: &LinkPlan,
    test_files: &[InputFile],
    sources: &[InputFile],
) -> Result<(Program, FunctionId), Message> {
    let files = Vec::from_iter(plan.test_files.iter().map(|&index| &test_files[index]));
    let root = &files[0].outline;
    let mut units = Vec::from_iter(files.iter().map(|file| file.unit.clone()));
    if !root.has_main() {
        units[0] = wrap_file(loader, &files[0].path, &generate_runner(root));
    }
    let mocks = IndexSet::<_>::from_iter(files.iter().flat_map(|file| &file.outline.mocks).map(|(_, path)| path));
    units.extend(mocks.iter().map(|path| loader.create_unit(path)));
    units.extend(plan.sources.iter().map(|&index| sources[index].unit.clone()));
    let uses_unity = files.iter().any(|file| file.outline.uses_unity);
    let runtime =
        [(loader::LIBRARY_PATH, true), (loader::ASSERTIONS_PATH, uses_unity), (loader::MOCKS_PATH, !mocks.is_empty())];
    units.extend(runtime.iter().filter(|(_, is_used)| *is_used).map(|(path, _)| loader.create_runtime_unit(path)));

    let mut program = loader.compile_units(units)?;
    if let Some(span) = program.startup_attribute {
        let message = "fencepost can't run a function before or after `main`".into();
        return Err(program.message(&Diagnostic { span, message }));
    }
    prepare_test_program(&mut program);
    let entry = find_entry(&program, &program.units[0], if root.has_main() { "main" } else { RUNNER_FUNCTION })?;
    Ok((program, entry))
}

fn find_entry(program: &Program, unit: &TranslationUnit, name: &str) -> Result<FunctionId, Message> {
    let entry = unit.functions.iter().copied().find(|&id| program.function(id).name == name);
    match entry.map(|id| (id, &program.function(id).body)) {
        Some((id, Body::Defined(_))) => Ok(id),
        Some((_, Body::Refused(reason))) => Err(program.message(reason)),
        _ => Err(create_message("the file has no function `main`".into())),
    }
}

/// Returns the result for the file at `path`, which can't be compiled because of `error`.
fn reject_file(path: &str, error: Message) -> ProgramResult {
    let location = Location { file: path.into(), line: 1, ..Location::default() };
    let test = CTest {
        name: get_file_name(path).into(),
        location,
        status: CTestStatus::Unsupported,
        reason: Some(error),
        ..CTest::default()
    };
    ProgramResult { tests: vec![test], ..ProgramResult::default() }
}
