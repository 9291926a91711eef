//! `--changed-since`: reads the earlier revision of the changed files from Git, and compiles the program of that revision.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use fencepost_core::Loader;
use fencepost_core::workspace::{
    ChangedTestFile, Encoding, Workspace, compile_in_parallel, decode_text, has_byte_order_mark,
};

use crate::error::{Result, create_error};
use crate::executor::Executor;
use crate::loader::FileSystemLoader;
use crate::paths::{has_extension, is_c_file, resolve_path};
use crate::terminal::print_status;
use crate::test_files::TestFilePath;

/// The inputs of a run, other than its sources.
pub struct RunInputs<'a> {
    pub settings_paths: &'a [PathBuf],
    pub test_files: &'a [TestFilePath],
    /// The encoding of the sources.
    pub encoding: Option<Encoding>,
}

/// Restricts `workspace` to the functions that the changes since the merge base of `revision` and `HEAD` affect. If those can't
/// be determined, all functions remain.
pub fn restrict_to_changes(
    workspace: &mut Workspace,
    revision: &str,
    inputs: &RunInputs,
    executor: &Executor,
) -> Result<()> {
    let changes = Changes::from_git(revision)?;
    let function_count = workspace.functions().len();
    match select_functions(workspace, &changes, inputs, executor) {
        Ok(()) => print_status(&format!(
            "{} of {function_count} functions changed since {revision}",
            workspace.functions().len()
        )),
        Err(cause) => print_status(&format!("analysing every function: {}", cause.text)),
    }
    Ok(())
}

fn select_functions(
    workspace: &mut Workspace,
    changes: &Changes,
    inputs: &RunInputs,
    executor: &Executor,
) -> Result<()> {
    let project = workspace.project();
    // The old program has the present settings and files, so it can't reflect these changes. A directory is a submodule.
    let is_untraceable = |path: &&PathBuf| {
        let is_deleted_input =
            !path.exists() && (is_c_file(path) || has_extension(path, "csv") || has_extension(path, "json"));
        is_deleted_input
            || path.is_dir()
            || inputs.settings_paths.iter().any(|settings| resolve_path(settings) == **path)
    };
    if let Some(path) = changes.old_paths.keys().filter(is_untraceable).min() {
        return Err(create_error(format!("{} has changed", path.display())));
    }
    let mut test_files = Vec::new();
    for file in inputs.test_files {
        let Some(old_bytes) = changes.read_old_file(&file.path, file.encoding) else { continue };
        let old_text = old_bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        test_files.push(ChangedTestFile {
            path: file.path.display().to_string(),
            old_text,
            text: file.read_file()?.text,
        });
    }
    let mut build = project.build.clone();
    build.units.retain(|unit| changes.old_paths.get(&resolve_path(unit.path.as_ref())) != Some(&None));
    let loader =
        OldLoader { changes, encoding: inputs.encoding, files: FileSystemLoader::new(inputs.encoding, Vec::new()) };
    let old_program = compile_in_parallel(&build, &loader, |worker| executor.run_workers(build.units.len(), worker))
        .map_err(|error| create_error(format!("the earlier revision doesn't compile: {}", error.text)))?;
    workspace.restrict_to_changes(&old_program, &test_files)
}

/// The files in which the working tree differs from a commit.
struct Changes {
    commit: String,
    /// The path in `commit` of each such file, or `None` for a new file, by canonical path.
    old_paths: HashMap<PathBuf, Option<String>>,
}

impl Changes {
    fn from_git(revision: &str) -> Result<Self> {
        let run_text_command = |arguments: &[&str]| Ok(String::from_utf8_lossy(&run_git(arguments)?).into_owned());
        let root = resolve_path(run_text_command(&["rev-parse", "--show-toplevel"])?.trim_end().as_ref());
        let commit = run_text_command(&["merge-base", "--end-of-options", revision, "HEAD"])?.trim_end().to_owned();
        let mut old_paths = HashMap::new();
        let untracked = run_text_command(&["ls-files", "-z", "--others", "--exclude-standard", "--full-name", ":/"])?;
        // An untracked path that ends in `/` is a nested repository.
        let untracked_files = untracked.split_terminator('\0').filter(|path| !path.ends_with('/'));
        old_paths.extend(untracked_files.map(|path| (resolve_path(&root.join(path)), None)));
        let differences =
            run_text_command(&["diff", "-z", "--name-status", "--no-renames", "--no-relative", &commit, "--"])?;
        for &[status, path] in Vec::from_iter(differences.split('\0')).as_chunks().0 {
            old_paths.insert(resolve_path(&root.join(path)), (status != "A").then(|| path.into()));
        }
        Ok(Self { commit, old_paths })
    }

    /// Returns the content of the file at `path` in the commit, `Some(None)` if it has none, or `None` if the file is unchanged.
    fn read_old_bytes(&self, path: &Path) -> Option<Option<Vec<u8>>> {
        let old_path = self.old_paths.get(&resolve_path(path))?.as_ref();
        Some(old_path.and_then(|old_path| run_git(&["cat-file", "blob", &format!("{}:{old_path}", self.commit)]).ok()))
    }

    /// As [`Self::read_old_bytes`], but decodes the content.
    fn read_old_file(&self, path: &Path, encoding: Option<Encoding>) -> Option<Option<Vec<u8>>> {
        Some(self.read_old_bytes(path)?.map(|bytes| match encoding {
            Some(encoding) if !has_byte_order_mark(&bytes) => encoding.decode_text(&bytes),
            _ => decode_text(bytes),
        }))
    }
}

/// Returns the standard output of Git with `arguments`.
fn run_git(arguments: &[&str]) -> Result<Vec<u8>> {
    let output = Command::new("git").args(arguments).output();
    let output = output.map_err(|cause| create_error(format!("--changed-since can't run git: {cause}")))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let cause = String::from_utf8_lossy(&output.stderr);
    let cause = cause.lines().next().unwrap_or("there is no common ancestor; in a shallow clone, fetch more history");
    Err(create_error(format!("--changed-since: `git {}` failed: {cause}", arguments[0])))
}

/// Supplies the files of the earlier revision.
struct OldLoader<'a> {
    changes: &'a Changes,
    encoding: Option<Encoding>,
    /// It needs no roots: the build has the directories of the headers that were found under them.
    files: FileSystemLoader,
}

impl Loader for OldLoader<'_> {
    fn read(&self, path: &str) -> Option<Arc<[u8]>> {
        let bytes = self.files.read(path)?;
        self.changes.read_old_file(path.as_ref(), self.encoding).map_or(Some(bytes), |bytes| bytes.map(Arc::from))
    }

    fn read_binary(&self, path: &str) -> Option<Arc<[u8]>> {
        self.changes
            .read_old_bytes(path.as_ref())
            .map_or_else(|| self.files.read_binary(path), |bytes| bytes.map(Arc::from))
    }

    fn list(&self, directory: &str) -> Vec<String> {
        self.files.list(directory)
    }
}
