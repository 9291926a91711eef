//! Combines the verdicts that `check` gives one operation in its own function and in that function's callers.
//!
//! 1. A caller's `unknown` takes the verdict of its callees, unless the caller may break a contract of that verdict. An
//!    `assumed` takes only a `safe`.
//! 2. A `static` function's verdict gives way to those of its callers, if they have no finding and no `unknown`.
//! 3. A finding is kept once, preferably in an entry point, and names the functions that reach it.

mod arguments;
mod forwarding;
mod ranking;
mod stored_values;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::Workspace;
use crate::report::{Cause, Check, Contract, FunctionReport, Location, Status, Verdict};
use crate::request::Options;
use crate::{FunctionId, Program};
use forwarding::Caller;
use ranking::Ranker;

/// The start of a contract or an assumption that names the function whose inputs it is about.
const QUALIFIER: &str = "In `";

/// The indices of a function's report, and of a check in it.
type CheckIndex = (usize, usize);

/// The checks of one operation and kind, by the function that was analysed.
type Occurrences = IndexMap<FunctionId, CheckIndex>;

/// The kinds of check whose proof holds for every caller. The others assume that pointer inputs lead to live, initialised
/// objects.
const CALLER_INDEPENDENT_KINDS: [&str; 7] =
    ["overflow", "division-by-zero", "shift", "float-range", "null", "out-of-bounds", "assertion"];

pub(super) fn combine_checks(workspace: &Workspace, reports: &mut [FunctionReport]) {
    let program = &workspace.project.program;
    let ids = identify_functions(program, reports);
    let has_arbitrary_state = Vec::from_iter(ids.iter().map(|id| {
        let options = id.and_then(|id| workspace.get_function_options(id).ok());
        options.is_some_and(|options| !options.from_reset && options.init.is_none())
    }));
    let mut operations = IndexMap::<_, Occurrences>::new();
    for (report_index, (report, id)) in reports.iter().zip(&ids).enumerate() {
        let Some(id) = *id else { continue };
        for (check_index, check) in
            report.checks.iter().enumerate().filter(|(_, check)| check.kind != "constant-condition")
        {
            operations
                .entry((check.location.order(), &check.kind))
                .or_default()
                .insert(id, (report_index, check_index));
        }
    }
    let operations = Vec::from_iter(operations.into_values());
    let ranker = Ranker::new(program);
    let mut combiner = Combiner { program, options: &workspace.options, reports, has_arbitrary_state, ranker };
    let mut duplicates = Vec::new();
    for occurrences in &operations {
        let has_unproved = occurrences.values().any(|&(report_index, check_index)| {
            let check = &combiner.reports[report_index].checks[check_index];
            matches!(check.verdict.status, Status::Unknown | Status::Assumed)
                && CALLER_INDEPENDENT_KINDS.contains(&check.kind.as_str())
        });
        if has_unproved && let Some(owner) = combiner.find_owner(occurrences, &ids) {
            combiner.inherit_from_callees(occurrences, owner);
        }
        combiner.inherit_from_callers(occurrences);
        duplicates.extend(combiner.merge_findings(occurrences));
    }
    duplicates.sort_unstable();
    for (report_index, check_index) in duplicates.into_iter().rev() {
        reports[report_index].checks.remove(check_index);
    }
}

/// Returns the function of each of `reports`, unless several units define it at the same location.
fn identify_functions(program: &Program, reports: &[FunctionReport]) -> Vec<Option<FunctionId>> {
    let mut ids_by_name = FxHashMap::<&str, Vec<FunctionId>>::default();
    for (id, function) in (0..).map(FunctionId).zip(&program.functions) {
        ids_by_name.entry(&function.name).or_default().push(id);
    }
    let identify_function = |report: &FunctionReport| {
        let ids = ids_by_name.get(report.name.as_str())?.iter().copied();
        let mut ids = ids.filter(|&id| program.locate(program.function(id).span) == report.location);
        ids.next().filter(|_| ids.next().is_none())
    };
    reports.iter().map(identify_function).collect()
}

struct Combiner<'a> {
    program: &'a Program,
    options: &'a Options,
    reports: &'a mut [FunctionReport],
    /// For each report, whether its verdicts hold in any state. Those of `--from-reset` and `--init` don't.
    has_arbitrary_state: Vec<bool>,
    ranker: Ranker<'a>,
}

