//! Writes files atomically, and detects an existing file that fencepost didn't write or that was modified afterwards.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::error::{Result, create_error, create_file_error};
use crate::executor::Executor;
use crate::manifest::{
    ChecksumManifest, MANIFEST_FILE_NAME, ManifestCache, compute_checksum, get_file_name, update_manifest,
};
use crate::paths::resolve_path;
use crate::terminal;

/// Unless `force` is set, returns an error if one of `paths` is a non-empty file that differs from its manifest entry or
/// has none.
pub fn check_overwrites<'p>(paths: impl IntoIterator<Item = &'p Path>, force: bool) -> Result<()> {
    let mut manifests = ManifestCache::default();
    for path in paths {
        let canonical_path = &resolve_path(path);
        if force || !canonical_path.is_file() {
            continue;
        }
        let content = fs::read(canonical_path).map_err(|cause| create_file_error("read", path, cause))?;
        let cause = match manifests.get_checksum(canonical_path) {
            Some(recorded_checksum) if recorded_checksum == compute_checksum(&content) => continue,
            // A shell redirection or `mktemp` creates an empty file, and overwriting that loses no data.
            _ if content.is_empty() => continue,
            Some(_) => "it was edited after fencepost wrote it",
            None => "fencepost didn't write it",
        };
        let path = path.display();
        return Err(create_error(format!("won't overwrite {path}: {cause}; choose another name, or pass --force")));
    }
    Ok(())
}

/// Writes `files`, which are paths and contents, and records them in the manifests. Creates missing directories. If a
/// write fails, the other files are still written, and the first error is returned.
pub fn write_files(files: &[(PathBuf, String)], executor: &Executor) -> Result<()> {
    let replacements = executor.map_items(files, |(path, content)| {
        let canonical_path = resolve_path(path);
        let is_device = canonical_path.exists() && !canonical_path.is_file();
        if is_device {
            return None;
        }
        let result = replace_file(&canonical_path, content.as_bytes());
        Some(result.map(|()| (canonical_path, compute_checksum(content.as_bytes()))))
    });
    let mut new_entries = BTreeMap::<PathBuf, ChecksumManifest>::new();
    let mut first_error = None;
    for ((path, content), replacement) in files.iter().zip(replacements) {
        let result = match replacement {
            Some(result) => result.map(|(canonical_path, checksum)| {
                let entries = new_entries.entry(canonical_path.with_file_name(MANIFEST_FILE_NAME)).or_default();
                entries.insert(get_file_name(&canonical_path), checksum);
            }),
            // Several outputs may refer to the same device, so devices are written sequentially.
            None => fs::write(path, content),
        };
        match result {
            Ok(()) => terminal::print_status(&format!("wrote {}", path.display())),
            Err(cause) => first_error = first_error.or(Some(create_file_error("write", path, cause))),
        }
    }
    for (manifest_path, entries) in new_entries {
        update_manifest(&manifest_path, entries).map_err(|cause| create_file_error("write", &manifest_path, cause))?;
    }
    first_error.map_or(Ok(()), Err)
}

/// Locks the parent directories of `paths` until the result is dropped, which serialises runs that update the same suite.
/// A directory that the OS can't lock remains unlocked.
pub fn lock_directories<'p>(paths: impl IntoIterator<Item = &'p Path>) -> Vec<File> {
    let directories = BTreeSet::from_iter(paths.into_iter().map(|path| get_directory(&resolve_path(path)).to_owned()));
    // If a directory can't be created, `write_files` reports the error.
    let existing_directories = directories.iter().filter(|directory| fs::create_dir_all(directory).is_ok());
    // Every run acquires the locks in order of canonical path, which prevents deadlock.
    let lock_order = BTreeSet::from_iter(existing_directories.map(|directory| resolve_path(directory)));
    lock_order.iter().filter_map(|directory| File::open(directory).ok().filter(|file| file.lock().is_ok())).collect()
}

fn get_directory(path: &Path) -> &Path {
    path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes `content` to a temporary file and renames that to `path`. An existing file's permissions are preserved.
pub fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let directory = get_directory(path);
    fs::create_dir_all(directory)?;
    // `File::create_new` applies the umask, whereas tempfile's default mode is 0600.
    let mut temporary_file = tempfile::Builder::new().make_in(directory, |name| File::create_new(name))?;
    match fs::metadata(path) {
        Ok(metadata) => temporary_file.as_file().set_permissions(metadata.permissions())?,
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => return Err(error),
    }
    temporary_file.write_all(content)?;
    temporary_file.persist(path)?;
    Ok(())
}
