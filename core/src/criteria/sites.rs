//! Collects the statements, decisions, conditions and `switch` statements that have coverage obligations, in source order.

use fencepost_grammar::Diagnostic;
use rustc_hash::FxHashMap;

use crate::ir::{AssignForm, Case, Definition, Expr, ExprId, ExprKind, FunctionId, Program, Statement, StatementKind};

/// The maximum number of conditions in one decision. The role of each condition is computed by evaluating the remainder
/// of the decision again, so the cost is superlinear in their number.
const MAX_CONDITIONS_PER_DECISION: usize = 256;
/// The maximum total number of conditions and `case` labels.
const MAX_SITE_COUNT: usize = 10_000;

/// The coverage sites of the instrumented functions.
pub struct Sites<'p> {
    pub program: &'p Program,
    /// The function under test, which is the first instrumented function.
    pub entry: FunctionId,
    pub statements: Vec<StatementLocation<'p>>,
    pub decisions: Vec<Decision<'p>>,
    pub conditions: Vec<Condition<'p>>,
    pub switches: Vec<Switch<'p>>,
    /// Maps the function and expression of each decision to its index in `decisions`.
    pub decision_indices: FxHashMap<(FunctionId, ExprId), usize>,
    /// If set, floating-point operands that differ by at most this value count as adjacent.
    pub float_tolerance: Option<f64>,
}

/// The function that contains an expression, and the index of the enclosing statement in the body of that function.
#[derive(Clone, Copy)]
pub struct StatementLocation<'p> {
    pub function: FunctionId,
    pub definition: &'p Definition,
    pub statement_index: u32,
}

impl<'p> StatementLocation<'p> {
    pub fn get_statement(&self) -> &'p Statement {
        &self.definition.statements[self.statement_index as usize]
    }
}

pub struct Decision<'p> {
    pub location: StatementLocation<'p>,
    pub expr: &'p Expr,
    /// The operand of `expr`: the tree of connectives over the conditions.
    pub tree: &'p Expr,
    /// Indices into [`Sites::conditions`], from left to right.
    pub conditions: Vec<usize>,
}

pub struct Condition<'p> {
    pub expr: &'p Expr,
    pub decision: usize,
    /// The index of this condition among all comparisons, or `None` if it is not a comparison.
    pub comparison_index: Option<u32>,
}

pub struct Switch<'p> {
    pub location: StatementLocation<'p>,
    pub value: &'p Expr,
    pub cases: &'p [Case],
}

