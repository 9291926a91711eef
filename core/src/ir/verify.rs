//! The IR verifier. It checks the invariants that the interpreter relies on:
//!
//! - Every id is in range, and a function's [`super::ExprId`]s are 0, 1, 2 and so on, each used once.
//! - Places, predicates and values occur only where their category is expected, and `Current` only inside an update.
//! - Operands have the types that their operator's documentation specifies.
//! - An `Int` is within its type's range. A local that is an aggregate, or whose address is taken, is in memory.
//! - Labels are within their list, and only a `Jump` has a backward edge.
//! - A function's first locals have its parameters' types, and a direct call's arguments do too.
//! - Initial values are sorted, don't overlap, and lie within their object.

use cranelift_entity::EntityRef;

use super::{
    AssignForm, BinaryOp, Definition, Expr, ExprKind, Function, Global, Program, Signature, Statement, StatementKind,
    Type, TypeId, Types,
};

/// Whether the IR and the input of lowering are verified. CI has no `debug_assertions`, and sets the environment
/// variable at compile time.
pub(crate) const IS_VERIFIED: bool = cfg!(debug_assertions) || option_env!("FENCEPOST_VERIFY_IR").is_some();

type VerifyResult = Result<(), String>;

impl Program {
    /// Checks the IR invariants. Returns a description of the first violation, if any.
    pub fn verify(&self) -> VerifyResult {
        self.globals.iter().try_for_each(|global| verify_global(&self.types, global))?;
        self.functions.iter().try_for_each(|function| verify_function(self, function, function.get_definition()))
    }

    /// Checks the IR invariants of `form`, an alternative definition of `function`.
    pub fn verify_form(&self, function: super::FunctionId, form: &Definition) -> VerifyResult {
        verify_function(self, self.function(function), Some(form))
    }
}

fn verify_global(types: &Types, global: &Global) -> VerifyResult {
    let mut end = 0;
    for initial in global.initial_values.iter().flatten() {
        let is_sorted = initial.offset >= end;
        end = initial.offset + u64::from(initial.width);
        if !is_sorted || !(1..=64).contains(&initial.width) || end > types.get_size(global.ty.ty) * 8 {
            return Err(format!("`{}` has an initial value with an invalid offset or width", global.name));
        }
    }
    Ok(())
}

