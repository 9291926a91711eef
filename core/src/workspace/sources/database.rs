//! Reads the entries of a compilation database (`compile_commands.json`) that compile C files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::command_line::Quoting;
use super::file_system::{FileSystem, create_file_error};
use super::working_directory::{Relocation, WorkingDirectory, find_ignoring_case, has_drive_letter, strip_directory};
use crate::report::Message;
use crate::workspace::build::{FlagContext, UnitFlags};
use crate::workspace::text::is_c_file;

pub const DATABASE_FILE_NAME: &str = "compile_commands.json";
/// The number of entries from which the location of a moved source tree is inferred.
const RELOCATION_SAMPLE_SIZE: usize = 16;
/// The number of directories, from the database's own upwards, that may be the root of a moved source tree.
const RELOCATION_ANCESTOR_COUNT: usize = 4;

/// Returns the path of the database: `path` itself, or the `compile_commands.json` in it if `path` is a directory.
pub fn find_database(files: &dyn FileSystem, path: &Path) -> PathBuf {
    if files.is_directory(path) { path.join(DATABASE_FILE_NAME) } else { path.into() }
}

pub fn is_database(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

/// A compilation database, with its paths resolved in `files`.
pub struct Database<'a> {
    files: &'a dyn FileSystem,
    pub path: PathBuf,
    entries: Vec<Entry>,
    /// The indices in `entries`, by the lowercase name of the source file.
    indices_by_name: HashMap<String, Vec<usize>>,
    relocation: Option<Relocation>,
}

/// One compiler invocation of a [`Database`].
#[derive(Deserialize)]
pub struct Entry {
    directory: String,
    file: String,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl<'a> Database<'a> {
    /// Reads the database at `path`, or the `compile_commands.json` in it if `path` is a directory.
    pub fn read_file(files: &'a dyn FileSystem, path: &Path) -> Result<Self, Message> {
        let path = find_database(files, path);
        let mut entries: Vec<Entry> = serde_json::from_str(&files.read_settings_text(&path)?)
            .map_err(|cause| create_file_error("read the compilation database", &path, cause))?;
        entries.retain(|entry| is_c_file(entry.file.as_ref()));
        let mut indices_by_name = HashMap::<_, Vec<_>>::new();
        for (index, entry) in entries.iter().enumerate() {
            indices_by_name.entry(get_lowercase_name(&entry.file)).or_default().push(index);
        }
        let mut database = Self { files, path, entries, indices_by_name, relocation: None };
        database.relocation = database.infer_relocation();
        Ok(database)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Returns the entries that compile the file at `path`.
    pub fn find_entries(&self, path: &str) -> Vec<&Entry> {
        let canonical_path = self.files.canonicalize_path(path.as_ref());
        let indices = self.indices_by_name.get(&get_lowercase_name(path)).into_iter().flatten();
        let entries = indices.map(|&index| &self.entries[index]);
        entries
            .filter(|entry| self.files.canonicalize_path(self.get_source_path(entry).as_ref()) == canonical_path)
            .collect()
    }

    /// Returns the path on this machine of the file that `entry` compiles.
    pub fn get_source_path(&self, entry: &Entry) -> String {
        self.get_directory(entry, self.relocation.as_ref()).resolve_path(&entry.file)
    }

    /// Interprets the command of `entry`, for a translation unit that is named `path`.
    pub fn read_flags(&self, entry: &Entry, path: String) -> Result<UnitFlags, Message> {
        let create_error = |cause| {
            create_file_error(
                "read the compilation database",
                &self.path,
                format!("the entry of {} {cause}", entry.file),
            )
        };
        let arguments = match (&entry.arguments, &entry.command) {
            (Some(arguments), _) => arguments.clone(),
            (None, Some(command)) => entry
                .detect_quoting()
                .split_arguments(command)
                .ok_or_else(|| create_error("has an unterminated quote"))?,
            (None, None) => return Err(create_error("has neither `arguments` nor `command`")),
        };
        Ok(UnitFlags::from_command(path, &arguments, &self.get_directory(entry, self.relocation.as_ref())))
    }

    fn get_directory<'b>(&'b self, entry: &Entry, relocation: Option<&'b Relocation>) -> WorkingDirectory<'b> {
        let base_directory = self.path.parent().unwrap_or(Path::new(""));
        WorkingDirectory::for_command(self.files, base_directory, &entry.directory, entry.detect_quoting(), relocation)
    }

    /// If the database was written on another machine, returns the relocation under which most of its files exist.
    fn infer_relocation(&self) -> Option<Relocation> {
        let step = self.entries.len().div_ceil(RELOCATION_SAMPLE_SIZE).max(1);
        let sample = Vec::from_iter(self.entries.iter().step_by(step));
        let exists = |entry: &Entry, path: &str, relocation| {
            self.files.exists(self.get_directory(entry, relocation).resolve_path(path).as_ref())
        };
        if sample.iter().any(|entry| exists(entry, &entry.file, None))
            || sample.iter().all(|entry| exists(entry, ".", None))
        {
            return None;
        }
        let candidates = Vec::from_iter(sample.iter().filter_map(|entry| self.find_moved_file(entry)));
        let count_files =
            |relocation| sample.iter().filter(|entry| exists(entry, &entry.file, Some(relocation))).count();
        candidates.iter().rev().max_by_key(|&relocation| count_files(relocation)).cloned()
    }

    /// Finds the longest suffix of the recorded path of `entry` that exists near the database. The rest of the path must
    /// contain the entry's working directory.
    fn find_moved_file(&self, entry: &Entry) -> Option<Relocation> {
        let directory = self.get_directory(entry, None);
        let (recorded_directory, file) = (directory.join_recorded_path("."), directory.join_recorded_path(&entry.file));
        let database_path = PathBuf::from(self.files.format_absolute_path(&self.path));
        file.match_indices('/').find_map(|(index, _)| {
            let (recorded_root, suffix) = (&file[..index], &file[index + 1..]);
            strip_directory(&recorded_directory, recorded_root)?;
            let mut roots = database_path.ancestors().skip(1).take(RELOCATION_ANCESTOR_COUNT);
            let root = roots.find(|root| find_ignoring_case(self.files, &root.join(suffix)).is_some())?;
            Some(Relocation { recorded_root: recorded_root.into(), actual_root: root.into() })
        })
    }
}

impl Entry {
    /// Returns the conventions of the system on which the entry was written.
    fn detect_quoting(&self) -> Quoting {
        let first_argument = self.arguments.as_ref().and_then(|arguments| arguments.first());
        let command = first_argument.or(self.command.as_ref()).map_or("", |text| text.trim_start_matches([' ', '"']));
        let program = command.split([' ', '"']).next().unwrap_or(command).to_ascii_lowercase();
        let is_windows_path = |path: &str| has_drive_letter(path) || path.contains('\\');
        let is_windows = is_windows_path(&self.directory)
            || is_windows_path(&self.file)
            || has_drive_letter(command)
            || program.ends_with(".exe")
            || program == "cl";
        if is_windows { Quoting::Windows } else { Quoting::Posix }
    }
}

fn get_lowercase_name(path: &str) -> String {
    path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase()
}
