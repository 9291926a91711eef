//! Proposes targets for pointer inputs, and other layouts for the objects behind them.

use super::Referent;
use crate::exec::{Interpreter, Value};
use crate::ir::{Constant, Scope, Type, TypeId, has_nested_type};
use crate::memory_model::{
    Choice, ChoiceLevel, Content, Location, ObjectId, ObjectTarget, Origin, ScalarField, ScalarKind, Target, layout,
    tag,
};
use fencepost_solver::domain::Domain;

/// The limits on the targets of one pointer input, the pointer inputs with targets, and the overlays of one object.
const MAX_TARGET_COUNT: usize = 6;
const MAX_RELATED_POINTER_COUNT: usize = 64;
const MAX_OVERLAY_COUNT: usize = 16;
/// A concrete run has this multiple of those limits. It proposes only what one path needs, after a symbolic run may have
/// reached them with what any path might need.
const CONCRETE_LIMIT_FACTOR: usize = 2;
/// The maximum number of elements by which a pointer input is past the start of a buffer.
const MAX_DISPLACEMENT: u64 = 4096;
/// The maximum size in bytes of another type for a pointee.
const MAX_CAST_SIZE: u64 = 1 << 16;
/// A buffer that is read before its pointer starts at least this many elements earlier.
const MIN_LEADING_ELEMENT_COUNT: u64 = 4;
/// The maximum number of elements by which a pointer input is misaligned.
const MAX_MISALIGNMENT: u64 = 4;
/// The maximum number of fixed addresses that one operand of a comparison suggests.
const MAX_ADDRESS_COUNT: usize = 4;

impl<D: Domain> Interpreter<'_, '_, D> {
    fn scale_limit(limit: usize) -> usize {
        if D::IS_CONCRETE { CONCRETE_LIMIT_FACTOR * limit } else { limit }
    }

    /// Registers `target` for the input `pointer`. The hint selects it with `displacement`.
    fn propose_target(&mut self, pointer: Location, target: Target, displacement: i128) {
        self.propose_targets(&[(pointer, target, displacement)]);
    }

    /// As [`Self::propose_target`], with one hint for all of `proposals`.
    fn propose_targets(&mut self, proposals: &[(Location, Target, i128)]) {
        let mut choices = Vec::new();
        for &(pointer, target, displacement) in proposals {
            let table = &self.memory_model.choices;
            if !self.memory_model.has_inputs(pointer.object)
                || table.count_pointers() >= Self::scale_limit(MAX_RELATED_POINTER_COUNT)
                    && table.get_targets(pointer).is_empty()
            {
                return;
            }
            let Some(index) = self.memory_model.register_target(pointer, target, Self::scale_limit(MAX_TARGET_COUNT))
            else {
                return;
            };
            choices.extend((0..=index).rev().map(|other| (Choice::Target(pointer, other), i128::from(other == index))));
            choices.push((Choice::Displacement(pointer, index), displacement));
        }
        self.add_hint(|model| {
            choices.into_iter().map(|(choice, value)| (model.get_or_create_choice(choice, 0), value)).collect()
        });
    }

    /// Returns the proposals that move the pointers which a concrete run has chosen to point into the object `id` to
    /// `buffer`, at whose byte `shift` that object starts instead. They would dangle otherwise.
    fn list_followers(&mut self, id: ObjectId, buffer: ObjectTarget, shift: i128) -> Vec<(Location, Target, i128)> {
        if !D::IS_CONCRETE {
            return Vec::new();
        }
        let (mut followers, tag) = (Vec::new(), self.memory_model[id].tag);
        for (pointer, index, target) in Vec::from_iter(self.memory_model.choices.iter_targets()) {
            if let Target::Object(target) = target
                && target.tag == tag
                && self.read_choice(Choice::Target(pointer, index), 0) == D::ONE
            {
                let displacement = self.read_choice(Choice::Displacement(pointer, index), 0);
                let offset =
                    i128::from(target.offset) + self.domain.get_range(displacement).0 * i128::from(target.stride);
                let displacement = (shift + offset) / i128::from(buffer.stride);
                followers.push((
                    pointer,
                    Target::Object(buffer),
                    displacement.clamp(0, buffer.max_displacement.into()),
                ));
            }
        }
        followers
    }

