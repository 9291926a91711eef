//! Translates a definition or an expression to bytecode. This file allocates registers, labels and fallbacks.

mod condition;
mod counted_loop;
mod expression;
mod place;
mod statement;

use cranelift_entity::EntityRef;

use super::code::{LocalRegister, Site};
use super::facts::ExpressionFacts;
use super::{
    Code, Continuation, Extension, Fallback, Instruction, Jump, PreparedFunction, REGISTER_COUNT, Register, Word,
};
use crate::arithmetic::NumericType;
use crate::ir::{Definition, Expr, ExprId, ExprKind, FunctionId, LocalId, Program, TypeId, Types};
pub use statement::compile_body;

/// The constants that get a register. Each call initialises them all, so an instruction sets any further one.
const MAX_CONSTANT_COUNT: usize = 24;

/// Returns the code that returns the value of `expr`, unless the interpreter would be as fast.
pub fn compile_expression(
    program: &Program,
    function: FunctionId,
    definition: &Definition,
    prepared: &PreparedFunction,
    expr: &Expr,
) -> Option<Code> {
    let mut compiler = Compiler::new(program, function, definition, prepared);
    if compiler.get_facts(expr).reads_target {
        return None;
    }
    expr.visit_preorder(&mut |inner| match inner.kind {
        ExprKind::Local(local) if compiler.find_register(inner).is_none() => compiler.add_local(local),
        _ => {}
    });
    compiler.reserve_constants();
    let target = compiler.allocate_temporary();
    compiler.compile_value(expr, target);
    let is_trivial = |instruction: &Instruction| {
        use Instruction::{Evaluate, Jump, JumpIf, Move, Set};
        matches!(instruction, Evaluate | Move { .. } | Set { .. } | Jump(_) | JumpIf { .. })
    };
    if compiler.code.instructions.iter().all(is_trivial) {
        return None;
    }
    compiler.emit_instruction(Instruction::Return { source: Some(target), statement_count: 0 });
    compiler.finish_code()
}

struct Compiler<'d> {
    program: &'d Program,
    types: &'d Types,
    definition: &'d Definition,
    prepared: &'d PreparedFunction,
    code: Code,
    /// The first register for constants, and the first temporary that is not in use.
    first_constant: usize,
    next_temporary: usize,
    /// The subexpressions that are in temporaries, and that the instructions of their node have yet to use.
    pending_operands: Vec<(ExprId, Register)>,
    /// The instruction index of each label. In a body, the first labels are those of the statements.
    labels: Vec<u32>,
    /// See [`Code::get_statement_count`].
    statement_count: u32,
}

/// The temporaries and pending operands that were in use before the operands of a node.
#[derive(Clone, Copy)]
struct Scope {
    next_temporary: usize,
    operand_count: usize,
}

impl<'d> Compiler<'d> {
    fn new(
        program: &'d Program,
        function: FunctionId,
        definition: &'d Definition,
        prepared: &'d PreparedFunction,
    ) -> Self {
        let code = Code {
            function,
            instructions: Vec::new(),
            sites: Vec::new(),
            fallbacks: Vec::new(),
            evaluated_operands: Vec::new(),
            accesses: Vec::new(),
            switches: Vec::new(),
            statement_starts: Vec::new(),
            advance_indices: Vec::new(),
            locals: Vec::new(),
            initial_registers: Vec::new(),
            register_count: 0,
            parameter_count: definition.parameter_count,
            expression_depth: definition.depth,
            has_memory_locals: false,
            is_callable: false,
        };
        Self {
            program,
            types: &program.types,
            definition,
            prepared,
            code,
            first_constant: 0,
            next_temporary: 0,
            pending_operands: Vec::new(),
            labels: Vec::new(),
            statement_count: 0,
        }
    }

    /// Resolves the labels. Returns `None` if the code needs too many registers or accesses.
    fn finish_code(mut self) -> Option<Code> {
        let statement_label_count = self.code.statement_starts.len() as u32;
        for index in 0..self.code.instructions.len() {
            let mut instruction = self.code.instructions[index];
            match instruction.get_jump_mut() {
                Some(jump) if jump.destination < statement_label_count => {
                    *jump = self.code.create_jump(index, jump.destination);
                }
                Some(jump) => jump.destination = self.labels[jump.destination as usize],
                None => {}
            }
            self.code.instructions[index] = instruction;
            self.replace_jump_to_return(index);
        }
        (self.code.register_count <= REGISTER_COUNT && self.code.accesses.len() <= u16::MAX.into()).then_some(self.code)
    }

    /// Replaces the instruction at `index` by its destination, if it jumps to the `Return` of its own statement.
    fn replace_jump_to_return(&mut self, index: usize) {
        let Code { instructions, sites, .. } = &mut self.code;
        if let Instruction::Jump(Jump { destination, .. }) = instructions[index]
            && let destination = destination as usize
            && matches!(instructions[destination], Instruction::Return { source: Some(_), .. })
            && sites[destination].statement_count == sites[index].statement_count
        {
            (instructions[index], sites[index]) = (instructions[destination], sites[destination]);
        }
    }

