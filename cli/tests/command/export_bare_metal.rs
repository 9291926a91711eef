//! Exported suites run on QEMU's Cortex-M3, with the files and commands of `docs/formats.md`.

use rayon::prelude::*;

use crate::export_shapes::CASES;
use crate::harness::{ProcessOutput, TestDirectory, get_corpus_directory};

const PAGE: &str = include_str!("../../../docs/formats.md");

/// Exports the suite of the corpus file at `path` to `test_limits.c`, beside the documented board files.
fn export_suite(path: &str, flags: &str) -> TestDirectory {
    export_unit(TestDirectory::with_corpus_file(get_corpus_directory().join(path)), flags)
}

/// Does the same for the file `unit.c` in `directory`.
fn export_unit(directory: TestDirectory, flags: &str) -> TestDirectory {
    for name in ["board.ld", "board.c"] {
        let (_, block) = PAGE.split_once(&format!(" {name}\n")).unwrap();
        directory.write_file(name, block.split_once("```").unwrap().0);
    }
    directory
        .run_fencepost(&format!("mutate unit.c --kill --target arm-none-eabi {flags} -o test_limits.c"))
        .assert_exit_code(0);
    directory
}

/// Builds the suite in `directory` with `flags` in place of the documented part number, and runs it.
fn run_on_qemu(directory: &TestDirectory, flags: &str) -> ProcessOutput {
    let find_arguments = |program: &str| PAGE.lines().find_map(|line| line.strip_prefix(program)).unwrap();
    let arguments = find_arguments("arm-none-eabi-gcc ").replace("-DFENCEPOST_PART=1", flags);
    directory.run_program("arm-none-eabi-gcc", &arguments).assert_exit_code(0);
    directory.run_program("timeout", find_arguments("timeout "))
}

#[test]
fn corpus_suites_pass_on_a_cortex_m3() {
    ["export/devices.c", "export/stubs.c", "papers/table5_delay.c", "beyond/heater_float_hysteresis.c"]
        .par_iter()
        .for_each(|path| {
            run_on_qemu(&export_suite(path, ""), "-Wall -Wextra -Werror")
                .assert_exit_code(0)
                .assert_stdout_contains("tests passed");
        });
}

#[test]
fn stub_effects_and_endings_pass_on_a_cortex_m3() {
    CASES.par_iter().for_each(|&(source, _)| {
        let directory = export_unit(TestDirectory::with_files(&[("unit.c", source)]), "");
        run_on_qemu(&directory, "-Wall -Wextra -Werror").assert_exit_code(0).assert_stdout_contains("tests passed");
    });
}

#[test]
fn suite_fails_on_a_cortex_m3_after_a_source_change() {
    let directory = export_suite("export/registers.c", "");
    let source = directory.read_file("unit.c");
    run_on_qemu(&directory, "-O0").assert_exit_code(0);
    run_on_qemu(&directory, "-fdata-sections").assert_exit_code(1).assert_stdout_contains("without -fdata-sections");
    for (original, replacement, message) in [
        ("sample > OVER", "sample < OVER", "unit.c: changed, so the instrumented copy is stale"),
        ("0x40012400u", "0x40012800u", "stale"),
        ("int16_t sample", "int32_t sample", "stale"),
        ("    delay(3);\n", "", "stale"),
        ("        return 1;", "        return-7;", "result: expected 1, but was -7"),
    ] {
        directory.write_file("unit.c", source.replace(original, replacement));
        run_on_qemu(&directory, "").assert_exit_code(1).assert_stdout_contains(message);
    }
}

#[test]
fn parts_contain_every_test_once_and_fit_the_flash() {
    let directory = export_suite("export/registers.c", "--flash-size 38k");
    let program = directory.read_file("test_limits.c");
    let part_count: usize = program.split_once("N from 1 to ").unwrap().1.split_once('.').unwrap().0.parse().unwrap();
    assert!((2..6).contains(&part_count), "{part_count}");
    directory.write_file("board.ld", directory.read_file("board.ld").replace("256K", "38K"));
    let count_passed_tests = |part| {
        let output = run_on_qemu(&directory, &format!("-DFENCEPOST_PART={part}")).assert_exit_code(0);
        output.stdout.split_once(' ').unwrap().0.parse::<usize>().unwrap()
    };
    assert_eq!((1..=part_count).map(count_passed_tests).sum::<usize>(), program.matches("    RUN_TEST(").count());
}
