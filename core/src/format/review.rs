//! The review state of a saved test. A review is a checksum of the function's name, the inputs and the expected values, so
//! changing any of them by any means invalidates it.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use crate::report::{Test, UNREVIEWED_NOTE};

/// The CSV column, JSON key and key of [`Test::extra`] that stores a review. It can't be the name of a variable.
pub const REVIEW_KEY: &str = "review checksum";
/// The number of bytes of the SHA-256 digest that a checksum keeps.
const CHECKSUM_LENGTH: usize = 6;

/// Returns whether `test` of the function `function_name` has been reviewed with its present values.
pub fn is_reviewed(function_name: &str, test: &Test) -> bool {
    test.extra.get(REVIEW_KEY).is_some_and(|checksum| *checksum == compute_checksum(function_name, test))
}

/// Marks `test` of the function `function_name` as reviewed with its present values.
pub fn add_review(function_name: &str, test: &mut Test) {
    test.note.take_if(|note| note == UNREVIEWED_NOTE);
    test.extra.insert(REVIEW_KEY.into(), compute_checksum(function_name, test).into());
}

pub fn remove_review(test: &mut Test) {
    test.extra.shift_remove(REVIEW_KEY);
}

/// Returns a checksum of what `test` checks. It is independent of the file format and of the order of the columns, and starts
/// with letters so that a spreadsheet keeps it as text.
pub fn compute_checksum(function_name: &str, test: &Test) -> String {
    fn sort_values(values: &IndexMap<String, String>) -> BTreeMap<&str, &str> {
        values
            .iter()
            .map(|(name, value)| (name.as_str(), value.trim()))
            .filter(|(_, value)| !value.is_empty())
            .collect()
    }
    let steps = if test.verbatim_steps.is_empty() { &test.steps } else { &test.verbatim_steps };
    let steps = Vec::from_iter(steps.iter().map(|step| [sort_values(&step.inputs), sort_values(&step.outputs)]));
    let content = serde_json::to_vec(&(function_name, test.strict, steps)).expect("maps with string keys serialize");
    format!("sha-{}", hex::encode(&Sha256::digest(content)[..CHECKSUM_LENGTH]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Step;

    /// Saved suites contain checksums, so their definition must not change.
    #[test]
    fn the_checksum_is_stable_and_ignores_the_order_of_values() {
        let create_test = |inputs: [(&str, &str); 2]| {
            let inputs = inputs.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
            Test { steps: vec![Step { inputs, ..Step::default() }], ..Test::default() }
        };
        for inputs in [[("a", "1"), ("b", "2")], [("b", " 2"), ("a", "1")]] {
            assert_eq!(compute_checksum("f", &create_test(inputs)), "sha-8051d76b1a3a");
        }
    }
}
