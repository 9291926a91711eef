//! The configuration file `fencepost.toml`.

use fencepost_core::report::{FunctionReport, Status};

use crate::harness::{LIMIT_SOURCE, TestDirectory, run_command};

fn list_statuses(function: &FunctionReport) -> Vec<Status> {
    function.obligations.iter().map(|obligation| obligation.verdict.status).collect()
}

#[test]
fn paths_are_relative_to_the_configuration_file() {
    let directory = TestDirectory::with_files(&[
        (
            "project/fencepost.toml",
            "paths = ['src']\nexclude = ['src/old']\ninclude = ['inc']\ndefines = ['HIGH=32767']\ntarget = 'avr'\ncriteria = ['bvc']",
        ),
        ("project/src/unit.c", "#include <types.h>\nint f(word x) { return x < HIGH; }"),
        ("project/src/old/unit.c", "#error not this one"),
        ("project/inc/types.h", "typedef int word;"),
    ]);
    let configured = directory.analyse_function("gen --config project/fencepost.toml");
    assert_eq!(list_statuses(&configured), [Status::Covered, Status::Covered, Status::Infeasible]);
    assert_eq!(
        list_statuses(&directory.analyse_function("gen --config project/fencepost.toml --target arm")),
        [Status::Covered; 3]
    );
    run_command(directory.create_fencepost_command("gen").current_dir(directory.resolve_path("project/inc")))
        .assert_exit_code(0)
        .assert_stdout_contains("../src/unit.c");
}

#[test]
fn configuration_errors_have_a_location_or_suggestion() {
    let directory = TestDirectory::with_files(&[("unit.c", LIMIT_SOURCE)]);
    for (text, expected_error) in [
        ("\ndefine = ['A']", "fencepost.toml:2:1: error: unknown key `define`; did you mean `defines`?"),
        ("target = 'amr'", "`arm`"),
        ("[functions.over]\nrange = {}", "did you mean `ranges`?"),
        ("[functions.ovre]", "did you mean `over`?"),
        ("[functions.over.ranges]\nlevle = [0, 1]", "level"),
        ("paths = [", "fencepost.toml:1:"),
    ] {
        directory.write_file("fencepost.toml", text);
        directory.run_fencepost("gen unit.c").assert_exit_code(2).assert_stderr_contains(expected_error);
    }
}

#[test]
fn ranges_and_preconditions_constrain_inputs() {
    let directory = TestDirectory::with_files(&[("unit.c", "int f(int x) { return x > 10; }")]);
    for text in [
        "[ranges]\nx = [0, 10]",
        "[functions.f]\nranges.x = ['0', '0xA']",
        "[functions.f]\npreconditions = ['x <= 10']",
    ] {
        directory.write_file("fencepost.toml", text);
        let function = directory.analyse_function("gen unit.c --criterion bvc");
        assert_eq!(list_statuses(&function), [Status::Covered, Status::Covered, Status::Infeasible], "{text}");
    }
}

#[test]
fn justification_matches_by_condition_text_not_location() {
    let directory = TestDirectory::with_files(&[
        ("unit.c", "int f(int x) { return x > 1; }"),
        ("few.csv", "x\n0\n1\n"),
        (
            "fencepost.toml",
            "[[justify]]\nfunction = 'f'\ncondition = 'x>1'\ngoal = '+1'\nreason = 'The sensor has one bit.'",
        ),
    ]);
    let command = "cover unit.c --criterion bvc --tests few.csv --fail-under 100";
    directory.write_file("unit.c", "\n\nint f(int x)\n{\n    return x >\n        1;\n}");
    directory
        .run_fencepost(command)
        .assert_exit_code(0)
        .assert_stdout_contains("justified: The sensor has one bit.")
        .assert_stdout_contains("66.6%");
    directory.write_file("unit.c", "int f(int x) { return x >= 1; }");
    directory
        .run_fencepost(command)
        .assert_exit_code(1)
        .assert_stderr_contains("fencepost.toml:3:13: warning: justification not used");
    directory.write_file("unit.c", "int f(int x) { return (x > 1) + (x > 1); }");
    directory.run_fencepost(command).assert_exit_code(1).assert_stderr_contains("`occurrence` from 1 to 2");
}
