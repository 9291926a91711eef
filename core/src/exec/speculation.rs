//! Speculative execution: runs code from the current state, then rolls back its effects. MC/DC recording, probes and
//! preconditions use it.

use super::{Interpreter, RuntimeErrorKind, cost};
use crate::arithmetic::UndefinedBehaviour;
use crate::ir::{Expr, ExprKind, GlobalId, LocalId};
use fencepost_solver::domain::Domain;

pub struct Speculation<'a, I> {
    /// The condition whose value is overridden, when the remainder of a decision is evaluated.
    pub negated_condition: Option<&'a Expr>,
    /// The call depth at which the speculation started.
    call_depth: usize,
    /// The condition under which a runtime error has occurred that `negated_condition` guards against.
    pub has_guarded_error: I,
    /// In the havoc model: the condition under which an operation may have been undefined.
    pub may_be_undefined: I,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Variable {
    Local(LocalId),
    Global(GlobalId),
}

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Calls `execute` on the current state with a true guard and no abort conditions, then rolls back its effects.
    /// The imprecisions that it records are retained, and restricted to the current paths.
    pub(super) fn execute_speculatively<R>(
        &mut self,
        negated_condition: Option<&'a Expr>,
        execute: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let speculation = Speculation {
            negated_condition,
            call_depth: self.call_stack.get_depth(),
            has_guarded_error: D::ZERO,
            may_be_undefined: D::ZERO,
        };
        self.trace.operation_cost += cost::SPECULATION;
        let state = self.state.clone();
        let span = self.context.span;
        let target_value = self.context.target_value;
        let aborts = std::mem::replace(&mut self.aborts, Self::NO_ABORTS);
        let outer_speculation = self.speculation.replace(speculation);
        let interference = self.interference.clone();
        let returned_states = std::mem::take(&mut self.call_stack.frame.returned_states);
        let access_log = self.operand_order.access_log.take();
        let first_imprecision = self.trace.imprecisions.len();

        self.state.guard = D::ONE;
        self.state.path = 0;
        let result = self.execute_unrecorded(execute);

        self.state = state;
        self.context.span = span;
        self.context.target_value = target_value;
        self.aborts = aborts;
        self.speculation = outer_speculation;
        self.interference = interference;
        self.call_stack.frame.returned_states = returned_states;
        self.operand_order.access_log = access_log;
        for imprecision in &mut self.trace.imprecisions[first_imprecision..] {
            let is_reached = self.domain.make_and_not(self.state.guard, self.aborts.any);
            imprecision.condition = self.domain.make_and(is_reached, imprecision.condition);
        }
        result
    }

    /// Calls `execute` with the recording of decisions disabled.
    #[inline]
    pub(super) fn execute_unrecorded<R>(&mut self, execute: impl FnOnce(&mut Self) -> R) -> R {
        self.context.recording_disabled_depth += 1;
        let result = execute(self);
        self.context.recording_disabled_depth -= 1;
        result
    }

    #[inline]
    pub(super) fn get_negated_condition(&self) -> Option<&'a Expr> {
        self.speculation.as_ref()?.negated_condition
    }

    /// Records a runtime error of `kind`, raised where `condition` holds, if the negated condition guards against it:
    /// that is, if the negated condition and the faulting operand have a variable in common.
    pub(super) fn record_guarded_error(&mut self, kind: RuntimeErrorKind, condition: D::Int) {
        let RuntimeErrorKind::Undefined(
            UndefinedBehaviour::NullAccess | UndefinedBehaviour::OutOfBounds | UndefinedBehaviour::DivisionByZero,
        ) = kind
        else {
            return;
        };
        let Some(speculation) = &mut self.speculation else { return };
        let Some((guard, operand)) = speculation.negated_condition.zip(self.context.faulting_operand) else { return };
        let is_same_frame = self.call_stack.get_depth() == speculation.call_depth;
        let operand_variables = collect_variables(operand);
        let is_shared = |variable: &Variable| {
            (is_same_frame || matches!(variable, Variable::Global(_))) && operand_variables.contains(variable)
        };
        if collect_variables(guard).iter().any(is_shared) {
            speculation.has_guarded_error = self.domain.make_or(speculation.has_guarded_error, condition);
        }
    }
}

fn collect_variables(expr: &Expr) -> Vec<Variable> {
    let mut variables = Vec::new();
    expr.visit_preorder(&mut |subexpression| match subexpression.kind {
        ExprKind::Local(local) => variables.push(Variable::Local(local)),
        ExprKind::Global(global) => variables.push(Variable::Global(global)),
        _ => {}
    });
    variables
}
