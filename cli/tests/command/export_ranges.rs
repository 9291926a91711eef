//! Runs of equal values share one key, tables fit a spreadsheet, and both read back.

use crate::export::compile_and_run_suite;
use crate::harness::TestDirectory;

const POLLING_SOURCE: &str = "int is_low(void); void delay(int ms);\n\
    int wait(void) { unsigned short n = 0; while (is_low() && n++ < 300) delay(5); return n; }";
const CLEARING_SOURCE: &str = "#include <string.h>\nunsigned char frame[512];\n\
    void wipe(int mode) { if (mode > 2) memset(frame, 7, 500); }";

/// Saves the suite of `unit.c` as CSV and JSON, and asserts that both pass and that a second run changes neither.
#[track_caller]
pub fn assert_suite_reads_back(directory: &TestDirectory) {
    directory.run_fencepost("gen unit.c -o suite.csv -o suite.json -o report.txt").assert_exit_code(0);
    let table = directory.read_file("suite.csv");
    directory.run_fencepost("gen unit.c --tests suite.csv -o suite.csv --fail-under 100").assert_exit_code(0);
    assert_eq!(directory.read_file("suite.csv"), table);
    directory.run_fencepost("cover unit.c --tests suite.json --fail-under 100").assert_exit_code(0);
}

#[test]
fn runs_of_calls_and_elements_have_one_key() {
    for (source, fragments, change) in [
        (POLLING_SOURCE, ["out:delay()#[0..299].ms", "{is_low() delay()}*300 is_low()"], ("delay(5)", "delay(6)")),
        (CLEARING_SOURCE, ["out:frame[0..499]", ",7,"], ("7, 500", "7, 499")),
    ] {
        let directory = TestDirectory::with_files(&[("unit.c", source)]);
        assert_suite_reads_back(&directory);
        let table = directory.read_file("suite.csv");
        fragments.iter().for_each(|fragment| assert!(table.contains(fragment), "{fragment} is not in:\n{table}"));
        assert!(table.len() < 2_000 && directory.read_file("report.txt").len() < 4_000);
        directory.write_file("unit.c", source.replace(change.0, change.1));
        directory.run_fencepost("cover unit.c --tests suite.csv").assert_exit_code(1);
    }
}

#[test]
fn ranges_in_a_user_test_set_and_check_every_element() {
    let source = "int cells[4], sums[4];\nvoid add(void) { for (int i = 0; i < 4; i++) sums[i] = cells[i] + 1; }";
    let table = "cells[3],cells[0..3],out:sums[0..2],out:sums[3]\n9,5,6,10\n";
    let directory = TestDirectory::with_files(&[("unit.c", source), ("own.csv", table)]);
    let function = directory.analyse_function("cover unit.c --tests own.csv -o c:tests.c");
    let step = &function.tests[0].steps[0];
    assert_eq!(Vec::from_iter(step.outputs.keys()), ["sums[0..2]", "sums[3]"]);
    assert_eq!(step.actual, step.outputs);
    compile_and_run_suite(&directory, "tests.c").assert_exit_code(0);

    let run_table = |range: &str| {
        directory.write_file("own.csv", table.replace("0..2", range));
        directory.run_fencepost("cover unit.c --tests own.csv")
    };
    run_table("0..3").assert_exit_code(1).assert_stdout_contains("`sums[3]` is 10, not 6");
    run_table("0..4").assert_exit_code(2).assert_stderr_contains("`sums[4]` is not an output");
    run_table("2..0").assert_exit_code(2).assert_stderr_contains("row 2 of own.csv: `sums[2..0]`: the first index");
}

#[test]
fn distinct_values_overflow_into_few_short_cells() {
    let source = "short ramp[5000];\nvoid fill(void) { for (int i = 0; i < 5000; i++) ramp[i] = i; }";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    assert_suite_reads_back(&directory);
    let table = directory.read_file("suite.csv");
    let header = table.lines().next().unwrap();
    assert!(header.ends_with(",overflow:1,overflow:2") && header.split(',').count() < 2_020, "{header}");
    directory.write_file("unit.c", source.replace("= i;", "= i % 4999;"));
    directory
        .run_fencepost("cover unit.c --tests suite.csv")
        .assert_exit_code(1)
        .assert_stdout_contains("`ramp[4999]` is 0");
}
