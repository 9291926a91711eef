//! Generates the C code that assigns a nondeterministic value to every input of a step.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::format::c::scope::NamingScope;
use crate::ir::{Type, TypeId};
use crate::memory_model::{Content, EventField, Length, ObjectId, Origin, ScalarKind};
use crate::suite::{Binding, ScalarValue, Suite, TypedStep};

/// The maximum number of input fields and elements that are assigned individually.
const MAX_SCALAR_COUNT: usize = 10_000;
const UNTYPED_INPUT_REASON: &str = "an input is a function, or has no known type or size";

#[derive(Default)]
pub(super) struct HarnessInputs {
    /// The declarations of the arguments and of the pointees.
    pub declarations: String,
    pub assignments: String,
    pub arguments: String,
    scalar_count: usize,
}

/// Returns an expression for a nondeterministic value of the type `ty`.
pub(super) fn format_nondeterministic_value(scope: &NamingScope, ty: TypeId) -> String {
    match scope.program.types[ty] {
        // A nondeterministic `_Bool` in CBMC can have any byte value.
        Type::Bool => "ANY(char) != 0".into(),
        _ => format!("ANY({})", scope.format_declaration(ty, "")),
    }
}

/// Returns whether the object `id` exists only in the tests that choose another shape or a side effect of a stub.
fn is_optional_object(suite: &Suite, id: ObjectId) -> bool {
    match suite.objects[id.index()].origin {
        Origin::Cast { .. } | Origin::Overlay(..) | Origin::SymbolAddress(_) | Origin::Formal(..) => true,
        Origin::Pointee(pointer) => is_optional_object(suite, pointer.object),
        _ => false,
    }
}

/// Returns whether `step` depends on something that the harness doesn't offer, so that CBMC would miss its goals.
fn has_unmodelled_behaviour(suite: &Suite, step: &TypedStep) -> bool {
    let get_origin = |id: ObjectId| suite.objects[id.index()].origin;
    let is_unmodelled_input = |input: &Binding| {
        let own_pointee = Origin::Pointee(input.object.locate_bit(input.scalar_field.offset));
        let has_other_target = match input.value {
            ScalarValue::Pointer(target, offset) => offset != 0 || get_origin(target) != own_pointee,
            ScalarValue::Number(address) => address != 0 && input.scalar_field.scalar == ScalarKind::Pointer,
        };
        has_other_target
            || get_origin(input.object).is_optional()
            || is_optional_object(suite, input.object)
            || suite.objects[input.object.index()].has_trailing_array
    };
    let is_ending =
        |output: &Binding| get_origin(output.object) == Origin::Ending && output.value == ScalarValue::Number(1);
    step.inputs.iter().any(is_unmodelled_input) || step.outputs.iter().any(is_ending)
}

