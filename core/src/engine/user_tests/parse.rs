//! Resolves the names and values in a user's test.

use std::collections::BTreeSet;
use std::sync::Arc;

use fencepost_report::{Message, Test};
use fencepost_solver::domain::{Assignment, Concrete};

use super::aliases::AliasTable;
use super::entries::{Entry, StepEntries, list_entries};
use super::stub_outputs::StubOutputs;
use crate::engine::runner::Runner;
use crate::engine::test_builder::{EventRange, get_first_name};
use crate::engine::test_input::TestInput;
use crate::limits::MAX_INPUT_COUNT;
use crate::memory_model::{
    Choice, EventField, Location, MemoryModel, NO_RETURN, ObjectId, Origin, ScalarField, ScalarKind, Target,
    has_effect_suffix,
};
use crate::spelling::format_suggestion;

/// The inputs among which a suggestion for an unknown name is sought.
const MAX_CANDIDATE_COUNT: usize = 2_000;

/// A user's test whose names are resolved.
pub struct UserTest<'p> {
    pub(super) test: &'p Test,
    pub(super) steps: Vec<StepEntries<'p>>,
    pub(super) aliases: AliasTable,
}

impl UserTest<'_> {
    /// Returns the scalar field that the output `entry` denotes, if it exists.
    pub(super) fn resolve_output(&self, model: &mut MemoryModel, entry: &Entry) -> Option<(Location, ScalarField)> {
        let (object, field) = self.aliases.resolve_name(model, entry.step, &entry.name, false)?;
        Some((object.locate_bit(field.offset), field))
    }
}

/// Resolves `test`, which is at `index` in its suite, and returns its inputs. Also checks that each of its outputs exists.
pub fn parse_test<'p>(
    runner: &mut Runner,
    index: usize,
    test: &'p Test,
) -> Result<(TestInput, Arc<UserTest<'p>>), Message> {
    let locate_error = |text: String| {
        let origin = test.origin.clone().unwrap_or_else(|| format!("test {}", index + 1));
        Message { text: format!("{origin}: {text}"), ..Message::default() }
    };
    let steps = list_entries(test).map_err(locate_error)?;
    let mut stub_outputs = StubOutputs::default();
    loop {
        let step_count = test.steps.len().max(1) as u32;
        let mut input = TestInput { assignment: Assignment::default(), step_count, is_user_supplied: true };
        let aliases = apply_entries(runner, &steps, &stub_outputs, &mut input);
        if !stub_outputs.add_unassigned_fields(runner, &input, &steps) {
            return Ok((input, Arc::new(UserTest { test, steps, aliases: aliases.map_err(locate_error)? })));
        }
    }
}

/// Assigns the inputs of `steps` in `input`, and returns the pointers among them.
fn apply_entries(
    runner: &mut Runner,
    steps: &[StepEntries],
    stub_outputs: &StubOutputs,
    input: &mut TestInput,
) -> Result<AliasTable, String> {
    let mut entries = Vec::from_iter(steps.iter().flat_map(|step| step.inputs.iter().chain(&step.outputs)));
    let (mut value_error, mut object_pointers) = (None, Vec::new());
    let mut aliases = AliasTable::new(&mut runner.memory_model, steps);
    // An event has a name only once some run has reached its channel, which may take the inputs that are resolved so far.
    for is_first_round in std::iter::once(true).chain(std::iter::repeat(false)) {
        let mut parser = TestParser {
            aliases: &aliases,
            stub_outputs,
            model: &mut runner.memory_model,
            assignment: &mut input.assignment,
            object_pointers: &mut object_pointers,
        };
        let mut unresolved = Vec::new();
        value_error = None;
        for &entry in &entries {
            match parser.apply_entry(entry) {
                Ok(true) => continue,
                Ok(false) => {}
                // The value of a pointer may name an event too, and the name of an event may denote another type.
                Err(error) if entry.text.contains('#') || entry.name.contains("()#") => {
                    value_error = value_error.or(Some(error))
                }
                Err(error) => return Err(error),
            }
            unresolved.push(entry);
        }
        if unresolved.is_empty() || unresolved.len() == entries.len() && !is_first_round {
            entries = unresolved;
            break;
        }
        entries = unresolved;
        runner.run_test(input);
        aliases = AliasTable::new(&mut runner.memory_model, steps);
    }
    if let Some(error) = value_error.or_else(|| find_dangling_pointer(runner, input, &object_pointers)) {
        return Err(error);
    }
    // An output with `#` is about events, which a test may expect of a stub or device that no execution reaches.
    match entries.iter().find(|entry| entry.is_input || !entry.name.contains('#')) {
        Some(entry) => Err(describe_unknown_name(&runner.memory_model, entry)),
        None => Ok(aliases),
    }
}

/// A pointer input whose value is the address of an object.
struct ObjectPointer<'t> {
    entry: &'t Entry<'t>,
    object: ObjectId,
    field: ScalarField,
}

