//! Execution states, and their splitting at branches and merging at join points.

use std::rc::Rc;

use fencepost_grammar::Span;
use smallvec::SmallVec;

use super::Interpreter;
use super::memory::{MemoryCells, find_cell_index};
use super::store_chain::{MemoryId, Update};
use crate::memory_model::{Content, Location, MemoryModel, ObjectId, ScalarField};
use fencepost_solver::domain::{Domain, Op};

/// A scalar. Its [tag](crate::memory_model::tag) encodes whether it is uninitialised and, for a pointer or an integer
/// derived from one, the region that it may access. An aggregate is represented by its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value<I> {
    pub bits: I,
    pub tag: I,
}

/// The registers and objects are copy-on-write, so splitting a state takes constant time.
#[derive(Clone, Debug)]
pub struct State<I> {
    /// The path condition. A state whose guard is the constant 0 is dead.
    pub guard: I,
    pub(super) path: u32,
    /// The scalar locals of the current call whose address is never taken. After a return: only the returned value.
    pub(super) registers: Rc<Vec<Value<I>>>,
    /// The objects that have been written, sorted by id.
    pub(super) objects: Rc<Vec<(ObjectId, Rc<MemoryCells<I>>)>>,
    /// In the havoc model: the head of the store chain, which represents all memory outside `objects`.
    pub(super) memory: MemoryId,
}

impl State<i128> {
    /// Returns the values that have been written to objects which persist between steps.
    pub fn list_persistent_values(&self, memory_model: &MemoryModel) -> Vec<(Location, i128)> {
        let objects = self.objects.iter().filter(|(id, _)| matches!(memory_model[*id].content, Content::State { .. }));
        objects.flat_map(|(id, cells)| cells.iter().map(|cell| (id.locate_bit(cell.offset), cell.value.bits))).collect()
    }

    /// Returns the locals that differ in `other`, a state of the same call, and whether memory differs.
    pub fn find_differences(&self, other: &Self) -> (Vec<crate::ir::LocalId>, bool) {
        let pairs = (0..).zip(self.registers.iter().zip(other.registers.iter()));
        (
            pairs.filter(|(_, (value, other))| value != other).map(|(local, _)| crate::ir::LocalId(local)).collect(),
            self.objects != other.objects,
        )
    }
}

impl<I: Copy> State<I> {
    pub(super) fn new(guard: I) -> Self {
        Self { guard, path: 0, registers: Rc::default(), objects: Rc::default(), memory: MemoryId::default() }
    }

    pub(super) fn with_guard(&self, guard: I) -> Self {
        Self { guard, ..self.clone() }
    }

    pub fn iter_written_objects(&self) -> impl Iterator<Item = ObjectId> {
        self.objects.iter().map(|entry| entry.0)
    }

    /// Returns the scalar fields of `object` that have been written.
    pub fn list_written_fields(&self, memory_model: &MemoryModel, object: ObjectId) -> Vec<ScalarField> {
        let fields = self
            .get_cells(object)
            .iter()
            .flat_map(|cell| memory_model.iter_scalar_fields(object, cell.offset, cell.end));
        let mut fields: Vec<ScalarField> = fields.collect();
        fields.dedup();
        fields
    }

    /// Returns the writes to `object` that start in none of its scalar fields, such as those to another member of a
    /// union.
    pub fn iter_written_padding(&self, memory_model: &MemoryModel, object: ObjectId) -> impl Iterator<Item = Location> {
        self.get_cells(object)
            .iter()
            .map(move |cell| object.locate_bit(cell.offset))
            .filter(|&location| memory_model.find_scalar_field(location).is_err())
    }

    #[inline]
    pub(super) fn get_cells(&self, object: ObjectId) -> &[super::memory::MemoryCell<I>] {
        self.objects.binary_search_by_key(&object, |entry| entry.0).map_or(&[], |index| &self.objects[index].1)
    }

    /// Returns whether the bit at `location` has been written.
    pub(super) fn is_written(&self, location: Location) -> bool {
        let cells = self.get_cells(location.object);
        let cell = cells.get(find_cell_index(cells, location.offset));
        cell.is_some_and(|cell| cell.offset <= location.offset)
    }

