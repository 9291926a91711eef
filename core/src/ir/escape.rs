//! A flow-insensitive escape and alias analysis of the whole program.
//!
//! A proof may assume that objects of different declared types don't overlap, and that no pointer input points to a
//! named object, unless the program takes that object's address or converts between those types. This module computes
//! those exceptions.

mod facts;

use fencepost_grammar::FileId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Body, Constant, Definition, Expr, ExprKind, FunctionId, GlobalId, InitialValue, LocalId, Program, ReachableSet,
    Scope, Type, TypeId, Types, is_nondet_name,
};

/// Library functions that treat their `void *` arguments as raw bytes, or return fresh storage. Converting their
/// arguments or results is not type punning.
const UNTYPED_FUNCTIONS: [&str; 7] =
    ["memcpy", "memmove", "memset", "memcmp", "malloc", "calloc", super::BIND_ARRAY_FUNCTION];

#[derive(Debug, Default)]
pub struct EscapeAnalysis {
    /// Objects whose address is taken.
    escaped_globals: FxHashSet<GlobalId>,
    escaped_locals: FxHashSet<(FunctionId, LocalId)>,
    assigned_globals: FxHashSet<GlobalId>,
    /// Functions that are referenced other than as the callee of a direct call.
    escaped_functions: FxHashSet<FunctionId>,
    callers: FxHashMap<FunctionId, Vec<FunctionId>>,
    /// Functions that may write memory other than their own locals, directly or through callees.
    writers: FxHashSet<FunctionId>,
    /// The translation units with inline assembly, which may write any of their objects.
    assembly_units: FxHashSet<FileId>,
    /// Types whose objects may be accessed as another type, with all types nested in them.
    punned_types: FxHashSet<TypeId>,
    /// The program has a function body that could not be analysed, and that may create any alias.
    has_opaque_body: bool,
}

impl EscapeAnalysis {
    pub(super) fn new(program: &Program) -> Self {
        let mut analysis = Self { has_opaque_body: program.has_stubbed_body, ..Self::default() };
        for (id, function) in (0..).map(FunctionId).zip(&program.functions) {
            match &function.body {
                Body::Defined(definition) => analysis.add_definition(program, id, definition),
                Body::Refused(_) => analysis.has_opaque_body = true,
                Body::Missing => {}
            }
            let is_nondet = matches!(function.body, Body::Missing)
                && is_nondet_name(&function.name)
                && function.parameter_names.is_empty()
                && program
                    .types
                    .get_signature(function.ty)
                    .is_some_and(|signature| signature.is_prototyped && !signature.is_variadic);
            if function.is_weak || function.get_definition().is_none() && !is_nondet || function.is_atomic_built_in() {
                analysis.writers.insert(id);
            }
        }
        for initial in program.globals.iter().flat_map(|global| global.initial_values.iter().flatten()) {
            match initial.value {
                Constant::Address(id, _) => {
                    // Casts in a static initialiser are not recorded, so assume that the target is punned.
                    analysis.add_punned_type(&program.types, program.global(id).ty.ty);
                    analysis.escaped_globals.insert(id);
                }
                Constant::Function(id) => analysis.escaped_functions.extend([id]),
                Constant::Int(_) | Constant::Float(_) => {}
            }
        }
        for field in program.types.records.iter().filter(|record| record.is_union).flat_map(|record| &record.fields) {
            analysis.add_union_member(&program.types, field.ty.ty);
        }
        let mut worklist: Vec<FunctionId> = analysis.writers.iter().copied().collect();
        while let Some(callee) = worklist.pop() {
            let callers = analysis.callers.get(&callee).into_iter().flatten();
            worklist.extend(callers.filter(|&&caller| analysis.writers.insert(caller)));
        }
        analysis
    }

    fn add_definition(&mut self, program: &Program, id: FunctionId, definition: &Definition) {
        for expr in definition.statements.iter().filter_map(|statement| statement.get_expr()) {
            self.add_expression(program, id, definition, expr);
        }
    }

