//! The suites of code that uses C23, atomics, variable-length arrays and `setjmp` pass when they are compiled.

use crate::harness::TestDirectory;

const C23_SOURCE: &str = "enum mode : unsigned char { OFF, ON } current_mode;
constexpr int LIMIT = 1'000;
void set_mode(enum mode mode, bool is_forced);
bool update_mode(enum mode mode, const int *level) {
    if (mode > current_mode) set_mode(ON, false);
    return level != nullptr && *level > LIMIT;
}
";

#[test]
fn exports_of_language_features_pass() {
    for source in [
        C23_SOURCE,
        include_str!("../../../core/tests/c/verdicts/atomics.c"),
        include_str!("../../../core/tests/c/verdicts/setjmp.c"),
        include_str!("../../../core/tests/c/verdicts/variable_arrays.c"),
    ] {
        let directory = TestDirectory::with_files(&[("unit.c", source)]);
        // With `--oracle internal`, the tests run on a copy that is printed from the IR.
        for oracle in ["output", "internal"] {
            let arguments = format!("gen unit.c --oracle {oracle} --format c --output tests.c");
            directory.run_fencepost(&arguments).assert_exit_code(0);
            for compiler in ["gcc-14", "clang-19"] {
                directory.run_program(compiler, "-std=gnu23 tests.c -o tests").assert_exit_code(0);
                directory.run_program(directory.resolve_path("tests"), "").assert_exit_code(0);
            }
        }
    }
}
