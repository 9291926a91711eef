//! Steps that don't return. Where a test chooses so, its last step ends in a call that never returns, in a loop that
//! changes nothing, or in a stub call of a loop without an exit. The state at that point has the step's outputs.

use std::rc::Rc;

use super::{Interpreter, RuntimeErrorKind};
use crate::memory_model::{Choice, GhostVariable, Origin, ScalarField};
use fencepost_solver::domain::Domain;

const FLAG_FIELD: ScalarField = ScalarField::new_unsigned(0, 8);

/// How the last step of a concrete run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Return,
    /// In a stub call.
    Call,
    /// In a loop without an exit that changes nothing.
    Loop,
    /// In a loop that changes nothing, and so never takes its exit, such as a wait for a flag that is not `volatile`.
    WaitLoop,
}

impl Ending {
    pub fn is_loop(self) -> bool {
        matches!(self, Self::Loop | Self::WaitLoop)
    }
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns whether the outputs so far are determined, so that a test can end here. They are not while the order of
    /// sibling operands is open.
    fn can_end_step(&self) -> bool {
        self.speculation.is_none()
            && self.operand_order.access_log.is_none()
            && self.context.step + 1 == self.config.bounds.step_count
            && self.call_stack.functions().first() == Some(&self.memory_model.entry)
    }

    /// Returns the condition under which the test accepts that the step ends here without returning.
    pub(super) fn read_ending_choice(&mut self) -> D::Int {
        self.propose_ending();
        self.read_registered_ending_choice()
    }

    fn read_registered_ending_choice(&mut self) -> D::Int {
        if self.memory_model.choices.has_ending && self.can_end_step() {
            self.read_choice(Choice::MayNotReturn, 0)
        } else {
            D::ZERO
        }
    }

    /// Ends the step on the current paths on which `is_accepted` holds, and terminates the others as invalid tests.
    pub(super) fn end_without_return(&mut self, is_accepted: D::Int, ending: Ending) {
        self.execute_guarded(is_accepted, self.context.span, |interpreter| interpreter.leave_step(ending));
        if self.is_alive() {
            self.halt_execution(RuntimeErrorKind::NoReturn);
        }
    }

    /// Ends the step in a loop that has an exit but repeats its state, if the test accepts that. Any other path is endless.
    pub(super) fn end_in_wait_loop(&mut self) {
        // A mutant that hangs is trapped, and needs no choice.
        let is_mutated = self.injector.has_fault() || self.injector.is_probing;
        let is_accepted = if is_mutated { self.read_registered_ending_choice() } else { self.read_ending_choice() };
        self.execute_guarded(is_accepted, self.context.span, |interpreter| interpreter.leave_step(Ending::WaitLoop));
        if self.is_alive() {
            self.halt_execution(RuntimeErrorKind::InfiniteLoop);
        }
    }

    /// Ends the step in the current stub call where `is_chosen` holds, if a loop without an exit has iterated.
    pub(super) fn exit_from_stub(&mut self, is_chosen: D::Int) {
        if self.speculation.is_none() {
            let has_looped = self.has_looped();
            let exits = self.domain.make_and(is_chosen, has_looped);
            let is_accepted = if self.can_end_step() { D::ONE } else { D::ZERO };
            self.execute_guarded(exits, self.context.span, |interpreter| {
                interpreter.end_without_return(is_accepted, Ending::Call)
            });
        }
    }

    fn leave_step(&mut self, ending: Ending) {
        let output = self.memory_model.get_or_create_object(Origin::Ending);
        self.write_field(output, FLAG_FIELD, Self::make_number(D::ONE));
        self.state.registers = Rc::default();
        let state = self.take_state();
        self.ended_states.push(state);
        self.trace.ending = ending;
    }

    /// Merges the paths on which the step didn't return into the current state, which is that after the step.
    pub(super) fn merge_ended_states(&mut self) {
        while let Some(state) = self.ended_states.pop() {
            self.merge_state(state);
        }
    }

    /// Returns whether [`Self::record_endless_iteration`] has an effect.
    #[inline]
    pub(super) fn tracks_endless_loops(&self) -> bool {
        (self.memory_model.choices.revision > 0 || self.is_discovering()) && self.follows_choices()
    }

    /// Must accompany the end of the first iteration of a loop without an exit.
    pub(super) fn record_endless_iteration(&mut self) {
        if self.tracks_endless_loops() {
            let ghost = self.memory_model.get_ghost_object(GhostVariable::HasLooped);
            self.write_field(ghost, FLAG_FIELD, Self::make_number(D::ONE));
        }
    }

    /// Returns the condition under which a loop without an exit has completed an iteration.
    pub(super) fn has_looped(&mut self) -> D::Int {
        let ghost = self.memory_model.find_object(GhostVariable::HasLooped.to_origin());
        ghost.map_or(D::ZERO, |ghost| self.read_field(ghost, FLAG_FIELD).bits)
    }
}
