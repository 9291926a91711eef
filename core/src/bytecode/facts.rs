//! What each expression of a function may access, and whether the evaluation order of its operands may matter.

use cranelift_entity::EntityRef;

use crate::ir::{AssignForm, Definition, Expr, ExprId, ExprKind, Label, LocalId};

/// A superset of some locals, which has the bit for each id modulo 64.
#[derive(Clone, Copy, Default)]
struct LocalSet(u64);

impl LocalSet {
    fn from_local(local: LocalId) -> Self {
        Self(1 << (local.0 % u64::BITS))
    }

    fn is_empty(self) -> bool {
        self.0 == 0
    }

    fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn extend(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Facts about an expression and its subexpressions.
#[derive(Clone, Copy, Default)]
pub struct ExpressionFacts {
    /// The address of the expression. The nodes of a mutant reuse the ids of the original.
    pub(super) address: usize,
    /// The lowest and the highest id among the expression and its subexpressions.
    first_id: u32,
    last_id: u32,
    pub(super) parent: Option<ExprId>,
    /// The index of the top-level statement that contains the expression.
    pub statement: Label,
    mentioned_locals: LocalSet,
    written_registers: LocalSet,
    /// It calls a function, reads a volatile object or writes memory.
    has_external_effect: bool,
    reads_storage: bool,
    pub has_decision: bool,
    /// It is itself a comparison of two array elements that are narrower than `int`, as in a loop that compares strings.
    pub(super) compares_text: bool,
    /// It contains statements, inline assembly, or an expression that inlining has moved.
    pub(super) has_opaque_part: bool,
    /// It reads the target of an enclosing compound assignment.
    pub(super) reads_target: bool,
    /// One direct operand writes a register that another mentions.
    pub(super) shares_register: bool,
    /// One direct operand has side effects that another may observe.
    pub(super) is_order_sensitive: bool,
}

impl ExpressionFacts {
    /// Returns false only if neither the expression nor any of its subexpressions has `id`.
    #[inline]
    pub fn may_contain(&self, id: ExprId) -> bool {
        (self.first_id..=self.last_id).contains(&id.0)
    }

    pub(super) fn mentions_local(&self) -> bool {
        !self.mentioned_locals.is_empty()
    }

    pub fn is_pure(&self) -> bool {
        !self.has_effect() && !self.has_opaque_part
    }

    fn has_effect(&self) -> bool {
        self.has_external_effect || !self.written_registers.is_empty()
    }
}

/// Returns the facts for each expression id of `definition`. Those of its preconditions are the default.
pub fn analyse_expressions(definition: &Definition) -> Vec<ExpressionFacts> {
    let mut table = vec![ExpressionFacts::default(); definition.expr_count as usize];
    for (index, statement) in (0..).zip(&definition.statements) {
        if let Some(expr) = statement.get_expr() {
            analyse_expression(definition, expr, index, &mut table);
        }
    }
    table
}

/// Updates `table` for `expr`, which is in the statement at index `statement`, and for its subexpressions.
fn analyse_expression(
    definition: &Definition,
    expr: &Expr,
    statement: Label,
    table: &mut [ExpressionFacts],
) -> ExpressionFacts {
    let address = std::ptr::from_ref(expr).addr();
    let (mut total, mut active_count) =
        (ExpressionFacts { address, first_id: expr.id.0, last_id: expr.id.0, statement, ..Default::default() }, 0);
    expr.visit_operands(|operand| {
        let facts = analyse_expression(definition, operand, statement, table);
        active_count += usize::from(facts.has_effect() || facts.reads_storage);
        total.shares_register |= facts.written_registers.intersects(total.mentioned_locals)
            || total.written_registers.intersects(facts.mentioned_locals);
        table[operand.id.index()].parent = Some(expr.id);
        total.first_id = total.first_id.min(facts.first_id);
        total.last_id = total.last_id.max(facts.last_id);
        total.mentioned_locals.extend(facts.mentioned_locals);
        total.written_registers.extend(facts.written_registers);
        total.has_external_effect |= facts.has_external_effect;
        total.reads_storage |= facts.reads_storage;
        total.has_decision |= facts.has_decision;
        total.has_opaque_part |= facts.has_opaque_part;
        total.reads_target |= facts.reads_target;
    });
    let is_compound = matches!(expr.kind, ExprKind::Assign { form: AssignForm::Compound, .. });
    total.is_order_sensitive =
        (total.has_external_effect || total.shares_register) && (active_count > 1 || is_compound);
    match &expr.kind {
        ExprKind::Local(local) => total.mentioned_locals.extend(LocalSet::from_local(*local)),
        ExprKind::Assign { place, form, .. } => {
            total.reads_target &= matches!(form, AssignForm::Simple | AssignForm::Initialisation);
            match place.kind {
                ExprKind::Local(local) if !definition.locals[local.index()].in_memory => {
                    total.written_registers.extend(LocalSet::from_local(local));
                }
                _ => total.has_external_effect = true,
            }
        }
        ExprKind::Block(..) => {
            // A statement expression may also jump or return.
            total.has_external_effect |= !total.written_registers.is_empty();
            total.has_opaque_part = true;
        }
        ExprKind::Asm(_) | ExprKind::Silent(_) => total.has_opaque_part = true,
        ExprKind::Call { .. } | ExprKind::Load { volatile: true, .. } => total.has_external_effect = true,
        ExprKind::Load { .. } => total.reads_storage = true,
        ExprKind::Compare(_, left, right) => {
            total.compares_text = is_promoted_element(left) && is_promoted_element(right)
        }
        ExprKind::Decision(_) => total.has_decision = true,
        ExprKind::Current => total.reads_target = true,
        _ => {}
    }
    table[expr.id.index()] = total;
    total
}

fn is_promoted_element(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Convert { operand, .. } if matches!(&operand.kind,
        ExprKind::Load { place, .. } if matches!(place.kind, ExprKind::Deref(_) | ExprKind::Index(..))))
}
