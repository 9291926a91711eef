//! Exports the tests as a C program, standalone, for the Unity framework, or for Unity with CMock.
//!
//! A test runs on the unmodified source, which the program includes. If that is not possible, it runs on an instrumented
//! copy, which is printed from the IR with prefixed names, and fails once the source has changed. One program can contain
//! both kinds of test.

pub(super) mod cbmc;
mod cmock;
mod conflicts;
mod copy;
mod dependencies;
mod function_exporter;
mod header_comment;
mod included_units;
mod line_numbers;
mod options;
mod parts;
mod preamble;
mod records;
mod runs;
mod scope;
mod spelling;
mod staleness;
mod storage;
mod stub;
mod symbols;
mod test_group;
mod test_names;
mod test_writer;

use std::fmt::{self, Write};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::Run;
use crate::ir::{self, Program, ReachableSet};
use crate::memory_model::Origin;
use crate::request::Oracle;
use crate::suite::{ScalarValue, Suite};
use crate::target::Target;
use cmock::MockSettings;
use function_exporter::FunctionExporter;
use included_units::IncludedUnits;
pub use options::{ExportOptions, SourceStore};
use scope::NamingScope;
use test_group::{ExportedTest, TestGroup};
pub(super) use test_names::choose_test_names;

/// The warnings that are disabled for stubs and tests, which declare variables whether or not they use them.
const UNUSED_VARIABLE_WARNINGS: [&str; 3] = ["unused-parameter", "unused-variable", "unused-but-set-variable"];

/// A program needs `runtime/effects.c` or `runtime/ending.c` if it contains one of these.
const EFFECT_MACROS: [&str; 8] = [
    " STORE_",
    "RETURN_ARGUMENT(",
    "READ_RECORD(",
    "CALL_BACK(",
    "CALLED_WITH(",
    "ALLOCATION_FAILS(",
    "IS_SCRIPTED",
    "AT_ADDRESS(",
];
const ENDING_MACROS: [&str; 4] = ["END_CALL", "EXPECT_NO_RETURN(", "EXPECT_ENDLESS_LOOP(", "COUNT_ITERATION("];

/// The script buffer has at least this many spare entries, and its length is a multiple of this number.
const SCRIPT_LENGTH_GRANULARITY: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Framework {
    Standalone,
    Unity,
    /// Unity with CMock, in a Ceedling project, which generates the runner and the mocks.
    CMock,
}

impl Framework {
    fn uses_unity(self) -> bool {
        self != Self::Standalone
    }
}

pub(super) fn render_standalone_program(out: &mut String, run: &Run) -> fmt::Result {
    render_program(out, run, Framework::Standalone)
}

pub(super) fn render_unity_program(out: &mut String, run: &Run) -> fmt::Result {
    render_program(out, run, Framework::Unity)
}

pub(super) fn render_cmock_program(out: &mut String, run: &Run) -> fmt::Result {
    render_program(out, run, Framework::CMock)
}

/// The partition of the tests into those that run on the source and those that run on the instrumented copy.
struct ExportPlan<'a> {
    included: IncludedUnits<'a>,
    source_group: TestGroup,
    copy_group: TestGroup,
    copy_scope: NamingScope<'a>,
    /// The names of the file-scope objects that the included units define.
    global_names: Vec<String>,
    /// The index of each function that has a test which only runs on the copy, with the reason.
    copied_functions: Vec<(usize, String)>,
}

impl<'a> ExportPlan<'a> {
    fn new(run: &Run<'a>, framework: Framework) -> Self {
        if framework == Framework::CMock {
            let project = run.style.export.store.and_then(SourceStore::read_ceedling_project);
            let settings = MockSettings::from_project(project.as_deref());
            if settings.has_default_checks {
                let plan = Self::with_mocks(run, framework, Some(&settings));
                if settings.has_callback_plugin
                    || plan.source_group.iter_defined_stubs().all(|stub| stub.mock.is_none())
                {
                    return plan;
                }
            }
        }
        Self::with_mocks(run, framework, None)
    }

