//! Prints types and expressions as C, with minimal parentheses and without implicit conversions.

use cranelift_entity::EntityRef;
use fencepost_grammar::ast::{Encoding, StringLiteral};

use super::source_text::find_expr_text;
use super::{
    AssignForm, BinaryOp, Comparison, Connective, Definition, Expr, ExprKind, Program, QualifiedType, Type, TypeId,
    Types, UnaryOp,
};
use fencepost_solver::domain::FloatKind;

/// Formats `expr` as C. A constant that is `is_verbatim` and spelled as one identifier, such as a macro, keeps that
/// name.
pub fn format_expr(program: &Program, definition: &Definition, expr: &Expr) -> String {
    format_expr_with(program, definition, expr, &|_| None)
}

/// Like [`format_expr`], but first calls `replace` on each subexpression. A replacement must be a primary expression.
pub fn format_expr_with(program: &Program, definition: &Definition, expr: &Expr, replace: ReplaceFn) -> String {
    Printer { program, definition, replace, spelling: Spelling::Expanded, text: String::new() }.into_text(expr)
}

/// Formats `expr` for a report. Each subexpression that has its own source text is shown as written.
pub fn format_as_written(program: &Program, definition: &Definition, expr: &Expr) -> String {
    format_replacement(program, definition, expr, expr)
}

/// Like [`format_as_written`], for a `replacement` that is built from the operands of `site`.
pub fn format_replacement(program: &Program, definition: &Definition, site: &Expr, replacement: &Expr) -> String {
    let spelling = Spelling::AsWritten { site };
    Printer { program, definition, replace: &|_| None, spelling, text: String::new() }.into_text(replacement)
}

#[derive(Clone, Copy)]
enum Spelling<'p> {
    /// Macros are expanded, except those that name one constant.
    Expanded,
    /// Source text is preserved. `site` is the expression that the printed one is derived from.
    AsWritten { site: &'p Expr },
}

type ReplaceFn<'r> = &'r dyn Fn(&Expr) -> Option<String>;

/// Formats a declaration of `name` with type `ty`, or the type name alone if `name` is empty.
pub fn format_declaration(types: &Types, ty: QualifiedType, name: &str) -> String {
    format_declaration_with(types, ty, name, &|_| None)
}

/// Like [`format_declaration`], but first calls `get_type_name` on each integer, record and enum type.
pub fn format_declaration_with(
    types: &Types,
    mut ty: QualifiedType,
    name: &str,
    get_type_name: &dyn Fn(TypeId) -> Option<String>,
) -> String {
    let mut declarator = name.to_owned();
    loop {
        let qualifiers =
            ["", "const ", "volatile ", "const volatile "][usize::from(ty.is_const) + 2 * usize::from(ty.is_volatile)];
        if declarator.starts_with('*') && matches!(types[ty.ty], Type::Array(..) | Type::Function(_)) {
            declarator = format!("({declarator})");
        }
        let base = match &types[ty.ty] {
            Type::Pointer(pointee) => {
                declarator = format!("*{qualifiers}{declarator}").trim_end().to_owned();
                ty = *pointee;
                continue;
            }
            Type::Array(element, length) => {
                declarator = format!("{declarator}[{}]", length.map(|length| length.to_string()).unwrap_or_default());
                ty.ty = *element;
                continue;
            }
            Type::Function(signature) => {
                let mut parameters: Vec<_> = signature
                    .parameters
                    .iter()
                    .map(|&parameter| format_declaration_with(types, parameter.into(), "", get_type_name))
                    .collect();
                match (signature.is_prototyped, signature.is_variadic) {
                    (false, _) => parameters.clear(),
                    (true, true) => parameters.push("...".into()),
                    (true, false) if parameters.is_empty() => parameters.push("void".into()),
                    (true, false) => {}
                }
                declarator = format!("{declarator}({})", parameters.join(", "));
                ty = signature.result.into();
                continue;
            }
            Type::Void => "void".to_owned(),
            Type::Bool => "_Bool".to_owned(),
            Type::Int(_, name) => get_type_name(ty.ty).unwrap_or_else(|| (*name).to_owned()),
            Type::Float(_, name) | Type::Opaque { name, .. } => (*name).to_owned(),
            Type::Enum(id) => {
                let enumeration = types.get_enum(*id);
                get_type_name(ty.ty).or_else(|| enumeration.spelling.clone()).unwrap_or_else(|| "enum {...}".to_owned())
            }
            Type::Record(id) => {
                let record = types.get_record(*id);
                let format_anonymous = || if record.is_union { "union {...}" } else { "struct {...}" }.to_owned();
                get_type_name(ty.ty).or_else(|| record.spelling.clone()).unwrap_or_else(format_anonymous)
            }
        };
        return format!("{qualifiers}{base} {declarator}").trim_end().to_owned();
    }
}

