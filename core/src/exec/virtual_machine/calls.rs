//! Calls from one body to another, without the interpreter.

use fencepost_solver::domain::Domain;

use super::registers::Registers;
use super::{Activation, Thread};
use crate::bytecode::{Call, Callee, Code, Instruction, PreparedFunction, Register};
use crate::exec::{Interpreter, cost};
use crate::ir::FunctionId;
use crate::memory_model::Origin;

impl<'c, I> Thread<'c, '_, I> {
    /// Starts `call`, which is the instruction at `index`, and whose callee has `code`. Returns the new activation.
    #[inline(always)]
    pub(super) fn enter_callee(&mut self, index: usize, call: &Call, code: &'c Code) -> Activation<'c> {
        self.meter.statement_count += i64::from(call.statement_count);
        self.meter.instruction_count += index as i64 + 1;
        self.available_expression_depth -= code.expression_depth as isize;
        self.callers.push(Activation { index: index as u32, ..self.activation });
        let base = self.activation.base + u32::from(call.first_argument);
        self.activation = Activation { code, instructions: &code.instructions, index: 0, base };
        self.activation
    }
}

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Returns the code of `callee`, unless the interpreter must make the call, or would truncate the run there.
    #[inline(always)]
    pub(super) fn find_callee<'c>(
        &self,
        thread: &Thread<'c, 'a, D::Int>,
        callee: Callee,
        registers: &Registers,
    ) -> Option<&'c Code> {
        let function = match callee {
            Callee::Function(function) => function,
            Callee::Pointer(pointer, ty) => {
                let region = self.memory_model.get_region(registers.get_word(pointer).tag.into())?;
                let Origin::Function(function) = self.memory_model[region.object].origin else { return None };
                (self.program.function(function).ty == ty).then_some(function)?
            }
        };
        let (prepared, code) = thread.functions.find_callee(function)?;
        let is_plain = thread.callers.len() < thread.max_caller_count
            && thread.available_expression_depth >= 0
            && !thread.meter.is_exhausted()
            && function != thread.entry
            && !(thread.has_observed_functions && self.is_function_observed(function, prepared));
        is_plain.then_some(code)
    }

    /// Returns whether `function`, whose definition is `prepared`, is instrumented, or has a probe or the active fault.
    #[inline(never)]
    fn is_function_observed(&self, function: FunctionId, prepared: &PreparedFunction) -> bool {
        self.config.instrumented_functions.iter().any(|&(id, _)| id == function)
            || self.injector.active_fault.is_some_and(|fault| prepared.find_facts(fault.site).is_some())
            || !self.injector.get_probes(function).is_empty()
    }

    /// Ends the current activation of `thread`, which has a caller. `statement_count` is its position. Returns the activation
    /// that continues, and its register for the result.
    #[inline(always)]
    pub(super) fn leave_callee<'c>(
        &mut self,
        thread: &mut Thread<'c, 'a, D::Int>,
        statement_count: u32,
    ) -> (Activation<'c>, Register) {
        if thread.saved_frames.len() == thread.callers.len() {
            self.pop_callee_frame(thread);
        }
        let caller = thread.callers.pop().expect("the activation has a caller");
        let Instruction::Call(call) = &caller.instructions[caller.index as usize] else {
            unreachable!("a caller is at a call")
        };
        thread.meter.statement_count += i64::from(statement_count) - i64::from(call.statement_count);
        thread.meter.instruction_count += i64::from(thread.activation.index) - i64::from(caller.index);
        thread.available_expression_depth += thread.activation.code.expression_depth as isize;
        thread.activation = Activation { index: caller.index + 1, ..caller };
        (thread.activation, call.target)
    }

    #[inline(never)]
    fn pop_callee_frame(&mut self, thread: &mut Thread<'_, 'a, D::Int>) {
        if thread.activation.code.has_memory_locals {
            self.release_locals(None);
        }
        thread.saved_frames.pop().into_iter().for_each(|frame| self.call_stack.pop_frame(frame));
    }

    /// Gives each activation of `thread` a frame on the call stack.
    #[inline(always)]
    pub(super) fn push_pending_frames(&mut self, thread: &mut Thread<'_, 'a, D::Int>) {
        while thread.saved_frames.len() < thread.callers.len() {
            self.push_callee_frame(thread);
        }
    }

    /// Pushes the frame of the first activation of `thread` that has none.
    #[inline(never)]
    fn push_callee_frame(&mut self, thread: &mut Thread<'_, 'a, D::Int>) {
        let (caller, frame) = (thread.callers[thread.saved_frames.len()], &self.call_stack.frame);
        let function = thread.callers.get(thread.saved_frames.len() + 1).unwrap_or(&thread.activation).code.function;
        let definition = self.program.function(function).get_definition().expect("a callee with code is defined");
        let span =
            frame.prepared.get_expression(frame.definition, caller.code.get_fallback(caller.index as usize).expr).span;
        let is_recursive = self.call_stack.count_activations(function) > 0;
        let frame =
            self.create_frame(function, definition, self.call_stack.hash_call_context(function, span, is_recursive));
        self.trace.operation_cost += cost::CALL;
        thread.saved_frames.push(self.call_stack.push_frame(frame));
    }
}
