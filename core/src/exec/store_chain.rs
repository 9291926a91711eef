//! Memory as a hash-consed chain of updates to an arbitrary initial state, as in the theory of arrays.
//!
//! A read returns the latest store to the same address if every update since then is known to be disjoint from it.
//! Otherwise it returns an unconstrained value. Equal ids imply equal memory and equal interactions with the
//! environment, so the runs of an original and a mutant can share those values.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::exec::Interpreter;
use crate::ir::{Overlap, Scope, TypeId};
use crate::memory_model::{Content, Length, ObjectId, Origin, ScalarField, ScalarKind, Scratch};
use fencepost_solver::domain::{Domain, IntKind, VariableId};

/// The kinds of [`Update::Event`]. Each inline assembly statement has a distinct kind, starting at `ASSEMBLY`.
pub mod event {
    pub const CALL: u64 = 0;
    pub const READ: u64 = 1;
    pub const WRITE: u64 = 2;
    pub const UNORDERED_OPERANDS: u64 = 3;
    pub const ASSERTION_HANDLER: u64 = 4;
    pub const EARLIER_STATEMENTS: u64 = 5;
    pub const ASSEMBLY: u64 = 6;
}

/// The maximum numbers of updates that a read traverses, and of nested merges that a read or comparison follows.
const MAX_LOOKUP_LENGTH: usize = 400;
const MAX_MERGE_DEPTH: usize = 48;
/// The maximum number of pairs of updates that one comparison of two memories visits.
const MAX_COMPARISON_COUNT: usize = 400;

/// A state of memory. An update's id is greater than its parents'.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MemoryId(u32);
cranelift_entity::entity_impl!(MemoryId);

/// The bits at `base + index` bytes `+ offset` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address<I> {
    pub base: I,
    pub index: I,
    pub offset: u64,
    pub width: u64,
    /// The half-open range of bit offsets from `base` that contains the access, if known.
    pub extent: Option<(i128, i128)>,
    pub target: Target,
}

