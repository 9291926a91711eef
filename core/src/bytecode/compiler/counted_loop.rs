//! Fuses the increment, the back edge and the condition of a loop such as `for (…; i < n; i++)` into one instruction.

use super::Compiler;
use crate::bytecode::{Advance, Instruction, Operands, Operation, Register};
use crate::ir::Label;

/// The statements between the increment and the start of the body: the back edge and the condition.
const SKIPPED_STATEMENT_COUNT: i32 = 2;

impl Compiler<'_> {
    /// Inserts an [`Advance`] if the last compiled statement is the increment of a counted loop. The current statement is the
    /// back edge of that loop to `head`, and has no instruction yet. The other parameters are those of its [`Instruction::Repeat`].
    pub(super) fn fuse_counted_loop(&mut self, head: Label, counter: Register, check_mask: u8) -> Option<()> {
        let (starts, instructions) = (&self.code.statement_starts, &self.code.instructions);
        let [condition_start, body_start, .., _] = starts[head as usize..] else { return None };
        let increment_start = starts[starts.len() - 2] as usize;
        let (index, step, max_value) = match_increment(&instructions[increment_start..], self.first_constant)?;
        // The condition jumps out of the loop if it is false.
        let (Operands { left: limit, right }, is_inclusive) =
            match instructions[condition_start as usize..body_start as usize] {
                [Instruction::JumpIfLessEqual(operands, _) | Instruction::JumpIfBelowEqual(operands, _)] => {
                    (operands, false)
                }
                [Instruction::JumpIfLess(operands, _) | Instruction::JumpIfBelow(operands, _)] => (operands, true),
                _ => return None,
            };
        (right == index && limit != index).then_some(())?;
        let mut jump = self.code.create_jump(increment_start, head + 1);
        jump.statement_distance += SKIPPED_STATEMENT_COUNT;

        let code = &mut self.code;
        let advance = Advance { index, step, limit, is_inclusive, counter, check_mask, max_value, jump };
        code.instructions.insert(increment_start, Instruction::Advance(advance));
        code.sites.insert(increment_start, code.sites[increment_start]);
        code.advance_indices.push(increment_start);
        let fallbacks = code.fallbacks.iter_mut().rev().take_while(|fallback| fallback.end > increment_start);
        fallbacks.for_each(|fallback| fallback.end += 1);
        *code.statement_starts.last_mut().expect("the back edge has a start") += 1;
        Some(())
    }
}

/// If `instructions` only add a register to a local, returns the register of that local, the other one, and the highest sum that
/// they store unchanged. The registers of locals are below `first_constant`.
fn match_increment(instructions: &[Instruction], first_constant: usize) -> Option<(Register, Register, i64)> {
    let (Operation { target: sum, operands }, max_sum) = match *instructions.first()? {
        Instruction::AddInt32(operation) => (operation, i32::MAX.into()),
        Instruction::AddUint32(operation) => (operation, u32::MAX.into()),
        Instruction::AddInt64(operation) | Instruction::AddUint64(operation) => (operation, i64::MAX),
        _ => return None,
    };
    let (target, max_value) = match instructions[1..] {
        [] => (sum, max_sum),
        [Instruction::Wrap { target, source, kind }] if source == sum && usize::from(sum) >= first_constant => {
            (target, kind.get_max_value().min(max_sum.into()) as i64)
        }
        _ => return None,
    };
    (target == operands.left && usize::from(target) < first_constant).then_some((target, operands.right, max_value))
}