impl HarnessInputs {
    /// Generates the inputs of `suite`. The error describes an input that can't be expressed in C.
    pub fn from_suite(scope: &NamingScope, suite: &Suite) -> Result<Self, String> {
        let (program, function) = (scope.program, scope.format_function_name(suite.function));
        if suite.tests.iter().flatten().any(|step| has_unmodelled_behaviour(suite, step)) {
            return Err("a test needs related pointers, a side effect of a stub, or a call that doesn't return".into());
        }
        let mut inputs = Self::default();
        let parameters = program
            .types
            .get_signature(program.function(suite.function).ty)
            .map_or(&[][..], |signature| &signature.parameters);
        let format_argument_name = |index| format!("{function}_argument_{index}");
        for (&ty, index) in parameters.iter().zip(0..) {
            inputs.declarations += &format!("{};\n", scope.format_declaration(ty, &format_argument_name(index)));
        }
        inputs.arguments = (0..parameters.len() as u32).map(format_argument_name).collect::<Vec<_>>().join(", ");
        // For each object, the lvalues of its elements, and the element type.
        let mut lvalues_by_object: FxHashMap<ObjectId, (Vec<String>, TypeId)> = FxHashMap::default();
        let list_element_names = |name: &str, count: u64| {
            (0..count.min(MAX_SCALAR_COUNT as u64 + 1)).map(|index| format!("{name}[{index}]")).collect()
        };
        for (object, id) in suite.objects.iter().zip((0..).map(ObjectId)) {
            let is_input = matches!(object.content, Content::Inputs | Content::State { inputs: true });
            let (names, ty): (Vec<String>, _) = match (object.origin, object.element) {
                (Origin::Fixed, _) => return Err("it uses a fixed address".into()),
                (Origin::Events(_, EventField::PointeeOut(..)), _) => {
                    return Err("a stub writes through a pointer".into());
                }
                (Origin::Events(..), _) => continue,
                _ if !is_input || is_optional_object(suite, id) => continue,
                (Origin::Parameter(index), _) if index as usize >= parameters.len() => {
                    return Err("it takes `...`".into());
                }
                (Origin::Parameter(index), Some(ty)) => (vec![format_argument_name(index)], ty),
                (Origin::Global(global), _) if program.types.get_size(program.global(global).ty.ty) > 0 => {
                    (vec![scope.format_global_name(global).unwrap_or_default()], program.global(global).ty.ty)
                }
                (Origin::Pointee(pointer), element)
                    if let Some((container_names, container_type)) = lvalues_by_object.get(&pointer.object) =>
                {
                    let Some(ty) = element.filter(|&ty| program.types.get_signature(ty).is_none()) else {
                        return Err(UNTYPED_INPUT_REASON.into());
                    };
                    let count = match object.length {
                        Length::Exact(count) => count,
                        Length::Unknown => object.accessed_bit_count.div_ceil(object.stride).max(1),
                        Length::Parameter(_) => return Err("a parameter gives the length of a buffer".into()),
                    };
                    let (name, size) =
                        (format!("{function}_buffer_{}", id.0), program.types.get_size(*container_type) * 8);
                    inputs.declarations += &format!("{};\n", scope.format_declaration(ty, &format!("{name}[{count}]")));
                    let is_pointer = |ty, _| program.types.is_pointer(ty);
                    let path = scope.find_designator(*container_type, pointer.offset % size.max(1), &is_pointer);
                    if let Some((container_name, (path, _))) =
                        container_names.get((pointer.offset / size.max(1)) as usize).zip(path)
                    {
                        let null_choice = if object.is_nullable { "ANY(char) ? NULL : " } else { "" };
                        inputs.assignments += &format!("    {container_name}{path} = {null_choice}(void *){name};\n");
                    }
                    (list_element_names(&name, count), ty)
                }
                _ => return Err(UNTYPED_INPUT_REASON.into()),
            };
            names.iter().try_for_each(|name| inputs.assign_nondeterministic_value(scope, name, ty))?;
            lvalues_by_object.insert(id, (names, ty));
        }
        Ok(inputs)
    }

    /// Appends an assignment for each arithmetic scalar in the lvalue `name`. Pointers are skipped: they are assigned
    /// together with their pointees.
    fn assign_nondeterministic_value(&mut self, scope: &NamingScope, name: &str, ty: TypeId) -> Result<(), String> {
        let types = &scope.program.types;
        self.scalar_count += 1;
        match types[ty] {
            _ if self.scalar_count > MAX_SCALAR_COUNT => return Err(format!("it has over {MAX_SCALAR_COUNT} inputs")),
            Type::Array(element, length) => {
                (0..length.unwrap_or(0)).try_for_each(|index| {
                    self.assign_nondeterministic_value(scope, &format!("{name}[{index}]"), element)
                })?;
            }
            Type::Record(id) => {
                for field in &types.get_record(id).fields {
                    let member = field.name.as_ref().map_or(name.to_owned(), |member| format!("{name}.{member}"));
                    self.assign_nondeterministic_value(scope, &member, field.ty.ty)?;
                }
            }
            _ if types.is_arithmetic(ty) => {
                self.assignments += &format!("    {name} = {};\n", format_nondeterministic_value(scope, ty))
            }
            _ => {}
        }
        Ok(())
    }
}
