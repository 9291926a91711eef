//! Sources whose meaning depends on how they are built: on their path, an embedded file, the C library or directives.

use fencepost_core::report::Status;

use crate::export::{
    INSTRUMENTED_COPY_MARKER, assert_export_passes, assert_passes_when_optimised, compile_and_run_suite,
};
use crate::harness::TestDirectory;

fn write_command(directory: &TestDirectory, command: &str) {
    let entry = serde_json::json!({"directory": directory.resolve_path(""), "file": "unit.c", "command": command});
    directory.write_file("compile_commands.json", format!("[{entry}]"));
}

#[test]
fn export_accepts_any_directory_in_the_file_macro() {
    let source = "void log_error(const char *location);\nvoid check(int level) { if (level > 9) log_error(__FILE__ \":high\"); }";
    let directory = TestDirectory::with_files(&[("src/unit.c", source)]);
    assert_export_passes(&directory, "gen ./src/unit.c");
    directory.write_file("src/unit.c", source.replace("high", "low"));
    compile_and_run_suite(&directory, "out/tests.c").assert_exit_code(1).assert_stdout_contains("unit.c:high");
}

#[test]
fn export_expects_the_line_macro_of_each_compiler() {
    let source = "void log_error(unsigned line, int code);\n#define LOG(code) log_error(__LINE__, code)\n\
        void check(int level) { if (level > 9) LOG(\n\nlevel - 7); }";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    assert!(assert_export_passes(&directory, "gen unit.c").contains("RECEIVES_INT(line, LINE_OF_MACRO(3, 5));"));
    assert_passes_when_optimised(&directory, "out/tests.c");
}

#[test]
fn stub_with_a_standard_struct_needs_no_copy() {
    let source =
        "#include <time.h>\nint is_valid(int day) { struct tm date = {.tm_mday = day}; return mktime(&date) > 0; }";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    let program = assert_export_passes(&directory, "gen unit.c");
    assert!(program.contains("->tm_mday, ") && !program.contains(INSTRUMENTED_COPY_MARKER), "{program}");
    assert_passes_when_optimised(&directory, "-std=c99 out/tests.c");
}

#[test]
fn embedded_bytes_agree_with_clang_and_make_the_copy_stale() {
    let source = "static const unsigned char table[] = {\n#embed \"data/table.bin\" suffix(, 7)\n};\n\
        int sum(void) { int total = 0; for (unsigned i = 0; i < sizeof table; i++) total += table[i]; return total; }";
    let directory = TestDirectory::with_files(&[("src/unit.c", source)]);
    // These bytes start with a byte-order mark, which must not be decoded.
    directory.write_file("src/data/table.bin", b"\xEF\xBB\xBF\x00\x01");
    let function = directory.analyse_function("gen src/unit.c -o c:tests.c");
    assert_eq!(function.tests[0].steps[0].outputs["return"], "625");
    directory.run_program("clang-19", "-std=c23 tests.c -o suite").assert_exit_code(0);
    directory.run_program(directory.resolve_path("suite"), "").assert_exit_code(0);

    directory.run_fencepost("gen src/unit.c --oracle internal -o c:copy.c").assert_exit_code(0);
    compile_and_run_suite(&directory, "copy.c").assert_exit_code(0);
    directory.write_file("src/data/table.bin", b"\xEF\xBB\xBF\x00\x02");
    compile_and_run_suite(&directory, "copy.c").assert_exit_code(1).assert_stdout_contains("table.bin: changed");
}

#[test]
fn assert_of_glibc_is_an_assertion() {
    let source = "#include <assert.h>\nint is_negative(int level) { assert(level > 0); return level < 0; }";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    write_command(&directory, "gcc --sysroot=/ -std=gnu17 -c unit.c");
    let function = directory.analyse_function("gen -p . -c condition");
    let statuses = Vec::from_iter(function.obligations.iter().map(|obligation| obligation.verdict.status));
    assert_eq!(statuses, [Status::Infeasible, Status::Covered]);
}

#[test]
fn keil_directives_define_macros_and_find_headers() {
    let source = "#include <scale.h>\nint get_value(void) { return SCALE * BASE + OFFSET + IS_FAST; }";
    let directory = TestDirectory::with_files(&[("unit.c", source), ("inc/scale.h", "#define SCALE 10\n")]);
    for command in [
        "C51.exe unit.c DEFINE(BASE=4,OFFSET=1,IS_FAST) INCDIR(other;inc) OPTIMIZE(8,SPEED) DEBUG",
        "c51 unit.c df (BASE = (2 + 2), OFFSET = 1, IS_FAST) id (inc)",
    ] {
        write_command(&directory, command);
        let report = directory.generate_report("gen -p .");
        assert_eq!(report.functions[0].tests[0].steps[0].outputs["return"], "42", "{command}");
        assert!(report.warnings.iter().all(|warning| !warning.text.contains("the flag")), "{:?}", report.warnings);
    }
    write_command(&directory, "c51 unit.c DF(BASE=4,OFFSET=1,IS_FAST) ID(inc) NOINTPROMOTE");
    directory.run_fencepost("gen -p .").assert_stderr_contains("the flag `NOINTPROMOTE` may change");
}
