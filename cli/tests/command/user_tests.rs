//! Parsing of user-supplied tests in CSV and JSON.

use fencepost_core::report::{FunctionReport, Step};

use crate::harness::{LIMIT_SOURCE, TestDirectory};

/// Returns each test's strictness, inputs and expected values.
fn list_steps(function: &FunctionReport) -> Vec<(bool, Vec<Step>)> {
    let remove_actual = |step: &Step| Step { actual: Default::default(), ..step.clone() };
    function.tests.iter().map(|test| (test.strict, test.steps.iter().map(remove_actual).collect())).collect()
}

#[test]
fn saved_suite_round_trips_through_json_and_csv() {
    let extreme_values_source = "int f(unsigned long long a, long long b, double c) { return a < 18446744073709551614u && b > -9223372036854775807 && c > 0.1; }";
    let units = [
        "papers/table5_delay.c",
        "beyond/nvm_limit_out_parameter.c",
        "beyond/guarded_probe_access.c",
        "export/devices.c",
        "study/functions/hvac.c",
    ];
    for directory in units
        .map(TestDirectory::with_corpus_file)
        .into_iter()
        .chain([TestDirectory::with_files(&[("unit.c", extreme_values_source)])])
    {
        if directory.read_file("unit.c").contains("guarded_probe_access") {
            // A read beyond an inferred length is defined in a longer buffer, so the proof needs a configured length.
            directory
                .write_file("fencepost.toml", "[functions.guarded_probe_access]\nbuffers = { samples = \"count\" }\n");
        }
        let generated = directory.generate_report("gen unit.c --observable -o json:suite.json -o csv:suite.csv");
        for file in ["suite.json", "suite.csv"] {
            let measured =
                directory.generate_report(&format!("cover unit.c --observable --tests {file} --fail-under 100"));
            assert_eq!(
                Vec::from_iter(measured.functions.iter().map(list_steps)),
                Vec::from_iter(generated.functions.iter().map(list_steps))
            );
        }
    }
}

#[test]
fn csv_dialects_and_json_parse_to_the_same_tests() {
    let directory =
        TestDirectory::with_files(&[("unit.c", LIMIT_SOURCE), ("tests.csv", "level,mode,return\n11,1,1\n255,0,2\n")]);
    let baseline = directory.analyse_function("cover unit.c --tests tests.csv");
    for table in [
        "\u{feff}Level;MODE;Return\r\n11;1;1\r\n255;0;2\r\n",
        "STEP,IN:LEVEL,IN:MODE,OUT:RETURN,Note,Remarks\n1E+00,11,1,1,a,b\n1.00,255,0,2,,\n",
        "sep=;\nlevel;mode;return\n11;1;1\n255;0;2",
        "Limit tests, draft 2,,\n,,\n,level, mode ,return,\n,0x0B,RUNNING,TRUE,\n,,,,\n,\"255\",IDLE,2,\n",
        "mode\tlevel\tout:return\r1\t11\t1\r# the top of the range\r0\t'255\t2\r",
    ] {
        directory.write_file("tests.csv", table);
        assert_eq!(
            list_steps(&directory.analyse_function("cover unit.c --tests tests.csv")),
            list_steps(&baseline),
            "{table}"
        );
    }
    directory.write_file(
        "tests.json",
        r#"{"functions": [{"name": "over", "tests": [
        {"steps": [{"inputs": {"level": 11, "mode": true}, "outputs": {"return": true}}]},
        {"steps": [{"inputs": {"level": "255", "mode": "IDLE"}, "outputs": {"return": 2}}]}]}]}"#,
    );
    assert_eq!(list_steps(&directory.analyse_function("cover unit.c --tests tests.json")), list_steps(&baseline));
}

#[test]
fn names_that_differ_only_in_case_are_distinct() {
    let source = "int Level(void); int f(int level, int Return) { return Level() > level && Return; }";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    directory.run_fencepost("gen unit.c -o suite.csv").assert_exit_code(0);
    directory.run_fencepost("cover unit.c --tests suite.csv --fail-under 100").assert_exit_code(0);
}

