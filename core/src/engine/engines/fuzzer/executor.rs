//! Executes the fuzzer's tests. Endless loops would take the whole budget, so invalid long runs get only a share of it.

use std::hash::BuildHasher;

use fencepost_grammar::Span;
use rustc_hash::FxBuildHasher;

use super::coverage_map::CoverageMap;
use super::trip_count::estimate_statement_count;
use crate::engine::runner::{Replay, Runner};
use crate::engine::test_input::TestInput;
use crate::exec::observer::ComparisonLog;

/// The cost of adding one comparison to the coverage map.
const COMPARISON_COST: u64 = 4;
/// While the credit for long runs is used up, a test may execute this many statements, and this multiple of those of its
/// parent or, if that is less, of the longest valid seed.
const SHORT_RUN_STATEMENT_COUNT: u64 = 3_000;
const SHORT_RUN_FACTOR: u64 = 3;
/// Invalid long runs may execute one statement for this many of all other runs.
const LONG_RUN_SHARE_DIVISOR: u64 = 4;
/// The runs that are repeated with the statement limit of a test, because their loop would end within it.
const MAX_PROMOTED_RUN_COUNT: u32 = 3;

pub struct Execution {
    pub replay: Replay<ComparisonLog<i128>>,
    pub exceeds_statement_limit: bool,
    /// Identifies where the run ends, if it is invalid. It is 0 if that is arbitrary.
    pub failure_site: Option<u32>,
}

#[derive(Default)]
pub struct Executor {
    /// The statements by which invalid long runs exceed their share.
    long_run_debt: u64,
    pub max_valid_statement_count: u64,
    promoted_run_count: u32,
}

impl Executor {
    /// Returns an executor that has no long runs.
    pub fn without_long_runs() -> Self {
        Self { long_run_debt: u64::MAX, promoted_run_count: MAX_PROMOTED_RUN_COUNT, ..Self::default() }
    }

    /// Executes `test`, which derives from a seed with `parent_statement_count` statements. If it `is_timeout`, it may run
    /// for long, even if invalid long runs have had their share.
    pub fn execute_test(
        &mut self,
        runner: &mut Runner,
        test: &TestInput,
        parent_statement_count: u64,
        is_timeout: bool,
        coverage_map: &CoverageMap,
    ) -> Execution {
        let short_count =
            SHORT_RUN_STATEMENT_COUNT + SHORT_RUN_FACTOR * parent_statement_count.min(self.max_valid_statement_count);
        let may_run_long = is_timeout || self.long_run_debt == 0;
        let max_count = runner.limits.max_fuzzed_statement_count.min(if may_run_long { u64::MAX } else { short_count });
        let replay = self.log_comparisons(runner, test, max_count, coverage_map);
        let statement_count = replay.trace.statement_count;
        if replay.is_valid || statement_count <= short_count {
            self.long_run_debt = self.long_run_debt.saturating_sub(statement_count.div_ceil(LONG_RUN_SHARE_DIVISOR));
        } else if max_count > short_count {
            self.long_run_debt += statement_count;
        }
        runner.pending_cost +=
            COMPARISON_COST * replay.log.comparisons.len() as u64 + test.assignment.get_clone_size() as u64;
        let (trace, exceeds_statement_limit) = (&replay.trace, statement_count > max_count);
        let failure_span = trace.limits.first().map(|(span, _)| *span).or(trace.runtime_error.map(|(span, _)| span));
        let failure_span = failure_span.filter(|_| !exceeds_statement_limit);
        // A test that isn't portable counts as invalid, as only the solver can tell that a goal needs an extension.
        let hash_start = |span: Span| (FxBuildHasher.hash_one((span.file, span.start)) as u32).max(1);
        let failure_site = (!replay.is_portable()).then(|| failure_span.map_or(0, hash_start));
        Execution { replay, exceeds_statement_limit, failure_site }
    }

    /// Executes `test` with at most `max_statement_count` statements or, if its loop would end within the limit of a test,
    /// with that limit.
    fn log_comparisons(
        &mut self,
        runner: &mut Runner,
        test: &TestInput,
        max_statement_count: u64,
        coverage_map: &CoverageMap,
    ) -> Replay<ComparisonLog<i128>> {
        let (replay, limits) = (runner.log_comparisons(test, max_statement_count), runner.limits);
        let is_promoted = replay.trace.statement_count > max_statement_count
            && self.promoted_run_count < MAX_PROMOTED_RUN_COUNT
            && estimate_statement_count(&replay.log.comparisons, replay.trace.statement_count, coverage_map)
                .is_some_and(|estimate| {
                    (limits.max_fuzzed_statement_count..limits.max_statement_count).contains(&estimate)
                });
        self.promoted_run_count += u32::from(is_promoted);
        if is_promoted { runner.log_comparisons(test, limits.max_statement_count) } else { replay }
    }
}
