//! Modified condition/decision coverage in its masking, short-circuit and unique-cause forms.

use super::condition::list_value_obligations;
use super::decision::list_outcome_obligations;
use super::{Criterion, ObligationKind, Role};

pub const MASKING: Criterion = Criterion {
    name: "mcdc",
    generate_obligations: |sites| {
        [list_outcome_obligations(sites), list_value_obligations(sites, Role::Decisive)].concat()
    },
};

pub const SHORT_CIRCUIT: Criterion = Criterion {
    name: "mcdc-short-circuit",
    generate_obligations: |sites| list_value_obligations(sites, Role::Unmasked),
};

pub const UNIQUE_CAUSE: Criterion = Criterion {
    name: "mcdc-unique",
    generate_obligations: |sites| {
        (0..sites.conditions.len()).map(|condition| ObligationKind::Independence { condition }).collect()
    },
};
