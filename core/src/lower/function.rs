//! Lowers function definitions: their parameters, locals and statement lists.
//!
//! While a list is under construction its jumps hold [`JumpTarget`] ids, which are backpatched to labels when the list
//! is closed.

use cranelift_entity::EntityRef;
use fencepost_grammar::ast::{self, Derivation, Name, Storage, Symbol};
use fencepost_grammar::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::expression::SourceLocation;
use super::outline::defines_tag;
use super::scope::{Binding, Key};
use super::syntax::SyntaxNode;
use super::{Lowerer, LoweringResult, PendingBody, make_compile_error, make_unsupported_error};
use crate::ir::{
    Body, Case, Constant, Definition, Expr, ExprKind, FunctionId, Label, Local, LocalId, QualifiedType, Signature,
    Statement, StatementKind, Type, TypeId,
};

/// The state of the function being lowered. Empty at file scope.
#[derive(Default)]
pub(super) struct FunctionBuilder {
    pub function: Option<FunctionId>,
    pub locals: Vec<Local>,
    /// The local that points to the variadic arguments.
    pub variadic_pointer: Option<LocalId>,
    pub variadic_types: Vec<TypeId>,
    /// The values of const locals with a constant initialiser.
    pub constants: FxHashMap<LocalId, Constant>,
    pub list: StatementList,
    /// The span of the innermost block.
    pub block: Span,
    pub break_target: Option<JumpTarget>,
    pub continue_target: Option<JumpTarget>,
    /// The number of expressions created so far, which provides provisional ids in source order.
    pub expr_count: u32,
    /// Set inside an unevaluated operand, such as that of `sizeof`.
    pub is_unevaluated: bool,
    /// Set inside the initialiser of an object with static storage.
    pub is_static: bool,
    pub contracts: ContractScope,
    /// For each [`JumpTarget`] that is bound, its label and the nesting depth of its list.
    jump_targets: Vec<Option<(Label, u32)>>,
    has_inner_labels: bool,
}

impl FunctionBuilder {
    /// Creates the state for `function`, whose definition has `span`.
    pub fn new(function: FunctionId, span: Span) -> Self {
        Self { function: Some(function), block: span, ..Self::default() }
    }

    /// Returns the index of the statement that `target` is bound to, if it is bound.
    pub fn find_target_index(&self, target: JumpTarget) -> Option<usize> {
        self.jump_targets[target.0 as usize].map(|(label, _)| label as usize)
    }
}

/// The state of the contracts in the function being lowered.
#[derive(Default)]
pub(super) struct ContractScope {
    /// The local for each operand of `__CPROVER_old` or `__CPROVER_loop_entry`.
    pub snapshots: FxHashMap<ast::Extent, LocalId>,
    /// The meaning of `__CPROVER_return_value`.
    pub return_value: Option<LocalId>,
    /// Inside a loop with a contract: the local that holds the id of the frame outside all such loops.
    pub outer_frame: Option<LocalId>,
}

/// The part of a function definition or prototype that declares the parameters.
#[derive(Clone, Copy)]
pub(super) struct FunctionHead<'a> {
    /// The span of the whole definition or declaration.
    pub span: Span,
    pub specifiers: &'a ast::Specifiers<'a>,
    pub declarator: &'a ast::Declarator<'a>,
    pub old_style: &'a [ast::Declaration<'a>],
}

impl<'a> From<&'a ast::Function<'a>> for FunctionHead<'a> {
    fn from(function: &'a ast::Function<'a>) -> Self {
        Self {
            span: function.span,
            specifiers: &function.specifiers,
            declarator: &function.declarator,
            old_style: function.old_style,
        }
    }
}

/// The statement list of a function body or of a statement expression.
#[derive(Default)]
pub(super) struct StatementList {
    pub statements: Vec<Statement>,
    pub switch: Option<Switch>,
    labels: FxHashMap<Symbol, JumpTarget>,
    depth: u32,
}

pub(super) struct Switch {
    pub ty: TypeId,
    pub cases: Vec<Case>,
    pub default: Option<JumpTarget>,
}

#[derive(Clone, Copy)]
pub(super) struct JumpTarget(pub Label);

