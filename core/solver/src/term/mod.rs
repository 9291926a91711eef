//! Hash-consed terms over bounded integers: the symbolic domain.
//!
//! Every term has a range that contains its value under all assignments. Ranges are used to fold comparisons, to remove
//! redundant wrapping, and to minimise the widths in bit-blasting.

mod concolic;
mod cone;
mod enumeration;
mod node_table;
pub mod range;
mod rewrite;

pub use concolic::ConcolicState;
pub use cone::Cone;
pub(crate) use cone::ConeVariable;

use rustc_hash::FxHashMap;

use crate::domain::{Domain, Op, VariableDomain, VariableId};
use node_table::NodeTable;
use range::Range;

/// The initial capacity of the node list.
const INITIAL_ENTRY_CAPACITY: usize = 512;
/// The maximum number of conjuncts of a guard that an implication check visits.
const MAX_VISITED_CONJUNCT_COUNT: usize = 200;

/// A node index, with a negation flag in the low bit. Only Boolean nodes are negated. An operand has a lower index than
/// its users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

impl Term {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    #[inline]
    pub fn new(index: usize, negated: bool) -> Self {
        Self((index as u32) << 1 | u32::from(negated))
    }

    #[inline]
    pub fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline]
    pub(crate) fn is_negated(self) -> bool {
        self.0 & 1 != 0
    }

    /// Returns the range of this term, given the range `low..=high` of its node.
    #[inline]
    pub(crate) fn orient_range(self, (low, high): Range) -> Range {
        if self.is_negated() { (1 - high, 1 - low) } else { (low, high) }
    }
}

impl std::ops::Not for Term {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// After rewriting, the right operand of `LessEqual` and `Equal` is a constant, and `Not` does not occur.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A constant, whose value is stored as its singleton range.
    Constant,
    Variable(VariableId),
    Apply(Op, Term, Term),
    Select(Term, Term, Term),
}

impl Node {
    /// Returns the operands, padded with [`Term::FALSE`].
    #[inline]
    pub fn get_operands(self) -> [Term; 3] {
        match self {
            Node::Constant | Node::Variable(_) => [Term::FALSE; 3],
            Node::Apply(_, left, right) => [left, right, Term::FALSE],
            Node::Select(condition, then, otherwise) => [condition, then, otherwise],
        }
    }

    /// Returns the value of an `Apply` or `Select` node, given the `values` of all nodes with lower indices.
    #[inline]
    fn evaluate_operation(self, values: &[i128]) -> Option<i128> {
        let read_value = |term| Cone::read_value(values, term);
        match self {
            Node::Constant | Node::Variable(_) => None,
            Node::Apply(op, left, right) => Some(op.evaluate_operands(read_value(left), read_value(right))),
            Node::Select(condition, then, otherwise) => {
                Some(read_value(if read_value(condition) != 0 { then } else { otherwise }))
            }
        }
    }

