//! Selects the inputs of a test that may get distinctive values, and those values.

use fencepost_solver::domain::{ValueKind, VariableDomain, VariableId};
use rustc_hash::FxHashMap;

use super::data_flow::{FlowGraph, InputFlow, Use};
use crate::engine::test_input::TestInput;
use crate::exec::observer::StatementTrace;
use crate::memory_model::{EventField, Length, Location, MemoryModel, Origin, ScalarKind};

/// Primes that fit in a signed byte. Neighbours are far apart, so that a weighted mean depends on its weights.
const VALUES: [i128; 24] =
    [23, 71, 13, 101, 47, 89, 17, 59, 109, 31, 79, 41, 97, 19, 67, 37, 107, 53, 83, 29, 103, 43, 73, 61];
/// The second choices, for an input that has a low limit on its path or is a shift distance.
const FALLBACK_VALUES: [i128; 4] = [3, 2, 5, 7];
/// The elements of a buffer, and the events of a channel, keep their values from this index on.
const MAX_ELEMENT_COUNT: u64 = 8;
const MAX_FAILURE_COUNT: u8 = 2;
/// A smaller input, such as a neighbour of 0, would vanish in a `float` sum with one of [`VALUES`], and kill fewer mutants.
/// A test that has one keeps its floating-point zeros.
const MIN_UNABSORBED_MAGNITUDE: f64 = 1e-4;

/// The location of an input, and its variable in one step.
type DataInput = (Location, VariableId);

/// A new value for one input.
#[derive(Clone)]
pub struct Candidate {
    pub location: Location,
    /// The input's variables in those steps in which it is 0. They get one value, so that equal steps stay equal.
    pub variables: Vec<VariableId>,
    pub value: i128,
    fallback_value: Option<i128>,
}

impl Candidate {
    /// Returns the candidate to try if this one is rejected.
    pub fn get_fallback(&self) -> Option<Self> {
        Some(Self { value: self.fallback_value?, fallback_value: None, ..self.clone() })
    }
}

/// Selects the candidates of each test of a suite.
///
/// An input that also reaches a decision is usually constrained, and its trials are expensive. It is therefore tried only
/// until each of its uses has had a non-zero value in some test, or has had [`MAX_FAILURE_COUNT`] failed trials.
pub struct CandidateSelector<'p> {
    graph: FlowGraph<'p>,
    flows: FxHashMap<Location, InputFlow>,
    /// The number of further failed trials that each use of an input is allowed. An absent use has the maximum.
    remaining_trials: FxHashMap<(Location, Use), u8>,
}

impl<'p> CandidateSelector<'p> {
    pub fn new(graph: FlowGraph<'p>) -> Self {
        Self { graph, flows: FxHashMap::default(), remaining_trials: FxHashMap::default() }
    }

    /// Records the uses that have a non-zero value in `test`, whose replay has `log`.
    pub fn record_values(&mut self, memory_model: &MemoryModel, test: &TestInput, log: &StatementTrace) {
        for (location, _) in list_data_inputs(memory_model, test, log, false) {
            let flow = self.flows.entry(location).or_insert_with(|| self.graph.trace_input(memory_model, location));
            // The log doesn't show which statements of a callee have run.
            let uses = iter_executed_uses(flow, log).filter(Option::is_some);
            self.remaining_trials.extend(uses.map(|statement| ((location, statement), 0)));
        }
    }

    /// Records that `candidate` was rejected in the test whose replay has `log`.
    pub fn record_failure(&mut self, candidate: &Candidate, log: &StatementTrace) {
        for statement in iter_executed_uses(&self.flows[&candidate.location], log) {
            let count = self.remaining_trials.entry((candidate.location, statement)).or_insert(MAX_FAILURE_COUNT);
            *count = count.saturating_sub(1);
        }
    }

    /// Returns a candidate for each input that is 0 in `test` and may flow to an output in the replay that has `log`.
    pub fn list_candidates(
        &mut self,
        memory_model: &MemoryModel,
        test: &TestInput,
        log: &StatementTrace,
    ) -> Vec<Candidate> {
        let mut variables = list_data_inputs(memory_model, test, log, true);
        let is_tiny = |&id: &VariableId| match memory_model.inputs[id].domain.kind {
            ValueKind::Float(kind) => {
                let magnitude = kind.decode_ordinal(get_value(memory_model, test, id)).abs();
                0.0 < magnitude && magnitude < MIN_UNABSORBED_MAGNITUDE
            }
            _ => false,
        };
        if log.inputs_read.iter().any(is_tiny) {
            variables.retain(|&(_, id)| !matches!(memory_model.inputs[id].domain.kind, ValueKind::Float(_)));
        }
        variables.retain(|&(location, _)| {
            let flow = self.flows.entry(location).or_insert_with(|| self.graph.trace_input(memory_model, location));
            iter_executed_uses(flow, log).any(|statement| {
                !flow.reaches_decision || self.remaining_trials.get(&(location, statement)) != Some(&0)
            })
        });
        create_candidates(memory_model, test, &log.inputs_read, &variables)
    }
}

