//! Runs the mutants on the tests of one program.
//!
//! A mutant's run skips the tests before the first that infects it, by restoring their saved states. It continues into
//! the following tests only while its state differs from the original's, so the result is that of running every test.
//! Within a long test, it skips the calls that the mutant can't affect.

use std::ops::Range;
use std::sync::atomic::Ordering;

use fencepost_report::CTestStatus;
use rustc_hash::FxHashMap;

use super::baseline::{Baseline, BaselineTest, describe_outcome};
use super::evidence::{Evidence, MutantEvidence};
use super::execution::{Executor, TestEnvironment};
use super::matching::Match;
use crate::engine::runner::{ProbeResult, get_statement_allowance};
use crate::engine::setup::{Sampling, list_mutants};
use crate::exec::{
    CachingScope, CallCache, CallCaching, CallLookup, CallProfile, CallRecorder, Injection, Probe, RuntimeErrorKind,
    State, TestAction, TestHost, TestOutcome, TestResult,
};
use crate::ir::{FunctionId, Program};
use crate::mutation::Mutant;
use crate::request::Options;

/// A test gets a call cache if it executes this many statements, and this many mutants must run on it.
const MIN_CACHED_STATEMENT_COUNT: u64 = 5_000;
const MIN_CACHED_RUN_COUNT: usize = 8;

/// A mutant of an analysed function, as a mutant of the test program.
struct Candidate<'a> {
    mutant: Mutant<'a>,
    /// The index of its function among the matches, and its index among that function's mutants.
    indexes: (usize, usize),
    /// The index of the first test that it has not run on.
    next_test: usize,
    /// The statements that it may still execute beyond the allowance of each test.
    spare_statement_count: u64,
}

/// Adds to `evidence`, which has one element for each of `matches`, the effect of each mutant in the test program at
/// `program_index`.
pub fn run_mutants<'a>(
    executor: &mut Executor<'a>,
    baseline: &Baseline,
    matches: &[Match<'a>],
    program_index: u32,
    evidence: &mut [Evidence],
) {
    let mut candidates = list_candidates(executor, baseline, matches, evidence);
    let get_killing_program =
        |(function, index): (usize, usize)| &matches[function].subject.first_killing_programs[index];
    let main_index = baseline.get_main_index();
    // A mutant that infects `main` may affect every test, so `main` comes first.
    for test_index in std::iter::once(main_index).chain(0..main_index) {
        let test = &baseline.tests[test_index];
        if test.status != CTestStatus::Passed && (test_index != main_index || main_index == 0) {
            continue;
        }
        let mut reached = Vec::from_iter(candidates.iter_mut().filter(|candidate| {
            candidate.next_test <= test_index
                && test.evaluations.contains_key(&candidate.mutant.location.function)
                && get_killing_program(candidate.indexes).load(Ordering::Relaxed) >= program_index
        }));
        let infections = find_infections(executor, baseline, test_index, &reached);
        let run_count = infections.iter().filter(|&probe| *probe != ProbeResult::Uninfected).count();
        let cache =
            (run_count >= MIN_CACHED_RUN_COUNT).then(|| build_call_cache(executor, baseline, test_index)).flatten();
        for (candidate, probe) in
            reached.iter_mut().zip(infections).filter(|(_, probe)| *probe != ProbeResult::Uninfected)
        {
            let (function, index) = candidate.indexes;
            let mutant_evidence = &mut evidence[function].mutants[index];
            let first_test = match probe {
                ProbeResult::Infected => &mut mutant_evidence.infecting_test,
                _ => &mut mutant_evidence.reaching_test,
            };
            first_test.get_or_insert(test_index as u32);
            run_candidate(executor, baseline, test_index, cache.as_ref(), candidate, mutant_evidence);
            if mutant_evidence.killing_test.is_some() {
                get_killing_program(candidate.indexes).fetch_min(program_index, Ordering::Relaxed);
                candidate.next_test = usize::MAX;
            }
        }
    }
}

