//! Proposes linear postconditions from templates, and retains those that the solver proves.

use std::ops::Range;

use fencepost_solver::SolveResult;
use fencepost_solver::domain::ValueKind;
use fencepost_solver::term::Term;

use super::footprints::Interface;
use crate::engine::encoding::SymbolicEncoding;
use crate::engine::session::Session;
use crate::exec::{Extent, Inequality, Operand, Postcondition};
use crate::memory_model::{MemoryModel, ScalarKind};

/// The solver rounds for each candidate. One that stays undecided is dropped.
const ROUNDS: Range<u32> = 0..2;
/// The maximum numbers of outputs that get candidates, and of enumerators that are cases of the result.
const MAX_OUTPUT_COUNT: usize = 6;
const MAX_CASE_COUNT: usize = 8;
/// A cursor may be proved to advance by up to this many elements, such as the two delimiters of a token.
const MAX_ADVANCE: i128 = 2;

/// Returns the postconditions that hold under `assumption` in each execution of `encoding` that returns.
pub fn prove_postconditions(
    session: &mut Session,
    encoding: &SymbolicEncoding,
    interface: &Interface,
    assumption: Term,
) -> Vec<Postcondition> {
    let returns = session.terms.make_disjunction(encoding.trace.end_states.iter().map(|end| end.guard));
    let assumption = session.terms.make_conjunction([assumption, returns, !encoding.aborts.any]);
    let (cases, relations) = (list_result_cases(&session.runner.memory_model, interface), list_relations(interface));
    let exclusions = cases.iter().map(|case| Postcondition { premises: case.clone(), conclusion: Inequality::FALSE });
    let general = Vec::from_iter(exclusions.chain(relations.iter().cloned()));
    let by_case = Vec::from_iter(cases.iter().flat_map(|case| {
        let relations = relations.iter().filter(|relation| relation.premises.is_empty());
        relations.map(|relation| Postcondition { premises: case.clone(), ..relation.clone() })
    }));

    let Session { terms, solver, query_log, .. } = session;
    let mut proved: Vec<(Postcondition, Term)> = Vec::new();
    for mut candidates in [general, by_case] {
        candidates.retain(|candidate| !proved.iter().any(|(fact, _)| fact.implies(candidate)));
        let violations =
            Vec::from_iter(candidates.iter().map(|candidate| !candidate.build_formula(terms, &interface.values)));
        let results = solver.check_sat_batch(terms, assumption, &violations, ROUNDS);
        for ((candidate, violation), (result, _)) in candidates.into_iter().zip(violations).zip(results) {
            if matches!(result, SolveResult::Unsat) && !proved.iter().any(|(fact, _)| fact.implies(&candidate)) {
                proved.retain(|(fact, _)| !candidate.implies(fact));
                proved.push((candidate, violation));
            }
        }
    }
    let describe_fact = |(_, violation): &(_, Term)| ("a postcondition of a summary holds".to_owned(), *violation);
    query_log.record_queries(terms, assumption, || proved.iter().map(describe_fact).collect());
    proved.into_iter().map(|(fact, _)| fact).collect()
}

/// Returns `sum(left) + margin <= right`.
fn create_inequality<const N: usize>(left: [Operand; N], margin: i128, right: Option<Operand>) -> Inequality {
    Inequality { left: left.to_vec(), margin, right }
}

/// Returns the conditions on the result by which callers tell success from failure.
fn list_result_cases(model: &MemoryModel, interface: &Interface) -> Vec<Vec<Inequality>> {
    let Some(domain) = interface.result.map(|field| model.get_field_domain(field)) else { return Vec::new() };
    let create_lower_bound = |limit| create_inequality([], limit, Some(Operand::Result));
    let create_upper_bound = |limit: i128| create_inequality([Operand::Result], -limit, None);
    let create_equality = |value| vec![create_lower_bound(value), create_upper_bound(value)];
    match &domain.kind {
        ValueKind::Enumerators(values) => values.iter().copied().take(MAX_CASE_COUNT).map(create_equality).collect(),
        _ if domain.low == 0 => vec![vec![create_upper_bound(0)], vec![create_lower_bound(1)]],
        _ => {
            let signs = [create_upper_bound(-1), create_lower_bound(0), create_lower_bound(1)].map(|bound| vec![bound]);
            signs.into_iter().chain([create_equality(0)]).collect()
        }
    }
}

/// Returns the candidate relations of each output to its initial value, to the integer parameters and to other outputs.
fn list_relations(interface: &Interface) -> Vec<Postcondition> {
    let scalars = interface.footprints.iter().flat_map(|footprint| footprint.scalars.iter().flatten());
    let is_changed = |&index: &usize| interface.values.initial_values[index] != interface.values.final_values[index];
    let has_integer_result = interface.result.is_some_and(|field| field.scalar != ScalarKind::Bool);
    let mut outputs = Vec::from_iter(has_integer_result.then_some(Operand::Result));
    let changed = Vec::from_iter((0..scalars.count()).filter(is_changed).take(MAX_OUTPUT_COUNT));
    outputs.extend(changed.iter().copied().map(Operand::Final));
    let lengths = Vec::from_iter(interface.footprints.iter().filter_map(|footprint| match footprint.extent {
        Extent::Elements { length_index, .. } => Some(Operand::Argument(length_index)),
        Extent::Bytes(_) => None,
    }));
    let (mut inequalities, mut relations) = (Vec::new(), Vec::new());
    for (position, &output) in outputs.iter().enumerate() {
        inequalities.extend([1, 0].map(|limit| create_inequality([], limit, Some(output))));
        for argument in interface.integer_parameters.iter().copied().map(Operand::Argument) {
            inequalities.extend([1, 0].map(|margin| create_inequality([output], margin, Some(argument))));
            match output {
                Operand::Final(index) => {
                    inequalities.push(create_inequality([Operand::Initial(index), argument], 0, Some(output)));
                    let [premise, conclusion] =
                        [Operand::Initial(index), output].map(|value| create_inequality([value], 0, Some(argument)));
                    relations.push(Postcondition { premises: vec![premise], conclusion });
                }
                _ => inequalities.extend([1, 0].map(|margin| create_inequality([argument], margin, Some(output)))),
            }
        }
        // The length of a slice, whose offset is another output or the initial value of a cursor.
        let other_indices = changed.iter().copied().filter(|&index| Operand::Final(index) != output);
        for offset in outputs[..position].iter().copied().chain(other_indices.map(Operand::Initial)) {
            inequalities.extend(lengths.iter().map(|&length| create_inequality([offset, output], 0, Some(length))));
        }
        if let Operand::Final(index) = output {
            let initial = Operand::Initial(index);
            inequalities.extend((0..=MAX_ADVANCE).map(|margin| create_inequality([initial], margin, Some(output))));
            inequalities.push(create_inequality([output], 0, Some(initial)));
        }
    }
    // A footprint that is written has a new value in each scalar, so those that keep theirs need to say so.
    let is_written = interface.footprints.iter().flat_map(|footprint| {
        std::iter::repeat_n(footprint.is_written, footprint.scalars.as_ref().map_or(0, Vec::len))
    });
    for (index, _) in is_written.enumerate().filter(|(index, is_written)| *is_written && !is_changed(index)) {
        let (initial, last) = (Operand::Initial(index), Operand::Final(index));
        inequalities.extend([create_inequality([initial], 0, Some(last)), create_inequality([last], 0, Some(initial))]);
    }
    let unconditional = inequalities.into_iter().map(|conclusion| Postcondition { premises: Vec::new(), conclusion });
    unconditional.chain(relations).collect()
}
