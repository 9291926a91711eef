//! C test files as the value of `--tests`: Unity, its fixtures, CMock, and a plain `main`.

mod evidence;
mod long_tests;

use fencepost_core::report::{CTestStatus, FunctionReport, Report, Status};

use crate::harness::{TestDirectory, find_mutant};

const FAN_SOURCE: &str = "int is_hot(int celsius) { return celsius > 40; }\n";

/// Returns a directory with `fan.c`, and with `tests` after an include of Unity in `test.c`.
fn create_unity_project(source: &str, tests: &str) -> TestDirectory {
    TestDirectory::with_files(&[("fan.c", source), ("test.c", &format!("#include \"unity.h\"\n{tests}"))])
}

/// Returns the JSON report of a run that exits with `exit_code`.
#[track_caller]
fn generate_report(directory: &TestDirectory, arguments: &str, exit_code: i32) -> Report {
    let output = directory.run_fencepost(&format!("{arguments} --format json")).assert_exit_code(exit_code);
    serde_json::from_str(&output.stdout).unwrap()
}

fn list_statuses(report: &Report) -> Vec<(&str, CTestStatus)> {
    report.c_tests.iter().map(|test| (test.name.as_str(), test.status)).collect()
}

fn list_obligation_statuses(function: &FunctionReport) -> Vec<Status> {
    function.obligations.iter().map(|obligation| obligation.verdict.status).collect()
}

/// Asserts that each test whose name contains `fail` fails, that all others pass, and that there are `test_count`.
#[track_caller]
fn assert_results_match_names(report: &Report, test_count: usize) {
    for test in &report.c_tests {
        let expected = if test.name.contains("fail") { CTestStatus::Failed } else { CTestStatus::Passed };
        assert_eq!(test.status, expected, "{test:?}");
    }
    assert_eq!(report.c_tests.len(), test_count);
}

#[test]
fn cover_credits_each_obligation_to_the_tests_that_meet_it() {
    let directory = create_unity_project(
        FAN_SOURCE,
        "int is_hot(int);
         void test_limit(void) { TEST_ASSERT_FALSE(is_hot(40)); }
         void test_cold(void) { TEST_ASSERT_FALSE(is_hot(0)); }
         void test_above(void) { TEST_ASSERT_TRUE(is_hot(41)); }",
    );
    let report = directory.generate_report("cover fan.c --tests test.c --criterion bvc,mcdc-unique");
    assert_results_match_names(&report, 3);
    let verdicts = report.functions[0].obligations.iter().map(|obligation| &obligation.verdict);
    let actual = Vec::from_iter(verdicts.map(|verdict| (verdict.status, &verdict.c_tests[..])));
    let (covered, uncovered) = (Status::Covered, Status::Uncovered);
    assert_eq!(actual, [(uncovered, &[][..]), (covered, &[0]), (covered, &[2]), (covered, &[0, 2])]);
    assert_eq!(Vec::from_iter(report.c_tests.iter().map(|test| test.redundant)), [false, true, false]);

    let output = directory.run_fencepost("cover fan.c --tests test.c").assert_stdout_contains("3 C tests: 3 passed");
    assert!(output.stdout.lines().any(|line| line.contains("adds nothing") && line.contains("test_cold")));
    for (format, text) in [("junit", "test_cold"), ("html", "href=\"#c1\"")] {
        directory.run_fencepost(&format!("cover fan.c --tests test.c --format {format}")).assert_stdout_contains(text);
    }
}

#[test]
fn only_a_failed_assertion_kills_a_mutant() {
    let directory = create_unity_project(
        FAN_SOURCE,
        "#include \"fan.c\"
         void test_unchecked(void) { is_hot(40); }
         void test_above(void) { TEST_ASSERT_EQUAL_INT(1, is_hot(41)); }",
    );
    let function = directory.analyse_function("mutate fan.c --tests test.c");
    let (killed, survivor) = (&find_mutant(&function, "+1").verdict, &find_mutant(&function, ">=").verdict);
    assert_eq!((killed.status, &killed.c_tests[..]), (Status::Killed, &[1][..]));
    assert_eq!(survivor.status, Status::Survived);
    assert!(survivor.reason.as_ref().unwrap().starts_with("`test_unchecked` makes its statement behave differently"));
    assert_eq!(function.mutants.len(), 7);

    let function = directory.analyse_function("mutate fan.c --tests test.c --kill");
    assert!(function.mutants.iter().all(|mutant| mutant.verdict.status == Status::Killed));
    assert!(matches!(function.tests.len(), 1 | 2));

    directory.run_fencepost("mutate fan.c --tests test.c --kill --output unity:added.c").assert_exit_code(0);
    let function = directory.analyse_function("mutate fan.c --tests test.c --tests added.c");
    assert!(function.mutants.iter().all(|mutant| mutant.verdict.status == Status::Killed));
}

