//! The results of the escape analysis as plain sets, for the keys of the cache.

use rustc_hash::FxHashSet;

use super::EscapeAnalysis;
use crate::ir::{FunctionId, GlobalId, TypeId};

pub struct EscapeFacts<'a> {
    pub function_sets: [&'a FxHashSet<FunctionId>; 2],
    pub global_sets: [&'a FxHashSet<GlobalId>; 2],
    pub type_sets: [&'a FxHashSet<TypeId>; 1],
    /// The facts about the whole program.
    pub flags: [bool; 1],
}

impl EscapeAnalysis {
    pub fn to_facts(&self) -> EscapeFacts<'_> {
        let Self {
            escaped_globals,
            assigned_globals,
            escaped_functions,
            writers,
            punned_types,
            has_opaque_body,
            // Derived from the body of each local's function.
            escaped_locals: _,
            // Only `is_dominated_by` and `may_recurse` read it, and a key includes their results.
            callers: _,
            // The same for `is_never_written`.
            assembly_units: _,
        } = self;
        EscapeFacts {
            function_sets: [escaped_functions, writers],
            global_sets: [escaped_globals, assigned_globals],
            type_sets: [punned_types],
            flags: [*has_opaque_body],
        }
    }
}
