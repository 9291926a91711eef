//! The order in which the checks of one function are solved.

use fencepost_report::Cause;

use super::Checks;
use super::modular::{self, Turn};
use crate::arithmetic::UndefinedBehaviour;
use crate::engine::encoding::{EncodingConfig, SolverPass};
use crate::engine::goals::GoalSet;
use crate::engine::interface::list_guessed_buffers;
use crate::engine::limitation::Limitation;
use crate::engine::proof::split_session;
use crate::engine::runner::Runner;
use crate::engine::session::Session;
use crate::engine::shrink::shrink_test;
use crate::exec::{Contract, Limit, RuntimeErrorKind};
use crate::memory_model::{Length, Origin};

/// The solver rounds at the unwinding bound that the user chose.
const BOUNDED_ROUND_COUNT: u32 = 6;

impl Checks {
    /// Solves the checks of the function of `session`. `run_engines` applies the scheduler, and returns the reason for the
    /// checks that stay open.
    pub fn solve<'p>(
        session: &mut Session<'p>,
        mut run_engines: impl FnMut(&mut Session<'p>, &mut Self) -> Limitation,
    ) -> Self {
        let initial_budget = session.solver.budget.remaining();
        loop {
            let mut checks = Self::new(&session.runner.memory_model);
            if !checks.solve_within_bound(session) {
                let turn = modular::select_turn(session);
                if turn == Some(Turn::First) {
                    checks.solve_modularly(session);
                }
                checks.limitation = run_engines(session, &mut checks);
                if turn == Some(Turn::Last) {
                    checks.solve_modularly(session);
                }
                checks.solve_late_checks(session);
            }
            if !session.runner.memory_model.options.harness {
                checks.shrink_witnesses(&mut session.runner);
                checks.find_interior_pointers(&mut session.runner);
            }
            if !checks.retract_refuted_length(&mut session.runner) {
                return checks;
            }
            session.encodings.clear();
            session.solver.budget.set_remaining(initial_budget);
        }
    }

    /// Resets the inputs that each finding doesn't need, as the remaining inputs determine its rank.
    fn shrink_witnesses(&mut self, runner: &mut Runner) {
        for (&key, state) in &mut self.states {
            state.witness = state.witness.take().map(|test| {
                shrink_test(runner, test, |runner, variant| {
                    let trace = runner.trace_test(variant).trace;
                    trace.runtime_error == Some(key) && trace.last_step + 1 == variant.step_count
                })
            });
        }
    }

    /// Records the pointer input of each finding that accesses a header or an enclosing struct before it.
    fn find_interior_pointers(&mut self, runner: &mut Runner) {
        for (&key, state) in &mut self.states {
            if let Some(witness) = &state.witness
                && let Some(dependency) = runner.run_test(witness).trace.contract_dependencies.pop()
                && (dependency.span, dependency.error_kind) == key
                && let Contract::LongEnough(object) = dependency.contract
                && let Origin::Pointee(pointer) = runner.memory_model[object].origin
            {
                state.interior_pointer = Some(pointer);
            }
        }
    }

    /// Makes unknown the first guessed buffer length without which a finding's test doesn't fail. Returns whether there is
    /// one, which invalidates every verdict and encoding.
    fn retract_refuted_length(&self, runner: &mut Runner) -> bool {
        let out_of_bounds = RuntimeErrorKind::Undefined(UndefinedBehaviour::OutOfBounds);
        let states = self.states.iter().filter(|((_, kind), _)| *kind == out_of_bounds);
        let findings = Vec::from_iter(states.filter_map(|(key, state)| Some((*key, state.witness.as_ref()?))));
        for buffer in list_guessed_buffers(&mut runner.memory_model) {
            let length = std::mem::replace(&mut runner.memory_model[buffer].length, Length::Unknown);
            if findings.iter().any(|&(key, witness)| runner.run_test(witness).trace.runtime_error != Some(key)) {
                runner.audit.runtime_errors.retain(|(_, kind)| *kind != out_of_bounds);
                return true;
            }
            runner.memory_model[buffer].length = length;
        }
        false
    }

    /// Solves the checks up to the unwinding bound of the options, if they have one. Returns whether that is the final
    /// result. It isn't if further steps may reach other states.
    fn solve_within_bound(&mut self, session: &mut Session) -> bool {
        let Some(max_bound) = session.runner.memory_model.options.unwind else { return false };
        let mut config = EncodingConfig::INITIAL;
        let encoding = loop {
            config.unwinding_bound = config.unwinding_bound.min(max_bound);
            let encoding = session.encode_function(config);
            let is_last = encoding.is_fully_unwound || config.unwinding_bound == max_bound;
            let rounds = 0..if is_last { BOUNDED_ROUND_COUNT + session.runner.limits.extra_round_count } else { 1 };
            self.solve_goals(session, &SolverPass { encoding: encoding.clone(), rounds });
            if is_last {
                break encoding;
            }
            config.unwinding_bound *= 2;
        };
        if encoding.has_state || encoding.is_exhaustive() {
            return false;
        }
        self.limitation = Limitation::from_bounds(session.runner.memory_model.program, &encoding, false, false);
        if encoding.trace.limits.iter().all(|(_, limit)| *limit == Limit::Unrolling) {
            let bound = encoding.config.unwinding_bound;
            self.bound_limitation =
                Some(Limitation::new(Cause::Bounded, format!("they need more than {bound} iterations of a loop")));
            let (keys, queries) = self.build_queries(session, &encoding);
            let open_entries = keys.into_iter().zip(queries).filter(|(key, _)| self.states[key].is_open());
            let (keys, queries): (Vec<_>, Vec<_>) = open_entries.unzip();
            for (key, limitation) in keys.iter().zip(split_session(session).0.refute_within_bound(&encoding, &queries))
            {
                self.states.entry(*key).or_default().conclusion = limitation.map(Err);
            }
        }
        true
    }

    /// Solves the open checks once more in the exhaustive encoding, since the havoc model may have added operations
    /// that no test reaches.
    fn solve_late_checks(&mut self, session: &mut Session) {
        if self.count_open_goals() > 0
            && let Some(encoding) = self.exhaustive_encoding.clone()
        {
            self.solve_goals(session, &SolverPass { encoding, rounds: 0..1 });
        }
    }
}
