//! Generates the first comment of an exported program: its build command, and the functions that it can't test on the source.

use std::fmt::{self, Write};

use super::included_units::find_unit_index;
use super::parts::Split;
use super::preamble::quote_for_shell;
use super::{ExportPlan, Framework, format_comment};
use crate::format::Run;
use crate::format::describe::format_count;
use crate::report::UNREVIEWED_NOTE;
use crate::target::Target;

pub(super) fn write_header_comment(
    out: &mut String,
    run: &Run,
    framework: Framework,
    plan: &ExportPlan,
    split: Option<Split>,
) -> fmt::Result {
    let tests = format_count(plan.iter_tests().count(), "test");
    let (version, target) = (env!("CARGO_PKG_VERSION"), run.program.target.name());
    let mut lines = vec![
        format!("{tests}, written by fencepost {version} for the target {target}."),
        UNREVIEWED_NOTE.into(),
        String::new(),
    ];
    if framework == Framework::CMock {
        lines.push("To run them, save this file in a test directory of the Ceedling project: ceedling test:all".into());
    } else {
        lines.push("To build them, in the directory where fencepost ran:".into());
        lines.push(format!("    {}", format_build_command(run, framework, plan)));
    }
    if framework == Framework::Standalone {
        lines.push("The program exits with 0 if all pass. Give it the start of a name to run only some.".into());
    }
    if let Some(Split { part_count, shared_size, flash_size }) = split {
        lines.push(format!(
            "For {flash_size} bytes of flash, build each part with -DFENCEPOST_PART=N, for N from 1 to {part_count}."
        ));
        if shared_size >= flash_size {
            lines.push(format!(
                "Each part may need more: about {shared_size} bytes without its test. Export fewer functions."
            ));
        }
    }
    if plan.has_traps() {
        lines.push("Some tests trap device accesses or calls, which needs x86-64 Linux. Elsewhere, or with".into());
        lines.push("-DFENCEPOST_TRAPS=0, they run on a copy that fails once the source changes.".into());
    }
    if plan.has_timer() {
        lines.push(
            "Some tests leave an endless loop by a timer, which needs Linux or macOS, and -O0 if they check".into(),
        );
        lines.push("memory. Otherwise they run on a copy that fails once the source changes.".into());
    }
    if !plan.copied_functions.is_empty() {
        lines.push(String::new());
        lines.push("These functions have tests on an instrumented copy, which fail once the source changes:".into());
        let format_entry =
            |(index, reason): &(usize, String)| format!("    {}: {reason}", run.get_function(*index).name);
        lines.extend(plan.copied_functions.iter().map(format_entry));
    }
    let refused_functions = run.report.functions.iter().filter(|function| function.reason.is_some());
    for (index, function) in refused_functions.enumerate() {
        if index == 0 {
            lines.extend([String::new(), "These functions were refused, and have no tests:".into()]);
        }
        lines.push(format!("    {}", function.name));
    }
    writeln!(out, "{}", format_comment(&lines))
}

fn format_build_command(run: &Run, framework: Framework, plan: &ExportPlan) -> String {
    let compiler = match run.program.target {
        Target::X86_64 => "gcc",
        Target::I386 => "gcc -m32 -msse2 -mfpmath=sse",
        Target::Arm => "arm-linux-gnueabi-gcc",
        Target::Armeb => "armeb-linux-gnueabi-gcc",
        Target::ArmNoneEabi => "arm-none-eabi-gcc",
        Target::Aarch64 => "aarch64-linux-gnu-gcc",
        Target::Riscv32 => "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32",
        Target::Avr => "avr-gcc",
        Target::Msp430 => "msp430-elf-gcc",
    };
    let mut flags = if plan.source_group.tests.is_empty() { Vec::new() } else { plan.included.list_include_flags() };
    let first_function =
        run.suites.iter().find(|suite| !suite.tests.is_empty()).map(|suite| run.program.function(suite.function));
    let unit_index = first_function.and_then(|function| find_unit_index(run.program, function.unit));
    flags.extend(
        unit_index.iter().flat_map(|&index| &run.build.units[index].compiler_flags).map(|flag| quote_for_shell(flag)),
    );
    flags.extend(run.program.data_model.list_gcc_flags());
    // If the build may contract, the tests pass either way, and run the code as it ships.
    let forbids_contraction = run.program.target.has_fused_multiply_add() && !run.program.data_model.may_contract;
    if forbids_contraction && !flags.iter().any(|flag| flag.starts_with("-ffp-contract=")) {
        flags.push("-ffp-contract=off".into());
    }
    flags.extend(run.options.wrapping.then(|| "-fwrapv".into()));
    flags.extend(run.style.export.encoding.map(|encoding| format!("-finput-charset={encoding}")));
    flags.extend((framework == Framework::Unity).then(|| "-IUNITY UNITY/unity.c".into()));
    flags.push("THIS_FILE.c -lm".into());
    format!("{compiler} {}", flags.join(" "))
}
