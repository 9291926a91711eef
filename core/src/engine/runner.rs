//! Executes tests concretely, on the original function and with faults. Every execution is charged and audited.

use fencepost_solver::domain::{Concrete, VariableId};

use super::audit::Audit;
use super::test_input::TestInput;
use crate::exec::observer::{ComparisonLog, Observer, StateHistory, StatementTrace};
use crate::exec::{
    Bounds, Change, Config, Ending, ExecutionTrace, Fault, Hint, Infection, Injection, Interpreter, Probe, RunResult,
    StubBuffer,
};
use crate::ir::{Definition, FunctionId};
use crate::limits::{self, Limits};
use crate::memory_model::{ChoiceLevel, Location, MemoryModel, ObjectId, ScalarField};

/// The cost of one concrete execution, and of each statement in it apart from its operations.
const EXECUTION_COST: u64 = 100;
const STATEMENT_COST: u64 = 2;
const STATEMENT_ALLOWANCE_FACTOR: u64 = 4;
const BASE_STATEMENT_ALLOWANCE: u64 = 2_000;

/// Returns the statements that a variant of a run with `statement_count` may execute: a mutant, or a similar test.
pub fn get_statement_allowance(statement_count: u64) -> u64 {
    STATEMENT_ALLOWANCE_FACTOR * statement_count + BASE_STATEMENT_ALLOWANCE
}

pub struct Runner<'p> {
    pub memory_model: MemoryModel<'p>,
    /// The functions that have goals, in the form that obligations come from.
    pub instrumented: &'p [(FunctionId, &'p Definition)],
    /// The function that is called before the first step.
    pub init: Option<FunctionId>,
    pub limits: Limits,
    /// The cost of the executions that the budget has not been charged for yet.
    pub pending_cost: u64,
    pub audit: Audit<'p>,
}

/// One execution of the original function, with the `log` of an observer.
pub struct Replay<O = ()> {
    pub trace: ExecutionTrace<i128>,
    /// Every step returned, with no runtime error and no truncation.
    pub is_valid: bool,
    pub log: O,
}

impl<O> Replay<O> {
    fn new(result: RunResult<i128>, log: O) -> Self {
        Self { trace: result.trace, is_valid: result.aborts.any == 0, log }
    }

    /// Returns whether the execution is valid in ISO C, without what only gcc or IEEE 754 defines.
    pub fn is_portable(&self) -> bool {
        self.is_valid && !self.trace.uses_extension
    }

    pub fn split_log(self) -> (Replay, O) {
        (Replay { trace: self.trace, is_valid: self.is_valid, log: () }, self.log)
    }
}

/// Whether the statement of a fault behaves differently in one test.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProbeResult {
    Unreached,
    Uninfected,
    /// Only an execution with the fault can tell.
    Uncertain,
    Infected,
}

impl ProbeResult {
    pub fn from_infections(infections: &[Infection<i128>]) -> Self {
        match infections.first() {
            None => Self::Uninfected,
            Some(infection) if infection.is_uncertain == 1 => Self::Uncertain,
            Some(_) => Self::Infected,
        }
    }
}

/// The effect of a fault in one test.
pub struct FaultEffect {
    /// The execution has undefined behaviour or doesn't terminate.
    pub is_trapped: bool,
    /// The execution fails an assertion or calls a function that doesn't return.
    pub fails_assertion: bool,
    /// The first step in which a test that checks every output fails.
    pub failing_step: Option<u32>,
    pub differences: Vec<OutputDifference>,
    pub statement_count: u64,
    /// The step in which the execution ended.
    pub last_step: u32,
}

#[derive(Clone, Copy)]
pub struct OutputDifference {
    pub step: u32,
    pub location: Location,
}

