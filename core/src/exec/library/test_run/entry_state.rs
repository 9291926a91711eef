//! Copies the inputs of one call in a test program to a form that doesn't depend on that program's memory model.

use rustc_hash::FxHashSet;

use crate::exec::call::Argument;
use crate::exec::{Interpreter, Value};
use crate::ir::{FunctionId, ReachableSet, Scope, TypeId};
use crate::memory_model::{Location, ScalarField, ScalarKind, layout, tag};
use fencepost_solver::domain::Domain;

/// The maximum number of scalars that are read for one parameter or global, with its pointees.
const MAX_SCALAR_COUNT: usize = 1024;
/// The maximum number of pointers that lead to a copied object.
const MAX_POINTER_DEPTH: usize = 6;

/// The values that a function can reach at the start of one call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EntryState {
    pub parameters: Vec<Snapshot>,
    /// The non-const objects at file scope, by name.
    pub globals: Vec<(String, Snapshot)>,
}

/// The initialised scalars of one object, each with its bit offset and width.
pub type Snapshot = Vec<((u64, u8), SnapshotValue)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SnapshotValue {
    Number(i128),
    Null,
    /// The elements from the pointer to the end of its array.
    Pointer(Snapshot),
}

/// The progress of copying one parameter or global.
#[derive(Default)]
struct Traversal {
    scalar_count: usize,
    pointer_depth: usize,
    visited: FxHashSet<Location>,
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns the state of a call of `function` with `arguments`. The run must be concrete.
    pub(super) fn capture_entry_state(&mut self, function: FunctionId, arguments: &[Argument<D::Int>]) -> EntryState {
        let program = self.program;
        let capture_argument = |&(value, ty): &Argument<D::Int>| {
            let traversal = &mut Traversal::default();
            match ScalarField::from_type(&program.types, ty, None) {
                Some(field) => Vec::from_iter(self.capture_scalar(field, value, traversal)),
                None => self.capture_pointee(value, ty, 1, traversal).unwrap_or_default(),
            }
        };
        let parameters = arguments.iter().map(capture_argument).collect();
        let mut globals = Vec::new();
        for id in ReachableSet::new(program, [function], []).globals {
            let global = program.global(id);
            if global.scope == Scope::File && !global.ty.is_const {
                let start = self.memory_model.get_global_object(id).locate_bit(0);
                globals.push((
                    global.name.clone(),
                    self.capture_elements(start, global.ty.ty, 1, &mut Traversal::default()),
                ));
            }
        }
        EntryState { parameters, globals }
    }

    /// Returns the entry of a snapshot for `value` in `field`, unless it is uninitialised or depends on an address.
    fn capture_scalar(
        &mut self,
        field: ScalarField,
        value: Value<D::Int>,
        traversal: &mut Traversal,
    ) -> Option<((u64, u8), SnapshotValue)> {
        let (bits, value_tag) = self.domain.as_constant(value.bits).zip(self.domain.as_constant(value.tag))?;
        let captured = match (field.scalar, value_tag) {
            (ScalarKind::Pointer, tag::NUMBER) => SnapshotValue::Null,
            (ScalarKind::Pointer, _) => {
                let element = self.program.types.get_pointee(field.ty?)?.ty;
                SnapshotValue::Pointer(self.capture_pointee(value, element, u64::MAX, traversal)?)
            }
            (_, tag::NUMBER) => SnapshotValue::Number(bits),
            _ => return None,
        };
        Some(((field.offset, field.width), captured))
    }

    /// Returns up to `max_count` elements of type `element` at `pointer`, unless they were copied already.
    fn capture_pointee(
        &mut self,
        pointer: Value<D::Int>,
        element: TypeId,
        max_count: u64,
        traversal: &mut Traversal,
    ) -> Option<Snapshot> {
        let region = self.memory_model.get_region(self.domain.as_constant(pointer.tag)?)?;
        let object = &self.memory_model[region.object];
        let offset = u64::try_from(self.domain.as_constant(pointer.bits)? - object.base).ok()?;
        let size = region.end.unwrap_or_else(|| object.get_capacity_bytes(true)).checked_sub(offset)?;
        let count = size.checked_div(self.program.types.get_size(element))?.min(max_count);
        let start = region.object.locate_bit(8 * offset);
        if traversal.pointer_depth == MAX_POINTER_DEPTH || !traversal.visited.insert(start) {
            return None;
        }
        traversal.pointer_depth += 1;
        let snapshot = self.capture_elements(start, element, count, traversal);
        traversal.pointer_depth -= 1;
        Some(snapshot)
    }

    fn capture_elements(
        &mut self,
        start: Location,
        element: TypeId,
        count: u64,
        traversal: &mut Traversal,
    ) -> Snapshot {
        let types = &self.program.types;
        let (stride, mut offset, mut snapshot) = (8 * types.get_size(element), 0, Snapshot::new());
        while offset < count * stride && traversal.scalar_count < MAX_SCALAR_COUNT {
            traversal.scalar_count += 1;
            let element_start = offset - offset % stride;
            match layout::find_scalar_field(types, element, offset % stride, None) {
                Ok(field) => {
                    let field = field.with_offset(element_start + field.offset);
                    let value = self.read_field(start.object, field.with_offset(start.offset + field.offset));
                    snapshot.extend(self.capture_scalar(field, value, traversal));
                    offset = field.get_end_offset();
                }
                Err(next_offset) => offset = element_start + next_offset,
            }
        }
        snapshot
    }
}
