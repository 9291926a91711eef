//! Applies a summary at a call.
//!
//! An argument that is null, or a buffer that is shorter than its footprint, doesn't invalidate the summary: the real call
//! behaves as with a valid argument until it fails at one of that footprint's accesses. Those become possible errors.

use super::{Base, CallSummary, Extent, Footprint, OperandValues, Safety};
use crate::arithmetic::UndefinedBehaviour;
use crate::exec::observer::BufferAccess;
use crate::exec::place::Place;
use crate::exec::{Interpreter, Limit, PossibleRuntimeError, RuntimeErrorKind, Value};
use crate::ir::Scope;
use crate::memory_model::{Content, Length, Location, ObjectId, Origin, Region, ScalarField, tag};
use fencepost_grammar::Span;
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, Op};

/// The width in bits that stands for a whole buffer in the log of operands' accesses.
const BUFFER_WIDTH: u64 = 1 << 48;

/// The memory that a footprint denotes in one call.
#[derive(Clone, Copy)]
struct Target<I> {
    region: Region,
    /// The condition under which the pointer is not null.
    has_tag: I,
    /// In bytes from the start of the object. It is a constant if the footprint has scalars.
    offset: I,
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Executes the current call, whose parameters are bound, by its summary. Returns false, and has no effect, if it has
    /// none or the arguments are not of a form that summaries support.
    pub(in crate::exec) fn try_apply_summary(&mut self) -> bool {
        let (function, definition) = (self.call_stack.frame.function, self.call_stack.frame.definition);
        let summaries = self.config.abstraction.as_ref().and_then(|abstraction| abstraction.call_summaries.as_ref());
        let Some(summary) = summaries.and_then(|summaries| summaries.get(&function)).cloned() else { return false };
        let arguments = self.state.registers[..definition.parameter_count].to_vec();
        let Some(targets) = self.find_targets(&summary, &arguments) else { return false };
        let call_span = self.context.span;
        self.execute_statements(&definition.statements[..summary.prefix_length], Some(definition));
        if !self.is_alive() {
            return true;
        }
        self.record_checks(&summary, &arguments);
        for &index in &summary.nullable_parameters {
            self.record_null_test(arguments[index]);
            for (has_tag, object) in self.list_pointees(arguments[index]) {
                self.check_null_test(object, has_tag);
            }
        }
        for (footprint, &target) in summary.footprints.iter().zip(&targets) {
            self.context.span = call_span;
            self.exclude_oversized_length(footprint, target, &arguments);
        }
        for (footprint, &target) in summary.footprints.iter().zip(&targets) {
            self.check_footprint(&summary, footprint, target, &arguments);
        }
        self.context.span = call_span;
        let values = self.havoc_outputs(&summary, &targets, &arguments);
        let mut holds = D::ONE;
        for postcondition in &summary.postconditions {
            let formula = postcondition.build_formula(self.domain, &values);
            holds = self.domain.make_and(holds, formula);
        }
        self.restrict_guard(holds, call_span);
        let result_type = summary.result.and_then(|field| field.ty);
        self.execute_return(result_type.map(|ty| (Self::make_number(values.result), ty)));
        true
    }

    /// Returns the target of each footprint, which is `None` for a null pointer. Returns `None` if one is unsupported, or
    /// if a written object has two footprints.
    fn find_targets(
        &mut self,
        summary: &CallSummary,
        arguments: &[Value<D::Int>],
    ) -> Option<Vec<Option<Target<D::Int>>>> {
        let (mut targets, mut objects) = (Vec::new(), Vec::new());
        for footprint in &summary.footprints {
            let pointer = match footprint.base {
                Base::Parameter(index) => arguments[index],
                Base::Global(id) => {
                    let object = self.memory_model.get_global_object(id);
                    self.get_address(object.locate_bit(0))
                }
            };
            let mut tags = self.enumerate_tags(pointer);
            tags.retain(|(_, tag)| *tag != tag::NUMBER);
            let target = match tags[..] {
                [] if pointer.tag == D::ZERO => None,
                [(has_tag, tag)] => Some(self.find_target(footprint, pointer.bits, has_tag, tag)?),
                _ => return None,
            };
            if let Some(Target { region, .. }) = target {
                let conflicts = |&(other, is_written)| other == region.object && (is_written || footprint.is_written);
                if objects.iter().any(conflicts) {
                    return None;
                }
                objects.push((region.object, footprint.is_written));
            }
            targets.push(target);
        }
        self.speculation.is_none().then_some(targets)
    }