fn verify_function(program: &Program, function: &Function, definition: Option<&Definition>) -> VerifyResult {
    let signature = program
        .types
        .get_signature(function.ty)
        .ok_or_else(|| format!("`{}` does not have a function type", function.name))?;
    let Some(definition) = definition else { return Ok(()) };
    let is_visited = vec![false; definition.expr_count as usize];
    let mut verifier =
        Verifier { program, types: &program.types, definition, signature, is_visited, current_type: None };
    verifier.verify_statements(&definition.statements)?;
    definition
        .preconditions
        .iter()
        .try_for_each(|precondition| verifier.verify_expr(precondition, Category::Predicate))?;
    let parameters = definition.locals.iter().take(definition.parameter_count).map(|local| &local.ty.ty);
    if !parameters.eq(&signature.parameters) || verifier.is_visited.contains(&false) {
        return Err(format!(
            "`{}` has parameters that differ from its signature, or an unused expression id",
            function.name
        ));
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Category {
    Place,
    Predicate,
    Value,
}

fn get_category(expr: &Expr) -> Category {
    match expr.kind {
        ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Deref(_) | ExprKind::Field(..) | ExprKind::Index(..) => {
            Category::Place
        }
        ExprKind::Compare(..) | ExprKind::NonZero(_) | ExprKind::Not(_) | ExprKind::Logic(..) => Category::Predicate,
        _ => Category::Value,
    }
}

struct Verifier<'p> {
    program: &'p Program,
    types: &'p Types,
    definition: &'p Definition,
    signature: &'p Signature,
    is_visited: Vec<bool>,
    /// The type of `Current`, inside an update.
    current_type: Option<TypeId>,
}

impl Verifier<'_> {
    fn verify_statements(&mut self, statements: &[Statement]) -> VerifyResult {
        for (index, statement) in statements.iter().enumerate() {
            let is_forward = |label: u32| (index + 1..=statements.len()).contains(&(label as usize));
            let is_valid = match &statement.kind {
                StatementKind::Eval(_) | StatementKind::Return(None) => true,
                StatementKind::Declare { local, .. } => local.index() < self.definition.locals.len(),
                StatementKind::Branch { decision, otherwise } => is_decision(decision) && is_forward(*otherwise),
                StatementKind::Jump(label) => *label as usize <= statements.len(),
                StatementKind::Switch { value, cases, default } => {
                    self.is_integer(value) && is_forward(*default) && cases.iter().all(|case| is_forward(case.label))
                }
                StatementKind::Return(Some(value)) => value.ty == self.signature.result,
            };
            if !is_valid {
                return Err(format!("{:?}: a statement is malformed", self.program.locate(statement.span)));
            }
            statement.get_expr().map_or(Ok(()), |expr| self.verify_expr(expr, Category::Value))?;
        }
        Ok(())
    }

    fn verify_expr(&mut self, expr: &Expr, category: Category) -> VerifyResult {
        let is_new =
            self.is_visited.get_mut(expr.id.index()).is_some_and(|is_visited| !std::mem::replace(is_visited, true));
        if !is_new || get_category(expr) != category || !self.is_well_typed(expr) {
            return Err(self.format_error(expr, category));
        }
        let category = match &expr.kind {
            ExprKind::Block(statements, value) => {
                self.verify_statements(statements)?;
                return value.iter().try_for_each(|value| self.verify_expr(value, Category::Value));
            }
            ExprKind::Assign { place, value, form, .. } => {
                self.verify_expr(place, Category::Place)?;
                let is_update = !matches!(form, AssignForm::Simple | AssignForm::Initialisation);
                let outer_type = std::mem::replace(&mut self.current_type, is_update.then_some(place.ty));
                self.verify_expr(value, Category::Value)?;
                self.current_type = outer_type;
                return Ok(());
            }
            ExprKind::Index(array, index) => {
                return self
                    .verify_expr(array, Category::Place)
                    .and_then(|()| self.verify_expr(index, Category::Value));
            }
            ExprKind::Field(base, _) if get_category(base) == Category::Place => Category::Place,
            ExprKind::Load { .. } | ExprKind::Address(_) | ExprKind::Decay(_) | ExprKind::Asm(_) => Category::Place,
            ExprKind::Not(_) | ExprKind::Logic(..) | ExprKind::Decision(_) | ExprKind::Assert(_) => Category::Predicate,
            _ => Category::Value,
        };
        let mut result = Ok(());
        expr.visit_operands(|operand| {
            if result.is_ok() {
                result = self.verify_expr(operand, category);
            }
        });
        result
    }

    #[cold]
    fn format_error(&self, expr: &Expr, category: Category) -> String {
        format!("{:?}: expected a well-formed {category:?}, found {expr:?}", self.program.locate(expr.span))
    }

    fn is_integer(&self, expr: &Expr) -> bool {
        self.types.get_int_kind(expr.ty).is_some()
    }

    #[inline(never)]
    fn is_well_typed(&self, expr: &Expr) -> bool {
        let (types, ty) = (self.types, expr.ty);
        let points_to =
            |pointer: TypeId, target: TypeId| types.get_pointee(pointer).is_some_and(|pointee| pointee.ty == target);
        let get_local = |id: &super::LocalId| self.definition.locals.get(id.index());
        match &expr.kind {
            ExprKind::Local(id) => {
                get_local(id).is_some_and(|local| local.ty.ty == ty && (local.in_memory || !types.is_aggregate(ty)))
            }
            ExprKind::Global(id) => self.program.globals.get(id.index()).is_some_and(|global| global.ty.ty == ty),
            ExprKind::Deref(pointer) => points_to(pointer.ty, ty),
            ExprKind::Field(base, index) => types
                .as_record(base.ty)
                .and_then(|record| record.fields.get(*index as usize))
                .is_some_and(|field| field.ty.ty == ty),
            ExprKind::Index(array, index) => {
                matches!(types[array.ty], Type::Array(element, _) if element == ty) && self.is_integer(index)
            }
            ExprKind::Compare(_, left, right) => {
                left.ty == right.ty && types.is_scalar(left.ty)
                    || types.is_pointer(left.ty) && types.is_pointer(right.ty)
            }
            ExprKind::NonZero(value) => types.is_scalar(value.ty),
            ExprKind::Logic(_, operands) => operands.len() >= 2,
            ExprKind::Not(_) | ExprKind::Decision(_) => self.is_integer(expr),
            ExprKind::Int(value) => types
                .get_int_kind(ty)
                .map_or(*value == 0 && types.is_pointer(ty), |kind| kind.wrap_value(*value) == *value),
            ExprKind::Float(_) => matches!(types[ty], Type::Float(..)),
            ExprKind::Function(id) => id.index() < self.program.functions.len() && types.is_pointer(ty),
            ExprKind::Load { place, .. } => place.ty == ty && (types.is_scalar(ty) || types.as_record(ty).is_some()),
            ExprKind::Address(place) => {
                let is_register = |id| get_local(id).is_some_and(|local| !local.in_memory);
                types.is_pointer(ty) && !matches!(&place.kind, ExprKind::Local(id) if is_register(id))
            }
            ExprKind::Decay(place) => matches!(types[place.ty], Type::Array(element, _) if points_to(ty, element)),
            ExprKind::Convert { operand, .. } => types[ty] == Type::Void || types.is_convertible(operand.ty, ty),
            ExprKind::Unary(_, operand) => operand.ty == ty && types.is_arithmetic(ty),
            ExprKind::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight, left, right) => {
                left.ty == ty && self.is_integer(right)
            }
            ExprKind::Binary(_, left, right) => left.ty == ty && right.ty == ty && types.is_arithmetic(ty),
            ExprKind::Offset { pointer, index, .. } => {
                pointer.ty == ty && types.is_pointer(ty) && self.is_integer(index)
            }
            ExprKind::Distance(left, right) => types.is_pointer(left.ty) && types.is_pointer(right.ty),
            ExprKind::Assign { place, value, .. } => place.ty == ty && value.ty == ty,
            ExprKind::Current => self.current_type == Some(ty),
            ExprKind::Choose(decision, then, otherwise) => is_decision(decision) && then.ty == ty && otherwise.ty == ty,
            ExprKind::Silent(last) | ExprKind::Sequence(_, last) | ExprKind::Block(_, Some(last)) => last.ty == ty,
            ExprKind::Call { callee, arguments, result } => {
                let signature = types.get_pointee(callee.ty).and_then(|pointee| types.get_signature(pointee.ty));
                let is_direct = matches!(callee.kind, ExprKind::Function(_));
                let matches_signature = |signature: &Signature| {
                    signature.result == ty
                        && arguments
                            .iter()
                            .map(|argument| &argument.ty)
                            .take(signature.parameters.len())
                            .eq(&signature.parameters)
                };
                signature.is_some_and(|signature| !is_direct || matches_signature(signature))
                    && result.is_some() == types.is_aggregate(ty)
            }
            ExprKind::Block(_, None) | ExprKind::Assert(_) | ExprKind::Asm(_) => types[ty] == Type::Void,
        }
    }
}

fn is_decision(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Decision(_))
}
