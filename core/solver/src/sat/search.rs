//! The main loop: propagation, learning, restarts and decisions.

use super::SatSolver;
use super::gate::{FALSE, Literal, TRUE, UNASSIGNED};
use super::trail::Reason;
use crate::SolveStatus;

/// The conflicts between two restarts are this multiple of a term of the Luby sequence.
const RESTART_INTERVAL: u64 = 50;
/// The budget units for removing one variable from the order.
const SELECTION_COST: u64 = 4;

/// The Luby sequence 1, 1, 2, 1, 1, 2, 4, …, by Knuth's reluctant doubling.
struct RestartSchedule {
    cycle: u64,
    term: u64,
    conflict_count: u64,
}

impl RestartSchedule {
    /// Returns whether a restart is due, and then advances to the next.
    fn take_restart(&mut self) -> bool {
        if self.conflict_count < RESTART_INTERVAL * self.term {
            return false;
        }
        let is_cycle_end = self.cycle.isolate_lowest_one() == self.term;
        self.cycle += u64::from(is_cycle_end);
        self.term = if is_cycle_end { 1 } else { 2 * self.term };
        self.conflict_count = 0;
        true
    }
}

impl SatSolver {
    /// Leaves a complete assignment of the cone on the trail if it returns `Sat`. Each of `assumptions` has a level of its own.
    pub(super) fn search_assignment(&mut self, assumptions: &[Literal], cost_limit: u64) -> SolveStatus {
        let mut restarts = RestartSchedule { cycle: 1, term: 1, conflict_count: 0 };
        // Decisions repeat the longest assignment without a conflict, and otherwise the latest phases.
        let (mut target_phases, mut target_length) = (vec![None; self.netlist.count_gates()], 0);
        let mut clause = Vec::new();
        while !self.is_inconsistent {
            if let Err(conflict) = self.propagate_literals() {
                let Some(&length) = self.trail.level_starts.last() else {
                    self.is_inconsistent = true;
                    break;
                };
                if length > target_length {
                    target_length = length;
                    for literal in &self.trail.literals[..length] {
                        target_phases[literal.variable()] = Some(!literal.is_negated());
                    }
                }
                self.learn_clause(conflict, &mut clause);
                restarts.conflict_count += 1;
            } else if restarts.conflict_count > 0 && self.get_cost() > cost_limit {
                // Without a conflict since the last restart, the descent ends in linear time, and may end in a model.
                break;
            } else if self.clauses.is_full() {
                if self.trail.get_level() == 0 {
                    self.clauses.reduce_clauses(&self.trail);
                }
                self.backtrack_to_level(0);
            } else if restarts.take_restart() {
                self.restart_search(assumptions.len());
            } else {
                let literal = match assumptions.get(self.trail.get_level()) {
                    Some(&assumption) => assumption,
                    None if let Some(variable) = self.find_next_variable() => {
                        let phase = target_phases[variable].unwrap_or(self.trail.variables[variable].phase);
                        Literal::from_variable(variable) ^ !phase
                    }
                    None => return SolveStatus::Sat,
                };
                self.trail.level_starts.push(self.trail.literals.len());
                match self.trail.get_value(literal) {
                    TRUE => {}
                    FALSE => return SolveStatus::Unsat,
                    _ => self.trail.assign_literal(literal, Reason::Decision),
                }
            }
        }
        SolveStatus::Unknown
    }

    /// Assigns the consequences of the new literals of the trail. The error is a clause that is false.
    #[inline(never)]
    fn propagate_literals(&mut self) -> Result<(), Reason> {
        while let Some(&literal) = self.trail.literals.get(self.propagated_count) {
            self.propagated_count += 1;
            self.netlist.propagate_variable(literal.variable(), &mut self.trail)?;
            self.clauses.propagate_literal(!literal, &mut self.trail)?;
        }
        Ok(())
    }

    /// Learns `clause` from `conflict`, and backtracks to the level at which it is unit.
    fn learn_clause(&mut self, conflict: Reason, clause: &mut Vec<Literal>) {
        let glue = self.analyse_conflict(conflict, clause);
        self.order.decay_activities();
        let level = clause.get(1).map_or(0, |literal| self.trail.variables[literal.variable()].level);
        self.backtrack_to_level(level as usize);
        let reason = match clause.len() {
            1 => Reason::Decision,
            _ => Reason::Clause(self.clauses.add_clause(clause.iter().copied(), glue)),
        };
        self.trail.assign_literal(clause[0], reason);
    }

    /// Undoes the decisions after `assumption_count` levels, except for the first ones, which would be repeated.
    fn restart_search(&mut self, assumption_count: usize) {
        let Some(next_variable) = self.find_next_variable() else { return };
        let precedes_next =
            |&start: &usize| self.order.is_preferred(self.trail.literals[start].variable(), next_variable);
        if let Some(count) =
            self.trail.level_starts.iter().skip(assumption_count).position(|start| !precedes_next(start))
        {
            self.backtrack_to_level(assumption_count + count);
        }
    }

    /// Returns the most active unassigned variable of the cone.
    fn find_next_variable(&mut self) -> Option<usize> {
        while self.trail.get_value(Literal::from_variable(self.order.peek()?)) != UNASSIGNED {
            self.order.pop();
            self.cost += SELECTION_COST;
        }
        self.order.peek()
    }

    fn backtrack_to_level(&mut self, level: usize) {
        self.trail.truncate_levels(level, |variable| self.order.insert_variable(variable, &self.netlist));
        self.propagated_count = self.propagated_count.min(self.trail.literals.len());
    }
}
