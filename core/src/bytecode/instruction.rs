//! The instruction set. An instruction writes its result to the register `target`.

use fencepost_solver::domain::{FloatKind, IntKind};

use super::{Direct, Indirect, MemoryOperands, Symbol, Variable};
use crate::arithmetic::NumericType;
use crate::ir::{BinaryOp, Comparison, FunctionId, LocalId, TypeId, UnaryOp};

/// An index into the registers of one call. They hold its locals, loop counters, constants and temporaries, in that order.
pub type Register = u8;

/// Each call can address this many registers, so that no access to one needs a bounds check.
pub const REGISTER_COUNT: usize = Register::MAX as usize + 1;

/// Returns the result of an operator, or `None` if ISO C leaves it undefined.
pub type BinaryFunction = fn(i64, i64) -> Option<i64>;

/// The content of a register: the low 64 bits of a value, and its tag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub bits: i64,
    pub tag: u32,
}

impl Word {
    pub const UNINITIALISED: Self = Self { bits: 0, tag: 1 };

    #[inline(always)]
    pub fn from_number(bits: i64) -> Self {
        Self { bits, tag: 0 }
    }

    /// Returns the bits of an initialised number that is not derived from an address.
    #[inline(always)]
    pub fn to_number(self) -> Option<i64> {
        (self.tag == 0).then_some(self.bits)
    }

