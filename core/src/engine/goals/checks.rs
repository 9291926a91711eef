//! Runtime error checks as a goal set: for each operation, a test in which it has undefined behaviour or fails an
//! assertion, or a proof that none exists.

mod modular;
mod solve;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use fencepost_grammar::Span;
use fencepost_report::{self as report, Cause, Tier};
use fencepost_solver::domain::{Assignment, Domain};
use fencepost_solver::term::Term;
use indexmap::IndexMap;

use super::{BoundRequest, GoalSet};
use crate::arithmetic::UndefinedBehaviour;
use crate::engine::describe::{create_goal_span, describe_check};
use crate::engine::encoding::{AbstractionLevel, SolverPass, SymbolicEncoding};
use crate::engine::interface::{Assertions, describe_contract, describe_general_contract, find_excluding_precondition};
use crate::engine::limitation::Limitation;
use crate::engine::proof::{Conclusion, Query, Scope, WitnessHandler, split_session};
use crate::engine::runner::{Replay, Runner};
use crate::engine::session::Session;
use crate::engine::shrink::shrink_test;
use crate::engine::test_input::TestInput;
use crate::exec::{Contract, ContractDependency, Influence, PossibleRuntimeError, RuntimeErrorKind};
use crate::ir::AssertionRole;
use crate::memory_model::{Location, MemoryModel};

/// An inductive encoding with fewer terms, or of a harness, gets this many solver rounds at once. That costs less than
/// more unrolling.
const MAX_SMALL_TERM_COUNT: usize = 1_000;
const SMALL_INDUCTION_ROUND_COUNT: u32 = 5;

/// An operation, and one kind of runtime error that it may raise.
type CheckKey = (Span, RuntimeErrorKind);

pub struct Checks {
    pub states: BTreeMap<CheckKey, CheckState>,
    /// The assertions that are assumed and not checked.
    pub preconditions: Vec<Span>,
    /// The reason for the checks that stay open.
    pub limitation: Limitation,
    /// An encoding in which each test is either represented or truncated.
    exhaustive_encoding: Option<Rc<SymbolicEncoding>>,
    /// Some encoding truncates no test. Until then, greater bounds may reveal further operations.
    is_explored: bool,
    /// The first operation at which the last bounded encoding truncates a path.
    truncation_span: Option<Span>,
    /// Set if only the unwinding bound of the options truncates tests.
    bound_limitation: Option<Limitation>,
}

#[derive(Default)]
pub struct CheckState {
    /// A test that raises the error.
    pub witness: Option<TestInput>,
    /// Set if no such test can be generated.
    pub conclusion: Option<Conclusion>,
    /// Set if the operation is safe under unstated contracts: the cause of the first, and all of them.
    pub contracts: Option<(Cause, Vec<report::Contract>)>,
    pub tier: Option<Tier>,
    /// The pointer input before which `witness` accesses a header or an enclosing struct.
    interior_pointer: Option<Location>,
}

impl CheckState {
    pub fn is_safe(&self) -> bool {
        matches!(self.conclusion, Some(Ok(_)))
    }

    fn is_unknown(&self) -> bool {
        self.witness.is_none() && !self.is_safe() && self.contracts.is_none()
    }

    fn is_open(&self) -> bool {
        self.witness.is_none() && self.conclusion.is_none()
    }

    /// Returns whether solving in `encoding` may add a test or a proof.
    fn is_pending(&self, encoding: &SymbolicEncoding) -> bool {
        let is_unproved = self.witness.is_none() && matches!(self.conclusion, Some(Err(_)));
        self.is_open() || is_unproved && encoding.config.is_havoc()
    }
}

impl Checks {
    fn new(memory_model: &MemoryModel) -> Self {
        let Assertions { preconditions, properties } = Assertions::new(memory_model);
        let create_state = |span| ((span, RuntimeErrorKind::Assertion), CheckState::default());
        Self {
            states: properties.into_iter().map(create_state).collect(),
            preconditions,
            limitation: Limitation::default(),
            exhaustive_encoding: None,
            is_explored: false,
            truncation_span: None,
            bound_limitation: None,
        }
    }

    /// Returns the contracts under which the operation of `key` is safe, or none if it needs none or none are known.
    pub fn list_contracts(&self, memory_model: &MemoryModel, key: CheckKey) -> Vec<report::Contract> {
        match &self.states[&key] {
            &CheckState { interior_pointer: Some(pointer), .. } => {
                let text = format!("`{}` points into a larger object", memory_model.format_location(pointer));
                vec![report::Contract::Caller { text }]
            }
            CheckState { witness: Some(_), .. } if !memory_model.options.harness => {
                Vec::from_iter(find_excluding_precondition(memory_model, key.0, key.1))
            }
            state @ CheckState { witness: None, contracts: Some((_, contracts)), .. } if !state.is_safe() => {
                contracts.clone()
            }
            _ => Vec::new(),
        }
    }

