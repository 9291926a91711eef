//! Reads the directories, macros and test file names of a Ceedling project from its `project.yml`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fencepost_core::report::{Location, Message};
use fencepost_core::workspace::BuildSettings;
use walkdir::WalkDir;
use yaml_rust2::{Yaml, YamlLoader};

use crate::error::{Result, create_error};
use crate::files::read_settings_text;
use crate::manifest::ManifestCache;
use crate::paths::{format_path, has_extension, is_c_file, walk_files};
use crate::terminal::print_warnings;

const PROJECT_FILE_NAME: &str = "project.yml";
/// The lists of directories that a test build searches for headers, in order.
const INCLUDE_KEYS: [&str; 3] = [":support", ":include", ":source"];
/// The keys under which macros and flags apply to every test.
const WILDCARD_KEYS: [&str; 2] = ["*", ":*"];
const DEFAULT_TEST_PREFIX: &str = "test_";
/// The subdirectory that `init` suggests for generated tests, and the suffix that sets their names apart.
const GENERATED_NAME: &str = "fencepost";

/// The names of the test files of a Ceedling project. Ceedling runs only the files whose name starts with its prefix, and
/// identifies a test by its file name.
pub struct TestFileNaming {
    prefix: String,
    /// The lowercase stems of the files in the test directories that fencepost didn't write.
    handwritten_stems: BTreeSet<String>,
}

impl TestFileNaming {
    /// Reads the project that contains the current directory. Without a readable one, uses Ceedling's defaults.
    pub fn read_current_project() -> Self {
        let path = find_project_file();
        let project = path.as_deref().and_then(|path| load_project(path).ok()).unwrap_or(Yaml::Null);
        let root = path.as_deref().and_then(Path::parent).unwrap_or(".".as_ref());
        let directories = expand_directories(root, &list_strings(&project[":paths"][":test"]));
        let mut manifests = ManifestCache::default();
        let files = directories.iter().flat_map(|directory| list_files(directory));
        let handwritten_files = files.filter(|file| is_c_file(file) && manifests.get_checksum(file).is_none());
        Self {
            prefix: project[":project"][":test_file_prefix"].as_str().unwrap_or(DEFAULT_TEST_PREFIX).into(),
            handwritten_stems: handwritten_files
                .filter_map(|file| Some(file.file_stem()?.to_string_lossy().to_lowercase()))
                .collect(),
        }
    }

    /// Returns the stem of the generated test file for the source `name`.
    pub fn format_stem(&self, name: &str) -> String {
        let stem = format!("{}{name}", self.prefix);
        if self.handwritten_stems.contains(&stem.to_lowercase()) { format!("{stem}_{GENERATED_NAME}") } else { stem }
    }
}

/// Returns the path of `project.yml` in the current directory or above it.
pub fn find_project_file() -> Option<PathBuf> {
    let directory = std::env::current_dir().ok()?;
    directory.ancestors().map(|ancestor| ancestor.join(PROJECT_FILE_NAME)).find(|path| path.is_file())
}

fn load_project(path: &Path) -> Result<Yaml> {
    let documents = YamlLoader::load_from_str(&read_settings_text(path)?).map_err(|error| {
        let (line, column) = (error.marker().line() as u32, error.marker().col() as u32 + 1);
        let location = Location { file: format_path(path), line, column, end_line: line, end_column: column };
        Message { location: Some(location), ..create_error(format!("can't read this as YAML: {}", error.info())) }
    })?;
    Ok(documents.into_iter().next().unwrap_or(Yaml::Null))
}

