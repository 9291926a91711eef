//! The experiments of the two papers, for any C code: BVC compared with MBVC, and MC/DC of the code as written compared
//! with MC/DC of the inlined form.
//!
//! The caller selects the functions with [`select_subjects`], passes each to [`ExperimentRunner::run_experiments`],
//! optionally in parallel, and collects the results in a [`Study`]. These types also define the JSON that `fencepost
//! study` prints.

mod boundaries;
mod chart;
mod render;
mod statistics;
mod structure;
mod tables;

use cranelift_entity::EntityRef;
use serde::{Deserialize, Serialize};

use crate::criteria::Sites;
use crate::inline::{self, InlinedForm};
use crate::ir::{Body, FunctionId, Program};
use crate::report::{FunctionReport, Location, Message, SCHEMA, Status, Test};
use crate::request::{Command, Options, Oracle};
pub use boundaries::{Boundaries, Comparison, FunctionResult, SuiteResult};
pub use structure::{OracleResult, SuiteKind, System};

/// The minimum number of conditions of a function that counts as a large system, provided that it has an inlined form.
pub const MIN_SYSTEM_CONDITION_COUNT: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Study {
    pub schema: u32,
    pub seed: u32,
    /// The results of the first paper's experiment.
    pub boundaries: Boundaries,
    /// The results of the second paper's experiment, for each system.
    pub systems: Vec<System>,
}

impl Study {
    pub fn new(seed: u32, results: impl IntoIterator<Item = ExperimentResults>) -> Self {
        let (functions, systems): (Vec<_>, Vec<_>) =
            results.into_iter().map(|result| (result.function, result.system)).unzip();
        let boundaries = Boundaries::new(functions.into_iter().flatten().collect());
        Self { schema: SCHEMA, seed, boundaries, systems: systems.into_iter().flatten().collect() }
    }
}

/// The results of both experiments for one function.
pub struct ExperimentResults {
    function: Option<FunctionResult>,
    system: Option<System>,
}

/// The subject functions of each experiment.
pub struct Subjects {
    /// The functions that combine a comparison with another condition in one decision.
    pub compound: Vec<FunctionId>,
    /// The large functions that have an inlined form or, if none is large, all functions that have one.
    pub systems: Vec<FunctionId>,
}

/// Returns those of `functions` that qualify for each experiment.
pub fn select_subjects(program: &Program, functions: &[FunctionId]) -> Subjects {
    let (mut compound, mut inlinable, mut large) = (Vec::new(), Vec::new(), Vec::new());
    for (id, definition) in functions.iter().filter_map(|&id| Some((id, program.function(id).get_definition()?))) {
        let sites = Sites::new(program, &[(id, definition)], None);
        let mut comparisons = sites.conditions.iter().filter(|condition| condition.comparison_index.is_some());
        if comparisons.any(|comparison| sites.decisions[comparison.decision].conditions.len() > 1) {
            compound.push(id);
        }
        if InlinedForm::new(program, id, definition).definition.is_some() {
            inlinable.push(id);
            large.extend((sites.conditions.len() >= MIN_SYSTEM_CONDITION_COUNT).then_some(id));
        }
    }
    Subjects { compound, systems: if large.is_empty() { inlinable } else { large } }
}

/// Runs the experiments on one build. It holds two programs, because the second paper seeds its faults in the inlined
/// form.
pub struct ExperimentRunner<'p> {
    original: &'p Program,
    inlined: Program,
    subject_functions: &'p Subjects,
    seed: u32,
    /// Returns the current time in seconds.
    clock: &'p (dyn Fn() -> f64 + Sync),
}

/// The shared parameters of the experiments on one function.
struct ExperimentContext<'p> {
    id: FunctionId,
    /// The base options: the user's ranges, buffers, outputs and so on, with the experiments' overrides.
    options: Options,
    cancelled: &'p (dyn Fn() -> bool + Sync),
}