    /// Without `mock_settings`, no function is mocked.
    fn with_mocks(run: &Run<'a>, framework: Framework, mock_settings: Option<&MockSettings>) -> Self {
        let mut included = IncludedUnits::new(run, framework);
        let suites = run.suites.iter().enumerate().filter(|(_, suite)| !suite.tests.is_empty());
        let reaches = Vec::from_iter(suites.map(|(index, suite)| (index, compute_suite_reach(run.program, suite))));
        let mut requests = Vec::from_iter(reaches.iter().map(|(_, reach)| {
            if run.options.oracle == Oracle::Internal {
                Err("it checks internal state".into())
            } else if reach.has_assembly {
                Err("it has inline assembly".into())
            } else {
                included.list_defining_units(reach)
            }
        }));
        included.include_units(&mut requests);
        let mut scope = NamingScope::from_source(run.program, included.list_renames());
        scope.relocated_globals = list_relocated_globals(run);
        scope.redefined_names = included.list_redefined_names();
        scope.constant_macros = spelling::list_constant_macros(&included, &scope.redefined_names);
        scope.last_lines = line_numbers::list_last_lines(run.program, included.iter_functions());
        scope.mock_headers =
            mock_settings.map_or_default(|settings| cmock::list_mock_headers(&included, &scope, settings));
        let copy_scope = NamingScope::from_instrumented_copy(run.program);
        let (mut source_group, mut copy_group, mut copied_functions) =
            (TestGroup::default(), TestGroup::default(), Vec::new());
        let mut used_names = FxHashSet::default();
        for ((function_index, reach), request) in reaches.into_iter().zip(requests) {
            let exporter = FunctionExporter::new(run, function_index, framework, &mut used_names);
            let (copied_tests, reason) = match request.and_then(|_| included.check_symbols(&reach)) {
                Ok(()) => exporter.add_source_tests(&mut source_group, reach, &scope),
                Err(reason) => (exporter.list_all_tests(), Some(reason)),
            };
            exporter.add_copy_tests(&mut copy_group, &copied_tests, &copy_scope);
            copied_functions.extend(reason.map(|reason| (function_index, reason)));
        }
        let global_names = included.iter_writable_globals().filter_map(|id| scope.format_global_name(id)).collect();
        Self { included, source_group, copy_group, copy_scope, global_names, copied_functions }
    }

    /// Returns each test once: the fallback of a test that needs traps or a timer is omitted.
    fn iter_tests(&self) -> impl Iterator<Item = &ExportedTest> {
        self.source_group.tests.iter().chain(&self.copy_group.tests).filter(|test| !test.variant.is_fallback)
    }

    fn has_traps(&self) -> bool {
        self.iter_tests().any(|test| test.variant.needs_traps)
    }

    fn has_timer(&self) -> bool {
        self.iter_tests().any(|test| test.variant.needs_timer)
    }

    /// Splits the tests into parts that fit `flash_size` beside the `shared_size` bytes that each part needs. Returns the
    /// number of parts.
    fn split_tests(&mut self, flash_size: u64, shared_size: u64) -> usize {
        let (fallbacks, tests): (Vec<_>, Vec<_>) = self
            .source_group
            .tests
            .iter_mut()
            .chain(&mut self.copy_group.tests)
            .partition(|test| test.variant.is_fallback);
        let mut tests = tests;
        let part_count =
            parts::assign_parts(tests.iter_mut().map(|test| &mut **test), flash_size.saturating_sub(shared_size));
        for fallback in fallbacks {
            fallback.part = tests.iter().find(|test| test.name == fallback.name).and_then(|test| test.part);
        }
        part_count
    }
}

