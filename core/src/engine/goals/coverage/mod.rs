//! Coverage obligations as a goal set: which tests meet each obligation, and which obligations are infeasible.

mod c_tests;
mod guards;
mod observable;
mod pairs;
mod replay;
mod solve;

use std::cell::OnceCell;
use std::rc::Rc;

use fencepost_report::Tier;
use fencepost_solver::domain::VariableId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{BoundRequest, GoalSet};
use crate::criteria::{ObligationKind, Sites, StatementLocation};
use crate::engine::describe::SiteDescriptions;
use crate::engine::encoding::{SolverPass, SymbolicEncoding};
use crate::engine::limitation::Limitation;
use crate::engine::proof::Conclusion;
use crate::engine::runner::{Replay, Runner};
use crate::engine::session::Session;
use crate::engine::test_input::TestInput;
use crate::exec::DecisionEvaluation;
use crate::exec::observer::StatementTrace;
use crate::ir::{ExprId, FunctionId};
use crate::memory_model::{MemoryModel, ScalarField};
pub use c_tests::find_c_test;
use guards::Protection;
use pairs::Row;
pub use replay::{Measurement, Retention};

pub struct Coverage<'p> {
    pub sites: &'p Sites<'p>,
    pub goals: Vec<CoverageGoal>,
    /// For each decision, the indexes of its goals.
    goals_by_decision: Vec<Vec<usize>>,
    /// The goal of each statement, by its function and its index there.
    goals_by_statement: FxHashMap<(FunctionId, u32), usize>,
    /// The goals of each `switch`, by its function and its controlling expression.
    goals_by_switch: FxHashMap<(FunctionId, ExprId), CaseGoals>,
    /// The user's tests, followed by the generated ones.
    pub tests: Vec<TestInput>,
    /// Whether a C test calls the function.
    pub has_c_tests: bool,
    /// The replays of the short tests, by test index, so that the report needn't run them again.
    pub cached_replays: FxHashMap<usize, Box<Replay<StatementTrace>>>,
    /// The indexes of the tests that rely on behaviour that only gcc or IEEE 754 defines.
    pub extension_tests: FxHashSet<usize>,
    /// The indexes of the tests that make a choice.
    pub choice_tests: FxHashSet<usize>,
    /// The conclusions of the reopened goals, by goal index.
    withheld_conclusions: Vec<(usize, (Conclusion, Rc<SymbolicEncoding>))>,
    /// For each decision, its distinct evaluations, each with the indexes of the tests that contain it.
    pub rows: Vec<Vec<(Row, Vec<usize>)>>,
    records_rows: bool,
    /// With `--observable`: the variable that selects the evaluation at which a condition is negated.
    negation_selector: Option<VariableId>,
    /// For each condition, indexed by its outcome.
    protections: Vec<[Protection; 2]>,
    /// The reason for the goals that stay open.
    pub limitation: Limitation,
    /// Whether the first generated test ends the search.
    stops_at_first_test: bool,
    /// Computed only if goals are traced.
    descriptions: OnceCell<SiteDescriptions>,
}

/// The goals of the `switch` at index `switch` of the sites.
struct CaseGoals {
    switch: usize,
    /// The index of the goal for each case index, or for `None`, the default.
    by_case: FxHashMap<Option<usize>, usize>,
}

/// The state of one obligation. Criteria that have the same obligation share its goal.
pub struct CoverageGoal {
    pub kind: ObligationKind,
    /// The indexes of the tests that meet the obligation.
    pub tests: Vec<usize>,
    /// The indexes of the tests that meet it only with the condition as a guard.
    pub guard_tests: Vec<usize>,
    /// The tests in which negating the condition makes the rest of the decision undefined, each with the condition's
    /// outcome. They become `guard_tests` once that is known to hold for every evaluation.
    undefined_tests: Vec<(usize, bool)>,
    pub tier: Option<Tier>,
    /// Set if no test can be generated, with the encoding in which that was shown.
    pub conclusion: Option<(Conclusion, Rc<SymbolicEncoding>)>,
    /// In some test, the condition has the required value, though it may be masked.
    pub is_value_reached: bool,
    /// Whether `guard_tests` suffice. They do once a first query for a decisive evaluation has been made.
    accepts_guards: bool,
}

impl CoverageGoal {
    fn new(kind: ObligationKind) -> Self {
        Self {
            kind,
            tests: Vec::new(),
            guard_tests: Vec::new(),
            undefined_tests: Vec::new(),
            tier: None,
            conclusion: None,
            is_value_reached: false,
            accepts_guards: is_pair(kind),
        }
    }

    /// Returns `tests`, or `guard_tests` if there are none.
    pub fn get_covering_tests(&self) -> &[usize] {
        if self.tests.is_empty() { &self.guard_tests } else { &self.tests }
    }

    pub fn is_covered(&self) -> bool {
        !self.get_covering_tests().is_empty()
    }

    /// Returns the encoding in which the obligation was proved infeasible.
    pub fn get_proving_encoding(&self) -> Option<&Rc<SymbolicEncoding>> {
        self.conclusion.as_ref().filter(|(conclusion, _)| conclusion.is_ok()).map(|(_, encoding)| encoding)
    }

    fn is_open(&self) -> bool {
        self.tests.is_empty() && self.conclusion.is_none() && (self.guard_tests.is_empty() || !self.accepts_guards)
    }

    fn is_unproved(&self) -> bool {
        !self.is_covered() && matches!(self.conclusion, Some((Err(_), _)))
    }

