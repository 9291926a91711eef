//! The signals of a function: the inputs and outputs that its tests list, with their types.

use std::collections::{BTreeMap, BTreeSet};

use fencepost_report::{Signal, Step};
use rustc_hash::{FxHashMap, FxHashSet};

use super::key_ranges::{get_first_name, merge_runs};
use super::order::{ORDER, has_order_output};
use super::{Direction, NamedTestCase, SignalEntry, TestCaseBuilder};
use crate::ir::{Type, print};
use crate::memory_model::{MemoryModel, Origin, ScalarKind};
use crate::suite::ScalarValue;

/// The inputs that are listed as signals even if no test uses them.
const MAX_UNUSED_SIGNAL_COUNT: usize = 256;

/// The keys that the steps of the report have in one direction.
#[derive(Default)]
pub(super) struct KeyUsage {
    /// The keys that have a range, by the first name in that range.
    ranges: FxHashMap<String, BTreeSet<String>>,
    /// The names that are keys themselves.
    names: FxHashSet<String>,
}

impl KeyUsage {
    fn add_key(&mut self, key: &str) {
        match get_first_name(key) {
            name if name != key => _ = self.ranges.entry(name.into_owned()).or_default().insert(key.into()),
            _ if self.names.contains(key) => {}
            _ => _ = self.names.insert(key.into()),
        }
    }
}

impl TestCaseBuilder {
    /// Gives each run of equal values in the report form of `test_cases` one key.
    pub fn merge_key_runs(&mut self, test_cases: &mut [NamedTestCase]) {
        let mut has_merged_keys = false;
        for NamedTestCase { test, .. } in &mut *test_cases {
            for (index, Step { inputs, outputs, actual, .. }) in test.steps.iter_mut().enumerate() {
                let listed = test.verbatim_steps.get(index);
                let computed_outputs = if listed.is_some() { actual } else { outputs };
                let old_counts = (inputs.len(), computed_outputs.len());
                merge_runs(inputs, listed.map(|step| &step.inputs));
                merge_runs(computed_outputs, listed.map(|step| &step.outputs));
                has_merged_keys |= old_counts != (inputs.len(), computed_outputs.len());
            }
        }
        if has_merged_keys {
            let [inputs, outputs] = self.key_usage.get_or_insert_default();
            for step in test_cases.iter().flat_map(|test_case| &test_case.test.steps) {
                step.inputs.keys().for_each(|key| inputs.add_key(key));
                step.get_computed_outputs().keys().for_each(|key| outputs.add_key(key));
            }
        }
    }

    /// Returns every input and output of the function, inputs first. A name that occurs only in ranges is omitted.
    pub fn into_signals(mut self, memory_model: &MemoryModel) -> Vec<Signal> {
        if let Some([inputs, outputs]) = &self.key_usage {
            for (location, entry) in &mut self.signals {
                // An output that no test has still gets a signal below.
                if entry.is_output {
                    self.outputs.remove(location);
                }
                entry.is_input &= inputs.names.contains(&entry.name);
                entry.is_output &= outputs.names.contains(&entry.name);
            }
        }
        self.add_unused_signals(memory_model);
        let mut signals = Vec::new();
        for (location, entry) in self.signals {
            let is_secondary = !matches!(memory_model[location.object].origin, Origin::Parameter(_) | Origin::Return);
            let mut directions = BTreeMap::<&str, [bool; 2]>::new();
            for (index, usage) in self.key_usage.iter().flatten().enumerate() {
                let keys = usage.ranges.get(&entry.name).into_iter().flatten();
                keys.for_each(|key| directions.entry(key).or_default()[index] = true);
            }
            for (name, [input, output]) in
                directions.into_iter().chain([(&*entry.name, [entry.is_input, entry.is_output])])
            {
                if input || output {
                    let signal = Signal { name: name.into(), input, output, ..describe_type(memory_model, &entry) };
                    signals.push((is_secondary, signal));
                }
            }
        }
        signals.sort_by_key(|(is_secondary, signal)| (!signal.input, *is_secondary));
        let order =
            has_order_output(memory_model).then(|| Signal { name: ORDER.into(), output: true, ..Signal::default() });
        signals.into_iter().map(|(_, signal)| signal).chain(order).collect()
    }

    fn add_unused_signals(&mut self, memory_model: &MemoryModel) {
        let inputs = memory_model
            .inputs
            .iter()
            .filter(|input| input.step == 0 && input.scalar_field.scalar != ScalarKind::Pointer)
            .filter(|input| !input.location.is_some_and(|location| memory_model.depends_on_choice(location.object)));
        let zero = ScalarValue::Number(0);
        for input in inputs.take(MAX_UNUSED_SIGNAL_COUNT) {
            if let Some(location) = input.location
                && (!memory_model.is_event(location.object) || location.offset == 0)
            {
                self.create_binding(memory_model, location.object, input.scalar_field, zero, Direction::Input);
            }
        }
        for (location, field) in std::mem::take(&mut self.outputs) {
            if memory_model.is_output(location) {
                self.create_binding(memory_model, location.object, field, zero, Direction::Output);
            }
        }
    }
}

/// Returns a signal that has only the type and the enumerators of `entry`.
fn describe_type(memory_model: &MemoryModel, entry: &SignalEntry) -> Signal {
    let types = &memory_model.program.types;
    let ty = match entry.field.ty {
        None if entry.field.scalar == ScalarKind::Pointer => "void *".into(),
        None => "unsigned".into(),
        Some(ty) if types[ty] == Type::Bool => "bool".into(),
        Some(ty) => print::format_declaration(types, ty.into(), ""),
    };
    let mut enumerators = BTreeMap::new();
    if let Some(Type::Enum(id)) = entry.field.ty.map(|ty| &types[ty]) {
        // Of enumerators with the same value, the first is kept.
        enumerators.extend(
            types.get_enum(*id).enumerators.iter().rev().map(|(name, value)| (value.to_string(), name.clone())),
        );
    }
    Signal { ty, enumerators: enumerators.into_iter().collect(), ..Signal::default() }
}
