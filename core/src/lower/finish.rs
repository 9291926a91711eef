//! The link pass, which runs after all units are lowered. It resolves weak and duplicate symbols, converts each use of
//! a function or an object to the type of its linked definition, and numbers the expressions.

use cranelift_entity::EntityRef;
use fencepost_grammar::{Diagnostic, FileId, Span};
use fencepost_report::Cause;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Linker;
use super::convert::{convert_implicitly, wrap_implicit};
use super::link::SymbolId;
use crate::ir::{
    Body, Constant, Definition, Doubt, Expr, ExprKind, FunctionId, GlobalId, Local, LocalId, Program, Scope, Statement,
    StatementKind, Type, TypeId,
};

impl Linker<'_> {
    pub fn link_program(mut self) -> Program {
        self.warn_of_conflicts();
        self.taint_doubtful_units();
        let mut conflicts = self.find_symbol_conflicts();
        self.add_build_conflicts(&mut conflicts);
        self.propagate_through_initialisers(&conflicts);
        for index in 0..self.program.functions.len() {
            let function = &mut self.program.functions[index];
            let (unit, body) = (function.unit, std::mem::replace(&mut function.body, Body::Missing));
            let is_stub = self.build.stubs.contains(&function.name);
            self.program.has_stubbed_body |= is_stub && !matches!(body, Body::Missing);
            self.program.functions[index].body = match body {
                _ if is_stub => Body::Missing,
                Body::Defined(mut definition) => {
                    let locals = std::mem::take(&mut definition.locals);
                    let mut pass =
                        LinkPass { linker: &mut self, conflicts: &conflicts, unit, locals, taint: None, refusal: None };
                    pass.link_definition(&mut definition);
                    pass.refusal.map_or(Body::Defined(definition), Body::Refused)
                }
                other => other,
            };
        }
        let Program { functions, types, .. } = &mut self.program;
        for function in functions {
            let count = types.get_signature(function.ty).map_or(0, |signature| signature.parameters.len());
            function.parameter_names.resize(count, String::new());
        }
        self.program
    }

    /// Taints the functions and objects that are defined by a unit with a [`doubt`](crate::request::Unit::doubt).
    fn taint_doubtful_units(&mut self) {
        let Program { units, functions, globals, .. } = &mut self.program;
        let doubts =
            units.iter().zip(&self.build.units).filter_map(|(unit, flags)| Some((unit.file, flags.doubt.as_ref()?)));
        let doubts = FxHashMap::from_iter(doubts);
        if doubts.is_empty() {
            return;
        }
        let create_taint = |unit, span| doubts.get(&unit).map(|&message| create_build_doubt(span, message.clone()));
        for function in functions {
            if let Body::Defined(definition) = &mut function.body
                && let Some(taint) = create_taint(function.unit, function.span)
            {
                definition.doubt = Some(taint);
            }
        }
        for (global, index) in globals.iter().zip(0..) {
            // Equal string literals of all units are one object.
            if global.initial_values.is_some() && global.scope != Scope::Literal {
                self.tainted_globals
                    .extend(create_taint(global.unit, global.span).map(|taint| (GlobalId(index), taint)));
            }
        }
    }

    /// Adds to `conflicts` the external definitions of each file that has several builds. Another unit may be linked with
    /// any of those builds, including one that lacks the definition.
    fn add_build_conflicts(&self, conflicts: &mut FxHashMap<SymbolId, SymbolConflict>) {
        let mut paths = FxHashSet::default();
        let unit_paths = self.build.units.iter().map(|unit| unit.path.as_str());
        let repeated_paths = FxHashSet::from_iter(unit_paths.filter(|&path| !paths.insert(path)));
        if repeated_paths.is_empty() {
            return;
        }
        for &entity in self.externals.values().flatten() {
            let symbol = self.get_symbol_info(entity);
            if symbol.is_defined && !symbol.is_static && repeated_paths.contains(self.program.sources.path(symbol.unit))
            {
                conflicts.entry(entity).or_insert(SymbolConflict::Ambiguous);
            }
        }
    }

    /// Warns about each declaration whose type matches no definition of its name, and which therefore becomes a stub or
    /// an input.
    fn warn_of_conflicts(&mut self) {
        let mut warnings = Vec::new();
        for (name, entities) in self.externals.iter().filter(|(_, entities)| entities.len() > 1) {
            let iter_symbols =
                || entities.iter().map(|&entity| self.get_symbol_info(entity)).filter(|symbol| !symbol.is_static);
            let Some(defined) = iter_symbols().find(|symbol| symbol.is_defined) else { continue };
            let path = self.program.sources.path(defined.unit);
            let message = format!(
                "`{name}` has a different type in {path}, so this declaration is not linked to that definition"
            );
            warnings.extend(
                iter_symbols()
                    .filter(|symbol| !symbol.is_defined)
                    .map(|symbol| Diagnostic { span: symbol.span, message: message.clone() }),
            );
        }
        warnings.sort_by_key(|warning| warning.span);
        self.program.warnings.append(&mut warnings);
    }

    /// Returns the resolution of each external name that several units define.
    fn find_symbol_conflicts(&self) -> FxHashMap<SymbolId, SymbolConflict> {
        let mut conflicts = FxHashMap::default();
        for entities in self.externals.values().filter(|entities| entities.len() > 1) {
            let defined = entities
                .iter()
                .copied()
                .filter(|&symbol| self.get_symbol_info(symbol).is_defined && !self.get_symbol_info(symbol).is_static);
            let (weak, strong): (Vec<_>, Vec<_>) = defined
                .partition(|symbol| matches!(symbol, SymbolId::Function(id) if self.program.function(*id).is_weak));
            match strong[..] {
                [SymbolId::Function(strong_id)] => {
                    conflicts.extend(weak.into_iter().map(|weak| (weak, SymbolConflict::OverriddenBy(strong_id))))
                }
                [_, _, ..] => {
                    conflicts.extend(strong.into_iter().chain(weak).map(|entity| (entity, SymbolConflict::Ambiguous)))
                }
                _ => {}
            }
        }
        conflicts
    }

    /// Propagates invalidity and taint from each object to the objects whose initialisers point to it, and redirects
    /// weak function addresses in initialisers.
    fn propagate_through_initialisers(&mut self, conflicts: &FxHashMap<SymbolId, SymbolConflict>) {
        if conflicts.is_empty() && self.invalid_globals.is_empty() && self.tainted_globals.is_empty() {
            return;
        }
        let mut referrers: FxHashMap<GlobalId, Vec<GlobalId>> = FxHashMap::default();
        for (global, index) in self.program.globals.iter_mut().zip(0..) {
            for initial in global.initial_values.iter_mut().flatten() {
                match &mut initial.value {
                    Constant::Address(target, _) => referrers.entry(*target).or_default().push(GlobalId(index)),
                    Constant::Function(id) => {
                        if let Some(SymbolConflict::OverriddenBy(strong)) = conflicts.get(&SymbolId::Function(*id)) {
                            *id = *strong;
                        }
                    }
                    _ => {}
                }
            }
        }
        propagate_reasons(&mut self.invalid_globals, &referrers);
        propagate_reasons(&mut self.tainted_globals, &referrers);
    }
}

