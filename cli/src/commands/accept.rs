//! The subcommand `accept`, which shows each unreviewed or failing saved test and records the user's answer.

use std::io::{BufRead, IsTerminal};

use fencepost_core::format::SavedSuite;
use fencepost_core::request::{Command, Options};
use fencepost_core::workspace::{Proposal, ProposalKind, ReviewOptions, Workspace};

use super::override_list;
use crate::arguments::AcceptArguments;
use crate::error::{EXIT_FAILURE, EXIT_SUCCESS, Result, create_error, create_file_error};
use crate::executor::Executor;
use crate::files::has_byte_order_mark;
use crate::paths::resolve_path;
use crate::project::load_project;
use crate::test_files::{TestFilePath, list_explicit_test_files};
use crate::{save, terminal};

pub fn execute_accept(arguments: &AcceptArguments) -> Result<u8> {
    let (project, _) = load_project(&arguments.sources, &Executor::default())?;
    let configured = project.config.create_options(&project.program);
    let options = Options {
        command: Command::Cover,
        criteria: Vec::new(),
        functions: arguments.function.clone(),
        from_reset: arguments.from_reset || configured.from_reset,
        init: arguments.init.clone().or(configured.init),
        oracle: arguments.oracle.unwrap_or(configured.oracle),
        outputs: override_list(&arguments.output_names, configured.outputs),
        wrapping: arguments.wrapping || configured.wrapping,
        ..configured
    };
    let workspace = Workspace::new(project, options)?;
    terminal::print_warnings(&workspace.project().list_warnings());
    let review_options = ReviewOptions {
        test_titles: arguments.id.clone(),
        renames: arguments.rename.iter().cloned().collect(),
        only_records: arguments.record,
    };
    let mut prompter = Prompter { standing_answer: arguments.yes.then_some(true), ..Prompter::default() };
    let files = list_explicit_test_files(&arguments.tests, arguments.tests_encoding)?;
    let saved_files = files.iter().map(TestFilePath::read_file).collect::<Result<Vec<_>>>()?;
    if let Some(id) = arguments.id.iter().find(|&id| saved_files.iter().all(|saved| !saved.text.contains(id))) {
        return Err(create_error(format!("--id names `{id}`, but no test has that id or name")));
    }
    for (file, saved) in files.iter().zip(saved_files) {
        let suite = SavedSuite { file: &saved.path, text: &saved.text };
        let new_text = workspace.review_suite(suite, &review_options, &mut |proposal| prompter.decide(&proposal))?;
        if let Some(new_text) = new_text {
            write_suite(file, &saved.text, new_text)?;
        }
    }
    let Prompter { accepted_count, pending_count, .. } = prompter;
    let advice = if prompter.has_input_ended { "; pass --yes to accept without questions" } else { "" };
    terminal::print_status(&format!("{accepted_count} accepted, {pending_count} pending{advice}"));
    Ok(if pending_count == 0 { EXIT_SUCCESS } else { EXIT_FAILURE })
}

/// Replaces the content of `file` with `new_text` in UTF-8, unless it is no longer `saved_text`.
fn write_suite(file: &TestFilePath, saved_text: &str, mut new_text: String) -> Result<()> {
    let path = &file.path;
    let _locks = save::lock_directories([path.as_path()]);
    if file.read_file()?.text != saved_text {
        return Err(create_error(format!("{} changed during the review; run `accept` again", path.display())));
    }
    // The mark overrides `--tests-encoding` when the file is read again.
    if has_byte_order_mark(path) || file.encoding.is_some() && !new_text.is_ascii() {
        new_text.insert(0, '\u{feff}');
    }
    save::replace_file(&resolve_path(path), new_text.as_bytes())
        .map_err(|cause| create_file_error("write", path, cause))?;
    terminal::print_status(&format!("wrote {}", path.display()));
    Ok(())
}

/// Prints proposals, and reads the answers from standard input.
#[derive(Default)]
struct Prompter {
    /// The answer to all further proposals, if there is one.
    standing_answer: Option<bool>,
    has_input_ended: bool,
    accepted_count: usize,
    pending_count: usize,
}

impl Prompter {
    fn decide(&mut self, proposal: &Proposal) -> bool {
        let is_shown = terminal::write_stdout(format!("{}\n", proposal.description).as_bytes()).is_ok();
        let question = match proposal.kind {
            ProposalKind::Rename => Some("Carry the tests over?"),
            ProposalKind::Update => Some("Expect the new values?"),
            ProposalKind::Review => Some("Are these values right?"),
            ProposalKind::Unrepairable => None,
        };
        let is_accepted = is_shown && question.is_some_and(|question| self.read_answer(question));
        *(if is_accepted { &mut self.accepted_count } else { &mut self.pending_count }) += 1;
        is_accepted
    }

    fn read_answer(&mut self, question: &str) -> bool {
        let mut stdin = std::io::stdin().lock();
        loop {
            if let Some(answer) = self.standing_answer {
                return answer;
            }
            if stdin.is_terminal() {
                terminal::print_status(&format!("{question} [y]es, [n]o, [a]ll, [q]uit"));
            }
            let mut line = String::new();
            self.has_input_ended = stdin.read_line(&mut line).unwrap_or(0) == 0;
            match line.trim().to_lowercase().as_str() {
                _ if self.has_input_ended => self.standing_answer = Some(false),
                "y" | "yes" => return true,
                "n" | "no" => return false,
                "a" | "all" => self.standing_answer = Some(true),
                "q" | "quit" => self.standing_answer = Some(false),
                _ => {}
            }
        }
    }
}
