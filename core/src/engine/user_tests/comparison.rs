//! Compares the expected values of a user's test with the outputs of its replay.

use std::borrow::Cow;
use std::collections::BTreeSet;

use fencepost_report::{Step, Test};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::aliases::AliasTable;
use super::entries::Entry;
use super::parse::UserTest;
use crate::engine::test_builder::{EventRange, NamedTestCase, ORDER, format_byte_address, is_same_order};
use crate::ir::Scope;
use crate::memory_model::{EventField, Location, MemoryModel, NO_RETURN, Origin, ScalarField, ScalarKind, Target};
use crate::suite::{Binding, ScalarValue, TypedStep};

/// The maximum number of failures that are reported for one step.
const MAX_FAILURE_COUNT: usize = 32;

/// Turns `test_case`, the replay of `parsed_test`, into its entry in the report, and returns the test's failures.
///
/// The entry expects exactly the outputs that the user lists, with the user's values, and so do the typed steps.
pub fn check_test(
    memory_model: &mut MemoryModel,
    parsed_test: &UserTest,
    test_case: &mut NamedTestCase,
) -> Vec<String> {
    let (mut failures, user_test) = (Vec::new(), parsed_test.test);
    // The value of each location before the step under check, where the test sets it or an earlier step computed it.
    let mut previous_values = FxHashMap::default();
    for (index, (expected, step)) in user_test.steps.iter().zip(&mut test_case.test.steps).enumerate() {
        let (earlier_steps, later_steps) = test_case.steps.split_at_mut(index);
        let typed_step = &mut later_steps[0];
        let computed_values: Vec<_> = typed_step.outputs.iter().map(get_entry).collect();
        previous_values.extend(typed_step.inputs.iter().map(get_entry));

        list_input_ranges(&mut step.inputs, &parsed_test.steps[index].inputs);
        step.actual = std::mem::take(&mut step.outputs);
        step.extra.clone_from(&expected.extra);
        let mut step_failures = check_listed_outputs(memory_model, parsed_test, index, step, typed_step);
        let listed_failure_count = step_failures.len();
        if user_test.strict {
            let history = History { previous_step: earlier_steps.last(), previous_values: &previous_values };
            step_failures.extend(check_unlisted_outputs(memory_model, &step.actual, typed_step, &history));
        }
        if step.actual.get(NO_RETURN).is_some_and(|value| value != "0") && !expected.outputs.contains_key(NO_RETURN) {
            step_failures.push(format!("it doesn't return, which it can expect with `{NO_RETURN}` as 1"));
        }
        typed_step.unchecked_failures.extend_from_slice(&step_failures[listed_failure_count..]);
        typed_step.unchecked_failures.truncate(MAX_FAILURE_COUNT);
        if step_failures.len() > MAX_FAILURE_COUNT {
            let omitted_count = step_failures.drain(MAX_FAILURE_COUNT - 1..).count();
            step_failures.push(format!("{omitted_count} more outputs differ"));
        }
        previous_values.extend(computed_values);
        let prefix = if user_test.steps.len() > 1 { format!("step {}: ", index + 1) } else { String::new() };
        failures.extend(step_failures.into_iter().map(|failure| format!("{prefix}{failure}")));
    }
    if let Some(message) = &test_case.abort_message {
        test_case.steps.iter_mut().for_each(|step| step.unchecked_failures.clear());
        test_case.steps[0].unchecked_failures.push(message.clone());
    }
    let replayed = std::mem::take(&mut test_case.test);
    test_case.test = Test {
        id: if user_test.id.is_empty() { replayed.id } else { user_test.id.clone() },
        given: true,
        flags: replayed.flags,
        steps: replayed.steps,
        verbatim_steps: user_test.steps.clone(),
        ..user_test.clone()
    };
    test_case.abort_message.clone().map_or(failures, |message| vec![message])
}

fn get_entry(binding: &Binding) -> (Location, ScalarValue) {
    (binding.object.locate_bit(binding.scalar_field.offset), binding.value)
}

