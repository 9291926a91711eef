//! Turns obligations into solver queries, and the solver's results into tests and conclusions.

use fencepost_report::Tier;
use fencepost_solver::domain::{Assignment, Domain, Op, VariableId};
use fencepost_solver::term::{Term, TermStore};

use super::{Coverage, Retention, is_pair};
use crate::engine::describe::{SiteDescriptions, create_goal_span};
use crate::engine::encoding::{SolverPass, SymbolicEncoding};
use crate::engine::obligation::list_opportunities;
use crate::engine::proof::{Conclusion, Query, Scope, WitnessHandler, split_session};
use crate::engine::runner::Runner;
use crate::engine::session::Session;

/// One query for each of `goals`, which are indexes of coverage goals.
pub(super) struct QueryBatch<'a, 'p> {
    pub goals: &'a [usize],
    pub queries: &'a [Query<'p>],
    pub witness_use: WitnessUse<'a>,
}

/// What a satisfying assignment of a query is turned into.
#[derive(Clone, Copy)]
pub(super) enum WitnessUse<'a> {
    /// Nothing: the query is weaker than the obligation, and serves only to prove it infeasible.
    Discard,
    Test,
    /// Two tests. Each variable of the first is listed with its copy, which belongs to the second.
    TestPair(&'a [(VariableId, VariableId)]),
}

impl<'p> Coverage<'p> {
    /// Solves the obligations that one evaluation can meet, without regard to observability.
    pub(super) fn solve_single_evaluations(&mut self, session: &mut Session<'p>, pass: &SolverPass) {
        let encoding = &pass.encoding;
        let witness_use = if self.negation_selector.is_none() { WitnessUse::Test } else { WitnessUse::Discard };
        // The second iteration accepts guards for the goals that have no decisive evaluation after the first.
        for _ in 0..2 {
            let goals = self.list_pending_goals(encoding, false);
            if encoding.is_exhaustive() && !encoding.config.is_havoc() {
                let accepts_guards = |&goal: &usize| self.goals[goal].accepts_guards || encoding.config.is_abstract();
                let relaxed_goals: Vec<usize> = goals.iter().copied().filter(accepts_guards).collect();
                self.classify_guards(session, encoding, &relaxed_goals);
            }
            let queries = self.build_queries(&mut session.terms, encoding, &goals, None);
            let has_strict_query = goals.iter().any(|&goal| !self.goals[goal].accepts_guards);
            self.solve_and_conclude(session, pass, QueryBatch { goals: &goals, queries: &queries, witness_use });
            goals.iter().for_each(|&goal| self.goals[goal].accepts_guards = true);
            if !has_strict_query {
                break;
            }
        }
    }

    /// Returns the indexes of the goals that are pending in `encoding`: the independence pairs, or all others.
    pub(super) fn list_pending_goals(&self, encoding: &SymbolicEncoding, selects_pairs: bool) -> Vec<usize> {
        let is_selected =
            |&index: &usize| self.goals[index].is_pending(encoding) && is_pair(self.goals[index].kind) == selects_pairs;
        (0..self.goals.len()).filter(is_selected).collect()
    }

