//! The memory model that all runs of one function share: its objects and its input variables.
//!
//! The [`StaticModel`] is immutable. Runs extend the [`ObjectTable`] and the [`InputTable`] on first use of an object
//! or input (lazy initialisation), and report [`Observations`].
//!
//! Every object is an array of elements. The calls of a stub and the accesses to a volatile object are modelled as
//! objects too, with one group of elements per event, so they need no separate mechanism.

mod address;
mod choice;
mod harness;
mod inputs;
pub mod layout;
mod literal;
mod lvalue;
mod names;
mod object;
mod object_table;
mod pointee_types;
mod repeated_input;
mod resolve;
mod setup;
mod static_model;

use std::cell::RefCell;

use fencepost_solver::domain::VariableId;
use rustc_hash::FxHashMap;

use crate::ir::{Body, FunctionId, GlobalId, LocalId, Program, QualifiedType, Scope, Type, TypeId};
use crate::request::{Options, Oracle};
pub use crate::scalar_field::{ScalarField, ScalarKind};
pub use choice::{CallKey, Choice, ChoiceLevel, ChoiceTable, ObjectTarget, Target};
pub use inputs::{ANY_STATE, Input, InputTable};
pub use names::{NO_RETURN, get_parameter_name, has_effect_suffix, is_subobject_name};
pub use object::{
    Channel, Content, EventField, GhostVariable, Length, Location, Object, ObjectId, Origin, Region, Scratch, tag,
};
use object_table::ObjectShape;
pub use object_table::ObjectTable;
pub use setup::SetupFunction;
pub use static_model::{Harness, StaticModel};

/// The number of variadic arguments that a test passes.
pub const VARIADIC_ARGUMENT_COUNT: usize = 4;
/// The maximum size in bytes of a type that an untyped pointee adopts from a cast.
const MAX_ADOPTED_TYPE_SIZE: u64 = 2048;

/// An element type, a bit offset and a width.
type FieldRange = (Option<TypeId>, u64, u64);

/// Dereferences to its [`StaticModel`], which is therefore read-only.
pub struct MemoryModel<'p> {
    static_model: StaticModel<'p>,
    pub objects: ObjectTable,
    pub inputs: InputTable,
    pub choices: ChoiceTable,
    pub observations: Observations,
    /// Memoises [`Self::count_scalar_fields`].
    field_counts: RefCell<FxHashMap<FieldRange, usize>>,
}

/// Facts that some run has reported.
#[derive(Default)]
pub struct Observations {
    /// A pointer input has become nullable, which invalidates earlier symbolic encodings.
    pub inputs_changed: bool,
    /// A function of `math.h` was called whose rounding depends on the library.
    pub has_inexact_math: bool,
    /// A library function was called of whose result C specifies only the sign, or whether it is zero.
    pub has_unspecified_result: bool,
    /// Whether the program assigns, passes or returns a floating-point product. Computed on first use.
    pub stores_product: Option<bool>,
}

impl<'p> MemoryModel<'p> {
    pub fn new(program: &'p Program, options: &'p Options, entry: FunctionId, harness: Harness) -> Self {
        Self {
            static_model: StaticModel::new(program, options, entry, harness),
            objects: ObjectTable::new(&program.types),
            inputs: InputTable::default(),
            choices: ChoiceTable::default(),
            observations: Observations::default(),
            field_counts: RefCell::default(),
        }
    }

    #[inline]
    pub fn get_global_object(&mut self, id: GlobalId) -> ObjectId {
        self.objects.global_ids[id].unwrap_or_else(|| {
            let object = self.get_or_create_object(Origin::Global(id));
            self.objects.global_ids[id] = Some(object);
            object
        })
    }

    /// Returns the object of `local` in the frame of `function` at `depth`, and creates it on first use.
    #[inline]
    pub fn get_local_object(&mut self, function: FunctionId, local: LocalId, depth: u32) -> ObjectId {
        match self.objects.local_ids[function][local] {
            Some((cached_depth, object)) if cached_depth == depth => object,
            _ => {
                let object = self.get_or_create_object(Origin::Local(function, local, depth));
                self.objects.local_ids[function][local] = Some((depth, object));
                object
            }
        }
    }

