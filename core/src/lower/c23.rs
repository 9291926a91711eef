//! The names that C23 predefines: `bool`, `true`, `false`, `nullptr`, `nullptr_t` and `unreachable`. They have that
//! meaning wherever the translation unit doesn't declare them.

use fencepost_grammar::ast::Name;
use fencepost_grammar::{Diagnostic, Span};

use super::expression::SourceLocation;
use super::{Lowerer, LoweringResult, make_refusal_error, make_unsupported_error};
use crate::ir::{Expr, ExprKind, TypeId};

/// The predefined names that a translation unit has used so far.
#[derive(Default)]
pub(super) struct C23Usage {
    has_predefined_name: bool,
    /// `nullptr_t` is lowered to `void *`, so the two types can't be distinguished afterwards.
    has_null_pointer_type: bool,
}

impl Lowerer<'_, '_, '_> {
    /// Returns the type that the undeclared identifier `name` denotes in C23, if any.
    pub fn resolve_predefined_type(&mut self, name: Name) -> Option<TypeId> {
        let ty = match name.text {
            "bool" => self.basic_types.bool,
            "nullptr_t" => self.make_null_pointer_type(),
            _ => return None,
        };
        self.record_predefined_name(name);
        Some(ty)
    }

    /// Returns the constant that the undeclared identifier `name` denotes in C23, if any.
    pub fn lower_predefined_constant(&mut self, location: SourceLocation, name: Name) -> Option<Expr> {
        let (ty, value) = match name.text {
            "true" => (self.basic_types.bool, 1),
            "false" => (self.basic_types.bool, 0),
            "nullptr" => (self.make_null_pointer_type(), 0),
            _ => return None,
        };
        self.record_predefined_name(name);
        Some(self.make_expr(location, ty, ExprKind::Int(value)))
    }

    fn make_null_pointer_type(&mut self) -> TypeId {
        self.c23_usage.has_null_pointer_type = true;
        self.make_pointer_type(self.basic_types.void.into())
    }

    fn record_predefined_name(&mut self, name: Name) {
        self.c23_usage.has_predefined_name = true;
        if !self.unit.standard_version.is_c23() {
            self.taint_undeclared_name(name, "the keyword of C23");
        }
    }

    /// Checks that the undeclared `unreachable()` at `span` is the macro of C23, and not an implicit declaration.
    pub fn check_unreachable_macro(&self, span: Span) -> LoweringResult<()> {
        if self.c23_usage.has_predefined_name {
            return Ok(());
        }
        make_refusal_error(span, format!("`unreachable` is declared only in C23; {VERSION_HINT}"))
    }

    /// Checks that `ty`, which `_Generic` or a built-in compares with other types, can't be `nullptr_t`.
    pub fn check_distinguishable_type(&self, ty: TypeId, span: Span) -> LoweringResult<()> {
        let is_void_pointer = self.get_types().get_pointee(ty) == Some(self.basic_types.void.into());
        if is_void_pointer && self.c23_usage.has_null_pointer_type {
            return make_unsupported_error(span, "distinguishing `nullptr_t` from `void *`");
        }
        Ok(())
    }

    /// Returns an error if the unit is valid only as C23, but an `#if` evaluated `true` as earlier versions do.
    pub fn check_standard_version(&self) -> Result<(), Diagnostic> {
        match self.unit.undefined_true {
            Some(span) if self.c23_usage.has_predefined_name && self.unit.missing_headers.is_empty() => {
                Err(Diagnostic {
                    span,
                    message: format!("`true` is 1 in `#if` only in C23, whose keywords this file uses; {VERSION_HINT}"),
                })
            }
            _ => Ok(()),
        }
    }
}

const VERSION_HINT: &str = "select C23 with `-D__STDC_VERSION__=202311L`";
