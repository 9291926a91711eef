//! Evaluates decisions, and records for MC/DC whether each condition is decisive.
//!
//! A condition is decisive if the remainder of its decision, evaluated from the state just after the condition, has
//! different outcomes for the condition's two values. Those evaluations are speculative, so they have no side effects.

use std::ops::Range;

use smallvec::SmallVec;

use super::observer::ComparisonEvent;
use super::{AbortConditions, Change, InputSource, Interpreter, cost};
use crate::arithmetic::{self, NumericType};
use crate::ir::{Comparison, Connective, Expr, ExprId, ExprKind, FunctionId};
use crate::memory_model::{GhostVariable, ScalarField};
use fencepost_solver::domain::{Domain, Op};

#[derive(Clone, Debug)]
pub struct DecisionEvaluation<I> {
    pub function: FunctionId,
    pub decision: ExprId,
    pub step: u32,
    pub guard: I,
    pub path: u32,
    pub outcome: I,
    /// The range of its conditions in the trace's list of condition evaluations. Skipped conditions are omitted.
    pub condition_range: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct ConditionEvaluation<I> {
    pub condition: ExprId,
    pub is_evaluated: I,
    pub value: I,
    /// The operands of a comparison. For pointers, their distance in elements and 0.
    pub left: I,
    pub right: I,
    /// Negating the condition changes the decision's outcome.
    pub is_decisive: I,
    /// Negating the condition causes an invalid access or division that the condition guards against.
    pub guards_error: I,
    /// Negating the condition causes any undefined behaviour or failed assertion.
    pub causes_undefined: I,
}

/// The remainder of a decision after one of its operands, as a linked list from the innermost operator outwards.
pub struct DecisionContinuation<'r, 'a> {
    /// The operator, or `None` for `!`.
    connective: Option<Connective>,
    siblings: &'a [Expr],
    outer: Option<&'r DecisionContinuation<'r, 'a>>,
}

impl DecisionContinuation<'_, '_> {
    fn iter_outwards(innermost: Option<&Self>) -> impl Iterator<Item = &Self> {
        std::iter::successors(innermost, |continuation| continuation.outer)
    }
}

/// The sentinel outcome of a speculative evaluation that terminates abnormally.
const INVALID_OUTCOME: i128 = 2;

type ConditionList<I> = SmallVec<[ConditionEvaluation<I>; 2]>;

/// Collects the condition evaluations of the decision being recorded.
pub struct ConditionRecorder<'w, 'r, 'a, I> {
    conditions: &'w mut ConditionList<I>,
    continuation: Option<&'r DecisionContinuation<'r, 'a>>,
}

/// The effect of negating one condition. The fields are those of [`ConditionEvaluation`].
struct NegationEffect<I> {
    /// A concrete or concolic run has not computed the actual outcome yet. It stores the outcome after the negation
    /// here, or [`INVALID_OUTCOME`], and compares the two at the end of the decision.
    is_decisive: I,
    guards_error: I,
    causes_undefined: I,
}

