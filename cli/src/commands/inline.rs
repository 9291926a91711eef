//! The subcommand `inline`, which prints a source file with its functions in their inlined form.

use std::collections::HashSet;

use fencepost_core::request::Options;
use fencepost_core::workspace::Workspace;

use crate::arguments::InlineArguments;
use crate::error::{EXIT_SUCCESS, Result, create_error};
use crate::executor::Executor;
use crate::project::load_project;
use crate::terminal;

pub fn execute_inline(InlineArguments { function, sources }: InlineArguments) -> Result<u8> {
    let (project, _) = load_project(&sources, &Executor::default())?;
    let unit_count = HashSet::<_>::from_iter(project.build.units.iter().map(|unit| &unit.path)).len();
    if unit_count != 1 {
        return Err(create_error(format!("`inline` prints one C file, but the paths select {unit_count}")));
    }
    if project.build.units.len() > 1 {
        return Err(create_error(
            "`inline` prints one build of a file, but the compilation database has several; use -D and -I",
        ));
    }
    let workspace = Workspace::new(project, Options { functions: function, ..Options::default() })?;
    terminal::print_warnings(&workspace.project().list_warnings());
    let (source, notes) = workspace.render_inlined_source();
    notes.iter().for_each(|note| terminal::print_status(&format!("note: {note}")));
    terminal::write_stdout(&source)?;
    Ok(EXIT_SUCCESS)
}