/// Returns the functions and globals that are reachable from the tests of `suite`. That includes the globals that only
/// a user-supplied test or a mutant uses, and the functions that only an input points to.
fn compute_suite_reach(program: &Program, suite: &Suite) -> ReachableSet {
    let globals =
        suite.objects.iter().filter_map(|object| if let Origin::Global(id) = object.origin { Some(id) } else { None });
    let input_functions =
        suite.tests.iter().flatten().flat_map(|step| &step.inputs).filter_map(|input| match input.value {
            ScalarValue::Pointer(object, _) if let Origin::Function(id) = suite.objects[object.index()].origin => {
                Some(id)
            }
            _ => None,
        });
    let setup_functions = suite.tests.iter().flatten().flat_map(|step| &step.setup_calls).map(|call| call.function);
    let functions = [suite.function].into_iter().chain(suite.init).chain(setup_functions).chain(input_functions);
    ReachableSet::new(program, functions, globals)
}

/// Returns the undefined objects whose address is an input of some test in `run`.
fn list_relocated_globals(run: &Run) -> FxHashSet<ir::GlobalId> {
    let mut globals = FxHashSet::default();
    for suite in run.suites.iter() {
        for input in suite.tests.iter().flatten().flat_map(|step| &step.inputs) {
            if let Origin::SymbolAddress(symbol) = suite.objects[input.object.index()].origin
                && let Origin::Global(id) = suite.objects[symbol.index()].origin
            {
                globals.insert(id);
            }
        }
    }
    globals
}

