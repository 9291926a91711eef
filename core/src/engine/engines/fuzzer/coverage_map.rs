//! The fuzzer's feedback: for each comparison, the ranges of its operands' difference that tests have hit, how often,
//! and the least branch distance.

use fencepost_solver::domain::Concrete;
use fencepost_solver::term::range::Range;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::arithmetic::compare_integers;
use crate::exec::observer::{Branch, ComparisonEvent, StaticSite};

/// The concolic attempts at a missing feature: a first hit in an instrumented function, another first hit, and a repeat.
const MAX_GOAL_ATTEMPT_COUNT: u8 = 30;
const MAX_FIRST_HIT_ATTEMPT_COUNT: u8 = 6;
const MAX_REPEAT_ATTEMPT_COUNT: u8 = 3;
/// The attempts at one feature in one path, at different hits of its comparison.
const MAX_PATH_ATTEMPT_COUNT: u8 = 3;
/// The invalid executions that are kept for a feature which no valid one has, if they end at different sites.
const MAX_COMPLETION_COUNT: u8 = 12;
/// The branch distance from which mutation makes no attempt to close it.
const MAX_BRANCH_DISTANCE: u32 = 1 << 13;
/// Mutation closes a branch distance up to this one, without a repeated input.
const MIN_TIMEOUT_DISTANCE: u32 = 256;
/// In a function that isn't instrumented, a smaller branch distance is new coverage only below this value.
const MAX_CALLEE_BRANCH_DISTANCE: u32 = 16;
/// From a branch distance below this one, each further approach to a missing outcome is solved as early as a new branch.
const MAX_APPROACHED_DISTANCE: u32 = 16;
/// Every hit count up to these limits is a feature of its own, and beyond them only the powers of two. The first applies
/// in instrumented functions and down to `MAX_SHALLOW_DEPTH`.
const MAX_EXACT_HIT_COUNT: u32 = 12;
const MAX_EXACT_DEEP_HIT_COUNT: u32 = 2;
const MAX_SHALLOW_DEPTH: u32 = 2;
/// An instrumented function has goals of its own, so its rank counts no deeper calls than this.
const MAX_INSTRUMENTED_DEPTH: u32 = 2;
/// What minor coverage, such as a repeated hit, adds to the rank, so that new branches of callees are solved before it.
pub const REPEATED_HIT_RANK: u32 = 6;
/// The rank of an invalid execution that has an uncovered goal and ends at a new site, and of one that approaches a goal.
pub const COMPLETION_RANK: u32 = 2;
/// The first buckets of a comparison in an instrumented function, which are its boundary points.
const BOUNDARY_BUCKET_COUNT: u8 = 3;
/// The length of the longest result of [`list_buckets`].
const MAX_BUCKET_COUNT: usize = 7;
/// Exceeds the difference of any two operands.
const UNBOUNDED: i128 = 1 << 80;

/// The `hit_count`th hit, in one execution, of a `bucket` of the comparison `site`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Feature {
    site: u64,
    bucket: u8,
    hit_count: u32,
    is_instrumented: bool,
}

impl Feature {
    /// Returns the feature for the hit of `comparison` with number `hit_count`, if that count is a feature.
    #[inline]
    fn new<I>(comparison: &ComparisonEvent<I>, bucket: u8, hit_count: u32) -> Option<Self> {
        let is_shallow = comparison.is_instrumented
            || is_string_match(comparison, bucket)
            || comparison.call_depth <= MAX_SHALLOW_DEPTH;
        let max_exact_count = if is_shallow { MAX_EXACT_HIT_COUNT } else { MAX_EXACT_DEEP_HIT_COUNT };
        let feature = Self { site: comparison.site, bucket, hit_count, is_instrumented: comparison.is_instrumented };
        (hit_count <= max_exact_count || hit_count.is_power_of_two()).then_some(feature)
    }

    /// Returns the bit that represents `hit_count` in a [`BucketState`].
    #[inline]
    fn get_mask(self) -> u64 {
        1 << self.hit_count.min(MAX_EXACT_HIT_COUNT + self.hit_count.ilog2())
    }

