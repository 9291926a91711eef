//! The supported target architectures, with gcc's choices for implementation-defined behaviour.

mod data_model;
mod layout;
mod macros;
mod platform;
mod versions;

pub use data_model::{DataModel, DataModelOptions};
pub use layout::{Layout, Member};
pub(crate) use versions::VersionKnowledge;

use fencepost_grammar::ast::{FloatingRank, IntegerRank};
use serde::{Deserialize, Serialize};

use crate::types::{Type, TypeId, Types};
use fencepost_solver::domain::{FloatKind, IntKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    X86_64,
    I386,
    /// Has the data model of `arm-linux-gnueabi-gcc`, but no operating system macros.
    Arm,
    Armeb,
    /// Bare-metal Arm with newlib. Unlike `Arm`, it has short enums, and `int32_t` is `long`.
    #[serde(rename = "arm-none-eabi")]
    ArmNoneEabi,
    /// 64-bit Arm with Linux and glibc.
    Aarch64,
    /// Bare-metal RV32 with the ILP32 ABI.
    Riscv32,
    Avr,
    Msp430,
}

/// A standard integer type, whose width depends on the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub rank: IntegerRank,
    pub signed: bool,
}

impl Integer {
    pub const RANKS: [IntegerRank; 5] =
        [IntegerRank::Char, IntegerRank::Short, IntegerRank::Int, IntegerRank::Long, IntegerRank::LongLong];

    pub const fn signed(rank: IntegerRank) -> Self {
        Self { rank, signed: true }
    }

    pub const fn unsigned(rank: IntegerRank) -> Self {
        Self { rank, signed: false }
    }

    pub fn name(self) -> &'static str {
        let names = [
            ["unsigned char", "signed char"],
            ["unsigned short", "short"],
            ["unsigned int", "int"],
            ["unsigned long", "long"],
            ["unsigned long long", "long long"],
        ];
        names[self.rank as usize][usize::from(self.signed)]
    }
}

impl Target {
    pub const ALL: [Self; 9] = [
        Self::X86_64,
        Self::I386,
        Self::Arm,
        Self::Armeb,
        Self::ArmNoneEabi,
        Self::Aarch64,
        Self::Riscv32,
        Self::Avr,
        Self::Msp430,
    ];

