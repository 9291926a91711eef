//! Solves goals under a prefix of a concolic path.
//!
//! A query frees only a few variables, and gives all others their concrete values. That keeps the formula small and linear,
//! and the solution close to the assignment that the path came from. The first query frees the newest variables of its goal,
//! such as the last word of a running checksum, and the next one all of them. Then the variables that share a constraint
//! with the free ones are freed too.

use rustc_hash::FxHashSet;

use crate::domain::{Domain, VariableDomain, VariableId};
use crate::term::{Cone, Node, Term, TermStore};
use crate::{Budget, PortfolioSolver, SolveResult};

/// The number of times that a query frees further variables.
const WIDENING_COUNT: usize = 2;
/// The cost of setting up a query, and of each term that is copied into it.
const QUERY_COST: u64 = 300;
const COPIED_TERM_COST: u64 = 15;
/// Selecting the constraints of a query costs one unit for this many constraints.
const CONSTRAINTS_PER_COST_UNIT: u64 = 8;

/// New values for some variables.
pub type Changes = Vec<(VariableId, i128)>;

pub struct PathSolver {
    terms: TermStore,
    /// The conditions that hold on the path, in order.
    pub constraints: Vec<Term>,
    /// The concrete value of each node.
    values: Vec<i128>,
    /// For each node, a Bloom filter of the variables that it depends on.
    signatures: Vec<u128>,
    /// For each node, the index of the first constraint that depends on it, or `u32::MAX`.
    first_uses: Vec<u32>,
    /// The storage of [`Query::copies`] between queries. It has no copy.
    copies: Vec<Option<Term>>,
    /// The cost of all queries so far.
    pub cost: u64,
}

/// A condition on two terms of a path.
pub struct PathGoal<'g> {
    pub operands: [Term; 2],
    /// Builds the condition from the copies of `operands` in another store.
    pub build_condition: &'g dyn Fn(&mut TermStore, [Term; 2]) -> Term,
}

impl PathSolver {
    /// `terms` must have a concolic state.
    pub fn new(mut terms: TermStore) -> Self {
        terms.evaluate_concretely(Term::new(terms.count_terms() - 1, false));
        let state = terms.concolic_state.take().expect("the terms come from a concolic execution");
        let (mut signatures, mut variable_count) = (Vec::<u128>::with_capacity(terms.count_terms()), 0);
        for index in 0..terms.count_terms() {
            signatures.push(match terms.get_node(Term::new(index, false)) {
                Node::Constant => 0,
                Node::Variable(_) => {
                    variable_count += 1;
                    1 << (variable_count % u128::BITS)
                }
                node => node.get_operands().iter().fold(0, |union, operand| union | signatures[operand.index()]),
            });
        }
        let mut first_uses = vec![u32::MAX; terms.count_terms()];
        for (index, constraint) in (0..).zip(&state.path_constraints) {
            first_uses[constraint.index()] = index;
        }
        for index in (0..terms.count_terms()).rev() {
            if let node @ (Node::Apply(..) | Node::Select(..)) = terms.get_node(Term::new(index, false)) {
                for operand in node.get_operands() {
                    first_uses[operand.index()] = first_uses[operand.index()].min(first_uses[index]);
                }
            }
        }
        let (constraints, copies) = (state.path_constraints, vec![None; terms.count_terms()]);
        Self { terms, constraints, values: state.values, signatures, first_uses, copies, cost: 0 }
    }

    pub fn get_value(&self, term: Term) -> i128 {
        Cone::read_value(&self.values, term)
    }

    pub fn is_symbolic(&self, term: Term) -> bool {
        self.signatures[term.index()] != 0
    }

    /// Returns changes under which the constraint at `index` is false, and those before it hold.
    pub fn negate_constraint(&mut self, index: usize, max_cost: u64) -> Option<Changes> {
        let goal =
            PathGoal { operands: [self.constraints[index], Term::FALSE], build_condition: &|_, [copy, _]| !copy };
        self.solve_goal(index, &goal, max_cost)
    }

    /// Returns changes under which `goal` and the first `prefix_length` constraints hold. Each attempt may cost `max_cost`.
    pub fn solve_goal(&mut self, prefix_length: usize, goal: &PathGoal, max_cost: u64) -> Option<Changes> {
        let mut free_nodes = self.find_variables(goal.operands);
        let newest_nodes = self.select_newest_variables(&free_nodes, prefix_length);
        if newest_nodes.len() < free_nodes.len()
            && let Ok(changes) = self.solve_for_variables(&newest_nodes, prefix_length, goal, max_cost)
        {
            return Some(changes);
        }
        for _ in 0..=WIDENING_COUNT {
            let free_count = free_nodes.len();
            match self.solve_for_variables(&free_nodes, prefix_length, goal, max_cost) {
                Ok(changes) => return Some(changes),
                Err(conflicting_constraints) => free_nodes.extend(self.find_variables(conflicting_constraints)),
            }
            if free_nodes.len() == free_count {
                break;
            }
        }
        None
    }