    fn add_expression(&mut self, program: &Program, function: FunctionId, definition: &Definition, expr: &Expr) {
        match &expr.kind {
            ExprKind::Address(place) | ExprKind::Decay(place) => match place.get_base_place().kind {
                ExprKind::Global(id) => self.escaped_globals.extend([id]),
                ExprKind::Local(id) => self.escaped_locals.extend([(function, id)]),
                _ => {}
            },
            ExprKind::Assign { place, .. } => self.add_assignment(function, place),
            ExprKind::Asm(outputs) => {
                // The input operands are not in the IR, and may pass the address of any local.
                self.escaped_locals.extend((0..definition.locals.len() as u32).map(|index| (function, LocalId(index))));
                self.writers.insert(function);
                self.assembly_units.insert(program.function(function).unit);
                outputs.iter().for_each(|place| self.add_assignment(function, place));
            }
            ExprKind::Function(id) => self.escaped_functions.extend([*id]),
            ExprKind::Convert { operand, .. } if !definition.is_built_in && !is_untyped_call(program, operand) => {
                self.add_conversion(&program.types, operand, expr.ty);
            }
            ExprKind::Call { callee, arguments, .. } => {
                if let ExprKind::Function(callee) = callee.kind {
                    self.callers.entry(callee).or_default().push(function);
                } else {
                    self.writers.insert(function);
                    self.add_expression(program, function, definition, callee);
                }
                for argument in arguments {
                    let argument = match &argument.kind {
                        ExprKind::Convert { operand, .. } if is_untyped_call(program, expr) => operand,
                        _ => argument,
                    };
                    self.add_expression(program, function, definition, argument);
                }
                return;
            }
            _ => {}
        }
        expr.visit_operands(|operand| self.add_expression(program, function, definition, operand));
    }

    fn add_assignment(&mut self, function: FunctionId, place: &Expr) {
        if let ExprKind::Global(id) = place.get_base_place().kind {
            self.assigned_globals.insert(id);
        }
        if !matches!(place.get_base_place().kind, ExprKind::Local(_)) {
            self.writers.insert(function);
        }
    }

    fn add_conversion(&mut self, types: &Types, operand: &Expr, target: TypeId) {
        let pointees = [operand.ty, target].map(|ty| types.get_pointee(ty).map(|pointee| pointee.ty));
        // A literal address is null or a device register, and a conversion to `_Bool` or `void` yields no address.
        let is_literal = matches!(operand.kind, ExprKind::Int(_));
        if pointees[0] != pointees[1] && !is_literal && !matches!(types[target], Type::Bool | Type::Void) {
            pointees.into_iter().flatten().for_each(|ty| self.add_punned_type(types, ty));
        }
    }

    /// A union converts between its pointer members without a cast.
    fn add_union_member(&mut self, types: &Types, member: TypeId) {
        self.add_punned_type(types, member);
        let mut pointees = Vec::new();
        has_nested_type(types, member, &mut |nested| {
            pointees.extend(types.get_pointee(nested).map(|pointee| pointee.ty));
            false
        });
        pointees.into_iter().for_each(|ty| self.add_punned_type(types, ty));
    }

    fn add_punned_type(&mut self, types: &Types, ty: TypeId) {
        if self.punned_types.insert(ty) {
            match &types[ty] {
                Type::Array(element, _) => self.add_punned_type(types, *element),
                Type::Pointer(_) | Type::Function(_) => {}
                _ => {
                    let fields = types.as_record(ty).into_iter().flat_map(|record| &record.fields);
                    fields.for_each(|field| self.add_punned_type(types, field.ty.ty));
                }
            }
        }
    }

    /// Returns whether a pointer may point to the object `id`.
    pub fn is_global_escaped(&self, program: &Program, id: GlobalId) -> bool {
        self.escaped_globals.contains(&id) || self.has_opaque_body && program.global(id).scope == Scope::File
    }

    pub fn is_local_escaped(&self, function: FunctionId, local: LocalId) -> bool {
        self.escaped_locals.contains(&(function, local))
    }

    /// Returns whether a statement assigns to the object `id` by name.
    pub fn is_global_assigned(&self, id: GlobalId) -> bool {
        self.assigned_globals.contains(&id)
    }

    /// Returns whether `id` is a `static` object at file scope that keeps its initial value, because nothing can write it.
    /// One that is all zeros doesn't count: it may be in a section that start-up code leaves uninitialised.
    pub fn is_never_written(&self, program: &Program, id: GlobalId) -> bool {
        let global = program.global(id);
        let is_nonzero = |initial: &InitialValue| initial.value != Constant::Int(0);
        global.is_static
            && global.scope == Scope::File
            && !self.assigned_globals.contains(&id)
            && !self.is_global_escaped(program, id)
            && !self.has_hidden_code(program, global.unit)
            && !program.hidden_references.globals.contains(&id)
            && !global.ty.is_volatile
            && !global.ty.is_atomic
            && !has_concurrent_member(&program.types, global.ty.ty)
            && global.initial_values.iter().flatten().any(is_nonzero)
    }

    /// Returns whether a function pointer may point to the function `id`.
    pub fn is_function_escaped(&self, id: FunctionId) -> bool {
        self.escaped_functions.contains(&id)
    }

    /// Returns the functions that call `id` directly, once for each call.
    pub fn list_callers(&self, id: FunctionId) -> &[FunctionId] {
        self.callers.get(&id).map_or(&[], Vec::as_slice)
    }

