//! Input variables: one for each scalar field in each step.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::repeated_input::RepeatedInput;
use super::{Content, EventField, Location, MemoryModel, ObjectId, Origin, ScalarField, ScalarKind, names};
use crate::ir::{Constant, InitialValue, Type};
use crate::scalar_field::find_bit_range;
use fencepost_solver::domain::{IntKind, ValueKind, VariableDomain, VariableId};

/// The pseudo-step of the variables that represent an arbitrary state before a step.
pub const ANY_STATE: u32 = u32::MAX;
/// The size of the start of each object whose variables are in a table.
const MAX_DENSE_BYTE_COUNT: u64 = 1 << 14;

#[derive(Clone, Debug)]
pub struct Input {
    /// `None` for an auxiliary variable, such as a havoc variable of an abstraction.
    pub location: Option<Location>,
    pub scalar_field: ScalarField,
    pub step: u32,
    /// The variable's domain. The variable of a pointer is 1 if the pointer is null.
    pub domain: VariableDomain,
    /// The value from the static initialiser, which applies if a user's test doesn't assign the input. `i128::MAX` if
    /// it is not representable.
    pub initial_value: i128,
}

/// The solver variables that runs have created so far.
#[derive(Default)]
pub struct InputTable {
    inputs: PrimaryMap<VariableId, Input>,
    /// The variable of the first step at each [dense index](get_dense_index) of each object.
    dense_ids: SecondaryMap<ObjectId, Vec<PackedOption<VariableId>>>,
    /// The variable for each other location and step.
    ids: FxHashMap<(Location, u32), VariableId>,
    /// The variables of each object in all steps, in order of creation.
    object_ids: SecondaryMap<ObjectId, Vec<VariableId>>,
    first_step_count: u32,
    pub(super) repeated_inputs: IndexMap<VariableId, RepeatedInput, FxBuildHasher>,
}

/// Returns the byte offset of `location`, if its variable for `step` is found by that offset and not by hashing.
#[inline]
fn get_dense_index(location: Location, step: u32) -> Option<usize> {
    let is_dense = step == 0 && location.offset.is_multiple_of(8) && location.offset < 8 * MAX_DENSE_BYTE_COUNT;
    is_dense.then_some(location.offset as usize / 8)
}

impl InputTable {
    pub fn len(&self) -> usize {
        self.inputs.len()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Input> {
        self.inputs.values()
    }

    /// Returns the ids of the variables that exist now. The iterator doesn't borrow the table.
    pub fn iter_ids(&self) -> impl Iterator<Item = VariableId> + use<> {
        (0..self.len()).map(VariableId::new)
    }

    /// Returns the ids of the variables that have a location, by object.
    pub fn list_located_ids(&self) -> Vec<VariableId> {
        self.object_ids.values().flatten().copied().collect()
    }

    /// Returns the number of variables that have a location in the first step.
    pub fn count_first_step_inputs(&self) -> u32 {
        self.first_step_count
    }

    pub fn get_object_ids(&self, object: ObjectId) -> &[VariableId] {
        &self.object_ids[object]
    }

    pub(super) fn insert(&mut self, input: Input) -> VariableId {
        if let Some(location) = input.location {
            self.object_ids[location.object].push(self.inputs.next_key());
            self.first_step_count += u32::from(input.step == 0);
            if let Some(index) = get_dense_index(location, input.step) {
                let ids = &mut self.dense_ids[location.object];
                ids.resize(ids.len().max(index + 1), None.into());
                ids[index] = self.inputs.next_key().into();
            } else {
                self.ids.insert((location, input.step), self.inputs.next_key());
            }
        }
        self.inputs.push(input)
    }
}

impl std::ops::Index<VariableId> for InputTable {
    type Output = Input;

    #[inline]
    fn index(&self, id: VariableId) -> &Input {
        &self.inputs[id]
    }
}

impl MemoryModel<'_> {
    #[inline]
    pub fn find_input(&self, location: Location, step: u32) -> Option<VariableId> {
        match get_dense_index(location, step) {
            Some(index) => self.inputs.dense_ids[location.object].get(index)?.expand(),
            None => self.inputs.ids.get(&(location, step)).copied(),
        }
    }

    /// Returns the variable for `field` of `object` in `step`, and creates it on first use. `field` must be a declared
    /// field of `object`.
    pub fn get_or_create_input(&mut self, object: ObjectId, field: ScalarField, step: u32) -> VariableId {
        let location = object.locate_bit(field.offset);
        if let Some(id) = self.find_input(location, step) {
            return id;
        }
        let mut values = self.get_field_domain(field);
        if matches!(self[object].origin, Origin::Events(_, EventField::HasWrite(_))) {
            values.high = 1;
        }
        let unlisted = self.get_initial_value(location, field);
        if step != ANY_STATE
            && let Some((low, high)) = self.get_configured_range(location, field)
        {
            values = VariableDomain::new(low, high, values.kind);
        }
        if unlisted != 0 && (values.low..=values.high).contains(&unlisted) {
            values.default_value = unlisted;
        }
        self.inputs.insert(Input {
            location: Some(location),
            scalar_field: field,
            step,
            domain: values,
            initial_value: unlisted,
        })
    }

