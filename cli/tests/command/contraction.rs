//! In a build that may fuse a multiplication and an addition, neither proofs nor tests depend on whether it does.

use fencepost_core::report::{Cause, FunctionReport, Status};
use serde_json::json;

use crate::harness::TestDirectory;

/// The rounding error of `0.1f * 3`, which is 0 unless the operations are fused.
const RESIDUAL_SOURCE: &str = "\
int has_residual(void) {
    float factor = 0.1f;
    return factor * 3.0f - 0.3f != 0;
}
";

/// Each function adds a product in another way.
const CONTROLLER_SOURCE: &str = "\
float output;
int scale_direct(float raw, float offset) { output = raw * 0.37f + offset; return output > 85.5f; }
int scale_negated(float raw) { output = 3.7f - raw * 0.37f; return output > 0.11f; }
int scale_stored(float error) {
    float proportional = error * 0.7f;
    float integral = error * 0.03f;
    output = proportional + integral;
    return output > 9.1f;
}
static inline __attribute__((always_inline)) float weigh(float value) { return value * 1.3f; }
int scale_returned(float raw) { output = weigh(raw) - 40.1f; return output < 1.7f; }
int scale_narrowed(float raw) { output = raw * 0.37f - 40.0; return output > 1.7f; }
double scale_double(double raw) { return raw > 7.3 ? raw * 0.37 - 2.7 : raw * 1.1 - 8.0; }
";

fn has_proof(function: &FunctionReport) -> bool {
    function.obligations.iter().any(|goal| goal.verdict.status == Status::Infeasible)
}

#[test]
fn compiler_and_flags_determine_whether_operations_may_be_fused() {
    let directory = TestDirectory::with_files(&[("unit.c", RESIDUAL_SOURCE)]);
    for (command, may_contract) in [
        ("gcc -O2", false),
        ("gcc -mfma", true),
        ("gcc -march=native", true),
        ("gcc -march=x86-64-v2", false),
        ("gcc -mfma -ffp-contract=off", false),
        ("gcc -mfma -std=c11", false),
        ("gcc -mfma -std=c11 -ffp-contract=fast", true),
        ("clang -mfma -std=c11", true),
        ("aarch64-linux-gnu-gcc", true),
        ("aarch64-linux-gnu-gcc -ffp-contract=off", false),
        ("arm-none-eabi-gcc -mcpu=cortex-m4", false),
        ("arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16", true),
        ("arm-none-eabi-gcc -mcpu=cortex-m7 -mfloat-abi=softfp", true),
        ("arm-none-eabi-gcc -mcpu=cortex-a9 -mfloat-abi=hard -mfpu=vfpv3", false),
        ("riscv64-unknown-elf-gcc -march=rv32imac_zicsr_zifencei", false),
        ("riscv64-unknown-elf-gcc -march=rv32imafc", true),
        ("avr-gcc", false),
    ] {
        let database = json!([{"directory": ".", "file": "unit.c", "command": command}]);
        directory.write_file("compile_commands.json", database.to_string());
        let function = directory.analyse_function("gen -p . -c condition");
        let has_cause = function.obligations.iter().any(|goal| goal.verdict.cause == Some(Cause::Contraction));
        assert_eq!((has_proof(&function), has_cause), (!may_contract, may_contract), "{command}");
    }
}

#[test]
fn only_proofs_that_depend_on_rounding_are_withheld() {
    let source = "\
int has_stored_residual(void) { float factor = 0.1f, product = factor * 3.0f; return product - 0.3f != 0; }
int is_exact(void) { float factor = 0.25f; return factor * 3.0f - 0.75f != 0; }
int is_out_of_range(unsigned char raw) { return raw * 0.1f + 3.0f > 100.0f; }
float total;
int is_unrelated(float gain, unsigned char level) { total += gain * 0.1f; return level > 255; }
";
    let report =
        TestDirectory::with_files(&[("unit.c", source)]).generate_report("gen unit.c --target aarch64 -c condition");
    assert_eq!(Vec::from_iter(report.functions.iter().map(has_proof)), [false, true, true, true]);
}

#[test]
fn generated_tests_pass_with_and_without_fusing() {
    let directory = TestDirectory::with_files(&[("unit.c", CONTROLLER_SOURCE)]);
    let run_suite = |file: &str, contraction: &str, expected_exit_code| {
        // Inlining into a test would let gcc fold the operations, without fusing them.
        let flags = format!("-O2 -mfma -ffp-contract={contraction} -fno-inline -fno-ipa-cp {file} -o suite -lm");
        directory.run_program("gcc", &flags).assert_exit_code(0);
        directory.run_program(directory.resolve_path("suite"), "").assert_exit_code(expected_exit_code);
    };
    directory.run_fencepost("mutate --kill unit.c -o unfused.c").assert_exit_code(0);
    run_suite("unfused.c", "fast", 1);
    directory.run_fencepost("mutate --kill unit.c --cflags=-mfma -o fused.c").assert_exit_code(0);
    run_suite("fused.c", "fast", 0);
    run_suite("fused.c", "off", 0);
    directory.run_fencepost("gen unit.c --cflags=-mfma -c mcdc --fail-under 100").assert_exit_code(0);
}

#[test]
fn unmodelled_flag_and_missing_header_have_different_causes() {
    let source = "int is_large(unsigned char level) { return level > 255 || read_level(); }\n";
    let directory = TestDirectory::with_files(&[("unit.c", source)]);
    for (arguments, expected) in
        [("--cflags=-ffast-math", Cause::Build), ("--force-include absent.h", Cause::MissingHeader)]
    {
        let function = directory.analyse_function(&format!("gen unit.c -c condition {arguments}"));
        let causes = Vec::from_iter(function.obligations.iter().filter_map(|goal| goal.verdict.cause));
        assert_eq!(causes, [expected], "{arguments}");
    }
}
