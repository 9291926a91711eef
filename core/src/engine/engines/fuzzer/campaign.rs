//! The fuzzer's main loop, and the order in which it derives tests from the seeds.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use fencepost_solver::Random;
use fencepost_solver::domain::VariableId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::concolic::{Scope, Variant, generate_branch_variants};
use super::corpus::{Corpus, Seed};
use super::coverage_map::{COMPLETION_RANK, CoverageMap, NewCoverage, REPEATED_HIT_RANK};
use super::executor::{Execution, Executor};
use super::hints;
use super::input_mutator::mutate_test;
use super::repair::{Repair, RepairTable};
use super::steering::Steering;
use super::timeouts::RepeatedPolls;
use super::trimming::trim_test;
use crate::engine::engines::{Flow, Task};
use crate::engine::runner::{Replay, Runner};
use crate::engine::test_input::TestInput;
use crate::exec::{Hint, RuntimeErrorKind};
use crate::memory_model::ChoiceLevel;

/// While there are paths to solve, concolic execution gets this multiple of the cost of random mutation.
const CONCOLIC_COST_RATIO: i64 = 3;
/// The same while one of those paths has a new branch.
const MAJOR_CONCOLIC_COST_RATIO: i64 = 10;
/// The number of seeds in which one hint is followed.
const MAX_HINT_COUNT: u8 = 3;
/// The minor coverage of a seed with more statements waits until all new branches are solved.
const MIN_DEFERRING_STATEMENT_COUNT: u64 = 300;
/// See [`add_length_penalty`].
const PENALISED_STATEMENT_COUNT: u64 = 128;
/// The rank of a seed that has resolved a goal, which is that of new coverage in the function under test.
const GOAL_RANK: u32 = 1;
/// Of those seeds, the ones with a new branch are expanded first. The others have only new distances from a boundary, and would
/// otherwise starve the early cases of a large `switch`.
const NEW_BRANCH_RANK: u32 = 0;
/// The rank of a seed that has no new coverage, and of such a seed that its choice may yet make valid.
const RETAINED_RANK: u32 = REPEATED_HIT_RANK + 1;
const INVALID_RETAINED_RANK: u32 = 3;
/// What is added to the rank of a seed that has a repaired variant, and of one that exceeds the statement limit.
const REPAIRED_PENALTY: u32 = 2;
const ENDLESS_PENALTY: u32 = 3;
/// The highest rank that [`Strategy::NewBranches`] expands.
const MAX_NEW_BRANCH_RANK: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    Exhaustive,
    /// Only the seeds with new branches are expanded. There are no long runs, and there is no random mutation.
    NewBranches,
}

/// A way to derive tests with the solver.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Expansion {
    /// Steers through the waypoint at this index.
    Waypoint(usize),
    /// Negates the comparisons of the seed at this index, from this scope on.
    Seed(usize, Scope),
}

struct QueuedTest {
    test: TestInput,
    retention: Retention,
    /// How the test differs from an invalid seed.
    repair: Option<Repair>,
    /// The statements of the seed that the test derives from, or `u64::MAX`.
    parent_statement_count: u64,
    /// The test repeats a poll until a timeout.
    is_timeout: bool,
}

/// Whether a test without new coverage enters the corpus.
#[derive(Clone, Copy)]
enum Retention {
    None,
    /// A choice may need other inputs solved to have an effect. The test has at most this rank.
    Choice(u32),
    /// The test continues the search of a seed, and has this rank.
    Successor(u32),
}

impl QueuedTest {
    fn from_variant(test: TestInput, parent: &Seed) -> Self {
        Self { parent_statement_count: parent.statement_count, ..test.into() }
    }
}

impl From<TestInput> for QueuedTest {
    fn from(test: TestInput) -> Self {
        Self { test, retention: Retention::None, repair: None, parent_statement_count: u64::MAX, is_timeout: false }
    }
}

