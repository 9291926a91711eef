//! Finds the byte buffers that stubs are asked to fill, as in `read(device, buffer, size)`.

use super::stub::StubCall;
use super::{Interpreter, Value};
use crate::ir::{Type, TypeId};
use crate::memory_model::{Content, Location, ObjectId, Origin, ScalarField};
use fencepost_solver::domain::Domain;

/// The maximum number of bytes of one buffer that are recorded.
const MAX_RECORDED_BYTE_COUNT: u64 = 64;

/// A buffer of one call in a concrete run.
pub struct StubBuffer {
    pub callee: ObjectId,
    pub step: u32,
    pub event_index: u64,
    pub argument_index: u32,
    pub argument_type: TypeId,
    /// The first bytes after the call.
    pub bytes: Vec<u8>,
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Adds the buffers of the concrete `call` to the trace. Their bytes are read only with
    /// [`super::Config::records_stub_buffers`].
    pub(super) fn record_stub_buffers(&mut self, call: &StubCall<D::Int>) {
        let ([(_, event_index)], types) = (&call.event_indices[..], &self.program.types) else { return };
        for (argument_index, &[(pointer, argument_type), (size, size_type)]) in
            (0..).zip(call.arguments.array_windows())
        {
            let holds_bytes =
                |ty: TypeId| types[ty] == Type::Void || matches!(types[ty], Type::Int(kind, _) if kind.bits == 8);
            if types.get_pointee(argument_type).is_some_and(|pointee| !pointee.is_const && holds_bytes(pointee.ty))
                && types.get_int_kind(size_type).is_some()
                && let Some((start, byte_count)) = self.locate_buffer(pointer, size)
            {
                self.trace.has_stub_buffers = true;
                if !self.config.records_stub_buffers {
                    return;
                }
                let read_byte = |index| {
                    let byte = self.read_field(start.object, ScalarField::new_unsigned(start.offset + 8 * index, 8));
                    self.domain.get_range(byte.bits).0 as u8
                };
                let bytes = (0..byte_count).map(read_byte).collect();
                let (callee, step, event_index) = (call.callee, self.context.step, *event_index);
                self.trace.stub_buffers.push(StubBuffer {
                    callee,
                    step,
                    event_index,
                    argument_index,
                    argument_type,
                    bytes,
                });
            }
        }
    }

    /// Returns the start of the `size` bytes at `pointer`, and how many of them are recorded. A local is excluded, as a
    /// stub always fills it.
    fn locate_buffer(&self, pointer: Value<D::Int>, size: Value<D::Int>) -> Option<(Location, u64)> {
        let region = self.memory_model.get_region(self.domain.as_constant(pointer.tag)?)?;
        let object = &self.memory_model[region.object];
        let start = u64::try_from(self.domain.as_constant(pointer.bits)? - object.base).ok()?;
        let capacity = region.end.unwrap_or(object.get_capacity_bytes(true)).checked_sub(start)?;
        let byte_count = u64::try_from(self.domain.as_constant(size.bits)?).ok()?.min(capacity);
        let is_fillable = !matches!(object.origin, Origin::Local(..))
            && object.content != Content::Constant
            && self
                .memory_model
                .find_scalar_field(region.object.locate_bit(8 * start))
                .is_ok_and(|field| field.width == 8);
        (is_fillable && byte_count > 0)
            .then(|| (region.object.locate_bit(8 * start), byte_count.min(MAX_RECORDED_BYTE_COUNT)))
    }
}
