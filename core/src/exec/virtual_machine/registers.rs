//! The registers of the machine. Bits and tags are in separate arrays, which the processor indexes without a shift.

use crate::bytecode::{Operands, REGISTER_COUNT, Register, Word};

/// The registers of all active calls.
#[derive(Default)]
pub struct RegisterStack {
    /// Both have the same length.
    bits: Vec<i64>,
    tags: Vec<u32>,
}

/// The registers of one call.
pub struct Registers<'s> {
    bits: &'s mut [i64; REGISTER_COUNT],
    tags: &'s mut [u32; REGISTER_COUNT],
}

impl RegisterStack {
    /// Returns the registers from the index `base` on, and extends the stack if it doesn't have them.
    #[inline(always)]
    pub fn reserve_registers(&mut self, base: u32) -> Registers<'_> {
        let range = base as usize..base as usize + REGISTER_COUNT;
        if self.bits.len() < range.end || self.tags.len() < range.end {
            return self.extend_stack(base);
        }
        let (bits, tags) = (self.bits[range.clone()].as_mut_array(), self.tags[range].as_mut_array());
        let (bits, tags) = bits.zip(tags).expect("`range` has `REGISTER_COUNT` indices");
        Registers { bits, tags }
    }

    #[cold]
    #[inline(never)]
    fn extend_stack(&mut self, base: u32) -> Registers<'_> {
        // The registers of the next few calls then need no further extension.
        self.bits.resize(base as usize + REGISTER_COUNT + REGISTER_COUNT / 2, 0);
        self.tags.resize(self.bits.len(), 0);
        self.reserve_registers(base)
    }
}

impl Registers<'_> {
    /// Returns the same registers, for a function that isn't inlined. A reference to `self` would keep its fields in memory.
    #[inline(always)]
    pub fn reborrow_registers(&mut self) -> Registers<'_> {
        Registers { bits: self.bits, tags: self.tags }
    }

    #[inline(always)]
    pub fn get_word(&self, register: Register) -> Word {
        Word { bits: self.bits[usize::from(register)], tag: self.tags[usize::from(register)] }
    }

    #[inline(always)]
    pub fn set_word(&mut self, register: Register, Word { bits, tag }: Word) {
        self.bits[usize::from(register)] = bits;
        self.tags[usize::from(register)] = tag;
    }

    /// Keeps the tag of `register`.
    #[inline(always)]
    pub fn set_bits(&mut self, register: Register, bits: i64) {
        self.bits[usize::from(register)] = bits;
    }

    /// Sets the registers from `first` on to `words`.
    #[inline(always)]
    pub fn set_words(&mut self, first: Register, words: &[Word]) {
        let mut register = first;
        for &word in words {
            self.set_word(register, word);
            register = register.wrapping_add(1);
        }
    }

    /// Returns the number in `register` plus `addend`, if that is in `0..=last_index`.
    #[inline(always)]
    pub fn get_subscript(&self, register: Register, addend: i16, last_index: u32) -> Option<u64> {
        let index = self.get_word(register).to_number()?.wrapping_add(addend.into()).cast_unsigned();
        (index <= last_index.into()).then_some(index)
    }

    /// Returns the bits of both `operands`, if they are untagged numbers.
    #[inline(always)]
    pub fn get_numbers(&self, operands: Operands) -> Option<(i64, i64)> {
        let (left, right) = (self.get_word(operands.left), self.get_word(operands.right));
        (left.tag | right.tag == 0).then_some((left.bits, right.bits))
    }
}
