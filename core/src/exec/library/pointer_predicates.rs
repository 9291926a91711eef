//! CBMC's predicates on the object that a pointer points into.

use cranelift_entity::EntityRef;

use super::lifetime::SIZE_FIELD;
use crate::exec::call::Argument;
use crate::exec::{Interpreter, Limit, Value};
use crate::memory_model::{Length, ObjectId, Origin, Region, tag};
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, Op};

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns the result of the pointer predicate `name`, or `None` if there is no such predicate.
    pub(super) fn evaluate_pointer_predicate(&mut self, name: &str, arguments: &[Argument<D::Int>]) -> Option<D::Int> {
        Some(match (name.strip_prefix("__CPROVER_")?, arguments) {
            ("OBJECT_SIZE", &[(pointer, _)]) => self.read_pointee_property(pointer, |_, _, size| size),
            ("POINTER_OFFSET", &[(pointer, _)]) => {
                let offset = self.read_pointee_property(pointer, |interpreter, object, _| {
                    interpreter.domain.apply_constant(Op::Subtract, pointer.bits, interpreter.memory_model[object].base)
                });
                self.domain.wrap_value(offset, self.get_pointer_kind())
            }
            ("same_object", &[(left, _), (right, _)]) => self.are_in_same_object(left, right),
            (access @ ("r_ok" | "w_ok" | "rw_ok"), &[(pointer, _), (size, _)]) => {
                self.make_access_condition(pointer, size.bits, access != "r_ok")
            }
            _ => return None,
        })
    }

    /// Returns the condition under which `left` and `right` point into one object, or are both null.
    pub(super) fn are_in_same_object(&mut self, left: Value<D::Int>, right: Value<D::Int>) -> D::Int {
        let [is_left_null, is_right_null] = [left, right].map(|pointer| {
            let is_object = self.read_pointee_property(pointer, |_, _, _| D::ONE);
            self.domain.make_not(is_object)
        });
        let are_null = self.domain.make_and(is_left_null, is_right_null);
        let is_same_object = self.make_same_object_condition(left, right);
        self.domain.make_or(are_null, is_same_object)
    }

    /// Returns the condition under which `length` bytes at `pointer` may be read or, if `is_write`, written.
    pub(super) fn make_access_condition(&mut self, pointer: Value<D::Int>, length: D::Int, is_write: bool) -> D::Int {
        self.read_pointee_property(pointer, |interpreter, object, size| {
            let origin = interpreter.memory_model[object].origin;
            let is_constant = matches!(origin, Origin::Global(id) if interpreter.program.global(id).ty.is_const);
            if is_write && is_constant || interpreter.is_dead_local(object) {
                return D::ZERO;
            }
            let is_freed = interpreter.read_freed_flag(object, D::ONE);
            let (base, domain) = (interpreter.memory_model[object].base, &mut *interpreter.domain);
            let offset = domain.apply_constant(Op::Subtract, pointer.bits, base);
            let (is_before_start, end) =
                (domain.apply_constant(Op::LessEqual, offset, -1), domain.apply_op(Op::Add, offset, length));
            let (fits, is_invalid) =
                (domain.apply_op(Op::LessEqual, end, size), domain.make_or(is_before_start, is_freed));
            domain.make_and_not(fits, is_invalid)
        })
    }

    /// Returns `compute(object, size in bytes)` for the object that `pointer` points into, or 0 if `pointer` is null.
    /// Truncates the paths on which the object's extent is unknown.
    pub(super) fn read_pointee_property(
        &mut self,
        pointer: Value<D::Int>,
        mut compute: impl FnMut(&mut Self, ObjectId, D::Int) -> D::Int,
    ) -> D::Int {
        let (mut result, mut is_unknown) = (D::ZERO, self.domain.apply_constant(Op::Equal, pointer.tag, tag::FIXED));
        for (has_tag, object) in self.list_pointees(pointer) {
            match self.find_object_size(object) {
                Some(size) => {
                    let value = compute(self, object, size);
                    result = self.domain.select_value(has_tag, value, result);
                }
                None => is_unknown = self.domain.make_or(is_unknown, has_tag),
            }
        }
        self.truncate_paths(Limit::Simplification(Cause::BufferLength), is_unknown);
        result
    }

    /// Returns the size of `object` in bytes, if it is the same in every program.
    pub(super) fn find_object_size(&mut self, object: ObjectId) -> Option<D::Int> {
        if self.memory_model.is_harness_block(object) {
            let record = self.memory_model.get_lifetime_record(object);
            return Some(self.read_field(record, SIZE_FIELD).bits);
        }
        let description = &self.memory_model[object];
        let is_exact = match description.origin {
            // The storage of a variable-length array has no name, and is longer than the array.
            Origin::Local(function, local, _) => self
                .program
                .function(function)
                .get_definition()
                .is_some_and(|definition| !definition.locals[local.index()].name.is_empty()),
            Origin::Global(_) => self.has_exact_bounds(Region { object, start: 0, end: None }),
            origin => matches!(origin, Origin::Scratch(..)),
        };
        let Length::Exact(count) = description.length else { return None };
        is_exact.then(|| self.domain.make_constant((count * description.stride / 8).into()))
    }
}
