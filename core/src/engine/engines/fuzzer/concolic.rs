//! Concolic execution: solves for tests that follow a seed's path up to one comparison, and hit another bucket of it.

use std::ops::RangeInclusive;

use fencepost_solver::domain::{Domain, Op};
use fencepost_solver::term::range::Range;
use fencepost_solver::term::{Term, TermStore};
use fencepost_solver::{Changes, PathGoal, PathSolver};
use rustc_hash::FxHashMap;

use super::corpus::Seed;
use super::coverage_map::{CoverageMap, Feature, HitCounts, REPEATED_HIT_RANK, find_bucket, list_buckets};
use super::repair::Repair;
use super::stub_buffers::fill_stub_buffers;
use crate::engine::concolic::create_concolic_store;
use crate::engine::runner::{Runner, get_statement_allowance};
use crate::engine::test_input::TestInput;
use crate::exec::Config;
use crate::exec::observer::{ComparisonEvent, ComparisonLog};
use crate::memory_model::ChoiceLevel;

/// This many branches at the end of a valid path, and of an invalid one, are negated even if that promises no new feature.
const VALID_FINAL_BRANCH_COUNT: usize = 1;
const INVALID_FINAL_BRANCH_COUNT: usize = 4;
/// In an invalid path, so are this many after the last feature that no valid path has. They are often early returns.
const COMPLETING_BRANCH_COUNT: usize = 12;
/// The same holds after the new goal of a promoted seed that has at most this many statements. The branches there have often
/// been covered only with other values, as those for the later bytes of a shorter UTF-8 sequence.
const MAX_PROMOTED_STATEMENT_COUNT: u64 = 1_000;
/// So are this many on each side of a comparison that has approached a missing outcome. They often end the loop that counts
/// towards it.
const APPROACH_BRANCH_COUNT: usize = 4;
/// Of a seed with too many statements, a prefix of this fraction of the limit is executed.
const PREFIX_DIVISOR: u64 = 10;
/// One query may cost this fraction of the budget for a path, if it is for a first hit in an instrumented function, and
/// otherwise.
const URGENT_QUERY_DIVISOR: u64 = 3;
pub const QUERY_DIVISOR: u64 = 40;
/// The same for the negation of a constraint that promises no new feature.
const NEGATION_DIVISOR: u64 = 100;
/// Queries for minor coverage are made only until this fraction of that budget is spent.
const MINOR_BUDGET_DIVISOR: u64 = 8;

/// A bucket of the comparison at index `comparison` of a path, whose hit would be the missing `feature`.
struct MissingBucket {
    /// Lower priorities are solved first.
    priority: u32,
    comparison: usize,
    bucket: usize,
    feature: Feature,
}

impl MissingBucket {
    fn get_scope(&self) -> Scope {
        if self.priority > REPEATED_HIT_RANK { Scope::Minor } else { Scope::Major }
    }
}

/// The features that concolic execution aims at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// Goals, and new branches.
    Major,
    /// Repeated hits, and other distances from the boundaries of callees.
    Minor,
}

pub struct Variant {
    pub test: TestInput,
    /// The changes to an invalid seed, if they negate the last constraint of its path.
    pub repair: Option<Repair>,
}

/// Returns variants of `seed` that aim at the features of `scopes` which `coverage_map` lacks. The most promising one is
/// last. Also returns whether the path has missing features of a later scope.
pub fn generate_branch_variants(
    runner: &mut Runner,
    seed: &Seed,
    scopes: RangeInclusive<Scope>,
    choice_level: ChoiceLevel,
    coverage_map: &mut CoverageMap,
) -> (Vec<Variant>, bool) {
    let mut path = ConcolicPath::execute(runner, &seed.test, seed, choice_level);
    let (missing_buckets, last_pending_index) = list_missing_buckets(&path.solver, &path.comparisons, coverage_map);
    let (budget, mut variants) = (runner.limits.concolic_budget, Vec::new());
    if scopes.contains(&Scope::Major) {
        for index in path.list_negated_constraints(seed, last_pending_index) {
            let Some(changes) = path.solver.negate_constraint(index, budget / NEGATION_DIVISOR) else { continue };
            let test = path.test.with_changes(changes.iter().copied());
            let failure_site = seed.failure_site.filter(|_| index + 1 == path.solver.constraints.len());
            variants.push(Variant { test, repair: failure_site.map(|failure_site| Repair { failure_site, changes }) });
        }
    }
    let has_later_scope = missing_buckets.last().is_some_and(|missing| missing.get_scope() > *scopes.end());
    for missing in missing_buckets.iter().filter(|missing| scopes.contains(&missing.get_scope())) {
        if path.solver.cost > budget / if missing.get_scope() == Scope::Minor { MINOR_BUDGET_DIVISOR } else { 1 } {
            break;
        }
        coverage_map.record_attempt(missing.feature);
        let max_cost = budget / if missing.priority == 0 { URGENT_QUERY_DIVISOR } else { QUERY_DIVISOR };
        let changes = solve_bucket(&mut path.solver, &path.comparisons[missing.comparison], missing.bucket, max_cost);
        variants.extend(changes.map(|changes| Variant { test: path.test.with_changes(changes), repair: None }));
    }
    runner.pending_cost += path.solver.cost;
    variants.reverse();
    (variants, has_later_scope)
}

