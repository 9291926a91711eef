//! Ranks a finding by what its test requires of the function's callers, of the program's state and of its environment.
//!
//! A finding's test is minimized, so an input is taken to matter if it is not 0, if the failing operation names it, or if it is a
//! variable that starts with another value.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::arguments::is_unchecked;
use super::stored_values::StoredValues;
use crate::ir::{
    Constant, Expr, ExprKind, FunctionId, Global, Program, Scope, Type, is_nondet_name, list_reachable_assertions,
};
use crate::report::{Check, Contract};

/// The results of a stub or a device that need no justification: the usual statuses, and the levels of a pin.
const USUAL_RESULTS: [&str; 3] = ["0", "1", "-1"];
/// An argument of this magnitude is near the limit of a 32-bit integer, which callers seldom reach.
const MIN_EXTREME_MAGNITUDE: f64 = (1 << 30) as f64;

/// In order of decreasing relevance.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// The sources never call the function.
    EntryPoint,
    /// As `EntryPoint`, but the test has an input that the real program may never have. The text describes that input.
    UnusualInput(String),
    Callee,
}

impl Rank {
    /// Returns the reason of a finding with this rank in the function `name`.
    pub fn format_reason(&self, name: &str) -> String {
        match self {
            Self::EntryPoint => format!("reachable from the entry point {name}"),
            Self::UnusualInput(text) => format!("found in the entry point {name}, by a test that {text}"),
            Self::Callee => format!("only if a caller of {name} breaks a contract; no entry point was found to do so"),
        }
    }
}

pub(super) struct Ranker<'p> {
    program: &'p Program,
    stored_values: OnceCell<StoredValues<'p>>,
}

impl<'p> Ranker<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self { program, stored_values: OnceCell::new() }
    }

    /// Returns the rank of `finding`, which is a check of the function `id`.
    pub fn rank_finding(&self, id: FunctionId, finding: &Check) -> Rank {
        if !self.program.escape_analysis().list_callers(id).is_empty() {
            return Rank::Callee;
        }
        if let [Contract::Caller { text }] = &finding.contracts[..] {
            return Rank::UnusualInput(format!("breaks the contract that {text}"));
        }
        let steps = finding.verdict.witness.iter().flat_map(|test| &test.steps);
        let mut inputs = Vec::from_iter(steps.flat_map(|step| &step.inputs));
        inputs.sort_by_cached_key(|(name, _)| (!is_named_by(finding, name), is_event(name)));
        let description = inputs.iter().find_map(|(name, value)| self.describe_unusual_input(id, finding, name, value));
        // An assertion that follows a stub's call usually states what the program expects of that stub.
        let describe_stub_result = || {
            let (name, value) = inputs.iter().rfind(|(name, _)| finding.kind == "assertion" && is_stub_result(name))?;
            Some(format!("needs a stub or a device to give `{name}` = {value}"))
        };
        let describe_links = || self.asserts_links(id, finding).then(|| "links objects in an arbitrary way".into());
        let describe_race = || describe_changed_read(finding, &inputs);
        let describe_argument = || self.describe_unchecked_argument(id, finding, &inputs);
        let description = description.or_else(describe_stub_result).or_else(describe_links).or_else(describe_race);
        description.or_else(describe_argument).map_or(Rank::EntryPoint, Rank::UnusualInput)
    }

    /// Describes a number among the `inputs` of `finding` that matters, and whose validity the function `id` leaves to its callers.
    fn describe_unchecked_argument(
        &self,
        id: FunctionId,
        finding: &Check,
        inputs: &[(&String, &String)],
    ) -> Option<String> {
        let is_zero = |value: &str| value == "NULL" || parse_magnitude(value) == Some(0.0);
        let parameter_names = &self.program.function(id).parameter_names;
        let mut arguments = inputs.iter().filter(|(name, value)| {
            let index = parameter_names.iter().position(|parameter| parameter == name.trim_start_matches('*'));
            parse_magnitude(value).is_some()
                && index.is_some_and(|index| is_unchecked(self.program, id, index, &finding.location))
        });
        match arguments.clone().find(|(name, value)| !is_zero(value) || is_named_by(finding, name)) {
            Some((name, value)) => {
                Some(format!("passes `{name}` = {value}, which the function leaves to its callers to check"))
            }
            None => (arguments.next().is_some() && inputs.iter().all(|(_, value)| is_zero(value)))
                .then(|| "passes only zeros, which the function leaves to its callers to check".into()),
        }
    }

    /// Returns whether `finding`, a check of the function `id`, is an assertion that compares a pointer behind another pointer. That
    /// usually states an invariant of a list or a tree, which the objects of a test need not satisfy.
    fn asserts_links(&self, id: FunctionId, finding: &Check) -> bool {
        let is_link = |operand: &Expr| match &operand.kind {
            ExprKind::Load { place, .. } => {
                self.program.types.is_pointer(operand.ty) && matches!(place.get_base_place().kind, ExprKind::Deref(_))
            }
            _ => false,
        };
        let compares_link = |kind: &ExprKind| match kind {
            ExprKind::Compare(op, left, right) => !op.is_relational() && (is_link(left) || is_link(right)),
            ExprKind::NonZero(operand) => is_link(operand),
            _ => false,
        };
        let is_failing = |assertion: &Expr| self.program.locate(assertion.span) == finding.location;
        finding.kind == "assertion"
            && (list_reachable_assertions(self.program, id).into_iter())
                .any(|assertion| assertion.contains_kind(compares_link) && is_failing(assertion))
    }

    /// Describes the input `name` of the test of `finding`, unless the sources suggest that it can have `value`.
    fn describe_unusual_input(&self, id: FunctionId, finding: &Check, name: &str, value: &str) -> Option<String> {
        let identifiers = Vec::from_iter(iter_identifiers(name));
        let (&root, &leaf) = identifiers.first().zip(identifiers.last())?;
        let parameter_index = self.program.function(id).parameter_names.iter().position(|parameter| parameter == root);
        if value == "NULL" {
            return (finding.kind == "null" && !is_event(name)).then(|| format!("passes a null `{name}`"));
        }
        // Addresses and enumerators are not ranked.
        let magnitude = parse_magnitude(value)?;
        let is_zero = magnitude == 0.0;
        let mut globals = self.program.globals_named(root).map(|(_, global)| global);
        let global = globals.find(|global| global.scope == Scope::File && parameter_index.is_none());
        let has_nonzero_default = global.is_some_and(|global| self.is_nonzero_scalar(global));
        let stored_values = self.stored_values.get_or_init(|| StoredValues::new(self.program)).get_values(leaf);
        // A volatile variable that the sources define and assign is shared with an interrupt, and is no device.
        let is_shared = global.is_some_and(|global| global.initial_values.is_some()) && stored_values.is_some();
        if is_event(name) && !is_shared {
            let is_usual = is_zero || USUAL_RESULTS.contains(&value) || name.ends_with(']') || is_nondet_name(root);
            return (!is_usual).then(|| format!("needs a stub or a device to give `{name}` = {value}"));
        } else if is_zero && !has_nonzero_default && !is_named_by(finding, name) {
            return None;
        } else if magnitude >= MIN_EXTREME_MAGNITUDE && parameter_index.is_some() {
            return Some(format!("passes the extreme value `{name}` = {value}"));
        } else if parameter_index.is_some_and(|index| self.is_handle(id, index)) {
            return Some(format!("gives the opaque `{root}` arbitrary contents"));
        } else if parameter_index.is_some() && identifiers.len() == 1 {
            return None;
        }
        let integer = value.parse::<i128>().ok();
        let is_initial = global.zip(integer).is_some_and(|(global, integer)| has_initial_value(global, integer));
        match stored_values {
            _ if is_initial => None,
            None if is_zero && !has_nonzero_default && global.is_some_and(|global| global.initial_values.is_some()) => {
                None
            }
            None => Some(format!("sets `{name}` to {value}, though no source assigns it")),
            Some(stored) if stored.contains(magnitude, integer) => None,
            Some(_) => Some(format!("starts with `{name}` = {value}, which no source was seen to store")),
        }
    }

    /// Returns whether `global` is a scalar whose initial value is not 0.
    fn is_nonzero_scalar(&self, global: &Global) -> bool {
        let mut values = global.initial_values.iter().flatten().map(|initial| initial.value);
        self.program.types.is_scalar(global.ty.ty)
            && values.any(|value| !matches!(value, Constant::Int(0) | Constant::Float(0)))
    }

    /// Returns whether the parameter at `index` of the function `id` is a `void *`, whose pointee is state and not data.
    fn is_handle(&self, id: FunctionId, index: usize) -> bool {
        let types = &self.program.types;
        let ty =
            types.get_signature(self.program.function(id).ty).and_then(|signature| signature.parameters.get(index));
        ty.and_then(|&ty| types.get_pointee(ty))
            .is_some_and(|pointee| types[pointee.ty] == Type::Void && !pointee.is_const)
    }
}

