//! Condition coverage: each condition must evaluate to true and to false.

use super::{Criterion, ObligationKind, Role, Sites};

pub const CONDITION: Criterion =
    Criterion { name: "condition", generate_obligations: |sites| list_value_obligations(sites, Role::Evaluated) };

pub fn list_value_obligations(sites: &Sites, role: Role) -> Vec<ObligationKind> {
    (0..sites.conditions.len())
        .flat_map(|condition| [true, false].map(|value| ObligationKind::Value { condition, value, role }))
        .collect()
}