pub struct Campaign {
    strategy: Strategy,
    coverage_map: CoverageMap,
    corpus: Corpus,
    executor: Executor,
    steering: Steering,
    repairs: RepairTable,
    repeated_polls: RepeatedPolls,
    /// The pending expansions, with their ranks.
    expansions: BinaryHeap<(Reverse<u32>, Expansion)>,
    /// The tests to execute next, as a stack.
    queued_tests: Vec<QueuedTest>,
    /// How often each hint has been followed, by its site and its first variable.
    hint_counts: FxHashMap<(u64, VariableId), u8>,
    /// The cost by which concolic execution exceeds its share.
    concolic_debt: i64,
    /// The cost of random mutation since the last new branch, or the last progress in the function under test.
    mutation_stall_cost: u64,
    random: Random,
}

impl Campaign {
    pub fn new(strategy: Strategy) -> Self {
        Self {
            strategy,
            coverage_map: CoverageMap::default(),
            corpus: Corpus::default(),
            executor: if strategy == Strategy::Exhaustive {
                Executor::default()
            } else {
                Executor::without_long_runs()
            },
            steering: Steering::default(),
            repairs: RepairTable::default(),
            repeated_polls: RepeatedPolls::default(),
            expansions: BinaryHeap::new(),
            queued_tests: Vec::new(),
            hint_counts: FxHashMap::default(),
            concolic_debt: 0,
            mutation_stall_cost: 0,
            random: Random::default(),
        }
    }

    /// Starts from `test`. The inputs that it sets keep their values in valid seeds.
    pub fn configure(&mut self, test: TestInput) {
        self.corpus.settings = Rc::new(test.assignment.iter().map(|(id, _)| id).collect());
        self.queue_tests([test]);
    }

    pub fn get_seeds(&self) -> &[Seed] {
        &self.corpus.seeds
    }

    /// Queues `tests`. The last is executed first.
    pub fn queue_tests(&mut self, tests: impl IntoIterator<Item = TestInput>) {
        self.queued_tests.extend(tests.into_iter().map(QueuedTest::from));
    }

    /// Queues the seeds for a new goal set or, at a new `choice_level`, schedules them for a search for hints.
    pub fn revisit_corpus(&mut self, choice_level: ChoiceLevel) {
        self.mutation_stall_cost = 0;
        if choice_level == ChoiceLevel::Plain {
            self.queued_tests.extend(self.corpus.seeds.iter().map(|seed| seed.test.clone().into()));
            return;
        }
        self.coverage_map.reset_attempts();
        self.expansions.retain(|(_, expansion)| !matches!(expansion, Expansion::Seed(_, Scope::Major)));
        self.expansions.extend(self.corpus.seeds.iter().enumerate().map(|(index, seed)| {
            (Reverse(add_length_penalty(seed.rank, seed.statement_count)), Expansion::Seed(index, Scope::Major))
        }));
    }

    /// Derives and executes tests for the goals of `task`, until it has spent its stall budget or `max_stall_cost` without resolving
    /// one, or no tests are left.
    pub fn run_tests(&mut self, task: &mut Task, max_stall_cost: u64) -> Flow {
        let mut runs_without_coverage = 0;
        loop {
            let open_count = task.open_count();
            self.run_until_progress(task, max_stall_cost, &mut runs_without_coverage);
            task.session.charge_replays();
            task.update_progress()?;
            if task.open_count() >= open_count {
                return Flow::Continue(());
            }
        }
    }

