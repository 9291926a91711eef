//! The lifetime checks of `check`: use after free, double and invalid frees, pointers to dead locals, leaks, and
//! overlapping copies.
//!
//! Each block has a lifetime record in ghost memory, so that it is merged and abstracted like any other state. A check
//! is recorded only where its error is syntactically possible.

use cranelift_entity::EntityRef;

use crate::arithmetic::{Arithmetic, UndefinedBehaviour};
use crate::exec::{Contract, ContractDependency, Influence, Interpreter, Limit, MemoryError, RuntimeErrorKind, Value};
use crate::ir::{Expr, ExprKind, Local, LocalId};
use crate::memory_model::{GhostVariable, Length, ObjectId, Origin, Region, ScalarField, Scratch, tag};
use crate::request::Command;
use fencepost_grammar::Span;
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, Op};

/// The size in bytes of a harness's block.
pub(super) const SIZE_FIELD: ScalarField = ScalarField::new_unsigned(0, 64);
/// 0 if the object is live, and otherwise 1 more than the index of the step that freed it.
const FREED_FIELD: ScalarField = ScalarField::new_unsigned(64, 32);
/// 1 if a harness's block has been havocked beyond the bytes that are modelled.
pub(super) const INVALID_TAIL_FIELD: ScalarField = ScalarField::new_unsigned(96, 32);

impl<D: Domain> Interpreter<'_, '_, D> {
    #[inline]
    pub(in crate::exec) fn checks_lifetimes(&self) -> bool {
        self.memory_model.options.command == Command::Check && !self.is_havoc_model()
    }

    pub(super) fn raise_memory_error(&mut self, error: MemoryError, condition: D::Int) {
        if condition != D::ZERO {
            self.raise_runtime_error(RuntimeErrorKind::Memory(error), condition);
        }
    }

    /// Returns each object that `pointer` may point into, with the condition under which it does.
    pub(in crate::exec) fn list_pointees(&mut self, pointer: Value<D::Int>) -> Vec<(D::Int, ObjectId)> {
        let tags = self.enumerate_tags(pointer).into_iter();
        tags.filter_map(|(has_tag, tag)| Some((has_tag, self.memory_model.get_region(tag)?.object))).collect()
    }

    /// Must precede an access that ends `end_offset` bits past `pointer`.
    #[inline(never)]
    pub(in crate::exec) fn check_lifetime(&mut self, pointer: Value<D::Int>, end_offset: u64) {
        for (has_tag, object) in self.list_pointees(pointer) {
            if self.is_dead_local(object) {
                self.raise_memory_error(MemoryError::DeadLocal, has_tag);
                continue;
            }
            let is_freed = self.read_freed_flag(object, has_tag);
            self.raise_memory_error(MemoryError::UseAfterFree, is_freed);
            let offset = self.domain.apply_constant(Op::Subtract, pointer.bits, self.memory_model[object].base);
            if self.memory_model.is_harness_block(object) {
                let record = self.memory_model.get_lifetime_record(object);
                let size = self.read_field(record, SIZE_FIELD).bits;
                let end = self.domain.apply_constant(Op::Add, offset, end_offset.div_ceil(8).into());
                let is_inside = self.domain.apply_op(Op::LessEqual, end, size);
                let is_outside = self.domain.make_and_not(has_tag, is_inside);
                self.report_undefined(UndefinedBehaviour::OutOfBounds, is_outside);
                self.check_havocked_tail(record, end, has_tag);
            } else if let Length::Parameter(index) = self.memory_model[object].length {
                let is_negative = self.domain.apply_constant(Op::LessEqual, offset, -1);
                let is_before_start = self.domain.make_and(has_tag, is_negative);
                self.exclude_oversized_buffer(object, index, is_before_start);
            } else if D::IS_CONCRETE && end_offset > 8 && self.domain.get_range(offset).1 < 0 {
                self.record_header_access(object);
            }
        }
    }

