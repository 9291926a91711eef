//! Converts decisions, obligations, mutants and checks to their report types. The caller adds the verdicts.

use fencepost_grammar::Span;
use fencepost_report::{self as report, Location, Tree};
use tracing::field::Empty;

use crate::arithmetic::{NumericType, UndefinedBehaviour};
use crate::criteria::{ObligationKind, Role, Sites};
use crate::exec::{Change, RuntimeErrorKind};
use crate::ir::source_text::{find_case_text, find_expr_text};
use crate::ir::{Case, Comparison, Connective, Expr, ExprKind, Program, print};
use crate::mutation::Mutant;

/// The characters of source text that a check or an assumption quotes.
const MAX_EXCERPT_LENGTH: usize = 80;

/// Returns a tracing span for the cost of one goal. `describe_goal` returns the goal's location and its text in the
/// report, and is called only if goals are traced.
pub fn create_goal_span(describe_goal: impl FnOnce() -> (Location, String)) -> tracing::Span {
    if !tracing::enabled!(tracing::Level::DEBUG) {
        return tracing::Span::none();
    }
    let (location, text) = describe_goal();
    tracing::debug_span!("goal", line = location.line, column = location.column, text, cost = Empty)
}

/// The report's entries for the decisions and conditions of one function.
pub struct SiteDescriptions {
    pub decisions: Vec<report::Decision>,
    pub conditions: Vec<report::Condition>,
}

impl SiteDescriptions {
    pub fn new(sites: &Sites) -> Self {
        Self {
            decisions: (0..sites.decisions.len()).map(|index| describe_decision(sites, index)).collect(),
            conditions: (0..sites.conditions.len()).map(|index| describe_condition(sites, index)).collect(),
        }
    }

    /// Returns the location of the `case` label, else the condition, else the decision of `obligation`.
    pub fn locate_obligation<'a>(&'a self, obligation: &'a report::Obligation) -> &'a Location {
        match (&obligation.location, obligation.condition) {
            (Some(location), _) => location,
            (_, Some(index)) => &self.conditions[index as usize].location,
            _ => &self.decisions[obligation.decision.unwrap_or_default() as usize].location,
        }
    }

    pub fn describe_obligation(&self, sites: &Sites, criterion: &str, kind: ObligationKind) -> report::Obligation {
        let mut obligation = report::Obligation {
            criterion: criterion.into(),
            decision: kind.get_decision_index(sites).map(|index| index as u32),
            condition: kind.get_condition_index().map(|index| index as u32),
            site: kind.get_condition_index().and_then(|index| sites.conditions[index].comparison_index),
            ..Default::default()
        };
        obligation.text = match kind {
            ObligationKind::Outcome { decision, value } => {
                obligation.outcome = Some(value);
                format!("`{}` is {value}", self.decisions[decision].text)
            }
            ObligationKind::Case { switch, case } => {
                let switch = &sites.switches[switch];
                let case = case.map(|index| &switch.cases[index]);
                let value = print::format_as_written(sites.program, switch.location.definition, switch.value);
                obligation.location = Some(sites.program.locate(case.map_or(switch.value.span, |case| case.span)));
                match case {
                    Some(case) => format!("`{value}` is {}", describe_case(sites.program, case)),
                    None => format!("`{value}` matches no case"),
                }
            }
            ObligationKind::Value { condition, value, role } => {
                obligation.outcome = Some(value);
                format!("`{}` is {value}{}", self.conditions[condition].text, describe_role(role))
            }
            ObligationKind::Independence { condition } => {
                format!("`{}` alone changes the outcome", self.conditions[condition].text)
            }
            ObligationKind::Point { condition, point, role } => {
                obligation.point = Some(point);
                let relation = describe_point(sites.program, sites.conditions[condition].expr, point);
                let report::Condition { left, right, .. } = &self.conditions[condition];
                let [left, right] = [left, right].map(|text| text.as_deref().unwrap_or_default());
                format!("`{left}` {relation} `{right}`{}", describe_role(role))
            }
        };
        obligation
    }
}

/// Returns the values that select `case`: its label as written, unless that is a decimal number or in a macro body.
fn describe_case(program: &Program, case: &Case) -> String {
    let text = find_case_text(program, case).filter(|text| text.parse() != Ok(case.low));
    match text {
        Some(text) if case.low == case.high => format!("`{text}`"),
        None if case.low == case.high => case.low.to_string(),
        Some(text) if text.contains(char::is_alphabetic) => format!("in `{text}`"),
        _ => format!("between {} and {}", case.low, case.high),
    }
}

fn describe_role(role: Role) -> &'static str {
    match role {
        Role::Evaluated => "",
        Role::Decisive => ", and decides",
        Role::Unmasked => ", and is not masked",
    }
}

/// Returns the relation between the operands of `comparison` at the boundary `point`.
fn describe_point(program: &Program, comparison: &Expr, point: i8) -> &'static str {
    let ExprKind::Compare(operator, left, _) = &comparison.kind else { unreachable!("only a comparison has points") };
    match (NumericType::from_type(&program.types, left.ty), point) {
        (_, 0) => "equals",
        (None, _) if matches!(operator, Comparison::Equal | Comparison::NotEqual) => "differs from",
        (Some(NumericType::Float(_)), -1) => "is just below",
        (Some(NumericType::Float(_)), _) => "is just above",
        (_, -1) => "is one below",
        _ => "is one above",
    }
}

fn describe_condition(sites: &Sites, index: usize) -> report::Condition {
    let condition = &sites.conditions[index];
    let print_expr =
        |expr| print::format_as_written(sites.program, sites.get_condition_location(index).definition, expr);
    let mut description = report::Condition {
        location: sites.program.locate(condition.expr.span),
        text: print_expr(condition.expr),
        decision: condition.decision as u32,
        site: condition.comparison_index,
        ..Default::default()
    };
    if let ExprKind::Compare(operator, left, right) = &condition.expr.kind {
        description.left = Some(print_expr(left));
        description.operator = Some(operator.as_str().into());
        description.right = Some(print_expr(right));
    }
    description
}

