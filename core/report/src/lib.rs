//! The results of an analysis: the wire types of the JSON report, and the scores that are computed from them.

mod c_test;
mod cause;
mod contract;
mod goal;
mod message;
mod row;
mod score;
mod test;
mod wire;

pub use c_test::{CTest, CTestStatus};
pub use cause::Cause;
pub use contract::Contract;
pub use goal::{Goal, Subject};
pub use message::{Location, Message, format_lines};
pub use row::ConditionState;
pub use score::{Category, MUTATION, Score, ScoreSummary, scores};
pub use test::{Failure, Step, Test, UNREVIEWED_NOTE};
pub use wire::*;
