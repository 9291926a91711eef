//! Concolic evaluation. Each condition is replaced by its value under one assignment when it is built, and is recorded
//! as a path constraint.
//!
//! A symbolic execution then never forks, so its cost is close to that of a concrete execution at any depth.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Cone, Node, Term, TermStore};
use crate::domain::{Assignment, VariableId};

#[derive(Debug, Default)]
pub struct ConcolicState {
    assignment: Assignment,
    /// The variables that are replaced by their values in `assignment`.
    pub constant_variables: Rc<FxHashSet<VariableId>>,
    /// The value under `assignment` of each node that has been evaluated, by node index.
    pub(crate) values: Vec<i128>,
    /// Whether each node occurs in `path_constraints`.
    is_recorded: Vec<bool>,
    /// The conditions that hold under `assignment`, in order of creation.
    pub path_constraints: Vec<Term>,
}

impl ConcolicState {
    pub fn new(assignment: Assignment) -> Self {
        Self { assignment, ..Self::default() }
    }

    /// Returns the value of the variable `id`, if it is constant.
    pub(super) fn get_constant(&self, id: VariableId) -> Option<i128> {
        self.assignment.get(id).filter(|_| self.constant_variables.contains(&id))
    }
}

impl TermStore {
    /// Returns the concrete value of `term`, or `None` if concolic evaluation is disabled.
    pub fn evaluate_concretely(&mut self, term: Term) -> Option<i128> {
        let guide = self.concolic_state.as_mut()?;
        for entry in self.entries.get(guide.values.len()..=term.index()).unwrap_or_default() {
            guide.values.push(match entry.node {
                Node::Constant => entry.range.0,
                Node::Variable(id) => {
                    let domain = &self.variables.get(&id)?.1;
                    guide.assignment.get(id).unwrap_or(domain.default_value)
                }
                node => node.evaluate_operation(&guide.values)?,
            });
        }
        Some(Cone::read_value(&guide.values, term))
    }

    /// Returns the concrete value of `condition` as a constant, and records the corresponding path constraint.
    #[cold]
    pub(super) fn concretize_condition(&mut self, condition: Term) -> Term {
        let (Some(value), Some(guide)) = (self.evaluate_concretely(condition), &mut self.concolic_state) else {
            return condition;
        };
        guide.is_recorded.resize(guide.values.len(), false);
        if condition.index() != 0 && !std::mem::replace(&mut guide.is_recorded[condition.index()], true) {
            guide.path_constraints.push(if value == 1 { condition } else { !condition });
        }
        Term::new(0, value == 1)
    }
}