    /// Returns whether solving in `encoding` may add a test or a proof.
    fn is_pending(&self, encoding: &SymbolicEncoding) -> bool {
        self.is_open() || self.is_unproved() && encoding.config.is_havoc()
    }
}

/// Returns whether the obligation `kind` needs a pair of evaluations.
pub fn is_pair(kind: ObligationKind) -> bool {
    matches!(kind, ObligationKind::Independence { .. })
}

impl<'p> Coverage<'p> {
    pub fn new(sites: &'p Sites<'p>, kinds: Vec<ObligationKind>, memory_model: &mut MemoryModel) -> Self {
        let mut goals_by_decision = vec![Vec::new(); sites.decisions.len()];
        let mut goals_by_statement = FxHashMap::default();
        let mut goals_by_switch = FxHashMap::default();
        for (index, kind) in kinds.iter().enumerate() {
            if let Some(decision) = kind.get_decision_index(sites) {
                goals_by_decision[decision].push(index);
            } else if let ObligationKind::Statement { statement } = *kind {
                let location = sites.statements[statement];
                goals_by_statement.insert((location.function, location.statement_index), index);
            } else if let ObligationKind::Case { switch, case } = *kind {
                let key = (sites.switches[switch].location.function, sites.switches[switch].value.id);
                let goals =
                    goals_by_switch.entry(key).or_insert_with(|| CaseGoals { switch, by_case: FxHashMap::default() });
                goals.by_case.insert(case, index);
            }
        }
        Self {
            sites,
            records_rows: memory_model.options.details || kinds.iter().copied().any(is_pair),
            goals: kinds.into_iter().map(CoverageGoal::new).collect(),
            goals_by_decision,
            goals_by_statement,
            goals_by_switch,
            tests: Vec::new(),
            has_c_tests: false,
            cached_replays: FxHashMap::default(),
            extension_tests: FxHashSet::default(),
            choice_tests: FxHashSet::default(),
            withheld_conclusions: Vec::new(),
            rows: vec![Vec::new(); sites.decisions.len()],
            negation_selector: memory_model.options.observable.then(|| create_selector(memory_model)),
            protections: vec![Default::default(); sites.conditions.len()],
            limitation: Limitation::default(),
            stops_at_first_test: false,
            descriptions: OnceCell::new(),
        }
    }

    /// Makes the search end at the first generated test that meets any open obligation, even as a guard.
    pub fn stop_at_first_test(&mut self) {
        self.stops_at_first_test = true;
        self.goals.iter_mut().for_each(|goal| goal.accepts_guards = true);
    }

    /// Returns the statement that contains the decision or `switch` of the obligation `kind`.
    pub fn locate_statement(&self, kind: ObligationKind) -> StatementLocation<'p> {
        match kind {
            ObligationKind::Statement { statement } => self.sites.statements[statement],
            ObligationKind::Case { switch, .. } => self.sites.switches[switch].location,
            _ => self.sites.decisions[kind.get_decision_index(self.sites).unwrap_or_default()].location,
        }
    }

    fn find_decision_index<I>(&self, evaluation: &DecisionEvaluation<I>) -> Option<usize> {
        self.sites.decision_indices.get(&(evaluation.function, evaluation.decision)).copied()
    }

    fn is_stopped(&self) -> bool {
        self.stops_at_first_test && self.tests.last().is_some_and(|test| !test.is_user_supplied)
    }
}

/// Creates a variable that selects one of the evaluations of a decision by its index.
fn create_selector(memory_model: &mut MemoryModel) -> VariableId {
    memory_model.create_free_variable(ScalarField::new_unsigned(0, 16))
}

impl<'p> GoalSet<'p> for Coverage<'p> {
    fn count_open_goals(&self) -> usize {
        if self.is_stopped() { 0 } else { self.goals.iter().filter(|goal| goal.is_open()).count() }
    }

    fn count_resolved_goals(&self) -> usize {
        self.goals.iter().filter(|goal| goal.is_covered() || goal.get_proving_encoding().is_some()).count()
    }

    fn has_unproved_goals(&self) -> bool {
        !self.stops_at_first_test && self.goals.iter().any(CoverageGoal::is_unproved)
    }

    fn solve_goals(&mut self, session: &mut Session<'p>, pass: &SolverPass) -> BoundRequest {
        self.solve_single_evaluations(session, pass);
        let request = self.solve_observability(session, pass);
        self.solve_pairs(session, pass);
        request
    }

    fn accept_fuzzed_test(&mut self, runner: &mut Runner<'p>, test: TestInput, replay: &Replay) {
        if replay.is_portable() {
            self.add_test_for_pairs(runner, &test, replay);
            self.shrink_and_add_test(runner, test, replay);
        }
    }

    fn reopen_goals(&mut self, _: &mut Runner<'p>) -> bool {
        if self.stops_at_first_test {
            return false;
        }
        let unproved_goals = self.goals.iter_mut().enumerate().filter(|(_, goal)| goal.is_unproved());
        self.withheld_conclusions =
            unproved_goals.filter_map(|(index, goal)| Some((index, goal.conclusion.take()?))).collect();
        self.count_open_goals() > 0
    }

    fn close_goals(&mut self, _: &mut Runner<'p>) {
        for (index, conclusion) in std::mem::take(&mut self.withheld_conclusions) {
            self.goals[index].conclusion = Some(conclusion);
        }
    }

    fn accepts_extensions(&self) -> bool {
        self.negation_selector.is_none() && !self.stops_at_first_test
    }

    fn list_tests(&self) -> &[TestInput] {
        &self.tests
    }
}