#[test]
fn invalid_test_error_names_the_row_and_cause() {
    let directory = TestDirectory::with_files(&[("unit.c", LIMIT_SOURCE)]);
    for (table, location, cause) in [
        ("level,mode,mdoe\n1,1,1\n", "row 1", "mdoe"),
        ("level,mode\n1,1\n\n256,1\n", "row 4", "256"),
        ("level,mode\n1.84467E+19,1\n", "row 2", "rounded"),
        ("level;mode\n1,000;1\n", "row 2", "comma"),
        ("level;mode\n1.000;1\n", "row 2", "point"),
        ("level,mode\n1,1,1\n", "row 2", "no title"),
        ("level,mode\n1,1\n1", "row 3", "truncated"),
        ("level,level\n1,1\n", "row 1", "twice"),
        ("step,level\n2,1\n", "row 2", "does not follow"),
        ("schema,level\n2,1\n", "row 2", "schema 2"),
        ("1,2\n3,4\n", "tests.csv:1:1", "no header row"),
        (r#"{"functions": [{"name": "over", "tests": [{"steps": [{"input": {}}]}]}]}"#, "tests.csv:1:", "`inputs`"),
    ] {
        directory.write_file("tests.csv", table);
        directory
            .run_fencepost("cover unit.c --tests tests.csv")
            .assert_exit_code(2)
            .assert_stderr_contains(location)
            .assert_stderr_contains(cause);
    }
}

#[test]
fn saved_suite_detects_a_regression() {
    let directory = TestDirectory::with_files(&[("unit.c", LIMIT_SOURCE)]);
    directory.run_fencepost("mutate unit.c --kill -o suite.csv").assert_exit_code(0);
    directory.write_file("unit.c", LIMIT_SOURCE.replace("> 10", ">= 10"));
    directory
        .run_fencepost("cover unit.c --tests suite.csv -o junit:junit.xml --format text")
        .assert_exit_code(1)
        .assert_stdout_contains("fails:");
    assert!(directory.read_file("junit.xml").contains("<failure"));
}

#[test]
fn gen_preserves_names_and_notes_of_user_tests() {
    let table = "name,requirements,note,level,mode\n=1+1,\"SYS-1, SYS-2\",\"Grüße,\nline two\",77,0\n";
    let directory = TestDirectory::with_files(&[("unit.c", LIMIT_SOURCE), ("mine.csv", table)]);
    directory.run_fencepost("gen unit.c --tests mine.csv -o all.csv").assert_exit_code(0);
    assert!(directory.read_file("all.csv").contains(",'=1+1,"));
    let function = directory.analyse_function("cover unit.c --tests all.csv --fail-under 100");
    let test = &function.tests[0];
    assert_eq!((test.name.as_deref(), test.note.as_deref()), (Some("=1+1"), Some("Grüße,\nline two")));
    assert_eq!(test.requirements, ["SYS-1", "SYS-2"]);
    assert_eq!(test.steps[0].inputs["level"], "77");
}

#[test]
fn same_named_functions_have_separate_tests() {
    let directory = TestDirectory::with_files(&[
        ("src/a/f.c", "int f(int x) { return x > 1; }"),
        ("src/b/f.c", "int f(int y) { return y < 9; }"),
        ("vague.csv", "function,x\nf,1\n"),
    ]);
    directory.run_fencepost("gen src -o suite.csv -o suite.json").assert_exit_code(0);
    directory.run_fencepost("cover src --tests suite.csv --fail-under 100").assert_exit_code(0);
    directory.run_fencepost("cover src --tests suite.json --fail-under 100").assert_exit_code(0);
    directory.run_fencepost("cover src/b --function f --tests suite.csv --fail-under 100").assert_exit_code(0);
    directory
        .run_fencepost("cover src --tests vague.csv")
        .assert_exit_code(2)
        .assert_stderr_contains("as in `src/a/f.c:f`");
}

#[test]
fn input_values_accept_macro_names() {
    let unit = "#define LIMIT (2 * 5)\n#define GAIN 0.1f\nint f(int a, double b) { return a > LIMIT && b == GAIN; }\n\
        #define STEP 1\nint g(void) { return STEP; }\n#undef STEP\n#define STEP 2\nint h(void) { return STEP; }\n";
    let directory =
        TestDirectory::with_files(&[("unit.c", unit), ("good.csv", "a,b\nLIMIT,GAIN\n"), ("bad.csv", "a,b\nSTEP,0\n")]);
    let function = directory.analyse_function("cover unit.c --function f --tests good.csv");
    let inputs = &function.tests[0].steps[0].inputs;
    assert_eq!([&inputs["a"], &inputs["b"]], ["10", "0.10000000149011612"]);
    directory
        .run_fencepost("cover unit.c --function f --tests bad.csv")
        .assert_exit_code(2)
        .assert_stderr_contains("`STEP` has several values");
}

#[test]
fn unreachable_stub_has_a_call_count_of_zero() {
    let format_suite = |count| {
        let step = format!(r#"{{"inputs": {{"a": "1"}}, "outputs": {{"alarm()#count": "{count}"}}}}"#);
        format!(r#"{{"schema": 1, "functions": [{{"name": "f", "tests": [{{"steps": [{step}]}}]}}]}}"#)
    };
    let source = "void alarm(void); void f(unsigned char a) { if (a > 255) alarm(); }";
    let directory = TestDirectory::with_files(&[
        ("unit.c", source),
        ("none.json", &format_suite(0)),
        ("one.json", &format_suite(1)),
    ]);
    directory.run_fencepost("cover unit.c --tests none.json").assert_exit_code(0);
    directory.run_fencepost("cover unit.c --tests one.json").assert_exit_code(1);
}
