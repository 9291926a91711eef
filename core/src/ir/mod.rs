//! The typed intermediate representation (IR) and its analyses. Conversions are explicit, statements form a list with
//! jumps, and decisions remain trees with their operators and operands in source order.

mod call_graph;
mod cfg;
mod contract;
mod escape;
mod expr;
mod liveness;
mod locate;
mod mod_ref;
mod numbering;
mod parameters;
pub mod print;
mod related_addresses;
pub mod source_text;
mod verify;

pub use crate::types::*;
pub(crate) use call_graph::{ReachableSet, find_direct_callees, find_reachable_definitions, list_reachable_assertions};
pub(crate) use cfg::{ControlFlowGraph, Loop};
pub(crate) use contract::{AppliedContracts, ClauseMode, ContractIntrinsic, FrameKind};
pub(crate) use escape::{EscapeAnalysis, Overlap, has_concurrent_member, has_nested_type};
pub use expr::*;
pub(crate) use liveness::Liveness;
pub(crate) use locate::{LineUse, record_line_uses};
pub(crate) use mod_ref::{MemoryBase, MemoryLocation, ModRefAnalysis};
pub(crate) use related_addresses::visit_related_addresses;
pub(crate) use verify::IS_VERIFIED;

use std::sync::OnceLock;

use cranelift_entity::EntityRef;
use fencepost_grammar::{Diagnostic, FileId, Sources, Span};
use fencepost_report::Cause;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::target::{DataModel, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub u32);
cranelift_entity::entity_impl!(FunctionId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(pub u32);
cranelift_entity::entity_impl!(GlobalId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct LocalId(pub u32);
cranelift_entity::entity_impl!(LocalId);

/// An index into the statement list that contains the jump. The length of the list denotes its end.
pub type Label = u32;

/// All translation units, linked by name.
#[derive(Debug)]
pub struct Program {
    pub target: Target,
    /// `target` with the build's options.
    pub data_model: DataModel,
    pub sources: Sources,
    /// In the order of `Build::units`.
    pub units: Vec<TranslationUnit>,
    pub types: Types,
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
    /// Diagnostics that affect only the dependent functions, such as a missing header.
    pub warnings: Vec<Diagnostic>,
    /// The object-like macros that the code uses as constants, each with its value as exact decimal text, or `None`
    /// if it has several values.
    pub macro_values: FxHashMap<String, Option<String>>,
    /// The object-like macros that the code uses for a fixed address, or `None` for one that has several values.
    pub address_macros: std::collections::BTreeMap<String, Option<AddressMacro>>,
    /// The indices of `functions` and of `globals`, sorted by name. Built on the first lookup.
    pub(crate) name_indices: [OnceLock<Vec<u32>>; 2],
    /// The assertions whose failure may not stop the program, by the span of their [`ExprKind::Assert`].
    pub(crate) weak_assertions: FxHashMap<Span, AssertionHandler>,
    /// For each of `weak_assertions`, its handler if that is one call with constant arguments.
    pub(crate) assertion_handlers: FxHashMap<Span, Option<Expr>>,
    /// The assertions that intrinsics lower to, by the span of their [`ExprKind::Assert`].
    pub(crate) assertion_roles: FxHashMap<Span, AssertionRole>,
    /// The intrinsics that are lowered to assertions and have no definition, each with its type if a unit declares it.
    pub(crate) intrinsics: std::collections::BTreeMap<String, (Intrinsic, Option<TypeId>)>,
    pub(crate) contracts: AppliedContracts,
    /// The first attribute that makes a function run before or after `main`.
    pub(crate) startup_attribute: Option<Span>,
    /// The configuration replaced some function's body by a stub, or a declaration is in an unsupported dialect.
    pub(crate) has_stubbed_body: bool,
    pub(crate) hidden_references: HiddenReferences,
    pub(crate) escape_analysis: OnceLock<EscapeAnalysis>,
    /// The summaries that `check` has proved so far. Their type belongs to a later layer.
    pub(crate) call_summaries: OnceLock<Box<dyn std::any::Any + Send + Sync>>,
}

/// The symbols that code outside the IR may use: an assertion's handler, a declaration that could not be lowered,
/// assembly, or a linker script.
#[derive(Debug, Default)]
pub(crate) struct HiddenReferences {
    pub functions: FxHashSet<FunctionId>,
    pub globals: FxHashSet<GlobalId>,
    /// The translation units of which any symbol may be used.
    pub units: FxHashSet<FileId>,
}

/// The value of a macro such as `GPIOA`, which is a pointer, or `PORTB`, which is an lvalue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressMacro {
    pub address: u64,
    /// The type of the object at `address`.
    pub pointee: TypeId,
    pub is_lvalue: bool,
}

/// The meaning of a verification intrinsic, such as `__CPROVER_assume`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intrinsic {
    Assume,
    Assert,
    /// An assertion of 0.
    Fail,
}

