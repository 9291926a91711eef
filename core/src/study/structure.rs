//! The second paper's experiment: runs MC/DC suites for a system as written and as inlined against the same mutants.

use serde::{Deserialize, Serialize};

use super::statistics::{compute_mean, run_permutation_test};
use super::{ExperimentContext, ExperimentRunner, MutantCounts, compute_percentage};
use crate::engine::scoring;
use crate::report::{FunctionReport, Location, Message, Status, Test};
use crate::request::{Options, Oracle, Sample};
use fencepost_solver::Random;

/// The number of random reductions of each unminimised suite.
const REDUCTION_COUNT: usize = 3;
/// The number of random samples of mutants.
const MUTANT_SET_COUNT: u32 = 3;
/// The maximum number of mutants in one sample.
const MUTANT_SET_SIZE: u32 = 200;
/// The paper's seven fault classes.
const OPERATORS: [&str; 7] = ["arithmetic", "relational", "boolean", "negation", "delay", "constant", "variable"];
/// The names of the suite kinds. The first two are generated without minimisation and then reduced in random order, as
/// in the paper. The others are generated with the options in their names.
const SUITE_KINDS: [&str; 4] = ["as written", "--inline", "--observable", "--observable --kill"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct System {
    pub name: String,
    pub location: Location,
    pub conditions: u32,
    pub inlined_conditions: u32,
    /// The number of MC/DC obligations of the inlined form, and the number of those that are unknown.
    pub obligations: u32,
    pub unknown_obligations: u32,
    /// The counts summed over all mutant sets.
    pub mutants: MutantCounts,
    pub suites: Vec<SuiteKind>,
    /// The p-value, under each oracle, of the hypothesis that inlining doesn't increase the number of killed mutants.
    pub p_internal: f64,
    pub p_output: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SuiteKind {
    pub name: String,
    /// The mean number of tests in the suites of this kind. `steps` and all percentages are means too.
    pub tests: f64,
    pub steps: f64,
    /// The percentage of the inlined form's obligations that a suite covers.
    pub inlined_mcdc: Option<f64>,
    pub internal: OracleResult,
    pub output: OracleResult,
    /// The percentage of mutants that are killed under the output oracle, excluding the unkillable mutants.
    pub adjusted: Option<f64>,
}

/// The mutation results under one oracle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OracleResult {
    /// The number of killed mutants, for each mutant set and within it for each suite.
    pub killed: Vec<u32>,
    pub raw: Option<f64>,
}

impl ExperimentRunner<'_> {
    pub(super) fn run_structure_experiment(&self, context: &ExperimentContext) -> Result<System, Message> {
        let mcdc = Options { operators: OPERATORS.map(String::from).into(), ..context.build_options("mcdc") };
        let unminimised = Options { plain: true, ..mcdc.clone() };
        let (original, inlined) = (
            context.analyse_function(self.original, &unminimised)?,
            context.analyse_function(&self.inlined, &unminimised)?,
        );
        let observable = context.analyse_function(self.original, &Options { observable: true, ..mcdc.clone() })?.tests;
        let mut random = Random(self.seed.into());
        let mut build_reduced_suites =
            |report| (0..REDUCTION_COUNT).map(|_| reduce_suite(report, &mut random)).collect();
        let mut suites_by_kind: [Vec<Vec<Test>>; 4] =
            [build_reduced_suites(&original), build_reduced_suites(&inlined), vec![observable], Vec::new()];

        let mut set_counts = Vec::new();
        // For each suite kind, the kill counts under the internal oracle and under the output oracle.
        let mut kill_counts = [(); 4].map(|()| [Vec::new(), Vec::new()]);
        for set_index in 0..MUTANT_SET_COUNT {
            let seed = self.seed.wrapping_mul(MUTANT_SET_COUNT).wrapping_add(set_index);
            let options = Options { sample: Some(Sample { count: MUTANT_SET_SIZE, seed }), ..mcdc.clone() };
            let (killing_suite, mutants, is_unkillable) =
                context.extend_to_killing_suite(&self.inlined, &options, &suites_by_kind[2][0])?;
            set_counts.push(mutants);
            // A killing suite is generated for one mutant set, and is run only against that set.
            let shared_suites = suites_by_kind[..3]
                .iter()
                .enumerate()
                .flat_map(|(kind, suites)| suites.iter().map(move |suite| (kind, suite)));
            let (suite_kinds, suites): (Vec<usize>, Vec<&[Test]>) =
                shared_suites.chain([(3, &killing_suite)]).map(|(kind, suite)| (kind, &suite[..])).unzip();
            let unkillable_masks: Vec<_> =
                is_unkillable.iter().map(|&is_skipped| if is_skipped { scoring::SuiteSet::MAX } else { 0 }).collect();
            let output = scoring::compute_kill_matrix(&self.inlined, &options, context.id, &suites, &unkillable_masks)?;
            // The internal oracle detects every fault that the output oracle detects.
            let options = Options { oracle: Oracle::Internal, ..options };
            let mut internal = scoring::compute_kill_matrix(&self.inlined, &options, context.id, &suites, &output)?;
            internal.iter_mut().zip(&output).for_each(|(internal, output)| *internal |= output);
            for (suite, &kind) in suite_kinds.iter().enumerate() {
                kill_counts[kind][0].push(scoring::count_kills(&internal, suite));
                kill_counts[kind][1].push(scoring::count_kills(&output, suite));
            }
            suites_by_kind[3].push(killing_suite);
        }

        let (mutants, obligations): (MutantCounts, _) =
            (set_counts.into_iter().sum(), inlined.obligations.len() as u32);
        let [p_internal, p_output] = [0, 1]
            .map(|oracle_index| run_permutation_test(&kill_counts[0][oracle_index], &kill_counts[1][oracle_index]));
        let compute_kill_rate = |killed: &[u32], mutant_count: u32| {
            compute_percentage(compute_mean(killed) * f64::from(MUTANT_SET_COUNT), mutant_count.into())
        };
        let summarise_kind = |kind: usize| {
            let (name, suites, killed) = (SUITE_KINDS[kind], &suites_by_kind[kind], kill_counts[kind].clone());
            let covered_counts = scoring::count_covered_obligations(
                &self.inlined,
                &mcdc,
                context.id,
                &Vec::from_iter(suites.iter().map(Vec::as_slice)),
            )?;
            let compute_mean_size = |get_size: fn(&Test) -> usize| {
                compute_mean(&Vec::from_iter(
                    suites.iter().map(|suite| suite.iter().map(get_size).sum::<usize>() as u32),
                ))
            };
            let adjusted = compute_kill_rate(&killed[1], mutants.total - mutants.unkillable);
            let [internal, output] =
                killed.map(|killed| OracleResult { raw: compute_kill_rate(&killed, mutants.total), killed });
            let inlined_mcdc = compute_percentage(compute_mean(&covered_counts), obligations.into());
            let (tests, steps) = (compute_mean_size(|_| 1), compute_mean_size(|test| test.steps.len()));
            Ok(SuiteKind { name: name.into(), tests, steps, inlined_mcdc, internal, output, adjusted })
        };
        let suites = (0..SUITE_KINDS.len()).map(summarise_kind).collect::<Result<_, Message>>()?;
        let unknown_obligations =
            inlined.obligations.iter().filter(|obligation| obligation.verdict.status == Status::Unknown);
        let (name, location) = context.get_name_and_location(self.original);
        Ok(System {
            name,
            location,
            conditions: original.conditions.len() as u32,
            inlined_conditions: inlined.conditions.len() as u32,
            obligations,
            unknown_obligations: unknown_obligations.count() as u32,
            mutants,
            suites,
            p_internal,
            p_output,
        })
    }
}

/// Returns a greedy reduction of the tests of `report`: in a random order, each test that covers a new obligation is
/// kept.
fn reduce_suite(report: &FunctionReport, random: &mut Random) -> Vec<Test> {
    let mut ranks: Vec<usize> = (0..report.tests.len()).collect();
    random.shuffle_slice(&mut ranks);
    let mut is_kept = vec![false; report.tests.len()];
    for obligation in &report.obligations {
        if let Some(&first_test) = obligation.verdict.tests.iter().min_by_key(|&&test| ranks[test as usize]) {
            is_kept[first_test as usize] = true;
        }
    }
    report.tests.iter().zip(is_kept).filter(|(_, is_kept)| *is_kept).map(|(test, _)| test.clone()).collect()
}
