//! Reproduces the published results for the examples of the two papers.

use fencepost_core::report::{FunctionReport, Status};

use crate::harness::{TestDirectory, find_mutant};

fn is_fully_covered(function: &FunctionReport) -> bool {
    assert!(!function.obligations.is_empty());
    function.obligations.iter().all(|obligation| obligation.verdict.status == Status::Covered)
}

#[test]
fn figure_1_mbvc_kills_every_mutant() {
    let function = TestDirectory::with_corpus_file("papers/figure1_masked_boundary.c")
        .analyse_function("mutate unit.c --criterion mbvc");
    let inputs = function.tests.iter().map(|test| &test.steps[0].inputs);
    let mut values: Vec<i32> = inputs.clone().map(|inputs| inputs["inp1"].parse().unwrap()).collect();
    values.sort();
    assert_eq!(values, [9, 10, 11]);
    assert!(inputs.clone().all(|inputs| inputs["inp2"] != "0"));
    assert_eq!(Vec::from_iter(function.mutants.iter().map(|mutant| mutant.verdict.status)), [Status::Killed; 7]);
}

#[test]
fn figure_1_bvc_suite_kills_no_mutant() {
    let directory = TestDirectory::with_corpus_file("papers/figure1_masked_boundary.c");
    directory.write_file("table.csv", "inp1,inp2,out:op\n9,0,0\n10,0,0\n11,0,0\n");
    let function = directory.analyse_function("mutate unit.c --criterion bvc --tests table.csv");
    assert!(is_fully_covered(&function));
    assert_eq!(Vec::from_iter(function.mutants.iter().map(|mutant| mutant.verdict.status)), [Status::Survived; 7]);
}

#[test]
fn figures_4_and_5_mutant_survives_mbvc_without_the_kill_option() {
    for (file, table, change) in [
        ("papers/figure4_counter_example.c", "inp1,inp2,out:op\n9,1,1\n10,1,1\n11,1,1\n", "-1"),
        ("papers/figure5_hindered_propagation.c", "inp1,inp2,inp3,out:op\n9,1,1,1\n10,1,1,1\n11,1,1,1\n", "+1"),
    ] {
        let directory = TestDirectory::with_corpus_file(file);
        directory.write_file("table.csv", table);
        let user_suite_report = directory.analyse_function("mutate unit.c --criterion mbvc --tests table.csv");
        assert!(is_fully_covered(&user_suite_report));
        assert_eq!(find_mutant(&user_suite_report, change).verdict.status, Status::Survived);
        let completed_report = directory.analyse_function("mutate unit.c --criterion mbvc --tests table.csv --kill");
        assert_eq!(find_mutant(&completed_report, change).verdict.status, Status::Killed);
    }
}

#[test]
fn one_bit_field_has_an_infeasible_upper_boundary() {
    let function =
        TestDirectory::with_corpus_file("papers/one_bit_field.c").analyse_function("mutate unit.c --criterion mbvc");
    let points = function.obligations.iter().map(|obligation| (obligation.point.unwrap(), obligation.verdict.status));
    assert_eq!(Vec::from_iter(points), [(-1, Status::Covered), (0, Status::Covered), (1, Status::Infeasible)]);
    assert_eq!(find_mutant(&function, ">=").verdict.status, Status::Equivalent);
}

#[test]
fn table_1_coverage_depends_on_structure() {
    let directory = TestDirectory::with_corpus_file("papers/table1_two_structures.c");
    directory.write_file("set1.csv", "in_1,in_2,in_3\n1,0,0\n0,1,0\n0,0,1\n1,1,1\n");
    directory.write_file("set2.csv", "in_1,in_2,in_3\n1,0,1\n0,1,1\n0,0,1\n1,0,0\n");
    let reaches_full_mcdc = |arguments| {
        is_fully_covered(&directory.analyse_function(&format!("cover unit.c --criterion mcdc {arguments}")))
    };
    assert!(reaches_full_mcdc("--function version1 --tests set1.csv"));
    assert!(!reaches_full_mcdc("--function version2 --tests set1.csv"));
    assert!(!reaches_full_mcdc("--function version1 --tests set1.csv --inline"));
    assert!(reaches_full_mcdc("--function version2 --tests set2.csv"));
}

#[test]
fn table_2_inlines_to_its_second_program() {
    let directory = TestDirectory::with_corpus_file("papers/table2_inlining.c");
    let list_conditions = |arguments| {
        let function = directory.analyse_function(&format!("gen unit.c --criterion mcdc {arguments}"));
        let texts = function.conditions.iter().map(|condition| condition.text.replace(' ', ""));
        texts.collect::<Vec<_>>()
    };
    assert_eq!(list_conditions("--function Compute --inline"), list_conditions("--function ComputeInlined"));
}

#[test]
fn tables_5_and_6_need_observable_suites() {
    for (file, table) in [
        ("papers/table5_delay.c", "in1,in2,return\n1,0,0\n0,1,0\n0,0,0\n"),
        ("papers/table6_intermediate_masking.c", "in1,in2,in3,return\n1,0,0,0\n0,1,0,0\n0,0,1,0\n1,1,1,1\n"),
    ] {
        let directory = TestDirectory::with_corpus_file(file);
        directory.write_file("table.csv", table);
        let user_suite_report =
            directory.analyse_function("mutate unit.c --criterion mcdc --operators boolean --tests table.csv");
        assert!(is_fully_covered(&user_suite_report));
        assert_eq!(find_mutant(&user_suite_report, "&&").verdict.status, Status::Survived);
        let observable = directory.analyse_function("mutate unit.c --criterion mcdc --operators boolean --observable");
        assert_eq!(find_mutant(&observable, "&&").verdict.status, Status::Killed);
    }
}
