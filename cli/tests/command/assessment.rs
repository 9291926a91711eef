//! What an assessor needs: statement coverage, results and requirements in the HTML report, and results from the target.

use fencepost_core::report::Status::{Covered, Infeasible, Uncovered};

use crate::harness::TestDirectory;

const SOURCE: &str = "\
#define LEAVE_IF(condition) if (condition) break
_Noreturn void reset(void);
int count(unsigned char limit)
{
    int unused, totals[2] = {1, 2};
    for (int i = 0; i < 3; i++) {
        if (i == limit)
            continue;
        else
            totals[0]++;
        LEAVE_IF(limit == 9);
    }
    if (limit > 255)
        return -1;
    if (limit == 7) {
        reset();
        totals[1] = 0;
    }
    goto done;
    totals[0] = 0;
done:
    return totals[0];
}
";

const LIMIT_SOURCE: &str = "int is_hot(int celsius) { return celsius > 40; }\n";
const TESTS: &str = "celsius,return,requirements\n41,1,REQ-1; <REQ-2>\n40,0,REQ-1\n39,1,<REQ-2>\n";

#[test]
fn each_statement_of_the_source_has_one_obligation() {
    let directory = TestDirectory::with_files(&[("a.c", SOURCE), ("a.csv", "limit,return\n20,4\n")]);
    let list_verdicts = |arguments: &str| {
        let obligations = directory.analyse_function(&format!("{arguments} a.c --criterion statement")).obligations;
        Vec::from_iter(
            obligations.into_iter().map(|obligation| (obligation.location.unwrap().line, obligation.verdict.status)),
        )
    };
    let lines = [5, 6, 6, 6, 7, 8, 10, 11, 11, 13, 14, 15, 16, 17, 19, 20, 22];
    let mut expected = lines.map(|line| (line, if [14, 17, 20].contains(&line) { Infeasible } else { Covered }));
    for flags in ["", "--inline", "--observable"] {
        assert_eq!(list_verdicts(&format!("gen {flags}")), expected, "{flags}");
    }
    [5, 7, 12].into_iter().for_each(|index| expected[index].1 = Uncovered);
    assert_eq!(list_verdicts("cover --tests a.csv"), expected);
    for format in fencepost_core::format::FORMATS {
        directory.run_fencepost(&format!("gen a.c -c statement,mcdc --format {}", format.name)).assert_exit_code(0);
    }
}

/// Returns the names of the tests that the Unity program `export` runs.
fn list_test_names(export: &str) -> Vec<&str> {
    export.lines().filter_map(|line| line.trim().strip_prefix("RUN_TEST(")?.split(')').next()).collect()
}

#[test]
fn the_html_report_has_results_requirements_and_the_names_of_the_export() {
    let directory = TestDirectory::with_files(&[("a.c", LIMIT_SOURCE), ("a.csv", TESTS)]);
    let export = directory.run_fencepost("cover a.c --tests a.csv --format unity").stdout;
    let mut output = (directory.run_fencepost("cover a.c --tests a.csv --format html").assert_exit_code(1))
        .assert_stdout_contains("Result: fail. 2 of 3 tests pass, 0 reviewed.")
        .assert_stdout_contains(r#"<td>REQ-1<td class="met">pass<td>2/2<td>0/2"#)
        .assert_stdout_contains(r#"<td>&lt;REQ-2&gt;<td class="open">fail<td>1/2"#)
        .assert_stdout_contains("<small>raw 100.0%</small>");
    let names = list_test_names(&export);
    assert_eq!(names.len(), 3);
    for (name, result) in names.into_iter().zip([r#""met">pass"#, r#""met">pass"#, r#""open">fail"#]) {
        output = output.assert_stdout_contains(&format!("<code>{name}</code></a><td class={result}<td>not reviewed"));
    }

    directory.run_fencepost("accept a.c --tests a.csv --yes").assert_exit_code(0);
    let checksum = directory.read_file("a.csv").trim_end().rsplit(',').next().unwrap().to_owned();
    (directory.run_fencepost("cover a.c --tests a.csv --format html").assert_exit_code(0))
        .assert_stdout_contains("Result: pass. 3 of 3 tests pass, 3 reviewed.")
        .assert_stdout_contains(&format!("<td>reviewed<td><code>{checksum}</code>"));
}

#[test]
fn a_test_fails_unless_it_passed_on_the_target() {
    let directory = TestDirectory::with_files(&[("a.c", LIMIT_SOURCE)]);
    directory.run_fencepost("gen a.c -o a.csv").assert_exit_code(0);
    let export = directory.run_fencepost("cover a.c --tests a.csv --format unity").assert_exit_code(0).stdout;
    let names = list_test_names(&export);
    let import_results = |results: &[&str]| {
        let lines =
            names.iter().zip(results).map(|(name, result)| format!("[0:01] C:\\t\\test_a.c:12:{name}:{result}\r\n"));
        directory.write_file("uart.log", [b"\xff\0boot\r\n", String::from_iter(lines).as_bytes()].concat());
        directory.run_fencepost("cover a.c --tests a.csv --target-results uart.log --format json")
    };
    import_results(&["PASS", "PASS (3 ms)", "PASS"])
        .assert_exit_code(0)
        .assert_stdout_contains("3 of 3 tests passed on the target");
    (import_results(&["PASS", "FAIL: Expected 1: Was 0"]).assert_exit_code(1))
        .assert_stdout_contains(&format!("`{}` fails: Expected 1: Was 0", names[1]))
        .assert_stdout_contains(&format!("don't include `{}`", names[2]));
    import_results(&["PASS", "PASS", "IGNORE"]).assert_exit_code(1).assert_stdout_contains("is ignored");
    import_results(&[]).assert_exit_code(2).assert_stderr_contains("uart.log has no results");
}

#[test]
fn c_tests_count_for_statements_and_for_the_total_result() {
    let test = "#include <assert.h>\nint sign(int);\nint main(void) { int r = sign(5); assert(r == 2); }\n";
    let directory = TestDirectory::with_files(&[
        ("a.c", "int sign(int x) { if (x < 0) return -1; return 1; }"),
        ("test_a.c", test),
    ]);
    let run_cover = |format| {
        directory.run_fencepost(&format!("cover a.c -t test_a.c -c statement --format {format}")).assert_exit_code(1)
    };
    run_cover("markdown")
        .assert_stdout_contains("| statement | 3 | 2 | 1 |")
        .assert_stdout_contains("| `test_a.c` | main |");
    run_cover("html").assert_stdout_contains("Result: fail. 0 of 1 test pass");
    directory.write_file("a.json", run_cover("json").stdout);
    directory
        .run_fencepost("merge a.json --format markdown")
        .assert_exit_code(1)
        .assert_stdout_contains("| `test_a.c` | main |");
}
