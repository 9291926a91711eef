//! Runs a test program. All runs share one memory model, so a state that one run saved is valid in the others.

use fencepost_solver::domain::Concrete;

use crate::engine::runner::ProbeResult;
use crate::exec::{
    Bounds, CachingScope, CallCaching, Config, Injection, InputSource, Interpreter, TestHost, TestResult,
};
use crate::ir::{Definition, FunctionId, Program};
use crate::limits::{Limits, MAX_TEST_PROGRAM_CALL_DEPTH};
use crate::memory_model::{Harness, MemoryModel};
use crate::request::Options;

/// One test may execute this multiple of the statements that `fencepost run` may. Some tests enumerate a 16-bit input.
const STATEMENT_LIMIT_FACTOR: u64 = 4;

/// What a test program needs from the front end.
#[derive(Clone, Copy)]
pub struct TestEnvironment<'a> {
    /// The path of the test file, for messages.
    pub test_path: &'a str,
    /// Returns the content of the file that the program opens with this path.
    pub read_file: &'a dyn Fn(&str) -> Option<Vec<u8>>,
}

pub struct Executor<'a> {
    pub memory_model: MemoryModel<'a>,
    pub environment: TestEnvironment<'a>,
    pub limits: Limits,
}

impl<'a> Executor<'a> {
    pub fn new(
        program: &'a Program,
        options: &'a Options,
        entry: FunctionId,
        environment: TestEnvironment<'a>,
    ) -> Self {
        let memory_model = MemoryModel::new(program, options, entry, Harness::WholeProgram);
        Self { memory_model, environment, limits: Limits::new(options.effort) }
    }

    /// Returns the number of statements that one test of the original program may execute.
    pub fn get_max_statement_count(&self) -> u64 {
        STATEMENT_LIMIT_FACTOR * self.limits.max_program_statement_count
    }

    /// Runs the program, whose code outside tests may execute `max_statement_count` statements. Returns the result of that
    /// code, and that of each probe of `injection`.
    pub fn run_program(
        &mut self,
        host: &mut dyn TestHost<i128>,
        instrumented_functions: &[(FunctionId, &Definition)],
        injection: Injection,
        call_caching: Option<(CallCaching<i128>, CachingScope)>,
        max_statement_count: u64,
    ) -> (TestResult, Vec<ProbeResult>) {
        let bounds = Bounds {
            step_count: 1,
            unwinding_bound: 0,
            max_statement_count,
            max_term_count: 1,
            max_call_depth: MAX_TEST_PROGRAM_CALL_DEPTH,
        };
        let config = Config { instrumented_functions, injection, ..Config::new(bounds, InputSource::Variables) };
        let mut domain = Concrete;
        let mut interpreter = Interpreter::new(&mut self.memory_model, &mut domain, config);
        let result = interpreter.run_test_program(host, call_caching);
        (
            result,
            interpreter
                .into_result()
                .infections
                .iter()
                .map(|infections| ProbeResult::from_infections(infections))
                .collect(),
        )
    }
}
