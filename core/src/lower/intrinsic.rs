//! Lowers the intrinsics of CBMC and SV-COMP harnesses. An unknown intrinsic refuses its function, because a stub in its
//! place would let a failing harness pass.

use fencepost_grammar::Span;
use fencepost_grammar::ast::{self, Name};

use super::expression::SourceLocation;
use super::library::{FunctionTemplate, format_nondet_prototype};
use super::scope::{Binding, Key};
use super::syntax::ExpressionRef;
use super::{Lowerer, LoweringResult, make_refusal_error, make_unsupported_error};
use crate::ir::{AssertionHandler, AssertionRole, Expr, ExprKind, Intrinsic, is_nondet_name};

/// The name, result type and parameters of each pointer predicate. The interpreter computes their results.
const POINTER_PREDICATES: [(&str, &str, &str); 6] = [
    ("__CPROVER_r_ok", "_Bool", "const void *pointer, size_t size"),
    ("__CPROVER_w_ok", "_Bool", "const void *pointer, size_t size"),
    ("__CPROVER_rw_ok", "_Bool", "const void *pointer, size_t size"),
    ("__CPROVER_same_object", "_Bool", "const void *left, const void *right"),
    ("__CPROVER_POINTER_OFFSET", "size_t", "const void *pointer"),
    ("__CPROVER_OBJECT_SIZE", "size_t", "const void *pointer"),
];

impl<'a> Lowerer<'a, '_, '_> {
    /// Lowers the call of `name`, if that is an intrinsic.
    #[inline(never)]
    pub fn try_lower_intrinsic(
        &mut self,
        location: SourceLocation,
        name: Name,
        arguments: &'a [ExpressionRef<'a>],
    ) -> LoweringResult<Option<Expr>> {
        let has_prefix = ["__CPROVER_", "__VERIFIER_"].iter().any(|prefix| name.text.starts_with(prefix));
        if !has_prefix && !matches!(name.text, "assert" | "reach_error" | "__assert_fail") {
            return Ok(None);
        }
        let is_declared = self.scopes.get(Key::from_identifier(name.symbol)).is_some();
        // In SV-COMP, the call of `reach_error` is the error, whatever its body.
        if name.text != "reach_error" && self.has_definition(name)
            || self.build.stubs.iter().any(|stub| stub == name.text)
        {
            return Ok(None);
        }
        let (intrinsic, condition) = match (name.text, arguments) {
            ("__CPROVER_assume" | "__VERIFIER_assume", [condition]) => (Intrinsic::Assume, Some(condition)),
            ("__CPROVER_assert" | "__CPROVER_precondition" | "__CPROVER_postcondition", [condition, _])
            | ("__VERIFIER_assert" | "assert", [condition]) => (Intrinsic::Assert, Some(condition)),
            ("reach_error" | "__VERIFIER_error", []) | ("__assert_fail", [_, _, _, _]) => (Intrinsic::Fail, None),
            _ if has_prefix => return self.lower_value_intrinsic(location, name, arguments, is_declared),
            _ => return Ok(None),
        };
        if name.text == "assert" && is_declared {
            // Another unit may define the function, and it may return.
            self.program.weak_assertions.insert(location.span, AssertionHandler::Unknown);
        } else if name.text == "assert" {
            self.taint_undeclared_call(name);
        }
        if name.text != "__assert_fail" && !self.has_definition(name) {
            let declared_type = match self.resolve_name(name) {
                Ok(Some(Binding::Function(_, ty))) => Some(ty),
                _ => None,
            };
            let entry = self.program.intrinsics.entry(name.text.to_owned()).or_insert((intrinsic, None));
            entry.1 = entry.1.or(declared_type);
        }
        let predicate = match condition {
            Some(condition) => self.lower_predicate(condition)?,
            None => {
                let zero = self.make_expr(location.to_synthetic(), self.basic_types.int, ExprKind::Int(0));
                self.make_non_zero_test(zero)?
            }
        };
        if intrinsic == Intrinsic::Assume {
            return Ok(Some(self.make_assumption(location.span, predicate)));
        } else if name.text != "assert" {
            return Ok(Some(self.make_property(location.span, predicate)));
        }
        Ok(Some(self.make_assertion(location.to_synthetic(), predicate)))
    }

    /// Returns an assertion of `predicate` that is never a finding.
    pub fn make_assumption(&mut self, text_span: Span, predicate: Expr) -> Expr {
        // One macro may expand to an assumption and an assertion, which must have different spans.
        let span = Span { end: text_span.start, ..text_span };
        self.program.assertion_roles.insert(span, AssertionRole::Assumption(text_span));
        self.make_assertion(SourceLocation { span, verbatim: false }, predicate)
    }

    /// Returns an assertion of `predicate` that is never a precondition.
    pub fn make_property(&mut self, span: Span, predicate: Expr) -> Expr {
        self.program.assertion_roles.insert(span, AssertionRole::Property);
        self.make_assertion(SourceLocation { span, verbatim: false }, predicate)
    }

    /// Lowers the call of a pointer predicate, or of an intrinsic of contracts. Returns `None` for a nondeterministic function, which is called as a stub.
    fn lower_value_intrinsic(
        &mut self,
        location: SourceLocation,
        name: Name,
        arguments: &'a [ExpressionRef<'a>],
        is_declared: bool,
    ) -> LoweringResult<Option<Expr>> {
        if is_nondet_name(name.text) {
            if is_declared || format_nondet_prototype(name.text).is_some() {
                return Ok(None);
            }
            return make_refusal_error(
                location.span,
                format!("`{}` needs a declaration of its result type", name.text),
            );
        }
        if let Some(call) = self.try_lower_contract_call(location, name, arguments)? {
            return Ok(Some(call));
        }
        let is_predicate = POINTER_PREDICATES.iter().any(|entry| entry.0 == name.text);
        let arguments = if is_predicate { self.lower_arguments(arguments)? } else { Vec::new() };
        self.call_pointer_predicate(location, name.text, arguments).map(Some)
    }

    /// Builds a call of the pointer predicate `name`. Returns an error if there is no such predicate.
    pub fn call_pointer_predicate(
        &mut self,
        location: SourceLocation,
        name: &str,
        arguments: Vec<Expr>,
    ) -> LoweringResult<Expr> {
        let Some(&(name, result, parameters)) = POINTER_PREDICATES.iter().find(|entry| entry.0 == name) else {
            return make_unsupported_error(location.span, &format!("the intrinsic `{name}`, with these arguments,"));
        };
        self.call_template(
            location,
            FunctionTemplate { name, typedefs: "", result, parameters, body: "return 0;" },
            arguments,
        )
    }

    /// Returns whether this unit defines the function `name`.
    fn has_definition(&self, name: Name) -> bool {
        self.unit.items.iter().any(|item| {
            matches!(item, ast::Item::Function(function)
                if function.declarator.name.is_some_and(|declared| declared.symbol == name.symbol))
        })
    }
}
