//! The havoc model: an over-approximation of every program that could link the source.
//!
//! A pointer is an unsigned integer, an object has an arbitrary address, and memory holds arbitrary values unless the
//! [store chain](super::store_chain) shows otherwise. Code that is not executed may do anything. The model yields proofs but
//! no tests.

mod call;
mod local;

use super::place::Place;
use super::store_chain::{Address, Target, Update, event};
use super::{Interpreter, PossibleRuntimeError, RuntimeErrorKind, Value};
use crate::arithmetic::{Arithmetic, UndefinedBehaviour};
use crate::ir::{Expr, ExprKind, Type, TypeId};
use crate::memory_model::{Content, Location, ObjectId, Origin, ScalarField, ScalarKind};
use fencepost_solver::domain::{Domain, IntKind, Op};

/// A constant object of up to this many bytes is read from its initialiser.
const MAX_TABLE_SIZE: u64 = 1024;

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    #[inline]
    pub(super) fn is_havoc_model(&self) -> bool {
        !D::IS_CONCRETE && self.config.abstraction.as_ref().is_some_and(|abstraction| abstraction.havoc_depth.is_some())
    }

    pub(super) fn get_pointer_kind(&self) -> IntKind {
        IntKind::new_unsigned(self.program.types.pointer_size as u8 * 8)
    }

    /// Returns the arbitrary address of `id`. Only a weak symbol's may be null.
    pub(super) fn get_base_address(&mut self, id: ObjectId) -> D::Int {
        let variable = self.get_store_chain().bases.get(&id).copied().unwrap_or_else(|| {
            let is_weak = match self.memory_model[id].origin {
                Origin::Function(function) => self.program.function(function).is_weak,
                Origin::Global(global) => self.program.global(global).is_weak,
                _ => false,
            };
            // A symbol that the linker defines may have any value, such as the size of a section.
            let is_undefined = self.is_undefined_global(id);
            let size = if is_undefined {
                0
            } else {
                self.memory_model[id].element.map_or(0, |ty| self.program.types.get_size(ty))
            };
            let highest = (self.get_pointer_kind().get_max_value() - i128::from(size)).max(2);
            self.memory_model.create_integer_variable(i128::from(!is_weak && !is_undefined), highest)
        });
        self.get_store_chain().bases.insert(id, variable);
        self.read_variable(variable)
    }

    /// Returns whether `place` is in a constant object whose initialiser holds in every program.
    pub(super) fn is_constant_table(&mut self, place: &Expr) -> bool {
        let ExprKind::Global(global) = place.get_base_place().kind else { return false };
        let (object, global) = (self.memory_model.get_global_object(global), self.program.global(global));
        self.memory_model[object].content == Content::Constant
            && !global.is_weak
            && !crate::ir::has_concurrent_member(&self.program.types, global.ty.ty)
            && self.program.types.get_size(global.ty.ty) <= MAX_TABLE_SIZE
            && !self.has_unsized_index(place)
    }

    fn has_unsized_index(&self, place: &Expr) -> bool {
        match &place.kind {
            ExprKind::Index(base, _) => self.program.types.get_size(base.ty) == 0 || self.has_unsized_index(base),
            ExprKind::Field(base, _) => self.has_unsized_index(base),
            _ => false,
        }
    }

    /// Evaluates `place` for an access of `width` bits, `offset` bits into it.
    pub(super) fn evaluate_address(&mut self, place: &'a Expr, offset: u64, width: u64) -> Address<D::Int> {
        let mut address = match &place.kind {
            ExprKind::Field(base, index) => {
                return self.evaluate_address(base, offset + self.get_member(base, *index).offset, width);
            }
            ExprKind::Local(local) => {
                let object = self.get_local_object(*local);
                self.get_named_address(object.locate_bit(0), 0)
            }
            ExprKind::Global(global) => {
                let object = self.memory_model.get_global_object(*global);
                self.get_named_address(object.locate_bit(0), 0)
            }
            ExprKind::Index(base, index) => self.evaluate_element_address(place, base, index),
            ExprKind::Deref(pointer) => self.evaluate_pointee_address(place, pointer),
            _ => {
                let base = self.evaluate_expression(place).bits;
                Address { base, index: D::ZERO, offset: 0, width: 0, extent: Some((0, 0)), target: Target::Any }
            }
        };
        address.offset += offset;
        address.extent =
            address.extent.map(|(low, high)| (low + i128::from(offset), high + i128::from(offset + width)));
        Address { width, ..address }
    }

    pub(super) fn get_named_address(&mut self, location: Location, width: u64) -> Address<D::Int> {
        let (base, extent) =
            (self.get_base_address(location.object), Some((location.offset.into(), (location.offset + width).into())));
        Address { base, index: D::ZERO, offset: location.offset, width, extent, target: Target::Named(location.object) }
    }

    fn evaluate_element_address(&mut self, place: &'a Expr, array: &'a Expr, index: &'a Expr) -> Address<D::Int> {
        let mut order = self.begin_operands(place);
        let address = self.evaluate_address(array, 0, 0);
        self.begin_next_operand(&mut order);
        let index_value = self.evaluate_expression(index).bits;
        self.end_operands(order, place);
        self.context.set_operation(place.span, index);
        let is_weak = matches!(array.get_base_place().kind, ExprKind::Global(id) if self.program.global(id).is_weak);
        let mut range = self.domain.get_range(index_value);
        match self.program.types[array.ty] {
            Type::Array(_, Some(length @ 1..)) => {
                let is_outside = self.domain.make_out_of_range(index_value, 0, i128::from(length) - 1);
                let is_symbol =
                    length == 1 && matches!(address.target, Target::Named(id) if self.is_undefined_global(id));
                if is_weak || is_symbol || self.is_trailing_array(array) {
                    self.record_possible_undefined(UndefinedBehaviour::OutOfBounds, is_outside);
                } else {
                    self.report_undefined(UndefinedBehaviour::OutOfBounds, is_outside);
                    range = (range.0.max(0), range.1.min(i128::from(length) - 1));
                }
            }
            _ => self.record_possible_undefined(UndefinedBehaviour::OutOfBounds, D::ONE),
        }
        self.add_index(address, index_value, range, place.ty)
    }

    fn is_undefined_global(&self, id: ObjectId) -> bool {
        matches!(self.memory_model[id].origin, Origin::Global(global) if self.program.global(global).initial_values.is_none())
    }

    fn evaluate_pointee_address(&mut self, place: &'a Expr, pointer: &'a Expr) -> Address<D::Int> {
        let (base, index_value) = match &pointer.kind {
            // If the addition is the fault's site, it must be evaluated as one expression.
            ExprKind::Offset { pointer: base, index, subtract: false }
                if self.injector.active_fault.is_none_or(|fault| !std::ptr::eq(fault.site, pointer)) =>
            {
                let (base, index_value) = self.evaluate_operand_pair(pointer, base, index);
                (base.bits, index_value.bits)
            }
            _ => (self.evaluate_expression(pointer).bits, D::ZERO),
        };
        self.context.set_operation(place.span, place);
        let is_null = self.domain.apply_constant(Op::Equal, base, 0);
        self.report_undefined(UndefinedBehaviour::NullAccess, is_null);
        self.record_possible_undefined(UndefinedBehaviour::OutOfBounds, D::ONE);
        let target = Target::Pointee(Some(place.ty));
        let address = Address { base, index: D::ZERO, offset: 0, width: 0, extent: Some((0, 0)), target };
        self.add_index(address, index_value, self.domain.get_range(index_value), place.ty)
    }

    /// Offsets `address` by `index_value` elements of type `element`. `range` bounds `index_value` in runs without
    /// undefined behaviour.
    fn add_index(
        &mut self,
        address: Address<D::Int>,
        index_value: D::Int,
        range: (i128, i128),
        element: TypeId,
    ) -> Address<D::Int> {
        let size = i128::from(self.program.types.get_size(element));
        let index = self.add_elements(address.index, index_value, element, Op::Add);
        // Beyond half of the address space, different offsets may wrap to one address.
        let limit = self.get_pointer_kind().get_max_value() / 2 * 8;
        let extent = address.extent.map(|(low, high)| (low + range.0 * size * 8, high + range.1 * size * 8));
        Address { index, extent: extent.filter(|(low, high)| -limit <= *low && *high <= limit), ..address }
    }

    /// Offsets `pointer` by `count` elements, modulo the size of the address space. `op` is addition or subtraction.
    pub(super) fn add_elements(&mut self, pointer: D::Int, count: D::Int, element: TypeId, op: Op) -> D::Int {
        let kind = self.get_pointer_kind();
        let byte_count = self.domain.apply_constant(Op::Multiply, count, self.program.types.get_size(element).into());
        let byte_count = self.domain.wrap_value(byte_count, IntKind::new_signed(kind.bits));
        let sum = self.domain.apply_op(op, pointer, byte_count);
        self.domain.wrap_value(sum, kind)
    }

    /// Records that the current operation may be undefined where `condition` holds. Execution continues, since the
    /// operation may also be defined.
    pub(super) fn record_possible_undefined(&mut self, kind: UndefinedBehaviour, condition: D::Int) {
        self.record_possible_error(RuntimeErrorKind::Undefined(kind), condition);
    }

    fn record_possible_error(&mut self, error_kind: RuntimeErrorKind, condition: D::Int) {
        let condition = self.domain.make_and(self.state.guard, condition);
        let condition = self.domain.make_and_not(condition, self.aborts.any);
        self.record_guarded_error(error_kind, condition);
        if let Some(speculation) = &mut self.speculation {
            speculation.may_be_undefined = self.domain.make_or(speculation.may_be_undefined, condition);
        } else if self.config.records_runtime_errors {
            self.trace.possible_runtime_errors.push(PossibleRuntimeError {
                span: self.context.span,
                kind: error_kind,
                condition,
            });
        }
    }

    pub(super) fn load_from_chain(
        &mut self,
        address: Address<D::Int>,
        field: ScalarField,
        volatile: bool,
    ) -> Value<D::Int> {
        let global = match address.target {
            Target::Named(id) if let Origin::Global(global) = self.memory_model[id].origin => {
                Some(self.program.global(global))
            }
            _ => None,
        };
        if global.is_none() {
            self.record_possible_undefined(UndefinedBehaviour::UninitialisedRead, D::ONE);
        }
        if volatile || self.operand_order.affects_memory() || global.is_some_and(|global| global.name == "errno") {
            let offset = self.domain.make_constant(address.offset.into());
            return self.read_volatile_value(vec![address.base, address.index, offset], field);
        }
        Self::make_number(self.read_chain(address, field))
    }

    /// Reads a value that may change at any time. `operands` identify the object.
    pub(super) fn read_volatile_value(&mut self, operands: Vec<D::Int>, field: ScalarField) -> Value<D::Int> {
        self.add_event(event::READ, operands, false);
        Self::make_number(self.get_event_result(0, field))
    }

    pub(super) fn add_event(&mut self, kind: u64, operands: Vec<D::Int>, writes_memory: bool) {
        if !matches!(kind, event::READ | event::WRITE | event::UNORDERED_OPERANDS | event::EARLIER_STATEMENTS) {
            self.mark_possible_termination();
        }
        self.update_memory(|parent| Update::Event { parent, kind, operands, writes_memory });
    }

    pub(super) fn store_to_chain(
        &mut self,
        address: Address<D::Int>,
        field: ScalarField,
        value: D::Int,
        volatile: bool,
    ) {
        let is_float = matches!(field.scalar, ScalarKind::Float(_));
        self.update_memory(|parent| Update::Store { parent, address, is_float, value });
        if volatile {
            let offset = self.domain.make_constant(address.offset.into());
            self.add_event(event::WRITE, vec![address.base, address.index, offset, value], false);
        }
    }

    /// Copies `width` bits of a struct value from the address `source`.
    pub(super) fn copy_in_chain(&mut self, source: D::Int, destination: &Place<D::Int>, width: u64) {
        let address = match *destination {
            Place::Chain(address) => address,
            Place::Single(location) => self.get_named_address(location, width),
            _ => return self.truncate_unsupported("a write to a constant object"),
        };
        for kind in [UndefinedBehaviour::NullAccess, UndefinedBehaviour::OutOfBounds] {
            self.record_possible_undefined(kind, D::ONE);
        }
        self.update_memory(|parent| Update::Clobber { parent, address, operands: vec![source] });
    }

    /// Starts the lifetime of the local `id`, which has `width` bits.
    pub(super) fn declare_in_chain(&mut self, id: ObjectId, width: u64, is_zeroed: bool) {
        let address = self.get_named_address(id.locate_bit(0), width);
        self.update_memory(|parent| match is_zeroed {
            true => Update::Zero { parent, address },
            false => Update::Clobber { parent, address, operands: Vec::new() },
        });
    }

    /// Executes the handler of a failed assertion, which only calls functions and may return.
    pub(super) fn run_assertion_handler(&mut self) {
        self.record_possible_error(RuntimeErrorKind::Assertion, D::ONE);
        self.add_event(event::ASSERTION_HANDLER, Vec::new(), true);
    }

    /// Executes inline assembly, which may read every local and write all memory.
    pub(super) fn run_assembly_in_chain(&mut self, statement: &Expr, outputs: &'a [Expr]) {
        let operands = self.state.registers.iter().map(|value| value.bits).collect();
        self.add_event(
            event::ASSEMBLY + u64::from(statement.id.0) + (u64::from(self.call_stack.frame.function.0) << 32),
            operands,
            true,
        );
        for (output_index, output) in (0..).zip(outputs) {
            let Some(field) = self.get_scalar_field(output) else { continue };
            let place = self.evaluate_place(output, 0, field.width.into());
            let value = Self::make_number(self.get_event_result(output_index, field));
            self.store_scalar(&place, field, value, false);
        }
    }
}
