//! The lcov output obeys the consistency rules of genhtml 2, and has MC/DC records.

use std::collections::BTreeMap;

use crate::harness::TestDirectory;

const SOURCE: &str = "\
static int is_hot(int celsius) {
    return celsius > 90;
}
int select_gain(int mode, int celsius) {
    switch (mode) {
    case 0:
        return 1;
    case 1: mode++;
    case 2: return is_hot(celsius);
    }
    return 0;
}
int is_both(int a, int b) { return (a > 1 && b > 2) + (a == 7 || b == 9); }
";
const TESTS: &str = "mode,celsius\n1,20\n";

/// Returns the comma-separated fields of each record of `tracefile` that has the type `name`.
fn list_records<'a>(tracefile: &'a str, name: &str) -> Vec<Vec<&'a str>> {
    let records = tracefile.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    records.map(|fields| fields.split(',').collect()).collect()
}

fn parse_number(text: &str) -> usize {
    text.parse().unwrap()
}

/// Asserts the rules that genhtml enforces on a `tracefile` of one source file.
fn assert_consistent(tracefile: &str) {
    let line_hits =
        list_records(tracefile, "DA").into_iter().map(|fields| [0, 1].map(|index| parse_number(fields[index])));
    let line_hits = BTreeMap::from_iter(line_hits.map(|[line, hits]| (line, hits)));
    let mut branch_hits = BTreeMap::<usize, usize>::new();
    for fields in list_records(tracefile, "BRDA") {
        *branch_hits.entry(parse_number(fields[0])).or_default() += parse_number(fields[3]);
    }
    for (line, hits) in branch_hits {
        assert_eq!(line_hits[&line] > 0, hits > 0, "the branches of line {line} in:\n{tracefile}");
    }
    let first_lines = Vec::from_iter(list_records(tracefile, "FN").iter().map(|fields| parse_number(fields[0])));
    for (index, fields) in list_records(tracefile, "FNDA").iter().enumerate() {
        let mut lines = line_hits.range(first_lines[index]..first_lines.get(index + 1).copied().unwrap_or(usize::MAX));
        assert_eq!(lines.any(|(_, &hits)| hits > 0), fields[0] != "0", "the lines of {} in:\n{tracefile}", fields[1]);
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for fields in list_records(tracefile, "MCDC") {
        groups.entry([fields[0], fields[1]].map(parse_number)).or_default().push((parse_number(fields[4]), fields[2]));
    }
    for ([line, size], records) in groups {
        let expected = Vec::from_iter((0..size).flat_map(|index| [(index, "t"), (index, "f")]));
        assert_eq!(records, expected, "the MC/DC group of line {line} in:\n{tracefile}");
    }
}

fn render_tracefile(arguments: &str) -> String {
    let directory = TestDirectory::with_files(&[("unit.c", SOURCE), ("select_gain.csv", TESTS)]);
    let tracefile = directory.run_fencepost(&format!("{arguments} --format lcov")).assert_exit_code(0).stdout;
    assert_consistent(&tracefile);
    tracefile
}

#[test]
fn tracefile_is_consistent_for_each_command_and_criterion() {
    for command in ["gen unit.c", "mutate unit.c", "cover unit.c --function select_gain --tests select_gain.csv"] {
        for criterion in ["mbvc,mcdc", "bvc", "condition", "mcdc-unique", "mcdc-short-circuit"] {
            for modifier in ["", "--with-callees", "--inline"] {
                render_tracefile(&format!("{command} --criterion {criterion} {modifier}"));
            }
        }
    }
}

#[test]
fn branches_of_a_switch_are_on_its_line() {
    let tracefile = render_tracefile("cover unit.c --function select_gain --tests select_gain.csv");
    let branches = Vec::from_iter(list_records(&tracefile, "BRDA").iter().map(|fields| [fields[0], fields[3]]));
    assert_eq!(branches, [["5", "0"], ["5", "1"], ["5", "0"], ["5", "0"]]);
}

#[test]
fn executed_line_that_meets_no_obligation_has_a_further_branch() {
    let directory = TestDirectory::with_files(&[("unit.c", "int f(int x) { return x > 9; }"), ("f.csv", "x\n0\n")]);
    let tracefile = directory.run_fencepost("cover unit.c --criterion bvc --tests f.csv --format lcov").stdout;
    assert_consistent(&tracefile);
    assert_eq!(Vec::from_iter(list_records(&tracefile, "BRDA").iter().map(|fields| fields[3])), ["0", "0", "0", "1"]);
}

#[test]
fn mcdc_records_count_the_tests_in_which_a_condition_decides() {
    let directory = TestDirectory::with_files(&[("unit.c", SOURCE), ("is_both.csv", "a,b\n2,3\n2,0\n")]);
    let tracefile = directory.run_fencepost("cover unit.c --function is_both --tests is_both.csv --format lcov").stdout;
    let records = Vec::from_iter(list_records(&tracefile, "MCDC").iter().map(|fields| fields.join(",")));
    let expected = [
        "13,4,t,1,0,a > 1",
        "13,4,f,0,0,a > 1",
        "13,4,t,1,1,b > 2",
        "13,4,f,1,1,b > 2",
        "13,4,t,0,2,a == 7",
        "13,4,f,2,2,a == 7",
        "13,4,t,0,3,b == 9",
        "13,4,f,2,3,b == 9",
    ];
    assert_eq!(records, expected);
    assert!(tracefile.contains("MCF:8\nMCH:5\n"), "{tracefile}");
}
