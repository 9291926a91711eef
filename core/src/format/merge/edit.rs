//! The changes that a review makes to the tests of a saved suite.

use std::collections::BTreeMap;

use crate::report::Test;

/// The new state of the saved tests of one function. Only their values, their review and the note that they are unreviewed
/// may differ from the file.
#[derive(Clone, Debug)]
pub struct FunctionEdit {
    /// The function's test key, which differs from the saved one if the function was renamed.
    pub key: String,
    /// One element for each saved test, in order.
    pub tests: Vec<Test>,
    /// The new name of each renamed input and output, by its saved name.
    pub new_names: BTreeMap<String, String>,
}

/// The edits of a file, by saved test key.
pub type SuiteEdits = BTreeMap<String, FunctionEdit>;

/// Returns `text` with each slice of it in `replacements` replaced. The slices must be disjoint, and empty ones at the same offset keep their order.
pub(super) fn replace_slices(text: &str, mut replacements: Vec<(&str, String)>) -> String {
    replacements.sort_by_key(|(slice, _)| slice.as_ptr());
    let (mut result, mut copied_length) = (String::with_capacity(text.len()), 0);
    for (slice, replacement) in &replacements {
        let start = get_offset(text, slice);
        result.extend([&text[copied_length..start], replacement]);
        copied_length = start + slice.len();
    }
    result + &text[copied_length..]
}

/// Returns the byte offset of `slice`, which is a part of `text`.
pub(super) fn get_offset(text: &str, slice: &str) -> usize {
    slice.as_ptr().addr() - text.as_ptr().addr()
}