#[test]
fn a_mutant_is_killed_by_a_later_test_that_reads_the_state_it_left() {
    let directory = create_unity_project(
        "int alarm_count;\nvoid sample(int celsius) { if (celsius > 40) alarm_count++; }\n",
        "extern int alarm_count; void sample(int);
         void test_sample(void) { sample(40); }
         void test_nothing(void) {}
         void test_count(void) { TEST_ASSERT_EQUAL(0, alarm_count); }",
    );
    let function = directory.analyse_function("mutate fan.c --tests test.c");
    assert_eq!(find_mutant(&function, ">=").verdict.c_tests, [2]);
    assert_eq!(find_mutant(&function, "+1").verdict.status, Status::Survived);
}

#[test]
fn a_mutant_with_undefined_behaviour_is_trapped() {
    let directory = create_unity_project(
        "int table[2];\nint get(unsigned index) { return index < 2 ? table[index] : 0; }\n",
        "#include \"fan.c\"
         void test_get(void) { TEST_ASSERT_EQUAL(0, get(2)); }",
    );
    let function = directory.analyse_function("mutate fan.c --tests test.c");
    let verdict = &find_mutant(&function, "<=").verdict;
    assert_eq!((verdict.status, &verdict.c_tests[..]), (Status::Trapped, &[0][..]));
}

#[test]
fn gen_adds_only_the_missing_tests() {
    let directory = create_unity_project(
        &format!("{FAN_SOURCE}int get_limit(void) {{ return 40; }}\nint get_unit(void) {{ return 'C'; }}\n"),
        "#include \"fan.c\"
         void test_hot(void) { TEST_ASSERT(!is_hot(get_limit()) && is_hot(41)); }",
    );
    let report = directory.generate_report("gen fan.c --tests test.c");
    assert_eq!(Vec::from_iter(report.functions.iter().map(|function| function.tests.len())), [1, 0, 1]);
    assert_eq!(report.functions[0].tests[0].steps[0].inputs["celsius"], "39");
    assert_eq!(list_obligation_statuses(&report.functions[0]), [Status::Covered; 7]);
    let output = directory.run_fencepost("gen fan.c --tests test.c --format unity --output test.c --force");
    output.assert_exit_code(2).assert_stderr_contains("one of the --tests files");
}

#[test]
fn a_test_that_does_not_pass_is_named_and_the_others_still_run() {
    let directory = create_unity_project(
        FAN_SOURCE,
        "#include \"fan.c\"
         void open_socket(void);
         void test_unsupported(void) { is_hot(39); open_socket(); }
         void test_undefined(void) { int values[1] = {is_hot(39)}; TEST_ASSERT(values[is_hot(50)]); }
         void test_ignored(void) { is_hot(39); TEST_IGNORE(); TEST_FAIL(); }
         void test_wrong(void) { TEST_ASSERT_TRUE(is_hot(40)); }
         void test_right(void) { TEST_ASSERT_TRUE(is_hot(41)); }",
    );
    let report = generate_report(&directory, "mutate fan.c --tests test.c --criterion bvc", 1);
    use CTestStatus::{Failed, Ignored, Passed, Undefined, Unsupported};
    let statuses = Vec::from_iter(report.c_tests.iter().map(|test| test.status));
    assert_eq!(statuses, [Unsupported, Undefined, Ignored, Failed, Passed]);
    assert_eq!(list_obligation_statuses(&report.functions[0]), [Status::Uncovered, Status::Covered, Status::Covered]);
    assert!(report.functions[0].mutants.iter().all(|mutant| matches!(mutant.verdict.c_tests[..], [] | [4])));
    (directory.run_fencepost("cover fan.c --tests test.c --format summary").assert_exit_code(1))
        .assert_stdout_contains("test.c:4:52: test_unsupported counts for nothing: fencepost can't run this")
        .assert_stdout_contains("test_wrong fails: `TEST_ASSERT_TRUE` fails");
}

#[test]
fn an_assertion_of_the_source_calls_its_handler() {
    let directory = create_unity_project(
        "void report_fault(int line);
         #define FAN_ASSERT(condition) if (!(condition)) report_fault(__LINE__)
         int is_hot(int celsius) { FAN_ASSERT(celsius > -274); return celsius > 40; }\n",
        "int is_hot(int), fault_line;
         void report_fault(int line) { fault_line = line; }
         void test_fault(void) { TEST_ASSERT_FALSE(is_hot(-300)); TEST_ASSERT_EQUAL(3, fault_line); }",
    );
    assert_results_match_names(&directory.generate_report("cover fan.c --tests test.c"), 1);
}

