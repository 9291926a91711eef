//! Counterexample-guided refinement of floating-point operations.
//!
//! An operation starts as an unconstrained word. The first model that depends on a wrong result adds its lemmas, and a
//! later such model adds its exact circuit. `fmod` and the inexact library functions have no circuit, so they are sound
//! in proofs but can leave a model spurious.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::BitBlaster;
use super::float::{FloatEncoder, OperationWords};
use super::table::TableLookup;
use crate::domain::{FloatKind, FloatOp, Op};
use crate::term::{Cone, Node, Term, TermStore};

/// The lemmas of an operation relate it to at most this many operations with which it shares an operand.
const MAX_RELATED_TERM_COUNT: usize = 4;
/// The cost of visiting one node in the search for the operations that a model depends on.
const COST_PER_VISITED_NODE: u64 = 10;

/// The state of refinement of all encoded floating-point nodes.
#[derive(Default)]
pub struct FloatAbstraction {
    stages: BTreeMap<Term, Stage>,
    /// The pairs of nodes that lemmas relate, with the older node first.
    related_pairs: BTreeSet<(Term, Term)>,
    /// The cumulative cost of selecting refinements.
    pub cost: u64,
}

/// The constraints on the word of a floating-point node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Unconstrained,
    Lemmas,
    Exact,
}

/// Constraints that are to be added.
pub enum Refinement {
    Lemmas(Term),
    PairLemmas(Term, Term),
    Circuit(Term),
}

impl FloatAbstraction {
    pub fn add_term(&mut self, term: Term) {
        self.stages.insert(term, Stage::Unconstrained);
    }

    /// Returns whether a node of `cone` has its exact circuit.
    pub fn has_circuit_in(&self, cone: &Cone) -> bool {
        self.stages.iter().any(|(&term, &stage)| stage == Stage::Exact && cone.contains(term))
    }

    pub fn truncate_terms(&mut self, term_count: usize) {
        self.stages.retain(|term, _| term.index() < term_count);
        self.related_pairs.retain(|(_, newer)| newer.index() < term_count);
    }
}

impl BitBlaster {
    /// Returns refinements for the last model, in which `goals` hold. Returns circuits only if no lemma is missing.
    pub(super) fn select_float_refinements(&mut self, terms: &TermStore, goals: &[Term]) -> Vec<Refinement> {
        if self.floats.stages.is_empty() {
            return Vec::new();
        }
        let (mut lemmas, mut circuits) = (Vec::new(), Vec::new());
        let mut applications = FxHashMap::default();
        for term in self.find_relevant_operations(terms, goals) {
            let (op, kind, left, right) = get_float_operation(terms, term);
            let [a, b, result] = [left, right, term].map(|term| self.circuit.read_word(&self.get_word(term)));
            let &mut (other, other_result) = applications.entry((op, kind, a, b)).or_insert((term, result));
            if other_result != result && !self.floats.related_pairs.contains(&(other, term)) {
                lemmas.push(Refinement::PairLemmas(other, term));
            }
            match self.floats.stages[&term] {
                _ if Op::Float(op, kind).evaluate_operands(a, b) == result => {}
                Stage::Unconstrained => lemmas.push(Refinement::Lemmas(term)),
                Stage::Lemmas if FloatEncoder::has_circuit(op) => circuits.push(Refinement::Circuit(term)),
                Stage::Lemmas | Stage::Exact => {}
            }
        }
        if lemmas.is_empty() { circuits } else { lemmas }
    }

    /// Applies `refinements` in order, until the cost exceeds `cost_limit`, or `circuit_cost_limit` for a circuit.
    /// Returns whether all were applied.
    pub(super) fn apply_float_refinements(
        &mut self,
        terms: &TermStore,
        cone: &Cone,
        refinements: Vec<Refinement>,
        cost_limit: u64,
        circuit_cost_limit: u64,
    ) -> bool {
        for refinement in refinements {
            match refinement {
                _ if self.get_cost() > cost_limit => return false,
                Refinement::Circuit(_) if self.get_cost() > circuit_cost_limit => return false,
                Refinement::PairLemmas(first, second) => self.relate_terms(terms, first, second),
                Refinement::Lemmas(term) => {
                    let (op, kind, words) = self.get_operation_words(terms, term);
                    FloatEncoder::new(&mut self.circuit, kind).add_lemmas(op, &words);
                    for other in self.find_related_terms(terms, cone, term) {
                        self.relate_terms(terms, term, other);
                    }
                    self.floats.stages.insert(term, Stage::Lemmas);
                }
                Refinement::Circuit(term) => {
                    let (op, kind, OperationWords { left, right, result }) = self.get_operation_words(terms, term);
                    let exact_result = FloatEncoder::new(&mut self.circuit, kind).encode_operation(op, &left, &right);
                    self.circuit.assert_equal(&exact_result, &result);
                    self.floats.stages.insert(term, Stage::Exact);
                }
            }
        }
        true
    }

