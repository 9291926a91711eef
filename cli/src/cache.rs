//! Stores the cache of analyses in a directory, with one file for each entry.
//!
//! An entry is written to a temporary file and renamed, so concurrent and interrupted runs need no lock. An I/O error only
//! causes a cache miss.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use clap::Args;
use fencepost_core::workspace::{CacheStore, Workspace};
use sha2::{Digest, Sha256};

use crate::error::create_file_error;
use crate::executor::lock_mutex;
use crate::save::replace_file;
use crate::terminal;

/// The environment variable that has the default of `--cache-dir`, or `off` for `--no-cache`.
const CACHE_VARIABLE: &str = "FENCEPOST_CACHE";
/// The subdirectory of the cache directory that has the entries. No file outside it is ever deleted.
const ENTRY_DIRECTORY_NAME: &str = "fencepost-analyses";
/// Entries are partitioned by the first hexadecimal digit of their names, so a write causes a scan of only one partition.
const PARTITION_COUNT: u64 = 16;
const MAX_CACHE_SIZE: u64 = 512 << 20;
const MAX_PARTITION_SIZE: u64 = MAX_CACHE_SIZE / PARTITION_COUNT;
/// The disk space of a file is a multiple of this many bytes.
const BLOCK_SIZE: u64 = 4096;
/// In the default directory, an analysis is not stored if it is faster than this, since reading it would save little.
const MIN_ANALYSIS_TIME: Duration = Duration::from_micros(500);
/// In the default directory, a run without hits stores nothing until its analyses have taken this long in total.
const MIN_TOTAL_TIME: Duration = Duration::from_millis(50);

#[derive(Args)]
#[command(next_help_heading = "Cache")]
pub struct CacheArguments {
    /// Store every analysis in this directory [default: $FENCEPOST_CACHE; else slow analyses, in the user's cache directory]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// Neither read nor write the cache, as with FENCEPOST_CACHE=off
    #[arg(long, conflicts_with = "cache_dir")]
    no_cache: bool,
}

pub struct DirectoryCache {
    entry_directory: PathBuf,
    /// Whether the user named the directory. Every analysis is then stored, and a write error is reported.
    is_explicit: bool,
    engine_digest: OnceLock<Option<[u8; 32]>>,
    hit_count: AtomicUsize,
    total_time: Mutex<Duration>,
    written_partitions: Mutex<BTreeSet<PathBuf>>,
    first_write_error: OnceLock<io::Error>,
}

impl DirectoryCache {
    /// Makes `workspace` use the cache that `arguments` and the environment select, if any, and returns that cache.
    pub fn attach_to(workspace: &mut Workspace, arguments: &CacheArguments) -> Option<Arc<Self>> {
        let explicit_directory = match (&arguments.cache_dir, get_path_variable(CACHE_VARIABLE)) {
            _ if arguments.no_cache => return None,
            (Some(directory), _) => Some(directory.clone()),
            (None, Some(value)) if value.as_os_str().eq_ignore_ascii_case("off") => return None,
            (None, directory) => directory,
        };
        let cache = Arc::new(Self {
            is_explicit: explicit_directory.is_some(),
            entry_directory: explicit_directory.or_else(find_user_cache_directory)?.join(ENTRY_DIRECTORY_NAME),
            engine_digest: OnceLock::new(),
            hit_count: AtomicUsize::new(0),
            total_time: Mutex::default(),
            written_partitions: Mutex::default(),
            first_write_error: OnceLock::new(),
        });
        workspace.set_cache(cache.clone());
        Some(cache)
    }

    /// Evicts the entries that exceed the size limit, and reports the number of hits.
    pub fn finish_run(&self) {
        lock_mutex(&self.written_partitions).iter().for_each(|partition| evict_entries(partition, MAX_PARTITION_SIZE));
        if let Some(cause) = self.first_write_error.get().filter(|_| self.is_explicit) {
            terminal::print_warnings(&[create_file_error("write the cache in", &self.entry_directory, cause)]);
        }
        match self.hit_count.load(Ordering::Relaxed) {
            0 => {}
            1 => terminal::print_status("reused 1 analysis from the cache"),
            hit_count => terminal::print_status(&format!("reused {hit_count} analyses from the cache")),
        }
    }

    fn get_partition_path(&self, name: &str) -> PathBuf {
        self.entry_directory.join(&name[..1])
    }
}

impl CacheStore for DirectoryCache {
    fn read_entry(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.get_partition_path(name).join(name)).ok()
    }

    fn write_entry(&self, name: &str, content: &[u8]) {
        // An entry of this size would evict all others in its partition.
        if content.len() as u64 > MAX_PARTITION_SIZE / 2 {
            return;
        }
        let partition = self.get_partition_path(name);
        if let Err(error) = replace_file(&partition.join(name), content) {
            self.first_write_error.get_or_init(|| error);
        }
        lock_mutex(&self.written_partitions).insert(partition);
    }

    fn record_hit(&self, name: &str) {
        self.hit_count.fetch_add(1, Ordering::Relaxed);
        // Eviction is in order of modification time. A read-only cache is still usable.
        let file = File::options().write(true).open(self.get_partition_path(name).join(name));
        let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
    }

    fn measure_analysis(&self, analyse: &mut dyn FnMut()) -> bool {
        let start_time = Instant::now();
        analyse();
        let (elapsed_time, mut total_time) = (start_time.elapsed(), lock_mutex(&self.total_time));
        *total_time += elapsed_time;
        let is_slow_run = *total_time >= MIN_TOTAL_TIME || self.hit_count.load(Ordering::Relaxed) > 0;
        self.is_explicit || is_slow_run && elapsed_time >= MIN_ANALYSIS_TIME
    }

    fn get_engine_digest(&self) -> Option<&[u8]> {
        self.engine_digest.get_or_init(|| hash_executable().ok()).as_ref().map(|digest| &digest[..])
    }
}

fn get_path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Returns the platform's directory for the user's caches. It is absolute, so it doesn't depend on the project.
fn find_user_cache_directory() -> Option<PathBuf> {
    let get_directory = |name| get_path_variable(name).filter(|path| path.is_absolute());
    if cfg!(windows) {
        return get_directory("LOCALAPPDATA");
    }
    let relative_path = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    get_directory("XDG_CACHE_HOME").or_else(|| Some(get_directory("HOME")?.join(relative_path)))
}

fn hash_executable() -> io::Result<[u8; 32]> {
    // On Linux, this link opens the running executable even after an upgrade has replaced its file.
    let path = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let (mut reader, mut hasher) = (BufReader::with_capacity(64 << 10, File::open(path)?), Sha256::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hasher.finalize().into())
}

/// Deletes the least recently used files of `partition` until they occupy at most `max_size` bytes. That includes the
/// temporary files of killed runs.
fn evict_entries(partition: &Path, max_size: u64) {
    let mut files = Vec::from_iter(fs::read_dir(partition).into_iter().flatten().filter_map(|entry| {
        let entry = entry.ok()?;
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len().next_multiple_of(BLOCK_SIZE), entry.path()))
    }));
    files.sort_unstable();
    let mut total_size = 0;
    for (_, size, path) in files.iter().rev() {
        total_size += size;
        if total_size > max_size {
            // A concurrent run may have deleted the file.
            let _ = fs::remove_file(path);
        }
    }
}
