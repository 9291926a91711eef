//! Tests whose loop iterations the engine skips have the results of compiled code, and read back.

use crate::export::{assert_export_passes, compile_and_run_suite};
use crate::export_ranges::assert_suite_reads_back;
use crate::harness::TestDirectory;

const POLLING_SOURCE: &str = "int is_busy(void); void delay(int us);\n\
    int wait(void) { unsigned n = 0; while (is_busy()) { if (n++ >= 300000) return -1; delay(5); } return 0; }";

#[test]
fn a_long_timeout_has_one_key_and_one_loop() {
    let directory = TestDirectory::with_files(&[("unit.c", POLLING_SOURCE)]);
    assert_suite_reads_back(&directory);
    let table = directory.read_file("suite.csv");
    for fragment in ["in:is_busy()#[0..300000]", "out:delay()#[0..299999].us", "{is_busy() delay()}*300000 is_busy()"] {
        assert!(table.contains(fragment), "{fragment} is not in:\n{table}");
    }
    assert!(assert_export_passes(&directory, "mutate --kill unit.c").contains("REPEAT(300000)"));
    for (old, new) in [("300000", "300001"), ("delay(5)", "delay(n == 200000 ? 6 : 5)")] {
        directory.write_file("unit.c", POLLING_SOURCE.replace(old, new));
        directory.run_fencepost("cover unit.c --tests suite.csv").assert_exit_code(1);
    }
}

#[test]
fn a_user_test_sets_and_checks_single_events_in_a_long_range() {
    let table = "is_busy()#123456,is_busy()#[0..299999],out:return,out:delay()#70000.us,out:delay()#[9..123455].us\n0,1,0,5,5\n";
    let directory = TestDirectory::with_files(&[("unit.c", POLLING_SOURCE), ("own.csv", table)]);
    directory.run_fencepost("cover unit.c --tests own.csv -o c:tests.c").assert_exit_code(0);
    compile_and_run_suite(&directory, "tests.c").assert_exit_code(0);
    for (old, new, message) in [(",5,5", ",6,5", "is 5, not 6"), ("123455", "123456", "`delay()#123456.us` is not set")]
    {
        directory.write_file("own.csv", table.replace(old, new));
        directory.run_fencepost("cover unit.c --tests own.csv").assert_exit_code(1).assert_stdout_contains(message);
    }
}

/// Each loop runs for thousands of iterations, and all but the first few have a reason not to skip all of them.
#[test]
fn counting_loops_have_their_compiled_results() {
    let bodies = [
        "if (i == 4321) sum += 7;",
        "if (i + 5 > limit) sum++;",
        "if (i < 6000) sum += 3; else other -= 2;",
        "if (++other > 40) other = 0;",
        "if ((i & 1023) == 77) sum++;",
        "if ((unsigned char)i == 3) sum++;",
        "if (++small == 0) sum++;",
        "other += 2; if (other > i + 3000) sum++;",
        "for (int j = 0; j < 3; j++) small += 5000; if (small < 10) sum++;",
        "other++; other -= 2; if (other < -7000) sum++;",
        "if (i > limit) { limit += 1500; sum++; }",
        "limit += 50; if (i > limit) sum++; limit -= 50;",
        "sum += poll(); if (i == 5000) notify(1);",
        "notify(i > 2500); notify(i > 2500);",
        "notify(other = !other);",
        "switch (i) { case 3333: sum++; }",
        "if (i * 0.5 == 2000) sum++;",
    ];
    let mut source = String::from("int poll(void); void notify(int value); static int limit = 5000;\n");
    for (index, body) in bodies.iter().enumerate() {
        source += &format!(
            "long count_{index}(void) {{ int sum = 0, other = 0; unsigned short small = 62000; limit = 5000;\n\
             for (int i = 0; i != 9000; i++) {{ {body} }}\nreturn sum + 100000L * other + 7 * small; }}\n"
        );
    }
    let tests = Vec::from_iter((0..bodies.len()).map(|index| format!("count_{index},one\n"))).concat();
    let directory = TestDirectory::with_files(&[("unit.c", &source), ("own.csv", &format!("function,test\n{tests}"))]);
    let report = directory.generate_report("cover unit.c --criterion statement --tests own.csv");
    let mut main =
        String::from("#include <stdio.h>\n#include \"unit.c\"\nlong notified_count;\nint poll(void) { return 0; }\n");
    main += "void notify(int value) { notified_count++; }\nint main(void) {\n";
    let mut expected = String::new();
    for function in &report.functions {
        let outputs = &function.tests[0].steps[0].actual;
        expected += &format!("{} {}\n", outputs["return"], outputs.get("notify()#count").map_or("0", String::as_str));
        main += &format!(
            "{{ notified_count = 0; long result = {}(); printf(\"%ld %ld\\n\", result, notified_count); }}\n",
            function.name
        );
    }
    directory.write_file("main.c", main + "}\n");
    assert_eq!(report.functions.len(), bodies.len());
    assert_eq!(compile_and_run_suite(&directory, "main.c").assert_exit_code(0).stdout, expected);
}
