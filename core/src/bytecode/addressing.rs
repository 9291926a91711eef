//! The addressing modes of loads and stores. An instruction has all that the machine's scalar cache needs for a hit, so
//! only a miss reads its [`Access`].

use std::num::NonZeroU32;

use fencepost_solver::domain::FloatKind;

use super::{Access, Base, Instruction, Register, Subscript};
use crate::ir::{FunctionId, GlobalId, LocalId};
use crate::scalar_field::{ScalarField, ScalarKind};

/// The operands that all loads and stores have.
#[derive(Clone, Copy, Debug)]
pub struct MemoryOperands {
    /// The target of a load, or the source of a store.
    pub register: Register,
    pub format: ScalarFormat,
    /// An index into [`super::Code::accesses`].
    pub access: u16,
    /// The constant that is added to the address of the addressing mode.
    pub byte_offset: u32,
}

/// The width and the interpretation of a scalar. The last three variants are states of a cache slot, and no access has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ScalarFormat {
    Bool,
    Int8,
    Uint8,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Int64,
    Uint64,
    Float32,
    Float64,
    Pointer,
    /// Any other scalar, such as most bit-fields.
    Uncached,
    #[default]
    Empty,
    /// A byte after the first of a scalar.
    Interior,
    /// The scalar's lifetime has ended since it was cached.
    Uninitialised,
}

impl ScalarFormat {
    /// `field` is at its offset from some whole byte.
    pub(super) fn from_field(field: ScalarField) -> Self {
        match (field.scalar, field.width) {
            _ if !field.offset.is_multiple_of(8) => Self::Uncached,
            (ScalarKind::Bool, 8) => Self::Bool,
            (ScalarKind::Int(kind), 8) if kind.signed => Self::Int8,
            (ScalarKind::Int(kind), 16) if kind.signed => Self::Int16,
            (ScalarKind::Int(kind), 32) if kind.signed => Self::Int32,
            (ScalarKind::Int(kind), 64) if kind.signed => Self::Int64,
            (ScalarKind::Int(_), 8) => Self::Uint8,
            (ScalarKind::Int(_), 16) => Self::Uint16,
            (ScalarKind::Int(_), 32) => Self::Uint32,
            (ScalarKind::Int(_), 64) => Self::Uint64,
            (ScalarKind::Float(FloatKind::Single), _) => Self::Float32,
            (ScalarKind::Float(FloatKind::Double), _) => Self::Float64,
            (ScalarKind::Pointer, _) => Self::Pointer,
            _ => Self::Uncached,
        }
    }
}

/// Identifies a global, or a local of one function. The low byte is a hash.
#[derive(Clone, Copy, Debug)]
pub struct Symbol(NonZeroU32);

impl Symbol {
    const LOCAL_FLAG: u32 = 1 << 31;
    /// The distance between the hashes of the first locals of consecutive functions.
    const FUNCTION_HASH_STEP: u8 = 37;

    /// Returns `None` if the id is too high.
    pub(super) fn from_global(global: GlobalId) -> Option<Self> {
        NonZeroU32::new(global.0.checked_add(1).filter(|&bits| bits < Self::LOCAL_FLAG)?).map(Self)
    }

    /// Returns `None` if an id is too high.
    pub(super) fn from_local(function: FunctionId, local: LocalId) -> Option<Self> {
        let high_bits = function.0.checked_mul(1 << u8::BITS).filter(|&bits| bits < Self::LOCAL_FLAG)?;
        let hash = !(function.0 as u8).wrapping_mul(Self::FUNCTION_HASH_STEP).wrapping_add(local.0.try_into().ok()?);
        NonZeroU32::new(Self::LOCAL_FLAG | high_bits | u32::from(hash)).map(Self)
    }

    #[inline(always)]
    pub fn get_hash(self) -> u8 {
        self.0.get() as u8
    }

    /// Returns a positive number that identifies the object of this symbol in a call at `call_depth`.
    #[inline(always)]
    pub fn get_object_key(self, call_depth: usize) -> u64 {
        let local_mask = (self.0.get().cast_signed() >> (u32::BITS - 1)).cast_unsigned();
        u64::from(self.0.get()) | u64::from(call_depth as u32 & local_mask) << u32::BITS
    }
}

