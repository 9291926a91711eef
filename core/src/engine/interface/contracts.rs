//! Describes the contracts under which an operation of the function under test is safe.

use std::collections::BTreeSet;

use fencepost_grammar::Span;
use fencepost_report::{Cause, Contract};

use crate::arithmetic::UndefinedBehaviour;
use crate::exec::{self, RuntimeErrorKind};
use crate::ir::{BinaryOp, Expr, ExprKind, Local, Type, is_nondet_name};
use crate::memory_model::{Channel, Length, MemoryModel, ObjectId, Origin};

/// The maximum number of lines that a contract names.
const MAX_LISTED_LINE_COUNT: usize = 8;

/// Returns the cause and the report's form of `contract`, on which the operation at `span` relies.
pub fn describe_contract(memory_model: &MemoryModel, contract: exec::Contract, span: Span) -> (Cause, Contract) {
    let get_pointer_name = |object| match memory_model[object].origin {
        Origin::Pointee(pointer) => memory_model.format_location(pointer),
        Origin::Global(id) => memory_model.program.global(id).name.clone(),
        _ => memory_model.format_location(object.locate_bit(0)),
    };
    let (cause, object, contract) = match contract {
        exec::Contract::NotNull(object) if matches!(memory_model[object].origin, Origin::Scratch(..)) => {
            return (Cause::Allocation, Contract::Environment { text: "the allocation succeeds".into() });
        }
        exec::Contract::Written(object) => {
            let text = format!("the stub writes `{}`", memory_model.format_element_name(object, 0, ""));
            return (Cause::StubWrites, Contract::Environment { text });
        }
        exec::Contract::NotNull(object) => {
            (Cause::NullPointer, object, Contract::NotNull { parameter: get_pointer_name(object) })
        }
        exec::Contract::LongEnough(object) => {
            let length = find_sufficient_length(memory_model, object, span);
            (Cause::BufferLength, object, Contract::Length { parameter: get_pointer_name(object), length })
        }
    };
    match memory_model[object].origin {
        Origin::Pointee(pointer) if is_stub_result(memory_model, pointer.object) => {
            (cause, Contract::Environment { text: contract.to_string() })
        }
        _ if find_pointer_parameter(memory_model, object).is_some() => (cause, contract),
        _ => (cause, Contract::Caller { text: contract.to_string() }),
    }
}

/// Returns the contract that excludes the simplification `cause` at the operations of `spans`, if there is one.
pub fn describe_general_contract(memory_model: &MemoryModel, cause: Cause, spans: &[Span]) -> Option<Contract> {
    let (program, text) = (memory_model.program, cause.describe_contract()?.to_owned());
    let lines = BTreeSet::from_iter(spans.iter().map(|&span| program.get_relocatable_line(span)));
    let is_in_one_file = spans.iter().all(|span| span.file == program.function(memory_model.entry).span.file);
    Some(match cause {
        Cause::StubWrites if is_in_one_file && lines.len() <= MAX_LISTED_LINE_COUNT => {
            Contract::from_read_lines(&Vec::from_iter(lines))
        }
        Cause::StubWrites | Cause::Callback | Cause::WeakSymbol | Cause::Allocation => Contract::Environment { text },
        _ => Contract::Caller { text },
    })
}

/// Returns a precondition that excludes the error `kind` at `span`, if the faulting operand is an unmodified parameter.
pub fn find_excluding_precondition(memory_model: &MemoryModel, span: Span, kind: RuntimeErrorKind) -> Option<Contract> {
    let RuntimeErrorKind::Undefined(kind) = kind else { return None };
    let (types, definition) = (&memory_model.program.types, memory_model.get_entry_definition());
    let find_parameter = |operand| definition.find_unmodified_parameter(types, operand);
    let format_range = |Local { name, ty, .. }: &Local, end: u64| match types.get_int_kind(ty.ty) {
        Some(kind) if kind.signed => format!("{name} >= 0 && {name} < {end}"),
        _ => format!("{name} < {end}"),
    };
    let operation = find_only_operation(memory_model, span)?;
    let expression = match (kind, &operation.kind) {
        (UndefinedBehaviour::DivisionByZero, ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, operand))
        | (UndefinedBehaviour::NullAccess, ExprKind::Deref(operand)) => {
            format!("{} != 0", find_parameter(operand)?.name)
        }
        (UndefinedBehaviour::Shift, ExprKind::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight, _, count)) => {
            format_range(find_parameter(count)?, 8 * types.get_size(operation.ty))
        }
        (UndefinedBehaviour::OutOfBounds, ExprKind::Index(array, index))
            if let Type::Array(_, Some(length @ 2..)) = types[array.ty] =>
        {
            format_range(find_parameter(index)?, length)
        }
        _ => return None,
    };
    Some(Contract::Precondition { expression })
}

/// Returns whether `object` holds values that a stub supplies, other than a nondeterministic function.
fn is_stub_result(memory_model: &MemoryModel, object: ObjectId) -> bool {
    let Origin::Events(Channel::Calls(callee), _) = memory_model[object].origin else { return false };
    !matches!(memory_model[callee].origin, Origin::Function(id) if is_nondet_name(&memory_model.program.function(id).name))
}

/// Returns the named pointer parameter whose pointee is `object`.
fn find_pointer_parameter<'p>(memory_model: &MemoryModel<'p>, object: ObjectId) -> Option<&'p Local> {
    let Origin::Pointee(pointer) = memory_model[object].origin else { return None };
    let Origin::Parameter(index) = memory_model[pointer.object].origin else { return None };
    let definition = memory_model.get_entry_definition();
    let parameter = definition.locals[..definition.parameter_count].get(index as usize)?;
    memory_model.program.types.is_pointer(parameter.ty.ty).then_some(parameter)
}

/// Returns an element count of `buffer` that suffices for the access at `span`.
fn find_sufficient_length(memory_model: &MemoryModel, buffer: ObjectId, span: Span) -> Option<String> {
    let definition = memory_model.get_entry_definition();
    if let Length::Parameter(index) = memory_model[buffer].length {
        return Some(definition.locals.get(index as usize)?.name.clone());
    }
    let ExprKind::Deref(pointer) = &find_only_operation(memory_model, span)?.kind else { return None };
    definition.find_unmodified_parameter(&memory_model.program.types, pointer).map(|_| "1".to_owned())
}

/// Returns the operation at `span` in the function under test, unless a macro expands to several there. Its parameters
/// have the values of the test only if the function is not recursive.
fn find_only_operation<'p>(memory_model: &MemoryModel<'p>, span: Span) -> Option<&'p Expr> {
    let (program, mut operations) = (memory_model.program, Vec::new());
    for root in memory_model.get_entry_definition().iter_roots() {
        root.visit_preorder(&mut |expr| {
            let is_operation = matches!(
                expr.kind,
                ExprKind::Deref(_) | ExprKind::Index(..) | ExprKind::Binary(..) | ExprKind::Call { .. }
            );
            operations.extend((is_operation && expr.span == span).then_some(expr));
        });
    }
    let [operation] = operations[..] else { return None };
    (!program.escape_analysis().may_recurse(program, memory_model.entry)).then_some(operation)
}
