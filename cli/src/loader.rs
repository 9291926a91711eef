//! The [`Loader`] that supplies sources and headers from the file system.

use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use fencepost_core::Loader;
use fencepost_core::report::Message;
use fencepost_core::workspace::{Encoding, FileSystem, HeaderLookups, MAX_SOURCE_SIZE, find_header, format_paths};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::executor::lock_mutex;
use crate::file_system::HostFileSystem;
use crate::files::{has_byte_order_mark, read_header, read_input};
use crate::paths::{format_absolute_path, format_path, walk_files};

/// Reads and caches files, and looks up missing headers under the `--root` directories.
#[derive(Default)]
pub struct FileSystemLoader {
    encoding: Option<Encoding>,
    roots: Vec<PathBuf>,
    /// The absolute paths of the files under `roots`, by lowercase file name. Built at the first header lookup.
    paths_by_name: OnceLock<FxHashMap<String, Vec<String>>>,
    /// The decoded contents by path, or `None` for a path that could not be read.
    cache: Mutex<FxHashMap<String, Option<Arc<[u8]>>>>,
    /// The results of [`Loader::find`] by name and includer. Each unit repeats the lookups of the headers that it includes.
    found_paths: Mutex<FxHashMap<(String, String), Option<String>>>,
    /// The results of [`Loader::list`] by directory.
    listings: Mutex<FxHashMap<String, Vec<String>>>,
    pub header_lookups: Mutex<HeaderLookups>,
}

impl FileSystemLoader {
    pub fn new(encoding: Option<Encoding>, roots: Vec<PathBuf>) -> Self {
        Self { encoding, roots, ..Self::default() }
    }

    /// Reads the file at `path` into the cache. Unlike [`Loader::read`], this reports the cause of a failure.
    pub fn preload_file(&self, path: &str) -> Result<()> {
        let bytes = read_input(path.as_ref(), self.encoding)?;
        lock_mutex(&self.cache).insert(path.into(), Some(bytes.into()));
        Ok(())
    }

    /// Returns a warning that lists the files in which a byte-order mark overrode the configured encoding, if any.
    pub fn describe_overridden_encoding(&self) -> Option<Message> {
        let name = self.encoding.map(Encoding::get_iconv_name).filter(|name| !name.starts_with("UTF-"))?;
        let cache = lock_mutex(&self.cache);
        let marked_files = cache
            .iter()
            .filter(|(path, bytes)| bytes.is_some() && Path::new(path).is_file() && has_byte_order_mark(path.as_ref()));
        let mut paths = Vec::from_iter(marked_files.map(|(path, _)| path.clone()));
        paths.sort();
        let text = format!(
            "read as Unicode because of a byte-order mark, which `gcc -finput-charset={name}` doesn't accept: {}",
            format_paths(&paths)
        );
        (!paths.is_empty()).then(|| Message { text, ..Message::default() })
    }

    fn find_under_roots(&self, name: &str, includer: &str) -> Option<String> {
        let file_name = name.rsplit(['/', '\\']).next()?.to_lowercase();
        let candidates = self.paths_by_name.get_or_init(|| self.index_root_files()).get(&file_name)?;
        let includer = format_absolute_path(includer.as_ref());
        let header = find_header(name, &includer, candidates.iter().map(String::as_str), self)?;
        let path = format_path(&HostFileSystem.shorten_path(header.path.as_ref()));
        lock_mutex(&self.header_lookups).record_match(name, &path, header);
        Some(path)
    }

    fn index_root_files(&self) -> FxHashMap<String, Vec<String>> {
        let mut paths_by_name = FxHashMap::<_, Vec<_>>::default();
        for path in self.roots.iter().flat_map(|root| walk_files(root)).flatten() {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            paths_by_name.entry(name).or_default().push(format_absolute_path(&path));
        }
        paths_by_name
    }
}

impl Loader for FileSystemLoader {
    fn read(&self, path: &str) -> Option<Arc<[u8]>> {
        if let Some(cached_bytes) = lock_mutex(&self.cache).get(path) {
            return cached_bytes.clone();
        }
        // Reading a device or a pipe, as in `#include "/dev/stdin"`, could block indefinitely.
        let is_regular_file = Path::new(path).is_file();
        let bytes = if is_regular_file { read_header(path.as_ref(), self.encoding).ok().map(Arc::from) } else { None };
        lock_mutex(&self.cache).insert(path.into(), bytes.clone());
        bytes
    }

    fn read_binary(&self, path: &str) -> Option<Arc<[u8]>> {
        let metadata = fs::metadata(path).ok()?;
        (metadata.is_file() && metadata.len() <= MAX_SOURCE_SIZE as u64).then(|| fs::read(path).ok().map(Arc::from))?
    }

    fn find(&self, name: &str, includer: &str) -> Option<String> {
        get_or_compute(&self.found_paths, (name.into(), includer.into()), || self.find_under_roots(name, includer))
    }

    fn list(&self, directory: &str) -> Vec<String> {
        get_or_compute(&self.listings, directory.into(), || {
            let entries = fs::read_dir(directory).into_iter().flatten().flatten();
            let mut names = Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
            names.sort();
            names
        })
    }
}

/// Returns the value of `key` in `map`, and inserts the result of `compute` if there is none. `map` is not locked meanwhile.
fn get_or_compute<K: Eq + Hash, V: Clone>(map: &Mutex<FxHashMap<K, V>>, key: K, compute: impl FnOnce() -> V) -> V {
    if let Some(value) = lock_mutex(map).get(&key) {
        return value.clone();
    }
    let value = compute();
    lock_mutex(map).insert(key, value.clone());
    value
}