    /// Records a concrete access of more than a byte before the start of `object`. If a caller supplies `object`, that is
    /// usually to a header or an enclosing struct, which tests don't provide.
    fn record_header_access(&mut self, object: ObjectId) {
        if self.is_input_pointee(object) && self.memory_model[object].length == Length::Unknown {
            self.trace.contract_dependencies.push(ContractDependency {
                span: self.context.span,
                error_kind: RuntimeErrorKind::Undefined(UndefinedBehaviour::OutOfBounds),
                contract: Contract::LongEnough(object),
                condition: D::ONE,
            });
        }
    }

    /// Must follow the evaluation of `expr` to a discarded `value`. A struct or union is otherwise read only by its copy.
    #[inline]
    pub(in crate::exec) fn check_discarded_value(&mut self, expr: &Expr, value: Value<D::Int>) {
        let is_read = |expr: &Expr| match &expr.kind {
            ExprKind::Load { place, .. } => !matches!(place.kind, ExprKind::Local(_) | ExprKind::Global(_)),
            kind => matches!(kind, ExprKind::Choose(..) | ExprKind::Sequence(..) | ExprKind::Block(..)),
        };
        if self.checks_lifetimes()
            && self.program.types.as_record(expr.ty).is_some()
            && is_read(expr)
            && self.is_alive()
        {
            self.context.span = expr.span;
            self.dereference_pointer(value, 0, 8 * self.program.types.get_size(expr.ty));
        }
    }

    /// Terminates the paths on which `condition` holds and the parameter at `length_index` gives `buffer` more than the
    /// maximum size of an object. Only in such a buffer is a valid index clamped, or wrapped to a negative offset.
    pub(in crate::exec) fn exclude_oversized_buffer(&mut self, buffer: ObjectId, length_index: u32, condition: D::Int) {
        let count = self.read_length_parameter(length_index);
        let max_count = self.program.get_max_object_size() / i128::from(self.memory_model[buffer].stride / 8);
        let is_possible = self.domain.apply_constant(Op::LessEqual, count, max_count);
        let is_excluded = self.domain.make_and_not(condition, is_possible);
        if is_excluded != D::ZERO {
            if !self.has_exact_bounds(Region { object: buffer, start: 0, end: None }) {
                self.mark_imprecise(Cause::BufferLength, is_excluded);
            }
            self.terminate_paths(is_excluded);
        }
    }

    /// Returns the condition under which `has_tag` holds and `object` has been freed.
    pub(super) fn read_freed_flag(&mut self, object: ObjectId, has_tag: D::Int) -> D::Int {
        let Some(record) = self.memory_model.find_lifetime_record(object) else { return D::ZERO };
        let freeing_step = self.read_field(record, FREED_FIELD).bits;
        // Each step has new pointer inputs.
        let is_freed = match self.memory_model[object].origin {
            Origin::Pointee(_) => {
                self.domain.apply_constant(Op::Equal, freeing_step, i128::from(self.context.step) + 1)
            }
            _ => self.domain.make_not_equal(freeing_step, D::ZERO),
        };
        let is_freed = self.domain.make_and(has_tag, is_freed);
        if is_freed != D::ZERO && self.tracks_precision() {
            // A function with no body may have freed the block too.
            self.check_staleness(object.locate_bit(0), 8, Influence::Execution);
        }
        is_freed
    }

    /// Returns whether `object` stands for the locals of returned calls, or is a local whose block has been left.
    pub(in crate::exec) fn is_dead_local(&self, object: ObjectId) -> bool {
        match self.memory_model[object].origin {
            Origin::Local(function, local, depth) if depth as usize == self.call_stack.get_depth() => {
                let (frame, access) = (&self.call_stack.frame, self.context.span);
                frame.function == function
                    && frame
                        .definition
                        .locals
                        .get(local.index())
                        .is_some_and(|local| has_block_scope(local, access) && local.scope.end <= access.start)
            }
            origin => origin == GhostVariable::DeadLocal.to_origin(),
        }
    }

    /// Must precede the return of `result`. Returns it, redirected if it points to a local of the current call.
    #[inline(never)]
    pub(in crate::exec) fn end_call_lifetimes(&mut self, result: Value<D::Int>) -> Value<D::Int> {
        let dead_objects = self.end_lifetimes(|_| true);
        self.redirect_dead_pointer(result, &dead_objects)
    }

