//! Lowers calls, implicit function declarations, and the `__builtin_` functions that are not aliases of library
//! functions.

use cranelift_entity::EntityRef;
use fencepost_grammar::ast::{self, ExpressionKind as AstExpression, FloatingRank, IntegerRank, Name};

use super::convert::{convert_implicitly, wrap_implicit};
use super::expression::{Operand, SourceLocation, strip_parentheses};
use super::library::FunctionTemplate;
use super::scope::{Binding, Entry, Key};
use super::syntax::{ExpressionRef, is_reserved_name};
use super::{Lowerer, LoweringResult, library, make_compile_error, make_refusal_error, make_unsupported_error};
use crate::ir::{AssertionHandler, AssignForm, BinaryOp, Constant, Expr, ExprId, ExprKind, Signature, Type, TypeId};
use crate::target::Integer;
use fencepost_solver::domain::{FloatKind, MathFunction};

/// Functions whose effect on control flow or memory cannot be modelled by a stub.
const UNSUPPORTED_FUNCTIONS: [&str; 5] = ["sigsetjmp", "__sigsetjmp", "siglongjmp", "alloca", "vfork"];

/// Only the first return of `setjmp` is executed. The interpreter excludes the paths after it from proofs. The write
/// keeps a test from expecting that `buffer` is unchanged.
const SETJMP: FunctionTemplate = FunctionTemplate {
    name: "setjmp",
    typedefs: "",
    result: "int",
    parameters: "void *buffer",
    body: "*(char *)buffer = 0; return 0;",
};

/// The interpreter truncates the paths that call `longjmp`.
const LONGJMP: FunctionTemplate = FunctionTemplate {
    name: "longjmp",
    typedefs: "",
    result: "_Noreturn void",
    parameters: "void *buffer, int value",
    body: "for (;;) {}",
};

/// The size of each variadic argument is rounded up to a multiple of this number of bytes.
const VARIADIC_SLOT_SIZE: u64 = 8;

