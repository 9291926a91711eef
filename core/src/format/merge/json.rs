//! Merges tests into a JSON file. In a report, the saved tests are preserved and the verdicts are replaced with those
//! of the run. In a file that contains only tests, new tests are inserted as text, which preserves its formatting.

use indexmap::IndexMap;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::identity::TestMatcher;
use super::{Merged, apply_insertions, detect_line_end};
use crate::format::read::json::{self, EXTRA_KEY, is_unreserved_key, locate_error};
use crate::format::read::{TestFile, TestsByFunction};
use crate::format::saved_tests::list_saved_tests;
use crate::format::{Run, test_key};
use crate::report::{FunctionReport, Message, Test};

/// A JSON object whose values are preserved verbatim.
type Object = IndexMap<String, Box<RawValue>>;

/// The keys that a serialized [`FunctionReport`] omits when their values are empty.
const OPTIONAL_REPORT_KEYS: [&str; 5] = ["reason", "doubt", "notes", "checks", "failures"];

/// Returns whether `text` contains tests, or `None` if `text` is neither a suite nor a report.
pub fn has_tests(text: &str) -> Option<bool> {
    #[derive(Deserialize)]
    struct Document {
        functions: Vec<Function>,
    }
    #[derive(Deserialize)]
    struct Function {
        tests: Vec<IgnoredAny>,
    }
    match serde_json::from_str::<Document>(text) {
        Ok(document) => Some(document.functions.iter().any(|function| !function.tests.is_empty())),
        Err(_) => text.contains(r#""steps""#).then_some(true),
    }
}

/// The saved data of one function, merged from all of its entries in the file.
#[derive(Default)]
struct SavedFunction<'a> {
    entry: Object,
    tests: Vec<Test>,
    /// The JSON text of each of `tests`.
    raw_tests: Vec<&'a RawValue>,
    /// The JSON text of the last entry's array of tests.
    raw_array: &'a str,
}

