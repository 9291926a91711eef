//! Solves the checks in modular encodings, in which callees are replaced by their summaries.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Checks, is_never_truncated};
use crate::engine::call_summary::{find_call_summaries, has_loop};
use crate::engine::encoding::{EncodingConfig, SolverPass, SymbolicEncoding};
use crate::engine::goals::GoalSet;
use crate::engine::session::Session;
use crate::ir::find_reachable_definitions;

const ROUNDS: Range<u32> = 0..3;
/// The budget for modular encodings is that of one function divided by this value. It is not taken from that budget.
const BUDGET_DIVISOR: u64 = 2;
/// If the initial encoding has more terms, inductive invariants of the inlined callees are slow to find.
const MAX_INLINED_TERM_COUNT: usize = SymbolicEncoding::LARGE_TERM_COUNT / 4;

/// When modular encodings are solved, relative to the scheduler's engines. Those inline the callees, which is more precise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    First,
    Last,
}

/// Returns `None` if modular encodings don't apply to the function of `session`, or are unlikely to prove anything.
pub fn select_turn(session: &mut Session) -> Option<Turn> {
    let model = &session.runner.memory_model;
    let is_applicable = !model.options.harness
        && model.options.only_tier.is_none()
        && !session.solver.budget.is_cancelled()
        && find_reachable_definitions(model.program, model.entry).iter().any(|(_, definition)| has_loop(definition));
    let initial = is_applicable.then(|| session.encode_function(EncodingConfig::INITIAL))?;
    if initial.is_fully_unwound || initial.term_count <= MAX_INLINED_TERM_COUNT {
        Some(Turn::Last)
    } else if find_call_summaries(session).is_empty() {
        (!initial.is_large()).then_some(Turn::Last)
    } else {
        Some(Turn::First)
    }
}

impl Checks {
    /// Solves the checks that would be `unknown`. Those that stay so are left as they were, as the cause may be a summary.
    pub(super) fn solve_modularly(&mut self, session: &mut Session) {
        let unproved = self.states.iter_mut().filter(|(_, state)| state.is_unknown());
        let mut limitations = BTreeMap::from_iter(unproved.map(|(key, state)| (*key, state.conclusion.take())));
        let budget = &mut session.solver.budget;
        let (remaining, reserve) = (budget.remaining(), budget.release_reserve());
        budget.set_remaining(session.runner.limits.budget / BUDGET_DIVISOR);
        let mut is_solved = false;
        for config in EncodingConfig::MODULAR {
            if self.count_open_goals() == 0 || session.solver.budget.is_exhausted() {
                break;
            }
            let encoding = session.encode_function(config);
            if is_never_truncated(session, &encoding) {
                self.solve_goals(session, &SolverPass { encoding: encoding.clone(), rounds: ROUNDS });
                self.states.values_mut().filter(|state| state.is_unknown()).for_each(|state| state.conclusion = None);
                is_solved = true;
            }
            tracing::debug!(?config, terms = encoding.term_count, open = self.count_open_goals(), "solved");
            if !encoding.can_deepen_modularly() {
                break;
            }
        }
        session.solver.budget.set_remaining(remaining);
        session.solver.budget.restore_reserve(reserve);
        for (key, state) in self.states.iter_mut().filter(|(_, state)| state.is_unknown()) {
            state.conclusion = limitations.remove(key).flatten();
        }
        if is_solved && session.query_log.0.is_some() {
            let summaries = BTreeMap::from_iter(find_call_summaries(session));
            session.query_log.0.get_or_insert_default().extend(summaries.values().map(|summary| &*summary.queries));
        }
    }
}
