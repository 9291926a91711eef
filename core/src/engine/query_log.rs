//! Records the unsatisfiable queries that proofs depend on, for `--format smtlib`.

use fencepost_solver::smtlib::write_unsat_queries;
use fencepost_solver::term::{Term, TermStore};

/// The SMT-LIB commands for the queries so far, or `None` if queries are not recorded.
#[derive(Default)]
pub struct QueryLog(pub Option<String>);

impl QueryLog {
    /// Records that each goal that `list_goals` returns, a comment and a formula, is unsatisfiable under `assumption`.
    pub fn record_queries(
        &mut self,
        terms: &TermStore,
        assumption: Term,
        list_goals: impl FnOnce() -> Vec<(String, Term)>,
    ) {
        if let Some(commands) = &mut self.0 {
            // A formula that rewriting has reduced to false leaves nothing to confirm.
            let mut goals = list_goals();
            goals.retain(|(_, formula)| *formula != Term::FALSE);
            write_unsat_queries(commands, terms, assumption, &goals).expect("writing to a string can't fail");
        }
    }
}
