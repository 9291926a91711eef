//! Compares the solver with exhaustive simulation on random circuits, and checks it on queries that need many conflicts.

use fastrand::Rng;

use super::{GateKind, Literal, SatSolver};
use crate::SolveStatus;

const INPUT_COUNT: usize = 12;

/// A solver, and the value of each of its variables in every assignment of the inputs, as a bit set.
struct SimulatedCircuit {
    solver: SatSolver,
    truth_tables: Vec<[u64; 1 << INPUT_COUNT >> 6]>,
}

impl SimulatedCircuit {
    fn new() -> Self {
        let mut circuit = Self { solver: SatSolver::default(), truth_tables: vec![[u64::MAX; _]] };
        for input in 0..INPUT_COUNT {
            circuit.solver.add_variable();
            let get_word = |word: usize| (0..64).map(|bit| ((64 * word + bit) as u64 >> input & 1) << bit).sum();
            circuit.truth_tables.push(std::array::from_fn(get_word));
        }
        circuit
    }

    fn get_word(&self, literal: Literal, word: usize) -> u64 {
        self.truth_tables[literal.variable()][word] ^ if literal.is_negated() { u64::MAX } else { 0 }
    }

    fn sample_literal(&self, random: &mut Rng) -> Literal {
        Literal::from_variable(random.usize(1..self.truth_tables.len())) ^ random.bool()
    }

    fn add_random_gate(&mut self, random: &mut Rng) {
        let kind = GateKind::ALL[random.usize(1..GateKind::ALL.len())];
        let mut inputs = [(); 3].map(|()| self.sample_literal(random));
        if random.u8(..4) == 0 {
            inputs[random.usize(..3)] = Literal::TRUE ^ random.bool();
        }
        let output = self.solver.add_gate(kind, inputs);
        if random.u8(..30) == 0 {
            self.solver.defer_gate(output);
        }
        self.truth_tables.push(std::array::from_fn(|word| {
            match (kind, inputs.map(|input| self.get_word(input, word))) {
                (GateKind::And, [a, b, c]) => a & b & c,
                (GateKind::Xor, [a, b, c]) => a ^ b ^ c,
                (GateKind::Select, [a, b, c]) => a & b | !a & c,
                (_, [a, b, c]) => a & b | c & (a | b),
            }
        }));
    }

    fn is_satisfiable(&self, literals: &[Literal]) -> bool {
        let get_conjunction =
            |word| literals.iter().fold(u64::MAX, |bits, &literal| bits & self.get_word(literal, word));
        (0..self.truth_tables[0].len()).any(|word| get_conjunction(word) != 0)
    }

    /// Asserts that the last model is the simulation of its inputs, and satisfies `literals`.
    fn assert_model(&self, literals: &[Literal]) {
        let read_variable = |variable| self.solver.read_literal(Literal::from_variable(variable));
        let row: usize = (0..INPUT_COUNT).map(|input| usize::from(read_variable(input + 1)) << input).sum();
        for (variable, table) in self.truth_tables.iter().enumerate() {
            assert_eq!(read_variable(variable), table[row / 64] >> (row % 64) & 1 != 0, "variable {variable}");
        }
        assert!(literals.iter().all(|&literal| self.solver.read_literal(literal)));
    }
}

#[test]
fn incremental_queries_agree_with_exhaustive_simulation() {
    let mut unsat_count = 0;
    for seed in 0..60 {
        let (mut random, mut circuit, mut constraints) = (Rng::with_seed(seed), SimulatedCircuit::new(), Vec::new());
        for _ in 0..60 {
            (0..random.u8(..8)).for_each(|_| circuit.add_random_gate(&mut random));
            let candidate = circuit.sample_literal(&mut random);
            if random.u8(..20) == 0 && circuit.is_satisfiable(&[&constraints[..], &[candidate]].concat()) {
                circuit.solver.add_constraint(candidate);
                constraints.push(candidate);
            }
            if random.bool() {
                circuit.solver.set_phases([Literal::from_variable(random.usize(1..=INPUT_COUNT)) ^ random.bool()]);
            }
            let assumptions = Vec::from_iter((0..random.u8(..14)).map(|_| circuit.sample_literal(&mut random)));
            let literals = [&assumptions[..], &constraints].concat();
            let cost_limit = if random.u8(..4) == 0 { 0 } else { u64::MAX };
            match circuit.solver.check_sat(&assumptions, cost_limit) {
                SolveStatus::Sat => circuit.assert_model(&literals),
                SolveStatus::Unsat => {
                    assert!(!circuit.is_satisfiable(&literals), "seed {seed}");
                    unsat_count += 1;
                }
                SolveStatus::Unknown => assert_eq!(cost_limit, 0, "seed {seed}"),
            }
        }
    }
    assert!((500..3000).contains(&unsat_count), "{unsat_count}");
}

#[test]
fn pigeonhole_queries_survive_restarts_and_reductions() {
    const HOLE_COUNT: usize = 8;
    let mut solver = SatSolver::default();
    let holes: [[Literal; HOLE_COUNT]; HOLE_COUNT + 1] =
        std::array::from_fn(|_| [(); _].map(|()| solver.add_variable()));
    let is_placed = holes.map(|row| {
        !row.iter()
            .fold(Literal::TRUE, |is_absent, &hole| solver.add_gate(GateKind::And, [is_absent, !hole, Literal::TRUE]))
    });
    for (index, first) in holes.iter().enumerate() {
        for (&a, &b) in holes[..index].iter().flat_map(|second| first.iter().zip(second)) {
            let is_shared = solver.add_gate(GateKind::And, [a, b, Literal::TRUE]);
            solver.add_constraint(!is_shared);
        }
    }
    assert_eq!(solver.check_sat(&is_placed, 100_000), SolveStatus::Unknown);
    assert_eq!(solver.check_sat(&is_placed, u64::MAX), SolveStatus::Unsat);
    assert!(solver.get_cost() > 1_000_000);
    for omitted in 0..is_placed.len() {
        let assumptions = [&is_placed[..omitted], &is_placed[omitted + 1..]].concat();
        assert_eq!(solver.check_sat(&assumptions, u64::MAX), SolveStatus::Sat);
    }
}

#[test]
fn contradictory_constraints_refute_nothing() {
    let mut solver = SatSolver::default();
    let [a, b] = [(); 2].map(|()| solver.add_variable());
    let conjunction = solver.add_gate(GateKind::And, [a, b, Literal::TRUE]);
    solver.add_constraint(conjunction);
    solver.add_constraint(!a);
    assert_eq!(solver.check_sat(&[b], u64::MAX), SolveStatus::Unknown);
}
