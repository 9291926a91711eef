//! Formats locations as the C lvalues by which reports and saved suites name inputs and outputs.

use cranelift_entity::EntityRef;

use super::{Channel, EventField, Length, Location, MemoryModel, ObjectId, Origin, layout};
use crate::ir::{Definition, FunctionId, GlobalId, Scope, Type, TypeId, print};

/// The name of the output that is 1 if a step doesn't return.
pub const NO_RETURN: &str = "#noreturn";
/// The name of the input that is 1 if a step copies volatile structs by reading each member.
pub(super) const MEMBER_READS: &str = "#memberwise";

/// Returns whether `name` is `parent`, or one of its members, elements or events.
pub fn is_subobject_name(name: &str, parent: &str) -> bool {
    let has_parent_prefix =
        |name: &str| name.strip_prefix(parent).is_some_and(|rest| !rest.starts_with(is_identifier_character));
    has_parent_prefix(name) || has_parent_prefix(name.trim_start_matches(['*', '(']))
}

pub fn get_parameter_name(definition: &Definition, index: u32) -> String {
    let variadic_index = (index as usize).checked_sub(definition.parameter_count);
    variadic_index.map_or_else(|| definition.locals[index as usize].name.clone(), |offset| format!("va_arg{offset}"))
}

pub(super) fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Returns whether `name` ends in what a stub's call accesses, as `read()#0:data[1]` does.
pub fn has_effect_suffix(name: &str) -> bool {
    name.rsplit_once('#').is_some_and(|(_, suffix)| suffix.contains(':'))
}

/// Formats the element at `index` of the object that `pointer` points to, followed by the member `path`.
pub(super) fn format_dereference(pointer: &str, index: u64, is_buffer: bool, path: &str) -> String {
    let is_postfix = !pointer.starts_with('*') && !has_effect_suffix(pointer);
    let operand = if is_postfix { pointer.to_owned() } else { format!("({pointer})") };
    match path.strip_prefix('.') {
        _ if is_buffer || index > 0 => format!("{operand}[{index}]{path}"),
        Some(member) => format!("{operand}->{member}"),
        None if path.is_empty() => format!("*{pointer}"),
        None => format!("(*{pointer}){path}"),
    }
}

