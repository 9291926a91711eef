//! Records where the model that tests are generated in omits behaviours of real programs.
//!
//! That model under-approximates callers, stubs and memory. Each operation that relies on a simplification marks the
//! paths through it as imprecise. They remain valid tests, but a proof must show that none of them precedes its goal.

use cranelift_entity::EntityRef;
use fencepost_grammar::Span;

use super::memory::MemoryCell;
use super::provenance::ObjectPair;
use super::{Interpreter, RuntimeErrorKind, Value};
use crate::arithmetic;
use crate::ir::{Expr, ExprKind, Scope};
use crate::memory_model::{Length, ObjectId, Origin, Region, ScalarField, ScalarKind, Scratch, tag};
use fencepost_report::Cause;
use fencepost_solver::domain::{Domain, FloatKind, Op};

/// The paths on which a simplification takes effect.
#[derive(Clone, Copy, Debug)]
pub struct Imprecision<I> {
    pub cause: Cause,
    pub influence: Influence,
    /// Implies that the run had not terminated earlier.
    pub condition: I,
    pub span: Span,
    /// The index of the statement of the function under test that was running.
    pub statement: u32,
}

/// How a real program may differ from an imprecise path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Influence {
    /// Its execution may differ arbitrarily from this operation on.
    Execution,
    /// It may terminate here, and is then a valid run regardless of how the modelled path continues.
    Termination,
    /// Its environment may observe a difference between two programs that no test can observe.
    Outputs,
}

