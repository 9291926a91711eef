//! The inputs and outputs that a user's test lists, with one entry for each name in a range such as `frame[0..63]`. A long
//! range of events stays in the name.

use std::borrow::Cow;
use std::cmp::Reverse;

use fencepost_report::Test;
use indexmap::IndexMap;

use crate::engine::test_builder::{EventRange, count_names, expand_key};

/// An input or an output of a test.
#[derive(Clone)]
pub struct Entry<'p> {
    pub step: u32,
    /// The key as the user wrote it, which denotes `name` and possibly other names.
    pub key: &'p str,
    pub name: Cow<'p, str>,
    pub text: &'p str,
    pub is_input: bool,
}

pub struct StepEntries<'p> {
    /// Where keys overlap, the one with fewer names determines the value.
    pub inputs: Vec<Entry<'p>>,
    /// Where keys overlap, all of them are checked.
    pub outputs: Vec<Entry<'p>>,
}

/// Returns the entries of each step of `test`, or the error for an invalid range.
pub fn list_entries(test: &Test) -> Result<Vec<StepEntries<'_>>, String> {
    let steps = (0..).zip(&test.steps).map(|(index, step)| {
        let inputs = expand_values(&step.inputs, index, true)?;
        Ok(StepEntries { inputs, outputs: expand_values(&step.outputs, index, false)? })
    });
    steps.collect()
}

fn expand_values(values: &IndexMap<String, String>, step: u32, is_input: bool) -> Result<Vec<Entry<'_>>, String> {
    let mut entries = Vec::with_capacity(values.len());
    for (key, text) in values {
        count_names(key)?;
        entries.extend(expand_key(key).into_iter().map(|name| Entry { step, key, name, text, is_input }));
    }
    Ok(if is_input && entries.iter().any(|entry| entry.key.contains("..")) {
        remove_overridden_inputs(entries)
    } else {
        entries
    })
}

/// Keeps for each name only the entry whose key has the fewest names. Their order matters for the members of a union.
fn remove_overridden_inputs(entries: Vec<Entry<'_>>) -> Vec<Entry<'_>> {
    let mut entries_by_name = IndexMap::<_, Entry>::with_capacity(entries.len());
    for entry in entries {
        let existing = entries_by_name.get(&entry.name);
        if existing.is_none_or(|existing| count_names(entry.key) <= count_names(existing.key)) {
            entries_by_name.insert(entry.name.clone(), entry);
        }
    }
    // A long range overlaps other entries without sharing their names, so it is applied before them.
    let count_events = |entry: &Entry| EventRange::parse(&entry.name).map(|range| range.count_events());
    entries_by_name.sort_by_cached_key(|_, entry| Reverse(count_events(entry)));
    entries_by_name.into_values().collect()
}