    /// Returns whether this may be a goal. Only a valid execution covers it.
    pub fn is_goal(self) -> bool {
        self.is_instrumented && self.hit_count == 1
    }
}

#[derive(Default)]
pub struct CoverageMap {
    sites: IndexMap<u64, SiteState, FxBuildHasher>,
    execution_count: u32,
    /// For the last uncovered goal of each invalid execution, the sites at which such executions have ended.
    failure_sites: FxHashMap<Feature, Vec<u32>>,
    /// For each missing feature, the number of concolic queries for it.
    attempt_counts: FxHashMap<Feature, u8>,
    /// For each instrumented site, those that have followed it with no comparison in between.
    successors: FxHashMap<u64, Vec<u64>>,
    /// The buckets of instrumented comparisons that some valid execution has hit, in whichever calling context.
    covered_goals: FxHashSet<(StaticSite, u8)>,
    /// The first right operand of each comparison, which is usually a constant.
    pub dictionary: Vec<i128>,
}

struct SiteState {
    min_distance: u32,
    /// The branch distance of the last hit.
    last_distance: u32,
    is_instrumented: bool,
    /// The number of the last execution that had a hit. `last_distance` and the hit counts are from that one.
    last_execution: u32,
    /// Some execution has had the outcome false, and true.
    has_outcome: [bool; 2],
    buckets: [BucketState; MAX_BUCKET_COUNT],
}

#[derive(Clone, Copy, Default)]
struct BucketState {
    hit_count: u32,
    /// The [masks](Feature::get_mask) of the features that some execution has had, and of those that are covered. A goal
    /// is not covered until a valid execution has it.
    seen_features: u64,
    covered_features: u64,
}

impl BucketState {
    /// Returns whether `feature` is covered, or `None` if no execution has had it.
    #[inline]
    fn get_status(&self, feature: Feature) -> Option<bool> {
        (self.seen_features & feature.get_mask() != 0).then(|| self.covered_features & feature.get_mask() != 0)
    }
}

#[derive(Default)]
pub struct NewCoverage {
    /// The least call depth of anything new. Seeds of lower rank are solved first.
    pub rank: u32,
    /// The function under test itself has a new first hit or a smaller branch distance.
    pub is_instrumented: bool,
    /// The branch distances of the comparisons whose boundaries no test has reached.
    pub branch_distances: Vec<u32>,
    /// A counter has moved towards a boundary that no test has been near.
    pub approaches_distant_boundary: bool,
    /// The site of the first comparison that may have met a new goal.
    pub new_goal_site: Option<u64>,
    /// The last instrumented site that lacks an outcome, and whose small branch distance has decreased.
    pub approached_site: Option<u64>,
    /// The branches that no earlier execution has taken.
    pub new_branches: FxHashSet<Branch>,
}

/// Returns the ranges of `left - right` that count as distinct for `comparison`. The first range that matches applies.
pub fn list_buckets<I>(comparison: &ComparisonEvent<I>) -> &'static [Range] {
    match (comparison.is_instrumented, comparison.operator.is_relational()) {
        (true, true) => &[(0, 0), (-1, -1), (1, 1), (-63, -2), (2, 63), (-UNBOUNDED, -64), (64, UNBOUNDED)],
        (true, false) => &[(0, 0), (-1, -1), (1, 1), (-UNBOUNDED, UNBOUNDED)],
        (false, true) => &[(0, 0), (-63, -1), (1, 63), (-UNBOUNDED, -64), (64, UNBOUNDED)],
        (false, false) => &[(0, 0), (-UNBOUNDED, UNBOUNDED)],
    }
}

/// Returns the index of the bucket of `comparison` that `difference` is in.
pub fn find_bucket<I>(comparison: &ComparisonEvent<I>, difference: i128) -> u8 {
    list_buckets(comparison).iter().position(|&(low, high)| (low..=high).contains(&difference)).unwrap_or(0) as u8
}

/// Returns whether `bucket` of `comparison` may be two equal characters of strings. Each further one is progress.
fn is_string_match<I>(comparison: &ComparisonEvent<I>, bucket: u8) -> bool {
    (comparison.is_in_library || comparison.compares_text) && bucket == 0
}

