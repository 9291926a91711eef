//! Conflict analysis: derives explanations lazily, and learns clauses over bounds at the first unique implication
//! point.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::propagation::{FIRST_OPERAND, RESULT};
use super::{Bound, Conflict, IntervalSolver, NO_ENTRY, PropagationResult, Reason, TrailEntry};
use crate::domain::Op;
use crate::term::{Node, Term};

/// The learnt clauses, each stored as a nogood: a list of bounds whose conjunction is unsatisfiable. The first two
/// bounds are watched.
#[derive(Default)]
pub(super) struct ClauseDatabase {
    nogoods: Vec<Vec<Bound>>,
    watches: FxHashMap<(u32, bool), Vec<u32>>,
}

/// Longer clauses rarely propagate again, so they serve only as the reason for their asserting bound.
const MAX_WATCHED_CLAUSE_LENGTH: usize = 24;
/// Cycle detection stops after collecting more premises than this.
const MAX_CYCLE_PREMISE_COUNT: usize = 48;
/// The cost of processing one bound in conflict analysis or cycle detection.
const COST_PER_EXPLAINED_BOUND: u64 = 2;

impl IntervalSolver<'_> {
    #[inline]
    pub(super) fn propagate_clauses(&mut self, node: u32, is_upper: bool) -> PropagationResult {
        if self.clauses.nogoods.is_empty() {
            return Ok(());
        }
        let Some(watch_list) = self.clauses.watches.get_mut(&(node, is_upper)) else { return Ok(()) };
        let (mut watch_list, mut result) = (std::mem::take(watch_list), Ok(()));
        self.cost += watch_list.len() as u64;
        watch_list.retain(|&id| {
            let clause = &mut self.clauses.nogoods[id as usize];
            if (clause[0].node, clause[0].is_upper) == (node, is_upper) {
                clause.swap(0, 1);
            }
            let clause = &self.clauses.nogoods[id as usize];
            let implied = clause[0].to_negation();
            if result.is_err() || !self.is_entailed(clause[1]) || self.is_entailed(implied) {
                return true;
            }
            let Some(new_watch) = (2..clause.len()).find(|&index| !self.is_entailed(clause[index])) else {
                result = self.assert_bound(implied, Reason::Clause(id));
                return true;
            };
            self.clauses.watches.entry((clause[new_watch].node, clause[new_watch].is_upper)).or_default().push(id);
            self.clauses.nogoods[id as usize].swap(1, new_watch);
            false
        });
        self.clauses.watches.insert((node, is_upper), watch_list);
        result
    }

    /// Learns a clause from the current conflict, backjumps to a level of at least `min_level`, and asserts the clause.
    pub(super) fn learn_clause(&mut self, min_level: usize) -> PropagationResult {
        let root_length = self.levels[0].start;
        // Maps each trail entry that the conflict depends on to the strongest bound that is required of that entry.
        let mut required: BTreeMap<u32, Bound> = BTreeMap::new();
        let mut bounds = std::mem::take(&mut self.conflict);
        let mut resolved_entry = NO_ENTRY;
        let (implication_point, level) = loop {
            self.cost += COST_PER_EXPLAINED_BOUND * bounds.len() as u64;
            for bound in bounds.drain(..) {
                let entry = self.find_first_implying_entry(bound);
                assert!(
                    self.is_entailed(bound) && (entry == NO_ENTRY || entry < resolved_entry),
                    "a premise must be entailed and precede its consequence on the trail"
                );
                if entry != NO_ENTRY && entry as usize >= root_length {
                    let existing = required.entry(entry).or_insert(bound);
                    *existing = if bound.is_satisfied_by(existing.value) { *existing } else { bound };
                }
            }
            let level = required.last_key_value().map_or(0, |(&entry, _)| self.find_level(entry));
            if level <= min_level {
                self.backtrack_to_level(min_level);
                return Err(Conflict);
            }
            let (entry, bound) = required.pop_last().expect("`required` has an entry above `min_level`");
            if required.last_key_value().is_none_or(|(&next, _)| (next as usize) < self.levels[level - 1].start) {
                break (bound, level);
            }
            resolved_entry = entry;
            self.explain_entry(self.trail[entry as usize], entry, bound.value, &mut bounds);
        };
        let decision_node = self.trail[self.levels[level - 1].start].node as usize;
        self.failure_counts[decision_node] = self.failure_counts[decision_node].saturating_add(1);
        let mut clause = vec![implication_point];
        let mut backjump_level = min_level;
        for (&entry, bound) in required.iter().rev() {
            if !clause.iter().any(|later| (later.node, later.is_upper) == (bound.node, bound.is_upper)) {
                backjump_level = backjump_level.max(self.find_level(entry));
                clause.push(*bound);
            }
        }
        let id = self.clauses.nogoods.len() as u32;
        if (2..=MAX_WATCHED_CLAUSE_LENGTH).contains(&clause.len()) {
            for bound in &clause[..2] {
                self.clauses.watches.entry((bound.node, bound.is_upper)).or_default().push(id);
            }
        }
        self.clauses.nogoods.push(clause);
        self.backtrack_to_level(backjump_level);
        self.assert_bound(implication_point.to_negation(), Reason::Clause(id))
    }

    fn find_level(&self, entry: u32) -> usize {
        self.levels.partition_point(|level| level.start <= entry as usize)
    }

    /// Returns the index of the earliest trail entry that implies `bound`, or [`NO_ENTRY`] if the initial range implies
    /// `bound`.
    fn find_first_implying_entry(&self, bound: Bound) -> u32 {
        let mut entry = self.latest_entries[bound.node as usize][usize::from(bound.is_upper)];
        while entry != NO_ENTRY {
            let previous = self.trail[entry as usize].previous;
            if !bound.is_satisfied_by(self.get_bound_value(bound.node, bound.is_upper, previous)) {
                break;
            }
            entry = previous;
        }
        entry
    }

    /// Returns the bound of `term` before `trail_index`, and the index of the entry that set the bound.
    fn find_bound_before(&self, term: Term, is_upper: bool, trail_index: u32) -> (Bound, u32) {
        let Bound { node, is_upper, .. } = Bound::from_term(term, is_upper, 0);
        let mut entry = self.latest_entries[node as usize][usize::from(is_upper)];
        while entry != NO_ENTRY && entry >= trail_index {
            entry = self.trail[entry as usize].previous;
        }
        (Bound { node, is_upper, value: self.get_bound_value(node, is_upper, entry) }, entry)
    }

    /// Appends to `bounds` premises that imply `entry`, which is at `trail_index`, weakened to `required_value`. For a
    /// linear propagation, returns the most recent premise on which the result depends linearly: its index in `bounds`
    /// and its trail index.
    pub(super) fn explain_entry(
        &self,
        entry: TrailEntry,
        trail_index: u32,
        required_value: i128,
        bounds: &mut Vec<Bound>,
    ) -> Option<(usize, u32)> {
        let (node, premises, is_linear) = match entry.reason {
            Reason::Decision => unreachable!("a decision is the first trail entry of its level, and has no premises"),
            Reason::Clause(id) => {
                let is_other = |bound: &&Bound| (bound.node, bound.is_upper) != (entry.node, !entry.is_upper);
                bounds.extend(self.clauses.nogoods[id as usize].iter().filter(is_other));
                return None;
            }
            Reason::Node { node, premises, is_linear } => (node as usize, premises, is_linear),
        };
        let operation = self.cone.nodes[node];
        let [first, second, third] = operation.get_operands();
        let mut linear_premise: Option<(usize, u32)> = None;
        for bit in (0..8).filter(|bit| premises >> bit & 1 != 0) {
            let (mask, is_upper) = (1 << (bit & !1), bit & 1 != 0);
            let term = [Term::new(node, false), first, second, third][bit / 2];
            let (mut bound, source_entry) = self.find_bound_before(term, is_upper, trail_index);
            match operation {
                Node::Apply(op @ (Op::LessEqual | Op::Equal), ..)
                    if mask == FIRST_OPERAND && entry.node as usize == node =>
                {
                    let is_strict = entry.is_upper && (op == Op::Equal || !is_upper);
                    let margin = if is_upper { -i128::from(is_strict) } else { i128::from(is_strict) };
                    bound = Bound::from_term(term, is_upper, self.get_range(second).0 + margin);
                }
                Node::Select(..) if mask == FIRST_OPERAND => {}
                Node::Select(..) if !is_linear && entry.node as usize == node && mask != RESULT => {
                    bound = Bound::from_term(term, is_upper, required_value);
                }
                _ if is_linear
                    && linear_premise.is_none_or(|(_, other)| source_entry.wrapping_add(1) > other.wrapping_add(1)) =>
                {
                    linear_premise = Some((bounds.len(), source_entry));
                }
                _ => {}
            }
            bounds.push(bound);
        }
        if let (Node::Apply(Op::Wrap(kind), ..), true) = (operation, is_linear) {
            // The propagation is linear only while the operand stays within one period.
            let low = self.find_bound_before(first, first.is_negated(), trail_index).0.value;
            let shift = if first.is_negated() { 0 } else { low - kind.wrap_value(low) };
            bounds.extend([
                Bound::from_term(first, false, kind.get_min_value() + shift),
                Bound::from_term(first, true, kind.get_max_value() + shift),
            ]);
        }
        let (premise_index, _) = linear_premise?;
        let slack = (entry.value - required_value).abs();
        bounds[premise_index].value += if bounds[premise_index].is_upper { slack } else { -slack };
        linear_premise
    }

    /// Stores in `conflict` the bounds that explain why `entry` would make the interval of its node empty.
    pub(super) fn explain_empty_interval(&mut self, entry: TrailEntry) {
        let mut bounds = std::mem::take(&mut self.conflict);
        bounds.clear();
        if !matches!(entry.reason, Reason::Decision) {
            self.explain_entry(entry, NO_ENTRY, entry.value, &mut bounds);
        }
        bounds.push(entry.to_bound().to_negation());
        self.conflict = bounds;
    }

    /// Returns whether `first` follows from an earlier value of the same bound by linear propagations only. Such a
    /// cycle, as in `a < b && b < a`, has no fixed point, so its other premises are stored in `conflict`.
    pub(super) fn explain_cycle(&mut self, first: TrailEntry) -> bool {
        let mut bounds = std::mem::take(&mut self.conflict);
        bounds.clear();
        let (mut entry, mut trail_index) = (first, NO_ENTRY);
        let is_cycle = loop {
            self.cost += COST_PER_EXPLAINED_BOUND;
            if !matches!(entry.reason, Reason::Node { is_linear: true, .. }) || bounds.len() > MAX_CYCLE_PREMISE_COUNT {
                break false;
            }
            let Some((premise_index, source_entry)) = self.explain_entry(entry, trail_index, entry.value, &mut bounds)
            else {
                break false;
            };
            let linear_premise = bounds.swap_remove(premise_index);
            if (linear_premise.node, linear_premise.is_upper) == (first.node, first.is_upper) {
                break true;
            } else if source_entry == NO_ENTRY || (source_entry as usize) < self.propagation_start {
                break false;
            }
            entry = self.trail[source_entry as usize];
            trail_index = source_entry;
        };
        self.conflict = bounds;
        is_cycle
    }
}