    /// Returns those of `variable_nodes` that none of the first `prefix_length` constraints has, or else those that the path
    /// constrains last.
    fn select_newest_variables(&self, variable_nodes: &FxHashSet<usize>, prefix_length: usize) -> FxHashSet<usize> {
        let last_use = variable_nodes.iter().map(|&node| self.first_uses[node]).max().unwrap_or(0);
        let min_use = if prefix_length == 0 { last_use } else { last_use.min(prefix_length as u32) };
        variable_nodes.iter().copied().filter(|&node| self.first_uses[node] >= min_use).collect()
    }

    /// As [`Self::solve_goal`], with only the variables of `free_nodes`. If other variables may allow a solution, the error
    /// has the constraints that depend on `free_nodes`.
    fn solve_for_variables(
        &mut self,
        free_nodes: &FxHashSet<usize>,
        prefix_length: usize,
        goal: &PathGoal,
        max_cost: u64,
    ) -> Result<Changes, Vec<Term>> {
        let mut copies = std::mem::take(&mut self.copies);
        let mut query = Query::new(self, free_nodes, &mut copies);
        let (result, cost) = query.solve_goal(prefix_length, goal, max_cost);
        query.copied_nodes.into_iter().for_each(|index| copies[index] = None);
        self.copies = copies;
        self.cost += cost;
        result
    }

    /// Returns the indexes of the variable nodes that `roots` depend on.
    fn find_variables(&mut self, roots: impl IntoIterator<Item = Term>) -> FxHashSet<usize> {
        let (mut stack, mut visited) = (Vec::from_iter(roots), FxHashSet::default());
        while let Some(term) = stack.pop() {
            if self.is_symbolic(term) && visited.insert(term.index()) {
                stack.extend(self.terms.get_node(term).get_operands());
            }
        }
        self.cost += visited.len() as u64;
        visited.retain(|&index| matches!(self.terms.get_node(Term::new(index, false)), Node::Variable(_)));
        visited
    }
}

/// A copy of some terms of a path, in which only the variables of `free_nodes` remain.
struct Query<'a> {
    path: &'a PathSolver,
    free_nodes: &'a FxHashSet<usize>,
    /// The union of the signatures of `free_nodes`.
    signature: u128,
    terms: TermStore,
    /// The copy of each node of the path, and the indexes of the nodes that have one.
    copies: &'a mut [Option<Term>],
    copied_nodes: Vec<usize>,
    /// The nodes that [`Self::copy_term`] has yet to copy.
    pending_nodes: Vec<usize>,
    /// The path's variable for each variable of `terms`.
    variables: Vec<VariableId>,
}

impl<'a> Query<'a> {
    fn new(path: &'a PathSolver, free_nodes: &'a FxHashSet<usize>, copies: &'a mut [Option<Term>]) -> Self {
        let signature = free_nodes.iter().fold(0, |union, &node| union | path.signatures[node]);
        Self {
            path,
            free_nodes,
            signature,
            terms: TermStore::default(),
            copies,
            copied_nodes: Vec::new(),
            pending_nodes: Vec::new(),
            variables: Vec::new(),
        }
    }

    /// Returns the result of [`PathSolver::solve_for_variables`], and its cost.
    fn solve_goal(
        &mut self,
        prefix_length: usize,
        goal: &PathGoal,
        max_cost: u64,
    ) -> (Result<Changes, Vec<Term>>, u64) {
        let operands = goal.operands.map(|operand| self.copy_term(operand));
        let (mut formula, mut involved) = ((goal.build_condition)(&mut self.terms, operands), Vec::new());
        if formula == Term::FALSE {
            return (Err(Vec::new()), QUERY_COST);
        }
        for &constraint in &self.path.constraints[..prefix_length] {
            let is_constant = self.path.signatures[constraint.index()] & self.signature == 0;
            let copy = if is_constant { Term::TRUE } else { self.copy_term(constraint) };
            if copy != Term::TRUE {
                involved.push(constraint);
                formula = self.terms.make_and(formula, copy);
            }
        }
        let (result, cost) = self.check_sat(formula, max_cost);
        let result = result.map_err(|result| if matches!(result, SolveResult::Unsat) { involved } else { Vec::new() });
        (result, cost + prefix_length as u64 / CONSTRAINTS_PER_COST_UNIT)
    }