    /// Must accompany the back edge at `latch_span`, which leaves the blocks of the loop's body.
    #[inline(never)]
    pub(in crate::exec) fn end_iteration_lifetimes(&mut self, latch_span: Span) {
        let dead_objects =
            self.end_lifetimes(|local| has_block_scope(local, latch_span) && !local.scope.contains(latch_span));
        if !dead_objects.is_empty() {
            let registers = self.state.registers.clone();
            self.state.registers =
                Vec::from_iter(registers.iter().map(|&value| self.redirect_dead_pointer(value, &dead_objects))).into();
        }
    }

    /// Redirects each pointer in memory from the locals for which `is_ending` holds to a dead object, since a later call
    /// or iteration reuses their objects. Returns those objects.
    fn end_lifetimes(&mut self, is_ending: impl Fn(&Local) -> bool) -> Vec<ObjectId> {
        let (frame, depth) = (&self.call_stack.frame, self.call_stack.get_depth() as u32);
        let locals = (0..).map(LocalId).zip(&frame.definition.locals).filter(|&(id, local)| {
            local.in_memory && is_ending(local) && self.program.escape_analysis().is_local_escaped(frame.function, id)
        });
        let dead_objects = Vec::from_iter(
            locals.filter_map(|(id, _)| self.memory_model.find_object(Origin::Local(frame.function, id, depth))),
        );
        if dead_objects.is_empty() {
            return dead_objects;
        }
        for (object, cells) in self.state.objects.clone().iter() {
            if self.memory_model.is_event(*object) || dead_objects.contains(object) {
                continue;
            }
            for (index, cell) in cells.iter().enumerate() {
                let value = self.redirect_dead_pointer(cell.value, &dead_objects);
                if value != cell.value {
                    self.state.get_cells_mut(*object)[index].value = value;
                }
            }
        }
        dead_objects
    }

    /// Returns `value`, or a pointer to the dead object where `value` points into one of `dead_objects`.
    fn redirect_dead_pointer(&mut self, mut value: Value<D::Int>, dead_objects: &[ObjectId]) -> Value<D::Int> {
        if dead_objects.is_empty() || self.domain.get_range(value.tag).1 < tag::FIRST_REGION {
            return value;
        }
        for (has_tag, _) in self.list_pointees(value).into_iter().filter(|(_, object)| dead_objects.contains(object)) {
            let dead_object = self.memory_model.get_ghost_object(GhostVariable::DeadLocal);
            let dead_tag = self.domain.make_constant(self.memory_model[dead_object].tag);
            value.tag = self.domain.select_value(has_tag, dead_tag, value.tag);
        }
        value
    }

    /// Executes `free(pointer)`.
    pub(super) fn free_checked_block(&mut self, pointer: Value<D::Int>) {
        let is_fixed = self.domain.apply_constant(Op::Equal, pointer.tag, tag::FIXED);
        self.mark_imprecise(Cause::Aliasing, is_fixed);
        for (has_tag, object) in self.list_pointees(pointer) {
            let is_start = self.domain.apply_constant(Op::Equal, pointer.bits, self.memory_model[object].base);
            let is_valid = self.domain.make_and(has_tag, is_start);
            match self.memory_model[object].origin {
                Origin::Pointee(_) if !self.memory_model.is_harness_block(object) => {
                    // The block may start before the pointer input, and other pointer inputs may point into it.
                    self.mark_imprecise(Cause::Aliasing, has_tag);
                }
                Origin::Pointee(_) | Origin::Scratch(Scratch::Heap(_), _)
                    if !self.memory_model.is_harness_array(object) =>
                {
                    let is_interior = self.domain.make_and_not(has_tag, is_start);
                    self.raise_memory_error(MemoryError::InvalidFree, is_interior);
                }
                _ => {
                    self.raise_memory_error(MemoryError::InvalidFree, has_tag);
                    continue;
                }
            }
            let is_freed = self.read_freed_flag(object, is_valid);
            self.raise_memory_error(MemoryError::DoubleFree, is_freed);
            self.check_freed_block(object, is_valid);
            let record = self.memory_model.get_lifetime_record(object);
            let old_step = self.read_field(record, FREED_FIELD).bits;
            let new_step = self.domain.make_constant(i128::from(self.context.step) + 1);
            let freeing_step = self.domain.select_value(is_valid, new_step, old_step);
            self.write_field(record, FREED_FIELD, Self::make_number(freeing_step));
        }
    }

