//! The conditions under which an execution trace meets a coverage obligation, for concrete and symbolic traces alike.

use fencepost_solver::domain::Domain;

use crate::criteria::{CoverageCondition, ObligationKind, Sites};
use crate::exec::{ExecutionTrace, SwitchEvaluation, build_case_condition};

/// One execution of a statement, decision or `switch` that may meet an obligation.
#[derive(Clone, Copy)]
pub struct Opportunity<I> {
    /// The index in the trace's evaluations. `None` for a statement or a `switch`.
    pub evaluation_index: Option<usize>,
    pub condition: CoverageCondition<I>,
}

/// Returns each evaluation in `trace` that may meet the obligation `kind`, in the order of execution.
pub fn list_opportunities<D: Domain>(
    domain: &mut D,
    sites: &Sites,
    trace: &ExecutionTrace<D::Int>,
    kind: ObligationKind,
) -> Vec<Opportunity<D::Int>> {
    let Some(decision) = kind.get_decision_index(sites).map(|index| &sites.decisions[index]) else {
        return list_case_opportunities(domain, sites, trace, kind);
    };
    let mut opportunities = Vec::new();
    for (index, evaluation) in trace.decision_evaluations.iter().enumerate() {
        if (evaluation.decision, evaluation.function) == (decision.expr.id, decision.location.function)
            && let Some(condition) = kind.build_coverage_condition(
                domain,
                sites,
                evaluation,
                &trace.condition_evaluations[evaluation.condition_range.clone()],
            )
        {
            opportunities.push(Opportunity { evaluation_index: Some(index), condition });
        }
    }
    opportunities
}

/// Returns each execution of the `switch` or statement that `kind` is about, or nothing if `kind` is about a decision.
fn list_case_opportunities<D: Domain>(
    domain: &mut D,
    sites: &Sites,
    trace: &ExecutionTrace<D::Int>,
    kind: ObligationKind,
) -> Vec<Opportunity<D::Int>> {
    if let ObligationKind::Statement { statement } = kind {
        let site = &sites.statements[statement];
        let executions = trace.statement_executions.iter();
        let matches = executions
            .filter(|execution| (execution.function, execution.index) == (site.function, site.statement_index));
        // In a concrete trace, the first execution meets the obligation.
        return Vec::from_iter(matches.take(if D::IS_CONCRETE { 1 } else { usize::MAX }).map(|execution| {
            Opportunity {
                evaluation_index: None,
                condition: CoverageCondition::new_without_role::<D>(execution.guard, D::ONE),
            }
        }));
    }
    let ObligationKind::Case { switch, case } = kind else { return Vec::new() };
    let site = &sites.switches[switch];
    let mut opportunities = Vec::new();
    for &SwitchEvaluation { function, expr, guard, value, .. } in &trace.switch_evaluations {
        if (function, expr) != (site.location.function, site.value.id) {
            continue;
        }
        let is_selected = match case {
            Some(index) => build_case_condition(domain, &site.cases[index], value),
            None => site.cases.iter().fold(D::ONE, |matches_none, case| {
                let matches = build_case_condition(domain, case, value);
                domain.make_and_not(matches_none, matches)
            }),
        };
        opportunities.push(Opportunity {
            evaluation_index: None,
            condition: CoverageCondition::new_without_role::<D>(guard, is_selected),
        });
    }
    opportunities
}
