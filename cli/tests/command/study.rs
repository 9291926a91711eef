//! `fencepost study` on the papers' examples and on the corpus.

use fencepost_core::report::Status;
use serde_json::{Value, json};

use crate::harness::{TestDirectory, get_corpus_directory};

fn run_study(directory: &TestDirectory, arguments: &str) -> Value {
    directory.run_fencepost(&format!("study {arguments} --format json")).assert_exit_code(0).stdout.parse().unwrap()
}

#[track_caller]
fn get_items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

#[test]
fn mbvc_kills_more_mutants_than_bvc_on_figure_1() {
    let study = run_study(&TestDirectory::with_corpus_file("papers/figure1_masked_boundary.c"), "unit.c");
    let boundaries = &study["boundaries"];
    let killed_counts = Value::from_iter(get_items(&boundaries["suites"]).iter().map(|suite| suite["killed"].clone()));
    assert_eq!(killed_counts, json!([0, 7, 7, 7]));
    assert_eq!(boundaries["mutants"]["total"], 7);
    assert_eq!(boundaries["comparison"]["better"], 1);
    assert_eq!(study["systems"], json!([]));
}

#[test]
fn mutant_counts_match_the_mutate_command() {
    let directory = TestDirectory::with_corpus_file("study/functions/body.c");
    let study = run_study(&directory, "unit.c");
    let functions = get_items(&study["boundaries"]["functions"]);
    assert!(!functions.is_empty());
    for function in functions {
        let name = function["name"].as_str().unwrap();
        for (index, flags) in ["bvc --plain", "mbvc --plain", "mbvc --observable", "mbvc --kill"].iter().enumerate() {
            let report = directory.analyse_function(&format!("mutate unit.c --function {name} --criterion {flags}"));
            let killed_count = report.mutants.iter().filter(|mutant| mutant.verdict.status == Status::Killed).count();
            assert_eq!(function["suites"][index]["killed"], killed_count);
            assert_eq!(function["mutants"]["total"], report.mutants.len());
        }
    }
}

#[test]
fn system_experiment_runs_three_suites_on_three_mutant_sets() {
    let study = run_study(&TestDirectory::with_corpus_file("study/systems/display_manager.c"), "unit.c");
    let [system] = get_items(&study["systems"]) else { panic!("{study}") };
    let [original, inlined, _, killing] = get_items(&system["suites"]) else { panic!("{system}") };
    assert_eq!(system["mutants"]["total"], 600);
    assert_eq!(get_items(&original["output"]["killed"]).len(), 9);
    assert_eq!(get_items(&inlined["internal"]["killed"]).len(), 9);
    let get_number = |value: &Value| value.as_f64().unwrap();
    assert!(get_number(&inlined["inlined_mcdc"]) > get_number(&original["inlined_mcdc"]));
    assert!(get_number(&inlined["internal"]["raw"]) > get_number(&inlined["output"]["raw"]));
    let unkilled_counts = [&system["mutants"]["unkillable"], &system["mutants"]["unknown"]];
    let counts = get_items(&killing["output"]["killed"]).iter().chain(unkilled_counts);
    assert_eq!(counts.map(|count| count.as_u64().unwrap()).sum::<u64>(), 600);
}

#[test]
fn system_results_depend_on_the_seed_and_not_on_the_job_count() {
    let directory = TestDirectory::with_corpus_file("study/functions/flight.c");
    let run_systems = |arguments| run_study(&directory, arguments)["systems"].take();
    let default_results = run_systems("unit.c");
    assert!(!get_items(&default_results).is_empty());
    assert_eq!(run_systems("unit.c --jobs 1"), run_systems("unit.c --jobs 3"));
    assert_ne!(default_results, run_systems("unit.c --seed 1"));
}

#[test]
fn writes_each_format_without_overwriting_user_files() {
    let directory = TestDirectory::with_corpus_file("papers/table1_two_structures.c");
    directory
        .run_fencepost("study unit.c -o study.html -o study.json")
        .assert_exit_code(0)
        .assert_stdout_contains("No function combines")
        .assert_stdout_contains("version1");
    assert!(directory.read_file("study.html").contains("<svg") && directory.read_file("study.json").starts_with('{'));
    directory
        .run_fencepost("study unit.c -o csv:study.txt")
        .assert_exit_code(2)
        .assert_stderr_contains("text, json, html");
    directory.run_fencepost("study unit.c -o unit.c").assert_exit_code(2).assert_stderr_contains("won't overwrite");
}

#[test]
fn corpus_is_as_large_as_the_subjects_of_the_papers() {
    let directory = TestDirectory::with_files(&[]);
    let quote_path = |name| shlex::try_quote(get_corpus_directory().join(name).to_str().unwrap()).unwrap().into_owned();
    let study = run_study(&directory, &quote_path("study/functions"));
    assert!(get_items(&study["boundaries"]["functions"]).len() >= 74);
    let systems =
        directory.generate_report(&format!("gen {} --criterion decision", quote_path("study/systems"))).functions;
    assert!(systems.len() == 5 && systems.iter().all(|system| system.conditions.len() >= 100));
}