/// Copies the outputs that `test` lists at `step_index` to `step` and `typed_step`, and returns those that differ from
/// `step.actual`. Afterwards, [`Binding::is_relevant`] is true only for the outputs that are listed.
fn check_listed_outputs(
    memory_model: &mut MemoryModel,
    test: &UserTest,
    step_index: usize,
    step: &mut Step,
    typed_step: &mut TypedStep,
) -> Vec<String> {
    let mut bindings = FxHashMap::default();
    for binding in &mut typed_step.outputs {
        binding.is_relevant = false;
        bindings.insert(get_entry(binding).0, binding);
    }
    let mut failures = Vec::new();
    let entries = list_checked_entries(&test.steps[step_index].outputs, &step.actual);
    for entry @ &Entry { key, text, .. } in entries.iter().map(Cow::as_ref) {
        let (name, resolved) = (&*entry.name, test.resolve_output(memory_model, entry));
        let binding = resolved.and_then(|(location, _)| bindings.get_mut(&location));
        let field = binding.as_ref().map(|binding| binding.scalar_field).or(resolved.map(|(_, field)| field));
        let number = field.and_then(|field| parse_expected_value(memory_model, field, text));
        // A stub or device that no run has reached is not listed, and has had no events.
        let default_text = name.ends_with("#count").then_some("0");
        let actual_name = binding.as_ref().map_or(name, |binding| &binding.name);
        let actual_text = step.actual.get(actual_name).map(String::as_str);
        let is_equivalent =
            actual_text.filter(|&actual_text| actual_text != text).is_some_and(|actual_text| match &binding {
                Some(binding) => has_address(memory_model, &test.aliases, entry.step, binding, text.trim()),
                None => name == ORDER && is_same_order(actual_text, text),
            });
        let expected_text = match (actual_text, &number) {
            (Some(actual_text), _) if is_equivalent => actual_text,
            (_, Some((_, number_text))) => number_text,
            _ => text.trim(),
        };
        let is_excluded = name == ORDER || resolved.is_some_and(|(location, _)| !memory_model.is_output(location));
        let is_equal = match actual_text {
            Some(actual_text) => actual_text == expected_text || actual_text == text.trim(),
            None => is_excluded || default_text == Some(expected_text),
        };
        if !is_equal {
            let failure = format!("`{name}` is {}, not {text}", actual_text.or(default_text).unwrap_or("not set"));
            let has_check = |binding: &&mut &mut Binding| {
                let is_checked_event = |part| matches!(part, EventField::Argument(..));
                binding.scalar_field.scalar != ScalarKind::Pointer
                    && !matches!(memory_model[binding.object].origin, Origin::Events(_, part) if !is_checked_event(part))
            };
            if number.is_none() || !binding.as_ref().is_some_and(has_check) {
                typed_step.unchecked_failures.push(failure.clone());
            }
            failures.push(failure);
        }
        if let Some(binding) = binding {
            binding.is_relevant = true;
            if let Some((value, _)) = number.as_ref().filter(|_| !is_equal) {
                binding.value = ScalarValue::Number(*value);
            }
        }
        if !step.outputs.contains_key(key) {
            step.outputs.insert(key.into(), expected_text.to_owned());
        }
    }
    failures
}

/// Returns the entries with which to compare `actual` for the expected `outputs`. The ranges of `actual` are events that the run
/// has skipped, for each of which the event before them stands. A range of `outputs` ends at its first missing name.
fn list_checked_entries<'e, 'p>(
    outputs: &'e [Entry<'p>],
    actual: &IndexMap<String, String>,
) -> Vec<Cow<'e, Entry<'p>>> {
    let (skipped, mut entries) = (Vec::from_iter(actual.keys().filter_map(|key| EventRange::parse(key))), Vec::new());
    for entry in outputs {
        let rename_entry = |name: String| Cow::Owned(Entry { name: name.into(), ..entry.clone() });
        let Some(range) = EventRange::parse(&entry.name) else {
            let skipped_range = skipped.iter().find(|range| range.contains(&entry.name));
            entries
                .push(skipped_range.map_or(Cow::Borrowed(entry), |range| rename_entry(range.format_previous_name())));
            continue;
        };
        for name in
            range.iter_names(&skipped).map(|name| name.unwrap_or_else(|index| skipped[index].format_previous_name()))
        {
            let is_missing = !actual.contains_key(&name);
            entries.push(rename_entry(name));
            if is_missing {
                break;
            }
        }
    }
    entries
}

