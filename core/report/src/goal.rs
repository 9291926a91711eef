//! A uniform view of obligations, mutants and checks as goals.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{Category, Check, FunctionReport, Location, Mutant, Obligation, Status, Verdict};

/// An obligation, a mutant or a check, with its location and verdict.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    pub subject: Subject<'a>,
    pub location: &'a Location,
    pub verdict: &'a Verdict,
}

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Obligation(&'a Obligation),
    Mutant(&'a Mutant),
    Check(&'a Check),
}

impl<'a> Goal<'a> {
    /// Returns the name of the goal's criterion, mutation operator or kind of check.
    pub fn kind(&self) -> &'a str {
        match self.subject {
            Subject::Obligation(obligation) => &obligation.criterion,
            Subject::Mutant(mutant) => &mutant.operator,
            Subject::Check(check) => &check.kind,
        }
    }

    /// Returns the description of the goal.
    pub fn text(&self) -> Cow<'a, str> {
        match self.subject {
            Subject::Obligation(Obligation { text, .. }) | Subject::Check(Check { text, .. }) => text.into(),
            Subject::Mutant(mutant) => {
                let [original, replacement] = [&mutant.original, &mutant.replacement]
                    .map(|code| code.split_whitespace().collect::<Vec<_>>().join(" "));
                format!("`{original}` becomes `{replacement}`").into()
            }
        }
    }
}

impl Status {
    /// Returns the status as the JSON report serializes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Covered => "covered",
            Self::Uncovered => "uncovered",
            Self::Infeasible => "infeasible",
            Self::Killed => "killed",
            Self::Survived => "survived",
            Self::Equivalent => "equivalent",
            Self::Trapped => "trapped",
            Self::Found => "found",
            Self::Safe => "safe",
            Self::Assumed => "assumed",
            Self::Unknown => "unknown",
        }
    }

    /// Returns whether a test in the suite satisfies the goal.
    pub fn is_met(self) -> bool {
        matches!(self, Self::Covered | Self::Killed | Self::Trapped)
    }

    /// Returns whether the goal is proved unsatisfiable.
    pub fn is_proof(self) -> bool {
        matches!(self, Self::Infeasible | Self::Equivalent | Self::Safe)
    }
}

impl FunctionReport {
    /// Returns the function's obligations, then its mutants, then its checks.
    pub fn goals(&self) -> impl Iterator<Item = Goal<'_>> {
        let obligations = self.obligations.iter().map(|obligation| Goal {
            subject: Subject::Obligation(obligation),
            location: self.locate_obligation(obligation),
            verdict: &obligation.verdict,
        });
        let mutants = self.mutants.iter().map(|mutant| Goal {
            subject: Subject::Mutant(mutant),
            location: &mutant.location,
            verdict: &mutant.verdict,
        });
        let checks = self.checks.iter().map(|check| Goal {
            subject: Subject::Check(check),
            location: &check.location,
            verdict: &check.verdict,
        });
        obligations.chain(mutants).chain(checks)
    }

    /// Returns the verdicts of [`Self::goals`], in the same order.
    pub fn verdicts_mut(&mut self) -> impl Iterator<Item = &mut Verdict> {
        let obligations = self.obligations.iter_mut().map(|obligation| &mut obligation.verdict);
        let mutants = self.mutants.iter_mut().map(|mutant| &mut mutant.verdict);
        obligations.chain(mutants).chain(self.checks.iter_mut().map(|check| &mut check.verdict))
    }

    fn locate_obligation<'a>(&'a self, obligation: &'a Obligation) -> &'a Location {
        let condition = obligation.condition.map(|index| &self.conditions[index as usize].location);
        let decision = obligation.decision.map(|index| &self.decisions[index as usize].location);
        obligation.location.as_ref().or(condition).or(decision).unwrap_or(&self.location)
    }

    /// Returns whether `verdict` is unresolved: neither satisfied, nor proved, nor justified.
    pub fn is_open(&self, verdict: &Verdict) -> bool {
        matches!(verdict.classify(), Category::Missed | Category::Unknown | Category::Assumed)
    }

    /// Returns a formatter that maps a signal's name and decimal value to the enumerator of that value, or to the value
    /// itself if there is no such enumerator.
    pub fn speller<'a>(&'a self) -> impl Fn(&str, &'a str) -> &'a str {
        let enums = self.signals.iter().filter(|signal| !signal.enumerators.is_empty());
        let enums = FxHashMap::from_iter(enums.map(|signal| (signal.name.as_str(), &signal.enumerators)));
        move |name, value| enums.get(name).and_then(|enumerators| enumerators.get(value)).map_or(value, String::as_str)
    }
}