/// Returns the mutants of the functions that some test calls, sorted by function and statement.
fn list_candidates<'a>(
    executor: &Executor<'a>,
    baseline: &Baseline,
    matches: &[Match<'a>],
    evidence: &mut [Evidence],
) -> Vec<Candidate<'a>> {
    let get_key = |mutant: &Mutant| (mutant.fault.site.id, mutant.operator, mutant.change_name.clone());
    let (program, options) = (executor.memory_model.program, executor.memory_model.options);
    let options = Options { operators: options.operators.clone(), ..Options::default() };
    let mut candidates = Vec::new();
    for (function_index, Match { subject, id, definition }) in matches.iter().enumerate() {
        if subject.mutants.is_empty() || !baseline.tests.iter().any(|test| test.evaluations.contains_key(id)) {
            continue;
        }
        let mutants = list_mutants(program, &options, &[(*id, definition)], Sampling::ByMutant);
        let mut mutants = FxHashMap::from_iter(mutants.into_iter().map(|mutant| (get_key(&mutant), mutant)));
        for (index, original) in subject.mutants.iter().enumerate() {
            let Some(mutant) = mutants.remove(&get_key(original)) else {
                evidence[function_index].mutants[index].limitation = Some("a test program lacks this mutant".into());
                continue;
            };
            let spare_statement_count = executor.limits.max_statement_count / 2;
            candidates.push(Candidate {
                mutant,
                indexes: (function_index, index),
                next_test: 0,
                spare_statement_count,
            });
        }
    }
    candidates.sort_by_key(|candidate| (candidate.mutant.location.function, candidate.mutant.location.statement_index));
    candidates
}

/// Returns for each of `candidates` whether it infects the state in the test at `test_index`.
fn find_infections(
    executor: &mut Executor,
    baseline: &Baseline,
    test_index: usize,
    candidates: &[&mut Candidate],
) -> Vec<ProbeResult> {
    if candidates.is_empty() {
        return Vec::new();
    }
    let probes = Vec::from_iter(candidates.iter().map(|candidate| Probe {
        function: candidate.mutant.location.function,
        statement: candidate.mutant.location.statement_index,
        fault: &candidate.mutant.fault,
    }));
    // A probe that exceeds the limit counts as an infection.
    rerun_test(executor, baseline, test_index, Injection::Probes(&probes), None)
}

/// Returns the cache of the calls in the test at `test_index`, unless the test is short or is a `main` that runs others.
fn build_call_cache(executor: &mut Executor, baseline: &Baseline, test_index: usize) -> Option<CallCache<i128>> {
    let statement_count = baseline.tests[test_index].result.statement_count;
    if statement_count < MIN_CACHED_STATEMENT_COUNT || test_index > 0 && test_index == baseline.get_main_index() {
        return None;
    }
    let mut profile = CallProfile::default();
    rerun_test(executor, baseline, test_index, Injection::None, Some(CallCaching::Profile(&mut profile)));
    let mut recorder = CallRecorder::new(profile, statement_count);
    rerun_test(executor, baseline, test_index, Injection::None, Some(CallCaching::Record(&mut recorder)));
    Some(recorder.cache)
}

fn get_caching_scope(baseline: &Baseline) -> CachingScope {
    if baseline.get_main_index() == 0 { CachingScope::Program } else { CachingScope::Tests }
}

/// Runs the test at `test_index` of the original program. Returns the result of each probe of `injection`.
fn rerun_test(
    executor: &mut Executor,
    baseline: &Baseline,
    test_index: usize,
    injection: Injection,
    caching: Option<CallCaching<i128>>,
) -> Vec<ProbeResult> {
    let mut replay = Replay::new(executor, baseline, test_index..test_index + 1, 0);
    let max_statement_count = replay.get_max_statement_count(baseline.get_main_index());
    let caching = caching.map(|caching| (caching, get_caching_scope(baseline)));
    executor.run_program(&mut replay, &[], injection, caching, max_statement_count).1
}

/// Runs `candidate`, which may infect the state in the test at `test_index`, and records its effect in `evidence`.
fn run_candidate(
    executor: &mut Executor,
    baseline: &Baseline,
    test_index: usize,
    cache: Option<&CallCache<i128>>,
    candidate: &mut Candidate,
    evidence: &mut MutantEvidence,
) {
    let main_index = baseline.get_main_index();
    let required_tests = if test_index == main_index { 0..usize::MAX } else { test_index..test_index + 1 };
    let mut replay = Replay::new(executor, baseline, required_tests, candidate.spare_statement_count);
    let max_statement_count = replay.get_max_statement_count(main_index);
    let Mutant { fault, location, .. } = &candidate.mutant;
    let caching =
        cache.map(|cache| (CallCaching::Reuse(CallLookup::new(cache, location.function)), get_caching_scope(baseline)));
    let (result, _) = executor.run_program(&mut replay, &[], Injection::Fault(fault), caching, max_statement_count);
    if !replay.is_stopped {
        replay.compare_result(main_index, result);
    }
    candidate.spare_statement_count = replay.spare_statement_count;
    candidate.next_test = if test_index == main_index { usize::MAX } else { replay.next_test };
    if let Some((index, outcome)) = replay.deviation {
        // The report omits a `main` that calls no analysed function.
        let index = if index == main_index { test_index } else { index };
        record_deviation(executor.memory_model.program, index as u32, &baseline.tests[index], &outcome, evidence);
    }
}

