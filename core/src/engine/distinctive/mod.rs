//! Gives distinctive values to the inputs of generated tests that no goal constrains and that flow to an output.
//!
//! The solver leaves such inputs at 0, which hides a dropped assignment or a wrong coefficient. New values are kept
//! only if a replay shows that the test takes the same path and meets the same goals, and that they change an output.

mod candidates;
mod data_flow;

use fencepost_solver::domain::Concrete;

use super::goals::coverage::{Coverage, Measurement};
use super::runner::{Replay, Runner};
use super::test_input::TestInput;
use crate::exec::observer::StatementTrace;
use crate::exec::{ConditionEvaluation, ExecutionTrace};
use crate::ir::{Definition, FunctionId};
use crate::memory_model::MemoryModel;
use candidates::{Candidate, CandidateSelector};
use data_flow::FlowGraph;

/// No further test of a function is changed once the replays have cost this much.
const MAX_COST: u64 = 5_000_000;
/// A test is left unchanged if it executes more statements than this, as each of its candidates needs replays.
const MAX_STATEMENT_COUNT: u64 = 2_000;

type TracedReplay = Replay<StatementTrace>;

/// Replaces each generated test of `coverage` whose index is in `suite` by its variant with distinctive values.
/// `reachable` has the functions that the tests may execute.
pub fn assign_distinctive_values<'p>(
    runner: &mut Runner<'p>,
    coverage: &mut Coverage<'p>,
    suite: &[usize],
    reachable: &[(FunctionId, &Definition)],
) {
    // Maths libraries agree on few arguments other than 0.
    if runner.memory_model.observations.has_inexact_math {
        return;
    }
    let memory_model = &runner.memory_model;
    let mut selector = CandidateSelector::new(FlowGraph::new(memory_model.program, memory_model.entry, reachable));
    for index in suite {
        if let Some(replay) = coverage.cached_replays.get(index) {
            selector.record_values(memory_model, &coverage.tests[*index], &replay.log);
        }
    }
    let cost_limit = runner.pending_cost + MAX_COST;
    // Rejected variants must neither be run on every equivalent mutant nor enlarge the buffers of the suite.
    let retains_tests = std::mem::replace(&mut runner.audit.retains_tests, false);
    let accessed_bit_counts =
        Vec::from_iter(runner.memory_model.objects.iter().map(|object| object.accessed_bit_count));
    for &index in suite {
        if runner.pending_cost < cost_limit
            && let Some((test, replay)) = find_variant(runner, coverage, index, &mut selector)
        {
            selector.record_values(&runner.memory_model, &test, &replay.log);
            coverage.replace_test(index, test, replay);
        }
    }
    runner.audit.retains_tests = retains_tests;
    for (id, bit_count) in runner.memory_model.objects.iter_ids().zip(accessed_bit_counts) {
        runner.memory_model[id].accessed_bit_count = bit_count;
    }
}

/// Returns the variant of the test of `coverage` at `index` and its replay, or `None` if no input can be changed.
fn find_variant<'p>(
    runner: &mut Runner<'p>,
    coverage: &mut Coverage<'p>,
    index: usize,
    selector: &mut CandidateSelector,
) -> Option<(TestInput, TracedReplay)> {
    let test = &coverage.tests[index];
    if test.is_user_supplied {
        return None;
    }
    let mut list_candidates = |replay: &TracedReplay, memory_model: &MemoryModel| {
        let is_changeable = replay.is_portable() && replay.trace.statement_count <= MAX_STATEMENT_COUNT;
        let candidates =
            if is_changeable { selector.list_candidates(memory_model, test, &replay.log) } else { Vec::new() };
        (!candidates.is_empty()).then_some(candidates)
    };
    // A cached replay has no decision evaluations, so it can only show that no further replay is needed.
    let (candidates, replay) = match coverage.cached_replays.get(&index) {
        Some(cached_replay) => (list_candidates(cached_replay, &runner.memory_model)?, runner.trace_test(test)),
        None => {
            let replay = runner.trace_test(test);
            (list_candidates(&replay, &runner.memory_model)?, replay)
        }
    };
    let test = test.clone();
    let mut search = Search { runner, coverage, test, replay, measurement: None, accepted: Vec::new(), best: None };
    search.add_candidates(&candidates, false);
    let Search { runner, replay, accepted, best, .. } = search;
    let variant = best.filter(|(test, variant)| have_different_outputs(runner, test, [&variant.trace, &replay.trace]));
    for candidate in &candidates {
        if variant.is_none() || accepted.iter().all(|other| other.location != candidate.location) {
            selector.record_failure(candidate, &replay.log);
        }
    }
    variant
}

