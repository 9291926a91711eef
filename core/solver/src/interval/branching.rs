//! The decision heuristic: selects a bound that helps to justify an unjustified node, like the backtrace of
//! circuit-based SAT solvers.

use super::{Bound, IntervalSolver, Reason};
use crate::domain::Op;
use crate::term::range;
use crate::term::{Node, Term};

/// After a restart, the inverse probability that a decision contradicts the heuristic.
const RANDOM_DECISION_INVERSE_PROBABILITY: usize = 4;
/// After a restart, the inverse probability that bisection selects the half without the simplest value.
const RANDOM_BISECTION_INVERSE_PROBABILITY: usize = 2;
/// After this many failed decisions on a node, its interval is bisected instead of fixed at its simplest value.
const BISECTION_FAILURE_THRESHOLD: u16 = 3;
/// The maximum base-2 logarithm of the radius around the simplest value, which prevents overflow.
const MAX_RADIUS_LOG2: u16 = 100;

impl IntervalSolver<'_> {
    /// Returns the next decision, or `None` if every node is justified. Logical nodes are justified before arithmetic
    /// nodes, because their decisions narrow the box least.
    pub(super) fn pick_decision(&mut self) -> Option<Bound> {
        for pass in 0..2 {
            while let Some(entry) = self.trail.get(self.justified_counts[pass]) {
                let node = entry.node as usize;
                let is_forward_propagated = matches!(entry.reason, Reason::Node { node, .. } if node == entry.node);
                let is_logical = matches!(
                    self.cone.nodes[node],
                    Node::Select(..) | Node::Apply(Op::And | Op::Equal | Op::LessEqual, ..)
                );
                if !is_forward_propagated
                    && (is_logical || pass == 1)
                    && !range::is_subrange(self.compute_forward_range(node), self.ranges[node])
                {
                    return Some(self.justify_node(node));
                }
                self.justified_counts[pass] += 1;
            }
        }
        None
    }

    /// Returns whether to contradict the heuristic. Always false before the first restart.
    fn should_randomise(&mut self) -> bool {
        self.restart_count > 0 && self.random.sample_bernoulli(RANDOM_DECISION_INVERSE_PROBABILITY)
    }

    fn is_unfixed(&self, term: Term) -> bool {
        let (low, high) = self.ranges[term.index()];
        low < high
    }

    /// Returns a decision on an operand of the unjustified `node`.
    fn justify_node(&mut self, node: usize) -> Bound {
        let required = self.ranges[node];
        match self.cone.nodes[node] {
            Node::Apply(Op::And, left, right) => {
                let estimate_cost = |term: Term| (self.failure_counts[term.index()], self.depths[term.index()]);
                let prefers_first = estimate_cost(left) <= estimate_cost(right);
                Bound::from_formula(if prefers_first != self.should_randomise() { !left } else { !right })
            }
            Node::Apply(Op::Equal, left, right) if required.1 == 0 => {
                let (value, simplest) = (self.get_range(right).0, self.pick_simplest_value(left));
                let prefers_above = (simplest >= value) != self.should_randomise();
                self.split_interval(left, !prefers_above, if prefers_above { value + 1 } else { value - 1 })
            }
            Node::Select(condition, then, otherwise) if self.is_unfixed(condition) => {
                let estimate_cost =
                    |arm: Term| (!range::is_subrange(self.get_range(arm), required), self.depths[arm.index()]);
                let prefers_first = estimate_cost(then) < estimate_cost(otherwise);
                Bound::from_formula(if prefers_first != self.should_randomise() { condition } else { !condition })
            }
            Node::Select(condition, then, otherwise) => {
                self.fix_term(if self.get_range(condition).0 == 1 { then } else { otherwise })
            }
            Node::Apply(_, left, right) if self.is_unfixed(left) && self.is_unfixed(right) => {
                let operand = self.pick_operand(left, right);
                self.backtrace_term(operand)
            }
            Node::Apply(op, left, _) if self.is_unfixed(left) => {
                self.restrict_to_period(op, left).unwrap_or_else(|| self.fix_term(left))
            }
            Node::Apply(_, _, right) => self.fix_term(right),
            Node::Constant | Node::Variable(_) => unreachable!("constants and variables are always justified"),
        }
    }

    /// Returns the bound of `term` at `value` if that bound splits the interval of `term`, otherwise the result of
    /// `fix_term`.
    fn split_interval(&mut self, term: Term, is_upper: bool, value: i128) -> Bound {
        let bound = Bound::from_term(term, is_upper, value);
        if self.is_entailed(bound) || self.is_entailed(bound.to_negation()) { self.fix_term(term) } else { bound }
    }

    /// If `op` is a `Wrap`, returns a bound that restricts `operand` to the period of its simplest value, within which
    /// `op` is linear.
    fn restrict_to_period(&mut self, op: Op, operand: Term) -> Option<Bound> {
        let Op::Wrap(kind) = op else { return None };
        let simplest = self.pick_simplest_value(operand);
        let shift = simplest - kind.wrap_value(simplest);
        let ends = [
            Bound::from_term(operand, false, kind.get_min_value() + shift),
            Bound::from_term(operand, true, kind.get_max_value() + shift),
        ];
        ends.into_iter().find(|&end| !self.is_entailed(end))
    }

    /// Returns the operand to fix first: the one that is harder to invert, so that propagation can solve for the other.
    fn pick_operand(&mut self, left: Term, right: Term) -> Term {
        let rank_operand = |term: Term| (self.depths[term.index()], self.get_range(term).0 - self.get_range(term).1);
        let prefers_left = rank_operand(left) > rank_operand(right);
        if prefers_left != self.should_randomise() { left } else { right }
    }

    /// Follows unfixed operands from `term` towards the variables. Returns a decision that helps to fix `term`.
    fn backtrace_term(&mut self, mut term: Term) -> Bound {
        loop {
            self.cost += 1;
            term = match self.cone.nodes[term.index()] {
                Node::Select(condition, then, otherwise) => match self.get_range(condition) {
                    (1, _) if self.is_unfixed(then) => then,
                    (_, 0) if self.is_unfixed(otherwise) => otherwise,
                    (0, 1) if self.restart_count % 2 == 1 => condition,
                    (0, 1) => {
                        let prefers_then = self.depths[then.index()] < self.depths[otherwise.index()];
                        return Bound::from_formula(if prefers_then != self.should_randomise() {
                            condition
                        } else {
                            !condition
                        });
                    }
                    _ => return self.fix_term(term),
                },
                Node::Apply(_, left, right) => match (self.is_unfixed(left), self.is_unfixed(right)) {
                    (true, true) => self.pick_operand(left, right),
                    (true, false) => left,
                    (false, true) => right,
                    (false, false) => return self.fix_term(term),
                },
                Node::Constant | Node::Variable(_) => return self.fix_term(term),
            };
        }
    }

    fn pick_simplest_value(&self, term: Term) -> i128 {
        let (low, high) = self.get_range(term);
        match self.cone.variables.binary_search_by_key(&term.index(), |variable| variable.index) {
            Ok(variable_index) if !term.is_negated() => {
                self.cone.variables[variable_index].domain.pick_simplest_value(low, high)
            }
            _ => 0.clamp(low, high),
        }
    }

    /// Returns a decision that narrows `term` towards its simplest value. Bisects the interval after repeated failures.
    fn fix_term(&mut self, term: Term) -> Bound {
        let ((low, high), simplest) = (self.get_range(term), self.pick_simplest_value(term));
        let failure_count = self.failure_counts[term.index()];
        if failure_count < BISECTION_FAILURE_THRESHOLD {
            return Bound::from_term(term, low == simplest, simplest);
        }
        // Prefer values near `simplest`, within a radius that doubles with each failure.
        let radius = 1i128 << failure_count.min(MAX_RADIUS_LOG2);
        let (near_low, near_high) = (low.max(simplest - radius), high.min(simplest + radius));
        if near_low > low {
            return Bound::from_term(term, false, near_low);
        } else if near_high < high {
            return Bound::from_term(term, true, near_high);
        }
        let middle = low + ((high - low) >> 1);
        let prefers_lower_half = (simplest <= middle)
            != (self.restart_count > 0 && self.random.sample_bernoulli(RANDOM_BISECTION_INVERSE_PROBABILITY));
        Bound::from_term(term, prefers_lower_half, if prefers_lower_half { middle } else { middle + 1 })
    }
}
