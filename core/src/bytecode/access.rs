//! The description of a load or store, and what the machine has learnt from its earlier executions.

use std::cell::Cell;

use fencepost_solver::domain::IntKind;

use super::{Extension, Register, ScalarFormat, Symbol};
use crate::arithmetic::NumericType;
use crate::ir::{GlobalId, LocalId};
use crate::scalar_field::{ScalarField, ScalarKind};

/// The load or store of a scalar.
pub struct Access {
    pub base: Base,
    pub subscripts: Box<[Subscript]>,
    /// The offset of the field is in bits from the location that `base` and `subscripts` select.
    pub field: ScalarField,
    /// What a load wraps the value of a cell to.
    pub value_kind: IntKind,
    pub format: ScalarFormat,
    pub predictor: CellPredictor,
    /// The variable of `base`, if its declared type has every bit that `subscripts` may select.
    pub declaration: Option<Declaration>,
}

#[derive(Clone, Copy)]
pub struct Declaration {
    pub symbol: Symbol,
    pub byte_count: u64,
}

impl Access {
    /// `field` is at its offset from the location that `base` and `subscripts` select. `declaration` is that of `base`.
    pub(super) fn new(
        base: Base,
        declaration: Option<Declaration>,
        subscripts: Vec<Subscript>,
        field: ScalarField,
    ) -> Self {
        let value_kind = match field.scalar {
            ScalarKind::Int(kind) => kind,
            ScalarKind::Bool => IntKind::new_unsigned(1),
            ScalarKind::Float(_) | ScalarKind::Pointer => IntKind::new_signed(64),
        };
        let get_max_offset = |subscript: &Subscript| u64::from(subscript.last_index) * u64::from(subscript.stride);
        let max_end_offset = field.get_end_offset() + subscripts.iter().map(get_max_offset).sum::<u64>();
        Self {
            base,
            subscripts: subscripts.into(),
            field,
            value_kind,
            format: ScalarFormat::from_field(field.with_offset(base.get_offset() + field.offset)),
            predictor: CellPredictor::default(),
            declaration: declaration.filter(|declaration| max_end_offset.div_ceil(8) <= declaration.byte_count),
        }
    }

    #[inline(always)]
    pub fn get_extension(&self) -> Extension {
        Extension::from_type(Some(NumericType::Int(self.value_kind)))
    }
}

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Base {
    Variable(Variable),
    Pointee(Pointee),
}

impl Base {
    /// Returns the bits from the address of the variable, or from the pointer, to the location.
    pub(super) fn get_offset(&self) -> u64 {
        if let Self::Pointee(pointee) = self { pointee.offset } else { 0 }
    }
}

/// A variable in memory.
#[derive(Clone, Copy, Debug)]
pub enum Variable {
    Local(LocalId),
    Global(GlobalId),
}

/// The `width` bits at `offset` bits past `pointer`, after adding a `stride` in bytes for each unit of an index.
#[derive(Clone, Copy)]
pub struct Pointee {
    pub pointer: Register,
    pub index: Option<Register>,
    pub stride: i64,
    pub offset: u64,
    pub width: u64,
    /// The bytes from the address through the last of those bits.
    pub byte_count: u64,
}

/// The index of an element of an array whose elements have `stride` bits.
#[derive(Clone, Copy)]
pub struct Subscript {
    pub index: Register,
    /// The constant that is added to the register `index`.
    pub addend: i16,
    pub last_index: u32,
    pub stride: u32,
}

/// Predicts the position in a state of the memory cell that an access needs, by linear extrapolation from earlier accesses.
/// That is exact for a scalar, for an array, and for a member of an array of structs.
#[derive(Default)]
pub struct CellPredictor {
    pub object_index: Cell<usize>,
    /// The bit offset and the cell index of the last sample.
    last_sample: Cell<(u64, usize)>,
    /// The cells per bit, and the index at offset 0. Both have `FRACTION_BITS` fraction bits.
    slope: Cell<i64>,
    intercept: Cell<i64>,
}

const FRACTION_BITS: u32 = 32;

impl CellPredictor {
    #[inline(always)]
    pub fn predict_index(&self, offset: u64) -> usize {
        let index = offset.cast_signed().wrapping_mul(self.slope.get()).wrapping_add(self.intercept.get());
        (index.cast_unsigned() >> FRACTION_BITS) as usize
    }

    /// Records that the cell at the bit `offset` has the position `cell_index`.
    pub fn add_sample(&self, offset: u64, cell_index: usize) {
        let (last_offset, last_index) = self.last_sample.replace((offset, cell_index));
        let cell_distance = (cell_index as i64 - last_index as i64) << FRACTION_BITS;
        if let Some(slope) = cell_distance.checked_div(offset.wrapping_sub(last_offset).cast_signed()) {
            self.slope.set(slope);
        }
        // The added half rounds each prediction to the nearest index.
        let index = ((cell_index as i64) << FRACTION_BITS) + (1 << (FRACTION_BITS - 1));
        self.intercept.set(index.wrapping_sub(offset.cast_signed().wrapping_mul(self.slope.get())));
    }
}
