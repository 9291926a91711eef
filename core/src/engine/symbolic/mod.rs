//! Executes the function under test symbolically: the original, with probes, or with a fault in a miter.

mod houdini;
mod miter;
mod original;

use fencepost_solver::domain::Domain;
use fencepost_solver::term::{Term, TermStore};

use super::encoding::{EncodingConfig, SymbolicEncoding};
use super::session::Session;
use crate::exec::{
    Abstraction, Config, ExecutionTrace, Infection, Injection, InputSource, Interpreter, PathTree, Probe,
};
pub use miter::Miter;

/// The cost of each statement that is executed symbolically, and of each term that is created.
const STATEMENT_COST: u64 = 60;
const TERM_COST: u64 = 20;
/// An execution costs at least this much for each operation on terms.
const REWRITING_COST: u64 = 4;
/// An execution may have one statement for each `BUDGET_PER_STATEMENT` of the available budget, and in any case enough
/// for a small function.
const BUDGET_PER_STATEMENT: u64 = 200;
const MIN_STATEMENT_COUNT: u64 = 20_000;

/// The local effects of faults in the original's execution.
pub struct ProbeEncoding {
    /// For each probe, one entry for each execution of its statement.
    pub infections: Vec<Vec<Infection<Term>>>,
    pub paths: PathTree<Term>,
    /// True if the cost of the probes truncated paths that the original encoding has, and otherwise false.
    pub is_truncated: Term,
}

impl<'p> Session<'p> {
    /// Returns the interpreter's configuration for the original function, at the bounds of `config`.
    pub fn configure_interpreter<'a>(
        &self,
        config: EncodingConfig,
        abstraction: &'a mut Abstraction<Term>,
    ) -> Config<'a, Term> {
        let mut bounds = self.runner.get_bounds(config.step_count);
        bounds.unwinding_bound = config.unwinding_bound;
        bounds.max_term_count = bounds.max_term_count.saturating_add(self.terms.count_terms());
        bounds.max_statement_count = bounds
            .max_statement_count
            .min(self.solver.budget.get_available() / BUDGET_PER_STATEMENT + MIN_STATEMENT_COUNT);
        if !config.is_abstract() && (self.has_reached_statement_limit || config.has_choices()) {
            // The encoding yields no proof, and the fuzzer finds longer tests at a lower cost.
            bounds.max_statement_count =
                bounds.max_statement_count.min(self.runner.limits.max_concolic_statement_count);
        }
        abstraction.reset_counters();
        abstraction.havoc_depth = config.get_havoc_depth();
        Config {
            abstraction: config.is_abstract().then_some(abstraction),
            choice_level: config.choice_level,
            ..Config::new(bounds, InputSource::Variables)
        }
    }

    /// Executes the function under test and charges the budget. `interpreter_config` must have been made for `config`.
    pub fn execute_symbolically<'a>(
        &'a mut self,
        config: EncodingConfig,
        interpreter_config: Config<'a, Term>,
    ) -> Interpreter<'a, 'p, TermStore> {
        self.charge_replays();
        let Self { runner, terms, solver, .. } = self;
        let (initial_term_count, initial_operation_count) = (terms.count_terms(), terms.operation_count);
        let mut interpreter = Interpreter::new(&mut runner.memory_model, terms, interpreter_config);
        if config.is_single_statement() {
            interpreter.run_isolated_statements(&Vec::from_iter(runner.instrumented.iter().map(|(id, _)| *id)));
        } else {
            interpreter.run_steps(runner.init.filter(|_| !config.is_havoc()));
        }
        let term_count = (interpreter.domain().count_terms() - initial_term_count) as u64;
        let ExecutionTrace { statement_count, operation_cost, .. } = *interpreter.trace();
        // A miter rebuilds mostly terms that exist, and a single access may take thousands of operations.
        let rewriting_cost = REWRITING_COST * (interpreter.domain().operation_count - initial_operation_count);
        let term_cost = (STATEMENT_COST * statement_count + TERM_COST * term_count).max(rewriting_cost);
        solver.budget.charge_cost(term_cost + operation_cost);
        interpreter
    }

    /// Executes the original again with `probes`. The result shares its terms with `encoding`.
    pub fn encode_probes(&mut self, encoding: &SymbolicEncoding, probes: &[Probe]) -> ProbeEncoding {
        let mut abstraction = encoding.abstraction.borrow_mut();
        let config = Config {
            injection: Injection::Probes(probes),
            ..self.configure_interpreter(encoding.config, &mut abstraction)
        };
        let result = self.execute_symbolically(encoding.config, config).into_result();
        let has_same_truncations = result.aborts.bound_exceeded == encoding.aborts.bound_exceeded
            && (!encoding.config.is_single_statement() || result.trace.truncations.is_empty());
        let is_truncated = if has_same_truncations { Term::FALSE } else { Term::TRUE };
        ProbeEncoding { infections: result.infections, paths: result.trace.paths, is_truncated }
    }
}