    fn get_copy(&self, term: Term) -> Option<Term> {
        self.copies[term.index()].map(|copy| if term.is_negated() { !copy } else { copy })
    }

    fn copy_term(&mut self, root: Term) -> Term {
        let path = self.path;
        self.pending_nodes.push(root.index());
        while let Some(&index) = self.pending_nodes.last() {
            if self.copies[index].is_some() {
                self.pending_nodes.pop();
                continue;
            }
            let copy = match path.terms.get_node(Term::new(index, false)) {
                Node::Variable(id) if self.free_nodes.contains(&index) => {
                    let domain = VariableDomain {
                        default_value: path.values[index],
                        ..path.terms.get_variable_entry(id).1.clone()
                    };
                    self.variables.push(id);
                    self.terms.make_variable(VariableId(self.variables.len() as u32 - 1), &domain)
                }
                node @ (Node::Apply(..) | Node::Select(..)) if path.signatures[index] & self.signature != 0 => {
                    let operands = node.get_operands();
                    match (node, operands.map(|operand| self.get_copy(operand))) {
                        (Node::Apply(op, ..), [Some(left), Some(right), _]) => self.terms.apply_op(op, left, right),
                        (Node::Select(..), [Some(condition), Some(then), Some(otherwise)]) => {
                            self.terms.select_value(condition, then, otherwise)
                        }
                        _ => {
                            self.pending_nodes.extend(operands.map(Term::index));
                            continue;
                        }
                    }
                }
                _ => self.terms.make_constant(path.values[index]),
            };
            self.copies[index] = Some(copy);
            self.copied_nodes.push(index);
            self.pending_nodes.pop();
        }
        self.get_copy(root).expect("the root is copied last")
    }

    /// Returns the changes that satisfy `formula`, or else the solver's result, and the cost.
    fn check_sat(&self, formula: Term, max_cost: u64) -> (Result<Changes, SolveResult>, u64) {
        let mut solver = PortfolioSolver::new(Budget::new(max_cost, &|| false));
        solver.disable_saturation = true;
        let result = match solver.check_sat(&self.terms, Term::TRUE, formula, 0..1).0 {
            SolveResult::Sat(values) => {
                Ok(values.iter().map(|(id, value)| (self.variables[id.0 as usize], value)).collect())
            }
            result => Err(result),
        };
        (result, solver.budget.spent() + QUERY_COST + COPIED_TERM_COST * self.copied_nodes.len() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Assignment, Op, ValueKind};
    use crate::term::ConcolicState;

    /// Returns the path `a <= b`, `b <= 5`, `c == 7`, `a <= 3` of the assignment 1, 2, 7.
    fn create_path() -> PathSolver {
        let mut terms = TermStore::default();
        terms.concolic_state = Some(ConcolicState::new(Assignment::from_iter((0..).map(VariableId).zip([1, 2, 7]))));
        let [a, b, c] =
            [0, 1, 2].map(|id| terms.make_variable(VariableId(id), &VariableDomain::new(0, 99, ValueKind::Integer)));
        terms.apply_op(Op::LessEqual, a, b);
        terms.apply_constant(Op::LessEqual, b, 5);
        terms.apply_constant(Op::Equal, c, 7);
        terms.apply_constant(Op::LessEqual, a, 3);
        PathSolver::new(terms)
    }

    #[test]
    fn a_goal_changes_only_the_variables_that_it_needs() {
        let changes = create_path().negate_constraint(2, 100_000).unwrap();
        assert!(matches!(changes[..], [(VariableId(2), value)] if value != 7), "{changes:?}");
    }

    #[test]
    fn a_goal_changes_its_newest_variable_if_that_suffices() {
        let mut terms = TermStore::default();
        terms.concolic_state = Some(ConcolicState::new(Assignment::default()));
        let [old, new] =
            [0, 1].map(|id| terms.make_variable(VariableId(id), &VariableDomain::new(0, 99, ValueKind::Integer)));
        terms.apply_constant(Op::LessEqual, old, 50);
        let sum = terms.apply_op(Op::Add, old, new);
        terms.apply_constant(Op::LessEqual, sum, 9);
        assert_eq!(PathSolver::new(terms).negate_constraint(1, 100_000), Some(vec![(VariableId(1), 10)]));
    }

    #[test]
    fn a_variable_that_blocks_the_goal_is_freed_within_its_own_constraints() {
        let changes = Assignment::from_iter(create_path().negate_constraint(3, 100_000).unwrap());
        let [a, b] = [0, 1].map(|id| changes.get(VariableId(id)).unwrap());
        assert!(3 < a && a <= b && b <= 5, "{changes:?}");
        assert_eq!(changes.get(VariableId(2)), None);
    }
}
