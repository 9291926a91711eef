//! Tracks the memory that aliasing and stubs may modify in a real program, but not in the model of tests.
//!
//! In that model a write modifies exactly one object, and a stub writes only through its pointer arguments. Each write
//! and each stub call sets a flag to its path condition, and a later access to memory that the write or call may have
//! affected is marked as imprecise.

use std::rc::Rc;

use super::precision::{Contract, Influence};
use super::{Interpreter, RuntimeErrorKind, Value};
use crate::arithmetic::UndefinedBehaviour;
use crate::ir::{Constant, LocalId, Overlap, Scope, Type, TypeId, has_concurrent_member, has_nested_type};
use crate::memory_model::{Content, Length, Location, ObjectId, Origin, ScalarField, ScalarKind, Scratch};
use fencepost_report::Cause;
use fencepost_solver::domain::Domain;

/// Beyond this number of flags, a write is recorded as a write to its whole object.
const MAX_DETAILED_FLAG_COUNT: usize = 32;

/// Cloning is cheap, so a speculative evaluation can save and restore the tracker.
#[derive(Clone)]
pub struct InterferenceTracker<I> {
    /// The condition under which each effect has occurred in the current step. An absent effect has not occurred.
    flags: Rc<Vec<(Effect, I)>>,
    /// The locals that a real stub could write, even if tests don't let it.
    escaped_locals: Rc<Vec<ObjectId>>,
}

impl<I> Default for InterferenceTracker<I> {
    fn default() -> Self {
        Self { flags: Rc::default(), escaped_locals: Rc::default() }
    }
}

impl<I> InterferenceTracker<I> {
    pub fn clear_flags(&mut self) {
        if !self.flags.is_empty() {
            self.flags = Rc::default();
        }
    }

    #[inline]
    pub fn has_escaped(&self, local: ObjectId) -> bool {
        self.escaped_locals.contains(&local)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    StubCall,
    /// A write to an object that a pointer input may overlap. `None` represents any part of the object.
    Write(ObjectId, Option<ScalarSlot>),
    /// A write to memory that a stub may read, other than a local.
    VisibleWrite,
    /// A stub call since the local was last assigned as a whole.
    StaleLocal(ObjectId),
    FilledByStub(ObjectId),
    /// An access to state that only the function under test modifies, and a stub call after such an access. The stub
    /// may have re-entered the function.
    StateAccess,
    StaleState,
}

/// A scalar's bit offset in an element of its object, and its width.
type ScalarSlot = (u64, u8);

/// Which code can access an object, other than by executing the current call's statements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sharing {
    Private,
    /// Only another call of the function under test can access the object.
    FunctionState,
    /// A local whose address is taken.
    ExposedLocal,
    /// Any function. `is_exposed` is true if the object may be accessed through a pointer.
    Named {
        is_exposed: bool,
    },
    Heap,
    /// Any function, and the object may be part of another object.
    Anonymous,
}

impl<D: Domain> Interpreter<'_, '_, D> {
    fn get_sharing(&self, id: ObjectId) -> Sharing {
        let (object, program) = (&self.memory_model[id], self.program);
        match object.origin {
            Origin::Pointee(_) if self.memory_model.is_harness_block(id) => Sharing::Heap,
            Origin::Pointee(_) | Origin::Fixed => Sharing::Anonymous,
            Origin::Scratch(Scratch::Heap(_), _) => Sharing::Heap,
            Origin::Local(function, local, _) if program.escape_analysis().is_local_escaped(function, local) => {
                Sharing::ExposedLocal
            }
            Origin::Global(global) if program.global(global).ty.is_const || object.content == Content::Constant => {
                Sharing::Private
            }
            Origin::Global(global)
                if object.length == Length::Unknown && program.global(global).initial_values.is_none() =>
            {
                Sharing::Anonymous
            }
            Origin::Global(global) => {
                let exposure = program.escape_analysis();
                let is_exposed = exposure.is_global_escaped(program, global);
                match program.global(global).scope {
                    Scope::Function(_) if !is_exposed && !exposure.is_global_assigned(global) => Sharing::Private,
                    Scope::Function(owner)
                        if !is_exposed && exposure.is_dominated_by(program, owner, self.memory_model.entry) =>
                    {
                        Sharing::FunctionState
                    }
                    // `--from-reset` asserts that no other function writes the global.
                    Scope::File if !is_exposed && object.content == (Content::State { inputs: false }) => {
                        Sharing::FunctionState
                    }
                    _ => Sharing::Named { is_exposed },
                }
            }
            _ => Sharing::Private,
        }
    }