    /// As [`Self::run_tests`], but also returns as soon as a goal is resolved.
    fn run_until_progress(&mut self, task: &mut Task, max_cost: u64, runs_without_coverage: &mut u64) {
        let open_count = task.open_count();
        let &mut Task { ref mut session, ref mut goals, choice_level, .. } = task;
        let (runner, budget) = (&mut session.runner, &session.solver.budget);
        let (limits, cost_limit) = (runner.limits, runner.pending_cost + budget.get_available().min(max_cost));
        while runner.pending_cost < cost_limit
            && *runs_without_coverage < limits.max_runs_without_coverage
            && self.corpus.size < limits.max_corpus_size
        {
            let initial_cost = runner.pending_cost;
            let is_mutation_stalled =
                self.strategy == Strategy::NewBranches || self.mutation_stall_cost > limits.mutation_stall_budget;
            let (queued_test, debt_factor) = match self.queued_tests.pop() {
                Some(test) => (test, 1),
                None if (self.concolic_debt <= 0 || is_mutation_stalled)
                    && let Some((Reverse(rank), expansion)) = self.expansions.pop() =>
                {
                    match expansion {
                        Expansion::Waypoint(index) => self.steer_seed(runner, index, rank, choice_level),
                        Expansion::Seed(index, scope) => self.expand_seed(runner, index, scope, choice_level),
                    }
                    self.concolic_debt += (runner.pending_cost - initial_cost) as i64;
                    continue;
                }
                None if self.corpus.seeds.is_empty() || is_mutation_stalled => break,
                None => {
                    let has_major_seed =
                        self.expansions.peek().is_some_and(|&(Reverse(rank), _)| rank <= REPEATED_HIT_RANK);
                    let ratio = if has_major_seed { MAJOR_CONCOLIC_COST_RATIO } else { CONCOLIC_COST_RATIO };
                    (self.mutate_random_seed(runner), -ratio)
                }
            };
            let (test, replay, is_added) = self.execute_test(runner, queued_test);
            let cost = runner.pending_cost - initial_cost;
            self.concolic_debt = (self.concolic_debt + cost as i64 * debt_factor).max(0);
            self.mutation_stall_cost += if debt_factor < 0 { cost } else { 0 };
            *runs_without_coverage = if is_added { 0 } else { *runs_without_coverage + 1 };
            let is_halted = matches!(replay.trace.runtime_error, Some((_, RuntimeErrorKind::NoReturn)));
            if is_halted && choice_level != ChoiceLevel::Plain && replay.trace.last_step + 1 < test.step_count {
                // Only the last step may end without returning.
                let variant = test.with_changes([(runner.memory_model.register_ending(), 1)]);
                self.queue_tests([TestInput { step_count: replay.trace.last_step + 1, ..variant }]);
            }
            if is_added {
                goals.accept_fuzzed_test(runner, test, &replay);
            } else {
                goals.accept_redundant_test(runner, test, &replay);
            }
            let has_resolved_goal = goals.count_open_goals() < open_count;
            if has_resolved_goal && is_added {
                self.promote_newest_seed();
            }
            if has_resolved_goal || budget.is_cancelled() {
                break;
            }
        }
    }

    /// Gives the newest seed, which has resolved a goal, the rank of a new branch in the function under test. Further goals are
    /// likely to be near, however deep the call is.
    fn promote_newest_seed(&mut self) {
        let index = self.corpus.seeds.len() - 1;
        let seed = &mut self.corpus.seeds[index];
        if seed.rank > GOAL_RANK {
            seed.rank = GOAL_RANK;
            seed.is_promoted = true;
            seed.is_solved = false;
            self.schedule_expansion(GOAL_RANK, Expansion::Seed(index, Scope::Major));
        }
    }

