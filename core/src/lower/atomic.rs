//! Lowers the generic functions of `<stdatomic.h>`, and gcc's `__atomic_` and `__sync_` built-ins.
//!
//! Each call becomes a call of a C function that is instantiated for the object's type. That function has the behaviour
//! of a single thread. The interpreter excludes it from proofs (see `Function::is_atomic_built_in`), because another
//! thread may change the object and a weak compare-exchange may fail spuriously.

use super::expression::SourceLocation;
use super::library::FunctionTemplate;
use super::syntax::ExpressionRef;
use super::{Lowerer, LoweringResult, make_unsupported_error};
use crate::ir::{Expr, Type, TypeId};
use fencepost_solver::domain::IntKind;

/// An operation as C text. `T` is the type of the value, `Object` is `T` with the object's qualifiers, and `Unsigned`
/// is an unsigned type that holds `T` and is not promoted.
struct AtomicOperation {
    result: &'static str,
    /// The parameters, without the trailing ones that the body ignores: memory orders and the `weak` flag.
    parameters: &'static str,
    body: String,
    operand_class: OperandClass,
}

/// The types of object that an operation supports.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OperandClass {
    /// The operation is a fence, and has no object.
    None,
    /// The operation accesses only the object's first byte.
    Flag,
    Scalar,
    /// Objects are compared by representation, which differs from `==` for floating types.
    IntegerOrPointer,
    /// gcc and clang scale the operand of pointer arithmetic differently.
    Integer,
}

const OBJECT: &str = "Object *object";
const OBJECT_AND_VALUE: &str = "Object *object, T value";
const COMPARE_EXCHANGE: &str =
    "T old = *object; if (old != *expected) { *expected = old; return 0; } *object = value; return 1;";
const COMPARE_AND_SWAP: &str = "T old = *object; if (old == expected) *object = value;";

/// Returns the operation of the function `name` and the number of its ignored parameters.
fn find_operation(name: &str) -> Option<(AtomicOperation, usize)> {
    let (operation_name, ignored_count) = if let Some(suffix) = name.strip_prefix("__sync_") {
        (suffix, 0)
    } else if let Some(suffix) = name.strip_prefix("__atomic_") {
        (suffix, if suffix.starts_with("compare_exchange") { 3 } else { 1 })
    } else {
        let suffix = name.strip_prefix("atomic_")?;
        let order_count = if suffix.starts_with("compare_exchange") { 2 } else { 1 };
        let has_orders = suffix.ends_with("_explicit") || suffix.ends_with("_fence");
        let operation_name = match suffix.trim_end_matches("_explicit").trim_start_matches("flag_") {
            "load" => "load_n",
            "store" | "init" => "store_n",
            "exchange" => "exchange_n",
            "compare_exchange_strong" | "compare_exchange_weak" => "compare_exchange_n",
            other => other,
        };
        (operation_name, if has_orders { order_count } else { 0 })
    };
    Some((describe_operation(operation_name)?, ignored_count))
}

/// Returns the operation that gcc names `__atomic_{name}` or `__sync_{name}`.
fn describe_operation(name: &str) -> Option<AtomicOperation> {
    use OperandClass::{Flag, Integer, IntegerOrPointer, Scalar};
    let (result, parameters, body, operand_class) = match name {
        "thread_fence" | "signal_fence" | "synchronize" => ("void", "", String::new(), OperandClass::None),
        "test_and_set" => ("_Bool", OBJECT, "T old = *object; *object = 1; return old;".into(), Flag),
        "clear" => ("void", OBJECT, "*object = 0;".into(), Flag),
        "lock_release" => ("void", OBJECT, "*object = 0;".into(), IntegerOrPointer),
        "load_n" => ("T", OBJECT, "return *object;".into(), Scalar),
        "load" => ("void", "Object *object, T *result", "*result = *object;".into(), Scalar),
        "store_n" => ("void", OBJECT_AND_VALUE, "*object = value;".into(), Scalar),
        "store" => ("void", "Object *object, T *value", "*object = *value;".into(), Scalar),
        "exchange_n" | "lock_test_and_set" => {
            ("T", OBJECT_AND_VALUE, "T old = *object; *object = value; return old;".into(), Scalar)
        }
        "exchange" => {
            let body = "T old = *object; *object = *value; *result = old;";
            ("void", "Object *object, T *value, T *result", body.into(), Scalar)
        }
        "compare_exchange_n" => {
            ("_Bool", "Object *object, T *expected, T value", COMPARE_EXCHANGE.into(), IntegerOrPointer)
        }
        "compare_exchange" => {
            let body = format!("T value = *desired; {COMPARE_EXCHANGE}");
            ("_Bool", "Object *object, T *expected, T *desired", body, IntegerOrPointer)
        }
        "val_compare_and_swap" | "bool_compare_and_swap" => {
            let (result, value) = if name.starts_with("val") { ("T", "old") } else { ("_Bool", "old == expected") };
            let body = format!("{COMPARE_AND_SWAP} return {value};");
            (result, "Object *object, T expected, T value", body, IntegerOrPointer)
        }
        _ => ("T", OBJECT_AND_VALUE, format_update_body(name)?, Integer),
    };
    Some(AtomicOperation { result, parameters, body, operand_class })
}

