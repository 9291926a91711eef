//! The settings of the C and Unity exports that only the caller knows.

use std::fmt;

/// The settings of the formats `c`, `unity` and `cmock`.
#[derive(Clone, Copy, Debug)]
pub struct ExportOptions<'a> {
    /// The command that writes the export again, which a stale test prints.
    pub refresh_command: &'a str,
    /// The bytes of flash that each part of the suite may use. If `None`, the suite is not split.
    pub flash_size: Option<u64>,
    /// The name of the sources' encoding, as for gcc's `-finput-charset`.
    pub encoding: Option<&'a str>,
    /// If `None`, the source files are stored exactly as the loader returned them.
    pub store: Option<&'a dyn SourceStore>,
}

/// The source files as a compiler reads them, before any decoding.
pub trait SourceStore: fmt::Debug + Sync {
    /// Returns the bytes of the file at `path`, or `None` if they no longer decode to `text`.
    fn read_stored_file(&self, path: &str, text: &[u8]) -> Option<Vec<u8>>;

    /// Returns the text of Ceedling's `project.yml`, if the sources belong to such a project.
    fn read_ceedling_project(&self) -> Option<String> {
        None
    }
}

impl Default for ExportOptions<'_> {
    fn default() -> Self {
        Self { refresh_command: "fencepost gen SOURCES -o THIS_FILE.c", flash_size: None, encoding: None, store: None }
    }
}

impl ExportOptions<'_> {
    pub(super) fn read_stored_file(&self, path: &str, text: &[u8]) -> Option<Vec<u8>> {
        self.store?.read_stored_file(path, text)
    }
}
