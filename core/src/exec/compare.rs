//! Compares the final states of two runs, usually those of the original program and a mutant.

use cranelift_entity::EntityRef;

use super::memory::MemoryCell;
use super::{Interpreter, State, Value, cost};
use crate::arithmetic;
use crate::ir::LocalId;
use crate::memory_model::{Content, ObjectId, Origin, ScalarField, ScalarKind, Scratch, tag};
use fencepost_solver::domain::{Domain, Op};

#[derive(Clone, Copy, Debug)]
pub struct Difference<I> {
    /// An output that a test can assert differs.
    pub observable: I,
    /// An output differs that no test can assert: an address, an uninitialised value, or one that depends on the
    /// evaluation order.
    pub unobservable: I,
    /// State that persists to the next step differs.
    pub persistent_state: I,
}

/// Returns those of `cells` that are not among `other_cells`.
fn iter_unshared_cells<'c, I: Eq>(
    cells: &'c [MemoryCell<I>],
    mut other_cells: &'c [MemoryCell<I>],
) -> impl Iterator<Item = &'c MemoryCell<I>> {
    cells.iter().filter(move |&cell| {
        while other_cells.first().is_some_and(|other| other.offset < cell.offset) {
            other_cells = &other_cells[1..];
        }
        other_cells.first() != Some(cell)
    })
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns the value of `field` of `object` in `state`, which is the state at the end of `step`.
    pub fn read_end_state(
        &mut self,
        state: &State<D::Int>,
        step: u32,
        object: ObjectId,
        field: ScalarField,
    ) -> Value<D::Int> {
        let saved_state = std::mem::replace(&mut self.state, state.clone());
        self.context.step = step;
        let value = self.read_field(object, field);
        self.state = saved_state;
        value
    }

    /// Compares two states at the end of `step`. Appends to `differing_outputs` the outputs that a test can assert in
    /// `left_state` and that certainly differ in `right_state`. Events that this run has skipped are not compared.
    pub fn compare_states(
        &mut self,
        step: u32,
        [left_state, right_state]: [&State<D::Int>; 2],
        mut differing_outputs: Option<&mut Vec<(ObjectId, ScalarField)>>,
    ) -> Difference<D::Int> {
        let mut difference = Difference {
            observable: D::ZERO,
            unobservable: self.compare_memories(left_state.memory, right_state.memory),
            persistent_state: D::ZERO,
        };
        for object in left_state.list_changed_objects(right_state) {
            let is_persistent = matches!(self.memory_model[object].content, Content::State { .. })
                || self.memory_model[object].origin.is_heap_block();
            if left_state.get_cells(object) == right_state.get_cells(object)
                || !is_persistent && !self.memory_model.is_observable(object)
            {
                continue;
            }
            self.trace.operation_cost += left_state.get_cells(object).len() as u64;
            if !D::IS_CONCRETE {
                let differs = self.compare_padding(object, step, [left_state, right_state]);
                let disjunction = if self.memory_model.options.outputs.is_empty() || !is_persistent {
                    &mut difference.unobservable
                } else {
                    &mut difference.persistent_state
                };
                *disjunction = self.domain.make_or(*disjunction, differs);
            }
            let cells = [left_state.get_cells(object), right_state.get_cells(object)];
            let unshared_cells = iter_unshared_cells(cells[0], cells[1]).chain(iter_unshared_cells(cells[1], cells[0]));
            let mut fields = Vec::from_iter(
                unshared_cells.flat_map(|cell| self.memory_model.iter_scalar_fields(object, cell.offset, cell.end)),
            );
            self.trace.operation_cost += cost::COMPARED_FIELD * fields.len() as u64;
            fields.sort_by_key(|field| field.offset);
            fields.dedup();
            for field in fields {
                let [left, right] =
                    [left_state, right_state].map(|state| self.read_end_state(state, step, object, field));
                if left == right
                    || D::IS_CONCRETE
                        && self.trace.is_skipped_event(self.memory_model, step, object.locate_bit(field.offset))
                {
                    continue;
                }
                let differs = self.compare_scalars(field.scalar, left, right);
                if is_persistent {
                    difference.persistent_state = self.domain.make_or(difference.persistent_state, differs);
                }
                if self.memory_model.is_output(object.locate_bit(field.offset)) {
                    let differs_from_null = self.compare_with_null(object, field, [left, right]);
                    let [left, right] = [left, right].map(|value| self.is_assertable(object, field, value));
                    let (are_assertable, is_detectable) =
                        (self.domain.make_and(left, right), self.domain.make_and(differs, left));
                    let [are_assertable, is_detectable] = [are_assertable, is_detectable]
                        .map(|condition| self.domain.make_or(condition, differs_from_null));
                    let (is_observable, is_unobservable) = (
                        self.domain.make_and(differs, are_assertable),
                        self.domain.make_and_not(differs, are_assertable),
                    );
                    difference.observable = self.domain.make_or(difference.observable, is_observable);
                    difference.unobservable = self.domain.make_or(difference.unobservable, is_unobservable);
                    if let Some(differing_outputs) = &mut differing_outputs
                        && is_detectable == D::ONE
                    {
                        differing_outputs.push((object, field));
                    }
                }
            }
        }
        difference
    }

    /// Returns a condition that holds if the two `states` differ in bits of `object` that belong to no scalar field,
    /// such as those of another member of a union.
    fn compare_padding(&mut self, object: ObjectId, step: u32, states: [&State<D::Int>; 2]) -> D::Int {
        self.context.step = step;
        let saved_state = std::mem::replace(&mut self.state, states[0].clone());
        let mut differs = D::ZERO;
        for pair in self.pair_cells(object, states[1]) {
            let (start, end) = (pair.cell.offset, pair.cell.end);
            // A Boolean field covers only its lowest bit, and a floating-point field doesn't distinguish NaNs.
            let count_bits = |field: ScalarField| match field.scalar {
                ScalarKind::Bool
                    if [pair.cell.value, pair.other_value].iter().any(|value| {
                        self.domain.get_range(value.bits).1 > 1 || self.domain.get_range(value.bits).0 < 0
                    }) || end - start > 8 =>
                {
                    0
                }
                ScalarKind::Float(_) if !pair.cell.is_float => 0,
                _ => field.get_end_offset().min(end) - field.offset.max(start),
            };
            if pair.cell.value != pair.other_value
                && self.memory_model.iter_scalar_fields(object, start, end).map(count_bits).sum::<u64>() < end - start
            {
                let differs_here = self.compare_values(pair.cell.value, pair.other_value);
                differs = self.domain.make_or(differs, differs_here);
            }
        }
        self.state = saved_state;
        differs
    }

    fn compare_values(&mut self, left: Value<D::Int>, right: Value<D::Int>) -> D::Int {
        let (bits, tags) =
            (self.domain.make_not_equal(left.bits, right.bits), self.domain.make_not_equal(left.tag, right.tag));
        self.domain.make_or(bits, tags)
    }

    fn compare_scalars(&mut self, scalar: ScalarKind, left: Value<D::Int>, right: Value<D::Int>) -> D::Int {
        let mut differs = self.domain.make_not_equal(left.bits, right.bits);
        if let ScalarKind::Float(kind) = scalar {
            let [left, right] = [left, right].map(|value| arithmetic::is_nan(self.domain, kind, value.bits));
            let are_nan = self.domain.make_and(left, right);
            differs = self.domain.make_and_not(differs, are_nan);
        }
        let [left, right] =
            [left, right].map(|value| self.domain.apply_constant(Op::Equal, value.tag, tag::UNINITIALISED));
        let is_right_initialised = self.domain.make_not(right);
        let differs_if_initialised = self.domain.make_or(right, differs);
        self.domain.select_value(left, is_right_initialised, differs_if_initialised)
    }

    /// Returns the condition under which a test can assert `value`: it is a number that is not derived from an address,
    /// or a pointer to a named object that outlives the step.
    pub fn is_assertable(&mut self, object: ObjectId, field: ScalarField, value: Value<D::Int>) -> D::Int {
        if self.memory_model[object].is_order_dependent {
            return D::ZERO;
        } else if field.scalar != ScalarKind::Pointer {
            return self.domain.apply_constant(Op::Equal, value.tag, tag::NUMBER);
        }
        let mut is_assertable = D::ZERO;
        for (has_tag, tag) in self.enumerate_tags(value) {
            let origin = self.memory_model.get_region(tag).map(|region| self.memory_model[region.object].origin);
            let has_name = match origin {
                Some(Origin::Global(id)) => !matches!(self.program.global(id).scope, crate::ir::Scope::Function(_)),
                Some(origin) => matches!(origin, Origin::Pointee(_) | Origin::Function(_)),
                None => tag != tag::UNINITIALISED && tag != tag::UNSPECIFIED,
            };
            if has_name && (origin.is_none() || !self.checks_fragments() || self.is_address(value)) {
                is_assertable = self.domain.make_or(is_assertable, has_tag);
            }
        }
        is_assertable
    }

    /// Returns the condition under which `value` is a result that points into a heap block. A test asserts that it isn't null.
    pub fn is_allocated_result(&mut self, object: ObjectId, field: ScalarField, value: Value<D::Int>) -> D::Int {
        if self.memory_model[object].origin == Origin::Return { self.points_into_heap(field, value) } else { D::ZERO }
    }

    fn points_into_heap(&mut self, field: ScalarField, value: Value<D::Int>) -> D::Int {
        if field.scalar != ScalarKind::Pointer {
            return D::ZERO;
        }
        let mut is_in_heap = D::ZERO;
        for (has_tag, tag) in self.enumerate_tags(value) {
            if let Some(block) = self.memory_model.get_region(tag).map(|region| &self.memory_model[region.object])
                && let Origin::Scratch(Scratch::Heap(size @ 1..), _) = block.origin
            {
                let is_outside = self.domain.make_out_of_range(value.bits, block.base, block.base + i128::from(size));
                let is_inside = self.domain.make_and_not(has_tag, is_outside);
                is_in_heap = self.domain.make_or(is_in_heap, is_inside);
            }
        }
        is_in_heap
    }

    /// Returns the condition under which one of two values of `field` is null and the other points into a heap block, if a
    /// test that expects `left` detects that.
    fn compare_with_null(&mut self, object: ObjectId, field: ScalarField, [left, right]: [Value<D::Int>; 2]) -> D::Int {
        let mut differs = D::ZERO;
        if self.memory_model[object].is_order_dependent {
            return differs;
        }
        for (is_allocated, other) in
            [(self.is_allocated_result(object, field, left), right), (self.points_into_heap(field, right), left)]
        {
            if is_allocated != D::ZERO {
                let is_not_null = self.compare_values(other, Self::ZERO);
                let differs_here = self.domain.make_and_not(is_allocated, is_not_null);
                differs = self.domain.make_or(differs, differs_here);
            }
        }
        differs
    }

    /// Returns the condition under which `other` differs from the current state, ignoring ghost variables and the registers
    /// for which `is_live` is false.
    pub(super) fn compare_with_state(&mut self, other: &State<D::Int>, is_live: impl Fn(LocalId) -> bool) -> D::Int {
        let mut differs = self.compare_memories(self.state.memory, other.memory);
        let registers = self.state.registers.iter().copied().zip(other.registers.iter().copied()).enumerate();
        let mut pairs = Vec::from_iter(
            registers
                .filter(|&(index, (left, right))| left != right && is_live(LocalId::new(index)))
                .map(|(_, pair)| pair),
        );
        for object in self.state.list_changed_objects(other) {
            if !matches!(self.memory_model[object].origin, Origin::Scratch(Scratch::Ghost(_), _)) {
                pairs
                    .extend(self.pair_cells(object, other).into_iter().map(|pair| (pair.cell.value, pair.other_value)));
            }
        }
        self.trace.statement_count += pairs.len() as u64 / 8;
        for (left, right) in pairs.into_iter().filter(|(left, right)| left != right) {
            let pair_differs = self.compare_values(left, right);
            differs = self.domain.make_or(differs, pair_differs);
        }
        differs
    }
}