/// Returns the uses in `flow` that the replay with `log` may have executed.
fn iter_executed_uses(flow: &InputFlow, log: &StatementTrace) -> impl Iterator<Item = Use> {
    let is_executed = |statement: &Use| statement.is_none_or(|span| log.statements.iter().any(|entry| entry.1 == span));
    let uses = if flow.direct_uses.iter().any(is_executed) { &flow.uses[..] } else { &[] };
    uses.iter().copied().filter(is_executed)
}

fn get_value(memory_model: &MemoryModel, test: &TestInput, id: VariableId) -> i128 {
    test.assignment.get(id).unwrap_or(memory_model.inputs[id].domain.default_value)
}

/// Returns, in ascending order, the data inputs in `log` that are 0 in `test` if `is_zero`, and else the others.
fn list_data_inputs(
    memory_model: &MemoryModel,
    test: &TestInput,
    log: &StatementTrace,
    is_zero: bool,
) -> Vec<DataInput> {
    let mut variables = Vec::from_iter(log.inputs_read.iter().filter_map(|&id| {
        let input = &memory_model.inputs[id];
        let location = input.location?;
        let is_selected =
            input.scalar_field.scalar != ScalarKind::Pointer && (get_value(memory_model, test, id) == 0) == is_zero;
        (is_selected && is_data(memory_model, location)).then_some((location, id))
    }));
    variables.sort_unstable();
    variables.dedup();
    variables
}

/// Returns one candidate for each location in `variables`, with a value that none of `read_inputs` has in `test`.
fn create_candidates(
    memory_model: &MemoryModel,
    test: &TestInput,
    read_inputs: &[VariableId],
    variables: &[DataInput],
) -> Vec<Candidate> {
    let unused_values =
        VALUES.into_iter().filter(|&value| read_inputs.iter().all(|&id| get_value(memory_model, test, id) != value));
    let inputs = variables.chunk_by(|left, right| left.0 == right.0).zip(unused_values).enumerate();
    let create_candidate = |(index, (variables, number)): (usize, (&[DataInput], i128))| {
        let domain = &memory_model.inputs[variables[0].1].domain;
        let value = convert_number(domain, number)?;
        let fallback_value = convert_number(domain, FALLBACK_VALUES[index % FALLBACK_VALUES.len()]);
        Some(Candidate {
            location: variables[0].0,
            variables: variables.iter().map(|&(_, id)| id).collect(),
            value,
            fallback_value: fallback_value.filter(|&fallback_value| fallback_value != value),
        })
    };
    inputs.filter_map(create_candidate).collect()
}

/// Returns whether the input at `location` is plain data. The length of a buffer and the flag that makes a stub write
/// determine which other inputs exist.
fn is_data(memory_model: &MemoryModel, location: Location) -> bool {
    let object = &memory_model[location.object];
    match object.origin {
        origin if origin.is_flag() => false,
        Origin::Events(_, EventField::HasWrite(_)) => false,
        Origin::Parameter(index) => memory_model.objects.iter().all(|other| other.length != Length::Parameter(index)),
        Origin::Fixed => true,
        _ => location.offset < MAX_ELEMENT_COUNT.saturating_mul(object.stride),
    }
}

/// Maps the positive `number` to a non-zero value of `domain`, which contains 0.
fn convert_number(domain: &VariableDomain, number: i128) -> Option<i128> {
    let is_allowed = |value: &i128| *value != 0 && (domain.low..=domain.high).contains(value);
    match &domain.kind {
        ValueKind::Integer if domain.high > 0 => Some((number - 1) % domain.high + 1),
        ValueKind::Integer => Some(domain.low.max(-number)).filter(is_allowed),
        ValueKind::Float(kind) => {
            // A configured range, such as that of a ratio, may exclude all whole numbers but 0 and 1.
            let values = [number as f64, number as f64 / 128.0].map(|value| kind.encode_ordinal(value));
            values.into_iter().find(is_allowed)
        }
        ValueKind::Enumerators(enumerators) => {
            let values = Vec::from_iter(enumerators.iter().copied().filter(is_allowed));
            values.get((number as usize).checked_rem(values.len())?).copied()
        }
    }
}
