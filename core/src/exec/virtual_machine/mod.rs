//! Executes [bytecode](crate::bytecode) in concrete runs.
//!
//! The machine has its own registers, and copies the locals to and from the interpreter's state where an instruction bails
//! out. Memory is that of the state, with a [cache](scalar_cache) for hot loops. A call between two bodies pushes a frame on
//! the interpreter's call stack only once something needs it.

mod calls;
mod dispatch;
mod extents;
mod fallback;
mod loops;
mod memory;
mod registers;
mod scalar_cache;
mod slots;
mod symbols;

use cranelift_entity::EntityRef;
use fencepost_solver::domain::Domain;
use rustc_hash::FxHashMap;

use super::call::Argument;
use super::call_stack::Frame;
use super::cycle::CycleDetector;
use super::{Interpreter, Value, cost};
use crate::arithmetic::NumericType;
use crate::bytecode::{Access, Code, Extension, Instruction, Jump, MemoryOperands, PreparedProgram, Word};
use crate::ir::{Expr, ExprId, FunctionId, TypeId};
use crate::memory_model::tag;
use extents::ExtentCache;
use registers::RegisterStack;
use scalar_cache::ScalarCache;

const _: () = assert!(Word::UNINITIALISED.tag as i128 == tag::UNINITIALISED);

/// What all executions of bytecode in one run share. They nest where a fallback evaluates an expression or calls a function.
#[derive(Default)]
pub struct Machine {
    stack: RegisterStack,
    /// The index in `stack` at which a nested execution starts.
    stack_top: u32,
    /// The values of the operands of the node that the interpreter is evaluating for a fallback, until it has used them.
    evaluated_operands: Vec<(ExprId, Word)>,
    pub extents: ExtentCache,
    pub scalar_cache: ScalarCache,
}

/// One execution of a body or an expression, and of the bodies that it calls directly.
struct Thread<'c, 'a, I> {
    functions: &'c PreparedProgram,
    activation: Activation<'c>,
    callers: Vec<Activation<'c>>,
    /// The interpreter's frames of the first of `callers`. Its current frame is that of the activation after them.
    saved_frames: Vec<Frame<'a, I>>,
    /// The calls and the expression depth that the limits of the run still allow.
    max_caller_count: usize,
    available_expression_depth: isize,
    /// The function under test, whose calls the interpreter makes.
    entry: FunctionId,
    /// Some function may be instrumented, probed or faulty.
    has_observed_functions: bool,
    meter: Meter,
    /// For each loop, by the index of its counter in the stack.
    cycle_detectors: FxHashMap<u32, CycleDetector<I>>,
}

impl<'c, I> Thread<'c, '_, I> {
    #[inline(always)]
    fn get_access(&self, operands: &MemoryOperands) -> &'c Access {
        &self.activation.code.accesses[usize::from(operands.access)]
    }

    /// Takes `jump` from the current instruction.
    fn take_jump(&mut self, jump: Jump) {
        self.activation.index = self.meter.take_jump(self.activation.index as usize, jump) as u32;
    }
}

#[derive(Clone, Copy)]
struct Activation<'c> {
    code: &'c Code,
    /// Those of `code`, or a patched copy.
    instructions: &'c [Instruction],
    /// The index of the current instruction.
    index: u32,
    /// The index of the first register in the stack.
    base: u32,
}

/// The statements and instructions that the trace doesn't have yet, each less the position in the current activation.
#[derive(Clone, Copy, Default)]
struct Meter {
    statement_count: i64,
    instruction_count: i64,
    /// The `statement_count` beyond which the run has exceeded its limit.
    max_statement_count: i64,
}

impl Meter {
    /// Counts `jump`, which the instruction at `index` takes. Returns the index of its destination.
    #[inline(always)]
    fn take_jump(&mut self, index: usize, jump: Jump) -> usize {
        self.statement_count += i64::from(jump.statement_distance);
        self.instruction_count += index as i64 + 1 - i64::from(jump.destination);
        jump.destination as usize
    }

