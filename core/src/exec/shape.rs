//! Reads the inputs whose value depends on a [`Choice`]: pointers with targets, overlays, and the addresses of symbols.

use super::memory::MemoryCell;
use super::{Interpreter, Value};
use crate::memory_model::{
    Choice, ChoiceLevel, Content, Length, Location, ObjectId, ObjectTarget, Origin, ScalarField, Target, tag,
};
use fencepost_solver::domain::{Domain, Op};

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns whether choices can have other values than their defaults in this run.
    #[inline]
    pub(super) fn follows_choices(&self) -> bool {
        D::IS_CONCRETE || self.config.choice_level != ChoiceLevel::Plain
    }

    pub(super) fn read_choice(&mut self, choice: Choice, step: u32) -> D::Int {
        let id = if D::IS_CONCRETE {
            let is_set = |&id: &_| self.config.inputs.get_assignment().and_then(|values| values.get(id)) > Some(0);
            self.memory_model.choices.find_variable(choice, step).filter(is_set)
        } else {
            self.follows_choices().then(|| self.memory_model.get_or_create_choice(choice, step))
        };
        self.trace.uses_choices |= id.is_some();
        self.trace.operation_cost += super::cost::CHOICE_READ;
        id.map_or(D::ZERO, |id| self.read_variable(id))
    }

    /// Returns the step whose variable is the value of the input at `location` in `step`, before any write.
    pub(super) fn get_input_step(&self, location: Location, step: u32) -> u32 {
        let model = &*self.memory_model;
        match self.config.inputs.get_assignment() {
            _ if model.is_event(location.object) => step,
            Some(assignment) if self.config.inputs.retains_inputs() => {
                let is_assigned =
                    |&step: &u32| model.find_input(location, step).and_then(|id| assignment.get(id)).is_some();
                (1..=step).rfind(is_assigned).unwrap_or(0)
            }
            _ if model[location.object].content == Content::Inputs => step,
            _ => 0,
        }
    }

    /// Returns the step of the choices for a pointer input of `input_step`. A generated test has one shape in all steps.
    pub(super) fn get_shape_step(&self, input_step: u32) -> u32 {
        if self.config.inputs.retains_inputs() { input_step } else { 0 }
    }

    /// Returns the value of the pointer input `field` of `object` in `step`.
    pub fn read_pointer_input(&mut self, object: ObjectId, field: ScalarField, step: u32) -> Value<D::Int> {
        let pointer = object.locate_bit(field.offset);
        if self.memory_model.is_initialised_pointer(pointer) {
            let default = match self.memory_model[object].origin {
                Origin::SymbolAddress(symbol) => self.get_address(symbol.locate_bit(0)),
                _ => self.get_initialiser_cell(pointer).value,
            };
            self.propose_assigned_targets(pointer, field, step);
            if self.memory_model[object].has_choices && self.follows_choices() {
                self.memory_model.get_or_create_input(object, field, step);
            }
            return self.select_target(pointer, step, default);
        }
        let id = self.memory_model.get_or_create_input(object, field, step);
        let pointee = self.memory_model.get_pointee_object(pointer, id);
        let is_null =
            if D::IS_CONCRETE || self.memory_model[pointee].is_nullable { self.read_variable(id) } else { D::ZERO };
        if is_null == D::ONE {
            self.add_hint(|_| vec![(id, 0)]);
            return Self::ZERO;
        }
        let default = self.get_address(pointee.locate_bit(0));
        let value = self.select_target(pointer, step, default);
        Self::select_value(self.domain, is_null, Self::ZERO, value)
    }

    /// Returns the first target of `pointer` that is chosen in `step`, or else `default`. A target without storage is null.
    #[inline]
    fn select_target(&mut self, pointer: Location, step: u32, default: Value<D::Int>) -> Value<D::Int> {
        if !self.memory_model[pointer.object].has_choices {
            return default;
        }
        let mut value = default;
        for (index, target, is_chosen) in self.list_chosen_targets(pointer, step) {
            let address = match target {
                Target::Address(address) => Value {
                    bits: self.domain.make_constant(address),
                    tag: self.domain.make_constant(if address == 0 { tag::NUMBER } else { tag::FIXED }),
                },
                Target::Object(target) => {
                    let (address, exists) = self.get_target_address(pointer, index, target, step);
                    if self.follows_single_path() {
                        Self::select_value(self.domain, exists, address, Self::ZERO)
                    } else {
                        // The solver must not make a pointer null in this way.
                        let is_dangling = self.domain.make_and_not(is_chosen, exists);
                        self.aborts.any = self.domain.make_or(self.aborts.any, is_dangling);
                        address
                    }
                }
            };
            value = Self::select_value(self.domain, is_chosen, address, value);
        }
        value
    }

    /// Returns the targets of `pointer` that may be chosen in `step`, from last to first, each with its index and choice.
    fn list_chosen_targets(&mut self, pointer: Location, step: u32) -> Vec<(u32, Target, D::Int)> {
        let mut chosen = Vec::new();
        for index in 0..self.memory_model.choices.get_targets(pointer).len() {
            let is_chosen = self.read_choice(Choice::Target(pointer, index as u32), self.get_shape_step(step));
            if is_chosen != D::ZERO {
                chosen.push((index as u32, self.memory_model.choices.get_targets(pointer)[index], is_chosen));
            }
            if is_chosen == D::ONE {
                break;
            }
        }
        chosen.reverse();
        chosen
    }

    /// Returns the address of `target`, which is at `index` among those of `pointer`, and the condition under which the
    /// test has that storage.
    fn get_target_address(
        &mut self,
        pointer: Location,
        index: u32,
        target: ObjectTarget,
        step: u32,
    ) -> (Value<D::Int>, D::Int) {
        let id = self.memory_model.get_region(target.tag).expect("a target has a region").object;
        let mut displacement = D::ZERO;
        if target.max_displacement > 0 {
            displacement = self.read_choice(Choice::Displacement(pointer, index), self.get_shape_step(step));
        }
        let displacement = self.domain.apply_constant(Op::Multiply, displacement, target.stride.into());
        let offset = self.domain.apply_constant(Op::Add, displacement, target.offset.into());
        let mut exists = self.is_object_allocated(id, step.max(self.context.step));
        if let Some(size) = self.read_buffer_size(id, step.max(self.context.step)) {
            let is_inside = self.domain.apply_op(Op::LessEqual, offset, size);
            exists = self.domain.make_and(exists, is_inside);
        }
        if D::IS_CONCRETE && exists == D::ONE {
            let object = &mut self.memory_model[id];
            object.accessed_bit_count = object.accessed_bit_count.max(8 * self.domain.get_range(offset).1 as u64);
        }
        let bits = self.domain.apply_constant(Op::Add, offset, self.memory_model[id].base);
        (Value { bits, tag: self.domain.make_constant(target.tag) }, exists)
    }

    /// Returns the size in bytes of the object `id` in `step`, if a parameter gives its length.
    fn read_buffer_size(&mut self, id: ObjectId, step: u32) -> Option<D::Int> {
        let Length::Parameter(index) = self.memory_model[id].length else { return None };
        let parameter = self.memory_model.get_or_create_object(Origin::Parameter(index));
        let length = self.read_scalar_input(parameter.locate_bit(0), step);
        Some(self.domain.apply_constant(Op::Multiply, length, (self.memory_model[id].stride / 8).into()))
    }

    /// Returns the variable of the input at `location` in `step`. A concrete run creates no variable.
    fn read_scalar_input(&mut self, location: Location, step: u32) -> D::Int {
        let step = self.get_input_step(location, step);
        let id = match self.memory_model.find_scalar_field(location) {
            Ok(field) if !D::IS_CONCRETE => Some(self.memory_model.get_or_create_input(location.object, field, step)),
            _ => self.memory_model.find_input(location, step),
        };
        id.map_or(D::ZERO, |id| self.read_variable(id))
    }

    /// Returns the condition under which the test has storage at `location` in `step`. It has none behind a pointer
    /// that is null or points elsewhere, past the length of a buffer, or in an optional input that is not set.
    pub fn is_allocated(&mut self, location: Location, step: u32) -> D::Int {
        let object = &self.memory_model[location.object];
        if object.origin.is_optional() {
            let element = location.object.locate_bit(location.offset - location.offset % object.stride);
            let is_set = self.read_choice(Choice::IsSet(element), self.get_input_step(element, step));
            let Origin::Overlay(base, _) = self.memory_model[location.object].origin else { return is_set };
            let has_base = self.is_allocated(base, step);
            return self.domain.make_and(is_set, has_base);
        }
        let mut exists = self.is_object_allocated(location.object, step);
        if let Some(size) = self.read_buffer_size(location.object, step) {
            let is_past_end = self.domain.apply_constant(Op::LessEqual, size, (location.offset / 8).into());
            exists = self.domain.make_and_not(exists, is_past_end);
        }
        exists
    }

    fn is_object_allocated(&mut self, id: ObjectId, step: u32) -> D::Int {
        let pointer = match self.memory_model.find_owner(id) {
            Some((pointer, _)) => pointer,
            None if self.memory_model[id].has_variable_address => {
                self.memory_model.get_or_create_object(Origin::SymbolAddress(id)).locate_bit(0)
            }
            None => return D::ONE,
        };
        let owning_target = self.memory_model.find_owning_target(id);
        let mut is_selected = if owning_target.is_none() { D::ONE } else { D::ZERO };
        for (_, target, is_chosen) in self.list_chosen_targets(pointer, self.get_input_step(pointer, step)) {
            let is_owning = if owning_target == Some(target) { D::ONE } else { D::ZERO };
            is_selected = self.domain.select_value(is_chosen, is_owning, is_selected);
        }
        let default_pointee = self.memory_model.find_object(Origin::Pointee(pointer));
        if D::IS_CONCRETE || default_pointee.is_some_and(|pointee| self.memory_model[pointee].is_nullable) {
            let is_null = self.read_scalar_input(pointer, step);
            is_selected = self.domain.make_and_not(is_selected, is_null);
        }
        let has_pointer = self.is_allocated(pointer, step);
        self.domain.make_and(has_pointer, is_selected)
    }

    /// Returns whether a concrete run gives the input `pointer` one of its targets in `step`.
    pub fn has_chosen_target(&mut self, pointer: Location, step: u32) -> bool {
        !self.list_chosen_targets(pointer, step).is_empty()
    }

    /// Returns the address of the global or function `symbol`.
    #[inline]
    pub(super) fn get_symbol_address(&mut self, symbol: ObjectId) -> Value<D::Int> {
        if !self.has_variable_address(symbol) {
            return self.get_address(symbol.locate_bit(0));
        }
        let address = self.memory_model.get_or_create_object(Origin::SymbolAddress(symbol));
        let field = self.memory_model.find_scalar_field(address.locate_bit(0)).expect("an address is a scalar");
        self.read_field(address, field)
    }

    #[inline]
    pub(super) fn has_variable_address(&self, symbol: ObjectId) -> bool {
        self.memory_model[symbol].has_variable_address && self.follows_choices()
    }

    /// Returns the part of `cell`, the declared input at `location`, that contains `location` and that each overlay
    /// either covers or misses. It has the value of the last overlay that is set in `step`.
    pub(super) fn apply_overlays(
        &mut self,
        location: Location,
        cell: MemoryCell<D::Int>,
        step: u32,
    ) -> MemoryCell<D::Int> {
        let (mut start, mut end, mut covering) = (cell.offset, cell.end, Vec::new());
        for overlay in self.memory_model.choices.get_dependents(location.object).to_vec() {
            let Origin::Overlay(Location { offset: low, .. }, _) = self.memory_model[overlay].origin else { continue };
            let high = low + self.memory_model[overlay].stride;
            if high <= cell.offset || cell.end <= low {
                continue;
            }
            let is_set = self.read_choice(Choice::IsSet(overlay.locate_bit(0)), step);
            if is_set == D::ZERO {
                continue;
            } else if high <= location.offset {
                start = start.max(high);
            } else if location.offset < low {
                end = end.min(low);
            } else {
                (start, end) = (start.max(low), end.min(high));
                covering.push((overlay, low, high, is_set));
            }
        }
        let mut result = self.slice_cell(cell, start, end, false);
        for (overlay, low, high, is_set) in covering {
            let whole = MemoryCell { offset: low, end: high, ..self.get_initial_cell(overlay.locate_bit(0)) };
            let part = self.slice_cell(whole, start, end, true);
            result = self.slice_cell(result, start, end, true);
            result.value = Self::select_value(self.domain, is_set, part.value, result.value);
        }
        result
    }
}