    /// Must follow the return of a harness. Reports each block that is still allocated at its allocation.
    #[inline(never)]
    pub(in crate::exec) fn check_leaks(&mut self) {
        for (object, span, is_allocated) in std::mem::take(&mut self.process.allocations) {
            self.context.span = span;
            let is_freed = self.read_freed_flag(object, is_allocated);
            let is_leaked = self.domain.make_and_not(is_allocated, is_freed);
            self.raise_runtime_error(RuntimeErrorKind::Memory(MemoryError::Leak), is_leaked);
        }
    }

    /// Must precede `memcpy` of `size` bytes between `destination` and `source`.
    pub(super) fn check_overlap(&mut self, destination: Value<D::Int>, source: Value<D::Int>, size: D::Int) {
        let is_same_object = self.make_same_object_condition(destination, source);
        let overlaps = self.make_overlap_condition(is_same_object, [destination, source], size);
        self.raise_memory_error(MemoryError::Overlap, overlaps);
    }

    /// Truncates the paths on which the ranges of a `memcpy` overlap, as its result then depends on the C library.
    pub(super) fn truncate_overlap(&mut self, destination: Value<D::Int>, source: Value<D::Int>, size: D::Int) {
        let pairs = self.enumerate_object_pairs(destination, source);
        let is_same_object = self.select_pairs(&pairs, |_, pair| pair.is_same_object());
        let overlaps = self.make_overlap_condition(is_same_object, [destination, source], size);
        self.truncate_paths(Limit::Unsupported("a `memcpy` between overlapping ranges".into()), overlaps);
    }

    /// Returns the condition under which `is_same_object` holds, and the `size` bytes at `left` and at `right` overlap.
    fn make_overlap_condition(
        &mut self,
        is_same_object: D::Int,
        [left, right]: [Value<D::Int>; 2],
        size: D::Int,
    ) -> D::Int {
        if is_same_object == D::ZERO {
            return D::ZERO;
        }
        let mut overlaps = is_same_object;
        for (first, second) in [(left, right), (right, left)] {
            let end = self.domain.apply_op(Op::Add, first.bits, size);
            let is_disjoint = self.domain.apply_op(Op::LessEqual, end, second.bits);
            overlaps = self.domain.make_and_not(overlaps, is_disjoint);
        }
        overlaps
    }

    /// Returns the condition under which `left` and `right` point into one object. Marks the paths on which only the
    /// model of tests keeps their objects apart, unless the condition is false on all paths.
    pub(super) fn make_same_object_condition(&mut self, left: Value<D::Int>, right: Value<D::Int>) -> D::Int {
        let pairs = self.enumerate_object_pairs(left, right);
        let is_same_object = self.select_pairs(&pairs, |_, pair| pair.is_same_object());
        if is_same_object != D::ZERO {
            let may_alias = self.select_pairs(&pairs, |interpreter, pair| {
                matches!(pair.objects, [Some(first), Some(second)]
                    if first != second && (interpreter.is_input_pointee(first) || interpreter.is_input_pointee(second)))
            });
            self.mark_imprecise(Cause::Aliasing, may_alias);
        }
        is_same_object
    }

    /// Returns whether a caller or a stub supplies `object`, which may then be part of any other object.
    pub(super) fn is_input_pointee(&self, object: ObjectId) -> bool {
        matches!(self.memory_model[object].origin, Origin::Pointee(_)) && !self.memory_model.is_harness_block(object)
    }
}

/// Returns whether the scope of `local` is a range of the source that can be compared with `span`.
fn has_block_scope(local: &Local, span: Span) -> bool {
    !local.name.is_empty() && local.scope != local.span && local.scope.file == span.file
}