impl<'a> Lowerer<'a, '_, '_> {
    #[inline(never)]
    pub fn lower_call(
        &mut self,
        location: SourceLocation,
        callee: ExpressionRef<'a>,
        argument_expressions: &'a [ExpressionRef<'a>],
    ) -> LoweringResult<Expr> {
        if let AstExpression::Identifier(name) = strip_parentheses(callee).0.kind
            && let Some(intrinsic) = self.try_lower_intrinsic(location, name, argument_expressions)?
        {
            return Ok(intrinsic);
        }
        let undeclared = match strip_parentheses(callee) {
            (&ast::Expression { kind: AstExpression::Identifier(name), .. }, location) => {
                self.scopes.get(Key::from_identifier(name.symbol)).is_none().then_some((name, location))
            }
            _ => None,
        };
        if let Some((name, _)) = undeclared
            && let Some(special) = self.try_lower_builtin(location, name, argument_expressions)?
        {
            return Ok(special);
        }
        let declared = if undeclared.is_none() { Some(self.lower_value(callee)?) } else { None };
        let callee_order = self.builder.expr_count;
        let arguments = self.lower_arguments(argument_expressions)?;
        let callee = match (declared, undeclared) {
            (Some(callee), _) => callee,
            (_, Some((name, location))) => {
                Expr { id: ExprId(callee_order), ..self.declare_implicit_function(location, name, &arguments)? }
            }
            _ => return make_compile_error(location.span, "expected a function"),
        };
        match callee.kind {
            ExprKind::Function(id) => match self.program.function(id).name.as_str() {
                "setjmp" | "_setjmp" => self.build_setjmp_call(location, arguments),
                "longjmp" | "_longjmp" => self.call_template(location, LONGJMP, arguments),
                _ => self.build_call(location, callee, arguments),
            },
            _ => self.build_call(location, callee, arguments),
        }
    }

    pub fn lower_arguments(&mut self, expressions: &'a [ExpressionRef<'a>]) -> LoweringResult<Vec<Expr>> {
        let mut arguments = Vec::with_capacity(expressions.len());
        for expression in expressions {
            arguments.push(self.lower_value(expression)?);
        }
        Ok(arguments)
    }

    /// Builds a call of `setjmp`. The real function writes unknown values to its buffer, so that must have no member
    /// that a test could check, and must not be part of an object that a test checks.
    #[inline(never)]
    fn build_setjmp_call(&mut self, location: SourceLocation, arguments: Vec<Expr>) -> LoweringResult<Expr> {
        let [Expr { kind: ExprKind::Decay(buffer), ty, .. }] = &arguments[..] else {
            return make_unsupported_error(location.span, "`setjmp` through a pointer");
        };
        let types = self.get_types();
        let element = types.get_pointee(*ty).and_then(|pointee| types.as_record(pointee.ty));
        if !element.is_some_and(|record| record.fields.is_empty()) {
            return make_unsupported_error(location.span, "`setjmp` without fencepost's own <setjmp.h>");
        }
        if !matches!(buffer.kind, ExprKind::Global(_)) && !matches!(buffer.get_base_place().kind, ExprKind::Local(_)) {
            return make_unsupported_error(location.span, "`setjmp` on part of an object that is not local");
        }
        self.call_template(location, SETJMP, arguments)
    }

    /// Builds a call of the function that `template` defines.
    #[inline(never)]
    pub fn call_template(
        &mut self,
        location: SourceLocation,
        template: FunctionTemplate,
        arguments: Vec<Expr>,
    ) -> LoweringResult<Expr> {
        let id =
            self.instantiate_template(template).or_else(|error| make_refusal_error(location.span, error.message))?;
        let callee = self.make_function_operand(location.to_synthetic(), id, self.program.function(id).ty).expr;
        self.build_call(location, callee, arguments)
    }

    #[inline(never)]
    pub fn build_call(&mut self, location: SourceLocation, callee: Expr, arguments: Vec<Expr>) -> LoweringResult<Expr> {
        let function =
            self.get_types().get_pointee(callee.ty).and_then(|pointee| self.get_types().get_signature(pointee.ty));
        let Some(signature) = function.cloned() else {
            return make_compile_error(callee.span, format!("this is {}, not a function", self.format_type(callee.ty)));
        };
        if let ExprKind::Function(id) = callee.kind
            && let Some(name) = UNSUPPORTED_FUNCTIONS.iter().find(|&&name| name == self.program.function(id).name)
        {
            return make_unsupported_error(location.span, &format!("`{name}`"));
        }
        let (parameter_count, argument_count) = (signature.parameters.len(), arguments.len());
        if signature.is_prototyped
            && (argument_count < parameter_count || argument_count > parameter_count && !signature.is_variadic)
        {
            let plural = if parameter_count == 1 { "" } else { "s" };
            return make_compile_error(
                location.span,
                format!("this function takes {parameter_count} argument{plural}, not {argument_count}"),
            );
        }
        let mut converted = Vec::with_capacity(argument_count);
        for (index, argument) in arguments.into_iter().enumerate() {
            converted.push(match signature.parameters.get(index).filter(|_| signature.is_prototyped) {
                Some(&ty) => {
                    let ty = self.resolve_type_redirect(ty);
                    self.convert_for_assignment(argument, ty)?
                }
                None => self.promote_argument(argument)?,
            });
        }
        let ty = self.resolve_type_redirect(signature.result);
        self.check_value_type(ty, location.span)?;
        let result = self.get_types().is_aggregate(ty).then(|| self.add_local("", ty.into(), location.span));
        Ok(self.make_expr(location, ty, ExprKind::Call { callee: Box::new(callee), arguments: converted, result }))
    }

    /// Declares `source_name` implicitly, as gcc does: a library function has its standard type, and any other has the
    /// type `int ()`.
    #[inline(never)]
    fn declare_implicit_function(
        &mut self,
        location: SourceLocation,
        source_name: Name,
        arguments: &[Expr],
    ) -> LoweringResult<Expr> {
        let single_precision_name = format!("{}f", source_name.text);
        let mut name = source_name;
        let is_double = |argument: &Expr| matches!(self.get_types()[argument.ty], Type::Float(FloatKind::Double, _));
        let has_doubles = self.get_types().get_size(self.basic_types.get_floating_type(FloatingRank::Double)) == 8;
        let is_single = |argument: &Expr| matches!(self.get_types()[argument.ty], Type::Float(..)) || !has_doubles;
        let takes_single = arguments.iter().any(is_single) && !arguments.iter().any(is_double);
        if name.text.starts_with("__builtin_") && takes_single && library::is_library_function(&single_precision_name) {
            name.text = &single_precision_name;
        } else if !library::is_library_function(name.text) {
            name.text = name.text.strip_prefix("__builtin_").unwrap_or(name.text);
        }
        let library_type = match self.get_library_function_type(name.text) {
            Ok(declared_type) => declared_type.or_else(|| self.get_math_function_type(name.text, arguments.len())),
            Err(error) => return make_refusal_error(location.span, error.message),
        };
        let ty = match library_type {
            Some(ty) => ty,
            None if is_reserved_name(source_name.text) => {
                return make_unsupported_error(location.span, &format!("`{}`", source_name.text));
            }
            None => {
                self.taint_undeclared_call(name);
                let signature = Signature::new_unprototyped(self.basic_types.int);
                self.program.types.intern_type(Type::Function(signature))
            }
        };
        let id = self.link_function(name, ty, false);
        if library_type.is_none() {
            let entry = Entry { binding: Binding::Function(id, ty), taint: self.taint };
            self.scopes.bind_at_file_scope(Key::from_identifier(name.symbol), entry);
        }
        Ok(self.make_function_operand(location, id, ty).expr)
    }

    fn get_math_function_type(&mut self, name: &str, argument_count: usize) -> Option<TypeId> {
        MathFunction::from_name(name)?;
        let result = self.basic_types.get_floating_type(if name.ends_with('f') {
            FloatingRank::Float
        } else {
            FloatingRank::Double
        });
        let signature = Signature {
            result,
            parameters: vec![result; argument_count.clamp(1, 2)],
            is_variadic: false,
            is_prototyped: true,
        };
        Some(self.program.types.intern_type(Type::Function(signature)))
    }

    #[inline(never)]
    fn try_lower_builtin(
        &mut self,
        location: SourceLocation,
        name: Name,
        arguments: &'a [ExpressionRef<'a>],
    ) -> LoweringResult<Option<Expr>> {
        if let ("__fencepost_assert", [asserted]) = (name.text, arguments) {
            let predicate = self.lower_predicate(asserted)?;
            return Ok(Some(self.make_assertion(location, predicate)));
        }
        let builtin_name = match name.text.strip_prefix("__builtin_") {
            Some(builtin_name) => builtin_name,
            None if is_reserved_name(name.text) => return self.try_lower_atomic_call(location, name.text, arguments),
            None if name.text == "unreachable" && arguments.is_empty() && self.unit.missing_headers.is_empty() => {
                self.check_unreachable_macro(name.span)?;
                name.text
            }
            None => return Ok(None),
        };
        Ok(Some(match (builtin_name, arguments) {
            ("expect", [value, _]) => {
                let value = self.lower_value(value)?;
                self.convert_for_assignment(
                    value,
                    self.basic_types.get_integer_type(Integer::signed(IntegerRank::Long)),
                )?
            }
            ("assume_aligned", [pointer, ..]) => {
                let (pointer, ty) = (self.lower_value(pointer)?, self.make_pointer_type(self.basic_types.void.into()));
                self.convert_for_assignment(pointer, ty)?
            }
            ("constant_p", [value]) => {
                let value = self.lower_unevaluated(|lowerer| lowerer.lower_value(value))?;
                let has_load = value.contains_kind(|kind| matches!(kind, ExprKind::Load { .. }));
                let is_constant =
                    !has_load && matches!(self.evaluate_constant(&value), Ok(Constant::Int(_) | Constant::Float(_)));
                self.make_expr(location, self.basic_types.int, ExprKind::Int(is_constant.into()))
            }
            ("choose_expr", [condition, then, otherwise]) => {
                let chosen = if self.evaluate_integer_constant(condition)? != 0 { then } else { otherwise };
                self.lower_value(chosen)?
            }
            ("unreachable" | "trap", []) => {
                let zero = self.make_expr(location.to_synthetic(), self.basic_types.int, ExprKind::Int(0));
                let false_predicate = self.make_non_zero_test(zero)?;
                if builtin_name == "trap" {
                    self.program.weak_assertions.entry(location.span).or_insert(AssertionHandler::Trap);
                }
                self.make_assertion(location, false_predicate)
            }
            ("inf" | "inff" | "huge_val" | "huge_valf", []) | ("nan" | "nanf", [_]) => {
                let is_single = builtin_name != "inf" && builtin_name.ends_with('f');
                let ty = self.basic_types.get_floating_type(if is_single {
                    FloatingRank::Float
                } else {
                    FloatingRank::Double
                });
                let kind = if self.get_types().get_size(ty) == 4 { FloatKind::Single } else { FloatKind::Double };
                self.make_expr(
                    location,
                    ty,
                    ExprKind::Float(if arguments.is_empty() {
                        kind.get_infinity_ordinal()
                    } else {
                        kind.get_nan_ordinal()
                    }),
                )
            }
            ("va_start", [list, ..]) => {
                let Some(rest) = self.builder.variadic_pointer else {
                    return make_compile_error(location.span, "`va_start` is used in a function without `...`");
                };
                let (list, ty) = (self.lower_assignment_target(list)?, self.builder.locals[rest.index()].ty);
                let rest =
                    Operand::from_place(self.make_expr(location.to_synthetic(), ty.ty, ExprKind::Local(rest)), ty);
                let rest = self.load_operand(rest)?;
                self.build_assignment(location, list, rest, AssignForm::Simple)?
            }
            ("va_copy", [copy, list]) => self.lower_assignment(location, None, copy, list)?,
            ("va_end", [_]) | ("prefetch", [_, ..]) => self.make_void_expr(location),
            _ => return self.try_lower_overflow_call(location, name.text, arguments),
        }))
    }

    /// Lowers `va_arg`, which reads the argument that `list` points to and advances `list`.
    #[inline(never)]
    pub fn lower_va_arg(
        &mut self,
        location: SourceLocation,
        list: ExpressionRef<'a>,
        name: &'a ast::TypeName<'a>,
    ) -> LoweringResult<Expr> {
        let (list, ty) = (self.lower_assignment_target(list)?, self.lower_type_name(name)?.ty.ty);
        let is_list = self.get_types().get_pointee(list.expr.ty) == Some(self.basic_types.char.into());
        self.require_operand_type(&list.expr, is_list, "a `va_list`")?;
        let argument_type =
            if self.get_types().is_pointer(ty) { self.make_pointer_type(self.basic_types.void.into()) } else { ty };
        self.builder.variadic_types.push(argument_type);
        let slot_size = self.get_complete_size(ty, location.span)?.next_multiple_of(VARIADIC_SLOT_SIZE);
        let slot_size = self.make_expr(location.to_synthetic(), self.basic_types.size, ExprKind::Int(slot_size.into()));
        let pointer = self.build_compound_assignment(
            location.to_synthetic(),
            list,
            BinaryOp::Add,
            slot_size,
            AssignForm::Postfix,
        )?;
        let pointer = convert_implicitly(pointer, self.make_pointer_type(ty.into()));
        let place = Expr { is_verbatim: location.verbatim, ..wrap_implicit(pointer, ty, ExprKind::Deref) };
        self.load_operand(Operand::from_place(place, ty.into()))
    }
}
