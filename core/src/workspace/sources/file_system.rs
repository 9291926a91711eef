//! The file operations that a front end supplies for locating sources, and path normalisation.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use path_clean::PathClean;

use crate::report::Message;

/// The files of a front end: those on disk, or those in memory. A relative path is relative to the current directory.
pub trait FileSystem {
    fn is_file(&self, path: &Path) -> bool;

    fn is_directory(&self, path: &Path) -> bool;

    /// Returns the entry names of `directory`, or an empty list if it can't be read.
    fn list_directory(&self, directory: &Path) -> Vec<OsString>;

    /// Returns the C files under `directory` in order of their path components, without hidden files. Files that
    /// fencepost wrote are omitted too: an exported suite includes its source, which would be read twice.
    fn list_c_files(&self, directory: &Path) -> Result<Vec<PathBuf>, Message>;

    /// Returns the undecoded contents of the file at `path`.
    fn read_bytes(&self, path: &Path) -> Option<Vec<u8>>;

    /// Reads a configuration file, compilation database or response file, which must be Unicode text.
    fn read_settings_text(&self, path: &Path) -> Result<String, Message>;

    /// Makes `path` absolute without resolving symbolic links.
    fn make_absolute(&self, path: &Path) -> PathBuf;

    /// Returns a form of `path` in which all paths to one file compare equal.
    fn canonicalize_path(&self, path: &Path) -> PathBuf;

    fn exists(&self, path: &Path) -> bool {
        self.is_file(path) || self.is_directory(path)
    }

    /// Makes `path` absolute, and formats it like [`format_path`].
    fn format_absolute_path(&self, path: &Path) -> String {
        format_path(&self.make_absolute(path))
    }

    /// Normalises `path`, and makes it relative to the current directory if that directory contains it.
    fn shorten_path(&self, path: &Path) -> PathBuf {
        let path = path.clean();
        match path.strip_prefix(self.make_absolute(".".as_ref()).clean()) {
            Ok(relative_path) => relative_path.clean(),
            Err(_) => path,
        }
    }
}

/// Returns `path` in the form that the core requires: with `/` as the separator, and without redundant `.` or `..`.
pub fn format_path(path: &Path) -> String {
    path.clean().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Returns the error "can't `operation` `path`: `cause`", without the numeric OS error code.
pub fn create_file_error(operation: &str, path: &Path, cause: impl Display) -> Message {
    let cause = cause.to_string();
    let description = cause.split_once(" (os error").map_or(&*cause, |(description, _)| description);
    Message { text: format!("can't {operation} {}: {description}", path.display()), ..Message::default() }
}
