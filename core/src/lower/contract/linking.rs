//! Applies the contracts to the whole program, before the link pass: redirects calls to wrappers, and lets predicates
//! assign their callers' pointers.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use fencepost_grammar::Diagnostic;
use fencepost_report::Message;

use crate::ir::{
    AppliedContracts, Body, Constant, ContractIntrinsic, Definition, Expr, ExprKind, FunctionId, Global, InitialValue,
    LocalId, Program, Scope, Statement, Type,
};
use crate::lower::Linker;

/// A function, and the index of one of its parameters.
type Parameter = (FunctionId, usize);

impl Linker<'_> {
    pub fn link_contracts(&mut self) -> Result<(), Message> {
        let settings = &self.build.contracts;
        if !settings.applies_any() {
            return Ok(());
        }
        let create_error = |text| Err(Message { text, ..Message::default() });
        let redirected_names = self.redirect_calls();
        for name in settings.iter_function_names() {
            if !self.contracts.wrappers.keys().any(|&id| self.program.function(id).name == name) {
                return create_error(format!("no declaration of `{name}` has a contract"));
            }
        }
        if let Some(name) = &settings.enforced {
            if settings.replaced.contains(name) {
                return create_error(format!("the contract of `{name}` can't be both enforced and assumed"));
            } else if !redirected_names.contains(name) {
                return create_error(format!("the contract of `{name}` can't be enforced, as nothing calls it"));
            }
            self.remove_initial_values();
        }
        self.pass_by_reference(&self.find_reference_parameters());
        self.program.contracts = AppliedContracts { is_any_applied: true, replaced_names: settings.replaced.clone() };
        Ok(())
    }

    /// Makes each variable with static storage arbitrary, as an enforced contract must hold in every state.
    fn remove_initial_values(&mut self) {
        let mut address_holders = Vec::new();
        for global in &mut self.program.globals {
            let is_address =
                |initial: &InitialValue| matches!(initial.value, Constant::Address(..) | Constant::Function(_));
            if !global.ty.is_const
                && global.scope != Scope::Literal
                && let Some(values) = global.initial_values.take()
                && values.iter().any(is_address)
            {
                address_holders.push(Global {
                    name: String::new(),
                    scope: Scope::Literal,
                    initial_values: Some(values),
                    ..*global
                });
            }
        }
        // The escape analysis must still see the addresses in those values.
        self.program.globals.extend(address_holders);
    }

    /// Replaces each use of a function by its wrapper, except in that wrapper. Returns the names of those functions.
    fn redirect_calls(&mut self) -> BTreeSet<String> {
        let (wrappers, mut redirected) = (&self.contracts.wrappers, BTreeSet::new());
        let mut redirect_use = |user: Option<FunctionId>, id: &mut FunctionId| {
            if let Some(&wrapper) = wrappers.get(id).filter(|&&wrapper| Some(wrapper) != user) {
                redirected.insert(std::mem::replace(id, wrapper));
            }
        };
        for (user, function) in (0..).map(FunctionId).zip(&mut self.program.functions) {
            let Body::Defined(definition) = &mut function.body else { continue };
            visit_postorder(&mut definition.statements, &mut |expr| {
                if let ExprKind::Function(id) = &mut expr.kind {
                    redirect_use(Some(user), id);
                }
            });
        }
        for initial in self.program.globals.iter_mut().flat_map(|global| global.initial_values.iter_mut().flatten()) {
            if let Constant::Function(id) = &mut initial.value {
                redirect_use(None, id);
            }
        }
        redirected.into_iter().map(|id| self.program.function(id).name.clone()).collect()
    }

    /// Returns the parameters that a user-defined predicate passes to `__CPROVER_is_fresh` or the like, directly or not.
    fn find_reference_parameters(&self) -> BTreeSet<Parameter> {
        let (program, mut parameters) = (&self.program, BTreeSet::new());
        loop {
            let previous_count = parameters.len();
            for (id, function) in (0..).map(FunctionId).zip(&program.functions) {
                let is_predicate = !self.contracts.clause_owners.contains(&id);
                let Some(definition) = function.get_definition().filter(|_| is_predicate) else { continue };
                let locals = list_referenced_locals(program, definition, &parameters);
                let is_forwarded =
                    |local: &LocalId| local.index() < definition.parameter_count && !is_assigned(definition, *local);
                parameters.extend(locals.into_iter().filter(is_forwarded).map(|local| (id, local.index())));
            }
            if parameters.len() == previous_count {
                return parameters;
            }
        }
    }

    /// Changes each of `parameters` to a pointer to its argument.
    fn pass_by_reference(&mut self, parameters: &BTreeSet<Parameter>) {
        let Program { functions, types, .. } = &mut self.program;
        for &(id, index) in parameters {
            let function = &mut functions[id.index()];
            let (Body::Defined(definition), Some(mut signature)) =
                (&mut function.body, types.get_signature(function.ty).cloned())
            else {
                continue;
            };
            let local = &mut definition.locals[index];
            let ty = types.intern_type(Type::Pointer(local.ty));
            (local.ty, local.in_memory, signature.parameters[index]) = (ty.into(), false, ty);
            function.ty = types.intern_type(Type::Function(signature));
            visit_postorder(&mut definition.statements, &mut |expr| {
                if matches!(expr.kind, ExprKind::Local(local) if local.index() == index) {
                    let make_node = |kind| Box::new(Expr { ty, kind, ..*expr });
                    let place = make_node(ExprKind::Local(LocalId::new(index)));
                    expr.kind = ExprKind::Deref(make_node(ExprKind::Load { place, volatile: false }));
                }
            });
        }
        for function in functions {
            let Body::Defined(Definition { statements, locals, .. }) = &mut function.body else { continue };
            // The span of each use of a predicate, until it is known to be a call with lvalues.
            let mut invalid_uses = Vec::new();
            let list_indices = |id| parameters.range((id, 0)..(id, usize::MAX)).map(|&(_, index)| index);
            visit_postorder(statements, &mut |expr| match &mut expr.kind {
                ExprKind::Function(id) => invalid_uses.extend(list_indices(*id).next().map(|_| expr.span)),
                ExprKind::Call { callee, arguments, .. } if let ExprKind::Function(id) = callee.kind => {
                    for index in list_indices(id) {
                        let Some(place) = arguments.get(index).and_then(find_loaded_place).cloned() else { return };
                        if let ExprKind::Local(local) = place.kind {
                            locals[local.index()].in_memory = true;
                        }
                        let ty = types.intern_type(Type::Pointer(place.ty.into()));
                        arguments[index] = Expr { ty, kind: ExprKind::Address(Box::new(place)), ..arguments[index] };
                    }
                    let position =
                        list_indices(id).next().and(invalid_uses.iter().rposition(|&span| span == callee.span));
                    position.map(|position| invalid_uses.remove(position));
                }
                _ => {}
            });
            if let Some(&span) = invalid_uses.first() {
                let message = "this predicate assigns its pointer arguments, so it must be called with lvalues".into();
                function.body = Body::Refused(Diagnostic { span, message });
            }
        }
    }
}

