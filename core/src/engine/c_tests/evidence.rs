//! What the C tests show about one function, and how that enters the function's analysis and report.

use fencepost_report::{CTest, Cause, FunctionReport, Status, Verdict};
use indexmap::{IndexMap, IndexSet};

use crate::engine::describe::describe_mutant;
use crate::engine::goals::coverage::Coverage;
use crate::engine::reporting::MutationResults;
use crate::engine::runner::Runner;
use crate::exec::{
    ConditionEvaluation, DecisionEvaluation, EntryState, ExecutionTrace, StatementExecution, SwitchEvaluation,
};
use crate::ir::{ExprId, FunctionId, Program};
use crate::mutation::Mutant;

/// The maximum number of seeds for one function.
const MAX_ENTRY_STATE_COUNT: usize = 256;

/// The evidence about one function. It refers to C tests by index.
#[derive(Default)]
pub struct Evidence {
    /// The tests that call the function and count for coverage, in ascending order.
    evaluations: Vec<(u32, TestEvaluations)>,
    /// One for each mutant of the function, or none if no test program contains the function.
    pub(super) mutants: Vec<MutantEvidence>,
    /// The distinct inputs of the calls that add coverage.
    entry_states: Vec<EntryState>,
}

/// The distinct evaluations of one function's decisions and `switch` statements in one test.
#[derive(Clone, Default)]
pub struct TestEvaluations {
    decisions: Vec<DecisionEvaluation<i128>>,
    conditions: Vec<ConditionEvaluation<i128>>,
    /// Keyed by the controlling expression and its value.
    switches: IndexMap<(ExprId, i128), SwitchEvaluation<i128>>,
    /// The executed statements, if the criterion `statement` is selected.
    pub statement_indices: IndexSet<u32>,
}

/// Each field has the first test of its kind.
#[derive(Clone, Default)]
pub struct MutantEvidence {
    pub killing_test: Option<u32>,
    /// A test in which the mutant has undefined behaviour or an endless loop.
    pub trapping_test: Option<u32>,
    /// A test in which the mutated statement behaves differently from the original.
    pub infecting_test: Option<u32>,
    /// A test that executes the mutated statement too often for a probe to tell whether it behaves differently.
    pub reaching_test: Option<u32>,
    /// Why it is not known whether some test kills the mutant.
    pub limitation: Option<String>,
}

impl TestEvaluations {
    pub fn add_decision(&mut self, evaluation: &DecisionEvaluation<i128>, conditions: &[ConditionEvaluation<i128>]) {
        let condition_range = self.conditions.len()..self.conditions.len() + conditions.len();
        self.conditions.extend_from_slice(conditions);
        self.decisions.push(DecisionEvaluation { condition_range, ..*evaluation });
    }

    pub fn add_switch(&mut self, evaluation: &SwitchEvaluation<i128>) {
        self.switches.entry((evaluation.expr, evaluation.value)).or_insert(*evaluation);
    }

    /// Returns a trace in which these are the evaluations of `function`.
    fn to_trace(&self, function: FunctionId) -> ExecutionTrace<i128> {
        let decisions = self.decisions.iter().map(|evaluation| DecisionEvaluation { function, ..evaluation.clone() });
        let switches = self.switches.values().map(|evaluation| SwitchEvaluation { function, ..*evaluation });
        let statements =
            self.statement_indices.iter().map(|&index| StatementExecution { function, index, step: 0, guard: 1 });
        ExecutionTrace {
            statement_executions: statements.collect(),
            decision_evaluations: decisions.collect(),
            condition_evaluations: self.conditions.clone(),
            switch_evaluations: switches.collect(),
            ..ExecutionTrace::default()
        }
    }
}

impl Evidence {
    pub(super) fn new(evaluations: Vec<(u32, TestEvaluations)>, mutant_count: usize) -> Self {
        Self { evaluations, mutants: vec![MutantEvidence::default(); mutant_count], entry_states: Vec::new() }
    }

    pub fn entry_states(&self) -> &[EntryState] {
        &self.entry_states
    }

    pub(super) fn add_entry_states(&mut self, states: impl IntoIterator<Item = EntryState>) {
        for state in states {
            if self.entry_states.len() < MAX_ENTRY_STATE_COUNT && !self.entry_states.contains(&state) {
                self.entry_states.push(state);
            }
        }
    }

