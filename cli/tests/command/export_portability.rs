//! Exported suites build whenever their source does, without warnings, and depend on no address or library choice.

use rayon::prelude::*;

use crate::export::{
    INSTRUMENTED_COPY_MARKER, assert_export_passes, assert_passes_when_optimised, compile_and_run_suite,
    export_unity_suite,
};
use crate::harness::TestDirectory;

#[test]
fn suites_build_without_warnings_and_pass_when_optimised() {
    ["registers.c", "devices.c", "stubs.c"].par_iter().for_each(|name| {
        let directory = TestDirectory::with_corpus_file(format!("export/{name}"));
        directory.run_fencepost("mutate unit.c --kill -o tests.c").assert_exit_code(0);
        for compiler in ["gcc", "clang-19"] {
            directory.run_program(compiler, "-O2 -Wall -Wextra -Werror tests.c -o suite -lm").assert_exit_code(0);
            directory.run_program(directory.resolve_path("suite"), "").assert_exit_code(0);
        }
    });
}

#[test]
fn suites_run_the_source_whatever_its_keywords_types_and_library() {
    let sources = [
        "__no_init unsigned char boot_count;\n__weak int has_reset_often(void) { return boot_count > 9; }",
        "typedef unsigned long uint32_t;\nstatic int y1;\nint is_below(uint32_t row) { return row > (uint32_t)y1; }",
        "char first[16], last[16];\nunsigned long measure(int on) { return on > 0 ? (unsigned long)last - (unsigned long)first : 0; }",
        "char buffer[4];\nint is_buffer(unsigned long address) { return (char *)address == buffer; }",
        "#include <ctype.h>\nint is_letter(char key) { if (key == 'a') return isalpha(key); return 0; }",
        "#include <math.h>\nfloat brake(float rate) { if (rate <= 0.0f) return fmaxf(-rate, 0.0f); return 0.0f; }",
        "char *align_up(char *p, int on) { return on > 0 ? (char *)(((unsigned long)p + 255) & ~255ul) : p; }",
        "#include <ctype.h>\nint is_exactly_one(char key) { return key > 0 && isalpha(key) == 1; }",
        "static char pad[3], arena[3];\nint offset(int on) { return on > pad[0] ? (unsigned long)arena % 16 : 1; }",
    ];
    sources.par_iter().for_each(|source| {
        let directory = TestDirectory::with_files(&[("unit.c", source)]);
        assert!(!assert_export_passes(&directory, "gen unit.c").contains(INSTRUMENTED_COPY_MARKER), "{source}");
        export_unity_suite(&directory);
        compile_and_run_suite(&directory, "-include math.h -include stdint.h unity_tests.c unity.c")
            .assert_exit_code(0);
    });
}

#[test]
fn source_may_define_the_names_of_standard_headers() {
    let source =
        "typedef unsigned char size_t;\ntypedef int FILE;\nenum { EOF };\nint is_end(size_t row) { return row > EOF; }";
    let program = assert_export_passes(&TestDirectory::with_files(&[("unit.c", source)]), "gen unit.c");
    assert!(!program.contains(INSTRUMENTED_COPY_MARKER));
}

#[test]
fn source_may_define_the_names_of_the_runtime_macros() {
    let source = "#define RESTORE() 0\n#define EXPECT_INT 4\nint count;\nstatic int REPEAT(int times);\n\
                  int is_over(void) { return count++ > EXPECT_INT + RESTORE(); }";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    assert_export_passes(&directory, "gen unit.c");
    compile_and_run_suite(&directory, "-Werror out/tests.c").assert_exit_code(0);
}

#[test]
fn macros_of_one_file_do_not_apply_to_the_next() {
    let directory = TestDirectory::with_files(&[
        ("a.c", "#define LIMIT 3\nint a(int x) { return x > LIMIT; }"),
        ("b.c", "#ifndef LIMIT\n#define LIMIT 9\n#endif\nint b(int x) { return x > LIMIT; }"),
    ]);
    assert!(!assert_export_passes(&directory, "gen a.c b.c").contains(INSTRUMENTED_COPY_MARKER));
}

#[test]
fn files_may_define_the_same_enumerators_and_types() {
    let format_unit = |name, enumerators, member| {
        format!(
            "typedef enum {{ {enumerators} }} mode_e;\nstatic struct state {{ {member} level; }} state_{name};\n\
             int {name}(mode_e mode) {{ return mode == BUSY && state_{name}.level > 4; }}"
        )
    };
    let (first, second) = (format_unit("a", "IDLE, BUSY", "char"), format_unit("b", "BUSY, IDLE", "long"));
    let directory = TestDirectory::with_files(&[("a.c", &first), ("b.c", &second)]);
    assert!(!assert_export_passes(&directory, "gen a.c b.c").contains(INSTRUMENTED_COPY_MARKER));
}

