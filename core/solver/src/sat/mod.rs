//! An incremental SAT solver for circuits: conflict-driven clause learning, in which only the learnt clauses are clauses.
//!
//! Each variable is the output of a gate, which is propagated by one table lookup. Unlike a solver for arbitrary clauses, this one
//! propagates only the cone of influence of a query, and starts from a consistent assignment, which it gets by simulation.

mod clauses;
mod conflict_analysis;
mod gate;
mod netlist;
mod order;
mod search;
#[cfg(test)]
mod tests;
mod trail;

use crate::SolveStatus;
use clauses::ClauseStore;
use conflict_analysis::AnalysisState;
use gate::{FALSE, UNASSIGNED};
pub use gate::{GateKind, Literal};
use netlist::Netlist;
use order::VariableOrder;
use trail::{Reason, Trail};

/// The budget units for creating one variable, and for each variable in one query.
const CREATION_COST: u64 = 12;
const QUERY_COST: u64 = 2;
/// The budget units for eight visits of a gate or a clause.
const COST_PER_EIGHT_VISITS: u64 = 5;

pub struct SatSolver {
    netlist: Netlist,
    /// The literals that hold in every query.
    constraints: Vec<Literal>,
    clauses: ClauseStore,
    trail: Trail,
    /// The length of the prefix of the trail that has been propagated.
    propagated_count: usize,
    /// Has each unassigned input of the cone, and the gates of the cone that have been in a conflict.
    order: VariableOrder,
    analysis: AnalysisState,
    /// The constraints contradict each other.
    is_inconsistent: bool,
    /// The cost apart from propagation.
    cost: u64,
}

impl Default for SatSolver {
    fn default() -> Self {
        let mut solver = Self {
            netlist: Netlist::default(),
            constraints: Vec::new(),
            clauses: ClauseStore::default(),
            trail: Trail::default(),
            propagated_count: 0,
            order: VariableOrder::new(),
            analysis: AnalysisState::default(),
            is_inconsistent: false,
            cost: 0,
        };
        let constant = solver.add_variable();
        solver.trail.assign_literal(constant, Reason::Decision);
        solver
    }
}

impl SatSolver {
    /// Returns a new free variable.
    pub fn add_variable(&mut self) -> Literal {
        self.push_gate(GateKind::Free, [Literal::TRUE; 3], false)
    }

    /// Returns the output of a new gate. At least one of `inputs` must not be constant.
    pub fn add_gate(&mut self, kind: GateKind, inputs: [Literal; 3]) -> Literal {
        let phase = kind.evaluate_inputs(inputs.map(|input| self.trail.get_phase(input)));
        self.push_gate(kind, inputs, phase == Some(true))
    }

    fn push_gate(&mut self, kind: GateKind, inputs: [Literal; 3], phase: bool) -> Literal {
        self.trail.add_variable(phase);
        self.order.add_variable();
        self.cost += CREATION_COST;
        self.netlist.add_gate(kind, inputs)
    }

    /// Makes each query first treat `output` as a free variable. That avoids the propagation of a large circuit if the query is
    /// unsatisfiable without it.
    pub fn defer_gate(&mut self, output: Literal) {
        self.netlist.defer_gate(output.variable());
    }

    /// Requires `literal` to hold in all later queries.
    pub fn add_constraint(&mut self, literal: Literal) {
        self.constraints.push(literal);
    }

    /// Returns the cumulative cost, in the units of [`crate::Budget`].
    pub fn get_cost(&self) -> u64 {
        self.cost + COST_PER_EIGHT_VISITS * (self.netlist.visit_count + self.clauses.visit_count) / 8
    }

    /// Returns the value of `literal` in the last model.
    pub fn read_literal(&self, literal: Literal) -> bool {
        self.trail.get_phase(literal)
    }

    /// Makes the next query start from an assignment in which the free `literals` are true.
    pub fn set_phases(&mut self, literals: impl IntoIterator<Item = Literal>) {
        literals.into_iter().for_each(|literal| self.trail.set_phase(literal));
        self.netlist.simulate_gates(&mut self.trail);
    }

    /// Checks the conjunction of `assumptions` and the constraints, until [`Self::get_cost`] exceeds `cost_limit`. Callers
    /// constrain only what is true by definition, so contradictory constraints yield `Unknown`, rather than refute every query.
    pub fn check_sat(&mut self, assumptions: &[Literal], cost_limit: u64) -> SolveStatus {
        let roots = [assumptions, &self.constraints].concat();
        let is_complete = self.netlist.link_cone(&roots, false);
        let status = self.solve_cone(assumptions, cost_limit);
        if is_complete || status != SolveStatus::Sat {
            return status;
        }
        self.netlist.link_cone(&roots, true);
        self.solve_cone(assumptions, cost_limit)
    }

    /// As [`Self::check_sat`], for the gates that are linked.
    fn solve_cone(&mut self, assumptions: &[Literal], cost_limit: u64) -> SolveStatus {
        let variable_count = self.netlist.count_gates();
        self.cost += QUERY_COST * variable_count as u64;
        self.clauses.reserve_variables(variable_count);
        self.order.clear();
        (1..variable_count).for_each(|variable| self.order.insert_variable(variable, &self.netlist));
        for &literal in &self.constraints {
            match self.trail.get_value(literal) {
                UNASSIGNED => self.trail.assign_literal(literal, Reason::Decision),
                value => self.is_inconsistent |= value == FALSE,
            }
        }
        // The literals of level 0 have not been propagated through the gates added to the cone.
        self.propagated_count = 0;
        let status = self.search_assignment(assumptions, cost_limit);
        if status == SolveStatus::Sat {
            self.netlist.simulate_gates(&mut self.trail);
        }
        self.trail.truncate_levels(0, drop);
        status
    }
}