/// Returns the settings of the test build of the project in `root`, or `None` if `root` has no Ceedling project with sources.
/// Their paths are relative to `root`.
pub fn read_ceedling_project(root: &Path) -> Result<Option<BuildSettings>> {
    let path = root.join(PROJECT_FILE_NAME);
    if !path.is_file() {
        return Ok(None);
    }
    let project = load_project(&path)?;
    let mut unsupported_entries = BTreeSet::new();
    let mut list_entries = |node: &Yaml| {
        // Ceedling evaluates `#{…}` as Ruby.
        let (ruby_entries, entries): (Vec<_>, _) =
            list_strings(node).into_iter().partition(|entry| entry.contains("#{"));
        unsupported_entries.extend(ruby_entries);
        entries
    };
    let mut settings = BuildSettings { origin: PROJECT_FILE_NAME.into(), ..BuildSettings::default() };
    for key in INCLUDE_KEYS {
        for directory in expand_directories(root, &list_entries(&project[":paths"][key])) {
            let format_relative_path = |path: &Path| format_path(path.strip_prefix(root).unwrap_or(path));
            let files = list_files(&directory);
            if files.iter().any(|file| has_extension(file, "h"))
                && !settings.include.contains(&format_relative_path(&directory))
            {
                settings.include.push(format_relative_path(&directory));
            }
            let sources = files.iter().filter(|file| key == ":source" && is_c_file(file));
            settings.sources.extend(sources.map(|file| format_relative_path(file)));
        }
    }
    settings.test_directory = suggest_test_directory(root, &list_entries(&project[":paths"][":test"]));

    // Macros and flags are a list, or a list for each pattern of test names.
    let mut warnings = Vec::new();
    for (node, prefix) in [(&project[":defines"][":test"], ""), (&project[":flags"][":test"][":compile"], "-D")] {
        let mut list_macros = |node: &Yaml| {
            let entries = list_entries(node).into_iter();
            Vec::from_iter(entries.filter_map(|entry| Some(entry.strip_prefix(prefix)?.to_owned())))
        };
        let common_nodes = [node].into_iter().chain(WILDCARD_KEYS.map(|key| &node[key]));
        settings.defines.extend(common_nodes.flat_map(&mut list_macros));
        for (pattern, node) in node.as_hash().into_iter().flatten() {
            let pattern = pattern.as_str().unwrap_or_default().trim_start_matches(':');
            let skipped_macros = list_macros(node).into_iter().filter(|entry| !settings.defines.contains(entry));
            warnings.extend(skipped_macros.map(|entry| {
                format!(
                    "skipped the macro `{entry}` in {PROJECT_FILE_NAME}, since only the tests that match `{pattern}` \
                     have it; pass it with -D if the analysis needs it"
                )
            }));
        }
    }
    let describe_entry = |entry| format!("skipped `{entry}` in {PROJECT_FILE_NAME}, since it contains Ruby");
    warnings.extend(unsupported_entries.iter().map(describe_entry));
    print_warnings(&Vec::from_iter(warnings.into_iter().map(create_error)));
    Ok((!settings.sources.is_empty()).then_some(settings))
}

/// Returns a directory, relative to `root`, in which Ceedling finds tests. `entries` are those of `:paths: :test:`.
fn suggest_test_directory(root: &Path, entries: &[String]) -> Option<String> {
    let first_directory = expand_directories(root, entries).into_iter().next()?;
    let is_recursive = entries.iter().find(|entry| !entry.starts_with("-:"))?.trim_end_matches('/').ends_with("**");
    let directory = if is_recursive { first_directory.join(GENERATED_NAME) } else { first_directory };
    Some(format_path(directory.strip_prefix(root).unwrap_or(&directory))).filter(|path| !path.is_empty())
}

/// Returns the files that are directly in `directory`.
fn list_files(directory: &Path) -> Vec<PathBuf> {
    walk_files(directory).flatten().filter(|file| file.parent() == Some(directory)).collect()
}

/// Returns the strings in `node`, which is a string or a list. An alias makes a nested list.
fn list_strings(node: &Yaml) -> Vec<String> {
    match node {
        Yaml::String(text) => vec![text.clone()],
        Yaml::Array(elements) => elements.iter().flat_map(list_strings).collect(),
        _ => Vec::new(),
    }
}

/// Returns the directories under `root` that `entries` add, other than those that an entry with the prefix `-:` removes.
fn expand_directories(root: &Path, entries: &[String]) -> Vec<PathBuf> {
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    for entry in entries {
        let (list, pattern) = match entry.strip_prefix("-:") {
            Some(pattern) => (&mut removed, pattern),
            None => (&mut added, entry.trim_start_matches("+:")),
        };
        let pattern = pattern.trim().replace('\\', "/");
        let mut directories = vec![if pattern.starts_with('/') { "/".into() } else { root.to_owned() }];
        for component in pattern.split('/').filter(|component| !matches!(*component, "" | ".")) {
            directories = directories.iter().flat_map(|directory| match_component(directory, component)).collect();
        }
        list.extend(directories);
    }
    added.retain(|directory| !removed.contains(directory));
    added
}

/// Returns the directories that `component` of a pattern matches in `directory`. `**` includes `directory` itself.
fn match_component(directory: &Path, component: &str) -> Vec<PathBuf> {
    let Some((prefix, suffix)) = component.split_once('*') else { return vec![directory.join(component)] };
    let walker = WalkDir::new(directory).sort_by_file_name();
    let entries = if component == "**" { walker } else { walker.min_depth(1).max_depth(1) }.into_iter().flatten();
    let is_match =
        |name: &str| component == "**" || name.strip_prefix(prefix).is_some_and(|rest| rest.ends_with(suffix));
    let matches = entries.filter(|entry| entry.file_type().is_dir() && is_match(&entry.file_name().to_string_lossy()));
    matches.map(walkdir::DirEntry::into_path).collect()
}
