//! The `[[justify]]` tables of the configuration. A justification identifies its goals by source text, so it remains valid
//! when lines move.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use toml::Spanned;

use crate::Program;
use crate::criteria::Sites;
use crate::format::source_text;
use crate::inline::InlinedForm;
use crate::ir::{FunctionId, print};
use crate::report::{FunctionReport, Goal, Location, Subject};
use crate::request::Command;
use crate::spelling::format_suggestion;

/// The values of `goal` that select an obligation: a boundary point or an outcome.
const OBLIGATION_SELECTORS: &[&str] = &["-1", "0", "+1", "true", "false"];
/// The values of `goal` that select a check.
const CHECK_KINDS: &[&str] = &[
    "overflow",
    "division-by-zero",
    "shift",
    "float-range",
    "null",
    "out-of-bounds",
    "unset",
    "missing-return",
    "use-after-free",
    "double-free",
    "invalid-free",
    "dangling",
    "overlap",
    "leak",
    "assigns",
    "assertion",
    "constant-condition",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Justification {
    pub function: Spanned<String>,
    /// The source text of a condition, decision, mutated expression or checked operation. Whitespace is ignored.
    /// A condition or decision may also have its macros expanded.
    pub condition: Spanned<String>,
    /// The 1-based index among the source locations whose text is `condition`.
    occurrence: Option<usize>,
    /// `None` selects every obligation and mutant at the location.
    goal: Option<GoalSelector>,
    reason: String,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
enum GoalSelector {
    /// One of [`OBLIGATION_SELECTORS`].
    Obligation(String),
    /// The `change` field of a mutant.
    Mutant(String),
    /// One of [`CHECK_KINDS`].
    Check(String),
}

impl TryFrom<String> for GoalSelector {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.strip_prefix("mutant ") {
            Some(change) => Ok(Self::Mutant(change.trim().into())),
            None if OBLIGATION_SELECTORS.contains(&&*text) => Ok(Self::Obligation(text)),
            None if CHECK_KINDS.contains(&&*text) => Ok(Self::Check(text)),
            None => Err(format!(
                "`goal` must be one of {}, `mutant CHANGE`, {}",
                OBLIGATION_SELECTORS.join(", "),
                CHECK_KINDS.join(", ")
            )),
        }
    }
}

impl Justification {
    /// Returns whether this justification is for `function`, which was not refused, and for goals that `command` reports.
    pub fn is_applicable(&self, command: Command, function: &FunctionReport) -> bool {
        let matches_command = match self.goal {
            Some(GoalSelector::Check(_)) => command == Command::Check,
            Some(GoalSelector::Mutant(_)) => command == Command::Mutate,
            _ => command != Command::Check,
        };
        matches_command && function.name == *self.function.get_ref() && function.reason.is_none()
    }

    /// Sets `reason` as the justification of each selected goal of `function` that is neither covered nor killed.
    pub fn attach_to_verdicts(&self, program: &Program, function: &mut FunctionReport) -> Result<(), String> {
        let location = self.find_location(program, function)?;
        let is_selected =
            |goal: Goal| *goal.location == location && self.matches_goal(&goal) && !goal.verdict.status.is_met();
        let selection_mask = Vec::from_iter(function.goals().map(is_selected));
        for (verdict, is_selected) in function.verdicts_mut().zip(selection_mask) {
            if is_selected {
                verdict.justification = Some(self.reason.clone());
            }
        }
        Ok(())
    }

    fn matches_goal(&self, goal: &Goal) -> bool {
        match (&self.goal, goal.subject) {
            (None, Subject::Obligation(_) | Subject::Mutant(_)) => true,
            (Some(GoalSelector::Obligation(selector)), Subject::Obligation(obligation)) => match obligation.point {
                Some(point) => selector.parse() == Ok(point),
                None => selector.parse().is_ok_and(|outcome| obligation.outcome == Some(outcome)),
            },
            (Some(GoalSelector::Mutant(change)), Subject::Mutant(mutant)) => mutant.change == *change,
            (Some(GoalSelector::Check(kind)), Subject::Check(check)) => check.kind == *kind,
            _ => false,
        }
    }

    /// Returns the source location in `function` that `condition` and `occurrence` identify.
    fn find_location<'a>(&self, program: &Program, function: &'a FunctionReport) -> Result<Location, String> {
        let condition = self.condition.get_ref();
        let name = &function.name;
        let expected_text = remove_whitespace(condition);
        let find_matches = |candidates: &[(&'a Location, String)]| {
            let matches = candidates.iter().filter(|(_, text)| remove_whitespace(text) == expected_text);
            sort_unique_locations(matches.map(|(location, _)| *location))
        };
        // The report's texts come last, so that they can't change which location a saved `occurrence` selects.
        let (source_texts, report_texts) = (list_source_texts(program, function), list_report_texts(function));
        let mut locations = find_matches(&[list_expanded_texts(program, function), source_texts.clone()].concat());
        if locations.is_empty() {
            locations = find_matches(&report_texts);
        }
        if locations.is_empty() {
            let texts = report_texts.iter().chain(&source_texts).map(|(_, text)| text.as_str());
            let suggestion = format_suggestion(condition, texts).unwrap_or_default();
            return Err(format!("`{name}` no longer contains `{condition}`, so review the justification{suggestion}"));
        }
        let index = match self.occurrence {
            Some(occurrence) => occurrence.checked_sub(1),
            None => (locations.len() == 1).then_some(0),
        };
        index.and_then(|index| locations.get(index)).map(|&location| location.clone()).ok_or_else(|| {
            format!("select one `{condition}` of `{name}` with an `occurrence` from 1 to {}", locations.len())
        })
    }
}

/// Returns the location and source text of each goal of `function` that is in the same file as the function.
fn list_source_texts<'a>(program: &Program, function: &'a FunctionReport) -> Vec<(&'a Location, String)> {
    let file = &function.location.file;
    let source = source_text(program, file);
    let goal_locations = function.goals().map(|goal| goal.location).filter(|location| location.file == *file);
    sort_unique_locations(goal_locations).into_iter().map(|location| (location, location.text(&source))).collect()
}

