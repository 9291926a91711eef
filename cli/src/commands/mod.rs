//! The subcommands. Each returns the exit status of the process.

mod analyse;
mod init;
mod inline;
mod run;
mod study;

use clap::CommandFactory;
use fencepost_core::request::Command;

use crate::arguments::{Arguments, GoalArguments, MutantArguments, Subcommand};
use crate::error::{EXIT_SUCCESS, Result};
use crate::terminal;
use analyse::execute_analysis;

pub fn execute_subcommand(subcommand: Subcommand) -> Result<u8> {
    let no_mutants = MutantArguments::default();
    let no_checks = crate::check::CheckArguments::default();
    match subcommand {
        Subcommand::Gen { analysis, goals } => {
            execute_analysis(Command::Gen, &analysis, &goals, &no_mutants, &no_checks)
        }
        Subcommand::Mutate { analysis, goals, mutants } => {
            execute_analysis(Command::Mutate, &analysis, &goals, &mutants, &no_checks)
        }
        Subcommand::Cover { analysis, goals } => {
            execute_analysis(Command::Cover, &analysis, &goals, &no_mutants, &no_checks)
        }
        Subcommand::Check { analysis, checks } => {
            execute_analysis(Command::Check, &analysis, &GoalArguments::default(), &no_mutants, &checks)
        }
        Subcommand::Run(arguments) => run::execute_run(arguments),
        Subcommand::Inline(arguments) => inline::execute_inline(arguments),
        Subcommand::Study(arguments) => study::execute_study(&arguments),
        Subcommand::Init(arguments) => init::execute_init(&arguments),
        Subcommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "fencepost", &mut script);
            terminal::write_stdout(&script)?;
            Ok(EXIT_SUCCESS)
        }
    }
}

/// Returns the values of a list flag if it was passed, and otherwise `configured`.
fn override_list(flag_values: &[String], configured: Vec<String>) -> Vec<String> {
    if flag_values.is_empty() { configured } else { flag_values.to_vec() }
}
