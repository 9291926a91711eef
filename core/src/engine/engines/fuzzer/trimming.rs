//! Truncates the buffers of a new seed. Its descendants inherit the contents, and long ones slow down all of them.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::executor::Execution;
use crate::engine::runner::Runner;
use crate::engine::test_input::TestInput;
use crate::exec::observer::Branch;

/// A buffer with fewer values other than the default is kept.
const MIN_VALUE_COUNT: usize = 6;

/// Returns a valid variant of `test` that is shorter than its `execution` and still takes its `new_branches`.
pub fn trim_test(
    runner: &mut Runner,
    test: &TestInput,
    execution: &Execution,
    new_branches: &FxHashSet<Branch>,
) -> Option<(TestInput, Execution)> {
    if new_branches.is_empty() || execution.failure_site.is_some() {
        return None;
    }
    let (inputs, mut buffers) =
        (&runner.memory_model.inputs, IndexMap::<_, IndexSet<_, FxBuildHasher>, FxBuildHasher>::default());
    for &id in &execution.replay.log.inputs_read {
        let default_value = inputs[id].domain.default_value;
        if let Some(location) = inputs[id].location
            && test.assignment.get(id).is_some_and(|value| value != default_value)
        {
            buffers.entry(location.object).or_default().insert((id, default_value));
        }
    }
    let mut best = None::<(TestInput, Execution)>;
    for defaults in buffers.values().filter(|defaults| defaults.len() >= MIN_VALUE_COUNT) {
        let (test, execution) = best.as_ref().map_or((test, execution), |(test, execution)| (test, execution));
        let statement_count = execution.replay.trace.statement_count;
        let trimmed = (0..defaults.len().ilog2()).find_map(|exponent| {
            let variant = test.with_changes(defaults[1 << exponent..].iter().copied());
            let replay = runner.log_comparisons(&variant, statement_count);
            let branches =
                FxHashSet::from_iter(replay.log.comparisons.iter().map(|comparison| comparison.evaluate_branch()));
            let is_better = replay.trace.statement_count < statement_count
                && replay.is_portable()
                && new_branches.is_subset(&branches);
            is_better.then_some((variant, Execution { replay, exceeds_statement_limit: false, failure_site: None }))
        });
        best = trimmed.or(best);
    }
    best
}
