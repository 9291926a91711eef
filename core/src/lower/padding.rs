//! Finds the bits of a local that its initialiser leaves unspecified: the padding of each struct with an explicit value,
//! and the rest of each union whose initialised member is shorter than the union. gcc 15 doesn't clear them.

use std::ops::Range;

use super::flatten::FlatInitialiser;
use crate::ir::{Type, TypeId, Types};

impl FlatInitialiser {
    /// Appends to `ranges` the unspecified bits of the subobject of type `ty` at the bit offset `start`.
    pub(super) fn append_padding(&self, types: &Types, ty: TypeId, start: u64, ranges: &mut Vec<Range<u64>>) {
        let end = start + 8 * types.get_size(ty);
        // A subobject without an explicit value is cleared entirely, and one that is copied has the source's padding.
        if self.values.range(start..end).next().is_none_or(|(_, first)| first.value.ty == ty) {
            return;
        }
        match types[ty] {
            Type::Array(element, _) if types.is_aggregate(element) => {
                let (stride, mut offset) = (8 * types.get_size(element), start);
                while let Some((&value_offset, _)) = self.values.range(offset..end).next() {
                    let element_start = value_offset - (value_offset - start) % stride;
                    self.append_padding(types, element, element_start, ranges);
                    offset = element_start + stride;
                }
            }
            Type::Record(id) => {
                let (active_member, mut offset) = (self.union_members.get(&(start, ty)), start);
                let fields = (0..).zip(&types.get_record(id).fields);
                for (_, field) in fields.filter(|(index, _)| active_member.is_none_or(|active| active == index)) {
                    let field_start = start + field.offset;
                    ranges.extend((offset < field_start).then_some(offset..field_start));
                    if field.width.is_none() {
                        self.append_padding(types, field.ty.ty, field_start, ranges);
                    }
                    offset = offset.max(field_start + field.width.map_or(8 * types.get_size(field.ty.ty), u64::from));
                }
                ranges.extend((offset < end).then_some(offset..end));
            }
            _ => {}
        }
    }
}
