//! Remembers the changes that have let a test get past a runtime error. Unrelated seeds run into the same division by a
//! setting of 0, or the same unterminated list, and need the same changes.

use fencepost_solver::Changes;
use rustc_hash::FxHashMap;

use crate::engine::test_input::TestInput;

/// Changes to a seed that fails at `failure_site`.
pub struct Repair {
    pub failure_site: u32,
    pub changes: Changes,
}

/// The first successful changes for each failure site.
#[derive(Default)]
pub struct RepairTable(FxHashMap<u32, Changes>);

impl RepairTable {
    /// Adds `repair` if the test that has it doesn't fail at the same site again, but at `failure_site`.
    pub fn add_result(&mut self, repair: Repair, failure_site: Option<u32>) {
        if failure_site != Some(repair.failure_site) {
            self.0.entry(repair.failure_site).or_insert(repair.changes);
        }
    }

    /// Returns `test` with the changes for `failure_site`, if those replace only zeros.
    pub fn repair_test(&self, test: &TestInput, failure_site: u32) -> Option<TestInput> {
        let changes = self.0.get(&failure_site)?;
        let mut old_values = changes
            .iter()
            .map(|&(id, value)| (test.assignment.get(id).unwrap_or(0), value))
            .filter(|(old, new)| old != new)
            .map(|(old, _)| old)
            .peekable();
        (old_values.peek().is_some() && old_values.all(|value| value == 0)).then(|| test.with_changes(changes.clone()))
    }
}
