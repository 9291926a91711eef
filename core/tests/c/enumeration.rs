//! Compares verdicts with exhaustive enumeration, on random functions of 8-bit inputs, for each solver tier.
//!
//! The oracle is the interpreter, so these tests check the solver and not the C semantics, which `tests/soundness`
//! checks against gcc. Unlike that test, they cover individual tiers, callees, `--observable`, all MC/DC criteria and
//! all mutation operators.

mod shapes;

use std::collections::BTreeMap;

use fastrand::Rng;
use fencepost_core::report::{FunctionReport, Status, Step, Test, Tier};
use fencepost_core::request::{Command, Options};

use crate::support::{analyse_source, get_seeds, parse_test, replay_tests};

const SECOND_INPUT_RANGE: std::ops::RangeInclusive<i32> = -4..=3;

struct SourceGenerator {
    random: Rng,
}

impl SourceGenerator {
    fn pick_item<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    fn generate_value(&mut self, depth: u32) -> String {
        match self.random.u32(..if depth == 0 { 3 } else { 9 }) {
            0 | 1 => self.pick_item(&["a", "a", "b", "x", "y"]).into(),
            2 => {
                self.pick_item(&["0", "1", "2", "3", "7", "10", "100", "255", "-1", "4000000000u", "0x7fffffff"]).into()
            }
            3 => {
                let type_name =
                    self.pick_item(&["unsigned char", "signed char", "short", "unsigned", "long", "unsigned long"]);
                format!("({type_name})({})", self.generate_value(depth - 1))
            }
            4 => format!("table[{} & {}]", self.generate_value(depth - 1), self.pick_item(&["3", "3", "7"])),
            5 => format!(
                "({} ? {} : {})",
                self.generate_decision(0),
                self.generate_value(depth - 1),
                self.generate_value(depth - 1)
            ),
            _ => {
                let operator = self.pick_item(&["+", "+", "-", "-", "*", "/", "%", "&", "|", "^", ">>", "<<"]);
                format!("({} {operator} {})", self.generate_value(depth - 1), self.generate_value(depth - 1))
            }
        }
    }

    fn generate_decision(&mut self, depth: u32) -> String {
        if depth > 0 && self.random.bool() {
            let (negation, operator) = (self.pick_item(&["", "", "!"]), self.pick_item(&["&&", "||"]));
            return format!(
                "{negation}({} {operator} {})",
                self.generate_decision(depth - 1),
                self.generate_decision(depth - 1)
            );
        }
        let operator = self.pick_item(&["<", "<=", ">", ">=", "==", "!="]);
        format!("{} {operator} {}", self.generate_value(depth.min(2)), self.generate_value(depth.min(1)))
    }

    fn generate_statement(&mut self, depth: u32) -> String {
        match self.random.u32(..if depth == 0 { 2 } else { 7 }) {
            0 => format!("x = {};", self.generate_value(2)),
            1 => format!("y += {};", self.generate_value(1)),
            2 => format!(
                "for (int i = 0; i < (a & {}); i++) {{ {} }}",
                self.pick_item(&["3", "15"]),
                self.generate_statement(depth - 1)
            ),
            3 => format!("if ({}) return {};", self.generate_decision(1), self.generate_value(1)),
            _ => format!(
                "if ({}) {{ {} }} else {{ {} }}",
                self.generate_decision(2),
                self.generate_statement(depth - 1),
                self.generate_statement(0)
            ),
        }
    }

    /// Returns a statement that exceeds the unwinding bounds, or that needs the havoc abstraction.
    fn generate_unbounded_statement(&mut self) -> String {
        let (inner, value, decision) = (self.generate_statement(1), self.generate_value(1), self.generate_decision(1));
        match self.random.u32(..7) {
            0 => format!("for (int i = 0; i < a; i += {}) {{ {inner} }}", self.pick_item(&["1", "2", "5"])),
            1 => format!("for (int i = a, seen = 0; i != 0; i--) {{ if (seen > 0) y++; if ({decision}) seen = 1; }}"),
            2 => format!("for (unsigned char *p = cells; p < cells + (a >> 3); p++) {{ *p = {value}; x ^= p[0]; }}"),
            3 => format!("x = (x & 63) + halvings(a); {inner}"),
            4 => format!("x = sign_of({value}, &y); if (x >= {}) y++;", self.pick_item(&["-1", "0", "1", "2"])),
            5 => format!("if (sign_of(a - 9, cells) + sign_of({value}, cells) == cells[0]) {{ {inner} }}"),
            _ => format!("while (y > 9 && {decision}) {{ y -= 3; cells[y & 31] = 1; }} x = cells[a & 31];"),
        }
    }

    fn generate_unbounded_function(&mut self) -> String {
        let body =
            [self.generate_unbounded_statement(), self.generate_unbounded_statement(), self.generate_statement(1)]
                .join("\n");
        format!(
            "const short table[5] = {{3, -1, 200, 3, 0}};
            static int halvings(unsigned n), sign_of(long n, unsigned char *calls);
            long f(unsigned char a, signed char b) {{
                int x = b + halvings(a); unsigned char y = a, cells[32] = {{0}};\n{body}\nreturn x + (long)y;
            }}
            static int halvings(unsigned n) {{ return n > 1 ? 1 + halvings(n / 2) : 0; }}
            static int sign_of(long n, unsigned char *calls) {{ ++*calls; return n < 0 ? -1 : n > 0; }}"
        )
    }

