//! The syntax tree of C23 with GNU extensions. Nodes are `Copy` and are allocated in an arena.
//!
//! Operators, operand order and parentheses are preserved. Constructs that form long chains in real code (`else if`,
//! `&&`, `||`, `,`, labels, declarators) are stored as flat lists, so that no tree is deeper than
//! [`crate::limits::MAX_TREE_DEPTH`].

mod contract;
mod declaration;
mod expression;
mod statement;

pub use contract::*;
pub use declaration::*;
pub use expression::*;
pub use statement::*;

use crate::Span;

/// An interned spelling. Within a translation unit, equal spellings have equal symbols, numbered densely from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub u32);
cranelift_entity::entity_impl!(Symbol);

/// An occurrence of an identifier.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub symbol: Symbol,
    pub text: &'a str,
    pub span: Span,
}

/// A half-open range of token indices in the preprocessed translation unit. Unlike a span, an extent distinguishes the
/// parts of one macro expansion, and orders nodes in translation order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Extent {
    pub start: u32,
    pub end: u32,
}

impl Extent {
    pub fn contains(self, other: Extent) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}
