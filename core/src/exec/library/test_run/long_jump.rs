//! `setjmp` and `longjmp` in a test program.
//!
//! The first `setjmp` of a call executes the remainder of that call itself, starting again at its own statement.
//! `longjmp` saves the state and continues with a dead one, which unwinds the interpreter's stack to that `setjmp`.
//! The function that calls `setjmp` must have all its locals in memory, so that the saved state has their values.

use fencepost_solver::domain::Domain;

use crate::exec::statement::{PendingState, Worklist};
use crate::exec::{Interpreter, State, Value};
use crate::ir::{ExprKind, Label};
use crate::memory_model::ScalarField;

pub struct JumpTable<I> {
    /// The calls of `setjmp` in the active frames. A `jmp_buf` holds an index into this list, plus 1.
    targets: Vec<JumpTarget<I>>,
    pending_jump: Option<PendingJump<I>>,
    /// The result of the `setjmp` whose statement is being executed again.
    resumed_result: Option<Value<I>>,
}

#[derive(PartialEq)]
struct JumpTarget<I> {
    call_depth: usize,
    statement: Label,
    buffer_address: I,
}

struct PendingJump<I> {
    target: usize,
    result: Value<I>,
    state: State<I>,
}

impl<I> Default for JumpTable<I> {
    fn default() -> Self {
        Self { targets: Vec::new(), pending_jump: None, resumed_result: None }
    }
}

impl<I> JumpTable<I> {
    /// Discards a jump whose target is outside the test that has just ended.
    pub fn cancel_jump(&mut self) {
        self.pending_jump = None;
    }
}

impl<D: Domain> Interpreter<'_, '_, D> {
    pub(super) fn call_setjmp(&mut self, buffer: Value<D::Int>) -> Option<Value<D::Int>> {
        let jumps = &mut self.test_run.as_mut()?.jumps;
        if self.speculation.is_some() {
            return jumps.resumed_result;
        } else if let Some(result) = jumps.resumed_result.take() {
            return Some(result);
        }
        let Some(statement) = self.find_calling_statement() else {
            return self.reject_unsupported("`setjmp` in a statement expression".into());
        };
        let target = JumpTarget { call_depth: self.call_stack.get_depth(), statement, buffer_address: buffer.bits };
        let targets = &mut self.test_run.as_mut()?.jumps.targets;
        let is_first_of_call = targets.last().is_none_or(|last| last.call_depth != target.call_depth);
        let index = targets.iter().position(|other| *other == target).unwrap_or_else(|| {
            targets.push(target);
            targets.len() - 1
        });
        let (place, token) = (self.dereference_pointer(buffer, 0, 16), self.domain.make_constant(index as i128 + 1));
        self.store_scalar(&place, ScalarField::new_unsigned(0, 16), Self::make_number(token), false);
        if is_first_of_call {
            self.execute_remainder_of_call(index);
            self.test_run.as_mut()?.jumps.targets.truncate(index);
        }
        Some(Self::ZERO)
    }

    pub(super) fn call_longjmp(&mut self, buffer: Value<D::Int>, result: Value<D::Int>) -> Option<()> {
        if self.speculation.is_some() {
            self.raise_runtime_error(crate::exec::RuntimeErrorKind::NoReturn, D::ONE);
            return None;
        }
        let token = self.load_through_pointer(buffer, 0, ScalarField::new_unsigned(0, 16))?;
        let target = (self.domain.as_constant(token.bits)? as usize).wrapping_sub(1);
        let targets = &self.test_run.as_ref()?.jumps.targets;
        if targets.get(target).is_none_or(|target| target.buffer_address != buffer.bits) {
            return self.reject_unsupported("a `longjmp` to a copied buffer, or to a call that has returned".into());
        }
        let result = if result.bits == D::ZERO { Self::make_number(D::ONE) } else { result };
        let state = self.take_state();
        self.test_run.as_mut()?.jumps.pending_jump = Some(PendingJump { target, result, state });
        Some(())
    }

    /// Executes the current call from the target at `first_target` until it returns, terminates or is jumped out of.
    fn execute_remainder_of_call(&mut self, first_target: usize) -> Option<()> {
        let definition = self.call_stack.frame.definition;
        let end_priority = 2 * definition.statements.len() as Label;
        let mut jump = PendingJump { target: first_target, result: Self::ZERO, state: self.take_state() };
        let registers = jump.state.registers.clone();
        loop {
            let jumps = &mut self.test_run.as_mut()?.jumps;
            let target = jumps.targets[jump.target].statement;
            jumps.resumed_result = Some(jump.result);
            jump.state.registers = registers.clone();
            let mut worklist = Worklist::new(&definition.statements, Some(definition));
            worklist.pending.push(PendingState { priority: 2 * target, target, state: jump.state });
            self.execute_range(&mut worklist, 0, end_priority);
            self.merge_pending_states(&mut worklist, end_priority);
            self.execute_return(None);
            let jumps = &mut self.test_run.as_mut()?.jumps;
            jumps.resumed_result = None;
            jump = jumps.pending_jump.take_if(|jump| jump.target >= first_target)?;
        }
    }

    /// Returns the statement that contains the current call, unless a statement expression contains the call too.
    fn find_calling_statement(&self) -> Option<Label> {
        let callee = self.context.faulting_operand?;
        (0..).zip(&self.call_stack.frame.definition.statements).find_map(|(index, statement)| {
            let (root, mut contains_callee) = (statement.get_expr()?, false);
            root.visit_preorder(&mut |expr| contains_callee |= std::ptr::eq(expr, callee));
            (contains_callee && !root.contains_kind(|kind| matches!(kind, ExprKind::Block(..)))).then_some(index)
        })
    }
}
