//! Repeats the tests that contain a call with new coverage, and captures the inputs of those calls as seeds for the search.

use rustc_hash::FxHashMap;

use super::baseline::{Baseline, CallId};
use super::evidence::Evidence;
use super::execution::{Executor, TestEnvironment};
use super::matching::Match;
use crate::exec::{EntryState, Injection, State, TestAction, TestHost, TestResult};
use crate::ir::FunctionId;

/// Adds to `evidence`, which has one element for each of `matches`, the entry states of the baseline's seed calls.
pub fn capture_seeds(executor: &mut Executor, baseline: &Baseline, matches: &[Match], evidence: &mut [Evidence]) {
    if baseline.seed_calls.is_empty() {
        return;
    }
    let max_statement_count = executor.get_max_statement_count();
    let mut capture = SeedCapture {
        baseline,
        environment: executor.environment,
        max_statement_count,
        next_test: 0,
        running_test: None,
        call_counts: FxHashMap::default(),
        entry_states: Vec::new(),
    };
    executor.run_program(&mut capture, &[], Injection::None, None, max_statement_count);
    for (function, evidence) in matches.iter().zip(evidence) {
        let states = capture.entry_states.iter().filter(|(id, _)| *id == function.id);
        evidence.add_entry_states(states.map(|(_, state)| state.clone()));
    }
}

struct SeedCapture<'a> {
    baseline: &'a Baseline,
    environment: TestEnvironment<'a>,
    max_statement_count: u64,
    next_test: usize,
    running_test: Option<usize>,
    /// The number of calls so far of each function, in each test or else in `main`.
    call_counts: FxHashMap<(Option<usize>, FunctionId), u64>,
    entry_states: Vec<(FunctionId, EntryState)>,
}

impl TestHost<i128> for SeedCapture<'_> {
    fn begin_test(&mut self, _: String, _: FunctionId, _: &State<i128>) -> TestAction<i128> {
        let test = Some(self.next_test);
        let end_state = self.baseline.tests.get(self.next_test).and_then(|test| test.end_state.as_ref());
        self.next_test += 1;
        match end_state {
            Some(state) if self.baseline.seed_calls.iter().all(|call| call.test != test) => {
                TestAction::Skip(state.clone())
            }
            _ => {
                self.running_test = test;
                TestAction::Run { max_statement_count: self.max_statement_count }
            }
        }
    }

    fn end_test(&mut self, _: TestResult, _: &State<i128>) -> bool {
        self.running_test = None;
        self.has_pending_calls()
    }

    fn record_call(&mut self, function: FunctionId, _: bool) -> bool {
        let count = self.call_counts.entry((self.running_test, function)).or_default();
        *count += 1;
        self.baseline.seed_calls.contains(&CallId { test: self.running_test, function, ordinal: *count })
    }

    fn record_entry_state(&mut self, function: FunctionId, state: EntryState) {
        self.entry_states.push((function, state));
    }

    fn read_file(&mut self, path: &str) -> Option<Vec<u8>> {
        (self.environment.read_file)(path)
    }
}

impl SeedCapture<'_> {
    fn has_pending_calls(&self) -> bool {
        self.entry_states.len() < self.baseline.seed_calls.len()
    }
}
