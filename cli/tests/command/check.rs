//! `fencepost check` on verification harnesses, and the tests of code that has intrinsics or assertion handlers.

mod cbmc_contracts;
mod contracts;
mod ranking;
mod summaries;

use fencepost_core::report::{Report, Status};

use crate::harness::TestDirectory;

const LOOP_HARNESS: &str = "int main(void) { unsigned n; for (unsigned i = 0; i < n; i++) assert(i != 40); }";

#[test]
fn harness_fails_with_its_inputs() {
    let directory = TestDirectory::with_files(&[("h.c", "int main(void) { int x; __CPROVER_assert(x != 42, \"\"); }")]);
    directory.run_fencepost("check h.c --harness").assert_exit_code(1).assert_stdout_contains("main::x#0 = 42");
}

#[test]
fn each_allocation_site_has_its_own_blocks() {
    let source = "#include <stdlib.h>
        struct node { int *values; };
        int main(void) { size_t size; if (size) malloc(size); struct node *node = malloc(sizeof *node);
            __CPROVER_assume(node && (node->values = malloc(sizeof(int))));
            assert(*node->values != 7); }";
    let output = TestDirectory::with_files(&[("h.c", source)]).run_fencepost("check h.c --harness");
    output.assert_exit_code(1).assert_stdout_contains("*malloc@4()#0 = 7").assert_stdout_contains("1 finding");
}

#[test]
fn bounded_check_is_not_a_proof() {
    let directory = TestDirectory::with_files(&[("h.c", LOOP_HARNESS)]);
    let output = directory.run_fencepost("check h.c --harness --unwind 5 --fail-on-unknown").assert_exit_code(0);
    output.assert_stdout_contains("within 5 iterations").assert_stdout_contains("0 proved safe");
    directory.run_fencepost("check h.c --harness").assert_exit_code(1);
}

#[test]
fn unknown_check_fails_only_its_gate() {
    let directory = TestDirectory::with_files(&[("h.c", "int main(void) { int x; assert((long)&x != 4096); }")]);
    directory.run_fencepost("check h.c --harness").assert_exit_code(0);
    let output = directory.run_fencepost("check h.c --harness --fail-on-unknown").assert_exit_code(1);
    output.assert_stderr_contains("unknown checks: 2");
}

#[test]
fn unsupported_harness_is_refused() {
    for (source, reason) in [
        ("int main(void) { __CPROVER_array_set(0, 0); }", "`__CPROVER_array_set`"),
        ("int main(void) { __CPROVER_requires(0); }", "`__CPROVER_requires`"),
        ("int main(void) { int *p; return __CPROVER_is_fresh(p, 4); }", "needs --enforce-contract"),
        ("int main(void) { return __VERIFIER_nondet_sector_t(); }", "needs a declaration"),
        (
            "int x; __attribute__((constructor)) void f(void) { x = 1; } int main(void) { assert(!x); }",
            "before or after `main`",
        ),
    ] {
        let directory = TestDirectory::with_files(&[("h.c", source)]);
        directory.run_fencepost("check h.c --harness").assert_exit_code(1).assert_stdout_contains(reason);
    }
}

#[test]
fn tests_of_intrinsics_and_handlers_are_exported_and_read_back() {
    let source = "void __VERIFIER_assume(int); int nondet_int(void); void log_error(const char *file, int line);
        #define LOG_ASSERT(c) do { if (!(c)) log_error(__FILE__, __LINE__); } while (0)
        int f(int x) { __CPROVER_assume(x > 0); __VERIFIER_assume(x < 500); LOG_ASSERT(x <= 100); return x > 100 || nondet_int(); }";
    let directory = TestDirectory::with_files(&[("f.c", source)]);
    directory.run_fencepost("gen f.c --fail-under 100 -o test.c -o suite.json -o suite.csv").assert_exit_code(0);
    directory.run_program("gcc", "test.c -o test").assert_exit_code(0);
    directory.run_program(directory.resolve_path("test"), "").assert_exit_code(0);
    for suite in ["suite.json", "suite.csv"] {
        directory.run_fencepost(&format!("cover f.c --tests {suite} --fail-under 100")).assert_exit_code(0);
    }
}

const CALLERS: &str = "
static int scale(int divisor) { return 100 / divisor; }
static int shift(int count) { return 1 << count; }
static int is_odd(int divisor) { return 7 % divisor; }
int (*callback)(int) = is_odd;
int first(int x) { return scale(x > 0 ? x : 1) + is_odd(2) + (shift(x) & 1); }
int second(int x) { return scale(5) + (shift(x + 0) & 1); }
";

