//! Lowers identifiers and places, and dispatches all other expressions.

use cranelift_entity::EntityRef;
use fencepost_grammar::Span;
use fencepost_grammar::ast::{self, ExpressionKind as AstExpression, Name, Origin, UnaryOperator};

use super::constant::VARIABLE_LENGTH_TYPE;
use super::scope::Binding;
use super::{Lowerer, LoweringResult, make_compile_error, make_unsupported_error};
use crate::ir::{Constant, Expr, ExprId, ExprKind, FunctionId, QualifiedType, Record, Type, TypeId, Types};
use crate::target::Integer;

/// An expression before lvalue conversion.
pub(super) struct Operand {
    pub expr: Expr,
    pub category: ValueCategory,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_atomic: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ValueCategory {
    Place,
    Value,
    /// The expression is a pointer to the function.
    Function,
}

impl Operand {
    pub fn from_place(expr: Expr, ty: QualifiedType) -> Self {
        Self {
            expr,
            category: ValueCategory::Place,
            is_const: ty.is_const,
            is_volatile: ty.is_volatile,
            is_atomic: ty.is_atomic,
        }
    }

    pub fn get_qualified_type(&self) -> QualifiedType {
        QualifiedType {
            ty: self.expr.ty,
            is_const: self.is_const,
            is_volatile: self.is_volatile,
            is_atomic: self.is_atomic,
        }
    }
}

impl From<Expr> for Operand {
    fn from(expr: Expr) -> Self {
        Self { expr, category: ValueCategory::Value, is_const: false, is_volatile: false, is_atomic: false }
    }
}

/// The source location of an expression.
#[derive(Clone, Copy)]
pub(super) struct SourceLocation {
    pub span: Span,
    pub verbatim: bool,
}

impl SourceLocation {
    /// Returns this location for a synthesised subexpression, which has no source text.
    pub fn to_synthetic(self) -> Self {
        Self { verbatim: false, ..self }
    }
}

/// Returns `expression` without enclosing parentheses, and its location. If the parentheses enclose a macro's entire
/// expansion, the location is the macro invocation.
pub(super) fn strip_parentheses<'a>(
    mut expression: &'a ast::Expression<'a>,
) -> (&'a ast::Expression<'a>, SourceLocation) {
    let mut location =
        SourceLocation { span: expression.span, verbatim: !matches!(expression.origin, Origin::PartialExpansion(_)) };
    while let AstExpression::Parenthesized(inner) = expression.kind {
        expression = inner;
        if !matches!(inner.origin, Origin::PartialExpansion(_)) {
            location = SourceLocation { span: inner.span, verbatim: true };
        }
    }
    (expression, location)
}

impl<'a> Lowerer<'a, '_, '_> {
    pub fn make_expr(&mut self, location: SourceLocation, ty: TypeId, kind: ExprKind) -> Expr {
        self.builder.expr_count += 1;
        Expr { id: ExprId(self.builder.expr_count), ty, span: location.span, is_verbatim: location.verbatim, kind }
    }

    pub fn lower_value(&mut self, expression: &'a ast::Expression<'a>) -> LoweringResult<Expr> {
        let operand = self.lower_operand(expression)?;
        if let Origin::Macro(name) = expression.origin {
            self.record_macro_value(name, expression.span, &operand);
        }
        self.load_operand(operand)
    }

    /// Records the value of the object-like macro `name`, so that user-supplied tests can refer to it.
    #[inline(never)]
    fn record_macro_value(&mut self, name: &str, use_span: Span, operand: &Operand) {
        if operand.category != ValueCategory::Value || (use_span.end - use_span.start) as usize != name.len() {
            return;
        }
        let value = match (self.evaluate_constant(&operand.expr), &self.get_types()[operand.expr.ty]) {
            (_, Type::Pointer(_)) => return self.record_address_macro(name, &operand.expr, false),
            (Ok(Constant::Int(value)), _) => value.to_string(),
            (Ok(Constant::Float(ordinal)), Type::Float(kind, _)) => format!("{:?}", kind.decode_ordinal(ordinal)),
            _ => return,
        };
        match self.program.macro_values.get_mut(name) {
            Some(recorded) => drop(recorded.take_if(|recorded| *recorded != value)),
            None => drop(self.program.macro_values.insert(name.to_owned(), Some(value))),
        }
    }

