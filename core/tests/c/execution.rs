//! Differential tests of whole programs: the interpreter and the compiled program have equal output and exit codes.

use std::path::Path;
use std::process::Command;

use fencepost_core::report::Message;
use fencepost_core::request::{Build, Unit};
use fencepost_core::target::Target;
use fencepost_core::{Program, compile};

use crate::generator::Generator;
use crate::support::{
    FileSystemLoader, compile_sources, create_scratch_directory, get_seeds, interpret_main, run_tool,
};

const CSMITH_INCLUDE_DIRECTORY: &str = "/usr/include/csmith";

/// The exit code of `timeout` when the time limit expires.
const TIMEOUT_EXIT_CODE: i32 = 124;

/// The escaped standard output and the exit code.
type ProgramResult = (String, i32);

fn interpret_program(program: &Program) -> Result<ProgramResult, Message> {
    let (stdout, exit_code) = interpret_main(program)?;
    Ok((escape_output(&stdout), exit_code))
}

fn escape_output(bytes: &[u8]) -> String {
    bytes.escape_ascii().to_string().replace("\\n", "\n")
}

fn interpret_file(path: &Path, target: Target) -> Result<ProgramResult, Message> {
    let unit =
        Unit { path: path.display().to_string(), include: vec![CSMITH_INCLUDE_DIRECTORY.into()], ..Unit::default() };
    interpret_program(&compile(&Build { units: vec![unit], target, ..Build::default() }, &mut FileSystemLoader)?)
}

fn interpret_source(source: &str, target: Target) -> Result<ProgramResult, Message> {
    interpret_program(&compile_sources(&[("a.c", source)], Build { target, ..Build::default() })?)
}

/// Compiles the file `source` with gcc and runs the program. Returns `None` after a timeout of one second.
fn run_compiled_program(directory: &Path, source: &Path, target: Target) -> Option<ProgramResult> {
    std::fs::write(directory.join("compiled.c"), std::fs::read(source).unwrap()).unwrap();
    let target_flags = if target == Target::I386 { "-m32 -msse2 -mfpmath=sse" } else { "" };
    run_tool(directory, &format!("gcc {target_flags} -w -I{CSMITH_INCLUDE_DIRECTORY} compiled.c -o program -lm"));
    let output = Command::new("timeout").args(["1", "./program"]).current_dir(directory).output().unwrap();
    let exit_code = output.status.code().expect("the compiled program terminates without a signal");
    (exit_code != TIMEOUT_EXIT_CODE).then(|| (escape_output(&output.stdout), exit_code))
}

fn assert_results_equal(actual: &ProgramResult, expected: &ProgramResult, context: &str) {
    for (line_index, (actual, expected)) in actual.0.lines().zip(expected.0.lines()).enumerate() {
        assert_eq!(actual, expected, "line {} of the output of {context}", line_index + 1);
    }
    assert_eq!(actual, expected, "{context}");
}

#[test]
fn handwritten_programs_match_gcc() {
    let directory = create_scratch_directory("programs");
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c/programs")).unwrap() {
        let path = entry.unwrap().path();
        for target in [Target::X86_64, Target::I386] {
            let (actual, expected) =
                (interpret_file(&path, target).unwrap(), run_compiled_program(&directory, &path, target).unwrap());
            assert_results_equal(&actual, &expected, &format!("{path:?} on {}", target.name()));
        }
    }
}

#[test]
fn csmith_programs_match_gcc() {
    let (directory, mut match_count, mut failing_seeds) = (create_scratch_directory("csmith"), 0, Vec::new());
    for seed in get_seeds(6) {
        let (path, target) = (directory.join("random.c"), if seed % 4 == 3 { Target::I386 } else { Target::X86_64 });
        run_tool(&directory, &format!("csmith --seed {seed} --output random.c"));
        // Some Csmith programs don't terminate.
        let Some(expected) = run_compiled_program(&directory, &path, target) else { continue };
        match interpret_file(&path, target) {
            Ok(actual) if actual == expected => match_count += 1,
            actual => {
                println!("seed {seed}: {actual:?}, but gcc's result is {expected:?}");
                failing_seeds.push(seed);
            }
        }
    }
    println!("{match_count} programs match");
    assert!(
        match_count > 0 && failing_seeds.is_empty(),
        "{match_count} programs match; failing seeds: {failing_seeds:?}"
    );
}

/// Returns a program that prints the values of random expressions and assignments. Undefined ones are discarded.
pub fn generate_arithmetic_program(target: Target, seed: u64) -> String {
    let mut generator = Generator::new(target, seed);
    (0..3).for_each(|_| drop(generator.declare_enum()));
    (0..12).for_each(|_| drop(generator.declare_record()));
    let format_program = |declarations: &str, body: &str| {
        format!(
            "int putchar(int);\n{declarations}\
             static void print_octal(unsigned long long value) {{\n\
                 do putchar('0' + (value & 7)); while (value >>= 3);\n putchar('\\n');\n}}\n\
             int main(void) {{\n{body}return 0;\n}}\n"
        )
    };
    let mut body = String::new();
    for round in 0..60 {
        let value = if round % 3 == 0 { generator.generate_update() } else { generator.generate_expression(3, true) };
        let extended_body = format!("{body}print_octal({value});\n");
        match interpret_source(&format_program(&generator.declarations, &extended_body), target) {
            Ok(_) => body = extended_body,
            Err(error) => {
                assert!(error.text.contains("overflow") || error.text.contains("shift"), "{value}: {error:?}")
            }
        }
    }
    assert!(body.lines().count() > 30);
    format_program(&generator.declarations, &body)
}

