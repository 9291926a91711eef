//! Scores: the number of satisfied obligations of each criterion, and the number of killed mutants.

use serde::Serialize;

use super::{FunctionReport, Status, Subject, Verdict};

/// The name of the score over all mutants.
pub const MUTATION: &str = "mutation";

/// The counter of a [`Score`] that a verdict increments. The variants are in ascending order of severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Category {
    /// The status is `covered`, `killed` or `trapped`.
    Met,
    /// The status is `infeasible`, `equivalent` or `safe`.
    Proved,
    /// Neither satisfied nor proved, but justified in the configuration.
    Justified,
    Assumed,
    Unknown,
    /// The status is `uncovered`, `survived` or `found`, and there is no justification.
    Missed,
}

impl Category {
    /// Every category, in ascending order of severity.
    pub const ALL: [Self; 6] = [Self::Met, Self::Proved, Self::Justified, Self::Assumed, Self::Unknown, Self::Missed];
}

impl Verdict {
    /// Returns the category that this verdict counts in.
    pub fn classify(&self) -> Category {
        match self.status {
            status if status.is_met() => Category::Met,
            status if status.is_proof() => Category::Proved,
            _ if self.justification.is_some() => Category::Justified,
            Status::Assumed => Category::Assumed,
            Status::Unknown => Category::Unknown,
            _ => Category::Missed,
        }
    }
}

/// The number of goals in each [`Category`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Score {
    /// The name of a criterion, or [`MUTATION`].
    pub name: String,
    pub total: u32,
    pub met: u32,
    /// The number of mutants in `met` that are trapped rather than killed.
    pub trapped: u32,
    pub proved: u32,
    pub justified: u32,
    /// The number of `assumed` verdicts, which only checks can have.
    pub assumed: u32,
    pub unknown: u32,
}

/// A [`Score`] with its derived values, for callers outside Rust.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ScoreSummary {
    #[serde(flatten)]
    pub score: Score,
    pub missed: u32,
    /// `met` as a percentage of `total`, rounded down to a tenth.
    pub raw: f64,
    /// `met` as a percentage of the goals that are not `proved`, rounded down to a tenth.
    pub adjusted: f64,
}

impl From<Score> for ScoreSummary {
    fn from(score: Score) -> Self {
        Self { missed: score.missed(), raw: score.raw(), adjusted: score.adjusted(), score }
    }
}

/// Returns one score for each criterion that has obligations in `functions`, followed by the mutation score if
/// `functions` have mutants.
pub fn scores(functions: &[FunctionReport]) -> Vec<Score> {
    let mut scores = indexmap::IndexMap::<&str, Score, rustc_hash::FxBuildHasher>::default();
    for function in functions {
        for goal in function.goals() {
            let name = match goal.subject {
                Subject::Obligation(obligation) => &obligation.criterion,
                Subject::Mutant(_) => MUTATION,
                Subject::Check(_) => continue,
            };
            let score = scores.entry(name).or_insert_with(|| Score { name: name.into(), ..Score::default() });
            score.add_verdict(goal.verdict);
        }
    }
    scores.sort_by_cached_key(|&name, _| name == MUTATION);
    scores.into_values().collect()
}

impl Score {
    /// Counts `verdict` in `total` and in its category.
    pub fn add_verdict(&mut self, verdict: &Verdict) {
        self.total += 1;
        self.trapped += u32::from(verdict.status == Status::Trapped);
        match verdict.classify() {
            Category::Met => self.met += 1,
            Category::Proved => self.proved += 1,
            Category::Justified => self.justified += 1,
            Category::Assumed => self.assumed += 1,
            Category::Unknown => self.unknown += 1,
            Category::Missed => {}
        }
    }

    /// Returns `met` as a percentage of `total`.
    pub fn raw(&self) -> f64 {
        Self::percentage(self.met.into(), self.total.into())
    }

    /// Returns `met` as a percentage of the goals that are not `proved`.
    pub fn adjusted(&self) -> f64 {
        Self::percentage(self.met.into(), (self.total - self.proved).into())
    }

    /// Returns the number of goals in [`Category::Missed`].
    pub fn missed(&self) -> u32 {
        self.total - self.met - self.proved - self.justified - self.assumed - self.unknown
    }

    /// Returns `part` as a percentage of `whole`, or 100 if `whole` is 0. The result is rounded down to a tenth, so
    /// that 100 implies `part == whole`.
    pub fn percentage(part: u64, whole: u64) -> f64 {
        (part * 1000).checked_div(whole).unwrap_or(1000) as f64 / 10.0
    }
}
