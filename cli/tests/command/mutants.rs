//! Differential test of mutation analysis: a mutant of each operator, applied to the source and compiled by gcc, fails
//! exactly the tests that the report lists.

use std::collections::BTreeSet;

use fencepost_core::operator_names;
use fencepost_core::report::{FunctionReport, Location, Mutant, Status};
use rayon::prelude::*;

use crate::harness::{TestDirectory, get_seeds};

/// These files initialise every local at its declaration, because gcc's sanitizers don't detect uninitialised reads.
const UNITS: [&str; 5] = [
    "study/functions/battery.c",
    "study/functions/engine.c",
    "study/functions/network.c",
    "study/functions/hvac.c",
    "beyond/filter_clog_fifty_calls.c",
];

#[test]
fn compiled_mutants_fail_exactly_the_reported_tests() {
    let outcomes: Vec<(String, Status)> = UNITS.par_iter().flat_map_iter(|unit| check_mutant_sample(unit)).collect();
    let killed_count = outcomes.iter().filter(|(_, status)| *status == Status::Killed).count();
    println!("{} mutants agree, {killed_count} of them killed", outcomes.len());
    for operator in operator_names() {
        assert!(outcomes.contains(&(operator.into(), Status::Killed)), "no {operator} mutant was killed");
    }
    assert!(outcomes.len() - killed_count >= 10);
}

/// For each seed and operator, checks one killed mutant of `unit` and one other. Returns their operators and statuses.
fn check_mutant_sample(unit: &str) -> Vec<(String, Status)> {
    let directory = TestDirectory::with_corpus_file(unit);
    let source = directory.read_file("unit.c");
    let report = directory.generate_report("mutate unit.c --operators all --details -o c:tests.c");
    let iter_mutants =
        || report.functions.iter().flat_map(|function| function.mutants.iter().map(move |entry| (function, entry)));
    let mut outcomes = Vec::new();
    for mut random in get_seeds(1).map(fastrand::Rng::with_seed) {
        for (operator, is_killed) in operator_names().into_iter().flat_map(|name| [(name, true), (name, false)]) {
            let is_candidate = |mutant: &Mutant| {
                (mutant.operator == operator && (mutant.verdict.status == Status::Killed) == is_killed)
                    && (mutant.patchable || operator == "delay")
            };
            let Some((function, mutant)) =
                random.choice(Vec::from_iter(iter_mutants().filter(|entry| is_candidate(entry.1))))
            else {
                continue;
            };
            directory.write_file("unit.c", apply_mutant(&source, function, mutant));
            let killing_tests = mutant.verdict.tests.iter().map(|&test| function.tests[test as usize].id.clone());
            assert_eq!(list_failing_tests(&directory, function), killing_tests.collect(), "{unit}: {mutant:?}");
            outcomes.push((mutant.operator.clone(), mutant.verdict.status));
        }
    }
    outcomes
}

fn apply_mutant(source: &str, function: &FunctionReport, mutant: &Mutant) -> String {
    let compute_offset = |line: u32, column: u32| {
        source.split_inclusive('\n').take(line as usize - 1).map(str::len).sum::<usize>() + column as usize - 1
    };
    let Location { line, column, end_line, end_column, .. } = mutant.location;
    let (range, mut text) = (compute_offset(line, column)..compute_offset(end_line, end_column), source.to_owned());
    if mutant.operator != "delay" {
        text.replace_range(range, &mutant.replacement);
        return text;
    }
    // The unary plus promotes a bit-field, to which `__typeof__` can't be applied.
    text.replace_range(range, &format!("(current_read = {0}, (__typeof__(+{0}))previous_read)", mutant.original));
    let start = compute_offset(function.location.line, function.location.column);
    let body = start + text[start..].find('{').unwrap() + 1;
    text.insert_str(body, "static long double current_read; const long double previous_read = current_read;");
    text
}

/// Returns the ids of the tests of `function` that fail an assertion. A sanitizer trap doesn't count as a kill.
fn list_failing_tests(directory: &TestDirectory, function: &FunctionReport) -> BTreeSet<String> {
    let flags = "-w -fsanitize=undefined,bounds-strict -fsanitize-undefined-trap-on-error tests.c -o tests -lm";
    directory.run_program("gcc", flags).assert_exit_code(0);
    let prefix = format!("test_{}_", function.name);
    let stdout = directory.run_program(directory.resolve_path("tests"), &prefix).stdout;
    let failures = stdout.lines().filter(|line| line.contains("FAILED") && !line.contains("crashed"));
    let program = directory.read_file("tests.c");
    let find_test_id = |line: &str| {
        let name = line.split(": ").find(|part| part.starts_with(&prefix)).unwrap();
        let (comments, _) = program.split_once(&format!("\n */\nstatic void {name}(")).unwrap();
        comments.rsplit_once("Test id: ").unwrap().1.to_owned()
    };
    failures.map(find_test_id).collect()
}

#[test]
fn boundary_mutants_of_a_pointer_comparison_show_their_offset() {
    let source = "int is_before(const short *start, unsigned char index) { return start + index < start + 3; }";
    let function = TestDirectory::with_files(&[("unit.c", source)]).analyse_function("mutate unit.c --kill");
    for (change, replacement) in [("-1", "start + index < start + 3 - 1"), ("+1", "start + index < start + 3 + 1")] {
        let mutant = crate::harness::find_mutant(&function, change);
        assert_eq!((mutant.replacement.as_str(), mutant.verdict.status), (replacement, Status::Killed));
    }
}
