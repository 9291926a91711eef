//! Generates the body of one test: for each step, the inputs, the script, the call and the checks.

mod devices;
mod mocks;
mod script;
mod stub_effects;
mod values;
mod variables;
mod watch;

use cranelift_entity::EntityRef;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::runs::merge_element_runs;
use super::scope::NamingScope;
use super::spelling::Spellings;
use super::storage::Storage;
use super::test_group::TestGroup;
use super::{Framework, to_identifier};
use crate::ir::Definition;
use crate::memory_model::{Channel, EventField, Object, ObjectId, Origin};
use crate::suite::{Binding, ScalarValue, SetupCall, Suite, TypedStep};
pub(super) use watch::write_file_scope_watches;

/// If the first step has more inputs than this, it omits the assignments of zero to its zero-initialised variables.
const MAX_LISTED_INPUT_COUNT: usize = 24;

/// Returns `value` after a comment with `parameter_name`, unless it contains that name.
fn label_argument(parameter_name: &str, value: String) -> String {
    if to_identifier(&value).contains(parameter_name) { value } else { format!("/* {parameter_name} */ {value}") }
}

/// Returns whether two bindings of one object have a bit in common.
fn overlaps(first: &Binding, second: &Binding) -> bool {
    let (first, second) = (first.scalar_field, second.scalar_field);
    first.offset < second.get_end_offset() && second.offset < first.get_end_offset()
}

/// The data that all tests of one function share.
pub(super) struct SuiteContext<'a> {
    pub suite: &'a Suite,
    pub framework: Framework,
    /// For each object, the end offset in bits of the last scalar field that any test refers to.
    pub used_bit_counts: FxHashMap<ObjectId, u64>,
    pub spellings: Spellings<'a>,
    /// The tests are those of findings, which a sanitizer must detect.
    pub has_findings: bool,
}

/// Generates the body of one test function, and adds the stubs that it needs to `group`.
pub(super) struct TestWriter<'a> {
    pub scope: &'a NamingScope<'a>,
    pub suite: &'a Suite,
    pub group: &'a mut TestGroup,
    context: &'a SuiteContext<'a>,
    /// Whether the test runs on the source with its device accesses trapped.
    pub uses_traps: bool,
    /// The test's local variables, with their declarations.
    locals: IndexMap<ObjectId, (Storage, String)>,
    local_names: FxHashSet<String>,
    /// The current value of each scalar parameter, by parameter index.
    arguments: FxHashMap<u32, String>,
    /// The pointees of the pointer inputs that are relevant to the test. The other pointer inputs remain null.
    allocated_pointees: FxHashSet<ObjectId>,
    /// In the test of a finding, the element count of each buffer that has a length parameter.
    exact_lengths: FxHashMap<ObjectId, u64>,
    lines: Vec<String>,
}

impl<'a> TestWriter<'a> {
    pub fn new(
        scope: &'a NamingScope,
        context: &'a SuiteContext<'a>,
        group: &'a mut TestGroup,
        uses_traps: bool,
    ) -> Self {
        let (locals, local_names, arguments, allocated_pointees, exact_lengths, lines) = Default::default();
        Self {
            scope,
            suite: context.suite,
            group,
            context,
            uses_traps,
            locals,
            local_names,
            arguments,
            allocated_pointees,
            exact_lengths,
            lines,
        }
    }

    pub fn add_line(&mut self, line: String) {
        self.lines.push(line);
    }

    /// Returns the body of the test with `steps`. Consecutive steps with identical statements become a loop.
    pub fn format_body(mut self, steps: &[TypedStep], is_strict: bool) -> String {
        for input in steps.iter().flat_map(|step| &step.inputs) {
            let is_parameter = matches!(
                self.get_object(input.object).origin,
                Origin::Parameter(_) | Origin::Events(Channel::Setup(_), _)
            );
            if let ScalarValue::Pointer(pointee, _) = input.value
                && (input.is_relevant || is_parameter)
            {
                self.allocated_pointees.insert(pointee);
            }
        }
        if self.context.has_findings {
            let lengths =
                self.allocated_pointees.iter().filter_map(|&id| Some((id, self.find_exact_length(id, steps)?)));
            self.exact_lengths = lengths.collect();
        }
        let mut step_lines = Vec::new();
        let mut expectations = self.prepare_mocks(steps).into_iter().flatten();
        let preamble = std::mem::take(&mut self.lines);
        for (index, step) in steps.iter().enumerate() {
            self.write_step(step, index == 0, is_strict, expectations.next());
            step_lines.push(std::mem::take(&mut self.lines));
        }
        let declarations = self.locals.into_values().map(|(_, declaration)| declaration);
        let mut paragraphs = vec![declarations.chain(preamble).collect::<Vec<_>>()];
        let mut first_step = 1;
        for equal_steps in step_lines.chunk_by(|a, b| a == b) {
            let (lines, last_step) = (equal_steps[0].iter().cloned(), first_step + equal_steps.len() - 1);
            paragraphs.push(match equal_steps.len() {
                _ if step_lines.len() == 1 => lines.collect(),
                1 => [format!("/* Step {first_step} */")].into_iter().chain(lines).collect(),
                _ => {
                    let loop_header = format!("FOR_STEPS({first_step}, {last_step}) {{");
                    [loop_header]
                        .into_iter()
                        .chain(lines.map(|line| format!("    {line}")))
                        .chain(["}".into()])
                        .collect()
                }
            });
            first_step = last_step + 1;
        }
        let format_paragraph =
            |lines: &Vec<String>| lines.iter().map(|line| format!("    {line}\n")).collect::<String>();
        paragraphs.iter().filter(|lines| !lines.is_empty()).map(format_paragraph).collect::<Vec<_>>().join("\n")
    }

