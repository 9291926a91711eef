//! Orders pointers to different objects in a test program. That order depends on the linker and the allocator, so it is
//! accepted only in a decision that has one outcome in every layout, as a test for overlap or for membership in a pool has.
//! The conditions of such a decision cover nothing.

use crate::exec::{Interpreter, Value};
use crate::ir::{Expr, ExprId, ExprKind};
use crate::memory_model::ObjectId;
use fencepost_solver::domain::Domain;

/// The object `second` starts `gap` bytes after the end of `first`.
#[derive(Clone, Copy)]
pub struct Placement {
    first: ObjectId,
    second: ObjectId,
    gap: i128,
}

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Returns addresses that stand in for the operands of `comparison`, if they point to different objects in a test
    /// program, and the outcome of the enclosing decision doesn't depend on the order of those.
    pub(in crate::exec) fn place_compared_objects(
        &mut self,
        comparison: &Expr,
        operands: [Value<D::Int>; 2],
    ) -> Option<[D::Int; 2]> {
        let assumed_placement = self.test_run.as_ref()?.assumed_placement;
        let [left, right] = operands.map(|operand| self.locate_in_object(operand));
        let (left, right) = left.zip(right).filter(|(left, right)| left.0 != right.0)?;
        let placement = assumed_placement.or_else(|| self.choose_placement(comparison, [left.0, right.0]))?;
        let second_start = i128::from(self.memory_model[placement.first].get_capacity_bytes(true)) + placement.gap;
        let [left, right] = [left, right].map(|(object, offset)| {
            let start =
                if object == placement.first { Some(0) } else { (object == placement.second).then_some(second_start) };
            Some(self.domain.make_constant(start? + offset))
        });
        Some([left?, right?])
    }

    /// Returns whether the evaluation of `decision` that has just ended has ordered different objects.
    #[inline]
    pub(in crate::exec) fn take_layout_dependence(&mut self, decision: ExprId) -> bool {
        self.test_run.as_mut().is_some_and(|run| run.layout_dependent_decision.take_if(|id| *id == decision).is_some())
    }

    /// Returns the object that `pointer` points into or just past, and the byte offset in it.
    fn locate_in_object(&self, pointer: Value<D::Int>) -> Option<(ObjectId, i128)> {
        let id = self.memory_model.get_region(self.domain.as_constant(pointer.tag)?)?.object;
        let (object, address) = (&self.memory_model[id], self.domain.as_constant(pointer.bits)?);
        let offset = address - object.base;
        (0..=object.get_capacity_bytes(true).into()).contains(&offset).then_some((id, offset))
    }

    /// Returns a placement of `objects`, if the decision of `comparison` has the same outcome in all of them.
    fn choose_placement(&mut self, comparison: &Expr, mut objects: [ObjectId; 2]) -> Option<Placement> {
        let (decision, tree) = self.find_pure_decision(comparison).filter(|_| self.speculation.is_none())?;
        objects.sort_unstable();
        let [low, high] = objects;
        let placements = [(low, high, 1), (low, high, 0), (high, low, 1), (high, low, 0)]
            .map(|(first, second, gap)| Placement { first, second, gap });
        let mut outcomes = Vec::new();
        for placement in placements {
            self.test_run.as_mut()?.assumed_placement = Some(placement);
            outcomes.push(self.execute_speculatively(None, |interpreter| {
                let outcome = interpreter.evaluate_condition(tree, None);
                interpreter.is_alive().then_some(outcome)
            }));
        }
        let is_recorded = self.call_stack.frame.is_instrumented && self.context.is_recording();
        let run = self.test_run.as_mut()?;
        run.assumed_placement = None;
        outcomes.iter().all(|outcome| outcome.is_some() && *outcome == outcomes[0]).then(|| {
            run.layout_dependent_decision = is_recorded.then_some(decision);
            placements[0]
        })
    }

    /// Returns the id and the tree of the decision that has the condition `comparison`, unless it has side effects or
    /// nested decisions.
    fn find_pure_decision(&self, comparison: &Expr) -> Option<(ExprId, &'a Expr)> {
        let mut innermost = None;
        for root in self.call_stack.frame.definition.iter_roots() {
            root.visit_preorder(&mut |expr| {
                if let ExprKind::Decision(tree) = &expr.kind {
                    tree.visit_preorder(&mut |inner| {
                        if std::ptr::eq(inner, comparison) {
                            innermost = Some((expr.id, &**tree));
                        }
                    });
                }
            });
        }
        let is_impure = |kind: &ExprKind| {
            matches!(
                kind,
                ExprKind::Assign { .. } | ExprKind::Call { .. } | ExprKind::Block(..) | ExprKind::Decision(_)
            )
        };
        innermost.filter(|(_, tree)| !tree.contains_kind(is_impure))
    }
}
