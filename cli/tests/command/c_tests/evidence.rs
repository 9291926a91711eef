//! What C tests count for: calls inside `assert`, address-dependent tests, shards, and seeds for the search.

use fencepost_core::report::{CTestStatus, Status};

use super::{FAN_SOURCE, create_unity_project, generate_report, list_obligation_statuses, list_statuses};
use crate::harness::{TestDirectory, find_mutant};

#[test]
fn a_call_inside_assert_covers_and_kills() {
    let test = "#include <assert.h>\nint is_hot(int);\nint main(void) { assert(is_hot(41) == 1 && !is_hot(40)); }";
    let directory = TestDirectory::with_files(&[("fan.c", FAN_SOURCE), ("test.c", test)]);
    let function = directory.analyse_function("mutate fan.c --tests test.c --criterion bvc,statement");
    let statuses = list_obligation_statuses(&function);
    assert_eq!((statuses.len(), statuses.iter().filter(|&&status| status == Status::Covered).count()), (4, 3));
    for (change, expected) in
        [(">=", Status::Killed), ("+1", Status::Killed), ("==", Status::Killed), ("!=", Status::Survived)]
    {
        assert_eq!(find_mutant(&function, change).verdict.status, expected, "{change}");
    }
}

#[test]
fn a_test_that_orders_different_objects_counts_for_nothing() {
    let directory = create_unity_project(
        "int is_before(const char *left, const char *right) { return left < right; }\n",
        "#include \"fan.c\"
         char first[2], second[2];
         void test_two_objects(void) { is_before(first, second); is_before(second, first); }
         void test_one_object(void) { TEST_ASSERT_TRUE(is_before(first, first + 1)); }",
    );
    let report = directory.generate_report("cover fan.c --tests test.c --criterion condition");
    let expected = [("test_two_objects", CTestStatus::Unsupported), ("test_one_object", CTestStatus::Passed)];
    assert_eq!(list_statuses(&report), expected);
    assert_eq!(list_obligation_statuses(&report.functions[0]), [Status::Covered, Status::Uncovered]);
}

#[test]
fn a_decision_with_one_outcome_in_every_layout_covers_no_condition() {
    let directory = create_unity_project(
        "char pool[4], other[4];\nint is_pooled(const char *p) { return p >= pool && p < pool + 4; }
         int is_pool_bound(const char *p) { return p >= pool && p <= pool + 4; }\n",
        "#include \"fan.c\"
         void test_foreign(void) { TEST_ASSERT_FALSE(is_pooled(other)); }
         void test_adjacent(void) { TEST_ASSERT_FALSE(is_pool_bound(other)); }",
    );
    let report = directory.generate_report("cover fan.c --tests test.c --criterion decision,condition");
    assert_eq!(
        list_statuses(&report),
        [("test_foreign", CTestStatus::Passed), ("test_adjacent", CTestStatus::Unsupported)]
    );
    let covered =
        report.functions[0].obligations.iter().filter(|obligation| obligation.verdict.status == Status::Covered);
    assert_eq!(Vec::from_iter(covered.map(|obligation| obligation.criterion.as_str())), ["decision"]);
}

#[test]
fn a_callee_without_goals_may_test_for_overlap() {
    let directory = create_unity_project(
        "static int are_disjoint(const char *a, const char *b, int n) { int m = n; return a + n <= b || b + m <= a; }
         int copy(char *a, const char *b) { if (!are_disjoint(a, b, 2)) return 0; *a = *b; return 1; }\n",
        "#include \"fan.c\"
         char first[2], second[2];
         void test_copies(void) { TEST_ASSERT_TRUE(copy(first, second)); TEST_ASSERT_TRUE(copy(second, first)); }",
    );
    let report = directory.generate_report("cover fan.c --function copy --tests test.c --criterion condition");
    assert_eq!(list_statuses(&report), [("test_copies", CTestStatus::Passed)]);
}