    /// Returns whether every call of `id` is among [`Self::list_callers`].
    pub fn has_only_known_callers(&self, program: &Program, id: FunctionId) -> bool {
        let function = program.function(id);
        function.is_static
            && !self.is_function_escaped(id)
            && !self.has_opaque_body
            && !self.has_hidden_code(program, function.unit)
            && !program.hidden_references.functions.contains(&id)
    }

    /// Returns whether code that is not in the IR may use any symbol of `unit`.
    fn has_hidden_code(&self, program: &Program, unit: FileId) -> bool {
        self.assembly_units.contains(&unit) || program.hidden_references.units.contains(&unit)
    }

    pub fn may_write_memory(&self, id: FunctionId) -> bool {
        self.writers.contains(&id)
    }

    /// Returns whether `function` can run only within a call of `entry`.
    pub fn is_dominated_by(&self, program: &Program, function: FunctionId, entry: FunctionId) -> bool {
        let (mut visited, mut worklist) = (FxHashSet::from_iter([entry]), vec![function]);
        while let Some(id) = worklist.pop() {
            if visited.insert(id) {
                if !program.function(id).is_static || self.is_function_escaped(id) || self.has_opaque_body {
                    return false;
                }
                worklist.extend(self.callers.get(&id).into_iter().flatten());
            }
        }
        true
    }

    /// Returns whether `entry` may call itself, directly or indirectly.
    pub fn may_recurse(&self, program: &Program, entry: FunctionId) -> bool {
        let mut callers = self.callers.get(&entry).into_iter().flatten().peekable();
        self.is_function_escaped(entry)
            || callers.peek().is_some() && {
                let reachable = ReachableSet::new(program, [entry], []);
                callers.any(|caller| reachable.functions.contains(caller))
            }
    }

    /// Returns how an object of type `left` may overlap one of type `right`. `None` is an object of unknown type.
    pub fn get_overlap(&self, types: &Types, left: Option<TypeId>, right: Option<TypeId>) -> Overlap {
        let has_known_layout = |ty: &TypeId| types[*ty] != Type::Void && types.get_size(*ty) > 0;
        let (Some(left), Some(right)) = (left.filter(has_known_layout), right.filter(has_known_layout)) else {
            return Overlap::Any;
        };
        let is_punned = |ty| has_nested_type(types, ty, &mut |nested| self.punned_types.contains(&nested));
        let contains_type =
            |outer, inner| has_nested_type(types, outer, &mut |nested| is_same_layout(types, nested, inner));
        if self.has_opaque_body || is_punned(left) && is_punned(right) {
            Overlap::Any
        } else if contains_type(left, right) || contains_type(right, left) {
            Overlap::Aligned
        } else {
            Overlap::None
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    None,
    /// One object is the other or a subobject of it, so any two of their scalars either coincide or are disjoint.
    Aligned,
    Any,
}

fn is_untyped_call(program: &Program, expr: &Expr) -> bool {
    let ExprKind::Call { callee, .. } = &expr.kind else { return false };
    let ExprKind::Function(id) = callee.kind else { return false };
    let function = program.function(id);
    UNTYPED_FUNCTIONS.contains(&function.name.as_str()) && function.get_definition().is_none_or(|body| body.is_built_in)
}

/// Returns whether `left` and `right` have the same representation. C allows access to an integer through the type of
/// opposite signedness, and units may declare one type differently.
fn is_same_layout(types: &Types, left: TypeId, right: TypeId) -> bool {
    match (&types[left], &types[right]) {
        (Type::Pointer(_), Type::Pointer(_)) => true,
        (_, Type::Array(element, _)) => is_same_layout(types, left, *element),
        _ => {
            left == right
                || types.get_int_kind(left).and(types.get_int_kind(right)).is_some()
                    && types.get_size(left) == types.get_size(right)
        }
    }
}

/// Returns whether `ty` has a volatile or atomic member at any depth.
pub fn has_concurrent_member(types: &Types, ty: TypeId) -> bool {
    has_nested_type(types, ty, &mut |nested| {
        let mut fields = types.as_record(nested).into_iter().flat_map(|record| &record.fields);
        fields.any(|field| field.ty.is_volatile || field.ty.is_atomic)
    })
}

/// Returns whether `predicate` holds for `ty` or for the type of a member or element at any depth.
pub fn has_nested_type(types: &Types, ty: TypeId, predicate: &mut impl FnMut(TypeId) -> bool) -> bool {
    let (mut visited, mut worklist) = (FxHashSet::default(), vec![ty]);
    while let Some(ty) = worklist.pop() {
        if predicate(ty) {
            return true;
        } else if let Type::Array(element, _) = types[ty] {
            worklist.push(element);
        } else if let Some(record) = types.as_record(ty).filter(|_| visited.insert(ty)) {
            worklist.extend(record.fields.iter().map(|field| field.ty.ty));
        }
    }
    false
}
