//! The interpreter. It is generic over its [`Domain`], so concrete tests and symbolic encodings share one semantics.
//!
//! Symbolic execution uses state merging: both arms of a branch run under guards and their states are merged at the
//! join point, so one pass produces the terms for every goal. In concrete execution every guard is a constant, and
//! the merging code is optimised away.
//!
//! A client builds a [`Config`], creates an [`Interpreter`], calls one `run_*` method, optionally inspects or compares
//! the final states, and calls [`Interpreter::into_result`].

mod abort;
mod abstraction;
mod acceleration;
mod access;
mod call;
mod call_stack;
mod call_summary;
mod compare;
mod concrete_body;
mod config;
mod context;
mod contraction;
mod cost;
mod cycle;
mod decision;
mod dereference;
mod discovery;
mod ending;
mod expr;
mod fault;
mod havoc;
mod interference;
mod invariant;
mod library;
mod limits;
mod memory;
mod memory_merge;
pub mod observer;
mod order;
mod place;
mod pointer;
mod precision;
mod probe;
mod provenance;
mod setup;
mod shape;
mod speculation;
mod state;
mod statement;
mod step;
mod store_chain;
mod stub;
mod stub_buffer;
mod stub_effect;
mod summary;
mod trace;
mod virtual_machine;
mod volatile_record;

use std::rc::Rc;

use crate::ir::Program;
use crate::memory_model::MemoryModel;
use crate::request::{Command, Oracle};
pub use abort::{AbortConditions, MemoryError, RuntimeErrorKind};
pub use abstraction::Abstraction;
pub use acceleration::{Repetition, SkippedEvents};
use call_stack::CallStack;
pub use call_summary::{
    Base, CallSummaries, CallSummary, Extent, Footprint, Inequality, Operand, OperandValues, Postcondition, Safety,
};
pub use config::{Bounds, Config, InputSource};
use context::EvaluationContext;
pub use contraction::{is_multiplication, stores_product};
pub use decision::{ConditionEvaluation, DecisionEvaluation};
use discovery::Discovery;
pub use discovery::Hint;
pub use ending::Ending;
use fault::FaultInjector;
pub use fault::{Change, Fault, Injection};
use fencepost_solver::domain::Domain;
use interference::InterferenceTracker;
pub use invariant::CandidateInvariant;
use library::Process;
use library::test_run::TestRun;
pub use library::test_run::{
    CachingScope, CallCache, CallCaching, CallLookup, CallProfile, CallRecorder, EntryState, Snapshot, SnapshotValue,
    TestAction, TestHost, TestOutcome, TestResult,
};
pub use limits::{Limit, ResourceLimit};
use order::OperandOrder;
pub use precision::{Contract, ContractDependency, Imprecision, Influence};
pub use probe::{Infection, Probe};
use speculation::Speculation;
pub use state::{PathTree, State, Value};
pub use statement::build_case_condition;
pub use stub::Event;
pub use stub_buffer::StubBuffer;
pub use trace::{ExecutionTrace, PossibleRuntimeError, RunResult, StatementExecution, SwitchEvaluation};

pub struct Interpreter<'a, 'p, D: Domain> {
    memory_model: &'a mut MemoryModel<'p>,
    domain: &'a mut D,
    program: &'p Program,
    config: Config<'a, D::Int>,
    state: State<D::Int>,
    /// A state with a false guard. Cloning it allocates nothing.
    dead_state: State<D::Int>,
    call_stack: CallStack<'a, D::Int>,
    context: EvaluationContext<'a, D::Int>,
    injector: FaultInjector<'a, D::Int>,
    /// The innermost speculative evaluation in progress.
    speculation: Option<Speculation<'a, D::Int>>,
    operand_order: OperandOrder<D::Int>,
    interference: InterferenceTracker<D::Int>,
    process: Process<'a, D::Int>,
    /// Set if the run is that of a test program.
    test_run: Option<Box<TestRun<'a, D::Int>>>,
    discovery: Discovery,
    /// The states in which the current step has ended without returning.
    ended_states: Vec<State<D::Int>>,
    products: contraction::ProductTable<D::Int>,
    /// The run is concrete, and needs nothing that bytecode omits: discovery, lifetimes, or the last values of locals.
    uses_bytecode: bool,
    machine: virtual_machine::Machine,
    /// The registers of calls that have returned, whose memory later calls reuse.
    register_pool: Vec<Rc<Vec<Value<D::Int>>>>,
    aborts: AbortConditions<D::Int>,
    trace: ExecutionTrace<D::Int>,
}

impl<'a, 'p, D: Domain> Interpreter<'a, 'p, D> {
    const ZERO: Value<D::Int> = Value { bits: D::ZERO, tag: D::ZERO };
    const UNINITIALISED: Value<D::Int> = Value { bits: D::ZERO, tag: D::ONE };

    pub fn new(memory_model: &'a mut MemoryModel<'p>, domain: &'a mut D, config: Config<'a, D::Int>) -> Self {
        Self {
            program: memory_model.program,
            call_stack: CallStack::new(memory_model.entry, memory_model.get_entry_definition()),
            injector: FaultInjector::new(config.injection),
            uses_bytecode: D::IS_CONCRETE
                && !config.discovers_choices
                && memory_model.options.command != Command::Check
                && memory_model.options.oracle == Oracle::Output,
            machine: Default::default(),
            register_pool: Vec::new(),
            memory_model,
            domain,
            config,
            state: State::new(D::ONE),
            dead_state: State::new(D::ZERO),
            context: EvaluationContext::new(Self::ZERO),
            speculation: None,
            operand_order: OperandOrder::default(),
            interference: InterferenceTracker::default(),
            process: Process::default(),
            test_run: None,
            discovery: Discovery::default(),
            ended_states: Vec::new(),
            products: Default::default(),
            aborts: Self::NO_ABORTS,
            trace: ExecutionTrace::default(),
        }
    }

    pub fn memory_model(&self) -> &MemoryModel<'p> {
        self.memory_model
    }

    pub fn domain(&mut self) -> &mut D {
        self.domain
    }

    pub fn aborts(&self) -> AbortConditions<D::Int> {
        self.aborts
    }

    pub fn trace(&self) -> &ExecutionTrace<D::Int> {
        &self.trace
    }

    /// Removes the state after each step from the trace, so that the caller can pass them to [`Self::compare_states`].
    pub fn take_end_states(&mut self) -> Vec<State<D::Int>> {
        std::mem::take(&mut self.trace.end_states)
    }

    /// Returns the result of the run, including the imprecisions and limits that state comparisons added afterwards.
    pub fn into_result(self) -> RunResult<D::Int> {
        RunResult {
            trace: self.trace,
            aborts: self.aborts,
            infections: self.injector.infections,
            is_reached: self.injector.is_reached,
        }
    }
}
