//! The results of satisfiability queries.

use crate::domain::Assignment;

/// The result of a query to [`crate::PortfolioSolver`].
pub enum SolveResult {
    /// The assignment satisfies the goal and the assumption.
    Sat(Assignment),
    Unsat,
    /// No procedure decided the goal within its cost limit.
    Unknown,
}

/// The status of an incremental query to a solver that retains the solutions, as [`crate::IntervalSolver`] does in its box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SolveStatus {
    /// The goals hold in every retained solution.
    Sat,
    /// The goals have no solution. For an interval solver, that holds only within its current box.
    Unsat,
    /// The query exceeded its cost limit.
    Unknown,
}