/// Returns the location and text of each condition, decision and mutated expression, as `function` shows them.
fn list_report_texts(function: &FunctionReport) -> Vec<(&Location, String)> {
    let conditions = function.conditions.iter().map(|condition| (&condition.location, condition.text.clone()));
    let decisions = function.decisions.iter().map(|decision| (&decision.location, decision.text.clone()));
    let mutants = function.mutants.iter().map(|mutant| (&mutant.location, mutant.original.clone()));
    conditions.chain(decisions).chain(mutants).collect()
}

/// Returns the location of each condition and decision of `function`, and its text with macros expanded.
fn list_expanded_texts<'a>(program: &Program, function: &'a FunctionReport) -> Vec<(&'a Location, String)> {
    let conditions = function.conditions.iter().map(|condition| (&condition.location, &condition.text));
    let decisions = function.decisions.iter().map(|decision| (&decision.location, &decision.text));
    let reported_sites: FxHashMap<_, _> =
        conditions.chain(decisions).map(|(location, text)| ((location.order(), text.as_str()), location)).collect();
    let mut texts = Vec::new();
    for (id, candidate) in (0..).map(FunctionId).zip(&program.functions) {
        let Some(definition) = candidate.get_definition() else { continue };
        let extent = program.locate(candidate.span);
        let is_inside = |location: &Location| {
            location.file == extent.file && (extent.line..=extent.end_line).contains(&location.line)
        };
        if extent != function.location && !function.decisions.iter().any(|decision| is_inside(&decision.location)) {
            continue;
        }
        // The report has the sites of one of these forms, which its locations and texts identify.
        let inlined_form = InlinedForm::new(program, id, definition);
        for definition in inlined_form.definition.iter().chain([definition]) {
            let sites = Sites::new(program, &[(id, definition)], None);
            let conditions = sites.conditions.iter().map(|condition| (condition.expr.span, condition.expr));
            for (span, expr) in conditions.chain(sites.decisions.iter().map(|site| (site.expr.span, site.tree))) {
                let (location, text) = (program.locate(span), print::format_as_written(program, definition, expr));
                if let Some(&location) = reported_sites.get(&(location.order(), text.as_str())) {
                    texts.push((location, print::format_expr(program, definition, expr)));
                }
            }
        }
    }
    texts
}

fn remove_whitespace(text: &str) -> String {
    text.split_whitespace().collect()
}

fn sort_unique_locations<'a>(locations: impl Iterator<Item = &'a Location>) -> Vec<&'a Location> {
    let mut locations = Vec::from_iter(locations);
    locations.sort_by_key(|location| location.order());
    locations.dedup();
    locations
}
