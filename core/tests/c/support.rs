//! Helpers that compile and analyse C through the public API, and that run external tools.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

use fencepost_core::report::{FunctionReport, Message, Step, Test};
use fencepost_core::request::{Build, Options, Unit};
use fencepost_core::{Loader, Program};

/// The `effort` of `run_main`, which multiplies its statement limit. Csmith programs need more than the default.
const INTERPRETER_EFFORT: u32 = 128;

pub struct FileSystemLoader;

impl Loader for FileSystemLoader {
    fn read(&self, path: &str) -> Option<Arc<[u8]>> {
        std::fs::read(path).ok().map(Arc::from)
    }
}

/// Compiles the `.c` entries of `files`, which are pairs of a path and its text. The other entries are headers.
pub fn compile_sources(files: &[(&str, &str)], build: Build) -> Result<Program, Message> {
    let sources = files.iter().filter(|(path, _)| path.ends_with(".c"));
    let units = sources.map(|(path, _)| Unit { path: (*path).to_owned(), ..Unit::default() }).collect();
    fencepost_core::compile(&Build { units, ..build }, &mut files.to_vec())
}

/// Returns the standard output and the exit code of the `main` function of `program`.
pub fn interpret_main(program: &Program) -> Result<(Vec<u8>, i32), Message> {
    let mut stdout = Vec::new();
    let status = fencepost_core::run_main(program, INTERPRETER_EFFORT, &mut |bytes| stdout.extend(bytes))?;
    Ok((stdout, status & 0xff))
}

/// Returns the report on the first function of `source` that `options` selects.
pub fn analyse_source(source: &str, options: Options) -> FunctionReport {
    analyse_first_function(source, options, false)
}

/// Replays `options.tests` without running the solver, by cancelling the analysis from the start.
pub fn replay_tests(source: &str, options: Options) -> FunctionReport {
    analyse_first_function(source, options, true)
}

fn analyse_first_function(source: &str, options: Options, is_cancelled: bool) -> FunctionReport {
    let program = compile_sources(&[("unit.c", source)], Build::default()).unwrap();
    let function = fencepost_core::select(&program, &options).unwrap()[0];
    fencepost_core::analyse(&program, &options, function, &|| is_cancelled).unwrap().report
}

/// Returns a single-step test with the `inputs`, which have the form `a=1 b=2`.
pub fn parse_test(inputs: &str) -> Test {
    let parse_input = |input: &str| {
        let (name, value) = input.split_once('=').unwrap_or_else(|| panic!("`{input}` is not of the form NAME=VALUE"));
        (name.into(), value.into())
    };
    let step = Step { inputs: inputs.split_whitespace().map(parse_input).collect(), ..Step::default() };
    Test { steps: vec![step], ..Test::default() }
}

pub fn create_scratch_directory(name: &str) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(&directory).unwrap();
    directory
}

/// Runs `command_line` in `directory`, and asserts that its exit code is 0. The `PATH` includes `target/tools/bin`.
#[track_caller]
pub fn run_tool(directory: &Path, command_line: &str) -> Output {
    let search_path = format!("{}:{}/../tools/bin", std::env::var("PATH").unwrap(), env!("CARGO_TARGET_TMPDIR"));
    let mut arguments = command_line.split_whitespace();
    let mut command = Command::new(arguments.next().unwrap());
    let output = command.args(arguments).current_dir(directory).env("PATH", search_path).output();
    let output =
        output.unwrap_or_else(|error| panic!("can't start `{command_line}`: {error}; run `cargo xtask setup`"));
    assert!(output.status.success(), "`{command_line}` in {directory:?}: {}", String::from_utf8_lossy(&output.stderr));
    output
}

/// Returns `FENCEPOST_SEEDS` seeds, or `default_count` if that environment variable is unset.
pub fn get_seeds(default_count: u64) -> Range<u64> {
    let seed_count = std::env::var("FENCEPOST_SEEDS").map_or(default_count, |count| count.parse().unwrap());
    assert!(seed_count > 0, "FENCEPOST_SEEDS must be at least 1");
    0..seed_count
}
