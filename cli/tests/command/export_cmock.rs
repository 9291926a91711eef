//! The export for Ceedling, which is compiled here with a handwritten mock that has the interface of CMock's.

use crate::export::compile_and_run_suite;
use crate::harness::{ProcessOutput, TestDirectory};

const SENSOR_HEADER: &str = "#pragma once\nint read_sensor(int channel);\nvoid read_block(int *value);\n";
const SOURCE: &str = "#include \"sensor.h\"\nvoid log_event(int code);\n\
    int is_hot(void) { return read_sensor(2) > 60; }\n\
    void check_block(void) { int value = 0; read_block(&value); if (value > 9) log_event(read_sensor(1)); }";
const MOCK_HEADER: &str = "#include \"sensor.h\"
    static int is_expected, expected_channel, scripted_result;
    static int (*read_sensor_callback)(int, int);
    static void (*read_block_callback)(int *, int);
    #define read_sensor_ExpectAndReturn(channel, value) (is_expected = 1, expected_channel = channel, scripted_result = value)
    #define read_sensor_Stub(callback) (read_sensor_callback = callback)
    #define read_block_Stub(callback) (read_block_callback = callback)
    void read_block(int *value) { read_block_callback(value, 0); }
    int read_sensor(int channel) {
        if (read_sensor_callback) return read_sensor_callback(channel, 0);
        TEST_ASSERT_TRUE(is_expected-- && channel == expected_channel);
        return scripted_result;
    }
    void verifyTest(void) { TEST_ASSERT_FALSE(is_expected); }
    void reset_mock(void) { is_expected = 0, read_sensor_callback = 0, read_block_callback = 0; }";

fn create_project(header: &str, settings: &str) -> TestDirectory {
    TestDirectory::with_files(&[
        ("src/unit.c", SOURCE),
        ("src/sensor.h", header),
        ("project.yml", &format!(":cmock:\n  :mock_prefix: fake_\n{settings}")),
        ("fake_sensor.h", MOCK_HEADER),
        ("unity.h", include_str!("unity/unity.h")),
        ("unity.c", include_str!("unity/unity.c")),
    ])
}

fn export_tests(directory: &TestDirectory) -> String {
    directory.run_fencepost("gen src/unit.c -o cmock:test/").assert_exit_code(0);
    directory.read_file("test/test_unit.c")
}

/// Writes a runner for the tests in `program`, as Ceedling does, and runs it.
fn run_tests(directory: &TestDirectory, program: &str) -> ProcessOutput {
    let reset = if program.contains("fake_sensor.h") { "reset_mock();" } else { "" };
    let names = program.lines().filter_map(|line| line.strip_circumfix("void test_", "(void)"));
    let calls = String::from_iter(names.map(|name| format!("{reset} RUN_TEST(test_{name});\n")));
    directory.write_file(
        "runner.c",
        format!("#include \"test/test_unit.c\"\nint main(void) {{ {calls} return UNITY_END() != 0; }}"),
    );
    compile_and_run_suite(directory, "-Werror -I. -Isrc runner.c unity.c")
}

#[test]
fn scalar_calls_are_expectations_and_other_calls_use_callbacks() {
    let directory = create_project(SENSOR_HEADER, "  :plugins:\n    - :callback\n");
    let program = export_tests(&directory);
    for fragment in
        ["#include \"fake_sensor.h\"", "read_sensor_ExpectAndReturn(2, 61);", "read_block_Stub(stub_read_block);"]
    {
        assert!(program.contains(fragment), "{fragment} is not in:\n{program}");
    }
    run_tests(&directory, &program).assert_exit_code(0).assert_stdout_contains("6 Tests 0 Failures");
    for (original, replacement) in [("sensor(2)", "sensor(3)"), ("sensor(1)", "sensor(3)")] {
        directory.write_file("src/unit.c", SOURCE.replace(original, replacement));
        run_tests(&directory, &program).assert_exit_code(1);
    }
}

#[test]
fn header_is_not_mocked_if_its_mock_would_not_link_or_would_check_less() {
    let callbacks = "  :plugins: [:callback]\n";
    for (header, settings) in [
        (SENSOR_HEADER.to_owned(), ""),
        (SENSOR_HEADER.to_owned(), &format!("{callbacks}  :enforce_strict_ordering: false\n")),
        (SENSOR_HEADER.replace("int read_sensor", "extern int read_sensor"), callbacks),
        (format!("{SENSOR_HEADER}int is_hot(void);\n"), callbacks),
    ] {
        let directory = create_project(&header, settings);
        let program = export_tests(&directory);
        assert!(!program.contains("fake_sensor.h"), "{header}{settings}");
        run_tests(&directory, &program).assert_exit_code(0).assert_stdout_contains("6 Tests 0 Failures");
    }
}