/// Returns the outcome of `comparison` for the differences in `bucket`.
fn get_outcome<I>(comparison: &ComparisonEvent<I>, bucket: u8) -> bool {
    let difference = list_buckets(comparison)[usize::from(bucket)].1;
    compare_integers(&mut Concrete, comparison.operator, difference, 0) == 1
}

/// The hits of each comparison site and bucket in one execution.
#[derive(Default)]
pub struct HitCounts(FxHashMap<(u64, u8), u32>);

impl HitCounts {
    /// Returns the feature that one more hit of `bucket` would be, if that hit count is a feature.
    pub fn get_next_feature<I>(&self, comparison: &ComparisonEvent<I>, bucket: u8) -> Option<Feature> {
        Feature::new(comparison, bucket, self.0.get(&(comparison.site, bucket)).map_or(1, |count| count + 1))
    }

    pub fn add_hit<I>(&mut self, comparison: &ComparisonEvent<I>, bucket: u8) {
        *self.0.entry((comparison.site, bucket)).or_default() += 1;
    }
}

impl CoverageMap {
    /// Adds the `comparisons` of one execution. `failure_site` identifies where it ended if it is invalid. Returns `None` if
    /// they cover nothing new.
    pub fn add_execution(
        &mut self,
        comparisons: &[ComparisonEvent<i128>],
        failure_site: Option<u32>,
    ) -> Option<NewCoverage> {
        let (mut hit_sites, mut min_rank, mut frontier) = (Vec::new(), u32::MAX, None);
        let (mut last_pending_feature, mut is_instrumented, mut new_branches) = (None, false, FxHashSet::default());
        let (mut new_goal_site, mut approached_site) = (None, None);
        self.execution_count += 1;
        for (index, comparison) in comparisons.iter().enumerate() {
            let (site_index, difference) = (self.get_site_index(comparison), comparison.left - comparison.right);
            let (site, bucket) = (&mut self.sites[site_index], find_bucket(comparison, difference));
            if std::mem::replace(&mut site.last_execution, self.execution_count) != self.execution_count {
                site.buckets.iter_mut().for_each(|bucket| bucket.hit_count = 0);
                hit_sites.push(site_index);
            }
            let distance = difference.unsigned_abs().min(MAX_BRANCH_DISTANCE.into()) as u32;
            if distance < site.min_distance && (comparison.is_instrumented || distance < MAX_CALLEE_BRANCH_DISTANCE) {
                min_rank = min_rank.min(comparison.call_depth + REPEATED_HIT_RANK);
                is_instrumented |= comparison.call_depth == 1;
            }
            if comparison.is_instrumented
                && distance < site.min_distance
                && site.min_distance < MAX_APPROACHED_DISTANCE
                && site.has_outcome[0] != site.has_outcome[1]
            {
                approached_site = Some(comparison.site);
            }
            site.min_distance = distance.min(site.min_distance);
            site.last_distance = distance;
            if !std::mem::replace(&mut site.has_outcome[usize::from(comparison.evaluate_branch().outcome)], true) {
                new_branches.insert(comparison.evaluate_branch());
                if let [.., previous] = &comparisons[..index]
                    && previous.is_instrumented
                    && comparison.is_instrumented
                {
                    self.successors.entry(previous.get_branch_site()).or_default().push(comparison.get_branch_site());
                }
            }
            let state = &mut site.buckets[usize::from(bucket)];
            state.hit_count += 1;
            let Some(feature) = Feature::new(comparison, bucket, state.hit_count) else { continue };
            let (covers, was_covered) = (failure_site.is_none() || !feature.is_goal(), state.get_status(feature));
            if was_covered < Some(covers) {
                let is_frontier = frontier.get_or_insert_with(|| self.find_frontier(comparisons))[index];
                min_rank = min_rank.min(self.get_rank(feature, comparison, is_frontier));
                self.covered_goals
                    .extend((covers && feature.is_goal()).then(|| (comparison.get_static_site(), bucket)));
                new_goal_site = new_goal_site.or(feature.is_goal().then_some(feature.site));
                let state = &mut self.sites[site_index].buckets[usize::from(bucket)];
                state.seen_features |= feature.get_mask();
                state.covered_features |= if covers { feature.get_mask() } else { 0 };
            }
            if !covers && was_covered != Some(true) {
                last_pending_feature = Some(feature);
            }
        }
        if let Some((feature, failure_site)) = last_pending_feature.zip(failure_site) {
            let sites = self.failure_sites.entry(feature).or_default();
            if sites.len() < MAX_COMPLETION_COUNT.into() && !sites.contains(&failure_site) {
                sites.push(failure_site);
                min_rank = min_rank.min(COMPLETION_RANK);
            }
        }
        let approached_site = approached_site.filter(|&site| self.lacks_outcome(site));
        (min_rank != u32::MAX).then(|| NewCoverage {
            rank: if approached_site.is_some() { min_rank.min(COMPLETION_RANK) } else { min_rank },
            approached_site,
            new_branches,
            new_goal_site,
            approaches_distant_boundary: self.approaches_distant_boundary(comparisons),
            is_instrumented: is_instrumented || min_rank == 1,
            branch_distances: hit_sites.into_iter().filter_map(|index| self.find_open_distance(index)).collect(),
        })
    }

