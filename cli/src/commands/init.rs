//! The subcommand `init`, which inspects a project and writes its `fencepost.toml`.

use std::fs;
use std::path::{Path, PathBuf};

use fencepost_core::request::Build;
use fencepost_core::workspace::{DATABASE_FILE_NAME, Database, ProjectSurvey, configure_build, is_build_script};

use crate::arguments::InitArguments;
use crate::ceedling::read_ceedling_project;
use crate::config_file::CONFIG_FILE_NAME;
use crate::error::{EXIT_SUCCESS, Result, create_error, create_file_error};
use crate::file_system::HostFileSystem;
use crate::files::read_input;
use crate::manifest::ManifestCache;
use crate::paths::{format_absolute_path, format_path, is_c_file, walk_files};
use crate::terminal;

pub fn execute_init(InitArguments { directory, compile_commands, force }: &InitArguments) -> Result<u8> {
    if !directory.is_dir() {
        return Err(create_file_error("initialise", directory, "it is not a directory"));
    }
    let config_path = PathBuf::from(format_path(&directory.join(CONFIG_FILE_NAME)));
    if config_path.exists() && !force {
        return Err(create_error(format!("won't overwrite {}; pass --force to replace it", config_path.display())));
    }
    let root = format_absolute_path(directory);
    let format_relative_path = |path: &Path| {
        format_path(&pathdiff::diff_paths(format_absolute_path(path), &root).unwrap_or_else(|| path.into()))
    };
    let files = Vec::from_iter(walk_files(directory).flatten());
    let mut databases = Vec::from_iter(files.iter().filter(|path| path.ends_with(DATABASE_FILE_NAME)));
    databases.sort_by_key(|path| path.components().count());

    let mut survey = ProjectSurvey::from_paths(&Vec::from_iter(files.iter().map(|path| format_relative_path(path))));
    if let Some(path) = compile_commands.as_ref().or(databases.first().copied()) {
        let database = Database::read_file(&HostFileSystem, path)?;
        let database_path = format_relative_path(&database.path);
        let entries = database.entries().iter().map(|entry| (entry, database.get_source_path(entry)));
        let entries = Vec::from_iter(entries.filter(|(_, path)| Path::new(path).is_file()));
        survey.select_sources(entries.iter().map(|(_, path)| format_relative_path(path.as_ref())).collect());
        let selected_entries =
            entries.into_iter().filter(|(_, path)| survey.is_selected(&format_relative_path(path.as_ref())));
        let flags = selected_entries.map(|(entry, path)| database.read_flags(entry, path)).collect::<Result<_>>()?;
        let mut build = Build::default();
        terminal::print_warnings(&configure_build(&mut build, flags, None, &[]));
        let other_paths = databases.iter().map(|path| format_relative_path(path)).filter(|path| *path != database_path);
        survey.other_databases = other_paths.collect();
        survey.database = Some((database_path, build.target));
    } else {
        let mut manifests = ManifestCache::default();
        let sources = files.iter().filter(|path| is_c_file(path) && manifests.get_checksum(path).is_none());
        let c_files = sources.map(|path| format_relative_path(path)).collect();
        match read_ceedling_project(directory)? {
            Some(settings) => survey.select_build(settings, &c_files),
            None => survey.select_sources(c_files),
        }
        for path in &files {
            let relative_path = format_relative_path(path);
            if is_build_script(&relative_path)
                && let Ok(bytes) = read_input(path, None)
            {
                survey.add_build_script(&relative_path, &String::from_utf8_lossy(&bytes));
            }
        }
    }
    if survey.source_count() == 0 {
        let location = survey.database.as_ref().map_or(directory.as_path(), |(path, _)| path.as_ref());
        return Err(create_error(format!("there are no C files in {}", location.display())));
    }
    fs::write(&config_path, survey.render_config()).map_err(|cause| create_file_error("write", &config_path, cause))?;
    terminal::write_stdout(survey.render_summary().as_bytes())?;
    terminal::print_status(&format!("wrote {}", config_path.display()));
    Ok(EXIT_SUCCESS)
}
