//! Call sequences: before a step calls the function under test, it may call other functions of the same module, which
//! build states that no assignment of inputs describes.

use super::call::Argument;
use super::{Interpreter, Value};
use crate::ir::FunctionId;
use crate::memory_model::{Channel, Choice, EventField, Origin, ScalarField};
use fencepost_solver::domain::Domain;

impl<D: Domain> Interpreter<'_, '_, D> {
    /// Makes the setup calls that the test chooses for this step. `entry_arguments` are those of the function under test.
    #[inline]
    pub(super) fn call_setup_functions(&mut self, entry_arguments: &[Argument<D::Int>]) {
        if self.memory_model.choices.setup_functions.is_empty() || !self.follows_choices() {
            return;
        }
        for setup in self.memory_model.choices.setup_functions.clone() {
            let (choice, step) = (Choice::IsSet(setup.flag.locate_bit(0)), self.context.step);
            self.context.span = self.program.function(setup.function).span;
            self.add_hint(|model| vec![(model.get_or_create_choice(choice, step), 1)]);
            if setup.is_small || self.follows_single_path() {
                let is_chosen = self.read_choice(choice, step);
                self.execute_guarded(is_chosen, self.context.span, |interpreter| {
                    interpreter.execute_unrecorded(|interpreter| {
                        interpreter.call_setup_function(setup.function, entry_arguments)
                    })
                });
            }
        }
    }

    fn call_setup_function(&mut self, id: FunctionId, entry_arguments: &[Argument<D::Int>]) {
        let (types, signature) = (&self.program.types, self.memory_model.get_signature(self.program.function(id).ty));
        let shared_parameters = self.memory_model.list_shared_parameters(id);
        let mut arguments: Vec<(Value<D::Int>, _)> = Vec::new();
        for ((index, &ty), shared_parameter) in (0..).zip(&signature.parameters).zip(shared_parameters) {
            let value = shared_parameter.map(|parameter| entry_arguments[parameter as usize].0).unwrap_or_else(|| {
                let origin = Origin::Events(Channel::Setup(id), EventField::SetupArgument(index, ty));
                let field = ScalarField::from_type(types, ty, None).expect("a setup function has scalar parameters");
                let object = self.memory_model.get_or_create_object(origin);
                self.read_field(object, field)
            });
            arguments.push((value, ty));
        }
        self.call_function(id, &arguments, signature.result);
    }
}