    /// Returns whether three consecutive hits of one site in `comparisons` have got equally much closer to its boundary, which
    /// no test has been near.
    fn approaches_distant_boundary(&self, comparisons: &[ComparisonEvent<i128>]) -> bool {
        let mut last_hits = FxHashMap::<u64, (u128, Option<u128>)>::default();
        let is_distant = |site| self.sites.get(&site).is_some_and(|state| state.min_distance > MIN_TIMEOUT_DISTANCE);
        comparisons.iter().filter(|comparison| is_distant(comparison.site)).any(|comparison| {
            let distance = comparison.left.abs_diff(comparison.right);
            let (last_distance, last_decrement) = last_hits.entry(comparison.site).or_insert((distance, None));
            let decrement =
                std::mem::replace(last_distance, distance).checked_sub(distance).filter(|&decrement| decrement > 0);
            std::mem::replace(last_decrement, decrement) == decrement && decrement.is_some()
        })
    }

    /// Returns the index in `sites` of the site of `comparison`, and adds that site on first use.
    #[inline]
    fn get_site_index(&mut self, comparison: &ComparisonEvent<i128>) -> usize {
        self.sites.get_index_of(&comparison.site).unwrap_or_else(|| {
            self.dictionary.push(comparison.right);
            let state = SiteState {
                min_distance: MAX_BRANCH_DISTANCE,
                last_distance: MAX_BRANCH_DISTANCE,
                is_instrumented: comparison.is_instrumented,
                last_execution: 0,
                has_outcome: [false; 2],
                buckets: Default::default(),
            };
            self.sites.insert_full(comparison.site, state).0
        })
    }

    /// Returns the last branch distance of the site at `index`, if no test has reached its boundaries and it is small.
    fn find_open_distance(&self, index: usize) -> Option<u32> {
        let (&site, state) = self.sites.get_index(index)?;
        let is_missing =
            |bucket| self.get_status(Feature { site, bucket, hit_count: 1, is_instrumented: true }) != Some(true);
        let is_open = state.min_distance > 0 || state.is_instrumented && (0..BOUNDARY_BUCKET_COUNT).any(is_missing);
        (is_open && state.last_distance < MAX_BRANCH_DISTANCE).then_some(state.last_distance)
    }

    /// Returns whether the operands of the comparison `site` have been equal in some execution.
    pub fn has_reached_boundary(&self, site: u64) -> bool {
        self.sites.get(&site).is_some_and(|state| state.min_distance == 0)
    }

    /// Returns whether `feature` is covered, or `None` if no execution has had it.
    fn get_status(&self, feature: Feature) -> Option<bool> {
        self.sites.get(&feature.site)?.buckets[usize::from(feature.bucket)].get_status(feature)
    }

