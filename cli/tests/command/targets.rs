//! Tests of `--target` for the targets whose compilers differ most from the host's.

use crate::harness::TestDirectory;

const NEWLIB_SOURCE: &str = "\
#include <errno.h>
#include <stdint.h>
enum mode { OFF, ON };
struct frame { enum mode mode; uint8_t level; };
_Static_assert(sizeof(struct frame) == 2 && ETIMEDOUT == 116, \"short enums and newlib\");
uint32_t read_ticks(unsigned channel, int32_t *error);
int carries(uint_fast8_t a, uint_fast8_t b) { uint_fast8_t sum = a + b; return sum > 255; }
int wait_for(const struct frame *frame, unsigned channel)
{
    int32_t error = 0;
    return frame->mode == ON && read_ticks(channel, &error) > 10 ? -ETIMEDOUT : error;
}
";

#[test]
fn export_for_arm_none_eabi_compiles_with_newlib_types() {
    let directory = TestDirectory::with_files(&[("unit.c", NEWLIB_SOURCE)]);
    let program = directory.run_fencepost("gen unit.c --target arm-none-eabi --format c").assert_exit_code(0).stdout;
    directory.write_file("tests.c", &program);
    directory
        .run_program("arm-none-eabi-gcc", "-Werror=incompatible-pointer-types -fsyntax-only tests.c")
        .assert_exit_code(0);
}

#[test]
fn cbmc_flags_follow_the_target() {
    let directory = TestDirectory::with_files(&[("unit.c", "int is_high(char c) { return c > 127; }\n")]);
    for (target, flags) in [
        ("i386", "--32"),
        ("armeb", "--32 --unsigned-char --big-endian"),
        ("arm-none-eabi", "--32 --unsigned-char"),
        ("aarch64", "--unsigned-char"),
        ("riscv32", "--32 --unsigned-char"),
        ("avr", "--16"),
    ] {
        directory
            .run_fencepost(&format!("gen unit.c --target {target} --format cbmc"))
            .assert_stdout_contains(&format!("--slice-formula {flags} --bounds-check"));
    }
}

#[test]
fn cbmc_export_omits_functions_whose_floating_types_have_another_size() {
    let source = "struct sample { long double value; char tag; };\n\
        int has_tag(const struct sample *sample) { return sample->tag > 3; }\n";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    directory
        .run_fencepost("gen unit.c --target riscv32 --format cbmc")
        .assert_stdout_contains("has_tag: `long double` has another size in CBMC than on riscv32");
    directory.run_fencepost("gen unit.c --target aarch64 --format cbmc").assert_stdout_contains("__CPROVER_cover(");
}
