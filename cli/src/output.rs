//! Maps each output format to its destination: standard output, a file, or a directory with one file per translation unit.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use fencepost_core::format::{FORMATS, Format, Run, SavedSuite, Style, SuiteFormat};
use fencepost_core::request::Command;
use fencepost_core::workspace::{Project, Workspace};

use crate::arguments::OutputArguments;
use crate::ceedling::TestFileNaming;
use crate::destination::{Destination, join_format_names};
use crate::error::{Result, create_error};
use crate::executor::Executor;
use crate::files::{has_byte_order_mark, read_suite_text};
use crate::overwrite_guard::OverwriteGuard;
use crate::paths::{format_absolute_path, format_path, has_extension, resolve_path};
use crate::{save, terminal};

/// One file that a run writes.
struct OutputFile {
    format: Format,
    path: PathBuf,
    /// The index of the `--output` flag that specifies the file or its directory.
    destination_index: usize,
    /// For a file in an output directory, the index of the translation unit whose functions the file contains.
    unit_index: Option<usize>,
}

struct RenderedFile {
    /// `None` if the file remains unchanged.
    content: Option<String>,
    /// A line to print to standard error after the files are written.
    status: Option<String>,
}

/// All outputs of a run.
pub struct OutputPlan {
    stdout_format: Format,
    files: Vec<OutputFile>,
    command: Command,
    force: bool,
    guard: OverwriteGuard,
}

impl OutputPlan {
    pub fn new(
        arguments: &OutputArguments,
        command: Command,
        project: &Project,
        guard: OverwriteGuard,
    ) -> Result<Self> {
        let destinations = &arguments.output;
        let get_format = |name| Format::named(name).expect("the format is registered");
        // `--format` applies to the destinations without a prefix, or to standard output if there are none.
        let mut stdout_format = match arguments.format {
            Some(format) if destinations.iter().all(|destination| destination.format.is_some()) => format,
            _ => get_format(if destinations.is_empty() { "text" } else { "summary" }),
        };
        let mut files = Vec::new();
        for (destination_index, Destination { format: prefix, path: text }) in destinations.iter().enumerate() {
            let path = PathBuf::from(text);
            let extension_format = FORMATS.iter().copied().find(|format| has_extension(&path, format.extension));
            let format = prefix.or(arguments.format).or(extension_format);
            if text == "-" {
                stdout_format = format.unwrap_or(get_format("text"));
                continue;
            }
            let format = format.ok_or_else(|| {
                let names = join_format_names();
                create_error(format!("specify the format of {text}, as in json:{text}; the formats are {names}"))
            })?;
            if text.ends_with(std::path::is_separator) || path.is_dir() {
                let naming = (format.name == "cmock").then(TestFileNaming::read_current_project);
                files.extend(list_source_names(project).map(|(unit_index, name)| {
                    let stem =
                        naming.as_ref().map_or_else(|| format!("test_{name}"), |naming| naming.format_stem(&name));
                    let path = path.join(format!("{stem}.{}", format.extension));
                    OutputFile { format, path, destination_index, unit_index: Some(unit_index) }
                }));
            } else {
                files.push(OutputFile { format, path, destination_index, unit_index: None });
            }
        }
        Ok(Self { stdout_format, files, command, force: arguments.force, guard })
    }

    /// Returns whether one of the formats requires the option `details`.
    pub fn needs_details(&self) -> bool {
        self.stdout_format.details || self.files.iter().any(|file| file.format.details)
    }

    pub fn has_format(&self, name: &str) -> bool {
        self.stdout_format.name == name || self.files.iter().any(|file| file.format.name == name)
    }

    /// Returns the existing files of each destination that contains a suite: CSV before JSON, and otherwise in flag order.
    pub fn list_saved_suites(&self, project: &Project) -> Result<Vec<Vec<&Path>>> {
        let mut saved_files = Vec::new();
        for file in &self.files {
            let format = self.get_merge_format(file);
            if format.is_some() && self.guard.check_output(&project.program, &file.path, format)? {
                saved_files.push(file);
            }
        }
        saved_files.sort_by_key(|file| (self.get_merge_format(file), file.destination_index));
        let suites = saved_files.chunk_by(|left, right| left.destination_index == right.destination_index);
        Ok(suites.map(|files| files.iter().map(|file| file.path.as_path()).collect()).collect())
    }

