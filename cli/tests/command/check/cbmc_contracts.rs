//! Function contracts and loop contracts in CBMC's syntax.

use fencepost_core::report::{Report, Status};

use crate::harness::TestDirectory;

const CASES: &str = include_str!("cbmc_contracts.c");

#[test]
fn each_case_has_its_verdict() {
    let (directory, lines) = (TestDirectory::with_files(&[("cases.c", CASES)]), Vec::from_iter(CASES.lines()));
    let mut mismatches = Vec::new();
    for [comment, harness] in lines.array_windows() {
        let Some((flags, expected)) = comment.strip_prefix("//=").and_then(|rest| rest.split_once(" => ")) else {
            continue;
        };
        let flags =
            flags.replace(" enforce ", " --enforce-contract ").replace(" replace ", " --replace-call-with-contract ");
        let name = harness.split([' ', '(']).nth(1).unwrap();
        let output = directory.run_fencepost(&format!("check cases.c --harness --format json -f {name}{flags}"));
        let report: Report =
            serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{name}: {}", output.stderr));
        let checks = &report.functions[0].checks;
        assert!(!checks.is_empty(), "{name}: {:?}", report.functions[0].reason);
        let findings = Vec::from_iter(checks.iter().filter(|check| check.verdict.status == Status::Found));
        let has_status = |status| checks.iter().any(|check| check.verdict.status == status);
        let is_expected = match (expected.strip_prefix("found ").and_then(|rest| rest.split_once(' ')), &findings[..]) {
            (Some((kind, text)), [finding]) => {
                finding.kind == kind && lines[finding.location.line as usize - 1].contains(text)
            }
            (None, []) => [Status::Unknown, Status::Assumed, Status::Safe]
                .into_iter()
                .find(|&status| has_status(status))
                .is_some_and(|status| status.name() == expected),
            _ => false,
        };
        let open_checks = checks.iter().filter(|check| check.verdict.status != Status::Safe);
        let actual =
            Vec::from_iter(open_checks.map(|check| (check.verdict.status, &check.text, &check.verdict.reason)));
        mismatches.extend((!is_expected).then(|| format!("{name}: expected {expected}, got {actual:?}")));
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn replaced_contract_is_listed_as_an_assumption() {
    let directory = TestDirectory::with_files(&[("cases.c", CASES)]);
    let output =
        directory.run_fencepost("check cases.c --harness -f stays_in_range --replace-call-with-contract find_byte");
    output.assert_exit_code(0).assert_stdout_contains("`find_byte` keeps its contract");
}

#[test]
fn contract_that_cannot_be_applied_is_an_error() {
    for (declarations, flags, message) in [
        ("void f(int x) {}", "", "no declaration of `f` has a contract"),
        ("void f(int x) __CPROVER_requires(x);", "--replace-call-with-contract f", "both enforced and assumed"),
        ("void f(int x) __CPROVER_requires(x); void f(int x) __CPROVER_requires(!x) {}", "", "another contract"),
        ("void f(int x) __CPROVER_requires(x, 1);", "", "h.c:1:15: error: `__CPROVER_requires` has invalid operands"),
        ("void f(int x) __CPROVER_requires(x +);", "", "h.c:1:37: error: expected"),
        ("void f(int x) __CPROVER_requires(__CPROVER_forall { int i; i < x });", "", "a quantifier"),
        ("void f(int x) __CPROVER_requires(__CPROVER_is_freeable(x));", "", "`__CPROVER_is_freeable`"),
        ("void f(int x) __CPROVER_frees(x);", "", "`__CPROVER_frees` is not supported"),
        ("void f(int x) __CPROVER_assigns(x + 1);", "", "must be an lvalue"),
        ("void f(int x) __CPROVER_requires(x);\n#define f(x)", "", "nothing calls it"),
    ] {
        let directory = TestDirectory::with_files(&[("h.c", &format!("{declarations}\nint main(void) {{ f(1); }}"))]);
        let output = directory.run_fencepost(&format!("check h.c --harness --enforce-contract f {flags}"));
        output.assert_exit_code(2).assert_stderr_contains(message);
    }
}
