//! Checks the linear solver against exhaustive enumeration, and on a chain of 64-bit relations.

use super::{LinearSolver, has_wide_relation};
use crate::SolveResult;
use crate::domain::{Domain, IntKind, Op, ValueKind, VariableDomain, VariableId};
use crate::term::generator::TermGenerator;
use crate::term::{Cone, Term, TermStore};

const SEED_COUNT: u64 = 3000;

#[test]
fn results_match_enumeration() {
    let (mut unsat_count, mut sat_count) = (0, 0);
    for seed in 0..SEED_COUNT {
        let mut generator = TermGenerator::new(seed);
        (0..20).for_each(|_| generator.generate_term());
        let goals = Vec::from_iter((0..12).map(|_| generator.generate_goal()));
        let roots = goals.iter().map(|goal| goal.term);
        let cone = Cone::new(&generator.terms, roots.clone());
        let mut solver = LinearSolver::new(&cone, roots);
        for (index, [first, second]) in goals.array_windows().enumerate() {
            // A query that stops at its limit must leave the solver valid for the next one.
            let max_cost = if index % 3 == 0 { seed % 200 } else { u64::from(u32::MAX) };
            let is_satisfiable = first.values.iter().zip(&second.values).any(|values| values == (&1, &0));
            match solver.check_sat(&[first.term, !second.term], max_cost) {
                Some(SolveResult::Unsat) => {
                    assert!(!is_satisfiable, "seed {seed}");
                    unsat_count += usize::from(first.term != Term::FALSE && second.term != Term::TRUE);
                }
                Some(SolveResult::Sat(_)) => {
                    assert!(is_satisfiable, "seed {seed}");
                    sat_count += 1;
                }
                _ => {}
            }
        }
    }
    assert!(unsat_count.min(sat_count) > SEED_COUNT as usize / 4, "{unsat_count} unsat, {sat_count} sat");
}

#[test]
fn a_chain_of_wrapping_increments_is_decided() {
    const LENGTH: i128 = 30;
    let (mut terms, kind) = (TermStore::default(), IntKind::new_unsigned(64));
    let domain = VariableDomain::new(0, kind.get_max_value(), ValueKind::Integer);
    let indices = Vec::from_iter((0..=LENGTH as u32).map(|id| terms.make_variable(VariableId(id), &domain)));
    let mut chain = Term::TRUE;
    for &[index, next] in indices.array_windows() {
        let successor = terms.apply_constant(Op::Add, index, 1);
        let successor = terms.wrap_value(successor, kind);
        let (advances, is_behind) =
            (terms.apply_op(Op::LessEqual, successor, next), terms.apply_op(Op::LessEqual, next, index));
        let step = terms.make_and(advances, !is_behind);
        chain = terms.make_and(chain, step);
    }
    let distance = terms.apply_op(Op::Subtract, indices[LENGTH as usize], indices[0]);
    let [is_too_short, is_shortest] =
        [LENGTH - 1, LENGTH].map(|limit| terms.apply_constant(Op::LessEqual, distance, limit));
    let roots = [chain, is_too_short, is_shortest];
    let cone = Cone::new(&terms, roots);
    assert!(has_wide_relation(&cone));
    let mut solver = LinearSolver::new(&cone, roots);
    assert!(matches!(solver.check_sat(&[chain, is_too_short], 100_000), Some(SolveResult::Unsat)));
    assert!(matches!(solver.check_sat(&[chain, is_shortest], 100_000), Some(SolveResult::Sat(_))));
}