impl<'p> Runner<'p> {
    pub fn new(
        memory_model: MemoryModel<'p>,
        instrumented: &'p [(FunctionId, &'p Definition)],
        init: Option<FunctionId>,
    ) -> Self {
        let limits = Limits::new(memory_model.options.effort);
        Self { memory_model, instrumented, init, limits, pending_cost: 0, audit: Audit::default() }
    }

    /// Returns the interpreter's bounds for `step_count` steps, with no unrolling.
    pub fn get_bounds(&self, step_count: u32) -> Bounds {
        Bounds {
            step_count,
            unwinding_bound: 0,
            max_statement_count: self.limits.max_statement_count,
            max_term_count: self.limits.max_term_count,
            max_call_depth: limits::MAX_CALL_DEPTH,
        }
    }

    /// Calls `action`, in which a test may execute a small multiple of `statement_count`. A variant of a test with that
    /// many statements may lack the input that ends a loop.
    pub fn limit_variants<R>(&mut self, statement_count: u64, action: impl FnOnce(&mut Self) -> R) -> R {
        let max_count = self.limits.max_statement_count;
        self.limits.max_statement_count = max_count.min(get_statement_allowance(statement_count));
        let result = action(self);
        self.limits.max_statement_count = max_count;
        result
    }

    /// Returns the function definitions to execute `fault` in. A negated condition is in the form that obligations come
    /// from, and a mutant is in the code as written.
    pub fn get_definitions_for_fault(&self, fault: &Fault) -> &'p [(FunctionId, &'p Definition)] {
        if matches!(fault.change, Change::NegateOnce(_)) { self.instrumented } else { &[] }
    }

    /// Creates an interpreter that can read the outputs from the end states of `test`.
    pub fn create_interpreter<'a>(
        &'a mut self,
        domain: &'a mut Concrete,
        test: &'a TestInput,
    ) -> Interpreter<'a, 'p, Concrete> {
        let config = self.create_config(test);
        Interpreter::new(&mut self.memory_model, domain, config)
    }

    /// Executes `test` without recording decisions.
    pub fn run_test(&mut self, test: &TestInput) -> Replay {
        self.run_with_probes(test, &[]).0
    }

    /// Executes `test` without recording decisions. Also returns the effect of the fault of each of `probes`.
    pub fn run_with_probes(&mut self, test: &TestInput, probes: &[Probe]) -> (Replay, Vec<ProbeResult>) {
        let config = Config { injection: Injection::Probes(probes), ..self.create_config(test) };
        let result = self.run_steps(&mut Concrete, config).into_result();
        let probe_results =
            Vec::from_iter(result.infections.iter().zip(&result.is_reached).map(|(infections, &is_reached)| {
                if is_reached { ProbeResult::from_infections(infections) } else { ProbeResult::Unreached }
            }));
        let replay = Replay::new(result, ());
        self.audit_replay(test, &replay, None);
        (replay, probe_results)
    }

    /// Executes `test`, and records its decisions, statements, events and inputs.
    pub fn trace_test(&mut self, test: &TestInput) -> Replay<StatementTrace> {
        let replay = self.observe_test::<StatementTrace>(test, self.limits.max_statement_count);
        self.audit_replay(test, &replay, Some(&replay.log.inputs_read));
        replay
    }

    /// Executes `test`, and records its decisions, inputs, and the operands of all comparisons.
    pub fn log_comparisons(&mut self, test: &TestInput, max_statement_count: u64) -> Replay<ComparisonLog<i128>> {
        let replay = self.observe_test::<ComparisonLog<i128>>(test, max_statement_count);
        self.audit_replay(test, &replay, Some(&replay.log.inputs_read));
        replay
    }

    /// Executes `test`, and registers the choices of `choice_level` that would affect it. Returns a hint for each.
    pub fn discover_choices(
        &mut self,
        test: &TestInput,
        choice_level: ChoiceLevel,
        max_statement_count: u64,
    ) -> Vec<Hint> {
        let mut config = Config { choice_level, discovers_choices: true, ..self.create_config(test) };
        config.bounds.max_statement_count = max_statement_count.min(self.limits.max_concolic_statement_count);
        config.instrumented_functions = self.instrumented;
        self.run_steps(&mut Concrete, config).into_result().trace.hints
    }

    /// Executes `test`, and returns the buffers that it asks stubs to fill.
    pub fn record_stub_buffers(&mut self, test: &TestInput, max_statement_count: u64) -> Vec<StubBuffer> {
        let mut config = Config { records_stub_buffers: true, ..self.create_config(test) };
        config.bounds.max_statement_count = max_statement_count;
        self.run_steps(&mut Concrete, config).into_result().trace.stub_buffers
    }

    /// Checks the infeasible obligations against a `test` that is otherwise executed without recording its decisions.
    pub fn audit_test(&mut self, test: &TestInput) {
        if self.audit.has_infeasible_obligations() {
            let config = Config { instrumented_functions: self.instrumented, ..self.create_config(test) };
            let result = self.run_steps(&mut Concrete, config).into_result();
            self.audit_replay(test, &Replay::new(result, ()), None);
        }
    }

    /// Returns the state before each statement of `test`, with `fault` if one is given, unless the execution is invalid.
    pub fn record_states(
        &mut self,
        test: &TestInput,
        fault: Option<&Fault>,
        max_statement_count: u64,
    ) -> Option<StateHistory> {
        let mut history = StateHistory::default();
        let mut config = self.create_config(test);
        config.bounds.max_statement_count = max_statement_count;
        config.injection = fault.map_or(Injection::None, Injection::Fault);
        config.observer = Some(&mut history);
        let is_valid = self.run_steps(&mut Concrete, config).aborts().any == 0;
        is_valid.then_some(history)
    }

    /// Executes `test` with `fault`, and compares its outputs with those in the trace of the `original`.
    pub fn run_fault(
        &mut self,
        test: &TestInput,
        original: &ExecutionTrace<i128>,
        fault: &Fault,
        max_statement_count: u64,
    ) -> FaultEffect {
        let mut config = self.create_config(test);
        config.bounds.max_statement_count = max_statement_count;
        config.injection = Injection::Fault(fault);
        config.instrumented_functions = self.get_definitions_for_fault(fault);
        let mut domain = Concrete;
        let mut interpreter = self.run_steps(&mut domain, config);
        let (aborts, trace) = (interpreter.aborts(), interpreter.trace());
        let hangs_unexpectedly = trace.ending == Ending::WaitLoop && !original.ending.is_loop();
        let mut effect = FaultEffect {
            is_trapped: aborts.undefined == 1 || hangs_unexpectedly,
            fails_assertion: aborts.assertion_failed == 1,
            failing_step: (aborts.assertion_failed == 1).then_some(trace.last_step),
            differences: Vec::new(),
            statement_count: trace.statement_count,
            last_step: trace.last_step,
        };
        if aborts.any != 0 || hangs_unexpectedly {
            return effect;
        }
        let initial_cost = trace.operation_cost;
        for (step, (original, faulty)) in (0..).zip(original.end_states.iter().zip(&interpreter.take_end_states())) {
            let mut outputs = Vec::new();
            if interpreter.compare_states(step, [original, faulty], Some(&mut outputs)).observable == 1 {
                effect.failing_step.get_or_insert(step);
            }
            let locate_output = |(object, field): (ObjectId, ScalarField)| OutputDifference {
                step,
                location: object.locate_bit(field.offset),
            };
            effect.differences.extend(outputs.into_iter().map(locate_output));
            // A user's test may check an output only in a later step.
            if effect.failing_step.is_some() && !test.is_user_supplied {
                break;
            }
        }
        let comparison_cost = interpreter.trace().operation_cost - initial_cost;
        self.pending_cost += comparison_cost;
        effect
    }

    fn create_config<'a>(&self, test: &'a TestInput) -> Config<'a, i128> {
        Config::new(self.get_bounds(test.step_count), test.get_input_source())
    }

    fn observe_test<O: Observer<i128> + Default>(&mut self, test: &TestInput, max_statement_count: u64) -> Replay<O> {
        let mut log = O::default();
        let mut config = self.create_config(test);
        config.bounds.max_statement_count = max_statement_count;
        config.instrumented_functions = self.instrumented;
        config.observer = Some(&mut log);
        let result = self.run_steps(&mut Concrete, config).into_result();
        Replay::new(result, log)
    }

    /// Passes the `replay` of `test` to the audit. `read_inputs` has the inputs that it read, if they were recorded.
    fn audit_replay<O>(&mut self, test: &TestInput, replay: &Replay<O>, read_inputs: Option<&[VariableId]>) {
        self.audit.runtime_errors.extend(replay.trace.runtime_error);
        if replay.is_valid {
            self.audit.has_valid_run = true;
            self.audit.check_trace(&replay.trace);
            self.audit.retain_test(&self.memory_model, test, read_inputs);
        }
    }

    fn run_steps<'a>(
        &'a mut self,
        domain: &'a mut Concrete,
        config: Config<'a, i128>,
    ) -> Interpreter<'a, 'p, Concrete> {
        let mut interpreter = Interpreter::new(&mut self.memory_model, domain, config);
        interpreter.run_steps(self.init);
        let ExecutionTrace { statement_count, probe_statement_count, operation_cost, .. } = *interpreter.trace();
        self.pending_cost +=
            EXECUTION_COST + STATEMENT_COST * (statement_count + probe_statement_count) + operation_cost;
        interpreter
    }
}
