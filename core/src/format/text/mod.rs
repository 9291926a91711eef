//! The text report for a terminal: each function's conditions, tests and unsatisfied goals, followed by the scores.

mod c_tests;
mod function;
pub(crate) mod layout;
mod test_table;

use std::fmt;

use anstyle::Style as TextStyle;

use super::describe::{format_count, get_test_title};
use super::{Run, Style};
use crate::report::{FunctionReport, FunctionStatus, Message, Score, Status, scores};
use crate::request::Command;
use layout::{BOLD, Cell, DIM, FAILURE, INDENT, SUCCESS, TerminalWriter, UNSTYLED, WARNING};

/// The severity with which [`show_message`] labels a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// Formats `message` for a terminal, with its location, its `severity` and a source excerpt.
pub fn show_message(message: &Message, severity: Severity, style: Style) -> String {
    let (label, text_style) = match severity {
        Severity::Error => ("error:", FAILURE),
        Severity::Warning => ("warning:", WARNING.bold()),
    };
    super::write_to_string(|out| TerminalWriter { out, style }.write_message(0, label, text_style, message))
}

pub(super) fn render_report(out: &mut String, run: &Run) -> fmt::Result {
    let functions = &run.report.functions;
    let is_shown = |function: &&FunctionReport| {
        functions.len() == 1
            || function.reason.is_some()
            || function.goals().next().is_some()
            || !function.tests.is_empty()
    };
    let shown_functions: Vec<_> = functions.iter().filter(is_shown).collect();
    let is_common = |assumption: &&String| {
        shown_functions.iter().all(|function| function.reason.is_some() || function.assumptions.contains(assumption))
    };
    let first_analysed = shown_functions.iter().find(|function| function.reason.is_none());
    let common_assumptions: Vec<_> =
        first_analysed.into_iter().flat_map(|function| &function.assumptions).filter(is_common).collect();
    run.write_items(out, &shown_functions, |out, function| {
        let mut page = TerminalWriter { out, style: run.style };
        page.write_function(function, &run.program.sources)?;
        page.write_assumptions(
            function.assumptions.iter().filter(|assumption| !common_assumptions.contains(assumption)),
        )?;
        page.end_line();
        Ok(())
    });
    let mut page = TerminalWriter { out, style: run.style };
    page.write_c_test_table(&run.report.c_tests)?;
    page.write_summary(run)?;
    page.write_assumptions(common_assumptions.into_iter())
}

pub(super) fn render_summary(out: &mut String, run: &Run) -> fmt::Result {
    let mut page = TerminalWriter { out, style: run.style };
    for function in &run.report.functions {
        for failure in &function.failures {
            let label = format!("{} {} fails:", function.name, get_test_title(&function.tests[failure.test as usize]));
            page.write_paragraph(0, &label, FAILURE, &failure.text)?;
        }
    }
    page.write_summary(run)
}

impl TerminalWriter<'_> {
    fn write_message(&mut self, indent: usize, label: &str, text_style: TextStyle, message: &Message) -> fmt::Result {
        self.write_spaces(indent);
        if let Some(location) = &message.location {
            self.write_text(&format!("{location}: "), BOLD)?;
        }
        self.write_text(label, text_style)?;
        self.write_spaces(1);
        self.write_text(&message.text, UNSTYLED)?;
        self.end_line();
        match (&message.location, &message.excerpt) {
            (Some(location), Some(line)) => self.write_excerpt(location, line, text_style),
            _ => Ok(()),
        }
    }

    fn write_assumptions<'t>(&mut self, assumptions: impl Iterator<Item = &'t String>) -> fmt::Result {
        for (index, assumption) in assumptions.enumerate() {
            if index == 0 {
                self.write_heading("Assumptions", "")?;
            }
            self.write_paragraph(INDENT, "-", DIM, assumption)?;
        }
        Ok(())
    }

    fn write_summary(&mut self, run: &Run) -> fmt::Result {
        self.write_c_test_results(&run.report.c_tests)?;
        let functions = &run.report.functions;
        let sum_over_functions =
            |count_items: &dyn Fn(&FunctionReport) -> usize| functions.iter().map(count_items).sum::<usize>();
        let count_checks = |status| {
            sum_over_functions(&|function| {
                function.checks.iter().filter(|check| check.verdict.status == status).count()
            })
        };
        let refused_count = sum_over_functions(&|function| usize::from(function.status == FunctionStatus::Refused));
        let failing_count = sum_over_functions(&|function| function.failures.chunk_by(|a, b| a.test == b.test).count());

        let mut summary_items =
            vec![(format!("{} analysed", format_count(functions.len() - refused_count, "function")), UNSTYLED)];
        summary_items.extend((refused_count > 0).then(|| (format!("{refused_count} refused"), FAILURE)));
        if run.report.command == Command::Check {
            let (finding_count, unknown_count) = (count_checks(Status::Found), count_checks(Status::Unknown));
            let (proved_count, assumed_count) = (count_checks(Status::Safe), count_checks(Status::Assumed));
            summary_items
                .push((format_count(finding_count, "finding"), if finding_count > 0 { FAILURE } else { SUCCESS }));
            summary_items.push((format!("{proved_count} proved safe"), UNSTYLED));
            summary_items.extend((assumed_count > 0).then(|| (format!("{assumed_count} assumed"), WARNING)));
            summary_items.extend((unknown_count > 0).then(|| (format!("{unknown_count} unknown"), WARNING)));
        } else {
            summary_items.push((format_count(sum_over_functions(&|function| function.tests.len()), "test"), UNSTYLED));
            let trapped_count = sum_over_functions(&|function| {
                function.mutants.iter().filter(|mutant| mutant.verdict.status == Status::Trapped).count()
            });
            summary_items.extend(
                (trapped_count > 0).then(|| (format!("{} trapped", format_count(trapped_count, "mutant")), UNSTYLED)),
            );
            summary_items.extend((failing_count > 0).then(|| (format!("{failing_count} failing"), FAILURE)));
        }
        self.write_text("Summary", BOLD)?;
        for (index, (text, text_style)) in summary_items.iter().enumerate() {
            self.write_text(if index == 0 { "  " } else { ", " }, UNSTYLED)?;
            self.write_text(text, *text_style)?;
        }
        self.end_line();
        self.write_scores(&scores(functions))
    }

    fn write_scores(&mut self, scores: &[Score]) -> fmt::Result {
        if scores.is_empty() {
            return Ok(());
        }
        let titles = ["", "goals", "met", "missed", "unknown", "justified", "impossible", "raw", "adjusted"];
        let mut rows = vec![Vec::from(titles.map(|title| Cell::align_right(title, DIM)))];
        for score in scores {
            let build_count_cell =
                |count: u32, text_style| Cell::align_right(count, if count == 0 { DIM } else { text_style });
            let is_complete = score.met + score.proved == score.total;
            rows.push(vec![
                Cell::align_left(&score.name, UNSTYLED),
                build_count_cell(score.total, UNSTYLED),
                build_count_cell(score.met, SUCCESS),
                build_count_cell(score.missed(), FAILURE),
                build_count_cell(score.unknown, WARNING),
                build_count_cell(score.justified, UNSTYLED),
                build_count_cell(score.proved, layout::PROVED),
                Cell::align_right(format!("{:.1}%", score.raw()), UNSTYLED),
                Cell::align_right(
                    format!("{:.1}%", score.adjusted()),
                    if is_complete { SUCCESS.bold() } else { WARNING.bold() },
                ),
            ]);
        }
        self.end_line();
        self.write_table(&rows)
    }
}
