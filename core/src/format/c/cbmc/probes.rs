//! Generates the probes: C code that sets one flag for each obligation that an execution covers.
//!
//! The probe of a decision selects one condition nondeterministically, and evaluates the decision with that condition
//! negated. It then evaluates the original decision: the condition is decisive if the two outcomes differ. This
//! requires a decision without side effects.

use std::cell::Cell;

use crate::criteria::{CRITERIA, ObligationKind, Role, Sites};
use crate::format::Run;
use crate::format::c::copy::InstrumentedSourcePrinter;
use crate::format::c::scope::NamingScope;
use crate::ir::{Case, Comparison, Connective, Expr, ExprId, ExprKind, Program, Statement, Type};
use crate::report::Status;

/// The maximum call depth of the purity analysis.
const MAX_CALL_DEPTH: usize = 4;

pub(super) struct Probes<'p> {
    sites: Sites<'p>,
    obligation_kinds: Vec<ObligationKind>,
    /// For each obligation of the report, the name of its flag, or `None` if it has no probe.
    pub flags: Vec<Option<String>>,
    /// The controlling expression of the `switch` whose probe is being written.
    current_switch: Cell<Option<ExprId>>,
}

impl<'p> Probes<'p> {
    pub fn new(run: &Run<'p>, function_index: usize) -> Self {
        let (id, obligations) =
            (run.get_function_id(function_index), &run.report.functions[function_index].obligations);
        let definitions = Vec::from_iter(run.program.function(id).get_definition().map(|definition| (id, definition)));
        let sites = Sites::new(run.program, &definitions, run.options.float_tolerance);
        let criteria =
            CRITERIA.iter().filter(|criterion| run.options.criteria.iter().any(|name| name == criterion.name));
        let obligation_kinds: Vec<_> =
            criteria.flat_map(|criterion| (criterion.generate_obligations)(&sites)).collect();
        let flags = obligation_kinds.iter().zip(obligations).zip(0..).map(
            |((&obligation_kind, obligation), obligation_index)| {
                let verdict = match obligation.verdict.status {
                    // The second evaluation of a guard is undefined, so CBMC discards it.
                    Status::Covered | Status::Uncovered if obligation.verdict.guard => return None,
                    Status::Covered | Status::Uncovered => "covered",
                    Status::Infeasible => "infeasible",
                    _ => "unknown",
                };
                can_probe_obligation(&sites, obligation_kind)
                    .then(|| format!("{verdict}_{function_index}_{obligation_index}"))
            },
        );
        Self { flags: flags.collect(), sites, obligation_kinds, current_switch: Cell::new(None) }
    }

    fn iter_probed_obligations(&self) -> impl Iterator<Item = (ObligationKind, &str)> {
        self.obligation_kinds
            .iter()
            .zip(&self.flags)
            .filter_map(|(&obligation_kind, flag)| Some((obligation_kind, flag.as_deref()?)))
    }

