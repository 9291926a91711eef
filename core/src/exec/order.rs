//! Prevents tests from depending on an evaluation order that C leaves unspecified.
//!
//! If an operand has side effects, the accesses of all operands are logged. A path is truncated if two operands access
//! the same storage and one of them writes it. Two operands that use the same stub or device must receive the same
//! value, unless their integer arguments differ, and no test asserts the values that they pass to it.

use smallvec::{SmallVec, smallvec};

use super::store_chain::event;
use super::{Influence, Interpreter, Limit, Value};
use crate::ir::{Expr, LocalId, TypeId};
use crate::memory_model::{Channel, EventField, Location, Origin, Scratch};
use fencepost_solver::domain::{Domain, Op};

/// The number of integer arguments by which two calls of one stub are told apart.
const MAX_KEY_COUNT: usize = 3;

pub struct OperandOrder<I> {
    /// The accesses of the operands being evaluated, or `None` outside order-sensitive expressions.
    pub access_log: Option<Vec<Access<I>>>,
    /// An empty log, whose memory the next one reuses.
    spare_log: Vec<Access<I>>,
    /// In the havoc model: the number of enclosing expressions whose operand order affects memory.
    interfering_depth: u32,
}

impl<I> Default for OperandOrder<I> {
    fn default() -> Self {
        Self { access_log: None, spare_log: Vec::new(), interfering_depth: 0 }
    }
}

impl<I> OperandOrder<I> {
    pub fn affects_memory(&self) -> bool {
        self.interfering_depth > 0
    }
}

#[derive(Clone, Copy)]
pub struct Access<I> {
    guard: I,
    kind: AccessKind<I>,
}

#[derive(Clone, Copy)]
enum AccessKind<I> {
    Register {
        local: LocalId,
        depth: usize,
        is_write: bool,
    },
    Memory {
        at: Location,
        end: u64,
        is_write: bool,
    },
    /// The event's result, and the first integer arguments of a call.
    Event(Channel, Value<I>, [I; MAX_KEY_COUNT]),
}

