//! The intrinsics of lowered contracts, and the pointer predicates that assign their pointer where they are assumed.
//!
//! The clause mode and the id of the innermost frame are in ghost memory, so a path that ends takes them with it.

mod frame;
mod havoc;

use crate::exec::call::Argument;
use crate::exec::place::Place;
use crate::exec::{Interpreter, Limit, Value};
use crate::ir::{ClauseMode, ContractIntrinsic, FrameKind, FunctionId};
use crate::memory_model::{GhostVariable, ObjectId, ScalarField, ScalarKind};
use fencepost_solver::domain::{Domain, Op};
use frame::WriteFrame;

const MODE_FIELD: ScalarField = ScalarField::new_unsigned(0, 32);
/// 0, or 1 more than an index of [`ContractState::frames`].
const FRAME_FIELD: ScalarField = ScalarField::new_unsigned(32, 32);

pub struct ContractState<I> {
    /// The frames of all paths so far.
    frames: Vec<WriteFrame<I>>,
    /// The objects that `__CPROVER_is_fresh` has checked in the current group of clauses, each with a path condition.
    fresh_objects: Vec<(I, ObjectId)>,
}

impl<I> Default for ContractState<I> {
    fn default() -> Self {
        Self { frames: Vec::new(), fresh_objects: Vec::new() }
    }
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Executes `intrinsic`, which is the built-in function `id`. Returns its result, or 0 if it has none.
    pub(super) fn call_contract_intrinsic(
        &mut self,
        id: FunctionId,
        intrinsic: ContractIntrinsic,
        arguments: &[Argument<D::Int>],
    ) -> D::Int {
        if !self.memory_model.options.harness || self.is_havoc_model() {
            self.truncate_unsupported(format!("`{}` outside a harness", self.program.function(id).name));
            return D::ZERO;
        }
        let get_value = |index: usize| arguments[index].0;
        let constants = Vec::from_iter(arguments.iter().map(|(value, _)| self.domain.get_range(value.bits).0 as usize));
        match intrinsic {
            ContractIntrinsic::SetMode => self.set_clause_mode(ClauseMode::ALL[constants[0]]),
            ContractIntrinsic::GetFrame => {
                let frame_id = self.read_contract_field(FRAME_FIELD);
                return self.domain.make_constant(frame_id as i128);
            }
            ContractIntrinsic::RestoreFrame => self.write_contract_field(FRAME_FIELD, get_value(0).bits),
            ContractIntrinsic::BeginFrame => self.begin_frame(FrameKind::ALL[constants[0]], constants[1]),
            ContractIntrinsic::CheckLoopFrame => self.check_loop_frame(),
            ContractIntrinsic::AllowLocal => self.allow_local(constants[0]),
            ContractIntrinsic::AllowObject => self.allow_memory(get_value(0), None),
            ContractIntrinsic::AllowSlice => self.allow_memory(get_value(0), Some(get_value(1).bits)),
            ContractIntrinsic::HavocObject => self.havoc_memory(id, get_value(0), None),
            ContractIntrinsic::HavocSlice => self.havoc_memory(id, get_value(0), Some(get_value(1).bits)),
            ContractIntrinsic::IsFresh => return self.evaluate_is_fresh(id, get_value(0), get_value(1).bits),
            ContractIntrinsic::PointerInRange => {
                return self.evaluate_pointer_in_range(get_value(0), [get_value(1), get_value(2)], get_value(3).bits);
            }
        }
        D::ZERO
    }

    /// Returns the value of `field`. Truncates the current paths unless they all have the same.
    fn read_contract_field(&mut self, field: ScalarField) -> usize {
        let ghost = self.memory_model.get_ghost_object(GhostVariable::Contract);
        let value = self.read_field(ghost, field).bits;
        self.domain.as_constant(value).map(|value| value as usize).unwrap_or_else(|| {
            self.truncate_unsupported("a jump out of a contract");
            0
        })
    }

    fn write_contract_field(&mut self, field: ScalarField, value: D::Int) {
        let ghost = self.memory_model.get_ghost_object(GhostVariable::Contract);
        self.write_field(ghost, field, Self::make_number(value));
    }

    fn get_clause_mode(&mut self) -> ClauseMode {
        ClauseMode::ALL[self.read_contract_field(MODE_FIELD)]
    }

