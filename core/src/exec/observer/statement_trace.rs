//! Records what a report lists for a test: the executed statements, the events, and the inputs read.

use fencepost_grammar::Span;

use super::{Observer, StatementEvent};
use crate::exec::Event;
use fencepost_solver::domain::VariableId;

/// Avoids reallocation in the trace of a short function.
const INITIAL_STATEMENT_CAPACITY: usize = 32;

pub struct StatementTrace {
    /// The step and span of each executed statement of the function under test that has an expression.
    pub statements: Vec<(u32, Span)>,
    /// Each stub call and device access, with its step.
    pub events: Vec<(u32, Event)>,
    /// The inputs that were read, in order and with repetitions.
    pub inputs_read: Vec<VariableId>,
}

impl Default for StatementTrace {
    fn default() -> Self {
        Self { statements: Vec::with_capacity(INITIAL_STATEMENT_CAPACITY), events: Vec::new(), inputs_read: Vec::new() }
    }
}

impl Observer<i128> for StatementTrace {
    fn observe_statement(&mut self, event: StatementEvent<i128>) {
        if event.is_recording && event.statement.get_expr().is_some() {
            self.statements.push((event.step, event.statement.span));
        }
    }

    fn observe_event(&mut self, step: u32, event: Event) {
        self.events.push((step, event));
    }

    fn observe_input_read(&mut self, input: VariableId) {
        self.inputs_read.push(input);
    }
}