    fn find_target(
        &mut self,
        footprint: &Footprint,
        address: D::Int,
        has_tag: D::Int,
        tag: i128,
    ) -> Option<Target<D::Int>> {
        let region = self.memory_model.get_region(tag)?;
        let object = self.memory_model[region.object].clone();
        let is_supported = match object.origin {
            Origin::Local(..) => !self.is_dead_local(region.object),
            Origin::Pointee(_) => self.memory_model.find_lifetime_record(region.object).is_none(),
            Origin::Global(id) => {
                let global = self.program.global(id);
                let is_constant = global.ty.is_const || global.scope == Scope::Literal;
                !global.is_weak && !(is_constant && footprint.is_written)
            }
            _ => false,
        };
        (is_supported && self.is_initialised(region.object)).then_some(())?;
        let mut offset = self.domain.apply_constant(Op::Subtract, address, object.base);
        if let (Some(_), Extent::Bytes(size)) = (&footprint.scalars, footprint.extent) {
            let [address] = self.enumerate_values(address, (object.base, i128::MAX), 1)?[..] else { return None };
            let is_elsewhere = self.domain.make_out_of_range(offset, address - object.base, i128::from(i64::MAX));
            let is_elsewhere = self.domain.make_and(has_tag, is_elsewhere);
            let end = region.end.unwrap_or(object.get_capacity_bytes(true));
            let is_inside = (i128::from(region.start)..=i128::from(end) - size).contains(&(address - object.base));
            (is_inside && is_elsewhere == D::ZERO && !self.is_summarised(region.object)).then_some(())?;
            offset = self.domain.make_constant(address - object.base);
        } else if footprint.is_written && !self.can_summarise(region.object) {
            return None;
        }
        Some(Target { region, has_tag, offset })
    }

    /// Returns whether no bit of `id` can be uninitialised. The proof of a summary assumes that of every footprint.
    fn is_initialised(&mut self, id: ObjectId) -> bool {
        let (object, cells) = (&self.memory_model[id], self.state.get_cells(id).to_vec());
        let written_width: u64 = cells.iter().map(|cell| cell.end - cell.offset).sum();
        let is_complete =
            object.content != Content::Uninitialised || written_width == 8 * object.get_capacity_bytes(true);
        is_complete
            && cells
                .iter()
                .all(|cell| self.enumerate_tags(cell.value).iter().all(|entry| entry.1 != tag::UNINITIALISED))
    }

    /// Records the errors that the call may raise even if its footprints are valid.
    fn record_checks(&mut self, summary: &CallSummary, arguments: &[Value<D::Int>]) {
        let mut has_empty_buffer = D::ZERO;
        for footprint in &summary.footprints {
            if let Extent::Elements { length_index, .. } = footprint.extent {
                let is_empty = self.domain.apply_constant(Op::LessEqual, arguments[length_index].bits, 0);
                has_empty_buffer = self.domain.make_or(has_empty_buffer, is_empty);
            }
        }
        for &(span, kind, safety) in &summary.checks {
            let condition = match safety {
                Safety::Proved => D::ZERO,
                Safety::ProvedForPositiveLengths => has_empty_buffer,
                Safety::Unproved => D::ONE,
            };
            self.record_summarised_error(span, kind, condition);
        }
    }

    /// Ends the paths on which the length of `footprint` is greater than the proof of its summary assumes.
    fn exclude_oversized_length(
        &mut self,
        footprint: &Footprint,
        target: Option<Target<D::Int>>,
        arguments: &[Value<D::Int>],
    ) {
        let Extent::Elements { length_index, max_length, .. } = footprint.extent else { return };
        let length = arguments[length_index].bits;
        let is_possible = self.domain.apply_constant(Op::LessEqual, length, max_length);
        let is_oversized = self.domain.make_not(is_possible);
        if let Some(Target { region, has_tag, .. }) = target.filter(|_| is_oversized != D::ZERO)
            && let Length::Parameter(index) = self.memory_model[region.object].length
        {
            self.exclude_oversized_buffer(region.object, index, has_tag);
        }
        self.truncate_paths(Limit::BufferLength, is_oversized);
    }

    /// Records the errors and the contracts of the accesses to `footprint`.
    fn check_footprint(
        &mut self,
        summary: &CallSummary,
        footprint: &Footprint,
        target: Option<Target<D::Int>>,
        arguments: &[Value<D::Int>],
    ) {
        let Base::Parameter(index) = footprint.base else { return };
        let is_null = match target {
            _ if summary.nullable_parameters.contains(&index) => D::ZERO,
            Some(target) => self.domain.make_not(target.has_tag),
            None => D::ONE,
        };
        let size = match footprint.extent {
            Extent::Bytes(size) => self.domain.make_constant(size),
            Extent::Elements { length_index, element_size, .. } => {
                self.domain.apply_constant(Op::Multiply, arguments[length_index].bits, element_size)
            }
        };
        let is_outside = target.map_or(D::ZERO, |target| self.check_extent(target, size));
        for &span in &footprint.accesses {
            for (kind, condition) in
                [(UndefinedBehaviour::NullAccess, is_null), (UndefinedBehaviour::OutOfBounds, is_outside)]
            {
                self.record_summarised_error(span, RuntimeErrorKind::Undefined(kind), condition);
            }
            if let Some(target) = target {
                self.context.span = span;
                self.record_pointer_contracts(target.region.object, target.has_tag);
            }
        }
    }

