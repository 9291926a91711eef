//! Summarised buffers, with which `check` proves the accesses of loops that write a buffer of any length.
//!
//! In the inductive abstraction, a buffer that is written at an unknown offset is summarised: each later read yields a new
//! arbitrary value, on every path. That loses the outputs, so only `check` does it.

use super::{Interpreter, Limit, Value};
use crate::memory_model::{Content, Length, ObjectId, Origin};
use fencepost_solver::domain::Domain;

impl<D: Domain> Interpreter<'_, '_, D> {
    #[inline]
    pub(super) fn is_summarised(&self, object: ObjectId) -> bool {
        !D::IS_CONCRETE
            && self
                .config
                .abstraction
                .as_ref()
                .is_some_and(|abstraction| abstraction.summarised_buffers.contains(&object))
    }

    /// Returns whether the contents of `object` may be forgotten. They must not be state that a later step depends on.
    pub(super) fn can_summarise(&self, object: ObjectId) -> bool {
        let object = &self.memory_model[object];
        self.config.records_runtime_errors
            && self.config.abstraction.is_some()
            && matches!(object.origin, Origin::Pointee(_))
            && matches!(object.content, Content::Inputs | Content::Zero)
            && !matches!(object.length, Length::Exact(_))
    }

    pub(super) fn summarise_buffer(&mut self, object: ObjectId) {
        if !self.is_summarised(object) {
            self.get_abstraction().summarised_buffers.push(object);
        }
    }

    /// Stores `value` at an unknown offset in `object`. A summary can't hold an address or an uninitialised value.
    pub(super) fn store_at_unknown_offset(&mut self, object: ObjectId, value: Value<D::Int>, volatile: bool) {
        if !self.can_summarise(object) || value.tag != D::ZERO || volatile {
            return self.truncate_paths(Limit::BufferLength, D::ONE);
        }
        let (start, width) = (object.locate_bit(0), 2 * self.memory_model[object].stride);
        if self.tracks_precision() {
            self.track_write(start, width);
        }
        self.summarise_buffer(object);
    }
}
