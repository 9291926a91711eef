//! An exported test declares the pointees that it needs to detect its mutants, and few others.

use crate::export::{
    INSTRUMENTED_COPY_MARKER, assert_export_passes, assert_passes_when_optimised, compile_and_run_suite,
};
use crate::harness::TestDirectory;

/// No test of `unlink_node` reads `next`. Only a mutant of `get_bucket` reads the first bucket.
const UNREAD_POINTERS: &str = "\
struct node { struct node *next; };
struct node *buckets[64];
void unlink_node(struct node *node, int age) { if (age > 5) node->next = 0; }
struct node *get_bucket(int key) { return key > 7 ? buckets[0] : 0; }
void clear_buckets(int age) { if (age > 9) for (int i = 0; i != 64; i++) buckets[i] = 0; }
";

#[test]
fn exports_fail_on_mutants_that_differ_only_in_unread_pointers() {
    let directory = TestDirectory::with_files(&[("unit.c", UNREAD_POINTERS)]);
    assert_export_passes(&directory, "mutate unit.c --kill");
    for (original, replacement) in
        [("age > 5", "age >= 5"), ("age > 5", "age > 6"), ("key > 7", "key >= 7"), ("age > 9", "age > 10")]
    {
        directory.write_file("unit.c", UNREAD_POINTERS.replace(original, replacement));
        compile_and_run_suite(&directory, "out/tests.c").assert_exit_code(1);
    }
}

#[test]
fn exports_omit_the_unread_elements_of_a_pointer_table() {
    let source = "\
struct slot { int count; void (*notify)(int); };
struct slot *slots[100];
int notify_slot(unsigned index) {
    if (index < 100 && slots[index]) { slots[index]->notify(slots[index]->count); return 1; }
    return 0;
}
";
    let program = assert_export_passes(&TestDirectory::with_files(&[("unit.c", source)]), "mutate unit.c --kill");
    for fragment in ["    slots[", "CALLED(notify_slot_callback_"] {
        assert!((1..10).contains(&program.matches(fragment).count()), "{fragment} in:\n{program}");
    }
}

#[test]
fn stubs_access_a_local_struct_type_on_the_source() {
    let source = "\
void write_block(const void *data, unsigned size);
void read_block(void *data, unsigned size);
int update_header(unsigned version) {
    struct { unsigned version; unsigned short flags[6]; unsigned char kind; } header;
    read_block(&header, sizeof header);
    if (header.flags[5] > 3) header.version = version + 1;
    write_block(&header, sizeof header);
    return header.kind == 7;
}
";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    let program = assert_export_passes(&directory, "mutate unit.c --kill");
    assert!(!program.contains(INSTRUMENTED_COPY_MARKER), "{program}");
    assert_passes_when_optimised(&directory, "-Wall -Wextra -Werror out/tests.c");
    directory.write_file("unit.c", source.replace("version + 1", "version + 2"));
    compile_and_run_suite(&directory, "out/tests.c").assert_exit_code(1).assert_stdout_contains("data");
}

#[test]
fn stubs_write_nothing_to_an_argument_that_is_not_marked_as_written() {
    let source = "\
struct sample { int current, voltage; } sample;
void read_sample(struct sample *target);
int get_voltage(void) { read_sample(&sample); return sample.voltage; }
";
    let suite = "name,read_sample()#0.target.written,read_sample()#0.target->voltage,return\nunwritten,0,5,0\n";
    let directory = TestDirectory::with_files(&[("unit.c", source), ("suite.csv", suite)]);
    assert_export_passes(&directory, "cover unit.c --tests suite.csv");
}

#[test]
fn a_test_expects_that_an_allocated_result_is_not_null() {
    let source =
        "#include <stdlib.h>\nint *create_cell(int value) { return value < 0 ? NULL : calloc(1, sizeof(int)); }\n";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    directory.run_fencepost("mutate unit.c --kill -o suite.csv -o c:tests.c").assert_exit_code(0);
    assert!(directory.read_file("suite.csv").contains("(allocated)"));
    directory.run_fencepost("mutate unit.c --tests suite.csv --fail-under 100").assert_exit_code(0);
    compile_and_run_suite(&directory, "tests.c").assert_exit_code(0);
    for replacement in ["value <= 0", "value < -1"] {
        directory.write_file("unit.c", source.replace("value < 0", replacement));
        compile_and_run_suite(&directory, "tests.c").assert_exit_code(1);
        directory.run_fencepost("cover unit.c --tests suite.csv").assert_exit_code(1);
    }
}

#[test]
fn a_mutant_that_overruns_a_buffer_does_not_lengthen_it() {
    let source = "int count_bytes(const unsigned char *text) { int n = 0; while (text[n] != 0) n++; return n; }\n";
    let program = assert_export_passes(&TestDirectory::with_files(&[("unit.c", source)]), "mutate unit.c --kill");
    assert!(program.contains("unsigned char text[") && !program.contains("text[4096]"), "{program}");
}
