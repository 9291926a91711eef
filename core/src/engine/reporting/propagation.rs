//! Finds the statement at which the effect of a surviving mutant stops propagating in a test.

use cranelift_entity::EntityRef;

use crate::engine::runner::Runner;
use crate::engine::test_input::TestInput;
use crate::exec::Fault;
use crate::ir::{Expr, ExprKind, LocalId};

/// The statements of the longest test that is examined. Each one takes a copy of the state.
const MAX_STATEMENT_COUNT: u64 = 20_000;

/// Returns the line at which the effect of `fault` disappears in `test`, and how. Returns `None` if the states of the
/// two executions never differ between statements.
pub fn find_masking_statement(runner: &mut Runner, test: &TestInput, fault: &Fault) -> Option<(u32, String)> {
    let original = runner.record_states(test, None, MAX_STATEMENT_COUNT)?.snapshots;
    let faulty = runner.record_states(test, Some(fault), MAX_STATEMENT_COUNT)?.snapshots;
    let (program, definition) = (runner.memory_model.program, runner.memory_model.get_entry_definition());
    let get_line = |statement: u32| program.get_relocatable_line(definition.statements[statement as usize].span);
    let common_suffix = original.iter().rev().zip(faulty.iter().rev()).take_while(|(left, right)| left.0 == right.0);
    // Searches backwards for the last statement that reads a differing local, or after which the states are equal.
    let mut is_equal_afterwards = false;
    for ((statement, original_state), (_, faulty_state)) in common_suffix.clone() {
        let (differing_locals, memory_differs) = original_state.find_differences(faulty_state);
        let is_equal = !memory_differs && differing_locals.is_empty();
        let expr = definition.statements[*statement as usize].get_expr();
        if let Some(local) = expr.and_then(|expr| find_read_local(expr, &differing_locals)) {
            return Some((
                get_line(*statement),
                format!("`{}` differs, but is masked", definition.locals[local.index()].name),
            ));
        } else if is_equal_afterwards && !is_equal {
            return Some((get_line(*statement), "the difference is overwritten".into()));
        }
        is_equal_afterwards = is_equal;
    }
    let paths_differ = common_suffix.clone().count() < original.len().max(faulty.len());
    let ((join_statement, _), _) = common_suffix.last()?;
    paths_differ.then(|| (get_line(*join_statement), "the paths differ, but rejoin with the same outputs".into()))
}

/// Returns the first of `locals` that `expr` reads.
fn find_read_local(expr: &Expr, locals: &[LocalId]) -> Option<LocalId> {
    let mut first_read = None;
    expr.visit_preorder(&mut |operand| {
        if let ExprKind::Load { place, .. } = &operand.kind
            && let ExprKind::Local(local) = place.kind
            && locals.contains(&local)
        {
            first_read.get_or_insert(local);
        }
    });
    first_read
}