#[test]
fn merged_shards_equal_a_single_run() {
    let directory = create_unity_project(
        &format!("{FAN_SOURCE}int is_cold(int celsius) {{ return celsius < 5; }}\n"),
        "int is_hot(int), is_cold(int);
         void test_hot(void) { TEST_ASSERT_TRUE(is_hot(41)); }
         void test_cold(void) { TEST_ASSERT_TRUE(is_cold(4)); }
         void test_both(void) { TEST_ASSERT_TRUE(is_hot(41) && is_cold(4)); }
         void test_wrong(void) { TEST_FAIL(); }
         int main(void) {
             is_cold(5); UNITY_BEGIN();
             RUN_TEST(test_hot); RUN_TEST(test_cold); RUN_TEST(test_both); RUN_TEST(test_wrong);
             return UNITY_END() - 1;
         }",
    );
    let run_mutate = |flags: &str| directory.run_fencepost(&format!("mutate fan.c --tests test.c {flags}")).stdout;
    directory.write_file("1.json", run_mutate("--shard 1/2 --format json"));
    directory.write_file("2.json", run_mutate("--shard 2/2 --format json"));
    for format in ["json", "markdown", "junit"] {
        let merged = directory.run_fencepost(&format!("merge 2.json 1.json --format {format}")).assert_exit_code(1);
        assert_eq!(merged.stdout, run_mutate(&format!("--format {format}")));
    }
    assert_eq!(run_mutate("--format json").matches("\"redundant\":true").count(), 1);

    directory.write_file("2.json", directory.read_file("2.json").replace("test_both", "test_other"));
    directory.run_fencepost("merge 1.json 2.json").assert_exit_code(2).assert_stderr_contains("other C tests");
}

#[test]
fn a_missing_test_is_found_from_the_inputs_of_a_c_test() {
    // The search can't invert the hash, but it can change one value of the test.
    let directory = create_unity_project(
        "struct frame { const unsigned char *key; int level; };
         int is_urgent(const struct frame *frame) {
             unsigned long long hash = 1;
             for (int i = 0; frame->key[i]; i++) hash = (hash ^ hash >> 29 ^ frame->key[i]) * 0x9E3779B97F4A7C15u;
             if (hash != 0xCE7125CC91CF80EDu) return 0;
             return frame->level == 1234;
         }\n",
        "#include \"fan.c\"
         void test_normal(void) {
             struct frame frame = {(const unsigned char *)\"the key of this frame\", 1};
             TEST_ASSERT_FALSE(is_urgent(&frame));
         }",
    );
    let function = directory.analyse_function("gen fan.c --tests test.c --criterion condition");
    assert_eq!(list_obligation_statuses(&function), [Status::Covered; 6]);
    assert!(
        function.tests.iter().any(|test| test.steps[0].inputs.get("frame->level").is_some_and(|level| level == "1234"))
    );
}

#[test]
fn the_report_has_the_checksum_of_each_test_file() {
    let test = "int main(void) { return 0; }\n";
    let directory = TestDirectory::with_files(&[("fan.c", FAN_SOURCE), ("test.c", test)]);
    let row = "<td>test.c<td>2ad75d95660563887d8d3f1d0ae1dcf18c2379cbd83a5c72f5ab276351ee6949";
    directory.run_fencepost("cover fan.c --tests test.c --format html").assert_stdout_contains(row);
}

#[test]
fn a_test_fails_if_it_failed_on_the_target() {
    let tests = "void test_first(void) {}\nvoid test_second(void) {}\nvoid test_third(void) {}";
    let directory = create_unity_project(FAN_SOURCE, tests);
    directory.write_file("uart.log", "test.c:2:test_first:FAIL: Expected 1\ntest.c:3:test_second:IGNORE\n");
    let report = generate_report(&directory, "cover fan.c --tests test.c --target-results uart.log", 1);
    let (failed, passed) = (CTestStatus::Failed, CTestStatus::Passed);
    assert_eq!(list_statuses(&report), [("test_first", failed), ("test_second", passed), ("test_third", passed)]);
    assert_eq!(report.c_tests[0].reason.as_ref().unwrap().text, "on the target, it fails: Expected 1");
}
