//! The subcommand `run`, which interprets a whole program or one call of one function.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::thread;

use fencepost_core::format::Severity;
use fencepost_core::report::{FunctionReport, Step, Test};
use fencepost_core::{Program, run_main};

use crate::arguments::RunArguments;
use crate::error::{EXIT_FAILURE, EXIT_SUCCESS, Result, create_error};
use crate::executor::{Executor, STACK_SIZE};
use crate::project::load_project;
use crate::terminal;

/// The size of the buffer for the interpreted program's output, in bytes. Output to a terminal is not buffered.
const OUTPUT_BUFFER_SIZE: usize = 64 << 10;

pub fn execute_run(RunArguments { function, input, effort, sources }: RunArguments) -> Result<u8> {
    let (project, _) = load_project(&sources, &Executor::default())?;
    terminal::print_warnings(&project.list_warnings());
    let mut options = project.config.create_options(&project.program);
    options.effort = effort.unwrap_or(options.effort);
    if let Some(name) = function {
        let step = Step { inputs: input.into_iter().collect(), ..Step::default() };
        let test = Test { origin: Some("--input".into()), given: true, steps: vec![step], ..Test::default() };
        return print_call_result(project.call_function(&name, test, options)?);
    }
    thread::scope(|scope| {
        let interpreter_thread = (thread::Builder::new().stack_size(STACK_SIZE))
            .spawn_scoped(scope, || interpret_main(&project.program, options.effort))
            .map_err(|cause| create_error(format!("can't start a thread: {cause}")))?;
        interpreter_thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Interprets the `main` function of `program`, and returns its exit status.
fn interpret_main(program: &Program, effort: u32) -> Result<u8> {
    let stdout = io::stdout().lock();
    let mut writer = BufWriter::with_capacity(if stdout.is_terminal() { 0 } else { OUTPUT_BUFFER_SIZE }, stdout);
    let mut write_result = Ok(());
    let status = run_main(program, effort, &mut |bytes| {
        if write_result.is_ok() {
            write_result = writer.write_all(bytes);
        }
    });
    terminal::ignore_broken_pipe(write_result.and_then(|()| writer.flush()))?;
    // The exit status of a process is the low byte of the value that `main` returns.
    Ok(status? as u8)
}

/// Prints the outputs or the failure of the only test in `report`, and returns the exit status.
fn print_call_result(mut report: FunctionReport) -> Result<u8> {
    if let Some(reason) = report.reason.take() {
        return Err(reason);
    }
    if let Some(failure) = report.failures.first() {
        terminal::print_diagnostic(&create_error(&failure.text), Severity::Error);
        return Ok(EXIT_FAILURE);
    }
    let outputs = report.tests.iter().flat_map(|test| &test.steps).flat_map(|step| &step.actual);
    let format_value = report.speller();
    let lines: String = outputs.map(|(name, value)| format!("{name} = {}\n", format_value(name, value))).collect();
    terminal::write_stdout(lines.as_bytes())?;
    Ok(EXIT_SUCCESS)
}