/// The result of evaluating the remainder of a decision speculatively.
#[derive(Clone, Copy)]
struct SpeculativeOutcome<I> {
    value: I,
    abort_conditions: AbortConditions<I>,
    guards_error: I,
    causes_undefined: I,
}

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    pub(super) fn evaluate_decision(&mut self, expr: &'a Expr, tree: &'a Expr) -> D::Int {
        if !self.call_stack.frame.is_instrumented || !self.context.is_recording() {
            return self.evaluate_condition(tree, None);
        }
        let (path, mut conditions) = (self.state.path, ConditionList::new());
        if let Some(observer) = &mut self.config.observer {
            observer.begin_decision();
        }
        let outcome =
            self.evaluate_condition(tree, Some(ConditionRecorder { conditions: &mut conditions, continuation: None }));
        if self.follows_single_path() {
            for evaluation in &mut conditions {
                let is_decisive = evaluation.is_decisive != outcome
                    && evaluation.is_decisive != self.domain.make_constant(INVALID_OUTCOME);
                evaluation.is_decisive = if is_decisive { D::ONE } else { D::ZERO };
            }
        }
        if let Some(observer) = &mut self.config.observer {
            let context_hash = self.call_stack.frame.context_hash;
            let decisive_conditions = conditions.iter().filter(|evaluation| evaluation.is_decisive == D::ONE);
            observer.end_decision(
                &mut decisive_conditions.map(|evaluation| u64::from(evaluation.condition.0) ^ context_hash),
            );
        }
        if D::IS_CONCRETE && !self.ended_states.is_empty() {
            // The step has ended inside the decision, which therefore has no outcome.
            return outcome;
        }
        if D::IS_CONCRETE && self.take_layout_dependence(expr.id) {
            conditions.clear();
        }
        self.flush_long_trace();
        let first_index = self.trace.condition_evaluations.len();
        self.trace.condition_evaluations.extend_from_slice(&conditions);
        self.trace.decision_evaluations.push(DecisionEvaluation {
            function: self.call_stack.frame.function,
            decision: expr.id,
            step: self.context.step,
            guard: self.state.guard,
            path,
            outcome,
            condition_range: first_index..self.trace.condition_evaluations.len(),
        });
        outcome
    }

    /// Returns whether the run is concrete or concolic.
    #[inline]
    pub(super) fn follows_single_path(&self) -> bool {
        D::IS_CONCRETE || matches!(self.config.inputs, InputSource::Concolic)
    }

    #[inline]
    pub(super) fn evaluate_condition(
        &mut self,
        expr: &'a Expr,
        recorder: Option<ConditionRecorder<'_, '_, 'a, D::Int>>,
    ) -> D::Int {
        match self.injector.trigger_fault(expr) {
            Some(Change::Replace(replacement)) => self.evaluate_unmutated_condition(replacement, None),
            Some(Change::NegateOnce(negated_index)) => {
                let condition = self.evaluate_unmutated_condition(expr, None);
                let (counter, field) = (
                    self.memory_model.get_ghost_object(GhostVariable::EvaluationCount),
                    ScalarField::new_unsigned(0, 32),
                );
                let (count, negated_index) = (self.read_field(counter, field).bits, self.read_variable(*negated_index));
                let next_count = self.domain.apply_constant(Op::Add, count, 1);
                self.write_field(counter, field, Self::make_number(next_count));
                let is_negated = self.domain.apply_op(Op::Equal, count, negated_index);
                self.domain.make_not_equal(condition, is_negated)
            }
            _ => self.evaluate_unmutated_condition(expr, recorder),
        }
    }

    fn evaluate_unmutated_condition(
        &mut self,
        expr: &'a Expr,
        mut recorder: Option<ConditionRecorder<'_, '_, 'a, D::Int>>,
    ) -> D::Int {
        self.trace.operation_cost += cost::EXPRESSION;
        let (value, left, right) = match &expr.kind {
            ExprKind::Not(operand_expr) => {
                let condition = self.evaluate_operand(operand_expr, None, &[], &mut recorder);
                return self.domain.make_not(condition);
            }
            ExprKind::Logic(connective, operands) => {
                let first_value = self.evaluate_operand(&operands[0], Some(*connective), &operands[1..], &mut recorder);
                return self.evaluate_remaining_operands(first_value, *connective, &operands[1..], &mut recorder);
            }
            ExprKind::Compare(op, left, right) => self.evaluate_comparison(expr, *op, left, right),
            ExprKind::NonZero(operand) => {
                let outer_operand = self.context.zero_test_operand.replace(operand);
                let value = self.evaluate_expression(operand);
                self.context.zero_test_operand = outer_operand;
                self.context.span = expr.span;
                self.report_comparison(expr.id.0.into(), [value.bits, D::ZERO], Comparison::NotEqual);
                self.check_branch_operands([value, Self::ZERO], operand.ty);
                (self.is_nonzero(value, operand.ty), value.bits, D::ZERO)
            }
            _ => unreachable!("the verifier checks that a decision contains only conditions"),
        };
        if let Some(recorder) = recorder
            && self.is_alive()
        {
            let negation = self.evaluate_negation(expr, value, recorder.continuation);

            recorder.conditions.push(ConditionEvaluation {
                condition: expr.id,
                is_evaluated: self.state.guard,
                value,
                left,
                right,
                is_decisive: negation.is_decisive,
                guards_error: negation.guards_error,
                causes_undefined: negation.causes_undefined,
            });
        }
        value
    }

    #[inline]
    fn evaluate_operand(
        &mut self,
        expr: &'a Expr,
        connective: Option<Connective>,
        siblings: &'a [Expr],
        recorder: &mut Option<ConditionRecorder<'_, '_, 'a, D::Int>>,
    ) -> D::Int {
        let Some(ConditionRecorder { conditions, continuation }) = recorder else {
            return self.evaluate_condition(expr, None);
        };
        let continuation = DecisionContinuation { connective, siblings, outer: *continuation };
        self.evaluate_condition(expr, Some(ConditionRecorder { conditions, continuation: Some(&continuation) }))
    }

    #[inline]
    pub(super) fn report_comparison(&mut self, site: u64, [left, right]: [D::Int; 2], operator: Comparison) {
        let Some(observer) = &mut self.config.observer else { return };
        let negated_condition = self.speculation.as_ref().and_then(|speculation| speculation.negated_condition);
        let speculation_id = negated_condition.map_or(0, |condition| u64::from(condition.id.0) + 1);
        observer.observe_comparison(ComparisonEvent {
            site: site ^ self.call_stack.frame.context_hash ^ speculation_id << 44,
            left,
            right,
            path_constraint_count: self.domain.count_path_constraints() as u32,
            call_depth: self.call_stack.get_depth() as u32,
            context_hash: self.call_stack.frame.context_hash,
            function: self.call_stack.frame.function,
            operator,
            is_instrumented: self.call_stack.frame.is_instrumented,
            is_in_library: self.call_stack.frame.definition.is_built_in,
            compares_text: !operator.is_relational()
                && self.call_stack.frame.prepared.compares_text(ExprId(site as u32)),
        });
    }

    /// Combines `result` with the remaining `operands` of `connective`, with short-circuit evaluation.
    fn evaluate_remaining_operands(
        &mut self,
        mut result: D::Int,
        connective: Connective,
        operands: &'a [Expr],
        recorder: &mut Option<ConditionRecorder<'_, '_, 'a, D::Int>>,
    ) -> D::Int {
        for (index, operand) in operands.iter().enumerate() {
            let is_needed = match connective {
                Connective::And => result,
                Connective::Or => self.domain.make_not(result),
                Connective::Xor => D::ONE,
            };
            let evaluate_next = |interpreter: &mut Self| {
                interpreter.evaluate_operand(operand, Some(connective), &operands[index + 1..], recorder)
            };
            let Some(operand_value) = self.execute_guarded(is_needed, operand.span, evaluate_next) else { break };
            result = match connective {
                Connective::And => self.domain.make_and(result, operand_value),
                Connective::Or => self.domain.make_or(result, operand_value),
                Connective::Xor => self.domain.make_not_equal(result, operand_value),
            };
        }
        result
    }

    fn evaluate_comparison(
        &mut self,
        expr: &'a Expr,
        op: Comparison,
        left: &'a Expr,
        right: &'a Expr,
    ) -> (D::Int, D::Int, D::Int) {
        let (left_value, right_value) = self.evaluate_operand_pair(expr, left, right);
        let is_order = op.is_relational();
        self.report_comparison(expr.id.0.into(), [left_value.bits, right_value.bits], op);
        self.check_branch_operands([left_value, right_value], left.ty);
        if let Some(number_type) = NumericType::from_type(&self.program.types, left.ty) {
            if left_value.tag != D::ZERO || right_value.tag != D::ZERO {
                self.check_address_comparison(expr, op, left_value, right_value);
            }
            return (
                arithmetic::compare_values(self.domain, op, number_type, left_value.bits, right_value.bits),
                left_value.bits,
                right_value.bits,
            );
        }
        if is_order && let Some([left, right]) = self.place_compared_objects(expr, [left_value, right_value]) {
            return (arithmetic::compare_integers(self.domain, op, left, right), left, right);
        } else if is_order {
            self.check_address_comparison(expr, op, left_value, right_value);
            let element_distance = self.compute_pointer_distance(left_value, right_value, left.ty);
            return (
                arithmetic::compare_integers(self.domain, op, left_value.bits, right_value.bits),
                element_distance,
                D::ZERO,
            );
        }
        self.context.span = expr.span;
        let differs = match (left_value == Self::ZERO, right_value == Self::ZERO) {
            (true, _) => self.is_not_null(right_value),
            (_, true) => self.is_not_null(left_value),
            _ => {
                self.propose_relation(left_value, right_value, true);
                let pairs = self.enumerate_object_pairs(left_value, right_value);
                self.check_address_equality(left_value, right_value, &pairs);
                self.domain.make_not_equal(left_value.bits, right_value.bits)
            }
        };
        (if op == Comparison::Equal { self.domain.make_not(differs) } else { differs }, differs, D::ZERO)
    }

    /// Returns the effect of negating `condition`, which evaluated to `value`, on the `continuation` of its decision.
    fn evaluate_negation(
        &mut self,
        condition: &'a Expr,
        value: D::Int,
        continuation: Option<&DecisionContinuation<'_, 'a>>,
    ) -> NegationEffect<D::Int> {
        if self.follows_single_path() {
            let negated_value = self.domain.make_not(value);
            let speculative = self.evaluate_continuation(condition, negated_value, continuation);
            self.mark_inconclusive(speculative.abort_conditions.bound_exceeded);
            let outcome = if speculative.abort_conditions.any == D::ZERO {
                speculative.value
            } else {
                self.domain.make_constant(INVALID_OUTCOME)
            };
            return NegationEffect {
                is_decisive: outcome,
                guards_error: speculative.guards_error,
                causes_undefined: speculative.causes_undefined,
            };
        } else if DecisionContinuation::iter_outwards(continuation).all(|continuation| continuation.siblings.is_empty())
        {
            return NegationEffect { is_decisive: D::ONE, guards_error: D::ZERO, causes_undefined: D::ZERO };
        }
        let [if_false, if_true] =
            [D::ZERO, D::ONE].map(|assumed_value| self.evaluate_continuation(condition, assumed_value, continuation));
        let [is_invalid, is_truncated, guards, undefined] = [
            [if_false.abort_conditions.any, if_true.abort_conditions.any],
            [if_false.abort_conditions.bound_exceeded, if_true.abort_conditions.bound_exceeded],
            [if_false.guards_error, if_true.guards_error],
            [if_false.causes_undefined, if_true.causes_undefined],
        ]
        .map(|[if_false, if_true]| self.domain.select_value(value, if_false, if_true));
        let is_truncated = self.domain.make_and(self.state.guard, is_truncated);
        self.mark_inconclusive(is_truncated);
        let differs = self.domain.make_not_equal(if_false.value, if_true.value);
        NegationEffect {
            is_decisive: self.domain.make_and_not(differs, is_invalid),
            guards_error: guards,
            causes_undefined: undefined,
        }
    }

    /// Returns the outcome of a decision if its `continuation` evaluates no further operand after the constant `outcome`.
    #[inline]
    fn skip_continuation(
        &mut self,
        outcome: D::Int,
        continuation: Option<&DecisionContinuation<'_, 'a>>,
    ) -> Option<D::Int> {
        DecisionContinuation::iter_outwards(continuation).try_fold(outcome, |outcome, continuation| match continuation
            .connective
        {
            None => Some(self.domain.make_not(outcome)),
            Some(Connective::And) if outcome == D::ZERO => Some(outcome),
            Some(Connective::Or) if outcome == D::ONE => Some(outcome),
            Some(_) => continuation.siblings.is_empty().then_some(outcome),
        })
    }

    /// Speculatively evaluates the `continuation` of a decision as if `condition` had the value `outcome`.
    fn evaluate_continuation(
        &mut self,
        condition: &'a Expr,
        mut outcome: D::Int,
        continuation: Option<&DecisionContinuation<'_, 'a>>,
    ) -> SpeculativeOutcome<D::Int> {
        if let Some(value) = self.skip_continuation(outcome, continuation) {
            return SpeculativeOutcome {
                value,
                abort_conditions: Self::NO_ABORTS,
                guards_error: D::ZERO,
                causes_undefined: D::ZERO,
            };
        }
        self.execute_speculatively(Some(condition), |interpreter| {
            for continuation in DecisionContinuation::iter_outwards(continuation) {
                outcome = match continuation.connective {
                    Some(connective) => {
                        interpreter.evaluate_remaining_operands(outcome, connective, continuation.siblings, &mut None)
                    }
                    None => interpreter.domain.make_not(outcome),
                };
            }
            let (guards, may_be_undefined) =
                interpreter.speculation.as_ref().map_or((D::ZERO, D::ZERO), |speculation| {
                    (speculation.has_guarded_error, speculation.may_be_undefined)
                });
            let undefined =
                interpreter.domain.make_or(interpreter.aborts.undefined, interpreter.aborts.assertion_failed);
            let undefined = interpreter.domain.make_or(undefined, may_be_undefined);
            SpeculativeOutcome {
                value: outcome,
                abort_conditions: interpreter.aborts,
                guards_error: guards,
                causes_undefined: undefined,
            }
        })
    }

    /// Evaluates `folded`, which inlining has substituted into a decision, for its side effects and without recording.
    /// The speculative evaluation of a decision skips it, because that evaluates the substituted copy.
    pub(super) fn evaluate_inlined_expression(&mut self, folded: &'a Expr) -> super::Value<D::Int> {
        if self.get_negated_condition().is_none() {
            self.execute_unrecorded(|interpreter| interpreter.evaluate_expression(folded));
        }
        Self::ZERO
    }
}
