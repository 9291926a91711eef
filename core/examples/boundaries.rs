// Generates the tests of one function, checks that they kill its mutants, and prints them as CSV.

use fencepost_core::format::{Format, Run, Style};
use fencepost_core::report::{Message, Report, Status};
use fencepost_core::request::{Build, Command, Options, Unit};
use fencepost_core::{analyse, compile, select};

fn main() -> Result<(), Message> {
    // A list of paths and texts is the simplest loader.
    let mut files = vec![("fan.c", "int fan_runs(int celsius, int enabled) { return celsius > 40 && enabled; }")];
    let build = Build { units: vec![Unit { path: "fan.c".into(), ..Unit::default() }], ..Build::default() };
    let program = compile(&build, &mut files)?;

    let options = Options { command: Command::Mutate, ..Options::default() };
    let function = select(&program, &options)?[0];
    let is_cancelled = || false;
    let analysis = analyse(&program, &options, function, &is_cancelled)?;
    assert_eq!(analysis.report.tests.len(), 4);
    assert!(analysis.report.mutants.iter().all(|mutant| mutant.verdict.status == Status::Killed));

    let report = &Report::new(&program, &options, vec![analysis.report]);
    let suites = &[analysis.suite];
    let run = Run { build: &build, options: &options, program: &program, report, suites, style: Style::default() };
    print!("{}", Format::named("csv").expect("the format exists").render(&run));
    Ok(())
}
