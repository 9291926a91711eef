//! lcov tracefile output. Line counts come from the tests' execution paths, each obligation that is not proved
//! infeasible is a branch, and the obligations of MC/DC are also MC/DC records.
//!
//! genhtml 2 rejects a tracefile unless all of these hold:
//!
//! - Each line that has branches has a `DA` record, and is hit if and only if one of its branches is.
//! - A function is hit if and only if some line from its first line up to the next function is.
//! - A function name has only one first line in a file.
//! - The MC/DC records of one line and group size have consecutive indexes from 0, and one expression for each index.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::ops::RangeInclusive;

use fencepost_grammar::FileId;
use rustc_hash::FxHashMap;

use super::Run;
use super::describe::collapse_whitespace;
use crate::ir::{Definition, Function, Program, StatementKind};
use crate::report::{FunctionReport, Subject};

pub(super) fn render_tracefile(out: &mut String, run: &Run) -> fmt::Result {
    for (file, function_indices) in run.group_functions_by_file() {
        let mut record = FileRecord::new(run.program, file);
        for function_index in function_indices {
            let (function, report) = (run.get_function(function_index), &run.report.functions[function_index]);
            record.add_function(function, report);
            record.add_branches(report);
            record.add_conditions(report);
        }
        record.reconcile_lines_and_branches();
        record.add_callees();
        record.write_records(out)?;
    }
    Ok(())
}

/// The coverage of one source file. The maps are keyed by line number.
struct FileRecord<'a> {
    program: &'a Program,
    file: FileId,
    /// The functions that the file defines, whether or not they are in the report.
    defined_functions: Vec<&'a Function>,
    /// Maps the line and column of each `case` label to the line of its controlling expression.
    switch_lines: FxHashMap<(u32, u32), u32>,
    /// The call count of each function, by its first line and its name.
    call_counts: BTreeMap<(u32, &'a str), usize>,
    line_hits: BTreeMap<u32, usize>,
    branch_hits: BTreeMap<u32, Vec<usize>>,
    conditions: BTreeMap<u32, Vec<ConditionRecord>>,
}

struct ConditionRecord {
    text: String,
    /// The numbers of tests that satisfy MC/DC for the condition's value true, and for false.
    hits: [usize; 2],
}

impl<'a> FileRecord<'a> {
    fn new(program: &'a Program, file: FileId) -> Self {
        let is_defined = |function: &&Function| function.span.file == file && function.get_definition().is_some();
        let defined_functions = Vec::from_iter(program.functions.iter().filter(is_defined));
        let mut switch_lines = FxHashMap::default();
        let definitions = defined_functions.iter().filter_map(|function| function.get_definition());
        for statement in definitions.flat_map(|definition| &definition.statements) {
            if let StatementKind::Switch { value, cases, .. } = &statement.kind
                && value.span.file == file
            {
                let labels = cases.iter().filter(|case| case.span.file == file);
                let line = program.line(value.span);
                switch_lines.extend(labels.map(|case| (program.sources.position(file, case.span.start), line)));
            }
        }
        Self {
            program,
            file,
            defined_functions,
            switch_lines,
            call_counts: BTreeMap::new(),
            line_hits: BTreeMap::new(),
            branch_hits: BTreeMap::new(),
            conditions: BTreeMap::new(),
        }
    }

