//! Lowers a function contract to a wrapper, to which the function's calls are redirected.
//!
//! To enforce the contract, the wrapper assumes `requires`, calls the function in the frame of `assigns`, and asserts
//! `ensures`. To replace a call, it asserts `requires`, havocs the targets of `assigns`, and assumes `ensures`.

use fencepost_grammar::ast::{self, ClauseKind, ContractClause, Derivation, Item};
use fencepost_grammar::{Diagnostic, Span};

use super::clauses::validate_clauses;
use super::locate_synthetic;
use crate::ir::{Body, ClauseMode, Definition, FrameKind, Function, FunctionId, LocalId, StatementKind};
use crate::lower::function::{FunctionBuilder, FunctionHead};
use crate::lower::outline::get_item_span;
use crate::lower::scope::Binding;
use crate::lower::{Lowerer, LoweringResult, make_refusal_error, make_unsupported_error};

impl<'a> Lowerer<'a, '_, '_> {
    /// Lowers the function contracts of `items` that the build applies. All of `items` must have been declared.
    pub fn lower_function_contracts(&mut self, items: &[Item<'a>]) -> Result<(), Diagnostic> {
        if self.unit.contract_clauses.is_empty() {
            return Ok(());
        }
        for (&item, &extent) in items.iter().zip(&self.unit.extents) {
            let (head, end) = match item {
                Item::Function(function) => (FunctionHead::from(function), function.body.extent.start),
                Item::Declaration(ast::Declaration { span, specifiers, declarators: [.., last] }) => (
                    FunctionHead { span: *span, specifiers, declarator: &last.declarator, old_style: &[] },
                    extent.end - 1,
                ),
                _ => continue,
            };
            let clauses = self.find_preceding_clauses(end);
            if let Some(name) = head.declarator.name
                && !clauses.is_empty()
                && self.build.contracts.iter_function_names().any(|applied_name| applied_name == name.text)
            {
                self.begin_item_taint(get_item_span(item), extent);
                self.lower_wrapper(name, head, clauses).map_err(|error| error.diagnostic)?;
            }
        }
        Ok(())
    }

    fn lower_wrapper(
        &mut self,
        name: ast::Name,
        head: FunctionHead<'a>,
        clauses: &'a [ContractClause<'a>],
    ) -> LoweringResult<()> {
        let (Some(Binding::Function(id, ty)), Some(derivation)) =
            (self.resolve_name(name)?, head.declarator.derivations.first())
        else {
            return make_refusal_error(name.span, format!("`{}` has a contract, but is not a function", name.text));
        };
        if let Some(&wrapper) = self.contracts.wrappers.get(&id) {
            return match self.is_same_location(self.program.function(wrapper).span, head.span) {
                true => Ok(()),
                false => make_refusal_error(name.span, format!("`{}` has another contract already", name.text)),
            };
        } else if matches!(derivation, Derivation::Function { is_variadic: true, .. }) {
            return make_unsupported_error(name.span, "the contract of a variadic function");
        }
        validate_clauses(clauses)?;
        let (wrapper, span, unit) = (FunctionId(self.program.functions.len() as u32), head.span, self.file);
        self.program.functions.push(Function {
            name: name.text.to_owned(),
            ty,
            parameter_names: Vec::new(),
            span,
            unit,
            is_static: true,
            is_weak: false,
            no_return: false,
            body: Body::Missing,
        });
        self.contracts.wrappers.insert(id, wrapper);
        self.contracts.clause_owners.insert(wrapper);

        self.builder = FunctionBuilder::new(wrapper, span);
        let checkpoint = self.scopes.enter_block();
        let is_enforced = self.build.contracts.enforced.as_deref() == Some(name.text);
        let definition = self.build_wrapper(wrapper, head, clauses, is_enforced.then_some(id));
        self.scopes.restore_checkpoint(checkpoint);
        self.builder = FunctionBuilder::default();
        self.set_body(wrapper, span, Body::Defined(definition?));
        Ok(())
    }

    /// Returns the definition of `wrapper`, which calls `enforced_function` if there is one.
    fn build_wrapper(
        &mut self,
        wrapper: FunctionId,
        head: FunctionHead<'a>,
        clauses: &'a [ContractClause<'a>],
        enforced_function: Option<FunctionId>,
    ) -> LoweringResult<Definition> {
        let (parameter_count, span) = (self.declare_parameters(wrapper, head)?, head.declarator.span);
        let [precondition_mode, postcondition_mode] = match enforced_function {
            Some(_) => [ClauseMode::AssumePrecondition, ClauseMode::CheckPostcondition],
            None => [ClauseMode::Check, ClauseMode::Assume],
        };
        self.emit_clauses(clauses, ClauseKind::Requires, precondition_mode, span)?;
        self.emit_snapshots(clauses, "__CPROVER_old")?;
        let mut targets = self.evaluate_targets(clauses)?;
        // The caller doesn't see a write to a parameter.
        targets.retain(|target| !matches!(target, super::targets::Target::Local(_)));
        let saved_frame = self.emit_frame_save(span)?;
        let result_type = Some(self.get_result_type()).filter(|&ty| ty != self.basic_types.void);
        self.builder.contracts.return_value = match enforced_function {
            Some(function) => {
                self.emit_frame(FrameKind::Function, &targets, 0, span)?;
                self.emit_forwarded_call(function, self.program.function(wrapper).ty, parameter_count, span)?
            }
            None => {
                self.emit_havoc(&targets, span)?;
                result_type.map(|ty| self.declare_contract_local("return", ty, span))
            }
        };
        self.emit_clauses(clauses, ClauseKind::Ensures, postcondition_mode, span)?;
        self.emit_frame_restore(saved_frame, span)?;
        if let Some(result) = self.builder.contracts.return_value {
            let value = self.load_local(locate_synthetic(span), result)?;
            let value = self.convert_for_assignment(value, self.get_result_type())?;
            self.emit_statement(span, StatementKind::Return(Some(value)));
        }
        self.finish_definition(parameter_count, Vec::new(), head.span)
    }

    /// Calls `function`, of type `ty`, with the current function's parameters. Returns the temporary for its result.
    fn emit_forwarded_call(
        &mut self,
        function: FunctionId,
        ty: crate::ir::TypeId,
        parameter_count: usize,
        span: Span,
    ) -> LoweringResult<Option<LocalId>> {
        let location = locate_synthetic(span);
        let callee = self.make_function_operand(location, function, ty).expr;
        let arguments = (0..parameter_count as u32).map(|index| self.load_local(location, LocalId(index)));
        let arguments = arguments.collect::<LoweringResult<_>>()?;
        let call = self.build_call(location, callee, arguments)?;
        if call.ty != self.basic_types.void {
            return self.emit_temporary(call).map(Some);
        }
        self.emit_statement(span, StatementKind::Eval(call));
        Ok(None)
    }
}