    fn set_clause_mode(&mut self, mode: ClauseMode) {
        if mode == ClauseMode::AssumePrecondition && self.is_in_function_frame() {
            self.truncate_unsupported("a recursive call of the function whose contract is enforced");
        } else if mode != ClauseMode::None && self.get_clause_mode() != ClauseMode::None {
            self.truncate_unsupported("a contract that applies during the evaluation of another");
        }
        self.process.contracts.fresh_objects.clear();
        let mode = self.domain.make_constant(mode as i128);
        self.write_contract_field(MODE_FIELD, mode);
    }

    /// Returns the place at `address`, and its declared field if that is a pointer.
    fn find_pointer_place(&mut self, address: Value<D::Int>) -> Option<(Place<D::Int>, ScalarField)> {
        let place = self.dereference_pointer(address, 0, self.get_pointer_kind().bits.into());
        let location = match &place {
            Place::Single(location) => Some(*location),
            Place::Guarded(locations) => locations.first().map(|&(_, location)| location),
            _ => None,
        };
        let field = location.and_then(|location| self.memory_model.find_scalar_field(location).ok());
        let field = field.filter(|field| field.scalar == ScalarKind::Pointer);
        if field.is_none() {
            self.truncate_unsupported("a pointer predicate on memory that is not declared as a pointer");
        }
        Some((place, field?.with_offset(0)))
    }

    /// Evaluates `__CPROVER_is_fresh`, the function `id`, for the pointer at `address`. Contracts join such predicates with
    /// `&` and rely on evaluation from left to right, so the accesses to the pointer are not logged.
    fn evaluate_is_fresh(&mut self, id: FunctionId, address: Value<D::Int>, size: D::Int) -> D::Int {
        let mode = self.get_clause_mode();
        if mode == ClauseMode::None {
            self.truncate_unsupported("`__CPROVER_is_fresh` outside a contract");
        }
        let Some((place, field @ ScalarField { ty: Some(ty), .. })) = self.find_pointer_place(address) else {
            return D::ZERO;
        };
        if mode.is_assumed() {
            let block = self.allocate_infallible_block(id, size, ty);
            self.execute_unlogged(|interpreter| interpreter.store_scalar(&place, field, block, false));
            return D::ONE;
        }
        let pointer = self.execute_unlogged(|interpreter| interpreter.load_scalar(&place, field, false));
        let mut is_fresh = self.make_access_condition(pointer, size, false);
        for (has_tag, object) in self.list_pointees(pointer) {
            let mut is_stale = D::ZERO;
            if mode == ClauseMode::CheckPostcondition {
                let is_allocated = self.is_allocated_in_frame(object);
                is_stale = self.domain.make_not(is_allocated);
            }
            for &(condition, _) in self.process.contracts.fresh_objects.iter().filter(|entry| entry.1 == object) {
                is_stale = self.domain.make_or(is_stale, condition);
            }
            let is_stale = self.domain.make_and(has_tag, is_stale);
            is_fresh = self.domain.make_and_not(is_fresh, is_stale);
            if self.speculation.is_none() {
                self.process.contracts.fresh_objects.push((self.domain.make_and(self.state.guard, has_tag), object));
            }
        }
        is_fresh
    }

    /// Evaluates `__CPROVER_pointer_in_range_dfcc` for the pointer at `address`. Where that is assumed, the pointer becomes
    /// `low` plus `offset` bytes.
    fn evaluate_pointer_in_range(
        &mut self,
        address: Value<D::Int>,
        [low, high]: [Value<D::Int>; 2],
        offset: D::Int,
    ) -> D::Int {
        let Some((place, field)) = self.find_pointer_place(address) else { return D::ZERO };
        let is_range = self.are_in_same_object(low, high);
        let is_invalid = self.domain.make_not(is_range);
        self.truncate_paths(Limit::Unsupported("a range whose bounds are in different objects".into()), is_invalid);
        if self.get_clause_mode().is_assumed() {
            let pointer = self.add_element_offset(low, offset, 1, Op::Add);
            self.execute_unlogged(|interpreter| interpreter.store_scalar(&place, field, pointer, false));
        }
        let pointer = self.execute_unlogged(|interpreter| interpreter.load_scalar(&place, field, false));
        let mut is_inside = self.are_in_same_object(low, pointer);
        for (first, second) in [(low, pointer), (pointer, high)] {
            let is_ordered = self.domain.apply_op(Op::LessEqual, first.bits, second.bits);
            is_inside = self.domain.make_and(is_inside, is_ordered);
        }
        is_inside
    }
}
