//! Loads, stores and copies at a [`Place`].

use cranelift_entity::EntityRef;

use super::place::Place;
use super::{Interpreter, Limit, Value};
use crate::ir::TypeId;
use crate::memory_model::{Channel, ChoiceLevel, Content, Location, Origin, ScalarField, ScalarKind, Scratch, tag};
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, Op};

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Loads the scalar at `place`, which may be uninitialised. `field` has offset 0.
    #[inline]
    pub(super) fn load_scalar(&mut self, place: &Place<D::Int>, field: ScalarField, volatile: bool) -> Value<D::Int> {
        match place {
            Place::Register(local) => {
                self.log_register_access(*local, false);
                let value = self.state.registers[local.index()];
                if volatile && self.is_havoc_model() {
                    return Value { bits: self.read_volatile_value(vec![value.bits], field).bits, ..value };
                } else if volatile {
                    self.mark_imprecise(Cause::Concurrency, D::ONE);
                }
                value
            }
            Place::Single(location) => {
                if self.is_discovering() && !self.is_device_access(*location, volatile) {
                    self.propose_overlay(location.object, field.with_offset(location.offset));
                    self.propose_stub_write(*location, field);
                    if self.config.choice_level == ChoiceLevel::Unrelated {
                        self.propose_aliases(*location);
                    }
                }
                self.load_location(*location, field, volatile)
            }
            Place::Guarded(locations) => {
                let mut value = None;
                for &(guard, location) in locations.iter().rev() {
                    let candidate = if self.is_device_access(location, volatile) {
                        self.execute_guarded(guard, self.context.span, |interpreter| {
                            interpreter.load_location(location, field, volatile)
                        })
                        .unwrap_or(Self::ZERO)
                    } else {
                        self.load_memory(location, field, volatile, guard)
                    };
                    value = Some(value.map_or(candidate, |other_candidates| {
                        Self::select_value(self.domain, guard, candidate, other_candidates)
                    }));
                }
                value.unwrap_or(Self::ZERO)
            }
            Place::Chain(address) => self.load_from_chain(*address, field, volatile),
            Place::UnknownOffset(object, key) if field.scalar != ScalarKind::Pointer && !volatile => {
                self.check_read(object.locate_bit(0), self.memory_model[*object].stride * 2, None);
                self.get_arbitrary_element(*object, [*key, D::ZERO], field)
            }
            Place::UnknownOffset(..) => {
                self.truncate_paths(Limit::BufferLength, D::ONE);
                Self::ZERO
            }
        }
    }

    /// Returns whether an access to `location` is a device event, in which the environment participates.
    #[inline]
    pub(super) fn is_device_access(&self, location: Location, volatile: bool) -> bool {
        let object = &self.memory_model[location.object];
        match object.origin {
            Origin::Fixed => true,
            Origin::Global(_) | Origin::Pointee(_) if volatile => {
                matches!(object.content, Content::Inputs | Content::State { inputs: true })
                    || matches!(object.origin, Origin::Global(id) if self.memory_model.is_persistent_global(id))
            }
            _ => false,
        }
    }

    #[inline]
    fn load_location(&mut self, location: Location, field: ScalarField, volatile: bool) -> Value<D::Int> {
        if self.is_device_access(location, volatile) {
            return self.read_device(Channel::Reads(location), field);
        }
        self.load_memory(location, field, volatile, D::ONE)
    }

    /// Reads ordinary memory. The value is used only where `guard` holds.
    #[inline]
    fn load_memory(&mut self, location: Location, field: ScalarField, volatile: bool, guard: D::Int) -> Value<D::Int> {
        self.log_memory_access(location, field.width.into(), false);
        let mut value = self.read_field(location.object, field.with_offset(location.offset));
        if field.scalar == ScalarKind::Pointer && self.domain.get_range(value.tag).0 <= tag::FIXED {
            self.exclude_forged_pointer(location, value, guard);
        }
        if value.tag != D::ZERO && self.interference.has_escaped(location.object) {
            let is_uninitialised = self.domain.apply_constant(Op::Equal, value.tag, tag::UNINITIALISED);
            let is_uninitialised = self.domain.make_and(guard, is_uninitialised);
            self.truncate_paths(Limit::Simplification(Cause::StubWrites), is_uninitialised);
        }
        if self.tracks_precision() {
            let (outer_guard, inner_guard) = (self.state.guard, self.domain.make_and(self.state.guard, guard));
            self.state.guard = inner_guard;
            if volatile {
                self.mark_imprecise(Cause::Concurrency, D::ONE);
            }
            if self.memory_model[location.object].origin.is_heap_block() {
                // Tests never read a heap block before initialising it, but a real block holds an indeterminate value.
                let is_uninitialised = self.domain.apply_constant(Op::Equal, value.tag, tag::UNINITIALISED);
                self.mark_imprecise(Cause::Representation, is_uninitialised);
            }
            self.check_read(location, field.width.into(), Some(field.scalar));
            value = self.check_loaded_value(value, field);
            self.state.guard = outer_guard;
        }
        value
    }

    #[inline]
    pub(super) fn store_scalar(
        &mut self,
        place: &Place<D::Int>,
        field: ScalarField,
        value: Value<D::Int>,
        volatile: bool,
    ) {
        match place {
            Place::Register(local) => {
                self.log_register_access(*local, true);
                std::rc::Rc::make_mut(&mut self.state.registers)[local.index()] = value;
            }
            Place::Single(location) if self.is_device_access(*location, volatile) => {
                self.write_device(*location, field, value)
            }
            Place::Single(location) if self.is_havoc_model() && !self.memory_model.is_observable(location.object) => {
                let address = self.get_named_address(*location, field.width.into());
                self.store_to_chain(address, field, value.bits, volatile);
            }
            Place::Chain(address) => self.store_to_chain(*address, field, value.bits, volatile),
            Place::Single(location) => {
                if self.tracks_precision() {
                    self.track_write(*location, field.width.into());
                }
                if self.is_discovering() {
                    self.record_write(*location);
                }
                self.log_memory_access(*location, field.width.into(), true);
                self.write_field(location.object, field.with_offset(location.offset), value);
            }
            Place::Guarded(locations) => {
                for &(guard, location) in locations {
                    if self.is_device_access(location, volatile) {
                        self.execute_guarded(guard, self.context.span, |interpreter| {
                            interpreter.write_device(location, field, value)
                        });
                    } else {
                        let old_value = self.read_field(location.object, field.with_offset(location.offset));
                        let new_value = Self::select_value(self.domain, guard, value, old_value);
                        self.store_scalar(&Place::Single(location), field, new_value, false);
                    }
                }
            }
            Place::UnknownOffset(object, _) => self.store_at_unknown_offset(*object, value, volatile),
        }
    }

    /// Calls `visit` for each location that `place` may refer to, under that location's guard.
    pub(super) fn visit_locations(&mut self, place: Place<D::Int>, mut visit: impl FnMut(&mut Self, Location)) {
        let locations = match place {
            Place::Single(location) => vec![(D::ONE, location)],
            Place::Guarded(locations) => locations,
            Place::Register(_) | Place::UnknownOffset(..) | Place::Chain(_) => {
                return self.truncate_paths(Limit::BufferLength, D::ONE);
            }
        };
        for (guard, location) in locations {
            self.execute_guarded(guard, self.context.span, |interpreter| {
                match interpreter.memory_model[location.object].origin {
                    Origin::Fixed => interpreter.truncate_unsupported("a copy of several values at a fixed address"),
                    _ => visit(interpreter, location),
                }
            });
        }
    }

    pub(super) fn copy_place(&mut self, source_place: Place<D::Int>, destination: Place<D::Int>, width: u64) {
        let source = match source_place {
            Place::Single(location) if self.memory_model[location.object].origin != Origin::Fixed => location,
            source_place => {
                let temporary = self.memory_model.get_scratch_object(Scratch::Copy, 0, 0).locate_bit(0);
                self.visit_locations(source_place, |interpreter, location| {
                    interpreter.copy_bits(location, temporary, width)
                });
                temporary
            }
        };
        self.log_memory_access(source, width, false);
        self.visit_locations(destination, |interpreter, location| {
            interpreter.log_memory_access(location, width, true);
            interpreter.copy_bits(source, location, width);
        });
        if matches!(self.memory_model[source.object].origin, Origin::Scratch(Scratch::Copy, _)) {
            self.state.reset_object(source.object);
        }
    }

    /// Copies the aggregate of type `ty` at `address` to `destination`.
    pub(super) fn copy_aggregate(&mut self, address: Value<D::Int>, destination: Place<D::Int>, ty: TypeId) {
        let width = self.program.types.get_size(ty) * 8;
        if self.is_havoc_model() {
            self.copy_in_chain(address.bits, &destination, width);
        } else if width > 0 {
            let source = self.dereference_pointer(address, 0, width);
            self.copy_place(source, destination, width);
        }
    }
}
