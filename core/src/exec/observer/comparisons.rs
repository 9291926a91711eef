//! Logs the operands of comparisons and the inputs read, as feedback for the fuzzer.

use super::Observer;
use crate::arithmetic::compare_integers;
use crate::ir::{Comparison, FunctionId};
use fencepost_solver::domain::{Concrete, VariableId};

/// One comparison in a concrete or concolic run.
#[derive(Clone, Copy, Debug)]
pub struct ComparisonEvent<I> {
    /// Identifies the expression, its calling context, and whether the comparison was decisive.
    pub site: u64,
    pub left: I,
    pub right: I,
    /// The number of path constraints that the domain had collected before the comparison.
    pub path_constraint_count: u32,
    /// The depth of the call stack.
    pub call_depth: u32,
    /// Identifies the function and its calling context.
    pub context_hash: u64,
    pub function: FunctionId,
    pub operator: Comparison,
    /// The comparison is in an instrumented function.
    pub is_instrumented: bool,
    /// The comparison is in a function that fencepost supplies, such as `strcmp`.
    pub is_in_library: bool,
    /// The comparison tests two narrow or wide characters in memory for equality.
    pub compares_text: bool,
}

/// A [`ComparisonEvent::site`] without its calling context.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StaticSite(FunctionId, u64);

impl<I> ComparisonEvent<I> {
    pub fn get_static_site(&self) -> StaticSite {
        StaticSite(self.function, self.site ^ self.context_hash)
    }

    /// Returns a site that doesn't depend on whether the comparison was decisive.
    pub fn get_branch_site(&self) -> u64 {
        self.site.min(!self.site)
    }

    pub fn map_operands<J>(&self, convert: impl Fn(&I) -> J) -> ComparisonEvent<J> {
        let &Self {
            site,
            path_constraint_count,
            call_depth,
            context_hash,
            function,
            operator,
            is_instrumented,
            is_in_library,
            compares_text,
            ..
        } = self;
        let (left, right) = (convert(&self.left), convert(&self.right));
        ComparisonEvent {
            site,
            left,
            right,
            path_constraint_count,
            call_depth,
            context_hash,
            function,
            operator,
            is_instrumented,
            is_in_library,
            compares_text,
        }
    }
}

impl ComparisonEvent<i128> {
    /// Returns the branch that the operands select as integers. That for a NaN may differ.
    #[inline]
    pub fn evaluate_branch(&self) -> Branch {
        Branch {
            site: self.get_branch_site(),
            outcome: compare_integers(&mut Concrete, self.operator, self.left, self.right) == 1,
        }
    }
}

/// One outcome of a comparison in one calling context.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Branch {
    pub site: u64,
    pub outcome: bool,
}

pub struct ComparisonLog<I> {
    pub comparisons: Vec<ComparisonEvent<I>>,
    /// The inputs that were read, in order and with repetitions.
    pub inputs_read: Vec<VariableId>,
    /// For each decision being evaluated, the index in `comparisons` of its first comparison.
    decision_starts: Vec<usize>,
}

impl<I> Default for ComparisonLog<I> {
    fn default() -> Self {
        Self { comparisons: Vec::new(), inputs_read: Vec::new(), decision_starts: Vec::new() }
    }
}

impl<I> Observer<I> for ComparisonLog<I> {
    fn observe_input_read(&mut self, input: VariableId) {
        self.inputs_read.push(input);
    }

    fn observe_comparison(&mut self, comparison: ComparisonEvent<I>) {
        self.comparisons.push(comparison);
    }

    fn begin_decision(&mut self) {
        self.decision_starts.push(self.comparisons.len());
    }

    /// Complements the site of each decisive comparison, so that the fuzzer counts it as separate coverage.
    fn end_decision(&mut self, decisive_sites: &mut dyn Iterator<Item = u64>) {
        let start = self.decision_starts.pop().expect("`begin_decision` precedes `end_decision`");
        for site in decisive_sites {
            for comparison in self.comparisons[start..].iter_mut().filter(|comparison| comparison.site == site) {
                comparison.site = !site;
            }
        }
    }
}
