//! Syntax tree nodes for statements.

use super::{Declaration, Expression, Extent, Name, StaticAssert};
use crate::Span;

#[derive(Clone, Copy, Debug)]
pub struct Statement<'a> {
    pub span: Span,
    pub extent: Extent,
    pub kind: StatementKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum StatementKind<'a> {
    Empty,
    Expression(&'a Expression<'a>),
    Declaration(&'a Declaration<'a>),
    StaticAssert(&'a StaticAssert<'a>),
    Block(&'a [&'a Statement<'a>]),
    /// `arms` contains the initial `if` and one arm for each `else if`.
    If {
        arms: &'a [Arm<'a>],
        otherwise: Option<&'a Statement<'a>>,
    },
    Switch {
        value: &'a Expression<'a>,
        body: &'a Statement<'a>,
    },
    While {
        condition: &'a Expression<'a>,
        body: &'a Statement<'a>,
    },
    DoWhile {
        body: &'a Statement<'a>,
        condition: &'a Expression<'a>,
    },
    /// `start` is a null statement, an expression statement or a declaration.
    For {
        start: &'a Statement<'a>,
        condition: Option<&'a Expression<'a>>,
        step: Option<&'a Expression<'a>>,
        body: &'a Statement<'a>,
    },
    /// A sequence of consecutive labels and the labeled statement, which is `Empty` before a declaration or `}`.
    Labeled {
        labels: &'a [Label<'a>],
        statement: &'a Statement<'a>,
    },
    Goto(Name<'a>),
    /// `goto *address;`
    ComputedGoto(&'a Expression<'a>),
    Break,
    Continue,
    Return(Option<&'a Expression<'a>>),
    Assembly(&'a Assembly<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Arm<'a> {
    pub condition: &'a Expression<'a>,
    pub body: &'a Statement<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Label<'a> {
    pub span: Span,
    pub kind: LabelKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum LabelKind<'a> {
    Named(Name<'a>),
    Case(&'a Expression<'a>),
    /// `case first ... last:`
    CaseRange(&'a Expression<'a>, &'a Expression<'a>),
    Default,
}

/// An inline assembly statement. The template is discarded. Keil's `__asm { ... }` has no operands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Assembly<'a> {
    pub outputs: &'a [&'a Expression<'a>],
    pub inputs: &'a [&'a Expression<'a>],
    /// The targets of `asm goto`.
    pub labels: &'a [Name<'a>],
}