    /// Removes the files of the translation units in which `workspace` analyses no function. Returns an error if one of the
    /// remaining files may not be written.
    pub fn restrict_to_analysed_units(&mut self, workspace: &Workspace) -> Result<()> {
        let project = workspace.project();
        let unit_indices = HashSet::<_>::from_iter(workspace.functions().iter().map(|&id| project.get_unit_index(id)));
        self.files.retain(|file| file.unit_index.is_none() || unit_indices.contains(&file.unit_index));
        self.check_files(project).map(drop)
    }

    /// Renders `run` to all destinations. No file is written unless all files may be written. Each saved suite is read
    /// again, since it may have changed during the analysis.
    pub fn write_outputs(
        &self,
        workspace: &Workspace,
        run: &Run,
        is_interrupted: bool,
        executor: &Executor,
    ) -> Result<()> {
        let style = Style { jobs: run.style.jobs, export: run.style.export, ..terminal::detect_style(&io::stdout()) };
        terminal::write_stdout(self.stdout_format.render(&Run { style, ..*run }).as_bytes())?;
        let suite_files = self.files.iter().filter(|file| self.get_merge_format(file).is_some());
        let _locks = save::lock_directories(suite_files.map(|file| &*file.path));
        let mut indices_by_unit = HashMap::<_, Vec<_>>::new();
        for (index, suite) in run.suites.iter().enumerate() {
            indices_by_unit.entry(workspace.project().get_unit_index(suite.function)).or_default().push(index);
        }
        let render_run = |file: &OutputFile, has_suite: bool, run: &Run| {
            if is_interrupted && is_existing_export(file) {
                return Ok(RenderedFile {
                    content: None,
                    status: Some(format!("left {} unchanged", file.path.display())),
                });
            }
            self.render_file(workspace, file, has_suite, run)
        };
        let render_unit = |&(file, has_suite): &(&OutputFile, bool)| {
            let indices = &indices_by_unit[&file.unit_index];
            // Ceedling reports a test file without tests as an ignored test.
            let has_tests = indices.iter().any(|&index| !run.suites[index].tests.is_empty());
            if file.format.name == "cmock" && !has_tests && !file.path.exists() {
                return Ok(RenderedFile { content: None, status: None });
            }
            let report =
                run.report.with_functions(indices.iter().map(|&index| run.report.functions[index].clone()).collect());
            let suites = Vec::from_iter(indices.iter().map(|&index| run.suites[index].clone()));
            render_run(
                file,
                has_suite,
                &workspace.create_run(&report, &suites, Style { export: run.style.export, ..Style::default() }),
            )
        };
        // A file with the whole report is rendered on all threads, and each per-unit file on one thread.
        let (report_files, unit_files): (Vec<_>, Vec<_>) = self
            .files
            .iter()
            .zip(self.check_files(workspace.project())?)
            .partition(|(file, _)| file.unit_index.is_none());
        let mut results =
            Vec::from_iter(report_files.iter().map(|&(file, has_suite)| render_run(file, has_suite, run)));
        results.extend(executor.map_items(&unit_files, render_unit));

        let mut contents = Vec::new();
        let mut status_lines = Vec::new();
        for ((file, _), result) in report_files.iter().chain(&unit_files).zip(results) {
            let RenderedFile { content, status } = result?;
            contents.extend(content.map(|content| (file.path.clone(), content)));
            status_lines.extend(status);
        }
        let write_result = save::write_files(&contents, executor);
        status_lines.iter().for_each(|line| terminal::print_status(line));
        write_result
    }

    /// Returns the format of the suite into which `file` is merged, if any. `check` generates no tests, so it never merges.
    fn get_merge_format(&self, file: &OutputFile) -> Option<SuiteFormat> {
        if self.command == Command::Check { None } else { SuiteFormat::from_format(file.format) }
    }

