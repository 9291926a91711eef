//! A coverage-guided hybrid fuzzer, for goals behind more iterations, calls or steps than can be unrolled.
//!
//! A test enters the corpus if some comparison behaves in a new way in it. New tests come from concolic execution of
//! the corpus, which negates one comparison at a time, from the choices that would affect a test's path, and from random
//! mutation of buffers, events and steps.

mod campaign;
mod concolic;
mod configuration;
mod corpus;
mod coverage_map;
mod entry_states;
mod executor;
mod hints;
mod input_mutator;
mod repair;
mod steering;
mod stub_buffers;
#[cfg(test)]
mod tests;
mod timeouts;
mod trimming;
mod trip_count;

use std::ops::ControlFlow;

use super::{Continuation, Engine, EngineConstructor, Flow, Task};
use crate::engine::encoding::EncodingConfig;
use crate::engine::test_input::TestInput;
use crate::memory_model::ChoiceLevel;
use campaign::{Campaign, Strategy};
use configuration::Settings;

pub const ENGINE: EngineConstructor =
    || Box::new(HybridFuzzer { campaign: Campaign::new(Strategy::Exhaustive), stalled_count: None });
pub const CONFIGURED_ENGINE: EngineConstructor = || Box::new(ConfiguredFuzzer { has_run: false });

/// A configured campaign may spend this multiple of the stall budget without resolving a goal.
const CONFIGURED_STALL_FACTOR: u64 = 2;

/// One campaign that starts from the default test, and continues through all goal sets and levels of choices.
struct HybridFuzzer {
    campaign: Campaign,
    /// The number of open goals with which the campaign has spent its stall budget in this stage.
    stalled_count: Option<usize>,
}

impl Engine for HybridFuzzer {
    fn name(&self) -> &'static str {
        "fuzzer"
    }

    fn follows_choices(&self) -> bool {
        true
    }

    /// Queues the default test, the corpus of earlier goal sets, the generated tests of this one, and the C tests' calls.
    fn start_stage(&mut self, task: &mut Task) {
        self.stalled_count = None;
        self.campaign.queue_tests([TestInput::default()]);
        self.campaign.revisit_corpus(task.choice_level);
        self.campaign.queue_tests(task.goals.list_tests().iter().filter(|test| !test.is_user_supplied).cloned());
        self.campaign.queue_tests(entry_states::take_user_seeds(task.session));
    }

    fn resolve_goals(&mut self, task: &mut Task) -> Flow<Continuation> {
        if self.stalled_count == Some(task.open_count()) || !is_applicable(task) {
            return ControlFlow::Continue(Continuation::Finished);
        }
        self.campaign.run_tests(task, u64::MAX)?;
        self.stalled_count = task.session.solver.budget.is_exhausted().then_some(task.open_count());
        ControlFlow::Continue(Continuation::Resumable)
    }
}

/// A short campaign from each plausible configuration. Each has its own coverage map, because a seed that reaches a branch
/// first keeps the others from it, even if it can get no further.
struct ConfiguredFuzzer {
    has_run: bool,
}

impl Engine for ConfiguredFuzzer {
    fn name(&self) -> &'static str {
        "fuzzer"
    }

    fn resolve_goals(&mut self, task: &mut Task) -> Flow<Continuation> {
        if std::mem::replace(&mut self.has_run, true) || !is_applicable(task) {
            return ControlFlow::Continue(Continuation::Finished);
        }
        let Some(mut settings) = Settings::from_model(&mut task.session.runner.memory_model) else {
            return ControlFlow::Continue(Continuation::Finished);
        };
        let stall_budget = CONFIGURED_STALL_FACTOR * task.session.runner.limits.stall_budget;
        for scale in configuration::SCALES {
            let mut campaign = Campaign::new(Strategy::NewBranches);
            campaign.configure(settings.create_test(&task.session.runner.memory_model, scale));
            if is_applicable(task) {
                campaign.run_tests(task, stall_budget)?;
                task.reset_stall_budget();
            }
            settings.find_granularities(&mut task.session.runner, campaign.get_seeds());
        }
        task.has_tried_configurations = true;
        ControlFlow::Continue(Continuation::Finished)
    }
}

/// Returns whether `task` has budget left, and may have tests that bounded model checking doesn't represent.
fn is_applicable(task: &mut Task) -> bool {
    let is_complete =
        task.choice_level == ChoiceLevel::Plain && task.session.encode_function(EncodingConfig::INITIAL).is_complete();
    !is_complete && !task.session.solver.budget.is_exhausted()
}