    /// Returns a new variable for an arbitrary value of `field`.
    pub fn create_free_variable(&mut self, field: ScalarField) -> VariableId {
        let field = if field.scalar == ScalarKind::Pointer {
            ScalarField { scalar: ScalarKind::Int(IntKind::new_unsigned(64)), ..field }
        } else {
            field
        };
        self.inputs.insert(Input {
            location: None,
            scalar_field: field,
            step: 0,
            domain: self.get_field_domain(field),
            initial_value: 0,
        })
    }

    /// Returns a new variable for any integer from `low` to `high`.
    pub fn create_integer_variable(&mut self, low: i128, high: i128) -> VariableId {
        let (field, values) = (ScalarField::new_unsigned(0, 64), VariableDomain::new(low, high, ValueKind::Integer));
        self.inputs.insert(Input { location: None, scalar_field: field, step: 0, domain: values, initial_value: 0 })
    }

    /// Returns a new auxiliary variable with the same domain as `id`.
    pub fn clone_variable(&mut self, id: VariableId) -> VariableId {
        self.inputs.insert(Input { location: None, ..self.inputs[id].clone() })
    }

    /// Returns the domain of the type of `field`.
    pub fn get_field_domain(&self, field: ScalarField) -> VariableDomain {
        let types = &self.program.types;
        let (kind, style) = match (field.scalar, field.ty.map(|ty| &types[ty])) {
            (ScalarKind::Bool | ScalarKind::Pointer, _) => (IntKind::new_unsigned(1), ValueKind::Integer),
            (ScalarKind::Float(kind), _) => (IntKind::new_signed(kind.get_bit_width()), ValueKind::Float(kind)),
            (ScalarKind::Int(kind), Some(Type::Enum(id))) => (
                kind,
                ValueKind::Enumerators(types.get_enum(*id).enumerators.iter().map(|(_, value)| *value).collect()),
            ),
            (ScalarKind::Int(kind), _) => (kind, ValueKind::Integer),
        };
        match style {
            // The domain has one NaN of each sign: those that no C literal denotes behave like `NAN`.
            ValueKind::Float(kind) => {
                VariableDomain::new(-1 - kind.get_infinity_ordinal(), kind.get_infinity_ordinal() + 1, style)
            }
            _ => VariableDomain::new(kind.get_min_value(), kind.get_max_value(), style),
        }
    }

    /// Returns the entry of a static initialiser that contains `location`, or else the offset of the next entry.
    pub fn find_initialiser(&self, location: Location) -> Result<InitialValue, u64> {
        let Origin::Global(id) = self[location.object].origin else { return Err(u64::MAX) };
        let entries = self.program.global(id).initial_values.as_deref().unwrap_or_default();
        let get_range = |initial: &InitialValue| initial.offset..initial.offset + u64::from(initial.width);
        match entries.get(find_bit_range(entries, location.offset, get_range)) {
            Some(initial) if initial.offset <= location.offset => Ok(*initial),
            next => Err(next.map_or(u64::MAX, |initial| initial.offset)),
        }
    }

    /// Returns the value of `field` in its static initialiser, or `i128::MAX` if that sets another member of a union.
    fn get_initial_value(&self, location: Location, field: ScalarField) -> i128 {
        match (self.find_initialiser(location), field.scalar) {
            (Err(next), _) if next >= field.get_end_offset() => 0,
            (_, ScalarKind::Pointer) => 0,
            (Ok(InitialValue { offset, width, value }), scalar) if (offset, width) == (field.offset, field.width) => {
                match (value, scalar) {
                    (Constant::Int(value), ScalarKind::Int(kind)) => kind.wrap_value(value),
                    (Constant::Int(value), ScalarKind::Bool) | (Constant::Float(value), ScalarKind::Float(_)) => value,
                    _ => i128::MAX,
                }
            }
            _ => i128::MAX,
        }
    }

    fn get_configured_range(&self, location: Location, field: ScalarField) -> Option<(i128, i128)> {
        if self.options.ranges.is_empty()
            || field.scalar == ScalarKind::Pointer
            || self[location.object].content == Content::Constant
        {
            return None;
        }
        let name = self.format_location(location);
        let (_, bounds) = self.iter_ranges().find(|(pattern, _)| names::is_subobject_name(&name, pattern))?;
        let [low, high] = [0, 1].map(|bound_index| self.parse_value(field, &bounds[bound_index]).ok());
        low.zip(high).filter(|(low, high)| low <= high)
    }
}