/// An operation that is defined only if a caller or stub satisfies an unstated contract.
#[derive(Clone, Copy, Debug)]
pub struct ContractDependency<I> {
    pub span: Span,
    pub error_kind: RuntimeErrorKind,
    pub contract: Contract,
    pub condition: I,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contract {
    /// The pointer input to this object is not null.
    NotNull(ObjectId),
    /// This object is long enough for the accesses to it.
    LongEnough(ObjectId),
    /// A stub writes this local.
    Written(ObjectId),
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns false in runs that yield no proofs, and in the havoc model, which has no simplifications.
    #[inline]
    pub(super) fn tracks_precision(&self) -> bool {
        self.may_yield_proofs() && !self.is_havoc_model()
    }

    /// Returns false in concrete and concolic runs, in runs with choices, and in runs of several symbolic steps.
    #[inline]
    fn may_yield_proofs(&self) -> bool {
        !self.follows_single_path()
            && !self.follows_choices()
            && (self.config.bounds.step_count == 1 || self.config.inputs.get_assignment().is_some())
    }

    /// Marks the current paths on which `condition` holds: a real program may continue differently from here.
    #[inline]
    pub(super) fn mark_imprecise(&mut self, cause: Cause, condition: D::Int) {
        self.mark_paths(cause, Influence::Execution, condition);
    }

    #[inline]
    pub(super) fn mark_paths(&mut self, cause: Cause, influence: Influence, condition: D::Int) {
        if condition != D::ZERO && self.tracks_precision() {
            self.mark_in_any_model(cause, influence, condition);
        }
    }

    fn add_imprecision(&mut self, cause: Cause, influence: Influence, condition: D::Int) {
        let (statement, span) = (self.context.entry_statement, self.context.span);
        let is_reached = self.domain.make_and_not(condition, self.aborts.any);
        let is_repeated = self.trace.imprecisions.last().is_some_and(|last| {
            (last.cause, last.influence, last.condition, last.statement) == (cause, influence, is_reached, statement)
        });
        if is_reached != D::ZERO && !is_repeated {
            self.trace.imprecisions.push(Imprecision { cause, influence, condition: is_reached, span, statement });
        }
    }

    /// Terminates the current paths with `error_kind`, in a way that is valid for a real run but not for a test.
    pub(super) fn halt_execution(&mut self, error_kind: RuntimeErrorKind) {
        // A sibling operand, or the non-speculative evaluation of a decision, may still execute in a real program.
        let has_successor = self.operand_order.access_log.is_some() || self.speculation.is_some();
        self.mark_in_any_model(
            Cause::NoReturn,
            if has_successor { Influence::Execution } else { Influence::Termination },
            D::ONE,
        );
        self.raise_runtime_error(error_kind, D::ONE);
    }

    /// Marks the current paths on which `condition` holds, where neither model knows how a real program continues.
    pub(super) fn mark_unknown_continuation(&mut self, cause: Cause, condition: D::Int) {
        self.mark_in_any_model(cause, Influence::Execution, condition);
    }

    /// Must precede code that is not executed. A real run may terminate there, before any later undefined behaviour.
    pub(super) fn mark_possible_termination(&mut self) {
        self.mark_in_any_model(Cause::StubExit, Influence::Termination, D::ONE);
    }

    fn mark_in_any_model(&mut self, cause: Cause, influence: Influence, condition: D::Int) {
        if self.may_yield_proofs() {
            let condition = self.domain.make_and(self.state.guard, condition);
            self.add_imprecision(cause, influence, condition);
        }
    }

    /// Records that the current operation avoids `kind` only under `contract` where `condition` holds.
    pub(super) fn record_contract(&mut self, contract: Contract, kind: RuntimeErrorKind, condition: D::Int) {
        if self.config.records_runtime_errors && self.speculation.is_none() && self.tracks_precision() {
            let condition = self.domain.make_and(self.state.guard, condition);
            let condition = self.domain.make_and_not(condition, self.aborts.any);
            self.trace.contract_dependencies.push(ContractDependency {
                span: self.context.span,
                error_kind: kind,
                contract,
                condition,
            });
        }
    }

    /// Must precede reading the bits of `value`: tests have one NaN of each sign, and real programs have many.
    pub(super) fn check_float_bits(&mut self, value: D::Int, width: u8) {
        if self.tracks_precision() {
            let kind = if width == 32 { FloatKind::Single } else { FloatKind::Double };
            let is_nan = arithmetic::is_nan(self.domain, kind, value);
            // A merge reads the memory of both states, so the current guard doesn't apply.
            self.add_imprecision(Cause::Representation, Influence::Execution, is_nan);
        }
    }

    /// Tags the `ranges` of bits in `object`, which are zero in tests and unspecified in real programs.
    pub(super) fn mark_padding(&mut self, object: ObjectId, ranges: &[std::ops::Range<u64>]) {
        if self.tracks_precision() {
            for range in ranges {
                let value = Value { bits: D::ZERO, tag: self.domain.make_constant(tag::PADDING) };
                self.write_cell(object, MemoryCell { offset: range.start, end: range.end, is_float: false, value });
            }
        }
    }

    /// Checks a value that was loaded as `field`, and returns it without a padding tag.
    pub(super) fn check_loaded_value(&mut self, value: Value<D::Int>, field: ScalarField) -> Value<D::Int> {
        if self.domain.get_range(value.tag).1 < tag::PADDING {
            return value;
        }
        if field.scalar != ScalarKind::Pointer {
            self.check_address_use(value);
        }
        let is_padding = self.domain.apply_constant(Op::Equal, value.tag, tag::PADDING);
        self.mark_imprecise(Cause::Representation, is_padding);
        Value { tag: self.domain.select_value(is_padding, D::ZERO, value.tag), ..value }
    }

    /// Must precede using the address in `value` as a number.
    pub(super) fn check_address_use(&mut self, value: Value<D::Int>) {
        if self.tracks_precision() {
            let is_untagged = self.domain.apply_constant(Op::LessEqual, value.tag, tag::FIRST_REGION - 1);
            let is_address = self.domain.make_not(is_untagged);
            self.mark_imprecise(Cause::Address, is_address);
        }
    }

    /// Must precede comparing a pointer to `object` with null where `condition` holds.
    pub(super) fn check_null_test(&mut self, object: ObjectId, condition: D::Int) {
        let cause = match self.memory_model[object].origin {
            Origin::Pointee(_) if !self.memory_model[object].is_nullable => Cause::NullPointer,
            Origin::Scratch(Scratch::Heap(_), _) => Cause::Allocation,
            Origin::Function(id) if self.program.function(id).is_weak => Cause::WeakSymbol,
            Origin::Global(id) if self.program.global(id).is_weak => Cause::WeakSymbol,
            _ => return,
        };
        self.mark_imprecise(cause, condition);
    }

    /// Marks the `pairs` of `left` and `right` that may be equal in a real program. Pointers to different objects always differ in tests.
    pub(super) fn check_pointer_equality(
        &mut self,
        left: Value<D::Int>,
        right: Value<D::Int>,
        pairs: &[ObjectPair<D::Int>],
    ) {
        if !self.tracks_precision() {
            return;
        }
        for &ObjectPair { condition, tags, objects } in pairs {
            match objects {
                _ if objects[0] == objects[1] => {}
                [Some(object), None] | [None, Some(object)] if tags[0].min(tags[1]) < tag::FIXED => {
                    self.check_null_test(object, condition);
                }
                [Some(first), Some(second)] => {
                    let first = self.is_distinct_address(first, left.bits);
                    let second = self.is_distinct_address(second, right.bits);
                    let are_distinct = self.domain.make_and(first, second);
                    let may_be_equal = self.domain.make_and_not(condition, are_distinct);
                    self.mark_imprecise(Cause::PointerIdentity, may_be_equal);
                }
                _ => self.mark_imprecise(Cause::PointerIdentity, condition),
            }
        }
    }

    /// Returns the condition under which `address` is inside `id`, and no other object can have that address.
    fn is_distinct_address(&mut self, id: ObjectId, address: D::Int) -> D::Int {
        let (object, program) = (&self.memory_model[id], self.program);
        let is_unique = match object.origin {
            Origin::Local(..) => true,
            Origin::Pointee(_) => self.memory_model.is_harness_block(id),
            Origin::Function(id) => !program.function(id).is_weak && program.function(id).get_definition().is_some(),
            Origin::Global(id) => {
                let global = program.global(id);
                !global.is_weak && global.initial_values.is_some() && global.scope != Scope::Literal
            }
            _ => false,
        };
        if !is_unique {
            return D::ZERO;
        }
        let last_offset = i128::from(object.get_capacity_bytes(true).max(1)) - 1;
        let is_outside = self.domain.make_out_of_range(address, object.base, object.base + last_offset);
        self.domain.make_not(is_outside)
    }

    /// Returns whether an access outside `region` is undefined in every program, and not only in tests.
    pub(super) fn has_exact_bounds(&self, region: Region) -> bool {
        let object = &self.memory_model[region.object];
        match object.origin {
            // A pointer to a member array may be converted back to its struct, and a trailing array may be longer.
            _ if region.end.is_some() => false,
            // A block may be too short for its struct type, of which only a part is used.
            Origin::Scratch(Scratch::Heap(_), _) => false,
            Origin::Pointee(_) if self.memory_model.is_harness_block(region.object) => true,
            Origin::Pointee(pointer) => self.memory_model.get_configured_length(pointer).is_some(),
            Origin::Global(id) => {
                let global = self.program.global(id);
                // A linker symbol is declared as a scalar, or as an array of unknown length.
                let is_sized = matches!(object.length, Length::Exact(2..)) || global.initial_values.is_some();
                is_sized && !global.is_weak
            }
            _ => true,
        }
    }

    /// Returns whether `array` may be longer than declared: it ends a struct that is reached through a pointer.
    pub(super) fn is_trailing_array(&self, array: &Expr) -> bool {
        let ExprKind::Field(base, index) = &array.kind else { return false };
        let record = self.program.types.as_record(base.ty);
        let is_last = record.is_some_and(|record| record.is_union || *index as usize + 1 == record.fields.len());
        is_last && (matches!(base.kind, ExprKind::Deref(_)) || self.is_trailing_array(base))
    }

    /// Returns whether other threads or interrupts may change the non-volatile `place`.
    pub(super) fn is_atomic_place(&self, place: &Expr) -> bool {
        let types = &self.program.types;
        match &place.kind {
            ExprKind::Local(id) => self.call_stack.frame.definition.locals[id.index()].ty.is_atomic,
            ExprKind::Global(id) => self.program.global(*id).ty.is_atomic,
            ExprKind::Deref(pointer) => types.get_pointee(pointer.ty).is_some_and(|pointee| pointee.is_atomic),
            ExprKind::Index(base, _) => self.is_atomic_place(base),
            ExprKind::Field(base, index) => self.get_member(base, *index).ty.is_atomic || self.is_atomic_place(base),
            _ => false,
        }
    }
}