/// Returns the body of a read-modify-write operation such as `fetch_add`, `add_fetch` or `fetch_and_add`. Signed
/// arithmetic wraps in these.
fn format_update_body(name: &str) -> Option<String> {
    let (operator_name, result) = match name.strip_prefix("fetch_") {
        Some(suffix) => (suffix.strip_prefix("and_").unwrap_or(suffix), "old"),
        None => {
            let prefix = name.strip_suffix("_fetch")?;
            (prefix.strip_suffix("_and").unwrap_or(prefix), "updated")
        }
    };
    let (complement, operator) = match operator_name {
        "add" => ("", "+"),
        "sub" => ("", "-"),
        "and" => ("", "&"),
        "or" => ("", "|"),
        "xor" => ("", "^"),
        "nand" => ("~", "&"),
        _ => return None,
    };
    Some(format!(
        "T old = *object; T updated = {complement}((Unsigned)old {operator} (Unsigned)value); \
         *object = updated; return {result};"
    ))
}

impl<'a> Lowerer<'a, '_, '_> {
    /// Lowers a call of the undeclared function `source_name`. Returns `None` if that is not an atomic operation.
    #[inline(never)]
    pub fn try_lower_atomic_call(
        &mut self,
        location: SourceLocation,
        source_name: &str,
        argument_expressions: &'a [ExpressionRef<'a>],
    ) -> LoweringResult<Option<Expr>> {
        let name = source_name.strip_prefix("__fencepost_").unwrap_or(source_name);
        let Some((operation, ignored_count)) = find_operation(name) else { return Ok(None) };
        let arguments = self.lower_arguments(argument_expressions)?;
        let (typedefs, value_type) = match arguments.first() {
            Some(pointer) if operation.operand_class != OperandClass::None => {
                self.format_atomic_typedefs(name, pointer, operation.operand_class)?
            }
            _ => ("typedef int T, Object, Unsigned;".to_owned(), self.basic_types.int),
        };
        let ignored_parameters = (0..ignored_count).map(|index| format!("int ignored_{index}"));
        let used_parameters = Some(operation.parameters.to_owned()).filter(|text| !text.is_empty());
        let parameters = Vec::from_iter(used_parameters.into_iter().chain(ignored_parameters)).join(", ");
        let template = FunctionTemplate {
            name,
            typedefs: &typedefs,
            result: operation.result,
            parameters: if parameters.is_empty() { "void" } else { &parameters },
            body: &operation.body,
        };
        let call = self.call_template(location, template, arguments)?;
        Ok(Some(if operation.result == "T" { self.convert_for_assignment(call, value_type)? } else { call }))
    }

    /// Returns the typedefs of an [`AtomicOperation`] on the object at `pointer`, and that object's type.
    fn format_atomic_typedefs(
        &self,
        name: &str,
        pointer: &Expr,
        operand_class: OperandClass,
    ) -> LoweringResult<(String, TypeId)> {
        use OperandClass::{Flag, Integer, Scalar};
        let (types, target) = (self.get_types(), self.program.target);
        let Some(object) = types.get_pointee(pointer.ty) else {
            return make_unsupported_error(pointer.span, &format!("`{name}` on {}", self.format_type(pointer.ty)));
        };
        let first_member = types.as_record(object.ty).and_then(|record| record.fields.first());
        let accessed_type = match first_member {
            Some(member) if operand_class == Flag => member.ty.ty,
            _ => object.ty,
        };
        let type_name = match types[accessed_type] {
            Type::Bool if operand_class != Integer => "_Bool",
            Type::Int(IntKind { bits, .. }, type_name) if operand_class != Flag || bits == 8 => type_name,
            _ if operand_class == Flag => "unsigned char",
            Type::Enum(id) => target.integer_of(types.get_enum(id).underlying).name(),
            Type::Pointer(_) if operand_class != Integer => "void *",
            Type::Float(_, type_name) if operand_class == Scalar => type_name,
            _ => return make_unsupported_error(pointer.span, &format!("`{name}` on {}", self.format_type(object.ty))),
        };
        let bits = types.get_int_kind(accessed_type).map_or(0, |kind| kind.bits).max(self.get_int_kind().bits);
        let unsigned_name = target.integer_of(IntKind::new_unsigned(bits)).name();
        let qualifier = if object.is_volatile { "volatile" } else { "" };
        Ok((
            format!("typedef {type_name} T; typedef {qualifier} T Object; typedef {unsigned_name} Unsigned;"),
            object.ty,
        ))
    }
}
