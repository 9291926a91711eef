//! Call summaries, which replace the bodies of callees in a modular encoding.
//!
//! A summary is a theorem about one function: if its leading assertions hold and its [`Footprint`]s are valid and separate,
//! then it accesses no other memory, raises no error but at its unproved checks, and establishes each [`Postcondition`].

mod application;

use std::sync::Arc;

use fencepost_grammar::Span;
use fencepost_solver::domain::{Domain, Op};
use rustc_hash::FxHashMap;

use super::{RuntimeErrorKind, State, Value};
use crate::ir::{FunctionId, GlobalId};
use crate::memory_model::{ObjectId, ScalarField};

pub type CallSummaries = FxHashMap<FunctionId, Arc<CallSummary>>;

pub struct CallSummary {
    /// The number of statements up to the last leading assertion. Each call executes them.
    pub prefix_length: usize,
    /// The operations of the function and its callees that could raise an error.
    pub checks: Vec<(Span, RuntimeErrorKind, Safety)>,
    pub footprints: Vec<Footprint>,
    /// The indices of the pointer parameters that the function compares with null.
    pub nullable_parameters: Vec<usize>,
    /// `None` if the function returns `void`.
    pub result: Option<ScalarField>,
    pub postconditions: Vec<Postcondition>,
    /// The SMT-LIB commands for the queries of the proof, if they are recorded.
    pub queries: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Safety {
    Proved,
    /// Proved if each [`Extent::Elements`] has at least one element.
    ProvedForPositiveLengths,
    Unproved,
}

/// The part of one object that the function may access.
pub struct Footprint {
    pub base: Base,
    pub extent: Extent,
    /// The accessed scalars, with offsets from `base`. `None` for a buffer, whose contents are not tracked.
    pub scalars: Option<Vec<ScalarField>>,
    /// If set, every scalar may be written.
    pub is_written: bool,
    /// The operations that access the object through a pointer parameter.
    pub accesses: Vec<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    /// The address in the parameter at this index.
    Parameter(usize),
    Global(GlobalId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Bytes(i128),
    /// The parameter at `length_index` counts elements of `element_size` bytes. The proof assumes that it is at most
    /// `max_length`, as no object is larger.
    Elements {
        length_index: usize,
        element_size: i128,
        max_length: i128,
    },
}

/// If all `premises` hold when the function returns, then `conclusion` does.
#[derive(Clone)]
pub struct Postcondition {
    pub premises: Vec<Inequality>,
    pub conclusion: Inequality,
}

/// `sum(left) + margin <= right` in mathematical integers. An absent `right` is 0.
#[derive(Clone, PartialEq, Eq)]
pub struct Inequality {
    pub left: Vec<Operand>,
    pub margin: i128,
    pub right: Option<Operand>,
}

/// The index of a scalar counts the [`Footprint::scalars`] of all footprints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Argument(usize),
    Initial(usize),
    Final(usize),
    Result,
}

/// The value of each [`Operand`] in one call.
pub struct OperandValues<I> {
    pub arguments: Vec<I>,
    pub initial_values: Vec<I>,
    pub final_values: Vec<I>,
    pub result: I,
}

impl Postcondition {
    pub fn build_formula<D: Domain>(&self, domain: &mut D, values: &OperandValues<D::Int>) -> D::Int {
        let conclusion = self.conclusion.build_formula(domain, values);
        self.premises.iter().fold(conclusion, |formula, premise| {
            let premise = premise.build_formula(domain, values);
            let is_vacuous = domain.make_not(premise);
            domain.make_or(is_vacuous, formula)
        })
    }

    /// Returns whether this postcondition implies `other` by its form alone.
    pub fn implies(&self, other: &Self) -> bool {
        let (own, others) = (&self.conclusion, &other.conclusion);
        let is_stronger = (&own.left, own.right) == (&others.left, others.right) && own.margin >= others.margin;
        (is_stronger || *own == Inequality::FALSE)
            && self.premises.iter().all(|premise| other.premises.contains(premise))
    }
}

impl Inequality {
    pub const FALSE: Self = Self { left: Vec::new(), margin: 1, right: None };

    fn build_formula<D: Domain>(&self, domain: &mut D, values: &OperandValues<D::Int>) -> D::Int {
        let get_value = |operand| match operand {
            Operand::Argument(index) => values.arguments[index],
            Operand::Initial(index) => values.initial_values[index],
            Operand::Final(index) => values.final_values[index],
            Operand::Result => values.result,
        };
        let sum = self.left.iter().fold(D::ZERO, |sum, &operand| domain.apply_op(Op::Add, sum, get_value(operand)));
        let difference = domain.apply_op(Op::Subtract, sum, self.right.map_or(D::ZERO, get_value));
        domain.apply_constant(Op::LessEqual, difference, -self.margin)
    }
}

impl<I: Copy> State<I> {
    /// Returns the start and end in bits of each write to `object`, and its value unless that is floating-point.
    pub fn iter_writes(&self, object: ObjectId) -> impl Iterator<Item = (u64, u64, Option<Value<I>>)> {
        self.get_cells(object).iter().map(|cell| (cell.offset, cell.end, (!cell.is_float).then_some(cell.value)))
    }
}