/// Copies the entry of each object in `reasons` to its direct and indirect `referrers` that have none.
fn propagate_reasons<R: Clone>(reasons: &mut FxHashMap<GlobalId, R>, referrers: &FxHashMap<GlobalId, Vec<GlobalId>>) {
    let mut worklist: Vec<GlobalId> = reasons.keys().copied().collect();
    worklist.sort_unstable();
    while let Some(target) = worklist.pop() {
        for &referrer in referrers.get(&target).into_iter().flatten() {
            if !reasons.contains_key(&referrer) {
                reasons.insert(referrer, reasons[&target].clone());
                worklist.push(referrer);
            }
        }
    }
}

fn create_build_doubt(span: Span, message: String) -> Doubt {
    Doubt { cause: Cause::Build, diagnostic: Diagnostic { span, message } }
}

#[derive(Clone, Copy)]
enum SymbolConflict {
    /// The symbol is weak, and this strong definition overrides it.
    OverriddenBy(FunctionId),
    /// The name has several strong definitions, or its file has several builds.
    Ambiguous,
}

/// The link pass over one function.
struct LinkPass<'p, 'b> {
    linker: &'p mut Linker<'b>,
    conflicts: &'p FxHashMap<SymbolId, SymbolConflict>,
    unit: FileId,
    /// The locals of the function, to which the pass may add temporaries.
    locals: Vec<Local>,
    taint: Option<Doubt>,
    refusal: Option<Diagnostic>,
}

