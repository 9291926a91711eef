//! Syntax tree nodes for CBMC's function contracts and loop contracts.

use super::{Expression, Extent, Name};
use crate::Span;

/// A clause such as `__CPROVER_requires(size > 0)`. Clauses directly precede the body of their loop or function, or the `;`
/// of a prototype, and are not part of that node.
#[derive(Clone, Copy, Debug)]
pub struct ContractClause<'a> {
    pub kind: ClauseKind,
    pub keyword: Name<'a>,
    pub span: Span,
    pub extent: Extent,
    /// `None` if the clause has a quantifier, which the parser doesn't support.
    pub operands: Option<&'a [ClauseOperand<'a>]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClauseKind {
    Requires,
    Ensures,
    Assigns,
    Frees,
    LoopInvariant,
    Decreases,
}

/// One of the comma-separated operands of a clause.
#[derive(Clone, Copy, Debug)]
pub struct ClauseOperand<'a> {
    /// The `condition` of its group, as in `__CPROVER_assigns(a; condition: b, c)`.
    pub condition: Option<&'a Expression<'a>>,
    pub value: &'a Expression<'a>,
}
