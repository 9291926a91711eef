//! Exports of the tests that need related pointers, side effects of stubs, or steps that don't return.

use rayon::prelude::*;

use crate::export::{
    INSTRUMENTED_COPY_MARKER, assert_export_passes, assert_passes_when_optimised, compile_and_run_suite,
    export_unity_suite,
};
use crate::harness::TestDirectory;

const POINTERS: &str = include_str!("shapes/pointers.c");
const EFFECTS: &str = include_str!("shapes/effects.c");
const ENDINGS: &str = include_str!("shapes/endings.c");
const REPLACED: &str = include_str!("shapes/replaced.c");
const VOLATILE_STRUCT: &str = include_str!("shapes/volatile_struct.c");

/// Each source, with fragments that its export must contain.
pub const CASES: [(&str, &[&str]); 4] = [
    (
        POINTERS,
        &[
            "ring.tail = &ring_head;",
            "cursor = &buffer[3];",
            "has_failed(&work_container.work)",
            "packet.value.data[20] = 1;",
            "word.bits = 4294967295;",
            "address_of_heap_end = (void *)((char *)heap_start + 101);",
            "address_of_on_boot = NULL;",
            "    set_speed(/* rpm */ 3001);",
        ],
    ),
    (
        EFFECTS,
        &[
            "RECEIVES_INT(*message->bytes, ",
            "STORES_INT(errno, ",
            "RETURNS_ARGUMENT(top);",
            "STORES_INT(((struct event *)(void *)((char *)waiters - 4))->bits, ",
            "STORES_INT(current_event->bits, ",
            "PASSES_INT(callback_arg0, 9);",
            "FAIL_ALLOCATION(stub_malloc, 1);",
            "EXPECT_CALL_WITH(read_channel, 1);",
            "EXPECT_READ_COUNT(REGISTER(&uart.data, 4), 1);",
        ],
    ),
    (ENDINGS, &["EXPECT_CALL(stub_exit);", "EXPECT_NO_RETURN(handle_command(", "EXPECT_ENDLESS_LOOP(check_voltage("]),
    (
        REPLACED,
        &["OVERRIDE(test_board, stub_test_board);", "TRAP_ADDRESS(fixed_address_function_", "AT_ADDRESS(copy_fixed_"],
    ),
];

#[test]
fn exports_pass_under_sanitizers_and_optimisers() {
    CASES.par_iter().for_each(|&(source, fragments)| {
        let directory = TestDirectory::with_files(&[("unit.c", source)]);
        let program = assert_export_passes(&directory, "mutate unit.c --kill");
        assert!(!program.contains(INSTRUMENTED_COPY_MARKER), "{program}");
        fragments.iter().for_each(|fragment| assert!(program.contains(fragment), "{fragment} is not in:\n{program}"));
        assert_passes_when_optimised(&directory, "-Wall -Wextra -Werror out/tests.c");
        compile_and_run_suite(&directory, "-fsanitize=address out/tests.c").assert_exit_code(0);
    });
}

#[test]
fn exports_pass_with_unity_and_on_the_copy() {
    CASES.par_iter().for_each(|&(source, _)| {
        let directory = TestDirectory::with_files(&[("unit.c", source)]);
        let summary = format!("{} Tests 0 Failures", export_unity_suite(&directory));
        compile_and_run_suite(&directory, "unity_tests.c unity.c").assert_exit_code(0).assert_stdout_contains(&summary);
        assert_export_passes(&directory, "gen unit.c --oracle internal");
    });
}

#[test]
fn volatile_structs_change_between_copies() {
    let directory = TestDirectory::with_files(&[("unit.c", VOLATILE_STRUCT)]);
    let program = assert_export_passes(&directory, "mutate unit.c --kill --fail-under 100");
    assert!(program.contains("COPY_BY_MEMBER();"), "{program}");
    assert_passes_when_optimised(&directory, "-Wall -Wextra -Werror out/tests.c");
}

#[test]
fn exports_fail_after_a_source_change() {
    let effect_changes = [
        ("celsius > 60", "celsius > 61", "*message->bytes: expected"),
        ("(void)uart->data;", "{}", "a device read: expected, but it didn't happen"),
        ("read_channel(0) > read_channel(1)", "read_channel(1) > read_channel(0)", "test_is_above"),
    ];
    let ending_changes = [
        ("if (key == 0xB007) reset_system();", "", "returned, but shouldn't"),
        ("fault_code = 7;", "fault_code = 8;", "fault_code: expected 7, but was 8"),
        ("switch_off();\n        for (;;) {}", "switch_off();", "returned, but shouldn't"),
    ];
    let replaced_changes = [
        ("test_board(level) != 0", "test_board(level + 1) != 0", "level: expected"),
        ("address)(2)", "address)(3)", "arg0: expected 2, but was 3"),
        ("(uintptr_t)address)", "((uintptr_t)address + 4))", "crashed"),
    ];
    let cases = [(EFFECTS, &effect_changes[..]), (ENDINGS, &ending_changes), (REPLACED, &replaced_changes)];
    cases.par_iter().for_each(|&(source, changes)| {
        let directory = TestDirectory::with_files(&[("unit.c", source)]);
        directory.run_fencepost("mutate unit.c --kill -o tests.c").assert_exit_code(0);
        for (original, replacement, message) in changes {
            directory.write_file("unit.c", source.replace(original, replacement));
            compile_and_run_suite(&directory, "tests.c").assert_exit_code(1).assert_stdout_contains(message);
        }
    });
}
