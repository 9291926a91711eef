//! The control-flow graph of a statement list. Its nodes are the statements, and its loops are intervals of labels.
//!
//! Only a `Jump` may have a backward edge, so back edges are identified by statement order, without dominators. That
//! also covers the irreducible and overlapping loops that `goto` can form.

use std::ops::Range;

use super::{ExprKind, Label, Statement, StatementKind};

#[derive(Clone, Debug)]
pub(crate) struct ControlFlowGraph {
    /// The predecessors of each label in ascending order, including the label of the end of the list.
    predecessors: Vec<Vec<Label>>,
    /// One entry per back edge, in ascending order of `latch`. Several may share a `head`.
    back_edges: Vec<Loop>,
}

/// The statements `head..=latch`, where `latch` is a jump back to `head`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Loop {
    pub head: Label,
    pub latch: Label,
}

impl ControlFlowGraph {
    /// Builds the graph of `statements`. For a function body, use the cached [`super::Definition::cfg`].
    pub fn new(statements: &[Statement]) -> Self {
        let mut predecessors = vec![Vec::new(); statements.len() + 1];
        let mut back_edges = Vec::new();
        for (label, statement) in (0..).zip(statements) {
            visit_successors(statement, label, |successor| {
                predecessors[successor as usize].push(label);
                if successor <= label {
                    back_edges.push(Loop { head: successor, latch: label });
                }
            });
        }
        Self { predecessors, back_edges }
    }

    /// Returns the statements that have an edge to `label`, in ascending order.
    pub fn get_predecessors(&self, label: Label) -> &[Label] {
        &self.predecessors[label as usize]
    }

    /// Returns the loop that starts at `head`, if any. Its latch is the last jump back to `head`.
    pub fn find_loop(&self, head: Label) -> Option<Loop> {
        let latch = *self.get_predecessors(head).last()?;
        (latch >= head).then_some(Loop { head, latch })
    }

    /// Returns whether a statement in `labels` is the source of a back edge.
    pub fn has_back_edge_in(&self, labels: Range<Label>) -> bool {
        let first_index = self.back_edges.partition_point(|edge| edge.latch < labels.start);
        self.back_edges.get(first_index).is_some_and(|edge| edge.latch < labels.end)
    }

    /// Returns the first and last label of the loops that enclose `label`, extended by the loops that overlap them.
    /// Returns `(label, label)` if no loop encloses it.
    pub fn find_enclosing_loop_bounds(&self, label: Label) -> (Label, Label) {
        let (mut first, mut last) = (label, label);
        // `goto` can make loops overlap, so each extension may intersect another loop, in either direction.
        for edge in self.back_edges.iter().chain(self.back_edges.iter().rev()) {
            if edge.head <= last && first <= edge.latch {
                first = first.min(edge.head);
                last = last.max(edge.latch);
            }
        }
        (first, last)
    }

    /// Returns whether a `goto` or a `case` enters `region` other than at its head, which makes the loop irreducible.
    pub fn has_side_entry(&self, region: Loop) -> bool {
        let mut predecessors = (region.head + 1..=region.latch).flat_map(|label| self.get_predecessors(label));
        predecessors.any(|&predecessor| !region.contains(predecessor))
    }

    /// Returns the labels of the loop `region` of `statements` from which its next iteration can start. Returns `None` if a path
    /// may leave the loop and enter it again, other than through an enclosing loop.
    pub fn list_continuing_statements(&self, region: Loop, statements: &[Statement]) -> Option<Vec<Label>> {
        let overlaps = |edge: &Loop| region.contains(edge.latch) != region.contains(edge.head);
        if self.back_edges.iter().any(overlaps) {
            return None;
        }
        let (mut is_listed, mut labels, mut pending) = (vec![false; statements.len()], Vec::new(), vec![region.head]);
        while let Some(label) = pending.pop() {
            for &predecessor in self.get_predecessors(label).iter().filter(|&&label| region.contains(label)) {
                if !std::mem::replace(&mut is_listed[predecessor as usize], true) {
                    labels.push(predecessor);
                    pending.push(predecessor);
                }
            }
        }
        labels.sort_unstable();
        Some(labels)
    }

    /// Returns whether `label` is in a loop that starts inside the loop `region`, after its head.
    pub fn is_in_inner_loop(&self, region: Loop, label: Label) -> bool {
        self.back_edges.iter().any(|edge| edge.head > region.head && edge.contains(label))
    }
}

impl Loop {
    pub fn contains(self, label: Label) -> bool {
        (self.head..=self.latch).contains(&label)
    }

