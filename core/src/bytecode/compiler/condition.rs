//! Compiles predicates to conditional jumps.

use super::Compiler;
use crate::arithmetic::NumericType;
use crate::bytecode::{Continuation, Extension, Instruction, Jump, Operands, Register, Word};
use crate::ir::{Comparison, Connective, Expr, ExprKind};

impl Compiler<'_> {
    /// Compiles code that takes `jump` if the predicate or decision `expr` has the value `jumps_if`.
    pub(super) fn compile_condition(&mut self, expr: &Expr, jumps_if: bool, jump: Jump) {
        let scope = self.open_scope();
        let (op, operand, operands) = match &expr.kind {
            ExprKind::Decision(tree) => return self.compile_condition(tree, jumps_if, jump),
            ExprKind::Not(operand) => return self.compile_condition(operand, !jumps_if, jump),
            ExprKind::Logic(connective @ (Connective::And | Connective::Or), operands) => {
                let (short_circuit_value, end) = (*connective == Connective::Or, self.create_label());
                let (last, others) = operands.split_last().expect("a connective has two operands");
                let short_circuit = if short_circuit_value == jumps_if { jump } else { end };
                others.iter().for_each(|operand| self.compile_condition(operand, short_circuit_value, short_circuit));
                self.compile_condition(last, jumps_if, jump);
                return self.bind_label(end);
            }
            ExprKind::Compare(op, left, right) if self.has_independent_operands(expr) => {
                (*op, left, self.compile_operands(left, right))
            }
            ExprKind::NonZero(operand) => {
                let operands = Operands { left: self.compile_operand(operand), right: self.load_constant(0) };
                (Comparison::NotEqual, operand, operands)
            }
            _ => {
                let source = self.allocate_temporary();
                self.emit_evaluation(expr, Continuation::Assign(source));
                self.next_temporary = scope.next_temporary;
                return self.emit_instruction(Instruction::JumpIf { source, jumps_if, jump });
            }
        };
        let extension = self.get_extension(operand.ty);
        let instruction = match NumericType::from_type(self.types, operand.ty) {
            None => Instruction::ComparePointers { operands, op, jumps_if, jump },
            Some(NumericType::Float(kind)) => Instruction::CompareFloats { operands, op, kind, jumps_if, jump },
            Some(_) => select_integer_jump(op, jumps_if, operands, extension)(jump),
        };
        self.emit_node(scope, expr, Continuation::Branch { jumps_if, op, operands, extension }, [instruction]);
    }

    /// Compiles code that sets `target` to the truth value of `expr`.
    pub(super) fn compile_truth_value(&mut self, expr: &Expr, target: Register) {
        let (otherwise, end) = (self.create_label(), self.create_label());
        self.compile_condition(expr, false, otherwise);
        self.emit_constant(target, Word::from_number(1));
        self.emit_instruction(Instruction::Jump(end));
        self.bind_label(otherwise);
        self.emit_constant(target, Word::from_number(0));
        self.bind_label(end);
    }

    /// Compiles `assertion`, whose `condition` is pure. If that is false, the interpreter evaluates it again.
    pub(super) fn compile_assertion(&mut self, assertion: &Expr, condition: &Expr, target: Register) {
        let end = self.create_label();
        self.compile_condition(condition, true, end);
        self.emit_evaluation(assertion, Continuation::Assign(target));
        self.bind_label(end);
        self.emit_constant(target, Word::default());
    }
}

/// Returns the constructor of the instruction that jumps if the comparison `op` of `operands` has the value `jumps_if`.
fn select_integer_jump(
    op: Comparison,
    jumps_if: bool,
    operands: Operands,
    extension: Extension,
) -> impl Fn(Jump) -> Instruction {
    use Comparison::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
    let is_strict = matches!(op, Less | Greater) == jumps_if;
    let create_instruction: fn(Operands, Jump) -> Instruction = match (op, extension, is_strict) {
        (Equal | NotEqual, ..) if (op == Equal) == jumps_if => Instruction::JumpIfEqual,
        (Equal | NotEqual, ..) => Instruction::JumpIfNotEqual,
        (_, Extension::Sign, true) => Instruction::JumpIfLess,
        (_, Extension::Sign, false) => Instruction::JumpIfLessEqual,
        (_, Extension::Zero, true) => Instruction::JumpIfBelow,
        (_, Extension::Zero, false) => Instruction::JumpIfBelowEqual,
    };
    let is_swapped = if jumps_if { matches!(op, Greater | GreaterEqual) } else { matches!(op, Less | LessEqual) };
    let operands = if is_swapped { Operands { left: operands.right, right: operands.left } } else { operands };
    move |jump| create_instruction(operands, jump)
}
