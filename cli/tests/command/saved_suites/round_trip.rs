//! Tests with related pointers, other layouts, stub effects and steps that don't return can be saved, read back and
//! written by hand.

use fencepost_core::report::{Report, Status};
use rayon::prelude::*;

use super::read_suite;
use crate::harness::TestDirectory;

/// Each source, with fragments that its CSV suite must contain.
const CASES: [(&str, &[&str]); 4] = [
    (include_str!("../shapes/volatile_struct.c"), &["in:#memberwise"]),
    (
        include_str!("shapes.c"),
        &[
            ",UART1,",
            ",'0x40000400,",
            ",'&handles[1],",
            ",'&buffer[2],",
            "in:&heap_end",
            "in:((struct device *)((char *)node - 8))->error_count",
            "in:yield()#0:current",
            "in:set_mode()#setup.mode",
            "in:receive_event()#1:noreturn",
            "out:#noreturn",
            "out:asm()#count",
        ],
    ),
    (
        include_str!("../shapes/effects.c"),
        &[
            "in:malloc()#1",
            "in:scan_bus()#0:callback().arg0",
            "out:transfer()#0:*message->bytes",
            "out:uart->data#count",
        ],
    ),
    (include_str!("../shapes/replaced.c"), &["in:test_board()#overridden", "out:(*address)()#0.address"]),
];

const SOURCE: &str = "\
typedef struct { volatile unsigned status; } uart_t;
#define UART1 ((uart_t *)0x40013800u)
struct handle { int state; } huart1;
char buffer[4], *cursor = buffer;
void state_run(void), (*state)(void);
extern void on_boot(void) __attribute__((weak));
_Noreturn void reset_system(void);
int is_console(uart_t *uart) { return uart == UART1; }
int is_running(void) { return state == state_run; }
int has_hook(void) { return on_boot != 0; }
int is_busy(struct handle *a, struct handle *b) { return a == &huart1 && a == b && b->state++ > 1; }
char *put(char byte) { *cursor = byte; return ++cursor; }
int count_bytes(const char start[2], const char *end) { return end - start; }
void handle_command(int key) { if (key == 7) reset_system(); }
";

/// Returns the function and the text of each goal that the tests in `report` meet, with its status.
fn list_met_goals(report: &Report) -> Vec<(&str, String, Status)> {
    let goals = report.functions.iter().flat_map(|function| function.goals().map(move |goal| (function, goal)));
    let met_goals = goals.filter(|(_, goal)| goal.verdict.status.is_met());
    met_goals.map(|(function, goal)| (function.name.as_str(), goal.text().into(), goal.verdict.status)).collect()
}

fn assert_round_trip(source: &str, command: &str, measuring_command: &str) -> TestDirectory {
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    directory.run_fencepost(&format!("{command} unit.c -o suite.json -o suite.csv")).assert_exit_code(0);
    let generated: Report = serde_json::from_str(&directory.read_file("suite.json")).unwrap();
    for path in ["suite.json", "suite.csv"] {
        let measured = directory.generate_report(&format!("{measuring_command} unit.c --tests {path}"));
        assert!(measured.functions.iter().all(|function| function.failures.is_empty()));
        assert_eq!(list_met_goals(&measured), list_met_goals(&generated), "{measuring_command} --tests {path}");
        let saved_suite = read_suite(&directory, path);
        directory.run_fencepost(&format!("{command} unit.c --tests {path} -o {path}")).assert_exit_code(0);
        assert_eq!(list_steps(&read_suite(&directory, path)), list_steps(&saved_suite), "{command} -o {path}");
    }
    directory
}

/// Returns the text of a CSV `suite`, or the id and the steps of each test in a JSON one.
fn list_steps(suite: &serde_json::Value) -> Vec<[&serde_json::Value; 2]> {
    let Some(functions) = suite.as_array() else { return vec![[suite, suite]] };
    let tests = functions.iter().flat_map(|function| function[1].as_array().unwrap());
    tests.map(|test| [&test["id"], &test["steps"]]).collect()
}

