//! The techniques that resolve goals. [`bmc`] always runs, and the scheduler adds the others where it is incomplete.
//!
//! To add an engine, implement [`Engine`] in a new file here, and list its constructor in the scheduler's `STAGES`.

pub mod bmc;
pub mod extension;
pub mod fuzzer;
pub mod havoc;
pub mod induction;
pub mod product;
pub mod propagation;
mod task;

pub use task::{Flow, Task};

/// One technique. An instance lasts for the analysis of one function, and so may keep state between goal sets.
pub trait Engine {
    /// The engine's name in traces and statistics.
    fn name(&self) -> &'static str;

    /// Returns whether the engine also runs in a task that has choices.
    fn follows_choices(&self) -> bool {
        false
    }

    /// Called when the engine's stage starts, before any engine of that stage runs.
    fn start_stage(&mut self, _task: &mut Task) {}

    /// Tries to resolve the open goals of `task` within the available budget.
    fn resolve_goals(&mut self, task: &mut Task) -> Flow<Continuation>;

    /// Called once for each goal set after the search for tests has ended, whether or not the engine's stage started.
    fn finish_goal_set(&mut self, _task: &mut Task) {}
}

pub type EngineConstructor = fn() -> Box<dyn Engine>;

/// Whether an engine may resolve more goals if it is given more budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Continuation {
    Resumable,
    Finished,
}