    /// Returns an `unknown` check, if every encoding has truncated some paths. The operations on those paths may have no
    /// check of their own.
    pub fn describe_unexplored_paths(&self, memory_model: &MemoryModel) -> Option<report::Check> {
        let program = memory_model.program;
        (!self.is_explored).then(|| report::Check {
            kind: "unexplored".into(),
            location: program.locate(self.truncation_span.unwrap_or(program.function(memory_model.entry).span)),
            text: "the search stops here on some paths".into(),
            verdict: self.bound_limitation.as_ref().unwrap_or(&self.limitation).to_verdict(),
            ..Default::default()
        })
    }

    /// Returns the checks that `encoding` can decide, and the query of each.
    fn build_queries<'p>(
        &mut self,
        session: &mut Session<'p>,
        encoding: &SymbolicEncoding,
    ) -> (Vec<CheckKey>, Vec<Query<'p>>) {
        let mut relaxations = BTreeMap::new();
        for reliance in list_contract_dependencies(&session.runner.memory_model, encoding) {
            let relaxation = relaxations.entry((reliance.span, reliance.error_kind)).or_insert(Term::FALSE);
            *relaxation = session.terms.make_or(*relaxation, reliance.condition);
        }
        let build_query = |(key, condition): (CheckKey, Term)| {
            let relaxation = relaxations.get(&key).copied().unwrap_or(Term::FALSE);
            (key, Query { relaxation, ..Query::new(condition, Scope::Operation(key.0)) })
        };
        self.collect_checks(session, encoding).into_iter().map(build_query).unzip()
    }

    /// As [`Self::build_queries`], for the pending checks. In a modular encoding, the checks of a callee share a few queries.
    fn build_query_groups<'p>(
        &mut self,
        session: &mut Session<'p>,
        encoding: &SymbolicEncoding,
    ) -> (Vec<Vec<CheckKey>>, Vec<Query<'p>>) {
        let (keys, queries) = self.build_queries(session, encoding);
        let entry_span = session.runner.memory_model.program.function(session.runner.memory_model.entry).span;
        let mut groups = IndexMap::new();
        for (key, query) in keys.into_iter().zip(queries).filter(|(key, _)| self.states[key].is_pending(encoding)) {
            // The scope of a query matters only in the entry function.
            let is_shared = encoding.config.level == AbstractionLevel::Modular && !entry_span.contains(key.0);
            let identity = (query.formula, query.relaxation, (!is_shared).then_some(key));
            groups.entry(identity).or_insert((Vec::new(), query)).0.push(key);
        }
        groups.into_values().unzip()
    }

    /// Keeps `test` if it is the first to raise the error of some check.
    fn try_add_test(&mut self, runner: &mut Runner, test: TestInput, tier: Tier) {
        runner.audit_test(&test);
        let trace = runner.run_test(&test).trace;
        if let Some(state) = trace.runtime_error.and_then(|key| self.states.get_mut(&key))
            && state.witness.is_none()
            && (trace.last_step == 0 || !runner.memory_model.options.harness)
        {
            state.witness = Some(TestInput { step_count: trace.last_step + 1, ..test });
            state.tier = Some(tier);
        }
    }

    /// Adds the checks that `encoding` contains. Returns the error condition of each check that it can decide.
    fn collect_checks(&mut self, session: &mut Session, encoding: &SymbolicEncoding) -> BTreeMap<CheckKey, Term> {
        let (terms, program) = (&mut session.terms, session.runner.memory_model.program);
        let is_havoc = encoding.config.is_havoc();
        let (mut conditions, mut existing_spans) = (BTreeMap::new(), BTreeSet::new());
        if is_havoc {
            // A check that the havoc model doesn't list may have another span there, so nothing follows for that check.
            existing_spans.extend(self.states.keys().map(|(span, _)| *span));
        } else {
            conditions.extend(self.states.keys().map(|&key| (key, Term::FALSE)));
        }
        for &PossibleRuntimeError { span, kind: error, condition } in
            encoding.trace.possible_runtime_errors.iter().rev()
        {
            let is_checked = match error {
                RuntimeErrorKind::InfiniteLoop | RuntimeErrorKind::NoReturn => false,
                RuntimeErrorKind::Assertion => {
                    !self.preconditions.contains(&span)
                        && !matches!(program.assertion_roles.get(&span), Some(AssertionRole::Assumption(_)))
                }
                RuntimeErrorKind::Memory(_) => true,
                // A statement that is executed alone assumes that every local is initialised.
                RuntimeErrorKind::Undefined(kind) => {
                    kind != UndefinedBehaviour::UninitialisedRead || !encoding.config.is_single_statement()
                }
            };
            // The havoc model reports every read of memory as a possible error.
            let is_spurious = is_havoc
                && !self.states.contains_key(&(span, error))
                && (error == RuntimeErrorKind::Undefined(UndefinedBehaviour::UninitialisedRead)
                    || existing_spans.contains(&span));
            if is_checked && !is_spurious && (condition != Term::FALSE || !program.sources.is_built_in(span.file)) {
                let disjunction = conditions.entry((span, error)).or_insert(Term::FALSE);
                *disjunction = terms.make_or(*disjunction, condition);
                self.states.entry((span, error)).or_default();
            }
        }
        for reliance in list_contract_dependencies(&session.runner.memory_model, encoding) {
            conditions.entry((reliance.span, reliance.error_kind)).or_insert(Term::FALSE);
            self.states.entry((reliance.span, reliance.error_kind)).or_default();
        }
        conditions
    }

    /// Records the contracts under which each of the `unproved` checks is safe, if there are any.
    fn find_contracts<'p>(
        &mut self,
        session: &mut Session<'p>,
        encoding: &SymbolicEncoding,
        unproved: Vec<(Vec<CheckKey>, Query<'p>)>,
    ) {
        let (mut prover, runner) = split_session(session);
        let (groups, queries): (Vec<_>, Vec<_>) =
            unproved.into_iter().map(|(keys, query)| (keys, Query { relaxation: Term::FALSE, ..query })).unzip();
        let needs_own_contracts = prover.prove_under_assumptions(encoding, &queries, |_| false);
        let needs_any_contracts =
            prover.prove_under_assumptions(encoding, &queries, |cause| cause.describe_contract().is_some());
        for (index, key) in groups.iter().enumerate().flat_map(|(index, keys)| keys.iter().map(move |key| (index, key)))
        {
            if !needs_own_contracts[index] && !needs_any_contracts[index] {
                continue;
            }
            let reliances = list_contract_dependencies(&runner.memory_model, encoding)
                .filter(|reliance| (reliance.span, reliance.error_kind) == *key);
            let own_contracts = BTreeSet::from_iter(reliances.map(|reliance| reliance.contract));
            let mut contracts = Vec::from_iter(
                own_contracts.into_iter().map(|contract| describe_contract(&runner.memory_model, contract, key.0)),
            );
            if !needs_own_contracts[index] {
                let mut spans_by_cause = BTreeMap::<_, Vec<_>>::new();
                for imprecision in prover.list_imprecisions(encoding, &queries[index]) {
                    spans_by_cause.entry(imprecision.cause).or_default().push(imprecision.span);
                }
                contracts.extend(spans_by_cause.into_iter().filter_map(|(cause, spans)| {
                    Some((cause, describe_general_contract(&runner.memory_model, cause, &spans)?))
                }));
            }
            let (causes, mut contracts): (Vec<_>, Vec<_>) = contracts.into_iter().unzip();
            contracts.dedup();
            let Some((state, &cause)) = self.states.get_mut(key).zip(causes.first()) else { continue };
            let is_environment = |contract| matches!(contract, &report::Contract::Environment { .. });
            if runner.memory_model.options.harness && !contracts.iter().all(is_environment) {
                let text = format!(
                    "it is {}, but a harness has no caller to ensure that",
                    report::Contract::format_reason(&contracts)
                );
                state.conclusion = Some(Err(Limitation::new(cause, text)));
            } else {
                state.contracts = Some((cause, contracts));
            }
        }
    }
}