impl LinkPass<'_, '_> {
    fn link_definition(&mut self, definition: &mut Definition) {
        self.link_statements(&mut definition.statements);
        definition.preconditions.iter_mut().for_each(|expr| self.link_expr(expr, true));
        definition.locals = std::mem::take(&mut self.locals);
        definition.number_expressions();
        definition.doubt = definition.doubt.take().or(self.taint.take());
    }

    fn link_statements(&mut self, statements: &mut [Statement]) {
        for statement in statements {
            let is_used = !matches!(statement.kind, StatementKind::Eval(_));
            statement.get_expr_mut().into_iter().for_each(|expr| self.link_expr(expr, is_used));
        }
    }

    /// Links `expr` and its operands. `is_used` is false if the value of `expr` is discarded.
    fn link_expr(&mut self, expr: &mut Expr, is_used: bool) {
        match &mut expr.kind {
            ExprKind::Convert { operand, .. } if expr.ty == self.linker.basic_types.void => {
                self.link_expr(operand, false)
            }
            ExprKind::Sequence(first, second) => {
                self.link_expr(first, false);
                self.link_expr(second, is_used);
            }
            ExprKind::Choose(decision, then, otherwise) => {
                self.link_expr(decision, true);
                self.link_expr(then, is_used);
                self.link_expr(otherwise, is_used);
            }
            ExprKind::Block(statements, value) => {
                self.link_statements(statements);
                value.iter_mut().for_each(|value| self.link_expr(value, is_used));
            }
            _ => expr.visit_operands_mut(|operand| self.link_expr(operand, true)),
        }
        match &mut expr.kind {
            &mut ExprKind::Global(id) => self.link_global(expr, id),
            ExprKind::Function(id) => match self.conflicts.get(&SymbolId::Function(*id)) {
                Some(SymbolConflict::OverriddenBy(strong)) => *id = *strong,
                Some(SymbolConflict::Ambiguous) => {
                    let entity = SymbolId::Function(*id);
                    self.taint_ambiguous_use(expr, entity);
                }
                None => {}
            },
            ExprKind::Call { .. } => self.link_call(expr, is_used),
            _ => {}
        }
    }

    #[inline(never)]
    fn taint_ambiguous_use(&mut self, expr: &Expr, entity: SymbolId) {
        let (program, unit) = (&self.linker.program, self.linker.get_symbol_info(entity).unit);
        if unit != self.unit {
            let name = match entity {
                SymbolId::Function(id) => &program.function(id).name,
                SymbolId::Global(id) => &program.global(id).name,
            };
            let path = program.sources.path(unit);
            let message = match self.linker.build.units.iter().filter(|other| other.path == path).count() {
                0 | 1 => format!("several files define `{name}`; the one in {path} is used"),
                _ => format!("{path} has several builds; `{name}` of build {} is used", program.get_build_number(unit)),
            };
            self.taint.get_or_insert(create_build_doubt(expr.span, message));
        }
    }

