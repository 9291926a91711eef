//! The seeds of a campaign.

use std::hash::BuildHasher;
use std::rc::Rc;

use fencepost_solver::Random;
use fencepost_solver::domain::VariableId;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::coverage_map::NewCoverage;
use super::executor::Execution;
use crate::engine::test_input::TestInput;
use crate::exec::Limit;

/// In the size of the corpus, this many recorded reads take the memory of one value.
const READS_PER_VALUE: usize = 4;

/// A test in the corpus.
pub struct Seed {
    pub test: TestInput,
    /// The inputs that the test reads, in order and with repetitions.
    pub read_inputs: Vec<VariableId>,
    /// The distances of the test's comparisons from the boundaries that no test has reached.
    pub branch_distances: Vec<u32>,
    pub statement_count: u64,
    pub exceeds_statement_limit: bool,
    /// Identifies where the test ends, if it is invalid and doesn't exceed the statement limit.
    pub failure_site: Option<u32>,
    /// The test ends where it depends on something that the model of tests simplifies.
    pub is_blocked: bool,
    /// The test asks a stub to fill a buffer.
    pub has_stub_buffers: bool,
    /// See [`NewCoverage::approaches_distant_boundary`].
    pub approaches_distant_boundary: bool,
    /// The inputs that concolic execution doesn't vary.
    pub constant_inputs: Rc<FxHashSet<VariableId>>,
    /// See [`NewCoverage::new_goal_site`].
    pub new_goal_site: Option<u64>,
    /// See [`NewCoverage::approached_site`].
    pub approached_site: Option<u64>,
    /// The test has resolved a goal, and its rank has been lowered for that.
    pub is_promoted: bool,
    /// See [`NewCoverage::rank`].
    pub rank: u32,
    /// See [`NewCoverage::is_instrumented`].
    pub is_favoured: bool,
    /// The test, or another with the same path, has been executed concolically.
    pub is_solved: bool,
}

#[derive(Default)]
pub struct Corpus {
    pub seeds: Vec<Seed>,
    /// The inputs that are varied only in order to make a seed valid.
    pub settings: Rc<FxHashSet<VariableId>>,
    /// The values in all tests of `seeds`.
    pub size: usize,
    /// The indexes of the seeds with new coverage in the function under test itself.
    favoured_indexes: Vec<usize>,
    /// The hashes of the seeds' sequences of branches.
    path_hashes: FxHashSet<u64>,
}

impl Corpus {
    /// Adds `test`, whose `execution` has the new `coverage`. If it `has_new_choice`, known branches may depend on other
    /// inputs, so its path is solved again.
    pub fn add_seed(&mut self, test: TestInput, execution: &Execution, coverage: NewCoverage, has_new_choice: bool) {
        let (trace, log) = (&execution.replay.trace, &execution.replay.log);
        let path = Vec::from_iter(log.comparisons.iter().map(|comparison| comparison.evaluate_branch()));
        let is_new_path =
            self.path_hashes.insert(FxBuildHasher.hash_one((path, execution.failure_site))) || has_new_choice;
        self.size += test.assignment.get_clone_size() + log.inputs_read.len() / READS_PER_VALUE;
        if coverage.is_instrumented {
            self.favoured_indexes.push(self.seeds.len());
        }
        self.seeds.push(Seed {
            test,
            read_inputs: log.inputs_read.clone(),
            branch_distances: coverage.branch_distances,
            statement_count: trace.statement_count,
            exceeds_statement_limit: execution.exceeds_statement_limit,
            failure_site: execution.failure_site.filter(|_| !execution.exceeds_statement_limit),
            is_blocked: matches!(trace.limits.first(), Some((_, Limit::Simplification(_)))),
            approaches_distant_boundary: coverage.approaches_distant_boundary,
            has_stub_buffers: trace.has_stub_buffers,
            constant_inputs: if trace.runtime_error.is_none() && !execution.exceeds_statement_limit {
                self.settings.clone()
            } else {
                Rc::default()
            },
            new_goal_site: coverage.new_goal_site,
            approached_site: coverage.approached_site,
            is_promoted: false,
            rank: coverage.rank,
            is_favoured: coverage.is_instrumented,
            is_solved: !is_new_path,
        });
    }

    /// Returns a seed, which is a favoured one half of the time. Recent seeds are more likely.
    pub fn sample_seed(&self, random: &mut Random) -> &Seed {
        &self.seeds[match self.favoured_indexes.len() {
            count @ 1.. if random.sample_bernoulli(2) => {
                self.favoured_indexes[count - 1 - (random.sample_index(count) >> random.sample_index(4))]
            }
            _ => random.sample_index(self.seeds.len()).max(random.sample_index(self.seeds.len())),
        }]
    }
}
