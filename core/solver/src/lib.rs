//! A portfolio constraint solver for quantifier-free formulas over bounded integers and IEEE 754 values.
//!
//! [`domain`] defines the operations and their semantics. [`term`] builds hash-consed, simplified terms from them. A
//! *goal* is a Boolean term whose satisfiability the caller asks for, under a common assumption.
//!
//! # Procedures
//!
//! | [`Procedure`] | Module | Algorithm | Finds |
//! |---|---|---|---|
//! | `Rewriting` | [`term`], `saturation` | Constant folding by ranges; equality saturation with case splits | unsat |
//! | `Interval` | `interval` | Interval propagation with conflict-driven clause learning on bounds | sat, unsat |
//! | `Interval` | `linear` | If enabled, for relations between wide terms: DPLL(T) with the simplex method | sat, unsat |
//! | `LocalSearch` | `local_search` | The alternating variable method on branch distance | sat |
//! | `BitBlasting` | `bitblast`, `sat` | Incremental SAT on a circuit; nonlinear and float operations are refined on demand | sat, unsat |
//!
//! # Schedule
//!
//! [`PortfolioSolver::solve_goals`] first reports the goals that are syntactically false. It then runs rounds, each
//! with four times the per-goal cost limits of the previous one. In a round:
//!
//! 1. The interval solver runs on all unresolved goals, and packs as many as possible into each assignment.
//! 2. Each remaining goal is passed to local search from the cached assignments, then to equality saturation, then to
//!    bit-blasting, which starts from the best assignment of the local search.
//!
//! Bit-blasting is delayed by up to four rounds while the interval solver keeps resolving goals in later rounds. All
//! limits count operations, never time (see [`Budget`]), and all random choices are seeded, so results are
//! reproducible.

mod bitblast;
mod budget;
pub mod domain;
mod interval;
mod linear;
mod local_search;
mod path;
mod portfolio;
mod random;
mod result;
mod sat;
mod saturation;
pub mod smtlib;
pub mod term;

pub use budget::{Budget, Reserve};
pub use interval::IntervalSolver;
pub use path::{Changes, PathGoal, PathSolver};
pub use portfolio::{PortfolioSolver, Procedure, QueryHandler};
pub use random::Random;
pub use result::{SolveResult, SolveStatus};
