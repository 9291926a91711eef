//! Probes: weak mutation analysis during a run of the original program.
//!
//! A probe speculatively executes the fault's statement, or its whole `if`, with and without the fault, and compares
//! the live state at the join point. A fault that never infects the state there is equivalent, regardless of the
//! enclosing loops. A test in which the fault infects no state can't kill it.

use std::rc::Rc;

use smallvec::SmallVec;

use super::statement::{PendingState, Worklist};
use super::{AbortConditions, Fault, Imprecision, Influence, Interpreter, Value};
use crate::ir::{Definition, Expr, FunctionId, Label, Loop, Statement, StatementKind};
use fencepost_solver::domain::Domain;

/// The maximum number of statements in the region of an `if`.
const MAX_REGION_LENGTH: Label = 24;
/// A concrete run executes the region of a probe this often. Then the infection is uncertain, as running the mutant is cheaper.
const MAX_CONCRETE_EXECUTION_COUNT: u32 = 8;

/// The worklist priority of the states that return from a region.
const RETURN_PRIORITY: u32 = u32::MAX;

type ProbeIndexes = SmallVec<[usize; 8]>;

/// A fault, with the statement that contains its site.
pub struct Probe<'a> {
    pub function: FunctionId,
    pub statement: Label,
    pub fault: &'a Fault<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Infection<I> {
    pub guard: I,
    pub path: u32,
    /// The mutant exits the region with another state or by another edge, fails an assertion, or is truncated.
    pub is_infected: I,
    pub traps: I,
    /// The condition under which the programs may differ in a way that the model of tests hides, and a simplification
    /// that causes it.
    pub is_uncertain: I,
    pub imprecision: Option<Imprecision<I>>,
}

