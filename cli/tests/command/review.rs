//! `fencepost accept`, the gate on reviewed tests, and a suite's life while the code changes.

use std::fs::File;

use crate::harness::{ProcessOutput, TestDirectory, run_command};

const SOURCE: &str = "\
void log_event(int code);
int fan_speed(int celsius, int is_manual)
{
    if (is_manual) return 50;
    if (celsius > 40) return 100;
    return 0;
}
int is_empty(int level) { return level <= 0; }
";

/// A directory with `fan.c` and a reviewed suite for it.
struct ReviewedProject {
    directory: TestDirectory,
    suite_name: &'static str,
}

impl ReviewedProject {
    fn new(suite_name: &'static str) -> Self {
        let project = Self { directory: TestDirectory::with_files(&[("fan.c", SOURCE)]), suite_name };
        project.run_fencepost("gen -o SUITE").assert_exit_code(0);
        project.run_gate().assert_exit_code(1).assert_stderr_contains("gate failed: 0 of ");
        project.run_fencepost("accept --tests SUITE --yes").assert_exit_code(0);
        project.run_gate().assert_exit_code(0);
        project
    }

    fn run_fencepost(&self, arguments: &str) -> ProcessOutput {
        self.directory.run_fencepost(&format!("{} fan.c", arguments.replace("SUITE", self.suite_name)))
    }

    fn run_gate(&self) -> ProcessOutput {
        self.run_fencepost("cover --tests SUITE --fail-under reviewed=100")
    }

    /// Runs `accept` with `answers` on standard input.
    fn answer_questions(&self, answers: &str) -> ProcessOutput {
        self.directory.write_file("answers", answers);
        let mut command = self.directory.create_fencepost_command(&format!("accept fan.c --tests {}", self.suite_name));
        run_command(command.stdin(File::open(self.directory.resolve_path("answers")).unwrap()))
    }

    fn edit_file(&self, name: &str, old_text: &str, new_text: &str) {
        let text = self.directory.read_file(name);
        assert!(text.contains(old_text), "{text}");
        self.directory.write_file(name, text.replace(old_text, new_text));
    }

    fn read_suite(&self) -> String {
        self.directory.read_file(self.suite_name)
    }
}

/// Returns the numbers of the lines that are only in `old_text`, and only in `new_text`.
fn count_changed_lines(old_text: &str, new_text: &str) -> [usize; 2] {
    [(old_text, new_text), (new_text, old_text)]
        .map(|(text, other)| text.lines().filter(|line| !other.lines().any(|other_line| other_line == *line)).count())
}

#[test]
fn each_change_of_the_second_week_has_a_small_diff_and_needs_accept() {
    let project = ReviewedProject::new("fan.csv");
    // Applies one edit, and returns the diffs that `gen` and `accept` then make to the suite.
    let apply_edit = |old_text: &str, new_text: &str, expected_proposal: &str| {
        project.edit_file("fan.c", old_text, new_text);
        let saved_suite = project.read_suite();
        project.run_fencepost("gen -o SUITE");
        project.run_gate().assert_exit_code(1);
        project.run_fencepost("accept --tests SUITE").assert_exit_code(1).assert_stdout_contains(expected_proposal);
        let generated_suite = project.read_suite();
        project.run_fencepost("accept --tests SUITE --yes").assert_exit_code(0);
        project.run_gate().assert_exit_code(0);
        [
            count_changed_lines(&saved_suite, &generated_suite),
            count_changed_lines(&generated_suite, &project.read_suite()),
        ]
    };
    assert_eq!(apply_edit("> 40", "> 41", "  - out return = 100\n  + out return = 0\n"), [[0, 0], [1, 1]]);
    let branch = "    if (celsius > 90) return 255;\n    if (celsius > 41)";
    assert_eq!(apply_edit("    if (celsius > 41)", branch, "return = 255"), [[0, 4], [4, 4]]);
    // The title changes, and the checksum in each row of that function.
    assert_eq!(apply_edit("level", "litres", "is_empty: rename `level` to `litres`"), [[0, 0], [4, 4]]);
    let logging = "{ if (litres <= 0) log_event(7); return litres <= 0; }";
    assert_eq!(apply_edit("{ return litres <= 0; }", logging, "log_event()#0.code = 7"), [[0, 0], [4, 4]]);
}

#[test]
fn only_the_accepted_tests_change() {
    for suite_name in ["fan.csv", "fan.json"] {
        let project = ReviewedProject::new(suite_name);
        project.edit_file("fan.c", "return 0;", "return 5;");
        project.answer_questions("maybe\nY\nn\n").assert_exit_code(1).assert_stderr_contains("1 accepted, 1 pending");
        project.answer_questions("a\n").assert_exit_code(0).assert_stderr_contains("1 accepted, 0 pending");
        project.run_gate().assert_exit_code(0);
    }
}

