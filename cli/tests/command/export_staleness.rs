//! An exported suite never passes on source that it doesn't run: a change reaches its tests, or fails them as stale.

use crate::export::{INSTRUMENTED_COPY_MARKER, assert_export_passes, compile_and_run_suite};
use crate::harness::TestDirectory;

#[test]
fn device_accesses_run_on_the_source() {
    let directory = TestDirectory::with_corpus_file("export/registers.c");
    let source = directory.read_file("unit.c");
    assert!(!assert_export_passes(&directory, "mutate unit.c --kill").contains(INSTRUMENTED_COPY_MARKER));
    compile_and_run_suite(&directory, "-O2 --coverage out/tests.c").assert_exit_code(0);
    compile_and_run_suite(&directory, "-DFENCEPOST_TRAPS=0 out/tests.c").assert_exit_code(0);

    directory.write_file("unit.c", source.replace("attempt", "try_count"));
    compile_and_run_suite(&directory, "out/tests.c").assert_exit_code(0);
    compile_and_run_suite(&directory, "-DFENCEPOST_TRAPS=0 out/tests.c")
        .assert_exit_code(1)
        .assert_stdout_contains("stale");

    for (original, replacement, message) in [
        ("sample > OVER", "sample >= OVER", "result: expected 0, but was 1"),
        ("command = 1", "command = 3", "a device write: expected 1, but was 3"),
        ("delay(3);", "delay(3); ADC->command = 2;", "written more often than expected"),
        ("ADC->status &= ~READY;", "", "expected, but it didn't happen"),
        ("0x40012400u", "0x40022400u", "a device that the test doesn't expect"),
        ("1.5f", "2.5f", "expected 1.5, but was 2.5"),
    ] {
        directory.write_file("unit.c", source.replace(original, replacement));
        compile_and_run_suite(&directory, "out/tests.c").assert_exit_code(1).assert_stdout_contains(message);
    }
}

#[test]
fn scan_of_fixed_addresses_takes_one_line() {
    let source = "int is_erased(void) {\n for (unsigned long address = 0x8010040; address > 0x800FFC0; address -= 4)\n\
                  if (*(volatile unsigned short *)address != 0) return 0;\n return 1; }";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    let program = assert_export_passes(&directory, "gen unit.c");
    assert!(program.contains("SCAN(32, -4) GIVE_READ_INT(REGISTER(0x8010040u, 2), 0);"), "{program}");
    compile_and_run_suite(&directory, "-DFENCEPOST_TRAPS=0 out/tests.c").assert_exit_code(0);
}

#[test]
fn copy_is_stale_after_a_change_to_its_function_or_a_header() {
    let source = "#include \"limit.h\"\nint is_over(int level) { __asm__(\"nop\"); return level > LIMIT; }\n";
    let directory = TestDirectory::with_files(&[("unit.c", source), ("limit.h", "#define LIMIT 10\n")]);
    directory.run_fencepost("gen unit.c --jobs 1 --cache-dir cache -o tests.c").assert_exit_code(0);
    directory.write_file("unit.c", source.replace('\n', "\r\n"));
    compile_and_run_suite(&directory, "tests.c").assert_exit_code(0);

    for (path, text) in [("unit.c", &*source.replace('>', "<")), ("limit.h", "#define LIMIT 11\n")] {
        directory.write_file(path, text);
        let message = format!(
            "{path}: changed, so the instrumented copy is stale; refresh it with: fencepost gen unit.c -o tests.c\n"
        );
        compile_and_run_suite(&directory, "tests.c").assert_exit_code(1).assert_stdout_contains(&message);
        directory.run_fencepost("gen unit.c -o tests.c").assert_exit_code(0);
        compile_and_run_suite(&directory, "tests.c").assert_exit_code(0);
    }
}

#[test]
fn encoded_sources_pass_until_they_change() {
    let source = "int is_over(int level) { __asm__(\"nop\"); return level > 10; }\nint is_low(int level) { return level < 3; }\n";
    let encode_utf16 =
        |text: &str| Vec::from_iter("\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes));
    // In Shift JIS, the second byte of the comment's character is a backslash.
    let encode_shift_jis = |text: &str| [b"// \x95\x5C\n", text.as_bytes()].concat();
    let encode_marked_utf8 = |text: &str| format!("\u{feff}{text}").into_bytes();
    for (encode_text, flags, compiler_flags) in [
        (&encode_utf16 as &dyn Fn(&str) -> Vec<u8>, "", ""),
        (&encode_shift_jis, "--encoding shift_jis", "-finput-charset=CP932"),
        (&encode_marked_utf8, "", ""),
    ] {
        let directory = TestDirectory::with_files(&[]);
        directory.write_file("unit.c", encode_text(source));
        directory.run_fencepost(&format!("gen unit.c {flags} -o tests.c")).assert_exit_code(0);
        assert!(directory.read_file("tests.c").contains(&format!("{compiler_flags} THIS_FILE.c")));
        compile_and_run_suite(&directory, &format!("{compiler_flags} tests.c")).assert_exit_code(0);
        directory.write_file("unit.c", encode_text(&source.replace("10", "11")));
        compile_and_run_suite(&directory, &format!("{compiler_flags} tests.c"))
            .assert_exit_code(1)
            .assert_stdout_contains("stale");
    }
}
