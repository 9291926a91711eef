//! Copies of whole volatile structs. By default they copy memory, so two copies are equal. A step may choose that each
//! member is a volatile read instead, as when an interrupt changes the struct between two copies.

use super::place::Place;
use super::{Interpreter, Value};
use crate::ir::Expr;
use crate::limits::MAX_FIXED_ADDRESS_COUNT;
use crate::memory_model::{Channel, Choice, EventField, Origin, ScalarField, Scratch, layout, tag};
use fencepost_solver::domain::Domain;

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns the address of the value of `load`, a copy of the volatile struct at `address`.
    pub(super) fn load_volatile_record(&mut self, load: &Expr, address: Value<D::Int>) -> Value<D::Int> {
        if self.config.abstraction.is_some() || self.memory_model.is_whole_program() {
            return address;
        }
        let Some(members) = layout::list_separate_members(&self.program.types, load.ty) else { return address };
        let (members, step) = (Vec::from_iter(members.into_iter().map(|(field, _)| field)), self.context.step);
        if !self.follows_choices() {
            self.create_member_channels(address, &members);
            return address;
        } else if self.is_discovering() {
            let flag = self.memory_model.register_member_reads();
            self.add_hint(|model| vec![(model.get_or_create_choice(Choice::IsSet(flag), step), 1)]);
        }
        let Some(flag) = self.memory_model.find_object(Origin::MEMBER_READS) else { return address };
        let is_chosen = self.read_choice(Choice::IsSet(flag.locate_bit(0)), step);
        self.execute_guarded(is_chosen, load.span, |interpreter| interpreter.read_members(load, address, &members))
            .map_or(address, |copy_address| Self::select_value(self.domain, is_chosen, copy_address, address))
    }

    /// Reads `members` of the struct at `address` into a temporary for `load`, and returns the temporary's address.
    fn read_members(&mut self, load: &Expr, address: Value<D::Int>, members: &[ScalarField]) -> Value<D::Int> {
        let (size, index) =
            (self.program.types.get_size(load.ty), self.call_stack.frame.context_hash as u32 ^ load.id.0);
        let copy = self.memory_model.get_scratch_object(Scratch::Record(size as u32), index, size);
        self.state.reset_object(copy);
        for member in members {
            let (field, destination) = (member.with_offset(0), Place::Single(copy.locate_bit(member.offset)));
            let source = self.dereference_pointer(address, member.offset, member.width.into());
            let value = self.load_scalar(&source, field, true);
            self.execute_unlogged(|interpreter| interpreter.store_scalar(&destination, field, value, false));
        }
        self.get_address(copy.locate_bit(0))
    }

    /// Gives names to the reads of `members` of the struct at `address`. A saved test may list one that only a mutant makes.
    fn create_member_channels(&mut self, address: Value<D::Int>, members: &[ScalarField]) {
        for (_, tag) in self.enumerate_tags(address) {
            let (object, size) = match self.memory_model.get_region(tag) {
                Some(region) => (region.object, self.memory_model[region.object].get_capacity_bytes(true)),
                None if tag == tag::FIXED => (self.memory_model.get_or_create_object(Origin::Fixed), 1 << 48),
                None => continue,
            };
            let base = self.memory_model[object].base;
            let starts = self.enumerate_values(address.bits, (base, base + i128::from(size)), MAX_FIXED_ADDRESS_COUNT);
            for start in starts.unwrap_or_default() {
                for member in members {
                    let channel = Channel::Reads(object.locate_bit(8 * (start - base) as u64 + member.offset));
                    self.memory_model.get_or_create_object(Origin::Events(channel, EventField::Value(member.ty)));
                }
            }
        }
    }
}
