//! Formats and parses the values of pointer inputs as C expressions.

use super::names::format_dereference;
use super::{Location, MemoryModel, ObjectId, Origin, Target, layout};
use crate::ir::{AddressMacro, Constant, Scope, Type, TypeId};

/// The value of a function pointer that points to a stub of its own.
const STUB: &str = "stub";

impl MemoryModel<'_> {
    /// Formats the address `offset` bytes into the object `id`, as the value of the input `pointer` of type `ty`.
    pub fn format_address(&self, pointer: Location, ty: Option<TypeId>, id: ObjectId, offset: u64) -> String {
        let (object, types) = (&self[id], &self.program.types);
        let base = match object.origin {
            Origin::Function(function) => return self.program.function(function).name.clone(),
            Origin::Pointee(owner) if offset == 0 && owner != pointer => return self.format_location(owner),
            Origin::Pointee(_) if object.element.is_some_and(|ty| types.get_signature(ty).is_some()) => {
                return STUB.into();
            }
            Origin::Pointee(owner) => self.format_location(owner),
            Origin::Global(global) => format!("&{}", self.format_global_name(global)),
            _ => unreachable!("a pointer input points to a function, a global or a pointee"),
        };
        let pointee = ty.and_then(|ty| types.get_pointee(ty)).map(|pointee| pointee.ty);
        let (index, inner_offset) = object.split_offset(offset * 8);
        let path = match object.element {
            _ if inner_offset == 0 && pointee.is_none_or(|ty| types[ty] == Type::Void) => Some(String::new()),
            Some(element) => pointee.and_then(|ty| layout::find_subobject_path(types, element, inner_offset, ty)),
            None => Some(String::new()),
        };
        let is_element = index == 0 || matches!(object.origin, Origin::Pointee(_)) || self.is_global_array(id);
        match path.filter(|_| is_element) {
            Some(path) if matches!(object.origin, Origin::Pointee(_)) && path.is_empty() => {
                format!("&{}", format_dereference(&base, index, true, ""))
            }
            Some(path) => format!("&{}", self.format_element_name(id, index, &path)),
            None if offset == 0 => base,
            None => format!("(char *){base} + {offset}"),
        }
    }

    /// Formats the fixed `address` as the value of a pointer input of type `ty`: by the name of a macro, if one has it.
    pub fn format_fixed_address(&self, ty: Option<TypeId>, address: i128) -> String {
        let pointee = ty.and_then(|ty| self.program.types.get_pointee(ty)).map(|pointee| pointee.ty);
        let has_value =
            |value: AddressMacro| !value.is_lvalue && (value.address.into(), Some(value.pointee)) == (address, pointee);
        match self.program.address_macros.iter().find(|(_, value)| value.is_some_and(has_value)) {
            _ if address == 0 => "NULL".into(),
            Some((name, _)) => name.clone(),
            None => format!("{address:#x}"),
        }
    }

    /// Returns the location that `target` points to, unless it is a fixed address.
    pub fn locate_target(&self, target: Target) -> Option<Location> {
        let Target::Object(target) = target else { return None };
        Some(self.get_region(target.tag)?.object.locate_bit(8 * target.offset))
    }

    /// Returns the address in the static initialiser of `pointer`, unless that is null.
    pub fn find_initial_target(&mut self, pointer: Location) -> Option<Target> {
        let (object, offset) = match self.find_initialiser(pointer).ok()?.value {
            Constant::Address(global, offset) => (self.get_global_object(global), offset.try_into().ok()?),
            Constant::Function(id) => (self.get_or_create_object(Origin::Function(id)), 0),
            Constant::Int(address) => return (address != 0).then_some(Target::Address(address)),
            Constant::Float(_) => return None,
        };
        Some(self.create_target(object, offset))
    }

    /// Returns whether a test can make a pointer input point to the object `id`.
    pub fn can_be_target(&self, id: ObjectId) -> bool {
        match self[id].origin {
            Origin::Global(global) => self.program.global(global).scope == Scope::File,
            origin => matches!(origin, Origin::Function(_) | Origin::Pointee(_)),
        }
    }

    fn is_global_array(&self, id: ObjectId) -> bool {
        matches!(self[id].origin, Origin::Global(global)
            if matches!(self.program.types[self.program.global(global).ty.ty], Type::Array(..)))
    }

    /// Parses `text` as the value of the input `pointer`: `NULL`, a number or its macro, a function, `stub`, `&lvalue`, an array
    /// or another pointer input plus an optional index, or `(char *)` and an address plus a byte count.
    pub fn parse_address(&mut self, pointer: Location, text: &str) -> Result<Target, String> {
        let compact: String = text.split_whitespace().collect();
        if compact.eq_ignore_ascii_case("null") || compact == "nullptr" {
            return Ok(Target::Address(0));
        } else if compact == STUB
            && self
                .get_pointer_type(pointer)
                .is_some_and(|pointee| self.program.types.get_signature(pointee.ty).is_some())
        {
            let stub = self.get_or_create_object(Origin::Pointee(pointer));
            return Ok(self.create_target(stub, 0));
        } else if let Some(Some(value @ AddressMacro { is_lvalue: false, .. })) =
            self.program.address_macros.get(&compact)
        {
            return Ok(Target::Address(value.address.into()));
        } else if let Some(address) = self.parse_integer(&compact, &compact.to_ascii_lowercase()) {
            let is_valid = (0..1 << (8 * self.program.types.pointer_size).min(48)).contains(&address);
            return is_valid.then_some(Target::Address(address)).ok_or_else(|| format!("{text} is not an address"));
        }
        let byte_form = compact.strip_prefix("(char*)").and_then(|sum| sum.rsplit_once('+'));
        let (base, byte_count) =
            byte_form.and_then(|(base, count)| Some((base, count.parse::<u32>().ok()?))).unwrap_or((&compact, 0));
        let location = self.resolve_address(base).filter(|location| self.can_be_target(location.object));
        let location = location.ok_or_else(|| {
            format!("`{}` is not NULL, a number, or the address of a function, a global or an input", text.trim())
        })?;
        let offset = location.offset / 8 + u64::from(byte_count);
        if offset > self[location.object].get_capacity_bytes(true) {
            return Err(format!("`{}` points outside its object", text.trim()));
        }
        Ok(self.create_target(location.object, offset))
    }
}
