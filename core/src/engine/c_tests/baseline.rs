//! The run of the unmutated test program: each test's result, final state and evaluations.

use fencepost_grammar::{Diagnostic, Span};
use fencepost_report::{CTest, CTestStatus, Message};
use fencepost_solver::domain::Concrete;
use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::evidence::{Evidence, TestEvaluations};
use super::execution::{Executor, TestEnvironment};
use super::matching::Match;
use crate::criteria::{ObligationKind, Role, Sites};
use crate::engine::program::describe_limit;
use crate::exec::{
    ConditionEvaluation, DecisionEvaluation, ExecutionTrace, Injection, RuntimeErrorKind, State, TestAction, TestHost,
    TestOutcome, TestResult,
};
use crate::ir::{AssertionHandler, ExprKind, Function, FunctionId, Program};

/// The tests of one program in the order of execution, followed by `main`: the code outside all tests.
pub struct Baseline {
    pub tests: Vec<BaselineTest>,
    /// The calls in which a decision is evaluated in a new way.
    pub seed_calls: FxHashSet<CallId>,
    /// The functions that run outside all tests.
    main_callees: FxHashSet<FunctionId>,
}

/// Identifies a call in every run of the unmutated program.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallId {
    /// The index of the running test, or `None` in `main`.
    pub test: Option<usize>,
    pub function: FunctionId,
    /// The 1-based index among that test's calls of `function`.
    pub ordinal: u64,
}

pub struct BaselineTest {
    pub name: String,
    function: FunctionId,
    pub result: TestResult,
    pub status: CTestStatus,
    /// `None` for `main`.
    pub end_state: Option<State<i128>>,
    /// The distinct evaluations in each function that the test calls.
    pub evaluations: FxHashMap<FunctionId, TestEvaluations>,
}

impl Baseline {
    /// Runs the program of `executor`, and records the evaluations in the functions of `matches`. Returns `None` as soon
    /// as the program has executed more than `max_total_count` statements.
    pub fn record(executor: &mut Executor, matches: &[Match], max_total_count: u64) -> Option<Self> {
        let (program, entry) = (executor.memory_model.program, executor.memory_model.entry);
        let mut functions = Vec::from_iter(matches.iter().map(|function| (function.id, function.definition)));
        functions.sort_by_key(|&(id, _)| id);
        functions.dedup_by_key(|&mut (id, _)| id);
        let (float_tolerance, max_statement_count) =
            (executor.memory_model.options.float_tolerance, executor.get_max_statement_count());
        let mut recorder = Recorder {
            program,
            environment: executor.environment,
            sites: (!functions.is_empty()).then(|| Sites::new(program, &functions, float_tolerance)),
            max_statement_count,
            remaining_statement_count: Some(max_total_count),
            running: vec![RunningTest::new("main".into(), entry)],
            tests: Vec::new(),
            signatures: FxHashSet::default(),
            seed_calls: FxHashSet::default(),
            main_callees: FxHashSet::default(),
        };
        let max_main_count = recorder.get_max_statement_count();
        let (result, _) = executor.run_program(&mut recorder, &functions, Injection::None, None, max_main_count);
        recorder.complete_test(result, None);
        let Recorder { tests, seed_calls, main_callees, remaining_statement_count, .. } = recorder;
        remaining_statement_count.map(|_| Self { tests, seed_calls, main_callees })
    }

    pub fn get_main_index(&self) -> usize {
        self.tests.len() - 1
    }

    /// Returns the evidence of coverage for each of `matches`.
    pub fn collect_evidence(&self, matches: &[Match]) -> Vec<Evidence> {
        let collect_for_function = |function: &Match| {
            let counted_tests = (0..)
                .zip(&self.tests)
                .filter(|(_, test)| matches!(test.status, CTestStatus::Passed | CTestStatus::Failed));
            let evaluations =
                counted_tests.filter_map(|(index, test)| Some((index, test.evaluations.get(&function.id)?.clone())));
            Evidence::new(evaluations.collect(), function.subject.mutants.len())
        };
        matches.iter().map(collect_for_function).collect()
    }

