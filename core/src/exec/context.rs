//! The evaluation context: the operation being executed, and what its enclosing expressions pass down to it.

use fencepost_grammar::Span;

use super::Value;
use crate::ir::{Expr, Label};

pub struct EvaluationContext<'a, I> {
    /// The index of the current step.
    pub step: u32,
    /// The index of the running statement of the function under test.
    pub entry_statement: Label,
    /// The source span of the current operation.
    pub span: Span,
    /// The operand to which undefined behaviour of the current operation is attributed.
    pub faulting_operand: Option<&'a Expr>,
    /// The old value of the target of the innermost compound assignment.
    pub target_value: Value<I>,
    /// The operand of the innermost comparison with 0.
    pub zero_test_operand: Option<&'a Expr>,
    /// The operand of the last dereference, if its place is accessed.
    pub accessed_pointer: Option<&'a Expr>,
    /// The last volatile load whose value is discarded.
    pub discarded_load: Option<&'a Expr>,
    /// The result of the current call is only compared with 0.
    pub is_result_zero_tested: bool,
    /// Nonzero where decisions are not recorded: in speculative evaluations, fixpoint iterations, assertions,
    /// inlined-away expressions and the init function.
    pub recording_disabled_depth: u32,
    /// The current loop iteration only computes the state at the head of an abstracted loop.
    pub is_fixpoint_iteration: bool,
}

impl<'a, I> EvaluationContext<'a, I> {
    pub fn new(target_value: Value<I>) -> Self {
        Self {
            step: 0,
            entry_statement: 0,
            span: Span::default(),
            faulting_operand: None,
            target_value,
            zero_test_operand: None,
            accessed_pointer: None,
            discarded_load: None,
            is_result_zero_tested: false,
            recording_disabled_depth: 0,
            is_fixpoint_iteration: false,
        }
    }

    /// Attributes subsequent runtime errors to the operation at `span` and to its `faulting_operand`.
    #[inline]
    pub fn set_operation(&mut self, span: Span, faulting_operand: &'a Expr) {
        self.span = span;
        self.faulting_operand = Some(faulting_operand);
    }

    #[inline]
    pub fn is_recording(&self) -> bool {
        self.recording_disabled_depth == 0
    }
}
