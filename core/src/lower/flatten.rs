//! Flattens the braces, designators and strings of an initialiser to one value per subobject.
//!
//! A cursor holds the path from the list's object to the subobject that the next element initialises. It handles both
//! brace elision and continuation after a designator.

use std::collections::BTreeMap;

use fencepost_grammar::Span;
use fencepost_grammar::ast::{self, Designator, ExpressionKind as AstExpression, Initializer};

use super::declaration::MAX_OBJECT_SIZE;
use super::expression::strip_parentheses;
use super::{Lowerer, LoweringResult, make_compile_error, make_refusal_error, make_unsupported_error};
use crate::ir::{Expr, ExprKind, Type, TypeId};

/// The maximum number of values in the initialiser of one static object.
const MAX_STATIC_VALUE_COUNT: usize = 1 << 20;
/// The maximum number of values in the initialiser of one local.
const MAX_LOCAL_VALUE_COUNT: usize = 1 << 16;

/// The object, or one of its members or elements at any depth.
#[derive(Clone, Copy)]
struct Subobject {
    ty: TypeId,
    /// The offset in bits from the start of the object.
    offset: u64,
    width: Option<u8>,
}

pub(super) struct SubobjectValue {
    /// The bit offset of the end of the subobject.
    pub end: u64,
    pub source_order: usize,
    /// For a local, the member and element indices from the object to the subobject.
    pub path: Vec<u64>,
    pub value: Expr,
}

#[derive(Default)]
pub(super) struct FlatInitialiser {
    /// Keyed by bit offset.
    pub values: BTreeMap<u64, SubobjectValue>,
    count: usize,
    /// The stack of open aggregates, each with the index of the subobject being initialised.
    cursor: Vec<(Subobject, u64)>,
    /// The index of the member last initialised in each union, keyed by the union's offset and type.
    pub union_members: BTreeMap<(u64, TypeId), u64>,
    /// The element count of the object, if it is an array.
    length: u64,
}

impl FlatInitialiser {
    fn clear_range(&mut self, start: u64, end: u64) {
        while let Some((&offset, _)) = self.values.range(..end).next_back().filter(|(_, value)| value.end > start) {
            self.values.remove(&offset);
        }
    }
}

impl<'a> Lowerer<'a, '_, '_> {
    pub(super) fn flatten_initialiser(
        &mut self,
        mut ty: TypeId,
        initializer: Initializer<'a>,
        span: Span,
    ) -> LoweringResult<(TypeId, FlatInitialiser)> {
        let unsized_element_type = match self.get_types()[ty] {
            Type::Array(element, None) => Some(element),
            _ => self.check_object_size(ty, span).map(|()| None)?,
        };
        let (mut flattened, object) = (FlatInitialiser::default(), Subobject { ty, offset: 0, width: None });
        match initializer {
            Initializer::List(list) => self.fill_from_list(&mut flattened, object, list)?,
            Initializer::Expression(expression) if self.fill_from_string(&mut flattened, object, expression)? => {}
            Initializer::Expression(expression)
                if let AstExpression::CompoundLiteral(name, list) = strip_parentheses(expression).0.kind
                    && self.builder.is_static
                    && matches!(self.get_types()[ty], Type::Array(..))
                    && self.lower_type_name(name)?.ty.ty == ty =>
            {
                self.fill_from_list(&mut flattened, object, list)?
            }
            Initializer::Expression(expression) => {
                let value = self.lower_value(expression)?;
                self.fill_subobject(&mut flattened, object, value)?;
            }
        }
        if let Some(element) = unsized_element_type {
            ty = self.make_array_type(element, Some(flattened.length), span)?;
            self.check_object_size(ty, span)?;
        }
        if let Some((_, last)) =
            flattened.values.last_key_value().filter(|(_, last)| last.end > self.get_types().get_size(ty) * 8)
        {
            if !self.builder.is_static {
                return make_unsupported_error(span, "initialising a flexible array member of a local");
            }
            ty = self.extend_flexible_array(ty, last.end, span)?;
        }
        Ok((ty, flattened))
    }

    fn fill_from_list(
        &mut self,
        flattened: &mut FlatInitialiser,
        object: Subobject,
        list: &'a ast::InitializerList<'a>,
    ) -> LoweringResult<()> {
        flattened.clear_range(object.offset, self.get_end_offset(object));
        let first = list.elements.first().filter(|first| first.designators.is_empty()).map(|first| first.initializer);
        match (first, self.get_types().is_aggregate(object.ty)) {
            (Some(Initializer::Expression(expression)), true)
                if self.fill_from_string(flattened, object, expression)? =>
            {
                return Ok(());
            }
            (_, true) => self.check_subobject_type(object, list.span)?,
            (Some(Initializer::List(inner)), false) => return self.fill_from_list(flattened, object, inner),
            (Some(Initializer::Expression(expression)), false) => {
                let value = self.lower_value(expression)?;
                return self.fill_subobject(flattened, object, value);
            }
            (None, false) if list.elements.is_empty() => return Ok(()),
            (None, false) => {
                return make_compile_error(
                    list.span,
                    format!("{} has no members or elements", self.format_type(object.ty)),
                );
            }
        }
        let level = flattened.cursor.len();
        flattened.cursor.push((object, 0));
        for element in list.elements {
            if element.designators.is_empty() {
                self.fill_next_subobject(flattened, level, element.initializer)?;
            } else {
                flattened.cursor.truncate(level + 1);
                self.apply_designators(flattened, level, element.designators, element.initializer)?;
            }
        }
        flattened.cursor.truncate(level);
        Ok(())
    }

