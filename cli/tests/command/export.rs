//! Exported suites compile with gcc and UBSan, pass on the original source, and fail on a modified source.

use rayon::prelude::*;

use crate::harness::{LIMIT_SOURCE, ProcessOutput, TestDirectory, list_corpus_files};

/// The text with which the first comment introduces the functions that are tested on the copy.
pub const INSTRUMENTED_COPY_MARKER: &str = "have tests on an instrumented copy";

#[track_caller]
pub fn compile_and_run_suite(directory: &TestDirectory, arguments: &str) -> ProcessOutput {
    let flags = format!("-fsanitize=undefined -fno-sanitize-recover=all {arguments} -o suite -lm");
    directory.run_program("gcc", &flags).assert_exit_code(0);
    directory.run_program(directory.resolve_path("suite"), "")
}

/// Asserts that the program that `arguments` name passes when gcc and clang build it with `-O2`.
#[track_caller]
pub fn assert_passes_when_optimised(directory: &TestDirectory, arguments: &str) {
    for compiler in ["gcc", "clang-19"] {
        directory.run_program(compiler, &format!("-O2 {arguments} -o suite -lm")).assert_exit_code(0);
        directory.run_program(directory.resolve_path("suite"), "").assert_exit_code(0);
    }
}

/// Exports a suite to `out/tests.c`, asserts that all its tests pass when compiled, and returns the file's text.
#[track_caller]
pub fn assert_export_passes(directory: &TestDirectory, arguments: &str) -> String {
    let report = directory.generate_report(&format!("{arguments} -o c:out/tests.c"));
    assert!(
        report.functions.iter().all(|function| function.reason.is_none()),
        "{arguments}: {:?}",
        report.functions[0].name
    );
    let test_count: usize = report.functions.iter().map(|function| function.tests.len()).sum();
    assert!(test_count > 0);
    compile_and_run_suite(directory, "out/tests.c")
        .assert_exit_code(0)
        .assert_stdout_contains(&format!("{test_count} of {test_count} tests passed"));
    directory.read_file("out/tests.c")
}

#[test]
fn every_corpus_suite_passes() {
    list_corpus_files("c").par_iter().for_each(|path| {
        // Equivalence proofs for loops with many iterations take seconds and add no tests.
        let is_hard = path.parent().is_some_and(|directory| directory.ends_with("hard"))
            || path.ends_with("soft_start_deep_loop.c");
        assert_export_passes(
            &TestDirectory::with_corpus_file(path),
            if is_hard { "gen unit.c" } else { "mutate unit.c --kill" },
        );
    });
}

#[test]
fn suites_pass_on_the_instrumented_copy() {
    let is_selected = |path: &&std::path::PathBuf| {
        ["traps", "beyond", "export"].iter().any(|kind| path.parent().unwrap().ends_with(kind))
    };
    list_corpus_files("c").par_iter().filter(is_selected).for_each(|path| {
        assert!(
            assert_export_passes(&TestDirectory::with_corpus_file(path), "gen unit.c --oracle internal")
                .contains(INSTRUMENTED_COPY_MARKER)
        );
    });
}

#[test]
fn instrumented_copy_contains_only_functions_that_need_it() {
    let program = assert_export_passes(&TestDirectory::with_corpus_file("export/devices.c"), "gen unit.c");
    let header = program.split("*/").next().unwrap();
    assert!(["uart_start", "in_interrupt"].iter().all(|name| header.contains(name)), "{header}");
    assert!(!header.contains("is_late") && !header.contains("has_ticked"));
    assert!(
        !assert_export_passes(&TestDirectory::with_corpus_file("export/stubs.c"), "gen unit.c")
            .contains(INSTRUMENTED_COPY_MARKER)
    );
}

/// Exports the suite of `unit.c` for Unity as `unity_tests.c`, and returns the number of tests.
pub fn export_unity_suite(directory: &TestDirectory) -> usize {
    directory.write_file("unity.h", include_str!("unity/unity.h"));
    directory.write_file("unity.c", include_str!("unity/unity.c"));
    let report = directory.generate_report("gen unit.c -o unity:unity_tests.c");
    report.functions.iter().map(|function| function.tests.len()).sum()
}

#[test]
fn unity_suites_compile_and_pass() {
    let is_selected = |path: &&std::path::PathBuf| {
        ["papers", "traps", "export"].iter().any(|kind| path.parent().unwrap().ends_with(kind))
    };
    list_corpus_files("c").par_iter().filter(is_selected).for_each(|path| {
        let directory = TestDirectory::with_corpus_file(path);
        let test_count = export_unity_suite(&directory);
        assert!(test_count > 0, "{path:?}");
        let summary = format!("{test_count} Tests 0 Failures");
        compile_and_run_suite(&directory, "unity_tests.c unity.c").assert_exit_code(0).assert_stdout_contains(&summary);
    });
}

#[test]
fn unity_suite_fails_after_a_source_change() {
    for (unit, original, replacement) in [
        ("papers/figure1_masked_boundary.c", "> 10", ">= 10"),
        // The function has a static local, so its tests run in child processes.
        ("papers/table5_delay.c", "return ", "return !"),
        // Only an argument of a stub changes.
        ("beyond/nvm_limit_out_parameter.c", "0x0040u", "0x0041u"),
    ] {
        let directory = TestDirectory::with_corpus_file(unit);
        export_unity_suite(&directory);
        compile_and_run_suite(&directory, "unity_tests.c unity.c").assert_exit_code(0);
        directory.write_file("unit.c", directory.read_file("unit.c").replace(original, replacement));
        let output = compile_and_run_suite(&directory, "unity_tests.c unity.c").assert_stdout_contains(":FAIL");
        assert_eq!(output.exit_code, Some(output.stdout.matches(":FAIL").count() as i32), "{unit}");
    }
}

