//! Declares and names the variables of a test.

use super::TestWriter;
use crate::format::c::storage::{Shape, Storage};
use crate::format::c::stub::get_zero_initialiser;
use crate::format::c::test_group::ALIGNMENT_ATTRIBUTE;
use crate::format::c::to_identifier;
use crate::ir::Type;
use crate::memory_model::{Channel, EventField, Length, ObjectId, Origin};
use crate::suite::{ScalarValue, TypedStep};

/// The maximum size in bytes of a test's variable on the stack. A larger variable is `static`.
const MAX_STACK_OBJECT_SIZE: u64 = 8 << 10;
/// The distance in bytes of an empty buffer from the 8-byte variable before it. A scalar on either side of it is in the red zone.
const EMPTY_BUFFER_OFFSET: u64 = 16;
/// The attribute for an object that the code may access with any type.
const UNTYPED_ALIGNMENT_ATTRIBUTE: &str = "__attribute__((aligned(16)))";

impl TestWriter<'_> {
    /// Returns the C variable for the object `id`. A local variable of the test is declared on first use.
    pub fn get_or_declare_storage(&mut self, id: ObjectId) -> Option<Storage> {
        if let Some((storage, _)) = self.locals.get(&id) {
            return Some(storage.clone());
        }
        let (scope, object) = (self.scope, self.get_object(id));
        let build_scalar_storage = |name| Storage::from_variable(name, object.element);
        let name = match object.origin {
            Origin::Global(global_id) => {
                let (global, name) = (scope.program.global(global_id), scope.format_global_name(global_id)?);
                let is_read_only = global.ty.is_const && !scope.is_copy;
                if is_read_only && global.ty.is_volatile && global.initial_values.is_some() {
                    scope.require_copy("it reads a const volatile object");
                }
                let name =
                    if is_read_only && global.initial_values.is_none() { format!("writable_{name}") } else { name };
                let is_array = matches!(scope.program.types[global.ty.ty], Type::Array(..));
                return Some(Storage {
                    shape: if is_array { Shape::Array } else { Shape::Single },
                    ..build_scalar_storage(name)
                });
            }
            Origin::LastValue(function, local) => {
                return Some(build_scalar_storage(scope.format_last_value_name(function, local)));
            }
            Origin::SymbolAddress(symbol) => {
                let name = self.group.add_symbol_address(scope, self.suite, symbol);
                return Some(Storage::from_variable(name, None));
            }
            Origin::Pointee(_) if !self.allocated_pointees.contains(&id) => return None,
            Origin::Parameter(_) | Origin::Pointee(_) | Origin::Return => self.choose_unique_name(id),
            _ => return None,
        };
        let (storage, declaration) = self.declare_variable(id, build_scalar_storage(name));
        self.locals.insert(id, (storage.clone(), declaration));
        Some(storage)
    }

    /// Returns the least element count with which the buffer `id` has its stated length and all its inputs and outputs in `steps`.
    /// Returns `None` if no parameter states its length.
    pub(super) fn find_exact_length(&self, id: ObjectId, steps: &[TypedStep]) -> Option<u64> {
        let buffer = self.get_object(id);
        let Length::Parameter(index) = buffer.length else { return None };
        let bindings = steps.iter().flat_map(|step| step.inputs.iter().chain(&step.outputs));
        let lengths = bindings.filter_map(|binding| match binding.value {
            _ if binding.object == id => Some(binding.scalar_field.get_end_offset().div_ceil(buffer.stride)),
            ScalarValue::Number(length) if self.get_object(binding.object).origin == Origin::Parameter(index) => {
                Some(length.max(0) as u64)
            }
            _ => None,
        });
        lengths.max()
    }

    fn declare_variable(&self, id: ObjectId, storage: Storage) -> (Storage, String) {
        let (scope, object) = (self.scope, self.get_object(id));
        let used_bit_count = self.context.used_bit_counts.get(&id).copied();
        let length = match object.length {
            Length::Exact(length) => length,
            _ => object.accessed_bit_count.max(used_bit_count.unwrap_or(0)).div_ceil(object.stride),
        };
        let exact_length = self.exact_lengths.get(&id).copied().filter(|&exact_length| exact_length <= length);
        let (length, name) = (exact_length.unwrap_or(length).max(1), &storage.name);
        let size = length * object.stride / 8;
        let specifiers = if size > MAX_STACK_OBJECT_SIZE { "static " } else { "" };
        let is_cast = matches!(object.origin, Origin::Pointee(pointer) if matches!(self.get_object(pointer.object).origin, Origin::Cast { .. }));
        let specifiers = match (object.has_tested_alignment, is_cast) {
            (true, _) => &format!("{specifiers}{ALIGNMENT_ATTRIBUTE} "),
            (false, true) => &format!("{specifiers}{UNTYPED_ALIGNMENT_ATTRIBUTE} "),
            (false, false) => specifiers,
        };
        // A record whose members no test refers to may be an incomplete type in the scope of the tests.
        let is_opaque = |ty| {
            let may_be_incomplete = used_bit_count.is_none() && scope.program.types.as_record(ty).is_some();
            !scope.is_copy
                && matches!(object.origin, Origin::Pointee(_))
                && (may_be_incomplete || !scope.can_declare_type(ty))
        };
        match object.element.filter(|&ty| !is_opaque(ty)) {
            // The bytes extend the last member.
            Some(ty) if object.has_trailing_array && length > 1 => {
                let size = object.accessed_bit_count.max(used_bit_count.unwrap_or(0)).div_ceil(8);
                let members = format!("unsigned char bytes[{size}]; {};", scope.format_declaration(ty, "value"));
                let declaration = format!("{specifiers}union {{ {members} }} {name} = {{{{0}}}};");
                (Storage { name: format!("{name}.value"), ..storage }, declaration)
            }
            // C has no empty array, so the buffer is in the red zone that AddressSanitizer puts after another variable.
            Some(ty) if exact_length == Some(0) => {
                let (anchor, pointer) =
                    (format!("fencepost_before_{name}"), scope.format_declaration(ty, &format!("*{name}")));
                let declaration =
                    format!("long long {anchor}; {pointer} = (void *)((char *)&{anchor} + {EMPTY_BUFFER_OFFSET});");
                (Storage { shape: Shape::Array, ..storage }, declaration)
            }
            Some(ty) if length == 1 => {
                let declaration =
                    format!("{specifiers}{}{};", scope.format_declaration(ty, name), get_zero_initialiser(scope, ty));
                (storage, declaration)
            }
            Some(ty) => {
                let declaration =
                    format!("{specifiers}{} = {{0}};", scope.format_declaration(ty, &format!("{name}[{length}]")));
                (Storage { shape: Shape::Array, ..storage }, declaration)
            }
            None => {
                let is_aligned = object.has_tested_alignment || is_cast;
                let attribute = if is_aligned { String::new() } else { format!(" {UNTYPED_ALIGNMENT_ATTRIBUTE}") };
                let declaration = format!("{specifiers}unsigned char {name}[{size}]{attribute} = {{0}};");
                (Storage { shape: Shape::Array, element: None, ..storage }, declaration)
            }
        }
    }

    /// Returns a variable name for the object `id` that shadows no local, global or function that the test uses.
    fn choose_unique_name(&mut self, id: ObjectId) -> String {
        let (base_name, program) = (self.derive_variable_name(id), self.scope.program);
        let is_taken = |name: &String| {
            self.local_names.contains(name)
                || self.group.reach.globals.iter().any(|&id| program.global(id).name == *name)
                || self.group.reach.functions.iter().any(|&id| program.function(id).name == *name)
        };
        let mut names = std::iter::once(base_name.clone()).chain((2..).map(|suffix| format!("{base_name}_{suffix}")));
        let name = names.find(|name| !is_taken(name)).expect("the range of suffixes is unbounded");
        self.local_names.insert(name.clone());
        name
    }

    /// Returns a name for the object `id` that is derived from its parameter, its global or the pointer to it.
    fn derive_variable_name(&self, id: ObjectId) -> String {
        let program = self.scope.program;
        match self.get_object(id).origin {
            Origin::Parameter(index) => {
                match crate::memory_model::get_parameter_name(self.get_definition(), index).as_str() {
                    "" => format!("argument_{index}"),
                    name => name.into(),
                }
            }
            Origin::Global(id) => to_identifier(&program.global(id).name),
            Origin::Function(id) => program.function(id).name.clone(),
            Origin::Pointee(mut pointer) => {
                let mut suffix = "";
                while let Origin::Cast { pointer: base, .. } | Origin::Overlay(base, _) =
                    self.get_object(pointer.object).origin
                {
                    let is_enclosing =
                        matches!(self.get_object(pointer.object).origin, Origin::Cast { offset: 1.., .. });
                    (pointer, suffix) = (base, if is_enclosing { "_container" } else { suffix });
                }
                let (pointer_object, mut path) = (self.get_object(pointer.object), String::new());
                if let Some(ty) = pointer_object.element {
                    _ = crate::memory_model::layout::find_scalar_field(
                        &program.types,
                        ty,
                        pointer.offset % pointer_object.stride,
                        Some(&mut path),
                    );
                }
                let name = match (self.derive_variable_name(pointer.object), to_identifier(&path)) {
                    (name, path) if path.is_empty() && matches!(pointer_object.origin, Origin::Parameter(_)) => name,
                    (name, path) if path.is_empty() => format!("{name}_target"),
                    (name, path) => format!("{name}_{path}"),
                };
                name + suffix
            }
            Origin::Events(Channel::Calls(callee), _) => self.derive_variable_name(callee),
            Origin::Events(Channel::Reads(location), _) => self.derive_variable_name(location.object),
            Origin::Events(Channel::Setup(function), EventField::SetupArgument(index, _)) => {
                let names = &program.function(function).parameter_names;
                names.get(index as usize).filter(|name| !name.is_empty()).map_or("argument", String::as_str).into()
            }
            Origin::Return => "result".into(),
            _ => "object".into(),
        }
    }
}