    /// Returns a function whose static counters and flags persist between steps.
    fn generate_stateful_function(&mut self) -> String {
        let mut generate_condition = || {
            let (name, operator) =
                (self.pick_item(&["a", "count", "count", "old", "flag"]), self.pick_item(&["<", ">=", "==", "!="]));
            format!("{name} {operator} {}", self.pick_item(&["0", "1", "2", "3"]))
        };
        let [first, second, third, last] = [(); 4].map(|()| generate_condition());
        let actions =
            ["count++", "count += 2", "count = 0", "count = count < 3 ? count + 1 : 3", "flag = !flag", "old = a"];
        let [then_action, else_action, final_action] = [(); 3].map(|()| self.pick_item(&actions));
        format!(
            "int f(unsigned char a) {{
                static unsigned char count, old; static _Bool flag;
                if ({first}) {then_action}; else {else_action};
                if ({second} && {third}) {final_action};
                count &= 7;
                return {last};
            }}"
        )
    }

    fn generate_function(&mut self) -> String {
        let body = [self.generate_statement(2), self.generate_statement(1)].join("\n");
        let prologue = "const short table[5] = {3, -1, 200, 3, 0};\nlong f(unsigned char a, signed char b) {";
        format!(
            "{prologue}\nint x = b; unsigned char y = a;\n{body}\nreturn {};\n}}",
            self.pick_item(&["x + (long)y", "y", "x & 1"])
        )
    }
}

fn analyse_all_criteria(source: &str, options: Options) -> FunctionReport {
    let range = [SECOND_INPUT_RANGE.start(), SECOND_INPUT_RANGE.end()].map(i32::to_string);
    let options = Options {
        criteria: ["bvc", "mbvc", "mcdc", "mcdc-short-circuit", "mcdc-unique"].map(Into::into).into(),
        ranges: BTreeMap::from([("f".into(), BTreeMap::from([("b".into(), range)]))]),
        ..options
    };
    analyse_source(source, options)
}

fn list_statuses(report: &FunctionReport) -> Vec<(String, Status)> {
    let obligations =
        report.obligations.iter().map(|goal| (format!("{}: {}", goal.criterion, goal.text), goal.verdict.status));
    obligations.chain(report.mutants.iter().map(|mutant| (mutant.replacement.clone(), mutant.verdict.status))).collect()
}

/// Returns each goal's status under the suite of all inputs, as computed by concrete execution.
fn enumerate_statuses(source: &str, options: Options) -> Vec<(String, Status)> {
    let tests = (0..256).flat_map(|a| SECOND_INPUT_RANGE.map(move |b| parse_test(&format!("a={a} b={b}"))));
    list_statuses(&analyse_all_criteria(source, Options { tests: record_outputs(source, tests.collect()), ..options }))
}

/// Returns `tests` with the outputs that `source` computes as their expected values, so that they can kill mutants.
fn record_outputs(source: &str, tests: Vec<Test>) -> Option<BTreeMap<String, Vec<Test>>> {
    let tests = Some(BTreeMap::from([("f".to_owned(), tests)]));
    let functions = vec!["f".into()];
    let options = Options { command: Command::Cover, functions, criteria: Vec::new(), tests, ..Options::default() };
    let mut tests = replay_tests(source, options).tests;
    tests.iter_mut().flat_map(|test| &mut test.steps).for_each(|step| step.outputs = std::mem::take(&mut step.actual));
    Some(BTreeMap::from([("f".to_owned(), tests)]))
}

/// Asserts that `actual` is consistent with `reference`. Returns the numbers of resolved goals and of all goals.
#[track_caller]
fn assert_statuses_agree(actual: &[(String, Status)], reference: &[(String, Status)], context: &str) -> (usize, usize) {
    assert_eq!(actual.len(), reference.len());
    for ((goal, status), (_, expected)) in actual.iter().zip(reference) {
        let is_consistent = match status {
            Status::Unknown => true,
            Status::Covered | Status::Killed => matches!(expected, Status::Covered | Status::Killed),
            // The solver may miss a killing test. Such a mutant doesn't count as resolved.
            Status::Trapped => matches!(expected, Status::Trapped | Status::Killed),
            _ => status == expected || *expected == Status::Unknown,
        };
        let is_missed = matches!(expected, Status::Uncovered | Status::Survived);
        assert!(is_consistent && !is_missed, "{goal} is {status:?}, not {expected:?}, with {context}");
    }
    let is_resolved =
        |status, expected| status != Status::Unknown && (status, expected) != (Status::Trapped, Status::Killed);
    (
        actual.iter().zip(reference).filter(|((_, status), (_, expected))| is_resolved(*status, *expected)).count(),
        actual.len(),
    )
}

