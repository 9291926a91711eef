//! The values that the sources visibly store in each variable at file scope and in each member.
//!
//! This is a flow-insensitive heuristic that identifies a member by its name alone. It ranks findings, and supports no proof.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    BinaryOp, Definition, Expr, ExprKind, Function, LocalId, Program, StatementKind, Type, TypeId, Types, UnaryOp,
};

/// Samples, counts and settings seldom have more than 16 bits, whatever their type.
const MAX_SCALAR_INPUT_MAGNITUDE: f64 = u16::MAX as f64;

/// By the name of a variable or member. The elements of an array or a pointee count for its name.
#[derive(Default)]
pub(super) struct StoredValues<'p>(FxHashMap<&'p str, ValueSet>);

#[derive(Default)]
pub(super) struct ValueSet {
    constants: FxHashSet<i128>,
    /// The most arbitrary source of unvalidated input that some store copies.
    input: Option<InputSource>,
}

impl ValueSet {
    /// Returns whether some store plausibly writes a value of this `magnitude`, which is `integer` unless it has a floating type.
    pub fn contains(&self, magnitude: f64, integer: Option<i128>) -> bool {
        match self.input {
            Some(InputSource::Message) => true,
            Some(InputSource::Scalar) if magnitude <= MAX_SCALAR_INPUT_MAGNITUDE => true,
            _ => integer.is_some_and(|value| self.constants.contains(&value)),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum InputSource {
    /// A public function's parameter, a stub's result or output, or a volatile value.
    Scalar,
    /// Bytes of a buffer, or inputs that are packed into one word. They may form any value.
    Message,
}

impl<'p> StoredValues<'p> {
    pub fn new(program: &'p Program) -> Self {
        let (mut values, types) = (Self::default(), &program.types);
        let fields = types.records.iter().flat_map(|record| &record.fields);
        let members = fields.filter_map(|field| Some((field.name.as_deref()?, field.ty.ty)));
        for (name, ty) in program.globals.iter().map(|global| (global.name.as_str(), global.ty.ty)).chain(members) {
            if is_byte_buffer(types, ty) {
                values.0.entry(name).or_default().input = Some(InputSource::Message);
            }
        }
        for function in &program.functions {
            let Some(definition) = function.get_definition().filter(|body| !body.is_built_in) else { continue };
            let body =
                FunctionBody { program, function, definition, compared_locals: list_compared_locals(definition) };
            for root in definition.iter_roots() {
                root.visit_preorder(&mut |expr| values.add_expression(&body, expr));
            }
        }
        values
    }

    /// Returns `None` if no source stores to `name`.
    pub fn get_values(&self, name: &str) -> Option<&ValueSet> {
        self.0.get(name)
    }

    fn add_expression(&mut self, body: &FunctionBody<'p>, expr: &Expr) {
        let types = &body.program.types;
        match &expr.kind {
            ExprKind::Assign { place, value, .. } if let Some(name) = get_place_name(body.program, place) => {
                let values = self.0.entry(name).or_default();
                values.input = values.input.max(body.find_input_source(value));
                values.constants.extend(list_constants(value));
            }
            // A struct that is written as bytes usually receives a message.
            ExprKind::Convert { operand, .. }
                if types
                    .get_pointee(expr.ty)
                    .is_some_and(|pointee| !pointee.is_const && is_byte(types, pointee.ty)) =>
            {
                let record = types.get_pointee(operand.ty).and_then(|pointee| types.as_record(pointee.ty));
                for name in record.iter().flat_map(|record| &record.fields).filter_map(|field| field.name.as_deref()) {
                    self.0.entry(name).or_default().input = Some(InputSource::Message);
                }
            }
            _ => {}
        }
    }
}

struct FunctionBody<'p> {
    program: &'p Program,
    function: &'p Function,
    definition: &'p Definition,
    compared_locals: FxHashSet<LocalId>,
}

impl FunctionBody<'_> {
    /// Returns the source of `value`, if that is unvalidated input.
    fn find_input_source(&self, value: &Expr) -> Option<InputSource> {
        let is_scalar_input = match &value.kind {
            ExprKind::Convert { operand, .. }
            | ExprKind::Assign { value: operand, .. }
            | ExprKind::Binary(BinaryOp::ShiftLeft, operand, _) => return self.find_input_source(operand),
            ExprKind::Binary(BinaryOp::Or, left, right) => {
                return self.find_input_source(left).and(self.find_input_source(right)).and(Some(InputSource::Message));
            }
            ExprKind::Call { callee, .. } => {
                matches!(callee.kind, ExprKind::Function(id) if self.program.function(id).get_definition().is_none())
            }
            ExprKind::Load { place, volatile } => match place.kind {
                ExprKind::Deref(_) | ExprKind::Index(..) if is_byte(&self.program.types, place.ty) => {
                    return Some(InputSource::Message);
                }
                _ if *volatile => true,
                ExprKind::Local(id) => {
                    let is_public_parameter = id.index() < self.definition.parameter_count && !self.function.is_static;
                    (is_public_parameter || self.definition.locals[id.index()].in_memory)
                        && !self.compared_locals.contains(&id)
                }
                _ => false,
            },
            _ => false,
        };
        is_scalar_input.then_some(InputSource::Scalar)
    }
}

/// Returns the conditions of `definition`, and the values of its `switch` statements.
pub(super) fn list_conditions(definition: &Definition) -> Vec<&Expr> {
    let mut conditions = Vec::from_iter(definition.statements.iter().filter_map(|statement| match &statement.kind {
        StatementKind::Switch { value, .. } => Some(value),
        _ => None,
    }));
    for root in definition.iter_roots() {
        root.visit_preorder(&mut |expr| {
            conditions.extend(matches!(expr.kind, ExprKind::Compare(..) | ExprKind::NonZero(_)).then_some(expr));
        });
    }
    conditions
}

/// Returns the locals of `definition` that occur in a condition.
fn list_compared_locals(definition: &Definition) -> FxHashSet<LocalId> {
    let mut locals = FxHashSet::default();
    for condition in list_conditions(definition) {
        condition.visit_preorder(&mut |expr| {
            if let ExprKind::Local(id) = expr.kind {
                locals.insert(id);
            }
        });
    }
    locals
}

/// Returns the name of the innermost member or variable at file scope that `place` is, or is an element or a pointee of.
fn get_place_name<'p>(program: &'p Program, place: &Expr) -> Option<&'p str> {
    match &place.kind {
        ExprKind::Global(id) => Some(&program.global(*id).name),
        ExprKind::Field(base, index) => program.types.as_record(base.ty)?.fields[*index as usize].name.as_deref(),
        ExprKind::Index(base, _)
        | ExprKind::Deref(base)
        | ExprKind::Offset { pointer: base, .. }
        | ExprKind::Load { place: base, .. } => get_place_name(program, base),
        _ => None,
    }
}

/// Returns the integer literals that `value` may equal.
fn list_constants(value: &Expr) -> Vec<i128> {
    match &value.kind {
        ExprKind::Int(constant) => vec![*constant],
        ExprKind::Decision(_) => vec![0, 1],
        ExprKind::Convert { operand, .. } | ExprKind::Assign { value: operand, .. } => list_constants(operand),
        ExprKind::Unary(UnaryOp::Negate, operand) => list_constants(operand).iter().map(|constant| -constant).collect(),
        ExprKind::Choose(_, then, otherwise) => [list_constants(then), list_constants(otherwise)].concat(),
        _ => Vec::new(),
    }
}

pub(super) fn is_byte(types: &Types, ty: TypeId) -> bool {
    types.get_int_kind(ty).is_some_and(|kind| kind.bits == 8)
}

/// Returns whether `ty` is an array of bytes or a pointer to bytes.
fn is_byte_buffer(types: &Types, ty: TypeId) -> bool {
    match types[ty] {
        Type::Array(element, _) => is_byte(types, element) || is_byte_buffer(types, element),
        _ => types.get_pointee(ty).is_some_and(|pointee| is_byte(types, pointee.ty)),
    }
}
