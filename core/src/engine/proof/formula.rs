//! Builds the two formulas of a query: an under-approximation for tests, and an over-approximation for proofs.

use fencepost_report::Cause;
use fencepost_solver::domain::Domain;
use fencepost_solver::term::Term;

use super::Prover;
use super::query::{Query, Scope};
use crate::engine::encoding::SymbolicEncoding;
use crate::exec::{Imprecision, Influence};
use crate::ir::{ReachableSet, Statement};

/// A goal's `formula`, and the `assumption` under which it is solved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct GuardedFormula {
    pub assumption: Term,
    pub formula: Term,
}

impl GuardedFormula {
    /// Returns the assumption that all of `batch` share, and their formulas, unless `batch` is empty.
    pub fn split_batch(batch: &[Self]) -> Option<(Term, Vec<Term>)> {
        let assumption = batch.first()?.assumption;
        assert!(batch.iter().all(|entry| entry.assumption == assumption), "the queries have scopes of one kind");
        Some((assumption, batch.iter().map(|entry| entry.formula).collect()))
    }
}

impl<'p> Prover<'_, 'p> {
    /// Returns the condition under which a test may meet the goal of `query`.
    pub(super) fn build_test_formula(&mut self, encoding: &SymbolicEncoding, query: &Query<'p>) -> GuardedFormula {
        let assumption =
            if matches!(query.scope, Scope::Operation(_)) { encoding.invariant } else { encoding.test_assumption };
        let is_truncated = self.build_truncation_condition(encoding, query.scope);
        GuardedFormula { assumption, formula: self.terms.make_or(query.formula, is_truncated) }
    }

    /// Returns the condition under which a real execution may meet the goal of `query`. The simplifications for which
    /// `is_assumed` holds are taken to be exact.
    pub(super) fn build_proof_formula(
        &mut self,
        encoding: &SymbolicEncoding,
        query: &Query<'p>,
        is_assumed: fn(Cause) -> bool,
    ) -> GuardedFormula {
        let assumption =
            if matches!(query.scope, Scope::Operation(_)) { encoding.invariant } else { encoding.proof_assumption };
        if self.is_skipped(encoding, query.scope) {
            return GuardedFormula { assumption, formula: Term::TRUE };
        }
        let is_truncated = self.build_truncation_condition(encoding, query.scope);
        let imprecisions = self.list_imprecisions(encoding, query).filter(|imprecision| !is_assumed(imprecision.cause));
        let is_imprecise = self.terms.make_disjunction(imprecisions.map(|imprecision| imprecision.condition));
        let mut formula = self.terms.make_or(query.formula, query.relaxation);
        if let Scope::Statement(location) | Scope::Outputs(location) = query.scope
            && encoding.proof_assumption != encoding.test_assumption
        {
            // The modelled execution may abort after the goal, where the real one has ended or taken another path.
            let first_successor = if location.function == self.entry {
                location.definition.cfg().find_enclosing_loop_bounds(location.statement_index).0
            } else {
                0
            };
            let later_imprecisions = encoding.trace.imprecisions.iter().filter(|imprecision| {
                imprecision.influence != Influence::Outputs && imprecision.statement >= first_successor
            });
            let may_diverge = self.terms.make_disjunction(later_imprecisions.map(|imprecision| imprecision.condition));
            let is_cut_off = if encoding.config.is_abstract() { encoding.aborts.bound_exceeded } else { Term::FALSE };
            let may_be_defined = self.terms.make_disjunction([!encoding.aborts.any, is_cut_off, may_diverge]);
            if matches!(query.scope, Scope::Outputs(_)) {
                // An aborted execution has no outputs to compare.
                formula = self.terms.make_or(formula, encoding.aborts.any);
            }
            formula = self.terms.make_and(formula, may_be_defined);
        }
        let formula = self.terms.make_or(formula, is_truncated);
        GuardedFormula { assumption, formula: self.terms.make_or(formula, is_imprecise) }
    }

    /// Returns the condition under which a path that may reach `scope` was truncated. A bounded encoding needs none, as
    /// it yields conclusions only if it is fully unwound.
    fn build_truncation_condition(&mut self, encoding: &SymbolicEncoding, scope: Scope<'p>) -> Term {
        if !encoding.config.is_abstract() {
            return Term::FALSE;
        }
        let last_predecessor = self.find_last_predecessor(encoding, scope);
        let truncations = encoding.trace.truncations.iter().filter(|(statement, _)| *statement <= last_predecessor);
        self.terms.make_disjunction(truncations.map(|(_, condition)| *condition))
    }

    /// Returns the simplifications that may keep `encoding` from meeting the goal of `query`, in the order of execution.
    pub fn list_imprecisions<'r>(
        &self,
        encoding: &'r SymbolicEncoding,
        query: &'r Query<'p>,
    ) -> impl Iterator<Item = &'r Imprecision<Term>> + use<'r> {
        let imprecisions = &encoding.trace.imprecisions;
        let last_predecessor =
            if imprecisions.is_empty() { 0 } else { self.find_last_predecessor(encoding, query.scope) };
        let depends_on_outputs = matches!(query.scope, Scope::Outputs(_));
        let is_relevant = move |imprecision: &&Imprecision<Term>| match imprecision.influence {
            Influence::Execution => imprecision.statement <= last_predecessor,
            Influence::Outputs => depends_on_outputs,
            Influence::Termination => false,
        };
        let of_query = query.imprecisions.iter().filter(|imprecision| imprecision.influence != Influence::Termination);
        imprecisions.iter().filter(is_relevant).chain(of_query)
    }

    /// Returns the index of the last statement of the function under test from which `scope` is reachable.
    fn find_last_predecessor(&self, encoding: &SymbolicEncoding, scope: Scope<'p>) -> u32 {
        let statement = match scope {
            _ if encoding.may_depend_on_earlier_calls => None,
            Scope::Statement(location) if location.function == self.entry => {
                Some((location.definition, location.statement_index))
            }
            Scope::Operation(span) => self.program.function(self.entry).get_definition().and_then(|definition| {
                let has_operation =
                    |statement: &Statement| statement.get_expr().is_some_and(|expr| expr.span.contains(span));
                Some((definition, definition.statements.iter().rposition(has_operation)? as u32))
            }),
            _ => None,
        };
        statement.map_or(u32::MAX, |(definition, index)| definition.cfg().find_enclosing_loop_bounds(index).1)
    }

    /// Returns whether `scope` is in code that the havoc model skipped on some path.
    fn is_skipped(&self, encoding: &SymbolicEncoding, scope: Scope<'p>) -> bool {
        let is_inside = |function, span| self.program.function(function).span.contains(span);
        if !encoding.config.is_havoc() {
            return false;
        } else if encoding.config.is_single_statement() {
            return match scope {
                Scope::Statement(_) => false,
                Scope::Outputs(_) => true,
                Scope::Operation(span) => {
                    !self.instrumented.iter().any(|&(id, _)| is_inside(id, span))
                        || encoding.trace.skipped_calls.contains(&span)
                }
            };
        }
        let skipped = encoding.skipped_functions.get_or_init(|| {
            let exposure = self.program.escape_analysis();
            let reachable = ReachableSet::new(self.program, [self.entry], []).functions.into_iter();
            let exposed = reachable.filter(|&id| exposure.is_function_escaped(id));
            let roots = exposed.chain(encoding.trace.skipped_callees.iter().copied());
            ReachableSet::new(self.program, roots, []).functions.into_iter().collect()
        });
        // The encoding starts from an arbitrary state, so it also represents the skipped calls of the function under test.
        let mut callees = skipped.iter().copied().filter(|&id| id != self.entry);
        match scope {
            Scope::Statement(location) => callees.any(|id| id == location.function),
            Scope::Outputs(location) => skipped.contains(&location.function),
            Scope::Operation(span) => {
                encoding.trace.skipped_calls.contains(&span) || callees.any(|id| is_inside(id, span))
            }
        }
    }
}
