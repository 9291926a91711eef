//! `__CPROVER_havoc_object` and `__CPROVER_havoc_slice`, which give bytes arbitrary values.

use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, Op};

use crate::arithmetic::{Arithmetic, UndefinedBehaviour};
use crate::exec::library::lifetime::INVALID_TAIL_FIELD;
use crate::exec::place::Place;
use crate::exec::{Interpreter, Limit, Value};
use crate::ir::FunctionId;
use crate::memory_model::{Channel, EventField, Location, ObjectId, Origin, ScalarField, ScalarKind, tag};

/// The first bytes of an object that can be havocked one by one: at a constant range, and at any other.
const MAX_CONSTANT_END: i128 = 1 << 12;
const MAX_SYMBOLIC_END: i128 = 128;
const BYTE_FIELD: ScalarField = ScalarField::new_unsigned(0, 8);

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Havocs `size` bytes at `pointer`, or else its whole object. The values are inputs of the function `id`.
    pub(super) fn havoc_memory(&mut self, id: FunctionId, pointer: Value<D::Int>, size: Option<D::Int>) {
        let is_written = size.map_or(D::ONE, |size| self.domain.make_not_equal(size, D::ZERO));
        let is_null = self.domain.apply_constant(Op::LessEqual, pointer.tag, tag::UNINITIALISED);
        let is_null = self.domain.make_and(is_written, is_null);
        self.report_undefined(UndefinedBehaviour::NullAccess, is_null);
        let is_valid = self.make_access_condition(pointer, size.unwrap_or(D::ZERO), true);
        let is_invalid = self.domain.make_and_not(is_written, is_valid);
        self.report_undefined(UndefinedBehaviour::OutOfBounds, is_invalid);

        let channel = Channel::Calls(self.memory_model.get_or_create_object(Origin::Function(id)));
        let (event_indices, count) = (self.begin_event(channel), MAX_CONSTANT_END as u32);
        let source = self.get_event_place(channel, EventField::PointeeOut(0, None, count), &event_indices, count);
        for (has_tag, object) in self.list_pointees(pointer) {
            // The paths on which the size is unknown have been truncated.
            let Some(object_size) = self.find_object_size(object) else { continue };
            let is_selected = self.domain.make_and(has_tag, is_written);
            self.execute_guarded(is_selected, self.context.span, |interpreter| {
                let start = if size.is_some() { pointer } else { interpreter.get_address(object.locate_bit(0)) };
                interpreter.check_written_bytes(start, size.unwrap_or(object_size));
                let base = interpreter.memory_model[object].base;
                let start = interpreter.domain.apply_constant(Op::Subtract, start.bits, base);
                let end = interpreter.domain.apply_op(Op::Add, start, size.unwrap_or(object_size));
                interpreter.havoc_bytes(object, [start, end], size.is_none(), &source);
            });
        }
    }

    /// Overwrites the bytes from `start` to `end` of `object` by those at the same offsets from `source`.
    fn havoc_bytes(&mut self, object: ObjectId, [start, end]: [D::Int; 2], is_whole: bool, source: &Place<D::Int>) {
        let (first, mut last) = (self.domain.get_range(start).0.max(0), self.domain.get_range(end).1);
        let is_constant = [start, end].iter().all(|&offset| self.domain.as_constant(offset).is_some());
        if last > if is_constant { MAX_CONSTANT_END } else { MAX_SYMBOLIC_END } {
            if self.can_summarise(object) {
                return self.store_at_unknown_offset(object, Self::ZERO, false);
            }
            let is_beyond_limit = self.domain.make_out_of_range(end, 0, MAX_SYMBOLIC_END);
            self.invalidate_tail(object, is_beyond_limit);
            last = MAX_SYMBOLIC_END;
        }
        for offset in first..last {
            let location = object.locate_bit(8 * offset as u64);
            let [is_started, has_ended] =
                [start, end].map(|bound| self.domain.apply_constant(Op::LessEqual, bound, offset));
            let is_inside = self.domain.make_and_not(is_started, has_ended);
            // A byte of a test can't be part of an object's address, and must not make a Boolean invalid.
            let field = self.memory_model.find_scalar_field(location).ok();
            if field.is_some_and(|field| matches!(field.scalar, ScalarKind::Pointer | ScalarKind::Bool)) {
                self.truncate_paths(Limit::Simplification(Cause::Representation), is_inside);
                continue;
            }
            let shift_event = |event: Location| event.object.locate_bit(event.offset + location.offset);
            let source = match source {
                Place::Guarded(events) => {
                    Place::Guarded(events.iter().map(|&(guard, event)| (guard, shift_event(event))).collect())
                }
                Place::Single(event) => Place::Single(shift_event(*event)),
                other => other.clone(),
            };
            let value = self.execute_unlogged(|interpreter| interpreter.load_scalar(&source, BYTE_FIELD, false));
            // No valid access reads a byte past the end of the object.
            let place = if is_whole { Place::Single(location) } else { Place::Guarded(vec![(is_inside, location)]) };
            self.store_scalar(&place, BYTE_FIELD, value, false);
        }
    }

    /// Keeps the paths on which `condition` holds from accessing `object` past [`MAX_SYMBOLIC_END`].
    fn invalidate_tail(&mut self, object: ObjectId, condition: D::Int) {
        if !self.memory_model.is_harness_block(object) {
            return self.truncate_paths(Limit::BufferLength, condition);
        }
        let record = self.memory_model.get_lifetime_record(object);
        let was_invalid = self.read_field(record, INVALID_TAIL_FIELD).bits;
        let was_invalid = self.domain.make_not_equal(was_invalid, D::ZERO);
        let is_invalid = self.domain.make_or(was_invalid, condition);
        self.write_field(record, INVALID_TAIL_FIELD, Self::make_number(is_invalid));
    }

    /// Must precede an access, where `condition` holds, that ends at the offset `end` in the block with the lifetime `record`.
    pub(in crate::exec::library) fn check_havocked_tail(&mut self, record: ObjectId, end: D::Int, condition: D::Int) {
        let is_invalid = self.read_field(record, INVALID_TAIL_FIELD).bits;
        if is_invalid != D::ZERO {
            let (is_invalid, is_modelled) = (
                self.domain.make_not_equal(is_invalid, D::ZERO),
                self.domain.apply_constant(Op::LessEqual, end, MAX_SYMBOLIC_END),
            );
            let is_accessed = self.domain.make_and_not(condition, is_modelled);
            let is_truncated = self.domain.make_and(is_invalid, is_accessed);
            self.truncate_paths(Limit::BufferLength, is_truncated);
        }
    }
}