    /// Returns whether `id` is reached through a pointer that a stub or device supplied, which may point to a local.
    fn is_supplied_during_call(&self, id: ObjectId) -> bool {
        match self.memory_model[id].origin {
            Origin::Pointee(pointer) => self.is_supplied_during_call(pointer.object),
            origin => matches!(origin, Origin::Events(..)),
        }
    }

    fn may_overlap(&self, objects: [ObjectId; 2], slots: [Option<ScalarSlot>; 2]) -> bool {
        let may_point_to = |pointee: ObjectId, other: ObjectId| {
            self.get_sharing(pointee) == Sharing::Anonymous
                && match self.get_sharing(other) {
                    Sharing::Anonymous => true,
                    Sharing::Named { is_exposed } => is_exposed,
                    Sharing::ExposedLocal | Sharing::Heap => self.is_supplied_during_call(pointee),
                    Sharing::Private | Sharing::FunctionState => false,
                }
        };
        if objects[0] == objects[1] || !may_point_to(objects[0], objects[1]) && !may_point_to(objects[1], objects[0]) {
            return false;
        }
        let elements = objects.map(|id| self.memory_model[id].element);
        match (self.memory_model.get_overlap(elements), slots) {
            (Overlap::None, _) => false,
            (Overlap::Aligned, [Some(left), Some(right)]) if elements[0] == elements[1] => left == right,
            (Overlap::Aligned, [Some(left), Some(right)]) => left.1 == right.1,
            _ => true,
        }
    }

    fn get_flag(&self, effect: Effect) -> D::Int {
        self.interference
            .flags
            .iter()
            .find(|(flagged_effect, _)| *flagged_effect == effect)
            .map_or(D::ZERO, |(_, condition)| *condition)
    }

    fn replace_flag(&mut self, effect: Effect, condition: D::Int) {
        if self.get_flag(effect) != condition {
            let flags = Rc::make_mut(&mut self.interference.flags);
            flags.retain(|(flagged_effect, _)| *flagged_effect != effect);
            flags.extend((condition != D::ZERO).then_some((effect, condition)));
        }
    }

    fn raise_flag(&mut self, effect: Effect, condition: D::Int) {
        let guarded_condition = self.domain.make_and(self.state.guard, condition);
        let condition = self.domain.make_or(self.get_flag(effect), guarded_condition);
        self.replace_flag(effect, condition);
    }

    fn clear_flag(&mut self, effect: Effect) {
        let condition = self.domain.make_and_not(self.get_flag(effect), self.state.guard);
        self.replace_flag(effect, condition);
    }

    /// Sets every flag on all paths, to represent any number of loop iterations. Returns the effects that have one.
    pub(super) fn widen_flags(&mut self) -> Vec<Effect> {
        Rc::make_mut(&mut self.interference.flags).iter_mut().for_each(|(_, condition)| *condition = D::ONE);
        self.interference.flags.iter().map(|(effect, _)| *effect).collect()
    }

    fn get_slot(&self, location: Location, width: u64) -> Option<ScalarSlot> {
        let field = self
            .memory_model
            .find_scalar_field(location)
            .ok()
            .filter(|field| (field.offset, field.get_end_offset()) == (location.offset, location.offset + width))?;
        // A trailing array may hold further structs of its own type, whose members have other offsets and widths.
        let object = &self.memory_model[location.object];
        (!object.has_trailing_array).then_some((location.offset % object.stride, field.width))
    }

    /// Marks the paths on which a real program may have modified `width` bits at `location` although the model has not.
    pub(super) fn check_staleness(&mut self, location: Location, width: u64, influence: Influence) {
        self.trace.operation_cost += self.interference.flags.len() as u64 / 2;
        let (cause, effect) = match self.get_sharing(location.object) {
            Sharing::Private => return,
            Sharing::FunctionState => (Cause::Callback, Effect::StaleState),
            Sharing::ExposedLocal => (Cause::StubWrites, Effect::StaleLocal(location.object)),
            Sharing::Named { .. } | Sharing::Heap | Sharing::Anonymous => (Cause::StubWrites, Effect::StubCall),
        };
        self.mark_paths(cause, influence, self.get_flag(effect));
        let mut accessed_slot = None;
        for &(effect, condition) in self.interference.flags.clone().iter() {
            if let Effect::Write(other, slot) = effect
                && other != location.object
                && self.may_overlap(
                    [location.object, other],
                    [*accessed_slot.get_or_insert_with(|| self.get_slot(location, width)), slot],
                )
            {
                self.mark_paths(Cause::Aliasing, influence, condition);
            }
        }
    }

