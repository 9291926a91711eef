//! The wire types of tests, which reports and saved suites share.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// The note that accompanies every expected value that fencepost generated.
pub const UNREVIEWED_NOTE: &str = "Expected values are recorded from the code and not yet reviewed.";

/// A test case: a sequence of calls of one function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Test {
    /// Derived from the inputs, so it changes only if they change.
    pub id: String,
    /// The user-defined name. Like `note` and `requirements`, it is preserved verbatim.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<String>,
    /// The location of a user-supplied test for use in messages, as in "row 4 of tests.csv".
    #[serde(skip)]
    pub origin: Option<String>,
    /// Whether the test is user-supplied rather than generated.
    pub given: bool,
    /// Whether the test also expects that the function makes no writes or calls besides the listed outputs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
    /// Unusual preconditions of the test, such as an enum value that matches no enumerator.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// User-defined CSV columns or JSON keys, which fencepost preserves and doesn't interpret.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[cfg_attr(feature = "typescript", ts(type = "Record<string, unknown>"))]
    pub extra: IndexMap<String, serde_json::Value>,
    pub steps: Vec<Step>,
    /// For a user-supplied test in a report: the verbatim `steps`, which are used to save the test.
    #[serde(skip)]
    pub verbatim_steps: Vec<Step>,
}

impl Test {
    /// Sets `strict`, and adds an expected value for each output that this test doesn't list. The values come from
    /// `replay`, which is the test's entry in a report. Existing expected values are preserved.
    pub fn record_outputs(&mut self, replay: &Self) {
        self.strict = true;
        for (step, replayed_step) in self.steps.iter_mut().zip(&replay.steps) {
            for (name, value) in &replayed_step.actual {
                if !step.outputs.contains_key(name) {
                    step.outputs.insert(name.clone(), value.clone());
                    self.note.get_or_insert_with(|| UNREVIEWED_NOTE.into());
                }
            }
        }
    }
}

/// One call of the function under test. In a user-supplied test, values may also be hexadecimal literals, `true`,
/// `false`, character literals or enumerator names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Step {
    pub inputs: IndexMap<String, String>,
    /// The expected values. A user-supplied test has only those that the user listed.
    pub outputs: IndexMap<String, String>,
    /// For a user-supplied test in a report: the value that the code computes for every output.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub actual: IndexMap<String, String>,
    /// The user-defined columns or keys of this step. See [`Test::extra`].
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[cfg_attr(feature = "typescript", ts(type = "Record<string, unknown>"))]
    pub extra: IndexMap<String, serde_json::Value>,
    /// The numbers of the function's executed lines, in order and up to a length limit. Recorded with the option
    /// `details`, and in the witnesses of `check`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<u32>,
}

impl Step {
    /// Returns all outputs that the code computes in this step. A user-supplied test may expect only some of them.
    pub fn get_computed_outputs(&self) -> &IndexMap<String, String> {
        if self.actual.is_empty() { &self.outputs } else { &self.actual }
    }
}

/// A failure of a user-supplied test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Failure {
    /// An index into the function's `tests`.
    pub test: u32,
    pub text: String,
}
