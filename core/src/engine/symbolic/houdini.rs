//! The Houdini algorithm: removes the candidate invariants that can be violated, until the rest are inductive.

use std::ops::Range;

use fencepost_solver::SolveResult;
use fencepost_solver::term::Term;

use crate::engine::session::Session;
use crate::exec::{Abstraction, CandidateInvariant};

/// The solver rounds for each candidate. One that stays undecided is removed.
const ROUNDS: Range<u32> = 0..3;

pub struct Invariant {
    /// The conjunction of the inductive candidates.
    pub formula: Term,
    /// The condition under which one of them doesn't hold at a stub call, which may re-enter the function.
    pub reentry_violation: Term,
}

/// Takes the candidates of `abstraction` and returns the inductive ones, using at most `max_cost`, and half of the
/// available budget.
pub fn find_inductive_invariant(
    session: &mut Session,
    abstraction: &mut Abstraction<Term>,
    max_cost: u64,
) -> Invariant {
    let Session { terms, solver, query_log, .. } = session;
    let mut candidates = std::mem::take(&mut abstraction.candidates);
    let reserve = solver.budget.limit_available(max_cost.min(solver.budget.get_available() / 2));
    while !candidates.is_empty() {
        let assumption = terms.make_conjunction(candidates.iter().map(|candidate| candidate.assumption));
        // The last formula is satisfiable unless the candidates contradict one another, which would prove anything.
        let violations: Vec<Term> =
            candidates.iter().map(|candidate| candidate.violation).chain([Term::TRUE]).collect();
        let results = solver.check_sat_batch(terms, assumption, &violations, ROUNDS);
        let mut is_refuted = results.iter().map(|(result, _)| matches!(result, SolveResult::Unsat));
        let (initial_count, is_contradictory) = (candidates.len(), is_refuted.next_back() == Some(true));
        candidates.retain(|_| is_refuted.next() == Some(true) && !is_contradictory);
        if candidates.len() == initial_count {
            let describe_candidate =
                |candidate: &CandidateInvariant<Term>| ("an invariant is inductive".to_owned(), candidate.violation);
            query_log.record_queries(terms, assumption, || candidates.iter().map(describe_candidate).collect());
            break;
        }
    }
    solver.budget.restore_reserve(reserve);
    Invariant {
        formula: terms.make_conjunction(candidates.iter().map(|candidate| candidate.assumption)),
        reentry_violation: terms.make_disjunction(candidates.iter().map(|candidate| candidate.reentry_violation)),
    }
}
