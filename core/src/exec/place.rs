//! Evaluates lvalues to places. A place that depends on a symbolic value is a list of guarded constant locations.

use cranelift_entity::EntityRef;

use super::store_chain::Address;
use super::{Interpreter, Limit, Value};
use crate::arithmetic::{Arithmetic, UndefinedBehaviour};
use crate::ir::{Expr, ExprKind, Field, LocalId, Type};
use crate::limits::MAX_LOCATION_COUNT;
use crate::memory_model::{Location, ObjectId, Region, ScalarField};
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, Op};

#[derive(Clone, Debug)]
pub enum Place<I> {
    Register(LocalId),
    Single(Location),
    /// The guards are mutually exclusive. Where none holds, the run has terminated.
    Guarded(Vec<(I, Location)>),
    /// In an abstraction: an unknown offset in an object that holds only inputs. Equal keys denote the same offset.
    UnknownOffset(ObjectId, I),
    /// In the havoc model: an address in the store chain.
    Chain(Address<I>),
}

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    pub(super) fn get_member(&self, base: &Expr, index: u32) -> &'a Field {
        let Type::Record(record) = self.program.types[base.ty] else { unreachable!("only a record has fields") };
        &self.program.types.get_record(record).fields[index as usize]
    }

    /// Returns the scalar field for the type of `place`, at offset 0, or `None` for an aggregate.
    #[inline]
    pub(super) fn get_scalar_field(&self, place: &Expr) -> Option<ScalarField> {
        let width =
            if let ExprKind::Field(base, index) = &place.kind { self.get_member(base, *index).width } else { None };
        ScalarField::from_type(&self.program.types, place.ty, width)
    }

    #[inline]
    pub(super) fn get_local_object(&mut self, local: LocalId) -> ObjectId {
        self.memory_model.get_local_object(self.call_stack.frame.function, local, self.call_stack.get_depth() as u32)
    }

    /// Evaluates the lvalue `expr` for an access of `width` bits, `offset` bits into it.
    pub(super) fn evaluate_place(&mut self, expr: &'a Expr, offset: u64, width: u64) -> Place<D::Int> {
        match &expr.kind {
            ExprKind::Local(local) if !self.call_stack.frame.definition.locals[local.index()].in_memory => {
                Place::Register(*local)
            }
            ExprKind::Field(base, index) => {
                self.evaluate_place(base, offset + self.get_member(base, *index).offset, width)
            }
            _ if self.is_havoc_model() && !self.is_constant_table(expr) => {
                Place::Chain(self.evaluate_address(expr, offset, width))
            }
            ExprKind::Local(local) => Place::Single(self.get_local_object(*local).locate_bit(offset)),
            ExprKind::Global(global)
                if let object = self.memory_model.get_global_object(*global)
                    && !self.has_variable_address(object) =>
            {
                Place::Single(object.locate_bit(offset))
            }
            ExprKind::Index(base, index) if self.has_declared_bounds(base) => {
                self.evaluate_element_place(expr, base, index, offset)
            }
            _ => {
                let pointer = self.evaluate_place_address(expr, true);
                self.context.set_operation(expr.span, expr);
                if self.is_discovering() && matches!(expr.kind, ExprKind::Deref(_)) {
                    self.propose_cast(pointer, expr.ty);
                }
                self.dereference_pointer(pointer, offset, width)
            }
        }
    }

    /// Returns whether `array` has a declared length, other than the 1 that is the C89 idiom for a flexible array member.
    #[inline]
    fn has_declared_bounds(&self, array: &Expr) -> bool {
        matches!(self.program.types[array.ty], Type::Array(_, Some(length @ 1..))
            if length > 1 || !self.is_trailing_array(array) || self.is_havoc_model())
    }

    /// Returns the number of bytes of the object `id` that `address` may access.
    pub(super) fn get_capacity(&self, id: ObjectId, address: D::Int) -> u64 {
        self.memory_model[id]
            .get_capacity_bytes(self.follows_single_path() || self.domain.as_constant(address).is_some())
    }

    fn evaluate_element_place(
        &mut self,
        expr: &'a Expr,
        base: &'a Expr,
        index: &'a Expr,
        offset: u64,
    ) -> Place<D::Int> {
        let (size, array_width) = (self.program.types.get_size(expr.ty) * 8, self.program.types.get_size(base.ty) * 8);
        let last_index = i128::from(array_width / size.max(1)) - 1;
        let array = self.evaluate_place(base, 0, array_width);
        let index_value = self.evaluate_expression(index).bits;
        self.context.set_operation(expr.span, index);
        let is_outside = self.domain.make_out_of_range(index_value, 0, last_index);
        if is_outside != D::ZERO && !self.memory_model.is_whole_program() {
            self.check_unbounded_array(base, last_index, is_outside);
        }
        self.report_undefined(UndefinedBehaviour::OutOfBounds, is_outside);
        let locate_element = |location: Location, index_value: i128| {
            location.object.locate_bit(location.offset + index_value as u64 * size + offset)
        };
        let arrays = match (array, self.domain.as_constant(index_value)) {
            (Place::Single(location), Some(index_value)) => {
                return Place::Single(locate_element(location, index_value.clamp(0, last_index)));
            }
            (Place::Single(location), None) => vec![(D::ONE, location)],
            (Place::Guarded(locations), _) => locations,
            (Place::UnknownOffset(object, key), _) => {
                let scaled = self.domain.apply_constant(Op::Multiply, index_value, size.into());
                let scaled = self.domain.apply_constant(Op::Add, scaled, offset.into());
                return Place::UnknownOffset(object, self.domain.apply_op(Op::Add, key, scaled));
            }
            (Place::Register(_) | Place::Chain(_), _) => unreachable!("an array is in memory, and not in the chain"),
        };
        let max_index_count = MAX_LOCATION_COUNT / arrays.len().max(1);
        let index_values = self.enumerate_values(index_value, (0, last_index), max_index_count).unwrap_or_else(|| {
            let is_beyond_limit = self.domain.make_out_of_range(index_value, 0, max_index_count as i128 - 1);
            self.truncate_paths(
                Limit::Unsupported(format!("an unknown index above {max_index_count}")),
                is_beyond_limit,
            );
            (0..max_index_count as i128).collect()
        });
        let mut locations = Vec::with_capacity(arrays.len() * index_values.len());
        for (guard, location) in arrays {
            for &candidate in &index_values {
                let is_selected = self.domain.apply_constant(Op::Equal, index_value, candidate);
                locations.push((self.domain.make_and(guard, is_selected), locate_element(location, candidate)));
            }
        }
        Place::Guarded(locations)
    }

    /// Must precede indexing `array` where `is_outside` holds, since a real array may extend past `last_index`.
    fn check_unbounded_array(&mut self, array: &Expr, last_index: i128, is_outside: D::Int) {
        let is_unbounded = match array.get_base_place().kind {
            ExprKind::Global(id) => {
                let object = self.memory_model.get_global_object(id);
                !self.has_exact_bounds(Region { object, start: 0, end: None })
                    && (self.program.global(id).is_weak || matches!(array.kind, ExprKind::Global(_)))
            }
            _ => self.is_trailing_array(array),
        };
        if is_unbounded && last_index == 0 {
            // An array of one element may stand for a symbol of a linker script, so this is not reported as an error.
            self.truncate_paths(Limit::BufferLength, is_outside);
        } else if is_unbounded {
            self.mark_imprecise(Cause::BufferLength, is_outside);
        }
    }

    /// Returns the address of the lvalue `expr`, or of the storage of a struct value, without accessing it. `is_accessed`
    /// is set if the caller does nothing else with the address.
    pub(super) fn evaluate_place_address(&mut self, expr: &'a Expr, is_accessed: bool) -> Value<D::Int> {
        match &expr.kind {
            ExprKind::Local(local) => {
                let object = self.get_local_object(*local);
                self.get_address(object.locate_bit(0))
            }
            ExprKind::Global(global) => {
                let object = self.memory_model.get_global_object(*global);
                self.get_symbol_address(object)
            }
            ExprKind::Deref(pointer) => {
                self.context.accessed_pointer = is_accessed.then_some(pointer);
                self.evaluate_expression(pointer)
            }
            ExprKind::Field(base, index) => {
                let record = self.evaluate_place_address(base, is_accessed);
                let bits =
                    self.domain.apply_constant(Op::Add, record.bits, (self.get_member(base, *index).offset / 8).into());
                Value {
                    bits: if self.is_havoc_model() {
                        self.domain.wrap_value(bits, self.get_pointer_kind())
                    } else {
                        bits
                    },
                    ..record
                }
            }
            ExprKind::Index(base, index) => {
                let (array, index_value) = (self.decay_array(base, is_accessed), self.evaluate_expression(index).bits);
                self.offset_pointer(array, index_value, expr.ty, Op::Add, is_accessed)
            }
            _ => self.evaluate_expression(expr),
        }
    }

    /// Returns a pointer to the first element of `array`, whose region is restricted to that array. `is_accessed` is
    /// as for [`Self::evaluate_place_address`].
    pub(super) fn decay_array(&mut self, array: &'a Expr, is_accessed: bool) -> Value<D::Int> {
        let pointer = self.evaluate_place_address(array, is_accessed);
        let size = self.program.types.get_size(array.ty);
        if size == 0 || matches!(array.kind, ExprKind::Local(_) | ExprKind::Global(_)) {
            return pointer;
        }
        if self.is_trailing_array(array) && matches!(self.program.types[array.ty], Type::Array(_, Some(1))) {
            return pointer;
        }
        self.narrow_region(pointer, size)
    }
}