fn render_program(out: &mut String, run: &Run, framework: Framework) -> fmt::Result {
    let mut plan = ExportPlan::new(run, framework);
    let (has_source, has_copy, has_traps) =
        (!plan.source_group.tests.is_empty(), !plan.copy_group.tests.is_empty(), plan.has_traps());

    // The copy is written first, so that the source's macros don't apply to it.
    let (mut staleness_check, mut copy_text, mut source_text, mut embedded_size) =
        (String::new(), String::new(), String::new(), 0);
    if has_copy {
        embedded_size = staleness::write_staleness_check(&mut staleness_check, run, &plan.copy_group.reach)?;
        copy::write_instrumented_copy(&mut copy_text, &plan.copy_scope, &plan.copy_group)?;
        plan.copy_group.write_stubs(&mut copy_text, "the copy", false)?;
    }
    if has_source {
        let source = &plan.source_group;
        plan.included.write_includes(&mut source_text, source)?;
        if !source.stubs.is_empty() || source.max_watch_count.is_some() {
            write_suppressed_warnings(&mut source_text, &UNUSED_VARIABLE_WARNINGS)?;
        }
        if source.max_watch_count.is_some() {
            test_writer::write_file_scope_watches(
                &mut source_text,
                plan.global_names.iter().chain(&source.restored_objects),
            )?;
        }
        source.write_stubs(&mut source_text, "the source", has_traps)?;
    }
    let split = run.style.export.flash_size.filter(|_| framework != Framework::CMock).map(|flash_size| {
        let support_length = copy_text.len() + source_text.len();
        let shared_size = parts::estimate_shared_size(
            run.program,
            plan.included.iter_functions().filter(|_| has_source),
            support_length,
            embedded_size,
        );
        parts::Split { part_count: plan.split_tests(flash_size, shared_size), shared_size, flash_size }
    });

    let (source, copy) = (&plan.source_group, &plan.copy_group);
    let mut body = copy_text;
    if has_copy {
        copy.write_tests(&mut body, "the copy", framework)?;
        writeln!(body, "#pragma GCC diagnostic pop\n#pragma pop_macro(\"NULL\")\n")?;
    }
    body += &source_text;
    if has_source {
        source.write_tests(&mut body, "the source", framework)?;
    }
    let has_endings = ENDING_MACROS.iter().any(|name| body.contains(name));
    let has_script = has_copy || has_endings || source.iter_defined_stubs().next().is_some();
    writeln!(body, "void fencepost_reset(void)\n{{")?;
    copy.restored_objects
        .iter()
        .chain(&source.restored_objects)
        .try_for_each(|name| writeln!(body, "    RESTORE({name});"))?;
    body += if has_endings { "    fencepost_set_ending(0);\n" } else { "" };
    writeln!(body, "{}}}\n", if has_script { "    fencepost_end = fencepost_script;\n" } else { "" })?;
    write_main_function(&mut body, framework, plan.iter_tests())?;

    header_comment::write_header_comment(out, run, framework, &plan, split)?;
    writeln!(out, "{}", include_str!("runtime/dialect.c"))?;
    out.push_str(if plan.copy_scope.has_stdint { "#include <stdint.h>\n" } else { "" });
    let (headers, runner_runtime) = match framework {
        Framework::Standalone => ("#include <setjmp.h>", include_str!("runtime/plain.c")),
        Framework::Unity | Framework::CMock => ("#include \"unity.h\"", include_str!("runtime/unity.c")),
    };
    out.push_str(if has_endings && framework.uses_unity() { "#include <setjmp.h>\n" } else { "" });
    writeln!(out, "{headers}\n\n{}", include_str!("runtime/process.c"))?;
    if plan.has_timer() {
        writeln!(out, "{}", include_str!("runtime/timer_switch.c"))?;
    } else if has_endings {
        writeln!(out, "#undef FENCEPOST_TIMER\n#define FENCEPOST_TIMER 0\n")?;
    }
    if let Some(parts::Split { part_count, .. }) = split {
        writeln!(out, "#ifndef FENCEPOST_PART\n#define FENCEPOST_PART 0\n#elif FENCEPOST_PART > {part_count}")?;
        writeln!(out, "#error \"FENCEPOST_PART is at most {part_count}\"\n#endif")?;
        writeln!(out, "#define IN_PART(part) (FENCEPOST_PART == 0 || FENCEPOST_PART == (part))\n")?;
    }
    writeln!(out, "{}", format_target_test(run.program))?;
    writeln!(
        out,
        "{}",
        if has_traps { include_str!("runtime/trap_switch.c") } else { include_str!("runtime/no_traps.c") }
    )?;
    if body.contains(function_exporter::NEEDS_START_UP) || framework.uses_unity() {
        writeln!(out, "{}", include_str!("runtime/static_locals.c"))?;
    }
    writeln!(out, "{runner_runtime}")?;
    write_runtime(out, include_str!("runtime/values.c"), &body)?;
    if let Some(max_watch_count) = source.max_watch_count {
        let watch_count = plan.global_names.len() + source.restored_objects.len() + max_watch_count;
        writeln!(out, "#define FENCEPOST_WATCH_COUNT {watch_count}\n\n{}", include_str!("runtime/watch.c"))?;
    }
    if has_script {
        let length = (source.max_script_length.max(copy.max_script_length) + SCRIPT_LENGTH_GRANULARITY)
            .next_multiple_of(SCRIPT_LENGTH_GRANULARITY);
        writeln!(out, "#define FENCEPOST_SCRIPT_LENGTH {length}\n")?;
        write_runtime(out, include_str!("runtime/script.c"), &body)?;
    }
    if EFFECT_MACROS.iter().any(|name| body.contains(name)) {
        write_runtime(out, include_str!("runtime/effects.c"), &body)?;
    }
    if has_endings {
        writeln!(out, "{}", include_str!("runtime/ending.c"))?;
    }
    if has_traps {
        writeln!(out, "{}", include_str!("runtime/traps.c"))?;
    }
    if has_copy {
        writeln!(out, "{}\n{staleness_check}", include_str!("runtime/copy.c"))?;
    }
    cbmc::intrinsics::write_intrinsic_definitions(out, run.program)?;
    out.write_str(&body)?;
    if run.style.export.encoding.is_some() {
        *out = escape_non_ascii(out);
    }
    Ok(())
}

/// Returns the definition of `FENCEPOST_IS_TARGET`, which is false if the compiler has another data model than `program`.
fn format_target_test(program: &Program) -> String {
    let (target, data_model) = (program.target, program.data_model);
    let int_size = if matches!(target, Target::Avr | Target::Msp430) { 2 } else { 4 };
    let enum_size = if data_model.has_short_enums { 1 } else { int_size };
    format!(
        "enum fencepost_enum {{ FENCEPOST_ENUMERATOR }};\n#define FENCEPOST_IS_TARGET (sizeof(void *) == {} && sizeof(int) == {int_size} \
         && sizeof(enum fencepost_enum) == {enum_size} && (int)(char)255 == {})\n",
        target.pointer_size(),
        if data_model.is_char_signed { -1 } else { 255 },
    )
}