    /// Must precede comparing or subtracting the addresses `left` and `right`. `is_equality` is true for `==` and `!=`.
    #[inline]
    pub(in crate::exec) fn propose_relation(&mut self, left: Value<D::Int>, right: Value<D::Int>, is_equality: bool) {
        if !self.is_discovering() {
            return;
        }
        let referents = [self.list_referents(left), self.list_referents(right)];
        let is_nullable = |referent: &Referent| self.memory_model[referent.region.object].is_nullable;
        if is_equality && referents.iter().flatten().any(is_nullable) {
            // Two pointers are also equal if both are null.
            self.record_null_test(left);
            self.record_null_test(right);
        }
        for (side, other_value) in [right, left].into_iter().enumerate() {
            let is_fixed = self.domain.as_constant(other_value.tag).is_some_and(|tag| tag <= tag::FIXED);
            let addresses =
                if is_fixed { self.enumerate_values(other_value.bits, (1, 1 << 48), MAX_ADDRESS_COUNT) } else { None };
            for &referent in &referents[side] {
                for &other in referents[1 - side].iter().filter(|other| other.region.object != referent.region.object) {
                    self.propose_object_target(referent, other, is_equality);
                }
                if let Some((pointer, start)) = self.memory_model.find_owner(referent.region.object)
                    && is_equality
                    && referent.offset == Some(start as i64)
                {
                    for &address in addresses.iter().flatten() {
                        self.propose_target(pointer, Target::Address(address), 0);
                    }
                }
            }
        }
    }

    /// Proposes that the input which `referent` derives from points into the object of `other`.
    fn propose_object_target(&mut self, referent: Referent, other: Referent, is_equality: bool) {
        let (id, other_id) = (referent.region.object, other.region.object);
        let (pointer, start) = match self.memory_model.find_owner(id) {
            Some(owner) => owner,
            None if [id, other_id].iter().all(|&symbol| self.may_be_linker_symbol(symbol, is_equality)) => {
                let Some(address) = self.memory_model.get_symbol_address(id) else { return };
                (address, 0)
            }
            None => return,
        };
        let Some(pointee) = self.memory_model.get_pointer_type(pointer) else { return };
        if !self.may_point_to(pointer, other_id, pointee.is_const) {
            return self.propose_returned_argument(pointer, other_id);
        }
        let (types, object) = (&self.program.types, &self.memory_model[other_id]);
        let (stride, region) = (types.get_size(pointee.ty).max(1), other.region);
        let end = region.end.unwrap_or(object.get_capacity_bytes(true));
        let offset = other.offset.zip(referent.offset).map(|(other, own)| other - (own - start as i64));
        let holds_records = types.as_record(pointee.ty).is_some() || types.get_signature(pointee.ty).is_some();
        let is_array =
            region.end.is_some() || object.element.is_none_or(|ty| types.get_size(ty) <= stride || types.is_scalar(ty));
        let is_movable =
            is_array && (!is_equality || !holds_records && types[pointee.ty] != Type::Void || offset.is_none());
        let max_displacement = (end.saturating_sub(region.start) / stride).min(MAX_DISPLACEMENT);
        if is_movable && max_displacement > 0 {
            let target = ObjectTarget {
                tag: other.tag,
                offset: region.start,
                stride,
                max_displacement: max_displacement as u32,
            };
            let displacement = (offset.unwrap_or(0) - region.start as i64) / stride as i64;
            let displacement = i128::from(displacement.clamp(0, max_displacement as i64));
            let followers = self.list_followers(id, target, displacement * i128::from(stride) - i128::from(start));
            self.propose_targets(&[&[(pointer, Target::Object(target), displacement)], &followers[..]].concat());
        } else if let Some(offset) = offset.filter(|offset| (region.start as i64..=end as i64).contains(offset)) {
            let target = ObjectTarget { tag: other.tag, offset: offset as u64, stride: 0, max_displacement: 0 };
            self.propose_target(pointer, Target::Object(target), 0);
        }
    }

