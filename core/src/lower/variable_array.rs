//! Lowers local arrays whose first dimension is a run-time value.
//!
//! `T name[length];` becomes an array of fixed capacity, a pointer `name` to its first `length` elements, and a local
//! that holds `sizeof name`. The interpreter restricts the pointer to those elements, and truncates the paths on which
//! `length` is not between 1 and the capacity.

use cranelift_entity::EntityRef;
use fencepost_grammar::ast::{self, Derivation, ExpressionKind as AstExpression, IntegerRank, Name};

use super::constant::NotConstant;
use super::declaration::is_automatic;
use super::expression::{Operand, SourceLocation, strip_parentheses};
use super::library::FunctionTemplate;
use super::scope::{Binding, DeclaredType, Key};
use super::syntax::ExpressionRef;
use super::{Lowerer, LoweringResult, make_compile_error, make_unsupported_error};
use crate::ir::{BIND_ARRAY_FUNCTION, Expr, ExprKind, LocalId, QualifiedType, StatementKind};
use crate::target::Integer;

/// The capacity of a variable-length array in bytes, unless one element is larger.
const MAX_VARIABLE_ARRAY_SIZE: u64 = 4096;

impl<'a> Lowerer<'a, '_, '_> {
    /// Returns the length expression of `item` if it declares an automatic array whose first dimension is not constant.
    pub fn find_variable_length(
        &mut self,
        specifiers: &ast::Specifiers,
        item: &'a ast::InitDeclarator<'a>,
    ) -> Option<ExpressionRef<'a>> {
        let &[Derivation::Array { length: Some(length), .. }, ..] = item.declarator.derivations else { return None };
        if !self.scopes.is_in_block() || !is_automatic(specifiers) || self.builder.is_unevaluated {
            return None;
        }
        let value = self.lower_unevaluated(|lowerer| lowerer.lower_value(length)).ok()?;
        matches!(self.evaluate_constant(&value), Err(NotConstant::RuntimeValue)).then_some(length)
    }

    #[inline(never)]
    pub fn declare_variable_array(
        &mut self,
        name: Name,
        element: DeclaredType,
        length: ExpressionRef<'a>,
        item: &'a ast::InitDeclarator<'a>,
    ) -> LoweringResult<()> {
        let location = SourceLocation { span: item.declarator.span, verbatim: false };
        let zeroed = match item.initializer {
            None => false,
            Some(ast::Initializer::List(ast::InitializerList { elements: [], .. })) => true,
            Some(_) => return make_compile_error(name.span, "the initialiser of a variable-length array must be `{}`"),
        };
        let element_size = self.get_complete_size(element.ty.ty, name.span)?;
        let Some(capacity) = MAX_VARIABLE_ARRAY_SIZE.checked_div(element_size) else {
            return make_unsupported_error(name.span, "a variable-length array of empty elements");
        };
        let storage_type = self.make_array_type(element.ty.ty, Some(capacity.max(1)), name.span)?;
        self.check_object_size(storage_type, name.span)?;

        let length = self.lower_value(length)?;
        self.require_integer(&length)?;
        let length_type = self.basic_types.get_integer_type(Integer::signed(IntegerRank::LongLong));
        let length = self.define_local("", length_type.into(), length, location)?;

        let template = FunctionTemplate {
            name: "__fencepost_get_array_size",
            typedefs: "",
            result: "size_t",
            parameters: "long long length",
            body: &format!("return (size_t)length * (size_t){element_size};"),
        };
        let arguments = vec![self.load_local(location, length)?];
        let size = self.call_template(location, template, arguments)?;
        let size = self.define_local("", self.basic_types.size.into(), size, location)?;

        let storage = self.add_local("", QualifiedType { ty: storage_type, ..element.ty }, name.span);
        self.emit_statement(location.span, StatementKind::Declare { local: storage, zeroed });
        let template = FunctionTemplate {
            name: BIND_ARRAY_FUNCTION,
            typedefs: "",
            result: "void *",
            parameters: "void *storage, long long length",
            body: "return storage;",
        };
        let arguments = vec![self.load_local(location, storage)?, self.load_local(location, length)?];
        let address = self.call_template(location, template, arguments)?;
        let pointer_type = QualifiedType { is_const: true, ..self.make_pointer_type(element.ty).into() };
        let pointer = self.define_local(name.text, pointer_type, address, location)?;
        self.bind_new_name(name, Binding::VariableArray { pointer, size })
    }

    fn define_local(
        &mut self,
        name: &str,
        ty: QualifiedType,
        value: Expr,
        location: SourceLocation,
    ) -> LoweringResult<LocalId> {
        let local = self.add_local(name, ty, location.span);
        self.initialise_subobject(local, &[], value, location).map(|()| local)
    }

    pub fn load_local(&mut self, location: SourceLocation, local: LocalId) -> LoweringResult<Expr> {
        let ty = self.builder.locals[local.index()].ty;
        let place = self.make_expr(location, ty.ty, ExprKind::Local(local));
        self.load_operand(Operand::from_place(place, ty))
    }

    /// Returns the local that holds the size of `expression`, if that names a variable-length array.
    pub fn find_variable_array_size(&self, expression: ExpressionRef<'a>) -> Option<LocalId> {
        let AstExpression::Identifier(name) = strip_parentheses(expression).0.kind else { return None };
        match self.scopes.get(Key::from_identifier(name.symbol))?.binding {
            Binding::VariableArray { size, .. } => Some(size),
            _ => None,
        }
    }

    /// Refuses `operand` if it names a variable-length array, in a context where the array doesn't decay to a pointer.
    pub fn reject_variable_array(&self, operand: ExpressionRef<'a>) -> LoweringResult<()> {
        match self.find_variable_array_size(operand) {
            Some(_) => make_unsupported_error(operand.span, "the type or the address of a variable-length array"),
            None => Ok(()),
        }
    }
}
