//! Reachability in the call graph, by breadth-first search. The graph has an edge for every reference to a function or
//! an object, from a body or from a static initialiser, and so over-approximates indirect calls.

use indexmap::IndexSet;

use super::{Constant, Definition, Expr, ExprKind, FunctionId, GlobalId, Program, Scope, Statement};

/// Returns the definitions of `entry` and of its transitive callees in discovery order, excluding built-in functions.
pub(crate) fn find_reachable_definitions(program: &Program, entry: FunctionId) -> Vec<(FunctionId, &Definition)> {
    let functions = ReachableSet::new(program, [entry], []).functions.into_iter();
    let defined = functions.filter_map(|id| Some((id, program.function(id).get_definition()?)));
    defined.filter(|(_, definition)| !definition.is_built_in).collect()
}

/// Returns the assertions in the [definitions that `entry` reaches](find_reachable_definitions).
pub(crate) fn list_reachable_assertions(program: &Program, entry: FunctionId) -> Vec<&Expr> {
    let (definitions, mut assertions) = (find_reachable_definitions(program, entry).into_iter(), Vec::new());
    for root in definitions.flat_map(|(_, definition)| &definition.statements).filter_map(Statement::get_expr) {
        root.visit_preorder(&mut |expr| assertions.extend(matches!(expr.kind, ExprKind::Assert(_)).then_some(expr)));
    }
    assertions
}

/// Returns the definitions of the functions that a chain of direct calls reaches from `entry`, which is included. Every
/// function of the chain must satisfy `is_followed`.
pub(crate) fn find_direct_callees(
    program: &Program,
    entry: FunctionId,
    is_followed: impl Fn(FunctionId) -> bool,
) -> Vec<&Definition> {
    let (mut functions, mut definitions, mut index) = (IndexSet::from([entry]), Vec::new(), 0);
    while let Some(&id) = functions.get_index(index) {
        index += 1;
        let Some(definition) = program.function(id).get_definition().filter(|_| is_followed(id)) else { continue };
        definitions.push(definition);
        for root in definition.iter_roots() {
            root.visit_preorder(&mut |expr| {
                if let ExprKind::Call { callee, .. } = &expr.kind
                    && let ExprKind::Function(callee) = callee.kind
                {
                    functions.insert(callee);
                }
            });
        }
    }
    definitions
}

/// The functions and objects that are reachable from a set of roots in the call graph.
#[derive(Default)]
pub(crate) struct ReachableSet {
    /// In discovery order, starting with the roots.
    pub functions: IndexSet<FunctionId>,
    pub globals: IndexSet<GlobalId>,
    pub has_assembly: bool,
}

impl ReachableSet {
    pub fn new(
        program: &Program,
        functions: impl IntoIterator<Item = FunctionId>,
        globals: impl IntoIterator<Item = GlobalId>,
    ) -> Self {
        let (functions, globals) = (IndexSet::from_iter(functions), IndexSet::from_iter(globals));
        let mut reachable = Self { functions, globals, has_assembly: false };
        let (mut function_index, mut global_index) = (0, 0);
        loop {
            if let Some(&id) = reachable.functions.get_index(function_index) {
                reachable.add_body_references(program, id);
                function_index += 1;
            } else if let Some(&id) = reachable.globals.get_index(global_index) {
                reachable.add_initialiser_references(program, id);
                global_index += 1;
            } else {
                return reachable;
            }
        }
    }

    pub fn add_body_references(&mut self, program: &Program, id: FunctionId) {
        let statements =
            program.function(id).get_definition().into_iter().flat_map(|definition| &definition.statements);
        for root in statements.filter_map(Statement::get_expr) {
            root.visit_preorder(&mut |expr| match expr.kind {
                ExprKind::Function(id) => self.functions.extend([id]),
                ExprKind::Global(id) => self.globals.extend([id]),
                ExprKind::Asm(_) => self.has_assembly = true,
                _ => {}
            });
        }
    }

    fn add_initialiser_references(&mut self, program: &Program, id: GlobalId) {
        for initial in program.global(id).initial_values.iter().flatten() {
            match initial.value {
                Constant::Function(id) => self.functions.extend([id]),
                Constant::Address(id, _) => self.globals.extend([id]),
                Constant::Int(_) | Constant::Float(_) => {}
            }
        }
    }

    pub fn has_static_locals(&self, program: &Program) -> bool {
        let mut globals = self.globals.iter().map(|&id| program.global(id));
        globals.any(|global| matches!(global.scope, Scope::Function(_)) && !global.ty.is_const)
    }
}
