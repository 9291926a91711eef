//! The matrix of conditions and their verdicts, which the text and HTML reports show as a table.

use crate::report::{Condition, FunctionReport, Verdict};

/// One row for each condition of a function, and one column for each obligation kind that any condition has.
pub(super) struct Matrix<'a> {
    /// The criterion of each column, with a label for its boundary point or Boolean value.
    pub columns: Vec<(&'a str, &'static str)>,
    pub rows: Vec<MatrixRow<'a>>,
}

pub(super) struct MatrixRow<'a> {
    pub condition: &'a Condition,
    /// The verdict in each column, or `None` if `condition` has no such obligation.
    pub verdicts: Vec<Option<&'a Verdict>>,
    /// The verdicts of the mutants of `condition`, if it is a comparison.
    pub mutants: Vec<&'a Verdict>,
}

impl<'a> Matrix<'a> {
    pub fn new(function: &'a FunctionReport) -> Self {
        const LABELS: [&str; 6] = ["-1", "0", "+1", "true", "false", "pair"];
        let mut criteria = indexmap::IndexSet::new();
        let mut cells = std::collections::BTreeMap::new();
        for obligation in &function.obligations {
            let Some(condition) = obligation.condition else { continue };
            let label_index = match (obligation.point, obligation.outcome) {
                (Some(point), _) => (point.signum() + 1) as usize,
                (None, Some(outcome)) => 4 - usize::from(outcome),
                (None, None) => 5,
            };
            let column = (criteria.insert_full(obligation.criterion.as_str()).0, label_index);
            let verdicts = cells.entry(column).or_insert_with(|| vec![None; function.conditions.len()]);
            verdicts[condition as usize] = Some(&obligation.verdict);
        }
        let mut mutants = rustc_hash::FxHashMap::<_, Vec<_>>::default();
        for mutant in function.mutants.iter().filter(|mutant| mutant.site.is_some()) {
            mutants.entry(mutant.site).or_default().push(&mutant.verdict);
        }
        let rows = function.conditions.iter().enumerate().map(|(index, condition)| MatrixRow {
            condition,
            verdicts: cells.values().map(|verdicts| verdicts[index]).collect(),
            mutants: mutants.remove(&condition.site).unwrap_or_default(),
        });
        let rows = rows.filter(|row| !row.mutants.is_empty() || row.verdicts.iter().any(Option::is_some)).collect();
        Self {
            columns: cells.keys().map(|&(criterion, label_index)| (criteria[criterion], LABELS[label_index])).collect(),
            rows,
        }
    }
}
