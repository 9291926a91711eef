//! The causes for which a goal has neither a test nor a proof.

use serde::{Deserialize, Serialize};

/// The cause of an `unknown` or `assumed` verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The solver's budget is exhausted.
    Budget,
    /// The bound on loop iterations is reached.
    Iterations,
    /// The bound on steps is reached.
    Steps,
    /// No run fails the check within the unwinding bound that the user chose.
    Bounded,
    Interrupted,
    /// The interpreter can't execute an operation.
    Unsupported,
    /// A mutant may differ from the original only in state that no test can observe.
    Unobservable,
    /// The goal is unsatisfiable in the parsed code, but a missing header may have changed that code.
    MissingHeader,
    /// The goal is unsatisfiable in the parsed code, but the real build may differ: by a flag that isn't modelled, a
    /// predefined macro, or the definition that it links.
    Build,
    /// A concrete execution contradicts the solver. This is a defect in fencepost.
    InternalError,

    // The simplifications of the memory model that tests are generated in.
    /// Pointer inputs point to separate objects.
    Aliasing,
    /// A pointer input equals no other address.
    PointerIdentity,
    /// Objects have arbitrary fixed addresses.
    Address,
    /// A pointer input is null only if the code tests for that.
    NullPointer,
    /// A buffer starts at its pointer, and has an inferred or default length.
    BufferLength,
    /// A pointer keeps the value of its static initialiser.
    InitialisedPointer,
    /// A stub writes only some of what its arguments point to.
    StubWrites,
    /// A stub observes only its arguments.
    StubReads,
    /// A stub returns, unless it is declared not to.
    StubExit,
    /// A stub calls no function.
    Callback,
    /// Only the function under test changes a static local.
    SharedState,
    /// A weak symbol is defined, and not overridden.
    WeakSymbol,
    /// Allocation succeeds.
    Allocation,
    /// A library function has the results of one implementation, and leaves `errno` unchanged.
    Library,
    /// Only scalar reads of `volatile` inputs yield new values.
    Concurrency,
    /// An input has one layout, zero padding and canonical NaNs.
    Representation,
    /// Inline assembly changes only its output operands.
    Assembly,
    /// Every step returns.
    NoReturn,
    /// No assertion fails, even one whose handler returns.
    AssertionHandler,
    /// Operands are evaluated from left to right.
    EvaluationOrder,
    /// A floating-point product is rounded before it is added.
    Contraction,
}

impl Cause {
    /// Returns the behaviour that real programs can have and generated tests can't, if `self` is a simplification.
    pub fn describe_behaviour(self) -> Option<&'static str> {
        Some(match self {
            Self::Aliasing => "two pointers may point to the same memory",
            Self::PointerIdentity => "a pointer may equal another address",
            Self::Address => "the result may depend on an object's address",
            Self::NullPointer => "a pointer may be null",
            Self::BufferLength => "the caller's object may extend beyond the length that tests give it",
            Self::InitialisedPointer => "a pointer may have changed since its initialisation",
            Self::StubWrites => "a function with no body may have changed memory",
            Self::StubReads => "a function with no body may read more than its arguments",
            Self::StubExit => "a function with no body may not return",
            Self::Callback => "a function with no body may call back into this code",
            Self::SharedState => "other functions may change a static local",
            Self::WeakSymbol => "a weak symbol may be overridden or undefined",
            Self::Allocation => "an allocation may fail",
            Self::Library => "another C library may give another result or set `errno`",
            Self::Concurrency => "a volatile or atomic object may change between accesses",
            Self::Representation => "padding, another union member or a NaN may hold other bits",
            Self::Assembly => "inline assembly may have any effect",
            Self::NoReturn => "the function may not return",
            Self::AssertionHandler => "execution may continue after a failed assertion",
            Self::EvaluationOrder => "the operands may be evaluated in another order",
            Self::Contraction => "the compiler may fuse a multiplication and an addition",
            Self::Budget
            | Self::Iterations
            | Self::Steps
            | Self::Bounded
            | Self::Interrupted
            | Self::Unsupported
            | Self::Unobservable
            | Self::MissingHeader
            | Self::Build
            | Self::InternalError => return None,
        })
    }

    /// Returns the contract under which the simplification `self` is exact, if callers or stubs can satisfy one.
    pub fn describe_contract(self) -> Option<&'static str> {
        Some(match self {
            Self::Aliasing | Self::PointerIdentity => "pointer inputs point to separate objects",
            Self::NullPointer => "pointer inputs are null only where the code tests for that",
            Self::BufferLength => "buffers start at their pointers and are long enough",
            Self::InitialisedPointer => "pointers keep their initial values",
            Self::StubWrites => "stubs change nothing that is read after their calls",
            Self::Callback => "stubs don't call back into this code",
            Self::SharedState => "no other function changes the static locals",
            Self::WeakSymbol => "weak symbols are defined and not overridden",
            Self::Allocation => "allocations succeed",
            Self::AssertionHandler => "the assertions hold",
            _ => return None,
        })
    }
}
