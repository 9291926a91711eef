//! Updates the line numbers of a cached report after its code has moved.
//!
//! A key covers the text and the order of its [`Anchor`]s, but not their line numbers. Each line moves with the anchor that
//! contains it. If the new value of some number is not certain, relocation fails, and the function is analysed again.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use fencepost_grammar::Sources;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::fingerprint::Anchor;
use crate::ir::LineUse;
use crate::report::{Check, Contract, FunctionReport, Location, Mutant, Obligation, Test, Verdict, format_lines};

/// The positions that the code had when it was analysed.
#[derive(Serialize, Deserialize)]
pub struct Positions {
    /// The first line of each anchor.
    first_lines: Vec<u32>,
    /// The fields `line` and `is_relocatable` of each [`LineUse`], by the path of its file.
    line_uses: BTreeMap<String, BTreeSet<(u32, bool)>>,
}

impl Positions {
    pub fn new(sources: &Sources, anchors: &[Anchor], uses: impl IntoIterator<Item = LineUse>) -> Self {
        let mut line_uses = BTreeMap::<_, BTreeSet<_>>::new();
        for LineUse { file, line, is_relocatable } in uses {
            line_uses.entry(sources.path(file).to_owned()).or_default().insert((line, is_relocatable));
        }
        Self { first_lines: anchors.iter().map(|anchor| anchor.first_line).collect(), line_uses }
    }

    /// Moves `report` from these positions to `anchors`. Returns `None` if that fails, and `report` is then invalid.
    pub fn relocate_report(&self, report: &mut FunctionReport, sources: &Sources, anchors: &[Anchor]) -> Option<()> {
        if anchors.iter().map(|anchor| &anchor.first_line).eq(&self.first_lines) {
            return Some(());
        }
        let mut relocation = Relocation::default();
        for (anchor, &old_first_line) in anchors.iter().zip(&self.first_lines) {
            let old_lines = old_first_line..=old_first_line + (anchor.last_line - anchor.first_line);
            relocation.moves.entry(sources.path(anchor.span.file)).or_default().push((old_lines, anchor.first_line));
        }
        for (path, uses) in &self.line_uses {
            for &(old_line, is_relocatable) in uses {
                let new_line = relocation.find_new_line(path, old_line);
                if !is_relocatable && new_line != Some(old_line) {
                    return None;
                }
                let known_line = relocation.new_lines.entry(old_line).or_insert(new_line);
                known_line.take_if(|known_line| Some(*known_line) != new_line);
            }
        }
        relocation.relocate_report(report)
    }
}

/// A mapping from old to new line numbers. Each method returns `None` if a new number is not certain.
#[derive(Default)]
struct Relocation<'s> {
    /// The old lines and the new first line of each anchor, by the path of its file.
    moves: FxHashMap<&'s str, Vec<(RangeInclusive<u32>, u32)>>,
    /// The new value of each number that a report may have without a file. `None` if it denotes lines of several files
    /// that have moved differently.
    new_lines: FxHashMap<u32, Option<u32>>,
}