    pub(super) fn build_queries(
        &mut self,
        terms: &mut TermStore,
        encoding: &SymbolicEncoding,
        goals: &[usize],
        selector: Option<Term>,
    ) -> Vec<Query<'p>> {
        goals.iter().map(|&goal| self.build_query(terms, encoding, goal, selector)).collect()
    }

    /// Returns the query whether `goal` is met: at the evaluation whose index is `selector`, or else at any.
    pub fn build_query(
        &mut self,
        terms: &mut TermStore,
        encoding: &SymbolicEncoding,
        goal: usize,
        selector: Option<Term>,
    ) -> Query<'p> {
        let kind = self.goals[goal].kind;
        let opportunities = list_opportunities(terms, self.sites, &encoding.trace, kind);
        let mut conditions: Vec<_> = opportunities.into_iter().map(|opportunity| opportunity.condition).collect();
        for condition in conditions.iter_mut().filter(|condition| condition.is_negation_undefined != Term::FALSE) {
            let protects = self.build_protection_condition(terms, kind, *condition);
            condition.is_guard = terms.make_or(condition.is_guard, protects);
        }
        self.goals[goal].accepts_guards |=
            encoding.config.is_abstract() || conditions.iter().all(|condition| condition.is_guard == Term::FALSE);
        let (mut alternatives, mut evaluation_count) = (Vec::new(), Term::FALSE);
        for condition in conditions {
            let mut is_met = condition.build_formula(terms, self.goals[goal].accepts_guards);
            if let Some(selector) = selector {
                let is_selected = terms.apply_op(Op::Equal, selector, evaluation_count);
                is_met = terms.make_and(is_met, is_selected);
                evaluation_count = terms.apply_op(Op::Add, evaluation_count, condition.is_reached);
            }
            alternatives.push(is_met);
        }
        Query::new(
            terms.make_disjunction(alternatives.into_iter().rev()),
            Scope::Statement(self.locate_statement(kind)),
        )
    }

    /// Solves `batch`, and records the conclusions for the goals whose queries accept guards.
    pub(super) fn solve_and_conclude(
        &mut self,
        session: &mut Session<'p>,
        pass: &SolverPass,
        batch: QueryBatch<'_, 'p>,
    ) {
        for (index, conclusion) in self.solve_batch(session, pass, &batch) {
            let goal = &mut self.goals[batch.goals[index]];
            if !goal.accepts_guards || !goal.guard_tests.is_empty() {
                continue;
            }
            if let Ok(proof) = conclusion {
                goal.tier = Some(proof.tier());
                // Observable obligations and pairs depend on several executions, and are checked when tests are added.
                if self.negation_selector.is_none() && !is_pair(goal.kind) {
                    session.runner.audit.add_infeasible_obligation(self.sites, goal.kind);
                }
            }
            goal.conclusion = Some((conclusion, pass.encoding.clone()));
        }
    }

    /// Adds the tests that satisfy the queries of `batch`. Returns the conclusions for the others, by query index.
    pub(super) fn solve_batch(
        &mut self,
        session: &mut Session<'p>,
        pass: &SolverPass,
        batch: &QueryBatch<'_, 'p>,
    ) -> Vec<(usize, Conclusion)> {
        let (mut prover, runner) = split_session(session);
        let mut handler = CoverageHandler { coverage: self, runner, encoding: &pass.encoding, batch };
        prover.solve_queries(pass, batch.queries, &mut handler).conclusions
    }
}

struct CoverageHandler<'a, 'p> {
    coverage: &'a mut Coverage<'p>,
    runner: &'a mut Runner<'p>,
    encoding: &'a SymbolicEncoding,
    batch: &'a QueryBatch<'a, 'p>,
}

impl WitnessHandler for CoverageHandler<'_, '_> {
    fn is_open(&self, query: usize) -> bool {
        self.coverage.goals[self.batch.goals[query]].is_pending(self.encoding) && !self.coverage.is_stopped()
    }

    fn accept_witness(&mut self, assignment: &Assignment, queries: &[usize], tier: Tier) {
        let mut add_test = |assignment, retention| {
            let mut test = self.encoding.create_test(assignment);
            if self.encoding.config.has_choices() && retention == Retention::IfNew {
                test = self.coverage.simplify_choices(self.runner, test);
            }
            self.coverage.add_test(self.runner, test, retention)
        };
        match self.batch.witness_use {
            _ if self.encoding.config.is_abstract() => return,
            WitnessUse::Discard => return,
            WitnessUse::Test | WitnessUse::TestPair([]) => add_test(assignment.clone(), Retention::IfNew),
            WitnessUse::TestPair(copies) => {
                let second = copies.iter().filter_map(|&(variable, copy)| Some((variable, assignment.get(copy)?)));
                add_test(assignment.clone(), Retention::Always);
                add_test(second.collect(), Retention::Always);
            }
        }
        for &query in queries {
            let goal = &mut self.coverage.goals[self.batch.goals[query]];
            goal.tier = goal.tier.and(Some(tier));
        }
    }

    fn create_goal_span(&self, query: usize) -> tracing::Span {
        let Coverage { sites, goals, descriptions, .. } = &*self.coverage;
        create_goal_span(|| {
            let descriptions = descriptions.get_or_init(|| SiteDescriptions::new(sites));
            let obligation = descriptions.describe_obligation(sites, "", goals[self.batch.goals[query]].kind);
            (descriptions.locate_obligation(&obligation).clone(), obligation.text)
        })
    }
}
