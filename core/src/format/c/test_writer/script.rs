//! Generates the script of a step: the expected stub calls and device accesses, in order.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::devices::MIXED_ACCESS_REASON;
use super::{TestWriter, overlaps};
use crate::exec::Event;
use crate::format::c::runs::{format_loop, is_detail_line, merge_scans, reroll_loops};
use crate::format::c::scope::NamingScope;
use crate::format::c::storage::{Shape, Storage};
use crate::format::c::stub::Stub;
use crate::ir::{Record, TypeId};
use crate::memory_model::{Channel, EventField, Location, ObjectId, Origin, ScalarField};
use crate::suite::{Binding, ScalarValue, Suite, TypedStep};

/// If a stub writes more values than this through one argument, it clears the pointee and the script lists only the
/// nonzero values.
const MAX_LISTED_WRITE_COUNT: usize = 4;

/// The number of preceding values of one call that are searched for an overlap, as between the members of a union.
const MAX_OVERLAY_DISTANCE: usize = 512;

/// The bindings of each event, keyed by channel and event index. Their offsets are relative to the event's first
/// element.
type EventBindings = FxHashMap<(Channel, u64), Vec<(EventField, Binding)>>;

impl TestWriter<'_> {
    /// Returns the script of `step`, and the bindings that replace the checks of device writes in a test on the source.
    pub fn build_script(&mut self, step: &TypedStep) -> (Vec<String>, Vec<Binding>) {
        let event_bindings = self.group_event_bindings(step.inputs.iter().chain(&step.outputs));
        let call_keys = self.group_event_bindings(step.call_keys.iter());
        let (mut lines, mut memory) = (self.list_allocation_failures(step), Vec::new());
        lines.extend(self.list_read_counts(step));
        lines.extend(self.list_overrides(step));
        lines.extend(self.format_member_reads(step));
        let mut starts = Vec::with_capacity(step.events.len() + 1);
        for &Event { channel, index: event_index } in &step.events {
            starts.push(lines.len());
            let bindings = event_bindings.get(&(channel, event_index.into())).map_or(&[][..], Vec::as_slice);
            let is_ordered = self
                .find_object(Origin::Events(channel, EventField::Order))
                .is_some_and(|id| !self.get_object(id).is_order_dependent);
            let order_prefix = if is_ordered { "" } else { "UNORDERED_" };
            let value =
                bindings.iter().find(|(part, _)| matches!(part, EventField::Value(_))).map(|(_, binding)| binding);
            match channel {
                Channel::Calls(callee) => {
                    let keys = call_keys.get(&(channel, event_index.into()));
                    let key = keys.and_then(|keys| self.format_call_key(callee, keys));
                    let name = &self.get_stub(callee).name;
                    lines.push(match key {
                        Some(arguments) => format!("EXPECT_CALL_WITH({name}, {arguments});"),
                        None => format!("EXPECT_{order_prefix}CALL({name});"),
                    });
                    self.write_call_details(&mut lines, callee, bindings);
                }
                Channel::Reads(location) | Channel::Writes(location) if !self.scope.is_copy && !self.uses_traps => {
                    self.simulate_device_access(
                        &mut memory,
                        step,
                        location,
                        matches!(channel, Channel::Writes(_)),
                        value,
                    );
                }
                Channel::Reads(location) => {
                    if value.is_none() && self.uses_traps {
                        self.scope.require_copy(MIXED_ACCESS_REASON);
                    }
                    let (device, value) = (
                        self.format_device_key(step, channel, location, value),
                        value.and_then(|binding| self.format_value(binding)),
                    );
                    lines.extend(value.map(|(kind, value)| format!("GIVE_READ_{kind}({device}, {value});")));
                }
                Channel::Writes(location) => {
                    let device = self.format_device_key(step, channel, location, value);
                    let checked_value = value.filter(|binding| binding.is_relevant);
                    let (kind, value) = checked_value
                        .and_then(|binding| self.format_expected_value(binding))
                        .unwrap_or(("ANY", "0".into()));
                    lines.push(format!("EXPECT_{order_prefix}WRITE_{kind}({device}, {value});"));
                }
                Channel::Assembly(start) => {
                    let value = value.and_then(|binding| self.format_value(binding));
                    lines.extend(value.map(|(kind, value)| format!("GIVE_READ_{kind}(ASSEMBLY({start}), {value});")));
                }
                Channel::Effects | Channel::AssemblyRuns | Channel::Allocations(_) | Channel::Setup(_) => {}
            }
        }
        starts.push(lines.len());
        let lines = reroll_script(step, &lines, &starts);
        (lines, memory.into_iter().filter(|(_, is_written)| *is_written).map(|(binding, _)| binding).collect())
    }

    pub(super) fn group_event_bindings<'b>(&self, bindings: impl Iterator<Item = &'b Binding>) -> EventBindings {
        let mut event_bindings = EventBindings::default();
        for binding in bindings {
            let object = self.get_object(binding.object);
            let Origin::Events(channel, part) = object.origin else { continue };
            let (offset, width) = (binding.scalar_field.offset, object.get_event_width());
            let (event_index, offset) = (offset / width, offset % width);
            event_bindings
                .entry((channel, event_index))
                .or_default()
                .push((part, Binding { scalar_field: binding.scalar_field.with_offset(offset), ..binding.clone() }));
        }
        event_bindings.values_mut().for_each(remove_disabled_writes);
        event_bindings
    }

    /// Writes the lines that follow the expectation of a call of `callee`, whose inputs and outputs are `bindings`.
    fn write_call_details(&mut self, lines: &mut Vec<String>, callee: ObjectId, bindings: &[(EventField, Binding)]) {
        let (scope, suite) = (self.scope, self.suite);
        let first_detail_line = lines.len();
        // An argument without an expected value is a pointer, or depends on the evaluation order.
        let find_argument_type = |requested_index: u32| {
            let get_type = |part| match part {
                EventField::Argument(argument_index, ty) if argument_index == requested_index => Some(ty),
                _ => None,
            };
            let suite_types = suite.objects.iter().filter_map(|object| match object.origin {
                Origin::Events(channel, part) if channel == Channel::Calls(callee) => get_type(part),
                _ => None,
            });
            let bound_type = bindings.iter().find_map(|(part, _)| get_type(*part));
            bound_type.or_else(|| suite_types.min_by_key(|&ty| !scope.program.types.is_pointer(ty)))
        };
        let get_sort_key = |(part, _): &&(EventField, Binding)| match *part {
            EventField::Argument(argument_index, _) | EventField::PointeeIn(argument_index, ..) => (0, argument_index),
            EventField::Load(_) | EventField::Address => (1, 0),
            EventField::PointeeOut(argument_index, ..) => (3, argument_index),
            EventField::Store(_) => (2, 0),
            EventField::Callback(argument_index) => (4, argument_index),
            _ => (5, 0),
        };
        let mut sorted_bindings: Vec<_> = bindings.iter().collect();
        sorted_bindings.sort_by_key(get_sort_key);
        let mut cleared_part = None;
        for (position, &&(part, ref binding)) in sorted_bindings.iter().enumerate() {
            let is_checked = matches!(part, EventField::Argument(..) | EventField::PointeeIn(..) | EventField::Load(_));
            if is_checked && !binding.is_relevant {
                continue;
            }
            let value = if is_checked { self.format_expected_value(binding) } else { self.format_value(binding) };
            let stub = Stub::get_or_insert_stub(&mut self.group.stubs, scope, suite, callee);
            let format_lvalue = |storage: Storage| storage.format_lvalue(scope, binding.scalar_field, !is_checked);
            let is_overlay = sorted_bindings[..position]
                .iter()
                .rev()
                .take(MAX_OVERLAY_DISTANCE)
                .any(|(other_part, other)| !is_checked && *other_part == part && overlaps(other, binding));
            let lvalue = match part {
                EventField::Value(ty) => format_lvalue(Storage::from_variable(stub.result_name.clone(), ty)),
                EventField::Argument(argument_index, ty) => stub
                    .declare_argument(scope, argument_index, ty)
                    .and_then(|name| format_lvalue(Storage::from_variable(name, Some(ty)))),
                EventField::PointeeIn(argument_index, element, element_count)
                | EventField::PointeeOut(argument_index, element, element_count) => {
                    let Some((ty, name)) = find_argument_type(argument_index)
                        .and_then(|ty| Some((ty, stub.declare_argument(scope, argument_index, ty)?)))
                    else {
                        continue;
                    };
                    if !is_checked
                        && bindings.iter().filter(|(other_part, _)| *other_part == part).count()
                            > MAX_LISTED_WRITE_COUNT
                    {
                        if cleared_part.replace(part) != Some(part) {
                            let size = element.map_or("1".into(), |ty| format_size(scope, ty));
                            lines.push(format!("    CLEARS({name}, {element_count} * {size});"));
                            stub.clears.insert(format!("CLEAR({name})"));
                        }
                        if matches!(binding.value, ScalarValue::Number(0)) && !is_overlay {
                            continue;
                        }
                    }
                    let element = element.filter(|&ty| !needs_byte_offset(scope, ty, binding.scalar_field));
                    format_lvalue(self.build_pointee_storage(name, ty, element, element_count))
                }
                EventField::Load(path) | EventField::Store(path) => {
                    self.format_path(callee, path, !is_checked).map(|(lvalue, _)| lvalue)
                }
                EventField::Callback(argument_index) => {
                    lines.extend(self.list_callback_lines(callee, argument_index, bindings));
                    continue;
                }
                EventField::ReturnedArgument(argument_index) => {
                    let (result, argument) = (&stub.result_name, &stub.parameters[argument_index as usize]);
                    lines.push(format!("    RETURNS_ARGUMENT({argument});"));
                    stub.overlays.insert(format!("RETURN_ARGUMENT({result}, {argument})"));
                    continue;
                }
                EventField::Exit => {
                    stub.may_exit = true;
                    lines.push("    DOES_NOT_RETURN();".into());
                    continue;
                }
                EventField::Address => {
                    lines.extend(self.format_call_address(callee, binding));
                    continue;
                }
                EventField::Count
                | EventField::Order
                | EventField::HasWrite(_)
                | EventField::CallbackArgument(..)
                | EventField::Setup
                | EventField::MemberReads
                | EventField::SetupArgument(..)
                | EventField::Override => continue,
            };
            let (Some(lvalue), Some((kind, value))) = (lvalue, value) else { continue };
            let stub = self.get_stub(callee);
            let (test_macro, macro_name, statements) = match part {
                _ if is_checked => ("RECEIVES", "CHECK", &mut stub.checks),
                EventField::Store(_) => ("STORES", "STORE", &mut stub.stores),
                _ => (
                    if matches!(part, EventField::Value(_)) { "RETURNS" } else { "WRITES" },
                    "SET",
                    if is_overlay { &mut stub.overlays } else { &mut stub.assignments },
                ),
            };
            lines.push(format!("    {test_macro}_{kind}({lvalue}, {value});"));
            statements.insert(format!("{macro_name}_{}({lvalue})", scope.get_value_kind(binding.scalar_field.ty)));
        }
        // A variadic stub must consume the pointer arguments that it doesn't check.
        let get_argument_index = |(part, _): &(EventField, Binding)| match *part {
            EventField::Argument(argument_index, _)
            | EventField::PointeeIn(argument_index, ..)
            | EventField::PointeeOut(argument_index, ..) => Some(argument_index),
            EventField::Load(path) | EventField::Store(path) => find_root_argument(suite, path),
            _ => None,
        };
        let stub = Stub::get_or_insert_stub(&mut self.group.stubs, scope, suite, callee);
        for argument_index in stub.parameters.len() as u32
            ..bindings.iter().filter_map(get_argument_index).max().map_or(0, |last| last + 1)
        {
            let name =
                find_argument_type(argument_index).and_then(|ty| stub.declare_argument(scope, argument_index, ty));
            let unchecked_name =
                name.filter(|name| lines[first_detail_line..].iter().all(|line| !line.contains(&format!("({name},"))));
            lines.extend(unchecked_name.map(|name| format!("    RECEIVES_ANY({name}, 0);")));
        }
    }

    /// Returns the storage of the `count` elements that the stub argument `name`, of the type `pointer`, points to.
    pub(super) fn build_pointee_storage(
        &self,
        name: String,
        pointer: TypeId,
        element: Option<TypeId>,
        count: u32,
    ) -> Storage {
        let name = match element {
            _ if self.scope.program.types.get_pointee(pointer).map(|pointee| pointee.ty) == element => name,
            Some(ty) if self.scope.program.types.is_pointer(ty) => format!("((void **){name})"),
            Some(ty) => format!("(({}){name})", self.scope.format_declaration(ty, "*")),
            None => format!("((unsigned char *){name})"),
        };
        Storage {
            name,
            element,
            shape: if count > 1 || element.is_none() { Shape::Array } else { Shape::Pointer },
            is_const: false,
        }
    }
}

