//! Registers choices on demand, as under-constrained symbolic execution does: where the code compares two pointers, walks
//! back from a member or reads what a stub could have written, the test may choose to make that matter.
//!
//! A concrete run also reports each such choice as a [`Hint`] for the fuzzer.

mod pointers;
mod stubs;

use fencepost_solver::domain::{Domain, VariableId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Interpreter, Value};
use crate::memory_model::{Location, MemoryModel, ObjectId, Region};
use stubs::{Access, Exposure};

/// A pointer with more possible offsets in one object has an unknown offset.
const MAX_OFFSET_COUNT: usize = 4;
/// How many bytes before its object a pointer may be, if it has one possible object, and if it has several.
const MAX_CONTAINER_OFFSET: i128 = 1 << 16;
const MAX_AMBIGUOUS_CONTAINER_OFFSET: i128 = 255;

/// The maximum number of hints of one operation in one run.
const MAX_SITE_HINT_COUNT: u32 = 8;

/// A change of the current test that makes the operation at `site` behave differently.
#[derive(Clone, Debug)]
pub struct Hint {
    pub site: u64,
    pub changes: Vec<(VariableId, i128)>,
}

/// What a run remembers in order to propose choices.
#[derive(Default)]
pub struct Discovery {
    /// The inputs for which the declared types have been searched for choices.
    visited_inputs: FxHashSet<Location>,
    /// The memory that stubs have received, in the order of their calls.
    exposures: Vec<Exposure>,
    /// Each stub call so far, with its index in its channel if that is constant.
    calls: Vec<(ObjectId, Option<u64>)>,
    accesses: FxHashMap<Location, Access>,
    hint_counts: FxHashMap<u64, u32>,
}

/// An object that a pointer may point into.
#[derive(Clone, Copy)]
struct Referent {
    tag: i128,
    region: Region,
    /// The pointer's distance in bytes from the start of the object, unless it has many values.
    offset: Option<i64>,
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns whether choices are registered. Those of a mutant are not, as the original's encoding would lack them.
    #[inline]
    pub(super) fn is_discovering(&self) -> bool {
        self.config.discovers_choices && self.injector.active_fault.is_none() && !self.injector.is_probing
    }

    /// Reports the changes that `list_changes` returns as a hint, if this is a concrete run that registers choices.
    #[inline]
    pub(super) fn add_hint(&mut self, list_changes: impl FnOnce(&mut MemoryModel) -> Vec<(VariableId, i128)>) {
        if D::IS_CONCRETE && self.is_discovering() {
            let site = u64::from(self.context.span.start) ^ self.call_stack.frame.context_hash;
            let count = self.discovery.hint_counts.entry(site).or_default();
            *count += 1;
            if *count <= MAX_SITE_HINT_COUNT {
                self.trace.hints.push(Hint { site, changes: list_changes(self.memory_model) });
            }
        }
    }

    /// Must precede each ending of a step other than a return.
    pub(super) fn propose_ending(&mut self) {
        if self.is_discovering() {
            let choice = self.memory_model.register_ending();
            self.add_hint(|_| vec![(choice, 1)]);
        }
    }

    fn list_referents(&mut self, pointer: Value<D::Int>) -> Vec<Referent> {
        let has_one_tag = self.domain.as_constant(pointer.tag).is_some();
        let margin = if has_one_tag { MAX_CONTAINER_OFFSET } else { MAX_AMBIGUOUS_CONTAINER_OFFSET };
        let mut referents = Vec::new();
        for tag in self.enumerate_values(pointer.tag, (0, i128::MAX), usize::MAX - 1).unwrap_or_default() {
            let Some(region) = self.memory_model.get_region(tag) else { continue };
            let object = &self.memory_model[region.object];
            let (base, size) = (object.base, i128::from(object.get_capacity_bytes(true)));
            match self.enumerate_values(pointer.bits, (base - margin, base + size), MAX_OFFSET_COUNT) {
                Some(addresses) => referents.extend(addresses.into_iter().map(|address| Referent {
                    tag,
                    region,
                    offset: Some((address - base) as i64),
                })),
                None => referents.push(Referent { tag, region, offset: None }),
            }
        }
        referents
    }
}
