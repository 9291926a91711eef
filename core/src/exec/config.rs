//! The configuration of one run of the interpreter.

use super::observer::Observer;
use super::{Abstraction, Injection};
use crate::ir::{Definition, FunctionId};
use crate::memory_model::ChoiceLevel;
use fencepost_solver::domain::Assignment;

pub struct Config<'a, I> {
    pub bounds: Bounds,
    pub inputs: InputSource<'a>,
    /// The functions whose decisions are recorded, each with the definition to execute, which may be an inlined one.
    pub instrumented_functions: &'a [(FunctionId, &'a Definition)],
    pub injection: Injection<'a>,
    /// With `Some`, loops and persistent state are over-approximated instead of truncated.
    pub abstraction: Option<&'a mut Abstraction<I>>,
    /// Whether to record every operation that may raise a runtime error, and the contracts that operations rely on.
    pub records_runtime_errors: bool,
    pub choice_level: ChoiceLevel,
    /// Whether to register the choices of `choice_level` that would affect this run.
    pub discovers_choices: bool,
    /// Whether a concrete run records the content of the buffers that stubs are asked to fill.
    pub records_stub_buffers: bool,
    pub observer: Option<&'a mut dyn Observer<I>>,
}

impl<'a, I> Config<'a, I> {
    /// Returns the configuration of a run of the original program that records nothing optional.
    pub fn new(bounds: Bounds, inputs: InputSource<'a>) -> Self {
        Self {
            bounds,
            inputs,
            instrumented_functions: &[],
            injection: Injection::None,
            abstraction: None,
            records_runtime_errors: false,
            choice_level: ChoiceLevel::Plain,
            discovers_choices: false,
            records_stub_buffers: false,
            observer: None,
        }
    }
}

/// The configurable limits at which a run is truncated. The fixed ones are in [`crate::limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub step_count: u32,
    /// The maximum number of loop iterations, and of recursion levels, that depend on a symbolic value.
    pub unwinding_bound: u32,
    pub max_statement_count: u64,
    /// The maximum size of the domain's term table.
    pub max_term_count: usize,
    /// The maximum depth of the call stack.
    pub max_call_depth: usize,
}

/// The source of the values of input variables.
#[derive(Clone, Copy)]
pub enum InputSource<'a> {
    /// Each input is a variable of the domain. The concrete domain uses the variable's default value.
    Variables,
    /// Each input is a variable of a domain that follows the path of one assignment (concolic execution).
    Concolic,
    /// The assignment supplies all inputs of a concrete run, or those of all steps but the last of a symbolic run.
    Assignment(&'a Assignment),
    /// A user-supplied test. An input that a step doesn't assign retains its value from the previous step.
    UserTest(&'a Assignment),
}

impl<'a> InputSource<'a> {
    #[inline]
    pub fn get_assignment(self) -> Option<&'a Assignment> {
        match self {
            Self::Assignment(assignment) | Self::UserTest(assignment) => Some(assignment),
            Self::Variables | Self::Concolic => None,
        }
    }

    #[inline]
    pub(super) fn retains_inputs(self) -> bool {
        matches!(self, Self::UserTest(_))
    }
}
