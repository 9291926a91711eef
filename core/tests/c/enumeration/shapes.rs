//! Compares verdicts with the enumeration of pointer shapes, layouts, stub effects and endings. The enumerated tests are
//! written as a user would write them, so they are independent of the choices that the engine proposes.
//!
//! Each file in `shapes/` is a template for random functions `f`, with these directives:
//!
//! | Directive | Meaning |
//! |---|---|
//! | `//= NAME is A; B` | Each occurrence of `NAME` in the code becomes one of the alternatives, at random. |
//! | `//= input NAME is A; B` | The values of an input. `-` omits it. The tests are the product of all inputs. |
//! | `//= output NAME is A` | An output that exists only if a test lists it. Its value is recorded. |

use std::path::Path;

use fastrand::Rng;
use fencepost_core::report::{Status, Step, Test};
use fencepost_core::request::{Command, Options};

use super::{list_statuses, record_outputs};
use crate::support::{analyse_source, get_seeds, replay_tests};

struct Template {
    code: String,
    placeholders: Vec<(String, Vec<String>)>,
    steps: Vec<Step>,
}

impl Template {
    fn read_file(name: &str) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/c/enumeration/shapes").join(name);
        let mut template = Self { code: String::new(), placeholders: Vec::new(), steps: vec![Step::default()] };
        for line in std::fs::read_to_string(path).unwrap().lines() {
            match line.strip_prefix("//= ") {
                Some(directive) => template.apply_directive(directive),
                None => template.code += &format!("{line}\n"),
            }
        }
        template
    }

    fn apply_directive(&mut self, directive: &str) {
        let (subject, values) = directive.split_once(" is ").expect("a directive has the form `SUBJECT is VALUES`");
        if let Some(name) = subject.strip_prefix("input ") {
            let extend_step = |step: &Step, value: &str| {
                let mut step = step.clone();
                step.inputs.extend((value != "-").then(|| (name.to_owned(), value.to_owned())));
                step
            };
            let steps = self.steps.iter().flat_map(|step| values.split("; ").map(|value| extend_step(step, value)));
            self.steps = steps.collect();
        } else if let Some(name) = subject.strip_prefix("output ") {
            self.steps.iter_mut().for_each(|step| step.outputs.extend([(name.to_owned(), values.to_owned())]));
        } else {
            self.placeholders.push((subject.into(), values.split("; ").map(Into::into).collect()));
        }
    }

    fn generate_source(&self, seed: u64) -> String {
        let (mut source, mut random) = (self.code.clone(), Rng::with_seed(seed));
        for (name, alternatives) in &self.placeholders {
            while source.contains(name) {
                source = source.replacen(name, &alternatives[random.usize(..alternatives.len())], 1);
            }
        }
        source
    }
}

/// Asserts for random instances of the template `name` that the engine meets each goal that some enumerated test meets.
/// In particular, it proves none of them impossible.
fn assert_enumerated_goals_are_met(name: &str) {
    let template = Template::read_file(name);
    let tests = Vec::from_iter(template.steps.iter().map(|step| Test { steps: vec![step.clone()], ..Test::default() }));
    let options = Options {
        command: Command::Mutate,
        functions: vec!["f".into()],
        criteria: vec!["mcdc".into()],
        ..Options::default()
    };
    let (mut reachable_count, mut errors) = (0, Vec::new());
    for seed in get_seeds(3) {
        let source = template.generate_source(seed);
        let actual = list_statuses(&analyse_source(&source, Options { kill: true, ..options.clone() }));
        let tests = record_outputs(&source, tests.clone());
        let reference = list_statuses(&replay_tests(&source, Options { tests, ..options.clone() }));
        assert_eq!(actual.len(), reference.len());
        let error_count = errors.len();
        for ((goal, status), (_, expected)) in actual.iter().zip(&reference) {
            let is_reachable = matches!(expected, Status::Covered | Status::Killed);
            reachable_count += usize::from(is_reachable);
            if is_reachable && !status.is_met() || expected.is_met() && status.is_proof() {
                errors.push(format!("{goal} is {status:?}, but {expected:?} by enumeration"));
            }
        }
        if errors.len() > error_count {
            errors.push(format!("with seed {seed}:\n{source}"));
        }
    }
    assert!(errors.is_empty(), "{}", errors.join("\n"));
    assert!(reachable_count >= 8 * get_seeds(3).count(), "the enumeration meets only {reachable_count} goals");
}

macro_rules! define_shape_tests {
    ($($name:ident),* $(,)?) => {$(
        #[test]
        fn $name() {
            assert_enumerated_goals_are_met(concat!(stringify!($name), ".c"));
        }
    )*};
}

define_shape_tests!(
    aliases,
    buffers,
    circular_lists,
    function_pointers,
    peripherals,
    enclosing_structs,
    unions,
    trailing_arrays,
    alignment,
    linker_symbols,
    stub_writes,
    callbacks,
    allocations,
    weak_functions,
    endings,
    setup_calls,
    returned_arguments,
    global_pointees,
    enclosing_stores,
    volatile_structs,
    pooled_lists,
    filled_buffers,
);
