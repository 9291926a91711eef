//! Differential tests of verdicts against CBMC, through `--format cbmc`.

use crate::harness::TestDirectory;

const MIXED_SOURCE: &str = "\
#include <stdbool.h>
struct limits { bool on; unsigned level : 3; };
extern volatile unsigned char port;
int read_adc(void);
static int twice(int x) { int sum = x + x; return sum; }
int mixed(const struct limits *limits, int x, float ratio)
{
    static int calls;
    if (!limits) return 0;
    if (limits->on == 1 && (limits->level > 7 || twice(x) == 5)) return 1;
    switch (x & 3) { case 0: calls++; break; case 4: return 2; }
    if (calls > 1) return 3;
    if (port > 255) return 4;
    return read_adc() < 3 ? ratio > 0.5f : x + 1 > 2147483646;
}
";

/// Asserts that CBMC confirms every verdict on `unit.c`. Returns the numbers of covered and of infeasible goals.
fn count_confirmed_goals(directory: &TestDirectory) -> [usize; 2] {
    let program = directory
        .run_fencepost("gen unit.c --criterion bvc,mbvc,condition,mcdc --format cbmc")
        .assert_exit_code(0)
        .stdout;
    directory.write_file("goals.c", &program);
    let arguments = program.lines().find_map(|line| line.split_once("cbmc THIS_FILE.c")).unwrap().1;
    let output = directory.run_program("cbmc", &format!("goals.c {arguments} --unwind 5")).assert_exit_code(0).stdout;
    [("covered_", "SATISFIED"), ("infeasible_", "FAILED")].map(|(verdict, expected)| {
        let goals: Vec<_> = output.lines().filter(|line| line.contains(&format!("condition '{verdict}"))).collect();
        assert_eq!(goals.len(), program.matches(&format!("__CPROVER_cover({verdict}")).count());
        goals.iter().for_each(|goal| assert!(goal.ends_with(expected), "{goal}"));
        goals.len()
    })
}

#[test]
fn cbmc_agrees_with_the_verdicts() {
    let directories = ["plain/collision_advisory.c", "traps/axis_move_validate.c"].map(TestDirectory::with_corpus_file);
    for directory in directories.iter().chain([&TestDirectory::with_files(&[("unit.c", MIXED_SOURCE)])]) {
        let [covered_count, infeasible_count] = count_confirmed_goals(directory);
        assert!(
            covered_count > 10 && infeasible_count > 0,
            "only {covered_count} covered and {infeasible_count} infeasible goals"
        );
    }
}

#[test]
fn export_lists_the_functions_that_it_omits() {
    let directory =
        TestDirectory::with_files(&[("unit.c", "int ready(void) { return *(volatile int *)0x4000 > 3; }\n")]);
    let output = directory
        .run_fencepost("gen unit.c --format cbmc")
        .assert_exit_code(0)
        .assert_stdout_contains("ready: it uses a fixed address");
    assert!(!output.stdout.contains("__CPROVER_cover("));
}