impl<'p> ExperimentRunner<'p> {
    /// Creates a runner. `copy` must be a second compilation of the build of `original`; its systems are replaced by
    /// their inlined forms.
    pub fn new(
        original: &'p Program,
        mut copy: Program,
        subjects: &'p Subjects,
        seed: u32,
        clock: &'p (dyn Fn() -> f64 + Sync),
    ) -> Self {
        for &id in &subjects.systems {
            let form = original
                .function(id)
                .get_definition()
                .and_then(|definition| InlinedForm::new(original, id, definition).definition);
            if let Some(form) = form {
                copy.functions[id.index()].body = Body::Defined(inline::make_standalone(form));
            }
        }
        Self { original, inlined: copy, subject_functions: subjects, seed, clock }
    }

    /// Runs each experiment of which the function `id` is a subject.
    pub fn run_experiments(
        &self,
        options: &Options,
        id: FunctionId,
        cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<ExperimentResults, Message> {
        let options = Options {
            command: Command::Gen,
            inline: false,
            observable: false,
            with_callees: false,
            oracle: Oracle::Output,
            ..options.clone()
        };
        let context = ExperimentContext { id, options, cancelled };
        Ok(ExperimentResults {
            function: self
                .subject_functions
                .compound
                .contains(&id)
                .then(|| self.run_boundary_experiment(&context))
                .transpose()?,
            system: self
                .subject_functions
                .systems
                .contains(&id)
                .then(|| self.run_structure_experiment(&context))
                .transpose()?,
        })
    }
}

impl ExperimentContext<'_> {
    /// Returns the base options with `criterion` as the only criterion.
    fn build_options(&self, criterion: &str) -> Options {
        Options { criteria: vec![criterion.into()], ..self.options.clone() }
    }

    fn analyse_function(&self, program: &Program, options: &Options) -> Result<FunctionReport, Message> {
        Ok(crate::engine::analyse_for_study(program, options, self.id, self.cancelled)?.report)
    }

    /// Extends `suite` with tests that kill as many mutants as the solver can. Returns the extended suite, the mutant
    /// counts, and whether each mutant is unkillable.
    fn extend_to_killing_suite(
        &self,
        program: &Program,
        options: &Options,
        suite: &[Test],
    ) -> Result<(Vec<Test>, MutantCounts, Vec<bool>), Message> {
        let tests = Some([(program.function(self.id).name.clone(), suite.to_vec())].into());
        let options = Options { command: Command::Mutate, criteria: Vec::new(), kill: true, tests, ..options.clone() };
        let report = self.analyse_function(program, &options)?;
        let statuses = report.mutants.iter().map(|mutant| mutant.verdict.status);
        let is_unkillable: Vec<_> =
            statuses.map(|status| matches!(status, Status::Equivalent | Status::Trapped)).collect();
        let mutants = MutantCounts {
            total: report.mutants.len() as u32,
            unkillable: is_unkillable.iter().copied().map(u32::from).sum(),
            unknown: report.mutants.iter().filter(|mutant| mutant.verdict.status == Status::Unknown).count() as u32,
        };
        Ok((report.tests, mutants, is_unkillable))
    }

    fn get_name_and_location(&self, program: &Program) -> (String, Location) {
        let function = program.function(self.id);
        (function.name.clone(), program.locate(function.span))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MutantCounts {
    pub total: u32,
    /// The number of mutants that are equivalent or trapped under the output oracle. Adjusted rates exclude only these.
    pub unkillable: u32,
    pub unknown: u32,
}

impl std::iter::Sum for MutantCounts {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::default(), |sum, item| Self {
            total: sum.total + item.total,
            unkillable: sum.unkillable + item.unkillable,
            unknown: sum.unknown + item.unknown,
        })
    }
}

/// Returns `part` as a percentage of `whole`, or `None` if `whole` is not positive.
fn compute_percentage(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| 100.0 * part / whole)
}

/// Formats the percentage `value` with one decimal. A value below 100 is never rounded up to 100.
fn format_percentage(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{:.1}%", if value < 100.0 - 1e-9 { value.min(99.9) } else { value }))
}