/// The bookkeeping for one order-sensitive expression. `starts` has the index in the log of each operand's first
/// access, and `is_nested` is true if an enclosing expression is logging too.
pub struct OperandSequence {
    starts: SmallVec<[usize; 4]>,
    is_nested: bool,
    logged_registers: bool,
    /// In the havoc model: the evaluation order of the operands affects memory.
    is_interfering: bool,
}

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    #[inline]
    pub(super) fn evaluate_operand_pair(
        &mut self,
        expr: &Expr,
        left: &'a Expr,
        right: &'a Expr,
    ) -> (Value<D::Int>, Value<D::Int>) {
        let mut order = self.begin_operands(expr);
        let first = self.evaluate_expression(left);
        self.begin_next_operand(&mut order);
        let second = self.evaluate_expression(right);
        self.end_operands(order, expr);
        (first, second)
    }

    #[inline]
    pub(super) fn begin_operands(&mut self, expr: &Expr) -> Option<OperandSequence> {
        if !self.call_stack.frame.prepared.is_order_checked(expr.id) {
            return None;
        }
        let is_nested = self.operand_order.access_log.is_some();
        let logged_registers = std::mem::replace(&mut self.call_stack.frame.logs_registers, true);
        let is_interfering = self.is_havoc_model() && self.has_interfering_operands(expr);
        self.operand_order.interfering_depth += u32::from(is_interfering);
        let OperandOrder { access_log, spare_log, .. } = &mut self.operand_order;
        let starts = smallvec![access_log.get_or_insert_with(|| std::mem::take(spare_log)).len()];
        Some(OperandSequence { starts, is_nested, logged_registers, is_interfering })
    }

    #[inline]
    pub(super) fn begin_next_operand(&mut self, operands: &mut Option<OperandSequence>) {
        if let (Some(operands), Some(log)) = (operands, &self.operand_order.access_log) {
            operands.starts.push(log.len());
        }
    }

    #[inline]
    pub(super) fn end_operands(&mut self, operands: Option<OperandSequence>, expr: &Expr) {
        if let Some(operands) = operands {
            self.check_operand_conflicts(&operands, expr);
        }
    }

    fn check_operand_conflicts(&mut self, operands: &OperandSequence, expr: &Expr) {
        let log = self.operand_order.access_log.take().unwrap_or_default();
        let has_side_effect = |access: &Access<D::Int>| {
            !matches!(
                access.kind,
                AccessKind::Register { is_write: false, .. } | AccessKind::Memory { is_write: false, .. }
            )
        };
        let get_operand_number = |index: usize| operands.starts.partition_point(|&start| start <= index);
        self.context.span = expr.span;
        for (index, first) in
            log.iter().enumerate().skip(operands.starts[0]).filter(|(_, access)| has_side_effect(access))
        {
            let operand_number = get_operand_number(index);
            self.trace.operation_cost += 1;
            let earlier_accesses = log[operands.starts[0]..operands.starts[operand_number - 1]].iter();
            for second in
                earlier_accesses.chain(&log[operands.starts.get(operand_number).copied().unwrap_or(log.len())..])
            {
                let has_conflict = self.get_conflict_condition(first.kind, second.kind);
                if has_conflict != D::ZERO {
                    let are_both_executed = self.domain.make_and(first.guard, second.guard);
                    let has_conflict = self.domain.make_and(are_both_executed, has_conflict);
                    self.truncate_paths(Limit::EvaluationOrder, has_conflict);
                }
            }
        }
        if operands.is_interfering {
            self.operand_order.interfering_depth -= 1;
            self.add_event(event::UNORDERED_OPERANDS, Vec::new(), true);
        } else if self.tracks_precision() {
            self.check_reordered_reads(&log, operands);
        }
        if operands.is_nested {
            self.operand_order.access_log = Some(log);
        } else {
            self.operand_order.spare_log = log;
            self.operand_order.spare_log.clear();
        }
        self.call_stack.frame.logs_registers = operands.logged_registers;
    }

    /// Marks the reads whose value a later operand could have changed if it were evaluated first.
    fn check_reordered_reads(&mut self, log: &[Access<D::Int>], operands: &OperandSequence) {
        let (guard, last_start) = (self.state.guard, operands.starts[operands.starts.len() - 1]);
        let is_read = |access: &Access<D::Int>| {
            matches!(access.kind, AccessKind::Register { .. } | AccessKind::Memory { is_write: false, .. })
        };
        if log[operands.starts[1.min(operands.starts.len() - 1)]..].iter().all(is_read) {
            return;
        }
        for access in &log[operands.starts[0]..last_start] {
            if let AccessKind::Memory { at: location, end, is_write: false } = access.kind {
                self.state.guard = access.guard;
                self.check_staleness(location, end - location.offset, Influence::Execution);
            }
        }
        self.state.guard = guard;
    }

    fn get_conflict_condition(&mut self, first: AccessKind<D::Int>, second: AccessKind<D::Int>) -> D::Int {
        let has_conflict = match (first, second) {
            (
                AccessKind::Register { local, depth, .. },
                AccessKind::Register { local: other, depth: other_depth, .. },
            ) => (local, depth) == (other, other_depth) && depth == self.call_stack.get_depth(),
            (AccessKind::Memory { at: location, end, .. }, AccessKind::Memory { at: other, end: other_end, .. }) => {
                let is_temporary = match self.memory_model[location.object].origin {
                    Origin::Local(_, _, depth) => depth as usize > self.call_stack.get_depth(),
                    Origin::Scratch(purpose, _) => !matches!(purpose, Scratch::Heap(_)),
                    _ => false,
                };
                location.object == other.object && location.offset < other_end && other.offset < end && !is_temporary
            }
            (AccessKind::Event(channel, value, keys), AccessKind::Event(other, result, other_keys)) => {
                let is_effect = |channel| matches!(channel, Channel::Calls(_) | Channel::Writes(_));
                if is_effect(channel) && is_effect(other) {
                    for id in self.memory_model.objects.iter_ids() {
                        if let Origin::Events(object_channel, part) = self.memory_model[id].origin {
                            self.memory_model[id].is_order_dependent |= part == EventField::Order
                                || object_channel == channel && object_channel == other && part != EventField::Count;
                        }
                    }
                }
                // In an abstraction, another order only exchanges two unconstrained values, which affects no proof.
                if channel != other || self.config.abstraction.is_some() {
                    return D::ZERO;
                }
                if value.tag != D::ZERO && result.tag != D::ZERO {
                    self.propose_relation(value, result, true);
                }
                let mut has_conflict = self.domain.make_not_equal(value.bits, result.bits);
                if self.follows_choices() && has_conflict != D::ZERO {
                    for (key, other_key) in keys.into_iter().zip(other_keys) {
                        let has_same_key = self.domain.apply_op(Op::Equal, key, other_key);
                        has_conflict = self.domain.make_and(has_conflict, has_same_key);
                    }
                    self.trace.has_keyed_calls |= has_conflict != D::ONE;
                    self.trace.uses_choices |= has_conflict != D::ONE;
                }
                return has_conflict;
            }
            _ => false,
        };
        if has_conflict { D::ONE } else { D::ZERO }
    }

    #[inline]
    fn log_access(&mut self, kind: AccessKind<D::Int>) {
        if let Some(log) = &mut self.operand_order.access_log {
            log.push(Access { guard: self.state.guard, kind });
            self.trace.statement_count += log.len() as u64 / 1024;
        }
    }

    #[inline]
    pub(super) fn log_register_access(&mut self, local: LocalId, is_write: bool) {
        if self.call_stack.frame.logs_registers {
            self.log_access(AccessKind::Register { local, depth: self.call_stack.get_depth(), is_write });
        }
    }

    #[inline]
    pub(super) fn log_memory_access(&mut self, location: Location, width: u64, is_write: bool) {
        self.log_access(AccessKind::Memory { at: location, end: location.offset + width, is_write });
    }

    pub(super) fn log_event(&mut self, channel: Channel, value: Value<D::Int>, arguments: &[(Value<D::Int>, TypeId)]) {
        let is_key = |(value, ty): &&(Value<D::Int>, TypeId)| {
            value.tag == D::ZERO && self.program.types.get_int_kind(*ty).is_some()
        };
        let mut integers = arguments.iter().filter(is_key);
        let keys = std::array::from_fn(|_| integers.next().map_or(D::ZERO, |(value, _)| value.bits));
        self.log_access(AccessKind::Event(channel, value, keys));
    }
}
