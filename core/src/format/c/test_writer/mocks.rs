//! Generates a test's expectations in CMock's style, where those check as much as a script does.

use super::TestWriter;
use crate::exec::Event;
use crate::format::c::runs::reroll_loops;
use crate::ir::{Type, TypeId};
use crate::memory_model::{Channel, EventField, ObjectId, Origin};
use crate::suite::{Binding, TypedStep};

/// The maximum number of calls that one test expects of CMock, whose default heap has 32 kB.
const MAX_EXPECTED_CALL_COUNT: usize = 128;
/// The maximum size in bytes of an argument that CMock compares. It truncates an `unsigned long` to 32 bits.
const MAX_ARGUMENT_SIZE: u64 = 4;

fn iter_callees(steps: &[TypedStep]) -> impl Iterator<Item = ObjectId> {
    let events = steps.iter().flat_map(|step| &step.events);
    events.filter_map(|event| if let Channel::Calls(callee) = event.channel { Some(callee) } else { None })
}

impl TestWriter<'_> {
    /// Returns CMock's expectations for each of `steps`. If the test needs a script instead, returns `None`, and writes the
    /// statements with which its mocks call their stubs.
    pub(super) fn prepare_mocks(&mut self, steps: &[TypedStep]) -> Option<Vec<Vec<String>>> {
        if self.scope.mock_headers.is_empty() {
            return None;
        }
        if !self.uses_traps
            && (1..=MAX_EXPECTED_CALL_COUNT).contains(&iter_callees(steps).count())
            && let Some(expectations) = steps.iter().map(|step| self.list_expectations(step)).collect()
        {
            return Some(expectations);
        }
        for callee in iter_callees(steps) {
            let stub = self.get_stub(callee);
            if let Some(mock) = &mut stub.mock
                && !std::mem::replace(&mut mock.has_callback, true)
            {
                let statement = format!("{0}_Stub(stub_{0});", stub.name);
                self.add_line(statement);
            }
        }
        None
    }

    fn list_expectations(&mut self, step: &TypedStep) -> Option<Vec<String>> {
        if step.ends_in_loop || !step.repetitions.is_empty() || !self.list_allocation_failures(step).is_empty() {
            return None;
        }
        let event_bindings = self.group_event_bindings(step.inputs.iter().chain(&step.outputs));
        let mut lines = Vec::new();
        for &Event { channel, index } in &step.events {
            let Channel::Calls(callee) = channel else { continue };
            // CMock enforces the order of all calls.
            let order = self.find_object(Origin::Events(channel, EventField::Order))?;
            if self.get_object(order).is_order_dependent {
                return None;
            }
            let bindings = event_bindings.get(&(channel, index.into())).map_or(&[][..], Vec::as_slice);
            lines.push(self.format_expectation(callee, bindings)?);
        }
        Some(reroll_loops(&lines, |count| format!("FOR_INDEX(1, {count})")))
    }

    /// Returns the expectation of a call of `callee`, whose inputs and outputs are `bindings`.
    fn format_expectation(&mut self, callee: ObjectId, bindings: &[(EventField, Binding)]) -> Option<String> {
        let (scope, stub) = (self.scope, self.get_stub(callee));
        let (name, parameter_types) = (stub.name.clone(), stub.parameter_types.clone());
        let result_type = stub.mock.as_ref()?.result_type;
        let (mut arguments, mut result) = (vec![None; parameter_types.len()], None);
        for (part, binding) in bindings {
            match *part {
                EventField::Argument(index, _) if binding.is_relevant => {
                    let (kind, value) = self.format_expected_value(binding)?;
                    let is_exact = self.is_compared_exactly(*parameter_types.get(index as usize)?, kind);
                    arguments[index as usize] = is_exact.then_some(value);
                }
                EventField::Value(_) => result = Some(self.format_value(binding)?.1),
                EventField::Count | EventField::Order => {}
                _ => return None,
            }
        }
        let mut arguments = arguments.into_iter().collect::<Option<Vec<_>>>()?;
        if scope.program.types[result_type] == Type::Void {
            return Some(format!("{name}_Expect({});", arguments.join(", ")));
        }
        arguments.push(result.unwrap_or_else(|| scope.format_constant(Some(result_type), 0)));
        scope.program.types.is_scalar(result_type).then(|| format!("{name}_ExpectAndReturn({});", arguments.join(", ")))
    }

    /// Returns whether CMock compares an argument of the type `ty` as a script does for the value `kind`. It compares floats
    /// with a tolerance, and other pointers than strings by their first element.
    fn is_compared_exactly(&self, ty: TypeId, kind: &str) -> bool {
        let types = &self.scope.program.types;
        match kind {
            "INT" => types.is_scalar(ty) && types.get_size(ty) <= MAX_ARGUMENT_SIZE,
            "TEXT" => types.get_pointee(ty).is_some_and(|pointee| matches!(types[pointee.ty], Type::Int(_, "char"))),
            _ => false,
        }
    }
}
