//! Generates the statements for the accesses to volatile objects and fixed addresses.
//!
//! In a test on the source, a volatile object is ordinary memory. That is sufficient if every read returns the value
//! that the object already has. Otherwise the test traps the accesses, and has the same script as on the copy.

use super::TestWriter;
use crate::format::c::spelling::spell_address;
use crate::memory_model::{Channel, EventField, Location, Origin, ScalarField};
use crate::suite::{Binding, ScalarValue, TypedStep};

/// The maximum number of events in a step whose accesses are trapped. Each trap takes two signals.
const MAX_TRAPPED_EVENT_COUNT: u64 = 20_000;
/// The fixed addresses that a Linux process can map.
const MAPPABLE_ADDRESSES: std::ops::Range<u64> = 0x1_0000..1 << 46;

pub(super) const MIXED_ACCESS_REASON: &str = "it uses a volatile object in several ways";
const VOLATILE_CHANGE_REASON: &str = "a volatile object changes between accesses";

impl TestWriter<'_> {
    /// Returns a line for each device whose number of reads `step` checks. The copy can't change, and needs none.
    pub(super) fn list_read_counts(&mut self, step: &TypedStep) -> Vec<String> {
        let mut lines = Vec::new();
        for output in step.outputs.iter().filter(|output| output.is_relevant && !self.scope.is_copy) {
            if let (Origin::Events(channel @ Channel::Reads(location), EventField::Count), ScalarValue::Number(count)) =
                (self.get_object(output.object).origin, output.value)
            {
                if !self.uses_traps {
                    self.scope.require_copy("it counts the reads of a volatile object");
                }
                lines.push(format!(
                    "EXPECT_READ_COUNT({}, {count});",
                    self.format_device_key(step, channel, location, None)
                ));
            }
        }
        lines
    }

    /// Returns the line with which `step` copies volatile structs by member, if it does.
    pub(super) fn format_member_reads(&mut self, step: &TypedStep) -> Option<String> {
        step.inputs.iter().find(|input| self.get_object(input.object).origin == Origin::MEMBER_READS)?;
        // A compiler may read several members with one instruction, which a trap can't split.
        self.scope.require_copy("a volatile struct changes between two copies");
        self.group.has_member_reads = true;
        Some("COPY_BY_MEMBER();".into())
    }

    /// Returns the key by which the runtime looks up the events of the device at `location`. `value` belongs to an event
    /// on `channel` in `step`.
    pub(super) fn format_device_key(
        &mut self,
        step: &TypedStep,
        channel: Channel,
        location: Location,
        value: Option<&Binding>,
    ) -> String {
        let (byte, bit) = (location.offset / 8, location.offset % 8);
        let find_channel_type = || {
            self.suite.objects.iter().find_map(|object| match object.origin {
                Origin::Events(other_channel, EventField::Value(ty)) if other_channel == channel => ty,
                _ => None,
            })
        };
        let ty = value.and_then(|binding| binding.scalar_field.ty).or_else(find_channel_type);
        let storage = self.get_or_declare_storage(location.object);
        let is_fixed = self.get_object(location.object).origin == Origin::Fixed;
        let is_reachable = if is_fixed { MAPPABLE_ADDRESSES.contains(&byte) } else { storage.is_some() };
        let address = match storage {
            Some(storage) => storage.format_address(self.scope, byte * 8, ty),
            None if is_fixed => spell_address(self.scope, byte, ty, format!("{byte:#x}u")),
            None => format!("{byte:#x}u"),
        };
        if !self.uses_traps {
            return format!("AT({address}, {bit})");
        }
        let size = ty.map_or(0, |ty| self.scope.program.types.get_size(ty));
        // A trap can't distinguish a volatile access from another access to the same address.
        let overlaps_device = |other: &Binding| {
            other.object == location.object
                && other.scalar_field.offset < location.offset + size * 8
                && location.offset < other.scalar_field.get_end_offset()
        };
        let has_plain_access = step.inputs.iter().chain(&step.outputs).any(overlaps_device);
        if !is_reachable
            || !(1..=8).contains(&size)
            || has_plain_access
            || step.count_events() > MAX_TRAPPED_EVENT_COUNT
        {
            self.scope.require_copy(MIXED_ACCESS_REASON);
        }
        format!("REGISTER({address}, {size})")
    }

    /// Simulates a device access at `location` as an ordinary memory access. `memory` has each device's current value
    /// and whether the code wrote it.
    pub(super) fn simulate_device_access(
        &mut self,
        memory: &mut Vec<(Binding, bool)>,
        step: &TypedStep,
        location: Location,
        is_write: bool,
        value: Option<&Binding>,
    ) {
        let (scope, object) = (self.scope, self.get_object(location.object));
        if object.origin == Origin::Fixed {
            return scope.require_copy("it uses a fixed address");
        }
        let declared_field = object.element.and_then(|ty| {
            crate::memory_model::layout::find_scalar_field(
                &scope.program.types,
                ty,
                location.offset % object.stride,
                None,
            )
            .ok()
        });
        let field = declared_field.filter(|declared_field| {
            declared_field.offset == location.offset % object.stride
                && value.is_none_or(|binding| binding.scalar_field.ty == declared_field.ty)
        });
        let Some(field) = field.map(|field| field.with_offset(location.offset)) else {
            return scope.require_copy(MIXED_ACCESS_REASON);
        };
        let overlaps_field = |other: &Binding| {
            other.object == location.object
                && other.scalar_field.offset < field.get_end_offset()
                && field.offset < other.scalar_field.get_end_offset()
        };
        if step.inputs.iter().chain(&step.outputs).any(overlaps_field) {
            return scope.require_copy(MIXED_ACCESS_REASON);
        }
        let Some(value) = value else {
            let is_read = step.events.iter().any(|event| event.channel == Channel::Reads(location));
            return if is_read {
                scope.require_copy(VOLATILE_CHANGE_REASON)
            } else {
                memory.retain(|(stored, _)| !overlaps_field(stored))
            };
        };
        let binding = Binding {
            object: location.object,
            scalar_field: field,
            value: truncate_to_field(value.value, field),
            ..value.clone()
        };
        match memory.iter_mut().find(|(stored, _)| overlaps_field(stored)) {
            Some(stored) if is_write => *stored = (binding, true),
            Some((stored, _)) if stored.value != binding.value => scope.require_copy(VOLATILE_CHANGE_REASON),
            Some(_) => {}
            None => {
                if !is_write {
                    self.assign_input(&binding);
                }
                memory.push((binding, is_write));
            }
        }
    }
}

/// Returns `value` wrapped to the width of `field`, which may be a bit-field.
fn truncate_to_field(value: ScalarValue, field: ScalarField) -> ScalarValue {
    match (value, field.scalar) {
        (ScalarValue::Number(number), crate::memory_model::ScalarKind::Int(kind)) => {
            ScalarValue::Number(kind.wrap_value(number))
        }
        _ => value,
    }
}
