//! `--changed-since`, baselines, the Markdown summary and `fencepost merge`.

use crate::harness::TestDirectory;

const HEADER: &str = "#define LIMIT 10\nint clamp(int x);\n";
const CLAMP_SOURCE: &str =
    "#include \"limit.h\"\nint clamp(int x) { return x > LIMIT ? LIMIT : x; }\nint is_zero(int x) { return x == 0; }\n";
const USER_SOURCE: &str =
    "#include \"limit.h\"\nint is_full(int x) { return clamp(x) == 7; }\nint is_odd(int x) { return x & 1 ? 1 : 0; }\n";
const TESTS: &str = "function,x,return\nis_zero,0,1\nis_odd,1,1\n";

fn create_project() -> TestDirectory {
    let files = [("inc/limit.h", HEADER), ("clamp.c", CLAMP_SOURCE), ("user.c", USER_SOURCE), ("tests.csv", TESTS)];
    let directory = TestDirectory::with_files(&files);
    directory.write_file("fencepost.toml", "paths = ['.']\nroot = '.'\n");
    directory
}

#[test]
fn only_the_functions_that_reach_a_change_are_analysed() {
    let directory = create_project();
    let commit = "-c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false commit -qm Start";
    for arguments in ["init -q", "add .", commit] {
        directory.run_program("git", arguments).assert_exit_code(0);
    }
    let all_names = ["clamp", "is_zero", "is_full", "is_odd"];
    for (name, text, expected_names) in [
        ("clamp.c", format!("/* moved */\n\n{}", CLAMP_SOURCE.replace("; }", ";\r\n}")), &[][..]),
        ("clamp.c", CLAMP_SOURCE.replace("x > LIMIT", "x >= LIMIT"), &["clamp", "is_full"]),
        ("inc/limit.h", HEADER.replace("10", "11"), &["clamp", "is_full"]),
        ("user.c", format!("static const char *get_name(void) {{ return \"a\"; }}\n{USER_SOURCE}"), &["get_name"]),
        ("tests.csv", TESTS.replace("is_zero,0,1\n", ""), &["is_zero"]),
        ("new.c", "int is_new(int x) { return x > 1; }".into(), &["is_new"]),
        ("fencepost.toml", "paths = ['.']\nroot = '.'\ntarget = 'arm'\n".into(), &all_names),
    ] {
        directory.write_file(name, text);
        let report = directory.generate_report("cover --tests tests.csv --changed-since HEAD");
        assert_eq!(
            Vec::from_iter(report.functions.iter().map(|function| function.name.as_str())),
            expected_names,
            "{name}"
        );
        directory.run_program("git", "stash -qu").assert_exit_code(0);
    }
    directory
        .run_fencepost("check --changed-since HEAD")
        .assert_exit_code(0)
        .assert_stderr_contains("0 of 4 functions");
    directory.run_fencepost("gen --changed-since missing").assert_exit_code(2).assert_stderr_contains("missing");
}

#[test]
fn only_a_gap_outside_the_baseline_fails() {
    let directory = create_project();
    let cover = "cover --tests tests.csv --baseline gaps.txt";
    directory.run_fencepost(cover).assert_exit_code(2).assert_stderr_contains("--update-baseline");
    directory.run_fencepost(&format!("{cover} --update-baseline")).assert_exit_code(0);
    let baseline = directory.read_file("gaps.txt");

    directory.write_file("gaps.txt", format!("\u{feff}{}", baseline.replace('\n', "\r\n")));
    directory.write_file("clamp.c", format!("\n\n{CLAMP_SOURCE}"));
    directory.run_fencepost(cover).assert_exit_code(0);
    // The second comparison has the text of a known gap.
    directory.write_file("clamp.c", CLAMP_SOURCE.replace("return x > LIMIT", "if (x > LIMIT) x--; return x > LIMIT"));
    directory.run_fencepost(cover).assert_exit_code(1).assert_stderr_contains("new gap: clamp.c:2:");

    directory.write_file("clamp.c", format!("{CLAMP_SOURCE}int invert(int x) {{ return 1 / x; }}"));
    directory.run_fencepost("check --baseline gaps.txt").assert_exit_code(1).assert_stderr_contains("check: ");
    directory.run_fencepost("check --baseline gaps.txt --update-baseline").assert_exit_code(0);
    directory.run_fencepost("check --baseline gaps.txt").assert_exit_code(0);
    assert!(baseline.lines().all(|line| directory.read_file("gaps.txt").contains(line)));

    directory
        .run_fencepost("check --baseline tests.csv --update-baseline")
        .assert_exit_code(2)
        .assert_stderr_contains("tests.csv:1");
    assert_eq!(directory.read_file("tests.csv"), TESTS);
}

#[test]
fn merged_shards_equal_a_single_run() {
    let directory = create_project();
    let run_cover =
        |flags: &str| directory.run_fencepost(&format!("cover --tests tests.csv {flags}")).assert_exit_code(0).stdout;
    for shard in 1..=3 {
        directory.write_file(&format!("{shard}.json"), run_cover(&format!("--shard {shard}/3 --format json")));
    }
    for format in ["json", "markdown", "junit"] {
        let merged =
            directory.run_fencepost(&format!("merge 3.json 1.json 2.json --format {format}")).assert_exit_code(0);
        assert_eq!(merged.stdout, run_cover(&format!("--format {format}")));
    }
    directory.write_file("other.json", directory.run_fencepost("check --format json").stdout);
    for (arguments, exit_code, message) in [
        ("1.json 2.json 3.json --fail-under mcdc=90", 1, "gate failed: mcdc is 25.0%"),
        ("1.json --fail-under mutation=90", 2, "measures only mbvc, mcdc"),
        ("1.json 1.json", 2, "both 1.json and 1.json report on `clamp`"),
        ("1.json other.json", 2, "another command"),
        ("tests.csv", 2, "not a JSON report"),
    ] {
        directory
            .run_fencepost(&format!("merge {arguments}"))
            .assert_exit_code(exit_code)
            .assert_stderr_contains(message);
    }
}

#[test]
fn the_markdown_summary_lists_failures_and_a_bounded_number_of_gaps() {
    let directory = create_project();
    directory.write_file("tests.csv", "function,name,x,return\nis_zero,a|<b>,0,5\n");
    (directory.run_fencepost("mutate --tests tests.csv --format markdown").assert_exit_code(1))
        .assert_stdout_contains("| `is_zero` | a\\|\\<b\\> | `return` is 1, not 5 |")
        .assert_stdout_contains("| `clamp.c:2` | `clamp` | uncovered (mbvc) |")
        .assert_stdout_contains("\n… and ");
}