impl<'p> Sites<'p> {
    pub fn new(program: &'p Program, functions: &[(FunctionId, &'p Definition)], float_tolerance: Option<f64>) -> Self {
        let mut sites = Self {
            program,
            entry: functions[0].0,
            statements: Vec::new(),
            decisions: Vec::new(),
            conditions: Vec::new(),
            switches: Vec::new(),
            decision_indices: FxHashMap::default(),
            float_tolerance,
        };
        for &(function, definition) in functions {
            sites.add_source_statements(function, definition);
            for (statement_location, statement, expr) in Self::list_statements(function, definition) {
                sites.add_switch(statement_location, statement);
                sites.add_expression(statement_location, expr, 0);
            }
        }
        let comparisons =
            sites.conditions.iter_mut().filter(|condition| matches!(condition.expr.kind, ExprKind::Compare(..)));
        for (condition, index) in comparisons.zip(0..) {
            condition.comparison_index = Some(index);
        }
        sites
    }

    /// Returns a diagnostic if the sites exceed [`MAX_CONDITIONS_PER_DECISION`] or [`MAX_SITE_COUNT`].
    pub fn check_size_limits(&self) -> Option<Diagnostic> {
        if let Some(oversized) =
            self.decisions.iter().find(|decision| decision.conditions.len() > MAX_CONDITIONS_PER_DECISION)
        {
            let message = format!("this decision has more than {MAX_CONDITIONS_PER_DECISION} conditions; split it");
            return Some(Diagnostic { span: oversized.expr.span, message });
        }
        let case_count: usize = self.switches.iter().map(|switch| switch.cases.len()).sum();
        (self.conditions.len() + case_count > MAX_SITE_COUNT).then(|| Diagnostic {
            span: self.program.function(self.entry).span,
            message: format!("this function has more than {MAX_SITE_COUNT} conditions and cases; split it"),
        })
    }

    /// Returns the statements of `definition` that have an expression, in source order.
    pub fn list_statements(
        function: FunctionId,
        definition: &'p Definition,
    ) -> Vec<(StatementLocation<'p>, &'p Statement, &'p Expr)> {
        let indexed = (0..).zip(&definition.statements);
        let mut statements: Vec<_> = indexed
            .filter_map(|(index, statement)| {
                Some((
                    StatementLocation { function, definition, statement_index: index },
                    statement,
                    statement.get_expr()?,
                ))
            })
            .collect();
        statements.sort_by_key(|(_, _, expr)| expr.id);
        statements
    }

    /// Adds the statements of `definition` that the source spells out. A declarator counts once if it has an initialiser.
    fn add_source_statements(&mut self, function: FunctionId, definition: &'p Definition) {
        let first_index = self.statements.len();
        for (statement_index, Statement { span, kind }) in (0..).zip(&definition.statements) {
            // Lowering gives an implicit forward jump or return the span of the last byte of a block.
            let is_implicit = span.end - span.start <= 1;
            let is_in_source = match *kind {
                StatementKind::Declare { zeroed, .. } => zeroed,
                StatementKind::Jump(target) if target <= statement_index => {
                    self.program.sources.text(*span).starts_with(b"goto")
                }
                StatementKind::Jump(_) | StatementKind::Return(_) => !is_implicit,
                // A braced initialiser is a zeroing `Declare`, followed by an assignment to each member or element.
                StatementKind::Eval(Expr {
                    kind: ExprKind::Assign { form: AssignForm::Initialisation, ref place, .. },
                    ..
                }) => {
                    matches!(place.kind, ExprKind::Local(_))
                }
                _ => true,
            };
            if is_in_source {
                self.statements.push(StatementLocation { function, definition, statement_index });
            }
        }
        // The step of a `for` loop follows the body in the IR.
        self.statements[first_index..].sort_by_key(|location| location.get_statement().span);
    }

    fn add_switch(&mut self, statement_location: StatementLocation<'p>, statement: &'p Statement) {
        if let StatementKind::Switch { value, cases, .. } = &statement.kind {
            self.switches.push(Switch { location: statement_location, value, cases });
        }
    }

    /// Adds the sites in `expr`. `decision` is the index of the innermost decision that encloses `expr`.
    fn add_expression(&mut self, statement_location: StatementLocation<'p>, expr: &'p Expr, mut decision: usize) {
        match &expr.kind {
            ExprKind::Assert(_) | ExprKind::Silent(_) => return,
            ExprKind::Decision(tree) => {
                decision = self.decisions.len();
                self.decision_indices.insert((statement_location.function, expr.id), decision);
                self.decisions.push(Decision { location: statement_location, expr, tree, conditions: Vec::new() });
            }
            ExprKind::Compare(..) | ExprKind::NonZero(_) => {
                self.decisions[decision].conditions.push(self.conditions.len());
                self.conditions.push(Condition { expr, decision, comparison_index: None });
            }
            ExprKind::Block(statements, _) => {
                statements.iter().for_each(|statement| self.add_switch(statement_location, statement))
            }
            _ => {}
        }
        let mut operands = Vec::new();
        expr.visit_operands(|operand| operands.push(operand));
        operands.sort_by_key(|operand| operand.id);
        for operand in operands {
            self.add_expression(statement_location, operand, decision);
        }
    }

    pub fn get_condition_location(&self, condition: usize) -> StatementLocation<'p> {
        self.decisions[self.conditions[condition].decision].location
    }
}
