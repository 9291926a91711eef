//! Detects whether a saved suite already contains a test.
//!
//! A saved test matches a test if it has the same steps and a superset of the annotations. Ids are ignored: a copied
//! row keeps its id when its values are edited, and tests in different files may share ids.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::format::describe::collapse_whitespace;
use crate::format::read::cell::split_requirements;
use crate::format::read::columns::{PURPOSE_KEY, Symbols};
use crate::format::saved_tests::format_extra_value;
use crate::ir::Program;
use crate::report::{Test, UNREVIEWED_NOTE};

/// The inputs and the outputs of each step.
type StepsKey<'a> = Vec<[BTreeMap<&'a str, Cow<'a, str>>; 2]>;
/// The step index, the column and the text of each annotation.
type Annotations<'a> = BTreeSet<(usize, &'a str, String)>;

pub struct TestMatcher<'p> {
    /// Resolves enumerators: CSV stores a generated enum value by name, and JSON stores it as a number.
    symbols: Symbols<'p>,
}

impl<'p> TestMatcher<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self { symbols: Symbols::new(program) }
    }

    /// Returns, for each of `tests`, the index of the matching test in `saved_tests`. No index occurs twice.
    pub fn match_tests(&self, saved_tests: &[Test], tests: &[Test]) -> Vec<Option<usize>> {
        if saved_tests.is_empty() {
            return vec![None; tests.len()];
        }
        let mut candidates = FxHashMap::<_, VecDeque<_>>::default();
        for (index, test) in saved_tests.iter().enumerate() {
            candidates.entry(self.build_steps_key(test)).or_default().push_back((index, list_annotations(test)));
        }
        let find_index = |test| {
            let (candidates, annotations) = (candidates.get_mut(&self.build_steps_key(test))?, list_annotations(test));
            let candidate_index =
                candidates.iter().position(|(_, saved_annotations)| annotations.is_subset(saved_annotations))?;
            candidates.remove(candidate_index).map(|(index, _)| index)
        };
        tests.iter().map(find_index).collect()
    }

    /// Removes from `tests` those that match a test in `saved_tests`, and returns the number of removed tests.
    pub fn remove_saved_tests(&self, saved_tests: &[Test], tests: &mut Vec<Test>) -> usize {
        let (mut matches, test_count) = (self.match_tests(saved_tests, tests).into_iter(), tests.len());
        tests.retain(|_| matches.next().flatten().is_none());
        test_count - tests.len()
    }

    fn build_steps_key<'a>(&self, test: &'a Test) -> StepsKey<'a> {
        let normalize_values = |values: &'a IndexMap<String, String>| {
            // An empty cell is equivalent to a missing value.
            let values =
                values.iter().map(|(name, value)| (name.as_str(), value.trim())).filter(|(_, value)| !value.is_empty());
            let normalize_value = |value: &'a str| match self.symbols.find_enumerator(value) {
                Some(number) => number.to_string().into(),
                None if value.eq_ignore_ascii_case("true") => "1".into(),
                None if value.eq_ignore_ascii_case("false") => "0".into(),
                None => Cow::from(value),
            };
            values.map(|(name, value)| (name, normalize_value(value))).collect()
        };
        test.steps.iter().map(|step| [normalize_values(&step.inputs), normalize_values(&step.outputs)]).collect()
    }
}

/// Returns the user-written annotations of `test`, excluding the note and the purposes that fencepost generates.
fn list_annotations(test: &Test) -> Annotations<'_> {
    let requirements = test.requirements.iter().flat_map(|text| split_requirements(text));
    let fields = (requirements.map(|id| ("requirements", id)))
        .chain(test.name.as_deref().map(|name| ("name", name)))
        .chain(test.note.as_deref().filter(|note| *note != UNREVIEWED_NOTE).map(|note| ("note", note)))
        .chain(test.strict.then_some(("strict", "yes")));
    let mut annotations: Annotations = fields.map(|(column, text)| (0, column, collapse_whitespace(text))).collect();
    let step_extras = test.steps.iter().map(|step| &step.extra).enumerate();
    for (index, extra) in step_extras.chain([(0, &test.extra)]) {
        annotations.extend(
            extra.iter().map(|(title, value)| (index, title.as_str(), collapse_whitespace(&format_extra_value(value)))),
        );
    }
    annotations.retain(|(_, column, text)| *column != PURPOSE_KEY && !text.is_empty());
    annotations
}