    /// Returns `expr` with its probes, if it is a decision or the controlling expression of a `switch`. `base_printer`
    /// prints code without probes, and `probing_printer` prints it with them.
    pub fn instrument_expression(
        &self,
        scope: &NamingScope,
        base_printer: &InstrumentedSourcePrinter,
        probing_printer: &InstrumentedSourcePrinter,
        expr: &Expr,
    ) -> Option<String> {
        let switch_index = self.sites.switches.iter().position(|site| std::ptr::eq(site.value, expr));
        if let Some(switch_index) = switch_index
            && self.current_switch.get() != Some(expr.id)
        {
            return Some(self.instrument_switch(scope, probing_printer, switch_index));
        }
        let ExprKind::Decision(tree) = &expr.kind else { return None };
        let decision_index = self.sites.decisions.iter().position(|decision| std::ptr::eq(decision.expr, expr))?;
        let is_sole_condition = self.sites.decisions[decision_index].conditions.len() == 1;
        let (mut prologue, mut epilogue) = (String::new(), String::new());
        for (obligation_kind, flag) in self
            .iter_probed_obligations()
            .filter(|(obligation_kind, _)| obligation_kind.get_decision_index(&self.sites) == Some(decision_index))
        {
            match obligation_kind {
                ObligationKind::Outcome { value, .. } => {
                    epilogue += &format!("{flag} |= real_{decision_index} == {}; ", u8::from(value))
                }
                _ if !is_sole_condition && is_decisive(obligation_kind) => {
                    prologue += &format!("_Bool if_{flag} = 0; ");
                    epilogue += &format!("{flag} |= if_{flag} & real_{decision_index} != other_{decision_index}; ");
                }
                _ => {}
            }
        }
        if !prologue.is_empty() {
            let format_negatable_condition = |condition_index, condition: &Expr| {
                format!(
                    "(!({}) == (chosen_{decision_index} == {condition_index}))",
                    base_printer.format_expression(condition)
                )
            };
            prologue += &format!(
                "int chosen_{decision_index} = ANY(int); _Bool other_{decision_index} = {}; ",
                self.format_decision_tree(tree, &format_negatable_condition)
            );
        }
        let actual_decision = self.format_decision_tree(tree, &|condition_index, _| {
            self.instrument_condition(scope, probing_printer, condition_index, is_sole_condition)
        });
        Some(format!(
            "({{ {prologue}\n        _Bool real_{decision_index} = {actual_decision};\n        \
             {epilogue}(int)real_{decision_index}; }})"
        ))
    }

    fn format_decision_tree(&self, expr: &Expr, format_condition: &dyn Fn(usize, &Expr) -> String) -> String {
        match &expr.kind {
            ExprKind::Not(inner) => format!("!{}", self.format_decision_tree(inner, format_condition)),
            ExprKind::Logic(connective, operands) => {
                let operands: Vec<_> =
                    operands.iter().map(|operand| self.format_decision_tree(operand, format_condition)).collect();
                format!("({})", operands.join(if *connective == Connective::And { " && " } else { " || " }))
            }
            _ => format_condition(
                self.sites
                    .conditions
                    .iter()
                    .position(|condition| std::ptr::eq(condition.expr, expr))
                    .unwrap_or_default(),
                expr,
            ),
        }
    }

    fn instrument_condition(
        &self,
        scope: &NamingScope,
        probing_printer: &InstrumentedSourcePrinter,
        condition_index: usize,
        is_sole_condition: bool,
    ) -> String {
        let condition = &self.sites.conditions[condition_index];
        let [left, right, result] = ["left", "right", "truth"].map(|name| format!("{name}_{condition_index}"));
        let mut text = match &condition.expr.kind {
            ExprKind::Compare(op, left_operand, right_operand) => {
                let declare_operand = |name: &str, value: &Expr| {
                    format!(
                        "{} = ({});",
                        scope.format_declaration(value.ty, name),
                        probing_printer.format_expression(value)
                    )
                };
                format!(
                    "{} {} _Bool {result} = {left} {} {right};",
                    declare_operand(&left, left_operand),
                    declare_operand(&right, right_operand),
                    op.as_str()
                )
            }
            _ => format!("_Bool {result} = !!({});", probing_printer.format_expression(condition.expr)),
        };
        let is_pointer_equality = match &condition.expr.kind {
            ExprKind::Compare(Comparison::Equal | Comparison::NotEqual, operand, _) => {
                scope.program.types.is_pointer(operand.ty)
            }
            _ => false,
        };
        for (obligation_kind, flag) in self
            .iter_probed_obligations()
            .filter(|(obligation_kind, _)| obligation_kind.get_condition_index() == Some(condition_index))
        {
            let predicate = match obligation_kind {
                ObligationKind::Value { value, .. } => format!("{result} == {}", u8::from(value)),
                ObligationKind::Point { point: 0, .. } => format!("{left} == {right}"),
                _ if is_pointer_equality => format!("{left} != {right}"),
                ObligationKind::Point { point: 1, .. } => format!("{left} > {right} && {left} - 1 == {right}"),
                _ => format!("{left} < {right} && {left} == {right} - 1"),
            };
            text += &match !is_sole_condition && is_decisive(obligation_kind) {
                true => format!(" if_{flag} = chosen_{} == {condition_index} && {predicate};", condition.decision),
                false => format!(" {flag} |= {predicate};"),
            };
        }
        format!("({{ {text} {result}; }})")
    }

