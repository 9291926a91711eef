//! The C files among the values of `--tests`, and the file system and threads with which they are interpreted.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use fencepost_core::workspace::{CTestFiles, Workspace};

use crate::arguments::SourceArguments;
use crate::config_file::load_config;
use crate::error::{Result, create_error, create_file_error};
use crate::executor::Executor;
use crate::files::read_lossy_text;
use crate::manifest::ManifestCache;
use crate::output::OutputPlan;
use crate::paths::{format_path, has_extension, is_c_file, resolve_path, walk_files};
use crate::project::create_loader;

/// A directory that contains one of these files is a copy of a test framework, with that framework's own tests.
const FRAMEWORK_MARKERS: [&str; 2] = ["src/unity.h", "src/cmock.h"];
/// The size of the largest file that a test may read, in bytes.
const MAX_DATA_FILE_SIZE: u64 = 1 << 24;

/// The values of `--tests`, by kind.
#[derive(Default)]
pub struct TestPaths {
    pub c_files: Vec<PathBuf>,
    /// CSV and JSON files, and directories without C files.
    pub suites: Vec<PathBuf>,
}

impl TestPaths {
    /// Splits `paths`. A directory with C files is expanded to those, and to the CSV files and JSON suites beside them.
    pub fn new(paths: &[PathBuf]) -> Result<Self> {
        let mut split = Self::default();
        for path in paths {
            if !path.is_dir() {
                if is_c_file(path) { &mut split.c_files } else { &mut split.suites }.push(path.clone());
                continue;
            }
            let mut files: Vec<_> =
                walk_files(path).collect::<Result<_, _>>().map_err(|cause| create_file_error("read", path, cause))?;
            files.retain(|file| !is_in_framework(path, file));
            let mut manifests = ManifestCache::default();
            let c_files =
                Vec::from_iter(files.extract_if(.., |file| is_c_file(file) && manifests.get_checksum(file).is_none()));
            if c_files.is_empty() {
                split.suites.push(path.clone());
                continue;
            }
            split.c_files.extend(c_files);
            // The other JSON files are data that the tests read.
            let is_json_suite = |file: &Path| read_lossy_text(file).is_ok_and(|text| text.contains("\"steps\""));
            files.retain(|file| has_extension(file, "csv") || has_extension(file, "json") && is_json_suite(file));
            split.suites.extend(files);
        }
        Ok(split)
    }

    /// Interprets the C files, if there are any, and measures them in `workspace`.
    pub fn run_c_tests(
        &self,
        workspace: &mut Workspace,
        arguments: &SourceArguments,
        plan: &OutputPlan,
        executor: &Executor,
    ) -> Result<()> {
        if self.c_files.is_empty() {
            return Ok(());
        } else if plan.has_format("lcov") {
            return Err(create_error("the format lcov needs line counts, which C test files don't have"));
        }
        let loader = create_loader(arguments, &load_config(arguments)?)?;
        let mut seen_paths = HashSet::new();
        let files = self.c_files.iter().filter(|path| seen_paths.insert(resolve_path(path)));
        let paths = Vec::from_iter(files.map(|path| format_path(path)));
        paths.iter().try_for_each(|path| loader.preload_file(path))?;
        let executor = executor.with_stack_size(CTestFiles::STACK_SIZE);
        let run_tests = || {
            let run_workers = &|worker: &(dyn Fn() + Sync)| executor.run_workers(paths.len(), worker);
            workspace.run_c_tests(&CTestFiles {
                paths: &paths,
                loader: &loader,
                read_file: &read_data_file,
                run_workers,
            })
        };
        thread::scope(|scope| {
            let interpreter_thread = (thread::Builder::new().stack_size(CTestFiles::STACK_SIZE))
                .spawn_scoped(scope, run_tests)
                .map_err(|cause| create_error(format!("can't start a thread: {cause}")))?;
            interpreter_thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

/// Returns whether `file` is in a copy of a test framework under `directory`.
fn is_in_framework(directory: &Path, file: &Path) -> bool {
    let mut ancestors = file.ancestors().skip(1).take_while(|&ancestor| ancestor != directory);
    ancestors.any(|ancestor| FRAMEWORK_MARKERS.iter().any(|marker| ancestor.join(marker).is_file()))
}

/// Reads the regular file at `path`, relative to the working directory or else to the directory of `test_path`.
fn read_data_file(test_path: &str, path: &str) -> Option<Vec<u8>> {
    let is_readable =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_DATA_FILE_SIZE);
    fs::read([path.into(), Path::new(test_path).with_file_name(path)].into_iter().find(is_readable)?).ok()
}
