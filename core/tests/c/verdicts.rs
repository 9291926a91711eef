//! File tests: each C file under `verdicts/` states its expected verdicts in comments, so a new case needs no Rust.
//!
//! ```c
//! //! {"observable": true}
//! int is_hot(unsigned char level) {
//!     return level > 254; //= true is covered; mutant >= is killed
//!     //= given level=254 | level=253: bvc is 2 covered, uncovered
//! }
//! ```
//!
//! `//! JSON` sets fields of `request::Options` for the lines below it, up to the next such line.
//!
//! `//= SUBJECT is EXPECTED; …` applies to the code on its line or, on a line without code, to the last line with code.
//! The prefix `given TEST | …:` measures those single-step tests with `cover` instead of generating a suite.
//!
//! | `SUBJECT` | Selects these goals of the line |
//! |---|---|
//! | `CRITERION` | All obligations of the criterion. |
//! | `CRITERION true`, `CRITERION false` | Those for that outcome of a condition (for `decision`, of the decision). |
//! | `CRITERION -1`, `CRITERION 0`, `CRITERION 1` | Those for that boundary point. |
//! | `true`, `false` | The same as `condition true` and `condition false`. |
//! | `mutant`, `mutant CHANGE` | All mutants, or those with that `change`, after `mutate --kill --criterion mbvc`. |
//! | Any other word | The checks of that kind, such as `out-of-bounds`. |
//!
//! `EXPECTED` lists the verdicts of all selected goals in report order, separated by commas. A verdict is a status,
//! followed by its cause or by `guard` if it has one. A count repeats it: `2 covered, unknown aliasing`.
//!
//! These subjects describe the whole function. They also work on an `#include` of a file in `corpus/`.
//!
//! | `SUBJECT` | `EXPECTED` |
//! |---|---|
//! | `test count` | The size of the generated suite: `N`, `at least N` or `at most N`. |
//! | `check count` | The number of checks, in the same form. |
//! | `residue` | Each MBVC goal and mutant not `covered` or `killed`, by site: `infeasible 0:-1, equivalent 0:<`. |
//!
//! A file without expectations, a subject that selects no goal, and an unknown option are errors.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use fencepost_core::report::{FunctionReport, Goal, Status, Subject, Test, Verdict};
use fencepost_core::request::{Build, Command, Options, Unit};
use fencepost_core::{FunctionId, Program, criterion_names};
use serde_json::{Map, Value};

use crate::support::{FileSystemLoader, create_scratch_directory, parse_test};

const CORPUS_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus");

/// The stack size that the engine documents as sufficient.
const STACK_SIZE: usize = 8 << 20;

struct Expectation<'a> {
    /// The number of the line whose goals `subject` selects.
    line: u32,
    /// The JSON object of the last `//!` line.
    options: &'a str,
    given_tests: Option<Vec<Test>>,
    subject: &'a str,
    expected: &'a str,
}

fn parse_expectations(source: &str) -> Result<Vec<Expectation<'_>>, String> {
    let mut expectations = Vec::new();
    let mut options = "{}";
    let mut code_line = 0;
    for (line, text) in (1..).zip(source.lines()) {
        if let Some(json) = text.strip_prefix("//!") {
            options = json;
            continue;
        }
        let (code, comment) = text.split_once("//=").map_or((text, None), |(code, comment)| (code, Some(comment)));
        if !code.trim().is_empty() {
            code_line = line;
        }
        let Some(mut comment) = comment.map(str::trim) else { continue };
        let mut given_tests = None;
        if let Some((tests, clauses)) = comment.strip_prefix("given ").and_then(|rest| rest.split_once(": ")) {
            given_tests = Some(tests.split('|').map(parse_test).collect());
            comment = clauses;
        }
        for clause in comment.split("; ") {
            let (subject, expected) =
                clause.split_once(" is ").ok_or(format!("line {line}: `{clause}` is not `SUBJECT is EXPECTED`"))?;
            let given_tests = given_tests.clone();
            expectations.push(Expectation { line: code_line, options, given_tests, subject, expected });
        }
    }
    if expectations.is_empty() {
        return Err("the file has no expectation".into());
    }
    Ok(expectations)
}

/// Splits `subject` into a criterion, `mutant` or a kind of check, and an optional outcome, point or change.
fn split_subject(subject: &str) -> (&str, Option<&str>) {
    match subject.split_once(' ') {
        Some((kind, qualifier)) => (kind, Some(qualifier)),
        None if matches!(subject, "true" | "false") => ("condition", Some(subject)),
        None => (subject, None),
    }
}