/// Returns the shortest decimal literal whose value is exactly `ordinal`, or `INFINITY` or `NAN`, with a leading `-` if
/// the value is negative.
pub fn format_float(kind: FloatKind, ordinal: i128) -> String {
    let (sign, value) = (if ordinal < 0 { "-" } else { "" }, kind.decode_ordinal(ordinal).abs());
    match kind {
        _ if value.is_nan() => format!("{sign}NAN"),
        _ if value.is_infinite() => format!("{sign}INFINITY"),
        FloatKind::Single => format!("{sign}{:?}f", value as f32),
        FloatKind::Double => format!("{sign}{value:?}"),
    }
}

/// Formats `literal` in printable ASCII, with escape sequences.
pub fn format_string(literal: StringLiteral) -> String {
    let mut text = match literal.encoding {
        Encoding::Narrow => "\"",
        Encoding::Wide => "L\"",
        Encoding::Utf16 => "u\"",
        Encoding::Utf32 => "U\"",
    }
    .to_owned();
    for &unit in literal.units {
        match char::from_u32(unit) {
            Some(special @ ('"' | '\\' | '\n' | '\r' | '\t')) => text.extend(special.escape_default()),
            // Two question marks could start a trigraph.
            Some('?') if text.ends_with('?') => text.push_str("\\?"),
            Some(printable @ ' '..='~') => text.push(printable),
            _ if unit < 0o1000 => text.push_str(&format!("\\{unit:03o}")),
            _ => text.push_str(&format!("\\x{unit:x}\" \"")),
        }
    }
    text + "\""
}

// Operator precedence levels. A higher level binds more tightly.
const COMMA: u8 = 0;
const ASSIGNMENT: u8 = 1;
const CONDITIONAL: u8 = 2;
const LOGICAL_OR: u8 = 3;
const LOGICAL_AND: u8 = 4;
const BITWISE_OR: u8 = 5;
const BITWISE_XOR: u8 = 6;
const BITWISE_AND: u8 = 7;
const EQUALITY: u8 = 8;
const RELATIONAL: u8 = 9;
const SHIFT: u8 = 10;
const ADDITIVE: u8 = 11;
const MULTIPLICATIVE: u8 = 12;
const UNARY: u8 = 13;
const POSTFIX: u8 = 14;

fn get_precedence(expr: &Expr) -> u8 {
    match &expr.kind {
        ExprKind::Sequence(..) => COMMA,
        ExprKind::Assign { form: AssignForm::Postfix, .. } => POSTFIX,
        ExprKind::Assign { form: AssignForm::Prefix, .. } => UNARY,
        ExprKind::Assign { .. } => ASSIGNMENT,
        ExprKind::Choose(..) => CONDITIONAL,
        ExprKind::Logic(Connective::Or, _) => LOGICAL_OR,
        ExprKind::Logic(Connective::And, _) => LOGICAL_AND,
        ExprKind::Logic(Connective::Xor, _) | ExprKind::Compare(Comparison::Equal | Comparison::NotEqual, ..) => {
            EQUALITY
        }
        ExprKind::Compare(..) => RELATIONAL,
        ExprKind::Binary(op, ..) => match op {
            BinaryOp::Or => BITWISE_OR,
            BinaryOp::Xor => BITWISE_XOR,
            BinaryOp::And => BITWISE_AND,
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => SHIFT,
            BinaryOp::Add | BinaryOp::Subtract => ADDITIVE,
            BinaryOp::Multiply | BinaryOp::Divide | BinaryOp::Remainder => MULTIPLICATIVE,
        },
        ExprKind::Offset { .. } | ExprKind::Distance(..) => ADDITIVE,
        ExprKind::Deref(pointer) if as_subscript(pointer).is_some() => POSTFIX,
        ExprKind::Deref(_)
        | ExprKind::Address(_)
        | ExprKind::Not(_)
        | ExprKind::Unary(..)
        | ExprKind::Convert { .. } => UNARY,
        ExprKind::Int(value) | ExprKind::Float(value) if *value < 0 => UNARY,
        _ => POSTFIX,
    }
}

