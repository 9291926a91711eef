use super::*;
use crate::engine::encoding::{AbstractionLevel, SolverPass};
use crate::engine::goals::BoundRequest;
use crate::engine::runner::{Replay, Runner};
use crate::engine::test_input::TestInput;
use crate::engine::testing::with_session;
use crate::request::Options;

const STRAIGHT_LINE: &str = "int f(int a) { return a > 3; }";
const UNBOUNDED_LOOP: &str = "int f(unsigned n) { while (n > 7) n--; return n; }";
const STATEFUL: &str = "int f(int a) { static unsigned char count; return count++ > a; }";

#[derive(Clone, Debug, PartialEq)]
enum Call {
    Bounded { unroll: u32, step_count: u32, rounds: Range<u32> },
    Abstract(AbstractionLevel),
    Fuzzer,
}

/// One goal that records the engines' calls, and is resolved by the first call for which `is_resolved_by` holds.
struct RecordingGoal {
    calls: Vec<Call>,
    is_resolved_by: fn(&Call) -> bool,
    is_unproved: bool,
    can_reopen: bool,
}

impl<'p> GoalSet<'p> for RecordingGoal {
    fn count_open_goals(&self) -> usize {
        usize::from(!self.calls.iter().any(self.is_resolved_by))
    }

    fn count_resolved_goals(&self) -> usize {
        1 - self.count_open_goals()
    }

    fn has_unproved_goals(&self) -> bool {
        self.is_unproved
    }

    fn solve_goals(&mut self, _: &mut Session<'p>, pass: &SolverPass) -> BoundRequest {
        let config = pass.encoding.config;
        self.calls.push(match config.level {
            AbstractionLevel::Bounded => Call::Bounded {
                unroll: config.unwinding_bound,
                step_count: config.step_count,
                rounds: pass.rounds.clone(),
            },
            level => Call::Abstract(level),
        });
        BoundRequest::default()
    }

    fn reopen_goals(&mut self, _: &mut Runner<'p>) -> bool {
        self.can_reopen
    }

    fn accept_fuzzed_test(&mut self, _: &mut Runner<'p>, _: TestInput, _: &Replay) {
        if self.calls.last() != Some(&Call::Fuzzer) {
            self.calls.push(Call::Fuzzer);
        }
    }
}

fn run_scheduler(source: &str, effort: u32, mut goal: RecordingGoal) -> (Vec<Call>, Cause) {
    let options = Options { effort, ..Options::default() };
    let cause = with_session(source, &options, |session, _| Scheduler::new().resolve_goals(session, &mut goal).cause);
    (goal.calls, cause)
}

fn create_goal(is_resolved_by: fn(&Call) -> bool) -> RecordingGoal {
    RecordingGoal { calls: Vec::new(), is_resolved_by, is_unproved: false, can_reopen: false }
}

fn create_call(unroll: u32, step_count: u32, rounds: Range<u32>) -> Call {
    Call::Bounded { unroll, step_count, rounds }
}

#[test]
fn an_exact_encoding_gets_every_round_and_no_other_engine() {
    let (calls, cause) = run_scheduler(STRAIGHT_LINE, 1, create_goal(|_| false));
    assert_eq!(calls, [0..3, 3..4, 4..5, 5..6, 6..7].map(|rounds| create_call(2, 1, rounds)));
    assert_eq!(cause, Cause::Budget);
}

#[test]
fn effort_adds_solver_rounds() {
    let (calls, _) = run_scheduler(STRAIGHT_LINE, 16, create_goal(|_| false));
    assert_eq!(calls.last(), Some(&create_call(2, 1, 8..9)));
}

#[test]
fn a_loop_triggers_induction_and_then_the_fuzzer() {
    let (calls, _) = run_scheduler(UNBOUNDED_LOOP, 1, create_goal(|call| *call == Call::Fuzzer));
    let [first, second, third, fourth, fifth] = [2, 4, 8, 16, 32].map(|unroll| create_call(unroll, 1, 0..1));
    assert_eq!(calls, [first, second, third, Call::Abstract(AbstractionLevel::Inductive), fourth, fifth, Call::Fuzzer]);
}

#[test]
fn state_triggers_induction_at_once() {
    let (calls, _) = run_scheduler(STATEFUL, 1, create_goal(|call| *call == Call::Fuzzer));
    let [first, second, third, fourth] = [1, 2, 4, 8].map(|step_count| create_call(2, step_count, 0..1));
    assert_eq!(calls, [first, Call::Abstract(AbstractionLevel::Inductive), second, third, fourth, Call::Fuzzer]);
}

#[test]
fn effort_raises_the_step_limit() {
    for (effort, expected_count) in [(1, 64), (2, 128)] {
        let (calls, cause) = run_scheduler(STATEFUL, effort, create_goal(|_| false));
        let get_step_count = |call: &Call| if let Call::Bounded { step_count, .. } = call { *step_count } else { 0 };
        assert_eq!(calls.iter().map(get_step_count).max(), Some(expected_count));
        assert_eq!(cause, Cause::Steps);
    }
}

#[test]
fn an_untestable_goal_is_passed_to_the_havoc_model() {
    let (calls, _) = run_scheduler(STRAIGHT_LINE, 1, RecordingGoal { is_unproved: true, ..create_goal(|_| true) });
    let levels = [AbstractionLevel::SingleStatement, AbstractionLevel::Havoc { call_depth: 0 }];
    assert_eq!(calls[1..], levels.map(Call::Abstract));
}

#[test]
fn choices_get_only_the_cost_that_is_spare() {
    let source = "int f(int *a, int *b, unsigned n) { while (n-- > 7) *a += 1; return a == b; }";
    for (spare_cost, is_searched) in [(0, false), (1_000_000, true)] {
        with_session(source, &Options::default(), |session, _| {
            session.reserved_cost = session.get_spare_cost() - spare_cost;
            let mut goal = RecordingGoal { can_reopen: true, ..create_goal(|_| false) };
            Scheduler::new().search_with_choices(session, &mut goal, 0, 0);
            assert_eq!(!goal.calls.is_empty(), is_searched);
        });
    }
}