    /// Records the object-like macro `name` if `pointer` is a fixed address, so that exported tests can refer to it.
    #[inline(never)]
    fn record_address_macro(&mut self, name: &str, pointer: &Expr, is_lvalue: bool) {
        let (Ok(Constant::Int(address @ 1..)), Some(pointee)) =
            (self.evaluate_constant(pointer), self.get_types().get_pointee(pointer.ty))
        else {
            return;
        };
        let value = crate::ir::AddressMacro { address: address as u64, pointee: pointee.ty, is_lvalue };
        let recorded = self.program.address_macros.entry(name.to_owned()).or_insert(Some(value));
        recorded.take_if(|recorded| *recorded != value);
    }

    pub fn lower_operand(&mut self, syntax: &'a ast::Expression<'a>) -> LoweringResult<Operand> {
        if !self.unit.assertions.is_empty()
            && let Some(assertion) = self.try_lower_assert_expression(syntax)?
        {
            return Ok(assertion.into());
        }
        let (expression, location) = strip_parentheses(syntax);
        match expression.kind {
            AstExpression::Identifier(name) => self.lower_identifier(location, name),
            AstExpression::String(literal) => self.lower_string_literal(location, literal),
            AstExpression::Utf8String(literal) => self.lower_utf8_string_literal(location, literal),
            AstExpression::Unary(UnaryOperator::Dereference, pointer) => {
                let place = self.lower_indirection(location, pointer)?;
                if let (Origin::Macro(name), ExprKind::Deref(pointer)) = (syntax.origin, &place.expr.kind)
                    && (syntax.span.end - syntax.span.start) as usize == name.len()
                {
                    self.record_address_macro(name, pointer, true);
                }
                Ok(place)
            }
            AstExpression::Index { base, index } => self.lower_subscript(location, base, index),
            AstExpression::Member { base, name, is_arrow } => self.lower_member_access(location, base, name, is_arrow),
            AstExpression::CompoundLiteral(name, list) => self.lower_compound_literal(location, name, list),
            AstExpression::Generic { control, associations } => {
                let chosen = self.select_generic_association(location, control, associations)?;
                self.lower_operand(chosen)
            }
            _ => self.lower_rvalue(location, expression).map(Operand::from),
        }
    }

    /// Lowers an expression that is never a place.
    fn lower_rvalue(&mut self, location: SourceLocation, expression: &'a ast::Expression<'a>) -> LoweringResult<Expr> {
        match expression.kind {
            AstExpression::Integer(literal) => Ok(self.lower_integer_literal(location, literal)),
            AstExpression::Floating(literal) => self.lower_floating_literal(location, literal),
            AstExpression::Character(literal) => Ok(self.lower_character_literal(location, literal)),
            AstExpression::Utf8Character(unit) => {
                let ty = self.basic_types.get_integer_type(Integer::unsigned(ast::IntegerRank::Char));
                Ok(self.make_expr(location, ty, ExprKind::Int(unit.into())))
            }
            AstExpression::SizeOfExpression(array) if let Some(size) = self.find_variable_array_size(array) => {
                self.load_local(location, size)
            }
            AstExpression::Unary(UnaryOperator::Not, _) | AstExpression::Logical { .. } => {
                self.lower_decision_at(location, expression)
            }
            AstExpression::Unary(UnaryOperator::AddressOf, operand) => self.lower_address_of(location, operand),
            AstExpression::Unary(operator, operand) => self.lower_unary(location, operator, operand),
            AstExpression::Binary { operator, left, right, .. } => {
                self.lower_binary(location, expression, operator, left, right)
            }
            AstExpression::Assign { operator, target, value, .. } => {
                self.lower_assignment(location, operator, target, value)
            }
            AstExpression::Conditional { condition, then, otherwise } => {
                self.lower_conditional(location, condition, then, otherwise)
            }
            AstExpression::Comma(operands) => self.lower_comma_expression(location, operands),
            AstExpression::Call { callee, arguments } => self.lower_call(location, callee, arguments),
            AstExpression::Cast(name, operand) => self.lower_cast(location, name, operand),
            AstExpression::Statement(block) => self.lower_statement_expression(location, block),
            AstExpression::VaArg(list, name) => self.lower_va_arg(location, list, name),
            AstExpression::LabelAddress(_) => make_unsupported_error(location.span, "the address of a label"),
            _ => self.lower_type_query(location, expression),
        }
    }

