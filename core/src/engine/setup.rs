//! Creates the session and the goals of one function from the options.

use std::collections::BTreeSet;

use fencepost_report::Message;
use rustc_hash::FxHashMap;

use super::interface;
use super::runner::Runner;
use super::session::Session;
use crate::criteria::{CRITERIA, ObligationKind, Role, Sites};
use crate::ir::{Body, Definition, FunctionId, Program};
use crate::memory_model::{Harness, MemoryModel};
use crate::mutation::{self, Mutant, OPERATORS};
use crate::request::{Command, Options};

/// What [`Options::sample`] draws from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sampling {
    ByMutant,
    /// One random mutant for each operator and expression, as the study's second paper does.
    BySite,
}

/// One obligation of the report.
#[derive(Clone, Copy)]
pub struct ObligationEntry {
    pub criterion: &'static str,
    /// The index of its goal, which the obligations of other criteria may share.
    pub goal: usize,
}

/// Creates the session for the function `id`. `instrumented` has the functions with goals, and `reachable` all that it
/// may call.
pub fn open_session<'p>(
    program: &'p Program,
    options: &'p Options,
    id: FunctionId,
    instrumented: &'p [(FunctionId, &'p Definition)],
    reachable: &[(FunctionId, &'p Definition)],
    is_cancelled: &'p dyn Fn() -> bool,
) -> Session<'p> {
    let variadic_type = interface::find_variadic_type(program, reachable);
    let create_runner = |init, persistent_globals| {
        let harness = Harness::UnitTest { variadic_type, persistent_globals };
        Runner::new(MemoryModel::new(program, options, id, harness), instrumented, init)
    };
    let mut persistent_globals = BTreeSet::new();
    if (options.from_reset || !options.outputs.is_empty()) && !options.harness {
        persistent_globals = interface::find_written_globals(create_runner(None, BTreeSet::new()), reachable);
    }
    let init = options.init.as_ref().and_then(|name| find_function(program, name)).filter(|&init| init != id);
    let mut session = Session::new(create_runner(init, persistent_globals), is_cancelled);
    if !is_cancelled() {
        interface::infer_buffer_lengths(&mut session);
    }
    session
}

/// Returns the obligations of the chosen criteria, and the kind of each distinct goal among them.
///
/// `check` reports no obligations. Its goals are each condition being true and then false, to find constant conditions.
pub fn list_obligations(options: &Options, sites: &Sites) -> (Vec<ObligationEntry>, Vec<ObligationKind>) {
    if options.harness || options.unwind.is_some() {
        return Default::default();
    } else if options.command == Command::Check {
        let list_outcomes =
            |condition| [true, false].map(|value| ObligationKind::Value { condition, value, role: Role::Evaluated });
        return (Vec::new(), (0..sites.conditions.len()).flat_map(list_outcomes).collect());
    }
    let (mut obligations, mut kinds, mut goal_indexes) = (Vec::new(), Vec::new(), FxHashMap::default());
    for criterion in CRITERIA.iter().filter(|criterion| options.criteria.iter().any(|name| name == criterion.name)) {
        for kind in (criterion.generate_obligations)(sites) {
            let goal = *goal_indexes.entry(kind).or_insert_with(|| {
                kinds.push(kind);
                kinds.len() - 1
            });
            obligations.push(ObligationEntry { criterion: criterion.name, goal });
        }
    }
    (obligations, kinds)
}

/// Returns the mutants of `functions` for the chosen operators, or the sample of them that `options` asks for.
pub fn list_mutants<'p>(
    program: &'p Program,
    options: &Options,
    functions: &[(FunctionId, &'p Definition)],
    sampling: Sampling,
) -> Vec<Mutant<'p>> {
    let is_chosen = |name: &str| options.operators.iter().any(|chosen| chosen == name || chosen == "all");
    let operators: Vec<_> = OPERATORS.iter().filter(|operator| is_chosen(operator.name)).collect();
    let mut mutants = mutation::generate_mutants(program, functions, &operators);
    if let Some(sample) = options.sample {
        if sampling == Sampling::BySite {
            mutation::retain_one_mutant_per_site(&mut mutants, sample.seed);
        }
        mutation::sample_mutants(&mut mutants, sample);
    }
    mutants
}

/// Returns the first function called `name` that has a body, even a refused one.
pub fn find_function(program: &Program, name: &str) -> Option<FunctionId> {
    let mut functions = (0..).map(FunctionId).zip(&program.functions);
    functions.find(|(_, function)| function.name == name && !matches!(function.body, Body::Missing)).map(|(id, _)| id)
}

/// Creates a message without a location.
pub fn create_message(text: impl Into<String>) -> Message {
    Message { text: text.into(), ..Message::default() }
}
