//! Finds the storage that a function may write.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntityRef;

use crate::engine::encoding::EncodingConfig;
use crate::engine::runner::Runner;
use crate::engine::session::Session;
use crate::exec::State;
use crate::ir::{Definition, Expr, ExprKind, FunctionId, GlobalId, Scope, Type};
use crate::memory_model::{Location, MemoryModel, Origin, ScalarField};

/// An assignment that may write more scalar fields than this adds no outputs.
const MAX_ASSIGNED_FIELD_COUNT: usize = 64;

/// Returns the file-scope objects that `functions` assign to by name, or that a symbolic execution on `runner` writes.
pub fn find_written_globals(runner: Runner, functions: &[(FunctionId, &Definition)]) -> BTreeSet<GlobalId> {
    let (program, mut globals) = (runner.memory_model.program, BTreeSet::new());
    visit_assigned_places(functions, |_, place| {
        if let ExprKind::Global(id) = place.get_base_place().kind {
            globals.insert(id);
        }
    });
    let mut session = Session::new(runner, &|| false);
    for object in
        session.encode_function(EncodingConfig::INITIAL).trace.end_states.iter().flat_map(State::iter_written_objects)
    {
        if let Origin::Global(id) = session.runner.memory_model[object].origin {
            globals.insert(id);
        }
    }
    globals.retain(|&id| program.global(id).scope == Scope::File);
    globals
}

/// Returns the observable fields that `functions` assign to by a static access path. A mutant may write those even if
/// the original never does.
pub fn find_assigned_outputs(
    memory_model: &mut MemoryModel,
    functions: &[(FunctionId, &Definition)],
) -> BTreeMap<Location, ScalarField> {
    let mut outputs = BTreeMap::new();
    visit_assigned_places(functions, |function, place| {
        if let Some(BitRange { start, width, .. }) = resolve_place(memory_model, function, place)
            && memory_model.is_observable(start.object)
        {
            let fields = memory_model.iter_scalar_fields(start.object, start.offset, start.offset + width);
            let fields = Vec::from_iter(fields.take(MAX_ASSIGNED_FIELD_COUNT + 1));
            if fields.len() <= MAX_ASSIGNED_FIELD_COUNT {
                outputs.extend(fields.into_iter().map(|field| (start.object.locate_bit(field.offset), field)));
            }
        }
    });
    outputs
}

/// Calls `visit_place` with the left operand of every assignment in `functions` that is not volatile.
fn visit_assigned_places<'p>(
    functions: &[(FunctionId, &'p Definition)],
    mut visit_place: impl FnMut(FunctionId, &'p Expr),
) {
    for &(function, definition) in functions {
        for expr in definition.statements.iter().filter_map(|statement| statement.get_expr()) {
            expr.visit_preorder(&mut |operand| {
                if let ExprKind::Assign { place, volatile: false, .. } = &operand.kind {
                    visit_place(function, place);
                }
            });
        }
    }
}

/// The bits that a place may refer to.
struct BitRange {
    start: Location,
    width: u64,
    /// The place is all of the range, and not an unknown element of it.
    is_exact: bool,
}

/// Returns the range of `place`, which is in `function`, unless it depends on a pointer other than a parameter of the
/// function under test.
fn resolve_place(memory_model: &mut MemoryModel, function: FunctionId, place: &Expr) -> Option<BitRange> {
    let types = &memory_model.program.types;
    let width = types.get_size(place.ty) * 8;
    let create_range = |start| BitRange { start, width, is_exact: true };
    match &place.kind {
        ExprKind::Global(id) => Some(create_range(memory_model.get_global_object(*id).locate_bit(0))),
        ExprKind::Deref(pointer) => {
            let ExprKind::Load { place: variable, .. } = &pointer.kind else { return None };
            let ExprKind::Local(local) = variable.kind else { return None };
            if function != memory_model.entry || local.index() >= memory_model.get_entry_definition().parameter_count {
                return None;
            }
            let pointee = memory_model
                .find_object(Origin::Pointee(memory_model.find_object(Origin::Parameter(local.0))?.locate_bit(0)))?;
            (memory_model[pointee].element == Some(place.ty)).then(|| create_range(pointee.locate_bit(0)))
        }
        ExprKind::Field(base, index) => {
            let Type::Record(record) = types[base.ty] else { return None };
            let field = &types.get_record(record).fields[*index as usize];
            let BitRange { start, is_exact: true, .. } = resolve_place(memory_model, function, base)? else {
                return None;
            };
            Some(BitRange {
                width: field.width.map_or(width, u64::from),
                ..create_range(start.object.locate_bit(start.offset + field.offset))
            })
        }
        ExprKind::Index(base, index) => {
            let array = resolve_place(memory_model, function, base)?;
            Some(match index.kind {
                ExprKind::Int(index)
                    if array.is_exact && (0..i128::from(array.width / width.max(1))).contains(&index) =>
                {
                    create_range(array.start.object.locate_bit(array.start.offset + index as u64 * width))
                }
                _ => BitRange { is_exact: false, ..array },
            })
        }
        _ => None,
    }
}
