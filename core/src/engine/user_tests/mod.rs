//! The user's own tests: their inputs, their expected values, and the outputs through which they can kill a mutant.

mod aliases;
mod comparison;
mod entries;
mod expectation;
mod parse;
mod stub_outputs;

pub use comparison::check_test;
pub use expectation::{Expectation, list_expectations};
pub use parse::{UserTest, list_expected_outputs, parse_test};
