//! The inferences from the range of an e-class to the operands of its nodes, and the equalities that ranges imply.

use std::collections::BTreeMap;

use egg::Id;

use super::graph::{ENode, Graph, Status, narrow_class};
use crate::domain::Op;
use crate::term::range::{self, Range};

/// Applies the inferences to each node once. Returns whether `graph` changed.
pub fn propagate_nodes(graph: &mut Graph) -> bool {
    let nodes = Vec::from_iter(graph.classes().flat_map(|class| class.iter().map(|node| (class.id, node.clone()))));
    let mut is_changed = false;
    for (class, node) in nodes.into_iter().rev() {
        is_changed |= graph.analysis.status == Status::Consistent && propagate_node(graph, class, &node);
    }
    is_changed
}

/// Narrows each difference `a - c` of the rebuilt `graph` to the sum of the ranges of `a - b` and `b - c`. Returns whether a range
/// changed.
pub fn chain_differences(graph: &mut Graph) -> bool {
    let mut differences = BTreeMap::new();
    for class in graph.classes() {
        for node in class.iter() {
            if let ENode::Apply(Op::Subtract, operands) = *node {
                differences.insert(operands, class.id);
            }
        }
    }
    let mut is_changed = false;
    for (&[a, b], &first) in &differences {
        for (&[_, c], &second) in differences.range([b, Id::from(0)]..).take_while(|(operands, _)| operands[0] == b) {
            if let Some(&sum) = differences.get(&[a, c]) {
                let range = range::evaluate_ranges(Op::Add, graph[first].data, graph[second].data);
                is_changed |= narrow_class(graph, sum, range);
            }
        }
    }
    is_changed
}

/// `node` is a member of `class`. Returns whether `graph` changed.
fn propagate_node(graph: &mut Graph, class: Id, node: &ENode) -> bool {
    match *node {
        ENode::Leaf(..) => false,
        ENode::Select([condition, then, otherwise]) => match graph[condition].data {
            (_, 0) => graph.union(class, otherwise),
            (low, _) => (low == 1 || graph.find(then) == graph.find(otherwise)) && graph.union(class, then),
        },
        ENode::Apply(op, operands) => {
            let ranges = [class, operands[0], operands[1]].map(|id| graph[id].data);
            narrow_operands(graph, op, operands, ranges) | infer_equalities(graph, class, op, operands, ranges)
        }
    }
}

/// Narrows the operands `a` and `b` of `op`, given the ranges of its result and of both. Returns whether a range changed.
fn narrow_operands(graph: &mut Graph, op: Op, [a, b]: [Id; 2], [result, left, right]: [Range; 3]) -> bool {
    match (op, result) {
        (Op::Add, _) => narrow_class(graph, a, range::evaluate_ranges(Op::Subtract, result, right)),
        (Op::Subtract, _) => {
            narrow_class(graph, a, range::evaluate_ranges(Op::Add, result, right))
                | narrow_class(graph, b, range::evaluate_ranges(Op::Subtract, left, result))
        }
        (Op::Not, _) => narrow_class(graph, a, (1 - result.1, 1 - result.0)),
        (Op::And, (1, _)) => narrow_class(graph, a, result) | narrow_class(graph, b, result),
        (Op::Equal, (_, 0)) if right == (left.0, left.0) => narrow_class(graph, a, (left.0 + 1, left.1)),
        (Op::Equal, (_, 0)) if right == (left.1, left.1) => narrow_class(graph, a, (left.0, left.1 - 1)),
        (Op::LessEqual, (1, _)) => narrow_class(graph, a, (left.0, right.1)),
        (Op::LessEqual, (_, 0)) => narrow_class(graph, a, (right.0 + 1, left.1)),
        _ => false,
    }
}

/// Adds the equalities that the same ranges imply for that operation, which is a member of `class`. Returns whether `graph` changed.
fn infer_equalities(graph: &mut Graph, class: Id, op: Op, [a, b]: [Id; 2], [result, left, right]: [Range; 3]) -> bool {
    match (op, result) {
        (Op::And, (0, _)) if left.0 == 1 => graph.union(class, b),
        (Op::And, (0, _)) if right.0 == 1 => graph.union(class, a),
        (Op::Equal, (1, _)) | (Op::Subtract, (0, 0)) => graph.union(a, b),
        (Op::Subtract, _) if graph.find(a) == graph.find(b) => narrow_class(graph, class, (0, 0)),
        (Op::Add | Op::Subtract, _) if right == (0, 0) => graph.union(class, a),
        (Op::Multiply | Op::Divide, _) if right == (1, 1) => graph.union(class, a),
        (Op::Remainder, _) if 0 <= left.0 && left.1 < right.0 => graph.union(class, a),
        (Op::Wrap(kind), _) if range::is_subrange(left, (kind.get_min_value(), kind.get_max_value())) => {
            graph.union(class, a)
        }
        // No rule matches an equality, so its second form would only enlarge the graph.
        _ if op.is_commutative() && op != Op::Equal => {
            let swapped = graph.add(ENode::Apply(op, [b, a]));
            graph.union(class, swapped)
        }
        _ => false,
    }
}
