//! IR expressions. There are three categories:
//!
//! - A **place** (an lvalue) designates storage and has the type of the stored object.
//! - A **predicate** is 0 or 1 and has type `int`. Predicates occur only under a `Decision`, `Assert` or precondition.
//! - A **value** is any other expression. A value of struct or union type represents a copy of the object.

use fencepost_grammar::Span;

use super::{FunctionId, GlobalId, LocalId, Statement, TypeId};

/// A dense index of the expressions of one function, in pre-order of the source after macro expansion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExprId(pub u32);
cranelift_entity::entity_impl!(ExprId);

#[derive(Clone, Debug)]
pub struct Expr {
    pub id: ExprId,
    pub ty: TypeId,
    /// Excludes enclosing parentheses. An implicit operation has the span of its operand.
    pub span: Span,
    /// `span` covers exactly this expression's text, rather than a macro invocation that expands to more or less.
    pub is_verbatim: bool,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    // Places.
    Local(LocalId),
    Global(GlobalId),
    Deref(Box<Expr>),
    /// The base is a place, or a value of record type. The `u32` is an index into [`super::Record::fields`].
    Field(Box<Expr>, u32),
    /// An element of a place of array type, checked against that array's own length. `p[i]` is `Deref(Offset)`.
    Index(Box<Expr>, Box<Expr>),

    // Predicates.
    /// A condition. Both operands have the same arithmetic type, or both are pointers.
    Compare(Comparison, Box<Expr>, Box<Expr>),
    /// A condition: the scalar value is not zero.
    NonZero(Box<Expr>),
    Not(Box<Expr>),
    /// Two or more predicates, for `a && b && c` without inner parentheses.
    Logic(Connective, Vec<Expr>),

    // Values.
    /// A maximal tree of predicates, as an `int`. `while (1)` and `do … while (0)` have one too; `for (;;)` has none.
    Decision(Box<Expr>),
    /// A literal, an enumerator or a `sizeof`. Operators on constants are not folded. With a pointer type, only 0 is
    /// valid.
    Int(i128),
    /// The ordinal that [`fencepost_solver::domain::FloatKind::encode`] returns.
    Float(i128),
    Function(FunctionId),
    /// Reads `place`. A bit-field yields its declared type, which a `Convert` then promotes according to its width.
    Load {
        place: Box<Expr>,
        volatile: bool,
    },
    /// The address of a place.
    Address(Box<Expr>),
    /// The address of the first element of a place of array type, bound to that array.
    Decay(Box<Expr>),
    /// A conversion between two scalar types, or to `void`. `explicit` marks a cast in the source.
    Convert {
        operand: Box<Expr>,
        explicit: bool,
    },
    Unary(UnaryOp, Box<Expr>),
    /// The operands have the result's type, except the right one of a shift, which is only promoted.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// A pointer plus or minus an integer of any type, in elements.
    Offset {
        pointer: Box<Expr>,
        index: Box<Expr>,
        subtract: bool,
    },
    /// The difference of two pointers, in elements.
    Distance(Box<Expr>, Box<Expr>),
    /// Evaluates `place`, then `value`, which has the type of `place`. Yields the stored value.
    Assign {
        place: Box<Expr>,
        value: Box<Expr>,
        volatile: bool,
        form: AssignForm,
    },
    /// The previous value of `place`, inside the `value` of an `Assign` that is a compound assignment, `++` or `--`.
    Current,
    /// `?:`. The first operand is a `Decision`; the other two have the result's type.
    Choose(Box<Expr>, Box<Expr>, Box<Expr>),
    /// The comma operator.
    Sequence(Box<Expr>, Box<Expr>),
    /// The callee is a pointer to a function. The arguments are converted to the parameters' types, or promoted.
    /// A result of record type is copied to the temporary `result`.
    Call {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
        result: Option<LocalId>,
    },
    /// Statements followed by an optional value: a statement expression, or the initialisation of a compound literal
    /// (under a `Deref`). Labels are local to the list. The list may contain `Return`; no jump enters or leaves it.
    Block(Vec<Statement>, Option<Box<Expr>>),
    /// An assertion of a predicate. The decisions in the predicate have no goals.
    Assert(Box<Expr>),
    /// In an inlined form, a value that was inlined elsewhere. The operand is still evaluated here, but has no goals.
    Silent(Box<Expr>),
    /// Opaque inline assembly that writes unknown values to these places.
    Asm(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssignForm {
    /// `a = b`.
    Simple,
    /// The initialiser of a local, or of one scalar in it.
    Initialisation,
    /// `a += b` and the like.
    Compound,
    /// `++a` or `--a`.
    Prefix,
    /// `a++` or `a--`, which yields the previous value of the place.
    Postfix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Connective {
    And,
    Or,
    /// `!a != !b`, which evaluates every operand. Only mutants have it.
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Negate,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
}

impl Comparison {
    pub const ALL: [Self; 6] =
        [Self::Less, Self::LessEqual, Self::Greater, Self::GreaterEqual, Self::Equal, Self::NotEqual];

    pub fn as_str(self) -> &'static str {
        ["<", "<=", ">", ">=", "==", "!="][self as usize]
    }

    /// Returns whether the operator is `<`, `<=`, `>` or `>=`.
    pub fn is_relational(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }
}

impl BinaryOp {
    pub fn as_str(self) -> &'static str {
        ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"][self as usize]
    }
}

/// Expands to the body of a visitor over direct operands, for either shared or mutable references.
macro_rules! visit_operands {
    ($kind:expr, $visit:ident, $get_expr:path) => {
        match $kind {
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::Function(_)
            | ExprKind::Current => {}
            ExprKind::Deref(operand)
            | ExprKind::Field(operand, _)
            | ExprKind::NonZero(operand)
            | ExprKind::Not(operand)
            | ExprKind::Decision(operand)
            | ExprKind::Load { place: operand, .. }
            | ExprKind::Address(operand)
            | ExprKind::Decay(operand)
            | ExprKind::Convert { operand, .. }
            | ExprKind::Unary(_, operand)
            | ExprKind::Silent(operand)
            | ExprKind::Assert(operand) => $visit(operand),
            ExprKind::Index(left, right)
            | ExprKind::Compare(_, left, right)
            | ExprKind::Binary(_, left, right)
            | ExprKind::Offset { pointer: left, index: right, .. }
            | ExprKind::Distance(left, right)
            | ExprKind::Assign { place: left, value: right, .. }
            | ExprKind::Sequence(left, right) => {
                $visit(left);
                $visit(right);
            }
            ExprKind::Choose(decision, then, otherwise) => {
                $visit(decision);
                $visit(then);
                $visit(otherwise);
            }
            ExprKind::Logic(_, operands) | ExprKind::Asm(operands) => operands.into_iter().for_each($visit),
            ExprKind::Call { callee, arguments, .. } => {
                $visit(callee);
                arguments.into_iter().for_each($visit);
            }
            ExprKind::Block(statements, value) => {
                statements.into_iter().filter_map($get_expr).for_each(&mut $visit);
                if let Some(value) = value {
                    $visit(value);
                }
            }
        }
    };
}

impl Expr {
    /// Returns the outermost place that contains this one as a member or an element, or `self` if there is none.
    pub fn get_base_place(&self) -> &Self {
        match &self.kind {
            ExprKind::Field(base, _) | ExprKind::Index(base, _) => base.get_base_place(),
            _ => self,
        }
    }

