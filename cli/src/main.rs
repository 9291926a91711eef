//! The `fencepost` command: argument parsing, file and terminal I/O, and threads around `fencepost_core::workspace`.

mod arguments;
mod baseline;
mod c_tests;
mod cache;
mod ceedling;
mod changes;
mod check;
mod commands;
mod config_file;
mod destination;
mod error;
mod executor;
mod export;
mod file_system;
mod files;
mod loader;
mod manifest;
mod output;
mod overwrite_guard;
mod paths;
mod project;
mod save;
mod schedule;
mod statistics;
mod target_results;
mod terminal;
mod test_files;

use std::process::ExitCode;

use clap::Parser;
use fencepost_core::format::Severity;

fn main() -> ExitCode {
    let status = commands::execute_subcommand(arguments::Arguments::parse().subcommand).unwrap_or_else(|error| {
        terminal::print_diagnostic(&error, Severity::Error);
        error::EXIT_INVALID_INPUT
    });
    ExitCode::from(status)
}