#[test]
fn exported_suite_fails_after_a_source_change() {
    for (unit, original, replacement) in [
        ("papers/figure1_masked_boundary.c", "> 10", ">= 10"),
        ("papers/table5_delay.c", "in1 || in2", "in1 && in2"),
        ("beyond/heater_float_hysteresis.c", "< 18.5f", "<= 18.5f"),
        ("beyond/nvm_limit_out_parameter.c", "0x0040u", "0x0041u"),
        ("export/stubs.c", "0x7E", "0x7F"),
        ("export/stubs.c", "\"frame\", code", "\"frame\", code + 1"),
        ("export/stubs.c", "send(frame, sizeof frame);", ""),
    ] {
        let directory = TestDirectory::with_corpus_file(unit);
        assert_export_passes(&directory, "mutate unit.c --kill --operators boundary,boolean");
        directory.write_file("unit.c", directory.read_file("unit.c").replace(original, replacement));
        compile_and_run_suite(&directory, "out/tests.c").assert_exit_code(1).assert_stdout_contains("FAILED");
    }
}

#[test]
fn multiple_sources_export_to_one_program_or_one_per_file() {
    let directory = TestDirectory::with_files(&[
        (
            "src/a.c",
            "#include \"b.h\"\nstatic int limit = 3;\nstatic int is_big(int x) { return x > limit; }\nint a(int x) { return is_big(x) && b(x) < LIMIT; }",
        ),
        (
            "src/b.c",
            "#include \"b.h\"\nstatic const int limit = 9;\nstatic int is_big(int x) { return x > limit; }\nint b(int x) { return is_big(x) ? x : 0; }",
        ),
        ("inc/b.h", "int b(int x);"),
    ]);
    directory.run_fencepost("gen src --root . -DLIMIT=20 -o all.c -o c:tests/").assert_exit_code(0);
    for file in ["all.c", "tests/test_a.c", "tests/test_b.c"] {
        assert!(
            directory.read_file(file).contains("gcc -Iinc THIS_FILE.c")
                && !directory.read_file(file).contains(INSTRUMENTED_COPY_MARKER)
        );
        compile_and_run_suite(&directory, &format!("-Iinc {file}")).assert_exit_code(0);
    }
    assert!(
        assert_export_passes(&directory, "gen src/a.c -Iinc -DLIMIT=20 --stub is_big -f a").contains("it stubs is_big")
    );
}

#[test]
fn extern_constant_needs_no_copy_when_another_function_has_assembly() {
    let source = "extern const int top;\nint f(int x) { return x > top; }\nvoid idle(void) { __asm__(\"wfi\"); }";
    assert!(
        !assert_export_passes(&TestDirectory::with_files(&[("unit.c", source)]), "gen unit.c --function f")
            .contains(INSTRUMENTED_COPY_MARKER)
    );
}

#[test]
fn export_preserves_user_test_failures_and_escapes_notes() {
    let directory = TestDirectory::with_files(&[
        ("unit.c", LIMIT_SOURCE),
        ("mine.csv", "test,note,level,mode,return\na b,*/ oops \\,11,1,0\na-b,,11,1,1\n"),
    ]);
    directory.run_fencepost("cover unit.c --tests mine.csv -o tests.c").assert_exit_code(1);
    compile_and_run_suite(&directory, "tests.c").assert_exit_code(1).assert_stdout_contains("1 of 2 tests passed");
}

#[test]
fn gcov_reports_full_branch_coverage() {
    let directory = TestDirectory::with_files(&[("unit.c", LIMIT_SOURCE)]);
    directory.run_fencepost("gen unit.c -o tests.c").assert_exit_code(0);
    directory
        .run_program("gcc", "-Wall -Wextra -Werror -std=c99 -pedantic --coverage tests.c -o tests")
        .assert_exit_code(0);
    directory.run_program(directory.resolve_path("tests"), "").assert_exit_code(0);
    let summary = directory.run_program("gcov", "-b -n tests.c").assert_exit_code(0).stdout;
    let unit_summary = summary.split("File ").find(|part| part.starts_with("'unit.c'")).unwrap();
    assert!(unit_summary.contains("Taken at least once:100.00%"), "{unit_summary}");
}

#[test]
fn exported_tests_match_snapshots() {
    for format in ["c", "unity"] {
        let directory = TestDirectory::with_corpus_file("beyond/nvm_limit_out_parameter.c");
        let header = "test,nvm_read_word()#0,*nvm_read_word()#0.value,out:nvm_read_word()#count,\
                      out:nvm_read_word()#0.address,out:*nvm_read_word()#0.value,return,strict";
        directory.write_file("mine.csv", format!("{header}\nlowest,0,30,1,64,65535,30,yes\n"));
        let program = directory
            .run_fencepost(&format!("cover unit.c --tests mine.csv --format {format}"))
            .assert_exit_code(0)
            .stdout;
        insta::assert_snapshot!(format, &program[program.find("/* ---- The source").unwrap()..]);
    }
}

#[test]
fn repeated_stub_calls_are_exported_as_a_loop() {
    let directory = TestDirectory::with_corpus_file("export/stubs.c");
    let source =
        "int is_busy(int port); int f(void) { int polls = 0; while (is_busy(2)) polls++; return polls > 900; }";
    std::fs::write(directory.resolve_path("unit.c"), source).unwrap();
    let program = assert_export_passes(&directory, "gen unit.c");
    let (_, tests) = program.split_once("/* ---- The source").unwrap();
    assert!(tests.contains("REPEAT(") && tests.lines().count() < 250, "{program}");
}