    /// Returns whether `id` may be a symbol of a linker script. Only a reserved name suggests that in an equality.
    fn may_be_linker_symbol(&self, id: ObjectId, is_equality: bool) -> bool {
        matches!(self.memory_model[id].origin, Origin::Global(global)
            if self.program.global(global).initial_values.is_none()
                && (!is_equality || self.program.global(global).name.starts_with('_')))
    }

    /// Returns whether a test can make the input `pointer` point into the object `id`.
    fn may_point_to(&self, pointer: Location, id: ObjectId, is_const: bool) -> bool {
        let model = &*self.memory_model;
        match model[id].origin {
            Origin::Function(function) => self.program.function(function).get_built_in_name().is_none(),
            Origin::Global(global) => {
                self.program.global(global).scope == Scope::File && (is_const || model[id].content != Content::Constant)
            }
            Origin::Pointee(_) => {
                let get_owner = |id| model.find_owner(id).map(|(owner, _)| owner);
                let mut owners = std::iter::successors(get_owner(id), |owner| get_owner(owner.object));
                !model.is_restricted(pointer)
                    && owners.clone().next().is_some_and(|owner| !model.is_restricted(owner))
                    && owners.all(|owner| owner != pointer)
            }
            _ => false,
        }
    }

    /// Must precede comparing `pointer` with null.
    pub(in crate::exec) fn propose_null(&mut self, pointer: Value<D::Int>) {
        for Referent { region, .. } in self.list_referents(pointer) {
            let is_weak = match self.memory_model[region.object].origin {
                Origin::Function(id) => self.program.function(id).is_weak,
                Origin::Global(id) => self.program.global(id).is_weak,
                _ => false,
            };
            if is_weak && let Some(address) = self.memory_model.get_symbol_address(region.object) {
                self.propose_target(address, Target::Address(0), 0);
            } else if let Some((owner, _)) = self.memory_model.find_owner(region.object)
                && let Some(id) = self.memory_model.find_input(owner, self.get_input_step(owner, self.context.step))
                && !self.memory_model.is_initialised_pointer(owner)
            {
                self.add_hint(|_| vec![(id, 1)]);
            }
        }
    }

    /// Must precede a read of `pointer`, an input with a static initialiser, in `step`. It may have any address that the
    /// program assigns to it or compares it with. It may also be null or, if it points to a function, a stub.
    #[inline]
    pub(in crate::exec) fn propose_assigned_targets(&mut self, pointer: Location, field: ScalarField, step: u32) {
        let (true, Origin::Global(id)) = (self.is_discovering(), self.memory_model[pointer.object].origin) else {
            return;
        };
        let escapes = self.program.escape_analysis();
        let may_change = escapes.is_global_assigned(id) || escapes.is_global_escaped(self.program, id);
        let Some(ty) = field.ty.filter(|_| step == 0 && (may_change || !self.program.global(id).is_static)) else {
            return;
        };
        if !self.discovery.visited_inputs.insert(pointer) {
            return;
        }
        let Some(pointee) = self.program.types.get_pointee(ty) else { return };
        let initial_value = self.memory_model.find_initialiser(pointer).map(|initial| initial.value);
        for &constant in self.memory_model.list_related_addresses(id, ty).iter() {
            let object = match constant {
                _ if initial_value == Ok(constant) => continue,
                Constant::Address(global, _) => self.memory_model.get_global_object(global),
                Constant::Function(function) => self.memory_model.get_or_create_object(Origin::Function(function)),
                _ => continue,
            };
            if self.may_point_to(pointer, object, pointee.is_const) {
                self.propose_target(pointer, self.memory_model.create_target(object, 0), 0);
            }
        }
        self.propose_target(pointer, Target::Address(0), 0);
        if self.program.types.get_signature(pointee.ty).is_some() && self.config.choice_level == ChoiceLevel::Unrelated
        {
            let stub = self.memory_model.get_or_create_object(Origin::Pointee(pointer));
            self.propose_target(pointer, self.memory_model.create_target(stub, 0), 0);
        }
    }

