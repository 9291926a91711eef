//! The section of the text report for one function: its conditions, its tests, and each unsatisfied goal with its
//! reason.

use std::fmt;

use anstyle::Style as TextStyle;
use fencepost_grammar::Sources;

use super::layout::{BOLD, Cell, DIM, FAILURE, INDENT, PROVED, SUCCESS, TerminalWriter, UNSTYLED, WARNING};
use crate::format::describe::{collapse_whitespace, describe_inputs};
use crate::format::matrix::Matrix;
use crate::report::{Category, FunctionReport, Goal, Status, Verdict};

/// The maximum number of characters of a condition that the table of conditions shows.
const MAX_CONDITION_WIDTH: usize = 48;
/// The maximum number of lines that are shown of a witness's execution path, counted from its end.
const MAX_TRACE_LENGTH: usize = 40;
/// The column at which the text below an excerpt starts.
const GOAL_INDENT: usize = 9;

impl TerminalWriter<'_> {
    pub(super) fn write_function(&mut self, function: &FunctionReport, sources: &Sources) -> fmt::Result {
        self.write_text(&function.name, BOLD.underline())?;
        self.write_text(&format!("  {}:{}", function.location.file, function.location.line), DIM)?;
        self.end_line();
        if let Some(reason) = &function.reason {
            self.write_message(INDENT, "refused:", FAILURE, reason)?;
        }
        if let Some(header_warning) = &function.doubt {
            self.write_message(INDENT, "no proofs, as the code may not be as read:", WARNING, header_warning)?;
        }
        self.write_condition_table(function)?;
        self.write_test_table(function)?;

        let is_unsatisfied = |goal: &Goal| !goal.verdict.status.is_met() && goal.verdict.status != Status::Safe;
        let (mut resolved, mut unresolved): (Vec<_>, Vec<_>) =
            function.goals().filter(is_unsatisfied).partition(|goal| !function.is_open(goal.verdict));
        let title = if function.checks.is_empty() { "Gaps" } else { "Findings" };
        let assumed: Vec<Goal> = unresolved.extract_if(.., |goal| goal.verdict.status == Status::Assumed).collect();
        let mut trapped: Vec<Goal> = function.goals().filter(|goal| goal.verdict.status == Status::Trapped).collect();
        self.write_contracts(&assumed)?;
        self.write_goals("Trapped", function, &mut trapped, sources)?;
        self.write_goals("Impossible or justified", function, &mut resolved, sources)?;
        self.write_goals(title, function, &mut unresolved, sources)?;
        for (index, line) in function.format_contract_table().iter().enumerate() {
            if index == 0 {
                self.write_heading("Contracts", "if callers keep them, add this to fencepost.toml")?;
            }
            self.write_paragraph(INDENT, line, UNSTYLED, "")?;
        }
        if unresolved.is_empty() && !function.checks.is_empty() {
            self.write_paragraph(INDENT, "No findings.", SUCCESS, "")?;
        }
        for note in &function.notes {
            self.end_line();
            self.write_paragraph(INDENT, "Note:", WARNING, note)?;
        }
        Ok(())
    }

    fn write_condition_table(&mut self, function: &FunctionReport) -> fmt::Result {
        let Matrix { columns, rows } = Matrix::new(function);
        if rows.is_empty() {
            return Ok(());
        }
        let mut header = vec![Cell::align_right("line", DIM), Cell::align_left("condition", DIM)];
        for (index, (criterion, label)) in columns.iter().enumerate() {
            let is_first = index == 0 || columns[index - 1].0 != *criterion;
            header
                .push(Cell::align_right(if is_first { format!(" {criterion} {label}") } else { (*label).into() }, DIM));
        }
        header.extend((!function.mutants.is_empty()).then(|| Cell::align_right(" killed", DIM)));
        let mut table = vec![header];
        for row in rows {
            let mut text = collapse_whitespace(&row.condition.text);
            if let Some((byte_offset, _)) = text.char_indices().nth(MAX_CONDITION_WIDTH) {
                text.replace_range(byte_offset.., "…");
            }
            let mut cells = vec![Cell::align_right(row.condition.location.line, DIM), Cell::align_left(text, UNSTYLED)];
            cells.extend(row.verdicts.iter().map(|verdict| match verdict {
                Some(verdict) => Cell::align_right(format_verdict_marker(verdict), select_verdict_style(verdict)),
                None => Cell::align_right("", UNSTYLED),
            }));
            if !row.mutants.is_empty() {
                let killed_count = row.mutants.iter().filter(|verdict| verdict.status.is_met()).count();
                let worst_verdict = row.mutants.iter().max_by_key(|verdict| verdict.classify());
                let text_style = worst_verdict.map_or(UNSTYLED, |verdict| select_verdict_style(verdict));
                cells.push(Cell::align_right(format!("{killed_count}/{}", row.mutants.len()), text_style));
            }
            table.push(cells);
        }
        self.write_heading("Conditions", "the first test that meets each goal; - impossible, ✗ missed, ? unknown")?;
        self.write_table(&table)
    }

    /// Writes each contract that the `assumed` goals rely on, with the line numbers of those goals.
    fn write_contracts(&mut self, assumed: &[Goal]) -> fmt::Result {
        let mut contracts = indexmap::IndexMap::<&str, std::collections::BTreeSet<u32>>::new();
        for goal in assumed {
            contracts.entry(goal.verdict.reason.as_deref().unwrap_or_default()).or_default().insert(goal.location.line);
        }
        for (index, (contract, lines)) in contracts.into_iter().enumerate() {
            if index == 0 {
                self.write_heading("Assumed", "contracts that nobody stated")?;
            }
            let line_list = Vec::from_iter(lines.iter().map(u32::to_string)).join(", ");
            let text = format!("{contract} (line{} {line_list})", if lines.len() == 1 { "" } else { "s" });
            self.write_paragraph(INDENT, "-", WARNING, &text)?;
        }
        Ok(())
    }

    /// Writes `goals` under the heading `title`, grouped by location, with a source excerpt for each location.
    fn write_goals(
        &mut self,
        title: &str,
        function: &FunctionReport,
        goals: &mut [Goal],
        sources: &Sources,
    ) -> fmt::Result {
        goals.sort_by_key(|goal| goal.location.order());
        for (index, group) in goals.chunk_by(|a, b| a.location == b.location).enumerate() {
            let location = group[0].location;
            if index == 0 {
                self.write_heading(title, "")?;
            } else {
                self.end_line();
            }
            if location.file != function.location.file {
                self.write_paragraph(INDENT, &location.file, DIM, "")?;
            }
            let line = sources.find(&location.file).map(|file| sources.line_text(file, location.line));
            self.write_excerpt(location, &line.unwrap_or_default(), select_verdict_style(group[0].verdict))?;
            group.iter().try_for_each(|goal| self.write_goal(function, goal))?;
        }
        Ok(())
    }

    fn write_goal(&mut self, function: &FunctionReport, goal: &Goal) -> fmt::Result {
        let verdict = goal.verdict;
        let text = format!("{} ({})", goal.text(), goal.kind());
        self.write_paragraph(
            GOAL_INDENT,
            &format!("{}:", verdict.status.name()),
            select_verdict_style(verdict),
            &text,
        )?;
        let mut write_detail = |label, text: &str| self.write_paragraph(GOAL_INDENT + INDENT, label, DIM, text);
        if let Some(reason) = &verdict.reason {
            write_detail("why:", reason)?;
        }
        if let Some(justification) = &verdict.justification {
            write_detail("justified:", justification)?;
        }
        let Some(witness) = &verdict.witness else { return Ok(()) };
        write_detail("try:", &describe_inputs(function, witness))?;
        match witness.steps.last().map(|step| step.path.as_slice()) {
            Some(path @ [_, ..]) if verdict.status == Status::Found => {
                let tail = &path[path.len().saturating_sub(MAX_TRACE_LENGTH)..];
                let lines = tail.iter().map(u32::to_string).collect::<Vec<_>>().join(" → ");
                write_detail("lines:", &if tail.len() < path.len() { format!("… → {lines}") } else { lines })
            }
            _ => Ok(()),
        }
    }
}

fn format_verdict_marker(verdict: &Verdict) -> String {
    match verdict.tests.first() {
        Some(test) => format!("#{}", test + 1),
        None if let Some(test) = verdict.c_tests.first() => format!("C{}", test + 1),
        None if verdict.status.is_proof() => "-".into(),
        None if verdict.status == Status::Unknown => "?".into(),
        None => "✗".into(),
    }
}

fn select_verdict_style(verdict: &Verdict) -> TextStyle {
    match verdict.classify() {
        Category::Met => SUCCESS,
        Category::Proved | Category::Justified => PROVED,
        Category::Missed => FAILURE,
        Category::Assumed | Category::Unknown => WARNING,
    }
}