/// Returns the error for the first of `pointers` whose target has no storage in `input`.
fn find_dangling_pointer(runner: &mut Runner, input: &TestInput, pointers: &[ObjectPointer]) -> Option<String> {
    if pointers.is_empty() {
        return None;
    }
    let mut domain = Concrete;
    let mut interpreter = runner.create_interpreter(&mut domain, input);
    let is_dangling = |&&ObjectPointer { entry, object, field }: &&ObjectPointer| {
        interpreter.is_allocated(object.locate_bit(field.offset), entry.step) == 1
            && interpreter.read_pointer_input(object, field, entry.step).bits == 0
    };
    let Entry { name, text, .. } = pointers.iter().find(is_dangling)?.entry;
    Some(format!(
        "`{name}`: `{}` is past the end of its buffer, or in an object that this test doesn't have",
        text.trim()
    ))
}

struct TestParser<'a, 'p, 't> {
    model: &'a mut MemoryModel<'p>,
    assignment: &'a mut Assignment,
    aliases: &'a AliasTable,
    stub_outputs: &'a StubOutputs,
    object_pointers: &'a mut Vec<ObjectPointer<'t>>,
}

impl<'t> TestParser<'_, '_, 't> {
    /// Applies `entry` to the assignment. Returns false if its name doesn't resolve.
    fn apply_entry(&mut self, entry: &'t Entry<'t>) -> Result<bool, String> {
        self.apply_name(entry, &get_first_name(&entry.name), EventRange::parse(&entry.name).as_ref())
    }

    /// As [`Self::apply_entry`], for `name`, and for the other names of the `range` that it starts.
    fn apply_name(&mut self, entry: &'t Entry<'t>, name: &str, range: Option<&EventRange>) -> Result<bool, String> {
        let &Entry { step, text, is_input, .. } = entry;
        let is_read_count =
            name.strip_suffix("#count").is_some_and(|channel| !channel.ends_with([')', '=']) || channel == "asm()");
        if !is_input && self.model.program.is_assertion_handler_call(name, text) {
            self.set_choice(Choice::MayFailAssertion, 0);
        }
        if !is_input && name.contains('#') && name != NO_RETURN && !is_read_count && !has_effect_suffix(name) {
            self.model.infer_result_types(name);
            return Ok(true);
        }
        let stub_output = self.stub_outputs.find_field(step, name).filter(|_| is_input);
        let Some((object, field)) = stub_output.or_else(|| self.aliases.resolve_name(self.model, step, name, is_input))
        else {
            return Ok(false);
        };
        if is_input && !self.model.has_inputs(object) {
            return Ok(false);
        } else if let Some(range) = range.filter(|range| is_input && !self.can_start_run(object, field, range)) {
            if range.count_events() > MAX_INPUT_COUNT as u64 {
                return Err(format!("`{}`: more than {MAX_INPUT_COUNT} events can share only a number", entry.key));
            }
            let mut names = range.iter_names(&[]).flatten();
            return names.try_fold(true, |is_resolved, name| Ok(self.apply_name(entry, &name, None)? && is_resolved));
        } else if is_input {
            self.assign_input(entry, object, field, range)?;
            self.select_owners(object, step);
        } else if self.model[object].origin.is_optional_output() {
            self.model.observe_object(object);
        } else if self.model[object].origin == Origin::Ending && self.model.parse_value(field, text) == Ok(1) {
            self.model.register_ending();
            self.set_choice(Choice::MayNotReturn, 0);
        }
        Ok(true)
    }

    fn set_choice(&mut self, choice: Choice, step: u32) {
        self.assignment.set(self.model.get_or_create_choice(choice, step), 1);
    }

    /// Sets `field` of `object`, which `entry` names, to the value of `entry`. With a `range`, that starts a run.
    fn assign_input(
        &mut self,
        entry: &'t Entry<'t>,
        object: ObjectId,
        field: ScalarField,
        range: Option<&EventRange>,
    ) -> Result<(), String> {
        let &Entry { step, ref name, text, .. } = entry;
        let (object, field) = self.find_storage(name, object, field)?;
        let (origin, location) = (self.model[object].origin, object.locate_bit(field.offset));
        let name_error = |error| format!("`{name}`: {error}");
        let value = if field.scalar == ScalarKind::Pointer && !origin.is_flag() {
            let target = self.aliases.parse_address(self.model, step, location, text).map_err(name_error)?;
            if let Some(start) = self.model.locate_target(target) {
                let is_inside = start.offset <= 8 * self.model[start.object].get_capacity_bytes(true);
                if !is_inside || !self.model.can_be_target(start.object) {
                    return Err(format!("`{name}`: `{}` is outside the objects that a test can point to", text.trim()));
                }
                self.object_pointers.push(ObjectPointer { entry, object, field });
            }
            self.assign_target(location, step, target)
        } else {
            self.model.parse_value(field, text).map_err(name_error)?
        };
        if origin.is_optional() && (value != 0 || !origin.is_flag()) {
            let is_per_test = matches!(origin, Origin::Events(_, EventField::Override));
            self.set_choice(Choice::IsSet(location), if is_per_test { 0 } else { step });
        }
        let id = self.model.get_or_create_input(object, field, step);
        let domain = &self.model.inputs[id].domain;
        let is_allowed_nan = matches!(field.scalar, ScalarKind::Float(kind)
            if value == kind.get_nan_ordinal() && domain.high > kind.get_infinity_ordinal());
        if !(domain.low..=domain.high).contains(&value) && !is_allowed_nan {
            return Err(format!("`{name}`: {text} is outside its configured range"));
        }
        let id = range.map_or(id, |range| self.model.get_or_create_repeated_input(id, range.count_events()));
        self.assignment.set(id, value);
        Ok(())
    }

