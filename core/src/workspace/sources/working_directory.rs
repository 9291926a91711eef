//! Resolves the paths in compiler arguments, including those that were written on Windows or on another machine.

use std::path::{Path, PathBuf};

use path_clean::PathClean;

use super::command_line::Quoting;
use super::file_system::{FileSystem, create_file_error, format_path};
use crate::workspace::build::FlagContext;

/// The directory against which the paths of one command line are resolved.
pub struct WorkingDirectory<'a> {
    files: &'a dyn FileSystem,
    /// The directory as the command's machine names it, with `/` as the separator. `None` is the current directory.
    recorded_path: Option<String>,
    /// Whether `\` separates the components of a path.
    accepts_backslashes: bool,
    /// The quoting in response files. With [`Quoting::Windows`], paths are also case-insensitive.
    quoting: Quoting,
    relocation: Option<&'a Relocation>,
}

/// The location on this machine of a directory tree that a compilation database recorded elsewhere.
#[derive(Clone, PartialEq, Eq)]
pub struct Relocation {
    /// The recorded root of the tree, with `/` as the separator.
    pub recorded_root: String,
    pub actual_root: PathBuf,
}

impl<'a> WorkingDirectory<'a> {
    /// Returns the context of a front end's own flags, which is the current directory.
    pub fn for_flags(files: &'a dyn FileSystem) -> Self {
        Self { files, recorded_path: None, accepts_backslashes: false, quoting: Quoting::default(), relocation: None }
    }

    /// Returns the context of the paths in a configuration file that is in `directory`.
    pub fn for_config(files: &'a dyn FileSystem, directory: &Path) -> Self {
        Self { recorded_path: Some(format_path(directory)), accepts_backslashes: true, ..Self::for_flags(files) }
    }

    /// Returns the context of a command that ran in `directory`, which is absolute or relative to `base_directory`.
    pub fn for_command(
        files: &'a dyn FileSystem,
        base_directory: &Path,
        directory: &str,
        quoting: Quoting,
        relocation: Option<&'a Relocation>,
    ) -> Self {
        let accepts_backslashes = quoting == Quoting::Windows;
        let base =
            Self { files, recorded_path: Some(format_path(base_directory)), accepts_backslashes, quoting, relocation };
        Self { recorded_path: Some(base.join_recorded_path(directory)), ..base }
    }

    /// Returns `path` joined to this directory and normalised, as the command's machine names it.
    pub fn join_recorded_path(&self, path: &str) -> String {
        let path = if self.accepts_backslashes { path.replace('\\', "/") } else { path.into() };
        match &self.recorded_path {
            Some(directory) if !has_drive_letter(&path) => format_path(&Path::new(directory).join(path)),
            _ => format_path(path.as_ref()),
        }
    }
}

impl FlagContext for WorkingDirectory<'_> {
    fn resolve_path(&self, path: &str) -> String {
        let recorded_path = self.join_recorded_path(path);
        if self.recorded_path.is_none() {
            return recorded_path;
        }
        let relocated_path = self.relocation.and_then(|relocation| {
            Some(relocation.actual_root.join(strip_directory(&recorded_path, &relocation.recorded_root)?))
        });
        let mut path = relocated_path.unwrap_or_else(|| recorded_path.into());
        if self.quoting == Quoting::Windows {
            path = find_ignoring_case(self.files, &path).unwrap_or(path);
        }
        format_path(&self.files.shorten_path(&path))
    }

    fn exists(&self, resolved_path: &str) -> bool {
        self.files.exists(resolved_path.as_ref())
    }

    fn read_arguments(&self, resolved_path: &str) -> Result<Vec<String>, String> {
        let path = Path::new(resolved_path);
        let create_message = |cause| create_file_error("read the response file", path, cause).text;
        if !self.files.is_file(path) {
            return Err(create_message("there is no such file"));
        }
        let text = self.files.read_settings_text(path).map_err(|error| error.text)?;
        self.quoting.split_arguments(&text).ok_or_else(|| create_message("unterminated quote"))
    }
}

/// Returns whether `path` starts like `C:\` or `C:/`.
pub fn has_drive_letter(path: &str) -> bool {
    matches!(path.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

/// Returns `path` relative to `directory`, if it is in or under that directory. ASCII case is ignored.
pub fn strip_directory<'p>(path: &'p str, directory: &str) -> Option<&'p str> {
    let (prefix, suffix) = path.split_at_checked(directory.len())?;
    let suffix = if suffix.is_empty() { suffix } else { suffix.strip_prefix('/')? };
    prefix.eq_ignore_ascii_case(directory).then_some(suffix)
}

/// Returns the existing path that equals `path`, preferably exactly and otherwise ignoring ASCII case.
pub fn find_ignoring_case(files: &dyn FileSystem, path: &Path) -> Option<PathBuf> {
    if files.exists(path) {
        return Some(path.into());
    }
    let (name, directory) = (path.file_name()?, find_ignoring_case(files, &path.parent()?.clean())?);
    let names = files.list_directory(&directory).into_iter();
    let matching_names = names.filter(|actual| actual.eq_ignore_ascii_case(name));
    matching_names.min_by_key(|actual| (actual != name, actual.clone())).map(|actual| directory.join(actual))
}