fn describe_decision(sites: &Sites, index: usize) -> report::Decision {
    let decision = &sites.decisions[index];
    report::Decision {
        location: sites.program.locate(decision.expr.span),
        text: print::format_as_written(sites.program, decision.location.definition, decision.tree),
        tree: build_tree(decision.tree, &mut decision.conditions.iter()),
        rows: Vec::new(),
    }
}

/// Returns the Boolean structure of `expr`. `condition_indexes` supplies its leaves, from left to right.
fn build_tree(expr: &Expr, condition_indexes: &mut std::slice::Iter<usize>) -> Tree {
    match &expr.kind {
        ExprKind::Not(operand) => Tree::Not(Box::new(build_tree(operand, condition_indexes))),
        ExprKind::Logic(connective, operands) => {
            let operands = operands.iter().map(|operand| build_tree(operand, condition_indexes)).collect();
            if *connective == Connective::And { Tree::And(operands) } else { Tree::Or(operands) }
        }
        _ => Tree::Condition(condition_indexes.next().map_or(0, |&index| index as u32)),
    }
}

pub fn describe_mutant(program: &Program, mutant: &Mutant) -> report::Mutant {
    let (site, definition) = (mutant.fault.site, mutant.location.definition);
    let original = print::format_as_written(program, definition, site);
    let (replacement, is_valid_c) = match &mutant.fault.change {
        Change::Replace(expr) => {
            let text = print::format_replacement(program, definition, site, expr);
            (if needs_parentheses(program, mutant, expr) { format!("({text})") } else { text }, true)
        }
        _ => (format!("previous({original})"), false),
    };
    report::Mutant {
        operator: mutant.operator.into(),
        site: mutant.comparison_index,
        change: mutant.change_name.clone(),
        location: program.locate(site.span),
        original,
        replacement,
        patchable: is_valid_c && find_expr_text(program, site).is_some() && !is_expanded_repeatedly(mutant),
        verdict: Default::default(),
    }
}

/// Returns whether `replacement` might parse differently from the site of `mutant` in the surrounding text.
fn needs_parentheses(program: &Program, mutant: &Mutant, replacement: &Expr) -> bool {
    let span = mutant.fault.site.span;
    let source = program.sources.bytes(span.file);
    let before = source[..span.start as usize].trim_ascii_end();
    let after = source[span.end as usize..].trim_ascii_start();
    let is_enclosed = before.ends_with(b"(") && after.starts_with(b")");
    let binds_tightly = match (&replacement.kind, mutant.parent.map(|parent| &parent.kind)) {
        (ExprKind::Load { .. } | ExprKind::Int(_) | ExprKind::Not(_) | ExprKind::Assign { .. }, _) | (_, None) => true,
        (ExprKind::Compare(..), Some(ExprKind::Logic(..))) => true,
        (ExprKind::Compare(..) | ExprKind::Logic(..), Some(ExprKind::Decision(_))) => {
            after.first().is_none_or(|byte| b";,?)".contains(byte))
                && !before.ends_with(b"==")
                && !before.ends_with(b"!=")
        }
        _ => false,
    };
    !is_enclosed && !binds_tightly
}

/// Returns whether the text of the site of `mutant` is a macro argument that is expanded more than once.
fn is_expanded_repeatedly(mutant: &Mutant) -> bool {
    let (site, mut occurrence_count) = (mutant.fault.site, 0);
    let enclosing_statements =
        mutant.location.definition.statements.iter().filter(|statement| statement.span.contains(site.span));
    for root in enclosing_statements.filter_map(|statement| statement.get_expr()) {
        root.visit_preorder(&mut |expr| {
            let has_same_kind = std::mem::discriminant(&expr.kind) == std::mem::discriminant(&site.kind);
            occurrence_count += usize::from(expr.span == site.span && has_same_kind);
        });
    }
    occurrence_count > 1
}

pub fn describe_check(program: &Program, span: Span, error: RuntimeErrorKind) -> report::Check {
    let kind = match error {
        RuntimeErrorKind::Undefined(UndefinedBehaviour::Overflow) => "overflow",
        RuntimeErrorKind::Undefined(UndefinedBehaviour::DivisionByZero) => "division-by-zero",
        RuntimeErrorKind::Undefined(UndefinedBehaviour::Shift) => "shift",
        RuntimeErrorKind::Undefined(UndefinedBehaviour::FloatRange) => "float-range",
        RuntimeErrorKind::Undefined(UndefinedBehaviour::NullAccess) => "null",
        RuntimeErrorKind::Undefined(UndefinedBehaviour::OutOfBounds) => "out-of-bounds",
        RuntimeErrorKind::Undefined(UndefinedBehaviour::UninitialisedRead) => "unset",
        RuntimeErrorKind::Undefined(UndefinedBehaviour::MissingReturn) => "missing-return",
        RuntimeErrorKind::Memory(error) => error.get_name_and_description().0,
        _ => "assertion",
    };
    let text = format!("{} in `{}`", error.get_description(), get_excerpt(program, span));
    report::Check { kind: kind.into(), location: program.locate(span), text, ..Default::default() }
}

/// Returns the start of the first line of source text in `span`.
pub fn get_excerpt(program: &Program, span: Span) -> String {
    let text = String::from_utf8_lossy(&program.sources.bytes(span.file)[span.start as usize..span.end as usize]);
    text.lines().next().unwrap_or_default().trim().chars().take(MAX_EXCERPT_LENGTH).collect()
}
