//! Lowers literals and type queries such as `sizeof`.

use cranelift_entity::EntityRef;
use fencepost_grammar::ast::{self, Designator, Encoding, ExpressionKind as AstExpression, IntegerRank};

use super::expression::strip_parentheses;
use super::expression::{Operand, SourceLocation};
use super::scope::DeclaredType;
use super::{Lowerer, LoweringResult, make_compile_error};
use crate::ir::{BinaryOp, Constant, Expr, ExprKind, InitialValue, QualifiedType, Scope, Type, TypeId, print};
use crate::target::Integer;
use fencepost_solver::domain::{FloatKind, IntKind};

impl<'a> Lowerer<'a, '_, '_> {
    pub fn lower_integer_literal(&mut self, location: SourceLocation, literal: ast::IntegerLiteral) -> Expr {
        let value = i128::from(literal.value);
        let is_allowed = |integer: &Integer| match integer.signed {
            true => !literal.is_unsigned,
            false => literal.is_unsigned || !literal.is_decimal,
        };
        let ranks = Integer::RANKS.into_iter().filter(|&rank| rank >= literal.rank);
        let mut candidates = ranks.flat_map(|rank| [Integer::signed(rank), Integer::unsigned(rank)]).filter(is_allowed);
        let first_match = candidates.find(|&integer| value <= self.program.target.kind(integer).get_max_value());
        let ty = self.basic_types.get_integer_type(first_match.unwrap_or(Integer::unsigned(IntegerRank::LongLong)));
        self.make_expr(location, ty, ExprKind::Int(value))
    }

    pub fn lower_floating_literal(
        &mut self,
        location: SourceLocation,
        literal: ast::FloatingLiteral,
    ) -> LoweringResult<Expr> {
        let ty = self.basic_types.get_floating_type(literal.rank);
        self.check_value_type(ty, location.span)?;
        let ordinal = match self.get_types()[ty] {
            Type::Float(FloatKind::Single, _) => FloatKind::Single.encode_ordinal(literal.binary32.into()),
            _ => FloatKind::Double.encode_ordinal(literal.binary64),
        };
        Ok(self.make_expr(location, ty, ExprKind::Float(ordinal)))
    }

    pub fn lower_character_literal(&mut self, location: SourceLocation, literal: ast::StringLiteral) -> Expr {
        let (unit, kind) = self.get_code_unit_type(literal.encoding);
        let (ty, value) = match (literal.encoding, literal.units) {
            (Encoding::Narrow, &[code_unit]) => (self.basic_types.int, kind.wrap_value(code_unit.into())),
            (Encoding::Narrow, units) => {
                let joined = units.iter().fold(0u64, |joined, &unit| joined << 8 | u64::from(unit as u8));
                (self.basic_types.int, self.get_int_kind().wrap_value(joined.into()))
            }
            (_, units) => (unit, kind.wrap_value(units.last().map_or(0, |&unit| unit.into()))),
        };
        self.make_expr(location, ty, ExprKind::Int(value))
    }

    pub fn get_code_unit_type(&self, encoding: Encoding) -> (TypeId, IntKind) {
        let target = self.program.target;
        let integer = match encoding {
            Encoding::Narrow => return (self.basic_types.char, self.program.data_model.get_char_kind()),
            Encoding::Wide => target.wide_char(),
            Encoding::Utf16 => target.integer_of(IntKind::new_unsigned(16)),
            Encoding::Utf32 => target.get_exact_width_type(IntKind::new_unsigned(32)),
        };
        (self.basic_types.get_integer_type(integer), target.kind(integer))
    }

    pub fn lower_string_literal(
        &mut self,
        location: SourceLocation,
        literal: ast::StringLiteral,
    ) -> LoweringResult<Operand> {
        self.lower_string_object(location, literal, self.get_code_unit_type(literal.encoding), "")
    }

    pub fn lower_utf8_string_literal(
        &mut self,
        location: SourceLocation,
        literal: ast::StringLiteral,
    ) -> LoweringResult<Operand> {
        if !self.unit.standard_version.is_c23() {
            return self.lower_string_literal(location, literal);
        }
        let unit = self.basic_types.get_integer_type(Integer::unsigned(ast::IntegerRank::Char));
        self.lower_string_object(location, literal, (unit, IntKind::new_unsigned(8)), "u8")
    }

    /// Lowers `literal` as an array of `unit`. Equal literals share one object, named by `prefix` and their text. The
    /// object is const, but as in C the expression's type is not.
    #[inline(never)]
    fn lower_string_object(
        &mut self,
        location: SourceLocation,
        literal: ast::StringLiteral,
        (unit, kind): (TypeId, IntKind),
        prefix: &str,
    ) -> LoweringResult<Operand> {
        let ty = self.make_array_type(unit, Some(literal.units.len() as u64 + 1), location.span)?;
        self.charge_value_count(literal.units.len(), location.span)?;
        let mut text = print::format_string(literal);
        text.insert_str(0, prefix);
        let id = self.strings.get(&text).copied().unwrap_or_else(|| {
            let id = self.add_global(
                text.clone(),
                QualifiedType { is_const: true, ..ty.into() },
                location.span,
                Scope::Literal,
            );
            let initial = literal.units.iter().zip(0..).map(|(&unit, index)| InitialValue {
                offset: index * u64::from(kind.bits),
                width: kind.bits,
                value: Constant::Int(kind.wrap_value(unit.into())),
            });
            self.program.globals[id.index()].initial_values = Some(initial.collect());
            self.strings.insert(text, id);
            id
        });
        Ok(Operand::from_place(self.make_expr(location, ty, ExprKind::Global(id)), ty.into()))
    }

