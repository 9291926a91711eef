//! Infers which integer parameter is the length of each buffer parameter.

use std::collections::BTreeSet;
use std::ops::Range;

use fencepost_solver::SolveResult;
use fencepost_solver::domain::{Domain, Op, VariableId};

use crate::engine::encoding::{EncodingConfig, SymbolicEncoding};
use crate::engine::session::Session;
use crate::exec::Limit;
use crate::ir::{Expr, ExprKind, Statement};
use crate::memory_model::{Length, MemoryModel, ObjectId, Origin, ScalarKind};
use crate::request::Command;

/// The solver rounds for each candidate length.
const ROUNDS: Range<u32> = 0..2;
/// The unwinding bound at which a length is checked again, if it may bound the accesses only because loops are truncated.
const DEEP_UNWINDING_BOUND: u32 = 32;
/// That check is skipped if the initial encoding has more terms.
const MAX_RECHECKED_TERM_COUNT: usize = 1_000;
/// The last words of the names of parameters that `check` takes for the length of the buffer before them.
const LENGTH_WORDS: [&str; 4] = ["len", "length", "size", "count"];

/// Sets the length of each buffer parameter to the nearest integer parameter that bounds all its accesses in a bounded
/// encoding. For `check`, it suffices that the solver finds no access beyond it. See [`list_guessed_buffers`].
pub fn infer_buffer_lengths(session: &mut Session) {
    let encoding = session.encode_function_lazily(EncodingConfig::INITIAL);
    let buffers = BTreeSet::from_iter(encoding.buffer_accesses.iter().map(|access| access.buffer));
    let lengths = Vec::from_iter(
        buffers.into_iter().filter_map(|buffer| Some((buffer, find_length_parameter(session, &encoding, buffer)?))),
    );
    for (buffer, index) in lengths {
        session.runner.memory_model[buffer].length = Length::Parameter(index);
        session.encodings.clear();
    }
}

/// Returns the buffers whose length neither the user nor the name of a parameter states. An access beyond such a length
/// refutes the inference, and is no finding.
pub fn list_guessed_buffers(memory_model: &mut MemoryModel) -> Vec<ObjectId> {
    let ids = memory_model.objects.iter_ids();
    let is_guessed = |&buffer: &ObjectId| {
        let object = &memory_model[buffer];
        let (Origin::Pointee(pointer), Length::Parameter(index)) = (object.origin, object.length) else { return false };
        let (element_size, is_stated) =
            (i128::from(object.stride / 8), memory_model.get_stated_length(pointer).is_some());
        let follows_buffer =
            matches!(memory_model[pointer.object].origin, Origin::Parameter(other) if other + 1 == index);
        !(is_stated || follows_buffer && is_tested_length(memory_model, index, element_size))
    };
    ids.filter(is_guessed).collect()
}

/// Returns the indices of the parameters by their distance from `buffer_index`. Of two, the later one comes first.
pub fn list_length_candidates(memory_model: &MemoryModel, buffer_index: u32) -> Vec<u32> {
    let mut candidates = Vec::from_iter(0..memory_model.get_entry_definition().parameter_count as u32);
    candidates.sort_by_key(|&index| (index.abs_diff(buffer_index), index < buffer_index));
    candidates
}