    /// Must precede a read of `width` bits at `location`. `scalar` is `None` for a block copy.
    pub(super) fn check_read(&mut self, location: Location, width: u64, scalar: Option<ScalarKind>) {
        self.check_staleness(location, width, Influence::Execution);
        if let Some(cause) = self.find_restricted_content(location, scalar) {
            self.mark_imprecise(cause, D::ONE);
        }
        if self.get_sharing(location.object) == Sharing::FunctionState {
            self.raise_flag(Effect::StateAccess, D::ONE);
        }
        let is_filled = self.get_flag(Effect::FilledByStub(location.object));
        if is_filled != D::ZERO && scalar.is_some() {
            self.record_contract(
                Contract::Written(location.object),
                RuntimeErrorKind::Undefined(UndefinedBehaviour::UninitialisedRead),
                is_filled,
            );
        }
    }

    /// Returns the reason, if any, why a real program may read a value at `location` that no test can store there.
    fn find_restricted_content(&mut self, location: Location, scalar: Option<ScalarKind>) -> Option<Cause> {
        let (object, program) = (&self.memory_model[location.object], self.program);
        let (element, content, types) = (object.element, object.content, &program.types);
        let declared_scalar =
            self.memory_model.find_scalar_field(location).ok().map(|scalar_field: ScalarField| scalar_field.scalar);
        let contains_type = |predicate: &dyn Fn(&Type) -> bool| {
            element.is_some_and(|ty| has_nested_type(types, ty, &mut |nested| predicate(&types[nested])))
        };
        if let Origin::Global(id) = object.origin {
            let global = program.global(id);
            let is_state = content == Content::State { inputs: false };
            let reads_pointer = match scalar {
                Some(_) => declared_scalar == Some(ScalarKind::Pointer),
                None => contains_type(&|ty| matches!(ty, Type::Pointer(_))),
            };
            let is_initialised = match scalar {
                Some(_) => {
                    self.memory_model.find_initialiser(location).is_ok_and(|initial| initial.value != Constant::Int(0))
                }
                None => global.initial_values.as_ref().is_some_and(|initial| !initial.is_empty()),
            };
            match self.get_sharing(location.object) {
                _ if global.is_weak && content != Content::Inputs => return Some(Cause::WeakSymbol),
                _ if global.ty.is_volatile || global.ty.is_atomic => return Some(Cause::Concurrency),
                _ if global.name == "errno" => return Some(Cause::Library),
                Sharing::Private if content != Content::Inputs => {}
                _ if content == Content::Reset => {}
                Sharing::Named { .. } if is_state => return Some(Cause::SharedState),
                _ if reads_pointer && (is_initialised || is_state) => return Some(Cause::InitialisedPointer),
                _ => {}
            }
        }
        if scalar.is_some() {
            return (declared_scalar == Some(ScalarKind::Bool) && scalar != declared_scalar)
                .then_some(Cause::Representation);
        }
        if element.is_some_and(|ty| has_concurrent_member(types, ty)) {
            return Some(Cause::Concurrency);
        }
        let has_inputs = matches!(content, Content::Inputs | Content::State { .. });
        (has_inputs && self.has_overlapping_boolean(element)).then_some(Cause::Representation)
    }

    /// Returns whether `element` contains a Boolean whose byte another layout may overlap. A test sets that byte to 0
    /// or 1, but a real program may store any value in it.
    fn has_overlapping_boolean(&self, element: Option<TypeId>) -> bool {
        let types = &self.program.types;
        element.is_some_and(|ty| has_nested_type(types, ty, &mut |nested| types[nested] == Type::Bool))
            && self.memory_model.get_overlap([element; 2]) == Overlap::Any
    }

    /// Must accompany a write of `width` bits at `location`.
    pub(super) fn track_write(&mut self, location: Location, width: u64) {
        let sharing = self.get_sharing(location.object);
        if sharing == Sharing::Private {
            return;
        }
        // Writing the value that the model already holds may undo a modification that only a real program makes.
        self.check_staleness(location, width, Influence::Outputs);
        if sharing != Sharing::ExposedLocal {
            self.raise_flag(Effect::VisibleWrite, D::ONE);
        }
        self.track_aliased_write(location, width);
    }

    /// Must accompany a write of `width` bits at `location` that later reads of other objects may see.
    pub(super) fn track_aliased_write(&mut self, location: Location, width: u64) {
        match self.get_sharing(location.object) {
            Sharing::FunctionState => self.raise_flag(Effect::StateAccess, D::ONE),
            Sharing::Private | Sharing::Named { is_exposed: false } => {}
            _ => {
                let is_detailed = self.interference.flags.len() < MAX_DETAILED_FLAG_COUNT;
                let slot = if is_detailed { self.get_slot(location, width) } else { None };
                self.raise_flag(Effect::Write(location.object, slot), D::ONE);
            }
        }
    }