/// Returns the options that produce the goals of `expectation`, overridden by those of its `//!` line.
fn build_options(expectation: &Expectation) -> Result<Options, String> {
    let defaults = match split_subject(expectation.subject).0 {
        "test" => Options::default(),
        "mutant" | "residue" => {
            Options { command: Command::Mutate, criteria: vec!["mbvc".into()], kill: true, ..Options::default() }
        }
        kind if criterion_names().contains(&kind) => Options { criteria: vec![kind.into()], ..Options::default() },
        _ => Options { command: Command::Check, ..Options::default() },
    };
    let overrides: Map<String, Value> = serde_json::from_str(expectation.options).map_err(|error| error.to_string())?;
    let mut fields = serde_json::to_value(defaults).unwrap();
    fields.as_object_mut().unwrap().extend(overrides.clone());
    let options: Options = serde_json::from_value(fields).map_err(|error| error.to_string())?;
    let known_fields = serde_json::to_value(&options).unwrap();
    match overrides.keys().find(|name| known_fields.get(name).is_none()) {
        Some(name) => Err(format!("`{name}` is not an option")),
        None => Ok(options),
    }
}

fn matches_subject(goal: &Goal, subject: &str) -> bool {
    let (kind, qualifier) = split_subject(subject);
    let (goal_kind, goal_qualifier) = match goal.subject {
        Subject::Obligation(obligation) => {
            let is_outcome_selectable = obligation.condition.is_some() || obligation.criterion == "decision";
            let qualifier = match (obligation.point, obligation.outcome) {
                (Some(point), _) => Some(point.to_string()),
                (None, Some(outcome)) if is_outcome_selectable => Some(outcome.to_string()),
                _ => None,
            };
            (obligation.criterion.as_str(), qualifier)
        }
        Subject::Mutant(mutant) => ("mutant", Some(mutant.change.clone())),
        Subject::Check(check) => (check.kind.as_str(), None),
    };
    kind == goal_kind && (qualifier.is_none() || qualifier == goal_qualifier.as_deref())
}

fn format_verdict(verdict: &Verdict) -> String {
    let status = verdict.status.name();
    match verdict.cause {
        Some(cause) => format!("{status} {}", serde_json::to_value(cause).unwrap().as_str().unwrap()),
        None if verdict.guard => format!("{status} guard"),
        None => status.into(),
    }
}

/// Replaces each item such as `2 covered` in the comma-separated list `verdicts` by its repetitions.
fn expand_counts(verdicts: &str) -> String {
    let expand_item = |item: &str| match item.split_once(' ').map(|(count, verdict)| (count.parse(), verdict)) {
        Some((Ok(count), verdict)) => vec![verdict; count].join(", "),
        _ => item.to_owned(),
    };
    verdicts.split(", ").map(expand_item).collect::<Vec<_>>().join(", ")
}

fn format_residue(report: &FunctionReport) -> String {
    let residual_goals = report.goals().filter(|goal| !matches!(goal.verdict.status, Status::Covered | Status::Killed));
    let format_goal = |goal: Goal| {
        let name = match goal.subject {
            Subject::Obligation(obligation) => format!("{}:{}", obligation.site.unwrap(), obligation.point.unwrap()),
            Subject::Mutant(mutant) => format!("{}:{}", mutant.site.unwrap(), mutant.change),
            Subject::Check(check) => check.kind.clone(),
        };
        format!("{} {name}", goal.verdict.status.name())
    };
    residual_goals.map(format_goal).collect::<Vec<_>>().join(", ")
}

fn matches_count(count: usize, expected: &str) -> bool {
    let (relation, number) = expected.rsplit_once(' ').unwrap_or(("", expected));
    number.parse().is_ok_and(|limit: usize| match relation {
        "" => count == limit,
        "at least" => count >= limit,
        "at most" => count <= limit,
        _ => false,
    })
}

struct FileChecker {
    program: Program,
    /// The name and first line of each function that has been selected.
    function_cache: HashMap<FunctionId, (String, u32)>,
    /// The reports by function name and serialized options.
    report_cache: HashMap<(String, String), FunctionReport>,
}

impl FileChecker {
    /// Returns the id and name of the last selected function that starts at or before `line`, else of the first one.
    fn find_function(&mut self, options: &Options, line: u32) -> Result<(FunctionId, String), String> {
        let mut enclosing_function = None;
        for function in fencepost_core::select(&self.program, options).map_err(|error| error.text)? {
            let (name, first_line) = self.function_cache.entry(function).or_insert_with(|| {
                // A cancelled analysis still reports the function's name and location.
                let report = fencepost_core::analyse(&self.program, options, function, &|| true).unwrap().report;
                (report.name, report.location.line)
            });
            if enclosing_function.is_none() || *first_line <= line {
                enclosing_function = Some((function, name.clone()));
            }
        }
        enclosing_function.ok_or("the options select no function".into())
    }

