//! The table of objects and regions. It assigns each object a synthetic address, and each region a pointer tag.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use fencepost_solver::domain::VariableId;
use rustc_hash::FxHashMap;

use super::{Content, EventField, Length, Object, ObjectId, Origin, Region, layout, tag};
use crate::ir::{FunctionId, GlobalId, LocalId, TypeId, Types};

/// The address of the first object, on targets with 16-bit pointers and on all others.
const FIRST_ADDRESS_16_BIT: i128 = 0x1000;
const FIRST_ADDRESS: i128 = 0x1000_0000;
/// Objects are aligned to this many bytes, and separated by at least as many.
const OBJECT_SPACING: i128 = 256;
/// The bytes of address space reserved for an untyped object, which a cast may later give a larger type.
const MIN_UNTYPED_RESERVATION: u64 = 0x4000;

/// The properties of an object that follow from its origin.
pub struct ObjectShape {
    pub element: Option<TypeId>,
    pub length: Length,
    pub content: Content,
}

impl ObjectShape {
    /// Returns the shape of an object with exactly one element.
    pub fn from_element(element: Option<TypeId>, content: Content) -> Self {
        Self { element, length: Length::Exact(1), content }
    }
}

pub struct ObjectTable {
    objects: PrimaryMap<ObjectId, Object>,
    ids: FxHashMap<Origin, ObjectId>,
    /// Caches the entries of `ids` for globals, to avoid hashing on each access.
    pub(super) global_ids: SecondaryMap<GlobalId, Option<ObjectId>>,
    /// The same for the most recently used depth of each local, and for the pointee of each pointer variable.
    pub(super) local_ids: SecondaryMap<FunctionId, SecondaryMap<LocalId, Option<(u32, ObjectId)>>>,
    pub(super) pointee_ids: SecondaryMap<VariableId, Option<ObjectId>>,
    /// The region with tag `FIRST_REGION + n` has index `n`.
    regions: Vec<Region>,
    tags: FxHashMap<Region, i128>,
    next_address: i128,
}

impl ObjectTable {
    pub(super) fn new(types: &Types) -> Self {
        Self {
            objects: PrimaryMap::new(),
            ids: FxHashMap::default(),
            global_ids: SecondaryMap::new(),
            local_ids: SecondaryMap::new(),
            pointee_ids: SecondaryMap::new(),
            regions: Vec::new(),
            tags: FxHashMap::default(),
            next_address: if types.pointer_size == 2 { FIRST_ADDRESS_16_BIT } else { FIRST_ADDRESS },
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Object> {
        self.objects.values()
    }

    /// Returns the ids of the objects that exist now. The iterator doesn't borrow the table.
    pub fn iter_ids(&self) -> impl Iterator<Item = ObjectId> + use<> {
        (0..self.objects.len()).map(ObjectId::new)
    }

    /// Removes all objects and returns them in the order of their ids. The table must not be used afterwards.
    pub fn take_objects(&mut self) -> Vec<Object> {
        std::mem::take(&mut self.objects).into_iter().map(|(_, object)| object).collect()
    }

    #[inline]
    pub(super) fn find_id(&self, origin: Origin) -> Option<ObjectId> {
        self.ids.get(&origin).copied()
    }

    pub(super) fn insert(&mut self, types: &Types, origin: Origin, shape: ObjectShape) -> ObjectId {
        let ObjectShape { element, length, content } = shape;
        let id = self.objects.next_key();
        let is_counter = matches!(origin, Origin::Events(_, EventField::Count | EventField::Order));
        let is_address = matches!(origin, Origin::SymbolAddress(_) | Origin::Events(_, EventField::Address));
        let untyped_width = if is_address {
            types.pointer_size * 8
        } else if is_counter {
            32
        } else {
            8
        };
        let object = Object {
            origin,
            element,
            stride: element.map_or(untyped_width, |ty| (types.get_size(ty) * 8).max(8)),
            length,
            base: if origin == Origin::Fixed { 0 } else { self.next_address },
            tag: self.intern_region(Region { object: id, start: 0, end: None }),
            content,
            pointee_depth: 0,
            is_nullable: false,
            has_tested_alignment: false,
            accessed_bit_count: 0,
            is_order_dependent: false,
            has_trailing_array: matches!((origin, length), (Origin::Pointee(_), Length::Unknown))
                && element.is_some_and(|ty| layout::has_trailing_array(types, ty)),
            has_choices: false,
            has_variable_address: false,
            is_observed: false,
        };
        let size = object.get_capacity_bytes(true).max(if element.is_none() { MIN_UNTYPED_RESERVATION } else { 0 });
        self.next_address += (i128::from(size) + 2 * OBJECT_SPACING) & !(OBJECT_SPACING - 1);
        self.ids.insert(origin, id);
        self.objects.push(object)
    }

    /// Returns the tag of the pointers that may access `region`.
    pub fn intern_region(&mut self, region: Region) -> i128 {
        *self.tags.entry(region).or_insert_with(|| {
            self.regions.push(region);
            tag::FIRST_REGION + self.regions.len() as i128 - 1
        })
    }

    #[inline]
    pub(super) fn get_region(&self, tag: i128) -> Option<Region> {
        self.regions.get(usize::try_from(tag - tag::FIRST_REGION).ok()?).copied()
    }
}

impl std::ops::Index<ObjectId> for ObjectTable {
    type Output = Object;

    #[inline]
    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id]
    }
}

impl std::ops::IndexMut<ObjectId> for ObjectTable {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id]
    }
}
