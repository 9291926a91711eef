//! The objects that only `check` has: constant statics, the heap blocks of a harness, and the ghost state of lifetimes.

use super::object_table::ObjectShape;
use super::{Channel, Content, EventField, GhostVariable, Length, MemoryModel, ObjectId, Origin, Scratch, StaticModel};
use crate::ir::{BIND_ARRAY_FUNCTION, ExprKind, FunctionId, GlobalId};
use crate::request::Command;

/// The size in bytes of an object's lifetime record.
const LIFETIME_RECORD_SIZE: u64 = 16;

impl StaticModel<'_> {
    /// Returns whether `check` takes the `static` object `id` for a constant, as nothing writes it and no range or
    /// precondition names it.
    pub(super) fn is_never_written(&self, id: GlobalId) -> bool {
        let name = &self.program.global(id).name;
        self.options.command == Command::Check
            && self.program.escape_analysis().is_never_written(self.program, id)
            && !self.iter_ranges().any(|(pattern, _)| pattern.starts_with(name.as_str()))
            && !self.get_entry_definition().preconditions.iter().any(|precondition| {
                precondition.contains_kind(|kind| matches!(kind, ExprKind::Global(other) if *other == id))
            })
    }
}

impl MemoryModel<'_> {
    /// Returns whether `id` is a heap block of a harness. Such a block is the pointee of an allocator's result, so its
    /// contents are inputs, and its size is in its lifetime record.
    pub fn is_harness_block(&self, id: ObjectId) -> bool {
        self.find_allocator(id).is_some()
    }

    /// Returns whether `id` is a block that stands for a variable-length array.
    pub fn is_harness_array(&self, id: ObjectId) -> bool {
        self.find_allocator(id).is_some_and(|allocator| self.program.function(allocator).name == BIND_ARRAY_FUNCTION)
    }

    /// In a harness, returns the function that allocates the block `id`.
    fn find_allocator(&self, id: ObjectId) -> Option<FunctionId> {
        if self.options.harness
            && let Origin::Pointee(pointer) = self[id].origin
            && let Origin::Events(Channel::Reads(site), EventField::Value(_)) = self[pointer.object].origin
            && let Origin::Scratch(Scratch::AllocationSite(allocator, _), _) = self[site.object].origin
        {
            return Some(allocator);
        }
        None
    }

    /// Formats the object `id`, which is a call of `allocator` at `line`. Further calls at that line are numbered from 2.
    pub(super) fn format_site_name(&self, id: ObjectId, allocator: FunctionId, line: u32) -> String {
        let is_same_line = |other: &ObjectId| matches!(self[*other].origin, Origin::Scratch(site, _) if site == Scratch::AllocationSite(allocator, line));
        let name = &self.program.function(allocator).name;
        match self.objects.iter_ids().take_while(|&other| other != id).filter(is_same_line).count() {
            0 => format!("{name}@{line}()"),
            earlier_count => format!("{name}@{line}.{}()", earlier_count + 1),
        }
    }

    /// Returns the lifetime record of the object `id`, if some run has allocated or freed that object.
    #[inline]
    pub fn find_lifetime_record(&self, id: ObjectId) -> Option<ObjectId> {
        self.find_object(Origin::Scratch(Scratch::Ghost(GhostVariable::Lifetime), id.0))
    }

    /// Returns the lifetime record of the object `id`, which is initially zero.
    pub fn get_lifetime_record(&mut self, id: ObjectId) -> ObjectId {
        let shape = ObjectShape { element: None, length: Length::Exact(LIFETIME_RECORD_SIZE), content: Content::Zero };
        self.find_lifetime_record(id).unwrap_or_else(|| {
            self.create_object(Origin::Scratch(Scratch::Ghost(GhostVariable::Lifetime), id.0), shape)
        })
    }
}