/// How `check` treats an assertion that an intrinsic lowers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AssertionRole {
    /// Never a finding. The assertion has an empty span, and this is the span of its text.
    Assumption(Span),
    /// Never a precondition.
    Property,
}

/// Returns whether a function `name` with no body returns an arbitrary value and has no other effect, by convention.
pub(crate) fn is_nondet_name(name: &str) -> bool {
    name.starts_with("nondet_") || name.starts_with("__VERIFIER_nondet_")
}

/// The effect of an assertion's failure handler, if the handler is not known to terminate the program. The handler's
/// code is not in the function's statements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AssertionHandler {
    /// The handler only calls functions, after which execution may continue.
    Calls,
    /// The handler may also assign or jump.
    Unknown,
    /// `__builtin_trap()`, which terminates the program although the source has no assertion.
    Trap,
}

/// The maximum size in bytes of an object on a 64-bit target. None gives a process a larger address space.
const MAX_OBJECT_SIZE: i128 = 1 << 56;

impl Program {
    /// Returns the maximum size in bytes of an object, which is at most `PTRDIFF_MAX`.
    pub(crate) fn get_max_object_size(&self) -> i128 {
        MAX_OBJECT_SIZE.min((1 << (8 * self.types.pointer_size - 1)) - 1)
    }

    /// Returns the 1-based index of the translation unit `unit` among those that have its path.
    pub(crate) fn get_build_number(&self, unit: FileId) -> usize {
        let earlier_units = self.units.iter().take_while(|other| other.file != unit);
        1 + earlier_units.filter(|other| self.sources.path(other.file) == self.sources.path(unit)).count()
    }

    /// Returns the path of the translation unit `unit`, followed by `#N` for the Nth build of that file after the first.
    pub(crate) fn get_unit_name(&self, unit: FileId) -> String {
        match self.get_build_number(unit) {
            1 => self.sources.path(unit).into(),
            build_number => format!("{}#{build_number}", self.sources.path(unit)),
        }
    }

    /// Returns whether the expected output `name`, with the value `text`, implies a call of an assertion's handler.
    pub(crate) fn is_assertion_handler_call(&self, name: &str, text: &str) -> bool {
        let Some((function_name, suffix)) = name.split_once("()#") else { return false };
        let is_call = |handler: &Expr| {
            handler.contains_kind(
                |kind| matches!(kind, ExprKind::Function(id) if self.function(*id).name == function_name),
            )
        };
        (suffix != "count" || text.trim() != "0") && self.assertion_handlers.values().flatten().any(is_call)
    }

    pub(crate) fn escape_analysis(&self) -> &EscapeAnalysis {
        self.escape_analysis.get_or_init(|| EscapeAnalysis::new(self))
    }

    /// Returns whether `file` is a header or built in. An included `.c` or `.inc` file is a source like any other.
    pub(crate) fn is_header(&self, file: FileId) -> bool {
        let extension = self.sources.path(file).rsplit_once('.').map_or("", |(_, extension)| extension);
        self.sources.is_built_in(file)
            || ["h", "hh", "hpp", "hxx"].iter().any(|suffix| extension.eq_ignore_ascii_case(suffix))
    }

    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    /// Returns the functions called `name`. Several translation units may each define one.
    pub fn functions_named<'p>(&'p self, name: &'p str) -> impl Iterator<Item = &'p Function> + Clone {
        find_indices_by_name(&self.name_indices[0], &self.functions, |function| &function.name, name)
            .map(|index| &self.functions[index as usize])
    }

    /// Returns the objects called `name`, in ascending order of id.
    pub fn globals_named<'p>(&'p self, name: &'p str) -> impl Iterator<Item = (GlobalId, &'p Global)> {
        let indices = find_indices_by_name(&self.name_indices[1], &self.globals, |global| &global.name, name);
        indices.map(|index| (GlobalId(index), &self.globals[index as usize]))
    }

    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }
}

