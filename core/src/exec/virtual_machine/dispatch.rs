//! The main loop of the machine.

use std::hint::cold_path;

use fencepost_solver::domain::{Concrete, Domain};

use super::loops::{advance_loop, may_have_recurred};
use super::registers::{RegisterStack, Registers};
use super::{Activation, Thread, create_value, is_plain_pointer};
use crate::arithmetic::{self, Arithmetic, NumericType};
use crate::bytecode::{
    Continuation, Extension, INT32, INT64, Instruction, Operands, PlainArithmetic, Register, UINT32, UINT64, Word,
    apply_operator,
};
use crate::exec::Interpreter;
use crate::ir::{BinaryOp, Comparison};

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Executes the instructions of `thread`, whose registers are in `stack`. Returns the result of its outermost activation,
    /// or `None` if the current instruction bails out. `IS_CACHED` is whether the scalar cache is open.
    #[inline(never)]
    pub(super) fn run_instructions<const IS_CACHED: bool>(
        &mut self,
        thread: &mut Thread<'_, 'a, D::Int>,
        stack: &mut RegisterStack,
    ) -> Option<Word> {
        let has_observer = !IS_CACHED && self.config.observer.is_some();
        let Activation { mut instructions, index, base, .. } = thread.activation;
        let (mut registers, mut index) = (stack.reserve_registers(base), index as usize);
        // Evaluates to the content of the `Option`, or bails out.
        macro_rules! require {
            ($option:expr) => {
                match $option {
                    Some(value) => value,
                    None => {
                        cold_path();
                        break;
                    }
                }
            };
        }
        macro_rules! take_jump {
            ($jump:expr) => {{
                index = thread.meter.take_jump(index, $jump);
                continue;
            }};
        }
        // Takes `jump` if the condition, an `Option<bool>`, is true.
        macro_rules! branch {
            ($condition:expr, $jump:expr) => {{
                let is_taken = require!($condition);
                if has_observer {
                    cold_path();
                    self.report_branch(thread, index, registers.reborrow_registers());
                }
                if is_taken {
                    take_jump!(*$jump);
                }
            }};
        }
        macro_rules! compare {
            ($op:ident, $extension:ident, $operands:expr, $jump:expr) => {
                branch!(compare_integers(&registers, $operands, Comparison::$op, Extension::$extension), $jump)
            };
        }
        // Applies the operator `op` for the type `ty` to the operands of `operation`.
        macro_rules! compute {
            ($op:ident, $ty:expr, $operation:expr) => {{
                let (left, right) = require!(registers.get_numbers($operation.operands));
                let result = require!(apply_operator(BinaryOp::$op, $ty, left, right));
                registers.set_word($operation.target, Word::from_number(result));
            }};
        }
        // Calls `hit_method` of the cache's slots and, if that misses, `miss_method`.
        macro_rules! access_cache {
            ($hit_method:ident, $miss_method:ident, $operands:expr, $mode:expr) => {{
                let call_depth = self.call_stack.get_depth();
                if self.machine.scalar_cache.table.$hit_method($operands, $mode, &mut registers, call_depth).is_none() {
                    cold_path();
                    let access = thread.get_access($operands);
                    require!(self.$miss_method(access, registers.reborrow_registers(), $operands.register));
                }
            }};
        }
        macro_rules! load_cached {
            ($operands:expr, $mode:expr) => {
                access_cache!(load_word, load_missed_word, $operands, $mode)
            };
        }
        macro_rules! store_cached {
            ($operands:expr, $mode:expr) => {
                access_cache!(store_word, store_missed_word, $operands, $mode)
            };
        }
        // Continues with `activation`.
        macro_rules! resume {
            ($activation:expr) => {{
                let activation: Activation = $activation;
                (instructions, index) = (activation.instructions, activation.index as usize);
                registers = stack.reserve_registers(activation.base);
            }};
        }
        loop {
            let instruction = &instructions[index];
            match *instruction {
                Instruction::Evaluate | Instruction::Interpret => break,
                Instruction::Set { target, tag, bits } => registers.set_word(target, Word { bits, tag }),
                Instruction::Move { target, source } => {
                    let word = require!(Some(registers.get_word(source)).filter(Word::is_initialised));
                    registers.set_word(target, word);
                }
                Instruction::Wrap { target, source, kind } => {
                    let bits = require!(registers.get_word(source).to_number());
                    registers.set_word(target, Word::from_number(kind.wrap_value(bits.into()) as i64));
                }
                Instruction::SpecialisedBinary { ref operation, function } => {
                    let (left, right) = require!(registers.get_numbers(operation.operands));
                    registers.set_word(operation.target, Word::from_number(require!(function(left, right))));
                }
                Instruction::AddInt32(ref operation) => compute!(Add, INT32, operation),
                Instruction::AddUint32(ref operation) => compute!(Add, UINT32, operation),
                Instruction::AddInt64(ref operation) => compute!(Add, INT64, operation),
                Instruction::AddUint64(ref operation) => compute!(Add, UINT64, operation),
                Instruction::SubtractInt32(ref operation) => compute!(Subtract, INT32, operation),
                Instruction::SubtractUint32(ref operation) => compute!(Subtract, UINT32, operation),
                Instruction::SubtractUint64(ref operation) => compute!(Subtract, UINT64, operation),
                Instruction::MultiplyInt32(ref operation) => compute!(Multiply, INT32, operation),
                Instruction::MultiplyUint32(ref operation) => compute!(Multiply, UINT32, operation),
                Instruction::ShiftLeftInt32(ref operation) => compute!(ShiftLeft, INT32, operation),
                Instruction::ShiftLeftUint32(ref operation) => compute!(ShiftLeft, UINT32, operation),
                Instruction::ShiftRightInt32(ref operation) => compute!(ShiftRight, INT32, operation),
                Instruction::ShiftRightUint32(ref operation) => compute!(ShiftRight, UINT32, operation),
                Instruction::And(ref operation) => compute!(And, INT64, operation),
                Instruction::Or(ref operation) => compute!(Or, INT64, operation),
                Instruction::Xor(ref operation) => compute!(Xor, INT64, operation),
                Instruction::LoadVariable(ref operands, ref mode) if IS_CACHED => load_cached!(operands, mode),
                Instruction::LoadArray(ref operands, ref mode) if IS_CACHED => load_cached!(operands, mode),
                Instruction::LoadMatrix(ref operands, ref mode) if IS_CACHED => load_cached!(operands, mode),
                Instruction::LoadPointee(ref operands, ref mode) if IS_CACHED => load_cached!(operands, mode),
                Instruction::LoadPointeeArray(ref operands, ref mode) if IS_CACHED => load_cached!(operands, mode),
                Instruction::LoadIndexed(ref operands, ref mode) if IS_CACHED => load_cached!(operands, mode),
                Instruction::LoadIndexedArray(ref operands, ref mode) if IS_CACHED => load_cached!(operands, mode),
                Instruction::Load(ref operands)
                | Instruction::LoadVariable(ref operands, _)
                | Instruction::LoadArray(ref operands, _)
                | Instruction::LoadMatrix(ref operands, _)
                | Instruction::LoadPointee(ref operands, _)
                | Instruction::LoadPointeeArray(ref operands, _)
                | Instruction::LoadIndexed(ref operands, _)
                | Instruction::LoadIndexedArray(ref operands, _) => {
                    let access = thread.get_access(operands);
                    if IS_CACHED {
                        require!(self.load_missed_word(access, registers.reborrow_registers(), operands.register));
                    } else {
                        let word = require!(self.load_word(access, &registers));
                        registers.set_word(operands.register, word);
                    }
                }
                Instruction::StoreVariable(ref operands, ref mode) if IS_CACHED => store_cached!(operands, mode),
                Instruction::StoreArray(ref operands, ref mode) if IS_CACHED => store_cached!(operands, mode),
                Instruction::StoreMatrix(ref operands, ref mode) if IS_CACHED => store_cached!(operands, mode),
                Instruction::StorePointee(ref operands, ref mode) if IS_CACHED => store_cached!(operands, mode),
                Instruction::StorePointeeArray(ref operands, ref mode) if IS_CACHED => store_cached!(operands, mode),
                Instruction::StoreIndexed(ref operands, ref mode) if IS_CACHED => store_cached!(operands, mode),
                Instruction::StoreIndexedArray(ref operands, ref mode) if IS_CACHED => store_cached!(operands, mode),
                Instruction::Store(ref operands)
                | Instruction::StoreVariable(ref operands, _)
                | Instruction::StoreArray(ref operands, _)
                | Instruction::StoreMatrix(ref operands, _)
                | Instruction::StorePointee(ref operands, _)
                | Instruction::StorePointeeArray(ref operands, _)
                | Instruction::StoreIndexed(ref operands, _)
                | Instruction::StoreIndexedArray(ref operands, _) => {
                    let access = thread.get_access(operands);
                    if IS_CACHED {
                        require!(self.store_missed_word(access, registers.reborrow_registers(), operands.register));
                    } else {
                        require!(self.store_word(access, &registers, operands.register));
                    }
                }
                Instruction::Address { target, symbol: Some(symbol), .. }
                    if IS_CACHED
                        && let Some(address) =
                            self.machine.scalar_cache.addresses.find_value(symbol, self.call_stack.get_depth()) =>
                {
                    registers.set_word(target, address);
                }
                Instruction::Offset { target, operands, stride } => {
                    let pointer = require!(super::memory::offset_pointer(&registers, operands, stride));
                    registers.set_word(target, require!(Some(pointer).filter(Word::is_initialised)));
                }

                Instruction::Jump(jump) => take_jump!(jump),
                Instruction::JumpIf { source, jumps_if, jump } => {
                    if (registers.get_word(source).bits != 0) == jumps_if {
                        take_jump!(jump);
                    }
                }
                Instruction::JumpIfEqual(operands, ref jump) => compare!(Equal, Sign, operands, jump),
                Instruction::JumpIfNotEqual(operands, ref jump) => compare!(NotEqual, Sign, operands, jump),
                Instruction::JumpIfLess(operands, ref jump) => compare!(Less, Sign, operands, jump),
                Instruction::JumpIfLessEqual(operands, ref jump) => compare!(LessEqual, Sign, operands, jump),
                Instruction::JumpIfBelow(operands, ref jump) => compare!(Less, Zero, operands, jump),
                Instruction::JumpIfBelowEqual(operands, ref jump) => compare!(LessEqual, Zero, operands, jump),
                Instruction::ComparePointers { operands, op, jumps_if, ref jump } => {
                    branch!(compare_pointers(&registers, operands, op).map(|value| value == jumps_if), jump);
                }
                Instruction::CompareFloats { operands, op, kind, jumps_if, ref jump } => {
                    let compare_floats = |(left, right): (i64, i64)| {
                        let ty = NumericType::Float(kind);
                        (arithmetic::compare_values(&mut Concrete, op, ty, left.into(), right.into()) == 1) == jumps_if
                    };
                    branch!(registers.get_numbers(operands).map(compare_floats), jump);
                }
                Instruction::Switch { source, table } => {
                    let bits = require!(registers.get_word(source).to_number().filter(|_| !has_observer));
                    let code = thread.activation.code;
                    take_jump!(code.create_jump(index, code.switches[table as usize].find_label(bits)));
                }
                Instruction::Repeat { counter, inner_count, check_mask, ref jump } => {
                    let mut inner_counter = counter;
                    for _ in 0..inner_count {
                        inner_counter = inner_counter.wrapping_add(1);
                        registers.set_word(inner_counter, Word::default());
                    }
                    let Word { bits, tag } = registers.get_word(counter);
                    registers.set_word(counter, Word { bits: bits + 1, tag });
                    if (bits + 1) as u8 & check_mask == 0 || thread.meter.is_exhausted() {
                        cold_path();
                        let may_recur = check_mask == 0
                            || may_have_recurred(thread.activation.code, registers.reborrow_registers(), counter);
                        if may_recur || thread.meter.is_exhausted() {
                            break;
                        }
                    }
                    take_jump!(*jump);
                }
                Instruction::Advance(ref advance) => {
                    if !has_observer && !thread.meter.is_exhausted() && advance_loop(advance, &mut registers).is_some()
                    {
                        take_jump!(advance.jump);
                    }
                }
                Instruction::Call(ref call) => {
                    let callee = require!(self.find_callee(thread, call.callee, &registers));
                    resume!(thread.enter_callee(index, call, callee));
                    registers.set_words(
                        callee.parameter_count as Register,
                        &callee.initial_registers[callee.parameter_count..],
                    );
                    if callee.has_memory_locals {
                        self.push_pending_frames(thread);
                    }
                    continue;
                }
                Instruction::Return { source, statement_count } => {
                    let result = source.map_or(Word::UNINITIALISED, |source| registers.get_word(source));
                    thread.activation.index = index as u32;
                    if !result.is_initialised() && statement_count > 0 && source.is_some() {
                        return None;
                    } else if thread.callers.is_empty() {
                        return Some(result);
                    }
                    let (caller, target) = self.leave_callee(thread, statement_count);
                    resume!(caller);
                    registers.set_word(target, result);
                    continue;
                }
                Instruction::Declare { .. }
                | Instruction::Convert { .. }
                | Instruction::Unary { .. }
                | Instruction::Binary { .. }
                | Instruction::Address { .. }
                | Instruction::Distance { .. }
                | Instruction::Narrow { .. }
                | Instruction::Adopt { .. } => {
                    cold_path();
                    require!(self.run_rare_instruction(instruction, registers.reborrow_registers()));
                }
            }
            index += 1;
        }
        thread.activation.index = index as u32;
        None
    }

    /// Executes one of the less frequent instructions. They are kept out of the main loop, so that its variables stay in machine
    /// registers. Returns `None` to bail out.
    #[inline(never)]
    fn run_rare_instruction(&mut self, instruction: &Instruction, mut registers: Registers) -> Option<()> {
        let get_number = |source: Register, ty| {
            registers.get_word(source).to_number().map(|bits| Extension::from_type(Some(ty)).extend_word(bits))
        };
        let (target, number) = match *instruction {
            Instruction::Declare { local, is_zeroed } => {
                self.declare_local(local, is_zeroed);
                return self.is_alive().then_some(());
            }
            Instruction::Convert { target, source, from, to } => {
                let value = get_number(source, from)?;
                (target, PlainArithmetic::evaluate_operation(|plain| plain.convert_number(from, to, value))?)
            }
            Instruction::Unary { target, source, op, ty } => {
                let value = get_number(source, ty)?;
                (target, PlainArithmetic::evaluate_operation(|plain| plain.apply_unary_operator(op, ty, value))?)
            }
            Instruction::Binary { operation, op, ty } => {
                let (left, right) = registers.get_numbers(operation.operands)?;
                (operation.target, apply_operator(op, ty, left, right)?.into())
            }
            Instruction::Distance { target, operands, kind, ty } => {
                let pointers = [operands.left, operands.right].map(|register| registers.get_word(register));
                (pointers[0].tag == pointers[1].tag && pointers.into_iter().all(is_plain_pointer)).then_some(())?;
                let [left, right] = pointers.map(|pointer| create_value(self.domain, pointer, Extension::Sign));
                let distance = self.compute_pointer_distance(left, right, ty);
                (target, kind.wrap_value(self.domain.get_range(distance).0))
            }
            _ => return self.run_address_instruction(instruction, registers),
        };
        registers.set_word(target, Word::from_number(number as i64));
        Some(())
    }

    /// Passes the condition that the instruction of `thread` at `index` evaluates on `registers` to the observer.
    #[inline(never)]
    fn report_branch(&mut self, thread: &mut Thread<'_, 'a, D::Int>, index: usize, registers: Registers) {
        let fallback = thread.activation.code.get_fallback(index);
        if let Continuation::Branch { op, operands, extension, .. } = fallback.continuation {
            self.push_pending_frames(thread);
            let operands = [operands.left, operands.right]
                .map(|register| create_value(self.domain, registers.get_word(register), extension).bits);
            self.report_comparison(fallback.expr.0.into(), operands, op);
        }
    }
}

#[inline(always)]
fn compare_integers(registers: &Registers, operands: Operands, op: Comparison, extension: Extension) -> Option<bool> {
    let (left, right) = registers.get_numbers(operands)?;
    Some(
        arithmetic::compare_integers(&mut Concrete, op, extension.extend_word(left), extension.extend_word(right)) == 1,
    )
}

/// Returns the result of `op`, unless that may depend on the layout of objects.
#[inline(always)]
fn compare_pointers(registers: &Registers, operands: Operands, op: Comparison) -> Option<bool> {
    let (left, right) = (registers.get_word(operands.left), registers.get_word(operands.right));
    let is_plain = is_plain_pointer(left)
        && is_plain_pointer(right)
        && (left.tag == right.tag || !op.is_relational() && left.bits != right.bits);
    is_plain.then(|| arithmetic::compare_integers(&mut Concrete, op, left.bits.into(), right.bits.into()) == 1)
}