/// A [`Subscript`] whose `stride` is in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    pub index: Register,
    pub addend: i8,
    pub stride: u16,
    pub last_index: u32,
}

impl Dimension {
    fn from_subscript(&Subscript { index, addend, last_index, stride }: &Subscript) -> Option<Self> {
        Some(Self { index, addend: addend.try_into().ok()?, stride: (stride / 8).try_into().ok()?, last_index })
    }
}

/// An element of a variable, which has all bytes that the `N` subscripts may select.
#[derive(Clone, Copy, Debug)]
pub struct Direct<const N: usize> {
    pub symbol: Symbol,
    pub dimensions: [Dimension; N],
}

/// An element of the `byte_count` bytes at `pointer`. If `IS_INDEXED`, `stride` bytes are first added to that for each unit of
/// `index`.
#[derive(Clone, Copy, Debug)]
pub struct Indirect<const IS_INDEXED: bool, const N: usize> {
    pub pointer: Register,
    pub index: Register,
    pub stride: i32,
    pub byte_count: u32,
    pub dimensions: [Dimension; N],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
}

/// Returns the fastest instruction that moves `register` in `direction`. `access` is at `access_index` in its code.
pub fn select_memory_instruction(
    direction: Direction,
    register: Register,
    access: &Access,
    access_index: u16,
) -> Instruction {
    let operands = MemoryOperands { register, format: access.format, access: access_index, byte_offset: 0 };
    select_addressing_mode(direction, operands, access).unwrap_or(match direction {
        Direction::Load => Instruction::Load(operands),
        Direction::Store => Instruction::Store(operands),
    })
}

fn select_addressing_mode(direction: Direction, operands: MemoryOperands, access: &Access) -> Option<Instruction> {
    let byte_offset = ((access.base.get_offset() + access.field.offset) / 8).try_into().ok()?;
    let operands = MemoryOperands { byte_offset, ..operands };
    // Returns the instruction for `direction`. The types of its addressing mode determine the length of `dimensions`.
    macro_rules! select {
        ($load:ident, $store:ident, $mode:ident { $($field:ident),* }) => {{
            let dimensions = convert_subscripts(&access.subscripts)?;
            let create_instruction = if direction == Direction::Load { Instruction::$load } else { Instruction::$store };
            Some(create_instruction(operands, $mode { dimensions, $($field),* }))
        }};
    }
    let Base::Pointee(pointee) = access.base else {
        let symbol = access.declaration?.symbol;
        return match access.subscripts.len() {
            0 => select!(LoadVariable, StoreVariable, Direct { symbol }),
            1 => select!(LoadArray, StoreArray, Direct { symbol }),
            _ => select!(LoadMatrix, StoreMatrix, Direct { symbol }),
        };
    };
    let (pointer, index) = (pointee.pointer, pointee.index.unwrap_or_default());
    let (stride, byte_count) = (pointee.stride.try_into().ok()?, pointee.byte_count.try_into().ok()?);
    match (pointee.index, access.subscripts.len()) {
        (None, 0) => select!(LoadPointee, StorePointee, Indirect { pointer, index, stride, byte_count }),
        (None, _) => select!(LoadPointeeArray, StorePointeeArray, Indirect { pointer, index, stride, byte_count }),
        (Some(_), 0) => select!(LoadIndexed, StoreIndexed, Indirect { pointer, index, stride, byte_count }),
        (Some(_), _) => select!(LoadIndexedArray, StoreIndexedArray, Indirect { pointer, index, stride, byte_count }),
    }
}

fn convert_subscripts<const N: usize>(subscripts: &[Subscript]) -> Option<[Dimension; N]> {
    let dimensions = subscripts.as_array::<N>()?.each_ref().map(Dimension::from_subscript);
    dimensions.iter().all(Option::is_some).then(|| dimensions.map(|dimension| dimension.expect("each is present")))
}
