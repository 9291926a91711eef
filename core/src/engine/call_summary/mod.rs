//! Proves the [summaries](CallSummary) of functions, bottom-up in the call graph.
//!
//! A function is encoded once with arbitrary inputs and the summaries of its own callees. It has a summary only if the solver
//! refutes every truncation and imprecision of that encoding. The summary depends on no caller and has its
//! own budget, so all analyses of a program share it without affecting each other's reports.

mod footprints;
mod postconditions;

use std::ops::Range;
use std::sync::{Arc, Mutex};

use fencepost_grammar::Span;
use fencepost_report::Cause;
use fencepost_solver::SolveResult;
use fencepost_solver::domain::{Domain, Op};
use fencepost_solver::term::Term;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::encoding::{EncodingConfig, SymbolicEncoding};
use super::interface::list_leading_assertions;
use super::runner::Runner;
use super::session::Session;
use crate::arithmetic::UndefinedBehaviour;
use crate::exec::{CallSummaries, CallSummary, Extent, Influence, RuntimeErrorKind, Safety};
use crate::ir::{Definition, ExprKind, FunctionId, Program, ReachableSet, Statement, find_reachable_definitions};
use crate::memory_model::{Harness, MemoryModel};
use crate::request::{Command, Options};
use footprints::Interface;

/// The budget of one summary is that of one function divided by this value.
const BUDGET_DIVISOR: u64 = 2;
/// The solver rounds for each query.
const ROUNDS: Range<u32> = 0..3;

/// A function, and the options that its summary depends on: `wrapping`, `record_queries` and `effort`.
type CacheKey = (FunctionId, bool, bool, u32);
type Cache = Mutex<FxHashMap<CacheKey, Option<Arc<CallSummary>>>>;

/// Returns the summaries of the functions that the function of `session` may call.
pub fn find_call_summaries(session: &Session) -> CallSummaries {
    let (model, is_cancelled) = (&session.runner.memory_model, || session.solver.budget.is_cancelled());
    let (program, options) = (model.program, model.options);
    let cache = program.call_summaries.get_or_init(|| Box::new(Cache::default()));
    let cache = cache.downcast_ref::<Cache>().expect("only this module initialises `call_summaries`");
    let lock_cache = || cache.lock().expect("no code panics while it holds the cache");
    let find_summary = |id| {
        let key = (id, options.wrapping, options.record_queries, options.effort);
        let cached = lock_cache().get(&key).cloned();
        cached.unwrap_or_else(|| {
            let summary = prove_summary(program, options, id, &is_cancelled).map(Arc::new);
            if !is_cancelled() {
                lock_cache().insert(key, summary.clone());
            }
            summary
        })
    };
    let callees =
        find_reachable_definitions(program, model.entry).into_iter().rev().filter(|(id, _)| *id != model.entry);
    callees.filter_map(|(id, _)| Some((id, find_summary(id)?))).collect()
}

/// Returns whether `definition` has a loop, other than in a statement expression.
pub fn has_loop(definition: &Definition) -> bool {
    definition.cfg().has_back_edge_in(0..definition.statements.len() as u32)
}

/// Returns whether the function `id` reaches a loop, and only code that the sources fully define, without recursion.
fn is_eligible(program: &Program, id: FunctionId) -> bool {
    let mut references = ReachableSet::default();
    references.add_body_references(program, id);
    let reachable = ReachableSet::new(program, references.functions, references.globals);
    let functions = || reachable.functions.iter().chain([&id]).map(|&id| program.function(id));
    let is_plain = |definition: &Definition| !definition.is_built_in && definition.variadic_types.is_empty();
    let has_plain_entry = |definition: &Definition| {
        definition.preconditions.is_empty()
            && definition.locals[..definition.parameter_count].iter().all(|parameter| !parameter.in_memory)
    };
    !reachable.functions.contains(&id)
        && !(reachable.has_assembly || references.has_assembly)
        && functions().all(|function| !function.is_weak && function.get_definition().is_some_and(is_plain))
        && functions().any(|function| function.get_definition().is_some_and(has_loop))
        && program.function(id).get_definition().is_some_and(has_plain_entry)
}

fn prove_summary(
    program: &Program,
    options: &Options,
    id: FunctionId,
    is_cancelled: &dyn Fn() -> bool,
) -> Option<CallSummary> {
    if is_cancelled() || !is_eligible(program, id) {
        return None;
    }
    // The ranges, buffer lengths and initial state that the options give an entry function don't hold in every call.
    let &Options { wrapping, record_queries, effort, .. } = options;
    let options = Options { command: Command::Check, wrapping, record_queries, effort, ..Options::default() };
    let runner = Runner::new(MemoryModel::new(program, &options, id, Harness::default()), &[], None);
    let mut session = Session::new(runner, is_cancelled);
    session.solver.budget.set_remaining(session.runner.limits.budget / BUDGET_DIVISOR);
    let mut summary = None;
    for config in EncodingConfig::MODULAR {
        let encoding = session.encode_function(config);
        summary = prove_in_encoding(&mut session, &encoding).or(summary);
        if summary.as_ref().is_some_and(is_fully_proved) || !encoding.can_deepen_modularly() {
            break;
        }
    }
    // The body of a function without a loop is small, and the arguments of a call may prove its other checks.
    let has_own_loop = has_loop(session.runner.memory_model.get_entry_definition());
    let summary = summary.filter(|summary| has_own_loop || is_fully_proved(summary));
    let (name, cost) = (&program.function(id).name, session.get_total_cost());
    tracing::debug!(name, cost, is_proved = summary.is_some(), "summary");
    Some(CallSummary { queries: session.query_log.0.unwrap_or_default(), ..summary? })
}