    /// Must precede an access to a `ty` at `pointer`. If that is before the start of a pointee, or the pointee has another
    /// layout, its pointer may point into an object of that type instead.
    pub(in crate::exec) fn propose_cast(&mut self, pointer: Value<D::Int>, ty: TypeId) {
        let types = &self.program.types;
        for Referent { region, offset, .. } in self.list_referents(pointer) {
            let (Some((owner, start)), Some(offset)) = (self.memory_model.find_owner(region.object), offset) else {
                continue;
            };
            let Ok(distance) = u64::try_from(start as i64 - offset) else { continue };
            let object = &self.memory_model[region.object];
            if offset >= 0 && self.has_layout(object.element, object.split_offset(offset as u64 * 8).1, ty) {
                continue;
            } else if offset >= 0 || types.as_record(ty).is_some() {
                self.propose_enclosing_object(owner, ty, distance);
            } else {
                let element = object.element.unwrap_or(ty);
                let size = types.get_size(element).max(1);
                let count = distance.div_ceil(size).max(MIN_LEADING_ELEMENT_COUNT).next_power_of_two();
                self.propose_enclosing_object(owner, element, count * size);
            }
        }
    }

    /// Returns whether the inputs of an `element` can represent every value of a `ty` at the bit `offset`.
    fn has_layout(&self, element: Option<TypeId>, offset: u64, ty: TypeId) -> bool {
        let types = &self.program.types;
        let is_integer_memory = element.is_none_or(|element| types.get_int_kind(element).is_some());
        element == Some(ty) && offset == 0
            || types.get_size(ty) <= 1
            || is_integer_memory
                && !has_nested_type(types, ty, &mut |nested| {
                    matches!(types[nested], Type::Pointer(_) | Type::Float(..))
                })
            || element.is_some_and(|element| layout::find_subobject_path(types, element, offset, ty).is_some())
    }

    /// Proposes that the input `pointer` points `offset` bytes into an array of `pointee`.
    fn propose_enclosing_object(&mut self, pointer: Location, pointee: TypeId, offset: u64) {
        let types = &self.program.types;
        let has_name = match &types[pointee] {
            Type::Record(id) => types.get_record(*id).spelling.is_some(),
            Type::Pointer(target) => matches!(types[target.ty], Type::Int(..) | Type::Void),
            kind => matches!(kind, Type::Int(..) | Type::Float(..)),
        };
        if has_name
            && (1..=MAX_CAST_SIZE).contains(&types.get_size(pointee))
            && self.memory_model.get_configured_length(pointer).is_none()
            && !self.memory_model.is_initialised_pointer(pointer)
        {
            let cast = self.memory_model.get_or_create_object(Origin::Cast { pointer, pointee, offset: offset as u32 });
            let object = self.memory_model.get_or_create_object(Origin::Pointee(cast.locate_bit(0)));
            if offset < self.memory_model[object].get_capacity_bytes(true) {
                self.propose_target(pointer, self.memory_model.create_target(object, offset), 0);
            }
        }
    }

