//! Applies [`SuiteEdits`] to a JSON file. Only the members that change are rewritten, which preserves the formatting.

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;

use super::edit::{FunctionEdit, SuiteEdits, get_offset, replace_slices};
use crate::format::read::json::EXTRA_KEY;
use crate::format::review::REVIEW_KEY;
use crate::report::Test;

/// Returns `text` with `edits` applied. `entries` has the test key and the tests of each element of its array `functions`.
pub fn apply_edits(text: &str, entries: &[(String, Vec<Test>)], edits: &SuiteEdits) -> serde_json::Result<String> {
    let mut remaining_tests = IndexMap::<_, _>::from_iter(edits.iter().map(|(key, edit)| (key, edit.tests.iter())));
    let mut replacements = Vec::new();
    for ((key, saved_tests), entry) in entries.iter().zip(parse_array(parse_object(text)?["functions"])?) {
        let Some(edit) = edits.get(key) else { continue };
        let members = parse_object(entry)?;
        if edit.key != *key {
            replacements.push((members["name"], quote_text(edit.key.rsplit(':').next().unwrap_or_default())));
        }
        let saved_tests = saved_tests.iter().zip(parse_array(members["tests"])?);
        for ((saved_test, test_text), test) in saved_tests.zip(&mut remaining_tests[key]) {
            if saved_test != test {
                replacements.push((test_text, edit_test(test_text, saved_test, test, edit)?));
            }
        }
    }
    Ok(replace_slices(text, replacements))
}

fn edit_test(text: &str, saved_test: &Test, test: &Test, edit: &FunctionEdit) -> serde_json::Result<String> {
    let mut object = ObjectEditor::parse(text)?;
    let steps_text = parse_object(text)?["steps"];
    let mut step_replacements = Vec::new();
    for ((saved_step, step), step_text) in saved_test.steps.iter().zip(&test.steps).zip(parse_array(steps_text)?) {
        let mut step_object = ObjectEditor::parse(step_text)?;
        for (key, saved_values, values) in
            [("inputs", &saved_step.inputs, &step.inputs), ("outputs", &saved_step.outputs, &step.outputs)]
        {
            if saved_values != values {
                let values_text = edit_values(step_object.get_value(key).unwrap_or("{}"), saved_values, values, edit)?;
                step_object.set_value(key, Some(values_text));
            }
        }
        step_replacements.push((step_text, step_object.to_text()));
    }
    object.set_value("steps", Some(replace_slices(steps_text, step_replacements)));
    if test.note.is_none() && saved_test.note.is_some() {
        object.set_value("note", None);
    }
    // A report from standard output nests the review among the user-defined keys.
    if let Some(Ok(mut extra)) = object.get_value(EXTRA_KEY).map(ObjectEditor::parse) {
        extra.set_value(REVIEW_KEY, None);
        object.set_value(EXTRA_KEY, Some(extra.to_text()));
    }
    object.set_value(REVIEW_KEY, test.extra.get(REVIEW_KEY).map(Value::to_string));
    Ok(object.to_text())
}

/// Returns `text`, the object that has `saved_values`, with `values` instead.
fn edit_values(
    text: &str,
    saved_values: &IndexMap<String, String>,
    values: &IndexMap<String, String>,
    edit: &FunctionEdit,
) -> serde_json::Result<String> {
    let mut object = ObjectEditor::parse(text)?;
    for (saved_name, saved_value) in saved_values {
        let name = edit.new_names.get(saved_name).unwrap_or(saved_name);
        object.rename_key(saved_name, name);
        if values.get(name) != Some(saved_value) {
            object.set_value(name, values.get(name).map(|value| quote_text(value)));
        }
    }
    for (name, value) in values {
        if object.get_value(name).is_none() {
            object.set_value(name, Some(quote_text(value)));
        }
    }
    Ok(object.to_text())
}

/// A JSON object with its whitespace.
struct ObjectEditor {
    members: Vec<Member>,
    /// The text after the last value, including the closing brace.
    suffix: String,
}

struct Member {
    key: String,
    /// The whitespace before the key.
    indentation: String,
    /// The text between the key and the value, including the colon.
    separator: String,
    value: String,
}

impl ObjectEditor {
    fn parse(text: &str) -> serde_json::Result<Self> {
        let mut values = Vec::from_iter(parse_object(text)?);
        values.sort_by_key(|(_, value)| value.as_ptr());
        let (mut members, mut previous_end) = (Vec::new(), 1);
        for (key, value) in values {
            let start = get_offset(text, value);
            let prefix = &text[previous_end..start];
            let indentation = prefix.split('"').next().and_then(|text| text.rsplit(',').next()).unwrap_or_default();
            let separator = prefix.rsplit('"').next().unwrap_or_default();
            members.push(Member {
                key,
                indentation: indentation.into(),
                separator: separator.into(),
                value: value.into(),
            });
            previous_end = start + value.len();
        }
        Ok(Self { members, suffix: text[previous_end..].into() })
    }

    fn get_value(&self, key: &str) -> Option<&str> {
        self.members.iter().find(|member| member.key == key).map(|member| member.value.as_str())
    }

    fn rename_key(&mut self, key: &str, new_key: &str) {
        self.members.iter_mut().filter(|member| member.key == key).for_each(|member| member.key = new_key.into());
    }

    /// Sets the member `key` to the JSON text `value`, or removes it. A new member is formatted like the last one.
    fn set_value(&mut self, key: &str, value: Option<String>) {
        let Some(value) = value else { return self.members.retain(|member| member.key != key) };
        if let Some(member) = self.members.iter_mut().find(|member| member.key == key) {
            member.value = value;
            return;
        }
        let last_member = self.members.last();
        let indentation = last_member.map_or_default(|member| member.indentation.clone());
        let separator = last_member.map_or(":", |member| &member.separator).into();
        self.members.push(Member { key: key.into(), indentation, separator, value });
    }

    fn to_text(&self) -> String {
        let format_member = |Member { key, indentation, separator, value }: &Member| {
            format!("{indentation}{}{separator}{value}", quote_text(key))
        };
        format!("{{{}{}", Vec::from_iter(self.members.iter().map(format_member)).join(","), self.suffix)
    }
}

/// Returns the slice of `text` that is the value of each member of the object in it.
fn parse_object(text: &str) -> serde_json::Result<IndexMap<String, &str>> {
    let members: IndexMap<String, &RawValue> = serde_json::from_str(text)?;
    Ok(members.into_iter().map(|(key, value)| (key, value.get())).collect())
}

fn parse_array(text: &str) -> serde_json::Result<Vec<&str>> {
    Ok(serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter().map(RawValue::get).collect())
}

fn quote_text(text: &str) -> String {
    Value::from(text).to_string()
}
