//! Runs the experiments of [`crate::study`] on the functions of a workspace.

use super::{CancellationCheck, Workspace, create_message};
use crate::report::Message;
use crate::study::{ExperimentResults, ExperimentRunner, Study, select_subjects};
use crate::{FunctionId, Program};

/// Runs the experiments on one function. Several threads may call it concurrently.
pub type StudyTask<'a> = &'a (dyn Fn(FunctionId, CancellationCheck) -> Result<ExperimentResults, Message> + Sync);

impl Workspace {
    /// Returns a warning for each refused function, which a study excludes.
    pub fn list_study_warnings(&self) -> Vec<Message> {
        let project = &self.project;
        let refused = self.functions.iter().filter(|&&id| project.program.function(id).get_definition().is_none());
        let create_warning = |&id| {
            let name = project.get_function_name(id);
            let text = format!("`{name}` can't be analysed, and is excluded; `fencepost gen` reports the reason");
            Message { text, location: Some(project.locate_function(id)), excerpt: None }
        };
        refused.map(create_warning).collect()
    }

    /// Runs the two papers' experiments. Returns `None` if the study was interrupted.
    ///
    /// `program_copy` is a second compilation of the same sources, in which functions are replaced by their inlined form.
    /// `get_seconds` reads a monotonic clock. `run_tasks` must return the result of the task for each of the functions in
    /// order, or `None` if it was interrupted.
    pub fn run_study(
        &self,
        program_copy: Program,
        seed: u32,
        get_seconds: &(dyn Fn() -> f64 + Sync),
        run_tasks: impl FnOnce(&[FunctionId], StudyTask) -> Result<Option<Vec<ExperimentResults>>, Message>,
    ) -> Result<Option<Study>, Message> {
        let program = &self.project.program;
        if !iter_source_contents(&program_copy).eq(iter_source_contents(program)) {
            return Err(create_message("the sources changed while they were read; run the study again".into()));
        }
        let subjects = select_subjects(program, &self.functions);
        let mut functions = self.functions.clone();
        functions.retain(|id| subjects.compound.contains(id) || subjects.systems.contains(id));
        let runner = ExperimentRunner::new(program, program_copy, &subjects, seed, get_seconds);
        let results = run_tasks(&functions, &|id, is_cancelled| {
            runner.run_experiments(&*self.get_function_options(id)?, id, is_cancelled)
        })?;
        Ok(results.map(|results| Study::new(seed, results)))
    }
}

fn iter_source_contents(program: &Program) -> impl Iterator<Item = &[u8]> {
    program.sources.files().map(|file| program.sources.bytes(file))
}