impl<'a> Lowerer<'a, '_, '_> {
    pub fn lower_function_definition(&mut self, function: &'a ast::Function<'a>) -> Result<(), Diagnostic> {
        let Some(name) = function.declarator.name else { return Ok(()) };
        let specifiers = &function.specifiers;
        let is_new = self.scopes.get_at_file_scope(Key::from_identifier(name.symbol)).is_none();
        let is_private =
            specifiers.storage == Some(Storage::Static) || specifiers.is_inline && specifiers.storage.is_none();
        let can_defer = function.span.file != self.file && self.program.is_header(function.span.file) && is_private;
        if can_defer && is_new && !defines_tag(specifiers) {
            self.bind_name(name, Binding::DeferredFunction(function));
            return Ok(());
        }
        match self.declare_function_definition(function, name) {
            Ok(id) if function.span.file == self.file => return self.lower_function_body(id, function),
            Ok(id) => self.pending_bodies.push((id, PendingBody { function, taint: self.taint })),
            Err(error) => {
                let reason = self.recover_from_error(*error)?;
                self.refuse_function(name, function.span, reason);
                self.declare_references(SyntaxNode::Statement(function.body));
            }
        }
        Ok(())
    }

    pub fn declare_function_definition(
        &mut self,
        function: &'a ast::Function<'a>,
        name: Name,
    ) -> LoweringResult<FunctionId> {
        let base = self.lower_specifiers(&function.specifiers)?;
        let ty = self.lower_declarator(base, &function.specifiers, &function.declarator)?.ty.ty;
        if self.get_types().get_signature(ty).is_none() {
            return make_compile_error(name.span, format!("`{}` has a body, but is not a function", name.text));
        }
        let id = self.declare_function(name, ty, &function.specifiers, &function.declarator)?;
        let previous = self.program.function(id);
        if previous.unit == self.file && !matches!(previous.body, Body::Missing) {
            return make_compile_error(name.span, format!("`{}` is defined twice", name.text));
        }
        Ok(id)
    }

    /// Records a function definition whose declarator could not be lowered.
    pub fn refuse_function(&mut self, name: Name, span: Span, reason: Diagnostic) {
        let id = match self.find_previous_declaration(name) {
            Some(Binding::Function(id, _)) => id,
            _ => {
                self.bind_invalid_name(name, reason.clone());
                if span.file != self.file && self.program.is_header(span.file) {
                    return;
                }
                let signature = Signature::new_unprototyped(self.basic_types.int);
                let ty = self.program.types.intern_type(Type::Function(signature));
                self.link_function(name, ty, false)
            }
        };
        self.set_body(id, span, Body::Refused(reason));
    }

    /// Records a reference to the function `id`, and schedules its body for lowering if that was deferred.
    pub fn require_function_body(&mut self, id: FunctionId) {
        if let Some(body) = self.deferred_bodies.remove(&id) {
            self.pending_bodies.push((id, body));
        }
    }

    pub fn lower_function_body(&mut self, id: FunctionId, function: &'a ast::Function<'a>) -> Result<(), Diagnostic> {
        // Another unit has already lowered this definition from the same header.
        if !matches!(self.program.function(id).body, Body::Missing) {
            return Ok(());
        }
        self.builder = FunctionBuilder::new(id, function.span);
        let checkpoint = self.scopes.enter_block();
        let lowering_result = self
            .declare_parameters(id, function.into())
            .map(|parameter_count| (parameter_count, self.lower_preconditions(id)));
        let lowering_result = match lowering_result {
            Ok((_, Err(error))) => return Err(error.diagnostic),
            Ok((parameter_count, Ok(preconditions))) => self.build_definition(function, parameter_count, preconditions),
            Err(error) => Err(error),
        };
        self.scopes.restore_checkpoint(checkpoint);
        self.builder = FunctionBuilder::default();
        let body = match lowering_result {
            Ok(definition) => Body::Defined(definition),
            Err(error) => {
                self.declare_references(SyntaxNode::Statement(function.body));
                Body::Refused(self.recover_from_error(*error)?)
            }
        };
        self.set_body(id, function.span, body);
        Ok(())
    }

    pub fn set_body(&mut self, id: FunctionId, span: Span, body: Body) {
        let unit = self.file;
        let function = &mut self.program.functions[id.index()];
        (function.span, function.unit, function.body) = (span, unit, body);
    }