    #[inline(never)]
    fn link_global(&mut self, expr: &mut Expr, id: GlobalId) {
        if self.conflicts.contains_key(&SymbolId::Global(id)) {
            self.taint_ambiguous_use(expr, SymbolId::Global(id));
        }
        let Linker { program, invalid_globals, tainted_globals, .. } = &mut *self.linker;
        let global = &program.globals[id.index()];
        if let (Some(Diagnostic { span, message }), None) = (invalid_globals.get(&id), &self.refusal) {
            let message = format!("needs `{}`, which can't be read: {message}", global.name);
            self.refusal = Some(Diagnostic { span: *span, message });
        }
        if self.taint.is_none() {
            self.taint = tainted_globals.get(&id).cloned();
        }
        let (declared, defined, types) = (expr.ty, global.ty, &mut program.types);
        expr.ty = defined.ty;
        let differs_only_in_length = match (&types[declared], &types[defined.ty]) {
            (Type::Array(left, _), Type::Array(right, _)) => left == right,
            _ => false,
        };
        if declared == defined.ty || differs_only_in_length {
            return;
        }
        // This unit declares the object with a different type, so reinterpret its bytes as that type.
        let (defined_pointer, declared_pointer) =
            (types.intern_type(Type::Pointer(defined)), types.intern_type(Type::Pointer(declared.into())));
        wrap_in_place(expr, |place| {
            wrap_implicit(
                convert_implicitly(wrap_implicit(place, defined_pointer, ExprKind::Address), declared_pointer),
                declared,
                ExprKind::Deref,
            )
        });
    }

    /// Inserts the conversions that the definition's prototype requires, for a call that was lowered without that
    /// prototype.
    #[inline(never)]
    fn link_call(&mut self, expr: &mut Expr, is_used: bool) {
        let ExprKind::Call { callee, arguments, .. } = &mut expr.kind else { return };
        let ExprKind::Function(id) = callee.kind else { return };
        let Program { functions, types, .. } = &mut self.linker.program;
        let function = &functions[id.index()];
        let Some(signature) = types.get_signature(function.ty) else { return };
        let (result, void) = (signature.result, self.linker.basic_types.void);
        let is_passable = |from: TypeId, to: TypeId| from == to || types.is_convertible(from, to);
        let mut pairs = arguments.iter().zip(&signature.parameters);
        let is_compatible = arguments.len() >= signature.parameters.len()
            && pairs.all(|(argument, &ty)| is_passable(argument.ty, ty))
            && (is_passable(result, expr.ty)
                || types.is_scalar(result) && expr.ty == void
                || result == void && types.is_scalar(expr.ty));
        if !is_compatible {
            let message = format!("this call doesn't match how `{}` is defined or declared elsewhere", function.name);
            self.refusal.get_or_insert(Diagnostic { span: expr.span, message });
            return;
        }
        for (argument, &ty) in
            arguments.iter_mut().zip(&signature.parameters).filter(|(argument, ty)| argument.ty != **ty)
        {
            wrap_in_place(argument, |value| convert_implicitly(value, ty));
        }
        if types.get_pointee(callee.ty).map(|pointee| pointee.ty) != Some(function.ty) {
            callee.ty = types.intern_type(Type::Pointer(function.ty.into()));
        }
        let expected = std::mem::replace(&mut expr.ty, result);
        if result == void && expected != void {
            // An implicit declaration has the result type `int`. Using that value reads an uninitialised temporary.
            let (id, span) = (expr.id, expr.span);
            let make_node = |kind| Box::new(Expr { id, ty: expected, span, is_verbatim: false, kind });
            let mut value = make_node(ExprKind::Int(0));
            if is_used {
                let place = make_node(ExprKind::Local(LocalId(self.locals.len() as u32)));
                self.locals.push(Local::new("", expected.into(), span));
                value = make_node(ExprKind::Load { place, volatile: false });
            }
            wrap_in_place(expr, |call| wrap_implicit(call, expected, |call| ExprKind::Sequence(call, value)));
        } else if result != expected {
            wrap_in_place(expr, |call| convert_implicitly(call, expected));
        }
    }
}

fn wrap_in_place(expr: &mut Expr, wrap: impl FnOnce(Expr) -> Expr) {
    let kind = std::mem::replace(&mut expr.kind, ExprKind::Current);
    *expr = wrap(Expr { kind, ..*expr });
}
