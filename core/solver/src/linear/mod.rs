//! Linear arithmetic by DPLL(T): a SAT solver chooses bounds on linear forms, and the simplex method checks them.
//!
//! This decides chains of relations between wide variables, such as 64-bit indices and lengths, on which interval
//! propagation doesn't converge and bit-blasting is slow. The relaxation to rationals may have spurious solutions, so each
//! solution is evaluated before it is returned.

mod encoder;
mod rational;
mod simplex;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::rc::Rc;

use batsat::theory::{Theory, TheoryArg};
use batsat::{Callbacks, Lit, SolverInterface, lbool};

use crate::SolveResult;
use crate::domain::Op;
use crate::term::{Cone, Node, Term};
use encoder::Encoder;
use simplex::{Failure, LOWER, Simplex, UPPER};

/// A sum or difference of two non-constant terms is wide if its range has more values than that of two 32-bit integers.
const MAX_NARROW_RANGE: i128 = 1 << 34;
/// The budget units for encoding one node, and for one unit of [`Simplex::cost`].
const NODE_COST: u64 = 40;
const SIMPLEX_COST_WEIGHT: u64 = 2;
/// The increase of [`Simplex::cost`] for each call of the theory, and for each literal that it reads.
const CHECK_COST: u64 = 4;
const LITERAL_COST: u64 = 1;

type SatSolver = batsat::Solver<StopFlag>;

/// Stops the SAT solver when the theory gives up.
#[derive(Clone, Default)]
struct StopFlag(Rc<Cell<bool>>);

impl Callbacks for StopFlag {
    fn stop(&self) -> bool {
        self.0.get()
    }
}

/// Returns whether `cone` relates wide terms, so that this procedure is likely to be faster than the others.
pub fn has_wide_relation(cone: &Cone) -> bool {
    cone.nodes.iter().zip(&cone.ranges).any(|(node, (low, high))| match node {
        Node::Apply(Op::Add | Op::Subtract, left, right) => {
            high.abs_diff(*low) > MAX_NARROW_RANGE as u128
                && [left, right].iter().all(|operand| cone.nodes[operand.index()] != Node::Constant)
        }
        _ => false,
    })
}

/// Solves conjunctions of the roots of one cone, and retains what it learns.
pub struct LinearSolver<'c> {
    cone: &'c Cone<'c>,
    encoder: Encoder<'c>,
    state: TheoryState,
}

#[derive(Default)]
struct TheoryState {
    /// For each variable of the SAT solver that is an atom: the simplex variable and its upper limit.
    atoms: Vec<Option<(usize, i128)>>,
    /// The number of literals of the SAT solver's trail that have been asserted.
    read_count: usize,
    /// `read_count` and the number of the simplex's assertions at the start of each decision level.
    levels: Vec<(usize, usize)>,
    max_cost: u64,
    stop_flag: StopFlag,
    has_overflowed: bool,
}

impl<'c> LinearSolver<'c> {
    /// `roots` are the Boolean terms of the store that later queries may use.
    pub fn new(cone: &'c Cone<'c>, roots: impl IntoIterator<Item = Term>) -> Self {
        let mut state = TheoryState::default();
        let mut encoder = Encoder::new(cone, SatSolver::new(Default::default(), state.stop_flag.clone()));
        roots.into_iter().for_each(|root| _ = encoder.get_literal(cone.to_local_term(root)));
        encoder.order_atoms();
        state.atoms.resize(encoder.sat_solver.num_vars() as usize, None);
        for (&bound, literal) in &encoder.atoms {
            state.atoms[literal.var().idx() as usize] = Some(bound);
        }
        Self { cone, encoder, state }
    }

    /// Returns the budget units used so far.
    pub fn get_cost(&self) -> u64 {
        NODE_COST * self.cone.nodes.len() as u64 + SIMPLEX_COST_WEIGHT * self.encoder.simplex.cost
    }

