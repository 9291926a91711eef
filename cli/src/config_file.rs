//! Finds and reads `fencepost.toml`.

use std::path::PathBuf;

use fencepost_core::workspace::ConfigFile;

use crate::arguments::SourceArguments;
use crate::error::Result;
use crate::file_system::HostFileSystem;

pub const CONFIG_FILE_NAME: &str = "fencepost.toml";

/// Reads the file of `--config`, else the nearest `fencepost.toml`. Without either, returns an empty configuration.
pub fn load_config(arguments: &SourceArguments) -> Result<ConfigFile> {
    let path = if arguments.no_config { None } else { arguments.config.clone().or_else(find_nearest_config) };
    path.map_or_else(|| Ok(ConfigFile::default()), |path| ConfigFile::read_file(&HostFileSystem, path))
}

/// Returns the relative path of the `fencepost.toml` in the current directory or in its nearest ancestor that has one.
fn find_nearest_config() -> Option<PathBuf> {
    let current_directory = std::env::current_dir().ok()?;
    let mut candidates = current_directory.ancestors().map(|directory| directory.join(CONFIG_FILE_NAME));
    pathdiff::diff_paths(candidates.find(|path| path.is_file())?, &current_directory)
}