/// Returns whether `expr` is an operand of `site` whose macro supplies the parentheses that it needs there. Parentheses
/// in the source would lie between the operand and the end of `site`.
fn is_parenthesised_macro(expr: &Expr, site: &Expr) -> bool {
    let site = strip_implicit_operations(site);
    let (ExprKind::Compare(_, left, right) | ExprKind::Binary(_, left, right)) = &site.kind else { return false };
    let is_at_edge = expr.span == left.span && expr.span.start == site.span.start
        || expr.span == right.span && expr.span.end == site.span.end;
    site.is_verbatim && is_at_edge && expr.span != site.span && get_precedence(expr) < get_precedence(site)
}

/// Returns `expr` without the implicit operations that enclose it.
fn strip_implicit_operations(mut expr: &Expr) -> &Expr {
    while let Some(inner) = get_implicit_operand(expr) {
        expr = inner;
    }
    expr
}

/// Returns the operand of `expr` if `expr` is an implicit operation, which has no source text.
fn get_implicit_operand(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Load { place: inner, .. }
        | ExprKind::Decay(inner)
        | ExprKind::NonZero(inner)
        | ExprKind::Decision(inner)
        | ExprKind::Convert { operand: inner, explicit: false } => Some(inner),
        ExprKind::Sequence(first, inner) if matches!(first.kind, ExprKind::Silent(_)) => Some(inner),
        _ => None,
    }
}

/// Returns `p` and `i` if `pointer` is `p + i`.
fn as_subscript(pointer: &Expr) -> Option<(&Expr, &Expr)> {
    if let ExprKind::Offset { pointer, index, subtract: false } = &pointer.kind { Some((pointer, index)) } else { None }
}

struct Printer<'p> {
    program: &'p Program,
    definition: &'p Definition,
    replace: ReplaceFn<'p>,
    spelling: Spelling<'p>,
    text: String,
}