    #[inline(always)]
    pub fn is_initialised(&self) -> bool {
        self.tag != Self::UNINITIALISED.tag
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Instruction {
    /// Always bails out.
    Evaluate,
    /// Leaves the whole statement to the interpreter.
    Interpret,
    Set {
        target: Register,
        tag: u32,
        bits: i64,
    },
    Move {
        target: Register,
        source: Register,
    },
    /// Starts the lifetime of a local in memory.
    Declare {
        local: LocalId,
        is_zeroed: bool,
    },

    /// Converts an integer.
    Wrap {
        target: Register,
        source: Register,
        kind: IntKind,
    },
    Convert {
        target: Register,
        source: Register,
        from: NumericType,
        to: NumericType,
    },
    Unary {
        target: Register,
        source: Register,
        op: UnaryOp,
        ty: NumericType,
    },
    Binary {
        operation: Operation,
        op: BinaryOp,
        ty: NumericType,
    },
    SpecialisedBinary {
        operation: Operation,
        function: BinaryFunction,
    },
    // The most frequent operators need no call.
    AddInt32(Operation),
    AddUint32(Operation),
    AddInt64(Operation),
    AddUint64(Operation),
    SubtractInt32(Operation),
    SubtractUint32(Operation),
    SubtractUint64(Operation),
    MultiplyInt32(Operation),
    MultiplyUint32(Operation),
    ShiftLeftInt32(Operation),
    ShiftLeftUint32(Operation),
    ShiftRightInt32(Operation),
    ShiftRightUint32(Operation),
    /// This and the next two apply to integers of any type, as their results keep the extension of their operands.
    And(Operation),
    Or(Operation),
    Xor(Operation),

    /// This and `Store` have no addressing mode, and always miss the scalar cache.
    Load(MemoryOperands),
    LoadVariable(MemoryOperands, Direct<0>),
    LoadArray(MemoryOperands, Direct<1>),
    LoadMatrix(MemoryOperands, Direct<2>),
    LoadPointee(MemoryOperands, Indirect<false, 0>),
    LoadPointeeArray(MemoryOperands, Indirect<false, 1>),
    LoadIndexed(MemoryOperands, Indirect<true, 0>),
    LoadIndexedArray(MemoryOperands, Indirect<true, 1>),
    Store(MemoryOperands),
    StoreVariable(MemoryOperands, Direct<0>),
    StoreArray(MemoryOperands, Direct<1>),
    StoreMatrix(MemoryOperands, Direct<2>),
    StorePointee(MemoryOperands, Indirect<false, 0>),
    StorePointeeArray(MemoryOperands, Indirect<false, 1>),
    StoreIndexed(MemoryOperands, Indirect<true, 0>),
    StoreIndexedArray(MemoryOperands, Indirect<true, 1>),

    Address {
        target: Register,
        variable: Variable,
        symbol: Option<Symbol>,
    },
    /// Adds `stride` bytes to the left operand for each unit of the right one.
    Offset {
        target: Register,
        operands: Operands,
        stride: i64,
    },
    /// The difference of two pointers of type `ty`.
    Distance {
        target: Register,
        operands: Operands,
        kind: IntKind,
        ty: TypeId,
    },
    /// Restricts a pointer to the array of `size` bytes that it points to.
    Narrow {
        target: Register,
        source: Register,
        size: u64,
    },
    /// Converts a pointer to `void`, or to an incomplete type, to a pointer to `ty`.
    Adopt {
        target: Register,
        source: Register,
        ty: TypeId,
    },

    Jump(Jump),
    /// Jumps if the truth value of `source`, which is 0 or 1, equals `jumps_if`.
    JumpIf {
        source: Register,
        jumps_if: bool,
        jump: Jump,
    },
    JumpIfEqual(Operands, Jump),
    JumpIfNotEqual(Operands, Jump),
    JumpIfLess(Operands, Jump),
    JumpIfLessEqual(Operands, Jump),
    /// The same as the previous two, for unsigned 64-bit integers.
    JumpIfBelow(Operands, Jump),
    JumpIfBelowEqual(Operands, Jump),
    ComparePointers {
        operands: Operands,
        op: Comparison,
        jumps_if: bool,
        jump: Jump,
    },
    CompareFloats {
        operands: Operands,
        op: Comparison,
        kind: FloatKind,
        jumps_if: bool,
        jump: Jump,
    },
    /// `table` is an index into [`super::Code::switches`].
    Switch {
        source: Register,
        table: u32,
    },
    /// Counts an iteration in `counter`, and clears the `inner_count` counters after it, which are those of the inner loops.
    /// Each iteration whose number has none of the bits of `check_mask` is checked for a recurring state.
    Repeat {
        counter: Register,
        inner_count: u8,
        check_mask: u8,
        jump: Jump,
    },
    Advance(Advance),
    Call(Call),
    /// Returns the value of a register, or no value. `statement_count` is as in [`super::Code::get_statement_count`].
    Return {
        source: Option<Register>,
        statement_count: u32,
    },
}

// The machine indexes the instructions with a shift.
const _: () = assert!(size_of::<Instruction>() == 32);

/// A shortcut for the increment of a counted loop, its [`Instruction::Repeat`] and its condition. It applies only if `index + step`
/// is in `0..=max_value` and satisfies the condition, and if the iteration needs no check. Otherwise it has no effect.
#[derive(Clone, Copy, Debug)]
pub struct Advance {
    pub index: Register,
    pub step: Register,
    pub limit: Register,
    /// The condition is `index <= limit`, not `index < limit`.
    pub is_inclusive: bool,
    pub counter: Register,
    pub check_mask: u8,
    pub max_value: i64,
    /// The jump to the statement after the condition.
    pub jump: Jump,
}

#[derive(Clone, Copy, Debug)]
pub struct Operands {
    pub left: Register,
    pub right: Register,
}

#[derive(Clone, Copy, Debug)]
pub struct Operation {
    pub target: Register,
    pub operands: Operands,
}

#[derive(Clone, Copy, Debug)]
pub struct Jump {
    /// The index of an instruction.
    pub destination: u32,
    /// The statements that the jump goes back, or minus those that it skips. The number of executed statements is the sum of
    /// these and of the current position, so straight-line code counts nothing.
    pub statement_distance: i32,
}

#[derive(Clone, Copy, Debug)]
#[repr(C, packed)]
pub struct Call {
    pub target: Register,
    /// The arguments are in consecutive registers, which become the first ones of the callee.
    pub first_argument: Register,
    pub callee: Callee,
    /// See [`super::Code::get_statement_count`].
    pub statement_count: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Function(FunctionId),
    /// A pointer to a function of this type.
    Pointer(Register, TypeId),
}

impl Instruction {
    pub fn get_jump_mut(&mut self) -> Option<&mut Jump> {
        match self {
            Self::Jump(jump)
            | Self::JumpIf { jump, .. }
            | Self::JumpIfEqual(_, jump)
            | Self::JumpIfNotEqual(_, jump)
            | Self::JumpIfLess(_, jump)
            | Self::JumpIfLessEqual(_, jump)
            | Self::JumpIfBelow(_, jump)
            | Self::JumpIfBelowEqual(_, jump)
            | Self::ComparePointers { jump, .. }
            | Self::CompareFloats { jump, .. }
            | Self::Repeat { jump, .. } => Some(jump),
            _ => None,
        }
    }
}