    /// Returns, in ascending order, the floating-point nodes that justify `goals` in the last model. The other nodes
    /// occur only in unselected arms, or in conjunctions that another operand falsifies.
    fn find_relevant_operations(&mut self, terms: &TermStore, goals: &[Term]) -> Vec<Term> {
        let (mut stack, mut visited, mut operations) = (goals.to_vec(), FxHashSet::default(), Vec::new());
        let is_true = |term: Term| self.circuit.read_bit(self.words[&term.index()][0]) != term.is_negated();
        while let Some(term) = stack.pop() {
            let term = Term::new(term.index(), false);
            if !visited.insert(term) {
                continue;
            }
            match terms.get_node(term) {
                _ if let Some(lookup) = TableLookup::from_term(terms, term) => {
                    stack
                        .extend([lookup.index, lookup.get_value(self.circuit.read_word(&self.get_word(lookup.index)))]);
                }
                Node::Select(condition, then, otherwise) => {
                    stack.extend([condition, if is_true(condition) { then } else { otherwise }]);
                }
                Node::Apply(Op::And, left, right) if !is_true(term) => {
                    stack.push(if is_true(left) { right } else { left });
                }
                Node::Apply(Op::Float(..), left, right) => {
                    operations.push(term);
                    stack.extend([left, right]);
                }
                _ => stack.extend(Self::get_encoding_operands(terms, term)),
            }
        }
        self.floats.cost += COST_PER_VISITED_NODE * visited.len() as u64;
        operations.sort_unstable();
        operations
    }

    /// Returns the nodes of `cone` nearest to `term` that apply the same operation and share an operand. All
    /// applications of a unary operation share their unused right operand.
    fn find_related_terms(&mut self, terms: &TermStore, cone: &Cone, term: Term) -> Vec<Term> {
        let (op, kind, left, right) = get_float_operation(terms, term);
        let is_related = |&other: &Term| {
            let (other_op, other_kind, a, b) = get_float_operation(terms, other);
            let shares_operand = [a, b].iter().any(|operand| [left, right].contains(operand));
            other != term && (other_op, other_kind) == (op, kind) && shares_operand && cone.contains(other)
        };
        let mut related = Vec::from_iter(self.floats.stages.keys().copied().filter(is_related));
        self.floats.cost += self.floats.stages.len() as u64;
        related.sort_by_key(|other| other.index().abs_diff(term.index()));
        related.truncate(MAX_RELATED_TERM_COUNT);
        related
    }

    /// Adds the lemmas that relate `first` and `second`, which apply the same operation, unless they exist.
    fn relate_terms(&mut self, terms: &TermStore, first: Term, second: Term) {
        if self.floats.related_pairs.insert((first.min(second), first.max(second))) {
            let [(op, kind, first), (.., second)] = [first, second].map(|term| self.get_operation_words(terms, term));
            let lemmas = FloatEncoder::new(&mut self.circuit, kind).encode_pair_lemmas(op, &first, &second);
            self.circuit.add_clause(&[lemmas]);
        }
    }

    fn get_operation_words(&self, terms: &TermStore, term: Term) -> (FloatOp, FloatKind, OperationWords) {
        let (op, kind, left, right) = get_float_operation(terms, term);
        let [left, right, result] = [left, right, term].map(|term| self.get_word(term));
        (op, kind, OperationWords { left, right, result })
    }
}

/// Returns the operation, the format and the operands of the floating-point node `term`.
fn get_float_operation(terms: &TermStore, term: Term) -> (FloatOp, FloatKind, Term, Term) {
    match terms.get_node(term) {
        Node::Apply(Op::Float(op, kind), left, right) => (op, kind, left, right),
        node => unreachable!("{node:?} is not a floating-point operation"),
    }
}
