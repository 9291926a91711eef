//! Loop acceleration: a concrete run skips the iterations of a counting loop, such as a timeout, that can only repeat earlier ones.
//!
//! The run observes a *window* of consecutive iterations. If those change nothing but counters and event counts, each
//! following window takes the same path, for as long as no comparison of a counter changes its result and the inputs of the
//! events stay the same. The run then advances the counters and the event counts by whole windows. It stores nothing for
//! the skipped events: each equals the last one before it on its channel.

mod counters;
mod events;

use std::ops::Range;
use std::rc::Rc;

use cranelift_entity::EntityRef;
use fencepost_solver::domain::Domain;

use super::{Change, Interpreter, State};
use crate::ir::Loop;
use crate::limits::{CYCLE_CHECK_INTERVAL, MAX_SKIPPED_STATEMENT_COUNT};
use crate::memory_model::{Channel, ObjectId};
use counters::CounterAnalysis;

/// The iterations in a window. A window ends at each power of two from `FIRST_WINDOW_END` on.
const WINDOW_LENGTH: u64 = CYCLE_CHECK_INTERVAL as u64;
const FIRST_WINDOW_END: u64 = 1024;

/// Events of a step that a concrete run has skipped.
#[derive(Clone, Debug)]
pub struct SkippedEvents {
    pub step: u32,
    /// Its positions count the events that an observer has received in all steps.
    pub repetition: Repetition,
    /// The indices of the events on each channel.
    pub indices: Vec<(Channel, Range<u32>)>,
}

/// The `length` items of a list that precede the position `end` are followed by `count` copies, which the list omits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Repetition {
    pub end: usize,
    pub length: usize,
    pub count: u64,
}

/// The start of the window that is being observed.
pub struct Window<I> {
    state: State<I>,
    analysis: CounterAnalysis,
    statement_count: u64,
    event_count: usize,
    allocation_count: u32,
}

/// Returns whether a window starts after `iteration_count` iterations.
pub fn is_window_start(iteration_count: u64) -> bool {
    is_window_end(iteration_count + WINDOW_LENGTH)
}

fn is_window_end(iteration_count: u64) -> bool {
    iteration_count >= FIRST_WINDOW_END && iteration_count.is_power_of_two()
}

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Starts or ends the `window` of the loop `region` of the current body, if one does so after `iteration_count` iterations.
    pub(super) fn accelerate_loop(
        &mut self,
        window: &mut Option<Box<Window<D::Int>>>,
        region: Loop,
        iteration_count: u64,
    ) {
        if is_window_start(iteration_count) {
            *window = self.start_window(region);
        } else if is_window_end(iteration_count)
            && let Some(window) = window.take()
        {
            self.skip_windows(&window, region);
        }
    }

    /// Returns whether [`Self::accelerate_loop`] may start or end a window after `iteration_count` iterations.
    pub(super) fn is_window_observed(&self, iteration_count: u64) -> bool {
        !self.memory_model.is_whole_program() && (is_window_start(iteration_count) || is_window_end(iteration_count))
    }

    #[cold]
    fn start_window(&mut self, region: Loop) -> Option<Box<Window<D::Int>>> {
        let has_stateful_fault =
            self.injector.active_fault.is_some_and(|fault| !matches!(fault.change, Change::Replace(_)));
        // Observable coverage identifies an evaluation of a condition by the number of earlier ones.
        let counts_evaluations = self.memory_model.options.observable;
        if self.memory_model.is_whole_program() || self.checks_lifetimes() || has_stateful_fault || counts_evaluations {
            return None;
        }
        let analysis = self.find_counters(region, WINDOW_LENGTH)?;
        let (event_count, allocation_count) = (self.trace.event_count, self.process.allocation_count);
        Some(Box::new(Window {
            state: self.state.clone(),
            analysis,
            statement_count: self.count_all_statements(),
            event_count,
            allocation_count,
        }))
    }

    /// Returns the statements that the run has executed or skipped.
    fn count_all_statements(&self) -> u64 {
        self.trace.statement_count + self.trace.skipped_statement_count
    }

    /// Skips the copies of `window`, which has just ended, that are certain to follow it.
    #[cold]
    fn skip_windows(&mut self, window: &Window<D::Int>, region: Loop) -> Option<()> {
        let window_statement_count = self.count_all_statements() - window.statement_count;
        let mut count =
            u128::from((MAX_SKIPPED_STATEMENT_COUNT - self.trace.skipped_statement_count) / window_statement_count);
        let mut increments = Vec::new();
        for (index, (old, new)) in window.state.registers.iter().zip(self.state.registers.iter()).enumerate() {
            if old != new {
                let counter = window.analysis.counters.iter().find(|counter| counter.local.index() == index)?;
                let (old, new) = self.domain.as_constant(old.bits).zip(self.domain.as_constant(new.bits))?;
                count = count.min(counter.last_value.abs_diff(new).checked_div(new.abs_diff(old))?);
                increments.push((index, new, new - old));
            }
        }
        let (event_objects, other_objects): (Vec<ObjectId>, Vec<ObjectId>) =
            self.state.list_changed_objects(&window.state).into_iter().partition(|&id| self.memory_model.is_event(id));
        let is_unchanged =
            |&id: &ObjectId| !window.analysis.reads_memory && self.state.get_cells(id) == window.state.get_cells(id);
        if increments.is_empty()
            || !other_objects.iter().all(is_unchanged)
            || self.process.allocation_count != window.allocation_count
        {
            return None;
        }
        let channels = self.list_advanced_channels(&window.state, &event_objects)?;
        for channel in &channels {
            count = count.min(self.count_equal_windows(channel)?.into());
        }
        let count = u32::try_from(count).ok().filter(|&count| count > 0)?;
        for (index, value, increment) in increments {
            Rc::make_mut(&mut self.state.registers)[index].bits =
                self.domain.make_constant(value + increment * i128::from(count));
        }
        let indices = Vec::from_iter(channels.iter().map(|channel| self.skip_events(channel, count)));
        if !indices.is_empty() && self.speculation.is_none() {
            let (end, step) = (self.trace.event_count, self.context.step);
            let repetition = Repetition { end, length: end - window.event_count, count: count.into() };
            self.trace.skipped_events.push(SkippedEvents { step, repetition, indices });
        }
        if self.speculation.is_none() {
            self.trace.skipped_statement_count += u64::from(count) * window_statement_count;
            self.abandon_probes(region);
        }
        Some(())
    }
}
