//! Conversions between the solver's procedures and their names in reports.

use fencepost_report::Tier;
use fencepost_solver::Procedure;

pub fn to_tier(procedure: Procedure) -> Tier {
    match procedure {
        Procedure::Rewriting => Tier::Rewriting,
        Procedure::LocalSearch => Tier::Reuse,
        Procedure::Interval => Tier::Integer,
        Procedure::BitBlasting => Tier::Bits,
    }
}

pub fn to_procedure(tier: Tier) -> Procedure {
    match tier {
        Tier::Rewriting => Procedure::Rewriting,
        Tier::Reuse => Procedure::LocalSearch,
        Tier::Integer => Procedure::Interval,
        Tier::Bits => Procedure::BitBlasting,
    }
}
