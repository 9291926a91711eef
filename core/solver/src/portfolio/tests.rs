//! Checks the results of each procedure against exhaustive enumeration, and checks the cost accounting.

use super::{PortfolioSolver, Procedure, QueryHandler, ResultCollector};
use crate::domain::{Assignment, Domain, Op, ValueKind, VariableDomain, VariableId};
use crate::term::float_generator::FloatGenerator;
use crate::term::generator::TermGenerator;
use crate::term::{Cone, Term, TermStore};
use crate::{Budget, SolveResult};

fn create_solver() -> PortfolioSolver<'static> {
    PortfolioSolver::new(Budget::new(u64::MAX / 2, &|| false))
}

/// Asserts that each result of `procedure` on random goals is correct. Returns the percentage of resolved goals.
fn check_random_goals(procedure: Procedure, seed_count: u64) -> usize {
    let mut resolved_count = 0;
    let mut goal_count = 0;
    for seed in 0..seed_count {
        let mut generator = TermGenerator::new(seed);
        let mut solver = create_solver();
        solver.only_procedure = Some(procedure);
        (0..12).for_each(|_| generator.generate_term());
        let term_count = generator.terms.count_terms();
        let generated_count = generator.generated.len();
        // Each iteration reuses the indices of the terms that the previous iteration truncated.
        for _ in 0..3 {
            (0..12).for_each(|_| generator.generate_term());
            let goals = Vec::from_iter((0..8).map(|_| generator.generate_goal()));
            let formulas = Vec::from_iter(goals.iter().map(|goal| goal.term));
            let results = solver.check_sat_batch(&generator.terms, Term::TRUE, &formulas, 0..2);
            for (goal, (result, _)) in goals.iter().zip(&results) {
                match result {
                    SolveResult::Sat(assignment) => {
                        let cone = Cone::new(&generator.terms, [goal.term]);
                        assert_eq!(
                            Cone::read_value(&cone.evaluate_assignment(assignment), cone.to_local_term(goal.term)),
                            1,
                            "seed {seed}"
                        );
                    }
                    SolveResult::Unsat => assert!(!goal.values.contains(&1), "seed {seed}"),
                    SolveResult::Unknown => continue,
                }
                resolved_count += 1;
            }
            goal_count += goals.len();
            generator.terms.truncate(term_count);
            generator.generated.truncate(generated_count);
            solver.truncate_terms(term_count);
        }
    }
    100 * resolved_count / goal_count
}

#[test]
fn interval_solver_matches_enumeration() {
    assert!(check_random_goals(Procedure::Interval, 4000) >= 99);
}

#[test]
fn bit_blasting_matches_enumeration() {
    assert!(check_random_goals(Procedure::BitBlasting, 1000) >= 99);
}

#[test]
fn float_goals_match_enumeration() {
    let (mut sat_count, mut unsat_count) = (0, 0);
    for seed in 0..60 {
        let mut generator = FloatGenerator::new(seed, 8);
        let (goals, expected): (Vec<Term>, Vec<bool>) = (0..8).map(|_| generator.generate_goal()).unzip();
        for procedure in [Procedure::Interval, Procedure::BitBlasting, Procedure::Rewriting] {
            let mut solver = create_solver();
            solver.only_procedure = Some(procedure);
            let results = solver.check_sat_batch(&generator.terms, Term::TRUE, &goals, 0..5);
            for ((&goal, &is_satisfiable), (result, _)) in goals.iter().zip(&expected).zip(results) {
                match result {
                    SolveResult::Sat(assignment) => {
                        let cone = Cone::new(&generator.terms, [goal]);
                        let value = Cone::read_value(&cone.evaluate_assignment(&assignment), cone.to_local_term(goal));
                        assert!(is_satisfiable && value == 1, "seed {seed}, {procedure:?}");
                        sat_count += 1;
                    }
                    SolveResult::Unsat => {
                        assert!(!is_satisfiable, "seed {seed}, {procedure:?}");
                        unsat_count += 1;
                    }
                    SolveResult::Unknown => assert_eq!(procedure, Procedure::Rewriting, "seed {seed}"),
                }
            }
        }
    }
    assert!(sat_count > 200 && unsat_count > 200, "{sat_count} satisfiable, {unsat_count} unsatisfiable");
}

#[test]
fn saturation_matches_enumeration() {
    assert!(check_random_goals(Procedure::Rewriting, 1000) >= 45);
}

/// The arguments of one call of [`QueryHandler::finish_goal`].
struct CostReport {
    goal: usize,
    procedure: Procedure,
    cost: u64,
}

/// A handler that records the reported costs, and asserts that each result is inside a start and finish pair.
struct CostRecorder {
    results: ResultCollector,
    current_goal: Option<usize>,
    reports: Vec<CostReport>,
}

