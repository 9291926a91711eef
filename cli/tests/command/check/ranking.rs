//! The ranks of findings.

use fencepost_core::report::{Report, Status};

use crate::harness::TestDirectory;

const SOURCE: &str = "
#include <assert.h>
struct ring { int head, size, gain, scale; };
struct frame { short index; } frame;
int table[2], fixed_index = 1, mode, limit, offset;
extern volatile unsigned counter;
unsigned short read_setting(void);
void configure(struct ring *ring, int gain, int size, int flag) {
    mode = flag ? 1 : -4;
    limit = read_setting();
    offset = flag ? 0 : 1;
    ring->gain = gain;
    if (size > 0) ring->size = size;
    ring->head = 0;
}
void receive(const unsigned char *bytes) { unsigned char *raw = (unsigned char *)&frame; raw[0] = bytes[0]; }
int sample, word, period = 100;
void measure(const unsigned char *bytes) { sample = counter; word = bytes[0] << 16 | bytes[1]; period += 2; }
int large_sample(void) { return sample > 0 ? sample * 25 : 0; }
int large_word(void) { return word > 0 ? word * 1000 : 0; }
int changed_to_zero(void) { int divisor = period; return 100 / divisor; }
volatile int ticks = 50, duty;
void interrupt(void) { ticks = 20; duty = counter; }
int shared_variable(void) { return 100 / ticks; }
int double_read(void) { return duty ? 100 / duty : 0; }
int compared_element(unsigned char index) { return table[index] > 0; }
int parameter(int index) { return table[index]; }
int miscompared_parameter(int index) { return index < 0 || index > 2 ? 0 : table[index]; }
int message_length(const char *text, unsigned char length) { return table[length]; }
int cursor(int *position) { return table[*position]; }
int derived_zero(unsigned char count) { int divisor = count; return 100 / divisor; }
int loop_bound(unsigned char count) { int sum = 0; for (int i = 0; i < count; i++) sum |= table[i]; return sum; }
int late_check(unsigned char count) { int share = 100 / count; return count ? share : 0; }
int compared_quotient(unsigned char count) { return 100 / count > count; }
int float_argument(float level) { return (unsigned char)level; }
int stored_constant(void) { return mode == -4 ? table[mode] : 0; }
int stored_stub_result(void) { return 100 / (limit ^ 7); }
int stored_parameter(struct ring *ring) { return 100 / ring->gain; }
int received_member(void) { return table[frame.index]; }
int stub_status(void) { return 100 / read_setting(); }
int unassigned_global(void) { return fixed_index == 2 ? table[fixed_index] : 0; }
int other_constant(void) { return offset == 2 ? table[offset] : 0; }
int validated_member(struct ring *ring) { return 100 / ring->size; }
int unassigned_member(struct ring *ring) { return 100 / ring->scale; }
int device_value(void) { return counter == 64 ? table[2] : 0; }
int header(void *block) { return ((int *)block)[-1]; }
int byte_before(const char *text) { return *text ? 0 : text[-1]; }
int handle(void *state) { return *(char *)state == 2 ? table[2] : 0; }
int extreme_argument(int level) { return level < 0 ? -level : level; }
void asserted_status(void) { unsigned short status = read_setting(); assert(status == 0); }
int handle_member(void *state) { struct ring *ring = state; return ring->gain == 2 ? table[2] : 0; }
struct list { struct list *head, *tail; };
void linked_objects(struct list *list) { table[0] = 0; assert(!list->head == !list->tail); }
void asserted_argument(int level) { table[0] = 0; assert(level != 3); }
int null_parameter(const int *pointer) { return pointer ? 0 : *pointer; }";

#[test]
fn finding_is_reachable_only_with_inputs_that_the_sources_can_produce() {
    let output = TestDirectory::with_files(&[("a.c", SOURCE)]).run_fencepost("check a.c --format json");
    let report: Report = serde_json::from_str(&output.stdout).unwrap();
    let get_reason = |name: &str| {
        let function = report.functions.iter().find(|function| function.name == name).unwrap();
        let mut checks = function.checks.iter().filter(|check| check.kind != "constant-condition");
        checks.find(|check| check.verdict.status == Status::Found).unwrap().verdict.reason.clone().unwrap()
    };
    for name in [
        "miscompared_parameter",
        "message_length",
        "large_word",
        "stored_constant",
        "stored_stub_result",
        "stored_parameter",
        "received_member",
        "stub_status",
        "byte_before",
        "asserted_argument",
    ] {
        assert_eq!(get_reason(name), format!("reachable from the entry point `{name}`"));
    }
    for (name, expected) in [
        ("unassigned_global", "sets `fixed_index` to 2, though no source assigns it"),
        ("other_constant", "starts with `offset` = 2, which no source was seen to store"),
        ("validated_member", "starts with `ring->size` = 0, which no source was seen to store"),
        ("unassigned_member", "sets `ring->scale` to 0, though no source assigns it"),
        ("device_value", "needs a stub or a device to give `counter#0` = 64"),
        ("header", "breaks the contract that `block` points into a larger object"),
        ("handle", "gives the opaque `state` arbitrary contents"),
        ("extreme_argument", "passes the extreme value `level` = -2147483648"),
        ("asserted_status", "needs a stub or a device to give `read_setting()#0` = 1"),
        ("handle_member", "gives the opaque `state` arbitrary contents"),
        ("linked_objects", "links objects in an arbitrary way"),
        ("large_sample", "starts with `sample` = 85899346, which no source was seen to store"),
        ("changed_to_zero", "starts with `period` = 0, which no source was seen to store"),
        ("shared_variable", "starts with `ticks#0` = 0, which no source was seen to store"),
        ("double_read", "needs `duty` to change between two reads"),
        ("late_check", "passes `count` = 0, which the function leaves to its callers to check"),
        ("loop_bound", "passes `count` = 3, which the function leaves to its callers to check"),
        ("derived_zero", "passes only zeros, which the function leaves to its callers to check"),
        ("null_parameter", "passes a null `pointer`"),
    ] {
        assert_eq!(get_reason(name), format!("found in the entry point `{name}`, by a test that {expected}"));
    }
    for name in ["parameter", "compared_element", "compared_quotient", "cursor", "float_argument"] {
        assert!(get_reason(name).ends_with("leaves to its callers to check"), "{}", get_reason(name));
    }
}