    /// Returns whether `field` of `object`, the first name of `range`, is a number that each event of that range has.
    fn can_start_run(&self, object: ObjectId, field: ScalarField, range: &EventRange) -> bool {
        self.model.is_event(object)
            && !self.model[object].origin.is_optional()
            && field.scalar != ScalarKind::Pointer
            && range.is_last_event_number()
    }

    /// Returns `field` of `object` if it is declared there, and otherwise an overlay for it.
    fn find_storage(
        &mut self,
        name: &str,
        object: ObjectId,
        field: ScalarField,
    ) -> Result<(ObjectId, ScalarField), String> {
        let location = object.locate_bit(field.offset);
        let get_layout = |field: ScalarField| (field.offset, field.width, std::mem::discriminant(&field.scalar));
        if self.model.find_scalar_field(location).is_ok_and(|declared| get_layout(declared) == get_layout(field)) {
            return Ok((object, field));
        }
        let has_full_width = |&ty: &_| 8 * self.model.program.types.get_size(ty) == u64::from(field.width);
        let ty = field.ty.filter(|ty| has_full_width(ty) && !self.model.is_event(object));
        match ty.and_then(|ty| self.model.register_overlay(location, ty, usize::MAX)) {
            Some(overlay) => Ok((overlay, field.with_offset(0))),
            None => {
                Err(format!("`{name}` is in a union, which is set through `{}`", self.model.format_location(location)))
            }
        }
    }

    /// Makes the input `pointer` of `step` point to `target`. Returns the value of its own variable, which is 1 for null.
    fn assign_target(&mut self, pointer: Location, step: u32, target: Target) -> i128 {
        if !self.model.is_initialised_pointer(pointer) {
            let pointee = self.model.get_or_create_object(Origin::Pointee(pointer));
            if target == Target::Address(0) || target == self.model.create_target(pointee, 0) {
                return i128::from(target == Target::Address(0));
            }
        }
        let index = self.model.register_target(pointer, target, usize::MAX).expect("the count is not limited");
        self.set_choice(Choice::Target(pointer, index), step);
        0
    }

    /// Makes the pointers on the path to `object` point to it, where they don't by default and the test doesn't set them.
    fn select_owners(&mut self, mut object: ObjectId, step: u32) {
        while let Some((pointer, _)) = self.model.find_owner(object) {
            let is_assigned =
                |step| self.model.find_input(pointer, step).and_then(|id| self.assignment.get(id)).is_some();
            if self.model.has_inputs(pointer.object)
                && !(0..=step).any(is_assigned)
                && let Ok(field) = self.model.find_scalar_field(pointer)
            {
                let target = self.model.find_owning_target(object);
                if let Some(target) = target {
                    self.assign_target(pointer, step, target);
                }
                if self.model[pointer.object].origin.is_optional() {
                    self.set_choice(Choice::IsSet(pointer), step);
                } else if target.is_none() {
                    object = pointer.object;
                    continue;
                }
                self.assignment.set(self.model.get_or_create_input(pointer.object, field, step), 0);
            }
            object = pointer.object;
        }
    }
}

/// Returns the error for an `entry` that is no input or output of the function under test.
fn describe_unknown_name(memory_model: &MemoryModel, &Entry { ref name, is_input, .. }: &Entry) -> String {
    let locations = memory_model.inputs.iter().filter_map(|input| input.location).take(MAX_CANDIDATE_COUNT);
    let candidates = BTreeSet::from_iter(locations.map(|location| memory_model.format_location(location)));
    let function = &memory_model.program.function(memory_model.entry).name;
    let suggestion = format_suggestion(name, candidates.iter().map(String::as_str));
    let noun = if is_input { "input" } else { "output" };
    format!("`{name}` is not an {noun} of `{function}`{}", suggestion.unwrap_or_default())
}

/// Returns the stored locations that `test` has expected values for. Events are not included.
pub fn list_expected_outputs(memory_model: &mut MemoryModel, test: &UserTest) -> Vec<(Location, ScalarField)> {
    let entries = test.steps.iter().flat_map(|step| &step.outputs);
    let mut outputs = Vec::from_iter(entries.filter_map(|entry| test.resolve_output(memory_model, entry)));
    outputs.retain(|(location, _)| !memory_model.is_event(location.object));
    outputs
}