    /// Declares the parameters of `function`, updates its type to match them, and returns their count.
    pub fn declare_parameters(&mut self, id: FunctionId, function: FunctionHead<'a>) -> LoweringResult<usize> {
        let declared = match function.declarator.name.map(|name| self.resolve_name(name)).transpose()?.flatten() {
            Some(Binding::Function(_, ty)) => ty,
            _ => self.program.function(id).ty,
        };
        let result =
            self.get_types().get_signature(declared).map_or(self.basic_types.int, |signature| signature.result);
        let mut signature = Signature::new_unprototyped(self.resolve_type_redirect(result));
        match function.declarator.derivations.first() {
            Some(&Derivation::Function { parameters, is_variadic }) => {
                (signature.is_prototyped, signature.is_variadic) = (true, is_variadic);
                for parameter in parameters {
                    self.declare_parameter(&parameter.specifiers, &parameter.declarator)?;
                }
            }
            Some(Derivation::OldStyleFunction(names)) => {
                names.iter().try_for_each(|&name| self.declare_old_style_parameter(name, function.old_style))?;
            }
            _ => {}
        }
        signature.parameters = self.builder.locals.iter().map(|local| local.ty.ty).collect();
        let names = self.builder.locals.iter().map(|local| local.name.clone()).collect();
        let parameter_count = signature.parameters.len();
        if signature.is_variadic {
            let pointer = self.make_pointer_type(self.basic_types.char.into());
            self.builder.variadic_pointer = Some(self.add_local("", pointer.into(), function.declarator.span));
        }
        self.check_value_type(signature.result, function.specifiers.span)?;
        let ty = self.program.types.intern_type(Type::Function(signature));
        let entry = &mut self.program.functions[id.index()];
        (entry.ty, entry.parameter_names) = (ty, names);
        Ok(parameter_count)
    }

    fn declare_parameter(
        &mut self,
        specifiers: &'a ast::Specifiers<'a>,
        declarator: &'a ast::Declarator<'a>,
    ) -> LoweringResult<()> {
        let base = self.lower_specifiers(specifiers)?;
        let (ty, length) = self.lower_parameter_type(base, specifiers, declarator)?;
        let span = declarator.name.map_or(specifiers.span, |name| name.span);
        if ty.ty == self.basic_types.void {
            return declarator
                .name
                .map_or(Ok(()), |_| make_compile_error(span, "a parameter can't have the type `void`"));
        }
        self.check_value_type(ty.ty, span)?;
        let local = self.add_local(declarator.name.map_or("", |name| name.text), ty, span);
        self.builder.locals[local.index()].declared_length = length;
        self.builder.locals[local.index()].is_restrict = declarator.derivations.iter().any(|derivation| {
            matches!(derivation, ast::Derivation::Pointer(qualifiers) | ast::Derivation::Array { qualifiers, .. } if qualifiers.is_restrict)
        });
        declarator.name.map_or(Ok(()), |name| self.bind_new_name(name, Binding::Local(local)))
    }

