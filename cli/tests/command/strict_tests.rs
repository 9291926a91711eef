//! A strict test fails on any write or stub call that it doesn't list.

use crate::export::compile_and_run_suite;
use crate::harness::TestDirectory;

const SOURCE: &str = "\
struct pack { int mode, limit, count; };
void warn(int code); void relay(int on);
int level, fault; volatile int port; struct pack shared;
void tick(struct pack *pack, int v) { if (v > 10) { warn(1); level = v; pack->count = 1; shared.mode = 2; /* new */ } }
";

fn add_statement(directory: &TestDirectory, statement: &str) {
    directory.write_file("unit.c", SOURCE.replace("/* new */", statement));
}

#[test]
fn generated_tests_detect_a_new_call_or_write() {
    let directory = TestDirectory::with_files(&[("unit.c", SOURCE)]);
    directory.run_fencepost("gen unit.c -o suite.csv -o suite.json -o tests.c").assert_exit_code(0);
    compile_and_run_suite(&directory, "tests.c").assert_exit_code(0);
    for (statement, name) in [
        ("relay(1);", "`relay()#count` is 1"),
        ("fault = 1;", "`fault` is set to 1"),
        ("port = 1;", "`port=#count` is 1"),
        ("pack->limit = 1;", "`pack->limit` is set to 1"),
        ("shared.count = 1;", "`shared.count` is set to 1"),
    ] {
        add_statement(&directory, statement);
        for arguments in
            ["cover unit.c --tests suite.csv", "gen unit.c --tests suite.json", "mutate unit.c --tests suite.csv"]
        {
            directory
                .run_fencepost(&format!("{arguments} --format summary"))
                .assert_exit_code(1)
                .assert_stdout_contains(name);
        }
        compile_and_run_suite(&directory, "tests.c").assert_exit_code(1).assert_stdout_contains("FAILED");
    }
    add_statement(&directory, "fault = 0;");
    directory
        .run_fencepost("cover unit.c --tests suite.csv")
        .assert_exit_code(1)
        .assert_stdout_contains("`fault` is set to 0");
}

#[test]
fn strict_tests_ignore_writes_to_non_outputs() {
    let directory = TestDirectory::with_files(&[("unit.c", &format!("int *last;\n{SOURCE}"))]);
    directory.run_fencepost("gen unit.c -o suite.csv").assert_exit_code(0);
    directory.run_fencepost("gen unit.c --outputs level -o narrow.csv").assert_exit_code(0);
    let statements = "static int calls; int local = v; calls++; last = &local;";
    directory.write_file("unit.c", format!("int *last;\n{}", SOURCE.replace("/* new */", statements)));
    directory.run_fencepost("cover unit.c --tests suite.csv").assert_exit_code(0);
    directory.run_fencepost("cover unit.c --tests suite.csv --oracle internal").assert_exit_code(0);
    add_statement(&directory, "fault = 1; relay(1);");
    directory.run_fencepost("cover unit.c --tests narrow.csv --outputs level").assert_exit_code(0);
    directory.run_fencepost("cover unit.c --tests narrow.csv --outputs level,fault").assert_exit_code(1);
}

#[test]
fn user_tests_are_not_strict_by_default() {
    let directory = TestDirectory::with_files(&[(
        "unit.c",
        "int level, fault; void set(int v) { level = v; if (v > 5) fault = 1; }",
    )]);
    for (table, exit_code) in [
        ("v,out:level\n6,6\n", 0),
        ("v,out:level,strict\n6,6,no\n", 0),
        ("v,out:level,strict\n6,6,yes\n", 1),
        ("step,v,out:level,out:fault,strict\n1,6,6,1,yes\n2,1,1,,\n", 0),
        ("step,v,in:fault,out:level,strict\n1,1,,1,yes\n2,1,7,1,\n", 0),
        ("step,v,in:fault,out:level,strict\n1,1,,1,yes\n2,6,7,6,\n", 1),
    ] {
        directory.write_file("own.csv", table);
        directory.run_fencepost("cover unit.c --tests own.csv -o tests.c").assert_exit_code(exit_code);
        compile_and_run_suite(&directory, "tests.c").assert_exit_code(exit_code);
    }
}

#[test]
fn export_asserts_only_the_user_supplied_expected_values() {
    let source = "void send(int a, int b); int level; int f(int v) { level = v; send(v, v); return v; }";
    let directory = TestDirectory::with_files(&[("unit.c", source), ("own.csv", "v,return,out:send()#0.a\n3,4,5\n")]);
    directory.run_fencepost("cover unit.c --tests own.csv -o tests.c").assert_exit_code(1);
    compile_and_run_suite(&directory, "tests.c").assert_exit_code(1);
    directory
        .write_file("unit.c", source.replace("level = v; send(v, v); return v;", "level = 9; send(5, 9); return 4;"));
    compile_and_run_suite(&directory, "tests.c").assert_exit_code(0).assert_stdout_contains("1 of 1 tests passed");
}