#[test]
fn recording_and_editing_clear_a_review() {
    for suite_name in ["fan.csv", "fan.json"] {
        let project = ReviewedProject::new(suite_name);
        project.edit_file("fan.c", "return 50;", "return 60;");
        project.run_fencepost("accept --tests SUITE --record --yes").assert_exit_code(0);
        project.run_fencepost("cover --tests SUITE").assert_exit_code(0);
        project.run_gate().assert_exit_code(1).assert_stderr_contains("6 of 7 tests are reviewed");
    }
    let project = ReviewedProject::new("fan.csv");
    project.edit_file("fan.c", "return 50;", "return 60;");
    project.edit_file("fan.csv", ",50,", ",60,");
    project.run_gate().assert_exit_code(1).assert_stderr_contains("6 of 7 tests are reviewed");
}

#[test]
fn a_rename_costs_only_its_own_tests_and_keeps_their_reviews() {
    for suite_name in ["fan.csv", "fan.json"] {
        let project = ReviewedProject::new(suite_name);
        project.edit_file("fan.c", "celsius", "degrees");
        (project.run_fencepost("cover --tests SUITE").assert_exit_code(1))
            .assert_stdout_contains("is_empty")
            .assert_stderr_contains("if you renamed `celsius` to `degrees`, `fencepost accept` carries them over");
        project.edit_file("fan.c", "is_empty", "is_dry");
        (project.answer_questions("y\ny\n").assert_exit_code(0))
            .assert_stdout_contains("is_empty: rename `is_empty` to `is_dry`")
            .assert_stderr_contains("2 accepted, 0 pending");
        project.run_gate().assert_exit_code(0);

        project.edit_file("fan.c", "is_dry(int level) { return level <= 0", "is_low(int level) { return level <= 1");
        project
            .run_fencepost("accept --tests SUITE --yes")
            .assert_exit_code(1)
            .assert_stdout_contains("--rename is_dry=");
        project.run_fencepost("accept --tests SUITE --yes --rename is_dry=is_low").assert_exit_code(0);
        project.run_gate().assert_exit_code(0);
    }
}

#[test]
fn accept_preserves_the_layout_of_a_file_that_the_user_wrote() {
    let source = "int add(int x) { static int sum; return sum += x; }\nint invert(int x) { return 100 / x; }\n";
    let table = "\u{feff}Tests\r\n\r\nfunction;id;step;x;return;Remarks\r\nadd;A;1;1;1;\"a; b\"\r\n;B;1;5;5;\r\n;A;2;2;9;\r\ninvert;C;1;0;1;\r\n";
    let json = "{\"functions\": [{\"name\": \"add\", \"tests\": [{\n  \"owner\": [1, 2],\n  \"steps\": [{\"inputs\": {\"x\": 1}, \"outputs\": {\"return\": 2}}]\n}]}]}\n";
    let directory = TestDirectory::with_files(&[("a.c", source), ("a.csv", table), ("a.json", json)]);
    (directory.run_fencepost("accept a.c --tests a.csv --tests a.json --record --yes").assert_exit_code(1))
        .assert_stdout_contains("invert: C (row 7 of a.csv): it")
        .assert_stderr_contains("2 accepted, 1 pending");
    assert_eq!(directory.read_file("a.csv"), table.replace(";2;9;", ";2;3;"));
    assert_eq!(directory.read_file("a.json"), json.replace("\"return\": 2", "\"return\": \"1\""));

    directory
        .run_fencepost("accept a.c --tests a.csv --id Z")
        .assert_exit_code(2)
        .assert_stderr_contains("no test has that id");
    directory.run_fencepost("accept a.c --tests a.csv --id B --yes").assert_exit_code(0);
    let reviewed_table = directory.read_file("a.csv");
    assert!(
        reviewed_table.contains("Remarks;review checksum\r\nadd;A;1;1;1;\"a; b\";\r\n;B;1;5;5;;sha-"),
        "{reviewed_table}"
    );
}

#[test]
fn a_removed_call_is_expected_not_to_occur() {
    let project = ReviewedProject::new("fan.csv");
    for (old_text, new_text) in [("return 50;", "return log_event(1), 50;"), ("log_event(1), ", "")] {
        project.edit_file("fan.c", old_text, new_text);
        project.run_gate().assert_exit_code(1);
        project
            .run_fencepost("accept --tests SUITE --yes")
            .assert_exit_code(0)
            .assert_stdout_contains("log_event()#count");
        project.run_gate().assert_exit_code(0);
    }
}

#[test]
fn values_in_overflow_cells_are_updated_in_place() {
    let overflow =
        r#""json:[{""inputs"":{""x"":""1""},""outputs"":{}},{""inputs"":{},""outputs"":{""return"":""9""}}]""#;
    let table = format!("function,return,overflow:1\nadd,7,{overflow}\n");
    let directory =
        TestDirectory::with_files(&[("a.c", "int add(int x) { static int sum; return sum += x; }"), ("a.csv", &table)]);
    directory.run_fencepost("accept a.c --tests a.csv --record --yes").assert_exit_code(0);
    assert_eq!(directory.read_file("a.csv"), table.replace('7', "1").replace('9', "2"));
}