impl QueryHandler for CostRecorder {
    fn is_unresolved(&self, goal: usize) -> bool {
        self.results.is_unresolved(goal)
    }

    fn handle_sat(&mut self, assignment: &Assignment, goals: &[usize], procedure: Procedure) {
        assert_eq!(self.current_goal, Some(goals[0]));
        self.results.handle_sat(assignment, goals, procedure);
    }

    fn handle_unsat(&mut self, goal: usize, procedure: Procedure) {
        assert_eq!(self.current_goal, Some(goal));
        self.results.handle_unsat(goal, procedure);
    }

    fn start_goal(&mut self, goal: usize) {
        assert_eq!(self.current_goal.replace(goal), None);
    }

    fn finish_goal(&mut self, goal: usize, procedure: Procedure, cost: u64) {
        assert_eq!(self.current_goal.take(), Some(goal));
        self.reports.push(CostReport { goal, procedure, cost });
    }
}

fn record_costs(solver: &mut PortfolioSolver, terms: &TermStore, goals: &[Term]) -> Vec<CostReport> {
    let mut recorder = CostRecorder { results: ResultCollector::new(goals.len()), current_goal: None, reports: vec![] };
    solver.solve_goals(terms, Term::TRUE, goals, 0..2, &mut recorder);
    assert_eq!(recorder.current_goal, None);
    recorder.reports
}

/// Returns two goals on different variables, which one assignment can satisfy.
fn build_independent_goals(terms: &mut TermStore) -> [Term; 2] {
    [0, 1].map(|index| {
        let variable = terms.make_variable(VariableId(index), &VariableDomain::new(0, 100, ValueKind::Integer));
        terms.apply_constant(Op::Equal, variable, 7)
    })
}

#[test]
fn goal_costs_sum_to_procedure_costs_and_spent_budget() {
    for only_procedure in Procedure::ALL.map(Some).into_iter().chain([None]) {
        let mut enabled_cost = 0;
        for seed in 0..50 {
            let mut generator = TermGenerator::new(seed);
            (0..24).for_each(|_| generator.generate_term());
            let goals = Vec::from_iter((0..8).map(|_| generator.generate_goal().term));
            let mut solver = create_solver();
            solver.only_procedure = only_procedure;
            let reports = record_costs(&mut solver, &generator.terms, &goals);
            assert_eq!(reports.iter().map(|report| report.cost).sum::<u64>(), solver.budget.spent(), "seed {seed}");
            for procedure in Procedure::ALL {
                let costs = reports.iter().filter(|report| report.procedure == procedure).map(|report| report.cost);
                assert_eq!(costs.sum::<u64>(), solver.get_procedure_cost(procedure), "seed {seed}");
            }
            enabled_cost += solver.get_procedure_cost(only_procedure.unwrap_or(Procedure::Interval));
        }
        assert!(enabled_cost > 0, "{only_procedure:?} has no cost");
    }
}

#[test]
fn packing_cost_is_charged_to_the_first_goal() {
    let mut terms = TermStore::default();
    let goals = build_independent_goals(&mut terms);
    let packed = record_costs(&mut create_solver(), &terms, &goals);
    let mut solver = create_solver();
    solver.disable_packing = true;
    let separate = record_costs(&mut solver, &terms, &goals);
    assert_eq!(Vec::from_iter(packed.iter().map(|report| report.goal)), [0]);
    assert_eq!(Vec::from_iter(separate.iter().map(|report| report.goal)), [0, 1]);
    assert!(packed[0].cost > separate[0].cost);
}

#[test]
fn procedure_cost_includes_merging_and_excludes_caller_charges() {
    let mut terms = TermStore::default();
    let groups = build_independent_goals(&mut terms).map(|goal| vec![goal]);
    let mut solver = create_solver();
    solver.budget.charge_cost(5);
    assert_eq!(solver.merge_goal_groups(&terms, Term::TRUE, groups.into(), 10_000).len(), 1);
    assert_eq!(solver.get_procedure_cost(Procedure::Interval), solver.budget.spent() - 5);
}

#[test]
fn saturation_multiplies_clamped_64_bit_values_without_overflow() {
    let mut terms = TermStore::default();
    let [left, right] = [0, 1].map(|index| {
        let domain = VariableDomain::new(0, u64::MAX.into(), ValueKind::Integer);
        let (variable, limit) = (terms.make_variable(VariableId(index), &domain), terms.make_constant(1000));
        let is_small = terms.apply_op(Op::LessEqual, variable, limit);
        terms.select_value(is_small, variable, limit)
    });
    let product = terms.apply_op(Op::Multiply, left, right);
    let goal = terms.apply_constant(Op::Equal, product, 999 * 997);
    let mut solver = create_solver();
    solver.only_procedure = Some(Procedure::Rewriting);
    assert!(matches!(solver.check_sat(&terms, Term::TRUE, goal, 0..2).0, SolveResult::Unknown));
}
