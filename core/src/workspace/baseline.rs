//! The baseline: a file of known gaps, so that only new ones fail a run.
//!
//! Each line has a function's test key, a score and a goal's text, separated by tabs. It has no line number, so it survives
//! edits elsewhere. Goals with the same text have one line each.

use std::collections::{BTreeMap, BTreeSet};

use super::Workspace;
use crate::report::{Command, FunctionReport, Goal, Location, MUTATION, Message, Report, Status, Subject};

const HEADER: &str = "# fencepost baseline: known gaps, which don't fail a run. --update-baseline rewrites this file.";
/// The score of the findings of `check`, and that of a refused function.
const CHECK: &str = "check";
const REFUSED: &str = "refused";
const JUSTIFICATION: &str = "a known gap in the baseline";

/// A function's test key, a score and a goal's text.
type Gap = [String; 3];

/// The number of occurrences of each known gap.
#[derive(Clone, Debug, Default)]
pub struct Baseline(BTreeMap<Gap, usize>);

impl Baseline {
    /// Parses `text`, the content of the file at `path`.
    pub fn parse(path: &str, text: &str) -> Result<Self, Message> {
        let mut baseline = Self::default();
        let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
        for (content, line) in lines.filter(|(content, _)| !content.trim().is_empty() && !content.starts_with('#')) {
            let fields = Vec::from_iter(content.split('\t').map(|field| field.trim().to_owned()));
            let gap = fields.try_into().map_err(|_| Message {
                text: "expected a line of a baseline: a function, a score and a goal, separated by tabs".into(),
                location: Some(Location { file: path.into(), line, column: 1, end_line: line, end_column: 1 }),
                excerpt: Some(content.into()),
            })?;
            *baseline.0.entry(gap).or_default() += 1;
        }
        Ok(baseline)
    }

    pub fn to_text(&self) -> String {
        let lines = self.0.iter().flat_map(|(gap, &count)| std::iter::repeat_n(gap.join("\t") + "\n", count));
        format!("{HEADER}\n{}", String::from_iter(lines))
    }

    /// Removes one occurrence of `gap`. Returns whether there was one.
    fn take_gap(&mut self, gap: &Gap) -> bool {
        self.0.get_mut(gap).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }
}

impl Workspace {
    /// Replaces the gaps in `baseline` that this run measures with those of `report`. Those of other functions, criteria and
    /// commands remain.
    pub fn update_baseline(&self, baseline: &mut Baseline, report: &Report) {
        let keys = BTreeSet::from_iter(self.functions.iter().map(|&id| self.project.get_test_key(id)));
        let mut scores = if report.command == Command::Check { vec![CHECK] } else { self.list_score_names() };
        scores.push(REFUSED);
        baseline.0.retain(|[key, score, _], _| !keys.contains(key) || !scores.contains(&score.as_str()));
        for (&id, function) in self.functions.iter().zip(&report.functions) {
            for (_, gap) in list_gaps(&self.project.get_test_key(id), function) {
                *baseline.0.entry(gap).or_default() += 1;
            }
        }
    }

    /// Marks the gaps of `report` that are in `baseline` as justified. Returns a line that describes each other gap.
    pub fn apply_baseline(&self, mut baseline: Baseline, report: &mut Report) -> Vec<String> {
        let mut new_gaps = Vec::new();
        for (&id, function) in self.functions.iter().zip(&mut report.functions) {
            let (locations, mut known_indices) =
                (Vec::from_iter(function.goals().map(|goal| goal.location)), BTreeSet::new());
            for (goal_index, gap) in list_gaps(&self.project.get_test_key(id), function) {
                if baseline.take_gap(&gap) {
                    known_indices.extend(goal_index);
                } else {
                    let location = goal_index.map_or(&function.location, |index| locations[index]);
                    new_gaps.push(format!("{location}: {}: {}", gap[1], gap[2]));
                }
            }
            for (_, verdict) in function.verdicts_mut().enumerate().filter(|(index, _)| known_indices.contains(index)) {
                verdict.justification = Some(JUSTIFICATION.into());
            }
        }
        new_gaps
    }
}

/// Returns the gaps of `function`, whose test key is `key`, each with the index of its goal. A refusal has no goal.
fn list_gaps(key: &str, function: &FunctionReport) -> Vec<(Option<usize>, Gap)> {
    if function.reason.is_some() {
        return vec![(None, [key.into(), REFUSED.into(), "the function is not analysed".into()])];
    }
    let describe_gap = |(index, goal): (usize, Goal)| {
        let score = match goal.subject {
            _ if !function.is_open(goal.verdict) => return None,
            Subject::Obligation(obligation) => &obligation.criterion,
            Subject::Mutant(_) => MUTATION,
            // Without a baseline, only a finding fails `check`.
            Subject::Check(_) => (goal.verdict.status == Status::Found).then_some(CHECK)?,
        };
        let text = Vec::from_iter(goal.text().split_whitespace()).join(" ");
        Some((Some(index), [key.into(), score.into(), text]))
    };
    function.goals().enumerate().filter_map(describe_gap).collect()
}
