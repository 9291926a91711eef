//! Unique-cause MC/DC: the rows of each decision's truth table, and the independence pairs among them.

use fencepost_report::Tier;
use fencepost_solver::domain::{Domain, Op};
use fencepost_solver::term::{Term, TermStore};
use indexmap::IndexMap;

use super::solve::{QueryBatch, WitnessUse};
use super::{Coverage, Retention, create_selector};
use crate::criteria::ObligationKind;
use crate::engine::encoding::{SolverPass, SymbolicEncoding};
use crate::engine::proof::{Query, Scope};
use crate::engine::runner::{Replay, Runner};
use crate::engine::session::Session;
use crate::engine::shrink::shrink_test;
use crate::engine::test_input::TestInput;
use crate::exec::{DecisionEvaluation, ExecutionTrace};

/// A decision keeps at most this many rows for each of its conditions, and after that only those that complete a pair.
const MAX_UNPAIRED_ROWS_PER_CONDITION: usize = 8;

/// One evaluation of a decision.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Row {
    /// For each condition, `None` if it was skipped.
    pub cells: Vec<Option<Cell>>,
    pub outcome: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub value: bool,
    pub is_decisive: bool,
}

impl Row {
    /// Returns whether the outcomes differ, and of the conditions that both rows evaluate only that at `column` does.
    fn forms_pair(&self, other: &Self, column: usize) -> bool {
        let mut columns = self.cells.iter().zip(&other.cells).enumerate();
        self.outcome != other.outcome
            && columns.all(|(index, (left, right))| {
                left.zip(*right).is_none_or(|(left, right)| (left.value != right.value) == (index == column))
            })
    }
}

impl<'p> Coverage<'p> {
    /// Returns the row of `evaluation`, which is in `trace` and belongs to `decision`.
    fn build_row(&self, trace: &ExecutionTrace<i128>, evaluation: &DecisionEvaluation<i128>, decision: usize) -> Row {
        let evaluated = &trace.condition_evaluations[evaluation.condition_range.clone()];
        let cells = self.sites.decisions[decision].conditions.iter().map(|&index| {
            let id = self.sites.conditions[index].expr.id;
            let condition = evaluated.iter().find(|condition| condition.condition == id)?;
            Some(Cell { value: condition.value == 1, is_decisive: condition.is_decisive | condition.guards_error == 1 })
        });
        Row { cells: cells.collect(), outcome: evaluation.outcome == 1 }
    }

    /// If `kind` is an independence obligation, returns the index of its decision and its column there.
    fn locate_column(&self, kind: ObligationKind) -> Option<(usize, usize)> {
        let ObligationKind::Independence { condition } = kind else { return None };
        let decision = self.sites.conditions[condition].decision;
        Some((decision, self.sites.decisions[decision].conditions.iter().position(|&other| other == condition)?))
    }

    /// Returns the decision and the column of each open independence obligation.
    fn list_open_columns(&self) -> Vec<(usize, usize)> {
        let goals = self.goals.iter().filter(|goal| goal.is_open());
        goals.filter_map(|goal| self.locate_column(goal.kind)).collect()
    }

    /// Returns the rows of `trace` that no test has and that an open pair may need, each with its decision and first step.
    pub(super) fn list_new_rows(&self, trace: &ExecutionTrace<i128>) -> IndexMap<(usize, Row), u32> {
        let (open_columns, mut new_rows) = (self.list_open_columns(), IndexMap::new());
        if open_columns.is_empty() {
            return new_rows;
        }
        for evaluation in &trace.decision_evaluations {
            let Some(decision) = self.find_decision_index(evaluation) else { continue };
            let mut columns = open_columns.iter().filter(|(other, _)| *other == decision).peekable();
            if columns.peek().is_none() {
                continue;
            }
            let (row, rows) = (self.build_row(trace, evaluation, decision), &self.rows[decision]);
            let has_capacity = rows.len() < MAX_UNPAIRED_ROWS_PER_CONDITION * row.cells.len();
            let is_needed = |&(_, column): &(usize, usize)| {
                let forms_pair =
                    |(other, _): &(Row, _)| other.cells[column].is_some() && other.forms_pair(&row, column);
                row.cells[column].is_some() && (has_capacity || rows.iter().any(forms_pair))
            };
            if rows.iter().all(|(other, _)| *other != row) && columns.any(is_needed) {
                new_rows.entry((decision, row)).or_insert(evaluation.step);
            }
        }
        new_rows
    }

    /// Adds the smallest variant of `test` that has the new rows of its `replay`, if there are any.
    pub(super) fn add_test_for_pairs(&mut self, runner: &mut Runner<'p>, test: &TestInput, replay: &Replay) {
        let new_rows = self.list_new_rows(&replay.trace);
        if new_rows.is_empty() {
            return;
        }
        let test = shrink_test(runner, test.clone(), |runner, variant| {
            let replay = runner.trace_test(variant);
            let retained = self.list_new_rows(&replay.trace);
            replay.is_portable() && new_rows.keys().all(|row| retained.contains_key(row))
        });
        self.add_test(runner, test, Retention::IfNew);
    }

