//! Encodes the original function, and derives the assumptions under which its goals are solved.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use fencepost_report::Cause;
use fencepost_solver::SolveResult;
use fencepost_solver::domain::{Assignment, Domain};
use fencepost_solver::term::Term;

use super::houdini::find_inductive_invariant;
use crate::engine::call_summary::find_call_summaries;
use crate::engine::encoding::{AbstractionLevel, EncodingConfig, SymbolicEncoding};
use crate::engine::session::Session;
use crate::engine::test_input::TestInput;
use crate::exec::observer::BufferAccessLog;
use crate::exec::{Abstraction, Imprecision, Influence, InputSource, Limit, ResourceLimit, RunResult, State};
use crate::ir::{Definition, ExprKind, FunctionId, GlobalId};
use crate::memory_model::Content;
use crate::request::Command;

/// The integer constants of the code that become candidate bounds on persistent state.
const MAX_CANDIDATE_CONSTANT_COUNT: usize = 24;
/// The globals whose greatest assigned constant is such a candidate too.
const MAX_CANDIDATE_MAXIMUM_COUNT: usize = 4;
/// The solver rounds for the unwinding assertions, before and after the solver has once failed to decide them.
const UNWINDING_ROUND_COUNT: u32 = 4;
const REDUCED_UNWINDING_ROUND_COUNT: u32 = 2;
/// A huge encoding gets this fraction of the havoc budget to find an invariant.
const HUGE_INVARIANT_DIVISOR: u64 = 4;
/// The executions for one encoding that may register choices. Each can reach the code behind the previous one's.
const MAX_DISCOVERY_ROUND_COUNT: u32 = 3;

