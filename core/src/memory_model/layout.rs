//! Finds the scalar fields of a type by bit offset.

use std::fmt::Write;

use crate::ir::{Field, QualifiedType, Record, Type, TypeId, Types};
use crate::scalar_field::ScalarField;

/// The maximum length of a result of [`list_separate_members`].
const MAX_SEPARATE_MEMBER_COUNT: usize = 64;

/// Returns the scalar field of `ty` that contains the bit `offset` or, for padding, the next offset that may be in a
/// field. Appends the member names and indices of the field to `path`.
pub fn find_scalar_field(
    types: &Types,
    ty: TypeId,
    offset: u64,
    path: Option<&mut String>,
) -> Result<ScalarField, u64> {
    find_element_field(types, ty, offset, false, path)
}

/// As [`find_scalar_field`]. With `is_unbounded`, the last member of `ty` is an array of unlimited length.
pub(super) fn find_element_field(
    types: &Types,
    ty: TypeId,
    offset: u64,
    is_unbounded: bool,
    path: Option<&mut String>,
) -> Result<ScalarField, u64> {
    FieldSearch { types, offset, path }.search_type(ty, 0, None, is_unbounded)
}

/// The search for the scalar field that contains the bit `offset`.
struct FieldSearch<'a> {
    types: &'a Types,
    offset: u64,
    path: Option<&'a mut String>,
}

impl FieldSearch<'_> {
    /// Searches a subobject of type `ty`, or a bit-field of that type and `width`, that starts at the bit `start`.
    fn search_type(
        &mut self,
        ty: TypeId,
        start: u64,
        width: Option<u8>,
        is_unbounded: bool,
    ) -> Result<ScalarField, u64> {
        let (types, offset) = (self.types, self.offset);
        match &types[ty] {
            Type::Array(element, _) => {
                let size = (types.get_size(*element) * 8).max(8);
                let index = (offset - start) / size;
                if let Some(path) = &mut self.path {
                    write!(path, "[{index}]").expect("writing to a `String` can't fail");
                }
                self.search_type(*element, start + index * size, None, false)
            }
            Type::Record(id) if types.get_record(*id).is_union => self.search_union(types.get_record(*id), start),
            Type::Record(id) => {
                let record = types.get_record(*id);
                let preceding_count = record.fields.partition_point(|field| start + field.offset <= offset);
                let next_field = record.fields.get(preceding_count);
                let is_unbounded = is_unbounded && next_field.is_none();
                match record.fields[..preceding_count].last() {
                    Some(field) if is_unbounded || offset < start + field.offset + get_field_width(types, field) => {
                        self.search_member(field, start, is_unbounded)
                    }
                    _ => Err((start + next_field.map_or(record.size * 8, |field| field.offset)).max(offset + 1)),
                }
            }
            _ => ScalarField::from_type(types, ty, width)
                .map(|scalar_field| scalar_field.with_offset(start))
                .ok_or((start + types.get_size(ty) * 8).max(offset + 1)),
        }
    }

    fn search_member(&mut self, field: &Field, record_start: u64, is_unbounded: bool) -> Result<ScalarField, u64> {
        if let (Some(path), Some(name)) = (&mut self.path, &field.name) {
            path.extend([".", name]);
        }
        self.search_type(field.ty.ty, record_start + field.offset, field.width, is_unbounded)
    }

    /// The fields of a union are those of its value member, and those of other members that overlap no earlier field.
    fn search_union(&mut self, record: &Record, start: u64) -> Result<ScalarField, u64> {
        let (types, end) = (self.types, start + record.size * 8);
        let search_at = |member: &Field, offset: u64| match offset - start {
            bit if bit < member.offset => Err(start + member.offset),
            bit if bit >= member.offset + get_field_width(types, member) => Err(end.max(offset + 1)),
            _ => FieldSearch { types, offset, path: None }.search_member(member, start, false),
        };
        let is_padding = |member: &Field, field: ScalarField| {
            let mut offset = field.offset;
            while offset < field.get_end_offset() {
                let Err(next_offset) = search_at(member, offset) else { return false };
                offset = next_offset;
            }
            true
        };
        let members = get_value_members(types, record).iter().chain(&record.fields);
        let mut next_offset = end;
        for (index, member) in members.clone().enumerate() {
            match search_at(member, self.offset) {
                Ok(field) if members.clone().take(index).all(|earlier| is_padding(earlier, field)) => {
                    return if self.path.is_some() { self.search_member(member, start, false) } else { Ok(field) };
                }
                Ok(field) => next_offset = next_offset.min(field.get_end_offset()),
                Err(offset) => next_offset = next_offset.min(offset),
            }
        }
        Err(next_offset.max(self.offset + 1))
    }
}

/// Returns whether `ty` is a struct that ends in a flexible array member, or in an array of one element.
pub fn has_trailing_array(types: &Types, ty: TypeId) -> bool {
    let last_member = types.as_record(ty).filter(|record| !record.is_union).and_then(|record| record.fields.last());
    last_member.is_some_and(|member| match types[member.ty.ty] {
        Type::Array(_, length) => length.is_none_or(|length| length <= 1),
        _ => has_trailing_array(types, member.ty.ty),
    })
}

