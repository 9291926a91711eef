//! A run may append tests to a saved suite, but never deletes or modifies a saved test.

mod round_trip;

use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{LIMIT_SOURCE, TestDirectory};

const SOURCE: &str = "int fan(unsigned char t) { return t > 40; }\nint pump(unsigned char p) { return p >= 100; }\n";
const USER_TESTS: &str = "function,name,requirements,Owner,t,return\nfan,hot,SYS-1,cooling team,0x3C,1\n\
                         function,name,requirements,p,return\npump,full,SYS-5,100,1\n";
/// Each value of `--output`, and the path of the file that it writes.
const OUTPUTS: [(&str, &str); 4] = [
    ("suite.csv", "suite.csv"),
    ("suite.json", "suite.json"),
    ("csv:tests/", "tests/test_unit.csv"),
    ("json:tests/", "tests/test_unit.json"),
];

fn create_suite(output: &str) -> TestDirectory {
    let directory = TestDirectory::with_files(&[("unit.c", SOURCE), ("own.csv", USER_TESTS)]);
    directory.run_fencepost(&format!("gen unit.c --tests own.csv -o {output}")).assert_exit_code(0);
    directory
}

/// Returns the text of a CSV file, or each function's name and tests in a JSON file.
fn read_suite(directory: &TestDirectory, path: &str) -> Value {
    let text = directory.read_file(path);
    let Ok(report) = text.parse::<Value>() else { return text.into() };
    report["functions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|function| json!([function["name"], function["tests"]]))
        .collect()
}

#[test]
fn partial_runs_leave_a_suite_unchanged() {
    for (output, path) in OUTPUTS {
        let directory = create_suite(output);
        let expected = read_suite(&directory, path);
        assert!(["SYS-1", "SYS-5", "0x3C", "cooling team"].iter().all(|text| expected.to_string().contains(text)));
        let without_pump = SOURCE.lines().next().unwrap();
        let refused_pump = SOURCE.replace("return p >= 100;", "_Complex double z = p; return z == 0;");
        let moved = format!("/* Cooling. */\n\n{SOURCE}");
        for (source, arguments, exit_code) in [
            (SOURCE, "gen unit.c", 0),
            (SOURCE, "gen unit.c --force", 0),
            (SOURCE, "gen unit.c --tests own.csv", 0),
            (SOURCE, "gen unit.c --tests own.csv --tests SUITE", 0),
            (SOURCE, "gen unit.c --function fan", 0),
            (SOURCE, "gen unit.c --function pump --tests SUITE", 0),
            (SOURCE, "gen unit.c --shard 2/2", 0),
            (SOURCE, "gen unit.c --shard 3/3", 0),
            (SOURCE, "cover unit.c --tests own.csv", 0),
            (SOURCE, "mutate unit.c", 0),
            (SOURCE, "check unit.c --force", 2),
            (&moved, "gen unit.c --tests SUITE", 0),
            (&refused_pump, "gen unit.c", 1),
            (without_pump, "gen unit.c", 0),
            (without_pump, "gen unit.c --fail-under 1", 1),
            (without_pump, "gen unit.c --tests SUITE", 1),
            (SOURCE, "gen unit.c --fail-under 100", 0),
        ] {
            directory.write_file("unit.c", source);
            directory
                .run_fencepost(&format!("{} -o {output}", arguments.replace("SUITE", path)))
                .assert_exit_code(exit_code);
            assert_eq!(read_suite(&directory, path), expected, "{arguments} -o {output}");
        }
    }
}

#[test]
fn failing_expected_value_is_not_overwritten() {
    for (output, path) in OUTPUTS {
        let directory = create_suite(output);
        let expected = read_suite(&directory, path);
        directory.write_file("unit.c", SOURCE.replace("> 40", "> 70"));
        for command in ["gen unit.c".into(), format!("gen unit.c --tests {path}"), "mutate unit.c --kill".into()] {
            let process_output = directory.run_fencepost(&format!("{command} -o {output}")).assert_exit_code(1);
            process_output
                .assert_stdout_contains("hot fails: `return` is 0, not 1")
                .assert_stderr_contains("added no tests for `fan`");
            assert_eq!(read_suite(&directory, path), expected);
        }
        directory.run_fencepost(&format!("cover unit.c --tests {path}")).assert_exit_code(1);
    }
}

#[test]
fn report_separates_expected_and_actual_outputs() {
    let source = "int level; int f(int x) { level = x; return x > 1; }";
    let directory = TestDirectory::with_files(&[("unit.c", source), ("own.csv", "x,return\n5,0x0\n6,\n")]);
    let process_output = directory.run_fencepost("cover unit.c --tests own.csv --format json").assert_exit_code(1);
    let report: Value = process_output.assert_stderr_contains("without an expected value (1)").stdout.parse().unwrap();
    let get_step = |index: usize| &report["functions"][0]["tests"][index]["steps"][0];
    assert_eq!(get_step(0)["outputs"], json!({"return": "0"}));
    assert_eq!(get_step(0)["actual"], json!({"return": "1", "level": "5"}));
    assert_eq!(get_step(1)["outputs"], json!({}));
}

#[test]
fn csv_merge_preserves_text_and_dialect() {
    let original = "\u{feff}Limit tests\r\nName;Owner;Level;mode;return;Signed off\r\n\
                    hot;\"team \"\"A\"\"\";0x0B;RUNNING;TRUE;2027-01-05\r\n\r\n# to do: cold";
    let directory = TestDirectory::with_files(&[("unit.c", LIMIT_SOURCE), ("own.csv", original)]);
    directory.run_fencepost("gen unit.c --tests own.csv -o own.csv").assert_exit_code(0);
    let merged = directory.read_file("own.csv");
    let lines = Vec::from_iter(merged.split("\r\n"));
    assert_eq!(lines[0], "\u{feff}Limit tests");
    assert_eq!(lines[1], "Name;Owner;Level;mode;return;Signed off;function;test;note;purpose;strict");
    assert_eq!(lines[2], "hot;\"team \"\"A\"\"\";0x0B;RUNNING;TRUE;2027-01-05;over;;;;");
    assert!(merged.ends_with(";yes\r\n\r\n# to do: cold\r\n"), "{merged}");
    directory.run_fencepost("cover unit.c --tests own.csv --fail-under 100").assert_exit_code(0);
    directory
        .run_fencepost("gen unit.c -o own.csv")
        .assert_exit_code(0)
        .assert_stderr_contains("own.csv is up to date");
}

#[test]
fn json_merge_preserves_text() {
    let prefix = "{\n  \"project\": 1.50,\n  \"functions\": [\n    {\"name\": \"fan\", \"tests\": [\n      \
                 {\"review\": {\"by\": \"AB\"}, \"steps\": [{\"why\": 7, \"inputs\": {\"t\": 60}, \"outputs\": {\"return\": true}}]}";
    let directory =
        TestDirectory::with_files(&[("unit.c", SOURCE), ("own.json", &format!("{prefix}\n    ]}}\n  ]\n}}\n"))]);
    directory.run_fencepost("gen unit.c --tests own.json -o own.json -o copy.json -o copy.csv").assert_exit_code(0);
    assert!(
        directory.read_file("own.json").starts_with(prefix) && !directory.read_file("own.json").contains("obligations")
    );
    directory.run_fencepost("cover unit.c --tests own.json --fail-under 100").assert_exit_code(0);
    let copy = &read_suite(&directory, "copy.json")[0][1][0];
    assert_eq!((&copy["review"], &copy["steps"][0]["why"]), (&json!({"by": "AB"}), &json!(7)));
    let extra = &directory.generate_report("cover unit.c --tests copy.csv").functions[0].tests[0].extra;
    assert_eq!((&extra["review"], &extra["why"]), (&json!(r#"{"by":"AB"}"#), &json!("7")));
}

#[test]
fn report_merge_preserves_unknown_keys_and_drops_stale_verdicts() {
    let directory = create_suite("suite.json");
    let mut report: Value = directory.read_file("suite.json").parse().unwrap();
    report["approved"] = json!("2027-01-05");
    report["functions"][0]["asil"] = json!("B");
    directory.write_file("suite.json", report.to_string());
    directory.run_fencepost("gen unit.c --function fan -o suite.json").assert_exit_code(0);
    let merged: Value = directory.read_file("suite.json").parse().unwrap();
    assert_eq!((&merged["approved"], &merged["functions"][0]["asil"]), (&json!("2027-01-05"), &json!("B")));
    assert!(merged["functions"][0]["obligations"].is_array() && merged["functions"][1]["obligations"].is_null());
}

#[test]
fn custom_columns_round_trip_through_json() {
    let source = "int status; int f(int x) { static int n; return ++n > x; }";
    let table = "test,step,x,return,Status,Ticket,info:xx,Type,purpose,note\n\
                 T1,1,1,0,approved,4711,3,function,mine,first\nT1,2,1,1,open,,,,,second\n";
    let directory = TestDirectory::with_files(&[("unit.c", source), ("own.csv", table)]);
    directory.run_fencepost("cover unit.c --tests own.csv -o copy.json").assert_exit_code(0);
    directory.run_fencepost("cover unit.c --tests copy.json -o copy.csv").assert_exit_code(0);
    let test = &directory.analyse_function("cover unit.c --tests copy.csv").tests[0];
    let expected = json!({"Status": "approved", "Ticket": "4711", "xx": "3", "Type": "function", "purpose": "mine"});
    assert_eq!((json!(test.extra), test.note.as_deref()), (expected, Some("first")));
    assert_eq!(json!(test.steps[1].extra), json!({"Status": "open", "note": "second"}));
}

#[test]
fn misspelled_column_or_key_is_an_error() {
    let directory = TestDirectory::with_files(&[("unit.c", LIMIT_SOURCE)]);
    let create_json = |test: &str| format!(r#"{{"functions": [{{"name": "over", "tests": [{test}]}}]}}"#);
    for (text, suggestion) in [
        ("levle,mode,return\n1,1,0\n", "`level`"),
        ("Level (mV),mode,return\n1,1,0\n", "`level`"),
        ("level,mode,retrun\n1,1,0\n", "`return`"),
        ("level,mode,Expected\n1,1,0\n", "`return`"),
        ("level,state,return\n1,IDLE,0\n", "`mode`"),
        (&create_json(r#"{"stirct": true, "steps": []}"#), "`strict`"),
        (&create_json(r#"{"steps": [{"expected": {"return": 1}}]}"#), "`outputs`"),
    ] {
        directory.write_file("own", text);
        directory
            .run_fencepost("cover unit.c --tests own")
            .assert_exit_code(2)
            .assert_stderr_contains("own:1:")
            .assert_stderr_contains(suggestion);
    }
}

#[test]
fn corrected_test_is_not_restored_from_another_output() {
    let directory = create_suite("suite.csv -o report.json");
    directory.write_file("unit.c", SOURCE.replace("> 40", "> 40 && t != 60"));
    directory.write_file("suite.csv", directory.read_file("suite.csv").replace("'0x3C,1,", "'0x3C,0,"));
    directory
        .run_fencepost("gen unit.c -o report.json -o suite.csv")
        .assert_exit_code(0)
        .assert_stderr_contains("report.json keeps saved tests");
    assert_eq!(directory.read_file("suite.csv").matches("SYS-1").count(), 1);
}

#[test]
fn outputs_never_overwrite_inputs_or_saved_tests() {
    let files = [
        ("unit.c", "#include \"limit.h\"\nint fan(int t) { return t > LIMIT; }\n"),
        ("limit.h", "#define LIMIT 40\n"),
        ("fencepost.toml", "compile-commands = \"compile_commands.json\"\n"),
        ("compile_commands.json", r#"[{"directory": ".", "file": "unit.c", "command": "cc unit.c"}]"#),
        ("own.csv", "t,return\n60,1\n"),
        ("broken.json", r#"{"functions": [{"name": "fan", "tests": [{"steps": ["#),
        ("unclosed.csv", "t,return,note\n60,1,\"hot\n"),
    ];
    let directory = TestDirectory::with_files(&files);
    std::os::unix::fs::symlink("unit.c", directory.resolve_path("link.c")).unwrap();
    let other_paths = ["link.c", "./tests/../unit.c"];
    directory.write_file("tests/keep", "");
    for path in files.iter().map(|(path, _)| *path).chain(other_paths) {
        for command in ["gen unit.c --force -o html:", "study unit.c --force -o json:", "check unit.c --force -o csv:"]
        {
            directory
                .run_fencepost(&format!("{command}{path}"))
                .assert_exit_code(2)
                .assert_stderr_contains("won't overwrite");
        }
    }
    directory.run_fencepost("gen unit.c --tests own.csv --force -o json:own.csv").assert_exit_code(2);
    directory
        .run_fencepost("gen unit.c --force -o broken.json")
        .assert_exit_code(2)
        .assert_stderr_contains("broken.json:1:");
    directory
        .run_fencepost("gen unit.c --force -o unclosed.csv")
        .assert_exit_code(2)
        .assert_stderr_contains("unclosed quote");
    files.iter().for_each(|(path, text)| assert_eq!(directory.read_file(path), *text));
}

#[test]
fn concurrent_shards_merge_into_one_suite() {
    let source: String = (0..6).map(|index| format!("int f{index}(int a) {{ return a > {index}; }}\n")).collect();
    let directory = TestDirectory::with_files(&[("unit.c", &source)]);
    let start_shard = |shard_number| {
        let mut command = directory.create_fencepost_command(&format!(
            "gen unit.c --shard {shard_number}/6 -o out/suite.csv -o out/suite.json"
        ));
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    for mut child in Vec::from_iter((1..=6).map(start_shard)) {
        assert!(child.wait().unwrap().success());
    }
    for path in ["out/suite.csv", "out/suite.json", "out"] {
        let report = directory.generate_report(&format!("cover unit.c --tests {path} --fail-under 100"));
        assert_eq!(Vec::from_iter(report.functions.iter().map(|function| function.tests.len())), [3; 6]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn interrupted_run_preserves_saved_tests() {
    const SLOW_SOURCE: &str = "int factor(unsigned a, unsigned b) { return a > 1 && b > 1 && (unsigned long long)a * b == 9223371873002223331u; }";
    let source = "int read_adc(void); int is_high(void) { return read_adc() > 9; }\n";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    directory.run_fencepost("gen unit.c -o suite.csv -o tests.c").assert_exit_code(0);
    let (suite, export) = (directory.read_file("suite.csv"), directory.read_file("tests.c"));
    directory.write_file("unit.c", format!("{source}{SLOW_SOURCE}"));

    let mut command = directory.create_fencepost_command("gen unit.c --effort 100000 --jobs 1 -o suite.csv -o tests.c");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let status_path = format!("/proc/{}/status", child.id());
    let has_sigint_handler = || {
        let status = std::fs::read_to_string(&status_path).unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        u64::from_str_radix(mask.trim(), 16).unwrap() & 2 != 0
    };
    while !has_sigint_handler() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::yield_now();
    }
    // The handler is installed just before the flag that it sets is registered.
    std::thread::sleep(std::time::Duration::from_millis(100));
    directory.run_program("sh", &format!("-c 'kill -INT {}'", child.id())).assert_exit_code(0);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(directory.read_file("suite.csv").starts_with(&suite));
    assert_eq!(directory.read_file("tests.c"), export);
}

#[test]
fn generated_suite_is_independent_of_line_numbers() {
    let generate_suites = |source: &str| {
        let directory = TestDirectory::with_files(&[("unit.c", source)]);
        directory.run_fencepost("mutate unit.c --kill -o suite.csv -o suite.json -o tests.c").assert_exit_code(0);
        ["suite.csv", "suite.json", "tests.c"].map(|path| read_suite(&directory, path))
    };
    assert_eq!(generate_suites(LIMIT_SOURCE), generate_suites(&format!("/* Limits. */\n\n{LIMIT_SOURCE}")));
}
