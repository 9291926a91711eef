//! Exports in builds that are stricter than the default: C90, further warnings, and loops that must terminate.

use crate::export::{assert_export_passes, assert_passes_when_optimised, compile_and_run_suite};
use crate::harness::TestDirectory;

const STRICT_FLAGS: &str = "-std=c89 -pedantic -Werror -Wall -Wextra -Wc++-compat -Wcast-align -Wcast-qual -Wconversion \
    -Wdouble-promotion -Wformat=2 -Wmissing-prototypes -Wshadow -Wstrict-overflow=2 -Wstrict-prototypes -Wswitch-default \
    -Wswitch-enum -Wundef -Wunused-macros -Wwrite-strings";

#[test]
fn export_builds_as_c90_with_many_warnings_as_errors() {
    let source = "#include <string.h>\nunsigned char frame[40];\nvoid send_text(const char *text);\n\
        int is_ok(const char reply[3]) { return reply[0] == 'O' && reply[1] == 'K'; }\n\
        void wipe(float level) { if (level > 2) memset(frame, 7, sizeof frame); else send_text(\"low\"); }\n\
        int tick(void) { static unsigned char count; return ++count > 5; }\n";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    let program = assert_export_passes(&directory, "gen unit.c");
    for fragment in ["    FOR_INDEX(", "    COPY_TEXT(", "    FOR_STEPS(", "    EXPECT_CALL("] {
        assert!(program.contains(fragment), "{fragment} is not in:\n{program}");
    }
    assert_passes_when_optimised(&directory, &format!("{STRICT_FLAGS} out/tests.c"));
}

#[test]
fn expected_wait_passes_even_if_the_optimiser_may_remove_the_loop() {
    let source = "unsigned status;\nvoid wait_until_ready(void) { while (!(status & 2)) {} }\n";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    let program = assert_export_passes(&directory, "gen unit.c --fail-under 100");
    assert!(program.contains("EXPECT_ENDLESS_LOOP(wait_until_ready("), "{program}");
    assert_passes_when_optimised(&directory, "out/tests.c");
    directory.write_file("unit.c", source.replace("while", "if"));
    compile_and_run_suite(&directory, "out/tests.c")
        .assert_exit_code(1)
        .assert_stdout_contains("returned, but shouldn't");
}