/// Replaces the `inputs` of a step by the long ranges among its `entries`, except where another entry has set them.
fn list_input_ranges(inputs: &mut IndexMap<String, String>, entries: &[Entry]) {
    let listed_names = std::cell::LazyCell::new(|| FxHashSet::from_iter(entries.iter().map(|entry| &*entry.name)));
    for entry in entries {
        if let Some(range) = EventRange::parse(&entry.name) {
            inputs.retain(|name, _| !range.contains(name) || listed_names.contains(name.as_str()));
            inputs.insert(entry.name.to_string(), entry.text.trim().into());
        }
    }
}

/// Returns whether `output` is a pointer whose value is the address that `text` denotes in `step`.
fn has_address(memory_model: &mut MemoryModel, aliases: &AliasTable, step: u32, output: &Binding, text: &str) -> bool {
    let actual = match output.value {
        _ if output.scalar_field.scalar != ScalarKind::Pointer => return false,
        ScalarValue::Number(address) => Some(Target::Address(address)),
        ScalarValue::Pointer(object, _) if memory_model[object].origin.is_heap_block() => None,
        ScalarValue::Pointer(object, offset) if format_byte_address(memory_model, object, offset) == text => {
            return true;
        }
        ScalarValue::Pointer(object, offset) => {
            offset.try_into().ok().map(|offset| memory_model.create_target(object, offset))
        }
    };
    // No input has this location, so each name in `text` denotes the value that the test gives to it.
    let pointer = memory_model.get_or_create_object(Origin::Return).locate_bit(0);
    actual.is_some() && aliases.parse_address(memory_model, step, pointer, text).ok() == actual
}

/// Returns the value that `text` denotes and its spelling in a report. Of pointers, only null has one.
fn parse_expected_value(memory_model: &MemoryModel, field: ScalarField, text: &str) -> Option<(i128, String)> {
    let value = memory_model.parse_value(field, text).ok()?;
    Some(if field.scalar == ScalarKind::Pointer {
        (0, "NULL".into())
    } else {
        (value, MemoryModel::format_value(field, value))
    })
}

/// The state before a step.
struct History<'a> {
    previous_step: Option<&'a TypedStep>,
    previous_values: &'a FxHashMap<Location, ScalarValue>,
}

impl History<'_> {
    /// Returns whether the function wrote `output` in `step`. The interpreter's record of writes accumulates over the steps of
    /// a test and includes the inputs of later steps, so a location that was in it already counts only if it changed.
    fn is_written(&self, step: &TypedStep, step_inputs: &BTreeSet<Location>, output: &Binding) -> bool {
        let (location, value) = get_entry(output);
        let was_recorded = self
            .previous_step
            .is_some_and(|previous| previous.written_locations.contains(&location) || step_inputs.contains(&location));
        let is_changed = self.previous_values.get(&location).is_some_and(|&previous| previous != value);
        step.written_locations.contains(&location) && (!was_recorded || is_changed)
    }
}

/// For a strict test: returns a failure for each call, volatile write and written output that `step` doesn't list.
fn check_unlisted_outputs(
    memory_model: &MemoryModel,
    actual: &IndexMap<String, String>,
    step: &mut TypedStep,
    history: &History,
) -> Vec<String> {
    let step_inputs = step.inputs.iter().map(|input| get_entry(input).0).collect();
    let mut failures = Vec::new();
    for index in 0..step.outputs.len() {
        let output = &step.outputs[index];
        let is_stored = match memory_model[output.object].origin {
            Origin::Global(id) => memory_model.program.global(id).scope == Scope::File,
            origin => matches!(origin, Origin::Pointee(_)),
        };
        let origin = memory_model[output.object].origin;
        let is_count = matches!(origin, Origin::Events(_, EventField::Count)) && !origin.is_optional_output();
        let (name, value) = (&output.name, actual.get(&output.name).map_or("", String::as_str));
        if output.is_relevant || step.unspecified_locations.contains(&get_entry(output).0) {
            continue;
        } else if is_count && output.value != ScalarValue::Number(0) {
            failures.push(format!("`{name}` is {value}, but this strict test expects no such call or write"));
        } else if is_stored && history.is_written(step, &step_inputs, output) {
            failures.push(format!("`{name}` is set to {value}, but this strict test expects no write to it"));
        } else if is_stored {
            // An exported test checks that this output keeps its value.
            step.outputs[index].is_relevant = true;
        }
    }
    failures
}