    /// Checks that every file may be written. Returns, for each file, whether it contains a suite to merge into.
    fn check_files(&self, project: &Project) -> Result<Vec<bool>> {
        let mut seen_paths = HashSet::new();
        let (mut has_suites, mut replaced_paths) = (Vec::new(), Vec::new());
        for file @ OutputFile { path, .. } in &self.files {
            // Another run may create the suite after this point. The check under the lock then finds it.
            let exists = path.is_file();
            let canonical_path = if exists { resolve_path(path) } else { path.clone() };
            if !seen_paths.insert(format_absolute_path(&canonical_path)) {
                return Err(create_error(format!("two outputs would be written to {}", path.display())));
            }
            let has_suite = self.guard.check_output(&project.program, path, self.get_merge_format(file))?;
            has_suites.push(has_suite);
            replaced_paths.extend((exists && !has_suite).then_some(path.as_path()));
            if self.command == Command::Check && is_existing_export(file) {
                let path = path.display();
                return Err(create_error(format!(
                    "won't overwrite {path}: `check` writes no tests; choose another name"
                )));
            }
        }
        save::check_overwrites(replaced_paths, self.force)?;
        Ok(has_suites)
    }

    /// Renders `run` for `file`. If the file `has_suite`, the tests of `run` are merged into that suite.
    fn render_file(
        &self,
        workspace: &Workspace,
        file: &OutputFile,
        has_suite: bool,
        run: &Run,
    ) -> Result<RenderedFile> {
        let path = &file.path;
        let Some(format) = self.get_merge_format(file) else {
            let style = Style { source_prefix: &compute_source_prefix(path), ..run.style };
            return Ok(RenderedFile { content: Some(file.format.render(&Run { style, ..*run })), status: None });
        };
        let mut text = if has_suite { read_suite_text(path, self.guard.get_encoding(path))? } else { String::new() };
        if has_suite && has_byte_order_mark(path) {
            text.insert(0, '\u{feff}');
        }
        let name = &path.display().to_string();
        let merged = workspace.merge_suite(SavedSuite { file: name, text: &text }, format, run)?;
        let status = match merged.unused_test_count {
            0 => merged.text.is_none().then(|| format!("{name} is up to date")),
            count => Some(format!("note: {name} keeps saved tests that were not part of this run ({count})")),
        };
        Ok(RenderedFile { content: merged.text, status })
    }
}

/// Returns whether `file` is a non-empty C or Unity export, whose tests an incomplete run must not discard.
fn is_existing_export(file: &OutputFile) -> bool {
    ["c", "unity", "cmock"].contains(&file.format.name)
        && file.path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0)
}

/// Returns the relative path from the directory of `output_path` to the current directory. It is empty or ends in `/`.
fn compute_source_prefix(output_path: &Path) -> String {
    let output_directory = format_absolute_path(&output_path.with_file_name("."));
    let relative_path = pathdiff::diff_paths(format_absolute_path(".".as_ref()), output_directory);
    match relative_path.map(|path| format_path(&path)) {
        Some(path) if path != "." => path + "/",
        _ => String::new(),
    }
}

/// Returns the index of each translation unit and its name in an output directory, sorted by path. The name is the
/// stem of its file. If several files have the same stem, it also includes their directory names. It ends in `_buildN` for the
/// Nth build of a file after the first.
fn list_source_names(project: &Project) -> impl Iterator<Item = (usize, String)> {
    let get_stem = |path: &str| Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut indices_by_path = BTreeMap::<_, Vec<_>>::new();
    for (index, unit) in project.build.units.iter().enumerate() {
        indices_by_path.entry(unit.path.as_str()).or_default().push(index);
    }
    let mut stem_counts = HashMap::<_, usize>::new();
    indices_by_path.keys().for_each(|path| *stem_counts.entry(get_stem(path)).or_default() += 1);
    indices_by_path.into_iter().flat_map(move |(path, indices)| {
        let stem = get_stem(path);
        let directory = match path.rsplit_once('/') {
            Some((directory, _)) if stem_counts[&stem] > 1 => directory,
            _ => "",
        };
        let components = directory.split('/').filter(|component| !matches!(*component, "" | ".."));
        let prefix: String = components.map(|component| format!("{component}_")).collect();
        indices.into_iter().zip(1..).map(move |(index, build_number)| match build_number {
            1 => (index, format!("{prefix}{stem}")),
            _ => (index, format!("{prefix}{stem}_build{build_number}")),
        })
    })
}
