//! Computes the layout of a struct or union as gcc does.
//!
//! A bit-field directly follows the previous member, unless it would then span more alignment units of its type than
//! the type itself does. That exception does not apply to packed records or on AVR.

use super::{DataModel, Target};

/// The layout of a record under construction. Members are added in declaration order.
#[derive(Debug)]
pub struct Layout {
    data_model: DataModel,
    is_union: bool,
    /// The maximum alignment of a member in bytes, from `#pragma pack` or `-fpack-struct=N`.
    pack: Option<u64>,
    /// The end offset in bits of the members added so far.
    end: u64,
    align: u64,
}

/// The properties of a member that determine its offset. Sizes and alignments are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub size: u64,
    /// The alignment of the member's type.
    pub align: u64,
    /// The alignment that `aligned` or `_Alignas` specifies for the member itself.
    pub requested: Option<u64>,
    pub packed: bool,
    pub width: Option<u8>,
    pub named: bool,
}

impl Layout {
    /// `pragma_pack` is the active `#pragma pack` value, where 0 means no limit.
    pub fn new(data_model: DataModel, is_union: bool, pragma_pack: Option<u64>) -> Self {
        let pragma_pack = if data_model.packs_structs { None } else { pragma_pack };
        let pack = pragma_pack.or(data_model.max_member_alignment.map(u64::from)).filter(|&pack| pack != 0);
        Self { data_model, is_union, pack, end: 0, align: 1 }
    }

    /// Adds `member` to the record and returns its offset in bits.
    pub fn place(&mut self, member: Member) -> u64 {
        let DataModel { target, packs_structs, max_member_alignment, .. } = self.data_model;
        let member = Member { packed: member.packed || packs_structs, ..member };
        let limit_alignment = |align: u64| self.pack.map_or(align, |pack| align.min(pack));
        let start = if self.is_union { 0 } else { self.end };
        let (offset, align) = match member.width.map(u64::from) {
            None => {
                let natural_align = if member.packed { 1 } else { member.align };
                let align = limit_alignment(natural_align.max(member.requested.unwrap_or(1)));
                (start.next_multiple_of(align * 8), align)
            }
            Some(0) => {
                // `-fpack-struct=N` limits the alignment of a zero-width bit-field, but `#pragma pack` doesn't.
                let align = max_member_alignment.map_or(member.align, |limit| member.align.min(limit.into()));
                (start.next_multiple_of(align * 8), align)
            }
            Some(width) => {
                let requested = member.requested.map(limit_alignment);
                let start = requested.map_or(start, |align| start.next_multiple_of(align * 8));
                let unit_bits = member.align * 8;
                let spans_too_many = (start % unit_bits + width).div_ceil(unit_bits) > member.size * 8 / unit_bits;
                let is_packed = member.packed || self.pack.is_some() || target == Target::Avr;
                let natural_align =
                    if member.packed && self.pack.is_none() { 1 } else { limit_alignment(member.align) };
                let offset = if spans_too_many && !is_packed { start.next_multiple_of(unit_bits) } else { start };
                (offset, natural_align.max(requested.unwrap_or(1)))
            }
        };
        // An unnamed bit-field affects the alignment of its record only on these targets.
        if member.named || target.is_arm() || target == Target::Avr {
            self.align = self.align.max(align);
        }
        self.end = self.end.max(offset + member.width.map_or(member.size * 8, u64::from));
        offset
    }

    /// Returns the size and alignment in bytes. `requested` is the alignment that the record's own attributes specify.
    pub fn finish(&self, requested: Option<u64>) -> (u64, u64) {
        let align = self.align.max(requested.unwrap_or(1));
        (self.end.div_ceil(8).next_multiple_of(align), align)
    }
}