/// The path of one test, with symbolic inputs.
pub struct ConcolicPath {
    pub test: TestInput,
    pub solver: PathSolver,
    comparisons: Vec<ComparisonEvent<Term>>,
    /// The path ends without an abort.
    is_valid: bool,
}

impl ConcolicPath {
    /// Executes `test`, which is that of `seed` or a variant of it.
    pub fn execute(runner: &mut Runner, test: &TestInput, seed: &Seed, choice_level: ChoiceLevel) -> Self {
        let max_count = runner.limits.max_concolic_statement_count;
        // Symbolic values add statement charges, so a seed within the limit gets twice as many.
        let is_whole = seed.statement_count < max_count && !seed.exceeds_statement_limit;
        let max_count = if is_whole {
            2 * max_count.min(get_statement_allowance(seed.statement_count))
        } else {
            max_count / PREFIX_DIVISOR
        };
        let (test, choice_level) = if seed.has_stub_buffers {
            (fill_stub_buffers(runner, test, max_count), choice_level.max(ChoiceLevel::Related))
        } else {
            (test.clone(), choice_level)
        };
        let (mut terms, mut log) = (create_concolic_store(&test), ComparisonLog::default());
        terms.concolic_state.as_mut().expect("the store is concolic").constant_variables = seed.constant_inputs.clone();
        let config = Config {
            instrumented_functions: runner.instrumented,
            observer: Some(&mut log),
            ..runner.create_concolic_config(&test, max_count, choice_level)
        };
        let is_valid = runner.run_concolically(&mut terms, config, &[]).aborts.any == Term::FALSE;
        Self { test, solver: PathSolver::new(terms), comparisons: log.comparisons, is_valid }
    }

    /// Returns the comparisons with their concrete operands.
    pub fn evaluate_comparisons(&self) -> Vec<ComparisonEvent<i128>> {
        self.comparisons.iter().map(|comparison| comparison.map_operands(|&term| self.solver.get_value(term))).collect()
    }

    /// Returns the index of the constraint that the comparison at `index` adds, unless the path had that already.
    pub fn find_constraint(&self, index: usize) -> Option<usize> {
        let end = self
            .comparisons
            .get(index + 1)
            .map_or(self.solver.constraints.len(), |next| next.path_constraint_count as usize);
        let (comparison, start) = (&self.comparisons[index], self.comparisons[index].path_constraint_count as usize);
        let is_symbolic = self.solver.is_symbolic(comparison.left) || self.solver.is_symbolic(comparison.right);
        (is_symbolic && start < end).then_some(start)
    }

    /// Returns the index of the comparison at `site` that has the least branch distance.
    fn find_nearest_hit(&self, site: u64) -> Option<usize> {
        let hits = self.comparisons.iter().enumerate().filter(|(_, comparison)| comparison.site == site);
        let get_distance =
            |hit: &ComparisonEvent<Term>| self.solver.get_value(hit.left).abs_diff(self.solver.get_value(hit.right));
        hits.min_by_key(|(_, hit)| get_distance(hit)).map(|(index, _)| index)
    }

