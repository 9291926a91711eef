//! Runs a test program: a whole program whose `main` passes each test to the intrinsic `__fencepost_run_test`.
//!
//! A [`TestHost`] decides for each test whether it runs, or whether the program continues from a saved state. A test
//! that terminates abnormally is rolled back, so that the remaining tests still run.

mod call_cache;
mod entry_state;
mod heap;
mod intrinsics;
mod long_jump;
mod pointer_order;
mod unset_copy;

use fencepost_grammar::Span;
use fencepost_solver::domain::Domain;

use crate::exec::call::Argument;
use crate::exec::{ExecutionTrace, Interpreter, Limit, RuntimeErrorKind, State, Value};
use crate::ir::{ExprId, FunctionId};
use crate::memory_model::{Origin, Scratch};
pub use call_cache::{CallCache, CallCaching, CallLookup, CallProfile, CallRecorder};
pub use entry_state::{EntryState, Snapshot, SnapshotValue};
use long_jump::JumpTable;
use pointer_order::Placement;

/// The trace is passed to the host and emptied when it has this many decision evaluations.
const MAX_BUFFERED_EVALUATION_COUNT: usize = 4096;

/// The client of a test program's run.
pub trait TestHost<I> {
    /// Called when the program starts the test `name`, whose code is `function`, in `state`.
    fn begin_test(&mut self, name: String, function: FunctionId, state: &State<I>) -> TestAction<I>;

    /// Called after each test that has run. Returns whether the program continues.
    fn end_test(&mut self, result: TestResult, state: &State<I>) -> bool;

    /// Receives the evaluations since the previous call. They belong to the running test, or else to `main`.
    fn record_evaluations(&mut self, _trace: &ExecutionTrace<I>) {}

    /// Called for each call, except in speculative evaluations. If the function is instrumented, the earlier evaluations
    /// have been recorded. Returns whether [`Self::record_entry_state`] must follow.
    fn record_call(&mut self, _function: FunctionId, _is_instrumented: bool) -> bool {
        false
    }

    fn record_entry_state(&mut self, _function: FunctionId, _state: EntryState) {}

    /// Returns the content of the file that the program opens as `path`.
    fn read_file(&mut self, path: &str) -> Option<Vec<u8>>;
}

pub enum TestAction<I> {
    Run {
        max_statement_count: u64,
    },
    /// The program continues in this state, which an earlier run had after the test.
    Skip(State<I>),
}

#[derive(Clone, Debug)]
pub struct TestResult {
    pub outcome: TestOutcome,
    pub statement_count: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestOutcome {
    Passed,
    Ignored,
    /// A check of the test framework failed, with this message.
    Failed(Span, String),
    /// The program ended with this status, which is not 0.
    ExitStatus(i128),
    RuntimeError(Span, RuntimeErrorKind),
    Truncated(Span, Limit),
}

/// The part of the interpreter's state that only a test program has.
pub struct TestRun<'a, I> {
    host: &'a mut dyn TestHost<I>,
    /// The first failed check or `TEST_IGNORE` of the running test, or of `main` between tests.
    reported_outcome: Option<TestOutcome>,
    is_in_test: bool,
    jumps: JumpTable<I>,
    /// The layout in which a decision is being evaluated speculatively.
    assumed_placement: Option<Placement>,
    /// The recorded decision in progress, if it has ordered different objects.
    layout_dependent_decision: Option<ExprId>,
    call_caching: Option<(CallCaching<'a, I>, CachingScope)>,
}

/// The calls that a [`CallCaching`] applies to. They must not start a test, since the host would miss that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CachingScope {
    Tests,
    /// For a program whose `main` runs no test.
    Program,
}

