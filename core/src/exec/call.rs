//! Direct and indirect calls, and the execution of function bodies.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::call_stack::Frame;
use super::place::Place;
use super::{Contract, Interpreter, Limit, ResourceLimit, RuntimeErrorKind, Value, cost};
use crate::arithmetic::{Arithmetic, UndefinedBehaviour};
use crate::ir::{Body, Definition, Expr, ExprKind, FunctionId, LocalId, Type, TypeId};
use crate::limits::{MAX_PROGRAM_EXPRESSION_DEPTH, MAX_TEST_EXPRESSION_DEPTH, MAX_TEST_PROGRAM_EXPRESSION_DEPTH};
use crate::memory_model::{ObjectId, Origin, ScalarField, Scratch, tag};
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, Op};

/// The size in bytes of the scratch object that holds a returned struct.
const RESULT_AREA_SIZE: u64 = 1 << 20;
/// The size in bytes of the scratch object that holds a callee's variadic arguments.
const VARIADIC_AREA_SIZE: u64 = 1 << 12;
/// A call with at most this many arguments allocates no memory for them.
const INLINE_ARGUMENT_COUNT: usize = 4;

/// An argument and its type.
pub type Argument<I> = (Value<I>, TypeId);

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    /// Evaluates the call `expr`. The returned value is uninitialised if the callee returns none. A returned struct is
    /// copied to the local `result`.
    pub(super) fn evaluate_call(
        &mut self,
        expr: &'a Expr,
        callee: &'a Expr,
        arguments: &'a [Expr],
        result: Option<LocalId>,
    ) -> Value<D::Int> {
        let mut order = self.begin_operands(expr);
        let pointer =
            if matches!(callee.kind, ExprKind::Function(_)) { Self::ZERO } else { self.evaluate_expression(callee) };
        let mut values = SmallVec::<[_; INLINE_ARGUMENT_COUNT]>::with_capacity(arguments.len());
        for argument in arguments {
            self.begin_next_operand(&mut order);
            values.push((self.evaluate_expression(argument), argument.ty));
        }
        self.end_operands(order, expr);
        self.context.set_operation(expr.span, callee);
        self.context.is_result_zero_tested =
            !D::IS_CONCRETE && self.context.zero_test_operand.is_some_and(|operand| std::ptr::eq(operand, expr));
        if !D::IS_CONCRETE
            && let ExprKind::Function(function) = callee.kind
            && self.program.function(function).get_built_in_name() == Some("setjmp")
        {
            // Any later call may make `setjmp` return again, in a state that neither model represents.
            self.mark_unknown_continuation(Cause::StubExit, D::ONE);
        }
        let mut value = Self::ZERO;
        if self.is_havoc_model() {
            value = self.call_in_havoc_model(callee, pointer, &values, expr.ty);
        } else if let ExprKind::Function(function) = callee.kind {
            value = self.call_function(function, &values, expr.ty);
        } else {
            let is_null = self.domain.apply_constant(Op::LessEqual, pointer.tag, tag::UNINITIALISED);
            self.report_undefined(UndefinedBehaviour::NullAccess, is_null);
            for (has_tag, tag) in self.enumerate_tags(pointer).into_iter().filter(|(_, tag)| *tag > tag::UNINITIALISED)
            {
                if let Some(returned_value) = self.execute_guarded(has_tag, expr.span, |interpreter| match interpreter
                    .find_fixed_function(callee, tag)
                {
                    Some(function) => interpreter.call_stub(function, Some(pointer.bits), &values, expr.ty),
                    None => interpreter.call_through_pointer(tag, &values, expr.ty),
                }) {
                    value = Self::select_value(self.domain, has_tag, returned_value, value);
                }
            }
        }
        let Some(result) = result else { return value };
        if !self.is_alive() || value.tag == Self::UNINITIALISED.tag {
            return value;
        }
        let result_object = self.get_local_object(result).locate_bit(0);
        self.copy_aggregate(value, Place::Single(result_object), expr.ty);
        self.get_address(result_object)
    }

    /// Returns the stub for `callee`, a pointer with `tag`, if it is an integer that the call itself converts.
    fn find_fixed_function(&mut self, callee: &Expr, tag: i128) -> Option<ObjectId> {
        let types = &self.program.types;
        let is_cast = matches!(&callee.kind, ExprKind::Convert { operand, .. } if types.is_arithmetic(operand.ty));
        let is_stub = is_cast && tag == tag::FIXED && self.follows_choices() && !self.memory_model.is_whole_program();
        let origin = Origin::FixedFunction(types.get_pointee(callee.ty).filter(|_| is_stub)?.ty);
        self.trace.uses_choices = true;
        Some(self.memory_model.get_or_create_object(origin))
    }

    fn call_through_pointer(&mut self, tag: i128, arguments: &[Argument<D::Int>], result: TypeId) -> Value<D::Int> {
        let target = self.memory_model.get_region(tag).map(|region| (region.object, &self.memory_model[region.object]));
        match target {
            Some((_, &crate::memory_model::Object { origin: Origin::Function(function), .. })) => {
                return self.call_function(function, arguments, result);
            }
            Some((id, object))
                if object.element.is_some_and(|ty| matches!(self.program.types[ty], Type::Function(_))) =>
            {
                if !self.memory_model[id].is_nullable {
                    self.record_contract(
                        Contract::NotNull(id),
                        RuntimeErrorKind::Undefined(UndefinedBehaviour::NullAccess),
                        D::ONE,
                    );
                }
                return self.call_stub(id, None, arguments, result);
            }
            _ => self.truncate_unsupported("a call of an address that is not a known function"),
        }
        Self::ZERO
    }

    pub(super) fn call_function(
        &mut self,
        id: FunctionId,
        arguments: &[Argument<D::Int>],
        result: TypeId,
    ) -> Value<D::Int> {
        let function = self.program.function(id);
        if !self.is_alive() {
            return Self::ZERO;
        } else if !self.follows_choices() || self.memory_model.is_whole_program() {
            return self.call_definition(id, arguments, result);
        }
        let (is_replaced, replacement) = if function.is_weak {
            let object = self.memory_model.get_or_create_object(Origin::Function(id));
            let address = self.get_symbol_address(object);
            let is_undefined = self.domain.apply_constant(Op::Equal, address.tag, tag::NUMBER);
            self.report_undefined(UndefinedBehaviour::NullAccess, is_undefined);
            (if self.memory_model.is_overridable(object) { self.read_override(object) } else { D::ZERO }, Some(object))
        } else if function.is_allocator() {
            (self.read_allocation_failure(id, result), None)
        } else {
            return self.call_definition(id, arguments, result);
        };
        let (span, is_kept) = (self.context.span, self.domain.make_not(is_replaced));
        let replaced_value = replacement.and_then(|stub| {
            self.execute_guarded(is_replaced, span, |interpreter| interpreter.call_stub(stub, None, arguments, result))
        });
        let value =
            self.execute_guarded(is_kept, span, |interpreter| interpreter.call_definition(id, arguments, result));
        Self::select_value(self.domain, is_replaced, replaced_value.unwrap_or(Self::ZERO), value.unwrap_or(Self::ZERO))
    }

    /// Calls the function `id` as the sources define it: its body, the library's implementation, or a stub.
    fn call_definition(&mut self, id: FunctionId, arguments: &[Argument<D::Int>], result: TypeId) -> Value<D::Int> {
        let function = self.program.function(id);
        match &function.body {
            _ if !self.is_alive() => {}
            Body::Defined(definition) => {
                if function.is_weak {
                    self.mark_imprecise(Cause::WeakSymbol, D::ONE);
                }
                let value = match definition.is_built_in {
                    true => self.execute_library_function(id, definition, arguments),
                    false if D::IS_CONCRETE && self.test_run.is_some() => {
                        self.execute_cacheable_function(id, definition, arguments)
                    }
                    false => self.execute_function(id, definition, arguments),
                };
                let declared_type = self.memory_model.get_signature(function.ty).result;
                let needs_conversion = declared_type != result && self.program.types[declared_type] != Type::Void;
                return if needs_conversion { self.convert_value(value, declared_type, result) } else { value };
            }
            Body::Refused(reason) if self.memory_model.is_whole_program() => {
                self.context.span = reason.span;
                self.truncate_unsupported(reason.message.clone());
            }
            Body::Refused(reason) => {
                self.truncate_unsupported(format!("a call of `{}`, which was refused: {reason}", function.name))
            }
            Body::Missing => {
                if let Some(value) = self.call_runtime_function(id, arguments, result) {
                    return value;
                } else if self.memory_model.is_whole_program() {
                    self.truncate_unsupported(format!("a call of `{}`, which has no body", function.name));
                } else {
                    let object = self.memory_model.get_or_create_object(Origin::Function(id));
                    return self.call_stub(object, None, arguments, result);
                }
            }
        }
        Self::ZERO
    }

    /// Returns the scratch object through which a call returns a struct or union.
    pub(super) fn get_result_object(&mut self) -> ObjectId {
        self.memory_model.get_scratch_object(Scratch::Result, 0, RESULT_AREA_SIZE)
    }

    pub(super) fn execute_function(
        &mut self,
        function: FunctionId,
        definition: &'a Definition,
        arguments: &[Argument<D::Int>],
    ) -> Value<D::Int> {
        self.trace.operation_cost += cost::CALL;
        // A test program doesn't use the recursion depth, and counting it takes linear time.
        let recursion_depth = if self.test_run.is_some() { 0 } else { self.call_stack.count_activations(function) };
        let max_expression_depth = self.get_max_expression_depth();
        if self.call_stack.get_depth() >= self.config.bounds.max_call_depth {
            self.truncate_at_limit(ResourceLimit::CallDepth(self.config.bounds.max_call_depth));
        } else if self.call_stack.expression_depth() > max_expression_depth {
            self.truncate_at_limit(ResourceLimit::ExpressionDepth(max_expression_depth));
        } else if !D::IS_CONCRETE
            && self.state.guard != D::ONE
            && recursion_depth > self.config.bounds.unwinding_bound as usize
        {
            self.truncate_paths(Limit::Unrolling, D::ONE);
        } else if arguments.len() < definition.parameter_count {
            self.truncate_unsupported("a call with too few arguments");
        } else if definition.is_built_in {
            self.truncate_string_overlap(function, arguments);
        }
        if !self.is_alive() {
            return Self::ZERO;
        }
        self.trace.has_recursed |= recursion_depth > 0 && function == self.memory_model.entry;
        let context_hash = self.call_stack.hash_call_context(function, self.context.span, recursion_depth > 0);
        let frame = self.create_frame(function, definition, context_hash);
        let definition = frame.definition;
        let caller = self.call_stack.push_frame(frame);
        self.record_test_call(function, arguments);
        let caller_registers = self.replace_registers();
        self.bind_parameters(arguments);
        if self.call_stack.get_depth() == 1
            && function == self.memory_model.entry
            && (!self.is_havoc_model() || self.memory_model.has_entry_constraints())
        {
            self.require_preconditions();
        }
        let result = if D::IS_CONCRETE {
            self.execute_body_concretely(definition)
        } else {
            if !self.try_apply_summary() {
                self.execute_statements(&definition.statements, Some(definition));
            }
            None
        };
        let result = result.unwrap_or_else(|| self.merge_returned_states());
        self.call_stack.pop_frame(caller);
        self.restore_registers(caller_registers);
        if self.is_alive() { result } else { Self::ZERO }
    }

    /// Returns the limit on the sum of the active functions' expression depths.
    #[inline]
    pub(super) fn get_max_expression_depth(&self) -> usize {
        match self.memory_model.is_whole_program() {
            true if self.test_run.is_some() => MAX_TEST_PROGRAM_EXPRESSION_DEPTH,
            true => MAX_PROGRAM_EXPRESSION_DEPTH,
            false => MAX_TEST_EXPRESSION_DEPTH,
        }
    }

    /// Gives the state an uninitialised register for each local of the current frame. Returns its earlier registers.
    #[inline]
    pub(super) fn replace_registers(&mut self) -> Rc<Vec<Value<D::Int>>> {
        let mut registers = self.register_pool.pop().unwrap_or_default();
        let values = Rc::make_mut(&mut registers);
        values.clear();
        values.resize(self.call_stack.frame.definition.locals.len(), Self::UNINITIALISED);
        std::mem::replace(&mut self.state.registers, registers)
    }

    /// Reverts the call of [`Self::replace_registers`] that has returned `registers`.
    #[inline]
    pub(super) fn restore_registers(&mut self, registers: Rc<Vec<Value<D::Int>>>) {
        let callee_registers = std::mem::replace(&mut self.state.registers, registers);
        if Rc::strong_count(&callee_registers) == 1 {
            self.register_pool.push(callee_registers);
        }
    }

    /// Ends the current call at the end of its body, merges the states that have returned, and returns their result.
    fn merge_returned_states(&mut self) -> Value<D::Int> {
        self.execute_return(None);
        while let Some(state) = self.call_stack.frame.returned_states.pop() {
            self.merge_state(state);
        }
        self.state.registers.first().copied().unwrap_or(Self::ZERO)
    }

    /// Returns the frame for a call of `function`. It executes the instrumented definition if there is one.
    pub(super) fn create_frame(
        &mut self,
        function: FunctionId,
        definition: &'a Definition,
        context_hash: u64,
    ) -> Frame<'a, D::Int> {
        let instrumented =
            self.config.instrumented_functions.iter().find(|(id, _)| *id == function).map(|&(_, body)| body);
        let is_original = instrumented.is_none_or(|body| std::ptr::eq(body, definition));
        let definition = instrumented.unwrap_or(definition);
        let prepared = self.memory_model.prepared_program.prepare_function(function, is_original, definition);
        Frame {
            is_instrumented: instrumented.is_some() && self.injector.active_fault.is_none(),
            context_hash,
            ..Frame::new(function, definition, prepared)
        }
    }

    fn bind_parameters(&mut self, arguments: &[Argument<D::Int>]) {
        let (definition, types) = (self.call_stack.frame.definition, &self.program.types);
        let (named_arguments, variadic_arguments) = arguments.split_at(definition.parameter_count);
        for (index, &(value, ty)) in (0..).zip(named_arguments) {
            let declared_type = definition.locals[index as usize].ty.ty;
            let value = if ty == declared_type { value } else { self.convert_value(value, ty, declared_type) };
            self.bind_local(LocalId(index), value);
        }
        if self.memory_model.get_signature(self.program.function(self.call_stack.frame.function).ty).is_variadic {
            let size =
                if self.call_stack.get_depth() == 1 { 8 * variadic_arguments.len() as u64 } else { VARIADIC_AREA_SIZE };
            let (area, mut offset) =
                (self.memory_model.get_scratch_object(Scratch::Arguments, self.call_stack.get_depth() as u32, size), 0);
            self.state.reset_object(area);
            for &(value, ty) in variadic_arguments {
                self.store_value(Place::Single(area.locate_bit(offset)), value, ty);
                offset += types.get_size(ty).next_multiple_of(8) * 8;
            }
            let start = self.get_address(area.locate_bit(0));
            self.bind_local(LocalId(definition.parameter_count as u32), start);
        }
    }

    fn bind_local(&mut self, id: LocalId, value: Value<D::Int>) {
        let local = &self.call_stack.frame.definition.locals[id.index()];
        if local.in_memory {
            let object = self.get_local_object(id);
            self.track_lifetime(object);
            let place = Place::Single(object.locate_bit(0));
            self.store_value(place, value, local.ty.ty);
        } else {
            Rc::make_mut(&mut self.state.registers)[id.index()] = value;
        }
    }

    /// Stores `value` to `place` if `ty` is a scalar type. Otherwise copies the aggregate that `value` points to.
    pub(super) fn store_value(&mut self, place: Place<D::Int>, value: Value<D::Int>, ty: TypeId) {
        match ScalarField::from_type(&self.program.types, ty, None) {
            Some(field) => self.store_scalar(&place, field, value, false),
            None => self.copy_aggregate(value, place, ty),
        }
    }

    /// Terminates the paths that violate a precondition. They are neither valid tests nor runtime errors.
    fn require_preconditions(&mut self) {
        for precondition in &self.call_stack.frame.definition.preconditions {
            let (is_satisfied, is_truncated) = self.execute_speculatively(None, |interpreter| {
                let is_satisfied = interpreter.evaluate_expression(precondition).bits;
                (
                    interpreter.domain.make_and_not(is_satisfied, interpreter.aborts.any),
                    interpreter.aborts.bound_exceeded,
                )
            });
            self.truncate_paths(Limit::Unsupported("a precondition that can't be evaluated".into()), is_truncated);
            let is_violated = self.domain.make_not(is_satisfied);
            if self.terminate_paths(is_violated) == D::ONE {
                self.trace.runtime_error = Some((precondition.span, RuntimeErrorKind::Assertion));
            }
        }
    }
}