    fn get_report(&mut self, expectation: &Expectation) -> Result<&FunctionReport, String> {
        let mut options = build_options(expectation)?;
        let (function, name) = self.find_function(&options, expectation.line)?;
        if let Some(tests) = &expectation.given_tests {
            options.command = Command::Cover;
            options.tests = Some([(name.clone(), tests.clone())].into());
        }
        let key = (name, serde_json::to_string(&options).unwrap());
        if !self.report_cache.contains_key(&key) {
            let analysis = fencepost_core::analyse(&self.program, &options, function, &|| false);
            self.report_cache.insert(key.clone(), analysis.map_err(|error| error.text)?.report);
        }
        Ok(&self.report_cache[&key])
    }

    fn check_expectation(&mut self, expectation: &Expectation) -> Result<(), String> {
        let Expectation { line, subject, expected, .. } = *expectation;
        let report = self.get_report(expectation)?;
        if let Some(reason) = &report.reason {
            return Err(format!("`{}` is refused: {}", report.name, reason.text));
        }
        let (is_match, actual) = match subject {
            "test count" => (matches_count(report.tests.len(), expected), report.tests.len().to_string()),
            "check count" => (matches_count(report.checks.len(), expected), report.checks.len().to_string()),
            "residue" => (format_residue(report) == expected, format_residue(report)),
            _ => {
                let goals = report.goals().filter(|goal| goal.location.line == line && matches_subject(goal, subject));
                let verdicts: Vec<_> = goals.map(|goal| format_verdict(goal.verdict)).collect();
                if verdicts.is_empty() {
                    return Err(format!("`{subject}` selects no goal"));
                }
                (verdicts.join(", ") == expand_counts(expected), verdicts.join(", "))
            }
        };
        if is_match { Ok(()) } else { Err(format!("{subject} is `{actual}`, but `{expected}` is expected")) }
    }
}

/// Returns an error that lists each failed expectation of the file at `path`.
fn check_file(path: &Path) -> Result<(), String> {
    let source = std::fs::read_to_string(path).unwrap();
    let expectations = parse_expectations(&source)?;
    let unit = Unit { path: path.display().to_string(), include: vec![CORPUS_DIRECTORY.into()], ..Unit::default() };
    let build = Build { units: vec![unit], ..Build::default() };
    let program = fencepost_core::compile(&build, &mut FileSystemLoader).map_err(|error| error.text)?;
    let mut checker = FileChecker { program, function_cache: HashMap::new(), report_cache: HashMap::new() };
    let mut errors = Vec::new();
    for expectation in &expectations {
        if let Err(error) = checker.check_expectation(expectation) {
            errors.push(format!("line {}: {error}", expectation.line));
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) }
}

fn list_files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| list_files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

#[test]
fn verdicts_match_annotations() {
    let paths = list_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/c/verdicts"));
    assert!(!paths.is_empty());
    let queue = Mutex::new(paths.iter());
    let failures = Mutex::new(Vec::new());
    let take_path = || queue.lock().unwrap().next();
    let check_files = || {
        for path in std::iter::from_fn(take_path) {
            if let Err(errors) = check_file(path) {
                failures.lock().unwrap().push(format!("{}\n{errors}", path.display()));
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, check_files).unwrap();
        }
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn runner_rejects_missing_malformed_and_false_expectations() {
    let path = create_scratch_directory("verdicts").join("unit.c");
    for (options, annotation, expected_error) in [
        ("{}", "", "no expectation"),
        ("{}", "//= true covered", "is not `SUBJECT is EXPECTED`"),
        ("{}", "//= true is infeasible", "true is `covered`, but `infeasible` is expected"),
        ("{}", "//= mbvc is 2 covered", "but `2 covered` is expected"),
        ("{}", "//= given a=0: true is covered", "true is `uncovered`"),
        ("{}", "//= test count is at most 2", "test count is `3`"),
        ("{}", "//= residue is infeasible 0:1", "residue is ``"),
        ("{}", "//= mutant && is killed", "selects no goal"),
        ("{}", "//= overflow is 0 safe", "selects no goal"),
        ("{}", "\nint unused; //= true is covered", "selects no goal"),
        (r#"{"inlin": true}"#, "//= true is covered", "`inlin` is not an option"),
    ] {
        std::fs::write(&path, format!("//! {options}\nint f(int a) {{ return a > 1; }} {annotation}\n")).unwrap();
        let error = check_file(&path).expect_err(annotation);
        assert!(error.contains(expected_error), "{annotation}: {error}");
    }
}