    /// Adds the evidence of a later test program, whose first test has the index `first_test`.
    pub fn append(&mut self, other: Self, first_test: u32) {
        self.evaluations.extend(other.evaluations.into_iter().map(|(test, recorded)| (first_test + test, recorded)));
        self.evaluations.sort_by_key(|&(test, _)| test);
        self.add_entry_states(other.entry_states);
        self.mutants.resize_with(other.mutants.len(), MutantEvidence::default);
        for (mutant, other) in self.mutants.iter_mut().zip(other.mutants) {
            let merge_tests = |test: &mut Option<u32>, later: Option<u32>| {
                *test = test.or(later.map(|later| first_test + later));
            };
            merge_tests(&mut mutant.killing_test, other.killing_test);
            merge_tests(&mut mutant.trapping_test, other.trapping_test);
            merge_tests(&mut mutant.infecting_test, other.infecting_test);
            merge_tests(&mut mutant.reaching_test, other.reaching_test);
            mutant.limitation = mutant.limitation.take().or(other.limitation);
        }
    }

    /// Adds each test to the obligations of `coverage` that it meets.
    pub(in crate::engine) fn add_coverage<'p>(&self, runner: &mut Runner<'p>, coverage: &mut Coverage<'p>) {
        for (test, evaluations) in &self.evaluations {
            coverage.add_c_test(runner, *test, &evaluations.to_trace(coverage.sites.entry));
        }
    }

    /// Removes from `mutants` those that a C test kills, and returns them.
    pub(in crate::engine) fn extract_killed_mutants<'p>(&self, mutants: &mut Vec<Mutant<'p>>) -> Vec<Mutant<'p>> {
        let mut is_killed = self.mutants.iter().map(|mutant| mutant.killing_test.is_some());
        mutants.extract_if(.., |_| is_killed.next() == Some(true)).collect()
    }

    /// Adds the evidence to the mutants of `report`, and inserts `killed_mutants`, the result of
    /// [`Self::extract_killed_mutants`]. `has_killing_input` is the result of [`list_killable_mutants`].
    pub(in crate::engine) fn complete_report(
        &self,
        program: &Program,
        report: &mut FunctionReport,
        (killed_mutants, has_killing_input): (&[Mutant], &[bool]),
        tests: &[CTest],
    ) {
        if self.mutants.is_empty() {
            return;
        }
        let mut killed = killed_mutants.iter().map(|mutant| describe_mutant(program, mutant));
        let mut analysed = std::mem::take(&mut report.mutants).into_iter().zip(has_killing_input);
        report.mutants.extend(self.mutants.iter().filter_map(|evidence| {
            if let Some(test) = evidence.killing_test {
                let verdict = Verdict { status: Status::Killed, c_tests: vec![test], ..Verdict::default() };
                return Some(fencepost_report::Mutant { verdict, ..killed.next()? });
            }
            let (mut mutant, &has_killing_input) = analysed.next()?;
            evidence.amend_verdict(&mut mutant.verdict, has_killing_input, tests);
            Some(mutant)
        }));
    }
}

/// Returns for each mutant of `results` whether the analysis found an input that kills it.
pub fn list_killable_mutants(results: Option<&MutationResults>) -> Vec<bool> {
    let states = results.into_iter().flat_map(|results| &results.analysis.states);
    states.map(|state| !state.killing_tests.is_empty()).collect()
}

impl MutantEvidence {
    /// Amends `verdict`, which the analysis reached without the C tests, none of which kills the mutant.
    fn amend_verdict(&self, verdict: &mut Verdict, has_killing_input: bool, tests: &[CTest]) {
        let get_name = |test: u32| &tests[test as usize].name;
        match (verdict.status, self.trapping_test, &self.limitation) {
            (Status::Killed | Status::Trapped, ..) => {}
            (_, Some(test), _) if !has_killing_input => {
                let reason = Some("no test was found that kills it, but a sanitizer or a timeout detects it".into());
                *verdict = Verdict { status: Status::Trapped, c_tests: vec![test], reason, ..Verdict::default() };
            }
            (_, Some(test), _) => {
                verdict.lines.clear();
                verdict.reason = Some(format!(
                    "it is undefined or endless in `{}`, which only a sanitizer or a timeout is sure to detect",
                    get_name(test)
                ));
            }
            (Status::Survived, None, Some(limitation)) => {
                let reason = Some(limitation.clone());
                *verdict = Verdict { cause: Some(Cause::Budget), reason, ..Verdict::default() };
            }
            (Status::Survived, None, None) if let Some(test) = self.infecting_test.or(self.reaching_test) => {
                let effect =
                    if self.infecting_test.is_some() { "makes its statement behave differently" } else { "reaches it" };
                verdict.lines.clear();
                verdict.reason = Some(format!("`{}` {effect}, but has no assertion that detects it", get_name(test)));
            }
            _ => {}
        }
    }
}
