//! Finds the analysed functions in a test program.
//!
//! Two functions match if they are the same text of the same file, and are lowered to the same code. Their expressions
//! then have equal ids.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::FxHashMap;

use super::Subject;
use crate::ir::{Definition, Expr, ExprKind, FunctionId, Program, Statement, StatementKind};

/// A function of the test program that is the analysed function `subject`.
pub struct Match<'a> {
    pub subject: &'a Subject<'a>,
    pub id: FunctionId,
    pub definition: &'a Definition,
}

/// Returns the matches in `test_program` for the `subjects` of `program`, and the subjects that it compiles differently.
pub fn match_functions<'a>(
    program: &Program,
    subjects: &'a [Subject<'a>],
    test_program: &'a Program,
) -> (Vec<Match<'a>>, Vec<FunctionId>) {
    let mut candidates = FxHashMap::<_, Vec<_>>::default();
    for (id, function) in (0..).map(FunctionId).zip(&test_program.functions) {
        if let Some(definition) = function.get_definition() {
            candidates.entry((&function.name, function.span.start)).or_default().push((id, definition));
        }
    }
    let (mut matches, mut mismatches) = (Vec::new(), Vec::new());
    for subject in subjects {
        let function = program.function(subject.id);
        for &(id, definition) in candidates.get(&(&function.name, function.span.start)).into_iter().flatten() {
            let file = test_program.function(id).span.file;
            if program.sources.bytes(function.span.file) != test_program.sources.bytes(file) {
                continue;
            } else if hash_definition(program, subject.definition) == hash_definition(test_program, definition) {
                matches.push(Match { subject, id, definition });
            } else {
                mismatches.push(subject.id);
            }
        }
    }
    (matches, mismatches)
}

/// Returns a hash of the code of `definition` that doesn't depend on the ids of types, globals and functions.
fn hash_definition(program: &Program, definition: &Definition) -> u64 {
    let mut hasher = DefaultHasher::new();
    for statement in &definition.statements {
        hash_control_flow(statement, &mut hasher);
        statement.get_expr().inspect(|expr| hash_expression(program, expr, &mut hasher));
    }
    hasher.finish()
}

fn hash_control_flow(statement: &Statement, hasher: &mut DefaultHasher) {
    discriminant(&statement.kind).hash(hasher);
    match &statement.kind {
        StatementKind::Branch { otherwise: target, .. } | StatementKind::Jump(target) => target.hash(hasher),
        StatementKind::Switch { cases, default, .. } => {
            cases.iter().for_each(|case| (case.low, case.high, case.label, default).hash(hasher));
        }
        _ => {}
    }
}

fn hash_expression(program: &Program, expr: &Expr, hasher: &mut DefaultHasher) {
    let types = &program.types;
    (discriminant(&expr.kind), expr.id, types.get_int_kind(expr.ty)).hash(hasher);
    types.is_scalar(expr.ty).then(|| types.get_size(expr.ty)).hash(hasher);
    match &expr.kind {
        // An assertion has no goals, and `prepare_test_program` may have rewritten it.
        ExprKind::Assert(_) => return,
        ExprKind::Int(value) | ExprKind::Float(value) => value.hash(hasher),
        ExprKind::Local(local) => local.hash(hasher),
        ExprKind::Field(_, index) => index.hash(hasher),
        ExprKind::Compare(operator, ..) => operator.hash(hasher),
        ExprKind::Logic(connective, _) => connective.hash(hasher),
        ExprKind::Unary(operator, _) => operator.hash(hasher),
        ExprKind::Binary(operator, ..) => operator.hash(hasher),
        ExprKind::Block(statements, _) => statements.iter().for_each(|statement| hash_control_flow(statement, hasher)),
        _ => {}
    }
    expr.visit_operands(|operand| hash_expression(program, operand, hasher));
}
