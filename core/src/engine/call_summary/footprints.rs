//! Derives from a function's encoding all memory that it accesses, and the terms of its inputs and outputs.

use fencepost_solver::domain::{Domain, IntKind, Op};
use fencepost_solver::term::Term;
use indexmap::IndexSet;

use super::refute_all;
use crate::engine::encoding::SymbolicEncoding;
use crate::engine::interface::{find_integer_input, list_length_candidates};
use crate::engine::session::Session;
use crate::exec::{Base, Contract, Extent, Footprint, OperandValues, State};
use crate::ir::Type;
use crate::memory_model::{Content, GhostVariable, Length, ObjectId, Origin, ScalarField, ScalarKind};

/// An object with more accessed scalars is a buffer.
const MAX_SCALAR_COUNT: usize = 8;
/// The maximum extent in bytes of the accesses to an object that no length parameter bounds.
const MAX_CONSTANT_EXTENT: i128 = 1 << 12;

pub struct Interface {
    pub footprints: Vec<Footprint>,
    pub nullable_parameters: Vec<usize>,
    pub integer_parameters: Vec<usize>,
    pub result: Option<ScalarField>,
    pub values: OperandValues<Term>,
}

impl Interface {
    /// Returns `None` if the function has an input or an effect that a summary can't describe, or accesses no memory. The
    /// values that a function without memory computes are what its callers need, and a summary would lose them.
    pub fn new(session: &mut Session, encoding: &SymbolicEncoding) -> Option<Self> {
        let (end, model) = (encoding.trace.end_states.first()?, &session.runner.memory_model);
        let (types, parameter_count) = (&model.program.types, model.get_entry_definition().parameter_count);
        let signature = model.get_signature(model.program.function(model.entry).ty);
        let result = match types[signature.result] {
            _ if signature.is_variadic => return None,
            Type::Void => None,
            _ => Some(ScalarField::from_type(types, signature.result, None)?),
        };
        let result_value = match result {
            Some(field) => {
                let object = model.find_object(Origin::Return)?;
                read_written_value(session, end, object, field)??
            }
            None => Term::FALSE,
        };
        let values = OperandValues {
            arguments: vec![Term::FALSE; parameter_count],
            initial_values: Vec::new(),
            final_values: Vec::new(),
            result: result_value,
        };
        let (footprints, nullable_parameters, integer_parameters) = Default::default();
        let mut interface = Self { footprints, nullable_parameters, integer_parameters, result, values };
        for index in 0..parameter_count {
            if let Some(id) = find_integer_input(&mut session.runner.memory_model, index as u32) {
                interface.values.arguments[index] = session.get_variable(id);
                interface.integer_parameters.push(index);
            }
        }
        for id in session.runner.memory_model.objects.iter_ids() {
            interface.add_object(session, encoding, id)?;
        }
        (!interface.footprints.is_empty()).then_some(interface)
    }

