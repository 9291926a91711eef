//! The encoding of [`Row::values`](crate::Row::values), which has one letter for each condition of a decision.

use serde::Serialize;

/// The role of a condition in one evaluation of its decision, and its value if it was evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "role", content = "value", rename_all = "lowercase")]
pub enum ConditionState {
    /// Negating the condition would change the outcome of the decision.
    Decisive(bool),
    /// The condition was evaluated, but is not decisive.
    Masked(bool),
    /// The condition was short-circuited.
    Skipped,
}

impl ConditionState {
    const ALL: [Self; 5] =
        [Self::Decisive(true), Self::Decisive(false), Self::Masked(true), Self::Masked(false), Self::Skipped];

    /// Returns the state that `letter` encodes, or `None` if `letter` is not a result of [`Self::to_letter`].
    pub fn from_letter(letter: char) -> Option<Self> {
        Self::ALL.into_iter().find(|state| state.to_letter() == letter)
    }

    pub fn to_letter(self) -> char {
        match self {
            Self::Decisive(true) => 'T',
            Self::Decisive(false) => 'F',
            Self::Masked(true) => 't',
            Self::Masked(false) => 'f',
            Self::Skipped => '-',
        }
    }
}
