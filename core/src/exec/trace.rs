//! The result of a run: the data that coverage analysis and proofs need. Other data goes to an observer.

use fencepost_grammar::Span;
use rustc_hash::FxHashSet;

use super::{
    AbortConditions, ConditionEvaluation, ContractDependency, DecisionEvaluation, Ending, Hint, Imprecision, Infection,
    Limit, PathTree, RuntimeErrorKind, SkippedEvents, State, StubBuffer,
};
use crate::ir::{ExprId, FunctionId};
use crate::memory_model::ObjectId;

pub struct RunResult<I> {
    pub trace: ExecutionTrace<I>,
    pub aborts: AbortConditions<I>,
    /// For each probe, one entry per execution of its statement in which its fault may have an effect.
    pub infections: Vec<Vec<Infection<I>>>,
    /// For each probe, whether the run has executed its statement.
    pub is_reached: Vec<bool>,
}

pub struct ExecutionTrace<I> {
    /// The evaluations of the decisions of instrumented functions.
    pub decision_evaluations: Vec<DecisionEvaluation<I>>,
    /// The evaluations of the conditions of those decisions.
    pub condition_evaluations: Vec<ConditionEvaluation<I>>,
    pub switch_evaluations: Vec<SwitchEvaluation<I>>,
    /// Empty unless the criterion `statement` is selected.
    pub statement_executions: Vec<StatementExecution<I>>,
    /// Empty unless [`super::Config::records_runtime_errors`] is set.
    pub possible_runtime_errors: Vec<PossibleRuntimeError<I>>,
    /// The most recent runtime error.
    pub runtime_error: Option<(Span, RuntimeErrorKind)>,
    /// The first occurrence of each limit that truncated a path.
    pub limits: Vec<(Span, Limit)>,
    /// For each truncation: the index of the running statement of the function under test, and the path condition.
    pub truncations: Vec<(u32, I)>,
    /// The paths on which the model of tests omits behaviours of real programs.
    pub imprecisions: Vec<Imprecision<I>>,
    /// With `records_runtime_errors`: the operations that are defined only under an unstated contract.
    pub contract_dependencies: Vec<ContractDependency<I>>,
    /// In an abstraction: the state at each stub call that may call the function under test again.
    pub reentry_points: Vec<(Span, State<I>)>,
    /// In the havoc model: the functions that some call did not execute.
    pub skipped_callees: FxHashSet<FunctionId>,
    /// In the havoc model, with `records_runtime_errors`: the calls that were not executed.
    pub skipped_calls: Vec<Span>,
    /// The function under test was called recursively.
    pub has_recursed: bool,
    /// The index of the step in which the run ended.
    pub last_step: u32,
    /// The concrete run relied on behaviour that only gcc or IEEE 754 defines.
    pub uses_extension: bool,
    /// The run has read a choice that may not have its default value.
    pub uses_choices: bool,
    /// The concrete run has called a stub twice in one expression with different results, told apart by the arguments.
    pub has_keyed_calls: bool,
    pub ending: Ending,
    /// Empty unless the run is concrete and [`super::Config::discovers_choices`] is set.
    pub hints: Vec<Hint>,
    /// The concrete run has asked a stub to fill a buffer.
    pub has_stub_buffers: bool,
    /// Empty unless [`super::Config::records_stub_buffers`] is set.
    pub stub_buffers: Vec<StubBuffer>,
    /// The stub calls and device accesses that a concrete run has executed, not counting speculative ones.
    pub event_count: usize,
    /// What loop acceleration has left out of a concrete run.
    pub skipped_events: Vec<SkippedEvents>,
    pub skipped_statement_count: u64,
    /// Each buffer whose `accessed_bit_count` a concrete run has raised, with the previous value.
    pub grown_buffers: Vec<(ObjectId, u64)>,
    /// The state after each step.
    pub end_states: Vec<State<I>>,
    pub paths: PathTree<I>,
    /// The cost of the run: the executed statements, plus equivalent charges for expensive operations.
    pub statement_count: u64,
    /// The statements that a concrete run has executed for probes. `statement_count` omits them.
    pub probe_statement_count: u64,
    /// The cost in budget units of the run's expressions, calls and memory accesses. No limit on a run applies to it.
    pub operation_cost: u64,
}

/// One execution of a `switch` statement of an instrumented function.
#[derive(Clone, Copy, Debug)]
pub struct SwitchEvaluation<I> {
    pub function: FunctionId,
    /// The controlling expression.
    pub expr: ExprId,
    pub step: u32,
    pub guard: I,
    pub value: I,
}

/// The start of the statement at `index` in the body of the instrumented `function`.
#[derive(Clone, Copy, Debug)]
pub struct StatementExecution<I> {
    pub function: FunctionId,
    pub index: u32,
    pub step: u32,
    pub guard: I,
}

/// An operation that may raise a runtime error.
#[derive(Clone, Copy, Debug)]
pub struct PossibleRuntimeError<I> {
    pub span: Span,
    pub kind: RuntimeErrorKind,
    /// The condition under which this is the first abnormal termination of the run.
    pub condition: I,
}

/// The lengths of the lists of a trace that an abstract loop iteration appends to.
#[derive(Clone, Copy)]
pub struct TraceCheckpoint {
    pub runtime_error_count: usize,
    truncation_count: usize,
    pub imprecision_count: usize,
    pub contract_dependency_count: usize,
    reentry_point_count: usize,
}

impl<I> Default for ExecutionTrace<I> {
    fn default() -> Self {
        Self {
            decision_evaluations: Vec::new(),
            condition_evaluations: Vec::new(),
            switch_evaluations: Vec::new(),
            statement_executions: Vec::new(),
            possible_runtime_errors: Vec::new(),
            runtime_error: None,
            limits: Vec::new(),
            truncations: Vec::new(),
            imprecisions: Vec::new(),
            contract_dependencies: Vec::new(),
            reentry_points: Vec::new(),
            skipped_callees: FxHashSet::default(),
            skipped_calls: Vec::new(),
            has_recursed: false,
            last_step: 0,
            uses_extension: false,
            uses_choices: false,
            has_keyed_calls: false,
            ending: Ending::Return,
            hints: Vec::new(),
            has_stub_buffers: false,
            stub_buffers: Vec::new(),
            event_count: 0,
            skipped_events: Vec::new(),
            skipped_statement_count: 0,
            grown_buffers: Vec::new(),
            end_states: Vec::new(),
            paths: PathTree::default(),
            statement_count: 0,
            probe_statement_count: 0,
            operation_cost: 0,
        }
    }
}

impl<I> ExecutionTrace<I> {
    pub(super) fn get_checkpoint(&self) -> TraceCheckpoint {
        TraceCheckpoint {
            runtime_error_count: self.possible_runtime_errors.len(),
            truncation_count: self.truncations.len(),
            imprecision_count: self.imprecisions.len(),
            contract_dependency_count: self.contract_dependencies.len(),
            reentry_point_count: self.reentry_points.len(),
        }
    }

    /// Removes the entries that were appended since `checkpoint`.
    pub(super) fn restore_checkpoint(&mut self, checkpoint: TraceCheckpoint) {
        self.possible_runtime_errors.truncate(checkpoint.runtime_error_count);
        self.truncations.truncate(checkpoint.truncation_count);
        self.imprecisions.truncate(checkpoint.imprecision_count);
        self.contract_dependencies.truncate(checkpoint.contract_dependency_count);
        self.reentry_points.truncate(checkpoint.reentry_point_count);
    }
}
