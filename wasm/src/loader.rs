//! The [`FileSystem`] and the [`Loader`] for files in memory.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use fencepost_core::Loader;
use fencepost_core::report::Message;
use fencepost_core::workspace::{
    FileSystem, HeaderLookups, create_file_error, find_header, format_path, is_c_file, validate_utf8,
};

/// The absolute path of the directory that contains the files. Compilation databases are relocated into it.
const CURRENT_DIRECTORY: &str = "/fencepost-project";

/// The text by which the first comment of a C export identifies it. The command uses a manifest file instead.
const EXPORT_MARKER: &str = ", written by fencepost ";
/// The number of bytes at the start of a file that are searched for [`EXPORT_MARKER`].
const EXPORT_HEADER_SIZE: usize = 256;

/// Decoded file contents, by relative path.
#[derive(Default)]
pub struct Files(pub BTreeMap<String, Arc<[u8]>>);

impl Files {
    /// Iterates over the paths of the files under `directory`, each with its part after `directory`.
    fn iter_paths(&self, directory: &Path) -> impl Iterator<Item = (&str, &str)> {
        let directory = self.get_key(directory);
        let prefix = if directory == "." { String::new() } else { format!("{directory}/") };
        self.0.range(prefix.clone()..).map_while(move |(path, _)| Some((path.as_str(), path.strip_prefix(&prefix)?)))
    }

    fn is_export(&self, path: &Path) -> bool {
        self.0.get(&self.get_key(path)).is_some_and(|bytes| {
            String::from_utf8_lossy(&bytes[..bytes.len().min(EXPORT_HEADER_SIZE)]).contains(EXPORT_MARKER)
        })
    }

    fn get_key(&self, path: &Path) -> String {
        format_path(&self.shorten_path(path))
    }
}

impl FileSystem for Files {
    fn is_file(&self, path: &Path) -> bool {
        self.0.contains_key(&self.get_key(path))
    }

    fn is_directory(&self, path: &Path) -> bool {
        self.iter_paths(path).next().is_some()
    }

    fn list_directory(&self, directory: &Path) -> Vec<OsString> {
        self.iter_paths(directory).filter_map(|(_, suffix)| suffix.split('/').next()).map(OsString::from).collect()
    }

    fn list_c_files(&self, directory: &Path) -> Result<Vec<PathBuf>, Message> {
        let paths = self.iter_paths(directory).map(|(path, _)| PathBuf::from(path));
        let mut paths = Vec::from_iter(paths.chain(self.is_file(directory).then(|| directory.into())));
        paths.retain(|path| is_c_file(path) && !self.is_export(path));
        paths.sort();
        Ok(paths)
    }

    fn read_bytes(&self, path: &Path) -> Option<Vec<u8>> {
        self.0.get(&self.get_key(path)).map(|bytes| bytes.to_vec())
    }

    fn read_settings_text(&self, path: &Path) -> Result<String, Message> {
        let bytes = self.read_bytes(path).ok_or_else(|| create_file_error("read", path, "there is no such file"))?;
        validate_utf8(&format_path(path), bytes, "save it as UTF-8")
    }

    fn make_absolute(&self, path: &Path) -> PathBuf {
        Path::new(CURRENT_DIRECTORY).join(path)
    }

    fn canonicalize_path(&self, path: &Path) -> PathBuf {
        self.format_absolute_path(path).into()
    }
}

/// Supplies the files to one compilation.
pub struct MemoryLoader<'a> {
    files: &'a Files,
    /// The directory under which missing headers are looked up, as with the command's `--root`.
    root: Option<PathBuf>,
    header_lookups: Mutex<HeaderLookups>,
}

impl<'a> MemoryLoader<'a> {
    pub fn new(files: &'a Files, root: Option<PathBuf>) -> Self {
        Self { files, root, header_lookups: Mutex::default() }
    }

    pub fn lock_header_lookups(&self) -> MutexGuard<'_, HeaderLookups> {
        self.header_lookups.lock().expect("a panic aborts the module")
    }
}

impl Loader for MemoryLoader<'_> {
    fn read(&self, path: &str) -> Option<Arc<[u8]>> {
        self.files.0.get(path).cloned()
    }

    fn find(&self, name: &str, includer: &str) -> Option<String> {
        let paths = self.files.iter_paths(self.root.as_ref()?).map(|(path, _)| path);
        let header = find_header(name, includer, paths, self)?;
        self.lock_header_lookups().record_match(name, header.path, header);
        Some(header.path.into())
    }

    fn list(&self, directory: &str) -> Vec<String> {
        self.files.list_directory(directory.as_ref()).into_iter().filter_map(|name| name.into_string().ok()).collect()
    }
}