    #[inline]
    pub(super) fn get_cells_mut(&mut self, object: ObjectId) -> &mut MemoryCells<I> {
        let objects = Rc::make_mut(&mut self.objects);
        let index = objects.binary_search_by_key(&object, |entry| entry.0).unwrap_or_else(|index| {
            objects.insert(index, (object, Rc::default()));
            index
        });
        Rc::make_mut(&mut objects[index].1)
    }

    /// Discards the writes to `object`, which restores its initial content.
    pub(super) fn reset_object(&mut self, object: ObjectId) {
        if let Ok(index) = self.objects.binary_search_by_key(&object, |entry| entry.0) {
            Rc::make_mut(&mut self.objects).remove(index);
        }
    }

    /// Returns the objects whose content may differ in `other`.
    pub(super) fn list_changed_objects(&self, other: &Self) -> Vec<ObjectId> {
        let (mut left_objects, mut right_objects, mut changed_ids) =
            (&self.objects[..], &other.objects[..], Vec::new());
        while !Rc::ptr_eq(&self.objects, &other.objects) {
            match (left_objects.first(), right_objects.first()) {
                (Some(left), Some(right)) if left.0 == right.0 => {
                    changed_ids.extend((!Rc::ptr_eq(&left.1, &right.1)).then_some(left.0));
                    left_objects = &left_objects[1..];
                    right_objects = &right_objects[1..];
                }
                (Some(left), right) if right.is_none_or(|right| left.0 < right.0) => {
                    changed_ids.push(left.0);
                    left_objects = &left_objects[1..];
                }
                (_, Some(right)) => {
                    changed_ids.push(right.0);
                    right_objects = &right_objects[1..];
                }
                _ => break,
            }
        }
        changed_ids
    }
}

/// The tree of path constraints, with which a merge factors out the common prefix of two guards. Path 0 is the root,
/// and path `n` ends with the constraint at index `n - 1`.
pub struct PathTree<I>(Vec<PathConstraint<I>>);

#[derive(Clone, Copy)]
struct PathConstraint<I> {
    parent: u32,
    condition: I,
    guard: I,
    span: Span,
}

impl<I> Default for PathTree<I> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<I: Copy> PathTree<I> {
    /// Returns the constraints of `path` from last to first, each with the span of its decision.
    pub fn iter_constraints(&self, path: u32) -> impl Iterator<Item = (I, Span)> {
        let get_constraint = |path: u32| path.checked_sub(1).map(|index| self.0[index as usize]);
        std::iter::successors(get_constraint(path), move |last| get_constraint(last.parent))
            .map(|get_constraint| (get_constraint.condition, get_constraint.span))
    }
}

