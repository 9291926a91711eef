//! Abnormal termination: runtime errors and truncated paths, accumulated as conditions on the inputs.

use super::{Interpreter, Limit, PossibleRuntimeError};
use crate::arithmetic::{Arithmetic, UndefinedBehaviour};
use fencepost_solver::domain::Domain;

/// The conditions under which a run has terminated abnormally. A path satisfies only the first that it encounters.
#[derive(Clone, Copy, Debug)]
pub struct AbortConditions<I> {
    /// Undefined behaviour or an infinite loop.
    pub undefined: I,
    /// A failed assertion, or another termination that a test can observe.
    pub assertion_failed: I,
    /// The path was truncated at a [`Limit`].
    pub bound_exceeded: I,
    /// The disjunction of the three conditions above.
    pub any: I,
    /// The run terminates normally, but an evaluation that a goal depends on was truncated.
    pub imprecise: I,
    /// The run executes an operation that ISO C leaves undefined and gcc or IEEE 754 defines. Execution continues.
    pub extension: I,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RuntimeErrorKind {
    Undefined(UndefinedBehaviour),
    /// Detected only by `check`, and in C tests.
    Memory(MemoryError),
    Assertion,
    InfiniteLoop,
    /// A call of a `noreturn` function, or a loop with no exit edge.
    NoReturn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MemoryError {
    UseAfterFree,
    DoubleFree,
    InvalidFree,
    DeadLocal,
    Overlap,
    Leak,
    Assigns,
}

impl MemoryError {
    /// Returns the kind of check in the report, and the error's description.
    pub fn get_name_and_description(self) -> (&'static str, &'static str) {
        match self {
            Self::UseAfterFree => ("use-after-free", "a use after free"),
            Self::DoubleFree => ("double-free", "a double free"),
            Self::InvalidFree => ("invalid-free", "a free of a pointer that no allocator returned"),
            Self::DeadLocal => ("dangling", "an access to a local after its lifetime"),
            Self::Overlap => ("overlap", "a copy between overlapping ranges"),
            Self::Leak => ("leak", "a block that is never freed"),
            Self::Assigns => ("assigns", "a write that `__CPROVER_assigns` doesn't allow"),
        }
    }
}

impl RuntimeErrorKind {
    pub fn get_description(self) -> &'static str {
        match self {
            Self::Undefined(kind) => kind.get_description(),
            Self::Memory(error) => error.get_name_and_description().1,
            Self::Assertion => "a failing assertion",
            Self::InfiniteLoop => "an endless loop",
            Self::NoReturn => "a call or loop that never ends",
        }
    }
}

impl<D: Domain> Interpreter<'_, '_, D> {
    pub(super) const NO_ABORTS: AbortConditions<D::Int> = AbortConditions {
        undefined: D::ZERO,
        assertion_failed: D::ZERO,
        bound_exceeded: D::ZERO,
        any: D::ZERO,
        imprecise: D::ZERO,
        extension: D::ZERO,
    };

    /// Terminates the current paths on which `condition` holds. Returns the condition of those not terminated earlier.
    pub(super) fn terminate_paths(&mut self, condition: D::Int) -> D::Int {
        let guarded_condition = self.domain.make_and(self.state.guard, condition);
        let is_first_abort = self.domain.make_and_not(guarded_condition, self.aborts.any);
        self.aborts.any = self.domain.make_or(self.aborts.any, guarded_condition);
        if condition == D::ONE {
            self.state.guard = D::ZERO;
        }
        is_first_abort
    }

    /// Raises a runtime error of `kind` on the current paths on which `condition` holds.
    #[inline]
    pub(super) fn raise_runtime_error(&mut self, kind: RuntimeErrorKind, condition: D::Int) {
        if condition != D::ZERO || !D::IS_CONCRETE && self.config.records_runtime_errors {
            self.record_runtime_error(kind, condition);
        }
    }

    fn record_runtime_error(&mut self, kind: RuntimeErrorKind, condition: D::Int) {
        let span = self.context.span;
        let is_first_abort = self.terminate_paths(condition);
        if self.config.records_runtime_errors && self.speculation.is_none() {
            self.trace.possible_runtime_errors.push(PossibleRuntimeError { span, kind, condition: is_first_abort });
        }
        if is_first_abort == D::ZERO {
            return;
        }
        self.record_guarded_error(kind, is_first_abort);
        if self.speculation.is_none() {
            self.trace.runtime_error = Some((span, kind));
        }
        let is_observable = matches!(kind, RuntimeErrorKind::Assertion | RuntimeErrorKind::NoReturn);
        let disjunction = if is_observable { &mut self.aborts.assertion_failed } else { &mut self.aborts.undefined };
        *disjunction = self.domain.make_or(*disjunction, is_first_abort);
    }

    /// Truncates the current paths on which `condition` holds, and records `limit` as the reason.
    pub(super) fn truncate_paths(&mut self, limit: Limit, condition: D::Int) {
        if condition == D::ZERO {
            return;
        }
        let is_first_abort = self.terminate_paths(condition);
        self.aborts.bound_exceeded = self.domain.make_or(self.aborts.bound_exceeded, is_first_abort);
        if is_first_abort != D::ZERO && self.speculation.is_none() {
            self.trace.truncations.push((self.context.entry_statement, is_first_abort));
        }
        if is_first_abort != D::ZERO
            && !self.injector.is_probing
            && (self.speculation.is_none() || !D::IS_CONCRETE)
            && !self.trace.limits.iter().any(|(_, recorded)| recorded.is_duplicate_of(&limit))
        {
            self.trace.limits.push((self.context.span, limit));
        }
    }

    /// Marks the paths on which `condition` holds as inconclusive: they remain valid tests, but support no proof.
    pub(super) fn mark_inconclusive(&mut self, condition: D::Int) {
        self.aborts.imprecise = self.domain.make_or(self.aborts.imprecise, condition);
        if condition != D::ZERO {
            self.trace.truncations.push((self.context.entry_statement, condition));
        }
    }

    /// Truncates the current paths at an unsupported construct. `description` is a noun phrase.
    pub(super) fn truncate_unsupported(&mut self, description: impl Into<String>) {
        self.truncate_paths(Limit::Unsupported(description.into()), D::ONE);
    }
}

impl<D: Domain> Arithmetic for Interpreter<'_, '_, D> {
    type Domain = D;

    #[inline]
    fn get_domain(&mut self) -> &mut D {
        self.domain
    }

    #[inline]
    fn report_undefined(&mut self, kind: UndefinedBehaviour, condition: D::Int) {
        self.raise_runtime_error(RuntimeErrorKind::Undefined(kind), condition);
    }

    #[inline]
    fn report_extension(&mut self, condition: D::Int) {
        let guarded_condition = self.domain.make_and(self.state.guard, condition);
        self.aborts.extension = self.domain.make_or(self.aborts.extension, guarded_condition);
    }

    #[inline]
    fn is_wrapping(&self) -> bool {
        self.memory_model.options.wrapping
    }
}
