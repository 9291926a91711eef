//! The HTML report: one self-contained page without scripts, with the scores, a section for each function, and the
//! provenance.

mod c_tests;
mod function;
mod results;

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use sha2::{Digest, Sha256};

use super::Run;
use super::describe::format_count;
use super::markup::Escaped;
use crate::report::{Message, Score, scores};
use crate::request::Options;
use results::TestResult;

pub(super) fn render_report(out: &mut String, run: &Run) -> fmt::Result {
    write_page_header(out, "fencepost report")?;
    let results = results::list_results(run.report);
    write_overview(out, run, &results)?;
    results::write_requirements(out, &results)?;
    c_tests::write_table(out, &run.report.c_tests)?;
    run.write_items(out, &Vec::from_iter(run.group_functions_by_file()), |out, (file, function_indices)| {
        let source = super::source_text(run.program, run.program.sources.path(*file));
        let lines: Vec<_> = source.lines().collect();
        function_indices.iter().try_for_each(|&function_index| {
            function::write_section(out, run, function_index, &lines, &results[function_index])
        })
    });
    write_provenance(out, run, &results)?;
    writeln!(out, "</body></html>")
}

pub(crate) fn write_page_header(out: &mut String, title: &str) -> fmt::Result {
    writeln!(out, r#"<!doctype html><html lang="en"><head><meta charset="utf-8">"#)?;
    writeln!(out, r#"<meta name="viewport" content="width=device-width, initial-scale=1">"#)?;
    writeln!(out, "<title>{title}</title><style>{}</style></head><body>", include_str!("style.css"))?;
    writeln!(out, "<h1>{title}</h1>")
}

fn write_overview(out: &mut String, run: &Run, results: &[Vec<TestResult>]) -> fmt::Result {
    let functions = &run.report.functions;
    let refused_count = functions.iter().filter(|function| function.reason.is_some()).count();
    let tests = format_count(functions.iter().map(|function| function.tests.len()).sum(), "test");
    writeln!(
        out,
        "<p>{} analysed, {refused_count} refused, {tests}.</p>",
        format_count(functions.len() - refused_count, "function")
    )?;
    results::write_totals(out, results, &run.report.c_tests)?;

    let totals = scores(functions);
    if !totals.is_empty() {
        write_table_header(
            out,
            "scores",
            ["Score", "Goals", "Met", "Missed", "Unknown", "Justified", "Impossible", "Raw", "Adjusted"],
        )?;
        for score @ Score { name, total, met, proved, justified, unknown, .. } in &totals {
            write!(out, "<tr><td>{name}<td>{total}<td>{met}<td>{}<td>{unknown}<td>{justified}", score.missed())?;
            writeln!(out, "<td>{proved}<td>{:.1}%{}", score.raw(), format_adjusted_cell(score))?;
        }
        writeln!(out, "</table><p><small>The adjusted score leaves out only goals proved impossible.</small></p>")?;
    }
    for warning in &run.report.warnings {
        write_message(out, "unsure", "Warning", warning)?;
    }

    let names = totals.iter().map(|score| score.name.as_str());
    write_table_header(out, "functions", ["Function", "File", "Tests", "Open"].into_iter().chain(names))?;
    for (function_index, function) in functions.iter().enumerate() {
        let (name, file) = (Escaped(&function.name), Escaped(&function.location.file));
        write!(out, r##"<tr><td><a href="#f{function_index}"><code>{name}</code></a><td>{file}"##)?;
        if function.reason.is_some() {
            writeln!(out, r#"<td class="open" colspan="{}">refused"#, totals.len() + 2)?;
            continue;
        }
        let unresolved_count =
            function.goals().filter(|goal| function.is_open(goal.verdict)).count() + function.failures.len();
        write!(
            out,
            r#"<td>{}<td class="{}">{unresolved_count}"#,
            function.tests.len(),
            if unresolved_count > 0 { "open" } else { "" }
        )?;
        let function_scores = scores(std::slice::from_ref(function));
        for total in &totals {
            *out += &function_scores.iter().find(|score| score.name == total.name).map_or("<td>".into(), |score| {
                format!("{} <small>raw {:.1}%</small>", format_adjusted_cell(score), score.raw())
            });
        }
        writeln!(out)?;
    }
    write!(out, "</table><p><small>Each source line shows the worst verdict of its goals:")?;
    for (class, legend) in
        [("met", "✓ met"), ("proved", "∅ proved or justified"), ("unsure", "? unknown"), ("open", "✕ missed")]
    {
        write!(out, r#" <span class="{class}">{legend}</span>"#)?;
    }
    writeln!(out, "</small></p>")
}

fn format_adjusted_cell(score: &Score) -> String {
    let class = if score.met + score.proved == score.total { "met" } else { "unsure" };
    format!(r#"<td class="{class}">{:.1}%"#, score.adjusted())
}

fn write_provenance(out: &mut String, run: &Run, results: &[Vec<TestResult>]) -> fmt::Result {
    writeln!(out, "<h2>Provenance</h2>")?;
    let target = serde_json::to_value(run.report.target).map_err(|_| fmt::Error)?;
    writeln!(out, "<p>fencepost {}, target {}.</p>", env!("CARGO_PKG_VERSION"), target.as_str().unwrap_or_default())?;
    writeln!(out, "<p>SHA-256 of the tests' checksums: <code>{}</code></p>", results::compute_suite_checksum(results))?;
    let request = serde_json::json!({"options": Options { tests: None, ..run.options.clone() }, "build": run.build});
    writeln!(
        out,
        "<details><summary>Options and flags</summary><pre>{}</pre></details>",
        Escaped(format!("{request:#}"))
    )?;

    writeln!(out, "<details><summary>Sources</summary>")?;
    write_table_header(out, "values", ["File", "SHA-256 of the text as read"])?;
    let sources = &run.program.sources;
    let files = sources.files().filter(|&file| !sources.is_built_in(file));
    let source_checksums = files.map(|file| (sources.path(file), hex::encode(Sha256::digest(sources.bytes(file)))));
    let test_checksums =
        run.report.c_tests.iter().filter_map(|test| Some((&*test.location.file, test.file_checksum.clone()?)));
    for (path, checksum) in source_checksums.chain(test_checksums).collect::<BTreeMap<_, _>>() {
        writeln!(out, "<tr><td>{}<td>{checksum}", Escaped(path))?;
    }
    writeln!(out, "</table></details>")
}

/// Writes the start tag of a table with the CSS class `class`, and a header row of `titles`.
pub(crate) fn write_table_header(
    out: &mut String,
    class: &str,
    titles: impl IntoIterator<Item = impl fmt::Display>,
) -> fmt::Result {
    write!(out, r#"<table class="{class}"><tr>"#)?;
    titles.into_iter().try_for_each(|title| write!(out, "<th>{}", Escaped(title)))?;
    writeln!(out)
}

fn write_message(out: &mut String, class: &str, label: &str, message: &Message) -> fmt::Result {
    let location_text = message.location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default();
    writeln!(out, r#"<p class="{class}">{label}: {}{}</p>"#, InlineMarkup(&message.text), Escaped(location_text))
}

/// Displays text as HTML, with each span between backticks as a `<code>` element.
struct InlineMarkup<'a>(&'a str);

impl fmt::Display for InlineMarkup<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.split('`').enumerate().try_for_each(|(index, part)| match index % 2 {
            0 => write!(out, "{}", Escaped(part)),
            _ => write!(out, "<code>{}</code>", Escaped(part)),
        })
    }
}
