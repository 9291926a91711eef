//! Syntax tree nodes for expressions and literals.

use super::{Designator, Extent, FloatingRank, InitializerList, IntegerRank, Name, Statement, TypeName};
use crate::Span;

#[derive(Clone, Copy, Debug)]
pub struct Expression<'a> {
    pub span: Span,
    pub extent: Extent,
    pub origin: Origin<'a>,
    pub kind: ExpressionKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum ExpressionKind<'a> {
    /// Includes `__func__` and the `__builtin_` functions whose arguments are all expressions.
    Identifier(Name<'a>),
    Integer(IntegerLiteral),
    Floating(FloatingLiteral),
    /// One code unit, or several for a multi-character constant. Narrow code units are bytes that are not
    /// sign-extended.
    Character(StringLiteral<'a>),
    /// `u8'a'`, which has the type `unsigned char`.
    Utf8Character(u8),
    String(StringLiteral<'a>),
    /// A string literal with the prefix `u8`, whose elements are `unsigned char` since C23.
    Utf8String(StringLiteral<'a>),
    Parenthesized(&'a Expression<'a>),
    Unary(UnaryOperator, &'a Expression<'a>),
    Binary {
        operator: BinaryOperator,
        operator_span: Span,
        left: &'a Expression<'a>,
        right: &'a Expression<'a>,
    },
    /// `a && b && c`: two or more operands, left-associative. `operator_spans[i]` follows `operands[i]`.
    Logical {
        operator: LogicalOperator,
        operator_spans: &'a [Span],
        operands: &'a [&'a Expression<'a>],
    },
    /// `operator` is `None` for `=`, and `Some(Add)` for `+=`.
    Assign {
        operator: Option<BinaryOperator>,
        operator_span: Span,
        target: &'a Expression<'a>,
        value: &'a Expression<'a>,
    },
    /// `then` is `None` for the GNU form `a ?: b`.
    Conditional {
        condition: &'a Expression<'a>,
        then: Option<&'a Expression<'a>>,
        otherwise: &'a Expression<'a>,
    },
    /// Two or more operands.
    Comma(&'a [&'a Expression<'a>]),
    Call {
        callee: &'a Expression<'a>,
        arguments: &'a [&'a Expression<'a>],
    },
    Index {
        base: &'a Expression<'a>,
        index: &'a Expression<'a>,
    },
    Member {
        base: &'a Expression<'a>,
        name: Name<'a>,
        is_arrow: bool,
    },
    Cast(&'a TypeName<'a>, &'a Expression<'a>),
    CompoundLiteral(&'a TypeName<'a>, &'a InitializerList<'a>),
    SizeOfExpression(&'a Expression<'a>),
    SizeOfType(&'a TypeName<'a>),
    AlignOfExpression(&'a Expression<'a>),
    AlignOfType(&'a TypeName<'a>),
    Generic {
        control: &'a Expression<'a>,
        associations: &'a [Association<'a>],
    },
    /// A statement expression, `({ ... })`. The statement is always a block.
    Statement(&'a Statement<'a>),
    /// `&&label`.
    LabelAddress(Name<'a>),
    VaArg(&'a Expression<'a>, &'a TypeName<'a>),
    OffsetOf(&'a TypeName<'a>, &'a [Designator<'a>]),
    TypesCompatible(&'a TypeName<'a>, &'a TypeName<'a>),
}

/// The relation between an expression and the source text at its span. A macro name is the name in that source text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin<'a> {
    /// The source text is exactly this expression, and may contain complete macro invocations: `x > LIMIT`.
    Source,
    /// Like `Source`, but the text is in a macro argument, which may be substituted more than once.
    Argument,
    /// The source text is one invocation of the named macro, and the expression is its complete expansion: `LIMIT`,
    /// `MAX(a, b)`.
    Macro(&'a str),
    /// The expression contains only part of the named macro's expansion, so no source text corresponds to it exactly.
    /// The span covers the invocation.
    PartialExpansion(&'a str),
}

#[derive(Clone, Copy, Debug)]
pub struct Association<'a> {
    /// `None` for `default`.
    pub type_name: Option<&'a TypeName<'a>>,
    pub value: &'a Expression<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerLiteral {
    pub value: u64,
    pub is_decimal: bool,
    pub is_unsigned: bool,
    /// The minimum rank that the suffix specifies: `Int`, `Long` or `LongLong`.
    pub rank: IntegerRank,
}

/// A floating constant, rounded directly to each IEEE 754 format, because a target's `double` can be binary32 or
/// binary64.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatingLiteral {
    pub binary64: f64,
    pub binary32: f32,
    pub rank: FloatingRank,
}

/// The concatenation of adjacent string literals, with escape sequences decoded and without the null terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StringLiteral<'a> {
    pub encoding: Encoding,
    /// Bytes if `encoding` is `Narrow`, UTF-16 code units if it is `Utf16`, and code points otherwise.
    pub units: &'a [u32],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// No prefix, or `u8`.
    Narrow,
    /// `L`.
    Wide,
    /// `u`.
    Utf16,
    /// `U`.
    Utf32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOperator {
    Plus,
    Negate,
    Complement,
    Not,
    Dereference,
    AddressOf,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOperator {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LogicalOperator {
    And,
    Or,
}
