//! Exports the obligations as a program for CBMC, so that an independent tool can check the verdicts.
//!
//! The encoding is the first paper's Figure 3, for all goals at once: inputs are nondeterministic, and each comparison
//! records which boundary points it satisfies. A goal is covered only after the call returns, so an execution with
//! undefined behaviour covers none. The program is the instrumented copy, so CBMC checks fencepost's solver but not its
//! front end.

mod inputs;
pub(super) mod intrinsics;
mod probes;

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use rustc_hash::FxHashMap;

use super::copy::{self, InstrumentedSourcePrinter};
use super::scope::NamingScope;
use super::test_group::TestGroup;
use super::{compute_suite_reach, format_comment, records};
use crate::format::Run;
use crate::ir::{self, Body, FunctionId, Program, ReachableSet, Type};
use crate::target::{DataModel, Target};
use inputs::HarnessInputs;
use probes::Probes;

const CHECK_FLAGS: &str =
    "--bounds-check --pointer-check --div-by-zero-check --signed-overflow-check --undefined-shift-check";
/// The C library functions that CBMC and fencepost model identically.
const MODELLED_FUNCTIONS: [&str; 5] = ["memcpy", "memmove", "memset", "fabs", "fabsf"];

pub(in crate::format) fn render_program(out: &mut String, run: &Run) -> fmt::Result {
    let mut scope = NamingScope::from_instrumented_copy(run.program);
    scope.has_stdint = false;
    let (mut reach, mut probes) = (ReachableSet::default(), FxHashMap::default());
    let mut flag_declarations = String::new();
    let mut harnesses = String::new();
    let mut calls = String::new();
    let mut omitted_lines = Vec::new();
    for (function_index, report) in
        run.report.functions.iter().enumerate().filter(|(_, report)| !report.obligations.is_empty())
    {
        let (suite, suite_reach) =
            (&run.suites[function_index], compute_suite_reach(run.program, &run.suites[function_index]));
        let inputs = match find_unsupported_reason(run, function_index, &suite_reach)
            .map_or_else(|| HarnessInputs::from_suite(&scope, suite), Err)
        {
            Ok(inputs) => inputs,
            Err(reason) => {
                omitted_lines.push(format!("    {}: {reason}", report.name));
                continue;
            }
        };
        let (function_probes, name) =
            (Probes::new(run, function_index), format!("check_{}", scope.format_function_name(suite.function)));
        // As in the tests, the states of static locals are reached by executing more steps.
        let step_count =
            if suite_reach.has_static_locals(run.program) { suite.tests.iter().map(Vec::len).max() } else { None };
        let step = format!(
            "{}    {}({});\n",
            inputs.assignments,
            scope.format_function_name(suite.function),
            inputs.arguments
        );
        writeln!(
            harnesses,
            "{}\nvoid {name}(void)\n{{\n{}",
            inputs.declarations,
            step.repeat(step_count.unwrap_or(1))
        )?;
        for (flag, obligation) in function_probes.flags.iter().zip(&report.obligations) {
            let Some(flag) = flag else { continue };
            writeln!(flag_declarations, "_Bool {flag};")?;
            let purpose = format_comment(&[format!("{}: {}", obligation.criterion, obligation.text)]);
            write!(harnesses, "    __CPROVER_cover({flag}); {purpose}")?;
        }
        writeln!(harnesses, "}}\n")?;
        writeln!(calls, "    case {function_index}: {name}(); break;")?;
        let omitted_count = function_probes.flags.iter().filter(|flag| flag.is_none()).count();
        omitted_lines.extend(
            (omitted_count > 0).then(|| {
                format!("    {}: {omitted_count} of {} obligations", report.name, function_probes.flags.len())
            }),
        );
        reach.functions.extend(suite_reach.functions);
        reach.globals.extend(suite_reach.globals);
        probes.insert(suite.function, function_probes);
    }
    let code = format_reachable_code(&scope, TestGroup { reach, ..TestGroup::default() }, &probes)?;
    writeln!(out, "{}\n{}", format_header_comment(run, omitted_lines), include_str!("../runtime/cbmc.c"))?;
    records::write_records(out, &scope)?;
    writeln!(
        out,
        "{flag_declarations}\n{code}{harnesses}\
         int main(void)\n{{\n    switch (ANY(int)) {{\n{calls}    }}\n    return 0;\n}}"
    )
}

/// Returns the reason why CBMC would interpret the goals of the function at `function_index` differently from
/// fencepost, if there is one.
fn find_unsupported_reason(run: &Run, function_index: usize, reach: &ReachableSet) -> Option<String> {
    let (options, program) = (run.options, run.program);
    let changes_tests = options.from_reset || !options.outputs.is_empty() || options.init.is_some() || options.wrapping;
    let has_preconditions = run
        .get_function(function_index)
        .get_definition()
        .is_some_and(|definition| !definition.preconditions.is_empty());
    if options.inline || options.observable || options.with_callees || changes_tests {
        return Some("an option changes its obligations or how it runs".into());
    } else if !options.ranges.is_empty() || has_preconditions {
        return Some("its inputs have configured ranges or preconditions".into());
    } else if options.criteria.iter().any(|name| name == "statement") {
        return Some("the criterion `statement` is not exported".into());
    } else if reach.has_assembly {
        return Some("it has inline assembly".into());
    } else if let Some(name) = find_mismatched_floating_type(program, reach) {
        return Some(format!("`{name}` has another size in CBMC than on {}", program.target.name()));
    }
    reach.functions.iter().map(|&id| program.function(id)).find_map(|function| {
        let result = program.types.get_signature(function.ty)?.result;
        let is_arithmetic_or_void = program.types.is_arithmetic(result) || program.types[result] == Type::Void;
        let is_supported = match function.body {
            Body::Defined(_) => true,
            Body::Missing if super::scope::is_library_name(&function.name) => {
                MODELLED_FUNCTIONS.contains(&&*function.name)
            }
            Body::Missing => is_arithmetic_or_void && !function.no_return,
            Body::Refused(_) => false,
        };
        (!is_supported).then(|| format!("it calls `{}`", function.name))
    })
}