pub fn merge_run(input: TestFile, run: &Run, user_tests: &TestsByFunction) -> Result<Merged, Message> {
    let is_new = input.text.is_empty();
    let input = if is_new { TestFile { text: r#"{"functions":[]}"#, ..input } } else { input };
    let entries = json::parse_document(input, run.program)?;
    merge_entries(input.text, is_new, entries, run, user_tests).map_err(|error| locate_error(input, &error))
}

fn merge_entries(
    text: &str,
    is_new: bool,
    entries: Vec<(String, Vec<Test>)>,
    run: &Run,
    user_tests: &TestsByFunction,
) -> serde_json::Result<Merged> {
    let document: IndexMap<String, &RawValue> = serde_json::from_str(text)?;
    let raw_functions = document["functions"].get();
    let raw_entries: Vec<IndexMap<String, &RawValue>> = serde_json::from_str(raw_functions)?;
    let mut saved_functions = IndexMap::<_, SavedFunction>::new();
    for ((key, tests), raw_entry) in entries.into_iter().zip(raw_entries) {
        let function = saved_functions.entry(key).or_default();
        function.raw_array = raw_entry["tests"].get();
        function.raw_tests.extend(serde_json::from_str::<Vec<&RawValue>>(function.raw_array)?);
        function.tests.extend(tests);
        function.entry.extend(raw_entry.into_iter().map(|(key, value)| (key, value.to_owned())));
    }
    let is_report = is_new || document.contains_key("command") && document.contains_key("warnings");
    let mut report_entries = if is_report { remove_verdicts(&saved_functions)? } else { IndexMap::new() };

    let (matcher, empty_function) = (TestMatcher::new(run.program), SavedFunction::default());
    let (mut insertions, mut new_entries, mut unused_test_count) = (Vec::new(), Vec::new(), 0);
    for (index, report) in run.report.functions.iter().enumerate() {
        let key = test_key(run.program, run.get_function(index));
        let function = saved_functions.get(&key).unwrap_or(&empty_function);
        let tests = list_saved_tests(report, user_tests.get(&key));
        let matches = matcher.match_tests(&function.tests, &tests);
        unused_test_count += function.tests.len() - matches.iter().flatten().count();
        let unit = key.rsplit_once(':').map(|(path, _)| to_raw_value(path)).transpose()?;
        if is_report {
            let mut entry = convert_to_object(report)?;
            entry.insert("tests".into(), to_raw_value(&order_tests(function, &tests, &matches)?)?);
            entry.extend(unit.map(|path| ("unit".into(), path)));
            let saved_entry = report_entries.entry(key).or_default();
            for (key, value) in std::mem::take(saved_entry) {
                entry.entry(key).or_insert(value);
            }
            *saved_entry = entry;
            continue;
        }
        let new_tests = tests.iter().zip(&matches).filter(|(_, saved_index)| saved_index.is_none());
        let new_tests = new_tests.map(|(test, _)| serialize_test(test)).collect::<Result<Vec<_>, _>>()?;
        if saved_functions.contains_key(&key) {
            insertions.extend(append_elements(text, function.raw_array, &new_tests));
        } else if !new_tests.is_empty() {
            let mut entry = Object::from([("name".into(), to_raw_value(&report.name)?)]);
            entry.extend(unit.map(|path| ("unit".into(), path)));
            entry.insert("tests".into(), to_raw_value(&new_tests)?);
            new_entries.push(to_raw_value(&entry)?);
        }
    }
    if !is_report {
        insertions.extend(append_elements(text, raw_functions, &new_entries));
        let text = (!insertions.is_empty()).then(|| apply_insertions(text, insertions));
        return Ok(Merged { text, unused_test_count });
    }
    let mut report = convert_to_object(&run.report.with_functions(Vec::new()))?;
    report.insert("functions".into(), to_raw_value(&Vec::from_iter(report_entries.values()))?);
    for (key, value) in document {
        report.entry(key).or_insert_with(|| value.to_owned());
    }
    Ok(Merged { text: Some(serde_json::to_string(&report)? + "\n"), unused_test_count })
}

/// Returns the entries of `saved_functions` without the results of the previous run, which may be stale. An entry that
/// then has neither tests nor user-defined keys is omitted.
fn remove_verdicts(saved_functions: &IndexMap<String, SavedFunction>) -> serde_json::Result<IndexMap<String, Object>> {
    const IDENTIFYING_KEYS: [&str; 4] = ["name", "location", "unit", "tests"];
    let report_keys = convert_to_object(&FunctionReport::default())?;
    let is_result = |key: &str| report_keys.contains_key(key) || OPTIONAL_REPORT_KEYS.contains(&key);
    let mut entries = IndexMap::new();
    for (key, function) in saved_functions {
        let mut entry = function.entry.clone();
        entry.retain(|key, _| IDENTIFYING_KEYS.contains(&key.as_str()) || !is_result(key));
        entry.insert("tests".into(), to_raw_value(&function.raw_tests)?);
        if !function.tests.is_empty() || entry.keys().any(|key| !IDENTIFYING_KEYS.contains(&key.as_str())) {
            entries.insert(key.clone(), entry);
        }
    }
    Ok(entries)
}

/// Returns the run's `tests` at the indices that its verdicts refer to, followed by the tests of `saved_function` that
/// `matches` doesn't refer to.
fn order_tests(
    saved_function: &SavedFunction,
    tests: &[Test],
    matches: &[Option<usize>],
) -> serde_json::Result<Vec<Box<RawValue>>> {
    let mut unused_tests: Vec<_> = saved_function.raw_tests.iter().map(Some).collect();
    let mut ordered_tests = Vec::new();
    for (test, saved_index) in tests.iter().zip(matches) {
        ordered_tests.push(match saved_index.and_then(|index| unused_tests[index].take()) {
            Some(raw_test) => update_paths(raw_test, test)?,
            None => serialize_test(test)?,
        });
    }
    ordered_tests.extend(unused_tests.into_iter().flatten().map(|&raw_test| raw_test.to_owned()));
    Ok(ordered_tests)
}

/// Returns `raw_test` with each step's `path` replaced by that of `test`. Paths are results of a run rather than part
/// of the saved test.
fn update_paths(raw_test: &RawValue, test: &Test) -> serde_json::Result<Box<RawValue>> {
    if !raw_test.get().contains(r#""path""#) && test.steps.iter().all(|step| step.path.is_empty()) {
        return Ok(raw_test.to_owned());
    }
    let mut object: Object = serde_json::from_str(raw_test.get())?;
    edit_steps(&mut object, |index, step| {
        step.shift_remove("path");
        let path = &test.steps[index].path;
        step.extend((!path.is_empty()).then(|| to_raw_value(path)).transpose()?.map(|path| ("path".into(), path)));
        Ok(())
    })?;
    to_raw_value(&object)
}

/// Serializes `test` with its user-defined keys at the same level as the standard keys, as in the user's file.
fn serialize_test(test: &Test) -> serde_json::Result<Box<RawValue>> {
    if test.extra.is_empty() && test.steps.iter().all(|step| step.extra.is_empty()) {
        return to_raw_value(test);
    }
    let mut object = convert_to_object(test)?;
    flatten_extra_keys(&mut object, true)?;
    edit_steps(&mut object, |_, step| flatten_extra_keys(step, false))?;
    to_raw_value(&object)
}

/// Moves the user-defined keys from `extra` into `object`, except those that the parser would reject or misinterpret.
fn flatten_extra_keys(object: &mut Object, allows_objects: bool) -> serde_json::Result<()> {
    let Some(extra) = object.shift_remove(EXTRA_KEY) else { return Ok(()) };
    let (unreserved, reserved): (Object, Object) = (serde_json::from_str::<Object>(extra.get())?.into_iter())
        .partition(|(key, value)| is_unreserved_key(key) && (allows_objects || !value.get().starts_with('{')));
    object.extend(unreserved);
    if !reserved.is_empty() {
        object.insert(EXTRA_KEY.into(), to_raw_value(&reserved)?);
    }
    Ok(())
}

fn edit_steps(
    test: &mut Object,
    edit_step: impl Fn(usize, &mut Object) -> serde_json::Result<()>,
) -> serde_json::Result<()> {
    let mut steps: Vec<Object> = serde_json::from_str(test["steps"].get())?;
    steps.iter_mut().enumerate().try_for_each(|(index, step)| edit_step(index, step))?;
    test["steps"] = to_raw_value(&steps)?;
    Ok(())
}

fn convert_to_object(value: &impl Serialize) -> serde_json::Result<Object> {
    serde_json::from_str(&serde_json::to_string(value)?)
}

/// Returns the insertion that appends `elements` to `array`, which is a slice of `text`. Each element is on a separate
/// line, with the indentation of the array's first element.
fn append_elements(text: &str, array: &str, elements: &[Box<RawValue>]) -> Option<(usize, String)> {
    let content = &array[1..array.len() - 1];
    let whitespace = &content[..content.len() - content.trim_start().len()];
    let indentation = whitespace.rsplit_once('\n').map_or("  ", |(_, indentation)| indentation);
    let line_end = detect_line_end(text);
    let lines = elements.iter().map(|element| format!("{line_end}{indentation}{}", element.get()));
    let separator = if content.trim().is_empty() { "" } else { "," };
    let offset = content.as_ptr().addr() - text.as_ptr().addr() + content.trim_end().len();
    (!elements.is_empty()).then(|| (offset, separator.to_owned() + &Vec::from_iter(lines).join(",")))
}
