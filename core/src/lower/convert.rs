//! Implicit conversions and casts.

use fencepost_grammar::Span;
use fencepost_grammar::ast::{FloatingRank, IntegerRank};

use super::expression::{Operand, SourceLocation, ValueCategory};
use super::{Lowerer, LoweringResult, make_compile_error, make_unsupported_error};
use crate::ir::{Constant, Expr, ExprKind, QualifiedType, Type, TypeId};
use crate::target::Integer;
use fencepost_solver::domain::IntKind;

/// Wraps `operand` in an implicit operation of type `ty`, which has the id and span of `operand`.
pub(super) fn wrap_implicit(operand: Expr, ty: TypeId, kind: impl FnOnce(Box<Expr>) -> ExprKind) -> Expr {
    Expr { id: operand.id, ty, span: operand.span, is_verbatim: operand.is_verbatim, kind: kind(Box::new(operand)) }
}

pub(super) fn convert_implicitly(value: Expr, ty: TypeId) -> Expr {
    if value.ty == ty {
        value
    } else {
        wrap_implicit(value, ty, |operand| ExprKind::Convert { operand, explicit: false })
    }
}

impl Lowerer<'_, '_, '_> {
    /// Applies lvalue conversion, or array-to-pointer or function-to-pointer decay, to `operand`.
    pub fn load_operand(&mut self, operand: Operand) -> LoweringResult<Expr> {
        let (qualified, span) = (operand.get_qualified_type(), operand.expr.span);
        let value = match (operand.category, &self.get_types()[qualified.ty]) {
            (ValueCategory::Place, &Type::Array(element, _)) => wrap_implicit(
                operand.expr,
                self.make_pointer_type(QualifiedType { ty: element, ..qualified }),
                ExprKind::Decay,
            ),
            // `*p` of a `void *` reads nothing.
            (ValueCategory::Place, Type::Void) => match operand.expr.kind {
                ExprKind::Deref(pointer) => convert_implicitly(*pointer, qualified.ty),
                _ => return make_compile_error(span, "an object of type `void` has no value"),
            },
            (ValueCategory::Place, _) => {
                self.check_value_type(qualified.ty, span)?;
                wrap_implicit(operand.expr, qualified.ty, |place| ExprKind::Load {
                    place,
                    volatile: qualified.is_volatile,
                })
            }
            _ => operand.expr,
        };
        let resolved_type =
            if self.get_types().is_pointer(value.ty) { self.resolve_type_redirect(value.ty) } else { value.ty };
        Ok(convert_implicitly(value, resolved_type))
    }

    /// Checks that values of type `ty` are supported: the type is complete, within the size limit and not opaque.
    pub fn check_value_type(&mut self, ty: TypeId, span: Span) -> LoweringResult<()> {
        match self.get_types()[ty] {
            Type::Opaque { name, .. } if !self.builder.is_unevaluated => {
                make_unsupported_error(span, &format!("`{name}` on {}", self.program.target.name()))
            }
            Type::Record(_) | Type::Enum(_) => self.check_object_size(ty, span),
            _ => Ok(()),
        }
    }

    pub fn get_int_kind(&self) -> IntKind {
        self.program.target.kind(Integer::signed(IntegerRank::Int))
    }

    /// Applies the integer promotions to `value`. As in gcc, a bit-field wider than `int` keeps its own width in
    /// arithmetic.
    pub fn promote_integer(&mut self, value: Expr) -> Expr {
        let width = self.get_bit_field_width(&value);
        self.promote_with_width(value, width)
    }

    pub fn promote_with_width(&mut self, value: Expr, width: Option<u8>) -> Expr {
        let Some(declared) = self.get_types().get_int_kind(value.ty) else { return value };
        let (int, width) = (self.get_int_kind(), width.filter(|&width| width < declared.bits));
        let kind = IntKind { bits: width.unwrap_or(declared.bits), ..declared };
        let ty = match self.get_types()[value.ty] {
            _ if kind.bits < int.bits => self.basic_types.int,
            Type::Int(..) if width.is_none() && !self.is_standard_integer(value.ty, IntegerRank::Short) => value.ty,
            _ if kind.bits.is_power_of_two() => self.basic_types.get_integer_type(self.program.target.integer_of(kind)),
            _ => {
                let name = self.program.target.integer_of(declared).name();
                self.program.types.intern_type(Type::Int(kind, name))
            }
        };
        convert_implicitly(value, ty)
    }

    fn is_standard_integer(&self, ty: TypeId, rank: IntegerRank) -> bool {
        [true, false].into_iter().any(|signed| self.basic_types.get_integer_type(Integer { rank, signed }) == ty)
    }

    /// Returns the width of the bit-field that `expr` designates or directly yields, if any.
    pub fn get_bit_field_width(&self, expr: &Expr) -> Option<u8> {
        match &expr.kind {
            ExprKind::Field(base, index) => self.get_types().as_record(base.ty)?.fields[*index as usize].width,
            ExprKind::Load { place: inner, .. }
            | ExprKind::Assign { place: inner, .. }
            | ExprKind::Sequence(_, inner) => self.get_bit_field_width(inner),
            _ => None,
        }
    }

    /// Applies the default argument promotions to `value`.
    pub fn promote_argument(&mut self, value: Expr) -> LoweringResult<Expr> {
        if value.ty == self.basic_types.void {
            return make_compile_error(value.span, "this `void` expression has no value");
        }
        let value = self.promote_integer(value);
        let is_float = value.ty == self.basic_types.get_floating_type(FloatingRank::Float);
        let ty = if is_float {
            self.basic_types.get_floating_type(FloatingRank::Double)
        } else {
            self.get_storage_type(value.ty)
        };
        Ok(convert_implicitly(value, ty))
    }

    /// Returns `ty`, rounded up to a standard integer type if it has the non-standard width of a bit-field.
    pub fn get_storage_type(&self, ty: TypeId) -> TypeId {
        match self.get_types()[ty] {
            Type::Int(kind, _) if !kind.bits.is_power_of_two() => self.basic_types.get_integer_type(
                self.program.target.integer_of(IntKind { bits: kind.bits.next_power_of_two(), ..kind }),
            ),
            _ => ty,
        }
    }

    /// Applies the usual arithmetic conversions to `left` and `right`.
    pub fn apply_arithmetic_conversions(&mut self, left: Expr, right: Expr) -> LoweringResult<(Expr, Expr)> {
        self.require_arithmetic(&left)?;
        self.require_arithmetic(&right)?;
        let (left, right) = (self.promote_integer(left), self.promote_integer(right));
        let higher_rank_type = left.ty.max(right.ty);
        let ty = match (self.get_types().get_int_kind(left.ty), self.get_types().get_int_kind(right.ty)) {
            (None, None) => higher_rank_type,
            (None, Some(_)) => left.ty,
            (Some(_), None) => right.ty,
            (Some(left_kind), Some(right_kind)) if left_kind.bits != right_kind.bits => {
                if left_kind.bits > right_kind.bits { left.ty } else { right.ty }
            }
            (Some(left_kind), Some(right_kind)) if left_kind == right_kind => higher_rank_type,
            (Some(left_kind), _) => {
                match Integer::RANKS.into_iter().find(|&rank| self.is_standard_integer(higher_rank_type, rank)) {
                    Some(rank) => self.basic_types.get_integer_type(Integer::unsigned(rank)),
                    None => {
                        if left_kind.signed {
                            right.ty
                        } else {
                            left.ty
                        }
                    }
                }
            }
        };
        Ok((convert_implicitly(left, ty), convert_implicitly(right, ty)))
    }

    /// Converts `value` to `ty` as if by assignment. Like gcc 12, it accepts implicit conversions between pointers and
    /// integers.
    pub fn convert_for_assignment(&mut self, value: Expr, ty: TypeId) -> LoweringResult<Expr> {
        self.check_value_type(ty, value.span)?;
        let types = self.get_types();
        if value.ty == ty && ty != self.basic_types.void {
            Ok(value)
        } else if types.is_pointer(ty) && self.is_literal_zero(&value) {
            Ok(Expr { ty, kind: ExprKind::Int(0), ..value })
        } else if types.is_convertible(value.ty, ty) {
            Ok(convert_implicitly(value, ty))
        } else if value.ty == self.basic_types.void {
            make_compile_error(value.span, "this `void` expression has no value")
        } else {
            make_compile_error(
                value.span,
                format!("can't convert {} to {}", self.format_type(value.ty), self.format_type(ty)),
            )
        }
    }

    /// Returns whether `value` is the literal 0. Other null pointer constants are converted like any integer or
    /// pointer.
    fn is_literal_zero(&self, value: &Expr) -> bool {
        matches!(value.kind, ExprKind::Int(0))
    }

    pub fn cast_value(&mut self, location: SourceLocation, value: Expr, ty: TypeId) -> LoweringResult<Expr> {
        self.check_value_type(ty, location.span)?;
        let types = self.get_types();
        if types.is_pointer(ty) && self.is_literal_zero(&value) {
            return Ok(self.make_expr(location, ty, ExprKind::Int(0)));
        }
        // The traditional `offsetof` macro computes an address from a null pointer, which must not count as an access.
        if let (Some(kind), ExprKind::Address(_) | ExprKind::Decay(_)) = (types.get_int_kind(ty), &value.kind)
            && let Ok(Constant::Int(offset)) = self.evaluate_constant(&value)
            && ty != self.basic_types.bool
        {
            return Ok(self.make_expr(location, ty, ExprKind::Int(kind.wrap_value(offset))));
        }
        match types.as_record(ty) {
            Some(_) if value.ty == ty => Ok(value),
            Some(record) if record.is_union => self.build_union_cast(location, value, ty),
            _ if ty == self.basic_types.void || types.is_convertible(value.ty, ty) => {
                Ok(self.make_expr(location, ty, ExprKind::Convert { operand: Box::new(value), explicit: true }))
            }
            _ => make_compile_error(
                location.span,
                format!("can't cast {} to {}", self.format_type(value.ty), self.format_type(ty)),
            ),
        }
    }

    pub fn require_integer(&self, value: &Expr) -> LoweringResult<()> {
        self.require_operand_type(value, self.get_types().get_int_kind(value.ty).is_some(), "an integer")
    }

    pub fn require_arithmetic(&self, value: &Expr) -> LoweringResult<()> {
        self.require_operand_type(value, self.get_types().is_arithmetic(value.ty), "a number")
    }

    pub fn require_operand_type(&self, value: &Expr, is_valid: bool, expected: &str) -> LoweringResult<()> {
        match self.get_types()[value.ty] {
            _ if is_valid => Ok(()),
            Type::Opaque { name, .. } => make_unsupported_error(value.span, &format!("arithmetic on `{name}`")),
            _ => make_compile_error(
                value.span,
                format!("expected {expected} here, but this is {}", self.format_type(value.ty)),
            ),
        }
    }
}