    fn check_subobject_type(&mut self, subobject: Subobject, span: Span) -> LoweringResult<()> {
        if matches!(self.get_types()[subobject.ty], Type::Opaque { .. }) {
            self.check_value_type(subobject.ty, span)
        } else {
            Ok(())
        }
    }

    /// Moves the cursor along the designators in `path`, and initialises the designated subobject with `value`.
    fn apply_designators(
        &mut self,
        flattened: &mut FlatInitialiser,
        level: usize,
        path: &'a [Designator<'a>],
        value: Initializer<'a>,
    ) -> LoweringResult<()> {
        let Some((designator, rest)) = path.split_first() else {
            return self.fill_next_subobject(flattened, level, value);
        };
        let depth = flattened.cursor.len() - 1;
        let aggregate = flattened.cursor[depth].0;
        let (first, last) = match *designator {
            Designator::Member(name) => {
                let path = self.find_member_path(aggregate.ty, name)?;
                for (step, &(index, _)) in path.iter().enumerate() {
                    flattened.cursor[depth + step].1 = index.into();
                    if step + 1 < path.len() || !rest.is_empty() {
                        self.descend_cursor(flattened, name.span)?;
                    }
                }
                return self.apply_designators(flattened, level, rest, value);
            }
            Designator::Index(index) => (index, index),
            Designator::Range(first, last) => (first, last),
        };
        let Type::Array(element, length) = self.get_types()[aggregate.ty] else {
            return make_compile_error(first.span, "only an array has elements");
        };
        let (low, high) = (self.evaluate_integer_constant(first)?, self.evaluate_integer_constant(last)?);
        if low < 0 || low > high || length.is_some_and(|length| high >= length.into()) {
            return make_compile_error(first.span, "this index is outside the array");
        }
        if high.saturating_mul(self.get_types().get_size(element).max(1).into()) > MAX_OBJECT_SIZE.into() {
            return make_refusal_error(last.span, format!("this array has over {MAX_OBJECT_SIZE} bytes"));
        }
        let count = flattened.count;
        self.charge_value_count((high - low) as usize, first.span)?;
        for index in low..=high {
            flattened.cursor.truncate(depth + 1);
            flattened.cursor[depth].1 = index as u64;
            if !rest.is_empty() {
                self.descend_cursor(flattened, first.span)?;
            }
            self.apply_designators(flattened, level, rest, value)?;
            // Each iteration lowers `value` again, which would duplicate its side effects.
            let start = aggregate.offset + index as u64 * self.get_types().get_size(element) * 8;
            let mut element_values =
                flattened.values.range(start..start + self.get_types().get_size(element) * 8).map(|(_, entry)| entry);
            if index == low
                && low < high
                && element_values
                    .any(|entry| entry.source_order >= count && self.evaluate_constant(&entry.value).is_err())
            {
                return make_unsupported_error(first.span, "a variable value for a range of elements");
            }
        }
        Ok(())
    }

    /// Initialises the subobject at the cursor, descending into it if its braces are elided, and advances the cursor.
    fn fill_next_subobject(
        &mut self,
        flattened: &mut FlatInitialiser,
        level: usize,
        initializer: Initializer<'a>,
    ) -> LoweringResult<()> {
        let mut value = None;
        loop {
            let Some(subobject) = self.select_current_subobject(flattened) else {
                if flattened.cursor.len() == level + 1 {
                    // gcc ignores excess elements, with a warning.
                    return Ok(());
                }
                flattened.cursor.pop();
                self.advance_cursor(flattened);
                continue;
            };
            match initializer {
                Initializer::List(list) => self.fill_from_list(flattened, subobject, list)?,
                Initializer::Expression(expression) if self.fill_from_string(flattened, subobject, expression)? => {}
                Initializer::Expression(expression) => {
                    let lowered = value.take().map_or_else(|| self.lower_value(expression), Ok)?;
                    let initialises_subobject =
                        !self.get_types().is_aggregate(subobject.ty) || subobject.ty == lowered.ty;
                    if !initialises_subobject && self.get_end_offset(subobject) > subobject.offset
                        || matches!(self.get_types()[subobject.ty], Type::Array(_, None))
                    {
                        self.check_subobject_type(subobject, expression.span)?;
                        value = Some(lowered);
                        flattened.cursor.push((subobject, 0));
                        continue;
                    }
                    if initialises_subobject {
                        self.fill_subobject(flattened, subobject, lowered)?;
                    }
                }
            }
            self.advance_cursor(flattened);
            return Ok(());
        }
    }

    fn descend_cursor(&mut self, flattened: &mut FlatInitialiser, span: Span) -> LoweringResult<()> {
        match self.select_current_subobject(flattened) {
            Some(subobject) if self.get_types().is_aggregate(subobject.ty) => {
                flattened.cursor.push((subobject, 0));
                Ok(())
            }
            _ => make_compile_error(span, "the designated object has no members or elements"),
        }
    }

    /// Returns the subobject at the cursor, and records that it is about to be initialised.
    fn select_current_subobject(&self, flattened: &mut FlatInitialiser) -> Option<Subobject> {
        let &(aggregate, index) = flattened.cursor.last()?;
        match self.get_types()[aggregate.ty] {
            Type::Array(element, length) if length.is_none_or(|length| index < length) => {
                if flattened.cursor.len() == 1 {
                    flattened.length = flattened.length.max(index + 1);
                }
                let offset =
                    index.checked_mul(self.get_types().get_size(element) * 8)?.checked_add(aggregate.offset)?;
                Some(Subobject { ty: element, offset, width: None })
            }
            Type::Record(id) => {
                let record = self.get_types().get_record(id);
                let field = record.fields.get(usize::try_from(index).ok()?)?;
                let key = (aggregate.offset, aggregate.ty);
                if record.is_union
                    && flattened.union_members.insert(key, index).is_some_and(|previous_index| previous_index != index)
                {
                    flattened.clear_range(aggregate.offset, self.get_end_offset(aggregate));
                }
                Some(Subobject { ty: field.ty.ty, offset: aggregate.offset + field.offset, width: field.width })
            }
            _ => None,
        }
    }

    fn advance_cursor(&self, flattened: &mut FlatInitialiser) {
        if let Some((aggregate, index)) = flattened.cursor.last_mut() {
            let as_union = self.get_types().as_record(aggregate.ty).filter(|record| record.is_union);
            *index = as_union.map_or(*index + 1, |record| record.fields.len() as u64);
        }
    }

    fn get_end_offset(&self, subobject: Subobject) -> u64 {
        subobject.offset + subobject.width.map_or(self.get_types().get_size(subobject.ty) * 8, u64::from)
    }

    fn fill_subobject(
        &mut self,
        flattened: &mut FlatInitialiser,
        subobject: Subobject,
        value: Expr,
    ) -> LoweringResult<()> {
        self.charge_value_count(1, value.span)?;
        let limit = if self.builder.is_static { MAX_STATIC_VALUE_COUNT } else { MAX_LOCAL_VALUE_COUNT };
        if flattened.count == limit {
            return make_refusal_error(value.span, format!("this initialiser has over {limit} values"));
        }
        let (value, end) = (self.convert_for_assignment(value, subobject.ty)?, self.get_end_offset(subobject));
        let path = if self.builder.is_static {
            Vec::new()
        } else {
            flattened.cursor.iter().map(|&(_, index)| index).collect()
        };
        flattened.clear_range(subobject.offset, end);
        if end > subobject.offset {
            flattened
                .values
                .insert(subobject.offset, SubobjectValue { end, source_order: flattened.count, path, value });
        }
        flattened.count += 1;
        Ok(())
    }

    /// Initialises `subobject` if it is a character array and `expression` is a matching string literal. Returns
    /// whether it did.
    fn fill_from_string(
        &mut self,
        flattened: &mut FlatInitialiser,
        subobject: Subobject,
        expression: &'a ast::Expression<'a>,
    ) -> LoweringResult<bool> {
        let (expression, location) = strip_parentheses(expression);
        let (AstExpression::String(literal) | AstExpression::Utf8String(literal), &Type::Array(element, length)) =
            (expression.kind, &self.get_types()[subobject.ty])
        else {
            return Ok(false);
        };
        let unit = self.get_code_unit_type(literal.encoding).1;
        let Some(kind) = self.get_types().get_int_kind(element).filter(|kind| kind.bits == unit.bits) else {
            return Ok(false);
        };
        if flattened.cursor.is_empty() {
            flattened.length = literal.units.len() as u64 + 1;
        }
        flattened.clear_range(subobject.offset, self.get_end_offset(subobject));
        for (&unit, index) in literal.units.iter().zip(0..length.unwrap_or(u64::MAX)) {
            let value = self.make_expr(location.to_synthetic(), element, ExprKind::Int(kind.wrap_value(unit.into())));
            flattened.cursor.push((subobject, index));
            self.fill_subobject(
                flattened,
                Subobject { ty: element, offset: subobject.offset + index * u64::from(kind.bits), width: None },
                value,
            )?;
            flattened.cursor.pop();
        }
        Ok(true)
    }
}
