//! The token type that the lexer, the preprocessor and the parser share.

use crate::Span;
use crate::ast::{BinaryOperator, Storage, Symbol};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub flags: u8,
    /// The spelling of an identifier, keyword, literal, digraph or stray character.
    pub symbol: Symbol,
    /// The span of the token's spelling or, for a token from a replacement list, of the macro invocation.
    pub span: Span,
    /// The name of the macro invoked at `span`, or [`NO_SYMBOL`].
    pub origin: Symbol,
}

pub const NO_SYMBOL: Symbol = Symbol(0);

/// Flag: the token is preceded by white space.
pub const LEADING_SPACE: u8 = 1;
/// Flag: the token is a macro name found while rescanning that macro's expansion, so it is never expanded (C11
/// 6.10.3.4).
pub const NO_EXPAND: u8 = 2;
/// Flag: the token was substituted from a macro argument.
pub const IN_ARGUMENT: u8 = 4;
/// In an `#if`, the flag bits from this one on identify a number that may have another value in the real build. They hold
/// 1 plus an index into `Options::version_macros`, or [`UNKNOWN_BOOLEAN`].
pub const UNCERTAINTY_SHIFT: u32 = 4;
pub const UNKNOWN_BOOLEAN: u8 = 15;

impl Token {
    pub fn new(kind: Kind, symbol: Symbol, span: Span) -> Token {
        Token { kind, flags: 0, symbol, span, origin: NO_SYMBOL }
    }