    /// Returns the default pointee of the input `pointer`, whose variable is `id`, and creates it on first use.
    #[inline]
    pub fn get_pointee_object(&mut self, pointer: Location, id: VariableId) -> ObjectId {
        self.objects.pointee_ids[id].unwrap_or_else(|| {
            let object = self.get_or_create_object(Origin::Pointee(pointer));
            self.objects.pointee_ids[id] = Some(object);
            object
        })
    }

    pub fn find_object(&self, origin: Origin) -> Option<ObjectId> {
        self.objects.find_id(origin)
    }

    /// Returns the object for `origin`, and creates it on first use.
    pub fn get_or_create_object(&mut self, origin: Origin) -> ObjectId {
        self.find_object(origin).unwrap_or_else(|| self.create_object(origin, self.get_shape(origin)))
    }

    /// Returns the scratch object for `purpose` and `index`, and creates it with `size` bytes on first use.
    pub fn get_scratch_object(&mut self, purpose: Scratch, index: u32, size: u64) -> ObjectId {
        let origin = Origin::Scratch(purpose, index);
        let shape = ObjectShape { element: None, length: Length::Exact(size), content: Content::Uninitialised };
        self.find_object(origin).unwrap_or_else(|| self.create_object(origin, shape))
    }

    /// Returns the object that stores the ghost `variable`, a scalar that is initially zero.
    pub fn get_ghost_object(&mut self, variable: GhostVariable) -> ObjectId {
        let shape = ObjectShape { element: None, length: Length::Exact(8), content: Content::Zero };
        self.find_object(variable.to_origin()).unwrap_or_else(|| self.create_object(variable.to_origin(), shape))
    }

    fn create_object(&mut self, origin: Origin, shape: ObjectShape) -> ObjectId {
        let id = self.objects.insert(&self.static_model.program.types, origin, shape);
        self[id].pointee_depth = self.find_owner(id).map_or(0, |(pointer, _)| self[pointer.object].pointee_depth + 1);
        id
    }

    fn get_shape(&self, origin: Origin) -> ObjectShape {
        let program = self.program;
        match origin {
            Origin::Parameter(index) => {
                ObjectShape::from_element(self.iter_parameter_types().nth(index as usize), self.get_input_content())
            }
            Origin::Global(id) => self.get_global_shape(id),
            Origin::Pointee(pointer) => self.get_pointee_shape(pointer),
            Origin::Return => ObjectShape::from_element(
                Some(self.get_signature(program.function(self.entry).ty).result),
                Content::Uninitialised,
            ),
            Origin::Function(id) => {
                ObjectShape { element: Some(program.function(id).ty), length: Length::Exact(0), content: Content::Zero }
            }
            Origin::Local(function, id, _) => {
                ObjectShape::from_element(self.get_local_type(function, id), Content::Uninitialised)
            }
            Origin::LastValue(function, id) => {
                ObjectShape::from_element(self.get_local_type(function, id), Content::Zero)
            }
            Origin::Fixed | Origin::Scratch(..) => {
                ObjectShape { element: None, length: Length::Unknown, content: Content::Zero }
            }
            Origin::Events(channel, part @ (EventField::Store(location) | EventField::Load(location))) => ObjectShape {
                element: self.find_scalar_field(location).ok().and_then(|field| field.ty),
                ..self.get_event_shape(channel, part)
            },
            Origin::Events(channel, part) => self.get_event_shape(channel, part),
            Origin::Overlay(location, ty) => ObjectShape::from_element(Some(ty), self[location.object].content),
            Origin::SymbolAddress(_) => ObjectShape::from_element(None, Content::Inputs),
            Origin::Formal(_, _, ty) => ObjectShape::from_element(Some(ty), Content::Zero),
            Origin::FixedFunction(ty) => ObjectShape::from_element(Some(ty), Content::Zero),
            Origin::Cast { .. } | Origin::Ending => ObjectShape::from_element(None, Content::Zero),
        }
    }

