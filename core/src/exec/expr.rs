//! Evaluates expressions to values. Operands are evaluated from left to right.

use cranelift_entity::EntityRef;

use super::place::Place;
use super::precision::Influence;
use super::store_chain::event;
use super::{Change, Interpreter, RuntimeErrorKind, Value, cost};
use crate::arithmetic::{self, Arithmetic, NumericType, UndefinedBehaviour};
use crate::ir::{AssertionHandler, AssignForm, Comparison, Expr, ExprKind, Type, TypeId};
use crate::memory_model::{Channel, EventField, GhostVariable, Origin, ScalarField, ScalarKind, tag};
use crate::request::Oracle;
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, IntKind, Op};

impl<'a, D: Domain> Interpreter<'a, '_, D> {
    pub(super) fn evaluate_expression(&mut self, expr: &'a Expr) -> Value<D::Int> {
        if D::IS_CONCRETE
            && let Some(value) = self.take_evaluated_operand(expr)
        {
            return value;
        }
        match self.injector.trigger_fault(expr) {
            Some(Change::Replace(replacement)) => self.evaluate_unmutated_expression(replacement),
            Some(_) => self.evaluate_delayed_read(expr),
            None if D::IS_CONCRETE
                && let Some(value) = self.run_expression_bytecode(expr) =>
            {
                value
            }
            None => self.evaluate_unmutated_expression(expr),
        }
    }

    /// Evaluates the read `expr` under a delay fault: saves its value for the next step, and returns the value that the
    /// previous step saved.
    fn evaluate_delayed_read(&mut self, expr: &'a Expr) -> Value<D::Int> {
        let current_value = self.evaluate_unmutated_expression(expr);
        let Some(field) = ScalarField::from_type(&self.program.types, expr.ty, None) else { return current_value };
        let [saved, previous] = [GhostVariable::DelayedValue, GhostVariable::PreviousDelayedValue]
            .map(|purpose| self.memory_model.get_ghost_object(purpose));
        self.write_field(saved, field, current_value);
        if self.config.abstraction.is_some() {
            self.get_arbitrary_element(previous, [D::ZERO; 2], field)
        } else {
            self.read_field(previous, field)
        }
    }

    pub(super) fn evaluate_unmutated_expression(&mut self, expr: &'a Expr) -> Value<D::Int> {
        let types = &self.program.types;
        self.trace.operation_cost += cost::EXPRESSION;
        match &expr.kind {
            ExprKind::Int(value) | ExprKind::Float(value) => Self::make_number(self.domain.make_constant(*value)),
            ExprKind::Load { place, volatile } => self.evaluate_load(expr, place, *volatile),
            ExprKind::Convert { operand, .. } => {
                let value = self.evaluate_expression(operand);
                self.context.span = expr.span;
                self.convert_value(value, operand.ty, expr.ty)
            }
            ExprKind::Binary(op, left, right) => {
                let (left_value, right_value) = self.evaluate_operand_pair(expr, left, right);
                self.context.set_operation(expr.span, right);
                let mut bits =
                    self.apply_binary_operator(*op, self.get_number_type(expr.ty), left_value.bits, right_value.bits);
                if self.program.data_model.may_contract {
                    bits = self.model_contraction(expr, [left_value.bits, right_value.bits], bits);
                }
                Value {
                    bits,
                    tag: if left_value.tag == right_value.tag && left_value.tag == D::ZERO {
                        D::ZERO
                    } else {
                        self.compute_provenance(*op, left_value, right_value)
                    },
                }
            }
            ExprKind::Unary(op, operand) => {
                let value = self.evaluate_expression(operand);
                self.context.span = expr.span;
                Value { bits: self.apply_unary_operator(*op, self.get_number_type(expr.ty), value.bits), ..value }
            }
            ExprKind::Decision(tree) => Self::make_number(self.evaluate_decision(expr, tree)),
            ExprKind::Assign { place, value, volatile, form } => {
                self.evaluate_assignment(expr, place, value, *volatile, *form)
            }
            ExprKind::Current => self.context.target_value,
            ExprKind::Function(function) => {
                let object = self.memory_model.get_or_create_object(Origin::Function(*function));
                self.get_symbol_address(object)
            }
            ExprKind::Address(place) => self.evaluate_place_address(place, false),
            ExprKind::Decay(array) => self.decay_array(array, false),
            ExprKind::Offset { pointer, index, subtract } => {
                let is_accessed = self.context.accessed_pointer.is_some_and(|accessed| std::ptr::eq(accessed, expr));
                let (base, count) = self.evaluate_operand_pair(expr, pointer, index);
                self.context.span = expr.span;
                let element = types.get_pointee(expr.ty).map_or(expr.ty, |pointee| pointee.ty);
                self.offset_pointer(
                    base,
                    count.bits,
                    element,
                    if *subtract { Op::Subtract } else { Op::Add },
                    is_accessed,
                )
            }
            ExprKind::Distance(left, right) => {
                let (left_value, right_value) = self.evaluate_operand_pair(expr, left, right);
                self.check_address_comparison(expr, Comparison::Less, left_value, right_value);
                let element_distance = self.compute_pointer_distance(left_value, right_value, left.ty);
                Self::make_number(
                    self.domain
                        .wrap_value(element_distance, types.get_int_kind(expr.ty).unwrap_or(IntKind::new_signed(64))),
                )
            }
            ExprKind::Choose(decision, then, otherwise) => self.evaluate_conditional(decision, then, otherwise),
            ExprKind::Sequence(first, second) => {
                self.evaluate_side_effects(first);
                self.evaluate_expression(second)
            }
            ExprKind::Call { callee, arguments, result } => {
                let value = self.evaluate_call(expr, callee, arguments, *result);
                self.context.span = expr.span;
                self.require_initialised(
                    value,
                    UndefinedBehaviour::MissingReturn,
                    !matches!(types[expr.ty], Type::Void),
                )
            }
            ExprKind::Block(statements, result_expr) => {
                self.execute_statements(statements, None);
                result_expr.as_ref().map_or(Self::ZERO, |result_expr| self.evaluate_expression(result_expr))
            }
            ExprKind::Assert(condition) => self.evaluate_assertion(expr, condition),
            ExprKind::Silent(folded) => self.evaluate_inlined_expression(folded),
            ExprKind::Asm(places) => self.execute_assembly(expr, places),
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Deref(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..) => self.evaluate_place_address(expr, true),
            ExprKind::Compare(..) | ExprKind::NonZero(_) | ExprKind::Not(_) | ExprKind::Logic(..) => {
                Self::make_number(self.evaluate_condition(expr, None))
            }
        }
    }

    /// Evaluates `expr` for its side effects only, so a callee need not return a value.
    pub(super) fn evaluate_side_effects(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Call { callee, arguments, result } => drop(self.evaluate_call(expr, callee, arguments, *result)),
            ExprKind::Convert { operand, .. } if self.program.types[expr.ty] == Type::Void => {
                self.evaluate_side_effects(operand)
            }
            // `(void)unused;` reads nothing.
            ExprKind::Load { place, volatile: false } if matches!(place.kind, ExprKind::Local(_)) => {}
            kind => {
                if matches!(kind, ExprKind::Load { volatile: true, .. }) {
                    self.context.discarded_load = Some(expr);
                }
                let value = self.evaluate_expression(expr);
                self.check_discarded_value(expr, value);
            }
        }
    }

    #[inline]
    pub(super) fn get_number_type(&self, ty: TypeId) -> NumericType {
        NumericType::from_type(&self.program.types, ty).unwrap_or(NumericType::Int(IntKind::new_signed(64)))
    }

    #[inline]
    fn evaluate_load(&mut self, expr: &'a Expr, place: &'a Expr, volatile: bool) -> Value<D::Int> {
        let is_atomic = !D::IS_CONCRETE && self.is_atomic_place(place);
        let Some(field) = self.get_scalar_field(place) else {
            let address = self.evaluate_place_address(place, true);
            if volatile || is_atomic {
                self.context.span = expr.span;
                self.access_concurrent_aggregate(address, Influence::Execution);
            }
            return if volatile { self.load_volatile_record(expr, address) } else { address };
        };
        let resolved_place = self.evaluate_place(place, 0, field.width.into());
        if !self.is_alive() {
            return Self::ZERO;
        }
        self.context.span = expr.span;
        if let (true, &Place::Single(location)) = (volatile, &resolved_place)
            && self.context.discarded_load.is_some_and(|load| std::ptr::eq(load, expr))
            && self.is_device_access(location, volatile)
        {
            // A read whose value is discarded is made for its side effect.
            self.propose_event_count(Channel::Reads(location));
        }
        let value = self.load_shared_scalar(&resolved_place, field, volatile, is_atomic);
        let is_used = value.tag != Self::UNINITIALISED.tag || !self.is_copied_in_test(expr);
        self.require_initialised(value, UndefinedBehaviour::UninitialisedRead, is_used)
    }

    /// Loads `place`, which other threads may modify if `is_atomic`. The model of tests treats that as a non-atomic
    /// load.
    #[inline]
    fn load_shared_scalar(
        &mut self,
        place: &Place<D::Int>,
        field: ScalarField,
        volatile: bool,
        is_atomic: bool,
    ) -> Value<D::Int> {
        if is_atomic {
            self.mark_imprecise(Cause::Concurrency, D::ONE);
        }
        self.load_scalar(place, field, volatile || is_atomic && self.is_havoc_model())
    }

    /// Records an access to the volatile or atomic aggregate at `address`, which the model of tests treats as an
    /// ordinary copy.
    fn access_concurrent_aggregate(&mut self, address: Value<D::Int>, influence: Influence) {
        self.mark_paths(Cause::Concurrency, influence, D::ONE);
        if self.is_havoc_model() {
            self.add_event(event::READ, vec![address.bits], false);
        }
    }

    #[inline]
    pub(super) fn require_initialised(
        &mut self,
        value: Value<D::Int>,
        error_kind: UndefinedBehaviour,
        is_used: bool,
    ) -> Value<D::Int> {
        if value.tag == D::ZERO || !is_used {
            return value;
        }
        let is_uninitialised = self.domain.apply_constant(Op::Equal, value.tag, tag::UNINITIALISED);
        if is_uninitialised != D::ZERO {
            self.report_undefined(error_kind, is_uninitialised);
        }
        let is_number = self.domain.get_range(value.tag).1 <= tag::UNINITIALISED;
        Value { tag: if is_number { D::ZERO } else { value.tag }, ..value }
    }

    pub(super) fn compute_pointer_distance(
        &mut self,
        left: Value<D::Int>,
        right: Value<D::Int>,
        pointer: TypeId,
    ) -> D::Int {
        let size = self.program.types.get_pointee(pointer).map_or(1, |pointee| self.program.types.get_size(pointee.ty));
        let byte_distance = self.domain.apply_op(Op::Subtract, left.bits, right.bits);
        self.domain.apply_constant(Op::Divide, byte_distance, size.max(1).into())
    }

    #[inline]
    pub(super) fn convert_value(&mut self, value: Value<D::Int>, from: TypeId, to: TypeId) -> Value<D::Int> {
        let types = &self.program.types;
        match (NumericType::from_type(types, from), NumericType::from_type(types, to)) {
            (Some(from), Some(to @ NumericType::Int(_))) => {
                Value { bits: self.convert_number(from, to, value.bits), ..value }
            }
            (Some(from), Some(to)) => Self::make_number(self.convert_number(from, to, value.bits)),
            (None, Some(NumericType::Bool)) => Self::make_number(self.is_not_null(value)),
            (None, Some(to)) => {
                self.check_address_use(value);
                let is_fixed = self.domain.apply_constant(Op::Equal, value.tag, tag::FIXED);
                Value {
                    bits: self.convert_number(self.get_number_type(from), to, value.bits),
                    tag: self.domain.select_value(is_fixed, D::ZERO, value.tag),
                }
            }
            (Some(_), None) if types.get_pointee(to).is_some() => self.convert_to_pointer(value),
            (None, None)
                if types
                    .get_pointee(from)
                    .is_some_and(|pointee| types[pointee.ty] == Type::Void || types.get_size(pointee.ty) == 0) =>
            {
                for (_, tag) in self.enumerate_tags(value) {
                    if let (Some(region), Some(pointee)) = (self.memory_model.get_region(tag), types.get_pointee(to)) {
                        self.memory_model.adopt_type(region.object, pointee.ty);
                    }
                }
                value
            }
            _ => value,
        }
    }

    /// Makes the pointer inputs that `pointer` may equal nullable. An input is nullable only if the code compares it
    /// with null.
    pub(super) fn record_null_test(&mut self, pointer: Value<D::Int>) {
        if self.is_discovering() {
            self.propose_null(pointer);
        } else if D::IS_CONCRETE || self.injector.has_fault() || self.injector.is_probing {
            return;
        }
        for (_, tag) in self.enumerate_tags(pointer) {
            let Some(region) = self.memory_model.get_region(tag) else { continue };
            let object = &mut self.memory_model[region.object];
            if matches!(object.origin, Origin::Pointee(_)) && !std::mem::replace(&mut object.is_nullable, true) {
                self.memory_model.observations.inputs_changed = true;
            }
        }
    }

    pub(super) fn is_not_null(&mut self, pointer: Value<D::Int>) -> D::Int {
        if self.is_havoc_model() {
            return self.domain.make_not_equal(pointer.bits, D::ZERO);
        }
        self.record_null_test(pointer);
        if self.tracks_precision() {
            let pairs = self.enumerate_object_pairs(pointer, Self::ZERO);
            self.check_pointer_equality(pointer, Self::ZERO, &pairs);
            // Arithmetic on a null or fixed address doesn't update its tag.
            let (is_zero, has_null_tag) = (
                self.domain.apply_constant(Op::Equal, pointer.bits, 0),
                self.domain.apply_constant(Op::Equal, pointer.tag, 0),
            );
            let is_fixed = self.domain.apply_constant(Op::Equal, pointer.tag, tag::FIXED);
            let (is_offset_from_null, is_wrapped) =
                (self.domain.make_and_not(has_null_tag, is_zero), self.domain.make_and(is_fixed, is_zero));
            let is_mistagged = self.domain.make_or(is_offset_from_null, is_wrapped);
            self.mark_imprecise(Cause::Address, is_mistagged);
        }
        let is_null = self.domain.apply_constant(Op::LessEqual, pointer.tag, tag::UNINITIALISED);
        self.domain.make_not(is_null)
    }

    fn evaluate_conditional(&mut self, decision: &'a Expr, then: &'a Expr, otherwise: &'a Expr) -> Value<D::Int> {
        let condition = self.evaluate_expression(decision).bits;
        if let Some(constant) = self.domain.as_constant(condition) {
            return self.evaluate_expression(if constant != 0 { then } else { otherwise });
        }
        let else_state = self.split_state(condition, decision.span);
        let then_value = self.evaluate_expression(then);
        let then_state = std::mem::replace(&mut self.state, else_state);
        let else_value = self.evaluate_expression(otherwise);
        self.merge_state(then_state);
        Self::select_value(self.domain, condition, then_value, else_value)
    }

    fn evaluate_assignment(
        &mut self,
        expr: &'a Expr,
        place: &'a Expr,
        value: &'a Expr,
        volatile: bool,
        form: AssignForm,
    ) -> Value<D::Int> {
        let field = self.get_scalar_field(place);
        let width = field.map_or_else(|| self.program.types.get_size(place.ty) * 8, |field| field.width.into());
        let mut order = self.begin_operands(expr);
        let resolved_place = self.evaluate_place(place, 0, width);
        // A call in the operand precedes the whole compound assignment, including its load. A test may depend on neither order.
        let early_operand = (D::IS_CONCRETE && form == AssignForm::Compound && self.memory_model.is_whole_program())
            .then(|| value.iter_update_operations().find_map(|(_, _, operand)| operand))
            .flatten()
            .filter(|operand| {
                !self.is_pure(operand) && operand.contains_kind(|kind| matches!(kind, ExprKind::Call { .. }))
            });
        let early_operand = early_operand.map(|operand| (operand, self.evaluate_expression(operand)));
        let (outer_target_value, is_atomic) =
            (self.context.target_value, !D::IS_CONCRETE && self.is_atomic_place(place));
        if let Some(field) = field
            && !matches!(form, AssignForm::Simple | AssignForm::Initialisation)
            && self.is_alive()
        {
            let old_value = self.load_shared_scalar(&resolved_place, field, volatile, is_atomic);
            self.context.span = place.span;
            self.context.target_value =
                self.require_initialised(old_value, UndefinedBehaviour::UninitialisedRead, true);
        }
        let old_value = self.context.target_value;
        self.begin_next_operand(&mut order);
        let mut new_value = match early_operand {
            Some((operand, operand_value)) => self.evaluate_with_operand(value, operand, operand_value),
            None => self.evaluate_expression(value),
        };
        self.end_operands(order, expr);
        self.context.target_value = outer_target_value;
        if !self.is_alive() {
            return Self::ZERO;
        }
        self.context.span = expr.span;
        self.check_assigned_place(&resolved_place, width);
        let Some(field) = field else {
            self.copy_aggregate(new_value, resolved_place, place.ty);
            if volatile || is_atomic {
                self.access_concurrent_aggregate(new_value, Influence::Outputs);
            }
            return new_value;
        };
        if let ScalarKind::Int(kind) = field.scalar {
            new_value.bits = self.domain.wrap_value(new_value.bits, kind);
        }
        if is_atomic {
            self.mark_paths(Cause::Concurrency, Influence::Outputs, D::ONE);
        }
        self.store_scalar(&resolved_place, field, new_value, volatile || is_atomic && self.is_havoc_model());
        if let ExprKind::Local(local) = place.kind
            && self.memory_model.options.oracle == Oracle::Internal
            && self.call_stack.frame.function == self.memory_model.entry
            && !self.call_stack.frame.definition.locals[local.index()].name.is_empty()
        {
            let object =
                self.memory_model.get_or_create_object(Origin::LastValue(self.call_stack.frame.function, local));
            self.write_field(object, field, new_value);
        }
        if form == AssignForm::Postfix { old_value } else { new_value }
    }

    fn evaluate_assertion(&mut self, expr: &'a Expr, condition: &'a Expr) -> Value<D::Int> {
        let is_satisfied = self.evaluate_asserted_condition(condition);
        let mut is_violated = self.domain.make_not(is_satisfied);
        self.context.span = expr.span;
        if is_violated != D::ZERO && self.follows_choices() {
            is_violated = self.call_assertion_handler(expr, is_violated);
        }
        let handler = if D::IS_CONCRETE { None } else { self.program.weak_assertions.get(&expr.span) };
        match handler {
            Some(AssertionHandler::Trap) => self.halt_execution(RuntimeErrorKind::Assertion),
            Some(AssertionHandler::Calls) if self.is_havoc_model() => {
                self.execute_guarded(is_violated, expr.span, |interpreter| interpreter.run_assertion_handler());
            }
            Some(_) => {
                self.mark_unknown_continuation(Cause::AssertionHandler, is_violated);
                self.raise_runtime_error(RuntimeErrorKind::Assertion, is_violated);
            }
            None => self.raise_runtime_error(RuntimeErrorKind::Assertion, is_violated),
        }
        Self::ZERO
    }

    fn execute_assembly(&mut self, expr: &Expr, places: &'a [Expr]) -> Value<D::Int> {
        if self.is_havoc_model() {
            self.run_assembly_in_chain(expr, places);
            return Self::ZERO;
        }
        self.mark_paths(Cause::Assembly, Influence::Outputs, D::ONE);
        self.track_external_code(Cause::Assembly, &[]);
        self.count_assembly_run();
        for place in places {
            let Some(field) = self.get_scalar_field(place) else { continue };
            let resolved_place: Place<D::Int> = self.evaluate_place(place, 0, field.width.into());
            let value = self.read_device(Channel::Assembly(place.span.start), field);
            self.store_scalar(&resolved_place, field, value, false);
        }
        Self::ZERO
    }

    /// Counts one execution of inline assembly, if that count is an output. A loop without an exit is counted only once, so
    /// that its state still recurs.
    fn count_assembly_run(&mut self) {
        self.propose_event_count(Channel::AssemblyRuns);
        let count = self.memory_model.find_object(Origin::Events(Channel::AssemblyRuns, EventField::Count));
        if self.follows_choices() && count.is_some_and(|count| self.memory_model[count].is_observed) {
            let has_looped = self.has_looped();
            let is_counted = self.domain.make_not(has_looped);
            self.execute_guarded(is_counted, self.context.span, |interpreter| {
                interpreter.increment_event_count(Channel::AssemblyRuns)
            });
        }
    }

    /// Returns the condition under which the scalar `value` of type `ty` is nonzero.
    pub(super) fn is_nonzero(&mut self, value: Value<D::Int>, ty: TypeId) -> D::Int {
        match NumericType::from_type(&self.program.types, ty) {
            Some(number_type) => arithmetic::is_non_zero(self.domain, number_type, value.bits),
            None => self.is_not_null(value),
        }
    }
}
