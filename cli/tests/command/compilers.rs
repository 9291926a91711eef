//! Differential tests of `cover` against the MC/DC instrumentation of clang 19 and gcc 14, on random subsets of the
//! suites that are generated for the corpus.

use fencepost_core::report::{Decision, FunctionReport, Status, Tree};
use rayon::prelude::*;
use serde_json::Value;

use crate::harness::{TestDirectory, get_seeds, list_corpus_files, run_command};

/// `PAIRS_TESTS` reach 100% MC/DC on this function by gcc's definition, and 75% by clang's.
const PAIRS_SOURCE: &str =
    "int f(int a, int b, int c, int d)\n{\n    if ((a && b) || (c && d))\n        return 1;\n    return 0;\n}\n";
const PAIRS_TESTS: &str = "a,b,c,d\n0,0,1,0\n1,0,0,0\n0,0,1,1\n1,1,0,0\n";

/// The number of obligations that were compared with a compiler, and the number of those that are covered.
#[derive(Debug, Default, PartialEq)]
struct AgreementCounts {
    compared_count: usize,
    covered_count: usize,
}

#[test]
fn unique_cause_agrees_with_clang() {
    assert_eq!(
        compare_with_clang(&create_pairs_directory(), "part.csv"),
        AgreementCounts { compared_count: 4, covered_count: 3 }
    );
    compare_on_corpus(compare_with_clang);
}

#[test]
fn short_circuit_agrees_with_gcc() {
    assert_eq!(
        compare_with_gcc(&create_pairs_directory(), "part.csv"),
        AgreementCounts { compared_count: 8, covered_count: 8 }
    );
    compare_on_corpus(compare_with_gcc);
}

fn create_pairs_directory() -> TestDirectory {
    TestDirectory::with_files(&[("unit.c", PAIRS_SOURCE), ("part.csv", PAIRS_TESTS)])
}

fn compare_on_corpus(compare_coverage: fn(&TestDirectory, &str) -> AgreementCounts) {
    let is_selected = |path: &std::path::PathBuf| {
        ["functions", "systems", "plain"].iter().any(|kind| path.parent().unwrap().ends_with(kind))
    };
    let agreement_counts = list_corpus_files("c").into_par_iter().filter(is_selected).flat_map_iter(|path| {
        let directory = TestDirectory::with_corpus_file(&path);
        let full_report = directory.generate_report("gen unit.c --criterion mbvc,mcdc-unique");
        get_seeds(1).map(move |seed| {
            let (mut subset, mut random) = (full_report.clone(), fastrand::Rng::with_seed(seed));
            subset.functions.iter_mut().for_each(|function| function.tests.retain(|_| random.bool()));
            directory.write_file("part.json", serde_json::to_string(&subset).unwrap());
            compare_coverage(&directory, "part.json")
        })
    });
    let (compared_count, covered_count) = agreement_counts
        .map(|counts| (counts.compared_count, counts.covered_count))
        .reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
    println!("{compared_count} verdicts agree, {covered_count} of them covered");
    assert!(covered_count > 200 && compared_count - covered_count > 200, "{covered_count} of {compared_count}");
}

/// Measures the suite in the file `tests` and exports it as `tests.c`. Returns only the functions without callers,
/// because a compiler's counters also include the calls from other functions' tests.
fn measure_coverage(directory: &TestDirectory, criterion: &str, tests: &str) -> Vec<FunctionReport> {
    let report =
        directory.generate_report(&format!("cover unit.c --criterion {criterion} --tests {tests} -o c:tests.c"));
    let source = directory.read_file("unit.c");
    let has_no_caller = |function: &FunctionReport| source.matches(&format!("{}(", function.name)).count() == 1;
    report.functions.into_iter().filter(has_no_caller).collect()
}

fn run_tool(directory: &TestDirectory, program: &str, arguments: &str) -> String {
    let path = if program == "tests" { directory.resolve_path(program) } else { program.into() };
    run_command(directory.create_command(path, arguments).env("LLVM_PROFILE_FILE", "tests.profraw%m"))
        .assert_exit_code(0)
        .stdout
}

/// Returns the index of each condition in `tree` from left to right, and whether an odd number of negations enclose it.
fn list_conditions(tree: &Tree, is_negated: bool) -> Vec<(u32, bool)> {
    match tree {
        Tree::Condition(condition) => vec![(*condition, is_negated)],
        Tree::Not(inner) => list_conditions(inner, !is_negated),
        Tree::And(operands) | Tree::Or(operands) => {
            operands.iter().flat_map(|operand| list_conditions(operand, is_negated)).collect()
        }
    }
}

fn is_covered(function: &FunctionReport, condition: u32, outcome: Option<bool>) -> bool {
    let mut obligations =
        function.obligations.iter().filter(|goal| goal.condition == Some(condition) && goal.outcome == outcome);
    obligations.next().unwrap().verdict.status == Status::Covered
}

