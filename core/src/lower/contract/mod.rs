//! Lowers CBMC's function contracts and loop contracts to assumptions, assertions and [`ContractIntrinsic`]s.
//!
//! As in CBMC, a contract has no effect unless the build's [`ContractSettings`] apply it.

mod clauses;
mod linking;
mod loops;
mod targets;
mod wrapper;

use fencepost_grammar::Span;
use fencepost_grammar::ast::{self, ExpressionKind as AstExpression, Name};

use super::convert::wrap_implicit;
use super::expression::{Operand, SourceLocation, ValueCategory, strip_parentheses};
use super::library::FunctionTemplate;
use super::syntax::ExpressionRef;
use super::{Lowerer, LoweringResult, make_refusal_error};
use crate::ir::{AssignForm, ContractIntrinsic, Expr, ExprKind, LocalId, StatementKind, TypeId};
use crate::request::ContractSettings;

pub(super) use loops::ContractLoop;

impl ContractSettings {
    fn iter_function_names(&self) -> impl Iterator<Item = &str> {
        self.enforced.iter().chain(&self.replaced).map(String::as_str)
    }

    fn applies_any(&self) -> bool {
        self.applies_loop_contracts || self.iter_function_names().next().is_some()
    }
}

fn locate_synthetic(span: Span) -> SourceLocation {
    SourceLocation { span, verbatim: false }
}