    /// Returns the condition under which `size` bytes at `target` are not all in its region.
    fn check_extent(&mut self, Target { region, has_tag, offset }: Target<D::Int>, size: D::Int) -> D::Int {
        let (length, element_size) =
            (self.memory_model[region.object].length, self.memory_model[region.object].stride / 8);
        let is_empty = self.domain.apply_constant(Op::LessEqual, size, 0);
        let is_accessed = self.domain.make_and_not(has_tag, is_empty);
        let end = self.domain.apply_op(Op::Add, offset, size);
        let count = match length {
            Length::Exact(count) => Some(self.domain.make_constant(count.into())),
            Length::Parameter(index) => Some(self.read_length_parameter(index)),
            Length::Unknown => None,
        };
        let limits = [
            count.map(|count| self.domain.apply_constant(Op::Multiply, count, element_size.into())),
            region.end.map(|end| self.domain.make_constant(end.into())),
        ];
        let mut is_outside = self.domain.apply_constant(Op::LessEqual, offset, i128::from(region.start) - 1);
        for limit in limits.into_iter().flatten() {
            let fits = self.domain.apply_op(Op::LessEqual, end, limit);
            let exceeds = self.domain.make_not(fits);
            is_outside = self.domain.make_or(is_outside, exceeds);
        }
        if length == Length::Unknown && self.context.is_recording() {
            let guard = self.domain.make_and(self.state.guard, is_accessed);
            let last_byte_offset = self.domain.apply_constant(Op::Subtract, end, 1);
            if let Some(observer) = &mut self.config.observer {
                let (buffer, is_aborted) = (region.object, self.aborts.any);
                observer.observe_buffer_access(BufferAccess { buffer, guard, is_aborted, last_byte_offset });
            }
        }
        let is_outside = self.domain.make_and(is_accessed, is_outside);
        if !self.has_exact_bounds(region) {
            self.mark_imprecise(Cause::BufferLength, is_outside);
        }
        is_outside
    }

    /// Records that the operation at `span` may raise `kind` where `condition` holds. Those paths continue, because the call
    /// may not execute the operation.
    fn record_summarised_error(&mut self, span: Span, kind: RuntimeErrorKind, condition: D::Int) {
        let condition = self.domain.make_and(self.state.guard, condition);
        let condition = self.domain.make_and_not(condition, self.aborts.any);
        self.trace.possible_runtime_errors.push(PossibleRuntimeError { span, kind, condition });
    }

    /// Gives arbitrary values to the result and to all that the call may write. Returns the values of the operands.
    fn havoc_outputs(
        &mut self,
        summary: &CallSummary,
        targets: &[Option<Target<D::Int>>],
        arguments: &[Value<D::Int>],
    ) -> OperandValues<D::Int> {
        let (mut initial_values, mut final_values) = (Vec::new(), Vec::new());
        for (footprint, &target) in summary.footprints.iter().zip(targets) {
            for &field in footprint.scalars.iter().flatten() {
                let (place, field) = (self.locate_scalar(target, field).map(Place::Single), field.with_offset(0));
                let initial_value = match &place {
                    Some(place) => self.load_scalar(place, field, false).bits,
                    None => self.create_havoc_value(field),
                };
                let final_value = if footprint.is_written { self.create_havoc_value(field) } else { initial_value };
                if let Some(place) = place.filter(|_| footprint.is_written) {
                    self.store_scalar(&place, field, Self::make_number(final_value), false);
                }
                initial_values.push(initial_value);
                final_values.push(final_value);
            }
            if let Some(Target { region, .. }) = target.filter(|_| footprint.scalars.is_none()) {
                self.log_memory_access(region.object.locate_bit(0), BUFFER_WIDTH, footprint.is_written);
                if footprint.is_written {
                    self.store_at_unknown_offset(region.object, Self::ZERO, false);
                }
            }
        }
        // Any read of the call may follow any of its writes, which matters if two of the objects may overlap.
        for (footprint, &target) in summary.footprints.iter().zip(targets) {
            for &field in footprint.scalars.iter().flatten() {
                if let Some(location) = self.locate_scalar(target, field) {
                    self.check_read(location, field.width.into(), Some(field.scalar));
                }
            }
            if let Some(Target { region, .. }) = target.filter(|_| footprint.scalars.is_none()) {
                self.check_read(region.object.locate_bit(0), 2 * self.memory_model[region.object].stride, None);
            }
        }
        let result = summary.result.map_or(D::ZERO, |field| self.create_havoc_value(field));
        let arguments = arguments.iter().map(|argument| argument.bits).collect();
        OperandValues { arguments, initial_values, final_values, result }
    }

    fn locate_scalar(&self, target: Option<Target<D::Int>>, field: ScalarField) -> Option<Location> {
        let Target { region, offset, .. } = target?;
        Some(region.object.locate_bit(8 * self.domain.as_constant(offset)? as u64 + field.offset))
    }
}