    pub fn name(self) -> &'static str {
        ["x86_64", "i386", "arm", "armeb", "arm-none-eabi", "aarch64", "riscv32", "avr", "msp430"][self as usize]
    }

    /// Returns whether the target follows one of Arm's ABIs, with 32 or 64 bits.
    fn is_arm(self) -> bool {
        matches!(self, Self::Arm | Self::Armeb | Self::ArmNoneEabi | Self::Aarch64)
    }

    /// Returns whether gcc's optimiser fuses a floating-point multiplication and addition on common processors of this
    /// target, unless it has the flag `-ffp-contract=off`.
    pub fn has_fused_multiply_add(self) -> bool {
        matches!(self, Self::ArmNoneEabi | Self::Aarch64 | Self::Riscv32)
    }

    pub fn big_endian(self) -> bool {
        self == Self::Armeb
    }

    /// Returns the default signedness of `char`. [`DataModel::is_char_signed`] has that of a build.
    pub fn char_is_signed(self) -> bool {
        matches!(self, Self::X86_64 | Self::I386 | Self::Avr)
    }

    pub fn pointer_size(self) -> u64 {
        match self {
            Self::X86_64 | Self::Aarch64 => 8,
            Self::I386 | Self::Arm | Self::Armeb | Self::ArmNoneEabi | Self::Riscv32 => 4,
            Self::Avr | Self::Msp430 => 2,
        }
    }

    pub fn kind(self, integer: Integer) -> IntKind {
        let pointer_bits = self.pointer_size() as u8 * 8;
        let bits = match integer.rank {
            IntegerRank::Char => 8,
            IntegerRank::Short => 16,
            IntegerRank::Int => pointer_bits.min(32),
            IntegerRank::Long => pointer_bits.max(32),
            IntegerRank::LongLong | IntegerRank::Int128 => 64,
        };
        IntKind { bits, signed: integer.signed }
    }

    /// Returns the standard type that gcc uses for `kind`, whose width is 8, 16, 32 or 64 bits. Prefers `int`.
    pub fn integer_of(self, kind: IntKind) -> Integer {
        let mut ranks = [IntegerRank::Int].into_iter().chain(Integer::RANKS);
        let rank = ranks.find(|&rank| self.kind(Integer::signed(rank)).bits == kind.bits);
        Integer { rank: rank.unwrap_or(IntegerRank::LongLong), signed: kind.signed }
    }

    /// Returns the type of `intN_t` or `uintN_t` with the width and signedness of `kind`.
    pub fn get_exact_width_type(self, kind: IntKind) -> Integer {
        match self {
            Self::ArmNoneEabi | Self::Riscv32 if kind.bits == 32 => {
                Integer { rank: IntegerRank::Long, signed: kind.signed }
            }
            _ => self.integer_of(kind),
        }
    }

    /// Returns the rank of `int_fastN_t`, where N is `bits`.
    fn get_fast_rank(self, bits: u8) -> IntegerRank {
        if bits == 8 && !matches!(self, Self::ArmNoneEabi | Self::Riscv32 | Self::Msp430) {
            return IntegerRank::Char;
        }
        self.integer_of(IntKind::new_signed(bits)).rank.max(self.size_rank())
    }

    /// Returns the rank of `size_t`, `ptrdiff_t` and `intptr_t`.
    pub fn size_rank(self) -> IntegerRank {
        if self.pointer_size() == 8 { IntegerRank::Long } else { IntegerRank::Int }
    }

    pub fn wide_char(self) -> Integer {
        match self {
            Self::X86_64 | Self::Riscv32 | Self::Avr => Integer::signed(IntegerRank::Int),
            Self::I386 | Self::Msp430 => Integer::signed(IntegerRank::Long),
            Self::Arm | Self::Armeb | Self::ArmNoneEabi | Self::Aarch64 => Integer::unsigned(IntegerRank::Int),
        }
    }

    pub fn floating(self, rank: FloatingRank) -> Type {
        let name = ["float", "double", "long double"][rank as usize];
        match (rank, self) {
            (FloatingRank::Float, _) | (_, Self::Avr) => Type::Float(FloatKind::Single, name),
            (FloatingRank::LongDouble, Self::X86_64 | Self::Aarch64 | Self::Riscv32) => Type::Opaque { size: 16, name },
            (FloatingRank::LongDouble, Self::I386) => Type::Opaque { size: 12, name },
            _ => Type::Float(FloatKind::Double, name),
        }
    }

    /// Returns the underlying type of an enum whose enumerators are in `min_value..=max_value`, if any type can
    /// represent them. `is_short` allows types narrower than `int`, as `packed` and `-fshort-enums` do.
    pub fn enum_kind(self, min_value: i128, max_value: i128, is_short: bool) -> Option<IntKind> {
        let min_bits = if is_short { 8 } else { self.kind(Integer::signed(IntegerRank::Int)).bits };
        let mut kinds = [8, 16, 32, 64].into_iter().map(|bits| IntKind { bits, signed: min_value < 0 });
        kinds.find(|kind| {
            kind.bits >= min_bits && kind.get_min_value() <= min_value && max_value <= kind.get_max_value()
        })
    }

    /// Returns the alignment in bytes of an `aligned` attribute without an argument.
    pub fn biggest_alignment(self) -> u64 {
        match self {
            Self::X86_64 | Self::I386 | Self::Aarch64 | Self::Riscv32 => 16,
            Self::Arm | Self::Armeb | Self::ArmNoneEabi => 8,
            Self::Avr => 1,
            Self::Msp430 => 2,
        }
    }

    /// Returns the alignment in bytes of a member of type `ty`.
    pub fn alignment(self, types: &Types, ty: TypeId) -> u64 {
        match types[ty] {
            Type::Array(element, _) => self.alignment(types, element),
            Type::Record(id) => types.get_record(id).align,
            _ if self == Self::I386 => types.get_size(ty).min(4),
            _ => types.get_size(ty).min(self.biggest_alignment()),
        }
    }
}

impl std::str::FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let matching_target = Self::ALL.into_iter().find(|target| target.name() == name);
        matching_target
            .ok_or_else(|| format!("unknown target `{name}`; choose from {}", Self::ALL.map(Self::name).join(", ")))
    }
}
