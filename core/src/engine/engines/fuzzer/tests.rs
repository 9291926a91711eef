use fencepost_solver::domain::VariableId;

use super::executor::Executor;
use super::repair::{Repair, RepairTable};
use super::*;
use crate::engine::encoding::SolverPass;
use crate::engine::goals::{BoundRequest, GoalSet};
use crate::engine::runner::{Replay, Runner};
use crate::engine::session::Session;
use crate::engine::testing::with_session;
use crate::request::Options;

/// The goal that a valid test evaluates `decision_count` decisions, of which the last is true.
struct FinalDecision {
    decision_count: usize,
    is_met: bool,
}

impl<'p> GoalSet<'p> for FinalDecision {
    fn count_open_goals(&self) -> usize {
        usize::from(!self.is_met)
    }

    fn count_resolved_goals(&self) -> usize {
        usize::from(self.is_met)
    }

    fn has_unproved_goals(&self) -> bool {
        false
    }

    fn solve_goals(&mut self, _: &mut Session<'p>, _: &SolverPass) -> BoundRequest {
        BoundRequest::default()
    }

    fn accept_fuzzed_test(&mut self, _: &mut Runner<'p>, _: TestInput, replay: &Replay) {
        let decisions = &replay.trace.decision_evaluations;
        self.is_met |=
            replay.is_valid && decisions.len() == self.decision_count && decisions[decisions.len() - 1].outcome == 1;
    }
}

/// Returns a test that gives each of the inputs that the default test reads `value`, and those inputs.
fn fill_inputs(runner: &mut Runner, value: i128) -> (TestInput, Vec<VariableId>) {
    let inputs = runner.trace_test(&TestInput::default()).log.inputs_read;
    (TestInput::default().with_changes(inputs.iter().map(|&id| (id, value))), inputs)
}

#[test]
fn a_configured_campaign_finds_a_record_that_a_checksum_commits() {
    let options = Options { functions: vec!["open_entry".into()], ..Options::default() };
    with_session(include_str!("record_log.c"), &options, |session, _| {
        let mut goal = FinalDecision { decision_count: 2, is_met: false };
        let mut task = Task::new(session, &mut goal, ChoiceLevel::Plain);
        _ = task.update_progress();
        assert!(CONFIGURED_ENGINE().resolve_goals(&mut task).is_break());
    });
}

#[test]
fn settings_for_which_zero_is_invalid_are_granularities() {
    let source = "struct config { unsigned page_size, device_size; };
        int f(const struct config *config) { return config->device_size / config->page_size > 1; }";
    with_session(source, &Options::default(), |session, _| {
        session.encode_function(EncodingConfig::INITIAL);
        let mut settings = Settings::from_model(&mut session.runner.memory_model).unwrap();
        let mut campaign = Campaign::new(Strategy::NewBranches);
        campaign.configure(settings.create_test(&session.runner.memory_model, configuration::SCALES[0]));
        let mut goal = FinalDecision { decision_count: 2, is_met: false };
        _ = campaign.run_tests(&mut Task::new(session, &mut goal, ChoiceLevel::Plain), u64::MAX);

        settings.find_granularities(&mut session.runner, campaign.get_seeds());
        let model = &session.runner.memory_model;
        let test = settings.create_test(model, configuration::SCALES[1]);
        let describe_value = |(id, value): (VariableId, i128)| {
            format!("{}={value}", model.format_location(model.inputs[id].location.unwrap()))
        };
        assert_eq!(
            Vec::from_iter(test.assignment.iter().map(describe_value)),
            ["config->device_size=128", "config->page_size=4"]
        );
    });
}

#[test]
fn trimming_keeps_the_prefix_that_the_new_branches_need() {
    let source = "unsigned char text[16]; int f(void) { int sum = 0; for (int i = 0; i < 16; i++) if (text[i]) sum += i; return sum > 5; }";
    with_session(source, &Options::default(), |session, _| {
        let runner = &mut session.runner;
        let (test, inputs) = fill_inputs(runner, 1);
        let execution = Executor::default().execute_test(runner, &test, u64::MAX, false, &Default::default());
        let last_branch = execution.replay.log.comparisons.last().unwrap().evaluate_branch();
        let (trimmed, _) =
            trimming::trim_test(runner, &test, &execution, &[last_branch].into_iter().collect()).unwrap();
        assert_eq!(inputs.iter().filter(|&&id| trimmed.assignment.get(id) == Some(1)).count(), 4);
    });
}