impl<'a, I> TestRun<'a, I> {
    fn get_call_caching(&mut self) -> Option<&mut CallCaching<'a, I>> {
        let (caching, scope) = self.call_caching.as_mut()?;
        (self.is_in_test || *scope == CachingScope::Program).then_some(caching)
    }
}

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Runs the entry function as the `main` of a test program. Returns the result of the code outside its tests.
    pub fn run_test_program(
        &mut self,
        host: &'a mut dyn TestHost<D::Int>,
        call_caching: Option<(CallCaching<'a, D::Int>, CachingScope)>,
    ) -> TestResult {
        self.test_run = Some(Box::new(TestRun {
            host,
            reported_outcome: None,
            is_in_test: false,
            jumps: JumpTable::default(),
            assumed_placement: None,
            layout_dependent_decision: None,
            call_caching,
        }));
        let status = self.run_entry();
        self.process.exit_status.get_or_insert(status);
        self.take_test_result()
    }

    /// Reports a call of `function` with `arguments` to the host of a test program. Its frame is the innermost.
    #[inline]
    pub(in crate::exec) fn record_test_call(&mut self, function: FunctionId, arguments: &[Argument<D::Int>]) {
        if self.test_run.is_some() && self.speculation.is_none() {
            self.notify_host_of_call(function, arguments);
        }
    }

    #[inline(never)]
    fn notify_host_of_call(&mut self, function: FunctionId, arguments: &[Argument<D::Int>]) -> Option<()> {
        let is_instrumented = self.call_stack.frame.is_instrumented;
        if is_instrumented {
            self.flush_trace();
        }
        if self.test_run.as_mut()?.host.record_call(function, is_instrumented) {
            let state = self.capture_entry_state(function, arguments);
            self.test_run.as_mut()?.host.record_entry_state(function, state);
        }
        Some(())
    }

    /// Bounds the size of a test program's trace.
    #[inline]
    pub(in crate::exec) fn flush_long_trace(&mut self) {
        if self.test_run.is_some() && self.trace.decision_evaluations.len() >= MAX_BUFFERED_EVALUATION_COUNT {
            self.flush_trace();
        }
    }

    fn flush_trace(&mut self) {
        if let Some(run) = &mut self.test_run {
            run.host.record_evaluations(&self.trace);
        }
        self.trace.decision_evaluations.clear();
        self.trace.condition_evaluations.clear();
        self.trace.switch_evaluations.clear();
        self.trace.statement_executions.clear();
    }

    /// Implements `__fencepost_run_test(name, function, runner, ...)`, which calls `runner` with the further arguments.
    fn run_test(&mut self, arguments: &[Argument<D::Int>]) -> Option<()> {
        let [(name, _), (function, _), (runner, _), runner_arguments @ ..] = arguments else { return None };
        if self.speculation.is_some() || self.test_run.as_ref()?.is_in_test {
            return self.reject_unsupported("a test that runs inside another, or inside an analysed function".into());
        }
        let name = self.read_text(*name)?;
        let (function, runner) = self.find_pointed_function(*function).zip(self.find_pointed_function(*runner))?;
        self.flush_trace();
        let run = self.test_run.as_mut()?;
        let max_statement_count = match run.host.begin_test(name, function, &self.state) {
            TestAction::Run { max_statement_count } => max_statement_count,
            TestAction::Skip(state) => {
                self.state = state;
                return Some(());
            }
        };
        run.is_in_test = true;
        let (outer_outcome, initial_state) = (run.reported_outcome.take(), self.state.clone());
        let outer_count = std::mem::take(&mut self.trace.statement_count);
        let outer_limit = std::mem::replace(&mut self.config.bounds.max_statement_count, max_statement_count);

        let result_type = self.memory_model.get_signature(self.program.function(runner).ty).result;
        self.call_function(runner, runner_arguments, result_type);
        let result = self.take_test_result();

        self.trace.statement_count = outer_count;
        self.config.bounds.max_statement_count = outer_limit;
        if self.is_alive() {
            self.discard_dead_objects();
        } else if self.process.exit_status.is_none() {
            self.aborts = Self::NO_ABORTS;
            self.state = initial_state;
        }
        let run = self.test_run.as_mut()?;
        run.reported_outcome = outer_outcome;
        run.is_in_test = false;
        run.jumps.cancel_jump();
        if !run.host.end_test(result, &self.state) {
            self.terminate_paths(D::ONE);
        }
        Some(())
    }

    /// Returns the result of the code that has just ended, and removes its errors from the trace.
    fn take_test_result(&mut self) -> TestResult {
        self.flush_trace();
        let reported_outcome = self.test_run.as_mut().and_then(|run| run.reported_outcome.take());
        let limit = std::mem::take(&mut self.trace.limits).pop();
        let outcome = match (reported_outcome, limit, self.trace.runtime_error.take(), self.process.exit_status) {
            (Some(outcome), ..) => outcome,
            (_, Some((span, limit)), ..) => TestOutcome::Truncated(span, limit),
            (_, _, Some((span, kind)), _) => TestOutcome::RuntimeError(span, kind),
            // The exit status of a process is the low byte of the value.
            (.., Some(status)) if status as u8 != 0 => TestOutcome::ExitStatus(status),
            _ => TestOutcome::Passed,
        };
        TestResult { outcome, statement_count: self.trace.statement_count }
    }

    /// Removes what the calls that have ended left in memory, so that two states differ only in live objects.
    fn discard_dead_objects(&mut self) {
        let depth = self.call_stack.get_depth() as u32;
        let dead_objects = self.state.iter_written_objects().filter(|&id| match self.memory_model[id].origin {
            Origin::Local(_, _, object_depth) | Origin::Scratch(Scratch::Arguments, object_depth) => {
                object_depth > depth
            }
            Origin::Scratch(Scratch::Copy | Scratch::Result, _) => true,
            _ => false,
        });
        Vec::from_iter(dead_objects).into_iter().for_each(|id| self.state.reset_object(id));
        self.rewind_block_counter();
    }

    fn find_pointed_function(&self, pointer: Value<D::Int>) -> Option<FunctionId> {
        let region = self.memory_model.get_region(self.domain.as_constant(pointer.tag)?)?;
        match self.memory_model[region.object].origin {
            Origin::Function(id) => Some(id),
            _ => None,
        }
    }
}
