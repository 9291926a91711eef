//! The limits that truncate a run: their identification in reports, and cost accounting.

use super::Interpreter;
use crate::limits::{
    MAX_COPIED_CELL_COUNT, MAX_EVENT_INDEX_COUNT, MAX_HEAP_BLOCK_COUNT, MAX_INPUT_COUNT, MAX_OUTPUT_WIDTH,
    MAX_SYMBOLIC_BLOCK_SIZE,
};
use crate::memory_model::ObjectId;
use fencepost_solver::domain::Domain;

/// The reason why a path was truncated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Limit {
    Unrolling,
    Resource(ResourceLimit),
    BufferLength,
    /// The path depends on an unspecified evaluation order.
    EvaluationOrder,
    /// The path depends on behaviour that the model of tests simplifies.
    Simplification(fencepost_report::Cause),
    Unsupported(String),
}

impl Limit {
    pub fn is_resource_limit(&self) -> bool {
        matches!(self, Self::Resource(_))
    }

    /// Returns whether a trace that lists `self` omits `other`. Only the first resource limit of a run is listed.
    pub(super) fn is_duplicate_of(&self, other: &Self) -> bool {
        self == other || self.is_resource_limit() && other.is_resource_limit()
    }
}

/// A limit on the time or memory of a run. A payload is the value of the limit, where that differs between runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceLimit {
    StatementCount(u64),
    TermCount(usize),
    CallDepth(usize),
    ExpressionDepth(usize),
    CopiedCellCount,
    OutputWidth,
    HeapBlockCount,
    BlockSizeCount,
    EventIndexCount,
    InputCount,
}

impl ResourceLimit {
    /// Returns whether `--effort` raises this limit.
    pub fn is_scaled_by_effort(self) -> bool {
        matches!(self, Self::StatementCount(_) | Self::TermCount(_))
    }

    /// Returns a noun phrase with the limit's value, such as "the limit of 1024 heap blocks".
    pub fn format_description(self) -> String {
        let quantity = match self {
            Self::StatementCount(count) => format!("{count} statements"),
            Self::TermCount(count) => format!("{count} solver terms"),
            Self::CallDepth(depth) => format!("{depth} nested calls"),
            Self::ExpressionDepth(depth) => format!("{depth} nested expressions on the call stack"),
            Self::CopiedCellCount => format!("{MAX_COPIED_CELL_COUNT} values in one copy or fill"),
            Self::OutputWidth => format!("{} bytes of output in one copy or fill", MAX_OUTPUT_WIDTH / 8),
            Self::HeapBlockCount => format!("{MAX_HEAP_BLOCK_COUNT} heap blocks"),
            Self::BlockSizeCount => format!("{MAX_SYMBOLIC_BLOCK_SIZE} possible sizes of one copy or fill"),
            Self::EventIndexCount => {
                format!("{MAX_EVENT_INDEX_COUNT} possible counts of stub calls or device accesses")
            }
            Self::InputCount => format!("{MAX_INPUT_COUNT} input variables"),
        };
        format!("the limit of {quantity}")
    }
}

impl<D: Domain> Interpreter<'_, '_, D> {
    #[inline]
    pub(super) fn is_budget_exhausted(&self) -> bool {
        self.trace.statement_count > self.config.bounds.max_statement_count
            || self.domain.count_terms() > self.config.bounds.max_term_count
    }

    /// Truncates the current paths at the bound that made [`Self::is_budget_exhausted`] true.
    #[cold]
    pub(super) fn truncate_at_budget(&mut self) {
        let bounds = self.config.bounds;
        self.truncate_at_limit(if self.trace.statement_count > bounds.max_statement_count {
            ResourceLimit::StatementCount(bounds.max_statement_count)
        } else {
            ResourceLimit::TermCount(bounds.max_term_count)
        });
    }

    pub(super) fn truncate_at_limit(&mut self, limit: ResourceLimit) {
        self.truncate_paths(Limit::Resource(limit), D::ONE);
    }

    /// Charges the cost of writing `cell_count` memory cells. Beyond a limit, truncates the run and returns false.
    pub(super) fn try_charge_cells(&mut self, cell_count: u64) -> bool {
        if self.memory_model.is_whole_program() {
            // A whole program's writes are never discarded, so only its statement limit bounds its memory.
            self.trace.statement_count += 2 * cell_count;
            if self.is_budget_exhausted() {
                self.truncate_at_budget();
                return false;
            }
        } else {
            self.trace.statement_count += cell_count / 4;
            if cell_count > MAX_COPIED_CELL_COUNT {
                self.truncate_at_limit(ResourceLimit::CopiedCellCount);
                return false;
            }
        }
        true
    }

    /// Returns whether a test may write `width` bits to `object` at once. If not, truncates the run.
    pub(super) fn check_output_width(&mut self, object: ObjectId, width: u64) -> bool {
        let exceeds_limit = width > MAX_OUTPUT_WIDTH
            && !self.memory_model.is_whole_program()
            && self.memory_model.is_observable(object);
        if exceeds_limit {
            self.truncate_at_limit(ResourceLimit::OutputWidth);
        }
        !exceeds_limit
    }

    /// Returns the values within `bounds` that `value` may have, or `None` beyond `max_count`, and charges the cost.
    pub(super) fn enumerate_values(
        &mut self,
        value: D::Int,
        bounds: (i128, i128),
        max_count: usize,
    ) -> Option<Vec<i128>> {
        if !D::IS_CONCRETE && self.is_budget_exhausted() {
            self.truncate_at_budget();
            return Some(Vec::new());
        }
        let mut visited_count = 0;
        let values = self.domain.enumerate_values(value, bounds, max_count, &mut visited_count);
        self.trace.statement_count += visited_count as u64 / 8;
        values
    }
}
