//! The `primaryLocationLineHash` fingerprint, with which GitHub code scanning tracks a result when lines move.
//!
//! GitHub's upload action computes the same values, and warns about a file that has different ones.

use std::iter;

use rustc_hash::FxHashMap;

/// The number of UTF-16 code units that the hash of a line covers, from the start of the line.
const WINDOW_LENGTH: usize = 100;
const HASH_MULTIPLIER: u64 = 37;
const END_OF_FILE: u16 = u16::MAX;

/// Returns the fingerprint of each line of `source`, which must have LF line endings. A fingerprint is a polynomial
/// hash that ignores spaces and tabs, followed by the 1-based index among the lines with that hash.
pub fn compute_line_hashes(source: &str) -> Vec<String> {
    let is_significant = |unit: &u16| !b" \t".map(u16::from).contains(unit);
    let units = Vec::from_iter(source.encode_utf16().filter(is_significant).chain([END_OF_FILE]));
    let line_starts = (0..units.len()).filter(|&index| index == 0 || units[index - 1] == u16::from(b'\n'));
    let mut occurrence_counts = FxHashMap::<u64, usize>::default();
    let format_fingerprint = |start: usize| {
        let window = units[start..].iter().copied().chain(iter::repeat(0)).take(WINDOW_LENGTH);
        let hash = window.fold(0u64, |hash, unit| hash.wrapping_mul(HASH_MULTIPLIER).wrapping_add(unit.into()));
        let occurrence_count = occurrence_counts.entry(hash).or_default();
        *occurrence_count += 1;
        format!("{hash:x}:{occurrence_count}")
    };
    line_starts.map(format_fingerprint).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_equal_those_of_the_upload_action() {
        assert_eq!(compute_line_hashes(""), ["c129715d7a2bc9a3:1"]);
        assert_eq!(
            compute_line_hashes(" a\nb\n  \t\tc\n d"),
            ["271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"]
        );
    }
}
