//! A mutation score counts only the mutants that make an assertion of the suite fail.

use fencepost_core::report::{Status, scores};

use crate::harness::{TestDirectory, find_mutant};

const SOURCE: &str = "\
void warn(int code); void log_event(void);
int is_open;
int check(int mv) { if (mv > 4250) { is_open = 1; warn(7); } else log_event(); return 0; }
";

#[test]
fn test_kills_mutants_only_through_asserted_outputs() {
    for (columns, values, expected) in [
        ("", "", Status::Survived),
        (",return", ",0", Status::Survived),
        (",out:is_open", ",0", Status::Killed),
        (",out:warn()#count", ",0", Status::Killed),
        (",out:#order", ",log_event()", Status::Killed),
        (",strict,out:log_event()#count", ",yes,1", Status::Killed),
        // The test fails on the original too.
        (",out:is_open,return", ",0,5", Status::Survived),
    ] {
        let directory =
            TestDirectory::with_files(&[("unit.c", SOURCE), ("own.csv", &format!("mv{columns}\n4250{values}\n"))]);
        let output =
            directory.create_fencepost_command("mutate unit.c --tests own.csv --format json").output().unwrap();
        let report: fencepost_core::report::Report = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(find_mutant(&report.functions[0], ">=").verdict.status, expected, "{columns}");
    }
}

#[test]
fn surviving_mutant_reason_names_the_unasserted_output() {
    let directory =
        TestDirectory::with_files(&[("unit.c", SOURCE), ("own.csv", "mv,return\n4249,0\n4250,0\n4251,0\n")]);
    directory
        .run_fencepost("mutate unit.c --tests own.csv --fail-under mutation=1")
        .assert_exit_code(1)
        .assert_stdout_contains("it changes `is_open` in test 2, which doesn't check that");
    let function = directory.analyse_function("mutate unit.c --tests own.csv --kill");
    assert!(function.mutants.iter().all(|mutant| mutant.verdict.status == Status::Killed));
}

#[test]
fn later_step_kills_a_mutant_through_persistent_state() {
    let source = "int total;\nint add(int mv) { if (mv > 9) total = 1; return 0; }\n";
    let directory =
        TestDirectory::with_files(&[("unit.c", source), ("own.csv", "name,step,mv,out:total\nt,1,9,\nt,2,0,0\n")]);
    let function = directory.analyse_function("mutate unit.c --tests own.csv");
    assert_eq!(find_mutant(&function, ">=").verdict.status, Status::Killed);
}

#[test]
fn trapped_status_requires_a_test_in_the_suite() {
    let source =
        "const int table[4] = {1, 1, 1, 1};\nint get(unsigned index) { return index < 4 ? table[index] : 1; }\n";
    for (index, expected) in [(4, Status::Trapped), (0, Status::Survived)] {
        let directory =
            TestDirectory::with_files(&[("unit.c", source), ("own.csv", &format!("index,return\n{index},1\n"))]);
        let function = directory.analyse_function("mutate unit.c --tests own.csv");
        let verdict = &find_mutant(&function, "<=").verdict;
        assert_eq!((verdict.status, verdict.witness.is_some()), (expected, expected == Status::Survived));
        let score = scores(&[function]).pop().unwrap();
        assert_eq!((score.trapped > 0, score.met), (expected == Status::Trapped, score.trapped));
    }
}

#[test]
fn unreferenced_static_function_in_an_included_source_is_analysed() {
    let files = [("unit.c", "#include \"part.inc\"\n"), ("part.inc", "static int is_hot(int t) { return t > 40; }\n")];
    assert_eq!(TestDirectory::with_files(&files).analyse_function("gen unit.c").name, "is_hot");
}

#[test]
fn assembly_output_name_is_independent_of_line_numbers() {
    let source = "int f(void) { int mask; __asm__(\"mrs %0, primask\" : \"=r\"(mask)); return mask > 3; }\n";
    let stored = format!("asm{}#0,return\n4,1\n", source.find("mask))").unwrap());
    let directory = TestDirectory::with_files(&[("unit.c", source), ("stored.csv", &stored)]);
    directory.run_fencepost("cover unit.c --tests stored.csv").assert_exit_code(0);
    directory.run_fencepost("gen unit.c -o suite.csv").assert_exit_code(0);
    directory.write_file("unit.c", format!("/* Interrupts. */\n{source}"));
    directory.run_fencepost("cover unit.c --tests suite.csv --fail-under 100").assert_exit_code(0);
}
