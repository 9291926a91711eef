//! Memory objects, their origins, and the regions and tags that pointers carry.

use crate::ir::{FunctionId, GlobalId, LocalId, TypeId};

/// In a symbolic encoding, a buffer of unknown length has this many bits, within these bounds on its element count.
const SYMBOLIC_CAPACITY_BITS: u64 = 4096;
const MIN_ELEMENT_BOUND: u64 = 8;
const MAX_ELEMENT_BOUND: u64 = 256;
/// The bytes of such a buffer that are accessible at constant addresses.
const MIN_CONCRETE_CAPACITY: u64 = 0x1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct ObjectId(pub u32);
cranelift_entity::entity_impl!(ObjectId);

/// A bit offset in an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Location {
    pub object: ObjectId,
    pub offset: u64,
}

impl ObjectId {
    #[inline]
    pub fn locate_bit(self, offset: u64) -> Location {
        Location { object: self, offset }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Origin {
    /// Holds an argument of the function under test. Variadic arguments follow the named ones.
    Parameter(u32),
    Global(GlobalId),
    /// The object that the pointer input at this location points to. If it has a function type, it is a stub.
    Pointee(Location),
    Return,
    Function(FunctionId),
    /// A local, with the depth of its frame in the call stack.
    Local(FunctionId, LocalId, u32),
    /// The last value assigned to a local, for the internal oracle.
    LastValue(FunctionId, LocalId),
    /// Internal storage of the interpreter, or a heap block, identified by purpose and index.
    Scratch(Scratch, u32),
    /// All fixed addresses: the offset is the address.
    Fixed,
    /// One field of all events on a channel.
    Events(Channel, EventField),
    /// The pointer `(pointee *)((char *)pointer - offset)`, which has no storage. Its [`Self::Pointee`] is an object of
    /// another type than the input `pointer` declares, or one that starts before that pointer.
    Cast {
        pointer: Location,
        pointee: TypeId,
        offset: u32,
    },
    /// An input of a scalar type that replaces the declared inputs at a location, as another member of a union does.
    Overlay(Location, TypeId),
    /// The address of a weak or undefined symbol, as a pointer input.
    SymbolAddress(ObjectId),
    /// A stub's parameter, with its index and pointer type. Neither it nor its pointees have storage: their locations
    /// are access paths from the argument of any call.
    Formal(ObjectId, u32, TypeId),
    /// The function of this type at any address that is converted from an integer. It is a stub.
    FixedFunction(TypeId),
    /// The output that is 1 if the step doesn't return.
    Ending,
}

impl Origin {
    /// The flag with which a step copies volatile structs by reading each member.
    pub const MEMBER_READS: Self = Self::Events(Channel::Effects, EventField::MemberReads);

    /// Returns whether each input of this object applies only if its [`super::Choice::IsSet`] holds.
    pub fn is_optional(self) -> bool {
        self.is_flag() || matches!(self, Self::Overlay(..) | Self::Events(_, EventField::Store(_)))
    }

    /// Returns whether this is an optional object whose inputs have no value other than being set.
    pub fn is_flag(self) -> bool {
        matches!(
            self,
            Self::Events(Channel::Allocations(_), EventField::Value(_))
                | Self::Events(
                    _,
                    EventField::Callback(_)
                        | EventField::ReturnedArgument(_)
                        | EventField::Exit
                        | EventField::Override
                        | EventField::Setup
                        | EventField::MemberReads
                )
        )
    }

    pub fn is_heap_block(self) -> bool {
        matches!(self, Self::Scratch(Scratch::Heap(_), _))
    }

    /// Returns whether this object is an output only while [`Object::is_observed`] is set.
    pub fn is_optional_output(self) -> bool {
        matches!(
            self,
            Self::Events(Channel::Reads(_) | Channel::AssemblyRuns, EventField::Count)
                | Self::Events(_, EventField::Load(_))
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Scratch {
    /// A heap block of this size in bytes.
    Heap(u32),
    /// The variadic arguments of a call. The index is the call depth.
    Arguments,
    Copy,
    /// A struct or union that is being returned to the caller.
    Result,
    /// The copy of a volatile struct of this size in bytes. The index is a hash of the load and its calling context.
    Record(u32),
    Ghost(GhostVariable),
    /// A harness's call of this allocator at this line. The index is a hash of the calling context.
    AllocationSite(FunctionId, u32),
}

/// State that the interpreter keeps beside the program's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum GhostVariable {
    /// The values of a delayed read in the current step and in the previous step.
    DelayedValue,
    PreviousDelayedValue,
    /// The number of evaluations so far of a condition that is negated once.
    EvaluationCount,
    /// Whether the step has completed an iteration of a loop that has no exit.
    HasLooped,
    /// The size of a heap block and whether it is freed. The scratch index is the block's object id.
    Lifetime,
    /// The target of the pointers to the locals of returned calls.
    DeadLocal,
    /// The clause mode and the innermost frame of contracts.
    Contract,
}

impl GhostVariable {
    pub fn to_origin(self) -> Origin {
        Origin::Scratch(Scratch::Ghost(self), 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Channel {
    /// Calls of this function, or of the target of a function pointer input.
    Calls(ObjectId),
    Reads(Location),
    Writes(Location),
    /// An output operand of inline assembly, identified by its source offset.
    Assembly(u32),
    /// The executions of all inline assembly statements.
    AssemblyRuns,
    /// Calls of `malloc` or `calloc`. The value of one is set if it fails.
    Allocations(FunctionId),
    /// The call of a function before the function under test, which a step makes at most once.
    Setup(FunctionId),
    /// The sequence of all calls and writes, which records their relative order.
    Effects,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum EventField {
    Count,
    /// The index of each event in the sequence of all calls and writes.
    Order,
    /// The result of a call, or the value read or written.
    Value(Option<TypeId>),
    Argument(u32, TypeId),
    /// The data that an argument points to at the call: the argument's index, the element type and the element count.
    PointeeIn(u32, Option<TypeId>, u32),
    /// The data that the stub writes through an argument, with the same payload.
    PointeeOut(u32, Option<TypeId>, u32),
    /// Whether the stub writes through the argument at this index.
    HasWrite(u32),
    /// The value that the stub writes to a global, or to a pointee of an [`Origin::Formal`].
    Store(Location),
    /// The value of such a location at the call.
    Load(Location),
    /// The stub calls the function that its argument at this index points to.
    Callback(u32),
    /// An argument of that call: the index of the stub's argument, and the index and type of the callback's parameter.
    CallbackArgument(u32, u32, TypeId),
    /// The stub returns its pointer argument at this index.
    ReturnedArgument(u32),
    /// The call doesn't return.
    Exit,
    /// A stub replaces the body of the weak function. The first element applies to all calls.
    Override,
    /// The step makes the setup call.
    Setup,
    /// An argument of that call, with the parameter's index and type.
    SetupArgument(u32, TypeId),
    /// See [`Origin::MEMBER_READS`].
    MemberReads,
    /// The address of an [`Origin::FixedFunction`].
    Address,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Object {
    pub origin: Origin,
    /// The element type. `None` means bytes, until a cast reveals the type that a `void *` points to.
    pub element: Option<TypeId>,
    /// The size of one element, in bits.
    pub stride: u64,
    pub length: Length,
    /// The synthetic address of the object. The address ranges of objects are disjoint.
    pub base: i128,
    /// The tag of a pointer that may access the whole object.
    pub tag: i128,
    pub content: Content,
    /// The number of pointer inputs that lead to the object.
    pub pointee_depth: usize,
    /// The object is the target of a pointer input that the code compares with null.
    pub is_nullable: bool,
    /// Some run has depended on the low eight bits of the object's address, which are zero in tests.
    pub has_tested_alignment: bool,
    /// The end offset of the highest access by any test, in bits.
    pub accessed_bit_count: u64,
    /// The object's values depend on an unspecified evaluation order, so tests don't assert them.
    pub is_order_dependent: bool,
    /// The object is one struct, whose last member is an array that extends to the end of the object.
    pub has_trailing_array: bool,
    /// The object has pointer inputs with targets, overlays, or optional stub effects.
    pub has_choices: bool,
    /// The object's [`Origin::SymbolAddress`] has targets.
    pub has_variable_address: bool,
    /// See [`Origin::is_optional_output`].
    pub is_observed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Length {
    Exact(u64),
    /// The element count is the value of the parameter at this index.
    Parameter(u32),
    /// The length is unknown. [`Object::get_element_bound`] only limits the solver's encoding.
    Unknown,
}

/// The content of an object before its first write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Content {
    Uninitialised,
    Zero,
    /// A static initialiser that is never modified.
    Constant,
    /// A static initialiser that the only step of a harness may modify.
    Reset,
    /// Input variables, which each step reassigns.
    Inputs,
    /// State that persists between steps. Its initial value is an input if `inputs` is true, and its static initialiser
    /// otherwise.
    State {
        inputs: bool,
    },
}

impl Object {
    /// Returns the index of the element that contains the bit `offset`, and the offset in that element.
    pub fn split_offset(&self, offset: u64) -> (u64, u64) {
        if self.has_trailing_array { (0, offset) } else { (offset / self.stride, offset % self.stride) }
    }

    /// Returns the index of the event that has the bit `offset`, if this object is a field of the events of `channel`.
    pub fn find_event_index(&self, channel: Channel, offset: u64) -> Option<u64> {
        matches!(self.origin, Origin::Events(other, field) if other == channel && field != EventField::Count)
            .then(|| offset / self.get_event_width())
    }

    /// Returns the bits that each event has in this object, which is one field of the events of a channel.
    pub fn get_event_width(&self) -> u64 {
        match self.origin {
            Origin::Events(_, EventField::PointeeIn(_, _, count) | EventField::PointeeOut(_, _, count)) => {
                u64::from(count) * self.stride
            }
            _ => self.stride,
        }
    }

    /// Returns the number of elements that a symbolic encoding considers.
    pub fn get_element_bound(&self) -> u64 {
        match self.length {
            Length::Exact(length) => length,
            _ => (SYMBOLIC_CAPACITY_BITS / self.stride).clamp(MIN_ELEMENT_BOUND, MAX_ELEMENT_BOUND),
        }
    }

    /// Returns the number of accessible bytes. An access at a constant address adds no solver terms, so with
    /// `is_constant_address` a buffer of unknown length may be larger.
    #[inline]
    pub fn get_capacity_bytes(&self, is_constant_address: bool) -> u64 {
        let may_grow = is_constant_address
            && matches!(self.origin, Origin::Pointee(_) | Origin::Global(_))
            && !matches!(self.length, Length::Exact(_));
        if may_grow {
            (MIN_ELEMENT_BOUND.saturating_mul(self.stride) / 8).max(MIN_CONCRETE_CAPACITY)
        } else {
            self.get_element_bound().saturating_mul(self.stride) / 8
        }
    }
}

/// The part of an object, in bytes, that a pointer may access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub object: ObjectId,
    pub start: u64,
    /// `None` for the end of the object.
    pub end: Option<u64>,
}

/// The tags of values. Tags from `FIRST_REGION` on identify regions.
pub mod tag {
    /// A number that is not derived from an address, or a null pointer.
    pub const NUMBER: i128 = 0;
    pub const UNINITIALISED: i128 = 1;
    /// A pointer converted from an integer.
    pub const FIXED: i128 = 2;
    /// In symbolic runs: padding of an input, which is zero in tests and arbitrary in real programs.
    pub const PADDING: i128 = 3;
    /// A value that no test may expect: it derives from a result which C libraries choose differently, or from parts of
    /// addresses.
    pub const UNSPECIFIED: i128 = 4;
    pub const FIRST_REGION: i128 = 5;
}
