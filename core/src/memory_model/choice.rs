//! Choices: the optional behaviours of callers and stubs that a test may have, such as aliased pointers.
//!
//! Each choice is a hidden input variable whose default value, 0, selects the plain behaviour. Runs register choices on
//! demand, where an operation would behave differently with one. Proofs never use them, as they already account for
//! these behaviours through the marks of `exec::precision`.

use fencepost_solver::domain::VariableId;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Channel, Content, EventField, Location, MemoryModel, ObjectId, Origin, SetupFunction};
use crate::ir::{Constant, TypeId};

/// The choices that a symbolic run may make, and that a run may register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChoiceLevel {
    /// None. A concrete run still follows the choices of its test.
    Plain,
    /// Related pointers, other layouts, steps that don't return, and stubs that use all that their arguments reach.
    Related,
    /// In addition, setup calls, stubs that write file-scope objects, and aliases that no comparison suggests.
    Unrelated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Choice {
    /// The pointer input points to its target with this index, unless it points to an earlier one.
    Target(Location, u32),
    /// The number of elements by which the pointer input is past the start of its target with this index.
    Displacement(Location, u32),
    /// The input at this location applies. Its object [is optional](Origin::is_optional).
    IsSet(Location),
    /// The last step may end without returning.
    MayNotReturn,
    /// A failed assertion calls its handler, which is a stub, and execution continues.
    MayFailAssertion,
}

/// A value of a pointer input other than its default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// A fixed address, or 0 for null.
    Address(i128),
    Object(ObjectTarget),
}

/// The addresses `offset + n * stride` bytes into the object of the region `tag`, for `n` in `0..=max_displacement`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectTarget {
    pub tag: i128,
    pub offset: u64,
    pub stride: u64,
    pub max_displacement: u32,
}

/// The call of the stub `callee` at `event_index` in `step`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallKey {
    pub callee: ObjectId,
    pub step: u32,
    pub event_index: u64,
}

#[derive(Default)]
pub struct ChoiceTable {
    variables: IndexMap<(Choice, u32), VariableId, FxBuildHasher>,
    targets: IndexMap<Location, Vec<Target>, FxBuildHasher>,
    /// For an object, its overlays. For a stub, the optional fields of its calls. Both are in order of registration.
    dependents: FxHashMap<ObjectId, Vec<ObjectId>>,
    /// The index of each of those objects in its list.
    dependent_indices: FxHashMap<ObjectId, usize>,
    /// The optional fields of each call that have a variable. A stub may have one for each byte of its longest buffer.
    call_effects: FxHashMap<CallKey, Vec<(ObjectId, EventField)>>,
    /// The functions that a step may call first, in the order of their calls.
    pub setup_functions: Vec<SetupFunction>,
    /// Increases with each registration. An encoding of an earlier revision lacks some choices.
    pub revision: u32,
    /// Some choice lets a step end without returning.
    pub has_ending: bool,
    /// Some stub has an optional output.
    pub has_stub_loads: bool,
    /// Runs register optional outputs too.
    pub seeks_outputs: bool,
}

impl ChoiceTable {
    #[inline]
    pub fn find_variable(&self, choice: Choice, step: u32) -> Option<VariableId> {
        self.variables.get(&(choice, step)).copied()
    }

    /// Returns each variable with its choice and step, in order of creation.
    pub fn iter_variables(&self) -> impl Iterator<Item = (VariableId, Choice, u32)> {
        self.variables.iter().map(|(&(choice, step), &id)| (id, choice, step))
    }

    pub fn get_targets(&self, pointer: Location) -> &[Target] {
        self.targets.get(&pointer).map_or(&[], Vec::as_slice)
    }

    /// Returns each pointer input that has a target, with the index of that target and the target.
    pub fn iter_targets(&self) -> impl Iterator<Item = (Location, u32, Target)> {
        self.targets
            .iter()
            .flat_map(|(&pointer, targets)| (0..).zip(targets).map(move |(index, &target)| (pointer, index, target)))
    }