    pub fn get_object(&self, id: ObjectId) -> &'a Object {
        &self.suite.objects[id.index()]
    }

    fn get_definition(&self) -> &'a Definition {
        self.scope.program.function(self.suite.function).get_definition().expect("a function with tests has a body")
    }

    /// `expectations` are the statements for CMock that replace the script of `step`, if any.
    fn write_step(&mut self, step: &TypedStep, is_first: bool, is_strict: bool, expectations: Option<Vec<String>>) {
        let objects = &self.suite.objects;
        let is_stored = |binding: &&Binding| !matches!(objects[binding.object.index()].origin, Origin::Events(..));
        let iter_inputs = || step.inputs.iter().filter(is_stored);
        let omits_zeros = is_first && iter_inputs().count() > MAX_LISTED_INPUT_COUNT;
        let mut assigned_inputs = FxHashMap::<_, Vec<_>>::default();
        for binding in iter_inputs() {
            let earlier_inputs = assigned_inputs.entry(binding.object).or_default();
            let is_omitted = omits_zeros
                && matches!(self.get_object(binding.object).origin, Origin::Pointee(_))
                && binding.value == ScalarValue::Number(0)
                && !earlier_inputs.iter().any(|&earlier| overlaps(earlier, binding));
            if !is_omitted {
                earlier_inputs.push(binding);
                self.assign_input(binding);
            }
        }
        let setup_statements = Vec::from_iter(step.setup_calls.iter().map(|call| self.format_setup_call(step, call)));
        let (script, device_writes) = self.build_script(step);
        let verification = if expectations.is_some() { "verifyTest();" } else { "EXPECT_NO_MORE();" };
        let script = expectations.unwrap_or(script);
        self.lines = merge_element_runs(&self.lines);

        let outputs = step.outputs.iter().filter(is_stored).chain(&device_writes);
        let checks: Vec<_> =
            outputs.filter(|binding| binding.is_relevant).filter_map(|binding| self.format_check(binding)).collect();
        // The copy doesn't change with the source, so it can't acquire a new write and needs no watches.
        let has_watches = is_strict && !self.scope.is_copy && !step.has_narrowed_outputs;
        let watches =
            if has_watches { self.list_watches(step, self.locals.keys().copied().collect()) } else { Vec::new() };
        self.group.max_watch_count = self.group.max_watch_count.max(has_watches.then_some(watches.len()));
        let ends_step = |output: &Binding| {
            self.get_object(output.object).origin == Origin::Ending && output.value == ScalarValue::Number(1)
        };
        let ending = match (step.ends_in_loop, step.outputs.iter().any(ends_step)) {
            (true, true) => Some("EXPECT_ENDLESS_LOOP"),
            (false, true) => Some("EXPECT_NO_RETURN"),
            (_, false) => None,
        };
        self.group.has_endless_loops |= step.ends_in_loop;
        let call = self.format_call();
        let call_statement = ending.map_or_else(|| format!("{call};"), |ending| format!("{ending}({call});"));
        let has_script = !script.is_empty();
        self.group.max_script_length = self.group.max_script_length.max(script.len());
        self.lines.extend(script);
        if is_first {
            if let Some(init) = self.suite.init {
                self.write_call(format!("{}();", self.scope.format_function_name(init)));
            }
        } else {
            for &(function, local) in &self.group.observed_locals {
                self.lines.push(format!("{} = 0;", self.scope.format_last_value_name(function, local)));
            }
        }
        setup_statements.into_iter().for_each(|statement| self.write_call(statement));
        self.lines.extend(watches);
        self.write_call(call_statement);
        self.lines.extend(has_script.then(|| verification.into()));
        self.lines.extend(merge_element_runs(&checks));
        self.lines.extend(has_watches.then(|| watch::CHECK_WATCHES.into()));
    }

    /// Writes `statement`, which calls the code under test.
    fn write_call(&mut self, statement: String) {
        self.lines.extend(self.uses_traps.then(|| "ARM_TRAPS();".into()));
        self.lines.push(statement);
        self.lines.extend(self.uses_traps.then(|| "DISARM_TRAPS();".into()));
    }

    pub fn find_object(&self, origin: Origin) -> Option<ObjectId> {
        self.suite.objects.iter().position(|object| object.origin == origin).map(ObjectId::new)
    }

    /// Returns the statement that makes `call`, which precedes the call of the function under test in `step`.
    fn format_setup_call(&mut self, step: &TypedStep, call: &SetupCall) -> String {
        let (scope, function) = (self.scope, self.scope.program.function(call.function));
        let signature = scope.program.types.get_signature(function.ty).expect("a function has a signature");
        let mut arguments = Vec::new();
        for ((index, &ty), shared_parameter) in (0..).zip(&signature.parameters).zip(&call.shared_parameters) {
            let origin = Origin::Events(Channel::Setup(call.function), EventField::SetupArgument(index, ty));
            let input = step.inputs.iter().find(|input| self.get_object(input.object).origin == origin);
            let value = match shared_parameter {
                Some(parameter_index) => self.arguments.get(parameter_index).cloned(),
                None => input.and_then(|input| self.format_value(input)).map(|(_, value)| value),
            };
            let name = function.parameter_names.get(index as usize).map_or("", String::as_str);
            arguments.push(label_argument(name, value.unwrap_or_else(|| scope.format_constant(Some(ty), 0))));
        }
        format!("{}({});", scope.format_function_name(call.function), arguments.join(", "))
    }

    /// Returns the expression that calls the function under test with the current arguments.
    fn format_call(&mut self) -> String {
        let (scope, definition) = (self.scope, self.get_definition());
        let mut arguments = Vec::new();
        for (parameter, index) in definition.locals[..definition.parameter_count].iter().zip(0..) {
            let (ty, parameter_object) = (parameter.ty.ty, self.find_object(Origin::Parameter(index)));
            let is_aggregate = scope.program.types.is_aggregate(ty);
            let storage =
                if is_aggregate { parameter_object.and_then(|id| self.get_or_declare_storage(id)) } else { None };
            arguments.push(match storage {
                Some(storage) => storage.name,
                None if is_aggregate => format!("({}){{0}}", scope.format_declaration(ty, "")),
                None => {
                    let value =
                        self.arguments.get(&index).cloned().unwrap_or_else(|| scope.format_constant(Some(ty), 0));
                    label_argument(&parameter.name, value)
                }
            });
        }
        let variadic_arguments = (definition.parameter_count as u32..).map_while(|index| {
            let ty = self.get_object(self.find_object(Origin::Parameter(index))?).element?;
            Some((ty, self.arguments.get(&index).cloned().unwrap_or_else(|| scope.format_constant(Some(ty), 0))))
        });
        let (function, variadic_arguments) =
            (scope.program.function(self.suite.function), variadic_arguments.collect::<Vec<_>>());
        if scope.is_copy
            && scope.program.types.get_signature(function.ty).is_some_and(|signature| signature.is_variadic)
        {
            arguments.push(super::copy::format_variadic_arguments(scope, &variadic_arguments));
        } else {
            arguments.extend(
                variadic_arguments.iter().map(|(ty, value)| format!("({}){value}", scope.format_declaration(*ty, ""))),
            );
        }
        let result = self.find_object(Origin::Return).and_then(|id| self.locals.get(&id));
        let result = result.map_or(String::new(), |(storage, _)| format!("{} = ", storage.name));
        format!("{result}{}({})", scope.format_function_name(self.suite.function), arguments.join(", "))
    }

    /// Writes the assignment of the input `binding`. The value of a scalar parameter is stored for the call instead.
    pub fn assign_input(&mut self, binding: &Binding) {
        let Some((_, value)) = self.format_value(binding) else { return };
        let value = self.context.spellings.spell_input(self.scope, binding).unwrap_or(value);
        let object = self.get_object(binding.object);
        match object.origin {
            Origin::Parameter(index) if object.element.is_some_and(|ty| self.scope.program.types.is_scalar(ty)) => {
                self.arguments.insert(index, value);
            }
            Origin::SymbolAddress(_) => {
                let storage = self.get_or_declare_storage(binding.object);
                let value = if binding.value == ScalarValue::Number(0) { "NULL".into() } else { value };
                let cast = if value == "NULL" || value.starts_with("(void *)") { "" } else { "(void *)" };
                self.lines.extend(storage.map(|storage| format!("{} = {cast}{value};", storage.name)));
            }
            _ => {
                let lvalue = self
                    .get_or_declare_storage(binding.object)
                    .and_then(|storage| storage.format_lvalue(self.scope, binding.scalar_field, true));
                self.lines.extend(lvalue.map(|lvalue| format!("{lvalue} = {value};")));
            }
        }
    }
}
