//! Minimum weighted set cover. Essential tests and dominated rows and columns are removed first. A greedy cover of the rest is
//! kept if it meets a lower bound; otherwise a 0/1 integer program tries to improve on it.

use std::collections::BTreeSet;

use good_lp::{Expression, ProblemVariables, SolverModel, constraint, microlp, variable};

/// The greatest product of test count and requirement count for which the integer program is tried.
const MAX_PROGRAM_SIZE: usize = 6_000;
/// The nodes of the branch-and-bound search.
const MAX_NODE_COUNT: u64 = 200;

/// The indexes of the tests that satisfy one requirement, in ascending order.
type Requirement = Vec<usize>;
/// Returns the weight of the test with an index.
type WeightFunction<'a> = &'a dyn Fn(usize) -> u64;

#[derive(Debug, PartialEq, Eq)]
pub struct SetCover {
    /// In ascending order.
    pub tests: Vec<usize>,
    /// No smaller cover exists.
    pub is_optimal: bool,
}

/// Returns the fewest tests that satisfy every non-empty requirement, and of those covers one with the fewest steps. Of
/// equivalent tests, the one with the highest `get_tie_break_score` is kept.
pub fn solve_set_cover(
    requirements: Vec<Requirement>,
    get_step_count: WeightFunction,
    get_tie_break_score: &mut dyn FnMut(usize) -> usize,
) -> SetCover {
    let cover = solve_weighted_cover(requirements.clone(), &|_| 1, get_tie_break_score);
    let step_count = sum_weights(&cover.tests, get_step_count);
    if step_count == cover.tests.len() as u64 {
        return cover;
    }
    // One more test outweighs any saving in steps.
    let get_weight = |test| step_count + get_step_count(test);
    let tests = solve_weighted_cover(requirements, &get_weight, get_tie_break_score).tests;
    let is_cheaper = (tests.len(), sum_weights(&tests, get_step_count)) < (cover.tests.len(), step_count);
    if is_cheaper { SetCover { tests, ..cover } } else { cover }
}

fn solve_weighted_cover(
    mut requirements: Vec<Requirement>,
    get_weight: WeightFunction,
    get_tie_break_score: &mut dyn FnMut(usize) -> usize,
) -> SetCover {
    let mut tests = Vec::new();
    requirements.retain(|requirement| !requirement.is_empty());
    while take_essential_tests(&mut requirements, &mut tests)
        || remove_dominated(&mut requirements, get_weight, get_tie_break_score)
    {}
    let mut remainder = find_greedy_cover(requirements.clone());
    let greedy_weight = sum_weights(&remainder, get_weight);
    let mut is_optimal = greedy_weight <= compute_lower_bound(&requirements, get_weight);
    if !is_optimal && let Some(cover) = solve_integer_program(&requirements, get_weight) {
        is_optimal = cover.is_optimal;
        if sum_weights(&cover.tests, get_weight) < greedy_weight {
            remainder = cover.tests;
        }
    }
    tests.extend(remainder);
    tests.sort_unstable();
    SetCover { tests, is_optimal }
}

fn sum_weights(tests: &[usize], get_weight: WeightFunction) -> u64 {
    tests.iter().copied().map(get_weight).sum()
}

fn is_subset(subset: &[usize], superset: &[usize]) -> bool {
    subset.len() <= superset.len() && subset.iter().all(|element| superset.binary_search(element).is_ok())
}

/// Returns, for each test, the indexes of the `requirements` that it satisfies.
fn transpose_requirements(requirements: &[Requirement]) -> Vec<Vec<usize>> {
    let mut columns = vec![Vec::new(); requirements.iter().flatten().max().map_or(0, |last| last + 1)];
    for (index, requirement) in requirements.iter().enumerate() {
        requirement.iter().for_each(|&test| columns[test].push(index));
    }
    columns
}

/// Adds to `cover` each test that alone satisfies some requirement, and removes the requirements that those tests
/// satisfy. Returns whether there were any.
fn take_essential_tests(requirements: &mut Vec<Requirement>, cover: &mut Vec<usize>) -> bool {
    let essential = BTreeSet::from_iter(requirements.iter().filter(|tests| tests.len() == 1).map(|tests| tests[0]));
    requirements.retain(|tests| tests.iter().all(|test| !essential.contains(test)));
    cover.extend(&essential);
    !essential.is_empty()
}

/// Removes each requirement that another implies, and each test that another can replace. Returns whether any was.
fn remove_dominated(
    requirements: &mut Vec<Requirement>,
    get_weight: WeightFunction,
    get_score: &mut dyn FnMut(usize) -> usize,
) -> bool {
    let count_entries = |requirements: &[Requirement]| requirements.iter().map(Vec::len).sum::<usize>();
    let initial_count = count_entries(requirements);
    requirements.sort_by_key(Vec::len);
    for requirement in std::mem::take(requirements) {
        if !requirements.iter().any(|stricter| is_subset(stricter, &requirement)) {
            requirements.push(requirement);
        }
    }
    let columns = transpose_requirements(requirements);
    let mut wins_tie = |other: usize, test: usize| (get_score(other), test) > (get_score(test), other);
    let has_replacement = |test: usize| {
        let mut alternatives = columns[test].first().into_iter().flat_map(|&index| &requirements[index]);
        alternatives.any(|&other| {
            other != test
                && is_subset(&columns[test], &columns[other])
                && get_weight(other) <= get_weight(test)
                && (columns[other].len() > columns[test].len()
                    || get_weight(other) < get_weight(test)
                    || wins_tie(other, test))
        })
    };
    let is_dominated: Vec<bool> = (0..columns.len()).map(has_replacement).collect();
    requirements.iter_mut().for_each(|tests| tests.retain(|&test| !is_dominated[test]));
    count_entries(requirements) < initial_count
}

