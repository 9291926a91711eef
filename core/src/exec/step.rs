//! Runs a test as a sequence of steps from program start-up. Each step assigns the inputs and calls the function under
//! test.

use std::rc::Rc;

use super::memory::MemoryCell;
use super::place::Place;
use super::{InputSource, Interpreter, State, Value};
use crate::ir::{Constant, FunctionId, Type};
use crate::memory_model::{Content, GhostVariable, ObjectId, Origin, ScalarField, ScalarKind};
use fencepost_solver::domain::{Domain, VariableId};

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Calls `init`, if any, then runs [`super::Bounds::step_count`] steps and records the state after each.
    pub fn run_steps(&mut self, init: Option<FunctionId>) {
        let mut initialised = None;
        if let Some(init) = init {
            let result = self.memory_model.get_signature(self.program.function(init).ty).result;
            self.execute_unrecorded(|interpreter| interpreter.call_function(init, &[], result));
            let (memory_model, is_abstract) = (&*self.memory_model, self.config.abstraction.is_some());
            let is_dropped = |id| {
                memory_model.is_event(id) || is_abstract && matches!(memory_model[id].content, Content::State { .. })
            };
            Rc::make_mut(&mut self.state.objects).retain(|&(id, _)| !is_dropped(id));
            initialised = Some(self.state.clone());
        }
        let later_inputs = self.list_later_user_inputs();
        let mut remaining_inputs = &later_inputs[..];
        for step in 0..self.config.bounds.step_count {
            if !self.is_alive() {
                break;
            }
            self.context.step = step;
            self.trace.last_step = step;
            self.begin_step(initialised.as_ref());
            while let Some((&id, rest)) = remaining_inputs.split_first()
                && self.memory_model.inputs[id].step == step
            {
                self.write_user_input(id);
                remaining_inputs = rest;
            }
            self.call_entry();
            self.merge_ended_states();
            self.trace.end_states.push(self.state.clone());
            self.trace.uses_extension = self.aborts.extension == D::ONE;
        }
        self.restore_buffer_lengths();
    }

    /// Returns the pointers that `state` has written to globals and pointees. They persist to the next step, because a
    /// generated test has one shape in all steps.
    fn list_written_pointers(&self, state: &State<D::Int>) -> Vec<(ObjectId, MemoryCell<D::Int>)> {
        let is_pointer = |object: ObjectId, cell: &MemoryCell<D::Int>| {
            cell.end - cell.offset >= self.program.types.pointer_size * 8
                && matches!(self.memory_model[object].origin, Origin::Global(_) | Origin::Pointee(_))
                && self
                    .memory_model
                    .find_scalar_field(object.locate_bit(cell.offset))
                    .is_ok_and(|field| field.scalar == ScalarKind::Pointer)
        };
        let cells = state.objects.iter().flat_map(|(object, cells)| cells.iter().map(|cell| (*object, *cell)));
        cells.filter(|(object, cell)| is_pointer(*object, cell)).collect()
    }

    /// Returns whether `state` has written a pointer that has a static initialiser. Such a pointer is persistent state,
    /// not an input.
    pub fn has_modified_static_pointer(&self, state: &State<D::Int>) -> bool {
        self.list_written_pointers(state).iter().any(|(object, cell)| {
            self.memory_model[*object].content != Content::Reset
                && self
                    .memory_model
                    .find_initialiser(object.locate_bit(cell.offset))
                    .is_ok_and(|initial| initial.value != Constant::Int(0))
        })
    }

    /// Discards the previous step's values of this step's inputs and outputs. `initialised` is the state after the init
    /// function.
    fn begin_step(&mut self, initialised: Option<&State<D::Int>>) {
        let (memory_model, retains_inputs) = (&*self.memory_model, self.config.inputs.retains_inputs());
        self.interference.clear_flags();
        if self.context.step > 0 {
            let written_pointers = self.list_written_pointers(&self.state);
            Rc::make_mut(&mut self.state.objects).retain(|&(id, _)| {
                match (memory_model[id].origin, memory_model[id].content) {
                    (Origin::Events(..) | Origin::Return | Origin::LastValue(..), _) => false,
                    (_, Content::Inputs) => retains_inputs,
                    _ => true,
                }
            });
            written_pointers.into_iter().for_each(|(object, cell)| self.write_cell(object, cell));
        }
        if let Some(initialised) = initialised
            && self.context.step > 0
            && !retains_inputs
        {
            for (id, cells) in initialised.objects.iter() {
                if self.memory_model[*id].content == Content::Inputs {
                    self.state.get_cells_mut(*id).clone_from(cells);
                }
            }
        }
        if let Some(saved) = self.memory_model.find_object(GhostVariable::DelayedValue.to_origin()) {
            let previous = self.memory_model.get_ghost_object(GhostVariable::PreviousDelayedValue);
            *self.state.get_cells_mut(previous) = self.state.get_cells(saved).to_vec();
        }
    }

    /// Returns the inputs that a user-supplied test assigns after its first step, sorted by step.
    fn list_later_user_inputs(&self) -> Vec<VariableId> {
        let InputSource::UserTest(assignment) = self.config.inputs else { return Vec::new() };
        let get_step = |&id: &VariableId| self.memory_model.inputs[id].step;
        let mut ids = Vec::from_iter(assignment.iter().map(|(id, _)| id).filter(|id| get_step(id) > 0));
        ids.sort_by_key(get_step);
        ids
    }

    /// Writes the value of the input `id` of the current step to its location, unless it belongs to an event.
    fn write_user_input(&mut self, id: VariableId) {
        let input = &self.memory_model.inputs[id];
        let (Some(location), field) = (input.location, input.scalar_field) else { return };
        let target = match self.memory_model[location.object].origin {
            Origin::Events(..) => return,
            Origin::Overlay(base, _) => base,
            _ => location,
        };
        let value = if field.scalar == ScalarKind::Pointer {
            self.read_pointer_input(location.object, field, self.context.step)
        } else {
            Self::make_number(self.read_variable(id))
        };
        self.write_field(target.object, field.with_offset(target.offset), value);
    }

    /// Calls the function under test, and returns its result.
    pub(super) fn call_entry(&mut self) -> Value<D::Int> {
        let (entry, definition, types) =
            (self.memory_model.entry, self.memory_model.get_entry_definition(), &self.program.types);
        let mut arguments = Vec::with_capacity(definition.parameter_count);
        for (index, ty) in (0..).zip(self.memory_model.iter_parameter_types()) {
            let storage = self.memory_model.get_or_create_object(Origin::Parameter(index));
            let value = match ScalarField::from_type(types, ty, None) {
                Some(field)
                    if self.is_havoc_model()
                        && (field.scalar == ScalarKind::Pointer || !self.memory_model.has_entry_constraints()) =>
                {
                    Self::make_number(self.create_havoc_value(field))
                }
                Some(field) => self.read_field(storage, field),
                None => self.get_address(storage.locate_bit(0)),
            };
            arguments.push((value, ty));
        }
        self.call_setup_functions(&arguments);
        let value = self.execute_function(entry, definition, &arguments);
        let result = self.memory_model.get_signature(self.program.function(entry).ty).result;
        if self.memory_model.options.harness {
            self.check_leaks();
        } else if types[result] != Type::Void && self.is_alive() && !self.memory_model.is_whole_program() {
            self.context.span = self.program.function(entry).span;
            let value = self.require_initialised(value, crate::arithmetic::UndefinedBehaviour::MissingReturn, true);
            let storage = self.memory_model.get_or_create_object(Origin::Return);
            self.store_value(Place::Single(storage.locate_bit(0)), value, result);
        }
        value
    }
}
