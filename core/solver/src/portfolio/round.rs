//! The cost limits of each procedure for one goal in one round.

use crate::bitblast::CostLimits;
use crate::domain::Op;
use crate::term::{Cone, Node};

/// The cost limits in round 0.
const INITIAL_INTERVAL_COST_LIMIT: u64 = 6_000;
const INITIAL_LOCAL_SEARCH_COST_LIMIT: u64 = 10_000;
const INITIAL_SATURATION_COST_LIMIT: u64 = 150_000;
const INITIAL_BIT_BLASTING_COST_LIMIT: u64 = 400_000;
/// The limit of bit-blasting once the goal requires exact floating-point circuits. Those are hard for a SAT solver, so the other
/// procedures get a larger share of the budget.
const INITIAL_FLOAT_BIT_BLASTING_COST_LIMIT: u64 = 50_000;
/// The same holds for multipliers and dividers. After round 0, they multiply the limits of the other procedures by this.
const NONLINEAR_COST_FACTOR: u64 = 8;
/// The base-2 logarithm of the factor by which the cost limits grow in each round.
const COST_GROWTH_LOG2: u32 = 2;
/// No cost limit exceeds an equal share of the available budget divided by this value, so that no goal is starved.
const FAIR_SHARE_DIVISOR: u64 = 2;

#[derive(Clone, Copy)]
pub struct Round {
    pub index: u32,
    fair_share: u64,
}

impl Round {
    pub fn new(index: u32, available_budget: u64, goal_count: usize) -> Self {
        Self { index, fair_share: available_budget / (FAIR_SHARE_DIVISOR * goal_count as u64) + 1 }
    }

    /// Returns the limit in this round of a procedure that has `initial_limit` in round 0.
    pub fn scale_limit(self, initial_limit: u64) -> u64 {
        (initial_limit << (COST_GROWTH_LOG2 * self.index)).min(self.fair_share)
    }

    pub fn get_interval_limit(self, cone: &Cone) -> u64 {
        self.scale_word_level_limit(INITIAL_INTERVAL_COST_LIMIT, cone)
    }

    pub fn get_local_search_limit(self, cone: &Cone) -> u64 {
        self.scale_word_level_limit(INITIAL_LOCAL_SEARCH_COST_LIMIT, cone)
    }

    pub fn get_saturation_limit(self) -> u64 {
        self.scale_limit(INITIAL_SATURATION_COST_LIMIT)
    }

    /// Returns `None` if bit-blasting, which starts `delay` rounds late, has yet to start.
    pub fn get_bit_blasting_limits(self, delay: u32) -> Option<CostLimits> {
        (self.index >= delay).then(|| CostLimits {
            max_cost: self.scale_limit(INITIAL_BIT_BLASTING_COST_LIMIT >> (COST_GROWTH_LOG2 * delay)),
            max_float_cost: self.scale_limit(INITIAL_FLOAT_BIT_BLASTING_COST_LIMIT),
        })
    }

    fn scale_word_level_limit(self, initial_limit: u64, cone: &Cone) -> u64 {
        let is_nonlinear = |node: &Node| matches!(node, Node::Apply(Op::Multiply | Op::Divide | Op::Remainder, _, right) if cone.nodes[right.index()] != Node::Constant);
        let factor = if self.index > 0 && cone.nodes.iter().any(is_nonlinear) { NONLINEAR_COST_FACTOR } else { 1 };
        self.scale_limit(factor * initial_limit)
    }
}
