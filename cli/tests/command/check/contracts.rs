//! The contracts of `check`: how verdicts pass between callers and callees, and the configuration that states them.

use fencepost_core::report::{Report, Status};

use crate::harness::TestDirectory;

/// Returns the status and the reason of the check of `kind` at `line`, in the report of `function`.
#[track_caller]
fn find_verdict(report: &Report, function: &str, line: u32, kind: &str) -> (Status, String) {
    let checks = &report.functions.iter().find(|report| report.name == function).unwrap().checks;
    let verdict = &checks.iter().find(|check| check.kind == kind && check.location.line == line).unwrap().verdict;
    (verdict.status, verdict.reason.clone().unwrap_or_default())
}

fn check_source(source: &str) -> Report {
    let output = TestDirectory::with_files(&[("a.c", source)]).run_fencepost("check a.c --format json");
    serde_json::from_str(&output.stdout).unwrap()
}

#[test]
fn static_function_with_a_hidden_caller_keeps_its_finding() {
    for (hidden_caller, expected) in [
        ("", Status::Safe),
        ("int exported(int) __attribute__((alias(\"scale\")));", Status::Found),
        ("static int scale(int) __attribute__((used));", Status::Found),
        ("struct { _Complex double gain; int (*apply)(int); } table = {0, scale};", Status::Found),
        ("#include \"absent.h\"", Status::Found),
        ("#define MY_ASSERT(c) if (!(c)) scale(0)\nvoid require(int x) { MY_ASSERT(x); }", Status::Found),
    ] {
        let source = format!(
            "static int scale(int d) {{ return 7 / d; }}\nint run(void) {{ return scale(1); }}\n{hidden_caller}\n"
        );
        assert_eq!(find_verdict(&check_source(&source), "scale", 1, "division-by-zero").0, expected, "{hidden_caller}");
    }
}

#[test]
fn caller_takes_a_contract_only_if_it_cannot_break_it() {
    // No search passes the call of `wait`, so each caller's own verdict is `unknown`.
    let report = check_source(
        "int get_first(const int *p) { return *p; }
         int get_last(const char *p, unsigned char n) { return n ? p[n - 1] : 0; }
         void wait(void) { _Complex double unsupported; }
         int pass_null(void) { wait(); return get_first(0); }
         int pass_local(void) { int value = 0; wait(); return get_first(&value); }
         int pass_parameter(int *q) { wait(); return get_first(q); }
         int pass_modified(int *q) { wait(); q = 0; return get_first(q); }
         int pass_buffer(char *q, unsigned char count) { wait(); return get_last(q, count); }
         int pass_excess(char *q, unsigned char count) { wait(); return get_last(q, count | 1); }
         int pass_array(void) { char text[2] = {0}; wait(); return get_last(text, 3); }",
    );
    for (function, line, kind, expected) in [
        ("pass_null", 1, "null", Status::Unknown),
        ("pass_local", 1, "null", Status::Safe),
        ("pass_local", 1, "out-of-bounds", Status::Safe),
        ("pass_parameter", 1, "null", Status::Assumed),
        ("pass_modified", 1, "null", Status::Unknown),
        ("pass_buffer", 2, "out-of-bounds", Status::Assumed),
        ("pass_excess", 2, "out-of-bounds", Status::Unknown),
        ("pass_array", 2, "out-of-bounds", Status::Unknown),
    ] {
        assert_eq!(find_verdict(&report, function, line, kind).0, expected, "{function}: {kind}");
    }
    assert_eq!(find_verdict(&report, "pass_parameter", 1, "null").1, "safe if `q` is not null");
}

#[test]
fn contract_on_a_stub_excludes_a_write_through_its_argument() {
    let report =
        check_source("int scan(const char *, ...);\nint f(void) { int d = 1; scan(\"%d\", &d);\nreturn 7 / d; }");
    let expected = (Status::Assumed, "safe if no stub changes what is read at line 3".into());
    assert_eq!(find_verdict(&report, "f", 3, "division-by-zero"), expected);
}

#[test]
fn pasted_contracts_make_every_check_safe() {
    let source = "int table[8];
        int f(int *p, const char *text, unsigned char n, unsigned char d, int i, int count) {
            int last = n ? text[n - 1] : 0;
            return (last ^ *p ^ 100 / d ^ table[i]) >> count;
        }";
    let directory = TestDirectory::with_files(&[("a.c", source)]);
    let output = directory.run_fencepost("check a.c").assert_exit_code(1);
    let lines = output.stdout.lines().skip_while(|line| !line.contains("[functions.f]"));
    directory.write_file("fencepost.toml", Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n"));
    let function = directory.analyse_function("check a.c --fail-on-unknown");
    assert!(function.checks.len() > 6 && function.checks.iter().all(|check| check.verdict.status == Status::Safe));
}

#[test]
fn precondition_on_a_static_object_makes_it_an_input() {
    let directory = TestDirectory::with_files(&[
        ("a.c", "static int limit = 5;\nint f(void) { return 7 / (limit - 3); }"),
        ("fencepost.toml", "[functions.f]\npreconditions = ['limit == 3']"),
    ]);
    directory.run_fencepost("check a.c").assert_exit_code(1).assert_stdout_contains("division by zero");
}

#[test]
fn gate_accepts_unexplored_paths_only_beyond_the_chosen_bound() {
    let directory = TestDirectory::with_files(&[
        ("loop.c", "int main(void) { unsigned n; while (n) n >>= 1; }"),
        ("cut.c", "void wait(void) { _Complex double z; }\nint main(void) { unsigned n; while (n) n >>= 1; wait(); }"),
    ]);
    let run_check = |file| directory.run_fencepost(&format!("check {file} --harness --unwind 3 --fail-on-unknown"));
    run_check("loop.c").assert_exit_code(0).assert_stdout_contains("more than 3 iterations");
    run_check("cut.c").assert_exit_code(1).assert_stdout_contains("(unexplored)");
}