impl<'a> Lowerer<'a, '_, '_> {
    /// Lowers the call of `name`, if that is an intrinsic which a contract or a harness may call.
    #[inline(never)]
    pub fn try_lower_contract_call(
        &mut self,
        location: SourceLocation,
        name: Name,
        arguments: &'a [ExpressionRef<'a>],
    ) -> LoweringResult<Option<Expr>> {
        if let ("__CPROVER_old" | "__CPROVER_loop_entry", [operand]) = (name.text, arguments)
            && let Some(&snapshot) = self.builder.contracts.snapshots.get(&operand.extent)
        {
            return self.load_local(location, snapshot).map(Some);
        }
        let Some(intrinsic) = ContractIntrinsic::from_name(name.text) else { return Ok(None) };
        let arguments = match (intrinsic, arguments) {
            (ContractIntrinsic::HavocObject, [_]) | (ContractIntrinsic::HavocSlice, [_, _]) => {
                self.lower_arguments(arguments)?
            }
            (ContractIntrinsic::IsFresh, [pointer, size]) => {
                vec![self.lower_pointer_address(name, pointer)?, self.lower_value(size)?]
            }
            (ContractIntrinsic::PointerInRange, [low, pointer, high]) => vec![
                self.lower_pointer_address(name, pointer)?,
                self.lower_value(low)?,
                self.lower_value(high)?,
                self.make_nondet_value("offset", self.basic_types.size, location.span)?,
            ],
            _ => return Ok(None),
        };
        self.call_contract_intrinsic(location, intrinsic, arguments).map(Some)
    }

    /// Returns the address of `pointer`, which the predicate `name` assigns where it is assumed.
    fn lower_pointer_address(&mut self, name: Name, mut pointer: ExpressionRef<'a>) -> LoweringResult<Expr> {
        if !self.build.contracts.applies_any() {
            let message = format!("`{}` needs --enforce-contract or --replace-call-with-contract", name.text);
            return make_refusal_error(name.span, message);
        }
        while let AstExpression::Cast(_, operand) = strip_parentheses(pointer).0.kind {
            pointer = operand;
        }
        let operand = self.lower_operand(pointer)?;
        if operand.category != ValueCategory::Place || !self.get_types().is_pointer(operand.expr.ty) {
            return make_refusal_error(pointer.span, format!("`{}` needs an lvalue of pointer type here", name.text));
        }
        Ok(self.take_address(locate_synthetic(pointer.span), operand))
    }

    fn call_contract_intrinsic(
        &mut self,
        location: SourceLocation,
        intrinsic: ContractIntrinsic,
        arguments: Vec<Expr>,
    ) -> LoweringResult<Expr> {
        let [name, result, parameters] = intrinsic.get_prototype();
        // The bodies are never executed, but the analyses of the IR must see which ones write memory.
        let body = match intrinsic {
            ContractIntrinsic::HavocObject | ContractIntrinsic::HavocSlice => "*(char *)pointer = 0;",
            ContractIntrinsic::IsFresh | ContractIntrinsic::PointerInRange => "*(char *)pointer = 0; return 0;",
            ContractIntrinsic::GetFrame => "return 0;",
            _ => "",
        };
        self.call_template(location, FunctionTemplate { name, typedefs: "", result, parameters, body }, arguments)
    }

    fn emit_intrinsic(&mut self, span: Span, intrinsic: ContractIntrinsic, arguments: Vec<Expr>) -> LoweringResult<()> {
        let call = self.call_contract_intrinsic(locate_synthetic(span), intrinsic, arguments)?;
        self.emit_statement(span, StatementKind::Eval(call));
        Ok(())
    }

    fn make_size(&mut self, span: Span, value: u64) -> Expr {
        self.make_expr(locate_synthetic(span), self.basic_types.size, ExprKind::Int(value.into()))
    }

    /// Returns an arbitrary value of type `ty`, which a witness calls `name`.
    fn make_nondet_value(&mut self, name: &str, ty: TypeId, span: Span) -> LoweringResult<Expr> {
        let (statements, value) = self.build_nested_list(|lowerer| {
            let local = lowerer.declare_contract_local(name, ty, span);
            lowerer.load_local(locate_synthetic(span), local)
        })?;
        Ok(self.make_expr(locate_synthetic(span), value.ty, ExprKind::Block(statements, Some(Box::new(value)))))
    }

    /// Declares a local without an initialiser. In a harness it is arbitrary, unless `name` is empty.
    fn declare_contract_local(&mut self, name: &str, ty: TypeId, span: Span) -> LocalId {
        let local = self.add_local(name, ty.into(), span);
        self.emit_statement(span, StatementKind::Declare { local, zeroed: false });
        local
    }

    /// Evaluates `value` into a new temporary.
    fn emit_temporary(&mut self, value: Expr) -> LoweringResult<LocalId> {
        let local = self.declare_contract_local("", self.get_storage_type(value.ty), value.span);
        self.emit_local_assignment(local, value).map(|()| local)
    }

    fn emit_local_assignment(&mut self, local: LocalId, value: Expr) -> LoweringResult<()> {
        let location = locate_synthetic(value.span);
        self.initialise_subobject(local, &[], value, location)
    }

    fn emit_place_assignment(&mut self, place: Operand, value: Expr) -> LoweringResult<()> {
        let span = place.expr.span;
        let assignment = self.build_assignment(locate_synthetic(span), place, value, AssignForm::Simple)?;
        self.emit_statement(span, StatementKind::Eval(assignment));
        Ok(())
    }

    /// Emits `if (predicate) { … }`, whose statements `emit_body` emits.
    fn emit_conditionally(
        &mut self,
        predicate: Expr,
        emit_body: impl FnOnce(&mut Self) -> LoweringResult<()>,
    ) -> LoweringResult<()> {
        let (span, end) = (predicate.span, self.create_target());
        let decision = wrap_implicit(predicate, self.basic_types.int, ExprKind::Decision);
        self.emit_statement(span, StatementKind::Branch { decision, otherwise: end.0 });
        emit_body(self)?;
        self.bind_target(end);
        Ok(())
    }

    /// Returns the predicate that `local` is not zero.
    fn test_local(&mut self, span: Span, local: LocalId) -> LoweringResult<Expr> {
        let value = self.load_local(locate_synthetic(span), local)?;
        self.make_non_zero_test(value)
    }

    /// Returns the clauses that directly precede the token at `index`.
    fn find_preceding_clauses(&self, mut index: u32) -> &'a [ast::ContractClause<'a>] {
        let clauses = &self.unit.contract_clauses;
        let end = clauses.partition_point(|clause| clause.extent.end <= index);
        let adjacent_clauses = clauses[..end]
            .iter()
            .rev()
            .take_while(|clause| clause.extent.end == std::mem::replace(&mut index, clause.extent.start));
        &clauses[end - adjacent_clauses.count()..end]
    }
}
