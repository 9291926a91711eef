//! GNU extensions of constants and initialisers: casts to unions, initialised flexible array members, and bit-counting
//! built-ins in constant expressions.

use fencepost_grammar::Span;

use super::expression::{Operand, SourceLocation};
use super::{Lowerer, LoweringResult, make_compile_error, make_unsupported_error};
use crate::ir::{Constant, Expr, ExprKind, RecordId, StatementKind, Type, TypeId};

impl Lowerer<'_, '_, '_> {
    /// Lowers `(ty)value`, where `ty` is a union that has a member of the type of `value`.
    pub fn build_union_cast(&mut self, location: SourceLocation, value: Expr, ty: TypeId) -> LoweringResult<Expr> {
        let mut members = self.get_types().as_record(ty).into_iter().flat_map(|record| &record.fields);
        let Some(index) = members.position(|member| member.ty.ty == value.ty && member.width.is_none()) else {
            let message = format!("{} has no member of type {}", self.format_type(ty), self.format_type(value.ty));
            return make_compile_error(location.span, message);
        };
        if self.builder.function.is_none() || self.builder.is_static {
            return make_unsupported_error(location.span, "a cast to a union in a static initialiser");
        }
        let (local, location) = (self.add_local("", ty.into(), location.span), location.to_synthetic());
        let (statements, ()) = self.build_nested_list(|lowerer| {
            lowerer.emit_statement(location.span, StatementKind::Declare { local, zeroed: false });
            lowerer.initialise_subobject(local, &[index as u64], value, location)
        })?;
        let place = self.make_expr(location, ty, ExprKind::Local(local));
        let result = self.load_operand(Operand::from_place(place, ty.into()))?;
        Ok(self.make_expr(location, ty, ExprKind::Block(statements, Some(Box::new(result)))))
    }

    /// Returns a copy of the struct `ty` whose flexible array member has enough elements to reach the bit offset `end`.
    pub fn extend_flexible_array(&mut self, ty: TypeId, end: u64, span: Span) -> LoweringResult<TypeId> {
        let types = self.get_types();
        let record = types.as_record(ty).filter(|record| !record.is_union).cloned();
        let last_member = record.as_ref().and_then(|record| record.fields.last());
        let (Some(&Type::Array(element, None | Some(0))), Some(offset)) =
            (last_member.map(|member| &types[member.ty.ty]), last_member.map(|member| member.offset))
        else {
            return make_unsupported_error(span, "initialising a nested flexible array member");
        };
        let length = (end - offset).div_ceil(8 * types.get_size(element).max(1));
        let array = self.make_array_type(element, Some(length), span)?;
        let mut record = record.expect("it has a last member");
        record.size = (offset / 8 + self.get_types().get_size(array)).max(record.size);
        record.fields.last_mut().expect("it has a last member").ty.ty = array;
        let types = &mut self.program.types;
        types.records.push(record);
        Ok(types.intern_type(Type::Record(RecordId(types.records.len() as u32 - 1))))
    }

    /// Returns the result of calling `callee` with `arguments`, if it counts the bits of a constant.
    pub fn fold_bit_count(&self, callee: &Expr, arguments: &[Expr]) -> Option<i128> {
        let (&ExprKind::Function(id), [argument]) = (&callee.kind, arguments) else { return None };
        let name = self.program.function(id).name.strip_prefix("__builtin_")?.trim_end_matches('l');
        let Ok(Constant::Int(value)) = self.evaluate_constant(argument) else { return None };
        let (bits, width) = (u64::try_from(value).ok()?, u32::from(self.get_types().get_int_kind(argument.ty)?.bits));
        let count = match name {
            "popcount" => bits.count_ones(),
            "parity" => bits.count_ones() % 2,
            "ffs" => bits.lowest_one().map_or(0, |index| index + 1),
            "ctz" => bits.lowest_one()?,
            "clz" => width - 1 - bits.highest_one()?,
            _ => return None,
        };
        Some(count.into())
    }
}