    fn get_facts(&self, expr: &Expr) -> &'d ExpressionFacts {
        &self.prepared.facts[expr.id.index()]
    }

    fn get_extension(&self, ty: TypeId) -> Extension {
        Extension::from_type(NumericType::from_type(self.types, ty))
    }

    /// Gives `local` the next register, unless it is in memory.
    fn add_local(&mut self, local: LocalId) {
        let declaration = &self.definition.locals[local.index()];
        if declaration.in_memory {
            self.code.has_memory_locals = true;
        } else {
            let (register, extension) = (self.add_register(Word::UNINITIALISED), self.get_extension(declaration.ty.ty));
            self.code.locals.push(LocalRegister { local, register, extension });
        }
    }

    fn add_register(&mut self, initial_value: Word) -> Register {
        self.code.initial_registers.push(initial_value);
        (self.code.initial_registers.len() - 1) as Register
    }

    /// Returns the register of `place`, if it is a local that has one.
    fn find_register(&self, place: &Expr) -> Option<Register> {
        let ExprKind::Local(local) = place.kind else { return None };
        self.find_local_register(local)
    }

    fn find_local_register(&self, local: LocalId) -> Option<Register> {
        let mut entries = self.code.locals.iter().take(REGISTER_COUNT);
        entries.find(|entry| entry.local == local).map(|entry| entry.register)
    }

    /// Ends the registers of locals and loop counters.
    fn reserve_constants(&mut self) {
        self.first_constant = self.code.initial_registers.len();
        self.next_temporary = self.first_constant + MAX_CONSTANT_COUNT;
        self.code.register_count = self.next_temporary;
    }

    /// Returns a register that holds the number `bits`, which is a new temporary if there are too many constants.
    fn load_constant(&mut self, bits: i64) -> Register {
        let constants = &self.code.initial_registers[self.first_constant..];
        if let Some(index) = constants.iter().position(|constant| constant.bits == bits) {
            (self.first_constant + index) as Register
        } else if constants.len() < MAX_CONSTANT_COUNT {
            self.add_register(Word::from_number(bits))
        } else {
            let target = self.allocate_temporary();
            self.emit_constant(target, Word::from_number(bits));
            target
        }
    }

    fn allocate_temporary(&mut self) -> Register {
        self.next_temporary += 1;
        self.code.register_count = self.code.register_count.max(self.next_temporary);
        (self.next_temporary - 1) as Register
    }

    /// Returns a jump to a new label, which [`Self::bind_label`] must give a position.
    fn create_label(&mut self) -> Jump {
        self.labels.push(0);
        Self::refer_to_label(self.labels.len() as u32 - 1)
    }

    fn refer_to_label(label: u32) -> Jump {
        Jump { destination: label, statement_distance: 0 }
    }

    fn bind_label(&mut self, jump: Jump) {
        self.labels[jump.destination as usize] = self.code.instructions.len() as u32;
    }

    /// Appends `instruction`. If it can bail out, the next fallback must be its own.
    fn emit_instruction(&mut self, instruction: Instruction) {
        self.code.instructions.push(instruction);
        self.code
            .sites
            .push(Site { statement_count: self.statement_count, fallback: self.code.fallbacks.len() as u32 });
    }

    fn emit_constant(&mut self, target: Register, Word { bits, tag }: Word) {
        self.emit_instruction(Instruction::Set { target, tag, bits });
    }

    /// Must precede the compilation of a node's operands.
    fn open_scope(&self) -> Scope {
        Scope { next_temporary: self.next_temporary, operand_count: self.pending_operands.len() }
    }

    /// Appends the `instructions` of the node `expr`, whose operands were compiled in `scope`, and closes that scope.
    fn emit_node(
        &mut self,
        scope: Scope,
        expr: &Expr,
        continuation: Continuation,
        instructions: impl IntoIterator<Item = Instruction>,
    ) {
        instructions.into_iter().for_each(|instruction| self.emit_instruction(instruction));
        let operands = &mut self.code.evaluated_operands;
        let first_operand = operands.len();
        operands.extend(self.pending_operands.drain(scope.operand_count..));
        let is_evaluated_call = matches!(expr.kind, ExprKind::Call { .. }) && first_operand < operands.len();
        self.code.fallbacks.push(Fallback {
            expr: expr.id,
            operand_range: first_operand..operands.len(),
            needs_locals: !is_evaluated_call,
            continuation,
            end: self.code.instructions.len(),
        });
        self.next_temporary = scope.next_temporary;
    }

    /// Leaves `expr` and all its operands to the interpreter.
    fn emit_evaluation(&mut self, expr: &Expr, continuation: Continuation) {
        self.emit_node(self.open_scope(), expr, continuation, [Instruction::Evaluate]);
    }
}
