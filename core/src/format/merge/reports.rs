//! Merges the JSON reports of several shards into one report.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::format::read::TestFile;
use crate::format::{junit, markdown, write_json, write_to_string};
use crate::report::{CTest, Command, FunctionReport, Message, Report, SCHEMA};
use crate::target::Target;

/// A [`Report`] whose functions are JSON text, which preserves the user-defined keys of their tests.
#[derive(Serialize, Deserialize)]
struct RawReport {
    schema: u32,
    command: Command,
    target: Target,
    functions: Vec<Box<RawValue>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    c_tests: Vec<CTest>,
    warnings: Vec<Message>,
}

/// The union of several reports, with the functions in source order.
pub struct MergedReport {
    pub report: Report,
    raw_report: RawReport,
}

impl MergedReport {
    /// The formats that [`Self::render`] accepts. The others need the sources.
    pub const FORMATS: [&str; 3] = ["json", "markdown", "junit"];

    /// Merges `files`, which are the paths and the contents of reports of one command on disjoint sets of functions.
    pub fn from_files(files: &[(String, String)]) -> Result<Self, Message> {
        let create_error = |text| Message { text, ..Message::default() };
        let (mut merged, mut functions) = (None::<Report>, Vec::new());
        for (path, text) in files {
            let (report, raw_functions) = parse_report(TestFile::new(path, text))?;
            let merged = merged.get_or_insert_with(|| report.with_functions(Vec::new()));
            if (report.command, report.target) != (merged.command, merged.target) {
                return Err(create_error(format!("{path} is from another command or target than {}", files[0].0)));
            }
            if !merge_c_tests(&mut merged.c_tests, &report.c_tests) {
                return Err(create_error(format!("{path} has other C tests or C test results than {}", files[0].0)));
            }
            let new_warnings = report.warnings.into_iter().filter(|warning| !merged.warnings.contains(warning));
            merged.warnings.extend(Vec::from_iter(new_warnings));
            functions.extend(report.functions.into_iter().zip(raw_functions).map(|pair| (pair, path)));
        }
        let mut report = merged.ok_or_else(|| create_error("there is no report to merge".into()))?;
        functions.sort_by(|((left, _), _), ((right, _), _)| get_identity(left).cmp(&get_identity(right)));
        // One report may have a function twice, if two units include its file.
        for [((function, _), path), ((next_function, _), next_path)] in functions.array_windows() {
            if get_identity(function) == get_identity(next_function) && !std::ptr::eq(*path, *next_path) {
                return Err(create_error(format!("both {path} and {next_path} report on `{}`", function.name)));
            }
        }
        let raw_functions;
        (report.functions, raw_functions) = functions.into_iter().map(|(pair, _)| pair).unzip();
        let Report { schema, command, target, .. } = report;
        let (c_tests, warnings) = (report.c_tests.clone(), report.warnings.clone());
        let raw_report = RawReport { schema, command, target, functions: raw_functions, c_tests, warnings };
        Ok(Self { report, raw_report })
    }

    /// Returns the report in `format`, or `None` if `format` is not one of [`Self::FORMATS`].
    pub fn render(&self, format: &str) -> Option<String> {
        Some(match format {
            "json" => write_to_string(|out| write_json(out, &self.raw_report)),
            "markdown" => write_to_string(|out| markdown::write_report(out, &self.report)),
            "junit" => write_to_string(|out| junit::write_report(out, &self.report)),
            _ => return None,
        })
    }
}

/// Makes each of `merged` redundant only if it is so in `shard` too. Returns whether the two lists are otherwise equal.
fn merge_c_tests(merged: &mut [CTest], shard: &[CTest]) -> bool {
    merged.len() == shard.len()
        && merged.iter_mut().zip(shard).all(|(test, other)| {
            test.redundant &= other.redundant;
            (&test.name, &test.location, test.status) == (&other.name, &other.location, other.status)
        })
}

fn get_identity(function: &FunctionReport) -> impl Ord + '_ {
    (function.location.order(), &function.unit, &function.name)
}

/// Returns the report in `input`, and the JSON text of each of its functions.
fn parse_report(input: TestFile) -> Result<(Report, Vec<Box<RawValue>>), Message> {
    let locate_error = |error: serde_json::Error| {
        // A report is one long line, which is useless as an excerpt.
        Message {
            excerpt: None,
            ..input.build_error(error.line(), error.column(), format!("not a JSON report: {error}"))
        }
    };
    let report: Report = serde_json::from_str(input.text).map_err(locate_error)?;
    let has_valid_indices = |function: &FunctionReport| {
        function.obligations.iter().all(|obligation| {
            obligation.condition.is_none_or(|index| (index as usize) < function.conditions.len())
                && obligation.decision.is_none_or(|index| (index as usize) < function.decisions.len())
        })
    };
    if report.schema != SCHEMA || !report.functions.iter().all(has_valid_indices) {
        return Err(Message {
            text: format!("{} is not a valid report of schema {SCHEMA}", input.file),
            ..Message::default()
        });
    }
    Ok((report, serde_json::from_str::<RawReport>(input.text).map_err(locate_error)?.functions))
}