    fn get_pointee_shape(&self, pointer: Location) -> ObjectShape {
        let types = &self.program.types;
        let pointee = self.get_pointer_type(pointer).map(|pointee| pointee.ty);
        let is_complete = |ty: &TypeId| types[*ty] != Type::Void && types.get_size(*ty) > 0;
        // A value that `--outputs` excludes may propagate to an output in a later step.
        let content =
            if self.options.outputs.is_empty() { self.get_input_content() } else { Content::State { inputs: true } };
        ObjectShape {
            element: pointee.filter(is_complete),
            length: self.get_stated_length(pointer).unwrap_or(Length::Unknown),
            content,
        }
    }

    /// Returns the type that the pointer at `pointer` points to.
    pub fn get_pointer_type(&self, pointer: Location) -> Option<QualifiedType> {
        match self[pointer.object].origin {
            Origin::Cast { pointee, .. } => Some(pointee.into()),
            Origin::SymbolAddress(symbol) => Some(QualifiedType { is_const: true, ..self[symbol].element?.into() }),
            _ => self.program.types.get_pointee(self.find_scalar_field(pointer).ok()?.ty?),
        }
    }

    /// Returns whether `pointer` is a `restrict` parameter.
    pub fn is_restricted(&self, pointer: Location) -> bool {
        let parameters = &self.get_entry_definition().locals[..self.get_entry_definition().parameter_count];
        matches!(self[pointer.object].origin, Origin::Parameter(index)
            if parameters.get(index as usize).is_some_and(|parameter| parameter.is_restrict))
    }

    /// Returns the configured length of the buffer that `pointer` points to.
    pub fn get_configured_length(&self, pointer: Location) -> Option<Length> {
        let parameters = &self.get_entry_definition().locals[..self.get_entry_definition().parameter_count];
        let configured = self.options.buffers.get(&self.program.function(self.entry).name);
        configured.and_then(|buffers| buffers.get(&self.format_location(pointer))).and_then(|length| {
            let parameter = parameters.iter().position(|parameter| parameter.name == *length);
            parameter.map(|index| Length::Parameter(index as u32)).or_else(|| length.parse().ok().map(Length::Exact))
        })
    }

    /// Returns the configured length, or else the declared length, of the buffer that `pointer` points to.
    pub fn get_stated_length(&self, pointer: Location) -> Option<Length> {
        let parameters = &self.get_entry_definition().locals[..self.get_entry_definition().parameter_count];
        self.get_configured_length(pointer).or_else(|| match self[pointer.object].origin {
            Origin::Parameter(index) => parameters.get(index as usize)?.declared_length.map(Length::Exact),
            _ => None,
        })
    }

    /// Sets the element type of the untyped pointee `id` to `ty`, the target of a cast, unless it already has input
    /// variables.
    pub fn adopt_type(&mut self, id: ObjectId, ty: TypeId) {
        let (size, object) = (self.program.types.get_size(ty), &self[id]);
        let is_untyped_pointee = object.element.is_none() && matches!(object.origin, Origin::Pointee(_));
        if is_untyped_pointee
            && (2..=MAX_ADOPTED_TYPE_SIZE).contains(&size)
            && self.inputs.get_object_ids(id).is_empty()
        {
            self[id].element = Some(ty);
            self[id].stride = size * 8;
        }
    }

    /// Returns the region that a pointer with `tag` may access, or `None` if `tag` is not a region's.
    #[inline]
    pub fn get_region(&self, tag: i128) -> Option<Region> {
        self.objects.get_region(tag)
    }

    /// Returns the scalar field that contains `location` or, for padding, the next offset that may be in a field.
    pub fn find_scalar_field(&self, location: Location) -> Result<ScalarField, u64> {
        let object = &self[location.object];
        let inner_offset = object.split_offset(location.offset).1;
        let start = location.offset - inner_offset;
        let Some(element) = object.element else {
            let field = ScalarField::new_unsigned(start, object.stride as u8);
            let is_pointer = matches!(object.origin, Origin::SymbolAddress(_));
            return Ok(if is_pointer { ScalarField { scalar: ScalarKind::Pointer, ..field } } else { field });
        };
        let lookup =
            layout::find_element_field(&self.program.types, element, inner_offset, object.has_trailing_array, None);
        lookup.map(|field| field.with_offset(start + field.offset)).map_err(|next_offset| start + next_offset)
    }

