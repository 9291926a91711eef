//! Parses tests in the schema of the JSON report. Unknown keys are preserved as user-defined, unless they are likely
//! misspellings.

use std::collections::BTreeMap;
use std::fmt;

use indexmap::IndexMap;
use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{TestFile, check_schema, find_similar_keyword, iter_definitions_named, resolve_key};
use crate::ir::Program;
use crate::report::{Message, Step, Test};

/// The key of the object in which a report stores user-defined keys.
pub const EXTRA_KEY: &str = "extra";
/// The keys that determine what a test checks. A misspelling of one would silently weaken the test.
const CHECKED_KEYS: [&str; 4] = ["steps", "inputs", "outputs", "strict"];
const DESCRIPTIVE_KEYS: [&str; 9] =
    ["id", "name", "note", "requirements", "given", "flags", "path", "actual", EXTRA_KEY];

/// Returns the test key and the tests of each entry in the array `functions` of `input`, in order.
pub fn parse_document(input: TestFile, program: &Program) -> Result<Vec<(String, Vec<Test>)>, Message> {
    let document: Document = serde_json::from_str(input.text).map_err(|error| locate_error(input, &error))?;
    if let Some(schema) = document.schema {
        check_schema(schema.get().trim_matches('"')).map_err(|text| input.build_error(1, 1, text))?;
    }
    let mut entry_counts = BTreeMap::<_, usize>::new();
    document.functions.iter().for_each(|function| *entry_counts.entry(function.name.clone()).or_default() += 1);
    let read_function = |SavedFunction { name, location, unit, tests }| {
        // The path is used only if the name is ambiguous, so that a suite remains valid after its source file has
        // moved.
        let is_ambiguous = entry_counts[&name] > 1 || iter_definitions_named(program, &name).nth(1).is_some();
        let path = unit.as_str().or(location["file"].as_str()).unwrap_or_default();
        let key = resolve_key(
            program,
            &if is_ambiguous && !path.is_empty() { format!("{path}:{name}") } else { name.clone() },
        )
        .map_err(|text| Message { text: format!("{}: {text}", input.file), ..Message::default() })?;
        let read_test = |(test, test_number): (SavedTest, u32)| Test {
            origin: Some(format!("test {test_number} of `{name}` in {}", input.file)),
            id: test.id,
            name: test.name,
            note: test.note,
            requirements: test.requirements,
            given: true,
            strict: test.strict,
            extra: test.extra.0,
            steps: test.steps.into_iter().map(SavedStep::into_step).collect(),
            ..Test::default()
        };
        Ok((key, tests.into_iter().zip(1..).map(read_test).collect()))
    };
    document.functions.into_iter().map(read_function).collect()
}

pub fn locate_error(input: TestFile, error: &serde_json::Error) -> Message {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
    input.build_error(error.line(), error.column(), format!("can't read these tests as JSON: {cause}"))
}

/// Returns whether a test or a step can have `key` as a user-defined key outside [`EXTRA_KEY`].
pub fn is_unreserved_key(key: &str) -> bool {
    !DESCRIPTIVE_KEYS.contains(&key) && find_similar_keyword(key, &CHECKED_KEYS).is_none()
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `functions`")]
struct Document {
    schema: Option<Box<RawValue>>,
    functions: Vec<SavedFunction>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `name` and `tests`")]
struct SavedFunction {
    name: String,
    /// Only the member `file` is used.
    #[serde(default)]
    location: Value,
    /// The path of the translation unit, if it differs from the file of `location`.
    #[serde(default)]
    unit: Value,
    tests: Vec<SavedTest>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `steps`")]
struct SavedTest {
    #[serde(default)]
    id: String,
    name: Option<String>,
    note: Option<String>,
    #[serde(default)]
    requirements: Vec<String>,
    #[serde(default)]
    strict: bool,
    steps: Vec<SavedStep>,
    #[serde(default, rename = "given")]
    _given: IgnoredAny,
    #[serde(default, rename = "flags")]
    _flags: IgnoredAny,
    #[serde(flatten)]
    extra: ExtraKeys,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `inputs` and `outputs`")]
struct SavedStep {
    #[serde(default)]
    inputs: Values,
    #[serde(default)]
    outputs: Values,
    #[serde(default, rename = "path")]
    _path: IgnoredAny,
    #[serde(default, rename = "actual")]
    _actual: IgnoredAny,
    #[serde(flatten, deserialize_with = "read_step_keys")]
    extra: ExtraKeys,
}

impl SavedStep {
    fn into_step(self) -> Step {
        Step { inputs: self.inputs.0, outputs: self.outputs.0, extra: self.extra.0, ..Step::default() }
    }
}

/// The user-defined keys of a test or a step.
#[derive(Deserialize)]
#[serde(try_from = "IndexMap<String, Value>")]
struct ExtraKeys(IndexMap<String, Value>);

impl TryFrom<IndexMap<String, Value>> for ExtraKeys {
    type Error = String;

    fn try_from(mut entries: IndexMap<String, Value>) -> Result<Self, String> {
        for key in entries.keys() {
            match find_similar_keyword(key, &CHECKED_KEYS) {
                Some(keyword) if keyword == key => {
                    return Err(format!(
                        "`{key}` is misplaced: a test has `steps` and `strict`, a step `inputs` and `outputs`"
                    ));
                }
                Some(keyword) => return Err(format!("unknown key `{key}`; did you mean `{keyword}`?")),
                None => {}
            }
        }
        if let Some(Value::Object(nested)) = entries.get(EXTRA_KEY).cloned() {
            entries.shift_remove(EXTRA_KEY);
            entries.extend(nested);
        }
        Ok(Self(entries))
    }
}

/// Deserializes the user-defined keys of a step. Rejects a key whose value is an object, such as `expected`, because
/// that object most likely contains inputs or outputs.
fn read_step_keys<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ExtraKeys, D::Error> {
    let entries = IndexMap::<String, Value>::deserialize(deserializer)?;
    if let Some((key, _)) = entries.iter().find(|(key, value)| value.is_object() && *key != EXTRA_KEY) {
        return Err(Error::custom(format!(
            "unknown key `{key}`; a step's values belong in `inputs` and `outputs`, \
             and user-defined objects in `{EXTRA_KEY}`"
        )));
    }
    entries.try_into().map_err(Error::custom)
}

/// Values by signal name. Number literals are preserved verbatim, and duplicate names are rejected.
#[derive(Default)]
struct Values(IndexMap<String, String>);

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Values {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object of names and values")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry::<String, &RawValue>()? {
            let value = match value.get() {
                "null" => "NULL".into(),
                text if text.starts_with(['[', '{']) => {
                    return Err(Error::custom(format!(
                        "the value of `{name}` must be a scalar; use one key for each member or element, in C syntax"
                    )));
                }
                text => serde_json::from_str(text).unwrap_or_else(|_| text.to_owned()),
            };
            if self.0.insert(name.clone(), value).is_some() {
                return Err(Error::custom(format!("`{name}` occurs twice")));
            }
        }
        Ok(self)
    }
}
