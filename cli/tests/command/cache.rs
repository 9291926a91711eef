//! The cache of analyses: a cached run has the output of a cold run, whatever was edited in between.

mod moved_lines;

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use crate::harness::{LIMIT_SOURCE, ProcessOutput, TestDirectory, get_seeds, run_command};

/// The files of a project. Each `«…¦…»` lists alternatives, and an edit selects another one. Most of those in `early.c`
/// change only ids or whole-program facts, and so affect functions that don't refer to the edited code.
const TEMPLATES: [(&str, &str); 4] = [
    (
        "common.h",
        "«¦/* moved */\n»#define LIMIT «10¦20»
typedef enum { IDLE, BUSY«¦ = 5» } state_t;
struct handle { «int¦short» level; };
struct opaque;
extern int shared;
extern const int table[2];
extern int (*hook)(int);
int clamp(int value), first(int), second(int);
void report(«int¦long» «code¦number»);
",
    ),
    (
        "early.c",
        r#"#include "common.h"
«¦struct extra { char *text; }; static struct extra extra = { "a" }; double scale(double x) { return x + extra.text[0]; }»
«¦struct opaque { int size; };»
int shared;
const int table[2] = { 1, «2¦7» };
int *leak(void) { return «0¦&shared»; }
void install(void) { hook = «first¦second»; }
float *pun(int *p) { return «0¦(float *)p»; }
«¦int opaque_body(void) { _Complex double z = 0; return z == 1; }»
«¦\n\n»int clamp(int value) { return value > «LIMIT¦3¦300» ? «LIMIT¦0» : value; }
"#,
    ),
    (
        "late.c",
        r#"#include "common.h"
int (*hook)(int) = first;
«¦static int spare;»
int first(int x) { return «x¦1»; }
int second(int x) { return «77¦78» + (x & 0); }
«¦void handle_init(struct handle *h) { h->level = 1; }»
«¦\n»int is_high(struct handle *h, state_t state) { return h->level > LIMIT && state == «BUSY¦ BUSY¦(BUSY)»; }
int aliases(int *p) { shared = 1; *p = 2; if (shared == 2) return 1; return 0; }
int overlaps(int *p, float *q) { *p = 1; *q = 0; if (*p == 0) return 1; return 0; }
int calls_hook(void) { return hook(0) == 77; }
int uses_callee(int x, struct opaque *o) { if (clamp(x) > LIMIT || !o) report(table[1]); return x == table[1]; }
"#,
    ),
    ("tests.csv", "function,x,return\nfirst,«IDLE¦BUSY¦4»,«0¦1»\n"),
];

const COMMANDS: [&str; 4] = [
    "gen early.c late.c",
    "mutate early.c late.c --operators all --kill",
    "check early.c late.c",
    "gen early.c late.c --tests tests.csv --with-callees --inline",
];

/// The project of [`TEMPLATES`], with one alternative selected at each site.
struct EditableProject {
    directory: TestDirectory,
    selections: Vec<usize>,
}

impl EditableProject {
    fn new() -> Self {
        let site_count = TEMPLATES.iter().map(|(_, template)| template.matches('«').count()).sum();
        Self { directory: TestDirectory::with_files(&[]), selections: vec![0; site_count] }
    }

    fn write_files(&self) {
        let mut selections = self.selections.iter();
        for (name, template) in TEMPLATES {
            let select_alternative = |(index, part): (usize, &str)| {
                let alternatives = Vec::from_iter(part.split('¦'));
                let selection = if index % 2 == 1 { *selections.next().unwrap() } else { 0 };
                alternatives[selection % alternatives.len()].replace("\\n", "\n")
            };
            let text = String::from_iter(template.split(['«', '»']).enumerate().map(select_alternative));
            self.directory.write_file(name, text);
        }
    }

    /// Asserts that `command` has the same outputs with and without the cache. Returns the number of cache hits.
    #[track_caller]
    fn assert_cache_is_transparent(&self, command: &str) -> usize {
        self.write_files();
        assert_equal_outputs(&self.directory, command, &format!("the selections {:?}", self.selections)).0
    }
}

