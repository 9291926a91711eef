//! A write-back cache of scalars, which gives the memory of hot loops a flat layout.
//!
//! The cache opens once loops have run for some time without the interpreter, and closes before the interpreter accesses
//! memory. An object that is accessed often gets [slots](super::slots). Three invariants make the cache invisible:
//!
//! - Cached scalars don't overlap. An access that overlaps one in another format first evicts its whole object.
//! - A store is deferred only if one with its extent has reached the state, so a write-back splits no cell.
//! - If the end of a local's lifetime is deferred, any miss first evicts that local.

use std::ops::Range;

use fencepost_solver::domain::Domain;
use rustc_hash::FxHashMap;

use super::create_value;
use super::extents::Extent;
use super::memory::is_plain_word;
use super::registers::Registers;
use super::slots::{Slot, SlotTable};
use super::symbols::SymbolCache;
use crate::bytecode::{Access, Base, Extension, Register, ScalarFormat, Word};
use crate::exec::Interpreter;
use crate::memory_model::{Location, ObjectId, ScalarField};

/// The cache opens after this many consecutive checkpoints of loops.
const MIN_CHECKPOINT_COUNT: u32 = 3;
/// The maximum number of slots, which is that of cached bytes.
const MAX_SLOT_COUNT: u64 = 1 << 22;
/// A local with more cached scalars loses them when its lifetime ends, as its later lifetimes may use few of them.
const MAX_RETAINED_SCALAR_COUNT: usize = 64;

#[derive(Default)]
pub struct ScalarCache {
    /// The checkpoints since the interpreter last accessed memory.
    checkpoint_count: u32,
    objects: FxHashMap<ObjectId, CachedObject>,
    pub(super) table: SlotTable,
    pub(super) addresses: SymbolCache<Word>,
}

#[derive(Default)]
struct CachedObject {
    /// The object gets slots once it has been accessed for as many bits as it has, which repays their allocation.
    accessed_bit_count: u64,
    slots: Range<usize>,
    scalars: Vec<(ScalarField, Extension)>,
    /// The object's cells in the state are from a lifetime that has ended.
    is_stale: bool,
}

impl ScalarCache {
    #[inline]
    pub fn is_open(&self) -> bool {
        self.checkpoint_count == MIN_CHECKPOINT_COUNT
    }

    /// Ends the lifetime of the local `object` in the cache alone, so that the stores of its next lifetime hit. Returns false if
    /// the caller must [discard](Self::discard_object) it instead.
    #[inline]
    pub fn defer_reset(&mut self, object: ObjectId) -> bool {
        let Some(cached) = self.objects.get_mut(&object) else { return false };
        cached.is_stale = (1..=MAX_RETAINED_SCALAR_COUNT).contains(&cached.scalars.len());
        for &(field, _) in &cached.scalars {
            self.table.slots[cached.slots.start + get_byte_range(field).start].load_format =
                ScalarFormat::Uninitialised;
        }
        cached.is_stale
    }

    /// Drops the cached scalars of `object`, and their deferred stores.
    #[inline]
    pub fn discard_object(&mut self, object: ObjectId) {
        if let Some(CachedObject { slots, scalars, is_stale, .. }) = self.objects.get_mut(&object) {
            *is_stale = false;
            for (field, _) in scalars.drain(..) {
                self.table.slots[slots.clone()][get_byte_range(field)].fill(Slot::default());
            }
        }
    }
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Counts a checkpoint of a loop at which the interpreter hasn't accessed memory.
    pub(super) fn count_checkpoint(&mut self) {
        let cache = &mut self.machine.scalar_cache;
        if !cache.is_open() && self.config.observer.is_none() && self.operand_order.access_log.is_none() {
            cache.checkpoint_count += 1;
        }
    }

    /// Must precede any access of the interpreter to memory.
    #[inline]
    pub(super) fn close_scalar_cache(&mut self) {
        if self.machine.scalar_cache.is_open() {
            self.evict_all_objects();
        }
        self.machine.scalar_cache.checkpoint_count = 0;
    }

    #[cold]
    fn evict_all_objects(&mut self) {
        for object in Vec::from_iter(self.machine.scalar_cache.objects.keys().copied()) {
            self.evict_object(object);
        }
        self.machine.scalar_cache = ScalarCache::default();
    }

    /// Performs the deferred reset of `object` and the deferred stores to it, and drops its cached scalars.
    fn evict_object(&mut self, object: ObjectId) {
        let cached = self.machine.scalar_cache.objects.get_mut(&object).expect("`object` has been accessed");
        let (first_index, scalars) = (cached.slots.start, std::mem::take(&mut cached.scalars));
        if std::mem::take(&mut cached.is_stale) {
            self.state.reset_object(object);
        }
        for (field, extension) in scalars {
            let slots = &mut self.machine.scalar_cache.table.slots[first_index..][get_byte_range(field)];
            let slot = slots[0];
            slots.fill(Slot::default());
            if slot.store_format == slot.load_format && self.is_alive() {
                let value = create_value(self.domain, slot.get_word(), extension);
                self.write_field(object, field, value);
            }
        }
    }