/// Returns the name of a floating type that the functions in `reach` use, even as a member, and whose size under
/// CBMC's flags for the target differs from its real size.
fn find_mismatched_floating_type(program: &Program, reach: &ReachableSet) -> Option<&'static str> {
    let mismatched_names: &[&str] = match program.target {
        Target::X86_64 | Target::I386 | Target::Aarch64 | Target::Msp430 => return None,
        Target::Arm | Target::Armeb | Target::ArmNoneEabi | Target::Riscv32 => &["long double"],
        Target::Avr => &["double", "long double"],
    };
    let (types, mut used_types) = (&program.types, BTreeSet::new());
    for definition in reach.functions.iter().filter_map(|&id| program.function(id).get_definition()) {
        for root in definition.statements.iter().filter_map(ir::Statement::get_expr) {
            root.visit_preorder(&mut |expr| {
                used_types.insert(types.get_pointee(expr.ty).map_or(expr.ty, |pointee| pointee.ty));
            });
        }
    }
    mismatched_names.iter().copied().find(|&mismatched_name| {
        let mut is_mismatched =
            |ty| matches!(types[ty], Type::Float(_, name) | Type::Opaque { name, .. } if name == mismatched_name);
        used_types.iter().any(|&ty| ir::has_nested_type(types, ty, &mut is_mismatched))
    })
}

/// Returns the definitions of the globals and functions in `group.reach`, instrumented with `probes`. A stub returns a
/// nondeterministic value.
fn format_reachable_code(
    scope: &NamingScope,
    group: TestGroup,
    probes: &FxHashMap<FunctionId, Probes>,
) -> Result<String, fmt::Error> {
    let (program, mut declarations, mut definitions) = (scope.program, String::new(), String::new());
    for &id in &group.reach.globals {
        let (global, name) = (program.global(id), scope.format_global_name(id).unwrap_or_default());
        if global.scope != ir::Scope::Literal || !name.ends_with('"') {
            let declaration = scope.format_declaration(global.ty.ty, &name);
            writeln!(declarations, "{declaration};")?;
            definitions
                .extend(copy::format_initialiser(scope, id).map(|values| format!("{declaration} = {values};\n\n")));
        }
    }
    for &id in group.reach.functions.iter().filter(|&&id| scope.format_builtin_name(id).is_none()) {
        let function = program.function(id);
        let (prototype, body) = match (function.get_definition(), program.types.get_signature(function.ty)) {
            (Some(definition), _) => {
                let base_printer = InstrumentedSourcePrinter::new(scope, &group, id, definition);
                let insert_probes = |printer: &InstrumentedSourcePrinter, expr: &ir::Expr| {
                    probes.get(&id)?.instrument_expression(scope, &base_printer, printer, expr)
                };
                (
                    base_printer.format_prototype(),
                    InstrumentedSourcePrinter { hook: Some(&insert_probes), ..base_printer }.format_body(),
                )
            }
            (None, Some(signature)) => {
                let mut parameters: Vec<_> = signature
                    .parameters
                    .iter()
                    .zip(0..)
                    .map(|(&ty, index)| scope.format_declaration(ty, &format!("argument_{index}")))
                    .collect();
                parameters.extend(signature.is_variadic.then(|| "...".to_owned()));
                let value = program
                    .types
                    .is_arithmetic(signature.result)
                    .then(|| inputs::format_nondeterministic_value(scope, signature.result));
                let prototype = scope.format_declaration(
                    signature.result,
                    &format!("{}({})", scope.format_function_name(id), parameters.join(", ")),
                );
                (prototype, value.map_or(String::new(), |value| format!("    return {value};\n")))
            }
            (None, None) => continue,
        };
        writeln!(declarations, "{prototype};")?;
        writeln!(definitions, "{prototype}\n{{\n{body}}}\n")?;
    }
    Ok(format!("{declarations}\n{definitions}"))
}

/// Returns CBMC's flags for `data_model`, each after a space. The program itself spells out the underlying type of each
/// enum and the layout of each packed record.
fn format_target_flags(data_model: DataModel) -> String {
    let width = match data_model.target.pointer_size() {
        2 => " --16",
        4 => " --32",
        _ => "",
    };
    let sign = if data_model.is_char_signed { "" } else { " --unsigned-char" };
    let byte_order = if data_model.target.big_endian() { " --big-endian" } else { "" };
    [width, sign, byte_order].concat()
}

fn format_header_comment(run: &Run, omitted_lines: Vec<String>) -> String {
    let target_flags = format_target_flags(run.program.data_model);
    let mut lines = vec![
        format!("Obligations for CBMC, written by fencepost {}.", env!("CARGO_PKG_VERSION")),
        String::new(),
        format!("    cbmc THIS_FILE.c --cover cover --slice-formula{target_flags} {CHECK_FLAGS}"),
        String::new(),
        "Add --unwind N where there are loops. Each goal is named for fencepost's verdict: CBMC should report those"
            .into(),
        "named covered_N as SATISFIED, and those named infeasible_N as FAILED.".into(),
        "Unlike fencepost, CBMC lets a run read an unset local or convert a floating value that is out of range."
            .into(),
    ];
    if !omitted_lines.is_empty() {
        lines.extend([String::new(), "Left out:".into()].into_iter().chain(omitted_lines));
    }
    format_comment(&lines)
}
