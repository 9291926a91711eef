//! Derives the build from the command line and the configuration, and compiles it.

use std::path::PathBuf;

use fencepost_core::request::ContractSettings;
use fencepost_core::workspace::{
    BuildOverrides, CompilerSettings, ConfigFile, Project, Quoting, compile_in_parallel, remove_equivalent_units,
};

use crate::arguments::{CompilerArguments, SourceArguments};
use crate::config_file::load_config;
use crate::error::{Result, create_error, create_file_error};
use crate::executor::{Executor, lock_mutex};
use crate::file_system::HostFileSystem;
use crate::loader::FileSystemLoader;
use crate::terminal::print_warnings;

/// Returns the compiled project, and the paths of its configuration file and compilation databases.
pub fn load_project(arguments: &SourceArguments, executor: &Executor) -> Result<(Project, Vec<PathBuf>)> {
    load_project_with_contracts(arguments, ContractSettings::default(), executor)
}

/// As [`load_project`], and applies `contracts`.
pub fn load_project_with_contracts(
    arguments: &SourceArguments,
    contracts: ContractSettings,
    executor: &Executor,
) -> Result<(Project, Vec<PathBuf>)> {
    let config_file = load_config(arguments)?;
    let overrides = convert_to_overrides(arguments)?;
    let (mut build, mut warnings) = config_file.create_build(&HostFileSystem, &overrides)?;
    build.contracts = contracts;
    let loader = create_loader(arguments, &config_file)?;
    executor.map_items(&build.units, |unit| loader.preload_file(&unit.path)).into_iter().collect::<Result<()>>()?;
    remove_equivalent_units(&mut build, &loader);
    // A warning about the build may explain the error.
    let program = compile_in_parallel(&build, &loader, |worker| executor.run_workers(build.units.len(), worker))
        .inspect_err(|_| print_warnings(&warnings))?;
    config_file.validate_function_names(&HostFileSystem, &program)?;
    let settings_paths = config_file.list_settings_paths(&HostFileSystem, &overrides);
    let header_lookups = lock_mutex(&loader.header_lookups);
    warnings.extend(header_lookups.describe_ambiguous_headers());
    warnings.extend(loader.describe_overridden_encoding());
    let mut project = Project { config: config_file.config, build, program, warnings };

    // The C exports list the -I flags that they need, including those for the headers that were found under a root.
    let include_directories = header_lookups.list_include_directories(project.iter_source_paths());
    project.build.units.iter_mut().for_each(|unit| unit.include.extend_from_slice(&include_directories));
    Ok((project, settings_paths))
}

fn convert_to_overrides(arguments: &SourceArguments) -> Result<BuildOverrides> {
    Ok(BuildOverrides {
        paths: arguments.paths.clone(),
        compile_commands: arguments.compile_commands.clone(),
        target: arguments.target,
        compiler: convert_to_settings(&arguments.compiler)?,
        ignored_flags: arguments.compiler.ignore_flag.clone(),
        assert_macros: arguments.assert_macro.clone(),
        stubs: arguments.stub.clone(),
    })
}

fn convert_to_settings(arguments: &CompilerArguments) -> Result<CompilerSettings> {
    let cflags = arguments.cflags.iter().map(|text| {
        Quoting::NATIVE.split_arguments(text).ok_or_else(|| create_error("--cflags has an unterminated quote"))
    });
    Ok(CompilerSettings {
        include: arguments.include.clone(),
        defines: arguments.defines.clone(),
        undefines: arguments.undefines.clone(),
        iquote: arguments.iquote.clone(),
        isystem: arguments.isystem.clone(),
        idirafter: arguments.idirafter.clone(),
        sysroot: arguments.sysroot.clone(),
        imacros: arguments.imacros.clone(),
        force_include: arguments.force_include.clone(),
        standard: arguments.standard.clone(),
        char_signedness: arguments.char_signedness,
        short_enums: arguments.short_enums,
        pack_struct: arguments.pack_struct,
        cflags: cflags.collect::<Result<Vec<_>>>()?.concat(),
    })
}

pub fn create_loader(arguments: &SourceArguments, config_file: &ConfigFile) -> Result<FileSystemLoader> {
    let roots = Vec::from_iter(arguments.root.iter().chain(&config_file.root).cloned());
    if let Some(root) = roots.iter().find(|root| !root.is_dir()) {
        return Err(create_file_error("search for headers under", root, "it is not a directory"));
    }
    Ok(FileSystemLoader::new(arguments.encoding.or(config_file.config.get_encoding()?), roots))
}
