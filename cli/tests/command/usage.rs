//! Command-line arguments, exit codes, file handling and terminal output.

use std::process::Stdio;

use fencepost_core::report::Report;

use crate::harness::{LIMIT_SOURCE, TestDirectory, run_command};

fn list_function_names(report: Report) -> Vec<String> {
    report.functions.into_iter().map(|function| function.name).collect()
}

/// Returns the input `x` of the test for the first boundary point 0, which equals the constant compared with `x`.
fn get_boundary_input(directory: &TestDirectory, arguments: &str) -> String {
    let function = directory.analyse_function(&format!("gen --criterion bvc {arguments}"));
    let on_boundary = function.obligations.iter().find(|obligation| obligation.point == Some(0)).unwrap();
    function.tests[on_boundary.verdict.tests[0] as usize].steps[0].inputs["x"].clone()
}

#[test]
fn invalid_input_reports_an_error_and_exits_2() {
    let directory = TestDirectory::with_files(&[("bad.c", "int a;\n#error stop here\n"), ("limit.c", LIMIT_SOURCE)]);
    directory
        .run_fencepost("gen bad.c")
        .assert_exit_code(2)
        .assert_stderr_contains("bad.c:2:")
        .assert_stderr_contains("2 │ #error stop here");
    directory.run_fencepost("gen absent.c").assert_exit_code(2).assert_stderr_contains("can't read absent.c");
    directory.run_fencepost("gen").assert_exit_code(2).assert_stderr_contains("name a C file");
    directory.run_fencepost("gen limit.c --function ovre").assert_exit_code(2).assert_stderr_contains("over");
    directory.run_fencepost("gen limit.c --criterion mcd").assert_exit_code(2).assert_stderr_contains("mcdc");
    directory.run_fencepost("gen limit.c --shard 3/2").assert_exit_code(2).assert_stderr_contains("K from 1 to N");
    directory.run_fencepost("cover limit.c").assert_exit_code(2).assert_stderr_contains("--tests");
}

#[test]
fn help_names_every_criterion_and_operator() {
    let help = TestDirectory::with_files(&[])
        .run_fencepost("mutate --help")
        .assert_exit_code(0)
        .assert_stdout_contains("Examples:");
    for name in fencepost_core::criterion_names().iter().chain(fencepost_core::operator_names().iter()) {
        assert!(help.stdout.contains(name), "{name}");
    }
    TestDirectory::with_files(&[])
        .run_fencepost("completions bash")
        .assert_exit_code(0)
        .assert_stdout_contains("--fail-under");
}

#[test]
fn shards_partition_the_functions_of_a_directory() {
    let directory = TestDirectory::with_files(&[
        ("src/a.c", "int a(int x) { return x > 1; }\nint b(int x) { return x > 2; }"),
        ("src/deep/c é.c", "int c(int x) { return x > 3; }"),
    ]);
    assert_eq!(list_function_names(directory.generate_report("gen src")), ["a", "b", "c"]);
    assert_eq!(list_function_names(directory.generate_report("gen src --shard 1/2")), ["a", "c"]);
    assert_eq!(list_function_names(directory.generate_report("gen src --shard 2/2")), ["b"]);
    assert!(directory.generate_report("gen src --shard 4/4 --fail-under 100").functions.is_empty());
}

#[test]
fn include_flags_and_root_determine_header_resolution() {
    let directory = TestDirectory::with_files(&[
        ("app/src/unit.c", "#include \"limit.h\"\nint f(int x) { return x > LIMIT; }"),
        ("app/inc/board/limit.h", "#ifndef LIMIT\n#define LIMIT 5\n#endif"),
        ("app/mocks/limit.h", "#define LIMIT 6"),
        ("boot/limit.h", "#define LIMIT 7"),
        (
            "build/compile_commands.json",
            r#"[{"directory": "..", "file": "app/src/unit.c", "command": "cc -I app/inc/board -DLIMIT=9 -c app/src/unit.c"}]"#,
        ),
    ]);
    assert_eq!(get_boundary_input(&directory, "app --root ."), "5");
    directory.run_fencepost("gen app --root .").assert_stderr_contains("selected app/inc/board/limit.h (of 3)");
    assert_eq!(get_boundary_input(&directory, "app --root . -Iboot"), "7");
    assert_eq!(get_boundary_input(&directory, "app --root . -DLIMIT=8"), "8");
    assert_eq!(get_boundary_input(&directory, "build/compile_commands.json"), "9");
    assert_eq!(get_boundary_input(&directory, "app/src/unit.c -p build"), "9");
}