    /// Queues the variants of the seed at `index` for `scope`. Those of a long seed's minor scope are deferred.
    fn expand_seed(&mut self, runner: &mut Runner, index: usize, scope: Scope, choice_level: ChoiceLevel) {
        let seed = &mut self.corpus.seeds[index];
        if !std::mem::replace(&mut seed.is_solved, true) || scope == Scope::Minor {
            let is_deferring = self.strategy == Strategy::NewBranches
                || seed.rank <= REPEATED_HIT_RANK && seed.statement_count > MIN_DEFERRING_STATEMENT_COUNT;
            let scopes = scope..=if is_deferring { scope } else { Scope::Minor };
            let (variants, has_later_scope) =
                generate_branch_variants(runner, seed, scopes, choice_level, &mut self.coverage_map);
            self.queued_tests.extend(
                variants
                    .into_iter()
                    .map(|Variant { test, repair }| QueuedTest { repair, ..QueuedTest::from_variant(test, seed) }),
            );
            if has_later_scope {
                let rank = seed.rank + REPEATED_HIT_RANK;
                self.schedule_expansion(rank, Expansion::Seed(index, Scope::Minor));
            }
        }
        if scope == Scope::Major {
            self.follow_hints(runner, index, choice_level);
        }
    }

    /// Queues the variant that steering through the waypoint at `index` yields. `rank` is that of the waypoint.
    fn steer_seed(&mut self, runner: &mut Runner, index: usize, rank: u32, choice_level: ChoiceLevel) {
        if let Some((test, seed)) = self.steering.steer_seed(runner, &self.corpus.seeds, index, choice_level) {
            let retention = Retention::Successor(rank + 1);
            self.queued_tests.push(QueuedTest { retention, ..QueuedTest::from_variant(test, seed) });
        }
    }

    fn schedule_expansion(&mut self, rank: u32, expansion: Expansion) {
        if self.strategy == Strategy::Exhaustive || rank <= MAX_NEW_BRANCH_RANK {
            self.expansions.push((Reverse(rank), expansion));
        }
    }

    /// Queues the variants of the seed at `index` that follow a hint.
    fn follow_hints(&mut self, runner: &mut Runner, index: usize, choice_level: ChoiceLevel) {
        let (seed, is_plain) = (&self.corpus.seeds[index], choice_level == ChoiceLevel::Plain);
        let mut hints = hints::list_hints(&runner.memory_model, seed);
        if !is_plain {
            hints.extend(runner.discover_choices(&seed.test, choice_level, 2 * seed.statement_count));
        }
        // A choice is the likeliest remedy for a seed that reaches a goal, and then a simplification of plain tests.
        let is_blocked = !is_plain && seed.is_blocked && seed.rank <= COMPLETION_RANK;
        let mut followed_changes = FxHashSet::default();
        for Hint { site, changes } in hints.into_iter().filter(|hint| followed_changes.insert(hint.changes.clone())) {
            let count = self.hint_counts.entry((site, changes[0].0)).or_default();
            if (*count < MAX_HINT_COUNT || is_blocked && *count < 2 * MAX_HINT_COUNT)
                && changes.iter().any(|&(id, value)| seed.test.assignment.get(id).unwrap_or(0) != value)
            {
                // Of the plain hints, only a stub's write needs further inputs solved.
                let is_retained =
                    *count == 0 && (!is_plain || hints::is_write_flag(&runner.memory_model, changes[0].0));
                let test = seed.test.with_changes(changes.iter().copied());
                let repair = seed
                    .failure_site
                    .filter(|_| is_plain && changes.len() == 1)
                    .map(|failure_site| Repair { failure_site, changes });
                let retention = match is_retained {
                    _ if is_blocked => Retention::Choice(seed.rank),
                    true => Retention::Choice(u32::MAX),
                    false => Retention::None,
                };
                self.queued_tests.push(QueuedTest { retention, repair, ..test.into() });
                *count += 1;
            }
        }
    }