/// The search for the variant of one test.
struct Search<'a, 'p> {
    runner: &'a mut Runner<'p>,
    coverage: &'a mut Coverage<'p>,
    /// The original test, its replay, and the goals that it meets, which are computed on first use.
    test: TestInput,
    replay: TracedReplay,
    measurement: Option<Measurement>,
    accepted: Vec<Candidate>,
    /// The test with the values of `accepted`, and its replay.
    best: Option<(TestInput, TracedReplay)>,
}

impl Search<'_, '_> {
    /// Accepts as many of `candidates` as possible: all at once, or else by bisection. `is_rejected` is set if they are
    /// known to fail together. Returns whether all were accepted with their first values.
    fn add_candidates(&mut self, candidates: &[Candidate], is_rejected: bool) -> bool {
        if !is_rejected && self.try_accept(candidates) {
            return true;
        }
        if let [candidate] = candidates {
            if let Some(fallback) = candidate.get_fallback() {
                self.try_accept(&[fallback]);
            }
        } else {
            let (first_half, second_half) = candidates.split_at(candidates.len() / 2);
            let is_first_half_accepted = self.add_candidates(first_half, false);
            self.add_candidates(second_half, is_first_half_accepted);
        }
        false
    }

    fn try_accept(&mut self, candidates: &[Candidate]) -> bool {
        let test = apply_candidates(&self.test, self.accepted.iter().chain(candidates));
        let Some(replay) = self.replay_variant(&test) else { return false };
        self.accepted.extend_from_slice(candidates);
        self.best = Some((test, replay));
        true
    }

    /// Replays `variant`. Returns the replay if `variant` can replace the original test.
    fn replay_variant(&mut self, variant: &TestInput) -> Option<TracedReplay> {
        let replay = self.runner.limit_variants(self.replay.trace.statement_count, |runner| runner.trace_test(variant));
        let is_inexact = std::mem::take(&mut self.runner.memory_model.observations.has_inexact_math);
        if is_inexact
            || !replay.is_portable()
            || !have_same_path(&self.replay, &replay)
            || !have_same_writes(&self.runner.memory_model, &self.replay, &replay)
        {
            return None;
        }
        let Self { runner, coverage, test, measurement, .. } = self;
        let expected = measurement.get_or_insert_with(|| coverage.measure_test(runner, test, &self.replay.trace));
        (coverage.measure_test(runner, variant, &replay.trace) == *expected).then_some(replay)
    }
}

fn apply_candidates<'c>(test: &TestInput, candidates: impl Iterator<Item = &'c Candidate>) -> TestInput {
    test.with_changes(candidates.flat_map(|candidate| candidate.variables.iter().map(|&id| (id, candidate.value))))
}

/// Returns whether two replays execute the same statements and events, read the same inputs, and have the same value
/// and role for each condition.
fn have_same_path(left: &TracedReplay, right: &TracedReplay) -> bool {
    let get_cell = |cell: &ConditionEvaluation<i128>| {
        (cell.condition, cell.value, cell.is_decisive, cell.guards_error, cell.causes_undefined)
    };
    let [left_cells, right_cells] = [left, right].map(|replay| replay.trace.condition_evaluations.iter().map(get_cell));
    let [left_events, right_events] =
        [left, right].map(|replay| replay.log.events.iter().map(|(step, event)| (step, event.channel, event.index)));
    left.trace.statement_count == right.trace.statement_count
        && left.log.statements == right.log.statements
        && left.log.inputs_read == right.log.inputs_read
        && left_cells.eq(right_cells)
        && left_events.eq(right_events)
}

/// Returns whether two replays write the same fields. A changed array index would add outputs to the whole suite.
fn have_same_writes(memory_model: &MemoryModel, left: &TracedReplay, right: &TracedReplay) -> bool {
    left.trace.end_states.iter().zip(&right.trace.end_states).all(|(left, right)| {
        let has_same_fields = |object| {
            let [left, right] = [left, right].map(|state| state.list_written_fields(memory_model, object));
            left.iter().map(|field| field.offset).eq(right.iter().map(|field| field.offset))
        };
        left.iter_written_objects().eq(right.iter_written_objects()) && left.iter_written_objects().all(has_same_fields)
    })
}

/// Returns whether an output differs between two traces, the first of which belongs to `test`.
fn have_different_outputs(runner: &mut Runner, test: &TestInput, [left, right]: [&ExecutionTrace<i128>; 2]) -> bool {
    let mut domain = Concrete;
    let mut interpreter = runner.create_interpreter(&mut domain, test);
    let mut steps = (0..).zip(left.end_states.iter().zip(&right.end_states));
    steps.any(|(step, (left, right))| interpreter.compare_states(step, [left, right], None).observable == 1)
}
