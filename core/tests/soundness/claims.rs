//! Runs the engine on a generated program, and translates its verdicts into queries for the oracle.

use std::collections::BTreeMap;

use fencepost_core::report::{
    Cause, Check, FunctionReport, FunctionStatus, Location, Mutant, Obligation, Status, Verdict,
};
use fencepost_core::request::{Build, Command, Options, Unit};

use crate::expression::COMPARISON_OPERATORS;
use crate::markup::SiteKind;
use crate::program::{FUNCTION_NAME, GeneratedProgram, MAX_EXHAUSTIVE_B};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClaimKind {
    Infeasible,
    Equivalent,
    Safe,
    ConstantCondition,
    Covered,
    Killed,
}

impl ClaimKind {
    /// A proof claims that no run records the facts. The other kinds claim that some run does.
    pub fn is_proof(self) -> bool {
        !matches!(self, Self::Covered | Self::Killed)
    }
}

pub struct Claim {
    pub kind: ClaimKind,
    pub site: usize,
    /// A constant expression over the facts in `runtime/oracle.h`.
    pub facts: String,
    pub description: String,
}

struct ClaimCollector<'a> {
    program: &'a GeneratedProgram,
    claims: Vec<Claim>,
}

impl ClaimCollector<'_> {
    fn add_claim(
        &mut self,
        kind: ClaimKind,
        (site_kind, location): (SiteKind, &Location),
        facts: String,
        subject: &str,
        verdict: &Verdict,
    ) -> Result<(), String> {
        let reason = verdict.reason.as_deref().unwrap_or("no reason");
        let description = format!("{}:{}: {subject} ({reason})", location.line, location.column);
        match self.program.rendering.sites.find_site(site_kind, location) {
            Some(site) => self.claims.push(Claim { kind, site, facts, description }),
            // The engine also lists operations that the generator never makes undefined, such as a read of a parameter.
            None if site_kind == SiteKind::Operation => {}
            None => return Err(format!("no {site_kind:?} site is at {description}")),
        }
        Ok(())
    }

    fn add_obligation(&mut self, report: &FunctionReport, obligation: &Obligation) -> Result<(), String> {
        let is_decisive = ["mcdc", "mbvc"].contains(&obligation.criterion.as_str()) && obligation.condition.is_some();
        let kind = match obligation.verdict.status {
            Status::Infeasible => ClaimKind::Infeasible,
            // The oracle under-approximates decisiveness: it recognises no guards.
            Status::Covered if !is_decisive => ClaimKind::Covered,
            _ => return Ok(()),
        };
        let facts = match (obligation.point, obligation.outcome) {
            (Some(point), _) => format!("POINT({point})"),
            (None, Some(outcome)) => format!("OUTCOME({})", u8::from(outcome)),
            (None, None) => "CASE_TAKEN".into(),
        };
        let facts = if is_decisive { format!("DECISIVE({facts})") } else { facts };
        let subject = format!("{}: {}", obligation.criterion, obligation.text);
        let site = match (obligation.condition, obligation.decision, &obligation.location) {
            (Some(index), _, _) => (SiteKind::Condition, &report.conditions[index as usize].location),
            (None, Some(index), _) => (SiteKind::Decision, &report.decisions[index as usize].location),
            (None, None, Some(location)) => (SiteKind::Case, location),
            (None, None, None) => return Err(format!("the obligation has no location: {subject}")),
        };
        self.add_claim(kind, site, facts, &subject, &obligation.verdict)
    }

    fn add_mutant(&mut self, mutant: &Mutant) -> Result<(), String> {
        let kind = match mutant.verdict.status {
            Status::Equivalent => ClaimKind::Equivalent,
            Status::Killed => ClaimKind::Killed,
            _ => return Ok(()),
        };
        let mut changes = COMPARISON_OPERATORS.into_iter().chain([("-1", "MINUS_ONE"), ("+1", "PLUS_ONE")]);
        let (_, name) = changes.find(|(symbol, _)| *symbol == mutant.change).ok_or("unknown mutant `change`")?;
        let subject = format!("`{}` becomes `{}`", mutant.original, mutant.replacement);
        self.add_claim(
            kind,
            (SiteKind::Condition, &mutant.location),
            format!("KILLED({name})"),
            &subject,
            &mutant.verdict,
        )
    }

    fn add_check(&mut self, check: &Check) -> Result<(), String> {
        let (kind, site_kind, facts) = match (check.kind.as_str(), check.verdict.status) {
            ("constant-condition", Status::Found) => {
                (ClaimKind::ConstantCondition, SiteKind::Condition, "OUTCOME(0) | OUTCOME(1)")
            }
            (kind, Status::Safe) => {
                let fact = match kind {
                    "overflow" => "SIGNED_OVERFLOW",
                    "division-by-zero" => "DIVISION_BY_ZERO",
                    "shift" => "INVALID_SHIFT",
                    "float-range" => "FLOAT_RANGE",
                    "null" => "NULL_ACCESS",
                    "out-of-bounds" => "OUT_OF_BOUNDS",
                    "unset" => "UNSET_READ",
                    _ => return Ok(()),
                };
                (ClaimKind::Safe, SiteKind::Operation, fact)
            }
            _ => return Ok(()),
        };
        self.add_claim(kind, (site_kind, &check.location), facts.into(), &check.text, &check.verdict)
    }
}

/// Returns the verdicts that the oracle can check, or a message if the engine does not analyse `program`.
pub fn collect_claims(program: &GeneratedProgram) -> Result<Vec<Claim>, String> {
    let build = Build { units: vec![Unit { path: "unit.c".into(), ..Unit::default() }], ..Build::default() };
    let mut files = vec![("unit.c", program.rendering.source.as_str())];
    let compiled = fencepost_core::compile(&build, &mut files).map_err(|message| message.text)?;
    let mut options = Options {
        functions: vec![FUNCTION_NAME.into()],
        criteria: ["condition", "decision", "bvc", "mbvc", "mcdc"].map(Into::into).into(),
        operators: vec!["boundary".into()],
        ..Options::default()
    };
    if program.is_exhaustive && program.names.contains(&"b") {
        let range = [0, MAX_EXHAUSTIVE_B].map(|limit| limit.to_string());
        options.ranges.insert(FUNCTION_NAME.into(), BTreeMap::from([("b".into(), range)]));
    }
    let mut collector = ClaimCollector { program, claims: Vec::new() };
    // `mutate` first generates the suite, so its report includes the obligations of `gen`.
    for command in [Command::Mutate, Command::Check] {
        options.command = command;
        let function = fencepost_core::select(&compiled, &options).map_err(|message| message.text)?[0];
        let report =
            fencepost_core::analyse(&compiled, &options, function, &|| false).map_err(|message| message.text)?.report;
        if report.status != FunctionStatus::Analysed {
            return Err(format!("the engine refused the function: {:?}", report.reason));
        }
        // The engine withdraws a proof that one of its own runs contradicts, which would hide it from the oracle.
        if let Some(goal) = report.goals().find(|goal| goal.verdict.cause == Some(Cause::InternalError)) {
            return Err(format!("internal error at line {}: {:?}", goal.location.line, goal.verdict.reason));
        }
        report.obligations.iter().try_for_each(|obligation| collector.add_obligation(&report, obligation))?;
        report.mutants.iter().try_for_each(|mutant| collector.add_mutant(mutant))?;
        report.checks.iter().try_for_each(|check| collector.add_check(check))?;
    }
    Ok(collector.claims)
}
