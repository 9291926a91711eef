//! Computes pointers: arithmetic, conversion from integers, and the restriction to an array.

use super::{Interpreter, Limit, Value};
use crate::ir::TypeId;
use crate::limits::MAX_LOCATION_COUNT;
use crate::memory_model::{Length, Region, tag};
use crate::request::Command;
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, IntKind, Op};

/// Pointer arithmetic clamps an element count to this magnitude. The result is outside every object, and addresses
/// don't wrap, which would hide their stride from the solver. A path that uses such a result as a value is excluded.
pub(super) const MAX_POINTER_OFFSET: i128 = 1 << 40;

/// The same in bytes for `check`, in which a buffer may have any size up to [`crate::ir::Program::get_max_object_size`].
const MAX_CHECKED_BYTE_OFFSET: i128 = 1 << 60;

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns `pointer` with the region of the array of `size` bytes that it points to.
    pub(super) fn narrow_region(&mut self, mut pointer: Value<D::Int>, size: u64) -> Value<D::Int> {
        for (has_tag, tag) in self.enumerate_tags(pointer) {
            let Some(region) = self.memory_model.get_region(tag) else { continue };
            let base = self.memory_model[region.object].base;
            let end = region.end.unwrap_or(self.get_capacity(region.object, pointer.bits));
            let address_range = (base + i128::from(region.start), base + i128::from(end) - i128::from(size));
            let addresses = self.enumerate_values(pointer.bits, address_range, MAX_LOCATION_COUNT);
            if self.config.records_runtime_errors {
                // Where the pointer retains the bounds of the whole object, an overflow of the array is not detected.
                let is_unbounded = if addresses.is_some() {
                    self.domain.make_out_of_range(pointer.bits, address_range.0, address_range.1)
                } else {
                    D::ONE
                };
                let is_unbounded = self.domain.make_and(has_tag, is_unbounded);
                self.mark_imprecise(Cause::BufferLength, is_unbounded);
            }
            for address in addresses.unwrap_or_default() {
                let start = (address - base) as u64;
                let narrowed_tag = self.memory_model.objects.intern_region(Region {
                    object: region.object,
                    start,
                    end: Some(start + size),
                });
                let (narrowed_tag, is_selected) = (
                    self.domain.make_constant(narrowed_tag),
                    self.domain.apply_constant(Op::Equal, pointer.bits, address),
                );
                let applies = self.domain.make_and(has_tag, is_selected);
                pointer.tag = self.domain.select_value(applies, narrowed_tag, pointer.tag);
            }
        }
        pointer
    }

    /// As [`Self::add_element_offset`], for elements of the type `element`. If `is_accessed` is set, the result is only
    /// dereferenced, which is as invalid for a clamped `count` as for the real one.
    pub(super) fn offset_pointer(
        &mut self,
        pointer: Value<D::Int>,
        count: D::Int,
        element: TypeId,
        op: Op,
        is_accessed: bool,
    ) -> Value<D::Int> {
        if self.is_havoc_model() {
            return Self::make_number(self.add_elements(pointer.bits, count, element, op));
        }
        let size = self.program.types.get_size(element);
        if !self.has_exact_offsets() {
            self.exclude_clamped_offset(pointer, count, size, is_accessed);
        }
        self.add_element_offset(pointer, count, size, op)
    }

    /// Ends the paths on which clamping `count` elements of `size` bytes may change the behaviour of the program, so that no
    /// test or proof depends on the clamped address. `is_accessed` is as for [`Self::offset_pointer`].
    fn exclude_clamped_offset(&mut self, pointer: Value<D::Int>, count: D::Int, size: u64, is_accessed: bool) {
        let max_count = self.get_max_offset(size);
        let count = self.domain.wrap_value(count, IntKind::new_signed(64));
        let mut is_clamped = self.domain.make_out_of_range(count, 1 - max_count, max_count - 1);
        if is_accessed && is_clamped != D::ZERO {
            // The clamped offset leads out of the object, unless `pointer` is itself about that far from it.
            let max_address = max_count * i128::from(size.max(1)) / 2;
            let is_distant = self.domain.make_out_of_range(pointer.bits, -max_address, max_address);
            is_clamped = self.domain.make_and(is_clamped, is_distant);
        }
        if is_clamped == D::ZERO {
            return;
        }
        if self.has_large_buffers() && self.tracks_precision() {
            self.mark_clamped_offset(pointer, is_clamped);
            self.terminate_paths(is_clamped);
        } else {
            self.truncate_paths(Limit::Simplification(Cause::Address), is_clamped);
        }
    }

    /// Marks the paths on which `is_clamped` holds for an offset from `pointer`. Such an offset leaves every possible buffer,
    /// so the contract that a buffer is long enough excludes it.
    fn mark_clamped_offset(&mut self, pointer: Value<D::Int>, is_clamped: D::Int) {
        let is_nullable_buffer = !self.list_pointees(pointer).is_empty();
        for (has_tag, tag) in self.enumerate_tags(pointer) {
            let (condition, region) = (self.domain.make_and(has_tag, is_clamped), self.memory_model.get_region(tag));
            if let Some(Region { object, .. }) = region
                && let Length::Parameter(index) = self.memory_model[object].length
            {
                self.exclude_oversized_buffer(object, index, condition);
            }
            let has_contract = match region {
                Some(region) => !self.has_exact_bounds(region),
                None => tag == tag::NUMBER && is_nullable_buffer,
            };
            self.mark_imprecise(if has_contract { Cause::BufferLength } else { Cause::Address }, condition);
        }
    }

    /// Returns whether a proof must hold for buffers of more than [`MAX_POINTER_OFFSET`] elements.
    fn has_large_buffers(&self) -> bool {
        self.memory_model.options.harness || self.memory_model.options.command == Command::Check
    }

    /// Returns the magnitude to which a count of elements of `size` bytes is clamped.
    fn get_max_offset(&self, size: u64) -> i128 {
        if self.has_large_buffers() { MAX_CHECKED_BYTE_OFFSET / i128::from(size.max(1)) } else { MAX_POINTER_OFFSET }
    }

    /// Returns whether element counts are not clamped, because the inputs are the user's.
    fn has_exact_offsets(&self) -> bool {
        D::IS_CONCRETE && (self.config.inputs.retains_inputs() || self.memory_model.is_whole_program())
    }

    /// Adds or subtracts `count` elements of `size` bytes, according to `op`.
    #[inline]
    pub(super) fn add_element_offset(
        &mut self,
        pointer: Value<D::Int>,
        count: D::Int,
        size: u64,
        op: Op,
    ) -> Value<D::Int> {
        let mut count = self.domain.wrap_value(count, IntKind::new_signed(64));
        let max_count = self.get_max_offset(size);
        if !self.has_exact_offsets() {
            for end in [-max_count, max_count] {
                let (is_below, limit) =
                    (self.domain.apply_constant(Op::LessEqual, count, end), self.domain.make_constant(end));
                count = if end < 0 {
                    self.domain.select_value(is_below, limit, count)
                } else {
                    self.domain.select_value(is_below, count, limit)
                };
            }
        }
        let byte_count = self.domain.apply_constant(Op::Multiply, count, size.into());
        let bits = self.domain.apply_op(op, pointer.bits, byte_count);
        Value { bits: self.domain.wrap_value(bits, IntKind::new_signed(64)), ..pointer }
    }

    pub(super) fn convert_to_pointer(&mut self, value: Value<D::Int>) -> Value<D::Int> {
        if value.tag != D::ZERO {
            return value;
        }
        let bits = self.domain.wrap_value(value.bits, self.get_pointer_kind());
        if self.is_havoc_model() {
            return Self::make_number(bits);
        }
        let bits = self.domain.wrap_value(bits, IntKind::new_signed(64));
        let (is_null, fixed_tag) =
            (self.domain.apply_constant(Op::Equal, bits, 0), self.domain.make_constant(tag::FIXED));
        Value { bits, tag: self.domain.select_value(is_null, D::ZERO, fixed_tag) }
    }
}