    #[inline]
    fn map_operands(self, mut map_operand: impl FnMut(Term) -> Term) -> Self {
        match self {
            Node::Constant | Node::Variable(_) => self,
            Node::Apply(op, left, right) => Node::Apply(op, map_operand(left), map_operand(right)),
            Node::Select(condition, then, otherwise) => {
                Node::Select(map_operand(condition), map_operand(then), map_operand(otherwise))
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    range: Range,
    node: Node,
    /// A mask of the low 64 bits that can be 1.
    possible_ones: u64,
    /// For a tree of `Select` nodes over constants: the number of leaves, saturating. Otherwise 0.
    leaf_count: u8,
}

/// The term store.
#[derive(Debug)]
pub struct TermStore {
    entries: Vec<Entry>,
    node_table: NodeTable,
    constants: FxHashMap<i128, Term>,
    variables: FxHashMap<VariableId, (Term, VariableDomain)>,
    /// If set, conditions are concretized as they are built.
    pub concolic_state: Option<ConcolicState>,
    /// The operations that have been applied, including those whose term existed already.
    pub operation_count: u64,
}

impl Default for TermStore {
    fn default() -> Self {
        let mut entries = Vec::with_capacity(INITIAL_ENTRY_CAPACITY);
        entries.push(Entry { range: (0, 0), node: Node::Constant, possible_ones: 0, leaf_count: 1 });
        let node_table = NodeTable::default();
        Self {
            entries,
            node_table,
            constants: FxHashMap::default(),
            variables: FxHashMap::default(),
            concolic_state: None,
            operation_count: 0,
        }
    }
}

impl TermStore {
    /// Returns the node of `term`, ignoring its negation flag.
    #[inline]
    pub fn get_node(&self, term: Term) -> Node {
        self.entries[term.index()].node
    }

    /// Returns the term and the domain of variable `id`, which must have a node.
    pub(crate) fn get_variable_entry(&self, id: VariableId) -> &(Term, VariableDomain) {
        self.variables.get(&id).expect("variable `id` has a node in this store")
    }

    /// Removes all terms that were created since [`Domain::count_terms`] returned `term_count`.
    pub fn truncate(&mut self, term_count: usize) {
        for (index, entry) in self.entries.drain(term_count..).enumerate().rev() {
            match entry.node {
                Node::Constant => drop(self.constants.remove(&entry.range.0)),
                Node::Variable(id) => drop(self.variables.remove(&id)),
                node => self.node_table.remove_node(node, term_count + index),
            }
        }
    }

    /// Rebuilds and simplifies `roots`, substituting each variable for which `get_replacement` returns a term.
    pub fn substitute_variables(
        &mut self,
        roots: &[Term],
        mut get_replacement: impl FnMut(&mut Self, VariableId) -> Option<Term>,
    ) -> Vec<Term> {
        let cone = Cone::new(self, roots.iter().copied());
        let local_roots: Vec<Term> = roots.iter().map(|&root| cone.to_local_term(root)).collect();
        let (nodes, ranges) = (cone.nodes, cone.ranges);
        let mut rebuilt: Vec<Term> = Vec::with_capacity(nodes.len());
        let get_rebuilt = |rebuilt: &[Term], term: Term| {
            if term.is_negated() { !rebuilt[term.index()] } else { rebuilt[term.index()] }
        };
        for (node, range) in nodes.into_iter().zip(ranges) {
            rebuilt.push(match node.map_operands(|operand| get_rebuilt(&rebuilt, operand)) {
                Node::Constant => self.make_constant(range.0),
                Node::Variable(id) => get_replacement(self, id).unwrap_or_else(|| self.get_variable_entry(id).0),
                Node::Apply(op, left, right) => self.apply_op(op, left, right),
                Node::Select(condition, then, otherwise) => self.select_value(condition, then, otherwise),
            });
        }
        local_roots.into_iter().map(|root| get_rebuilt(&rebuilt, root)).collect()
    }

    pub fn make_conjunction(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(Term::TRUE, |conjunction, condition| self.make_and(conjunction, condition))
    }

    pub fn make_disjunction(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        !self.make_conjunction(conditions.into_iter().map(|condition| !condition))
    }

    /// Returns the operator and operands of `term`, if `term` is an `Apply` node that is not negated.
    #[inline]
    pub(crate) fn match_operation(&self, term: Term) -> Option<(Op, Term, Term)> {
        match self.get_node(term) {
            Node::Apply(op, left, right) if !term.is_negated() => Some((op, left, right)),
            _ => None,
        }
    }

    fn get_possible_ones(&self, term: Term) -> u64 {
        if term.is_negated() { 1 } else { self.entries[term.index()].possible_ones }
    }

    fn get_leaf_count(&self, term: Term) -> u8 {
        let (low, high) = self.get_range(term);
        if (low, high) == (0, 1) { 2 } else { self.entries[term.index()].leaf_count }
    }

    fn push_node(&mut self, node: Node, range: Range, possible_ones: u64, leaf_count: u8) -> Term {
        let possible_ones =
            if range.0 >= 0 { possible_ones & range::fill_low_bits(range.1) as u64 } else { possible_ones };
        self.entries.push(Entry { range, node, possible_ones, leaf_count });
        Term::new(self.entries.len() - 1, false)
    }

    /// Returns the term for `node` without rewriting, or a constant if the range of `node` is a singleton.
    fn intern_node(&mut self, node: Node) -> Term {
        if let Some(term) = self.node_table.find_term(&self.entries, node) {
            return term;
        }
        let (range, possible_ones, leaf_count) = match node {
            Node::Apply(op, left, right) => (
                range::evaluate_ranges(op, self.get_range(left), self.get_range(right)),
                self.compute_possible_ones(op, left, right),
                0,
            ),
            Node::Select(condition, then, otherwise) => {
                let (a, b) =
                    (self.compute_guarded_range(condition, then), self.compute_guarded_range(!condition, otherwise));
                let (left, right) = (self.get_leaf_count(then), self.get_leaf_count(otherwise));
                let leaf_count = if left == 0 || right == 0 { 0 } else { left.saturating_add(right) };
                (
                    range::compute_hull(a, b),
                    self.get_possible_ones(then) | self.get_possible_ones(otherwise),
                    leaf_count,
                )
            }
            Node::Constant | Node::Variable(_) => {
                unreachable!("constants and variables are interned in separate tables")
            }
        };
        if range.0 == range.1 {
            return self.make_constant(range.0);
        }
        let term = self.push_node(node, range, possible_ones, leaf_count);
        self.node_table.insert_node(node, term);
        term
    }

    fn compute_possible_ones(&self, op: Op, left: Term, right: Term) -> u64 {
        let (a, b) = (self.get_possible_ones(left), self.get_possible_ones(right));
        let mask_from_bit = |zeros: u32| u64::MAX.checked_shl(zeros).unwrap_or(0);
        match (op, self.as_constant(right)) {
            (Op::BitAnd, _) => a & b,
            (Op::BitOr | Op::BitXor, _) => a | b,
            (Op::Add, _) if a & b == 0 => a | b,
            (Op::Add | Op::Subtract, _) => mask_from_bit((a | b).trailing_zeros()),
            (Op::Multiply, Some(factor)) if factor > 0 && b.is_power_of_two() => a << b.trailing_zeros(),
            (Op::Multiply, _) => mask_from_bit(a.trailing_zeros() + b.trailing_zeros()),
            (Op::Wrap(kind), _) if kind.signed && a >> (kind.bits - 1) & 1 != 0 => a | mask_from_bit(kind.bits.into()),
            (Op::Wrap(_), _) => a,
            _ => u64::MAX,
        }
    }

    /// If `condition` restricts one term to an interval, returns that term and the interval.
    fn extract_bound(&self, condition: Term) -> Option<(Term, Range)> {
        let Node::Apply(op, subject, limit) = self.get_node(condition) else { return None };
        let ((low, high), limit) = (self.get_range(subject), self.get_range(limit).0);
        match (op, condition.is_negated()) {
            (Op::LessEqual, false) => Some((subject, (low, limit))),
            (Op::LessEqual, true) => Some((subject, (limit + 1, high))),
            (Op::Equal, false) => Some((subject, (limit, limit))),
            _ => None,
        }
    }

    /// Returns the range of `arm` given that `condition` holds. This bounds clamps and saturating counters.
    fn compute_guarded_range(&self, condition: Term, arm: Term) -> Range {
        let (base, offset) = self.split_offset(arm);
        match self.extract_bound(condition) {
            Some((subject, (low, high))) if subject == base => (low + offset, high + offset),
            _ => self.get_range(arm),
        }
    }

    /// Returns whether `premise` equals `condition`, or is a comparison of the same term that implies `condition`.
    fn implies_directly(&self, premise: Term, condition: Term) -> bool {
        premise == condition
            || self.extract_bound(premise).is_some_and(|(subject, range)| match self.get_node(condition) {
                Node::Apply(op @ (Op::LessEqual | Op::Equal), other, limit) if other == subject => {
                    condition.orient_range(range::evaluate_ranges(op, range, self.get_range(limit))) == (1, 1)
                }
                _ => false,
            })
    }
}

impl Domain for TermStore {
    type Int = Term;
    const ZERO: Term = Term::FALSE;
    const ONE: Term = Term::TRUE;
    const IS_CONCRETE: bool = false;

    #[inline]
    fn make_constant(&mut self, value: i128) -> Term {
        if value == 0 || value == 1 {
            return Term(value as u32);
        }
        if let Some(&term) = self.constants.get(&value) {
            return term;
        }
        let term = self.push_node(Node::Constant, (value, value), value as u64, 1);
        self.constants.insert(value, term);
        term
    }

    #[inline]
    fn get_range(&self, term: Term) -> Range {
        term.orient_range(self.entries[term.index()].range)
    }

    #[inline]
    fn apply_op(&mut self, op: Op, left: Term, right: Term) -> Term {
        self.operation_count += 1;
        let result = match op {
            Op::Not => return !left,
            Op::And => self.rewrite_and(left, right),
            _ => self.rewrite_operation(op, left, right),
        };
        if self.concolic_state.is_some() && matches!(op, Op::And | Op::LessEqual | Op::Equal) {
            self.concretize_condition(result)
        } else {
            result
        }
    }

    fn select_value(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        self.operation_count += 1;
        self.rewrite_select(condition, then, otherwise)
    }

    fn make_variable(&mut self, id: VariableId, domain: &VariableDomain) -> Term {
        if let Some(value) = self.concolic_state.as_ref().and_then(|state| state.get_constant(id)) {
            return self.make_constant(value);
        }
        if let Some((term, _)) = self.variables.get(&id) {
            return *term;
        }
        if domain.low == domain.high {
            return self.make_constant(domain.low);
        }
        let term = self.push_node(Node::Variable(id), (domain.low, domain.high), u64::MAX, 0);
        self.variables.insert(id, (term, domain.clone()));
        term
    }

    fn enumerate_values(&mut self, term: Term, bounds: Range, max_count: usize, cost: &mut usize) -> Option<Vec<i128>> {
        if let Some(value) = self.as_constant(term).or_else(|| self.evaluate_concretely(term)) {
            return Some(Vec::from_iter(range::is_subrange((value, value), bounds).then_some(value)));
        }
        self.list_possible_values(term, bounds, max_count, cost)
    }

    fn simplify_under_guard(&self, guard: Term, condition: Term) -> Term {
        if let Some((Op::And, left, right)) = self.match_operation(condition)
            && [left, right].iter().any(|&conjunct| self.check_implication(guard, conjunct) == Term::FALSE)
        {
            return Term::FALSE;
        }
        self.check_implication(guard, condition)
    }

    fn count_terms(&self) -> usize {
        self.entries.len()
    }

    fn count_path_constraints(&self) -> usize {
        self.concolic_state.as_ref().map_or(0, |guide| guide.path_constraints.len())
    }
}

impl TermStore {
    /// Returns `TRUE` or `FALSE` if a conjunct of `guard` directly implies that value of `condition`. Otherwise returns
    /// `condition`.
    fn check_implication(&self, guard: Term, condition: Term) -> Term {
        let get_subject = |term| match self.get_node(term) {
            Node::Apply(Op::LessEqual | Op::Equal, subject, _) => subject,
            _ => Term::new(term.index(), false),
        };
        let (mut stack, subject) = (vec![guard], get_subject(condition));
        for _ in 0..MAX_VISITED_CONJUNCT_COUNT {
            let Some(conjunct) = stack.pop() else { break };
            let is_related = get_subject(conjunct) == subject;
            if is_related && self.implies_directly(conjunct, condition) {
                return Term::TRUE;
            } else if is_related && self.implies_directly(conjunct, !condition) {
                return Term::FALSE;
            } else if let Some((Op::And, left, right)) = self.match_operation(conjunct) {
                stack.extend([left, right]);
            }
        }
        condition
    }
}

#[cfg(test)]
pub(crate) mod float_generator;
#[cfg(test)]
pub(crate) mod generator;
#[cfg(test)]
mod tests;