#[test]
fn static_function_is_judged_by_its_callers_and_a_fault_is_reported_once() {
    let directory = TestDirectory::with_files(&[("a.c", CALLERS)]);
    let list_findings = |arguments: &str| {
        let output = directory.run_fencepost(&format!("check a.c --format json {arguments}")).assert_exit_code(1);
        let report: Report = serde_json::from_str(&output.stdout).unwrap();
        let checks = report.functions.iter().flat_map(|function| &function.checks);
        let findings = checks.filter(|check| check.verdict.status == Status::Found);
        Vec::from_iter(findings.map(|check| (check.location.line, check.verdict.reason.clone().unwrap_or_default())))
    };
    let findings = list_findings("");
    assert_eq!(Vec::from_iter(findings.iter().map(|(line, _)| *line)), [4, 3]);
    assert!(findings[0].1.starts_with("only if a caller of `is_odd`"), "{findings:?}");
    assert_eq!(findings[1].1, "reachable from the entry point `first`; also reached from `second`, `shift`");
    // Without its other caller, nothing is known about `scale`.
    assert_eq!(list_findings("--function scale,second")[0].0, 2);
}

#[test]
fn exported_finding_trips_a_sanitizer() {
    let source = "int read_adc(void); int f(int offset) { return offset == 3 ? 100 / (read_adc() - offset) : 0; }";
    let directory = TestDirectory::with_files(&[("f.c", source)]);
    directory.run_fencepost("check f.c -o finding.c").assert_exit_code(1);
    directory.run_program("gcc", "-fsanitize=undefined finding.c -o finding").assert_exit_code(0);
    directory.run_program(directory.resolve_path("finding"), "").assert_stderr_contains("division by zero");
}

#[test]
fn exported_access_beyond_a_stated_length_trips_the_address_sanitizer() {
    let source = "
        int sum(const char *text, unsigned char length) { return length > 9 && text[9] == 7 ? text[length] : 0; }
        int short_or_long(const short *words, unsigned char count) { return count == 2 ? words[2] : count > 5 ? words[5] : 0; }
        int empty(const char *text, unsigned char length) { return length < 2 ? text[0] : text[1]; }
        int last(const short *words, unsigned char count) { return count < 9 ? words[count - 1] : 0; }
        int untyped(const void *data, unsigned char size) { return size == 1 ? ((const char *)data)[1] : 0; }";
    let directory = TestDirectory::with_files(&[("f.c", source)]);
    directory.run_fencepost("check f.c -o findings.c").assert_exit_code(1);
    directory.run_program("gcc", "-Wall -Wextra -Werror -fsanitize=address findings.c -o findings").assert_exit_code(0);
    for name in ["test_sum", "test_short_or_long", "test_empty", "test_last", "test_untyped"] {
        directory.run_program(directory.resolve_path("findings"), name).assert_stderr_contains("stack-buffer-overflow");
    }
}

#[test]
fn cvc5_confirms_the_queries_of_proofs() {
    let source = "
        int f(signed char a, unsigned char b, unsigned n) {
            unsigned i = 0;
            while (i < n) i++;
            if (i > n || (a / 3) * 3 + a % 3 != a || ((a ^ b) ^ b) != a) return 1;
            if ((b << (a & 3)) >> (a & 3) != b || (unsigned char)(a * b) != (unsigned char)(b * a)) return 2;
            return a < b && (a | b) < a && a >= 0;
        }";
    let directory = TestDirectory::with_files(&[("f.c", source)]);
    directory.run_fencepost("gen f.c --criterion condition -o queries.smt2").assert_exit_code(0);
    let script = directory.read_file("queries.smt2");
    let query_count = script.matches("(check-sat)").count();
    assert!(query_count >= 5 && script.contains("invariant"), "{script}");
    let output = directory.run_program("cvc5", "--incremental queries.smt2").assert_exit_code(0);
    assert_eq!(output.stdout, "unsat\n".repeat(query_count));
    // Without the goals, the definitions and assumptions are satisfiable.
    let lines = script.lines().map(|line| if line.contains("(check-sat)") { "(check-sat)" } else { line });
    directory.write_file("assumptions.smt2", Vec::from_iter(lines).join("\n"));
    let output = directory.run_program("cvc5", "--incremental assumptions.smt2").assert_exit_code(0);
    assert_eq!(output.stdout, "sat\n".repeat(query_count));
}
