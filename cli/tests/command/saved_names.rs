//! The names in a generated suite resolve in a later run, whose executions reach less than those of the search.

use serde_json::{Value, json};

use crate::harness::TestDirectory;

const SOURCE: &str = "\
struct timer { int period; struct timer *next; };
struct queue { volatile int count; int size; };
extern struct timer *volatile current;
void *allocate(void);
int get_period(void *owner, int count) {
    for (int i = 0; i < count; i++) if (i == 40) return ((struct timer *)owner)->period;
    return 0;
}
int create_timer(int count) {
    void *memory = allocate();
    for (int i = 0; i < count; i++) if (i == 40) ((struct timer *)memory)->period = 1;
    return 0;
}
int take_item(struct queue *queue) { return queue->count = queue->count - 1; }
int is_current(struct timer *timer) { return timer == current; }
void advance(struct timer *timer);
void reset_next(struct timer *timer) { advance(timer); timer->next->period = 7; }
";

#[track_caller]
fn assert_step_passes(function: &str, inputs: Value, outputs: Value) {
    let suite =
        json!({"functions": [{"name": function, "tests": [{"steps": [{"inputs": inputs, "outputs": outputs}]}]}]});
    let directory = TestDirectory::with_files(&[("unit.c", SOURCE), ("suite.json", &suite.to_string())]);
    directory.run_fencepost(&format!("cover unit.c -f {function} --tests suite.json")).assert_exit_code(0);
}

#[test]
fn members_of_untyped_pointees_resolve_without_reaching_the_cast() {
    assert_step_passes("get_period", json!({"owner->period": "300"}), json!({"return": "0"}));
    assert_step_passes("create_timer", json!({}), json!({"allocate()#0->period": "0"}));
}

#[test]
fn volatile_members_resolve_with_a_subscript() {
    let outputs = json!({"queue[0].count=#0": "2", "queue[0].count=#count": "1", "#order": "queue[0].count="});
    assert_step_passes("take_item", json!({"queue[0].count#0": "3"}), outputs);
}

#[test]
fn volatile_reads_resolve_as_addresses() {
    assert_step_passes("is_current", json!({"timer": "current#0"}), json!({"return": "1"}));
}

#[test]
fn outputs_resolve_behind_a_pointer_that_a_stub_writes() {
    let step = json!({
        "inputs": {"(advance()#0:timer->next)->period": "1"},
        "outputs": {"advance()#count": "1", "(advance()#0:timer->next)->period": "7", "timer->next": "advance()#0:timer->next"},
    });
    let suite = json!({"functions": [{"name": "reset_next", "tests": [{"strict": true, "steps": [step]}]}]});
    let directory = TestDirectory::with_files(&[("unit.c", SOURCE), ("suite.json", &suite.to_string())]);
    directory.run_fencepost("cover unit.c -f reset_next --tests suite.json").assert_exit_code(0);
}

#[test]
fn generated_suites_pass_if_a_stub_writes_several_types_through_one_parameter() {
    let source = "\
void read_block(void *data, unsigned size);
int load_value(int is_wide) {
    unsigned char byte = 0;
    unsigned word = 0;
    if (is_wide) read_block(&word, 4);
    read_block(&byte, 1);
    return word > 1000 || byte > 7;
}
";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    directory.run_fencepost("gen unit.c -o suite.json").assert_exit_code(0);
    directory.run_fencepost("cover unit.c --tests suite.json --fail-under 100").assert_exit_code(0);
}

#[test]
fn generated_tests_name_nothing_behind_a_call_that_they_do_not_make() {
    let source = "\
struct timer { int period; };
struct message { int id; struct timer *timer; };
int receive(void *message);
int has_long_period(void) {
    static unsigned char step_count;
    struct message message;
    int count = 0, is_long = 0;
    for (; count < 3 && receive(&message); count++) if (message.id > 0) is_long |= message.timer->period > 9;
    if (count == 0 && ++step_count == 3) return -1;
    return count == 3 && is_long;
}
";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    let report: Value = serde_json::from_str(&directory.run_fencepost("gen unit.c --format json").stdout).unwrap();
    let tests = Vec::from_iter(report["functions"][0]["tests"].as_array().unwrap().iter().map(Value::to_string));
    let short_tests = Vec::from_iter(tests.iter().filter(|test| !test.contains("\"receive()#2\"")));
    assert!(short_tests.iter().any(|test| test.contains("\"return\":\"-1\"")), "{tests:?}");
    assert!(short_tests.iter().all(|test| !test.contains("receive()#2.message->timer->")), "{short_tests:?}");
}