#[test]
fn each_solver_tier_agrees_with_enumeration() {
    let mut counts_by_tier: BTreeMap<Option<Tier>, (usize, usize)> = BTreeMap::new();
    for seed in get_seeds(25) {
        let source = SourceGenerator { random: Rng::with_seed(seed) }.generate_function();
        let options = Options { command: Command::Mutate, ..Options::default() };
        let reference = enumerate_statuses(&source, options.clone());
        for only_tier in [None, Some(Tier::Rewriting), Some(Tier::Integer), Some(Tier::Reuse), Some(Tier::Bits)] {
            let actual =
                list_statuses(&analyse_all_criteria(&source, Options { only_tier, kill: true, ..options.clone() }));
            let (resolved_count, goal_count) =
                assert_statuses_agree(&actual, &reference, &format!("seed {seed}, {only_tier:?}\n{source}"));
            let (resolved_total, goal_total) = counts_by_tier.entry(only_tier).or_default();
            *resolved_total += resolved_count;
            *goal_total += goal_count;
        }
    }
    for (tier, min_percent) in [(None, 99), (Some(Tier::Integer), 95), (Some(Tier::Bits), 99), (Some(Tier::Reuse), 50)]
    {
        let (resolved_total, goal_total) = counts_by_tier[&tier];
        assert!(
            100 * resolved_total >= min_percent * goal_total,
            "{tier:?} resolves only {resolved_total} of {goal_total} goals"
        );
    }
}

#[test]
fn abstractions_agree_with_enumeration() {
    let (mut resolved_total, mut goal_total) = (0, 0);
    for seed in get_seeds(6) {
        let source = SourceGenerator { random: Rng::with_seed(seed) }.generate_unbounded_function();
        let reference = enumerate_statuses(&source, Options { command: Command::Cover, ..Options::default() });
        let (resolved_count, goal_count) = assert_statuses_agree(
            &list_statuses(&analyse_all_criteria(&source, Options::default())),
            &reference,
            &format!("seed {seed}\n{source}"),
        );
        resolved_total += resolved_count;
        goal_total += goal_count;
    }
    assert!(100 * resolved_total >= 90 * goal_total, "only {resolved_total} of {goal_total} goals are resolved");
}

/// Asserts that `tests` satisfy no goal that is proved unsatisfiable. They are not exhaustive, so other verdicts are
/// not compared. Returns the number of proofs, or 0 if `tests` satisfy no goal at all.
#[track_caller]
fn count_confirmed_proofs(source: &str, options: Options, tests: Vec<Test>) -> usize {
    let actual = list_statuses(&analyse_source(source, options.clone()));
    let reference = list_statuses(&replay_tests(source, Options { tests: record_outputs(source, tests), ..options }));
    assert_eq!(actual.len(), reference.len());
    for ((goal, status), (_, expected)) in actual.iter().zip(&reference) {
        assert!(!(status.is_proof() && expected.is_met()), "{goal} is {status:?}, but {expected:?} in\n{source}");
    }
    if !reference.iter().any(|(_, status)| status.is_met()) {
        return 0;
    }
    actual.iter().filter(|(_, status)| status.is_proof()).count()
}

#[test]
fn state_proofs_agree_with_four_step_sequences() {
    let create_step = |a: u32| Step { inputs: [("a".into(), a.to_string())].into(), ..Step::default() };
    let decode_test = |code: u32| Test {
        steps: (0..4).map(|step_index| create_step(code >> (2 * step_index) & 3)).collect(),
        ..Test::default()
    };
    let options = Options { command: Command::Mutate, operators: vec!["all".into()], ..Options::default() };
    let proof_counts = get_seeds(4).map(|seed| {
        let source = SourceGenerator { random: Rng::with_seed(seed) }.generate_stateful_function();
        count_confirmed_proofs(&source, options.clone(), (0..256).map(decode_test).collect())
    });
    assert!(proof_counts.sum::<usize>() > 50);
}

#[test]
fn callee_and_observability_proofs_agree_with_enumeration() {
    let proof_counts = get_seeds(5).map(|seed| {
        let source = SourceGenerator { random: Rng::with_seed(100 + seed) }.generate_unbounded_function();
        let (criteria, is_odd) = (vec!["mcdc".into()], seed % 2 == 1);
        count_confirmed_proofs(
            &source,
            Options { criteria, observable: is_odd, with_callees: !is_odd, ..Options::default() },
            enumerate_first_input(),
        )
    });
    assert!(proof_counts.sum::<usize>() > 4);
}

#[test]
fn equivalence_proofs_without_a_suite_agree_with_enumeration() {
    let options = Options { command: Command::Mutate, criteria: Vec::new(), ..Options::default() };
    let proof_counts = get_seeds(25).map(|seed| {
        count_confirmed_proofs(
            &SourceGenerator { random: Rng::with_seed(200 + seed) }.generate_function(),
            options.clone(),
            enumerate_first_input(),
        )
    });
    assert!(proof_counts.sum::<usize>() > 100);
}

fn enumerate_first_input() -> Vec<Test> {
    (0..256).map(|a| parse_test(&format!("a={a} b=1"))).collect()
}
