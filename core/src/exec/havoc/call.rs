//! Calls in the havoc model. A small callee is executed; any other returns an arbitrary value and may write memory.

use cranelift_entity::EntityRef;

use crate::arithmetic::UndefinedBehaviour;
use crate::exec::call::Argument;
use crate::exec::store_chain::{Address, Target, Update, event};
use crate::exec::{Interpreter, RuntimeErrorKind, Value};
use crate::ir::{AssignForm, Body, Definition, Expr, ExprKind, FunctionId, Type, TypeId};
use crate::memory_model::{Origin, ScalarField, ScalarKind};
use fencepost_solver::domain::{Domain, MathFunction};

/// The maximum number of expressions in a callee that is executed.
const MAX_CALLEE_SIZE: u32 = 2_000;
/// A block write of at least this many bits is treated as unbounded.
const MAX_BOUNDED_WRITE_WIDTH: i128 = 1 << 18;

impl<D: Domain> Interpreter<'_, '_, D> {
    /// `pointer` is the value of `callee`, unless that names a function.
    pub(in crate::exec) fn call_in_havoc_model(
        &mut self,
        callee: &Expr,
        pointer: Value<D::Int>,
        arguments: &[Argument<D::Int>],
        result: TypeId,
    ) -> Value<D::Int> {
        let ExprKind::Function(id) = callee.kind else {
            let is_null = self.domain.apply_constant(fencepost_solver::domain::Op::Equal, pointer.bits, 0);
            self.record_possible_undefined(UndefinedBehaviour::NullAccess, is_null);
            return self.skip_call(pointer.bits, arguments, result, true);
        };
        let function = self.program.function(id);
        match (&function.body, function.name.as_str(), arguments) {
            _ if function.is_weak => {}
            (Body::Defined(definition), ..) if self.should_execute_callee(id, definition) => {
                return self.call_function(id, arguments, result);
            }
            (Body::Missing, "memcpy" | "memmove" | "memset", &[(destination, _), (source, _), (size, _)]) => {
                self.write_block(function.name == "memset", [destination.bits, source.bits, size.bits]);
                return destination;
            }
            (Body::Missing, name @ ("abort" | "exit" | "fabs" | "fabsf"), _) => {
                if let Some(value) = self.call_intrinsic(name, arguments, result) {
                    return value;
                }
            }
            _ => {}
        }
        self.trace.skipped_callees.insert(id);
        let is_math = matches!(function.body, Body::Missing) && MathFunction::from_name(&function.name).is_some();
        let is_math = is_math && matches!(self.program.types[result], Type::Float(..));
        let writes_memory = self.program.escape_analysis().may_write_memory(id) && !is_math;
        let object = self.memory_model.get_or_create_object(Origin::Function(id));
        let address = self.get_base_address(object);
        let value = self.skip_call(address, arguments, result, writes_memory);
        if function.no_return {
            self.halt_execution(RuntimeErrorKind::NoReturn);
        }
        value
    }

    fn should_execute_callee(&self, id: FunctionId, definition: &Definition) -> bool {
        let (function, types) = (self.program.function(id), &self.program.types);
        let signature = self.memory_model.get_signature(function.ty);
        if definition.is_built_in {
            let has_pointers = signature.parameters.iter().any(|&ty| types.is_pointer(ty));
            return !has_pointers
                && !function.is_atomic_built_in()
                && crate::exec::library::has_exact_result(&function.name);
        }
        Some(self.call_stack.get_depth())
            <= self.config.abstraction.as_ref().and_then(|abstraction| abstraction.havoc_depth)
            && !self.call_stack.functions().contains(&id)
            && !signature.is_variadic
            && definition.expr_count <= MAX_CALLEE_SIZE
    }

    fn skip_call(
        &mut self,
        callee: D::Int,
        arguments: &[Argument<D::Int>],
        result: TypeId,
        writes_memory: bool,
    ) -> Value<D::Int> {
        self.record_possible_call_errors();
        let operands = [callee].into_iter().chain(arguments.iter().map(|(value, _)| value.bits)).collect();
        self.add_event(event::CALL, operands, writes_memory);
        let address =
            ScalarField { scalar: ScalarKind::Pointer, ..ScalarField::new_unsigned(0, self.get_pointer_kind().bits) };
        let field = ScalarField::from_type(&self.program.types, result, None).unwrap_or(address);
        Self::make_number(self.get_event_result(0, field))
    }

    /// Records that a skipped callee may have any undefined behaviour. That of a library function is attributed to the
    /// call.
    fn record_possible_call_errors(&mut self) {
        let guard = self.state.guard;
        if let Some(speculation) = &mut self.speculation {
            speculation.may_be_undefined = self.domain.make_or(speculation.may_be_undefined, guard);
            speculation.has_guarded_error = self.domain.make_or(speculation.has_guarded_error, guard);
        } else if self.config.records_runtime_errors {
            self.trace.skipped_calls.push(self.context.span);
        }
    }

    /// Executes `memset`, `memcpy` or `memmove` on its three `arguments`.
    fn write_block(&mut self, is_fill: bool, arguments: [D::Int; 3]) {
        self.record_possible_call_errors();
        let [base, source, size] = arguments;
        let max_width =
            self.domain.get_range(size).1.checked_mul(8).filter(|width| (0..MAX_BOUNDED_WRITE_WIDTH).contains(width));
        let (width, extent) = (max_width.map_or(u64::MAX, |width| width as u64), max_width.map(|width| (0, width)));
        let address = Address { base, index: D::ZERO, offset: 0, width, extent, target: Target::Pointee(None) };
        let is_zeroed = is_fill && source == D::ZERO && self.domain.as_constant(size).and(max_width).is_some();
        let operands = vec![if is_fill { D::ONE } else { D::ZERO }, source, size];
        self.update_memory(|parent| match is_zeroed {
            true => Update::Zero { parent, address },
            false => Update::Clobber { parent, address, operands },
        });
    }

    /// Returns whether one of the operands of `expr` calls a function that may write memory which another accesses.
    pub(in crate::exec) fn has_interfering_operands(&self, expr: &Expr) -> bool {
        let locals = &self.call_stack.frame.definition.locals;
        let is_register = |place: &Expr| matches!(place.kind, ExprKind::Local(id) if !locals[id.index()].in_memory);
        let may_write_memory = |kind: &ExprKind| match kind {
            ExprKind::Call { callee, .. } => match callee.kind {
                ExprKind::Function(id) => self.program.escape_analysis().may_write_memory(id),
                _ => true,
            },
            ExprKind::Assign { place, .. } => !is_register(place),
            _ => false,
        };
        let accesses_memory = |kind: &ExprKind| match kind {
            ExprKind::Load { place, .. } | ExprKind::Assign { place, .. } => !is_register(place),
            kind => matches!(kind, ExprKind::Call { .. }),
        };
        let (mut has_writer, mut accessor_count) = (false, 0);
        expr.visit_operands(|operand| {
            has_writer |= operand.contains_kind(may_write_memory);
            accessor_count += usize::from(operand.contains_kind(accesses_memory));
        });
        let reads_target = match &expr.kind {
            ExprKind::Assign { place, form: AssignForm::Compound, .. } => !is_register(place),
            _ => false,
        };
        has_writer && (accessor_count > 1 || reads_target)
    }
}
