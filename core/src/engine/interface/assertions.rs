//! Divides the assertions of a function into the preconditions and the properties of `check`.

use fencepost_grammar::Span;

use crate::ir::{AssertionRole, Definition, Expr, ExprKind, StatementKind, list_reachable_assertions};
use crate::memory_model::MemoryModel;

pub struct Assertions {
    /// The assertions before the function's first side effect. Neither a harness nor `main` has any.
    pub preconditions: Vec<Span>,
    /// The assertions that get a verdict even if no encoding reaches them.
    pub properties: Vec<Span>,
}

impl Assertions {
    pub fn new(memory_model: &MemoryModel) -> Self {
        let (program, is_harness) = (memory_model.program, memory_model.options.harness);
        let (mut preconditions, mut properties) = (Vec::new(), Vec::new());
        if !is_harness && program.function(memory_model.entry).name != "main" {
            preconditions = list_leading_assertions(memory_model.get_entry_definition())
                .into_iter()
                .map(|(_, span)| span)
                .collect();
            preconditions.retain(|span| !program.assertion_roles.contains_key(span));
        }
        if is_harness || !program.assertion_roles.is_empty() {
            let is_property = |span: &Span| {
                program.assertion_roles.get(span).map_or(is_harness, |role| *role == AssertionRole::Property)
            };
            let assertions = list_reachable_assertions(program, memory_model.entry);
            properties.extend(assertions.into_iter().map(|assertion| assertion.span).filter(is_property));
        }
        Self { preconditions, properties }
    }
}

/// Returns the statement index and the span of each assertion before the first side effect of `definition`.
pub fn list_leading_assertions(definition: &Definition) -> Vec<(usize, Span)> {
    let mut assertions = Vec::new();
    for (index, statement) in definition.statements.iter().enumerate() {
        match &statement.kind {
            StatementKind::Eval(Expr { kind: ExprKind::Assert(_), span, .. }) => assertions.push((index, *span)),
            StatementKind::Declare { .. } => {}
            StatementKind::Eval(expr) if !has_side_effects(expr) => {}
            _ => break,
        }
    }
    assertions
}

/// Returns whether `expr` has a call, inline assembly, or an assignment to anything but a local.
fn has_side_effects(expr: &Expr) -> bool {
    expr.contains_kind(|kind| match kind {
        ExprKind::Assign { place, .. } => !matches!(place.kind, ExprKind::Local(_)),
        kind => matches!(kind, ExprKind::Call { .. } | ExprKind::Asm(_)),
    })
}
