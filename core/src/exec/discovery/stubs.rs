//! Proposes the effects of stubs: a write where the code later reads memory that a stub could reach, and an expected value
//! where the code has written such memory before the call.

use super::Referent;
use crate::exec::stub::StubCall;
use crate::exec::{Interpreter, Value};
use crate::ir::Scope;
use crate::memory_model::{
    Channel, Choice, ChoiceLevel, Content, EventField, Location, MemoryModel, ObjectId, Origin, ScalarField, ScalarKind,
};
use fencepost_solver::domain::Domain;

/// The maximum number of optional effects of one stub.
const MAX_EFFECT_COUNT: usize = 48;
/// The maximum number of pointers on a path from an argument.
const MAX_PATH_LENGTH: u32 = 3;

/// Memory that a stub may write, beyond what its arguments' own inputs cover.
pub(super) struct Exposure {
    /// An index into [`super::Discovery::calls`].
    call: usize,
    /// The memory that the pointer points to, and the end offset of its region.
    start: Location,
    end: u64,
    /// The pointee on the stub's access path that corresponds to `start`.
    path: ObjectId,
}

/// The numbers of stub calls before the first access to a scalar, and before its last write.
#[derive(Clone, Copy)]
pub(super) struct Access {
    first: usize,
    last_write: usize,
}

