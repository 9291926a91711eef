//! Mutation operators, and the generation and sampling of mutants. A mutant replaces one expression of the IR, so the
//! source is never parsed again.

mod arithmetic;
mod boolean;
mod boundary;
mod constant;
mod delay;
mod negation;
mod relational;
mod variable;

use crate::criteria::{Sites, StatementLocation};
use crate::exec::{Change, Fault};
use crate::ir::{Definition, Expr, ExprId, ExprKind, FunctionId, Program};
use crate::request::Sample;
use fencepost_solver::Random;

/// A mutation operator, with the name that selects it in the options.
pub struct Operator {
    pub name: &'static str,
    /// Returns the changes that apply to one site, each with its short name.
    pub generate_changes: fn(&Site) -> Vec<(String, Change)>,
}

pub const OPERATORS: [Operator; 8] = [
    boundary::BOUNDARY,
    relational::RELATIONAL,
    arithmetic::ARITHMETIC,
    boolean::BOOLEAN,
    negation::NEGATION,
    constant::CONSTANT,
    variable::VARIABLE,
    delay::DELAY,
];

/// An expression that an operator may mutate, with its context.
pub struct Site<'p> {
    pub program: &'p Program,
    pub location: StatementLocation<'p>,
    pub expr: &'p Expr,
    pub parent: Option<&'p Expr>,
}

impl Site<'_> {
    /// Returns the change that replaces the expression by a node of `kind`.
    fn make_replacement(&self, kind: ExprKind) -> Change {
        Change::Replace(make_node(self.expr, kind))
    }
}

/// Returns a node of `kind` with the id, type and span of `original`.
fn make_node(original: &Expr, kind: ExprKind) -> Expr {
    Expr { kind, is_verbatim: false, id: original.id, ty: original.ty, span: original.span }
}

pub struct Mutant<'p> {
    pub operator: &'static str,
    pub change_name: String,
    pub location: StatementLocation<'p>,
    pub parent: Option<&'p Expr>,
    /// The index of the mutated expression among all comparisons, or `None` if it is not a comparison.
    pub comparison_index: Option<u32>,
    pub fault: Fault<'p>,
}

impl Mutant<'_> {
    /// Returns the identifier of the mutated expression. Expression ids are unique within a definition, so two mutants
    /// from one call of [`generate_mutants`] have equal identifiers if and only if they mutate the same expression.
    pub fn get_site_id(&self) -> (FunctionId, ExprId) {
        (self.location.function, self.fault.site.id)
    }
}

/// Returns the mutants of `functions` under `operators`, in source order. Assertions and `Silent` expressions are not
/// mutated. `functions` must have at most one definition for each id.
pub fn generate_mutants<'p>(
    program: &'p Program,
    functions: &[(FunctionId, &'p Definition)],
    operators: &[&Operator],
) -> Vec<Mutant<'p>> {
    let mut generated = Vec::new();
    let mut comparison_count = 0;
    for &(function, definition) in functions {
        for (statement_location, _, root) in Sites::list_statements(function, definition) {
            let mut stack = vec![(root, None)];
            while let Some((expr, parent)) = stack.pop() {
                if matches!(expr.kind, ExprKind::Assert(_) | ExprKind::Silent(_)) {
                    continue;
                }
                let comparison = matches!(expr.kind, ExprKind::Compare(..)).then_some(comparison_count);
                comparison_count += u32::from(comparison.is_some());
                for operator in operators {
                    for (name, change) in
                        (operator.generate_changes)(&Site { program, location: statement_location, expr, parent })
                    {
                        generated.push(Mutant {
                            operator: operator.name,
                            change_name: name,
                            location: statement_location,
                            parent,
                            comparison_index: comparison,
                            fault: Fault { site: expr, change },
                        });
                    }
                }
                let first_operand_index = stack.len();
                expr.visit_operands(|operand| stack.push((operand, Some(expr))));
                stack[first_operand_index..].sort_by_key(|(operand, _)| std::cmp::Reverse(operand.id));
            }
        }
    }
    generated
}

/// Retains one mutant for each operator and site, selected at random from `seed`. This reproduces the fault model of
/// the experiment in `docs/study.md`: one fault for each fault class and expression.
pub fn retain_one_mutant_per_site(mutants: &mut Vec<Mutant>, seed: u32) {
    let mut random = Random(!u64::from(seed));
    let mut is_retained = Vec::new();
    for group in mutants.chunk_by(|a, b| a.operator == b.operator && a.get_site_id() == b.get_site_id()) {
        let selected_index = random.sample_index(group.len());
        is_retained.extend((0..group.len()).map(|index| index == selected_index));
    }
    let mut is_retained = is_retained.into_iter();
    mutants.retain(|_| is_retained.next() == Some(true));
}

/// Retains at most `count` mutants by stratified sampling from `seed`: each operator retains the same fraction of its
/// mutants, up to rounding.
pub fn sample_mutants(mutants: &mut Vec<Mutant>, Sample { count, seed }: Sample) {
    let mut order: Vec<usize> = (0..mutants.len()).collect();
    Random(seed.into()).shuffle_slice(&mut order);
    order.sort_by_key(|&index| mutants[index].operator);
    let total_count = mutants.len() as u64;
    let count = u64::from(count).min(total_count);
    let mut is_retained = vec![false; mutants.len()];
    for sample_index in 0..count {
        is_retained[order[((2 * sample_index + 1) * total_count / (2 * count)) as usize]] = true;
    }
    let mut is_retained = is_retained.into_iter();
    mutants.retain(|_| is_retained.next() == Some(true));
}
