//! Detects a loop whose state recurs, and which therefore never ends. Passes any other concrete loop on to acceleration.

use super::acceleration::{Window, is_window_start};
use super::{Ending, Interpreter, RuntimeErrorKind, State};
use crate::ir::{Loop, Statement};
use crate::limits::CYCLE_CHECK_INTERVAL;
use fencepost_solver::domain::Domain;

/// Brent's algorithm for one execution of a loop: each state is compared with that of the last power-of-two iteration.
pub struct CycleDetector<I> {
    checkpoint: Option<State<I>>,
    /// The checkpoint has only registers. Retaining memory makes the next write copy its whole object, so a concrete run
    /// does that only if the registers have recurred.
    omits_memory: bool,
    have_registers_recurred: bool,
    window: Option<Box<Window<I>>>,
}

impl<I> Default for CycleDetector<I> {
    fn default() -> Self {
        Self { checkpoint: None, omits_memory: false, have_registers_recurred: false, window: None }
    }
}

impl<I: Copy + Eq> CycleDetector<I> {
    /// Adds the `state` after `iteration_count` iterations. Returns whether an earlier iteration has ended in that state.
    fn add_state(&mut self, state: &State<I>, iteration_count: u64, is_concrete: bool) -> bool {
        let interval = if is_concrete { CYCLE_CHECK_INTERVAL.into() } else { 1 };
        if !iteration_count.is_multiple_of(interval) {
            return false;
        } else if iteration_count == interval {
            *self = Self::default();
        }
        if let Some(checkpoint) = self.checkpoint.as_ref().filter(|checkpoint| checkpoint.registers == state.registers)
        {
            if !self.omits_memory && checkpoint.objects == state.objects && checkpoint.memory == state.memory {
                return true;
            }
            self.have_registers_recurred = true;
        }
        if iteration_count.is_power_of_two() {
            self.omits_memory = is_concrete && !std::mem::take(&mut self.have_registers_recurred);
            let checkpoint = self.checkpoint.insert(state.clone());
            if self.omits_memory {
                checkpoint.objects = Default::default();
            }
        }
        false
    }
}

/// Returns whether a concrete run needs [`Interpreter::check_iteration`] after `iteration_count` iterations, even if its registers
/// differ from those of the last power-of-two iteration.
pub fn is_checkpoint(iteration_count: u64) -> bool {
    iteration_count.is_power_of_two() || is_window_start(iteration_count)
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Returns false only if, in a concrete run, [`Self::check_iteration`] reads no memory for these arguments.
    pub(super) fn is_memory_checked(&self, detector: &CycleDetector<D::Int>, iteration_count: u64) -> bool {
        !iteration_count.is_multiple_of(CYCLE_CHECK_INTERVAL.into())
            || detector.have_registers_recurred
            || detector.checkpoint.as_ref().is_some_and(|checkpoint| checkpoint.registers == self.state.registers)
            || self.is_window_observed(iteration_count)
    }

    /// Ends the current paths if their state has recurred after `iteration_count` iterations of the loop `region` of
    /// `statements`. In a concrete run, only the first iteration of a loop without an exit, and every
    /// [`CYCLE_CHECK_INTERVAL`]th of any loop, needs this call.
    pub(super) fn check_iteration(
        &mut self,
        detector: &mut CycleDetector<D::Int>,
        statements: &[Statement],
        region: Loop,
        iteration_count: u64,
    ) {
        self.context.span = statements[region.head as usize].span;
        if iteration_count == 1 && self.tracks_endless_loops() && !region.has_exit(statements) {
            self.record_endless_iteration();
        }
        if !detector.add_state(&self.state, iteration_count, D::IS_CONCRETE) {
            if D::IS_CONCRETE && std::ptr::eq(statements, &self.call_stack.frame.definition.statements[..]) {
                self.accelerate_loop(&mut detector.window, region, iteration_count);
            }
            return;
        }
        if self.memory_model.is_whole_program() {
            self.halt_execution(RuntimeErrorKind::InfiniteLoop);
        } else if region.has_exit(statements) {
            self.end_in_wait_loop();
        } else {
            // Error handlers use a loop without an exit to stop the program, so a test can observe that as a termination.
            let is_accepted = self.read_ending_choice();
            self.end_without_return(is_accepted, Ending::Loop);
        }
    }
}
