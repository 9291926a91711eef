//! Turns mutants into solver queries: first for infection, then for a difference in the outputs.

use fencepost_report::{Cause, Tier};
use fencepost_solver::domain::{Assignment, Domain};
use fencepost_solver::term::{Term, TermStore};

use super::MutationAnalysis;
use crate::engine::encoding::{SolverPass, SymbolicEncoding};
use crate::engine::goals::BoundRequest;
use crate::engine::limitation::Limitation;
use crate::engine::proof::{Query, Scope, Solution, WitnessHandler, split_session};
use crate::engine::runner::Runner;
use crate::engine::session::Session;
use crate::engine::symbolic::{Miter, ProbeEncoding};
use crate::engine::unsat_core::{Explainer, Reason};
use crate::exec::{Imprecision, Infection};

/// The mutants of one site whose miters exist at the same time. They share most of their terms.
const MAX_BATCH_SIZE: usize = 7;
/// In a truncated encoding with more terms, a mutant gets a miter only if some test within the bounds infects it.
const MAX_UNFILTERED_TERM_COUNT: usize = 1_500;
/// An inductive encoding with more terms gets no miters.
const MAX_ABSTRACT_MITER_TERM_COUNT: usize = 6_000;

/// A mutant whose outputs are being compared with the original's.
struct Comparison {
    index: usize,
    miter: Miter,
    /// The encoding represents every execution of the mutant that matters.
    can_prove: bool,
}

/// What the query of a [`Comparison`] leaves out.
#[derive(Clone, Copy)]
struct Exclusions {
    /// A trapping test is known, so only a kill is sought.
    is_trapped: bool,
    /// No proof is possible, so only a kill is sought.
    is_inconclusive: bool,
}

impl<'p> MutationAnalysis<'p> {
    /// Finds tests that infect the pending mutants, and proves equivalent those that no input infects.
    pub(super) fn solve_infections(&mut self, session: &mut Session<'p>, pass: &SolverPass) {
        let mut indexes = self.list_mutants(|state| {
            state.is_pending(&pass.encoding) && (state.infecting_test.is_none() || state.is_trapped())
        });
        indexes.retain(|&index| !self.is_delay(index));
        if !indexes.is_empty() {
            session.with_temporary_terms(&pass.encoding, |session| self.solve_probes(session, pass, indexes));
        }
    }

    fn solve_probes(&mut self, session: &mut Session<'p>, pass: &SolverPass, mut indexes: Vec<usize>) {
        let probed = session.encode_probes(&pass.encoding, &self.create_probes(&mut indexes));
        let mut proved_queries = Vec::new();
        // If a mutant is trapped in the first iteration, the second asks whether it can also differ without a trap.
        for _ in 0..2 {
            let was_trapped: Vec<bool> = indexes.iter().map(|&index| self.states[index].is_trapped()).collect();
            let queries = self.build_infection_queries(&mut session.terms, &probed, &indexes);
            let is_active = vec![true; indexes.len()];
            for (query, conclusion) in self.solve_queries(session, pass, &indexes, &queries, &is_active).conclusions {
                if conclusion.is_ok() && !was_trapped[query] {
                    proved_queries.push(query);
                }
                self.states[indexes[query]].set_conclusion(conclusion, Reason::default());
            }
            if indexes.iter().map(|&index| self.states[index].is_trapped()).eq(was_trapped) {
                break;
            }
        }
        let explainer = Explainer::new(session.runner.memory_model.program, &pass.encoding);
        let split_query =
            |&query: &usize| explainer.split_infection(&mut session.terms, &probed.paths, &probed.infections[query]);
        let core_queries = proved_queries.iter().map(split_query).collect();
        for (&query, reason) in proved_queries.iter().zip(explainer.find_reasons(&session.terms, core_queries)) {
            if let Some((_, recorded_reason)) = &mut self.states[indexes[query]].conclusion {
                *recorded_reason = reason;
            }
        }
    }

    /// Finds tests that kill the pending mutants, and proves equivalent those whose outputs never differ.
    pub(super) fn solve_miters(&mut self, session: &mut Session<'p>, pass: &SolverPass) -> BoundRequest {
        let config = pass.encoding.config;
        let mut indexes = self.list_mutants(|state| state.is_pending(&pass.encoding));
        if config.is_havoc() {
            // The havoc model seldom proves two whole executions equal, so it gets only the mutants that no test can kill.
            indexes.retain(|&index| {
                !config.is_single_statement() && !self.is_delay(index) && self.states[index].is_unproved()
            });
        }
        if config.is_abstract() {
            // An abstract miter that was satisfiable stays so. A large one is nearly always satisfiable.
            let is_small = pass.encoding.term_count <= MAX_ABSTRACT_MITER_TERM_COUNT || config.is_havoc();
            indexes.retain(|&index| is_small && !self.states[index].refuting_configs.contains(&config));
        }
        if !pass.encoding.is_exhaustive() && pass.encoding.term_count > MAX_UNFILTERED_TERM_COUNT {
            session.with_temporary_terms(&pass.encoding, |session| {
                self.retain_infectable_mutants(session, pass, &mut indexes)
            });
            indexes.retain(|_| !config.has_choices() || !pass.encoding.is_large());
        }
        let (mutants, mut request) = (self.mutants, BoundRequest::default());
        let sites = indexes.chunk_by(|&left, &right| mutants[left].get_site_id() == mutants[right].get_site_id());
        for batch in sites.flat_map(|site| site.chunks(MAX_BATCH_SIZE)) {
            if !session.solver.budget.is_exhausted() {
                session.with_temporary_terms(&pass.encoding, |session| {
                    self.solve_batch(session, pass, batch, &mut request)
                });
            }
        }
        request
    }

