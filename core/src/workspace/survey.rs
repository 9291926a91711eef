//! Infers a first `fencepost.toml` from the paths of a project's files, and from its build scripts.

use std::collections::BTreeSet;

use super::headers::is_test_directory;
use crate::target::Target;

/// The lowercase names of directories that usually hold third-party, generated or example code.
const FOREIGN_DIRECTORIES: &str = "build cmakefiles _deps third_party third-party thirdparty 3rdparty vendor external \
    extern deps cmsis middlewares managed_components node_modules unity example examples samples doc docs";
/// The suffixes of the lowercase names of such directories, as in `STM32F4xx_HAL_Driver`.
const FOREIGN_DIRECTORY_SUFFIXES: [&str; 2] = ["_hal_driver", "_stdperiph_driver"];
/// The text by which a build script names the cross compiler of each target.
const COMPILER_PREFIXES: [(&str, Target); 7] = [
    ("arm-none-eabi", Target::ArmNoneEabi),
    ("arm-linux-gnueabi", Target::Arm),
    ("aarch64-linux-gnu", Target::Aarch64),
    ("riscv32-unknown-elf", Target::Riscv32),
    ("avr-gcc", Target::Avr),
    ("atmelavr", Target::Avr),
    ("msp430-elf", Target::Msp430),
];
/// The file by which each test framework is recognised, its name, and the output format that suits it.
const TEST_FRAMEWORKS: [(&str, &str, &str); 5] = [
    ("unity.h", "Unity", "unity"),
    ("project.yml", "Unity, through Ceedling", "cmock"),
    ("TestHarness.h", "CppUTest", "c"),
    ("gtest.h", "GoogleTest", "c"),
    ("cmocka.h", "cmocka", "c"),
];

/// The sources and flags that a build system's own configuration lists.
#[derive(Debug, Default)]
pub struct BuildSettings {
    /// The name of the configuration file.
    pub origin: String,
    pub sources: BTreeSet<String>,
    pub include: Vec<String>,
    pub defines: Vec<String>,
    /// A directory in which the build system finds generated tests.
    pub test_directory: Option<String>,
}

/// What is known about a project. All paths are relative to its root, with `/` as the separator.
#[derive(Debug, Default)]
pub struct ProjectSurvey {
    /// The path of the compilation database, and the target that it specifies.
    pub database: Option<(String, Target)>,
    pub other_databases: Vec<String>,
    build_settings: Option<BuildSettings>,
    sources: BTreeSet<String>,
    excluded_paths: BTreeSet<String>,
    /// Each target that a build script names, with the path of the first such script.
    script_targets: Vec<(Target, String)>,
    /// The name of the test framework, and the output format that suits it.
    test_framework: Option<(&'static str, &'static str)>,
}

/// Returns whether [`ProjectSurvey::add_build_script`] should read the file at `path`.
pub fn is_build_script(path: &str) -> bool {
    let name = get_file_name(path).to_ascii_lowercase();
    let is_script = matches!(&*name, "makefile" | "gnumakefile" | "cmakelists.txt" | "platformio.ini" | "meson.build")
        || name.ends_with(".mk")
        || name.ends_with(".cmake");
    is_script && find_excluded_prefix(path).is_none()
}

impl ProjectSurvey {
    /// Starts the survey of a project whose files are at `paths`.
    pub fn from_paths(paths: &[String]) -> Self {
        let framework = TEST_FRAMEWORKS.iter().find(|(file, ..)| paths.iter().any(|path| get_file_name(path) == *file));
        Self { test_framework: framework.map(|&(_, name, format)| (name, format)), ..Self::default() }
    }

    /// Selects the project's own code among the C files at `paths`. If none seems to be, selects them all.
    pub fn select_sources(&mut self, paths: BTreeSet<String>) {
        let is_own = |path: &&String| find_excluded_prefix(path).is_none();
        self.sources = paths.iter().filter(is_own).cloned().collect();
        if self.sources.is_empty() {
            self.sources = paths;
        } else {
            self.excluded_paths =
                paths.iter().filter_map(|path| find_excluded_prefix(path)).map(str::to_owned).collect();
        }
    }

    /// Selects the sources of `settings`, and excludes the others of `c_files` that are in or under their directories.
    pub fn select_build(&mut self, settings: BuildSettings, c_files: &BTreeSet<String>) {
        self.sources = settings.sources.clone();
        let directories = list_top_directories(&self.sources);
        let is_covered = |path: &&String| directories.iter().any(|directory| is_under(path, directory));
        self.excluded_paths = c_files.difference(&self.sources).filter(is_covered).cloned().collect();
        self.build_settings = Some(settings);
    }

    pub fn is_selected(&self, path: &str) -> bool {
        self.sources.contains(path)
    }

    pub fn source_count(&self) -> usize {
        self.sources.len()
    }

    /// Records the cross compilers that `text`, the content of the build script at `path`, names outside comments.
    pub fn add_build_script(&mut self, path: &str, text: &str) {
        for (prefix, target) in COMPILER_PREFIXES {
            let is_named = text.lines().any(|line| line.split('#').next().is_some_and(|code| code.contains(prefix)));
            if is_named && self.script_targets.iter().all(|&(other, _)| other != target) {
                self.script_targets.push((target, path.into()));
            }
        }
    }

