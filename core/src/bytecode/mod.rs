//! Bytecode for concrete execution: the IR of a function or of one expression, for a register machine.
//!
//! The instructions handle only the plain case of each operation: defined arithmetic on untagged numbers, accesses within
//! the bounds of ordinary memory, and calls that nothing observes. In any other case they *bail out* before they have an
//! effect. The interpreter then evaluates that one node of the IR from the operands that are in the registers, and the
//! bytecode resumes after it. Undefined behaviour, devices, provenance and stubs are therefore implemented once, in the
//! interpreter.

mod access;
mod addressing;
mod code;
mod compiler;
mod facts;
mod instruction;
mod operators;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use cranelift_entity::EntityRef;

use crate::ir::{Definition, Expr, ExprId, FunctionId, Liveness, Program};
pub use access::{Access, Base, CellPredictor, Pointee, Subscript, Variable};
pub use addressing::{Dimension, Direct, Indirect, MemoryOperands, ScalarFormat, Symbol};
pub use code::{Code, Continuation, Fallback};
use facts::ExpressionFacts;
pub use instruction::{Advance, Call, Callee, Instruction, Jump, Operands, Operation, REGISTER_COUNT, Register, Word};
pub use operators::{Extension, INT32, INT64, PlainArithmetic, UINT32, UINT64, apply_operator};

/// The interpreter evaluates an expression this often before it is compiled, which takes as long as several evaluations.
const MAX_INTERPRETED_EVALUATION_COUNT: u8 = 8;

/// The prepared functions of a program, each created on first use.
pub struct PreparedProgram {
    /// For each function: its inlined definition, and its original one.
    functions: Box<[[OnceCell<Rc<PreparedFunction>>; 2]]>,
    /// Whether the accesses of operands are checked for a dependence on their evaluation order.
    checks_order: bool,
}

impl PreparedProgram {
    pub fn new(program: &Program, checks_order: bool) -> Self {
        Self { functions: program.functions.iter().map(|_| Default::default()).collect(), checks_order }
    }

    /// Returns what the interpreter needs to execute `definition`, which is the original definition of `function` if
    /// `is_original` is set, and otherwise its inlined one.
    #[inline]
    pub fn prepare_function(
        &self,
        function: FunctionId,
        is_original: bool,
        definition: &Definition,
    ) -> Rc<PreparedFunction> {
        let create_function = || {
            let facts = facts::analyse_expressions(definition);
            let expressions = facts.iter().map(|_| LazyCode::default()).collect();
            Rc::new(PreparedFunction { checks_order: self.checks_order, facts, expressions, ..Default::default() })
        };
        self.functions[function.index()][usize::from(is_original)].get_or_init(create_function).clone()
    }

    /// Returns the original definition of `function` and its code, if that is compiled and bytecode may call it directly.
    #[inline(always)]
    pub fn find_callee(&self, function: FunctionId) -> Option<(&PreparedFunction, &Code)> {
        let prepared = self.functions[function.index()][1].get()?;
        Some((prepared, prepared.body.get()?.as_ref().filter(|code| code.is_callable)?))
    }
}

/// What the interpreter derives from a definition before it executes it.
#[derive(Default)]
pub struct PreparedFunction {
    checks_order: bool,
    /// Both are indexed by expression id.
    facts: Vec<ExpressionFacts>,
    expressions: Vec<LazyCode>,
    body: OnceCell<Option<Code>>,
    pub(crate) liveness: Liveness,
}

#[derive(Default)]
struct LazyCode {
    evaluation_count: Cell<u8>,
    code: OnceCell<Option<Box<Code>>>,
}

impl PreparedFunction {
    /// Returns whether the accesses of the operands of the expression `id` must be checked for conflicts.
    #[inline]
    pub fn is_order_checked(&self, id: ExprId) -> bool {
        self.checks_order && self.facts.get(id.index()).is_some_and(|facts| facts.is_order_sensitive)
    }

    /// Returns the facts about `expr`, if it is in one of the function's statements. A mutant's nodes are not.
    #[inline]
    pub fn find_facts(&self, expr: &Expr) -> Option<&ExpressionFacts> {
        self.facts.get(expr.id.index()).filter(|facts| facts.address == std::ptr::from_ref(expr).addr())
    }

    /// See [`ExpressionFacts::compares_text`].
    pub fn compares_text(&self, id: ExprId) -> bool {
        self.facts.get(id.index()).is_some_and(|facts| facts.compares_text)
    }

    /// Returns the expression `id` of `definition`, from which this was created.
    pub fn get_expression<'d>(&self, definition: &'d Definition, id: ExprId) -> &'d Expr {
        let (ExpressionFacts { parent, statement, .. }, mut found) = (self.facts[id.index()], None);
        match parent {
            Some(parent) => self.get_expression(definition, parent).visit_operands(|operand| {
                found = found.or((operand.id == id).then_some(operand));
            }),
            None => found = definition.statements[statement as usize].get_expr(),
        }
        found.expect("the facts are those of `definition`")
    }

    /// Returns the code of `definition`, which is that of `function`, and compiles it on first use.
    #[inline]
    pub fn get_or_compile_body(
        &self,
        program: &Program,
        function: FunctionId,
        definition: &Definition,
    ) -> Option<&Code> {
        self.body.get_or_init(|| compiler::compile_body(program, function, definition, self)).as_ref()
    }

    /// Counts an evaluation of `expr`, which is in `definition`. Returns its code, once it has been evaluated often.
    #[inline]
    pub fn get_or_compile_expression(
        &self,
        program: &Program,
        function: FunctionId,
        definition: &Definition,
        expr: &Expr,
    ) -> Option<&Code> {
        let LazyCode { evaluation_count, code } = &self.expressions[expr.id.index()];
        if evaluation_count.get() < MAX_INTERPRETED_EVALUATION_COUNT {
            evaluation_count.update(|count| count + 1);
            return None;
        }
        code.get_or_init(|| compiler::compile_expression(program, function, definition, self, expr).map(Box::new))
            .as_deref()
    }
}