#[test]
fn a_plain_main_is_one_test() {
    for check in ["assert(!is_hot(40));", "return is_hot(40);", "if (is_hot(40)) abort();"] {
        let test = format!("#include <assert.h>\n#include <stdlib.h>\nint is_hot(int);\nint main(void) {{ {check} }}");
        let directory = TestDirectory::with_files(&[("fan.c", FAN_SOURCE), ("test.c", &test)]);
        let report = directory.generate_report("mutate . --tests test.c");
        assert_eq!(list_statuses(&report), [("main", CTestStatus::Passed)]);
        assert_eq!(report.functions.len(), 1);
        assert_eq!(find_mutant(&report.functions[0], ">=").verdict.status, Status::Killed, "{check}");
        assert_eq!(find_mutant(&report.functions[0], "+1").verdict.status, Status::Survived, "{check}");
    }
}

#[test]
fn a_function_that_the_test_compiles_differently_gets_no_credit() {
    let directory = create_unity_project(
        "#ifndef LIMIT\n#define LIMIT 40\n#endif\nint is_hot(int celsius) { return celsius > LIMIT; }\n",
        "#define LIMIT 50\n#include \"fan.c\"\nvoid test_hot(void) { TEST_ASSERT(is_hot(51)); }",
    );
    let report = directory.generate_report("cover fan.c --tests test.c");
    assert!(!list_obligation_statuses(&report.functions[0]).contains(&Status::Covered));
    assert!(report.warnings[0].text.contains("test.c compiles `is_hot` to different code"));
    let function = directory.analyse_function("cover fan.c --tests test.c -DLIMIT=50");
    assert!(list_obligation_statuses(&function).contains(&Status::Covered));
}