    /// Executes a load into the register `target` that has missed, or has no addressing mode. Returns `None` to bail out.
    #[inline(never)]
    pub(super) fn load_missed_word(
        &mut self,
        access: &Access,
        mut registers: Registers,
        target: Register,
    ) -> Option<()> {
        let location = self.locate_access(access, &registers)?;
        let index = self.reserve_slot(access, access.format, location, &registers);
        if let Some(slot) = index.map(|index| self.machine.scalar_cache.table.slots[index])
            && slot.load_format == access.format
        {
            registers.set_word(target, slot.get_word());
            return Some(());
        }
        let word = self.load_located_word(location, access)?;
        // Each read of an input has a cost.
        if let Some(index) = index.filter(|_| !self.memory_model.has_inputs(location.object)) {
            self.fill_slot(index, location, access, word, ScalarFormat::Empty);
        }
        registers.set_word(target, word);
        Some(())
    }

    /// As [`Self::load_missed_word`], for a store from the register `source`.
    #[inline(never)]
    pub(super) fn store_missed_word(&mut self, access: &Access, registers: Registers, source: Register) -> Option<()> {
        let (location, word) = (self.locate_access(access, &registers)?, registers.get_word(source));
        let format = if is_plain_word(word, access.format) { access.format } else { ScalarFormat::Uncached };
        let index = self.reserve_slot(access, format, location, &registers);
        self.store_located_word(location, access, word)?;
        if let Some(index) = index {
            self.fill_slot(index, location, access, word, format);
        }
        Some(())
    }

    /// Returns the index of the slot for `access`, which is at `location`, if it can be cached in `format`. Evicts the object
    /// if it is stale, or if a scalar in another format overlaps the access.
    fn reserve_slot(
        &mut self,
        access: &Access,
        format: ScalarFormat,
        location: Location,
        registers: &Registers,
    ) -> Option<usize> {
        let (range, is_stale) = self.allocate_slots(location.object, access.field.width)?;
        self.bind_access(access, &range, registers);
        let bytes = get_byte_range(access.field.with_offset(location.offset));
        let slots = self.machine.scalar_cache.table.slots[range.clone()].get(bytes.clone());
        let is_compatible = |slots: &[Slot]| {
            slots[0].load_format == format || slots.iter().all(|slot| slot.load_format == ScalarFormat::Empty)
        };
        let is_cacheable = slots.is_some() && format != ScalarFormat::Uncached;
        if is_stale || !slots.is_some_and(is_compatible) {
            self.evict_object(location.object);
        }
        is_cacheable.then_some(range.start + bytes.start)
    }

    /// Counts an access of `width` bits to `object`. Once that has slots, returns their indices and whether it is stale.
    fn allocate_slots(&mut self, object: ObjectId, width: u8) -> Option<(Range<usize>, bool)> {
        let ScalarCache { table: SlotTable { slots, .. }, objects, .. } = &mut self.machine.scalar_cache;
        let cached = objects.entry(object).or_default();
        if cached.slots.is_empty() {
            let size = self.memory_model[object].get_capacity_bytes(true);
            cached.accessed_bit_count += u64::from(width);
            (cached.accessed_bit_count / 8 >= size && slots.len() as u64 + size <= MAX_SLOT_COUNT).then_some(())?;
            cached.slots = slots.len()..slots.len() + size as usize;
            slots.resize(cached.slots.end, Slot::default());
        }
        Some((cached.slots.clone(), cached.is_stale))
    }

    /// Lets addressing modes find the `slots` of the object that `access` has just been located in, if they have every byte of
    /// its variable, or every byte that its pointer may access.
    fn bind_access(&mut self, access: &Access, slots: &Range<usize>, registers: &Registers) {
        let (table, slot_count) = (&mut self.machine.scalar_cache.table, slots.len() as u64);
        if let Some(declaration) = access.declaration.filter(|declaration| declaration.byte_count <= slot_count) {
            table.variables.insert(declaration.symbol, self.call_stack.get_depth(), slots.start);
        } else if let Base::Pointee(pointee) = &access.base
            && let Some(extent) = self.machine.extents.find_extent(registers.get_word(pointee.pointer).tag)
            && extent.byte_offset + extent.byte_count <= slot_count
        {
            table.extents.insert(Extent { byte_offset: slots.start as u64 + extent.byte_offset, ..*extent });
        }
    }

    /// Caches `word`, which `access` has loaded or stored at `location`, in the slot at `index`.
    fn fill_slot(&mut self, index: usize, location: Location, access: &Access, word: Word, store_format: ScalarFormat) {
        let (cache, field) = (&mut self.machine.scalar_cache, access.field.with_offset(location.offset));
        let slots = &mut cache.table.slots[index..][..get_byte_range(field).len()];
        if slots[0].load_format == ScalarFormat::Empty {
            slots.fill(Slot { load_format: ScalarFormat::Interior, ..Slot::default() });
            cache.objects.entry(location.object).or_default().scalars.push((field, access.get_extension()));
        }
        slots[0] = Slot { bits: word.bits, tag: word.tag, load_format: access.format, store_format };
    }
}

/// Returns the bytes that have a bit of `field`.
fn get_byte_range(field: ScalarField) -> Range<usize> {
    let to_index = |byte: u64| usize::try_from(byte).unwrap_or(usize::MAX);
    to_index(field.offset / 8)..to_index(field.get_end_offset().div_ceil(8))
}
