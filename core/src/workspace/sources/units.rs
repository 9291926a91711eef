//! Selects the translation units that the command line and the configuration specify, each with its database entry.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::database::{Database, is_database};
use super::file_system::{FileSystem, format_path};
use crate::report::Message;
use crate::workspace::build::{UnitFlags, format_paths};
use crate::workspace::create_message;

type Result<T> = std::result::Result<T, Message>;

#[derive(Default)]
pub struct SelectedUnits {
    /// One element for each build of each file.
    pub flags: Vec<UnitFlags>,
    pub warnings: Vec<Message>,
}

/// Returns the units of `paths`, or those of the database at `database_path` if `paths` is empty. Directories and
/// databases are expanded without `excluded_paths`.
pub fn select_units(
    files: &dyn FileSystem,
    paths: &[PathBuf],
    excluded_paths: &[PathBuf],
    database_path: Option<&Path>,
) -> Result<SelectedUnits> {
    let database = database_path.map(|path| Database::read_file(files, path)).transpose()?;
    let mut selector = UnitSelector {
        files,
        selected: SelectedUnits::default(),
        excluded_paths: excluded_paths.iter().map(|path| files.format_absolute_path(path)).collect(),
        path_index: 0,
        selections: HashMap::new(),
        has_listed_file: false,
    };
    match &database {
        _ if !paths.is_empty() => {}
        Some(database) => selector.add_database(database)?,
        None => return Err(create_message("name a C file or a directory, or set `paths` in fencepost.toml".into())),
    }
    for (path, path_index) in paths.iter().zip(1..) {
        selector.path_index = path_index;
        if files.is_directory(path) {
            selector.add_directory(path, database.as_ref())?;
        } else if is_database(path) {
            selector.add_database(&Database::read_file(files, path)?)?;
        } else {
            selector.add_file(path, database.as_ref())?;
        }
    }
    if let Some(database) = database.filter(|_| !selector.has_listed_file) {
        let example = database.entries().first().map(|entry| database.get_source_path(entry));
        return Err(create_message(format!(
            "{} lists none of these files{}; regenerate it, or analyse them without it",
            database.path.display(),
            example.map_or_default(|path| format!(" (its first C file is {path})")),
        )));
    }
    Ok(selector.selected)
}

struct UnitSelector<'a> {
    files: &'a dyn FileSystem,
    selected: SelectedUnits,
    /// The absolute forms of the paths in `exclude`.
    excluded_paths: Vec<String>,
    /// The index of the `PATH` argument that is being expanded.
    path_index: usize,
    /// The first `path_index` that selected each file, and the file's name in the report, by absolute path.
    selections: HashMap<String, (usize, String)>,
    /// Whether a compilation database has an entry for a selected file.
    has_listed_file: bool,
}

impl UnitSelector<'_> {
    fn add_directory(&mut self, directory: &Path, database: Option<&Database>) -> Result<()> {
        let mut c_files = self.files.list_c_files(directory)?;
        c_files.retain(|file| !self.is_excluded(file));
        if c_files.is_empty() {
            return Err(create_message(format!("there are no C files in {}", directory.display())));
        }
        c_files.iter().try_for_each(|file| self.add_file(file, database))
    }

    fn add_file(&mut self, file: &Path, database: Option<&Database>) -> Result<()> {
        let Some(path) = self.claim_file(format_path(file)) else { return Ok(()) };
        let Some(database) = database else {
            self.selected.flags.push(UnitFlags::new(path));
            return Ok(());
        };
        let entries = database.find_entries(&path);
        if entries.is_empty() {
            self.selected.flags.push(UnitFlags::new_unlisted(path.clone()));
        }
        for entry in entries {
            self.has_listed_file = true;
            self.selected.flags.push(database.read_flags(entry, path.clone())?);
        }
        Ok(())
    }

    fn add_database(&mut self, database: &Database) -> Result<()> {
        let (mut missing_paths, mut has_c_file) = (Vec::new(), false);
        for entry in database.entries() {
            let path = database.get_source_path(entry);
            if self.is_excluded(path.as_ref()) {
                continue;
            } else if !self.files.is_file(path.as_ref()) {
                missing_paths.push(path);
                continue;
            }
            has_c_file = true;
            if let Some(path) = self.claim_file(path) {
                self.selected.flags.push(database.read_flags(entry, path)?);
            }
        }
        self.has_listed_file |= has_c_file;
        let (name, missing_list) = (database.path.display(), format_paths(&missing_paths));
        match (has_c_file, missing_paths.is_empty()) {
            (false, true) => return Err(create_message(format!("there are no C files in {name}"))),
            (false, false) => {
                return Err(create_message(format!("none of the C files in {name} exists: {missing_list}")));
            }
            (true, false) => {
                let text = format!("skipped the files in {name} that don't exist: {missing_list}");
                self.selected.warnings.push(Message { text, ..Message::default() });
            }
            (true, true) => {}
        }
        Ok(())
    }

    /// Returns the name of the file at `path` in the report, or `None` if an earlier `PATH` argument has selected the file.
    fn claim_file(&mut self, path: String) -> Option<String> {
        let selection = self.selections.entry(self.files.format_absolute_path(path.as_ref()));
        let (path_index, name) = selection.or_insert((self.path_index, path));
        (*path_index == self.path_index).then(|| name.clone())
    }

    fn is_excluded(&self, path: &Path) -> bool {
        self.excluded_paths
            .iter()
            .any(|excluded| Path::new(&self.files.format_absolute_path(path)).starts_with(excluded))
    }
}
