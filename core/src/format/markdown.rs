//! A summary in GitHub Flavored Markdown, for a comment on a pull request: the scores, the failing tests and the open goals.

use std::fmt::{self, Write};

use super::Run;
use super::describe::{collapse_whitespace, describe_inputs, format_count, get_test_title};
use crate::report::{Category, Report, Score, scores};

/// With these limits, the summary fits the 65,536 characters of a comment on GitHub.
const MAX_ROW_COUNT: usize = 20;
const MAX_CELL_LENGTH: usize = 140;

pub(super) fn render_report(out: &mut String, run: &Run) -> fmt::Result {
    write_report(out, run.report)
}

pub(super) fn write_report(out: &mut String, report: &Report) -> fmt::Result {
    let (mut failures, mut open_goals, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
    let (mut test_count, mut justified_count) = (0, 0);
    for function in &report.functions {
        let name = format!("`{}`", function.name);
        test_count += function.tests.len();
        refusals.extend(function.reason.iter().map(|reason| [name.clone(), reason.text.clone()]));
        for failure in &function.failures {
            let title = function.tests.get(failure.test as usize).map_or("", get_test_title);
            failures.push([name.clone(), title.into(), failure.text.clone()]);
        }
        for goal in function.goals() {
            justified_count += usize::from(goal.verdict.classify() == Category::Justified);
            if function.is_open(goal.verdict) {
                let inputs = goal.verdict.witness.as_ref().map(|test| format!("`{}`", describe_inputs(function, test)));
                let location = format!("`{}:{}`", goal.location.file, goal.location.line);
                let verdict = format!("{} ({})", goal.verdict.status.name(), goal.kind());
                open_goals.push([location, name.clone(), verdict, goal.text().into(), inputs.unwrap_or_default()]);
            }
        }
    }
    test_count += report.c_tests.len();
    for test in report.c_tests.iter().filter(|test| test.status.is_fault()) {
        let cause = test.reason.as_ref().map_or(test.status.name(), |reason| &reason.text);
        failures.push([format!("`{}`", test.location.file), test.name.clone(), cause.into()]);
    }
    let analysed = format_count(report.functions.len() - refusals.len(), "function");
    let (tests, open) = (format_count(test_count, "test"), format_count(open_goals.len(), "open goal"));
    writeln!(out, "### fencepost\n\n{analysed} analysed, {tests}, {open}, {justified_count} justified.")?;
    let format_score = |score: &Score| {
        let [total, met, missed, unknown, justified, proved] =
            [score.total, score.met, score.missed(), score.unknown, score.justified, score.proved]
                .map(|count| count.to_string());
        let [raw, adjusted] = [score.raw(), score.adjusted()].map(|percentage| format!("{percentage:.1}%"));
        [score.name.clone(), total, met, missed, unknown, justified, proved, raw, adjusted]
    };
    let score_titles = ["Score", "Goals", "Met", "Missed", "Unknown", "Justified", "Impossible", "Raw", "Adjusted"];
    write_table(out, "Scores", score_titles, &Vec::from_iter(scores(&report.functions).iter().map(format_score)))?;
    write_table(out, "Failing tests", ["Function", "Test", "Failure"], &failures)?;
    write_table(out, "Open goals", ["Location", "Function", "Verdict", "Goal", "Try"], &open_goals)?;
    write_table(out, "Refused functions", ["Function", "Reason"], &refusals)
}

/// Writes the first [`MAX_ROW_COUNT`] of `rows` under `heading`, or nothing if there are none.
fn write_table<const N: usize>(
    out: &mut String,
    heading: &str,
    titles: [&str; N],
    rows: &[[String; N]],
) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n#### {heading}\n\n| {} |\n|{}", titles.join(" | "), "---|".repeat(N))?;
    for row in rows.iter().take(MAX_ROW_COUNT) {
        writeln!(out, "| {} |", row.each_ref().map(|text| format_cell(text)).join(" | "))?;
    }
    match rows.len().saturating_sub(MAX_ROW_COUNT) {
        0 => Ok(()),
        omitted_count => writeln!(out, "\n… and {omitted_count} more."),
    }
}

/// Returns `text` as a table cell, in which only the spans between backticks are markup.
fn format_cell(text: &str) -> String {
    let mut text = collapse_whitespace(text);
    if let Some((offset, _)) = text.char_indices().nth(MAX_CELL_LENGTH) {
        text.replace_range(offset.., "…");
    }
    // Two adjacent code spans would merge their delimiters.
    let text = text.replace("``", "");
    let escape_character = |character: char| {
        let is_markup = "\\*_[]<>&|~!#@$:".contains(character);
        is_markup.then_some('\\').into_iter().chain([character])
    };
    let format_part = |(index, part): (usize, &str)| match index % 2 {
        1 if !part.is_empty() => format!("`{}`", part.replace('|', "\\|")),
        _ => part.chars().flat_map(escape_character).collect(),
    };
    text.split('`').enumerate().map(format_part).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn user_text_in_a_cell_is_not_markup() {
        assert_eq!(format_cell("`a || *b` is\n<b>[x](y)|"), r"`a \|\| *b` is \<b\>\[x\](y)\|");
        assert_eq!(format_cell("`c == '`' <i>`"), r"`c == '`' \<i\>");
    }
}