/// Returns the `lines` of the script of `step` with loops. `starts` has the index of each event's first line, and then their count.
fn reroll_script(step: &TypedStep, lines: &[String], starts: &[usize]) -> Vec<String> {
    let format_header = |count| format!("REPEAT({count})");
    let format_segment = |(segment, count): (&[String], u64)| match count {
        1 => reroll_loops(segment, format_header),
        _ => format_loop(format_header(count as usize), segment).collect(),
    };
    let segments = step.split_repetitions(lines, starts, |line| !is_detail_line(line));
    merge_scans(&Vec::from_iter(segments.into_iter().flat_map(format_segment)))
}

/// Returns whether a stub accesses `field` by its byte offset, because the record type `ty` has no name in `scope`.
/// That is possible only if `field` is aligned.
fn needs_byte_offset(scope: &NamingScope, ty: TypeId, field: ScalarField) -> bool {
    let width = u64::from(field.width);
    let is_aligned = |record: &Record| field.offset.is_multiple_of(width) && width <= 8 * record.align;
    scope.program.types.as_record(ty).is_some_and(is_aligned) && !scope.can_declare_type(ty)
}

fn format_size(scope: &NamingScope, ty: TypeId) -> String {
    if scope.can_declare_type(ty) {
        format!("sizeof({})", scope.format_declaration(ty, ""))
    } else {
        scope.program.types.get_size(ty).to_string()
    }
}

/// Returns the index of the stub's argument from which `path` starts, or `None` if it starts from a global.
fn find_root_argument(suite: &Suite, path: Location) -> Option<u32> {
    match suite.objects[path.object.index()].origin {
        Origin::Formal(_, index, _) => Some(index),
        Origin::Pointee(pointer) | Origin::Cast { pointer, .. } => find_root_argument(suite, pointer),
        _ => None,
    }
}

/// Removes from the `bindings` of one call the data for each argument whose flag `written` is 0.
fn remove_disabled_writes(bindings: &mut Vec<(EventField, Binding)>) {
    let disabled_arguments =
        Vec::from_iter(bindings.iter().filter_map(|(part, binding)| match (*part, binding.value) {
            (EventField::HasWrite(argument_index), ScalarValue::Number(0)) => Some(argument_index),
            _ => None,
        }));
    bindings
        .retain(|(part, _)| !matches!(part, EventField::PointeeOut(index, ..) if disabled_arguments.contains(index)));
}