/// Returns whether the object `id` is at file scope, or is the default pointee of a writable pointer in such an object.
fn is_reachable_from_file_scope(model: &MemoryModel, id: ObjectId) -> bool {
    match model[id].origin {
        Origin::Global(global) => model.program.global(global).scope == Scope::File,
        Origin::Pointee(pointer) => {
            model[id].pointee_depth <= MAX_PATH_LENGTH as usize
                && model
                    .get_pointer_type(pointer)
                    .is_some_and(|pointee| !pointee.is_const && Some(pointee.ty) == model[id].element)
                && !model.is_initialised_pointer(pointer)
                && is_reachable_from_file_scope(model, pointer.object)
        }
        _ => false,
    }
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Registers `effect` for the stub `callee`. The hint sets it for the call with `index`, if that is known.
    #[inline]
    pub(in crate::exec) fn propose_stub_effect(&mut self, callee: ObjectId, effect: EventField, index: Option<u64>) {
        if self.is_discovering()
            && let Some(id) = self.memory_model.register_stub_effect(callee, effect, MAX_EFFECT_COUNT)
            && let Some(index) = index
        {
            let step = if effect == EventField::Override { 0 } else { self.context.step };
            let element = id.locate_bit(index * self.memory_model[id].stride);
            self.add_hint(|model| vec![(model.get_or_create_choice(Choice::IsSet(element), step), 1)]);
        }
    }

    /// Must precede the effects of `call`.
    pub(in crate::exec) fn propose_call_effects(&mut self, call: &StubCall<D::Int>) {
        let index = if let [(_, index)] = call.event_indices[..] { Some(index) } else { None };
        self.discovery.calls.push((call.callee, index));
        for (argument_index, &(value, ty)) in (0..).zip(call.arguments) {
            let Some(pointee) = self.program.types.get_pointee(ty) else { continue };
            if self.program.types.get_signature(pointee.ty).is_none() {
                let formal = self.memory_model.get_or_create_object(Origin::Formal(call.callee, argument_index, ty));
                self.expose_pointee(value, formal.locate_bit(0), 1);
            } else if self.list_referents(value).iter().any(|referent| self.find_callback(referent.tag).is_some()) {
                self.propose_stub_effect(call.callee, EventField::Callback(argument_index), index);
            }
        }
        if self.has_looped() != D::ZERO {
            self.propose_stub_effect(call.callee, EventField::Exit, index);
        }
    }

    /// Records that the current call can access what `pointer` points to. `pointer_path` is the pointer's own access path,
    /// which has `path_length` pointers.
    fn expose_pointee(&mut self, pointer: Value<D::Int>, pointer_path: Location, path_length: u32) {
        let Some(pointee) = self.memory_model.get_pointer_type(pointer_path) else { return };
        let (call, path) =
            (self.discovery.calls.len() - 1, self.memory_model.get_or_create_object(Origin::Pointee(pointer_path)));
        for Referent { region, offset, .. } in self.list_referents(pointer) {
            let object = &self.memory_model[region.object];
            let Some(offset) = offset.and_then(|offset| u64::try_from(offset).ok()) else { continue };
            let (start, end) =
                (region.object.locate_bit(offset * 8), 8 * region.end.unwrap_or(object.get_capacity_bytes(true)));
            let end = end.min(start.offset + 8 * self.memory_model[path].get_capacity_bytes(true));
            if !pointee.is_const && object.content != Content::Constant {
                self.expose_enclosing_record(pointer_path, start);
                self.discovery.exposures.push(Exposure { call, start, end, path });
            }
            let is_recorded = path_length == 1 && !self.memory_model.is_observable(region.object);
            let cells = self
                .state
                .get_cells(region.object)
                .iter()
                .filter(|cell| start.offset <= cell.offset && cell.offset < end);
            for cell in Vec::from_iter(cells.take(MAX_EFFECT_COUNT).copied()) {
                let (offset, end) = (cell.offset - start.offset, cell.end.min(end) - start.offset);
                for field in
                    Vec::from_iter(self.memory_model.iter_scalar_fields(path, offset, end).take(MAX_EFFECT_COUNT))
                {
                    let location = path.locate_bit(field.offset);
                    if field.scalar == ScalarKind::Pointer && path_length < MAX_PATH_LENGTH && field.offset == offset {
                        self.expose_pointee(cell.value, location, path_length + 1);
                    }
                    if !is_recorded && self.memory_model.choices.seeks_outputs {
                        self.propose_stub_effect(self.discovery.calls[call].0, EventField::Load(location), None);
                    }
                }
            }
        }
    }

    /// Records that the current call can walk back from `member`, which `pointer_path` points to, to the earlier members of
    /// its struct.
    fn expose_enclosing_record(&mut self, pointer_path: Location, member: Location) {
        let object = &self.memory_model[member.object];
        let offset = object.split_offset(member.offset).1;
        let is_named_record =
            |&ty: &_| self.program.types.as_record(ty).is_some_and(|record| record.spelling.is_some());
        if let Some(pointee) = object.element.filter(is_named_record)
            && offset > 0
            && self.config.choice_level == ChoiceLevel::Unrelated
        {
            let cast = Origin::Cast { pointer: pointer_path, pointee, offset: (offset / 8) as u32 };
            let cast = self.memory_model.get_or_create_object(cast).locate_bit(0);
            self.discovery.exposures.push(Exposure {
                call: self.discovery.calls.len() - 1,
                start: member.object.locate_bit(member.offset - offset),
                end: member.offset,
                path: self.memory_model.get_or_create_object(Origin::Pointee(cast)),
            });
        }
    }

    /// If the input `pointer` is the result of a call that received a pointer into the object `id`, proposes that the call
    /// returns that argument.
    pub(super) fn propose_returned_argument(&mut self, pointer: Location, id: ObjectId) {
        let model = &*self.memory_model;
        let Origin::Events(Channel::Calls(callee), EventField::Value(_)) = model[pointer.object].origin else { return };
        let call = (callee, Some(pointer.offset / model[pointer.object].stride));
        let get_argument_index = |exposure: &Exposure| match model[model.find_owner(exposure.path)?.0.object].origin {
            Origin::Formal(_, index, _)
                if exposure.start.object == id && self.discovery.calls[exposure.call] == call =>
            {
                model.can_return_argument(callee, index).then_some(index)
            }
            _ => None,
        };
        if let Some(index) = self.discovery.exposures.iter().rev().find_map(get_argument_index) {
            self.propose_stub_effect(callee, EventField::ReturnedArgument(index), call.1);
        }
    }

    /// Must accompany each write of a scalar at `location`. A stub's write through an argument counts too.
    pub(in crate::exec) fn record_write(&mut self, location: Location) {
        let call_count = self.discovery.calls.len();
        self.discovery.accesses.entry(location).or_insert(Access { first: call_count, last_write: 0 }).last_write =
            call_count;
    }

    /// Must precede a read of `field` at `location`, which the last stub call that could reach it may have written.
    pub(in crate::exec) fn propose_stub_write(&mut self, location: Location, field: ScalarField) {
        let (model, discovery) = (&*self.memory_model, &mut self.discovery);
        let new_access = Access { first: discovery.calls.len(), last_write: 0 };
        let access = *discovery.accesses.entry(location).or_insert(new_access);
        // An input that is first used after the call can have any value already.
        let is_constrained = |call: usize| {
            access.last_write <= call
                && (access.first <= call || !model.has_inputs(location.object) || self.state.is_written(location))
        };
        let contains_location = |exposure: &&Exposure| {
            exposure.start.object == location.object && (exposure.start.offset..exposure.end).contains(&location.offset)
        };
        let (call, path) = match discovery.exposures.iter().rfind(contains_location) {
            Some(exposure) if is_constrained(exposure.call) => {
                (exposure.call, exposure.path.locate_bit(location.offset - exposure.start.offset))
            }
            _ if self.config.choice_level == ChoiceLevel::Unrelated
                && is_reachable_from_file_scope(model, location.object)
                && model[location.object].content != Content::Constant
                && model[location.object].content != (Content::State { inputs: false })
                && let Some(call) = discovery.calls.len().checked_sub(1).filter(|&call| is_constrained(call)) =>
            {
                (call, location)
            }
            _ => return,
        };
        let (callee, index) = discovery.calls[call];
        let parts =
            Vec::from_iter(model.iter_scalar_fields(path.object, path.offset, path.offset + u64::from(field.width)));
        for part in parts
            .into_iter()
            .filter(|part| (part.scalar == ScalarKind::Pointer) == (field.scalar == ScalarKind::Pointer))
        {
            self.propose_stub_effect(callee, EventField::Store(path.object.locate_bit(part.offset)), index);
        }
    }

    /// Makes the number of events on `channel` an output, if outputs are sought.
    pub(in crate::exec) fn propose_event_count(&mut self, channel: Channel) {
        if self.is_discovering() && self.memory_model.choices.seeks_outputs {
            let count = self.memory_model.get_or_create_object(Origin::Events(channel, EventField::Count));
            self.memory_model.observe_object(count);
        }
    }
}
