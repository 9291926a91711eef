//! A compiled program with its configuration, and the queries that front ends make about its functions and files.

use std::collections::BTreeMap;

use super::{Config, Workspace, create_message};
use crate::format::test_key;
use crate::lower::Compilation;
use crate::report::{FunctionReport, Location, Message, Test};
use crate::request::{Build, Command, Options};
use crate::{FunctionId, Loader, Program, select};

/// A compiled program and the settings that it was compiled with.
pub struct Project {
    /// [`Config::default`] if the project has no `fencepost.toml`.
    pub config: Config,
    pub build: Build,
    pub program: Program,
    /// The loader's warnings, such as those about ambiguous headers. `program` holds the compiler's warnings.
    pub warnings: Vec<Message>,
}

impl Project {
    /// Returns the compiler's warnings, followed by the loader's.
    pub fn list_warnings(&self) -> Vec<Message> {
        let compiler_warnings = self.program.warnings.iter().map(|warning| self.program.message(warning));
        compiler_warnings.chain(self.warnings.iter().cloned()).collect()
    }

    /// Iterates over the paths of the sources and headers that were read, in order of inclusion. A path occurs once for
    /// each translation unit that includes the file. Built-in headers are excluded.
    pub fn iter_source_paths(&self) -> impl Iterator<Item = &str> {
        let sources = &self.program.sources;
        sources.files().filter(|&file| !sources.is_built_in(file)).map(|file| sources.path(file))
    }

    /// Returns the path of the translation unit that defines the function `id`.
    pub fn get_unit_path(&self, id: FunctionId) -> &str {
        self.program.sources.path(self.program.function(id).unit)
    }

    /// Returns [`Self::get_unit_path`], followed by `#N` for the Nth build of that file after the first.
    pub fn get_unit_name(&self, id: FunctionId) -> String {
        self.program.get_unit_name(self.program.function(id).unit)
    }

    /// Returns the index in [`Build::units`] of the translation unit that defines the function `id`.
    pub fn get_unit_index(&self, id: FunctionId) -> Option<usize> {
        self.program.units.binary_search_by_key(&self.program.function(id).unit, |unit| unit.file).ok()
    }

    /// If the file that defines the function `id` has several builds, records in `report` which one it describes.
    pub(super) fn label_build(&self, id: FunctionId, report: &mut FunctionReport) {
        let Some(unit) = self.get_unit_index(id).map(|index| &self.build.units[index]) else { return };
        let builds = Vec::from_iter(self.build.units.iter().filter(|other| other.path == unit.path));
        if builds.len() == 1 {
            return;
        }
        let file = self.program.function(id).unit;
        let mut note = format!("build {} of {} of {}", self.program.get_build_number(file), builds.len(), unit.path);
        let own_defines =
            unit.defines.iter().filter(|define| !builds.iter().all(|other| other.defines.contains(define)));
        for (index, define) in own_defines.enumerate() {
            note += &format!("{} -D{define}", if index == 0 { ", with" } else { "" });
        }
        report.notes.push(note);
        report.unit = Some(self.program.get_unit_name(file));
    }

    pub fn get_function_name(&self, id: FunctionId) -> &str {
        &self.program.function(id).name
    }

    /// Returns the key under which a saved suite stores the tests of the function `id`. See [`test_key`].
    pub fn get_test_key(&self, id: FunctionId) -> String {
        test_key(&self.program, self.program.function(id))
    }

    /// Returns the source location of the definition of the function `id`.
    pub fn locate_function(&self, id: FunctionId) -> Location {
        self.program.locate(self.program.function(id).span)
    }

    /// Returns the number of expressions in the function `id`, as an estimate of the relative cost of its analysis.
    pub fn estimate_analysis_cost(&self, id: FunctionId) -> u32 {
        self.program.function(id).get_definition().map_or(0, |definition| definition.expr_count)
    }

    /// Removes from `options` the function filters, ranges and buffers whose names this program doesn't declare. Returns a
    /// warning for each. This lets one set of options serve any subset of a project's files.
    pub fn remove_inapplicable_options(&self, options: &mut Options) -> Vec<Message> {
        let mut warnings = Vec::new();
        if select(&self.program, options).is_ok() {
            return warnings;
        }
        let mut is_applicable = |description: &str, name: &str, probe: Options| {
            let is_valid = select(&self.program, &probe).is_ok();
            if !is_valid {
                warnings
                    .push(create_message(format!("ignored {description} `{name}`, which these sources don't declare")));
            }
            is_valid
        };
        let create_probe =
            |name: &str, ranges| Options { ranges: [(name.into(), ranges)].into(), ..Options::default() };
        (options.functions).retain(|name| {
            is_applicable("the function", name, Options { functions: vec![name.clone()], ..Options::default() })
        });
        options.ranges.retain(|_, ranges| !ranges.is_empty());
        options.ranges.retain(|name, _| is_applicable("the ranges of", name, create_probe(name, BTreeMap::new())));
        options.buffers.retain(|_, buffers| !buffers.is_empty());
        options.buffers.retain(|name, _| is_applicable("the buffers of", name, create_probe(name, BTreeMap::new())));
        if let Some(ranges) = options.ranges.get_mut("*") {
            ranges.retain(|name, bounds| {
                is_applicable("the range of", name, create_probe("*", [(name.clone(), bounds.clone())].into()))
            });
        }
        warnings
    }

    /// Executes `test` on the function `name`, with `options` and that function's configured overrides. The report
    /// contains the actual outputs. Fails unless exactly one translation unit defines `name`.
    pub fn call_function(self, name: &str, test: Test, options: Options) -> Result<FunctionReport, Message> {
        let options =
            Options { command: Command::Cover, functions: vec![name.into()], criteria: Vec::new(), ..options };
        let options = self.config.apply_function_overrides(&self.program, name, &options)?.into_owned();
        let workspace = Workspace::new(self, options)?;
        let &[id] = workspace.functions() else {
            return Err(create_message(format!("several files define `{name}`; pass only one of those files")));
        };
        workspace.execute_tests(id, vec![test])
    }
}

impl Workspace {
    /// Attaches the configured justifications to `report`, as [`Self::build_report`] does. Returns a warning for each
    /// justification of that function which identifies no condition.
    pub fn justify_verdicts(&self, report: &mut FunctionReport) -> Vec<Message> {
        let Project { config, program, .. } = &self.project;
        config.apply_justifications(self.options.command, program, std::slice::from_mut(report))
    }
}

/// Compiles `build` like [`compile`](crate::compile), but on the caller's threads.
///
/// `run_workers` must call its argument on at least one thread, and return when all calls have returned. The program and
/// the first error do not depend on the number of threads.
pub fn compile_in_parallel(
    build: &Build,
    loader: &(dyn Loader + Sync),
    run_workers: impl FnOnce(&(dyn Fn() + Sync)),
) -> Result<Program, Message> {
    let compilation = Compilation::new(build)?;
    run_workers(&|| compilation.compile_units(loader));
    compilation.link_program()
}