/// Asserts that `command` has the same outputs with and without the cache. Returns the number of cache hits, and the JSON
/// report. `context` describes the files of `directory`.
#[track_caller]
fn assert_equal_outputs(directory: &TestDirectory, command: &str, context: &str) -> (usize, String) {
    let export_format = if command.starts_with("check") { "sarif" } else { "c" };
    let [cold, cached] = ["--no-cache", "--cache-dir cache"].map(|flag| {
        let output =
            directory.run_fencepost(&format!("{command} {flag} --jobs 1 -o json:report -o {export_format}:export"));
        assert!(matches!(output.exit_code, Some(0 | 1)), "{}", output.stderr);
        let files = ["report", "export"].map(|name| directory.read_file(name));
        fs::remove_file(directory.resolve_path("report")).unwrap();
        (output, files)
    });
    assert_eq!(
        (cached.0.exit_code, &cached.0.stdout, &cached.1),
        (cold.0.exit_code, &cold.0.stdout, &cold.1),
        "`{command}` with {context}"
    );
    let [report, _] = cached.1;
    (count_hits(&cached.0), report)
}

fn count_hits(output: &ProcessOutput) -> usize {
    let line = output.stderr.lines().find_map(|line| line.strip_prefix("reused "));
    line.map_or(0, |line| line.split(' ').next().unwrap().parse().unwrap())
}

