//! The coverage of C tests. They have no [`TestInput`], so their indexes are in a separate range.

use super::Coverage;
use crate::engine::runner::Runner;
use crate::engine::test_input::TestInput;
use crate::exec::ExecutionTrace;

/// The index of the first C test in the test lists of goals and rows.
const FIRST_C_TEST: usize = 1 << 30;

/// Returns the index among the C tests of the test at `index`, if it is a C test.
pub fn find_c_test(index: usize) -> Option<u32> {
    index.checked_sub(FIRST_C_TEST).map(|index| index as u32)
}

impl<'p> Coverage<'p> {
    /// Adds the C test at `index`, which calls the function, to each goal that `trace` meets. Must precede the generation
    /// of tests.
    pub fn add_c_test(&mut self, runner: &mut Runner<'p>, index: u32, trace: &ExecutionTrace<i128>) {
        let (index, test) = (FIRST_C_TEST + index as usize, TestInput::default());
        let measurement = self.measure_test(runner, &test, trace);
        self.credit_test(index, &measurement, test.step_count);
        if self.records_rows {
            self.add_rows(trace, index, test.step_count);
        }
        self.has_c_tests = true;
    }
}