    /// Executes `queued_test`, and adds it to the corpus if it has new coverage or is retained. Returns the test, its replay,
    /// and whether it was added.
    fn execute_test(&mut self, runner: &mut Runner, queued_test: QueuedTest) -> (TestInput, Replay, bool) {
        let QueuedTest { test, retention, repair, parent_statement_count, is_timeout } = queued_test;
        let execution =
            self.executor.execute_test(runner, &test, parent_statement_count, is_timeout, &self.coverage_map);
        let Execution { ref replay, failure_site, .. } = execution;
        if let Some(repair) = repair {
            self.repairs.add_result(repair, failure_site);
        }
        let retained_rank = match retention {
            Retention::None => None,
            Retention::Choice(max_rank) if replay.is_valid => Some(RETAINED_RANK.min(max_rank)),
            Retention::Choice(max_rank) => {
                Some(add_length_penalty(INVALID_RETAINED_RANK, replay.trace.statement_count).min(max_rank))
            }
            Retention::Successor(rank) => Some(rank),
        };
        let coverage = self.coverage_map.add_execution(&replay.log.comparisons, failure_site);
        let coverage = coverage.or(retained_rank.map(|rank| NewCoverage { rank, ..NewCoverage::default() }));
        let is_added = coverage.is_some();
        if let Some(mut coverage) = coverage {
            let has_new_choice = matches!(retention, Retention::Choice(_));
            if let Some(repaired) = failure_site.and_then(|site| self.repairs.repair_test(&test, site)) {
                let retention = Retention::Successor(coverage.rank);
                self.queued_tests.push(QueuedTest { retention, parent_statement_count, ..repaired.into() });
                coverage.rank += REPAIRED_PENALTY;
            }
            match trim_test(runner, &test, &execution, &coverage.new_branches) {
                Some((trimmed, execution)) => self.add_seed(trimmed, &execution, coverage, has_new_choice),
                None => self.add_seed(test.clone(), &execution, coverage, has_new_choice),
            }
            self.queue_timeout(runner);
        }
        (test, execution.replay.split_log().0, is_added)
    }

    /// Queues the variant of the newest seed that polls until a timeout, if there is one.
    fn queue_timeout(&mut self, runner: &mut Runner) {
        if let Some(seed) = self.corpus.seeds.last().filter(|_| self.strategy == Strategy::Exhaustive)
            && let Some(test) = self.repeated_polls.repeat_polls(&mut runner.memory_model, seed)
        {
            self.queued_tests.push(QueuedTest { is_timeout: true, ..test.into() });
        }
    }

    fn add_seed(&mut self, test: TestInput, execution: &Execution, mut coverage: NewCoverage, has_new_choice: bool) {
        let (index, replay) = (self.corpus.seeds.len(), &execution.replay);
        if execution.exceeds_statement_limit {
            coverage.rank += ENDLESS_PENALTY;
        } else {
            for (waypoint, call_depth) in self.steering.add_seed(index, &replay.log.comparisons, &coverage.new_branches)
            {
                self.schedule_expansion(call_depth, Expansion::Waypoint(waypoint));
            }
        }
        let has_new_branch = coverage.rank == GOAL_RANK && !coverage.new_branches.is_empty();
        let rank = if has_new_branch { NEW_BRANCH_RANK } else { coverage.rank };
        self.schedule_expansion(rank, Expansion::Seed(index, Scope::Major));
        if coverage.is_instrumented || coverage.rank <= REPEATED_HIT_RANK {
            self.mutation_stall_cost = 0;
        }
        if replay.is_valid && coverage.is_instrumented {
            self.executor.max_valid_statement_count =
                self.executor.max_valid_statement_count.max(replay.trace.statement_count);
        }
        self.corpus.add_seed(test, execution, coverage, has_new_choice);
    }

    fn mutate_random_seed(&mut self, runner: &mut Runner) -> QueuedTest {
        let (seed, dictionary) = (self.corpus.sample_seed(&mut self.random), &self.coverage_map.dictionary);
        QueuedTest::from_variant(
            mutate_test(&mut runner.memory_model, &runner.limits, seed, dictionary, &mut self.random),
            seed,
        )
    }
}

/// Returns `rank` plus one for each doubling of `statement_count` beyond [`PENALISED_STATEMENT_COUNT`].
fn add_length_penalty(rank: u32, statement_count: u64) -> u32 {
    rank + (1 + statement_count / PENALISED_STATEMENT_COUNT).ilog2()
}