    #[inline(never)]
    fn lower_cast(
        &mut self,
        location: SourceLocation,
        name: &'a ast::TypeName<'a>,
        operand: &'a ast::Expression<'a>,
    ) -> LoweringResult<Expr> {
        let ty = self.lower_type_name(name)?.ty.ty;
        let operand = self.lower_operand(operand)?;
        // `(void)x` only suppresses a warning: compilers emit no read for it, even if `x` is uninitialised.
        if ty == self.basic_types.void
            && !operand.is_volatile
            && matches!(operand.expr.kind, ExprKind::Local(_) | ExprKind::Global(_))
        {
            return Ok(self.make_void_expr(location));
        }
        let value = self.load_operand(operand)?;
        self.cast_value(location, value, ty)
    }

    /// Returns `(void)0`.
    pub fn make_void_expr(&mut self, location: SourceLocation) -> Expr {
        let operand = Box::new(self.make_expr(location.to_synthetic(), self.basic_types.int, ExprKind::Int(0)));
        self.make_expr(location, self.basic_types.void, ExprKind::Convert { operand, explicit: true })
    }

    #[inline(never)]
    fn lower_identifier(&mut self, location: SourceLocation, name: Name) -> LoweringResult<Operand> {
        let (ty, kind) = match self.resolve_name(name)? {
            Some(Binding::Local(id)) => (self.builder.locals[id.index()].ty, ExprKind::Local(id)),
            Some(Binding::Global(id, ty)) => {
                (QualifiedType { ty: self.resolve_type_redirect(ty.ty), ..ty }, ExprKind::Global(id))
            }
            Some(Binding::Enumerator(value, ty)) => {
                return Ok(self.make_expr(location, ty, ExprKind::Int(value)).into());
            }
            Some(Binding::Function(id, ty)) => return Ok(self.make_function_operand(location, id, ty)),
            Some(Binding::VariableArray { pointer, .. }) => {
                return self.load_local(location, pointer).map(Operand::from);
            }
            Some(Binding::Parameter) => return make_unsupported_error(location.span, VARIABLE_LENGTH_TYPE),
            None if matches!(name.text, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                let name = self.builder.function.map_or("", |id| &self.program.function(id).name);
                let units: Vec<u32> = name.bytes().map(u32::from).collect();
                return self.lower_string_literal(
                    location,
                    ast::StringLiteral { encoding: ast::Encoding::Narrow, units: &units },
                );
            }
            None if let ("__CPROVER_return_value", Some(id)) = (name.text, self.builder.contracts.return_value) => {
                (self.builder.locals[id.index()].ty, ExprKind::Local(id))
            }
            None if let Some(constant) = self.lower_predefined_constant(location, name) => return Ok(constant.into()),
            None => return make_compile_error(name.span, format!("`{}` is not declared", name.text)),
            Some(_) => return make_compile_error(name.span, format!("`{}` is a type, not a value", name.text)),
        };
        Ok(Operand::from_place(self.make_expr(location, ty.ty, kind), ty))
    }

    pub fn make_function_operand(&mut self, location: SourceLocation, id: FunctionId, ty: TypeId) -> Operand {
        if !self.builder.is_unevaluated {
            self.require_function_body(id);
        }
        let pointer = self.make_pointer_type(ty.into());
        Operand {
            category: ValueCategory::Function,
            ..self.make_expr(location, pointer, ExprKind::Function(id)).into()
        }
    }