    /// Must precede testing whether the address in `value` is a multiple of `alignment`.
    pub(in crate::exec) fn propose_misalignment(&mut self, value: Value<D::Int>, alignment: u64) {
        let types = &self.program.types;
        for Referent { region, .. } in self.list_referents(value) {
            let Some((pointer, 0)) = self.memory_model.find_owner(region.object) else { continue };
            let is_byte = |&ty: &TypeId| matches!(types[ty], Type::Int(_, "unsigned char"));
            let element = self.memory_model[region.object].element.or_else(|| types.iter_ids().find(is_byte));
            if let Some(element) = element.filter(|&ty| types.is_arithmetic(ty) && types.get_size(ty) < alignment) {
                let offsets = (1..=MAX_MISALIGNMENT).map(|count| count * types.get_size(element));
                for offset in offsets.filter(|&offset| offset < alignment) {
                    self.propose_enclosing_object(pointer, element, offset);
                }
            }
        }
    }

    /// Must precede a read of the input `field` of `object`. Another member of a union may have a value there that the
    /// declared field can't represent.
    pub(in crate::exec) fn propose_union_members(&mut self, object: ObjectId, field: ScalarField) {
        let (types, location) = (&self.program.types, object.locate_bit(field.offset));
        let is_visited = field.scalar == ScalarKind::Pointer && self.memory_model.is_initialised_pointer(location)
            || !self.discovery.visited_inputs.insert(location);
        let (Some(element), false) = (self.memory_model[object].element, is_visited) else { return };
        let (offset, mut members) = (self.memory_model[object].split_offset(field.offset).1, Vec::new());
        layout::visit_subobjects(types, element, offset, &mut |ty, start, _| {
            members.extend(
                ScalarField::from_type(types, ty, None).map(|member| member.with_offset(field.offset - offset + start)),
            );
        });
        members.into_iter().for_each(|member| self.propose_overlay(object, member));
    }

    /// Must precede a read of `field` of `object`, which may be declared with another type there.
    pub(in crate::exec) fn propose_overlay(&mut self, object: ObjectId, field: ScalarField) {
        let (model, location) = (&*self.memory_model, object.locate_bit(field.offset));
        let (Some(ty), Ok(declared)) = (field.ty, model.find_scalar_field(location)) else { return };
        let is_pointer = |field: ScalarField| field.scalar == ScalarKind::Pointer;
        let is_representable = if is_pointer(field) || is_pointer(declared) {
            (field.offset, field.scalar) == (declared.offset, declared.scalar)
        } else {
            !matches!(declared.scalar, ScalarKind::Float(_)) || matches!(field.scalar, ScalarKind::Float(_))
        };
        if is_representable
            || !model.has_inputs(object)
            || model.is_event(object)
            || self.state.is_written(location)
            || !model.has_overlay_name(location, ty, field.width)
        {
            return;
        }
        if let Some(overlay) = self.memory_model.register_overlay(location, ty, Self::scale_limit(MAX_OVERLAY_COUNT)) {
            let step = self.get_input_step(location, self.context.step);
            self.add_hint(|model| vec![(model.get_or_create_choice(Choice::IsSet(overlay.locate_bit(0)), step), 1)]);
        }
    }

    /// Must precede a read at `location`. Its object may be one that was written there through another name.
    pub(in crate::exec) fn propose_aliases(&mut self, location: Location) {
        let element = self.memory_model[location.object].element;
        let is_candidate = |&id: &ObjectId| {
            id != location.object
                && element.is_some()
                && self.memory_model[id].element == element
                && self.state.is_written(id.locate_bit(location.offset))
        };
        for other in Vec::from_iter(self.state.iter_written_objects().filter(is_candidate)) {
            for [id, target] in [[location.object, other], [other, location.object]] {
                let is_exposed = match self.memory_model[target].origin {
                    Origin::Global(global) => self.program.escape_analysis().is_global_escaped(self.program, global),
                    _ => true,
                };
                if let Some((pointer, 0)) = self.memory_model.find_owner(id)
                    && is_exposed
                    && self.may_point_to(pointer, target, false)
                {
                    self.propose_target(pointer, self.memory_model.create_target(target, 0), 0);
                    break;
                }
            }
        }
    }
}