fn is_fully_proved(summary: &CallSummary) -> bool {
    summary.checks.iter().all(|&(_, _, safety)| safety != Safety::Unproved)
}

fn prove_in_encoding(session: &mut Session, encoding: &SymbolicEncoding) -> Option<CallSummary> {
    let model = &session.runner.memory_model;
    let (definition, function_span) = (model.get_entry_definition(), model.program.function(model.entry).span);
    let (prefix_length, assertions) = find_prefix(definition)?;
    let interface = Interface::new(session, encoding)?;

    // A call executes the prefix itself, so the summary need not cover the paths that fail there.
    let (mut assertions, mut errors) = (assertions.into_iter().peekable(), IndexMap::new());
    let (mut assumption, terms) = (encoding.invariant, &mut session.terms);
    for error in &encoding.trace.possible_runtime_errors {
        if error.kind == RuntimeErrorKind::Assertion && assertions.next_if_eq(&error.span).is_some() {
            assumption = terms.make_and_not(assumption, error.condition);
        } else {
            let condition = errors.entry((error.span, error.kind)).or_insert(Term::FALSE);
            *condition = terms.make_or(*condition, error.condition);
        }
    }
    let mut has_positive_lengths = Term::TRUE;
    for footprint in &interface.footprints {
        if let Extent::Elements { length_index, max_length, .. } = footprint.extent {
            let length = interface.values.arguments[length_index];
            let [is_possible, is_empty] =
                [max_length, 0].map(|limit| terms.apply_constant(Op::LessEqual, length, limit));
            assumption = terms.make_and(assumption, is_possible);
            has_positive_lengths = terms.make_and_not(has_positive_lengths, is_empty);
        }
    }

    // The paths on which a real call may continue differently. Each call checks that the footprints are separate, and a
    // caller may ignore a missing result.
    let imprecisions =
        encoding.trace.imprecisions.iter().filter(|imprecision| {
            imprecision.influence == Influence::Execution && imprecision.cause != Cause::Aliasing
        });
    let mut gaps = Vec::from_iter(imprecisions.map(|imprecision| imprecision.condition));
    gaps.extend(encoding.trace.truncations.iter().map(|&(_, condition)| condition));
    gaps.extend(errors.shift_remove(&(function_span, RuntimeErrorKind::Undefined(UndefinedBehaviour::MissingReturn))));
    if !refute_all(session, assumption, gaps, "the encoding of a summarised function is complete") {
        return None;
    }

    let comment = "a check of a summarised function is safe";
    let proved = find_unsatisfiable(session, assumption, errors.values().copied(), comment);
    let mut proved_if_positive = IndexSet::new();
    if has_positive_lengths != Term::TRUE {
        let assumption = session.terms.make_and(assumption, has_positive_lengths);
        let others = errors.values().copied().filter(|condition| !proved.contains(condition));
        proved_if_positive = find_unsatisfiable(session, assumption, others, comment);
    }
    let classify_check = |((span, kind), condition)| match condition {
        _ if proved.contains::<Term>(&condition) => (span, kind, Safety::Proved),
        _ if proved_if_positive.contains::<Term>(&condition) => (span, kind, Safety::ProvedForPositiveLengths),
        _ => (span, kind, Safety::Unproved),
    };
    Some(CallSummary {
        prefix_length,
        checks: errors.into_iter().map(classify_check).collect(),
        postconditions: postconditions::prove_postconditions(session, encoding, &interface, assumption),
        footprints: interface.footprints,
        nullable_parameters: interface.nullable_parameters,
        result: interface.result,
        queries: String::new(),
    })
}

/// Returns the number of statements of `definition` up to its last leading assertion, and the spans of those assertions.
/// Returns `None` if the statements may jump, or have another assertion.
fn find_prefix(definition: &Definition) -> Option<(usize, Vec<Span>)> {
    let (indices, spans): (Vec<_>, Vec<_>) = list_leading_assertions(definition).into_iter().unzip();
    let (length, mut special_count) = (indices.last().map_or(0, |index| index + 1), 0);
    for root in definition.statements[..length].iter().filter_map(Statement::get_expr) {
        root.visit_preorder(&mut |expr| {
            special_count += usize::from(matches!(expr.kind, ExprKind::Assert(_) | ExprKind::Block(..)));
        });
    }
    (special_count == spans.len()).then_some((length, spans))
}

/// Returns those of `formulas` that are unsatisfiable under `assumption`, and logs them with `comment`.
fn find_unsatisfiable(
    session: &mut Session,
    assumption: Term,
    formulas: impl IntoIterator<Item = Term>,
    comment: &str,
) -> IndexSet<Term> {
    let Session { terms, solver, query_log, .. } = session;
    let mut formulas = IndexSet::from_iter(formulas);
    let results = solver.check_sat_batch(terms, assumption, &Vec::from_iter(formulas.iter().copied()), ROUNDS);
    let mut results = results.into_iter();
    formulas.retain(|_| matches!(results.next(), Some((SolveResult::Unsat, _))));
    query_log.record_queries(terms, assumption, || formulas.iter().map(|&formula| (comment.into(), formula)).collect());
    formulas
}

/// Returns whether each of `formulas` is unsatisfiable under `assumption`.
fn refute_all(session: &mut Session, assumption: Term, formulas: Vec<Term>, comment: &str) -> bool {
    let refuted = find_unsatisfiable(session, assumption, formulas.iter().copied(), comment);
    formulas.iter().all(|formula| refuted.contains(formula))
}
