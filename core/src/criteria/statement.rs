//! Statement coverage: each statement must start to execute.

use super::{Criterion, ObligationKind, Sites};

pub const STATEMENT: Criterion = Criterion { name: "statement", generate_obligations: list_statement_obligations };

fn list_statement_obligations(sites: &Sites) -> Vec<ObligationKind> {
    (0..sites.statements.len()).map(|statement| ObligationKind::Statement { statement }).collect()
}
