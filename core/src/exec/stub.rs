//! Events: calls of stubs, and accesses to volatile objects and fixed addresses.
//!
//! Each channel has an event counter. The inputs and outputs of an event are the elements of the channel's objects at
//! the counter's value.

use smallvec::SmallVec;

use super::call::Argument;
use super::place::Place;
use super::{Ending, Influence, Interpreter, ResourceLimit, RuntimeErrorKind, Value, cost};
use crate::ir::{Type, TypeId};
use crate::limits::{MAX_EVENT_INDEX_COUNT, MAX_INPUT_COUNT};
use crate::memory_model::{
    Channel, Content, EventField, Location, ObjectId, Origin, ScalarField, ScalarKind, Scratch, layout,
};
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, IntKind, Op};

/// An event of a concrete run.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Event {
    pub channel: Channel,
    pub index: u32,
}

/// The directions in which a stub accesses the pointees of its arguments in one pass.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exchange {
    Read,
    Write,
    Both,
}

/// The maximum number of scalars that a stub reads or writes through one argument.
const MAX_STUB_FIELD_COUNT: usize = 256;
/// A stub neither reads nor writes through a pointer argument with more possible addresses than this.
const MAX_ARGUMENT_ADDRESS_COUNT: usize = 64;
/// The field that holds a channel's event counter.
pub const COUNTER_FIELD: ScalarField =
    ScalarField { offset: 0, width: 32, scalar: ScalarKind::Int(IntKind::new_unsigned(32)), ty: None };

/// The indices that an event may have in its channel, each with its guard.
pub type EventIndices<I> = SmallVec<[(I, u64); 1]>;

