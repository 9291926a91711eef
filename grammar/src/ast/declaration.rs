//! Syntax tree nodes for file-scope items, declarations, types and initializers.

use super::{Expression, Name, Statement, StringLiteral};
use crate::{Diagnostic, Span};

/// An external declaration (C11 6.9).
#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    Declaration(&'a Declaration<'a>),
    Function(&'a Function<'a>),
    StaticAssert(&'a StaticAssert<'a>),
    Malformed(&'a MalformedItem<'a>),
}

/// A declaration or function definition that could not be parsed.
#[derive(Clone, Copy, Debug)]
pub struct MalformedItem<'a> {
    pub span: Span,
    pub error_span: Span,
    pub error_message: &'a str,
    /// The declared identifiers, determined heuristically. For a function definition, the function name.
    pub names: &'a [Name<'a>],
    pub is_function: bool,
}

impl MalformedItem<'_> {
    pub fn to_diagnostic(&self) -> Diagnostic {
        Diagnostic { span: self.error_span, message: self.error_message.to_owned() }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub span: Span,
    pub specifiers: Specifiers<'a>,
    /// Always has a name, and its first derivation is a function derivation.
    pub declarator: Declarator<'a>,
    /// The declarations between `)` and `{` of an old-style definition.
    pub old_style: &'a [Declaration<'a>],
    /// Always a `StatementKind::Block`.
    pub body: &'a Statement<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Declaration<'a> {
    pub span: Span,
    pub specifiers: Specifiers<'a>,
    pub declarators: &'a [InitDeclarator<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct InitDeclarator<'a> {
    pub declarator: Declarator<'a>,
    /// The operand of IAR's placement operator: `@ 0x40` or `@ "section"`.
    pub address: Option<&'a Expression<'a>>,
    pub initializer: Option<Initializer<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct StaticAssert<'a> {
    pub span: Span,
    pub condition: &'a Expression<'a>,
    pub message: Option<StringLiteral<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Specifiers<'a> {
    pub span: Span,
    pub storage: Option<Storage>,
    pub is_thread_local: bool,
    pub is_inline: bool,
    pub is_constexpr: bool,
    /// `base` is the operand of `typeof_unqual`, whose qualifiers are removed.
    pub is_base_unqualified: bool,
    pub qualifiers: Qualifiers,
    pub base: BaseType<'a>,
    /// Includes `_Noreturn` and `_Alignas`.
    pub attributes: &'a [Attribute<'a>],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub is_atomic: bool,
}

/// The validated combination of a declaration's type specifiers. Implicit `int` has the rank `Int`.
#[derive(Clone, Copy, Debug)]
pub enum BaseType<'a> {
    Void,
    Bool,
    /// The sign is `None` if neither `signed` nor `unsigned` is specified.
    Integer(IntegerRank, Option<Sign>),
    Floating(FloatingRank),
    Complex(FloatingRank),
    /// `__builtin_va_list`.
    VaList,
    /// `__auto_type`, or `auto` without a type specifier: the initializer's type.
    Inferred,
    /// A typedef name, or an undeclared identifier in a context that requires a type (its header is missing).
    Named(Name<'a>),
    Record(&'a Record<'a>),
    Enum(&'a Enum<'a>),
    TypeOfExpression(&'a Expression<'a>),
    /// `typeof(type)`, and `_Atomic(type)` with `is_atomic` set.
    TypeOf(&'a TypeName<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum IntegerRank {
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Int128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FloatingRank {
    Float,
    Double,
    LongDouble,
}

/// A struct or union.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub span: Span,
    pub is_union: bool,
    pub tag: Option<Name<'a>>,
    /// `None` if the specifier has no member list.
    pub members: Option<&'a [Member<'a>]>,
    /// The attributes after the `struct` or `union` keyword and after the closing brace.
    pub attributes: &'a [Attribute<'a>],
    /// The `#pragma pack` alignment in effect at the closing brace, in bytes. 0 removes any limit, even that of
    /// `-fpack-struct=N`.
    pub pack: Option<u8>,
}

#[derive(Clone, Copy, Debug)]
pub enum Member<'a> {
    /// `fields` is empty for an anonymous struct or union, and for a declaration that declares no member.
    Fields {
        specifiers: Specifiers<'a>,
        fields: &'a [Field<'a>],
    },
    StaticAssert(&'a StaticAssert<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// Has no name if the field is an unnamed bit-field.
    pub declarator: Declarator<'a>,
    pub width: Option<&'a Expression<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Enum<'a> {
    pub span: Span,
    pub tag: Option<Name<'a>>,
    /// The type after `:` in `enum tag : type`.
    pub underlying_type: Option<&'a Specifiers<'a>>,
    /// `None` if the specifier has no enumerator list.
    pub enumerators: Option<&'a [Enumerator<'a>]>,
    pub attributes: &'a [Attribute<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Enumerator<'a> {
    pub name: Name<'a>,
    pub value: Option<&'a Expression<'a>>,
}

/// An attribute that affects layout or semantics. The parser discards all other attributes.
#[derive(Clone, Copy, Debug)]
pub enum Attribute<'a> {
    Packed,
    /// `aligned`, `aligned(n)` or `_Alignas(n)`. The operand of `_Alignas(type)` is represented as `_Alignof(type)`.
    Aligned(Option<&'a Expression<'a>>),
    /// `mode(QI)`. The mode name is stored without leading and trailing underscores.
    Mode(&'a str),
    NoReturn,
    Weak,
    /// `used`, `section`, `interrupt` or a similar attribute: assembly, the linker or the hardware may use the symbol.
    Exposed,
    /// An attribute whose semantics the tree does not represent (`vector_size`, `cleanup`, `alias`,
    /// `scalar_storage_order`, `constructor`, ...). Code that depends on the attribute must be rejected.
    Unsupported(Name<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Declarator<'a> {
    pub span: Span,
    pub name: Option<Name<'a>>,
    /// Ordered from the identifier outwards: `*a[3]` is `[Array, Pointer]`, "array of pointer to". To construct the
    /// type, apply the derivations to the base type in reverse order.
    pub derivations: &'a [Derivation<'a>],
    pub attributes: &'a [Attribute<'a>],
}

#[derive(Clone, Copy, Debug)]
pub enum Derivation<'a> {
    Pointer(Qualifiers),
    /// `[]` and `[*]` have no length.
    Array {
        length: Option<&'a Expression<'a>>,
        qualifiers: Qualifiers,
    },
    /// A prototype. `(void)` has no parameters.
    Function {
        parameters: &'a [Parameter<'a>],
        is_variadic: bool,
    },
    /// An identifier list: `()` or `(a, b)`.
    OldStyleFunction(&'a [Name<'a>]),
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub span: Span,
    pub specifiers: Specifiers<'a>,
    pub declarator: Declarator<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct TypeName<'a> {
    pub span: Span,
    pub specifiers: Specifiers<'a>,
    /// An abstract declarator: `name` is `None`.
    pub declarator: Declarator<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Initializer<'a> {
    Expression(&'a Expression<'a>),
    List(&'a InitializerList<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct InitializerList<'a> {
    pub span: Span,
    pub elements: &'a [Element<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Element<'a> {
    pub designators: &'a [Designator<'a>],
    pub initializer: Initializer<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Designator<'a> {
    Member(Name<'a>),
    Index(&'a Expression<'a>),
    /// `[first ... last]`.
    Range(&'a Expression<'a>, &'a Expression<'a>),
}
