//! The environment of a verification harness: nondeterministic functions and locals, and an allocator that may fail.

use cranelift_entity::EntityRef;

use super::lifetime::SIZE_FIELD;
use crate::arithmetic::{Arithmetic, UndefinedBehaviour};
use crate::exec::call::Argument;
use crate::exec::place::Place;
use crate::exec::{Interpreter, Value};
use crate::ir::{Constant, FunctionId, LocalId, Type, TypeId, is_nondet_name};
use crate::memory_model::{Channel, Content, EventField, Origin, ScalarField, ScalarKind, Scratch};
use fencepost_solver::domain::{Domain, IntKind, Op};

/// A local of more bytes than this stays uninitialised in a harness.
const MAX_NONDET_LOCAL_SIZE: u64 = 1 << 16;
/// The output functions, which write no memory of the program unless a format has `%n`.
const OUTPUT_FUNCTIONS: [&str; 3] = ["printf", "puts", "putchar"];

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Calls the function `id`, which has no body, if it is nondeterministic or part of a harness's environment.
    pub(super) fn call_harness_function(
        &mut self,
        id: FunctionId,
        arguments: &[Argument<D::Int>],
        result: TypeId,
    ) -> Option<Value<D::Int>> {
        let (name, is_harness) = (self.program.function(id).name.as_str(), self.memory_model.options.harness);
        let returns_pointer = is_harness && self.program.types.is_pointer(result);
        Some(match (name, arguments) {
            _ if self.memory_model.is_whole_program() => return None,
            (_, []) if is_nondet_name(name) && returns_pointer => {
                let callee = self.memory_model.get_or_create_object(Origin::Function(id));
                self.read_nondet_pointer(Channel::Calls(callee), result)
            }
            (_, []) if is_nondet_name(name) => self.call_pure_stub(id, result),
            _ if is_harness && OUTPUT_FUNCTIONS.contains(&name) && !self.may_write_through_format(arguments) => {
                self.call_pure_stub(id, result)
            }
            ("malloc", &[(size, _)]) if returns_pointer => self.allocate_harness_block(id, size.bits, result),
            ("calloc", &[(count, _), (size, _)]) if returns_pointer => {
                // Both factors are clamped so that the product fits in a term.
                let [count, size] = [count.bits, size.bits].map(|factor| {
                    let limit = self.domain.make_constant(self.program.get_max_object_size() + 1);
                    self.make_minimum(factor, limit)
                });
                let size = self.domain.apply_op(Op::Multiply, count, size);
                let pointer = self.allocate_harness_block(id, size, result);
                for (_, object) in self.list_pointees(pointer) {
                    self.memory_model[object].content = Content::Zero;
                }
                pointer
            }
            ("realloc", &[(old_pointer, _), (size, _)]) if returns_pointer => {
                let pointer = self.allocate_harness_block(id, size.bits, result);
                let is_allocated = self.domain.make_not_equal(pointer.tag, D::ZERO);
                self.execute_guarded(is_allocated, self.context.span, |interpreter| {
                    interpreter.move_harness_block(old_pointer, pointer, size.bits)
                });
                pointer
            }
            _ => return None,
        })
    }

    /// Returns whether an output function may write through one of `arguments`, as `%n` does with a pointer to an integer.
    fn may_write_through_format(&self, arguments: &[Argument<D::Int>]) -> bool {
        let format = arguments.first().and_then(|(format, _)| self.domain.as_constant(format.tag));
        let origin = format
            .and_then(|tag| self.memory_model.get_region(tag))
            .map(|region| self.memory_model[region.object].origin);
        let has_pointer = arguments.iter().skip(1).any(|&(_, ty)| self.program.types.is_pointer(ty));
        let Some(Origin::Global(id)) = origin else { return has_pointer };
        let global = self.program.global(id);
        let text = Vec::from_iter(global.initial_values.iter().flatten().map(|initial| match initial.value {
            Constant::Int(character) => character as u8,
            _ => 0,
        }));
        let is_count_conversion = |specification: &[u8]| {
            specification.iter().find(|character| character.is_ascii_alphabetic() && !b"hljzt".contains(character))
                == Some(&b'n')
        };
        has_pointer
            && (!global.ty.is_const || text.split(|&character| character == b'%').skip(1).any(is_count_conversion))
    }

    /// Returns an arbitrary `result` of the function `id`, which has no other effect.
    fn call_pure_stub(&mut self, id: FunctionId, result: TypeId) -> Value<D::Int> {
        let (callee, mut value) = (self.memory_model.get_or_create_object(Origin::Function(id)), Self::ZERO);
        let mut call_stub = |interpreter: &mut Self| {
            interpreter.access_as_stub(|interpreter| value = interpreter.call_stub(callee, None, &[], result));
        };
        // An exported test depends on the order of the calls, but a check holds for all results in any order.
        if self.checks_lifetimes() {
            self.execute_unlogged(call_stub)
        } else {
            call_stub(self)
        }
        value
    }

    fn make_minimum(&mut self, left: D::Int, right: D::Int) -> D::Int {
        let is_left = self.domain.apply_op(Op::LessEqual, left, right);
        self.domain.select_value(is_left, left, right)
    }

    /// Makes the pointer inputs at `place` nullable. This must precede their first read, or encodings become invalid.
    fn make_inputs_nullable(&mut self, place: &Place<D::Int>) {
        let locations = match place {
            Place::Single(location) => vec![*location],
            Place::Guarded(locations) => locations.iter().map(|&(_, location)| location).collect(),
            _ => Vec::new(),
        };
        for location in locations {
            let pointee = self.memory_model.get_or_create_object(Origin::Pointee(location));
            self.memory_model[pointee].is_nullable = true;
        }
    }

    /// Returns the next input of `channel`, which has the scalar type `ty`. A pointer may be null.
    fn read_nondet_scalar(&mut self, channel: Channel, ty: TypeId, field: ScalarField) -> Value<D::Int> {
        let (event_indices, part) = (self.begin_event(channel), EventField::Value(Some(ty)));
        if field.scalar == ScalarKind::Pointer {
            let place = self.get_event_place(channel, part, &event_indices, 1);
            self.make_inputs_nullable(&place);
        }
        self.load_event_input(channel, part, &event_indices, field)
    }

    /// Returns the next input of `channel`, which has the pointer type `result` and may be null.
    fn read_nondet_pointer(&mut self, channel: Channel, result: TypeId) -> Value<D::Int> {
        let field = ScalarField::from_type(&self.program.types, result, None).expect("a pointer is a scalar");
        self.read_nondet_scalar(channel, result, field)
    }

    /// Returns null, or a new block of `size` bytes with arbitrary contents.
    fn allocate_harness_block(&mut self, allocator: FunctionId, size: D::Int, result: TypeId) -> Value<D::Int> {
        // Each call site has its own blocks, so that their identity doesn't depend on which other allocations have run.
        let span = self.context.span;
        let context_hash = (self.call_stack.hash_call_context(allocator, span, false) >> 32) as u32;
        let site = Scratch::AllocationSite(allocator, self.program.line(span));
        let channel = Channel::Reads(self.memory_model.get_scratch_object(site, context_hash, 1).locate_bit(0));
        let pointer = self.read_nondet_pointer(channel, result);
        let is_too_large = self.domain.make_out_of_range(size, 0, self.program.get_max_object_size());
        let pointer = Self::select_value(self.domain, is_too_large, Self::ZERO, pointer);
        let size = self.domain.wrap_value(size, IntKind::new_unsigned(64));
        let pointees = self.list_pointees(pointer);
        for &(has_tag, object) in &pointees {
            let record = self.memory_model.get_lifetime_record(object);
            // With one candidate, the block can't have been allocated earlier.
            let old_size = if pointees.len() == 1 { size } else { self.read_field(record, SIZE_FIELD).bits };
            let new_size = self.domain.select_value(has_tag, size, old_size);
            self.write_field(record, SIZE_FIELD, Self::make_number(new_size));
            self.allow_new_block(object, has_tag);
            if self.memory_model.options.check_leaks && self.speculation.is_none() {
                let is_allocated = self.domain.make_and(self.state.guard, has_tag);
                self.process.allocations.push((object, self.context.span, is_allocated));
            }
        }
        pointer
    }

    /// Returns a block for a variable-length array of `length` elements, in place of the local array `storage`. `binder`
    /// is the function that names the block. Returns `None` if `storage` is initialised.
    pub(super) fn allocate_harness_array(
        &mut self,
        binder: FunctionId,
        (storage, ty): Argument<D::Int>,
        length: D::Int,
    ) -> Option<Value<D::Int>> {
        let object = self.memory_model.get_region(self.domain.as_constant(storage.tag)?)?.object;
        let Type::Array(element, _) = self.program.types[self.memory_model[object].element?] else { return None };
        if !self.state.get_cells(object).is_empty() {
            return None;
        }
        let element_size = i128::from(self.program.types.get_size(element));
        let is_invalid = self.domain.make_out_of_range(length, 0, self.program.get_max_object_size() / element_size);
        self.report_undefined(UndefinedBehaviour::OutOfBounds, is_invalid);
        let size = self.domain.apply_constant(Op::Multiply, length, element_size);
        Some(self.allocate_infallible_block(binder, size, ty))
    }

    /// Returns a new block of `size` bytes that can't leak. Terminates the paths on which its allocation fails.
    pub(super) fn allocate_infallible_block(
        &mut self,
        allocator: FunctionId,
        size: D::Int,
        result: TypeId,
    ) -> Value<D::Int> {
        let allocation_count = self.process.allocations.len();
        let pointer = self.allocate_harness_block(allocator, size, result);
        self.process.allocations.truncate(allocation_count);
        let is_null = self.domain.apply_constant(Op::Equal, pointer.tag, 0);
        self.terminate_paths(is_null);
        match self.list_pointees(pointer)[..] {
            [(_, object)] => self.get_address(object.locate_bit(0)),
            _ => pointer,
        }
    }

    /// Copies the block at `old_pointer` to the block of `new_size` bytes at `new_pointer`, and frees the former.
    fn move_harness_block(&mut self, old_pointer: Value<D::Int>, new_pointer: Value<D::Int>, new_size: D::Int) {
        let old_size = self.read_pointee_property(old_pointer, |_, _, size| size);
        let size = self.make_minimum(old_size, new_size);
        self.visit_sizes(size, |interpreter, width| {
            let source = interpreter.dereference_pointer(old_pointer, 0, width);
            let destination = interpreter.dereference_pointer(new_pointer, 0, width);
            interpreter.copy_place(source, destination, width);
        });
        self.free_checked_block(old_pointer);
    }

    /// Must follow the declaration of `local` without an initialiser in a harness. Gives it an arbitrary value.
    #[inline(never)]
    pub(in crate::exec) fn assign_nondet_value(&mut self, local: LocalId) {
        let (declaration, types) = (&self.call_stack.frame.definition.locals[local.index()], &self.program.types);
        let (ty, size) = (declaration.ty.ty, types.get_size(declaration.ty.ty));
        // The havoc model's memory is arbitrary already.
        let is_arbitrary = self.is_havoc_model() && declaration.in_memory;
        if declaration.name.is_empty()
            || is_arbitrary
            || !self.is_alive()
            || !(1..=MAX_NONDET_LOCAL_SIZE).contains(&size)
        {
            return;
        }
        let location = self.get_local_object(local).locate_bit(0);
        let place = if declaration.in_memory { Place::Single(location) } else { Place::Register(local) };
        let channel = Channel::Reads(location);
        match ScalarField::from_type(types, ty, None) {
            Some(field) if self.is_havoc_model() => {
                let value = Self::make_number(self.create_havoc_value(field));
                self.store_scalar(&place, field, value, false);
            }
            Some(field) => {
                let value = self.read_nondet_scalar(channel, ty, field);
                self.store_scalar(&place, field, value, false);
            }
            None => {
                let event_indices = self.begin_event(channel);
                let source = self.get_event_place(channel, EventField::Value(Some(ty)), &event_indices, 1);
                self.execute_unlogged(|interpreter| interpreter.copy_place(source, place, 8 * size));
            }
        }
    }
}
