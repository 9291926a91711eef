//! Generates the script lines for the optional effects of stubs: accesses along a path from an argument or a global,
//! callbacks, exits, and failing allocations.

use indexmap::IndexSet;

use super::TestWriter;
use crate::format::c::storage::{Shape, Storage};
use crate::format::c::stub::{Role, Stub};
use crate::ir::{Type, TypeId};
use crate::memory_model::{Channel, EventField, Location, ObjectId, Origin, ScalarField, layout};
use crate::suite::{Binding, ScalarValue, TypedStep};

/// A jump to a higher address faults before it changes the instruction pointer, so a trap can't redirect it.
const MAX_CANONICAL_ADDRESS: i128 = (1 << 47) - 1;
const FIXED_CALL_REASON: &str = "it calls a function at a fixed address";

impl TestWriter<'_> {
    pub(super) fn get_stub(&mut self, callee: ObjectId) -> &mut Stub {
        Stub::get_or_insert_stub(&mut self.group.stubs, self.scope, self.suite, callee)
    }

    /// Returns a line for each allocation that fails in `step`.
    pub(super) fn list_allocation_failures(&mut self, step: &TypedStep) -> Vec<String> {
        let mut lines = Vec::new();
        for input in &step.inputs {
            let object = self.get_object(input.object);
            if let Origin::Events(Channel::Allocations(allocator), _) = object.origin {
                let name = Stub::get_or_insert_allocator(&mut self.group.stubs, self.scope, allocator);
                lines.push(format!("FAIL_ALLOCATION({name}, {});", input.scalar_field.offset / object.stride));
            }
        }
        lines
    }

    /// Returns a line for each weak function whose stub `step` calls. The copy selects that stub from the script alone.
    pub(super) fn list_overrides(&mut self, step: &TypedStep) -> Vec<String> {
        let (scope, mut lines) = (self.scope, Vec::new());
        let callees = step.events.iter().filter_map(|event| match event.channel {
            Channel::Calls(callee) if !scope.is_copy => Some(callee),
            _ => None,
        });
        for callee in IndexSet::<_>::from_iter(callees) {
            let (uses_traps, stub) = (self.uses_traps, self.get_stub(callee));
            match stub.role {
                Role::Override(id) if uses_traps => {
                    lines.push(format!("OVERRIDE({}, {});", scope.format_function_name(id), stub.name));
                }
                Role::Override(id) => {
                    scope.require_copy(&format!("it overrides the weak function {}", scope.program.function(id).name));
                }
                Role::FixedAddress(_) if !uses_traps => scope.require_copy(FIXED_CALL_REASON),
                _ => {}
            }
        }
        lines
    }

    /// Returns the line that redirects a call at the fixed `address` to the stub for `callee`.
    pub(super) fn format_call_address(&mut self, callee: ObjectId, address: &Binding) -> Option<String> {
        let ScalarValue::Number(address) = address.value else { return None };
        if !self.scope.is_copy && address > MAX_CANONICAL_ADDRESS {
            self.scope.require_copy(FIXED_CALL_REASON);
        }
        let macro_name = if self.scope.is_copy { "AT_ADDRESS" } else { "TRAP_ADDRESS" };
        Some(format!("    {macro_name}({}, {address:#x}u);", self.get_stub(callee).name))
    }

    /// Returns the arguments that identify a call of `callee`, separated by commas, if `bindings` have all of them.
    pub(super) fn format_call_key(&mut self, callee: ObjectId, keys: &[(EventField, Binding)]) -> Option<String> {
        let (scope, stub) = (self.scope, self.get_stub(callee));
        let format_argument = |&index: &usize| {
            keys.iter().find_map(|(part, binding)| match (*part, binding.value) {
                (EventField::Argument(argument_index, _), ScalarValue::Number(value))
                    if argument_index as usize == index =>
                {
                    Some(scope.format_constant(binding.scalar_field.ty, value))
                }
                _ => None,
            })
        };
        let arguments = stub.integer_parameters.iter().map(format_argument).collect::<Option<Vec<_>>>()?;
        stub.is_keyed |= !arguments.is_empty();
        (!arguments.is_empty()).then(|| arguments.join(", "))
    }

    /// Returns the lvalue by which the stub `callee` reaches `path`, which is in a global or behind one of its arguments.
    pub(super) fn format_path(
        &mut self,
        callee: ObjectId,
        path: Location,
        is_written: bool,
    ) -> Option<(String, ScalarField)> {
        let (scope, object) = (self.scope, self.get_object(path.object));
        let (element_index, inner_offset) = object.split_offset(path.offset);
        let storage = match object.origin {
            Origin::Formal(_, index, ty) => {
                Storage::from_variable(self.get_stub(callee).declare_argument(scope, index, ty)?, Some(ty))
            }
            Origin::Pointee(cast)
                if let Origin::Cast { pointer, pointee, offset } = self.get_object(cast.object).origin =>
            {
                let (member, ty) =
                    (self.format_path(callee, pointer, false)?.0, scope.format_declaration(pointee, "*"));
                let name = format!("(({ty})(void *)((char *){member} - {offset}))");
                let shape = if element_index > 0 { Shape::Array } else { Shape::Pointer };
                Storage { name, element: Some(pointee), shape, is_const: false }
            }
            Origin::Pointee(pointer) => {
                let (name, field) = self.format_path(callee, pointer, false)?;
                let name = if name.starts_with('*') { format!("({name})") } else { name };
                let storage = self.build_pointee_storage(name, field.ty?, object.element, element_index as u32 + 1);
                Storage { is_const: scope.program.types.get_pointee(field.ty?)?.is_const, ..storage }
            }
            _ => {
                let storage = self.get_or_declare_storage(path.object)?;
                if self.get_stub(callee).parameters.contains(&storage.name) {
                    scope.require_copy("a stub's parameter hides an object that the stub accesses");
                }
                storage
            }
        };
        let field = match object.element {
            Some(ty) => layout::find_scalar_field(&scope.program.types, ty, inner_offset, None).ok()?,
            None => ScalarField::new_unsigned(0, 8),
        };
        let field = field.with_offset(path.offset);
        Some((storage.format_lvalue(scope, field, is_written)?, field))
    }

    /// Returns the lines with which a call of `callee` calls its argument at `index`. `bindings` belong to that call.
    pub(super) fn list_callback_lines(
        &mut self,
        callee: ObjectId,
        index: u32,
        bindings: &[(EventField, Binding)],
    ) -> Vec<String> {
        let (scope, types) = (self.scope, &self.scope.program.types);
        let is_context = |ty: TypeId| types.get_pointee(ty).is_some_and(|pointee| types[pointee.ty] == Type::Void);
        let stub = self.get_stub(callee);
        let pointee = stub.parameter_types.get(index as usize).and_then(|&ty| types.get_pointee(ty));
        let Some(signature) = pointee.and_then(|pointee| types.get_signature(pointee.ty)) else {
            return vec!["    FAIL_TEST(\"a variadic argument is called back\");".into()];
        };
        let name = stub.parameters[index as usize].clone();
        let context =
            stub.parameter_types.iter().position(|&ty| is_context(ty)).map(|index| stub.parameters[index].clone());
        let (mut lines, mut arguments) = (vec![format!("    CALLS_BACK({name});")], Vec::new());
        for (parameter_index, &ty) in (0..).zip(&signature.parameters) {
            if let Some(context) = context.as_ref().filter(|_| is_context(ty)) {
                arguments.push(format!("(void *){context}"));
                continue;
            }
            let variable = format!("{name}_arg{parameter_index}");
            let binding =
                bindings.iter().find(|(part, _)| *part == EventField::CallbackArgument(index, parameter_index, ty));
            if let Some((kind, value)) = binding.and_then(|(_, binding)| self.format_value(binding)) {
                lines.push(format!("    PASSES_{kind}({variable}, {value});"));
            }
            let stub = self.get_stub(callee);
            stub.variables.insert(format!("{} = 0", scope.format_declaration(ty, &variable)));
            stub.assignments.insert(format!("SET_{}({variable})", scope.get_value_kind(Some(ty))));
            arguments.push(variable);
        }
        self.get_stub(callee).callbacks.insert(index, format!("CALL_BACK({name}, ({}))", arguments.join(", ")));
        lines
    }
}
