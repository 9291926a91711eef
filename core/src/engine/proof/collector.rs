//! Receives the solver's results for one batch of queries, and attributes its costs to their goals.

use fencepost_solver::domain::Assignment;
use fencepost_solver::{Procedure, QueryHandler, SolveResult};
use tracing::span::EnteredSpan;

use super::query::WitnessHandler;
use crate::engine::tier::to_tier;

/// Passes witnesses to `handler`, and collects the unsatisfiable queries.
pub struct TestCollector<'a> {
    pub handler: &'a mut dyn WitnessHandler,
    pub has_witness: Vec<bool>,
    /// The queries that are still to be solved.
    pub is_selected: Vec<bool>,
    pub refuted: Vec<(usize, Procedure)>,
    span: Option<EnteredSpan>,
}

impl<'a> TestCollector<'a> {
    pub fn new(handler: &'a mut dyn WitnessHandler, query_count: usize) -> Self {
        let (has_witness, is_selected) = (vec![false; query_count], vec![true; query_count]);
        Self { handler, has_witness, is_selected, refuted: Vec::new(), span: None }
    }
}

impl QueryHandler for TestCollector<'_> {
    fn is_unresolved(&self, query: usize) -> bool {
        self.is_selected[query] && !self.has_witness[query] && self.handler.is_open(query)
    }

    fn handle_sat(&mut self, assignment: &Assignment, queries: &[usize], procedure: Procedure) {
        queries.iter().for_each(|&query| self.has_witness[query] = true);
        self.handler.accept_witness(assignment, queries, to_tier(procedure));
    }

    fn handle_unsat(&mut self, query: usize, procedure: Procedure) {
        self.is_selected[query] = false;
        self.refuted.push((query, procedure));
    }

    fn start_goal(&mut self, query: usize) {
        self.span = Some(self.handler.create_goal_span(query).entered());
    }

    fn finish_goal(&mut self, _: usize, _: Procedure, cost: u64) {
        close_span(self.span.take(), cost);
    }
}

/// Collects the result of each formula of a proof. Its satisfying assignments are counterexamples, not tests.
pub struct ResultCollector<'a> {
    pub results: Vec<(SolveResult, Procedure)>,
    create_goal_span: &'a dyn Fn(usize) -> tracing::Span,
    span: Option<EnteredSpan>,
}

impl<'a> ResultCollector<'a> {
    pub fn new(formula_count: usize, create_goal_span: &'a dyn Fn(usize) -> tracing::Span) -> Self {
        let results = (0..formula_count).map(|_| (SolveResult::Unknown, Procedure::Rewriting)).collect();
        Self { results, create_goal_span, span: None }
    }
}

impl QueryHandler for ResultCollector<'_> {
    fn is_unresolved(&self, index: usize) -> bool {
        matches!(self.results[index].0, SolveResult::Unknown)
    }

    fn handle_sat(&mut self, assignment: &Assignment, indexes: &[usize], procedure: Procedure) {
        indexes.iter().for_each(|&index| self.results[index] = (SolveResult::Sat(assignment.clone()), procedure));
    }

    fn handle_unsat(&mut self, index: usize, procedure: Procedure) {
        self.results[index] = (SolveResult::Unsat, procedure);
    }

    fn start_goal(&mut self, index: usize) {
        self.span = Some((self.create_goal_span)(index).entered());
    }

    fn finish_goal(&mut self, _: usize, _: Procedure, cost: u64) {
        close_span(self.span.take(), cost);
    }
}

fn close_span(span: Option<EnteredSpan>, cost: u64) {
    if let Some(span) = span {
        span.record("cost", cost);
    }
}
