//! Snapshots the state before each statement, to find where the effect of a fault stops propagating.

use super::{Observer, StatementEvent};
use crate::exec::State;
use crate::ir::Label;

#[derive(Default)]
pub struct StateHistory {
    /// The index of each executed statement of the function under test, and the state before it.
    pub snapshots: Vec<(Label, State<i128>)>,
}

impl Observer<i128> for StateHistory {
    fn observe_statement(&mut self, event: StatementEvent<i128>) {
        self.snapshots.push((event.index, event.state.clone()));
    }
}
