//! Compares the verdicts on the corpus with CBMC's results in the `.unreachable` files, and checks determinism.

use std::collections::HashSet;
use std::fs;

use fencepost_core::report::{Status, Subject};
use rayon::prelude::*;

use crate::harness::{TestDirectory, list_corpus_files};

#[test]
fn verdicts_match_recorded_cbmc_results() {
    list_corpus_files("unreachable").par_iter().for_each(|path| {
        let directory = TestDirectory::with_corpus_file(path.with_extension("c"));
        let source = directory.read_file("unit.c");
        let entry = source.split_whitespace().nth(2).unwrap();
        for line in fs::read_to_string(path).unwrap().lines() {
            let mut words = line.split_whitespace();
            let mode = words.next().unwrap();
            let mut unreachable_goals: HashSet<_> = words.collect();
            let command = if mode == "mutants" {
                "mutate --criterion mbvc --kill".into()
            } else {
                format!("gen --criterion {mode}")
            };
            let function = directory.analyse_function(&format!("{command} unit.c --function {entry}"));
            for goal in function.goals() {
                let name = match goal.subject {
                    Subject::Obligation(obligation) if mode != "mutants" => {
                        format!("{}:{}", obligation.site.unwrap(), obligation.point.unwrap())
                    }
                    Subject::Mutant(mutant) => format!("{}:{}", mutant.site.unwrap(), mutant.change),
                    _ => continue,
                };
                let status = goal.verdict.status;
                let is_consistent = match status {
                    Status::Infeasible | Status::Equivalent | Status::Trapped => {
                        unreachable_goals.remove(name.as_str())
                    }
                    Status::Covered | Status::Killed => !unreachable_goals.contains(name.as_str()),
                    _ => false,
                };
                assert!(is_consistent, "{}: {mode} {name} is {}", path.display(), status.name());
            }
            assert!(unreachable_goals.is_empty(), "{}: {mode} doesn't list {unreachable_goals:?}", path.display());
        }
    });
}

#[test]
fn report_is_independent_of_job_count() {
    let directory = TestDirectory::with_corpus_file("study/functions/engine.c");
    let render_report = |job_count| {
        directory
            .run_fencepost(&format!("mutate unit.c --kill --format json --jobs {job_count}"))
            .assert_exit_code(0)
            .stdout
    };
    assert_eq!(render_report(1), render_report(3));
}

#[test]
fn multi_file_outputs_and_first_error_are_independent_of_job_count() {
    let directory = TestDirectory::with_files(&[]);
    for index in 0..24 {
        let padding = "extern int unused;\n".repeat(index % 5 * 500);
        let header = format!("{padding}#define LIMIT {index}\nint f{}(int);\n", (index + 1) % 24);
        directory.write_file(&format!("inc{}/h{index}.h", 23 - index), header);
        let body = format!("return x > LIMIT && f{}(abs(x)) < 2;", (index + 1) % 24);
        let body = if index == 23 { "return x > LIMIT;" } else { &body };
        directory.write_file(
            &format!("src/u{index:02}.c"),
            format!("#include \"h{index}.h\"\nint f{index}(int x) {{ {body} }}"),
        );
    }
    for format in ["json", "text", "html", "c"] {
        let render_report = |job_count| {
            directory
                .run_fencepost(&format!("gen src --root . -f f20,f21,f22 --format {format} -j {job_count}"))
                .assert_exit_code(0)
                .stdout
        };
        assert_eq!(render_report(1), render_report(4), "{format}");
    }
    directory.write_file("src/u04.c", format!("{}#error first", "extern int unused;\n".repeat(20_000)));
    directory.write_file("src/u05.c", "#error second");
    directory.run_fencepost("gen src --root . -j 4").assert_exit_code(2).assert_stderr_contains("u04.c:20001:1");
}