    fn declare_old_style_parameter(
        &mut self,
        name: Name,
        declarations: &'a [ast::Declaration<'a>],
    ) -> LoweringResult<()> {
        let mut declarators = declarations
            .iter()
            .flat_map(|declaration| declaration.declarators.iter().map(move |item| (declaration, &item.declarator)));
        match declarators
            .find(|(_, declarator)| declarator.name.is_some_and(|declared_name| declared_name.symbol == name.symbol))
        {
            Some((declaration, declarator)) => self.declare_parameter(&declaration.specifiers, declarator),
            None => {
                let local = self.add_local(name.text, self.basic_types.int.into(), name.span);
                self.bind_new_name(name, Binding::Local(local))
            }
        }
    }

    fn lower_preconditions(&mut self, id: FunctionId) -> LoweringResult<Vec<Expr>> {
        let name = &self.program.function(id).name;
        let wrappers: Vec<_> = self
            .preconditions
            .iter()
            .filter(|(function_name, _)| function_name == name)
            .map(|&(_, wrapper)| wrapper)
            .collect();
        let lower_precondition = |wrapper: &'a ast::Function<'a>| {
            let ast::StatementKind::Block([ast::Statement { kind: ast::StatementKind::Expression(expression), .. }]) =
                wrapper.body.kind
            else {
                return make_compile_error(wrapper.body.span, "a precondition must be one expression");
            };
            let predicate = self.lower_predicate(expression)?;
            let mut side_effect_span = None;
            predicate.visit_preorder(&mut |expr| {
                if matches!(expr.kind, ExprKind::Assign { .. } | ExprKind::Call { .. } | ExprKind::Block(..)) {
                    side_effect_span = Some(expr.span);
                }
            });
            side_effect_span
                .map_or(Ok(predicate), |span| make_compile_error(span, "a precondition can't assign or call"))
        };
        wrappers.into_iter().map(lower_precondition).collect()
    }

    fn build_definition(
        &mut self,
        function: &'a ast::Function<'a>,
        parameter_count: usize,
        preconditions: Vec<Expr>,
    ) -> LoweringResult<Definition> {
        if let ast::StatementKind::Block(statements) = function.body.kind {
            statements.iter().try_for_each(|statement| self.lower_statement(statement))?;
        }
        if function.declarator.name.is_some_and(|name| name.text == "main")
            && self.get_result_type() == self.basic_types.int
        {
            let span = Span { start: function.span.end.saturating_sub(1), ..function.span };
            let zero = self.make_expr(SourceLocation { span, verbatim: false }, self.basic_types.int, ExprKind::Int(0));
            self.emit_statement(span, StatementKind::Return(Some(zero)));
        }
        self.finish_definition(parameter_count, preconditions, function.span)
    }

    /// Returns the definition at `span`, which has the statements and locals so far.
    pub fn finish_definition(
        &mut self,
        parameter_count: usize,
        preconditions: Vec<Expr>,
        span: Span,
    ) -> LoweringResult<Definition> {
        Ok(Definition {
            statements: self.close_list(StatementList::default())?,
            locals: std::mem::take(&mut self.builder.locals),
            parameter_count,
            variadic_types: std::mem::take(&mut self.builder.variadic_types),
            expr_count: 0,
            depth: 0,
            preconditions,
            doubt: self.get_current_taint(),
            is_built_in: self.program.sources.is_built_in(span.file),
            cfg: std::sync::OnceLock::new(),
        })
    }

    pub fn get_result_type(&self) -> TypeId {
        let signature =
            self.builder.function.and_then(|id| self.get_types().get_signature(self.program.function(id).ty));
        signature.map_or(self.basic_types.void, |signature| signature.result)
    }

    pub fn add_local(&mut self, name: &str, ty: QualifiedType, span: Span) -> LocalId {
        let block = self.builder.block;
        let scope = if block.contains(span) { Span { start: span.start, ..block } } else { span };
        let in_memory = self.get_types().is_aggregate(ty.ty);
        self.builder.locals.push(Local { scope, in_memory, ..Local::new(name, ty, span) });
        LocalId(self.builder.locals.len() as u32 - 1)
    }

    pub fn emit_statement(&mut self, span: Span, kind: StatementKind) {
        self.builder.list.statements.push(Statement { span, kind });
    }

    pub fn create_target(&mut self) -> JumpTarget {
        self.builder.jump_targets.push(None);
        JumpTarget(self.builder.jump_targets.len() as u32 - 1)
    }

    pub fn bind_target(&mut self, target: JumpTarget) {
        let list = &self.builder.list;
        self.builder.jump_targets[target.0 as usize] = Some((list.statements.len() as u32, list.depth));
    }

    pub fn create_bound_target(&mut self) -> JumpTarget {
        let target = self.create_target();
        self.bind_target(target);
        target
    }

    pub fn get_named_target(&mut self, name: Name) -> JumpTarget {
        let target = self.builder.list.labels.get(&name.symbol).copied().unwrap_or_else(|| self.create_target());
        self.builder.list.labels.insert(name.symbol, target);
        target
    }

    pub fn bind_named_target(&mut self, name: Name) -> LoweringResult<()> {
        let target = self.get_named_target(name);
        if self.builder.jump_targets[target.0 as usize].is_some() {
            return make_compile_error(name.span, format!("the label `{}` is defined twice", name.text));
        }
        self.builder.has_inner_labels |= self.builder.list.depth > 0;
        self.bind_target(target);
        Ok(())
    }

    /// Runs `lower_contents` on a new, nested statement list. Returns that list and the closure's result.
    pub fn build_nested_list<T>(
        &mut self,
        lower_contents: impl FnOnce(&mut Self) -> LoweringResult<T>,
    ) -> LoweringResult<(Vec<Statement>, T)> {
        let inner = StatementList { depth: self.builder.list.depth + 1, ..StatementList::default() };
        let outer = Box::new(std::mem::replace(&mut self.builder.list, inner));
        let contents = lower_contents(self);
        let statements = self.close_list(*outer);
        contents.and_then(|contents| Ok((statements?, contents)))
    }

    fn close_list(&mut self, outer: StatementList) -> LoweringResult<Vec<Statement>> {
        let StatementList { mut statements, depth, .. } = std::mem::replace(&mut self.builder.list, outer);
        for Statement { span, kind } in &mut statements {
            let resolve_label = |label: &mut Label| match self.builder.jump_targets[*label as usize] {
                Some((index, target_depth)) if target_depth == depth => {
                    *label = index;
                    Ok(())
                }
                _ if depth == 0 && !self.builder.has_inner_labels => {
                    make_compile_error(*span, "this label is not defined")
                }
                _ => make_unsupported_error(*span, "a jump into or out of a statement expression"),
            };
            match kind {
                StatementKind::Jump(label) | StatementKind::Branch { otherwise: label, .. } => resolve_label(label)?,
                StatementKind::Switch { cases, default, .. } => {
                    cases.iter_mut().map(|case| &mut case.label).chain([default]).try_for_each(resolve_label)?;
                }
                _ => {}
            }
        }
        Ok(statements)
    }
}
