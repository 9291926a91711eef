//! The state that all phases of one function's analysis share.

use std::rc::Rc;

use fencepost_report::Tier;
use fencepost_solver::domain::{Domain, VariableId};
use fencepost_solver::term::{Term, TermStore};
use fencepost_solver::{Budget, PortfolioSolver, Procedure};

use super::encoding::{EncodingConfig, SymbolicEncoding};
use super::query_log::QueryLog;
use super::runner::Runner;
use super::tier::{to_procedure, to_tier};

/// Local search can't prove a formula unsatisfiable, so on its own it would spend the whole budget on infeasible goals.
const LOCAL_SEARCH_BUDGET_DIVISOR: u64 = 100;

pub struct Session<'p> {
    pub runner: Runner<'p>,
    pub terms: TermStore,
    pub solver: PortfolioSolver<'p>,
    /// The part of [`crate::limits::Limits::max_total_cost`] that is kept for later goal sets.
    pub reserved_cost: u64,
    pub query_log: QueryLog,
    /// The cached encodings of the original function. They must be cleared when its inputs change.
    pub encodings: Vec<Rc<SymbolicEncoding>>,
    /// The solver has failed to decide the unwinding assertions of some encoding.
    pub has_undecided_unwinding: bool,
    /// The initial encoding was truncated at the limit on statements, as any later bounded one would be.
    pub has_reached_statement_limit: bool,
    /// The inputs of calls in the user's C tests, until the fuzzer takes them as seeds.
    pub entry_states: &'p [crate::exec::EntryState],
}

impl<'p> Session<'p> {
    pub fn new(runner: Runner<'p>, is_cancelled: &'p dyn Fn() -> bool) -> Self {
        let options = runner.memory_model.options;
        let divisor = if options.only_tier == Some(Tier::Reuse) { LOCAL_SEARCH_BUDGET_DIVISOR } else { 1 };
        let mut solver = PortfolioSolver::new(Budget::new(runner.limits.budget / divisor, is_cancelled));
        solver.only_procedure = options.only_tier.map(to_procedure);
        solver.disable_packing = options.plain;
        solver.enables_linear_solver = options.command == crate::request::Command::Check;
        Self {
            runner,
            terms: TermStore::default(),
            solver,
            reserved_cost: 0,
            query_log: QueryLog(options.record_queries.then(String::new)),
            encodings: Vec::new(),
            has_undecided_unwinding: false,
            has_reached_statement_limit: false,
            entry_states: &[],
        }
    }

    /// Returns a cached encoding that represents every test, and whose satisfying assignments are tests.
    pub fn find_exact_encoding(&self) -> Option<Rc<SymbolicEncoding>> {
        self.encodings.iter().find(|encoding| encoding.is_exact()).cloned()
    }

    /// Returns whether the encoding for `config` is cached and large.
    pub fn has_large_encoding(&self, config: EncodingConfig) -> bool {
        self.encodings.iter().any(|encoding| encoding.config == config && encoding.is_large())
    }

    /// Charges the budget for the concrete executions since the last call.
    pub fn charge_replays(&mut self) {
        self.solver.budget.charge_cost(std::mem::take(&mut self.runner.pending_cost));
    }

    /// Calls `action` inside `span`, and records the cost of the call in the span's field `cost`.
    pub fn measure_cost<R>(&mut self, span: &tracing::Span, action: impl FnOnce(&mut Self) -> R) -> R {
        let initial_cost = self.get_total_cost();
        let result = span.in_scope(|| action(self));
        span.record("cost", self.get_total_cost() - initial_cost);
        result
    }

    pub fn get_total_cost(&self) -> u64 {
        self.solver.budget.spent() + self.runner.pending_cost
    }

    /// Returns what the current goal set may yet spend from all budgets together.
    pub fn get_spare_cost(&self) -> u64 {
        self.runner.limits.max_total_cost.saturating_sub(self.get_total_cost() + self.reserved_cost)
    }

    /// Emits a tracing event with the total cost of each of the solver's procedures.
    pub fn trace_solver_costs(&self) {
        for procedure in Procedure::ALL {
            tracing::info!(tier = ?to_tier(procedure), cost = self.solver.get_procedure_cost(procedure), "solver cost");
        }
    }

    /// Returns the term for the input variable `id`.
    pub fn get_variable(&mut self, id: VariableId) -> Term {
        self.terms.make_variable(id, &self.runner.memory_model.inputs[id].domain)
    }

    /// Deletes all but the first `term_count` terms.
    pub fn truncate_terms(&mut self, term_count: usize) {
        self.terms.truncate(term_count);
        self.solver.truncate_terms(term_count);
    }

    /// Calls `action`, and then deletes the terms that it created and their uses in `encoding`.
    pub fn with_temporary_terms<R>(&mut self, encoding: &SymbolicEncoding, action: impl FnOnce(&mut Self) -> R) -> R {
        let term_count = self.terms.count_terms();
        let checkpoint = encoding.abstraction.borrow().store_chain.get_checkpoint();
        let result = action(self);
        encoding.abstraction.borrow_mut().store_chain.restore_checkpoint(checkpoint);
        self.truncate_terms(term_count);
        encoding.abstraction.borrow_mut().retain_elements(|key| key.index() < term_count);
        result
    }
}
