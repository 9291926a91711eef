//! Checks by exhaustive enumeration that each explanation implies its propagation, which the soundness of clause
//! learning requires.

use fastrand::Rng;

use super::{Bound, IntervalSolver, Reason};
use crate::term::generator::TermGenerator;
use crate::term::{Cone, Term};

#[test]
fn explanations_imply_propagations_and_conflicts() {
    let (mut propagation_count, mut conflict_count) = (0, 0);
    for seed in 0..1500 {
        let (mut generator, mut random) = (TermGenerator::new(seed), Rng::with_seed(seed));
        (0..25).for_each(|_| generator.generate_term());
        let cone = Cone::new(&generator.terms, generator.generated.iter().map(|generated| generated.term));
        let tables = Vec::from_iter(
            (0..generator.points.len()).map(|point| cone.evaluate_assignment(&generator.get_assignment(point))),
        );
        let is_satisfiable = |bounds: &[Bound]| {
            tables.iter().any(|values| bounds.iter().all(|bound| bound.is_satisfied_by(values[bound.node as usize])))
        };
        let mut solver = IntervalSolver::new(&cone, Term::TRUE);
        for _ in 0..8 {
            solver.backtrack_to_root();
            let is_conflict = (0..5).any(|_| {
                let node = random.usize(..cone.nodes.len());
                let (low, high) = solver.ranges[node];
                let bound = Bound { node: node as u32, is_upper: random.bool(), value: random.i128(low..=high) };
                solver.push_level();
                solver.assert_bound(bound, Reason::Decision).and_then(|()| solver.propagate_bounds()).is_err()
            });
            assert!(!is_conflict || !is_satisfiable(&solver.conflict), "seed {seed}");
            conflict_count += usize::from(is_conflict);
            for (trail_index, &entry) in
                (0..).zip(&solver.trail).filter(|(_, entry)| !matches!(entry.reason, Reason::Decision))
            {
                // Conflict analysis may require a weaker bound than `entry`.
                let slack = random.i128(0..3) * if entry.is_upper { 1 } else { -1 };
                let required = Bound { value: entry.value + slack, ..entry.to_bound() };
                let mut bounds = vec![required.to_negation()];
                solver.explain_entry(entry, trail_index, required.value, &mut bounds);
                assert!(!is_satisfiable(&bounds), "seed {seed}: {entry:?} from {bounds:?}");
                propagation_count += 1;
            }
        }
    }
    assert!(
        propagation_count > 50_000 && conflict_count > 1_000,
        "{propagation_count} propagations, {conflict_count} conflicts"
    );
}
