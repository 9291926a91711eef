//! Resource limits on oversized or non-terminating input, and the isolation of interpreted C from the host.

use rayon::prelude::*;

use crate::harness::TestDirectory;

/// The documented limit on the size of a source file, in bytes.
const MAX_FILE_SIZE: usize = 32 << 20;

/// Creates a `unit.c` with the `declarations`, a function `f` with the `body`, and a `main` that calls `f`.
fn create_unit(declarations: &str, body: &str) -> TestDirectory {
    let headers = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>";
    let main = "int main(void) { return f(1); }";
    TestDirectory::with_files(&[("unit.c", &format!("{headers}\n{declarations}\nint f(int a) {{ {body} }}\n{main}"))])
}

#[test]
fn every_command_rejects_input_beyond_the_parser_limits() {
    let exponential_macros: String = (1..40).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
    for (directory, expected_error) in [
        (create_unit(&exponential_macros, "M39"), "expanding the macro `M39`"),
        (create_unit("#include \"unit.c\"", ""), "headers are nested more than 200 deep"),
        (create_unit("", &format!("return {}a{};", "(".repeat(100_000), ")".repeat(100_000))), "more than 256 deep"),
        (create_unit("", &format!("return a{};", " + a".repeat(100_000))), "more than 256 deep"),
        (create_unit("\x7FELF\0", ""), "it is not C source"),
    ] {
        for command in ["gen", "mutate", "check", "run"] {
            directory
                .run_fencepost(&format!("{command} unit.c"))
                .assert_exit_code(2)
                .assert_stderr_contains("unit.c:")
                .assert_stderr_contains(expected_error);
        }
    }
}

#[test]
fn empty_file_has_no_functions() {
    let directory = TestDirectory::with_files(&[("unit.c", "")]);
    assert!(
        ["gen unit.c", "mutate unit.c"].iter().all(|command| directory.generate_report(command).functions.is_empty())
    );
    directory.run_fencepost("run unit.c").assert_exit_code(2).assert_stderr_contains("there is no function `main`");
    directory.run_fencepost("check unit.c").assert_exit_code(1).assert_stderr_contains("nothing was analysed");
}

#[test]
fn oversized_header_is_not_reported_as_missing() {
    let directory = create_unit("#include \"big.h\"", "");
    directory.write_file("big.h", vec![b' '; MAX_FILE_SIZE + 2]);
    directory
        .run_fencepost("gen unit.c")
        .assert_exit_code(2)
        .assert_stderr_contains("big.h:1:1: error: this file is larger than 32 MiB");
}

#[test]
fn oversized_function_is_refused_without_affecting_others() {
    let cases: String = (0..10_001).map(|label| format!("case {label}:\n")).collect();
    for (directory, reason) in [
        (create_unit("int table[1000000000];", "return table[a] > 0;"), "4000000000 bytes"),
        (create_unit("", &format!("return a{};", " && a".repeat(256))), "more than 256 conditions"),
        (
            create_unit("", &format!("switch (a) {{ {cases} return 1; }} return 0;")),
            "more than 10000 conditions and cases",
        ),
    ] {
        for command in ["gen", "mutate", "check"] {
            let functions = directory.generate_report(&format!("{command} unit.c")).functions;
            assert!(functions[0].reason.as_ref().unwrap().text.contains(reason), "{reason}");
            assert_eq!(functions[1].reason, None);
        }
    }
}

#[test]
fn execution_limits_stop_programs_without_false_proofs() {
    let nested_negations = format!("return {}f(a){} > 3;", "-(".repeat(120), ")".repeat(120));
    let nested_blocks = format!("return {}f(a){} > 3;", "!({ ".repeat(40), "; })".repeat(40));
    [
        ("", "for (;;) {} return a > 3;", "an endless loop"),
        ("", "unsigned long n = 0; while (a) n++; return n > 3;", "statements; --effort"),
        ("", "for (char *p;;) p = malloc(1); return a > 3;", "statements; --effort"),
        ("char b[16000000];", "memset(b, a, sizeof b); return b[1] > 0;", "statements; --effort"),
        ("", "char b[9] = {1}; return f(a) + b[a] > 3;", "calls are nested too deep"),
        ("", &nested_negations, "calls are nested too deep"),
        ("", &nested_blocks, "calls are nested too deep"),
    ]
    .par_iter()
    .for_each(|(declarations, body, expected_error)| {
        let directory = create_unit(declarations, body);
        directory
            .run_fencepost("run unit.c")
            .assert_exit_code(2)
            .assert_stderr_contains("unit.c:5:")
            .assert_stderr_contains(expected_error);
        let function = directory.analyse_function("gen unit.c --function f --criterion bvc");
        // This body terminates, so reaching the statement limit must not produce a proof.
        if body.starts_with("memset") {
            assert!(function.obligations.iter().all(|goal| !goal.verdict.status.is_proof()));
        }
    });
}

#[test]
fn effort_multiplies_the_statement_limit() {
    let directory = create_unit("char b[1000000];", "for (int i = 0; i < 5; i++) memset(b, a, sizeof b); return b[9];");
    directory.run_fencepost("run unit.c").assert_exit_code(2).assert_stderr_contains("8388608 statements");
    directory.run_fencepost("run unit.c --effort 2").assert_exit_code(1);
}

#[test]
fn interpreter_cannot_access_files_processes_or_sockets() {
    for (call, name) in [
        ("fopen(\"made\", \"w\")", "fopen"),
        ("remove(\"kept\")", "remove"),
        ("open(\"kept\", 01001)", "open"),
        ("system(\"touch made\")", "system"),
        ("getenv(\"PATH\")", "getenv"),
        ("fork()", "fork"),
        ("socket(2, 1, 0)", "socket"),
    ] {
        let directory = create_unit("", &format!("return {call} != 0;"));
        directory.write_file("kept", "precious");
        directory.run_fencepost("run unit.c").assert_exit_code(2).assert_stderr_contains(&format!("`{name}`"));
        let stubbed = directory.analyse_function("mutate unit.c --function f");
        assert!(stubbed.signals.iter().any(|signal| signal.name.starts_with(&format!("{name}()"))), "{name}");
        assert_eq!(
            (directory.read_file("kept").as_str(), directory.resolve_path("made").exists()),
            ("precious", false)
        );
    }
}

#[test]
fn list_traversal_creates_no_inputs_beyond_the_pointer_depth() {
    let directory = create_unit(
        "struct node { struct node *next; int key; } *head, *end;",
        "for (struct node *node = head; node && node != end; node = node->next) a ^= node->key == 3; return a && head == end;",
    );
    let function = directory.analyse_function("gen unit.c --function f --criterion condition");
    let max_depth = function.signals.iter().map(|signal| signal.name.matches("->").count()).max();
    assert!(max_depth.is_some_and(|depth| (2..=8).contains(&depth)), "{max_depth:?}");
}