#[test]
fn a_successful_repair_replaces_only_zeros() {
    let (mut table, id) = (RepairTable::default(), VariableId(0));
    table.add_result(Repair { failure_site: 7, changes: vec![(id, 1)] }, Some(7));
    assert_eq!(table.repair_test(&TestInput::default(), 7), None);

    table.add_result(Repair { failure_site: 7, changes: vec![(id, 2)] }, None);
    let repaired = table.repair_test(&TestInput::default(), 7).unwrap();
    assert_eq!(repaired.assignment.get(id), Some(2));
    assert_eq!(table.repair_test(&repaired, 7), None);
    assert_eq!(table.repair_test(&repaired.with_changes([(id, 3)]), 7), None);
}

#[test]
fn each_further_equal_character_of_two_strings_is_major_coverage() {
    for (condition, is_major) in [("text[i] == prefix[i]", true), ("text[i] == 0", false)] {
        let source = format!(
            "int f(const char *text, const char *prefix) {{ int i = 0; while (i < 2 && {condition}) i++; return i; }}"
        );
        with_session(&source, &Options::default(), |session, _| {
            let log = session.runner.log_comparisons(&TestInput::default(), u64::MAX).log;
            let comparison = log.comparisons.iter().find(|comparison| !comparison.operator.is_relational()).unwrap();
            let mut hit_counts = coverage_map::HitCounts::default();
            hit_counts.add_hit(comparison, 0);
            let second_hit = hit_counts.get_next_feature(comparison, 0).unwrap();
            let rank = coverage_map::CoverageMap::default().get_rank(second_hit, comparison, true);
            assert_eq!(rank < coverage_map::REPEATED_HIT_RANK, is_major, "{condition}");
        });
    }
}

#[test]
fn a_test_that_approaches_a_missing_outcome_is_major_coverage() {
    let source = "unsigned char text[8]; int f(void) { int i = 0; while (i < 8 && text[i]) i++; return i == 6; }";
    with_session(source, &Options::default(), |session, _| {
        let (runner, mut map) = (&mut session.runner, coverage_map::CoverageMap::default());
        let (mut test, mut coverage) = (TestInput::default(), None);
        for _ in 0..5 {
            let log = runner.log_comparisons(&test, u64::MAX).log;
            coverage = map.add_execution(&log.comparisons, None).zip(log.comparisons.last().copied());
            test = test.with_changes([(*log.inputs_read.last().unwrap(), 1)]);
        }
        let (coverage, last_comparison) = coverage.unwrap();
        assert_eq!(coverage.approached_site, Some(last_comparison.site));
        assert!(coverage.rank < coverage_map::REPEATED_HIT_RANK);
    });
}

#[test]
fn a_goal_is_covered_in_any_calling_context_only_by_a_valid_execution() {
    with_session("int f(int a) { return a == 0; }", &Options::default(), |session, _| {
        let comparison = session.runner.log_comparisons(&TestInput::default(), u64::MAX).log.comparisons[0];
        let mut in_other_context = comparison;
        in_other_context.site ^= 1 << 50;
        in_other_context.context_hash ^= 1 << 50;
        let mut map = coverage_map::CoverageMap::default();
        map.add_execution(&[comparison], Some(1));
        assert!(!map.is_covered_in_any_context(&in_other_context, 0));
        map.add_execution(&[comparison], None);
        assert!(map.is_covered_in_any_context(&in_other_context, 0));
        assert!(!map.is_covered_in_any_context(&in_other_context, 1));
    });
}

#[test]
fn a_long_buffer_in_one_call_of_a_stub_adds_no_cost_to_its_other_calls() {
    let source = "void read_bytes(void *buffer, unsigned size); unsigned char data[64];
        int f(void) { read_bytes(data, sizeof data); for (int i = 0; i < 100; i++) read_bytes(data, 0); return data[0]; }";
    with_session(source, &Options::default(), |session, _| {
        let runner = &mut session.runner;
        let initial_cost = runner.run_test(&TestInput::default()).trace.operation_cost;
        let filled_test = stub_buffers::fill_stub_buffers(runner, &TestInput::default(), u64::MAX);
        assert_eq!(filled_test.assignment.iter().count(), 2 * 64);
        assert!(runner.run_test(&TestInput::default()).trace.operation_cost < initial_cost + 10 * 64);
    });
}
