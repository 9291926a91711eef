//! Checks the proofs of an analysis against its concrete executions.

use fencepost_grammar::Span;
use fencepost_report::{Cause, Status, Verdict};
use fencepost_solver::domain::{Concrete, VariableId};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::obligation::list_opportunities;
use super::test_input::TestInput;
use crate::criteria::{CoverageCondition, ObligationKind, Sites};
use crate::exec::{ExecutionTrace, RuntimeErrorKind};
use crate::ir::{ExprId, FunctionId};
use crate::memory_model::MemoryModel;

type DecisionKey = (FunctionId, ExprId);

/// What the concrete executions of the original function have shown.
#[derive(Default)]
pub struct Audit<'p> {
    /// Grouped by their decision, if they have one.
    infeasible_obligations: FxHashMap<Option<DecisionKey>, Vec<(&'p Sites<'p>, ObligationKind)>>,
    /// The runtime errors that some execution has raised.
    pub runtime_errors: FxHashSet<(Span, RuntimeErrorKind)>,
    /// Some execution has returned without a runtime error.
    pub has_valid_run: bool,
    pub has_contradiction: bool,
    /// Whether to retain each generated test that is executed, for proofs of equivalence that are made later.
    pub retains_tests: bool,
    retained_tests: IndexSet<SparseTest, FxBuildHasher>,
}

/// A generated test without the inputs that have their default value or that its execution didn't read.
#[derive(PartialEq, Eq, Hash)]
struct SparseTest {
    values: Box<[(VariableId, i128)]>,
    step_count: u32,
}

impl<'p> Audit<'p> {
    pub fn add_infeasible_obligation(&mut self, sites: &'p Sites<'p>, kind: ObligationKind) {
        let decision = kind.get_decision_index(sites).map(|index| &sites.decisions[index]);
        let key = decision.map(|decision| (decision.location.function, decision.expr.id));
        self.infeasible_obligations.entry(key).or_default().push((sites, kind));
    }

    pub fn has_infeasible_obligations(&self) -> bool {
        !self.infeasible_obligations.is_empty()
    }

    /// Records a contradiction if `trace`, which is of a valid execution, meets an infeasible obligation.
    pub fn check_trace(&mut self, trace: &ExecutionTrace<i128>) {
        let is_met = |condition: CoverageCondition<i128>| condition.build_formula(&mut Concrete, true) == 1;
        for evaluation in &trace.decision_evaluations {
            let Some(obligations) = self.infeasible_obligations.get(&Some((evaluation.function, evaluation.decision)))
            else {
                continue;
            };
            let conditions = &trace.condition_evaluations[evaluation.condition_range.clone()];
            self.has_contradiction |= obligations.iter().any(|&(sites, kind)| {
                kind.build_coverage_condition(&mut Concrete, sites, evaluation, conditions).is_some_and(is_met)
            });
        }
        self.has_contradiction |= self.infeasible_obligations.get(&None).into_iter().flatten().any(|&(sites, kind)| {
            list_opportunities(&mut Concrete, sites, trace, kind)
                .iter()
                .any(|opportunity| is_met(opportunity.condition))
        });
    }

    /// Retains `test`, if tests are retained. `read_inputs` has the inputs that its execution read, if that is known.
    pub fn retain_test(&mut self, memory_model: &MemoryModel, test: &TestInput, read_inputs: Option<&[VariableId]>) {
        if !self.retains_tests || test.is_user_supplied {
            return;
        }
        let mut values: Vec<_> = match read_inputs {
            Some(inputs) => inputs.iter().filter_map(|&id| Some((id, test.assignment.get(id)?))).collect(),
            None => test.assignment.iter().collect(),
        };
        values.retain(|&(id, value)| value != memory_model.inputs[id].domain.default_value);
        values.sort_unstable();
        values.dedup();
        self.retained_tests.insert(SparseTest { values: values.into(), step_count: test.step_count });
    }

    /// Returns the retained tests, and stops retaining.
    pub fn take_retained_tests(&mut self) -> impl Iterator<Item = TestInput> + use<> {
        self.retains_tests = false;
        let tests = std::mem::take(&mut self.retained_tests).into_iter();
        tests.map(|test| TestInput::new(test.values.into_iter().collect(), test.step_count))
    }
}

/// Changes each of `verdicts` that rests on the solver to `unknown`, with `cause`. `explanation` goes into its reason.
pub fn withdraw_proofs<'a>(verdicts: impl Iterator<Item = &'a mut Verdict>, cause: Cause, explanation: &str) {
    for verdict in verdicts.filter(|verdict| verdict.status.is_proof() || verdict.status == Status::Assumed) {
        let claim = verdict.reason.take().map_or(String::new(), |reason| format!(" ({reason})"));
        let reason = Some(format!("it seems {}{claim}, but {explanation}", verdict.status.name()));
        *verdict =
            Verdict { cause: Some(cause), reason, lines: std::mem::take(&mut verdict.lines), ..Verdict::default() };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::criteria::Role;
    use crate::engine::testing::with_session;
    use crate::request::Options;

    #[test]
    fn a_test_that_meets_an_infeasible_obligation_is_a_contradiction() {
        for (value, is_contradiction) in [(true, false), (false, true)] {
            with_session("int f(int a) { return a > 3; }", &Options::default(), |session, sites| {
                let runner = &mut session.runner;
                runner.audit.add_infeasible_obligation(
                    sites,
                    ObligationKind::Value { condition: 0, value, role: Role::Evaluated },
                );
                runner.audit_test(&TestInput::default());
                assert_eq!(runner.audit.has_contradiction, is_contradiction);
            });
        }
    }

    #[test]
    fn only_verdicts_that_rest_on_the_solver_are_withdrawn() {
        use Status::{Assumed, Covered, Equivalent, Found, Infeasible, Safe, Unknown};
        let mut verdicts = [Infeasible, Equivalent, Safe, Assumed, Covered, Found]
            .map(|status| Verdict { status, ..Verdict::default() });
        withdraw_proofs(verdicts.iter_mut(), Cause::InternalError, "a run contradicts it");
        assert_eq!(verdicts[0].cause, Some(Cause::InternalError));
        assert_eq!(verdicts.map(|verdict| verdict.status), [Unknown, Unknown, Unknown, Unknown, Covered, Found]);
    }
}
