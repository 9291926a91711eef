//! Lowers initialisers. Their flattened values become constants for static storage, or assignments for a local.

use cranelift_entity::EntityRef;
use fencepost_grammar::Span;
use fencepost_grammar::ast::{self, Initializer};

use super::constant::make_not_constant_error;
use super::expression::{Operand, SourceLocation};
use super::flatten::SubobjectValue;
use super::{Lowerer, LoweringResult, make_refusal_error};
use crate::ir::{AssignForm, Constant, Expr, ExprKind, InitialValue, LocalId, Scope, StatementKind, Type, TypeId};
use fencepost_solver::domain::IntKind;

/// The maximum number of values in all initialisers and string literals of a program.
const MAX_PROGRAM_VALUE_COUNT: usize = 1 << 22;

impl<'a> Lowerer<'a, '_, '_> {
    /// Returns `ty`, completed by `initializer`, and the object's initial values.
    pub fn lower_static_initialiser(
        &mut self,
        ty: TypeId,
        initializer: Initializer<'a>,
        span: Span,
    ) -> LoweringResult<(TypeId, Vec<InitialValue>)> {
        let was_static = std::mem::replace(&mut self.builder.is_static, true);
        let lowering_result = self.flatten_initialiser(ty, initializer, span).and_then(|(ty, flattened)| {
            let mut initial = Vec::with_capacity(flattened.values.len());
            for (offset, SubobjectValue { end, value, .. }) in flattened.values {
                self.append_initial_values(&value, offset, end - offset, &mut initial)?;
            }
            Ok((ty, initial))
        });
        self.builder.is_static = was_static;
        lowering_result
    }

    fn append_initial_values(
        &self,
        value: &Expr,
        offset: u64,
        bits: u64,
        initial: &mut Vec<InitialValue>,
    ) -> LoweringResult<()> {
        if let (ExprKind::Load { place, .. }, true) = (&value.kind, self.get_types().is_aggregate(value.ty))
            && let Some((start, copied)) = self.find_initial_values(place)
        {
            initial.extend(
                copied
                    .iter()
                    .map(|entry| InitialValue { offset: offset + entry.offset.saturating_sub(start), ..*entry }),
            );
            return Ok(());
        }
        let width = bits as u8;
        let value = match (
            self.evaluate_constant(value).or_else(|reason| make_not_constant_error(value, reason))?,
            self.get_types().get_int_kind(value.ty),
        ) {
            (Constant::Int(0) | Constant::Float(0), _) => return Ok(()),
            (Constant::Int(value), Some(kind)) => Constant::Int(IntKind { bits: width, ..kind }.wrap_value(value)),
            (value, _) => value,
        };
        initial.push(InitialValue { offset, width, value });
        Ok(())
    }

    pub fn initialise_local(
        &mut self,
        local: LocalId,
        initializer: Initializer<'a>,
        location: SourceLocation,
    ) -> LoweringResult<()> {
        let declared = self.builder.locals[local.index()].ty;
        if let (Initializer::Expression(expression), false) =
            (initializer, matches!(self.get_types()[declared.ty], Type::Array(..)))
        {
            let value = self.lower_value(expression)?;
            let value = self.convert_for_assignment(value, declared.ty)?;
            if let Some(constant) =
                (declared.is_const && !declared.is_volatile).then(|| self.evaluate_constant(&value).ok()).flatten()
            {
                self.builder.constants.insert(local, constant);
            }
            return self.initialise_subobject(
                local,
                &[],
                value,
                SourceLocation { span: location.span.join(expression.span), ..location },
            );
        }
        let (ty, flattened) = self.flatten_initialiser(declared.ty, initializer, location.span)?;
        let mut padding = Vec::new();
        flattened.append_padding(self.get_types(), ty, 0, &mut padding);
        let declaration = &mut self.builder.locals[local.index()];
        (declaration.ty.ty, declaration.padding) = (ty, padding);
        self.emit_statement(location.span, StatementKind::Declare { local, zeroed: true });
        let mut values: Vec<_> = flattened.values.into_values().collect();
        values.sort_unstable_by_key(|value| value.source_order);
        values.into_iter().try_for_each(|SubobjectValue { path, value, .. }| {
            let location = SourceLocation { span: value.span, verbatim: false };
            self.initialise_subobject(local, &path, value, location)
        })
    }

    pub fn initialise_subobject(
        &mut self,
        local: LocalId,
        path: &[u64],
        value: Expr,
        location: SourceLocation,
    ) -> LoweringResult<()> {
        let declared = &self.builder.locals[local.index()];
        let (ty, span) = (declared.ty.ty, declared.span);
        let mut place = self.make_expr(SourceLocation { span, verbatim: false }, ty, ExprKind::Local(local));
        for &index in path {
            let (ty, kind) = match self.get_types()[place.ty] {
                Type::Record(id) => (
                    self.get_types().get_record(id).fields[index as usize].ty.ty,
                    ExprKind::Field(Box::new(place), index as u32),
                ),
                Type::Array(element, _) => {
                    let index = self.make_expr(location, self.basic_types.size, ExprKind::Int(index.into()));
                    (element, ExprKind::Index(Box::new(place), Box::new(index)))
                }
                _ => break,
            };
            place = self.make_expr(location, ty, kind);
        }
        let ty = place.ty;
        let assign =
            self.build_assignment(location, Operand::from_place(place, ty.into()), value, AssignForm::Initialisation)?;
        self.emit_statement(location.span, StatementKind::Eval(assign));
        Ok(())
    }

    #[inline(never)]
    pub fn lower_compound_literal(
        &mut self,
        location: SourceLocation,
        name: &'a ast::TypeName<'a>,
        list: &'a ast::InitializerList<'a>,
    ) -> LoweringResult<Operand> {
        let (ty, initializer) = (self.lower_type_name(name)?.ty, Initializer::List(list));
        if self.builder.function.is_none() || self.builder.is_static {
            let id = self.add_global("(compound literal)".to_owned(), ty, location.span, Scope::Literal);
            let ty = self.define_object(id, ty, Some(initializer), location.span)?;
            return Ok(Operand::from_place(self.make_expr(location, ty.ty, ExprKind::Global(id)), ty));
        }
        let local = self.add_local("", ty, location.span);
        let (statements, ()) =
            self.build_nested_list(|lowerer| lowerer.initialise_local(local, initializer, location.to_synthetic()))?;
        let ty = self.builder.locals[local.index()].ty;
        let place = Operand::from_place(self.make_expr(location.to_synthetic(), ty.ty, ExprKind::Local(local)), ty);
        let address = self.take_address(location.to_synthetic(), place);
        let block =
            self.make_expr(location.to_synthetic(), address.ty, ExprKind::Block(statements, Some(Box::new(address))));
        self.dereference_pointer(location, block)
    }

    /// Charges `count` values to the program-wide limit. A short initialiser can expand to many values, so the limit on
    /// source size does not bound them.
    pub fn charge_value_count(&mut self, count: usize, span: Span) -> LoweringResult<()> {
        if self.initial_value_count + count > MAX_PROGRAM_VALUE_COUNT {
            return make_refusal_error(
                span,
                format!("the program's initialisers and strings have over {MAX_PROGRAM_VALUE_COUNT} values"),
            );
        }
        self.initial_value_count += count;
        Ok(())
    }
}
