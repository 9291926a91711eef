//! The optional effects of stubs: accesses along a path from an argument or a global, callbacks, exits, the return of an
//! argument, the failure of an allocation, and the replacement of a weak function.

use super::call::Argument;
use super::place::Place;
use super::stub::{EventIndices, StubCall};
use super::{Interpreter, Value};
use crate::arithmetic::UndefinedBehaviour;
use crate::ir::{FunctionId, Type, TypeId};
use crate::memory_model::{CallKey, Channel, Choice, Content, EventField, Location, ObjectId, Origin, ScalarField};
use fencepost_solver::domain::{Domain, Op};

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns the optional effects of the stub `callee` that this run follows and for which `is_selected` holds, each with its
    /// object.
    fn list_effects(&self, callee: ObjectId, is_selected: impl Fn(EventField) -> bool) -> Vec<(ObjectId, EventField)> {
        if !self.has_effects(callee) {
            return Vec::new();
        }
        let get_effect = |&id: &ObjectId| match self.memory_model[id].origin {
            Origin::Events(_, effect) if is_selected(effect) => Some((id, effect)),
            _ => None,
        };
        self.memory_model.choices.get_dependents(callee).iter().filter_map(get_effect).collect()
    }

    /// As [`Self::list_effects`]. A run along one path omits the effects that no test has chosen for `call`.
    fn list_call_effects(
        &self,
        call: &StubCall<D::Int>,
        is_selected: impl Fn(EventField) -> bool,
    ) -> Vec<(ObjectId, EventField)> {
        match call.event_indices[..] {
            [(_, event_index)] if self.follows_single_path() && self.has_effects(call.callee) => {
                let call = CallKey { callee: call.callee, step: self.context.step, event_index };
                self.memory_model.choices.list_call_effects(call, is_selected)
            }
            _ => self.list_effects(call.callee, is_selected),
        }
    }

    /// Returns whether the stub `callee` has optional effects that this run follows.
    pub(super) fn has_effects(&self, callee: ObjectId) -> bool {
        self.memory_model[callee].has_choices && self.follows_choices()
    }

    /// Returns the condition under which the optional input in the object `id` is set for the current event.
    fn read_event_choice(&mut self, id: ObjectId, event_indices: &EventIndices<D::Int>) -> D::Int {
        let mut is_set = D::ZERO;
        for &(has_index, index) in event_indices {
            let element = id.locate_bit(index * self.memory_model[id].stride);
            let choice = self.read_choice(Choice::IsSet(element), self.context.step);
            let applies = self.domain.make_and(has_index, choice);
            is_set = self.domain.make_or(is_set, applies);
        }
        is_set
    }

    /// Records the values that `call` is expected to see. A path that can't be followed has no value.
    pub(super) fn record_stub_loads(&mut self, call: &StubCall<D::Int>) {
        if !self.memory_model.choices.has_stub_loads {
            return;
        }
        for (id, effect) in self.list_effects(call.callee, |effect| matches!(effect, EventField::Load(_))) {
            let (EventField::Load(path), true) = (effect, self.memory_model[id].is_observed) else { continue };
            let Ok(field) = self.memory_model.find_scalar_field(path) else { continue };
            let (value, is_invalid) = self.execute_speculatively(None, |interpreter| {
                (interpreter.load_from_path(path, call.arguments), interpreter.aborts.any)
            });
            let value = Self::select_value(self.domain, is_invalid, Self::UNINITIALISED, value);
            let place = self.get_event_place(Channel::Calls(call.callee), effect, call.event_indices, 1);
            let field = self.get_declared_field(field);
            self.execute_unlogged(|interpreter| interpreter.store_scalar(&place, field, value, false));
        }
    }

    /// Performs the writes, callbacks or exit that the test chooses for `call`, of those for which `is_selected` holds.
    pub(super) fn apply_stub_effects(&mut self, call: &StubCall<D::Int>, is_selected: impl Fn(EventField) -> bool) {
        let span = self.context.span;
        for (id, effect) in self.list_call_effects(call, is_selected) {
            let is_set = self.read_event_choice(id, call.event_indices);
            match effect {
                EventField::Store(path) => {
                    self.execute_guarded(is_set, span, |interpreter| interpreter.store_to_path(path, call));
                }
                EventField::Callback(index) => {
                    self.execute_guarded(is_set, span, |interpreter| interpreter.call_back(index, call));
                }
                _ => self.exit_from_stub(is_set),
            }
            self.context.span = span;
        }
    }

    /// Returns the result of `call`: the argument that the test chooses, or else the input that `load_result` returns.
    pub(super) fn select_result(
        &mut self,
        call: &StubCall<D::Int>,
        load_result: impl FnOnce(&mut Self) -> Value<D::Int>,
    ) -> Value<D::Int> {
        let (mut is_argument, mut argument) = (D::ZERO, Self::ZERO);
        for (id, effect) in self.list_call_effects(call, |effect| matches!(effect, EventField::ReturnedArgument(_))) {
            if let EventField::ReturnedArgument(index) = effect
                && let Some(&(value, _)) = call.arguments.get(index as usize)
            {
                let is_set = self.read_event_choice(id, call.event_indices);
                // The result of a call with two such choices would depend on their order.
                let is_ambiguous = self.domain.make_and(is_argument, is_set);
                if is_ambiguous != D::ZERO {
                    self.truncate_paths(
                        super::Limit::Unsupported("a stub that returns two arguments".into()),
                        is_ambiguous,
                    );
                }
                argument = Self::select_value(self.domain, is_set, value, argument);
                is_argument = self.domain.make_or(is_argument, is_set);
            }
        }
        if is_argument == D::ONE {
            return argument;
        }
        let result = load_result(self);
        if is_argument == D::ZERO { result } else { Self::select_value(self.domain, is_argument, argument, result) }
    }

    /// Returns the place that `path` denotes in a call with `arguments`.
    fn evaluate_path(&mut self, path: Location, width: u64, arguments: &[Argument<D::Int>]) -> Place<D::Int> {
        match self.memory_model[path.object].origin {
            Origin::Global(_) => Place::Single(path),
            Origin::Pointee(pointer) => {
                let pointer = self.load_from_path(pointer, arguments);
                let pointer = self.require_initialised(pointer, UndefinedBehaviour::UninitialisedRead, true);
                self.dereference_pointer(pointer, path.offset, width)
            }
            _ => {
                self.truncate_unsupported("a stub's access to something other than a global or a pointee");
                Place::Guarded(Vec::new())
            }
        }
    }

    fn load_from_path(&mut self, path: Location, arguments: &[Argument<D::Int>]) -> Value<D::Int> {
        if let Origin::Formal(_, index, ty) = self.memory_model[path.object].origin {
            return arguments
                .get(index as usize)
                .filter(|argument| argument.1 == ty)
                .map_or(Self::ZERO, |argument| argument.0);
        } else if let Origin::Cast { pointer, offset, .. } = self.memory_model[path.object].origin {
            let member = self.load_from_path(pointer, arguments);
            return Value { bits: self.domain.apply_constant(Op::Subtract, member.bits, offset.into()), ..member };
        }
        let Ok(field) = self.memory_model.find_scalar_field(path) else { return Self::UNINITIALISED };
        let (place, mut value) = (self.evaluate_path(path, field.width.into(), arguments), Self::UNINITIALISED);
        self.visit_locations(place, |interpreter, location| {
            let loaded = interpreter.read_field(location.object, field.with_offset(location.offset));
            value = Self::select_value(interpreter.domain, interpreter.state.guard, loaded, value);
        });
        value
    }

    fn store_to_path(&mut self, path: Location, call: &StubCall<D::Int>) {
        let Ok(field) = self.memory_model.find_scalar_field(path) else { return };
        let value =
            self.load_event_input(Channel::Calls(call.callee), EventField::Store(path), call.event_indices, field);
        let place = self.evaluate_path(path, field.width.into(), call.arguments);
        self.visit_locations(place, |interpreter, location| {
            if interpreter.memory_model[location.object].content == Content::Constant {
                interpreter.truncate_unsupported("a stub's write to a constant");
            } else {
                interpreter.store_scalar(&Place::Single(location), field.with_offset(0), value, false);
            }
        });
    }

    /// Returns the function that `pointer` points to, if a stub can call it: it has a body and only scalar parameters.
    pub(super) fn find_callback(&self, tag: i128) -> Option<FunctionId> {
        let Origin::Function(id) = self.memory_model[self.memory_model.get_region(tag)?.object].origin else {
            return None;
        };
        let (function, types) = (self.program.function(id), &self.program.types);
        let has_scalar_parameters = types.get_signature(function.ty)?.parameters.iter().all(|&ty| types.is_scalar(ty));
        (function.get_definition().is_some() && has_scalar_parameters).then_some(id)
    }

    /// Calls the function that the argument of `call` at `index` points to.
    fn call_back(&mut self, index: u32, call: &StubCall<D::Int>) {
        let types = &self.program.types;
        let argument = call.arguments.get(index as usize);
        let signature = argument.and_then(|&(_, ty)| types.get_signature(types.get_pointee(ty)?.ty));
        let (Some(&(pointer, _)), Some(signature)) = (argument, signature) else {
            return self.truncate_unsupported("a callback that the stub doesn't receive");
        };
        let is_context = |ty: TypeId| types.get_pointee(ty).is_some_and(|pointee| types[pointee.ty] == Type::Void);
        let context = call.arguments.iter().find(|argument| is_context(argument.1));
        let mut arguments = Vec::new();
        for (parameter, &ty) in (0..).zip(&signature.parameters) {
            let part = EventField::CallbackArgument(index, parameter, ty);
            let value = match (context.filter(|_| is_context(ty)), ScalarField::from_type(types, ty, None)) {
                (Some(&(context, _)), _) => context,
                (_, Some(field)) => self.load_event_input(Channel::Calls(call.callee), part, call.event_indices, field),
                _ => return self.truncate_unsupported("a callback with a struct parameter"),
            };
            arguments.push((value, ty));
        }
        let is_null = self.domain.apply_constant(Op::Equal, pointer.tag, 0);
        self.truncate_paths(super::Limit::Unsupported("a callback through a null pointer".into()), is_null);
        for (has_tag, tag) in self.enumerate_tags(pointer) {
            self.execute_guarded(has_tag, self.context.span, |interpreter| match interpreter.find_callback(tag) {
                Some(id) => drop(interpreter.call_function(id, &arguments, signature.result)),
                None => interpreter.truncate_unsupported("a callback that has no body"),
            });
        }
    }

    /// Returns the condition under which the test makes the current call of the allocator `id` fail.
    pub(super) fn read_allocation_failure(&mut self, id: FunctionId, result: TypeId) -> D::Int {
        let allocator = self.memory_model.get_or_create_object(Origin::Function(id));
        let effect = EventField::Value(Some(result));
        if self.is_discovering() {
            self.memory_model.register_stub_effect(allocator, effect, usize::MAX);
        }
        let Some(&(failures, _)) = self.list_effects(allocator, |_| true).first() else { return D::ZERO };
        let event_indices = self.count_event(Channel::Allocations(id));
        self.propose_stub_effect(allocator, effect, event_indices.first().map(|&(_, index)| index));
        self.read_event_choice(failures, &event_indices)
    }

    /// Returns the condition under which a stub replaces the weak function `callee`.
    pub(super) fn read_override(&mut self, callee: ObjectId) -> D::Int {
        self.propose_stub_effect(callee, EventField::Override, Some(0));
        let effect = self.list_effects(callee, |effect| effect == EventField::Override).pop();
        effect.map_or(D::ZERO, |(id, _)| self.read_choice(Choice::IsSet(id.locate_bit(0)), 0))
    }
}
