//! Derives a clause from a conflict: resolution up to the first unique implication point, and recursive minimisation.

use super::SatSolver;
use super::gate::{Literal, PIN_COUNT};
use super::trail::Reason;

/// The budget units for each variable that the analysis visits.
const ANALYSIS_COST: u64 = 3;
/// The maximum depth of the search for a derivation of a literal from the others.
const MAX_MINIMISATION_DEPTH: u32 = 50;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mark {
    #[default]
    Unvisited,
    /// The variable is in the clause, or its value follows from those that are.
    Implied,
    NotImplied,
}

/// Buffers that are reused between conflicts.
#[derive(Default)]
pub struct AnalysisState {
    /// Indexed by variable.
    marks: Vec<Mark>,
    marked_variables: Vec<usize>,
    /// For each decision level: whether the clause has a literal of it.
    has_level: Vec<bool>,
}

impl SatSolver {
    /// Sets `clause` to a consequence of the false clause `conflict`. Its first literal is the only one of the current level, and
    /// its second has the highest level among the others. Returns the number of its levels.
    pub(super) fn analyse_conflict(&mut self, conflict: Reason, clause: &mut Vec<Literal>) -> u16 {
        let level = self.trail.get_level();
        self.analysis.marks.resize(self.netlist.count_gates(), Mark::Unvisited);
        self.analysis.has_level.clear();
        self.analysis.has_level.resize(level + 1, false);
        clause.clear();
        clause.push(Literal::FALSE);
        let (mut reason, mut open_count, mut trail_index, mut glue) = (conflict, 0, self.trail.literals.len(), 1u16);
        loop {
            if let Reason::Clause(index) = reason {
                self.clauses.mark_used(index);
            }
            for index in 0..self.count_antecedents(reason) {
                let variable = self.get_antecedent(reason, index);
                let variable_level = self.trail.variables[variable].level as usize;
                if variable_level == 0 || self.analysis.marks[variable] != Mark::Unvisited {
                    continue;
                }
                self.mark_variable(variable, Mark::Implied);
                self.order.bump_activity(variable);
                if variable_level == level {
                    open_count += 1;
                } else {
                    clause.push(!self.trail.get_phase_literal(variable));
                    let is_new_level = !std::mem::replace(&mut self.analysis.has_level[variable_level], true);
                    glue = glue.saturating_add(is_new_level.into());
                }
            }
            let is_marked = |literal: &Literal| self.analysis.marks[literal.variable()] == Mark::Implied;
            trail_index = self.trail.literals[..trail_index].iter().rposition(is_marked).expect("a literal is open");
            clause[0] = !self.trail.literals[trail_index];
            open_count -= 1;
            if open_count == 0 {
                break;
            }
            reason = self.trail.variables[clause[0].variable()].reason;
        }
        let asserted = clause[0];
        clause.retain(|&literal| literal == asserted || !self.are_antecedents_implied(literal.variable(), 0));
        self.cost += ANALYSIS_COST * self.analysis.marked_variables.len() as u64;
        self.analysis.marked_variables.drain(..).for_each(|variable| self.analysis.marks[variable] = Mark::Unvisited);
        if let Some(index) = (1..clause.len()).max_by_key(|&index| self.trail.variables[clause[index].variable()].level)
        {
            clause.swap(1, index);
        }
        glue
    }

    /// Returns whether the value of `variable` follows from the other literals of the clause.
    fn are_antecedents_implied(&mut self, variable: usize, depth: u32) -> bool {
        let reason = self.trail.variables[variable].reason;
        reason != Reason::Decision
            && (0..self.count_antecedents(reason)).all(|index| {
                let antecedent = self.get_antecedent(reason, index);
                let level = self.trail.variables[antecedent].level as usize;
                match self.analysis.marks[antecedent] {
                    _ if antecedent == variable || level == 0 => true,
                    Mark::Unvisited if self.analysis.has_level[level] && depth < MAX_MINIMISATION_DEPTH => {
                        let is_implied = self.are_antecedents_implied(antecedent, depth + 1);
                        self.mark_variable(antecedent, if is_implied { Mark::Implied } else { Mark::NotImplied });
                        is_implied
                    }
                    mark => mark == Mark::Implied,
                }
            })
    }

    #[inline(always)]
    fn mark_variable(&mut self, variable: usize, mark: Mark) {
        self.analysis.marks[variable] = mark;
        self.analysis.marked_variables.push(variable);
    }

    #[inline(always)]
    fn count_antecedents(&self, reason: Reason) -> usize {
        match reason {
            Reason::Decision => 0,
            Reason::Gate { .. } => PIN_COUNT,
            Reason::Clause(clause) => self.clauses.get_literals(clause).len(),
        }
    }

    /// Returns the variable at `index` in the clause `reason`. A pin that isn't in the clause yields the constant variable.
    #[inline(always)]
    fn get_antecedent(&self, reason: Reason, index: usize) -> usize {
        let literal = match reason {
            Reason::Gate { output, pin_mask } if pin_mask >> index & 1 != 0 => {
                self.netlist.get_pins(output as usize)[index]
            }
            Reason::Clause(clause) => self.clauses.get_literals(clause)[index],
            _ => Literal::TRUE,
        };
        literal.variable()
    }
}
