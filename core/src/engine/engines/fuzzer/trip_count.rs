//! Estimates the length of a run that the statement limit has truncated in a counting loop, such as a timeout.

use super::coverage_map::CoverageMap;
use crate::exec::observer::ComparisonEvent;

/// The comparisons at the end of the run among which two iterations are sought.
const WINDOW_LENGTH: usize = 64;

/// Returns the statements after which the run would reach the first boundary that it approaches at a constant rate, and
/// that no test has reached. The run has had `comparisons` in `statement_count` statements.
pub fn estimate_statement_count(
    comparisons: &[ComparisonEvent<i128>],
    statement_count: u64,
    coverage_map: &CoverageMap,
) -> Option<u64> {
    let window = &comparisons[comparisons.len().saturating_sub(WINDOW_LENGTH)..];
    let get_distance = |comparison: &ComparisonEvent<i128>| comparison.left.abs_diff(comparison.right);
    let count_remaining_comparisons = |(index, last): (usize, &ComparisonEvent<i128>)| {
        let previous_index = window[..index].iter().rposition(|previous| previous.site == last.site)?;
        let decrement = get_distance(&window[previous_index]).checked_sub(get_distance(last))?;
        let iteration_count = get_distance(last).checked_div(decrement)?;
        let is_new = !coverage_map.has_reached_boundary(last.site);
        is_new.then(|| iteration_count.saturating_mul((index - previous_index) as u128))
    };
    let remaining_count = window.iter().enumerate().filter_map(count_remaining_comparisons).min()?;
    let remaining_statement_count = remaining_count.checked_mul(statement_count.into())? / comparisons.len() as u128;
    u64::try_from(remaining_statement_count).ok()?.checked_add(statement_count)
}