/// The object that the base of an address points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    Named(ObjectId),
    /// Any object that a pointer to this type may point to in these sources. `None` is `void`.
    Pointee(Option<TypeId>),
    /// The storage of a struct value, which may be any object.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Update<I> {
    Store {
        parent: MemoryId,
        address: Address<I>,
        is_float: bool,
        value: I,
    },
    Zero {
        parent: MemoryId,
        address: Address<I>,
    },
    /// The bits become an unknown function of the parent and of `operands`.
    Clobber {
        parent: MemoryId,
        address: Address<I>,
        operands: Vec<I>,
    },
    /// An interaction with code or hardware that is not executed. `kind` distinguishes events with equal operands.
    Event {
        parent: MemoryId,
        kind: u64,
        operands: Vec<I>,
        writes_memory: bool,
    },
    /// Any number of iterations of a loop.
    Loop {
        parent: MemoryId,
        epoch: u32,
        writes: WriteSet,
    },
    Merge {
        condition: I,
        then: MemoryId,
        otherwise: MemoryId,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct WriteSet {
    /// The chain has at least one update, which may be an event that writes no memory.
    pub has_updates: bool,
    has_external_writes: bool,
    targets: std::collections::BTreeSet<Target>,
}

pub struct StoreChain<I> {
    /// The update of id `n` has index `n - 1`.
    updates: IndexSet<Update<I>, FxBuildHasher>,
    reads: IndexMap<(MemoryId, Address<I>, bool), I, FxBuildHasher>,
    /// The address of each named object.
    pub(super) bases: FxHashMap<ObjectId, VariableId>,
}

impl<I> Default for StoreChain<I> {
    fn default() -> Self {
        Self { updates: IndexSet::default(), reads: IndexMap::default(), bases: FxHashMap::default() }
    }
}

impl<I> StoreChain<I> {
    pub fn get_checkpoint(&self) -> [usize; 2] {
        [self.updates.len(), self.reads.len()]
    }

    /// Removes the updates and reads added since [`Self::get_checkpoint`] returned `checkpoint`.
    pub fn restore_checkpoint(&mut self, checkpoint: [usize; 2]) {
        self.updates.truncate(checkpoint[0]);
        self.reads.truncate(checkpoint[1]);
    }

    /// Returns `None` for the initial memory.
    fn get_update(&self, id: MemoryId) -> Option<&Update<I>> {
        self.updates.get_index(id.0.checked_sub(1)? as usize)
    }

    /// Adds the targets of the updates between `earlier` and its descendant `later` to `writes`.
    pub fn collect_writes(&self, earlier: MemoryId, later: MemoryId, writes: &mut WriteSet) {
        let (mut worklist, mut visited) = (vec![later], FxHashSet::default());
        while let Some(id) = worklist.pop() {
            let Some(update) = self.get_update(id) else { continue };
            if id <= earlier || !visited.insert(id) {
                continue;
            }
            writes.has_updates = true;
            match update {
                Update::Store { parent, address, .. }
                | Update::Zero { parent, address }
                | Update::Clobber { parent, address, .. } => {
                    writes.targets.insert(address.target);
                    worklist.push(*parent);
                }
                Update::Event { parent, writes_memory, .. } => {
                    writes.has_external_writes |= writes_memory;
                    worklist.push(*parent);
                }
                Update::Loop { parent, writes: inner, .. } => {
                    writes.has_external_writes |= inner.has_external_writes;
                    writes.targets.extend(&inner.targets);
                    worklist.push(*parent);
                }
                Update::Merge { then, otherwise, .. } => worklist.extend([*then, *otherwise]),
            }
        }
    }
}

impl<D: Domain> Interpreter<'_, '_, D> {
    pub(in crate::exec) fn get_store_chain(&mut self) -> &mut StoreChain<D::Int> {
        &mut self.get_abstraction().store_chain
    }

    /// Applies the update that `make_update` builds from the current memory.
    pub(in crate::exec) fn update_memory(&mut self, make_update: impl FnOnce(MemoryId) -> Update<D::Int>) {
        let update = make_update(self.state.memory);
        self.state.memory = MemoryId(self.get_store_chain().updates.insert_full(update).0 as u32 + 1);
    }

    /// Returns an unconstrained value that depends only on the current memory and on `result_index`.
    pub(super) fn get_event_result(&mut self, result_index: u64, field: ScalarField) -> D::Int {
        let (width, target) = (field.width.into(), Target::Any);
        let address =
            Address { base: D::ZERO, index: D::ZERO, offset: u64::MAX - result_index, width, extent: None, target };
        let key = (self.state.memory, address, false);
        let bits = self.get_store_chain().reads.get(&key).copied().unwrap_or_else(|| self.create_bits(field.width));
        self.get_store_chain().reads.insert(key, bits);
        self.interpret_bits(bits, field)
    }

    fn create_bits(&mut self, width: u8) -> D::Int {
        let id = self.memory_model.create_free_variable(ScalarField::new_unsigned(0, width));
        self.read_variable(id)
    }

    fn interpret_bits(&mut self, bits: D::Int, field: ScalarField) -> D::Int {
        let kind = match field.scalar {
            ScalarKind::Int(kind) => kind,
            ScalarKind::Bool => IntKind::new_unsigned(1),
            ScalarKind::Float(kind) => IntKind::new_signed(kind.get_bit_width()),
            ScalarKind::Pointer => IntKind::new_unsigned(field.width),
        };
        self.domain.wrap_value(bits, kind)
    }

    pub(super) fn read_chain(&mut self, address: Address<D::Int>, field: ScalarField) -> D::Int {
        let bits = self.find_bits(self.state.memory, address, matches!(field.scalar, ScalarKind::Float(_)), 0);
        self.interpret_bits(bits, field)
    }

    /// Returns a value whose low bits are those at `address` in `memory`, as a floating ordinal if `is_float`.
    fn find_bits(&mut self, mut memory: MemoryId, address: Address<D::Int>, is_float: bool, depth: usize) -> D::Int {
        let (start, mut found_bits) = (memory, None);
        for _ in 0..MAX_LOOKUP_LENGTH {
            found_bits = self.get_store_chain().reads.get(&(memory, address, is_float)).copied();
            if found_bits.is_some() {
                break;
            }
            self.trace.statement_count += 1;
            let Some(update) = self.get_store_chain().get_update(memory).cloned() else {
                found_bits = self.find_input(address, is_float);
                break;
            };
            memory = match update {
                Update::Store { address: stored, is_float: has_float, value, .. }
                    if is_same_location(stored, address) && has_float == is_float =>
                {
                    found_bits = Some(value);
                    break;
                }
                Update::Zero { address: zeroed, .. } if contains_address(zeroed, address) => {
                    found_bits = Some(D::ZERO);
                    break;
                }
                Update::Merge { condition, then, otherwise } if depth < MAX_MERGE_DEPTH => {
                    let [then, otherwise] =
                        [then, otherwise].map(|arm| self.find_bits(arm, address, is_float, depth + 1));
                    found_bits = Some(self.domain.select_value(condition, then, otherwise));
                    break;
                }
                Update::Store { parent, address: written, .. }
                | Update::Zero { parent, address: written }
                | Update::Clobber { parent, address: written, .. }
                    if !self.may_alias(written, address) =>
                {
                    parent
                }
                Update::Event { parent, writes_memory, .. } if !writes_memory || !self.is_external(address.target) => {
                    parent
                }
                Update::Loop { parent, writes, .. }
                    if !(writes.has_external_writes && self.is_external(address.target))
                        && writes
                            .targets
                            .iter()
                            .all(|&target| self.get_overlap(target, address.target) == Overlap::None) =>
                {
                    parent
                }
                _ => break,
            };
        }
        let bits = found_bits.unwrap_or_else(|| {
            let cached_bits = self.get_store_chain().reads.get(&(memory, address, is_float)).copied();
            cached_bits.unwrap_or_else(|| self.create_bits(address.width as u8))
        });
        self.get_store_chain().reads.extend([memory, start].map(|id| ((id, address, is_float), bits)));
        bits
    }

    /// Returns the input variable for an integer in a named object, which carries its configured range.
    fn find_input(&mut self, address: Address<D::Int>, is_float: bool) -> Option<D::Int> {
        let Target::Named(object) = address.target else { return None };
        let offset = address.offset + u64::try_from(self.domain.as_constant(address.index)?).ok()?.checked_mul(8)?;
        let field = self.memory_model.find_scalar_field(object.locate_bit(offset)).ok()?;
        let is_same = (field.offset, u64::from(field.width)) == (offset, address.width);
        let is_input = self.memory_model[object].content == Content::Inputs
            && self.memory_model.options.init.is_none()
            && self.memory_model.has_entry_constraints();
        (is_same && is_input && !is_float && matches!(field.scalar, ScalarKind::Int(_))).then(|| {
            let id = self.memory_model.get_or_create_input(object, field, 0);
            self.read_variable(id)
        })
    }

    fn may_alias(&mut self, left: Address<D::Int>, right: Address<D::Int>) -> bool {
        let are_disjoint = || {
            left.extent.zip(right.extent).is_some_and(|(left_extent, right_extent)| {
                left_extent.1 <= right_extent.0 || right_extent.1 <= left_extent.0
            })
        };
        if left.base == right.base {
            let are_other_members = left.index == right.index
                && (left.offset.saturating_add(left.width) <= right.offset
                    || right.offset.saturating_add(right.width) <= left.offset);
            return !are_disjoint() && !are_other_members;
        }
        match (self.get_overlap(left.target, right.target), left.target) {
            // The types of two literal addresses imply nothing about their distance.
            _ if self.domain.as_constant(left.base).and(self.domain.as_constant(right.base)).is_some() => true,
            (Overlap::None, _) => false,
            // Two objects of one type coincide or are disjoint, so different members of them are disjoint.
            (Overlap::Aligned, Target::Pointee(Some(ty))) if left.target == right.target => {
                let size = i128::from(self.program.types.get_size(ty) * 8);
                let is_inside =
                    |address: Address<_>| address.extent.is_some_and(|(low, high)| low >= 0 && high <= size);
                !(are_disjoint() && is_inside(left) && is_inside(right))
            }
            _ => true,
        }
    }

    fn get_overlap(&mut self, left: Target, right: Target) -> Overlap {
        let types = match (left, right) {
            (Target::Any, _) | (_, Target::Any) => return Overlap::Any,
            (Target::Named(left), Target::Named(right)) => {
                let may_overlap = left == right || self.is_linker_symbol(left) || self.is_linker_symbol(right);
                let are_exposed = left == right || self.is_exposed(left) && self.is_exposed(right);
                return if may_overlap && are_exposed { Overlap::Any } else { Overlap::None };
            }
            (Target::Named(object), Target::Pointee(ty)) | (Target::Pointee(ty), Target::Named(object)) => {
                if !self.is_exposed(object) {
                    return Overlap::None;
                }
                [self.memory_model[object].element, ty]
            }
            (Target::Pointee(left), Target::Pointee(right)) => [left, right],
        };
        self.memory_model.get_overlap(types)
    }

    fn is_linker_symbol(&self, id: ObjectId) -> bool {
        self.memory_model[id].length == Length::Unknown && matches!(self.memory_model[id].origin, Origin::Global(_))
    }

    fn is_exposed(&self, id: ObjectId) -> bool {
        let exposure = self.program.escape_analysis();
        match self.memory_model[id].origin {
            Origin::Global(global) => exposure.is_global_escaped(self.program, global) || self.is_linker_symbol(id),
            Origin::Local(function, local, _) => exposure.is_local_escaped(function, local),
            Origin::Return | Origin::Scratch(Scratch::Result, _) => false,
            _ => true,
        }
    }

    /// Returns whether code that is not executed may write to `target`.
    fn is_external(&self, target: Target) -> bool {
        let Target::Named(id) = target else { return true };
        let Origin::Global(global) = self.memory_model[id].origin else { return self.is_exposed(id) };
        let is_assigned = self.program.global(global).scope == Scope::File
            || self.program.escape_analysis().is_global_assigned(global);
        !self.program.global(global).ty.is_const && (is_assigned || self.is_exposed(id))
    }

    /// Returns a condition that holds whenever the memories `left` and `right`, or their histories of events, differ.
    pub(in crate::exec) fn compare_memories(&mut self, left: MemoryId, right: MemoryId) -> D::Int {
        if left == right { D::ZERO } else { self.compare_chains([left, right], 0, &mut FxHashMap::default()) }
    }

    fn compare_chains(
        &mut self,
        ids: [MemoryId; 2],
        depth: usize,
        cache: &mut FxHashMap<[MemoryId; 2], D::Int>,
    ) -> D::Int {
        let [older, newer] = [ids[0].min(ids[1]), ids[0].max(ids[1])];
        if older == newer {
            return D::ZERO;
        } else if let Some(&cached) = cache.get(&[older, newer]) {
            return cached;
        } else if depth > MAX_MERGE_DEPTH || cache.len() > MAX_COMPARISON_COUNT {
            return D::ONE;
        }
        let (parents, values) = match [older, newer].map(|id| self.get_store_chain().get_update(id).cloned()) {
            [_, Some(Update::Merge { condition, then, otherwise })] => {
                let [then, otherwise] =
                    [then, otherwise].map(|arm| self.compare_chains([older, arm], depth + 1, cache));
                let differs = self.domain.select_value(condition, then, otherwise);
                cache.insert([older, newer], differs);
                return differs;
            }
            [
                Some(Update::Store { parent: first, address, is_float, value: first_value }),
                Some(Update::Store { parent: second, address: other, is_float: other_is_float, value }),
            ] if is_same_location(address, other) && is_float == other_is_float && second != older => {
                ([first, second], vec![(first_value, value)])
            }
            [
                Some(Update::Event { parent: first, kind, operands: first_operands, .. }),
                Some(Update::Event { parent: second, kind: other_kind, operands, .. }),
            ] if (kind, first_operands.len()) == (other_kind, operands.len()) => {
                ([first, second], first_operands.into_iter().zip(operands).collect())
            }
            // A store of the value that the address already holds is a no-op. That value is read from `older`, which must
            // equal `parent` anyway, so that the stores of a swap don't hide it from one another.
            [_, Some(Update::Store { parent, address, is_float, value })] => {
                let previous = self.find_bits(older, address, is_float, 0);
                let kind = IntKind { bits: address.width as u8, signed: self.domain.get_range(value).0 < 0 };
                ([older, parent], vec![(self.domain.wrap_value(previous, kind), self.domain.wrap_value(value, kind))])
            }
            _ => return D::ONE,
        };
        let mut differs = self.compare_chains(parents, depth + 1, cache);
        for (left, right) in values {
            let differs_here = self.domain.make_not_equal(left, right);
            differs = self.domain.make_or(differs, differs_here);
        }
        cache.insert([older, newer], differs);
        differs
    }
}

fn is_same_location<I: Eq>(left: Address<I>, right: Address<I>) -> bool {
    (left.base, left.index, left.offset, left.width) == (right.base, right.index, right.offset, right.width)
}

/// Returns whether every bit of `inner` is one of the contiguous bits of `outer`.
fn contains_address<I: Eq>(outer: Address<I>, inner: Address<I>) -> bool {
    let is_exact = |(low, high): &(i128, i128)| high - low == i128::from(outer.width);
    let extents = outer.extent.filter(is_exact).zip(inner.extent);
    outer.base == inner.base && extents.is_some_and(|(outer, inner)| outer.0 <= inner.0 && inner.1 <= outer.1)
}