impl MemoryModel<'_> {
    /// Formats the scalar field at `location` as an lvalue in the scope of the function under test.
    pub fn format_location(&self, location: Location) -> String {
        let (object, mut path) = (&self[location.object], String::new());
        let (types, (index, offset)) = (&self.program.types, object.split_offset(location.offset));
        if let Some(element) = object.element {
            // Padding takes the name of its enclosing subobject.
            let _ = layout::find_element_field(types, element, offset, object.has_trailing_array, Some(&mut path));
        }
        self.format_element_name(location.object, index, &path)
    }

    pub(super) fn format_global_name(&self, id: GlobalId) -> String {
        let global = self.program.global(id);
        match global.scope {
            Scope::Function(function) => format!("{}::{}", self.program.function(function).name, global.name),
            _ if self.is_parameter(&global.name) => format!("::{}", global.name),
            _ => global.name.clone(),
        }
    }

    /// Returns the name of the parameter of the stub `callee` at `index`.
    pub fn format_argument_name(&self, callee: ObjectId, index: u32) -> String {
        match self[callee].origin {
            Origin::Function(id) => self.format_parameter_name(id, index),
            _ => format!("arg{index}"),
        }
    }

    pub(super) fn format_parameter_name(&self, function: FunctionId, index: u32) -> String {
        let declared_name = self.program.function(function).parameter_names.get(index as usize);
        declared_name.filter(|name| !name.is_empty()).cloned().unwrap_or_else(|| format!("arg{index}"))
    }

    /// Returns whether an overlay of type `ty` and `width` bits at `location` has a name that resolves to it.
    pub fn has_overlay_name(&self, location: Location, ty: TypeId, width: u8) -> bool {
        let (object, types) = (&self[location.object], &self.program.types);
        let offset = object.split_offset(location.offset).1;
        let is_member =
            object.element.is_some_and(|element| layout::find_subobject_path(types, element, offset, ty).is_some());
        let is_field_start = self.find_scalar_field(location).is_ok_and(|field| field.offset == location.offset);
        let has_type_name = || !print::format_declaration(types, ty.into(), "*").contains(['(', '{']);
        u64::from(width) == 8 * types.get_size(ty) && (is_member || width > 8 && is_field_start && has_type_name())
    }

    /// Formats the scalar of type `ty` at `location`: as a member of a union if there is one, or else with a cast.
    fn format_overlay_name(&self, location: Location, ty: TypeId) -> String {
        let (object, types) = (&self[location.object], &self.program.types);
        let (index, offset) = object.split_offset(location.offset);
        match object.element.and_then(|element| layout::find_subobject_path(types, element, offset, ty)) {
            Some(path) => self.format_element_name(location.object, index, &path),
            None => {
                format!("*({})&{}", print::format_declaration(types, ty.into(), "*"), self.format_location(location))
            }
        }
    }

    /// Formats the element at `index` of the object `id`, followed by the member `path`.
    pub fn format_element_name(&self, id: ObjectId, index: u64, path: &str) -> String {
        let (object, program) = (&self[id], self.program);
        let get_local_name = |function, id: crate::ir::LocalId| {
            program.function(function).get_definition().map_or("", |definition| &definition.locals[id.index()].name)
        };
        match object.origin {
            Origin::Parameter(index) => get_parameter_name(self.get_entry_definition(), index) + path,
            Origin::Global(global) => {
                let name = self.format_global_name(global);
                let is_array = matches!(program.types[program.global(global).ty.ty], Type::Array(..));
                if is_array { format!("{name}[{index}]{path}") } else { name + path }
            }
            Origin::Pointee(pointer) => {
                let is_buffer = object.accessed_bit_count > object.stride && !object.has_trailing_array
                    || !matches!(object.length, Length::Unknown | Length::Exact(1));
                format_dereference(&self.format_location(pointer), index, is_buffer, path)
            }
            Origin::Cast { pointer, pointee, offset } => {
                let (ty, pointer) =
                    (print::format_declaration(&program.types, pointee.into(), "*"), self.format_location(pointer));
                if offset == 0 {
                    format!("(({ty}){pointer})")
                } else {
                    format!("(({ty})((char *){pointer} - {offset}))")
                }
            }
            Origin::Overlay(location, ty) => self.format_overlay_name(location, ty),
            Origin::SymbolAddress(symbol) => match self[symbol].origin {
                Origin::Global(global) => format!("&{}", self.format_global_name(global)),
                _ => format!("&{}", self.format_location(symbol.locate_bit(0))),
            },
            Origin::Formal(callee, argument_index, _) => self.format_argument_name(callee, argument_index),
            Origin::FixedFunction(_) => "(*address)".to_owned(),
            Origin::Ending => NO_RETURN.to_owned(),
            Origin::Return => format!("return{path}"),
            Origin::Function(function) => program.function(function).name.clone(),
            Origin::Local(function, id, _) | Origin::LastValue(function, id) => {
                format!("{}::{}{path}", program.function(function).name, get_local_name(function, id))
            }
            Origin::Scratch(super::Scratch::AllocationSite(allocator, line), _) => {
                self.format_site_name(id, allocator, line)
            }
            Origin::Scratch(..) => "memory".to_owned(),
            Origin::Fixed => format!("*{index:#X}").replace("0X", "0x"),
            Origin::Events(channel, part) => self.format_event_name(channel, part, index, path),
        }
    }

    pub fn format_channel_name(&self, channel: Channel) -> String {
        match channel {
            Channel::Calls(callee) => match self[callee].origin {
                Origin::Pointee(pointer) => format!("{}()", self.format_location(pointer)),
                _ => format!("{}()", self.format_location(callee.locate_bit(0))),
            },
            Channel::Reads(location) | Channel::Writes(location) => {
                // A bit-field at a fixed address, or in another member of a union, has no declared name.
                let bit_offset = self.find_scalar_field(location).map_or(0, |field| location.offset - field.offset);
                let bit = if bit_offset == 0 { String::new() } else { format!(".bit{bit_offset}") };
                format!(
                    "{}{bit}{}",
                    self.format_location(location),
                    if channel == Channel::Writes(location) { "=" } else { "" }
                )
            }
            Channel::Assembly(start) => {
                format!(
                    "asm{}",
                    self.list_assembly_outputs()
                        .iter()
                        .position(|&output_offset| output_offset == start)
                        .unwrap_or_default()
                )
            }
            Channel::AssemblyRuns => "asm()".to_owned(),
            Channel::Allocations(function) | Channel::Setup(function) => {
                format!("{}()", self.program.function(function).name)
            }
            Channel::Effects => "calls".to_owned(),
        }
    }

    fn format_event_name(&self, channel: Channel, part: EventField, index: u64, path: &str) -> String {
        let name = self.format_channel_name(channel);
        let get_argument_name = |argument_index: u32| match channel {
            Channel::Calls(callee) => self.format_argument_name(callee, argument_index),
            Channel::Setup(function) => self.format_parameter_name(function, argument_index),
            _ => unreachable!("only calls have arguments"),
        };
        let format_argument =
            |event: u64, argument_index: u32| format!("{name}#{event}.{}", get_argument_name(argument_index));
        match part {
            EventField::Store(location) | EventField::Load(location) => {
                format!("{name}#{index}:{}", self.format_location(location))
            }
            EventField::Callback(argument_index) => format!("{name}#{index}:{}()", get_argument_name(argument_index)),
            EventField::CallbackArgument(argument_index, parameter_index, _) => {
                format!("{name}#{index}:{}().arg{parameter_index}{path}", get_argument_name(argument_index))
            }
            EventField::ReturnedArgument(argument_index) => {
                format!("{name}#{index}:return({})", get_argument_name(argument_index))
            }
            EventField::Exit => format!("{name}#{index}:noreturn"),
            EventField::Override => format!("{name}#overridden"),
            EventField::MemberReads => MEMBER_READS.to_owned(),
            EventField::Setup => format!("{name}#setup"),
            EventField::SetupArgument(argument_index, _) => {
                format!("{name}#setup.{}", get_argument_name(argument_index))
            }
            EventField::Address => format!("{name}#{index}.address"),
            EventField::Count => format!("{name}#count"),
            EventField::Order => format!("{name}#{index}.order"),
            EventField::Value(_) => format!("{name}#{index}{path}"),
            EventField::Argument(argument_index, _) => format_argument(index, argument_index) + path,
            EventField::HasWrite(argument_index) => format!("{}.written", format_argument(index, argument_index)),
            EventField::PointeeIn(argument_index, _, count) | EventField::PointeeOut(argument_index, _, count) => {
                let count = u64::from(count);
                format_dereference(&format_argument(index / count, argument_index), index % count, count > 1, path)
            }
        }
    }

    fn is_parameter(&self, name: &str) -> bool {
        self.get_entry_definition().locals[..self.get_entry_definition().parameter_count]
            .iter()
            .any(|parameter| parameter.name == name)
    }
}