fn find_length_parameter(session: &mut Session, encoding: &SymbolicEncoding, buffer: ObjectId) -> Option<u32> {
    let memory_model = &session.runner.memory_model;
    let Origin::Pointee(pointer) = memory_model[buffer].origin else { return None };
    let Origin::Parameter(buffer_index) = memory_model[pointer.object].origin else { return None };
    let element_size = i128::from(memory_model[buffer].stride / 8);
    let mut accesses = encoding.buffer_accesses.iter().filter(|access| access.buffer == buffer);
    if accesses.all(|access| session.terms.get_range(access.last_byte_offset).1 < element_size) {
        return None;
    }
    let candidates = list_length_candidates(memory_model, buffer_index);
    let is_unrolled = encoding.trace.limits.iter().all(|(_, limit)| *limit != Limit::Unrolling);
    let is_check = memory_model.options.command == Command::Check;
    let proved_index = candidates.into_iter().find(|&index| {
        let candidate = Candidate { buffer, index };
        let is_possible = |result| matches!(result, Some(SolveResult::Sat(_)));
        let overrun = candidate.find_access(session, encoding, 0);
        if matches!(overrun, Some(SolveResult::Unknown)) && is_check {
            // `check` lists an inferred length as a contract, and retracts it if a test exceeds it.
            return true;
        } else if !matches!(overrun, Some(SolveResult::Unsat)) {
            return false;
        } else if is_unrolled
            || encoding.term_count > MAX_RECHECKED_TERM_COUNT
            || is_possible(candidate.find_access(session, encoding, 1))
        {
            return true;
        }
        let deep = session.encode_function_lazily(EncodingConfig {
            unwinding_bound: DEEP_UNWINDING_BOUND,
            ..EncodingConfig::INITIAL
        });
        !is_possible(candidate.find_access(session, &deep, 0))
    });
    // `check` must find the overruns of a length that the code tests incorrectly.
    let model = &mut session.runner.memory_model;
    let is_named = is_check && is_tested_length(model, buffer_index + 1, element_size);
    proved_index.or(is_named.then_some(buffer_index + 1))
}

/// A `buffer`, and the `index` of the parameter that may be its length.
#[derive(Clone, Copy)]
struct Candidate {
    buffer: ObjectId,
    index: u32,
}

impl Candidate {
    /// Solves for an access past the end of the buffer, or to its last `element_count` elements. Returns `None` if the
    /// parameter is not an integer.
    fn find_access(
        self,
        session: &mut Session,
        encoding: &SymbolicEncoding,
        element_count: i128,
    ) -> Option<SolveResult> {
        let id = find_integer_input(&mut session.runner.memory_model, self.index)?;
        let (length, element_size) = (session.get_variable(id), session.runner.memory_model[self.buffer].stride / 8);
        let terms = &mut session.terms;
        let length = terms.apply_constant(Op::Subtract, length, element_count);
        let size = terms.apply_constant(Op::Multiply, length, element_size.into());
        let accesses = encoding.buffer_accesses.iter().filter(|access| access.buffer == self.buffer);
        let overruns = Vec::from_iter(accesses.map(|access| {
            let is_past_end = terms.apply_op(Op::LessEqual, size, access.last_byte_offset);
            terms.make_and(access.guard, is_past_end)
        }));
        let has_overrun = terms.make_disjunction(overruns);
        let is_defined = terms.make_or(encoding.test_assumption, encoding.aborts.bound_exceeded);
        Some(session.solver.check_sat(terms, is_defined, has_overrun, ROUNDS).0)
    }
}

/// Returns whether the parameter at `index` is an integer that the function compares, and whose name says that it counts
/// elements of `element_size` bytes. A "size" may count bytes instead.
fn is_tested_length(memory_model: &mut MemoryModel, index: u32, element_size: i128) -> bool {
    let definition = memory_model.get_entry_definition();
    let Some(parameter) = definition.locals[..definition.parameter_count].get(index as usize) else { return false };
    let name = parameter.name.to_ascii_lowercase();
    let has_name = LENGTH_WORDS.iter().any(|&word| name.ends_with(word) && (element_size == 1 || word != "size"));
    let reads_parameter =
        |operand: &Expr| operand.contains_kind(|kind| matches!(kind, ExprKind::Local(id) if id.0 == index));
    let is_test = |kind: &ExprKind| matches!(kind, ExprKind::Compare(_, left, right) if reads_parameter(left) || reads_parameter(right));
    has_name
        && definition.statements.iter().filter_map(Statement::get_expr).any(|root| root.contains_kind(is_test))
        && find_integer_input(memory_model, index).is_some()
}

/// Returns the input variable of the parameter at `index`, if that is an integer.
pub fn find_integer_input(memory_model: &mut MemoryModel, index: u32) -> Option<VariableId> {
    let parameter = memory_model.get_or_create_object(Origin::Parameter(index));
    let field = memory_model.find_scalar_field(parameter.locate_bit(0)).ok()?;
    let is_integer = matches!(field.scalar, ScalarKind::Int(_)) && memory_model[parameter].element == field.ty;
    if is_integer { memory_model.find_input(parameter.locate_bit(0), 0) } else { None }
}
