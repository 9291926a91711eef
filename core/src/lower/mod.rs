//! Lowering: type-checks syntax trees and translates them into one linked, typed [`Program`].
//!
//! Translation units are lowered in order into a shared [`Linker`]. An error invalidates only the declaration or
//! function that contains it, and their dependents. The exception is a compile error in a unit's main file when no
//! header is missing: that is fatal, as it is for a compiler.

mod assertion;
mod atomic;
mod c23;
mod call;
mod compilation;
mod constant;
mod contract;
mod convert;
mod declaration;
mod expression;
mod extension;
mod file_scope;
mod finish;
mod flatten;
mod function;
mod initialiser;
mod intrinsic;
mod library;
mod link;
mod literal;
mod operator;
mod outline;
mod overflow;
mod padding;
mod scope;
mod statement;
mod syntax;
mod tags;
mod taint;
mod tainted_regions;
#[cfg(test)]
mod tests;
mod types;
mod unit;
mod variable_array;

use std::ops::{Deref, DerefMut};

use fencepost_grammar::ast::{self, Symbol};
use fencepost_grammar::{Diagnostic, FileId, Span, TranslationUnitAst};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Doubt, FunctionId, GlobalId, TypeId};
pub use compilation::{Compilation, compile, fingerprint_unit};
use function::FunctionBuilder;
pub(crate) use library::is_library_function;
use link::Linker;
use scope::Scopes;
use taint::TaintId;
use tainted_regions::TaintedRegionIndex;

/// The state of lowering one translation unit. Dereferences to the [`Linker`] that all units share.
struct Lowerer<'a, 'l, 'b> {
    linker: &'l mut Linker<'b>,
    unit: &'a TranslationUnitAst<'a>,
    file: FileId,
    scopes: Scopes<'a>,
    builder: FunctionBuilder,
    /// The span of each definition in this unit. Empty if no earlier unit has an external name.
    definitions: FxHashMap<Symbol, Span>,
    /// Function bodies from headers that have not been referenced yet.
    deferred_bodies: FxHashMap<FunctionId, PendingBody<'a>>,
    /// The worklist of function bodies to lower at the end of the unit.
    pending_bodies: Vec<(FunctionId, PendingBody<'a>)>,
    /// The configured preconditions, by function name.
    preconditions: Vec<(&'a str, &'a ast::Function<'a>)>,
    /// For each type that is incomplete only because its definition could not be lowered, the reason.
    invalid_types: FxHashMap<TypeId, Diagnostic>,
    tainted_types: FxHashMap<TypeId, TaintId>,
    /// Maps another unit's record, to which a tag was provisionally resolved, to this unit's differing definition.
    type_redirects: FxHashMap<TypeId, TypeId>,
    /// The file-scope objects whose initialiser has been seen.
    initialised_globals: FxHashSet<GlobalId>,
    /// The objects with a tentative definition of an incomplete type.
    tentative_globals: Vec<GlobalId>,
    /// The reasons that [`scope::Binding::Invalid`] indexes.
    binding_errors: Vec<Diagnostic>,
    tainted_regions: TaintedRegionIndex<'a>,
    taints: Vec<Doubt>,
    /// The taint of the item being lowered.
    taint: Option<TaintId>,
    /// The nesting depth of `lower_deferred_declaration`.
    deferred_depth: usize,
    c23_usage: c23::C23Usage,
}

/// A function definition whose body has not been lowered yet.
struct PendingBody<'a> {
    function: &'a ast::Function<'a>,
    taint: Option<TaintId>,
}

impl<'b> Deref for Lowerer<'_, '_, 'b> {
    type Target = Linker<'b>;

    fn deref(&self) -> &Linker<'b> {
        self.linker
    }
}

impl DerefMut for Lowerer<'_, '_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.linker
    }
}

/// The reason why a construct could not be lowered.
#[derive(Clone, Debug)]
struct LoweringError {
    diagnostic: Diagnostic,
    /// Whether a compiler would also reject the code.
    is_compile_error: bool,
}

type LoweringResult<T> = Result<T, Box<LoweringError>>;

/// Returns an error for invalid C.
#[cold]
fn make_compile_error<T>(span: Span, message: impl Into<String>) -> LoweringResult<T> {
    Err(Box::new(LoweringError { diagnostic: Diagnostic { span, message: message.into() }, is_compile_error: true }))
}

/// Returns an error for possibly valid C that cannot be analysed.
#[cold]
fn make_refusal_error<T>(span: Span, message: impl Into<String>) -> LoweringResult<T> {
    Err(Box::new(LoweringError { diagnostic: Diagnostic { span, message: message.into() }, is_compile_error: false }))
}

#[cold]
fn make_unsupported_error<T>(span: Span, feature: &str) -> LoweringResult<T> {
    make_refusal_error(span, format!("{feature} is not supported"))
}