impl AgreementCounts {
    #[track_caller]
    fn add_decision(&mut self, actual: &[bool], expected: &[bool], decision: &Decision) {
        assert_eq!(actual, expected, "`{}` at line {}", decision.text, decision.location.line);
        self.compared_count += actual.len();
        self.covered_count += actual.iter().filter(|&&is_covered| is_covered).count();
    }
}

fn compare_with_clang(directory: &TestDirectory, tests: &str) -> AgreementCounts {
    let functions = measure_coverage(directory, "mcdc-unique", tests);
    run_tool(directory, "clang-19", "-fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc tests.c -o tests");
    run_tool(directory, "tests", "");
    run_tool(directory, "sh", "-c 'llvm-profdata-19 merge tests.profraw* -o tests.profdata && rm tests.profraw*'");
    let export = run_tool(directory, "llvm-cov-19", "export tests -instr-profile tests.profdata unit.c");
    let export: Value = serde_json::from_str(&export).unwrap();
    let records = export["data"][0]["files"][0]["mcdc_records"].as_array().unwrap();
    let mut counts = AgreementCounts::default();
    for function in &functions {
        // clang instruments every decision with an `&&` or an `||`.
        for decision in function.decisions.iter().filter(|decision| list_conditions(&decision.tree, false).len() > 1) {
            let conditions = list_conditions(&decision.tree, false);
            let first_location = &function.conditions[conditions[0].0 as usize].location;
            let contains_first_condition = |record: &&Value| {
                let read_location =
                    |index: usize| [&record[index], &record[index + 1]].map(|number| number.as_u64().unwrap() as u32);
                (read_location(0)..read_location(2)).contains(&[first_location.line, first_location.column])
            };
            let record = records
                .iter()
                .rfind(contains_first_condition)
                .unwrap_or_else(|| panic!("clang has no record for `{}`", decision.text));
            let expected: Vec<bool> = serde_json::from_value(record[6].clone()).unwrap();
            let actual: Vec<_> =
                conditions.iter().map(|&(condition, _)| is_covered(function, condition, None)).collect();
            counts.add_decision(&actual, &expected, decision);
        }
    }
    counts
}

fn compare_with_gcc(directory: &TestDirectory, tests: &str) -> AgreementCounts {
    let functions = measure_coverage(directory, "mcdc-short-circuit", tests);
    run_tool(directory, "gcc-14", "--coverage -fcondition-coverage tests.c -o tests");
    run_tool(directory, "tests", "");
    let export = run_tool(directory, "gcov-14", "--conditions --json-format --stdout tests.gcda");
    std::fs::remove_file(directory.resolve_path("tests.gcda")).unwrap();
    let export: Value = serde_json::from_str(&export).unwrap();
    let file =
        export["files"].as_array().unwrap().iter().find(|file| file["file"].as_str().unwrap().ends_with("unit.c"));
    let (lines, source) = (file.unwrap()["lines"].as_array().unwrap(), directory.read_file("unit.c"));
    let mut counts = AgreementCounts::default();
    for function in &functions {
        for decision in &function.decisions {
            // gcov reports only line numbers, so decisions that share a line are skipped, as are those that gcc folds.
            let decision_lines = decision.location.line..=decision.location.end_line;
            let overlaps_decision = |other: &&Decision| {
                other.location.line <= *decision_lines.end() && *decision_lines.start() <= other.location.end_line
            };
            let is_in_decision =
                |line: &&Value| decision_lines.contains(&(line["line_number"].as_u64().unwrap() as u32));
            let records: Vec<_> =
                lines.iter().filter(is_in_decision).flat_map(|line| line["conditions"].as_array().unwrap()).collect();
            let conditions = list_conditions(&decision.tree, false);
            let ([record], 1) = (&records[..], function.decisions.iter().filter(overlaps_decision).count()) else {
                continue;
            };
            if record["count"] != 2 * conditions.len() {
                continue;
            }
            let is_outcome_covered = |index: usize, key: &str| !record[key].as_array().unwrap().contains(&index.into());
            let get_gcov_outcomes =
                |index| ["not_covered_true", "not_covered_false"].map(|key| is_outcome_covered(index, key));
            let expected: Vec<_> = (0..conditions.len()).flat_map(get_gcov_outcomes).collect();
            // gcc moves negations into the conditions.
            let list_outcomes = |is_swapped: bool| {
                let get_outcomes = |&(condition, is_negated): &(u32, bool)| {
                    [true, false]
                        .map(|outcome| is_covered(function, condition, Some(outcome ^ is_negated ^ is_swapped)))
                };
                conditions.iter().flat_map(get_outcomes).collect::<Vec<_>>()
            };
            // gcc may also swap the second and third operands of `?:`, which negates the whole decision.
            let line = source.lines().nth(decision.location.end_line as usize - 1).unwrap();
            let actual = list_outcomes(line.contains('?') && list_outcomes(false) != expected);
            counts.add_decision(&actual, &expected, decision);
        }
    }
    counts
}
