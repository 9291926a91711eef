//! Lets a test program copy an uninitialised value, so that only a use of the copy is an error. Mocks often leave an output
//! parameter unset, which the code then passes on. The copy may go through operators that are defined for every value, such
//! as `|`. Their result is uninitialised too.

use fencepost_solver::domain::Domain;

use crate::arithmetic::{Arithmetic, UndefinedBehaviour};
use crate::exec::Interpreter;
use crate::exec::call::Argument;
use crate::ir::{AssignForm, BinaryOp, Expr, ExprKind, Statement, StatementKind, Type, UnaryOp};

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns whether the run is that of a test program, and the value of `load` is only assigned, or passed to a function.
    #[cold]
    pub(in crate::exec) fn is_copied_in_test(&self, load: &Expr) -> bool {
        let is_assignment = |statement: &Statement| match &statement.kind {
            StatementKind::Eval(Expr {
                kind: ExprKind::Assign { value, form: AssignForm::Simple | AssignForm::Initialisation, .. },
                ..
            }) => self.is_copy_of(value, load),
            _ => false,
        };
        let is_call = |kind: &ExprKind| match kind {
            ExprKind::Call { arguments, .. } => arguments.iter().any(|argument| self.is_copy_of(argument, load)),
            _ => false,
        };
        let statements = &self.call_stack.frame.definition.statements;
        self.test_run.is_some()
            && (statements.iter().any(is_assignment)
                || statements.iter().filter_map(Statement::get_expr).any(|root| root.contains_kind(is_call)))
    }

    /// Must precede the call of a function without a body, which uses all its `arguments`.
    pub(in crate::exec::library) fn require_initialised_arguments(&mut self, arguments: &[Argument<D::Int>]) {
        if self.test_run.is_some() && arguments.iter().any(|(value, _)| value.tag == Self::UNINITIALISED.tag) {
            self.report_undefined(UndefinedBehaviour::UninitialisedRead, D::ONE);
        }
    }

    /// Returns whether `value` is `load`, except for operations that keep a value uninitialised. A mutant has clones of the
    /// original's expressions, so they are not compared by address.
    fn is_copy_of(&self, value: &Expr, load: &Expr) -> bool {
        let types = &self.program.types;
        let is_integer = |ty| matches!(types[ty], Type::Int(..) | Type::Enum(_));
        match &value.kind {
            ExprKind::Convert { operand, .. } => {
                (is_integer(value.ty) && is_integer(operand.ty)
                    || types.is_pointer(value.ty) && types.is_pointer(operand.ty))
                    && self.is_copy_of(operand, load)
            }
            ExprKind::Unary(UnaryOp::Complement, operand) => self.is_copy_of(operand, load),
            ExprKind::Binary(op, left, right) => {
                let is_unsigned = types.get_int_kind(value.ty).is_some_and(|kind| !kind.signed);
                match op {
                    BinaryOp::Divide | BinaryOp::Remainder => false,
                    BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply if !is_unsigned => false,
                    BinaryOp::ShiftLeft | BinaryOp::ShiftRight => self.is_copy_of(left, load),
                    _ => self.is_copy_of(left, load) || self.is_copy_of(right, load),
                }
            }
            _ => (value.id, value.span) == (load.id, load.span),
        }
    }
}