    /// Returns the scalar fields of `object` that overlap the bits from `offset` to `end`.
    pub fn iter_scalar_fields(&self, object: ObjectId, mut offset: u64, end: u64) -> impl Iterator<Item = ScalarField> {
        std::iter::from_fn(move || {
            while offset < end {
                let lookup = self.find_scalar_field(object.locate_bit(offset));
                offset = lookup.map_or_else(|next_offset| next_offset, |field| field.get_end_offset());
                if let Ok(field) = lookup {
                    return Some(field);
                }
            }
            None
        })
    }

    /// Returns the number of scalar fields in `width` bits from `start`, up to `max_count`, which must not vary.
    pub fn count_scalar_fields(&self, start: Location, width: u64, max_count: usize) -> usize {
        let count_fields =
            || self.iter_scalar_fields(start.object, start.offset, start.offset + width).take(max_count).count();
        if width <= 64 {
            return count_fields();
        }
        *self
            .field_counts
            .borrow_mut()
            .entry((self[start.object].element, start.offset, width))
            .or_insert_with(count_fields)
    }

    /// Returns whether tests can observe the object `id` after a step, regardless of `--outputs`.
    pub fn is_observable(&self, id: ObjectId) -> bool {
        match self[id].origin {
            origin if origin.is_optional_output() => self[id].is_observed,
            Origin::Return | Origin::LastValue(..) | Origin::Ending => true,
            Origin::Global(global) => match self.program.global(global).scope {
                Scope::File => true,
                Scope::Function(_) => self.options.oracle == Oracle::Internal,
                Scope::Literal => false,
            },
            Origin::Pointee(_) => true,
            Origin::Events(Channel::Calls(_) | Channel::Writes(_), _) => self[id].content != Content::Inputs,
            _ => false,
        }
    }

    /// Returns the pointer input that is the address of `symbol`, if the linker chooses that address.
    pub fn get_symbol_address(&mut self, symbol: ObjectId) -> Option<Location> {
        let is_linked = match self[symbol].origin {
            Origin::Global(id) => self.program.global(id).initial_values.is_none(),
            Origin::Function(id) => self.program.function(id).is_weak && self.is_stub(symbol),
            _ => false,
        };
        is_linked.then(|| self.get_or_create_object(Origin::SymbolAddress(symbol)).locate_bit(0))
    }

    /// Returns whether a stub may replace the function object `id`.
    pub fn is_stub(&self, id: ObjectId) -> bool {
        let Origin::Function(function) = self[id].origin else { return true };
        matches!(self.program.function(function).body, Body::Missing) || self.is_overridable(id)
    }

    /// Returns whether `id` is a weak function that has a body, other than the function under test.
    pub fn is_overridable(&self, id: ObjectId) -> bool {
        matches!(self[id].origin, Origin::Function(function) if function != self.entry
            && self.program.function(function).is_weak
            && self.program.function(function).get_definition().is_some())
    }

    pub fn is_event(&self, id: ObjectId) -> bool {
        matches!(self[id].origin, Origin::Events(..))
    }

    pub fn is_output(&self, location: Location) -> bool {
        let has_output_filter = !self.options.outputs.is_empty() && self.options.oracle == Oracle::Output;
        self.is_observable(location.object)
            && (!has_output_filter
                || self[location.object].origin == Origin::Ending
                || self
                    .options
                    .outputs
                    .iter()
                    .any(|output| names::is_subobject_name(&self.format_location(location), output)))
    }

    /// Returns whether any object that a run has used persists between steps.
    pub fn has_persistent_state(&self) -> bool {
        self.objects.iter().any(|object| matches!(object.content, Content::State { .. }))
    }
}

impl std::ops::Index<ObjectId> for MemoryModel<'_> {
    type Output = Object;

    #[inline]
    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id]
    }
}

impl std::ops::IndexMut<ObjectId> for MemoryModel<'_> {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id]
    }
}

impl<'p> std::ops::Deref for MemoryModel<'p> {
    type Target = StaticModel<'p>;

    #[inline]
    fn deref(&self) -> &StaticModel<'p> {
        &self.static_model
    }
}
