//! Selects the files from which a run reads tests: those of `--tests`, and those of the saved suite that the run updates.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use fencepost_core::request::{Command, Options};
use fencepost_core::workspace::{Encoding, TestFile};

use crate::error::{Result, create_error, create_file_error};
use crate::files::read_suite_text;
use crate::paths::{has_extension, resolve_path, walk_files};

/// A [`TestFile`] that has not been read yet.
pub struct TestFilePath {
    pub path: PathBuf,
    pub encoding: Option<Encoding>,
    /// See [`TestFile::is_explicit`].
    is_explicit: bool,
}

impl TestFilePath {
    pub fn read_file(&self) -> Result<TestFile> {
        let text = read_suite_text(&self.path, self.encoding)?;
        Ok(TestFile { path: self.path.display().to_string(), text, is_explicit: self.is_explicit })
    }
}

/// Returns the files of `paths`, the values of `--tests`. A directory is expanded to the CSV and JSON files under it.
pub fn list_explicit_test_files(paths: &[PathBuf], encoding: Option<Encoding>) -> Result<Vec<TestFilePath>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut entries: Vec<_> =
            walk_files(path).collect::<Result<_, _>>().map_err(|cause| create_file_error("read", path, cause))?;
        entries.retain(|file| has_extension(file, "csv") || has_extension(file, "json"));
        if entries.is_empty() {
            return Err(create_error(format!("there are no CSV or JSON files in {}", path.display())));
        }
        files.extend(entries);
    }
    Ok(files.into_iter().map(|path| TestFilePath { path, encoding, is_explicit: true }).collect())
}

/// Returns all files from which the run reads tests: first those of the suite that it updates, then `explicit_files`.
///
/// A run that adds tests updates one of `saved_suites` even if `--tests` doesn't name that suite. The other suites are only
/// written. If they were read too, a test that the user corrected or deleted in one suite would be restored from another.
pub fn add_updated_suite(
    mut explicit_files: Vec<TestFilePath>,
    saved_suites: &[Vec<&Path>],
    options: &Options,
) -> Vec<TestFilePath> {
    let saved_paths = HashSet::<_>::from_iter(saved_suites.iter().flatten().map(|path| resolve_path(path)));
    explicit_files.sort_by_cached_key(|file| !saved_paths.contains(&resolve_path(&file.path)));
    let adds_tests = match options.command {
        Command::Mutate => options.kill || explicit_files.is_empty(),
        command => command == Command::Gen,
    };
    if !adds_tests {
        return explicit_files;
    }
    let explicit_paths = HashSet::<_>::from_iter(explicit_files.iter().map(|file| resolve_path(&file.path)));
    let is_explicit = |path: &&Path| explicit_paths.contains(&resolve_path(path));
    let updated_suite = saved_suites.iter().find(|paths| paths.iter().any(is_explicit)).or(saved_suites.first());
    let implicit_paths = updated_suite.into_iter().flatten().filter(|path| !is_explicit(path));
    let implicit_files =
        implicit_paths.map(|&path| TestFilePath { path: path.into(), encoding: None, is_explicit: false });
    implicit_files.chain(explicit_files).collect()
}
