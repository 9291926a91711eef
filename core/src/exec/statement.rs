//! Executes statement lists with a worklist. A state that jumps is pending at its target, and the earliest target is
//! processed first, so all paths into a statement are merged before it executes. A backward jump is deferred until the
//! end of its loop.

use std::rc::Rc;

use cranelift_entity::EntityRef;

use super::call::Argument;
use super::cycle::CycleDetector;
use super::memory::MemoryCell;
use super::observer::StatementEvent;
use super::place::Place;
use super::{Interpreter, Limit, State, SwitchEvaluation, Value};
use crate::ir::{
    Case, Comparison, ControlFlowGraph, Definition, Expr, ExprKind, Label, LocalId, Loop, Statement, StatementKind,
};
use crate::limits::CYCLE_CHECK_INTERVAL;
use crate::memory_model::{ObjectId, Origin};
use fencepost_solver::domain::{Domain, Op};

/// A worklist entry. Lower priorities are processed first: `2n` is statement `n`, and `2n + 1` is the back edge of the
/// loop whose latch is statement `n`.
pub struct PendingState<I> {
    pub priority: u32,
    pub target: Label,
    pub state: State<I>,
}

struct LoopProgress<I> {
    head: Label,
    /// The last jump back to `head`.
    latch: Label,
    iteration_count: u64,
    /// Increases by [`SYMBOLIC_ITERATION_COST`] for an iteration that depends on a symbolic value, or by 1 if a
    /// constant trip count also bounds the loop.
    unrolling_cost: u64,
    previous: Option<State<I>>,
    cycle_detector: CycleDetector<I>,
    has_constant_exit_test: bool,
    /// The loop has no exit edge. A concrete run leaves this unset.
    is_endless: bool,
}

/// The unrolling cost of an iteration whose execution depends on a symbolic value. Other iterations cost 0 or 1.
const SYMBOLIC_ITERATION_COST: u64 = 32;
/// See [`Interpreter::execute_switch`].
const MAX_COMPARED_CASE_COUNT: usize = 8;

/// The worklist and active loops of one execution of a statement list.
pub struct Worklist<'a, I> {
    pub statements: &'a [Statement],
    pub pending: Vec<PendingState<I>>,
    loops: Vec<LoopProgress<I>>,
    /// The function whose body the list is, or `None` for a statement expression.
    body: Option<&'a Definition>,
}

impl<'a, I> Worklist<'a, I> {
    pub fn new(statements: &'a [Statement], body: Option<&'a Definition>) -> Self {
        Self { statements, pending: Vec::new(), loops: Vec::new(), body }
    }

    pub fn create_nested_worklist(&self) -> Self {
        Self::new(self.statements, self.body)
    }

    /// Counts an iteration of the concrete loop at `head` and returns true, unless the iteration needs
    /// [`Interpreter::begin_iteration`]: it ends an inner loop, or cycle detection is due.
    #[inline]
    pub fn try_count_iteration(&mut self, head: Label) -> bool {
        let is_plain = |progress: &&mut LoopProgress<I>| {
            progress.head == head && !(progress.iteration_count + 1).is_multiple_of(CYCLE_CHECK_INTERVAL.into())
        };
        self.loops.last_mut().filter(is_plain).map(|progress| progress.iteration_count += 1).is_some()
    }