/// Calls `visit` with the type, bit offset and path of each subobject of `ty` that contains the bit `offset`, from the
/// outermost inwards and in every member of a union. Bit-fields are omitted.
pub fn visit_subobjects(types: &Types, ty: TypeId, offset: u64, visit: &mut dyn FnMut(TypeId, u64, &str)) {
    fn visit_at(
        types: &Types,
        (ty, start): (TypeId, u64),
        offset: u64,
        path: &str,
        visit: &mut dyn FnMut(TypeId, u64, &str),
    ) {
        visit(ty, start, path);
        match &types[ty] {
            Type::Array(element, _) => {
                let size = (types.get_size(*element) * 8).max(8);
                let index = (offset - start) / size;
                visit_at(types, (*element, start + index * size), offset, &format!("{path}[{index}]"), visit);
            }
            Type::Record(id) => {
                for field in types.get_record(*id).fields.iter().filter(|field| field.width.is_none()) {
                    let start = start + field.offset;
                    if (start..start + get_field_width(types, field)).contains(&offset) {
                        let path = field.name.as_ref().map_or_else(|| path.to_owned(), |name| format!("{path}.{name}"));
                        visit_at(types, (field.ty.ty, start), offset, &path, visit);
                    }
                }
            }
            _ => {}
        }
    }
    visit_at(types, (ty, 0), offset, "", visit);
}

/// Returns the member names and indices of a subobject of `ty` that has the type `expected` and starts at the bit
/// `offset`.
pub fn find_subobject_path(types: &Types, ty: TypeId, offset: u64, expected: TypeId) -> Option<String> {
    let mut first_path = None;
    visit_subobjects(types, ty, offset, &mut |ty, start, path| {
        if (ty, start) == (expected, offset) {
            first_path.get_or_insert_with(|| path.to_owned());
        }
    });
    first_path
}

/// Returns the type of the outermost non-array subobject of `ty` that starts at the bit `offset`.
pub fn find_subobject_type(types: &Types, ty: TypeId, offset: u64) -> Option<TypeId> {
    match &types[ty] {
        Type::Array(element, _) => {
            find_subobject_type(types, *element, offset.checked_rem(types.get_size(*element) * 8)?)
        }
        _ if offset == 0 => Some(ty),
        Type::Record(id) => {
            let field = get_value_members(types, types.get_record(*id)).iter().rfind(|field| field.offset <= offset)?;
            if field.width.is_some() { None } else { find_subobject_type(types, field.ty.ty, offset - field.offset) }
        }
        _ => None,
    }
}

/// Returns the offset, type and bit-field width of the member `name` of `ty`, which may be in an anonymous member.
pub fn find_member(types: &Types, ty: TypeId, name: &str) -> Option<(u64, QualifiedType, Option<u8>)> {
    let Type::Record(id) = types[ty] else { return None };
    types.get_record(id).fields.iter().find_map(|field| match &field.name {
        Some(field_name) => (field_name == name).then_some((field.offset, field.ty, field.width)),
        None => find_member(types, field.ty.ty, name).map(|(offset, ty, width)| (field.offset + offset, ty, width)),
    })
}

fn get_field_width(types: &Types, field: &Field) -> u64 {
    field.width.map_or_else(|| types.get_size(field.ty.ty) * 8, u64::from)
}

/// Returns the members that represent the value of `record`. For a union, that is the first member with the most value
/// bits.
fn get_value_members<'t>(types: &Types, record: &'t Record) -> &'t [Field] {
    if !record.is_union {
        return &record.fields;
    }
    record.fields.iter().rev().max_by_key(|field| count_value_bits(types, field)).map_or(&[], std::slice::from_ref)
}

fn count_value_bits(types: &Types, field: &Field) -> u64 {
    fn count_type_bits(types: &Types, ty: TypeId) -> u64 {
        match &types[ty] {
            Type::Bool => 1,
            // Prefers an integer member: it can represent any address, but a pointer input can't represent every
            // integer.
            Type::Pointer(_) => types.get_size(ty) * 8 - 1,
            Type::Array(element, length) => count_type_bits(types, *element).saturating_mul(length.unwrap_or(0)),
            Type::Record(id) => {
                get_value_members(types, types.get_record(*id)).iter().map(|field| count_value_bits(types, field)).sum()
            }
            _ => types.get_size(ty) * 8,
        }
    }
    field.width.map_or_else(|| count_type_bits(types, field.ty.ty), u64::from)
}

/// Returns the scalar members of the struct `ty` with their paths, if there are few and each has an address.
pub fn list_separate_members(types: &Types, ty: TypeId) -> Option<Vec<(ScalarField, String)>> {
    let (mut members, mut offset) = (Vec::new(), 0);
    types.as_record(ty)?;
    while offset < 8 * types.get_size(ty) {
        let mut path = String::new();
        match find_scalar_field(types, ty, offset, Some(&mut path)) {
            Ok(field)
                if members.len() < MAX_SEPARATE_MEMBER_COUNT
                    && u64::from(field.width) == 8 * types.get_size(field.ty?) =>
            {
                offset = field.get_end_offset();
                members.push((field, path));
            }
            Ok(_) => return None,
            Err(next_offset) => offset = next_offset,
        }
    }
    Some(members)
}
