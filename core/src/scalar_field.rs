//! The position and interpretation of one scalar in an object.

use std::ops::Range;

use crate::ir::{Type, TypeId, Types};
use fencepost_solver::domain::{FloatKind, IntKind};

/// The interpretation of the bits of a scalar field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ScalarKind {
    Bool,
    Int(IntKind),
    Float(FloatKind),
    Pointer,
}

/// One scalar of an object. Offsets and widths are in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ScalarField {
    pub offset: u64,
    pub width: u8,
    pub scalar: ScalarKind,
    /// `None` for a byte of an untyped object, and for a counter.
    pub ty: Option<TypeId>,
}

impl ScalarField {
    pub const fn new_unsigned(offset: u64, width: u8) -> Self {
        Self { offset, width, scalar: ScalarKind::Int(IntKind::new_unsigned(width)), ty: None }
    }

    /// Returns the field of the scalar type `ty`, or of a `bit_field` of that type, at offset 0. Returns `None` for
    /// other types.
    #[inline]
    pub fn from_type(types: &Types, ty: TypeId, bit_field: Option<u8>) -> Option<Self> {
        let (scalar, width) = match types[ty] {
            Type::Bool => (ScalarKind::Bool, bit_field.unwrap_or(8)),
            Type::Float(kind, _) => (ScalarKind::Float(kind), kind.get_bit_width()),
            Type::Pointer(_) => (ScalarKind::Pointer, types.pointer_size as u8 * 8),
            _ => {
                let kind = types.get_int_kind(ty)?;
                let bits = bit_field.unwrap_or(kind.bits);
                (ScalarKind::Int(IntKind { bits, ..kind }), bits)
            }
        };
        Some(Self { offset: 0, width, scalar, ty: Some(ty) })
    }

    #[inline]
    pub fn get_end_offset(&self) -> u64 {
        self.offset + u64::from(self.width)
    }

    #[inline]
    pub fn with_offset(self, offset: u64) -> Self {
        Self { offset, ..self }
    }
}

/// Returns the index of the first of `items` whose range of bits ends after `offset`. The ranges are sorted and disjoint.
#[inline]
pub fn find_bit_range<T>(items: &[T], offset: u64, get_range: impl Fn(&T) -> Range<u64>) -> usize {
    if items.last().is_none_or(|last| get_range(last).end <= offset) {
        return items.len();
    }
    // The elements of an array are usually contiguous, and have one width.
    let Range { start, end } = get_range(&items[0]);
    let guess = (offset.wrapping_sub(start) >> ((end - start).trailing_zeros() % u64::BITS)) as usize;
    if items.get(guess).is_some_and(|item| get_range(item).start == offset) {
        return guess;
    }
    items.partition_point(|item| get_range(item).end <= offset)
}