#[test]
fn random_arithmetic_matches_gcc() {
    let directory = create_scratch_directory("arithmetic");
    for (seed, target) in get_seeds(3).flat_map(|seed| [(seed, Target::X86_64), (seed, Target::I386)]) {
        let (path, source) = (directory.join("random.c"), generate_arithmetic_program(target, seed));
        std::fs::write(&path, &source).unwrap();
        let (actual, expected) =
            (interpret_source(&source, target).unwrap(), run_compiled_program(&directory, &path, target).unwrap());
        assert_results_equal(&actual, &expected, &format!("{path:?} on {}, seed {seed}", target.name()));
    }
}

#[test]
fn random_arithmetic_matches_avr_gcc() {
    const BOARD_SUPPORT: &str = "#include <avr/io.h>\n\
        int send(int c) { UCSR0B = 1 << TXEN0; while (!(UCSR0A & 1 << UDRE0)); return UDR0 = c; }\n\
        __attribute__((destructor)) void stop(void) { SMCR = 1; __asm__(\"cli\\nsleep\"); }\n";
    let directory = create_scratch_directory("avr");
    std::fs::write(directory.join("board.c"), BOARD_SUPPORT).unwrap();
    for seed in get_seeds(3) {
        let source = generate_arithmetic_program(Target::Avr, seed);
        std::fs::write(directory.join("random.c"), &source).unwrap();
        run_tool(&directory, "avr-gcc -mmcu=atmega1284p -std=gnu11 -w -Dputchar=send random.c board.c -o program");
        let output = run_tool(&directory, "simavr -m atmega1284p -f 16000000 program");
        // simavr prints each line of UART output after the ANSI code for green, with dots for control characters.
        let serial_output = String::from_utf8(output.stderr).unwrap();
        let lines =
            serial_output.split("\x1b[32m").skip(1).map(|line| format!("{}\n", line.split('.').next().unwrap()));
        assert_results_equal(
            &interpret_source(&source, Target::Avr).unwrap(),
            &(lines.collect(), 0),
            &format!("seed {seed}"),
        );
    }
}

#[test]
fn runtime_errors_report_their_cause_and_location() {
    for (body, expected_error) in [
        ("char text[2] = {1, 2}; puts(text);", "out-of-bounds"),
        ("char text[2]; sprintf(text, \"%d\", 100);", "out-of-bounds"),
        ("char text[2]; puts(text);", "unset"),
        ("printf(\"%s\", NULL);", "null"),
        ("printf(\"%d %d\", 1);", "arguments don't match"),
        ("printf(\"%f\", 1);", "arguments don't match"),
        ("printf(\"%999999999d\", 1);", "huge width"),
        ("int n; printf(\"%n\", &n);", "`%n`"),
        ("int *p = malloc(4); *p = 1; free(p); return *p;", "out-of-bounds"),
        ("int *p = malloc(4); free(p); free(p);", "still allocated"),
        ("return __builtin_clz(0);", "undefined"),
        ("char text[1] = {1}; return strlen(text);", "out-of-bounds"),
        ("fopen(\"file\", \"w\");", "`fopen`"),
        ("system(\"true\");", "`system`"),
    ] {
        let source = format!("#include <stdio.h>\n#include <stdlib.h>\nint main(void) {{ {body} }}");
        let error = interpret_source(&source, Target::X86_64).unwrap_err();
        assert!(error.text.contains(expected_error), "{body}: {}", error.text);
        assert!(error.location.is_some_and(|location| location.line == 3 && location.file == "a.c"), "{body}");
    }
}

#[test]
fn a_hot_loop_stops_at_undefined_behaviour_in_a_late_iteration() {
    for (body, expected_error) in [
        ("int value, *p = &value; if (i != 900) *p = i; sum += value;", "unset"),
        ("int pair[2]; pair[i == 900] = i; sum += pair[0];", "unset"),
        ("sum += read_local(i);", "unset"),
        ("sum += cells[i == 900 ? 4 : i % 4];", "out-of-bounds"),
        ("int *p = cells; sum += p[i == 900 ? -1 : i % 4];", "out-of-bounds"),
        ("sum += grid[0][i == 900 ? 2 : i % 2];", "out-of-bounds"),
        ("for (int j = 2147483640; j <= (i == 900 ? 2147483647 : 2147483645); j++) sum++;", "overflow"),
        ("int limit; if (i != 900) limit = 3; for (int j = 0; j < limit; j++) sum++;", "unset"),
    ] {
        let create_source = |round_count: u32| {
            format!(
                "int cells[4], grid[2][2];
                int read_local(int i) {{ int value, *p = &value; if (i != 900) *p = i; return value; }}
                int main(void) {{ int sum = 0; for (int i = 0; i < {round_count}; i++) {{ {body} }} return 0; }}"
            )
        };
        assert!(interpret_source(&create_source(900), Target::X86_64).is_ok(), "{body}");
        let error = interpret_source(&create_source(901), Target::X86_64).unwrap_err();
        assert!(error.text.contains(expected_error), "{body}: {}", error.text);
    }
}