/// Returns the indices of the `items` called `name`, by binary search in the lazily built `sorted_indices`.
fn find_indices_by_name<'p, T>(
    sorted_indices: &'p OnceLock<Vec<u32>>,
    items: &'p [T],
    get_name: fn(&T) -> &str,
    name: &'p str,
) -> impl Iterator<Item = u32> + Clone {
    let get_name_at = move |index: &u32| get_name(&items[*index as usize]);
    let sorted_indices = sorted_indices.get_or_init(|| {
        let mut sorted_indices = Vec::from_iter(0..items.len() as u32);
        sorted_indices.sort_by_key(get_name_at);
        sorted_indices
    });
    sorted_indices[sorted_indices.partition_point(|index| get_name_at(index) < name)..]
        .iter()
        .copied()
        .take_while(move |index| get_name_at(index) == name)
}

/// One source file together with the files that it includes.
#[derive(Debug)]
pub struct TranslationUnit {
    pub file: FileId,
    /// Every file that was read for this unit.
    pub files: Vec<FileId>,
    /// The first error that fencepost recovered from, although a compiler would reject the unit.
    pub first_error: Option<Diagnostic>,
    /// See [`fencepost_grammar::TranslationUnitAst::vendor_keywords`].
    pub vendor_keywords: std::collections::BTreeMap<String, Option<String>>,
    /// The functions and objects that this unit defines or references, wherever they are defined.
    pub functions: Vec<FunctionId>,
    pub globals: Vec<GlobalId>,
    /// The names that the unit declares at file scope. Empty if the program has only one unit.
    pub declarations: Vec<FileScopeDeclaration>,
    /// The members of `files` that have an include guard or `#pragma once`, sorted.
    pub guarded_headers: Vec<FileId>,
}

/// One declaration of a name at file scope, whether or not the unit uses the name.
#[derive(Debug)]
pub struct FileScopeDeclaration {
    pub name: String,
    pub kind: DeclarationKind,
    pub file: FileId,
    /// Whether C forbids a second copy of the declaration in one unit.
    pub is_definition: bool,
    /// The spans of the specifiers and of the declarator, unless the name is a tag or an enumerator.
    pub type_spans: Option<[Span; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    /// A struct, union or enum with a body.
    Tag,
    /// A typedef name or an enumerator.
    Type,
    Static,
    External,
}

/// An object with static storage.
#[derive(Debug)]
pub struct Global {
    pub name: String,
    pub ty: QualifiedType,
    pub span: Span,
    pub scope: Scope,
    /// The translation unit that contains the definition, or else the first declaration.
    pub unit: FileId,
    pub is_static: bool,
    /// The linker may replace the definition, or resolve the address to null.
    pub is_weak: bool,
    /// The initial values, or `None` if no file defines the object. Sorted by offset and disjoint; all other bits are
    /// zero.
    pub initial_values: Option<Vec<InitialValue>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    File,
    /// A static local.
    Function(FunctionId),
    /// A string literal (const), or a compound literal at file scope.
    Literal,
}

/// One scalar of a static initialiser.
#[derive(Clone, Copy, Debug)]
pub struct InitialValue {
    /// The offset in bits from the start of the object.
    pub offset: u64,
    pub width: u8,
    pub value: Constant,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// An integer, or an integer converted to a pointer.
    Int(i128),
    /// The ordinal that [`fencepost_solver::domain::FloatKind::encode`] returns.
    Float(i128),
    /// The address of an object plus an offset in bytes.
    Address(GlobalId, i64),
    Function(FunctionId),
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    /// A [`Type::Function`].
    pub ty: TypeId,
    /// Taken from the definition or a prototype. An unnamed parameter has the empty string.
    pub parameter_names: Vec<String>,
    /// The span of the definition, or else of the first declaration.
    pub span: Span,
    /// The translation unit that contains the definition, or else the first declaration.
    pub unit: FileId,
    pub is_static: bool,
    /// The linker may replace the body, or resolve the address to null.
    pub is_weak: bool,
    pub no_return: bool,
    pub body: Body,
}

#[derive(Debug)]
pub enum Body {
    /// Declared only, or configured as a stub.
    Missing,
    /// Contains unsupported C, or depends on a declaration that could not be lowered.
    Refused(Diagnostic),
    Defined(Definition),
}

/// The name of the built-in function that returns a pointer to a variable-length array, given its storage and length.
pub(crate) const BIND_ARRAY_FUNCTION: &str = "__fencepost_bind_array";

impl Function {
    /// Returns the name of this function if fencepost supplies its body.
    pub(crate) fn get_built_in_name(&self) -> Option<&str> {
        self.get_definition().is_some_and(|definition| definition.is_built_in).then_some(&self.name)
    }

