//! The subcommand `merge`, which combines the JSON reports of shards and evaluates gates on the whole.

use fencepost_core::format::MergedReport;
use fencepost_core::workspace::evaluate_report_gates;

use crate::arguments::MergeArguments;
use crate::error::{EXIT_FAILURE, EXIT_SUCCESS, Result};
use crate::files::read_suite_text;
use crate::terminal;

pub fn execute_merge(MergeArguments { reports, format, fail_under }: &MergeArguments) -> Result<u8> {
    let files = reports.iter().map(|path| Ok((path.display().to_string(), read_suite_text(path, None)?)));
    let merged = MergedReport::from_files(&files.collect::<Result<Vec<_>>>()?)?;
    let gate_result = evaluate_report_gates(fail_under, &merged.report)?;
    terminal::write_stdout(merged.render(format).expect("clap has validated the format").as_bytes())?;
    gate_result.failure_messages.iter().for_each(|message| terminal::print_status(message));
    Ok(if gate_result.is_success() { EXIT_SUCCESS } else { EXIT_FAILURE })
}