#[test]
fn generated_suites_cover_the_same_obligations_when_read_back() {
    CASES.par_iter().for_each(|&(source, _)| drop(assert_round_trip(source, "gen", "cover")));
}

#[test]
fn killing_suites_kill_the_same_mutants_when_read_back() {
    CASES.par_iter().for_each(|&(source, fragments)| {
        let table = assert_round_trip(source, "mutate --kill", "mutate").read_file("suite.csv");
        fragments.iter().for_each(|fragment| assert!(table.contains(fragment), "{fragment} is not in:\n{table}"));
    });
}

fn run_table(function: &str, table: &str) -> crate::harness::ProcessOutput {
    let directory = TestDirectory::with_files(&[("unit.c", SOURCE), ("own.csv", table)]);
    directory.run_fencepost(&format!("cover unit.c --function {function} --tests own.csv"))
}

#[test]
fn hand_written_pointers_have_their_meaning_in_c() {
    for (function, table) in [
        ("is_console", "uart,return\nUART1,1\n0x40013800,1\nNULL,0\n"),
        ("is_running", "state,return\nstate_run,1\n&state_run,1\nstub,0\n"),
        ("has_hook", "&on_boot,return\nNULL,0\n,1\n"),
        ("is_busy", "a,b,huart1.state,return\n&huart1,&huart1,2,1\n'&huart1,,2,0\n"),
        ("is_busy", "b->state,b,a,return,out:a->state,out:huart1.state\n2,a,&huart1,1,3,3\n"),
        ("put", "cursor,byte,return,out:cursor,out:buffer[0]\nbuffer,7,&buffer[1],(char *)&buffer + 1,7\n"),
        ("put", "cursor,byte,return,out:*cursor\n&buffer[3],7,buffer + 4,7\n&buffer[1],8,&cursor[1],8\n"),
        ("put", "byte,return,out:*cursor\n7,cursor + 1,7\n"),
        ("count_bytes", "end,return\nstart,0\n&start[2],2\nstart + 1,1\n"),
        ("handle_command", "key,#noreturn\n7,1\n6,0\n"),
    ] {
        run_table(function, table).assert_exit_code(0);
    }
}

#[test]
fn wrong_expectations_fail() {
    for (function, table, expected_failure) in [
        ("put", "cursor,byte,return\nbuffer,7,&buffer[2]\n", "`return` is &buffer[1], not &buffer[2]"),
        ("is_busy", "a,b,a->state,out:b->state\n&huart1,a,2,2\n", "`b->state` is 3, not 2"),
        ("handle_command", "key,#noreturn\n6,1\n", "`#noreturn` is 0, not 1"),
        ("handle_command", "key\n7\n", "`#noreturn` as 1"),
    ] {
        let output = run_table(function, table).assert_exit_code(1);
        let text = output.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(text.contains(expected_failure), "{text}");
    }
}

#[test]
fn invalid_pointers_are_located_errors() {
    for (function, table, expected_error) in [
        ("is_busy", "a\n&huart2\n", "`a`: `&huart2` is not NULL"),
        ("is_console", "uart\n-4\n", "`uart`: -4 is not an address"),
        ("put", "cursor\n&buffer[5]\n", "`cursor`: `&buffer[5]`"),
        ("put", "cursor\nbuffer + 5\n", "`cursor`: `buffer + 5`"),
        ("count_bytes", "end\n&start[3]\n", "`end`: `&start[3]`"),
        ("is_busy", "a,b\nNULL,&a[1]\n", "`b`: `&a[1]` is past the end of its buffer, or in an object"),
    ] {
        let output = run_table(function, table).assert_exit_code(2);
        output.assert_stderr_contains("row 2 of own.csv").assert_stderr_contains(expected_error);
    }
}