    /// Lowers `sizeof`, `_Alignof`, `offsetof` and `__builtin_types_compatible_p`.
    #[inline(never)]
    pub fn lower_type_query(
        &mut self,
        location: SourceLocation,
        expression: &'a ast::Expression<'a>,
    ) -> LoweringResult<Expr> {
        let operand_type = match expression.kind {
            AstExpression::SizeOfType(name) | AstExpression::AlignOfType(name) | AstExpression::OffsetOf(name, _) => {
                self.lower_type_name(name)?
            }
            AstExpression::SizeOfExpression(operand) | AstExpression::AlignOfExpression(operand) => {
                DeclaredType { ty: self.infer_expression_type(operand)?, align: None }
            }
            AstExpression::TypesCompatible(left, right) => {
                let (left, right) = (self.lower_type_name(left)?.ty.ty, self.lower_type_name(right)?.ty.ty);
                self.check_distinguishable_type(left, location.span)?;
                let is_compatible = self.get_types().is_compatible(left, right);
                return Ok(self.make_expr(location, self.basic_types.int, ExprKind::Int(is_compatible.into())));
            }
            _ => return make_compile_error(location.span, "expected a value"),
        };
        let size = self.get_complete_size(operand_type.ty.ty, location.span)?;
        let mut variable_indices = Vec::new();
        let value = match expression.kind {
            AstExpression::OffsetOf(_, path) => {
                self.evaluate_offsetof(operand_type.ty.ty, path, &mut variable_indices)?
            }
            AstExpression::SizeOfExpression(operand) if let Some(width) = self.find_bit_field_result_width(operand) => {
                width.div_ceil(8).next_power_of_two().into()
            }
            AstExpression::AlignOfType(_) | AstExpression::AlignOfExpression(_) => {
                self.get_alignment(operand_type).into()
            }
            _ => size.into(),
        };
        let kind = self.program.target.kind(Integer::unsigned(self.program.target.size_rank()));
        let size_type = self.basic_types.size;
        let location = if variable_indices.is_empty() { location } else { location.to_synthetic() };
        let mut result = self.make_expr(location, size_type, ExprKind::Int(kind.wrap_value(value)));
        for (index, element_size) in variable_indices {
            let index = self.lower_value(index)?;
            self.require_integer(&index)?;
            let index = self.convert_for_assignment(index, size_type)?;
            let stride = self.make_expr(location, size_type, ExprKind::Int(element_size.into()));
            let offset = self.make_expr(
                location,
                size_type,
                ExprKind::Binary(BinaryOp::Multiply, Box::new(index), Box::new(stride)),
            );
            result = self.make_expr(
                location,
                size_type,
                ExprKind::Binary(BinaryOp::Add, Box::new(result), Box::new(offset)),
            );
        }
        Ok(result)
    }

    /// Returns the width of the bit-field whose value the assignment or comma expression `operand` yields. gcc gives that
    /// value the smallest type that holds it.
    fn find_bit_field_result_width(&mut self, operand: &'a ast::Expression<'a>) -> Option<u8> {
        use ast::UnaryOperator::{PostDecrement, PostIncrement, PreDecrement, PreIncrement};
        let (AstExpression::Assign { .. }
        | AstExpression::Comma(_)
        | AstExpression::Unary(PreIncrement | PreDecrement | PostIncrement | PostDecrement, _)) =
            strip_parentheses(operand).0.kind
        else {
            return None;
        };
        let value = self.lower_unevaluated(|lowerer| lowerer.lower_value(operand)).ok()?;
        self.get_bit_field_width(&value)
    }

    /// Returns the constant part of the offset of `path` in `ty`. Adds each other index, with the size of its elements, to
    /// `variable_indices`.
    fn evaluate_offsetof(
        &mut self,
        mut ty: TypeId,
        path: &'a [Designator<'a>],
        variable_indices: &mut Vec<(&'a ast::Expression<'a>, u64)>,
    ) -> LoweringResult<i128> {
        let mut offset = 0;
        for designator in path {
            match (*designator, &self.get_types()[ty]) {
                (Designator::Member(name), _) => {
                    for (index, field) in self.find_member_path(ty, name)? {
                        offset += self
                            .get_types()
                            .as_record(ty)
                            .map_or(0, |record| i128::from(record.fields[index as usize].offset / 8));
                        ty = field.ty;
                    }
                }
                (Designator::Index(index), &Type::Array(element, _)) => {
                    let element_size = self.get_types().get_size(element);
                    match self.evaluate_integer_constant(index) {
                        Ok(index_value) => offset += index_value * i128::from(element_size),
                        Err(_) => variable_indices.push((index, element_size)),
                    }
                    ty = element;
                }
                (Designator::Index(index) | Designator::Range(index, _), _) => {
                    return make_compile_error(index.span, "only an array has elements");
                }
            }
        }
        Ok(offset)
    }
}