    fn get_or_insert_loop(&mut self, head: Label) -> &mut LoopProgress<I> {
        let index = self.loops.iter().position(|active_loop| active_loop.head == head).unwrap_or_else(|| {
            let region = match self.body {
                Some(body) => body.cfg().find_loop(head),
                None => ControlFlowGraph::new(self.statements).find_loop(head),
            };
            let latch = region.expect("`head` is the target of a back edge").latch;
            self.loops.push(LoopProgress {
                head,
                latch,
                iteration_count: 0,
                unrolling_cost: 0,
                previous: None,
                cycle_detector: CycleDetector::default(),
                has_constant_exit_test: false,
                is_endless: false,
            });
            self.loops.len() - 1
        });
        &mut self.loops[index]
    }
}

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    pub(super) fn execute_statements(&mut self, statements: &'a [Statement], body: Option<&'a Definition>) {
        let (mut worklist, end) = (Worklist::new(statements, body), statements.len() as Label);
        self.execute_range(&mut worklist, 0, 2 * end);
        self.merge_pending_states(&mut worklist, 2 * end);
    }

    /// Executes from statement `start` until every state is dead, or is pending with at least `end_priority` or at a
    /// statement before `start`.
    pub(super) fn execute_range(&mut self, worklist: &mut Worklist<'a, D::Int>, start: Label, end_priority: u32) {
        let mut next = start;
        loop {
            if self.is_alive()
                && (2 * next >= end_priority
                    || worklist.pending.iter().any(|pending| pending.priority < 2 * next && pending.target >= start))
            {
                self.enqueue_state(worklist, 2 * next, next);
            }
            if self.is_alive() {
                self.merge_pending_states(worklist, 2 * next);
            } else {
                let candidates = worklist
                    .pending
                    .iter()
                    .filter(|pending| pending.priority < end_priority && pending.target >= start);
                let Some(&PendingState { priority, target, .. }) = candidates.min_by_key(|pending| pending.priority)
                else {
                    return;
                };
                self.merge_pending_states(worklist, priority);
                next = target;
                if !self.is_alive() {
                    continue;
                } else if priority % 2 == 1 {
                    self.begin_iteration(worklist, target);
                    continue;
                }
            }
            self.execute_statement(worklist, next);
            next += 1;
        }
    }

    fn enqueue_state(&mut self, worklist: &mut Worklist<'a, D::Int>, priority: u32, target: Label) {
        worklist.pending.push(PendingState { priority, target, state: self.take_state() });
    }

    /// Replaces the current state by a dead one that shares no data with it, so that the returned state can be modified
    /// without copying.
    pub(super) fn take_state(&mut self) -> State<D::Int> {
        std::mem::replace(&mut self.state, self.dead_state.clone())
    }

    /// Merges the states pending with `priority` in last-in, first-out order, which reverses the order of their splits.
    #[inline]
    pub(super) fn merge_pending_states(&mut self, worklist: &mut Worklist<'a, D::Int>, priority: u32) {
        while let Some(index) = worklist.pending.iter().rposition(|pending| pending.priority == priority) {
            self.merge_state(worklist.pending.remove(index).state);
        }
    }

    fn jump_conditionally(
        &mut self,
        worklist: &mut Worklist<'a, D::Int>,
        condition: D::Int,
        target: Label,
        span: fencepost_grammar::Span,
    ) {
        if condition == D::ONE {
            self.enqueue_state(worklist, 2 * target, target);
        } else if condition != D::ZERO {
            let falls_through = self.domain.make_not(condition);
            let state = self.split_state(falls_through, span);
            worklist.pending.push(PendingState { priority: 2 * target, target, state });
        }
    }

    pub(super) fn execute_statement(&mut self, worklist: &mut Worklist<'a, D::Int>, index: Label) {
        if self.begin_statement(worklist, index) {
            self.apply_statement(worklist, index);
        }
    }

    /// Counts, observes and probes the statement at `index`. Returns false if that exceeds the budget.
    #[inline]
    pub(super) fn begin_statement(&mut self, worklist: &Worklist<'a, D::Int>, index: Label) -> bool {
        let statement = &worklist.statements[index as usize];
        self.context.span = statement.span;
        self.trace.statement_count += 1;
        if self.is_budget_exhausted() {
            self.truncate_at_budget();
            return false;
        }
        if self.memory_model.records_statements
            && worklist.body.is_some()
            && self.call_stack.frame.is_instrumented
            && self.context.is_recording()
            && self.is_alive()
        {
            let (function, step, guard) = (self.call_stack.frame.function, self.context.step, self.state.guard);
            self.trace.statement_executions.push(super::trace::StatementExecution { function, index, step, guard });
        }
        if let Some(body) = worklist.body
            && self.speculation.is_none()
            && !self.context.is_fixpoint_iteration
        {
            if self.call_stack.get_depth() == 1 {
                self.context.entry_statement = index;
                if let Some(observer) = &mut self.config.observer {
                    let (step, is_recording) = (self.context.step, self.context.is_recording());
                    observer.observe_statement(StatementEvent {
                        step,
                        index,
                        statement,
                        state: &self.state,
                        is_recording,
                    });
                }
            }
            if !self.injector.probes.is_empty() {
                self.execute_probes(worklist, body, index);
            }
        }
        true
    }

    pub(super) fn apply_statement(&mut self, worklist: &mut Worklist<'a, D::Int>, index: Label) {
        let statement = &worklist.statements[index as usize];
        match &statement.kind {
            StatementKind::Eval(expr) => self.evaluate_side_effects(expr),
            StatementKind::Declare { local, zeroed } => {
                self.declare_local(*local, *zeroed);
                if self.memory_model.options.harness && !zeroed {
                    self.assign_nondet_value(*local);
                }
            }
            StatementKind::Branch { decision, otherwise } => {
                let mut condition = self.evaluate_expression(decision).bits;
                if !D::IS_CONCRETE && !worklist.loops.is_empty() {
                    let has_constant_exit_test =
                        self.domain.as_constant(condition).is_some() && accesses_storage(decision);
                    worklist
                        .loops
                        .iter_mut()
                        .filter(|active_loop| active_loop.head <= index && active_loop.latch < *otherwise)
                        .for_each(|active_loop| active_loop.has_constant_exit_test |= has_constant_exit_test);
                    condition = self.domain.simplify_under_guard(self.state.guard, condition);
                }
                let negation = self.domain.make_not(condition);
                self.jump_conditionally(worklist, negation, *otherwise, decision.span);
            }
            StatementKind::Jump(target) if *target > index => self.enqueue_state(worklist, 2 * target, *target),
            StatementKind::Jump(head) => {
                if self.checks_lifetimes() && worklist.body.is_some() {
                    self.end_iteration_lifetimes(statement.span);
                }
                let priority = 2 * worklist.get_or_insert_loop(*head).latch + 1;
                self.enqueue_state(worklist, priority, *head);
            }
            StatementKind::Switch { value, cases, default } => {
                self.execute_switch(worklist, statement, value, cases, *default)
            }
            StatementKind::Return(value) => {
                let result = value.as_ref().map(|value| (self.evaluate_expression(value), value.ty));
                self.execute_return(result);
            }
        }
    }

    pub(super) fn declare_local(&mut self, local: LocalId, is_zeroed: bool) {
        let declaration = &self.call_stack.frame.definition.locals[local.index()];
        if !self.is_alive() {
            return;
        }
        if declaration.in_memory {
            let (object, types) = (self.get_local_object(local), &self.program.types);
            let get_width = || 8 * types.get_size(declaration.ty.ty);
            if self.is_havoc_model() {
                return self.declare_in_chain(object, get_width(), is_zeroed && declaration.padding.is_empty());
            }
            self.track_lifetime(object);
            if !is_zeroed {
                return self.reset_local(object);
            }
            self.discard_local(object);
            if let end @ 1.. = get_width() {
                self.write_cell(object, MemoryCell { offset: 0, end, is_float: false, value: Self::ZERO });
                self.mark_padding(object, &declaration.padding);
            }
        } else {
            Rc::make_mut(&mut self.state.registers)[local.index()] =
                if is_zeroed { Self::ZERO } else { Self::UNINITIALISED };
        }
    }

    fn execute_switch(
        &mut self,
        worklist: &mut Worklist<'a, D::Int>,
        statement: &Statement,
        value: &'a Expr,
        cases: &[Case],
        default: Label,
    ) {
        let bits = self.evaluate_expression(value).bits;
        if self.call_stack.frame.is_instrumented && self.context.is_recording() && self.is_alive() {
            self.trace.switch_evaluations.push(SwitchEvaluation {
                function: self.call_stack.frame.function,
                expr: value.id,
                step: self.context.step,
                guard: self.state.guard,
                value: bits,
            });
        }
        // Of a long list of labels, a constant is compared only with the one that it matches, or else with the last.
        let skipped_count = match self.domain.as_constant(bits) {
            Some(constant) if cases.len() > MAX_COMPARED_CASE_COUNT => {
                cases.iter().position(|case| (case.low..=case.high).contains(&constant)).unwrap_or(cases.len() - 1)
            }
            _ => 0,
        };
        for (case_number, case) in (1..).zip(cases).skip(skipped_count) {
            if !self.is_alive() {
                break;
            }
            let label = self.domain.make_constant(case.low);
            self.report_comparison(u64::from(value.id.0) | case_number << 32, [bits, label], Comparison::Equal);
            let is_match = build_case_condition(self.domain, case, bits);
            self.jump_conditionally(worklist, is_match, case.label, statement.span);
        }
        self.enqueue_state(worklist, 2 * default, default);
    }

    /// Returns `result` from the current call. The returned value becomes the state's only register.
    pub(super) fn execute_return(&mut self, result: Option<Argument<D::Int>>) {
        if self.is_alive() {
            let value = self.release_locals(result);
            self.state.registers = Rc::new(vec![value]);
            let state = self.take_state();
            self.call_stack.frame.returned_states.push(state);
        }
    }

    /// Ends the lifetime of the current call's locals. Returns the value of `result`, or of its copy if it is an aggregate.
    #[inline]
    pub(super) fn release_locals(&mut self, result: Option<Argument<D::Int>>) -> Value<D::Int> {
        let mut value = result.map_or(Self::UNINITIALISED, |(value, _)| value);
        if let Some((address, ty)) = result.filter(|(_, ty)| self.program.types.is_aggregate(*ty)) {
            let result_object = self.get_result_object();
            self.copy_aggregate(address, Place::Single(result_object.locate_bit(0)), ty);
            value = self.get_address(result_object.locate_bit(0));
        }
        if self.checks_lifetimes() {
            value = self.end_call_lifetimes(value);
        }
        for (local, _) in (0..).zip(&self.call_stack.frame.definition.locals).filter(|(_, local)| local.in_memory) {
            let object = self.memory_model.find_object(Origin::Local(
                self.call_stack.frame.function,
                LocalId(local),
                self.call_stack.get_depth() as u32,
            ));
            if let Some(object) = object {
                self.reset_local(object);
            }
        }
        value
    }

    /// Discards the content of `object`, which is that of a local. The scalar cache may defer that.
    fn reset_local(&mut self, object: ObjectId) {
        if !self.machine.scalar_cache.defer_reset(object) {
            self.discard_local(object);
        }
    }

    fn discard_local(&mut self, object: ObjectId) {
        self.machine.scalar_cache.discard_object(object);
        self.state.reset_object(object);
    }

    /// Starts another iteration of the loop at `head`, unless the loop is infinite or exceeds the unwinding bound.
    pub(super) fn begin_iteration(&mut self, worklist: &mut Worklist<'a, D::Int>, head: Label) {
        let latch = worklist.get_or_insert_loop(head).latch;
        worklist.loops.retain(|inner| inner.head <= head || inner.latch > latch);
        // `goto` can make loops overlap. Consecutive states at the head of such a loop need not be one iteration apart.
        for other in &mut worklist.loops {
            if (other.head < head) == (other.latch < latch)
                && other.head != head
                && other.head <= latch
                && head <= other.latch
            {
                other.previous = None;
            }
        }
        let (statements, region) = (worklist.statements, Loop { head, latch });
        let current_loop = worklist.get_or_insert_loop(head);
        current_loop.iteration_count += 1;
        self.check_iteration(&mut current_loop.cycle_detector, statements, region, current_loop.iteration_count);
        if D::IS_CONCRETE || !self.is_alive() {
            return;
        }
        current_loop.is_endless |= current_loop.iteration_count == 1 && !region.has_exit(statements);
        // Retaining a state makes the next write copy its whole object, so only an abstraction retains more than the
        // guard.
        let snapshot =
            if self.config.abstraction.is_some() { self.state.clone() } else { State::new(self.state.guard) };
        let previous = current_loop.previous.replace(snapshot);
        let has_same_guard = previous.as_ref().is_some_and(|previous| previous.guard == self.state.guard);
        current_loop.unrolling_cost += match (has_same_guard, std::mem::take(&mut current_loop.has_constant_exit_test))
        {
            // Only a cycle or a choice ends a loop without an exit, so unrolling it is not free.
            (true, _) if self.config.abstraction.is_none() && current_loop.is_endless => SYMBOLIC_ITERATION_COST,
            (true, _) => u64::from(self.config.abstraction.is_some()),
            (_, true) => 1,
            _ => SYMBOLIC_ITERATION_COST,
        };
        if current_loop.unrolling_cost > SYMBOLIC_ITERATION_COST * u64::from(self.config.bounds.unwinding_bound) {
            match previous {
                Some(previous) if self.config.abstraction.is_some() => {
                    self.abstract_loop(worklist, head, latch, previous)
                }
                _ => self.truncate_paths(Limit::Unrolling, D::ONE),
            }
        }
    }
}

pub fn build_case_condition<D: Domain>(domain: &mut D, case: &Case, value: D::Int) -> D::Int {
    if case.low == case.high {
        return domain.apply_constant(Op::Equal, value, case.low);
    }
    let is_outside = domain.make_out_of_range(value, case.low, case.high);
    domain.make_not(is_outside)
}

fn accesses_storage(expr: &Expr) -> bool {
    expr.contains_kind(|kind| matches!(kind, ExprKind::Load { .. } | ExprKind::Assign { .. }))
}
