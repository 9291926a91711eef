//! `malloc`, `calloc`, `realloc` and `free`. Each block is a separate object, and addresses are never reused.

use crate::exec::{Interpreter, Limit, ResourceLimit, Value};
use crate::limits::{MAX_BLOCK_SIZE, MAX_HEAP_BLOCK_COUNT};
use crate::memory_model::{Length, ObjectId, Origin, Scratch};
use fencepost_solver::domain::{Domain, IntKind, Op};

/// The cost of a block, as the number of memory cells that take about as much host memory.
const BLOCK_COST: u64 = 8;

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Allocates `count` elements of `size` bytes. A symbolic size has a block for each value, if choices are followed.
    pub(super) fn allocate_array(&mut self, count: D::Int, size: D::Int, is_zeroed: bool) -> Value<D::Int> {
        let factors = self.domain.as_constant(count).zip(self.domain.as_constant(size));
        if factors.is_some() || !self.follows_choices() && !self.follows_single_path() {
            return self.allocate_block(factors.map(|(count, size)| count.saturating_mul(size)), is_zeroed);
        }
        let [count, size] = [count, size].map(|factor| {
            let is_huge = self.domain.make_out_of_range(factor, 0, MAX_BLOCK_SIZE);
            self.truncate_paths(Limit::BufferLength, is_huge);
            self.domain.wrap_value(factor, IntKind::new_unsigned(32))
        });
        let size = self.domain.apply_op(Op::Multiply, count, size);
        let is_empty = self.domain.apply_constant(Op::Equal, size, 0);
        let mut pointer = self
            .execute_guarded(is_empty, self.context.span, |interpreter| interpreter.allocate_block(Some(0), false))
            .unwrap_or(Self::ZERO);
        self.visit_sizes(size, |interpreter, width| {
            let block = interpreter.allocate_block(Some((width / 8).into()), is_zeroed);
            let has_size = interpreter.domain.apply_constant(Op::Equal, size, (width / 8).into());
            pointer = Self::select_value(interpreter.domain, has_size, block, pointer);
        });
        pointer
    }

    pub(super) fn allocate_block(&mut self, size: Option<i128>, is_zeroed: bool) -> Value<D::Int> {
        let Some(size) = size.filter(|size| (0..=MAX_BLOCK_SIZE).contains(size)) else {
            self.truncate_unsupported("an allocation of unknown or huge size");
            return Self::ZERO;
        };
        if self.memory_model.is_whole_program() {
            if !self.try_charge_cells(BLOCK_COST) {
                return Self::ZERO;
            }
        } else if self.process.allocation_count == MAX_HEAP_BLOCK_COUNT {
            self.truncate_at_limit(ResourceLimit::HeapBlockCount);
            return Self::ZERO;
        }
        if self.config.abstraction.is_some() {
            // One object would represent the blocks of all iterations.
            self.mark_imprecise(fencepost_report::Cause::Allocation, D::ONE);
        }
        // A block is not an output of a test, but a real caller may read it.
        self.mark_paths(fencepost_report::Cause::Allocation, crate::exec::Influence::Outputs, D::ONE);
        // The same allocation count and size identify the same object in every run.
        self.process.allocation_count += 1;
        let object = self.memory_model.get_scratch_object(
            Scratch::Heap(size as u32),
            self.process.allocation_count,
            size as u64,
        );
        let pointer = self.get_address(object.locate_bit(0));
        if is_zeroed && size > 0 {
            self.fill_memory(pointer, D::ZERO, size as u64 * 8);
        }
        pointer
    }

    pub(super) fn reallocate_block(&mut self, old_pointer: Value<D::Int>, size: Option<i128>) -> Value<D::Int> {
        let new_pointer = self.allocate_block(size, false);
        if let (Some((old_block, old_size)), Some((new_block, new_size))) =
            (self.find_heap_block(old_pointer), self.find_heap_block(new_pointer))
        {
            self.copy_bits(old_block.locate_bit(0), new_block.locate_bit(0), old_size.min(new_size) * 8);
        }
        self.free_block(old_pointer);
        new_pointer
    }

    /// Frees the block at `pointer` by setting its length to 0, so that any later access is out of bounds. Valid only
    /// in a whole program, whose memory model no other run shares.
    pub(super) fn free_block(&mut self, pointer: Value<D::Int>) {
        match self.find_heap_block(pointer) {
            Some((object, _)) => {
                self.state.reset_object(object);
                self.memory_model[object].length = Length::Exact(0);
                self.machine.extents.clear();
            }
            None if pointer == Self::ZERO => {}
            None => self.truncate_unsupported("freeing something other than a block that is still allocated"),
        }
    }

    /// Returns the live block that starts at `pointer`, and its size in bytes.
    fn find_heap_block(&self, pointer: Value<D::Int>) -> Option<(ObjectId, u64)> {
        let id = self.memory_model.get_region(self.domain.as_constant(pointer.tag)?)?.object;
        let object = &self.memory_model[id];
        let Origin::Scratch(Scratch::Heap(size), _) = object.origin else { return None };
        let is_live = object.length == Length::Exact(size.into());
        (is_live && self.domain.as_constant(pointer.bits) == Some(object.base)).then_some((id, size.into()))
    }
}
