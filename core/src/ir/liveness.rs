//! Backward liveness analysis of the locals that are held in registers.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;

use super::{AssignForm, Definition, Expr, ExprKind, Label, LocalId, Program, Statement, StatementKind};

/// For each local of one definition, whether it is live on entry to each label. Each is computed on first use.
#[derive(Default)]
pub(crate) struct Liveness(OnceCell<Vec<OnceCell<Vec<bool>>>>);

impl Liveness {
    /// Returns whether the value that `local` has on entry to `label` of `definition` may be read.
    pub fn is_live(&self, program: &Program, definition: &Definition, local: LocalId, label: Label) -> bool {
        let locals = self.0.get_or_init(|| vec![OnceCell::new(); definition.locals.len()]);
        locals[local.index()].get_or_init(|| find_live_labels(program, definition, local))[label as usize]
    }
}

fn find_live_labels(program: &Program, definition: &Definition, local: LocalId) -> Vec<bool> {
    let statements = &definition.statements;
    // The graph has no edges for `longjmp`.
    let is_setjmp =
        |kind: &ExprKind| matches!(kind, ExprKind::Function(id) if program.function(*id).name.contains("setjmp"));
    let calls_setjmp = statements.iter().filter_map(Statement::get_expr).any(|expr| expr.contains_kind(is_setjmp));
    if calls_setjmp || definition.locals[local.index()].in_memory {
        return vec![true; statements.len() + 1];
    }
    let mut is_live = Vec::from_iter(statements.iter().map(|statement| may_read_local(program, statement, local)));
    is_live.push(false);
    let mut worklist = Vec::from_iter((0..statements.len() as Label).filter(|&label| is_live[label as usize]));
    while let Some(label) = worklist.pop() {
        for &predecessor in definition.cfg().get_predecessors(label) {
            let index = predecessor as usize;
            if !is_live[index] && statements[index].find_defined_local() != Some(local) {
                is_live[index] = true;
                worklist.push(predecessor);
            }
        }
    }
    is_live
}

impl Statement {
    /// Returns the place and the value if this is one non-volatile simple assignment or initialisation.
    pub(crate) fn as_simple_assignment(&self) -> Option<(&Expr, &Expr)> {
        match &self.kind {
            StatementKind::Eval(Expr {
                kind:
                    ExprKind::Assign {
                        place,
                        value,
                        volatile: false,
                        form: AssignForm::Simple | AssignForm::Initialisation,
                    },
                ..
            }) => Some((place, value)),
            _ => None,
        }
    }

    /// Returns the local that every execution of this statement overwrites.
    pub(crate) fn find_defined_local(&self) -> Option<LocalId> {
        match (&self.kind, self.as_simple_assignment()) {
            (&StatementKind::Declare { local, .. }, _) | (_, Some((&Expr { kind: ExprKind::Local(local), .. }, _))) => {
                Some(local)
            }
            _ => None,
        }
    }
}

/// The IR lacks the operands of inline assembly and of an assertion's handler, so those may read every local.
fn may_read_local(program: &Program, statement: &Statement, local: LocalId) -> bool {
    let mut may_read = false;
    let assignment = statement.as_simple_assignment().filter(|_| statement.find_defined_local().is_some());
    if let Some(root) = assignment.map(|(_, value)| value).or(statement.get_expr()) {
        root.visit_preorder(&mut |expr| {
            may_read |= match expr.kind {
                ExprKind::Local(id) => id == local,
                ExprKind::Asm(_) => true,
                ExprKind::Assert(_) => program.weak_assertions.contains_key(&expr.span),
                _ => false,
            };
        });
    }
    may_read
}
