//! Turns a pointer into the place that it accesses, and checks that access against its bounds.

use std::ops::Range;

use super::observer::BufferAccess;
use super::place::Place;
use super::precision::Contract;
use super::{Interpreter, Limit, RuntimeErrorKind, Value};
use crate::arithmetic::{Arithmetic, UndefinedBehaviour};
use crate::limits::{MAX_FIXED_ADDRESS_COUNT, MAX_LOCATION_COUNT, MAX_POINTEE_DEPTH};
use crate::memory_model::{Content, Length, Location, ObjectId, Origin, Region, Scratch, VARIADIC_ARGUMENT_COUNT, tag};
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, Op};

/// In an abstraction, a read of an input buffer with more possible addresses than this returns an arbitrary value.
const MAX_ABSTRACT_ADDRESS_COUNT: usize = 16;

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns the location of `width` bits at `offset` bits past the constant pointer with `address` and `tag`, if that
    /// access is valid and relies on no simplification.
    #[inline]
    pub(super) fn find_plain_location(
        &mut self,
        address: i128,
        tag: i128,
        offset: u64,
        width: u64,
    ) -> Option<Location> {
        let region = self.memory_model.get_region(tag)?;
        let object = &self.memory_model[region.object];
        let start = u64::try_from(address - object.base).ok().filter(|&start| start >= region.start)?;
        let end = start.checked_add((offset + width.max(1)).div_ceil(8))?;
        if end > region.end.unwrap_or_else(|| object.get_capacity_bytes(true))
            || object.pointee_depth > MAX_POINTEE_DEPTH
        {
            return None;
        }
        let (location, element_size) = (region.object.locate_bit(8 * start + offset), object.stride / 8);
        match object.length {
            Length::Exact(_) => return Some(location),
            Length::Unknown if start == 0 && end <= element_size => return Some(location),
            _ if !D::IS_CONCRETE => return None,
            Length::Unknown => {}
            Length::Parameter(index) => {
                let length = self.read_length_parameter(index);
                (i128::from(end) <= self.domain.get_range(length).0 * i128::from(element_size)).then_some(())?;
            }
        }
        self.record_accessed_bits(location, width);
        Some(location)
    }

    /// Returns bytes of the object of `tag` in which [`Self::find_plain_location`] accepts every access of this run, and need not
    /// record it.
    pub(super) fn get_unchecked_bytes(&self, tag: i128) -> Option<Range<u64>> {
        let region = self.memory_model.get_region(tag)?;
        let object = &self.memory_model[region.object];
        let end = region.end.unwrap_or_else(|| object.get_capacity_bytes(true));
        Some(
            region.start..match object.length {
                Length::Exact(_) => end,
                Length::Unknown => end.min(object.accessed_bit_count.max(object.stride) / 8),
                Length::Parameter(_) => 0,
            },
        )
    }

    /// Makes the buffer of `location` long enough, in every test, for a concrete access of `width` bits there.
    #[inline]
    fn record_accessed_bits(&mut self, location: Location, width: u64) {
        let object = &mut self.memory_model[location.object];
        if object.accessed_bit_count < location.offset + width {
            let old_bit_count = std::mem::replace(&mut object.accessed_bit_count, location.offset + width);
            if self.trace.grown_buffers.last().is_none_or(|&(id, _)| id != location.object) {
                self.trace.grown_buffers.push((location.object, old_bit_count));
            }
        }
    }

    /// Undoes the growth of buffers in a concrete run that no test has to complete: a truncated one, or a trapped mutant's.
    pub(super) fn restore_buffer_lengths(&mut self) {
        if self.aborts.bound_exceeded == D::ONE || self.aborts.undefined == D::ONE && self.injector.has_fault() {
            for (id, bit_count) in self.trace.grown_buffers.drain(..).rev() {
                self.memory_model[id].accessed_bit_count = bit_count;
            }
        }
    }

    /// Returns whether an access beyond the capacity of the buffer `id` traps the mutant of this run. No test declares a longer
    /// buffer. For the original, a caller may pass one.
    fn is_overrun_by_mutant(&self, id: ObjectId) -> bool {
        let object = &self.memory_model[id];
        self.injector.has_fault() && object.length == Length::Unknown && matches!(object.origin, Origin::Pointee(_))
    }

    /// Returns the value that the parameter at `index` of the function under test has on entry.
    pub(super) fn read_length_parameter(&mut self, index: u32) -> D::Int {
        let object = self.memory_model.get_or_create_object(Origin::Parameter(index));
        let field = self.memory_model.find_scalar_field(object.locate_bit(0));
        field.map_or(D::ZERO, |field| self.read_field(object, field).bits)
    }

    /// Checks an access of `width` bits at `offset` bits past `pointer`, and returns the accessed place.
    pub(super) fn dereference_pointer(&mut self, pointer: Value<D::Int>, offset: u64, width: u64) -> Place<D::Int> {
        if self.checks_lifetimes() {
            self.check_lifetime(pointer, offset + width);
        }
        if let Some((address, tag)) = self.domain.as_constant(pointer.bits).zip(self.domain.as_constant(pointer.tag))
            && !self.config.records_runtime_errors
            && let Some(location) = self.find_plain_location(address, tag, offset, width)
        {
            return Place::Single(location);
        }
        let (first, last) = (i128::from(offset / 8), i128::from((offset + width.max(1) - 1) / 8));
        let is_null = self.domain.apply_constant(Op::LessEqual, pointer.tag, tag::UNINITIALISED);
        self.report_undefined(UndefinedBehaviour::NullAccess, is_null);
        let mut locations = Vec::new();
        let tags = self.enumerate_tags(pointer);
        let has_single_target = tags.iter().filter(|(_, tag)| *tag > tag::UNINITIALISED).count() == 1;
        for &(has_tag, tag) in &tags {
            let (object, addresses) = match self.memory_model.get_region(tag) {
                Some(region) => {
                    let address_range = self.check_bounds(pointer.bits, has_tag, region, (first, last));
                    let is_unmodified_input = self.memory_model[region.object].content == Content::Inputs
                        && self.state.get_cells(region.object).is_empty();
                    let has_unknown_length = !matches!(self.memory_model[region.object].length, Length::Exact(_));
                    if self.config.abstraction.is_some()
                        && has_single_target
                        && (is_unmodified_input || self.can_summarise(region.object))
                        && has_unknown_length
                        && (self.is_summarised(region.object)
                            || self
                                .enumerate_values(
                                    pointer.bits,
                                    (address_range.0, i128::MAX),
                                    MAX_ABSTRACT_ADDRESS_COUNT,
                                )
                                .is_none())
                    {
                        if !is_unmodified_input {
                            self.summarise_buffer(region.object);
                        }
                        let bits = self.domain.apply_constant(Op::Multiply, pointer.bits, 8);
                        return Place::UnknownOffset(
                            region.object,
                            self.domain.apply_constant(Op::Add, bits, offset.into()),
                        );
                    }
                    if has_unknown_length && self.memory_model[region.object].pointee_depth > MAX_POINTEE_DEPTH
                        || self.is_summarised(region.object)
                    {
                        // A location here would let a loop over a list create one more pointee in each iteration.
                        self.truncate_paths(Limit::BufferLength, has_tag);
                        continue;
                    } else if has_unknown_length {
                        let is_beyond_limit =
                            self.domain.make_out_of_range(pointer.bits, address_range.0, address_range.1);
                        let is_beyond_limit = self.domain.make_and(has_tag, is_beyond_limit);
                        if D::IS_CONCRETE && self.is_overrun_by_mutant(region.object) {
                            self.report_undefined(UndefinedBehaviour::OutOfBounds, is_beyond_limit);
                        } else {
                            self.truncate_paths(Limit::BufferLength, is_beyond_limit);
                        }
                    }
                    (region.object, self.enumerate_values(pointer.bits, address_range, MAX_LOCATION_COUNT))
                }
                None if tag == tag::FIXED && !self.memory_model.is_whole_program() => (
                    self.memory_model.get_or_create_object(Origin::Fixed),
                    self.enumerate_values(pointer.bits, (i64::MIN.into(), i128::MAX), MAX_FIXED_ADDRESS_COUNT)
                        .filter(|locations| locations.iter().all(|address| (0..1 << 48).contains(address)))
                        .map(|addresses| self.remove_object_addresses(addresses, &tags)),
                ),
                None if tag == tag::FIXED => (ObjectId(0), None),
                None if tag == tag::UNSPECIFIED => {
                    self.truncate_paths(Limit::Simplification(Cause::Address), has_tag);
                    continue;
                }
                None => continue,
            };
            let Some(addresses) = addresses else {
                self.truncate_paths(Limit::Unsupported("an address with too many possible values".into()), has_tag);
                continue;
            };
            self.trace.statement_count += addresses.len() as u64 / 4;
            for address in addresses {
                let location = object.locate_bit((address - self.memory_model[object].base) as u64 * 8 + offset);
                if D::IS_CONCRETE {
                    self.record_accessed_bits(location, width);
                }
                let is_selected = self.domain.apply_constant(Op::Equal, pointer.bits, address);
                locations.push((self.domain.make_and(has_tag, is_selected), location));
            }
        }
        match locations[..] {
            [(_, only_location)] => Place::Single(only_location),
            _ => Place::Guarded(locations),
        }
    }

    /// Removes from `addresses` those that a pointer with `tags` has where it chooses an object instead of a fixed address.
    fn remove_object_addresses(&self, mut addresses: Vec<i128>, tags: &[(D::Int, i128)]) -> Vec<i128> {
        if self.follows_choices() {
            for region in tags.iter().filter_map(|&(_, tag)| self.memory_model.get_region(tag)) {
                let object = &self.memory_model[region.object];
                let extent = object.base..=object.base + i128::from(object.get_capacity_bytes(true));
                addresses.retain(|address| !extent.contains(address));
            }
        }
        addresses
    }

    /// Raises a runtime error where the bytes `first..=last` past `address` are outside `region`. Returns the range of
    /// valid addresses within the object's capacity.
    fn check_bounds(
        &mut self,
        address: D::Int,
        has_tag: D::Int,
        region: Region,
        (first, last): (i128, i128),
    ) -> (i128, i128) {
        let object = self.memory_model[region.object].clone();
        let end = region.end.unwrap_or(self.get_capacity(region.object, address));
        let address_range = (object.base + i128::from(region.start), object.base + i128::from(end) - 1 - last);
        let is_exact = region.end.is_some() || matches!(object.length, Length::Exact(_));
        let mut is_outside = self.domain.make_out_of_range(
            address,
            address_range.0 - first,
            if is_exact { address_range.1 } else { i64::MAX.into() },
        );
        let last_byte_offset = self.domain.apply_constant(Op::Add, address, last - object.base);
        match object.length {
            Length::Parameter(index) => {
                let count = self.read_length_parameter(index);
                let size = self.domain.apply_constant(Op::Multiply, count, (object.stride / 8).into());
                let is_past_end = self.domain.apply_op(Op::LessEqual, size, last_byte_offset);
                is_outside = self.domain.make_or(is_outside, is_past_end);
                if !self.has_exact_bounds(Region { end: None, ..region }) {
                    let is_past_end = self.domain.make_and(has_tag, is_past_end);
                    self.mark_imprecise(Cause::BufferLength, is_past_end);
                }
            }
            Length::Unknown if !D::IS_CONCRETE && self.context.is_recording() => {
                let guard = self.domain.make_and(self.state.guard, has_tag);
                if let Some(observer) = &mut self.config.observer {
                    let (buffer, is_aborted) = (region.object, self.aborts.any);
                    observer.observe_buffer_access(BufferAccess { buffer, guard, is_aborted, last_byte_offset });
                }
            }
            _ => {}
        }
        let is_outside = self.domain.make_and(has_tag, is_outside);
        if !self.has_exact_bounds(region) {
            self.mark_imprecise(Cause::BufferLength, is_outside);
        }
        if self.config.records_runtime_errors {
            self.record_pointer_contracts(region.object, has_tag);
        }
        if object.origin == Origin::Scratch(Scratch::Arguments, 1) {
            let description =
                format!("a `va_arg` past the first {VARIADIC_ARGUMENT_COUNT}, or among others of another type");
            self.truncate_paths(Limit::Unsupported(description), is_outside);
        }
        self.report_undefined(UndefinedBehaviour::OutOfBounds, is_outside);
        (address_range.0.max(address_range.0 - first).max(object.base), address_range.1)
    }

    /// Records the contracts that an access to `id` relies on where `condition` holds.
    pub(super) fn record_pointer_contracts(&mut self, id: ObjectId, condition: D::Int) {
        let is_sized = match self.memory_model[id].origin {
            Origin::Pointee(pointer) => self.memory_model.get_stated_length(pointer).is_some(),
            _ => self.memory_model[id].length != Length::Unknown,
        };
        if !is_sized {
            self.record_contract(
                Contract::LongEnough(id),
                RuntimeErrorKind::Undefined(UndefinedBehaviour::OutOfBounds),
                condition,
            );
        }
        if matches!(self.memory_model[id].origin, Origin::Pointee(_) | Origin::Scratch(Scratch::Heap(_), _))
            && !self.memory_model[id].is_nullable
        {
            self.record_contract(
                Contract::NotNull(id),
                RuntimeErrorKind::Undefined(UndefinedBehaviour::NullAccess),
                condition,
            );
        }
    }
}