    /// Returns whether this is an atomic operation or a fence. Its body has the behaviour of a single thread. In a real
    /// program it may return any value, and may make the writes of other threads visible.
    pub(crate) fn is_atomic_built_in(&self) -> bool {
        self.get_built_in_name()
            .is_some_and(|name| ["atomic_", "__atomic_", "__sync_"].iter().any(|prefix| name.starts_with(prefix)))
    }

    /// Returns whether this is the library's `malloc` or `calloc`.
    pub(crate) fn is_allocator(&self) -> bool {
        matches!((&self.body, self.name.as_str()), (Body::Missing, "malloc" | "calloc"))
    }

    pub fn get_definition(&self) -> Option<&Definition> {
        match &self.body {
            Body::Defined(definition) => Some(definition),
            _ => None,
        }
    }
}

/// The reason why the code as read may differ from the code that the user's compiler builds.
#[derive(Clone, Debug)]
pub struct Doubt {
    /// [`Cause::MissingHeader`] or [`Cause::Build`].
    pub cause: Cause,
    pub diagnostic: Diagnostic,
}

#[derive(Clone, Debug, Default)]
pub struct Definition {
    /// The parameters come first. A variadic function has one more local after them: a `char *` to the variadic
    /// arguments, each of which occupies its size rounded up to 8 bytes. `va_arg` is lowered to pointer arithmetic.
    pub locals: Vec<Local>,
    pub parameter_count: usize,
    /// The type operand of each `va_arg` in the body, with `void *` for every pointer type.
    pub variadic_types: Vec<TypeId>,
    pub statements: Vec<Statement>,
    /// One more than the highest [`ExprId`].
    pub expr_count: u32,
    /// The maximum nesting depth of the expressions in `statements`.
    pub depth: u32,
    /// Configured preconditions: predicates without side effects, over the parameters and file-scope objects.
    pub preconditions: Vec<Expr>,
    /// Set if the real build may give this function other tokens, types or callees.
    pub doubt: Option<Doubt>,
    /// Supplied by fencepost, like `strlen`: the function is executed, but has no goals.
    pub is_built_in: bool,
    /// Built on first use. [`Self::number_expressions`], which follows every edit of `statements`, invalidates it.
    pub(crate) cfg: OnceLock<ControlFlowGraph>,
}

impl Definition {
    /// Returns the control-flow graph of `statements`. An [`ExprKind::Block`] is opaque in it.
    pub(crate) fn cfg(&self) -> &ControlFlowGraph {
        self.cfg.get_or_init(|| ControlFlowGraph::new(&self.statements))
    }
}

#[derive(Clone, Debug)]
pub struct Local {
    /// Empty for a temporary.
    pub name: String,
    pub ty: QualifiedType,
    pub span: Span,
    /// From the declaration to the end of the enclosing block.
    pub scope: Span,
    /// An aggregate, or a scalar whose address is taken. Other locals are never the base of another place.
    pub in_memory: bool,
    /// The `N` of a parameter declared as `T name[N]`.
    pub declared_length: Option<u64>,
    /// A parameter that is declared `restrict`.
    pub is_restrict: bool,
    /// The ranges of bits that a braced initialiser leaves unspecified. They are zero in tests.
    pub padding: Vec<std::ops::Range<u64>>,
}

impl Local {
    /// Creates a local that is not in memory, and whose scope is `span`.
    pub(crate) fn new(name: &str, ty: QualifiedType, span: Span) -> Self {
        let (name, padding) = (name.to_owned(), Vec::new());
        Self { name, ty, span, scope: span, in_memory: false, declared_length: None, is_restrict: false, padding }
    }
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub span: Span,
    pub kind: StatementKind,
}

/// A loop is laid out as `head: Branch(exit); body; step; Jump(head); exit:`. Only a `Jump` may have a backward edge.
#[derive(Clone, Debug)]
pub enum StatementKind {
    Eval(Expr),
    /// Makes `local` uninitialised or, if `zeroed`, zero-fills it before the assignments of a braced initialiser.
    Declare {
        local: LocalId,
        zeroed: bool,
    },
    /// Falls through if the [`ExprKind::Decision`] is true, and otherwise jumps forwards.
    Branch {
        decision: Expr,
        otherwise: Label,
    },
    Jump(Label),
    /// `value` has undergone integer promotion. Without a `default` label, `default` is the end of the `switch`.
    Switch {
        value: Expr,
        cases: Vec<Case>,
        default: Label,
    },
    Return(Option<Expr>),
}

#[derive(Clone, Debug)]
pub struct Case {
    pub low: i128,
    pub high: i128,
    pub span: Span,
    pub label: Label,
}