    #[inline(never)]
    fn lower_indirection(
        &mut self,
        location: SourceLocation,
        pointer: &'a ast::Expression<'a>,
    ) -> LoweringResult<Operand> {
        let pointer = self.lower_value(pointer)?;
        self.dereference_pointer(location, pointer)
    }

    pub fn dereference_pointer(&mut self, location: SourceLocation, pointer: Expr) -> LoweringResult<Operand> {
        let pointee = self.get_types().get_pointee(pointer.ty);
        self.require_operand_type(&pointer, pointee.is_some(), "a pointer")?;
        Ok(match pointee.filter(|pointee| self.get_types().get_signature(pointee.ty).is_none()) {
            Some(ty) => Operand::from_place(self.make_expr(location, ty.ty, ExprKind::Deref(Box::new(pointer))), ty),
            None => Operand { category: ValueCategory::Function, ..pointer.into() },
        })
    }

    #[inline(never)]
    fn lower_address_of(&mut self, location: SourceLocation, operand: &'a ast::Expression<'a>) -> LoweringResult<Expr> {
        self.reject_variable_array(operand)?;
        let operand = self.lower_operand(operand)?;
        match (operand.category, &operand.expr.kind) {
            (ValueCategory::Function, _) => Ok(operand.expr),
            (ValueCategory::Value, _) => make_compile_error(location.span, "`&` needs an object or a function"),
            _ if self.get_bit_field_width(&operand.expr).is_some() => {
                make_compile_error(location.span, "a bit-field has no address")
            }
            _ => {
                let address = self.take_address(location, operand);
                self.check_weight(address.ty, location.span).map(|()| address)
            }
        }
    }

    pub fn take_address(&mut self, location: SourceLocation, operand: Operand) -> Expr {
        if let (ExprKind::Local(id), false) = (&operand.expr.kind, self.builder.is_unevaluated) {
            self.builder.locals[id.index()].in_memory = true;
        }
        let ty = self.make_pointer_type(operand.get_qualified_type());
        self.make_expr(location, ty, ExprKind::Address(Box::new(operand.expr)))
    }

    #[inline(never)]
    fn lower_subscript(
        &mut self,
        location: SourceLocation,
        base: &'a ast::Expression<'a>,
        index: &'a ast::Expression<'a>,
    ) -> LoweringResult<Operand> {
        let (base, index) = (self.lower_operand(base)?, self.lower_operand(index)?);
        let (base, index) =
            if self.get_types().get_int_kind(base.expr.ty).is_some() { (index, base) } else { (base, index) };
        let index = self.load_operand(index)?;
        // A flexible array member has no length, so accesses are checked against the enclosing object.
        let is_flexible =
            |length: Option<u64>| length.unwrap_or(0) == 0 && !matches!(base.expr.kind, ExprKind::Global(_));
        match self.get_types()[base.expr.ty] {
            Type::Array(element, length) if !is_flexible(length) => {
                self.require_integer(&index)?;
                let ty = base.get_qualified_type();
                Ok(Operand::from_place(
                    self.make_expr(location, element, ExprKind::Index(Box::new(base.expr), Box::new(index))),
                    ty,
                ))
            }
            _ => {
                let pointer = self.load_operand(base)?;
                self.require_operand_type(&pointer, self.get_types().is_pointer(pointer.ty), "an array or a pointer")?;
                let element = self.build_pointer_offset(location.to_synthetic(), pointer, index, false)?;
                self.dereference_pointer(location, element)
            }
        }
    }

    #[inline(never)]
    fn lower_member_access(
        &mut self,
        location: SourceLocation,
        base: &'a ast::Expression<'a>,
        name: Name,
        is_arrow: bool,
    ) -> LoweringResult<Operand> {
        let mut operand = self.lower_operand(base)?;
        if is_arrow {
            let pointer = self.load_operand(operand)?;
            operand = self.dereference_pointer(SourceLocation { span: pointer.span, verbatim: false }, pointer)?;
        }
        let path = self.find_member_path(operand.expr.ty, name)?;
        let last = path.len() - 1;
        for (step, (index, ty)) in path.into_iter().enumerate() {
            let (is_const, is_volatile) = (operand.is_const | ty.is_const, operand.is_volatile | ty.is_volatile);
            let is_atomic = operand.is_atomic | ty.is_atomic;
            let kind = ExprKind::Field(Box::new(operand.expr), index);
            let expr = self.make_expr(if step == last { location } else { location.to_synthetic() }, ty.ty, kind);
            operand = Operand { expr, category: ValueCategory::Place, is_const, is_volatile, is_atomic };
        }
        Ok(operand)
    }

