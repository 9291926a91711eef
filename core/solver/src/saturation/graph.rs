//! The e-graph: its nodes, and the analysis that gives each class a range.

use egg::{Analysis, DidMerge, EGraph, Id, Language};

use crate::domain::Op;
use crate::term::range::{self, Range};

/// A graph is abandoned after this many changes of ranges, because bounds on a cycle of equalities can converge very slowly.
const MAX_RANGE_CHANGE_COUNT: u32 = 5_000;

pub type Graph = EGraph<ENode, RangeAnalysis>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ENode {
    /// A variable with its node index in the cone, or a constant with index 0.
    Leaf(usize, Range),
    Apply(Op, [Id; 2]),
    Select([Id; 3]),
}

impl ENode {
    pub fn from_constant(value: i128) -> Self {
        Self::Leaf(0, (value, value))
    }
}

impl Language for ENode {
    type Discriminant = Option<Op>;

    fn discriminant(&self) -> Option<Op> {
        if let Self::Apply(op, _) = self { Some(*op) } else { None }
    }

    fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Apply(op, _), Self::Apply(other_op, _)) => op == other_op,
            (Self::Select(_), Self::Select(_)) => true,
            _ => self == other,
        }
    }

    fn children(&self) -> &[Id] {
        match self {
            Self::Leaf(..) => &[],
            Self::Apply(_, operands) => operands,
            Self::Select(operands) => operands,
        }
    }

    fn children_mut(&mut self) -> &mut [Id] {
        match self {
            Self::Leaf(..) => &mut [],
            Self::Apply(_, operands) => operands,
            Self::Select(operands) => operands,
        }
    }
}

/// Ranges have a meaning only while the graph is `Consistent`. The other statuses are final.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Consistent,
    Contradictory,
    Abandoned,
}

/// Each class has a range, and a class with a singleton range is merged with that constant.
#[derive(Clone, Default)]
pub struct RangeAnalysis {
    pub status: Status,
    change_count: u32,
}

impl Analysis<ENode> for RangeAnalysis {
    type Data = Range;

    fn make(graph: &mut Graph, node: &ENode, _: Id) -> Range {
        match *node {
            _ if graph.analysis.status != Status::Consistent => (0, 1),
            ENode::Leaf(_, range) => range,
            ENode::Apply(op, [left, right]) => range::evaluate_ranges(op, graph[left].data, graph[right].data),
            ENode::Select([_, then, otherwise]) => range::compute_hull(graph[then].data, graph[otherwise].data),
        }
    }

    fn merge(&mut self, range: &mut Range, other: Range) -> DidMerge {
        let intersection = (range.0.max(other.0), range.1.min(other.1));
        self.status = match self.status {
            Status::Consistent if intersection.0 > intersection.1 => Status::Contradictory,
            Status::Consistent if self.change_count > MAX_RANGE_CHANGE_COUNT => Status::Abandoned,
            status => status,
        };
        if self.status != Status::Consistent {
            return DidMerge(false, false);
        }
        self.change_count += u32::from(*range != intersection);
        DidMerge(std::mem::replace(range, intersection) != intersection, other != intersection)
    }

    fn modify(graph: &mut Graph, class: Id) {
        let (low, high) = graph[class].data;
        if low == high && graph.analysis.status == Status::Consistent {
            let constant = graph.add(ENode::from_constant(low));
            graph.union(class, constant);
        }
    }
}

/// Intersects the range of `class` with `range`. Returns whether the range of `class` changed.
pub fn narrow_class(graph: &mut Graph, class: Id, range: Range) -> bool {
    let mut data = graph[class].data;
    let is_changed = graph.analysis.merge(&mut data, range).0;
    if is_changed {
        graph.set_analysis_data(class, data);
    }
    is_changed
}