    /// Must accompany the start or end of the lifetime of the local `id`.
    pub(super) fn track_lifetime(&mut self, id: ObjectId) {
        if self.tracks_precision() && !self.interference.flags.is_empty() {
            self.clear_flag(Effect::StaleLocal(id));
            self.clear_flag(Effect::FilledByStub(id));
        }
    }

    /// Must precede running code that is not modelled. `cause` identifies that code, and `expected_locals` are the
    /// locals whose whole contents a test asserts at the call.
    pub(super) fn track_external_code(&mut self, cause: Cause, expected_locals: &[ObjectId]) {
        if !self.tracks_precision() {
            return;
        }
        self.mark_possible_termination();
        self.mark_unchecked_writes(cause);
        if self.memory_model.has_callback() {
            self.mark_imprecise(Cause::Callback, D::ONE);
        }
        self.mark_paths(cause, Influence::Outputs, self.get_flag(Effect::VisibleWrite));
        for &(effect, condition) in self.interference.flags.clone().iter() {
            if let Effect::Write(id, _) = effect
                && matches!(self.memory_model[id].origin, Origin::Local(..))
                && !expected_locals.contains(&id)
            {
                self.mark_paths(cause, Influence::Outputs, condition);
            }
        }
        let is_state_accessed = self.get_flag(Effect::StateAccess);
        if is_state_accessed != D::ZERO && self.speculation.is_none() && self.config.abstraction.is_some() {
            let guard = self.domain.make_and_not(self.state.guard, self.aborts.any);
            self.trace.reentry_points.push((self.context.span, self.state.with_guard(guard)));
        }
        self.raise_flag(Effect::StaleState, is_state_accessed);
        self.raise_flag(Effect::StubCall, D::ONE);
        for (depth, function) in (1..).zip(self.call_stack.functions().to_vec()) {
            let local_count = self.program.function(function).get_definition().map_or(0, |body| body.locals.len());
            for local in (0..local_count as u32).map(LocalId) {
                if let Some(object) = self.memory_model.find_object(Origin::Local(function, local, depth))
                    && self.get_sharing(object) == Sharing::ExposedLocal
                {
                    self.raise_flag(Effect::StaleLocal(object), D::ONE);
                }
            }
        }
    }

    /// Calls `access`, which performs a stub's own read or write. That access is exact regardless of earlier effects.
    pub(super) fn access_as_stub(&mut self, access: impl FnOnce(&mut Self)) {
        let (flags, imprecision_count) = (std::mem::take(&mut self.interference.flags), self.trace.imprecisions.len());
        access(self);
        self.interference.flags = flags;
        self.trace.imprecisions.truncate(imprecision_count);
    }

    /// Must follow a stub's write of arbitrary values to `width` bits at `location` in a local.
    pub(super) fn track_stub_write(&mut self, location: Location, width: u64) {
        if self.tracks_precision() {
            self.raise_flag(Effect::FilledByStub(location.object), D::ONE);
            let element = self.memory_model[location.object].element;
            let is_restricted =
                element.is_some_and(|ty| !self.program.types.is_scalar(ty)) && self.has_overlapping_boolean(element);
            if location.offset == 0 && width == self.memory_model[location.object].stride && !is_restricted {
                self.clear_flag(Effect::StaleLocal(location.object));
            }
        }
    }

    /// Records the locals that a stub can write through `pointer`, directly or through the pointers stored in them.
    pub(super) fn track_escape(&mut self, pointer: Value<D::Int>) {
        let (mut worklist, mut visited) = (vec![pointer], Vec::new());
        while let Some(pointer) = worklist.pop() {
            for (_, tag) in self.enumerate_tags(pointer) {
                let Some(object) = self.memory_model.get_region(tag).map(|region| region.object) else { continue };
                if matches!(self.memory_model[object].origin, Origin::Local(..)) && !visited.contains(&object) {
                    visited.push(object);
                    let values = self.state.get_cells(object).iter().map(|cell| cell.value);
                    worklist.extend(values.filter(|value| value.tag != D::ZERO));
                }
            }
        }
        visited.retain(|object| !self.interference.has_escaped(*object));
        if !visited.is_empty() {
            Rc::make_mut(&mut self.interference.escaped_locals).extend(visited);
        }
    }
}
