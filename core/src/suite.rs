//! Typed tests, which the engine passes to the exporters in addition to the report.

use std::collections::BTreeSet;

use crate::exec::{Event, Repetition};
use crate::ir::FunctionId;
use crate::memory_model::{Location, Object, ObjectId, ScalarField};

/// The tests of one function's report in typed form, for export as C.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Suite {
    pub function: FunctionId,
    pub init: Option<FunctionId>,
    /// The memory objects, indexed by [`ObjectId`]. The pointee of a pointer input is as long as its accessed range,
    /// and has at least one element.
    pub objects: Vec<Object>,
    /// The steps of each test of the report.
    pub tests: Vec<Vec<TypedStep>>,
    /// Whether floating-point outputs may differ in the last digit with another math library.
    pub has_inexact_math: bool,
}

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct TypedStep {
    /// The input values, including the pointers to separate objects. An input may overlap an earlier one.
    pub inputs: Vec<Binding>,
    pub outputs: Vec<Binding>,
    /// The stub calls and device accesses, in execution order.
    pub events: Vec<Event>,
    /// The events that `events` omits, in order. They have no bindings: each equals the last one before it on its channel.
    pub repetitions: Vec<Repetition>,
    /// The observable scalar fields and padding that the test has written by the end of this step, excluding events.
    pub written_locations: BTreeSet<Location>,
    /// The outputs whose value depends on the C library. Only a user-supplied test has them in `outputs`.
    pub unspecified_locations: BTreeSet<Location>,
    /// Whether `--outputs` excludes some of the observable objects.
    pub has_narrowed_outputs: bool,
    /// The calls that precede that of the function under test, in order. They follow the assignment of the inputs.
    pub setup_calls: Vec<SetupCall>,
    /// The integer arguments of the calls whose order C leaves open, where they select different results.
    pub call_keys: Vec<Binding>,
    /// The step doesn't return, and ends in a loop that changes nothing.
    pub ends_in_loop: bool,
    /// That loop has an exit, so C11 lets an optimiser assume that it terminates.
    pub ends_in_wait_loop: bool,
    /// The failures of a user-supplied test that no comparison with a value of `outputs` reproduces.
    pub unchecked_failures: Vec<String>,
}

impl TypedStep {
    /// Returns the number of events, including the repeated ones.
    pub fn count_events(&self) -> u64 {
        let counts = self.repetitions.iter().map(|repetition| repetition.length as u64 * repetition.count);
        self.events.len() as u64 + counts.sum::<u64>()
    }

    /// Splits `items` into segments, each with the number of times that it occurs. `starts` has the index of the first item of
    /// each event, and then their count. Each repetition gets its shortest period, and absorbs the equal segments around it.
    /// Only an item for which `can_start` holds may start a segment.
    pub fn split_repetitions<'i, T: PartialEq>(
        &self,
        items: &'i [T],
        starts: &[usize],
        can_start: impl Fn(&T) -> bool,
    ) -> Vec<(&'i [T], u64)> {
        let get_window = |repetition: &Repetition| starts[repetition.end - repetition.length]..starts[repetition.end];
        let mut repetitions =
            self.repetitions.iter().filter(|repetition| !get_window(repetition).is_empty()).peekable();
        let (mut segments, mut position) = (Vec::new(), 0);
        while let Some(repetition) = repetitions.next() {
            let window = get_window(repetition);
            let is_period = |&period: &usize| {
                window.len().is_multiple_of(period)
                    && items[window.start + period..window.end] == items[window.start..window.end - period]
            };
            let period = (1..window.len()).find(is_period).unwrap_or(window.len());
            let is_periodic = |index: usize| items.get(index + period) == Some(&items[index]);
            let first =
                (position..window.start).rev().take_while(|&index| is_periodic(index)).last().unwrap_or(window.start);
            let start = (first..window.start).find(|&index| can_start(&items[index])).unwrap_or(window.start);
            let periodic_end =
                (window.end..items.len()).find(|&index| !is_periodic(index - period)).unwrap_or(items.len());
            let mut omitted_count = window.len() as u64 * repetition.count;
            let is_absorbed = |next: &&Repetition| {
                get_window(next).end <= periodic_end && get_window(next).len().is_multiple_of(period)
            };
            while let Some(next) = repetitions.next_if(is_absorbed) {
                omitted_count += get_window(next).len() as u64 * next.count;
            }
            let max_end = repetitions.peek().map_or(periodic_end, |next| periodic_end.min(get_window(next).start));
            let mut count = (max_end - start) / period;
            count -= usize::from(items.get(start + count * period).is_some_and(|item| !can_start(item)));
            segments.push((&items[position..start], 1));
            segments.push((&items[start..start + period], count as u64 + omitted_count / period as u64));
            position = start + count * period;
        }
        segments.push((&items[position..], 1));
        segments
    }
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct SetupCall {
    pub function: FunctionId,
    /// For each parameter, the index of the parameter of the function under test that has the same argument. Any other
    /// argument is among the step's inputs.
    pub shared_parameters: Vec<Option<u32>>,
}

/// The value of one scalar field of a memory object, as an input or an output.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Binding {
    pub name: String,
    pub object: ObjectId,
    pub scalar_field: ScalarField,
    pub value: ScalarValue,
    /// False for a pointer input that an exported test may leave null, and for an output that a user-supplied test doesn't
    /// check.
    pub is_relevant: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ScalarValue {
    /// An integer, the ordinal of a floating-point value, or a pointer converted from an integer. Null is 0.
    Number(i128),
    /// A pointer to an object or a function, with a byte offset.
    Pointer(ObjectId, i64),
}
