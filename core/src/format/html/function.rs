//! The section of the HTML report for one function: annotated source, unsatisfied goals, the condition matrix, MC/DC
//! tables and tests.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use super::{InlineMarkup, write_message, write_table_header};
use crate::format::Run;
use crate::format::describe::{collapse_whitespace, describe_inputs, get_test_title, list_signal_names};
use crate::format::markup::Escaped;
use crate::format::matrix::Matrix;
use crate::report::{Category, ConditionState, FunctionReport, Goal, Status, Step, Subject, UNREVIEWED_NOTE, Verdict};

/// The maximum number of tests that one table cell links to.
const MAX_LINK_COUNT: usize = 6;

pub(super) fn write_section(out: &mut String, run: &Run, function_index: usize, lines: &[&str]) -> fmt::Result {
    let function = &run.report.functions[function_index];
    let (name, location) = (Escaped(&function.name), Escaped(&function.location));
    writeln!(out, r#"<section id="f{function_index}"><h2>{name} <small>{location}</small></h2>"#)?;
    if let Some(reason) = &function.reason {
        write_message(out, "open", "Refused", reason)?;
    }
    if let Some(header_warning) = &function.doubt {
        write_message(out, "unsure", "No proofs, as the code may not be as read", header_warning)?;
    }
    for note in &function.notes {
        writeln!(out, r#"<p class="unsure">{}</p>"#, InlineMarkup(note))?;
    }
    let section = SectionWriter { function, function_index };
    for failure in &function.failures {
        writeln!(
            out,
            r#"<p class="open">Test {} fails: {}</p>"#,
            section.format_test_links(&[failure.test]),
            InlineMarkup(&failure.text)
        )?;
    }
    let (sources, span) = (&run.program.sources, run.get_function(function_index).span);
    let line_numbers = sources.line(span.file, span.start).0..=sources.line(span.file, span.end).0;
    let iter_unsatisfied_goals = || function.goals().filter(|goal| !goal.verdict.status.is_met());

    write_collapsible(out, "Source", true, |out| section.write_source(out, line_numbers, lines))?;
    write_collapsible(out, "Open", true, |out| {
        section.write_goal_table(out, iter_unsatisfied_goals().filter(|goal| function.is_open(goal.verdict)))
    })?;
    write_collapsible(out, "Proofs and justifications", false, |out| {
        section.write_goal_table(out, iter_unsatisfied_goals().filter(|goal| !function.is_open(goal.verdict)))
    })?;
    write_collapsible(out, "Trapped mutants", false, |out| {
        section.write_goal_table(out, function.goals().filter(|goal| goal.verdict.status == Status::Trapped))
    })?;
    write_collapsible(out, "Conditions and the tests that meet their goals", true, |out| {
        section.write_condition_matrix(out)
    })?;
    write_collapsible(out, "MC/DC tables", false, |out| section.write_decision_tables(out))?;
    write_collapsible(out, "Tests", false, |out| section.write_test_table(out))?;
    write_collapsible(out, "Assumptions", false, |out| {
        function.assumptions.iter().try_for_each(|assumption| writeln!(out, "<p>{}</p>", InlineMarkup(assumption)))
    })?;
    writeln!(out, "</section>")
}

/// Writes a `<details>` element that contains the output of `write_content`, unless that output is empty.
fn write_collapsible(
    out: &mut String,
    title: &str,
    is_open: bool,
    write_content: impl FnOnce(&mut String) -> fmt::Result,
) -> fmt::Result {
    let mut content = String::new();
    write_content(&mut content)?;
    if content.is_empty() {
        return Ok(());
    }
    writeln!(out, "<details{}><summary>{title}</summary>{content}</details>", if is_open { " open" } else { "" })
}

struct SectionWriter<'a> {
    function: &'a FunctionReport,
    function_index: usize,
}

impl SectionWriter<'_> {
    /// Returns the category of `verdict`, which is ordered by severity, and its CSS class.
    fn classify_verdict(&self, verdict: &Verdict) -> (Category, &'static str) {
        match verdict.classify() {
            category @ Category::Met => (category, "met"),
            category @ (Category::Proved | Category::Justified) => (category, "proved"),
            category @ (Category::Assumed | Category::Unknown) => (category, "unsure"),
            category @ Category::Missed => (category, "open"),
        }
    }

    fn format_test_links(&self, tests: &[u32]) -> String {
        let format_link =
            |test_index: &u32| format!(r##"<a href="#f{}t{test_index}">#{}</a>"##, self.function_index, test_index + 1);
        let overflow_text =
            (tests.len() > MAX_LINK_COUNT).then(|| format!("and {} more", tests.len() - MAX_LINK_COUNT));
        tests.iter().take(MAX_LINK_COUNT).map(format_link).chain(overflow_text).collect::<Vec<_>>().join(" ")
    }

    fn write_source(&self, out: &mut String, line_numbers: impl Iterator<Item = u32>, lines: &[&str]) -> fmt::Result {
        let mut verdicts_by_line = BTreeMap::<u32, Vec<&Verdict>>::new();
        for goal in self.function.goals().filter(|goal| goal.location.file == self.function.location.file) {
            verdicts_by_line.entry(goal.location.line).or_default().push(goal.verdict);
        }
        write!(out, "<pre>")?;
        for line in line_numbers {
            write!(out, r#"<span data-line="{line}""#)?;
            if let Some(verdicts) = verdicts_by_line.get(&line) {
                let class =
                    verdicts.iter().map(|verdict| self.classify_verdict(verdict)).max().map_or("", |(_, class)| class);
                let mut counts = BTreeMap::<_, usize>::new();
                for verdict in verdicts {
                    *counts.entry(verdict.status.name()).or_default() += 1;
                }
                let title: Vec<_> = counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
                write!(out, r#" class="{class}" title="{}""#, title.join(", "))?;
            }
            write!(out, ">{}</span>", Escaped(lines.get(line as usize - 1).unwrap_or(&"")))?;
        }
        write!(out, "</pre>")
    }

    fn write_goal_table<'g>(&self, out: &mut String, goals: impl Iterator<Item = Goal<'g>>) -> fmt::Result {
        let mut goals: Vec<_> = goals.collect();
        if goals.is_empty() {
            return Ok(());
        }
        goals.sort_by_key(|goal| goal.location.order());
        write_table_header(out, "", ["Line", "Verdict", "Kind", "Goal", "Reason"])?;
        for goal @ Goal { location, verdict, .. } in goals {
            let is_same_file = location.file == self.function.location.file;
            let location_text = Escaped(if is_same_file { location.line.to_string() } else { location.to_string() });
            let (class, status) = (self.classify_verdict(verdict).1, verdict.status.name());
            write!(out, r#"<tr><td>{location_text}<td class="{class}">{status}<td>{}<td>"#, goal.kind())?;
            if let Subject::Mutant(mutant) = goal.subject {
                let (original, replacement) =
                    (Escaped(collapse_whitespace(&mutant.original)), Escaped(collapse_whitespace(&mutant.replacement)));
                write!(out, "<pre><del>- {original}</del><ins>+ {replacement}</ins></pre>")?;
            } else {
                write!(out, "{}", InlineMarkup(&goal.text()))?;
            }
            write!(out, "<td>{}", InlineMarkup(verdict.reason.as_deref().unwrap_or_default()))?;
            if let Some(justification) = &verdict.justification {
                write!(out, "<div>Justified: {}</div>", Escaped(justification))?;
            }
            if let Some(witness) = &verdict.witness {
                let inputs = describe_inputs(self.function, witness).replace(" = ", "\u{a0}=\u{a0}");
                write!(out, "<div>Try: <code>{}</code></div>", Escaped(inputs))?;
            }
            writeln!(out)?;
        }
        writeln!(out, "</table>")
    }

    fn write_condition_matrix(&self, out: &mut String) -> fmt::Result {
        let Matrix { columns, rows } = Matrix::new(self.function);
        if rows.is_empty() {
            return Ok(());
        }
        let mut titles = vec!["Line".to_owned(), "Condition".to_owned()];
        titles.extend(columns.iter().map(|(criterion, label)| format!("{criterion} {label}")));
        titles.extend((!self.function.mutants.is_empty()).then(|| "Killed".to_owned()));
        write_table_header(out, "values", titles)?;
        for row in rows {
            write!(
                out,
                "<tr><td>{}<td>{}",
                row.condition.location.line,
                Escaped(collapse_whitespace(&row.condition.text))
            )?;
            for verdict in row.verdicts {
                let Some(verdict) = verdict else {
                    write!(out, "<td>")?;
                    continue;
                };
                let is_met = verdict.status.is_met();
                let content = match verdict.c_tests.first() {
                    Some(&test) if verdict.tests.is_empty() => super::c_tests::format_link(test),
                    _ if is_met => self.format_test_links(&verdict.tests),
                    _ => verdict.status.name().to_owned(),
                };
                write!(out, r#"<td class="{}">{content}"#, self.classify_verdict(verdict).1)?;
            }
            if let Some((_, class)) = row.mutants.iter().map(|verdict| self.classify_verdict(verdict)).max() {
                let killed_count = row.mutants.iter().filter(|verdict| verdict.status.is_met()).count();
                write!(out, r#"<td class="{class}">{killed_count}/{}"#, row.mutants.len())?;
            }
            writeln!(out)?;
        }
        writeln!(out, "</table>")
    }

    /// Writes a table for each decision, with its distinct evaluations and the decisive conditions of each.
    fn write_decision_tables(&self, out: &mut String) -> fmt::Result {
        for (decision, index) in
            self.function.decisions.iter().zip(0..).filter(|(decision, _)| !decision.rows.is_empty())
        {
            if out.is_empty() {
                writeln!(out, "<p><small>Bold: decisive. Plain: evaluated but masked. Dash: skipped.</small></p>")?;
            }
            writeln!(
                out,
                "<p>Line {}: <code>{}</code></p>",
                decision.location.line,
                Escaped(collapse_whitespace(&decision.text))
            )?;
            let conditions = self.function.conditions.iter().filter(|condition| condition.decision == index);
            let titles = conditions.map(|condition| collapse_whitespace(&condition.text));
            write_table_header(out, "values", titles.chain(["Outcome".into(), "Tests".into()]))?;
            let mut evaluations = BTreeMap::<_, Vec<_>>::new();
            for row in &decision.rows {
                evaluations.entry((row.outcome, &row.values)).or_default().push(row.test);
            }
            for ((outcome, values), tests) in evaluations {
                write!(out, "<tr>")?;
                for value in values.chars() {
                    match ConditionState::from_letter(value) {
                        Some(ConditionState::Decisive(_)) => write!(out, r#"<td class="met"><b>{value}</b>"#)?,
                        _ => write!(out, "<td>{}", value.to_ascii_uppercase())?,
                    }
                }
                writeln!(out, "<td>{outcome}<td>{}", self.format_test_links(&tests))?;
            }
            writeln!(out, "</table>")?;
        }
        Ok(())
    }

    fn write_test_table(&self, out: &mut String) -> fmt::Result {
        let function = self.function;
        if function.tests.is_empty() {
            return Ok(());
        }
        if function.tests.iter().any(|test| !test.given) {
            writeln!(out, "<p><small>{UNREVIEWED_NOTE}</small></p>")?;
        }
        let inputs = list_signal_names(function, |step| &step.inputs);
        let outputs = list_signal_names(function, Step::get_computed_outputs);
        let format_value = function.speller();
        let values = inputs.iter().map(|&name| name.to_owned()).chain(outputs.iter().map(|name| format!("→ {name}")));
        write_table_header(
            out,
            "values",
            ["Test".into(), "Step".into()].into_iter().chain(values).chain(["Notes".into()]),
        )?;
        for (index, test) in function.tests.iter().enumerate() {
            for (step, step_number) in test.steps.iter().zip(1..) {
                match step_number {
                    1 => write!(
                        out,
                        r#"<tr id="f{}t{index}"><td>#{} {}"#,
                        self.function_index,
                        index + 1,
                        Escaped(get_test_title(test))
                    )?,
                    _ => write!(out, "<tr><td>")?,
                }
                write!(out, "<td>{step_number}")?;
                for (names, values) in [(&inputs, &step.inputs), (&outputs, step.get_computed_outputs())] {
                    for &name in names {
                        write!(out, "<td>{}", Escaped(values.get(name).map_or("", |value| format_value(name, value))))?;
                    }
                }
                let notes = test.requirements.iter().chain(&test.note).chain(&test.flags).map(String::as_str);
                let notes = if step_number == 1 { notes.collect::<Vec<_>>().join("; ") } else { String::new() };
                writeln!(out, "<td>{}", Escaped(notes))?;
            }
        }
        writeln!(out, "</table>")
    }
}