impl<'p> GoalSet<'p> for Checks {
    fn count_open_goals(&self) -> usize {
        usize::from(!self.is_explored) + self.states.values().filter(|state| state.is_open()).count()
    }

    fn expects_tests(&self) -> bool {
        false
    }

    fn count_resolved_goals(&self) -> usize {
        self.states.values().filter(|state| state.witness.is_some() || state.is_safe()).count()
    }

    fn has_unproved_goals(&self) -> bool {
        let mut imprecisions = self.exhaustive_encoding.iter().flat_map(|encoding| &encoding.trace.imprecisions);
        imprecisions.any(|imprecision| imprecision.influence == Influence::Execution)
    }

    fn solve_goals(&mut self, session: &mut Session<'p>, pass: &SolverPass) -> BoundRequest {
        let (encoding, mut rounds) = (&pass.encoding, pass.rounds.clone());
        let (program, options) = (session.runner.memory_model.program, session.runner.memory_model.options);
        // The havoc model doesn't execute the intrinsics of contracts.
        if encoding.config.is_havoc() && program.contracts.is_any_applied {
            return BoundRequest::default();
        }
        if encoding.config.level == AbstractionLevel::Inductive
            && (encoding.term_count < MAX_SMALL_TERM_COUNT || options.harness)
            && rounds.start == 0
        {
            rounds.end = rounds.end.max(SMALL_INDUCTION_ROUND_COUNT);
        }
        let pass = &SolverPass { encoding: encoding.clone(), rounds };
        let (groups, queries) = self.build_query_groups(session, encoding);
        let (mut prover, runner) = split_session(session);
        let mut handler = CheckHandler { checks: self, runner, encoding, groups: &groups };
        let mut is_unproved = vec![false; groups.len()];
        for (index, conclusion) in prover.solve_queries(pass, &queries, &mut handler).conclusions {
            is_unproved[index] = conclusion.is_err();
            for key in &groups[index] {
                let state = self.states.entry(*key).or_default();
                if state.witness.is_none() {
                    state.tier = conclusion.as_ref().ok().map(|proof| proof.tier());
                }
                state.conclusion = Some(conclusion.clone());
            }
        }
        let entries = groups.into_iter().zip(queries).zip(is_unproved);
        self.find_contracts(
            session,
            encoding,
            entries.filter_map(|(entry, is_unproved)| is_unproved.then_some(entry)).collect(),
        );
        if !encoding.config.is_abstract() {
            let sources = &session.runner.memory_model.program.sources;
            let mut spans = encoding.trace.limits.iter().map(|&(span, _)| span);
            self.truncation_span = spans.find(|span| !sources.is_built_in(span.file));
        }
        if encoding.is_exhaustive() && !encoding.config.is_havoc() {
            self.exhaustive_encoding.get_or_insert_with(|| encoding.clone());
            self.is_explored = self.is_explored || is_never_truncated(session, encoding);
        }
        BoundRequest::default()
    }

