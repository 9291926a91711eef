//! The only module that can create a [`Proof`].
//!
//! A goal is first solved in the model that tests are generated in. If that query is unsatisfiable in an exhaustive
//! encoding, no test can be generated. That is a proof only if the goal stays unsatisfiable when every path that the
//! encoding truncated or marked as imprecise may continue arbitrarily. Callers supply only the goal's formula; the
//! assumptions and those paths are added here.

mod collector;
mod counterexample;
mod formula;
mod product;
mod query;

use std::ops::Range;

use fencepost_report::{Cause, Tier};
use fencepost_solver::domain::Domain;
use fencepost_solver::term::{Term, TermStore};
use fencepost_solver::{PortfolioSolver, Procedure, SolveResult};

use super::encoding::{SolverPass, SymbolicEncoding};
use super::limitation::Limitation;
use super::query_log::QueryLog;
use super::runner::Runner;
use super::session::Session;
use super::tier::to_tier;
use crate::ir::{Definition, FunctionId, Program};
use collector::{ResultCollector, TestCollector};
use formula::GuardedFormula;
pub use product::{ProductResult, explore_product};
pub use query::{Query, Scope, WitnessHandler};

/// The solver rounds for a query that no test depends on.
pub const PROOF_ROUNDS: Range<u32> = 0..3;
/// In a truncated encoding, tests may rely on behaviour that only gcc defines from this unwinding bound on.
const MIN_UNWINDING_BOUND_FOR_EXTENSIONS: u32 = 8;

/// Evidence that no program which could link the source meets a goal.
#[derive(Clone, Copy, Debug)]
pub struct Proof {
    tier: Tier,
}

impl Proof {
    #[cfg(test)]
    pub const FORGED: Self = Self { tier: Tier::Rewriting };

    fn new(procedure: Procedure) -> Self {
        Self { tier: to_tier(procedure) }
    }

    pub fn tier(self) -> Tier {
        self.tier
    }
}

/// The result for a goal that can have no test: a proof, or the reason why there is none.
pub type Conclusion = Result<Proof, Limitation>;

/// The results of a batch of queries.
pub struct Solution {
    /// The index and conclusion of each query that no test satisfies.
    pub conclusions: Vec<(usize, Conclusion)>,
    /// For each query, whether a witness was passed to the handler.
    pub has_witness: Vec<bool>,
}

pub struct Prover<'a, 'p> {
    program: &'p Program,
    entry: FunctionId,
    /// The functions that have obligations and mutants.
    instrumented: &'p [(FunctionId, &'p Definition)],
    terms: &'a mut TermStore,
    solver: &'a mut PortfolioSolver<'p>,
    query_log: &'a mut QueryLog,
}

/// Borrows `session` as a prover, and as the runner that a [`WitnessHandler`] needs at the same time.
pub fn split_session<'a, 'p>(session: &'a mut Session<'p>) -> (Prover<'a, 'p>, &'a mut Runner<'p>) {
    let Session { runner, terms, solver, query_log, .. } = session;
    let (program, entry) = (runner.memory_model.program, runner.memory_model.entry);
    (Prover { program, entry, instrumented: runner.instrumented, terms, solver, query_log }, runner)
}

