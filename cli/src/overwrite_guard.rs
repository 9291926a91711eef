//! Prevents an output from replacing an input of the run or saved tests, even with `--force`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use fencepost_core::Program;
use fencepost_core::format::{SavedSuite, SuiteFormat};
use fencepost_core::workspace::{Encoding, Project};

use crate::error::{Result, create_error};
use crate::files::read_lossy_text;
use crate::manifest::MANIFEST_FILE_NAME;
use crate::paths::resolve_path;
use crate::test_files::TestFilePath;

pub struct OverwriteGuard {
    /// A description of each input other than the test files, by canonical path.
    input_kinds: HashMap<PathBuf, &'static str>,
    /// The encoding of each `--tests` file, by canonical path.
    test_file_encodings: HashMap<PathBuf, Option<Encoding>>,
}

impl OverwriteGuard {
    pub fn new(project: &Project, settings_paths: &[PathBuf], test_files: &[TestFilePath]) -> Self {
        let source_paths = HashSet::<_>::from_iter(project.iter_source_paths().map(Path::new));
        let inputs = (source_paths.into_iter().map(|path| (path, "a source file or header")))
            .chain(settings_paths.iter().map(|path| (path.as_path(), "part of the configuration")));
        Self {
            input_kinds: inputs.map(|(path, kind)| (resolve_path(path), kind)).collect(),
            test_file_encodings: test_files.iter().map(|file| (resolve_path(&file.path), file.encoding)).collect(),
        }
    }

    /// Adds the C test files at `paths` to the inputs.
    pub fn protect_c_tests(mut self, paths: &[PathBuf]) -> Self {
        self.input_kinds.extend(paths.iter().map(|path| (resolve_path(path), "one of the --tests files")));
        self
    }

    /// Returns the value of `--tests-encoding` if `path` is one of the `--tests` files.
    pub fn get_encoding(&self, path: &Path) -> Option<Encoding> {
        *self.test_file_encodings.get(&resolve_path(path))?
    }

    /// Checks an output to `path` that can merge into a suite of `merge_format`, if any. Returns whether the file contains
    /// such a suite. Otherwise the output would replace the file, which [`crate::save::check_overwrites`] must also allow.
    pub fn check_output(&self, program: &Program, path: &Path, merge_format: Option<SuiteFormat>) -> Result<bool> {
        let file = &path.display().to_string();
        let canonical_path = resolve_path(path);
        let reject_output =
            |cause: &str| Err(create_error(format!("won't overwrite {file}: {cause}; choose another name")));
        if let Some(kind) = self.input_kinds.get(&canonical_path) {
            return reject_output(&format!("it is {kind} of this run"));
        } else if canonical_path.ends_with(MANIFEST_FILE_NAME) {
            return reject_output("it is fencepost's manifest of checksums");
        } else if !path.is_file() {
            return Ok(false);
        }
        let is_test_file = self.test_file_encodings.contains_key(&canonical_path);
        let text = &read_lossy_text(path)?;
        let is_csv_expected = is_test_file || merge_format == Some(SuiteFormat::Csv);
        match (SavedSuite { file, text }).detect_format(program, is_csv_expected) {
            Some((format, _)) if Some(format) == merge_format => Ok(true),
            Some((_, true)) => reject_output("it holds saved tests, which this output would delete"),
            _ if is_test_file => reject_output("--tests names it, and it is not a suite in the output's format"),
            _ => Ok(false),
        }
    }
}