/// One call of a stub.
pub struct StubCall<'c, I> {
    pub callee: ObjectId,
    pub event_indices: &'c EventIndices<I>,
    pub arguments: &'c [Argument<I>],
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Increments the event counter of `channel`, and returns its previous value.
    pub(super) fn increment_event_count(&mut self, channel: Channel) -> D::Int {
        let counter = self.memory_model.get_or_create_object(Origin::Events(channel, EventField::Count));
        let count = self.read_field(counter, COUNTER_FIELD).bits;
        let next_count = self.domain.apply_constant(Op::Add, count, 1);
        self.write_field(counter, COUNTER_FIELD, Self::make_number(next_count));
        count
    }

    /// Counts one event on `channel`, and returns the indices that it may have.
    pub(super) fn count_event(&mut self, channel: Channel) -> EventIndices<D::Int> {
        let count = self.increment_event_count(channel);
        let event_indices = self.enumerate_values(count, (0, u32::MAX.into()), MAX_EVENT_INDEX_COUNT);
        let event_indices = match event_indices {
            // One long run must not make the short runs after it invalid.
            Some(event_indices)
                if self.memory_model.inputs.len() < MAX_INPUT_COUNT
                    || event_indices.last() < Some(&(MAX_EVENT_INDEX_COUNT as i128)) =>
            {
                event_indices
            }
            _ => {
                let limit =
                    if event_indices.is_some() { ResourceLimit::InputCount } else { ResourceLimit::EventIndexCount };
                self.truncate_at_limit(limit);
                return SmallVec::new();
            }
        };
        self.trace.statement_count += 4 * event_indices.len() as u64;
        event_indices
            .into_iter()
            .map(|event_index| (self.domain.apply_constant(Op::Equal, count, event_index), event_index as u64))
            .collect()
    }

    /// As [`Self::count_event`], and records the event's position in the run.
    pub(super) fn begin_event(&mut self, channel: Channel) -> EventIndices<D::Int> {
        self.trace.operation_cost += cost::EVENT;
        let event_indices = self.count_event(channel);
        let Some(&(_, index)) = event_indices.first() else { return event_indices };
        if D::IS_CONCRETE && self.is_alive() && self.speculation.is_none() {
            self.trace.event_count += 1;
            if let Some(observer) = &mut self.config.observer {
                observer.observe_event(self.context.step, Event { channel, index: index as u32 });
            }
        }
        if matches!(channel, Channel::Calls(_) | Channel::Writes(_)) {
            let sequence_number = self.increment_event_count(Channel::Effects);
            let place = self.get_event_place(channel, EventField::Order, &event_indices, 1);
            self.execute_unlogged(|interpreter| {
                interpreter.store_scalar(&place, COUNTER_FIELD, Self::make_number(sequence_number), false)
            });
        }
        event_indices
    }

    /// Returns the place of the event's `count` elements in the object for `part` of `channel`.
    pub(super) fn get_event_place(
        &mut self,
        channel: Channel,
        part: EventField,
        event_indices: &EventIndices<D::Int>,
        count: u32,
    ) -> Place<D::Int> {
        let object = self.memory_model.get_or_create_object(Origin::Events(channel, part));
        let locate_event =
            |event_index: u64| object.locate_bit(event_index * u64::from(count) * self.memory_model[object].stride);
        match event_indices[..] {
            [(_, only_index)] => Place::Single(locate_event(only_index)),
            _ => Place::Guarded(
                event_indices.iter().map(|&(guard, event_index)| (guard, locate_event(event_index))).collect(),
            ),
        }
    }

    /// Calls `execute` without logging its accesses, since the evaluation order of events is checked separately.
    pub(super) fn execute_unlogged<R>(&mut self, execute: impl FnOnce(&mut Self) -> R) -> R {
        let access_log = self.operand_order.access_log.take();
        let result = execute(self);
        self.operand_order.access_log = access_log;
        result
    }

    pub(super) fn read_device(&mut self, channel: Channel, field: ScalarField) -> Value<D::Int> {
        // A read can have side effects, such as clearing a flag, but tests don't assert reads.
        self.mark_paths(Cause::Concurrency, Influence::Outputs, D::ONE);
        let event_indices = self.begin_event(channel);
        let value = self.load_event_input(channel, EventField::Value(field.ty), &event_indices, field);
        self.log_event(channel, value, &[]);
        value
    }

    /// Returns the field at offset 0 that holds the declared type of `field`, which may be a bit-field.
    pub(super) fn get_declared_field(&self, field: ScalarField) -> ScalarField {
        field.ty.and_then(|ty| ScalarField::from_type(&self.program.types, ty, None)).unwrap_or(field.with_offset(0))
    }

    /// Returns the event's input in the object for `part` of `channel`, as a value of `field`.
    pub(super) fn load_event_input(
        &mut self,
        channel: Channel,
        part: EventField,
        event_indices: &EventIndices<D::Int>,
        field: ScalarField,
    ) -> Value<D::Int> {
        let (place, declared_field) =
            (self.get_event_place(channel, part, event_indices, 1), self.get_declared_field(field));
        let mut value = self.execute_unlogged(|interpreter| interpreter.load_scalar(&place, declared_field, false));
        if let ScalarKind::Int(kind) = field.scalar {
            value.bits = self.domain.wrap_value(value.bits, kind);
        }
        value
    }

    pub(super) fn write_device(&mut self, location: Location, field: ScalarField, value: Value<D::Int>) {
        if self.tracks_precision() {
            self.track_aliased_write(location, field.width.into());
        }
        let channel = Channel::Writes(location);
        let event_indices = self.begin_event(channel);
        let place = self.get_event_place(channel, EventField::Value(field.ty), &event_indices, 1);
        let declared_field = self.get_declared_field(field);
        self.execute_unlogged(|interpreter| interpreter.store_scalar(&place, declared_field, value, false));
        self.log_event(channel, Self::ZERO, &[]);
    }

    /// Calls the stub `callee`. `address` is that of a function at a fixed address.
    pub(super) fn call_stub(
        &mut self,
        callee: ObjectId,
        address: Option<D::Int>,
        arguments: &[Argument<D::Int>],
        result: TypeId,
    ) -> Value<D::Int> {
        let never_returns = matches!(self.memory_model[callee].origin, Origin::Function(id)
            if self.program.function(id).no_return || self.program.function(id).name == "exit");
        let accepts_ending = if never_returns { self.read_ending_choice() } else { D::ZERO };
        if never_returns && accepts_ending == D::ZERO {
            self.halt_execution(RuntimeErrorKind::NoReturn);
            return Self::ZERO;
        }
        if self.tracks_precision() {
            let expected_locals =
                Vec::from_iter(arguments.iter().filter_map(|&argument| self.find_whole_local(argument)));
            self.track_external_code(Cause::StubReads, &expected_locals);
        }
        let (channel, types) = (Channel::Calls(callee), &self.program.types);
        let event_indices = self.begin_event(channel);
        let declared_parameters =
            self.memory_model[callee].element.map_or(&[][..], |ty| &self.memory_model.get_signature(ty).parameters);
        let call = StubCall { callee, event_indices: &event_indices, arguments };
        if self.is_discovering() {
            self.propose_call_effects(&call);
        }
        self.record_stub_loads(&call);
        if let Some(address) = address {
            let place = self.get_event_place(channel, EventField::Address, &event_indices, 1);
            let field = ScalarField::new_unsigned(0, 8 * types.pointer_size as u8);
            self.execute_unlogged(|interpreter| {
                interpreter.store_scalar(&place, field, Self::make_number(address), false)
            });
        }
        // The optional writes come between the two directions, while the paths from the arguments are unchanged.
        let has_stores = self.has_effects(callee);
        let directions: &[_] = if has_stores { &[Exchange::Read, Exchange::Write] } else { &[Exchange::Both] };
        for &direction in directions {
            for (argument_index, &(value, ty)) in (0..).zip(arguments) {
                if direction != Exchange::Write {
                    let place =
                        self.get_event_place(channel, EventField::Argument(argument_index, ty), &event_indices, 1);
                    self.execute_unlogged(|interpreter| interpreter.store_value(place, value, ty));
                }
                let Some(pointee) = types.get_pointee(ty) else { continue };
                let is_declared = (argument_index as usize) < declared_parameters.len();
                let may_write = !pointee.is_const && (is_declared || self.is_uninitialised_local(value));
                let accesses = [direction != Exchange::Write, direction != Exchange::Read && may_write];
                self.exchange_pointee(channel, &event_indices, argument_index, value, pointee.ty, accesses);
                if !pointee.is_const {
                    self.track_escape(value);
                }
            }
            if direction == Exchange::Read {
                self.apply_stub_effects(&call, |effect| matches!(effect, EventField::Store(_)));
            }
        }
        if D::IS_CONCRETE && self.speculation.is_none() {
            self.record_stub_buffers(&call);
        }
        self.apply_stub_effects(&call, |effect| matches!(effect, EventField::Callback(_)));
        self.apply_stub_effects(&call, |effect| effect == EventField::Exit);
        if never_returns {
            self.end_without_return(accepts_ending, Ending::Call);
        }
        let value = if types[result] == Type::Void || !self.is_alive() {
            Self::ZERO
        } else {
            let place = self.get_event_place(channel, EventField::Value(Some(result)), &event_indices, 1);
            self.execute_unlogged(|interpreter| match ScalarField::from_type(types, result, None) {
                Some(field) => {
                    interpreter.select_result(&call, |interpreter| interpreter.load_scalar(&place, field, false))
                }
                None => {
                    let result_location = interpreter.get_result_object().locate_bit(0);
                    interpreter.copy_place(place, Place::Single(result_location), types.get_size(result) * 8);
                    interpreter.get_address(result_location)
                }
            })
        };
        self.log_event(channel, value, arguments);
        value
    }

    /// Returns whether `pointer` points into a local that nothing has written. A variadic argument such as that of
    /// `sscanf` is then an output parameter.
    fn is_uninitialised_local(&self, pointer: Value<D::Int>) -> bool {
        self.domain.as_constant(pointer.tag).and_then(|tag| self.memory_model.get_region(tag)).is_some_and(|region| {
            matches!(self.memory_model[region.object].origin, Origin::Local(..))
                && self.state.get_cells(region.object).is_empty()
        })
    }

    /// Returns the local that `pointer` points to, if the stub receives all of its contents.
    fn find_whole_local(&mut self, (pointer, ty): Argument<D::Int>) -> Option<ObjectId> {
        let region = self.memory_model.get_region(self.domain.as_constant(pointer.tag)?)?;
        let (object, types) = (&self.memory_model[region.object], &self.program.types);
        let size = object.stride;
        let is_local =
            matches!(object.origin, Origin::Local(..)) && self.domain.as_constant(pointer.bits) == Some(object.base);
        if !is_local {
            return None;
        }
        let (end, pointee) = (region.end.map_or(size, |end| 8 * end), types.get_pointee(ty)?);
        let (element, count) =
            self.get_accessible_elements(region.object.locate_bit(0), end, pointee.ty, region.end.is_some())?;
        (u64::from(count) * element.map_or(8, |ty| types.get_size(ty) * 8) == size).then_some(region.object)
    }

    /// If `may_read`, records the data that `pointer` points to as an output of the event. If `may_write`, lets the stub
    /// overwrite it.
    fn exchange_pointee(
        &mut self,
        channel: Channel,
        event_indices: &EventIndices<D::Int>,
        argument_index: u32,
        pointer: Value<D::Int>,
        pointee: TypeId,
        [may_read, may_write]: [bool; 2],
    ) {
        for (has_tag, tag) in self.enumerate_tags(pointer) {
            let Some(region) = self.memory_model.get_region(tag) else { continue };
            let object = self.memory_model[region.object].clone();
            if matches!(object.origin, Origin::Scratch(Scratch::Arguments, _)) {
                continue;
            }
            let is_local = matches!(object.origin, Origin::Local(..));
            let is_writable = may_write && object.content != Content::Constant;
            let records_pointee = may_read
                && (is_local || !self.memory_model.is_observable(region.object) && object.content != Content::Constant);
            let end = region.end.unwrap_or(self.get_capacity(region.object, pointer.bits));
            let address_range = (object.base + i128::from(region.start), object.base + i128::from(end) - 1);
            let Some(addresses) = self.enumerate_values(pointer.bits, address_range, MAX_ARGUMENT_ADDRESS_COUNT) else {
                continue;
            };
            if !is_writable && !records_pointee {
                continue;
            }
            for address in addresses {
                let location = region.object.locate_bit((address - object.base) as u64 * 8);
                let Some((element, count)) =
                    self.get_accessible_elements(location, end * 8, pointee, region.end.is_some())
                else {
                    continue;
                };
                let width = u64::from(count) * element.map_or(8, |ty| self.program.types.get_size(ty) * 8);
                let is_selected = self.domain.apply_constant(Op::Equal, pointer.bits, address);
                let is_selected = self.domain.make_and(has_tag, is_selected);
                self.execute_guarded(is_selected, self.context.span, |interpreter| {
                    if records_pointee {
                        let output_place = interpreter.get_event_place(
                            channel,
                            EventField::PointeeIn(argument_index, element, count),
                            event_indices,
                            count,
                        );
                        interpreter.execute_unlogged(|interpreter| {
                            interpreter.access_as_stub(|interpreter| {
                                interpreter.copy_place(Place::Single(location), output_place, width)
                            })
                        });
                    }
                    if is_writable {
                        // A local is assumed to be an output parameter. Any other object is written only if an input
                        // flag selects that.
                        let does_write = if is_local {
                            D::ONE
                        } else {
                            let flag = interpreter.get_event_place(
                                channel,
                                EventField::HasWrite(argument_index),
                                event_indices,
                                1,
                            );
                            interpreter
                                .execute_unlogged(|interpreter| {
                                    interpreter.load_scalar(&flag, ScalarField::new_unsigned(0, 8), false)
                                })
                                .bits
                        };
                        let source = interpreter.get_event_place(
                            channel,
                            EventField::PointeeOut(argument_index, element, count),
                            event_indices,
                            count,
                        );
                        let write_pointee =
                            |interpreter: &mut Self| interpreter.copy_place(source, Place::Single(location), width);
                        interpreter.execute_guarded(does_write, interpreter.context.span, |interpreter| {
                            interpreter.access_as_stub(write_pointee)
                        });
                        if is_local {
                            interpreter.track_stub_write(location, width);
                        }
                    }
                });
            }
        }
    }

    /// Returns the type and number of the elements that a stub can access from `location`: one, or the remainder of an
    /// array of scalars.
    fn get_accessible_elements(
        &mut self,
        location: Location,
        end: u64,
        pointee: TypeId,
        is_array: bool,
    ) -> Option<(Option<TypeId>, u32)> {
        let (types, object) = (&self.program.types, &self.memory_model[location.object]);
        let member_type =
            object.element.and_then(|ty| layout::find_subobject_type(types, ty, location.offset % object.stride));
        let is_bytes = types.get_size(pointee) == 1;
        let element = if is_bytes { member_type } else { Some(pointee) };
        let size = element.map_or(8, |ty| types.get_size(ty) * 8);
        if size == 0 || location.offset + size > end || element.is_some_and(|ty| matches!(types[ty], Type::Function(_)))
        {
            return None;
        }
        let is_array_object = object.element.is_some_and(|ty| matches!(types[ty], Type::Array(..)))
            || matches!(object.length, crate::memory_model::Length::Exact(2..));
        let field_count = self.memory_model.count_scalar_fields(location, size, MAX_STUB_FIELD_COUNT + 1).max(1);
        let is_scalar_array = (is_array || is_array_object && member_type == element) && field_count == 1;
        let count = if is_scalar_array { (end - location.offset) / size } else { 1 };
        (field_count <= MAX_STUB_FIELD_COUNT).then_some((element, count.min(MAX_STUB_FIELD_COUNT as u64) as u32))
    }
}
