//! Path normalisation and directory traversal.

use std::path::{Path, PathBuf};
use std::{fs, io};

pub use fencepost_core::workspace::{format_path, is_c_file};
use walkdir::WalkDir;

/// Makes `path` absolute without resolving symbolic links, and formats it like [`format_path`].
pub fn format_absolute_path(path: &Path) -> String {
    format_path(&make_absolute(path))
}

pub fn make_absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

/// Returns the canonical form of `path` if the file exists, and otherwise `path`. All paths to one file then compare
/// equal, and an output to a symbolic link replaces the link's target.
pub fn resolve_path(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

/// Returns whether the extension of `path` equals `extension`, ignoring ASCII case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

/// Iterates recursively over the files under `directory`, sorted by name. Skips hidden entries, and symbolic links that
/// are cyclic or dangling.
pub fn walk_files(directory: &Path) -> impl Iterator<Item = Result<PathBuf, walkdir::Error>> + use<> {
    let entries = WalkDir::new(directory).follow_links(true).sort_by_file_name().into_iter();
    let visible_entries =
        entries.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."));
    visible_entries.filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) if error.io_error().is_some_and(|cause| cause.kind() == io::ErrorKind::NotFound) => None,
        Err(error) => Some(Err(error)),
    })
}
