//! Backward liveness analysis, which finds the inlined assignments whose value is still read.

use rustc_hash::FxHashSet;

use crate::ir::{ControlFlowGraph, Expr, ExprKind, Label, LocalId, Statement};

/// Clears `is_inlined` for each assignment in `statements` whose value reaches a read in instrumented code.
pub fn unmark_live_assignments(cfg: &ControlFlowGraph, statements: &[Statement], is_inlined: &mut [bool]) {
    let get_defined_local = |index: usize| statements[index].find_defined_local();
    let inlined_locals: FxHashSet<_> =
        (0..statements.len()).filter(|&index| is_inlined[index]).filter_map(get_defined_local).collect();
    // Each entry is a statement index and a local that is live on entry to that statement.
    let mut worklist = Vec::new();
    let mut visited = FxHashSet::default();
    let add_reads = |index: usize, worklist: &mut Vec<(usize, LocalId)>| {
        if let Some(root) = statements[index].get_expr() {
            visit_local_reads(root, &mut |local| {
                worklist.extend(inlined_locals.contains(&local).then_some((index, local)))
            });
        }
    };
    (0..statements.len()).filter(|&index| !is_inlined[index]).for_each(|index| add_reads(index, &mut worklist));
    while let Some((index, local)) = worklist.pop() {
        for &predecessor in cfg.get_predecessors(index as Label) {
            let predecessor = predecessor as usize;
            if !visited.insert((predecessor, local)) {
                continue;
            }
            if get_defined_local(predecessor) != Some(local) {
                worklist.push((predecessor, local));
            } else if std::mem::take(&mut is_inlined[predecessor]) {
                add_reads(predecessor, &mut worklist);
            }
        }
    }
}

/// Calls `visit` with each local that `expr` references, except as an assignment target or under a `Silent` node.
pub fn visit_local_reads(expr: &Expr, visit: &mut impl FnMut(LocalId)) {
    use crate::ir::AssignForm::{Initialisation, Simple};
    match &expr.kind {
        ExprKind::Silent(_) => {}
        ExprKind::Local(local) => visit(*local),
        ExprKind::Assign { place, value, form: Simple | Initialisation, .. }
            if matches!(place.kind, ExprKind::Local(_)) =>
        {
            visit_local_reads(value, visit);
        }
        _ => expr.visit_operands(|operand| visit_local_reads(operand, visit)),
    }
}
