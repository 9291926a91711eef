//! The first paper's experiment: runs BVC and MBVC suites against every boundary mutant of each function.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{ExperimentContext, ExperimentRunner, MutantCounts, compute_percentage};
use crate::engine::scoring;
use crate::report::{Location, Message};
use crate::request::Options;

/// The names of the suites. The first two are generated without minimisation, as by the paper's tool. The others are
/// generated with the options in their names.
const SUITE_NAMES: [&str; 4] = ["bvc", "mbvc", "mbvc --observable", "mbvc --kill"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Boundaries {
    /// The number of functions in which the MBVC suite kills more, equally many and fewer mutants than the BVC suite.
    pub comparison: Comparison,
    pub mutants: MutantCounts,
    /// The results of each suite, summed over all functions.
    pub suites: Vec<SuiteResult>,
    pub functions: Vec<FunctionResult>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    pub better: u32,
    pub equal: u32,
    pub worse: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionResult {
    pub name: String,
    pub location: Location,
    pub mutants: MutantCounts,
    pub suites: Vec<SuiteResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SuiteResult {
    pub name: String,
    pub tests: u32,
    pub killed: u32,
    /// The percentage of all mutants that are killed. `adjusted` excludes the unkillable mutants.
    pub raw: Option<f64>,
    pub adjusted: Option<f64>,
    /// The time to generate the suite. It is the only nondeterministic value.
    pub seconds: f64,
}

impl SuiteResult {
    fn new(name: &str, tests: u32, killed: u32, seconds: f64, mutants: MutantCounts) -> Self {
        let compute_kill_rate = |mutant_count: u32| compute_percentage(killed.into(), mutant_count.into());
        let (raw, adjusted) = (compute_kill_rate(mutants.total), compute_kill_rate(mutants.total - mutants.unkillable));
        Self { name: name.into(), tests, killed, raw, adjusted, seconds }
    }
}

impl Boundaries {
    pub(super) fn new(functions: Vec<FunctionResult>) -> Self {
        let mutants = functions.iter().map(|function| function.mutants).sum();
        let sum_results = |(index, name): (usize, &&str)| {
            let iter_results = || functions.iter().map(|function| &function.suites[index]);
            let (tests, killed) =
                (iter_results().map(|suite| suite.tests).sum(), iter_results().map(|suite| suite.killed).sum());
            SuiteResult::new(name, tests, killed, iter_results().map(|suite| suite.seconds).sum(), mutants)
        };
        let suites = SUITE_NAMES.iter().enumerate().map(sum_results).collect();
        let [better, equal, worse] = [Ordering::Greater, Ordering::Equal, Ordering::Less].map(|ordering| {
            let has_ordering =
                |function: &&FunctionResult| function.suites[1].killed.cmp(&function.suites[0].killed) == ordering;
            functions.iter().filter(has_ordering).count() as u32
        });
        Self { comparison: Comparison { better, equal, worse }, mutants, suites, functions }
    }
}

impl ExperimentRunner<'_> {
    pub(super) fn run_boundary_experiment(&self, context: &ExperimentContext) -> Result<FunctionResult, Message> {
        let mbvc_options = Options { operators: vec!["boundary".into()], ..context.build_options("mbvc") };
        // Warms up the caches. Otherwise the cost of cache misses would be attributed to BVC, which runs first.
        context.analyse_function(self.original, &mbvc_options)?;
        let (mut suites, mut seconds) = (Vec::new(), Vec::new());
        for options in [
            &Options { plain: true, ..context.build_options("bvc") },
            &Options { plain: true, ..mbvc_options.clone() },
            &Options { observable: true, ..mbvc_options.clone() },
            &mbvc_options,
        ] {
            let start = (self.clock)();
            suites.push(context.analyse_function(self.original, options)?.tests);
            seconds.push((self.clock)() - start);
        }
        let start = (self.clock)();
        let (killing_suite, mutants, _) = context.extend_to_killing_suite(self.original, &mbvc_options, &suites[3])?;
        suites[3] = killing_suite;
        seconds[3] += (self.clock)() - start;

        let suite_slices: Vec<_> = suites.iter().map(Vec::as_slice).collect();
        let kill_matrix = scoring::compute_kill_matrix(self.original, &mbvc_options, context.id, &suite_slices, &[])?;
        let build_result = |index: usize| {
            SuiteResult::new(
                SUITE_NAMES[index],
                suites[index].len() as u32,
                scoring::count_kills(&kill_matrix, index),
                seconds[index],
                mutants,
            )
        };
        let (name, location) = context.get_name_and_location(self.original);
        Ok(FunctionResult { name, location, mutants, suites: (0..SUITE_NAMES.len()).map(build_result).collect() })
    }
}