#[test]
fn report_is_independent_of_encoding_and_line_endings() {
    let directory = TestDirectory::with_files(&[("unit.c", LIMIT_SOURCE)]);
    let baseline = directory.analyse_function("mutate unit.c");
    let utf16 = format!("\u{feff}{LIMIT_SOURCE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let crlf = format!("\u{feff}{}", LIMIT_SOURCE.replace('\n', "\r\n")).into_bytes();
    let latin1 = [LIMIT_SOURCE.as_bytes(), b"/* \xB0C */"].concat();
    let big_endian = format!("\u{feff}{LIMIT_SOURCE}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    let (no_final_newline, tabs) = (LIMIT_SOURCE.trim_end().into(), LIMIT_SOURCE.replace("    ", "\t\t\t\t").into());
    for bytes in [utf16, big_endian, crlf, latin1, no_final_newline, tabs] {
        directory.write_file("unit.c", bytes);
        assert_eq!(directory.analyse_function("mutate unit.c"), baseline);
    }
    // The second byte of this character is a backslash.
    directory.write_file("unit.c", b"// \x95\x5C\nint f(int x) { return x > 4; }\n");
    assert_eq!(get_boundary_input(&directory, "unit.c --encoding shift_jis"), "4");
    directory
        .run_fencepost("gen unit.c")
        .assert_exit_code(2)
        .assert_stderr_contains("unit.c:1:5: error")
        .assert_stderr_contains("--encoding");
}

#[test]
fn columns_count_characters_in_any_encoding() {
    let (directory, text) = (TestDirectory::with_files(&[]), "\nint f(int x) { /* ±5 °C */ return x > 4; }");
    let latin1 = text.chars().map(|character| character as u8).collect();
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [Vec::from(text), latin1, utf16] {
        directory.write_file("unit.c", bytes);
        assert_eq!(directory.analyse_function("gen unit.c").conditions[0].location.to_string(), "unit.c:2:35");
    }
}

#[test]
fn paths_may_have_spaces_accents_and_backslashes() {
    let directory = TestDirectory::with_files(&[
        ("mes tests/src/unité.c", "#include \"..\\en tête\\Limit.h\"\nint f(int x) { return x > LIMIT; }"),
        ("mes tests/en tête/limit.h", "#define LIMIT 5"),
    ]);
    assert_eq!(get_boundary_input(&directory, "'mes tests'"), "5");
    assert_eq!(
        directory.analyse_function("gen 'mes tests'").conditions[0].location.to_string(),
        "mes tests/src/unité.c:2:23"
    );
}

#[test]
fn only_unmodified_generated_files_are_overwritten() {
    let directory = TestDirectory::with_files(&[("unit.c", LIMIT_SOURCE), ("mine.csv", "name\nprecious")]);
    directory
        .run_fencepost("gen unit.c -o new.json -o mine.csv")
        .assert_exit_code(2)
        .assert_stderr_contains("fencepost didn't write it");
    directory.run_fencepost("gen unit.c -o unit.c").assert_exit_code(2);
    assert_eq!(
        (directory.read_file("mine.csv").as_str(), directory.resolve_path("new.json").exists()),
        ("name\nprecious", false)
    );

    directory.run_fencepost("gen unit.c -o out/report.txt").assert_exit_code(0);
    directory.run_fencepost("gen unit.c -o out/report.txt --criterion bvc").assert_exit_code(0);
    let edited = directory.read_file("out/report.txt") + "# reviewed\n";
    directory.write_file("out/report.txt", &edited);
    directory.run_fencepost("gen unit.c -o out/report.txt").assert_exit_code(2).assert_stderr_contains("edited");
    assert_eq!(directory.read_file("out/report.txt"), edited);
    directory.run_fencepost("gen unit.c -o out/report.txt --force").assert_exit_code(0);
    assert_ne!(directory.read_file("out/report.txt"), edited);
}

#[test]
fn gates_count_uncovered_goals_and_refused_functions_as_unsatisfied() {
    let directory = TestDirectory::with_files(&[
        ("unit.c", LIMIT_SOURCE),
        ("task.c", "void task(int level, unsigned *out) { for (;;) *out += level > 3 ? 1 : 3; }"),
        ("few.csv", "level,mode\n11,RUNNING\n"),
        ("odd.c", "#include \"absent.h\"\nint odd(int x) { return x > NOWHERE; }"),
    ]);
    directory.run_fencepost("mutate unit.c --kill --fail-under 100").assert_exit_code(0);
    directory.run_fencepost("cover unit.c --tests few.csv --fail-under mcdc=10").assert_exit_code(0);
    directory
        .run_fencepost("cover unit.c --tests few.csv --fail-under mcdc=90")
        .assert_exit_code(1)
        .assert_stderr_contains("gate failed: mcdc");
    directory
        .run_fencepost("gen unit.c odd.c --fail-under 51")
        .assert_exit_code(1)
        .assert_stderr_contains("50.0%, counting 1 refused");
    directory
        .run_fencepost("gen task.c --fail-under 1")
        .assert_exit_code(1)
        .assert_stderr_contains("gate failed: mbvc is 0.0%");
    directory
        .run_fencepost("mutate task.c --fail-under mutation=1")
        .assert_exit_code(1)
        .assert_stderr_contains("gate failed: mutation is 0.0%");
    directory
        .run_fencepost("gen unit.c --fail-under mutation=90")
        .assert_exit_code(2)
        .assert_stderr_contains("measures only mbvc, mcdc");
}

#[test]
fn check_exits_1_on_a_finding() {
    let directory = TestDirectory::with_files(&[
        ("bad.c", "int f(unsigned char d) { return 100 / d; }"),
        ("good.c", "int f(unsigned char d) { return 100 / (d + 1); }"),
    ]);
    directory
        .run_fencepost("check bad.c")
        .assert_exit_code(1)
        .assert_stdout_contains("division-by-zero")
        .assert_stdout_contains("d = 0");
    directory.run_fencepost("check good.c").assert_exit_code(0).assert_stdout_contains("0 findings");
}

#[test]
fn run_forwards_stdout_and_exit_code() {
    let directory = TestDirectory::with_files(&[
        ("main.c", "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", 6 * 7); return 3; }"),
        ("unit.c", LIMIT_SOURCE),
    ]);
    assert_eq!(directory.run_fencepost("run main.c").assert_exit_code(3).stdout, "42\n");
    assert_eq!(
        directory.run_fencepost("run unit.c -f over -i level=0x0B -i mode=RUNNING").assert_exit_code(0).stdout,
        "return = 1\n"
    );
}

#[test]
fn environment_variables_control_colour() {
    let directory = TestDirectory::with_files(&[("unit.c", LIMIT_SOURCE)]);
    let is_coloured = |variables: &[(&str, &str)]| {
        run_command(directory.create_fencepost_command("gen unit.c").envs(variables.to_vec())).stdout.contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn closed_stdout_pipe_is_not_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let directory = TestDirectory::with_files(&[("unit.c", LIMIT_SOURCE)]);
    assert_eq!(
        run_command(directory.create_fencepost_command("gen unit.c").stdout(Stdio::from(writer)))
            .assert_exit_code(0)
            .stderr,
        ""
    );
}
