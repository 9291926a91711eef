//! Observers collect data that only one client of the interpreter needs. They can't affect the run.
//!
//! Calls are dispatched dynamically, so an observer adds no instantiation of the interpreter.

mod buffer_accesses;
mod comparisons;
mod state_history;
mod statement_trace;

use super::{Event, State};
use crate::ir::{Label, Statement};
pub use buffer_accesses::{BufferAccess, BufferAccessLog};
pub use comparisons::{Branch, ComparisonEvent, ComparisonLog, StaticSite};
use fencepost_solver::domain::VariableId;
pub use state_history::StateHistory;
pub use statement_trace::StatementTrace;

pub trait Observer<I> {
    /// Called before each top-level statement of the outermost call, except in speculative and fixpoint iterations.
    fn observe_statement(&mut self, _event: StatementEvent<I>) {}

    /// Called in a concrete run for each non-speculative stub call or device access.
    fn observe_event(&mut self, _step: u32, _event: Event) {}

    /// Called whenever an input is read from the run's assignment, including speculative reads.
    fn observe_input_read(&mut self, _input: VariableId) {}

    /// Called for each condition and `case` label that any function evaluates, including speculative evaluations.
    fn observe_comparison(&mut self, _comparison: ComparisonEvent<I>) {}

    /// Called before a recorded decision is evaluated. Decisions may nest.
    fn begin_decision(&mut self) {}

    /// Called after a recorded decision. `decisive_sites` identifies the comparisons that determined its outcome.
    fn end_decision(&mut self, _decisive_sites: &mut dyn Iterator<Item = u64>) {}

    /// Called in a symbolic run for each access to a buffer of unknown length, unless recording is disabled.
    fn observe_buffer_access(&mut self, _access: BufferAccess<I>) {}
}

pub struct StatementEvent<'e, I> {
    pub step: u32,
    pub index: Label,
    pub statement: &'e Statement,
    /// The state before the statement.
    pub state: &'e State<I>,
    /// False in the init function.
    pub is_recording: bool,
}
