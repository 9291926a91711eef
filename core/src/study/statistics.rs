//! The arithmetic mean, and an exact permutation test.

/// Returns the arithmetic mean of `values`, or 0 if there are none.
pub fn compute_mean(values: &[u32]) -> f64 {
    values.iter().copied().map(f64::from).sum::<f64>() / values.len().max(1) as f64
}

/// Returns the p-value of an exact one-sided permutation test: the fraction of partitions of all observations, into
/// groups of the sizes of `first` and `second`, in which the second group's sum is at least the sum of `second`. The
/// cost is exponential in the number of observations.
pub fn run_permutation_test(first: &[u32], second: &[u32]) -> f64 {
    let (observations, observed_sum) = ([first, second].concat(), second.iter().sum::<u32>());
    let partitions =
        (0u32..1 << observations.len()).filter(|partition| partition.count_ones() as usize == second.len());
    let (mut extreme_count, mut partition_count) = (0u32, 0u32);
    for partition in partitions {
        let sum: u32 = observations.iter().enumerate().map(|(index, value)| (partition >> index & 1) * value).sum();
        extreme_count += u32::from(sum >= observed_sum);
        partition_count += 1;
    }
    f64::from(extreme_count) / f64::from(partition_count)
}

#[cfg(test)]
mod tests {
    use super::run_permutation_test;

    #[test]
    fn p_value_is_fraction_of_partitions_at_least_as_extreme() {
        assert_eq!(run_permutation_test(&[1, 2, 3], &[4, 5, 6]), 1.0 / 20.0);
        assert_eq!(run_permutation_test(&[1, 2, 4], &[3, 5, 6]), 2.0 / 20.0);
        assert_eq!(run_permutation_test(&[4, 5, 6], &[1, 2, 3]), 1.0);
        assert_eq!(run_permutation_test(&[7; 9], &[7; 9]), 1.0);
    }
}
