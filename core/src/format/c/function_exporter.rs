//! Exports each test of one function to the group that can run it: the source, with or without traps, or the copy.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::NamingScope;
use super::spelling::Spellings;
use super::test_group::{ExportedTest, TestGroup, Variant};
use super::test_names::choose_test_names;
use super::test_writer::{SuiteContext, TestWriter};
use super::{Framework, compute_suite_reach, format_comment, format_string_literal};
use crate::format::Run;
use crate::format::describe::{Purpose, list_purposes};
use crate::ir::{self, ExprKind, ReachableSet};
use crate::memory_model::{Channel, Origin};
use crate::suite::TypedStep;
use crate::target::Target;

/// The number of purposes to which a test's comment is truncated.
const MAX_PURPOSE_COUNT: usize = 6;

/// The first statement of a test that needs the initial values of static locals.
pub(super) const NEEDS_START_UP: &str = "NEEDS_START_UP();";

/// Exports the tests of one function.
pub(super) struct FunctionExporter<'a> {
    run: &'a Run<'a>,
    function_index: usize,
    context: SuiteContext<'a>,
    /// The name and the comment of each test.
    headings: Vec<(String, String)>,
}

impl<'a> FunctionExporter<'a> {
    /// `function_index` is an index into the report. The names of the tests are added to `used_names`.
    pub fn new(
        run: &'a Run<'a>,
        function_index: usize,
        framework: Framework,
        used_names: &mut FxHashSet<String>,
    ) -> Self {
        let (suite, report) = (&run.suites[function_index], &run.report.functions[function_index]);
        let mut used_bit_counts = FxHashMap::<_, u64>::default();
        for binding in suite.tests.iter().flatten().flat_map(|step| step.inputs.iter().chain(&step.outputs)) {
            let bit_count = used_bit_counts.entry(binding.object).or_default();
            *bit_count = binding.scalar_field.get_end_offset().max(*bit_count);
        }
        for event in suite.tests.iter().flatten().flat_map(|step| &step.events) {
            if let Channel::Reads(location) | Channel::Writes(location) = event.channel {
                let bit_count = used_bit_counts.entry(location.object).or_default();
                *bit_count = (location.offset + 1).max(*bit_count);
            }
        }
        let comments = report.tests.iter().zip(list_purposes(report)).map(|(test, purposes)| {
            let mut lines = Vec::from_iter(purposes.iter().map(Purpose::to_string));
            if lines.len() > MAX_PURPOSE_COUNT + 1 {
                let omitted_count = lines.drain(MAX_PURPOSE_COUNT..).count();
                lines.push(format!("and {omitted_count} more"));
            }
            let requirements =
                (!test.requirements.is_empty()).then(|| format!("Requirements: {}", test.requirements.join(", ")));
            let user_notes =
                test.name.iter().cloned().chain(test.note.iter().flat_map(|note| note.lines()).map(String::from));
            lines.splice(..0, user_notes.chain(requirements));
            lines.extend(test.flags.iter().cloned());
            if lines.is_empty() {
                lines.push(format!("Calls {}.", report.name));
            }
            lines.push(format!("Test id: {}", test.id));
            format_comment(&lines)
        });
        let headings = choose_test_names(report, used_names).into_iter().zip(comments).collect();
        let (spellings, has_findings) = (Spellings::new(run.program, report), !report.checks.is_empty());
        let context = SuiteContext { suite, framework, used_bit_counts, spellings, has_findings };
        Self { run, function_index, context, headings }
    }

    /// Returns the index of every test, as an argument for [`Self::add_copy_tests`].
    pub fn list_all_tests(&self) -> Vec<(usize, Variant)> {
        (0..self.context.suite.tests.len()).map(|index| (index, Variant::default())).collect()
    }

