//! Differential tests of the interpreter for `arm-none-eabi` against programs that run with newlib on QEMU's Cortex-M3.

use fencepost_core::request::Build;
use fencepost_core::target::Target;

use crate::execution::generate_arithmetic_program;
use crate::support::{compile_sources, create_scratch_directory, get_seeds, interpret_main, run_tool};

/// The initial stack pointer and the reset handler.
const VECTOR_TABLE: &str = r#"
void _start(void);
__attribute__((section(".vectors"), used)) void *const vectors[] = { (void *)0x20010000, _start };
"#;

const LIBRARY_PROGRAM: &str = r#"
#include <stdio.h>
#include <ctype.h>
#include <float.h>
#include <inttypes.h>
int main(void) {
    for (int c = EOF; c < 256; c++) {
        printf("%d%d%d%d%d%d%d ", !isalnum(c), !isalpha(c), !isascii(c), !isblank(c), !iscntrl(c), !isdigit(c), !isgraph(c));
        printf("%d%d%d%d%d%d ", !islower(c), !isprint(c), !ispunct(c), !isspace(c), !isupper(c), !isxdigit(c));
        printf("%d %d %d\n", tolower(c), toupper(c), toascii(c));
    }
    printf("%" PRId16 " %" PRIx32 " %" PRIuFAST8 " %" PRId64 "\n", INT16_MIN, UINT32_MAX, UINT_FAST8_MAX, INT64_MIN);
    volatile long double one = 1;
    printf("%d %d\n", one + LDBL_EPSILON > one, one + LDBL_EPSILON / 2 > one);
    return 0;
}
"#;

#[test]
fn random_arithmetic_matches_a_cortex_m3() {
    for seed in get_seeds(2) {
        assert_output_matches("cortex-m-arithmetic", &generate_arithmetic_program(Target::ArmNoneEabi, seed));
    }
}

#[test]
fn library_functions_match_newlib() {
    assert_output_matches("cortex-m-library", LIBRARY_PROGRAM);
}

fn assert_output_matches(directory_name: &str, source: &str) {
    let directory = create_scratch_directory(directory_name);
    std::fs::write(directory.join("main.c"), source).unwrap();
    std::fs::write(directory.join("vectors.c"), VECTOR_TABLE).unwrap();
    run_tool(
        &directory,
        "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -std=gnu11 -w --specs=rdimon.specs \
         -Wl,--section-start=.vectors=0 main.c vectors.c -o program",
    );
    let emulator_command =
        "timeout 60 qemu-system-arm -M mps2-an385 -nodefaults -display none -semihosting -kernel program";
    let expected = String::from_utf8(run_tool(&directory, emulator_command).stdout).unwrap();
    let build = Build { target: Target::ArmNoneEabi, ..Build::default() };
    let (actual, _) = interpret_main(&compile_sources(&[("main.c", source)], build).unwrap()).unwrap();
    assert!(expected.lines().count() > 30, "the program in {directory:?} printed only {expected:?}");
    assert_eq!(String::from_utf8(actual).unwrap(), expected, "in {directory:?}");
}