/// Describes a volatile object that the operation of `finding` names, if two of its reads in `inputs` differ.
fn describe_changed_read(finding: &Check, inputs: &[(&String, &String)]) -> Option<String> {
    let reads = inputs.iter().filter(|(name, _)| !name.contains('(') && is_named_by(finding, name));
    let mut first_values = FxHashMap::default();
    let mut reads = reads.filter_map(|(name, value)| Some((name.split_once('#')?.0, value)));
    let (object, _) = reads.find(|&(object, value)| *first_values.entry(object).or_insert(value) != value)?;
    Some(format!("needs `{object}` to change between two reads"))
}

/// Returns the absolute value of the input `value`, if that is a number.
fn parse_magnitude(value: &str) -> Option<f64> {
    value.parse().or_else(|_| value.trim_end_matches('f').parse()).ok().map(f64::abs)
}

/// Returns whether the input `name` is supplied by a stub's call or a device's read.
fn is_event(name: &str) -> bool {
    name.contains('#')
}

/// Returns whether the input `name` is an event's result, other than an element of a buffer or a value of a harness.
fn is_stub_result(name: &str) -> bool {
    is_event(name)
        && !name.ends_with(".written")
        && !name.ends_with(']')
        && !iter_identifiers(name).next().is_some_and(is_nondet_name)
}

/// Returns whether the operation of `finding` mentions the last identifier of the input `name`.
fn is_named_by(finding: &Check, name: &str) -> bool {
    let operation = finding.text.split_once('`').map_or("", |(_, operation)| operation);
    iter_identifiers(name).last().is_some_and(|leaf| iter_identifiers(operation).any(|identifier| identifier == leaf))
}

fn iter_identifiers(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|character: char| !character.is_alphanumeric() && character != '_');
    words.filter(|word| word.starts_with(|first: char| !first.is_ascii_digit()))
}

/// Returns whether the initialiser of `global` gives some scalar the bits of `value`.
fn has_initial_value(global: &Global, value: i128) -> bool {
    global.initial_values.iter().flatten().any(
        |initial| matches!(initial.value, Constant::Int(constant) if (constant - value) % (1 << initial.width) == 0),
    )
}
