//! The partial assignment, with the level and the reason of each literal.

use super::gate::{FALSE, Literal, TRUE, UNASSIGNED};

/// The clause that has implied a literal, or that is false.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Decision,
    /// A clause of the definition of the variable `output`, on the pins in `pin_mask`.
    Gate {
        output: u32,
        pin_mask: u8,
    },
    /// An index into the learnt clauses.
    Clause(u32),
}

#[derive(Clone, Copy)]
pub struct VariableState {
    pub reason: Reason,
    pub level: u32,
    /// The current or latest value.
    pub phase: bool,
}

#[derive(Default)]
pub struct Trail {
    /// The true literals, in the order of their assignment.
    pub literals: Vec<Literal>,
    /// For each decision level after 0: the index of its first literal.
    pub level_starts: Vec<usize>,
    /// Indexed by literal.
    pub values: Vec<u8>,
    pub variables: Vec<VariableState>,
}

impl Trail {
    pub fn add_variable(&mut self, phase: bool) {
        self.values.extend([UNASSIGNED; 2]);
        self.variables.push(VariableState { reason: Reason::Decision, level: 0, phase });
    }

    #[inline(always)]
    pub fn get_value(&self, literal: Literal) -> u8 {
        self.values[literal.index()]
    }

    /// Returns the current or latest value of `literal`.
    #[inline(always)]
    pub fn get_phase(&self, literal: Literal) -> bool {
        self.variables[literal.variable()].phase != literal.is_negated()
    }

    /// Returns the literal of `variable` that its phase makes true.
    #[inline(always)]
    pub fn get_phase_literal(&self, variable: usize) -> Literal {
        Literal::from_variable(variable) ^ !self.variables[variable].phase
    }

    /// Makes the phase of `literal` true, unless it is assigned.
    #[inline(always)]
    pub fn set_phase(&mut self, literal: Literal) {
        if self.get_value(literal) == UNASSIGNED {
            self.variables[literal.variable()].phase = !literal.is_negated();
        }
    }

    #[inline(always)]
    pub fn get_level(&self) -> usize {
        self.level_starts.len()
    }

    /// Makes the unassigned `literal` true.
    #[inline(always)]
    pub fn assign_literal(&mut self, literal: Literal, reason: Reason) {
        self.values[literal.index()] = TRUE;
        self.values[(!literal).index()] = FALSE;
        self.variables[literal.variable()] =
            VariableState { reason, level: self.get_level() as u32, phase: !literal.is_negated() };
        self.literals.push(literal);
    }

    /// Undoes the levels after `level`, and calls `visit_variable` for each variable of theirs.
    #[inline]
    pub fn truncate_levels(&mut self, level: usize, mut visit_variable: impl FnMut(usize)) {
        let Some(start) = self.level_starts.drain(level..).next() else { return };
        for literal in self.literals.drain(start..) {
            self.values[literal.index()] = UNASSIGNED;
            self.values[(!literal).index()] = UNASSIGNED;
            visit_variable(literal.variable());
        }
    }
}
