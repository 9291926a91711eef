//! The checksum manifest, which records the files that fencepost wrote to a directory.
//!
//! Not every output format can embed a checksum, so each output directory has a manifest file. Each of its lines contains a
//! SHA-256 checksum, two spaces and a file name.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub const MANIFEST_FILE_NAME: &str = ".fencepost-written";

/// Checksums by file name.
pub type ChecksumManifest = BTreeMap<String, String>;

/// The manifests that have been read, by path.
#[derive(Default)]
pub struct ManifestCache(BTreeMap<PathBuf, ChecksumManifest>);

impl ManifestCache {
    /// Returns the checksum of the content that fencepost last wrote to `path`, or `None` if it never wrote the file.
    pub fn get_checksum(&mut self, path: &Path) -> Option<&str> {
        let manifest = self.0.entry(path.with_file_name(MANIFEST_FILE_NAME)).or_insert_with_key(|manifest_path| {
            let manifest =
                File::open(manifest_path).and_then(|file| file.lock_shared().and_then(|()| read_manifest(&file)));
            manifest.unwrap_or_default()
        });
        manifest.get(&get_file_name(path)).map(String::as_str)
    }
}

/// Returns the SHA-256 checksum of `content` without carriage returns, since Git may convert line endings on checkout.
pub fn compute_checksum(content: &[u8]) -> String {
    let mut hasher = Sha256::new();
    content.split(|&byte| byte == b'\r').for_each(|chunk| hasher.update(chunk));
    hex::encode(hasher.finalize())
}

/// Returns the last component of `path`, which is the file's key in a manifest.
pub fn get_file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Adds `entries` to the manifest at `path`. The file is locked, so that shards can write to one directory concurrently.
pub fn update_manifest(path: &Path, entries: ChecksumManifest) -> io::Result<()> {
    let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    let mut manifest = read_manifest(&file)?;
    manifest.extend(entries);
    let text: String = manifest.iter().map(|(name, checksum)| format!("{checksum}  {name}\n")).collect();
    file.rewind()?;
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)
}

fn read_manifest(file: &File) -> io::Result<ChecksumManifest> {
    let text = io::read_to_string(file)?;
    let entries = text.lines().filter_map(|line| line.split_once("  "));
    Ok(entries.map(|(checksum, name)| (name.into(), checksum.into())).collect())
}
