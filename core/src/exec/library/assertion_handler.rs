//! Evaluates the condition of an assertion. Continues after a failed assertion whose handler is a function with no body,
//! where a test chooses so.

use crate::exec::{Interpreter, Value};
use crate::ir::{Body, Expr, ExprKind, Statement, find_reachable_definitions};
use crate::memory_model::{Choice, ChoiceLevel, tag};
use crate::request::Oracle;
use fencepost_solver::domain::Domain;

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Evaluates the `condition` of an assertion. Its own decisions have no goals, but those of its callees may.
    pub(in crate::exec) fn evaluate_asserted_condition(&mut self, condition: &'a Expr) -> D::Int {
        if self.test_run.is_none() && !self.memory_model.options.with_callees {
            return self.execute_unrecorded(|interpreter| interpreter.evaluate_condition(condition, None));
        }
        let was_instrumented = std::mem::replace(&mut self.call_stack.frame.is_instrumented, false);
        let is_satisfied = self.evaluate_condition(condition, None);
        self.call_stack.frame.is_instrumented = was_instrumented;
        is_satisfied
    }

    /// Calls the handler of `assertion` where `is_violated` holds and the test may fail assertions. Returns the condition
    /// under which the assertion fails and stops the run.
    #[inline(never)]
    pub(in crate::exec) fn call_assertion_handler(&mut self, assertion: &Expr, is_violated: D::Int) -> D::Int {
        let program = self.program;
        let Some(Some(handler)) = program.assertion_handlers.get(&assertion.span) else { return is_violated };
        let ExprKind::Call { callee, arguments, .. } = &handler.kind else { return is_violated };
        let ExprKind::Function(id) = callee.kind else { return is_violated };
        if !matches!(program.function(id).body, Body::Missing) || program.function(id).no_return {
            return is_violated;
        }
        self.propose_assertion_failure();
        if self.memory_model.choices.find_variable(Choice::MayFailAssertion, 0).is_none() {
            return is_violated;
        }
        let is_accepted = self.read_choice(Choice::MayFailAssertion, 0);
        let continues = self.domain.make_and(is_violated, is_accepted);
        self.execute_guarded(continues, assertion.span, |interpreter| {
            // The arguments locate the assertion, and change with the file's path and with edits, so no test expects them.
            let unspecified = Value { bits: D::ZERO, tag: interpreter.domain.make_constant(tag::UNSPECIFIED) };
            let values = Vec::from_iter(arguments.iter().map(|argument| (unspecified, argument.ty)));
            interpreter.call_function(id, &values, handler.ty)
        });
        self.context.span = assertion.span;
        self.domain.make_and_not(is_violated, is_accepted)
    }

    /// Registers the choice at the last level, so that a test fails an assertion only if nothing else meets its goal.
    fn propose_assertion_failure(&mut self) {
        if !self.is_discovering() || self.config.choice_level != ChoiceLevel::Unrelated {
            return;
        }
        if self.memory_model.choices.find_variable(Choice::MayFailAssertion, 0).is_none() {
            if self.may_need_instrumented_copy() {
                return;
            }
            self.memory_model.choices.revision += 1;
        }
        let id = self.memory_model.get_or_create_choice(Choice::MayFailAssertion, 0);
        self.add_hint(|_| vec![(id, 1)]);
    }

    /// Returns whether an exported test may run an instrumented copy of the function, which has no assertion handlers.
    fn may_need_instrumented_copy(&mut self) -> bool {
        let (program, model) = (self.program, &*self.memory_model);
        *self.process.needs_instrumented_copy.get_or_insert_with(|| {
            let definitions = find_reachable_definitions(program, model.entry).into_iter();
            let mut roots =
                definitions.flat_map(|(_, definition)| &definition.statements).filter_map(Statement::get_expr);
            let is_device_access = |kind: &ExprKind| {
                matches!(
                    kind,
                    ExprKind::Load { volatile: true, .. } | ExprKind::Assign { volatile: true, .. } | ExprKind::Asm(_)
                )
            };
            model.options.oracle == Oracle::Internal || roots.any(|root| root.contains_kind(is_device_access))
        })
    }
}