    /// Adds the evaluations in the first `step_count` steps of `trace`, which belongs to the test at index `test`.
    pub(super) fn add_rows(&mut self, trace: &ExecutionTrace<i128>, test: usize, step_count: u32) {
        for evaluation in trace.decision_evaluations.iter().filter(|evaluation| evaluation.step < step_count) {
            let Some(decision) = self.find_decision_index(evaluation) else { continue };
            let row = self.build_row(trace, evaluation, decision);
            match self.rows[decision].iter_mut().find(|(existing, _)| *existing == row) {
                Some((_, tests)) if tests.last() == Some(&test) => {}
                Some((_, tests)) => tests.push(test),
                None => self.rows[decision].push((row, vec![test])),
            }
        }
        for index in 0..self.goals.len() {
            if self.goals[index].tests.is_empty()
                && let Some([first, second]) = self.find_pair(self.goals[index].kind, |_| true)
            {
                self.goals[index].tests = vec![first[0], second[0]];
                self.goals[index].tier.get_or_insert(Tier::Reuse);
            }
        }
    }

    /// If `kind` is an independence obligation, finds its first pair of rows among the tests for which `is_included`
    /// holds. Returns the indexes of those tests that contain each row.
    pub fn find_pair(&self, kind: ObligationKind, is_included: impl Fn(usize) -> bool) -> Option<[Vec<usize>; 2]> {
        let (decision, column) = self.locate_column(kind)?;
        let rows = self.rows[decision]
            .iter()
            .filter(|(row, tests)| row.cells[column].is_some() && tests.iter().any(|&test| is_included(test)));
        let pair = rows.clone().enumerate().find_map(|(index, second)| {
            let first = rows.clone().take(index).find(|first| first.0.forms_pair(&second.0, column))?;
            Some([first, second])
        })?;
        Some(pair.map(|(_, tests)| tests.iter().copied().filter(|&test| is_included(test)).collect()))
    }

    pub(super) fn solve_pairs(&mut self, session: &mut Session<'p>, pass: &SolverPass) {
        if !pass.encoding.is_complete() {
            self.solve_for_partners(session, pass);
        }
        let goals = self.list_pending_goals(&pass.encoding, true);
        if !goals.is_empty() {
            session
                .with_temporary_terms(&pass.encoding, |session| self.solve_by_self_composition(session, pass, &goals));
        }
    }

    /// Solves for an evaluation that forms a pair with a row of some test. That costs less than solving for both, and the
    /// known row may be beyond the bounds of the encoding. An unsatisfiable query proves nothing.
    fn solve_for_partners(&mut self, session: &mut Session<'p>, pass: &SolverPass) {
        let goals = self.list_pending_goals(&pass.encoding, true);
        let build_query = |&goal: &usize| {
            let kind = self.goals[goal].kind;
            let formula = self.build_partner_formula(&mut session.terms, &pass.encoding.trace, kind);
            Query::new(formula, Scope::Statement(self.locate_statement(kind)))
        };
        let queries = Vec::from_iter(goals.iter().map(build_query));
        self.solve_batch(
            session,
            pass,
            &QueryBatch { goals: &goals, queries: &queries, witness_use: WitnessUse::Test },
        );
    }

    /// Returns the condition under which an evaluation in `trace` forms the pair of `kind` with a known row.
    fn build_partner_formula(&self, terms: &mut TermStore, trace: &ExecutionTrace<Term>, kind: ObligationKind) -> Term {
        let Some((decision, column)) = self.locate_column(kind) else { return Term::FALSE };
        let is_equal = |term: Term, value: bool| if value { term } else { !term };
        let mut alternatives = Vec::new();
        for evaluation in self.iter_evaluations(trace, decision) {
            let cells = self.list_symbolic_cells(trace, evaluation, decision);
            for (row, _) in self.rows[decision].iter().filter(|(row, _)| row.cells[column].is_some()) {
                let mut conjuncts = vec![cells[column][0], is_equal(evaluation.outcome, !row.outcome)];
                for (index, (&[is_evaluated, value], known)) in cells.iter().zip(&row.cells).enumerate() {
                    let expected = known.map(|known| is_equal(value, known.value != (index == column)));
                    conjuncts.extend(expected.map(|expected| terms.make_or(!is_evaluated, expected)));
                }
                alternatives.push(terms.make_conjunction(conjuncts));
            }
        }
        terms.make_disjunction(alternatives)
    }