fn list_entries(directory: &TestDirectory, name: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(directory.resolve_path(name)).into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

#[test]
fn a_cached_run_equals_a_cold_run_after_random_edits() {
    for seed in get_seeds(4) {
        let (mut random, mut project) = (fastrand::Rng::with_seed(seed), EditableProject::new());
        let command = COMMANDS[seed as usize % COMMANDS.len()];
        let mut sites = Vec::from_iter(0..project.selections.len());
        random.shuffle(&mut sites);
        let mut hit_count = project.assert_cache_is_transparent(command);
        for site in sites {
            project.selections[site] += 1;
            hit_count += project.assert_cache_is_transparent(command);
        }
        assert!(hit_count > 3 * project.selections.len(), "`{command}` had only {hit_count} hits");
    }
}

#[test]
fn an_unchanged_project_is_reused_whole_by_every_command() {
    let project = EditableProject::new();
    for command in COMMANDS {
        assert_eq!(project.assert_cache_is_transparent(command), 0);
        assert_eq!(project.assert_cache_is_transparent(command), 11, "{command}");
    }
}

#[test]
fn new_declarations_and_moved_lines_invalidate_only_the_edited_function() {
    let directory = TestDirectory::with_files(&[
        ("a.c", "int f(int x) { return x > 1; }\nint g(int x) { return x > 2; }\n"),
        (
            "b.c",
            "int g(int);\nint calls_g(int x) { return g(x) && x < 9; }\nchar name[2];\nint h(void) { return *name > 3; }\n",
        ),
    ]);
    directory.run_fencepost("gen . --cache-dir cache").assert_exit_code(0);
    let edited = "void trace(const float *);\nint f(int x) { static float y; trace(&y); return x > 1; }\nint g(int x) { return x > 2; }\n";
    directory.write_file("a.c", edited);
    let cached = directory.run_fencepost("gen . --format c --cache-dir cache");
    assert_eq!(count_hits(&cached), 3);
    assert_eq!(cached.stdout, directory.run_fencepost("gen . --format c --no-cache").stdout);
}

/// An oversized entry is not stored, and the analyses with the most outputs are the slowest to repeat.
#[test]
fn an_entry_with_many_outputs_is_little_larger_than_its_report() {
    let source = "int cells[200];\nvoid fill(int x) { for (int i = 0; i < 200; i++) cells[i] = x > 3 ? i : x; }\n";
    let directory = TestDirectory::with_files(&[("a.c", source)]);
    let report = directory.run_fencepost("gen a.c --format json --cache-dir cache").assert_exit_code(0).stdout;
    let [path] = <[_; 1]>::try_from(list_entries(&directory, "cache")).unwrap();
    let entry_size = fs::read(path).unwrap().len();
    assert!(entry_size < 2 * report.len(), "the entry has {entry_size} bytes, and the report {}", report.len());
}

#[test]
fn a_corrupt_entry_is_replaced() {
    let directory = TestDirectory::with_files(&[("a.c", LIMIT_SOURCE)]);
    let run = || directory.run_fencepost("gen a.c --cache-dir cache").assert_exit_code(0);
    let expected = run().stdout;
    let [path] = <[_; 1]>::try_from(list_entries(&directory, "cache")).unwrap();
    let content = fs::read(&path).unwrap();
    let mut changed_digit = content.clone();
    changed_digit[content.iter().rposition(|&byte| byte == b'1').unwrap()] = b'2';
    for corrupt_content in [&[][..], &content[..40], &content[..content.len() - 1], &changed_digit] {
        fs::write(&path, corrupt_content).unwrap();
        let output = run();
        assert_eq!((count_hits(&output), &output.stdout), (0, &expected));
        assert_eq!(fs::read(&path).unwrap(), content);
    }
}

#[test]
fn concurrent_runs_share_a_cache() {
    let project = EditableProject::new();
    project.write_files();
    let expected = project.directory.run_fencepost("gen . --no-cache").stdout;
    let children = [(); 3].map(|()| {
        let mut command = project.directory.create_fencepost_command("gen . --cache-dir cache");
        command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    });
    children.into_iter().for_each(|child| assert_eq!(child.wait_with_output().unwrap().stdout, expected.as_bytes()));
    assert_eq!(list_entries(&project.directory, "cache").len(), 11);
}

#[test]
fn another_build_of_the_engine_has_no_hits() {
    let directory = TestDirectory::with_files(&[("a.c", LIMIT_SOURCE)]);
    directory.run_fencepost("gen a.c --cache-dir cache").assert_exit_code(0);
    let script = format!("-c 'cp {} other && echo >> other'", env!("CARGO_BIN_EXE_fencepost"));
    directory.run_program("sh", &script).assert_exit_code(0);
    let output = directory.run_program(directory.resolve_path("other"), "gen a.c --cache-dir cache");
    assert_eq!(count_hits(&output.assert_exit_code(0)), 0);
}

#[test]
fn the_environment_selects_the_directory_and_the_flag_disables_it() {
    let directory = TestDirectory::with_files(&[("a.c", LIMIT_SOURCE)]);
    let run = |value: &str, flag: &str| {
        let mut command = directory.create_fencepost_command(&format!("gen a.c {flag}"));
        count_hits(&run_command(command.env("FENCEPOST_CACHE", value)).assert_exit_code(0))
    };
    assert_eq!([run("off", ""), run("cache", "--no-cache")], [0, 0]);
    assert_eq!(list_entries(&directory, ".").len(), 1);
    assert_eq!([run("cache", ""), run("cache", ""), run("cache", "--no-cache"), run("cache", "--stats")], [0, 1, 0, 0]);
    run_command(&mut directory.create_fencepost_command("gen a.c --cache-dir a.c"))
        .assert_exit_code(0)
        .assert_stderr_contains("can't write the cache in a.c");
}

#[test]
fn the_least_recently_used_entries_are_evicted() {
    let directory = TestDirectory::with_files(&[("a.c", LIMIT_SOURCE), ("cache/notes.txt", "not an entry")]);
    // Sparse files of 20 MiB: a partition has room for one.
    for (partition, age) in (0..16).flat_map(|partition| [(partition, 1), (partition, 2)]) {
        let name = format!("cache/fencepost-analyses/{partition:x}/age{age}");
        directory.write_file(&name, "");
        let file = fs::File::create(directory.resolve_path(&name)).unwrap();
        file.set_len(20 << 20).unwrap();
        file.set_modified(std::time::SystemTime::now() - std::time::Duration::from_hours(age)).unwrap();
    }
    directory.run_fencepost("gen a.c --cache-dir cache").assert_exit_code(0);
    let entries = list_entries(&directory, "cache");
    let count_entries = |name| entries.iter().filter(|path| path.ends_with(name)).count();
    assert_eq!(["age1", "age2", "notes.txt"].map(count_entries), [16, 15, 1]);
    assert_eq!(count_hits(&directory.run_fencepost("gen a.c --cache-dir cache")), 1);
}