    /// Returns the rank of `feature`, which belongs to `comparison`. `is_frontier` is from [`Self::find_frontier`].
    pub fn get_rank<I>(&self, feature: Feature, comparison: &ComparisonEvent<I>, is_frontier: bool) -> u32 {
        let has_same_outcome = |&bucket: &u8| {
            bucket != feature.bucket && get_outcome(comparison, bucket) == get_outcome(comparison, feature.bucket)
        };
        let is_known = |bucket| self.get_status(Feature { bucket, ..feature }).is_some();
        let is_new_branch = || !(0..list_buckets(comparison).len() as u8).filter(has_same_outcome).any(is_known);
        let is_repeat = feature.hit_count > 1 && !is_string_match(comparison, feature.bucket);
        let is_in_callee = !feature.is_instrumented || comparison.call_depth > 1;
        let is_minor = is_repeat || is_in_callee && !is_new_branch();
        let penalty = if is_minor { REPEATED_HIT_RANK } else { u32::from(!is_frontier && !feature.is_instrumented) };
        let max_depth = if feature.is_instrumented { MAX_INSTRUMENTED_DEPTH } else { u32::MAX };
        comparison.call_depth.min(max_depth) + penalty
    }

    /// Returns for each of `comparisons` whether the next instrumented one precedes a missing outcome. The callees
    /// before such a comparison are more likely to stand between the tests and a goal.
    pub fn find_frontier<I>(&self, comparisons: &[ComparisonEvent<I>]) -> Vec<bool> {
        let (mut is_frontier, mut next) = (vec![true; comparisons.len()], None);
        for (index, comparison) in comparisons.iter().enumerate().rev() {
            if comparison.is_instrumented {
                next = Some((comparison, None));
            } else if let Some((next, is_open)) = &mut next {
                is_frontier[index] =
                    *is_open.get_or_insert_with(|| self.precedes_missing_outcome(next.get_branch_site()));
            }
        }
        is_frontier
    }

    /// Returns whether the instrumented comparison `site`, or one that directly follows it, lacks an outcome.
    fn precedes_missing_outcome(&self, site: u64) -> bool {
        self.successors.get(&site).into_iter().flatten().chain([&site]).any(|&site| self.lacks_outcome(site))
    }

    fn lacks_outcome(&self, site: u64) -> bool {
        // A decisive hit has the complement of its site.
        let has_outcome = |outcome: usize| {
            [site, !site].iter().any(|site| self.sites.get(site).is_some_and(|state| state.has_outcome[outcome]))
        };
        !has_outcome(0) || !has_outcome(1)
    }

    /// Returns whether a valid execution has hit `bucket` of the instrumented `comparison` in some calling context.
    pub fn is_covered_in_any_context<I>(&self, comparison: &ComparisonEvent<I>, bucket: u8) -> bool {
        self.covered_goals.contains(&(comparison.get_static_site(), bucket))
    }

    /// Returns whether `feature` is a goal that only invalid executions have had.
    pub fn is_pending(&self, feature: Feature) -> bool {
        self.get_status(feature) == Some(false)
    }

    /// Returns whether `feature` is not covered, and has attempts left beyond the `path_count` planned for this path.
    pub fn should_attempt_feature(&self, feature: Feature, path_count: u8) -> bool {
        let max_count = match feature.hit_count {
            _ if feature.is_goal() => MAX_GOAL_ATTEMPT_COUNT,
            1 => MAX_FIRST_HIT_ATTEMPT_COUNT,
            _ => MAX_REPEAT_ATTEMPT_COUNT,
        };
        path_count < MAX_PATH_ATTEMPT_COUNT
            && self.get_status(feature) != Some(true)
            && self.attempt_counts.get(&feature).unwrap_or(&0) + path_count < max_count
    }

    /// Forgets the attempts so far, which new choices may make worthwhile again.
    pub fn reset_attempts(&mut self) {
        self.attempt_counts.clear();
        self.failure_sites.clear();
    }

    pub fn record_attempt(&mut self, feature: Feature) {
        *self.attempt_counts.entry(feature).or_default() += 1;
    }
}
