//! Observable coverage: an evaluation counts only if negating its condition there changes an output.

use fencepost_solver::domain::{Concrete, Domain, VariableId};
use fencepost_solver::term::Term;

use super::Coverage;
use super::solve::{QueryBatch, WitnessUse};
use crate::criteria::ObligationKind;
use crate::engine::encoding::SolverPass;
use crate::engine::goals::BoundRequest;
use crate::engine::obligation::list_opportunities;
use crate::engine::proof::{Query, Scope};
use crate::engine::runner::Runner;
use crate::engine::session::Session;
use crate::engine::test_input::TestInput;
use crate::exec::{Change, ExecutionTrace, Fault};
use crate::ir::Expr;

/// The evaluations of one condition, from the first, that are negated in a concrete test.
const MAX_NEGATED_EVALUATION_COUNT: usize = 256;
/// An execution with a negated condition gets this fraction of a test's statement limit.
const STATEMENT_LIMIT_DIVISOR: u64 = 10;

impl<'p> Coverage<'p> {
    /// With `--observable`, solves the pending obligations on one miter for each negated expression.
    pub(super) fn solve_observability(&mut self, session: &mut Session<'p>, pass: &SolverPass) -> BoundRequest {
        let mut request = BoundRequest::default();
        let Some(selector) = self.negation_selector else { return request };
        if pass.encoding.config.is_havoc() {
            return request;
        }
        let get_site = |goal: usize| {
            let kind = self.goals[goal].kind;
            Some((self.locate_statement(kind).function, self.get_negated_expression(kind)?.id))
        };
        let goals = self.list_pending_goals(&pass.encoding, false);
        let groups: Vec<&[usize]> = goals.chunk_by(|&left, &right| get_site(left) == get_site(right)).collect();
        for group in groups {
            session.with_temporary_terms(&pass.encoding, |session| {
                self.solve_on_miter(session, pass, group, selector, &mut request);
            });
        }
        request
    }

    /// Solves `goals`, which all negate the same expression at the evaluation that `selector` selects.
    fn solve_on_miter(
        &mut self,
        session: &mut Session<'p>,
        pass: &SolverPass,
        goals: &[usize],
        selector: VariableId,
        request: &mut BoundRequest,
    ) {
        let (encoding, kind) = (&pass.encoding, self.goals[goals[0]].kind);
        let Some(site) = self.get_negated_expression(kind) else {
            let queries = self.build_queries(&mut session.terms, encoding, goals, None);
            self.solve_and_conclude(
                session,
                pass,
                QueryBatch { goals, queries: &queries, witness_use: WitnessUse::Test },
            );
            return;
        };
        let miter = session.build_miter(encoding, &Fault { site, change: Change::NegateOnce(selector) });
        let selector = session.get_variable(selector);
        // An abstract loop doesn't count its evaluations, so the selector may then mean any of them.
        let counts_evaluations = !encoding.abstraction.borrow().has_loops() && !encoding.trace.has_recursed;
        let coverage_queries =
            self.build_queries(&mut session.terms, encoding, goals, counts_evaluations.then_some(selector));
        let may_differ = session.terms.make_or(miter.is_killed, miter.is_inconclusive);
        let scope = Scope::Outputs(self.locate_statement(kind));
        let build_queries = |session: &mut Session, differs: Term| -> Vec<Query<'p>> {
            let build_query = |query: &Query| Query {
                imprecisions: miter.imprecisions.clone(),
                ..Query::new(session.terms.make_and(query.formula, differs), scope)
            };
            coverage_queries.iter().map(build_query).collect()
        };
        let queries = build_queries(session, miter.is_killed);
        let batch = QueryBatch { goals, queries: &queries, witness_use: WitnessUse::Test };
        if miter.is_inconclusive == Term::FALSE {
            self.solve_and_conclude(session, pass, batch);
        } else {
            self.solve_batch(session, pass, &batch);
            if encoding.is_exhaustive() {
                let queries = build_queries(session, may_differ);
                let witness_use = if may_differ == miter.is_killed { WitnessUse::Test } else { WitnessUse::Discard };
                self.solve_and_conclude(session, pass, QueryBatch { goals, queries: &queries, witness_use });
            }
        }
        request.needs_unrolling |= miter.needs_unrolling && encoding.is_fully_unwound;
        request.needs_steps |= miter.needs_steps;
    }

    /// Returns the condition of the obligation `kind`, or else its decision. A `switch` has neither.
    fn get_negated_expression(&self, kind: ObligationKind) -> Option<&'p Expr> {
        match kind.get_condition_index() {
            Some(condition) => Some(self.sites.conditions[condition].expr),
            None => kind.get_decision_index(self.sites).map(|decision| self.sites.decisions[decision].tree),
        }
    }

    /// Returns the first step of `test` whose outputs change if the expression of `kind` is negated at
    /// `evaluation_index` of `trace`.
    pub(super) fn find_observing_step(
        &self,
        runner: &mut Runner,
        test: &TestInput,
        trace: &ExecutionTrace<i128>,
        kind: ObligationKind,
        evaluation_index: usize,
        selector: VariableId,
    ) -> Option<u32> {
        let opportunities = list_opportunities(&mut Concrete, self.sites, trace, kind);
        let earlier_count = opportunities.partition_point(|earlier| earlier.evaluation_index < Some(evaluation_index));
        if earlier_count >= MAX_NEGATED_EVALUATION_COUNT {
            return None;
        }
        let mut test = test.clone();
        test.assignment.set(selector, earlier_count as i128);
        let fault = Fault { site: self.get_negated_expression(kind)?, change: Change::NegateOnce(selector) };
        let max_statement_count = runner.limits.max_statement_count / STATEMENT_LIMIT_DIVISOR;
        runner.run_fault(&test, trace, &fault, max_statement_count).failing_step
    }
}