    /// Returns the text of the configuration file.
    pub fn render_config(&self) -> String {
        let mut lines = vec!["# The configuration of fencepost. Paths are relative to this file.\n".to_owned()];
        let mut excluded_paths = Vec::from_iter(self.excluded_paths.iter().map(String::as_str));
        if let Some((path, _)) = &self.database {
            lines.push(
                "# The files, their flags and the target. Regenerate the database when the build changes.".into(),
            );
            lines.push(format!("compile-commands = {}", quote_string(path)));
            lines
                .extend(self.other_databases.iter().map(|path| format!("# compile-commands = {}", quote_string(path))));
        } else if let Some(BuildSettings { origin, sources, include, defines, .. }) = &self.build_settings {
            lines.push(format!("# The sources and flags of the test build in {origin}."));
            lines.push(format!("paths = {}", format_list(list_top_directories(sources))));
            lines.push(format!("include = {}", format_list(include.iter().map(String::as_str))));
            lines.push(format!("defines = {}", format_list(defines.iter().map(String::as_str))));
        } else {
            let paths = BTreeSet::from_iter(self.sources.iter().map(|path| get_first_component(path)));
            excluded_paths.retain(|path| paths.contains(get_first_component(path)));
            lines.push(format!("# The files and directories to analyse.\npaths = {}", format_list(paths)));
            lines.push(
                "\n# No compile_commands.json was found. Write one with `bear -- make` or with CMake's\n\
                 # -DCMAKE_EXPORT_COMPILE_COMMANDS=ON and run `fencepost init --force`, or copy the build's flags here.\n\
                 # include = [\"inc\"]\n# defines = [\"NDEBUG\"]\n# cflags = [\"-std=c11\", \"-mcpu=cortex-m4\"]\n\n\
                 # Headers that `include` doesn't provide are searched under this directory.\nroot = \".\""
                    .into(),
            );
        }
        if !excluded_paths.is_empty() {
            lines.push(
                "\n# Tests, examples and third-party code, by name. The functions that they define are stubbed.".into(),
            );
            lines.push(format!("exclude = {}", format_list(excluded_paths)));
        }
        let key = match (&self.database, &self.script_targets[..]) {
            (None, [(target, _)]) => format!("target = \"{}\"", target.name()),
            (Some((_, target)), _) => format!("# target = \"{}\"", target.name()),
            _ => format!("# target = \"{}\"", Target::ArmNoneEabi.name()),
        };
        lines.push(format!("\n# The target is {}.\n{key}", self.describe_target()));
        lines.push("\n# The coverage criteria.\n# criteria = [\"mbvc\", \"mcdc\"]".into());
        lines.push(format!("\n# To write the tests: {}\n", self.format_next_command()));
        lines.join("\n")
    }

    /// Returns a table of the findings, and the command to run next.
    pub fn render_summary(&self) -> String {
        let database = self.database.as_ref().map_or("none", |(path, _)| path);
        let framework = self.test_framework.map_or("none", |(name, _)| name);
        let (source_count, target, command) = (self.sources.len(), self.describe_target(), self.format_next_command());
        format!(
            "database   {database}\nC files    {source_count}\ntarget     {target}\nframework  {framework}\n\nNext: {command}\n"
        )
    }

    fn describe_target(&self) -> String {
        let default = Target::default().name();
        match (&self.database, &self.script_targets[..]) {
            (Some((_, target)), _) => format!("{}, from the compilation database", target.name()),
            (None, []) => format!("{default}, since no build script names a cross compiler"),
            (None, [(target, path)]) => format!("{}, which {} names", target.name(), path.escape_debug()),
            (None, targets) => {
                let names = Vec::from_iter(targets.iter().map(|(target, _)| target.name()));
                format!("{default} until you choose one; the build scripts name {}", names.join(" and "))
            }
        }
    }

    fn format_next_command(&self) -> String {
        let directory = self.build_settings.as_ref().and_then(|settings| settings.test_directory.as_deref());
        let format = self.test_framework.map_or("c", |(_, format)| format);
        format!("fencepost gen -o {format}:{}/", directory.unwrap_or("tests/fencepost"))
    }
}

/// Returns the shortest prefix of `path` that is a test file, or a directory of tests or of foreign code.
fn find_excluded_prefix(path: &str) -> Option<&str> {
    let mut directories = path.match_indices('/').map(|(index, _)| &path[..index]);
    let directory = directories.find(|directory| {
        let name = get_file_name(directory).to_ascii_lowercase();
        is_test_directory(&name)
            || FOREIGN_DIRECTORIES.split_ascii_whitespace().any(|foreign_name| name == foreign_name)
            || FOREIGN_DIRECTORY_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
    });
    let name = get_file_name(path).to_ascii_lowercase();
    directory.or((name.starts_with("test_") || name == "test.c" || name == "tests.c").then_some(path))
}

/// Returns the directories of `paths`, other than those under another one.
fn list_top_directories(paths: &BTreeSet<String>) -> Vec<&str> {
    let directories =
        BTreeSet::from_iter(paths.iter().map(|path| path.rsplit_once('/').map_or(".", |(directory, _)| directory)));
    let is_nested = |directory: &str| directories.iter().any(|&other| other != directory && is_under(directory, other));
    directories.iter().copied().filter(|directory| !is_nested(directory)).collect()
}

fn is_under(path: &str, directory: &str) -> bool {
    match directory {
        "." => !path.starts_with("..") && !path.starts_with('/'),
        _ => path.strip_prefix(directory).is_some_and(|rest| rest.starts_with('/')),
    }
}

fn get_file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn get_first_component(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}

/// Returns `text` as a TOML string. JSON's escapes are a subset of TOML's.
fn quote_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn format_list<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", Vec::from_iter(texts.into_iter().map(quote_string)).join(", "))
}