/// The states that exit a region, one for each worklist priority.
struct RegionExits<I> {
    states: Vec<PendingState<I>>,
    aborts: AbortConditions<I>,
    imprecisions: Vec<Imprecision<I>>,
}

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Executes the probes of the statement at `index` of `body`.
    pub(super) fn execute_probes(&mut self, worklist: &Worklist<'a, D::Int>, body: &'a Definition, index: Label) {
        let (key, probes) = ((self.call_stack.frame.function, index), self.injector.probes);
        let first_index = probes.partition_point(|probe| (probe.function, probe.statement) < key);
        let probe_count = probes[first_index..].partition_point(|probe| (probe.function, probe.statement) == key);
        let mut indexes = ProbeIndexes::from_iter(first_index..first_index + probe_count);
        self.injector.is_reached[first_index..first_index + probe_count].fill(true);
        // A concrete run needs only the first infection of each probe.
        indexes.retain(|index| !D::IS_CONCRETE || self.injector.infections[*index].is_empty());
        self.remove_inert_probes(&body.statements[index as usize], &mut indexes);
        if D::IS_CONCRETE {
            self.remove_exhausted_probes(&mut indexes);
        }
        if indexes.is_empty() {
            return;
        }
        let (end_priority, statement_count) =
            (find_region_end(body, index, D::IS_CONCRETE), self.trace.statement_count);
        let (original, mut statement_only) = (self.execute_region(worklist, index, end_priority, None), None);
        for probe_index in indexes {
            let fault = probes[probe_index].fault;
            let mutant = self.execute_region(worklist, index, end_priority, Some(fault));
            let mut infection = self.compare_exits(&original, &mutant, fault);
            let has_imprecisions = infection.is_uncertain != D::ZERO || !original.imprecisions.is_empty();
            let is_inexact = has_imprecisions || original.aborts.bound_exceeded != D::ZERO || self.is_havoc_model();
            if !D::IS_CONCRETE && is_inexact && end_priority > 2 * index + 1 {
                // If the statement alone infects nothing, neither does the whole region.
                let original =
                    statement_only.get_or_insert_with(|| self.execute_region(worklist, index, 2 * index + 1, None));
                let mutant = self.execute_region(worklist, index, 2 * index + 1, Some(fault));
                let statement_infection = self.compare_exits(original, &mutant, fault);
                let may_differ = self.domain.make_or(statement_infection.is_infected, statement_infection.traps);
                infection.is_infected = self.domain.make_and(infection.is_infected, may_differ);
                infection.traps = self.domain.make_and(infection.traps, may_differ);
                infection.is_uncertain = self.domain.make_and(infection.is_uncertain, may_differ);
                infection.is_uncertain = self.domain.make_or(infection.is_uncertain, statement_infection.is_uncertain);
            }
            if [infection.is_infected, infection.traps, infection.is_uncertain] != [D::ZERO; 3] {
                self.injector.infections[probe_index].push(infection);
            }
        }
        if D::IS_CONCRETE {
            self.trace.probe_statement_count += self.trace.statement_count - statement_count;
            self.trace.statement_count = statement_count;
        }
    }

    /// Removes from `indexes` the probes whose fault doesn't change the value of the pure `statement`, if that is a constant.
    fn remove_inert_probes(&mut self, statement: &'a Statement, indexes: &mut ProbeIndexes) {
        let is_applicable = !indexes.is_empty() && self.config.abstraction.is_none();
        let Some(expr) = statement.get_expr().filter(|expr| is_applicable && self.is_pure(expr)) else { return };
        let probes = self.injector.probes;
        self.trace.probe_statement_count += indexes.len() as u64;
        self.execute_speculatively(None, |interpreter| {
            if let Some(original_value) = interpreter.evaluate_probed_expression(expr, None) {
                indexes.retain(|index| {
                    interpreter.evaluate_probed_expression(expr, Some(probes[*index].fault)) != Some(original_value)
                });
            }
        });
    }

    /// Counts an execution of each of `indexes` in a concrete run. Removes those that have been executed too often, and
    /// records an uncertain infection for them.
    fn remove_exhausted_probes(&mut self, indexes: &mut ProbeIndexes) {
        indexes.retain(|&mut index| {
            self.injector.execution_counts[index] += 1;
            let is_exhausted = self.injector.execution_counts[index] > MAX_CONCRETE_EXECUTION_COUNT;
            if is_exhausted {
                self.record_uncertain_infection(index);
            }
            !is_exhausted
        });
    }

    /// Records an uncertain infection for the probes in the loop `region` of the current body, which has skipped iterations.
    pub(super) fn abandon_probes(&mut self, region: Loop) {
        for (index, probe) in self.injector.probes.iter().enumerate() {
            if probe.function == self.call_stack.frame.function
                && region.contains(probe.statement)
                && self.injector.is_reached[index]
            {
                self.record_uncertain_infection(index);
            }
        }
    }

    fn record_uncertain_infection(&mut self, index: usize) {
        let (is_infected, traps, is_uncertain) = (D::ZERO, D::ZERO, D::ONE);
        let infection = Infection { guard: D::ONE, path: 0, is_infected, traps, is_uncertain, imprecision: None };
        self.injector.infections[index].push(infection);
    }

    /// Returns whether `expr` is known to have no side effects.
    pub(super) fn is_pure(&self, expr: &Expr) -> bool {
        self.call_stack.frame.prepared.find_facts(expr).is_some_and(|facts| facts.is_pure())
    }

    /// Returns the value of the pure `expr` with `fault`, if it is a constant and its evaluation has no other
    /// effect. Restores the state.
    fn evaluate_probed_expression(&mut self, expr: &'a Expr, fault: Option<&'a Fault<'a>>) -> Option<Value<D::Int>> {
        let (state, checkpoint) = (self.state.clone(), self.trace.get_checkpoint());
        self.injector.begin_probe(fault);
        let value = self.evaluate_expression(expr);
        self.injector.end_probe();
        let aborts = std::mem::replace(&mut self.aborts, Self::NO_ABORTS);
        let is_exact = [aborts.any, aborts.imprecise] == [D::ZERO; 2]
            && self.trace.imprecisions.len() == checkpoint.imprecision_count;
        self.trace.restore_checkpoint(checkpoint);
        // A read of a fixed address is an event.
        let has_event = !Rc::ptr_eq(&self.state.objects, &state.objects);
        self.state = state;
        (is_exact && !has_event && self.domain.as_constant(value.bits).is_some()).then_some(value)
    }

    fn compare_exits(
        &mut self,
        original: &RegionExits<D::Int>,
        mutant: &RegionExits<D::Int>,
        fault: &Fault,
    ) -> Infection<D::Int> {
        let first_imprecision = self.trace.imprecisions.len();
        let differs = self.compare_exit_states(original, mutant, fault);
        let differs = self.domain.make_and_not(differs, mutant.aborts.undefined);
        let is_invalid = if self.is_havoc_model() { self.build_invalidity_condition(original) } else { D::ZERO };
        let differs = self.domain.make_and_not(differs, is_invalid);
        let is_truncated = self.domain.make_or(original.aborts.bound_exceeded, mutant.aborts.bound_exceeded);
        let comparison_imprecisions = self.trace.imprecisions.split_off(first_imprecision);
        let iter_imprecisions = || {
            let combined = mutant.imprecisions.iter().chain(&original.imprecisions).chain(&comparison_imprecisions);
            combined.filter(|imprecision| imprecision.influence != Influence::Termination)
        };
        Infection {
            guard: self.state.guard,
            path: self.state.path,
            is_infected: self.domain.make_or(differs, is_truncated),
            traps: self.domain.make_and_not(mutant.aborts.undefined, is_invalid),
            is_uncertain: iter_imprecisions()
                .fold(D::ZERO, |disjunction, imprecision| self.domain.make_or(disjunction, imprecision.condition)),
            imprecision: iter_imprecisions().next().copied(),
        }
    }

    /// Returns the condition under which the `original` region certainly reaches undefined behaviour. No valid execution
    /// enters it in such a state.
    fn build_invalidity_condition(&mut self, original: &RegionExits<D::Int>) -> D::Int {
        (original.imprecisions.iter()).fold(original.aborts.undefined, |is_invalid, imprecision| {
            self.domain.make_and_not(is_invalid, imprecision.condition)
        })
    }

    fn execute_region(
        &mut self,
        worklist: &Worklist<'a, D::Int>,
        start: Label,
        end_priority: u32,
        fault: Option<&'a Fault<'a>>,
    ) -> RegionExits<D::Int> {
        self.injector.begin_probe(fault);
        let exits = self.execute_speculatively(None, |interpreter| {
            let (mut region_pass, mut states) = (worklist.create_nested_worklist(), Vec::new());
            let first_imprecision = interpreter.trace.imprecisions.len();
            interpreter.execute_range(&mut region_pass, start, end_priority);
            let returned = interpreter.call_stack.frame.returned_states.drain(..).map(|state| PendingState {
                priority: RETURN_PRIORITY,
                target: 0,
                state,
            });
            region_pass.pending.extend(returned);
            while let Some((priority, target)) =
                region_pass.pending.iter().map(|pending| (pending.priority, pending.target)).min()
            {
                interpreter.merge_pending_states(&mut region_pass, priority);
                states.push(PendingState { priority, target, state: interpreter.take_state() });
            }
            let imprecisions = interpreter.trace.imprecisions.split_off(first_imprecision);
            RegionExits { states, aborts: interpreter.aborts, imprecisions }
        });
        self.injector.end_probe();
        exits
    }

    fn compare_exit_states(
        &mut self,
        original: &RegionExits<D::Int>,
        mutant: &RegionExits<D::Int>,
        fault: &Fault,
    ) -> D::Int {
        let (program, frame) = (self.program, &self.call_stack.frame);
        let (definition, prepared) = (frame.definition, frame.prepared.clone());
        let (saved_state, mut are_equal) = (self.take_state(), D::ZERO);
        for PendingState { priority, target, state } in &original.states {
            let Some(other) = mutant.states.iter().find(|other| other.priority == *priority) else { continue };
            self.state = state.clone();
            // The analysis is of the original, whose reads and writes the fault may change.
            let is_live = |local| {
                *priority == RETURN_PRIORITY
                    || prepared.liveness.is_live(program, definition, local, *target)
                    || fault.mentions_local(local)
            };
            let (are_both_reached, differs) =
                (self.domain.make_and(state.guard, other.state.guard), self.compare_with_state(&other.state, is_live));
            let exits_are_equal = self.domain.make_and_not(are_both_reached, differs);
            are_equal = self.domain.make_or(are_equal, exits_are_equal);
        }
        self.state = saved_state;
        let are_equal = self.domain.make_and_not(are_equal, mutant.aborts.assertion_failed);
        self.domain.make_not(are_equal)
    }
}

/// Returns the worklist priority at which the region of the statement at `index` ends: after both arms of an `if`, or
/// after one iteration of a loop. The region of a concrete probe excludes loops, which may be long.
fn find_region_end(body: &Definition, index: Label, is_concrete: bool) -> u32 {
    let statements = &body.statements;
    let StatementKind::Branch { otherwise, .. } = statements[index as usize].kind else { return 2 * index + 1 };
    let end = match statements[otherwise as usize - 1].kind {
        StatementKind::Jump(head) if head <= index => {
            return if is_concrete { 2 * index + 1 } else { 2 * otherwise - 1 };
        }
        StatementKind::Jump(end) => end.max(otherwise),
        _ => otherwise,
    };
    let is_eligible = |&end: &Label| end - index <= MAX_REGION_LENGTH && !body.cfg().has_back_edge_in(index..end);
    2 * [end, otherwise].into_iter().find(is_eligible).unwrap_or(index + 1) - 1
}