impl Printer<'_> {
    fn into_text(mut self, expr: &Expr) -> String {
        self.print_expr(expr, COMMA);
        self.text
    }

    /// Returns the source text of `expr` and its precedence, if `expr` is to be printed as written.
    fn find_written_text(&self, expr: &Expr) -> Option<(String, u8)> {
        let Spelling::AsWritten { site } = self.spelling else { return None };
        // The span of a statement expression may exclude its parentheses.
        let text = find_expr_text(self.program, expr).filter(|text| !text.starts_with('{'))?;
        let precedence = match expr.kind {
            _ if is_parenthesised_macro(expr, site) => POSTFIX,
            // Casts of null pointers and `sizeof` are folded to constants.
            ExprKind::Int(_) if text.starts_with('(') || text.starts_with("sizeof ") => UNARY,
            _ => get_precedence(expr),
        };
        Some((text, precedence))
    }

    fn push_token(&mut self, text: &str) {
        // `- -x` must not become `--x`.
        if text.starts_with(['-', '+', '&']) && self.text.ends_with(&text[..1]) {
            self.text.push(' ');
        }
        self.text.push_str(text);
    }

    fn print_expr(&mut self, expr: &Expr, min_precedence: u8) {
        if let Some(text) =
            std::iter::successors(Some(expr), |outer| get_implicit_operand(outer)).find_map(self.replace)
        {
            return self.push_token(&text);
        }
        let expr = strip_implicit_operations(expr);
        if let Some((text, precedence)) = self.find_written_text(expr) {
            return self.push_token(&if precedence < min_precedence { format!("({text})") } else { text });
        }
        let precedence = get_precedence(expr);
        if precedence < min_precedence {
            self.push_token("(");
            self.print_unparenthesised(expr, precedence);
            self.push_token(")");
        } else {
            self.print_unparenthesised(expr, precedence);
        }
    }

    fn print_unparenthesised(&mut self, expr: &Expr, precedence: u8) {
        match &expr.kind {
            ExprKind::Local(id) => match self.definition.locals[id.index()].name.as_str() {
                "" => self.print_source_text(expr),
                name => self.push_token(name),
            },
            ExprKind::Global(id) => self.push_token(&self.program.global(*id).name),
            ExprKind::Function(id) => self.push_token(&self.program.function(*id).name),
            ExprKind::Int(_) | ExprKind::Float(_) => self.print_constant(expr),
            ExprKind::Deref(pointer) if matches!(pointer.kind, ExprKind::Block(..)) && !pointer.is_verbatim => {
                self.print_source_text(expr)
            }
            ExprKind::Deref(pointer) => match as_subscript(pointer) {
                Some((pointer, index)) => self.print_subscript(pointer, index),
                None => self.print_prefix_operator("*", pointer),
            },
            ExprKind::Index(array, index) => self.print_subscript(array, index),
            ExprKind::Field(..) => self.print_member_access(expr),
            ExprKind::Compare(op, left, right) => self.print_infix_operator(left, op.as_str(), right, precedence),
            ExprKind::Binary(op, left, right) => self.print_infix_operator(left, op.as_str(), right, precedence),
            ExprKind::Offset { pointer, index, subtract } => {
                self.print_infix_operator(pointer, if *subtract { "-" } else { "+" }, index, precedence)
            }
            ExprKind::Distance(left, right) => self.print_infix_operator(left, "-", right, precedence),
            ExprKind::Not(operand) => self.print_prefix_operator("!", operand),
            ExprKind::Address(place) => self.print_prefix_operator("&", place),
            ExprKind::Unary(op, operand) => {
                self.print_prefix_operator(if *op == UnaryOp::Negate { "-" } else { "~" }, operand)
            }
            ExprKind::Convert { operand, .. } => {
                self.print_prefix_operator(
                    &format!("({})", format_declaration(&self.program.types, expr.ty.into(), "")),
                    operand,
                );
            }
            ExprKind::Logic(connective, operands) => self.print_logical_operator(*connective, operands, precedence),
            ExprKind::Assign { place, value, form, .. } => self.print_assignment(place, value, *form),
            ExprKind::Choose(decision, then, otherwise) => {
                self.print_expr(decision, CONDITIONAL + 1);
                self.push_token(" ? ");
                self.print_expr(then, ASSIGNMENT);
                self.push_token(" : ");
                self.print_expr(otherwise, CONDITIONAL);
            }
            ExprKind::Sequence(first, second) => {
                self.print_expr(first, COMMA);
                self.push_token(", ");
                self.print_expr(second, COMMA);
            }
            ExprKind::Call { callee, arguments, .. } => {
                self.print_expr(callee, POSTFIX);
                self.print_arguments(arguments);
            }
            ExprKind::Assert(predicate) => {
                self.push_token("assert");
                self.print_arguments(std::slice::from_ref(predicate));
            }
            _ => self.print_source_text(expr),
        }
    }

    /// Prints the source text of `expr`. Used for blocks, temporaries and `Current`, which cannot be printed from the
    /// tree.
    fn print_source_text(&mut self, expr: &Expr) {
        let text = String::from_utf8_lossy(self.program.sources.text(expr.span));
        let is_block = matches!(expr.kind, ExprKind::Block(..)) && text.starts_with('{');
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        self.push_token(&if is_block { format!("({text})") } else { text });
    }

    #[inline(never)]
    fn print_constant(&mut self, expr: &Expr) {
        let source = std::str::from_utf8(self.program.sources.text(expr.span)).unwrap_or_default();
        let is_name = source.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && source.starts_with(|first: char| !first.is_ascii_digit());
        let is_hexadecimal = source.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && (source.starts_with("0x") || source.starts_with("0X"));
        let text = match (&expr.kind, &self.program.types[expr.ty]) {
            _ if expr.is_verbatim && (is_name || is_hexadecimal) => source.to_owned(),
            (&ExprKind::Float(ordinal), &Type::Float(kind, _)) => format_float(kind, ordinal),
            (ExprKind::Int(_), Type::Pointer(_)) => "0".to_owned(),
            (ExprKind::Int(value), Type::Int(_, name)) => {
                let sign =
                    if matches!(*name, "unsigned int" | "unsigned long" | "unsigned long long") { "u" } else { "" };
                // Inside a macro the original spelling is lost, and a large unsigned value is usually a mask or an
                // address. In a report, a multiple of 1000 is taken for a quantity instead.
                let is_quantity = matches!(self.spelling, Spelling::AsWritten { .. }) && value % 1000 == 0;
                let is_mask = !sign.is_empty() && *value > 0xffff && !is_quantity;
                let digits = if is_mask { format!("{value:#x}") } else { value.to_string() };
                format!("{digits}{sign}{}", "L".repeat(name.matches("long").count()))
            }
            (ExprKind::Int(value), _) => value.to_string(),
            _ => source.to_owned(),
        };
        self.push_token(&text);
    }

    fn print_prefix_operator(&mut self, symbol: &str, operand: &Expr) {
        self.push_token(symbol);
        self.print_expr(operand, UNARY);
    }

    fn print_infix_operator(&mut self, left: &Expr, symbol: &str, right: &Expr, precedence: u8) {
        self.print_expr(left, precedence);
        self.text.extend([" ", symbol, " "]);
        self.print_expr(right, precedence + 1);
    }

    fn print_subscript(&mut self, base: &Expr, index: &Expr) {
        self.print_expr(base, POSTFIX);
        self.push_token("[");
        self.print_expr(index, COMMA);
        self.push_token("]");
    }

    fn print_member_access(&mut self, field: &Expr) {
        let types = &self.program.types;
        let get_field_name = |expr: &Expr| match &expr.kind {
            ExprKind::Field(base, index) => types.as_record(base.ty)?.fields[*index as usize].name.as_deref(),
            _ => None,
        };
        let mut base = field;
        while let ExprKind::Field(inner, _) = &base.kind
            && (std::ptr::eq(base, field) || get_field_name(base).is_none())
        {
            base = inner;
        }
        let (base, symbol) = match &base.kind {
            ExprKind::Deref(pointer)
                if as_subscript(pointer).is_none() && !matches!(pointer.kind, ExprKind::Block(..)) =>
            {
                (&**pointer, "->")
            }
            _ => (base, "."),
        };
        self.print_expr(base, POSTFIX);
        self.text.extend([symbol, get_field_name(field).unwrap_or_default()]);
    }

    fn print_logical_operator(&mut self, connective: Connective, operands: &[Expr], precedence: u8) {
        let is_xor = connective == Connective::Xor;
        for (index, operand) in operands.iter().enumerate() {
            if index > 0 {
                self.push_token(if is_xor {
                    " != "
                } else if connective == Connective::And {
                    " && "
                } else {
                    " || "
                });
            }
            // `!a != !b` is the parity of two operands. Each further operand uses `!!` to preserve its polarity.
            match (is_xor, index) {
                (false, _) => self.print_expr(operand, precedence + 1),
                (true, 0 | 1) => self.print_prefix_operator("!", operand),
                (true, _) => self.print_prefix_operator("!!", operand),
            }
        }
    }

    fn print_assignment(&mut self, place: &Expr, value: &Expr, form: AssignForm) {
        let update = match &strip_implicit_operations(value).kind {
            _ if matches!(form, AssignForm::Simple | AssignForm::Initialisation) => None,
            ExprKind::Binary(op, _, right) => Some((op.as_str(), &**right)),
            ExprKind::Offset { index, subtract, .. } => Some((if *subtract { "-" } else { "+" }, &**index)),
            _ => None,
        };
        let (symbol, value) = update.unwrap_or(("", value));
        match form {
            AssignForm::Prefix => self.print_prefix_operator(&symbol.repeat(2), place),
            AssignForm::Postfix => {
                self.print_expr(place, POSTFIX);
                self.text.extend([symbol, symbol]);
            }
            _ => {
                self.print_expr(place, UNARY);
                self.text.extend([" ", symbol, "= "]);
                self.print_expr(value, ASSIGNMENT);
            }
        }
    }

    fn print_arguments(&mut self, arguments: &[Expr]) {
        self.push_token("(");
        for (index, argument) in arguments.iter().enumerate() {
            self.push_token(if index > 0 { ", " } else { "" });
            self.print_expr(argument, ASSIGNMENT);
        }
        self.push_token(")");
    }
}
