//! Formats the values of a test as C expressions, and the checks of its outputs.

use super::TestWriter;
use crate::format::c::spelling::spell_address;
use crate::format::c::stub::Stub;
use crate::format::c::{Framework, format_string_literal};
use crate::ir::{Body, GlobalId};
use crate::memory_model::{Channel, EventField, Origin, ScalarKind};
use crate::suite::{Binding, ScalarValue};

impl TestWriter<'_> {
    /// Returns the assertion for the output `binding`, or `None` if a test can't express it.
    pub fn format_check(&mut self, binding: &Binding) -> Option<String> {
        let storage = self.get_or_declare_storage(binding.object)?;
        if matches!(binding.value, ScalarValue::Pointer(target, _) if self.get_object(target).origin.is_heap_block()) {
            let actual = storage.format_lvalue(self.scope, binding.scalar_field, false)?;
            return Some(match self.context.framework {
                Framework::Unity | Framework::CMock => format!("TEST_ASSERT_NOT_NULL({actual});"),
                _ => format!("EXPECT_INT(1, {actual} != NULL);"),
            });
        }
        let (kind, value) = self.format_expected_value(binding)?;
        let actual = storage.format_lvalue(self.scope, binding.scalar_field, false)?;
        Some(match (self.context.framework, binding.scalar_field.scalar) {
            (Framework::Unity | Framework::CMock, ScalarKind::Int(kind)) if kind.bits <= 32 => {
                let (sign, bits) = (if kind.signed { "" } else { "U" }, kind.bits.next_power_of_two().max(8));
                format!("TEST_ASSERT_EQUAL_{sign}INT{bits}({value}, {actual});")
            }
            (Framework::Unity | Framework::CMock, ScalarKind::Bool) => {
                format!("TEST_ASSERT_{}({actual});", if value == "0" { "FALSE" } else { "TRUE" })
            }
            _ => format!("EXPECT_{kind}({value}, {actual});"),
        })
    }

    /// Returns the value kind and the C expression of the expected value in `binding`. Unlike [`Self::format_value`],
    /// it selects an approximate comparison for inexact floating-point results and for paths.
    pub fn format_expected_value(&mut self, binding: &Binding) -> Option<(&'static str, String)> {
        let (kind, value) = self.format_value(binding)?;
        if let ("TEXT", ScalarValue::Pointer(object, _)) = (kind, binding.value)
            && let Origin::Global(id) = self.get_object(object).origin
            && let Some(suffix) = self.find_file_name_suffix(id, &value)
        {
            return Some(("SUFFIX", suffix));
        } else if let Origin::Events(Channel::Calls(callee), EventField::Argument(index, _)) =
            self.get_object(binding.object).origin
            && let (Origin::Function(id), ScalarValue::Number(line)) = (self.get_object(callee).origin, binding.value)
            && let Some(last_line) = self.scope.last_lines.get(&(id, index, line))
        {
            return Some((kind, format!("LINE_OF_MACRO({value}, {last_line})")));
        }
        Some((if kind == "FLOAT" && self.suite.has_inexact_math { "ROUGHLY" } else { kind }, value))
    }

    /// Returns the value kind and the C expression of `binding`, or `None` if a test can't express the value, such as
    /// the address of a local variable.
    pub fn format_value(&mut self, binding: &Binding) -> Option<(&'static str, String)> {
        let (scope, ty) = (self.scope, binding.scalar_field.ty);
        let pointee = ty.and_then(|ty| scope.program.types.get_pointee(ty));
        let location = match binding.value {
            ScalarValue::Number(address @ 1..) if let Some(pointee) = pointee => {
                let number = scope.format_constant(ty, address);
                let spelling = spell_address(scope, address as u64, Some(pointee.ty), number);
                // A register in a block is volatile, although the pointer's type may not say so.
                let cast = if spelling.starts_with('&') && !pointee.is_volatile { "(void *)" } else { "" };
                return Some(("POINTER", format!("{cast}{spelling}")));
            }
            ScalarValue::Number(value) => return Some((scope.get_value_kind(ty), scope.format_constant(ty, value))),
            ScalarValue::Pointer(object, bytes) if binding.scalar_field.scalar == ScalarKind::Pointer => {
                object.locate_bit(u64::from(u32::try_from(bytes).ok()?) * 8)
            }
            _ => return None,
        };
        let object = self.get_object(location.object);
        let address = match object.origin {
            Origin::Function(id) => {
                let function = scope.program.function(id);
                if matches!(function.body, Body::Missing) && scope.format_builtin_name(id).is_none() {
                    self.get_stub(location.object);
                }
                let is_exact = pointee.is_some_and(|pointee| pointee.ty == function.ty);
                let name = scope.format_function_name(id);
                if is_exact { name } else { format!("(void *){name}") }
            }
            Origin::Pointee(_)
                if Stub::is_function_object(scope, object) && self.allocated_pointees.contains(&location.object) =>
            {
                Stub::get_or_insert_stub(&mut self.group.stubs, scope, self.suite, location.object).name.clone()
            }
            // Equal string literals may be distinct objects, so they are compared by content.
            Origin::Global(id) if scope.format_global_name(id)?.ends_with('"') => {
                return scope
                    .format_global_name(id)
                    .filter(|text| text.starts_with('"') && location.offset == 0)
                    .map(|text| ("TEXT", text));
            }
            Origin::Global(_) | Origin::Pointee(_) => {
                let storage = self.get_or_declare_storage(location.object)?;
                let address = storage.format_address(scope, location.offset, pointee.map(|pointee| pointee.ty));
                let drops_qualifier = matches!((object.origin, pointee), (Origin::Global(id), Some(pointee))
                    if scope.program.global(id).ty.is_const && !pointee.is_const || scope.program.global(id).ty.is_volatile && !pointee.is_volatile);
                if drops_qualifier && !address.starts_with("(void *)") { format!("(void *){address}") } else { address }
            }
            _ => return None,
        };
        Some(("POINTER", address))
    }

    /// Returns the part of the string `literal` of the global `id` from its source file's name on, if it has that file's
    /// path, as `__FILE__` does. The directories in that path depend on the compiler's command line.
    fn find_file_name_suffix(&self, id: GlobalId, literal: &str) -> Option<String> {
        let program = self.scope.program;
        let path = format_string_literal(program.sources.path(program.global(id).span.file));
        let path = &path[1..path.len() - 1];
        let name_offset = literal.rfind(path)? + path.rfind('/').map_or(0, |separator| separator + 1);
        Some(format!("\"{}", &literal[name_offset..]))
    }
}