impl Relocation<'_> {
    fn find_new_line(&self, path: &str, old_line: u32) -> Option<u32> {
        let moves = self.moves.get(path)?.iter().filter(|(old_lines, _)| old_lines.contains(&old_line));
        let mut candidates = moves.map(|(old_lines, new_first_line)| new_first_line + (old_line - old_lines.start()));
        let new_line = candidates.next()?;
        candidates.all(|candidate| candidate == new_line).then_some(new_line)
    }

    fn relocate_report(&self, report: &mut FunctionReport) -> Option<()> {
        let FunctionReport {
            location,
            reason,
            doubt,
            decisions,
            conditions,
            obligations,
            mutants,
            checks,
            tests,
            // These have no location and no relocatable line number.
            name: _,
            status: _,
            unit: _,
            assumptions: _,
            notes: _,
            signals: _,
            optimal: _,
            failures: _,
            queries: _,
        } = report;
        let messages = reason.iter_mut().chain(doubt);
        let mut locations = (messages.filter_map(|message| message.location.as_mut()).chain([location]))
            .chain(decisions.iter_mut().map(|decision| &mut decision.location))
            .chain(conditions.iter_mut().map(|condition| &mut condition.location));
        locations.try_for_each(|location| self.relocate_location(location))?;
        for Obligation { location, verdict, .. } in obligations {
            location.iter_mut().try_for_each(|location| self.relocate_location(location))?;
            self.relocate_verdict(verdict)?;
        }
        for Mutant { location, verdict, .. } in mutants {
            self.relocate_location(location)?;
            self.relocate_verdict(verdict)?;
        }
        for Check { location, verdict, contracts, .. } in checks {
            self.relocate_location(location)?;
            self.relocate_verdict(verdict)?;
            contracts.iter_mut().try_for_each(|contract| self.relocate_contract(contract, verdict))?;
        }
        tests.iter_mut().try_for_each(|test| self.relocate_test(test))
    }

    fn relocate_location(&self, location: &mut Location) -> Option<()> {
        location.line = self.find_new_line(&location.file, location.line)?;
        location.end_line = self.find_new_line(&location.file, location.end_line)?;
        Some(())
    }

    fn relocate_verdict(&self, verdict: &mut Verdict) -> Option<()> {
        let new_lines = self.map_sorted_lines(&verdict.lines)?;
        replace_lines(verdict.reason.as_mut(), &verdict.lines, &new_lines)?;
        verdict.lines = new_lines;
        verdict.witness.iter_mut().try_for_each(|witness| self.relocate_test(witness))
    }

    /// Relocates `contract`, and its text in the reason of `verdict`.
    fn relocate_contract(&self, contract: &mut Contract, verdict: &mut Verdict) -> Option<()> {
        if let Some(old_lines) = contract.parse_read_lines() {
            let new_lines = self.map_sorted_lines(&old_lines)?;
            replace_lines(verdict.reason.as_mut(), &old_lines, &new_lines)?;
            *contract = Contract::from_read_lines(&new_lines);
        }
        Some(())
    }

    fn relocate_test(&self, test: &mut Test) -> Option<()> {
        for step in &mut test.steps {
            step.path = self.map_lines(&step.path)?;
            // A path omits a number that equals its predecessor.
            step.path.array_windows().all(|[previous, next]| previous != next).then_some(())?;
        }
        Some(())
    }

    fn map_lines(&self, old_lines: &[u32]) -> Option<Vec<u32>> {
        old_lines.iter().map(|old_line| *self.new_lines.get(old_line)?).collect()
    }

    /// Maps a sorted list without duplicates. Lines of different files may change their order, or become equal.
    fn map_sorted_lines(&self, old_lines: &[u32]) -> Option<Vec<u32>> {
        let new_lines = BTreeSet::from_iter(self.map_lines(old_lines)?);
        (new_lines.len() == old_lines.len()).then(|| Vec::from_iter(new_lines))
    }
}

/// Replaces the phrase for `old_lines`, which the engine has written into `reason`, by that for `new_lines`. Returns `None`
/// unless it occurs exactly once: another occurrence is in quoted source text.
fn replace_lines(reason: Option<&mut String>, old_lines: &[u32], new_lines: &[u32]) -> Option<()> {
    if old_lines == new_lines {
        return Some(());
    }
    let (reason, phrase) = (reason?, format_lines(old_lines));
    let ranges = reason.match_indices(&phrase).map(|(start, _)| start..start + phrase.len());
    let ranges = ranges.filter(|range| !reason[range.end..].starts_with(|next: char| next.is_ascii_digit()));
    let [range] = <[_; 1]>::try_from(Vec::from_iter(ranges)).ok()?;
    reason.replace_range(range, &format_lines(new_lines));
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_replaced_only_if_it_is_unique() {
        let replace = |text: &str| {
            let mut reason = text.to_owned();
            replace_lines(Some(&mut reason), &[3], &[10]).map(|()| reason)
        };
        assert_eq!(replace("`\"line 31\"` is false after line 3").unwrap(), "`\"line 31\"` is false after line 10");
        assert_eq!(replace("`\"line 3\"` is false after line 3"), None);
        assert_eq!(replace("no phrase"), None);
    }
}
