//! The [`FileSystem`] of this machine, in which the core locates the sources of a project.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use fencepost_core::workspace::FileSystem;

use crate::error::{Result, create_file_error};
use crate::files::read_settings_text;
use crate::manifest::ManifestCache;
use crate::paths::{is_c_file, make_absolute, resolve_path, walk_files};

pub struct HostFileSystem;

impl FileSystem for HostFileSystem {
    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn is_directory(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn list_directory(&self, directory: &Path) -> Vec<OsString> {
        fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
    }

    fn list_c_files(&self, directory: &Path) -> Result<Vec<PathBuf>> {
        let mut files: Vec<_> = walk_files(directory)
            .collect::<Result<_, _>>()
            .map_err(|cause| create_file_error("read", directory, cause))?;
        let mut manifests = ManifestCache::default();
        files.retain(|file| is_c_file(file) && manifests.get_checksum(file).is_none());
        Ok(files)
    }

    fn read_bytes(&self, path: &Path) -> Option<Vec<u8>> {
        fs::read(path).ok()
    }

    fn read_settings_text(&self, path: &Path) -> Result<String> {
        read_settings_text(path)
    }

    fn make_absolute(&self, path: &Path) -> PathBuf {
        make_absolute(path)
    }

    fn canonicalize_path(&self, path: &Path) -> PathBuf {
        resolve_path(path)
    }
}