    fn iter_evaluations<'t>(
        &self,
        trace: &'t ExecutionTrace<Term>,
        decision: usize,
    ) -> impl Iterator<Item = &'t DecisionEvaluation<Term>> {
        trace
            .decision_evaluations
            .iter()
            .filter(move |evaluation| self.find_decision_index(evaluation) == Some(decision))
    }

    /// Returns for each condition of `decision` whether `evaluation` evaluates it, and its value.
    fn list_symbolic_cells(
        &self,
        trace: &ExecutionTrace<Term>,
        evaluation: &DecisionEvaluation<Term>,
        decision: usize,
    ) -> Vec<[Term; 2]> {
        let evaluated = &trace.condition_evaluations[evaluation.condition_range.clone()];
        let find_cell = |&condition: &usize| {
            let cell = evaluated.iter().find(|cell| cell.condition == self.sites.conditions[condition].expr.id);
            cell.map_or([Term::FALSE; 2], |cell| [cell.is_evaluated, cell.value])
        };
        self.sites.decisions[decision].conditions.iter().map(find_cell).collect()
    }

    /// Solves for both evaluations of each pair at once, in the encoding and in a copy of it with separate variables.
    fn solve_by_self_composition(&mut self, session: &mut Session<'p>, pass: &SolverPass, goals: &[usize]) {
        let encoding = &pass.encoding;
        let get_decision = |goal: usize| self.goals[goal].kind.get_decision_index(self.sites).unwrap_or_default();
        let mut decisions: Vec<usize> = goals.iter().map(|&goal| get_decision(goal)).collect();
        decisions.sort_unstable();
        decisions.dedup();
        let mut originals = vec![encoding.test_assumption, encoding.proof_assumption, encoding.aborts.extension];
        let mut row_starts = Vec::new();
        for &decision in &decisions {
            row_starts.push(originals.len());
            originals.extend(self.build_symbolic_row(session, encoding, decision));
        }
        let (terms, memory_model) = (&mut session.terms, &mut session.runner.memory_model);
        let mut variable_copies = Vec::new();
        let copies = terms.substitute_variables(&originals, |terms, variable| {
            let copy = memory_model.clone_variable(variable);
            variable_copies.push((variable, copy));
            Some(terms.make_variable(copy, &memory_model.inputs[copy].domain))
        });
        let [test_assumption, proof_assumption, uses_extension] = [copies[0], copies[1], copies[2]];
        let build_query = |&goal: &usize| {
            let (kind, decision) = (self.goals[goal].kind, get_decision(goal));
            let start = row_starts[decisions.binary_search(&decision).unwrap_or_default()];
            let mut conjuncts = vec![originals[start], !copies[start]];
            for (column, &condition) in self.sites.decisions[decision].conditions.iter().enumerate() {
                let (is_evaluated, value) = (start + 1 + 2 * column, start + 2 + 2 * column);
                let is_evaluated_twice = terms.make_and(originals[is_evaluated], copies[is_evaluated]);
                let values_differ = terms.make_not_equal(originals[value], copies[value]);
                let differs = terms.make_and(is_evaluated_twice, values_differ);
                conjuncts.push(if kind.get_condition_index() == Some(condition) { differs } else { !differs });
            }
            // The two executions are interchangeable, so the scope of the first also covers the second.
            let is_pair = terms.make_conjunction(conjuncts);
            let query =
                Query::new(terms.make_and(test_assumption, is_pair), Scope::Statement(self.locate_statement(kind)));
            Query { preference: !uses_extension, relaxation: terms.make_and(proof_assumption, is_pair), ..query }
        };
        let queries: Vec<Query> = goals.iter().map(build_query).collect();
        let witness_use = WitnessUse::TestPair(&variable_copies);
        self.solve_and_conclude(session, pass, QueryBatch { goals, queries: &queries, witness_use });
    }

    /// Returns the terms of the evaluation of `decision` that a new variable selects: its outcome, and then for each
    /// condition whether it is evaluated and its value.
    fn build_symbolic_row(&self, session: &mut Session, encoding: &SymbolicEncoding, decision: usize) -> Vec<Term> {
        let conditions = &self.sites.decisions[decision].conditions;
        let selector = create_selector(&mut session.runner.memory_model);
        let selector = session.get_variable(selector);
        let (terms, trace) = (&mut session.terms, &encoding.trace);
        let evaluations = Vec::from_iter(self.iter_evaluations(trace, decision));
        let mut selected_row: Option<Vec<Term>> = None;
        for (index, evaluation) in evaluations.into_iter().enumerate().rev() {
            let mut row = vec![evaluation.outcome];
            row.extend(self.list_symbolic_cells(trace, evaluation, decision).into_flattened());
            let is_selected = terms.apply_constant(Op::LessEqual, selector, index as i128);
            if let Some(later_row) = selected_row {
                row.iter_mut()
                    .zip(later_row)
                    .for_each(|(term, later)| *term = terms.select_value(is_selected, *term, later));
            }
            selected_row = Some(row);
        }
        selected_row.unwrap_or_else(|| vec![Term::FALSE; 1 + 2 * conditions.len()])
    }
}
