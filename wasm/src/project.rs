//! Compiles files in memory into a [`Workspace`], as the command does with files on disk.

use std::path::Path;

use fencepost_core::compile;
use fencepost_core::report::Message;
use fencepost_core::request::{Build, Options};
use fencepost_core::workspace::{
    BuildOverrides, CTestFiles, ConfigFile, FileSystem, Project, Workspace, remove_equivalent_units,
};
use serde::Deserialize;

use crate::loader::{Files, MemoryLoader};

/// The third argument of `Project.compile`. `DECLARATIONS` documents the fields.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Inputs {
    config: Option<String>,
    c_tests: Vec<String>,
    ignore_inapplicable: bool,
}

/// Returns the workspace, and a warning for each setting of `options` that `inputs.ignore_inapplicable` removed.
pub fn create_workspace(
    files: &Files,
    mut build: Build,
    mut options: Options,
    inputs: Inputs,
) -> Result<(Workspace, Vec<Message>), Message> {
    let (mut config_file, mut root, mut warnings) = (ConfigFile::default(), Some(".".into()), Vec::new());
    if let Some(path) = inputs.config {
        config_file = ConfigFile::read_file(files, path.into())?;
        let paths = build.units.iter().map(|unit| unit.path.as_str().into()).collect();
        (build, warnings) = config_file.create_build(files, &BuildOverrides { paths, ..BuildOverrides::default() })?;
        root = config_file.root.clone();
    }
    let mut loader = MemoryLoader::new(files, root);
    remove_equivalent_units(&mut build, &loader);
    let program = compile(&build, &mut loader)?;
    config_file.validate_function_names(files, &program)?;
    warnings.extend(loader.lock_header_lookups().describe_ambiguous_headers());
    let mut project = Project { config: config_file.config, build, program, warnings };
    let include_directories = loader.lock_header_lookups().list_include_directories(project.iter_source_paths());
    project.build.units.iter_mut().for_each(|unit| unit.include.extend_from_slice(&include_directories));

    let option_warnings =
        if inputs.ignore_inapplicable { project.remove_inapplicable_options(&mut options) } else { Vec::new() };
    let mut workspace = Workspace::new(project, options)?;
    workspace.warn_about_header_functions();
    if !inputs.c_tests.is_empty() {
        let read_file = &|test_path: &str, path: &str| {
            files.read_bytes(path.as_ref()).or_else(|| files.read_bytes(&Path::new(test_path).with_file_name(path)))
        };
        let run_workers = &|worker: &(dyn Fn() + Sync)| worker();
        workspace.run_c_tests(&CTestFiles { paths: &inputs.c_tests, loader: &loader, read_file, run_workers })?;
    }
    Ok((workspace, option_warnings))
}
