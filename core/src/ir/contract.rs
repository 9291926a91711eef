//! The intrinsics through which lowered function contracts and loop contracts control the interpreter.

/// The contracts of a harness that have been lowered to code. Any other contract has no effect.
#[derive(Debug, Default)]
pub(crate) struct AppliedContracts {
    pub is_any_applied: bool,
    /// The functions whose calls are replaced by their contracts.
    pub replaced_names: Vec<String>,
}

/// A built-in function that the interpreter executes natively. A *frame* is the set of memory that the code under an
/// `assigns` clause may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ContractIntrinsic {
    /// Takes a [`ClauseMode`].
    SetMode,
    /// Returns the id of the innermost frame, or 0.
    GetFrame,
    /// Makes a frame the innermost again, given its id.
    RestoreFrame,
    /// Takes a [`FrameKind`], and the index of the caller's first local that the new frame contains.
    BeginFrame,
    /// Reports the writes outside the innermost frame, which is a loop's.
    CheckLoopFrame,
    AllowLocal,
    AllowObject,
    AllowSlice,
    HavocObject,
    HavocSlice,
    /// Takes the address of the pointer.
    IsFresh,
    /// Takes the address of the pointer, its bounds, and an arbitrary offset.
    PointerInRange,
}

impl ContractIntrinsic {
    /// Each intrinsic with its name, result type and parameters, in the order of the variants.
    const PROTOTYPES: [(Self, &str, &str, &str); 12] = [
        (Self::SetMode, "__CPROVER_set_mode", "void", "int mode"),
        (Self::GetFrame, "__CPROVER_get_frame", "size_t", "void"),
        (Self::RestoreFrame, "__CPROVER_restore_frame", "void", "size_t frame"),
        (Self::BeginFrame, "__CPROVER_begin_frame", "void", "int kind, size_t first_local"),
        (Self::CheckLoopFrame, "__CPROVER_check_loop_frame", "void", "void"),
        (Self::AllowLocal, "__CPROVER_allow_local", "void", "size_t local"),
        (Self::AllowObject, "__CPROVER_allow_object", "void", "void *pointer"),
        (Self::AllowSlice, "__CPROVER_allow_slice", "void", "void *pointer, size_t size"),
        (Self::HavocObject, "__CPROVER_havoc_object", "void", "void *pointer"),
        (Self::HavocSlice, "__CPROVER_havoc_slice", "void", "void *pointer, size_t size"),
        (Self::IsFresh, "__CPROVER_is_fresh", "_Bool", "void *pointer, size_t size"),
        (
            Self::PointerInRange,
            "__CPROVER_pointer_in_range_dfcc",
            "_Bool",
            "void *pointer, void *low, void *high, size_t offset",
        ),
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::PROTOTYPES.iter().find(|prototype| prototype.1 == name).map(|prototype| prototype.0)
    }

    /// Returns the name, the result type and the parameters.
    pub fn get_prototype(self) -> [&'static str; 3] {
        let (_, name, result, parameters) = Self::PROTOTYPES[self as usize];
        [name, result, parameters]
    }
}

/// What the pointer predicates do in the clauses that are being evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ClauseMode {
    /// No clause is being evaluated.
    None,
    /// They assign their pointer so that they hold.
    Assume,
    /// As `Assume`, for the precondition of the enforced function. Its recursive calls must not assume that.
    AssumePrecondition,
    Check,
    /// As `Check`, and a fresh block must have been allocated in the innermost frame.
    CheckPostcondition,
}

impl ClauseMode {
    pub const ALL: [Self; 5] =
        [Self::None, Self::Assume, Self::AssumePrecondition, Self::Check, Self::CheckPostcondition];

    pub fn is_assumed(self) -> bool {
        matches!(self, Self::Assume | Self::AssumePrecondition)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FrameKind {
    Function,
    Loop,
    /// The loop has no `assigns` clause, so a write outside its frame is no error of the program.
    InferredLoop,
}

impl FrameKind {
    pub const ALL: [Self; 3] = [Self::Function, Self::Loop, Self::InferredLoop];
}
