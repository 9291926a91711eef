//! The heap of a test program. It is entirely in the state, so speculative evaluations and saved states include it, and
//! all runs can share one memory model.

use fencepost_solver::domain::Domain;

use crate::exec::{Interpreter, MemoryError, Value};
use crate::limits::MAX_BLOCK_SIZE;
use crate::memory_model::{ObjectId, Origin, ScalarField, Scratch};

/// The index of the block that holds the index of the last allocated block. Lower indexes belong to `argv`.
const COUNTER_INDEX: u32 = 16;
/// The cost of a block, as the number of memory cells that take about as much host memory.
const BLOCK_COST: u64 = 8;

const COUNTER_FIELD: ScalarField = ScalarField::new_unsigned(0, 32);

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns an uninitialised block of `size` bytes. A cell just past its end marks the block as live.
    pub(super) fn allocate_test_block(&mut self, size: i128) -> Option<Value<D::Int>> {
        if size > MAX_BLOCK_SIZE {
            return self.reject_unsupported(format!("an allocation of more than {MAX_BLOCK_SIZE} bytes"));
        }
        self.try_charge_cells(BLOCK_COST).then_some(())?;
        let counter = self.get_counter_object();
        let last_index = self.read_field(counter, COUNTER_FIELD).bits;
        let index = (self.domain.as_constant(last_index)? as u32).max(COUNTER_INDEX) + 1;
        self.set_block_counter(index);
        let block = self.memory_model.get_scratch_object(Scratch::Heap(size as u32), index, size as u64);
        self.write_field(block, ScalarField::new_unsigned(size as u64 * 8, 8), Self::make_number(D::ONE));
        Some(self.get_address(block.locate_bit(0)))
    }

    /// Frees the block at `pointer`. Its content becomes uninitialised, so a later read is undefined.
    pub(super) fn free_test_block(&mut self, pointer: Value<D::Int>) -> Option<()> {
        let (block, _) = self.find_live_block(pointer)?;
        self.state.reset_object(block);
        Some(())
    }

    /// Returns the block that starts at `pointer`, and its size. Raises a runtime error if there is no such live block.
    pub(super) fn find_live_block(&mut self, pointer: Value<D::Int>) -> Option<(ObjectId, u32)> {
        let region = self.memory_model.get_region(self.domain.as_constant(pointer.tag)?);
        if let Some(block) = region.map(|region| region.object)
            && let Origin::Scratch(Scratch::Heap(size), _) = self.memory_model[block].origin
            && self.domain.as_constant(pointer.bits) == Some(self.memory_model[block].base)
        {
            let is_live = self.state.is_written(block.locate_bit(u64::from(size) * 8));
            self.raise_memory_error(MemoryError::DoubleFree, if is_live { D::ZERO } else { D::ONE });
            return is_live.then_some((block, size));
        }
        self.raise_memory_error(MemoryError::InvalidFree, D::ONE);
        None
    }

    /// Sets the counter to the last live block, so that it doesn't depend on the blocks that were freed.
    pub(super) fn rewind_block_counter(&mut self) {
        let indexes = self.state.iter_written_objects().filter_map(|id| match self.memory_model[id].origin {
            Origin::Scratch(Scratch::Heap(_), index) => Some(index),
            _ => None,
        });
        self.set_block_counter(indexes.fold(COUNTER_INDEX, u32::max));
    }

    fn set_block_counter(&mut self, index: u32) {
        let (counter, index) = (self.get_counter_object(), self.domain.make_constant(index.into()));
        self.write_field(counter, COUNTER_FIELD, Self::make_number(index));
    }

    fn get_counter_object(&mut self) -> ObjectId {
        self.memory_model.get_scratch_object(Scratch::Heap(4), COUNTER_INDEX, 4)
    }
}