    /// Visits the direct operands in source order.
    pub fn visit_operands<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        visit_operands!(&self.kind, visit, Statement::get_expr);
    }

    pub fn visit_operands_mut(&mut self, mut visit: impl FnMut(&mut Expr)) {
        visit_operands!(&mut self.kind, visit, Statement::get_expr_mut);
    }

    /// Visits this expression and all its subexpressions in pre-order.
    pub fn visit_preorder<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.visit_operands(|operand| operand.visit_preorder(visit));
    }

    /// Returns whether `predicate` is true for the kind of this expression or of any subexpression.
    pub fn contains_kind(&self, predicate: impl Fn(&ExprKind) -> bool) -> bool {
        let mut is_found = false;
        self.visit_preorder(&mut |inner| is_found |= predicate(&inner.kind));
        is_found
    }

    /// For the value of a compound assignment: returns its conversions and its operator, outermost first. Each has its left
    /// operand and, unless it is a conversion, its right one.
    pub fn iter_update_operations(&self) -> impl Iterator<Item = (&Expr, &Expr, Option<&Expr>)> {
        fn split_operation(expr: &Expr) -> Option<(&Expr, &Expr, Option<&Expr>)> {
            match &expr.kind {
                ExprKind::Convert { operand, .. } => Some((expr, operand, None)),
                ExprKind::Binary(_, left, right) | ExprKind::Offset { pointer: left, index: right, .. } => {
                    Some((expr, left, Some(right)))
                }
                _ => None,
            }
        }
        std::iter::successors(split_operation(self), |&(_, left, _)| split_operation(left))
    }
}

/// Expands to the body of the expression accessor of `Statement`, for either shared or mutable references.
macro_rules! get_statement_expr {
    ($kind:expr) => {{
        use super::StatementKind::{Branch, Declare, Eval, Jump, Return, Switch};
        match $kind {
            Eval(expr) | Branch { decision: expr, .. } | Switch { value: expr, .. } | Return(Some(expr)) => Some(expr),
            Declare { .. } | Jump(_) | Return(None) => None,
        }
    }};
}

impl Statement {
    pub fn get_expr(&self) -> Option<&Expr> {
        get_statement_expr!(&self.kind)
    }

    pub fn get_expr_mut(&mut self) -> Option<&mut Expr> {
        get_statement_expr!(&mut self.kind)
    }
}