/// When states are merged, a branch with more path constraints than this is represented by its whole guard.
const MAX_MERGED_CONSTRAINT_COUNT: usize = 16;

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns false if the current guard is the constant false.
    #[inline]
    pub(super) fn is_alive(&self) -> bool {
        self.state.guard != D::ZERO
    }

    #[inline]
    pub(super) fn make_number(bits: D::Int) -> Value<D::Int> {
        Value { bits, tag: D::ZERO }
    }

    /// Conjoins `condition`, from the decision at `span`, to the guard of the current state.
    #[inline]
    pub(super) fn restrict_guard(&mut self, condition: D::Int, span: Span) {
        let guard = self.domain.make_and(self.state.guard, condition);
        if !D::IS_CONCRETE && guard != self.state.guard && guard != D::ZERO {
            self.trace.paths.0.push(PathConstraint { parent: self.state.path, condition, guard, span });
            self.state.path = self.trace.paths.0.len() as u32;
        }
        self.state.guard = guard;
    }

    /// Restricts the current state to `condition`, and returns the state in which `condition` is false.
    pub(super) fn split_state(&mut self, condition: D::Int, span: Span) -> State<D::Int> {
        let (unsplit_state, negation) = (self.state.clone(), self.domain.make_not(condition));
        self.restrict_guard(negation, span);
        let other = std::mem::replace(&mut self.state, unsplit_state);
        self.restrict_guard(condition, span);
        other
    }

    /// Calls `execute` on the paths on which `condition` holds, then merges the others back. Returns `None` if there is
    /// no such path.
    #[inline]
    pub(super) fn execute_guarded<R>(
        &mut self,
        condition: D::Int,
        span: Span,
        execute: impl FnOnce(&mut Self) -> R,
    ) -> Option<R> {
        if condition == D::ZERO {
            return None;
        } else if D::IS_CONCRETE || condition == D::ONE {
            return Some(execute(self));
        }
        let other = self.split_state(condition, span);
        let result = self.is_alive().then(|| execute(self));
        self.merge_state(other);
        result
    }

    /// Merges `other` into the current state. The two guards must be mutually exclusive.
    pub(super) fn merge_state(&mut self, other: State<D::Int>) {
        if other.guard == D::ZERO {
            return;
        } else if D::IS_CONCRETE || !self.is_alive() {
            self.state = other;
            return;
        }
        // Finds the lowest common ancestor. A child's id exceeds its parent's, so the higher id moves up.
        let (mut paths, mut suffixes, mut first_constraints) =
            ([self.state.path, other.path], [D::ONE; 2], [D::ONE; 2]);
        let (mut span, mut lengths) = (self.context.span, [0; 2]);
        while paths[0] != paths[1] {
            let side = usize::from(paths[1] > paths[0]);
            let constraint = self.trace.paths.0[paths[side] as usize - 1];
            paths[side] = constraint.parent;
            first_constraints[side] = constraint.condition;
            span = constraint.span;
            lengths[side] += 1;
            // The whole guard is equally valid, and avoids a new conjunction for each exit of a long loop.
            suffixes[side] = if lengths[side] > MAX_MERGED_CONSTRAINT_COUNT {
                [self.state.guard, other.guard][side]
            } else {
                self.domain.make_and(suffixes[side], constraint.condition)
            };
        }
        let is_current = if self.domain.make_not(first_constraints[0]) == first_constraints[1] {
            first_constraints[0]
        } else {
            suffixes[0]
        };
        if !Rc::ptr_eq(&self.state.registers, &other.registers) {
            let registers = Rc::make_mut(&mut self.state.registers);
            for (register, other) in
                registers.iter_mut().zip(other.registers.iter()).filter(|(register, other)| *register != *other)
            {
                *register = Self::select_value(self.domain, is_current, *register, *other);
            }
        }
        for object in self.state.list_changed_objects(&other) {
            self.merge_object(object, is_current, &other);
        }
        if self.state.memory != other.memory {
            self.update_memory(|then| Update::Merge { condition: is_current, then, otherwise: other.memory });
        }
        self.state.path = paths[0];
        self.state.guard = paths[0].checked_sub(1).map_or(D::ONE, |index| self.trace.paths.0[index as usize].guard);
        let disjunction = self.domain.make_or(suffixes[0], suffixes[1]);
        self.restrict_guard(disjunction, span);
    }

    #[inline]
    pub(super) fn select_value(
        domain: &mut D,
        condition: D::Int,
        then: Value<D::Int>,
        otherwise: Value<D::Int>,
    ) -> Value<D::Int> {
        // The bits of an uninitialised value are never read.
        let bits = match (then.tag == D::ONE, otherwise.tag == D::ONE) {
            (true, _) => otherwise.bits,
            (_, true) => then.bits,
            _ => domain.select_value(condition, then.bits, otherwise.bits),
        };
        Value { bits, tag: domain.select_value(condition, then.tag, otherwise.tag) }
    }

    /// Returns each tag that `value` may have, with the condition under which it has that tag.
    pub(super) fn enumerate_tags(&mut self, value: Value<D::Int>) -> SmallVec<[(D::Int, i128); 1]> {
        if D::IS_CONCRETE {
            return SmallVec::from_buf([(D::ONE, self.domain.get_range(value.tag).0)]);
        }
        let tags = self.enumerate_values(value.tag, (0, i128::MAX), usize::MAX - 1).unwrap_or_default();
        tags.into_iter().map(|tag| (self.domain.apply_constant(Op::Equal, value.tag, tag), tag)).collect()
    }
}