    #[inline(always)]
    fn is_exhausted(&self) -> bool {
        self.statement_count > self.max_statement_count
    }
}

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Returns the value of `expr`, if it is an operand that has been evaluated before its node.
    #[inline]
    pub(super) fn take_evaluated_operand(&mut self, expr: &Expr) -> Option<Value<D::Int>> {
        let operands = &mut self.machine.evaluated_operands;
        let (_, word) = operands.swap_remove(operands.iter().position(|&(id, _)| id == expr.id)?);
        Some(self.create_typed_value(word, expr.ty))
    }

    /// Evaluates `expr`, whose subexpression `operand` has been evaluated to `value` and is the only one with side effects.
    pub(super) fn evaluate_with_operand(
        &mut self,
        expr: &'a Expr,
        operand: &Expr,
        value: Value<D::Int>,
    ) -> Value<D::Int> {
        self.machine.evaluated_operands.push((operand.id, convert_to_word(self.domain, value)));
        let result = self.evaluate_expression(expr);
        self.machine.evaluated_operands.clear();
        result
    }

    /// Evaluates `expr` by its bytecode. Returns `None` if it has none, may contain an evaluated operand, contains the active fault,
    /// or has decisions or register accesses to record.
    #[inline]
    pub(super) fn run_expression_bytecode(&mut self, expr: &Expr) -> Option<Value<D::Int>> {
        let frame = &self.call_stack.frame;
        let is_enabled = self.uses_bytecode && !frame.logs_registers && self.machine.evaluated_operands.is_empty();
        let facts = frame.prepared.find_facts(expr).filter(|_| is_enabled)?;
        if facts.has_decision && frame.is_instrumented && self.context.is_recording()
            || self.injector.active_fault.is_some_and(|fault| facts.may_contain(fault.site.id))
            || !self.is_alive()
        {
            return None;
        }
        let (prepared, is_pure) = (frame.prepared.clone(), facts.is_pure());
        let code = prepared.get_or_compile_expression(self.program, frame.function, frame.definition, expr)?;
        let (base, result) = (self.machine.stack_top, self.run_code(code, &code.instructions));
        if !is_pure && self.is_alive() {
            self.store_locals(code, base);
        }
        Some(self.create_typed_value(result, expr.ty))
    }

    /// Executes `code`, which is the body of the current frame. The interpreter executes the statements that have a probe or
    /// the active fault. Returns the value of the `return` statement, if it has one.
    pub(super) fn run_body_bytecode(&mut self, code: &Code) -> Option<Argument<D::Int>> {
        let fault = self.injector.active_fault.and_then(|fault| self.call_stack.frame.prepared.find_facts(fault.site));
        let probes = self.injector.get_probes(code.function);
        let result = if fault.is_some() || !probes.is_empty() {
            let labels = probes.iter().map(|probe| probe.statement).chain(fault.map(|facts| facts.statement));
            self.run_code(code, &code.patch_statements(labels))
        } else {
            self.run_code(code, &code.instructions)
        };
        if self.is_alive() && self.is_budget_exhausted() {
            self.truncate_at_budget();
        }
        let ty = self.memory_model.get_signature(self.program.function(code.function).ty).result;
        result.is_initialised().then(|| (self.create_typed_value(result, ty), ty))
    }

    /// Executes the `instructions` of `code` on the locals of the current frame. The result is 0 if the run has ended.
    fn run_code(&mut self, code: &Code, instructions: &[Instruction]) -> Word {
        let (base, functions) = (self.machine.stack_top, self.memory_model.prepared_program.clone());
        self.machine.stack.reserve_registers(base).set_words(0, &code.initial_registers);
        self.load_locals(code, base);
        let mut thread = Thread {
            functions: &functions,
            activation: Activation { code, instructions, index: 0, base },
            callers: Vec::new(),
            saved_frames: Vec::new(),
            max_caller_count: self.config.bounds.max_call_depth.saturating_sub(self.call_stack.get_depth()),
            available_expression_depth: self.get_max_expression_depth() as isize
                - self.call_stack.expression_depth() as isize,
            entry: self.memory_model.entry,
            has_observed_functions: !self.config.instrumented_functions.is_empty()
                || self.injector.has_fault()
                || !self.injector.probes.is_empty(),
            meter: Meter::default(),
            cycle_detectors: FxHashMap::default(),
        };
        if self.test_run.is_some() {
            // The host of a test program sees every call.
            thread.max_caller_count = 0;
        }
        self.trace.operation_cost += cost::BYTECODE_ENTRY;
        let result = loop {
            let remaining_count = self.config.bounds.max_statement_count.saturating_sub(self.trace.statement_count);
            thread.meter.max_statement_count = remaining_count.try_into().unwrap_or(i64::MAX);
            let mut stack = std::mem::take(&mut self.machine.stack);
            let result = if self.machine.scalar_cache.is_open() {
                self.run_instructions::<true>(&mut thread, &mut stack)
            } else {
                self.run_instructions::<false>(&mut thread, &mut stack)
            };
            self.machine.stack = stack;
            self.charge_thread(&mut thread);
            if let Some(result) = result.or_else(|| self.handle_bail_out(&mut thread)) {
                break result;
            }
        };
        self.close_scalar_cache();
        while let Some(frame) = thread.saved_frames.pop() {
            self.call_stack.pop_frame(frame);
        }
        self.machine.stack_top = base;
        if self.is_alive() { result } else { Word::default() }
    }

    /// Moves the counts of `thread`, through its current instruction and statement, to the trace.
    fn charge_thread(&mut self, Thread { activation, meter, .. }: &mut Thread<D::Int>) {
        let statement_count = i64::from(activation.code.get_statement_count(activation.index as usize));
        let instruction_count = i64::from(activation.index) + 1;
        self.trace.statement_count += (meter.statement_count + statement_count) as u64;
        self.trace.operation_cost += (meter.instruction_count + instruction_count) as u64 / cost::INSTRUCTIONS_PER_UNIT;
        (meter.statement_count, meter.instruction_count) = (-statement_count, -instruction_count);
    }

    /// Copies the locals of `code` from the state to the registers at `base`.
    fn load_locals(&mut self, code: &Code, base: u32) {
        let mut registers = self.machine.stack.reserve_registers(base);
        for entry in &code.locals {
            registers.set_word(entry.register, convert_to_word(self.domain, self.state.registers[entry.local.index()]));
        }
    }

    /// The reverse of [`Self::load_locals`]. The state's registers stay shared if none has changed.
    fn store_locals(&mut self, code: &Code, base: u32) {
        let registers = self.machine.stack.reserve_registers(base);
        for entry in &code.locals {
            let value = create_value(self.domain, registers.get_word(entry.register), entry.extension);
            if self.state.registers[entry.local.index()] != value {
                std::rc::Rc::make_mut(&mut self.state.registers)[entry.local.index()] = value;
            }
        }
    }

    #[inline]
    fn create_typed_value(&mut self, word: Word, ty: TypeId) -> Value<D::Int> {
        create_value(self.domain, word, Extension::from_type(NumericType::from_type(&self.program.types, ty)))
    }
}

#[inline(always)]
fn create_value<D: Domain>(domain: &mut D, word: Word, extension: Extension) -> Value<D::Int> {
    Value { bits: domain.make_constant(extension.extend_word(word.bits)), tag: domain.make_constant(word.tag.into()) }
}

#[inline(always)]
fn convert_to_word<D: Domain>(domain: &D, value: Value<D::Int>) -> Word {
    Word { bits: domain.get_range(value.bits).0 as i64, tag: domain.get_range(value.tag).0 as u32 }
}

/// Returns whether `pointer` is null or has a region.
#[inline(always)]
fn is_plain_pointer(pointer: Word) -> bool {
    i128::from(pointer.tag) >= tag::FIRST_REGION || pointer == Word::default()
}
