//! Resolves the name of an input or output to its location: by recursive descent if the name is a C lvalue, and by
//! comparison with the names of existing objects otherwise.

use super::lvalue::{LvalueParser, MAX_EVENT_INDEX};
use super::names::{MEMBER_READS, NO_RETURN, has_effect_suffix};
use super::{Channel, EventField, Location, MemoryModel, ObjectId, Origin, ScalarField, ScalarKind};
use crate::ir::TypeId;

/// The maximum numbers of elements, and of scalar fields, of one object whose names are compared.
const MAX_SEARCHED_ELEMENT_COUNT: u64 = 256;
const MAX_SEARCHED_FIELD_COUNT: usize = 4096;

/// Returns `name` without spaces, and with `p->x` for `p[0].x`. Which of these a report has depends on all its runs.
fn normalise_name(name: &str) -> String {
    name.replace(' ', "").replace("[0].", "->")
}

impl MemoryModel<'_> {
    /// Returns the scalar field that `name` denotes. `p->x`, `(*p).x` and `p[0].x` are equivalent. An event other than
    /// the result or an optional effect of a stub is found only if some run has used its channel.
    pub fn resolve_name(&mut self, name: &str, is_input: bool) -> Option<(ObjectId, ScalarField)> {
        let name: String = name.split_whitespace().collect();
        let name = self.migrate_assembly_name(&name).unwrap_or(name);
        let fixed_origin = match name.as_str() {
            NO_RETURN => Some(Origin::Ending),
            MEMBER_READS => Some(Origin::MEMBER_READS),
            "asm()#count" => Some(Origin::Events(Channel::AssemblyRuns, EventField::Count)),
            _ => None,
        };
        if let Some(origin) = fixed_origin {
            let object = self.get_or_create_object(origin);
            return Some((object, self.find_scalar_field(object.locate_bit(0)).ok()?));
        }
        // In `f()#0.x`, `x` may be an argument or a member of the result, and only the existing objects tell which.
        let is_event = name.contains('#') && !has_effect_suffix(&name);
        if is_event && let Some(resolved) = self.resolve_generated_name(&name, is_input) {
            return Some(resolved);
        }
        let lvalue = LvalueParser::new(self, &name, is_input).parse_name();
        let resolved = lvalue.and_then(|lvalue| Some((lvalue.location.object, lvalue.to_scalar_field(self)?)));
        if is_event { resolved } else { resolved.or_else(|| self.resolve_generated_name(&name, is_input)) }
    }

    /// Returns the location that `text`, an address without white space, points to.
    pub(super) fn resolve_address(&mut self, text: &str) -> Option<Location> {
        LvalueParser::new(self, text, true).parse_address()
    }

    /// Returns the overlay that holds a value of the pointer type `ty` at `location`, unless a pointer is declared there.
    pub(super) fn find_overlay(&mut self, location: Location, ty: TypeId) -> Option<Location> {
        let is_declared = self
            .find_scalar_field(location)
            .is_ok_and(|field| (field.offset, field.scalar) == (location.offset, ScalarKind::Pointer));
        (!is_declared && self.has_inputs(location.object))
            .then(|| self.register_overlay(location, ty, usize::MAX))?
            .map(|overlay| overlay.locate_bit(0))
    }

    /// Resolves a `name` that is not a C lvalue, by comparing it with the names of the fields of existing objects.
    fn resolve_generated_name(&self, name: &str, is_input: bool) -> Option<(ObjectId, ScalarField)> {
        let digits = name
            .rsplit_once('#')
            .map_or("", |(_, rest)| rest.split(|character: char| !character.is_ascii_digit()).next().unwrap_or(""));
        let event: u64 = digits.parse().unwrap_or(0).min(MAX_EVENT_INDEX);
        let (is_count, name) = (name.ends_with("#count"), &normalise_name(name));
        self.objects.iter_ids().find_map(|id| {
            let object = &self[id];
            let (first, count) = match object.origin {
                Origin::Events(_, EventField::Store(_) | EventField::Load(_)) => return None,
                origin if is_count != matches!(origin, Origin::Events(_, EventField::Count)) => return None,
                _ if is_input != (object.content == super::Content::Inputs)
                    && !matches!(object.origin, Origin::Pointee(_)) =>
                {
                    return None;
                }
                Origin::Events(channel, _) if !name.contains(&normalise_name(&self.format_channel_name(channel))) => {
                    return None;
                }
                Origin::Events(_, EventField::PointeeIn(_, _, count) | EventField::PointeeOut(_, _, count)) => {
                    (event * u64::from(count), count.into())
                }
                Origin::Events(_, EventField::Count) | Origin::LastValue(..) => (0, 1),
                Origin::Events(..) => (event, 1),
                Origin::Global(_) | Origin::Pointee(_) if name.contains(['#', ':']) && self.has_root_in(id, name) => {
                    (0, object.get_element_bound().min(MAX_SEARCHED_ELEMENT_COUNT))
                }
                _ => return None,
            };
            let mut fields = self
                .iter_scalar_fields(id, first * object.stride, (first + count) * object.stride)
                .take(MAX_SEARCHED_FIELD_COUNT);
            let has_name =
                |field: &ScalarField| normalise_name(&self.format_location(id.locate_bit(field.offset))) == *name;
            fields.find(has_name).map(|field| (id, field))
        })
    }

    /// Returns whether the names in the global or pointee `id` are not C lvalues, and have a root that occurs in `name`.
    fn has_root_in(&self, id: ObjectId, name: &str) -> bool {
        let root = match self[id].origin {
            Origin::Global(global) => self.format_global_name(global),
            Origin::Pointee(pointer) => normalise_name(&self.format_location(pointer)),
            _ => return false,
        };
        root.contains(['#', ':']) && name.contains(&root)
    }

    /// Migrates a `name` saved by release 0.1.0, which identified an assembly operand by its source offset instead of
    /// its index.
    fn migrate_assembly_name(&self, name: &str) -> Option<String> {
        let (offset, event) = name.strip_prefix("asm")?.split_once('#')?;
        let (offset, offsets) = (offset.parse::<u32>().ok()?, self.list_assembly_outputs());
        let index =
            offsets.iter().position(|&output_offset| output_offset == offset && offset as usize >= offsets.len())?;
        Some(format!("asm{index}#{event}"))
    }
}