    fn accept_fuzzed_test(&mut self, runner: &mut Runner<'p>, test: TestInput, replay: &Replay) {
        // A finding must not depend on an unusual caller or stub.
        if let Some(key) = replay.trace.runtime_error
            && !replay.trace.uses_choices
            && self.states.get(&key).is_some_and(CheckState::is_open)
        {
            let test = shrink_test(runner, test, |runner, variant| {
                runner.trace_test(variant).trace.runtime_error == Some(key)
            });
            self.try_add_test(runner, test, Tier::Reuse);
        }
    }
}

/// Returns whether no test reaches a truncation of the exhaustive `encoding`.
fn is_never_truncated(session: &mut Session, encoding: &SymbolicEncoding) -> bool {
    let memory_model = &session.runner.memory_model;
    // The prover adds the truncated paths to the formula of a query.
    let query = Query::new(Term::FALSE, Scope::Operation(memory_model.program.function(memory_model.entry).span));
    !encoding.config.is_abstract()
        || encoding.trace.truncations.is_empty()
        || split_session(session).0.prove_under_assumptions(encoding, &[query], |_| true) == [true]
}

/// Returns the contracts that the operations of `encoding` rely on. A harness's block needs none, as its size is known.
fn list_contract_dependencies<'e>(
    memory_model: &MemoryModel,
    encoding: &'e SymbolicEncoding,
) -> impl Iterator<Item = &'e ContractDependency<Term>> {
    encoding.trace.contract_dependencies.iter().filter(|dependency| {
        !matches!(dependency.contract, Contract::LongEnough(object) if memory_model.is_harness_block(object))
    })
}

struct CheckHandler<'a, 'p> {
    checks: &'a mut Checks,
    runner: &'a mut Runner<'p>,
    encoding: &'a SymbolicEncoding,
    /// The checks of each query.
    groups: &'a [Vec<CheckKey>],
}

impl WitnessHandler for CheckHandler<'_, '_> {
    fn is_open(&self, query: usize) -> bool {
        self.groups[query].iter().any(|key| self.checks.states[key].is_pending(self.encoding))
    }

    fn accept_witness(&mut self, assignment: &Assignment, _: &[usize], tier: Tier) {
        self.checks.try_add_test(
            self.runner,
            TestInput::new(assignment.clone(), self.encoding.config.step_count),
            tier,
        );
    }

    fn create_goal_span(&self, query: usize) -> tracing::Span {
        create_goal_span(|| {
            let (span, error) = self.groups[query][0];
            let check = describe_check(self.runner.memory_model.program, span, error);
            (check.location, check.text)
        })
    }
}
