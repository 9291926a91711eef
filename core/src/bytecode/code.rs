//! A compiled function body or expression: its instructions, and the tables that they refer to.

use std::ops::Range;

use super::{Access, Extension, Instruction, Jump, Operands, Register, Word};
use crate::ir::{Case, Comparison, ExprId, FunctionId, Label, LocalId};

pub struct Code {
    pub function: FunctionId,
    pub instructions: Vec<Instruction>,
    /// One for each instruction.
    pub(super) sites: Vec<Site>,
    pub(super) fallbacks: Vec<Fallback>,
    /// The operands of all `fallbacks`.
    pub(super) evaluated_operands: Vec<(ExprId, Register)>,
    pub accesses: Vec<Access>,
    pub switches: Vec<SwitchTable>,
    /// The index of the first instruction of each statement, and of the end of the body. Empty for an expression.
    pub(super) statement_starts: Vec<u32>,
    /// The index of each [`Instruction::Advance`].
    pub(super) advance_indices: Vec<usize>,
    /// The locals that have a register.
    pub locals: Vec<LocalRegister>,
    /// The initial values of the registers before the temporaries.
    pub initial_registers: Vec<Word>,
    pub register_count: usize,
    pub parameter_count: usize,
    /// See [`crate::ir::Definition::depth`].
    pub expression_depth: u32,
    pub has_memory_locals: bool,
    /// A call needs nothing but registers: the arguments and the result are scalars of the declared types, and the body is
    /// the only one that the function can have.
    pub(super) is_callable: bool,
}

impl Code {
    /// Returns the number of statements from the start of the body through that of the instruction at `index`. It is 0 in
    /// an expression.
    pub fn get_statement_count(&self, index: usize) -> u32 {
        self.sites[index].statement_count
    }

    /// Returns what the interpreter does if the instruction at `index` bails out.
    pub fn get_fallback(&self, index: usize) -> &Fallback {
        &self.fallbacks[self.sites[index].fallback as usize]
    }

    /// Returns the subexpressions of `fallback` that have been evaluated, with the registers of their values.
    pub fn get_evaluated_operands(&self, fallback: &Fallback) -> &[(ExprId, Register)] {
        &self.evaluated_operands[fallback.operand_range.clone()]
    }

    /// Returns the jump from the instruction at `index` to the statement at `label`.
    pub fn create_jump(&self, index: usize, label: Label) -> Jump {
        let statement_distance = self.get_statement_count(index).wrapping_sub(label).cast_signed();
        Jump { destination: self.statement_starts[label as usize], statement_distance }
    }

    /// Returns a copy of the instructions in which the interpreter executes the statements at `labels`.
    pub fn patch_statements(&self, labels: impl Iterator<Item = Label>) -> Vec<Instruction> {
        let mut instructions = self.instructions.clone();
        for label in labels {
            let [start, end] = [label, label + 1].map(|label| self.statement_starts[label as usize]);
            instructions[start as usize] = Instruction::Interpret;
            for &index in &self.advance_indices {
                // That shortcut skips the statement.
                if matches!(instructions[index], Instruction::Advance(advance) if advance.jump.destination == end) {
                    instructions[index] =
                        Instruction::Jump(Jump { destination: index as u32 + 1, statement_distance: 0 });
                }
            }
        }
        instructions
    }
}

#[derive(Clone, Copy)]
pub(super) struct Site {
    pub statement_count: u32,
    /// An index into [`Code::fallbacks`], if the instruction can bail out.
    pub fallback: u32,
}

#[derive(Clone, Copy)]
pub struct LocalRegister {
    pub local: LocalId,
    pub register: Register,
    pub extension: Extension,
}

/// The node of the IR that consecutive instructions implement. The interpreter evaluates it if one of them bails out.
pub struct Fallback {
    pub expr: ExprId,
    pub(super) operand_range: Range<usize>,
    /// The interpreter may access locals, even outside the node. It doesn't for a call whose operands are all evaluated.
    pub needs_locals: bool,
    pub continuation: Continuation,
    /// The index of the instruction after the last.
    pub end: usize,
}

/// What follows the interpreter's evaluation of a node.
#[derive(Clone, Copy)]
pub enum Continuation {
    Assign(Register),
    /// The node is evaluated for its side effects.
    Discard,
    /// The node is a condition, and its only instruction jumps if it has the value `jumps_if`. The other fields are the
    /// comparison as written, for observers.
    Branch {
        jumps_if: bool,
        op: Comparison,
        operands: Operands,
        extension: Extension,
    },
    /// The node is the operand of a statement, and the interpreter executes all of that.
    Statement,
}

pub struct SwitchTable {
    /// Sorted by value.
    pub(super) cases: Vec<Case>,
    pub(super) default: Label,
    pub(super) extension: Extension,
}

impl SwitchTable {
    /// Returns the statement that the value `bits` selects.
    pub fn find_label(&self, bits: i64) -> Label {
        let value = self.extension.extend_word(bits);
        let case = self.cases.get(self.cases.partition_point(|case| case.high < value));
        case.filter(|case| case.low <= value).map_or(self.default, |case| case.label)
    }
}
