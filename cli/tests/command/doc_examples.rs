//! Runs the examples of the README and the docs, each page in a separate directory.
//!
//! | Code block | Action |
//! |---|---|
//! | Any with a file name after the language | The content is written to that file. |
//! | `console` | Each `$` line runs, and must print the lines under it. `…` matches any number of lines. |
//! | `sh` | Each fencepost command runs on a small project, and must exit with code 0. |
//! | `toml` in `configuration.md`, `csv` and `json` in `formats.md` | The content must parse. |

use std::fs;

use rayon::prelude::*;

use crate::harness::{LIMIT_SOURCE, ProcessOutput, TestDirectory, get_corpus_directory, run_command};

fn read_page(path: &str) -> String {
    fs::read_to_string(get_corpus_directory().join("..").join(path)).unwrap()
}

/// Returns the info string and the content of each fenced code block in `page`.
fn parse_code_blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn find_code_block(path: &str, language: &str) -> String {
    parse_code_blocks(&read_page(path)).find(|block| block.0 == language).unwrap().1.into()
}

fn run_shell(directory: &TestDirectory, line: &str) -> ProcessOutput {
    let script = format!("fencepost() {{ \"$0\" \"$@\"; }}; exec 2>&1; {line}");
    run_command(directory.create_command("sh", "-c").args([&script, env!("CARGO_BIN_EXE_fencepost")]))
}

fn matches_output(expected: &[&str], actual: &[&str]) -> bool {
    match expected {
        [] => actual.is_empty(),
        ["…", rest @ ..] => (0..=actual.len()).any(|skipped_count| matches_output(rest, &actual[skipped_count..])),
        [line, rest @ ..] => actual.first() == Some(line) && matches_output(rest, &actual[1..]),
    }
}

/// Creates a directory with every file that a documented command names.
fn create_project() -> TestDirectory {
    let directory = TestDirectory::with_files(&[
        ("limits.c", LIMIT_SOURCE),
        ("unit.c", LIMIT_SOURCE),
        ("src/app/application/limits.c", LIMIT_SOURCE),
    ]);
    directory.write_file("corpus/plain/thermal_derating.c", read_page("corpus/plain/thermal_derating.c"));
    directory.write_file("corpus/study/limits.c", LIMIT_SOURCE);
    directory
}

/// Runs the examples of the page at `path`. Returns the number of commands.
fn run_page_examples(path: &str) -> usize {
    let (directory, text, mut command_count) = (create_project(), read_page(path), 0);
    for (info_string, content) in parse_code_blocks(&text) {
        if let Some((_, file)) = info_string.split_once(' ') {
            directory.write_file(file, format!("{content}\n"));
        } else if info_string == "console" {
            for transcript in format!("\n{content}").split("\n$ ").skip(1) {
                let lines = Vec::from_iter(transcript.lines());
                let actual = run_shell(&directory, lines[0]).stdout;
                let actual_lines = Vec::from_iter(actual.trim_end().lines().map(str::trim_end));
                assert!(matches_output(&lines[1..], &actual_lines), "in {path}, `{}` prints:\n{actual}", lines[0]);
                command_count += 1;
            }
        } else if info_string == "sh" {
            let lines = content.lines().map(|line| line.replace("cargo run --release -- ", "fencepost "));
            for line in lines.filter(|line| line.starts_with("fencepost ")) {
                run_shell(&directory, &line).assert_exit_code(0);
                command_count += 1;
            }
        }
    }
    command_count
}

#[test]
fn documented_commands_print_the_documented_output() {
    let docs = fs::read_dir(get_corpus_directory().join("../docs")).unwrap();
    let docs = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let pages = Vec::from_iter(docs.filter(|path| path.ends_with(".md")).chain(["README.md".into()]));
    assert!(pages.par_iter().map(|path| run_page_examples(path)).sum::<usize>() >= 15);
}

#[test]
fn readme_table_matches_the_generated_tests() {
    let normalise_whitespace = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let actual = TestDirectory::with_corpus_file("papers/figure1_masked_boundary.c")
        .run_fencepost("mutate unit.c")
        .assert_exit_code(0)
        .stdout;
    for row in find_code_block("README.md", "text").lines() {
        assert!(
            actual.lines().any(|line| normalise_whitespace(line).starts_with(&normalise_whitespace(row))),
            "no `{row}` in:\n{actual}"
        );
    }
}

#[test]
fn documented_configuration_and_test_files_parse() {
    let pack = "int pack_over_limit(const int *cell_mv, unsigned count, int limit_mv)\n\
                { return count == 0 || cell_mv[count - 1] > limit_mv; }";
    let directory = TestDirectory::with_files(&[
        ("src/pack.c", pack),
        ("fencepost.toml", &find_code_block("docs/configuration.md", "toml")),
    ]);
    assert_eq!(directory.run_fencepost("gen").assert_exit_code(0).stderr, "");

    let directory = TestDirectory::with_corpus_file("papers/figure1_masked_boundary.c");
    directory.write_file("limit.c", LIMIT_SOURCE);
    for (source, format, count) in [("unit.c", "json", 1), ("limit.c", "csv", 2)] {
        directory.write_file("mine", find_code_block("docs/formats.md", format));
        assert_eq!(directory.analyse_function(&format!("cover {source} --tests mine")).tests.len(), count);
    }
}