    pub fn has_flag(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// Returns whether the token comes from neither a replacement list nor a macro argument.
    pub fn is_outside_macro(self) -> bool {
        self.origin == NO_SYMBOL && !self.has_flag(IN_ARGUMENT)
    }

    pub fn copy_spacing(&mut self, source: Token) {
        self.flags = self.flags & !LEADING_SPACE | source.flags & LEADING_SPACE;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Identifier,
    Number,
    Character,
    String,
    /// A character that is not valid in C, or an unterminated literal.
    Stray,
    /// The end of a file, a directive or a macro argument.
    End,

    OpenParenthesis,
    CloseParenthesis,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Comma,
    Semicolon,
    Colon,
    Question,
    Dot,
    Arrow,
    Ellipsis,
    Increment,
    Decrement,
    Tilde,
    Not,
    And,
    Or,
    At,
    Assign,
    Binary(BinaryOperator),
    CompoundAssign(BinaryOperator),
    Hash,
    HashHash,

    // Kinds that are internal to the preprocessor.
    /// The `#` that starts a directive.
    Directive,
    /// A parameter in a replacement list. The token's `symbol` is the parameter index.
    Parameter,
    /// Represents an empty argument during token pasting (C11 6.10.3.3).
    Placemarker,
    /// Delimits the expansion or the first argument of an assertion macro. The token's `symbol` is the assertion index.
    Marker(Marker),

    // Keywords. The preprocessor converts identifiers to these kinds when it emits them.
    BasicType(BasicType),
    Qualifier(Qualifier),
    Storage(Storage),
    Inline,
    ThreadLocal,
    Constexpr,
    Annotation(Annotation),
    Struct,
    Union,
    Enum,
    TypeOf,
    If,
    Else,
    Switch,
    Case,
    Default,
    While,
    Do,
    For,
    Goto,
    Break,
    Continue,
    Return,
    SizeOf,
    AlignOf,
    Generic,
    StaticAssert,
    Assembly,
    VaArg,
    OffsetOf,
    TypesCompatible,

    // Kinds that the parser's `TokenStream` synthesizes.
    TypeName,
    /// A complete `__asm { ... }` block.
    AssemblyBlock,
    /// Selects the start production for an alignment operand instead of a file-scope item.
    Alignment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    ExpansionStart,
    ExpansionEnd,
    ArgumentStart,
    ArgumentEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BasicType {
    Void,
    Bool,
    Char,
    Short,
    Int,
    Long,
    Int64,
    Int128,
    Float,
    Double,
    Signed,
    Unsigned,
    Complex,
    VaList,
    Inferred,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Qualifier {
    Const,
    Volatile,
    Restrict,
    Atomic,
}

/// An attribute-like keyword that can occur between almost any two tokens. `TokenStream` filters these keywords out of
/// the parser's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Annotation {
    Attribute,
    AlignAs,
    Packed,
    NoReturn,
    Weak,
    Unsupported,
    LocalLabels,
    Ignored,
    IgnoredWithArguments,
    Contract(crate::ast::ClauseKind),
}

pub const STAR: Kind = Kind::Binary(BinaryOperator::Multiply);

impl Kind {
    pub fn is_marker(self) -> bool {
        matches!(self, Kind::Marker(_))
    }

    /// Returns whether `self` is a type qualifier, a storage-class specifier or a function specifier.
    pub fn is_non_type_specifier(self) -> bool {
        matches!(self, Kind::Qualifier(_) | Kind::Storage(_) | Kind::Inline | Kind::ThreadLocal | Kind::Constexpr)
    }

    pub fn is_tag_keyword(self) -> bool {
        matches!(self, Kind::Struct | Kind::Union | Kind::Enum)
    }

    pub fn is_specifier_keyword(self) -> bool {
        self.is_non_type_specifier() || self.is_tag_keyword() || matches!(self, Kind::BasicType(_) | Kind::TypeOf)
    }

    /// Returns the primary (non-digraph) spelling of a punctuator, or an empty string for other kinds.
    pub fn get_punctuator_spelling(self) -> &'static str {
        match self {
            Kind::OpenParenthesis => "(",
            Kind::CloseParenthesis => ")",
            Kind::OpenBracket => "[",
            Kind::CloseBracket => "]",
            Kind::OpenBrace => "{",
            Kind::CloseBrace => "}",
            Kind::Comma => ",",
            Kind::Semicolon => ";",
            Kind::Colon => ":",
            Kind::Question => "?",
            Kind::Dot => ".",
            Kind::Arrow => "->",
            Kind::Ellipsis => "...",
            Kind::Increment => "++",
            Kind::Decrement => "--",
            Kind::Tilde => "~",
            Kind::Not => "!",
            Kind::And => "&&",
            Kind::Or => "||",
            Kind::At => "@",
            Kind::Assign => "=",
            Kind::Hash | Kind::Directive => "#",
            Kind::HashHash => "##",
            Kind::Binary(operator) => operator.get_spellings().0,
            Kind::CompoundAssign(operator) => operator.get_spellings().1,
            _ => "",
        }
    }
}

impl BinaryOperator {
    /// Returns the spellings of the operator and of its compound assignment. The latter is empty for comparisons.
    fn get_spellings(self) -> (&'static str, &'static str) {
        match self {
            Self::Multiply => ("*", "*="),
            Self::Divide => ("/", "/="),
            Self::Remainder => ("%", "%="),
            Self::Add => ("+", "+="),
            Self::Subtract => ("-", "-="),
            Self::ShiftLeft => ("<<", "<<="),
            Self::ShiftRight => (">>", ">>="),
            Self::Less => ("<", ""),
            Self::Greater => (">", ""),
            Self::LessEqual => ("<=", ""),
            Self::GreaterEqual => (">=", ""),
            Self::Equal => ("==", ""),
            Self::NotEqual => ("!=", ""),
            Self::BitAnd => ("&", "&="),
            Self::BitXor => ("^", "^="),
            Self::BitOr => ("|", "|="),
        }
    }
}

/// Returns the index after the bracket that matches `tokens[open_index]`, or `tokens.len()` if there is no match.
pub fn skip_brackets(tokens: &[Token], open_index: usize) -> usize {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(open_index) {
        match token.kind {
            Kind::OpenParenthesis | Kind::OpenBracket | Kind::OpenBrace => depth += 1,
            Kind::CloseParenthesis | Kind::CloseBracket | Kind::CloseBrace => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            return index + 1;
        }
    }
    tokens.len()
}
