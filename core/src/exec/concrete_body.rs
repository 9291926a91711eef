//! Executes the body of a function in a concrete run. There is only one state, so jumps bypass the worklist, and the body
//! runs as bytecode unless its statements are observed.

use fencepost_solver::domain::Domain;

use super::call::Argument;
use super::statement::Worklist;
use super::{Interpreter, Value};
use crate::ir::{Definition, Label, StatementKind};

/// Where execution continues after a statement.
pub enum Transfer<I> {
    Jump(Label),
    Return(Option<Argument<I>>),
}

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Executes `definition`, which is that of the current frame. Returns its result, unless the run has
    /// ended or a statement expression has returned.
    pub(super) fn execute_body_concretely(&mut self, definition: &'a Definition) -> Option<Value<D::Int>> {
        let (function, prepared) = (self.call_stack.frame.function, self.call_stack.frame.prepared.clone());
        let result = if self.uses_bytecode
            && !self.is_frame_observed()
            && let Some(code) = prepared.get_or_compile_body(self.program, function, definition)
        {
            self.run_body_bytecode(code)
        } else {
            self.interpret_body(definition)
        };
        self.is_alive().then(|| self.release_locals(result))
    }

    /// Executes the statements of `definition` one by one. Returns the value of its `return` statement, if it has one.
    fn interpret_body(&mut self, definition: &'a Definition) -> Option<Argument<D::Int>> {
        let (mut worklist, mut index) = (Worklist::new(&definition.statements, Some(definition)), 0);
        while self.is_alive() && (index as usize) < definition.statements.len() {
            match self.execute_statement_concretely(&mut worklist, index) {
                Transfer::Jump(next) => index = next,
                Transfer::Return(result) => return result,
            }
        }
        None
    }

    /// Executes the statement of `worklist` at `index`. The result is arbitrary if the run has ended.
    #[inline]
    pub(super) fn execute_statement_concretely(
        &mut self,
        worklist: &mut Worklist<'a, D::Int>,
        index: Label,
    ) -> Transfer<D::Int> {
        let (statement, mut next) = (&worklist.statements[index as usize], index + 1);
        if !self.begin_statement(worklist, index) {
            return Transfer::Jump(next);
        }
        match statement.kind {
            StatementKind::Eval(ref expr) => self.evaluate_side_effects(expr),
            StatementKind::Branch { ref decision, otherwise } => {
                if self.evaluate_expression(decision).bits == D::ZERO {
                    next = otherwise;
                }
            }
            StatementKind::Jump(target) => {
                if target <= index && self.checks_lifetimes() {
                    self.end_iteration_lifetimes(statement.span);
                }
                if target <= index && !worklist.try_count_iteration(target) {
                    self.begin_iteration(worklist, target);
                }
                next = target;
            }
            StatementKind::Return(ref value) => {
                return Transfer::Return(value.as_ref().map(|value| (self.evaluate_expression(value), value.ty)));
            }
            StatementKind::Declare { .. } | StatementKind::Switch { .. } => {
                self.apply_statement(worklist, index);
                for pending in worklist.pending.drain(..).filter(|pending| pending.state.guard != D::ZERO) {
                    self.state = pending.state;
                    next = pending.target;
                }
            }
        }
        Transfer::Jump(next)
    }

    /// Returns whether the statements of the current frame are recorded or passed to an observer.
    fn is_frame_observed(&self) -> bool {
        self.call_stack.frame.is_instrumented && self.context.is_recording()
            || self.call_stack.get_depth() == 1 && self.config.observer.is_some()
    }
}
