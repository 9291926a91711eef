//! Steers a seed that takes a new branch in a loop along the end of the path that gets furthest after that loop.
//!
//! A parser stores a new kind of record in a variable, and acts on it only if a terminator or a checksum follows. Each
//! branch on the way to that is covered already, so coverage alone doesn't guide the search there.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::concolic::{ConcolicPath, QUERY_DIVISOR};
use super::corpus::Seed;
use crate::engine::runner::Runner;
use crate::engine::test_input::TestInput;
use crate::exec::observer::{Branch, ComparisonEvent};
use crate::memory_model::ChoiceLevel;

/// The branches that are negated for one waypoint.
const MAX_NEGATION_COUNT: usize = 12;
/// A path with more comparisons is neither a template nor steered.
const MAX_COMPARISON_COUNT: usize = 4_000;
/// The number of templates along which one waypoint is steered.
const MAX_STEERING_COUNT: u8 = 3;
/// The last iterations of a template that are followed: one for the terminator, and one that leaves the loop.
const FOLLOWED_ITERATION_COUNT: usize = 2;

/// A new branch of a seed, after which the enclosing loop has another iteration.
struct Waypoint {
    seed_index: usize,
    branch: Branch,
    context_hash: u64,
    progress: Progress,
    steering_count: u8,
    is_scheduled: bool,
}

/// The branches of one call of a function with a loop, without those of its callees.
struct Template {
    branches: Vec<Branch>,
    progress: Progress,
}

/// How far a path gets after a loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Progress {
    /// The distinct sites in the callers, after the function with the loop has returned.
    caller_site_count: usize,
    /// The sites in that function after its last repeated one.
    final_site_count: usize,
}

#[derive(Default)]
pub struct Steering {
    /// The best template for each calling context.
    templates: FxHashMap<u64, Template>,
    waypoints: Vec<Waypoint>,
    /// The indexes in `waypoints` for each calling context.
    waypoint_indexes: FxHashMap<u64, Vec<usize>>,
}

impl Steering {
    /// Adds the `comparisons` of the seed at `seed_index`, which has `new_branches`. Returns the indexes of the waypoints
    /// that are now worth steering, each with its call depth.
    pub fn add_seed(
        &mut self,
        seed_index: usize,
        comparisons: &[ComparisonEvent<i128>],
        new_branches: &FxHashSet<Branch>,
    ) -> Vec<(usize, u32)> {
        if comparisons.len() > MAX_COMPARISON_COUNT {
            return Vec::new();
        }
        let mut unseen_branches = new_branches.clone();
        let indexes = Vec::from_iter((0..comparisons.len()).filter(|&index| {
            !comparisons[index].is_in_library && unseen_branches.remove(&comparisons[index].evaluate_branch())
        }));
        let (mut iterations, mut candidates) = (FxHashSet::default(), Vec::new());
        for index in indexes.into_iter().rev() {
            let ComparisonEvent { context_hash, call_depth, .. } = comparisons[index];
            let next_iteration = list_later_iterations(comparisons, index).first().copied();
            // The last new branch of an iteration represents the others.
            if iterations.insert((context_hash, next_iteration))
                && let Some(template) = Template::new(comparisons, index)
            {
                let (branch, progress) = (comparisons[index].evaluate_branch(), template.progress);
                let waypoint_indexes = self.waypoint_indexes.entry(context_hash).or_default();
                if self.templates.get(&context_hash).is_none_or(|best| best.get_score() < template.get_score()) {
                    self.templates.insert(context_hash, template);
                    candidates.extend(waypoint_indexes.iter().map(|&waypoint| (waypoint, call_depth)));
                }
                if next_iteration.is_some() {
                    waypoint_indexes.push(self.waypoints.len());
                    candidates.push((self.waypoints.len(), call_depth));
                    self.waypoints.push(Waypoint {
                        seed_index,
                        branch,
                        context_hash,
                        progress,
                        steering_count: 0,
                        is_scheduled: false,
                    });
                }
            }
        }
        candidates.retain(|&(index, _)| {
            let waypoint = &mut self.waypoints[index];
            waypoint.steering_count < MAX_STEERING_COUNT
                && self.templates[&waypoint.context_hash].progress.exceeds(waypoint.progress)
                && !std::mem::replace(&mut waypoint.is_scheduled, true)
        });
        candidates
    }