    /// Removes from `indexes` the mutants for which the solver finds no infecting test within the bounds of `pass`. One
    /// execution with probes serves all mutants, whereas each miter needs an execution of its own.
    fn retain_infectable_mutants(&mut self, session: &mut Session<'p>, pass: &SolverPass, indexes: &mut Vec<usize>) {
        let mut probed = Vec::from_iter(indexes.extract_if(.., |index| !self.is_delay(*index)));
        if probed.is_empty() || session.solver.budget.is_exhausted() {
            return;
        }
        let encoding = session.encode_probes(&pass.encoding, &self.create_probes(&mut probed));
        let queries = self.build_infection_queries(&mut session.terms, &encoding, &probed);
        let solution = self.solve_queries(session, pass, &probed, &queries, &vec![true; probed.len()]);
        indexes.extend(
            probed
                .into_iter()
                .zip(solution.has_witness)
                .filter_map(|(index, is_infectable)| is_infectable.then_some(index)),
        );
        indexes.sort_unstable();
    }

    /// Returns for the mutant at each of `indexes`, whose probes are in `probed`, the query whether a test infects it.
    fn build_infection_queries(
        &self,
        terms: &mut TermStore,
        probed: &ProbeEncoding,
        indexes: &[usize],
    ) -> Vec<Query<'p>> {
        let build_query = |(&index, infections): (&usize, &Vec<_>)| {
            let mut query = Query::new(probed.is_truncated, Scope::Statement(self.mutants[index].location));
            add_infections(terms, &mut query, infections, self.states[index].is_trapped());
            query
        };
        indexes.iter().zip(&probed.infections).map(build_query).collect()
    }

    /// Solves the miters of the mutants in `batch`, and adds the bounds that the inconclusive ones need to `request`.
    fn solve_batch(
        &mut self,
        session: &mut Session<'p>,
        pass: &SolverPass,
        batch: &[usize],
        request: &mut BoundRequest,
    ) {
        let encoding = &*pass.encoding;
        let indexes: Vec<usize> =
            batch.iter().copied().filter(|&index| self.states[index].is_pending(encoding)).collect();
        let comparisons: Vec<Comparison> =
            indexes.iter().map(|&index| self.start_comparison(session, encoding, index)).collect();
        // One query resolves most mutants: whether anything can differ. A witness that doesn't kill narrows the next.
        let mut is_active = vec![true; indexes.len()];
        while is_active.contains(&true) {
            let exclusions: Vec<Exclusions> = (indexes.iter().map(|&index| &self.states[index]))
                .map(|state| Exclusions { is_trapped: state.is_trapped(), is_inconclusive: state.is_inconclusive })
                .collect();
            let queries: Vec<Query> = (comparisons.iter().zip(&exclusions))
                .map(|(comparison, &exclusions)| self.build_miter_query(&mut session.terms, comparison, exclusions))
                .collect();
            let solution = self.solve_queries(session, pass, &indexes, &queries, &is_active);
            for (query, conclusion) in solution.conclusions {
                let state = &mut self.states[indexes[query]];
                if !exclusions[query].is_inconclusive {
                    state.set_conclusion(conclusion, Reason::new("what it changes never reaches an output"));
                } else if let Some(limitation) = find_final_limitation(session, encoding, &comparisons[query]) {
                    state.set_conclusion(Err(limitation), Reason::default());
                }
            }
            for (query, &index) in indexes.iter().enumerate() {
                let (state, Exclusions { is_trapped, is_inconclusive }) = (&mut self.states[index], exclusions[query]);
                if solution.has_witness[query] && encoding.config.is_abstract() {
                    state.refuting_configs.push(encoding.config);
                }
                is_active[query] &= solution.has_witness[query]
                    && state.is_open()
                    && !is_inconclusive
                    && !encoding.config.is_abstract();
                state.is_inconclusive |= is_active[query] && state.is_trapped() == is_trapped;
            }
        }
        for Comparison { index, miter, .. } in &comparisons {
            if self.states[*index].is_open() && self.states[*index].is_inconclusive {
                request.needs_unrolling |= miter.needs_unrolling;
                request.needs_steps |= miter.needs_steps;
            }
        }
    }

    fn start_comparison(&mut self, session: &mut Session<'p>, encoding: &SymbolicEncoding, index: usize) -> Comparison {
        let span = self.create_goal_span(session.runner.memory_model.program, index);
        let miter = session.measure_cost(&span, |session| session.build_miter(encoding, &self.mutants[index].fault));
        let can_prove = encoding.is_exhaustive() && (encoding.config.is_abstract() || !self.is_delay(index));
        self.states[index].is_inconclusive = !can_prove;
        Comparison { index, miter, can_prove }
    }

    fn build_miter_query(&self, terms: &mut TermStore, comparison: &Comparison, exclusions: Exclusions) -> Query<'p> {
        let miter = &comparison.miter;
        let formula = match exclusions {
            Exclusions { is_inconclusive: true, .. } => terms.make_disjunction([miter.is_killed]),
            Exclusions { is_trapped: true, .. } => terms.make_disjunction([miter.is_inconclusive, miter.is_killed]),
            _ => terms.make_disjunction([miter.is_trapped, miter.is_inconclusive, miter.is_killed]),
        };
        let query = Query::new(formula, Scope::Outputs(self.mutants[comparison.index].location));
        Query { preference: !miter.uses_extension, imprecisions: miter.imprecisions.clone(), ..query }
    }

    /// Solves those of `queries` for which `is_active` is set. `indexes` has the mutant of each query.
    fn solve_queries(
        &mut self,
        session: &mut Session<'p>,
        pass: &SolverPass,
        indexes: &[usize],
        queries: &[Query<'p>],
        is_active: &[bool],
    ) -> Solution {
        let (mut prover, runner) = split_session(session);
        let mut handler = MutantQueryHandler { analysis: self, runner, encoding: &pass.encoding, indexes, is_active };
        prover.solve_queries(pass, queries, &mut handler)
    }
}

