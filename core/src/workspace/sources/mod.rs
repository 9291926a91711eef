//! Derives a [`Build`] from `fencepost.toml`, compilation databases and a front end's own flags. All files are read
//! through a [`FileSystem`], so the command and the playground see the same project.

mod command_line;
mod database;
mod file_system;
mod units;
mod working_directory;

use std::path::{Path, PathBuf};

use super::build::{CompilerSettings, FlagContext, configure_build};
use super::config::Config;
use super::create_message;
use crate::Program;
use crate::report::Message;
use crate::request::Build;
use crate::target::Target;
pub use command_line::Quoting;
pub use database::{DATABASE_FILE_NAME, Database, Entry as DatabaseEntry};
use database::{find_database, is_database};
pub use file_system::{FileSystem, create_file_error, format_path};
use units::{SelectedUnits, select_units};
use working_directory::WorkingDirectory;

/// A configuration, and its [`SourcePaths`](super::SourcePaths) in resolved form.
#[derive(Default)]
pub struct ConfigFile {
    pub config: Config,
    /// The path of the file. It is empty if there is no configuration.
    pub path: PathBuf,
    /// The directory under which missing headers are looked up.
    pub root: Option<PathBuf>,
    source_paths: Vec<PathBuf>,
    excluded_paths: Vec<PathBuf>,
    compile_commands: Option<PathBuf>,
}

/// The build settings of a front end's own flags. `paths`, `compile_commands` and `target` replace the configured
/// values, and the other fields add to them.
#[derive(Default)]
pub struct BuildOverrides {
    pub paths: Vec<PathBuf>,
    pub compile_commands: Option<PathBuf>,
    pub target: Option<Target>,
    pub compiler: CompilerSettings,
    pub ignored_flags: Vec<String>,
    pub assert_macros: Vec<String>,
    pub stubs: Vec<String>,
}

impl ConfigFile {
    /// Reads the configuration at `path`, and resolves its paths against the directory that contains it.
    pub fn read_file(files: &dyn FileSystem, path: PathBuf) -> Result<Self, Message> {
        let config = Config::parse(path.display().to_string(), files.read_settings_text(&path)?)?;
        let directory = path.parent().unwrap_or(Path::new(""));
        let resolve_entry = |entry: &str| files.shorten_path(&directory.join(entry.replace('\\', "/")));
        let resolve_entries = |entries: &[String]| entries.iter().map(|entry| resolve_entry(entry)).collect();
        let paths = config.get_source_paths();
        Ok(Self {
            source_paths: resolve_entries(paths.paths),
            excluded_paths: resolve_entries(paths.exclude),
            root: paths.root.map(resolve_entry),
            compile_commands: paths.compile_commands.map(resolve_entry),
            config,
            path,
        })
    }

    /// Returns the configured build with `overrides` applied, and the warnings about its flags and files.
    pub fn create_build(
        &self,
        files: &dyn FileSystem,
        overrides: &BuildOverrides,
    ) -> Result<(Build, Vec<Message>), Message> {
        let config = &self.config;
        let paths = if overrides.paths.is_empty() { &self.source_paths } else { &overrides.paths };
        let database_path = overrides.compile_commands.as_deref().or(self.compile_commands.as_deref());
        let SelectedUnits { mut flags, mut warnings } =
            select_units(files, paths, &self.excluded_paths, database_path)?;
        let config_directory = self.path.parent().unwrap_or(Path::new(""));
        for (settings, directory) in [
            (&config.get_compiler_settings(), WorkingDirectory::for_config(files, config_directory)),
            (&overrides.compiler, WorkingDirectory::for_flags(files)),
        ] {
            validate_settings(settings, &directory)?;
            let arguments = settings.to_flags();
            flags.iter_mut().for_each(|flags| flags.add_flags(&arguments, &directory));
        }
        let mut build = config.create_build(Vec::new());
        let ignored_flags = [config.get_ignored_flags(), &overrides.ignored_flags].concat();
        warnings.extend(configure_build(&mut build, flags, overrides.target.or(config.get_target()), &ignored_flags));
        build.assert_macros.extend_from_slice(&overrides.assert_macros);
        build.stubs.extend_from_slice(&overrides.stubs);
        Ok((build, warnings))
    }

    /// Returns an error for the first configured function name that occurs neither in `program` nor in another C file
    /// under the configured paths or, if there are none, under the directory of the configuration file.
    pub fn validate_function_names(&self, files: &dyn FileSystem, program: &Program) -> Result<(), Message> {
        let config_directory = [self.path.with_file_name(".")];
        let paths = if self.source_paths.is_empty() { &config_directory[..] } else { &self.source_paths };
        self.config.validate_function_names(program, |name| {
            let c_files = paths.iter().flat_map(|path| files.list_c_files(path)).flatten();
            c_files.filter_map(|file| files.read_bytes(&file)).any(|bytes| {
                bytes.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').any(|word| word == name.as_bytes())
            })
        })
    }

    /// Returns the paths of the compilation databases that this file or `overrides` name, and of this file.
    pub fn list_settings_paths(&self, files: &dyn FileSystem, overrides: &BuildOverrides) -> Vec<PathBuf> {
        let databases = (overrides.paths.iter().chain(&self.source_paths).filter(|path| is_database(path)))
            .chain(&overrides.compile_commands)
            .chain(&self.compile_commands);
        databases.map(|path| find_database(files, path)).chain([self.path.clone()]).collect()
    }
}

/// Returns an error if the sysroot of `settings`, which is relative to `directory`, doesn't exist, or if `settings` has an
/// invalid standard or `cflags` entry.
fn validate_settings(settings: &CompilerSettings, directory: &WorkingDirectory) -> Result<(), Message> {
    if let Some(sysroot) = settings.sysroot.as_deref().map(|path| directory.resolve_path(path))
        && !directory.exists(&sysroot)
    {
        return Err(create_file_error("use the sysroot", sysroot.as_ref(), "it doesn't exist"));
    }
    settings.validate().map_err(create_message)
}
