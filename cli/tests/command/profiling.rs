//! `--stats`, `--trace`, and the advice to raise `--effort`.

use crate::harness::TestDirectory;

const LOOP: &str = "int count_hot(const int *celsius, unsigned n) {
    int count = 0;
    for (unsigned i = 0; i < n; i++)
        if (celsius[i] > 90) count++;
    return count < 0 ? -1 : count;
}";

/// Returns the cost and the label of each row of the table with this `title`.
fn parse_table(statistics: &str, title: &str) -> Vec<(u64, String)> {
    let table = statistics.split("\n\n").find(|table| table.trim().lines().next().unwrap().ends_with(title)).unwrap();
    let parse_row = |row: &str| (row[11..23].trim().parse().unwrap(), row[25..].to_owned());
    table.trim().lines().skip(1).map(parse_row).collect()
}

#[test]
fn stats_attribute_cost_to_functions_engines_and_goals() {
    let directory =
        TestDirectory::with_files(&[("unit.c", &format!("{LOOP}\nint is_cold(int t) {{ return t < 5; }}"))]);
    let output = directory.run_fencepost("gen unit.c --stats --format json -j 2").assert_exit_code(0);
    assert_eq!(output.stdout, directory.run_fencepost("gen unit.c --format json").stdout);

    let functions = parse_table(&output.stderr, "function");
    let phases = parse_table(&output.stderr, "phase and engine");
    let goals = parse_table(&output.stderr, "goal");
    let get_cost = |rows: &[(u64, String)], label: &str| rows.iter().find(|row| row.1 == label).expect(label).0;
    let (engines, phases): (Vec<_>, Vec<_>) = phases.into_iter().partition(|row| row.1.starts_with(' '));
    let sum_costs = |rows: &[(u64, String)]| rows.iter().map(|row| row.0).sum::<u64>();
    assert_eq!(sum_costs(&functions), sum_costs(&phases));
    assert_eq!(sum_costs(&engines), get_cost(&phases, "obligations"));
    assert!(get_cost(&functions, "count_hot (unit.c:1)") > get_cost(&functions, "is_cold (unit.c:7)"));
    let goal_cost = get_cost(&goals, "count_hot, line 5: `count < 0` is true (infeasible)");
    assert!((1..get_cost(&engines, "  induction: 4 resolved")).contains(&goal_cost));
}

#[test]
fn trace_logs_solver_passes_within_their_function_and_engine() {
    let directory = TestDirectory::with_files(&[("unit.c", LOOP)]);
    let output = directory.run_fencepost("gen unit.c --trace").assert_exit_code(0);
    let line = output.stderr.lines().find(|line| line.contains("level: Inductive")).unwrap();
    assert!(line.contains(r#"name="count_hot""#) && line.contains(r#"engine{name="induction"}"#), "{line}");
    assert_eq!(directory.run_fencepost("gen unit.c").stderr, "");
}

#[test]
fn effort_is_advised_only_for_a_limit_that_it_raises() {
    let source = "#include <stdlib.h>
int allocate(int a) { for (int i = 0; i < 2000; i++) malloc(4); return a > 3; }
int spin(int a) { for (unsigned i = 0; i / 2 < 400000; i++) {} return a > 3; }";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    let get_reason = |arguments: &str| {
        let function = directory.analyse_function(&format!("gen unit.c -c condition {arguments}"));
        function.obligations.last().unwrap().verdict.reason.clone()
    };
    assert_eq!(get_reason("-f allocate").unwrap(), "a path reaches the limit of 1024 heap blocks at line 2");
    assert!(get_reason("-f spin").unwrap().ends_with("; --effort raises the limit"));
    assert_eq!(get_reason("-f spin --effort 2"), None);
}
