//! `fencepost init` in a Ceedling project.

use crate::harness::TestDirectory;

const PROJECT: &str = r##"---
:project:
  :build_root: out
:paths:
  :test:
    - +:test/**
  :source:
    - app/**
    - -:app/legacy
    - "#{ENV['SDK']}/src"
  :include:
    - modules/*/api
:defines:
  :common: &common_defines
    - CELLS=4
  :test:
    - *common_defines
    - TEST
"##;

const SOURCE: &str = "#include \"cell.h\"\n#ifdef TEST\nint is_full(cell_t count) { return count >= CELLS; }\n#endif\n";

fn create_project(project: &str) -> TestDirectory {
    TestDirectory::with_files(&[
        ("project.yml", project),
        ("app/pack.c", SOURCE),
        ("app/example/fan.c", "int is_hot(int t) { return t > 40; }"),
        ("app/legacy/old.c", "#error excluded"),
        ("out/mocks/mock_cell.c", "#error generated"),
        ("modules/cell/api/cell.h", "typedef unsigned char cell_t;"),
    ])
}

#[test]
fn the_paths_and_macros_of_the_test_build_are_configured() {
    let by_pattern =
        PROJECT.replace("    - *common_defines\n    - TEST", "    :*: [CELLS=4, TEST]\n    :Model: [OTHER]");
    for project in [PROJECT, &format!("\u{feff}{}", by_pattern.replace('\n', "\r\n"))] {
        let directory = create_project(project);
        directory.run_fencepost("init").assert_exit_code(0).assert_stderr_contains("skipped `#{ENV['SDK']}/src`");
        let config = directory.read_file("fencepost.toml");
        let expected = "paths = [\"app\"]\ninclude = [\"modules/cell/api\"]\ndefines = [\"CELLS=4\", \"TEST\"]\n";
        assert!(config.contains(expected) && config.contains("exclude = [\"app/legacy/old.c\"]"), "{config}");
        let report = directory.generate_report("gen --fail-under 100");
        assert_eq!(Vec::from_iter(report.functions.iter().map(|function| &*function.name)), ["is_hot", "is_full"]);
    }
}

#[test]
fn the_suggested_command_writes_tests_that_ceedling_finds() {
    let project = PROJECT.replace("  :build_root: out", "  :test_file_prefix: Test");
    for (paths, test_directory) in [("+:test/**", "test/fencepost"), ("test", "test")] {
        let directory = create_project(&project.replace("+:test/**", paths));
        directory.write_file("test/TestPack.c", "/* Handwritten. */");
        let output = directory.run_fencepost("init").assert_exit_code(0);
        let command = output.stdout.split_once("Next: fencepost ").unwrap().1;
        // The second run must not take the files of the first for handwritten ones.
        for _ in 0..2 {
            directory.run_fencepost(command).assert_exit_code(0);
        }
        let is_written = |name| directory.resolve_path(&format!("{test_directory}/{name}")).exists();
        assert_eq!(["Testfan.c", "Testpack_fencepost.c", "Testfan_fencepost.c"].map(is_written), [true, true, false]);
    }
}

#[test]
fn a_source_that_needs_no_further_test_gets_no_file() {
    let directory = create_project(PROJECT);
    let test = "int is_hot(int);\nint main(void) { return is_hot(0) || !is_hot(41); }";
    directory.write_file("test/main.c", test);
    directory.run_fencepost("init").assert_exit_code(0);
    directory.run_fencepost("gen --criterion mcdc --tests test -o cmock:test/").assert_exit_code(0);
    let is_written = |path| directory.resolve_path(path).exists();
    assert_eq!(["test/test_fan.c", "test/test_pack.c"].map(is_written), [false, true]);
}

#[test]
fn macros_of_single_tests_are_reported_and_those_in_common_flags_are_read() {
    let flags = ":flags:\n  :test:\n    :compile:\n      '*': [-Wall, -DVOLTS=3]\n      :Pack: [-DLIMIT=2, -DTEST]\n";
    let directory = create_project(&format!("{PROJECT}{flags}"));
    let output = directory.run_fencepost("init").assert_exit_code(0).assert_stderr_contains("macro `LIMIT=2`");
    assert_eq!(output.stderr.matches("skipped the macro").count(), 1);
    assert!(directory.read_file("fencepost.toml").contains(r#"defines = ["CELLS=4", "TEST", "VOLTS=3"]"#));
}

#[test]
fn invalid_yaml_is_a_located_error() {
    let directory = create_project(":paths:\n  :source: [app\n  :test: x: y\n");
    directory.run_fencepost("init").assert_exit_code(2).assert_stderr_contains("project.yml:3:");
    assert!(!directory.resolve_path("fencepost.toml").exists());
}