fn visit_postorder(statements: &mut [Statement], visit: &mut dyn FnMut(&mut Expr)) {
    fn visit_tree(expr: &mut Expr, visit: &mut dyn FnMut(&mut Expr)) {
        expr.visit_operands_mut(|operand| visit_tree(operand, visit));
        visit(expr);
    }
    statements.iter_mut().filter_map(Statement::get_expr_mut).for_each(|root| visit_tree(root, visit));
}

/// Returns the locals of `definition` that it passes to a pointer predicate, or to one of `parameters`.
fn list_referenced_locals(
    program: &Program,
    definition: &Definition,
    parameters: &BTreeSet<Parameter>,
) -> Vec<LocalId> {
    let mut locals = Vec::new();
    for root in definition.iter_roots() {
        root.visit_preorder(&mut |expr| {
            let ExprKind::Call { callee, arguments, .. } = &expr.kind else { return };
            let ExprKind::Function(id) = callee.kind else { return };
            let intrinsic = program.function(id).get_built_in_name().and_then(ContractIntrinsic::from_name);
            let assigns_pointer =
                matches!(intrinsic, Some(ContractIntrinsic::IsFresh | ContractIntrinsic::PointerInRange));
            for (index, argument) in arguments.iter().enumerate() {
                let place = match &strip_conversions(argument).kind {
                    ExprKind::Address(place) if assigns_pointer && index == 0 => place,
                    ExprKind::Load { place, .. } if parameters.contains(&(id, index)) => place,
                    _ => continue,
                };
                if let ExprKind::Local(local) = place.kind {
                    locals.push(local);
                }
            }
        });
    }
    locals
}

fn is_assigned(definition: &Definition, local: LocalId) -> bool {
    let is_assignment = |kind: &ExprKind| matches!(kind, ExprKind::Assign { place, .. } if matches!(place.kind, ExprKind::Local(other) if other == local));
    definition.iter_roots().any(|root| root.contains_kind(is_assignment))
}

fn strip_conversions(value: &Expr) -> &Expr {
    if let ExprKind::Convert { operand, .. } = &value.kind { strip_conversions(operand) } else { value }
}

/// Returns the place whose value `argument` converts.
fn find_loaded_place(argument: &Expr) -> Option<&Expr> {
    if let ExprKind::Load { place, .. } = &strip_conversions(argument).kind { Some(place) } else { None }
}
