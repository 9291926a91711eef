//! Unsatisfiability proofs for small nonlinear formulas by equality saturation on an e-graph, with ranges and case splits.
//!
//! A comparison and its non-strict form differ only where the operands are equal. In that case of an interpolation, such as
//! `x >= end ? top : x * top / end`, a few algebraic identities make both arms congruent. Intervals and bit-blasting would
//! have to enumerate the factors.

mod graph;
mod propagation;
mod rules;

use egg::Id;

use crate::SolveResult;
use crate::domain::Op;
use crate::term::{Cone, Node, Term};
use graph::{ENode, Graph, Status, narrow_class};

/// Cones with more nodes than this are skipped.
pub const MAX_CONE_SIZE: usize = 400;
/// The maximum nesting depth of case splits.
const MAX_SPLIT_DEPTH: u32 = 32;
/// The maximum number of propagation passes between two other steps.
const MAX_PROPAGATION_PASS_COUNT: usize = 24;
/// The maximum number of passes of the rewrite rules in one case.
const MAX_REWRITE_PASS_COUNT: usize = 6;
/// The cost for each e-node of one propagation pass, and of one pass of the rewrite rules or one copy of the graph.
const PROPAGATION_COST: u64 = 10;
const REWRITE_COST: u64 = 60;

/// Returns `Unsat` if the conjunction of `formulas` is refuted within `max_cost` and otherwise `Unknown`, with the cost. Only the
/// last formula is split into cases. Skips a `cone` without a product, a quotient or a floating-point operation.
pub fn prove_unsat(cone: &Cone, formulas: &[Term], max_cost: u64) -> (SolveResult, u64) {
    let is_rewritable =
        |node: &Node| matches!(node, Node::Apply(Op::Multiply | Op::Divide | Op::Remainder | Op::Float(..), ..));
    if cone.nodes.len() > MAX_CONE_SIZE || !cone.nodes.iter().any(is_rewritable) {
        return (SolveResult::Unknown, 0);
    }
    let mut graph = Graph::default();
    let mut search = CaseSearch { cone, goal: Term::TRUE, ids: Vec::new(), cost: 0, max_cost };
    for (index, (&node, &range)) in cone.nodes.iter().zip(&cone.ranges).enumerate() {
        let enode = match node {
            Node::Constant => ENode::Leaf(0, range),
            Node::Variable(_) => ENode::Leaf(index, range),
            Node::Apply(op, left, right) => {
                ENode::Apply(op, [left, right].map(|term| search.add_term(&mut graph, term)))
            }
            Node::Select(..) => ENode::Select(node.get_operands().map(|term| search.add_term(&mut graph, term))),
        };
        let id = graph.add(enode);
        // The range in the store may be narrower, and only that keeps the products of this node within `i128`.
        narrow_class(&mut graph, id, range);
        search.ids.push(id);
    }
    for &formula in formulas {
        search.goal = cone.to_local_term(formula);
        search.assume_term(&mut graph, search.goal);
    }
    // egg times each rebuild for its log. The first reading of the real clock would calibrate it, for up to 200 ms.
    let (clock, _) = quanta::Clock::mock();
    let is_refuted = quanta::with_clock(&clock, || search.refute_case(graph, MAX_SPLIT_DEPTH));
    (if is_refuted { SolveResult::Unsat } else { SolveResult::Unknown }, search.cost)
}

/// A depth-first search over the conditions on which the value of `goal` depends. All terms are local to `cone`.
struct CaseSearch<'c> {
    cone: &'c Cone<'c>,
    goal: Term,
    /// The e-class of each node.
    ids: Vec<Id>,
    cost: u64,
    max_cost: u64,
}

impl CaseSearch<'_> {
    fn add_term(&self, graph: &mut Graph, term: Term) -> Id {
        let id = self.ids[term.index()];
        if term.is_negated() { graph.add(ENode::Apply(Op::Not, [id, self.ids[0]])) } else { id }
    }

    fn assume_term(&self, graph: &mut Graph, term: Term) {
        narrow_class(graph, self.ids[term.index()], term.orient_range((1, 1)));
    }

    /// Returns whether `graph` is contradictory, with at most `depth` nested case splits.
    fn refute_case(&mut self, mut graph: Graph, depth: u32) -> bool {
        for _ in 0..MAX_REWRITE_PASS_COUNT {
            self.propagate_ranges(&mut graph);
            if graph.analysis.status != Status::Consistent || self.cost > self.max_cost {
                break;
            }
            self.cost += REWRITE_COST * graph.total_size() as u64;
            if let Some(condition) = self.find_undecided_condition(&graph) {
                let mut refute_branch = |mut graph, condition| {
                    self.assume_term(&mut graph, condition);
                    self.refute_case(graph, depth - 1)
                };
                return depth > 0 && refute_branch(graph.clone(), condition) && refute_branch(graph, !condition);
            }
            let is_narrowed = propagation::chain_differences(&mut graph);
            graph.rebuild();
            if !rules::apply_rules(&mut graph) && !is_narrowed {
                break;
            }
        }
        graph.analysis.status == Status::Contradictory
    }

    /// Leaves `graph` rebuilt.
    fn propagate_ranges(&mut self, graph: &mut Graph) {
        graph.rebuild();
        for _ in 0..MAX_PROPAGATION_PASS_COUNT {
            self.cost += PROPAGATION_COST * graph.total_size() as u64;
            let is_changed = propagation::propagate_nodes(graph);
            graph.rebuild();
            if !is_changed || self.cost > self.max_cost {
                break;
            }
        }
    }

    /// Returns a condition that would decide a selection on which the goal depends, or the reason for a false conjunction.
    fn find_undecided_condition(&self, graph: &Graph) -> Option<Term> {
        let get_range = |term: Term| term.orient_range(graph[self.ids[term.index()]].data);
        let (mut stack, mut is_visited) = (vec![self.goal], vec![false; self.ids.len()]);
        while let Some(term) = stack.pop() {
            match self.cone.nodes[term.index()] {
                _ if std::mem::replace(&mut is_visited[term.index()], true) => {}
                Node::Select(condition, then, otherwise) => match get_range(condition) {
                    (0, 1) => return Some(condition),
                    (value, _) => stack.extend([if value == 1 { then } else { otherwise }, condition]),
                },
                Node::Apply(Op::And, left, right) if graph[self.ids[term.index()]].data == (0, 0) => {
                    match [left, right].into_iter().find(|&operand| get_range(operand) == (0, 0)) {
                        Some(operand) => stack.push(operand),
                        None => return Some(left),
                    }
                }
                node => stack.extend(node.get_operands()),
            }
        }
        None
    }
}