#[test]
fn saved_test_that_expects_a_library_dependent_result_is_checked() {
    let directory = TestDirectory::with_files(&[
        ("unit.c", "#include <ctype.h>\nint is_letter(char key) { return key > 0 ? isalpha(key) : 0; }"),
        ("mine.csv", "key,return\n97,1\n"),
    ]);
    directory.run_fencepost("cover unit.c --tests mine.csv").assert_exit_code(0);
    directory.write_file("mine.csv", "key,return\n97,0\n");
    directory.run_fencepost("cover unit.c --tests mine.csv").assert_exit_code(1);
}

#[test]
fn names_and_values_are_spelled_as_in_the_source() {
    let source = "#include <string.h>\n#define OV_MV 4200\n#define MASK 1 << 3\nunsigned char frame[40];\n\
                  int cell_check(int mv) { return mv > OV_MV; }\n\
                  int is_masked(int bits) { return bits > MASK; }\n\
                  int is_ok(const char reply[3]) { return reply[0] == 'O' && reply[1] == 'K'; }\n\
                  void wipe(int mode) { if (mode > 2) memset(frame, 7, sizeof frame); }";
    let program = assert_export_passes(&TestDirectory::with_files(&[("unit.c", source)]), "gen unit.c");
    for expected in [
        "test_cell_check_mv_at_OV_MV(",
        "cell_check(/* mv */ OV_MV - 1)",
        "is_masked(/* bits */ 9)",
        "COPY_TEXT(reply[0], \"OK\");",
        "FOR_INDEX(0, 39) EXPECT_INT(7, frame[test_index]);",
    ] {
        assert!(program.contains(expected), "{expected} is not in:\n{program}");
    }
}

#[test]
fn text_input_and_scripted_stub_share_a_program() {
    let source = "void send(const char *text);\n\
                  void reply(const char line[3]) { if (line[0] == 'O' && line[1] == 'K') send(\"ack\"); }";
    let program = assert_export_passes(&TestDirectory::with_files(&[("unit.c", source)]), "gen unit.c");
    assert!(program.contains("COPY_TEXT(line[0], \"OK\");") && program.contains("EXPECT_CALL(send)"), "{program}");
}

#[test]
fn implicitly_declared_function_that_no_test_reaches_needs_no_definition() {
    let source = "int is_hot(int t) { return t > 40; }\nint read_counter(void) { return vendor_intrinsic(); }";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    directory.run_fencepost("gen unit.c -f is_hot -o tests.c").assert_exit_code(0);
    assert_passes_when_optimised(&directory, "tests.c");
}

#[test]
fn fixed_addresses_are_spelled_by_their_macros() {
    let source = "typedef struct { volatile unsigned IDR, ODR; } gpio_t;\n#define BASE 0x40010800u\n\
                  #define GPIOA ((gpio_t *)BASE)\n#define PORTB (*(volatile unsigned char *)0x40020000u)\n\
                  #define UNENCLOSED (gpio_t *)0x40030000u\nvoid configure(gpio_t *port);\n\
                  void follow(void) { if (GPIOA->IDR > 3) { PORTB = 1; configure(GPIOA); (UNENCLOSED)->ODR = 2; } }";
    let program = assert_export_passes(&TestDirectory::with_files(&[("unit.c", source)]), "gen unit.c");
    for expected in [
        "REGISTER(&GPIOA->IDR, 4)",
        "REGISTER(&PORTB, 1)",
        "RECEIVES_POINTER(port, GPIOA)",
        "REGISTER(0x40030004u, 4)",
        "AT(/* &GPIOA->IDR */ 0x40010800u, 0)",
    ] {
        assert!(program.contains(expected), "{expected} is not in:\n{program}");
    }
}

#[test]
fn optimiser_does_not_apply_the_types_of_test_variables_to_the_source() {
    let source = "struct block { long size; float level; };\n\
                  static void mark(struct block *block) { if (block->size > 3) *(int *)&block->level |= 1; }\n\
                  inline int is_large(long size) { return size > 3; }";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    assert_export_passes(&directory, "gen unit.c");
    assert_passes_when_optimised(&directory, "out/tests.c");
}

#[test]
fn source_that_gcc_rejects_is_tested_on_the_copy() {
    let directory = TestDirectory::with_files(&[
        ("states.h", "enum { IDLE };\nenum { IDLE, BUSY };"),
        ("unit.c", "#include \"states.h\"\nint is_busy(int state) { return state > 0; }"),
    ]);
    let program = assert_export_passes(&directory, "gen unit.c");
    assert!(program.contains("`IDLE` is declared twice"));
}
