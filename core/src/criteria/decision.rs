//! Decision coverage: each decision must evaluate to true and to false, and each `switch` must select each `case` label
//! and the default label.

use super::{Criterion, ObligationKind, Sites};

pub const DECISION: Criterion = Criterion { name: "decision", generate_obligations: list_outcome_obligations };

pub fn list_outcome_obligations(sites: &Sites) -> Vec<ObligationKind> {
    let decisions = (0..sites.decisions.len())
        .flat_map(|decision| [true, false].map(|value| ObligationKind::Outcome { decision, value }));
    let cases = sites.switches.iter().enumerate().flat_map(|(switch, site)| {
        (0..site.cases.len()).map(Some).chain([None]).map(move |case| ObligationKind::Case { switch, case })
    });
    decisions.chain(cases).collect()
}
