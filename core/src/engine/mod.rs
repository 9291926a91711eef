//! The analysis of one function: test generation, proofs, mutation analysis and suite minimization.
//!
//! [`analysis`] has the phases of each command. In a phase, the [`scheduler`] applies [`engines`] to one set of
//! [`goals`]. A goal is met only by a concrete replay in the [`runner`], and refuted only by the [`proof`] module.

mod analysis;
mod audit;
pub mod c_tests;
mod call_summary;
mod concolic;
mod describe;
mod distinctive;
mod encoding;
mod engines;
mod goals;
mod inlining_note;
mod interface;
mod limitation;
mod minimization;
mod obligation;
mod program;
mod proof;
mod query_log;
mod reporting;
mod runner;
mod scheduler;
pub mod scoring;
mod select;
mod session;
mod set_cover;
mod setup;
mod shrink;
mod symbolic;
mod test_builder;
mod test_input;
#[cfg(test)]
mod testing;
mod tier;
mod unsat_core;
mod user_tests;

pub use analysis::{analyse, analyse_for_study, analyse_with_c_tests};
pub use program::run_main;
pub use reporting::Analysis;
pub use select::{criterion_names, operator_names, select};
