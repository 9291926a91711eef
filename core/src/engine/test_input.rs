//! The inputs of one test.

use fencepost_solver::domain::{Assignment, VariableId};

use crate::exec::InputSource;

/// A test without names or expected values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestInput {
    pub assignment: Assignment,
    pub step_count: u32,
    /// In a user's test, an input that a step doesn't list keeps its previous value.
    pub is_user_supplied: bool,
}

impl TestInput {
    /// Creates a generated test.
    pub fn new(assignment: Assignment, step_count: u32) -> Self {
        Self { assignment, step_count, is_user_supplied: false }
    }

    /// Returns a copy in which each variable of `changes` has its value there.
    pub fn with_changes(&self, changes: impl IntoIterator<Item = (VariableId, i128)>) -> Self {
        let mut variant = self.clone();
        changes.into_iter().for_each(|(id, value)| variant.assignment.set(id, value));
        variant
    }

    pub fn get_input_source(&self) -> InputSource<'_> {
        if self.is_user_supplied {
            InputSource::UserTest(&self.assignment)
        } else {
            InputSource::Assignment(&self.assignment)
        }
    }
}

impl Default for TestInput {
    /// Returns one step in which every input has its default value.
    fn default() -> Self {
        Self::new(Assignment::default(), 1)
    }
}