    /// Returns the report's entry for each test. `main` is omitted if it passes, runs other tests, and calls no function
    /// of `sources`. That doesn't depend on the analysed functions, so all shards have the same list.
    pub fn describe_tests(&self, program: &Program, sources: &Program, test_path: &str) -> Vec<CTest> {
        let main = program.function(self.tests[self.get_main_index()].function);
        let is_source = |&id: &FunctionId| {
            let function = program.function(id);
            let is_same =
                |other: &Function| other.span.start == function.span.start && other.get_definition().is_some();
            function.span.file != main.span.file
                && function.get_built_in_name().is_none()
                && sources.functions_named(&function.name).any(is_same)
        };
        let is_listed = |test: &&BaselineTest| {
            test.end_state.is_some()
                || self.tests.len() == 1
                || test.status != CTestStatus::Passed
                || !test.evaluations.is_empty()
                || self.main_callees.iter().any(is_source)
        };
        let mut checksums = FxHashMap::default();
        let describe_test = |test: &BaselineTest| {
            let span = program.function(test.function).span;
            let mut location = program.locate(span);
            let compute_checksum = || hex::encode(Sha256::digest(program.sources.bytes(span.file)));
            let file_checksum = (!is_generated_path(&location.file))
                .then(|| checksums.entry(span.file).or_insert_with(compute_checksum).clone());
            if is_generated_path(&location.file) {
                location = fencepost_report::Location { file: test_path.into(), line: 1, ..Default::default() };
            }
            let reason = describe_outcome(program, &test.result.outcome);
            CTest { name: test.name.clone(), location, status: test.status, reason, redundant: false, file_checksum }
        };
        self.tests.iter().filter(is_listed).map(describe_test).collect()
    }
}

/// Returns whether `path` is that of a built-in or generated file, which the user can't open.
fn is_generated_path(path: &str) -> bool {
    path.starts_with('<')
}

fn classify_outcome(program: &Program, outcome: &TestOutcome) -> CTestStatus {
    match outcome {
        TestOutcome::Passed => CTestStatus::Passed,
        TestOutcome::Ignored => CTestStatus::Ignored,
        TestOutcome::RuntimeError(span, RuntimeErrorKind::Assertion) if has_omitted_handler(program, *span) => {
            CTestStatus::Unsupported
        }
        TestOutcome::Failed(..)
        | TestOutcome::ExitStatus(_)
        | TestOutcome::RuntimeError(_, RuntimeErrorKind::Assertion) => CTestStatus::Failed,
        TestOutcome::RuntimeError(..) => CTestStatus::Undefined,
        TestOutcome::Truncated(..) => CTestStatus::Unsupported,
    }
}

/// Returns whether the assertion at `span` has a handler that may return. The handler is not in the IR.
fn has_omitted_handler(program: &Program, span: Span) -> bool {
    program.weak_assertions.get(&span).is_some_and(|handler| *handler != AssertionHandler::Trap)
}

/// Returns why a test with `outcome` did not pass, unless it passed or was ignored.
pub fn describe_outcome(program: &Program, outcome: &TestOutcome) -> Option<Message> {
    let (span, message) = match outcome {
        TestOutcome::Passed | TestOutcome::Ignored => return None,
        TestOutcome::ExitStatus(status) => {
            return Some(Message { text: format!("the program exits with status {status}"), ..Message::default() });
        }
        TestOutcome::Failed(span, text) => (*span, text.clone()),
        TestOutcome::RuntimeError(span, RuntimeErrorKind::Assertion) if has_omitted_handler(program, *span) => {
            (*span, "an assertion fails, and fencepost can't run the handler of its macro".into())
        }
        TestOutcome::RuntimeError(span, kind) => (*span, format!("the test runs into {}", kind.get_description())),
        TestOutcome::Truncated(span, limit) => (*span, describe_limit(limit)),
    };
    Some(match is_generated_path(program.sources.path(span.file)) {
        true => Message { text: message, ..Message::default() },
        false => program.message(&Diagnostic { span, message }),
    })
}

struct RunningTest {
    name: String,
    function: FunctionId,
    evaluations: FxHashMap<FunctionId, TestEvaluations>,
    /// The index of the decision and the signature of each decision evaluation in `evaluations`.
    signatures: FxHashSet<Vec<u32>>,
    call_counts: FxHashMap<FunctionId, u64>,
}

impl RunningTest {
    fn new(name: String, function: FunctionId) -> Self {
        let (evaluations, signatures, call_counts) = Default::default();
        Self { name, function, evaluations, signatures, call_counts }
    }
}

struct Recorder<'a> {
    program: &'a Program,
    environment: TestEnvironment<'a>,
    /// `None` if no function is instrumented.
    sites: Option<Sites<'a>>,
    /// The limit of one test.
    max_statement_count: u64,
    /// What is left of the limit of the whole program, or `None` once that is exceeded.
    remaining_statement_count: Option<u64>,
    /// `main`, followed by the test that it is running.
    running: Vec<RunningTest>,
    tests: Vec<BaselineTest>,
    /// The union of the signatures of all tests.
    signatures: FxHashSet<Vec<u32>>,
    seed_calls: FxHashSet<CallId>,
    main_callees: FxHashSet<FunctionId>,
}