    /// Returns a variant of the seed of the waypoint at `index` that follows the template, and that seed.
    pub fn steer_seed<'s>(
        &mut self,
        runner: &mut Runner,
        seeds: &'s [Seed],
        index: usize,
        choice_level: ChoiceLevel,
    ) -> Option<(TestInput, &'s Seed)> {
        let waypoint = &mut self.waypoints[index];
        waypoint.is_scheduled = false;
        waypoint.steering_count += 1;
        let (seed, template) = (&seeds[waypoint.seed_index], &self.templates[&waypoint.context_hash]);
        let (mut variant, mut min_length) = (None, 0);
        for _ in 0..MAX_NEGATION_COUNT {
            let mut path = ConcolicPath::execute(runner, variant.as_ref().unwrap_or(&seed.test), seed, choice_level);
            let divergence = template.find_divergence(&path.evaluate_comparisons(), waypoint.branch);
            let Some((length, indexes)) = divergence.filter(|&(length, _)| length >= min_length) else { break };
            let max_cost = runner.limits.concolic_budget / QUERY_DIVISOR;
            let constraint = indexes.rev().find_map(|index| path.find_constraint(index));
            let changes = constraint.and_then(|index| path.solver.negate_constraint(index, max_cost));
            runner.pending_cost += path.solver.cost;
            let Some(changes) = changes else { break };
            (variant, min_length) = (Some(path.test.with_changes(changes)), length + 1);
        }
        variant.map(|test| (test, seed))
    }
}

impl Progress {
    fn exceeds(self, other: Self) -> bool {
        self.caller_site_count > other.caller_site_count || self.final_site_count > other.final_site_count
    }
}

impl Template {
    /// Returns the template for the call that has the comparison at `index`, if that call repeats a comparison.
    fn new(comparisons: &[ComparisonEvent<i128>], index: usize) -> Option<Self> {
        let branches =
            Vec::from_iter(iter_call_indexes(comparisons, index).map(|other| comparisons[other].evaluate_branch()));
        let mut sites = FxHashSet::default();
        let last_repetition = (0..branches.len()).filter(|&other| !sites.insert(branches[other].site)).last()?;
        let later = comparisons[find_call(comparisons, index).end..].iter();
        let caller_sites = FxHashSet::from_iter(
            later
                .filter(|later| later.call_depth < comparisons[index].call_depth)
                .map(ComparisonEvent::get_branch_site),
        );
        let progress =
            Progress { caller_site_count: caller_sites.len(), final_site_count: branches.len() - 1 - last_repetition };
        Some(Self { branches, progress })
    }

    fn get_score(&self) -> (Progress, Reverse<usize>) {
        (self.progress, Reverse(self.branches.len()))
    }

    /// Returns for how many branches the iterations of `comparisons` after `waypoint` follow this template. Also returns the
    /// comparisons from there to the branch that differs, which may test the result of a callee.
    fn find_divergence(
        &self,
        comparisons: &[ComparisonEvent<i128>],
        waypoint: Branch,
    ) -> Option<(usize, Range<usize>)> {
        let start = comparisons.iter().position(|comparison| comparison.evaluate_branch() == waypoint)?;
        let indexes = list_later_iterations(comparisons, start);
        let head_site = comparisons[*indexes.first()?].get_branch_site();
        let heads = (0..self.branches.len()).rev().filter(|&index| self.branches[index].site == head_site);
        let branches = &self.branches[heads.take(FOLLOWED_ITERATION_COUNT).last()?..];
        let length = indexes
            .iter()
            .zip(branches)
            .position(|(&index, &branch)| comparisons[index].evaluate_branch() != branch)?;
        Some((length, length.checked_sub(1).map_or(start, |previous| indexes[previous]) + 1..indexes[length] + 1))
    }
}

/// Returns the range of `comparisons` in the call that has the one at `index`.
fn find_call(comparisons: &[ComparisonEvent<i128>], index: usize) -> Range<usize> {
    let ComparisonEvent { call_depth, context_hash, .. } = comparisons[index];
    let is_outside = |other: &ComparisonEvent<i128>| {
        other.call_depth < call_depth || other.call_depth == call_depth && other.context_hash != context_hash
    };
    let start = comparisons[..index].iter().rposition(is_outside).map_or(0, |outside| outside + 1);
    start..comparisons[index..].iter().position(is_outside).map_or(comparisons.len(), |length| index + length)
}

/// Yields the indexes of the comparisons of the call that has the one at `index`, without those of its callees.
fn iter_call_indexes(comparisons: &[ComparisonEvent<i128>], index: usize) -> impl Iterator<Item = usize> {
    find_call(comparisons, index).filter(move |&other| comparisons[other].call_depth == comparisons[index].call_depth)
}

/// Returns the indexes of the comparisons of the same call from the loop iteration after the one at `index` on.
fn list_later_iterations(comparisons: &[ComparisonEvent<i128>], index: usize) -> Vec<usize> {
    let (earlier, later): (Vec<_>, Vec<_>) = iter_call_indexes(comparisons, index).partition(|&other| other <= index);
    let earlier_sites = FxHashSet::from_iter(earlier.into_iter().map(|other| comparisons[other].get_branch_site()));
    later.into_iter().skip_while(|&other| !earlier_sites.contains(&comparisons[other].get_branch_site())).collect()
}
