//! Generates the watches with which a strict test detects a write that the source didn't make when the test was
//! exported.
//!
//! An object that the step writes or checks is exempt. If that object is a struct, its other members are still watched.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use super::TestWriter;
use crate::format::c::storage::{Shape, Storage};
use crate::ir::Field;
use crate::memory_model::{Channel, ObjectId, Origin};
use crate::suite::TypedStep;

pub(super) const CHECK_WATCHES: &str = "EXPECT_NO_OTHER_WRITES();";

/// Writes the function that `WATCH_FILE_SCOPE` calls, which watches the objects called `names`.
pub fn write_file_scope_watches<'a>(out: &mut String, names: impl Iterator<Item = &'a String>) -> fmt::Result {
    writeln!(out, "void fencepost_watch_file_scope(void)\n{{\n    fencepost_watches_end = fencepost_watches;")?;
    BTreeSet::from_iter(names).iter().try_for_each(|name| writeln!(out, "    WATCH_OBJECT({name});"))?;
    writeln!(out, "}}\n")
}

impl TestWriter<'_> {
    /// Returns the statements that set up the watches before the call of `step`. `declared_objects` are the test's
    /// local variables.
    pub fn list_watches(&mut self, step: &TypedStep, declared_objects: Vec<ObjectId>) -> Vec<String> {
        let device_writes = step
            .events
            .iter()
            .filter_map(|event| if let Channel::Writes(location) = event.channel { Some(location) } else { None });
        let outputs = step.outputs.iter().map(|output| output.object.locate_bit(output.scalar_field.offset));
        let mut exempt_offsets = BTreeMap::from_iter(declared_objects.into_iter().map(|id| (id, BTreeSet::new())));
        for location in step.written_locations.iter().copied().chain(device_writes).chain(outputs) {
            exempt_offsets.entry(location.object).or_default().insert(location.offset);
        }
        let mut lines = vec!["WATCH_FILE_SCOPE();".to_owned()];
        for (id, offsets) in exempt_offsets {
            let origin = self.get_object(id).origin;
            let is_watchable = matches!(origin, Origin::Global(_) | Origin::Pointee(_));
            let Some(storage) = is_watchable.then(|| self.get_or_declare_storage(id)).flatten() else { continue };
            if offsets.is_empty() {
                lines.push(format!("WATCH_OBJECT({});", storage.name));
                continue;
            }
            lines.extend(matches!(origin, Origin::Global(_)).then(|| format!("ALLOW_WRITES({});", storage.name)));
            lines.extend(self.list_member_watches(&storage, &offsets));
        }
        lines
    }

    /// Returns a watch for each run of members of `storage` that contain none of `exempt_offsets`.
    fn list_member_watches(&self, storage: &Storage, exempt_offsets: &BTreeSet<u64>) -> Vec<String> {
        let types = &self.scope.program.types;
        let record = storage.element.filter(|_| storage.shape == Shape::Single).and_then(|ty| types.as_record(ty));
        let is_unwatchable = |field: &Field| {
            let bit_range = field.offset..field.offset + types.get_size(field.ty.ty) * 8;
            let has_address = field.name.is_some() && field.width.is_none() && !bit_range.is_empty();
            !has_address || exempt_offsets.range(bit_range).next().is_some()
        };
        let runs =
            record.filter(|record| !record.is_union).into_iter().flat_map(|record| record.fields.split(is_unwatchable));
        let format_watch = |run: &[Field]| {
            let (name, first, last) = (&storage.name, run.first()?.name.as_ref()?, run.last()?.name.as_ref()?);
            Some(if first == last {
                format!("WATCH_OBJECT({name}.{first});")
            } else {
                format!("WATCH_MEMBERS({name}, {first}, {last});")
            })
        };
        runs.filter_map(format_watch).collect()
    }
}