impl Recorder<'_> {
    fn get_max_statement_count(&self) -> u64 {
        self.max_statement_count.min(self.remaining_statement_count.unwrap_or(0))
    }

    fn complete_test(&mut self, result: TestResult, end_state: Option<State<i128>>) {
        self.remaining_statement_count =
            self.remaining_statement_count.and_then(|count| count.checked_sub(result.statement_count));
        if let Some(RunningTest { name, function, evaluations, .. }) = self.running.pop() {
            let status = classify_outcome(self.program, &result.outcome);
            self.tests.push(BaselineTest { name, function, result, status, end_state, evaluations });
        }
    }
}

impl TestHost<i128> for Recorder<'_> {
    fn begin_test(&mut self, name: String, function: FunctionId, _: &State<i128>) -> TestAction<i128> {
        self.running.push(RunningTest::new(name, function));
        TestAction::Run { max_statement_count: self.get_max_statement_count() }
    }

    fn end_test(&mut self, result: TestResult, state: &State<i128>) -> bool {
        self.complete_test(result, Some(state.clone()));
        self.remaining_statement_count.is_some()
    }

    fn record_evaluations(&mut self, trace: &ExecutionTrace<i128>) {
        let test_index = (self.running.len() > 1).then_some(self.tests.len());
        let (Some(sites), Some(test)) = (&self.sites, self.running.last_mut()) else { return };
        let mut signature = Vec::new();
        // A decision that `longjmp` or a failed check has left has a false guard, and no outcome.
        for evaluation in trace.decision_evaluations.iter().filter(|evaluation| evaluation.guard == 1) {
            let Some(&decision) = sites.decision_indices.get(&(evaluation.function, evaluation.decision)) else {
                continue;
            };
            let conditions = &trace.condition_evaluations[evaluation.condition_range.clone()];
            signature.clear();
            signature.push(decision as u32);
            append_signature(&mut signature, sites, decision, evaluation, conditions);
            if !test.signatures.contains(&signature) {
                test.signatures.insert(signature.clone());
                test.evaluations.entry(evaluation.function).or_default().add_decision(evaluation, conditions);
                if self.signatures.insert(signature.clone())
                    && let Some(&ordinal) = test.call_counts.get(&evaluation.function)
                {
                    self.seed_calls.insert(CallId { test: test_index, function: evaluation.function, ordinal });
                }
            }
        }
        for execution in &trace.statement_executions {
            test.evaluations.entry(execution.function).or_default().statement_indices.insert(execution.index);
        }
        for evaluation in trace.switch_evaluations.iter() {
            test.evaluations.entry(evaluation.function).or_default().add_switch(evaluation);
        }
    }

    fn record_call(&mut self, function: FunctionId, is_instrumented: bool) -> bool {
        if self.running.len() == 1 {
            self.main_callees.insert(function);
        }
        if is_instrumented && let Some(test) = self.running.last_mut() {
            test.evaluations.entry(function).or_default();
            *test.call_counts.entry(function).or_default() += 1;
        }
        false
    }

    fn read_file(&mut self, path: &str) -> Option<Vec<u8>> {
        (self.environment.read_file)(path)
    }
}

/// Appends one bit set for each condition of `decision`. Two evaluations with equal bit sets meet the same obligations.
fn append_signature(
    signature: &mut Vec<u32>,
    sites: &Sites,
    decision: usize,
    evaluation: &DecisionEvaluation<i128>,
    conditions: &[ConditionEvaluation<i128>],
) {
    for &condition in &sites.decisions[decision].conditions {
        let expr = sites.conditions[condition].expr;
        let Some(cell) = conditions.iter().find(|cell| cell.condition == expr.id) else {
            signature.push(0);
            continue;
        };
        let points = if matches!(expr.kind, ExprKind::Compare(..)) { &[-1, 0, 1][..] } else { &[] };
        let point_flags = points.iter().map(|&point| {
            let kind = ObligationKind::Point { condition, point, role: Role::Evaluated };
            kind.build_coverage_condition(&mut Concrete, sites, evaluation, conditions).map_or(0, |met| met.has_value)
        });
        let flags = [cell.value, cell.is_decisive, cell.guards_error, cell.causes_undefined];
        signature.push(flags.into_iter().chain(point_flags).fold(1, |bits, flag| bits << 1 | flag as u32));
    }
}