    /// Returns whether this loop of `statements` may have an exit edge. A branch on a constant, as in `while (1)`, is
    /// not an exit.
    pub fn has_exit(self, statements: &[Statement]) -> bool {
        let may_vary = |kind: &ExprKind| {
            matches!(
                kind,
                ExprKind::Compare(..) | ExprKind::Call { .. } | ExprKind::Load { .. } | ExprKind::Assign { .. }
            )
        };
        statements[self.head as usize..=self.latch as usize].iter().any(|statement| match &statement.kind {
            StatementKind::Branch { decision, otherwise } => {
                !self.contains(*otherwise) && decision.contains_kind(may_vary)
            }
            StatementKind::Jump(target) => !self.contains(*target),
            StatementKind::Switch { cases, default, .. } => {
                !cases.iter().map(|case| case.label).chain([*default]).all(|label| self.contains(label))
            }
            StatementKind::Return(_) => true,
            StatementKind::Eval(_) | StatementKind::Declare { .. } => false,
        })
    }
}

/// Calls `visit` with each successor of `statement`, which is at `label`.
fn visit_successors(statement: &Statement, label: Label, mut visit: impl FnMut(Label)) {
    match &statement.kind {
        StatementKind::Eval(_) | StatementKind::Declare { .. } => visit(label + 1),
        StatementKind::Branch { otherwise, .. } => [label + 1, *otherwise].into_iter().for_each(visit),
        StatementKind::Jump(target) => visit(*target),
        StatementKind::Switch { cases, default, .. } => {
            cases.iter().map(|case| case.label).chain([*default]).for_each(visit);
        }
        StatementKind::Return(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use fencepost_grammar::Span;

    use super::*;
    use crate::ir::{Expr, ExprId, LocalId, TypeId};
    use StatementKind::{Jump, Return};

    const DECLARE: StatementKind = StatementKind::Declare { local: LocalId(0), zeroed: false };

    fn build_statements<const N: usize>(kinds: [StatementKind; N]) -> [Statement; N] {
        kinds.map(|kind| Statement { span: Span::default(), kind })
    }

    fn build_expr(kind: ExprKind) -> Expr {
        Expr { id: ExprId(0), ty: TypeId(0), span: Span::default(), is_verbatim: false, kind }
    }

    fn build_branch(condition: ExprKind, otherwise: Label) -> StatementKind {
        StatementKind::Branch { decision: build_expr(condition), otherwise }
    }

    #[test]
    fn loop_latch_is_last_back_edge() {
        let statements = build_statements([DECLARE, build_branch(ExprKind::Int(1), 3), Jump(1), Jump(1), Return(None)]);
        let cfg = ControlFlowGraph::new(&statements);
        assert_eq!(cfg.get_predecessors(1), [0, 2, 3]);
        assert_eq!(cfg.find_loop(1), Some(Loop { head: 1, latch: 3 }));
        assert_eq!([0, 2, 3, 5].map(|label| cfg.find_loop(label)), [None; 4]);
        assert_eq!([0..2, 0..3, 3..4, 4..5].map(|labels| cfg.has_back_edge_in(labels)), [false, true, true, false]);
    }

    #[test]
    fn only_backward_and_self_jumps_form_loops() {
        assert!(!ControlFlowGraph::new(&build_statements([Jump(1), Jump(2)])).has_back_edge_in(0..2));
        assert!(ControlFlowGraph::new(&build_statements([Jump(0)])).has_back_edge_in(0..2));
    }

    #[test]
    fn enclosing_bounds_include_overlapping_loops() {
        let cfg = ControlFlowGraph::new(&build_statements([DECLARE, DECLARE, DECLARE, Jump(1), Jump(2), DECLARE]));
        let bounds = [0, 1, 4, 5].map(|label| cfg.find_enclosing_loop_bounds(label));
        assert_eq!(bounds, [(0, 0), (1, 4), (1, 4), (5, 5)]);
    }

    #[test]
    fn jump_into_loop_body_is_side_entry() {
        for (entry, expected) in [(1, false), (2, true)] {
            let cfg = ControlFlowGraph::new(&build_statements([Jump(entry), DECLARE, DECLARE, Jump(1)]));
            assert_eq!(cfg.has_side_entry(Loop { head: 1, latch: 3 }), expected);
        }
    }

    #[test]
    fn branch_on_constant_is_not_loop_exit() {
        let load = ExprKind::Load { place: Box::new(build_expr(ExprKind::Local(LocalId(0)))), volatile: false };
        let cases = [
            (build_branch(ExprKind::Int(1), 2), false),
            (build_branch(load, 2), true),
            (Jump(1), false),
            (Jump(2), true),
            (Return(None), true),
        ];
        for (kind, expected) in cases {
            assert_eq!(Loop { head: 0, latch: 1 }.has_exit(&build_statements([kind, Jump(0)])), expected);
        }
    }
}
