//! C tests with deep recursion, and tests that are long enough for a mutant's run to skip some of their calls.

use fencepost_core::report::{CTestStatus, Report, Status};

use super::{create_unity_project, list_obligation_statuses, list_statuses};
use crate::harness::{TestDirectory, find_mutant};

const TABLE_SOURCE: &str = "int bias, table[3];
    int is_hot(int celsius) { return celsius > 40; }
    int is_cold(int celsius) { return celsius < 5; }
    int is_mild(int celsius) { return celsius <= 20; }
    int is_idle(int celsius) { return celsius >= 0; }\n";

/// Each function's result reaches a call of `fill` in another way: as its argument, in memory, from inside, or not at all.
const TABLE_TEST: &str = "#include <assert.h>
    #include <stdlib.h>
    #include \"fan.c\"
    static int *fill(int index, int offset) {
        int *result = malloc(sizeof *result);
        for (int count = 0; count < LENGTH; count++) table[index] = bias + offset;
        *result = table[index] + (index == 2 && is_mild(20));
        return result;
    }
    static void check_table(void) {
        is_idle(0);
        int *first = fill(0, is_hot(40));
        bias = is_cold(5);
        int *second = fill(1, 7), *third = fill(2, 0);
        assert(*first == 0 && *second == 7 && table[1] == 7 && *third == 1);
    }\n";

fn list_mutant_verdicts(report: &Report) -> Vec<(Status, &[u32])> {
    let mutants = report.functions.iter().flat_map(|function| &function.mutants);
    mutants.map(|mutant| (mutant.verdict.status, &mutant.verdict.c_tests[..])).collect()
}

#[test]
fn skipping_long_calls_changes_no_verdict() {
    let entries = [
        "int main(void) { check_table(); }",
        "#include \"unity.h\"\nvoid test_first(void) { fill(0, 1); }\nvoid test_table(void) { check_table(); }",
    ];
    for entry in entries {
        let test = format!("{TABLE_TEST}{entry}");
        let directory = TestDirectory::with_files(&[("fan.c", TABLE_SOURCE), ("test.c", &test)]);
        let [short_report, long_report] = [1, 2000]
            .map(|length| directory.generate_report(&format!("mutate fan.c --tests test.c -DLENGTH={length}")));
        assert_eq!(list_mutant_verdicts(&long_report), list_mutant_verdicts(&short_report));
        let expected = [(">=", Status::Killed), ("<=", Status::Killed), ("<", Status::Killed), (">", Status::Survived)];
        for (function, (change, status)) in long_report.functions.iter().zip(expected) {
            assert_eq!(find_mutant(function, change).verdict.status, status, "{}", function.name);
        }
    }
}

#[test]
fn a_test_may_recurse_ten_thousand_levels() {
    let directory = create_unity_project(
        "int get_depth(int depth) { return depth >= 10000 ? depth : get_depth(depth + 1); }\n",
        "int get_depth(int);
         static int pass(int value) { return value; }
         static int recurse(int n) { return pass(pass(pass(pass(pass(pass(pass(pass(pass(pass(recurse(n))))))))))); }
         void test_endless(void) { recurse(0); }
         void test_limit(void) { TEST_ASSERT_EQUAL(10000, get_depth(0)); }",
    );
    let report = directory.generate_report("cover fan.c --tests test.c --criterion condition");
    let expected = [("test_endless", CTestStatus::Unsupported), ("test_limit", CTestStatus::Passed)];
    assert_eq!(list_statuses(&report), expected);
    assert_eq!(list_obligation_statuses(&report.functions[0]), [Status::Covered; 2]);
}