impl Session<'_> {
    /// Returns the encoding of the original function for `config`, from the cache if it is there.
    pub fn encode_function(&mut self, config: EncodingConfig) -> Rc<SymbolicEncoding> {
        let encoding = self.encode_function_lazily(config);
        let Some([assumption, is_truncated]) = encoding.unwinding_query else { return encoding };
        self.encodings.retain(|cached| cached.config != config);
        let mut encoding = Rc::into_inner(encoding).expect("a lazy encoding is dropped before the next use");
        encoding.unwinding_query = None;
        encoding.is_fully_unwound = self.prove_unwinding_assertions(assumption, is_truncated, encoding.term_count);
        let encoding = Rc::new(encoding);
        self.encodings.push(encoding.clone());
        encoding
    }

    /// As [`Self::encode_function`], but leaves the unwinding assertions unsolved, so the encoding may yield no conclusion.
    /// The caller must drop it before that method is called with the same `config`.
    pub fn encode_function_lazily(&mut self, config: EncodingConfig) -> Rc<SymbolicEncoding> {
        let revision = self.runner.memory_model.choices.revision;
        self.encodings.retain(|encoding| !encoding.config.has_choices() || encoding.choice_revision == revision);
        if let Some(cached) = self.encodings.iter().find(|encoding| encoding.config == config) {
            return cached.clone();
        }
        let mut discovery_round_count = if config.has_choices() { MAX_DISCOVERY_ROUND_COUNT } else { 0 };
        loop {
            let initial_term_count = self.terms.count_terms();
            if let Some(encoding) = self.try_encode_function(config, discovery_round_count > 0, None).map(Rc::new) {
                self.encodings.push(encoding.clone());
                return encoding;
            }
            let is_large = self.terms.count_terms() - initial_term_count > 2 * SymbolicEncoding::LARGE_TERM_COUNT;
            discovery_round_count = if is_large { 0 } else { discovery_round_count.saturating_sub(1) };
        }
    }

    /// Returns the encoding of one symbolic step after the concrete steps of `test`. It isn't cached.
    pub fn encode_next_step(&mut self, test: &TestInput) -> Option<SymbolicEncoding> {
        let inputs = &self.runner.memory_model.inputs;
        let prefix = test.assignment.iter().filter(|&(id, _)| inputs[id].step < test.step_count).collect();
        let config = EncodingConfig { step_count: test.step_count + 1, ..EncodingConfig::INITIAL };
        self.try_encode_function(config, false, Some(prefix))
    }

    /// Returns `None` if the execution changed the domain of an input, which invalidates every encoding, or registered a
    /// choice that its earlier operations lack.
    fn try_encode_function(
        &mut self,
        config: EncodingConfig,
        discovers_choices: bool,
        prefix: Option<Assignment>,
    ) -> Option<SymbolicEncoding> {
        let choice_revision = self.runner.memory_model.choices.revision;
        let (instrumented, is_check) =
            (self.runner.instrumented, self.runner.memory_model.options.command == Command::Check);
        let initial_term_count = self.terms.count_terms();
        let (mut abstraction, mut buffer_log) = (Abstraction::default(), BufferAccessLog::default());
        let is_modular = config.level == AbstractionLevel::Modular;
        abstraction.call_summaries = is_modular.then(|| find_call_summaries(self));
        let mut interpreter_config = self.configure_interpreter(config, &mut abstraction);
        interpreter_config.instrumented_functions = if is_modular { &[] } else { instrumented };
        interpreter_config.records_runtime_errors = is_check && !config.has_choices();
        interpreter_config.discovers_choices = discovers_choices;
        interpreter_config.inputs = prefix.as_ref().map_or(InputSource::Variables, InputSource::Assignment);
        interpreter_config.observer = Some(&mut buffer_log);
        let mut interpreter = self.execute_symbolically(config, interpreter_config);
        if config.is_abstract() {
            interpreter.add_state_candidates(&list_integer_constants(instrumented));
        }
        let moves_pointers =
            interpreter.trace().end_states.iter().any(|end| interpreter.has_modified_static_pointer(end));
        let RunResult { mut trace, aborts, .. } = interpreter.into_result();
        let is_statement_limit =
            |(_, limit): &(_, Limit)| matches!(limit, Limit::Resource(ResourceLimit::StatementCount(_)));
        self.has_reached_statement_limit |=
            config == EncodingConfig::INITIAL && trace.limits.iter().any(is_statement_limit);
        if std::mem::take(&mut self.runner.memory_model.observations.inputs_changed) {
            self.encodings.clear();
            // A bounded encoding that reached a resource limit yields only tests, which the lost null pointers don't invalidate.
            if config.is_abstract() || !trace.limits.iter().any(|(_, limit)| limit.is_resource_limit()) {
                return None;
            }
        } else if self.runner.memory_model.choices.revision != choice_revision {
            return None;
        }
        let term_count = self.terms.count_terms() - initial_term_count;

        let memory_model = &self.runner.memory_model;
        let is_persistent = |object| matches!(memory_model[object].content, Content::State { .. });
        let may_write_state_after_truncation =
            config.is_abstract() && aborts.bound_exceeded != Term::FALSE && memory_model.has_persistent_state();
        let has_state = !config.is_havoc()
            && (may_write_state_after_truncation
                || moves_pointers
                || trace.end_states.iter().flat_map(State::iter_written_objects).any(is_persistent)
                || self.encodings.iter().any(|encoding| encoding.has_state));
        // A truncated or imprecise path may write state that the encoding doesn't.
        let may_depend_on_earlier_calls = trace.has_recursed
            || !config.is_havoc() && (has_state || memory_model.has_persistent_state() || self.runner.init.is_some());

        let is_huge = term_count > SymbolicEncoding::HUGE_TERM_COUNT;
        let max_cost = if is_huge { self.runner.limits.havoc_budget / HUGE_INVARIANT_DIVISOR } else { u64::MAX };
        let invariant = find_inductive_invariant(self, &mut abstraction, max_cost);
        if invariant.reentry_violation != Term::FALSE
            && let Some(&(span, _)) = trace.reentry_points.first()
        {
            let (cause, influence, condition) = (Cause::Callback, Influence::Execution, invariant.reentry_violation);
            trace.imprecisions.push(Imprecision { cause, influence, condition, span, statement: 0 });
        }

        let terms = &mut self.terms;
        let is_valid_or_truncated = terms.make_or(!aborts.any, aborts.bound_exceeded);
        let divergences = trace.imprecisions.iter().filter(|imprecision| imprecision.influence != Influence::Outputs);
        let may_diverge = terms.make_disjunction(divergences.map(|imprecision| imprecision.condition));
        let may_be_defined =
            terms.make_or(if config.is_abstract() { is_valid_or_truncated } else { !aborts.any }, may_diverge);
        let proof_assumption = terms.make_and(invariant.formula, may_be_defined);
        let never_returns = !is_check
            && !config.is_havoc()
            && trace.truncations.is_empty()
            && trace.end_states.iter().all(|end| end.guard == Term::FALSE);
        let test_assumption = match config.is_abstract() {
            true if never_returns => Term::FALSE,
            true => terms.make_and(invariant.formula, is_valid_or_truncated),
            false => !aborts.any,
        };
        let is_truncated = terms.make_or(aborts.bound_exceeded, aborts.imprecise);
        let may_be_unwound = !config.is_abstract()
            && config.step_count == 1
            && !trace.limits.iter().any(|(_, limit)| limit.is_resource_limit());
        // No proof depends on an encoding with choices, so a syntactic check suffices for it.
        let is_fully_unwound = may_be_unwound && config.has_choices() && trace.truncations.is_empty();
        let unwinding_query =
            (may_be_unwound && !config.has_choices()).then_some([is_valid_or_truncated, is_truncated]);
        Some(SymbolicEncoding {
            config,
            prefix,
            trace,
            aborts,
            buffer_accesses: buffer_log.accesses,
            test_assumption,
            proof_assumption,
            invariant: invariant.formula,
            is_fully_unwound,
            unwinding_query,
            has_state,
            may_depend_on_earlier_calls,
            skipped_functions: OnceCell::new(),
            term_count,
            choice_revision,
            abstraction: abstraction.into(),
        })
    }

    /// Returns whether `is_truncated` is unsatisfiable under `assumption`. Every bounded proof depends on that, so the
    /// query may use the reserved budget, until it has once been undecided, if the encoding's `term_count` is not huge.
    fn prove_unwinding_assertions(&mut self, assumption: Term, is_truncated: Term, term_count: usize) -> bool {
        let reserve = self.solver.budget.get_reserve();
        let mut round_count = REDUCED_UNWINDING_ROUND_COUNT;
        if !self.has_undecided_unwinding && term_count <= SymbolicEncoding::HUGE_TERM_COUNT {
            self.solver.budget.release_reserve();
            round_count = UNWINDING_ROUND_COUNT;
        }
        let result = self.solver.check_sat(&self.terms, assumption, is_truncated, 0..round_count).0;
        self.solver.budget.restore_reserve(reserve);
        if matches!(result, SolveResult::Unsat) {
            self.query_log
                .record_queries(&self.terms, assumption, || vec![("no path is truncated".into(), is_truncated)]);
        }
        self.has_undecided_unwinding |= matches!(result, SolveResult::Unknown);
        matches!(result, SolveResult::Unsat)
    }
}

/// Returns the smallest integer constants in `functions`, and the greatest that is assigned to each of the first globals.
fn list_integer_constants(functions: &[(FunctionId, &Definition)]) -> Vec<i128> {
    let (mut constants, mut maxima) = (BTreeSet::new(), BTreeMap::<GlobalId, i128>::new());
    let statements = functions.iter().flat_map(|(_, definition)| &definition.statements);
    for expr in statements.filter_map(|statement| statement.get_expr()) {
        expr.visit_preorder(&mut |operand| match &operand.kind {
            ExprKind::Int(value) => _ = constants.insert(*value),
            ExprKind::Assign { place, value, .. } if let ExprKind::Global(global) = place.kind => {
                let value = if let ExprKind::Convert { operand, .. } = &value.kind { operand } else { value };
                if let ExprKind::Int(value) = value.kind {
                    maxima.entry(global).and_modify(|maximum| *maximum = value.max(*maximum)).or_insert(value);
                }
            }
            _ => {}
        });
    }
    let smallest = constants.into_iter().take(MAX_CANDIDATE_CONSTANT_COUNT);
    Vec::from_iter(BTreeSet::from_iter(smallest.chain(maxima.into_values().take(MAX_CANDIDATE_MAXIMUM_COUNT))))
}