    fn get_path(&self) -> &'a str {
        self.program.sources.path(self.file)
    }

    /// Adds the call count and the line counts of `function` from the tests in its `report`.
    fn add_function(&mut self, function: &'a Function, report: &FunctionReport) {
        let iter_steps = || report.tests.iter().flat_map(|test| &test.steps);
        let (first_line, call_count) = (report.location.line, iter_steps().count());
        *self.call_counts.entry((first_line, &function.name)).or_default() += call_count;
        let mut line_hits = BTreeMap::new();
        if let Some(definition) = function.get_definition() {
            line_hits.extend(self.list_executable_lines(definition).into_iter().map(|line| (line, 0)));
        }
        for line in iter_steps().flat_map(|step| &step.path) {
            line_hits.entry(*line).and_modify(|hits| *hits += 1);
        }
        raise_count(line_hits.entry(first_line).or_default(), call_count);
        for (line, hits) in line_hits {
            *self.line_hits.entry(line).or_default() += hits;
        }
    }

    fn list_executable_lines(&self, definition: &Definition) -> Vec<u32> {
        let statements = definition.statements.iter().filter(|statement| {
            statement.span.file == self.file
                && !matches!(statement.kind, StatementKind::Jump(_) | StatementKind::Declare { .. })
        });
        statements.map(|statement| self.program.line(statement.span)).collect()
    }

    /// Adds a branch for each obligation of `report` that is not proved infeasible. As in gcov's output, the branches of
    /// a `switch` are all on the line of its controlling expression.
    fn add_branches(&mut self, report: &FunctionReport) {
        for goal in report.goals() {
            let (Subject::Obligation(obligation), location) = (goal.subject, goal.location) else { continue };
            if location.file != self.get_path() || goal.verdict.status.is_proof() {
                continue;
            }
            let is_case = obligation.location.is_some();
            let switch_line = is_case.then(|| self.switch_lines.get(&(location.line, location.column))).flatten();
            let line = switch_line.copied().unwrap_or(location.line);
            self.branch_hits.entry(line).or_default().push(goal.verdict.tests.len());
        }
    }

    /// Adds the conditions of the first MC/DC criterion of `report`, each on the first line of its decision. A condition
    /// whose obligations are all proved infeasible is omitted.
    fn add_conditions(&mut self, report: &FunctionReport) {
        let mut criteria = report.obligations.iter().map(|obligation| &obligation.criterion);
        let Some(criterion) = criteria.find(|criterion| criterion.starts_with("mcdc")) else { return };
        let mut hits_by_condition = BTreeMap::<u32, [usize; 2]>::new();
        for obligation in report.obligations.iter().filter(|obligation| obligation.criterion == *criterion) {
            let Some(index) = obligation.condition.filter(|_| !obligation.verdict.status.is_proof()) else { continue };
            let (hits, test_count) = (hits_by_condition.entry(index).or_default(), obligation.verdict.tests.len());
            match obligation.outcome {
                Some(outcome) => hits[usize::from(!outcome)] = test_count,
                // An independence pair has one evaluation with each value.
                None => *hits = [test_count.min(1); 2],
            }
        }
        for (index, hits) in hits_by_condition {
            let condition = &report.conditions[index as usize];
            let location = &report.decisions[condition.decision as usize].location;
            if location.file == self.get_path() {
                let record = ConditionRecord { text: collapse_whitespace(&condition.text), hits };
                self.conditions.entry(location.line).or_default().push(record);
            }
        }
    }

    /// Makes each line that has branches hit if and only if one of its branches is.
    fn reconcile_lines_and_branches(&mut self) {
        // A path has only the first line of each statement, and no line of a callee.
        for (&line, conditions) in &self.conditions {
            let max_hits = conditions.iter().flat_map(|condition| condition.hits).max();
            raise_count(self.line_hits.entry(line).or_default(), max_hits.unwrap_or(0));
        }
        for (&line, branch_hits) in &mut self.branch_hits {
            let line_hits = self.line_hits.entry(line).or_default();
            match branch_hits.iter().copied().max().unwrap_or(0) {
                // The executions that meet none of the line's obligations are a further branch.
                0 if *line_hits > 0 => branch_hits.push(*line_hits),
                max_hits => raise_count(line_hits, max_hits),
            }
        }
    }

    /// Marks as called each function that has a line hit only by the tests of its callers, as with `--with-callees`.
    fn add_callees(&mut self) {
        for &function in &self.defined_functions {
            let lines = self.get_line_range(function);
            let key = (*lines.start(), function.name.as_str());
            // Functions that start on one line have a common hit count in lcov.
            let mut same_line_counts = self.call_counts.range((key.0, "")..(key.0 + 1, ""));
            let is_called = same_line_counts.any(|(_, &call_count)| call_count > 0);
            if !is_called && self.line_hits.range(lines).any(|(_, &hits)| hits > 0) {
                self.call_counts.insert(key, 1);
                raise_count(self.line_hits.entry(key.0).or_default(), 1);
            }
        }
    }

    fn get_line_range(&self, function: &Function) -> RangeInclusive<u32> {
        self.program.line(function.span)..=self.program.sources.line(self.file, function.span.end).0
    }

    fn write_records(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "TN:\nSF:{}", self.get_path())?;
        let mut first_lines = FxHashMap::default();
        for (&(line, name), call_count) in &self.call_counts {
            // Two builds of one file may define a function on different lines.
            let is_redefinition = *first_lines.entry(name).or_insert(line) != line;
            let suffix = if is_redefinition { format!("@{line}") } else { String::new() };
            writeln!(out, "FN:{line},{name}{suffix}\nFNDA:{call_count},{name}{suffix}")?;
        }
        write_totals(out, "FN", self.call_counts.values())?;
        for (line, branch_hits) in &self.branch_hits {
            for (index, hits) in branch_hits.iter().enumerate() {
                writeln!(out, "BRDA:{line},0,{index},{hits}")?;
            }
        }
        write_totals(out, "BR", self.branch_hits.values().flatten())?;
        // lcov identifies a group by its line and size, so all decisions of one line form one group.
        for (line, conditions) in &self.conditions {
            for (index, ConditionRecord { text, hits }) in conditions.iter().enumerate() {
                for (sense, hits) in ['t', 'f'].into_iter().zip(hits) {
                    writeln!(out, "MCDC:{line},{},{sense},{hits},{index},{text}", conditions.len())?;
                }
            }
        }
        if !self.conditions.is_empty() {
            write_totals(out, "MC", self.conditions.values().flatten().flat_map(|condition| &condition.hits))?;
        }
        for (line, hits) in &self.line_hits {
            writeln!(out, "DA:{line},{hits}")?;
        }
        write_totals(out, "L", self.line_hits.values())?;
        writeln!(out, "end_of_record")
    }
}

fn raise_count(count: &mut usize, min_count: usize) {
    *count = min_count.max(*count);
}

/// Writes the number of `hit_counts` and the number of those that are not zero, as the two records with `prefix`.
fn write_totals<'a>(
    out: &mut String,
    prefix: &str,
    hit_counts: impl Iterator<Item = &'a usize> + Clone,
) -> fmt::Result {
    let hit_count = hit_counts.clone().filter(|&&hits| hits > 0).count();
    writeln!(out, "{prefix}F:{}\n{prefix}H:{hit_count}", hit_counts.count())
}