#[test]
fn fixtures_run_from_a_main_in_another_file() {
    let fixture = "#include \"unity_fixture.h\"\r
        int is_hot(int), read_sensor(void);\r
        static int celsius, *sensor;\r
        TEST_GROUP(Fan);\r
        TEST_SETUP(Fan) { TEST_ASSERT_NULL(sensor); celsius = read_sensor(); UT_PTR_SET(sensor, &celsius); }\r
        TEST_TEAR_DOWN(Fan) {}\r
        TEST(Fan, Hot) { CHECK(is_hot(++*sensor)); }\r
        TEST(Fan, Limit) { LONGS_EQUAL(0, is_hot(*sensor)); }\r
        TEST(Fan, Unlisted) { is_hot(39); }\r
        IGNORE_TEST(Fan, Later) { FAIL(\"\"); }\r
        TEST_GROUP_RUNNER(Fan) { RUN_TEST_CASE(Fan, Hot); RUN_TEST_CASE(Fan, Limit); RUN_TEST_CASE(Fan, Later); }\r\n";
    let main = "#include \"unity_fixture.h\"
        static void run_all(void) { RUN_TEST_GROUP(Fan); }
        int main(int argc, const char *argv[]) { return UnityMain(argc, argv, run_all); }";
    let directory = TestDirectory::with_files(&[
        ("fan.c", FAN_SOURCE),
        ("test/fan_test.c", fixture),
        ("test/all.c", main),
        ("test/support/sensor.c", "int read_sensor(void) { return 40; }"),
        ("test/data.json", "[1]"),
        ("test/unity/src/unity.h", "#error the interpreter has its own header"),
        ("test/unity/test/own.c", "int main(void) { return 1; }"),
    ]);
    let report = directory.generate_report("cover fan.c --tests test --criterion bvc");
    let (passed, ignored) = (CTestStatus::Passed, CTestStatus::Ignored);
    let expected = [("TEST(Fan, Hot)", passed), ("TEST(Fan, Limit)", passed), ("TEST(Fan, Later)", ignored)];
    assert_eq!(list_statuses(&report), expected);
    assert_eq!(list_obligation_statuses(&report.functions[0]), [Status::Uncovered, Status::Covered, Status::Covered]);
}

#[test]
fn a_support_file_replaces_a_source_except_in_the_tests_of_that_source() {
    let format_test = |result| {
        format!("#include <unity.h>\nint is_hot(int);\nvoid test_it(void) {{ TEST_ASSERT(is_hot(0) == {result}); }}")
    };
    let directory = TestDirectory::with_files(&[
        ("fan.c", FAN_SOURCE),
        ("test/fake_fan.c", "int is_hot(int celsius) { return 7; }"),
        ("test/TestFan.c", &format_test(0)),
        ("test/test_fan_control.c", &format_test(7)),
    ]);
    assert_results_match_names(&directory.generate_report("cover fan.c --tests test"), 2);
}

#[test]
fn assertions_and_library_functions_have_their_documented_results() {
    let directory = TestDirectory::with_files(&[
        ("fan.c", "#include <assert.h>\nint halve(int even) { assert(even % 2 == 0); return even / 2; }\n"),
        ("test/assertions.c", include_str!("c_tests/assertions.c")),
        ("test/input.txt", "12 ab\n-2.5e1"),
    ]);
    assert_results_match_names(&generate_report(&directory, "cover fan.c --tests test", 1), 30);
}

#[test]
fn mocks_are_derived_from_the_header() {
    let directory = TestDirectory::with_files(&[
        ("src/bus.h", include_str!("c_tests/bus.h")),
        ("src/bus.c", "#include \"bus.h\"\nint bus_read(int address, unsigned char *data) { return 77; }\n"),
        ("src/fan.c", "#include \"bus.h\"\nvoid control(int celsius) { if (celsius > 40) bus_reset(); }\n"),
        ("test/mocks.c", include_str!("c_tests/mocks.c")),
    ]);
    let report = generate_report(&directory, "mutate src --tests test --function control", 1);
    assert_results_match_names(&report, 15);
    assert_eq!(find_mutant(&report.functions[0], "+1").verdict.status, Status::Killed);
    assert_eq!(find_mutant(&report.functions[0], ">=").verdict.status, Status::Survived);

    let report = generate_report(&directory, "cover src --tests test -DFENCEPOST_STRICT_ORDERING", 1);
    assert!(list_statuses(&report).contains(&("test_any_order", CTestStatus::Failed)));
}

#[test]
fn unusable_options_and_files_are_errors() {
    let directory = create_unity_project(FAN_SOURCE, "void test_nothing(void) {}");
    directory.write_file("empty.c", "int value;");
    for (arguments, message) in [
        ("cover fan.c --tests test.c --inline", "--inline can't measure C test files"),
        ("mutate fan.c --tests test.c --operators delay", "--operators delay can't measure"),
        ("cover fan.c --tests test.c --format lcov", "lcov"),
        ("cover fan.c --tests empty.c", "have no `main`"),
        ("cover fan.c --tests absent.c", "absent.c"),
    ] {
        directory.run_fencepost(arguments).assert_exit_code(2).assert_stderr_contains(message);
    }
    directory.write_file("broken.c", "#error no board\n");
    let report = directory.generate_report("cover fan.c --tests broken.c --tests test.c");
    assert_eq!(list_statuses(&report), [("broken.c", CTestStatus::Unsupported), ("test_nothing", CTestStatus::Passed)]);
}

#[test]
fn unset_value_may_be_copied_but_not_used() {
    let directory = create_unity_project(
        "int last; int is_hot(int celsius) { return celsius > 40; } void store(long value) { last = value; }",
        "#include <stdlib.h>
         extern int last; int is_hot(int); void store(long);
         void test_copy(void) { short unset[2]; void (*callback)(long) = store; int copy = unset[1]; callback(copy); }
         void test_use_of_copy(void) { int unset; store(unset); is_hot(last); }
         void test_use_of_assignment(void) { int unset, copy; if ((copy = unset)) store(1); }
         void test_use_in_sum(void) { int unset; store(unset + 1); }
         void test_use_as_float(void) { int unset; float copy = unset; }
         void test_use_by_library(void) { int unset; free(malloc(unset)); }",
    );
    let report = generate_report(&directory, "cover fan.c --tests test.c", 1);
    let statuses = Vec::from_iter(list_statuses(&report).into_iter().map(|(_, status)| status));
    assert_eq!(statuses, [&[CTestStatus::Passed][..], &[CTestStatus::Undefined; 5]].concat());
}

#[test]
fn unset_value_stays_unset_through_operators_that_are_always_defined() {
    let directory = create_unity_project(
        "long last; void store(long value) { last = value; }",
        "extern long last; void store(long);
         void test_flag(void) { unsigned short unset; store((unsigned)unset | 1u << 16); }
         void test_packing(void) { unsigned unset; store((~unset & 15) << 8 ^ unset * 2 + 1); }
         void test_use_of_mask(void) { unsigned unset; store(unset & 1); TEST_ASSERT(last < 2); }
         void test_use_of_address(void) { unsigned long unset; store((long)&last | unset); TEST_ASSERT(last); }
         void test_use_as_divisor(void) { unsigned unset; store(1 / (unset | 1)); }
         void test_use_as_shift_count(void) { unsigned unset; store(1u << unset); }",
    );
    let report = generate_report(&directory, "cover fan.c --tests test.c", 1);
    let statuses = Vec::from_iter(list_statuses(&report).into_iter().map(|(_, status)| status));
    assert_eq!(statuses, [&[CTestStatus::Passed; 2][..], &[CTestStatus::Undefined; 4]].concat());
}