/// Extends `query` by each of `infections`. If the mutant `is_trapped` already, another trap doesn't count.
fn add_infections(terms: &mut TermStore, query: &mut Query, infections: &[Infection<Term>], is_trapped: bool) {
    for infection in infections.iter().rev() {
        let differs =
            if is_trapped { infection.is_infected } else { terms.make_or(infection.is_infected, infection.traps) };
        let is_infected = terms.make_and(infection.guard, differs);
        query.formula = terms.make_or(query.formula, is_infected);
        let condition = terms.make_and(infection.guard, infection.is_uncertain);
        query.relaxation = terms.make_or(query.relaxation, condition);
        query.imprecisions.extend(infection.imprecision.map(|imprecision| Imprecision { condition, ..imprecision }));
    }
}

/// For a mutant that no test of `encoding` kills: returns why it has no proof, unless greater bounds may change that.
fn find_final_limitation(
    session: &Session,
    encoding: &SymbolicEncoding,
    comparison: &Comparison,
) -> Option<Limitation> {
    let Comparison { miter, can_prove, .. } = comparison;
    if !can_prove || encoding.config.is_abstract() || miter.needs_unrolling || miter.needs_steps {
        return None;
    }
    Some(match &miter.first_limit {
        Some((span, limit)) => Limitation::from_limit(session.runner.memory_model.program, *span, limit),
        None => Limitation::new(
            Cause::Unobservable,
            "it may differ only in what no test can expect, such as an address or another member of a union",
        ),
    })
}

struct MutantQueryHandler<'a, 'p> {
    analysis: &'a mut MutationAnalysis<'p>,
    runner: &'a mut Runner<'p>,
    encoding: &'a SymbolicEncoding,
    indexes: &'a [usize],
    is_active: &'a [bool],
}

impl WitnessHandler for MutantQueryHandler<'_, '_> {
    fn is_open(&self, query: usize) -> bool {
        self.is_active[query] && self.analysis.states[self.indexes[query]].is_pending(self.encoding)
    }

    fn accept_witness(&mut self, assignment: &Assignment, queries: &[usize], tier: Tier) {
        if !self.encoding.config.is_abstract() {
            for &query in queries {
                let state = &mut self.analysis.states[self.indexes[query]];
                state.excess_statement_count = 0;
                state.has_new_witness = self.encoding.is_exact();
            }
            let test = self.encoding.create_test(assignment.clone());
            if self.encoding.config.has_choices() {
                for &query in queries {
                    if self.analysis.states[self.indexes[query]].is_open() {
                        let simplified = self.analysis.simplify_choices(self.runner, test.clone(), self.indexes[query]);
                        self.analysis.try_add_test(self.runner, simplified);
                    }
                }
            } else {
                self.analysis.try_add_test(self.runner, test);
            }
        }
        for &query in queries {
            let state = &mut self.analysis.states[self.indexes[query]];
            state.tier = state.tier.and(Some(tier));
        }
    }

    fn create_goal_span(&self, query: usize) -> tracing::Span {
        self.analysis.create_goal_span(self.runner.memory_model.program, self.indexes[query])
    }
}
