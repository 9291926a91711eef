//! `fencepost init`.

use crate::harness::{LIMIT_SOURCE, TestDirectory};

const SIZE_SOURCE: &str = "int get_size(void) { return sizeof(void *); }\n";

fn list_function_names(directory: &TestDirectory) -> Vec<String> {
    directory.generate_report("gen").functions.into_iter().map(|function| function.name).collect()
}

#[test]
fn init_uses_the_database_and_excludes_foreign_code() {
    let entries = ["Src/size.c", "Drivers/STM32F1xx_HAL_Driver/hal.c", "Src/generated.c"]
        .map(|file| format!(r#"{{"directory": "..", "file": "{file}", "command": "arm-none-eabi-gcc -c {file}"}}"#));
    let directory = TestDirectory::with_files(&[
        ("Src/size.c", SIZE_SOURCE),
        ("Src/unused.c", LIMIT_SOURCE),
        ("Drivers/STM32F1xx_HAL_Driver/hal.c", LIMIT_SOURCE),
        ("test/unity/unity.h", ""),
        ("build/compile_commands.json", &format!("[{}]", entries.join(","))),
    ]);
    directory
        .run_fencepost("init")
        .assert_exit_code(0)
        .assert_stdout_contains("arm-none-eabi, from the compilation database")
        .assert_stdout_contains("fencepost gen -o unity:");
    assert_eq!(list_function_names(&directory), ["get_size"]);
    directory.run_fencepost("run -f get_size").assert_stdout_contains("return = 4");
}

#[test]
fn init_without_a_database_reads_the_makefile_and_keeps_an_existing_file() {
    let directory = TestDirectory::with_files(&[
        ("Makefile", "# CC = arm-none-eabi-gcc\r\nCC = avr-gcc\r\n"),
        ("my \"src\"/size.c", SIZE_SOURCE),
        ("my \"src\"/tests/over.c", LIMIT_SOURCE),
        ("examples/over.c", LIMIT_SOURCE),
    ]);
    let output =
        directory.run_fencepost("init").assert_exit_code(0).assert_stdout_contains("avr, which Makefile names");
    assert_eq!(list_function_names(&directory), ["get_size"]);
    directory.run_fencepost("run -f get_size").assert_stdout_contains("return = 2");
    directory.run_fencepost(output.stdout.split_once("Next: fencepost ").unwrap().1).assert_exit_code(0);

    directory.write_file("fencepost.toml", "effort = 2");
    directory.run_fencepost("init").assert_exit_code(2).assert_stderr_contains("--force");
    assert_eq!(directory.read_file("fencepost.toml"), "effort = 2");
    directory.run_fencepost("init --force").assert_exit_code(0);
    assert_eq!(list_function_names(&directory), ["get_size"]);
}

#[test]
fn init_fails_without_c_files() {
    let directory = TestDirectory::with_files(&[("README", "")]);
    directory.run_fencepost("init").assert_exit_code(2).assert_stderr_contains("there are no C files");
    assert!(!directory.resolve_path("fencepost.toml").exists());
}
