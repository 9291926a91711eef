//! A temporary directory in which tests run processes, and assertions on the output of those processes.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fencepost_core::report::{FunctionReport, Mutant, Report};
use tempfile::TempDir;

/// A function with a compound decision, and with a comparison whose upper boundary point is infeasible.
pub const LIMIT_SOURCE: &str = "\
#include <stdint.h>
typedef enum { IDLE, RUNNING } mode_t_;
int over(uint8_t level, mode_t_ mode)
{
    if (level == 255) {
        return 2;
    }
    return level > 10 && mode == RUNNING;
}
";

pub fn get_corpus_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus")
}

/// Returns the sorted paths of the corpus files that have the `extension`.
pub fn list_corpus_files(extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(get_corpus_directory()).sort_by_file_name().into_iter();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().into_path()).collect();
    paths.retain(|path| path.extension().is_some_and(|actual| actual == extension));
    assert!(!paths.is_empty(), "the corpus has no `.{extension}` file");
    paths
}

pub struct TestDirectory(TempDir);

impl TestDirectory {
    /// Creates a directory that contains `files`, which are pairs of a relative path and its text.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let directory = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| directory.write_file(name, text));
        directory
    }

    /// Creates a directory whose `unit.c` is a copy of the corpus file at `path`.
    pub fn with_corpus_file(path: impl AsRef<Path>) -> Self {
        Self::with_files(&[("unit.c", &fs::read_to_string(get_corpus_directory().join(path)).unwrap())])
    }

    pub fn resolve_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.resolve_path(name).parent().unwrap()).unwrap();
        fs::write(self.resolve_path(name), content).unwrap();
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.resolve_path(name)).unwrap()
    }

    /// Returns a command that runs in this directory, with `arguments` split as by a shell. Its `PATH` includes
    /// `target/tools/bin`.
    pub fn create_command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let search_path = format!("{}:{}/../tools/bin", std::env::var("PATH").unwrap(), env!("CARGO_TARGET_TMPDIR"));
        let mut command = Command::new(program.as_ref());
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path()).stdin(Stdio::null());
        command.env("PATH", search_path).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    pub fn create_fencepost_command(&self, arguments: &str) -> Command {
        self.create_command(env!("CARGO_BIN_EXE_fencepost"), arguments)
    }

    pub fn run_program(&self, program: impl AsRef<Path>, arguments: &str) -> ProcessOutput {
        run_command(&mut self.create_command(program, arguments))
    }

    pub fn run_fencepost(&self, arguments: &str) -> ProcessOutput {
        run_command(&mut self.create_fencepost_command(arguments))
    }

    /// Runs fencepost, asserts that its exit code is 0, and returns its JSON report.
    #[track_caller]
    pub fn generate_report(&self, arguments: &str) -> Report {
        let output = self.run_fencepost(&format!("{arguments} --format json")).assert_exit_code(0);
        serde_json::from_str(&output.stdout).unwrap()
    }

    /// Asserts that the JSON report has exactly one function, which is not refused, and returns that function.
    #[track_caller]
    pub fn analyse_function(&self, arguments: &str) -> FunctionReport {
        let [function] = <[_; 1]>::try_from(self.generate_report(arguments).functions).unwrap();
        assert_eq!(function.reason, None);
        function
    }
}

pub struct ProcessOutput {
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    command_line: String,
}

pub fn run_command(command: &mut Command) -> ProcessOutput {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("can't start {command:?}: {error}; run `cargo xtask setup`"));
    ProcessOutput {
        exit_code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        command_line: format!("{command:?}"),
    }
}

impl ProcessOutput {
    #[track_caller]
    pub fn assert_exit_code(self, expected: i32) -> Self {
        assert_eq!(self.exit_code, Some(expected), "{}\n{}{}", self.command_line, self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn assert_stdout_contains(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "stdout doesn't contain {text:?}:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn assert_stderr_contains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "stderr doesn't contain {text:?}:\n{}", self.stderr);
        self
    }
}

/// Returns the first mutant of `function` that has the `change`.
#[track_caller]
pub fn find_mutant<'a>(function: &'a FunctionReport, change: &str) -> &'a Mutant {
    function.mutants.iter().find(|mutant| mutant.change == change).expect("the report lists a mutant with `change`")
}

/// Returns `FENCEPOST_SEEDS` seeds, or `default_count` if that environment variable is unset.
pub fn get_seeds(default_count: u64) -> Range<u64> {
    let seed_count = std::env::var("FENCEPOST_SEEDS").map_or(default_count, |count| count.parse().unwrap());
    assert!(seed_count > 0, "FENCEPOST_SEEDS must be at least 1");
    0..seed_count
}