    fn instrument_switch(
        &self,
        scope: &NamingScope,
        probing_printer: &InstrumentedSourcePrinter,
        switch_index: usize,
    ) -> String {
        let (switch, name) = (&self.sites.switches[switch_index], format!("switch_{switch_index}"));
        let outer_switch = self.current_switch.replace(Some(switch.value.id));
        let mut text = format!(
            "{} = ({});",
            scope.format_declaration(switch.value.ty, &name),
            probing_printer.format_expression(switch.value)
        );
        self.current_switch.set(outer_switch);
        let format_case_predicate = |case: &Case| {
            let [low, high] = [case.low, case.high].map(|end| scope.format_constant(Some(switch.value.ty), end));
            format!("({low} <= {name} && {name} <= {high})")
        };
        for (obligation_kind, flag) in self.iter_probed_obligations() {
            match obligation_kind {
                ObligationKind::Case { switch: obligation_switch, case: Some(case) }
                    if obligation_switch == switch_index =>
                {
                    text += &format!(" {flag} |= {};", format_case_predicate(&switch.cases[case]));
                }
                ObligationKind::Case { switch: obligation_switch, case: None } if obligation_switch == switch_index => {
                    let negated_cases: String =
                        switch.cases.iter().map(|case| format!(" && !{}", format_case_predicate(case))).collect();
                    text += &format!(" {flag} |= 1{negated_cases};");
                }
                _ => {}
            }
        }
        format!("({{ {text} {name}; }})")
    }
}

fn is_decisive(obligation_kind: ObligationKind) -> bool {
    matches!(
        obligation_kind,
        ObligationKind::Value { role: Role::Decisive, .. } | ObligationKind::Point { role: Role::Decisive, .. }
    )
}

fn can_probe_obligation(sites: &Sites, obligation_kind: ObligationKind) -> bool {
    let Some(condition) = obligation_kind.get_condition_index().map(|condition| &sites.conditions[condition]) else {
        return true;
    };
    let decision = &sites.decisions[condition.decision];
    match (obligation_kind, &condition.expr.kind) {
        (ObligationKind::Independence { .. } | ObligationKind::Value { role: Role::Unmasked, .. }, _) => false,
        (ObligationKind::Point { point: -1 | 1, .. }, ExprKind::Compare(_, left, _))
            if matches!(sites.program.types[left.ty], Type::Float(..)) =>
        {
            false
        }
        _ => {
            !is_decisive(obligation_kind) || decision.conditions.len() == 1 || is_pure(sites.program, decision.tree, 0)
        }
    }
}

/// Returns whether `root` is deterministic and has no side effects. `depth` is its call depth below the decision.
fn is_pure(program: &Program, root: &Expr, depth: usize) -> bool {
    let mut has_no_effects = true;
    root.visit_preorder(&mut |expr| {
        has_no_effects = has_no_effects
            && match &expr.kind {
                ExprKind::Assign { place, .. } => depth > 0 && matches!(place.kind, ExprKind::Local(_)),
                ExprKind::Load { volatile, .. } => !volatile,
                ExprKind::Block(..) => depth > 0,
                ExprKind::Call { callee, .. } => match callee.kind {
                    ExprKind::Function(id) if depth < MAX_CALL_DEPTH => {
                        let body = program.function(id).get_definition().map(|definition| &definition.statements);
                        body.is_some_and(|body| {
                            body.iter()
                                .filter_map(Statement::get_expr)
                                .all(|callee_expr| is_pure(program, callee_expr, depth + 1))
                        })
                    }
                    _ => false,
                },
                _ => true,
            };
    });
    has_no_effects
}
