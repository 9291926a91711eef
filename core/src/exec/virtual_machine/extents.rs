//! A direct-mapped cache, by tag, of the bytes that pointers may access with no further check.

use crate::bytecode::Word;
use crate::memory_model::ObjectId;

const EXTENT_CACHE_SIZE: usize = 32;

#[derive(Default)]
pub struct ExtentCache(Option<Box<[Extent; EXTENT_CACHE_SIZE]>>);

/// The `byte_count` bytes from `address` on, which start at `byte_offset` in `object`.
#[derive(Clone, Copy)]
pub struct Extent {
    pub tag: u32,
    pub object: ObjectId,
    pub byte_offset: u64,
    pub address: i64,
    pub byte_count: u64,
}

impl ExtentCache {
    /// Must follow a reduction of an object's length.
    pub fn clear(&mut self) {
        self.0 = None;
    }

    #[inline(always)]
    pub fn find_extent(&self, tag: u32) -> Option<&Extent> {
        Some(&self.0.as_ref()?[tag as usize % EXTENT_CACHE_SIZE]).filter(|extent| extent.tag == tag)
    }

    /// Returns the object that has the `byte_count` bytes at `pointer`, and their offset in it, if they are within a cached extent.
    #[inline(always)]
    pub fn find_bytes(&self, pointer: Word, byte_count: u64) -> Option<(ObjectId, u64)> {
        let extent = self.find_extent(pointer.tag)?;
        let start = pointer.bits.wrapping_sub(extent.address).cast_unsigned();
        (extent.byte_count.checked_sub(start)? >= byte_count).then(|| (extent.object, extent.byte_offset + start))
    }

    pub fn insert(&mut self, extent: Extent) {
        let create_entries = || Box::new([extent; EXTENT_CACHE_SIZE]);
        self.0.get_or_insert_with(create_entries)[extent.tag as usize % EXTENT_CACHE_SIZE] = extent;
    }
}