/// Records that `test`, which is at `index` and passes on the original, has `outcome` on the mutant of `evidence`.
fn record_deviation(
    program: &Program,
    index: u32,
    test: &BaselineTest,
    outcome: &TestOutcome,
    evidence: &mut MutantEvidence,
) {
    match outcome {
        TestOutcome::Passed | TestOutcome::Ignored => {}
        TestOutcome::Failed(..)
        | TestOutcome::ExitStatus(_)
        | TestOutcome::RuntimeError(_, RuntimeErrorKind::Assertion) => {
            evidence.killing_test = Some(index);
        }
        TestOutcome::RuntimeError(..) => drop(evidence.trapping_test.get_or_insert(index)),
        TestOutcome::Truncated(..) => {
            let reason = describe_outcome(program, outcome).map_or_default(|message| message.text);
            evidence.limitation.get_or_insert(format!("`{}` has no result on this mutant: {reason}", test.name));
        }
    }
}

/// The host of a run that repeats some tests of the baseline.
struct Replay<'a> {
    baseline: &'a Baseline,
    environment: TestEnvironment<'a>,
    /// The tests that run in any case. Earlier ones are skipped, and later ones run while the state differs.
    required_tests: Range<usize>,
    spare_statement_count: u64,
    next_test: usize,
    /// The index and outcome of the first test that passes in the baseline, but not in this run.
    deviation: Option<(usize, TestOutcome)>,
    is_stopped: bool,
}

impl<'a> Replay<'a> {
    fn new(
        executor: &Executor<'a>,
        baseline: &'a Baseline,
        required_tests: Range<usize>,
        spare_statement_count: u64,
    ) -> Self {
        let environment = executor.environment;
        Self {
            baseline,
            environment,
            required_tests,
            spare_statement_count,
            next_test: 0,
            deviation: None,
            is_stopped: false,
        }
    }

    /// Returns the baseline's test at `index`. A test that the baseline lacks is a part of `main`.
    fn get_test(&self, index: usize) -> (usize, &'a BaselineTest) {
        let index = index.min(self.baseline.get_main_index());
        (index, &self.baseline.tests[index])
    }

    fn get_max_statement_count(&self, index: usize) -> u64 {
        get_statement_allowance(self.get_test(index).1.result.statement_count) + self.spare_statement_count
    }

    fn compare_result(&mut self, index: usize, result: TestResult) {
        let (index, test) = self.get_test(index);
        let excess = result.statement_count.saturating_sub(get_statement_allowance(test.result.statement_count));
        self.spare_statement_count = self.spare_statement_count.saturating_sub(excess);
        if test.status == CTestStatus::Passed && !matches!(result.outcome, TestOutcome::Passed | TestOutcome::Ignored) {
            self.deviation = Some((index, result.outcome));
        }
    }
}

impl TestHost<i128> for Replay<'_> {
    fn begin_test(&mut self, _: String, _: FunctionId, _: &State<i128>) -> TestAction<i128> {
        match &self.get_test(self.next_test).1.end_state {
            Some(state) if self.next_test < self.required_tests.start => {
                self.next_test += 1;
                TestAction::Skip(state.clone())
            }
            _ => TestAction::Run { max_statement_count: self.get_max_statement_count(self.next_test) },
        }
    }

    fn end_test(&mut self, result: TestResult, state: &State<i128>) -> bool {
        let original_state = self.get_test(self.next_test).1.end_state.as_ref();
        self.compare_result(self.next_test, result);
        self.next_test += 1;
        let has_converged = || original_state.is_some_and(|original_state| !original_state.find_differences(state).1);
        self.is_stopped = self.deviation.is_some() || self.next_test >= self.required_tests.end && has_converged();
        !self.is_stopped
    }

    fn read_file(&mut self, path: &str) -> Option<Vec<u8>> {
        (self.environment.read_file)(path)
    }
}
