//! The parts of a loop's back edge that need no interpreter.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::registers::Registers;
use crate::bytecode::{Advance, Code, Register, Word};
use crate::exec::cycle::is_checkpoint;

/// Updates the index and the iteration count of `advance`. Returns `None`, with no effect, if the shortcut doesn't apply.
#[inline(always)]
pub fn advance_loop(advance: &Advance, registers: &mut Registers) -> Option<()> {
    let [index, step, limit, counter] =
        [advance.index, advance.step, advance.limit, advance.counter].map(|register| registers.get_word(register));
    (index.tag | step.tag | limit.tag == 0).then_some(())?;
    let next_index = index.bits.checked_add(step.bits)?;
    (next_index.cast_unsigned() <= advance.max_value.cast_unsigned()).then_some(())?;
    (next_index - i64::from(advance.is_inclusive) < limit.bits).then_some(())?;
    ((counter.bits + 1) as u8 & advance.check_mask != 0).then_some(())?;
    registers.set_bits(advance.index, next_index);
    registers.set_bits(advance.counter, counter.bits + 1);
    Some(())
}

/// Returns false if the interpreter would ignore the iteration whose number is in `counter`: it is no checkpoint, and the locals
/// of `code` differ from those of the last power-of-two iteration. The tag of `counter` holds a hash of these.
#[inline(never)]
pub fn may_have_recurred(code: &Code, mut registers: Registers, counter: Register) -> bool {
    let mut hasher = FxHasher::default();
    code.locals.iter().for_each(|entry| hasher.write_i64(registers.get_word(entry.register).bits));
    let (hash, Word { bits, tag: earlier_hash }) = (hasher.finish() as u32, registers.get_word(counter));
    if bits.cast_unsigned().is_power_of_two() {
        registers.set_word(counter, Word { bits, tag: hash });
    }
    hash == earlier_hash || is_checkpoint(bits.cast_unsigned())
}
