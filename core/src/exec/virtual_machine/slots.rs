//! The slots of the [scalar cache](super::scalar_cache), and the loads and stores that hit.

use super::extents::ExtentCache;
use super::memory::{is_plain_word, offset_pointer};
use super::registers::Registers;
use super::symbols::SymbolCache;
use crate::bytecode::{Dimension, Direct, Indirect, MemoryOperands, Operands, ScalarFormat, Word};

#[derive(Default)]
pub struct SlotTable {
    /// A cached object has one slot for each byte, and a scalar is in the slot of its first byte.
    pub slots: Vec<Slot>,
    /// The index of the first slot of each variable.
    pub variables: SymbolCache<usize>,
    /// The offsets of these extents are indices into `slots`.
    pub extents: ExtentCache,
}

#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub bits: i64,
    pub tag: u32,
    /// The formats in which a load and a store hit.
    pub load_format: ScalarFormat,
    pub store_format: ScalarFormat,
}

impl Slot {
    #[inline(always)]
    pub fn get_word(&self) -> Word {
        Word { bits: self.bits, tag: self.tag }
    }
}

impl SlotTable {
    /// Executes a load in a call at `call_depth`. Returns `None` if it misses.
    #[inline(always)]
    pub fn load_word(
        &self,
        operands: &MemoryOperands,
        mode: &impl AddressingMode,
        registers: &mut Registers,
        call_depth: usize,
    ) -> Option<()> {
        let slot = self.slots.get(mode.find_index(self, registers, call_depth)? + operands.byte_offset as usize)?;
        (slot.load_format == operands.format).then(|| registers.set_word(operands.register, slot.get_word()))
    }

    /// Executes a store in a call at `call_depth`. Returns `None` if it misses.
    #[inline(always)]
    pub fn store_word(
        &mut self,
        operands: &MemoryOperands,
        mode: &impl AddressingMode,
        registers: &mut Registers,
        call_depth: usize,
    ) -> Option<()> {
        let index = mode.find_index(self, registers, call_depth)? + operands.byte_offset as usize;
        let (slot, word) = (self.slots.get_mut(index)?, registers.get_word(operands.register));
        (slot.store_format == operands.format && is_plain_word(word, operands.format))
            .then(|| (slot.bits, slot.tag, slot.load_format) = (word.bits, word.tag, operands.format))
    }
}

pub trait AddressingMode {
    /// Returns the index in `table` of the slot that this selects, if its object has slots and the access is within its bounds.
    fn find_index(&self, table: &SlotTable, registers: &Registers, call_depth: usize) -> Option<usize>;
}

impl<const N: usize> AddressingMode for Direct<N> {
    #[inline(always)]
    fn find_index(&self, table: &SlotTable, registers: &Registers, call_depth: usize) -> Option<usize> {
        add_subscripts(table.variables.find_value(self.symbol, call_depth)?, &self.dimensions, registers)
    }
}

impl<const IS_INDEXED: bool, const N: usize> AddressingMode for Indirect<IS_INDEXED, N> {
    #[inline(always)]
    fn find_index(&self, table: &SlotTable, registers: &Registers, _: usize) -> Option<usize> {
        let pointer = if IS_INDEXED {
            offset_pointer(registers, Operands { left: self.pointer, right: self.index }, self.stride.into())?
        } else {
            registers.get_word(self.pointer)
        };
        let (_, index) = table.extents.find_bytes(pointer, self.byte_count.into())?;
        add_subscripts(index as usize, &self.dimensions, registers)
    }
}

/// Returns `first_index` plus the bytes that `dimensions` select, if each is within its bounds.
#[inline(always)]
fn add_subscripts<const N: usize>(
    first_index: usize,
    dimensions: &[Dimension; N],
    registers: &Registers,
) -> Option<usize> {
    let mut slot_index = first_index;
    for &Dimension { index, addend, stride, last_index } in dimensions {
        slot_index += registers.get_subscript(index, addend.into(), last_index)? as usize * usize::from(stride);
    }
    Some(slot_index)
}
