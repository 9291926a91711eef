//! Checks the engine's verdicts on seeded random functions against the same functions compiled by gcc.
//!
//! `FENCEPOST_SEEDS` sets the number of programs and `FENCEPOST_FIRST_SEED` the first seed. `--nocapture` shows the
//! number of verdicts that were checked.

mod claims;
mod expression;
mod generator;
mod markup;
mod oracle;
mod program;
mod statement;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::{panic, thread};

use claims::{Claim, ClaimKind, collect_claims};
use generator::PROFILES;
use oracle::{Observation, Oracle};
use program::{GeneratedProgram, generate_program};

const DEFAULT_SEED_COUNT: u64 = 120;

/// The minimum mean number of proofs per program, for each of `infeasible`, `equivalent` and `safe`.
const MIN_PROOFS_PER_PROGRAM: f64 = 0.5;

/// The minimum share of `covered` and `killed` verdicts that the oracle reproduces. An oracle that reaches few
/// feasible goals would also refute few false proofs.
const MIN_REPRODUCED_SHARE: f64 = 0.9;

/// The number of programs per invocation of gcc.
const BATCH_SIZE: usize = 20;

/// The stack size that the engine documents as sufficient.
const STACK_SIZE: usize = 8 << 20;

#[derive(Default)]
struct Results {
    /// Per kind, the number of claims, and the number of those whose facts a run recorded.
    claim_counts: BTreeMap<ClaimKind, (usize, usize)>,
    /// By seed, the report on each program that has a false verdict or could not be analysed.
    failures: BTreeMap<u64, String>,
}

impl Results {
    fn add_failure(&mut self, program: &GeneratedProgram, message: &str) {
        let report = self.failures.entry(program.seed).or_insert_with(|| {
            let lines = program.rendering.source.lines().zip(1..).map(|(line, number)| format!("{number:3}  {line}\n"));
            format!("==== seed {} ({})\n{}", program.seed, program.profile, lines.collect::<String>())
        });
        *report += &format!("{message}\n");
    }

    fn add_observation(&mut self, program: &GeneratedProgram, claim: &Claim, observation: Observation) {
        let (claim_count, met_count) = self.claim_counts.entry(claim.kind).or_default();
        *claim_count += 1;
        *met_count += usize::from(matches!(observation, Observation::Met { .. }));
        let evidence = match observation {
            Observation::Met { trace } if claim.kind.is_proof() => format!("counterexample{trace}"),
            Observation::Unreachable if !claim.kind.is_proof() => "no input does this in compiled code".into(),
            _ => return,
        };
        self.add_failure(program, &format!("false {:?} at {}\n    {evidence}", claim.kind, claim.description));
    }

    fn assert_minimum_counts(&self, program_count: usize) {
        let get_counts = |kind| self.claim_counts.get(&kind).copied().unwrap_or_default();
        for kind in [ClaimKind::Infeasible, ClaimKind::Equivalent, ClaimKind::Safe] {
            let (proof_count, _) = get_counts(kind);
            let is_sufficient = proof_count as f64 >= MIN_PROOFS_PER_PROGRAM * program_count as f64;
            assert!(is_sufficient, "only {proof_count} {kind:?} proofs in {program_count} programs");
        }
        for kind in [ClaimKind::Covered, ClaimKind::Killed] {
            let (claim_count, met_count) = get_counts(kind);
            let is_sufficient = met_count as f64 > MIN_REPRODUCED_SHARE * claim_count as f64;
            assert!(is_sufficient, "the oracle reproduces only {met_count} of {claim_count} {kind:?} verdicts");
        }
    }
}

fn read_seed_range() -> Range<u64> {
    let read_number = |name: &str, default: u64| {
        let parse_number = |text: String| text.parse().unwrap_or_else(|_| panic!("{name}={text} is not a number"));
        std::env::var(name).map_or(default, parse_number)
    };
    let first_seed = read_number("FENCEPOST_FIRST_SEED", 0);
    first_seed..first_seed + read_number("FENCEPOST_SEEDS", DEFAULT_SEED_COUNT)
}

fn check_batch(oracle: &Oracle, seeds: &[u64], results: &Mutex<Results>) {
    let mut batch = Vec::new();
    for program in seeds.iter().copied().map(generate_program) {
        match panic::catch_unwind(|| collect_claims(&program)).unwrap_or_else(|_| Err("the engine panicked".into())) {
            Ok(claims) => batch.push((program, claims)),
            Err(message) => results.lock().unwrap().add_failure(&program, &message),
        }
    }
    let observations = oracle.observe_batch(&format!("batch-{}", seeds[0]), &batch);
    let claims = batch.iter().flat_map(|(program, claims)| claims.iter().map(move |claim| (program, claim)));
    let mut results = results.lock().unwrap();
    for ((program, claim), observation) in claims.zip(observations) {
        results.add_observation(program, claim, observation);
    }
}

#[test]
fn verdicts_agree_with_compiled_code() {
    let seeds: Vec<u64> = read_seed_range().collect();
    assert!(!seeds.is_empty(), "FENCEPOST_SEEDS must be at least 1");
    let (oracle, results, batches) = (Oracle::new(), Mutex::default(), Mutex::new(seeds.chunks(BATCH_SIZE)));
    let take_batch = || batches.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            let check_batches =
                || std::iter::from_fn(take_batch).for_each(|batch| check_batch(&oracle, batch, &results));
            thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, check_batches).unwrap();
        }
    });
    oracle.remove_files();

    let results: Results = results.into_inner().unwrap();
    results.failures.values().for_each(|report| println!("{report}"));
    for (kind, (claim_count, met_count)) in &results.claim_counts {
        println!("{kind:?}: {claim_count} verdicts checked, {met_count} goals met by compiled code");
    }
    assert!(
        results.failures.is_empty(),
        "these seeds fail: {:?}. Rerun one with FENCEPOST_FIRST_SEED=<seed> FENCEPOST_SEEDS=1",
        results.failures.keys()
    );
    // The minimums are averages over all profiles, which a rerun of a few seeds need not reach.
    if seeds.len() >= 2 * PROFILES.len() {
        results.assert_minimum_counts(seeds.len());
    }
}
