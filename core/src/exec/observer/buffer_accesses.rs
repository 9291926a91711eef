//! Logs the accesses to buffers of unknown length, from which length parameters are inferred.

use super::Observer;
use crate::memory_model::ObjectId;

#[derive(Clone, Copy, Debug)]
pub struct BufferAccess<I> {
    pub buffer: ObjectId,
    pub guard: I,
    /// The condition under which the run has terminated before the access.
    pub is_aborted: I,
    /// The offset of the last accessed byte from the start of `buffer`.
    pub last_byte_offset: I,
}

pub struct BufferAccessLog<I> {
    pub accesses: Vec<BufferAccess<I>>,
}

impl<I> Default for BufferAccessLog<I> {
    fn default() -> Self {
        Self { accesses: Vec::new() }
    }
}

impl<I> Observer<I> for BufferAccessLog<I> {
    fn observe_buffer_access(&mut self, access: BufferAccess<I>) {
        self.accesses.push(access);
    }
}