    /// Returns the indexes of the constraints that are negated in order to extend the path, or to make it valid.
    fn list_negated_constraints(&self, seed: &Seed, last_pending_index: Option<usize>) -> Vec<usize> {
        let (constraint_count, comparison_count) = (self.solver.constraints.len(), self.comparisons.len());
        let find_constraint = |index| self.find_constraint(index);
        let final_count = if self.is_valid { VALID_FINAL_BRANCH_COUNT } else { INVALID_FINAL_BRANCH_COUNT };
        let mut indexes = Vec::from_iter((0..comparison_count).rev().filter_map(find_constraint).take(final_count));
        let new_feature_index = if !self.is_valid {
            // The runtime error depends on one of the last constraints.
            indexes.extend(constraint_count.saturating_sub(INVALID_FINAL_BRANCH_COUNT)..constraint_count);
            last_pending_index
        } else if seed.is_promoted && seed.statement_count <= MAX_PROMOTED_STATEMENT_COUNT {
            self.comparisons.iter().position(|comparison| Some(comparison.site) == seed.new_goal_site)
        } else {
            None
        };
        let later_comparisons = new_feature_index.map_or(0..0, |index| index + 1..comparison_count);
        indexes.extend(later_comparisons.filter_map(find_constraint).take(COMPLETING_BRANCH_COUNT));
        if let Some(index) = seed.approached_site.and_then(|site| self.find_nearest_hit(site)) {
            indexes.extend((0..index).rev().filter_map(find_constraint).take(APPROACH_BRANCH_COUNT));
            indexes.extend((index + 1..comparison_count).filter_map(find_constraint).take(APPROACH_BRANCH_COUNT));
        }
        indexes.sort_unstable();
        indexes.dedup();
        indexes
    }
}

/// Returns the buckets of `comparisons` that are worth an attempt, by priority. Also returns the index of the last
/// comparison whose own hit only invalid paths have had.
fn list_missing_buckets(
    path: &PathSolver,
    comparisons: &[ComparisonEvent<Term>],
    coverage_map: &CoverageMap,
) -> (Vec<MissingBucket>, Option<usize>) {
    let (mut missing_buckets, mut hit_counts, mut last_pending_index) = (Vec::new(), HitCounts::default(), None);
    let (frontier, mut listed_counts) = (coverage_map.find_frontier(comparisons), FxHashMap::<Feature, u8>::default());
    for (index, comparison) in comparisons.iter().enumerate() {
        let hit_bucket = find_bucket(comparison, path.get_value(comparison.left) - path.get_value(comparison.right));
        if hit_counts.get_next_feature(comparison, hit_bucket).is_some_and(|feature| coverage_map.is_pending(feature)) {
            last_pending_index = Some(index);
        }
        let is_symbolic = path.is_symbolic(comparison.left) || path.is_symbolic(comparison.right);
        for bucket in (0..list_buckets(comparison).len() as u8).filter(|&bucket| bucket != hit_bucket && is_symbolic) {
            let Some(feature) = hit_counts.get_next_feature(comparison, bucket) else { continue };
            let listed_count = listed_counts.entry(feature).or_default();
            if coverage_map.should_attempt_feature(feature, *listed_count) {
                let is_urgent = feature.is_goal() && !coverage_map.is_covered_in_any_context(comparison, bucket);
                let rank = if is_urgent { 0 } else { coverage_map.get_rank(feature, comparison, frontier[index]) };
                let priority = rank + u32::from(*listed_count);
                missing_buckets.push(MissingBucket { priority, comparison: index, bucket: bucket.into(), feature });
                *listed_count += 1;
            }
        }
        hit_counts.add_hit(comparison, hit_bucket);
    }
    missing_buckets.sort_by_key(|missing| missing.priority);
    (missing_buckets, last_pending_index)
}

/// Returns changes that make `comparison` hit the bucket with `index`.
fn solve_bucket(
    path: &mut PathSolver,
    comparison: &ComparisonEvent<Term>,
    index: usize,
    max_cost: u64,
) -> Option<Changes> {
    let build_condition =
        |terms: &mut TermStore, operands| build_bucket_condition(terms, operands, list_buckets(comparison), index);
    let goal = PathGoal { operands: [comparison.left, comparison.right], build_condition: &build_condition };
    // If the prefix contradicts the goal, another path to the same comparison often satisfies it.
    path.solve_goal(comparison.path_constraint_count as usize, &goal, max_cost)
        .or_else(|| path.solve_goal(0, &goal, max_cost))
}

/// Returns the condition under which the first of `buckets` that contains `left - right` is the one at `index`.
fn build_bucket_condition(terms: &mut TermStore, [left, right]: [Term; 2], buckets: &[Range], index: usize) -> Term {
    let difference = terms.apply_op(Op::Subtract, left, right);
    let exclusions =
        Vec::from_iter(buckets[..index].iter().map(|&(low, high)| terms.make_out_of_range(difference, low, high)));
    let misses_earlier_buckets = terms.make_conjunction(exclusions);
    let (low, high) = buckets[index];
    let is_outside = terms.make_out_of_range(difference, low, high);
    terms.make_and(misses_earlier_buckets, !is_outside)
}
