//! Compiles the statements of a function body.

use super::Compiler;
use crate::bytecode::code::SwitchTable;
use crate::bytecode::{Code, Continuation, Instruction, PreparedFunction, REGISTER_COUNT, Register, Word};
use crate::ir::{Definition, FunctionId, Label, LocalId, Loop, Program, Statement, StatementKind, Type};
use crate::limits::CYCLE_CHECK_INTERVAL;

/// Returns the code of `definition`, which is that of `function`, unless its loops overlap or it needs too many registers.
pub fn compile_body(
    program: &Program,
    function: FunctionId,
    definition: &Definition,
    prepared: &PreparedFunction,
) -> Option<Code> {
    let statements = &definition.statements;
    let loops = Vec::from_iter((0..statements.len() as Label).filter_map(|head| definition.cfg().find_loop(head)));
    if definition.locals.len() + loops.len() > REGISTER_COUNT || has_overlap(&loops) {
        return None;
    }
    let mut compiler = Compiler::new(program, function, definition, prepared);
    (0..definition.locals.len() as u32).for_each(|local| compiler.add_local(LocalId(local)));
    let counters = Vec::from_iter(loops.iter().map(|_| compiler.add_register(Word::default())));
    compiler.reserve_constants();
    compiler.labels.resize(statements.len() + 1, 0);
    for (index, statement) in (0..).zip(statements) {
        compiler.code.statement_starts.push(compiler.code.instructions.len() as u32);
        compiler.statement_count = index + 1;
        match statement.kind {
            StatementKind::Jump(head) if head <= index => {
                let position = loops.partition_point(|region| region.head < head);
                compiler.compile_back_edge(&loops[position..], counters[position]);
            }
            _ => compiler.compile_statement(statement, index),
        }
    }
    compiler.code.statement_starts.push(compiler.code.instructions.len() as u32);
    compiler.emit_instruction(Instruction::Return { source: None, statement_count: compiler.statement_count });
    compiler.code.is_callable = compiler.is_callable();
    compiler.finish_code()
}

/// Returns whether one of `loops`, which are sorted by their heads, starts inside another and ends after it.
fn has_overlap(loops: &[Loop]) -> bool {
    loops.iter().enumerate().any(|(index, outer)| {
        loops[index + 1..].iter().take_while(|inner| inner.head <= outer.latch).any(|inner| inner.latch > outer.latch)
    })
}

impl Compiler<'_> {
    fn compile_statement(&mut self, statement: &Statement, index: Label) {
        let scope = self.open_scope();
        match statement.kind {
            StatementKind::Eval(ref expr) => {
                let first_index = self.code.instructions.len();
                self.compile_side_effects(expr);
                if self.code.instructions.len() == first_index {
                    // A patch needs an instruction to replace.
                    self.emit_instruction(Instruction::Jump(Self::refer_to_label(index + 1)));
                }
            }
            StatementKind::Declare { local, zeroed } => match self.find_local_register(local) {
                Some(target) => self.emit_constant(target, if zeroed { Word::default() } else { Word::UNINITIALISED }),
                None => self.emit_instruction(Instruction::Declare { local, is_zeroed: zeroed }),
            },
            StatementKind::Branch { ref decision, otherwise } => {
                self.compile_condition(decision, false, Self::refer_to_label(otherwise));
            }
            StatementKind::Jump(target) => self.emit_instruction(Instruction::Jump(Self::refer_to_label(target))),
            StatementKind::Switch { ref value, ref cases, default } => {
                let (source, table) = (self.compile_operand(value), self.code.switches.len() as u32);
                let mut cases = Vec::from_iter(cases.iter().filter(|case| case.low <= case.high).cloned());
                cases.sort_unstable_by_key(|case| case.low);
                self.code.switches.push(SwitchTable { cases, default, extension: self.get_extension(value.ty) });
                self.emit_node(scope, value, Continuation::Statement, [Instruction::Switch { source, table }]);
            }
            StatementKind::Return(Some(ref value)) => {
                let source = Some(self.compile_operand(value));
                let instruction = Instruction::Return { source, statement_count: self.statement_count };
                self.emit_node(scope, value, Continuation::Statement, [instruction]);
            }
            StatementKind::Return(None) => {
                self.emit_instruction(Instruction::Return { source: None, statement_count: self.statement_count });
            }
        }
    }

    /// Compiles a jump to the head of the first of `loops`, whose iterations are counted in `counter`.
    fn compile_back_edge(&mut self, loops: &[Loop], counter: Register) {
        let (region, statements) = (loops[0], &self.definition.statements);
        let inner_count = loops[1..].partition_point(|inner| inner.head <= region.latch) as u8;
        let check_mask = if region.has_exit(statements) { CYCLE_CHECK_INTERVAL - 1 } else { 0 };
        if inner_count == 0 {
            self.fuse_counted_loop(region.head, counter, check_mask);
        }
        let jump = Self::refer_to_label(region.head);
        self.emit_instruction(Instruction::Repeat { counter, inner_count, check_mask, jump });
    }

    /// See [`Code::is_callable`].
    fn is_callable(&self) -> bool {
        let (function, definition) = (self.program.function(self.code.function), self.definition);
        let Some(signature) = self.types.get_signature(function.ty) else { return false };
        let parameters = &definition.locals[..definition.parameter_count];
        let end = definition.statements.len() as Label;
        let always_returns_scalar = || {
            let is_bare_return = |statement: &Statement| matches!(statement.kind, StatementKind::Return(None));
            self.types.is_scalar(signature.result)
                && !definition.statements.iter().any(is_bare_return)
                && definition.cfg().get_predecessors(end).is_empty()
        };
        let mut roots = definition.statements.iter().filter_map(Statement::get_expr);
        !(function.is_weak || definition.is_built_in || signature.is_variadic)
            && parameters.iter().all(|parameter| !parameter.in_memory)
            && parameters.iter().map(|parameter| &parameter.ty.ty).eq(&signature.parameters)
            && (self.types[signature.result] == Type::Void || always_returns_scalar())
            && !roots.any(|root| self.get_facts(root).has_opaque_part)
    }
}