    pub fn get_dependents(&self, id: ObjectId) -> &[ObjectId] {
        self.dependents.get(&id).map_or(&[], Vec::as_slice)
    }

    /// Returns the optional fields for which `is_selected` holds and `call` has a variable, each with its object. They are in order
    /// of registration.
    pub fn list_call_effects(
        &self,
        call: CallKey,
        is_selected: impl Fn(EventField) -> bool,
    ) -> Vec<(ObjectId, EventField)> {
        let effects = self.call_effects.get(&call).into_iter().flatten().copied();
        let mut effects = Vec::from_iter(
            effects.filter(|(id, effect)| is_selected(*effect) && self.dependent_indices.contains_key(id)),
        );
        effects.sort_by_cached_key(|(id, _)| self.dependent_indices[id]);
        effects
    }

    /// Returns the number of pointer inputs that have targets.
    pub fn count_pointers(&self) -> usize {
        self.targets.len()
    }
}

impl MemoryModel<'_> {
    /// Returns the variable of `choice` in `step`, and creates it on first use.
    pub fn get_or_create_choice(&mut self, choice: Choice, step: u32) -> VariableId {
        self.choices.find_variable(choice, step).unwrap_or_else(|| {
            let high = match choice {
                Choice::Displacement(pointer, index) => match self.choices.get_targets(pointer)[index as usize] {
                    Target::Object(target) => target.max_displacement.into(),
                    Target::Address(_) => 0,
                },
                _ => 1,
            };
            let id = self.create_integer_variable(0, high);
            self.choices.variables.insert((choice, step), id);
            if let Choice::IsSet(Location { object, offset }) = choice
                && let Origin::Events(Channel::Calls(callee), effect) = self[object].origin
            {
                let call = CallKey { callee, step, event_index: offset / self[object].stride };
                self.choices.call_effects.entry(call).or_default().push((object, effect));
            }
            id
        })
    }

    /// Returns the index of `target` among those of `pointer`. A new target is registered only while `pointer` has fewer
    /// than `max_count`.
    pub fn register_target(&mut self, pointer: Location, target: Target, max_count: usize) -> Option<u32> {
        let targets = self.choices.get_targets(pointer);
        let index = targets.iter().position(|&other| other == target).unwrap_or(targets.len());
        if index == targets.len() {
            if index >= max_count {
                return None;
            }
            self.choices.targets.entry(pointer).or_default().push(target);
            self.choices.revision += 1;
            self[pointer.object].has_choices = true;
            if let Origin::SymbolAddress(symbol) = self[pointer.object].origin {
                self[symbol].has_variable_address = true;
            }
        }
        Some(index as u32)
    }

    /// Returns the object for `origin` as a dependent of `owner`. A new dependent is registered only while `owner` has
    /// fewer than `max_count`.
    fn register_dependent(&mut self, owner: ObjectId, origin: Origin, max_count: usize) -> Option<ObjectId> {
        let dependent_count = self.choices.get_dependents(owner).len();
        if let Some(id) = self.find_object(origin).filter(|id| self.choices.dependent_indices.contains_key(id)) {
            return Some(id);
        } else if dependent_count >= max_count {
            return None;
        }
        let id = self.get_or_create_object(origin);
        self.choices.dependents.entry(owner).or_default().push(id);
        self.choices.dependent_indices.insert(id, dependent_count);
        self.choices.revision += 1;
        self[owner].has_choices = true;
        Some(id)
    }

    /// Returns the input of the scalar type `ty` that may replace the declared inputs at `location`.
    pub fn register_overlay(&mut self, location: Location, ty: TypeId, max_count: usize) -> Option<ObjectId> {
        self.register_dependent(location.object, Origin::Overlay(location, ty), max_count)
    }

    /// Returns the object for `effect`, an optional field of the calls of the stub `callee`.
    pub fn register_stub_effect(&mut self, callee: ObjectId, effect: EventField, max_count: usize) -> Option<ObjectId> {
        let channel = match (effect, self[callee].origin) {
            (EventField::Value(_), Origin::Function(id)) => Channel::Allocations(id),
            _ => Channel::Calls(callee),
        };
        let id = self.register_dependent(callee, Origin::Events(channel, effect), max_count)?;
        self.choices.has_ending |= effect == EventField::Exit;
        self.choices.has_stub_loads |= matches!(effect, EventField::Load(_));
        self[id].is_observed |= matches!(effect, EventField::Load(_));
        Some(id)
    }

    /// Returns whether the result of the stub `callee` and its declared parameter at `index` are pointers to objects.
    pub fn can_return_argument(&self, callee: ObjectId, index: u32) -> bool {
        let types = &self.program.types;
        let is_object_pointer =
            |&ty: &TypeId| types.get_pointee(ty).is_some_and(|pointee| types.get_signature(pointee.ty).is_none());
        self[callee].element.and_then(|ty| types.get_signature(ty)).is_some_and(|signature| {
            is_object_pointer(&signature.result)
                && signature.parameters.get(index as usize).is_some_and(is_object_pointer)
        })
    }

    /// Makes `id`, which [is an optional output](Origin::is_optional_output), an output.
    pub fn observe_object(&mut self, id: ObjectId) {
        self.choices.revision += u32::from(!std::mem::replace(&mut self[id].is_observed, true));
    }

    /// Allows a step to copy volatile structs by reading each member. Returns the optional input with which it does so.
    pub fn register_member_reads(&mut self) -> Location {
        self.choices.revision += u32::from(self.find_object(Origin::MEMBER_READS).is_none());
        self.get_or_create_object(Origin::MEMBER_READS).locate_bit(0)
    }

    /// Allows the last step to end without returning. Returns the variable with which a test chooses that.
    pub fn register_ending(&mut self) -> VariableId {
        self.choices.revision += u32::from(!std::mem::replace(&mut self.choices.has_ending, true));
        self.get_or_create_choice(Choice::MayNotReturn, 0)
    }

    /// Returns whether the default value of `pointer` is an address that the program determines: its static initialiser,
    /// or the address of a symbol. Any other pointer input has a pointee of its own by default.
    pub fn is_initialised_pointer(&self, pointer: Location) -> bool {
        matches!(self[pointer.object].origin, Origin::SymbolAddress(_))
            || self.find_initialiser(pointer).is_ok_and(|initial| initial.value != Constant::Int(0))
    }

    /// Returns the pointer input that the object `id` belongs to, and the byte offset in `id` at which it points.
    pub fn find_owner(&self, id: ObjectId) -> Option<(Location, u64)> {
        let Origin::Pointee(pointer) = self[id].origin else { return None };
        Some(match self[pointer.object].origin {
            Origin::Cast { pointer, offset, .. } => (pointer, offset.into()),
            _ => (pointer, 0),
        })
    }

    /// Returns the target through which the owner of the pointee `id` points to it, unless it does so by default.
    pub fn find_owning_target(&self, id: ObjectId) -> Option<Target> {
        let (pointer, offset) = self.find_owner(id)?;
        (self[id].origin != Origin::Pointee(pointer) || self.is_initialised_pointer(pointer))
            .then(|| self.create_target(id, offset))
    }

    /// Returns the target that is `offset` bytes into the object `id`.
    pub fn create_target(&self, id: ObjectId, offset: u64) -> Target {
        Target::Object(ObjectTarget { tag: self[id].tag, offset, stride: 0, max_displacement: 0 })
    }

    /// Returns whether the inputs of the object `id` apply only in a test that makes some choice.
    pub fn depends_on_choice(&self, id: ObjectId) -> bool {
        self[id].origin.is_optional()
            || matches!(
                self[id].origin,
                Origin::Events(_, EventField::CallbackArgument(..) | EventField::SetupArgument(..))
            )
            || self.find_owning_target(id).is_some()
            || self.find_owner(id).is_some_and(|(pointer, _)| self.depends_on_choice(pointer.object))
    }

    /// Returns whether a test supplies the initial content of the object `id`.
    pub fn has_inputs(&self, id: ObjectId) -> bool {
        matches!(self[id].content, Content::Inputs | Content::State { inputs: true })
    }
}