/// Replaces the non-ASCII characters of `text` by universal character names, so that it is valid in the sources' encoding.
fn escape_non_ascii(text: &str) -> String {
    let escape_character = |character: char| {
        if character.is_ascii() { character.into() } else { format!("\\U{:08X}", u32::from(character)) }
    };
    let escape_line = |line: &str| {
        if line.starts_with("#include") { line.to_owned() } else { line.chars().map(escape_character).collect() }
    };
    text.split_inclusive('\n').map(escape_line).collect()
}

fn write_suppressed_warnings(out: &mut String, warnings: &[&str]) -> fmt::Result {
    warnings.iter().try_for_each(|warning| writeln!(out, "#pragma GCC diagnostic ignored \"-W{warning}\""))?;
    writeln!(out)
}

fn write_main_function<'t>(
    out: &mut String,
    framework: Framework,
    tests: impl Iterator<Item = &'t ExportedTest>,
) -> fmt::Result {
    let (parameters, begin, end) = match framework {
        Framework::Standalone => ("int argc, char **argv", "fencepost_begin(argc, argv)", "fencepost_finish()"),
        Framework::Unity => ("void", "UNITY_BEGIN()", "UNITY_END()"),
        Framework::CMock => return Ok(()),
    };
    writeln!(out, "#undef main\n#ifndef FENCEPOST_NO_MAIN\nint main({parameters})\n{{\n    {begin};")?;
    for part_tests in Vec::from_iter(tests).chunk_by(|left, right| left.part == right.part) {
        part_tests[0].part.iter().try_for_each(|part| writeln!(out, "#if IN_PART({part})"))?;
        part_tests.iter().try_for_each(|test| writeln!(out, "    RUN_TEST({});", test.name))?;
        part_tests[0].part.iter().try_for_each(|_| writeln!(out, "#endif"))?;
    }
    writeln!(out, "    return {end};\n}}\n#endif")
}

fn format_string_literal(text: &str) -> String {
    let units: Vec<_> = text.bytes().map(u32::from).collect();
    let encoding = fencepost_grammar::ast::Encoding::Narrow;
    ir::print::format_string(fencepost_grammar::ast::StringLiteral { encoding, units: &units })
}

/// Writes the runtime source `text`. A macro with `KIND` in its name is a template, which is instantiated for each
/// value kind that `body` uses.
fn write_runtime(out: &mut String, text: &str, body: &str) -> fmt::Result {
    for line in text.lines() {
        let Some((macro_prefix, _)) = line.strip_prefix("#define ").and_then(|line| line.split_once("KIND(")) else {
            writeln!(out, "{line}")?;
            continue;
        };
        for kind in scope::VALUE_KINDS.iter().filter(|kind| body.contains(&format!(" {macro_prefix}{kind}("))) {
            writeln!(out, "{}", line.replace("KIND", kind))?;
        }
    }
    writeln!(out)
}

/// Formats `lines` as a C block comment. Comment delimiters, control characters and the trigraph `??/` are escaped.
fn format_comment(lines: &[String]) -> String {
    let sanitise_line = |line: &String| {
        line.replace(char::is_control, " ").replace("*/", "* /").replace("/*", "/ *").replace("??/", "?? /")
    };
    match lines {
        [line] => format!("/* {} */\n", sanitise_line(line)),
        _ => {
            let lines = lines.iter().map(|line| format!(" * {}", sanitise_line(line)).trim_end().to_owned() + "\n");
            format!("/*\n{} */\n", lines.collect::<String>())
        }
    }
}

/// Converts `text` to a fragment of a C identifier, by joining its alphanumeric words with underscores.
fn to_identifier(text: &str) -> String {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