impl<'p> Prover<'_, 'p> {
    /// Solves the `queries` that are open for `handler`, and passes their witnesses to it.
    pub fn solve_queries(
        &mut self,
        pass: &SolverPass,
        queries: &[Query<'p>],
        handler: &mut dyn WitnessHandler,
    ) -> Solution {
        let encoding = &*pass.encoding;
        if encoding.config.is_havoc() {
            let conclusions = self.prove_in_havoc_model(pass, queries, handler);
            self.record_proofs(encoding, queries, &conclusions);
            return Solution { conclusions, has_witness: vec![false; queries.len()] };
        }
        let mut collector = TestCollector::new(handler, queries.len());
        self.find_tests(pass, queries, &mut collector);
        let TestCollector { refuted, has_witness, .. } = collector;
        let conclusions = if encoding.is_exhaustive() {
            self.prove_refuted_queries(encoding, queries, refuted, handler)
        } else {
            Vec::new()
        };
        self.record_proofs(encoding, queries, &conclusions);
        Solution { conclusions, has_witness }
    }

    /// Adds the formulas of the proofs among `conclusions` to the query log.
    fn record_proofs(
        &mut self,
        encoding: &SymbolicEncoding,
        queries: &[Query<'p>],
        conclusions: &[(usize, Conclusion)],
    ) {
        if self.query_log.0.is_none() {
            return;
        }
        let proved = Vec::from_iter(
            conclusions.iter().filter(|(_, conclusion)| conclusion.is_ok()).map(|(index, _)| &queries[*index]),
        );
        let formulas = Vec::from_iter(proved.iter().map(|query| self.build_proof_formula(encoding, query, |_| false)));
        let Some((assumption, formulas)) = GuardedFormula::split_batch(&formulas) else { return };
        let describe_query = |query: &Query| {
            let span = match query.scope {
                Scope::Operation(span) => span,
                Scope::Statement(location) | Scope::Outputs(location) => {
                    location.definition.statements[location.statement_index as usize].span
                }
            };
            format!("a goal at line {}", self.program.line(span))
        };
        self.query_log
            .record_queries(self.terms, assumption, || proved.into_iter().map(describe_query).zip(formulas).collect());
    }

    /// Returns whether each query is unsatisfiable if the simplifications for which `is_assumed` holds are exact.
    pub fn prove_under_assumptions(
        &mut self,
        encoding: &SymbolicEncoding,
        queries: &[Query<'p>],
        is_assumed: fn(Cause) -> bool,
    ) -> Vec<bool> {
        let formulas =
            Vec::from_iter(queries.iter().map(|query| self.build_proof_formula(encoding, query, is_assumed)));
        let results = self.solve_formulas(&formulas, PROOF_ROUNDS, &|_| tracing::Span::none());
        results
            .into_iter()
            .map(|(result, _)| encoding.is_exhaustive() && matches!(result, SolveResult::Unsat))
            .collect()
    }

    /// Returns for each query why it has no proof, unless the solver can't tell. The limitation is [`Cause::Bounded`] if no
    /// real execution meets the goal before it exceeds the unwinding bound of `encoding`.
    pub fn refute_within_bound(
        &mut self,
        encoding: &SymbolicEncoding,
        queries: &[Query<'p>],
    ) -> Vec<Option<Limitation>> {
        let formulas = Vec::from_iter(queries.iter().map(|query| self.build_proof_formula(encoding, query, |_| false)));
        let results = self.solve_formulas(&formulas, PROOF_ROUNDS, &|_| tracing::Span::none());
        let bound = encoding.config.unwinding_bound;
        let explain_result = |(query, (result, _)): (&Query<'p>, _)| match result {
            SolveResult::Unsat => Some(Limitation::new(
                Cause::Bounded,
                format!("it can't fail within {bound} iterations of each loop; this is not a proof"),
            )),
            SolveResult::Sat(_) if query.relaxation != Term::FALSE => {
                Some(Limitation::new(Cause::BufferLength, "it depends on the caller's pointers being valid"))
            }
            SolveResult::Sat(counterexample) => Some(self.find_limitation(encoding, query, Some(&counterexample))),
            SolveResult::Unknown => None,
        };
        queries.iter().zip(results).map(explain_result).collect()
    }

    /// Returns whether some test satisfies `query`, or `None` if `encoding` or the solver can't decide that.
    pub fn has_test(&mut self, encoding: &SymbolicEncoding, query: &Query<'p>) -> Option<bool> {
        let GuardedFormula { assumption, formula } = self.build_test_formula(encoding, query);
        match self.solver.check_sat(self.terms, assumption, formula, PROOF_ROUNDS).0 {
            SolveResult::Sat(_) if !encoding.config.is_abstract() => Some(true),
            SolveResult::Unsat if encoding.is_exhaustive() => Some(false),
            _ => None,
        }
    }

    /// Solves `queries` in the model of tests. Tests that satisfy their preferences are sought first.
    fn find_tests(&mut self, pass: &SolverPass, queries: &[Query<'p>], collector: &mut TestCollector) {
        let encoding = &*pass.encoding;
        let formulas = Vec::from_iter(queries.iter().map(|query| self.build_test_formula(encoding, query)));
        let Some((assumption, formulas)) = GuardedFormula::split_batch(&formulas) else { return };
        let has_preferences =
            encoding.aborts.extension != Term::FALSE || queries.iter().any(|query| query.preference != Term::TRUE);
        if has_preferences && !encoding.config.is_abstract() {
            let is_portable = self.terms.make_and(assumption, !encoding.aborts.extension);
            let preferred = Vec::from_iter(
                formulas.iter().zip(queries).map(|(&formula, query)| self.terms.make_and(formula, query.preference)),
            );
            self.solver.solve_goals(self.terms, is_portable, &preferred, pass.rounds.clone(), collector);
            collector.is_selected.fill(false);
            collector.refuted.drain(..).for_each(|(index, _)| collector.is_selected[index] = true);
            if !encoding.is_fully_unwound && encoding.config.unwinding_bound < MIN_UNWINDING_BOUND_FOR_EXTENSIONS {
                return;
            }
        }
        self.solver.solve_goals(self.terms, assumption, &formulas, pass.rounds.clone(), collector);
    }

    /// Returns a conclusion for each of the `refuted` queries, which no test of the exhaustive `encoding` satisfies.
    fn prove_refuted_queries(
        &mut self,
        encoding: &SymbolicEncoding,
        queries: &[Query<'p>],
        refuted: Vec<(usize, Procedure)>,
        handler: &dyn WitnessHandler,
    ) -> Vec<(usize, Conclusion)> {
        let (mut conclusions, mut indexes, mut formulas) = (Vec::new(), Vec::new(), Vec::new());
        for (index, procedure) in refuted {
            let test_formula = self.build_test_formula(encoding, &queries[index]);
            let proof_formula = self.build_proof_formula(encoding, &queries[index], |_| false);
            if test_formula == proof_formula {
                conclusions.push((index, Ok(Proof::new(procedure))));
            } else {
                indexes.push(index);
                formulas.push(proof_formula);
            }
        }
        let results =
            self.solve_formulas(&formulas, PROOF_ROUNDS, &|formula| handler.create_goal_span(indexes[formula]));
        for (index, (result, procedure)) in indexes.into_iter().zip(results) {
            let conclusion = match result {
                SolveResult::Unsat => Ok(Proof::new(procedure)),
                SolveResult::Sat(counterexample) => {
                    Err(self.find_limitation(encoding, &queries[index], Some(&counterexample)))
                }
                SolveResult::Unknown => Err(self.find_limitation(encoding, &queries[index], None)),
            };
            conclusions.push((index, conclusion));
        }
        conclusions
    }

    /// Returns a proof for each open query that is unsatisfiable in the havoc encoding of `pass`.
    fn prove_in_havoc_model(
        &mut self,
        pass: &SolverPass,
        queries: &[Query<'p>],
        handler: &dyn WitnessHandler,
    ) -> Vec<(usize, Conclusion)> {
        let indexes: Vec<usize> = (0..queries.len()).filter(|&index| handler.is_open(index)).collect();
        let formulas = Vec::from_iter(
            indexes.iter().map(|&index| self.build_proof_formula(&pass.encoding, &queries[index], |_| false)),
        );
        let results =
            self.solve_formulas(&formulas, pass.rounds.clone(), &|formula| handler.create_goal_span(indexes[formula]));
        let proved = indexes.into_iter().zip(results).filter(|(_, (result, _))| matches!(result, SolveResult::Unsat));
        proved.map(|(index, (_, procedure))| (index, Ok(Proof::new(procedure)))).collect()
    }

    fn solve_formulas(
        &mut self,
        formulas: &[GuardedFormula],
        rounds: Range<u32>,
        create_goal_span: &dyn Fn(usize) -> tracing::Span,
    ) -> Vec<(SolveResult, Procedure)> {
        let Some((assumption, formulas)) = GuardedFormula::split_batch(formulas) else { return Vec::new() };
        let mut collector = ResultCollector::new(formulas.len(), create_goal_span);
        self.solver.solve_goals(self.terms, assumption, &formulas, rounds, &mut collector);
        collector.results
    }
}
