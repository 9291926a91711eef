//! The cone of influence: a compact copy of the terms on which some roots depend. The decision procedures operate on
//! cones, not on the entire store.

use super::range::Range;
use super::{Node, Term, TermStore};
use crate::domain::{Assignment, Domain, VariableDomain, VariableId};

/// A topologically sorted subgraph of a store. Its *local* terms index `nodes`. Node 0 is the constant 0.
pub struct Cone<'t> {
    pub nodes: Vec<Node>,
    pub(crate) ranges: Vec<Range>,
    /// The variables, in ascending order of node index.
    pub(crate) variables: Vec<ConeVariable<'t>>,
    /// The local index of each store node up to the last root, or 0 for a node outside the cone.
    local_indices: Vec<u32>,
}

/// A variable of a [`Cone`].
#[derive(Clone, Copy)]
pub(crate) struct ConeVariable<'t> {
    /// The local index of the node of the variable.
    pub index: usize,
    pub id: VariableId,
    pub domain: &'t VariableDomain,
}

impl<'t> Cone<'t> {
    pub fn new(terms: &'t TermStore, roots: impl IntoIterator<Item = Term> + Clone) -> Self {
        let max_index = roots.clone().into_iter().map(Term::index).max().unwrap_or(0);
        let mut local_indices = vec![0u32; max_index + 1];
        for root in roots {
            local_indices[root.index()] = 1;
        }
        let mut members = Vec::new();
        for index in (1..=max_index).rev() {
            if local_indices[index] != 0 {
                members.push(Term::new(index, false));
                for operand in terms.entries[index].node.get_operands() {
                    local_indices[operand.index()] = 1;
                }
            }
        }
        members.push(Term::FALSE);
        let (nodes, ranges) = (Vec::with_capacity(members.len()), Vec::with_capacity(members.len()));
        let mut cone = Self { nodes, ranges, variables: Vec::new(), local_indices };
        for (local_index, term) in members.into_iter().rev().enumerate() {
            cone.local_indices[term.index()] = local_index as u32;
            let node = terms.get_node(term).map_operands(|operand| cone.to_local_term(operand));
            if let Node::Variable(id) = node {
                cone.variables.push(ConeVariable { index: local_index, id, domain: &terms.get_variable_entry(id).1 });
            }
            cone.nodes.push(node);
            cone.ranges.push(terms.get_range(term));
        }
        cone
    }

    /// Returns the local term for `term`, which is a term of the store and must be in the cone.
    #[inline]
    pub fn to_local_term(&self, term: Term) -> Term {
        Term::new(self.local_indices[term.index()] as usize, term.is_negated())
    }

    pub(crate) fn contains(&self, term: Term) -> bool {
        self.local_indices.get(term.index()).is_some_and(|&local_index| local_index != 0)
    }

    /// Returns the value of every node under `assignment`.
    pub fn evaluate_assignment(&self, assignment: &Assignment) -> Vec<i128> {
        let mut values: Vec<i128> = self.ranges.iter().map(|range| range.0).collect();
        for &ConeVariable { index, id, domain } in &self.variables {
            values[index] = assignment.get(id).unwrap_or(domain.default_value);
        }
        for index in 0..values.len() {
            values[index] = self.evaluate_node(&values, index);
        }
        values
    }

    /// Returns the value of node `index`, given the `values` of its operands.
    #[inline]
    pub(crate) fn evaluate_node(&self, values: &[i128], index: usize) -> i128 {
        self.nodes[index].evaluate_operation(values).unwrap_or_else(|| values[index])
    }

    /// Returns the value of the local `term`, given the `values` of all nodes.
    #[inline]
    pub fn read_value(values: &[i128], term: Term) -> i128 {
        values[term.index()] ^ i128::from(term.is_negated())
    }

    pub(crate) fn extract_assignment(&self, values: &[i128]) -> Assignment {
        self.variables.iter().rev().map(|variable| (variable.id, values[variable.index])).collect()
    }
}