    /// Adds the tests that can run on the source to `source_group`. Returns those that need a version for the copy, and the
    /// reason why the first of them can't run on the source at all.
    pub fn add_source_tests(
        &self,
        source_group: &mut TestGroup,
        reach: ReachableSet,
        scope: &NamingScope,
    ) -> (Vec<(usize, Variant)>, Option<String>) {
        let mut group = TestGroup::from_suite(self.context.suite, reach, scope);
        if let Some(reason) = scope.take_copy_reason() {
            return (self.list_all_tests(), Some(reason));
        }
        let can_trap = scope.program.target == Target::X86_64 && !has_device_bit_field(scope, &group);
        let (mut copied_tests, mut first_reason) = (Vec::new(), None);
        for index in 0..self.context.suite.tests.len() {
            let looping_step = self.context.suite.tests[index].last().filter(|step| step.ends_in_loop);
            let mut variant = Variant {
                needs_timer: looping_step.is_some(),
                needs_unoptimised_build: looping_step
                    .is_some_and(|step| step.ends_in_wait_loop || self.has_stored_writes(step)),
                ..Variant::default()
            };
            let result = self.try_add_test(&mut group, scope, index, variant).or_else(|reason| {
                variant.needs_traps = true;
                if can_trap {
                    self.try_add_test(&mut group, scope, index, variant).or(Err(reason))
                } else {
                    Err(reason)
                }
            });
            match result {
                Ok(()) if variant.is_conditional() => {
                    copied_tests.push((index, Variant { is_fallback: true, ..variant }))
                }
                Ok(()) => {}
                Err(reason) => {
                    copied_tests.push((index, Variant::default()));
                    first_reason.get_or_insert(reason);
                }
            }
        }
        if !group.tests.is_empty() {
            source_group.merge_group(group);
        }
        (copied_tests, first_reason)
    }

    /// Returns whether `step` writes an object other than through a stub or a volatile access.
    fn has_stored_writes(&self, step: &TypedStep) -> bool {
        step.written_locations
            .iter()
            .any(|location| self.context.suite.objects[location.object.index()].origin != Origin::Ending)
    }

    /// Adds `tests`, which are indices with their variants, to `copy_group`.
    pub fn add_copy_tests(&self, copy_group: &mut TestGroup, tests: &[(usize, Variant)], scope: &NamingScope) {
        if !tests.is_empty() {
            let mut group = TestGroup::from_suite(
                self.context.suite,
                compute_suite_reach(scope.program, self.context.suite),
                scope,
            );
            tests.iter().for_each(|&(index, variant)| self.add_test(&mut group, scope, index, variant));
            copy_group.merge_group(group);
        }
    }

    /// Adds the test at `index` to `group`. If it can't run on the source, leaves `group` unchanged and returns the reason.
    fn try_add_test(
        &self,
        group: &mut TestGroup,
        scope: &NamingScope,
        index: usize,
        variant: Variant,
    ) -> Result<(), String> {
        let mut attempt = TestGroup { reach: std::mem::take(&mut group.reach), ..TestGroup::default() };
        self.add_test(&mut attempt, scope, index, variant);
        group.reach = std::mem::take(&mut attempt.reach);
        scope.take_copy_reason().map_or(Ok(()), Err).map(|()| group.merge_group(attempt))
    }

    fn add_test(&self, group: &mut TestGroup, scope: &NamingScope, index: usize, variant: Variant) {
        let (report, steps) = (&self.run.report.functions[self.function_index], &self.context.suite.tests[index]);
        let needs_initial_state = !scope.is_copy && group.reach.has_static_locals(scope.program);
        let mut writer = TestWriter::new(scope, &self.context, group, variant.needs_traps && !scope.is_copy);
        if scope.is_copy {
            writer.add_line("NEEDS_CURRENT_COPY();".into());
        }
        for failure in steps.iter().flat_map(|step| &step.unchecked_failures) {
            writer.add_line(format!("FAIL_TEST({});", format_string_literal(failure)));
        }
        if needs_initial_state {
            writer.add_line(NEEDS_START_UP.into());
        }
        let body = writer.format_body(steps, report.tests[index].strict);
        let (name, comment) = self.headings[index].clone();
        group.tests.push(ExportedTest { name, comment, body, variant, part: None });
    }
}

/// Returns whether the functions of `group` may access a device through a bit-field, for which the compiler chooses the
/// address and the width.
fn has_device_bit_field(scope: &NamingScope, group: &TestGroup) -> bool {
    let is_device_bit_field = |kind: &ExprKind| match kind {
        ExprKind::Load { place, volatile } | ExprKind::Assign { place, volatile, .. } => {
            let ExprKind::Field(base, index) = &place.kind else { return false };
            let field = scope.program.types.as_record(base.ty).map(|record| &record.fields[*index as usize]);
            (*volatile || group.uses_fixed_addresses) && field.is_some_and(|field| field.width.is_some())
        }
        _ => false,
    };
    let definitions = group.reach.functions.iter().filter_map(|&id| scope.program.function(id).get_definition());
    let mut roots = definitions.flat_map(|definition| &definition.statements).filter_map(ir::Statement::get_expr);
    roots.any(|root| root.contains_kind(is_device_bit_field))
}