impl Combiner<'_> {
    fn get_verdict(&self, (report_index, check_index): CheckIndex) -> &Verdict {
        &self.reports[report_index].checks[check_index].verdict
    }

    /// Returns the analysed function whose text contains the operation of `occurrences`. It has no occurrence if the
    /// operation is one of its preconditions.
    fn find_owner(&self, occurrences: &Occurrences, ids: &[Option<FunctionId>]) -> Option<FunctionId> {
        let &(report_index, check_index) = occurrences.values().next()?;
        let inner = &self.reports[report_index].checks[check_index].location;
        let contains_operation = |outer: &Location| {
            outer.file == inner.file
                && (outer.line, outer.column) < (inner.line, inner.column)
                && (inner.end_line, inner.end_column) < (outer.end_line, outer.end_column)
        };
        let mut owners = self.reports.iter().zip(ids).filter(|(report, _)| contains_operation(&report.location));
        *owners.next().filter(|_| owners.next().is_none())?.1
    }

    /// Resolves each `unknown` from the callees through which its function reaches `owner`.
    fn inherit_from_callees(&mut self, occurrences: &Occurrences, owner: FunctionId) {
        let analysis = self.program.escape_analysis();
        // Each function that reaches `owner` by direct calls, with the callees through which it does.
        let mut callees = IndexMap::<FunctionId, IndexSet<FunctionId>>::from([(owner, IndexSet::new())]);
        let mut visited_count = 0;
        while let Some((&callee, _)) = callees.get_index(visited_count) {
            for &caller in analysis.list_callers(callee) {
                callees.entry(caller).or_default().insert(callee);
            }
            visited_count += 1;
        }
        let has_indirect_calls = callees.keys().any(|&id| analysis.is_function_escaped(id));
        let is_owner_safe =
            occurrences.get(&owner).is_some_and(|&index| self.get_verdict(index).status == Status::Safe);
        let mut is_changed = true;
        while std::mem::take(&mut is_changed) {
            for (id, &index) in occurrences.iter().filter(|(id, _)| **id != owner) {
                let status = self.get_verdict(index).status;
                if status == Status::Unknown || status == Status::Assumed && is_owner_safe {
                    let own_callees = callees.get(id).filter(|_| !has_indirect_calls).into_iter().flatten();
                    let sources = if is_owner_safe { vec![owner] } else { own_callees.copied().collect() };
                    let contracts = self.translate_contracts(occurrences, *id, &sources);
                    if let Some(contracts) = contracts
                        && self.inherit_verdict(occurrences, index, sources.into_iter())
                    {
                        self.replace_contracts(index, contracts);
                        is_changed = true;
                    }
                }
            }
        }
    }

    /// Returns the contracts of `caller` that imply those of the operation in `callees`, unless it may break one of them.
    fn translate_contracts(
        &self,
        occurrences: &Occurrences,
        caller: FunctionId,
        callees: &[FunctionId],
    ) -> Option<Vec<Contract>> {
        let (caller, mut contracts) =
            (Caller { program: self.program, options: self.options, id: caller }, IndexSet::new());
        for &callee in callees {
            let &(report_index, check_index) = occurrences.get(&callee)?;
            let check = &self.reports[report_index].checks[check_index];
            if check.verdict.status == Status::Assumed {
                contracts.extend(caller.translate_contracts(callee, &check.contracts)?);
            }
        }
        Some(Vec::from_iter(contracts))
    }

    /// Makes the resolved check at `index` depend on exactly `contracts`.
    fn replace_contracts(&mut self, (report_index, check_index): CheckIndex, contracts: Vec<Contract>) {
        let check = &mut self.reports[report_index].checks[check_index];
        let verdict = &mut check.verdict;
        (verdict.status, verdict.cause) = match contracts.first() {
            None => (Status::Safe, None),
            Some(Contract::NotNull { .. }) => (Status::Assumed, Some(Cause::NullPointer)),
            Some(Contract::Length { .. }) => (Status::Assumed, Some(Cause::BufferLength)),
            Some(_) => (Status::Assumed, verdict.cause),
        };
        verdict.reason = (!contracts.is_empty()).then(|| Contract::format_reason(&contracts));
        check.contracts = contracts;
    }

    /// Resolves the check of each `static` function from its callers.
    fn inherit_from_callers(&mut self, occurrences: &Occurrences) {
        let analysis = self.program.escape_analysis();
        let mut is_changed = true;
        while std::mem::take(&mut is_changed) {
            for (&id, &index) in
                occurrences.iter().filter(|(id, _)| analysis.has_only_known_callers(self.program, **id))
            {
                if matches!(self.get_verdict(index).status, Status::Found | Status::Unknown) {
                    let callers = IndexSet::<_>::from_iter(analysis.list_callers(id).iter().copied());
                    is_changed |= self.inherit_verdict(occurrences, index, callers.into_iter());
                }
            }
        }
    }

    /// Gives the check at `index` the weakest verdict of `sources`, if each is `safe` or `assumed`, and adds their
    /// assumptions to its report. Returns whether it did.
    fn inherit_verdict(
        &mut self,
        occurrences: &Occurrences,
        index: CheckIndex,
        sources: impl Iterator<Item = FunctionId>,
    ) -> bool {
        let is_resolved = |source: &CheckIndex| {
            self.has_arbitrary_state[source.0]
                && matches!(self.get_verdict(*source).status, Status::Safe | Status::Assumed)
        };
        let sources: Option<Vec<_>> = sources.map(|id| occurrences.get(&id).copied().filter(is_resolved)).collect();
        let sources = sources.unwrap_or_default();
        // Code that may not be as read has no proofs.
        let Some(&first) = sources.first().filter(|_| self.reports[index.0].doubt.is_none()) else { return false };
        let (mut verdict, mut contracts, mut assumptions) =
            (self.get_verdict(first).clone(), IndexSet::new(), Vec::new());
        for &source in &sources {
            let (report, source_verdict) = (&self.reports[source.0], self.get_verdict(source));
            let qualify_text = |text: &String| {
                if text.starts_with(QUALIFIER) { text.clone() } else { format!("{QUALIFIER}{}`: {text}", report.name) }
            };
            if source_verdict.status == Status::Assumed {
                (verdict.status, verdict.cause) = (Status::Assumed, source_verdict.cause);
                contracts.extend(source_verdict.reason.iter().map(qualify_text));
            }
            let own_assumptions = &self.reports[index.0].assumptions;
            assumptions
                .extend(report.assumptions.iter().filter(|text| !own_assumptions.contains(text)).map(qualify_text));
        }
        verdict.reason = (!contracts.is_empty()).then(|| Vec::from_iter(contracts).join("; "));
        let report = &mut self.reports[index.0];
        report.assumptions =
            IndexSet::<_>::from_iter(report.assumptions.drain(..).chain(assumptions)).into_iter().collect();
        let target = &mut report.checks[index.1];
        target.verdict = Verdict { justification: target.verdict.justification.take(), ..verdict };
        target.contracts.clear();
        true
    }

    /// Explains the best-ranked unjustified finding among `occurrences`, and returns the others.
    fn merge_findings(&mut self, occurrences: &Occurrences) -> Vec<CheckIndex> {
        let is_finding = |verdict: &Verdict| verdict.status == Status::Found && verdict.justification.is_none();
        let findings = occurrences.iter().filter(|(_, index)| is_finding(self.get_verdict(**index)));
        let mut findings = Vec::from_iter(
            findings.map(|(&id, &index)| (self.ranker.rank_finding(id, &self.reports[index.0].checks[index.1]), index)),
        );
        findings.sort_unstable();
        let Some(&(ref rank, (report_index, check_index))) = findings.first() else { return Vec::new() };
        let names = Vec::from_iter(findings.iter().map(|(_, index)| format!("`{}`", self.reports[index.0].name)));
        let mut reason = rank.format_reason(&names[0]);
        if names.len() > 1 {
            reason += &format!("; also reached from {}", names[1..].join(", "));
        }
        self.reports[report_index].checks[check_index].verdict.reason = Some(reason);
        let duplicates = Vec::from_iter(findings[1..].iter().map(|&(_, index)| index));
        for &(report_index, check_index) in &duplicates {
            let report = &mut self.reports[report_index];
            let Check { text, location, .. } = &report.checks[check_index];
            report.notes.push(format!("{text}, at line {}, is reported under {}", location.line, names[0]));
        }
        duplicates
    }
}