fn find_greedy_cover(mut requirements: Vec<Requirement>) -> Vec<usize> {
    let mut cover = Vec::new();
    while let Some((best, _)) =
        transpose_requirements(&requirements).iter().enumerate().rev().max_by_key(|(_, column)| column.len())
    {
        requirements.retain(|tests| tests.binary_search(&best).is_err());
        cover.push(best);
    }
    cover
}

/// Returns a lower bound on the weight of a cover: requirements that share no test need one test each.
fn compute_lower_bound(requirements: &[Requirement], get_weight: WeightFunction) -> u64 {
    let (mut used_tests, mut bound) = (BTreeSet::new(), 0);
    for tests in requirements {
        if tests.iter().all(|test| !used_tests.contains(test)) {
            used_tests.extend(tests.iter().copied());
            bound += tests.iter().copied().map(get_weight).min().unwrap_or(0);
        }
    }
    bound
}

/// Returns the integer program's cover. The solver computes in floating point, so its result is verified here.
fn solve_integer_program(requirements: &[Requirement], get_weight: WeightFunction) -> Option<SetCover> {
    let tests = Vec::from_iter(BTreeSet::from_iter(requirements.iter().flatten().copied()));
    if tests.len() * requirements.len() > MAX_PROGRAM_SIZE {
        return None;
    }
    let mut variables = ProblemVariables::new();
    let is_selected = variables.add_vector(variable().binary(), tests.len());
    let weights = is_selected.iter().zip(&tests).map(|(&variable, &test)| variable * get_weight(test) as f64);
    let mut model = variables.minimise(weights.sum::<Expression>()).using(microlp);
    for requirement in requirements {
        let columns = requirement.iter().filter_map(|test| tests.binary_search(test).ok());
        let selected_count: Expression = columns.map(|column| is_selected[column]).sum();
        model.add_constraint(constraint!(selected_count >= 1));
    }
    let mut options = ::microlp::SolveOptions::default();
    options.node_limit = Some(MAX_NODE_COUNT);
    let solution = model.as_inner().solve_with(options).ok()?.into_solution().ok()?;
    let tests: Vec<usize> =
        solution.iter().filter(|(_, value)| *value > 0.5).map(|(column, _)| tests[column.idx()]).collect();
    let is_cover = requirements.iter().all(|requirement| requirement.iter().any(|test| tests.contains(test)));
    is_cover.then(|| SetCover { tests, is_optimal: solution.status() == ::microlp::SolutionStatus::Optimal })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_covers_have_the_cost_that_enumeration_finds() {
        const TEST_COUNT: usize = 11;
        let mut improved_count = 0;
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let create_requirement = |_| Vec::from_iter((0..TEST_COUNT).filter(|_| random.u8(0..10) < 3));
            let requirements: Vec<Requirement> =
                (0..30).map(create_requirement).filter(|tests| tests.len() > 1).collect();
            let is_cover = |mask: &u32| requirements.iter().all(|tests| tests.iter().any(|test| mask >> test & 1 == 1));
            let step_counts: [u64; TEST_COUNT] = std::array::from_fn(|_| random.u64(1..=1 + seed % 4));
            let get_cost = |mask: u32| {
                let tests = (0..TEST_COUNT).filter(|test| mask >> test & 1 == 1);
                (mask.count_ones() as usize, tests.map(|test| step_counts[test]).sum::<u64>())
            };
            let minimum = (0..1 << TEST_COUNT).filter(is_cover).map(get_cost).min().unwrap();

            let cover = solve_set_cover(requirements.clone(), &|test| step_counts[test], &mut |_| 0);
            let mask = cover.tests.iter().map(|test| 1 << test).sum();
            assert!(is_cover(&mask), "seed {seed}");
            assert_eq!((get_cost(mask), cover.is_optimal), (minimum, true), "seed {seed}");
            improved_count += usize::from(minimum.0 < find_greedy_cover(requirements).len());
        }
        assert!(improved_count >= 10, "the greedy cover is suboptimal for only {improved_count} seeds");
    }

    #[test]
    fn the_score_breaks_ties_between_equal_tests() {
        for preferred in 0..3 {
            let cover =
                solve_set_cover(vec![vec![0, 1, 2], Vec::new()], &|_| 1, &mut |test| usize::from(test == preferred));
            assert_eq!(cover, SetCover { tests: vec![preferred], is_optimal: true });
        }
    }

    #[test]
    fn a_cover_beyond_the_size_limit_is_not_called_optimal() {
        // In an odd cycle, the lower bound is one less than the minimum.
        let edges = (0..100).map(|test| vec![test, test + 1]).chain([vec![0, 100]]);
        let cover = solve_set_cover(edges.collect(), &|_| 1, &mut |_| 0);
        assert_eq!((cover.tests.len(), cover.is_optimal), (51, false));
    }
}
