//! What the phases of an analysis pass to the report.

use std::sync::Arc;

use crate::engine::goals::checks::Checks;
use crate::engine::goals::coverage::Coverage;
use crate::engine::goals::mutation::MutationAnalysis;
use crate::engine::setup::ObligationEntry;
use crate::engine::user_tests::UserTest;

pub struct AnalysisResults<'p> {
    pub coverage: Coverage<'p>,
    pub obligations: Vec<ObligationEntry>,
    pub user_tests: Vec<Arc<UserTest<'p>>>,
    /// The tests of the final suite, as ascending indexes into those of `coverage`.
    pub suite: Vec<usize>,
    /// No smaller subset of the tests that were found meets the same goals.
    pub is_optimal: bool,
    pub mutation: Option<MutationResults<'p>>,
    pub checks: Option<Checks>,
}

pub struct MutationResults<'p> {
    pub analysis: MutationAnalysis<'p>,
    /// The tests that `--kill` appended to the suite, as ascending indexes into those of `analysis`.
    pub added_tests: Vec<usize>,
}

impl AnalysisResults<'_> {
    /// Returns the index in the suite of the test of `coverage` at index `test`.
    pub fn find_suite_index(&self, test: usize) -> Option<u32> {
        self.suite.binary_search(&test).ok().map(|index| index as u32)
    }
}
