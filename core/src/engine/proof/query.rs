//! What goal sets pass to the prover.

use fencepost_grammar::Span;
use fencepost_report::Tier;
use fencepost_solver::domain::Assignment;
use fencepost_solver::term::Term;

use crate::criteria::StatementLocation;
use crate::exec::Imprecision;

pub struct Query<'p> {
    /// The condition under which an execution meets the goal.
    pub formula: Term,
    pub scope: Scope<'p>,
    /// A test should also satisfy this condition, if any test can.
    pub preference: Term,
    /// The condition under which a real program may meet the goal in a way that `formula` omits.
    pub relaxation: Term,
    /// The simplifications that the goal depends on, besides those of the encoding.
    pub imprecisions: Vec<Imprecision<Term>>,
}

impl<'p> Query<'p> {
    pub fn new(formula: Term, scope: Scope<'p>) -> Self {
        Self { formula, scope, preference: Term::TRUE, relaxation: Term::FALSE, imprecisions: Vec::new() }
    }
}

/// The part of an execution that a goal depends on. The queries of one batch have the same variant.
#[derive(Clone, Copy)]
pub enum Scope<'p> {
    /// The prefix up to a statement, in executions without undefined behaviour.
    Statement(StatementLocation<'p>),
    /// The prefix up to the operation at a span, in all executions.
    Operation(Span),
    /// A whole execution without undefined behaviour, and its outputs. The goal is at the given statement.
    Outputs(StatementLocation<'p>),
}

/// Receives the satisfying assignments that the solver finds. Queries are identified by their index in the batch.
pub trait WitnessHandler {
    fn is_open(&self, query: usize) -> bool;

    /// `assignment` satisfies the formulas of `queries`, and possibly others.
    fn accept_witness(&mut self, assignment: &Assignment, queries: &[usize], tier: Tier);

    /// Returns a tracing span for the cost of `query`.
    fn create_goal_span(&self, query: usize) -> tracing::Span;
}
