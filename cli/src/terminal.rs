//! Writes to standard output and standard error.

use std::io::{self, ErrorKind, Write};

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use fencepost_core::format::{Severity, Style, show_message};
use fencepost_core::report::Message;
use terminal_size::terminal_size;

use crate::error::{Result, create_error};

/// The maximum number of warnings to print. A large project can have hundreds, which would obscure the report.
const MAX_PRINTED_WARNING_COUNT: usize = 12;

pub fn write_stdout(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    ignore_broken_pipe(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// Converts `write_result` to the command's error type. A reader that closes the pipe early, like `head`, is not an error.
pub fn ignore_broken_pipe(write_result: io::Result<()>) -> Result<()> {
    match write_result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(create_error(format!("can't write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints `message` to standard error, with its location and source excerpt.
pub fn print_diagnostic(message: &Message, severity: Severity) {
    print_status(show_message(message, severity, detect_style(&io::stderr())).trim_end());
}

/// Prints `line` to standard error. A write error is ignored, since no other stream could report it.
pub fn print_status(line: &str) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// Prints the first [`MAX_PRINTED_WARNING_COUNT`] of `warnings`, and the number of the remaining ones.
pub fn print_warnings(warnings: &[Message]) {
    for warning in warnings.iter().take(MAX_PRINTED_WARNING_COUNT) {
        print_diagnostic(warning, Severity::Warning);
    }
    let omitted_count = warnings.len().saturating_sub(MAX_PRINTED_WARNING_COUNT);
    if omitted_count > 0 {
        print_status(&format!("… and {omitted_count} more; the json and html formats list every warning"));
    }
}

/// Returns the style for `stream`: the terminal's width, and colour if `stream`, `NO_COLOR` and `CLICOLOR_FORCE` allow it.
pub fn detect_style(stream: &impl RawStream) -> Style<'static> {
    let defaults = Style::default();
    let size = stream.is_terminal().then(terminal_size).flatten();
    let width = size.map_or(defaults.width, |(width, _)| usize::from(width.0));
    Style { colour: AutoStream::choice(stream) != ColorChoice::Never, width, ..defaults }
}