    /// Adds the footprint of the object `id`, if a caller can observe or change it.
    fn add_object(&mut self, session: &mut Session, encoding: &SymbolicEncoding, id: ObjectId) -> Option<()> {
        let (end, model) = (encoding.trace.end_states.first()?, &session.runner.memory_model);
        let (object, abstraction) = (model[id].clone(), encoding.abstraction.borrow());
        let is_written = end.iter_writes(id).next().is_some() || abstraction.is_summarised(id);
        let base = match (object.origin, object.content, object.length) {
            (Origin::Parameter(_) | Origin::Local(..) | Origin::Return | Origin::Function(_), ..) => return Some(()),
            (origin, ..) if origin == GhostVariable::DeadLocal.to_origin() => return Some(()),
            (Origin::Global(_), Content::Constant | Content::State { .. }, _) => return (!is_written).then_some(()),
            (Origin::Global(global), Content::Inputs, Length::Exact(_)) => Base::Global(global),
            (Origin::Pointee(pointer), Content::Inputs, Length::Unknown) => match model[pointer.object].origin {
                Origin::Parameter(index) => Base::Parameter(index as usize),
                _ => return None,
            },
            _ => return None,
        };
        let dependencies = encoding.trace.contract_dependencies.iter();
        let accesses = dependencies.filter(|dependency| dependency.contract == Contract::LongEnough(id));
        let accesses = Vec::from_iter(IndexSet::<_>::from_iter(accesses.map(|dependency| dependency.span)));
        let extent = match base {
            Base::Global(_) => Extent::Bytes(object.get_capacity_bytes(true).into()),
            Base::Parameter(index) => {
                self.nullable_parameters.extend(object.is_nullable.then_some(index));
                if accesses.is_empty() {
                    return (!is_written).then_some(());
                }
                self.prove_extent(session, encoding, id, index)?
            }
        };
        let model = &session.runner.memory_model;
        let mut fields =
            Vec::from_iter(model.inputs.get_object_ids(id).iter().map(|&id| model.inputs[id].scalar_field));
        for (start, end, value) in end.iter_writes(id) {
            let field = model.find_scalar_field(id.locate_bit(start)).ok()?;
            ((field.offset, field.get_end_offset()) == (start, end) && value?.tag == Term::FALSE).then_some(())?;
            fields.extend((!fields.contains(&field)).then_some(field));
        }
        // An index that is out of bounds on every path creates inputs too.
        fields.retain(|field| !matches!(extent, Extent::Bytes(size) if i128::from(field.offset) >= 8 * size));
        let has_scalars = matches!(extent, Extent::Bytes(_))
            && fields.len() <= MAX_SCALAR_COUNT
            && !abstraction.has_unknown_offset_access(id);
        for &field in fields.iter().filter(|_| has_scalars) {
            let variable = session.runner.memory_model.get_or_create_input(id, field, 0);
            let initial_value = session.get_variable(variable);
            self.values.initial_values.push(initial_value);
            self.values.final_values.push(read_written_value(session, end, id, field)?.unwrap_or(initial_value));
        }
        self.footprints.push(Footprint { base, extent, scalars: has_scalars.then_some(fields), is_written, accesses });
        Some(())
    }

    /// Returns an extent that bounds each access to `buffer`, the pointee of the parameter at `buffer_index`.
    fn prove_extent(
        &self,
        session: &mut Session,
        encoding: &SymbolicEncoding,
        buffer: ObjectId,
        buffer_index: usize,
    ) -> Option<Extent> {
        let accesses = Vec::from_iter(encoding.buffer_accesses.iter().filter(|access| access.buffer == buffer));
        let max_offset = accesses.iter().map(|access| session.terms.get_range(access.last_byte_offset).1).max()?;
        let model = &session.runner.memory_model;
        let element_size = i128::from(model[buffer].stride / 8);
        let constant_extent = (max_offset < MAX_CONSTANT_EXTENT).then_some(Extent::Bytes(max_offset + 1));
        if max_offset < element_size {
            return constant_extent;
        }
        let max_length = model.program.get_max_object_size() / element_size;
        let candidates = list_length_candidates(model, buffer_index as u32).into_iter().map(|index| index as usize);
        let length_index = candidates.filter(|index| self.integer_parameters.contains(index)).find(|&index| {
            let (terms, length) = (&mut session.terms, self.values.arguments[index]);
            let size = terms.apply_constant(Op::Multiply, length, element_size);
            let is_possible = terms.apply_constant(Op::LessEqual, length, max_length);
            let assumption = terms.make_and(encoding.invariant, is_possible);
            let overruns = Vec::from_iter(accesses.iter().map(|access| {
                let is_past_end = terms.apply_op(Op::LessEqual, size, access.last_byte_offset);
                terms.make_conjunction([access.guard, !access.is_aborted, is_past_end])
            }));
            refute_all(session, assumption, overruns, "a summarised function stays in its buffer")
        });
        length_index.map(|length_index| Extent::Elements { length_index, element_size, max_length }).or(constant_extent)
    }
}

/// Returns the value that `state` has written to `field` of `object`, if any. Returns `None` unless that is an integer.
fn read_written_value(
    session: &mut Session,
    state: &State<Term>,
    object: ObjectId,
    field: ScalarField,
) -> Option<Option<Term>> {
    let kind = match field.scalar {
        ScalarKind::Int(kind) => kind,
        ScalarKind::Bool => IntKind::new_unsigned(1),
        ScalarKind::Float(_) | ScalarKind::Pointer => return None,
    };
    let Some((_, _, value)) = state.iter_writes(object).find(|write| write.0 == field.offset) else {
        return Some(None);
    };
    let value = value.filter(|value| value.tag == Term::FALSE)?;
    Some(Some(session.terms.wrap_value(value.bits, kind)))
}