    /// Returns the index and type of each field on the path from `ty` to its member `name`, through any anonymous
    /// records.
    pub fn find_member_path(&mut self, ty: TypeId, name: Name) -> LoweringResult<Vec<(u32, QualifiedType)>> {
        fn find_path(types: &Types, record: &Record, name: &str) -> Option<Vec<(u32, QualifiedType)>> {
            record.fields.iter().zip(0..).find_map(|(field, index)| {
                let mut path = match &field.name {
                    Some(field_name) => (field_name == name).then(Vec::new)?,
                    None => find_path(types, types.as_record(field.ty.ty)?, name)?,
                };
                path.insert(0, (index, field.ty));
                Some(path)
            })
        }
        self.get_complete_size(ty, name.span)?;
        let path = self.get_types().as_record(ty).and_then(|record| find_path(self.get_types(), record, name.text));
        path.map_or_else(
            || make_compile_error(name.span, format!("{} has no member `{}`", self.format_type(ty), name.text)),
            Ok,
        )
    }

    /// Lowers a comma expression to a balanced tree, so that its depth is logarithmic in the number of `operands`.
    #[inline(never)]
    fn lower_comma_expression(
        &mut self,
        location: SourceLocation,
        operands: &'a [&'a ast::Expression<'a>],
    ) -> LoweringResult<Expr> {
        if let [operand] = operands {
            return self.lower_value(operand);
        }
        let (first, second) = operands.split_at(operands.len().div_ceil(2));
        let (first, second) = (
            self.lower_comma_expression(location.to_synthetic(), first)?,
            self.lower_comma_expression(location.to_synthetic(), second)?,
        );
        Ok(self.make_expr(location, second.ty, ExprKind::Sequence(Box::new(first), Box::new(second))))
    }

    #[inline(never)]
    fn select_generic_association(
        &mut self,
        location: SourceLocation,
        control: &'a ast::Expression<'a>,
        associations: &'a [ast::Association<'a>],
    ) -> LoweringResult<&'a ast::Expression<'a>> {
        let ty = self.lower_unevaluated(|lowerer| lowerer.lower_value(control))?.ty;
        for association in associations {
            let Some(name) = association.type_name else { continue };
            let case_type = self.lower_type_name(name)?.ty;
            if case_type == case_type.ty.into() && self.get_types().is_compatible(case_type.ty, ty) {
                self.check_distinguishable_type(ty, location.span)?;
                return Ok(association.value);
            }
        }
        let default = associations.iter().find(|association| association.type_name.is_none());
        default.map_or_else(
            || make_compile_error(location.span, format!("`_Generic` has no case for {}", self.format_type(ty))),
            |association| Ok(association.value),
        )
    }

    /// Runs `lower` for an unevaluated operand, and discards the locals that it creates.
    pub fn lower_unevaluated<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (was_unevaluated, local_count) =
            (std::mem::replace(&mut self.builder.is_unevaluated, true), self.builder.locals.len());
        let result = lower(self);
        self.builder.is_unevaluated = was_unevaluated;
        self.builder.locals.truncate(local_count);
        if !self.builder.constants.is_empty() {
            self.builder.constants.retain(|local, _| local.index() < local_count);
        }
        result
    }

    pub fn infer_expression_type(&mut self, expression: &'a ast::Expression<'a>) -> LoweringResult<QualifiedType> {
        self.reject_variable_array(expression)?;
        let operand = self.lower_unevaluated(|lowerer| lowerer.lower_operand(expression))?;
        let function =
            self.get_types().get_pointee(operand.expr.ty).filter(|_| operand.category == ValueCategory::Function);
        Ok(function.unwrap_or(operand.get_qualified_type()))
    }
}
