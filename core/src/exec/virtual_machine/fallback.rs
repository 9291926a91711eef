//! Passes the instruction that has bailed out to the interpreter, and resumes after it.

use fencepost_solver::domain::Domain;

use super::{Activation, Thread, convert_to_word};
use crate::bytecode::{Continuation, Instruction, Register, Word};
use crate::exec::Interpreter;
use crate::exec::concrete_body::Transfer;
use crate::exec::statement::Worklist;
use crate::ir::{Label, StatementKind};

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Executes the current instruction of `thread` in the interpreter. Returns the thread's result if that ends it.
    pub(super) fn handle_bail_out(&mut self, thread: &mut Thread<'_, 'a, D::Int>) -> Option<Word> {
        let (Activation { code, instructions, base, .. }, index) =
            (thread.activation, thread.activation.index as usize);
        if !matches!(instructions[index], Instruction::Repeat { .. }) || self.is_budget_exhausted() {
            self.close_scalar_cache();
        }
        self.push_pending_frames(thread);
        self.machine.stack_top = base + code.register_count as u32;
        let (definition, label) = (self.call_stack.frame.definition, code.get_statement_count(index).checked_sub(1));
        if let Some(label) = label.filter(|_| self.is_alive() && self.is_budget_exhausted()) {
            self.context.span = definition.statements[label as usize].span;
            self.truncate_at_budget();
        }
        let result = match (instructions[index], label) {
            _ if !self.is_alive() => None,
            (Instruction::Interpret, Some(label)) => self.interpret_statement(thread, label),
            (Instruction::Repeat { counter, jump, .. }, Some(label)) => {
                self.interpret_back_edge(thread, label, counter);
                thread.take_jump(jump);
                None
            }
            _ => self.interpret_node(thread),
        };
        if self.is_alive() { result } else { Some(Word::default()) }
    }

    /// Evaluates the node of the current instruction of `thread` from its evaluated operands.
    fn interpret_node(&mut self, thread: &mut Thread<'_, 'a, D::Int>) -> Option<Word> {
        let (Activation { code, instructions, index, base }, frame) = (thread.activation, &self.call_stack.frame);
        let (index, fallback) = (index as usize, code.get_fallback(index as usize));
        let (expr, machine) = (frame.prepared.get_expression(frame.definition, fallback.expr), &mut self.machine);
        let (operands, registers) =
            (code.get_evaluated_operands(fallback).iter(), machine.stack.reserve_registers(base));
        machine.evaluated_operands.extend(operands.map(|&(id, register)| (id, registers.get_word(register))));
        if matches!(fallback.continuation, Continuation::Statement) {
            let result = self.interpret_statement(thread, code.get_statement_count(index) - 1);
            self.machine.evaluated_operands.clear();
            return result;
        }
        let evaluate_node = |interpreter: &mut Self| match fallback.continuation {
            Continuation::Discard => {
                interpreter.evaluate_side_effects(expr);
                Self::ZERO
            }
            _ => interpreter.evaluate_unmutated_expression(expr),
        };
        let value = if fallback.needs_locals { self.share_locals(thread, evaluate_node) } else { evaluate_node(self) };
        self.machine.evaluated_operands.clear();
        match fallback.continuation {
            Continuation::Assign(target) => {
                self.machine.stack.reserve_registers(base).set_word(target, convert_to_word(self.domain, value));
            }
            Continuation::Branch { jumps_if, .. } if (value.bits != D::ZERO) == jumps_if => {
                thread.take_jump(*{ instructions[index] }.get_jump_mut().expect("a condition has a jump"));
                return None;
            }
            _ => {}
        }
        thread.activation.index = fallback.end as u32;
        None
    }

    /// Executes the statement at `label`, which is the current one of `thread`. Returns its result if it is a `return`.
    fn interpret_statement(&mut self, thread: &mut Thread<'_, 'a, D::Int>, label: Label) -> Option<Word> {
        let (Activation { code, index, .. }, definition) = (thread.activation, self.call_stack.frame.definition);
        // The interpreter counts the statement again.
        self.trace.statement_count -= 1;
        let transfer = self.share_locals(thread, |interpreter| {
            interpreter
                .execute_statement_concretely(&mut Worklist::new(&definition.statements, Some(definition)), label)
        });
        let result = match transfer {
            Transfer::Jump(next) => {
                thread.take_jump(code.create_jump(index as usize, next));
                return None;
            }
            Transfer::Return(result) => {
                result.map_or(Word::UNINITIALISED, |(value, _)| convert_to_word(self.domain, value))
            }
        };
        if thread.callers.is_empty() || !self.is_alive() {
            return Some(result);
        }
        let (caller, target) = self.leave_callee(thread, label + 1);
        self.machine.stack.reserve_registers(caller.base).set_word(target, result);
        None
    }

    /// Checks the iteration that the jump at `label` ends, whose number is in the register `counter`.
    fn interpret_back_edge(&mut self, thread: &mut Thread<'_, 'a, D::Int>, label: Label, counter: Register) {
        let (definition, base) = (self.call_stack.frame.definition, thread.activation.base);
        let StatementKind::Jump(head) = definition.statements[label as usize].kind else { return };
        let region = definition.cfg().find_loop(head).expect("`head` is the target of a back edge");
        let (mut detectors, iteration_count) = (
            std::mem::take(&mut thread.cycle_detectors),
            self.machine.stack.reserve_registers(base).get_word(counter).bits as u64,
        );
        self.share_locals(thread, |interpreter| {
            let detector = detectors.entry(base + u32::from(counter)).or_default();
            if interpreter.is_memory_checked(detector, iteration_count) {
                interpreter.close_scalar_cache();
            } else {
                interpreter.count_checkpoint();
            }
            interpreter.check_iteration(detector, &definition.statements, region, iteration_count);
        });
        thread.cycle_detectors = detectors;
    }

    /// Calls `action` with the locals of the current activation of `thread` in the state.
    #[inline]
    fn share_locals<R>(&mut self, thread: &Thread<'_, 'a, D::Int>, action: impl FnOnce(&mut Self) -> R) -> R {
        let Activation { code, base, .. } = thread.activation;
        let outer_registers = (!thread.callers.is_empty()).then(|| self.replace_registers());
        self.store_locals(code, base);
        let result = action(self);
        if self.is_alive() {
            self.load_locals(code, base);
        }
        outer_registers.into_iter().for_each(|registers| self.restore_registers(registers));
        result
    }
}