    /// Checks the conjunction of `roots` within `max_cost` budget units. Returns `None` if that limit is the only obstacle.
    pub fn check_sat(&mut self, roots: &[Term], max_cost: u64) -> Option<SolveResult> {
        if self.state.has_overflowed {
            return Some(SolveResult::Unknown);
        }
        let roots = Vec::from_iter(roots.iter().map(|&root| self.cone.to_local_term(root)));
        let assumptions = Vec::from_iter(roots.iter().map(|&root| self.encoder.get_literal(root)));
        let Encoder { sat_solver, simplex, .. } = &mut self.encoder;
        self.state.max_cost = simplex.cost + max_cost / SIMPLEX_COST_WEIGHT;
        self.state.stop_flag.0.set(false);
        let status = sat_solver.solve_limited_th(&mut BoundTheory { simplex, state: &mut self.state }, &assumptions);
        // The clauses are definitions, and therefore consistent. An inconsistency would refute all later goals.
        if !sat_solver.is_ok() {
            return Some(SolveResult::Unknown);
        } else if status == lbool::FALSE {
            return Some(SolveResult::Unsat);
        } else if self.state.stop_flag.stop() {
            return None;
        }
        let variables = self.cone.variables.iter().rev();
        let assignment = variables.map(|variable| (variable.id, self.encoder.read_variable(variable.index))).collect();
        let values = self.cone.evaluate_assignment(&assignment);
        self.encoder.simplex.cost += values.len() as u64;
        let is_solution = roots.iter().all(|&root| Cone::read_value(&values, root) == 1);
        Some(if is_solution { SolveResult::Sat(assignment) } else { SolveResult::Unknown })
    }
}

struct BoundTheory<'t> {
    simplex: &'t mut Simplex,
    state: &'t mut TheoryState,
}

impl BoundTheory<'_> {
    /// Asserts the new literals of `trail`, and checks all bounds.
    fn check_trail(&mut self, trail: &[Lit]) -> Result<(), Failure> {
        self.simplex.cost += CHECK_COST;
        if self.state.has_overflowed {
            return Err(Failure::Overflow);
        }
        while let Some(&literal) = trail.get(self.state.read_count) {
            self.simplex.cost += LITERAL_COST;
            match self.state.atoms[literal.var().idx() as usize] {
                Some((variable, limit)) if literal.sign() => {
                    self.simplex.assert_bound(variable, UPPER, limit, literal)?
                }
                Some((variable, limit)) => self.simplex.assert_bound(variable, LOWER, limit + 1, literal)?,
                None => {}
            }
            self.state.read_count += 1;
        }
        self.simplex.check_bounds(self.state.max_cost)?;
        if self.simplex.cost > self.state.max_cost { Err(Failure::CostLimit) } else { Ok(()) }
    }
}

impl Theory for BoundTheory<'_> {
    fn partial_check(&mut self, solver: &mut TheoryArg) {
        match self.check_trail(solver.model()) {
            Ok(()) => {}
            Err(Failure::Conflict(literals)) if !literals.is_empty() => {
                solver.raise_conflict(&Vec::from_iter(literals.into_iter().map(|literal| !literal)), false);
            }
            Err(failure) => {
                self.state.has_overflowed |= matches!(failure, Failure::Overflow);
                self.state.stop_flag.0.set(true);
            }
        }
    }

    /// The last partial check has covered the whole trail.
    fn final_check(&mut self, _: &mut TheoryArg) {}

    fn create_level(&mut self) {
        self.state.levels.push((self.state.read_count, self.simplex.count_assertions()));
    }

    fn pop_levels(&mut self, count: usize) {
        if let Some((read_count, assertion_count)) = self.state.levels.drain(self.state.levels.len() - count..).next() {
            self.state.read_count = read_count;
            self.simplex.truncate_assertions(assertion_count);
        }
    }

    fn n_levels(&self) -> usize {
        self.state.levels.len()
    }

    fn explain_propagation(&mut self, _: Lit) -> &[Lit] {
        unreachable!("the theory propagates no literal")
    }
}
