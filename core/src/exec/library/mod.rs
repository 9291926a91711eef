//! The library functions that are interpreter intrinsics, because they can't be implemented in interpreted C.

mod assertion_handler;
mod contract;
mod format;
mod harness;
mod heap;
mod lifetime;
mod pointer_predicates;
mod start;
mod stdio;
mod string_overlap;
pub mod test_run;
mod variable_array;

use super::call::Argument;
use super::memory::MemoryCell;
use super::place::Place;
use super::{Interpreter, Limit, ResourceLimit, RuntimeErrorKind, Value};
use crate::arithmetic::{self, NumericType};
use crate::ir::{BIND_ARRAY_FUNCTION, ContractIntrinsic, Definition, FunctionId, TypeId};
use crate::limits::{MAX_BLOCK_SIZE, MAX_SYMBOLIC_BLOCK_SIZE};
use crate::memory_model::{ObjectId, ScalarField, tag};
use fencepost_grammar::Span;
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, FloatOp, IntKind, MathFunction, Op};

/// A copy or fill of symbolic size may cover this many bytes per iteration of the unwinding bound.
const BYTES_PER_UNROLLING: i128 = 4;

type OutputSink<'a> = &'a mut dyn FnMut(&[u8]);

/// The state of the C runtime.
pub struct Process<'a, I> {
    /// Receives what a whole program writes to `stdout`.
    output: Option<OutputSink<'a>>,
    /// The argument of a whole program's call of `exit`.
    exit_status: Option<i128>,
    /// The number of heap blocks allocated so far, on all paths.
    pub allocation_count: u32,
    /// If leaks are checked: each block of a harness, with the span and the condition of its allocation.
    allocations: Vec<(ObjectId, Span, I)>,
    contracts: contract::ContractState<I>,
    /// Memoises `may_need_instrumented_copy`.
    needs_instrumented_copy: Option<bool>,
}

