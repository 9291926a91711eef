//! Symbolic encodings of the function under test, and the parameters that select one.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use fencepost_solver::domain::Assignment;
use fencepost_solver::term::Term;

use super::test_input::TestInput;
use crate::exec::observer::BufferAccess;
use crate::exec::{AbortConditions, Abstraction, ExecutionTrace};
use crate::ir::FunctionId;
use crate::memory_model::ChoiceLevel;

/// How an encoding represents unbounded behaviour. Every level but `Bounded` over-approximates it, and so yields proofs
/// but no tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AbstractionLevel {
    /// Loops and steps are unrolled, and longer paths are truncated.
    Bounded,
    /// Loops and persistent state are replaced by inductive invariants.
    Inductive,
    /// As `Inductive`, but callees are replaced by their summaries, and no decision is recorded. Only `check` uses it.
    Modular,
    /// As `Inductive`, with arbitrary memory. Calls that are nested deeper than `call_depth` are skipped.
    Havoc { call_depth: usize },
    /// As `Havoc`, but each statement is executed alone, from an arbitrary state.
    SingleStatement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EncodingConfig {
    pub step_count: u32,
    /// The unwinding bound for loops and recursion.
    pub unwinding_bound: u32,
    pub level: AbstractionLevel,
    /// An encoding with choices is bounded, and yields only tests.
    pub choice_level: ChoiceLevel,
}

impl EncodingConfig {
    /// The bounds at which bounded model checking starts.
    pub const INITIAL: Self = Self::from_level(AbstractionLevel::Bounded);

    /// The modular encodings, in the order in which they are tried. The second unrolls a loop over the bits of a byte.
    pub const MODULAR: [Self; 2] = [
        Self { unwinding_bound: 1, ..Self::from_level(AbstractionLevel::Modular) },
        Self { unwinding_bound: 8, ..Self::from_level(AbstractionLevel::Modular) },
    ];

    pub const fn from_level(level: AbstractionLevel) -> Self {
        Self { step_count: 1, unwinding_bound: 2, level, choice_level: ChoiceLevel::Plain }
    }

    /// Returns the initial bounds with the choices of `choice_level`.
    pub fn from_choice_level(choice_level: ChoiceLevel) -> Self {
        Self { choice_level, ..Self::INITIAL }
    }

    pub fn has_choices(self) -> bool {
        self.choice_level != ChoiceLevel::Plain
    }

    pub fn is_abstract(self) -> bool {
        self.level != AbstractionLevel::Bounded
    }

    pub fn is_havoc(self) -> bool {
        self.get_havoc_depth().is_some()
    }

    pub fn is_single_statement(self) -> bool {
        self.level == AbstractionLevel::SingleStatement
    }

    /// Returns the depth to which calls are executed, if the havoc model is used.
    pub fn get_havoc_depth(self) -> Option<usize> {
        match self.level {
            AbstractionLevel::Bounded | AbstractionLevel::Inductive | AbstractionLevel::Modular => None,
            AbstractionLevel::Havoc { call_depth } => Some(call_depth),
            AbstractionLevel::SingleStatement => Some(0),
        }
    }
}

/// The result of executing the original function symbolically.
pub struct SymbolicEncoding {
    pub config: EncodingConfig,
    /// The inputs of all steps but the last, if only that step is symbolic.
    pub prefix: Option<Assignment>,
    pub trace: ExecutionTrace<Term>,
    pub aborts: AbortConditions<Term>,
    /// The accesses to buffers of unknown length.
    pub buffer_accesses: Vec<BufferAccess<Term>>,
    /// Holds in every test that the encoding represents.
    pub test_assumption: Term,
    /// Holds in every real execution without undefined behaviour, including those that no test can set up.
    pub proof_assumption: Term,
    /// The conjunction of the inductive invariants, if the encoding is abstract.
    pub invariant: Term,
    /// The unwinding assertions hold: no path of a single step is truncated.
    pub is_fully_unwound: bool,
    /// The assumption and the truncation condition of the unwinding assertions, until they have been solved.
    pub unwinding_query: Option<[Term; 2]>,
    /// A step writes state that the next step reads.
    pub has_state: bool,
    /// A statement may be affected by later ones, through persistent state or recursion, or by the init function.
    pub may_depend_on_earlier_calls: bool,
    /// In the havoc model: the functions that may be called but were not executed.
    pub skipped_functions: OnceCell<Vec<FunctionId>>,
    pub term_count: usize,
    /// The revision of the choice table that the encoding was built from.
    pub choice_revision: u32,
    pub abstraction: RefCell<Abstraction<Term>>,
}

impl SymbolicEncoding {
    /// The term count above which an encoding is slow to solve.
    pub const LARGE_TERM_COUNT: usize = 8_000;

    /// An encoding with more terms seldom yields an invariant or a proof.
    pub const HUGE_TERM_COUNT: usize = 3 * Self::LARGE_TERM_COUNT;

    /// Returns the test that the satisfying `assignment` represents.
    pub fn create_test(&self, assignment: Assignment) -> TestInput {
        let test = TestInput::new(assignment, self.config.step_count);
        match &self.prefix {
            Some(prefix) => test.with_changes(prefix.iter()),
            None => test,
        }
    }

    pub fn is_large(&self) -> bool {
        self.term_count > Self::LARGE_TERM_COUNT
    }

    /// Returns whether the next of [`EncodingConfig::MODULAR`] differs from this encoding, and is unlikely to be large.
    pub fn can_deepen_modularly(&self) -> bool {
        self.abstraction.borrow().has_loops() && self.term_count < Self::LARGE_TERM_COUNT / 4
    }

    /// Returns whether greater bounds would add no path.
    pub fn is_complete(&self) -> bool {
        self.config.is_abstract() || self.is_fully_unwound && !self.has_state
    }

    /// Returns whether a formula that is unsatisfiable in this encoding is false in every test without choices. Only such
    /// an encoding yields conclusions.
    pub fn is_exhaustive(&self) -> bool {
        self.is_complete() && !self.config.has_choices()
    }

    /// Returns whether the encoding represents every test, and its satisfying assignments are tests.
    pub fn is_exact(&self) -> bool {
        self.is_exhaustive() && !self.config.is_abstract()
    }
}

/// One application of the solver to the open goals.
pub struct SolverPass {
    pub encoding: Rc<SymbolicEncoding>,
    /// The solver's rounds, each of which may cost four times as much as the previous one.
    pub rounds: Range<u32>,
}
