//! Test case reduction by delta debugging: resets the inputs that a test doesn't need to their default values.

use std::collections::VecDeque;

use fencepost_solver::domain::{Assignment, VariableId};
use rustc_hash::FxHashSet;

use super::runner::Runner;
use super::test_input::TestInput;
use crate::memory_model::Input;

/// The limits on the reduction of one test.
const MAX_ATTEMPT_COUNT: usize = 60;
const MAX_COST: u64 = 400_000;

/// Returns a variant of `test` with fewer assigned inputs, for which `is_interesting` still holds. The inputs are reset
/// by object first, and then by halves.
pub fn shrink_test<'p>(
    runner: &mut Runner<'p>,
    test: TestInput,
    is_interesting: impl FnMut(&mut Runner<'p>, &TestInput) -> bool,
) -> TestInput {
    let (replay, model) = (runner.trace_test(&test), &runner.memory_model);
    let (read_inputs, inputs) = (FxHashSet::from_iter(replay.log.inputs_read), &model.inputs);
    let is_skipped = |input: &Input| {
        input.location.is_some_and(|location| replay.trace.is_skipped_event(model, input.step, location))
    };
    let is_relevant = |&(id, value): &(VariableId, i128)| {
        (read_inputs.contains(&id) || inputs.is_repeated(id) || is_skipped(&inputs[id]))
            && value != inputs[id].domain.default_value
    };
    let get_object = |&(id, _): &(VariableId, i128)| inputs[id].location.map(|location| location.object);
    let mut values: Vec<_> = test.assignment.iter().filter(is_relevant).collect();
    values.sort_by_key(get_object);
    let groups = values.chunk_by(|left, right| get_object(left) == get_object(right)).map(<[_]>::to_vec).collect();
    remove_groups(runner, test, Vec::new(), groups, is_interesting)
}

/// Ends each repeated input of a generated `test` at the last event that it reads. A report lists no later input, so a mutant must
/// get none either.
pub fn trim_repeated_inputs(runner: &mut Runner, test: &mut TestInput) {
    let repeated_inputs = runner.memory_model.inputs.list_repeated_inputs(&test.assignment);
    if repeated_inputs.is_empty() || test.is_user_supplied {
        return;
    }
    let (replay, model) = (runner.trace_test(test), &mut runner.memory_model);
    let mut assignment = Assignment::from_iter(test.assignment.iter().filter(|&(id, _)| !model.inputs.is_repeated(id)));
    for (repeated_id, value) in repeated_inputs {
        let reads = replay.log.inputs_read.iter().copied().filter(|&id| model.is_supplied_by(repeated_id, id));
        if replay.trace.skipped_events.is_empty() {
            reads.filter(|&id| test.assignment.get(id).is_none()).for_each(|id| assignment.set(id, value));
        } else if let Some(last) = reads.filter_map(|id| model.inputs[id].location).max() {
            assignment.set(model.shorten_repeated_input(repeated_id, last), value);
        }
    }
    test.assignment = assignment;
}

/// Returns a variant of `test` that makes fewer choices, for which `is_interesting` still holds.
pub fn remove_unneeded_choices<'p>(
    runner: &mut Runner<'p>,
    test: TestInput,
    is_interesting: impl FnMut(&mut Runner<'p>, &TestInput) -> bool,
) -> TestInput {
    let choice_ids = FxHashSet::from_iter(runner.memory_model.choices.iter_variables().map(|(id, ..)| id));
    let (mut choices, other_values): (Vec<_>, _) = test.assignment.iter().partition(|(id, _)| choice_ids.contains(id));
    choices.retain(|&(_, value)| value != 0);
    let groups = VecDeque::from_iter((!choices.is_empty()).then_some(choices));
    remove_groups(runner, test, other_values, groups, is_interesting)
}

/// Returns `test` with `required_values`, and with those parts of `untried_groups` that `is_interesting` needs.
fn remove_groups<'p>(
    runner: &mut Runner<'p>,
    mut test: TestInput,
    mut required_values: Vec<(VariableId, i128)>,
    mut untried_groups: VecDeque<Vec<(VariableId, i128)>>,
    mut is_interesting: impl FnMut(&mut Runner<'p>, &TestInput) -> bool,
) -> TestInput {
    let statement_count = runner.run_test(&test).trace.statement_count;
    let cost_limit = runner.pending_cost + MAX_COST;
    for _ in 0..MAX_ATTEMPT_COUNT {
        if runner.pending_cost >= cost_limit {
            break;
        }
        let Some(mut group) = untried_groups.pop_front() else { break };
        test.assignment = required_values.iter().chain(untried_groups.iter().flatten()).copied().collect();
        match runner.limit_variants(statement_count, |runner| is_interesting(runner, &test)) {
            true => {}
            false if group.len() == 1 => required_values.extend(group),
            false => untried_groups.extend([group.split_off(group.len() / 2), group]),
        }
    }
    TestInput { assignment: required_values.into_iter().chain(untried_groups.into_iter().flatten()).collect(), ..test }
}