impl<I> Default for Process<'_, I> {
    fn default() -> Self {
        Self {
            output: None,
            exit_status: None,
            allocation_count: 0,
            allocations: Vec::new(),
            contracts: Default::default(),
            needs_instrumented_copy: None,
        }
    }
}

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Calls the function `id`, which has no body. Returns `None` if it is an ordinary stub.
    pub(super) fn call_runtime_function(
        &mut self,
        id: FunctionId,
        arguments: &[Argument<D::Int>],
        result: TypeId,
    ) -> Option<Value<D::Int>> {
        self.require_initialised_arguments(arguments);
        if !self.is_alive() {
            return Some(Self::ZERO);
        }
        let name = &self.program.function(id).name;
        self.call_harness_function(id, arguments, result).or_else(|| self.call_intrinsic(name, arguments, result))
    }

    /// Calls the intrinsic `name`. Returns `None` if there is no such intrinsic.
    pub(super) fn call_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Argument<D::Int>],
        result: TypeId,
    ) -> Option<Value<D::Int>> {
        if let Some(value) = self.call_test_intrinsic(name, arguments) {
            return Some(value);
        }
        let values: Vec<Value<D::Int>> = arguments.iter().map(|argument| argument.0).collect();
        Some(match (name, &values[..], NumericType::from_type(&self.program.types, result)) {
            ("memcpy" | "memmove", &[destination, source, size], _) => {
                if name == "memcpy" && self.checks_lifetimes() {
                    self.check_overlap(destination, source, size.bits);
                } else if name == "memcpy" && !self.memory_model.is_whole_program() {
                    self.truncate_overlap(destination, source, size.bits);
                }
                self.visit_sizes(size.bits, |interpreter, width| {
                    let (source, destination) = (
                        interpreter.dereference_pointer(source, 0, width),
                        interpreter.dereference_pointer(destination, 0, width),
                    );
                    interpreter.copy_place(source, destination, width);
                });
                self.check_written_bytes(destination, size.bits);
                destination
            }
            ("memset", &[destination, byte, size], _) => {
                let byte = self.domain.wrap_value(byte.bits, IntKind::new_unsigned(8));
                self.visit_sizes(size.bits, |interpreter, width| interpreter.fill_memory(destination, byte, width));
                self.check_written_bytes(destination, size.bits);
                destination
            }
            ("malloc", &[size], _) => self.allocate_array(D::ONE, size.bits, false),
            ("calloc", &[count, size], _) => self.allocate_array(count.bits, size.bits, true),

            ("realloc", &[block, size], _) if self.memory_model.is_whole_program() => {
                self.reallocate_block(block, self.domain.as_constant(size.bits))
            }
            ("free", &[block], _) if self.memory_model.is_whole_program() => {
                self.free_block(block);
                Self::ZERO
            }
            ("free", &[block], _) if self.checks_lifetimes() => {
                self.free_checked_block(block);
                Self::ZERO
            }
            ("exit", &[status], _) if self.memory_model.is_whole_program() => {
                self.process.exit_status = self.domain.as_constant(status.bits);
                self.terminate_paths(D::ONE);
                Self::ZERO
            }
            ("abort", ..) => {
                // Harnesses call `abort` to discard a path.
                let is_harness = self.memory_model.options.harness;
                self.halt_execution(if is_harness { RuntimeErrorKind::NoReturn } else { RuntimeErrorKind::Assertion });
                Self::ZERO
            }
            ("fabs" | "fabsf", &[value], Some(NumericType::Float(_))) => {
                let (is_negative, minus_one) =
                    (self.domain.apply_constant(Op::LessEqual, value.bits, -1), self.domain.make_constant(-1));
                let negated = self.domain.apply_op(Op::Subtract, minus_one, value.bits);
                Self::make_number(self.domain.select_value(is_negative, negated, value.bits))
            }
            (_, &[first, ref other_arguments @ ..], Some(NumericType::Float(kind))) if arguments[0].1 == result => {
                let function = MathFunction::from_name(name)?;
                let second = other_arguments.first().map_or(D::ZERO, |value| value.bits);
                self.memory_model.observations.has_inexact_math |= !function.is_exact();
                let mut is_unspecified = D::ZERO;
                if !function.is_exact() {
                    self.mark_imprecise(Cause::Library, D::ONE);
                } else if !other_arguments.is_empty() {
                    // The sign of a NaN is unspecified, and so is the choice of `fmax` and `fmin` between two zeros.
                    let is_nan = arithmetic::is_nan(self.domain, kind, second);
                    let zeros = [first.bits, second].map(|value| self.domain.make_out_of_range(value, -1, 0));
                    let is_nonzero = self.domain.make_or(zeros[0], zeros[1]);
                    let differ = self.domain.make_not_equal(first.bits, second);
                    let are_zeros = self.domain.make_and_not(differ, is_nonzero);
                    is_unspecified = if name.starts_with("copysign") { is_nan } else { are_zeros };
                    self.mark_imprecise(Cause::Library, is_unspecified);
                }
                let bits = self.domain.apply_op(Op::Float(FloatOp::Math(function), kind), first.bits, second);
                self.tag_unspecified_result(bits, is_unspecified)
            }
            _ if self.memory_model.is_whole_program() => return self.call_stdio_function(name, arguments),
            _ => return None,
        })
    }

    /// Executes a function from `library.c`. Users never see that file, so its errors and limits are attributed to the
    /// call site.
    pub(super) fn execute_library_function(
        &mut self,
        id: FunctionId,
        definition: &'a Definition,
        arguments: &[Argument<D::Int>],
    ) -> Value<D::Int> {
        let (program, call_span, checkpoint) = (self.program, self.context.span, self.trace.get_checkpoint());
        let is_zero_tested = std::mem::take(&mut self.context.is_result_zero_tested);
        match (program.function(id).name.as_str(), arguments) {
            (BIND_ARRAY_FUNCTION, &[(storage, ty), (length, _)])
                if self.memory_model.options.harness
                    && let Some(block) = self.allocate_harness_array(id, (storage, ty), length.bits) =>
            {
                return block;
            }
            (BIND_ARRAY_FUNCTION, &[(storage, _), (length, _)]) => return self.bind_array_length(storage, length.bits),
            ("__fencepost_set_errno", &[(code, _)]) if !self.is_havoc_model() => self.set_errno(code),
            (name, _) if let Some(result) = self.evaluate_pointer_predicate(name, arguments) => {
                return Self::make_number(result);
            }
            (name, _) if let Some(intrinsic) = ContractIntrinsic::from_name(name) => {
                return Self::make_number(self.call_contract_intrinsic(id, intrinsic, arguments));
            }
            ("longjmp", _) => self.truncate_unsupported("a call of `longjmp`"),
            // A harness has one thread.
            _ if program.function(id).is_atomic_built_in() && !self.memory_model.options.harness => {
                self.mark_imprecise(Cause::Concurrency, D::ONE)
            }
            _ => {}
        }
        let mut value = self.execute_function(id, definition, arguments);
        self.context.span = call_span;
        self.check_library_result(&program.function(id).name, arguments, value, is_zero_tested);
        if has_unspecified_magnitude(&program.function(id).name) && !is_zero_tested {
            let is_nonzero = self.domain.make_not_equal(value.bits, D::ZERO);
            value = self.tag_unspecified_result(value.bits, is_nonzero);
        }
        let trace = &mut self.trace;
        trace.imprecisions[checkpoint.imprecision_count..]
            .iter_mut()
            .for_each(|imprecision| imprecision.span = call_span);
        trace.contract_dependencies[checkpoint.contract_dependency_count..]
            .iter_mut()
            .for_each(|dependency| dependency.span = call_span);
        let errors = trace.possible_runtime_errors.iter_mut().skip(checkpoint.runtime_error_count);
        let error_spans = errors.filter(|error| error.condition != D::ZERO).map(|error| &mut error.span);
        let limit_spans = trace.limits.iter_mut().map(|(span, _)| span);
        for span in error_spans.chain(limit_spans).chain(trace.runtime_error.iter_mut().map(|(span, _)| span)) {
            if program.sources.is_built_in(span.file) {
                *span = call_span;
            }
        }
        value
    }

    fn set_errno(&mut self, code: Value<D::Int>) {
        let program = self.program;
        for (id, global) in program.globals_named("errno").filter(|(_, global)| !global.is_static) {
            if let Some(field) = ScalarField::from_type(&program.types, global.ty.ty, None) {
                let place = Place::Single(self.memory_model.get_global_object(id).locate_bit(0));
                self.store_scalar(&place, field, code, false);
            }
        }
    }

    /// Returns the number `bits`, which no test may expect where `is_unspecified` holds.
    fn tag_unspecified_result(&mut self, bits: D::Int, is_unspecified: D::Int) -> Value<D::Int> {
        if self.is_havoc_model() || self.memory_model.is_whole_program() {
            return Self::make_number(bits);
        }
        let unspecified_tag = self.domain.make_constant(tag::UNSPECIFIED);
        Value { bits, tag: self.domain.select_value(is_unspecified, unspecified_tag, D::ZERO) }
    }

    /// Marks the paths on which another conforming implementation of `name` may return a value other than `result`.
    /// `is_zero_tested` is true if the caller only compares the result with 0.
    fn check_library_result(
        &mut self,
        name: &str,
        arguments: &[Argument<D::Int>],
        result: Value<D::Int>,
        is_zero_tested: bool,
    ) {
        let has_magnitude = has_unspecified_magnitude(name);
        self.memory_model.observations.has_unspecified_result |= has_magnitude;
        if !self.tracks_precision() {
            return;
        } else if name.starts_with("strto") {
            // The accepted prefixes depend on the version of C that the library implements.
            self.mark_imprecise(Cause::Library, D::ONE);
        } else if has_magnitude && !is_zero_tested {
            let is_nonzero = self.domain.make_not_equal(result.bits, D::ZERO);
            self.mark_imprecise(Cause::Library, is_nonzero);
        }
        if depends_on_locale(name)
            && let Some((character, _)) = arguments.first()
        {
            let is_extended = self.domain.make_out_of_range(character.bits, -1, 127);
            self.mark_imprecise(Cause::Library, is_extended);
        }
    }

    /// Calls `visit` with the width in bits for each value that the byte count `size` may have, under that value's
    /// guard.
    fn visit_sizes(&mut self, size: D::Int, mut visit: impl FnMut(&mut Self, u64)) {
        let symbolic_limit = MAX_SYMBOLIC_BLOCK_SIZE as i128;
        let max_size = if self.follows_single_path() || self.domain.as_constant(size).is_some() {
            MAX_BLOCK_SIZE
        } else {
            (BYTES_PER_UNROLLING * i128::from(self.config.bounds.unwinding_bound)).min(symbolic_limit)
        };
        let is_beyond_limit = self.domain.make_out_of_range(size, 0, max_size);
        self.truncate_paths(
            if max_size < symbolic_limit { Limit::Unrolling } else { Limit::BufferLength },
            is_beyond_limit,
        );
        let Some(sizes) = self.enumerate_values(size, (1, max_size), MAX_SYMBOLIC_BLOCK_SIZE) else {
            return self.truncate_at_limit(ResourceLimit::BlockSizeCount);
        };
        for byte_count in sizes {
            let is_selected = self.domain.apply_constant(Op::Equal, size, byte_count);
            self.execute_guarded(is_selected, self.context.span, |interpreter| {
                visit(interpreter, byte_count as u64 * 8)
            });
        }
    }

    fn fill_memory(&mut self, destination: Value<D::Int>, byte: D::Int, width: u64) {
        let place = self.dereference_pointer(destination, 0, width);
        self.visit_locations(place, |interpreter, location| {
            interpreter.log_memory_access(location, width, true);
            if interpreter.tracks_precision() {
                interpreter.track_write(location, width);
            }
            if !interpreter.check_output_width(location.object, width) {
                return;
            } else if byte == D::ZERO {
                return interpreter.write_cell(
                    location.object,
                    MemoryCell {
                        offset: location.offset,
                        end: location.offset + width,
                        is_float: false,
                        value: Self::ZERO,
                    },
                );
            }
            if !interpreter.try_charge_cells(width / 8) {
                return;
            }
            for offset in (location.offset..location.offset + width).step_by(8) {
                interpreter.write_field(location.object, ScalarField::new_unsigned(offset, 8), Self::make_number(byte));
            }
        });
    }
}

/// Returns whether C specifies only the sign of the result of the library function `name`, or only whether it is zero.
fn has_unspecified_magnitude(name: &str) -> bool {
    name.ends_with("cmp") || name.starts_with("is") || name.contains("isinf") || name.contains("signbit")
}

fn depends_on_locale(name: &str) -> bool {
    (name.starts_with("is") || name.starts_with("to")) && !name.ends_with("digit")
}

/// Returns whether every conforming implementation of `name` returns the same result as `library.c`.
pub(super) fn has_exact_result(name: &str) -> bool {
    !has_unspecified_magnitude(name) && !depends_on_locale(name)
}
